//! Split DWARF: turns finished sections into ones that need no linking, and a skeleton for the linker.
//!
//! Each address and offset becomes an index into a table. It keeps its width, padded if need be, so
//! that nothing moves and no expression has to be read.
//!
//! ```text
//! DW_OP_addr <8 bytes for the linker>    =>    DW_OP_addrx <index in 8 bytes>
//! ```

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use gimli::write::{Result, Writer};
use gimli::{Abbreviation, DwAt, DwForm, RunTimeEndian, SectionId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::section::{Builder, OFFSET_BYTES, Target};
use super::{Field, Referent, Section};
use crate::layout::POINTER_BYTES;

pub(super) const VERSION: u16 = 5;
const ADDRESS_BYTES: u8 = POINTER_BYTES as u8;

/// Of the headers of `.debug_addr`, and of the sections of lists.
const ADDRESSES_START: i64 = 8;
const LISTS_START: usize = 12;

/// What the skeleton says in the unit's place.
const OF_SKELETON: [DwAt; 4] =
    [gimli::DW_AT_stmt_list, gimli::DW_AT_decl_file, gimli::DW_AT_low_pc, gimli::DW_AT_ranges];

/// What the skeleton needs to know of the unit.
pub(super) struct Skeleton<'a> {
    pub(super) directory: &'a [u8],
    /// The file that the rest will be in.
    pub(super) file: &'a [u8],
    /// The start and the end of each function.
    pub(super) code: &'a [[Target; 2]],
}

impl Builder {
    /// With room for its length, and the version.
    fn of_unit(endian: RunTimeEndian) -> Result<Builder> {
        let mut builder = Builder::new(endian);
        builder.bytes.write_u32(0)?;
        builder.bytes.write_u16(VERSION)?;
        Ok(builder)
    }

    fn of_lists(endian: RunTimeEndian, offsets: usize) -> Result<Builder> {
        let mut builder = Builder::of_unit(endian)?;
        builder.bytes.write(&[ADDRESS_BYTES, 0])?;
        builder.bytes.write_u32(offsets as u32)?;
        Ok(builder)
    }

    fn abbreviation(
        &mut self,
        code: u64,
        tag: gimli::DwTag,
        has_children: bool,
        attributes: &[(DwAt, DwForm)],
    ) -> Result<()> {
        let pairs = attributes.iter().flat_map(|(name, form)| [name.0, form.0]);
        self.bytes.write_uleb128(code)?;
        let mut words = [tag.0, has_children.into()].into_iter().chain(pairs).chain([0, 0]);
        words.try_for_each(|word| self.bytes.write_uleb128(word.into()))
    }

    fn finish_unit(mut self, name: &'static str) -> Result<Section> {
        self.bytes.write_u32_at(0, (self.bytes.len() - usize::from(OFFSET_BYTES)) as u32)?;
        Ok(self.finish(name))
    }
}

