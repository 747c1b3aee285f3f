//! A second, bolder round of folding, for places that demand a constant. As in gcc it reads `const`
//! objects and string literals, compares addresses, and answers `__builtin_constant_p` with no.

use keel_ir::Op;

use crate::ast::{Address, Base, Declared, ExprId, ExprKind, Primitive};
use crate::builder::TreeBuilder;
use crate::types::Type;

impl TreeBuilder<'_> {
    /// Only a result that is constant may be kept: any other may have lost a `Let`.
    pub fn refold(&mut self, expr: ExprId) -> ExprId {
        // `const` variables that each use the last one twice would take exponential time.
        let mut steps = self.session.max_nesting;
        let outer = std::mem::replace(&mut self.demands_constant, true);
        let folded = self.refold_within(expr, &mut steps);
        self.demands_constant = outer;
        folded
    }

    pub(super) fn refold_within(&mut self, expr: ExprId, steps: &mut u32) -> ExprId {
        let (kind, ty, pos) = (self.kind(expr), self.ty(expr), self.pos(expr));
        if *steps == 0 || matches!(kind, ExprKind::Constant(_)) {
            return expr;
        }
        *steps -= 1;
        let known = |declared| self.known_values.get(&declared).copied();
        match kind {
            ExprKind::Local(local) => {
                known(Declared::Local(local)).map_or(expr, |value| self.refold_within(value, steps))
            }
            ExprKind::Global(global) => match known(Declared::Global(global)) {
                Some(value) => self.refold_within(value, steps),
                None => self.read_constant(expr, steps).unwrap_or(expr),
            },
            ExprKind::Member(..)
            | ExprKind::Element(..)
            | ExprKind::Deref(_)
            | ExprKind::CompoundLiteral(..) => self.read_constant(expr, steps).unwrap_or(expr),
            ExprKind::Address(object) => {
                let object = self.refold_object(object, steps);
                self.address(object, self.types().pointee(ty).unwrap_or(Type::VOID), pos)
            }
            ExprKind::Reinterpret(operand) if self.types().is_scalar(ty) => {
                let operand = self.refold_within(operand, steps);
                self.unit.constant(operand).map_or(expr, |bits| self.constant(ty, bits, pos))
            }
            ExprKind::Bound(value) => self.refold_within(value, steps),
            ExprKind::Let(value, body) if !self.may_have_effect(value) => {
                self.refold_within(body, steps)
            }
            ExprKind::Comma(first, second) if !self.may_have_effect(first) => {
                self.refold_within(second, steps)
            }
            ExprKind::Convert(operand) => {
                let operand = self.refold_within(operand, steps);
                self.convert(operand, ty)
            }
            ExprKind::Unary(op, flags, operand) => {
                let operand = self.refold_within(operand, steps);
                self.unary(op, flags, operand, pos)
            }
            ExprKind::Binary(op, flags, left, right) => {
                let (left, right) =
                    (self.refold_within(left, steps), self.refold_within(right, steps));
                match self.offsets_in_one_object(left, right).filter(|_| op == Op::Sub) {
                    Some((a, b)) => self.integer(ty, a.wrapping_sub(b).into(), pos),
                    None => {
                        let result = self.binary(op, flags, left, right, pos);
                        let evident =
                            self.evident_value(result).filter(|_| !self.may_have_effect(result));
                        evident.map_or(result, |bits| self.constant(ty, bits, pos))
                    }
                }
            }
            ExprKind::Compare { op, swapped, left, right } => {
                let (left, right) =
                    (self.refold_within(left, steps), self.refold_within(right, steps));
                let (left, right) =
                    self.comparable_constants(op, left, right).unwrap_or((left, right));
                self.compare(op, swapped, left, right, pos)
            }
            ExprKind::Not(operand) => {
                let operand = self.refold_condition(operand, steps);
                self.not(operand, pos)
            }
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let (left, right) =
                    (self.refold_condition(left, steps), self.refold_condition(right, steps));
                self.logical(matches!(kind, ExprKind::And(..)), left, right, pos)
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let condition = self.refold_condition(condition, steps);
                self.known_truth(condition).map_or(expr, |truth| {
                    self.refold_within(if truth { then } else { otherwise }, steps)
                })
            }
            ExprKind::Primitive(Primitive::IsConstant, _) => self.integer(ty, 0, pos),
            ExprKind::Primitive(Primitive::Expect(_), arguments) => {
                self.refold_within(self.unit.expr_lists[arguments][0], steps)
            }
            _ => expr,
        }
    }

    /// The same object, with the pointers and indices that lead to it folded.
    fn refold_object(&mut self, object: ExprId, steps: &mut u32) -> ExprId {
        let Some(left) = steps.checked_sub(1) else { return object };
        *steps = left;
        let kind = match self.kind(object) {
            ExprKind::Deref(pointer) => ExprKind::Deref(self.refold_within(pointer, steps)),
            ExprKind::Member(whole, field) => {
                ExprKind::Member(self.refold_object(whole, steps), field)
            }
            ExprKind::Element(whole, offset) => ExprKind::Element(
                self.refold_object(whole, steps),
                self.refold_within(offset, steps),
            ),
            _ => return object,
        };
        self.add(kind, self.ty(object), self.pos(object))
    }

    fn refold_condition(&mut self, expr: ExprId, steps: &mut u32) -> ExprId {
        let folded = self.refold_within(expr, steps);
        if self.is_non_null_address(folded) {
            self.integer(Type::INT, 1, self.pos(expr))
        } else {
            folded
        }
    }

    fn offsets_in_one_object(&self, left: ExprId, right: ExprId) -> Option<(i64, i64)> {
        let (a, b) = (self.static_address(left)?, self.static_address(right)?);
        (a.base == b.base).then_some((a.addend, b.addend))
    }

    /// Two constants that compare as these two addresses do.
    fn comparable_constants(
        &mut self,
        op: Op,
        left: ExprId,
        right: ExprId,
    ) -> Option<(ExprId, ExprId)> {
        let place = |expr| {
            if self.is_non_null_address(expr) {
                Some(1)
            } else {
                self.unit.constant(expr).filter(|&bits| bits == 0).map(|_| 0)
            }
        };
        let is_null = |expr| self.unit.constant(expr) == Some(0);
        let against_null = || {
            if is_null(left) || is_null(right) { Some((place(left)?, place(right)?)) } else { None }
        };
        let distinct = || {
            let differ = [left, right].iter().all(|&it| self.is_start_of_own_object(it));
            (differ && matches!(op, Op::Eq | Op::Ne)).then_some((0, 1))
        };
        let (a, b) =
            self.offsets_in_one_object(left, right).or_else(against_null).or_else(distinct)?;
        let (ty, pos) = (self.ty(left), self.pos(left));
        Some((self.integer(ty, a.into(), pos), self.integer(ty, b.into(), pos)))
    }

    /// Whether no other name can have this address.
    pub(super) fn is_start_of_own_object(&self, expr: ExprId) -> bool {
        let Some(Address { base: Base::Global(id), addend: 0 }) = self.static_address(expr) else {
            return false;
        };
        let global = &self.unit.globals[id];
        self.is_non_null_address(expr)
            && global.attributes.alias.is_empty()
            && global.name == global.link_name
    }
}
