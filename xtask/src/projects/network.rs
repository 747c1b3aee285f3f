//! Gives a project's tests a loopback of their own, and no other network.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// What lets a user other than root make a network namespace, and set it up.
const UNPRIVILEGED: [&str; 2] = ["--map-current-user", "--keep-caps"];

/// The last arguments of `unshare`, before the command that is to have only a loopback.
pub const LOOPBACK_ONLY: [&str; 5] =
    ["--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"];

fn unshare(is_root: bool) -> Command {
    let mut command = Command::new("unshare");
    command.args(UNPRIVILEGED.iter().filter(|_| !is_root));
    command.args(LOOPBACK_ONLY);
    command
}

/// A command that runs its arguments in a new network namespace.
pub fn isolated() -> Result<Command> {
    let is_root = fs::metadata("/proc/self")?.uid() == 0;
    // Or every test would fail with both compilers, which counts as agreement.
    let trial = unshare(is_root).arg("true").output().context("cannot run unshare")?;
    let reason = String::from_utf8_lossy(&trial.stderr);
    ensure!(trial.status.success(), "cannot give the tests their own network: {}", reason.trim());
    Ok(unshare(is_root))
}
