//! Times one workload on every compiler's build.
//!
//! A machine's speed drifts, so the builds take turns within a round, and a build's figure is the
//! median over the rounds of its time divided by the first build's in the same round.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::programs::Program;

use super::build::Build;
use super::{Options, median, process, progress};

/// Repetitions that take about half a second.
const TIMED_SCALE: &str = "10";
/// Instruction counts repeat exactly, and valgrind is slow.
const COUNTED_SCALE: &str = "1";

pub struct Timing {
    pub seconds: f64,
    pub ratio: f64,
    pub instructions: Option<f64>,
}

pub fn time(
    program: &Program,
    workload: &str,
    builds: &[Build],
    options: &Options,
) -> Result<Vec<Timing>> {
    let rounds = options.rounds as usize;
    let bar = progress(&format!("Running {} {workload}", program.name), rounds * builds.len());
    let mut seconds = vec![Vec::new(); builds.len()];
    let mut expected = None;
    for round in 0..rounds {
        for turn in 0..builds.len() {
            let index = (round + turn) % builds.len();
            let executable = &builds[index].executable;
            let mut command = Command::new(executable);
            command.current_dir(program.bench_dir()).args([workload, TIMED_SCALE]);
            let usage = process::measure(&mut command)?;
            ensure!(
                *expected.get_or_insert_with(|| usage.output.clone()) == usage.output,
                "{command:?} does not print what {} prints",
                builds[0].executable.display()
            );
            seconds[index].push(usage.cpu_seconds);
            bar.inc(1);
        }
    }
    let timing = |(build, own): (&Build, &Vec<f64>)| {
        let count = || count_instructions(program, workload, build);
        Ok(Timing {
            seconds: median(own.iter().copied()),
            ratio: median(own.iter().zip(&seconds[0]).map(|(own, first)| own / first)),
            instructions: options.counts_instructions().then(count).transpose()?,
        })
    };
    builds.iter().zip(&seconds).map(timing).collect()
}

fn count_instructions(program: &Program, workload: &str, build: &Build) -> Result<f64> {
    let profile = build.executable.with_file_name(format!("{workload}.callgrind"));
    let mut valgrind = Command::new("valgrind");
    valgrind.current_dir(program.bench_dir()).args(["--quiet", "--tool=callgrind"]);
    valgrind.arg(format!("--callgrind-out-file={}", profile.display()));
    process::measure(valgrind.arg(&build.executable).args([workload, COUNTED_SCALE]))?;
    let text = fs::read_to_string(&profile)?;
    let total = text.lines().find_map(|line| line.strip_prefix("summary: "));
    Ok(total.context("valgrind's profile has no summary")?.trim().parse()?)
}
