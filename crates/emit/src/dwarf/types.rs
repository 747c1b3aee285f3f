//! The entries of types, each written when something first refers to it.

use gimli::write::{AttributeValue, UnitEntryId};
use keel_ir::SourceType;
use keel_ir::debug::{Count, Encoding, FunctionType, Member, Qualifier, TypeDescription};

use super::Writer;
use crate::layout::POINTER_BYTES;

impl Writer<'_, '_> {
    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: impl Into<Option<SourceType>>) {
        if let Some(ty) = ty.into() {
            let reference = AttributeValue::UnitRef(self.type_entry(ty));
            self.set(entry, gimli::DW_AT_type, reference);
        }
    }

    pub(super) fn type_entry(&mut self, ty: SourceType) -> UnitEntryId {
        self.types[ty].filter(|_| !self.has_variable_length(ty)).unwrap_or_else(|| {
            let entry = self.add_type(ty);
            *self.types[ty].insert(entry)
        })
    }

    /// Such a type refers to a variable, and so differs in each copy of its function.
    fn has_variable_length(&self, mut ty: SourceType) -> bool {
        use TypeDescription::*;
        loop {
            ty = match self.info.types[ty] {
                Array { count: Count::Variable(_), .. } => return true,
                Array { element, .. } => element,
                Pointer(Some(inner))
                | Qualified(_, Some(inner))
                | Named { ty: Some(inner), .. } => inner,
                _ => return false,
            };
        }
    }

    fn add_type(&mut self, ty: SourceType) -> UnitEntryId {
        let (root, description) = (self.dwarf.unit.root(), &self.info.types[ty]);
        let (tag, name) = tag_and_name(description);
        let entry = self.add(root, tag, name);
        match *description {
            TypeDescription::Basic { bytes, encoding, .. } => {
                self.set_number(entry, gimli::DW_AT_byte_size, bytes);
                self.set(
                    entry,
                    gimli::DW_AT_encoding,
                    AttributeValue::Encoding(attribute_of(encoding)),
                );
            }
            TypeDescription::Pointer(pointee) => {
                self.set_number(entry, gimli::DW_AT_byte_size, POINTER_BYTES);
                self.set_type(entry, pointee);
            }
            TypeDescription::Qualified(_, inner) => self.set_type(entry, inner),
            TypeDescription::Named { position, ty, .. } => {
                self.set_declaration(entry, position);
                self.set_type(entry, ty);
            }
            TypeDescription::Array { element, count } => self.fill_array(entry, element, count),
            TypeDescription::Vector { element, count } => {
                self.set_flag(entry, gimli::DW_AT_GNU_vector, true);
                self.fill_array(entry, element, Count::Fixed(count));
            }
            TypeDescription::Record { bytes: Some(bytes), .. } => {
                self.set_number(entry, gimli::DW_AT_byte_size, bytes);
                self.unfinished.push(ty);
            }
            TypeDescription::Enumeration { underlying, ref values, .. } => {
                self.fill_enumeration(entry, underlying, values)
            }
            TypeDescription::Function(ref function) => {
                self.set_result(entry, function);
                for &parameter in function.parameters.iter().flatten() {
                    let child = self.add(entry, gimli::DW_TAG_formal_parameter, "");
                    self.set_type(child, parameter);
                }
                self.add_ellipsis(entry, function);
            }
            _ => self.set_flag(entry, gimli::DW_AT_declaration, true),
        }
        entry
    }

    pub(super) fn set_result(&mut self, entry: UnitEntryId, function: &FunctionType) {
        self.set_flag(entry, gimli::DW_AT_prototyped, function.parameters.is_some());
        self.set_type(entry, function.result);
    }

    pub(super) fn add_ellipsis(&mut self, entry: UnitEntryId, function: &FunctionType) {
        if function.variadic {
            self.add(entry, gimli::DW_TAG_unspecified_parameters, "");
        }
    }

    fn fill_array(&mut self, entry: UnitEntryId, element: SourceType, count: Count) {
        self.set_type(entry, element);
        let range = self.add(entry, gimli::DW_TAG_subrange_type, "");
        let count = match count {
            Count::Fixed(count) => Some(AttributeValue::Udata(count)),
            Count::Variable(length) => self.lengths[length].map(AttributeValue::UnitRef),
            _ => None,
        };
        count.into_iter().for_each(|count| self.set(range, gimli::DW_AT_count, count));
    }

    fn fill_enumeration(
        &mut self,
        entry: UnitEntryId,
        underlying: SourceType,
        values: &[(String, i128)],
    ) {
        self.set_number(entry, gimli::DW_AT_byte_size, self.info.size_of(underlying).unwrap_or(0));
        self.set_type(entry, underlying);
        for (name, value) in values {
            let child = self.add(entry, gimli::DW_TAG_enumerator, name);
            let value = u64::try_from(*value)
                .map_or(AttributeValue::Sdata(*value as i64), AttributeValue::Udata);
            self.set(child, gimli::DW_AT_const_value, value);
        }
    }

    /// Members come last, and in a loop: records lead to each other without end.
    pub(super) fn finish_records(&mut self) {
        while let Some(ty) = self.unfinished.pop() {
            if let (TypeDescription::Record { members, .. }, Some(record)) =
                (&self.info.types[ty], self.types[ty])
            {
                members.iter().for_each(|member| self.add_member(record, member));
            }
        }
    }

    fn add_member(&mut self, record: UnitEntryId, member: &Member) {
        let entry = self.add(record, gimli::DW_TAG_member, &member.name);
        self.set_type(entry, member.ty);
        match member.bits {
            Some((first, width)) => {
                self.set_number(
                    entry,
                    gimli::DW_AT_data_bit_offset,
                    8 * member.offset + u64::from(first),
                );
                self.set_number(entry, gimli::DW_AT_bit_size, width);
            }
            None => self.set_number(entry, gimli::DW_AT_data_member_location, member.offset),
        }
    }
}

