//! Products and quotients of complex constants, as Annex G of the standard has them: without
//! overflow or underflow on the way, and infinite where an operand's infinity makes them so.

use keel_ir::{Op, Type as IrType, fold};
use rustc_apfloat::ieee::{IeeeFloat, Quad, Semantics};
use rustc_apfloat::{Float, FloatConvert};

use crate::ast::ExprId;
use crate::builder::TreeBuilder;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::Type;

/// Holds the product of any two numbers, with more digits than any format of C.
struct Roomy;

impl Semantics for Roomy {
    const BITS: usize = Self::EXP_BITS + 126;
    const EXP_BITS: usize = 20;
}

type Wide = IeeeFloat<Roomy>;

impl TreeBuilder<'_> {
    /// A product or quotient of floating constants, unless the program may see how it comes about.
    pub fn fold_complex(
        &mut self,
        operator: Kind,
        ty: Type,
        operands: [ExprId; 4],
        pos: Pos,
    ) -> Option<ExprId> {
        let (part, _) = self.types().lanes(ty)?;
        let format = Some(self.types().ir_type(part)).filter(|format| format.is_float())?;
        let [a, b, c, d] = operands.map(|operand| self.unit.constant(operand));
        let operands = [a?, b?, c?, d?];
        let fold = if operator == Kind::Star { product } else { quotient };
        let parts = fold(format, operands);
        let all_finite = operands.iter().chain(&parts).all(|&bits| is_finite(format, bits));
        if self.rounds_late() || self.runs_later() && self.options.floats.traps && !all_finite {
            return None;
        }
        let parts = parts.map(|bits| self.constant(part, bits, pos));
        Some(self.compose(ty, &parts, pos))
    }
}

/// The parts of `(a + bi) * (c + di)`.
fn product(format: IrType, operands: [u128; 4]) -> [u128; 2] {
    let [mut a, mut b, mut c, mut d] = operands.map(|bits| widen(format, bits));
    let multiply = |[a, b, c, d]: [Wide; 4]| {
        [sum_of_products([a, c], [-b, d]), sum_of_products([a, d], [b, c])]
    };
    let mut parts = multiply([a, b, c, d]);
    let (is_left_infinite, is_right_infinite) = (is_infinite(a, b), is_infinite(c, d));
    if parts.iter().all(|part| part.is_nan()) && (is_left_infinite || is_right_infinite) {
        [a, b] = [a, b].map(if is_left_infinite { direction } else { without_nan });
        [c, d] = [c, d].map(if is_right_infinite { direction } else { without_nan });
        parts = multiply([a, b, c, d]).map(|part| (part * Wide::INFINITY).value);
    }
    parts.map(|part| narrow(format, part))
}

/// The parts of `(a + bi) / (c + di)`.
fn quotient(format: IrType, operands: [u128; 4]) -> [u128; 2] {
    let [a, b, c, d] = operands.map(|bits| widen(format, bits));
    let dividends = |[a, b, c, d]: [Wide; 4]| {
        [sum_of_products([a, c], [b, d]), sum_of_products([b, c], [-a, d])]
    };
    let scaled = |parts: [Wide; 2], factor: Wide| parts.map(|part| (part * factor).value);
    let norm = sum_of_products([c, c], [d, d]);
    let mut parts = dividends([a, b, c, d]).map(|part| (part / norm).value);
    if parts.iter().all(|part| part.is_nan()) {
        if norm.is_zero() {
            parts = scaled([a, b], Wide::INFINITY.copy_sign(c));
        } else if is_infinite(a, b) && c.is_finite() && d.is_finite() {
            parts = scaled(dividends([direction(a), direction(b), c, d]), Wide::INFINITY);
        } else if is_infinite(c, d) && a.is_finite() && b.is_finite() {
            parts = scaled(dividends([a, b, direction(c), direction(d)]), Wide::ZERO);
        }
    }
    parts.map(|part| narrow(format, part))
}

fn is_finite(format: IrType, bits: u128) -> bool {
    widen(format, bits).is_finite()
}

fn is_infinite(real: Wide, imaginary: Wide) -> bool {
    real.is_infinite() || imaginary.is_infinite()
}

/// For a part of an infinite number: one if it is infinite itself, and else zero, with its sign.
fn direction(part: Wide) -> Wide {
    Wide::from_u128(part.is_infinite().into()).value.copy_sign(part)
}

fn without_nan(part: Wide) -> Wide {
    if part.is_nan() { Wide::ZERO.copy_sign(part) } else { part }
}

/// `a * b + c * d`, which stays accurate where the two nearly cancel.
fn sum_of_products([a, b]: [Wide; 2], [c, d]: [Wide; 2]) -> Wide {
    let second = (c * d).value;
    let (sum, lost) = (a.mul_add(b, second).value, c.mul_add(d, -second).value);
    if lost.is_finite_non_zero() { (sum + lost).value } else { sum }
}

fn widen(format: IrType, bits: u128) -> Wide {
    let quad = fold::unary(Op::FloatConvert, format, IrType::F128, bits).unwrap_or(bits);
    Quad::from_bits(quad).convert(&mut false).value
}

fn narrow(format: IrType, number: Wide) -> u128 {
    let quad: Quad = number.convert(&mut false).value;
    fold::unary(Op::FloatConvert, IrType::F128, format, quad.to_bits()).unwrap_or(quad.to_bits())
}
