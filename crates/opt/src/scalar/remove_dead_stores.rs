//! Removes a store if every path from it overwrites the place, or ends its life, before reading it.
//!
//! ```text
//! store p, 0;  store q, 1;  store p, 2     =>     store q, 1;  store p, 2
//! ```

use std::rc::Rc;

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Function, Op};
use rustc_hash::FxHashSet;

use crate::analysis::memory::alias::{Effect, Oracle, Place};
use crate::analysis::memory::chain::{MemoryChain, Visited};
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "dead-stores", run, growth: Growth::NONE };

/// How many links and blocks the search from one store may pass.
const SEARCH_BUDGET: usize = 64;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !function.may_have(|op| op.has_access() && op != Op::Load) {
        return false;
    }
    let cfg = Cfg::of(function);
    let oracle = cx.oracle(function, &cfg);
    let chain = MemoryChain::compute(function, &cfg, &oracle);
    let mut search =
        Search { function, oracle, chain: &chain, visited: Visited::new(function), budget: 0 };
    let mut written_later = FxHashSet::default();
    let mut dead = Vec::new();
    for (position, link) in chain.links.iter().enumerate().rev() {
        let (Effect::Writes(place) | Effect::Copies(place)) = &link.effect else { continue };
        let is_candidate =
            !written_later.insert((place.base, place.offset)) || place.slot().is_some();
        if is_candidate && search.is_never_read(position, place) && cx.allows("remove a dead store")
        {
            dead.push((link.value, place.slot()));
        }
    }
    for &(store, slot) in &dead {
        function.remove(store);
        slot.into_iter().for_each(|slot| function.bindings.evict(slot));
    }
    if !dead.is_empty() {
        function.apply_replacements(cfg.order());
    }
    !dead.is_empty()
}

enum Fate {
    MayBeRead,
    Overwritten,
    Untouched,
}

struct Search<'a> {
    function: &'a Function,
    oracle: Rc<Oracle<'a>>,
    chain: &'a MemoryChain,
    visited: Visited,
    budget: usize,
}

impl Search<'_> {
    /// A store that overwrites this one may be dead itself: then so much the more is this one.
    fn is_never_read(&mut self, position: usize, place: &Place) -> bool {
        let start = self.function.block_of(self.chain.links[position].value);
        self.budget = SEARCH_BUDGET;
        self.visited.start_walk();
        let mut pending =
            smallvec::SmallVec::<[(Block, usize); 8]>::from_slice(&[(start, position + 1)]);
        while let Some((block, first)) = pending.pop() {
            match self.scan(first..self.chain.range(block).end, place) {
                Fate::MayBeRead => return false,
                Fate::Overwritten => continue,
                Fate::Untouched => {}
            }
            if self.function[block].edges.is_empty()
                && (place.slot().is_none() || self.function.terminator(block).op == Op::Trap)
            {
                return false;
            }
            for next in self.function.successors(block) {
                // Past its definition the base is another pointer; and a loop that never ends
                // must still show the memory to other threads and signal handlers.
                if next == self.function.block_of(place.base)
                    || (next == start && place.slot().is_none())
                {
                    return false;
                }
                if self.visited.insert(next) {
                    pending.push((next, self.chain.range(next).start));
                }
            }
        }
        true
    }

    fn scan(&mut self, links: std::ops::Range<usize>, place: &Place) -> Fate {
        for link in &self.chain.links[links] {
            if self.budget == 0
                || self.oracle.may_read(self.function, link.value, &link.effect, place)
            {
                return Fate::MayBeRead;
            }
            match &link.effect {
                Effect::Writes(later) | Effect::Copies(later) if later.covers(place) => {
                    return Fate::Overwritten;
                }
                Effect::Discards(slot) if place.slot() == Some(*slot) => return Fate::Overwritten,
                _ => self.budget -= 1,
            }
        }
        let Some(budget) = self.budget.checked_sub(1) else { return Fate::MayBeRead };
        self.budget = budget;
        Fate::Untouched
    }
}
