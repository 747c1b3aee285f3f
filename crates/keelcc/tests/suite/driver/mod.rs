//! The two commands, used as people and build systems use them.

mod build_systems;
mod code_options;
mod command_line;
mod distributions;
mod explain;
mod failures;
mod fast_math;
mod files;
mod habits;
mod hardening;
mod identity;
mod ir_tools;
mod large_builds;
mod library;
mod manuals;
mod names;
mod nested;
mod openmp;
mod outputs;
mod preprocessing;
mod scripts;
mod sections;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::support::{KEELCC, Scratch, run_in};

const HELLO: &str = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";

/// Tests named after their functions, for the targets that `$targets` lists.
macro_rules! trials {
    (on $targets:expr; $($function:ident $(needs $($command:literal)+)?,)*) => {
        pub fn tests() -> Vec<libtest_mimic::Trial> {
            let on = |target| [$($crate::support::test_on(
                target,
                concat!("driver::", stringify!($function)),
                &[$($(xtask::packages::Package::command($command)),+)?],
                $function,
            )),*];
            $targets.into_iter().flat_map(on).collect()
        }
    };
}
use trials;

pub fn tests() -> Vec<Trial> {
    [
        build_systems::tests,
        build_systems::cross::tests,
        large_builds::tests,
        code_options::tests,
        command_line::tests,
        distributions::tests,
        explain::tests,
        failures::tests,
        files::tests,
        fast_math::tests,
        habits::tests,
        hardening::tests,
        identity::tests,
        library::tests,
        library::everywhere::tests,
        manuals::tests,
        names::tests,
        names::everywhere::tests,
        nested::tests,
        openmp::tests,
        outputs::tests,
        preprocessing::tests,
        sections::tests,
        scripts::tests,
        ir_tools::tests,
    ]
    .into_iter()
    .flat_map(|group| group())
    .collect()
}

fn contains(text: &str, part: &str) -> Result<()> {
    ensure!(text.contains(part), "no '{part}' in:\n{text}");
    Ok(())
}

impl Scratch {
    /// Runs keelcc, which must fail with this message.
    fn refuses(&self, arguments: &str, message: &str) -> Result<()> {
        contains(&self.attempt(KEELCC, arguments)?.with_status(1)?.stderr, message)
    }

    /// Runs the program that was linked last.
    fn prints(&self, expected: &str) -> Result<()> {
        let printed = self.execute()?;
        ensure!(printed == expected, "the program prints:\n{printed}instead of:\n{expected}");
        Ok(())
    }

    /// Runs a shell script, in which `$CC` is keelcc, to a successful end; gives what it printed.
    fn script(&self, script: &str) -> Result<String> {
        let words = [&format!("CC={KEELCC}"), "sh", "-ec", script];
        Ok(run_in(self.dir(), "env", words)?.with_status(0)?.stdout)
    }

    fn files(&self) -> Result<Vec<String>> {
        let entries = self.dir().read_dir()?.flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.file_name().display().to_string()).collect();
        names.sort();
        Ok(names)
    }
}
