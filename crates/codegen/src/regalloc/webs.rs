//! Coalescing: joins virtual registers into webs, each of which is allocated as one value.
//!
//! Two registers join if a copy or a tied operand connects them and they are never live together.
//! The hottest connections go first. Joining is aggressive, because splitting can undo it at a
//! better place than where the copy happened to be.

use std::cmp::Reverse;

use super::Span;
use super::liveness::{Liveness, Mention, Mentions, Spans};
use crate::mir::{Function, Inst, Opcode, PhysReg, Reg, RegClass, Traits, Weight};

/// A web with more spans takes no others in, since adding a span moves those after it.
const MOST_SPANS: usize = 4096;

/// A web is named by the virtual register that represents it.
#[derive(Clone, Copy)]
pub struct Web {
    pub class: RegClass,
    pub size: u8,
    /// Its only definition, if that can be repeated.
    pub recompute: Option<u32>,
}

/// An instruction that is cheaper if its first operand shares a register with another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Affinity {
    weight: Reverse<Weight>,
    /// Copies go first: a tie that commutes has a second chance.
    is_tie: bool,
    /// A chain of ties is followed back from the copy that ends it.
    inst: Reverse<u32>,
}

#[derive(Default)]
pub struct Webs {
    /// By register: the next one on the way to the web's representative.
    parents: Vec<Reg>,
    webs: Vec<Web>,
    mentions: Mentions,
    affinities: Vec<Affinity>,
}

impl Webs {
    pub fn build(&mut self, function: &Function, liveness: &mut Liveness) {
        self.start_apart(function, liveness);
        // After a second return, a value must still be where the first return left it.
        if !function.returns_twice {
            self.coalesce(function, liveness);
        }
        for index in 0..self.parents.len() {
            self.parents[index] = self.find(Reg::from_index(index));
        }
        let mut mentions = std::mem::take(&mut self.mentions);
        let key = |reg| self.web_of(reg).index();
        mentions.collect(function, key, |inst| self.is_coalesced_copy(function, inst));
        self.mentions = mentions;
    }

    /// The web of a virtual register. A physical register is its own answer.
    pub fn web_of(&self, reg: Reg) -> Reg {
        self.parents[reg.index()]
    }

    pub fn data(&self, web: Reg) -> Web {
        self.webs[web.index()]
    }

    pub fn mentions(&self, web: Reg) -> &[Mention] {
        self.mentions.of(web)
    }

    /// The webs that some instruction mentions.
    pub fn iter(&self) -> impl Iterator<Item = Reg> {
        let regs = (PhysReg::LIMIT..self.parents.len()).map(Reg::from_index);
        regs.filter(|&web| !self.mentions(web).is_empty())
    }

    pub fn is_coalesced_copy(&self, function: &Function, inst: &Inst) -> bool {
        inst.opcode == Opcode::COPY
            && matches!(function.code.operands(inst),
                [to, from] if to.reg().is_virtual() && self.web_of(to.reg()) == self.web_of(from.reg()))
    }

    fn start_apart(&mut self, function: &Function, liveness: &Liveness) {
        self.parents.clear();
        self.parents.extend((0..function.reg_count()).map(Reg::from_index));
        self.webs.clear();
        self.webs
            .resize(PhysReg::LIMIT, Web { class: RegClass::Integer, size: 0, recompute: None });
        for &reg in &self.parents[PhysReg::LIMIT..] {
            let mut definitions = liveness.mentions.of(reg).iter().filter(|mention| mention.writes);
            let recompute = definitions.next().map(|mention| mention.inst()).filter(|&inst| {
                function.code.insts[inst as usize].is(Traits::REMATERIALIZABLE)
                    && definitions.next().is_none()
            });
            let data = function.reg_data(reg);
            self.webs.push(Web { class: data.class, size: data.size, recompute });
        }
    }

