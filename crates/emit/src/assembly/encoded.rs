//! A function as its bytes and relocations, for a unit that goes through the assembler only because of
//! other functions. That takes both sides a fraction of the time of its instructions.
//!
//! ```text
//! .LF3:
//!     .ascii "P\350\0\0\0\0Y\303"
//!     .reloc .LF3+2, R_X86_64_PLT32, puts-4
//! ```

use std::fmt::{self, Display};
use std::io::{self, Write};

use keel_compiled::{Architecture, CompiledFunction, Fragment, LabelName, RelocationTarget};
use keel_ir::{EntityRef, Label, Symbol};

use super::{BYTES_PER_LINE, Writer};
use crate::elf::relocation_name;
use crate::unwind::RELATIVE;

/// The start of a function's code, even if its symbol is interposed.
pub(super) fn code_label(function: Symbol) -> impl Display {
    fmt::from_fn(move |out| write!(out, ".LF{}", function.as_u32()))
}

fn constants_label(function: Symbol) -> impl Display {
    fmt::from_fn(move |out| write!(out, ".LC{}", function.as_u32()))
}

impl Writer<'_> {
    pub(super) fn encoded_code(
        &mut self,
        symbol: Symbol,
        function: &CompiledFunction,
    ) -> io::Result<()> {
        let start = code_label(symbol);
        writeln!(self.text, "{start}:")?;
        if let Some(offset) = function.call_sites {
            let constants = constants_label(symbol);
            writeln!(self.text, "\t.cfi_lsda {:#x}, {constants}+{offset}", RELATIVE.0)?;
        }
        let (bytes, mut written) = (&function.code.bytes, 0);
        for &(offset, step) in &function.unwind {
            self.instructions(&bytes[written..offset as usize])?;
            written = offset as usize;
            writeln!(self.text, "\t{step}")?;
        }
        self.instructions(&bytes[written..])?;
        for (index, offset) in function.label_offsets.iter().enumerate() {
            let name = LabelName { function: symbol, label: Label::new(index) };
            writeln!(self.text, "\t.set {name}, {start}+{offset}")?;
        }
        self.relocations(symbol, &function.code, start)
    }

    pub(super) fn encoded_constants(
        &mut self,
        symbol: Symbol,
        function: &CompiledFunction,
    ) -> io::Result<()> {
        writeln!(self.text, "{}:", constants_label(symbol))?;
        self.byte_lines(&function.constants.bytes)?;
        self.relocations(symbol, &function.constants, constants_label(symbol))
    }

    /// AArch64's objects tell code from data, for the linker and for disassemblers.
    fn instructions(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.unit.format.architecture != Architecture::Aarch64 {
            return self.byte_lines(bytes);
        }
        for line in bytes.chunks(BYTES_PER_LINE) {
            let mut separator = "\t.inst ";
            for &word in line.as_chunks().0 {
                write!(self.text, "{separator}{:#x}", u32::from_le_bytes(word))?;
                separator = ",";
            }
            writeln!(self.text)?;
        }
        Ok(())
    }

    fn relocations(
        &mut self,
        function: Symbol,
        fragment: &Fragment,
        start: impl Display,
    ) -> io::Result<()> {
        for relocation in &fragment.relocations {
            match relocation_name(self.unit.format.architecture, relocation.kind) {
                Some(kind) => write!(self.text, "\t.reloc {start}+{},{kind},", relocation.offset)?,
                None => write!(self.text, "\t.globl ")?,
            }
            match relocation.target {
                RelocationTarget::Symbol(symbol) => write!(self.text, "{}", self.name(symbol))?,
                RelocationTarget::Runtime(name) => write!(self.text, "{name}")?,
                RelocationTarget::Code => write!(self.text, "{}", code_label(function))?,
                RelocationTarget::Constants => write!(self.text, "{}", constants_label(function))?,
            }
            match relocation.addend {
                0 => writeln!(self.text)?,
                addend => writeln!(self.text, "{addend:+}")?,
            }
        }
        Ok(())
    }
}
