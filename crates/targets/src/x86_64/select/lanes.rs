//! Making vectors of scalars and of halves, and taking them apart.

use keel_codegen::lower::{Select, exact_size, op_size};
use keel_ir::{LaneIndices, Lanes, Node, Op, Type, Value, VectorBits};
use smallvec::SmallVec;

use super::Selector;
use crate::x86_64::features::{AVX2, SSE4_1};
use crate::x86_64::instruction::{Arg, Instruction, Mem};
use crate::x86_64::recipes::{Input, Pattern, Recipe};
use crate::x86_64::table::X;

/// The shuffle that brings one lane to the front.
fn to_front(lanes: Lanes) -> Pattern {
    Pattern::of_lanes(lanes.ty, &LaneIndices::from_elem(lanes.index, lanes.count(Type::V128)))
}

impl Selector<'_> {
    pub(super) fn plan_lanes(&self, recipe: &mut Recipe, node: &Node) -> Option<Input> {
        let first = self.input(node.arg(0));
        match node.op {
            Op::Splat => self.plan_splat(recipe, node),
            Op::InsertLane => recipe
                .attempt(|recipe| self.plan_all_lanes(recipe, node))
                .or_else(|| self.plan_insertion(recipe, node)),
            Op::ExtractLane => recipe.shuffle(&to_front(node.lanes()), first, first),
            Op::Half if node.ty == Type::V64 => {
                recipe.shuffle(&to_front(node.lanes()), first, first)
            }
            Op::Half => recipe.with_immediate(X::Extractf128, &[first], 1),
            _ => self.plan_concatenation(recipe, node),
        }
    }

    fn is_zero_or_undefined(&self, vector: Value) -> bool {
        self.ir[vector].op == Op::Undefined
            || self.ir.vector_constant(vector).is_some_and(|it| it.is_zero())
    }

    fn plan_concatenation(&self, recipe: &mut Recipe, node: &Node) -> Option<Input> {
        let [low, high] = [0, 1].map(|index| self.input(node.arg(index)));
        if node.ty == Type::V128 {
            return recipe.op(X::Punpcklqdq, &[low, high]);
        }
        if self.is_zero_or_undefined(node.arg(1)) {
            // Any VEX instruction on 16 bytes clears the rest of its register.
            return Some(recipe.push(X::MovLowHalf, 16, &[low], 0));
        }
        recipe.with_immediate(X::Insertf128, &[low, high], 1)
    }

    /// A vector that starts with a scalar. An integer of 32 bits or more has zeros above it.
    pub(super) fn in_first_lane(&self, recipe: &mut Recipe, scalar: Value) -> Input {
        let (ty, input) = (self.ir.ty(scalar), Input::Value(scalar));
        if ty.is_float() {
            return input;
        }
        let is_loaded = self.is_memory_operand(scalar, op_size(ty));
        recipe.push(if is_loaded { X::MovScalar } else { X::MovToXmm }, op_size(ty), &[input], 0)
    }

    fn plan_splat(&self, recipe: &mut Recipe, node: &Node) -> Option<Input> {
        let (scalar, lanes) = (node.arg(0), node.lanes());
        let width = exact_size(lanes.ty);
        if self.is_memory_operand(scalar, width) {
            let ops: &[X] = match width {
                1 => &[X::Pbroadcastb],
                2 => &[X::Pbroadcastw],
                4 => &[X::Broadcastss],
                _ => &[X::Broadcastsd, X::Movddup],
            };
            if let Some(result) = recipe.any(ops, &[Input::Value(scalar)], 0) {
                return Some(result);
            }
        }
        let first = self.in_first_lane(recipe, scalar);
        if node.ty != Type::V256 || self.features.contains(AVX2) {
            return recipe.shuffle(
                &Pattern::of_lanes(lanes.ty, &LaneIndices::from_elem(0, lanes.count(node.ty))),
                first,
                first,
            );
        }
        let half = recipe.on_16_bytes(|recipe| recipe.shuffle(&to_front(lanes), first, first))?;
        recipe.with_immediate(X::Insertf128, &[half, half], 1)
    }

    /// A chain of insertions that sets every lane, as a tree that interleaves ever wider parts.
    fn plan_all_lanes(&self, recipe: &mut Recipe, last: &Node) -> Option<Input> {
        let lane = last.lanes().ty;
        if lane.is_int() && (lane == Type::I16 || self.features.contains(SSE4_1)) {
            return None;
        }
        let mut scalars = SmallVec::<[_; 16]>::from_elem(None, last.lanes().count(last.ty));
        let mut node = last;
        while node.op == Op::InsertLane && node.lanes().ty == lane {
            scalars[usize::from(node.lanes().index)].get_or_insert(node.arg(1));
            if self.lowering.usage(node.arg(0)).count > 1 {
                break;
            }
            node = &self.ir[node.arg(0)];
        }
        let mut parts: Vec<Input> = scalars
            .into_iter()
            .map(|scalar| Some(self.in_first_lane(recipe, scalar?)))
            .collect::<Option<_>>()?;
        let mut width = u64::from(lane.bytes());
        while parts.len() > 1 {
            let part = Type::int_of_bytes(width)?;
            parts = parts
                .chunks(2)
                .map(|pair| recipe.interleave(part, false, pair[0], pair[1]))
                .collect::<Option<_>>()?;
            width *= 2;
        }
        Some(parts[0])
    }

    fn plan_insertion(&self, recipe: &mut Recipe, node: &Node) -> Option<Input> {
        let (vector, scalar, Lanes { ty: lane, index, .. }) =
            (node.arg(0), node.arg(1), node.lanes());
        let (inputs, width) = ([self.input(vector), Input::Value(scalar)], exact_size(lane));
        let is_loaded = self.is_memory_operand(scalar, width);
        if index == 0 && self.is_zero_or_undefined(vector) {
            if is_loaded && width >= 4 {
                return Some(recipe.push(X::MovScalar, width, &inputs[1..], 0));
            }
            if self.ir[vector].op == Op::Undefined || lane.is_int() && width >= 4 {
                return Some(self.in_first_lane(recipe, scalar));
            }
        }
        let direct = match lane {
            Type::I8 => recipe.with_immediate(X::Pinsrb, &inputs, index),
            Type::I16 => recipe.with_immediate(X::Pinsrw, &inputs, index),
            Type::I32 => recipe.with_immediate(X::Pinsrd, &inputs, index),
            Type::I64 => recipe.with_immediate(X::Pinsrq, &inputs, index),
            Type::F32 => recipe.with_immediate(
                if is_loaded { X::LoadLane } else { X::Insertps },
                &inputs,
                index << 4,
            ),
            _ => None,
        };
        direct.or_else(|| {
            let first = self.in_first_lane(recipe, scalar);
            if lane == Type::I8 {
                let moved = recipe.with_immediate(X::Pslldq, &[first], index)?;
                let mask = VectorBits::from_bits(Type::V128, 0xff << (8 * index));
                return recipe.blend(lane, Input::Constant(mask), moved, inputs[0]);
            }
            let pattern =
                Pattern::new(
                    16,
                    |byte| if byte / width == index { 16 + byte % width } else { byte },
                );
            recipe.shuffle(&pattern, inputs[0], first)
        })
    }

    /// The result has zeros above it.
    pub(super) fn extract_integer(&mut self, value: Value) {
        let node = self.ir[value];
        let (result, mut vector, index) =
            (self.result(value), self.reg(node.arg(0)), node.lanes().index);
        let picking = |op, to, from, immediate: u8| Instruction {
            immediate: immediate.into(),
            ..Instruction::new(op, 16, to, from)
        };
        let has_all = self.features.contains(SSE4_1);
        let instruction = match node.ty {
            Type::I16 => picking(X::Pextrw, result, vector, index),
            Type::I8 if has_all => picking(X::Pextrb, result, vector, index),
            Type::I8 => {
                let word = self.temporary(4);
                self.emit(picking(X::Pextrw, word, vector, index / 2));
                Instruction::new(
                    X::Shr,
                    4,
                    Arg::Tied(result, word),
                    Arg::Imm((index % 2 * 8).into()),
                )
            }
            Type::I32 if has_all && index != 0 => picking(X::Pextrd, result, vector, index),
            _ if has_all && index != 0 => picking(X::Pextrq, result, vector, index),
            _ => {
                if index != 0 {
                    let (front, from) = (self.float_temporary(16), index * exact_size(node.ty) / 4);
                    self.emit(picking(X::Pshufd, front, vector, from | (from + 1) << 2));
                    vector = front;
                }
                Instruction::new(X::MovFromXmm, exact_size(node.ty), result, vector)
            }
        };
        self.emit(instruction);
    }

    /// A store of part of a vector, straight from that vector's register.
    pub(super) fn store_part(&mut self, to: Mem, part: Value) -> Option<Instruction> {
        let node =
            Some(self.ir[part]).filter(|node| matches!(node.op, Op::ExtractLane | Op::Half))?;
        let (size, index) = (exact_size(node.ty), node.lanes().index);
        let (op, size) = match (size, index) {
            _ if !self.lowering.is_private(part) => return None,
            (4 | 8, 0) => (X::MovScalar, size),
            (8, _) => (X::StoreHigh, 16),
            (16, 1) => (X::Extractf128, 32),
            (1, _) if self.features.contains(SSE4_1) => (X::Pextrb, 16),
            (2, _) if self.features.contains(SSE4_1) => (X::StoreWord, 16),
            (4, _) if self.features.contains(SSE4_1) => (X::Pextrd, 16),
            _ => return None,
        };
        Some(Instruction {
            immediate: index.into(),
            ..Instruction::new(op, size, to, self.reg(node.arg(0)))
        })
    }
}
