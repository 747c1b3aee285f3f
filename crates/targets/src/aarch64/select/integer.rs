//! Integer arithmetic.

use keel_codegen::lower::{Select, op_size};
use keel_codegen::mir::{Reg, Traits};
use keel_ir::{Op, Type, Value};

use super::operand::Flexible;
use super::{Selector, constant};
use crate::aarch64::immediates;
use crate::aarch64::instruction::{Instruction, shift};
use crate::aarch64::registers::ZERO;
use crate::aarch64::table::A;

/// How many nodes before a remainder are searched for the quotient of the same operands.
const DIVISION_WINDOW: usize = 16;

/// The instruction, without its result, that adds a constant which fits it.
fn add_immediate(size: u8, input: Reg, amount: i64) -> Instruction {
    Instruction::new(if amount < 0 { A::SubImmediate } else { A::AddImmediate }, size, [input])
        .by(amount.abs())
}

impl Selector<'_> {
    pub(super) fn add_or_subtract(&mut self, value: Value) {
        let node = self.ir[value];
        let (size, is_sub) = (op_size(node.ty), node.op == Op::Sub);
        let (mut left, mut right) = (node.arg(0), node.arg(1));
        let amount = self
            .ir
            .as_signed(right)
            .and_then(|amount| if is_sub { amount.checked_neg() } else { Some(amount) });
        if let Some(amount) = amount.filter(|amount| amount.unsigned_abs() < 1 << 23) {
            return self.add_constant(value, left, amount);
        }
        let gain = |operand| {
            if self.is_private_product(operand) { 3 } else { self.as_flexible(operand).savings() }
        };
        if !is_sub && gain(left) > gain(right) {
            (left, right) = (right, left);
        }
        let instruction = if self.is_private_product(right) {
            let addend = self.reg_or_zero(left);
            self.product(right, addend, is_sub)
        } else {
            let (left, right) = (self.reg(left), self.as_flexible(right));
            self.with_flexible(
                if is_sub { [A::Sub, A::SubExtended] } else { [A::Add, A::AddExtended] },
                size,
                left,
                right,
            )
        };
        self.define(value, instruction);
    }

    fn add_constant(&mut self, value: Value, input: Value, amount: i64) {
        if let Some(address) = self.fixed_address(input, amount as i32) {
            let op = if address.anchor.is_in_frame() { A::Offset } else { A::AddressOf };
            return self
                .define(value, Instruction::bare(op).at(address).with(Traits::REMATERIALIZABLE));
        }
        let stepped = self.lowering.stepped(input).filter(|(_, step)| step.abs() < 1 << 23);
        let (input, amount) =
            stepped.map_or((input, amount), |(stepped, step)| (stepped, amount - step));
        let (size, mut input) = (op_size(self.ir.ty(value)), self.reg(input));
        let mut rest = amount;
        if immediates::arithmetic(amount.abs()).is_none() {
            rest = amount % 0x1000;
            input = self.compute(add_immediate(size, input, amount - rest));
        }
        self.define(value, add_immediate(size, input, rest));
    }

    fn is_private_product(&self, value: Value) -> bool {
        self.ir[value].op == Op::Mul
            && self.lowering.is_private(value)
            && self.as_shifted_sum(value).is_none()
    }

    /// The shift, if a product is a value plus itself shifted.
    fn as_shifted_sum(&self, product: Value) -> Option<i64> {
        let less_one =
            self.ir.as_signed(self.ir[product].arg(1))?.checked_sub(1).filter(|&rest| rest > 0)?;
        (less_one.count_ones() == 1).then(|| less_one.ilog2().into())
    }

    /// The 32-bit value of which a 64-bit factor is the extension.
    fn narrow_factor(&self, factor: Value, is_signed: bool) -> Option<Value> {
        let node = &self.ir[factor];
        match node.op {
            Op::Constant => (node.bits() < 1 << 31).then_some(factor),
            _ => self
                .as_extension(factor)
                .filter(|&(narrow, signed)| signed == is_signed && self.ir.ty(narrow) == Type::I32)
                .map(|found| found.0),
        }
    }

    /// The instruction, without its result, that adds a product to `addend` or subtracts it.
    fn product(&mut self, product: Value, addend: Reg, is_sub: bool) -> Instruction {
        let node = self.ir[product];
        for (op, is_signed) in [(A::SignedMulAddLong, true), (A::UnsignedMulAddLong, false)] {
            if let [Some(left), Some(right)] =
                [0, 1].map(|position| self.narrow_factor(node.arg(position), is_signed))
                && node.ty == Type::I64
                && !is_sub
            {
                return Instruction::new(op, 8, [self.reg(left), self.reg(right), addend]);
            }
        }
        let (size, left, right) = (op_size(node.ty), self.reg(node.arg(0)), self.reg(node.arg(1)));
        match is_sub {
            true => Instruction::new(A::MulSub, size, [left, right, addend]),
            false if addend == ZERO.into() => Instruction::new(A::Mul, size, [left, right]),
            false => Instruction::new(A::MulAdd, size, [left, right, addend]),
        }
    }

    pub(super) fn multiply(&mut self, value: Value) {
        let instruction = match self.as_shifted_sum(value) {
            Some(amount) => Instruction::new(
                A::Add,
                op_size(self.ir.ty(value)),
                [self.reg(self.ir[value].arg(0)); 2],
            )
            .by(amount),
            None => self.product(value, ZERO.into(), false),
        };
        self.define(value, instruction);
    }

    pub(super) fn multiply_high(&mut self, value: Value) {
        let node = self.ir[value];
        let (left, right, is_signed) =
            (self.reg(node.arg(0)), self.reg(node.arg(1)), node.op == Op::SMulHigh);
        if op_size(node.ty) == 8 {
            return self.define(
                value,
                Instruction::new(
                    if is_signed { A::SignedMulHigh } else { A::UnsignedMulHigh },
                    8,
                    [left, right],
                ),
            );
        }
        let op = if is_signed { A::SignedMulAddLong } else { A::UnsignedMulAddLong };
        let whole = self.compute(Instruction::new(op, 8, [left, right, ZERO.into()]));
        self.define(value, Instruction::new(A::UnsignedField, 8, [whole]).by(32).formed(63));
    }

    pub(super) fn divide(&mut self, value: Value) {
        let node = self.ir[value];
        let (quotient_op, op) = if matches!(node.op, Op::SDiv | Op::SRem) {
            (Op::SDiv, A::SignedDiv)
        } else {
            (Op::UDiv, A::UnsignedDiv)
        };
        let (size, left, right) = (op_size(node.ty), self.reg(node.arg(0)), self.reg(node.arg(1)));
        let division = Instruction::new(op, size, [left, right]);
        if node.op == quotient_op {
            return self.define(value, division);
        }
        let mut before = self.lowering.nodes_before().iter().rev().take(DIVISION_WINDOW);
        let quotient = match before.find(|&&other| {
            self.ir[other].op == quotient_op && self.ir[other].args() == node.args()
        }) {
            Some(&earlier) => self.reg(earlier),
            None => self.compute(division),
        };
        self.define(value, Instruction::new(A::MulSub, size, [quotient, right, left]));
    }

    pub(super) fn logical(&mut self, value: Value) {
        let node = self.ir[value];
        let size = op_size(node.ty);
        let [plain, inverting, immediate] = match node.op {
            Op::And => [A::And, A::AndNot, A::AndImmediate],
            Op::Or => [A::Or, A::OrNot, A::OrImmediate],
            _ => [A::Xor, A::XorNot, A::XorImmediate],
        };
        let (mut left, mut right) = (node.arg(0), node.arg(1));
        if let Some(mask) = self
            .ir
            .as_constant(right)
            .map(|mask| mask as i64)
            .filter(|&mask| immediates::logical(mask, size).is_some())
        {
            let instruction = match self.as_shifted(left) {
                Flexible::Shifted(word, shift::RIGHT, lowest)
                    if node.op == Op::And && mask.wrapping_add(1).count_ones() == 1 =>
                {
                    let width = mask.count_ones().min(node.ty.bits() - lowest as u32);
                    self.field(word, size, false, (lowest as u32, width), 0)
                }
                _ => Instruction::new(immediate, size, [self.reg(left)]).by(mask),
            };
            return self.define(value, instruction);
        }
        let is_inverted = |operand: Value| {
            self.ir[operand].op == Op::Not && node.ty != Type::Bool && self.is_absorbable(operand)
        };
        let gain = |operand| u8::from(is_inverted(operand)) + self.as_shifted(operand).savings();
        if gain(left) > gain(right) {
            (left, right) = (right, left);
        }
        let (op, right) =
            if is_inverted(right) { (inverting, self.ir[right].arg(0)) } else { (plain, right) };
        let (left, right) = (self.reg(left), self.as_shifted(right));
        let instruction = self.with_flexible([op; 2], size, left, right);
        self.define(value, instruction);
    }

    pub(super) fn shift(&mut self, value: Value) {
        let node = self.ir[value];
        let (size, bits, input) = (op_size(node.ty), node.ty.bits(), node.arg(0));
        let is_signed = node.op == Op::AShr;
        let instruction =
            match (self.ir.as_constant(node.arg(1)).map(|count| count as u32 % bits), node.op) {
                (Some(count), Op::Shl) => match self.as_extension(input) {
                    Some((narrow, is_signed)) => {
                        self.field(narrow, size, is_signed, (0, self.ir.ty(narrow).bits()), count)
                    }
                    None => self.field(input, size, false, (0, 8 * u32::from(size)), count),
                },
                (Some(count), _) => self.field(input, size, is_signed, (count, bits - count), 0),
                (None, op) => {
                    let input = if op == Op::Shl {
                        self.reg(input)
                    } else {
                        self.extended_to_32(input, is_signed)
                    };
                    let op = if op == Op::Shl {
                        A::Lsl
                    } else if is_signed {
                        A::Asr
                    } else {
                        A::Lsr
                    };
                    Instruction::new(
                        op,
                        size,
                        [input, self.reg(self.lowering.shift_count(node.arg(1), size))],
                    )
                }
            };
        self.define(value, instruction);
    }

    /// A narrow value is first repeated across 32 bits.
    pub(super) fn rotate(&mut self, value: Value) {
        let node = self.ir[value];
        let size = op_size(node.ty);
        let mut input = self.extended_to_32(node.arg(0), false);
        for width in [8, 16].into_iter().filter(|&width| width >= node.ty.bits()) {
            input = self.compute(Instruction::new(A::Or, 4, [input, input]).by(width.into()));
        }
        let count = self.lowering.shift_count(node.arg(1), size);
        let instruction = match self.ir[count].op {
            Op::Constant => {
                Instruction::new(A::Extr, size, [input, input])
                    .by((self.ir[count].bits() as i64).wrapping_neg() & (8 * i64::from(size) - 1))
            }
            Op::Neg => Instruction::new(A::Ror, size, [input, self.reg(self.ir[count].arg(0))]),
            _ => {
                let count = self.reg(count);
                Instruction::new(
                    A::Ror,
                    size,
                    [input, self.compute(Instruction::new(A::Sub, 4, [ZERO.into(), count]))],
                )
            }
        };
        self.define(value, instruction);
    }

    pub(super) fn unary(&mut self, value: Value) {
        let node = self.ir[value];
        let size = op_size(node.ty);
        if matches!(node.op, Op::Neg | Op::Not) && node.ty != Type::Bool {
            let op = if node.op == Op::Neg { A::Sub } else { A::OrNot };
            let instruction =
                self.with_flexible([op; 2], size, ZERO.into(), self.as_shifted(node.arg(0)));
            return self.define(value, instruction);
        }
        let input = self.reg(node.arg(0));
        let instruction = match (node.op, node.ty) {
            (_, Type::Bool) => Instruction::new(A::XorImmediate, size, [input]).by(1),
            (Op::ByteSwap, Type::I8) => Instruction::new(A::Mov, size, [input]),
            (Op::ByteSwap, Type::I16) => Instruction::new(A::ReverseInHalves, size, [input]),
            (Op::ByteSwap, _) => Instruction::new(A::ReverseBytes, size, [input]),
            (Op::LeadingZeros, _) => Instruction::new(A::LeadingZeros, size, [input]),
            _ => Instruction::new(
                A::LeadingZeros,
                size,
                [self.compute(Instruction::new(A::ReverseBits, size, [input]))],
            ),
        };
        self.define(value, instruction);
    }

    /// A new register with this number.
    pub(super) fn number(&mut self, bits: u64) -> Reg {
        let reg = self.temporary(8);
        self.emit(constant(reg, bits).with(Traits::REMATERIALIZABLE));
        reg
    }
}
