//! Arithmetic and shifts on lanes.

use keel_ir::{Lanes, Op, Type};

use super::{Count, Input, Pattern, Recipe, by_width};
use crate::x86_64::table::X;

/// Orders for `pshufd`.
const ODD_LANES_TWICE: u8 = 0xf5;
const EVEN_LANES_FIRST: u8 = 0x08;
const ODD_LANES_FIRST: u8 = 0x0d;

impl Recipe {
    /// Any operation on two vectors but a shift.
    pub fn binary(&mut self, lanes: Lanes, a: Input, b: Input) -> Option<Input> {
        let float = |single, double| if lanes.ty == Type::F32 { single } else { double };
        let op = match (lanes.op, lanes.ty) {
            (Op::And, _) => return self.and(a, b),
            (Op::Or, _) => return self.or(a, b),
            (Op::Xor, _) => return self.xor(a, b),
            (Op::Mul, lane) => return self.multiply(lane, a, b),
            (Op::UMulHigh, Type::I32) => return self.high_products(X::Pmuludq, a, b),
            (Op::SMulHigh, Type::I32) => {
                return self
                    .high_products(X::Pmuldq, a, b)
                    .or_else(|| self.signed_high_products(a, b));
            }
            (op, _) if op.is_comparison() => return self.compare(lanes, a, b),
            (Op::Add, lane) => by_width(lane, [X::Paddb, X::Paddw, X::Paddd, X::Paddq]),
            (Op::Sub, lane) => by_width(lane, [X::Psubb, X::Psubw, X::Psubd, X::Psubq]),
            (Op::SMulHigh, Type::I16) => X::Pmulhw,
            (Op::UMulHigh, Type::I16) => X::Pmulhuw,
            (Op::FAdd, _) => float(X::Addps, X::Addpd),
            (Op::FSub, _) => float(X::Subps, X::Subpd),
            (Op::FMul, _) => float(X::Mulps, X::Mulpd),
            (Op::FDiv, _) => float(X::Divps, X::Divpd),
            _ => return None,
        };
        self.op(op, &[a, b])
    }

    pub(super) fn subtract(&mut self, lane: Type, a: Input, b: Input) -> Option<Input> {
        self.binary(Lanes::each(Op::Sub, lane), a, b)
    }

    pub fn unary(&mut self, lanes: Lanes, a: Input) -> Option<Input> {
        let lane = lanes.ty;
        match lanes.op {
            Op::Not => self.not(a),
            Op::Neg => self.subtract(lane, self.zero(), a),
            Op::FNeg => self.op(X::Xorps, &[a, self.sign_bits(lane)]),
            Op::FAbs => self.op(X::Andps, &[a, self.uniform(lane, (1 << (lane.bits() - 1)) - 1)]),
            Op::FSqrt => self.op(if lane == Type::F32 { X::Sqrtps } else { X::Sqrtpd }, &[a]),
            Op::ByteSwap => {
                self.shuffle(&Pattern::new(self.size, |byte| byte ^ (lane.bytes() as u8 - 1)), a, a)
            }
            op if op.is_rounding() => {
                self.round(if lane == Type::F32 { X::Roundps } else { X::Roundpd }, op, &[a])
            }
            _ => self.convert(lanes, a),
        }
    }

    pub fn round(&mut self, instruction: X, rounding: Op, inputs: &[Input]) -> Option<Input> {
        const IS_QUIET: u8 = 8;
        let mode = match rounding {
            Op::FFloor => 1 | IS_QUIET,
            Op::FCeil => 2 | IS_QUIET,
            Op::FTruncate => 3 | IS_QUIET,
            Op::FRint => 4,
            _ => return None,
        };
        self.with_immediate(instruction, inputs, mode)
    }

    fn multiply(&mut self, lane: Type, a: Input, b: Input) -> Option<Input> {
        match lane {
            Type::I8 => self.multiply_bytes(a, b),
            Type::I16 => self.op(X::Pmullw, &[a, b]),
            Type::I32 => self
                .op(X::Pmulld, &[a, b])
                .or_else(|| self.multiply_in_pairs(X::Pmuludq, EVEN_LANES_FIRST, a, b)),
            _ => self.multiply_by_halves(a, b),
        }
    }

    fn multiply_bytes(&mut self, a: Input, b: Input) -> Option<Input> {
        let low_bytes = self.uniform(Type::I16, 0xff);
        let even = self.op(X::Pmullw, &[a, b])?;
        let even = self.and(even, low_bytes)?;
        let odd_a = self.with_immediate(X::Psrlw, &[a], 8)?;
        let odd_b = self.and_not(low_bytes, b)?;
        let odd = self.op(X::Pmullw, &[odd_a, odd_b])?;
        self.or(even, odd)
    }

    /// `order` picks one half of each product.
    fn multiply_in_pairs(&mut self, op: X, order: u8, a: Input, b: Input) -> Option<Input> {
        let even = self.op(op, &[a, b])?;
        let (odd_a, odd_b) = (self.odd_lanes(a)?, self.odd_lanes(b)?);
        let odd = self.op(op, &[odd_a, odd_b])?;
        let even = self.with_immediate(X::Pshufd, &[even], order)?;
        let odd = self.with_immediate(X::Pshufd, &[odd], order)?;
        self.op(X::Punpckldq, &[even, odd])
    }

