//! Arithmetic that is defined for all operands, built from the operations that are not.

use super::{Cursor, Ins};
use crate::verify::require;
use crate::{Op, Type, Value};

impl Cursor<'_> {
    /// The result of `Add`, `Sub` or `Mul`, and whether it overflows.
    pub fn with_overflow(
        &mut self,
        op: Op,
        signed: bool,
        left: Value,
        right: Value,
    ) -> (Value, Value) {
        let result = self.binary(op, left, right);
        let overflows = match (op, signed) {
            (Op::Add, false) => self.binary(Op::ULt, result, left),
            (Op::Sub, false) => self.binary(Op::ULt, left, right),
            (Op::Add | Op::Sub, true) => {
                let sign_changed = self.binary(Op::Xor, result, left);
                let could_change =
                    self.binary(Op::Xor, if op == Op::Add { result } else { left }, right);
                let both = self.binary(Op::And, sign_changed, could_change);
                self.binary_int(Op::SLt, both, 0)
            }
            (_, false) => {
                let high = self.binary(Op::UMulHigh, left, right);
                self.binary_int(Op::Ne, high, 0)
            }
            (_, true) => {
                let high = self.binary(Op::SMulHigh, left, right);
                let sign = self.binary_int(Op::AShr, result, i64::from(self.ty(left).bits()) - 1);
                self.binary(Op::Ne, high, sign)
            }
        };
        (result, overflows)
    }
}

/// Arithmetic without undefined cases.
impl Ins<'_> {
    /// Whether `Add`, `Sub` or `Mul` of these integers overflows, as a `Bool`.
    pub fn overflows(&mut self, op: Op, signed: bool, left: Value, right: Value) -> Value {
        self.expect(op, &[Op::Add, Op::Sub, Op::Mul]);
        let check = self.builder.check_node(op, self.ty(left), &[left, right]);
        self.make(check, |cursor| cursor.with_overflow(op, signed, left, right).1)
    }

    /// `Add`, `Sub` or `Mul`, which traps with `code` if it overflows.
    pub fn checked(&mut self, op: Op, signed: bool, left: Value, right: Value, code: u32) -> Value {
        let overflows = self.overflows(op, signed, left, right);
        self.builder.trap_if(overflows, code);
        self.binary(op, left, right)
    }

    /// `SDiv`, `UDiv`, `SRem` or `URem`, which traps with `code` if the divisor is zero. The least
    /// signed number over -1 wraps around to itself, and leaves no remainder.
    pub fn divide(&mut self, op: Op, dividend: Value, divisor: Value, code: u32) -> Value {
        self.expect(op, &[Op::SDiv, Op::UDiv, Op::SRem, Op::URem]);
        let is_zero = self.binary_int(Op::Eq, divisor, 0);
        self.builder.trap_if(is_zero, code);
        if matches!(op, Op::UDiv | Op::URem) {
            return self.binary(op, dividend, divisor);
        }
        let is_minus_one = self.binary_int(Op::Eq, divisor, -1);
        let one = self.int(self.ty(divisor), 1);
        let divisor = self.select(is_minus_one, one, divisor);
        let result = self.binary(op, dividend, divisor);
        if op == Op::SRem {
            return result;
        }
        let negated = self.unary(Op::Neg, dividend);
        self.select(is_minus_one, negated, result)
    }

    /// `Shl`, `LShr` or `AShr`, by a count of any integer type, which is taken modulo the width.
    pub fn shift(&mut self, op: Op, operand: Value, count: Value) -> Value {
        self.expect(op, &[Op::Shl, Op::LShr, Op::AShr]);
        let ty = self.ty(operand);
        let count = self.resize(ty, count, false);
        let count = self.binary_int(Op::And, count, i64::from(ty.bits()) - 1);
        self.binary(op, operand, count)
    }

    /// From a float to the nearest integer of type `ty` toward zero, or to zero from a NaN.
    pub fn saturate(&mut self, ty: Type, operand: Value, signed: bool) -> Value {
        let op = if signed { Op::FloatToSInt } else { Op::FloatToUInt };
        let converted = self.convert(op, ty, operand);
        let (least, most) =
            if signed { (!(ty.mask() >> 1), ty.mask() >> 1) } else { (0, ty.mask()) };
        let (least, most, zero) =
            (self.constant(ty, least), self.constant(ty, most), self.int(ty, 0));

        // Both bounds are zero or powers of two, which every format holds exactly or as infinity.
        let float = self.ty(operand);
        let low = self.convert(Op::SIntToFloat, float, least);
        let half = self.constant(ty, (ty.mask() >> 1) + 1);
        let mut high = self.convert(Op::UIntToFloat, float, half);
        if !signed {
            high = self.binary(Op::FAdd, high, high);
        }
        let is_low = self.binary(Op::FLe, operand, low);
        let is_high = self.binary(Op::FLe, high, operand);
        let is_nan = self.binary(Op::FUnordered, operand, operand);
        let result = self.select(is_low, least, converted);
        let result = self.select(is_high, most, result);
        self.select(is_nan, zero, result)
    }

    fn expect(&mut self, op: Op, allowed: &[Op]) {
        let check = || {
            require!(allowed.contains(&op), "the operation is {op:?}, and not one of {allowed:?}");
            Ok(())
        };
        self.builder.accepts(check());
    }
}
