//! The last operand of an arithmetic or logical instruction, which may be shifted or extended.

use keel_codegen::lower::{Select, Widening, op_size};
use keel_codegen::mir::Reg;
use keel_ir::{Op, Type, Value};

use super::Selector;
use crate::aarch64::instruction::{Instruction, extend, shift};
use crate::aarch64::table::A;

/// An extended register may also be shifted left by up to this much.
const EXTENDED_SHIFT_LIMIT: i64 = 4;

/// A value, and what the instruction does to it first.
#[derive(Clone, Copy)]
pub enum Flexible {
    Shifted(Value, u8, i64),
    Extended(Value, u8, i64),
}

impl Flexible {
    /// How many instructions it saves.
    pub fn savings(self) -> u8 {
        match self {
            Self::Shifted(_, _, amount) => u8::from(amount != 0),
            Self::Extended(_, _, amount) => 1 + u8::from(amount != 0),
        }
    }
}

impl Selector<'_> {
    /// Whether a cheap node had better be part of its users than have an instruction.
    pub(super) fn is_absorbable(&self, value: Value) -> bool {
        let usage = self.lowering.usage(value);
        (usage.count == 1 || !usage.in_other_blocks) && !self.lowering.is_outside_loop(value)
    }

    /// The narrow value and whether its sign is copied, if `value` is an extension that would
    /// otherwise take an instruction.
    pub(super) fn as_extension(&self, value: Value) -> Option<(Value, bool)> {
        let node = &self.ir[value];
        let is_wanted = matches!(node.op, Op::ZeroExtend | Op::SignExtend)
            && self.ir.ty(node.arg(0)) != Type::Bool
            && self.lowering.source_of(value) == value
            && self.is_absorbable(value);
        is_wanted.then(|| (node.arg(0), node.op == Op::SignExtend))
    }

    pub(super) fn as_shifted(&self, value: Value) -> Flexible {
        let node = &self.ir[value];
        let plain = Flexible::Shifted(value, shift::LEFT, 0);
        let kind = match node.op {
            Op::Shl => shift::LEFT,
            Op::LShr if node.ty.bits() >= 32 => shift::RIGHT,
            Op::AShr if node.ty.bits() >= 32 => shift::RIGHT_SIGNED,
            _ => return plain,
        };
        match self.ir.as_signed(node.arg(1)) {
            Some(amount)
                if (1..node.ty.bits().into()).contains(&amount) && self.is_absorbable(value) =>
            {
                Flexible::Shifted(node.arg(0), kind, amount)
            }
            _ => plain,
        }
    }

    pub(super) fn as_flexible(&self, value: Value) -> Flexible {
        match self.as_shifted(value) {
            shifted @ Flexible::Shifted(inner, shift::LEFT, amount @ 0..=EXTENDED_SHIFT_LIMIT) => {
                let extended = |(narrow, is_signed)| {
                    Flexible::Extended(
                        narrow,
                        extend::of(self.ir.ty(narrow).bytes(), is_signed),
                        amount,
                    )
                };
                self.as_extension(inner).map_or(shifted, extended)
            }
            other => other,
        }
    }

    /// An instruction without its result. `ops` are those for a shifted and an extended operand.
    pub(super) fn with_flexible(
        &mut self,
        ops: [A; 2],
        size: u8,
        left: Reg,
        right: Flexible,
    ) -> Instruction {
        let (op, value, form, amount) = match right {
            Flexible::Shifted(value, form, amount) => (ops[0], value, form, amount),
            Flexible::Extended(value, form, amount) => (ops[1], value, form, amount),
        };
        Instruction::new(op, size, [left, self.reg_or_zero(value)]).formed(form).by(amount)
    }

    /// Takes `width` bits from bit `lowest` up, and puts them at bit `to`. One of the two is zero.
    pub(super) fn field(
        &mut self,
        value: Value,
        size: u8,
        is_signed: bool,
        (lowest, width): (u32, u32),
        to: u32,
    ) -> Instruction {
        let bits = 8 * u32::from(size);
        let highest = lowest + width.min(bits - to) - 1;
        let op = if is_signed { A::SignedField } else { A::UnsignedField };
        Instruction::new(op, size, [self.reg(value)])
            .by(((lowest + bits - to) % bits).into())
            .formed(highest as u8)
    }

    /// Extends an integer or a `Bool` to `size` bytes.
    pub(super) fn extend_into(&mut self, to: Reg, value: Value, is_signed: bool, size: u8) {
        let from = self.reg(value);
        self.extend_register(to, from, Widening { from: self.ir.ty(value), is_signed, size });
    }

    /// A register in which a value's bits are meaningful up to the 32nd at least.
    pub(super) fn extended_to_32(&mut self, value: Value, is_signed: bool) -> Reg {
        let ty = self.ir.ty(value);
        if ty.bits() >= 32 || self.lowering.is_extended(value, is_signed, 4) {
            return self.reg(value);
        }
        let extended = self.temporary(op_size(ty));
        self.extend_into(extended, value, is_signed, 4);
        extended
    }
}
