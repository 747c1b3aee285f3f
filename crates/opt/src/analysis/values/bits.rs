//! Which bits of an integer are known, and what operations do to them.

/// A bit that is in `maybe` and not in `surely` is unknown. Neither has bits above the type's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The bits that are set in every value.
    pub surely: u64,
    /// Those that are set in any.
    pub maybe: u64,
}

impl Bits {
    pub fn unknown(mask: u64) -> Bits {
        Bits { surely: 0, maybe: mask }
    }

    pub fn only(number: u64) -> Bits {
        Bits { surely: number, maybe: number }
    }

    /// Like `number`, but for these bits.
    pub fn except(number: u64, unknown: u64) -> Bits {
        Bits { surely: number & !unknown, maybe: number | unknown }
    }

    /// The leading bits that all numbers from `low` to `high` share.
    #[inline]
    pub fn between(low: u64, high: u64) -> Bits {
        Bits::except(low, u64::MAX.unbounded_shr((low ^ high).leading_zeros()))
    }

    #[inline]
    pub fn open(self) -> u64 {
        self.maybe & !self.surely
    }

    pub fn contains(self, inner: Bits) -> bool {
        self.union(inner) == self
    }

    pub fn union(self, other: Bits) -> Bits {
        Bits { surely: self.surely & other.surely, maybe: self.maybe | other.maybe }
    }

    /// `None` if they contradict each other.
    #[inline]
    pub fn intersection(self, other: Bits) -> Option<Bits> {
        let both = Bits { surely: self.surely | other.surely, maybe: self.maybe & other.maybe };
        (both.surely & !both.maybe == 0).then_some(both)
    }

    /// For an operation that only moves, copies or fills in bits.
    pub fn map(self, apply: impl Fn(u64) -> u64) -> Bits {
        Bits { surely: apply(self.surely), maybe: apply(self.maybe) }
    }

    pub fn flipped(self, mask: u64) -> Bits {
        Bits { surely: !self.maybe & mask, maybe: !self.surely & mask }
    }

    /// A carry is known where the least and the greatest sum agree on it.
    pub fn plus(self, other: Bits, mask: u64) -> Bits {
        let least = self.surely.wrapping_add(other.surely);
        let greatest = self.maybe.wrapping_add(other.maybe);
        Bits::except(least, (least ^ greatest) | self.open() | other.open()).map(|it| it & mask)
    }

    /// Only trailing zeros are kept.
    pub fn times(self, other: Bits, mask: u64) -> Bits {
        let zeros = self.maybe.trailing_zeros() + other.maybe.trailing_zeros();
        Bits::unknown(mask & u64::MAX.unbounded_shl(zeros))
    }

    /// Forgets all but the known bits at the low end.
    pub fn low_end(self, mask: u64) -> Bits {
        Bits::except(self.surely, mask & u64::MAX.unbounded_shl(self.open().trailing_zeros()))
    }
}
