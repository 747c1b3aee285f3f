//! Follows the source's variables into registers and frames, without changing an instruction.
//!
//! 1. Selection notes the virtual register that *names* each value.
//! 2. Allocation tags the instruction that defines a name with the place that it got.
//! 3. After layout, [`facts`] follows those places through copies, spills and reloads, for as long as
//!    nothing overwrites them. So a value may outlive its last use.
//! 4. [`moments`] picks the places for breakpoints, and works out there where each variable is.
//! 5. [`polished`] allows for the target's last changes, and [`placements`] turns that into ranges of the finished code.
//! 6. [`calls`] lists the calls of optimized code, with what can be told of their arguments.
//!
//! The `state` of an instruction's location is an index into [`Notes::states`] until step 4, and
//! into [`Notes::moments`] after it, because every pass keeps locations.

mod calls;
mod facts;
mod moments;
mod placements;
mod polished;

use std::ops::Range;

use keel_ir::debug::{Formula, Instance, Part};
use keel_ir::{EntityRef, State, Symbol};
use smallvec::SmallVec;

use crate::mir::{Block, Function, Inst, PhysReg, Reg, Slot};
pub(crate) use calls::{InRegisters, Selected, Written, is_tail_call};
pub(crate) use moments::find_moments;
pub use placements::Geography;
pub(crate) use placements::describe;
pub(crate) use polished::Original;

/// Where a value may be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Spot {
    Register(PhysReg),
    /// A spill slot, and the size of what is stored there.
    Slot(Slot, u8),
}

/// This many low bytes of the value of that name are there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fact {
    pub name: Reg,
    pub spot: Spot,
    pub bytes: u8,
}

/// The names that get new values just before an instruction, and by it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tag {
    pub before: Vec<Fact>,
    pub after: SmallVec<[Fact; 1]>,
    /// Of a call: its number in [`Notes::calls`].
    pub call: Option<u32>,
}

/// An atom of a formula, once registers are allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Held(Spot),
    /// What the caller put in this register.
    Entry(PhysReg),
    Slot(Slot),
    Constant([u64; 2]),
    Symbol(Symbol),
}

/// A part of a variable, and the formula that gives it. There is one for each variable at each
/// statement, so it is small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    /// In [`Notes::pieces`].
    piece: u32,
    formula: u32,
}

#[derive(Clone, Debug)]
struct Moment {
    /// Numbers the places for breakpoints. The first instruction of each is one.
    statement: u32,
    /// In [`Notes::entries`], sorted.
    entries: Range<usize>,
    /// In [`Notes::resolved_calls`], if it begins with a call.
    call: Option<u32>,
}

/// What is known of a function for the sake of a debugger.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// By value of the IR.
    pub names: Vec<Option<Reg>>,
    /// By slot of the IR.
    pub slots: Vec<Option<Slot>>,
    /// The registers of block parameters, and after allocation where those are.
    pub params: Vec<(Block, Reg)>,
    pub arrivals: Vec<(Block, Fact)>,
    /// If the function is optimized.
    pub parameters: InRegisters,
    calls: Vec<Selected>,
    resolved_calls: Vec<calls::Resolved>,
    /// An instruction's tag counts these from one.
    tags: Vec<Tag>,
    /// Numbered in the order of the source.
    states: Vec<State>,
    moments: Vec<Moment>,
    /// Sorted.
    pieces: Vec<(Instance, Part)>,
    entries: Vec<Entry>,
    formulas: Vec<Formula<Operand>>,
}

impl Notes {
    /// Gives each run of instructions with one location the next number.
    pub fn number_states(&mut self, insts: &mut [Inst]) {
        let mut previous = None;
        for inst in insts {
            let Some(state) = inst.location.state.expand() else { continue };
            if previous.replace(inst.location) != Some(inst.location) {
                self.states.push(state);
            }
            inst.location.state = State::new(self.states.len() - 1).into();
        }
    }

    /// Selection has given each call's instruction the number of the call, from one, as its tag.
    pub fn take_calls(&mut self, calls: Vec<Selected>) {
        let tag = |number| Tag { call: Some(number), ..Tag::default() };
        self.tags = (0..calls.len() as u32).map(tag).collect();
        self.calls = calls;
    }

    pub fn tag_mut(&mut self, inst: &mut Inst) -> &mut Tag {
        if inst.tag == 0 {
            self.tags.push(Tag::default());
            inst.tag = self.tags.len() as u32;
        }
        &mut self.tags[inst.tag as usize - 1]
    }

    fn tag(&self, inst: &Inst) -> Option<&Tag> {
        self.tags.get((inst.tag as usize).wrapping_sub(1))
    }
}

/// Once blocks keep their first instructions, lets those say where the parameters are, since
/// layout may copy them into other blocks.
pub(crate) fn tag_arrivals(function: &mut Function) {
    let Some(notes) = &mut function.debug else { return };
    for (block, fact) in std::mem::take(&mut notes.arrivals) {
        let first = &mut function.code.insts[function.blocks[block].range().start];
        notes.tag_mut(first).before.push(fact);
    }
}
