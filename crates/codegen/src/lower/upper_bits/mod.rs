//! What the bits of a register hold above its value's width, so that extensions can be left out.
//!
//! The instructions that were selected are the only authority on that, but a value's users are
//! selected before it. So they go by a *forecast*, and each value whose forecast was relied on is
//! then *settled*: the target says what its instruction leaves, and if that falls short, the
//! extension is made after all. A poor forecast costs an instruction, and never gives wrong code.
//!
//! ```text
//! w = add i32 a, b      addl a, w       forecast: zeros above 32 bits, and `addl` leaves that
//! x = zext i64 w        (none)          x is in the register of w
//! ```

mod extent;
mod forecast;
mod settle;

use std::cell::Cell;

use keel_ir::{EntityRef, Extension, Node, Op, Scalar, Type, Value};

pub use self::extent::{Extent, Widening};
pub(super) use self::settle::settle;
use super::Lowering;
use crate::mir::Reg;

/// How a target computes with integers that are narrower than its registers.
#[derive(Clone, Copy, Default)]
pub struct NarrowIntegers {
    /// It computes at 32 bits, which clears the upper half. Otherwise it computes at 64.
    pub has_word_operations: bool,
    /// A `Bool` is 0 or 1 in the whole register, and not only in the low byte.
    pub has_whole_truths: bool,
    /// Arguments and results arrive with the extension that their signature names, to 64 bits.
    pub arrive_extended: bool,
}

impl NarrowIntegers {
    /// What a register holds for an integer constant.
    #[inline]
    pub fn number(self, constant: &Node) -> i64 {
        if self.has_word_operations || constant.ty == Type::Bool {
            constant.bits() as i64
        } else {
            constant.ty.signed(constant.bits()) as i64
        }
    }

    fn on_arrival(self, scalar: Scalar) -> Extent {
        let is_signed = scalar.extension == Extension::Sign;
        if self.arrive_extended && (is_signed || scalar.extension == Extension::Zero) {
            Widening { from: scalar.ty, is_signed, size: 8 }.extent()
        } else {
            Extent::UNKNOWN
        }
    }

    /// Whether values of a type are worth a forecast. A narrow value may be cut from a wide one, but
    /// seldom is where there are operations on words.
    #[inline]
    fn follows(self, ty: Type) -> bool {
        match ty {
            Type::Bool | Type::I8 | Type::I16 | Type::I32 => true,
            Type::I64 => !self.has_word_operations,
            _ => false,
        }
    }

    /// The bytes at which values of a type are computed.
    fn size_of(self, ty: Type) -> u8 {
        if self.has_word_operations { super::op_size(ty) } else { 8 }
    }
}

#[derive(Clone)]
struct Forecast {
    extent: Extent,
    /// The value in whose register this one is.
    source: Value,
    /// How many more users want it extended with its sign than with zeros.
    sign_votes: i16,
    /// The most bytes that one of them wants its sign to fill.
    sign_size: u8,
    is_wanted_with_zeros: bool,
    /// An extension was left out because of `extent`.
    is_relied_on: Cell<bool>,
}

#[derive(Default)]
pub(super) struct UpperBits {
    integers: NarrowIntegers,
    values: Vec<Forecast>,
    /// Whether any forecast was relied on.
    needs_settling: Cell<bool>,
    /// What selection knows of registers beyond what their last instruction shows.
    declared: Vec<(Reg, Extent)>,
    steps: Vec<forecast::Step>,
    registers: Vec<settle::Register>,
}

impl UpperBits {
    /// Whether a value is to be so extended already. If so, it will be.
    fn rely_on(&self, value: Value, widening: Widening) -> bool {
        let forecast = &self.values[value.index()];
        let is_negation = widening.from == Type::Bool && widening.is_signed;
        let is_extended = forecast.extent.has(widening) && !is_negation;
        if is_extended && widening.from.bits() < 64 {
            self.values[forecast.source.index()].is_relied_on.set(true);
            self.needs_settling.set(true);
        }
        is_extended
    }

    /// Without a vote, a target that has no 32-bit operations takes a word for an `int`.
    fn signed_load(&self, load: Value, ty: Type) -> Option<u8> {
        let Forecast { sign_votes, sign_size, .. } = self.values[load.index()];
        if self.integers.has_word_operations {
            (sign_votes > 0).then_some(sign_size)
        } else {
            (i32::from(sign_votes) + i32::from(ty == Type::I32) > 0).then_some(8)
        }
    }
}

impl Lowering<'_> {
    /// The value in whose register this one already is: itself, unless it is a free conversion.
    #[inline]
    pub fn source_of(&self, value: Value) -> Value {
        self.buffers.upper_bits.values[value.index()].source
    }

    /// Whether a value's register will hold it extended with zeros, or with its sign to `size` bytes.
    pub fn is_extended(&self, value: Value, is_signed: bool, size: u8) -> bool {
        self.buffers
            .upper_bits
            .rely_on(value, Widening { from: self.ir.ty(value), is_signed, size })
    }

    /// If a value is a load that had best extend it with its sign: to how many bytes.
    pub fn signed_load(&self, value: Value) -> Option<u8> {
        let node = &self.ir[value];
        self.buffers.upper_bits.signed_load(value, node.ty).filter(|_| node.op == Op::Load)
    }

    /// States what a sequence leaves in its result, if its last instruction alone does not show it.
    pub fn declare_extent(&mut self, reg: Reg, extent: Extent) {
        if extent != Extent::UNKNOWN {
            self.buffers.upper_bits.declared.push((reg, extent));
        }
    }

    /// The same for an argument or a call's result, of which the convention says it.
    pub(super) fn declare_arrival(&mut self, reg: Reg, scalar: Scalar) {
        self.declare_extent(reg, self.buffers.upper_bits.integers.on_arrival(scalar));
    }
}
