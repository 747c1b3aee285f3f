//! The Debian packages that tests and benchmarks need: whether they are there, and installing them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::targets::{TARGETS, Target};

#[derive(Clone, Debug)]
pub struct Package {
    pub name: String,
    /// A command or an absolute path that it provides. It does not matter what installed that.
    provides: PathBuf,
}

impl Package {
    pub fn new(name: impl Into<String>, provides: impl Into<PathBuf>) -> Package {
        Package { name: name.into(), provides: provides.into() }
    }

    /// The package of a command, which most often has the command's name.
    pub fn command(command: &str) -> Package {
        let name = match command {
            "dot" => "graphviz",
            "man" => "man-db",
            "ninja" => "ninja-build",
            "libtoolize" => "libtool",
            name => name,
        };
        Package::new(name, command)
    }

    /// A target's `gcc` or `g++`.
    pub fn compiler(target: Target, name: &str) -> Package {
        Package::new(target.package(name), target.tool(name))
    }

    pub fn is_installed(&self) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).any(|dir| dir.join(&self.provides).exists())
    }
}

/// What it takes to link and run a target's programs. Its gcc brings libgcc.
pub fn toolchain(target: Target) -> Vec<Package> {
    let mut packages = vec![
        Package::new(target.package("binutils"), target.tool("ld")),
        Package::new(target.libc_package(), target.libc_dir().join("include/stdio.h")),
        Package::compiler(target, "gcc"),
    ];
    packages.extend(target.emulator().first().map(|qemu| Package::new("qemu-user", qemu)));
    packages
}

pub fn csmith() -> Vec<Package> {
    vec![Package::command("csmith"), Package::new("libcsmith-dev", "/usr/include/csmith/csmith.h")]
}

/// GCC's sources, and where the package puts their tarball.
pub fn gcc_source() -> (Package, &'static Path) {
    let tarball = Path::new("/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz");
    (Package::new("gcc-12-source", tarball), tarball)
}

pub fn debuggers() -> [Package; 2] {
    ["gdb", "gdb-multiarch"].map(Package::command)
}

/// Beside those of binutils.
pub fn linkers() -> [Package; 2] {
    [Package::new("lld", "ld.lld"), Package::new("mold", "ld.mold")]
}

/// Scalar models of intrinsics.
pub fn simde() -> Package {
    Package::new("libsimde-dev", "/usr/include/simde/x86/avx512.h")
}

pub fn llvm() -> Package {
    Package::new("llvm-19", "llvm-mca-19")
}

pub fn for_tests() -> Vec<Package> {
    let for_target =
        |target| toolchain(target).into_iter().chain([Package::compiler(target, "g++")]);
    let tools = "make autoconf automake libtoolize cmake meson ninja ccache distcc valgrind pkg-config \
        chromium npm dot z3 fakeroot lcov gcovr man zsh fish";
    let tools = tools.split(' ').map(Package::command).chain(debuggers()).chain([llvm(), simde()]);
    TARGETS.into_iter().flat_map(for_target).chain(tools).chain(linkers()).collect()
}

/// Installs those of `packages` that are missing, saying which.
pub fn install(packages: &[Package]) -> Result<()> {
    let mut missing: Vec<_> = packages
        .iter()
        .filter(|package| !package.is_installed())
        .map(|package| &*package.name)
        .collect();
    missing.sort_unstable();
    missing.dedup();
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.join(" ");
    eprintln!("Installing Debian packages: {names}");
    crate::run(apt_get().arg("update"))
        .and_then(|()| {
            crate::run(apt_get().args(["install", "-y", "--no-install-recommends"]).args(missing))
        })
        .with_context(|| format!("install these packages, or their like, yourself: {names}"))
}

/// Installs what `package-lock.json` lists for the page's linters and tests, unless that has been done.
pub fn install_node_modules() -> Result<()> {
    let modified = |name: &str| crate::workspace().join(name).metadata()?.modified();
    if modified("node_modules/.package-lock.json").ok() > Some(modified("package-lock.json")?) {
        return Ok(());
    }
    let mut npm = Command::new("npm");
    crate::run(npm.current_dir(crate::workspace()).args(["ci", "--silent", "--ignore-scripts"]))
}

fn apt_get() -> Command {
    use std::os::unix::fs::MetadataExt;
    if Path::new("/proc/self").metadata().is_ok_and(|process| process.uid() == 0) {
        return Command::new("apt-get");
    }
    let mut command = Command::new("sudo");
    command.arg("apt-get");
    command
}
