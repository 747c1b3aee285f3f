//! The built-ins that count bits and that check for overflow.

use keel_ir::{Flags, Op, Type as IrType};

use super::Checker;
use super::builtin::BuiltinCall;
use crate::ast::{ExprId, Primitive};
use crate::builder::Shared;
use crate::builtins::BitCount;
use crate::diagnostics::Result;
use crate::source::Pos;
use crate::types::Type;

impl Checker<'_> {
    /// `ty` is the signed type of the operand's width.
    pub(super) fn bit_count(
        &mut self,
        count: BitCount,
        ty: Type,
        call: BuiltinCall<'_>,
    ) -> Result<ExprId> {
        self.count_arguments(call, 1..=1)?;
        let pos = call.name.pos;
        let mut shared = Shared::new();
        let value = self.argument_as(call, 0, ty)?;
        let result = match count {
            BitCount::LeadingZeros => self.unary(Op::LeadingZeros, Flags::NONE, value, pos),
            BitCount::TrailingZeros => self.unary(Op::TrailingZeros, Flags::NONE, value, pos),
            BitCount::Ones => self.unary(Op::PopCount, Flags::NONE, value, pos),
            BitCount::Parity => {
                let ones = self.unary(Op::PopCount, Flags::NONE, value, pos);
                self.binary_integer(Op::And, ones, 1)
            }
            BitCount::FirstSet => {
                let value = self.share(value, &mut shared);
                let zeros = self.unary(Op::TrailingZeros, Flags::NONE, value, pos);
                let position = self.binary_integer(Op::Add, zeros, 1);
                self.select(value, position, value, pos)
            }
            BitCount::RedundantSign => {
                let value = self.share(value, &mut shared);
                let sign = self.builder.binary_integer(
                    Op::AShr,
                    value,
                    i128::from(self.ir_type(value).bits()) - 1,
                );
                let magnitude = self.binary(Op::Xor, Flags::NONE, value, sign, pos);
                let shifted = self.binary_integer(Op::Shl, magnitude, 1);
                let never_zero = self.binary_integer(Op::Or, shifted, 1);
                self.unary(Op::LeadingZeros, Flags::NONE, never_zero, pos)
            }
        };
        if matches!(count, BitCount::LeadingZeros | BitCount::TrailingZeros) {
            self.keep_written(result, crate::sanitizers::Written::ZeroCount);
        }
        let result = self.convert(result, Type::INT);
        Ok(self.with_shared(&shared, result))
    }

    /// `__builtin_add_overflow` and its kin.
    pub(super) fn checked_arithmetic(
        &mut self,
        op: Op,
        fixed: Option<Type>,
        call: BuiltinCall<'_>,
    ) -> Result<ExprId> {
        let pos = call.name.pos;
        let mut arguments: [ExprId; 3] = self.arguments(call)?;
        if let Some(ty) = fixed {
            for (index, ty) in [ty, ty, self.unit.types.pointer(ty)].into_iter().enumerate() {
                arguments[index] = self.argument_as(call, index, ty)?;
            }
        }
        let mut shared = Shared::new();
        let [left, right, pointer] = arguments.map(|argument| self.share(argument, &mut shared));
        let target = self.deref(pointer, pos)?;
        self.check_modifiable(target, pos)?;
        let (result, overflowed) =
            self.exact_arithmetic(op, [left, right], self.ty(target).bare(), &mut shared, pos)?;
        let store = self.store(target, result, pos);
        let answer = self.sequence(store, overflowed);
        Ok(self.with_shared(&shared, answer))
    }

    /// `__builtin_add_overflow_p` and its kin.
    pub(super) fn overflow_test(&mut self, op: Op, call: BuiltinCall<'_>) -> Result<ExprId> {
        let [left, right, example] = self.arguments(call)?;
        let mut ty = self.ty(example).bare();
        ty.precision = self.bit_field_width(example).and_then(std::num::NonZeroU8::new);
        let mut shared = Shared::new();
        let operands = [left, right].map(|operand| self.share(operand, &mut shared));
        let (_, overflowed) =
            self.exact_arithmetic(op, operands, ty, &mut shared, call.name.pos)?;
        let answer = self.with_shared(&shared, overflowed);
        Ok(self.after_effects(&[example], answer))
    }

    /// Whether the type has every value that the integer operand may have.
    fn always_fits(&self, operand: ExprId, ty: Type) -> bool {
        let (from, types) = (self.ty(operand), self.types());
        match (self.integer_value(operand), types.is_signed(from), types.is_signed(ty)) {
            (Some(value), ..) if types.ir_type(from) != IrType::I128 => self.holds(ty, value),
            (_, true, false) => false,
            (_, false, true) => types.size(from) < types.size(ty),
            _ => types.size(from) <= types.size(ty),
        }
    }

    /// The result cut to `ty`, and whether that differs from the exact one. The operands are shared.
    fn exact_arithmetic(
        &mut self,
        op: Op,
        operands: [ExprId; 2],
        ty: Type,
        shared: &mut Shared,
        pos: Pos,
    ) -> Result<(ExprId, ExprId)> {
        let types = self.types();
        let all = [self.ty(operands[0]), self.ty(operands[1]), ty];
        if !all.iter().all(|&ty| types.is_integer(ty)) || ty.is(Type::BOOL) {
            return Err(self
                .error(pos, "the operands and the result of checked arithmetic must be integers"));
        }
        if all.iter().any(|&ty| types.precise_width(ty).is_some()) {
            return Ok(self.bit_precise_arithmetic(op, operands, ty, shared, pos));
        }
        let widest = all.iter().map(|&ty| types.size(ty)).max().unwrap_or(0);
        let are_constant = operands.iter().all(|&operand| self.unit.constant(operand).is_some());
        let fit =
            operands.iter().all(|&operand| self.always_fits(operand, ty)) && ty.precision.is_none();
        let (result, overflowed) = if fit && widest >= 4 && !are_constant {
            let [left, right] = operands.map(|operand| self.convert(operand, ty));
            (
                self.binary(op, Flags::NONE, left, right, pos),
                self.primitive(Primitive::Overflows(op), &[left, right], Type::INT, pos),
            )
        } else if widest < 16 {
            // Only a product of two unsigned operands can wrap here, and then to a number that is still too negative.
            let wide = Type::integer((2 * widest).max(4), true);
            let [left, right] = operands.map(|operand| self.convert(operand, wide));
            let exact = self.binary(op, Flags::NONE, left, right, pos);
            let exact = self.share(exact, shared);
            let result = self.convert(exact, ty);
            let widened = self.convert(result, wide);
            (result, self.compare(Op::Ne, false, widened, exact, pos))
        } else {
            self.widest_arithmetic(op, operands, ty, shared, pos)
        };
        Ok((result, self.convert(overflowed, Type::BOOL)))
    }

    /// As [`Self::exact_arithmetic`], in a `_BitInt` that holds every result.
    fn bit_precise_arithmetic(
        &mut self,
        op: Op,
        operands: [ExprId; 2],
        ty: Type,
        shared: &mut Shared,
        pos: Pos,
    ) -> (ExprId, ExprId) {
        use crate::token::Kind;
        let [a, b] = operands.map(|operand| self.types().precision(self.ty(operand)) + 1);
        let (operator, width) = match op {
            Op::Add => (Kind::Plus, a.max(b) + 1),
            Op::Sub => (Kind::Minus, a.max(b) + 1),
            _ => (Kind::Star, a + b),
        };
        let width = width.max(self.types().precision(ty) + 1);
        let roomy = self.unit.types.bit_precise(width, true);
        let [left, right] = operands.map(|operand| self.convert(operand, roomy));
        let exact = self.arithmetic(operator, left, right, pos);
        let exact = self.share(exact, shared);
        let result = self.convert(exact, ty);
        let differs = self.arithmetic(Kind::BangEqual, result, exact, pos);
        (result, self.convert(differs, Type::BOOL))
    }

    /// As [`Self::exact_arithmetic`], where no type holds the exact result: that is `high * 2¹²⁸ + low`.
    fn widest_arithmetic(
        &mut self,
        op: Op,
        operands: [ExprId; 2],
        ty: Type,
        shared: &mut Shared,
        pos: Pos,
    ) -> (ExprId, ExprId) {
        let signs = operands.map(|operand| self.sign_word(operand, shared));
        let [left, right] = operands.map(|operand| self.convert(operand, Type::UNSIGNED_INT128));
        let low = self.binary(op, Flags::NONE, left, right, pos);
        let low = self.share(low, shared);
        let high = if op == Op::Mul {
            self.high_of_product([left, right], signs, low, pos)
        } else {
            let (smaller, larger) = if op == Op::Add { (low, left) } else { (left, right) };
            let carry = self.compare(Op::ULt, false, smaller, larger, pos);
            let high = self.binary(op, Flags::NONE, signs[0], signs[1], pos);
            self.binary(op, Flags::NONE, high, carry, pos)
        };
        let result = self.convert(low, ty);
        let (result_low, result_high) =
            (self.convert(result, Type::UNSIGNED_INT128), self.sign_word(result, shared));
        let [low_differs, high_differs] = [(low, result_low), (high, result_high)]
            .map(|(a, b)| self.compare(Op::Ne, false, a, b, pos));
        (result, self.logical(false, low_differs, high_differs, pos))
    }

    /// The `int` that continues an integer's bits: -1 if it is negative, or else 0.
    fn sign_word(&mut self, value: ExprId, shared: &mut Shared) -> ExprId {
        let (ty, pos) = (self.ty(value).bare(), self.pos(value));
        if !self.types().is_signed(ty) {
            return self.integer(Type::INT, 0, pos);
        }
        let zero = self.integer(ty, 0, pos);
        let is_negative = self.compare(Op::SLt, false, value, zero, pos);
        let word = self.unary(Op::Neg, Flags::NONE, is_negative, pos);
        self.share(word, shared)
    }

    /// 0 or -1 if the product's magnitude is below 2¹²⁸. Otherwise 1, which no result's sign word is.
    fn high_of_product(
        &mut self,
        factors: [ExprId; 2],
        signs: [ExprId; 2],
        low: ExprId,
        pos: Pos,
    ) -> ExprId {
        let magnitudes = [0, 1].map(|index| {
            let negated = self.unary(Op::Neg, Flags::NONE, factors[index], pos);
            self.select(signs[index], negated, factors[index], pos)
        });
        let is_huge = match magnitudes.map(|magnitude| self.unit.constant(magnitude)) {
            [Some(a), Some(b)] => self.integer(Type::INT, a.checked_mul(b).is_none().into(), pos),
            _ => self.primitive(Primitive::Overflows(Op::Mul), &magnitudes, Type::INT, pos),
        };
        let [zero, one] = [0, 1].map(|value| self.integer(Type::INT, value, pos));
        let sign = self.binary(Op::Xor, Flags::NONE, signs[0], signs[1], pos);
        let high = self.select(low, sign, zero, pos);
        self.select(is_huge, one, high, pos)
    }
}
