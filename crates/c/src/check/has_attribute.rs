//! `__builtin_has_attribute`: whether a declaration or a type was written with an attribute.

use super::{Checker, Noticed};
use crate::ast::{ExprId, ExprKind};
use crate::attributes::{Attribute, Attributes, Marks};
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    /// The attributes of what an expression names, and of its type.
    pub fn attributes_of_operand(&self, operand: ExprId) -> Attributes {
        let types = self.types();
        let noted = |noticed| self.written_attributes.get(&noticed).copied().unwrap_or_default();
        let mut own = match self.kind(operand) {
            ExprKind::Global(id) => {
                let global = &self.unit.globals[id];
                Attributes {
                    marks: global.attributes.marks | global.library_marks,
                    ..global.attributes
                }
            }
            ExprKind::Local(id) => noted(Noticed::Local(id)),
            ExprKind::Member(_, id) => {
                let field = &types.fields[id];
                let mut own = noted(Noticed::Member(field.record, field.name));
                own.marks |= noted(Noticed::Record(field.record)).marks & Marks::PACKED;
                own
            }
            _ => Attributes::default(),
        };
        own.merge(&self.attributes_of_type(self.ty(operand)));
        own
    }

    pub fn attributes_of_type(&self, ty: Type) -> Attributes {
        let types = self.types();
        let record =
            types.as_record(ty).and_then(|id| self.written_attributes.get(&Noticed::Record(id)));
        let mut found = record.copied().unwrap_or_default();
        if ty.may_alias {
            found.marks |= Marks::MAY_ALIAS;
        }
        if ty.is_realigned() {
            found.align = types.align(ty);
        }
        found.notice = found.notice.or(types.typedef(ty).and_then(|it| it.notice));
        if let Some(typedef) = types.typedef(ty).filter(|it| it.expected_align > 0) {
            found.expected_align = typedef.expected_align;
        }
        match types.kind(ty) {
            TypeKind::Vector(..) => found.vector_bytes = types.size(ty) as u32,
            TypeKind::Function(it) => {
                found.contract.non_null = it.non_null;
                (found.format, found.allocation_size) = (it.format, it.allocation_size)
            }
            TypeKind::Record(id) if types.records[id].transparent => {
                found.marks |= Marks::TRANSPARENT_UNION
            }
            _ => {}
        }
        found
    }
}

impl Attributes {
    /// Whether `attribute` is among them; with the arguments in `asked`, if the question has any.
    /// `None` if that is not recorded.
    pub fn include(&self, attribute: Attribute, asked: Option<&Attributes>) -> Option<bool> {
        fn agree<T: PartialEq + Default>(
            own: &Attributes,
            asked: Option<&Attributes>,
            part: fn(&Attributes) -> T,
        ) -> bool {
            part(own) != T::default() && asked.is_none_or(|asked| part(asked) == part(own))
        }
        let with_priority = |mark, priority: fn(&Attributes) -> Option<u16>| {
            self.has(mark) && asked.is_none_or(|asked| priority(asked) == priority(self))
        };
        Some(match attribute {
            Attribute::Mark(marks) => self.marks.contains(marks),
            Attribute::Noted(notes) if asked.is_none() => self.notes.contains(notes),
            Attribute::NonNull => {
                let own = self.contract.non_null;
                !own.is_empty() && asked.is_none_or(|it| own.with(it.contract.non_null) == own)
            }
            Attribute::Sentinel => agree(self, asked, |it| it.contract.sentinel),
            Attribute::FormatArgument => agree(self, asked, |it| it.contract.translates),
            Attribute::Malloc => self.has(Marks::MALLOC),
            Attribute::WeakReference => self.has(Marks::WEAK_REFERENCE),
            Attribute::IndirectFunction => self.has(Marks::INDIRECT_FUNCTION),
            Attribute::Constructor => {
                with_priority(Marks::CONSTRUCTOR, |it| it.constructor_priority)
            }
            Attribute::Destructor => with_priority(Marks::DESTRUCTOR, |it| it.destructor_priority),
            Attribute::Deprecated => self.notice.is_some_and(|it| !it.is_unavailable),
            Attribute::Unavailable => self.notice.is_some_and(|it| it.is_unavailable),
            Attribute::Alias => agree(self, asked, |it| it.alias),
            Attribute::Aligned => agree(self, asked, |it| it.align),
            Attribute::AllocationSize => agree(self, asked, |it| it.allocation_size),
            Attribute::Cleanup => agree(self, asked, |it| it.cleanup),
            Attribute::CountedBy => agree(self, asked, |it| it.counted_by),
            Attribute::Error => agree(self, asked, |it| it.call_error),
            Attribute::ExpectedAlign => agree(self, asked, |it| it.expected_align),
            Attribute::FlexibleArrays => agree(self, asked, |it| it.flexible_arrays),
            Attribute::Format => agree(self, asked, |it| it.format),
            Attribute::Optimize => agree(self, asked, |it| it.options),
            Attribute::Section => agree(self, asked, |it| it.section),
            Attribute::Target => agree(self, asked, |it| it.features),
            Attribute::TargetClones => agree(self, asked, |it| it.clones),
            Attribute::TlsModel => agree(self, asked, |it| it.tls_model),
            Attribute::VectorSize => agree(self, asked, |it| it.vector_bytes),
            Attribute::Visibility => agree(self, asked, |it| it.visibility),
            Attribute::Warning => agree(self, asked, |it| it.call_warning),
            _ => return None,
        })
    }
}
