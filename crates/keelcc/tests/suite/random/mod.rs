//! Seeded random programs in the IR. What the interpreter makes of one must also be what it makes
//! of the optimized program, and what the native program does.

mod expression;
mod program;
mod statement;

use std::collections::BTreeSet;

use anyhow::{Error, Result, ensure};
use keel_backend::ir::interpret::{self, End, Outcome};
use keel_backend::ir::{CostModel, Module, RelocationModel, text};
use keel_backend::{Format, Level, Machine, Options, SelectorKind};
use libtest_mimic::Trial;

use crate::support::{Scratch, keep, seeds, test, test_everywhere};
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
    let compiled = seeds(60).flat_map(|seed| {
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
        test_everywhere(&format!("random::compiled::{seed}"), move |scratch| {
            check_seed(seed, Size::Large, &modes, scratch)
        })
    });
    let dead_code = seeds(8).map(|batch| {
        let mut seeds = batch * GRAPHS_PER_SEED..(batch + 1) * GRAPHS_PER_SEED;
        test(&format!("random::dead_code::{batch}"), move |scratch| {
            seeds
                .try_for_each(|seed| check_seed(seed, Size::Small, &[Mode::DeadCodeAlone], scratch))
        })
    });
    compiled.chain(dead_code).collect()
}

fn check_seed(seed: u64, size: Size, modes: &[Mode], scratch: &Scratch) -> Result<()> {
    let case = Case { seed, size, machine: Machine::named(&scratch.target.triple())?, scratch };
    let module = case.generate(&BTreeSet::new()).module;
    let printed = text::print_module(&module);
    ensure!(
        text::print_module(&text::parse(printed.as_bytes())?) == printed,
        "the text does not parse back"
    );

    let Some(expected) = case.meaning(&module)? else { return Ok(()) };
    for &mode in modes {
        if let Err(error) = case.check(module.clone(), &expected, mode) {
            let (reduced, error) = case.reduce(module, error, mode);
            let name = format!("random-{}-{seed}.kir", scratch.target.name);
            let path = keep(&name, &text::print_module(&reduced))?;
            return Err(error.context(format!("{mode:?} on {}", path.display())));
        }
    }
    Ok(())
}

/// One seed on one target.
struct Case<'a> {
    seed: u64,
    size: Size,
    machine: Machine,
    scratch: &'a Scratch,
}

impl Case<'_> {
    fn generate(&self, left_out: &BTreeSet<u64>) -> Program {
        Program::generate(self.seed, self.size, self.machine.target().long_double, left_out)
    }

    fn interpret(&self, module: &Module, step_limit: u64) -> Outcome {
        let mut options = interpret::Options::default();
        options.step_limit = step_limit;
        options.byte_order = self.machine.target().byte_order;
        interpret::run(module, &options)
    }

    /// What a generated program does, unless it takes too long.
    fn meaning(&self, module: &Module) -> Result<Option<Outcome>> {
        let outcome = self.interpret(module, STEP_LIMIT);
        ensure!(
            matches!(outcome.end, End::Returned(_) | End::StepLimit),
            "the generator is at fault: {}",
            outcome.end
        );
        Ok((outcome.end != End::StepLimit).then_some(outcome))
    }

    /// Leaves out each statement that the failure does not need.
    fn reduce(&self, mut module: Module, mut error: Error, mode: Mode) -> (Module, Error) {
        let mut left_out = BTreeSet::new();
        let mut remaining = self.generate(&left_out).statements;
        let mut kept = 0;
        while let Some(&statement) = remaining.get(kept) {
            left_out.insert(statement);
            let smaller = self.generate(&left_out);
            let expected = self.meaning(&smaller.module).ok().flatten();
            match expected
                .and_then(|expected| self.check(smaller.module.clone(), &expected, mode).err())
            {
                Some(failure) => {
                    (module, error, remaining) = (smaller.module, failure, smaller.statements)
                }
                None => {
                    left_out.remove(&statement);
                    kept += 1;
                }
            }
        }
        (module, error)
    }

    fn check(&self, mut module: Module, expected: &Outcome, mode: Mode) -> Result<()> {
        let (mut machine, mut options) = (self.machine.clone(), Options::default());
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
                return self.compare(&module, expected);
            }
        }
        let compiled = keel_backend::compile(&mut module, &machine, &options)?;
        self.compare(&module, expected)?;

        let file = if compiled.format == Format::Assembly { "program.s" } else { "program.o" };
        let kind = if matches!(mode, Mode::FixedAddress) { "-no-pie" } else { "-pie" };
        self.scratch.write(file, compiled.bytes)?;
        self.scratch.keelcc(&format!("{kind} {file}"))?;
        ensure!(
            self.scratch.execute()?.as_bytes() == expected.output,
            "the native program prints something else"
        );
        Ok(())
    }

    fn compare(&self, optimized: &Module, expected: &Outcome) -> Result<()> {
        let outcome = self.interpret(optimized, OPTIMIZED_STEP_LIMIT);
        if matches!(outcome.end, End::Unsupported(_)) {
            // Lowering has called a routine of the target's own; only the native run can tell.
            return Ok(());
        }
        ensure!(outcome.end == expected.end, "after optimization, {}", outcome.end);
        ensure!(outcome == *expected, "the optimized program has other effects");
        Ok(())
    }
}
