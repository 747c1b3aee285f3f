//! Structs and unions whose members lie otherwise than they ask to, or are packed to no purpose.

use crate::attributes::{Attributes, Marks};
use crate::check::{Checker, Noticed};
use crate::diagnostics::Warning;
use crate::source::Pos;
use crate::types::{Field, Member, Record, Type};

impl Checker<'_> {
    /// Follows the layout of a struct or a union.
    pub(in crate::check) fn lint_layout(
        &self,
        ty: Type,
        members: &[Member],
        attributes: &Attributes,
        pos: Pos,
    ) {
        let types = self.types();
        let Some(record) = types.as_record(ty).map(|id| &types.records[id]) else { return };
        let is_packed = attributes.has(Marks::PACKED);
        self.lint_padding(ty, pos);
        is_packed.then(|| self.lint_packed_members(ty, members));
        record.is_union.then(|| self.lint_mixed_orders(record));
        if types.has_variable_size(ty) {
            return;
        }
        self.lint_expected_alignment(ty, record, pos);
        match is_packed {
            _ if !self.wants(Warning::Packed) || record.is_union => {}
            true => self.lint_needless_packing(ty, record, pos),
            false => self.lint_needlessly_packed_members(record),
        }
    }

    fn fields_of(&self, record: &Record) -> impl Iterator<Item = &Field> {
        record.fields().map(|id| &self.types().fields[id])
    }

    fn attributes_of_member(&self, field: &Field) -> Option<&Attributes> {
        self.written_attributes.get(&Noticed::Member(field.record, field.name))
    }

    fn lint_expected_alignment(&self, ty: Type, record: &Record, pos: Pos) {
        let (types, mut strictest) = (self.types(), 0);
        for field in self.fields_of(record) {
            let expected = match self.attributes_of_member(field).map(|it| it.expected_align) {
                Some(own @ 1..) => own,
                _ => self.attributes_of_type(types.innermost_element(field.ty)).expected_align,
            };
            strictest = strictest.max(expected);
            if expected > 0 && !field.offset.is_multiple_of(expected.into()) {
                let message = format_args!(
                    "the member's offset is {}, but should be a multiple of {expected}",
                    field.offset
                );
                self.warn(Warning::IfNotAligned, field.pos, message);
            }
        }
        if types.align(ty) < strictest {
            let (name, own) = (self.quote(ty), types.align(ty));
            let message =
                format_args!("{name} is aligned to {own}, but a member expects {strictest}");
            self.warn(Warning::IfNotAligned, pos, message);
        }
    }

    fn lies_as_if_unpacked(&self, field: &Field) -> bool {
        field.bits.is_none() && field.offset.is_multiple_of(self.types().align(field.ty).into())
    }

    fn lint_needless_packing(&self, ty: Type, record: &Record, pos: Pos) {
        let types = self.types();
        let fits = |field: &Field| {
            self.lies_as_if_unpacked(field)
                && types.size(ty).is_multiple_of(types.align(field.ty).into())
        };
        if self.fields_of(record).all(fits) {
            let message = format_args!("'packed' moves no member of {}", self.quote(ty));
            self.warn(Warning::Packed, pos, message);
        }
    }

    /// gcc looks for these under `-Wpacked`, and reports them under the other name.
    fn lint_needlessly_packed_members(&self, record: &Record) {
        for field in self.fields_of(record) {
            if self.attributes_of_member(field).is_some_and(|it| it.has(Marks::PACKED))
                && field.align < self.types().align(field.ty)
                && self.lies_as_if_unpacked(field)
            {
                self.warn(Warning::Attributes, field.pos, "'packed' does not move this member");
            }
        }
    }

    fn lint_mixed_orders(&self, union: &Record) {
        let types = self.types();
        for field in self.fields_of(union) {
            let inner = types.as_record(types.innermost_element(field.ty));
            if inner.is_some_and(|id| types.records[id].is_reversed != union.is_reversed) {
                let message = "this member has another storage order than its union";
                self.warn(Warning::ScalarStorageOrder, field.pos, message);
            }
        }
    }

    fn lint_packed_members(&self, ty: Type, members: &[Member]) {
        let types = self.types();
        let Some(record) = types.as_record(ty) else { return };
        for member in members.iter().filter(|it| types.as_record(it.ty).is_some()) {
            let asked = self.attributes_of_type(member.ty.bare()).align;
            let Some(field) = types.find_member(record, member.name).filter(|_| asked > 0) else {
                continue;
            };
            if types.align(ty) < asked || !types.fields[field].offset.is_multiple_of(asked.into()) {
                let message = format_args!(
                    "packing takes away the alignment of {asked} that {} asks for",
                    self.quote(member.ty)
                );
                self.warn(Warning::PackedNotAligned, member.pos, message);
            }
        }
    }

    fn lint_padding(&self, ty: Type, pos: Pos) {
        let types = self.types();
        let Some(record) =
            types.as_record(ty).map(|id| types.records[id]).filter(|_| self.wants(Warning::Padded))
        else {
            return;
        };
        if record.is_union
            || types.has_variable_size(ty)
            || record.fields().any(|id| types.fields[id].bits.is_some())
        {
            return;
        }
        let mut end = 0;
        for field in record.fields().map(|id| &types.fields[id]) {
            if field.offset > end {
                self.warn(
                    Warning::Padded,
                    field.pos,
                    format_args!("{} bytes of padding come before this member", field.offset - end),
                );
            }
            end = field.offset + types.size(field.ty);
        }
        if types.size(ty) > end {
            self.warn(
                Warning::Padded,
                pos,
                format_args!("the struct ends with {} bytes of padding", types.size(ty) - end),
            );
        }
    }
}
