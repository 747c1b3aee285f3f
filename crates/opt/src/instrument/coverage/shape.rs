//! Gives a function the graph that gcc has for it at `-O0`.
//!
//! `gcov` gives each node to the last of its lines, and counts how often control enters a line's
//! nodes from others. So a line's count depends on where nodes begin and end, and on which empty ones
//! stay. gcc joins and skips whatever it can without losing a label, or the line of a jump.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Flags, Function, LandmarkKind, Op, Outline, Position, Sources};
use smallvec::smallvec;

use crate::instrument::counters::graph::{Arc, ENTRY, EXIT, Graph, Site, Sites};
use crate::instrument::counters::tree::leader;

#[derive(Clone, Default)]
struct Node {
    /// The number of its first landmark, which is its place in the report.
    first: Option<usize>,
    label: Option<Label>,
    code: Vec<Position>,
    test: Option<Position>,
    is_switch: bool,
    jump: Option<Jump>,
    ends_with_call: bool,
    follows_call: bool,
    skips: bool,
    is_reentered: bool,
    /// A computed jump may lead to its label.
    is_addressed: bool,
    /// The blocks of it that return.
    returns: Sites,
    ways: Vec<Way>,
}

#[derive(Clone, Copy)]
struct Label {
    position: Option<Position>,
    is_named: bool,
}

#[derive(Clone, Copy)]
struct Jump {
    position: Option<Position>,
    is_statement: bool,
}

#[derive(Clone)]
struct Way {
    to: usize,
    sites: Sites,
    /// The named label that it led to before any node was skipped.
    label: Option<Position>,
}

impl Way {
    fn new(to: usize, site: Site) -> Way {
        Way { to, sites: smallvec![site], label: None }
    }
}

impl Node {
    fn is_empty(&self) -> bool {
        self.code.is_empty() && self.test.is_none() && !self.ends_with_call && !self.is_reentered
    }

    fn lines(&self) -> Vec<Position> {
        let label = self.label.and_then(|label| label.position);
        let is_shown = |jump: &Jump| jump.is_statement && self.ways.len() == 1;
        let jump = self.jump.filter(is_shown).and_then(|jump| jump.position);
        label.into_iter().chain(self.code.iter().copied()).chain(self.test).chain(jump).collect()
    }

    fn only_target(&self) -> Option<usize> {
        if let [only] = &self.ways[..] { Some(only.to) } else { None }
    }

    /// Takes over what a node that runs after it does, but for its ways.
    fn absorb(&mut self, later: Node) {
        self.first = self.first.or(later.first);
        self.code.extend(later.code);
        (self.test, self.jump) = (later.test.or(self.test), later.jump);
        self.ends_with_call |= later.ends_with_call;
        self.is_switch |= later.is_switch;
        self.skips = later.skips;
        self.returns.extend(later.returns);
    }
}

struct Shaper<'a> {
    sources: &'a Sources,
    /// One for each block, and then the one where returns meet.
    nodes: Vec<Node>,
    /// Leads from a node that is gone to the one that stands for it.
    links: Vec<usize>,
    /// The nodes that control reaches, with those of the blocks in reverse postorder.
    order: Vec<usize>,
}

const FIRST: usize = 0;

/// With the lines of each node.
pub fn graph_of(
    function: &Function,
    cfg: &Cfg,
    outline: &Outline,
    sources: &Sources,
) -> (Graph, Vec<Vec<Position>>) {
    let mut shaper = Shaper::new(function, cfg, outline, sources);
    shaper.join_plain_regions(function, cfg);
    shaper.join_labels();
    // A test whose arms are empty goes, which may leave another empty node.
    for _ in 0..2 {
        shaper.skip_empty_nodes();
        shaper.join_chains();
    }
    shaper.skip_jumps_after_calls();
    shaper.split_ways_to_labels();
    shaper.finish(outline.start)
}