/// Numbers things in the order in which they first come.
struct Table<T> {
    entries: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T: Copy + Eq + std::hash::Hash> Table<T> {
    fn new() -> Self {
        Table { entries: Vec::new(), numbers: FxHashMap::default() }
    }

    fn number(&mut self, entry: T) -> u32 {
        *self.numbers.entry(entry).or_insert_with(|| {
            self.entries.push(entry);
            self.entries.len() as u32 - 1
        })
    }
}

/// Fills `room` with a number in LEB128.
fn put_padded(room: &mut [u8], number: u32) {
    let last = room.len() - 1;
    for (index, byte) in room.iter_mut().enumerate() {
        let goes_on = if index < last { 0x80 } else { 0 };
        *byte = (u64::from(number) >> (7 * index)) as u8 & 0x7f | goes_on;
    }
}

/// Replaces the end of a location's range by its length, which is the only form that gdb 13 reads. Gives a field
/// if only the assembler knows it.
fn put_length(bytes: &mut [u8], start: &Field, end: &Field) -> Option<Field> {
    if let (Referent::Row(function, from), Referent::Row(_, to)) = (start.referent, end.referent) {
        return Some(Field { referent: Referent::Length { function, from, to }, ..*end });
    }
    put_padded(&mut bytes[end.offset..][..end.bytes.into()], (end.addend - start.addend) as u32);
    None
}

/// What an attribute's form becomes; `None` if the attribute goes.
fn indexed_form(is_root: bool, name: DwAt, form: DwForm) -> Option<DwForm> {
    Some(match form {
        _ if is_root && OF_SKELETON.contains(&name) => return None,
        gimli::DW_FORM_addr => gimli::DW_FORM_addrx,
        gimli::DW_FORM_strp => gimli::DW_FORM_strx4,
        gimli::DW_FORM_sec_offset if name == gimli::DW_AT_macros => form,
        gimli::DW_FORM_sec_offset if name == gimli::DW_AT_ranges => gimli::DW_FORM_rnglistx,
        gimli::DW_FORM_sec_offset => gimli::DW_FORM_loclistx,
        other => other,
    })
}

struct Splitter {
    endian: RunTimeEndian,
    sections: Vec<Section>,
    addresses: Table<Target>,
    /// These three hold offsets in the sections as they were.
    strings: Table<i64>,
    ranges: Table<i64>,
    locations: Table<i64>,
}

/// The sections whose names end in `.dwo` are for the other file.
pub(super) fn split(
    sections: Vec<Section>,
    skeleton: &Skeleton<'_>,
    endian: RunTimeEndian,
) -> Result<Vec<Section>> {
    let (strings, ranges, locations) = (Table::new(), Table::new(), Table::new());
    let mut splitter =
        Splitter { endian, sections, addresses: Table::new(), strings, ranges, locations };
    let (info, strings) = (splitter.take(SectionId::DebugInfo), splitter.take(SectionId::DebugStr));
    let id = FxBuildHasher.hash_one((skeleton.file, &info.bytes, &strings.bytes));
    let mut made = Vec::from(splitter.entries(info, id)?);
    made.push(splitter.lists(SectionId::DebugRngLists, ".debug_rnglists.dwo")?);
    made.push(splitter.lists(SectionId::DebugLocLists, ".debug_loclists.dwo")?);
    made.push(Section { name: ".debug_str.dwo", ..strings });
    made.extend(splitter.tables()?);
    made.extend(describe_skeleton(skeleton, id, endian)?);
    Ok(splitter.sections.into_iter().chain(made).collect())
}

impl Splitter {
    fn take(&mut self, id: SectionId) -> Section {
        let index = self.sections.iter().position(|section| section.name == id.name());
        index.map_or_else(
            || Builder::new(self.endian).finish(id.name()),
            |index| self.sections.remove(index),
        )
    }

    /// Puts an index in a field. In an expression, the operation before it changes too.
    fn index_address(&mut self, bytes: &mut [u8], field: &Field, is_in_expression: bool) {
        let number = self.addresses.number((field.referent, field.addend));
        put_padded(&mut bytes[field.offset..][..field.bytes.into()], number);
        if is_in_expression {
            let is_offset = matches!(field.referent, Referent::ThreadOffset(_));
            let operation =
                if is_offset { gimli::DW_OP_GNU_const_index } else { gimli::DW_OP_addrx };
            bytes[field.offset - 1] = operation.0;
        }
    }

    fn index_field(&mut self, bytes: &mut [u8], field: &Field, form: DwForm) {
        let room = &mut bytes[field.offset..][..field.bytes.into()];
        match form {
            gimli::DW_FORM_strx4 => {
                gimli::Endianity::write_u32(self.endian, room, self.strings.number(field.addend))
            }
            // The unit's macros are the first in their section.
            gimli::DW_FORM_sec_offset => room.fill(0),
            gimli::DW_FORM_rnglistx => put_padded(room, self.ranges.number(field.addend)),
            gimli::DW_FORM_loclistx => put_padded(room, self.locations.number(field.addend)),
            _ => self.index_address(bytes, field, form != gimli::DW_FORM_addrx),
        }
    }

