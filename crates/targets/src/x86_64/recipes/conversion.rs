//! Conversions of lanes.

use keel_ir::{Lanes, Op, Type};

use super::{Count, Input, Pattern, Recipe, by_width};
use crate::x86_64::table::X;

impl Recipe {
    /// Between integers and floating-point numbers of one width.
    pub(super) fn convert(&mut self, lanes: Lanes, a: Input) -> Option<Input> {
        match (lanes.op, lanes.ty) {
            (Op::SIntToFloat, Type::I32) => self.op(X::Cvtdq2ps, &[a]),
            (Op::FloatToSInt, Type::F32) => self.op(X::Cvttps2dq, &[a]),
            (Op::UIntToFloat, Type::I32) => {
                // Both halves convert exactly, so only their sum is rounded.
                let low = self.and(a, self.uniform(Type::I32, 0xffff))?;
                let high = self.with_immediate(X::Psrld, &[a], 16)?;
                let (low, high) = (self.op(X::Cvtdq2ps, &[low])?, self.op(X::Cvtdq2ps, &[high])?);
                let high =
                    self.op(X::Mulps, &[high, self.uniform(Type::F32, 65536f32.to_bits().into())])?;
                self.op(X::Addps, &[high, low])
            }
            _ => None,
        }
    }

    /// The recipe has the size of the result.
    pub fn widen(&mut self, lanes: Lanes, a: Input) -> Option<Input> {
        let op = match (lanes.op, lanes.ty) {
            (Op::FloatConvert, _) => X::Cvtps2pd,
            (Op::SIntToFloat, _) => X::Cvtdq2pd,
            (Op::ZeroExtend, Type::I8) => X::Pmovzxbw,
            (Op::ZeroExtend, Type::I16) => X::Pmovzxwd,
            (Op::ZeroExtend, _) => X::Pmovzxdq,
            (_, Type::I8) => X::Pmovsxbw,
            (_, Type::I16) => X::Pmovsxwd,
            _ => X::Pmovsxdq,
        };
        self.op(op, &[a]).or_else(|| self.widen_half(lanes, a, false))
    }

    /// Extends the integers in one half of 16 bytes, by interleaving them with their upper bits.
    pub fn widen_half(&mut self, lanes: Lanes, a: Input, is_high: bool) -> Option<Input> {
        let upper_bits = match lanes.op {
            _ if self.size == 32 => return None,
            Op::ZeroExtend => self.zero(),
            Op::SignExtend if lanes.ty != Type::I32 => {
                let doubled = self.interleave(lanes.ty, is_high, a, a)?;
                let shift = Lanes::each(Op::AShr, lanes.ty.doubled()?);
                return self.shift(shift, doubled, Count::Known(lanes.ty.bits() as u8));
            }
            Op::SignExtend => self.greater(lanes.ty, self.zero(), a)?,
            _ => return None,
        };
        self.interleave(lanes.ty, is_high, a, upper_bits)
    }

    pub fn interleave(&mut self, lane: Type, is_high: bool, a: Input, b: Input) -> Option<Input> {
        let low: [&[X]; 4] = [
            &[X::Punpcklbw],
            &[X::Punpcklwd],
            &[X::Punpckldq, X::Unpcklps],
            &[X::Punpcklqdq, X::Unpcklpd],
        ];
        let high: [&[X]; 4] = [
            &[X::Punpckhbw],
            &[X::Punpckhwd],
            &[X::Punpckhdq, X::Unpckhps],
            &[X::Punpckhqdq, X::Unpckhpd],
        ];
        self.any(by_width(lane, if is_high { high } else { low }), &[a, b], 0)
    }

    /// The recipe has the size of the operand.
    pub fn narrow(&mut self, lanes: Lanes, a: Input) -> Option<Input> {
        match lanes.op {
            Op::FloatConvert => return self.op(X::Cvtpd2ps, &[a]),
            Op::FloatToSInt => return self.op(X::Cvttpd2dq, &[a]),
            _ => {}
        }
        let (kept, result_size) = (lanes.ty.bytes() as u8 / 2, self.size / 2);
        let high = if self.size == 32 { self.with_immediate(X::Extractf128, &[a], 1)? } else { a };
        let low_halves = |byte: u8| {
            if byte < result_size { byte / kept * 2 * kept + byte % kept } else { Pattern::ANY }
        };
        self.on_16_bytes(|recipe| recipe.shuffle(&Pattern::new(16, low_halves), a, high))
    }
}
