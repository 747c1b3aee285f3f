//! The bits of a known vector, and the meaning of each vector operation on them.

use serde::{Deserialize, Serialize};

use crate::{Node, Op, Type, fold};

const MAX_BYTES: usize = Type::V256.bytes() as usize;

/// A vector's contents, in memory order, with little-endian lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VectorBits {
    ty: Type,
    /// Zero past the type's size.
    bytes: [u8; MAX_BYTES],
}

impl VectorBits {
    /// The lanes that `bytes` does not reach are zero, and bytes past the last are ignored.
    pub fn from_bytes(ty: Type, bytes: &[u8]) -> VectorBits {
        VectorBits::from_lanes(ty, Type::I8, |index| bytes.get(index).map_or(0, |&b| b.into()))
    }

    /// Each lane gets the low bits of what `lane` gives for its index.
    pub fn from_lanes(ty: Type, lanes: Type, mut lane: impl FnMut(usize) -> u64) -> VectorBits {
        let mut bytes = [0; MAX_BYTES];
        let places = bytes[..ty.bytes() as usize].chunks_exact_mut(lanes.bytes() as usize);
        for (index, place) in places.enumerate() {
            place.copy_from_slice(&lane(index).to_le_bytes()[..place.len()]);
        }
        VectorBits { ty, bytes }
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.ty.bytes() as usize]
    }

    /// One lane, zero-extended.
    pub fn lane(&self, lanes: Type, index: usize) -> u64 {
        let size = lanes.bytes() as usize;
        let mut word = [0; 8];
        word[..size].copy_from_slice(&self.bytes[index * size..][..size]);
        u64::from_le_bytes(word)
    }

    pub fn lanes(&self, lanes: Type) -> impl Iterator<Item = u64> + '_ {
        (0..(self.ty.bytes() / lanes.bytes()) as usize).map(move |index| self.lane(lanes, index))
    }

    /// What every lane holds, if they all agree.
    pub fn uniform(&self, lanes: Type) -> Option<u64> {
        let first = self.lane(lanes, 0);
        self.lanes(lanes).all(|lane| lane == first).then_some(first)
    }

    /// Whether no bit is set.
    pub fn is_zero(&self) -> bool {
        self.uniform(Type::I8) == Some(0)
    }

    /// Whether every bit is set.
    pub fn is_all_ones(&self) -> bool {
        self.uniform(Type::I8) == Some(u8::MAX.into())
    }

    /// A scalar, or a vector of up to 128 bits, from a number whose lowest byte is its first.
    pub fn from_bits(ty: Type, bits: u128) -> VectorBits {
        VectorBits::from_bytes(ty, &bits.to_le_bytes())
    }

    /// Its first 16 bytes, the first one lowest.
    pub fn low_bits(&self) -> u128 {
        u128::from(self.lane(Type::I64, 0)) | u128::from(self.lane(Type::I64, 1)) << 64
    }

    /// Whether a node's operation [raises an exception](fold::raises_exception) in any lane.
    pub(super) fn raise(node: &Node, operands: &[VectorBits]) -> bool {
        let lanes = node.lanes();
        let result = lanes.result(node.op).unwrap_or(lanes.ty);
        let mut pairs =
            operands[0].lanes(lanes.ty).zip(operands[operands.len() - 1].lanes(lanes.ty));
        pairs.any(|(a, b)| fold::raises_exception(lanes.op, lanes.ty, result, a.into(), b.into()))
    }

    /// The result of a node that has lanes. Scalars come and go as vectors of one lane, and a lane
    /// that would be poison is zero.
    #[doc(hidden)]
    pub fn evaluate(node: &Node, operands: &[VectorBits]) -> VectorBits {
        let lanes = node.lanes();
        let result = lanes.result(node.op).unwrap_or(lanes.ty);
        let (count, chosen) = (lanes.count(operands[0].ty), usize::from(lanes.index));
        let get = |operand: usize, index| operands[operand].lane(lanes.ty, index);
        let joined = |index: usize| get(index / count, index % count);
        VectorBits::from_lanes(node.ty, result, |index| match node.op {
            Op::Lanewise => {
                let (a, b) = (get(0, index).into(), get(1, index).into());
                let bits = fold::binary(lanes.op, lanes.ty, a, b).unwrap_or(0) as u64;
                if lanes.op.is_comparison() { bits.wrapping_neg() } else { bits }
            }
            Op::Blend => get(0, index) & get(1, index) | !get(0, index) & get(2, index),
            Op::Splat => get(0, 0),
            Op::ExtractLane => get(0, chosen),
            Op::InsertLane if index == chosen => get(1, 0),
            Op::InsertLane => get(0, index),
            Op::Shuffle => joined(get(2, index) as usize % (2 * count)),
            Op::Concat => joined(index),
            Op::Half => get(0, chosen * count / 2 + index),
            _ => fold::unary(lanes.op, lanes.ty, result, get(0, index).into()).unwrap_or(0) as u64,
        })
    }
}
