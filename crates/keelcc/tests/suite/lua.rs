//! Builds Lua, and runs the benchmark's scripts on it.

use std::process::Command;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use xtask::programs::LUA;

use crate::support::{KEELCC, Scratch, test_everywhere};

pub fn tests() -> Vec<Trial> {
    test_everywhere("lua::prints_what_gcc_s_build_prints", check)
}

fn check(scratch: &Scratch) -> Result<()> {
    let sources = LUA.fetch()?;
    let outputs = |compiler: &str, options: &[&str]| {
        let (mut command, program) = (Command::new(compiler), scratch.path("a.out"));
        LUA.add_flags(&mut command, &sources);
        xtask::run(
            command
                .args(options)
                .args(LUA.files(&sources)?)
                .args(LUA.libraries)
                .args(["-o", &program]),
        )?;
        let run = |script| {
            Ok(scratch.execute_in(&LUA.bench_dir(), &[script, "1"])?.with_status(0)?.stdout)
        };
        LUA.workloads.iter().copied().map(run).collect::<Result<String>>()
    };
    let expected = outputs(&scratch.target.tool("gcc"), &[])?;
    for level in ["-O0", "-O2", "-O2 -g -flto"] {
        let target = scratch.target.option();
        let options: Vec<_> = level.split(' ').chain([&target, "-fkeel-verify"]).collect();
        let printed = outputs(KEELCC, &options)?;
        ensure!(printed == expected, "at {level}, Lua prints:\n{printed}instead of:\n{expected}");
    }
    Ok(())
}
