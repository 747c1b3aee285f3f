//! The compilers under comparison.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::Options;
use xtask::packages::{self, Package};
use xtask::targets::Target;

/// What `--ablate` compares: everything on, then each mechanism off.
const ABLATIONS: &[&str] = &[
    "keelcc",
    "keelcc -fno-keel-cost-model",
    "keelcc -fno-inline",
    "keelcc -fno-keel-local-credit",
    "keelcc -fno-tree-sra",
    "keelcc -fno-tree-dce",
    "keelcc -fno-keel-control-dependence",
    "keelcc -fno-schedule-insns -fno-schedule-insns2",
];

pub struct Compiler {
    /// The command and options as the user wrote them.
    pub name: String,
    pub is_keelcc: bool,
    program: PathBuf,
    /// What every command needs to compile for the target.
    target_options: Vec<String>,
}

impl Compiler {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(["-O2", "-w"])
            .args(&self.target_options)
            .args(self.name.split_whitespace().skip(1));
        command
    }
}

/// The compilers that the options name, installed or built as needed.
pub fn choose(options: &Options) -> Result<Vec<Compiler>> {
    if options.ablate {
        ABLATIONS.iter().map(|name| prepare(name, options.target, options)).collect()
    } else {
        options.compilers.iter().map(|name| prepare(name, options.target, options)).collect()
    }
}

pub fn prepare(name: &str, target: Target, options: &Options) -> Result<Compiler> {
    let command = name.split_whitespace().next().context("a compiler's name is empty")?;
    let mut program = PathBuf::from(command);
    packages::install(&packages::toolchain(target))?;
    match command {
        "keelcc" => program = options.keelcc.clone().map_or_else(xtask::release_keelcc, Ok)?,
        "gcc" => program = target.tool("gcc").into(),
        "clang-19" | "tcc" => packages::install(&[Package::command(command)])?,
        _ => {}
    }
    let mut target_options = Vec::new();
    if !target.is_host() {
        // A fused multiply-add rounds once, which would change what the programs print.
        target_options.push("-ffp-contract=off".to_owned());
        target_options.extend((command != "gcc").then(|| target.option()));
    }
    Ok(Compiler { target_options, name: name.to_owned(), is_keelcc: command == "keelcc", program })
}
