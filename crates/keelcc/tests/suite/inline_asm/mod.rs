//! Inline assembly with random constraints, types, ties, clobbers and register pressure.
//!
//! Each statement trashes its clobbers, copies its inputs to a buffer, and takes its outputs from
//! that buffer. Assembler macros do so for whatever place an operand turns out to have. A function
//! prints a hash of all that its statements saw and left, which must be what gcc's build prints.

mod processors;
mod refusals;
mod statement;

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::{Crossing, random_decisions};

use self::processors::{Processor, Temporaries};
use self::statement::{TYPES, Variable};
use crate::support::{Ran, Scratch, keep, pick, seeds, test_everywhere};

const FUNCTIONS: usize = 15;
/// gcc never finishes some statements, which then count as refused.
const GCC_CPU_SECONDS: u32 = 15;

const PRELUDE: &str = r#"
#include <fenv.h>
#include <stdio.h>
typedef unsigned long word;
#ifdef __sparc__
/* The macros move an operand in memory with one instruction, which needs it aligned. */
typedef struct { _Alignas(4) short a; short b; } shorts;
#else
typedef struct { short a, b; } shorts;
#endif
typedef union { double d; char c[8]; } mixed;
typedef struct { long a, b; } longs;
typedef int ints2 __attribute__((vector_size(8)));
typedef int ints4 __attribute__((vector_size(16)));
_Alignas(16) word buffer[128], hash;
/* Any run of these bytes is an ordinary number of each floating type. */
__attribute__((noipa)) void fill(void *to, int size, word seed) {
    for (int i = 0; i < size; i++) ((char *)to)[i] = 0xb8 + (seed = seed * 6364136223846793005 + 1) / (1ul << 60);
}
__attribute__((noipa)) void mix(const void *from, int size) {
    for (int i = 0; i < size; i++) hash = hash * 1099511628211 + ((unsigned char *)from)[i];
}
#ifdef __KEEL__
#define ASM_GOTO(label, at, text, ...) __asm__ volatile goto(text "\nleave_if_below %l[" #label "]" : __VA_ARGS__ : label)
#else
/* gcc 12 miscompiles some outputs of asm goto, so its build jumps in C. */
#define ASM_GOTO(label, at, text, ...) __asm__ volatile(text : __VA_ARGS__); if (buffer[at] < buffer[at + 1]) goto label
#endif
#define FRESH(type, seed) ({ type fresh; fill(&fresh, sizeof fresh, seed); fresh; })
#define MIX(value, size) ({ __auto_type copy = (value); mix(&copy, size); })
"#;

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("inline_asm::{seed}"), move |scratch| {
            let mut functions = Functions::generate(seed, Processor::of(scratch.target))?;
            let source = functions.accepted_by_gcc(scratch)?;
            let name = format!("inline_asm-{}-{seed}.c", scratch.target.name);
            check(seed, &functions, scratch)
                .with_context(|| format!("in {:?}", keep(&name, &source)))
        })
    };
    seeds(2).flat_map(trial).chain(refusals::tests()).collect()
}

/// With `-Q`, gcc names each function as it comes to it, so the last is the one that stopped it.
fn build_with_gcc(scratch: &Scratch, level: &str) -> Result<Ran> {
    let gcc = scratch.target.tool("gcc");
    // After an error, gcc may never finish a later function.
    let options = "-Q -w -Wfatal-errors -fno-diagnostics-show-caret -fomit-frame-pointer asm.c -lm";
    scratch.attempt("prlimit", &format!("--cpu={GCC_CPU_SECONDS} {gcc} {level} {options}"))
}

/// gcc's build is in `a.out`.
fn check(seed: u64, functions: &Functions, scratch: &Scratch) -> Result<()> {
    let expected = scratch.execute().context("gcc's build fails")?;
    let crossing = Crossing::optimizing(scratch.target, seed);
    let shuffled = format!("-O2 {}", random_decisions(seed));
    for options in [crossing.clone().at("-O0").to_string(), crossing.to_string(), shuffled] {
        // That needs the frame pointer, which statements take.
        let options = options.replace("-mstackrealign", "");
        scratch.keelcc(&format!("-w {options} -fkeel-verify asm.c -lm"))?;
        let printed = scratch.execute().with_context(|| format!("with keelcc {options}"))?;
        if printed == expected {
            continue;
        }
        // gcc 12's optimizer now and then miscompiles a statement, so its other answer counts too.
        let mut ours = printed.lines();
        for (function, answer) in functions.definitions.iter().zip(expected.lines()) {
            let line = ours.next().unwrap_or_default();
            if line != answer {
                let other =
                    functions.unoptimized_answer(function, scratch).context(options.clone())?;
                ensure!(
                    line == other.trim_end(),
                    "with {options}, ours prints '{line}', and gcc's builds '{answer}' and '{other}'"
                );
            }
        }
    }
    Ok(())
}

