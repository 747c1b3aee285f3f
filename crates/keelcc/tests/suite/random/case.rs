//! One random program with its meaning: how it is compiled, compared and reduced.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use keel_backend::{Format, Machine, Options};
use keel_ir::interpret::{self, End, Outcome};
use keel_ir::{Module, text};
use xtask::crossing::random_decisions;
use xtask::targets::Target;

use super::arrays;
use super::program::{Program, Size, entry_name};
use crate::profiles::scramble::add_random_profile;
use crate::support::{Scratch, keep};

/// A program that takes longer says little more, and gives way to another.
const STEP_LIMIT: u64 = 300_000;
/// Lowering turns one wide operation into many.
const OPTIMIZED_STEP_LIMIT: u64 = 50 * STEP_LIMIT;
/// From a seed to the one that stands in for it. No campaign gets this far.
const NEXT_ATTEMPT: u64 = 1 << 40;
/// One program in this many goes through the text form, and is verified after every pass. That
/// takes several times as long as compiling it.
const THOROUGH_SHARE: u64 = 4;

/// One way to compile a program.
#[derive(Clone, Debug)]
pub enum Mode {
    /// With keelcc's options.
    Options(String),
    /// The same, with costs, a schedule and perhaps a profile from the program's seed.
    RandomDecisions(String),
    DeadCodeAlone,
}

impl Mode {
    fn options(&self, seed: u64) -> String {
        match self {
            Mode::Options(options) => options.clone(),
            Mode::RandomDecisions(options) => format!("{options} {}", random_decisions(seed)),
            Mode::DeadCodeAlone => "-O2".into(),
        }
    }
}

pub struct Case {
    seed: u64,
    size: Size,
    machine: Machine,
    left_out: BTreeSet<u64>,
    program: Program,
    expected: Outcome,
}

impl Case {
    pub fn new(seed: u64, size: Size, target: Target) -> Result<Case> {
        let machine = Machine::named(&target.triple())?;
        let Some(case) = Case::generate(seed, size, machine, BTreeSet::new())? else {
            return Case::new(seed + NEXT_ATTEMPT, size, target);
        };
        if case.is_thorough() {
            let printed = text::print_module(&case.program.module);
            let again = text::print_module(&text::parse(printed.as_bytes())?);
            ensure!(again == printed, "the text of seed {seed} does not parse back");
        }
        Ok(case)
    }

    /// `None` if the program takes too long.
    fn generate(
        seed: u64,
        size: Size,
        machine: Machine,
        left_out: BTreeSet<u64>,
    ) -> Result<Option<Case>> {
        let program = match size {
            Size::Arrays => arrays::generate(seed, machine.target(), &left_out),
            _ => Program::generate(seed, size, machine.target().long_double, &left_out),
        };
        let expected = interpret(&program.module, seed, &machine, STEP_LIMIT);
        ensure!(
            matches!(expected.end, End::Returned(_) | End::StepLimit),
            "the generator is at fault with seed {seed}: {}",
            expected.end
        );
        Ok((expected.end != End::StepLimit).then_some(Case {
            seed,
            size,
            machine,
            left_out,
            program,
            expected,
        }))
    }

    fn is_thorough(&self) -> bool {
        self.seed.is_multiple_of(THOROUGH_SHARE)
    }

    /// If the program fails, leaves out each statement that the failure does not need, and keeps it.
    pub fn check_alone(mut self, mode: &Mode, scratch: &Scratch) -> Result<()> {
        let failure = |case: &Case| check_together(std::slice::from_ref(case), mode, scratch).err();
        let Some(mut error) = failure(&self) else { return Ok(()) };
        let mut kept = 0;
        while let Some(&statement) = self.program.statements.get(kept) {
            let left_out = self.left_out.iter().copied().chain([statement]).collect();
            let smaller = Case::generate(self.seed, self.size, self.machine.clone(), left_out);
            match smaller.ok().flatten().and_then(|smaller| Some((failure(&smaller)?, smaller))) {
                Some(failing) => (error, self) = failing,
                None => kept += 1,
            }
        }
        let program =
            text::print_module(&self.program.module).replace(&entry_name(self.seed), "main");
        let path = keep(&format!("random-{}-{}.kir", scratch.target.name, self.seed), &program)?;
        Err(error.context(format!("with {} on {}", mode.options(self.seed), path.display())))
    }

    /// Has the interpreter check the optimized program. Gives the name of its object or assembly.
    fn compile(&self, mode: &Mode, scratch: &Scratch) -> Result<Option<String>> {
        let mut module = self.program.module.clone();
        if matches!(mode, Mode::RandomDecisions(_)) && self.seed % 3 == 1 {
            add_random_profile(&mut module, self.seed);
        }
        let arguments = format!("{} {}", scratch.target.option(), mode.options(self.seed));
        let (machine, mut options) = keelcc::configure(&arguments, &mut module)?;
        options.optimizer.verify = self.is_thorough() || self.size != Size::Large;
        options.threads = Some(std::num::NonZero::<usize>::MIN);
        if matches!(mode, Mode::DeadCodeAlone) {
            keel_backend::run_passes(&mut module, &machine, &options, &["dead-code"])?;
            return self.compare(&module, &options).map(|()| None);
        }
        let compiled = keel_backend::compile(&mut module, &machine, &options)?;
        self.compare(&module, &options)?;
        let file = format!(
            "{}.{}",
            self.seed,
            if compiled.format == Format::Assembly { "s" } else { "o" }
        );
        scratch.write(&file, compiled.bytes)?;
        Ok(Some(file))
    }

    fn compare(&self, optimized: &Module, options: &Options) -> Result<()> {
        let mut outcome = interpret(optimized, self.seed, &self.machine, OPTIMIZED_STEP_LIMIT);
        if matches!(outcome.end, End::Unsupported(_)) {
            // Lowering has called a routine of the target's own; only the native run can tell.
            return Ok(());
        }
        ensure!(outcome.end == self.expected.end, "after optimization, {}", outcome.end);
        if options.optimizer.probe_stack {
            // Probes are volatile accesses, among which the program's own must still come in order.
            let mut wanted = self.expected.trace.iter().peekable();
            outcome.trace.retain(|event| wanted.next_if_eq(&event).is_some());
        }
        ensure!(outcome == self.expected, "the optimized program has other effects");
        Ok(())
    }
}

fn interpret(module: &Module, seed: u64, machine: &Machine, step_limit: u64) -> Outcome {
    let mut options = interpret::Options::default();
    options.entry = entry_name(seed);
    options.step_limit = step_limit;
    options.byte_order = machine.target().byte_order;
    interpret::run(module, &options)
}

/// Compiles the programs, and runs one after the other in one process.
pub fn check_together(cases: &[Case], mode: &Mode, scratch: &Scratch) -> Result<()> {
    let (mut files, mut calls, mut expected) = (Vec::new(), String::new(), Vec::new());
    for case in cases {
        files.extend(case.compile(mode, scratch).with_context(|| format!("seed {}", case.seed))?);
        calls += &format!("int {0}(void); {0}();\n", entry_name(case.seed));
        expected.extend_from_slice(&case.expected.output);
    }
    if files.is_empty() {
        return Ok(());
    }
    scratch.write("all.c", format!("int main(void) {{\n{calls}}}\n"))?;
    scratch.keelcc(&format!("{} all.c {}", mode.options(0), files.join(" ")))?;
    ensure!(scratch.execute()?.as_bytes() == expected, "the native program prints something else");
    Ok(())
}