    fn high_products(&mut self, op: X, a: Input, b: Input) -> Option<Input> {
        self.multiply_in_pairs(op, ODD_LANES_FIRST, a, b)
    }

    /// A negative factor, read as unsigned, adds the other one to the upper half.
    fn signed_high_products(&mut self, a: Input, b: Input) -> Option<Input> {
        let mut high = self.high_products(X::Pmuludq, a, b)?;
        for (factor, other) in [(a, b), (b, a)] {
            let signs = match factor {
                Input::Constant(bits) => self
                    .constant(Type::I32, |lane| (bits.lane(Type::I32, lane) as i32 >> 31) as u64),
                _ => self.with_immediate(X::Psrad, &[factor], 31)?,
            };
            if signs != self.zero() {
                let excess = self.and(signs, other)?;
                high = self.op(X::Psubd, &[high, excess])?;
            }
        }
        Some(high)
    }

    /// Each odd 32-bit lane, in its own place and in the one below.
    pub(super) fn odd_lanes(&mut self, a: Input) -> Option<Input> {
        match a {
            Input::Constant(bits) => {
                Some(self.constant(Type::I32, |lane| bits.lane(Type::I32, lane | 1)))
            }
            _ => self.with_immediate(X::Pshufd, &[a], ODD_LANES_TWICE),
        }
    }

    fn multiply_by_halves(&mut self, a: Input, b: Input) -> Option<Input> {
        let (high_a, high_b) = (self.odd_lanes(a)?, self.odd_lanes(b)?);
        let mut crossed = self.op(X::Pmuludq, &[high_a, b])?;
        if high_b != self.zero() {
            let other = self.op(X::Pmuludq, &[a, high_b])?;
            crossed = self.op(X::Paddq, &[crossed, other])?;
        }
        let high = self.with_immediate(X::Psllq, &[crossed], 32)?;
        let low = self.op(X::Pmuludq, &[a, b])?;
        self.op(X::Paddq, &[low, high])
    }

    pub fn shift(&mut self, lanes: Lanes, a: Input, count: Count) -> Option<Input> {
        let [by_immediate, by_register] = match (lanes.op, lanes.ty, count) {
            (Op::AShr, Type::I8 | Type::I64, _) => return self.shift_in_signs(lanes.ty, a, count),
            (_, _, Count::EachLane(counts)) => return self.shift_each(lanes, a, counts),
            (op, Type::I8, _) => return self.shift_bytes(op, a, count),
            (Op::Shl, Type::I16, _) => [X::Psllw, X::PsllwBy],
            (Op::Shl, Type::I32, _) => [X::Pslld, X::PslldBy],
            (Op::Shl, ..) => [X::Psllq, X::PsllqBy],
            (Op::LShr, Type::I16, _) => [X::Psrlw, X::PsrlwBy],
            (Op::LShr, Type::I32, _) => [X::Psrld, X::PsrldBy],
            (Op::LShr, ..) => [X::Psrlq, X::PsrlqBy],
            (_, Type::I16, _) => [X::Psraw, X::PsrawBy],
            _ => [X::Psrad, X::PsradBy],
        };
        match count {
            Count::Known(count) => self.with_immediate(by_immediate, &[a], count),
            Count::Uniform(count) | Count::EachLane(count) => self.op(by_register, &[a, count]),
        }
    }

    fn shift_each(&mut self, lanes: Lanes, a: Input, counts: Input) -> Option<Input> {
        let op = match (lanes.op, lanes.ty) {
            (Op::Shl, Type::I32) => X::Psllvd,
            (Op::Shl, Type::I64) => X::Psllvq,
            (Op::LShr, Type::I32) => X::Psrlvd,
            (Op::LShr, Type::I64) => X::Psrlvq,
            (Op::AShr, Type::I32) => X::Psravd,
            _ => return None,
        };
        self.op(op, &[a, counts])
    }

    /// `bits >> count` in every lane.
    fn shifted_constant(&mut self, lane: Type, bits: u64, count: Count) -> Option<Input> {
        match count {
            Count::Known(count) => Some(self.uniform(lane, bits.unbounded_shr(count.into()))),
            _ if lane == Type::I8 => {
                let words = self.shifted_constant(Type::I16, bits, count)?;
                self.op(X::Packuswb, &[words, words])
            }
            _ => self.shift(Lanes::each(Op::LShr, lane), self.uniform(lane, bits), count),
        }
    }

    /// Shifts words, without the bits that would cross from one byte to the other.
    fn shift_bytes(&mut self, op: Op, a: Input, count: Count) -> Option<Input> {
        let (words, kept) =
            (Lanes::each(op, Type::I16), self.shifted_constant(Type::I8, 0xff, count)?);
        if op == Op::Shl {
            let masked = self.and(a, kept)?;
            return self.shift(words, masked, count);
        }
        let shifted = self.shift(words, a, count)?;
        self.and(shifted, kept)
    }

    /// With `m` the sign bit's new place, an arithmetic shift is `((a >> count) ^ m) - m`.
    fn shift_in_signs(&mut self, lane: Type, a: Input, count: Count) -> Option<Input> {
        let shifted = self.shift(Lanes::each(Op::LShr, lane), a, count)?;
        let sign = self.shifted_constant(lane, 1 << (lane.bits() - 1), count)?;
        let flipped = self.xor(shifted, sign)?;
        self.subtract(lane, flipped, sign)
    }
}
