//! The table of programs, and the fetching of their sources from pinned crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// A C library from a crate, with a driver and workloads of our own in `bench/NAME/`.
pub struct Program {
    pub name: &'static str,
    package: &'static str,
    version: &'static str,
    /// The crate's folder of C sources. Every `.c` file in it is compiled, but for `skipped`.
    folder: &'static str,
    skipped: &'static [&'static str],
    driver: &'static str,
    flags: &'static [&'static str],
    pub libraries: &'static [&'static str],
    /// The driver's first argument, for each workload. Its second is a number of repetitions.
    pub workloads: &'static [&'static str],
}

pub const LUA: Program = Program {
    name: "lua",
    package: "lua-src",
    version: "551.1.1",
    folder: "lua-5.4.9",
    skipped: &[],
    driver: "host.c",
    // By default Lua seeds its string hashes from the clock, which makes runs differ in length.
    flags: &["-DLUA_USE_POSIX", "-Dluai_makeseed(L)=0"],
    libraries: &["-lm"],
    workloads: &["numbers.lua", "objects.lua", "text.lua"],
};

pub const PROGRAMS: &[Program] = &[
    LUA,
    Program {
        name: "zlib",
        package: "libz-sys",
        version: "1.1.33",
        folder: "src/zlib",
        skipped: &[],
        driver: "driver.c",
        flags: &["-DHAVE_UNISTD_H"],
        libraries: &[],
        workloads: &["deflate", "inflate"],
    },
    Program {
        name: "sqlite",
        package: "libsqlite3-sys",
        version: "0.41.0",
        folder: "sqlite3",
        skipped: &["wasm32-wasi-vfs.c"],
        driver: "driver.c",
        flags: &[],
        libraries: &["-lm"],
        workloads: &["writes.sql", "queries.sql"],
    },
];

impl Program {
    /// The folder of the driver and workloads, in which the program runs.
    pub fn bench_dir(&self) -> PathBuf {
        crate::workspace().join("bench").join(self.name)
    }

    /// Has cargo download the crate, unless it has it already, and returns the folder of C sources.
    pub fn fetch(&self) -> Result<PathBuf> {
        let dir = crate::target_dir().join("sources").join(self.package);
        fs::create_dir_all(&dir)?;
        let manifest = dir.join("Cargo.toml");
        fs::write(&manifest, self.manifest())?;
        let output = crate::cargo()
            .args(["metadata", "--format-version=1", "--manifest-path"])
            .arg(&manifest)
            .output()?;
        let messages = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cargo cannot fetch {}:\n{messages}", self.package);

        let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let path = packages
            .find(|package| package["name"] == self.package)
            .and_then(|package| package["manifest_path"].as_str())
            .with_context(|| format!("cargo does not say where {} is", self.package))?;
        Ok(Path::new(path).with_file_name(self.folder))
    }

    /// A package that is never built and exists only to depend on the crate.
    fn manifest(&self) -> String {
        let Program { package, version, .. } = self;
        format!(
            "package = {{ name = 'sources', edition = '2024' }}\n\
             lib.path = 'none.rs'\n\
             dependencies.{package} = {{ version = '={version}', default-features = false }}\n\
             [workspace]\n"
        )
    }

    /// The files to compile, given the folder that [`Program::fetch`] returned.
    pub fn files(&self, sources: &Path) -> Result<Vec<PathBuf>> {
        let mut files = vec![self.bench_dir().join(self.driver)];
        for entry in fs::read_dir(sources)? {
            let path = entry?.path();
            let skipped = self.skipped.iter().any(|name| path.ends_with(name));
            if path.extension().is_some_and(|extension| extension == "c") && !skipped {
                files.push(path);
            }
        }
        files[1..].sort();
        Ok(files)
    }

    /// Adds the options that every file of the program needs.
    pub fn add_flags(&self, compiler: &mut Command, sources: &Path) {
        compiler.args(self.flags).arg("-I").arg(sources);
    }
}
