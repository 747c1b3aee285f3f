//! Keeps a place in a register throughout a loop that writes it, and stores it once on the way out.
//!
//! ```text
//! loop: s = load p;  store p, (add s, x);  ...     =>     loop(s = load p): t = add s, x;  ...     exit: store p, t
//! ```
//!
//! Another thread could tell a store that the program would not have made. So one of the loop's
//! stores must come before every exit, unless the place is in a slot that nothing else can reach.
//! A store of another type may be to the same bytes, so that one must also come after all those.

use keel_ir::analysis::{Cfg, Loop, Predecessor};
use keel_ir::{
    Access, AliasClass, Cursor, Function, Module, Node, Op, RemarkKind, Type, Value, Variables,
};

use rustc_hash::FxHashSet;

use crate::analysis::memory::address;
use crate::analysis::memory::alias::{Effect, Exposure, Oracle, Place};
use crate::analysis::memory::chain::Link;
use crate::analysis::memory::stretch::Stretch;
use crate::context::{Context, Growth, Pass};
use crate::edit::canonicalize_loops;

pub const PASS: Pass = Pass { name: "promote-memory", run, growth: Growth::factor(32) };

/// Each store of a loop is compared with all its accesses.
const MOST_ACCESSES: usize = 96;
/// Each exit gets a store for each place.
const MOST_EXITS: usize = 4;
/// The places of one loop may take one register in this many.
const REGISTER_SHARE: u32 = 3;

struct Promotion {
    id: Loop,
    exits: Vec<Predecessor>,
    /// All loads and stores of the place in the loop, in the order of their blocks.
    accesses: Vec<Value>,
    base: Value,
    ty: Type,
    access: Access,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = canonicalize_loops(function, cx);
    let has_fixed_store = |id: Loop| {
        let mut nodes = cfg
            .loops()
            .blocks(id)
            .iter()
            .flat_map(|&block| &function[block].nodes)
            .map(|&value| &function[value]);
        nodes.any(|node| {
            node.op == Op::Store && !cfg.loops().contains(id, function.block_of(node.arg(0)))
        })
    };
    let outermost_first: Vec<Loop> =
        cfg.loops().all().rev().filter(|&id| has_fixed_store(id)).collect();
    if outermost_first.is_empty() {
        return false;
    }
    let oracle = cx.oracle(function, &cfg);
    let (mut promotions, mut taken) = (Vec::new(), FxHashSet::default());
    for id in outermost_first {
        if let Some(exits) = exits(function, &cfg, id)
            && let Some(body) =
                Stretch::of_blocks(function, &oracle, cfg.loops().blocks(id), MOST_ACCESSES, |_| {
                    true
                })
        {
            Search { function, cfg: &cfg, oracle: &oracle, id, body, exits }.run(
                cx,
                &mut promotions,
                &mut taken,
            );
        }
    }
    if !promotions.is_empty() {
        apply(function, &cfg, &promotions);
    }
    !promotions.is_empty()
}

/// The edges that leave a loop, if there are few and each can take a store.
fn exits(function: &Function, cfg: &Cfg, id: Loop) -> Option<Vec<Predecessor>> {
    let edges = cfg.loops().blocks(id).iter().flat_map(|&block| {
        (0..function[block].edges.len()).map(move |index| Predecessor::new(block, index))
    });
    let exits: Vec<_> =
        edges.filter(|edge| !cfg.loops().contains(id, edge.edge_in(function).target)).collect();
    let can_split = exits
        .iter()
        .all(|edge| matches!(function.terminator(edge.block).op, Op::Branch | Op::Switch));
    (can_split && (1..=MOST_EXITS).contains(&exits.len())).then_some(exits)
}

struct Search<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    oracle: &'a Oracle<'a>,
    id: Loop,
    body: Stretch,
    exits: Vec<Predecessor>,
}

