//! Takes a costly computation from after a merge into the one path that has not made it already.
//!
//! ```text
//! b1: x = mul a, b;  jump b3          b1: x = mul a, b;  jump b3(x)
//! b2: jump b3                   =>    b2: jump b3(mul a, b)
//! b3: y = mul a, b                    b3(y):
//! ```
//!
//! No path computes more than it did. Around a loop, this hands on what the next iteration would compute again.

use keel_ir::analysis::{Cfg, Predecessor};
use keel_ir::{Block, Function, Node, Op, RemarkKind, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "partial-redundancies", run, growth: Growth::factor(8) };

/// Anything cheaper is not worth a register across the merge.
const FEWEST_CYCLES: u32 = 3;
const MOST_PREDECESSORS: usize = 4;
/// Only so many equal nodes are asked whether they are available.
const MOST_TWINS: usize = 4;

type Twins = FxHashMap<Node, SmallVec<[Value; 1]>>;

/// What a node is on an edge into its block.
#[derive(Clone, Copy)]
enum Incoming {
    Available(Value),
    Missing(Node),
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let is_costly = |node: &Node| {
        (node.is_free() || node.op.is_division())
            && matches!(node.args().len(), 1 | 2)
            && matches!(node.ty, Type::I32 | Type::I64 | Type::F32 | Type::F64)
            && cx.costs.node(node).cycles >= FEWEST_CYCLES
    };
    let (mut twins, mut candidates) = (Twins::default(), Vec::new());
    for &block in cfg.order() {
        let is_merge = (2..=MOST_PREDECESSORS).contains(&cfg.predecessors(block).len());
        let mut is_reached = true;
        for &value in &function[block].nodes {
            is_reached &= !matches!(function[value].op, Op::Call | Op::InlineAsm | Op::Check);
            if is_costly(&function[value]) {
                twins.entry(function[value]).or_default().push(value);
                candidates.extend((is_merge && is_reached).then_some(value));
            }
        }
    }
    let plans: Vec<_> = candidates
        .into_iter()
        .filter_map(|it| Some((it, plan(function, &cfg, &twins, it)?)))
        .collect();
    let mut landings: FxHashMap<(Block, usize), Block> = FxHashMap::default();
    let mut replacements = Vec::new();
    for (value, incoming) in plans {
        if cx.allows("remove a partial redundancy") {
            let cycles = cx.costs.node(&function[value]).cycles;
            cx.remark(RemarkKind::Optimized, function, value, || {
                format!("a result of {cycles} cycles is taken from the paths that have it already")
            });
            replacements.push((value, merge(function, &cfg, &mut landings, value, &incoming)));
        }
    }
    replacements.iter().for_each(|&(old, new)| function.replace(old, new));
    if !replacements.is_empty() {
        function.apply_replacements(Cfg::of(function).order());
    }
    !replacements.is_empty()
}

/// By predecessor; `None` unless at most one lacks the value.
fn plan(function: &Function, cfg: &Cfg, twins: &Twins, value: Value) -> Option<Vec<Incoming>> {
    let block = function.block_of(value);
    if function[value]
        .args()
        .iter()
        .any(|&it| function.block_of(it) == block && function[it].op != Op::Param)
    {
        return None;
    }
    let on_edge = |edge: &Predecessor| {
        let mut node = function[value];
        for arg in node.args_mut() {
            *arg = function
                .param_index(block, *arg)
                .map_or(*arg, |index| edge.edge_in(function).args[index]);
        }
        let is_available = |twin: &&Value| {
            **twin != value && cfg.dominators().dominates(function.block_of(**twin), edge.block)
        };
        let twin = twins.get(&node).and_then(|all| all.iter().take(MOST_TWINS).find(is_available));
        twin.map_or(Incoming::Missing(node), |&twin| Incoming::Available(twin))
    };
    let incoming: Vec<Incoming> = cfg.predecessors(block).iter().map(on_edge).collect();
    let mut lacking = cfg
        .predecessors(block)
        .iter()
        .zip(&incoming)
        .filter(|(_, it)| matches!(it, Incoming::Missing(_)));
    let is_plain =
        |edge: &Predecessor| matches!(function.terminator(edge.block).op, Op::Jump | Op::Branch);
    // A value for the first iteration alone would burden all the others.
    let pays = lacking.next().is_none_or(|(edge, _)| !cfg.is_back_edge(edge.block, block))
        && lacking.next().is_none();
    (pays && cfg.predecessors(block).iter().all(is_plain)).then_some(incoming)
}

/// Gives the parameter that stands for the value. `landings` are the blocks that were put on edges.
fn merge(
    function: &mut Function,
    cfg: &Cfg,
    landings: &mut FxHashMap<(Block, usize), Block>,
    value: Value,
    incoming: &[Incoming],
) -> Value {
    let (block, location) = (function.block_of(value), function.location(value).detached());
    for (&edge, &incoming) in cfg.predecessors(block).iter().zip(incoming) {
        let key = (edge.block, edge.edge());
        if matches!(incoming, Incoming::Missing(_)) && function[edge.block].edges.len() > 1 {
            landings.entry(key).or_insert_with(|| function.split_edge(edge.block, edge.edge()));
        }
        let edge = landings.get(&key).map_or(edge, |&landing| Predecessor::new(landing, 0));
        let arg = match incoming {
            Incoming::Available(twin) => twin,
            Incoming::Missing(node) => function.append(edge.block, node, location),
        };
        edge.edge_in_mut(function).args.push(arg);
    }
    function.add_param(block, function.ty(value))
}
