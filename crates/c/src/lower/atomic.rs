//! Reads, writes and updates of `_Atomic` lvalues, which are sequentially consistent. The access is
//! to an integer of the object's size, whatever the object's type.

use keel_ir::{Access, AtomicOp, Edge, Op, Ordering, Type as Machine, Value};

use super::expression::Operand;
use super::function::FunctionLowering;
use super::place::Memory;
use crate::ast::{ExprId, ExprKind};
use crate::check::is_lock_free;
use crate::types::Type;

pub fn atomic_access(ty: Machine, ordering: Ordering) -> Access {
    let mut access = Access::of(ty);
    access.ordering = ordering;
    access
}

impl FunctionLowering<'_, '_, '_> {
    /// The integer type that stands for an atomic object.
    fn atomic_type(&self, ty: Type) -> Type {
        let size = self.types.size(ty);
        if !is_lock_free(size) {
            let (session, function) = (self.outer.session, &self.unit.globals[self.global]);
            let ty = self.types.spell(session, ty);
            session.fatal(Some(function.pos), format_args!("this function accesses an object of type '{ty}', which needs a lock; that is not supported"));
        }
        Type::integer(size, false)
    }

    pub fn load_atomic(&mut self, memory: Memory, ty: Type) -> Operand {
        let (integer, address) = (self.atomic_type(ty), self.address(memory));
        let bits = self.load_atomic_bits(address, integer);
        self.reinterpret(Operand::Scalar(bits), integer, ty.unqualified())
    }

    fn load_atomic_bits(&mut self, address: Value, integer: Type) -> Value {
        let machine = self.types.machine(integer);
        self.ins().load(machine, address, atomic_access(machine, Ordering::Sequential))
    }

    pub fn store_atomic(&mut self, memory: Memory, ty: Type, value: Operand) {
        let (integer, address) = (self.atomic_type(ty), self.address(memory));
        let bits = self.reinterpret(value, ty.unqualified(), integer).scalar();
        let access = atomic_access(self.types.machine(integer), Ordering::Sequential);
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
        let (integer, address) = (self.atomic_type(ty), self.address(memory));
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
        let expected = self.builder.add_block_param(attempt, self.types.machine(integer));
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
}
