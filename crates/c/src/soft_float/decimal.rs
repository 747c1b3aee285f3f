//! IEEE 754's decimal numbers, with the coefficient encoded as a binary integer (BID).
//!
//! A number keeps its exponent, so `1.0` and `1.00` are equal, but have different bits. An exact
//! result has the exponent that the standard prefers; any other is rounded to the nearest, or to even.

use std::cmp::Ordering;

use dashu_int::ops::{DivRem, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};
use keel_ir::Op;

/// No format comes near this exponent, so a literal's may be cut to it.
const LARGEST_WRITTEN_EXPONENT: i64 = 1 << 40;

/// The five bits after the sign.
const INFINITE: u128 = 0b11110;
const NOT_A_NUMBER: u128 = 0b11111;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DecimalFormat {
    pub bits: u32,
    pub digits: u32,
    exponent_bits: u32,
    /// Of the coefficient's last digit.
    least_exponent: i64,
}

#[derive(Clone)]
pub struct Decimal {
    pub is_negative: bool,
    pub magnitude: Magnitude,
}

#[derive(Clone)]
pub enum Magnitude {
    Finite { coefficient: UBig, exponent: i64 },
    Infinite,
    Nan,
}

/// A result, and what running the operation would have shown of it.
pub struct Rounded {
    pub bits: u128,
    pub is_exact: bool,
}

fn power_of_ten(exponent: i64) -> UBig {
    UBig::from(10u8).pow(exponent as usize)
}

fn digit_count(number: &UBig) -> i64 {
    if number.is_zero() { 0 } else { number.to_string().len() as i64 }
}

impl DecimalFormat {
    pub const SINGLE: Self = Self { bits: 32, digits: 7, exponent_bits: 8, least_exponent: -101 };
    pub const DOUBLE: Self = Self { bits: 64, digits: 16, exponent_bits: 10, least_exponent: -398 };
    pub const QUAD: Self = Self { bits: 128, digits: 34, exponent_bits: 14, least_exponent: -6176 };

    /// As in the names of libgcc's routines.
    pub fn mode(self) -> &'static str {
        match self.bits {
            32 => "sd",
            64 => "dd",
            _ => "td",
        }
    }

    fn greatest_exponent(self) -> i64 {
        self.least_exponent + (3 << (self.exponent_bits - 2)) - 1
    }

    /// The exponents of the least normal number, and of the greatest power of ten.
    pub fn normal_exponents(self) -> [i64; 2] {
        [self.least_exponent, self.greatest_exponent()].map(|it| it + i64::from(self.digits) - 1)
    }

    fn coefficient_bits(self) -> u32 {
        self.bits - 1 - self.exponent_bits
    }

    pub fn infinity(self) -> u128 {
        INFINITE << (self.bits - 6)
    }

    pub fn nan(self, signaling: bool) -> u128 {
        (NOT_A_NUMBER << 1 | u128::from(signaling)) << (self.bits - 7)
    }

    pub fn least_normal(self) -> u128 {
        self.pack(1, self.normal_exponents()[0])
    }

    pub fn decode(self, bits: u128) -> Decimal {
        let field = |lowest: u32, count: u32| bits >> lowest & ((1 << count) - 1);
        let magnitude = match field(self.bits - 6, 5) {
            INFINITE => Magnitude::Infinite,
            NOT_A_NUMBER => Magnitude::Nan,
            leading => {
                // After two ones, the exponent comes later, and the coefficient starts with 0b100.
                let is_large = leading >> 3 == 0b11;
                let stored = self.coefficient_bits() - if is_large { 2 } else { 0 };
                let coefficient = u128::from(is_large) << (stored + 2) | field(0, stored);
                let is_canonical = coefficient < 10u128.pow(self.digits);
                Magnitude::Finite {
                    coefficient: UBig::from(if is_canonical { coefficient } else { 0 }),
                    exponent: field(stored, self.exponent_bits) as i64 + self.least_exponent,
                }
            }
        };
        Decimal { is_negative: field(self.bits - 1, 1) == 1, magnitude }
    }

    pub fn encode(self, number: &Decimal) -> Rounded {
        let Rounded { bits, is_exact } = match &number.magnitude {
            Magnitude::Finite { coefficient, exponent } => self.round(coefficient, *exponent),
            Magnitude::Infinite => Rounded { bits: self.infinity(), is_exact: true },
            Magnitude::Nan => Rounded { bits: self.nan(false), is_exact: true },
        };
        Rounded { bits: u128::from(number.is_negative) << (self.bits - 1) | bits, is_exact }
    }

    fn round(self, coefficient: &UBig, exponent: i64) -> Rounded {
        let (digits, precision) = (digit_count(coefficient), i64::from(self.digits));
        let dropped = (digits - precision).max(self.least_exponent - exponent).max(0);
        let unit = power_of_ten(dropped.min(digits + 1));
        let (kept, rest) = coefficient.div_rem(&unit);
        let mut kept = u128::try_from(kept).expect("no format has more digits");
        let mut exponent = exponent + dropped;
        kept += match (&rest << 1).cmp(&unit) {
            Ordering::Less => 0,
            Ordering::Equal => kept & 1,
            Ordering::Greater => 1,
        };
        let limit = 10u128.pow(self.digits);
        if kept == limit {
            (kept, exponent) = (kept / 10, exponent + 1);
        }
        while exponent > self.greatest_exponent() && kept != 0 {
            (kept, exponent) = (kept * 10, exponent - 1);
            if kept >= limit {
                return Rounded { bits: self.infinity(), is_exact: false };
            }
        }
        let bits = self.pack(kept, exponent.min(self.greatest_exponent()));
        Rounded { bits, is_exact: rest.is_zero() }
    }

    fn pack(self, coefficient: u128, exponent: i64) -> u128 {
        let (biased, stored) = ((exponent - self.least_exponent) as u128, self.coefficient_bits());
        if coefficient >> stored == 0 {
            return biased << stored | coefficient;
        }
        0b11 << (self.bits - 3) | biased << (stored - 2) | (coefficient - (1 << stored))
    }
}

