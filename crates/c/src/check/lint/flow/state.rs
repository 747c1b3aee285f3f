//! What is known at a place in a function, and how two such states merge.

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Flow, Home};
use crate::ast::{ExprId, GlobalId, LocalId, StringId};
use crate::check::lint::bounds::Bounds;
use crate::source::Pos;
use crate::types::Qualifiers;

/// Two paths are searched this far back for the decision that parted them.
const MOST_STEPS_BACK: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Object {
    Local(LocalId),
    Global(GlobalId),
    String(StringId),
    /// These two are known by the call that allocates them.
    Heap(ExprId),
    Stack(ExprId),
    /// Whatever the pointer that this expression gave points to.
    Opaque(ExprId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub object: Object,
    pub size: Option<i64>,
    pub offset: Option<i64>,
    /// The bytes that are left of the member that it points into, if that is an array.
    pub member_room: Option<i64>,
    pub is_non_null: bool,
}

impl Pointer {
    pub fn to(object: Object, size: Option<i64>) -> Pointer {
        let is_non_null = !matches!(object, Object::Heap(_) | Object::Opaque(_));
        Pointer { object, size, offset: Some(0), member_room: None, is_non_null }
    }

    pub fn moved(self, bytes: Option<i64>) -> Pointer {
        let offset = self.offset.zip(bytes).and_then(|(offset, bytes)| offset.checked_add(bytes));
        let member_room =
            self.member_room.zip(bytes).filter(|&(room, bytes)| (0..=room).contains(&bytes));
        Pointer { offset, member_room: member_room.map(|(room, bytes)| room - bytes), ..self }
    }

    /// The bytes from here to the object's end.
    pub fn room(self) -> Option<i64> {
        Some(self.size?.checked_sub(self.offset.filter(|&it| it >= 0)?)?.max(0))
    }

    /// A text must stay within its member.
    pub fn room_for_text(self) -> Option<i64> {
        self.member_room.or(self.room())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Unknown,
    /// The local may change unseen, so no assignment tells anything.
    Untracked,
    Unset,
    /// An integer, or the null pointer.
    Number(Bounds),
    Pointer(Pointer),
    /// A pointer to what this call has freed.
    Released(ExprId),
    /// A pointer that this call of `realloc` has freed, unless it has failed.
    Replaced(ExprId),
    /// Whatever `longjmp` has left in the local.
    Restored,
}

impl Value {
    pub const ZERO: Value = Value::Number(Bounds { least: 0, most: 0 });

    pub fn number(self) -> Option<Bounds> {
        if let Value::Number(bounds) = self { Some(bounds) } else { None }
    }

    pub fn pointer(self) -> Option<Pointer> {
        if let Value::Pointer(pointer) = self { Some(pointer) } else { None }
    }

    pub fn single(self) -> Option<i64> {
        self.number()?.single()?.try_into().ok()
    }

    /// What holds of both.
    pub fn either(self, other: Value) -> Value {
        match (self, other) {
            (Value::Number(a), Value::Number(b)) => Value::Number(a.hull(b)),
            (Value::Pointer(a), Value::Pointer(b)) if a.object == b.object => {
                let is_non_null = a.is_non_null && b.is_non_null;
                let is_same_place = (a.offset, a.member_room) == (b.offset, b.member_room);
                Value::Pointer(Pointer {
                    is_non_null,
                    ..if is_same_place { a } else { a.moved(None) }
                })
            }
            _ => Value::Unknown,
        }
    }
}

/// Places between which no decision is made. A branch that control is sure to come back from does not end one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Region(u32);

/// Says that a faulty value is there only on some path.
#[derive(Clone, Copy)]
pub struct Doubt {
    /// Outside it, a later decision may have ruled that path out.
    pub region: Region,
    pub trail: Option<StepId>,
    /// Whether the path is the first round of a loop.
    pub is_of_first_round: bool,
}

#[derive(Clone, Copy)]
pub struct Fact {
    pub value: Value,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FactId(u32);
entity_impl!(FactId);

impl FactId {
    pub const UNKNOWN: FactId = FactId(0);
    pub const UNTRACKED: FactId = FactId(1);
    pub const UNSET: FactId = FactId(2);
}

pub fn first_facts() -> PrimaryMap<FactId, Fact> {
    [Value::Unknown, Value::Untracked, Value::Unset]
        .map(|value| Fact { value, doubt: None })
        .into_iter()
        .collect()
}

#[derive(Clone, Copy)]
pub enum Decision {
    Condition(ExprId, bool),
    Case(Pos),
}

#[derive(Clone, Copy)]
pub struct Step {
    pub decision: Decision,
    pub before: Option<StepId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepId(u32);
entity_impl!(StepId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub local: LocalId,
    pub fact: FactId,
}

/// What has happened on every path.
#[derive(Clone, Copy, Default)]
pub struct History {
    pub has_recursed: bool,
    /// Whether `setjmp` has returned for the first time.
    pub may_jump_back: bool,
    /// Whether there has been a call since the last merge that perhaps never returns.
    pub may_have_ended: bool,
    /// Whether the way here rests on a condition that an optimizer may decide, and this walk cannot.
    pub may_be_dead: bool,
    /// The assignment that has put this local's address where it outlives the function, if nothing can have undone it.
    pub escape: Option<(ExprId, LocalId)>,
    /// The call that may have left a text without its terminator, if no store has followed.
    pub unterminated: Option<ExprId>,
}

#[derive(Clone, Default)]
pub struct State {
    /// The locals in scope, in the order of their declarations.
    pub slots: Vec<Slot>,
    pub is_reached: bool,
    pub region: Region,
    /// The latest decision on the way here.
    pub trail: Option<StepId>,
    pub history: History,
}

impl State {
    pub fn at_entry() -> State {
        State { is_reached: true, ..State::default() }
    }

    /// Nothing is known of a local whose declaration a jump has passed by.
    fn fact_at(&self, index: usize, local: LocalId) -> FactId {
        self.slots.get(index).filter(|it| it.local == local).map_or(FactId::UNTRACKED, |it| it.fact)
    }
}

impl Flow<'_, '_> {
    /// Only a plain scalar has a value that is followed. Of any other local it is known only that it is still unset.
    pub(super) fn declare(&mut self, id: LocalId, fact: FactId) {
        let local = &self.check.unit.locals[id];
        let is_special = local.name.is_empty()
            || !local.register_name.is_empty()
            || local.ty.has(Qualifiers::VOLATILE);
        let is_plain = !local.address_taken && self.check.types().is_scalar(local.ty);
        let fact =
            if is_special || !is_plain && fact != FactId::UNSET { FactId::UNTRACKED } else { fact };
        self.known.homes[id] = Home {
            index: self.state.slots.len() as u32,
            first_step: self.steps.len() as u32,
            is_reported_unset: false,
        };
        self.state.slots.push(Slot { local: id, fact });
    }

    #[inline]
    pub(super) fn index_of(&self, local: LocalId) -> Option<usize> {
        let index = self.known.homes[local].index as usize;
        self.state.slots.get(index).is_some_and(|it| it.local == local).then_some(index)
    }

    #[inline]
    pub(super) fn fact_id(&self, local: LocalId) -> FactId {
        self.index_of(local).map_or(FactId::UNTRACKED, |index| self.state.slots[index].fact)
    }

    pub(super) fn certain(&mut self, value: Value) -> FactId {
        match value {
            Value::Unknown | Value::Untracked | Value::Unset => FactId::UNKNOWN,
            _ => self.facts.push(Fact { value, doubt: None }),
        }
    }

    pub(super) fn is_plain(&self, local: LocalId) -> bool {
        let local = &self.check.unit.locals[local];
        !local.address_taken && self.check.types().is_scalar(local.ty)
    }

    pub(super) fn assign(&mut self, local: LocalId, value: Value) {
        if let Some(index) =
            self.index_of(local).filter(|&it| self.state.slots[it].fact != FactId::UNTRACKED)
        {
            self.state.slots[index].fact =
                if self.is_plain(local) { self.certain(value) } else { FactId::UNTRACKED };
        }
    }

    /// For a place that control may come to from anywhere.
    pub(super) fn forget_all(&mut self) {
        self.spend(self.state.slots.len());
        for index in 0..self.state.slots.len() {
            let Slot { local, fact } = self.state.slots[index];
            if fact != FactId::UNSET
                || !self.is_plain(local)
                || self.check.unit.locals[local].assigned
            {
                self.assign(local, Value::Unknown);
            }
        }
        self.state.is_reached = !self.has_given_up;
        (self.state.region, self.state.trail) = (self.new_region(), None);
        self.state.history = History::default();
    }

    pub(super) fn new_region(&mut self) -> Region {
        self.latest_region.0 += 1;
        self.latest_region
    }

    pub(super) fn fork(&mut self) -> State {
        self.spend(self.state.slots.len());
        self.state.clone()
    }

    pub(super) fn decide(&mut self, decision: Decision) {
        self.state.trail = Some(self.steps.push(Step { decision, before: self.state.trail }));
        self.state.region = self.new_region();
    }

    /// Whether any use of the value is a mistake.
    pub(super) fn is_faulty(&self, value: Value) -> bool {
        match value {
            Value::Unset | Value::Released(_) => true,
            Value::Pointer(Pointer { object: Object::Local(local), .. }) => {
                self.index_of(local).is_none()
            }
            _ => false,
        }
    }

    /// Merges another state into the current one. If both are reached, the result is in `region`.
    pub(super) fn join(&mut self, other: &State, region: Region) {
        if !other.is_reached {
            return;
        }
        self.spend(self.state.slots.len());
        if !self.state.is_reached {
            let mut slots = std::mem::take(&mut self.state.slots);
            slots
                .iter_mut()
                .enumerate()
                .for_each(|(index, it)| it.fact = other.fact_at(index, it.local));
            self.state = State { slots, is_reached: !self.has_given_up, ..*other };
            return;
        }
        let mut index = 0;
        while let Some(rest) = self.state.slots.get(index..).filter(|it| !it.is_empty()) {
            index += rest
                .iter()
                .zip(other.slots.get(index..).unwrap_or_default())
                .take_while(|(a, b)| a == b)
                .count();
            if let Some(&Slot { local, fact }) = self.state.slots.get(index) {
                self.state.slots[index].fact =
                    self.merged(fact, other.fact_at(index, local), other, region);
            }
            index += 1;
        }
        let (own, theirs) = (self.state.history, other.history);
        self.state.history = History {
            may_jump_back: own.may_jump_back && theirs.may_jump_back,
            has_recursed: own.has_recursed && theirs.has_recursed,
            may_have_ended: own.may_have_ended && theirs.may_have_ended,
            may_be_dead: own.may_be_dead && theirs.may_be_dead,
            escape: own.escape.filter(|_| own.escape == theirs.escape),
            unterminated: own.unterminated.filter(|_| own.unterminated == theirs.unterminated),
        };
        (self.state.trail, self.state.region) =
            (self.common_step(self.state.trail, other.trail), region);
    }

    fn merged(&mut self, own: FactId, theirs: FactId, other: &State, region: Region) -> FactId {
        if own == FactId::UNTRACKED || theirs == FactId::UNTRACKED {
            return FactId::UNTRACKED;
        }
        let (a, b) = (self.facts[own], self.facts[theirs]);
        let are_certain = a.doubt.is_none() && b.doubt.is_none();
        if are_certain && matches!((a.value, b.value), (Value::Released(_), Value::Released(_))) {
            return own;
        }
        let blame = |fact: Fact, state: &State| {
            let is_due =
                fact.doubt.is_none_or(|it| it.region == state.region && !it.is_of_first_round);
            let trail = fact.doubt.map_or(state.trail, |it| it.trail);
            let doubt = Some(Doubt { region, trail, is_of_first_round: false });
            let is_taken = !state.history.may_have_ended && !state.history.may_be_dead;
            (self.is_faulty(fact.value) && is_due && is_taken).then_some(Fact { doubt, ..fact })
        };
        match blame(a, &self.state).or_else(|| blame(b, other)) {
            Some(fact) => self.facts.push(fact),
            None if are_certain => self.certain(a.value.either(b.value)),
            None => FactId::UNKNOWN,
        }
    }

    fn common_step(&self, mut a: Option<StepId>, mut b: Option<StepId>) -> Option<StepId> {
        for _ in 0..MOST_STEPS_BACK {
            if a == b {
                return a;
            }
            (a, b) = (a.min(b), self.steps[a.max(b)?].before);
        }
        None
    }
}
