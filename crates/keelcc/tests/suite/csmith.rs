//! Csmith's random C programs, which must print what gcc's builds print. Only a campaign runs them.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use xtask::packages;

use crate::support::{Scratch, keep, run_in, seeds, targets, test_on};

const FLAGS: &str = "-w -I/usr/include/csmith random.c";

/// Some programs run for years. Those that gcc's build does not finish in this time are skipped.
const SECONDS: &str = "1";

pub fn tests() -> Vec<Trial> {
    let trial = |target, seed| {
        test_on(target, &format!("csmith::{seed}"), &packages::csmith(), move |scratch| {
            let source = scratch.run("csmith", &format!("--seed {seed}"))?;
            check(seed, &source, scratch)
                .with_context(|| format!("in {:?}", keep(&format!("csmith-{seed}.c"), &source)))
        })
    };
    seeds(0).flat_map(|seed| targets().into_iter().map(move |target| trial(target, seed))).collect()
}

fn check(seed: u64, source: &str, scratch: &Scratch) -> Result<()> {
    scratch.write("random.c", source)?;
    scratch.tool("gcc", FLAGS)?;
    let words = [OsString::from(SECONDS)]
        .into_iter()
        .chain(scratch.target.emulator())
        .chain(["./a.out".into()]);
    let Ok(expected) =
        run_in(scratch.dir(), "timeout", words)?.with_status(0).map(|ran| ran.stdout)
    else {
        return Ok(());
    };
    for mode in
        ["-O0", "-O2", &format!("-O2 -fkeel-random-costs={seed} -fkeel-selector=random:{seed}")]
    {
        scratch.keelcc(&format!("{mode} -fkeel-verify {FLAGS}"))?;
        let printed = scratch.execute().with_context(|| format!("with {mode}"))?;
        ensure!(
            printed == expected,
            "with {mode}, the program prints {printed:?} instead of {expected:?}"
        );
    }
    Ok(())
}
