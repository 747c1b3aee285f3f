//! The sequences of instructions that carry out the IR's vector operations.
//!
//! A recipe is planned before anything is emitted, so the optimizer's costs and the selector's code
//! come from the same source. A `V64` is the low half of a register, with anything above it.

mod arithmetic;
mod comparison;
mod conversion;
mod pattern;
mod shuffle;

use keel_ir::{Cost, Features, Op, Type, Value, VectorBits, VectorQuery, Vectors};
use smallvec::SmallVec;

pub use self::pattern::Pattern;
use super::features::AVX;
use super::model::latency;
use super::table::X;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Value(Value),
    Constant(VectorBits),
    /// The result of an earlier step.
    Step(usize),
}

/// The inputs are in Intel's order, without a destination that is only written.
#[derive(Clone, Debug)]
pub struct Step {
    pub op: X,
    pub size: u8,
    pub inputs: SmallVec<[Input; 3]>,
    pub immediate: u8,
}

/// The count of a shift.
#[derive(Clone, Copy)]
pub enum Count {
    Known(u8),
    /// In the low eight bytes of a vector.
    Uniform(Input),
    EachLane(Input),
}

/// Each method gives the input that holds its result, or `None` if an instruction is missing.
pub struct Recipe {
    features: Features,
    /// Of the vectors being worked on: 16 or 32.
    size: u8,
    pub steps: Vec<Step>,
}

impl Recipe {
    pub fn new(features: Features, ty: Type) -> Recipe {
        Recipe { features, size: ty.bytes().max(16) as u8, steps: Vec::new() }
    }

    fn has(&self, op: X) -> bool {
        op.row().sizes & self.size != 0 && self.features.contains(op.row().needs_at(self.size))
    }

    pub fn with_immediate(&mut self, op: X, inputs: &[Input], immediate: u8) -> Option<Input> {
        self.has(op).then(|| self.push(op, self.size, inputs, immediate))
    }

    pub fn push(&mut self, op: X, size: u8, inputs: &[Input], immediate: u8) -> Input {
        self.steps.push(Step { op, size, inputs: inputs.into(), immediate });
        Input::Step(self.steps.len() - 1)
    }

    pub fn op(&mut self, op: X, inputs: &[Input]) -> Option<Input> {
        self.with_immediate(op, inputs, 0)
    }

    /// The first of some instructions that do the same.
    pub fn any(&mut self, ops: &[X], inputs: &[Input], immediate: u8) -> Option<Input> {
        ops.iter().find_map(|&op| self.with_immediate(op, inputs, immediate))
    }

    /// Leaves no steps behind if it fails.
    pub fn attempt(&mut self, plan: impl FnOnce(&mut Self) -> Option<Input>) -> Option<Input> {
        let (length, size) = (self.steps.len(), self.size);
        let result = plan(self);
        self.size = size;
        if result.is_none() {
            self.steps.truncate(length);
        }
        result
    }

    pub fn on_16_bytes(&mut self, plan: impl FnOnce(&mut Self) -> Option<Input>) -> Option<Input> {
        self.attempt(|recipe| {
            recipe.size = 16;
            plan(recipe)
        })
    }

    fn constant(&self, lane: Type, bits: impl FnMut(usize) -> u64) -> Input {
        let ty = if self.size == 32 { Type::V256 } else { Type::V128 };
        Input::Constant(VectorBits::from_lanes(ty, lane, bits))
    }

    fn uniform(&self, lane: Type, bits: u64) -> Input {
        self.constant(lane, |_| bits)
    }

    pub fn zero(&self) -> Input {
        self.uniform(Type::I8, 0)
    }

    fn sign_bits(&self, lane: Type) -> Input {
        self.uniform(lane, 1 << (lane.bits() - 1))
    }

    fn and(&mut self, a: Input, b: Input) -> Option<Input> {
        self.any(&[X::Pand, X::Andps], &[a, b], 0)
    }

    /// `!a & b`.
    pub fn and_not(&mut self, a: Input, b: Input) -> Option<Input> {
        self.any(&[X::Pandn, X::Andnps], &[a, b], 0)
    }

    fn or(&mut self, a: Input, b: Input) -> Option<Input> {
        self.any(&[X::Por, X::Orps], &[a, b], 0)
    }

    fn xor(&mut self, a: Input, b: Input) -> Option<Input> {
        if let (Input::Constant(a), Input::Constant(b)) = (a, b) {
            return Some(
                self.constant(Type::I64, |lane| a.lane(Type::I64, lane) ^ b.lane(Type::I64, lane)),
            );
        }
        self.any(&[X::Pxor, X::Xorps], &[a, b], 0)
    }

    fn not(&mut self, a: Input) -> Option<Input> {
        self.xor(a, self.uniform(Type::I64, u64::MAX))
    }

    fn cost(&self) -> Cost {
        self.steps.iter().map(|step| Cost::new(latency(step.op, step.size), 1)).sum()
    }
}

/// The one of four that is for lanes of this width.
fn by_width<T: Copy>(lane: Type, choices: [T; 4]) -> T {
    choices[lane.bytes().ilog2() as usize]
}

#[derive(Debug)]
pub struct Costs;

impl Vectors for Costs {
    fn widths(&self, features: Features) -> &'static [Type] {
        &Type::VECTORS[..if features.contains(AVX) { 3 } else { 2 }]
    }

    fn sums_products(&self) -> bool {
        true
    }

    fn packs_clamped_lanes(&self) -> bool {
        true
    }

    fn computes_unused_lanes(&self) -> bool {
        true
    }

    fn cost(&self, query: &VectorQuery<'_>, features: Features) -> Option<Cost> {
        let VectorQuery { op, ty, lanes, .. } = *query;
        let mut recipe = Recipe::new(features, if op == Op::Widen { ty.doubled()? } else { ty });
        let [a, b, c] = [0, 1, 2].map(|number| Input::Value(Value::from_u32(number)));
        match op {
            Op::Lanewise if matches!(lanes.op, Op::Shl | Op::LShr | Op::AShr) => recipe.shift(
                lanes,
                a,
                if query.uniform_count { Count::Known(1) } else { Count::EachLane(b) },
            ),
            Op::Lanewise => recipe.binary(lanes, a, b),
            Op::LanewiseUnary => recipe.unary(lanes, a),
            Op::Widen => recipe.widen(lanes, a),
            Op::Narrow => recipe.narrow(lanes, a),
            Op::Blend => recipe.blend(lanes.ty, a, b, c),
            _ => recipe.shuffle(&Pattern::of_lanes(lanes.ty, query.indices), a, b),
        }?;
        Some(recipe.cost())
    }
}
