//! Turns a branch around a little pure work into selections, where mispredicting it would cost more.
//!
//! ```text
//! b0: branch c, b1, b2(x)                      b0: y = add x, 4
//! b1: y = add x, 4;  jump b2(y)          =>        jump b2(select c, y, x)
//! ```

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Block, Cost, Cursor, Edge, Function, Op, RemarkKind, Type, Value};

use smallvec::SmallVec;

use crate::analysis::loops::is_fixed;
use crate::analysis::speculation::is_harmless_beside;
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "convert-ifs", run, growth: Growth::factor(8) };

/// A predictor learns most branches: only this share of the rarer outcomes is taken to surprise it.
const SURPRISE_SHARE: f32 = 0.5;
/// A longer arm is not even costed.
const MOST_NODES: usize = 6;
/// How far the search goes for what a value comes from.
const MOST_SOURCES: usize = 8;

/// One side of a branch: the block of pure nodes on it, if there is one, and the edge that follows.
struct Arm {
    block: Option<Block>,
    onward: Edge,
}

impl Arm {
    fn direct(edge: &Edge) -> Arm {
        Arm { block: None, onward: edge.clone() }
    }

    fn through(function: &Function, cfg: &Cfg, edge: &Edge, condition: Value) -> Option<Arm> {
        let data = &function[edge.target];
        let is_simple = cfg.predecessors(edge.target).len() == 1
            && data.params.is_empty()
            && function[data.terminator].op == Op::Jump;
        let is_harmless = |&it: &Value| is_harmless_beside(function, &function[it], &[condition]);
        let is_pure = data.nodes.len() <= MOST_NODES && data.nodes.iter().all(is_harmless);
        (is_simple && is_pure)
            .then(|| Arm { block: Some(edge.target), onward: data.edges[0].clone() })
    }

    fn cost(&self, function: &Function, cx: &Context<'_>) -> Cost {
        self.block.map_or(Cost::FREE, |block| cx.costs.block(function, block))
    }
}

fn find_arms(function: &Function, cfg: &Cfg, block: Block) -> Option<[Arm; 2]> {
    let [first, second] = &function[block].edges[..] else { return None };
    if function.terminator(block).op != Op::Branch {
        return None;
    }
    let through = |edge| Arm::through(function, cfg, edge, function.terminator(block).arg(0));
    let arms = match (through(first), through(second)) {
        _ if first.target == second.target => [Arm::direct(first), Arm::direct(second)],
        (Some(arm), _) if arm.onward.target == second.target => [arm, Arm::direct(second)],
        (_, Some(arm)) if arm.onward.target == first.target => [Arm::direct(first), arm],
        (first, second) => [first?, second?],
    };
    (arms[0].onward.target == arms[1].onward.target).then_some(arms)
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    if !cfg.order().iter().any(|&block| find_arms(function, &cfg, block).is_some()) {
        return false;
    }
    let frequencies = cx.frequencies(function, &cfg);
    let mut changed = false;
    // Inner branches first: once converted, they may be an arm of an outer one.
    for &block in cfg.order().iter().rev() {
        let Some(arms) = find_arms(function, &cfg, block) else { continue };
        if pays(function, cx, &cfg, block, &arms, frequencies.probability(block, 0))
            && cx.allows("convert a branch")
        {
            convert(function, block, arms);
            changed = true;
        }
    }
    changed
}

fn pays(
    function: &Function,
    cx: &mut Context<'_>,
    cfg: &Cfg,
    block: Block,
    arms: &[Arm; 2],
    probability: f32,
) -> bool {
    let differing = arms[0].onward.args.iter().zip(&arms[1].onward.args).filter(|(a, b)| a != b);
    let types = differing.map(|(&arg, _)| function.ty(arg));
    if types.clone().any(|ty| matches!(ty, Type::F80 | Type::F128)) {
        return false;
    }
    let selects: Cost = types.map(|ty| cx.costs.operation(Op::Select, ty)).sum();
    let (branch, [if_true, if_false]) = (
        cx.costs.node(function.terminator(block)),
        arms.each_ref().map(|arm| arm.cost(function, cx)),
    );
    let mispredicts =
        SURPRISE_SHARE * probability.min(1.0 - probability) * cx.costs.mispredict_cycles() as f32;
    let with_branch = branch.cycles as f32
        + mispredicts
        + probability * if_true.cycles as f32
        + (1.0 - probability) * if_false.cycles as f32;
    // With a predicted branch, neither the condition's load nor the next one is on the loop's chain.
    let load = cx.costs.operation(Op::Load, Type::I64).cycles;
    let waiting = if delays_load(function, cfg, block, arms) { 2 * load } else { 0 };
    let without = ((if_true + if_false + selects).cycles + waiting) as f32;
    let pays =
        if cx.optimizes_for_size() { selects.size <= branch.size } else { without < with_branch };
    let (kind, verb) = if pays {
        (RemarkKind::Optimized, "turned a branch into selections")
    } else {
        (RemarkKind::Missed, "kept a branch")
    };
    cx.remark(kind, function, function[block].terminator, || {
        format!("{verb}: {without:.1} cycles with selections, of which {waiting} for a load that waits, and {with_branch:.1} with the branch, of which {mispredicts:.1} for mispredictions")
    });
    pays
}

