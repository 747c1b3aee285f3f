//! The built-ins that make and classify floating-point values, as comparisons and bit operations.

use keel_ir::{ByteOrder, Flags, Op, Type as IrType, fold};

use super::Checker;
use super::builtin::BuiltinCall;
use crate::ast::{ExprId, ExprKind};
use crate::builder::{Shared, mode_letter};
use crate::builtins::{self, FloatBuiltin};
use crate::diagnostics::Result;
use crate::soft_float::SoftFormat;
use crate::source::Pos;
use crate::types::Type;

/// The bit patterns that matter in one format.
struct Landmarks {
    infinity: u128,
    least_normal: u128,
    /// What makes a quiet NaN of the infinity: in a binary format, the highest bit of the fraction.
    quiet: u128,
}

impl Landmarks {
    fn of(ty: Type, format: IrType) -> Landmarks {
        if let Some(SoftFormat::Decimal(format)) = ty.soft_format() {
            return Landmarks {
                infinity: format.infinity(),
                least_normal: format.least_normal(),
                quiet: format.nan(false),
            };
        }
        // The x87 format stores the integer bit that the others imply.
        let (fraction_bits, integer_bit) = match format {
            IrType::I16 => (10, 0),
            IrType::F32 => (23, 0),
            IrType::F64 => (52, 0),
            IrType::F80 => (63, 1),
            _ => (112, 0),
        };
        let one = 1u128 << fraction_bits;
        Landmarks {
            infinity: fold::sign_bit(format) - one,
            least_normal: one << integer_bit | one,
            quiet: one >> 1,
        }
    }
}

