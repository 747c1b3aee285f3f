//! Intervals of whole numbers, which do not wrap around, and what arithmetic does to them.

use keel_ir::Type;

/// The numbers from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: i128,
    pub high: i128,
}

impl Bounds {
    pub fn only(number: i128) -> Bounds {
        Bounds { low: number, high: number }
    }

    pub fn signed(ty: Type) -> Bounds {
        Bounds { low: -1 << (ty.bits() - 1), high: (1 << (ty.bits() - 1)) - 1 }
    }

    pub fn unsigned(ty: Type) -> Bounds {
        Bounds { low: 0, high: ty.mask() as i128 }
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn intersection(self, other: Bounds) -> Option<Bounds> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (low <= high).then_some(Bounds { low, high })
    }

    pub fn is_within(self, other: Bounds) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn fits_signed(self, ty: Type) -> bool {
        self.is_within(Bounds::signed(ty))
    }

    pub fn plus(self, other: Bounds) -> Bounds {
        Bounds { low: self.low + other.low, high: self.high + other.high }
    }

    pub(super) fn minus(self, other: Bounds) -> Bounds {
        Bounds { low: self.low - other.high, high: self.high - other.low }
    }

    /// Of an operation that is monotonic in each operand.
    pub(super) fn of_corners(self, other: Bounds, apply: impl Fn(i128, i128) -> i128) -> Bounds {
        let [a, b] = [other.low, other.high].map(|right| apply(self.low, right));
        let [c, d] = [other.low, other.high].map(|right| apply(self.high, right));
        Bounds { low: a.min(b).min(c).min(d), high: a.max(b).max(c).max(d) }
    }
}
