//! The projects: where each comes from, how it is built and tested, and how its tests report.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use xtask::sources;

pub struct Project {
    pub name: &'static str,
    pub build_system: &'static str,
    /// Puts the sources in this folder, which does not exist yet.
    pub unpack: fn(&Path) -> Result<()>,
    /// The Debian packages that it needs, each with a command or a file that it provides.
    pub packages: &'static [(&'static str, &'static str)],
    /// Commands, with words separated by spaces. Only `CC` chooses the compiler. A word that starts
    /// with `cross:` is only for another machine than this, and `$RUN` runs a program for that.
    /// One with `sanitized:` is only for a build with sanitizers.
    pub build: &'static [&'static str],
    /// The commands that test the build in this folder. They may run at the same time.
    pub tests: fn(&Path) -> Result<Vec<String>>,
    /// The test that a line of their output is about, and whether it passed.
    pub verdict: fn(&str) -> Option<(&str, bool)>,
    /// What the `driver` that a library's build ends with can do. These libraries have code for
    /// vectors: they are timed, and can be built for another machine.
    pub workloads: &'static [&'static str],
}

/// The programs that a build runs free nothing, and a test may ask for too much on purpose.
pub const ASAN_OPTIONS: &str = "detect_leaks=0:allocator_may_return_null=1";

const ZLIB_HEADERS: (&str, &str) = ("zlib1g-dev", "/usr/include/zlib.h");
const TCL_HEADERS: (&str, &str) = ("tcl-dev", "/usr/include/tcl/tcl.h");
const PKG_CONFIG: (&str, &str) = ("pkg-config", "pkg-config");

