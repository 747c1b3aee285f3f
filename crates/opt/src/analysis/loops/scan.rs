//! Loops that go on until a value is zero or a bit is set, and whose count an instruction or `strlen` can give.

use keel_ir::{Block, Cursor, Function, Node, Op, Type, Value};

use super::{CanonicalLoop, LoopFacts};
use crate::analysis::values::Comparison;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScanKind {
    /// Each iteration clears the lowest bit that is set in a parameter.
    Ones(Value),
    /// Each shifts it right by one.
    Digits(Value),
    /// Each shifts it by one, either way, until this bit of the tested value is set.
    Zeros { param: Value, bit: u32 },
    /// Each loads the next byte.
    Text,
}

#[derive(Clone, Copy)]
pub struct Scan {
    pub kind: ScanKind,
    /// But for [`ScanKind::Zeros`], the loop goes on while this is not zero.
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
        if let Some((tested, bit)) = as_clear_bit(function, &stays) {
            let param = scanned_param(function, scope, tested)?;
            let step = &function[scope.next(function, param)?];
            let shifts =
                [Op::Shl, Op::LShr, Op::AShr].map(|op| is_step(function, step, op, param, 1));
            let kind = ScanKind::Zeros { param, bit };
            return shifts.contains(&true).then_some(Scan { kind, tested });
        }
        let (tested, ty) = (stays.left, function.ty(stays.left));
        if stays.op != Op::Ne || function.as_constant(stays.right) != Some(0) || !ty.is_lane() {
            return None;
        }
        if function[tested].op == Op::Load && !scope.is_fixed(function, tested) {
            let address = facts.exact_recurrence(function, scope.id, function[tested].arg(0))?;
            let is_text = ty == Type::I8 && address.stride.as_constant() == Some(1);
            return is_text.then_some(Scan { kind: ScanKind::Text, tested });
        }
        let param = scanned_param(function, scope, tested)?;
        let step = &function[scope.next(function, param)?];
        let clears = |side: usize| {
            step.arg(side) == param
                && is_step(function, &function[step.arg(1 - side)], Op::Add, param, -1)
        };
        let kind = match step.op {
            Op::And if clears(0) || clears(1) => ScanKind::Ones(param),
            _ if is_step(function, step, Op::LShr, param, 1) => ScanKind::Digits(param),
            _ => return None,
        };
        Some(Scan { kind, tested })
    }

    /// For a scan of bits, computes how often the test lets the loop go on, as an `I64`.
    pub fn compute_repeats(self, cursor: &mut Cursor<'_>, scope: &CanonicalLoop<'_>) -> Value {
        let first = scope.first(cursor, self.tested);
        let repeats = match self.kind {
            ScanKind::Ones(_) => cursor.unary(Op::PopCount, first),
            ScanKind::Zeros { param, bit } => {
                let shift = shift_of(cursor.function, scope, param);
                let ahead = bits_ahead(cursor, first, shift, bit);
                cursor.unary(
                    if shift == Op::Shl { Op::LeadingZeros } else { Op::TrailingZeros },
                    ahead,
                )
            }
            ScanKind::Digits(_) => count_digits(cursor, first),
            ScanKind::Text => unreachable!("a call measures text"),
        };
        cursor.convert(Op::ZeroExtend, Type::I64, repeats)
    }

    /// For a scan of zeros, computes whether it has no bit to find. It then never ends, and its count is poison.
    pub fn compute_is_endless(
        self,
        cursor: &mut Cursor<'_>,
        scope: &CanonicalLoop<'_>,
    ) -> Option<Value> {
        let ScanKind::Zeros { param, bit } = self.kind else { return None };
        let (first, shift) =
            (scope.first(cursor, self.tested), shift_of(cursor.function, scope, param));
        let ahead = bits_ahead(cursor, first, shift, bit);
        Some(cursor.binary_int(Op::Eq, ahead, 0))
    }

    /// If `value` is what a scan of zeros shifts, before or after a step: that shift.
    pub fn as_shifted(
        self,
        function: &Function,
        scope: &CanonicalLoop<'_>,
        value: Value,
    ) -> Option<Op> {
        let ScanKind::Zeros { param, .. } = self.kind else { return None };
        (scanned_param(function, scope, value) == Some(param))
            .then(|| shift_of(function, scope, param))
    }

    /// Whether the loop leaves a value at zero.
    pub fn ends_at_zero(self, value: Value) -> bool {
        self.tested == value && !matches!(self.kind, ScanKind::Zeros { .. })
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

/// The parameter that is this value, in this iteration or in the next.
fn scanned_param(function: &Function, scope: &CanonicalLoop<'_>, value: Value) -> Option<Value> {
    let mut params = function[scope.header()].params.iter().copied();
    params.find(|&param| param == value || scope.next(function, param) == Some(value))
}

fn is_step(function: &Function, node: &Node, op: Op, param: Value, constant: i64) -> bool {
    node.op == op && node.arg(0) == param && function.as_signed(node.arg(1)) == Some(constant)
}

fn shift_of(function: &Function, scope: &CanonicalLoop<'_>, param: Value) -> Op {
    function[scope.next(function, param).expect("it is a parameter of the header")].op
}

/// The bits that shifts will bring to a place, with the one that is there at the edge.
fn bits_ahead(cursor: &mut Cursor<'_>, number: Value, shift: Op, place: u32) -> Value {
    if shift == Op::Shl {
        let above = cursor.ty(number).bits() - 1 - place;
        cursor.binary_int(Op::Shl, number, above.into())
    } else {
        cursor.binary_int(Op::LShr, number, place.into())
    }
}

/// If a comparison says that one bit of an integer is clear: the integer, and the bit's number.
fn as_clear_bit(function: &Function, test: &Comparison) -> Option<(Value, u32)> {
    let (left, ty) = (&function[test.left], function.ty(test.left));
    if !ty.is_lane() || !ty.is_int() {
        return None;
    }
    match (test.op, function.as_signed(test.left)) {
        (Op::SLt, Some(-1)) | (Op::SLe, Some(0)) => Some((test.right, ty.bits() - 1)),
        (Op::Eq, _) if left.op == Op::And && function.as_constant(test.right) == Some(0) => {
            let mask = function.as_constant(left.arg(1)).filter(|it| it.is_power_of_two())?;
            Some((left.arg(0), mask.ilog2()))
        }
        _ => None,
    }
}

fn count_digits(cursor: &mut Cursor<'_>, number: Value) -> Value {
    let (ty, not_zero) = (cursor.ty(number), cursor.binary_int(Op::Or, number, 1));
    let (zeros, bits) =
        (cursor.unary(Op::LeadingZeros, not_zero), cursor.int(ty, ty.bits().into()));
    let (digits, is_zero) =
        (cursor.binary(Op::Sub, bits, zeros), cursor.binary_int(Op::Eq, number, 0));
    let excess = cursor.convert(Op::ZeroExtend, ty, is_zero);
    cursor.binary(Op::Sub, digits, excess)
}
