//! The folders of GCC's suite that the campaign takes, and what GCC's own drivers do with each.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use xtask::packages;
use xtask::targets::{AARCH64, SPARC64, Target, X86_64};

use super::dejagnu::Request;
use super::effective_targets::{NEWER_INSTRUCTION_SETS, is_among};

/// What holds the tests, and the headers that they share.
const UNPACKED: [&str; 9] = [
    "gcc/testsuite/c-c++-common",
    "gcc/testsuite/gcc.c-torture/execute",
    "gcc/testsuite/gcc.dg",
    "gcc/testsuite/gcc.target/aarch64",
    "gcc/testsuite/gcc.target/i386",
    "gcc/testsuite/gcc.target/sparc",
    "gcc/testsuite/gcc.target/x86_64",
    "libgomp/testsuite/libgomp.c",
    "libgomp/testsuite/libgomp.c-c++-common",
];

/// How deep those lie in the tarball, whose own folder counts.
const ENCLOSING_FOLDERS: usize = 3;

/// These serve only checks of gcc's own dumps and messages, or steer its own passes.
const DROPPED_OPTIONS: &str = "\
    -fdump-* -fdisable-* -fenable-* -fopt-info* -fcompare-debug* -dp -save-temps --save-temps -W[!lap]* \
    -Wall -W -Wpedantic -Wpsabi -ftrack-macro-expansion* -mtune-ctrl=*";

struct Folder {
    path: &'static str,
    /// Empty for all.
    only_for: &'static [Target],
    /// The files that are tests, as patterns.
    files: &'static str,
    /// Whether one without `dg-do` runs.
    runs: bool,
    /// For every test; its own come after them.
    options: &'static str,
    /// For a test without `dg-options`.
    default_options: &'static str,
    levels: &'static [&'static str],
    /// A source that every test is linked with.
    companion: Option<&'static str>,
    /// Whether a test must print what it says, and end as it says. Those that do not run must compile.
    has_reports: bool,
}

const PLAIN: Folder = Folder {
    path: "",
    only_for: &[],
    files: "*.c",
    runs: false,
    options: "",
    default_options: "-ansi -pedantic-errors",
    levels: &["-O0"],
    companion: None,
    has_reports: false,
};
const TORTURE: Folder = Folder { default_options: "", levels: &["-O0", "-O2", "-Os"], ..PLAIN };
const RUNNING: Folder = Folder { runs: true, ..TORTURE };
const VECTORIZED: Folder = Folder { options: "-ftree-vectorize", levels: &["-O2"], ..RUNNING };
const OPENMP: Folder = Folder { options: "-fopenmp", levels: &["-O2"], ..RUNNING };
const SANITIZED: Folder = Folder { has_reports: true, levels: &["-O0", "-O2"], ..TORTURE };
/// gcc has these runtimes for no other target.
const SHADOWED: Folder = Folder { only_for: &[X86_64, AARCH64], ..SANITIZED };
const ADDRESSES: Folder = Folder { options: "-fsanitize=address -g", ..SHADOWED };
const THREADS: Folder = Folder { options: "-fsanitize=thread -g", runs: true, ..SHADOWED };

#[rustfmt::skip]
const FOLDERS: &[Folder] = &[
    Folder { path: "c-c++-common/asan", ..ADDRESSES },
    Folder { path: "c-c++-common/tsan", ..THREADS },
    Folder { path: "c-c++-common/ubsan", ..SANITIZED },
    Folder { path: "gcc.dg/asan", ..ADDRESSES },
    Folder { path: "gcc.dg/sancov", ..SANITIZED },
    Folder { path: "gcc.dg/tsan", ..THREADS },
    Folder { path: "gcc.dg/ubsan", ..SANITIZED },
    Folder { path: "gcc.c-torture/execute", ..RUNNING },
    Folder { path: "gcc.c-torture/execute/ieee", options: "-fno-inline", ..RUNNING },
    Folder { path: "c-c++-common", default_options: "", ..PLAIN },
    Folder { path: "c-c++-common/torture", ..TORTURE },
    Folder { path: "gcc.dg", ..PLAIN },
    Folder { path: "gcc.dg/cpp", ..PLAIN },
    Folder { path: "gcc.dg/ipa", ..PLAIN },
    Folder { path: "gcc.dg/tls", options: "-pthread", ..PLAIN },
    Folder { path: "gcc.dg/torture", ..TORTURE },
    Folder { path: "gcc.dg/tree-ssa", ..PLAIN },
    Folder { path: "gcc.dg/vect", ..VECTORIZED },
    Folder { path: "gcc.target/i386", only_for: &[X86_64], ..PLAIN },
    Folder { path: "gcc.target/x86_64/abi", only_for: &[X86_64], files: "test_*.c", companion: Some("asm-support.S"), ..RUNNING },
    Folder { path: "gcc.target/aarch64", only_for: &[AARCH64], ..PLAIN },
    Folder { path: "gcc.target/aarch64/aapcs64", only_for: &[AARCH64], files: "test_*.c va_arg-*.c func-ret-*.c", companion: Some("abitest.S"), ..RUNNING },
    Folder { path: "gcc.target/aarch64/advsimd-intrinsics", only_for: &[AARCH64], levels: &["-O0", "-O2"], ..RUNNING },
    Folder { path: "gcc.target/aarch64/simd", only_for: &[AARCH64], ..PLAIN },
    Folder { path: "gcc.target/sparc", only_for: &[SPARC64], ..PLAIN },
    Folder { path: "libgomp.c", ..OPENMP },
    Folder { path: "libgomp.c/appendix-a", ..OPENMP },
    Folder { path: "libgomp.c/examples-4", ..OPENMP },
    Folder { path: "libgomp.c-c++-common", ..OPENMP },
];

