//! The passes from IR to bytes, in order.

use keel_compiled::CompiledFunction;
use keel_ir::Module;
use keel_ir::pass_clock::PassClock;
use keel_ir::trace::Code;

use crate::emit::{Assembler, Output, Placed};
use crate::frame::Frame;
use crate::instruction_info::InstructionInfo;
use crate::layout::Layout;
use crate::lower::{self, Lowering};
use crate::mir::Function;
use crate::regalloc::{Allocator, Effort};
use crate::schedule::{MachineModel, Phase, Scheduler, hottest_blocks};
use crate::{Error, Options, debug, exceptions, trace};

/// A target's half of code generation.
pub trait Isa: InstructionInfo + MachineModel + Default {
    /// Whether [`Isa::polish`] moves instructions behind transfers, also from other blocks.
    const HAS_DELAY_SLOTS: bool = false;

    /// Prepares for a function with these options, as by choosing a machine model.
    fn configure(&mut self, _options: &Options) {}

    /// Selects instructions, by giving [`lower::run`] its [`lower::Select`].
    fn select(&mut self, lowering: Lowering<'_>) -> Result<(), Error>;

    /// The target's own changes once registers are final, while each edge can still take code.
    fn improve_allocated(&self, _function: &mut Function) {}

    /// The target's own last changes, once registers, frame and layout are final.
    fn polish(&self, function: &mut Function, frame: &Frame, order: &[Placed]);

    /// Encodes the function, by giving [`Output::write`] its [`Emit`](crate::emit::Emit).
    fn emit(
        &self,
        output: Output<'_>,
        assembler: &mut Assembler,
    ) -> Result<CompiledFunction, Error>;
}

/// Compiles functions one at a time, and reuses its buffers. Each thread needs its own.
pub trait Generator {
    /// The function must have been through the optimizer's lowering, and be compacted.
    fn compile(
        &mut self,
        module: &Module,
        function: &keel_ir::Function,
        options: &Options,
        clock: &mut PassClock,
    ) -> Result<CompiledFunction, Error>;

    /// What the dump options have produced since the last call.
    fn take_dump(&mut self) -> String;

    /// The last function's trace, if the options asked for one.
    fn take_trace(&mut self) -> Option<Code>;
}

/// The generator for a target.
#[derive(Default)]
pub struct Pipeline<I> {
    isa: I,
    function: Function,
    lowering: lower::Buffers,
    scheduler: Scheduler,
    allocator: Allocator,
    layout: Layout,
    assembler: Assembler,
    dump: String,
    trace: Option<Code>,
}

impl<I: Isa> Generator for Pipeline<I> {
    fn compile(
        &mut self,
        module: &Module,
        source: &keel_ir::Function,
        options: &Options,
        clock: &mut PassClock,
    ) -> Result<CompiledFunction, Error> {
        let Self { isa, function, lowering, scheduler, allocator, layout, assembler, dump, trace } =
            self;
        *trace = options.trace.then(Code::default);
        let name = module.symbols[source.symbol].name();
        isa.configure(options);
        let effort = match (options.optimize, options.optimize_size) {
            (false, _) => Effort::Quick,
            (true, false) => Effort::Full,
            (true, true) => Effort::Small,
        };

        clock.run("select", name, || {
            isa.select(Lowering::new(module, source, options, function, lowering))
        })?;
        exceptions::reserve_registers(function, isa.registers());
        if options.switches.dump_machine {
            function.dump(dump, isa, &format!("{name} after selection"), function.blocks.keys());
        }
        let charted = trace.as_ref().map(|_| hottest_blocks(function)).unwrap_or_default();
        let mut schedule = |phase, function: &mut Function, clock: &mut PassClock| {
            let (pass, is_wanted) = match phase {
                Phase::Before => ("schedule", options.switches.schedule_before),
                Phase::After => ("schedule2", options.switches.schedule_after),
            };
            let before: Vec<_> =
                charted.iter().map(|&it| (it, function.insts(it).to_vec())).collect();
            if options.optimize && is_wanted {
                let dump = options.switches.dump_schedule.then_some((name, &mut *dump));
                clock.run(pass, name, || scheduler.run(function, isa, phase, options, dump));
            }
            if let Some(code) = trace {
                code.schedules.extend(scheduler.chart((function, source), isa, phase, &before));
                code.spills = trace::count_spills(function);
            }
        };
        schedule(Phase::Before, function, clock);
        clock.run("allocate", name, || allocator.run(function, isa, effort, options.verify))?;
        schedule(Phase::After, function, clock);
        if effort == Effort::Full {
            clock.run("improve", name, || isa.improve_allocated(function));
        }
        let mut frame =
            clock.run("frame", name, || Frame::plan(function, isa.registers(), options));
        debug::tag_arrivals(function);
        exceptions::add_landing_pads(function, isa);
        clock.run("layout", name, || layout.arrange(function, &mut frame, options));
        let order = &layout.order[..];
        let original = function.debug.is_some().then(|| {
            clock.run("variables", name, || {
                debug::find_moments(function, (module, source), order, isa, options);
                options.optimize.then(|| debug::Original::record(function, order))
            })
        });
        clock.run("polish", name, || isa.polish(function, &frame, order));
        if let Some(original) = original.flatten() {
            original.restore(function, order, I::HAS_DELAY_SLOTS);
        }
        if options.switches.dump_machine {
            let order = layout.order.iter().map(|placed| placed.block);
            function.dump(dump, isa, &format!("{name} as emitted"), order);
        }
        let symbol = source.symbol;
        let output = Output { module, source, symbol, options, function, frame: &frame, order };
        let compiled = clock.run("encode", name, || isa.emit(output, assembler))?;
        assembler.refusal.take().map_or(Ok(()), Err)?;
        if let Some((code, assembly)) = trace.as_mut().zip(compiled.assembly.as_ref()) {
            code.assembly = trace::listing(&assembly.code, &assembler.marks, source);
        }
        Ok(compiled)
    }

    fn take_trace(&mut self) -> Option<Code> {
        self.trace.take()
    }

    fn take_dump(&mut self) -> String {
        std::mem::take(&mut self.dump)
    }
}
