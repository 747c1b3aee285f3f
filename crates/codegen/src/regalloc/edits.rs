//! Turns an assignment into a place for each operand and the code that split webs need.
//!
//! Leaving a register costs nothing in itself. Instead, a web's slot must be up to date wherever
//! the web is in no register, and a minimum cut finds the coldest stores that make it so: after the
//! definition, just before the register is lost, or anywhere between.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use super::assign::{Assignment, Segment, register_in};
use super::graph::{Graph, Link};
use super::liveness::span_of;
use super::min_cut::MinCut;
use super::{Allocation, Edit, Effort, Place, Point, Problem, Span, Stage};
use crate::mir::{Block, Reg, Slot, SlotData};

#[derive(Default)]
pub struct Editor {
    graph: Graph,
    cut: MinCut,
    /// By web: where it is when it is in no register.
    memory: Vec<Place>,
    slots: Vec<SlotData>,
}

/// One split web.
struct Split<'a> {
    web: Reg,
    segments: &'a [Segment],
    memory: Place,
    size: u8,
}

impl Split<'_> {
    fn place_at(&self, point: Point) -> Place {
        register_in(self.segments, point).map_or(self.memory, Place::Reg)
    }

    /// The segments that overlap `span`.
    fn within(&self, span: Span) -> impl Iterator<Item = &Segment> {
        let first = self.segments.partition_point(|segment| segment.span.end <= span.start);
        self.segments[first..].iter().take_while(move |segment| segment.span.start < span.end)
    }

    fn is_in_registers(&self, span: Span) -> bool {
        let reached = self.within(span).try_fold(span.start, |point, segment| {
            (segment.span.start <= point).then_some(segment.span.end)
        });
        reached.is_some_and(|point| point >= span.end)
    }

    fn add_move(&self, edits: &mut Vec<Edit>, before: u32, stage: Stage, to: Place, from: Place) {
        if to != from {
            edits.push(Edit { before, stage, to, from, size: self.size });
        }
    }

    /// Stores the value as it is at `point`, unless it is in memory there already.
    fn add_store(&self, edits: &mut Vec<Edit>, before: u32, point: Point) {
        if let from @ Place::Reg(_) = self.place_at(point) {
            edits.push(Edit {
                before,
                stage: Stage::Stores,
                to: self.memory,
                from,
                size: self.size,
            });
        }
    }
}

/// The points of a link and the first that belongs to its end, where the value must have arrived.
fn reach(graph: &Graph, link: &Link) -> Span {
    let end = if graph.is_junction(link.to) { link.exit.end } else { link.span.end + 1 };
    Span::new(link.span.start, end)
}

impl Editor {
    /// Fills in `allocation`, and returns the spill slots that it adds to the function's.
    pub fn run(
        &mut self,
        problem: &Problem,
        assignment: &Assignment,
        effort: Effort,
        allocation: &mut Allocation,
    ) -> &[SlotData] {
        self.share_slots(problem, assignment);
        self.place_operands(problem, assignment, &mut allocation.places);
        let edits = &mut allocation.edits;
        edits.clear();
        let mut budget = problem.budget(effort);
        for (web, segments) in assignment.splits.iter().filter(|split| !split.1.is_empty()) {
            let (memory, size) = (self.memory[web.index()], problem.webs.data(*web).size);
            let split = Split { web: *web, segments, memory, size };
            add_moves(problem, &split, edits);
            match memory {
                Place::Slot(..) if budget > 0 => {
                    self.graph.build(problem, *web);
                    budget = budget.saturating_sub(self.graph.size());
                    self.add_cheapest_stores(problem, &split, edits);
                }
                Place::Slot(..) => store_after_definitions(problem, &split, edits),
                _ => {}
            }
        }
        edits.sort_by_key(|edit| (edit.before, edit.stage));
        &self.slots
    }

    /// Where a web is while it is in no register.
    pub fn memory_of(&self, web: Reg) -> Place {
        self.memory[web.index()]
    }

    /// Gives each split web a slot. Webs of which one ends before the other begins share theirs.
    fn share_slots(&mut self, problem: &Problem, assignment: &Assignment) {
        self.memory.clear();
        self.memory.resize(problem.function.reg_count(), Place::Coalesced);
        self.slots.clear();
        let mut stored = Vec::new();
        for &(web, _) in &assignment.splits {
            let spans = &problem.liveness.spans[web.index()];
            match problem.webs.data(web).recompute {
                Some(definition) => self.memory[web.index()] = Place::Recomputed(definition),
                None => stored.push((spans[0].start, spans[spans.len() - 1].end, web)),
            }
        }
        stored.sort_unstable();
        // By the logarithm of their size: the slots, and when each falls free.
        let mut pools: [BinaryHeap<Reverse<(Point, Slot)>>; 8] = Default::default();
        for (start, end, web) in stored {
            let size = problem.webs.data(web).size;
            let pool = &mut pools[size.ilog2() as usize];
            let slot = match pool.peek() {
                Some(&Reverse((free, slot))) if free < start && !problem.function.returns_twice => {
                    pool.pop();
                    slot
                }
                _ => {
                    self.slots.push(SlotData {
                        is_spill: true,
                        ..SlotData::new(size.into(), size.into())
                    });
                    Slot::new(problem.function.slots.len() + self.slots.len() - 1)
                }
            };
            pool.push(Reverse((end, slot)));
            self.memory[web.index()] = Place::Slot(slot, size);
        }
    }