/// Tests of the vectorizer whose names begin so get these options.
const OPTIONS_BY_NAME: [(&str, &str); 5] = [
    ("gcc.dg/vect/fast-math-", "-ffast-math"),
    ("gcc.dg/vect/no-math-errno-", "-fno-math-errno"),
    ("gcc.dg/vect/no-trapping-math-", "-fno-trapping-math"),
    ("gcc.dg/vect/trapv-", "-ftrapv"),
    ("gcc.dg/vect/wrapv-", "-fwrapv"),
];

pub struct Test {
    /// Such as `gcc.dg/torture/pr60092`.
    pub name: String,
    pub sources: Vec<PathBuf>,
    /// A level among them prevails.
    pub options: Vec<String>,
    pub levels: Vec<&'static str>,
    /// The variables that it runs with.
    pub environment: Vec<(String, String)>,
    pub ending: Ending,
}

/// What it takes to pass.
#[derive(Hash)]
pub enum Ending {
    Compiles,
    Runs { fails: bool, output: String },
}

impl fmt::Display for Test {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// The folder of the suite, which is taken out of Debian's tarball the first time.
pub fn unpack() -> Result<PathBuf> {
    let folder = crate::campaign::folder().join("gcc-testsuite");
    if FOLDERS.iter().all(|it| folder.join(it.path).exists()) {
        return Ok(folder);
    }
    let (package, tarball) = packages::gcc_source();
    packages::install(&[package])?;
    eprintln!("Unpacking {}", tarball.display());
    fs::create_dir_all(crate::campaign::folder())?;
    let partial = tempfile::tempdir_in(crate::campaign::folder())?;
    xtask::run(
        Command::new("tar")
            .current_dir(&partial)
            .arg("-xf")
            .arg(tarball)
            .args([&format!("--strip-components={ENCLOSING_FOLDERS}"), "--wildcards"])
            .args(UNPACKED.map(|path| format!("*/{path}/*"))),
    )?;
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::rename(&partial, &folder)?;
    Ok(folder)
}

/// The tests that run on this target, of those whose names are wanted.
pub fn find_tests(
    root: &Path,
    target: Target,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for folder in
        FOLDERS.iter().filter(|it| it.only_for.is_empty() || it.only_for.contains(&target))
    {
        for entry in fs::read_dir(root.join(folder.path))? {
            let entry = entry?;
            let name = entry.path().strip_prefix(root)?.with_extension("").display().to_string();
            if is_among(&entry.file_name().to_string_lossy(), folder.files) && is_wanted(&name) {
                tests.extend(folder.test(name, &entry.path(), target)?);
            }
        }
    }
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tests)
}

impl Folder {
    fn test(&self, name: String, path: &Path, target: Target) -> Result<Option<Test>> {
        let request = Request::read(&String::from_utf8_lossy(&fs::read(path)?), target);
        let ending = match (request.runs.unwrap_or(self.runs), self.has_reports) {
            _ if request.is_excluded => return Ok(None),
            (true, true) => {
                Ending::Runs { fails: request.should_fail, output: request.output.clone() }
            }
            (true, false) if !request.should_fail => {
                Ending::Runs { fails: false, output: String::new() }
            }
            (false, true) => Ending::Compiles,
            _ => return Ok(None),
        };
        let options = self.options_of(&name, path, &request);
        let words: Vec<&str> = options.iter().map(String::as_str).collect();
        let mut levels = self.levels.to_vec();
        levels.retain(|&level| !request.is_skipped_with(&[&[level], &words[..]].concat()));
        if words.iter().any(|option| option.starts_with("-O")) {
            levels.truncate(1);
        }
        if levels.is_empty() || words.iter().any(|it| is_among(it, NEWER_INSTRUCTION_SETS)) {
            return Ok(None);
        }
        let others = request.additional_sources.iter().map(String::as_str).chain(self.companion);
        let sources = [path.to_owned()].into_iter().chain(others.map(|it| path.with_file_name(it)));
        let sources = sources.collect();
        Ok(Some(Test { name, sources, options, levels, environment: request.environment, ending }))
    }

    fn options_of(&self, name: &str, path: &Path, request: &Request) -> Vec<String> {
        let by_name = OPTIONS_BY_NAME.iter().find(|(start, _)| name.starts_with(start));
        let own = request.options.as_ref().map_or(self.default_options.into(), |it| it.join(" "));
        let all = [
            self.options,
            by_name.map_or("", |&(_, options)| options),
            &own,
            &request.additional_options.join(" "),
            &scripted_options(path),
        ];
        let words = all.iter().flat_map(|options| options.split_whitespace());
        words.filter(|word| !is_among(word, DROPPED_OPTIONS)).map(Into::into).collect()
    }
}

/// What an older test's `.x` file asks for on every target.
fn scripted_options(test: &Path) -> String {
    let script = fs::read_to_string(test.with_extension("x")).unwrap_or_default();
    let options = script.lines().filter_map(|line| line.strip_prefix("lappend additional_flags"));
    options.collect::<String>().replace('"', " ")
}
