//! Comparisons of lanes, and the choices that depend on them.

use keel_ir::{Lanes, Op, Type};

use super::{Input, Recipe, by_width};
use crate::x86_64::features::AVX;
use crate::x86_64::table::X;

/// An order for `pshufd`.
const SWAPPED_PAIRS: u8 = 0xb1;

/// The immediates of `cmpps` and `cmppd`.
mod predicate {
    pub const EQUAL: u8 = 0;
    pub const LESS: u8 = 1;
    pub const LESS_OR_EQUAL: u8 = 2;
    pub const UNORDERED: u8 = 3;
    pub const NOT_EQUAL: u8 = 4;
}

impl Recipe {
    pub(super) fn compare(&mut self, lanes: Lanes, a: Input, b: Input) -> Option<Input> {
        let lane = lanes.ty;
        let predicate = match lanes.op {
            Op::Eq => return self.equal(lane, a, b),
            Op::SLt => return self.greater(lane, b, a),
            Op::ULt => {
                let signs = self.sign_bits(lane);
                let (a, b) = (self.xor(a, signs)?, self.xor(b, signs)?);
                return self.greater(lane, b, a);
            }
            Op::Ne => return self.opposite(Op::Eq, lane, a, b),
            Op::SLe => return self.opposite(Op::SLt, lane, b, a),
            Op::ULe => {
                return match self.extreme(Op::ULt, lane, false, a, b) {
                    Some(least) => self.equal(lane, least, a),
                    None => self.opposite(Op::ULt, lane, b, a),
                };
            }
            Op::FEq => predicate::EQUAL,
            Op::FLt => predicate::LESS,
            Op::FLe => predicate::LESS_OR_EQUAL,
            Op::FUnordered => predicate::UNORDERED,
            _ => predicate::NOT_EQUAL,
        };
        self.with_immediate(if lane == Type::F32 { X::Cmpps } else { X::Cmppd }, &[a, b], predicate)
    }

    fn opposite(&mut self, op: Op, lane: Type, a: Input, b: Input) -> Option<Input> {
        let holds = self.compare(Lanes::each(op, lane), a, b)?;
        self.not(holds)
    }

    fn equal(&mut self, lane: Type, a: Input, b: Input) -> Option<Input> {
        let op = by_width(lane, [X::Pcmpeqb, X::Pcmpeqw, X::Pcmpeqd, X::Pcmpeqq]);
        self.op(op, &[a, b]).or_else(|| {
            let halves = self.op(X::Pcmpeqd, &[a, b])?;
            let others = self.with_immediate(X::Pshufd, &[halves], SWAPPED_PAIRS)?;
            self.and(halves, others)
        })
    }

    pub(super) fn greater(&mut self, lane: Type, a: Input, b: Input) -> Option<Input> {
        let op = by_width(lane, [X::Pcmpgtb, X::Pcmpgtw, X::Pcmpgtd, X::Pcmpgtq]);
        self.op(op, &[a, b]).or_else(|| {
            // Where the high halves are equal, the borrow from the low ones decides.
            let (borrow, equal) = (self.op(X::Psubq, &[b, a])?, self.op(X::Pcmpeqd, &[a, b])?);
            let (by_low, by_high) = (self.and(borrow, equal)?, self.op(X::Pcmpgtd, &[a, b])?);
            let either = self.or(by_low, by_high)?;
            self.odd_lanes(either)
        })
    }

    /// Gives `b` where the lanes are unordered.
    pub fn extreme(
        &mut self,
        order: Op,
        lane: Type,
        is_max: bool,
        a: Input,
        b: Input,
    ) -> Option<Input> {
        let ops = match (order, lane) {
            (Op::SLt, Type::I8) => [X::Pminsb, X::Pmaxsb],
            (Op::SLt, Type::I16) => [X::Pminsw, X::Pmaxsw],
            (Op::SLt, Type::I32) => [X::Pminsd, X::Pmaxsd],
            (Op::ULt, Type::I8) => [X::Pminub, X::Pmaxub],
            (Op::ULt, Type::I16) => [X::Pminuw, X::Pmaxuw],
            (Op::ULt, Type::I32) => [X::Pminud, X::Pmaxud],
            (_, Type::F32) => [X::Minps, X::Maxps],
            (_, Type::F64) => [X::Minpd, X::Maxpd],
            _ => return None,
        };
        self.op(ops[usize::from(is_max)], &[a, b])
    }

    pub fn magnitude(&mut self, lane: Type, a: Input) -> Option<Input> {
        let direct = by_width(lane, [Some(X::Pabsb), Some(X::Pabsw), Some(X::Pabsd), None]);
        direct.and_then(|op| self.op(op, &[a])).or_else(|| {
            let signs = self.greater(lane, self.zero(), a)?;
            let flipped = self.xor(a, signs)?;
            self.subtract(lane, flipped, signs)
        })
    }

    pub fn blend(&mut self, lane: Type, mask: Input, ones: Input, zeros: Input) -> Option<Input> {
        // Without VEX, the mask would have to be moved to `xmm0`.
        if self.features.contains(AVX) {
            let op = if lane.bytes() >= 4 { X::Blendvps } else { X::Pblendvb };
            if let Some(result) = self.op(op, &[zeros, ones, mask]) {
                return Some(result);
            }
        }
        let (chosen, others) = (self.and(ones, mask)?, self.and_not(mask, zeros)?);
        self.or(chosen, others)
    }
}
