//! The passes from IR to bytes, in order.

use keel_ir::Module;
use keel_ir::compiled::CompiledFunction;
use keel_ir::pass_clock::PassClock;

use crate::emit::{Assembler, Output, Placed};
use crate::frame::Frame;
use crate::layout::Layout;
use crate::lower::{self, Lowering};
use crate::machine::Machine;
use crate::mir::Function;
use crate::regalloc::{Allocator, Effort};
use crate::schedule::{MachineModel, Phase, Scheduler};
use crate::{Error, Options, debug, exceptions};

/// A target's half of code generation.
pub trait Isa: Machine + MachineModel + Default {
    /// Whether [`Isa::polish`] moves instructions behind transfers, also from other blocks.
    const HAS_DELAY_SLOTS: bool = false;

    /// Prepares for a function with these options, as by choosing a machine model.
    fn configure(&mut self, _options: &Options) {}

    /// Selects instructions, by giving [`lower::run`] its [`lower::Select`].
    fn select(&mut self, lowering: Lowering<'_>) -> Result<(), Error>;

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
}

impl<I: Isa> Generator for Pipeline<I> {
    fn compile(
        &mut self,
        module: &Module,
        source: &keel_ir::Function,
        options: &Options,
        clock: &mut PassClock,
    ) -> Result<CompiledFunction, Error> {
        let Self { isa, function, lowering, scheduler, allocator, layout, assembler, dump } = self;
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
        if options.dump_machine {
            function.dump(dump, isa, &format!("{name} after selection"), function.blocks.keys());
        }
        let mut schedule = |phase, function: &mut Function, dump: &mut String| {
            scheduler.run(
                function,
                isa,
                phase,
                options,
                options.dump_schedule.then_some((name, dump)),
            );
        };
        if options.optimize && options.schedule_before {
            clock.run("schedule", name, || schedule(Phase::Before, function, dump));
        }
        clock.run("allocate", name, || allocator.run(function, isa, effort, options.verify))?;
        if options.optimize && options.schedule_after {
            clock.run("schedule2", name, || schedule(Phase::After, function, dump));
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
        if options.dump_machine {
            let order = layout.order.iter().map(|placed| placed.block);
            function.dump(dump, isa, &format!("{name} as emitted"), order);
        }
        let symbol = source.symbol;
        let output = Output { module, source, symbol, options, function, frame: &frame, order };
        clock.run("encode", name, || isa.emit(output, assembler))
    }

    fn take_dump(&mut self) -> String {
        std::mem::take(&mut self.dump)
    }
}
