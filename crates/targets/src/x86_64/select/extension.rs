//! What the upper bits of a value's register hold, so that extending it takes no instruction.
//!
//! This describes the instructions that selection chooses, and must change when they do.

use keel_ir::{Block, EntityRef, Function, Op, Type, Value};

use super::op_size;

const ALL: u8 = 64;

#[derive(Clone, Copy, Default)]
struct Extensions {
    with_zeros: bool,
    /// The size of the widest one with the sign, or zero.
    with_sign: u8,
}

#[derive(Default)]
pub struct UpperBits {
    /// By value, for block parameters: how many low bits of the register may be set.
    params: Vec<u8>,
    /// By value: the extensions that the function makes of it.
    extensions: Vec<Extensions>,
}

impl UpperBits {
    pub fn compute(&mut self, function: &Function) {
        self.extensions.clear();
        self.extensions.resize(function.value_count(), Extensions::default());
        for node in function.all_values().map(|value| &function[value]) {
            if matches!(node.op, Op::ZeroExtend | Op::SignExtend) {
                let extensions = &mut self.extensions[node.arg(0).index()];
                match node.op {
                    Op::ZeroExtend => extensions.with_zeros = true,
                    _ => extensions.with_sign = extensions.with_sign.max(op_size(node.ty)),
                }
            }
        }
        self.bound_params(function);
    }

    /// The size to which a load extends its value with the sign, if that is all its users want.
    pub fn signed_load(&self, function: &Function, value: Value) -> Option<u8> {
        let Extensions { with_zeros, with_sign } = self.extensions[value.index()];
        (with_sign > 0 && !with_zeros && function[value].op == Op::Load).then_some(with_sign)
    }

    /// Starts by assuming that parameters are zero, and widens them until all edges agree.
    fn bound_params(&mut self, function: &Function) {
        self.params.clear();
        self.params.resize(function.value_count(), 0);
        function[Block::ENTRY].params.iter().for_each(|param| self.params[param.index()] = ALL);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in function.all_blocks() {
                for edge in &function[block].edges {
                    for (&param, &argument) in function[edge.target].params.iter().zip(&edge.args) {
                        let bits = self.significant_bits(function, argument);
                        if bits > self.params[param.index()] {
                            self.params[param.index()] = bits;
                            changed |= edge.target <= block;
                        }
                    }
                }
            }
        }
    }

    /// The value whose register holds this one too.
    pub fn source_of(&self, function: &Function, mut value: Value) -> Value {
        loop {
            let node = &function[value];
            let is_free = match node.op {
                Op::Truncate => true,
                Op::Bitcast => !node.ty.is_float() && !function.ty(node.arg(0)).is_float(),
                Op::ZeroExtend => self.is_zero_extended(function, node.arg(0)),
                Op::SignExtend => self.signed_load(function, node.arg(0)).is_some(),
                _ => false,
            };
            if !is_free {
                return value;
            }
            value = node.arg(0);
        }
    }

    pub fn is_zero_extended(&self, function: &Function, value: Value) -> bool {
        u32::from(self.significant_bits(function, value)) <= function.ty(value).bits().max(8)
    }

    fn significant_bits(&self, function: &Function, mut value: Value) -> u8 {
        while function[value].op == Op::Truncate {
            value = function[value].arg(0);
        }
        let node = &function[value];
        let own = node.ty.bits().clamp(8, ALL.into()) as u8;
        let is_narrow = node.ty.bits() < 32;
        match node.op {
            Op::Param => self.params[value.index()],
            Op::Constant => own,
            Op::Load => self.signed_load(function, value).map_or(own, |size| 8 * size),
            Op::SignExtend => {
                self.signed_load(function, node.arg(0)).map_or(own.max(32), |size| 8 * size)
            }
            Op::ZeroExtend => function.ty(node.arg(0)).bits().max(8) as u8,
            Op::LShr => own,
            Op::RotateLeft | Op::ByteSwap if is_narrow => ALL,
            Op::Add
            | Op::Sub
            | Op::Mul
            | Op::SMulHigh
            | Op::UMulHigh
            | Op::And
            | Op::Or
            | Op::Xor => own.max(32),
            Op::Shl | Op::AShr | Op::RotateLeft | Op::Neg | Op::Not | Op::ByteSwap | Op::Select => {
                own.max(32)
            }
            Op::LeadingZeros | Op::TrailingZeros | Op::FloatToSInt => own.max(32),
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem => own.max(32),
            Op::Bitcast if node.ty == Type::I32 => own,
            _ => ALL,
        }
    }
}
