//! x86-64 with the System V calling convention, or Microsoft's. The baseline is SSE2; a function may have up to AVX2.

mod abi;
mod description;
mod emit;
mod encode;
mod features;
mod inline_asm;
mod instruction;
mod instruction_info;
mod microsoft;
mod model;
mod nonlocal;
mod polish;
mod print;
mod recipes;
mod registers;
mod select;
mod stack;
mod table;
mod upper_bits;
mod upper_halves;
mod x87_loops;
mod zeroing;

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
    generator: || Box::new(Pipeline::<X64>::default()),
};

#[derive(Default)]
struct X64 {
    selection: select::Buffers,
    optimize_size: bool,
}

impl Isa for X64 {
    fn configure(&mut self, options: &Options) {
        self.optimize_size = options.optimize_size;
    }

    fn select(&mut self, lowering: Lowering<'_>) -> Result<(), Error> {
        select::run(lowering, &mut self.selection)
    }

    fn improve_allocated(&self, function: &mut Function) {
        x87_loops::run(function, &self.selection.x87_homes());
    }

    fn polish(&self, function: &mut Function, _: &Frame, _: &[Placed]) {
        polish::run(function, self.optimize_size);
        if self.selection.has_wide_vectors {
            upper_halves::mark_transfers(function);
        }
    }

    fn emit(
        &self,
        output: Output<'_>,
        assembler: &mut Assembler,
    ) -> Result<CompiledFunction, Error> {
        Ok(output.write(&mut emit::Emitter::new(output, assembler)?))
    }
}
