//! Writes a relocatable ELF object: first every section's bytes, then the symbols that they define,
//! then the relocations, which add the undefined symbols that they need.

mod fixups;

use cranelift_entity::SecondaryMap;
use keel_compiled::{Architecture, Fixup, Fragment, RelocationTarget};
use keel_ir::{
    ByteOrder, Data, DataTarget, Definition, Label, Linkage, Symbol, SymbolKind, Visibility,
};
use object::write::{self, Object, SectionId, SymbolId, SymbolSection};
use object::{BinaryFormat, Endianness, RelocationFlags, SectionFlags, SectionKind};
use object::{FileFlags, SymbolFlags, SymbolScope, elf};

pub(crate) use self::fixups::relocation_name;
pub use self::fixups::relocation_type;
use crate::layout::{self, Content, POINTER_BYTES, Section};
use crate::section_kind::{Flags, Kind};
use crate::unwind::Referent;
use crate::{Error, PRODUCER, Unit, dwarf, properties, unwind};

/// The bytes of the object file.
pub fn object(unit: &Unit<'_>) -> Result<Vec<u8>, Error> {
    let mut writer = Writer::new(unit);
    let sections = layout::sections(unit)?;
    let ids = sections
        .iter()
        .map(|section| writer.add_section(section))
        .collect::<Result<Vec<_>, _>>()?;
    writer.define_symbols()?;
    for (section, id) in sections.iter().zip(ids) {
        writer.relocate_section(section, id)?;
    }
    if unit.unwind_tables {
        writer.add_unwind_tables()?;
    }
    writer.add_debug_sections()?;
    writer.add_notes();
    Ok(writer.file.write()?)
}

#[derive(Clone, Copy)]
struct Place {
    section: SectionId,
    kind: Kind,
    offset: u64,
    size: u64,
}

/// A symbol of the object file, and a distance from it.
type Address = (SymbolId, i64);

struct Writer<'u, 'a> {
    unit: &'u Unit<'a>,
    file: Object<'static>,
    /// Where each function's code and each object lies.
    places: SecondaryMap<Symbol, Option<Place>>,
    constants: SecondaryMap<Symbol, Option<Place>>,
    personality: Option<Place>,
    addresses: SecondaryMap<Symbol, Option<Address>>,
}

impl<'u, 'a> Writer<'u, 'a> {
    fn new(unit: &'u Unit<'a>) -> Self {
        let architecture = match unit.format.architecture {
            Architecture::X86_64 => object::Architecture::X86_64,
            Architecture::Aarch64 => object::Architecture::Aarch64,
            Architecture::Sparc64 => object::Architecture::Sparc64,
        };
        let endianness = match unit.byte_order {
            ByteOrder::Little => Endianness::Little,
            ByteOrder::Big => Endianness::Big,
        };
        let mut file = Object::new(BinaryFormat::Elf, architecture, endianness);
        if !unit.module.name.is_empty() {
            file.add_file_symbol(unit.module.name.replace('\0', "").into_bytes());
        }
        Writer {
            unit,
            file,
            places: SecondaryMap::new(),
            constants: SecondaryMap::new(),
            personality: None,
            addresses: SecondaryMap::new(),
        }
    }

    fn add_section(&mut self, section: &Section<'_>) -> Result<SectionId, Error> {
        let kind = if section.kind.is_zero() {
            SectionKind::UninitializedData
        } else if section.kind.has(Flags::MERGE) {
            // It gives the entries their size of one byte.
            SectionKind::ReadOnlyString
        } else {
            SectionKind::Data
        };
        let id = self.file.add_section(Vec::new(), section.name.clone().into_bytes(), kind);
        self.file.section_mut(id).flags = section_flags(section.kind);
        if section.kind.is_zero() {
            self.file.append_section_bss(id, section.size, section.align);
        } else {
            let bytes = self.section_bytes(section)?;
            self.file.set_section_data(id, bytes, section.align);
        }
        if section.kind.has(Flags::EXECUTE)
            && self.unit.format.architecture == Architecture::Aarch64
        {
            // The linker works around the Cortex-A53's errata only in what this symbol marks as code.
            let marker = symbol_entry("$x", elf::STB_LOCAL, elf::STT_NOTYPE, elf::STV_DEFAULT);
            self.file.add_symbol(write::Symbol { section: SymbolSection::Section(id), ..marker });
        }
        if section.kind.has(Flags::RETAIN) {
            self.use_gnu_extensions();
        }
        for item in &section.items {
            let place = Some(Place {
                section: id,
                kind: section.kind,
                offset: item.offset,
                size: item.size,
            });
            match item.content {
                Content::Code(symbol, _) | Content::Data(symbol, _) => self.places[symbol] = place,
                Content::Constants(symbol, _) => self.constants[symbol] = place,
                Content::Personality => self.personality = place,
                Content::Pointer(_) => {}
            }
        }
        Ok(id)
    }

