//! Hands a command that compiles C++ to g++. Projects in C run `$(CC) -x c++` to check their headers,
//! and count on gcc's driver to know both languages.

use std::process::Command;

use anyhow::{Result, bail, ensure};

use super::invocation::{Input, Invocation, Language};
use super::toolchain::Toolchain;
use crate::failure::Reported;

/// The starts of the options that g++ does not have.
const KEEL_S_OWN: [&str; 3] = ["--target=", "-fkeel-", "-fno-keel-"];

/// Whether the sources are C++. Those of both languages cannot share a command.
pub fn is_wanted(invocation: &Invocation) -> Result<bool> {
    let sources = invocation.inputs.iter().filter_map(|input| match input {
        Input::Source(source) => Some(source),
        _ => None,
    });
    let (of_cxx, others): (Vec<_>, Vec<_>) =
        sources.partition(|source| source.language == Language::Cxx);
    if let Some((cxx, other)) = of_cxx.first().zip(others.first()) {
        let (cxx, other) = (cxx.path.display(), other.path.display());
        bail!("'{cxx}' is C++, which is left to g++; compile it apart from '{other}'");
    }
    Ok(!of_cxx.is_empty())
}

pub fn run(invocation: &Invocation, toolchain: &Toolchain) -> Result<()> {
    let is_own = |word: &&std::ffi::OsString| {
        KEEL_S_OWN.iter().any(|start| word.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    let mut command = Command::new(toolchain.find_program("g++".as_ref()));
    match command.args(invocation.words.iter().filter(|word| !is_own(word))).status() {
        Ok(status) => ensure!(status.success(), Reported),
        Err(error) => bail!(
            "C++ is left to g++, which cannot be run (Debian package: {}): {error}",
            toolchain.system.package("g++")
        ),
    }
    Ok(())
}