impl Decimal {
    const NAN: Decimal = Decimal { is_negative: false, magnitude: Magnitude::Nan };

    pub fn finite(is_negative: bool, coefficient: UBig, exponent: i64) -> Decimal {
        Decimal { is_negative, magnitude: Magnitude::Finite { coefficient, exponent } }
    }

    /// The digits and exponent of a literal.
    pub fn parse(text: &str) -> Option<Decimal> {
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let limit = IBig::from(LARGEST_WRITTEN_EXPONENT);
        let exponent = i64::try_from(exponent.parse::<IBig>().ok()?.clamp(-&limit, limit)).ok()?;
        let coefficient = [whole, fraction].concat().parse().ok()?;
        Some(Decimal::finite(false, coefficient, exponent - fraction.len() as i64))
    }

    /// Exactly `significand` times two to the `exponent`.
    pub fn of_binary(is_negative: bool, significand: u128, exponent: i32) -> Decimal {
        let zeros = significand.trailing_zeros();
        let Some(odd) = significand.checked_shr(zeros).map(UBig::from) else {
            return Decimal::finite(is_negative, UBig::ZERO, 0);
        };
        match i64::from(exponent) + i64::from(zeros) {
            exponent @ ..0 => Decimal::finite(
                is_negative,
                odd * UBig::from(5u8).pow(-exponent as usize),
                exponent,
            ),
            exponent => Decimal::finite(is_negative, odd << exponent as usize, 0),
        }
    }

    pub fn is_finite(&self) -> bool {
        matches!(self.magnitude, Magnitude::Finite { .. })
    }

    pub fn is_zero(&self) -> bool {
        matches!(&self.magnitude, Magnitude::Finite { coefficient, .. } if coefficient.is_zero())
    }

    /// A finite number as a multiple of ten to the power `unit`, rounded towards zero.
    pub fn in_units(&self, unit: i64) -> Option<IBig> {
        let Magnitude::Finite { coefficient, exponent } = &self.magnitude else { return None };
        let scale = power_of_ten((exponent - unit).abs());
        let count = if *exponent < unit { coefficient / scale } else { coefficient * scale };
        Some(IBig::from_parts(Sign::from(self.is_negative), count))
    }

