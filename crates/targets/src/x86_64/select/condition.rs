//! Comparisons, which are selected where their flags are used: at a branch, a `cmov` or a `set`.

use keel_codegen::lower::{OverflowTest, Select};
use keel_codegen::mir::{Reg, Traits};
use keel_ir::{Op, Type, Value};

use super::{Selector, exact_size, op_size};
use crate::x86_64::instruction::{Arg, Condition, Instruction};
use crate::x86_64::table::X;

/// The condition under which an integer comparison holds, and the one with its operands swapped.
fn conditions(op: Op) -> (Condition, Condition) {
    match op {
        Op::Eq => (Condition::EQUAL, Condition::EQUAL),
        Op::Ne => (Condition::NOT_EQUAL, Condition::NOT_EQUAL),
        Op::SLt => (Condition::LESS, Condition::GREATER),
        Op::SLe => (Condition::LESS_OR_EQUAL, Condition::GREATER_OR_EQUAL),
        Op::ULt => (Condition::BELOW, Condition::ABOVE),
        _ => (Condition::BELOW_OR_EQUAL, Condition::ABOVE_OR_EQUAL),
    }
}

impl Selector<'_> {
    /// Sets the flags from a `Bool`. Whatever else their user needs must be in registers already.
    pub(super) fn condition(&mut self, negated: Value) -> Condition {
        let (truth, inverted) = self.lowering.without_negations(negated);
        let condition = if self.lowering.is_repeatable_comparison(truth) {
            self.compare(
                truth,
                self.lowering.is_private(negated) && self.lowering.is_private(truth),
            )
        } else {
            let reg = self.reg(truth);
            self.emit(Instruction::new(X::Test, 1, reg, reg));
            Condition::NOT_EQUAL
        };
        if inverted { condition.inverse() } else { condition }
    }

    /// Sets the flags from a comparison. Only one that runs `once` may take over its operands' loads.
    pub(super) fn compare(&mut self, comparison: Value, once: bool) -> Condition {
        let node = self.ir[comparison];
        if node.op.is_float_comparison() {
            return self.compare_floats(&node, once);
        }
        if let Some(test) = self.lowering.as_overflow_test(&node) {
            self.set_overflow_flag(comparison, test);
            let overflows = Condition::OVERFLOW;
            return if node.op == Op::Eq { overflows.inverse() } else { overflows };
        }
        let (mut left, mut right) = (node.arg(0), node.arg(1));
        let (mut condition, swapped) = conditions(node.op);
        if self.ir[left].op == Op::Constant {
            (left, right, condition) = (right, left, swapped);
        }
        let size = exact_size(self.ir.ty(left));
        let mut immediate = self.immediate(right);
        if matches!(node.op, Op::Eq | Op::Ne)
            && size >= 4
            && let Some((stepped, amount)) = self.lowering.stepped(left)
            && let Some(moved) = immediate.and_then(|number| i32::try_from(number + amount).ok())
        {
            (left, immediate) = (stepped, Some(moved.into()));
        }
        if immediate == Some(0) {
            return self.compare_with_zero(left, condition, once);
        }
        let destination = self.compared(left, size, once);
        let source = match immediate {
            Some(immediate) => Arg::Imm(immediate),
            None => self.compared(right, size, once && destination.reg().is_some()),
        };
        self.emit(Instruction::new(X::Cmp, size, destination, source));
        condition
    }

    fn set_overflow_flag(&mut self, comparison: Value, test: OverflowTest) {
        let node = self.ir[test.arithmetic];
        let size = op_size(node.ty);
        let result = match self.lowering.take_over(comparison, test) {
            true => self.result(test.arithmetic),
            false => self.temporary(size),
        };
        let (op, immediate) = match node.op {
            Op::Add => (X::Add, self.immediate(node.arg(1))),
            Op::Sub => (X::Sub, self.immediate(node.arg(1))),
            _ => (X::Imul, None),
        };
        let destination = Arg::Tied(result, self.reg_to_overwrite(node.arg(0)));
        let source = immediate.map_or_else(|| self.reg(node.arg(1)).into(), Arg::Imm);
        // So marked, it does not become a `lea`, which sets no flags.
        self.emit(Instruction::new(op, size, destination, source).with(Traits::ORDERED));
    }

    pub(super) fn compared(&mut self, value: Value, size: u8, may_load: bool) -> Arg {
        if may_load { self.reg_or_memory(value, size) } else { self.reg(value).into() }
    }

    fn compare_with_zero(&mut self, value: Value, condition: Condition, once: bool) -> Condition {
        let size = exact_size(self.ir.ty(value));
        let is_equality = matches!(condition, Condition::EQUAL | Condition::NOT_EQUAL);
        if self.ir[value].op == Op::And
            && is_equality
            && self.lowering.usage(value).count == 1
            && !self.lowering.is_outside_loop(value)
        {
            let any_set = self.test_bits(value, once);
            return if condition == Condition::NOT_EQUAL { any_set } else { any_set.inverse() };
        }
        let compared = self.compared(value, size, once);
        self.emit(match compared {
            Arg::Mem(_) => Instruction::new(X::Cmp, size, compared, Arg::Imm(0)),
            _ => Instruction::new(X::Test, size, compared, compared),
        });
        // The sign alone can come from whatever computed the value.
        match condition {
            Condition::LESS => Condition::SIGN,
            Condition::GREATER_OR_EQUAL => Condition::NO_SIGN,
            _ => condition,
        }
    }

    /// Tests an `and` without computing it. The condition holds if it is not zero.
    fn test_bits(&mut self, and: Value, once: bool) -> Condition {
        let size = exact_size(self.ir.ty(and));
        let (left, right) = self.ordered_operands(and, size);
        if let Some((word, position)) =
            self.single_bit(left, right).or_else(|| self.single_bit(right, left))
        {
            let size = op_size(self.ir.ty(and));
            let (word, position) =
                (self.reg(word), self.reg(self.lowering.shift_count(position, size)));
            self.emit(Instruction::new(X::BitTest, size, word, position));
            return Condition::BELOW;
        }
        let Some(mask) = self.ir.as_constant(right) else {
            let (mask, word) = (self.reg(left), self.compared(right, size, once));
            self.emit(Instruction::new(X::Test, size, word, mask));
            return Condition::NOT_EQUAL;
        };
        let word = self.compared(left, size, once);
        let byte = mask.trailing_zeros().min(63) / 8;
        let instruction = match word {
            Arg::Mem(mem) if mask >> (8 * byte) <= 0xff => Instruction::new(
                X::Test,
                1,
                mem.plus(byte as i32),
                Arg::Imm(((mask >> (8 * byte)) as i8).into()),
            ),
            _ if mask <= 0xff => Instruction::new(X::Test, 1, word, Arg::Imm((mask as i8).into())),
            Arg::Mem(_) if size == 2 => {
                Instruction::new(X::Test, 2, word, Arg::Imm((mask as i16).into()))
            }
            _ if mask <= 0xffff_ffff => {
                Instruction::new(X::Test, 4, word, Arg::Imm((mask as i32).into()))
            }
            _ => Instruction::new(X::Test, size, word, self.operand(right, size)),
        };
        self.emit(instruction);
        Condition::NOT_EQUAL
    }

    /// The word and the bit's position, if `shifted & other` is `(word >> n) & 1` or `(1 << n) & word`.
    fn single_bit(&self, shifted: Value, other: Value) -> Option<(Value, Value)> {
        let node = &self.ir[shifted];
        let is_one = |value| self.ir.as_constant(value) == Some(1);
        let word = match node.op {
            Op::LShr | Op::AShr if is_one(other) => node.arg(0),
            Op::Shl if is_one(node.arg(0)) => other,
            _ => return None,
        };
        let is_variable = !self.ir[node.arg(1)].is_leaf() && node.ty.bits() >= 32;
        (is_variable && self.lowering.is_private(shifted)).then_some((word, node.arg(1)))
    }

    /// Puts a comparison's result in a register.
    pub(super) fn truth_value(&mut self, comparison: Value) {
        let (result, condition) = (self.result(comparison), self.compare(comparison, true));
        self.set(result, condition);
    }

    pub(super) fn set(&mut self, result: Reg, condition: Condition) {
        if !condition.is_compound() {
            return self.emit(Instruction::unary(X::Set, 1, result).when(condition));
        }
        let (op, parts) = match condition {
            Condition::ORDERED_EQUAL => (X::And, [Condition::EQUAL, Condition::PARITY.inverse()]),
            _ => (X::Or, [Condition::NOT_EQUAL, Condition::PARITY]),
        };
        let [first, second] = parts.map(|part| {
            let reg = self.temporary(1);
            self.set(reg, part);
            reg
        });
        self.emit(Instruction::new(op, 4, Arg::Tied(result, first), second));
    }

    pub(super) fn select(&mut self, value: Value) {
        let node = self.ir[value];
        if node.ty.is_in_float_register() {
            return self.select_float(value);
        }
        let size = op_size(node.ty);
        let is_loaded = |operand| self.is_memory_operand(operand, size);
        let inverted = is_loaded(node.arg(2)) && !is_loaded(node.arg(1));
        let (moved, kept) =
            if inverted { (node.arg(2), node.arg(1)) } else { (node.arg(1), node.arg(2)) };
        let destination = Arg::Tied(self.result(value), self.reg_to_overwrite(kept));
        let source = self.reg_or_memory(moved, size);
        let mut condition = self.condition(node.arg(0));
        if condition.is_compound() {
            let truth = self.temporary(1);
            self.set(truth, condition);
            self.emit(Instruction::new(X::Test, exact_size(Type::Bool), truth, truth));
            condition = Condition::NOT_EQUAL;
        }
        let condition = if inverted { condition.inverse() } else { condition };
        self.emit(Instruction::new(X::Cmov, size, destination, source).when(condition));
    }
}
