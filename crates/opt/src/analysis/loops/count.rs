//! How often a loop runs, from a test of a recurrence against a fixed limit.

use keel_ir::analysis::Loop;
use keel_ir::{Block, Cursor, Flags, Function, Op, Type, Value};

use super::{CanonicalLoop, LoopFacts, Recurrence, is_fixed};
use crate::analysis::values::{Bounds, Comparison, Range, Values};

/// A test that every iteration makes.
#[derive(Clone, Debug)]
pub struct ExitTest {
    pub block: Block,
    /// The index of the block's edge that leaves.
    pub exit: usize,
    /// What holds as long as the loop goes on.
    pub stays: Comparison,
    /// The operand of that which changes.
    pub tested: Value,
    pub recurrence: Recurrence,
    pub stride: i64,
    /// How often the test runs, if no other exit is taken and the recurrence's extensions do not wrap.
    pub count: Option<u64>,
}

impl ExitTest {
    pub(super) fn in_block(
        function: &Function,
        facts: &LoopFacts,
        id: Loop,
        block: Block,
    ) -> Option<ExitTest> {
        let branch = Some(function.terminator(block)).filter(|node| node.op == Op::Branch)?;
        let leaves = |next: Block| !facts.cfg.loops().contains(id, next);
        let exit = function.successors(block).position(leaves)?;
        let stays = Comparison::of(function, branch.arg(0), exit == 1)?;
        let (tested, limit) = [(stays.left, stays.right), (stays.right, stays.left)]
            .into_iter()
            .find(|&(_, limit)| is_fixed(function, &facts.cfg, id, limit))?;
        let recurrence = facts.recurrence(function, id, tested)?;
        let stride = recurrence.stride.as_constant().filter(|&stride| stride != 0)?;
        let mut test = ExitTest { block, exit, stays, tested, recurrence, stride, count: None };
        let limit = facts.recurrence(function, id, limit);
        test.count = limit.and_then(|limit| test.count_up_to(function.ty(tested), &limit));
        Some(test)
    }

    fn count_up_to(&self, ty: Type, limit: &Recurrence) -> Option<u64> {
        // Terms that both sides have cancel only in a test for equality.
        let ignores_terms = limit.terms.is_empty() || matches!(self.stays.op, Op::Eq | Op::Ne);
        if self.recurrence.terms != limit.terms || !ignores_terms {
            return None;
        }
        let limit = Range::only(limit.constant as u64, ty.mask() as u64);
        let staying = match self.tested == self.stays.left {
            true => limit.left_operands(self.stays.op),
            false => limit.right_operands(self.stays.op),
        };
        staying.map_or(Some(1), |it| runs_until_outside(it, self.recurrence.constant, self.stride))
    }

    /// Whether the test is sure to fail in the end, wherever the recurrence starts.
    pub(super) fn must_fail(&self, function: &Function) -> bool {
        let Recurrence { counters, extensions, .. } = &self.recurrence;
        if counters.iter().any(|(counter, _)| counter.cannot_wrap(function)) {
            return true;
        }
        // An odd step visits every value; any step lands in a range that is at least as long.
        let step = self.stride.unsigned_abs();
        let visits_limit = step % 2 == 1 && !matches!(self.stays.op, Op::SLe | Op::ULe);
        let leaving = self.stays.negated().range(function);
        extensions.is_empty()
            && (visits_limit || leaving.is_some_and(|(_, range)| range.span >= step - 1))
    }

    /// Whether the recurrence moves toward the limit, so that the count can be computed.
    pub fn approaches_limit(&self) -> bool {
        self.stays.op == Op::Ne || (self.stays.op != Op::Eq && self.left_is_lower())
    }

    pub fn limit(&self) -> Value {
        if self.tested == self.stays.left { self.stays.right } else { self.stays.left }
    }

