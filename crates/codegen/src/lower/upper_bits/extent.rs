//! What is known of the upper bits of a 64-bit register.

use keel_ir::Type;

/// The fewest bits that a register's contents are known to fit in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// As a number without a sign.
    pub unsigned: u8,
    pub signed: u8,
    /// The same for its low 32 bits alone.
    pub signed_word: u8,
}

impl Extent {
    pub const UNKNOWN: Extent = Extent { unsigned: 64, signed: 64, signed_word: 32 };

    /// Only these low bits may be set.
    #[inline]
    pub fn zeros_above(bits: u8) -> Extent {
        Extent { unsigned: bits, signed: (bits + 1).min(64), signed_word: (bits + 1).min(32) }
    }

    /// The sign of these low bits fills `size` bytes, which are 4 or 8. Any others are zero.
    #[inline]
    pub fn sign_above(bits: u8, size: u8) -> Extent {
        let signed_word = bits.min(32);
        match size {
            8 => Extent { unsigned: 64, signed: bits, signed_word },
            _ => Extent { signed_word, ..Extent::zeros_above(32) },
        }
    }

    #[inline]
    pub fn of_number(number: i64) -> Extent {
        let signed_bits = |number: i64| 65 - (number ^ number >> 63).leading_zeros() as u8;
        Extent {
            unsigned: 64 - number.leading_zeros() as u8,
            signed: signed_bits(number),
            signed_word: signed_bits((number as i32).into()),
        }
    }

    /// What holds of a register whose every bit comes from one of two others, or from both.
    #[inline]
    #[must_use]
    pub fn widest(self, other: Extent) -> Extent {
        Extent {
            unsigned: self.unsigned.max(other.unsigned),
            signed: self.signed.max(other.signed),
            signed_word: self.signed_word.max(other.signed_word),
        }
    }

    /// What holds of the `and` of two registers.
    #[inline]
    #[must_use]
    pub fn and(self, other: Extent) -> Extent {
        match self.unsigned.min(other.unsigned) {
            64 => self.widest(other),
            bits => Extent::zeros_above(bits),
        }
    }

    #[inline]
    pub(super) fn has(self, widening: Widening) -> bool {
        let needed = match widening {
            Widening { is_signed: false, .. } => self.unsigned,
            Widening { size: 8, .. } => self.signed,
            _ => self.signed_word,
        };
        needed <= widening.bits()
    }
}

/// An extension of an integer within its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Widening {
    pub from: Type,
    pub is_signed: bool,
    /// The bytes that the sign fills: 4 or 8. Zeros fill them all.
    pub size: u8,
}

impl Widening {
    pub(super) fn zeros(from: Type) -> Widening {
        Widening { from, is_signed: false, size: 8 }
    }

    /// A truth value counts as a byte.
    #[inline]
    fn bits(self) -> u8 {
        self.from.bits().clamp(8, 64) as u8
    }

    /// What it leaves.
    #[inline]
    pub(super) fn extent(self) -> Extent {
        if self.is_signed {
            Extent::sign_above(self.bits(), self.size)
        } else {
            Extent::zeros_above(self.bits())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(extent: Extent, number: i64) -> bool {
        extent.widest(Extent::of_number(number)) == extent
    }

    #[test]
    fn an_extent_covers_what_its_operation_gives() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut number = || random.i64(..) >> random.u32(..64);
        for _ in 0..10_000 {
            let (a, b) = (number(), number());
            let (left, right) = (Extent::of_number(a), Extent::of_number(b));
            assert!(covers(left.and(right), a & b), "{a:#x} & {b:#x}");
            assert!(covers(left.widest(right), a | b), "{a:#x} | {b:#x}");
            assert!(covers(left.widest(right), a ^ b), "{a:#x} ^ {b:#x}");
            assert!(covers(Extent::zeros_above(16), (a as u16).into()));
            assert!(covers(Extent::sign_above(8, 8), (a as i8).into()));
            assert!(covers(Extent::sign_above(8, 4), (a as i8 as u32).into()));
        }
    }
}
