//! Structs and unions, laid out as gcc does on System V targets.

use cranelift_entity::{EntityRef, entity_impl};
use keel_ir::{ByteOrder, Features};

use super::microsoft::Placement;
use super::{LARGEST_BASIC_ALIGN, Qualifiers, RecordId, Type, TypeData, TypeKind, Types};
use crate::ast::LocalId;
use crate::diagnostics::Result;
use crate::limits;
use crate::names::Symbol;
use crate::session::Session;
use crate::source::Pos;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldId(u32);
entity_impl!(FieldId);

#[derive(Clone, Copy, Default)]
pub struct Record {
    pub tag: Symbol,
    pub is_union: bool,
    /// A union that a function's argument may be any member of.
    pub transparent: bool,
    pub may_alias: bool,
    /// Whether `scalar_storage_order` asks for the order that is not the target's.
    pub is_reversed: bool,
    /// Whether a member, at any depth, is `const`, so that the whole cannot be assigned.
    pub has_const_member: bool,
    pub has_volatile_member: bool,
    has_requested_align: bool,
    /// One of width zero, which is not among its fields.
    pub has_empty_bit_field: bool,
    /// Whether a member, at any depth, is an array; and whether one is of characters.
    pub holds_array: bool,
    pub holds_text: bool,
    /// The nameless local that holds the size, if a member's is variable.
    variable_size: Option<LocalId>,
    first_field: u32,
    pub field_count: u32,
}

impl Record {
    pub fn field(&self, index: u32) -> FieldId {
        FieldId(self.first_field + index)
    }

    pub fn index_of(&self, field: FieldId) -> u32 {
        field.0 - self.first_field
    }

    pub fn fields(&self) -> impl Iterator<Item = FieldId> + use<> {
        (self.first_field..self.first_field + self.field_count).map(FieldId)
    }
}

/// Bit-fields of width zero only shape the layout, and are not kept.
#[derive(Clone, Copy)]
pub struct Field {
    pub record: RecordId,
    /// Empty for an anonymous struct or union, and for padding bits.
    pub name: Symbol,
    pub pos: Pos,
    pub ty: Type,
    /// For a bit-field, the offset of its unit.
    pub offset: u64,
    /// After a member of variable size: the nameless local whose value `offset` is counted from.
    pub origin: Option<LocalId>,
    pub align: u32,
    pub bits: Option<BitField>,
    /// These two are the member's attributes.
    pub counted_by: Symbol,
    pub flexible_arrays: Option<u8>,
}

/// Where a bit-field lies in its unit: the bytes that an access to it may read and write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    /// Counted in allocation order: from the low bit on little-endian targets, else from the high one.
    pub start: u8,
    pub width: u8,
    pub unit_bytes: u8,
    /// The target's, unless `scalar_storage_order` asks for the other.
    pub order: ByteOrder,
}

impl BitField {
    /// For each bit: its byte in the unit, its place in that byte, and its place in the value.
    pub fn places(self) -> impl Iterator<Item = (u64, u32, u32)> {
        let (start, width) = (u32::from(self.start), u32::from(self.width));
        (0..width).map(move |index| {
            let (byte, bit) = (u64::from((start + index) / 8), (start + index) % 8);
            match self.order {
                ByteOrder::Little => (byte, bit, index),
                ByteOrder::Big => (byte, 7 - bit, width - 1 - index),
            }
        })
    }
}

/// A member as it was declared.
#[derive(Clone, Copy)]
pub struct Member {
    pub name: Symbol,
    pub pos: Pos,
    pub ty: Type,
    pub width: Option<u8>,
    pub packed: bool,
    /// From `aligned` and `_Alignas`; zero if there is none.
    pub align: u32,
    pub counted_by: Symbol,
    /// From `strict_flex_array`.
    pub flexible_arrays: Option<u8>,
}

impl Member {
    pub fn new(name: Symbol, pos: Pos, ty: Type) -> Member {
        Member {
            name,
            pos,
            ty,
            width: None,
            packed: false,
            align: 0,
            counted_by: Symbol::EMPTY,
            flexible_arrays: None,
        }
    }
}

