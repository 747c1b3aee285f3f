//! The floating formats that the IR lacks, and arithmetic on their constants.
//!
//! The checker treats them as it does the others. Their bits travel in an IR type of their size,
//! and lowering turns each operation into a call of libgcc, or into one on `float`.

mod decimal;

use std::cmp::Ordering;

use dashu_int::{IBig, UBig};
use keel_ir::{Op, Type as IrType, fold};
use rustc_apfloat::ieee::{Half, Quad};
use rustc_apfloat::{Float, FloatConvert};

pub use decimal::{Decimal, DecimalFormat};
use decimal::{Magnitude, Rounded};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SoftFormat {
    /// IEEE's binary16, in an `I16`.
    Half,
    /// In the binary type of its size, which has its sign in the same place and is passed alike.
    Decimal(DecimalFormat),
}

/// The result of an operation on constants.
pub struct Folded {
    pub bits: u128,
    pub is_exact: bool,
    /// Whether it is invalid, divides by zero or overflows.
    pub raises: bool,
}

/// Exactly the same number in binary128.
pub fn widen_half(bits: u128) -> u128 {
    let wide: Quad = Half::from_bits(bits).convert(&mut false).value;
    wide.to_bits()
}

/// From binary128.
pub fn narrow_to_half(bits: u128) -> u128 {
    let narrow: Half = Quad::from_bits(bits).convert(&mut false).value;
    narrow.to_bits()
}

impl SoftFormat {
    pub fn is_zero(self, bits: u128) -> bool {
        match self {
            SoftFormat::Half => Half::from_bits(bits).is_zero(),
            SoftFormat::Decimal(format) => format.decode(bits).is_zero(),
        }
    }

    /// A comparison, or arithmetic on decimal numbers. Halves compute as `float`.
    pub fn binary(self, op: Op, a: u128, b: u128) -> Option<Folded> {
        let exact = |bits| Folded { bits, is_exact: true, raises: false };
        let SoftFormat::Decimal(format) = self else {
            let truth = fold::binary(op, IrType::F128, widen_half(a), widen_half(b));
            return truth.filter(|_| op.is_float_comparison()).map(exact);
        };
        let (a, b) = (format.decode(a), format.decode(b));
        if op.is_float_comparison() {
            return Some(exact(holds(op, a.compare(&b)).into()));
        }
        let Rounded { bits, is_exact } = format.encode(&a.apply(op, &b, format)?);
        Some(Folded { bits, is_exact, raises: !format.decode(bits).is_finite() })
    }
}

fn holds(comparison: Op, order: Option<Ordering>) -> bool {
    match comparison.signaling() {
        Op::FEq => order == Some(Ordering::Equal),
        Op::FNe => order != Some(Ordering::Equal),
        Op::FLt => order == Some(Ordering::Less),
        Op::FLe => order.is_some_and(Ordering::is_le),
        _ => order.is_none(),
    }
}

impl Decimal {
    pub fn of_integer(value: u128, ty: IrType, is_signed: bool) -> Decimal {
        let is_negative = is_signed && ty.signed(value) < 0;
        let magnitude = if is_negative { ty.signed(value).unsigned_abs() } else { value };
        Decimal::finite(is_negative, UBig::from(magnitude), 0)
    }

    pub fn of_binary128(bits: u128) -> Decimal {
        let number = Quad::from_bits(bits);
        let is_negative = number.is_negative();
        if !number.is_finite() {
            let magnitude = if number.is_nan() { Magnitude::Nan } else { Magnitude::Infinite };
            return Decimal { is_negative, magnitude };
        }
        let (significand, exponent) = fold::mathematics::significand_and_exponent(number);
        Decimal::of_binary(is_negative, significand, exponent)
    }

    /// A number that does not fit saturates, as a binary one does.
    pub fn to_integer(&self, ty: IrType, is_signed: bool) -> u128 {
        let greatest = IBig::from(ty.mask() >> u32::from(is_signed));
        let least = if is_signed { -&greatest - 1 } else { IBig::ZERO };
        let value = match self.in_units(0) {
            Some(whole) => whole.clamp(least, greatest),
            None if matches!(self.magnitude, Magnitude::Nan) => IBig::ZERO,
            None if self.is_negative => least,
            None => greatest,
        };
        u128::try_from(value & IBig::from(ty.mask())).expect("the mask has 128 bits at most")
    }

    /// As [`parse_binary`] reads it.
    pub fn to_text(&self) -> String {
        let sign = if self.is_negative { "-" } else { "" };
        match &self.magnitude {
            Magnitude::Finite { coefficient, exponent } => {
                format!("{sign}{coefficient}e{exponent}")
            }
            Magnitude::Infinite => format!("{sign}inf"),
            Magnitude::Nan => format!("{sign}nan"),
        }
    }
}

/// The nearest number of a binary format, which `I16` names for halves.
pub fn parse_binary(text: &str, format: IrType) -> Option<u128> {
    use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
    fn parse<F: Float>(text: &str) -> Option<u128> {
        Some(F::from_str_r(text, rustc_apfloat::Round::NearestTiesToEven).ok()?.value.to_bits())
    }
    match format {
        IrType::I16 => parse::<Half>(text),
        IrType::F32 => parse::<Single>(text),
        IrType::F64 => parse::<Double>(text),
        IrType::F80 => parse::<X87DoubleExtended>(text),
        _ => parse::<Quad>(text),
    }
}
