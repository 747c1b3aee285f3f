//! `counted_by`: the member that holds an array's length bounds it for `__builtin_dynamic_object_size`.

use keel_ir::{ExtentKind, Op, Type as IrType, Value};

use super::function::FunctionLowering;
use super::place::{Memory, Place};
use crate::ast::{ExprId, ExprKind};
use crate::types::{Field, Type, TypeKind};

impl FunctionLowering<'_, '_, '_> {
    /// `elements` is the address of the array `member`, or the value of the pointer `member`, which
    /// lies at `memory`. Gives it with the size that its counter has now.
    pub fn counted(&mut self, member: ExprId, memory: Memory, elements: Value) -> Value {
        let Some((distance, counter)) = self.counter_of(member) else { return elements };
        let (TypeKind::Array(element, _) | TypeKind::Pointer(element)) =
            self.types.kind(self.unit.exprs[member].ty)
        else {
            return elements;
        };
        let place = Place::Memory(self.untyped_part(memory, distance, counter.bits));
        let count = self.load(place, counter.ty).scalar();
        let (is_signed, size) = (self.types.is_signed(counter.ty), self.types.size(element));
        let mut ins = self.ins();
        let mut count = ins.resize(IrType::I64, count, is_signed);
        if is_signed {
            let (is_negative, zero) = (ins.binary_int(Op::SLt, count, 0), ins.int(IrType::I64, 0));
            count = ins.select(is_negative, zero, count);
        }
        let bytes = ins.binary_int(Op::Mul, count, size as i64);
        self.extent(elements, bytes, ExtentKind::Promise)
    }

    /// The counter, and its distance from the member, which wraps if it is negative.
    fn counter_of(&self, member: ExprId) -> Option<(u64, Field)> {
        let ExprKind::Member(mut whole, id) = self.unit.exprs[member].kind else { return None };
        let (types, field) = (self.types, self.types.fields[id]);
        let name = Some(field.counted_by).filter(|it| !it.is_empty())?;
        let (mut record, mut offset) = (field.record, field.offset);
        loop {
            if let Some((at, counter)) = types.locate_member(record, name) {
                let is_usable =
                    types.is_integer(counter.ty) && field.origin.or(counter.origin).is_none();
                return is_usable.then_some((
                    at.wrapping_sub(offset),
                    Field { ty: plain(counter.ty), ..counter },
                ));
            }
            let ExprKind::Member(outer, id) = self.unit.exprs[whole].kind else { return None };
            let anonymous = Some(types.fields[id]).filter(|it| it.name.is_empty())?;
            (whole, record, offset) = (outer, anonymous.record, offset + anonymous.offset);
        }
    }
}

/// Reading a counter is no access that the program makes.
fn plain(mut ty: Type) -> Type {
    ty.qualifiers &= crate::types::Qualifiers::REVERSED;
    ty
}
