//! Installs programs that Debian lacks into the cache, from conda-forge.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

/// Puts `packages` in the cache's `folder`, unless that has `command` already, and gives its path.
pub fn install(folder: &str, packages: &[&str], command: &str) -> Result<PathBuf> {
    let prefix = crate::cache_dir().join(folder);
    let path = prefix.join("bin").join(command);
    if !path.exists() {
        let names = packages.join(" ");
        eprintln!("Installing from conda-forge: {names}");
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--yes", "--channel=conda-forge", "--prefix"]).arg(prefix);
        crate::output_of(micromamba.args(packages)).with_context(|| {
            format!("this needs micromamba and conda-forge, to install {names}")
        })?;
    }
    Ok(path)
}