fn tag_and_name(description: &TypeDescription) -> (gimli::DwTag, &str) {
    use TypeDescription::*;
    match description {
        Basic { name, .. } => (gimli::DW_TAG_base_type, name),
        Pointer(_) => (gimli::DW_TAG_pointer_type, ""),
        Qualified(Qualifier::Const, _) => (gimli::DW_TAG_const_type, ""),
        Qualified(Qualifier::Volatile, _) => (gimli::DW_TAG_volatile_type, ""),
        Qualified(Qualifier::Restrict, _) => (gimli::DW_TAG_restrict_type, ""),
        Qualified(..) => (gimli::DW_TAG_atomic_type, ""),
        Named { name, .. } => (gimli::DW_TAG_typedef, name),
        Array { .. } | Vector { .. } => (gimli::DW_TAG_array_type, ""),
        Record { name, is_union: true, .. } => (gimli::DW_TAG_union_type, name),
        Record { name, .. } => (gimli::DW_TAG_structure_type, name),
        Enumeration { name, .. } => (gimli::DW_TAG_enumeration_type, name),
        Function(_) => (gimli::DW_TAG_subroutine_type, ""),
        _ => (gimli::DW_TAG_unspecified_type, ""),
    }
}

fn attribute_of(encoding: Encoding) -> gimli::DwAte {
    match encoding {
        Encoding::Boolean => gimli::DW_ATE_boolean,
        Encoding::Signed => gimli::DW_ATE_signed,
        Encoding::SignedCharacter => gimli::DW_ATE_signed_char,
        Encoding::UnsignedCharacter => gimli::DW_ATE_unsigned_char,
        Encoding::Float => gimli::DW_ATE_float,
        Encoding::DecimalFloat => gimli::DW_ATE_decimal_float,
        Encoding::Complex => gimli::DW_ATE_complex_float,
        _ => gimli::DW_ATE_unsigned,
    }
}