impl Checker<'_> {
    pub(super) fn float_builtin(
        &mut self,
        builtin: FloatBuiltin,
        call: BuiltinCall<'_>,
    ) -> Result<ExprId> {
        let pos = call.name.pos;
        let mut shared = Shared::new();
        let result = match builtin {
            FloatBuiltin::Infinity(ty) => {
                self.count_arguments(call, 0..=0)?;
                self.require_type(ty, pos)?;
                self.builder.constant(ty, Landmarks::of(ty, self.types().ir_type(ty)).infinity, pos)
            }
            FloatBuiltin::Nan { ty, signaling } => self.nan(ty, signaling, call)?,
            FloatBuiltin::IntegerPower(ty) => {
                self.count_arguments(call, 2..=2)?;
                let arguments =
                    [self.argument_as(call, 0, ty)?, self.argument_as(call, 1, Type::INT)?];
                let name = format!("__powi{}f2", mode_letter(self.types().ir_type(ty)));
                self.support_call(&name, ty, &arguments, pos)
            }
            FloatBuiltin::ToInteger(family, ty, result) => {
                let name = format!("__builtin_{}", builtins::family_member(family, ty));
                let callee =
                    self.undeclared_callee(self.session.intern_copy(name.as_bytes()), pos)?;
                let whole = self.call(callee, call.arguments, pos)?;
                self.convert(whole, result)
            }
            FloatBuiltin::Compare(op, swapped) => {
                let [left, right] = self.float_pair(call)?;
                self.compare_quietly(op, swapped, left, right, pos)
            }
            FloatBuiltin::IsLessOrGreater => {
                let [left, right] =
                    self.float_pair(call)?.map(|operand| self.share(operand, &mut shared));
                let [less, greater] = [false, true]
                    .map(|swapped| self.compare_quietly(Op::FLt, swapped, left, right, pos));
                self.logical(false, less, greater, pos)
            }
            FloatBuiltin::Classify => {
                let [nan, infinite, normal, subnormal, zero, value] = self.arguments(call)?;
                let value = self.float_operand(value, &mut shared)?;
                let tests = [FloatBuiltin::IsNan, FloatBuiltin::IsInfinite, FloatBuiltin::IsNormal]
                    .map(|test| self.classify(test, value, pos));
                let cases =
                    [(tests[0], nan), (tests[1], infinite), (tests[2], normal), (value, subnormal)];
                let zero = self.cast(Type::INT, zero, pos)?;
                cases.into_iter().rev().try_fold(zero, |rest, (test, answer)| {
                    self.conditional(test, Some(answer), rest, pos)
                })?
            }
            test => {
                let [value] = self.arguments(call)?;
                let value = self.float_operand(value, &mut shared)?;
                self.classify(test, value, pos)
            }
        };
        Ok(self.with_shared(&shared, result))
    }

    /// A comparison that raises nothing for a quiet NaN, if the program could tell.
    pub(super) fn compare_quietly(
        &mut self,
        op: Op,
        swapped: bool,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> ExprId {
        let format = self.ir_type(left);
        let op = match op {
            _ if !self.options.floats.flags(op, format, format).contains(Flags::MAY_TRAP) => op,
            Op::FLt => Op::FLtQuiet,
            Op::FLe => Op::FLeQuiet,
            _ => op,
        };
        self.compare(op, swapped, left, right, pos)
    }

    fn float_operand(&mut self, value: ExprId, shared: &mut Shared) -> Result<ExprId> {
        if !self.types().is_float(self.ty(value)) {
            return Err(
                self.error(self.extent(value), "the argument is not a floating-point value")
            );
        }
        Ok(self.share(value, shared))
    }

    fn float_pair(&mut self, call: BuiltinCall<'_>) -> Result<[ExprId; 2]> {
        let operands: [ExprId; 2] = self.arguments(call)?;
        let ([a, b], types) = (operands.map(|operand| self.ty(operand)), self.types());
        if !types.is_real(a)
            || !types.is_real(b)
            || types.mix_radices(a, b)
            || !(types.is_float(a) || types.is_float(b))
        {
            return Err(self.error(call.name.pos, "the arguments are not floating-point values"));
        }
        let ty = self.common_arithmetic(operands[0], operands[1]);
        Ok(operands.map(|operand| self.convert(operand, ty)))
    }

    /// `value` is shared.
    fn classify(&mut self, test: FloatBuiltin, value: ExprId, pos: Pos) -> ExprId {
        let (ty, landmarks) = (self.ty(value), Landmarks::of(self.ty(value), self.ir_type(value)));
        let magnitude = self.unary(Op::FAbs, Flags::NONE, value, pos);
        let infinity = self.constant(ty, landmarks.infinity, pos);
        match test {
            FloatBuiltin::IsNan => self.compare(Op::FUnordered, false, value, value, pos),
            FloatBuiltin::IsInfinite => self.compare(Op::FEq, false, magnitude, infinity, pos),
            FloatBuiltin::IsFinite => {
                self.compare_quietly(Op::FLt, false, magnitude, infinity, pos)
            }
            FloatBuiltin::InfinitySign => {
                let negative = self.unary(Op::FNeg, Flags::NONE, infinity, pos);
                let [plus, minus] = [infinity, negative]
                    .map(|infinity| self.compare(Op::FEq, false, value, infinity, pos));
                self.binary(Op::Sub, Flags::NONE, plus, minus, pos)
            }
            FloatBuiltin::IsNormal => {
                let least = self.constant(ty, landmarks.least_normal, pos);
                let (large, finite) = (
                    self.compare_quietly(Op::FLe, false, least, magnitude, pos),
                    self.classify(FloatBuiltin::IsFinite, value, pos),
                );
                self.logical(true, large, finite, pos)
            }
            _ => self.sign_bit(value, pos),
        }
    }

    pub(super) fn sign_bit(&mut self, value: ExprId, pos: Pos) -> ExprId {
        let format = self.ir_type(value);
        if let Some(bits) = self.unit.constant(value) {
            return self.integer(Type::INT, (bits & fold::sign_bit(format) != 0).into(), pos);
        }
        let size = self.types().size(self.ty(value));
        let top = if matches!(format, IrType::I16 | IrType::F32 | IrType::F64) {
            self.add(ExprKind::Reinterpret(value), Type::integer(size, true), pos)
        } else {
            let bytes = self.unit.types.vector(Type::SIGNED_CHAR, size as u32);
            let bytes = self.add(ExprKind::Reinterpret(value), bytes, pos);
            self.builder.lane(
                bytes,
                if self.session.target.byte_order == ByteOrder::Little {
                    format.bytes() - 1
                } else {
                    0
                },
            )
        };
        let zero = self.builder.integer(self.ty(top), 0, pos);
        self.compare(Op::SLt, false, top, zero, pos)
    }

    pub(super) fn copy_sign(&mut self, magnitude: ExprId, sign: ExprId, pos: Pos) -> ExprId {
        let mut shared = Shared::new();
        let magnitude = self.unary(Op::FAbs, Flags::NONE, magnitude, pos);
        let magnitude = self.share(magnitude, &mut shared);
        let (is_negative, negated) =
            (self.sign_bit(sign, pos), self.unary(Op::FNeg, Flags::NONE, magnitude, pos));
        let result = self.select(is_negative, negated, magnitude, pos);
        self.with_shared(&shared, result)
    }

    fn nan(&mut self, ty: Type, signaling: bool, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.require_type(ty, call.name.pos)?;
        let [text] = self.arguments(call)?;
        let payload = self.literal_text(text).and_then(|text| match str::from_utf8(text).ok()? {
            "" => Some(0),
            text => match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
                Some(digits) => u128::from_str_radix(digits, 16).ok(),
                None => u128::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
            },
        });
        let Some(payload) = payload else {
            if signaling {
                return Err(self.error(
                    self.extent(text),
                    "a NaN's payload must be a number in a string literal",
                ));
            }
            let name = self.session.text(call.name.symbol);
            let text = self.pointer_argument(call)?;
            return Ok(self.support_call(
                name.trim_start_matches("__builtin_"),
                ty,
                &[text],
                call.name.pos,
            ));
        };
        if let Some(SoftFormat::Decimal(format)) = ty.soft_format() {
            // As in gcc, it has no payload.
            return Ok(self.constant(ty, format.nan(signaling), call.name.pos));
        }
        let Landmarks { infinity, quiet, .. } = Landmarks::of(ty, self.types().ir_type(ty));
        let fraction = match (signaling, payload & (quiet - 1)) {
            (false, payload) => quiet | payload,
            (true, 0) => quiet >> 1,
            (true, payload) => payload,
        };
        Ok(self.constant(ty, infinity | fraction, call.name.pos))
    }

    /// `__builtin_complex`.
    pub(super) fn make_complex(
        &mut self,
        real: ExprId,
        imaginary: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        let part = self.ty(real);
        if !self.types().is_float(part) || part.is_decimal() || !part.is(self.ty(imaginary)) {
            return Err(self.error(
                pos,
                "the arguments of '__builtin_complex' must have one real floating type",
            ));
        }
        let ty = self.unit.types.complex(part);
        let parts = [real, imaginary].map(|it| self.convert(it, part));
        Ok(self.compose(ty, &parts, pos))
    }
}