    /// A quotient has more digits than `format`, the last of which tells whether any are missing.
    pub fn apply(&self, op: Op, other: &Decimal, format: DecimalFormat) -> Option<Decimal> {
        Some(match op {
            Op::FAdd => self.plus(other),
            Op::FSub => self.plus(&other.negated()),
            Op::FMul => self.times(other),
            Op::FDiv => self.over(other, format),
            _ => return None,
        })
    }

    /// `None` if either is a NaN.
    pub fn compare(&self, other: &Decimal) -> Option<Ordering> {
        let difference = self.plus(&other.negated());
        match (&self.magnitude, &other.magnitude, &difference.magnitude) {
            (Magnitude::Infinite, Magnitude::Infinite, Magnitude::Nan) => Some(Ordering::Equal),
            (.., Magnitude::Nan) => None,
            _ if difference.is_zero() => Some(Ordering::Equal),
            _ if difference.is_negative => Some(Ordering::Less),
            _ => Some(Ordering::Greater),
        }
    }

    fn negated(&self) -> Decimal {
        Decimal { is_negative: !self.is_negative, ..self.clone() }
    }

    fn plus(&self, other: &Decimal) -> Decimal {
        use Magnitude::*;
        match (&self.magnitude, &other.magnitude) {
            (Finite { exponent: a, .. }, Finite { exponent: b, .. }) => {
                let unit = *a.min(b);
                let sum: IBig = [self, other].iter().filter_map(|it| it.in_units(unit)).sum();
                let is_negative = sum < IBig::ZERO || self.is_negative && other.is_negative;
                Decimal::finite(is_negative, sum.unsigned_abs(), unit)
            }
            (Nan, _) | (_, Nan) => Decimal::NAN,
            (Infinite, Infinite) if self.is_negative != other.is_negative => Decimal::NAN,
            (Infinite, _) => self.clone(),
            (_, Infinite) => other.clone(),
        }
    }

    fn times(&self, other: &Decimal) -> Decimal {
        use Magnitude::*;
        let magnitude = match (&self.magnitude, &other.magnitude) {
            (Finite { coefficient: a, exponent: m }, Finite { coefficient: b, exponent: n }) => {
                Finite { coefficient: a * b, exponent: m + n }
            }
            (Nan, _) | (_, Nan) => return Decimal::NAN,
            _ if self.is_zero() || other.is_zero() => return Decimal::NAN,
            _ => Infinite,
        };
        Decimal { is_negative: self.is_negative != other.is_negative, magnitude }
    }

    fn over(&self, other: &Decimal, format: DecimalFormat) -> Decimal {
        use Magnitude::*;
        let magnitude = match (&self.magnitude, &other.magnitude) {
            (Nan, _) | (_, Nan) | (Infinite, Infinite) => return Decimal::NAN,
            _ if self.is_zero() && other.is_zero() => return Decimal::NAN,
            (_, Infinite) => Finite { coefficient: UBig::ZERO, exponent: format.least_exponent },
            (Infinite, _) => Infinite,
            _ if other.is_zero() => Infinite,
            (Finite { coefficient: a, exponent: m }, Finite { coefficient: b, exponent: n }) => {
                quotient(a, b, m - n, format)
            }
        };
        Decimal { is_negative: self.is_negative != other.is_negative, magnitude }
    }
}

fn quotient(dividend: &UBig, divisor: &UBig, preferred: i64, format: DecimalFormat) -> Magnitude {
    let extra = i64::from(format.digits) + 1 + digit_count(divisor);
    let (mut coefficient, rest) = (dividend * power_of_ten(extra)).div_rem(divisor);
    let mut exponent = preferred - extra;
    if !rest.is_zero() {
        return Magnitude::Finite { coefficient: coefficient * 10u8 + 1u8, exponent: exponent - 1 };
    }
    while exponent < preferred && &coefficient % 10u8 == 0 {
        (coefficient, exponent) = (coefficient / 10u8, exponent + 1);
    }
    Magnitude::Finite { coefficient, exponent }
}
