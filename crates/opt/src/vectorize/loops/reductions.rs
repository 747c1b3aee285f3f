//! Values that a loop accumulates. Each lane gets a share of the terms, and the lanes are combined afterwards.

use keel_ir::{Cursor, Function, Lanes, Node, Op, Type, Value, ValueList, fold};

use super::lanes::Emitter;
use super::{Outcome, Refusal, require};
use crate::analysis::loops::{CanonicalLoop, Carried, CarriedKind, Combination, Order};

pub const NEEDS_ORDER: &str =
    "it would combine floating-point numbers in another order, which needs -ffast-math";

pub fn find(
    function: &Function,
    scope: &CanonicalLoop<'_>,
    may_reorder_floats: bool,
) -> Outcome<Vec<Carried>> {
    let has_lanes = |all: &Vec<Carried>| all.iter().all(|it| function.ty(it.param).is_lane());
    let carried = Carried::all_in(function, scope).filter(has_lanes);
    let mut carried = carried
        .ok_or(Refusal::Because("an iteration needs a value that the one before has computed"))?;
    carried.iter_mut().for_each(|it| it.needs_order &= !may_reorder_floats);
    let is_one_step = |it: &Carried| {
        it.dependents.len() == 2
            && matches!(function[it.next].op, Op::FAdd | Op::FSub | Op::FMul)
            && scope.always_runs(function.block_of(it.next))
    };
    require(carried.iter().all(|it| !it.needs_order || is_one_step(it)), NEEDS_ORDER)?;
    Ok(carried)
}

pub fn lane(function: &Function, carried: &Carried) -> Type {
    function.ty(carried.param)
}

#[derive(Clone, Copy)]
pub struct Reduction {
    pub combination: Combination,
    pub lane: Type,
}

impl Reduction {
    /// What leaves the other operand as it is, if the operation has such a number.
    pub fn identity(self) -> Option<u128> {
        match self.combination {
            // The lanes of a mark are masks, which say whether it was set.
            Combination::Operation(Op::Add | Op::Xor | Op::Or) | Combination::Mark(_) => Some(0),
            Combination::Operation(Op::And) => Some(self.lane.mask()),
            Combination::Operation(Op::Mul) => Some(1),
            Combination::Operation(Op::FAdd) => Some(fold::float_bits(self.lane, -0.0)),
            Combination::Operation(Op::FMul) => Some(fold::float_bits(self.lane, 1.0)),
            _ => None,
        }
    }

    /// What each vector is before the loop, into which the scalar `start` goes.
    pub fn initial(self, cursor: &mut Cursor<'_>, start: Value, ty: Type) -> Value {
        match self.identity() {
            Some(bits) => cursor.function.uniform_vector(ty, self.lane, bits as u64),
            None => cursor.splat(ty, start),
        }
    }

    /// The scalar that comes out of the loop.
    pub fn result(self, cursor: &mut Cursor<'_>, start: Value, parts: &[Value]) -> Value {
        match self.combination {
            Combination::Mark(mark) => {
                let is_set = has_ones(cursor, parts);
                cursor.select(is_set, mark, start)
            }
            Combination::Operation(op) if self.identity().is_some() => {
                let total = self.gather(cursor, parts);
                cursor.binary(op, start, total)
            }
            _ => self.gather(cursor, parts),
        }
    }

    /// The scalar that all lanes of the parts combine to.
    pub fn gather(self, cursor: &mut Cursor<'_>, parts: &[Value]) -> Value {
        let mut vector =
            parts[1..].iter().fold(parts[0], |all, &part| self.combine(cursor, all, part));
        if cursor.ty(vector) == Type::V256 {
            let [low, high] = [0, 1].map(|index| cursor.half(vector, index));
            vector = self.combine(cursor, low, high);
        }
        for bytes in
            (self.lane.bytes().ilog2()..cursor.ty(vector).bytes().ilog2()).rev().map(|it| 1 << it)
        {
            let moved = move_down(cursor, vector, bytes);
            vector = self.combine(cursor, vector, moved);
        }
        cursor.extract_lane(self.lane, vector, 0)
    }

