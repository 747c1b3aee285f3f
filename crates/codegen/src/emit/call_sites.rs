//! The table that tells a personality routine where each call's landing pad is: the
//! language-specific data area of the Itanium C++ ABI, with cleanups only. It lies among the
//! function's constants.

use std::fmt::Write;

use keel_compiled::CompiledFunction;
use keel_ir::Symbol;

use super::{Assembler, CodeLabel, LocalName};
use crate::mir::Block;

/// DWARF's codes for how a value is encoded.
const OMITTED: u8 = 0xff;
const FOUR_BYTES: u8 = 0x03;
const FOUR_BYTES_RELATIVE: u8 = 0x1b;

/// A start, a length and a landing pad, then the action, which is zero for a cleanup.
const ENTRY_SIZE: usize = 3 * size_of::<u32>() + 1;

/// The code from one label to the next site's, or to the function's end, and where it unwinds to.
/// Every instruction is in a site, because C++'s personality takes a gap to mean `noexcept`.
#[derive(Default)]
pub(super) struct CallSites {
    sites: Vec<(CodeLabel, Option<CodeLabel>)>,
}

impl CallSites {
    /// Starts a site at the assembler's position.
    pub fn begin(&mut self, assembler: &mut Assembler, pad: Option<Block>) {
        let label = assembler.new_label();
        assembler.bind(label);
        self.sites.push((label, pad.map(CodeLabel::from)));
    }

    /// Marks the end of the code with a site that is never written.
    pub fn end(&mut self, assembler: &mut Assembler) {
        if !self.sites.is_empty() {
            self.begin(assembler, None);
        }
    }

    /// Adds the table to a function whose code is finished.
    pub fn write(
        &self,
        function: Symbol,
        assembler: &Assembler,
        big_endian: bool,
        compiled: &mut CompiledFunction,
    ) {
        let Some(&(origin, _)) = self.sites.first() else { return };
        let entries = self.sites.windows(2).map(|pair| {
            [(pair[0].0, origin), (pair[1].0, pair[0].0), (pair[0].1.unwrap_or(origin), origin)]
        });
        let mut header = vec![OMITTED, OMITTED, FOUR_BYTES];
        let length = (entries.len() * ENTRY_SIZE) as u64;
        leb128::write::unsigned(&mut header, length).expect("writing to memory cannot fail");

        let bytes = &mut compiled.constants.bytes;
        compiled.call_sites = Some(bytes.len() as u32);
        bytes.extend(&header);
        for entry in entries.clone() {
            for (to, from) in entry {
                let distance = assembler.offset_of(to) - assembler.offset_of(from);
                bytes.extend(if big_endian {
                    distance.to_be_bytes()
                } else {
                    distance.to_le_bytes()
                });
            }
            bytes.push(0);
        }

        let Some(assembly) = &mut compiled.assembly else { return };
        let name = format!(".Lcall_sites{}", function.as_u32());
        assembly.code.extend(format!("\t.cfi_lsda {FOUR_BYTES_RELATIVE:#x}, {name}\n").bytes());
        let header: Vec<String> = header.iter().map(u8::to_string).collect();
        let mut text = format!("{name}:\n\t.byte {}\n", header.join(", "));
        for entry in entries {
            let fields = entry.map(|(to, from)| {
                format!("{}-{}", LocalName::code(function, to), LocalName::code(function, from))
            });
            writeln!(text, "\t.4byte {}\n\t.byte 0", fields.join(", "))
                .expect("writing to memory cannot fail");
        }
        assembly.constants.extend(text.bytes());
    }
}
