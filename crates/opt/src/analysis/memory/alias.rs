//! The alias oracle: what a node does to memory, and whether two places can overlap.
//!
//! It has a direction. A store may give memory a new type, so types show only that a load does not
//! read what an *earlier* store wrote. They let a load move up past a store; they never reorder two
//! stores, and never sink a load below one.

use keel_ir::analysis::Cfg;
use keel_ir::{
    AliasClass, EntityRef, Flags, Function, Module, Op, RestrictScope, Slot, SlotRole, Symbol,
    Value,
};

use super::address;
use super::escape::Pointers;
use super::object::Object;
use crate::context::Context;
use crate::module::summary::Summaries;

/// A set of the objects that calls borrow. Several may share one bit.
pub type Loans = u32;

/// What can reach an object, beside the function's accesses that visibly go there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    Nothing,
    /// The calls that are given its address, none of which keeps it.
    Borrowers(Loans),
    /// Any call, but no pointer: a variable whose address the module never lets go of, or a root slot.
    Calls,
    Everything,
}

impl Exposure {
    fn is_reached_by_call(self, loans: Loans) -> bool {
        match self {
            Exposure::Nothing => false,
            Exposure::Borrowers(bit) => loans & bit != 0,
            Exposure::Calls | Exposure::Everything => true,
        }
    }
}

/// Whether a question is about a load and an earlier store, the only pair that types tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Types {
    Heeded,
    Ignored,
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub base: Value,
    pub offset: i64,
    /// [`Place::UNBOUNDED`] if it is not a constant.
    pub size: u32,
    pub object: Object,
    pub exposure: Exposure,
    pub class: AliasClass,
    pub scope: RestrictScope,
}

impl Place {
    pub const UNBOUNDED: u32 = u32::MAX;

    fn end(&self) -> i64 {
        if self.size == Place::UNBOUNDED {
            i64::MAX
        } else {
            self.offset.saturating_add(self.size.into())
        }
    }

    /// Whether this is sure to include all of `inner`.
    pub fn covers(&self, inner: &Place) -> bool {
        self.base == inner.base
            && self.size != Place::UNBOUNDED
            && self.offset <= inner.offset
            && inner.end() <= self.end()
    }

    pub fn slot(&self) -> Option<Slot> {
        if let Object::Slot(slot) = self.object { Some(slot) } else { None }
    }

    /// The same object, anywhere: for comparing with the accesses of other iterations.
    pub fn anywhere(self) -> Place {
        Place { base: Value::NONE, ..self }
    }

    fn untyped(self) -> Place {
        Place { class: AliasClass::ANY, ..self }
    }
}

/// What one node may do to memory.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Reads(Place),
    Writes(Place),
    /// Writes the place, and reads the node's second operand: see [`Oracle::source_of_copy`].
    Copies(Place),
    /// A slot's contents become undefined.
    Discards(Slot),
    /// Reads whatever a call with these loans can reach.
    ReadsAll(Loans),
    /// Also writes it, within the footprint of this callee if one is known.
    ChangesAll(Loans, Option<Symbol>),
    /// Like `setjmp`: even private slots may differ afterwards.
    Barrier,
}

impl Effect {
    pub fn only_reads(&self) -> bool {
        matches!(self, Effect::Reads(_) | Effect::ReadsAll(_))
    }

    /// Whether it is a call or the like, after which the program may not go on.
    pub fn may_not_return(&self) -> bool {
        matches!(self, Effect::ReadsAll(_) | Effect::ChangesAll(..))
    }
}

pub struct Oracle<'a> {
    module: &'a Module,
    summaries: &'a Summaries,
    pub pointers: Pointers,
    /// By root.
    exposures: Vec<Exposure>,
}

