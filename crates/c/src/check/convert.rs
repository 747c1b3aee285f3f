//! Conversions: decay, promotion, assignment and casts.

use std::num::NonZeroU8;

use keel_ir::{Op, Type as IrType, fold};

use super::Checker;
use crate::ast::{ExprId, ExprKind, GlobalId};
use crate::diagnostics::{Result, Warning};
use crate::scalar::conversion;
use crate::source::Pos;
use crate::types::{Qualifiers, Type, TypeKind};

/// Why a value is converted as if by assignment; for messages.
#[derive(Clone, Copy)]
pub enum Purpose {
    Assignment,
    Initialization,
    Return,
    /// Counted from zero.
    Argument(usize),
    /// The same, in a call of a function by its name.
    Parameter(usize, GlobalId),
}

impl std::fmt::Display for Purpose {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Purpose::Assignment => formatter.write_str("assignment"),
            Purpose::Initialization => formatter.write_str("initialization"),
            Purpose::Return => formatter.write_str("return"),
            Purpose::Argument(index) | Purpose::Parameter(index, _) => {
                write!(formatter, "argument {}", index + 1)
            }
        }
    }
}

impl Checker<'_> {
    /// Turns an array or a function into its address.
    #[inline]
    pub fn decay(&mut self, expr: ExprId) -> ExprId {
        let pointee = match self.types().kind(self.ty(expr)) {
            TypeKind::Array(element, _) => element,
            TypeKind::Function(_) => self.ty(expr),
            _ => return expr,
        };
        let address = self.address(expr, pointee, self.pos(expr));
        self.in_place_of(expr, address)
    }

    /// An operand whose value is used: decayed, and of a complete type.
    #[inline]
    pub fn value(&mut self, expr: ExprId) -> Result<ExprId> {
        if self.types().is_scalar(self.ty(expr)) {
            return Ok(expr);
        }
        if self.types().is_array(self.ty(expr)) {
            self.check_addressable(expr)?;
        }
        let expr = self.decay(expr);
        let ty = self.ty(expr);
        if self.types().is_complete(ty) {
            Ok(expr)
        } else if ty.is(Type::VOID) {
            Err(self.error(self.extent(expr), "void value not ignored as it ought to be"))
        } else {
            Err(self.error(
                self.extent(expr),
                format_args!("invalid use of incomplete type '{}'", self.spell(ty)),
            ))
        }
    }

    /// An operand that is compared with zero.
    pub fn condition(&mut self, expr: ExprId) -> Result<ExprId> {
        self.lint_condition(expr);
        let expr = self.value(expr)?;
        let ty = self.ty(expr);
        if self.types().is_scalar(ty) {
            Ok(expr)
        } else if self.types().is_complex(ty) {
            Ok(self.complex_is_nonzero(expr))
        } else {
            Err(self.error(
                self.extent(expr),
                format_args!("a value of type '{}' cannot be a condition", self.spell(ty)),
            ))
        }
    }

    /// The width of the bit-field that the expression is, or has the value of.
    pub(super) fn bit_field_width(&self, mut expr: ExprId) -> Option<u8> {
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
        let is_narrowed =
            |&width: &u8| u32::from(width) < types.ir_type(ty).bits() && !ty.is(Type::BOOL);
        let Some(width) = self.bit_field_width(expr).filter(is_narrowed) else { return ty };
        let bits = width.max(8).next_power_of_two();
        let mut exact = Type::integer((bits / 8).into(), types.is_signed(ty));
        exact.precision = NonZeroU8::new(width).filter(|_| width < bits);
        exact
    }

    /// The type of an operand after the integer promotions.
    #[inline]
    pub(super) fn promoted_type(&self, expr: ExprId) -> Type {
        self.types().promote(self.exact_type(expr))
    }

    pub(super) fn promote(&mut self, expr: ExprId) -> ExprId {
        self.convert(expr, self.promoted_type(expr))
    }

    /// Converts a value where that is known to be allowed.
    #[inline]
    pub(super) fn convert(&mut self, expr: ExprId, to: Type) -> ExprId {
        let from = self.ty(expr);
        if from.is(to) && from.precision == to.precision {
            expr
        } else {
            let converted = self.change_type(expr, to.unqualified());
            self.in_place_of(expr, converted)
        }
    }

    fn change_type(&mut self, expr: ExprId, to: Type) -> ExprId {
        let (from, pos, types) = (self.ty(expr), self.pos(expr), self.types());
        if !to.is(Type::VOID) && (types.is_complex(from) || types.is_complex(to)) {
            return self.convert_complex(expr, to);
        }
        if types.is_vector(from) != types.is_vector(to) && !to.is(Type::VOID) || types.is_vector(to)
        {
            return self.add(ExprKind::Reinterpret(expr), to, pos);
        }
        if types.is_float(to)
            && types.is_float(from)
            && types.size(to) < types.size(from)
            && let Some(narrow) = self.without_widening(expr, to)
        {
            return narrow;
        }
        let types = self.types();
        let folded = if types.underlying(to).is(Type::BOOL) {
            self.known_truth(expr).map(u128::from)
        } else {
            self.unit
                .constant(expr)
                .filter(|&bits| types.is_scalar(to) && !self.is_rounded_late(bits, from, to))
                .map(|bits| self.convert_constant(bits, from, to))
        };
        let converted = match folded {
            Some(bits) => self.constant(to, bits, pos),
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

    fn is_rounded_late(&self, bits: u128, from: Type, to: Type) -> bool {
        self.rounds_late()
            && self.types().is_float(to)
            && self.convert_constant(self.convert_constant(bits, from, to), to, from) != bits
    }

    fn convert_constant(&self, mut bits: u128, from: Type, to: Type) -> u128 {
        let types = self.types();
        let mut ir_type = types.ir_type(from);
        for (op, next) in conversion(types, from, to) {
            let is_negative = bits & fold::sign_bit(ir_type) != 0;
            bits = fold::unary(op, ir_type, next, bits).unwrap_or_else(|| {
                // A floating value that does not fit saturates, as when gcc folds it.
                match (fold::is_nan(ir_type, bits), types.is_signed(to), is_negative) {
                    (true, ..) | (_, false, true) => 0,
                    (_, false, false) => next.mask(),
                    (_, true, _) => fold::sign_bit(next) - u128::from(!is_negative),
                }
            });
            ir_type = next;
        }
        bits
    }

    pub(super) fn is_null_pointer(&self, expr: ExprId) -> bool {
        let ty = self.ty(expr);
        let may_be_one = self.types().is_integer(ty) || ty.is(Type::VOID_POINTER);
        ty.is(Type::NULL_POINTER)
            || (may_be_one && self.unit.constant(expr) == Some(0) && self.is_strict_constant(expr))
    }

    /// Converts as if by assignment.
    pub(super) fn assignable(
        &mut self,
        expr: ExprId,
        to: Type,
        purpose: Purpose,
    ) -> Result<ExprId> {
        let expr = self.value(expr)?;
        let (from, extent, types) = (self.ty(expr), self.extent(expr), self.types());
        if from.is(to) {
            return Ok(self.convert(expr, to));
        }
        let hint = || match types.pointee(to) {
            Some(target) if target.is(from) && self.is_lvalue(expr) => {
                "; take its address with '&'"
            }
            _ if types.pointee(from).is_some_and(|it| it.is(to))
                && self.literal_text(expr).is_none() =>
            {
                "; dereference it with '*'"
            }
            _ => "",
        };
        let quoted = || [from, to].map(|ty| self.quote(ty.unqualified()));
        let warn = |warning: Warning, problem: &str| {
            if self.session.wants(warning) {
                let [from, to] = quoted();
                self.session.warn(
                    warning,
                    extent,
                    format_args!("{purpose} converts {from} to {to}, {problem}{}", hint()),
                );
                self.show_callee(purpose);
            }
        };
        match (types.pointee(from), types.pointee(to)) {
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => {
                self.lint_narrowing(expr, to)
            }
            (Some(source), Some(target)) => {
                let dropped = types.innermost_element(source).qualifiers
                    - types.innermost_element(target).qualifiers;
                if !self.pointers_convert(source, target) {
                    warn(Warning::IncompatiblePointerTypes, "an incompatible pointer type");
                } else if dropped.intersects(Qualifiers::CONST | Qualifiers::VOLATILE) {
                    warn(Warning::DiscardedQualifiers, "which discards a qualifier");
                } else if types.is_integer(source)
                    && types.is_integer(target)
                    && !types.pointees_are_compatible(source, target)
                {
                    warn(Warning::PointerSign, "whose target differs in its sign");
                } else if types.is_function(source) != types.is_function(target)
                    && !self.is_null_pointer(expr)
                {
                    warn(Warning::Pedantic, "which ISO C forbids");
                }
            }
            (None, Some(_)) if self.is_null_pointer(expr) => {}
            (Some(_), None) if types.underlying(to).is(Type::BOOL) => {}
            (None, Some(_)) if types.is_integer(from) => {
                warn(Warning::IntConversion, "making a pointer from an integer")
            }
            (Some(_), None) if types.is_integer(to) => {
                warn(Warning::IntConversion, "making an integer from a pointer")
            }
            _ if types.is_vector(from)
                && types.is_vector(to)
                && types.size(from) == types.size(to) => {}
            _ => {
                let [from, to] = quoted();
                let reported = self.error(
                    extent,
                    format_args!(
                        "incompatible types in {purpose}: expected {to}, found {from}{}",
                        hint()
                    ),
                );
                self.show_callee(purpose);
                return Err(reported);
            }
        }
        Ok(self.convert(expr, to))
    }

    fn show_callee(&self, purpose: Purpose) {
        if let Purpose::Parameter(_, callee) = purpose {
            self.session.note(self.unit.globals[callee].pos, "the function is declared here");
        }
    }

    /// Whether a pointer to `source` silently becomes one to `target`. Like gcc, we let the sign differ.
    pub(super) fn pointers_convert(&self, source: Type, target: Type) -> bool {
        let types = self.types();
        source.is(Type::VOID)
            || target.is(Type::VOID)
            || types.pointees_are_compatible(source, target)
            || types.underlying(source).to_unsigned() == types.underlying(target).to_unsigned()
    }

    pub fn cast(&mut self, to: Type, operand: ExprId, pos: Pos) -> Result<ExprId> {
        let to = to.unqualified().with_natural_alignment();
        if to.is(Type::VOID) {
            self.note_not_read(operand);
            let operand = self.decay(operand);
            return Ok(self.add(ExprKind::Convert(operand), Type::VOID, pos));
        }
        let operand = self.value(operand)?;
        let (from, types) = (self.ty(operand), self.types());
        if from.is(to) && from.precision.is_none() {
            return Ok(self.retype(operand, to));
        }
        let is_address = |ty: Type| types.is_integer(ty) || types.ir_type(ty) == IrType::Ptr;
        let is_bits = |ty: Type| types.is_integer(ty) || types.is_vector(ty);
        if (types.is_arithmetic(from) && types.is_arithmetic(to))
            || (is_address(from) && is_address(to))
            || (is_bits(from) && is_bits(to) && types.size(from) == types.size(to))
        {
            self.lint_cast(operand, to, pos);
            return Ok(self.convert(operand, to));
        }
        let union =
            types.as_record(to).map(|id| types.records[id]).filter(|record| record.is_union);
        let mut members = union.iter().flat_map(|record| record.fields());
        if let Some(member) =
            members.find(|&field| types.are_compatible_unqualified(types.fields[field].ty, from))
        {
            let literal = self.union_value(to, member, operand)?;
            return Ok(self.retype(literal, to));
        }
        Err(self.error(
            pos,
            format_args!(
                "cannot cast '{}' to '{}'",
                self.spell(from.unqualified()),
                self.spell(to)
            ),
        ))
    }
}