    /// The entries, and their abbreviations.
    fn entries(&mut self, info: Section, id: u64) -> Result<[Section; 2]> {
        const READABLE: &str = "what has just been written can be read";
        let abbreviations = self.take(SectionId::DebugAbbrev);
        let header = gimli::DebugInfo::new(&info.bytes, self.endian)
            .units()
            .next()
            .ok()
            .flatten()
            .expect(READABLE);
        let abbreviations = header
            .abbreviations(&gimli::DebugAbbrev::new(&abbreviations.bytes, self.endian))
            .expect(READABLE);
        let mut entries = header.entries_raw(&abbreviations, None).expect(READABLE);
        let (mut patched, mut fields) = (info.bytes.clone(), info.fields.iter().peekable());
        let mut out = unit_header(self.endian, gimli::DW_UT_split_compile, id)?;
        // Only the header and the root change their sizes, so all references move by as much.
        let (mut shift, mut used) = (None, BTreeMap::new());
        while !entries.is_empty() {
            let abbreviation = entries.read_abbreviation().expect(READABLE);
            out.bytes.write_uleb128(abbreviation.map_or(0, Abbreviation::code))?;
            used.extend(abbreviation.map(|it| (it.code(), it)));
            for &spec in abbreviation.map_or(&[][..], Abbreviation::attributes) {
                let start = entries.next_offset().0;
                let value = entries.read_attribute(spec).expect(READABLE).raw_value();
                let end = entries.next_offset().0;
                let Some(form) = indexed_form(shift.is_none(), spec.name(), spec.form()) else {
                    continue;
                };
                while let Some(field) = fields.next_if(|field| field.offset < end) {
                    if field.offset >= start {
                        self.index_field(&mut patched, field, form);
                    }
                }
                match value {
                    gimli::AttributeValue::UnitRef(entry) => {
                        out.bytes.write_u32(entry.0.wrapping_add(shift.unwrap_or(0)) as u32)?
                    }
                    _ => out.bytes.write(&patched[start..end])?,
                }
            }
            shift.get_or_insert(out.bytes.len().wrapping_sub(entries.next_offset().0));
        }
        Ok([out.finish_unit(".debug_info.dwo")?, self.abbreviations(used.into_values())?])
    }

    fn abbreviations<'a>(&self, used: impl Iterator<Item = &'a Abbreviation>) -> Result<Section> {
        let mut out = Builder::new(self.endian);
        for abbreviation in used {
            let is_root = abbreviation.tag() == gimli::DW_TAG_compile_unit;
            let indexed = |spec: &gimli::AttributeSpecification| {
                Some((spec.name(), indexed_form(is_root, spec.name(), spec.form())?))
            };
            let attributes: Vec<_> = abbreviation.attributes().iter().filter_map(indexed).collect();
            out.abbreviation(
                abbreviation.code(),
                abbreviation.tag(),
                abbreviation.has_children(),
                &attributes,
            )?;
        }
        out.bytes.write_u8(0)?;
        Ok(out.finish(".debug_abbrev.dwo"))
    }

    /// The lists of ranges or of locations, after a table of their offsets.
    fn lists(&mut self, id: SectionId, name: &'static str) -> Result<Section> {
        let Section { mut bytes, fields, .. } = self.take(id);
        let is_ranges = id == SectionId::DebugRngLists;
        let base =
            if is_ranges { gimli::DW_RLE_base_address.0 } else { gimli::DW_LLE_base_address.0 };
        let (mut fields, mut lengths) = (fields.iter(), Vec::new());
        // The byte before a field says what it is. Both kinds of list have one number for an indexed base.
        while let Some(field) = fields.next() {
            let kind = &mut bytes[field.offset - 1];
            let is_in_expression = *kind == gimli::DW_OP_addr.0;
            if *kind == base {
                *kind = gimli::DW_LLE_base_addressx.0;
            } else if !is_in_expression {
                let end = fields.next().expect("an end follows a start");
                if is_ranges {
                    *kind = gimli::DW_RLE_startx_endx.0;
                    self.index_address(&mut bytes, end, false);
                } else {
                    *kind = gimli::DW_LLE_startx_length.0;
                    lengths.extend(put_length(&mut bytes, field, end));
                }
            }
            self.index_address(&mut bytes, field, is_in_expression);
        }
        let starts = if is_ranges { &self.ranges.entries } else { &self.locations.entries };
        let mut out = Builder::of_lists(self.endian, starts.len())?;
        let table_bytes = starts.len() * usize::from(OFFSET_BYTES);
        out.fields.extend(
            lengths.into_iter().map(|field| Field { offset: field.offset + table_bytes, ..field }),
        );
        for &start in starts {
            out.bytes.write_u32((table_bytes + start as usize - LISTS_START) as u32)?;
        }
        out.bytes.write(bytes.get(LISTS_START..).unwrap_or_default())?;
        out.finish_unit(name)
    }