/// Adds what the IR says of a block. An exception is not a way: it leaves as from any call, and comes back at its pad.
fn read_block(function: &Function, block: Block, nodes: &mut [Node]) {
    let (op, edges) = (function.terminator(block).op, &function[block].edges[..]);
    let unwinds = op == Op::CheckUnwind;
    let is_marked_later = unwinds && nodes[edges[0].target.index()].ends_with_call;
    let node = &mut nodes[block.index()];
    node.ends_with_call |= unwinds && !is_marked_later;
    node.is_switch = op == Op::Switch;
    if op == Op::IndirectJump {
        // It stays apart and on no line, so its ways are shown as no branches.
        node.label = Some(Label { position: None, is_named: true });
    }
    for operation in function[block].nodes.iter().map(|&value| &function[value]) {
        node.is_reentered |= operation.op == Op::LandingPad;
        node.ends_with_call |=
            operation.op == Op::Call && operation.flags().contains(Flags::RETURNS_TWICE);
    }
    if op == Op::Return && node.ways.is_empty() {
        node.returns.push(Site::End(block));
    }
    for (index, edge) in edges.iter().enumerate().take(if unwinds { 1 } else { usize::MAX }) {
        node.ways.push(Way::new(edge.target.index(), Site::Edge(block, index)));
    }
}

impl<'a> Shaper<'a> {
    fn new(function: &Function, cfg: &Cfg, outline: &Outline, sources: &'a Sources) -> Self {
        let end = function.block_count();
        let mut nodes = vec![Node::default(); end + 1];
        let mut returns = Vec::new();
        for (number, landmark) in outline.landmarks.iter().enumerate() {
            let (node, position) = (&mut nodes[landmark.block.index()], landmark.position);
            node.first = node.first.or(Some(number));
            match landmark.kind {
                LandmarkKind::Label => node.label = Some(Label { position, is_named: true }),
                LandmarkKind::Case => node.label = Some(Label { position, is_named: false }),
                LandmarkKind::Code => node.code.extend(position),
                LandmarkKind::Test => node.test = position,
                LandmarkKind::Call => node.ends_with_call = true,
                LandmarkKind::Skip => node.skips = true,
                LandmarkKind::Jump => node.jump = Some(Jump { position, is_statement: true }),
                LandmarkKind::Onward => node.jump = Some(Jump { position, is_statement: false }),
                LandmarkKind::Return => {
                    node.jump = Some(Jump { position, is_statement: false });
                    node.ways.push(Way::new(end, Site::End(landmark.block)));
                    nodes[end].returns.push(Site::End(landmark.block));
                    returns.push(position);
                }
            }
        }
        for &block in cfg.order() {
            read_block(function, block, &mut nodes);
        }
        for landing in function.labels.values().filter_map(|it| it.expand()) {
            function.successors(landing).for_each(|label| nodes[label.index()].is_addressed = true);
        }
        let mut order: Vec<usize> = cfg.order().iter().map(|block| block.index()).collect();
        if !returns.is_empty() {
            let node = &mut nodes[end];
            node.first = Some(usize::MAX);
            node.label = Some(Label { position: None, is_named: true });
            node.code.extend(returns[0].filter(|_| returns.len() == 1));
            order.push(end);
        }
        Shaper { sources, links: (0..nodes.len()).collect(), nodes, order }
    }

    fn live(&self) -> Vec<usize> {
        self.order.iter().copied().filter(|&node| self.links[node] == node).collect()
    }

    /// Joins what has no label or branch of the source between it: straight code, and the tests
    /// that the front end makes for an operator or a built-in function.
    fn join_plain_regions(&mut self, function: &Function, cfg: &Cfg) {
        let is_plain: Vec<bool> = (self.nodes.iter())
            .map(|it| it.test.is_none() && it.jump.is_none() && !it.ends_with_call)
            .collect();
        for &block in cfg.order() {
            let (node, ways_in) = (block.index(), cfg.predecessors(block));
            let mut heads = ways_in.iter().map(|way| {
                let is_open = is_plain[way.block.index()]
                    && function.terminator(way.block).op != Op::IndirectJump;
                is_open.then(|| leader(&mut self.links, way.block.index()))
            });
            let Some(Some(head)) = heads.next() else { continue };
            let is_inside = heads.all(|other| other == Some(head));
            if is_inside && self.nodes[node].label.is_none() && !self.nodes[node].is_reentered {
                let mut inner = std::mem::take(&mut self.nodes[node]);
                self.nodes[head].ways.append(&mut inner.ways);
                self.nodes[head].absorb(inner);
                self.links[node] = head;
            }
        }
        for node in self.live() {
            self.nodes[node].ways.retain(|way| self.links[way.to] == way.to);
            if let Some(next) = self.nodes[node].only_target() {
                self.nodes[next].follows_call |= self.nodes[node].ends_with_call;
            }
        }
    }

