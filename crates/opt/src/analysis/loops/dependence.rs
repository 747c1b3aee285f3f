//! Which iterations' accesses reach the same bytes. That is known for accesses on one line; those on
//! two are independent if the alias oracle says so, or if their distance at run time does.

use std::ops::{Range, RangeInclusive};

use keel_ir::Value;

use super::Recurrence;

/// Addresses that are further apart are on different lines, so that sums of distances stay small.
const LONGEST_DISTANCE: u64 = 1 << 28;

/// Addresses at constant distances from each other.
pub struct Line {
    /// The one from which the distances count.
    pub address: Value,
    pub recurrence: Recurrence,
}

#[derive(Default)]
pub struct Lines {
    pub all: Vec<Line>,
}

impl Lines {
    /// The index of the line that an address is on, and its distance.
    pub fn find(&self, recurrence: &Recurrence) -> Option<(usize, i64)> {
        self.all.iter().enumerate().find_map(|(index, line)| {
            let distance = recurrence.distance_from(&line.recurrence)?;
            (distance.unsigned_abs() < LONGEST_DISTANCE).then_some((index, distance))
        })
    }

    /// The same, with a new line if there is none.
    pub fn add(&mut self, address: Value, recurrence: Recurrence) -> (usize, i64) {
        self.find(&recurrence).unwrap_or_else(|| {
            self.all.push(Line { address, recurrence });
            (self.all.len() - 1, 0)
        })
    }
}

/// The bytes that an access reaches, counted from its line, which moves on by `stride` in each iteration.
#[derive(Clone, Copy)]
pub struct Stream {
    pub offset: i64,
    pub size: i64,
    pub stride: i64,
}

impl Stream {
    /// For two with one stride: how far the line of `other` may be past this one's, for them to meet
    /// when this one is so many iterations ahead. On one line, they do if that includes zero.
    pub fn meeting_distances(self, other: Stream, leads: RangeInclusive<i64>) -> Range<i64> {
        let apart = self.offset - other.offset;
        let [a, b] = [leads.start(), leads.end()].map(|lead| apart + lead * self.stride);
        a.min(b) - other.size + 1..a.max(b) + self.size
    }

    /// For two on one line: whether `other` reaches in the next iteration just the bytes that this
    /// does, and none of them sooner.
    pub fn is_one_iteration_ahead_of(self, other: Stream) -> bool {
        self.size == other.size
            && self.offset.checked_sub(other.offset) == Some(self.stride)
            && self.stride.unsigned_abs() >= self.size as u64
    }
}