/// Whether a condition comes from memory, and a selection by it would hold up the loop's next load.
/// That is so in a heap, and where the index of a record is kept. A bisection's branch is so
/// unpredictable that it does not count: there, both outcomes lead on from where it was.
fn delays_load(function: &Function, cfg: &Cfg, block: Block, arms: &[Arm; 2]) -> bool {
    let Some(id) = cfg.loops().loop_of(block) else { return false };
    let (header, merge) = (cfg.loops().header(id), arms[0].onward.target);
    let sources = |value: Value| sources(function, cfg, id, value);
    let is_load = |value: &Value| function[*value].op == Op::Load;
    let loads: Vec<Value> =
        sources(function.terminator(block).arg(0)).into_iter().filter(is_load).collect();
    let is_address_of =
        |value: Value, load: &Value| sources(function[*load].arg(0)).contains(&value);
    let differs = |&index: &usize| arms[0].onward.args[index] != arms[1].onward.args[index];
    let delays = |index: usize| {
        let (selected, choices) =
            (function[merge].params[index], arms.each_ref().map(|it| it.onward.args[index]));
        let is_record = |side: usize| {
            let kept = choices[side];
            function.param_index(header, kept).is_some()
                && loads.iter().any(|load| is_address_of(kept, load))
                && !sources(choices[1 - side]).contains(&kept)
        };
        // A latch's edges may have been converted already.
        let back_edges = cfg
            .latches(id)
            .flat_map(|it| &function[it.block].edges)
            .filter(|it| it.target == header);
        let is_carried =
            || back_edges.flat_map(|edge| &edge.args).any(|&it| sources(it).contains(&selected));
        let next_loads =
            || function[merge].nodes.iter().take(MOST_SOURCES).filter(|it| is_load(it));
        (0..2).any(is_record)
            || merge != header && next_loads().any(|it| is_address_of(selected, it)) && is_carried()
    };
    !loads.is_empty() && (0..function[merge].params.len()).filter(differs).any(delays)
}

/// A value, and the nearest of those in its iteration that it is computed from without a load.
fn sources(
    function: &Function,
    cfg: &Cfg,
    id: Loop,
    value: Value,
) -> SmallVec<[Value; MOST_SOURCES]> {
    let (mut found, mut next) = (SmallVec::<[Value; MOST_SOURCES]>::from_elem(value, 1), 0);
    while let Some(&value) = found.get(next).filter(|_| found.len() < MOST_SOURCES) {
        let operands = function[value].args().iter().filter(|_| function[value].is_free());
        found.extend(operands.copied().filter(|&it| !is_fixed(function, cfg, id, it)));
        next += 1;
    }
    found
}

fn convert(function: &mut Function, block: Block, [if_true, if_false]: [Arm; 2]) {
    for arm in if_true.block.into_iter().chain(if_false.block) {
        for value in std::mem::take(&mut function[arm].nodes) {
            function.set_block_of(value, block);
            function.detach(value);
            function[block].nodes.push(value);
        }
    }
    let branch = function[block].terminator;
    let condition = function[branch].arg(0);
    let mut cursor = Cursor::new(function, block, function.location(branch));
    let pairs = if_true.onward.args.iter().zip(&if_false.onward.args);
    let args =
        pairs.map(|(&a, &b)| if a == b { a } else { cursor.select(condition, a, b) }).collect();
    function.set_jump(block, Edge { args, ..if_true.onward });
}
