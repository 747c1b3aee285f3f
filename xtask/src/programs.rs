//! The table of the benchmark's programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

/// A C library from a crate, with a driver and workloads of our own in `bench/NAME/`.
pub struct Program {
    pub name: &'static str,
    package: &'static str,
    version: &'static str,
    /// The crate's folder that holds the library.
    root: &'static str,
    /// The folders below it that hold sources or headers.
    folders: &'static [&'static str],
    /// Which `.c` files in them are compiled.
    files: Files,
    driver: &'static str,
    pub flags: &'static [&'static str],
    pub libraries: &'static [&'static str],
    /// The driver's first argument, for each workload. Its second is a number of repetitions.
    pub workloads: &'static [&'static str],
}

enum Files {
    AllBut(&'static [&'static str]),
    Only(&'static [&'static str]),
}

const COMPRESSOR_WORKLOADS: &[&str] = &["compress", "expand"];

pub const LUA: Program = Program {
    name: "lua",
    package: "lua-src",
    version: "551.1.1",
    root: "lua-5.4.9",
    folders: &["."],
    files: Files::AllBut(&[]),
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
        root: "src/zlib",
        folders: &["."],
        files: Files::AllBut(&[]),
        driver: "driver.c",
        flags: &["-DHAVE_UNISTD_H"],
        libraries: &[],
        workloads: COMPRESSOR_WORKLOADS,
    },
    Program {
        name: "sqlite",
        package: "libsqlite3-sys",
        version: "0.41.0",
        root: "sqlite3",
        folders: &["."],
        files: Files::AllBut(&["wasm32-wasi-vfs.c"]),
        driver: "driver.c",
        flags: &[],
        libraries: &["-lm"],
        workloads: &["writes.sql", "queries.sql"],
    },
    Program {
        name: "quickjs",
        package: "rquickjs-sys",
        version: "0.15.0",
        root: "quickjs",
        folders: &["."],
        files: Files::Only(&["quickjs.c", "dtoa.c", "libregexp.c", "libunicode.c"]),
        driver: "host.c",
        flags: &["-D_GNU_SOURCE", "-funsigned-char", "-ffp-contract=off"],
        libraries: &["-lm"],
        workloads: &["compute.js", "text.js"],
    },
    Program {
        name: "bzip2",
        package: "bzip2-sys",
        version: "0.1.13",
        root: "bzip2-1.0.8",
        folders: &["."],
        files: Files::AllBut(&[
            "bzip2.c",
            "bzip2recover.c",
            "dlltest.c",
            "mk251.c",
            "spewG.c",
            "unzcrash.c",
        ]),
        driver: "driver.c",
        flags: &[],
        libraries: &[],
        workloads: COMPRESSOR_WORKLOADS,
    },
    Program {
        name: "zstd",
        package: "zstd-sys",
        version: "2.2.1",
        root: "zstd/lib",
        folders: &[".", "common", "compress", "decompress"],
        files: Files::AllBut(&[]),
        driver: "driver.c",
        flags: &[
            "-DZSTD_DISABLE_ASM",
            "-DZSTD_NO_INTRINSICS",
            "-DDYNAMIC_BMI2=0",
            "-DZSTD_TRACE=0",
        ],
        libraries: &[],
        workloads: COMPRESSOR_WORKLOADS,
    },
    Program {
        name: "lz4",
        package: "lz4-sys",
        version: "1.11.1",
        root: "liblz4/lib",
        folders: &["."],
        files: Files::AllBut(&[]),
        driver: "driver.c",
        flags: &[],
        libraries: &[],
        workloads: COMPRESSOR_WORKLOADS,
    },
    Program {
        name: "opus",
        package: "audiopus_sys",
        version: "0.2.2",
        root: "opus",
        folders: &["include", "src", "celt", "silk", "silk/float"],
        files: Files::AllBut(&[
            "opus_compare.c",
            "opus_demo.c",
            "repacketizer_demo.c",
            "opus_custom_demo.c",
        ]),
        driver: "driver.c",
        // With `__SSE__`, it converts floats by an intrinsic.
        flags: &["-DOPUS_BUILD", "-DVAR_ARRAYS", "-DHAVE_LRINTF", "-U__SSE__", "-ffp-contract=off"],
        libraries: &["-lm"],
        workloads: &["speech", "music"],
    },
];

impl Program {
    /// The folder of the driver and workloads, in which the program runs.
    pub fn bench_dir(&self) -> PathBuf {
        crate::workspace().join("bench").join(self.name)
    }

    /// The folder of C sources, downloaded if need be.
    pub fn fetch(&self) -> Result<PathBuf> {
        Ok(crate::sources::of_crate(self.package, self.version)?.join(self.root))
    }

    /// The files to compile, given the folder that [`Program::fetch`] returned.
    pub fn files(&self, sources: &Path) -> Result<Vec<PathBuf>> {
        let mut files = vec![self.bench_dir().join(self.driver)];
        for folder in self.folders {
            for entry in fs::read_dir(sources.join(folder))? {
                let path = entry?.path();
                let is_among = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
                let is_wanted = match self.files {
                    Files::AllBut(names) => !is_among(names),
                    Files::Only(names) => is_among(names),
                };
                if is_wanted && path.extension().is_some_and(|extension| extension == "c") {
                    files.push(path);
                }
            }
        }
        files[1..].sort();
        Ok(files)
    }

    /// Adds the options that every file of the program needs.
    pub fn add_flags(&self, compiler: &mut Command, sources: &Path) {
        compiler.args(self.flags);
        for folder in self.folders {
            compiler.arg("-I").arg(sources.join(folder));
        }
    }
}
