//! Generates values. Operands are guarded so that nothing is poison, and the bits of a NaN, which
//! differ between machines, are never looked at.

use keel_ir::{Access, Flags, Op, RestrictScope, Type, Value, fold};

use super::program::{Body, OBJECT_BYTES, pick};

const INT_COMPARISONS: &[Op] = &[Op::Eq, Op::Ne, Op::SLt, Op::SLe, Op::ULt, Op::ULe];
const FLOAT_COMPARISONS: &[Op] = &[Op::FEq, Op::FNe, Op::FLt, Op::FLe, Op::FUnordered];
const INT_ARITHMETIC: &[Op] = &[Op::Add, Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor];

impl Body<'_, '_> {
    fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.builder.ins().binary(op, left, right)
    }

    fn with_number(&mut self, op: Op, left: Value, right: i64) -> Value {
        self.builder.ins().binary_int(op, left, right)
    }

    fn ty(&self, value: Value) -> Type {
        self.builder.ty(value)
    }

    pub fn any_type(&mut self) -> Type {
        pick(&mut self.rng, &self.shared.types)
    }

    pub fn int_type(&mut self) -> Type {
        Some(self.any_type()).filter(|ty| ty.is_int()).unwrap_or(Type::I32)
    }

    fn float(&mut self, ty: Type, number: f64) -> Value {
        let double = self.builder.ins().constant(Type::F64, number.to_bits().into());
        self.builder.ins().convert(Op::FloatConvert, ty, double)
    }

    /// Mostly small numbers and those at the edges, where rewrites apply and go wrong.
    pub fn constant(&mut self, ty: Type) -> Value {
        if ty.is_float() {
            let choices = [
                0.0,
                -0.0,
                1.0,
                -1.0,
                2.0,
                0.5,
                0.1,
                1e19,
                f64::INFINITY,
                f64::NAN,
                self.rng.f64() * 1e3,
            ];
            let number = pick(&mut self.rng, &choices);
            return self.float(ty, number);
        }
        let power = 1u128 << self.rng.u32(..ty.bits());
        let (small, sign) = (self.rng.i128(-4..12) as u128, fold::sign_bit(ty));
        let choices = [
            0,
            1,
            u128::MAX,
            small,
            small,
            power,
            power - 1,
            power.wrapping_neg(),
            sign,
            sign - 1,
            self.rng.u128(..),
        ];
        self.builder.ins().constant(ty, pick(&mut self.rng, &choices))
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let fitting: Vec<_> = self
            .variables
            .iter()
            .filter(|(_, own)| *own == ty)
            .map(|&(variable, _)| variable)
            .collect();
        match self.rng.u8(..10) {
            0 | 1 if !self.counters.is_empty() => {
                let counter = self.builder.read(pick(&mut self.rng, &self.counters));
                self.convert(counter, ty)
            }
            0..7 if !fitting.is_empty() => self.builder.read(pick(&mut self.rng, &fitting)),
            7 => self.load(ty),
            _ => self.constant(ty),
        }
    }

    pub fn expression(&mut self, ty: Type, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.rng.u8(..6) != 0) else {
            return self.leaf(ty);
        };
        match self.rng.u8(..10) {
            0 => {
                let condition = self.expression(Type::Bool, depth.max(1));
                let (if_true, if_false) = (self.expression(ty, depth), self.expression(ty, depth));
                self.builder.ins().select(condition, if_true, if_false)
            }
            _ if ty == Type::Bool => self.condition(depth),
            1 | 2 => {
                let from = if self.rng.u8(..5) == 0 { Type::Bool } else { self.any_type() };
                let value = self.expression(from, depth);
                self.convert(value, ty)
            }
            _ if ty.is_float() => self.float_operation(ty, depth),
            _ => self.int_operation(ty, depth),
        }
    }

    fn condition(&mut self, depth: u32) -> Value {
        if self.rng.u8(..16) == 0 {
            let (left, right) = (self.object(), self.object());
            let op = pick(&mut self.rng, &[Op::Eq, Op::Ne]);
            return self.binary(op, left, right);
        }
        let ty = if self.rng.u8(..5) == 0 { Type::Bool } else { self.any_type() };
        let (left, right) = (self.expression(ty, depth), self.expression(ty, depth / 2));
        let op = match ty {
            Type::Bool => pick(&mut self.rng, &[Op::And, Op::Or, Op::Xor, Op::Eq, Op::Ne]),
            _ => {
                pick(&mut self.rng, if ty.is_float() { FLOAT_COMPARISONS } else { INT_COMPARISONS })
            }
        };
        let result = self.binary(op, left, right);
        if self.rng.u8(..5) == 0 { self.builder.ins().unary(Op::Not, result) } else { result }
    }

    fn float_operation(&mut self, ty: Type, depth: u32) -> Value {
        let left = self.expression(ty, depth);
        if ty.bits() <= 64 && self.rng.u8(..6) == 0 {
            let roundings = [Op::FFloor, Op::FCeil, Op::FTruncate, Op::FRound, Op::FRint];
            return self.builder.ins().unary(pick(&mut self.rng, &roundings), left);
        }
        match pick(
            &mut self.rng,
            &[Op::FAdd, Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FNeg, Op::FAbs, Op::FSqrt],
        ) {
            Op::FSqrt if ty.bits() > 64 => left,
            op @ (Op::FNeg | Op::FAbs | Op::FSqrt) => self.builder.ins().unary(op, left),
            op => {
                let right = self.expression(ty, depth);
                self.binary(op, left, right)
            }
        }
    }

    fn int_operation(&mut self, ty: Type, depth: u32) -> Value {
        let left = self.expression(ty, depth);
        let right =
            if self.rng.u8(..3) == 0 { self.constant(ty) } else { self.expression(ty, depth) };
        let width = i64::from(ty.bits());
        let (op, left, right) = match self.rng.u8(..16) {
            0 => return self.int_unary(left),
            1 | 2 => return self.without_overflow(left, right),
            3..6 => (
                pick(&mut self.rng, &[Op::Shl, Op::LShr, Op::AShr]),
                left,
                self.with_number(Op::And, right, width - 1),
            ),
            6 => (pick(&mut self.rng, &[Op::RotateLeft, Op::SMulHigh, Op::UMulHigh]), left, right),
            7 | 8 => (
                pick(&mut self.rng, &[Op::SDiv, Op::UDiv, Op::SRem, Op::URem]),
                left,
                self.divisor(right),
            ),
            _ => (pick(&mut self.rng, INT_ARITHMETIC), left, right),
        };
        self.binary(op, left, right)
    }

    /// Replaces 0 and -1.
    fn divisor(&mut self, value: Value) -> Value {
        let next = self.with_number(Op::Add, value, 1);
        let is_unsafe = self.with_number(Op::ULt, next, 2);
        let ty = self.ty(value);
        let safe = self.builder.ins().int(ty, self.rng.i64(1..17));
        self.builder.ins().select(is_unsafe, safe, value)
    }

    fn int_unary(&mut self, mut value: Value) -> Value {
        let op = pick(
            &mut self.rng,
            &[
                Op::Neg,
                Op::Neg,
                Op::Not,
                Op::Not,
                Op::Freeze,
                Op::PopCount,
                Op::ByteSwap,
                Op::LeadingZeros,
                Op::TrailingZeros,
            ],
        );
        if matches!(op, Op::LeadingZeros | Op::TrailingZeros) {
            value = self.with_number(Op::Or, value, 16);
        }
        self.builder.ins().unary(op, value)
    }

    /// Arithmetic that promises not to wrap, on operands of half the width.
    fn without_overflow(&mut self, left: Value, right: Value) -> Value {
        let half = i64::from(self.ty(left).bits() / 2);
        let (shift, flags, op) = match self.rng.bool() {
            true => {
                (Op::AShr, Flags::NO_SIGNED_WRAP, pick(&mut self.rng, &[Op::Add, Op::Sub, Op::Mul]))
            }
            false => (Op::LShr, Flags::NO_UNSIGNED_WRAP, pick(&mut self.rng, &[Op::Add, Op::Mul])),
        };
        let (left, right) =
            (self.with_number(shift, left, half), self.with_number(shift, right, half));
        self.builder.ins().binary_with(op, flags, left, right)
    }

    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        let (from, signed) = (self.ty(value), self.rng.bool());
        match (from.is_float(), to.is_float()) {
            _ if to == Type::Bool => {
                let word = self.word_of(value);
                self.with_number(Op::Ne, word, 0)
            }
            (false, false) => self.builder.ins().resize(to, value, signed),
            (true, true) => self.builder.ins().convert(Op::FloatConvert, to, value),
            (false, true) => {
                let int = if from == Type::Bool { self.convert(value, Type::I32) } else { value };
                self.builder.ins().convert(
                    if signed { Op::SIntToFloat } else { Op::UIntToFloat },
                    to,
                    int,
                )
            }
            (true, false) => {
                let magnitude = self.builder.ins().unary(Op::FAbs, value);
                let (limit, zero) = (
                    self.float(from, 2f64.powi(to.bits() as i32 - i32::from(signed))),
                    self.float(from, 0.0),
                );
                let fits = self.binary(Op::FLt, magnitude, limit);
                let operand =
                    self.builder.ins().select(fits, if signed { value } else { magnitude }, zero);
                self.builder.ins().convert(
                    if signed { Op::FloatToSInt } else { Op::FloatToUInt },
                    to,
                    operand,
                )
            }
        }
    }

    /// The value, or zero for a NaN.
    pub fn without_nan(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        if !ty.is_float() {
            return value;
        }
        let (is_nan, zero) = (self.binary(Op::FUnordered, value, value), self.float(ty, 0.0));
        self.builder.ins().select(is_nan, zero, value)
    }

    /// An `I64` that depends on all of a value.
    pub fn word_of(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        if ty.is_float() {
            let number = self.without_nan(value);
            let double = self.builder.ins().convert(Op::FloatConvert, Type::F64, number);
            return self.builder.ins().convert(Op::Bitcast, Type::I64, double);
        }
        let high = if ty == Type::I128 {
            self.with_number(Op::LShr, value, 64)
        } else {
            self.builder.ins().int(ty, 0)
        };
        let both = self.binary(Op::Xor, value, high);
        self.builder.ins().resize(Type::I64, both, false)
    }

    /// The address of some object.
    pub fn object(&mut self) -> Value {
        match self.rng.u8(..4) {
            0 => self.builder.read(pick(&mut self.rng, &self.pointers)),
            _ => pick(&mut self.rng, &self.objects),
        }
    }

    /// A place within `object` for a value of this type: aligned, unaligned, or at a computed index.
    pub fn place(&mut self, object: Value, ty: Type) -> (Value, Access) {
        let (bytes, elements) = (ty.align(), OBJECT_BYTES / ty.align());
        match self.rng.u8(..8) {
            3..7 if bytes <= 4 && !self.indices.is_empty() => {
                let index = self.builder.read(pick(&mut self.rng, &self.indices));
                let (ty_of_index, steps) = (self.ty(index), self.rng.u32(..=elements - 8));
                let steps = self.builder.ins().int(ty_of_index, steps.into());
                let index =
                    self.builder.ins().binary_with(Op::Add, Flags::NO_SIGNED_WRAP, index, steps);
                self.element(object, ty, index)
            }
            0 => (object, Access::aligned(1).at(self.rng.u32(..=OBJECT_BYTES - bytes) as i32)),
            1 | 2 => {
                let index_type = self.int_type();
                let index = self.leaf(index_type);
                let masked = self.with_number(Op::And, index, i64::from(elements) - 1);
                self.element(object, ty, masked)
            }
            _ => {
                let (half, offset) =
                    (self.rng.u8(..2), self.rng.u32(..(elements / 2).min(2)) * bytes);
                let mut access =
                    Access::of(ty).at((u32::from(half) * OBJECT_BYTES / 2 + offset) as i32);
                match self.rng.u8(..3) {
                    0 => access.class = self.shared.classes[usize::from(half)],
                    1 if self.restrict_group != 0 => {
                        access.scope = RestrictScope { group: self.restrict_group, member: half }
                    }
                    _ => {}
                }
                (object, access)
            }
        }
    }

    fn element(&mut self, object: Value, ty: Type, index: Value) -> (Value, Access) {
        let wide = self.convert(index, Type::I64);
        let offset = self.with_number(Op::Mul, wide, ty.align().into());
        (self.binary(Op::PtrAdd, object, offset), Access::of(ty))
    }

    pub fn load(&mut self, ty: Type) -> Value {
        // Not every bit pattern is an `F80`.
        let stored = if matches!(ty, Type::Bool | Type::F80) { Type::I32 } else { ty };
        let constants =
            self.builder.ins().symbol_address(&self.shared.module, self.shared.constants);
        let object = if self.rng.u8(..8) == 0 { constants } else { self.object() };
        let (address, access) = self.place(object, stored);
        let value = self.builder.ins().load(stored, address, access);
        self.convert(value, ty)
    }
}
