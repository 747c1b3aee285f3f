//! Seeded random control-flow graphs, with edges between any two blocks: the interpreter must see
//! the same effects before and after a pass, and a run that never ends must still not end.

use keel_backend::{Machine, Options};
use keel_ir::interpret::{self, End, Outcome};
use keel_ir::{Access, Block, Flags, FunctionBuilder, Module, Op, Signature, SignatureId};
use keel_ir::{Symbol, SymbolKind, Type, Value, Variable};

const GRAPHS: u64 = 4000;
const STEP_LIMIT: u64 = 3000;
/// Enough for the longest nest of counted loops that the seeds produce.
const PATIENT_STEP_LIMIT: u64 = 200_000_000;
/// Bytes wrap soon, which keeps the loops that do end short.
const TYPE: Type = Type::I8;
const CELLS: i32 = 2;

struct Generator {
    random: fastrand::Rng,
    module: Module,
    builder: FunctionBuilder,
    observe: (Symbol, SignatureId),
    variables: Vec<Variable>,
    cells: Value,
    blocks: Vec<Block>,
}

impl Generator {
    fn module(seed: u64) -> Module {
        let mut module = Module::new("random");
        let main = module.declare("main", SymbolKind::Function);
        let signature = module.add_signature(Signature::new([TYPE], [TYPE]));
        let observe = (module.declare("observe", SymbolKind::Function), signature);
        let mut builder = FunctionBuilder::new(&module, main, signature);
        let mut random = fastrand::Rng::with_seed(seed);
        let variables = (0..4).map(|_| builder.create_variable(TYPE)).collect();
        let blocks = (0..random.usize(3..10)).map(|_| builder.create_block()).collect();
        let slot = builder.create_slot(CELLS as u64, 1);
        let cells = builder.ins().slot_address(slot);
        Generator { random, module, builder, observe, variables, cells, blocks }.fill()
    }

    fn fill(mut self) -> Module {
        let input = self.builder.params()[0];
        self.variables.iter().for_each(|&variable| self.builder.write(variable, input));
        (0..CELLS).for_each(|cell| {
            self.builder.ins().store(self.cells, input, Access::of(TYPE).at(cell))
        });
        self.builder.jump(self.blocks[0]);
        for index in 0..self.blocks.len() {
            self.builder.switch_to_block(self.blocks[index]);
            (0..self.random.usize(0..3)).for_each(|_| self.statement());
            self.terminator(index);
        }
        self.builder.finish(&mut self.module).unwrap();
        self.module
    }

    fn variable(&mut self) -> Variable {
        self.variables[self.random.usize(..self.variables.len())]
    }

    fn value(&mut self) -> Value {
        let variable = self.variable();
        self.builder.read(variable)
    }

    /// Mostly forward, so that many graphs reach their return.
    fn target(&mut self, from: usize) -> Block {
        let first = if self.random.u8(0..4) == 0 { 0 } else { from + 1 };
        self.blocks[self.random.usize(first..self.blocks.len())]
    }

    fn statement(&mut self) {
        let (target, a, b) = (self.variable(), self.value(), self.value());
        let cell = Access::of(TYPE).at(self.random.i32(0..CELLS));
        let result = match self.random.u8(0..7) {
            0 => return self.builder.ins().store(self.cells, a, cell),
            1 => self.builder.ins().load(TYPE, self.cells, cell),
            2 => self.builder.ins().binary(Op::Sub, a, b),
            3 | 4 => self.builder.ins().int(TYPE, self.random.i64(0..4)),
            5 => a,
            _ => {
                let callee = self.builder.ins().symbol_address(&self.module, self.observe.0);
                self.builder.ins().call(&self.module, self.observe.1, callee, &[a], Flags::NONE);
                return;
            }
        };
        self.builder.write(target, result);
    }

    fn terminator(&mut self, index: usize) {
        let value = self.value();
        if index + 1 == self.blocks.len() {
            return self.builder.ret(&[value]);
        }
        let [first, second, third] = [(); 3].map(|()| self.target(index));
        let bound = self.random.i64(0..6);
        match self.random.u8(0..6) {
            0 => self.builder.jump(first),
            1 => self.builder.switch(value, &[(0, 0, first), (2, 3, second)], third),
            2 | 3 => {
                let (counter, back) = (self.variable(), self.blocks[self.random.usize(..=index)]);
                let before = self.builder.read(counter);
                let after = self.builder.ins().binary_int(Op::Add, before, self.random.i64(1..3));
                self.builder.write(counter, after);
                let again = self.builder.ins().binary_int(
                    if self.random.bool() { Op::ULt } else { Op::Ne },
                    after,
                    bound,
                );
                self.builder.branch(again, back, first);
            }
            _ => {
                let condition = self.builder.ins().binary_int(Op::SLt, value, bound);
                self.builder.branch(condition, first, second);
            }
        }
    }
}

fn run(module: &Module, input: u128, step_limit: u64) -> Outcome {
    let mut options = interpret::Options::default();
    (options.arguments, options.step_limit, options.trace_unknown_calls) =
        (vec![input], step_limit, true);
    interpret::run(module, &options)
}

/// Says whether the original ran into the limit.
fn compare(original: &Module, changed: &Module, input: u128, seed: u64) -> bool {
    let (before, after) = (run(original, input, STEP_LIMIT), run(changed, input, 4 * STEP_LIMIT));
    if before.end != End::StepLimit {
        assert_eq!(before, after, "seed {seed}, input {input}");
    } else if after.end == End::StepLimit {
        assert!(after.trace.starts_with(&before.trace), "seed {seed}, input {input}");
    } else {
        assert_eq!(run(original, input, PATIENT_STEP_LIMIT), after, "seed {seed}, input {input}");
    }
    before.end == End::StepLimit
}

/// Returns how many branches and loops the remarks say were removed.
fn check_all_graphs(
    transform: impl Fn(&mut Module, &Machine, &Options) -> keel_backend::Report,
) -> usize {
    let machine = Machine::named("x86_64-linux-gnu").unwrap();
    let mut options = Options::default();
    (options.optimizer.verify, options.optimizer.remarks) = (true, true);
    let (mut removed, mut endless) = (0, 0);
    for seed in 0..GRAPHS {
        let original = Generator::module(seed);
        let mut changed = original.clone();
        let remarks = transform(&mut changed, &machine, &options).remarks;
        removed += remarks.iter().filter(|remark| remark.pass == "dead-code").count();
        endless += [0, 3, 200]
            .into_iter()
            .filter(|&input| compare(&original, &changed, input, seed))
            .count();
    }
    assert!(endless > 100, "only {endless} runs did not end");
    removed
}

#[test]
fn dead_code_removal_keeps_every_effect() {
    let removed = check_all_graphs(|module, machine, options| {
        keel_backend::run_passes(module, machine, options, &["dead-code"]).unwrap()
    });
    assert!(removed > 1000, "only {removed} branches were removed");
}

#[test]
fn the_whole_optimizer_keeps_every_effect() {
    check_all_graphs(|module, machine, options| {
        keel_backend::optimize(module, machine, options).unwrap()
    });
}