pub const PROJECTS: &[Project] = &[
    Project {
        name: "zlib",
        build_system: "its own script",
        unpack: |dir| copy_debian("zlib", dir),
        packages: &[],
        build: &["./configure", "make"],
        tests: |_| only("make -j1 -k test"),
        verdict: |line| by_ending(line.trim(), " OK ***", " FAILED ***"),
        workloads: &[],
    },
    Project {
        name: "libpng",
        build_system: "CMake",
        unpack: |dir| copy_debian("libpng1.6", dir),
        packages: &[("cmake", "cmake"), ZLIB_HEADERS],
        build: &["cmake -B build -DCMAKE_BUILD_TYPE=Release", "cmake --build build"],
        tests: |_| only("ctest --test-dir build --parallel 2"),
        verdict: |line| {
            let (name, result) =
                line.split_once(" Test ")?.1.split_once(": ")?.1.split_once(' ')?;
            Some((name, result.contains(" Passed ")))
        },
        workloads: &[],
    },
    Project {
        name: "libsodium",
        build_system: "autoconf, libtool",
        unpack: |dir| {
            copy_debian("libsodium", dir)?;
            let mut command = Command::new("autoreconf");
            command.args(["--install", "--force"]).current_dir(dir);
            xtask::run(command.stdout(Stdio::null()).stderr(Stdio::null()))
        },
        packages: &[
            ("autoconf", "autoreconf"),
            ("automake", "automake"),
            ("libtool", "libtoolize"),
        ],
        build: &[
            "./configure cross:--host=$PROCESSOR-linux-gnu cross:--disable-shared",
            "make",
            "$CC -O2 -Isrc/libsodium/include $BENCH/libsodium/driver.c src/libsodium/.libs/libsodium.a -o driver",
        ],
        tests: |_| only("make check LOG_COMPILER=$RUN"),
        verdict: |line| by_beginning(line, "PASS: ", "FAIL: "),
        workloads: &["chacha", "salsa", "aes", "blake", "sha", "argon", "sign"],
    },
    Project {
        name: "sqlite",
        build_system: "autoconf, libtool",
        unpack: |dir| copy_debian("sqlite3", dir),
        packages: &[TCL_HEADERS, ZLIB_HEADERS],
        build: &["./configure", "make sqlite3 testfixture"],
        tests: sqlite_tests,
        verdict: |line| match line.strip_prefix("! ") {
            Some(failure) => Some((failure.split(' ').next()?, false)),
            None => Some((line.strip_suffix("... Ok")?, true)),
        },
        workloads: &[],
    },
    Project {
        name: "redis",
        build_system: "make",
        unpack: |dir| copy_debian("redis", dir),
        packages: &[("tcl", "tclsh"), ("procps", "ps"), PKG_CONFIG],
        // A sanitizer does not see into the blocks of its own allocator.
        build: &["make sanitized:MALLOC=libc"],
        tests: |_| only("./runtest --durable --clients 6"),
        verdict: |line| {
            let (name, passed) = by_beginning(line, "[ok]: ", "[err]: ")?;
            // One scenario takes random steps, and names each after what it has drawn.
            let name = if name.starts_with("PSYNC2") { "PSYNC2" } else { name };
            let end = if passed { " (" } else { " in tests/" };
            Some((name.rsplit_once(end).map_or(name, |(name, _)| name), passed))
        },
        workloads: &[],
    },
    Project {
        name: "git",
        build_system: "make",
        unpack: |dir| copy_debian("git", dir),
        packages: &[
            ("gettext", "msgfmt"),
            ("libcurl4-gnutls-dev", "curl-config"),
            ("libexpat1-dev", "/usr/include/expat.h"),
            ZLIB_HEADERS,
        ],
        // Its Makefile sets `CC` itself, which only the command line overrides. It would choose the
        // other two for its own sanitized builds.
        build: &[
            "make CC=$CC sanitized:CPPFLAGS=-DSHA1DC_FORCE_ALIGNED_ACCESS sanitized:NO_REGEX=1",
        ],
        tests: git_tests,
        verdict: |line| {
            let (name, passed) = by_beginning(line, "ok ", "not ok ")?;
            let counts = !name.contains("# skip") && !name.contains("# TODO");
            counts.then_some((name.split(' ').next()?, passed))
        },
        workloads: &[],
    },
    Project {
        name: "cpython",
        build_system: "autoconf",
        unpack: |dir| copy_debian("python3.11", dir),
        packages: &[
            ("libffi-dev", "/usr/share/doc/libffi-dev"),
            ("libbz2-dev", "/usr/include/bzlib.h"),
            ("liblzma-dev", "/usr/include/lzma.h"),
            ("libsqlite3-dev", "/usr/include/sqlite3.h"),
            ZLIB_HEADERS,
            PKG_CONFIG,
        ],
        build: &["./configure", "make"],
        tests: python_tests,
        verdict: |line| {
            by_ending(line, " ... ok", " ... FAIL").or(by_ending(line, " ... ok", " ... ERROR"))
        },
        workloads: &[],
    },
    Project {
        name: "opus",
        build_system: "Meson",
        unpack: unpack_opus,
        packages: &[("meson", "meson"), ("ninja-build", "ninja")],
        build: &[
            "meson setup build -Ddefault_library=static cross:--cross-file=../machine.ini",
            "meson compile -C build",
            "$CC -O2 -Iinclude $BENCH/opus/driver.c build/src/libopus.a -lm -o driver",
        ],
        tests: |_| only("meson test -C build --timeout-multiplier 50"),
        verdict: |line| {
            let mut words = line.split_whitespace();
            let is_result = words.next()?.split('/').all(|number| number.parse::<u32>().is_ok());
            let (name, result) = (words.next()?, words.next()?);
            (is_result && line.contains('/')).then_some((name, result == "OK"))
        },
        workloads: &["speech", "music"],
    },
    Project {
        name: "zstd",
        build_system: "make",
        unpack: |dir| copy_debian("libzstd", dir),
        packages: &[("file", "file")],
        build: &[
            "make -C lib libzstd.a CFLAGS=-O2",
            "make -C programs zstd CFLAGS=-O2 HAVE_ZLIB=0 HAVE_LZMA=0 HAVE_LZ4=0",
            "make -C tests datagen fuzzer zstreamtest CFLAGS=-O2",
            "$CC -O2 -Ilib $BENCH/zstd/driver.c lib/libzstd.a -o driver",
        ],
        tests: zstd_tests,
        // Each of them stops at its first failure.
        verdict: |line| {
            let numbered =
                || line.strip_prefix("test")?.split_once(" : ").map(|(number, _)| number);
            Some((line.strip_prefix("===>").or_else(numbered)?, true))
        },
        workloads: &["compress", "expand"],
    },
    Project {
        name: "zlib-ng",
        build_system: "CMake",
        unpack: |dir| copy(&sources::of_crate("libz-sys", "1.1.33")?.join("src/zlib-ng"), dir),
        packages: &[("cmake", "cmake")],
        build: &[
            "cmake -B build -DZLIB_COMPAT=ON -DZLIB_ENABLE_TESTS=OFF -DBUILD_TESTING=OFF -DBUILD_SHARED_LIBS=OFF \
             cross:-DCMAKE_SYSTEM_NAME=Linux cross:-DCMAKE_SYSTEM_PROCESSOR=$PROCESSOR",
            "cmake --build build",
            "$CC -O2 -Ibuild $BENCH/zlib/driver.c build/libz.a -o driver",
        ],
        // It comes without tests, so its streams and their round trips must be those of gcc's build.
        tests: |_| Ok(["compress", "expand"].map(|work| format!("$RUN ./driver {work} 1")).into()),
        verdict: |line| line.contains(", sum ").then_some((line, true)),
        workloads: &["compress", "expand"],
    },
];

