//! The IR in an object: in one section, a frame with a [`Label`] and a frame with the module.
//!
//! `ld -r` joins such sections, and `objcopy` can rename or hide symbols behind the IR's back. So
//! the label has a fingerprint of the object that the IR stands for.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use keel_ir::binary::{self, Frame};
use keel_ir::{Definition, Linkage, Module, SymbolData, SymbolKind, Visibility};
use object::read::elf::{ElfFile64, SectionHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, elf};
use serde::{Deserialize, Serialize};

use super::stubs;
use crate::cc::intermediate_code::KEEL_S_SECTION;
use crate::cc::invocation::Invocation;
use crate::cc::link::joined;
use crate::cc::options::recorded;
use crate::cc::toolchain::Toolchain;
use crate::input;
use crate::temporary::Temporary;

pub type Elf<'a> = ElfFile64<'a, Endianness>;

/// They have done their work in the front end, and may name files or differ from build to build.
const SPENT_OPTIONS: [&str; 4] = ["-flto", "-ffat-lto", "-frandom-seed", "-fplugin"];

/// What a link needs to know of a unit before it decides to take it. A change needs a new [`binary::VERSION`].
#[derive(Serialize, Deserialize)]
pub struct Label {
    /// Those that bear on its code.
    pub switches: Vec<String>,
    pub mentions: Vec<Mention>,
    fingerprint: Fingerprint,
}

/// An external symbol that a unit defines or needs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mention {
    pub name: String,
    pub kind: SymbolKind,
    pub visibility: Visibility,
    pub is_weak: bool,
    pub role: Role,
}

/// Of two mentions of a name, the later here prevails.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    Needed,
    Common { size: u64, align: u32 },
    Defined,
}

impl Mention {
    fn of(data: &SymbolData) -> Mention {
        let role = match (&data.definition, data.linkage) {
            _ if !data.is_defined_here() => Role::Needed,
            (Definition::Data(it), Linkage::Common) => {
                Role::Common { size: it.size, align: it.align }
            }
            _ => Role::Defined,
        };
        let (name, is_weak) = (data.name().to_owned(), data.linkage == Linkage::Weak);
        Mention { name, kind: data.kind, visibility: data.visibility, is_weak, role }
    }
}

/// Stripping an object leaves it as it was.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Fingerprint {
    /// Of the sections that are loaded.
    bytes: u64,
    /// The sum of a hash for each external symbol that is defined, or that a relocation names.
    symbols: u32,
}

impl Fingerprint {
    fn of(object: &Elf<'_>) -> Fingerprint {
        let (order, mut print) = (object.endian(), Fingerprint::default());
        let mut is_used = vec![false; object.elf_symbol_table().len()];
        for section in object.sections() {
            let header = section.elf_section_header();
            if header.sh_flags(order).contains(elf::SHF_ALLOC)
                && header.sh_type(order) != elf::SHT_NOTE
            {
                print.bytes = print.bytes.wrapping_add(section.size());
            }
            for (_, relocation) in section.relocations() {
                if let object::RelocationTarget::Symbol(index) = relocation.target() {
                    is_used.get_mut(index.0).into_iter().for_each(|is_used| *is_used = true);
                }
            }
        }
        let counts = |it: &object::read::elf::ElfSymbol64<'_, '_, _>| {
            !it.is_undefined() || is_used[it.index().0]
        };
        for symbol in object.symbols().filter(|it| it.is_global() && counts(it)) {
            let text =
                [symbol.name_bytes().unwrap_or_default(), &[symbol.is_weak().into()]].concat();
            print.symbols = print.symbols.wrapping_add(crc32fast::hash(&text));
        }
        print
    }
}

/// A unit's IR, on its way into an object.
pub struct Packed {
    switches: Vec<String>,
    mentions: Vec<Mention>,
    module: Vec<u8>,
}

impl Packed {
    pub fn of(module: &mut Module, invocation: &Invocation) -> Packed {
        let needed = keel_backend::trim(module);
        let defined =
            module.symbols.values().filter(|it| it.is_defined_here() && !it.linkage.is_local());
        let mentions = defined.chain(needed.iter().map(|&it| &module.symbols[it])).map(Mention::of);
        let switches = recorded::switches(invocation)
            .filter(|it| !SPENT_OPTIONS.iter().any(|spent| it.starts_with(spent)));
        let recording = [
            invocation.records_switches.then_some("-frecord-gcc-switches"),
            invocation.describes_switches.then_some("-grecord-gcc-switches"),
        ];
        Packed {
            switches: switches.chain(recording.into_iter().flatten()).map(Into::into).collect(),
            mentions: mentions.collect(),
            module: binary::write(module),
        }
    }

    /// An object with no code, whose symbols are there for `ar` and `nm`.
    pub fn alone(&self, toolchain: &Toolchain) -> Result<Vec<u8>> {
        let mut object = stubs::without_code(&self.mentions, toolchain)?;
        let section = self.section(&object.write()?)?;
        let id = object.add_section(Vec::new(), KEEL_S_SECTION.into(), object::SectionKind::Other);
        object.section_mut(id).flags =
            object::SectionFlags::Elf { sh_type: elf::SHT_PROGBITS, sh_flags: elf::SHF_EXCLUDE };
        object.set_section_data(id, section, 1);
        Ok(object.write()?)
    }

    /// Adds it to the object that has the unit's code.
    pub fn add_to(&self, object: &Path, toolchain: &Toolchain) -> Result<()> {
        let section = Temporary::new(".ir", &self.section(&input::read(object)?)?)?;
        let mut objcopy = Command::new(toolchain.find_program("objcopy".as_ref()));
        objcopy.arg("--add-section").arg(joined(&format!("{KEEL_S_SECTION}="), section.path()));
        objcopy.arg("--set-section-flags").arg(format!("{KEEL_S_SECTION}=readonly,exclude"));
        toolchain.run(objcopy.arg(object))
    }

    fn section(&self, object: &[u8]) -> Result<Vec<u8>> {
        let fingerprint = Fingerprint::of(&Elf::parse(object)?);
        let label =
            Label { switches: self.switches.clone(), mentions: self.mentions.clone(), fingerprint };
        Ok([&Frame::of(&label)[..], &self.module].concat())
    }
}

/// The units of an object, and none if it has no IR or only its code is to be trusted.
pub fn unpack<'a>(object: &Elf<'a>) -> Result<Vec<(Label, Frame<'a>)>> {
    let Some(section) = object.section_by_name(KEEL_S_SECTION) else { return Ok(Vec::new()) };
    let (mut rest, mut units) = (section.data()?, Vec::new());
    while !rest.is_empty() {
        let (label, after_label) = Frame::first_of(rest)?;
        let (module, after_module) = Frame::first_of(after_label)?;
        units.push((label.contents::<Label>()?, module));
        rest = after_module;
    }
    let found = Fingerprint::of(object);
    let is_whole = match &units[..] {
        [(only, _)] => only.fingerprint == found,
        // Joined objects of IR alone are as large as their parts.
        all => {
            let stub_bytes =
                all.iter().map(|(label, _)| stubs::bytes_without_code(&label.mentions));
            stubs::lacks_code(object) && stub_bytes.sum::<u64>() == found.bytes
        }
    };
    if is_whole {
        return Ok(units);
    }
    ensure!(
        !stubs::lacks_code(object),
        "its IR does not show how it has been edited or joined with other code, which takes -ffat-lto-objects or 'keelcc -r'"
    );
    Ok(Vec::new())
}