/// What attributes and pragmas say about a whole record.
#[derive(Clone, Copy, Default)]
pub struct RecordLayout {
    pub packed: bool,
    /// Zero if not given.
    pub align: u32,
    /// From `#pragma pack`.
    pub largest_align: Option<u32>,
    /// From `scalar_storage_order`.
    pub byte_order: Option<ByteOrder>,
    pub is_microsoft: bool,
}

impl RecordLayout {
    /// Moves a bit-field on to a multiple of `align`. It has come from `end` to `start` for its `own`
    /// alignment. gcc counts these bits from the last multiple of the greatest alignment that it knows so far.
    pub(super) fn align_unit(
        self,
        session: &Session<'_>,
        start: u64,
        end: u64,
        own: u32,
        align: u32,
    ) -> u64 {
        let step = widest_register(session, session.default_features()).max(self.align);
        let known = if own >= step { start } else { end };
        let origin = known - known % (u64::from(step) * 8);
        origin + align_up(start - origin, align)
    }

    pub(super) fn limit(self, align: u32) -> u32 {
        self.largest_align.map_or(align, |largest| align.min(largest))
    }
}

pub(super) fn align_up(bit: u64, align: u32) -> u64 {
    bit.next_multiple_of(u64::from(align) * 8)
}

/// In bytes, in gcc's code for these instruction sets: the greatest alignment that the target needs.
pub fn widest_register(session: &Session<'_>, features: Features) -> u32 {
    let is_on = |name| session.target.feature(name).is_some_and(|set| features.contains(set));
    let widths = [("avx512f", 64), ("zmm", 64), ("avx", 32)];
    widths
        .into_iter()
        .find(|&(name, _)| is_on(name))
        .map_or(LARGEST_BASIC_ALIGN, |(_, bytes)| bytes)
}

impl Types {
    pub fn declare_record(&mut self, tag: Symbol, is_union: bool) -> Type {
        let kind =
            TypeKind::Record(self.records.push(Record { tag, is_union, ..Record::default() }));
        Type::plain(self.data.push(TypeData { complete: false, ..TypeData::aggregate(kind, 0, 1) }))
    }

    /// The field of this record that is, or contains anonymously, the member `name`.
    pub fn find_member(&self, record: RecordId, name: Symbol) -> Option<FieldId> {
        self.members.get(&(record, name)).copied()
    }

    /// The member `name` itself, and its offset in this record.
    pub fn locate_member(&self, record: RecordId, name: Symbol) -> Option<(u64, Field)> {
        let field = self.fields[self.find_member(record, name)?];
        if !field.name.is_empty() {
            return Some((field.offset, field));
        }
        let (offset, inner) = self.locate_member(self.as_record(field.ty)?, name)?;
        Some((field.offset + offset, inner))
    }

