//! The targets, and how to build and run programs for each on this machine.

use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The first part of the triple.
    pub name: &'static str,
    /// What Debian's packages call it.
    pub debian: &'static str,
}

pub const X86_64: Target = Target { name: "x86_64", debian: "amd64" };
pub const AARCH64: Target = Target { name: "aarch64", debian: "arm64" };
pub const SPARC64: Target = Target { name: "sparc64", debian: "sparc64" };
pub const TARGETS: [Target; 3] = [X86_64, AARCH64, SPARC64];

impl Target {
    pub fn host() -> Target {
        TARGETS.into_iter().find(|target| target.is_host()).unwrap_or(X86_64)
    }

    /// The target of a triple, or of its first part.
    pub fn named(triple: &str) -> Result<Target, String> {
        let found =
            TARGETS.into_iter().find(|target| triple == target.name || triple == target.triple());
        found.ok_or_else(|| {
            format!("the targets are {}", TARGETS.map(|target| target.name).join(", "))
        })
    }

    pub fn is_host(self) -> bool {
        self.name == std::env::consts::ARCH
    }

    pub fn triple(self) -> String {
        format!("{}-linux-gnu", self.name)
    }

    /// The option by which keelcc and clang compile for it.
    pub fn option(self) -> String {
        format!("--target={}", self.triple())
    }

    /// The command of its `gcc`, `g++`, `nm` and so on.
    pub fn tool(self, name: &str) -> String {
        if self.is_host() { name.to_owned() } else { format!("{}-{name}", self.triple()) }
    }

    /// The Debian package of its `gcc`, `g++` or `binutils`.
    pub fn package(self, name: &str) -> String {
        if self.is_host() {
            name.to_owned()
        } else {
            format!("{name}-{}", self.triple().replace('_', "-"))
        }
    }

    /// The Debian package of its C library's headers and start files.
    pub fn libc_package(self) -> String {
        if self.is_host() {
            "libc6-dev".to_owned()
        } else {
            format!("libc6-dev-{}-cross", self.debian)
        }
    }

    /// The folder that holds its C library's `include` and `lib`.
    pub fn libc_dir(self) -> PathBuf {
        if self.is_host() { "/usr".into() } else { format!("/usr/{}", self.triple()).into() }
    }

    /// The words to put before one of its programs to run it.
    pub fn emulator(self) -> Vec<OsString> {
        if self.is_host() {
            return Vec::new();
        }
        vec![format!("qemu-{}", self.name).into(), "-L".into(), self.libc_dir().into()]
    }
}
