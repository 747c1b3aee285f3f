//! What the benchmark and the tests share: real programs, targets, options, and the packages that they need.

pub mod c_library;
pub mod conda;
pub mod crossing;
pub mod packages;
pub mod programs;
pub mod sources;
pub mod targets;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Where cargo puts what it builds; what the tasks build goes there too.
pub fn target_dir() -> PathBuf {
    workspace().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Where downloads and other compilers' builds go. Checkouts can share it, through `KEEL_CACHE`.
pub fn cache_dir() -> PathBuf {
    std::env::var_os("KEEL_CACHE").map_or_else(target_dir, |dir| workspace().join(dir))
}

/// The cargo that started this program, in the root of the checkout.
pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(workspace());
    command
}

/// Runs `command` to a successful end.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}

/// The same, and gives what it printed. Its messages show only if it fails.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{messages}");
    Ok(output.stdout)
}

/// Builds keelcc as it is released, and gives its path.
pub fn release_keelcc() -> Result<PathBuf> {
    run(cargo().args(["build", "--release", "--package=keelcc", "--bin=keelcc"]))?;
    Ok(target_dir().join("release/keelcc"))
}
