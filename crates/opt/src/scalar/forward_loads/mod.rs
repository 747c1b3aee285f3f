//! Replaces a load by the value that earlier stores or loads show to be in memory.
//!
//! ```text
//! b1: store p, x;  jump b3              b1: store p, x;  jump b3(x)
//! b2: call f;  jump b3            =>    b2: call f;  y = load p;  jump b3(y)
//! b3: v = load p                        b3(v):
//! ```
//!
//! Walks the memory chain back from each load. At the first merge it asks each incoming edge in
//! turn; if only a rarely taken one has no value, the load moves there. A store of the value that
//! is already in memory goes too, and so does a call that only reads what an equal one has read.

mod calls;
mod wanted;

use std::rc::Rc;

use keel_ir::analysis::{Cfg, Frequencies, Predecessor};
use keel_ir::{Block, Function, Node, Op, Value, Variables};
use rustc_hash::FxHashSet;

use self::wanted::Wanted;
use crate::analysis::memory::address;
use crate::analysis::memory::alias::{Effect, Oracle, Place};
use crate::analysis::memory::chain::{Link, MemoryChain};
use crate::analysis::memory::walk::{Sight, Start, Verdict, Walker};
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "forward-loads", run, growth: Growth::factor(3) };

/// How many links and blocks the search for one load may pass.
const SEARCH_BUDGET: u32 = 160;
/// A merge with more edges is a dispatch point, across which a register is dearer than a load.
const MOST_EDGES: usize = 8;
/// A load moves to an edge only if that runs at most this often, relative to the load.
const MOST_FREQUENT_RELOAD: f32 = 0.7;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let is_query = |&value: &Value| function[value].op == Op::Call && !function[value].has_effect();
    let has_two_queries = function.all_values().filter(is_query).nth(1).is_some();
    if !has_two_queries && !function.may_have(Op::has_access) {
        return false;
    }
    let cfg = Cfg::of(function);
    let oracle = cx.oracle(function, &cfg);
    let chain = MemoryChain::compute(function, &cfg, &oracle);
    let mut forwarder = Forwarder {
        walker: Walker::new(&cfg),
        queries: Vec::new(),
        accessed: FxHashSet::with_capacity_and_hasher(chain.links.len(), Default::default()),
        function,
        cx,
        cfg: &cfg,
        frequencies: None,
        oracle,
        chain,
        variables: Variables::default(),
        reloads: Vec::new(),
        changed: false,
        merged: false,
    };
    for &block in cfg.order() {
        if has_two_queries {
            forwarder.visit_accesses_and_calls(block);
        } else {
            forwarder
                .chain
                .range(block)
                .for_each(|position| forwarder.visit_access(block, position));
        }
    }
    let Forwarder { variables, reloads, changed, merged, .. } = forwarder;
    if merged {
        variables.resolve(function, &cfg);
    }
    let mut blocks = cfg.order().to_vec();
    for (edge, load) in reloads {
        let is_critical = function[edge.block].edges.len() > 1;
        let is_split = edge.edge_in(function).target.as_u32() as usize >= cfg.block_count();
        let home = match (is_critical, is_split) {
            (false, _) => edge.block,
            (true, true) => edge.edge_in(function).target,
            (true, false) => function.split_edge(edge.block, edge.edge()),
        };
        function.set_block_of(load, home);
        function.detach(load);
        function[home].nodes.push(load);
        blocks.push(home);
    }
    if changed {
        function.apply_replacements(&blocks);
    }
    changed
}

/// The blocks at whose ends a place's value is known.
type Sources = Vec<(Block, Value)>;

struct Forwarder<'a, 'cx> {
    function: &'a mut Function,
    cx: &'a mut Context<'cx>,
    cfg: &'a Cfg,
    frequencies: Option<Rc<Frequencies>>,
    oracle: Rc<Oracle<'cx>>,
    chain: MemoryChain,
    /// The base and offset of each access so far. A load from elsewhere is not worth a search.
    accessed: FxHashSet<(Value, i64)>,
    walker: Walker<'a>,
    /// The calls so far that write nothing.
    queries: Vec<Value>,
    variables: Variables,
    /// Loads that are to be listed on these edges.
    reloads: Vec<(Predecessor, Value)>,
    changed: bool,
    merged: bool,
}