    fn place_operands(&self, problem: &Problem, assignment: &Assignment, places: &mut Vec<Place>) {
        let code = &problem.function.code;
        places.clear();
        places.resize(code.operands.len(), Place::Coalesced);
        for (index, inst) in (0..).zip(&code.insts) {
            if problem.webs.is_coalesced_copy(problem.function, inst) {
                continue;
            }
            for (place, operand) in places[inst.operand_range()].iter_mut().zip(code.operands(inst))
            {
                let web = problem.webs.web_of(operand.reg());
                let register = assignment.register_at(web, 2 * index + u32::from(operand.is_def()));
                *place = register.map_or_else(|| self.memory[web.index()], Place::Reg);
            }
        }
    }

    /// The chosen nodes are those where the slot may be out of date.
    fn add_cheapest_stores(&mut self, problem: &Problem, split: &Split, edits: &mut Vec<Edit>) {
        let blocks = &problem.function.blocks;
        let graph = &self.graph;
        self.cut.reset(graph.node_count as usize);
        for link in &graph.links {
            // The added unit prefers fewer stores, where they would run equally often.
            let cost = link.weight + 1;
            if split.is_in_registers(reach(graph, link)) {
                self.cut.add_edge(link.from, link.to, cost, 0);
            } else {
                self.cut.add_gain(link.from, -cost);
            }
            let is_join = graph.is_junction(link.from) && blocks[link.block].predecessors.len() > 1;
            if is_join && split.place_at(link.span.start) == split.memory {
                self.cut.force(link.from, false);
            }
        }
        for (node, mention) in (0..).zip(problem.webs.mentions(split.web)) {
            if mention.writes && split.place_at(mention.span.start) != split.memory {
                self.cut.force(node, true);
            }
        }
        self.cut.solve();
        for link in graph.links.iter().filter(|link| self.cut.is_chosen(link.from)) {
            if self.cut.is_chosen(link.to) && split.is_in_registers(reach(graph, link)) {
                continue;
            }
            let block = &blocks[link.block];
            let start = link.span.start;
            match block.predecessors[..] {
                _ if !graph.is_junction(link.from) => {
                    split.add_store(edits, start.div_ceil(2).min(block.insts.end - 1), start - 1);
                }
                [only] => split.add_store(edits, block.insts.start, span_of(&blocks[only]).end - 1),
                _ => split.add_store(edits, block.insts.start, start),
            }
        }
    }
}

/// Brings the value into its register wherever a segment is entered.
fn add_moves(problem: &Problem, split: &Split, edits: &mut Vec<Edit>) {
    let (blocks, mentions) = (&problem.function.blocks, problem.webs.mentions(split.web));
    let is_defined_at = |point: Point| {
        let found = mentions.binary_search_by_key(&point, |mention| mention.span.start);
        found.is_ok_and(|index| !mentions[index].reads)
    };
    for &Segment { span, register } in split.segments {
        let to = Place::Reg(register);
        let [first, last] =
            [span.start, span.end - 1].map(|it| problem.liveness.block_at(it).index());
        for block in (first..=last).map(|index| &blocks[Block::new(index)]) {
            let start = span_of(block).start.max(span.start);
            if is_defined_at(start) {
                continue;
            }
            if start > span_of(block).start {
                split.add_move(edits, start / 2, Stage::Moves, to, split.place_at(start - 1));
                continue;
            }
            for &predecessor in &block.predecessors {
                let end = blocks[predecessor].insts.end;
                let (before, stage) = match block.predecessors.len() {
                    1 => (block.insts.start, Stage::Moves),
                    _ => (end - 1, Stage::Edge),
                };
                split.add_move(edits, before, stage, to, split.place_at(2 * end - 1));
            }
        }
    }
}

fn store_after_definitions(problem: &Problem, split: &Split, edits: &mut Vec<Edit>) {
    for mention in problem.webs.mentions(split.web).iter().filter(|mention| mention.writes) {
        split.add_store(edits, mention.inst() + 1, mention.span.end - 1);
    }
}
