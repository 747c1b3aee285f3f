//! C's arithmetic operators on real operands.

use keel_ir::{Flags, Op};

use super::{Shared, TreeBuilder};
use crate::ast::{ExprId, ExprKind};
use crate::sanitizers::{Sanitizers, Written};
use crate::scalar::{binary_operation, swaps_operands};
use crate::source::Pos;
use crate::token::Kind;
use crate::types::Type;

impl TreeBuilder<'_> {
    /// `+`, `-`, or on an integer `~`.
    pub fn real_unary(&mut self, operator: Kind, operand: ExprId, pos: Pos) -> ExprId {
        if self.unrounded(operand) != operand {
            let wide = self.real_unary(operator, self.unrounded(operand), pos);
            return self.with_excess(wide, self.ty(operand));
        }
        let operand = self.promote(operand);
        let ty = self.ty(operand).unqualified();
        match operator {
            _ if self.types().is_wide(ty) => self.wide_unary(operator, operand, pos),
            Kind::Plus => self.retype(operand, ty),
            Kind::Tilde => self.unary(Op::Not, Flags::NONE, operand, pos),
            _ if self.types().is_float(ty) => self.unary(Op::FNeg, Flags::NONE, operand, pos),
            _ => self.unary(Op::Neg, self.overflow_flags(ty), operand, pos),
        }
    }

    fn overflow_flags(&self, ty: Type) -> Flags {
        if self.types().is_signed(ty) && !self.options.wrapv {
            Flags::NO_SIGNED_WRAP
        } else {
            Flags::NONE
        }
    }

    /// Whether the operations with those flags are checked at run time.
    fn checks_overflow(&self) -> bool {
        self.options.trapv || self.sanitizes(Sanitizers::SIGNED_OVERFLOW)
    }

    /// `None` if the operator does not apply to these types.
    pub fn real_operator(
        &mut self,
        operator: Kind,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Option<ExprId> {
        let (a, b) = (self.promoted_type(left), self.promoted_type(right));
        let is_shift = matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
        if is_shift && self.types().is_float(b) {
            return None;
        }
        let ty = if is_shift { a } else { self.types().common_real(a, b) };
        if self.types().is_wide(ty) {
            return Some(self.wide_operator(operator, ty, [left, right], pos));
        }
        let wide = self.evaluation_type(ty);
        let (first, second) = (self.convert(left, wide), self.convert(right, wide));
        // The result may be a later node, which cuts this one to a precision.
        let operation = self.unit.exprs.next_key();
        let result = self.scalar_operator(operator, first, second, pos)?;
        if is_shift {
            self.keep_shift(operation, right);
        }
        Some(if wide.is(ty) || operator.is_comparison() {
            result
        } else {
            self.with_excess(result, ty)
        })
    }

    /// If the node is a shift, a sanitizer must check its count as that was written.
    pub fn keep_shift(&mut self, shift: ExprId, count: ExprId) {
        if self.sanitizes(Sanitizers::SHIFT_BASE | Sanitizers::SHIFT_EXPONENT)
            && matches!(self.kind(shift), ExprKind::Binary(Op::Shl | Op::LShr | Op::AShr, ..))
            && self.types().is_scalar(self.ty(count))
        {
            let count = self.promote(count);
            self.unit.written.insert(shift, Written::Shift { count });
        }
    }

    /// The same for an operator that is known to apply.
    pub fn arithmetic(&mut self, operator: Kind, left: ExprId, right: ExprId, pos: Pos) -> ExprId {
        self.real_operator(operator, left, right, pos).expect("the operator applies to these types")
    }

    /// Applies an operator to scalars of one type, if it is defined for that type.
    pub fn scalar_operator(
        &mut self,
        operator: Kind,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Option<ExprId> {
        let ty = self.ty(left);
        let op = binary_operation(self.types(), operator, ty)?;
        if op.is_comparison() {
            return Some(self.compare(op, swaps_operands(operator), left, right, pos));
        }
        if let Some(reciprocal) =
            self.reciprocal(op, right).filter(|_| self.unit.constant(left).is_none())
        {
            return Some(self.binary(Op::FMul, Flags::NONE, left, reciprocal, pos));
        }
        // gcc gives a signed left shift its two's-complement value, so that gets no flag.
        let flags = if matches!(op, Op::Add | Op::Sub | Op::Mul) {
            self.overflow_flags(ty)
        } else {
            Flags::NONE
        };
        Some(self.binary(op, flags, left, right, pos))
    }

    /// An index times the size of an element, which is a `long`.
    pub fn byte_offset(&mut self, index: ExprId, size: ExprId, pos: Pos) -> ExprId {
        // An unsigned index of 64 bits may be a negative one in disguise, but then its product is too.
        let index = self.convert(index, Type::LONG);
        if self.unit.constant(size) == Some(1) {
            return index;
        }
        let flags =
            if self.checks_overflow() { Flags::NONE } else { self.overflow_flags(Type::LONG) };
        self.binary(Op::Mul, flags, index, size, pos)
    }

    pub fn integer_absolute(&mut self, value: ExprId, pos: Pos) -> ExprId {
        let mut shared = Shared::new();
        let value = self.share(value, &mut shared);
        let zero = self.integer(self.ty(value), 0, pos);
        let is_negative = self.compare(Op::SLt, false, value, zero, pos);
        let flags =
            if self.checks_overflow() { self.overflow_flags(self.ty(value)) } else { Flags::NONE };
        let negated = self.unary(Op::Neg, flags, value, pos);
        let result = self.select(is_negative, negated, value, pos);
        self.with_shared(&shared, result)
    }

    /// `__builtin_assoc_barrier`. Nothing merges with an operation that is pinned.
    pub fn association_barrier(&mut self, value: ExprId, pos: Pos) -> ExprId {
        let ty = self.ty(value).unqualified();
        if self.types().lanes(ty).is_some() {
            let mut shared = Shared::new();
            let value = self.share(value, &mut shared);
            return self.lanewise(ty, &shared, pos, |builder, index| {
                let lane = builder.lane(value, index);
                builder.association_barrier(lane, pos)
            });
        }
        if !self.types().is_float(ty) {
            return self.retype(value, ty);
        }
        let negated = self.unary(Op::FNeg, Flags::VOLATILE, value, pos);
        self.unary(Op::FNeg, Flags::NONE, negated, pos)
    }
}
