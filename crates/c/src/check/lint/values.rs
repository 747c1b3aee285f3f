//! Operators and conversions whose operands show that the result is not the one meant.

use keel_ir::Op;

use crate::ast::{ExprId, ExprKind, Form};
use crate::builtins::{self, Builtin};
use crate::check::Checker;
use crate::check::tag::has_room;
use crate::diagnostics::{Place, Warning};
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Length, Type, TypeKind};

/// An expression that is deeper than this is taken not to be negative.
const SEARCH_DEPTH: u32 = 8;

impl Checker<'_> {
    fn operator_of(&self, expr: ExprId) -> Option<Kind> {
        if let Form::Operator(operator) = self.unit.exprs[expr].phrase.form {
            Some(operator)
        } else {
            None
        }
    }

    pub(in crate::check) fn lint_condition(&self, expr: ExprId) {
        if self.operator_of(expr) == Some(Kind::Assign) {
            let message =
                "the condition is an assignment; did you mean '=='? If not, put it in parentheses";
            let ExprKind::Assign(target, value) = self.kind(expr) else { return };
            self.session.warn(
                Warning::Parentheses,
                self.around(self.pos(expr), target, value),
                message,
            );
        }
    }

    /// Precedes the conversion of the operands.
    #[inline]
    pub fn lint_operands(&self, operator: Kind, left: ExprId, right: ExprId, pos: Pos) {
        let place = || self.around(pos, left, right);
        if !self.types().is_integer(self.ty(left)) || !self.types().is_integer(self.ty(right)) {
            let is_literal = |it: ExprId| {
                // As in gcc, parentheses excuse it: a macro may compare addresses before text.
                let is_bare = self.extent(it).first == self.pos(it);
                matches!(self.kind(it), ExprKind::String(_))
                    && is_bare
                    && !self.pos(it).is_expanded()
            };
            if operator.is_comparison()
                && [(left, right), (right, left)]
                    .iter()
                    .any(|&(a, b)| is_literal(a) && !self.is_null_pointer(b))
            {
                self.session.warn(
                    Warning::Address,
                    place(),
                    "this compares addresses, not text; use 'strcmp'",
                );
            }
            return;
        }
        match (operator, self.integer_value(right).filter(|_| self.usage.dormant == 0)) {
            _ if operator.is_comparison() => self.lint_signs(operator, left, right, pos),
            (Kind::Slash | Kind::Percent, Some(0)) => {
                self.session.warn(Warning::DivByZero, place(), "division by zero")
            }
            (Kind::ShiftLeft | Kind::ShiftRight, Some(..0)) => self.session.warn(
                Warning::ShiftCountNegative,
                place(),
                "the shift count is negative",
            ),
            (Kind::ShiftLeft | Kind::ShiftRight, Some(count)) => {
                let ty = self.promoted_type(left);
                let bits = self.types().precision(ty.bare());
                if count >= bits.into() {
                    let message = format_args!(
                        "the shift count is {count}, but {} has only {bits} bits",
                        self.quote(ty)
                    );
                    self.session.warn(Warning::ShiftCountOverflow, place(), message);
                }
            }
            (Kind::Plus | Kind::Minus | Kind::Star, Some(_)) => {
                self.lint_overflow(operator, left, right, pos)
            }
            _ => {}
        }
    }

    #[inline]
    pub fn lint_precedence(&self, outer: Kind, operands: [ExprId; 2], pos: Pos) {
        for (operand, inner) in
            operands.into_iter().filter_map(|it| Some((it, self.operator_of(it)?)))
        {
            let is_order = |it: Kind| it.precedence() == Kind::Less.precedence();
            let surprises = match outer {
                Kind::Amp | Kind::Pipe | Kind::Caret => inner.is_comparison(),
                Kind::ShiftLeft | Kind::ShiftRight => matches!(inner, Kind::Plus | Kind::Minus),
                Kind::PipePipe => inner == Kind::AmpAmp,
                _ => is_order(outer) && is_order(inner),
            };
            if surprises {
                let place =
                    Place { subject: pos.into(), operands: [Some(self.extent(operand)), None] };
                let [inner, outer] = [inner, outer].map(Kind::spelling);
                let message = format_args!(
                    "'{inner}' is applied first, and '{outer}' to its result; add parentheses"
                );
                self.session.warn(Warning::Parentheses, place, message);
            }
        }
    }

    fn lint_overflow(&self, operator: Kind, left: ExprId, right: ExprId, pos: Pos) {
        let (Some(a), Some(b)) = (self.integer_value(left), self.integer_value(right)) else {
            return;
        };
        let ty = self.types().common_real(self.promoted_type(left), self.promoted_type(right));
        let exact = match operator {
            Kind::Plus => a.checked_add(b),
            Kind::Minus => a.checked_sub(b),
            _ => a.checked_mul(b),
        };
        if let Some(exact) = exact
            .filter(|&it| self.types().is_signed(ty) && !self.options.wrapv && !self.holds(ty, it))
        {
            let (wrapped, ty) = (self.wrapped(exact.into(), ty), self.quote(ty));
            let message = format_args!("the result {exact} overflows {ty}, and becomes {wrapped}");
            self.session.warn(Warning::Overflow, self.around(pos, left, right), message);
        }
    }

    fn lint_signs(&self, operator: Kind, left: ExprId, right: ExprId, pos: Pos) {
        if !self.watches(Warning::SignCompare) {
            return;
        }
        let (types, [a, b]) = (self.types(), [left, right].map(|it| self.promoted_type(it)));
        let (signed, unsigned) = if types.is_signed(a) { (left, right) } else { (right, left) };
        let common = types.common_real(a, b);
        let is_enum = |it: ExprId| matches!(types.kind(self.ty(it)), TypeKind::Enum(_));
        if types.is_signed(common)
            || is_enum(left)
            || is_enum(right)
            || !self.may_be_negative(signed, SEARCH_DEPTH)
        {
            return;
        }
        let is_equality = matches!(operator, Kind::EqualEqual | Kind::BangEqual);
        let value = self
            .integer_value(unsigned)
            .or_else(|| self.integer_value(self.value_if_const(unsigned)?));
        let is_small =
            value.is_some_and(|it| self.holds(Type::integer(types.size(common), true), it));
        let is_widened = types.size(self.ty(self.without_conversions(unsigned)))
            < types.size(common)
            && !self.may_be_negative(self.without_conversions(unsigned), SEARCH_DEPTH);
        if !(is_equality && (is_small || is_widened)) {
            let [a, b] = [left, right].map(|it| self.quote(self.ty(it).unqualified()));
            let message = format_args!("comparison of integers of different signs: {a} and {b}");
            self.session.warn(Warning::SignCompare, self.around(pos, left, right), message);
        }
    }

    pub(super) fn value_if_const(&self, expr: ExprId) -> Option<ExprId> {
        let declared = match self.kind(expr) {
            ExprKind::Local(id) => crate::ast::Declared::Local(id),
            ExprKind::Global(id) => crate::ast::Declared::Global(id),
            _ => return None,
        };
        self.known_values.get(&declared).copied()
    }

    fn may_be_negative(&self, expr: ExprId, depth: u32) -> bool {
        use ExprKind::*;
        let may = |operand| depth > 0 && self.may_be_negative(operand, depth - 1);
        let size = |it| self.types().size(self.ty(it));
        self.types().is_signed(self.ty(expr))
            && match self.kind(expr) {
                Constant(_) => self.integer_value(expr) < Some(0),
                Local(_) | Global(_) => self
                    .value_if_const(expr)
                    .is_none_or(|it| self.unit.constant(it).is_none() || may(it)),
                Compare { .. } | Not(_) | And(..) | Or(..) | Primitive(..) | Bound(_) => false,
                Convert(operand) => {
                    let is_narrower =
                        size(operand) < size(expr) || self.bit_field_width(operand).is_some();
                    may(operand) || !is_narrower && !self.types().is_signed(self.ty(operand))
                }
                Call(callee, _) => !self.counts_bits(callee),
                Unary(op, ..) => matches!(op, Op::Neg | Op::Not),
                Binary(Op::Mul, _, a, b) if self.are_same(a, b) => false,
                Binary(Op::And, _, a, b) => may(a) && may(b),
                Binary(Op::AShr | Op::SRem | Op::Shl, _, a, _) => may(a),
                Binary(op, _, a, b) => op == Op::Sub || may(a) || may(b),
                Conditional(test, then, otherwise) => [(then, true), (otherwise, false)]
                    .into_iter()
                    .any(|(arm, truth)| may(arm) && !self.is_guarded(arm, test, truth, may)),
                Comma(_, value) | Assign(_, value) | Let(_, value) | Statements(_, Some(value)) => {
                    may(value)
                }
                _ => true,
            }
    }

    /// Whether `value` is not negative where `test` has this truth, as in `abs` and `max`.
    fn is_guarded(
        &self,
        value: ExprId,
        test: ExprId,
        truth: bool,
        may_be_negative: impl Fn(ExprId) -> bool,
    ) -> bool {
        let ExprKind::Compare { op: Op::SLt | Op::SLe, swapped, left, right } = self.kind(test)
        else {
            return false;
        };
        let (lower, upper) = if swapped == truth { (right, left) } else { (left, right) };
        let are_same =
            |a, b| self.are_same(self.without_conversions(a), self.without_conversions(b));
        match self.kind(self.without_conversions(value)) {
            ExprKind::Unary(Op::Neg, _, negated) => {
                are_same(negated, lower) && self.integer_value(upper).is_some_and(|it| it <= 0)
            }
            _ => are_same(value, upper) && !may_be_negative(lower),
        }
    }

    /// Whether it is the C library's twin of a built-in that counts bits, as `ffs` is.
    fn counts_bits(&self, callee: ExprId) -> bool {
        let ExprKind::Global(id) = self.kind(callee) else { return false };
        let twin = [b"__builtin_", self.session.bytes(self.unit.globals[id].name)].concat();
        matches!(builtins::find(&twin), Some(Builtin::Bits(..)))
    }

    /// A constant may change its sign, as `0xff` does in a `char`, but must not lose bits.
    pub(in crate::check) fn lint_narrowing(&self, expr: ExprId, to: Type) {
        let types = self.types();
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

    pub(in crate::check) fn lint_cast(&self, operand: ExprId, to: Type, pos: Pos) {
        let (from, types) = (self.ty(operand), self.types());
        let is_other_size = |it: Type| {
            types.kind(it) == TypeKind::Integer
                && !it.is(Type::BOOL)
                && types.size(it) != types.size(Type::VOID_POINTER)
        };
        let warning = match (types.pointee(from), types.pointee(to)) {
            (Some(_), None) if is_other_size(to) => Warning::PointerToIntCast,
            (None, Some(_)) if is_other_size(from) && self.unit.constant(operand).is_none() => {
                Warning::IntToPointerCast
            }
            (Some(a), Some(b))
                if types.is_function(a) != types.is_function(b)
                    && !self.is_null_pointer(operand) =>
            {
                return self
                    .session
                    .extension(pos, "a cast between pointers to a function and to an object");
            }
            _ => return,
        };
        let message = format_args!(
            "the cast from {} to {} changes the size",
            self.quote(from.unqualified()),
            self.quote(to)
        );
        self.session.warn(
            warning,
            Place { subject: pos.into(), operands: [Some(self.extent(operand)), None] },
            message,
        );
    }

    /// A struct's last array may be longer than it is declared, and a macro may guard its subscript.
    pub(in crate::check) fn note_subscript(
        &mut self,
        element: ExprId,
        array: ExprId,
        index: ExprId,
    ) {
        let types = self.types();
        let (TypeKind::Array(inner, Length::Fixed(length @ 1..)), Some(index)) =
            (types.kind(self.ty(array)), self.integer_value(index))
        else {
            return;
        };
        let is_open = matches!(self.kind(array), ExprKind::Member(_, id) if {
            let record = types.records[types.fields[id].record];
            record.is_union || record.index_of(id) + 1 == record.field_count
        });
        let is_outside =
            !(0..i128::from(length) + i128::from(types.is_array(inner))).contains(&index);
        if is_outside
            && !is_open
            && !self.pos(element).is_expanded()
            && self.function.is_some()
            && self.watches(Warning::ArrayBounds)
        {
            self.usage.overruns.push((element, index, length));
        }
    }

    pub(in crate::check) fn note_address(&mut self, object: ExprId) {
        self.usage
            .overruns
            .pop_if(|&mut (element, index, length)| element == object && index == length.into());
    }

    pub(super) fn lint_overrun(&self, (element, index, length): (ExprId, i128, u64)) {
        let message =
            format_args!("the index {index} is outside the array, whose length is {length}");
        self.session.warn_in_hindsight(Warning::ArrayBounds, self.extent(element), message);
    }
}
