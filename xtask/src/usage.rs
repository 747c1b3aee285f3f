//! Runs a command and measures what it uses.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub struct Usage {
    /// User and system time of all threads and child processes.
    pub cpu_seconds: f64,
    /// The largest resident size of any one of those processes.
    pub peak_bytes: f64,
    pub output: Vec<u8>,
}

pub fn measure(command: &mut Command) -> Result<Usage> {
    measure_logged(command.stdout(Stdio::piped()))
}

/// The same for a command whose output may go elsewhere.
pub fn measure_logged(command: &mut Command) -> Result<Usage> {
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let mut output = Vec::new();
    if let Some(mut pipe) = child.stdout.take() {
        pipe.read_to_end(&mut output)?;
    }
    let end = child.wait4()?;
    ensure!(end.status.success(), "{command:?} failed: {}", end.status);
    Ok(Usage {
        cpu_seconds: (end.rusage.utime + end.rusage.stime).as_secs_f64(),
        peak_bytes: end.rusage.maxrss as f64,
        output,
    })
}

/// The CPU seconds of programs that must all print the same. A machine's speed drifts, so they take
/// turns, and each time is the first program's median, times the median of its ratios to that one.
pub fn time_in_turns(
    programs: &[PathBuf],
    arguments: &[&str],
    dir: &Path,
    rounds: u32,
) -> Result<Vec<f64>> {
    let (count, mut expected) = (programs.len(), None);
    let mut seconds = vec![Vec::new(); count];
    for round in 0..rounds.max(1) as usize {
        for index in (0..count).map(|turn| (round + turn) % count) {
            let mut command = Command::new(&programs[index]);
            let usage = measure(command.args(arguments).current_dir(dir))?;
            let is_same = *expected.get_or_insert_with(|| usage.output.clone()) == usage.output;
            ensure!(is_same, "{command:?} does not print what {} prints", programs[0].display());
            seconds[index].push(usage.cpu_seconds);
        }
    }
    let ratio =
        |own: &Vec<f64>| median(own.iter().zip(&seconds[0]).map(|(own, first)| own / first));
    let first = median(seconds[0].iter().copied());
    Ok(seconds.iter().map(|own| first * ratio(own)).collect())
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
