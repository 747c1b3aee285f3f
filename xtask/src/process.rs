//! Runs a compiler or a program that may never end.
//!
//! The limit is on CPU time, so that a verdict does not depend on how busy the machine is.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use wait_timeout::ChildExt;

/// Enough for any compiler run and any test that ends at all.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Ends a process that uses no CPU time of its own: it sleeps, or waits for a child that hangs.
const WALL_CLOCK_LIMIT: Duration = Duration::from_secs(900);

/// The unit of the times in `/proc`, and so how often it is worth looking at them.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// An endless program may print without end.
const KEPT_OUTPUT_BYTES: u64 = 1 << 20;

/// How a command ended.
pub struct Ran {
    command: String,
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// What it printed, if it succeeded; or else an error with the command and its messages.
    pub fn output(self) -> Result<String> {
        let Ran { command, status, stdout, stderr } = self;
        match status {
            Some(status) if status.success() => Ok(stdout),
            Some(status) => bail!("{status}: {command}\n{stdout}{stderr}"),
            None => bail!("out of time: {command}\n{stdout}{stderr}"),
        }
    }
}

/// Runs `command` to any end, or until it has used `cpu_limit`. Only failing to start is an error.
pub fn attempt(command: &mut Command, cpu_limit: Duration) -> Result<Ran> {
    // Files, unlike pipes, need no reader while the child runs.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let shown = show(command);
    let mut child = command.spawn().with_context(|| format!("cannot start {shown}"))?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.wait_timeout(CLOCK_TICK)? {
            break Some(status);
        }
        if cpu_time(child.id()) > Some(cpu_limit) || start.elapsed() > WALL_CLOCK_LIMIT {
            child.kill()?;
            child.wait()?;
            break None;
        }
    };
    Ok(Ran { command: shown, status, stdout: read_back(stdout)?, stderr: read_back(stderr)? })
}

fn show(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

/// The user and system time of all threads of a process.
fn cpu_time(process: u32) -> Option<Duration> {
    /// Fields between the parenthesized name and `utime`, which `stime` follows; see proc(5).
    const FIELDS_BEFORE_TIMES: usize = 11;
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(FIELDS_BEFORE_TIMES).take(2);
    Some(CLOCK_TICK * times.map(|ticks| ticks.parse::<u32>().ok()).sum::<Option<u32>>()?)
}

fn read_back(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(KEPT_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
