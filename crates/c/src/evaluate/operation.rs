//! The value of one operation on constants. The arithmetic is the IR's, so that a constant expression
//! has the value that the same code computes.

use keel_ir::{Flags, Op, Type as IrType, fold};

use crate::ast::{Bits, ExprId, ExprKind};
use crate::builder::TreeBuilder;
use crate::scalar::conversion;
use crate::soft_float::{self, Decimal, Folded, SoftFormat};
use crate::types::Type;

impl TreeBuilder<'_> {
    /// The value of an integer constant; one of 2¹²⁷ or more wraps.
    pub fn integer_value(&self, expr: ExprId) -> Option<i128> {
        if let ExprKind::Compose(_) = self.kind(expr) {
            return self.exact_integer(expr)?.try_into().ok();
        }
        let (ty, bits) = (self.ty(expr), self.unit.constant(expr)?);
        let value = || {
            if self.types().is_signed(ty) { self.ir_type(expr).signed(bits) } else { bits as i128 }
        };
        self.types().is_integer(ty).then(value)
    }

    /// Whether a scalar is not zero, if that is known now.
    pub fn known_truth(&self, expr: ExprId) -> Option<bool> {
        let ir_type = self.ir_type(expr);
        match self.kind(expr) {
            ExprKind::Constant(bits) if self.types().is_float(self.ty(expr)) => {
                let bits = bits.0;
                Some(match self.ty(expr).soft_format() {
                    Some(format) => !format.is_zero(bits),
                    None => bits & !fold::sign_bit(ir_type) != 0,
                })
            }
            ExprKind::Constant(Bits(bits)) => Some(bits != 0),
            ExprKind::Compose(_) => self.exact_integer(expr).map(|number| !number.is_zero()),
            // Outside a function no code could test an address, so the answer is needed now.
            _ if !self.in_function && ir_type == IrType::Ptr => {
                self.is_non_null_address(expr).then_some(true)
            }
            _ => None,
        }
    }

    /// Whether what is being checked is to run, and need not have its value now.
    pub fn runs_later(&self) -> bool {
        self.in_function && !self.demands_constant
    }

    /// Whether the rounding mode is known only when the program runs.
    pub fn rounds_late(&self) -> bool {
        self.options.floats.rounds_late && self.runs_later()
    }

    /// Whether an operation on these constants is left to run time, for the rounding mode or the
    /// exception that it has there.
    fn must_run(&self, op: Op, ir_type: IrType, a: u128, b: u128) -> bool {
        let flags = self.options.floats.flags(op, ir_type, ir_type);
        let raises = || fold::raises_exception(op, ir_type, ir_type, a, b);
        self.runs_later()
            && (flags.contains(Flags::VOLATILE) || flags.contains(Flags::MAY_TRAP) && raises())
    }

    #[inline]
    pub fn fold_unary(&self, op: Op, operand: ExprId) -> Option<u128> {
        let (bits, ir_type) = (self.unit.constant(operand)?, self.ir_type(operand));
        if self.must_run(op, ir_type, bits, bits) {
            return None;
        }
        fold::unary(op, ir_type, ir_type, bits)
    }

    #[inline]
    pub fn fold_binary(&self, op: Op, left: ExprId, right: ExprId) -> Option<u128> {
        let (a, b, ir_type) =
            (self.unit.constant(left)?, self.unit.constant(right)?, self.ir_type(left));
        if let Some(format) = self.ty(left).soft_format() {
            let Folded { bits, is_exact, raises } = format.binary(op, a, b)?;
            let must_run = raises && self.options.floats.traps && self.runs_later()
                || !is_exact && self.rounds_late();
            return (!must_run).then_some(bits);
        }
        if self.must_run(op, ir_type, a, b) {
            return None;
        }
        // Where C leaves the result undefined but gcc still sees a constant, so do we.
        fold::binary(op, ir_type, a, b).or_else(|| match op {
            Op::Shl | Op::LShr => Some(0),
            Op::AShr => Some((ir_type.signed(a) >> (i128::BITS - 1)) as u128),
            Op::SDiv if b != 0 => Some(a),
            Op::SRem if b != 0 => Some(0),
            _ => None,
        })
    }

    #[inline]
    pub fn fold_conversion(&self, expr: ExprId, to: Type) -> Option<u128> {
        let (from, types) = (self.ty(expr), self.types());
        if types.underlying(to).is(Type::BOOL) {
            return self.known_truth(expr).map(u128::from);
        }
        let bits = self.unit.constant(expr)?;
        let is_known_now = types.is_scalar(to) && !self.is_rounded_late(bits, from, to);
        is_known_now.then(|| self.convert_constant(bits, from, to))
    }

    fn is_rounded_late(&self, bits: u128, from: Type, to: Type) -> bool {
        self.rounds_late()
            && self.types().is_float(to)
            && self.convert_constant(self.convert_constant(bits, from, to), to, from) != bits
    }

    fn convert_constant(&self, bits: u128, from: Type, to: Type) -> u128 {
        use SoftFormat::{Decimal as AsDecimal, Half};
        let (types, quad) = (self.types(), Type::FLOAT128);
        match (from.soft_format(), to.soft_format()) {
            (None, None) => self.convert_native(bits, from, to),
            (source, target) if source == target => bits,
            (Some(Half), _) => self.convert_constant(soft_float::widen_half(bits), quad, to),
            (Some(AsDecimal(source)), Some(AsDecimal(target))) => {
                target.encode(&source.decode(bits)).bits
            }
            (Some(AsDecimal(source)), _) if types.is_integer(to) => {
                source.decode(bits).to_integer(types.ir_type(to), types.is_signed(to))
            }
            (Some(AsDecimal(source)), _) => {
                soft_float::parse_binary(&source.decode(bits).to_text(), types.ir_type(to))
                    .expect("the text is a number")
            }
            (None, Some(Half)) => soft_float::narrow_to_half(self.convert_native(bits, from, quad)),
            (None, Some(AsDecimal(target))) => {
                let exact = match types.is_integer(from) {
                    true => Decimal::of_integer(bits, types.ir_type(from), types.is_signed(from)),
                    false => Decimal::of_binary128(self.convert_native(bits, from, quad)),
                };
                target.encode(&exact).bits
            }
        }
    }

    fn convert_native(&self, mut bits: u128, from: Type, to: Type) -> u128 {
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

    /// The constant by which `-freciprocal-math` multiplies in place of a division.
    pub fn reciprocal(&mut self, op: Op, divisor: ExprId) -> Option<ExprId> {
        let is_allowed = op == Op::FDiv
            && self.options.floats.reciprocal
            && self.runs_later()
            && !self.ty(divisor).is_decimal();
        let (bits, format) =
            (self.unit.constant(divisor).filter(|_| is_allowed)?, self.ir_type(divisor));
        let one = fold::unary(Op::UIntToFloat, IrType::I8, format, 1)?;
        let reciprocal = fold::binary(op, format, one, bits)
            .filter(|_| !fold::raises_exception(op, format, format, one, bits))?;
        Some(self.constant(self.ty(divisor), reciprocal, self.pos(divisor)))
    }
}