impl<'a> Oracle<'a> {
    pub fn new(cx: &Context<'a>, function: &Function, cfg: &Cfg) -> Oracle<'a> {
        let pointers = Pointers::of_objects(cx.module, function, cfg);
        let mut oracle = Oracle {
            module: cx.module,
            summaries: &cx.shared.summaries,
            pointers,
            exposures: Vec::new(),
        };
        let roots = 0..oracle.pointers.addresses.len();
        oracle.exposures = roots.map(|root| oracle.exposure(cx, function, root)).collect();
        oracle
    }

    /// A quicker one, which knows only which slots are private.
    pub fn of_slots(cx: &Context<'a>, function: &Function, cfg: &Cfg) -> Oracle<'a> {
        let pointers = Pointers::of_slots(function, cfg);
        let exposure = |slot: Slot| match pointers.uses(slot.index()).is_private() {
            true => private_exposure(function, slot),
            false => Exposure::Everything,
        };
        let exposures = function.slots.keys().map(exposure).collect();
        Oracle { module: cx.module, summaries: &cx.shared.summaries, pointers, exposures }
    }

    fn exposure(&self, cx: &Context<'_>, function: &Function, root: usize) -> Exposure {
        let (uses, address) = (self.pointers.uses(root), self.pointers.addresses[root]);
        if root < function.slots.len() && uses.is_private() {
            return private_exposure(function, Slot::new(root));
        }
        match function[address].op {
            Op::Param => Exposure::Everything,
            Op::SymbolAddress
                if uses.is_private() && cx.shared.is_confined(function[address].symbol()) =>
            {
                Exposure::Calls
            }
            Op::SymbolAddress => Exposure::Everything,
            _ if self.pointers.resumes_abnormally || !self.is_only_lent(function, root) => {
                Exposure::Everything
            }
            _ => Exposure::Borrowers(1 << (root % Loans::BITS as usize)),
        }
    }

    /// Whether the function and its callees keep no copy of a root's address.
    pub fn is_only_lent(&self, function: &Function, root: usize) -> bool {
        let uses = self.pointers.uses(root);
        !uses.captured
            && uses.calls.iter().all(|&(call, argument)| {
                self.summaries.borrows(self.module, function, call, argument)
            })
    }

    fn call_effect(&self, function: &Function, call: Value) -> Option<Effect> {
        let flags = function[call].flags();
        let loan = |&arg: &Value| match self.exposures[self.pointers.origin(arg)?.root.index()] {
            Exposure::Borrowers(bit) => Some(bit),
            _ => None,
        };
        let loans = function.operands(call).iter().filter_map(loan).fold(0, |all, bit| all | bit);
        if flags.contains(Flags::RETURNS_TWICE) {
            Some(Effect::Barrier)
        } else if !flags.contains(Flags::NO_WRITE) {
            let callee = function.direct_callee(call).filter(|_| !self.pointers.resumes_abnormally);
            Some(Effect::ChangesAll(loans, callee))
        } else {
            (!flags.contains(Flags::NO_READ | Flags::WILL_RETURN))
                .then_some(Effect::ReadsAll(loans))
        }
    }

    #[inline]
    pub fn effect(&self, function: &Function, value: Value) -> Option<Effect> {
        let node = &function[value];
        Some(match node.op {
            op if op.has_access() && !node.is_plain_access() => Effect::ChangesAll(0, None),
            Op::Load => Effect::Reads(self.accessed_place(function, value)),
            Op::Store => Effect::Writes(self.accessed_place(function, value)),
            Op::MemSet => Effect::Writes(self.block_place(function, value, 0)),
            Op::MemCopy | Op::MemMove => Effect::Copies(self.block_place(function, value, 0)),
            Op::LifetimeStart | Op::LifetimeEnd => Effect::Discards(node.slot()),
            Op::Call => return self.call_effect(function, value),
            Op::Prefetch => return None,
            Op::Check => Effect::ReadsAll(0),
            op if op.kind() == keel_ir::Kind::Effect => Effect::ChangesAll(Loans::MAX, None),
            _ => return None,
        })
    }

    /// Of a load or store.
    pub fn accessed_place(&self, function: &Function, value: Value) -> Place {
        let node = &function[value];
        let ty = address::accessed_type(function, node);
        let access = node.access();
        let place = self.place(function, node.arg(0), access.offset.into(), ty.bytes());
        Place { class: access.class, scope: access.scope, ..place }
    }

    pub fn source_of_copy(&self, function: &Function, copy: Value) -> Place {
        self.block_place(function, copy, 1)
    }

    fn block_place(&self, function: &Function, value: Value, operand: usize) -> Place {
        let size =
            function.as_constant(function[value].arg(2)).and_then(|size| u32::try_from(size).ok());
        self.place(function, function[value].arg(operand), 0, size.unwrap_or(Place::UNBOUNDED))
    }

    /// `size` bytes at `address + offset`, of any class.
    pub fn place(&self, function: &Function, address: Value, offset: i64, size: u32) -> Place {
        let (base, step) = function.split_offset(address);
        let (class, scope) = (AliasClass::ANY, RestrictScope::default());
        let origin = self.pointers.origin(base).map(|origin| origin.root.index());
        let exposure = origin.map_or(Exposure::Everything, |root| self.exposures[root]);
        let object = match origin {
            Some(slot) if slot < function.slots.len() => Object::Slot(Slot::new(slot)),
            Some(root) => Object::of(self.module, function, self.pointers.addresses[root]),
            None => Object::of(self.module, function, address::root(function, base)),
        };
        Place { base, offset: offset.wrapping_add(step), size, object, exposure, class, scope }
    }

    /// Whether two places may share bytes, whatever their types.
    pub fn may_overlap(&self, a: &Place, b: &Place) -> bool {
        self.may_meet(a, b, Types::Ignored)
    }

    /// Whether a load from `b` may read what an earlier store to `a` wrote.
    #[inline]
    pub fn may_feed(&self, a: &Place, b: &Place) -> bool {
        self.may_meet(a, b, Types::Heeded)
    }

    #[inline]
    fn may_meet(&self, a: &Place, b: &Place, types: Types) -> bool {
        use Object::*;
        if a.base == b.base {
            return a.offset < b.end() && b.offset < a.end();
        }
        match (a.object, b.object) {
            // In an object that is named, a type-punned access means what it appears to.
            (Slot(_) | Global(_), _) if a.object == b.object => {
                !self.module.are_in_other_members(a.class, b.class, types == Types::Ignored)
            }
            _ if a.object != b.object
                && (a.exposure, b.exposure) != (Exposure::Everything, Exposure::Everything) =>
            {
                false
            }
            (Unknown, _)
            | (_, Unknown)
            | (Argument, Argument | Global(_) | Constant(_))
            | (Global(_) | Constant(_), Argument) => self.promises_allow(a, b, types),
            _ => a.object == b.object && self.promises_allow(a, b, types),
        }
    }

    #[inline]
    fn promises_allow(&self, a: &Place, b: &Place, types: Types) -> bool {
        !a.scope.excludes(b.scope)
            && (types == Types::Ignored || self.module.classes_may_alias(a.class, b.class))
    }

    /// Whether the effect may write the place, with any type: an access cannot sink below it.
    pub fn may_overwrite(&self, effect: &Effect, place: &Place) -> bool {
        match effect {
            Effect::Writes(written) | Effect::Copies(written) => {
                !matches!(place.object, Object::Constant(_)) && self.may_overlap(written, place)
            }
            _ => self.may_change(effect, &place.untyped()),
        }
    }

    /// Whether the effect may change what a later load from the place gives.
    #[inline]
    pub fn may_change(&self, effect: &Effect, place: &Place) -> bool {
        match effect {
            _ if matches!(place.object, Object::Constant(_)) => false,
            Effect::Reads(_) | Effect::ReadsAll(_) => false,
            Effect::Writes(written) | Effect::Copies(written) => self.may_feed(written, place),
            Effect::Discards(slot) => {
                place.slot() == Some(*slot) || self.may_point_to(place, *slot)
            }
            Effect::ChangesAll(loans, callee) => {
                let footprint =
                    callee.and_then(|callee| self.summaries.get(callee)?.footprint.as_ref());
                let is_root = place.exposure == Exposure::Calls && place.slot().is_some();
                is_root
                    || place.exposure.is_reached_by_call(*loans)
                        && footprint
                            .is_none_or(|footprint| footprint.may_change(self.module, place))
            }
            Effect::Barrier => true,
        }
    }

    /// Whether the effect may change what a later call with these loans reads.
    pub fn may_change_for_call(&self, effect: &Effect, loans: Loans) -> bool {
        match effect {
            Effect::Reads(_) | Effect::ReadsAll(_) => false,
            Effect::Writes(written) | Effect::Copies(written) => {
                written.exposure.is_reached_by_call(loans)
            }
            Effect::Discards(slot) => self.exposures[slot.index()].is_reached_by_call(loans),
            Effect::ChangesAll(..) | Effect::Barrier => true,
        }
    }

    fn may_point_to(&self, place: &Place, slot: Slot) -> bool {
        place.object == Object::Unknown && self.exposures[slot.index()] == Exposure::Everything
    }

    /// Whether `value`, which has this effect, may read what an earlier store to the place wrote.
    #[inline]
    pub fn may_read(
        &self,
        function: &Function,
        value: Value,
        effect: &Effect,
        place: &Place,
    ) -> bool {
        match effect {
            Effect::Writes(_) | Effect::Discards(_) => false,
            Effect::Reads(read) => self.may_feed(place, read),
            Effect::Copies(_) => self.may_feed(place, &self.source_of_copy(function, value)),
            Effect::ReadsAll(loans) | Effect::ChangesAll(loans, _) => {
                place.exposure.is_reached_by_call(*loans)
            }
            Effect::Barrier => true,
        }
    }
}

/// Of a slot whose address goes nowhere.
fn private_exposure(function: &Function, slot: Slot) -> Exposure {
    if function.slots[slot].role == SlotRole::Root { Exposure::Calls } else { Exposure::Nothing }
}
