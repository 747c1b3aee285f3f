//! A sum or difference that takes a carry in and gives one out, as one `adc`, `adcx` or `sbb`.
//!
//! ```text
//! p = add a, b;  s = add p, (zext c);  or (ult p, a), (ult s, p)     =>     shr $1, c;  adc b, a;  setb
//! ```

use keel_codegen::lower::{Select, op_size};
use keel_ir::{Op, Type, Value};

use super::Selector;
use crate::x86_64::features::ADX;
use crate::x86_64::instruction::{Arg, Condition, Instruction};
use crate::x86_64::table::X;

/// How many nodes apart a result and its carry may be.
const WINDOW: usize = 16;

#[derive(Clone, Copy)]
struct Step {
    op: Op,
    terms: [Value; 2],
    /// Their own sum or difference.
    partial: Value,
    /// The extension of the carry that comes in.
    carry: Value,
    whole: Value,
}

impl Selector<'_> {
    fn as_step(&self, whole: Value) -> Option<Step> {
        let node = &self.ir[whole];
        let sides = match node.op {
            _ if !matches!(node.ty, Type::I32 | Type::I64) => return None,
            Op::Add => 0..2,
            Op::Sub => 0..1,
            _ => return None,
        };
        let with_partial = |side: usize| {
            let (partial, carry) = (node.arg(side), node.arg(1 - side));
            let is_carry = self.ir[carry].op == Op::ZeroExtend
                && self.ir.ty(self.ir[carry].arg(0)) == Type::Bool;
            let terms = (is_carry && self.ir[partial].op == node.op)
                .then(|| [0, 1].map(|it| self.ir[partial].arg(it)))?;
            Some(Step { op: node.op, terms, partial, carry, whole })
        };
        sides.into_iter().find_map(with_partial)
    }

    fn is_carry_of(&self, truth: Value, step: Step) -> bool {
        let (node, Step { terms: [a, b], partial, carry, whole, .. }) = (&self.ir[truth], step);
        let [first, second] = match step.op {
            Op::Add => [[[partial, a], [partial, b]], [[whole, partial], [whole, carry]]],
            _ => [[[a, b], [a, partial]], [[partial, carry], [partial, whole]]],
        };
        let is_among = |side: usize, tests: [[Value; 2]; 2]| {
            let test = &self.ir[node.arg(side)];
            test.op == Op::ULt && tests.iter().any(|it| it == test.args())
        };
        (node.op, node.ty) == (Op::Or, Type::Bool)
            && (0..2).any(|side| is_among(side, first) && is_among(1 - side, second))
    }

    /// If an `or` is the carry out of an earlier node, leaves it to that. Says whether it is.
    pub(super) fn leave_carry_to_step(&mut self, truth: Value) -> bool {
        let before = self.lowering.nodes_before().iter().rev().take(WINDOW);
        let step =
            before.filter_map(|&it| self.as_step(it)).find(|&it| self.is_carry_of(truth, it));
        step.inspect(|step| self.lowering.demand(step.whole)).is_some()
    }

    /// Selects a node together with the carries that were left to it. Says whether there are any.
    pub(super) fn step_with_carries(&mut self, whole: Value) -> bool {
        let Some(step) = self.as_step(whole) else { return false };
        let after =
            &self.ir[self.ir.block_of(whole)].nodes[self.lowering.nodes_before().len() + 1..];
        let mut carries = Vec::new();
        for (distance, &truth) in after.iter().enumerate().take(WINDOW) {
            // A carry is left to the nearest step that it belongs to.
            let is_nearer =
                |&other: &Value| self.as_step(other).is_some_and(|it| self.is_carry_of(truth, it));
            let is_own = self.is_carry_of(truth, step) && !after[..distance].iter().any(is_nearer);
            carries.extend((is_own && self.lowering.is_demanded(truth)).then_some(truth));
        }
        if carries.is_empty() {
            return false;
        }
        let destination = Arg::Tied(self.result(whole), self.reg_to_overwrite(step.terms[0]));
        let op = match step.op {
            Op::Add if self.features.contains(ADX) => X::Adcx,
            Op::Add => X::Adc,
            _ => X::Sbb,
        };
        let source = self.reg(step.terms[1]);
        self.set_carry_flag(self.ir[step.carry].arg(0));
        self.emit(Instruction::new(op, op_size(self.ir.ty(whole)), destination, source));
        for truth in carries {
            let result = self.result(truth);
            self.set(result, Condition::BELOW);
        }
        true
    }

    fn set_carry_flag(&mut self, truth: Value) {
        let test = self.ir[truth];
        let is_word =
            |value: Value| self.ir.ty(value).is_int() && self.ir[value].op != Op::Constant;
        if test.op == Op::Ne && is_word(test.arg(0)) && self.ir.as_constant(test.arg(1)) == Some(0)
        {
            let size = self.ir.ty(test.arg(0)).bytes() as u8;
            let negated = Arg::Tied(self.temporary(size), self.reg_to_overwrite(test.arg(0)));
            self.emit(Instruction::unary(X::Neg, size, negated));
        } else if test.op == Op::ULt
            && test.args().iter().all(|&it| is_word(it))
            && self.lowering.is_repeatable_comparison(truth)
        {
            let condition = self.compare(truth, false);
            debug_assert_eq!(condition, Condition::BELOW);
        } else {
            let shifted = Arg::Tied(self.temporary(1), self.reg_to_overwrite(truth));
            self.emit(Instruction::new(X::Shr, 1, shifted, Arg::Imm(1)));
        }
    }
}
