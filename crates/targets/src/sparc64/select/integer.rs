//! Integer arithmetic and extensions.

use keel_codegen::lower::{Extent, Select, Widening};
use keel_codegen::mir::{Reg, Traits};
use keel_ir::{Op, Type, Value};

use super::Selector;
use crate::sparc64::instruction::{Instruction, Source, fits_immediate};
use crate::sparc64::registers::ZERO;
use crate::sparc64::table::V9;

impl Selector<'_> {
    /// A node's operands, with a small constant second if they may change places.
    fn ordered_operands(&self, value: Value) -> (Value, Value) {
        let node = &self.ir[value];
        let swaps = node.op.is_commutative() && self.immediate(node.arg(0)).is_some();
        (node.arg(usize::from(swaps)), node.arg(usize::from(!swaps)))
    }

    pub(super) fn binary(&mut self, op: V9, value: Value) {
        let (left, right) = self.ordered_operands(value);
        self.binary_of(op, value, left, right);
    }

    fn binary_of(&mut self, op: V9, value: Value, left: Value, right: Value) {
        let (result, left, right) = (self.result(value), self.operand(left), self.source(right));
        self.emit(Instruction::new(op, result, left, right));
    }

    pub(super) fn add(&mut self, value: Value) {
        let node = self.ir[value];
        if let Some(mem) =
            self.ir.as_signed(node.arg(1)).and_then(|offset| self.in_frame(node.arg(0), offset))
        {
            let result = self.result(value);
            return self
                .emit(Instruction::memory(V9::Add, result, mem).with(Traits::REMATERIALIZABLE));
        }
        self.binary(V9::Add, value);
    }

    pub(super) fn bitwise(&mut self, value: Value) {
        let (plain, inverting) = match self.ir[value].op {
            Op::And => (V9::And, V9::AndNot),
            Op::Or => (V9::Or, V9::OrNot),
            _ => (V9::Xor, V9::XorNot),
        };
        let (left, right) = self.ordered_operands(value);
        let is_inverted = |operand: Value| {
            self.ir[operand].op == Op::Not
                && self.ir.ty(value) != Type::Bool
                && self.lowering.is_private(operand)
        };
        match [(left, right), (right, left)].into_iter().find(|&(_, second)| is_inverted(second)) {
            Some((first, second)) => {
                self.binary_of(inverting, value, first, self.ir[second].arg(0))
            }
            None => self.binary_of(plain, value, left, right),
        }
    }

    /// The multiplier is slow, so a constant with two bits set, or one run of them, takes shifts.
    pub(super) fn multiply(&mut self, value: Value) {
        let (left, right) = self.ordered_operands(value);
        let factor = self.ir.as_signed(right).filter(|&factor| {
            factor > 2 && factor < 1 << 62 && !self.lowering.options.optimize_size
        });
        let shifts = factor.and_then(|factor| {
            let lowest = factor & -factor;
            let higher = [(V9::Add, factor - lowest), (V9::Sub, factor + lowest)]
                .into_iter()
                .find(|(_, higher)| higher.count_ones() == 1);
            higher.map(|(op, higher)| (op, higher.ilog2(), lowest.ilog2()))
        });
        let Some((op, high, low)) = shifts else {
            return self.binary_of(V9::Mul, value, left, right);
        };
        let (result, left) = (self.result(value), self.operand(left));
        let high = self.compute(V9::Sllx, left, i64::from(high));
        let low = if low == 0 { left } else { self.compute(V9::Sllx, left, i64::from(low)) };
        self.emit(Instruction::new(op, result, high, low));
    }

    pub(super) fn divide(&mut self, value: Value) {
        let node = self.ir[value];
        let is_signed = matches!(node.op, Op::SDiv | Op::SRem);
        let (dividend, divisor) =
            (self.extended(node.arg(0), is_signed), self.extended_source(node.arg(1), is_signed));
        let (op, result) = (if is_signed { V9::SDiv } else { V9::UDiv }, self.result(value));
        // Neither result is further from zero than the extended dividend.
        let bits = node.ty.bits() as u8;
        let extent =
            if is_signed { Extent::sign_above(bits, 8) } else { Extent::zeros_above(bits) };
        self.lowering.declare_extent(result, extent);
        if matches!(node.op, Op::SDiv | Op::UDiv) {
            return self.emit(Instruction::new(op, result, dividend, divisor));
        }
        let quotient = self.compute(op, dividend, divisor);
        let multiple = self.compute(V9::Mul, quotient, divisor);
        self.emit(Instruction::new(V9::Sub, result, dividend, multiple));
    }

    pub(super) fn shift(&mut self, value: Value) {
        let node = self.ir[value];
        let is_wide = node.ty.bits() == 64;
        let op = match (node.op, is_wide) {
            (Op::Shl, false) => V9::Sll,
            (Op::LShr, false) => V9::Srl,
            (_, false) => V9::Sra,
            (Op::Shl, true) => V9::Sllx,
            (Op::LShr, true) => V9::Srlx,
            (_, true) => V9::Srax,
        };
        let shifts_in_garbage = node.op != Op::Shl && node.ty.bits() < 32;
        let input = if shifts_in_garbage {
            self.extended(node.arg(0), node.op == Op::AShr)
        } else {
            self.operand(node.arg(0))
        };
        let count = self.shift_count(node.arg(1), if is_wide { 63 } else { 31 });
        let result = self.result(value);
        self.emit(Instruction::new(op, result, input, count));
    }

    /// The instruction itself applies `mask`.
    fn shift_count(&mut self, count: Value, mask: i64) -> Source {
        let node = self.ir[count];
        match self.ir.as_signed(count) {
            Some(number) => (number & mask).into(),
            None if node.op == Op::And
                && self.ir.as_signed(node.arg(1)).is_some_and(|own| own & mask == mask) =>
            {
                self.operand(node.arg(0)).into()
            }
            None => self.operand(count).into(),
        }
    }

    pub(super) fn unary(&mut self, value: Value) {
        let node = self.ir[value];
        let (result, input) = (self.result(value), self.operand(node.arg(0)));
        self.emit(match node.op {
            Op::Neg => Instruction::new(V9::Sub, result, ZERO, input),
            _ if node.ty == Type::Bool => Instruction::new(V9::Xor, result, input, 1),
            _ => Instruction::new(V9::XorNot, result, ZERO, input),
        });
    }

    /// A constant as it is once extended.
    fn extended_number(&self, value: Value, is_signed: bool) -> Option<i64> {
        self.ir
            .as_constant(value)
            .map(|bits| if is_signed { self.ir.ty(value).signed(bits) as i64 } else { bits as i64 })
    }

    pub(super) fn is_extended(&self, value: Value, is_signed: bool) -> bool {
        self.lowering.is_extended(value, is_signed, 8)
    }

    /// A register that holds `value` extended to 64 bits.
    pub(super) fn extended(&mut self, value: Value, is_signed: bool) -> Reg {
        if self.is_extended(value, is_signed) {
            return self.operand(value);
        }
        let result = self.temporary(8);
        self.extend_into(result, value, is_signed);
        result
    }

    pub(super) fn extended_source(&mut self, value: Value, is_signed: bool) -> Source {
        let number =
            self.extended_number(value, is_signed).filter(|&number| fits_immediate(number));
        number.map_or_else(|| self.extended(value, is_signed).into(), Source::Imm)
    }

    pub(super) fn extend_into(&mut self, to: Reg, value: Value, is_signed: bool) {
        if let Some(number) = self.extended_number(value, is_signed) {
            return self.set(to, number);
        }
        if self.is_extended(value, is_signed) {
            return self.copy_into(to, value);
        }
        let from = self.operand(value);
        self.extend_register(to, from, Widening { from: self.ir.ty(value), is_signed, size: 8 });
    }
}
