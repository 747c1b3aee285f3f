//! Comparisons, which are selected where they are used: at a branch, a conditional move or a flag.

use keel_codegen::lower::Select;
use keel_codegen::mir::Reg;
use keel_ir::{Op, Type, Value};

use super::Selector;
use crate::sparc64::instruction::{Codes, Condition, Instruction, Source, test};
use crate::sparc64::registers::ZERO;
use crate::sparc64::table::V9;

/// An integer comparison with any constant on the right.
#[derive(Clone, Copy)]
struct Comparison {
    op: Op,
    left: Value,
    right: Value,
    /// The truth wanted is the opposite.
    inverted: bool,
}

impl Comparison {
    fn is_signed(self) -> bool {
        matches!(self.op, Op::SLt | Op::SLe)
    }

    fn is_equality(self) -> bool {
        matches!(self.op, Op::Eq | Op::Ne)
    }

    fn condition(self, codes: Codes) -> Condition {
        let test = match self.op {
            Op::Eq | Op::Ne => test::EQUAL,
            Op::SLt => test::LESS,
            Op::SLe => test::LESS_OR_EQUAL,
            Op::ULt => test::BELOW,
            _ => test::BELOW_OR_EQUAL,
        };
        inverted_if(Condition { test, codes }, self.inverted != (self.op == Op::Ne))
    }
}

fn inverted_if(condition: Condition, inverted: bool) -> Condition {
    if inverted { condition.inverse() } else { condition }
}

/// Where the truth of a `Bool` is to be had.
enum Truth {
    Integers(Comparison),
    Floats(Value, bool),
    InRegister(Value, bool),
}

