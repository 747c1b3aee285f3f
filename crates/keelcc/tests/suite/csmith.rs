//! Csmith's random C programs, which must print what gcc's builds print. Only a campaign runs them.

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::support::{KEELCC, Need, Scratch, keep, seeds, test};

const FLAGS: &str = "-w -I/usr/include/csmith random.c";

/// Some programs run for years. Those that gcc's build does not finish in this time are skipped.
const SECONDS: u32 = 1;

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test(
            format!("csmith::{seed}"),
            &[Need::CLibrary, Need::Gcc, Need::Csmith],
            move |scratch| {
                let source = scratch.run("csmith", &format!("--seed {seed}"))?;
                check(seed, &source, scratch)
                    .with_context(|| format!("in {:?}", keep(&format!("csmith-{seed}.c"), &source)))
            },
        )
    };
    seeds(0).map(trial).collect()
}

fn check(seed: u64, source: &str, scratch: &Scratch) -> Result<()> {
    scratch.write("random.c", source)?;
    scratch.run("gcc", FLAGS)?;
    let Ok(expected) = scratch.run("timeout", &format!("{SECONDS} ./a.out")) else { return Ok(()) };
    for mode in
        ["-O0", "-O2", &format!("-O2 -fkeel-random-costs={seed} -fkeel-selector=random:{seed}")]
    {
        scratch.run(KEELCC, &format!("{mode} -fkeel-verify {FLAGS}"))?;
        let printed = scratch.run("./a.out", "").with_context(|| format!("with {mode}"))?;
        ensure!(
            printed == expected,
            "with {mode}, the program prints {printed:?} instead of {expected:?}"
        );
    }
    Ok(())
}