    /// Whether the tested value is sure to reach the limit without wrapping around. It may leap
    /// over the one of an inequality, if the loop can end in another way.
    pub(super) fn is_exact(
        &self,
        function: &Function,
        values: &Values,
        is_only_exit: bool,
    ) -> bool {
        if !self.recurrence.extensions.iter().all(|it| it.is_exact) {
            return false;
        }
        if self.count.is_some() || !self.approaches_limit() {
            return self.count.is_some();
        }
        // How far past the limit the value that fails the test may be.
        let overshoot =
            self.stride.unsigned_abs() - u64::from(!matches!(self.stays.op, Op::SLe | Op::ULe));
        let leaves_room = || {
            let limit = values.at(function, self.limit(), self.block).range;
            let ty = function.ty(self.tested).same_size_int();
            let (limit, all) = match self.stays.op {
                Op::SLt | Op::SLe => (limit.signed(), Bounds::signed(ty)),
                _ => (limit.unsigned(), Bounds::unsigned(ty)),
            };
            let room = if self.stride > 0 { all.high - limit.high } else { limit.low - all.low };
            room >= overshoot.into()
        };
        overshoot == 0
            || self.wrapping_is_undefined(function) && (is_only_exit || self.stays.op != Op::Ne)
            || self.stays.op != Op::Ne && leaves_room()
    }

    fn wrapping_is_undefined(&self, function: &Function) -> bool {
        let [(counter, _)] = self.recurrence.counters[..] else { return false };
        let step = &function[counter.next];
        let is_forbidden = match self.stays.op {
            Op::Ne => counter.cannot_wrap(function),
            Op::SLt | Op::SLe => step.flags().contains(Flags::NO_SIGNED_WRAP),
            _ => {
                step.op == Op::PtrAdd
                    || step.flags().contains(Flags::NO_UNSIGNED_WRAP) && self.stride > 0
            }
        };
        is_forbidden && [counter.param, counter.next].contains(&self.tested)
    }

    /// Computes how often the test lets the loop go on: one less than the count.
    pub fn compute_repeats(&self, cursor: &mut Cursor<'_>, scope: &CanonicalLoop<'_>) -> Value {
        let (count, is_right) = self.compute(cursor, scope);
        let (repeats, zero) = (cursor.binary_int(Op::Sub, count, 1), cursor.int(Type::I64, 0));
        cursor.select(is_right, repeats, zero)
    }

    /// About the most that the count can be, by the values that the two sides can have. Only a guide to profit.
    pub fn most_runs(&self, function: &Function, values: &Values) -> u64 {
        let [tested, limit] =
            [self.tested, self.limit()].map(|it| values.at(function, it, self.block).range);
        let from_start = || {
            let first = Range::only(self.recurrence.constant as u64, limit.mask);
            let read = if matches!(self.stays.op, Op::SLt | Op::SLe) {
                Range::signed
            } else {
                Range::unsigned
            };
            let (first, limit) = (read(first).low, read(limit));
            let distance = if self.stride > 0 { limit.high - first } else { first - limit.low };
            u64::try_from(distance.max(0) + 1)
                .ok()
                .filter(|_| self.recurrence.terms.is_empty() && self.stays.op != Op::Ne)
        };
        let span = from_start().map_or(tested.span, |it| it.min(tested.span));
        self.count.unwrap_or((span / self.stride.unsigned_abs()).saturating_add(1))
    }

    fn left_is_lower(&self) -> bool {
        (self.tested == self.stays.left) == (self.stride > 0)
    }

