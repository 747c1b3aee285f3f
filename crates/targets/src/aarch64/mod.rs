//! AArch64 with the AAPCS64 calling convention, as on Linux. The baseline is Armv8.0 with NEON; a
//! function may have the extensions in `features.rs`.

mod abi;
mod description;
mod emit;
mod encode;
mod expand;
mod features;
mod immediates;
mod inline_asm;
mod instruction;
mod instruction_info;
mod model;
mod neon;
mod nonlocal;
mod polish;
mod print;
mod registers;
mod select;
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
    generator: || Box::new(Pipeline::<Arm64>::default()),
};

#[derive(Default)]
struct Arm64 {
    core: model::Core,
    optimize: bool,
}

impl Isa for Arm64 {
    fn configure(&mut self, options: &Options) {
        self.core = model::Core::named(options.switches.cpu.as_deref());
        self.optimize = options.optimize;
    }

    fn select(&mut self, lowering: Lowering<'_>) -> Result<(), Error> {
        select::run(lowering)
    }

    fn polish(&self, function: &mut Function, _: &Frame, _: &[Placed]) {
        if self.optimize {
            polish::run(function);
        }
    }

    fn emit(
        &self,
        output: Output<'_>,
        assembler: &mut Assembler,
    ) -> Result<CompiledFunction, Error> {
        emit::run(output, assembler)
    }
}
