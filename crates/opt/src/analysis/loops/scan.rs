//! Loops that go on until a value is zero, and whose count an instruction or `strlen` can give.

use keel_ir::{Block, Cursor, Function, Op, Type, Value};

use super::{CanonicalLoop, LoopFacts};
use crate::analysis::values::Comparison;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScanKind {
    /// Each iteration clears the lowest bit that is set in a parameter.
    Ones(Value),
    /// Each shifts it right by one.
    Digits(Value),
    /// Each loads the next byte.
    Text,
}

#[derive(Clone, Copy)]
pub struct Scan {
    pub kind: ScanKind,
    /// The loop goes on while this is not zero.
    pub tested: Value,
}

impl Scan {
    /// `exit` is the index of the edge by which `block`, which every iteration runs, leaves.
    pub fn of(
        function: &Function,
        facts: &LoopFacts,
        scope: &CanonicalLoop<'_>,
        (block, exit): (Block, usize),
    ) -> Option<Scan> {
        let stays = Comparison::of(function, function.terminator(block).arg(0), exit == 1)?;
        let (tested, ty) = (stays.left, function.ty(stays.left));
        if stays.op != Op::Ne || function.as_constant(stays.right) != Some(0) || !ty.is_lane() {
            return None;
        }
        if function[tested].op == Op::Load && !scope.is_fixed(function, tested) {
            let address = facts.exact_recurrence(function, scope.id, function[tested].arg(0))?;
            let is_text = ty == Type::I8 && address.stride.as_constant() == Some(1);
            return is_text.then_some(Scan { kind: ScanKind::Text, tested });
        }
        let is_scanned =
            |&&param: &&Value| param == tested || scope.next(function, param) == Some(tested);
        let param = *function[scope.header()].params.iter().find(is_scanned)?;
        let step = &function[scope.next(function, param)?];
        let is_of_param = |node: &keel_ir::Node, op: Op, constant: i64| {
            node.op == op
                && node.arg(0) == param
                && function.as_signed(node.arg(1)) == Some(constant)
        };
        let clears = |side: usize| {
            step.arg(side) == param && is_of_param(&function[step.arg(1 - side)], Op::Add, -1)
        };
        let kind = match step.op {
            Op::And if clears(0) || clears(1) => ScanKind::Ones(param),
            _ if is_of_param(step, Op::LShr, 1) => ScanKind::Digits(param),
            _ => return None,
        };
        Some(Scan { kind, tested })
    }

    /// For a scan of bits, computes how often the test lets the loop go on, as an `I64`.
    pub fn compute_repeats(self, cursor: &mut Cursor<'_>, scope: &CanonicalLoop<'_>) -> Value {
        let (first, ty) = (scope.first(cursor, self.tested), cursor.ty(self.tested));
        let repeats = if matches!(self.kind, ScanKind::Ones(_)) {
            cursor.unary(Op::PopCount, first)
        } else {
            let not_zero = cursor.binary_int(Op::Or, first, 1);
            let (zeros, bits) =
                (cursor.unary(Op::LeadingZeros, not_zero), cursor.int(ty, ty.bits().into()));
            let (digits, is_zero) =
                (cursor.binary(Op::Sub, bits, zeros), cursor.binary_int(Op::Eq, first, 0));
            let excess = cursor.convert(Op::ZeroExtend, ty, is_zero);
            cursor.binary(Op::Sub, digits, excess)
        };
        cursor.convert(Op::ZeroExtend, Type::I64, repeats)
    }

    /// If `value` is a sum that has got each digit when the loop ends: its start, and the digits.
    pub fn as_sum_of_digits(
        self,
        function: &Function,
        scope: &CanonicalLoop<'_>,
        value: Value,
    ) -> Option<[Value; 2]> {
        let ScanKind::Digits(digits) = self.kind else { return None };
        let without_resizing = |value: Value| match function[value].op {
            Op::Truncate | Op::ZeroExtend => function[value].arg(0),
            _ => value,
        };
        let is_digit = |term: Value| {
            let node = &function[without_resizing(term)];
            node.op == Op::And
                && without_resizing(node.arg(0)) == digits
                && function.as_signed(node.arg(1)) == Some(1)
        };
        let sums = |&&param: &&Value| {
            let Some(next) = scope.next(function, param) else { return false };
            let adds = |side: usize| {
                function[next].arg(side) == param && is_digit(function[next].arg(1 - side))
            };
            // The last iteration's digit is zero if the test comes before the shift.
            let is_complete = value == next || value == param && self.tested == digits;
            function[next].op == Op::Add && (adds(0) || adds(1)) && is_complete
        };
        let sum = *function[scope.header()].params.iter().find(sums)?;
        Some([scope.start(function, sum)?, scope.start(function, digits)?])
    }
}
