//! Complex arithmetic, taken apart into arithmetic on the real and imaginary parts.

use crate::ast::ExprId;
use crate::builder::{Shared, TreeBuilder, mode_letter};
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

impl TreeBuilder<'_> {
    fn part_type(&self, ty: Type) -> Type {
        if let TypeKind::Complex(part) = self.types().kind(ty) { part } else { ty }
    }

    /// The type that the usual arithmetic conversions give two operands.
    pub fn common_arithmetic(&mut self, left: ExprId, right: ExprId) -> Type {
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
        [parts.real, parts.imaginary.unwrap_or_else(|| self.integer(ty, 0, pos))]
    }

    /// A conversion from or to a complex type.
    pub fn convert_complex(&mut self, value: ExprId, to: Type) -> ExprId {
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

    pub fn complex_is_nonzero(&mut self, value: ExprId) -> ExprId {
        let mut shared = Shared::new();
        let parts = self.parts(value, self.part_type(self.ty(value)), &mut shared);
        let [real, imaginary] = self.both_parts(parts);
        let either = self.logical(false, real, imaginary, self.pos(value));
        self.with_shared(&shared, either)
    }

    /// `None` if the operator does not apply to complex numbers.
    pub fn complex_operator(
        &mut self,
        operator: Kind,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Option<ExprId> {
        let ty = self.common_arithmetic(left, right);
        let wide = self.evaluation_type(ty);
        let result = self.complex_operation(
            operator,
            wide,
            [left, right].map(|it| self.unrounded(it)),
            pos,
        )?;
        Some(if operator.is_comparison() { result } else { self.with_excess(result, ty) })
    }

    fn complex_operation(
        &mut self,
        operator: Kind,
        ty: Type,
        [left, right]: [ExprId; 2],
        pos: Pos,
    ) -> Option<ExprId> {
        let mut shared = Shared::new();
        let [x, y] =
            [left, right].map(|operand| self.parts(operand, self.part_type(ty), &mut shared));
        let mut apply = |operator, left, right| self.arithmetic(operator, left, right, pos);
        let parts = match (operator, x.imaginary, y.imaginary) {
            (Kind::Plus | Kind::Minus, Some(b), Some(d)) => {
                [apply(operator, x.real, y.real), apply(operator, b, d)]
            }
            (Kind::Plus | Kind::Minus, Some(b), None) => [apply(operator, x.real, y.real), b],
            (Kind::Plus | Kind::Minus, None, Some(d)) => {
                [apply(operator, x.real, y.real), self.real_unary(operator, d, pos)]
            }
            (Kind::Star | Kind::Slash, Some(b), None) => {
                [apply(operator, x.real, y.real), apply(operator, b, y.real)]
            }
            (Kind::Star, None, Some(d)) => {
                [apply(operator, x.real, y.real), apply(operator, x.real, d)]
            }
            (Kind::Star | Kind::Slash | Kind::EqualEqual | Kind::BangEqual, ..) => {
                let ([a, b], [c, d]) = (self.both_parts(x), self.both_parts(y));
                let result = self.full_complex_operator(operator, ty, [a, b, c, d], pos);
                return Some(self.with_shared(&shared, result));
            }
            _ => return None,
        };
        let result = self.compose_complex(ty, parts, pos);
        Some(self.with_shared(&shared, result))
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
    ) -> ExprId {
        let [a, b, c, d] = operands;
        if operator.is_comparison() {
            let (reals, imaginaries) =
                (self.arithmetic(operator, a, c, pos), self.arithmetic(operator, b, d, pos));
            return self.logical(operator == Kind::EqualEqual, reals, imaginaries, pos);
        }
        let format = self.types().ir_type(self.part_type(ty));
        if let Some(folded) = self.fold_complex(operator, ty, operands, pos) {
            return folded;
        }
        if format.is_float() && !self.options.floats.limited_complex_range {
            // libgcc's routines get infinities right and avoid needless overflow.
            let operation = if operator == Kind::Star { "mul" } else { "div" };
            let name = format!("__{operation}{}c3", mode_letter(format));
            return self.support_call(&name, ty, &operands, pos);
        }
        if operator == Kind::Slash && format.is_int() {
            return self.integer_quotient(ty, operands, pos);
        }
        let mut sum_of_products = |[w, x]: [ExprId; 2], sign, [y, z]: [ExprId; 2]| {
            let (left, right) =
                (self.arithmetic(Kind::Star, w, x, pos), self.arithmetic(Kind::Star, y, z, pos));
            self.arithmetic(sign, left, right, pos)
        };
        let parts = if operator == Kind::Star {
            [
                sum_of_products([a, c], Kind::Minus, [b, d]),
                sum_of_products([a, d], Kind::Plus, [b, c]),
            ]
        } else {
            let real = sum_of_products([a, c], Kind::Plus, [b, d]);
            let imaginary = sum_of_products([b, c], Kind::Minus, [a, d]);
            let norm = sum_of_products([c, c], Kind::Plus, [d, d]);
            [
                self.arithmetic(Kind::Slash, real, norm, pos),
                self.arithmetic(Kind::Slash, imaginary, norm, pos),
            ]
        };
        self.compose_complex(ty, parts, pos)
    }

    /// Smith's method, which scales by the ratio of the divisor's parts. It decides how gcc rounds.
    fn integer_quotient(&mut self, ty: Type, operands: [ExprId; 4], pos: Pos) -> ExprId {
        let [a, b, c, d] = operands;
        let [c_size, d_size] = [c, d].map(|part| {
            if self.types().is_signed(self.ty(part)) {
                self.integer_absolute(part, pos)
            } else {
                part
            }
        });
        let is_steep = self.arithmetic(Kind::Less, c_size, d_size, pos);
        let mut quotient = |[a, b, c, d]: [ExprId; 4], sign| {
            let mut apply = |operator, left, right| self.arithmetic(operator, left, right, pos);
            let ratio = apply(Kind::Slash, d, c);
            let mut scaled = |plain, sign, factor| {
                let product = apply(Kind::Star, factor, ratio);
                apply(sign, plain, product)
            };
            let (real, divisor) = (scaled(a, Kind::Plus, b), scaled(c, Kind::Plus, d));
            let imaginary = scaled(b, Kind::Minus, a);
            let imaginary = self.real_unary(sign, imaginary, pos);
            let parts = [
                self.arithmetic(Kind::Slash, real, divisor, pos),
                self.arithmetic(Kind::Slash, imaginary, divisor, pos),
            ];
            self.compose_complex(ty, parts, pos)
        };
        // Exchanging the parts of both operands conjugates the quotient.
        let (steep, flat) =
            (quotient([b, a, d, c], Kind::Minus), quotient([a, b, c, d], Kind::Plus));
        self.select(is_steep, steep, flat, pos)
    }

    /// The real part of any arithmetic value for index 0, the imaginary one for 1.
    pub fn part_of_value(&mut self, value: ExprId, index: u32) -> ExprId {
        let mut shared = Shared::new();
        let parts = self.parts(value, self.part_type(self.ty(value)), &mut shared);
        let part = self.both_parts(parts)[index as usize];
        self.with_shared(&shared, part)
    }
}
