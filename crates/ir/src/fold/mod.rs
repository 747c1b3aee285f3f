//! The value of each pure operation on constants: the one definition that the builder, the
//! optimizer and the interpreter share.
//!
//! Values are bit patterns, zero-extended to 128 bits. Floating point is computed in software, in
//! the IR's own formats, rounding to nearest. `None` means that the operation has no value here:
//! it gives poison, traps, or is not one that folds.

use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use crate::{Flags, Op, Type};

/// Evaluates `$body` with `$float` naming the software format of the type `$ty`.
macro_rules! in_format {
    ($ty:expr, $float:ident => $body:expr) => {
        match $ty {
            Type::F32 => {
                type $float = Single;
                $body
            }
            Type::F64 => {
                type $float = Double;
                $body
            }
            Type::F80 => {
                type $float = X87DoubleExtended;
                $body
            }
            Type::F128 => {
                type $float = Quad;
                $body
            }
            _ => None,
        }
    };
}

pub mod mathematics;
pub mod strings;

/// An operation on one operand of type `from`, with a result of type `to`.
pub fn unary(op: Op, from: Type, to: Type, a: u128) -> Option<u128> {
    let unused_bits = 128 - from.bits();
    let result = match op {
        Op::Neg => a.wrapping_neg(),
        Op::Not => !a,
        Op::LeadingZeros if a != 0 => (a.leading_zeros() - unused_bits).into(),
        Op::TrailingZeros if a != 0 => a.trailing_zeros().into(),
        Op::PopCount => a.count_ones().into(),
        Op::ByteSwap => a.swap_bytes() >> unused_bits,
        Op::ZeroExtend | Op::Truncate | Op::Bitcast | Op::Freeze => a,
        Op::SignExtend => from.signed(a) as u128,
        Op::FNeg => a ^ sign_bit(from),
        Op::FAbs => a & !sign_bit(from),
        Op::FSqrt => square_root(from, a)?,
        _ if op.is_rounding() => in_format!(from, Format => {
            Some(Format::from_bits(a).round_to_integral(direction(op)).value.to_bits())
        })?,
        Op::FloatConvert => in_format!(from, From => in_format!(to, To => {
            let converted: To = From::from_bits(a).convert(&mut false).value;
            Some(converted.to_bits())
        }))?,
        Op::SIntToFloat => {
            in_format!(to, To => Some(To::from_i128(from.signed(a)).value.to_bits()))?
        }
        Op::UIntToFloat => in_format!(to, To => Some(To::from_u128(a).value.to_bits()))?,
        Op::FloatToSInt | Op::FloatToUInt => {
            in_format!(from, From => float_to_int(op, From::from_bits(a), to))?
        }
        _ => return None,
    };
    Some(result & to.mask())
}

/// An operation on two operands, the first of type `ty`. Flags are not heeded: see [`breaks_promise`].
pub fn binary(op: Op, ty: Type, a: u128, b: u128) -> Option<u128> {
    if ty.is_float() {
        return in_format!(ty, Format => float_binary(op, Format::from_bits(a), Format::from_bits(b)));
    }
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let width = u128::from(ty.bits());
    let division_overflows = a == sign_bit(ty) && signed_b == -1;
    let result = match op {
        Op::Add | Op::PtrAdd => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UMulHigh => unsigned_high_product(ty, a, b),
        Op::SMulHigh => {
            let correction = |negative: bool, other: u128| if negative { other } else { 0 };
            let high = unsigned_high_product(ty, a, b);
            high.wrapping_sub(correction(signed_a < 0, b)).wrapping_sub(correction(signed_b < 0, a))
        }
        Op::SDiv if !division_overflows => signed_a.checked_div(signed_b)? as u128,
        Op::SRem if !division_overflows => signed_a.checked_rem(signed_b)? as u128,
        Op::UDiv => a.checked_div(b)?,
        Op::URem => a.checked_rem(b)?,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl if b < width => a << b,
        Op::LShr if b < width => a >> b,
        Op::AShr if b < width => (signed_a >> b) as u128,
        Op::RotateLeft => match b % width {
            0 => a,
            count => a << count | a >> (width - count),
        },
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::SLt => (signed_a < signed_b).into(),
        Op::SLe => (signed_a <= signed_b).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        _ => return None,
    };
    Some(result & ty.mask())
}

/// A floating-point comparison with one known operand, if that decides it: a NaN or an infinity.
pub fn lopsided_comparison(
    op: Op,
    ty: Type,
    left: Option<u128>,
    right: Option<u128>,
) -> Option<u128> {
    let known = left.or(right)?;
    if is_nan(ty, known) {
        return binary(op, ty, known, known);
    }
    let is_infinite = in_format!(ty, Format => Some(Format::from_bits(known).is_infinite()))?;
    let is_negative = known & sign_bit(ty) != 0;
    (op.signaling() == Op::FLt && is_infinite && is_negative == left.is_none()).then_some(0)
}

