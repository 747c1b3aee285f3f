//! Debug information in DWARF, as the bytes of sections and the addresses that belong in them.
//!
//! A place in the code is a distance from its function's start. In a function's text, where the
//! system's assembler decides the distances, it is the label of a row.

mod calls;
mod expression;
mod functions;
mod lines;
mod locations;
mod macros;
mod section;
mod split;
mod types;
mod units;

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, Expression, RelocateWriter, Relocation,
    RelocationTarget, Sections, StringId, UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format, RunTimeEndian};
use keel_compiled::debug::Row;
use keel_ir::debug::DebugInfo;
use keel_ir::{ByteOrder, FileId, Position, SourceType, SourceVariable, Symbol};

use self::units::{Part, Parts, Sparse};
use crate::layout::POINTER_BYTES;
use crate::{Error, Unit, producer_with};

/// What a field of a section holds the address of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Referent {
    /// The start of a function's code.
    Code(Symbol),
    /// The row of this number in a function.
    Row(Symbol, u32),
    /// Not an address, but the distance between two rows, in LEB128 that fills the field.
    Length {
        function: Symbol,
        from: u32,
        to: u32,
    },
    Symbol(Symbol),
    /// Not an address, but an offset in the module's thread-local data.
    ThreadOffset(Symbol),
    Section(&'static str),
}

pub(crate) struct Field {
    pub(crate) offset: usize,
    pub(crate) bytes: u8,
    pub(crate) referent: Referent,
    pub(crate) addend: i64,
}

pub(crate) struct Section {
    pub(crate) name: &'static str,
    pub(crate) bytes: Vec<u8>,
    /// By ascending offset.
    pub(crate) fields: Vec<Field>,
}

impl Section {
    /// Whether the linker may merge its contents, as strings.
    pub(crate) fn holds_strings(&self) -> bool {
        self.name.ends_with("_str")
    }

    /// Whether it is for a file of its own, and the linker is to leave it out.
    pub(crate) fn is_split_off(&self) -> bool {
        self.name.ends_with(".dwo")
    }
}

#[derive(Clone)]
struct Bytes(EndianVec<RunTimeEndian>, Vec<Relocation>);

impl RelocateWriter for Bytes {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.0
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.0
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.1.push(relocation);
    }
}

/// None if the module has no debug information.
pub(crate) fn sections(unit: &Unit<'_>, is_assembly: bool) -> Result<Vec<Section>, Error> {
    let Some(info) = unit.module.debug.as_deref() else { return Ok(Vec::new()) };
    let (parts, mut all) = (Parts::of(unit, info), Vec::new());
    if parts.all.len() > 1 && unit.split_dwarf_file.is_some() {
        return Err(Error::SplitUnits);
    }
    for part in &parts.all {
        units::append(&mut all, sections_of(Writer::new(unit, info, &parts, part, is_assembly))?);
    }
    Ok(all)
}

fn sections_of(mut writer: Writer<'_, '_>) -> Result<Vec<Section>, Error> {
    let unit = writer.unit;
    writer.describe_unit();
    let macros = writer.enter_macros();
    writer.keep_lines();
    let mut sections = Sections::new(Bytes(EndianVec::new(endianness(unit)), Vec::new()));
    writer.dwarf.write(&mut sections)?;
    let field = |&Relocation { offset, size, target, addend, .. }: &Relocation| {
        let referent = match target {
            RelocationTarget::Symbol(index) => writer.referents[index],
            RelocationTarget::Section(id) => Referent::Section(id.name()),
        };
        Field { offset, bytes: size, referent, addend }
    };
    let mut written = Vec::new();
    sections.for_each_mut(|id, Bytes(bytes, relocations)| {
        relocations.sort_by_key(|relocation| relocation.offset);
        written.push(Section {
            name: id.name(),
            bytes: bytes.take(),
            fields: relocations.iter().map(field).collect(),
        });
        Ok::<(), Error>(())
    })?;
    written.retain(|section| !section.bytes.is_empty());
    written.extend((!macros.is_empty()).then(|| writer.macro_section(&macros)).transpose()?);
    let Some(file) = unit.split_dwarf_file else { return Ok(written) };
    let (directory, file) = (writer.part.directory(), writer.part.path(file));
    let skeleton = split::Skeleton { directory: &directory, file: &file, code: &writer.code };
    Ok(split::split(written, &skeleton, endianness(unit))?)
}

pub(crate) fn endianness(unit: &Unit<'_>) -> RunTimeEndian {
    match unit.byte_order {
        ByteOrder::Little => RunTimeEndian::Little,
        ByteOrder::Big => RunTimeEndian::Big,
    }
}

