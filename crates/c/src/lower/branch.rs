//! Conditions, lowered straight to branches: `&&`, `||`, `!`, `?:` and `,` never make a 0 or a 1.
//!
//! ```text
//! if (a && (b || c)) yes; else no;    =>    branch a, b1, no;  b1: branch b, yes, b2;  b2: branch c, yes, no
//! ```

use keel_ir::{Block, Edge, Op, Value};
use smallvec::SmallVec;

use super::function::FunctionLowering;
use crate::ast::{ExprId, ExprKind, Primitive};
use crate::types::Type;

/// A condition, and where it leads.
#[derive(Clone, Copy)]
struct Test {
    condition: ExprId,
    yes: Block,
    no: Block,
    /// What `__builtin_expect` says of its truth.
    expected: Option<bool>,
}

impl Test {
    fn of(self, condition: ExprId) -> Test {
        Test { condition, ..self }
    }

    fn negated(self) -> Test {
        Test { yes: self.no, no: self.yes, expected: self.expected.map(|truth| !truth), ..self }
    }
}

impl FunctionLowering<'_, '_, '_> {
    pub fn branch(&mut self, condition: ExprId, yes: Block, no: Block) {
        let mut waiting: SmallVec<[(Block, Test); 8]> = SmallVec::new();
        self.test(Test { condition, yes, no, expected: None }, &mut waiting);
        while let Some((block, test)) = waiting.pop() {
            self.builder.switch_to_block(block);
            self.test(test, &mut waiting);
        }
    }

    /// Ends the current block with the first test in a condition. The others wait, each with its block.
    fn test(&mut self, mut test: Test, waiting: &mut SmallVec<[(Block, Test); 8]>) {
        let unit = self.unit;
        loop {
            test = match unit.exprs[test.condition].kind {
                _ if self.is_tested_whole(test.condition) => break,
                ExprKind::Not(operand) => test.of(operand).negated(),
                ExprKind::Compare { op: Op::Ne, left, right, .. }
                    if unit.constant(right) == Some(0) =>
                {
                    test.of(left)
                }
                ExprKind::Compare { op: Op::Eq, left, right, .. }
                    if unit.constant(right) == Some(0) =>
                {
                    test.of(left).negated()
                }
                ExprKind::Convert(operand) if self.keeps_truth(operand, test.condition) => {
                    test.of(operand)
                }
                ExprKind::Primitive(Primitive::Expect(truth), arguments) => {
                    Test { expected: Some(truth), ..test.of(unit.expr_lists[arguments][0]) }
                }
                ExprKind::Comma(first, second) => {
                    self.discard(first);
                    test.of(second)
                }
                kind @ (ExprKind::And(left, right) | ExprKind::Or(left, right)) => {
                    let (is_and, next) =
                        (matches!(kind, ExprKind::And(..)), self.builder.create_block());
                    waiting.push((next, test.of(right)));
                    // That `a && b` is unlikely says nothing of `a`.
                    let first = Test {
                        expected: test.expected.filter(|&truth| truth == is_and),
                        ..test.of(left)
                    };
                    if is_and { Test { yes: next, ..first } } else { Test { no: next, ..first } }
                }
                ExprKind::Conditional(condition, then, otherwise) => {
                    let (yes, no) = (self.builder.create_block(), self.builder.create_block());
                    waiting.extend([(no, test.of(otherwise)), (yes, test.of(then))]);
                    Test { condition, yes, no, expected: None }
                }
                _ => break,
            };
        }
        let truth = self.truth(test.condition);
        self.outline_test(test.condition);
        let weight = |edge: bool| {
            test.expected
                .map_or(0, |truth| if truth == edge { Edge::LIKELY } else { Edge::UNLIKELY })
        };
        self.builder.branch(
            truth,
            Edge::to(test.yes).weighted(weight(true)),
            Edge::to(test.no).weighted(weight(false)),
        );
    }

    /// Whether a conversion's result is zero exactly when its operand is.
    fn keeps_truth(&self, operand: ExprId, converted: ExprId) -> bool {
        let (from, to, types) =
            (self.unit.exprs[operand].ty, self.unit.exprs[converted].ty, self.types);
        to.is(Type::BOOL) || (!types.is_float(from) && types.size(from) <= types.size(to))
    }

    /// Whether a scalar expression is not zero, as a `Bool`.
    pub fn truth(&mut self, expr: ExprId) -> Value {
        if let ExprKind::Compare { op, swapped, left, right } = self.unit.exprs[expr].kind {
            let left = self.scalar(left);
            return self.compare(op, swapped, left, right);
        }
        let value = self.scalar(expr);
        self.is_nonzero(value, self.unit.exprs[expr].ty)
    }

    pub fn is_nonzero(&mut self, value: Value, of: Type) -> Value {
        let ty = self.builder.ty(value);
        if let Some(format) = of.soft_format() {
            let zero = self.ins().constant(ty, 0);
            return self.compare_soft(Op::FNe, format, value, zero);
        }
        let op = if ty.is_float() { Op::FNe } else { Op::Ne };
        let (flags, zero) = (self.float_flags(op, value), self.ins().int(ty, 0));
        self.ins().binary_with(op, flags, value, zero)
    }
}