struct Functions {
    macros: String,
    /// Each with its name.
    definitions: Vec<(String, String)>,
}

impl Functions {
    fn generate(seed: u64, processor: &Processor) -> Result<Self> {
        let rng = &mut Rng::with_seed(seed);
        let temporaries = Temporaries::choose(rng, processor);
        let mut definitions = Vec::new();
        for name in (0..FUNCTIONS).map(|number| format!("f{number}")) {
            let definition = function(&name, rng, processor, &temporaries)?;
            definitions.push((name, definition));
        }
        Ok(Self { macros: processor.macros(&temporaries), definitions })
    }

    fn source(&self) -> String {
        let mut text = format!("{PRELUDE}__asm__({:?});\n", self.macros);
        text.extend(self.definitions.iter().map(|function| function.1.as_str()));
        text += "int main(void) {\n";
        for (name, _) in &self.definitions {
            text += &format!("    hash = 0, {name}(2), printf(\"{name} %lx\\n\", hash);\n");
        }
        // The x87 stack has neither overflowed nor run dry.
        text + "    return fetestexcept(FE_INVALID);\n}\n"
    }

    /// What gcc's `-O0` build prints for one function alone: it may refuse others.
    fn unoptimized_answer(&self, function: &(String, String), scratch: &Scratch) -> Result<String> {
        let alone = Functions { macros: self.macros.clone(), definitions: vec![function.clone()] };
        scratch.write("asm.c", alone.source())?;
        let built = build_with_gcc(scratch, "-O0");
        scratch.write("asm.c", self.source())?;
        built?.with_status(0)?;
        scratch.execute()
    }

    /// Drops the functions whose constraints gcc cannot meet in time, and builds the rest with it.
    fn accepted_by_gcc(&mut self, scratch: &Scratch) -> Result<String> {
        loop {
            let source = self.source();
            scratch.write("asm.c", &source)?;
            let ran = build_with_gcc(scratch, "-O1")?;
            if ran.status == Some(0) {
                return Ok(source);
            }
            let is_stuck =
                ["In function", "signal terminated"].iter().any(|it| ran.stderr.contains(it));
            let mut words = ran.stderr.rsplit(|it: char| !it.is_ascii_alphanumeric());
            let last_named = words
                .find_map(|word| self.definitions.iter().position(|function| function.0 == word));
            let before = self.definitions.len();
            if let Some(index) = last_named.filter(|_| is_stuck) {
                self.definitions.remove(index);
            }
            let left = self.definitions.len();
            ensure!(
                left < before && left >= FUNCTIONS / 5,
                "gcc refuses too much:\n{}",
                ran.stderr
            );
        }
    }
}

/// Its variables are all live across its statements, which run twice.
fn function(
    name: &str,
    rng: &mut Rng,
    processor: &Processor,
    temporaries: &Temporaries,
) -> Result<String> {
    let (mut outside, mut body, mut end) = (String::new(), String::new(), String::new());
    match rng.u8(..8) {
        0 => body += "    char far[70000]; fill(far, 1, 0);\n",
        1 => body += "    char dynamic[rounds]; fill(dynamic, 1, 0);\n",
        _ => {}
    }
    let mut variables = Vec::new();
    for number in 0..pick(rng, &[6, 12, 24, 48]) {
        let (ty, own) = (pick(rng, TYPES), format!("{name}_{number}"));
        let (spelled, size) = (ty.name, ty.size_on(processor));
        let place = match rng.u8(..12) {
            0 => writeln!(outside, "static {spelled} {own};").map(|()| own)?,
            1 => writeln!(outside, "__thread {spelled} {own};").map(|()| own)?,
            2 => writeln!(body, "    {spelled} {own}[3];").map(|()| format!("{own}[rounds]"))?,
            3 => writeln!(body, "    {spelled} {own}[3];").map(|()| format!("{own}[1]"))?,
            _ => writeln!(body, "    {spelled} {own};").map(|()| own)?,
        };
        writeln!(body, "    {place} = FRESH({spelled}, {});", rng.u32(..))?;
        writeln!(end, "    MIX({place}, {size});")?;
        variables.push(Variable { place, ty });
    }
    writeln!(body, "    for (int round = 0; round < rounds; round++) {{")?;
    writeln!(body, "        fill(buffer, sizeof buffer, hash);")?;
    for number in 0..rng.usize(1..=2) {
        body += &statement::generate(number, rng, processor, temporaries, &variables);
    }
    Ok(format!(
        "{outside}__attribute__((noipa)) void {name}(int rounds) {{\n{body}    }}\n{end}}}\n"
    ))
}
