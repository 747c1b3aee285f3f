//! Runs one workload on every compiler's build, and checks that all print the same.
//!
//! Time under an emulator says nothing, so there only instructions are counted.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::programs::Program;
use xtask::targets::Target;

use super::build::Build;
use super::{Options, progress};
use crate::usage;

/// Repetitions that take about half a second.
pub const TIMED_SCALE: &str = "10";
/// Instruction counts repeat exactly, and counting is slow.
const COUNTED_SCALE: &str = "1";

pub struct Figures {
    /// The driver's first argument.
    pub name: &'static str,
    /// The first build's median, times each build's ratio to it.
    pub seconds: Option<Vec<f64>>,
    pub instructions: Option<Vec<f64>>,
}

/// What tables and `--programs` call a workload: a script goes without its extension.
pub fn short_name(workload: &str) -> &str {
    workload.split('.').next().unwrap_or(workload)
}

struct Workload<'a> {
    program: &'a Program,
    name: &'a str,
    builds: &'a [Build],
}

pub fn measure(
    program: &Program,
    name: &'static str,
    builds: &[Build],
    options: &Options,
) -> Result<Figures> {
    let workload = Workload { program, name, builds };
    Ok(Figures {
        name,
        seconds: (options.target.is_host() && options.rounds > 0)
            .then(|| workload.time(options.rounds))
            .transpose()?,
        instructions: options
            .counts_instructions()
            .then(|| workload.count(options.target))
            .transpose()?,
    })
}

impl Workload<'_> {
    fn time(&self, rounds: u32) -> Result<Vec<f64>> {
        eprintln!("Timing {} {}", self.program.name, self.name);
        let programs: Vec<_> = self.builds.iter().map(|build| build.executable.clone()).collect();
        usage::time_in_turns(
            &programs,
            &[self.name, TIMED_SCALE],
            &self.program.bench_dir(),
            rounds,
        )
    }

    fn count(&self, target: Target) -> Result<Vec<f64>> {
        let bar =
            progress(&format!("Counting {} {}", self.program.name, self.name), self.builds.len());
        let mut expected = None;
        let count = |build: &Build| {
            let log = build.executable.with_file_name(format!("{}.profile", self.name));
            let mut command = counter(target, &log)?;
            command.arg(&build.executable).args([self.name, COUNTED_SCALE]);
            let output = usage::measure(command.current_dir(self.program.bench_dir()))?.output;
            ensure!(
                *expected.get_or_insert_with(|| output.clone()) == output,
                "{command:?} prints something else"
            );
            bar.inc(1);
            let text = fs::read_to_string(&log)?;
            let total = text.lines().find_map(|line| line.strip_prefix("summary: "));
            Ok(total.with_context(|| format!("{} has no count", log.display()))?.trim().parse()?)
        };
        self.builds.iter().map(count).collect()
    }
}

/// A command that runs the program after it, and writes its count of instructions to `log`.
fn counter(target: Target, log: &Path) -> Result<Command> {
    let [qemu, options @ ..] = &target.emulator()[..] else {
        let mut valgrind = Command::new("valgrind");
        valgrind.args([
            "--quiet",
            "--tool=callgrind",
            &format!("--callgrind-out-file={}", log.display()),
        ]);
        return Ok(valgrind);
    };
    let mut command = Command::new(qemu);
    command.args(options).arg("-plugin").arg(build_plugin()?).args(["-d", "plugin", "-D"]).arg(log);
    Ok(command)
}

fn build_plugin() -> Result<PathBuf> {
    let source = xtask::workspace().join("bench/tools/count_instructions.c");
    let plugin = xtask::target_dir().join("bench/count_instructions.so");
    xtask::run(
        Command::new("gcc").args(["-O2", "-shared", "-fPIC", "-o"]).arg(&plugin).arg(source),
    )?;
    Ok(plugin)
}
