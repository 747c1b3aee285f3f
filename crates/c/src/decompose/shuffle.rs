//! Picks lanes out of one or two vectors, whole or else a lane at a time.

use keel_ir::Op;

use crate::ast::{ExprId, ExprKind, VectorOp};
use crate::builder::{Shared, TreeBuilder};
use crate::source::Pos;
use crate::types::Type;

/// A shuffle of longer vectors could have indices that do not fit a byte.
const MOST_SHUFFLED_BYTES: u64 = 128;

impl TreeBuilder<'_> {
    /// Each lane of `mask` picks from the lanes of both vectors, modulo their number.
    pub fn pick_lanes(
        &mut self,
        first: ExprId,
        second: Option<ExprId>,
        mask: ExprId,
        pos: Pos,
    ) -> ExprId {
        let ty = self.ty(first);
        let (element, count) = self.shape(ty);
        let operands: Vec<_> = [Some(first), second, Some(mask)].into_iter().flatten().collect();
        if self.can_shuffle_whole(ty, &operands)
            && self.types().size(self.ty(mask)) == self.types().size(ty)
        {
            return self.vector_node(VectorOp::Shuffle, &operands, ty, pos);
        }
        let mut shared = Shared::new();
        let first = self.share(first, &mut shared);
        let second = second.map_or(first, |second| self.share(second, &mut shared));
        let mask = self.share(mask, &mut shared);
        self.lanewise(ty, &shared, pos, |builder, index| {
            let choice = builder.lane(mask, index);
            let choice = builder.convert(choice, Type::LONG);
            let within = builder.binary_integer(Op::And, choice, (count - 1).into());
            let size = builder.integer(Type::LONG, builder.types().size(element).into(), pos);
            let offset = builder.byte_offset(within, size, pos);
            let [low, high] = [first, second]
                .map(|source| builder.add(ExprKind::Element(source, offset), element, pos));
            let is_high = builder.binary_integer(Op::And, choice, count.into());
            builder.select(is_high, high, low, pos)
        })
    }

    fn can_shuffle_whole(&self, result: Type, operands: &[ExprId]) -> bool {
        let source = self.ty(operands[0]);
        self.stays_whole(source, operands)
            && self.has_vector_registers(result)
            && self.types().size(source) <= MOST_SHUFFLED_BYTES
    }

    /// `places` count through the lanes of both vectors.
    pub fn pick_fixed_lanes(
        &mut self,
        first: ExprId,
        second: ExprId,
        places: &[u32],
        pos: Pos,
    ) -> ExprId {
        let ((element, low), (_, high)) = (self.shape(self.ty(first)), self.shape(self.ty(second)));
        let ty = self.unit.types.vector(element, places.len() as u32);
        if low == high && self.can_shuffle_whole(ty, &[first, second]) {
            let index_type = Type::integer(self.types().size(element), false);
            let places: Vec<_> =
                places.iter().map(|&it| self.integer(index_type, it.into(), pos)).collect();
            let mask_type = self.unit.types.vector(index_type, places.len() as u32);
            let mask = self.compose(mask_type, &places, pos);
            return self.vector_node(VectorOp::Shuffle, &[first, second, mask], ty, pos);
        }
        let mut shared = Shared::new();
        let [first, second] = [first, second].map(|vector| self.share(vector, &mut shared));
        self.lanewise(ty, &shared, pos, |builder, lane| {
            let place = places[lane as usize];
            if place < low { builder.lane(first, place) } else { builder.lane(second, place - low) }
        })
    }
}
