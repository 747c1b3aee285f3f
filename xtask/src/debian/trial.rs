//! Tries one package: fetches it, builds it with keelcc, and asks gcc if anything is amiss.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wait4::Wait4;
use xtask::sources;

use super::root::{Role, Root, WORK};
use super::{Options, exports, probes, watcher};

/// Larger sources, such as those of Linux and of GCC, take hours.
const LARGEST_SOURCE_BYTES: u64 = 25_000_000;

/// Without the 32-bit twins of libraries, the installer's second build of them, and manuals.
const PROFILES: &str = "nobiarch,noudeb,nodoc";

/// The status of `timeout` when the time is up.
const OUT_OF_TIME: i32 = 124;

pub enum Outcome {
    LeftOut(&'static str),
    Passes { cpu_seconds: Option<CpuSeconds> },
    Fails { problems: BTreeSet<String> },
}

/// What the two builds took, with all their tools.
#[derive(Clone, Copy)]
pub struct CpuSeconds {
    pub keel: f64,
    pub gcc: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Compiler {
    Keel,
    Gcc,
}

impl Compiler {
    fn name(self) -> &'static str {
        match self {
            Compiler::Keel => "keel",
            Compiler::Gcc => "gcc",
        }
    }
}

struct Build {
    is_complete: bool,
    problems: BTreeSet<String>,
    cpu_seconds: f64,
}

pub struct Trial<'a> {
    name: &'a str,
    options: &'a Options,
    /// Keeps the logs and the watcher's records; and after a failure, the system and the trees.
    dir: PathBuf,
    root: Root,
}

