//! Keeps what the sanitizers' checks need to know of how an expression was written.

use keel_ir::Op;

use super::Checker;
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::Result;
use crate::sanitizers::{Sanitizers, Written};
use crate::source::Pos;

impl Checker<'_> {
    pub(super) fn keep_written(&mut self, expr: ExprId, written: Written) -> ExprId {
        if !self.session.options.sanitizing.checked.is_empty() {
            self.unit.written.insert(expr, written);
        }
        expr
    }

    /// The shift at `pos` has just been made, perhaps among others that cut its result to a precision.
    pub(super) fn keep_shift(&mut self, count: ExprId, pos: Pos) {
        if !self.sanitizes(Sanitizers::SHIFT_BASE | Sanitizers::SHIFT_EXPONENT)
            || !self.types().is_scalar(self.ty(count))
        {
            return;
        }
        let is_shift = |&expr: &ExprId| {
            matches!(self.kind(expr), ExprKind::Binary(Op::Shl | Op::LShr | Op::AShr, ..))
                && self.pos(expr) == pos
        };
        let latest = self.unit.exprs.keys().rev().take_while(|&expr| expr > count);
        if let Some(shift) = latest.filter(is_shift).last() {
            let count = self.promote(count);
            self.keep_written(shift, Written::Shift { count });
        }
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
