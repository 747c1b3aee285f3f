//! The values that an integer may have: a range and known bits, each of which sharpens the other.

use keel_ir::{Op, Type};

use super::Range;
use super::bits::Bits;

/// The numbers that are in the range and have the bits. A value may also be poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Possible {
    pub range: Range,
    pub(super) bits: Bits,
}

impl Possible {
    /// Of a type that is wider than 64 bits, or no integer, nothing is ever known.
    #[inline]
    pub fn any_of(ty: Type) -> Possible {
        Possible::any(u64::MAX >> (u64::BITS - ty.bits().clamp(1, u64::BITS)))
    }

    #[inline]
    pub(super) fn any(mask: u64) -> Possible {
        Possible { range: Range::full(mask), bits: Bits::unknown(mask) }
    }

    #[inline]
    pub(super) fn only(number: u64, mask: u64) -> Possible {
        Possible { range: Range::only(number, mask), bits: Bits::only(number & mask) }
    }

    pub(super) fn in_range(range: Range) -> Possible {
        let (low, high) = range.extremes();
        Possible { range, bits: Bits::between(low, high) }
    }

    pub(super) fn with_bits(bits: Bits, mask: u64) -> Possible {
        Possible { range: Range::between(bits.surely, bits.maybe, mask), bits }
    }

    /// If the two contradict each other there is no value, and any answer is right.
    pub(super) fn new(range: Range, bits: Bits) -> Possible {
        if bits == Bits::unknown(range.mask) {
            return Possible::in_range(range);
        }
        let by_bits = Range::between(bits.surely, bits.maybe, range.mask);
        let range = aligned(by_bits.intersection(range).unwrap_or(by_bits), bits);
        let bits = Possible::in_range(range).bits.intersection(bits).unwrap_or(bits);
        Possible { range, bits }
    }

    #[inline]
    pub fn is_any(&self) -> bool {
        self.range.is_full() && self.bits.open() == self.range.mask
    }

    /// The bits that may be set, which is also an unsigned upper bound.
    pub fn ones(&self) -> u64 {
        self.bits.maybe
    }

    pub fn is_non_negative(&self) -> bool {
        self.bits.maybe & self.range.sign_bit() == 0
    }

    pub(super) fn contains(&self, inner: &Possible) -> bool {
        self.range.contains(inner.range) && self.bits.contains(inner.bits)
    }

    pub(super) fn union(&self, other: &Possible) -> Possible {
        Possible::new(self.range.hull(other.range), self.bits.union(other.bits))
    }

    pub(super) fn intersection(&self, other: &Possible) -> Possible {
        let bits = self.bits.intersection(other.bits).unwrap_or(self.bits);
        Possible { bits, ..*self }.within(other.range)
    }

    pub(super) fn within(&self, range: Range) -> Possible {
        Possible::new(self.range.intersection(range).unwrap_or(range), self.bits)
    }

    /// Those whose bits under `mask` are as in `number`.
    pub(super) fn masked(&self, mask: u64, number: u64) -> Possible {
        let all = self.range.mask;
        self.intersection(&Possible::with_bits(Bits::except(number & all, all & !mask), all))
    }

    /// The result of an integer comparison, if it is the same for all values.
    pub(super) fn compare(&self, op: Op, other: &Possible) -> Option<bool> {
        if matches!(op, Op::Eq | Op::Ne) && self.bits.intersection(other.bits).is_none() {
            return Some(op == Op::Ne);
        }
        let may_be_in = |range: Option<Range>| {
            range.is_some_and(|range| self.range.decides(range) != Some(false))
        };
        let may_hold = may_be_in(other.range.left_operands(op));
        let may_fail = may_be_in(other.range.right_operands(super::comparison::opposite(op)));
        (may_hold != may_fail).then_some(may_hold)
    }
}

/// Moves both ends of a range inward, to numbers that end in the known low bits.
fn aligned(range: Range, bits: Bits) -> Range {
    let known = !u64::MAX.unbounded_shl(bits.open().trailing_zeros()) & range.mask;
    let up = bits.surely.wrapping_sub(range.start) & known;
    let down = range.last().wrapping_sub(bits.surely) & known;
    if up.saturating_add(down) > range.span {
        return range;
    }
    Range::between(range.start.wrapping_add(up), range.last().wrapping_sub(down), range.mask)
}
