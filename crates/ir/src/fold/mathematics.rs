//! What the C library's mathematical functions give for constants: the correctly rounded result,
//! whatever the host's library would say.
//!
//! A call has no value here if it could set `errno`, or raise an exception other than *inexact*.

use dashu_base::{Approximation, BitTest, UnsignedAbs};
use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig, FpResult, Repr};
use dashu_int::IBig;
use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round, Status, StatusAnd};

use crate::Type;

/// Beyond two to this power, no format has the exponential of a number, nor any number to that power.
const LARGEST_SCALE: i32 = 15;

/// The endings of the functions for each format.
const SUFFIXES: [(Type, &[&str]); 4] = [
    (Type::F32, &["f", "f32"]),
    (Type::F64, &["", "f64", "f32x"]),
    (Type::F80, &["l", "f64x"]),
    (Type::F128, &["l", "f128", "f64x"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Folded {
    pub bits: u128,
    /// Whether another rounding mode could give another result.
    pub is_rounded: bool,
}

type Precision = Context<HalfEven>;
type Real = Repr<2>;
type Outcome = FpResult<FBig<HalfEven, 2>>;

#[derive(Clone, Copy)]
enum Function {
    Unary(fn(&Precision, &Real) -> Outcome),
    /// The same, if its work grows with its argument.
    Exponential(fn(&Precision, &Real) -> Outcome),
    Binary(fn(&Precision, &Real, &Real) -> Outcome),
    Power,
    /// Without a direction, in the current one. The result may be an integer.
    Whole(Option<Round>),
    Absolute,
    CopySign,
    Least,
    Greatest,
    Difference,
    Modulus,
    Remainder,
    MultiplyAdd,
    NextAfter,
    Scale,
    Exponent,
    Significand,
}

fn function(name: &str) -> Option<Function> {
    use Function::*;
    Some(match name {
        "acos" => Unary(|it, x| it.acos(x, None)),
        "acosh" => Unary(|it, x| it.acosh(x, None)),
        "asin" => Unary(|it, x| it.asin(x, None)),
        "asinh" => Unary(|it, x| it.asinh(x, None)),
        "atan" => Unary(|it, x| it.atan(x, None)),
        "atanh" => Unary(|it, x| it.atanh(x, None)),
        "cbrt" => Unary(|it, x| it.cbrt(x)),
        "cos" => Unary(|it, x| it.cos(x, None)),
        "log" => Unary(|it, x| it.ln(x, None)),
        "log10" => Unary(|it, x| it.log10(x, None)),
        "log1p" => Unary(|it, x| it.ln_1p(x, None)),
        "log2" => Unary(|it, x| it.log2(x, None)),
        "sin" => Unary(|it, x| it.sin(x, None)),
        "sqrt" => Unary(|it, x| it.sqrt(x)),
        "tan" => Unary(|it, x| it.tan(x, None)),
        "cosh" => Exponential(|it, x| it.cosh(x, None)),
        "exp" => Exponential(|it, x| it.exp(x, None)),
        "exp10" => Exponential(|it, x| it.powf(&Real::new(10.into(), 0), x, None)),
        "exp2" => Exponential(|it, x| it.powf(&Real::new(2.into(), 0), x, None)),
        "expm1" => Exponential(|it, x| it.exp_m1(x, None)),
        "sinh" => Exponential(|it, x| it.sinh(x, None)),
        "tanh" => Exponential(|it, x| it.tanh(x, None)),
        "atan2" => Binary(angle),
        "hypot" => Binary(|it, x, y| it.hypot(x, y)),
        "pow" => Power,
        "ceil" => Whole(Some(Round::TowardPositive)),
        "floor" => Whole(Some(Round::TowardNegative)),
        "round" | "lround" | "llround" => Whole(Some(Round::NearestTiesToAway)),
        "roundeven" => Whole(Some(Round::NearestTiesToEven)),
        "trunc" => Whole(Some(Round::TowardZero)),
        "rint" | "nearbyint" | "lrint" | "llrint" => Whole(None),
        "fabs" => Absolute,
        "copysign" => CopySign,
        "fmin" => Least,
        "fmax" => Greatest,
        "fdim" => Difference,
        "fmod" => Modulus,
        "remainder" | "drem" => Remainder,
        "fma" => MultiplyAdd,
        "nextafter" => NextAfter,
        "ldexp" | "scalbn" | "scalbln" => Scale,
        "logb" | "ilogb" => Exponent,
        "significand" => Significand,
        _ => return None,
    })
}

fn in_family(name: &str, suffixes: &[&str]) -> Option<Function> {
    suffixes.iter().find_map(|suffix| function(name.strip_suffix(suffix)?))
}

/// Whether [`evaluate`] knows a function of this name.
pub fn is_known(name: &str) -> bool {
    SUFFIXES.iter().any(|(_, suffixes)| in_family(name, suffixes).is_some())
}

/// The result of type `result` of the function `name`, such as `powf`, for these types and bits.
pub fn evaluate(name: &str, arguments: &[(Type, u128)], result: Type) -> Option<Folded> {
    let &(format, _) = arguments.first()?;
    let function = in_family(name, SUFFIXES.iter().find(|(ty, _)| *ty == format)?.1)?;
    let (floats, count) = match (function, arguments) {
        (Function::Scale, &[_, (ty, bits)]) if ty.is_int() => {
            (&arguments[..1], Some(ty.signed(bits)))
        }
        _ => (arguments, None),
    };
    let may_give_integer = matches!(function, Function::Whole(_) | Function::Exponent);
    if floats.iter().any(|&(ty, _)| ty != format)
        || !(result == format || result.is_int() && may_give_integer)
    {
        return None;
    }
    let folded = in_format!(format, Format => {
        let floats: Vec<_> = floats.iter().map(|&(_, bits)| Format::from_bits(bits)).collect();
        let StatusAnd { status, value } = apply(function, &floats, count)?;
        let is_quiet = (status - Status::INEXACT).is_empty();
        is_quiet.then(|| Folded { bits: value.to_bits(), is_rounded: !status.is_empty() })
    })?;
    if result == format {
        return Some(folded);
    }
    Some(Folded {
        bits: super::unary(crate::Op::FloatToSInt, format, result, folded.bits)?,
        ..folded
    })
}

/// `count` is the second argument, if that is an integer.
fn apply<F: Float>(function: Function, floats: &[F], count: Option<i128>) -> Option<StatusAnd<F>> {
    use Function::*;
    let takes_any = matches!(function, Absolute | CopySign | Least | Greatest | Whole(_));
    if floats.iter().any(|it| it.is_signaling() || !(takes_any || it.is_finite())) {
        return None;
    }
    let (exact, precision) = (|value: F| Status::OK.and(value), Precision::new(F::PRECISION));
    let result = match (function, floats) {
        (Exponential(_), &[x]) if !x.is_zero() && x.ilogb() >= LARGEST_SCALE => return None,
        (Unary(compute) | Exponential(compute), &[x]) => rounded(compute(&precision, &real(x)))?,
        (Binary(compute), &[x, y]) => rounded(compute(&precision, &real(x), &real(y)))?,
        // The folder of powers loses a zero's sign.
        (Power, &[x, _]) if x.is_neg_zero() => return None,
        (Power, &[x, y]) if is_modest_power(x, y) => rounded(power(&precision, real(x), real(y)))?,
        (Whole(Some(direction)), &[x]) => exact(x.round_to_integral(direction).value),
        // Programs call these to round in the mode that they have set, with no option to say so.
        (Whole(None), &[x]) => {
            Some(x.round_to_integral(Round::TowardZero)).filter(|it| it.status.is_empty())?
        }
        (Absolute, &[x]) => exact(x.abs()),
        (CopySign, &[x, y]) => exact(x.copy_sign(y)),
        (Least | Greatest, &[x, y]) if x.is_nan() || y.is_nan() => {
            exact(if x.is_nan() { y } else { x })
        }
        (Least, &[x, y]) => exact(x.minimum(y)),
        (Greatest, &[x, y]) => exact(x.maximum(y)),
        (Difference, &[x, y]) if x > y => x - y,
        (Difference, [_, _]) => exact(F::ZERO),
        (Modulus, &[x, y]) => x.c_fmod(y),
        (Remainder, &[x, y]) => x.ieee_rem(y),
        (MultiplyAdd, &[x, y, z]) => x.mul_add(y, z),
        (NextAfter, &[x, y]) if x == y => exact(y),
        (NextAfter, &[x, y]) => Some(if x < y { x.next_up() } else { x.next_down() })
            .filter(|it| it.value.is_normal())?,
        (Scale, &[x]) => {
            let count = i32::from(i16::try_from(count?).ok()?);
            Some(x.scalbn(count)).filter(|it| it.scalbn(-count) == x).map(exact)?
        }
        (Exponent, &[x]) if !x.is_zero() => F::from_i128(x.ilogb().into()),
        (Significand, &[x]) if !x.is_zero() => exact(x.scalbn(-x.ilogb())),
        _ => return None,
    };
    Some(result)
}

/// The origin lies in the direction that the sign of its `x` gives.
fn angle(precision: &Precision, y: &Real, x: &Real) -> Outcome {
    let is_origin = x.significand().is_zero() && y.significand().is_zero();
    let unit = if x.is_neg_zero() { Real::neg_one() } else { Real::one() };
    precision.atan2(y, if is_origin { &unit } else { x }, None)
}

/// Approximating a result that lies half-way between two numbers would never end. It can only if
/// the exponent is whole once exact roots have been taken, and such a power is computed otherwise.
fn power(precision: &Precision, mut base: Real, mut exponent: Real) -> Outcome {
    while exponent.exponent() < 0
        && !exponent.significand().is_zero()
        && base.significand() > &IBig::ZERO
        && !base.is_one()
        && let Ok(Approximation::Exact(root)) = precision.sqrt(&base)
    {
        base = root.into_repr();
        exponent = Real::new(exponent.significand().clone(), exponent.exponent() + 1);
    }
    precision.powf(&base, &exponent, None)
}

/// Whether the power is not far beyond every format, so that it takes little time.
fn is_modest_power<F: Float>(base: F, exponent: F) -> bool {
    let distance = (base.abs() - F::from_u128(1).value).value;
    if base.is_zero() || exponent.is_zero() || distance.is_zero() {
        return true;
    }
    // Near one, a number's logarithm is about its distance from one.
    let of_logarithm = match distance.ilogb() {
        near @ ..-1 => near,
        _ => base.ilogb().abs().max(1).ilog2() as i32,
    };
    of_logarithm + exponent.ilogb() <= LARGEST_SCALE
}

/// The magnitude of a finite number, as an integer and the power of two that multiplies it.
pub fn significand_and_exponent<F: Float>(number: F) -> (u128, i32) {
    if number.is_zero() {
        return (0, 0);
    }
    let exponent = number.ilogb() - (F::PRECISION as i32 - 1);
    (number.abs().scalbn(-exponent).to_u128(u128::BITS as usize).value, exponent)
}

fn real<F: Float>(number: F) -> Real {
    let (significand, exponent) = significand_and_exponent(number);
    match (significand, number.is_negative()) {
        (0, true) => Real::neg_zero(),
        (_, true) => Real::new(-IBig::from(significand), exponent as isize),
        (_, false) => Real::new(significand.into(), exponent as isize),
    }
}

/// `None` unless the result is a zero or a normal number.
fn rounded<F: Float>(outcome: Outcome) -> Option<StatusAnd<F>> {
    let outcome = outcome.ok()?;
    let status =
        if matches!(outcome, Approximation::Exact(_)) { Status::OK } else { Status::INEXACT };
    let number = outcome.value().into_repr();
    if number.is_pos_zero() || number.is_neg_zero() {
        let zero = if number.is_neg_zero() { -F::ZERO } else { F::ZERO };
        return status.is_empty().then_some(status.and(zero));
    }
    let (significand, exponent) = Some(number).filter(Real::is_finite)?.into_parts();
    let exponent = i32::from(i16::try_from(exponent).ok()?);
    let highest = exponent + (&significand).unsigned_abs().bit_len() as i32 - 1;
    let value = F::from_i128(significand.try_into().ok()?).value.scalbn(exponent);
    (F::MIN_EXP..=F::MAX_EXP).contains(&highest).then_some(status.and(value))
}
