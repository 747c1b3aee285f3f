//! The benchmark's programs: where their sources are, and how to compile them.

mod table;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use glob::Pattern;

use crate::sources::{self, Tarball};
pub use table::{LUA, PROGRAMS};

/// Someone else's C, with a driver, workloads and any headers of settings in `bench/NAME/`.
#[derive(Hash)]
pub struct Program {
    pub name: &'static str,
    origin: Origin,
    /// The folders of the sources that hold `.c` files or headers.
    folders: &'static [&'static str],
    /// Which `.c` files in them are compiled.
    files: Files,
    driver: &'static str,
    /// `$SOURCES` stands for the folder of the sources.
    pub flags: &'static [&'static str],
    pub libraries: &'static [&'static str],
    /// The driver's first argument, for each workload. Its second is a number of repetitions.
    pub workloads: &'static [&'static str],
}

#[derive(Hash)]
enum Origin {
    /// `root` is the crate's folder that holds the sources.
    Crate {
        package: &'static str,
        version: &'static str,
        root: &'static str,
    },
    Debian(Tarball),
}

/// Patterns of file names, as a shell has them.
#[derive(Hash)]
enum Files {
    AllBut(&'static [&'static str]),
    Only(&'static [&'static str]),
}

impl Files {
    fn includes(&self, name: &str) -> bool {
        let is_among = |patterns: &[&str]| {
            patterns
                .iter()
                .any(|it| Pattern::new(it).expect("the pattern is well formed").matches(name))
        };
        match self {
            Files::AllBut(patterns) => !is_among(patterns),
            Files::Only(patterns) => is_among(patterns),
        }
    }
}

impl Program {
    /// The folder of the driver and workloads, in which the program runs.
    pub fn bench_dir(&self) -> PathBuf {
        crate::workspace().join("bench").join(self.name)
    }

    /// The folder of C sources, downloaded if need be.
    pub fn fetch(&self) -> Result<PathBuf> {
        match &self.origin {
            Origin::Crate { package, version, root } => {
                Ok(sources::of_crate(package, version)?.join(root))
            }
            Origin::Debian(tarball) => sources::of_tarball(tarball),
        }
    }

    /// The files to compile, given the folder that [`Program::fetch`] returned.
    pub fn files(&self, sources: &Path) -> Result<Vec<PathBuf>> {
        let mut files = vec![self.bench_dir().join(self.driver)];
        for folder in self.folders.iter().map(|folder| sources.join(folder)) {
            for entry in fs::read_dir(&folder)
                .with_context(|| format!("cannot list {}", folder.display()))?
            {
                let name = entry?.file_name().to_string_lossy().into_owned();
                if name.ends_with(".c") && self.files.includes(&name) {
                    files.push(folder.join(name));
                }
            }
        }
        files[1..].sort();
        Ok(files)
    }

    /// Adds the options that every file of the program needs.
    pub fn add_flags(&self, compiler: &mut Command, sources: &Path) {
        compiler.args(
            self.flags.iter().map(|flag| flag.replace("$SOURCES", &sources.to_string_lossy())),
        );
        compiler.arg("-I").arg(self.bench_dir());
        for folder in self.folders {
            compiler.arg("-I").arg(sources.join(folder));
        }
    }
}