/// Whether these operands break a promise that `flags` make, so that the result is poison.
/// For `Neg`, `b` is ignored.
pub fn breaks_promise(op: Op, flags: Flags, ty: Type, a: u128, b: u128) -> bool {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let shifted = || binary(Op::Shl, ty, a, b);
    let (signed, unsigned) = match op {
        Op::Add => (signed_a.checked_add(signed_b), a.checked_add(b)),
        Op::Sub => (signed_a.checked_sub(signed_b), a.checked_sub(b)),
        Op::Mul => (signed_a.checked_mul(signed_b), a.checked_mul(b)),
        Op::Neg => (signed_a.checked_neg(), Some(0)),
        Op::Shl => (
            shifted().map(|bits| ty.signed(bits)).filter(|result| result >> b == signed_a),
            shifted().filter(|result| result >> b == a),
        ),
        Op::SDiv => return flags.contains(Flags::EXACT) && binary(Op::SRem, ty, a, b) != Some(0),
        Op::UDiv => return flags.contains(Flags::EXACT) && binary(Op::URem, ty, a, b) != Some(0),
        Op::LShr | Op::AShr => {
            return flags.contains(Flags::EXACT) && u128::from(a.trailing_zeros()) < b;
        }
        _ => return false,
    };
    let signed_fits = signed.is_some_and(|result| ty.signed(result as u128) == result);
    let unsigned_fits = unsigned.is_some_and(|result| result <= ty.mask());
    flags.contains(Flags::NO_SIGNED_WRAP) && !signed_fits
        || flags.contains(Flags::NO_UNSIGNED_WRAP) && !unsigned_fits
}

/// Whether a floating-point operation on these operands, the first of type `from`, is invalid,
/// divides by zero or overflows. For an operation on one operand, `b` is ignored.
pub fn raises_exception(op: Op, from: Type, to: Type, a: u128, b: u128) -> bool {
    let status = match op {
        Op::FloatConvert => in_format!(from, From => in_format!(to, To => {
            let converted: StatusAnd<To> = From::from_bits(a).convert(&mut false);
            Some(converted.status)
        })),
        _ => {
            in_format!(from, Format => Some(status(op, Format::from_bits(a), Format::from_bits(b))))
        }
    };
    status.is_some_and(|it| {
        it.intersects(Status::INVALID_OP | Status::DIV_BY_ZERO | Status::OVERFLOW)
    })
}

fn status<F: Float>(op: Op, a: F, b: F) -> Status {
    let is_invalid = match op {
        Op::FAdd => return (a + b).status,
        Op::FSub => return (a - b).status,
        Op::FMul => return (a * b).status,
        Op::FDiv => return (a / b).status,
        Op::FSqrt => a < F::ZERO || a.is_signaling(),
        // As in gcc, a comparison with a constant quiet NaN is decided without its exception.
        op => op.is_float_comparison() && (a.is_signaling() || b.is_signaling()),
    };
    if is_invalid { Status::INVALID_OP } else { Status::OK }
}

/// The highest bit of a type.
#[inline]
pub fn sign_bit(ty: Type) -> u128 {
    1 << (ty.bits() - 1)
}

/// The bits of a floating-point type that are nearest to a number.
pub fn float_bits(ty: Type, number: f64) -> u128 {
    let bits = number.to_bits().into();
    unary(Op::FloatConvert, Type::F64, ty, bits).expect("every floating-point type converts")
}

/// A floating-point number, unless it is a NaN or an `f64` cannot hold it exactly.
pub fn exact_double(ty: Type, bits: u128) -> Option<f64> {
    let number = f64::from_bits(unary(Op::FloatConvert, ty, Type::F64, bits)? as u64);
    (!number.is_nan() && float_bits(ty, number) == bits).then_some(number)
}

pub fn is_nan(ty: Type, bits: u128) -> bool {
    in_format!(ty, Format => Some(Format::from_bits(bits).is_nan())).unwrap_or(false)
}

fn unsigned_high_product(ty: Type, a: u128, b: u128) -> u128 {
    if ty != Type::I128 {
        return (a * b) >> ty.bits();
    }
    let halves = |number: u128| (number >> 64, number & Type::I64.mask());
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    let (carry, middle) = halves(a_high * b_low + ((a_low * b_low) >> 64));
    a_high * b_high + carry + ((a_low * b_high + middle) >> 64)
}

fn float_binary<F: Float>(op: Op, a: F, b: F) -> Option<u128> {
    Some(match op.signaling() {
        Op::FAdd => (a + b).value.to_bits(),
        Op::FSub => (a - b).value.to_bits(),
        Op::FMul => (a * b).value.to_bits(),
        Op::FDiv => (a / b).value.to_bits(),
        Op::FMin | Op::FMax if a.is_nan() => b.to_bits(),
        Op::FMin => if b < a { b } else { a }.to_bits(),
        Op::FMax => if a < b { b } else { a }.to_bits(),
        Op::FEq => (a == b).into(),
        Op::FNe => (a != b).into(),
        Op::FLt => (a < b).into(),
        Op::FLe => (a <= b).into(),
        Op::FUnordered => (a.is_nan() || b.is_nan()).into(),
        _ => return None,
    })
}

fn direction(rounding: Op) -> Round {
    match rounding {
        Op::FFloor => Round::TowardNegative,
        Op::FCeil => Round::TowardPositive,
        Op::FTruncate => Round::TowardZero,
        Op::FRound => Round::NearestTiesToAway,
        _ => Round::NearestTiesToEven,
    }
}

fn float_to_int<F: Float>(op: Op, number: F, to: Type) -> Option<u128> {
    let width = to.bits() as usize;
    let converted = match op {
        Op::FloatToSInt => {
            number.to_i128_r(width, Round::TowardZero, &mut false).map(|signed| signed as u128)
        }
        _ => number.to_u128_r(width, Round::TowardZero, &mut false),
    };
    (!converted.status.contains(Status::INVALID_OP)).then_some(converted.value)
}

/// IEEE 754 fixes the result exactly, so the host's answer is the target's.
fn square_root(ty: Type, bits: u128) -> Option<u128> {
    match ty {
        Type::F32 => Some(f32::from_bits(bits as u32).sqrt().to_bits().into()),
        Type::F64 => Some(f64::from_bits(bits as u64).sqrt().to_bits().into()),
        _ => None,
    }
}
