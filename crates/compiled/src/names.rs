//! How assembly spells the names that both a function's code and the module's data use.

use std::fmt;

use keel_ir::{Label, Symbol};

/// A [`Label`]'s name in assembly. A function's code defines all of its labels; data may refer to them.
#[derive(Clone, Copy, Debug)]
pub struct LabelName {
    pub function: Symbol,
    pub label: Label,
}

impl fmt::Display for LabelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".Laddress{}_{}", self.function.as_u32(), self.label.as_u32())
    }
}

/// A symbol's name as the assembler reads it: in quotes unless it is a plain identifier.
#[derive(Clone, Copy, Debug)]
pub struct AssemblyName<'a>(pub &'a str);

impl fmt::Display for AssemblyName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.0;
        let plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '.')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
        if plain {
            f.write_str(name)
        } else {
            write!(f, "\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
        }
    }
}
