//! Makes one vector store of several to adjacent places, and vectors of what they store.
//!
//! ```text
//! store p, (add a[0], x); ...; store p+12, (add a[3], x)     =>     store.v128 p, (lanewise add a[0], (splat x))
//! ```
//!
//! All of the vector code takes the place of the last of the stores. Scalars that something else
//! uses stay, and count as no saving.

mod tree;

use std::rc::Rc;

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Function, Op, RemarkKind, Type, Value};
use rustc_hash::FxHashMap;

use self::tree::Tree;
use crate::analysis::memory::alias::Oracle;
use crate::analysis::memory::chain::Link;
use crate::analysis::memory::stretch::Stretch;
use crate::analysis::uses::use_counts;
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};

pub const PASS: Pass = Pass { name: "vectorize-blocks", run, growth: Growth::factor(4) };

/// A vector load waits long for narrower stores that are still under way, so at `-O2` a small
/// saving is not worth the risk.
const LEAST_CAUTIOUS_SAVING: u32 = 6;
/// No access moves past more nodes.
const FARTHEST_MOVE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Store {
    base: Value,
    lane: Type,
    offset: i32,
    node: Value,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let widths = cx.target.vector_types(cx.features);
    if !cx.may_vectorize() {
        return false;
    }
    let cfg = Cfg::of(function);
    let mut search = Search {
        function,
        cfg: &cfg,
        oracle: None,
        uses: None,
        trees: Vec::new(),
        moved: FxHashMap::default(),
    };
    let mut stores = Vec::new();
    for &block in cfg.order() {
        stores.clear();
        stores.extend(function[block].nodes.iter().filter_map(|&node| as_store(function, node)));
        stores.sort_unstable();
        let mut rest = &stores[..];
        while rest.len() > 1 {
            let mut full = widths.iter().rev().filter(|&&ty| ty != Type::V64);
            let taken = full.find_map(|&ty| {
                adjacent(rest, ty).filter(|group| search.try_group(cx, block, group, ty))
            });
            rest = &rest[taken.map_or(1, <[Store]>::len)..];
        }
    }
    let Search { trees, moved, .. } = search;
    !trees.is_empty()
        && expand_nodes(
            function,
            |_, node| node.op == Op::Store,
            |cursor, store| {
                let tree = &trees[*moved.get(&store)?];
                if tree.last_store == store {
                    tree.emit(cursor);
                }
                Some(DROPPED)
            },
        )
}

fn as_store(function: &Function, value: Value) -> Option<Store> {
    let node =
        Some(&function[value]).filter(|node| node.op == Op::Store && node.is_plain_access())?;
    let lane = Some(function.ty(node.arg(1))).filter(|lane| lane.is_lane())?;
    Some(Store { base: node.arg(0), lane, offset: node.offset(), node: value })
}

/// The first of the sorted stores, if they fill a vector.
fn adjacent(stores: &[Store], ty: Type) -> Option<&[Store]> {
    let size = stores[0].lane.bytes();
    let follows = |pair: &[Store]| {
        (pair[0].base, pair[0].lane, pair[0].offset.checked_add_unsigned(size))
            == (pair[1].base, pair[1].lane, Some(pair[1].offset))
    };
    stores.get(..(ty.bytes() / size) as usize).filter(|group| group.windows(2).all(follows))
}

struct Search<'a, 'm> {
    function: &'a Function,
    cfg: &'a Cfg,
    oracle: Option<Rc<Oracle<'m>>>,
    uses: Option<Vec<u8>>,
    trees: Vec<Tree>,
    /// For each store that is replaced, the index of its tree.
    moved: FxHashMap<Value, usize>,
}

impl<'m> Search<'_, 'm> {
    fn try_group(&mut self, cx: &mut Context<'m>, block: Block, group: &[Store], ty: Type) -> bool {
        let function = self.function;
        let stores: Vec<Value> = group.iter().map(|store| store.node).collect();
        let Some(mut tree) = Tree::grow(function, cx, &stores, ty) else { return false };
        let least = if cx.options.vectorize_eagerly { 1 } else { LEAST_CAUTIOUS_SAVING };
        if tree.most_saved(function, cx) < tree.cost + least {
            return false;
        }
        let saved = tree.saved(
            function,
            cx,
            self.uses.get_or_insert_with(|| use_counts(function, self.cfg)),
        );
        if saved < tree.cost + least {
            return false;
        }
        let Some(last) =
            self.meeting_point(cx, block, &tree).filter(|_| cx.allows("vectorize stores"))
        else {
            return false;
        };
        cx.remark(RemarkKind::Optimized, function, last, || {
            format!(
                "vectorized {} stores and what they store: that costs {} instead of {saved}",
                stores.len(),
                tree.cost
            )
        });
        tree.last_store = last;
        self.moved.extend(stores.iter().map(|&store| (store, self.trees.len())));
        self.trees.push(tree);
        true
    }

    /// The last of a tree's stores, if all of its accesses can wait until then.
    fn meeting_point(&mut self, cx: &Context<'m>, block: Block, tree: &Tree) -> Option<Value> {
        let function = self.function;
        let oracle = self.oracle.get_or_insert_with(|| cx.oracle(function, self.cfg));
        let nodes = &function[block].nodes;
        // Nodes are mostly numbered in their order, which saves a search of a long block.
        let is_store = |node: &Value| tree.stores.contains(node);
        let latest = tree.stores.iter().max()?;
        let near = nodes.binary_search(latest).ok().or_else(|| nodes.iter().position(is_store))?;
        let window =
            &nodes[near.saturating_sub(FARTHEST_MOVE)..nodes.len().min(near + FARTHEST_MOVE)];
        let window = &window[..=window.iter().rposition(is_store)?];

        let (mut loads, mut stores) = (Stretch::default(), Stretch::default());
        for &node in window.iter().filter(|&&node| !function[node].is_free()) {
            let Some(effect) = oracle.effect(function, node) else {
                // It may trap, or be a call, and so show that a store has not happened yet.
                (stores.links.is_empty() || !function[node].has_effect()).then_some(())?;
                continue;
            };
            // The tree's loads come before all of its stores.
            let is_own_store = is_store(&node);
            if !stores.can_sink_below(oracle, &effect)
                || !is_own_store && !loads.can_sink_below(oracle, &effect)
            {
                return None;
            }
            if is_own_store {
                stores.links.push(Link { value: node, effect });
            } else if tree.loads.contains(&node) {
                loads.links.push(Link { value: node, effect });
            }
        }
        let is_whole =
            stores.links.len() == tree.stores.len() && loads.links.len() == tree.loads.len();
        window.last().copied().filter(|_| is_whole)
    }
}
