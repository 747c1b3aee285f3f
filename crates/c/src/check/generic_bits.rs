//! The built-ins that count and find bits in an integer of any width: `__builtin_clzg` and its kin,
//! and those behind C23's `<stdbit.h>`. All come down to how many bits are set, and how many it takes.

use keel_ir::{Flags, Op};

use super::Checker;
use super::builtin::BuiltinCall;
use crate::ast::ExprId;
use crate::builder::Shared;
use crate::builtins::{BitCount, BitQuery};
use crate::diagnostics::Result;
use crate::token::Kind;
use crate::types::Type;

impl Checker<'_> {
    /// `__builtin_clzg` and its kin. The two that count zeros may be given their result for zero.
    pub(super) fn generic_bit_count(
        &mut self,
        count: BitCount,
        call: BuiltinCall<'_>,
    ) -> Result<ExprId> {
        let counts_zeros = matches!(count, BitCount::LeadingZeros | BitCount::TrailingZeros);
        self.count_arguments(call, 1..=1 + usize::from(counts_zeros))?;
        let mut shared = Shared::new();
        let is_signed = matches!(count, BitCount::FirstSet | BitCount::RedundantSign);
        let written = self.bit_operand(call, is_signed, &mut shared)?;
        let (width, pos) = (self.types().precision(self.ty(written)), call.name.pos);
        let unsigned = match self.types().precise_width(self.ty(written)) {
            Some(width) => self.unit.types.bit_precise(width, false),
            None => self.ty(written).to_unsigned(),
        };
        let value = self.convert(written, unsigned);
        let mut result = match count {
            BitCount::LeadingZeros => self.query_bits(BitQuery::LeadingZeros, value),
            BitCount::TrailingZeros => self.query_bits(BitQuery::TrailingZeros, value),
            BitCount::Ones => self.query_bits(BitQuery::Ones, value),
            BitCount::FirstSet => self.query_bits(BitQuery::FirstTrailingOne, value),
            BitCount::Parity => {
                let ones = self.query_bits(BitQuery::Ones, value);
                self.with_number(Kind::Amp, ones, 1)
            }
            BitCount::RedundantSign => {
                let sign = self.with_number(Kind::ShiftRight, written, width - 1);
                let magnitude = self.arithmetic(Kind::Caret, written, sign, pos);
                let magnitude = self.convert(magnitude, unsigned);
                let zeros = self.query_bits(BitQuery::LeadingZeros, magnitude);
                self.with_number(Kind::Minus, zeros, 1)
            }
        };
        if call.arguments.len() == 2 {
            let for_zero = self.argument_as(call, 1, Type::INT)?;
            let (for_zero, is_set) =
                (self.share(for_zero, &mut shared), self.with_number(Kind::BangEqual, value, 0));
            result = self.select(is_set, result, for_zero, pos);
        }
        Ok(self.with_shared(&shared, result))
    }

    /// `__builtin_stdc_leading_zeros` and its kin. If `of_complement`, ones and zeros change places.
    pub(super) fn standard_bit_query(
        &mut self,
        query: BitQuery,
        of_complement: bool,
        call: BuiltinCall<'_>,
    ) -> Result<ExprId> {
        self.count_arguments(call, 1..=1)?;
        let mut shared = Shared::new();
        let mut value = self.bit_operand(call, false, &mut shared)?;
        let ty = self.ty(value);
        if of_complement {
            let complement = self.real_unary(Kind::Tilde, value, call.name.pos);
            value = self.convert(complement, ty);
        }
        let result = self.query_bits(query, value);
        let result = self.convert(
            result,
            match query {
                BitQuery::Floor | BitQuery::Ceiling => ty,
                BitQuery::HasSingleBit => Type::BOOL,
                _ => Type::UNSIGNED,
            },
        );
        Ok(self.with_shared(&shared, result))
    }

    /// `__builtin_stdc_rotate_left`, or `_right`.
    pub(super) fn rotate(&mut self, is_left: bool, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.count_arguments(call, 2..=2)?;
        let mut shared = Shared::new();
        let value = self.bit_operand(call, false, &mut shared)?;
        let (ty, count, pos) = (self.ty(value), self.value(call.arguments[1])?, call.name.pos);
        if !self.types().is_integer(self.ty(count)) {
            return Err(self.error(self.extent(count), "the count is not an integer"));
        }
        let width = self.types().precision(ty);
        let count = self.with_number(Kind::Percent, count, width);
        let count = self.share(count, &mut shared);
        let rest = self.taken_from(width, count);
        let rest = self.with_number(Kind::Percent, rest, width);
        let [up, down] = if is_left { [count, rest] } else { [rest, count] };
        let high = self.arithmetic(Kind::ShiftLeft, value, up, pos);
        let low = self.arithmetic(Kind::ShiftRight, value, down, pos);
        let both = self.arithmetic(Kind::Pipe, high, low, pos);
        let result = self.convert(both, ty);
        Ok(self.with_shared(&shared, result))
    }

    /// The first argument, shared and not promoted.
    fn bit_operand(
        &mut self,
        call: BuiltinCall<'_>,
        is_signed: bool,
        shared: &mut Shared,
    ) -> Result<ExprId> {
        let value = self.value(call.arguments[0])?;
        let (types, ty) = (self.types(), self.ty(value).bare());
        if !types.is_integer(ty) || types.is_signed(ty) != is_signed || ty.is(Type::BOOL) {
            let sign = if is_signed { "a signed" } else { "an unsigned" };
            return Err(
                self.error(self.extent(value), format_args!("the argument is not {sign} integer"))
            );
        }
        let value = self.builder.retype(value, self.types().underlying(ty));
        Ok(self.share(value, shared))
    }

    /// `value` is unsigned, and may be evaluated many times. A count is an `int`.
    fn query_bits(&mut self, query: BitQuery, value: ExprId) -> ExprId {
        let (ty, pos) = (self.ty(value), self.pos(value));
        let width = self.types().precision(ty);
        match query {
            BitQuery::Ones | BitQuery::Width => self.measure(value, query == BitQuery::Ones),
            BitQuery::LeadingZeros => {
                let taken = self.measure(value, false);
                self.taken_from(width, taken)
            }
            BitQuery::TrailingZeros if self.types().is_wide(ty) => {
                let (below, others) =
                    (self.predecessor(value), self.real_unary(Kind::Tilde, value, pos));
                let lowest = self.arithmetic(Kind::Amp, below, others, pos);
                self.measure(lowest, true)
            }
            BitQuery::TrailingZeros => {
                let (zeros, all) = (
                    self.count_in_word(Op::TrailingZeros, value),
                    self.integer(Type::INT, width.into(), pos),
                );
                self.select(value, zeros, all, pos)
            }
            BitQuery::FirstLeadingOne | BitQuery::FirstTrailingOne => {
                let is_leading = query == BitQuery::FirstLeadingOne;
                let zeros = self.query_bits(
                    if is_leading { BitQuery::LeadingZeros } else { BitQuery::TrailingZeros },
                    value,
                );
                let place = self.with_number(Kind::Plus, zeros, 1);
                self.if_above(value, 0, place)
            }
            BitQuery::HasSingleBit => {
                let ones = self.measure(value, true);
                self.with_number(Kind::EqualEqual, ones, 1)
            }
            BitQuery::Floor => {
                let power = self.highest_bit(value);
                self.if_above(value, 0, power)
            }
            BitQuery::Ceiling => {
                let below = self.predecessor(value);
                let half = self.highest_bit(below);
                let power = self.arithmetic(Kind::Plus, half, half, pos);
                self.if_above(value, 1, power)
            }
        }
    }

    /// How many bits are set, or else how many it takes.
    fn measure(&mut self, value: ExprId, counts_ones: bool) -> ExprId {
        if self.types().is_wide(self.ty(value)) {
            return self.measure_wide(value, counts_ones);
        }
        if counts_ones {
            return self.count_in_word(Op::PopCount, value);
        }
        let zeros = self.count_in_word(Op::LeadingZeros, value);
        let taken = self.taken_from(self.ir_type(value).bits().max(u32::BITS), zeros);
        self.if_above(value, 0, taken)
    }

    fn count_in_word(&mut self, op: Op, value: ExprId) -> ExprId {
        let word = Type::integer(self.types().size(self.ty(value)).max(4), false);
        let (value, pos) = (self.convert(value, word), self.pos(value));
        let count = self.unary(op, Flags::NONE, value, pos);
        self.convert(count, Type::INT)
    }

    /// Of a value that is not zero.
    fn highest_bit(&mut self, value: ExprId) -> ExprId {
        let (ty, pos) = (self.ty(value).bare(), self.pos(value));
        let (one, taken) = (self.integer(ty, 1, pos), self.measure(value, false));
        let place = self.with_number(Kind::Minus, taken, 1);
        self.arithmetic(Kind::ShiftLeft, one, place, pos)
    }

    fn predecessor(&mut self, value: ExprId) -> ExprId {
        let (below, ty) = (self.with_number(Kind::Minus, value, 1), self.ty(value));
        self.convert(below, ty)
    }

    /// `result` if the value is above `least`, and else `least`.
    fn if_above(&mut self, value: ExprId, least: u32, result: ExprId) -> ExprId {
        let (is_above, pos) = (self.with_number(Kind::Greater, value, least), self.pos(value));
        let otherwise = self.builder.integer(self.ty(result), least.into(), pos);
        self.select(is_above, result, otherwise, pos)
    }

    fn with_number(&mut self, operator: Kind, value: ExprId, number: u32) -> ExprId {
        let pos = self.pos(value);
        let number = self.integer(Type::INT, number.into(), pos);
        self.arithmetic(operator, value, number, pos)
    }

    fn taken_from(&mut self, number: u32, value: ExprId) -> ExprId {
        let pos = self.pos(value);
        let number = self.integer(Type::INT, number.into(), pos);
        self.arithmetic(Kind::Minus, number, value, pos)
    }
}
