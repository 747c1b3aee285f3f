//! The compilers under comparison.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Options;
use xtask::packages::{self, Package};
use xtask::targets::{Target, X86_64};

const USE_PROFILE: &str = "-fprofile-use";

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

/// A compiler that is newer than Debian's, and comes from conda-forge.
struct NewerPeer {
    name: &'static str,
    packages: &'static [&'static str],
    command: &'static str,
    options: &'static [&'static str],
}

const NEWER_PEERS: &[NewerPeer] = &[
    NewerPeer {
        name: "gcc-16",
        // It links against this glibc, which must be no newer than the system's.
        packages: &["gcc_impl_linux-64=16.2", "sysroot_linux-64=2.34"],
        command: "x86_64-conda-linux-gnu-gcc",
        // Its default is C23, which older programs are not written in.
        options: &["-std=gnu17"],
    },
    NewerPeer {
        name: "clang-23",
        packages: &["clang=23.1"],
        command: "clang",
        // The system's headers and libraries, in place of conda's.
        options: &["--no-default-config", "--sysroot=/"],
    },
];

#[derive(Hash)]
pub struct Compiler {
    /// The command and options as the user wrote them.
    pub name: String,
    pub is_keelcc: bool,
    program: PathBuf,
    /// What every command needs to compile for the target.
    target_options: Vec<String>,
}

impl Compiler {
    pub fn compiles_at_link(&self) -> bool {
        self.name.split_whitespace().any(|option| option.starts_with("-flto"))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(["-O2", "-w"])
            .args(&self.target_options)
            .args(self.name.split_whitespace().skip(1));
        command
    }

    pub fn uses_profile(&self) -> bool {
        self.name.split_whitespace().any(|option| option == USE_PROFILE)
    }

    /// The same command, but to make the profile.
    pub fn command_for_training(&self) -> Command {
        let (using, mut command) = (self.command(), Command::new(&self.program));
        command.args(using.get_args().filter(|&it| it != USE_PROFILE)).arg("-fprofile-generate");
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
    if let Some(peer) = NEWER_PEERS.iter().find(|peer| peer.name == command) {
        ensure!(
            target == X86_64 && target.is_host(),
            "{command} is only at hand on and for x86_64"
        );
        program = xtask::conda::install(peer.name, peer.packages, peer.command)?;
        target_options.extend(peer.options.iter().map(|&option| option.to_owned()));
    }
    if !target.is_host() {
        // A fused multiply-add rounds once, which would change what the programs print.
        target_options.push("-ffp-contract=off".to_owned());
        target_options.extend((command != "gcc").then(|| target.option()));
    }
    Ok(Compiler { target_options, name: name.to_owned(), is_keelcc: command == "keelcc", program })
}
