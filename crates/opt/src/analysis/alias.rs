//! The alias oracle: what a node does to memory, and whether two places can overlap.

use keel_ir::analysis::Cfg;
use keel_ir::{
    AliasClass, Block, Definition, EntityRef, Flags, Function, Module, Op, RestrictScope, Slot,
    Symbol, Value,
};

use super::address;
use super::escape::Pointers;

/// The object that an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// A slot that nothing but this function's visible accesses can reach.
    PrivateSlot(Slot),
    Slot(Slot),
    /// Data that is never written.
    Constant(Symbol),
    Global(Symbol),
    /// What `alloca` or a call like `malloc` gave.
    Fresh(Value),
    /// Whatever a parameter points to: something older than this call.
    Argument,
    Unknown,
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub base: Value,
    pub offset: i64,
    /// [`Place::UNBOUNDED`] if it is not a constant.
    pub size: u32,
    pub object: Object,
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
        match self.object {
            Object::PrivateSlot(slot) | Object::Slot(slot) => Some(slot),
            _ => None,
        }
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
    /// Reads whatever is not private.
    ReadsAll,
    /// Reads and writes whatever is not private.
    ChangesAll,
    /// Like `setjmp`: even private slots may differ afterwards.
    Barrier,
}

pub struct Oracle<'a> {
    module: &'a Module,
    pub pointers: Pointers,
}

impl<'a> Oracle<'a> {
    pub fn new(module: &'a Module, function: &Function, cfg: &Cfg) -> Oracle<'a> {
        Oracle { module, pointers: Pointers::of_slots(function, cfg) }
    }

    #[inline]
    pub fn effect(&self, function: &Function, value: Value) -> Option<Effect> {
        let node = &function[value];
        Some(match node.op {
            op if op.has_access() && !node.is_plain_access() => Effect::ChangesAll,
            Op::Load => Effect::Reads(self.accessed_place(function, value)),
            Op::Store => Effect::Writes(self.accessed_place(function, value)),
            Op::MemSet => Effect::Writes(self.block_place(function, value, 0)),
            Op::MemCopy | Op::MemMove => Effect::Copies(self.block_place(function, value, 0)),
            Op::LifetimeStart | Op::LifetimeEnd => Effect::Discards(node.slot()),
            Op::Call if node.flags().contains(Flags::RETURNS_TWICE) => Effect::Barrier,
            Op::Call
                if node.flags().contains(Flags::NO_READ | Flags::NO_WRITE | Flags::WILL_RETURN) =>
            {
                return None;
            }
            Op::Call if node.flags().contains(Flags::NO_WRITE) => Effect::ReadsAll,
            Op::Prefetch => return None,
            op if op.kind() == keel_ir::Kind::Effect => Effect::ChangesAll,
            _ => return None,
        })
    }

    /// Of a load or store.
    pub fn accessed_place(&self, function: &Function, value: Value) -> Place {
        let node = &function[value];
        let ty = if node.op == Op::Load { node.ty } else { function.ty(node.arg(1)) };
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
        let (base, step) = address::split_offset(function, address);
        let (class, scope) = (AliasClass::ANY, RestrictScope::default());
        Place {
            base,
            offset: offset.wrapping_add(step),
            size,
            object: self.object(function, base),
            class,
            scope,
        }
    }

    fn object(&self, function: &Function, address: Value) -> Object {
        if let Some(slot) = self.pointers.slot_of(address) {
            return if self.pointers.uses(slot.index()).is_private() {
                Object::PrivateSlot(slot)
            } else {
                Object::Slot(slot)
            };
        }
        let root = address::root(function, address);
        let node = &function[root];
        match node.op {
            Op::SymbolAddress | Op::ThreadLocalAddress => self.global(node.symbol()),
            Op::Alloca => Object::Fresh(root),
            Op::Call if node.flags().contains(Flags::FRESH_RESULT) => Object::Fresh(root),
            Op::Param if function.block_of(root) == Block::ENTRY => Object::Argument,
            _ => Object::Unknown,
        }
    }

    fn global(&self, symbol: Symbol) -> Object {
        match &self.module.symbols[symbol].definition {
            Definition::Data(data) if data.read_only => Object::Constant(symbol),
            Definition::Alias(_) => Object::Unknown,
            _ => Object::Global(symbol),
        }
    }

    #[inline]
    pub fn may_alias(&self, a: &Place, b: &Place) -> bool {
        use Object::*;
        if a.base == b.base {
            return a.offset < b.end() && b.offset < a.end();
        }
        match (a.object, b.object) {
            // In an object that is named, a type-punned access means what it appears to.
            (PrivateSlot(_) | Slot(_) | Global(_), _) if a.object == b.object => true,
            (PrivateSlot(_), _) | (_, PrivateSlot(_)) => false,
            (Unknown, _)
            | (_, Unknown)
            | (Argument, Argument | Global(_) | Constant(_))
            | (Global(_) | Constant(_), Argument) => self.types_may_alias(a, b),
            _ => a.object == b.object && self.types_may_alias(a, b),
        }
    }

    #[inline]
    fn types_may_alias(&self, a: &Place, b: &Place) -> bool {
        let is_restricted = a.scope.group != 0
            && a.scope.group == b.scope.group
            && a.scope.member != b.scope.member;
        !is_restricted && self.module.classes_may_alias(a.class, b.class)
    }

    #[inline]
    pub fn may_change(&self, effect: &Effect, place: &Place) -> bool {
        match effect {
            _ if matches!(place.object, Object::Constant(_)) => false,
            Effect::Reads(_) | Effect::ReadsAll => false,
            Effect::Writes(written) | Effect::Copies(written) => self.may_alias(written, place),
            Effect::Discards(slot) => {
                place.slot() == Some(*slot) || self.may_point_to(place, *slot)
            }
            Effect::ChangesAll => !matches!(place.object, Object::PrivateSlot(_)),
            Effect::Barrier => true,
        }
    }

    fn may_point_to(&self, place: &Place, slot: Slot) -> bool {
        place.object == Object::Unknown && !self.pointers.uses(slot.index()).is_private()
    }

    /// Whether `value`, which has this effect, may read the place.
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
            Effect::Reads(read) => self.may_alias(read, place),
            Effect::Copies(_) => self.may_alias(&self.source_of_copy(function, value), place),
            Effect::ReadsAll | Effect::ChangesAll => {
                !matches!(place.object, Object::PrivateSlot(_))
            }
            Effect::Barrier => true,
        }
    }
}
