//! Runs one workload on every compiler's build, and checks that all print the same.
//!
//! A machine's speed drifts, so the builds take turns within a round, and a build's time is the
//! median over the rounds of its time divided by the first build's in the same round. Time under an
//! emulator says nothing, so there only instructions are counted.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::programs::Program;
use xtask::targets::Target;

use super::build::Build;
use super::{Options, median, progress};
use crate::usage;

/// Repetitions that take about half a second.
const TIMED_SCALE: &str = "10";
/// Instruction counts repeat exactly, and counting is slow.
const COUNTED_SCALE: &str = "1";

pub struct Figures {
    /// The first build's median, times each build's ratio to it.
    pub seconds: Option<Vec<f64>>,
    pub instructions: Option<Vec<f64>>,
}

struct Workload<'a> {
    program: &'a Program,
    name: &'a str,
    builds: &'a [Build],
}

pub fn measure(
    program: &Program,
    name: &str,
    builds: &[Build],
    options: &Options,
) -> Result<Figures> {
    let workload = Workload { program, name, builds };
    Ok(Figures {
        seconds: (options.target.is_host() && options.rounds > 0)
            .then(|| workload.time(options.rounds as usize))
            .transpose()?,
        instructions: options
            .counts_instructions()
            .then(|| workload.count(options.target))
            .transpose()?,
    })
}

impl Workload<'_> {
    /// Gives the CPU time. The first output becomes the `expected` one.
    fn run(
        &self,
        command: &mut Command,
        scale: &str,
        expected: &mut Option<Vec<u8>>,
    ) -> Result<f64> {
        let usage =
            usage::measure(command.current_dir(self.program.bench_dir()).args([self.name, scale]))?;
        ensure!(
            *expected.get_or_insert_with(|| usage.output.clone()) == usage.output,
            "{command:?} does not print what {} prints",
            self.builds[0].executable.display()
        );
        Ok(usage.cpu_seconds)
    }

    fn time(&self, rounds: usize) -> Result<Vec<f64>> {
        let count = self.builds.len();
        let bar = progress(&format!("Timing {} {}", self.program.name, self.name), rounds * count);
        let mut seconds = vec![Vec::new(); count];
        let mut expected = None;
        for index in
            (0..rounds).flat_map(|round| (0..count).map(move |turn| (round + turn) % count))
        {
            seconds[index].push(self.run(
                &mut Command::new(&self.builds[index].executable),
                TIMED_SCALE,
                &mut expected,
            )?);
            bar.inc(1);
        }
        let ratio =
            |own: &Vec<f64>| median(own.iter().zip(&seconds[0]).map(|(own, first)| own / first));
        let first = median(seconds[0].iter().copied());
        Ok(seconds.iter().map(|own| first * ratio(own)).collect())
    }

    fn count(&self, target: Target) -> Result<Vec<f64>> {
        let bar =
            progress(&format!("Counting {} {}", self.program.name, self.name), self.builds.len());
        let mut expected = None;
        let count = |build: &Build| {
            let log = build.executable.with_file_name(format!("{}.profile", self.name));
            self.run(counter(target, &log)?.arg(&build.executable), COUNTED_SCALE, &mut expected)?;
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