impl Forwarder<'_, '_> {
    /// Goes by nodes, because a call that reads no memory has no link.
    fn visit_accesses_and_calls(&mut self, block: Block) {
        let mut positions = self.chain.range(block).peekable();
        for index in 0..self.function[block].nodes.len() {
            let value = self.function[block].nodes[index];
            let position = positions.next_if(|&position| self.chain.links[position].value == value);
            match position {
                _ if self.function[value].op == Op::Call => self.visit_call(block, value, position),
                Some(position) => self.visit_access(block, position),
                None => {}
            }
        }
    }

    fn visit_access(&mut self, block: Block, position: usize) {
        let value = self.chain.links[position].value;
        if !matches!(self.chain.links[position].effect, Effect::Reads(_) | Effect::Writes(_))
            || self.function[value].op == Op::MemSet
        {
            return;
        }
        let old_base = self.function[value].arg(0);
        self.function.resolve_operands(value);
        if self.function[value].arg(0) != old_base {
            self.chain.links[position].effect =
                self.oracle.effect(self.function, value).expect("an access has an effect");
        }
        let (Effect::Reads(place) | Effect::Writes(place)) = self.chain.links[position].effect
        else {
            return;
        };
        let is_repeated = !self.accessed.insert((place.base, place.offset));
        let node = self.function[value];
        self.walker.budget = SEARCH_BUDGET;
        if node.op == Op::Store {
            if is_repeated {
                self.remove_redundant_store(block, position, &place);
            }
        } else if is_repeated || place.slot().is_some() || self.is_carried(&place, block) {
            self.forward(block, position, &place);
        }
    }

    /// Whether the value may come around a loop, or from a pointer that a merge picks.
    fn is_carried(&self, place: &Place, block: Block) -> bool {
        let is_merged = self.function[place.base].op == Op::Param
            && self.function.block_of(place.base) == block;
        (is_merged && block != Block::ENTRY) || self.cfg.loops().headed_by(block).is_some()
    }

    fn remove_redundant_store(&mut self, block: Block, position: usize, place: &Place) {
        let store = self.chain.links[position].value;
        let stored = self.function[store].arg(1);
        // A store may give the memory a new type, unless the access that shows its value has the same.
        let mut source = None;
        self.walker.walk(&self.chain, Start::Before(block, position), |_, sight| match sight {
            Sight::Link(link) if link.value == stored => {
                source = Some(*link);
                Verdict::Settled
            }
            Sight::Link(link) if !self.oracle.may_overwrite(&link.effect, place) => Verdict::GoOn,
            _ => Verdict::Failed,
        });
        if let Some(Link { value: known, effect: Effect::Reads(read) }) = source
            && (read.base, read.offset, read.class) == (place.base, place.offset, place.class)
            && self.function[known].op == Op::Load
            && self.cx.allows("remove a redundant store")
        {
            self.chain.links[position] = Link { value: known, effect: Effect::Reads(*place) };
            self.function.remove(store);
            self.changed = true;
        }
    }

    /// Walks back as far as the first merge.
    fn forward(&mut self, block: Block, position: usize, place: &Place) {
        let load = self.chain.links[position].value;
        let mut wanted = Wanted::new(self.function, self.cx, &self.oracle, place, load);
        let (mut known, mut merge) = (None, None);
        // Whether the load is sure to run once the walk's point is reached.
        let mut is_certain = true;
        self.walker.walk(&self.chain, Start::Before(block, position), |block, sight| {
            match (sight, self.cfg.predecessors(block)) {
                (Sight::Link(link), _) => {
                    is_certain &= !link.effect.may_not_return();
                    wanted.judge(link, |value| known = Some(value))
                }
                (Sight::Boundary, [_]) if wanted.function.block_of(place.base) == block => {
                    Verdict::Failed
                }
                (Sight::Boundary, [only]) => {
                    is_certain &= wanted.function[only.block].edges.len() == 1;
                    Verdict::GoOn
                }
                (Sight::Boundary, _) => {
                    merge = Some(block);
                    Verdict::Settled
                }
            }
        });
        if let Some(known) = known {
            self.replace(load, known);
        } else if let Some(merge) = merge {
            let is_safe = is_certain || address::is_safe_to_access(self.cx, self.function, load);
            let may_move = is_safe && i32::try_from(place.offset).is_ok();
            self.forward_across_merge(load, place, merge, may_move);
        }
    }

