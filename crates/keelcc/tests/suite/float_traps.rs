//! Random floating-point expressions under conditions, in loops over special values. Each function
//! runs unoptimized first, and then optimized, with traps on for every exception that did not occur.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, test_everywhere};

const FUNCTIONS: usize = 40;
const DEEPEST: u32 = 3;
const TYPES: &[&str] = &["float", "float", "double", "double", "long double", "_Float128"];
const INTEGERS: &[&str] = &["int", "unsigned", "long", "unsigned long"];
/// With these alone, a function raises few exceptions, so that a stray one shows.
const PLAIN_VALUES: &[&str] = &["1", "2", "4", "-1", "0.5", "-8"];
const SPECIAL_VALUES: &[&str] =
    &["0", "-0.0", "NAN", "INFINITY", "-INFINITY", "0x1p127", "0x1p-126", "0.1"];

/// Emulated processors may have no traps, so the flags are compared too.
const PRELUDE: &str = r#"#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define LENGTH 16
#define DEFINE(T, name, ...) \
    __attribute__((noipa, optimize(0))) void plain_##name(T *restrict to, T *a, T *b, T c, T d, int n) { __VA_ARGS__ } \
    __attribute__((noipa)) void name(T *restrict to, T *a, T *b, T c, T d, int n) { __VA_ARGS__ }
#define TRY(T, name, a, b, c, d) { \
    static T left[LENGTH] = a, right[LENGTH] = b, first = c, second = d, to[LENGTH]; \
    feclearexcept(FE_ALL_EXCEPT); \
    plain_##name(to, left, right, first, second, LENGTH); \
    int raised = fetestexcept(FE_ALL_EXCEPT); \
    feclearexcept(FE_ALL_EXCEPT); \
    feenableexcept(~raised & (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_INEXACT)); \
    name(to, left, right, first, second, LENGTH); \
    fedisableexcept(FE_ALL_EXCEPT); \
    printf(#name ": stray %x:", fetestexcept(~raised & FE_ALL_EXCEPT)); \
    for (int i = 0; i < LENGTH; i++) printf(" %a", isnan(to[i]) ? NAN : (double)to[i]); \
    puts(""); \
    fflush(stdout); \
}
#define LIST(...) {__VA_ARGS__}
"#;
const LENGTH: usize = 16;

struct Generator {
    rng: Rng,
    ty: &'static str,
}

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("float_traps::{seed}"), move |scratch| {
            let crossing = Crossing::optimizing(scratch.target, seed);
            scratch.compare_with_gcc(&format!("float_traps-{seed}"), &source(seed)?, &crossing)
        })
    };
    seeds(4).flat_map(trial).collect()
}

fn source(seed: u64) -> Result<String> {
    let mut generator = Generator { rng: Rng::with_seed(seed), ty: TYPES[0] };
    let (mut text, mut calls) = (PRELUDE.to_owned(), String::new());
    for number in 0..FUNCTIONS {
        let ty = pick(&mut generator.rng, TYPES);
        generator.ty = ty;
        writeln!(text, "DEFINE({ty}, f{number}, {})", generator.body())?;
        let special = pick(&mut generator.rng, SPECIAL_VALUES);
        let [a, b, c, d] = [LENGTH, LENGTH, 1, 1].map(|count| generator.values(count, special));
        writeln!(calls, "    TRY({ty}, f{number}, LIST({a}), LIST({b}), {c}, {d})")?;
    }
    Ok(format!("{text}int main(void) {{\n{calls}}}\n"))
}

impl Generator {
    fn values(&mut self, count: usize, special: &'static str) -> String {
        let value =
            |_| if self.rng.u8(..3) == 0 { special } else { pick(&mut self.rng, PLAIN_VALUES) };
        (0..count).map(value).collect::<Vec<_>>().join(", ")
    }

    fn body(&mut self) -> String {
        let (value, condition) = (self.value(DEEPEST), self.condition(1));
        match self.rng.u8(..5) {
            0 => format!("for (int i = 0; i < n; i++) if ({condition}) to[i] = {value};"),
            1 => format!("for (int i = 0; i < LENGTH; i++) to[i] = {value};"),
            // Rows of two and of four, for the vectorizer of blocks.
            2 => {
                let lane = |i: usize| {
                    format!("{{ int i = {i}; to[i] = a[i] {} b[i] / a[i]; }}", ["+", "-"][i % 2])
                };
                (0..pick(&mut self.rng, &[2, 4])).map(lane).collect()
            }
            _ => format!("for (int i = 0; i < n; i++) to[i] = {condition} ? {value} : a[i];"),
        }
    }

    fn variable(&mut self) -> String {
        pick(&mut self.rng, &["a[i]", "a[i]", "b[i]", "b[i]", "c", "d"]).to_owned()
    }

    fn value(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.variable() };
        let (ty, x, y) = (self.ty, self.value(depth), self.value(depth / 2));
        let (v, w) = (self.variable(), self.variable());
        match self.rng.u8(..12) {
            0 | 1 => format!("({x} {} {y})", pick(&mut self.rng, &["+", "-", "*", "/"])),
            2 | 3 => format!("({} ? {x} : {y})", self.condition(depth)),
            4 => format!("({v} != 0 && isfinite({v}) ? {w} / {v} : {y})"),
            5 => format!("({v} != 0 ? {w} / {v} : 1)"),
            6 => format!("(isless({v}, 100) && isgreater({v}, -100) ? {v} * {v} : {y})"),
            7 => {
                let integer = pick(&mut self.rng, INTEGERS);
                format!(
                    "(isgreaterequal({v}, 1) && isless({v}, 0x1p31) ? ({ty})({integer}){v} : {y})"
                )
            }
            8 => format!("({v} < -1 ? -1 : {v} > 1 ? 1 : {x})"),
            9 => format!("({v} == {v} && {w} == {w} ? ({v} < {w} ? {v} : {w}) : {y})"),
            10 => format!("(isgreater({v}, 0) ? ({ty})sqrt({v}) : {y})"),
            _ => self.variable(),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (x, y) = (self.value(depth / 2), self.variable());
        match self.rng.u8(..5) {
            0 => format!("{x} {} {y}", pick(&mut self.rng, &["<", "<=", ">", ">=", "==", "!="])),
            1 => {
                let tests = ["isless", "islessequal", "isgreater", "islessgreater", "isunordered"];
                format!("{}({x}, {y})", pick(&mut self.rng, &tests))
            }
            2 => format!(
                "{}({y})",
                pick(&mut self.rng, &["isfinite", "isnormal", "!isnan", "!isinf"])
            ),
            3 => format!("{y} != 0"),
            _ => format!("i & {}", self.rng.u8(1..4)),
        }
    }
}
