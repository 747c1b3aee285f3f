//! Plan 9's anonymous members.

use super::Checker;
use crate::ast::ExprId;
use crate::names::Symbol;
use crate::types::{FieldId, RecordId, Type};

impl Checker<'_> {
    /// Under `-fplan9-extensions`: the anonymous member that `is_wanted`, or that leads to one.
    fn anonymous_member(
        &self,
        record: RecordId,
        is_wanted: &impl Fn(Type) -> bool,
    ) -> Option<FieldId> {
        let types = self.types();
        let leads_there = |&id: &FieldId| {
            let field = &types.fields[id];
            let inner = types.as_record(field.ty).filter(|_| field.name.is_empty());
            inner.is_some_and(|it| {
                is_wanted(field.ty) || self.anonymous_member(it, is_wanted).is_some()
            })
        };
        self.session
            .options
            .plan9_extensions
            .then(|| types.records[record].fields().find(leads_there))?
    }

    /// There, an anonymous member goes by its typedef's name.
    pub(super) fn member_by_typedef(&self, record: RecordId, name: Symbol) -> Option<FieldId> {
        self.anonymous_member(record, &|ty| self.has_typedef_name(ty, name))
    }

    /// Whether a field that the search for `name` has found is the member itself.
    #[inline]
    pub(super) fn is_named(&self, field: FieldId, name: Symbol) -> bool {
        let (types, field) = (self.types(), &self.types().fields[field]);
        !field.name.is_empty()
            || self.has_typedef_name(field.ty, name)
                && types.find_member(field.record, name).is_none()
    }

    fn has_typedef_name(&self, ty: Type, name: Symbol) -> bool {
        self.types().typedef(ty).is_some_and(|it| it.name == name)
    }

    /// There, a pointer to a struct also converts to one to its anonymous member of the type `target`.
    pub(super) fn pointer_to_anonymous(&mut self, pointer: ExprId, target: Type) -> Option<ExprId> {
        let (pos, mut record) =
            (self.pos(pointer), self.types().as_record(self.types().pointee(self.ty(pointer))?)?);
        let mut field = self.anonymous_member(record, &|ty| ty.is(target))?;
        let mut object = self.deref(pointer, pos).ok()?;
        loop {
            object = self.field(object, field, pos);
            let ty = self.ty(object);
            if ty.is(target) {
                return Some(self.address(object, ty, pos));
            }
            record = self.types().as_record(ty)?;
            field = self.anonymous_member(record, &|ty| ty.is(target))?;
        }
    }
}
