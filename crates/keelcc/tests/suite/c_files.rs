//! `tests/c`: programs that check themselves, and must print the same however they are compiled.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use xtask::crossing::{Crossing, random_decisions, seed_for};
use xtask::targets::Target;

use crate::directives::{CHECKS, Directives, target_of};
use crate::support::{KEELCC, Scratch, run_on, seeds, targets, test_files, test_on};

const OWN_DIRECTIVES: &[&[&str]] = &[CHECKS, &["look", "targets", "prints", "seeds"]];

const STAGE_OPTIONS: &[&str] = &["-E", "-S", "-fsyntax-only", "--emit=ir"];

pub fn tests() -> Vec<Trial> {
    let trial = |(name, file, target): (String, PathBuf, Target)| {
        test_on(target, &name, &[], move |scratch| check(&file, scratch))
    };
    programs().into_iter().map(trial).collect()
}

/// Each program's name and path, with each target that it is for.
pub fn programs() -> Vec<(String, PathBuf, Target)> {
    let mut programs = Vec::new();
    for (name, file) in test_files("c", "c") {
        let is_meant = |&target: &Target| {
            Directives::read(&file, OWN_DIRECTIVES)
                .ok()
                .is_none_or(|directives| directives.includes(target))
        };
        let meant = targets().into_iter().filter(is_meant);
        programs.extend(meant.map(|target| (name.clone(), file.clone(), target)));
    }
    programs
}

/// The options that a program's own file is compiled with.
pub fn options_of(file: &Path) -> Result<Vec<String>> {
    let directives = Directives::read(file, OWN_DIRECTIVES)?;
    Ok(directives.flags().into_iter().filter(|it| !it.ends_with(".c")).map(String::from).collect())
}

fn check(file: &Path, scratch: &Scratch) -> Result<()> {
    let directives = Directives::read(file, OWN_DIRECTIVES)?;
    let target = scratch.target.option();
    let flags = [vec![target.as_str()], directives.flags()].concat();
    directives.check("", |options| {
        if target_of(options) != scratch.target {
            return Ok(None);
        }
        let names_stage = options.iter().any(|option| STAGE_OPTIONS.contains(option));
        let stage = if names_stage { "-o-" } else { "--emit=optimized-ir" };
        let ran = run_on(file, KEELCC, &[stage, "-fkeel-verify"], &[&flags, options].concat())?
            .with_status(0)?;
        Ok(Some(ran.stderr + &ran.stdout))
    })?;

    let prints: String =
        directives.named("prints").flat_map(|directive| [&directive.text, "\n"]).collect();
    let mut expected = (!prints.is_empty()).then_some(prints);
    let count = directives.named("seeds").next().map_or(Ok(1), |seeds| seeds.text.parse())?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    // A program that asks whether it is optimized may count on all that `-O2` does.
    let counts_on_optimizer =
        String::from_utf8_lossy(&std::fs::read(file)?).contains("__OPTIMIZE__");
    let random = seeds(count).map(|seed| {
        let crossing = Crossing::optimizing(scratch.target, seed_for(&name, seed)).unfortified();
        let crossing = if counts_on_optimizer { crossing.at("-O2") } else { crossing };
        format!("{crossing} {}", random_decisions(seed))
    });
    for mode in ["-O0".to_owned(), "-O2".to_owned()].into_iter().chain(random) {
        let program = scratch.path("a.out");
        let options: Vec<_> = mode.split(' ').chain(["-fkeel-verify", "-o", &program]).collect();
        run_on(file, KEELCC, &options, &[&flags[..], &["-lm"]].concat())?.with_status(0)?;
        let printed = scratch.execute().map_err(|error| error.context(format!("with {mode}")))?;
        let expected = expected.get_or_insert_with(|| printed.clone());
        ensure!(
            printed == *expected,
            "with {mode}, the program prints:\n{printed}instead of:\n{expected}"
        );
    }
    Ok(())
}