    /// Linkers heed some flags only in a file that says so.
    fn use_gnu_extensions(&mut self) {
        let e_flags = elf::FileFlags(0);
        self.file.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_GNU, abi_version: 0, e_flags };
    }

    fn section_bytes(&self, section: &Section<'_>) -> Result<Vec<u8>, Error> {
        let padding =
            if section.kind.has(Flags::EXECUTE) { self.unit.format.code_padding } else { 0 };
        let mut bytes = Vec::with_capacity(section.size as usize);
        for item in &section.items {
            let (start, end) = (item.offset as usize, (item.offset + item.size) as usize);
            bytes.resize(start, padding);
            bytes.resize(end, 0);
            match item.content {
                Content::Code(_, function) => bytes[start..].copy_from_slice(&function.code.bytes),
                Content::Constants(_, function) => {
                    bytes[start..].copy_from_slice(&function.constants.bytes)
                }
                Content::Data(symbol, data) => self.fill_data(symbol, data, &mut bytes[start..])?,
                Content::Pointer(_) | Content::Personality => {}
            }
        }
        Ok(bytes)
    }

    fn fill_data(&self, symbol: Symbol, data: &Data, bytes: &mut [u8]) -> Result<(), Error> {
        for chunk in &data.chunks {
            bytes[chunk.offset as usize..][..chunk.bytes.len()].copy_from_slice(&chunk.bytes);
        }
        for relocation in &data.relocations {
            if let DataTarget::LabelDifference { function, label, base, bytes: width } =
                relocation.target
            {
                let offset = |label| self.label_offset(symbol, function, label);
                let distance = (offset(label)? - offset(base)?).wrapping_add(relocation.addend);
                let field = &mut bytes[relocation.offset as usize..][..width.into()];
                field.copy_from_slice(&distance.to_le_bytes()[..width.into()]);
                if self.unit.byte_order == ByteOrder::Big {
                    field.reverse();
                }
            }
        }
        Ok(())
    }

    fn label_offset(&self, user: Symbol, function: Symbol, label: Label) -> Result<i64, Error> {
        let offsets =
            self.unit.functions[function].as_ref().map(|function| &function.label_offsets);
        let offset = offsets.and_then(|offsets| offsets.get(label.as_u32() as usize));
        offset
            .map(|&offset| offset.into())
            .ok_or_else(|| Error::NoLabel(self.name(user).to_owned()))
    }

    fn name(&self, symbol: Symbol) -> &'a str {
        self.unit.module.symbols[symbol].name()
    }

    fn define_symbols(&mut self) -> Result<(), Error> {
        for (symbol, data) in
            self.unit.module.symbols.iter().filter(|(_, data)| data.is_defined_here())
        {
            let address = match &data.definition {
                Definition::Data(contents) if layout::is_common(data) => {
                    let entry = self.entry(symbol, elf::STT_OBJECT);
                    (self.file.add_common_symbol(entry, contents.size, contents.align.into()), 0)
                }
                _ => self.define_symbol(symbol)?,
            };
            self.addresses[symbol] = Some(address);
        }
        Ok(())
    }

    fn define_symbol(&mut self, symbol: Symbol) -> Result<Address, Error> {
        let symbols = &self.unit.module.symbols;
        let mut kind = match symbols[symbol].kind {
            SymbolKind::Function => elf::STT_FUNC,
            SymbolKind::ThreadLocal => elf::STT_TLS,
            _ => elf::STT_OBJECT,
        };
        let mut owner = symbol;
        while let definition @ &(Definition::Alias(next) | Definition::Resolver(next)) =
            &symbols[owner].definition
        {
            if matches!(definition, Definition::Resolver(_)) {
                kind = elf::STT_GNU_IFUNC;
            }
            owner = next;
        }
        let place =
            self.places[owner].ok_or_else(|| Error::NoPlace(self.name(symbol).to_owned()))?;
        // The linker needs a symbol to tell which merged string is meant.
        if symbols[symbol].linkage == Linkage::Private
            && kind == elf::STT_OBJECT
            && !place.kind.has(Flags::MERGE)
        {
            return Ok(self.place_address(Some(place)));
        }
        let section = SymbolSection::Section(place.section);
        let entry = write::Symbol {
            value: place.offset,
            size: place.size,
            section,
            ..self.entry(symbol, kind)
        };
        Ok((self.file.add_symbol(entry), 0))
    }

    /// A symbol's entry, as yet without a place.
    fn entry(&self, symbol: Symbol, kind: elf::SymbolType) -> write::Symbol {
        let data = &self.unit.module.symbols[symbol];
        let binding = match data.linkage {
            Linkage::Weak => elf::STB_WEAK,
            linkage if linkage.is_local() && data.is_defined_here() => elf::STB_LOCAL,
            _ => elf::STB_GLOBAL,
        };
        let visibility = match data.visibility {
            _ if binding == elf::STB_LOCAL => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
            _ => elf::STV_DEFAULT,
        };
        symbol_entry(data.name(), binding, kind, visibility)
    }

    fn place_address(&mut self, place: Option<Place>) -> Address {
        let place = place.expect("code refers only to its own function's parts, which are placed");
        (self.file.section_symbol(place.section), place.offset as i64)
    }

    fn symbol_address(&mut self, symbol: Symbol) -> Address {
        if self.addresses[symbol].is_none() {
            let is_thread_local = self.unit.module.symbols[symbol].kind == SymbolKind::ThreadLocal;
            let entry =
                self.entry(symbol, if is_thread_local { elf::STT_TLS } else { elf::STT_NOTYPE });
            self.addresses[symbol] = Some((self.file.add_symbol(entry), 0));
        }
        self.addresses[symbol].expect("the symbol has just been added")
    }

    fn runtime_address(&mut self, name: &str) -> Address {
        if let Some(symbol) = self.unit.module.lookup(name) {
            return self.symbol_address(symbol);
        }
        let entry = || symbol_entry(name, elf::STB_GLOBAL, elf::STT_NOTYPE, elf::STV_DEFAULT);
        (self.file.symbol_id(name.as_bytes()).unwrap_or_else(|| self.file.add_symbol(entry())), 0)
    }

    fn relocate_section(&mut self, section: &Section<'_>, id: SectionId) -> Result<(), Error> {
        for item in &section.items {
            let start = (id, item.offset);
            match item.content {
                Content::Code(symbol, function) => {
                    self.relocate_fragment(start, symbol, &function.code)?
                }
                Content::Constants(symbol, function) => {
                    self.relocate_fragment(start, symbol, &function.constants)?
                }
                Content::Data(symbol, data) => self.relocate_data(start, symbol, data)?,
                Content::Personality => {
                    let address = self.runtime_address(layout::personality(self.unit.module));
                    self.relocate(start, Fixup::Pointer, address, 0)?;
                }
                Content::Pointer(function) => {
                    let address = self.symbol_address(function);
                    self.relocate(start, Fixup::Pointer, address, 0)?;
                }
            }
        }
        Ok(())
    }

    fn relocate_fragment(
        &mut self,
        (id, start): (SectionId, u64),
        function: Symbol,
        fragment: &Fragment,
    ) -> Result<(), Error> {
        fragment.relocations.iter().try_for_each(|relocation| {
            let address = match relocation.target {
                RelocationTarget::Symbol(symbol) => self.symbol_address(symbol),
                RelocationTarget::Runtime(name) => self.runtime_address(name),
                RelocationTarget::Code => self.place_address(self.places[function]),
                RelocationTarget::Constants => self.place_address(self.constants[function]),
            };
            self.relocate(
                (id, start + u64::from(relocation.offset)),
                relocation.kind,
                address,
                relocation.addend,
            )
        })
    }

    fn relocate_data(
        &mut self,
        (id, start): (SectionId, u64),
        symbol: Symbol,
        data: &Data,
    ) -> Result<(), Error> {
        for relocation in &data.relocations {
            let (address, further) = match relocation.target {
                DataTarget::Symbol(target) => (self.symbol_address(target), 0),
                DataTarget::Label { function, label } => {
                    let offset = self.label_offset(symbol, function, label)?;
                    (self.place_address(self.places[function]), offset)
                }
                _ => continue,
            };
            self.relocate(
                (id, start + relocation.offset),
                Fixup::Pointer,
                address,
                relocation.addend.wrapping_add(further),
            )?;
        }
        Ok(())
    }

    fn relocate(
        &mut self,
        (id, offset): (SectionId, u64),
        kind: Fixup,
        (symbol, distance): Address,
        addend: i64,
    ) -> Result<(), Error> {
        let Some(r_type) = relocation_type(self.unit.format.architecture, kind) else {
            return Ok(());
        };
        let flags = RelocationFlags::Elf { r_type };
        let addend = addend.wrapping_add(distance);
        Ok(self.file.add_relocation(id, write::Relocation { offset, symbol, addend, flags })?)
    }

    fn add_unwind_tables(&mut self) -> Result<(), Error> {
        let tables = unwind::tables(self.unit)?;
        if tables.references.is_empty() {
            return Ok(());
        }
        let id =
            self.file.add_section(Vec::new(), b".eh_frame".to_vec(), SectionKind::ReadOnlyData);
        self.file.set_section_data(id, tables.bytes.into_vec(), POINTER_BYTES);
        tables.references.into_iter().try_for_each(|(offset, referent, addend)| {
            let address = self.place_address(match referent {
                Referent::Code(function) => self.places[function],
                Referent::Constants(function) => self.constants[function],
                Referent::Personality => self.personality,
            });
            self.relocate((id, offset), Fixup::Relative32, address, addend)
        })
    }

    fn add_debug_sections(&mut self) -> Result<(), Error> {
        let mut sections = dwarf::sections(self.unit, false)?;
        let mut ids = Vec::new();
        for section in &mut sections {
            let kind =
                if section.holds_strings() { SectionKind::OtherString } else { SectionKind::Debug };
            let id = self.file.add_section(Vec::new(), section.name.into(), kind);
            self.file.set_section_data(id, std::mem::take(&mut section.bytes), 1);
            if section.is_split_off() {
                self.file.section_mut(id).flags =
                    SectionFlags::Elf { sh_type: elf::SHT_PROGBITS, sh_flags: elf::SHF_EXCLUDE };
            }
            ids.push((section.name, id));
        }
        for (section, &(_, id)) in sections.iter().zip(&ids) {
            for field in &section.fields {
                let kind = match field.referent {
                    dwarf::Referent::ThreadOffset(_) => Fixup::ThreadDataOffset,
                    _ if u64::from(field.bytes) == POINTER_BYTES => Fixup::Unaligned64,
                    _ => Fixup::Unaligned32,
                };
                let address = match field.referent {
                    dwarf::Referent::Code(function) | dwarf::Referent::Row(function, _) => {
                        self.place_address(self.places[function])
                    }
                    dwarf::Referent::Symbol(symbol) | dwarf::Referent::ThreadOffset(symbol) => {
                        self.symbol_address(symbol)
                    }
                    dwarf::Referent::Length { .. } => {
                        unreachable!("only text has rows of unknown place")
                    }
                    dwarf::Referent::Section(name) => {
                        let found = ids.iter().find(|(other, _)| *other == name);
                        (
                            self.file.section_symbol(
                                found.expect("no offset is into an empty section").1,
                            ),
                            0,
                        )
                    }
                };
                self.relocate((id, field.offset as u64), kind, address, field.addend)?;
            }
        }
        Ok(())
    }

    fn add_notes(&mut self) {
        if let Some(words) = properties::words(self.unit) {
            let id =
                self.file.add_section(Vec::new(), properties::SECTION.into(), SectionKind::Note);
            self.file.section_mut(id).flags = section_flags(Kind::NOTE);
            self.file.set_section_data(id, words.map(u32::to_le_bytes).concat(), POINTER_BYTES);
        }
        if self.unit.names_producer {
            let comment =
                self.file.add_section(Vec::new(), b".comment".to_vec(), SectionKind::OtherString);
            self.file.set_section_data(comment, format!("\0{PRODUCER}\0").into_bytes(), 1);
        }
        if let options @ Some(_) = self.unit.recorded_options {
            let id = self.file.add_section(
                Vec::new(),
                crate::OPTIONS_SECTION.into(),
                SectionKind::OtherString,
            );
            self.file.set_section_data(id, (crate::producer_with(options) + "\0").into_bytes(), 1);
        }
        // Without this empty section, the linker makes the stack executable.
        let note =
            self.file.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
        if self.unit.module.executable_stack {
            self.file.section_mut(note).flags = section_flags(Kind::EXECUTABLE_STACK);
        }
    }
}

fn symbol_entry(
    name: &str,
    binding: elf::SymbolBind,
    kind: elf::SymbolType,
    visibility: elf::SymbolVisibility,
) -> write::Symbol {
    write::Symbol {
        name: name.as_bytes().to_vec(),
        value: 0,
        size: 0,
        kind: object::SymbolKind::Data,
        scope: if binding == elf::STB_LOCAL {
            SymbolScope::Compilation
        } else {
            SymbolScope::Dynamic
        },
        weak: binding == elf::STB_WEAK,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::Elf {
            st_info: elf::SymbolInfo::new(binding, kind),
            st_other: visibility.into(),
        },
    }
}

fn section_flags(kind: Kind) -> SectionFlags {
    let (sh_type, sh_flags) =
        (elf::SectionType(kind.form as u32), elf::SectionFlags(kind.flags.bits()));
    SectionFlags::Elf { sh_type, sh_flags }
}
