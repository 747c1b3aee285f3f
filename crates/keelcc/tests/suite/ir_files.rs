//! `tests/ir`: modules, with the passes to run and what must come of them.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use keel_backend::Machine;
use keel_ir::interpret::{self, End, Outcome};
use keel_ir::text;
use libtest_mimic::Trial;

use xtask::targets::{Target, X86_64};

use crate::directives::{CHECKS, Directives, target_of};
use crate::support::{KEEL, Scratch, run_on, targets, test, test_files, test_on};

/// The rest of the file is the expected output, as comments.
const EXPECTED: &str = "// expected:\n";

const OWN_DIRECTIVES: &[&[&str]] = &[CHECKS, &["look", "targets", "passes", "expected"]];

const MAIN: &str = "function @main(";

/// Enough for any test that ends, and quickly used up by those that must not.
const STEP_LIMIT: u64 = 1_000_000;

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for (name, file) in test_files("ir", "kir") {
        let source = fs::read_to_string(&file).unwrap_or_default();
        let is_meant = |&target: &Target| {
            source.contains(MAIN)
                && Directives::read(&file, OWN_DIRECTIVES)
                    .is_ok_and(|directives| directives.includes(target))
        };
        for target in targets().into_iter().filter(is_meant) {
            let source = source.clone();
            tests.push(test_on(target, &format!("{name}::native"), &[], move |scratch| {
                check_native(&source, scratch)
            }));
        }
        tests.push(test(&name, move |_| check(&file)));
    }
    tests
}

fn check(file: &Path) -> Result<()> {
    let (source, directives) = (fs::read_to_string(file)?, Directives::read(file, OWN_DIRECTIVES)?);
    let passes = directives
        .named("passes")
        .next()
        .map(|passes| format!("--passes={}", passes.text.replace(' ', "")));
    let mut flags = directives.flags();
    let (target, default) = (target_of(&flags), X86_64.option());
    flags.insert(0, &default);
    let optimize = |options: &[&str]| {
        let options = [passes.as_deref().as_slice(), &flags, options].concat();
        run_on(file, KEEL, &["opt", "-fkeel-verify"], &options)?.with_status(0)
    };
    let optimized = optimize(&[])?;
    let shown = format!("{}{}", optimized.stderr, optimized.stdout);

    let has_patterns = directives.check(&shown, |options| {
        let ran = match options.contains(&"-S") {
            true => run_on(
                file,
                KEEL,
                &["compile", "-fkeel-verify", "-o-"],
                &[&flags, options].concat(),
            )?
            .with_status(0)?,
            false => optimize(options)?,
        };
        Ok(Some(ran.stderr + &ran.stdout))
    })?;
    let has_expectation = compare_or_bless(file, &source, &shown)?;
    let has_main = source.contains(MAIN);
    ensure!(has_patterns || has_expectation || has_main, "the file expects nothing");
    if has_main { check_behaviour(&source, &optimized.stdout, target) } else { Ok(()) }
}

fn compare_or_bless(file: &Path, source: &str, shown: &str) -> Result<bool> {
    let Some((input, expected)) = source.split_once(EXPECTED) else { return Ok(false) };
    let lines = shown.lines().filter(|line| !line.is_empty() && !line.starts_with("keel "));
    let actual: String = lines.map(|line| format!("//  {line}\n")).collect();
    if actual != expected {
        ensure!(
            std::env::var_os("KEEL_BLESS").is_some(),
            "the output has changed; KEEL_BLESS=1 accepts it:\n{actual}"
        );
        fs::write(file, format!("{input}{EXPECTED}{actual}"))?;
    }
    Ok(true)
}

fn interpret(source: &str, target: Target) -> Result<Outcome> {
    let mut options = interpret::Options::default();
    options.step_limit = STEP_LIMIT;
    options.trace_unknown_calls = true;
    options.byte_order = Machine::named(&target.triple())?.target().byte_order;
    Ok(interpret::run(&text::parse(source.as_bytes())?, &options))
}

fn check_behaviour(source: &str, optimized: &str, target: Target) -> Result<()> {
    let (before, after) = (interpret(source, target)?, interpret(optimized, target)?);
    ensure!(!matches!(before.end, End::Undefined(_) | End::Unsupported(_)), "{}", before.end);
    // A run that is cut off gets further when it has fewer steps to take.
    let agree =
        if before.end == End::StepLimit { after.end == End::StepLimit } else { before == after };
    ensure!(agree, "the passes change the outcome from {before:?} to {after:?}");

    Ok(())
}

fn check_native(source: &str, scratch: &Scratch) -> Result<()> {
    let before = interpret(source, scratch.target)?;
    let links = !before.trace.iter().any(|event| event.starts_with("call"));
    let Some(status) = before.end.exit_status().filter(|_| links) else { return Ok(()) };
    scratch.write("test.kir", source)?;
    for level in ["-O0", "-O2"] {
        scratch.keelcc(&format!("{level} -fkeel-verify test.kir"))?;
        let printed = scratch.execute_in(scratch.dir(), &[])?.with_status(status.into())?.stdout;
        ensure!(
            printed.as_bytes() == before.output,
            "at {level}, the native program prints:\n{printed}"
        );
    }
    Ok(())
}
