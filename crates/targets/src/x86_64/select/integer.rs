//! Integer arithmetic, and the two-operand form that floating point shares with it.

use keel_codegen::lower::Select;
use keel_codegen::mir::{Operand, Reg, Role, Traits};
use keel_ir::{Op, Type, Value};

use super::memory::{sign_extension, zero_extension};
use super::{Selector, exact_size, op_size};
use crate::x86_64::features::{BMI2, LZCNT};
use crate::x86_64::instruction::{Arg, Condition, Instruction, Mem};
use crate::x86_64::registers::{RAX, RCX, RDX};
use crate::x86_64::table::X;

/// How many nodes before a division or a wide product are searched for its other half.
const TWIN_WINDOW: usize = 16;

/// Sets all 64 bits of a register, in the shortest way that keeps the flags.
pub fn constant(to: Reg, bits: u64) -> Instruction {
    match u32::try_from(bits) {
        Ok(low) => Instruction::new(X::Mov, 4, to, Arg::Imm((low as i32).into())),
        Err(_) => Instruction::new(X::Mov, 8, to, Arg::Imm(bits as i64)),
    }
}

impl Selector<'_> {
    /// A node's two operands, with the one that an instruction can take as it is on the right.
    pub(super) fn ordered_operands(&self, value: Value, size: u8) -> (Value, Value) {
        let node = &self.ir[value];
        let (left, right) = (node.arg(0), node.arg(1));
        let ease = |operand: Value| match self.ir[operand].op {
            Op::Constant => 2,
            _ => u8::from(self.is_memory_operand(operand, size)),
        };
        let commutes = node.op.is_commutative() || node.op == Op::PtrAdd;
        if commutes && ease(left) > ease(right) { (right, left) } else { (left, right) }
    }

    pub(super) fn binary(&mut self, op: X, value: Value) {
        let ty = self.ir.ty(value);
        let size = op_size(ty);
        let (left, right) = self.ordered_operands(value, size);
        let destination = Arg::Tied(self.result(value), self.reg_to_overwrite(left));
        let source = self.operand(right, size);
        self.emit(
            Instruction::new(op, size, destination, source).with(self.lowering.ordering(value)),
        );
    }

    /// The comparison whose carry `term` is, as a number, if only the node being selected needs that.
    fn carry_in(&self, term: Value) -> Option<Value> {
        let comparison = (self.ir[term].op == Op::ZeroExtend).then(|| self.ir[term].arg(0))?;
        let is_below = self.ir[comparison].op == Op::ULt
            && self.ir[self.ir[comparison].arg(0)].op != Op::Constant
            && self.ir.as_constant(self.ir[comparison].arg(1)) != Some(0);
        (is_below && self.lowering.is_private(term) && self.lowering.is_private(comparison))
            .then_some(comparison)
    }

    /// `left + right + (a < b)` as `cmp` and `adc`, or the like with `sbb`. Says whether the node has that form.
    fn with_carry(&mut self, op: X, value: Value) -> bool {
        let node = self.ir[value];
        let orders = [(node.arg(0), node.arg(1)), (node.arg(1), node.arg(0))];
        let mut possible = orders.into_iter().take(if op == X::Adc { 2 } else { 1 });
        let Some((rest, comparison)) =
            possible.find_map(|(rest, term)| Some((rest, self.carry_in(term)?)))
        else {
            return false;
        };
        let (size, inner) = (op_size(node.ty), self.ir[rest]);
        let (left, source) = match inner.op == node.op && self.lowering.is_private(rest) {
            true => (inner.arg(0), self.operand(inner.arg(1), size)),
            false => (rest, Arg::Imm(0)),
        };
        let destination = Arg::Tied(self.result(value), self.reg_to_overwrite(left));
        let condition = self.condition(comparison);
        debug_assert_eq!(condition, Condition::BELOW);
        self.emit(Instruction::new(op, size, destination, source));
        true
    }

    pub(super) fn subtract(&mut self, value: Value) {
        if !self.with_carry(X::Sbb, value) {
            self.binary(X::Sub, value);
        }
    }

    pub(super) fn add(&mut self, value: Value) {
        let node = self.ir[value];
        if self.with_carry(X::Adc, value) {
            return;
        }
        if let Some((stepped, amount)) = self.lowering.stepped(node.arg(0))
            && let Some(rest) =
                self.immediate(node.arg(1)).and_then(|whole| i32::try_from(whole - amount).ok())
        {
            let destination = Arg::Tied(self.result(value), self.reg(stepped));
            return self.emit(Instruction::new(
                X::Add,
                op_size(node.ty),
                destination,
                Arg::Imm(rest.into()),
            ));
        }
        let Some(sum) =
            self.as_sum(value).filter(|&sum| sum.operations > 1 || self.is_anchored(sum))
        else {
            return self.binary(X::Add, value);
        };
        let (result, mem) = (self.result(value), self.memory_operand(sum));
        let traits = if mem.has_registers() { Traits::empty() } else { Traits::REMATERIALIZABLE };
        self.emit(Instruction::new(X::Lea, op_size(self.ir.ty(value)), result, mem).with(traits));
    }

    pub(super) fn and(&mut self, value: Value) {
        let (left, right) = self.ordered_operands(value, op_size(self.ir.ty(value)));
        let Some(mask) = self.ir.as_constant(right).and_then(|mask| u32::try_from(mask).ok())
        else {
            return self.binary(X::And, value);
        };
        let (result, input) = (self.result(value), self.reg(left));
        self.emit(match mask {
            0xff => Instruction::new(X::MovZeroByte, 4, result, input),
            0xffff => Instruction::new(X::MovZeroWord, 4, result, input),
            0xffff_ffff => Instruction::new(X::Mov, 4, result, input),
            _ => Instruction::new(
                X::And,
                4,
                Arg::Tied(result, input),
                Arg::Imm((mask as i32).into()),
            ),
        });
    }

    /// Has an earlier node with the same operands give this one's result too, if one `is_twin`.
    fn delegate(&mut self, value: Value, is_twin: impl Fn(Op) -> bool) -> bool {
        let is_free_twin = |other: &&Value| {
            is_twin(self.ir[**other].op)
                && self.ir[**other].args() == self.ir[value].args()
                && !self.has_delegate(**other)
        };
        let earlier =
            self.lowering.nodes_before().iter().rev().take(TWIN_WINDOW).find(is_free_twin);
        earlier
            .inspect(|&&earlier| {
                self.delegated.push((earlier, value));
                self.lowering.demand(earlier);
            })
            .is_some()
    }

    fn has_delegate(&self, value: Value) -> bool {
        self.delegated.iter().any(|&(earlier, _)| earlier == value)
    }

    /// Takes the results of a node, and of those that it stands in for, from two registers.
    fn take_halves(&mut self, value: Value, [low, high]: [Reg; 2]) {
        let mut next = Some(value);
        while let Some(half) = next {
            let waiting = self.delegated.iter().position(|&(earlier, _)| earlier == half);
            next = waiting.map(|position| self.delegated.swap_remove(position).1);
            let result = self.result(half);
            self.copy(
                result,
                if matches!(self.ir[half].op, Op::SDiv | Op::UDiv | Op::Mul) { low } else { high },
            );
        }
    }

    pub(super) fn multiply(&mut self, value: Value) {
        if let Some(&(_, high)) = self.delegated.iter().find(|&&(earlier, _)| earlier == value) {
            return self.multiply_wide(self.ir[high].op, value);
        }
        let size = op_size(self.ir.ty(value));
        let (left, right) = self.ordered_operands(value, size);
        let Some(factor) = self.immediate(right) else { return self.binary(X::Imul, value) };
        let result = self.result(value);
        // A `lea` multiplies by 3, 5 or 9. With a second cheap step it still beats `imul`.
        let by_lea = |reg: Reg, factor: i64| Mem::based(reg).indexed(reg, factor as u8 - 1);
        let is_cheap = |rest: i64| matches!(rest, 3 | 5 | 9) || rest.count_ones() == 1;
        let first = [9, 5, 3]
            .into_iter()
            .find(|&first| factor > 0 && factor % first == 0 && is_cheap(factor / first));
        match first.map(|first| (first, factor / first)) {
            Some((first, 1)) => {
                let input = self.reg(left);
                self.emit(Instruction::new(X::Lea, size, result, by_lea(input, first)));
            }
            Some((first, rest)) if !self.lowering.options.optimize_size => {
                let input = self.reg(left);
                let partial = self.compute(X::Lea, size, by_lea(input, first));
                self.emit(match rest.count_ones() {
                    1 => Instruction::new(
                        X::Shl,
                        size,
                        Arg::Tied(result, partial),
                        Arg::Imm(rest.ilog2().into()),
                    ),
                    _ => Instruction::new(X::Lea, size, result, by_lea(partial, rest)),
                });
            }
            _ => {
                let source = self.reg_or_memory(left, size);
                self.emit(Instruction {
                    immediate: factor,
                    ..Instruction::new(X::ImulImmediate, size, result, source)
                });
            }
        }
    }

    pub(super) fn multiply_high(&mut self, value: Value) {
        if !self.delegate(value, |op| op == Op::Mul) {
            self.multiply_wide(self.ir[value].op, value);
        }
    }

    fn multiply_wide(&mut self, high: Op, value: Value) {
        let node = self.ir[value];
        let size = op_size(node.ty);
        let (left, right) = self.ordered_operands(value, size);
        let (in_rax, other) = if self.ir[right].is_leaf() { (right, left) } else { (left, right) };
        let other = self.reg_or_memory(other, size);
        if high == Op::UMulHigh && size == 8 && self.features.contains(BMI2) {
            let halves = [(); 2].map(|()| self.temporary(size));
            self.copy_into(RDX.into(), in_rax);
            let product = Instruction::new(X::Mulx, size, halves[1], other).and(halves[0]);
            self.emit_with(product, &[Operand::read(RDX)]);
            return self.take_halves(value, halves);
        }
        self.copy_into(RAX.into(), in_rax);
        let op = if high == Op::SMulHigh { X::ImulWide } else { X::MulWide };
        let implied = [Operand::read(RAX), Operand::write(RAX), Operand::write(RDX)];
        self.emit_with(Instruction::unary(op, size, other), &implied);
        self.take_halves(value, [RAX.into(), RDX.into()]);
    }

    /// The first of two nearby divisions of the same operands gives both results.
    pub(super) fn divide(&mut self, value: Value) {
        let node = self.ir[value];
        let size = op_size(node.ty);
        let is_signed = |op| matches!(op, Op::SDiv | Op::SRem);
        if self.delegate(value, |op| op.is_division() && is_signed(op) == is_signed(node.op)) {
            return;
        }
        let is_signed = is_signed(node.op);
        let divisor = self.reg_or_memory(node.arg(1), size);
        self.copy_into(RAX.into(), node.arg(0));
        if is_signed {
            let op = if size == 8 { X::Cqto } else { X::Cltd };
            self.emit_with(Instruction::bare(op), &[Operand::read(RAX), Operand::write(RDX)]);
        } else {
            self.emit(constant(RDX.into(), 0));
        }
        let implied =
            [Operand::read(RAX), Operand::read(RDX), Operand::write(RAX), Operand::write(RDX)];
        // It may trap, so it keeps its place among the program's effects.
        let division = Instruction::unary(if is_signed { X::Idiv } else { X::Div }, size, divisor);
        self.emit_with(division.with(Traits::ORDERED), &implied);
        self.take_halves(value, [RAX.into(), RDX.into()]);
    }

    pub(super) fn shift(&mut self, value: Value) {
        let node = self.ir[value];
        let (mut op, size) = match node.op {
            Op::Shl => (X::Shl, op_size(node.ty)),
            Op::LShr => (X::Shr, op_size(node.ty)),
            Op::AShr => (X::Sar, op_size(node.ty)),
            _ => (X::Rol, exact_size(node.ty)),
        };
        let input = match op {
            X::Shr | X::Sar => self.extended_to_32(node.arg(0), op == X::Sar),
            _ => self.reg_to_overwrite(node.arg(0)),
        };
        let destination = Arg::Tied(self.result(value), input);
        if let Some(count) = self.ir.as_signed(node.arg(1)) {
            return self.emit(Instruction::new(
                op,
                size,
                destination,
                Arg::Imm(count & (8 * i64::from(size) - 1)),
            ));
        }
        let mut count = self.lowering.shift_count(node.arg(1), size);
        if op == X::Rol && self.ir[count].op == Op::Neg {
            (op, count) = (X::Ror, self.lowering.shift_count(self.ir[count].arg(0), size));
        }
        self.copy_into(RCX.into(), count);
        self.emit_with(
            Instruction::unary(op, size, destination),
            &[Operand::new(RCX, Role::LateUse)],
        );
    }

    pub(super) fn unary(&mut self, value: Value) {
        let node = self.ir[value];
        let size = op_size(node.ty);
        let destination = Arg::Tied(self.result(value), self.reg(node.arg(0)));
        self.emit(match (node.op, node.ty) {
            (Op::Neg, _) => Instruction::unary(X::Neg, size, destination),
            (Op::Not, Type::Bool) => Instruction::new(X::Xor, size, destination, Arg::Imm(1)),
            (Op::Not, _) => Instruction::unary(X::Not, size, destination),
            (_, Type::I8 | Type::I16) => {
                Instruction::new(X::Rol, exact_size(node.ty), destination, Arg::Imm(8))
            }
            _ => Instruction::unary(X::Bswap, size, destination),
        });
    }

    pub(super) fn count_bits(&mut self, value: Value) {
        let node = self.ir[value];
        let size = op_size(node.ty);
        let (result, source) = (self.result(value), self.reg_or_memory(node.arg(0), size));
        let direct = match node.op {
            Op::TrailingZeros => Some(X::Tzcnt),
            Op::PopCount => Some(X::Popcnt),
            _ => self.features.contains(LZCNT).then_some(X::Lzcnt),
        };
        if let Some(op) = direct {
            return self.emit(Instruction::new(op, size, result, source));
        }
        let highest = self.compute(X::Bsr, size, source);
        self.emit(Instruction::new(
            X::Xor,
            4,
            Arg::Tied(result, highest),
            Arg::Imm(8 * i64::from(size) - 1),
        ));
    }

    /// Extends an integer or a `Bool` to `size` bytes.
    pub(super) fn extend_into(&mut self, to: Reg, value: Value, is_signed: bool, size: u8) {
        let ty = self.ir.ty(value);
        let source = self.reg_or_memory(value, exact_size(ty));
        let (op, size) = match (ty, is_signed) {
            (Type::Bool, true) => {
                let bit = self.compute(X::MovZeroByte, 4, source);
                self.lowering.mir.widen(bit, size);
                return self.emit(Instruction::unary(X::Neg, size, Arg::Tied(to, bit)));
            }
            (_, false) => (zero_extension(ty), 4),
            (_, true) => (sign_extension(ty), size),
        };
        self.emit(Instruction::new(op, size, to, source));
    }

    /// A register in which a value's bits are meaningful up to the 32nd at least.
    pub(super) fn extended_to_32(&mut self, value: Value, is_signed: bool) -> Reg {
        if self.ir.ty(value).bits() >= 32 || self.lowering.is_extended(value, is_signed, 4) {
            return self.reg_to_overwrite(value);
        }
        let extended = self.temporary(4);
        self.extend_into(extended, value, is_signed, 4);
        extended
    }
}
