//! Ranges of machine integers, which may wrap around. They have no sign: each can be read both ways.

use keel_ir::Op;

use super::Bounds;

/// The numbers from `start` to `start + span`, wrapping around after `mask`. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: u64,
    pub span: u64,
    /// All the bits of the type.
    pub mask: u64,
}

impl Range {
    pub fn full(mask: u64) -> Range {
        Range { start: 0, span: mask, mask }
    }

    pub fn only(number: u64, mask: u64) -> Range {
        Range { start: number & mask, span: 0, mask }
    }

    /// From `first` upward to `last`.
    pub fn between(first: u64, last: u64, mask: u64) -> Range {
        Range::spanning(first, last.wrapping_sub(first) & mask, mask)
    }

    fn spanning(start: u64, span: u64, mask: u64) -> Range {
        if span >= mask { Range::full(mask) } else { Range { start: start & mask, span, mask } }
    }

    /// What these numbers are when cut to the type.
    pub fn wrapping(bounds: Bounds, mask: u64) -> Range {
        let span = u64::try_from(bounds.high.abs_diff(bounds.low)).unwrap_or(u64::MAX);
        Range::spanning(bounds.low as u64, span, mask)
    }

    /// The numbers `x` for which `x op y` holds for some `y` of this range, if there are any.
    pub fn left_operands(self, op: Op) -> Option<Range> {
        match op {
            Op::Eq => Some(self),
            Op::Ne if self.span == 0 => self.complement(),
            Op::Ne => Some(Range::full(self.mask)),
            _ => {
                let [own, all] = [self, Range::full(self.mask)].map(|it| it.as_compared_by(op));
                let high = own.high - i128::from(matches!(op, Op::SLt | Op::ULt));
                (all.low <= high).then(|| Range::wrapping(Bounds { high, ..all }, self.mask))
            }
        }
    }

    /// The numbers `y` for which `x op y` holds for some `x` of this range, if there are any.
    pub fn right_operands(self, op: Op) -> Option<Range> {
        // Flipping all bits reverses both orders.
        self.flipped().left_operands(op).map(Range::flipped)
    }

    fn as_compared_by(self, op: Op) -> Bounds {
        if matches!(op, Op::SLt | Op::SLe) { self.signed() } else { self.unsigned() }
    }

    #[inline]
    pub fn is_full(self) -> bool {
        self.span == self.mask
    }

    #[inline]
    pub fn last(self) -> u64 {
        self.start.wrapping_add(self.span) & self.mask
    }

    pub fn as_constant(self) -> Option<u64> {
        (self.span == 0).then_some(self.start)
    }

    /// The number of bits in the type.
    pub fn width(self) -> u32 {
        self.mask.trailing_ones()
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        self.mask - self.mask / 2
    }

    /// The least and the greatest, read as unsigned.
    #[inline]
    pub fn extremes(self) -> (u64, u64) {
        let wraps = self.last() < self.start;
        if wraps { (0, self.mask) } else { (self.start, self.last()) }
    }

    #[inline]
    pub fn unsigned(self) -> Bounds {
        let (low, high) = self.extremes();
        Bounds { low: low.into(), high: high.into() }
    }

    #[inline]
    pub fn signed(self) -> Bounds {
        let (Bounds { low, high }, bias) =
            (self.shifted(self.sign_bit()).unsigned(), i128::from(self.sign_bit()));
        Bounds { low: low - bias, high: high - bias }
    }

    /// The same unsigned numbers, in a wider type.
    pub fn zero_extended(self, mask: u64) -> Range {
        let (low, high) = self.extremes();
        Range::between(low, high, mask)
    }

    /// All other numbers, if there are any.
    #[inline]
    pub fn complement(self) -> Option<Range> {
        let start = self.last().wrapping_add(1) & self.mask;
        (!self.is_full()).then(|| Range { start, span: self.mask - self.span - 1, ..self })
    }

    #[inline]
    pub fn shifted(self, amount: u64) -> Range {
        Range::spanning(self.start.wrapping_add(amount), self.span, self.mask)
    }

    /// Each number with all its bits inverted.
    pub fn flipped(self) -> Range {
        Range::spanning(!self.last(), self.span, self.mask)
    }

    /// The wrapping sums.
    pub fn plus(self, other: Range) -> Range {
        let span = self.span.saturating_add(other.span);
        Range::spanning(self.start.wrapping_add(other.start), span, self.mask)
    }

    /// How far a number is past the start.
    #[inline]
    fn distance_to(self, number: u64) -> u64 {
        number.wrapping_sub(self.start) & self.mask
    }

    #[inline]
    pub fn has(self, number: u64) -> bool {
        self.distance_to(number) <= self.span
    }

    #[inline]
    pub fn contains(self, inner: Range) -> bool {
        self.is_full()
            || inner.span <= self.span && self.distance_to(inner.start) <= self.span - inner.span
    }

    /// Given that a number is in this range, whether it is in `other`.
    #[inline]
    pub fn decides(self, other: Range) -> Option<bool> {
        if other.contains(self) {
            return Some(true);
        }
        (!self.has(other.start) && !other.has(self.start)).then_some(false)
    }

    /// The shortest range with the numbers that are in both, if there are any.
    #[inline]
    pub fn intersection(self, other: Range) -> Option<Range> {
        let from_start_of = |first: Range, around: Range| {
            let room = around.span - around.distance_to(first.start);
            Range { span: first.span.min(room), ..first }
        };
        match (self.has(other.start), other.has(self.start)) {
            (false, false) => None,
            (true, false) if !self.is_full() => Some(from_start_of(other, self)),
            (false, true) if !other.is_full() => Some(from_start_of(self, other)),
            // One lies in the other, or they overlap at both ends.
            _ => Some(if self.span < other.span { self } else { other }),
        }
    }

    /// The shortest range with the numbers that are in either.
    pub fn hull(self, other: Range) -> Range {
        let [a, b] = [self.extended_over(other), other.extended_over(self)];
        if a.span <= b.span { a } else { b }
    }

    /// The same, if that adds no other number.
    pub fn exact_union(self, other: Range) -> Option<Range> {
        let reaches = |first: Range, second: Range| {
            first.distance_to(second.start) <= first.span.saturating_add(1)
        };
        (reaches(self, other) || reaches(other, self)).then(|| self.hull(other))
    }

    fn extended_over(self, other: Range) -> Range {
        let span = self.distance_to(other.start).saturating_add(other.span);
        Range::spanning(self.start, span.max(self.span), self.mask)
    }
}
