//! `-Wconversion`: implicit conversions that may change a value.
//!
//! Only an object or the result of a call is judged, by its type. For arithmetic, gcc's answer
//! depends on what it folds first.

use crate::ast::{ExprId, ExprKind};
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    #[inline]
    pub(in crate::check) fn lint_conversion(&self, expr: ExprId, to: Type) {
        let wanted = [Warning::Conversion, Warning::SignConversion, Warning::FloatConversion];
        if !wanted.iter().any(|&it| self.watches(it)) || !self.has_any_value_of_its_type(expr) {
            return;
        }
        let from = self.ty(expr);
        let Some(warning) = self.loss(from, to) else { return };
        let [from, to] = [from, to].map(|it| self.quote(it.unqualified()));
        let what = if warning == Warning::SignConversion { "sign" } else { "value" };
        let message = format_args!("the conversion from {from} to {to} may change the {what}");
        self.session.warn(warning, self.extent(expr), message);
    }

    fn has_any_value_of_its_type(&self, expr: ExprId) -> bool {
        use ExprKind::{Call, Deref, Element, Global, Local, Member};
        matches!(
            self.kind(expr),
            Local(_) | Global(_) | Member(..) | Deref(_) | Element(..) | Call(..)
        ) && self.bit_field_width(expr).is_none()
            && self.value_if_const(expr).is_none()
    }

    fn loss(&self, from: Type, to: Type) -> Option<Warning> {
        let types = self.types();
        let is_number = |it: Type| types.kind(it) == TypeKind::Integer && !it.is(Type::BOOL);
        if types.is_float(from) {
            let is_narrower = types.is_float(to) && types.size(to) < types.size(from);
            return (is_narrower || is_number(to)).then_some(Warning::FloatConversion);
        }
        if !is_number(from) || !is_number(to) {
            return None;
        }
        let (bits, room) = (types.precision(from), types.precision(to));
        match (types.is_signed(from), types.is_signed(to)) {
            _ if room < bits => Some(Warning::Conversion),
            (true, false) => Some(Warning::SignConversion),
            (false, true) if room == bits => Some(Warning::SignConversion),
            _ => None,
        }
    }
}
