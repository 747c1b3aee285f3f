//! The shuffles that one instruction does without a table.

use keel_ir::{LaneIndices, Type};

use super::{Lane, Neon, V, Width};

pub struct Permutation {
    /// Without its registers.
    pub neon: Neon,
    /// Which operand of the shuffle each of the instruction's inputs is.
    pub sources: [usize; 2],
}

/// For each byte of a shuffle, the byte of its two operands that it comes from.
pub fn byte_indices(lane: Type, indices: &[u8]) -> LaneIndices {
    let width = lane.bytes() as u8;
    indices.iter().flat_map(|index| index * width..(index + 1) * width).collect()
}

/// The lane of its two inputs that an instruction puts at `place`, of `count`.
fn source_lane(neon: &Neon, place: u8, count: u8) -> u8 {
    let (pair, second) = (place / 2, place % 2 * count);
    let reversed_within = |bytes: u8| place ^ (bytes / neon.lane.bytes() - 1);
    let index = neon.index.unwrap_or(0);
    match neon.op {
        V::Zip1 => pair + second,
        V::Zip2 => count / 2 + pair + second,
        V::Uzp1 => 2 * place,
        V::Uzp2 => 2 * place + 1,
        V::Trn1 => 2 * pair + second,
        V::Trn2 => 2 * pair + 1 + second,
        V::Rev16 => reversed_within(2),
        V::Rev32 => reversed_within(4),
        V::Rev64 => reversed_within(8),
        V::Ext => place + neon.immediate as u8,
        V::Dup => index,
        _ if i64::from(place) == neon.immediate => count + index,
        _ => place,
    }
}

/// The instructions worth trying for these bytes, if `first` is the operand that comes first.
fn candidates(bytes: &[u8], lane: Lane, first: usize) -> impl Iterator<Item = Neon> {
    let size = bytes.len() as u8;
    let neon = move |op| Neon::new(op, lane, if size == 16 { Width::Full } else { Width::Half });
    let lane_at = |place: u8| bytes[usize::from(place)] % size / lane.bytes();
    let moved = (0..size)
        .find(|&place| bytes[usize::from(place)] != first as u8 * size + place)
        .unwrap_or(0);
    let insertion = Neon::new(V::Ins, lane, Width::Full).by((moved / lane.bytes()).into());
    let fixed =
        [V::Zip1, V::Zip2, V::Uzp1, V::Uzp2, V::Trn1, V::Trn2, V::Rev16, V::Rev32, V::Rev64];
    let chosen = [
        neon(V::Dup).indexed(lane_at(0)),
        neon(V::Ext).by(lane_at(0).into()),
        insertion.indexed(lane_at(moved)),
    ];
    fixed.into_iter().map(neon).chain(chosen).filter(Neon::exists)
}

impl Permutation {
    pub fn find(bytes: &[u8]) -> Option<Permutation> {
        let orders = [[0, 0], [0, 1], [1, 0], [1, 1]];
        let all = Lane::ALL.into_iter().rev().flat_map(|lane| {
            orders.into_iter().flat_map(move |sources| {
                candidates(bytes, lane, sources[0]).map(move |neon| Permutation { neon, sources })
            })
        });
        all.into_iter().find(|permutation| permutation.does(bytes))
    }

    fn does(&self, bytes: &[u8]) -> bool {
        let (size, width) = (bytes.len() as u8, self.neon.lane.bytes());
        (0..).zip(bytes).all(|(place, &wanted)| {
            let byte = source_lane(&self.neon, place / width, size / width) * width + place % width;
            wanted == self.sources[usize::from(byte / size)] as u8 * size + byte % size
        })
    }
}
