//! Promotions, and conversions that are known to be allowed.

use std::num::NonZeroU8;

use keel_ir::Op;

use super::TreeBuilder;
use crate::ast::{ExprId, ExprKind};
use crate::types::Type;

impl TreeBuilder<'_> {
    /// The width of the bit-field that the expression is, or has the value of.
    pub fn bit_field_width(&self, mut expr: ExprId) -> Option<u8> {
        loop {
            expr = match self.kind(expr) {
                ExprKind::Member(_, field) => {
                    return self.types().fields[field].bits.map(|bits| bits.width);
                }
                ExprKind::Assign(inner, _)
                | ExprKind::Update { target: inner, .. }
                | ExprKind::Comma(_, inner)
                | ExprKind::Let(_, inner)
                | ExprKind::Statements(_, Some(inner))
                | ExprKind::Bound(inner) => inner,
                _ => return None,
            };
        }
    }

    /// The type that `typeof`, `sizeof` and `_Generic` see. As in gcc, a bit-field that is narrower
    /// than its declared type has one of its own, of just its bits.
    #[inline]
    pub fn exact_type(&self, expr: ExprId) -> Type {
        let (types, ty) = (self.types(), self.ty(expr));
        let is_narrowed = |&width: &u8| {
            u32::from(width) < types.ir_type(ty).bits()
                && !ty.is(Type::BOOL)
                && types.precise_width(ty).is_none()
        };
        let Some(width) = self.bit_field_width(expr).filter(is_narrowed) else { return ty };
        let bits = width.max(8).next_power_of_two();
        let mut exact = Type::integer((bits / 8).into(), types.is_signed(ty));
        exact.precision = NonZeroU8::new(width).filter(|_| width < bits);
        exact
    }

    /// The type of an operand after the integer promotions.
    #[inline]
    pub fn promoted_type(&self, expr: ExprId) -> Type {
        self.types().promote(self.exact_type(expr))
    }

    pub fn promote(&mut self, expr: ExprId) -> ExprId {
        self.convert(expr, self.promoted_type(expr))
    }

    /// Converts a value where that is known to be allowed.
    #[inline]
    pub fn convert(&mut self, expr: ExprId, to: Type) -> ExprId {
        let value = self.unrounded(expr);
        let from = self.ty(value);
        if from.is(to) && from.precision == to.precision {
            value
        } else {
            let converted = self.change_type(value, to.unqualified());
            self.in_place_of(expr, converted)
        }
    }

    fn change_type(&mut self, expr: ExprId, to: Type) -> ExprId {
        let (from, pos, types) = (self.ty(expr), self.pos(expr), self.types());
        if !to.is(Type::VOID) && (types.is_complex(from) || types.is_complex(to)) {
            return self.convert_complex(expr, to);
        }
        if types.as_record(to).is_some() {
            return self.retype(expr, to);
        }
        if types.is_vector(from) != types.is_vector(to) && !to.is(Type::VOID) || types.is_vector(to)
        {
            return self.add(ExprKind::Reinterpret(expr), to, pos);
        }
        if (types.is_wide(from) || types.is_wide(to)) && !to.is(Type::VOID) {
            return self.convert_wide(expr, to);
        }
        if types.is_float(to)
            && types.is_float(from)
            && types.size(to) < types.size(from)
            && !to.is_decimal()
            && !from.is_decimal()
            && let Some(narrow) = self.without_widening(expr, to)
        {
            return narrow;
        }
        let converted = match self.fold_conversion(expr, to) {
            Some(bits) => self.folded(to, bits, &[expr], pos),
            None => self.add(ExprKind::Convert(expr), to, pos),
        };
        self.cut_to_precision(converted)
    }

    /// The value in the type `narrow`, if it was widened from that and has at most changed its sign
    /// since. As in gcc, a signaling NaN then stays one: `(float)fabs(x)` is `fabsf(x)`.
    fn without_widening(&mut self, wide: ExprId, narrow: Type) -> Option<ExprId> {
        match self.kind(wide) {
            ExprKind::Convert(inner) if self.ty(inner).is(narrow) => {
                Some(self.retype(inner, narrow))
            }
            ExprKind::Convert(inner) if self.ty(inner).is(self.ty(wide)) => {
                self.without_widening(inner, narrow)
            }
            ExprKind::Unary(op @ (Op::FAbs | Op::FNeg), flags, inner) => {
                let inner = self.without_widening(inner, narrow)?;
                Some(self.unary(op, flags, inner, self.pos(wide)))
            }
            _ => None,
        }
    }
}