    /// Those of the strings' offsets and of the addresses.
    fn tables(&self) -> Result<[Section; 2]> {
        let mut offsets = Builder::of_unit(self.endian)?;
        offsets.bytes.write_u16(0)?;
        self.strings
            .entries
            .iter()
            .try_for_each(|&offset| offsets.bytes.write_u32(offset as u32))?;
        let mut addresses = Builder::of_unit(self.endian)?;
        addresses.bytes.write(&[ADDRESS_BYTES, 0])?;
        self.addresses
            .entries
            .iter()
            .try_for_each(|&target| addresses.field(ADDRESS_BYTES, target))?;
        Ok([
            offsets.finish_unit(".debug_str_offsets.dwo")?,
            addresses.finish_unit(SectionId::DebugAddr.name())?,
        ])
    }
}

fn unit_header(endian: RunTimeEndian, kind: gimli::DwUt, id: u64) -> Result<Builder> {
    let mut header = Builder::of_unit(endian)?;
    header.bytes.write(&[kind.0, ADDRESS_BYTES])?;
    match kind {
        gimli::DW_UT_skeleton => header.offset(SectionId::DebugAbbrev, 0)?,
        _ => header.bytes.write_u32(0)?,
    }
    header.bytes.write_u64(id)?;
    Ok(header)
}

fn describe_skeleton(
    skeleton: &Skeleton<'_>,
    id: u64,
    endian: RunTimeEndian,
) -> Result<[Section; 3]> {
    const CODE: u64 = 1;
    let mut abbreviations = Builder::new(endian);
    let attributes = [
        (gimli::DW_AT_comp_dir, gimli::DW_FORM_string),
        (gimli::DW_AT_dwo_name, gimli::DW_FORM_string),
        (gimli::DW_AT_stmt_list, gimli::DW_FORM_sec_offset),
        (gimli::DW_AT_addr_base, gimli::DW_FORM_sec_offset),
        (gimli::DW_AT_ranges, gimli::DW_FORM_sec_offset),
        (gimli::DW_AT_low_pc, gimli::DW_FORM_addr),
    ];
    abbreviations.abbreviation(CODE, gimli::DW_TAG_skeleton_unit, false, &attributes)?;
    abbreviations.bytes.write_u8(0)?;

    let mut info = unit_header(endian, gimli::DW_UT_skeleton, id)?;
    info.bytes.write_uleb128(CODE)?;
    info.string(skeleton.directory)?;
    info.string(skeleton.file)?;
    info.offset(SectionId::DebugLine, 0)?;
    info.offset(SectionId::DebugAddr, ADDRESSES_START)?;
    info.offset(SectionId::DebugRngLists, LISTS_START as i64)?;
    info.bytes.write_u64(0)?;

    let mut ranges = Builder::of_lists(endian, 0)?;
    for ends in skeleton.code {
        ranges.bytes.write_u8(gimli::DW_RLE_start_end.0)?;
        ends.iter().try_for_each(|&end| ranges.field(ADDRESS_BYTES, end))?;
    }
    ranges.bytes.write_u8(gimli::DW_RLE_end_of_list.0)?;
    Ok([
        abbreviations.finish(SectionId::DebugAbbrev.name()),
        info.finish_unit(SectionId::DebugInfo.name())?,
        ranges.finish_unit(SectionId::DebugRngLists.name())?,
    ])
}
