//! The initializers of automatic objects: zeros where no item reaches, then the items in order.

use rustc_hash::FxHashSet;

use super::expression::Operand;
use super::function::FunctionLowering;
use super::place::{Memory, Place};
use crate::ast::{Expr, ExprId, ExprKind, InitId, InitItem, Initializer, LocalId};
use crate::types::Qualifiers;

/// With more gaps between the items than this, one fill of the whole object is the smaller code.
const MOST_GAPS: usize = 3;

impl FunctionLowering<'_, '_, '_> {
    pub fn initialize(&mut self, id: LocalId, literal: InitId) {
        let (local, initializer) = (&self.unit.locals[id], &self.unit.initializers[literal]);
        let (place, size) = (self.local(id), self.types.size(local.ty));
        let mut ty = local.ty;
        ty.qualifiers &= Qualifiers::VOLATILE;
        if let Some(value) = self.vector_literal(literal, ty) {
            self.store(place, ty, value);
            return;
        }
        match (place, &initializer.items[..]) {
            (_, &[InitItem { value: Some(value), .. }]) if self.types.is_scalar(ty) => {
                let value = self.evaluate(value);
                self.store(place, ty, value);
            }
            (Place::Variable(variable), _) => {
                let zero = self.builder.ins().constant(self.types.ir_type(ty), 0);
                self.builder.write(variable, zero);
            }
            (Place::Value(_) | Place::Register(_), _) => {
                unreachable!("only a local has an initializer")
            }
            (Place::Memory(memory), _) => {
                self.zero_gaps(memory, initializer, size);
                self.store_items(memory, initializer, !local.address_taken);
            }
        }
    }

    fn zero_gaps(&mut self, memory: Memory, initializer: &Initializer, size: u64) {
        let mut gaps = Vec::new();
        let mut end = 0;
        // A bit-field is merged into its unit, which therefore counts as a gap.
        for (start, length) in initializer
            .items
            .iter()
            .filter(|item| item.bits.is_none())
            .map(|item| (item.offset, item.size))
            .chain([(size, 0)])
        {
            if start > end {
                gaps.push(end..start);
            }
            end = start + length;
        }
        if initializer.overlaps || gaps.len() > MOST_GAPS {
            return self.zero(memory, size);
        }
        for gap in gaps {
            let part = self.part(memory, gap.start);
            self.zero(part, gap.end - gap.start);
        }
    }

    fn store_items(&mut self, memory: Memory, initializer: &Initializer, is_unreachable: bool) {
        let outer_bindings = self.bound.len();
        let mut unevaluated: FxHashSet<_> = initializer.shared.iter().collect();
        for item in &initializer.items {
            if let Some(ExprKind::Bound(shared)) = item.value.map(|it| self.unit.exprs[it].kind)
                && unevaluated.remove(&shared)
            {
                let value = self.snapshot(shared);
                self.bound.push((shared, value));
            }
            let part = self.untyped_part(memory, item.offset, item.bits);
            match item.value {
                None => self.zero(part, item.size),
                Some(array) if self.types.is_array(self.unit.exprs[array].ty) => {
                    let source = self.memory(array);
                    let size = self.ins().constant(keel_ir::Type::I64, item.size.into());
                    self.copy(part, source, size, false);
                }
                Some(value) => self.initialize_with(
                    Place::Memory(part),
                    value,
                    is_unreachable && initializer.items.len() == 1,
                ),
            }
        }
        self.bound.truncate(outer_bindings);
    }

    /// Evaluates an expression into a place. If that `is_unreachable` by any other means, a call
    /// may leave its result there directly.
    pub fn initialize_with(&mut self, place: Place, value: ExprId, is_unreachable: bool) {
        let Expr { kind, ty, .. } = self.unit.exprs[value];
        let result = match (kind, place) {
            (ExprKind::Call(callee, arguments), Place::Memory(memory))
                if is_unreachable
                    && !self.types.is_scalar(ty)
                    && memory.align >= self.types.align(ty.bare()) =>
            {
                self.call(value, callee, arguments, Some(memory));
                Operand::Void
            }
            _ => self.evaluate(value),
        };
        self.store(place, ty.unqualified(), result);
    }
}
