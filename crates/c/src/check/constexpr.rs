//! What C23 demands of `constexpr` objects, and of conversions from and to `nullptr_t`.

use super::Checker;
use crate::ast::{ExprId, ExprKind};
use crate::attributes::Marks;
use crate::diagnostics::Result;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Qualifiers, Type};

impl Checker<'_> {
    /// The type of an object that is declared as `ty` and `constexpr`. Its initializer comes next.
    pub fn constexpr_type(&mut self, ty: Type, pos: Pos) -> Result<Type> {
        let types = self.types();
        let is_special = types.contains_qualified(ty, Qualifiers::VOLATILE)
            || types.innermost_element(ty).has(Qualifiers::ATOMIC | Qualifiers::RESTRICT);
        if is_special || types.is_function(ty) || types.is_variably_modified(ty) {
            return Err(self.error(pos, format_args!("{} cannot be 'constexpr'", self.quote(ty))));
        }
        self.expects_constexpr = true;
        self.qualified(ty, Qualifiers::CONST, pos)
    }

    /// A compound literal that has been made as a static one.
    pub fn constexpr_literal(&mut self, literal: ExprId) -> ExprId {
        if let ExprKind::Global(id) = self.kind(literal) {
            self.unit.globals[id].attributes.marks |= Marks::CONSTEXPR;
        }
        self.named_constant(literal)
    }

    /// The conversion of a part of such an initializer must change no value.
    pub(super) fn check_constexpr_value(
        &mut self,
        written: ExprId,
        converted: ExprId,
    ) -> Result<()> {
        let (types, from, to) = (self.types(), self.ty(written), self.ty(converted));
        let problem = if types.is_pointer(to) {
            (self.unit.constant(converted) != Some(0)).then_some("a null pointer")
        } else if types.is_integer(to) && !types.is_integer(from) {
            Some("an integer")
        } else if types.is_real(to)
            && types.is_real(from)
            && !from.is(to)
            && !self.keeps_value(written, converted)
        {
            Some("exact in its type")
        } else {
            None
        };
        match problem {
            Some(wanted) => Err(self.error(
                self.extent(written),
                format_args!("this value of a 'constexpr' object is not {wanted}"),
            )),
            None => Ok(()),
        }
    }

    fn keeps_value(&mut self, written: ExprId, converted: ExprId) -> bool {
        if let Some((before, after)) =
            self.exact_integer(written).zip(self.exact_integer(converted))
        {
            return before == after;
        }
        let (ty, pos) = (self.ty(written).bare(), self.pos(written));
        let back = self.convert(converted, ty);
        let [differs, is_nan] =
            [back, written].map(|other| self.arithmetic(Kind::BangEqual, written, other, pos));
        self.known_truth(differs) != Some(true) || self.known_truth(is_nan) == Some(true)
    }

    /// Only a null pointer constant becomes a `nullptr_t`, and that only a pointer or a `bool`.
    #[inline]
    pub(super) fn breaks_rule_of_nullptr(&self, value: ExprId, to: Type) -> bool {
        let types = self.types();
        match (self.ty(value).is(Type::NULL_POINTER), to.is(Type::NULL_POINTER)) {
            (true, false) => {
                !types.is_pointer(to)
                    && !types.underlying(to).is(Type::BOOL)
                    && types.as_record(to).is_none()
            }
            (false, true) => !self.is_null_pointer(value),
            _ => false,
        }
    }
}
