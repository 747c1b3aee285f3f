//! Runs a command and measures what it uses.

use std::io::Read;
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
