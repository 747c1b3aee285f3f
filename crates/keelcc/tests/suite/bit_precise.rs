//! Random operations on `_BitInt`s of random widths, at run time and as static initializers. gcc 12 has
//! none, so the generator works out each value itself, with integers of any size.

use std::fmt::Write;

use anyhow::{Context, Result};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{keep, pick, seeds, targets, test_on};

const EXPRESSIONS: usize = 120;
const DEEPEST: u32 = 2;
const WIDTHS: &[usize] =
    &[2, 7, 8, 9, 31, 32, 33, 63, 64, 65, 127, 128, 129, 192, 193, 256, 300, 575];

/// A hidden value has ones in all its unused bits, if it is positive, and else zeros.
const PRELUDE: &str = r#"#include <stdio.h>
#define PLAIN(x, width) x
#define HIDDEN(x, width) ({ __typeof__(x) value = x; \
    volatile union { __typeof__(x) value; unsigned char bytes[sizeof(x)]; } hidden = {value}; \
    for (unsigned bit = width; bit < 8 * sizeof(x); bit++) hidden.bytes[bit / 8] ^= 1 << bit % 8; \
    hidden.value; })
#define TRY(T, expression, expected) { static T early = expression(PLAIN); \
    _Static_assert(_Generic(expression(PLAIN), T: 1, default: 0), #expression); \
    if (early != expected) failures++, puts(#expression " as a constant"); \
    if (expression(HIDDEN) != expected) failures++, puts(#expression " at run time"); }
static int failures;
"#;

#[derive(Clone, Copy)]
struct Type {
    width: usize,
    is_signed: bool,
}

#[derive(Clone)]
struct Expression {
    text: String,
    ty: Type,
    value: IBig,
}

impl Type {
    fn name(self) -> String {
        format!("{}_BitInt({})", if self.is_signed { "" } else { "unsigned " }, self.width)
    }

    fn wrap(self, value: IBig) -> IBig {
        let modulus = IBig::ONE << self.width;
        let low = value & (&modulus - IBig::ONE);
        if self.is_signed && low.bit(self.width - 1) { low - modulus } else { low }
    }

    fn common(self, other: Type) -> Type {
        if (self.width, !self.is_signed) > (other.width, !other.is_signed) { self } else { other }
    }

    /// What the expression of another type becomes in a cast.
    fn cast(self, text: &str, value: IBig) -> Expression {
        Expression {
            text: format!("(({})({text}))", self.name()),
            ty: self,
            value: self.wrap(value),
        }
    }
}

pub fn tests() -> Vec<Trial> {
    let with_types = targets().into_iter().filter(|target| target.name != "sparc64");
    let trial = |(target, seed)| {
        test_on(target, &format!("bit_precise::{seed}"), &[], move |scratch| {
            let (source, crossing) = (source(seed)?, Crossing::new(scratch.target, seed));
            scratch.write("generated.c", &source)?;
            let built = scratch.keelcc(&format!("-w -fkeel-verify {crossing} generated.c"));
            let place = || {
                format!("with {crossing} on {:?}", keep(&format!("bit_precise-{seed}.c"), &source))
            };
            built.and_then(|_| scratch.execute()).map(drop).with_context(place)
        })
    };
    with_types.flat_map(|target| seeds(3).map(move |seed| (target, seed))).map(trial).collect()
}

fn source(seed: u64) -> Result<String> {
    let (rng, mut text, mut calls) = (&mut Rng::with_seed(seed), PRELUDE.to_owned(), String::new());
    for number in 0..EXPRESSIONS {
        let Expression { text: written, ty, value } = expression(rng, DEEPEST);
        writeln!(text, "#define e{number}(V) {written}")?;
        writeln!(
            text,
            "static void f{number}(void) TRY({}, e{number}, {})",
            ty.name(),
            literal(&value)
        )?;
        writeln!(calls, "    f{number}();")?;
    }
    Ok(format!("{text}int main(void) {{\n{calls}    return failures != 0;\n}}\n"))
}

fn literal(value: &IBig) -> String {
    format!("({value:#x}wb)")
}

fn any_type(rng: &mut Rng) -> Type {
    let width = if rng.bool() { pick(rng, WIDTHS) } else { rng.usize(2..400) };
    Type { width, is_signed: rng.bool() }
}

/// Limbs at the ends of their range carry far, and make a division guess wrong.
fn operand(rng: &mut Rng) -> Expression {
    let ty = any_type(rng);
    let limbs = (0..rng.usize(1..=ty.width.div_ceil(64))).map(|_| match rng.u8(..3) {
        0 => rng.u64(..) >> rng.u8(..64),
        _ => pick(rng, &[0, 1, u64::MAX, u64::MAX - 1, 1 << 63]),
    });
    let value = ty.wrap(limbs.fold(IBig::ZERO, |high, limb| (high << 64) + limb));
    Expression { text: format!("V((({}){}), {})", ty.name(), literal(&value), ty.width), ty, value }
}

fn expression(rng: &mut Rng, depth: u32) -> Expression {
    let Some(depth) = depth.checked_sub(1) else { return operand(rng) };
    let (x, y) = (expression(rng, depth), expression(rng, depth / 2));
    // What would overflow is not tried.
    (0..).find_map(|_| operation(rng, &x, &y)).expect("a cast is always possible")
}

fn operation(rng: &mut Rng, x: &Expression, y: &Expression) -> Option<Expression> {
    let (common, other, count) = (x.ty.common(y.ty), any_type(rng), rng.usize(..x.ty.width));
    let (a, b) = (common.wrap(x.value.clone()), common.wrap(y.value.clone()));
    let exact = |ty: Type, text: String, value: IBig| {
        let wrapped = ty.wrap(value.clone());
        (!ty.is_signed || wrapped == value).then(|| Expression {
            text: format!("({text})"),
            ty,
            value: wrapped,
        })
    };
    let binary =
        |operator: &str, value| exact(common, format!("{} {operator} {}", x.text, y.text), value);
    let truth = |operator: &str, holds: bool| {
        Some(other.cast(&format!("{} {operator} {}", x.text, y.text), u8::from(holds).into()))
    };
    match rng.u8(..20) {
        0 => binary("+", a + b),
        1 => binary("-", a - b),
        2 | 3 => binary("*", a * b),
        4..8 if b.is_zero() || b == IBig::NEG_ONE => None,
        4 | 5 => binary("/", a / b),
        6 | 7 => binary("%", a % b),
        8 => binary("&", a & b),
        9 => binary("|", a | b),
        10 => binary("^", a ^ b),
        11 => exact(x.ty, format!("{} << {count}", x.text), x.ty.wrap(&x.value << count)),
        12 => exact(x.ty, format!("{} >> {count}", x.text), &x.value >> count),
        13 if rng.bool() => exact(x.ty, format!("-{}", x.text), -&x.value),
        13 => exact(x.ty, format!("~{}", x.text), !&x.value),
        14 if rng.bool() => truth("<", a < b),
        14 => truth("&&", !x.value.is_zero() && !y.value.is_zero()),
        15 => through_float(rng, x),
        16 => Some(count_bits(rng, x)),
        17 => {
            let text =
                format!("__builtin_mul_overflow_p({}, {}, ({})0)", x.text, y.text, other.name());
            let product = &x.value * &y.value;
            Some(other.cast(&text, u8::from(other.wrap(product.clone()) != product).into()))
        }
        18 => Some(other.cast(
            &format!("(long){}", x.text),
            Type { width: 64, is_signed: true }.wrap(x.value.clone()),
        )),
        _ => Some(other.cast(&x.text, x.value.clone())),
    }
}

/// There and back, rounded to the nearest, or to even.
fn through_float(rng: &mut Rng, x: &Expression) -> Option<Expression> {
    let (name, digits) = pick(rng, &[("float", 24), ("double", 53), ("_Float128", 113)]);
    let magnitude = (&x.value).unsigned_abs();
    let dropped = magnitude.bit_len().saturating_sub(digits);
    let below_half = ((UBig::ONE << dropped) - 1u8 + u8::from(magnitude.bit(dropped))) >> 1;
    let rounded =
        if dropped == 0 { magnitude } else { (magnitude + below_half) >> dropped << dropped };
    let is_finite = name != "float" || rounded.bit_len() <= 128;
    let value = IBig::from_parts(x.value.sign(), rounded);
    let result = x.ty.cast(&format!("({name}){}", x.text), value.clone());
    (is_finite && result.value == value).then_some(result)
}

fn count_bits(rng: &mut Rng, x: &Expression) -> Expression {
    let unsigned = Type { is_signed: false, ..x.ty }.cast(&x.text, x.value.clone());
    let (bits, width) = (unsigned.value.unsigned_abs(), x.ty.width);
    let (name, count) = pick(
        rng,
        &[
            ("leading_zeros", width - bits.bit_len()),
            ("trailing_zeros", bits.trailing_zeros().unwrap_or(width)),
            ("first_trailing_one", bits.trailing_zeros().map_or(0, |zeros| zeros + 1)),
            ("count_zeros", width - bits.count_ones()),
            ("bit_width", bits.bit_len()),
        ],
    );
    Type { width: 16, is_signed: false }
        .cast(&format!("__builtin_stdc_{name}({})", unsigned.text), count.into())
}
