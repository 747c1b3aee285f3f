//! Vectors that take several nodes to build, and long ones that are held as parts of one type.

use smallvec::{SmallVec, smallvec};

use super::{Cursor, Ins};
use crate::{Flags, Lanes, Op, Type, Value, ValueList, VectorBits};

/// One node of a conversion: `Widen`, `Narrow` or `LanewiseUnary`.
pub type ConversionStep = (Op, Lanes);

/// How to apply a scalar conversion to lanes, which may double or halve at each step. `None` if
/// that would round twice.
pub fn conversion_steps(op: Op, from: Type, to: Type) -> Option<SmallVec<[ConversionStep; 4]>> {
    let outer = if to.bits() > from.bits() { Op::Widen } else { Op::Narrow };
    let outer = if to.bits() == from.bits() { Op::LanewiseUnary } else { outer };
    let direct = Lanes::each(op, from);
    if direct.result(outer) == Some(to) {
        return Some(smallvec![(outer, direct)]);
    }
    let is_wider = outer == Op::Widen;
    let ((first, middle), second) = match op {
        Op::ZeroExtend | Op::SignExtend => ((op, from.doubled()?), op),
        Op::Truncate => ((op, from.halved()?), op),
        Op::SIntToFloat if is_wider => ((Op::SignExtend, from.doubled()?), op),
        Op::UIntToFloat if is_wider => ((Op::ZeroExtend, from.doubled()?), Op::SIntToFloat),
        Op::FloatToSInt | Op::FloatToUInt if is_wider => ((Op::FloatConvert, from.doubled()?), op),
        Op::FloatToSInt | Op::FloatToUInt if to.bits() < 32 => {
            ((Op::FloatToSInt, Type::I32), Op::Truncate)
        }
        Op::FloatToUInt => ((Op::FloatToSInt, Type::I64), Op::Truncate),
        _ => return None,
    };
    if !from.is_lane() || !to.is_lane() {
        return None;
    }
    let mut steps = conversion_steps(first, from, middle)?;
    steps.extend(conversion_steps(second, middle, to)?);
    Some(steps)
}

impl Cursor<'_> {
    /// The vector with these scalars as its lanes.
    pub fn vector_of(&mut self, ty: Type, scalars: &[Value]) -> Value {
        if scalars.iter().all(|&scalar| scalar == scalars[0]) {
            return self.splat(ty, scalars[0]);
        }
        if ty == Type::V256 {
            let (low, high) = scalars.split_at(scalars.len() / 2);
            let (low, high) = (self.vector_of(Type::V128, low), self.vector_of(Type::V128, high));
            return self.concat(low, high);
        }
        let known = |index: usize| self.function.as_constant(scalars[index]);
        let mut vector = if (0..scalars.len()).any(|index| known(index).is_some()) {
            let lane = |index| known(index).unwrap_or(0) as u64;
            self.function.constant_vector(VectorBits::from_lanes(ty, self.ty(scalars[0]), lane))
        } else {
            self.undefined(ty)
        };
        for (index, &scalar) in scalars.iter().enumerate() {
            if !matches!(self.function[scalar].op, Op::Constant | Op::Undefined) {
                vector = self.insert_lane(vector, index, scalar);
            }
        }
        vector
    }

    /// One step of a conversion. No part grows beyond `widest`, and none may shrink below `V64`.
    pub fn convert_parts(
        &mut self,
        parts: &[Value],
        step: ConversionStep,
        flags: Flags,
        widest: Type,
    ) -> ValueList {
        let (op, lanes) = step;
        let parts = match op {
            Op::Widen if self.ty(parts[0]) == widest => self.halve_parts(parts),
            _ => ValueList::from_slice(parts),
        };
        let converted: ValueList =
            parts.iter().map(|&part| self.vector_with(op, flags, lanes, &[part])).collect();
        if op == Op::Narrow && converted.len() > 1 {
            self.join_parts(&converted)
        } else {
            converted
        }
    }

    fn halve_parts(&mut self, parts: &[Value]) -> ValueList {
        parts.iter().flat_map(|&part| [self.half(part, 0), self.half(part, 1)]).collect()
    }

    fn join_parts(&mut self, parts: &[Value]) -> ValueList {
        parts.chunks(2).map(|pair| self.concat(pair[0], pair[pair.len() - 1])).collect()
    }

    /// The vector of type `ty` that has the lanes of `parts` with these indices.
    pub fn pick_lanes(
        &mut self,
        ty: Type,
        lane: Type,
        parts: &[Value],
        indices: &[usize],
    ) -> Value {
        let source = self.ty(parts[0]);
        let count = Lanes::of(lane).count(source);
        let parts_used = |count: usize| {
            let mut used: SmallVec<[usize; 8]> =
                indices.iter().map(|index| index / count).collect();
            used.sort_unstable();
            used.dedup();
            used
        };
        if source.bits() < ty.bits() {
            let joined = self.join_parts(parts);
            return self.pick_lanes(ty, lane, &joined, indices);
        }
        if source.bits() > ty.bits() && parts_used(count / 2).len() <= 2 {
            let halves = self.halve_parts(parts);
            return self.pick_lanes(ty, lane, &halves, indices);
        }
        let used = parts_used(count);
        let wanted = |place: usize| indices.get(place).copied().unwrap_or(indices[0]);
        let mut vector = parts[used[0]];
        // Where each wanted lane is in `vector`, if it has arrived.
        let mut places: SmallVec<[usize; 32]> =
            (0..count).map(|place| wanted(place) % count).collect();
        for &next in &used[1..] {
            let arrives = |place: usize| wanted(place) / count == next;
            let index =
                |place| if arrives(place) { count + wanted(place) % count } else { places[place] };
            vector = self.shuffle(lane, [vector, parts[next]], index);
            places = (0..count).collect();
        }
        if places.iter().take(indices.len()).enumerate().any(|(place, &from)| place != from) {
            vector = self.shuffle(lane, [vector, vector], |place| places[place]);
        }
        while self.ty(vector) != ty {
            vector = self.half(vector, 0);
        }
        vector
    }
}

impl Ins<'_> {
    /// A vector with these lanes, the first one lowest.
    pub fn vector_of(&mut self, ty: Type, scalars: &[Value]) -> Value {
        let check = self.builder.check_operands("a vector", scalars);
        self.make(check, |cursor| cursor.vector_of(ty, scalars))
    }

    /// A vector of the lanes with these indices, which count through all the parts in turn.
    pub fn pick_lanes(
        &mut self,
        ty: Type,
        lane: Type,
        parts: &[Value],
        indices: &[usize],
    ) -> Value {
        let check = self.builder.check_operands("shuffle", parts);
        self.make(check, |cursor| cursor.pick_lanes(ty, lane, parts, indices))
    }

    #[doc(hidden)]
    pub fn convert_parts(
        &mut self,
        parts: &[Value],
        step: ConversionStep,
        flags: Flags,
        widest: Type,
    ) -> ValueList {
        let check = self.builder.check_operands(step.0.name(), parts);
        if !self.builder.accepts(check) {
            return ValueList::from_slice(parts);
        }
        self.builder.cursor().convert_parts(parts, step, flags, widest)
    }
}
