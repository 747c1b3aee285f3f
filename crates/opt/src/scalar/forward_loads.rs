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
//! is already in memory goes too.

use std::rc::Rc;

use keel_ir::analysis::{Cfg, Frequencies, Predecessor};
use keel_ir::{Block, ByteOrder, Function, Node, Op, Type, Value, Variables};
use rustc_hash::FxHashSet;

use crate::analysis::memory::address;
use crate::analysis::memory::alias::{Effect, Oracle, Place};
use crate::analysis::memory::chain::{Link, MemoryChain, Visited};
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "forward-loads", run, growth: Growth::factor(3) };

/// How many links and blocks the search for one load may pass.
const SEARCH_BUDGET: u32 = 160;
/// A merge with more edges is a dispatch point, across which a register is dearer than a load.
const MOST_EDGES: usize = 8;
/// A load moves to an edge only if that runs at most this often, relative to the load.
const MOST_FREQUENT_RELOAD: f32 = 0.7;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !function.may_have(Op::has_access) {
        return false;
    }
    let cfg = Cfg::of(function);
    let oracle = cx.oracle(function, &cfg);
    let chain = MemoryChain::compute(function, &cfg, &oracle);
    let mut forwarder = Forwarder {
        visited: Visited::new(function),
        accessed: FxHashSet::with_capacity_and_hasher(chain.links.len(), Default::default()),
        function,
        cx,
        cfg: &cfg,
        frequencies: None,
        oracle,
        chain,
        variables: Variables::default(),
        reloads: Vec::new(),
        budget: 0,
        changed: false,
        merged: false,
    };
    for &block in cfg.order() {
        forwarder.chain.range(block).for_each(|position| forwarder.visit(block, position));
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

enum Found {
    Value(Value),
    /// Something may have changed the memory, or the search gave up.
    Unknown,
    /// The stretch leaves the memory alone.
    Nothing,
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
    visited: Visited,
    variables: Variables,
    /// Loads that are to be listed on these edges.
    reloads: Vec<(Predecessor, Value)>,
    budget: u32,
    changed: bool,
    merged: bool,
}

impl Forwarder<'_, '_> {
    fn visit(&mut self, block: Block, position: usize) {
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
        self.budget = SEARCH_BUDGET;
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
        let earlier = self.chain.links[self.chain.range(block).start..position].iter().rev();
        let is_source = |link: &&Link| link.value == stored;
        let source = earlier
            .take(SEARCH_BUDGET as usize)
            .find(|link| is_source(link) || self.oracle.may_overwrite(&link.effect, place));
        if let Some(&Link { value: known, effect: Effect::Reads(read) }) = source
            && (read.base, read.offset, read.class) == (place.base, place.offset, place.class)
            && self.function[known].op == Op::Load
            && self.cx.allows("remove a redundant store")
        {
            self.chain.links[position] = Link { value: known, effect: Effect::Reads(*place) };
            self.function.remove(store);
            self.changed = true;
        }
    }

    fn forward(&mut self, mut block: Block, position: usize, place: &Place) {
        let load = self.chain.links[position].value;
        let ty = self.function.ty(load);
        let mut links = self.chain.range(block).start..position;
        // Whether the load is sure to run once the top of `block` is reached.
        let mut is_certain = true;
        loop {
            match self.scan(links.clone(), place, ty) {
                Found::Value(known) => return self.replace(load, known),
                Found::Unknown => return,
                Found::Nothing => {}
            }
            is_certain &= self.chain.links[links]
                .iter()
                .all(|link| !matches!(link.effect, Effect::ReadsAll(_) | Effect::ChangesAll(..)));
            let &[only] = self.cfg.predecessors(block) else { break };
            if self.function.block_of(place.base) == block {
                return;
            }
            is_certain &= self.function[only.block].edges.len() == 1;
            (block, links) = (only.block, self.chain.range(only.block));
        }
        let is_safe = is_certain || address::is_safe_to_access(self.cx.module, self.function, load);
        let may_move = is_safe && i32::try_from(place.offset).is_ok();
        self.forward_across_merge(load, place, block, may_move);
    }

    /// Looks through some links, last first, for a value of the place that can serve as a `ty`.
    fn scan(&mut self, links: std::ops::Range<usize>, place: &Place, ty: Type) -> Found {
        let Some(budget) = self.budget.checked_sub(1) else { return Found::Unknown };
        self.budget = budget;
        for position in links.rev() {
            let link = &self.chain.links[position];
            if let Effect::Reads(other) | Effect::Writes(other) = &link.effect
                && other.covers(place)
                && let Some(value) = self.value_from(*link, place, ty)
            {
                return Found::Value(value);
            }
            if self.budget == 0 || self.oracle.may_change(&self.chain.links[position].effect, place)
            {
                return Found::Unknown;
            }
            self.budget -= 1;
        }
        Found::Nothing
    }

    /// What an access that covers the place leaves there, if one conversion can make it a `ty`.
    fn value_from(&mut self, link: Link, place: &Place, ty: Type) -> Option<Value> {
        let (value, other) = match link.effect {
            Effect::Writes(_) if self.function[link.value].op == Op::MemSet => {
                let byte = self.function.as_constant(self.function[link.value].arg(1))?;
                return Some(self.function.filled_constant(ty, byte as u8));
            }
            Effect::Writes(other) => (self.function[link.value].arg(1), other),
            Effect::Reads(other) => (link.value, other),
            _ => return None,
        };
        let value = self.function.resolve(value);
        let from = self.function.ty(value);
        let low_end = if self.cx.target.byte_order == ByteOrder::Little {
            0
        } else {
            other.size - place.size
        };
        let is_low_part =
            place.offset == other.offset + i64::from(low_end) && from.is_int() && ty.is_int();
        let is_same_bits = other.size == place.size
            && (from == ty || (ty.bits() <= 64 && (from.is_int() || ty.is_int())));
        (is_low_part || is_same_bits).then_some(value)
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
                self.function.ty(load),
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
    fn sources_above(&mut self, start: Block, place: &Place, ty: Type) -> Option<Sources> {
        let mut sources = Sources::new();
        let mut pending = smallvec::SmallVec::<[Block; 8]>::from_slice(&[start]);
        self.visited.start_walk();
        self.visited.insert(start);
        while let Some(block) = pending.pop() {
            match self.scan(self.chain.range(block), place, ty) {
                Found::Value(value) if self.function.ty(value) == ty => {
                    sources.push((block, value))
                }
                // Above its definition, the base would be another iteration's.
                Found::Nothing
                    if self.function.block_of(place.base) != block && block != Block::ENTRY =>
                {
                    let edges = Some(self.cfg.predecessors(block))
                        .filter(|edges| edges.len() <= MOST_EDGES)?;
                    pending.extend(
                        edges
                            .iter()
                            .map(|edge| edge.block)
                            .filter(|&above| self.visited.insert(above)),
                    );
                }
                _ => return None,
            }
        }
        Some(sources)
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
