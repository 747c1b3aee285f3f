//! Type-based alias classes. A scalar type has a class, shared by its signed and unsigned forms and
//! by all pointers; character types have the root. A struct's member has a class below its type's.

use cranelift_entity::SecondaryMap;
use keel_ir::{AliasClass, Type as IrType};

use super::ModuleLowering;
use crate::types::{FieldId, RecordId, Type};

/// How an object was reached, as far as aliasing cares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Path {
    /// By name, through a pointer, or as an array's element.
    Plain,
    Member(FieldId),
    /// Through a union or a `may_alias` type, or by the compiler itself: it may be anything.
    Untyped,
}

#[derive(Default)]
pub struct AliasClasses {
    by_ir_type: [Option<AliasClass>; IrType::ALL.len()],
    by_field: SecondaryMap<FieldId, Option<AliasClass>>,
    /// Bit-fields share their bytes, and so one class for each struct.
    by_record: SecondaryMap<RecordId, Option<AliasClass>>,
}

impl ModuleLowering<'_, '_> {
    pub(super) fn alias_class(&mut self, ty: Type, path: Path) -> AliasClass {
        if path == Path::Untyped {
            return AliasClass::ANY;
        }
        let (classes, module, types) = (&mut self.classes, &mut self.module, &self.unit.types);
        let mut below = |parent: AliasClass, class: &mut Option<AliasClass>| {
            *class.get_or_insert_with(|| module.add_alias_class(parent))
        };
        let of_type = match types.ir_type(ty) {
            IrType::I8 => AliasClass::ANY,
            ir_type => below(AliasClass::ANY, &mut classes.by_ir_type[ir_type as usize]),
        };
        match path {
            Path::Member(field) if types.fields[field].bits.is_some() => {
                below(AliasClass::ANY, &mut classes.by_record[types.fields[field].record])
            }
            Path::Member(field) => below(of_type, &mut classes.by_field[field]),
            _ => of_type,
        }
    }
}
