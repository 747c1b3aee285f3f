//! Installs the Debian packages that a task needs.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};

/// A Debian package, and a shell command that succeeds if what it provides is there.
#[derive(Clone, Copy)]
pub struct Package {
    name: &'static str,
    probe: &'static str,
}

pub const GCC: Package = Package { name: "gcc", probe: "gcc --version" };
pub const CLANG: Package = Package { name: "clang-19", probe: "clang-19 --version" };
pub const VALGRIND: Package = Package { name: "valgrind", probe: "valgrind --version" };

pub const CSMITH: &[Package] = &[
    Package { name: "csmith", probe: "command -v csmith" },
    Package { name: "libcsmith-dev", probe: "test -f /usr/include/csmith/csmith.h" },
];

pub const FOR_TESTS: &[Package] = &[
    Package { name: "binutils", probe: "ld --version && as --version" },
    Package { name: "libc6-dev", probe: "test -f /usr/include/stdio.h" },
    Package { name: "make", probe: "make --version" },
    GCC,
];

/// Installs those of `packages` that are missing, saying which.
pub fn install(packages: &[Package]) -> Result<()> {
    let missing: Vec<_> = packages.iter().filter(|p| !succeeds(p.probe)).map(|p| p.name).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.join(" ");
    eprintln!("Installing Debian packages: {names}");
    xtask::run(apt_get().arg("update"))
        .and_then(|()| {
            xtask::run(apt_get().args(["install", "-y", "--no-install-recommends"]).args(missing))
        })
        .with_context(|| format!("install these packages, or their like, yourself: {names}"))
}

fn apt_get() -> Command {
    if succeeds("test $(id -u) = 0") {
        return Command::new("apt-get");
    }
    let mut command = Command::new("sudo");
    command.arg("apt-get");
    command
}

fn succeeds(script: &str) -> bool {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).stdout(Stdio::null()).stderr(Stdio::null());
    shell.status().is_ok_and(|status| status.success())
}
