//! Initialized objects that live in a frame: locals, compound literals and the values of unions.

use super::Checker;
use crate::ast::{Base, ExprId, ExprKind, InitId, InitItem, Initializer};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{FieldId, Qualifiers, Type};

/// With more constants than this, a local is copied from a table instead of being stored to.
const MOST_CONSTANT_STORES: usize = 16;
/// A table is not worth its zeros if it is more than this many times the size of its constants.
const SPARSEST_TABLE: u64 = 4;

impl Checker<'_> {
    /// Keeps a local's initializer for lowering; as a copy of a table, if it is one.
    pub(super) fn automatic_initializer(
        &mut self,
        ty: Type,
        mut initializer: Initializer,
        pos: Pos,
    ) -> Result<InitId> {
        if initializer.overlaps {
            self.drop_overridden(&mut initializer);
        }
        let size = self.types().size(ty);
        let items = &initializer.items;
        if items.iter().any(|item| item.offset + item.size > size) {
            return Err(self.error(
                pos,
                "only a static object can have its flexible array member initialized",
            ));
        }
        let is_constant =
            |item: &InitItem| item.value.is_none_or(|value| self.is_plain_constant(value));
        if items.len() > MOST_CONSTANT_STORES
            && items.iter().all(is_constant)
            && size / SPARSEST_TABLE <= items.iter().map(|item| item.size).sum()
        {
            let constant = self.unit.types.qualify(ty.bare(), Qualifiers::CONST);
            let table = self.anonymous_global(constant, &initializer, pos)?;
            initializer = Initializer {
                items: vec![InitItem { offset: 0, size, bits: None, value: Some(table) }],
                ..Initializer::default()
            };
        }
        Ok(self.unit.initializers.push(initializer))
    }

    fn is_plain_constant(&self, value: ExprId) -> bool {
        matches!(self.kind(value), ExprKind::Constant(_) | ExprKind::String(_))
            || self
                .static_address(value)
                .is_some_and(|address| matches!(address.base, Base::Global(_) | Base::String(_)))
    }

    pub fn compound_literal(
        &mut self,
        ty: Type,
        initializer: Initializer,
        pos: Pos,
    ) -> Result<ExprId> {
        if self.types().has_variable_size(ty) {
            return Err(self.error(pos, "a compound literal cannot have a variable size"));
        }
        if self.is_file_scope() {
            return self.anonymous_global(ty, &initializer, pos);
        }
        let local = self.new_local(Symbol::EMPTY, pos, ty);
        self.unit.locals[local].address_taken = true;
        let initializer = self.automatic_initializer(ty, initializer, pos)?;
        Ok(self.add(ExprKind::CompoundLiteral(local, initializer), ty, pos))
    }

    /// A union that holds `value` in one of its fields.
    pub(super) fn union_value(
        &mut self,
        union: Type,
        field: FieldId,
        value: ExprId,
    ) -> Result<ExprId> {
        let field = self.types().fields[field];
        let size = field.bits.map_or(self.types().size(field.ty), |bits| bits.unit_bytes.into());
        let value = self.convert(value, field.ty);
        let items =
            vec![InitItem { offset: field.offset, size, bits: field.bits, value: Some(value) }];
        self.compound_literal(
            union,
            Initializer { items, ..Initializer::default() },
            self.pos(value),
        )
    }
}
