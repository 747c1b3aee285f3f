//! Which names are in which registers and spill slots, on every path to an instruction.

use std::borrow::Cow;

use keel_ir::EntityRef;
use smallvec::SmallVec;

use super::{Fact, Notes, Spot};
use crate::emit::Placed;
use crate::mir::{Anchor, Block, Function, Inst, Opcode, Reg, RegSet, Traits};

/// Bounds the work for each instruction. The oldest facts are forgotten first.
const MOST_FACTS: usize = 192;

/// What the instructions are read with.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub function: &'a Function,
    pub notes: &'a Notes,
    pub call_clobbered: RegSet,
    /// By block, if a branch to it may overwrite any register but these.
    pub live: Option<&'a [RegSet]>,
}

#[derive(Clone, Default)]
pub struct Facts {
    held: Vec<Fact>,
    /// No fact is about any other register, so most instructions need not look at the facts.
    occupied: RegSet,
    /// Those that have ceased to hold since this was last cleared.
    pub lost: Vec<Fact>,
}

impl Facts {
    /// What holds while the instruction runs: a call overwrites registers before it has returned.
    pub fn enter(&mut self, cx: Context<'_>, inst: &Inst) {
        cx.notes.tag(inst).into_iter().for_each(|tag| self.define(&tag.before));
        if inst.is(Traits::CALL) {
            self.overwrite(cx.call_clobbered);
        }
    }

    pub fn leave(&mut self, cx: Context<'_>, inst: &Inst) {
        if self.held.is_empty() && inst.tag == 0 {
            return;
        }
        let operands = cx.function.code.operands(inst);
        let register = |index: usize| Spot::Register(operands[index].physical());
        let slot = match inst.address.anchor {
            Anchor::Slot(slot) if cx.function.slots[slot].is_spill => Some(slot),
            _ => None,
        };
        let spill = slot.filter(|_| inst.is(Traits::SPILL)).map(|slot| Spot::Slot(slot, inst.size));
        let transfer = match spill {
            Some(slot) if inst.is(Traits::STORES) => Some((slot, register(0))),
            Some(slot) => Some((register(0), slot)),
            None => (inst.opcode == Opcode::COPY).then(|| (register(0), register(1))),
        };
        let copy = |fact: &Fact| {
            let (spot, _) = transfer.filter(|&(_, from)| from == fact.spot)?;
            Some(Fact { spot, bytes: fact.bytes.min(inst.size), ..*fact })
        };
        let mut copies = SmallVec::<[Fact; 4]>::new();
        if transfer.is_some_and(|(_, from)| self.may_use(from)) {
            copies.extend(self.held.iter().filter_map(copy));
        }
        self.overwrite(cx.function.code.written_by(inst));
        if let Some(written) = slot.filter(|_| inst.is(Traits::STORES)) {
            self.forget(|fact| matches!(fact.spot, Spot::Slot(slot, _) if slot == written));
        }
        self.add(&copies);
        cx.notes.tag(inst).into_iter().for_each(|tag| self.define(&tag.after));
        if self.held.len() > MOST_FACTS {
            self.lost.extend(self.held.drain(..self.held.len() - MOST_FACTS));
        }
    }

    fn may_use(&self, spot: Spot) -> bool {
        !matches!(spot, Spot::Register(it) if !self.occupied.contains(it))
    }

    fn add(&mut self, new: &[Fact]) {
        for &fact in new {
            if let Spot::Register(register) = fact.spot {
                self.occupied.insert(register);
            }
            self.held.push(fact);
        }
    }

    #[inline]
    fn forget(&mut self, is_lost: impl Fn(&Fact) -> bool) {
        if let Some(first) = self.held.iter().position(&is_lost) {
            self.lost.extend(self.held.extract_if(first.., |fact| is_lost(fact)));
        }
    }

    fn overwrite(&mut self, registers: RegSet) {
        if !(registers & self.occupied).is_empty() {
            self.occupied = self.occupied & !registers;
            self.forget(|fact| matches!(fact.spot, Spot::Register(it) if registers.contains(it)));
        }
    }

    /// In a loop, what the names were before is now out of date.
    fn define(&mut self, new: &[Fact]) {
        for fact in new {
            self.forget(|old| old.name == fact.name);
        }
        self.add(new);
    }

    /// Says whether any fact was lost.
    fn keep_common(&mut self, other: &Facts) -> bool {
        let count = self.held.len();
        // Both are mostly in the same order, so each search starts where the last one ended.
        let mut next = 0;
        self.held.retain(|fact| {
            let (passed, ahead) = other.held.split_at(next);
            let found = ahead.iter().position(|it| it == fact);
            next += found.map_or(0, |distance| distance + 1);
            found.is_some() || passed.contains(fact)
        });
        self.held.len() < count
    }
}

/// The facts of one moment, by name.
pub struct Index {
    held: Vec<Fact>,
    /// By name: where in `held` its oldest fact is, or past the end.
    oldest: Vec<u8>,
}

impl Index {
    const ABSENT: u8 = u8::MAX;

    pub fn new(function: &Function) -> Index {
        Index { held: Vec::new(), oldest: vec![Index::ABSENT; function.reg_count()] }
    }

    pub fn refresh(&mut self, facts: &Facts) {
        self.held.drain(..).for_each(|fact| self.oldest[fact.name.index()] = Index::ABSENT);
        self.held.extend(facts.held.iter().take(Index::ABSENT.into()));
        for (place, fact) in self.held.iter().enumerate().rev() {
            self.oldest[fact.name.index()] = place as u8;
        }
    }

    fn since_oldest(&self, name: Reg) -> &[Fact] {
        self.held.get(self.oldest[name.index()].into()..).unwrap_or_default()
    }

    /// The oldest place of a name, which is likely to last the longest.
    pub fn find(&self, name: Reg, bytes: u32) -> Option<Fact> {
        let fits = |fact: &Fact| fact.name == name && u32::from(fact.bytes) >= bytes;
        self.since_oldest(name).iter().copied().find(fits)
    }

    pub fn holds(&self, fact: &Fact) -> bool {
        self.since_oldest(fact.name).contains(fact)
    }
}

/// By block: what holds at its start, if it is reached.
pub fn at_block_starts(cx: Context<'_>, order: &[Placed]) -> Vec<Option<Facts>> {
    let mut starts = vec![None; cx.function.blocks.len()];
    let mut is_stale = vec![false; starts.len()];
    (starts[Block::ENTRY.index()], is_stale[Block::ENTRY.index()]) = (Some(Facts::default()), true);
    let mut goes_on = true;
    while std::mem::take(&mut goes_on) {
        for &Placed { block, .. } in order {
            if !std::mem::take(&mut is_stale[block.index()]) {
                continue;
            }
            let mut facts = starts[block.index()].clone().unwrap_or_default();
            for inst in cx.function.insts(block) {
                facts.enter(cx, inst);
                facts.leave(cx, inst);
            }
            facts.lost.clear();
            for edge in &cx.function.blocks[block].successors {
                let mut facts = Cow::Borrowed(&facts);
                if let Some(live) =
                    cx.live.filter(|_| cx.function.terminator(block).is(Traits::BRANCH))
                {
                    facts.to_mut().overwrite(!live[edge.to.index()]);
                }
                let start = &mut starts[edge.to.index()];
                let changed = start.as_mut().is_none_or(|known| known.keep_common(&facts));
                start.get_or_insert_with(|| facts.into_owned());
                is_stale[edge.to.index()] |= changed;
                goes_on |= changed;
            }
        }
    }
    starts
}
