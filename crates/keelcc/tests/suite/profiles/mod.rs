//! `-fprofile-generate` and `-fprofile-use`: what is counted, what the counts decide, and bad files.

mod counting;
mod decisions;
mod files;
pub mod scramble;

use anyhow::{Context, Result};
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::coverage::program;
use crate::support::{Scratch, seeds, test_everywhere};

/// It makes the result of a generated program show.
const EPILOGUE: &str = r#"int printf(const char *, ...);
__attribute__((destructor)) static void show(void) { printf("%u %u %u\n", seed, sum, fuel); }
"#;

pub fn tests() -> Vec<Trial> {
    let generated = seeds(4).flat_map(|seed| {
        test_everywhere(&format!("profiles::seed_{seed}"), move |scratch| {
            let crossing = Crossing::optimizing(scratch.target, seed).at("-O2").trained(seed);
            let source = program::generate(seed) + EPILOGUE;
            scratch.compare_with_gcc(&format!("profiles_{seed}"), &source, &crossing)
        })
    });
    generated.chain(counting::tests()).chain(decisions::tests()).chain(files::tests()).collect()
}

/// Builds `a.c` into `a.o` with counters, and runs it, which writes `a.gcda`. Gives what it printed.
fn train(scratch: &Scratch, source: &str, options: &str) -> Result<String> {
    scratch.write("a.c", source)?;
    scratch.keelcc(&format!("-O2 -fkeel-verify -fprofile-generate {options} -c a.c"))?;
    scratch.keelcc(&format!("-fprofile-generate {options} a.o"))?;
    scratch.execute()
}

/// The IR of `a.c` with its profile, before it is optimized.
fn annotated(scratch: &Scratch, options: &str) -> Result<String> {
    scratch.keelcc(&format!("-O2 -fprofile-use {options} --emit=ir a.c"))
}

/// The text of one function in a module's.
fn function<'a>(module: &'a str, name: &str) -> Result<&'a str> {
    let start = module
        .find(&format!("function @{name}("))
        .with_context(|| format!("no {name} in\n{module}"))?;
    Ok(module[start..].split("\n}\n").next().unwrap_or_default())
}
