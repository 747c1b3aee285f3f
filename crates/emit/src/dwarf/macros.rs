//! `.debug_macro`: the definitions of macros, within the tree of included files.
//!
//! A definition is in the table of strings, so that the linker keeps one copy of each header's.
//! Split DWARF is not linked, and has them in place.

use gimli::write::{AttributeValue, Result, StringId, Writer as _};
use gimli::{DebugMacroOffset, DwMacro, SectionId};
use keel_ir::debug::MacroStep;
use rustc_hash::FxHashMap;

use super::section::Builder;
use super::{Section, Writer, endianness};

/// In the header: the offset of the table of lines follows.
const NAMES_LINES: u8 = 2;

/// A step whose file or text has its place in the other tables.
pub(super) enum Entered<'a> {
    File { line: u32, file: gimli::write::FileId },
    End,
    Text { operation: DwMacro, line: u32, text: &'a [u8] },
    String { operation: DwMacro, line: u32, string: StringId },
}

impl<'a> Writer<'_, 'a> {
    /// Before the other sections are written.
    pub(super) fn enter_macros(&mut self) -> Vec<Entered<'a>> {
        if !self.part.own.macros.is_empty() {
            let is_standard = self.dwarf.unit.version() >= 5;
            let attribute = if is_standard { gimli::DW_AT_macros } else { gimli::DW_AT_GNU_macros };
            self.set(
                self.dwarf.unit.root(),
                attribute,
                AttributeValue::DebugMacroRef(DebugMacroOffset(0)),
            );
        }
        let own = self.part.own;
        own.macros.iter().map(|step| self.enter_step(step)).collect()
    }

    fn enter_step(&mut self, step: &'a MacroStep) -> Entered<'a> {
        let (line, text, [in_place, in_table]) = match *step {
            MacroStep::Enter { line, file } => {
                return Entered::File { line, file: self.file(file) };
            }
            MacroStep::Leave => return Entered::End,
            MacroStep::Define { line, ref text } => {
                (line, text, [gimli::DW_MACRO_define, gimli::DW_MACRO_define_strp])
            }
            MacroStep::Undefine { line, ref name } => {
                (line, name, [gimli::DW_MACRO_undef, gimli::DW_MACRO_undef_strp])
            }
        };
        // A literal may hold a zero, at which DWARF's strings end.
        let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
        match self.unit.split_dwarf_file {
            Some(_) => Entered::Text { operation: in_place, line, text },
            None => {
                Entered::String { operation: in_table, line, string: self.dwarf.strings.add(text) }
            }
        }
    }

    /// After them.
    pub(super) fn macro_section(&self, steps: &[Entered<'_>]) -> Result<Section> {
        let (version, is_split) = (self.dwarf.unit.version(), self.unit.split_dwarf_file.is_some());
        let files = self.dwarf.unit.line_program.files().map(|(file, ..)| file);
        let file_numbers: FxHashMap<_, u64> = files.zip(u64::from(version < 5)..).collect();
        let mut out = Builder::new(endianness(self.unit));
        out.bytes.write_u16(version)?;
        out.bytes.write_u8(if is_split { 0 } else { NAMES_LINES })?;
        if !is_split {
            out.offset(SectionId::DebugLine, 0)?;
        }
        for step in steps {
            let mut begin = |operation: DwMacro, line: u32| {
                out.bytes.write_u8(operation.0)?;
                out.bytes.write_uleb128(line.into())
            };
            match *step {
                Entered::File { line, file } => {
                    begin(gimli::DW_MACRO_start_file, line)?;
                    out.bytes.write_uleb128(file_numbers[&file])?
                }
                Entered::End => out.bytes.write_u8(gimli::DW_MACRO_end_file.0)?,
                Entered::Text { operation, line, text } => {
                    begin(operation, line)?;
                    out.string(text)?
                }
                Entered::String { operation, line, string } => {
                    begin(operation, line)?;
                    out.offset(SectionId::DebugStr, self.dwarf.strings.offset(string).0 as i64)?
                }
            }
        }
        out.bytes.write_u8(0)?;
        Ok(out.finish(if is_split { ".debug_macro.dwo" } else { SectionId::DebugMacro.name() }))
    }
}