    fn coalesce(&mut self, function: &Function, liveness: &mut Liveness) {
        let mut affinities = std::mem::take(&mut self.affinities);
        affinities.clear();
        for block in function.blocks.values() {
            for index in block.insts.clone() {
                let inst = &function.code.insts[index as usize];
                let is_tie = inst.is(Traits::TIED);
                let joins_virtuals =
                    || function.code.operands(inst).iter().all(|o| o.reg().is_virtual());
                if is_tie || (inst.opcode == Opcode::COPY && joins_virtuals()) {
                    // A copy that stays often needs a block and a jump of its own.
                    let weight = Reverse(if is_tie { block.price } else { 2 * block.price });
                    affinities.push(Affinity { weight, is_tie, inst: Reverse(index) });
                }
            }
        }
        affinities.sort_unstable();
        for affinity in &affinities {
            let inst = &function.code.insts[affinity.inst.0 as usize];
            let operands = function.code.operands(inst);
            let inputs = &operands[1..if inst.is(Traits::COMMUTES) { 3 } else { 2 }];
            let result = self.find(operands[0].reg());
            let is_free = |liveness: &Liveness, reg| {
                !affinity.is_tie || !is_beside_fixed_register(function, liveness, reg)
            };
            if is_free(liveness, operands[0].reg())
                && inputs.iter().all(|input| self.find(input.reg()) != result)
            {
                inputs.iter().any(|input| {
                    is_free(liveness, input.reg()) && self.try_join(liveness, result, input.reg())
                });
            }
        }
        self.affinities = affinities;
    }

    fn find(&mut self, mut reg: Reg) -> Reg {
        while self.parents[reg.index()] != reg {
            let grandparent = self.parents[self.parents[reg.index()].index()];
            self.parents[reg.index()] = grandparent;
            reg = grandparent;
        }
        reg
    }

    fn try_join(&mut self, liveness: &mut Liveness, a: Reg, b: Reg) -> bool {
        let b = self.find(b);
        // A constant that serves several uses is worth more as something to recompute.
        let stays_apart = |reg: Reg| {
            !reg.is_virtual()
                || self.data(reg).recompute.is_some() && liveness.mentions.of(reg).len() > 2
        };
        if stays_apart(a) || stays_apart(b) || self.data(a).class != self.data(b).class {
            return false;
        }
        let spans = &mut liveness.spans;
        let (large, small) =
            if spans[a.index()].len() >= spans[b.index()].len() { (a, b) } else { (b, a) };
        if spans[large.index()].len() > MOST_SPANS
            || spans[small.index()].iter().any(|&span| overlaps(&spans[large.index()], span))
        {
            return false;
        }
        for span in std::mem::take(&mut spans[small.index()]) {
            insert(&mut spans[large.index()], span);
        }
        self.parents[small.index()] = large;
        let size = self.data(a).size.max(self.data(b).size);
        self.webs[large.index()] = Web { size, recompute: None, ..self.data(a) };
        true
    }
}

/// Whether a register only carries a value from or to a fixed one, within a block. A tie is left to
/// hints then: its copy, if it needs one, replaces that other copy and may merge with the instruction.
fn is_beside_fixed_register(function: &Function, liveness: &Liveness, reg: Reg) -> bool {
    let is_fixed_copy = |mention: &Mention| {
        let inst = &function.code.insts[mention.inst() as usize];
        inst.opcode == Opcode::COPY
            && function.code.operands(inst).iter().any(|operand| !operand.reg().is_virtual())
    };
    matches!(liveness.mentions.of(reg), [first, last]
        if liveness.block_of(first.inst()) == liveness.block_of(last.inst()) && (is_fixed_copy(first) || is_fixed_copy(last)))
}

fn overlaps(spans: &[Span], span: Span) -> bool {
    let next = spans.partition_point(|other| other.end <= span.start);
    spans.get(next).is_some_and(|other| other.start < span.end)
}

/// Adds a span that overlaps none of the others.
fn insert(spans: &mut Spans, span: Span) {
    let next = spans.partition_point(|other| other.end <= span.start);
    let touches_previous = next > 0 && spans[next - 1].end == span.start;
    let touches_next = spans.get(next).is_some_and(|other| other.start == span.end);
    match (touches_previous, touches_next) {
        (true, true) => spans[next - 1].end = spans.remove(next).end,
        (true, false) => spans[next - 1].end = span.end,
        (false, true) => spans[next].start = span.start,
        (false, false) => spans.insert(next, span),
    }
}
