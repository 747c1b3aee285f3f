//! Which conversions are allowed: decay, assignment and casts.

use keel_ir::Type as IrType;

use super::Checker;
use crate::ast::{ExprId, ExprKind, GlobalId};
use crate::diagnostics::{Result, Warning};
use crate::source::Pos;
use crate::types::{Qualifiers, Type, TypeKind};

/// Why a value is converted as if by assignment; for messages.
#[derive(Clone, Copy)]
pub enum Purpose {
    Assignment,
    Initialization,
    /// Either of those, to a bit-field of this width.
    BitField(u8),
    Return,
    /// Counted from zero.
    Argument(usize),
    /// The same, in a call of a function by its name.
    Parameter(usize, GlobalId),
}

impl std::fmt::Display for Purpose {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Purpose::Assignment | Purpose::BitField(_) => formatter.write_str("assignment"),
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
        let address = self.builder.address(expr, pointee, self.pos(expr));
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
            self.lint_reversed_array(expr);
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
        let expr = self.value(self.unrounded(expr))?;
        let ty = self.ty(expr);
        if self.types().is_scalar(ty) {
            Ok(self.with_evident_truth(expr))
        } else if self.types().is_wide(ty) {
            Ok(self.wide_is_nonzero(expr))
        } else if self.types().is_complex(ty) {
            Ok(self.complex_is_nonzero(expr))
        } else {
            Err(self.error(
                self.extent(expr),
                format_args!("a value of type '{}' cannot be a condition", self.spell(ty)),
            ))
        }
    }

    pub(super) fn is_null_pointer(&self, expr: ExprId) -> bool {
        let ty = self.ty(expr);
        let is_zero = || self.unit.constant(expr) == Some(0) || self.integer_value(expr) == Some(0);
        let may_be_one = self.types().is_integer(ty) || ty.is(Type::VOID_POINTER);
        ty.is(Type::NULL_POINTER) || (may_be_one && is_zero() && self.is_strict_constant(expr))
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
        self.lint_packed_address(expr, to);
        if let Purpose::BitField(width) = purpose {
            self.lint_stored_bits(expr, to, width);
        }
        let is_protected = types.is_pointer(to) && self.is_protected_literal(expr);
        if from.is(to) && !is_protected {
            return Ok(self.convert(expr, to));
        }
        self.lint_storage_orders(expr, to, purpose);
        if self.session.options.plan9_extensions
            && let Some(target) = types.pointee(to)
            && let Some(inner) = self.pointer_to_anonymous(expr, target)
        {
            return self.assignable(inner, to, purpose);
        }
        let types = self.types();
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
        let is_allowed = !self.breaks_rule_of_nullptr(expr, to);
        match (types.pointee(from), types.pointee(to)) {
            (None, None)
                if types.as_record(to).is_some() && types.are_compatible_unqualified(from, to) => {}
            _ if types.is_integer(from) && matches!(purpose, Purpose::BitField(_)) => {}
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => {
                self.lint_narrowing(expr, to);
                // The types that built-ins take here are not always those of gcc's prototypes.
                if !matches!(purpose, Purpose::Argument(_)) {
                    self.lint_conversion(expr, to);
                }
            }
            (Some(source), Some(target)) if is_allowed => {
                let dropped = types.innermost_element(source).qualifiers
                    - types.innermost_element(target).qualifiers;
                let [own, wanted] = [source, target]
                    .map(|it| types.innermost_element(it).qualifiers & Qualifiers::SEGMENTS);
                if own != wanted && !self.is_null_pointer(expr) {
                    let [from, to] = quoted();
                    let message = format_args!(
                        "{purpose} converts {from} to {to}, which is in another segment"
                    );
                    return Err(self.error(extent, message));
                }
                if !self.pointers_convert(source, target) {
                    warn(Warning::IncompatiblePointerTypes, "an incompatible pointer type");
                } else if dropped.intersects(Qualifiers::CONST | Qualifiers::VOLATILE) {
                    let is_array = types.is_array(source) || types.is_array(target);
                    let warning = if is_array {
                        Warning::DiscardedArrayQualifiers
                    } else {
                        Warning::DiscardedQualifiers
                    };
                    warn(warning, "which discards a qualifier");
                } else if is_protected && !target.has(Qualifiers::CONST) {
                    let message = format_args!("{purpose} makes a string literal writable");
                    self.session.warn(Warning::DiscardedQualifiers, extent, message);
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
            (None, Some(_)) if types.is_integer(from) && is_allowed => {
                warn(Warning::IntConversion, "making a pointer from an integer")
            }
            (Some(_), None) if types.is_integer(to) && is_allowed => {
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
            let operand = self.decay(operand);
            return Ok(self.add(ExprKind::Convert(operand), Type::VOID, pos));
        }
        let operand = self.value(operand)?;
        let (from, types) = (self.ty(operand), self.types());
        if from.is(to) && from.precision.is_none() && self.unrounded(operand) == operand {
            types.is_pointer(to).then(|| self.lint_cast(operand, to, pos));
            return Ok(self.retype(operand, to));
        }
        let is_address = |ty: Type| types.is_integer(ty) || types.ir_type(ty) == IrType::Ptr;
        let is_bits = |ty: Type| types.is_integer(ty) || types.is_vector(ty);
        if (types.is_arithmetic(from) && types.is_arithmetic(to))
            || (is_address(from) && is_address(to) && !self.breaks_rule_of_nullptr(operand, to))
            || (types.as_record(to).is_some() && types.are_compatible_unqualified(from, to))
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

    /// The value of an integer constant expression. `what` names it in a message.
    pub fn integer_constant(&mut self, expr: ExprId, what: &str) -> Result<i128> {
        let folded = self.refold(expr);
        self.integer_value(folded).ok_or_else(|| {
            self.error(self.extent(expr), format_args!("{what} is not an integer constant"))
        })
    }
}
