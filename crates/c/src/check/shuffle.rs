//! The built-ins that pick lanes out of one or two vectors, whole or else a lane at a time.

use keel_ir::Op;

use super::Checker;
use super::node::Shared;
use crate::ast::{ExprId, ExprKind, VectorOp};
use crate::diagnostics::Result;
use crate::source::Pos;
use crate::types::Type;

/// A shuffle of longer vectors could have indices that do not fit a byte.
const MOST_SHUFFLED_BYTES: u64 = 128;

impl Checker<'_> {
    /// `__builtin_shuffle`: each lane of `mask` picks from the lanes of both vectors, modulo their number.
    pub(super) fn shuffle(
        &mut self,
        first: ExprId,
        second: Option<ExprId>,
        mask: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        let ((element, count), (selector, selectors)) =
            (self.vector_shape(first)?, self.vector_shape(mask)?);
        let ty = self.ty(first);
        if selectors != count
            || !self.types().is_integer(selector)
            || second.is_some_and(|it| !self.ty(it).is(ty))
        {
            return Err(
                self.error(pos, "the arguments of '__builtin_shuffle' do not fit each other")
            );
        }
        let operands: Vec<_> = [Some(first), second, Some(mask)].into_iter().flatten().collect();
        if self.can_shuffle_whole(ty, &operands)
            && self.types().size(self.ty(mask)) == self.types().size(ty)
        {
            return Ok(self.vector_node(VectorOp::Shuffle, &operands, ty, pos));
        }
        let mut shared = Shared::new();
        let first = self.share(first, &mut shared);
        let second = second.map_or(first, |second| self.share(second, &mut shared));
        let mask = self.share(mask, &mut shared);
        self.lanewise(ty, &shared, pos, |checker, index| {
            let choice = checker.lane(mask, index);
            let choice = checker.convert(choice, Type::LONG);
            let within = checker.binary_integer(Op::And, choice, (count - 1).into());
            let offset = checker.scale(within, element, pos)?;
            let [low, high] = [first, second]
                .map(|source| checker.add(ExprKind::Element(source, offset), element, pos));
            let is_high = checker.binary_integer(Op::And, choice, count.into());
            Ok(checker.select(is_high, high, low, pos))
        })
    }

    fn can_shuffle_whole(&self, result: Type, operands: &[ExprId]) -> bool {
        let source = self.ty(operands[0]);
        self.stays_whole(source, operands)
            && self.has_vector_registers(result)
            && self.types().size(source) <= MOST_SHUFFLED_BYTES
    }

    /// `__builtin_shufflevector`: constant indices into both vectors; -1 for a lane that does not matter.
    pub(super) fn shuffle_constant(
        &mut self,
        first: ExprId,
        second: ExprId,
        indices: &[ExprId],
        pos: Pos,
    ) -> Result<ExprId> {
        let ((element, low), (other, high)) =
            (self.vector_shape(first)?, self.vector_shape(second)?);
        if element != other || !indices.len().is_power_of_two() {
            return Err(
                self.error(pos, "the arguments of '__builtin_shufflevector' do not fit each other")
            );
        }
        let ty = self.unit.types.vector(element, indices.len() as u32);
        let mut places = Vec::with_capacity(indices.len());
        for &written in indices {
            places.push(match self.integer_constant(written, "the lane's index")? {
                -1 => places.len() as u32 % low,
                index if (0..(low + high).into()).contains(&index) => index as u32,
                _ => return Err(self.error(self.pos(written), "the lane's index is out of range")),
            });
        }
        if low == high && self.can_shuffle_whole(ty, &[first, second]) {
            let index_type = Type::integer(self.types().size(element), false);
            let places: Vec<_> =
                places.iter().map(|&it| self.integer(index_type, it.into(), pos)).collect();
            let mask_type = self.unit.types.vector(index_type, places.len() as u32);
            let mask = self.compose(mask_type, &places, pos);
            return Ok(self.vector_node(VectorOp::Shuffle, &[first, second, mask], ty, pos));
        }
        let mut shared = Shared::new();
        let [first, second] = [first, second].map(|vector| self.share(vector, &mut shared));
        self.lanewise(ty, &shared, pos, |checker, lane| {
            let place = places[lane as usize];
            Ok(if place < low {
                checker.lane(first, place)
            } else {
                checker.lane(second, place - low)
            })
        })
    }
}
