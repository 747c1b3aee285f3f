//! What can be said of an address from how it is computed.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Function, Module, Node, Op, Type, Value};

use super::object::Object;
use crate::analysis::values::Bounds;
use crate::context::Context;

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
/// A sanitizer could object to that.
pub fn is_safe_to_access(cx: &Context<'_>, function: &Function, access: Value) -> bool {
    let (module, node) = (cx.module, &function[access]);
    let ty = accessed_type(function, node);
    let end = u64::try_from(node.offset()).map(|offset| offset + u64::from(ty.bytes()));
    let size = Object::of(module, function, node.arg(0)).sure_size(module, function);
    size.is_some_and(|size| end.is_ok_and(|end| end <= size)) && cx.sanitizer().is_none()
}

/// Where an address lies in an object whose size is sure.
pub struct Position {
    size: u64,
    offsets: Bounds,
}

impl Position {
    /// `block` is where the address is used.
    pub fn of(
        cx: &Context<'_>,
        function: &Function,
        cfg: &Cfg,
        mut address: Value,
        block: Block,
    ) -> Option<Position> {
        let start = root(function, address);
        let size = Object::of(cx.module, function, start).sure_size(cx.module, function)?;
        let mut offsets = Bounds::only(0);
        while address != start {
            offsets = offsets.plus(match function.constant_step(address) {
                Some(step) => Bounds::only(step.into()),
                None => cx
                    .values(function, cfg)
                    .at(function, function[address].arg(1), block)
                    .range
                    .signed(),
            });
            address = function[address].arg(0);
        }
        Some(Position { size, offsets })
    }

    /// Whether so many bytes, from `offset` further on, are all in the object.
    pub fn has_room(&self, offset: i64, bytes: u64) -> bool {
        let last_start = i128::from(self.size) - i128::from(bytes);
        self.offsets
            .plus(Bounds::only(offset.into()))
            .is_within(Bounds { low: 0, high: last_start })
    }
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
