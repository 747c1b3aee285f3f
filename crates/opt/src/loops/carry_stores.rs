//! Hands a value from the iteration that stores it to the next, which would load it again and wait
//! for the store.
//!
//! ```text
//! loop(i): x = load a[i - 1];  ...;  store a[i], y     =>     loop(i, x = load a[start - 1]): ...;  store a[i], y;  jump loop(i + 1, y)
//! ```

use keel_ir::{Block, Cursor, Function, Op, RemarkKind, Value};

use crate::analysis::loops::{CanonicalLoop, LoopFacts, Recurrence, Stream};
use crate::analysis::memory::address::accessed_type;
use crate::analysis::memory::alias::Oracle;
use crate::analysis::memory::chain::Link;
use crate::analysis::memory::stretch::Stretch;
use crate::context::{Context, Growth, Pass};
use crate::edit::canonicalize_loops;

pub const PASS: Pass = Pass { name: "carry-stores", run, growth: Growth::factor(16) };

/// Every load is compared with every store.
const MOST_STORES: usize = 8;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = canonicalize_loops(function, cx);
    let (loops, facts) = (CanonicalLoop::innermost(function, &cfg), cx.loop_facts(function, &cfg));
    let mut pairs: Vec<Pair<'_>> =
        loops.into_iter().flat_map(|it| find_pairs(function, &facts, it)).collect();
    if pairs.is_empty() {
        return false;
    }
    let oracle = cx.oracle(function, &cfg);
    pairs
        .retain(|pair| pair.is_undisturbed(function, &oracle) && cx.allows("carry a stored value"));
    for pair in &pairs {
        let cycles = cx.costs.node(&function[pair.load]).cycles;
        cx.remark(RemarkKind::Optimized, function, pair.load, || {
            format!("a load of {cycles} cycles takes what the iteration before has stored")
        });
        pair.carry(function);
    }
    function.apply_replacements(cfg.order());
    !pairs.is_empty()
}

/// A load in a loop's header, from where a store that every iteration runs was one step ago.
struct Pair<'a> {
    scope: CanonicalLoop<'a>,
    load: Value,
    store: Value,
}

/// An access whose address steps.
struct Stepping {
    access: Value,
    address: Recurrence,
}

fn find_pairs<'a>(
    function: &Function,
    facts: &LoopFacts,
    scope: CanonicalLoop<'a>,
) -> Vec<Pair<'a>> {
    let accesses = |block: Block, op: Op| {
        let is_wanted =
            move |&value: &Value| function[value].op == op && function[value].is_plain_access();
        function[block].nodes.iter().copied().filter(is_wanted).filter_map(|access| {
            let address = facts.recurrence(function, scope.id, function[access].arg(0))?;
            address.extensions.is_empty().then_some(Stepping { access, address })
        })
    };
    let always_run = scope.blocks().iter().filter(|&&block| scope.always_runs(block));
    let stores: Vec<_> =
        always_run.flat_map(|&block| accesses(block, Op::Store)).take(MOST_STORES).collect();
    if stores.is_empty() {
        return Vec::new();
    }
    let pair = |load: Stepping| {
        let store = stores.iter().find(|store| feeds_next_iteration(function, store, &load))?;
        Some(Pair { scope, load: load.access, store: store.access })
    };
    accesses(scope.header(), Op::Load).filter_map(pair).collect()
}

fn feeds_next_iteration(function: &Function, store: &Stepping, load: &Stepping) -> bool {
    let (distance, stride) = (store.address.distance_from(&load.address), load.address.stride);
    let Some((distance, stride)) = distance.zip(stride.as_constant()) else { return false };
    let ty = function.ty(load.access);
    let stream = |access: Value, distance: i64| {
        let offset = distance.wrapping_add(function[access].offset().into());
        Stream { offset, size: ty.bytes().into(), stride }
    };
    accessed_type(function, &function[store.access]) == ty
        && stream(store.access, distance).is_one_iteration_ahead_of(stream(load.access, 0))
}

impl Pair<'_> {
    /// Nothing else in the loop may write the array, or keep the first load from being reached.
    fn is_undisturbed(&self, function: &Function, oracle: &Oracle<'_>) -> bool {
        let place = oracle.accessed_place(function, self.load).anywhere();
        let is_other = |link: &Link| link.value != self.store;
        Stretch::of_blocks(function, oracle, self.scope.blocks(), usize::MAX, is_other)
            .is_some_and(|others| !others.may_not_return() && !others.may_change(oracle, &place))
    }

    fn carry(&self, function: &mut Function) {
        let (load, stored) = (function[self.load], function[self.store].arg(1));
        let location = function.location(self.load).detached();
        let cursor = &mut Cursor::new(function, self.scope.preheader, location);
        let address = self.scope.first(cursor, load.arg(0));
        let first = cursor.load(load.ty, address, load.access());
        let carried = self.scope.carry(function, first, |_, _| stored);
        function.replace(self.load, carried);
    }
}
