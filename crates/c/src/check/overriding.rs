//! Settles an automatic object's initializer whose items are out of order or overlap, as gcc does:
//! what is overridden is not evaluated, and the rest is evaluated in the order of the object.
//!
//! ```text
//! { .b = f(), .a = g(), .b = h() }    =>    { .a = g(), .b = h() }
//! { .pair = both, .pair.x = 1 }       =>    { .pair.x = 1 }
//! ```

use std::collections::BTreeMap;
use std::ops::Range;

use super::Checker;
use crate::ast::{ExprKind, InitItem, Initializer};

/// The bits of the object that an item sets.
pub(super) fn bits_of(item: &InitItem) -> Range<u64> {
    let (start, width) =
        item.bits.map_or((0, item.size * 8), |bits| (bits.start.into(), bits.width.into()));
    let start = item.offset * 8 + start;
    start..start + width
}

/// Ranges that neither overlap nor touch: the end of each, by its start.
#[derive(Default)]
struct Coverage(BTreeMap<u64, u64>);

impl Coverage {
    /// Adds a range, and tells how much of it was there before.
    fn add(&mut self, range: Range<u64>) -> u64 {
        let (mut merged, mut shared) = (range.clone(), 0);
        while let Some((&start, &end)) = self.0.range(..=range.end).next_back()
            && end >= range.start
        {
            shared += end.min(range.end) - start.max(range.start);
            merged = merged.start.min(start)..merged.end.max(end);
            self.0.remove(&start);
        }
        self.0.insert(merged.start, merged.end);
        shared
    }
}

impl Checker<'_> {
    pub(super) fn drop_overridden(&self, initializer: &mut Initializer) {
        let mut later = Coverage::default();
        let is_in_force = |item: &InitItem| {
            let bits = bits_of(item);
            let overridden = later.add(bits.clone());
            match item.value.map(|value| self.kind(value)) {
                // The object starts out as zeros, and all that this would clear is dropped.
                None => false,
                Some(ExprKind::String(_)) => overridden < bits.end - bits.start,
                Some(_) => overridden == 0,
            }
        };
        let mut items: Vec<_> =
            initializer.items.iter().rev().copied().filter(is_in_force).collect();
        // A string stays before the characters that replace some of its own.
        items.reverse();
        items.sort_by_key(|item| bits_of(item).start);
        initializer.items = items;
    }
}
