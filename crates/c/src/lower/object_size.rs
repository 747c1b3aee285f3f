//! `__builtin_object_size`. The optimizer knows the sizes of whole objects, and only the source
//! shows members. So a fortified function that is given a member is lowered in place of its call,
//! where its parameter remembers how large that member is.

use keel_ir::{Op, Type as Machine, Value};

use super::function::FunctionLowering;
use crate::ast::{ExprId, ExprKind, Function, GlobalId, List, SizeQuery};
use crate::attributes::Marks;

impl FunctionLowering<'_, '_, '_> {
    pub fn object_size(&mut self, query: SizeQuery, pointer: ExprId, address: Value) -> Value {
        let is_minimum = query == SizeQuery::LeastInObject;
        let whole =
            self.ins().operation(Op::ObjectSize, Machine::I64, &[address], is_minimum.into());
        let Some(bytes) = self.array_bytes(pointer).filter(|_| query == SizeQuery::MostInMember)
        else {
            return whole;
        };
        let mut ins = self.ins();
        let member = ins.constant(Machine::I64, bytes.into());
        let is_smaller = ins.binary(Op::ULt, member, whole);
        ins.select(is_smaller, member, whole)
    }

    /// Whether lowering the callee in place of this call lets it know more.
    pub fn shows_member(&self, callee: GlobalId, body: &Function, arguments: List<ExprId>) -> bool {
        let arguments = &self.unit.expr_lists[arguments];
        body.measures_members
            && self.unit.globals[callee].attributes.has(Marks::ALWAYS_INLINE)
            && self.in_place_depth == 0
            && !body.variadic
            && body.address_labels.is_empty()
            && body.parameters.len() == arguments.len()
            && arguments.iter().any(|&argument| self.array_bytes(argument).is_some())
    }

    /// The bytes left in the array that a pointer evidently points into.
    pub fn array_bytes(&self, mut pointer: ExprId) -> Option<u64> {
        let mut offset = 0u64;
        let mut step = |bytes| {
            offset = offset.checked_add(u64::try_from(self.unit.constant(bytes)?).ok()?)?;
            Some(())
        };
        let size = loop {
            pointer = match self.unit.exprs[pointer].kind {
                ExprKind::Convert(inner)
                    if self.types.pointee(self.unit.exprs[inner].ty).is_some() =>
                {
                    inner
                }
                ExprKind::Binary(Op::PtrAdd, _, inner, bytes) => step(bytes).map(|()| inner)?,
                ExprKind::Local(local) => {
                    break self.frame.array_bytes.iter().find(|known| known.0 == local)?.1;
                }
                ExprKind::Address(object) => match self.unit.exprs[object].kind {
                    ExprKind::Element(array, bytes) => {
                        break step(bytes).and(self.bounded_size(array))?;
                    }
                    _ => break self.bounded_size(object)?,
                },
                _ => return None,
            };
        };
        Some(size.saturating_sub(offset))
    }

    /// Programs use an array at the end of a record, or in a union, as if it were longer.
    fn bounded_size(&self, array: ExprId) -> Option<u64> {
        let (types, ty) = (self.types, self.unit.exprs[array].ty);
        let is_bounded = match self.unit.exprs[array].kind {
            ExprKind::Member(_, field) => {
                let record = types.records[types.fields[field].record];
                !record.is_union && record.index_of(field) + 1 < record.field_count
            }
            kind => matches!(kind, ExprKind::Global(_)),
        };
        let has_size = types.is_array(ty) && types.is_complete(ty) && !types.has_variable_size(ty);
        (is_bounded && has_size).then(|| types.size(ty)).filter(|&size| size > 0)
    }
}
