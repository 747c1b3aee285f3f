//! Writes a module and its compiled functions as an ELF object or as GNU assembly, with DWARF;
//! and loads such an object into memory.
//!
//! Both writers take their sections from one layout, so that assembling the text gives the same
//! program as the object.

mod assembly;
mod dwarf;
mod elf;
mod layout;
#[cfg(feature = "memory")]
pub mod memory;
mod properties;
mod section_kind;
mod unwind;

use cranelift_entity::SecondaryMap;
use keel_compiled::{CompiledFunction, ObjectFormat};
use keel_ir::{ByteOrder, Module, Symbol};

pub use assembly::assembly;
pub use elf::{object, relocation_type};

/// What the `.comment` section says.
const PRODUCER: &str = concat!("Keel ", env!("CARGO_PKG_VERSION"));

const OPTIONS_SECTION: &str = ".GCC.command.line";

fn producer_with(options: Option<&str>) -> String {
    format!("{PRODUCER} {}", options.unwrap_or_default().replace('\0', "")).trim_end().to_owned()
}

/// A module, and the code of each function that it defines.
pub struct Unit<'a> {
    pub module: &'a Module,
    pub functions: &'a SecondaryMap<Symbol, Option<CompiledFunction>>,
    pub format: &'a ObjectFormat,
    pub byte_order: ByteOrder,
    /// Each function gets a section of its own, which the linker can drop.
    pub function_sections: bool,
    /// So does each object.
    pub data_sections: bool,
    /// Cold functions go in `.text.unlikely`, and hot ones in `.text.hot`.
    pub separates_cold: bool,
    /// Every target of an indirect jump is marked, so the processor may check that.
    pub marks_branch_targets: bool,
    /// An x86-64 may check returns against a shadow stack; on AArch64, return addresses are signed.
    pub protects_returns: bool,
    pub unwind_tables: bool,
    /// Whether there is a `.comment`.
    pub names_producer: bool,
    /// What follows the producer's name in a section of its own, if there is to be one.
    pub recorded_options: Option<&'a str>,
    /// What follows it in the debug information.
    pub described_options: Option<&'a str>,
    /// 4 or 5; it matters if the module has debug information.
    pub dwarf_version: u16,
    /// The file that most of the debug information is to be moved to.
    pub split_dwarf_file: Option<&'a std::path::Path>,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("with '{0}', section {1} passes its limit of {2} bytes")]
    SectionTooLarge(String, String, u64),
    #[error("'{0}' cannot be in section {1}, which holds only zeros")]
    NotZero(String, String),
    #[error("'{0}' cannot be in section {1}, which is of another kind")]
    SectionConflict(String, String),
    #[error(
        "the section {0:?} is not supported: a name that ends in a comment must be NAME[,\"FLAGS\"[,@TYPE]]"
    )]
    SectionName(String),
    #[error("'{0}' stands for a symbol that has no place in this object")]
    NoPlace(String),
    #[error("'{0}' holds the address of a label in a function that is not emitted")]
    NoLabel(String),
    #[error("the debug information of linked modules cannot be split off")]
    SplitUnits,
    #[error("cannot write the object file: {0}")]
    Object(#[from] object::write::Error),
    #[error("cannot write the unwind tables or the debug information: {0}")]
    Dwarf(#[from] gimli::write::Error),
}

impl Error {
    /// Whether it is about this symbol.
    pub fn blames(&self, symbol: &keel_ir::SymbolData) -> bool {
        match self {
            Error::SectionTooLarge(name, ..)
            | Error::NotZero(name, _)
            | Error::SectionConflict(name, _)
            | Error::NoPlace(name)
            | Error::NoLabel(name) => symbol.name() == name,
            Error::SectionName(request) => symbol.section.as_ref() == Some(request),
            Error::SplitUnits | Error::Object(_) | Error::Dwarf(_) => false,
        }
    }
}