    pub fn complete_record(
        &mut self,
        session: &Session<'_>,
        ty: Type,
        members: &[Member],
        layout: RecordLayout,
    ) -> Result<()> {
        let Some(id) = self.as_record(ty) else { return Ok(()) };
        let mut record = Record { first_field: self.fields.len() as u32, ..self.records[id] };
        let (mut end, mut align, mut depth) = (0u64, layout.align.max(1), 0);
        record.has_requested_align = layout.align > 0;
        let mut run = None;
        for member in members {
            record.has_requested_align |= self.requests_align(session, member, layout);
            let from = if record.is_union { 0 } else { end };
            let Placement { start, align: member_align, record_align } = match layout.is_microsoft {
                true => self.place_as_microsoft(session, member, from, &mut run, layout),
                false => self.place_as_usual(session, member, from, layout),
            };
            run = run.filter(|_| !record.is_union);
            end = end.max(start + member.width.map_or(self.size(member.ty) * 8, u64::from));
            if end / 8 > limits::OBJECT_BYTES / 2 {
                return Err(session.error(member.pos, "the struct or union is too large"));
            }
            align = align.max(record_align);
            if member.width == Some(0) {
                record.has_empty_bit_field = true;
                continue;
            }
            let bits = member.width.map(|width| {
                let start = (start % 8) as u8;
                let order = layout.byte_order.unwrap_or(session.target.byte_order);
                BitField { start, width, unit_bytes: (start + width).div_ceil(8), order }
            });
            let field = Field {
                record: id,
                name: member.name,
                pos: member.pos,
                ty: member.ty,
                offset: start / 8,
                origin: None,
                align: member_align,
                bits,
                counted_by: member.counted_by,
                flexible_arrays: member.flexible_arrays,
            };
            let field = self.fields.push(field);
            self.index_member(session, id, field, field)?;
            record.field_count += 1;
            record.has_const_member |= self.contains_qualified(member.ty, Qualifiers::CONST);
            record.has_volatile_member |= self.contains_qualified(member.ty, Qualifiers::VOLATILE);
            record.holds_array |= self.is_array(member.ty)
                || self.as_record(member.ty).is_some_and(|inner| self.records[inner].holds_array);
            record.holds_text |= self.is_text(member.ty)
                || self.as_record(member.ty).is_some_and(|inner| self.records[inner].holds_text);
            depth = depth.max(self.depth(member.ty));
        }
        end += run.map_or(0, |it| it.free_bits);
        let size = end.div_ceil(8).next_multiple_of(align.into());
        let variably_modified = members.iter().any(|member| self.is_variably_modified(member.ty));
        if !variably_modified {
            self.widen_bit_field_units(&record, size);
        }
        self.records[id] = record;
        self.data[ty.id] = TypeData {
            depth: depth + 1,
            variably_modified,
            ..TypeData::aggregate(TypeKind::Record(id), size, align)
        };
        Ok(())
    }

    /// The local that holds the size of a record of variable size.
    pub fn size_holder(&self, ty: Type) -> Option<LocalId> {
        self.records[self.as_record(ty)?].variable_size
    }

    /// Makes `holder` the size of a record that was laid out as if its variable members were empty.
    pub fn set_variable_size(&mut self, ty: Type, holder: LocalId) {
        if let Some(id) = self.as_record(ty) {
            self.records[id].variable_size = Some(holder);
            self.data[ty.id].size = 0;
        }
    }

    /// Whether an object of the type, or some part of it, is `const`, or `volatile`.
    pub fn contains_qualified(&self, ty: Type, qualifier: Qualifiers) -> bool {
        let ty = self.innermost_element(ty);
        ty.has(qualifier)
            || self.as_record(ty).map(|id| &self.records[id]).is_some_and(|record| {
                if qualifier == Qualifiers::CONST {
                    record.has_const_member
                } else {
                    record.has_volatile_member
                }
            })
    }

    /// Whether an attribute or `_Alignas`, on it or on any part of it, has a say in the type's alignment.
    pub fn has_requested_align(&self, ty: Type) -> bool {
        ty.is_realigned()
            || match self.kind(ty) {
                TypeKind::Array(element, _) => self.has_requested_align(element),
                TypeKind::Record(id) => self.records[id].has_requested_align,
                _ => false,
            }
    }

    /// Whether a member passes [`Self::has_requested_align`] on to its record.
    fn requests_align(&self, session: &Session<'_>, member: &Member, layout: RecordLayout) -> bool {
        let (packed, by_type) =
            (layout.packed || member.packed, self.has_requested_align(member.ty));
        match member.width {
            Some(1..) => {
                let type_counts = !member.name.is_empty()
                    || session.target.unnamed_bit_fields_align
                    || (!packed && layout.largest_align.is_none());
                member.align > 0 || (by_type && type_counts)
            }
            None if packed && member.align > 0 => true,
            _ => by_type || member.align >= self.align(member.ty),
        }
    }

    fn place_as_usual(
        &self,
        session: &Session<'_>,
        member: &Member,
        end: u64,
        layout: RecordLayout,
    ) -> Placement {
        let (start, align) = self.place(session, member, end, layout);
        let counts = member.width.is_none()
            || !member.name.is_empty()
            || session.target.unnamed_bit_fields_align;
        Placement { start, align, record_align: if counts { align } else { 1 } }
    }