    fn combine(self, cursor: &mut Cursor<'_>, a: Value, b: Value) -> Value {
        let takes_a = match self.combination {
            Combination::Operation(op) => return cursor.lanewise(op, self.lane, a, b),
            Combination::Extreme(Order { less, is_max: true }) => {
                cursor.lanewise(less, self.lane, b, a)
            }
            Combination::Extreme(Order { less, is_max: false }) => {
                cursor.lanewise(less, self.lane, a, b)
            }
            Combination::Mark(_) => return cursor.lanewise(Op::Or, self.lane, a, b),
        };
        cursor.vector(Op::Blend, Lanes::of(self.lane), &[takes_a, a, b])
    }
}

/// Computes whether any bit of the vectors is set.
pub fn has_ones(cursor: &mut Cursor<'_>, parts: &[Value]) -> Value {
    let union = Reduction { combination: Combination::Operation(Op::Or), lane: Type::I64 };
    let bits = union.gather(cursor, parts);
    cursor.binary_int(Op::Ne, bits, 0)
}

/// A vector that starts with what another has from this byte on, as far again.
fn move_down(cursor: &mut Cursor<'_>, vector: Value, bytes: u32) -> Value {
    let word = Type::I32;
    if bytes < word.bytes() {
        let count =
            cursor.function.uniform_vector(cursor.ty(vector), word, (bytes * u8::BITS).into());
        return cursor.lanewise(Op::LShr, word, vector, count);
    }
    cursor.shuffle(word, [vector; 2], |lane| lane ^ (bytes / word.bytes()) as usize)
}

impl Emitter<'_, '_> {
    /// Takes the terms of a round into a scalar one by one, as the scalar loop would.
    pub fn steps_in_order(&mut self, carried: &Carried, mut so_far: Value) -> Outcome<Value> {
        let step = self.function()[carried.next];
        let term = step.arg(usize::from(step.arg(0) == carried.param));
        for part in self.lanes(term, step.ty)? {
            for index in 0..Lanes::of(step.ty).count(self.cursor.ty(part)) {
                let term = self.cursor.extract_lane(step.ty, part, index);
                so_far = self.cursor.binary_with(step.op, step.flags(), so_far, term);
            }
        }
        Ok(so_far)
    }

    /// A selection among the steps of a reduction, as one step whose term is selected.
    pub fn conditional_step(
        &mut self,
        value: Value,
        node: &Node,
        lane: Type,
    ) -> Outcome<Option<ValueList>> {
        let Some(carried) = self.candidate.carried.iter().find(|it| {
            it.dependents.contains(&value) && matches!(it.kind, CarriedKind::Reduction(_))
        }) else {
            return Ok(None);
        };
        let (function, arms) = (self.function(), [node.arg(1), node.arg(2)]);
        let is_partial = |value: Value| carried.dependents.contains(&value);
        match carried.kind {
            CarriedKind::Reduction(Combination::Mark(_))
                if is_partial(arms[0]) != is_partial(arms[1]) =>
            {
                let mut mask = self.lanes(node.arg(0), lane)?;
                if is_partial(arms[0]) {
                    mask = self.each(Op::LanewiseUnary, Lanes::each(Op::Not, lane), &[&mask]);
                }
                let so_far = self.lanes(arms[usize::from(is_partial(arms[1]))], lane)?;
                Ok(Some(self.binary(Op::Or, lane, &so_far, &mask)))
            }
            CarriedKind::Reduction(Combination::Operation(op @ (Op::Add | Op::Or | Op::Xor))) => {
                let split = |arm: Value| match *function[arm].args() {
                    [a, b] if function[arm].op == op => {
                        if is_partial(a) {
                            (a, Some(b))
                        } else {
                            (b, Some(a))
                        }
                    }
                    _ => (arm, None),
                };
                let ((so_far, if_true), (other, if_false)) = match arms.map(split) {
                    [first, _] if first.0 == arms[1] => (first, (arms[1], None)),
                    [_, second] if second.0 == arms[0] => ((arms[0], None), second),
                    [first, second] => (first, second),
                };
                if so_far != other {
                    return Ok(None);
                }
                let [if_true, if_false] = [if_true, if_false].map(|term| match term {
                    Some(term) => self.lanes(term, lane),
                    None => self.uniform(lane, 0),
                });
                let mask = self.lanes(node.arg(0), lane)?;
                let term = self.each(Op::Blend, Lanes::of(lane), &[&mask, &if_true?, &if_false?]);
                let so_far = self.lanes(so_far, lane)?;
                Ok(Some(self.binary(op, lane, &so_far, &term)))
            }
            _ => Ok(None),
        }
    }
}