impl Selector<'_> {
    fn truth(&self, value: Value) -> Truth {
        let (value, inverted) = self.lowering.without_negations(value);
        let node = self.ir[value];
        if node.op.is_float_comparison() {
            return Truth::Floats(value, inverted);
        }
        if !node.op.is_int_comparison() {
            return Truth::InRegister(value, inverted);
        }
        let (left, right) = (node.arg(0), node.arg(1));
        // `a < b` is the opposite of `b <= a`.
        let mirrored = match node.op {
            _ if self.ir[left].op != Op::Constant => {
                return Truth::Integers(Comparison { op: node.op, left, right, inverted });
            }
            Op::SLt => Op::SLe,
            Op::SLe => Op::SLt,
            Op::ULt => Op::ULe,
            Op::ULe => Op::ULt,
            equality => equality,
        };
        Truth::Integers(Comparison {
            op: mirrored,
            left: right,
            right: left,
            inverted: inverted != (mirrored != node.op),
        })
    }

    /// Sets the condition codes. Whatever else their user needs must be in registers already.
    fn condition(&mut self, value: Value) -> Condition {
        match self.truth(value) {
            Truth::Integers(comparison) => self.compare(comparison),
            Truth::Floats(comparison, inverted) => {
                inverted_if(self.compare_floats(comparison), inverted)
            }
            Truth::InRegister(value, inverted) => {
                let reg = self.operand(value);
                self.emit(Instruction::new(V9::SubCc, ZERO, reg, 0));
                inverted_if(Condition { test: test::NOT_EQUAL, codes: Codes::Icc }, inverted)
            }
        }
    }

    /// The operands of an `and` whose result is only compared with zero, if `andcc` can test it.
    fn tested_bits(&self, comparison: Comparison) -> Option<(Value, Value)> {
        let node = self.ir[comparison.left];
        let is_test = node.op == Op::And
            && comparison.is_equality()
            && self.immediate(comparison.right) == Some(0);
        let is_exact = || {
            node.ty.bits() >= 32
                || self.is_extended(node.arg(0), false)
                || self.is_extended(node.arg(1), false)
        };
        let is_own = self.lowering.usage(comparison.left).count == 1
            && !self.lowering.is_outside_loop(comparison.left);
        (is_test && is_own && is_exact()).then(|| (node.arg(0), node.arg(1)))
    }

    fn compare(&mut self, comparison: Comparison) -> Condition {
        let Comparison { left, right, .. } = comparison;
        let bits = self.ir.ty(left).bits();
        let (op, left, right) = if let Some((left, right)) = self.tested_bits(comparison) {
            (V9::AndCc, self.operand(left), self.source(right))
        } else if bits >= 32 {
            (V9::SubCc, self.operand(left), self.source(right))
        } else {
            let is_signed = comparison.is_signed()
                || (comparison.is_equality()
                    && !self.is_extended(left, false)
                    && self.is_extended(left, true));
            (V9::SubCc, self.extended(left, is_signed), self.extended_source(right, is_signed))
        };
        self.emit(Instruction::new(op, ZERO, left, right));
        comparison.condition(if bits == 64 { Codes::Xcc } else { Codes::Icc })
    }

    fn compare_floats(&mut self, comparison: Value) -> Condition {
        let node = self.ir[comparison];
        let (test, ops) = match node.op {
            Op::FEq => (test::FLOAT_EQUAL, [V9::FCmpS, V9::FCmpD]),
            Op::FNe => (test::FLOAT_NOT_EQUAL, [V9::FCmpS, V9::FCmpD]),
            Op::FUnordered => (test::FLOAT_UNORDERED, [V9::FCmpS, V9::FCmpD]),
            Op::FLtQuiet => (test::FLOAT_LESS, [V9::FCmpS, V9::FCmpD]),
            Op::FLeQuiet => (test::FLOAT_LESS_OR_EQUAL, [V9::FCmpS, V9::FCmpD]),
            Op::FLt => (test::FLOAT_LESS, [V9::FCmpOrderedS, V9::FCmpOrderedD]),
            _ => (test::FLOAT_LESS_OR_EQUAL, [V9::FCmpOrderedS, V9::FCmpOrderedD]),
        };
        let (left, right) = (self.reg(node.arg(0)), self.reg(node.arg(1)));
        self.emit(Instruction::reading(
            ops[usize::from(self.ir.ty(node.arg(0)) == Type::F64)],
            left,
            right,
        ));
        Condition { test, codes: Codes::Fcc0 }
    }

    /// The value and the test, if a branch can compare a whole register with zero by itself.
    fn register_test(&self, value: Value) -> Option<(Value, Condition)> {
        let mut comparison = match self.truth(value) {
            Truth::Integers(comparison) => comparison,
            Truth::InRegister(value, inverted) => {
                return Some((
                    value,
                    inverted_if(Condition { test: test::EQUAL, codes: Codes::Register }, !inverted),
                ));
            }
            Truth::Floats(..) => return None,
        };
        comparison.op = match (comparison.op, self.immediate(comparison.right)?) {
            (op @ (Op::Eq | Op::Ne | Op::SLt | Op::SLe), 0) => op,
            (Op::SLt, 1) => Op::SLe,
            (Op::SLe, -1) => Op::SLt,
            _ => return None,
        };
        let is_whole = self.is_extended(comparison.left, true)
            || (comparison.is_equality() && self.is_extended(comparison.left, false));
        (is_whole && self.tested_bits(comparison).is_none())
            .then(|| (comparison.left, comparison.condition(Codes::Register)))
    }

    pub(super) fn branch_on(&mut self, value: Value) {
        let instruction = match self.register_test(value) {
            Some((tested, condition)) => {
                Instruction::reading(V9::BranchOnRegister, self.operand(tested), 0).when(condition)
            }
            None => Instruction::bare(V9::Branch).when(self.condition(value)),
        };
        self.emit(instruction);
    }

    pub(super) fn truth_value(&mut self, value: Value) {
        let (result, zero) = (self.result(value), self.temporary(8));
        let condition = self.condition(value);
        if condition == (Condition { test: test::BELOW, codes: Codes::Icc }) {
            return self.emit(Instruction::new(V9::AddCarry, result, ZERO, 0));
        }
        self.set(zero, 0);
        self.emit(Instruction::new(V9::MoveIf, result, zero, 1).when(condition));
    }

    pub(super) fn select(&mut self, value: Value) {
        let node = self.ir[value];
        let op = match node.ty {
            Type::F32 => V9::FMoveIfS,
            Type::F64 => V9::FMoveIfD,
            _ => V9::MoveIf,
        };
        // A conditional move has room for only 11 bits.
        let short =
            |arm: Value| self.immediate(arm).filter(|number| (-1024..1024).contains(number));
        let swaps = short(node.arg(1)).is_none() && short(node.arg(2)).is_some();
        let (moved, kept) =
            if swaps { (node.arg(2), node.arg(1)) } else { (node.arg(1), node.arg(2)) };
        let moved: Source = short(moved).map_or_else(|| self.operand(moved).into(), Source::Imm);
        let (result, kept): (Reg, Reg) = (self.result(value), self.reg_to_overwrite(kept));
        let condition = inverted_if(self.condition(node.arg(0)), swaps);
        self.emit(Instruction::new(op, result, kept, moved).when(condition));
    }
}
