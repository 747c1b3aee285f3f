//! C++ exceptions pass through our frames and run their cleanups, exactly as through gcc's.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use xtask::packages::Package;

use crate::support::{KEELCC, Scratch, seeds, targets, test_on};

pub fn tests() -> Vec<Trial> {
    let trial = |target| {
        test_on(
            target,
            "exceptions::run_cleanups_as_gcc_does",
            &[Package::compiler(target, "g++")],
            check,
        )
    };
    targets().into_iter().map(trial).collect()
}

fn check(scratch: &Scratch) -> Result<()> {
    for name in ["frames.c", "catcher.cc"] {
        scratch
            .write(name, std::fs::read(xtask::workspace().join("tests/exceptions").join(name))?)?;
    }
    let (gcc, gxx) = (scratch.target.tool("gcc"), scratch.target.tool("g++"));
    let link_and_run = |frames: &str| {
        scratch.run(&gxx, &format!("catcher.o {frames}"))?;
        scratch.execute()
    };
    scratch.run(&gxx, "-O2 -c catcher.cc")?;
    let expected =
        scratch.run(&gcc, "-fexceptions -c frames.c").and_then(|_| link_and_run("frames.o"))?;
    ensure!(expected.contains("caught"), "nothing was thrown");

    let fixed =
        ["-c -O0", "-c -O2", "-c -Os -fPIC -ffunction-sections", "-S -O2"].map(str::to_owned);
    let random = seeds(2)
        .map(|seed| format!("-c -O2 -fkeel-random-costs={seed} -fkeel-selector=random:{seed}"));
    for mode in fixed.into_iter().chain(random) {
        scratch.run(
            KEELCC,
            &format!("{} {mode} -fexceptions -fkeel-verify frames.c", scratch.target.option()),
        )?;
        let printed = link_and_run(if mode.starts_with("-S") { "frames.s" } else { "frames.o" })?;
        ensure!(
            printed == expected,
            "with {mode}, the program prints:\n{printed}instead of:\n{expected}"
        );
    }
    Ok(())
}
