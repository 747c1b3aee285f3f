//! The unary, binary, conditional and assignment operators.

use keel_ir::{Flags, Op};

use super::Checker;
use super::convert::Purpose;
use crate::ast::{ExprId, ExprKind};
use crate::builder::Shared;
use crate::diagnostics::{Place, Reported, Result, Warning};
use crate::options::Standard;
use crate::sanitizers::Written;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Qualifiers, Type};

impl Checker<'_> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary_operator(&mut self, operator: Kind, operand: ExprId, pos: Pos) -> Result<ExprId> {
        if operator == Kind::Bang {
            let operand = self.condition(operand)?;
            return Ok(self.not(operand, pos));
        }
        let operand = self.value(operand)?;
        let (ty, types) = (self.ty(operand), self.types());
        let lane = types.lanes(ty).map_or(ty, |(lane, _)| lane);
        let takes_floats = operator != Kind::Tilde || types.is_complex(ty);
        if !(types.is_integer(lane) || takes_floats && types.is_float(lane)) {
            let (operator, ty) = (operator.spelling(), self.spell(ty));
            return Err(
                self.error(pos, format_args!("invalid operand to unary {operator} (have '{ty}')"))
            );
        }
        let result = match types.lanes(ty) {
            Some(_) => self.lanewise_unary(operator, operand, pos),
            None => self.real_unary(operator, operand, pos),
        };
        self.keep_folded(result, operator, &[operand], pos);
        Ok(result)
    }

    pub fn binary_operator(
        &mut self,
        operator: Kind,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        if matches!(operator, Kind::AmpAmp | Kind::PipePipe) {
            let (left, right) = (self.condition(left)?, self.condition(right)?);
            return Ok(self.logical(operator == Kind::AmpAmp, left, right, pos));
        }
        let (left, right) = (self.value(left)?, self.value(right)?);
        let (a, b, types) = (self.ty(left), self.ty(right), self.types());
        if types.mix_radices(a, b) {
            return Err(self.invalid_operands(operator, left, right, pos));
        }
        let result = if types.is_real(a) && types.is_real(b) {
            self.real_operator(operator, left, right, pos)
        } else if types.is_pointer(a) || types.is_pointer(b) {
            self.pointer_operator(operator, left, right, pos)?
        } else if types.is_vector(a) || types.is_vector(b) {
            self.vector_operator(operator, left, right, pos)?
        } else if types.is_arithmetic(a) && types.is_arithmetic(b) {
            self.complex_operator(operator, left, right, pos)
        } else {
            None
        };
        let result = result.ok_or_else(|| self.invalid_operands(operator, left, right, pos))?;
        self.keep_folded(result, operator, &[left, right], pos);
        let converts_both =
            || !operator.is_comparison() && !matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
        if (a.is_realigned() || b.is_realigned()) && converts_both() {
            self.align_as_common(result, left, right);
        }
        Ok(result)
    }

    /// Gives the result of the usual arithmetic conversions the alignment that `typeof` sees in gcc.
    #[cold]
    fn align_as_common(&mut self, result: ExprId, left: ExprId, right: ExprId) {
        let (types, ty) = (self.types(), self.ty(result));
        let [a, b] = [left, right].map(|it| self.promoted_type(it));
        if types.is_arithmetic(a) && types.is_arithmetic(b) {
            let model = types.prevailing(a, b, ty).unwrap_or(ty.bare());
            self.unit.exprs[result].ty = ty.aligned_as(model);
        }
    }

    /// The same for `?:`, where two names for one type give the plain type.
    #[cold]
    fn align_as_either(&mut self, result: ExprId, then: ExprId, otherwise: ExprId) {
        let [a, b] = [then, otherwise].map(|it| self.promoted_type(it));
        if a.is(b) && !self.types().are_identical(a, b) {
            self.unit.exprs[result].ty = self.ty(result).with_natural_alignment();
        } else {
            self.align_as_common(result, then, otherwise);
        }
    }

    fn invalid_operands(&self, operator: Kind, left: ExprId, right: ExprId, pos: Pos) -> Reported {
        let [a, b] = [left, right].map(|it| self.quote(self.ty(it).unqualified()));
        let message =
            format_args!("invalid operands to binary {} (have {a} and {b})", operator.spelling());
        self.error(self.around(pos, left, right), message)
    }

    fn warn_of_operands(&self, problem: &str, left: ExprId, right: ExprId, pos: Pos) {
        let [a, b] = [left, right].map(|it| self.quote(self.ty(it).unqualified()));
        self.session.warn(
            Warning::Constraint,
            self.around(pos, left, right),
            format_args!("{problem} ({a} and {b})"),
        );
    }

    fn pointer_operator(
        &mut self,
        operator: Kind,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Result<Option<ExprId>> {
        let (a, b, types) = (self.ty(left), self.ty(right), self.types());
        let is_comparison = operator.is_comparison();
        Ok(Some(match (types.pointee(a), types.pointee(b), operator) {
            (Some(_), None, Kind::Plus | Kind::Minus) if types.is_integer(b) => {
                self.pointer_step(left, right, operator == Kind::Minus, pos)?
            }
            (None, Some(_), Kind::Plus) if types.is_integer(a) => {
                self.pointer_step(right, left, false, pos)?
            }
            (Some(first), Some(second), Kind::Minus)
                if types.pointees_are_compatible(first, second) =>
            {
                let size = self.stride(first, pos)?;
                let (left, right) = (
                    self.convert(left, Type::POINTER_DIFFERENCE),
                    self.convert(right, Type::POINTER_DIFFERENCE),
                );
                let bytes = self.binary(Op::Sub, Flags::NONE, left, right, pos);
                self.keep_written(bytes, Written::Difference);
                match self.unit.constant(size) {
                    Some(0) => {
                        return Err(self.error(pos, "subtraction of pointers to an empty type"));
                    }
                    Some(1) => bytes,
                    _ => self.binary(Op::SDiv, Flags::EXACT, bytes, size, pos),
                }
            }
            (Some(first), Some(second), _) if is_comparison => {
                if !first.is(Type::VOID)
                    && !second.is(Type::VOID)
                    && !types.pointees_are_compatible(first, second)
                {
                    self.warn_of_operands(
                        "comparison of distinct pointer types lacks a cast",
                        left,
                        right,
                        pos,
                    );
                }
                return Ok(self.scalar_operator(operator, left, right, pos));
            }
            _ if is_comparison && (types.is_integer(a) || types.is_integer(b)) => {
                let (pointer, integer) = if types.is_integer(a) { (b, left) } else { (a, right) };
                if !self.is_null_pointer(integer) {
                    self.warn_of_operands(
                        "comparison between pointer and integer",
                        left,
                        right,
                        pos,
                    );
                }
                let (left, right) = (self.convert(left, pointer), self.convert(right, pointer));
                return Ok(self.scalar_operator(operator, left, right, pos));
            }
            _ => return Ok(None),
        }))
    }

    /// The bytes from one element to the next, as a `long`.
    pub(super) fn stride(&mut self, element: Type, pos: Pos) -> Result<ExprId> {
        self.size_as(element, Type::LONG, "pointer arithmetic", pos)
    }

    /// The byte offset of the element `index`, as a `long`.
    pub(super) fn scale(&mut self, index: ExprId, element: Type, pos: Pos) -> Result<ExprId> {
        let size = self.stride(element, pos)?;
        Ok(self.byte_offset(index, size, pos))
    }

    pub(super) fn pointer_step(
        &mut self,
        pointer: ExprId,
        index: ExprId,
        backwards: bool,
        pos: Pos,
    ) -> Result<ExprId> {
        let element = self.types().pointee(self.ty(pointer)).unwrap_or(Type::VOID);
        let mut offset = self.scale(index, element, pos)?;
        if backwards {
            offset = self.unary(Op::Neg, Flags::NONE, offset, pos);
        }
        Ok(self.binary(Op::PtrAdd, Flags::NONE, pointer, offset, pos))
    }

    /// `then` is `None` in GNU's `a ?: b`.
    pub fn conditional(
        &mut self,
        test: ExprId,
        then: Option<ExprId>,
        otherwise: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        let mut shared = Shared::new();
        let mut test = self.value(test)?;
        if then.is_none() && self.known_truth(test).is_none() {
            test = self.share(test, &mut shared);
        }
        let condition = self.condition(test)?;
        let (then, otherwise) = (self.decay(then.unwrap_or(test)), self.decay(otherwise));
        let ty = self.conditional_type(then, otherwise, pos)?;
        self.lint_arms([then, otherwise], ty);
        let is_more_precise = |&arm: &ExprId| {
            self.unrounded(arm) != arm
                || !self.evaluation_type(ty).is(ty) && self.types().is_integer(self.ty(arm))
        };
        let has_excess = [then, otherwise].iter().any(is_more_precise);
        let wide = if has_excess { self.evaluation_type(ty) } else { ty };
        let arms = [then, otherwise].map(|arm| self.convert(arm, wide));
        let result = self.select(condition, arms[0], arms[1], pos);
        let result = if has_excess { self.with_excess(result, ty) } else { result };
        if self.ty(then).is_realigned() || self.ty(otherwise).is_realigned() {
            self.align_as_either(result, then, otherwise);
        }
        Ok(self.with_shared(&shared, result))
    }

    fn conditional_type(&mut self, then: ExprId, otherwise: ExprId, pos: Pos) -> Result<Type> {
        let (a, b) = (self.ty(then), self.ty(otherwise));
        if a.is(Type::VOID) || b.is(Type::VOID) {
            (!a.is(b))
                .then(|| self.session.extension(pos, "a conditional with only one void side"));
            return Ok(Type::VOID);
        }
        self.value(then)?;
        let types = self.types();
        if types.is_arithmetic(a) && types.is_arithmetic(b) && !types.mix_radices(a, b) {
            return Ok(self.common_arithmetic(then, otherwise));
        }
        Ok(match (types.pointee(a), types.pointee(b)) {
            _ if a.is(b) => a,
            _ if types.as_record(a).is_some() && types.are_compatible_unqualified(a, b) => a,
            _ if types.is_vector(a) && types.is_vector(b) && types.size(a) == types.size(b) => a,
            (Some(_), _) if self.is_null_pointer(otherwise) => a,
            (_, Some(_)) if self.is_null_pointer(then) => b,
            (Some(first), Some(second)) => {
                let qualifiers = types.innermost_element(first).qualifiers
                    | types.innermost_element(second).qualifiers;
                let pointee = if types.pointees_are_compatible(first, second) {
                    self.unit.types.composite(first, second)
                } else {
                    if !first.is(Type::VOID) && !second.is(Type::VOID) {
                        self.warn_of_operands(
                            "pointer type mismatch in conditional expression",
                            then,
                            otherwise,
                            pos,
                        );
                    }
                    Type::VOID
                };
                let pointee = self.unit.types.qualify(pointee, qualifiers - Qualifiers::ATOMIC);
                self.unit.types.pointer(pointee)
            }
            (Some(_), None) | (None, Some(_)) if types.is_integer(a) || types.is_integer(b) => {
                self.warn_of_operands(
                    "pointer and integer in conditional expression",
                    then,
                    otherwise,
                    pos,
                );
                if types.is_integer(a) { b } else { a }
            }
            _ => {
                let (a, b) = (self.spell(a), self.spell(b));
                return Err(self.error(
                    pos,
                    format_args!("type mismatch in conditional expression ('{a}' and '{b}')"),
                ));
            }
        })
    }

    pub fn comma(&mut self, left: ExprId, right: ExprId) -> ExprId {
        // Before C99, an array that is no lvalue stays an array.
        let decays = self.session.options.standard >= Standard::C99 || self.is_lvalue(right);
        let (left, right) = (self.decay(left), if decays { self.decay(right) } else { right });
        self.sequence(left, right)
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId, pos: Pos) -> Result<ExprId> {
        self.check_modifiable(target, pos)?;
        let value = self.assignable(value, self.ty(target), self.purpose_of_store(target))?;
        Ok(self.store(target, value, pos))
    }

    fn purpose_of_store(&self, target: ExprId) -> Purpose {
        self.bit_field_width(target).map_or(Purpose::Assignment, Purpose::BitField)
    }

    /// A compound assignment, `++` or `--`. As in gcc, the operand is evaluated before the target.
    pub fn update(
        &mut self,
        operator: Kind,
        target: ExprId,
        operand: ExprId,
        postfix: bool,
        pos: Pos,
    ) -> Result<ExprId> {
        self.check_updatable(target, pos)?;
        let ty = self.ty(target).unqualified();
        let mut shared = Shared::new();
        let operand = self.value(operand)?;
        let operand = self.share(operand, &mut shared);
        let old = self.add(ExprKind::Bound(target), ty, pos);
        let old = self.in_place_of(target, old);
        // Atomic arithmetic wraps.
        let wrapv = self.options.wrapv;
        self.options.wrapv |= self.ty(target).has(Qualifiers::ATOMIC);
        let result = self.binary_operator(operator, old, operand, pos);
        self.options.wrapv = wrapv;
        let result = self.assignable(result?, ty, self.purpose_of_store(target))?;
        let update = self.add(ExprKind::Update { target, result, postfix }, ty, pos);
        Ok(self.with_shared(&shared, update))
    }

    pub(super) fn is_lvalue(&self, mut expr: ExprId) -> bool {
        loop {
            expr = match self.kind(expr) {
                ExprKind::Member(whole, _) => whole,
                ExprKind::Element(whole, _) if !self.types().is_array(self.ty(whole)) => whole,
                ExprKind::Local(_)
                | ExprKind::Global(_)
                | ExprKind::String(_)
                | ExprKind::Deref(_) => return true,
                ExprKind::Element(..) | ExprKind::CompoundLiteral(..) => return true,
                _ => return false,
            };
        }
    }

    pub(super) fn check_modifiable(&mut self, target: ExprId, pos: Pos) -> Result<()> {
        if let ExprKind::Local(local) = self.kind(target) {
            self.unit.locals[local].replaced = true;
            self.usage.replacements.push(local);
        }
        self.check_updatable(target, pos)
    }

    fn check_updatable(&mut self, target: ExprId, pos: Pos) -> Result<()> {
        self.check_register_assignment(target)?;
        let (ty, types, place) = (self.ty(target), self.types(), self.around(pos, target, target));
        if !self.is_lvalue(target) || types.is_function(ty) {
            return Err(self.error(place, "the operand to be modified is not an lvalue"));
        }
        if types.is_array(ty) || !types.is_complete(ty) {
            let what = if types.is_array(ty) { "array" } else { "object" };
            return Err(self.error(
                place,
                format_args!("cannot assign to an {what} of type {}", self.quote(ty)),
            ));
        }
        if types.contains_qualified(ty, Qualifiers::CONST) {
            let reported = self.error(
                place,
                format_args!("cannot assign to a read-only object of type {}", self.quote(ty)),
            );
            match self.kind(target) {
                ExprKind::Local(id) => {
                    self.session.note(self.unit.locals[id].pos, "it is declared here")
                }
                ExprKind::Global(id) => {
                    self.session.note(self.unit.globals[id].pos, "it is declared here")
                }
                _ => {}
            }
            return Err(reported);
        }
        if let ExprKind::Local(local) = self.kind(target) {
            self.unit.locals[local].assigned = true;
            self.usage.writes.push(local);
        }
        self.usage.recent_stores += 1;
        Ok(())
    }

    /// An operator between its operands.
    pub(super) fn around(&self, operator: Pos, left: ExprId, right: ExprId) -> Place {
        Place { subject: operator.into(), operands: [left, right].map(|it| Some(self.extent(it))) }
    }

    /// `__real__` for index 0, `__imag__` for 1.
    pub fn complex_part(&mut self, value: ExprId, index: u32, pos: Pos) -> Result<ExprId> {
        let value = self.value(value)?;
        let ty = self.ty(value);
        if !self.types().is_arithmetic(ty) {
            return Err(self.error(
                pos,
                format_args!("a value of type '{}' has no real or imaginary part", self.spell(ty)),
            ));
        }
        if self.is_lvalue(value) && (self.types().is_complex(ty) || index == 0) {
            return Ok(if self.types().is_complex(ty) { self.lane(value, index) } else { value });
        }
        Ok(self.part_of_value(value, index))
    }
}
