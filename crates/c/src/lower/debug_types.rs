//! For `-g`: describes each C type when something that is described first has it.

use keel_ir::SourceType;
use keel_ir::debug::{self, Count, Encoding, Member, Qualifier, TypeDescription};

use super::ModuleLowering;
use crate::types::{Field, FunctionType, Length, Qualifiers, Type, TypeKind};

const QUALIFIERS: [(Qualifiers, Qualifier); 4] = [
    (Qualifiers::CONST, Qualifier::Const),
    (Qualifiers::VOLATILE, Qualifier::Volatile),
    (Qualifiers::RESTRICT, Qualifier::Restrict),
    (Qualifiers::ATOMIC, Qualifier::Atomic),
];

impl ModuleLowering<'_, '_> {
    /// `None` for `void`.
    fn source_type_or_void(&mut self, ty: Type) -> Option<SourceType> {
        let is_void = ty == Type::VOID && self.unit.types.typedef(ty).is_none();
        (!is_void).then(|| self.source_type(ty))
    }

    pub(super) fn source_type(&mut self, ty: Type) -> SourceType {
        let types = &self.unit.types;
        let typedef = types.typedef(ty);
        let is_tagged = matches!(types.kind(ty), TypeKind::Record(_) | TypeKind::Enum(_));
        let written = if is_tagged && typedef.is_none() { ty.bare().written } else { ty.written };
        let key = (ty.id(), ty.qualifiers - Qualifiers::REVERSED, written);
        if let Some(&known) = self.described.types.get(&key) {
            return known;
        }
        let added = ty.qualifiers - typedef.map_or(Qualifiers::empty(), |it| it.ty.qualifiers);
        let description = match (QUALIFIERS.iter().find(|it| added.contains(it.0)), typedef) {
            (Some(&(flag, qualifier)), _) => {
                let mut inner = ty;
                inner.qualifiers -= flag;
                TypeDescription::Qualified(qualifier, self.source_type_or_void(inner))
            }
            (None, Some(typedef)) => TypeDescription::Named {
                name: self.session.text(typedef.name).into(),
                position: self.position(typedef.pos),
                ty: self.source_type_or_void(typedef.ty),
            },
            (None, None) => self.describe_structure(ty),
        };
        let is_record = matches!(description, TypeDescription::Record { .. });
        let id = self.debug_info().types.push(description);
        self.described.unfinished_records.extend(is_record.then_some((id, ty)));
        // A variable length belongs to one copy of one function.
        if is_record || !types.is_variably_modified(ty) {
            self.described.types.insert(key, id);
        }
        id
    }

    fn describe_structure(&mut self, ty: Type) -> TypeDescription {
        let (types, session) = (&self.unit.types, self.session);
        match types.kind(ty) {
            TypeKind::Void
            | TypeKind::Integer
            | TypeKind::BitPrecise { .. }
            | TypeKind::Float
            | TypeKind::Complex(_) => TypeDescription::Basic {
                name: types.spell(session, ty.bare()),
                bytes: types.size(ty),
                encoding: self.encoding(ty),
            },
            TypeKind::Enum(id) => TypeDescription::Enumeration {
                name: session.text(types.enums[id].tag).into(),
                underlying: self.source_type(types.underlying(ty)),
                values: types.enums[id]
                    .values
                    .iter()
                    .map(|&(name, value)| (session.text(name).into(), value))
                    .collect(),
            },
            TypeKind::Pointer(pointee) => {
                TypeDescription::Pointer(self.source_type_or_void(pointee))
            }
            TypeKind::Array(element, length) => {
                let count = match length {
                    Length::Fixed(count) => Count::Fixed(count),
                    Length::Unknown => Count::Unknown,
                    Length::Variable(holder) => {
                        self.length_variable(holder).map_or(Count::Unknown, Count::Variable)
                    }
                };
                TypeDescription::Array { element: self.source_type(element), count }
            }
            TypeKind::Vector(element, count) => {
                TypeDescription::Vector { element: self.source_type(element), count: count.into() }
            }
            TypeKind::Function(function) => TypeDescription::Function(self.function_type(function)),
            TypeKind::Record(id) => TypeDescription::Record {
                name: session.text(types.records[id].tag).into(),
                is_union: types.records[id].is_union,
                bytes: (types.is_complete(ty) && !types.has_variable_size(ty))
                    .then(|| types.size(ty)),
                members: Vec::new(),
            },
        }
    }

    fn encoding(&self, ty: Type) -> Encoding {
        let types = &self.unit.types;
        match (types.size(ty), types.is_signed(ty)) {
            _ if ty.is(Type::BOOL) => Encoding::Boolean,
            _ if ty.is_decimal() => Encoding::DecimalFloat,
            _ if types.is_float(ty) => Encoding::Float,
            _ if types.is_complex(ty) => Encoding::Complex,
            (1, true) if types.precise_width(ty).is_none() => Encoding::SignedCharacter,
            (1, false) if types.precise_width(ty).is_none() => Encoding::UnsignedCharacter,
            (_, true) => Encoding::Signed,
            (_, false) => Encoding::Unsigned,
        }
    }

    pub(super) fn function_type(&mut self, function: FunctionType) -> debug::FunctionType {
        let parameters = self.unit.types.parameters(function).iter();
        debug::FunctionType {
            result: self.source_type_or_void(function.result),
            parameters: function
                .prototyped
                .then(|| parameters.map(|&ty| self.source_type(ty)).collect()),
            variadic: function.variadic,
        }
    }

    /// Members come last, and in a loop: records lead to each other without end.
    pub(super) fn finish_records(&mut self) {
        let types = &self.unit.types;
        while let Some((id, ty)) = self.described.unfinished_records.pop() {
            let fields = types.as_record(ty).into_iter().flat_map(|id| types.records[id].fields());
            let described = fields.filter_map(|field| self.member(&types.fields[field])).collect();
            if let TypeDescription::Record { members, .. } = &mut self.debug_info().types[id] {
                *members = described;
            }
        }
    }

    /// Leaves out padding, and what a debugger would read in the wrong byte order.
    fn member(&mut self, field: &Field) -> Option<Member> {
        let is_reversed = self.unit.types.innermost_element(field.ty).has(Qualifiers::REVERSED);
        let is_hidden = |order| field.name.is_empty() || order != self.session.target.byte_order;
        (!is_reversed && !field.bits.is_some_and(|bits| is_hidden(bits.order))).then(|| Member {
            name: self.session.text(field.name).into(),
            ty: self.source_type(field.ty),
            offset: field.offset,
            bits: field.bits.map(|bits| (bits.start, bits.width)),
        })
    }
}
