//! What can be said of an address from how it is computed.

use keel_ir::{Function, Module, Node, Op, Type, Value};

use super::object::Object;

/// Longer chains of pointer steps are not followed.
const MOST_STEPS: usize = 12;

/// The pointer that an address is derived from by any steps: both point into one object.
#[inline]
pub fn root(function: &Function, mut address: Value) -> Value {
    for _ in 0..MOST_STEPS {
        if !matches!(function[address].op, Op::PtrAdd | Op::Extent) {
            break;
        }
        address = function[address].arg(0);
    }
    address
}

/// The type that a load gives or a store writes.
#[inline]
pub fn accessed_type(function: &Function, node: &Node) -> Type {
    if node.op == Op::Load { node.ty } else { function.ty(node.arg(1)) }
}

/// Whether the bytes of a load or store can be read even where the program would not have run it.
pub fn is_safe_to_access(module: &Module, function: &Function, access: Value) -> bool {
    let node = &function[access];
    let ty = accessed_type(function, node);
    let end = u64::try_from(node.offset()).map(|offset| offset + u64::from(ty.bytes()));
    let size = Object::of(module, function, node.arg(0)).sure_size(module, function);
    size.is_some_and(|size| end.is_ok_and(|end| end <= size))
}

pub fn is_non_null(module: &Module, function: &Function, address: Value) -> bool {
    let (base, offset) = function.split_offset(address);
    offset >= 0
        && match function[base].op {
            Op::SlotAddress | Op::LabelAddress | Op::Alloca => true,
            Op::SymbolAddress => !module.may_be_null(function[base].symbol()),
            _ => false,
        }
}
