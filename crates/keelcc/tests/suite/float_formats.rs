//! Random expressions on halves and decimal numbers, among other types. Each is worked out at run time
//! and as a static initializer, and both must have the bits that gcc's program computes.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, targets, test_on};

const EXPRESSIONS: usize = 150;
const DEEPEST: u32 = 3;

/// gcc's own folding gives some decimal numbers other exponents than its library does.
const PRELUDE: &str = r#"#include <stdio.h>
#define HIDDEN(x) (volatile __typeof__(x)){x}
#define PLAIN(x) (__typeof__(x))(x)
#ifdef __KEEL__
#define CONSTANT(T, name, expression) static T name = expression(PLAIN)
#else
#define CONSTANT(T, name, expression) T name = expression(HIDDEN)
#endif
#define SHOW(T, expression) { T late = expression(HIDDEN); CONSTANT(T, early, expression); \
    printf(#expression ": %zu", sizeof(expression(PLAIN))); \
    show(&late, sizeof late, late != late); show(&early, sizeof early, early != early); puts(""); }
static void show(void *number, int size, int is_nan) {
    printf(" ");
    while (size-- && !is_nan) printf("%02x", ((unsigned char *)number)[size]);
}
"#;

/// A family of types whose values may meet in one operation.
struct Family {
    /// With the suffix of their literals, how many digits those get, and their greatest exponent.
    floats: &'static [(&'static str, &'static str, usize, i32)],
    /// The types that a result may end in.
    results: &'static [&'static str],
}

const HALVES: Family = Family {
    floats: &[("_Float16", "f16", 5, 4), ("_Float16", "f16", 3, 1), ("float", "f", 8, 6)],
    results: &["_Float16", "_Float16", "float", "double", "_Float128", "_Bool"],
};

const DECIMALS: Family = Family {
    floats: &[
        ("_Decimal32", "df", 7, 95),
        ("_Decimal64", "dd", 16, 380),
        ("_Decimal128", "dl", 34, 6100),
    ],
    results: &["_Decimal32", "_Decimal64", "_Decimal128", "float", "double", "_Float128", "_Bool"],
};

const INTEGERS: &[&str] =
    &["signed char", "unsigned short", "int", "unsigned", "long", "unsigned long"];

struct Generator {
    rng: Rng,
    family: &'static Family,
}

pub fn tests() -> Vec<Trial> {
    let mut trials = Vec::new();
    for target in targets() {
        let families: &[_] = match target.name {
            "x86_64" => &[&HALVES, &DECIMALS],
            "aarch64" => &[&HALVES],
            _ => continue,
        };
        trials.extend(seeds(4).map(|seed| {
            let family = families[seed as usize % families.len()];
            test_on(target, &format!("float_formats::{seed}"), &[], move |scratch| {
                let crossing = Crossing::new(scratch.target, seed);
                scratch.compare_with_gcc(
                    &format!("float_formats-{seed}"),
                    &source(seed, family)?,
                    &crossing,
                )
            })
        }));
    }
    trials
}

fn source(seed: u64, family: &'static Family) -> Result<String> {
    let mut generator = Generator { rng: Rng::with_seed(seed), family };
    let (mut text, mut body) = (PRELUDE.to_owned(), String::new());
    for number in 0..EXPRESSIONS {
        let depth = generator.rng.u32(..=DEEPEST);
        writeln!(text, "#define e{number}(V) {}", generator.value(depth))?;
        writeln!(body, "    SHOW({}, e{number})", pick(&mut generator.rng, family.results))?;
    }
    // Fused products would round otherwise than constants do.
    Ok(format!("#pragma STDC FP_CONTRACT OFF\n{text}int main(void) {{\n{body}}}\n"))
}

impl Generator {
    fn literal(&mut self) -> String {
        let (_, suffix, most_digits, greatest) = pick(&mut self.rng, self.family.floats);
        let count = pick(&mut self.rng, &[1, 2, 3, most_digits - 1, most_digits]);
        let digit = |_| {
            if self.rng.bool() { pick(&mut self.rng, &['0', '5', '9']) } else { self.rng.digit(10) }
        };
        let digits: String = (0..count).map(digit).collect();
        let reach = if self.rng.u8(..8) == 0 { greatest } else { 1 };
        format!("{}.{}e{}{suffix}", &digits[..1], &digits[1..], self.rng.i32(-reach..=reach))
    }

    fn value(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return format!("V({})", self.literal()) };
        let (x, y) = (self.value(depth), self.value(depth / 2));
        let (ty, ..) = pick(&mut self.rng, self.family.floats);
        let (operator, integer) =
            (pick(&mut self.rng, &["+", "-", "*", "/"]), pick(&mut self.rng, INTEGERS));
        match self.rng.u8(..14) {
            0 => format!("({ty}){x}"),
            1 => format!("(-{x})"),
            2 => format!(
                "({x} {} {y} ? {x} : {y})",
                pick(&mut self.rng, &["<", "<=", ">", ">=", "==", "!="])
            ),
            3 => format!("({x} ? {y} : {x})"),
            4 => format!(
                "({x} {operator} V(({integer}){}l))",
                self.rng.i64(..) >> self.rng.u8(1..63)
            ),
            5 => format!("({x} >= 0 && {x} < 127 ? ({ty})({integer}){x} : {y})"),
            6 => format!("V(({ty})V({:e}))", self.rng.f64() * 10f64.powi(self.rng.i32(-6..6))),
            // gcc 12 crashes on these for decimal numbers.
            7 if ty == "_Float16" => {
                let test = pick(&mut self.rng, &["isnormal", "isfinite", "isinf"]);
                format!("({y} + !__builtin_{test}(({ty}){x}))")
            }
            8 => format!("({x} {operator} {})", self.literal()),
            _ => format!("({x} {operator} {y})"),
        }
    }
}
