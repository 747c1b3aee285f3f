//! Type-based alias classes. A scalar type has a class, shared by its signed and unsigned forms and
//! by all pointers; character types have the root. A struct's member has a class below its type's,
//! and further classes say which members lead to it.

use cranelift_entity::{EntityRef, SecondaryMap};
use keel_ir::{AliasClass, Member, Type as IrType};
use rustc_hash::FxHashMap;

use super::{ModuleLowering, shapes};
use crate::types::{FieldId, Length, RecordId, Type, TypeKind, Types};

/// A longer path keeps its innermost members.
const MOST_MEMBERS: usize = 3;

/// How an object was reached, as far as aliasing cares.
#[derive(Clone, Copy)]
pub struct Path {
    start: Start,
    length: u8,
    /// Innermost first. An array member stands for its elements too.
    members: [FieldId; MOST_MEMBERS],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// The name of a variable.
    Declared,
    Pointer,
    /// A union or a `may_alias` type, or the compiler itself: the object may be anything.
    Untyped,
}

impl Path {
    pub fn new(start: Start) -> Path {
        Path { start, length: 0, members: [FieldId::new(0); MOST_MEMBERS] }
    }

    fn members(&self) -> &[FieldId] {
        &self.members[..self.length.into()]
    }

    pub fn member(self, types: &Types, id: FieldId) -> Path {
        let field = &types.fields[id];
        if self.start == Start::Untyped || types.records[field.record].is_union {
            return Path::new(Start::Untyped);
        }
        let mut path = self;
        // Such an array goes on into whatever follows it.
        if let TypeKind::Array(_, Length::Fixed(0 | 1) | Length::Unknown) = types.kind(field.ty) {
            path = Path::new(self.start);
            // Bytes at the end may well hold another struct of this very type.
            if !is_last(types, id) || holds_characters(types, field.ty) {
                return path;
            }
        }
        path.members.rotate_right(1);
        path.members[0] = id;
        path.length = (path.length + 1).min(MOST_MEMBERS as u8);
        path
    }

    pub fn element(self, types: &Types) -> Path {
        match self.members().first() {
            Some(&innermost) if types.is_array(types.fields[innermost].ty) => self,
            _ => Path::new(self.start),
        }
    }
}

fn is_last(types: &Types, id: FieldId) -> bool {
    let record = &types.records[types.fields[id].record];
    record.index_of(id) + 1 == record.field_count
}

fn holds_characters(types: &Types, array: Type) -> bool {
    types.ir_type(types.innermost_element(array)) == IrType::I8
}

#[derive(Default)]
pub struct AliasClasses {
    by_ir_type: [Option<AliasClass>; IrType::ALL.len()],
    by_field: SecondaryMap<FieldId, Option<AliasClass>>,
    /// Bit-fields share their bytes, and so one class for each struct.
    by_record: SecondaryMap<RecordId, Option<AliasClass>>,
    by_member: FxHashMap<(AliasClass, Member), AliasClass>,
}

impl ModuleLowering<'_, '_> {
    pub(super) fn alias_class(&mut self, ty: Type, path: Path) -> AliasClass {
        if path.start == Start::Untyped {
            return AliasClass::ANY;
        }
        let mut class = self.type_class(ty, path.members().first().copied());
        let types = &self.unit.types;
        for &id in path.members().iter().filter(|&&id| types.fields[id].bits.is_none()) {
            let member = Member {
                record: types.fields[id].record.index() as u32,
                index: types.records[types.fields[id].record].index_of(id),
                is_declared: path.start == Start::Declared,
            };
            let known = self.classes.by_member.entry((class, member));
            class = *known.or_insert_with(|| self.module.add_member_class(class, member));
        }
        class
    }

    /// Says what each class stands for, in terms that hold in other translation units.
    pub(super) fn set_alias_keys(&mut self) {
        let (classes, types) = (&self.classes, &self.unit.types);
        let mut known = shapes::RecordKeys::default();
        let mut key_of = |record| known.of(types, record);
        let mut keys: Vec<_> = classes.by_ir_type.into_iter().zip(0..).collect();
        for (id, &class) in classes.by_field.iter().filter(|(_, class)| class.is_some()) {
            let record = types.fields[id].record;
            keys.push((
                class,
                key_of(record).wrapping_add(u64::from(types.records[record].index_of(id)) + 1),
            ));
        }
        let with_bit_fields = classes.by_record.iter().filter(|(_, class)| class.is_some());
        keys.extend(with_bit_fields.map(|(record, &class)| (class, key_of(record))));
        let members = classes.by_member.iter().filter(|&(&(parent, _), &class)| class != parent);
        keys.extend(
            members
                .map(|(&(_, it), &class)| (Some(class), key_of(RecordId::new(it.record as usize)))),
        );
        for (class, key) in keys.into_iter().filter_map(|(class, key)| Some((class?, key))) {
            self.module.set_alias_key(class, key);
        }
    }

    fn type_class(&mut self, ty: Type, innermost: Option<FieldId>) -> AliasClass {
        let (classes, module, types) = (&mut self.classes, &mut self.module, &self.unit.types);
        let mut below = |parent: AliasClass, class: &mut Option<AliasClass>| {
            *class.get_or_insert_with(|| module.add_alias_class(parent))
        };
        let of_type = match types.ir_type(ty) {
            IrType::I8 => AliasClass::ANY,
            ir_type => below(AliasClass::ANY, &mut classes.by_ir_type[ir_type as usize]),
        };
        let Some(id) = innermost else { return of_type };
        let field = &types.fields[id];
        if field.bits.is_some() {
            return below(AliasClass::ANY, &mut classes.by_record[field.record]);
        }
        // Programs keep other objects in arrays of characters, and index a last array past its end.
        if types.is_array(field.ty) && (of_type == AliasClass::ANY || is_last(types, id)) {
            return of_type;
        }
        below(of_type, &mut classes.by_field[id])
    }
}
