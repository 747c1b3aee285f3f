//! Random calls of the library on constants, as static initializers. They must have gcc's bits, which
//! are correctly rounded.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, test_everywhere};

const CALLS: usize = 300;

const PRELUDE: &str = r#"#include <stdio.h>
#define NUMBER(call) { static _Float128 value = __builtin_##call; unsigned long words[2]; \
    __builtin_memcpy(words, &value, sizeof words); printf("%s: %lx %lx\n", #call, words[0], words[1]); }
#define PLACE(call) { static const char *place = __builtin_##call; printf("%s: %s\n", #call, place ? place : "null"); }
"#;

/// What a function's argument may be.
#[derive(Clone, Copy)]
enum Domain {
    Any,
    Positive,
    AboveOne,
    /// Strictly between -1 and 1.
    Fraction,
    /// So small that no power or exponential overflows a `float`.
    Small,
    SmallPositive,
    Count,
}

use Domain::*;

const FUNCTIONS: &[(&str, &[Domain])] = &[
    (
        "sin cos tan atan asinh cbrt floor ceil trunc round roundeven fabs logb ilogb significand",
        &[Any],
    ),
    ("sqrt log log2 log10 log1p", &[Positive]),
    ("acosh", &[AboveOne]),
    ("asin acos atanh", &[Fraction]),
    ("exp exp2 exp10 expm1 sinh cosh tanh lround llround lfloor iceil", &[Small]),
    ("atan2 hypot fmin fmax fdim fmod remainder copysign nextafter", &[Any, Any]),
    ("pow", &[SmallPositive, Small]),
    ("pow ldexp scalbn scalbln", &[Small, Count]),
    ("fma", &[Any, Small, Any]),
];

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("folding::{seed}"), move |scratch| {
            let crossing = Crossing::new(scratch.target, seed);
            scratch.compare_with_gcc(&format!("folding-{seed}"), &source(seed)?, &crossing)
        })
    };
    seeds(2).flat_map(trial).collect()
}

fn source(seed: u64) -> Result<String> {
    let (rng, mut body) = (&mut Rng::with_seed(seed), String::new());
    for _ in 0..CALLS {
        let line = if rng.u8(..8) == 0 { string_call(rng) } else { mathematical_call(rng) };
        writeln!(body, "    {line}")?;
    }
    Ok(format!("{PRELUDE}int main(void) {{\n{body}}}\n"))
}

fn mathematical_call(rng: &mut Rng) -> String {
    let (names, domains) = pick(rng, FUNCTIONS);
    let name = pick(rng, &names.split(' ').collect::<Vec<_>>());
    let arguments: Vec<_> = domains.iter().map(|&domain| argument(rng, domain)).collect();
    format!("NUMBER({name}{}({}))", pick(rng, &["", "", "f", "l"]), arguments.join(", "))
}

/// Numbers of few bits often have exact results, or ones half-way between two others.
fn argument(rng: &mut Rng, domain: Domain) -> String {
    let exponent = match domain {
        Count => return rng.i32(-8..=8).to_string(),
        Any | Positive if rng.bool() => rng.i32(-90..=90),
        Any | Positive | Small | SmallPositive => rng.i32(-3..=2),
        AboveOne => rng.i32(0..=40),
        Fraction => rng.i32(-30..=-2),
    };
    let fraction: String = (0..pick(rng, &[0, 1, 2, 30])).map(|_| rng.digit(16)).collect();
    let is_negative = matches!(domain, Any | Fraction | Small) && rng.bool();
    format!("{}0x1.{fraction}p{exponent}L", if is_negative { "-" } else { "" })
}

fn string_call(rng: &mut Rng) -> String {
    let mut text = |most| (0..rng.usize(..=most)).map(|_| rng.char('a'..='d')).collect::<String>();
    let (long, short) = (text(8), text(2));
    let (letter, count) =
        (pick(rng, &["'a'", "'d'", "0"]), rng.usize(..=short.len().min(long.len())));
    match rng.u8(..6) {
        0 => format!(
            "PLACE({}(\"{long}\", {letter}))",
            pick(rng, &["strchr", "strrchr", "index", "rindex"])
        ),
        1 => format!("PLACE({}(\"{long}\", \"{short}\"))", pick(rng, &["strstr", "strpbrk"])),
        2 => format!("PLACE(memchr(\"{long}\", {letter}, {}))", rng.usize(..=long.len())),
        3 => format!("NUMBER({}(\"{long}\", \"{short}\"))", pick(rng, &["strspn", "strcspn"])),
        4 => format!(
            "NUMBER({}(\"{long}\", \"{short}\", {count}) < 0)",
            pick(rng, &["strncmp", "memcmp"])
        ),
        _ => format!(
            "NUMBER(strlen(\"{long}\") * 2 + (__builtin_strcmp(\"{long}\", \"{short}\") > 0))"
        ),
    }
}