    /// Computes the count as an `I64`, and the condition under which it is right. If the tested value
    /// can wrap around, the loop may run more often than this says, but never less.
    pub fn compute(&self, cursor: &mut Cursor<'_>, scope: &CanonicalLoop<'_>) -> (Value, Value) {
        let always = cursor.int(Type::Bool, 1);
        if let Some(count) = self.count {
            return (cursor.constant(Type::I64, count.into()), always);
        }
        let [left, right] = [self.stays.left, self.stays.right].map(|it| scope.first(cursor, it));
        let step = self.stride.wrapping_abs();
        let is_right = match self.stays.op {
            Op::Ne => always,
            Op::SLt | Op::SLe => cursor.binary(Op::SLe, left, right),
            _ => cursor.binary(Op::ULe, left, right),
        };
        let ty = cursor.ty(left).as_lane().expect("a recurrence fits a lane");
        let ends = if self.left_is_lower() { [left, right] } else { [right, left] };
        let [low, high] = ends.map(|it| cursor.convert(Op::Bitcast, ty, it));
        let distance = cursor.binary(Op::Sub, high, low);
        let distance = cursor.convert(Op::ZeroExtend, Type::I64, distance);
        let steps = match self.stays.op {
            Op::SLt | Op::ULt if step != 1 => quotient_rounded_up(cursor, distance, step, ty),
            Op::SLe | Op::ULe => {
                let within = cursor.binary_int(Op::UDiv, distance, step);
                cursor.binary_int(Op::Add, within, 1)
            }
            _ => cursor.binary_int(Op::UDiv, distance, step),
        };
        (cursor.binary_int(Op::Add, steps, 1), is_right)
    }

    /// Computes whether the loop goes on after the iteration with this number.
    pub fn goes_on(
        &self,
        cursor: &mut Cursor<'_>,
        scope: &CanonicalLoop<'_>,
        iteration: Value,
    ) -> Value {
        let tested = scope.after(cursor, self.tested, self.stride, iteration);
        let [left, right] = [self.stays.left, self.stays.right]
            .map(|it| if it == self.tested { tested } else { it });
        cursor.binary(self.stays.op, left, right)
    }
}

/// `distance` is an `I64` that fits the type `ty`.
fn quotient_rounded_up(cursor: &mut Cursor<'_>, distance: Value, step: i64, ty: Type) -> Value {
    if ty != Type::I64 {
        let raised = cursor.binary_int(Op::Add, distance, step - 1);
        return cursor.binary_int(Op::UDiv, raised, step);
    }
    let is_positive = cursor.binary_int(Op::Ne, distance, 0);
    let first_step = cursor.convert(Op::ZeroExtend, ty, is_positive);
    let rest = cursor.binary(Op::Sub, distance, first_step);
    let further_steps = cursor.binary_int(Op::UDiv, rest, step);
    cursor.binary(Op::Add, further_steps, first_step)
}

/// How many numbers of a progression are looked at until one is outside a range. `None` if the
/// progression leaps over all that is outside.
fn runs_until_outside(range: Range, first: i64, stride: i64) -> Option<u64> {
    let first = first as u64 & range.mask;
    if !range.has(first) {
        return Some(1);
    }
    let room =
        if stride > 0 { range.last().wrapping_sub(first) } else { first.wrapping_sub(range.start) };
    let steps = ((room & range.mask) / stride.unsigned_abs()).checked_add(1)?;
    let landing = first.wrapping_add(steps.wrapping_mul(stride as u64));
    if range.has(landing) { None } else { steps.checked_add(1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_count_at_five_bits_is_what_stepping_gives() {
        const MASK: u64 = 31;
        let mut counted = 0;
        let ranges = (0..=MASK).flat_map(|a| (0..=MASK).map(move |b| Range::between(a, b, MASK)));
        for range in ranges {
            for (first, stride) in (0..32).flat_map(|a| (-16..16).map(move |b| (a, b))) {
                let Some(count) = (stride != 0).then(|| runs_until_outside(range, first, stride))
                else {
                    continue;
                };
                let stepped = (1..=64).find(|run| !range.has((first + (run - 1) * stride) as u64));
                let may_leap =
                    range.complement().is_none_or(|gap| gap.span + 1 < stride.unsigned_abs());
                assert!(
                    count == stepped.map(|it| it as u64) || (count.is_none() && may_leap),
                    "{range:?} from {first} by {stride}: {count:?}, not {stepped:?}"
                );
                counted += usize::from(count.is_some());
            }
        }
        assert!(counted > 500_000, "only {counted} were counted");
    }
}
