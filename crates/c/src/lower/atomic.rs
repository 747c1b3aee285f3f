//! Reads, writes and updates of `_Atomic` lvalues, which are sequentially consistent. The access is
//! to an integer of the object's size, whatever the object's type; if there is no such integer, it
//! goes through libatomic.

use std::iter::repeat_n;

use keel_ir::{Access, AtomicOp, Edge, Flags, Op, Ordering, Type as IrType, Value};

use super::expression::Operand;
use super::function::FunctionLowering;
use super::place::Memory;
use crate::ast::{ExprId, ExprKind};
use crate::check::is_atomic_integer;
use crate::types::Type;

pub fn atomic_access(ty: IrType, ordering: Ordering) -> Access {
    let mut access = Access::of(ty);
    access.ordering = ordering;
    access
}

impl FunctionLowering<'_, '_, '_> {
    /// The integer type that stands for an atomic object.
    fn atomic_type(&self, ty: Type) -> Option<Type> {
        let size = self.types.size(ty);
        is_atomic_integer(size).then(|| Type::integer(size, false))
    }

    /// Calls a routine of libatomic with the object's size, these addresses, and the strongest
    /// ordering. A compare-and-exchange has three addresses, two orderings and a result.
    fn call_locked(&mut self, name: &str, ty: Type, objects: &[Memory]) -> Option<Value> {
        const SEQUENTIAL: i64 = 5;
        let compares = objects.len() == 3;
        let size = self.types.size(ty);
        let mut args = vec![self.ins().constant(IrType::I64, size.into())];
        args.extend(objects.iter().map(|&object| self.address(object)));
        args.extend(repeat_n(self.ins().int(IrType::I32, SEQUENTIAL), 1 + usize::from(compares)));
        self.call_by_name(name, &args, compares.then_some(IrType::I8), Flags::WILL_RETURN)
    }

    fn load_locked(&mut self, memory: Memory, ty: Type) -> Memory {
        let copy = self.temporary(ty.unqualified());
        self.call_locked("__atomic_load", ty, &[memory, copy]);
        copy
    }

    pub fn load_atomic(&mut self, memory: Memory, ty: Type) -> Operand {
        let Some(integer) = self.atomic_type(ty) else {
            return Operand::Object(self.load_locked(memory, ty));
        };
        let address = self.address(memory);
        let bits = self.load_atomic_bits(address, integer);
        self.reinterpret(Operand::Scalar(bits), integer, ty.unqualified())
    }

    fn load_atomic_bits(&mut self, address: Value, integer: Type) -> Value {
        let ir_type = self.types.ir_type(integer);
        self.ins().load(ir_type, address, atomic_access(ir_type, Ordering::Sequential))
    }

    pub fn store_atomic(&mut self, memory: Memory, ty: Type, value: Operand) {
        let Some(integer) = self.atomic_type(ty) else {
            let source = self.spill(value, ty.unqualified());
            self.call_locked("__atomic_store", ty, &[memory, source]);
            return;
        };
        let address = self.address(memory);
        let bits = self.reinterpret(value, ty.unqualified(), integer).scalar();
        let access = atomic_access(self.types.ir_type(integer), Ordering::Sequential);
        self.ins().store(address, bits, access);
    }

    /// The operation and its operand, if `result` is one that the IR can apply to `target` in memory.
    fn single_operation(&self, target: ExprId, result: ExprId) -> Option<(AtomicOp, ExprId)> {
        let ExprKind::Binary(op, _, left, right) = self.unit.exprs[result].kind else {
            return None;
        };
        let op = match op {
            Op::Add => AtomicOp::Add,
            Op::Sub => AtomicOp::Sub,
            Op::And => AtomicOp::And,
            Op::Or => AtomicOp::Or,
            Op::Xor => AtomicOp::Xor,
            _ => return None,
        };
        matches!(self.unit.exprs[left].kind, ExprKind::Bound(old) if old == target)
            .then_some((op, right))
    }

    /// Computes `result` from the old value until no other thread has come between. Gives the old
    /// value and the new one.
    pub fn update_atomic(
        &mut self,
        memory: Memory,
        target: ExprId,
        result: ExprId,
    ) -> [Operand; 2] {
        let ty = self.unit.exprs[target].ty;
        let Some(integer) = self.atomic_type(ty) else {
            return self.update_locked(memory, target, result);
        };
        let address = self.address(memory);
        if let Some((op, operand)) = self.single_operation(target, result) {
            let operand = self.scalar(operand);
            let old = Operand::Scalar(self.ins().atomic_update(
                op,
                address,
                operand,
                Ordering::Sequential,
            ));
            return [old, self.with_bound(target, old, |this| this.evaluate(result))];
        }
        let first = self.load_atomic_bits(address, integer);
        let (attempt, done) = (self.builder.create_block(), self.builder.create_block());
        let expected = self.builder.add_block_param(attempt, self.types.ir_type(integer));
        self.builder.jump(Edge::with_args(attempt, &[first]));
        self.builder.switch_to_block(attempt);
        let old = self.reinterpret(Operand::Scalar(expected), integer, ty.unqualified());
        let new = self.with_bound(target, old, |this| this.evaluate(result));
        let desired = self.reinterpret(new, ty.unqualified(), integer).scalar();
        let seen = self.ins().compare_exchange(address, expected, desired, Ordering::Sequential);
        let unchanged = self.ins().binary(Op::Eq, seen, expected);
        self.builder.branch(
            unchanged,
            Edge::to(done).weighted(Edge::LIKELY),
            Edge::with_args(attempt, &[seen]).weighted(Edge::UNLIKELY),
        );
        self.builder.switch_to_block(done);
        [old, new]
    }

    fn update_locked(&mut self, memory: Memory, target: ExprId, result: ExprId) -> [Operand; 2] {
        let ty = self.unit.exprs[target].ty;
        let old = self.load_locked(memory, ty);
        let (attempt, done) = (self.builder.create_block(), self.builder.create_block());
        self.builder.jump(attempt);
        self.builder.switch_to_block(attempt);
        let new = self.with_bound(target, Operand::Object(old), |this| this.evaluate(result));
        let desired = self.spill(new, ty.unqualified());
        let stored = self.call_locked("__atomic_compare_exchange", ty, &[memory, old, desired]);
        let stored = self.ins().binary_int(Op::Ne, stored.expect("an exchange has a result"), 0);
        self.builder.branch(stored, done, attempt);
        self.builder.switch_to_block(done);
        [Operand::Object(old), new]
    }
}
