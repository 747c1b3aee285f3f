//! SPARC V9 with the 64-bit Linux calling convention: big-endian, strictly aligned, with register
//! windows and delay slots. The baseline instruction set, without VIS.

mod abi;
mod delay_slots;
mod description;
mod emit;
mod encode;
mod inline_asm;
mod instruction;
mod instruction_info;
mod legalize;
mod model;
mod nonlocal;
mod print;
mod registers;
mod select;
mod sequences;
mod stack;
mod table;
mod upper_bits;

use keel_codegen::emit::{Assembler, Output, Placed};
use keel_codegen::frame::Frame;
use keel_codegen::lower::Lowering;
use keel_codegen::mir::Function;
use keel_codegen::{Error, Isa, Options, Pipeline};
use keel_compiled::CompiledFunction;

use crate::Backend;

pub const BACKEND: Backend = Backend {
    name: description::TRIPLE,
    target: description::target,
    object_format: description::OBJECT_FORMAT,
    generator: || Box::new(Pipeline::<Sparc>::default()),
};

#[derive(Default)]
struct Sparc {
    /// Whether the function last selected makes a call that comes back.
    makes_calls: bool,
    cpu: model::Cpu,
    optimize: bool,
}

impl Isa for Sparc {
    const HAS_DELAY_SLOTS: bool = true;

    fn configure(&mut self, options: &Options) {
        self.cpu = model::Cpu::named(options.switches.cpu.as_deref());
        self.optimize = options.optimize;
    }

    fn select(&mut self, lowering: Lowering<'_>) -> Result<(), Error> {
        self.makes_calls = select::run(lowering)?;
        Ok(())
    }

    fn polish(&self, function: &mut Function, frame: &Frame, order: &[Placed]) {
        legalize::run(function, frame, order);
        delay_slots::fill(function, order, self.optimize);
    }

    fn emit(
        &self,
        output: Output<'_>,
        assembler: &mut Assembler,
    ) -> Result<CompiledFunction, Error> {
        let mut compiled = output.write(&mut emit::Emitter::new(output, assembler)?);
        compiled.code.align_log2 = compiled.code.align_log2.max(2);
        Ok(compiled)
    }
}
