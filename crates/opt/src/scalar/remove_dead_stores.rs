//! Removes a store if every path from it overwrites the place, or ends its life, before reading it.
//!
//! ```text
//! store p, 0;  store q, 1;  store p, 2     =>     store q, 1;  store p, 2
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Function, Op};
use rustc_hash::FxHashSet;

use crate::analysis::memory::alias::{Effect, Oracle, Place};
use crate::analysis::memory::chain::{Link, MemoryChain};
use crate::analysis::memory::walk::{Sight, Start, Verdict, Walker};
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "dead-stores", run, growth: Growth::NONE };

/// How many links and blocks the search from one store may pass.
const SEARCH_BUDGET: u32 = 64;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !function.may_have(|op| op.has_access() && op != Op::Load) {
        return false;
    }
    let cfg = Cfg::of(function);
    let oracle = cx.oracle(function, &cfg);
    let chain = MemoryChain::compute(function, &cfg, &oracle);
    let mut walker = Walker::new(&cfg);
    let mut written_later = FxHashSet::default();
    let mut dead = Vec::new();
    for (position, link) in chain.links.iter().enumerate().rev() {
        let (Effect::Writes(place) | Effect::Copies(place)) = &link.effect else { continue };
        let is_candidate =
            !written_later.insert((place.base, place.offset)) || place.slot().is_some();
        let store = Store {
            function,
            oracle: &oracle,
            block: function.block_of(link.value),
            position,
            place,
        };
        if is_candidate
            && store.is_never_read(&chain, &mut walker)
            && cx.allows("remove a dead store")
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

struct Store<'a> {
    function: &'a Function,
    oracle: &'a Oracle<'a>,
    block: Block,
    position: usize,
    place: &'a Place,
}

impl Store<'_> {
    fn is_never_read(&self, chain: &MemoryChain, walker: &mut Walker<'_>) -> bool {
        walker.budget = SEARCH_BUDGET;
        let start = Start::After(self.function, self.block, self.position);
        walker.walk(chain, start, |block, sight| match sight {
            Sight::Link(link) => self.judge(link),
            Sight::Boundary if self.may_show_beyond(block) => Verdict::Failed,
            Sight::Boundary => Verdict::GoOn,
        })
    }

    /// A store that overwrites this one may be dead itself: then so much the more is this one.
    fn judge(&self, link: &Link) -> Verdict {
        match &link.effect {
            effect if self.oracle.may_read(self.function, link.value, effect, self.place) => {
                Verdict::Failed
            }
            Effect::Writes(later) | Effect::Copies(later) if later.covers(self.place) => {
                Verdict::Settled
            }
            Effect::Discards(slot) if self.place.slot() == Some(*slot) => Verdict::Settled,
            _ => Verdict::GoOn,
        }
    }

    fn may_show_beyond(&self, block: Block) -> bool {
        let (function, is_slot) = (self.function, self.place.slot().is_some());
        if function[block].edges.is_empty() {
            return !is_slot || function.terminator(block).op == Op::Trap;
        }
        // Past its definition the base is another pointer; and a loop that never ends
        // must still show the memory to other threads and signal handlers.
        function.successors(block).any(|next| {
            next == function.block_of(self.place.base) || (next == self.block && !is_slot)
        })
    }
}