    /// The bit at which a member starts, if the one before ends at `end`, and its alignment.
    fn place(
        &self,
        session: &Session<'_>,
        member: &Member,
        end: u64,
        layout: RecordLayout,
    ) -> (u64, u32) {
        let natural = self.align(member.ty);
        let packed = layout.packed || member.packed;
        match member.width {
            None => {
                let align = layout.limit(member.align.max(if packed { 1 } else { natural }));
                (align_up(end, align), align)
            }
            Some(0) => {
                // Only the option limits this, and not the pragma.
                let align =
                    natural.max(member.align).min(session.options.member_align.unwrap_or(u32::MAX));
                (align_up(end, align), align)
            }
            Some(width) => self.place_bit_field(session, member, width.into(), end, layout),
        }
    }

    fn place_bit_field(
        &self,
        session: &Session<'_>,
        member: &Member,
        width: u64,
        end: u64,
        layout: RecordLayout,
    ) -> (u64, u32) {
        let natural = self.align(member.ty);
        let (packed, has_pragma) = (layout.packed || member.packed, layout.largest_align.is_some());
        // One that is a whole integer, at a place that suits that integer, is laid out as one.
        let is_integer =
            width >= 8 && width.is_power_of_two() && end.is_multiple_of(width) && !packed;
        let own = layout.limit(member.align.max(if is_integer { width as u32 / 8 } else { 0 }));
        let mut start = if own > 0 { align_up(end, own) } else { end };
        let unit = u64::from(natural) * 8;
        let straddles = (start % unit + width).div_ceil(unit) > self.size(member.ty) * 8 / unit;
        if straddles && !is_integer && !packed && !has_pragma {
            start = layout.align_unit(session, start, end, own, natural);
        }
        // Under `#pragma pack`, the pragma alone limits what the type asks of the record.
        (start, own.max(if packed && !has_pragma { 1 } else { layout.limit(natural) }))
    }

    /// Makes `field`, or the members inside it if it is anonymous, known in `record` under `outer`.
    fn index_member(
        &mut self,
        session: &Session<'_>,
        record: RecordId,
        outer: FieldId,
        field: FieldId,
    ) -> Result<()> {
        let Field { name, pos, ty, .. } = self.fields[field];
        if !name.is_empty() {
            if let Some(earlier) = self.members.insert((record, name), outer) {
                let name = session.text(name);
                let reported = session.error(pos, format_args!("duplicate member '{name}'"));
                session.note(self.fields[earlier].pos, "the earlier declaration is here");
                return Err(reported);
            }
        } else if let Some(inner) = self.as_record(ty) {
            for field in self.records[inner].fields() {
                self.index_member(session, record, outer, field)?;
            }
        }
        Ok(())
    }

    /// Grows each bit-field's unit to the widest aligned integer that touches no ordinary member,
    /// which another thread may be writing. Neighbours then share a unit, and their accesses merge.
    fn widen_bit_field_units(&mut self, record: &Record, size: u64) {
        let ids: Vec<FieldId> =
            record.fields().filter(|&id| self.fields[id].bits.is_some()).collect();
        for run in ids.chunk_by(|before, after| before.index() + 1 == after.index()) {
            let after = FieldId::new(run[run.len() - 1].index() + 1);
            let end = self
                .fields
                .get(after)
                .filter(|_| !record.is_union)
                .map_or(size, |field| field.offset);
            let start = self.fields[run[0]].offset;
            for &id in run {
                let declared = self.size(self.fields[id].ty);
                let Field { offset, bits: Some(bits), .. } = &mut self.fields[id] else { continue };
                let fits = |&bytes: &u64| {
                    let unit = *offset / bytes * bytes;
                    bytes <= declared
                        && unit >= start
                        && (*offset + u64::from(bits.unit_bytes)..=end).contains(&(unit + bytes))
                };
                if let Some(bytes) = [8, 4, 2, 1].into_iter().find(fits) {
                    bits.start += (*offset % bytes) as u8 * 8;
                    bits.unit_bytes = bytes as u8;
                    *offset -= *offset % bytes;
                }
            }
        }
    }
}
