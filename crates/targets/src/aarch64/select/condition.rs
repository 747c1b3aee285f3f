//! Comparisons, which are selected where their result is used: at a branch or a conditional select.

use keel_codegen::lower::{Select, exact_size, op_size};
use keel_codegen::mir::{Operand, Reg, Role, Traits};
use keel_ir::{Node, Op, Type, Value};

use super::Selector;
use super::operand::Flexible;
use crate::aarch64::immediates;
use crate::aarch64::instruction::{Condition, Instruction, extend};
use crate::aarch64::registers::ZERO;
use crate::aarch64::table::A;

/// An integer comparison, with any constant on the right.
#[derive(Clone, Copy)]
struct Comparison {
    left: Value,
    right: Value,
    condition: Condition,
    /// Whether narrow operands are to be extended with their signs.
    is_signed: bool,
}

impl Comparison {
    fn is_equality(self) -> bool {
        matches!(self.condition, Condition::EQUAL | Condition::NOT_EQUAL)
    }
}

impl Selector<'_> {
    fn comparison(&self, node: &Node) -> Comparison {
        let (direct, swapped) = match node.op {
            Op::Eq => (Condition::EQUAL, Condition::EQUAL),
            Op::Ne => (Condition::NOT_EQUAL, Condition::NOT_EQUAL),
            Op::SLt => (Condition::LESS, Condition::GREATER),
            Op::SLe => (Condition::LESS_OR_EQUAL, Condition::GREATER_OR_EQUAL),
            Op::ULt => (Condition::LOWER, Condition::HIGHER),
            _ => (Condition::LOWER_OR_SAME, Condition::HIGHER_OR_SAME),
        };
        let (left, right) = (node.arg(0), node.arg(1));
        let ease = |operand: Value| {
            if self.ir[operand].op == Op::Constant {
                3
            } else {
                self.as_flexible(operand).savings()
            }
        };
        let (left, right, condition) =
            if ease(left) > ease(right) { (right, left, swapped) } else { (left, right, direct) };
        // Extending both signs keeps the unsigned order too.
        let is_signed =
            matches!(node.op, Op::SLt | Op::SLe) || self.lowering.signed_load(left).is_some();
        Comparison { left, right, condition, is_signed }
    }

    /// The right operand's number, as it compares at 32 or 64 bits.
    fn compared_number(&self, comparison: Comparison) -> Option<i64> {
        let is_cut = !comparison.is_signed && self.ir.ty(comparison.right).bits() < 32;
        if is_cut {
            self.ir.as_constant(comparison.right).map(|bits| bits as i64)
        } else {
            self.ir.as_signed(comparison.right)
        }
    }

    /// The `and` that an equality compares with zero, if it need not be computed.
    fn tested_bits(&self, comparison: Comparison) -> Option<&Node> {
        let node = &self.ir[comparison.left];
        let is_test = node.op == Op::And
            && comparison.is_equality()
            && self.ir.as_constant(comparison.right) == Some(0);
        (is_test
            && self.lowering.usage(comparison.left).count == 1
            && !self.lowering.is_outside_loop(comparison.left))
        .then_some(node)
    }

    pub(super) fn branch_on(&mut self, truth: Value) {
        let (truth, inverted) = self.lowering.without_negations(truth);
        let branch = self
            .branch_without_flags(truth)
            .unwrap_or_else(|| Instruction::bare(A::Branch).when(self.condition(truth)));
        let condition = if inverted { branch.condition.inverse() } else { branch.condition };
        self.emit(branch.when(condition));
    }

    fn branch_without_flags(&mut self, truth: Value) -> Option<Instruction> {
        let node = self.ir[truth];
        if !self.lowering.is_repeatable_comparison(truth) {
            return self.chain(truth).is_none().then(|| {
                Instruction::new(A::BranchOnRegister, 4, [self.reg(truth)])
                    .when(Condition::NOT_EQUAL)
            });
        }
        if let Some(test) = self.lowering.as_overflow_test(&node)
            && let arithmetic @ Node { op: Op::Add | Op::Sub, .. } = self.ir[test.arithmetic]
        {
            let size = op_size(arithmetic.ty);
            let result = match self.lowering.take_over(truth, test) {
                true => self.result(test.arithmetic),
                false => self.temporary(size),
            };
            let op = if arithmetic.op == Op::Add { A::AddSettingFlags } else { A::SubSettingFlags };
            let [left, right] = [0, 1].map(|side| self.reg(arithmetic.arg(side)));
            self.emit(Instruction::new(op, size, [result, left, right]));
            return Some(Instruction::bare(A::Branch).when(Condition::OVERFLOW));
        }
        let comparison = node.op.is_int_comparison().then(|| self.comparison(&node))?;
        let Comparison { left, condition, .. } = comparison;
        let ty = self.ir.ty(left);
        let on_bit = |this: &mut Self, word, bit: u32, condition| {
            Some(
                Instruction::new(A::BranchOnBit, op_size(ty), [this.reg(word)])
                    .by(bit.into())
                    .when(condition),
            )
        };
        if let Some(and) = self.tested_bits(comparison).copied() {
            let mask = self.ir.as_constant(and.arg(1)).filter(|mask| mask.is_power_of_two())?;
            return on_bit(self, and.arg(0), mask.ilog2(), condition);
        }
        match (self.ir.as_signed(comparison.right)?, condition) {
            (0, Condition::EQUAL | Condition::NOT_EQUAL) => Some(
                Instruction::new(
                    A::BranchOnRegister,
                    op_size(ty),
                    [self.extended_to_32(left, comparison.is_signed)],
                )
                .when(condition),
            ),
            (0, Condition::LESS) | (-1, Condition::LESS_OR_EQUAL) => {
                on_bit(self, left, ty.bits() - 1, Condition::NOT_EQUAL)
            }
            (0, Condition::GREATER_OR_EQUAL) | (-1, Condition::GREATER) => {
                on_bit(self, left, ty.bits() - 1, Condition::EQUAL)
            }
            _ => None,
        }
    }

    /// The two sides of an `and` or `or` of truths whose second is an integer comparison.
    fn chain(&self, truth: Value) -> Option<(Value, Comparison)> {
        let node = &self.ir[truth];
        let is_comparison =
            |side: Value| self.ir[side].op.is_int_comparison() && self.lowering.is_private(side);
        let is_chain = matches!(node.op, Op::And | Op::Or)
            && self.lowering.is_private(truth)
            && node.args().iter().all(|&side| is_comparison(side));
        is_chain.then(|| (node.arg(0), self.comparison(&self.ir[node.arg(1)])))
    }

    /// Sets the flags from a `Bool`.
    fn condition(&mut self, truth: Value) -> Condition {
        let (truth, inverted) = self.lowering.without_negations(truth);
        let condition = if self.lowering.is_repeatable_comparison(truth) {
            self.compare(truth)
        } else if let Some((first, second)) = self.chain(truth) {
            self.compare_both(first, second, self.ir[truth].op == Op::And)
        } else {
            let reg = self.reg(truth);
            self.emit(Instruction::new(A::CmpImmediate, 4, [reg]));
            Condition::NOT_EQUAL
        };
        if inverted { condition.inverse() } else { condition }
    }

    /// If the first comparison settles the matter, `ccmp` fakes the flags that say so.
    fn compare_both(&mut self, first: Value, second: Comparison, needs_both: bool) -> Condition {
        let size = op_size(self.ir.ty(second.left));
        let left = self.extended_to_32(second.left, second.is_signed);
        let instruction =
            match self.compared_number(second).filter(|number| (0..32).contains(number)) {
                Some(number) => Instruction::new(A::CmpImmediateIf, size, [left]).by(number),
                None => Instruction::new(
                    A::CmpIf,
                    size,
                    [left, self.extended_to_32(second.right, second.is_signed)],
                ),
            };
        let first = self.compare(first);
        let (undecided, verdict) = if needs_both {
            (first, second.condition.inverse())
        } else {
            (first.inverse(), second.condition)
        };
        self.emit(instruction.when(undecided).formed(verdict.satisfying_flags()));
        second.condition
    }

    fn compare(&mut self, value: Value) -> Condition {
        let node = self.ir[value];
        if node.op.is_float_comparison() {
            return self.compare_floats(&node);
        }
        let comparison = self.comparison(&node);
        let instruction = match self.tested_bits(comparison).copied() {
            Some(and) if and.ty.bits() >= 32 || self.ir[and.arg(1)].op == Op::Constant => {
                self.test_bits(&and)
            }
            _ => self.compare_integers(comparison),
        };
        self.emit(instruction);
        comparison.condition
    }

    fn test_bits(&mut self, and: &Node) -> Instruction {
        let (size, word) = (op_size(and.ty), self.reg(and.arg(0)));
        match self
            .ir
            .as_constant(and.arg(1))
            .filter(|&mask| immediates::logical(mask as i64, size).is_some())
        {
            Some(mask) => Instruction::new(A::TestImmediate, size, [word]).by(mask as i64),
            None => self.with_flexible([A::Test; 2], size, word, self.as_shifted(and.arg(1))),
        }
    }

    fn compare_integers(&mut self, comparison: Comparison) -> Instruction {
        let Comparison { mut left, right, is_signed, .. } = comparison;
        let ty = self.ir.ty(left);
        let mut number =
            self.compared_number(comparison).filter(|number| number.unsigned_abs() < 1 << 24);
        if let Some((stepped, step)) = self.lowering.stepped(left)
            && comparison.is_equality()
            && ty.bits() >= 32
            && let Some(moved) = number
                .map(|number| number + step)
                .filter(|moved| immediates::arithmetic(moved.abs()).is_some())
        {
            (left, number) = (stepped, Some(moved));
        }
        let (size, left) = (op_size(ty), self.extended_to_32(left, is_signed));
        if let Some(number) = number.filter(|number| immediates::arithmetic(number.abs()).is_some())
        {
            return Instruction::new(
                if number < 0 { A::CmnImmediate } else { A::CmpImmediate },
                size,
                [left],
            )
            .by(number.abs());
        }
        let right = match ty.bits() {
            32.. => self.as_flexible(right),
            _ if ty == Type::Bool || self.lowering.is_extended(right, is_signed, 4) => {
                Flexible::Shifted(right, 0, 0)
            }
            _ => Flexible::Extended(right, extend::of(ty.bytes(), is_signed), 0),
        };
        self.with_flexible([A::Cmp, A::CmpExtended], size, left, right)
    }

    /// An unordered result sets C and V, so "less" is tested as "minus".
    fn compare_floats(&mut self, node: &Node) -> Condition {
        let (mut left, mut right) = (node.arg(0), node.arg(1));
        let is_swapped = self.ir.as_constant(left) == Some(0);
        if is_swapped {
            (left, right) = (right, left);
        }
        let (size, left, signals) =
            (exact_size(self.ir.ty(left)), self.reg(left), node.op.signals());
        let instruction = match self.ir.as_constant(right) {
            Some(0) => Instruction::new(
                if signals { A::FCompareZero } else { A::FCompareZeroQuiet },
                size,
                [left],
            ),
            _ => Instruction::new(
                if signals { A::FCompare } else { A::FCompareQuiet },
                size,
                [left, self.reg(right)],
            ),
        };
        self.emit(instruction);
        match (node.op.signaling(), is_swapped) {
            (Op::FEq, _) => Condition::EQUAL,
            (Op::FNe, _) => Condition::NOT_EQUAL,
            (Op::FLt, false) => Condition::MINUS,
            (Op::FLt, true) => Condition::GREATER,
            (Op::FLe, false) => Condition::LOWER_OR_SAME,
            (Op::FLe, true) => Condition::GREATER_OR_EQUAL,
            _ => Condition::OVERFLOW,
        }
    }

    /// Puts a comparison's result in a register.
    pub(super) fn truth_value(&mut self, comparison: Value) {
        let (result, condition) = (self.result(comparison), self.compare(comparison));
        self.set(result, condition);
    }

    pub(super) fn set(&mut self, result: Reg, condition: Condition) {
        self.compute_into(
            result,
            Instruction::new(A::SelectOrIncrement, 4, [ZERO; 2]).when(condition.inverse()),
        );
    }

    /// The select that can compute `value` as its second choice, and from what (zero if nothing).
    fn as_second_choice(&self, value: Value) -> Option<(A, Option<Value>)> {
        let node = &self.ir[value];
        match (node.op, self.ir.as_signed(value)) {
            _ if node.ty == Type::Bool => {
                (self.ir.as_constant(value) == Some(1)).then_some((A::SelectOrIncrement, None))
            }
            (_, Some(1)) => Some((A::SelectOrIncrement, None)),
            (_, Some(-1)) => Some((A::SelectOrInvert, None)),
            _ if node.is_leaf() || !self.lowering.is_private(value) => None,
            (Op::Add | Op::PtrAdd, _) if self.ir.as_signed(node.arg(1)) == Some(1) => {
                Some((A::SelectOrIncrement, Some(node.arg(0))))
            }
            (Op::Not, _) => Some((A::SelectOrInvert, Some(node.arg(0)))),
            (Op::Neg, _) => Some((A::SelectOrNegate, Some(node.arg(0)))),
            _ => None,
        }
    }

    pub(super) fn select(&mut self, value: Value) {
        let node = self.ir[value];
        let (if_true, if_false) = (node.arg(1), node.arg(2));
        if matches!(node.ty, Type::F128 | Type::V128) {
            let (result, kept, moved) = (self.result(value), self.reg(if_false), self.reg(if_true));
            let select = Instruction::new(A::VectorSelect, 16, [result, kept])
                .when(self.condition(node.arg(0)));
            return self
                .emit_with(select.with(Traits::TIED), &[Operand::new(moved, Role::LateUse)]);
        }
        let [when_true, when_false] = [if_true, if_false].map(|choice| {
            self.as_second_choice(choice).filter(|_| !node.ty.is_in_float_register())
        });
        let (plain, size) = if node.ty.is_in_float_register() {
            (A::FSelect, exact_size(node.ty))
        } else {
            (A::Select, op_size(node.ty))
        };
        let (first, (op, second), inverted) = match (when_true, when_false) {
            (_, Some(second)) => (if_true, second, false),
            (Some(second), None) => (if_false, second, true),
            (None, None) => (if_true, (plain, Some(if_false)), false),
        };
        let regs = [
            self.reg_or_zero(first),
            second.map_or(ZERO.into(), |second| self.reg_or_zero(second)),
        ];
        let condition = self.condition(node.arg(0));
        self.define(
            value,
            Instruction::new(op, size, regs).when(if inverted {
                condition.inverse()
            } else {
                condition
            }),
        );
    }
}
