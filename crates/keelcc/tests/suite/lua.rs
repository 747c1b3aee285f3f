//! Builds Lua, and runs the benchmark's scripts on it.

use std::process::Command;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use xtask::programs::LUA;

use crate::support::{KEELCC, Need, Scratch, run_in, test};

pub fn tests() -> Vec<Trial> {
    vec![test("lua::prints_what_gcc_s_build_prints", &[Need::CLibrary, Need::Gcc], check)]
}

fn check(scratch: &Scratch) -> Result<()> {
    let sources = LUA.fetch()?;
    let outputs = |compiler: &str, options: &[&str]| {
        let (mut command, program) = (Command::new(compiler), scratch.path("lua"));
        LUA.add_flags(&mut command, &sources);
        xtask::run(
            command
                .args(options)
                .args(LUA.files(&sources)?)
                .args(LUA.libraries)
                .args(["-o", &program]),
        )?;
        let run =
            |script| Ok(run_in(&LUA.bench_dir(), &program, [script, "1"])?.with_status(0)?.stdout);
        LUA.workloads.iter().copied().map(run).collect::<Result<String>>()
    };
    let expected = outputs("gcc", &[])?;
    for level in ["-O0", "-O2"] {
        let printed = outputs(KEELCC, &[level, "-fkeel-verify"])?;
        ensure!(printed == expected, "at {level}, Lua prints:\n{printed}instead of:\n{expected}");
    }
    Ok(())
}