impl Trial<'_> {
    pub fn run(name: &str, base: &Path, keelcc: &Path, options: &Options) -> Result<Outcome> {
        let is_drawn = options.names.is_empty();
        if is_drawn && sources::bytes_of_debian_source(name)? > Some(LARGEST_SOURCE_BYTES) {
            return Ok(Outcome::LeftOut("too large"));
        }
        let Some(files) = sources::of_debian_source(name)? else {
            return Ok(Outcome::LeftOut("not served"));
        };
        let dir = xtask::target_dir().join("debian").join(name);
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        let trial = Trial { name, options, root: Root::new(base, &dir)?, dir };
        trial.bring(&files, keelcc)?;
        let outcome = trial.judge()?;
        fs::rename(trial.outside(watcher::RECORDS), trial.dir.join("differences"))?;
        if !matches!(outcome, Outcome::Fails { .. }) {
            trial.root.discard()?;
        }
        Ok(outcome)
    }

    /// Copies the sources and the compilers to where the build sees them.
    fn bring(&self, files: &Path, keelcc: &Path) -> Result<()> {
        fs::create_dir(self.outside("source"))?;
        for file in fs::read_dir(files)?.flatten() {
            fs::copy(file.path(), self.outside("source").join(file.file_name()))?;
        }
        fs::copy(keelcc, self.outside(watcher::KEELCC))?;
        fs::copy("/proc/self/exe", self.outside("watcher"))?;
        fs::create_dir(self.outside(watcher::RECORDS))?;
        fs::write(self.outside(watcher::CALLS), "")?;
        for shared in [watcher::RECORDS, watcher::CALLS] {
            fs::set_permissions(self.outside(shared), fs::Permissions::from_mode(0o777))?;
        }
        Ok(())
    }

    fn judge(&self) -> Result<Outcome> {
        self.unpack()?;
        if !is_mostly_c(&self.outside("current/tree"))? {
            return Ok(Outcome::LeftOut("not mostly C"));
        }
        let install = format!("apt-get build-dep --yes --arch-only -P{PROFILES} ./current/tree");
        if !self.root.shell(Role::Installer, &install, &self.log("set-up"))?.status()?.success() {
            return Ok(Outcome::LeftOut("what it needs is not served"));
        }
        let mut keel = self.build(Compiler::Keel)?;
        if !self.options.time && fs::metadata(self.outside(watcher::CALLS))?.len() == 0 {
            return Ok(Outcome::LeftOut("it never calls the C compiler"));
        }
        let mut problems = probes::refusals(self.name, &self.outside(watcher::RECORDS))?;
        let mut cpu_seconds = None;
        if self.options.asks_gcc(!keel.problems.is_empty()) {
            self.unpack()?;
            let gcc = self.build(Compiler::Gcc)?;
            if !gcc.is_complete {
                return self.judge_by_failed_tests();
            }
            keel.problems.retain(|problem| !gcc.problems.contains(problem));
            problems.extend(probes::lost_macros(&self.outside("gcc"), &self.outside("keel"))?);
            cpu_seconds = Some(CpuSeconds { keel: keel.cpu_seconds, gcc: gcc.cpu_seconds });
        }
        problems.extend(keel.problems);
        Ok(if problems.is_empty() {
            Outcome::Passes { cpu_seconds }
        } else {
            Outcome::Fails { problems }
        })
    }

    /// A test that fails with both compilers must not hide one that fails with keelcc alone.
    fn judge_by_failed_tests(&self) -> Result<Outcome> {
        let failed =
            |compiler: Compiler| fs::read(self.log(compiler.name())).map(|it| failed_tests(&it));
        let problems = &failed(Compiler::Keel)? - &failed(Compiler::Gcc)?;
        Ok(if problems.is_empty() {
            Outcome::LeftOut("gcc does not build it")
        } else {
            Outcome::Fails { problems }
        })
    }

    /// Both compilers build in the same folder, so that paths do not tell their results apart.
    fn unpack(&self) -> Result<()> {
        let line = "mkdir current && dpkg-source --no-check --extract source/*.dsc current/tree";
        xtask::run(&mut self.root.shell(Role::Builder, line, &self.log("set-up"))?)
    }

    fn build(&self, compiler: Compiler) -> Result<Build> {
        self.install(compiler)?;
        let Options { jobs, minutes, time, no_tests, build_options, .. } = self.options;
        let checks = if *time || *no_tests { " nocheck" } else { "" };
        let line = format!(
            "cd current/tree && DEB_BUILD_OPTIONS='parallel={jobs} nodoc{checks} {build_options}' \
             DPKG_DEB_COMPRESSOR_TYPE=none timeout --kill-after=10 {minutes}m \
             dpkg-buildpackage --build=any --no-sign -P{PROFILES}"
        );
        let end =
            self.root.shell(Role::Builder, &line, &self.log(compiler.name()))?.spawn()?.wait4()?;
        let products = self.outside(compiler.name());
        fs::rename(self.outside("current"), &products)?;
        let problems = match end.status.code() {
            Some(0) => exports::differences(&products, &self.shipped(&products)?)?,
            Some(OUT_OF_TIME) => [format!("the build takes over {minutes} minutes")].into(),
            _ => ["the build or its tests fail".to_owned()].into(),
        };
        let cpu_seconds = (end.rusage.utime + end.rusage.stime).as_secs_f64();
        Ok(Build { is_complete: end.status.success(), problems, cpu_seconds })
    }

    /// Puts the compiler behind every name of gcc.
    fn install(&self, compiler: Compiler) -> Result<()> {
        let (place, gcc) = (watcher::PLACE, watcher::GCC);
        let line = match compiler {
            Compiler::Keel if self.options.time => format!("mv {place} {gcc} && cp keelcc {place}"),
            Compiler::Keel => format!("mv {place} {gcc} && cp watcher {place}"),
            Compiler::Gcc => format!("mv {gcc} {place}"),
        };
        xtask::run(&mut self.root.shell(Role::Installer, &line, &self.log("set-up"))?)
    }

    /// Fetches Debian's own builds of the packages in `products`, and gives their folder.
    fn shipped(&self, products: &Path) -> Result<PathBuf> {
        let shipped = self.outside("shipped");
        if !shipped.exists() {
            fs::create_dir(&shipped)?;
            for name in exports::packages_in(products)?.into_keys() {
                let line = format!("cd shipped && apt-get download {name}");
                if !self
                    .root
                    .shell(Role::Installer, &line, &self.log("set-up"))?
                    .status()?
                    .success()
                {
                    eprintln!("{}: Debian's {name} is not served, and so not compared", self.name);
                }
            }
        }
        Ok(shipped)
    }

    /// Where a path in the folder [`WORK`] is for this program.
    fn outside(&self, path: &str) -> PathBuf {
        self.root.work().join(Path::new(path).strip_prefix(WORK).unwrap_or(path.as_ref()))
    }

    fn log(&self, step: &str) -> PathBuf {
        self.dir.join(format!("{step}.log"))
    }
}

/// As automake and DejaGnu report them.
fn failed_tests(log: &[u8]) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(log);
    text.lines().filter(|line| line.starts_with("FAIL: ")).map(String::from).collect()
}

/// Whether a tree has more C than C++ and Rust together.
fn is_mostly_c(tree: &Path) -> Result<bool> {
    let (mut of_c, mut of_others) = (0, 0);
    for entry in walkdir::WalkDir::new(tree) {
        let entry = entry?;
        match entry.path().extension().and_then(|extension| extension.to_str()) {
            Some("c" | "xs") => of_c += entry.metadata()?.len(),
            Some("cc" | "cpp" | "cxx" | "rs") => of_others += entry.metadata()?.len(),
            _ => {}
        }
    }
    Ok(of_c > of_others)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failed_tests_are_taken_from_a_log() {
        let log = b"PASS: one\nFAIL: two\nXFAIL: three\n\xff\n# FAIL: 1\nFAIL: two\n";
        assert_eq!(failed_tests(log), ["FAIL: two".to_owned()].into());
    }
}