impl Search<'_> {
    /// `taken` holds the accesses of all `promotions`.
    fn run(
        &self,
        cx: &mut Context<'_>,
        promotions: &mut Vec<Promotion>,
        taken: &mut FxHashSet<Value>,
    ) {
        let most = promotions.len() + (cx.target.int_registers / REGISTER_SHARE) as usize;
        // Last first: the store on the way out that is made first is the one that runs last.
        for link in self.body.links.iter().rev() {
            let (Effect::Writes(place), node) = (link.effect, &self.function[link.value]) else {
                continue;
            };

            if node.op != Op::Store
                || self.is_inside(node.arg(0))
                || promotions.len() == most
                || taken.contains(&link.value)
                || !self.may_store_at_exits(cx, link.value, &place)
            {
                continue;
            }
            let ty = self.function.ty(node.arg(1));
            let (accesses, class) = self.accesses_like(cx.module, node);
            if self.are_alone(link.value, &accesses, &Place { class, ..place }, taken)
                && cx.allows("promote a place")
            {
                let cycles: u32 = accesses
                    .iter()
                    .map(|&access| cx.costs.node(&self.function[access]).cycles)
                    .sum();
                cx.remark(RemarkKind::Optimized, self.function, link.value, || format!("kept a place in a register through its loop, for {} accesses of {cycles} cycles", accesses.len()));
                taken.extend(&accesses);
                let (id, exits, mut access) = (self.id, self.exits.clone(), node.access());
                access.class = class;
                promotions.push(Promotion { id, exits, accesses, base: node.arg(0), ty, access });
            }
        }
    }

    fn is_inside(&self, value: Value) -> bool {
        self.cfg.loops().contains(self.id, self.function.block_of(value))
    }

    /// The place is also loaded before the loop, which must not fault where the loop would not have.
    fn may_store_at_exits(&self, cx: &Context<'_>, store: Value, place: &Place) -> bool {
        let (cfg, block) = (self.cfg, self.function.block_of(store));
        let is_valid = address::is_safe_to_access(cx, self.function, store);
        let precedes = |edge: Predecessor| cfg.dominators().dominates(block, edge.block);
        let is_reached = || {
            cfg.latches(self.id).all(precedes)
                && cfg.loops().blocks(self.id).iter().all(|&inner| {
                    cfg.predecessors(inner).iter().all(|edge| !cfg.is_back_edge(edge.block, inner))
                        || cfg.loops().headed_by(inner).is_some_and(|id| {
                            id == self.id
                                || cx
                                    .loop_facts(self.function, cfg)
                                    .is_known_to_end(self.function, id)
                        })
                })
        };
        is_valid && place.exposure == Exposure::Nothing
            || self.exits.iter().copied().all(precedes) && (is_valid || is_reached())
    }

    /// The loop's loads and stores of the same bytes and type, and a class that is true of them all.
    fn accesses_like(&self, module: &Module, store: &Node) -> (Vec<Value>, AliasClass) {
        let function = self.function;
        let identity = |node: &Node| {
            let ty = address::accessed_type(function, node);
            (node.arg(0), node.offset(), ty, module.type_class(node.access().class))
        };
        let is_alike = |&value: &Value| {
            let node = &function[value];
            matches!(node.op, Op::Load | Op::Store)
                && node.is_plain_access()
                && identity(node) == identity(store)
        };
        let accesses: Vec<Value> =
            self.body.links.iter().map(|link| link.value).filter(is_alike).collect();
        let classes = accesses.iter().map(|&access| function[access].access().class);
        let class = classes.fold(store.access().class, |a, b| module.common_alias_class(a, b));
        (accesses, class)
    }

    /// Whether nothing in the loop but these accesses, `store` among them, may touch their place.
    fn are_alone(
        &self,
        store: Value,
        accesses: &[Value],
        place: &Place,
        taken: &FxHashSet<Value>,
    ) -> bool {
        let (function, dominators) = (self.function, self.cfg.dominators());
        let is_own = |link: &Link| accesses.contains(&link.value);
        let may_come_last = |link: &&Link| {
            dominators.dominates(function.block_of(store), function.block_of(link.value))
                && !is_own(link)
                && !taken.contains(&link.value)
        };
        let later = self.body.links.iter().skip_while(|link| link.value != store);
        !self.body.may_touch(self.oracle, function, place, is_own)
            && !later
                .filter(may_come_last)
                .any(|link| self.oracle.may_overwrite(&link.effect, place))
    }
}

fn apply(function: &mut Function, cfg: &Cfg, promotions: &[Promotion]) {
    let mut variables = Variables::default();
    let mut stores = Vec::new();
    for Promotion { id, exits, accesses, base, ty, access } in promotions {
        let (variable, location) =
            (variables.declare(*ty), function.location(accesses[0]).detached());
        let root = function[address::root(function, *base)];
        if root.op == Op::SlotAddress {
            function.bindings.evict(root.slot());
        }
        let preheader = cfg.preheader(*id).expect("every loop was given one");
        let first = Cursor::new(function, preheader, location).load(*ty, *base, *access);
        variables.write(variable, preheader, first);
        for &value in accesses {
            let (node, block) = (function[value], function.block_of(value));
            if node.op == Op::Load {
                let current = variables.read(function, variable, block);
                function.replace(value, current);
            } else {
                variables.write(variable, block, node.arg(1));
                function.remove(value);
            }
        }
        stores.extend(exits.iter().map(|&exit| (exit, variable, *base, *access, location)));
    }
    for (exit, variable, base, access, location) in stores {
        let block = function.split_edge(exit.block, exit.edge());
        let last = variables.read(function, variable, block);
        Cursor::new(function, block, location).store(base, last, access);
    }
    let cfg = Cfg::of(function);
    variables.resolve(function, &cfg);
    function.apply_replacements(cfg.order());
}
