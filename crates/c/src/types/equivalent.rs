//! In C23, two definitions of one tag with the same contents are compatible types. The later one
//! becomes another handle of the earlier, so that they share their members, and alias alike.

use super::{Field, RecordId, Type, TypeKind, Types};

impl Types {
    /// Makes a struct, union or enum that has just been completed the same as `earlier`, if it is.
    pub fn unite(&mut self, later: Type, earlier: Type) -> bool {
        let (own, theirs) = (self.data[later.id], self.data[earlier.id]);
        // Members that point to the type itself match if all else does.
        self.data[later.id] = theirs;
        let is_same = (own.size, own.align) == (theirs.size, theirs.align)
            && !own.variably_modified
            && !theirs.variably_modified
            && match (own.kind, theirs.kind) {
                (TypeKind::Record(a), TypeKind::Record(b)) => self.have_same_members(a, b),
                (TypeKind::Enum(a), TypeKind::Enum(b)) => {
                    let sorted = |id| {
                        let mut values = self.enums[id].values.clone();
                        values.sort_unstable();
                        values
                    };
                    self.enums[a].underlying.is(self.enums[b].underlying) && sorted(a) == sorted(b)
                }
                _ => false,
            };
        if !is_same {
            self.data[later.id] = own;
        }
        is_same
    }

    fn have_same_members(&self, a: RecordId, b: RecordId) -> bool {
        let (a, b) = (&self.records[a], &self.records[b]);
        (a.is_union, a.field_count, a.transparent, a.may_alias)
            == (b.is_union, b.field_count, b.transparent, b.may_alias)
            && a.fields()
                .zip(b.fields())
                .all(|(a, b)| self.are_same_field(&self.fields[a], &self.fields[b]))
    }

    fn are_same_field(&self, a: &Field, b: &Field) -> bool {
        let untagged = |ty: Type| self.as_record(ty).filter(|&id| self.records[id].tag.is_empty());
        let have_same_type = || match untagged(a.ty).zip(untagged(b.ty)) {
            Some((first, second)) if first != second => {
                a.ty.qualifiers == b.ty.qualifiers && self.have_same_members(first, second)
            }
            _ => self.are_compatible(a.ty, b.ty) && self.have_same_lengths(a.ty, b.ty),
        };
        (a.name, a.offset, a.align, a.bits) == (b.name, b.offset, b.align, b.bits)
            && (a.counted_by, a.flexible_arrays) == (b.counted_by, b.flexible_arrays)
            && have_same_type()
    }

    /// Of compatible types, one may know the length of an array that the other leaves open.
    fn have_same_lengths(&self, mut a: Type, mut b: Type) -> bool {
        loop {
            (a, b) = match (self.kind(a), self.kind(b)) {
                (TypeKind::Array(_, own), TypeKind::Array(_, other)) if own != other => {
                    return false;
                }
                (TypeKind::Array(a, _), TypeKind::Array(b, _))
                | (TypeKind::Pointer(a), TypeKind::Pointer(b)) => (a, b),
                _ => return true,
            };
        }
    }
}
