//! What the upper bits of a value's register hold, so that extending it takes no instruction.
//!
//! This serves the targets on which narrow integers are computed at 32 bits, loads fill the whole
//! register, and a 32-bit result clears the upper half. It describes the instructions that their
//! selectors choose, and must change when they do.

use keel_ir::{Block, EntityRef, Function, Node, Op, Type, Value};

/// As a count of significant bits: nothing is known.
const ALL: u8 = 64;

/// A loop that shifts its values along a row takes a sweep for each. Past this, nothing is assumed.
const MOST_SWEEPS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Extensions {
    with_zeros: bool,
    /// The size of the widest one with the sign, or zero.
    with_sign: u8,
}

/// Where those targets differ.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum NarrowValues {
    /// A truth value, and a rotated byte or halfword, change only the low part of a register.
    #[default]
    WrittenInPlace,
    WrittenWhole,
}

#[derive(Default)]
pub struct UpperBits {
    narrow_values: NarrowValues,
    /// By value, for block parameters: how many low bits of the register may be set.
    params: Vec<u8>,
    /// By value: the extensions that the function makes of it.
    extensions: Vec<Extensions>,
}

impl UpperBits {
    pub fn compute(&mut self, function: &Function, narrow_values: NarrowValues) {
        self.narrow_values = narrow_values;
        self.extensions.clear();
        self.extensions.resize(function.value_count(), Extensions::default());
        for node in function.all_values().map(|value| &function[value]) {
            if matches!(node.op, Op::ZeroExtend | Op::SignExtend) {
                let extensions = &mut self.extensions[node.arg(0).index()];
                match node.op {
                    Op::ZeroExtend => extensions.with_zeros = true,
                    _ => extensions.with_sign = extensions.with_sign.max(super::op_size(node.ty)),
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

    /// Starts by assuming that parameters are zero, and widens them until all edges agree. An
    /// argument that enters a loop is extended there, if that saves extending it in each iteration.
    fn bound_params(&mut self, function: &Function) {
        self.params.clear();
        self.params.resize(function.value_count(), 0);
        function[Block::ENTRY].params.iter().for_each(|param| self.params[param.index()] = ALL);
        let mut is_loop = vec![false; function.block_count()];
        for block in function.all_blocks() {
            function
                .successors(block)
                .filter(|&to| to <= block)
                .for_each(|to| is_loop[to.index()] = true);
        }
        if (0..MOST_SWEEPS).all(|_| self.widen_params(function, &is_loop)) {
            self.params.fill(ALL);
        }
    }

    /// Says whether a parameter changed that this sweep had already used.
    fn widen_params(&mut self, function: &Function, is_loop: &[bool]) -> bool {
        let mut changed = false;
        for block in function.all_blocks() {
            for edge in &function[block].edges {
                for (&param, &argument) in function[edge.target].params.iter().zip(&edge.args) {
                    let mut bits = self.significant_bits(function, argument);
                    if edge.target > block
                        && is_loop[edge.target.index()]
                        && self.extensions[param.index()].with_zeros
                    {
                        bits = bits.min(function.ty(param).bits().max(8) as u8);
                    }
                    if bits > self.params[param.index()] {
                        self.params[param.index()] = bits;
                        changed |= edge.target <= block;
                    }
                }
            }
        }
        changed
    }

    /// The value whose register holds this one too.
    pub fn source_of(&self, function: &Function, mut value: Value) -> Value {
        loop {
            let node = &function[value];
            let is_free = match node.op {
                Op::Truncate => true,
                Op::Bitcast => {
                    node.ty.is_in_float_register()
                        == function.ty(node.arg(0)).is_in_float_register()
                }
                Op::Half | Op::ExtractLane => {
                    node.ty.is_in_float_register() && node.lanes().index == 0
                }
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

    /// Whether an edge must extend an argument with zeros, because its parameter is taken to be.
    pub fn must_extend(&self, function: &Function, param: Value, argument: Value) -> bool {
        self.is_zero_extended(function, param) && !self.is_zero_extended(function, argument)
    }

    pub fn is_zero_extended(&self, function: &Function, value: Value) -> bool {
        u32::from(self.significant_bits(function, value)) <= function.ty(value).bits().max(8)
    }

    fn significant_bits(&self, function: &Function, mut value: Value) -> u8 {
        let in_place = self.narrow_values == NarrowValues::WrittenInPlace;
        let mut least = 0;
        while let Node { op, ty, .. } = function[value]
            && (op == Op::Truncate
                || matches!(op, Op::RotateLeft | Op::ByteSwap) && ty.bits() < 32 && in_place)
        {
            least = if op == Op::Truncate { least } else { least.max(ty.bits() as u8) };
            value = function[value].arg(0);
        }
        let node = &function[value];
        let own = node.ty.bits().clamp(8, ALL.into()) as u8;
        least.max(match node.op {
            Op::Param => self.params[value.index()],
            Op::Constant => own,
            op if node.ty == Type::Bool && op != Op::Undefined && !in_place => own,
            Op::And if function[node.arg(1)].op == Op::Constant => own,
            Op::Load => self.signed_load(function, value).map_or(own, |size| 8 * size),
            Op::SignExtend => {
                self.signed_load(function, node.arg(0)).map_or(own.max(32), |size| 8 * size)
            }
            Op::ZeroExtend => function.ty(node.arg(0)).bits().max(8) as u8,
            Op::LShr => own,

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
            Op::Bitcast | Op::Instruction if node.ty == Type::I32 => own,
            Op::ExtractLane => own.max(32),
            _ => ALL,
        })
    }
}