    /// Labels in a row begin one node, unless the first is named. Only one of them keeps its line:
    /// a named one, or else the first, even if that is the place where two arms meet. A function
    /// that begins with a label or a loop has no node before that.
    fn join_labels(&mut self) {
        for node in self.live().into_iter().rev() {
            let this = &self.nodes[node];
            let Some(next) = this.only_target().map(|next| leader(&mut self.links, next)) else {
                continue;
            };
            let is_bare = this.is_empty()
                && this.jump.is_none()
                && !this.skips
                && this.label.map_or(!this.follows_call, |label| !label.is_named);
            let label = self.nodes[next].label;
            if !is_bare
                || next == node
                || (label.is_none() && this.label.is_none() && node != FIRST)
            {
                continue;
            }
            if label.is_none_or(|label| !label.is_named) {
                self.nodes[next].label = this.label;
            }
            self.links[node] = next;
        }
        for node in self.live() {
            self.tidy_ways(node);
            for index in 0..self.nodes[node].ways.len() {
                let label = self.nodes[self.nodes[node].ways[index].to].label;
                self.nodes[node].ways[index].label =
                    label.filter(|it| it.is_named).and_then(|it| it.position);
            }
        }
    }

    /// Makes one way of those that lead to the same node. A test with one outcome is none.
    fn tidy_ways(&mut self, node: usize) {
        let mut ways = std::mem::take(&mut self.nodes[node].ways);
        ways.iter_mut().for_each(|way| way.to = leader(&mut self.links, way.to));
        ways.sort_by_key(|way| way.to);
        ways.dedup_by(|later, earlier| {
            let is_same = later.to == earlier.to;
            earlier.sites.extend(later.sites.iter().copied().filter(|_| is_same));
            is_same
        });
        let node = &mut self.nodes[node];
        node.test = node.test.filter(|_| ways.len() > 1);
        node.ways = ways;
    }

    fn skip_empty_nodes(&mut self) {
        let mut is_jumped_to = vec![false; self.nodes.len()];
        is_jumped_to[self.first()] = true;
        for node in self.live().into_iter().map(|node| &self.nodes[node]) {
            if let (Some(_), Some(next)) = (node.jump, node.only_target()) {
                is_jumped_to[next] = true;
            }
        }
        for node in self.live().into_iter().rev() {
            self.tidy_ways(node);
            let this = &self.nodes[node];
            let is_idle = this.is_empty() && this.label.is_none() && this.jump.is_none();
            if let Some(next) = this.only_target().filter(|_| is_idle && !is_jumped_to[node]) {
                self.links[node] = next;
            }
        }
        self.live().into_iter().for_each(|node| self.tidy_ways(node));
    }

    fn first(&self) -> usize {
        let mut links = std::iter::successors(Some(FIRST), |&node| Some(self.links[node]));
        links.find(|&node| self.links[node] == node).unwrap_or(FIRST)
    }

    fn ways_in(&self) -> Vec<u32> {
        let mut counts = vec![0; self.nodes.len()];
        counts[self.first()] = 1;
        for way in self.live().into_iter().flat_map(|node| &self.nodes[node].ways) {
            counts[way.to] += 1;
        }
        counts
    }

    fn join_chains(&mut self) {
        let ways_in = self.ways_in();
        for node in self.live() {
            while let Some(next) = self.nodes[node].only_target().filter(|&next| next != node) {
                let (this, later) = (&self.nodes[node], &self.nodes[next]);
                let stays_apart = this.ends_with_call
                    || this.jump.is_some_and(|jump| jump.is_statement)
                    || later.label.is_some_and(|label| label.is_named)
                    || later.is_reentered;
                if stays_apart || ways_in[next] > 1 {
                    break;
                }
                let mut later = std::mem::take(&mut self.nodes[next]);
                self.nodes[node].ways = std::mem::take(&mut later.ways);
                self.nodes[node].absorb(later);
                self.links[next] = node;
            }
        }
    }

    fn is_same_line(&self, a: Position, b: Position) -> bool {
        let (a, b) = (self.sources.line_column(a), self.sources.line_column(b));
        (a.file, a.line) == (b.file, b.line)
    }