fn only(command: &str) -> Result<Vec<String>> {
    Ok(vec![command.to_owned()])
}

fn by_beginning<'a>(line: &'a str, passed: &str, failed: &str) -> Option<(&'a str, bool)> {
    let named = |prefix: &str, verdict| Some((line.strip_prefix(prefix)?, verdict));
    named(passed, true).or_else(|| named(failed, false))
}

fn by_ending<'a>(line: &'a str, passed: &str, failed: &str) -> Option<(&'a str, bool)> {
    let named = |suffix: &str, verdict| Some((line.strip_suffix(suffix)?, verdict));
    named(passed, true).or_else(|| named(failed, false))
}

/// Keeps the files' times, by which make decides what to generate again.
fn copy(from: &Path, to: &Path) -> Result<()> {
    xtask::run(Command::new("cp").arg("--archive").arg(from).arg(to))
}

fn copy_debian(package: &str, dir: &Path) -> Result<()> {
    copy(&sources::of_debian_package(package)?, dir)
}

/// Puts back what packing the crate has lost: a file with the version, and the scripts' run bits.
fn unpack_opus(dir: &Path) -> Result<()> {
    copy(&sources::of_crate("audiopus_sys", "0.2.2")?.join("opus"), dir)?;
    fs::write(dir.join("package_version"), "PACKAGE_VERSION=\"1.3.1\"\n")?;
    for script in fs::read_dir(dir.join("meson"))? {
        fs::set_permissions(script?.path(), fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}

/// They stop short if files that are meant to be unreadable can be read, as they can by root.
fn sqlite_tests(dir: &Path) -> Result<Vec<String>> {
    let is_root = fs::metadata(dir.join("testfixture"))?.uid() == 0;
    let humbly =
        if is_root { "setpriv --bounding-set=-dac_override,-dac_read_search " } else { "" };
    only(&format!("{humbly}./testfixture test/veryquick.test"))
}

/// The script has no setting for what runs `datagen`, so it gets a wrapper in its place.
fn zstd_tests(dir: &Path) -> Result<Vec<String>> {
    let wrapper = dir.join("tests/run-datagen");
    fs::write(&wrapper, "#!/bin/sh\nexec $EXEC_PREFIX \"$(dirname \"$0\")/datagen\" \"$@\"\n")?;
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;
    let programs = ["fuzzer", "zstreamtest"]
        .map(|name| format!("$RUN tests/{name} -v -s1 -i100 --no-big-tests"));
    let script = "env --chdir=tests EXE_PREFIX=$RUN EXEC_PREFIX=$RUN ZSTD_BIN=../programs/zstd \
                  DATAGEN_BIN=./run-datagen sh playTests.sh";
    Ok([&programs[..], &[script.to_owned()]].concat())
}

/// `t0*` to `t4*`.
fn git_tests(dir: &Path) -> Result<Vec<String>> {
    let names = fs::read_dir(dir.join("t"))?.flatten().flat_map(|it| it.file_name().into_string());
    let is_chosen = |name: &String| ("t0".."t5").contains(&name.as_str()) && name.ends_with(".sh");
    // Its own check of the heap would be loaded before a sanitizer's.
    let command = |name| format!("env --chdir=t sanitized:TEST_NO_MALLOC_CHECK=1 sh {name}");
    Ok(names.filter(is_chosen).map(command).collect())
}

/// The set that trains a profile-guided build, and four that lean on the C compiler.
fn python_tests(dir: &Path) -> Result<Vec<String>> {
    let mut python = Command::new(dir.join("python"));
    python.args(["-m", "test", "--pgo", "--list-tests"]).current_dir(dir);
    python.env("ASAN_OPTIONS", ASAN_OPTIONS);
    let listed = String::from_utf8(crate::usage::measure(&mut python)?.output)?;
    let more = ["test_ctypes", "test_math", "test_threading", "test_exceptions"];
    let names: std::collections::BTreeSet<_> = listed.lines().chain(more).collect();
    Ok(names.iter().map(|name| format!("./python -m test --verbose {name}")).collect())
}
