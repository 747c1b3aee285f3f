//! Seeded random programs in the IR. What the interpreter makes of one must also be what it makes
//! of the optimized program, and what the native program does.

mod expression;
mod program;
mod statement;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use keel_backend::ir::interpret::{self, End, Outcome};
use keel_backend::ir::{CostModel, Module, RelocationModel, text};
use keel_backend::{Format, Level, Machine, Options, SelectorKind};
use libtest_mimic::Trial;

use crate::support::{KEELCC, Need, Scratch, keep, seeds, test};
use program::{Program, Size};

/// A program that takes longer says little more, and is skipped.
const STEP_LIMIT: u64 = 300_000;
/// Lowering turns one wide operation into many.
const OPTIMIZED_STEP_LIMIT: u64 = 50 * STEP_LIMIT;

/// Small programs for each seed of the test of dead-code removal.
const GRAPHS_PER_SEED: u64 = 250;

/// One way to compile a program.
#[derive(Clone, Copy, Debug)]
enum Mode {
    Level(Level),
    RandomDecisions(u64),
    Library,
    FixedAddress,
    Assembly,
    DeadCodeAlone,
}

pub fn tests() -> Vec<Trial> {
    let compiled = seeds(100).map(|seed| {
        let variants = [
            Mode::Level(Level::Size),
            Mode::Level(Level::Basic),
            Mode::Level(Level::Debug),
            Mode::Library,
            Mode::FixedAddress,
            Mode::Assembly,
        ];
        let variant = variants[seed as usize % variants.len()];
        let modes = [
            Mode::Level(Level::None),
            Mode::Level(Level::Speed),
            Mode::RandomDecisions(seed),
            variant,
        ];
        test(format!("random::compiled::{seed}"), &[Need::CLibrary], move |scratch| {
            check_seed(seed, Size::Large, &modes, scratch)
        })
    });
    let dead_code = seeds(8).map(|batch| {
        let mut seeds = batch * GRAPHS_PER_SEED..(batch + 1) * GRAPHS_PER_SEED;
        test(format!("random::dead_code::{batch}"), &[], move |scratch| {
            seeds
                .try_for_each(|seed| check_seed(seed, Size::Small, &[Mode::DeadCodeAlone], scratch))
        })
    });
    compiled.chain(dead_code).collect()
}

fn check_seed(seed: u64, size: Size, modes: &[Mode], scratch: &Scratch) -> Result<()> {
    let Program { module, statements } = Program::generate(seed, size, &BTreeSet::new());
    let printed = text::print_module(&module);
    ensure!(
        text::print_module(&text::parse(printed.as_bytes())?) == printed,
        "the text does not parse back"
    );
    let Some(expected) = meaning(&module)? else { return Ok(()) };
    let Some(&mode) =
        modes.iter().find(|&&mode| check(module.clone(), &expected, mode, scratch).is_err())
    else {
        return Ok(());
    };

    let failure =
        |module: &Module| check(module.clone(), &meaning(module).ok()??, mode, scratch).err();
    let mut left_out = BTreeSet::new();
    for statement in statements {
        let is_present = Program::generate(seed, size, &left_out).statements.contains(&statement);
        left_out.insert(statement);
        if is_present && failure(&Program::generate(seed, size, &left_out).module).is_none() {
            left_out.remove(&statement);
        }
    }
    let reduced = Program::generate(seed, size, &left_out).module;
    let path = keep(&format!("random-{seed}.kir"), &text::print_module(&reduced))?;
    Err(failure(&reduced)
        .context("the failure does not repeat")?
        .context(format!("{mode:?} on {}", path.display())))
}

fn interpret(module: &Module, step_limit: u64) -> Outcome {
    let mut options = interpret::Options::default();
    options.step_limit = step_limit;
    interpret::run(module, &options)
}

/// What a generated program does, unless it takes too long.
fn meaning(module: &Module) -> Result<Option<Outcome>> {
    let outcome = interpret(module, STEP_LIMIT);
    ensure!(
        matches!(outcome.end, End::Returned(_) | End::StepLimit),
        "the generator is at fault: {}",
        outcome.end
    );
    Ok((outcome.end != End::StepLimit).then_some(outcome))
}

fn check(mut module: Module, expected: &Outcome, mode: Mode, scratch: &Scratch) -> Result<()> {
    let (mut machine, mut options) = (Machine::host()?, Options::default());
    options.optimizer.verify = true;
    match mode {
        Mode::Level(level) => options.optimizer.level = level,
        Mode::Library => module.relocation_model = RelocationModel::Pic,
        Mode::FixedAddress => module.relocation_model = RelocationModel::Static,
        Mode::Assembly => options.format = Format::Assembly,
        Mode::RandomDecisions(seed) => {
            machine = machine.with_costs(CostModel::randomized(seed));
            options.generator.selector = Some(SelectorKind::Random(seed));
        }
        Mode::DeadCodeAlone => {
            keel_backend::run_passes(&mut module, &machine, &options, &["dead-code"])?;
            return compare(&module, expected);
        }
    }
    let compiled = keel_backend::compile(&mut module, &machine, &options)?;
    compare(&module, expected)?;
    let file = if compiled.format == Format::Assembly { "program.s" } else { "program.o" };
    let kind = if module.relocation_model == RelocationModel::Static { "-no-pie" } else { "-pie" };
    scratch.write(file, compiled.bytes)?;
    scratch.run(KEELCC, &format!("{kind} {file}"))?;
    ensure!(
        scratch.run("./a.out", "")?.as_bytes() == expected.output,
        "the native program prints something else"
    );
    Ok(())
}

fn compare(optimized: &Module, expected: &Outcome) -> Result<()> {
    let outcome = interpret(optimized, OPTIMIZED_STEP_LIMIT);
    ensure!(outcome.end == expected.end, "after optimization, {}", outcome.end);
    ensure!(outcome == *expected, "the optimized program has other effects");
    Ok(())
}