    fn replace(&mut self, load: Value, known: Value) {
        if !self.cx.allows("forward a load") {
            return;
        }
        let (from, ty) = (self.function.ty(known), self.function.ty(load));
        if from == ty {
            self.function.replace(load, known);
        } else {
            self.function[load] = Node::new(
                if from.bits() == ty.bits() { Op::Bitcast } else { Op::Truncate },
                ty,
                &[known],
            );
        }
        self.changed = true;
    }

    fn forward_across_merge(&mut self, load: Value, place: &Place, merge: Block, may_move: bool) {
        let edges = self.cfg.predecessors(merge);
        let param_index = self.function.param_index(merge, place.base);
        let is_computed_here = self.function.block_of(place.base) == merge && param_index.is_none();
        if edges.is_empty() || edges.len() > MOST_EDGES || is_computed_here {
            return;
        }
        let mut incoming = Vec::with_capacity(edges.len());
        let mut missing = None;
        for &edge in edges {
            let base = param_index.map_or(place.base, |index| {
                self.function.resolve(edge.edge_in(self.function).args[index])
            });
            let there = Place {
                class: place.class,
                ..self.oracle.place(self.function, base, place.offset, place.size)
            };
            let sources = self.sources_above(
                edge.block,
                if base == place.base { place } else { &there },
                load,
            );
            if sources.is_none() && (!may_move || missing.replace(edge).is_some()) {
                return;
            }
            incoming.push((edge, base, sources));
        }
        if missing.is_some_and(|edge| !self.is_worth_reloading(edge, load))
            || !self.cx.allows("forward a load across a merge")
        {
            return;
        }
        for (edge, base, sources) in incoming {
            let arg = match sources {
                Some(sources) => self.merged_value(&sources, edge.block),
                None => self.reload(load, edge, base, place),
            };
            edge.edge_in_mut(self.function).args.push(arg);
        }
        let param = self.function.add_param(merge, self.function.ty(load));
        self.function.replace(load, param);
        (self.changed, self.merged) = (true, true);
    }

    /// Where the place gets its value on every path to the end of `start`.
    fn sources_above(&mut self, start: Block, place: &Place, load: Value) -> Option<Sources> {
        let mut wanted = Wanted::new(self.function, self.cx, &self.oracle, place, load);
        let mut sources = Sources::new();
        let is_complete =
            self.walker.walk(&self.chain, Start::EndOf(start), |block, sight| match sight {
                Sight::Link(link) => wanted.judge(link, |value| sources.push((block, value))),
                // Above its definition, the base would be another iteration's.
                Sight::Boundary
                    if wanted.function.block_of(place.base) != block
                        && block != Block::ENTRY
                        && self.cfg.predecessors(block).len() <= MOST_EDGES =>
                {
                    Verdict::GoOn
                }
                Sight::Boundary => Verdict::Failed,
            });
        let has_type =
            |&(_, value): &(Block, Value)| self.function.ty(value) == self.function.ty(load);
        (is_complete && sources.iter().all(has_type)).then_some(sources)
    }

    fn is_worth_reloading(&mut self, edge: Predecessor, load: Value) -> bool {
        let frequencies =
            self.frequencies.get_or_insert_with(|| self.cx.frequencies(self.function, self.cfg));
        let can_split =
            !matches!(self.function.terminator(edge.block).op, Op::IndirectJump | Op::CheckUnwind);
        can_split
            && frequencies.edge(edge.block, edge.edge())
                <= MOST_FREQUENT_RELOAD * frequencies.block(self.function.block_of(load))
    }

    fn merged_value(&mut self, sources: &[(Block, Value)], block: Block) -> Value {
        if sources.iter().all(|source| source.1 == sources[0].1) {
            return sources[0].1;
        }
        let variable = self.variables.declare(self.function.ty(sources[0].1));
        sources.iter().for_each(|&(source, value)| self.variables.write(variable, source, value));
        self.variables.read(self.function, variable, block)
    }

    fn reload(&mut self, load: Value, edge: Predecessor, base: Value, place: &Place) -> Value {
        let node = self.function[load];
        let copy = Node::new(Op::Load, node.ty, &[base])
            .with_access(node.access().at(place.offset as i32));
        let copy = self.function.create(edge.block, copy, self.function.location(load).detached());
        self.reloads.push((edge, copy));
        copy
    }
}
