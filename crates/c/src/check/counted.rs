//! `counted_by`: the member that says how many elements another has.

use super::{Checker, Declaration};
use crate::diagnostics::Result;
use crate::types::{Length, RecordId, TypeKind};

impl Checker<'_> {
    pub(super) fn check_counted_member(&self, declaration: &Declaration) -> Result<()> {
        let types = self.types();
        match types.kind(declaration.ty) {
            _ if declaration.attributes.counted_by.is_empty() => Ok(()),
            TypeKind::Array(_, Length::Unknown) => Ok(()),
            TypeKind::Pointer(pointee) if !types.is_function(pointee) => Ok(()),
            _ => Err(self.declaration_error(
                declaration,
                "has 'counted_by', but is no flexible array member, and no pointer to an object",
            )),
        }
    }

    /// The counters of a record without a tag may yet follow, in one that it is an anonymous member of.
    pub(super) fn check_counters(&self, outer: RecordId, within: RecordId) -> Result<()> {
        let types = self.types();
        for field in types.records[within].fields().map(|id| &types.fields[id]) {
            if let Some(inner) = types.as_record(field.ty).filter(|_| field.name.is_empty()) {
                self.check_counters(outer, inner)?;
            }
            if field.counted_by.is_empty() {
                continue;
            }
            let problem = match types.locate_member(outer, field.counted_by) {
                Some((_, counter)) if !types.is_integer(counter.ty) => "is not an integer",
                Some((_, counter)) if !types.is_scalar(counter.ty) => "is too wide",
                None if !types.records[outer].tag.is_empty() => "is no member of this struct",
                _ => continue,
            };
            let name = self.session.text(field.counted_by);
            return Err(self.error(field.pos, format_args!("the counter '{name}' {problem}")));
        }
        Ok(())
    }
}
