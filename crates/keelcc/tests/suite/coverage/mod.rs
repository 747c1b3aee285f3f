//! Coverage and `-pg`, through the real gcov, lcov, gcovr and gprof, and against gcc's builds.

pub mod program;
mod report;
mod tools;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use xtask::crossing::Crossing;
use xtask::programs::PROGRAMS;
use xtask::targets::Target;

use self::report::{Report, differences};
use crate::support::{KEELCC, Scratch, keep, seeds, test_everywhere, test_files, test_on};

/// How many differences a failure lists.
const SHOWN: usize = 20;

pub fn tests() -> Vec<Trial> {
    let generated = seeds(6).flat_map(|seed| {
        test_everywhere(&format!("coverage::seed_{seed}"), move |scratch| generated(scratch, seed))
    });
    let files = test_files("coverage", "c").into_iter().flat_map(|(name, path)| {
        test_everywhere(&name, move |scratch| {
            let source = std::fs::read_to_string(&path)?;
            ["-O0", "-O2"].iter().try_for_each(|level| compare(scratch, &source, "", level))
        })
    });
    let zlib = test_on(Target::host(), "coverage::of_zlib_is_close_to_gcc_s", &[], zlib);
    generated.chain(files).chain([zlib]).chain(tools::tests()).collect()
}

fn generated(scratch: &Scratch, seed: u64) -> Result<()> {
    let (source, crossing) =
        (program::generate(seed), Crossing::new(scratch.target, seed).unfortified());
    compare(scratch, &source, &crossing.instruction_sets, &crossing.to_string()).with_context(
        || {
            let path = keep(&format!("coverage_{seed}.c"), &source);
            format!("with {crossing} on {path:?}")
        },
    )
}

/// Every line and every branch must have the count that it has in gcc's unoptimized build.
fn compare(scratch: &Scratch, source: &str, for_gcc: &str, options: &str) -> Result<()> {
    const COMMON: &str = "-w --coverage -pthread counted.c -lm";
    let more = source.lines().find_map(|line| line.strip_prefix("// flags:")).unwrap_or_default();
    scratch.write("counted.c", source)?;
    let measure = || {
        scratch.execute()?;
        let report = scratch.gcov("a-counted.gcno")?;
        std::fs::remove_file(scratch.path("a-counted.gcda"))?;
        anyhow::Ok(report)
    };
    scratch.tool("gcc", &format!("{for_gcc} {more} {COMMON}"))?;
    let expected = measure()?;
    scratch.keelcc(&format!("-fkeel-verify {options} {more} {COMMON}"))?;
    let wrong = differences(&measure()?, &expected);
    ensure!(
        !expected.is_empty() && wrong.is_empty(),
        "with {options}:\n{}",
        wrong[..wrong.len().min(SHOWN)].join("\n")
    );
    Ok(())
}

/// The lines that differ are those where gcc folds an expression even at `-O0`.
fn zlib(scratch: &Scratch) -> Result<()> {
    const MOST_DIFFERENCES: usize = 16;
    let zlib = PROGRAMS.iter().find(|program| program.name == "zlib").context("no zlib")?;
    let sources = zlib.fetch()?;
    let measure = |compiler: &str, level: &str| -> Result<Report> {
        let mut command = std::process::Command::new(compiler);
        zlib.add_flags(command.current_dir(scratch.dir()), &sources);
        xtask::run(command.args([level, "--coverage", "-o", level]).args(zlib.files(&sources)?))?;
        scratch.run(&format!("./{level}"), "expand 1")?;
        let names =
            scratch.dir().read_dir()?.flatten().map(|it| it.file_name().display().to_string());
        let notes = names.filter(|name| name.starts_with(level) && name.ends_with(".gcno"));
        scratch.gcov(&notes.map(|name| format!("./{name} ")).collect::<String>())
    };
    let expected = measure("gcc", "-O0")?;
    let wrong = differences(&measure(KEELCC, "-O2")?, &expected);
    ensure!(
        expected.len() > 3000 && wrong.len() <= MOST_DIFFERENCES,
        "{}",
        wrong[..wrong.len().min(SHOWN)].join("\n")
    );
    Ok(())
}
