//! Operations on the `_BitInt` types of more than 64 bits. A constant is made of its limbs, and is
//! folded. Up to 128 bits, `__int128` does the work; beyond, the routines of `wide.c`, on copies.
//!
//! ```text
//! a * b    =>    let x = a, y = b in (extend(&x), extend(&y), multiply(&x, &y), x)
//! ```

use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use keel_ir::Type as IrType;

use crate::ast::{Constancy, ExprId, ExprKind};
use crate::builder::{Shared, TreeBuilder};
use crate::soft_float::{self, Decimal, SoftFormat};
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{LIMB_BITS, Type};

/// The text of the routines, with an empty line after each.
pub const WIDE_ROUTINES: &str = include_str!("wide.c");

/// The digits of binary128, and as many as `__int128` can bring to it for rounding.
const QUAD_DIGITS: i128 = 113;
const UNROUNDED_QUAD_DIGITS: i128 = 126;

/// The copies that an operation works on, and its steps so far.
#[derive(Default)]
struct Work {
    copies: Shared,
    steps: Vec<ExprId>,
}

impl TreeBuilder<'_> {
    /// The value of a constant of any integer type.
    pub fn exact_integer(&self, expr: ExprId) -> Option<IBig> {
        let (types, ty) = (self.types(), self.ty(expr));
        match self.kind(expr) {
            ExprKind::Constant(bits) if types.is_integer(ty) && !types.is_signed(ty) => {
                Some({ bits.0 }.into())
            }
            ExprKind::Constant(_) => self.integer_value(expr).map(IBig::from),
            ExprKind::Compose(limbs) if types.is_wide(ty) => {
                let mut limbs = self.unit.expr_lists[limbs].iter().rev();
                let append = |high: IBig, &limb| {
                    Some((high << LIMB_BITS as usize) + self.unit.constant(limb)?)
                };
                Some(self.wrapped(limbs.try_fold(IBig::ZERO, append)?, ty))
            }
            _ => None,
        }
    }

    /// The number of this type that has the same low bits.
    pub fn wrapped(&self, value: IBig, ty: Type) -> IBig {
        let width = self.types().precision(ty) as usize;
        let modulus = IBig::ONE << width;
        let low = value & (&modulus - IBig::ONE);
        if self.types().is_signed(ty) && low.bit(width - 1) { low - modulus } else { low }
    }

    /// That number as a constant of any integer type but `_Bool`.
    pub fn exact_constant(&mut self, ty: Type, value: IBig, pos: Pos) -> ExprId {
        let value = self.wrapped(value, ty);
        let low_bits = |value: IBig| value & u128::MAX;
        if !self.types().is_wide(ty) {
            return self.constant(ty, low_bits(value), pos);
        }
        let starts = (0..self.types().size(ty) as usize * 8).step_by(LIMB_BITS as usize);
        let limbs: Vec<_> = starts
            .map(|start| self.constant(Type::UNSIGNED_LONG, low_bits(&value >> start), pos))
            .collect();
        let constant = self.compose(ty, &limbs, pos);
        self.unit.exprs[constant].constancy = Constancy::Strict;
        constant
    }

    /// The value of a wide object whose contents are known.
    pub fn read_wide_constant(&mut self, object: ExprId) -> Option<ExprId> {
        let (ty, pos) = (self.ty(object), self.pos(object));
        let offsets = (0..self.types().size(ty)).step_by(LIMB_BITS as usize / 8);
        let limb = |offset: u64| {
            let offset = self.integer(Type::LONG, offset.into(), pos);
            let limb = self.add(ExprKind::Element(object, offset), Type::UNSIGNED_LONG, pos);
            Some(self.refold(limb)).filter(|&it| self.unit.constant(it).is_some())
        };
        let limbs: Vec<_> = offsets.map(limb).collect::<Option<_>>()?;
        Some(self.compose(ty, &limbs, pos))
    }

    /// A conversion between real types or pointers, of which one is wide.
    pub fn convert_wide(&mut self, value: ExprId, to: Type) -> ExprId {
        let (from, pos) = (self.ty(value), self.pos(value));
        if self.types().underlying(to).is(Type::BOOL) {
            let truth = self.wide_is_nonzero(value);
            return self.convert(truth, to);
        }
        if let Some(folded) = self.fold_wide_conversion(value, to) {
            return folded;
        }
        let types = self.types();
        let is_long = |ty: Type| types.precise_width(ty).is_some_and(|width| width > u128::BITS);
        match (is_long(from), is_long(to)) {
            (false, false) if types.is_wide(from) => {
                let whole = self.wide_as_int128(value);
                self.convert(whole, to)
            }
            (false, false) => {
                let whole = self.convert(value, self.int128_like(to));
                self.add(ExprKind::Reinterpret(whole), to, pos)
            }
            _ if from.is_decimal() || to.is_decimal() => {
                // Lowering refuses this, if the program is to run it.
                let whole = self.convert(value, Type::INT128);
                self.convert(whole, to)
            }
            (_, true) => self.convert_to_limbs(value, to),
            (true, false) => self.convert_from_limbs(value, to),
        }
    }

    fn fold_wide_conversion(&mut self, value: ExprId, to: Type) -> Option<ExprId> {
        let (from, pos) = (self.ty(value), self.pos(value));
        let number = match from.soft_format() {
            _ if !self.types().is_float(from) => self.exact_integer(value)?,
            Some(SoftFormat::Decimal(format)) => {
                format.decode(self.unit.constant(value)?).in_units(0)?
            }
            _ => Decimal::of_binary128(self.fold_conversion(value, Type::FLOAT128)?).in_units(0)?,
        };
        let bits = match to.soft_format() {
            _ if !self.types().is_float(to) => return Some(self.exact_constant(to, number, pos)),
            _ if self.rounds_late() => return None,
            Some(SoftFormat::Decimal(format)) => {
                format.encode(&Decimal::finite(number < IBig::ZERO, number.unsigned_abs(), 0)).bits
            }
            _ => soft_float::parse_binary(&number.to_string(), self.types().ir_type(to))?,
        };
        Some(self.constant(to, bits, pos))
    }

    fn int128_like(&self, ty: Type) -> Type {
        if self.types().is_signed(ty) { Type::INT128 } else { Type::UNSIGNED_INT128 }
    }

    fn wide_as_int128(&mut self, value: ExprId) -> ExprId {
        let ty = self.ty(value);
        let bits = self.add(ExprKind::Reinterpret(value), self.int128_like(ty), self.pos(value));
        self.cut_to_width(bits, self.types().precision(ty))
    }

    fn convert_to_limbs(&mut self, value: ExprId, to: Type) -> ExprId {
        let (mut work, pos) = (Work::default(), self.pos(value));
        let zero = self.exact_constant(to, IBig::ZERO, pos);
        let result = self.copy(zero, &mut work);
        if self.types().is_float(self.ty(value)) {
            let number = self.convert(value, Type::FLOAT128);
            work.steps.push(self.routine("from_float", Type::VOID, result, &[number]));
            return self.finish(work, result);
        }
        let source = match self.types().is_wide(self.ty(value)) {
            true => self.operand(value, &mut work),
            false => {
                let whole = self.convert(value, self.int128_like(self.ty(value)));
                self.copy(whole, &mut work)
            }
        };
        let arguments = [self.limbs(source), self.limb_count(source), self.sign_argument(source)];
        work.steps.push(self.routine("resize", Type::VOID, result, &arguments));
        self.finish(work, result)
    }

    fn convert_from_limbs(&mut self, value: ExprId, to: Type) -> ExprId {
        let (mut work, pos) = (Work::default(), self.pos(value));
        let source = self.operand(value, &mut work);
        let result = if self.types().is_float(to) {
            let is_quad = self.types().ir_type(to) == IrType::F128;
            let digits = if is_quad { UNROUNDED_QUAD_DIGITS } else { QUAD_DIGITS };
            let arguments = [self.sign_argument(source), self.integer(Type::INT, digits, pos)];
            self.routine("to_float", Type::FLOAT128, source, &arguments)
        } else {
            let start = self.integer(Type::LONG, 0, pos);
            self.add(ExprKind::Element(source, start), Type::UNSIGNED_INT128, pos)
        };
        let result = self.convert(result, to);
        self.finish(work, result)
    }

    pub fn wide_is_nonzero(&mut self, value: ExprId) -> ExprId {
        let pos = self.pos(value);
        let zero = self.integer(Type::INT, 0, pos);
        self.arithmetic(Kind::BangEqual, value, zero, pos)
    }

    /// `+`, `-` or `~`.
    pub fn wide_unary(&mut self, operator: Kind, operand: ExprId, pos: Pos) -> ExprId {
        let (operator, other) = match operator {
            Kind::Plus => return self.retype(operand, self.ty(operand).unqualified()),
            Kind::Minus => (Kind::Minus, IBig::ZERO),
            _ => (Kind::Caret, IBig::NEG_ONE),
        };
        let other = self.exact_constant(self.ty(operand).bare(), other, pos);
        self.arithmetic(operator, other, operand, pos)
    }

    /// A binary operator on two operands that are to have the wide type `ty`, but for a shift's count.
    pub fn wide_operator(
        &mut self,
        operator: Kind,
        ty: Type,
        operands: [ExprId; 2],
        pos: Pos,
    ) -> ExprId {
        let is_shift = matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
        let left = self.convert(operands[0], ty);
        let right = self.convert(operands[1], if is_shift { Type::INT } else { ty });
        let result_type = if operator.is_comparison() { Type::INT } else { ty.bare() };
        if let Some((a, b)) = self.exact_integer(left).zip(self.exact_integer(right))
            && let Some(value) = fold(operator, a, b, self.types().precision(ty))
        {
            return self.exact_constant(result_type, value, pos);
        }
        if self.types().precision(ty) > u128::BITS {
            return self.limb_operator(operator, left, right, pos);
        }
        let [left, right] = [left, right].map(|it| self.convert(it, self.int128_like(ty)));
        let result = self.arithmetic(operator, left, right, pos);
        self.convert(result, result_type)
    }

    fn limb_operator(&mut self, operator: Kind, left: ExprId, right: ExprId, pos: Pos) -> ExprId {
        let mut work = Work::default();
        let a = self.operand(left, &mut work);
        let sign = self.sign_argument(a);
        if matches!(operator, Kind::ShiftLeft | Kind::ShiftRight) {
            work.steps.push(match operator {
                Kind::ShiftLeft => self.routine("shift_left", Type::VOID, a, &[right]),
                _ => self.routine("shift_right", Type::VOID, a, &[right, sign]),
            });
            return self.finish(work, a);
        }
        let b = self.operand(right, &mut work);
        if operator == Kind::Minus {
            work.steps.push(self.routine("negate", Type::VOID, b, &[]));
        }
        let b = self.limbs(b);
        let step = match operator {
            Kind::Plus | Kind::Minus => self.routine("add", Type::UNSIGNED_LONG, a, &[b]),
            Kind::Star => self.routine("multiply", Type::VOID, a, &[b]),
            Kind::Amp => self.routine("and", Type::VOID, a, &[b]),
            Kind::Pipe => self.routine("or", Type::VOID, a, &[b]),
            Kind::Caret => self.routine("xor", Type::VOID, a, &[b]),
            Kind::Slash | Kind::Percent => {
                let wants_rest = self.integer(Type::INT, (operator == Kind::Percent).into(), pos);
                self.routine("divide", Type::VOID, a, &[b, sign, wants_rest])
            }
            _ => {
                let (order, zero) = (
                    self.routine("compare", Type::INT, a, &[b, sign]),
                    self.integer(Type::INT, 0, pos),
                );
                let truth = self.arithmetic(operator, order, zero, pos);
                return self.finish(work, truth);
            }
        };
        work.steps.push(step);
        self.finish(work, a)
    }

    /// Of an unsigned wide integer, as an `int`: how many bits are set, or else how many it takes.
    pub fn measure_wide(&mut self, value: ExprId, counts_ones: bool) -> ExprId {
        if let Some(number) = self.exact_integer(value).map(IBig::unsigned_abs) {
            let measure = if counts_ones { UBig::count_ones } else { UBig::bit_len };
            return self.integer(Type::INT, measure(&number) as i128, self.pos(value));
        }
        let mut work = Work::default();
        let copy = self.operand(value, &mut work);
        let measure =
            self.routine(if counts_ones { "ones" } else { "length" }, Type::INT, copy, &[]);
        self.finish(work, measure)
    }

    /// Stands for a copy of the value, which a routine may change.
    fn copy(&mut self, value: ExprId, work: &mut Work) -> ExprId {
        let ty = self.ty(value).bare();
        let value = self.retype(value, ty);
        work.copies.push(value);
        self.add(ExprKind::Bound(value), ty, self.pos(value))
    }

    /// The same, whose unused bits are set as they should be.
    fn operand(&mut self, value: ExprId, work: &mut Work) -> ExprId {
        let (copy, ty) = (self.copy(value, work), self.ty(value));
        let width = self.types().precision(ty);
        if u64::from(width) < self.types().size(ty) * 8 && self.exact_integer(value).is_none() {
            let arguments =
                [self.integer(Type::INT, width.into(), self.pos(value)), self.sign_argument(copy)];
            work.steps.push(self.routine("extend", Type::VOID, copy, &arguments));
        }
        copy
    }

    fn limbs(&mut self, copy: ExprId) -> ExprId {
        self.address(copy, Type::UNSIGNED_LONG, self.pos(copy))
    }

    fn limb_count(&mut self, copy: ExprId) -> ExprId {
        let count = self.types().size(self.ty(copy)) * 8 / u64::from(LIMB_BITS);
        self.integer(Type::INT, count.into(), self.pos(copy))
    }

    fn sign_argument(&mut self, copy: ExprId) -> ExprId {
        self.integer(Type::INT, self.types().is_signed(self.ty(copy)).into(), self.pos(copy))
    }

    /// Calls a routine with the limbs of a copy, their number, and more.
    fn routine(&mut self, name: &str, result: Type, copy: ExprId, more: &[ExprId]) -> ExprId {
        let pos = self.pos(copy);
        self.first_wide_operation.get_or_insert(pos);
        let arguments = [&[self.limbs(copy), self.limb_count(copy)], more].concat();
        self.support_call(&format!("__keel_wide_{name}"), result, &arguments, pos)
    }

    fn finish(&mut self, work: Work, result: ExprId) -> ExprId {
        let body =
            work.steps.into_iter().rev().fold(result, |rest, step| self.sequence(step, rest));
        self.with_shared(&work.copies, body)
    }
}

/// `None` where C leaves the result undefined, and wrapping it would not do.
fn fold(operator: Kind, a: IBig, b: IBig, width: u32) -> Option<IBig> {
    let count = || u32::try_from(&b).ok().map(|count| count.min(width) as usize);
    let truth = |holds: bool| IBig::from(u8::from(holds));
    Some(match operator {
        Kind::Plus => a + b,
        Kind::Minus => a - b,
        Kind::Star => a * b,
        Kind::Slash | Kind::Percent if b.is_zero() => return None,
        Kind::Slash => a / b,
        Kind::Percent => a % b,
        Kind::ShiftLeft => a << count()?,
        Kind::ShiftRight => a >> count()?,
        Kind::Amp => a & b,
        Kind::Pipe => a | b,
        Kind::Caret => a ^ b,
        Kind::Less => truth(a < b),
        Kind::Greater => truth(a > b),
        Kind::LessEqual => truth(a <= b),
        Kind::GreaterEqual => truth(a >= b),
        Kind::EqualEqual => truth(a == b),
        Kind::BangEqual => truth(a != b),
        _ => return None,
    })
}
