//! `-ffast-math` and its parts: each has its own meaning, its negation and its macro.

use anyhow::{Result, ensure};
use xtask::targets::SPARC64;

use super::trials;
use crate::support::{Scratch, pick, seeds, targets};

trials! {
    on targets();
    rounding_needs_no_library,
    the_parts_of_fast_math_define_gccs_macros_in_any_order,
    each_part_of_fast_math_allows_its_own_change_alone,
    a_program_linked_with_fast_math_flushes_subnormals_as_gccs_does,
}

const SWITCHES: &[&str] = &[
    "fast-math",
    "unsafe-math-optimizations",
    "associative-math",
    "reciprocal-math",
    "finite-math-only",
    "signed-zeros",
    "trapping-math",
    "math-errno",
    "rounding-math",
    "signaling-nans",
];

fn the_parts_of_fast_math_define_gccs_macros_in_any_order(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "macros.c",
        "__FAST_MATH__ __ASSOCIATIVE_MATH__ __RECIPROCAL_MATH__ __FINITE_MATH_ONLY__
         __NO_SIGNED_ZEROS__ __NO_TRAPPING_MATH__ __NO_MATH_ERRNO__ __ROUNDING_MATH__
         __SUPPORT_SNAN__ __GCC_IEC_559\n",
    )?;
    for seed in seeds(30) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut options = pick(rng, &["-O2", "-O2", "-Ofast"]).to_owned();
        for _ in 0..rng.usize(1..5) {
            options += &format!(" -f{}{}", pick(rng, &["", "no-"]), pick(rng, SWITCHES));
        }
        let arguments = format!("-w {options} -E -P macros.c");
        let (ours, gccs) = (scratch.keelcc(&arguments)?, scratch.tool("gcc", &arguments)?);
        ensure!(
            ours.split_whitespace().eq(gccs.split_whitespace()),
            "with {options} the macros are\n{ours}instead of\n{gccs}"
        );
    }
    Ok(())
}

/// Prints the name of each change that shows in its results.
const TELLTALE: &str = r#"
#include <complex.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#define CASE __attribute__((noipa))
CASE double by_49(double x) { return x / 49; }
CASE float sum(float *v, int n) { float s = 0; while (n--) s += *v++; return s; }
CASE float fenced(float *v, int n) {
    float s = 0;
    while (n--) s = __builtin_assoc_barrier(s + *v++);
    return s;
}
float ones[256] = {1e8f, [1 ... 255] = 1};
CASE double complex quotient(double complex a, double complex b) { return a / b; }
CASE double root(double x) { return sqrt(x); }
int main(void) {
    if (by_49(49) != 1) puts("reciprocal");
    if (sum(ones, 256) != 1e8f) puts("associative");
    if (fenced(ones, 256) != 1e8f) puts("barrier");
    if (creal(quotient(1e200, 1e200)) != 1) puts("range");
    if (root(-1), errno != EDOM) puts("errno");
}
"#;

fn each_part_of_fast_math_allows_its_own_change_alone(scratch: &Scratch) -> Result<()> {
    scratch.write("telltale.c", TELLTALE)?;
    // Only vectors gain from another order.
    let reordered = if scratch.target == SPARC64 { "" } else { "associative" };
    for (options, changes) in [
        ("", ""),
        ("-freciprocal-math", "reciprocal"),
        ("-fassociative-math -fno-signed-zeros -fno-trapping-math", reordered),
        ("-fassociative-math -fno-signed-zeros -w", ""),
        ("-fassociative-math -fno-trapping-math -w", ""),
        ("-fcx-limited-range", "range"),
        ("-fno-math-errno", "errno"),
        ("-funsafe-math-optimizations -fno-reciprocal-math", reordered),
        ("-ffast-math -fno-fast-math", ""),
    ] {
        scratch.keelcc(&format!("-O3 {options} telltale.c -lm"))?;
        let printed = scratch.execute()?;
        ensure!(
            printed.split_whitespace().eq(changes.split_whitespace()),
            "'{options}' allows\n{printed}instead of '{changes}'"
        );
    }
    Ok(())
}

fn a_program_linked_with_fast_math_flushes_subnormals_as_gccs_does(
    scratch: &Scratch,
) -> Result<()> {
    scratch.write(
        "tiny.c",
        "#include <stdio.h>
         int main(void) { volatile double tiny = 1e-308; printf(\"%a\\n\", tiny * 0x1p-10); }",
    )?;
    scratch.keelcc("-c tiny.c")?;
    for options in ["", "-ffast-math", "-Ofast", "-ffast-math -fno-fast-math", "-fno-math-errno"] {
        scratch.tool("gcc", &format!("{options} tiny.o"))?;
        let expected = scratch.execute()?;
        scratch.keelcc(&format!("{options} tiny.o"))?;
        scratch.prints(&expected)?;
    }
    Ok(())
}

/// gcc for SPARC needs it.
fn rounding_needs_no_library(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", "#include <math.h>\n\
        int main(int n, char **v) { return floor(n * 2.5) + ceilf(n * .5f) + trunc(n * -1.5) + rint(n * .4) != 2; }\n")?;
    scratch.keelcc(if scratch.target.triple().starts_with("sparc") {
        "-O2 a.c -lm"
    } else {
        "-O2 a.c"
    })?;
    scratch.prints("")
}
