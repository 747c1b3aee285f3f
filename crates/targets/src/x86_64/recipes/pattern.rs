//! What a shuffle does, byte by byte, and the questions that tell which instruction does that.

use keel_ir::{LaneIndices, Type};

/// For each of 16 or 32 bytes, the byte that it comes from. The second source's follow the first's.
#[derive(Clone, Debug)]
pub struct Pattern(LaneIndices);

impl Pattern {
    /// The index of a byte or lane that does not matter.
    pub const ANY: u8 = u8::MAX;

    pub fn new(size: u8, index: impl FnMut(u8) -> u8) -> Pattern {
        Pattern((0..size).map(index).collect())
    }

    /// Of a shuffle in the IR.
    pub fn of_lanes(lane: Type, indices: &[u8]) -> Pattern {
        let (width, count) = (lane.bytes() as u8, indices.len() as u8);
        let size = (width * count).max(16);
        Pattern::new(size, |byte| match indices.get(usize::from(byte / width)) {
            Some(&index) => index / count * size + index % count * width + byte % width,
            None => Pattern::ANY,
        })
    }

    pub fn size(&self) -> u8 {
        self.0.len() as u8
    }

    pub fn at(&self, byte: usize) -> u8 {
        self.0[byte]
    }

    /// The place and the index of each byte that matters.
    pub fn known(&self) -> impl Iterator<Item = (u8, u8)> + '_ {
        (0..).zip(self.0.iter().copied()).filter(|&(_, index)| index != Pattern::ANY)
    }

    pub fn is(&self, expected: impl Fn(u8) -> u8) -> bool {
        self.known().all(|(place, index)| index == expected(place))
    }

    /// Changes the indices that matter.
    pub fn map(&self, mut change: impl FnMut(u8, u8) -> u8) -> Pattern {
        Pattern::new(self.size(), |place| match self.at(place.into()) {
            Pattern::ANY => Pattern::ANY,
            index => change(place, index),
        })
    }

    pub fn reads(&self, source: u8) -> bool {
        self.known().any(|(_, index)| index / self.size() == source)
    }

    /// With its sources exchanged.
    pub fn swapped(&self) -> Pattern {
        self.map(|_, index| index ^ self.size())
    }

    /// The indices of lanes of `width` bytes, if only whole ones move.
    pub fn lanes(&self, width: u8) -> Option<LaneIndices> {
        let mut lanes = LaneIndices::from_elem(Pattern::ANY, usize::from(self.size() / width));
        for (place, index) in self.known() {
            let lane = &mut lanes[usize::from(place / width)];
            if index % width != place % width || ![Pattern::ANY, index / width].contains(lane) {
                return None;
            }
            *lane = index / width;
        }
        Some(lanes)
    }

    /// The pattern of 16 bytes that each 16 follow among themselves, if there is one.
    pub fn in_each_half(&self) -> Option<Pattern> {
        let mut shared = Pattern::new(16, |_| Pattern::ANY);
        for (place, index) in self.known() {
            let local = index / self.size() * 16 + index % 16;
            let known = &mut shared.0[usize::from(place % 16)];
            if index % self.size() / 16 != place / 16 || ![Pattern::ANY, local].contains(known) {
                return None;
            }
            *known = local;
        }
        Some(shared)
    }
}
