//! Objects that have a unit's symbols, and none of its code.

use anyhow::Result;
use keel_ir::{ByteOrder, SymbolKind, Visibility};
use object::write::{
    Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection,
};
use object::{
    Architecture, BinaryFormat, Endianness, Object as _, ObjectSymbol, RelocationEncoding,
    RelocationFlags, RelocationKind, SectionFlags, SectionKind, SymbolFlags, SymbolScope, elf,
};

use super::packed::{Elf, Mention, Role};
use crate::cc::toolchain::Toolchain;

/// An object without code needs this symbol, which nothing defines. So it cannot be linked as it
/// is, and the linker's message says what to do.
const GUARD: &str = "link_this_object_with_keelcc_or_compile_it_with_ffat_lto_objects";

/// Of branches and of returns, on both targets that mark them.
const ALL_PROTECTIONS: u32 = 0b11;

const POINTER_BYTES: u64 = 8;

/// What all definitions of one kind share. Code may count on their alignment.
const TRIAL_BYTES: u64 = 64;

pub fn architecture(toolchain: &Toolchain) -> Architecture {
    match toolchain.system.architecture() {
        "x86_64" => Architecture::X86_64,
        "aarch64" => Architecture::Aarch64,
        _ => Architecture::Sparc64,
    }
}

struct Writer {
    object: Object<'static>,
}

impl Writer {
    fn new(toolchain: &Toolchain) -> Writer {
        let order = match toolchain.machine.target().byte_order {
            ByteOrder::Little => Endianness::Little,
            ByteOrder::Big => Endianness::Big,
        };
        let mut object = Object::new(BinaryFormat::Elf, architecture(toolchain), order);
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        // A program keeps the protections that all its objects have, and no code lacks any here.
        let protections = match object.architecture() {
            Architecture::X86_64 => Some(elf::GNU_PROPERTY_X86_FEATURE_1_AND),
            Architecture::Aarch64 => Some(elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND),
            _ => None,
        };
        protections.into_iter().for_each(|it| object.add_elf_gnu_property_u32(it, ALL_PROTECTIONS));
        Writer { object }
    }

    fn section_for(&mut self, kind: SymbolKind) -> SectionId {
        self.object.section_id(match kind {
            SymbolKind::Function => StandardSection::Text,
            SymbolKind::ThreadLocal => StandardSection::Tls,
            _ => StandardSection::Data,
        })
    }

    /// A definition lies at the start of its section, and has this size.
    fn add(&mut self, mention: &Mention, size: u64) -> SymbolId {
        let (section, value, size) = match mention.role {
            Role::Needed => (SymbolSection::Undefined, 0, 0),
            Role::Common { size, align } => (SymbolSection::Common, align.into(), size),
            Role::Defined => (SymbolSection::Section(self.section_for(mention.kind)), 0, size),
        };
        let kind = match (mention.kind, mention.role) {
            (SymbolKind::ThreadLocal, _) => elf::STT_TLS,
            (_, Role::Needed) => elf::STT_NOTYPE,
            (SymbolKind::Function, _) => elf::STT_FUNC,
            _ => elf::STT_OBJECT,
        };
        let visibility = match mention.visibility {
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
            _ => elf::STV_DEFAULT,
        };
        let binding = if mention.is_weak { elf::STB_WEAK } else { elf::STB_GLOBAL };
        self.object.add_symbol(Symbol {
            name: mention.name.clone().into(),
            value,
            size,
            kind: object::SymbolKind::Data,
            scope: SymbolScope::Dynamic,
            weak: mention.is_weak,
            section,
            flags: SymbolFlags::Elf {
                st_info: elf::SymbolInfo::new(binding, kind),
                st_other: visibility.into(),
            },
        })
    }

    /// Gives each section that has a definition so many bytes.
    fn fill<'m>(&mut self, mentions: impl IntoIterator<Item = &'m Mention>, bytes: u64) {
        for kind in defined_kinds(mentions) {
            let section = self.section_for(kind);
            self.object.set_section_data(section, vec![0; bytes as usize], bytes);
        }
    }
}

fn defined_kinds<'m>(mentions: impl IntoIterator<Item = &'m Mention>) -> Vec<SymbolKind> {
    let mut kinds = Vec::new();
    for mention in mentions {
        if mention.role == Role::Defined && !kinds.contains(&mention.kind) {
            kinds.push(mention.kind);
        }
    }
    kinds
}

pub fn mention(name: &str, role: Role) -> Mention {
    Mention {
        name: name.into(),
        kind: SymbolKind::Function,
        visibility: Visibility::Default,
        is_weak: false,
        role,
    }
}

/// For the trial link: each symbol with the size that it is to have if it is a definition.
pub fn for_trial(mentions: &[(Mention, u64)], toolchain: &Toolchain) -> Result<Vec<u8>> {
    let mut writer = Writer::new(toolchain);
    mentions.iter().for_each(|(mention, size)| _ = writer.add(mention, *size));
    writer.fill(mentions.iter().map(|(mention, _)| mention), TRIAL_BYTES);
    Ok(writer.object.write()?)
}

/// It only makes the linker take these symbols from archives.
pub fn references<'n>(
    names: impl Iterator<Item = &'n Mention>,
    toolchain: &Toolchain,
) -> Result<Vec<u8>> {
    let mut writer = Writer::new(toolchain);
    names.for_each(|mention| _ = writer.add(mention, 0));
    Ok(writer.object.write()?)
}

/// The object that a unit's IR is stored in.
pub fn without_code(mentions: &[Mention], toolchain: &Toolchain) -> Result<Object<'static>> {
    let mut writer = Writer::new(toolchain);
    let symbols: Vec<_> =
        mentions.iter().map(|mention| (mention.role, writer.add(mention, 0))).collect();
    writer.fill(mentions, POINTER_BYTES);
    // Even a shared library must define what is hidden, and no linker drops a constructor.
    let symbol =
        writer.add(&Mention { visibility: Visibility::Hidden, ..mention(GUARD, Role::Needed) }, 0);
    let mut object = writer.object;
    let section = object.add_section(Vec::new(), b".init_array".into(), SectionKind::Data);
    object.section_mut(section).flags = SectionFlags::Elf {
        sh_type: elf::SHT_INIT_ARRAY,
        sh_flags: elf::SHF_ALLOC | elf::SHF_WRITE,
    };
    object.set_section_data(section, vec![0; POINTER_BYTES as usize], POINTER_BYTES);
    let flags = RelocationFlags::Generic {
        kind: RelocationKind::Absolute,
        encoding: RelocationEncoding::Generic,
        size: 64,
    };
    object.add_relocation(section, Relocation { offset: 0, symbol, addend: 0, flags })?;
    // `strip` would drop them otherwise. On every target, type zero does nothing.
    for (_, symbol) in symbols.into_iter().filter(|&(role, _)| role == Role::Needed) {
        let flags = RelocationFlags::Elf { r_type: elf::R_X86_64_NONE };
        object.add_relocation(section, Relocation { offset: 0, symbol, addend: 0, flags })?;
    }
    Ok(object)
}

/// The size of that object's loaded sections.
pub fn bytes_without_code(mentions: &[Mention]) -> u64 {
    POINTER_BYTES * (defined_kinds(mentions).len() as u64 + 1)
}

/// Whether an object is of that kind, or has been joined with one.
pub fn lacks_code(object: &Elf<'_>) -> bool {
    object.symbols().any(|symbol| symbol.is_undefined() && symbol.name() == Ok(GUARD))
}
