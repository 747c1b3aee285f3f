//! Loops as people write them, each in random types and in a random spelling, on arrays that are
//! apart, overlap or belong to a struct. What they compute must be what gcc's build does.

mod kernels;
mod spelling;

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use self::kernels::{KERNELS, Kernel, Types};
use crate::support::{pick, seeds, test_everywhere};

const FUNCTIONS: usize = 60;
const INTEGERS: &[&str] = &["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"];
const NARROW: &[&str] = &["i8", "u8", "i16", "u16"];
const UNSIGNED: &[&str] = &["u8", "u16", "u32", "u64"];
const FLOATS: &[&str] = &["f32", "f64"];

/// The numbers are small multiples of a quarter, so that sums and products are exact in any order.
const PRELUDE: &str = r#"#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef signed char i8; typedef short i16; typedef int i32; typedef long i64; typedef float f32;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64; typedef double f64;
enum { MARGIN = 24, SIZE = 1400, WIDTH = 20 };
#define OUTSIDE static __attribute__((noipa))
static u64 state;
static u64 draw(void) { state = state * 6364136223846793005 + 1442695040888963407; return state >> 33; }
#define FOR_TYPE(T, NUMBER, BITS) \
    static T T##_a[SIZE], T##_b[SIZE], T##_c[SIZE]; \
    struct T##_row { T *data; int count; size_t size; }; \
    OUTSIDE void fill_##T(int spread) { \
        T *arrays[] = {T##_a, T##_b, T##_c}; \
        for (int i = 0; i < 3 * SIZE; i++) { long x = (long)(draw() % spread) - spread / 2; arrays[i % 3][i / 3] = NUMBER; } \
    } \
    OUTSIDE u64 hash_##T(u64 hash) { \
        T *arrays[] = {T##_a, T##_b, T##_c}; \
        for (int i = 0; i < 3 * SIZE; i++) { T x = arrays[i % 3][i / 3]; hash = hash * 31 + BITS; } \
        return hash; \
    }
FOR_TYPE(i8, x, x) FOR_TYPE(u8, x, x) FOR_TYPE(i16, x * (spread > 100 ? 109 : 1), x) FOR_TYPE(u16, x * 109, x)
FOR_TYPE(i32, x, x) FOR_TYPE(u32, x, x) FOR_TYPE(i64, x, x) FOR_TYPE(u64, x, x)
FOR_TYPE(f32, x % 40 / 4.0f, (long)(x * 16)) FOR_TYPE(f64, x % 40 / 4.0, (long)(x * 16))
static const int counts[] = {0, 1, 2, 3, 4, 7, 8, 9, 16, 17, 20, 31, 33, 64, 65, 100};
"#;

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("everyday::{seed}"), move |scratch| {
            let crossing = Crossing::optimizing(scratch.target, seed);
            scratch.compare_with_gcc(&format!("everyday-{seed}"), &source(seed)?, &crossing)
        })
    };
    seeds(6).flat_map(trial).collect()
}

fn source(seed: u64) -> Result<String> {
    let (mut rng, mut text, mut calls) = (Rng::with_seed(seed), PRELUDE.to_owned(), String::new());
    for number in 0..FUNCTIONS {
        // Neighbouring seeds take all kernels in turn.
        let kernel = &KERNELS[(seed as usize % KERNELS.len() * FUNCTIONS + number) % KERNELS.len()];
        let function = Function::random(&mut rng, kernel);
        function.define(&mut rng, number, &mut text)?;
        function.call(&mut rng, number, &mut calls)?;
    }
    Ok(format!("{text}int main(void) {{\n{calls}}}\n"))
}

/// How a function comes by its arrays `a`, `b` and `c`.
#[derive(Clone, Copy, PartialEq)]
enum Arrays {
    Restricted,
    Apart,
    Overlapping,
    Global,
}

struct Function {
    kernel: &'static Kernel,
    /// Of `a` and `c`, and of `b`.
    types: [&'static str; 2],
    arrays: Arrays,
}

impl Function {
    fn random(rng: &mut Rng, kernel: &'static Kernel) -> Function {
        let family = match kernel.types {
            Types::Any if rng.u8(..3) == 0 => FLOATS,
            Types::Any | Types::Integers => INTEGERS,
            Types::Narrow => NARROW,
            Types::Unsigned => UNSIGNED,
            Types::Floats => FLOATS,
            Types::Bytes => &["u8"],
        };
        let own = pick(rng, family);
        let types = [own, if rng.u8(..3) == 0 { pick(rng, family) } else { own }];
        let arrays =
            pick(rng, &[Arrays::Restricted, Arrays::Apart, Arrays::Overlapping, Arrays::Global]);
        let may_overlap = types[0] == types[1] && !kernel.may_grow(own);
        Function {
            kernel,
            types,
            arrays: if arrays == Arrays::Overlapping && !may_overlap {
                Arrays::Apart
            } else {
                arrays
            },
        }
    }

    fn define(&self, rng: &mut Rng, number: usize, text: &mut String) -> Result<()> {
        let [t, u] = self.types;
        let option = pick(
            rng,
            &[
                "",
                "",
                "",
                "",
                "unroll-loops",
                "allow-store-data-races",
                "no-trapping-math",
                "fast-math",
            ],
        );
        if !option.is_empty() {
            write!(text, "__attribute__((optimize(\"{option}\"))) ")?;
        }
        let restrict = if self.arrays == Arrays::Restricted { "restrict" } else { "" };
        writeln!(
            text,
            "OUTSIDE u64 kernel{number}({t} *{restrict} a, {u} *{restrict} b, {t} *{restrict} c, int n, int k, struct {t}_row *row) {{"
        )?;
        writeln!(text, "    typedef {t} T;\n    typedef {u} U;")?;
        if self.arrays == Arrays::Global {
            writeln!(text, "    a = {t}_a + MARGIN, b = {u}_b + MARGIN, c = {t}_c + MARGIN;")?;
        }
        if rng.u8(..6) == 0 {
            writeln!(text, "    n = {};", pick(rng, &[5, 16, 19, 32, 50]))?;
        }
        Ok(writeln!(text, "    {}\n    return 0;\n}}", spelling::spell(rng, self.kernel.text))?)
    }

    fn call(&self, rng: &mut Rng, number: usize, calls: &mut String) -> Result<()> {
        let [t, u] = self.types;
        let (b, c) = match self.arrays {
            Arrays::Overlapping => {
                (format!("{t}_a + {}", rng.i32(-9..10)), format!("{t}_a + {}", rng.i32(-2..3)))
            }
            _ => (format!("{u}_b"), format!("{t}_c")),
        };
        Ok(writeln!(
            calls,
            "    for (int round = 0; round < 16; round++) {{
        int n = counts[round], spread = (int[]){{3, 20, 600}}[round % 3];
        struct {t}_row row = {{{t}_a + MARGIN, n, n}};
        fill_{t}(spread), fill_{u}(spread);
        u64 result = kernel{number}({t}_a + MARGIN, {b} + MARGIN, {c} + MARGIN, n, draw() % 4, &row);
        printf(\"kernel{number}(%d): %lx %lx\\n\", n, result, hash_{t}(hash_{u}(0)));
    }}"
        )?)
    }
}
