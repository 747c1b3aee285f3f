//! The objects that pointers point into, and their sizes.

use keel_ir::{Block, Definition, Flags, Function, Linkage, Module, Op, Slot, Symbol, Value};

/// The object that an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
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

impl Object {
    /// The one that a node gives by itself, without any step.
    #[inline(always)]
    pub fn of(module: &Module, function: &Function, pointer: Value) -> Object {
        let node = &function[pointer];
        match node.op {
            Op::SlotAddress => Object::Slot(node.slot()),
            Op::SymbolAddress | Op::ThreadLocalAddress => {
                match &module.symbols[node.symbol()].definition {
                    Definition::Data(data) if data.read_only => Object::Constant(node.symbol()),
                    Definition::Alias(_) => Object::Unknown,
                    _ => Object::Global(node.symbol()),
                }
            }
            Op::Alloca => Object::Fresh(pointer),
            Op::Call if node.flags().contains(Flags::FRESH_RESULT) => Object::Fresh(pointer),
            Op::Param if function.block_of(pointer) == Block::ENTRY => Object::Argument,
            _ => Object::Unknown,
        }
    }

    /// The size that its definition gives it, unless the linker may choose another.
    pub fn defined_size(self, module: &Module, function: &Function) -> Option<u64> {
        match self {
            Object::Slot(slot) => Some(function.slots[slot].size),
            Object::Constant(symbol) | Object::Global(symbol) => {
                let symbol = &module.symbols[symbol];
                let Definition::Data(data) = &symbol.definition else { return None };
                (!matches!(symbol.linkage, Linkage::Weak | Linkage::Common)).then_some(data.size)
            }
            Object::Fresh(_) | Object::Argument | Object::Unknown => None,
        }
    }

    /// Whether two pointers are the starts of objects that never lie in one place. Slots may share
    /// theirs, and the linker may merge constants that have no name.
    pub fn start_apart(module: &Module, function: &Function, pointers: [Value; 2]) -> bool {
        let [a, b] = pointers.map(|pointer| Object::of(module, function, pointer));
        let has_own_place = |object: Object| {
            !matches!(object, Object::Constant(symbol) if module.symbols[symbol].linkage == Linkage::Private)
                && object.sure_size(module, function).is_some_and(|size| size > 0)
        };
        a != b
            && !matches!((a, b), (Object::Slot(_), Object::Slot(_)))
            && has_own_place(a)
            && has_own_place(b)
    }

    /// The size of its definition, unless the loader may choose another.
    pub fn sure_size(self, module: &Module, function: &Function) -> Option<u64> {
        match self {
            Object::Constant(symbol) | Object::Global(symbol) if module.is_interposable(symbol) => {
                None
            }
            _ => self.defined_size(module, function),
        }
    }
}
