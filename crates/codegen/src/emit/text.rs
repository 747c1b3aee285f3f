//! The parts of GNU assembly syntax that all targets share.

use std::fmt;

use keel_compiled::Fragment;
use keel_ir::Symbol;

use super::{Assembler, CodeLabel, Output};
use crate::mir::Anchor;

/// A label that is private to one function.
#[derive(Clone, Copy)]
pub struct LocalName {
    function: Symbol,
    label: Option<CodeLabel>,
}

impl LocalName {
    pub fn code(function: Symbol, label: CodeLabel) -> Self {
        Self { function, label: Some(label) }
    }

    /// The start of the function's constants.
    pub fn constants(function: Symbol) -> Self {
        Self { function, label: None }
    }
}

impl fmt::Display for LocalName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.label {
            Some(label) => write!(f, ".LB{}_{}", self.function.as_u32(), label.0),
            None => write!(f, ".LC{}", self.function.as_u32()),
        }
    }
}

pub fn constants(output: &Output, constants: &Fragment, assembler: &Assembler) -> Vec<u8> {
    if constants.bytes.is_empty() {
        return Vec::new();
    }
    let start = LocalName::constants(output.symbol);
    let mut text = format!("\t.p2align {}\n{start}:\n", constants.align_log2);
    let literals_end =
        assembler.table_offsets.first().map_or(constants.bytes.len(), |&end| end as usize);
    for line in constants.bytes[..literals_end].chunks(8) {
        let bytes: Vec<String> = line.iter().map(u8::to_string).collect();
        text += &format!("\t.byte {}\n", bytes.join(", "));
    }
    for (table, entries) in &output.function.tables {
        let offset = assembler.constant_offset(Anchor::Table(table));
        for &block in entries {
            text += &format!(
                "\t.long {}-({start}+{offset})\n",
                LocalName::code(output.symbol, block.into())
            );
        }
    }
    text.into_bytes()
}
