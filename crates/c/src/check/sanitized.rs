//! Keeps what the sanitizers' checks need to know of how an expression was written.

use keel_ir::{Flags, Op};

use super::Checker;
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::Result;
use crate::sanitizers::{Sanitizers, Written};
use crate::scalar::binary_operation;
use crate::source::Pos;
use crate::token::Kind;

impl Checker<'_> {
    pub(super) fn keep_written(&mut self, expr: ExprId, written: Written) -> ExprId {
        if !self.session.options.sanitizing.checked.is_empty() {
            self.unit.written.insert(expr, written);
        }
        expr
    }

    /// As with gcc, a shift, a division or a negation of constants is reported when it runs.
    /// This makes the node that folding has left out. A negation has one operand.
    pub(super) fn keep_folded(
        &mut self,
        result: ExprId,
        operator: Kind,
        operands: &[ExprId],
        pos: Pos,
    ) {
        if !self.sanitizes(Sanitizers::RULES) || self.unit.constant(result).is_none() {
            return;
        }
        let (ty, first, last) = (self.ty(result), operands[0], operands[operands.len() - 1]);
        let Some((a, b)) = self.integer_value(first).zip(self.integer_value(last)) else { return };
        let (bits, is_signed) = (self.ir_type(result).bits(), self.types().is_signed(ty));
        let (least, most) = (i128::MIN >> (i128::BITS - bits), i128::MAX >> (i128::BITS - bits));
        let is_faulty = match operator {
            Kind::ShiftLeft | Kind::ShiftRight if !(0..bits.into()).contains(&b) => true,
            Kind::ShiftLeft => is_signed && !(0..=most >> b).contains(&a),
            Kind::Slash | Kind::Percent => is_signed && (a, b) == (least, -1),
            Kind::Minus => operands.len() == 1 && is_signed && a == least && !self.options.wrapv,
            _ => false,
        };
        let Some(op) = binary_operation(self.types(), operator, ty).filter(|_| is_faulty) else {
            return;
        };
        let [left, right] = [first, last].map(|it| self.convert(it, ty));
        let kind = match op {
            Op::Sub => ExprKind::Unary(Op::Neg, Flags::NO_SIGNED_WRAP, left),
            _ => ExprKind::Binary(op, Flags::NONE, left, right),
        };
        let unfolded = self.builder.add(kind, ty, pos);
        self.keep_shift(unfolded, last);
        self.keep_written(result, Written::Folded(unfolded));
    }

    pub(super) fn keep_subscript(
        &mut self,
        element: ExprId,
        index: ExprId,
        pos: Pos,
    ) -> Result<()> {
        if self.sanitizes(Sanitizers::BOUNDS)
            && matches!(self.kind(element), ExprKind::Element(..))
            && self.types().is_scalar(self.ty(index))
        {
            let (index, stride) = (self.promote(index), self.stride(self.ty(element), pos)?);
            self.keep_written(element, Written::Subscript { index, stride });
        }
        Ok(())
    }

    /// The same value, which is then checked as the length of an array.
    pub(super) fn checked_length(&mut self, length: ExprId) -> ExprId {
        if !self.sanitizes(Sanitizers::ARRAY_LENGTH) || !self.types().is_scalar(self.ty(length)) {
            return length;
        }
        let ty = self.promoted_type(length);
        let promoted = self.convert(length, ty);
        let checked = self.builder.add(ExprKind::Convert(promoted), ty, self.pos(length));
        self.keep_written(checked, Written::Length)
    }
}
