//! Hands a value from the iteration that stores it to the next, which would load it again and wait
//! for the store.
//!
//! ```text
//! loop(i): x = load a[i - 1];  ...;  store a[i], y     =>     loop(i, x = load a[start - 1]): ...;  store a[i], y;  jump loop(i + 1, y)
//! ```

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Block, Cursor, Function, Op, RemarkKind, Value};

use crate::analysis::linear::Linear;
use crate::analysis::memory::alias::{Effect, Oracle};
use crate::context::{Context, Growth, Pass};
use crate::edit::add_preheaders;

pub const PASS: Pass = Pass { name: "carry-stores", run, growth: Growth::factor(16) };

/// Every load is compared with every store.
const MOST_STORES: usize = 8;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = add_preheaders(function);
    let innermost = cfg.loops().all().filter(|&id| cfg.loops().is_innermost(id));
    let mut pairs: Vec<Pair> = innermost.flat_map(|id| find_pairs(function, &cfg, id)).collect();
    if pairs.is_empty() {
        return false;
    }
    let oracle = Oracle::new(cx, function, &cfg);
    pairs.retain(|pair| {
        pair.is_undisturbed(function, &cfg, &oracle) && cx.allows("carry a stored value")
    });
    for pair in &pairs {
        let cycles = cx.costs.node(&function[pair.load]).cycles;
        cx.remark(RemarkKind::Optimized, function, pair.load, || {
            format!("a load of {cycles} cycles takes what the iteration before has stored")
        });
        pair.carry(function, &cfg);
    }
    function.apply_replacements(cfg.order());
    !pairs.is_empty()
}

/// A load in a loop's header, from where a store that every iteration runs was one step ago.
struct Pair {
    id: Loop,
    load: Value,
    store: Value,
    address: Linear,
}

fn find_pairs(function: &Function, cfg: &Cfg, id: Loop) -> Vec<Pair> {
    let [latch] = cfg.latches(id).collect::<Vec<_>>()[..] else { return Vec::new() };
    let accesses = |block: Block, op: Op| {
        let nodes =
            function[block].nodes.iter().copied().filter(move |&value| {
                function[value].op == op && function[value].is_plain_access()
            });
        nodes.filter_map(|access| {
            Some((access, Linear::of(function, cfg, id, function[access].arg(0))?))
        })
    };
    let always_run = cfg
        .loops()
        .blocks(id)
        .iter()
        .filter(|&&block| cfg.dominators().dominates(block, latch.block));
    let stores: Vec<_> =
        always_run.flat_map(|&block| accesses(block, Op::Store)).take(MOST_STORES).collect();
    if stores.is_empty() {
        return Vec::new();
    }
    let pair = |(load, address): (Value, Linear)| {
        let (ty, line) = (function.ty(load), &address.line);
        let step = line.stride.constant.checked_mul(line.counter.step).filter(|step| {
            line.stride.value.is_none() && step.unsigned_abs() >= ty.bytes().into()
        })?;
        let offset = |access: Value, linear: &Linear| {
            linear.constant.wrapping_add(function[access].offset().into())
        };
        let &(store, _) = stores.iter().find(|(store, written)| {
            written.line == *line
                && function.ty(function[*store].arg(1)) == ty
                && offset(*store, written) == offset(load, &address).wrapping_add(step)
        })?;
        Some(Pair { id, load, store, address })
    };
    accesses(cfg.loops().header(id), Op::Load).filter_map(pair).collect()
}

impl Pair {
    /// Nothing else in the loop may write the array, or keep the first load from being reached.
    fn is_undisturbed(&self, function: &Function, cfg: &Cfg, oracle: &Oracle<'_>) -> bool {
        let place = oracle.accessed_place(function, self.load).anywhere();
        let nodes = cfg.loops().blocks(self.id).iter().flat_map(|&block| &function[block].nodes);
        let mut effects = nodes
            .filter(|&&value| value != self.store)
            .filter_map(|&value| oracle.effect(function, value));
        effects.all(|effect| {
            !matches!(effect, Effect::ReadsAll(_) | Effect::ChangesAll(..))
                && !oracle.may_change(&effect, &place)
        })
    }

    fn carry(&self, function: &mut Function, cfg: &Cfg) {
        let (entry, latch) =
            cfg.entries(self.id).zip(cfg.latches(self.id)).next().expect("a loop has both");
        let (load, stored) = (function[self.load], function[self.store].arg(1));
        let start = entry.edge_in(function).args[self.address.line.counter.index];
        let mut cursor =
            Cursor::new(function, entry.block, function.location(self.load).detached());
        let address = self.address.line.at(&mut cursor, Some(start));
        let address = cursor.offset(address, self.address.constant);
        let first = cursor.load(load.ty, address, load.access());
        let carried = function.add_param(cfg.loops().header(self.id), load.ty);
        entry.edge_in_mut(function).args.push(first);
        latch.edge_in_mut(function).args.push(stored);
        function.replace(self.load, carried);
    }
}
