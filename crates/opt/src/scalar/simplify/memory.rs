//! The simplification of single memory operations: offsets, constant data, and tiny copies.

use keel_ir::{Access, ByteOrder, DataTarget, Node, Op, Type, Value, VectorBits};

use super::Simplifier;
use crate::analysis::constant_data::ConstantData;
use crate::rules::Rewriter;

impl Simplifier<'_, '_> {
    /// What replaces a pinned node, if anything does.
    pub(super) fn simplify_memory(&mut self, value: Value) -> Option<Value> {
        let node = self.function[value];
        match node.op {
            Op::Load | Op::Store => {
                if matches!(self.function[node.arg(0)].op, Op::PtrAdd | Op::Extent) {
                    self.function[value] = self.with_absorbed_offset(node, node.access());
                }
                let node = self.function[value];
                let replacement = match node.op {
                    _ if !node.is_plain_access() => None,
                    Op::Load => self.constant_data(&node),
                    _ => (self.function[node.arg(1)].op == Op::Undefined).then(|| node.arg(1)),
                };
                replacement.filter(|_| self.cx.allows("fold an access"))
            }
            Op::MemCopy | Op::MemMove | Op::MemSet if node.is_plain_access() => {
                self.single_move(&node)
            }
            _ => None,
        }
    }

    fn with_absorbed_offset(&self, mut node: Node, access: Access) -> Node {
        let (base, access) = self.function.absorb_offset(node.arg(0), access);
        node.args_mut()[0] = base;
        node.with_access(access)
    }

    /// The value of a load from data that never changes.
    fn constant_data(&mut self, load: &Node) -> Option<Value> {
        let ConstantData { data, offset } =
            ConstantData::after(self.cx.module, self.function, load.arg(0), load.offset())?;
        let size = u64::from(load.ty.bytes());
        if data.size < offset + size {
            return None;
        }
        if let Some(relocation) = data.relocation_within(offset, size) {
            let DataTarget::Symbol(symbol) = relocation.target else { return None };
            if relocation.offset != offset || load.ty != Type::Ptr {
                return None;
            }
            let (address, addend) = (
                self.function.symbol_address(symbol),
                self.function.int(Type::I64, relocation.addend),
            );
            return Some(self.make(Node::new(Op::PtrAdd, Type::Ptr, &[address, addend])));
        }
        if load.ty.is_vector() {
            let byte = |index: usize| data.byte_at(offset + index as u64).into();
            return Some(self.function.constant_vector(VectorBits::from_lanes(
                load.ty,
                Type::I8,
                byte,
            )));
        }
        let append = |bits: u128, offset: u64| bits << 8 | u128::from(data.byte_at(offset));
        let bits = match self.cx.target.byte_order {
            ByteOrder::Little => (offset..offset + size).rev().fold(0, append),
            ByteOrder::Big => (offset..offset + size).fold(0, append),
        };
        Some(self.function.constant(load.ty, bits))
    }

    /// A copy or fill of nothing, or of one register's worth.
    fn single_move(&mut self, node: &Node) -> Option<Value> {
        let size = u64::try_from(self.function.as_constant(node.arg(2))?).ok()?;
        if size == 0 || (node.op != Op::MemSet && node.arg(0) == node.arg(1)) {
            return self.cx.allows("drop an empty copy").then(|| node.arg(0));
        }
        let access = node.access();
        let is_allowed = |ty: &Type| {
            ty.bits() <= 64 && (self.cx.target.unaligned_access || access.align >= ty.bytes())
        };
        let ty = Type::int_of_bytes(size).filter(is_allowed)?;
        if (node.op == Op::MemSet && !self.is_constant(node.arg(1)))
            || !self.cx.allows("turn a copy into a move")
        {
            return None;
        }
        let moved = match self.function.as_constant(node.arg(1)).filter(|_| node.op == Op::MemSet) {
            Some(byte) => self.function.filled_constant(ty, byte as u8),
            None => self.emit_access(Node::new(Op::Load, ty, &[node.arg(1)]), access),
        };
        Some(self.emit_access(Node::new(Op::Store, Type::Void, &[node.arg(0), moved]), access))
    }

    fn emit_access(&mut self, node: Node, access: Access) -> Value {
        let value = self.function.create(
            self.block,
            self.with_absorbed_offset(node, access),
            self.location,
        );
        self.simplify_memory(value).unwrap_or_else(|| {
            self.nodes.push(value);
            value
        })
    }
}