    /// A jump on the line of the call before it needs no node.
    fn skip_jumps_after_calls(&mut self) {
        let ways_in = self.ways_in();
        for node in self.live() {
            let call = &self.nodes[node];
            let Some(next) = call.only_target().filter(|_| call.ends_with_call) else { continue };
            let rest = &self.nodes[next];
            if let (Some(jump), Some(target)) = (rest.jump, rest.only_target())
                && ways_in[next] == 1
                && rest.is_empty()
                && rest.label.is_none()
                && jump.position.zip(call.code.last()).is_none_or(|(a, &b)| self.is_same_line(a, b))
            {
                self.links[next] = target;
                self.tidy_ways(node);
            }
        }
    }

    /// A branch forward to a named label on another line goes through a node on the label's line.
    fn split_ways_to_labels(&mut self) {
        let mut is_fallen_into = vec![false; self.nodes.len()];
        for pair in self.sorted().windows(2) {
            is_fallen_into[pair[1]] = self.nodes[pair[0]].ways.iter().any(|way| way.to == pair[1]);
        }
        for node in self.sorted() {
            let Node { test: Some(test), first, is_switch: false, .. } = self.nodes[node] else {
                continue;
            };
            for index in 0..self.nodes[node].ways.len() {
                let way = self.nodes[node].ways[index].clone();
                let target = &self.nodes[way.to];
                let label = way.label.filter(|_| !target.is_addressed);
                if let Some(label) =
                    label.filter(|&label| first < target.first && !self.is_same_line(test, label))
                {
                    let middle = self.nodes.len();
                    let first =
                        first.filter(|_| std::mem::replace(&mut is_fallen_into[way.to], true));
                    self.nodes.push(Node {
                        first,
                        code: vec![label],
                        ways: vec![way],
                        ..Node::default()
                    });
                    self.links.push(middle);
                    self.order.push(middle);
                    self.nodes[node].ways[index].to = middle;
                }
            }
        }
    }

    /// The nodes that are left, in the order of the report. One without landmarks comes just before
    /// the next that has some.
    fn sorted(&self) -> Vec<usize> {
        let mut live = self.live();
        let mut places = vec![(0, false); self.nodes.len()];
        for &node in live.iter().rev() {
            let this = &self.nodes[node];
            let next = this.ways.iter().map(|way| self.nodes[way.to].first).min().flatten();
            places[node] = (this.first.or(next).unwrap_or(usize::MAX), this.first.is_some());
        }
        places[self.first()] = (0, false);
        live.sort_by_key(|&node| places[node]);
        live
    }

    fn finish(mut self, start: Position) -> (Graph, Vec<Vec<Position>>) {
        let first = self.first();
        self.nodes[first].code.push(start);
        let sorted = self.sorted();
        let mut numbers = vec![0; self.nodes.len()];
        for (number, &node) in (EXIT + 1..).zip(&sorted) {
            numbers[node] = number;
        }
        let arc = |from, to, sites, falls_through| Arc {
            from,
            to,
            sites,
            falls_through,
            is_on_tree: false,
        };
        let mut arcs = vec![arc(ENTRY, numbers[first], smallvec![Site::Start], true)];
        let reentered = sorted.iter().filter(|&&node| self.nodes[node].is_reentered);
        arcs.extend(reentered.map(|&node| arc(ENTRY, numbers[node], Sites::new(), false)));
        let mut lines = vec![Vec::new(); EXIT + 1];
        for &node in &sorted {
            let (from, this) = (numbers[node], &self.nodes[node]);
            let is_dead_end = this.ways.is_empty() && this.returns.is_empty();
            let may_not_go_on = !this.is_reentered && (this.ends_with_call || is_dead_end);
            for way in &this.ways {
                let to = numbers[way.to];
                let falls_through =
                    may_not_go_on || this.ways.len() == 1 || (!this.is_switch && to == from + 1);
                arcs.push(arc(from, to, way.sites.clone(), falls_through));
            }
            if !this.returns.is_empty() {
                arcs.push(arc(from, EXIT, this.returns.clone(), may_not_go_on));
            }
            if may_not_go_on {
                arcs.push(arc(from, EXIT, Sites::new(), false));
            }
            lines.push(this.lines());
        }
        (Graph { node_count: lines.len(), arcs }, lines)
    }
}