struct Writer<'u, 'a> {
    unit: &'u Unit<'a>,
    info: &'a DebugInfo,
    parts: &'u Parts<'a>,
    /// The one that is being written.
    part: &'u Part<'a>,
    is_assembly: bool,
    dwarf: DwarfUnit,
    /// By the numbers that gimli knows them by.
    referents: Vec<Referent>,
    /// The start and the end of each function.
    code: Vec<[section::Target; 2]>,
    files: Sparse<FileId, gimli::write::FileId>,
    types: Sparse<SourceType, UnitEntryId>,
    /// Records that have an entry, but no members yet.
    unfinished: Vec<SourceType>,
    /// The latest entry of each variable that holds an array's length.
    lengths: Sparse<SourceVariable, UnitEntryId>,
    /// Each inlined copy of a variable repeats its name.
    variable_names: Sparse<SourceVariable, StringId>,
    /// The entries that inlined copies of functions refer to.
    origins: Sparse<Symbol, UnitEntryId>,
    variable_origins: Sparse<SourceVariable, UnitEntryId>,
    /// By formula of the current function: where a variable is that has it for its whole value.
    expressions: Vec<Option<Expression>>,
    /// The entries of functions that have code, or that are called.
    subprograms: Sparse<Symbol, UnitEntryId>,
    /// The entries of calls that do not name their callees yet.
    direct_calls: Vec<(UnitEntryId, Symbol)>,
}

impl<'u, 'a> Writer<'u, 'a> {
    fn new(
        unit: &'u Unit<'a>,
        info: &'a DebugInfo,
        parts: &'u Parts<'a>,
        part: &'u Part<'a>,
        is_assembly: bool,
    ) -> Self {
        let encoding = Encoding {
            format: Format::Dwarf32,
            version: if unit.split_dwarf_file.is_some() {
                split::VERSION
            } else {
                unit.dwarf_version
            },
            address_size: POINTER_BYTES as u8,
        };
        Writer {
            unit,
            info,
            parts,
            part,
            is_assembly,
            dwarf: DwarfUnit::new(encoding),
            referents: Vec::new(),
            code: Vec::new(),
            files: Sparse::default(),
            types: Sparse::default(),
            unfinished: Vec::new(),
            lengths: Sparse::default(),
            variable_names: Sparse::default(),
            origins: Sparse::default(),
            variable_origins: Sparse::default(),
            expressions: Vec::new(),
            subprograms: Sparse::default(),
            direct_calls: Vec::new(),
        }
    }

    fn describe_unit(&mut self) {
        let root = self.dwarf.unit.root();
        let (name, directory) = (self.part.path(self.part.name.as_ref()), self.part.directory());
        self.begin_lines(&directory, &name);
        for (attribute, text) in [
            (gimli::DW_AT_producer, producer_with(self.unit.described_options).into()),
            (gimli::DW_AT_name, name),
            (gimli::DW_AT_comp_dir, directory),
        ] {
            let text = AttributeValue::StringRef(self.dwarf.strings.add(text));
            self.set(root, attribute, text);
        }
        self.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C99));
        self.describe_contents();
        self.name_callees();
        for &ty in &self.part.own.kept_types {
            self.type_entry(ty);
        }
        self.finish_records();
    }

    /// A skeleton and macros need the table of lines, which is written only if an entry names a file.
    fn keep_lines(&mut self) {
        if self.unit.split_dwarf_file.is_some() || !self.part.own.macros.is_empty() {
            let first = self.dwarf.unit.line_program.files().next().map(|(id, ..)| id);
            self.set(
                self.dwarf.unit.root(),
                gimli::DW_AT_decl_file,
                AttributeValue::FileIndex(first),
            );
        }
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }

    fn set_number(&mut self, entry: UnitEntryId, attribute: DwAt, number: impl Into<u64>) {
        self.set(entry, attribute, AttributeValue::Udata(number.into()));
    }

    fn set_flag(&mut self, entry: UnitEntryId, attribute: DwAt, holds: bool) {
        if holds {
            self.set(entry, attribute, AttributeValue::FlagPresent);
        }
    }

    fn string(&mut self, text: &str) -> StringId {
        self.dwarf.strings.add(text.replace('\0', ""))
    }

    /// A new entry, with its name unless that is empty.
    fn add(&mut self, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        if !name.is_empty() {
            let name = AttributeValue::StringRef(self.string(name));
            self.set(entry, gimli::DW_AT_name, name);
        }
        entry
    }

    /// `attributes` are those of the file and the line.
    fn set_place(&mut self, entry: UnitEntryId, [file, line]: [DwAt; 2], position: Position) {
        let place = self.unit.module.sources.line_column(position);
        let index = AttributeValue::FileIndex(Some(self.file(place.file)));
        self.set(entry, file, index);
        self.set_number(entry, line, place.line);
    }

    fn set_declaration(&mut self, entry: UnitEntryId, position: Position) {
        self.set_place(entry, [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line], position);
    }

    fn address(&mut self, referent: Referent, addend: i64) -> Address {
        self.referents.push(referent);
        Address::Symbol { symbol: self.referents.len() - 1, addend }
    }

    /// Whether the assembler decides the distances in a function.
    fn is_text(&self, function: Symbol) -> bool {
        self.is_assembly
            && self.unit.functions[function].as_ref().is_some_and(|it| it.assembly.is_some())
    }

    fn row_target(&self, function: Symbol, row: &Row) -> section::Target {
        if self.is_text(function) {
            (Referent::Row(function, row.number), 0)
        } else {
            (Referent::Code(function), row.offset.into())
        }
    }

    fn row_address(&mut self, function: Symbol, row: &Row) -> Address {
        let (referent, addend) = self.row_target(function, row);
        self.address(referent, addend)
    }
}
