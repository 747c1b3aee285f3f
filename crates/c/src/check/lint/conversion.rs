//! Implicit conversions between numbers that may change a value.
//!
//! As in gcc, arithmetic is judged by its operands: `c = c + 1` is fine for a `char`, unless
//! `-Warith-conversion` is on.

use std::num::NonZeroU8;

use keel_ir::{Op, Type as IrType};

use super::bounds::Bounds;
use crate::ast::{ExprId, ExprKind};
use crate::check::Checker;
use crate::check::tag::has_room;
use crate::diagnostics::Warning;
use crate::types::{Type, TypeKind};

const LOSSES: &[Warning] =
    &[Warning::Conversion, Warning::SignConversion, Warning::FloatConversion];

/// Deeper operands are taken to fit.
const SEARCH_DEPTH: u32 = 8;

/// How many bits of an integer a floating type keeps.
fn mantissa_bits(ty: IrType) -> u32 {
    match ty {
        IrType::F32 => f32::MANTISSA_DIGITS,
        IrType::F64 => f64::MANTISSA_DIGITS,
        _ => u64::BITS,
    }
}

impl Checker<'_> {
    /// A constant may change its sign, as `0xff` does in a `char`, but must not lose bits.
    pub(in crate::check) fn lint_narrowing(&self, expr: ExprId, to: Type) {
        let types = self.types();
        if let Some(value) = self
            .float_value(expr)
            .filter(|_| types.is_integer(to) && !to.is(Type::BOOL) && self.usage.dormant == 0)
            && !self.bounds_of_type(to.bare()).has(value as i128)
        {
            self.warn(
                Warning::Overflow,
                self.extent(expr),
                format_args!("{value} is outside the range of {}", self.quote(to.unqualified())),
            );
        }
        let Some(value) =
            self.integer_value(expr).filter(|_| types.is_integer(to) && self.usage.dormant == 0)
        else {
            return;
        };
        let fits = |signed| has_room(types.precision(to.bare()), signed, value);
        if !types.underlying(to).is(Type::BOOL) && !fits(true) && !fits(false) {
            let result = self.wrapped(value.into(), to.bare());
            let message = format_args!(
                "the conversion to {} changes {value} to {result}",
                self.quote(to.unqualified())
            );
            self.session.warn(Warning::Overflow, self.extent(expr), message);
        }
    }

    #[inline]
    pub(in crate::check) fn lint_conversion(&self, expr: ExprId, to: Type) {
        if matches!(self.types().kind(to), TypeKind::Enum(_)) {
            return self.lint_enum_conversion(expr, to);
        }
        if !self.session.wants_any(LOSSES) || self.usage.dormant > 0 {
            return;
        }
        let is_plain = |it: Type| {
            self.types().is_real(it) && it.soft_format().is_none() && !self.types().is_wide(it)
        };
        if to.is(Type::BOOL) || !is_plain(to) || !is_plain(self.ty(expr)) {
            return;
        }
        let Some(warning) = self.judged_loss(expr, to, SEARCH_DEPTH) else { return };
        let what = if warning == Warning::SignConversion { "sign" } else { "value" };
        let verb = if self.is_constant(expr) { "changes" } else { "may change" };
        let (from, to) = (self.quote_type_of(expr), self.quote(to.unqualified()));
        self.warn(
            warning,
            self.extent(expr),
            format_args!("the conversion from {from} to {to} {verb} the {what}"),
        );
    }

    /// `value` goes into a bit-field of this width and this declared type.
    pub(in crate::check) fn lint_stored_bits(&self, value: ExprId, declared: Type, width: u8) {
        let types = self.types();
        if !types.is_integer(self.ty(value)) || declared.is(Type::BOOL) {
            return;
        }
        let mut to = declared;
        to.precision = NonZeroU8::new(width);
        let width = u32::from(width);
        match self.integer_value(value).filter(|_| self.usage.dormant == 0) {
            Some(number) if !has_room(width, true, number) && !has_room(width, false, number) => {
                let message =
                    format_args!("{number} does not fit into a bit-field of {width} bits");
                self.warn(Warning::Overflow, self.extent(value), message);
            }
            None if self.watches(Warning::Conversion)
                && self.judged_loss(value, to, SEARCH_DEPTH) == Some(Warning::Conversion) =>
            {
                let message = format_args!(
                    "the conversion to a bit-field of {width} bits may change the value"
                );
                self.warn(Warning::Conversion, self.extent(value), message);
            }
            _ => {}
        }
    }

    fn lint_enum_conversion(&self, expr: ExprId, to: Type) {
        if self.wants(Warning::EnumConversion)
            && let Some(from) = self.enum_of(expr).filter(|it| !it.is(to))
        {
            let message = format_args!(
                "{} is converted to {}",
                self.quote(from),
                self.quote(to.unqualified())
            );
            self.warn(Warning::EnumConversion, self.extent(expr), message);
        }
    }

    /// Operands that are brought to a common type.
    #[inline]
    pub(super) fn lint_usual_conversions(&self, operands: [ExprId; 2]) {
        let types = self.types();
        let [a, b] = operands.map(|it| self.ty(it));
        let is_wanted = || self.session.wants_any(LOSSES) || self.wants(Warning::DoublePromotion);
        if a.is(b)
            || !is_wanted()
            || !types.is_real(a)
            || !types.is_real(b)
            || types.mix_radices(a, b)
        {
            return;
        }
        let common =
            types.common_real(self.promoted_type(operands[0]), self.promoted_type(operands[1]));
        for operand in operands.into_iter().filter(|&it| !self.ty(it).is(common)) {
            self.lint_conversion(operand, common);
            self.lint_promotion(operand, common);
        }
    }

    pub(in crate::check) fn lint_promotion(&self, operand: ExprId, to: Type) {
        if self.ty(operand).is(Type::FLOAT)
            && to.is(Type::DOUBLE)
            && self.watches(Warning::DoublePromotion)
        {
            self.warn(
                Warning::DoublePromotion,
                self.extent(operand),
                "this 'float' is promoted to 'double'",
            );
        }
    }

    /// What a value was before it was widened, or kept for reuse.
    pub(super) fn unwidened(&self, mut expr: ExprId) -> ExprId {
        let types = self.types();
        loop {
            expr = match self.kind(expr) {
                ExprKind::Bound(inner) | ExprKind::Let(_, inner) | ExprKind::Comma(_, inner) => {
                    inner
                }
                ExprKind::Convert(inner) if types.is_real(self.ty(inner)) => {
                    let (from, to) = (self.ty(inner), self.ty(expr));
                    let is_wider = match (types.is_float(from), types.is_float(to)) {
                        (false, false) => self
                            .bounds_of_type(to)
                            .covers(self.bounds_of_type(self.exact_type(inner))),
                        (is_float, stays) => {
                            is_float && stays && types.size(from) <= types.size(to)
                        }
                    };
                    if !is_wider {
                        return expr;
                    }
                    inner
                }
                _ => return expr,
            };
        }
    }

    fn judged_loss(&self, expr: ExprId, to: Type, depth: u32) -> Option<Warning> {
        let (expr, depth) = (self.unwidened(expr), depth.checked_sub(1)?);
        let loss = self.loss(expr, to)?;
        // An operand that has only taken the other's type is judged as it was written.
        let of = |operand| match self.kind(operand) {
            ExprKind::Convert(inner)
                if self.types().is_integer(self.ty(inner))
                    && self.types().size(self.ty(inner)) <= self.types().size(self.ty(operand)) =>
            {
                self.judged_loss(inner, to, depth)
            }
            _ => self.judged_loss(operand, to, depth),
        };
        let is_strict = self.wants(Warning::ArithConversion);
        match self.kind(expr) {
            ExprKind::Conditional(_, a, b)
            | ExprKind::Binary(Op::And | Op::Or | Op::Xor, _, a, b) => of(a).or_else(|| of(b)),
            ExprKind::Binary(..) | ExprKind::Unary(..) if is_strict => Some(loss),
            ExprKind::Binary(Op::Shl | Op::LShr | Op::AShr, _, a, _) | ExprKind::Unary(_, _, a) => {
                of(a).and(Some(loss))
            }
            ExprKind::Binary(Op::Add, _, a, b)
                if self.integer_value(b).is_some_and(|it| it < 0) =>
            {
                of(a).and(Some(loss))
            }
            ExprKind::Binary(_, _, a, b) => of(a).or_else(|| of(b)).and(Some(loss)),
            ExprKind::Primitive(..) | ExprKind::Statements(..) => None,
            _ => Some(loss),
        }
    }

    fn loss(&self, expr: ExprId, to: Type) -> Option<Warning> {
        let (types, from) = (self.types(), self.exact_type(expr));
        if types.is_float(from) {
            let is_narrower = !types.is_float(to) || types.size(to) < types.size(from);
            return (is_narrower && !self.is_exact_in(expr, to))
                .then_some(Warning::FloatConversion);
        }
        if !types.is_integer(from) || self.enum_of(expr).is_some() && !self.is_constant(expr) {
            return None;
        }
        let values = self.bounds_of(expr);
        if types.is_float(to) {
            let bits = mantissa_bits(types.ir_type(to));
            return match values.single().map(i128::unsigned_abs) {
                Some(0) => None,
                Some(it) => {
                    (it.ilog2() - it.trailing_zeros() >= bits).then_some(Warning::FloatConversion)
                }
                None => {
                    (!Bounds::of_bits(bits + 1, true).covers(values)).then_some(Warning::Conversion)
                }
            };
        }
        let (width, changes_sign) =
            (types.precision(to), types.is_signed(from) != types.is_signed(to));
        match values.single() {
            _ if self.bounds_of_type(to).covers(values) => None,
            // `-Woverflow` has those that fit neither way.
            Some(it) if !has_room(width, true, it) && !has_room(width, false, it) => None,
            Some(_) if changes_sign => Some(Warning::SignConversion),
            _ if width < types.precision(from) => Some(Warning::Conversion),
            _ => Some(Warning::SignConversion),
        }
    }

    /// That of a constant `float` or `double`.
    fn float_value(&self, expr: ExprId) -> Option<f64> {
        let bits = self.unit.constant(expr).filter(|_| self.ty(expr).soft_format().is_none())?;
        match self.ir_type(expr) {
            IrType::F32 => Some(f32::from_bits(bits as u32).into()),
            IrType::F64 => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    /// Whether a floating constant keeps its value.
    fn is_exact_in(&self, expr: ExprId, to: Type) -> bool {
        let constant = self.value_if_const(expr).unwrap_or(expr);
        let Some(value) = self.float_value(constant) else { return self.is_constant(constant) };
        if self.types().is_float(to) {
            f64::from(value as f32) == value || value.is_nan()
        } else {
            value.fract() == 0.0
        }
    }
}
