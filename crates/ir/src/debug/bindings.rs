//! What the source's variables hold, at each statement of a function.
//!
//! A node's [`Location`] names a *state*: the values that the variables have where its statement
//! begins. A state is about values and not about paths, so no change of control flow makes it wrong,
//! and a value that is replaced is followed. A pass has only two duties:
//! - A node that moves to where its statement may not run is [detached](Function::detach).
//! - A slot that no longer gets each of its stores [houses nothing](Bindings::evict).
//!
//! Copying blocks, inlining and compacting translate the states that they touch.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use serde::{Deserialize, Serialize};

use super::{Formula, Step};
use crate::{
    BindingId, Function, InlineSite, Node, Op, Slot, SourceVariable, State, Symbol, Value,
};

/// Bounds the work for each statement. The variables that came into scope last are kept.
const MOST_BINDINGS: usize = 128;

/// A variable of the function, or of a call that was inlined into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Instance {
    pub site: PackedOption<InlineSite>,
    pub variable: SourceVariable,
}

/// What a formula gives of its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Part {
    Whole,
    Address,
    Piece { offset: u32, bytes: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Atom {
    Value(Value),
    /// The low half first.
    Constant([u64; 2]),
    Symbol(Symbol),
    Slot(Slot),
}

impl Atom {
    /// `None` for a node that is no leaf, or says nothing.
    pub fn of_leaf(node: &Node) -> Option<Atom> {
        match node.op {
            Op::Constant => Some(Atom::Constant([node.bits() as u64, (node.bits() >> 64) as u64])),
            Op::SymbolAddress => Some(Atom::Symbol(node.symbol())),
            Op::SlotAddress => Some(Atom::Slot(node.slot())),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    pub instance: Instance,
    pub part: Part,
    /// Empty if the value is lost.
    pub formula: Formula<Atom>,
}

/// A slot that holds a variable, or its address, throughout.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Home {
    pub instance: Instance,
    pub slot: Slot,
    pub holds_address: bool,
    /// How far the variable lies past the address that the slot holds.
    pub offset: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bindings {
    pub homes: Vec<Home>,
    pub all: PrimaryMap<BindingId, Binding>,
    states: PrimaryMap<State, Range<u32>>,
    members: Vec<BindingId>,
}

impl Bindings {
    /// Whether the function was built for a module with debug information.
    pub fn are_kept(&self) -> bool {
        !self.states.is_empty()
    }

    pub fn of(&self, state: State) -> &[BindingId] {
        let Range { start, end } = self.states[state];
        &self.members[start as usize..end as usize]
    }

    /// A state with all of `base`, and more.
    pub fn add_state(&mut self, base: Option<State>, more: &[BindingId]) -> State {
        if let (Some(base), []) = (base, more) {
            return base;
        }
        let start = self.members.len();
        let Range { start: from, end: to } = base.map_or(0..0, |base| self.states[base].clone());
        self.members.extend_from_within(from as usize..to as usize);
        self.members.extend_from_slice(more);
        self.members.drain(start..self.members.len().saturating_sub(MOST_BINDINGS).max(start));
        self.states.push(start as u32..self.members.len() as u32)
    }

    pub fn evict(&mut self, slot: Slot) {
        self.homes.retain(|home| home.slot != slot);
    }
}

/// Copies states from one function's tables to another's, each at most once.
#[derive(Default)]
pub struct Translation {
    states: Vec<PackedOption<State>>,
    /// By binding: whether it has been seen, and what became of it.
    bindings: Vec<Option<PackedOption<BindingId>>>,
    buffer: Vec<BindingId>,
}

impl Translation {
    /// The new state also holds all of `base`.
    pub fn state(
        &mut self,
        (from, to): (&Bindings, &mut Bindings),
        (state, base): (State, Option<State>),
        mut translate: impl FnMut(&Binding) -> Option<Binding>,
    ) -> State {
        if self.states.is_empty() {
            self.states.resize(from.states.len(), None.into());
            self.bindings.resize(from.all.len(), None);
            to.members.reserve(from.members.len());
        }
        if let Some(known) = self.states[state.index()].expand() {
            return known;
        }
        self.buffer.clear();
        for &id in from.of(state) {
            let known = &mut self.bindings[id.index()];
            if known.is_none() {
                let copy = translate(&from.all[id]).filter(|new| !new.formula.steps().is_empty());
                *known = Some(copy.map(|it| to.all.push(it)).into());
            }
            if let Some(new) = known.and_then(PackedOption::expand) {
                self.buffer.push(new);
            }
        }
        let new = to.add_state(base, &self.buffer);
        self.states[state.index()] = new.into();
        new
    }
}

impl Function {
    /// Says that a node no longer runs as a part of its statement.
    pub fn detach(&mut self, value: Value) {
        self.set_state(value, None);
    }

    /// The formula over the values that `kept` gives in place of others, and over slots likewise.
    pub fn restate(
        &self,
        formula: &Formula<Atom>,
        kept: impl Fn(Value) -> Option<Value>,
        slots: impl Fn(Slot) -> Option<Slot>,
    ) -> Option<Formula<Atom>> {
        let with_slot = |atom| match atom {
            Atom::Slot(slot) => slots(slot).map(Atom::Slot),
            other => Some(other),
        };
        let mut find = |value: Value| match self[value].is_leaf() {
            true => Atom::of_leaf(&self[value]).and_then(with_slot),
            false => kept(value).map(Atom::Value),
        };
        formula.map(|atom, ty, new| match atom {
            Atom::Value(value) => new.push_value(self, value, &mut find),
            other => new.push(Step::Push(with_slot(other)?, ty)),
        })
    }

    /// Makes a home of each slot whose address has turned out to be a variable's.
    pub fn settle_homes(&mut self) {
        for id in self.bindings.all.keys() {
            let Binding { instance, part, formula } = &self.bindings.all[id];
            let atom = match (part, formula.steps()) {
                (Part::Address, &[Step::Push(Atom::Value(value), _)]) => {
                    Atom::of_leaf(&self[self.resolve(value)])
                }
                (Part::Address, &[Step::Push(atom, _)]) => Some(atom),
                _ => None,
            };
            if let Some(Atom::Slot(slot)) = atom {
                let home = Home { instance: *instance, slot, holds_address: false, offset: 0 };
                self.bindings.homes.push(home);
                self.bindings.all[id].formula = Formula::default();
            }
        }
    }
}
