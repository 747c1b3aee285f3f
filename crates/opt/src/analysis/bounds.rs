//! Intervals of integers, and what arithmetic does to them.

use keel_ir::{Op, Type};

/// The least and the greatest that a value can be, read as signed in its own type.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: i128,
    pub high: i128,
}

impl Bounds {
    pub fn between(low: i64, high: i64) -> Bounds {
        Bounds { low: low.into(), high: high.into() }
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

    pub fn is_within(self, other: Bounds) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn fits_signed(self, lane: Type) -> bool {
        self.is_within(Bounds::signed(lane))
    }

    /// Of an operation's result, if it did not wrap around.
    pub fn of_result(op: Op, a: Bounds, b: Bounds) -> Option<Bounds> {
        Some(match op {
            Op::Add | Op::PtrAdd => a.of_corners(b, |a, b| a + b),
            Op::Sub => a.of_corners(b, |a, b| a - b),
            Op::Mul => a.of_corners(b, |a, b| a * b),
            Op::Shl if b.is_within(Bounds { low: 0, high: 63 }) => a.of_corners(b, |a, b| a << b),
            Op::And => Bounds {
                low: 0,
                high: [a, b].iter().filter(|it| it.low >= 0).map(|it| it.high).min()?,
            },
            Op::Or | Op::Xor if a.low >= 0 && b.low >= 0 => Bounds {
                low: 0,
                high: (a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1,
            },
            _ => return None,
        })
    }

    /// For an operation that is monotonic in each operand.
    fn of_corners(self, other: Bounds, apply: impl Fn(i128, i128) -> i128) -> Bounds {
        let corners = [
            (self.low, other.low),
            (self.low, other.high),
            (self.high, other.low),
            (self.high, other.high),
        ];
        let [a, b, c, d] = corners.map(|(left, right)| apply(left, right));
        Bounds { low: a.min(b).min(c).min(d), high: a.max(b).max(c).max(d) }
    }
}
