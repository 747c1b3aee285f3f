//! Complex arithmetic, taken apart into arithmetic on the real and imaginary parts.

use super::Checker;
use super::float_builtin::mode_letter;
use super::node::Shared;
use crate::ast::ExprId;
use crate::complex_constants;
use crate::diagnostics::Result;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Type, TypeKind};

/// The parts of an operand. A real operand has no imaginary part, which is not the same as a zero
/// one: `x * (a + bi)` must not turn an infinite `a` into a NaN.
#[derive(Clone, Copy)]
struct Parts {
    real: ExprId,
    imaginary: Option<ExprId>,
}

impl Checker<'_> {
    fn part_type(&self, ty: Type) -> Type {
        if let TypeKind::Complex(part) = self.types().kind(ty) { part } else { ty }
    }

    /// The type that the usual arithmetic conversions give two operands.
    pub(super) fn common_arithmetic(&mut self, left: ExprId, right: ExprId) -> Type {
        let types = self.types();
        let [a, b] = [left, right].map(|operand| self.part_type(self.promoted_type(operand)));
        let real = types.common_real(a, b);
        let is_complex = types.is_complex(self.ty(left)) || types.is_complex(self.ty(right));
        if is_complex { self.unit.types.complex(real) } else { real }
    }

    fn parts(&mut self, value: ExprId, part: Type, shared: &mut Shared) -> Parts {
        let value = self.share(value, shared);
        if !self.types().is_complex(self.ty(value)) {
            return Parts { real: self.convert(value, part), imaginary: None };
        }
        let [real, imaginary] = [0, 1].map(|index| {
            let lane = self.lane(value, index);
            self.convert(lane, part)
        });
        Parts { real, imaginary: Some(imaginary) }
    }

    fn both_parts(&mut self, parts: Parts) -> [ExprId; 2] {
        let (ty, pos) = (self.ty(parts.real).bare(), self.pos(parts.real));
        [parts.real, parts.imaginary.unwrap_or_else(|| self.constant(ty, 0, pos))]
    }

    /// A conversion from or to a complex type.
    pub(super) fn convert_complex(&mut self, value: ExprId, to: Type) -> ExprId {
        if to.is(Type::BOOL) {
            let truth = self.complex_is_nonzero(value);
            return self.convert(truth, to);
        }
        let mut shared = Shared::new();
        let parts = self.parts(value, self.part_type(to), &mut shared);
        let result = if self.types().is_complex(to) {
            let parts = self.both_parts(parts);
            self.compose(to, &parts, self.pos(value))
        } else {
            self.retype(parts.real, to)
        };
        self.with_shared(&shared, result)
    }

    pub(super) fn complex_is_nonzero(&mut self, value: ExprId) -> ExprId {
        let mut shared = Shared::new();
        let parts = self.parts(value, self.part_type(self.ty(value)), &mut shared);
        let [real, imaginary] = self.both_parts(parts);
        let either = self.logical(false, real, imaginary, self.pos(value));
        self.with_shared(&shared, either)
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
        let mut shared = Shared::new();
        let parts = self.parts(value, self.part_type(ty), &mut shared);
        let part = self.both_parts(parts)[index as usize];
        Ok(self.with_shared(&shared, part))
    }

    /// `None` if the operator does not apply to complex numbers.
    pub(super) fn complex_operator(
        &mut self,
        operator: Kind,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Result<Option<ExprId>> {
        let ty = self.common_arithmetic(left, right);
        let mut shared = Shared::new();
        let [x, y] =
            [left, right].map(|operand| self.parts(operand, self.part_type(ty), &mut shared));
        let mut apply = |operator, left, right| self.binary_operator(operator, left, right, pos);
        let parts = match (operator, x.imaginary, y.imaginary) {
            (Kind::Plus | Kind::Minus, Some(b), Some(d)) => {
                [apply(operator, x.real, y.real)?, apply(operator, b, d)?]
            }
            (Kind::Plus | Kind::Minus, Some(b), None) => [apply(operator, x.real, y.real)?, b],
            (Kind::Plus | Kind::Minus, None, Some(d)) => {
                [apply(operator, x.real, y.real)?, self.unary_operator(operator, d, pos)?]
            }
            (Kind::Star | Kind::Slash, Some(b), None) => {
                [apply(operator, x.real, y.real)?, apply(operator, b, y.real)?]
            }
            (Kind::Star, None, Some(d)) => {
                [apply(operator, x.real, y.real)?, apply(operator, x.real, d)?]
            }
            (Kind::Star | Kind::Slash | Kind::EqualEqual | Kind::BangEqual, ..) => {
                let ([a, b], [c, d]) = (self.both_parts(x), self.both_parts(y));
                let result = self.full_complex_operator(operator, ty, [a, b, c, d], pos)?;
                return Ok(Some(self.with_shared(&shared, result)));
            }
            _ => return Ok(None),
        };
        let result = self.compose_complex(ty, parts, pos);
        Ok(Some(self.with_shared(&shared, result)))
    }

    fn compose_complex(&mut self, ty: Type, parts: [ExprId; 2], pos: Pos) -> ExprId {
        let parts = parts.map(|part| self.convert(part, self.part_type(ty)));
        self.compose(ty, &parts, pos)
    }

    /// `(a + bi) operator (c + di)`.
    fn full_complex_operator(
        &mut self,
        operator: Kind,
        ty: Type,
        operands: [ExprId; 4],
        pos: Pos,
    ) -> Result<ExprId> {
        let [a, b, c, d] = operands;
        if operator.is_comparison() {
            let (reals, imaginaries) = (
                self.binary_operator(operator, a, c, pos)?,
                self.binary_operator(operator, b, d, pos)?,
            );
            return Ok(self.logical(operator == Kind::EqualEqual, reals, imaginaries, pos));
        }
        let format = self.types().ir_type(self.part_type(ty));
        if let Some(folded) = self.fold_complex(operator, ty, operands, pos) {
            return Ok(folded);
        }
        if format.is_float() && !self.options.floats.limited_complex_range {
            // libgcc's routines get infinities right and avoid needless overflow.
            let operation = if operator == Kind::Star { "mul" } else { "div" };
            let name = format!("__{operation}{}c3", mode_letter(format));
            return Ok(self.support_call(&name, ty, &operands, pos));
        }
        if operator == Kind::Slash && format.is_int() {
            return self.integer_quotient(ty, operands, pos);
        }
        let mut sum_of_products = |[w, x]: [ExprId; 2], sign, [y, z]: [ExprId; 2]| {
            let (left, right) = (
                self.binary_operator(Kind::Star, w, x, pos)?,
                self.binary_operator(Kind::Star, y, z, pos)?,
            );
            self.binary_operator(sign, left, right, pos)
        };
        let parts = if operator == Kind::Star {
            [
                sum_of_products([a, c], Kind::Minus, [b, d])?,
                sum_of_products([a, d], Kind::Plus, [b, c])?,
            ]
        } else {
            let real = sum_of_products([a, c], Kind::Plus, [b, d])?;
            let imaginary = sum_of_products([b, c], Kind::Minus, [a, d])?;
            let norm = sum_of_products([c, c], Kind::Plus, [d, d])?;
            [
                self.binary_operator(Kind::Slash, real, norm, pos)?,
                self.binary_operator(Kind::Slash, imaginary, norm, pos)?,
            ]
        };
        Ok(self.compose_complex(ty, parts, pos))
    }

    /// A product or quotient of floating constants, unless the program may see how it comes about.
    fn fold_complex(
        &mut self,
        operator: Kind,
        ty: Type,
        operands: [ExprId; 4],
        pos: Pos,
    ) -> Option<ExprId> {
        let part = self.part_type(ty);
        let format = Some(self.types().ir_type(part)).filter(|format| format.is_float())?;
        let [a, b, c, d] = operands.map(|operand| self.unit.constant(operand));
        let operands = [a?, b?, c?, d?];
        let fold = if operator == Kind::Star {
            complex_constants::product
        } else {
            complex_constants::quotient
        };
        let parts = fold(format, operands);
        let is_finite =
            operands.iter().chain(&parts).all(|&bits| complex_constants::is_finite(format, bits));
        if self.rounds_late() || self.runs_later() && self.options.floats.traps && !is_finite {
            return None;
        }
        let parts = parts.map(|bits| self.constant(part, bits, pos));
        Some(self.compose(ty, &parts, pos))
    }

    /// Smith's method, which scales by the ratio of the divisor's parts. It decides how gcc rounds.
    fn integer_quotient(&mut self, ty: Type, operands: [ExprId; 4], pos: Pos) -> Result<ExprId> {
        let [a, b, c, d] = operands;
        let [c_size, d_size] = [c, d].map(|part| {
            if self.types().is_signed(self.ty(part)) {
                self.integer_absolute(part, pos)
            } else {
                part
            }
        });
        let is_steep = self.binary_operator(Kind::Less, c_size, d_size, pos)?;
        let mut quotient = |[a, b, c, d]: [ExprId; 4], sign| {
            let mut apply =
                |operator, left, right| self.binary_operator(operator, left, right, pos);
            let ratio = apply(Kind::Slash, d, c)?;
            let mut scaled = |plain, sign, factor| {
                let product = apply(Kind::Star, factor, ratio)?;
                apply(sign, plain, product)
            };
            let (real, divisor) = (scaled(a, Kind::Plus, b)?, scaled(c, Kind::Plus, d)?);
            let imaginary = scaled(b, Kind::Minus, a)?;
            let imaginary = self.unary_operator(sign, imaginary, pos)?;
            let parts = [
                self.binary_operator(Kind::Slash, real, divisor, pos)?,
                self.binary_operator(Kind::Slash, imaginary, divisor, pos)?,
            ];
            Ok(self.compose_complex(ty, parts, pos))
        };
        // Exchanging the parts of both operands conjugates the quotient.
        let (steep, flat) =
            (quotient([b, a, d, c], Kind::Minus)?, quotient([a, b, c, d], Kind::Plus)?);
        Ok(self.select(is_steep, steep, flat, pos))
    }

    /// `__builtin_complex`.
    pub(super) fn make_complex(
        &mut self,
        real: ExprId,
        imaginary: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        let part = self.ty(real);
        if !self.types().is_float(part) || !part.is(self.ty(imaginary)) {
            return Err(self.error(
                pos,
                "the arguments of '__builtin_complex' must have one real floating type",
            ));
        }
        let ty = self.unit.types.complex(part);
        Ok(self.compose(ty, &[real, imaginary], pos))
    }
}
