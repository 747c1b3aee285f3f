//! The dependences among the instructions of one region: through registers, flags and memory.
//!
//! Nodes are numbered in source order, so every edge leads to a higher number.

use std::cmp::Reverse;

use keel_ir::RestrictScope;

use super::{Context, Phase, Timing};
use crate::mir::{Anchor, Inst, Opcode, Reg, Traits};

/// How many memory accesses are told apart. The next one is then ordered against all of them, and
/// stands for them from there on.
const MEMORY_WINDOW: usize = 32;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Node {
    pub timing: Timing,
    /// Its longest path of latencies to the end of the region.
    pub delay: u32,
    pub predecessors: u32,
    /// Its place in a depth-first walk back from the roots.
    pub rank: u32,
    first_edge: u32,
    has_user: bool,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: u32,
    pub latency: u32,
    next: u32,
}

/// What the region has done with a register so far.
#[derive(Clone, Copy)]
struct Track {
    /// The region that this describes.
    region: u64,
    writer: u32,
    /// The head of a list in [`Graph::readers`] of those since the writer.
    reader: u32,
    /// Within the whole region.
    reads: u32,
}

#[derive(Clone, Copy)]
struct Access {
    node: u32,
    stores: bool,
    anchor: Anchor,
    scope: RestrictScope,
    /// The only register in the address, and the node that set it; or none.
    base: Option<(Reg, u32)>,
    /// The bytes that it touches, counted from its anchor and base, unless it is indexed.
    bytes: Option<(i64, i64)>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    edges: Vec<Edge>,
    tracks: Vec<Track>,
    regions: u64,
    /// Linked lists: a node, and the next entry.
    readers: Vec<(u32, u32)>,
    accesses: Vec<Access>,
    /// The last node that all later accesses follow.
    memory_fence: Option<u32>,
}

impl Graph {
    pub fn successors(&self, node: u32) -> impl Iterator<Item = Edge> {
        let edge = |index: u32| self.edges.get(index as usize).copied();
        std::iter::successors(edge(self.nodes[node as usize].first_edge), move |last| {
            edge(last.next)
        })
    }

    /// How often the region reads a register that it mentions.
    pub fn reads(&self, reg: Reg) -> u32 {
        self.tracks[reg.index()].reads
    }

    /// The nodes that read a register after the region last writes it.
    pub fn readers(&self, reg: Reg) -> impl Iterator<Item = u32> {
        let entry = |index: u32| self.readers.get(index as usize).copied();
        std::iter::successors(entry(self.tracks[reg.index()].reader), move |last| entry(last.1))
            .map(|entry| entry.0)
    }

    pub fn is_written(&self, reg: Reg) -> bool {
        self.tracks[reg.index()].writer != NONE
    }

    /// Whether code outside the region may read a register that it mentions.
    pub fn escapes(&self, context: &Context, reg: Reg) -> bool {
        !reg.is_virtual() || context.reads[reg.index()] > self.reads(reg)
    }

    pub fn build(&mut self, context: &Context, insts: &[Inst]) {
        self.nodes.clear();
        self.edges.clear();
        self.readers.clear();
        self.accesses.clear();
        self.memory_fence = None;
        self.regions += 1;
        let unseen = Track { region: 0, writer: NONE, reader: NONE, reads: 0 };
        self.tracks.resize(self.tracks.len().max(context.reads.len()), unseen);
        for (node, inst) in (0..).zip(insts) {
            let timing = context.timing(inst);
            self.nodes.push(Node {
                timing,
                delay: 0,
                predecessors: 0,
                rank: NONE,
                first_edge: NONE,
                has_user: false,
            });
            self.order_memory(context, inst, node);
            self.order_registers(context, insts, node);
        }
        self.order_flags(context, insts);
        self.find_delays(context, insts);
        if context.phase == Phase::Before {
            self.find_ranks();
        }
    }

    fn add_edge(&mut self, from: u32, to: u32, latency: u32) {
        if from != NONE && from != to {
            let next = std::mem::replace(
                &mut self.nodes[from as usize].first_edge,
                self.edges.len() as u32,
            );
            self.edges.push(Edge { to, latency, next });
            self.nodes[to as usize].predecessors += 1;
        }
    }

    fn add_use(&mut self, context: &Context, insts: &[Inst], producer: u32, consumer: u32) {
        let Some(node) = self.nodes.get_mut(producer as usize) else { return };
        node.has_user = true;
        let latency = match insts[consumer as usize].opcode {
            _ if node.timing.execution_time == 0 => 0,
            Opcode::KEEP_ALIVE => node.timing.execution_time,
            _ => context.model.latency(&insts[producer as usize], &insts[consumer as usize]),
        };
        self.add_edge(producer, consumer, latency);
    }

    fn track(&mut self, reg: Reg) -> &mut Track {
        let track = &mut self.tracks[reg.index()];
        if track.region != self.regions {
            *track = Track { region: self.regions, writer: NONE, reader: NONE, reads: 0 };
        }
        track
    }

    fn order_registers(&mut self, context: &Context, insts: &[Inst], node: u32) {
        let operands = &context.operands[insts[node as usize].operand_range()];
        for operand in operands.iter().filter(|operand| operand.is_use()) {
            let entry = self.readers.len() as u32;
            let track = self.track(operand.reg());
            track.reads += 1;
            let (writer, next) = (track.writer, std::mem::replace(&mut track.reader, entry));
            self.readers.push((node, next));
            self.add_use(context, insts, writer, node);
        }
        for operand in operands.iter().filter(|operand| operand.is_def()) {
            let track = self.track(operand.reg());
            let writer = std::mem::replace(&mut track.writer, node);
            let mut entry = std::mem::replace(&mut track.reader, NONE);
            self.add_edge(writer, node, 0);
            while let Some(&(reader, next)) = self.readers.get(entry as usize) {
                self.add_edge(reader, node, 0);
                entry = next;
            }
        }
    }

    /// A write that nothing reads may go anywhere but between another write and its readers.
    fn order_flags(&mut self, context: &Context, insts: &[Inst]) {
        // Going backwards: the next write that is read, and the readers that still lack their write.
        let (mut next_live, mut next_reader) = (NONE, NONE);
        let mut waiting = Vec::new();
        let mut later_writes = Vec::new();
        // A region may end in the middle of a block, and between a write and its readers.
        let ends_flags = Traits::CALL | Traits::BRANCH | Traits::LEAVES | Traits::INDIRECT;
        let mut is_read_later =
            insts.last().is_some_and(|last| !last.is(ends_flags) && last.opcode != Opcode::JUMP);
        for (node, inst) in (0..insts.len() as u32).zip(insts).rev() {
            if inst.is(Traits::WRITES_FLAGS) {
                if std::mem::take(&mut is_read_later) || !waiting.is_empty() {
                    waiting.drain(..).for_each(|reader| self.add_use(context, insts, node, reader));
                    (next_live, next_reader) = (node, NONE);
                } else if next_live != NONE {
                    self.add_edge(node, next_live, 0);
                }
                later_writes.push(node);
            }
            if inst.is(Traits::READS_FLAGS) {
                later_writes.drain(..).for_each(|write| self.add_edge(node, write, 0));
                if next_reader != NONE {
                    self.add_edge(node, next_reader, 0);
                }
                next_reader = node;
                waiting.push(node);
            }
        }
    }

    fn order_memory(&mut self, context: &Context, inst: &Inst, node: u32) {
        // What can be loaded again at any time never changes.
        if !inst.is(Traits::LOADS | Traits::STORES | Traits::ORDERED)
            || inst.is(Traits::REMATERIALIZABLE)
        {
            return;
        }
        let access = self.describe_access(context, inst, node);
        let is_fence = inst.is(Traits::ORDERED) || self.accesses.len() == MEMORY_WINDOW;
        self.add_edge(self.memory_fence.unwrap_or(NONE), node, 0);
        for index in 0..self.accesses.len() {
            let earlier = self.accesses[index];
            if (earlier.stores || access.stores) && may_overlap(context, &earlier, &access) {
                self.add_edge(earlier.node, node, u32::from(earlier.stores));
            } else if is_fence {
                self.add_edge(earlier.node, node, 0);
            }
        }
        if is_fence {
            self.accesses.clear();
            self.memory_fence = Some(node);
        } else {
            self.accesses.push(access);
        }
    }

    fn describe_access(&mut self, context: &Context, inst: &Inst, node: u32) -> Access {
        let address = inst.address;
        let base = context.isa.address_base(inst, &context.operands[inst.operand_range()]);
        let start = i64::from(address.displacement);
        Access {
            node,
            stores: inst.is(Traits::STORES),
            anchor: address.anchor,
            scope: inst.scope,
            base: base.map(|reg| (reg, self.track(reg).writer)),
            bytes: (address.scale == 0)
                .then(|| (start, start + i64::from(context.model.access_size(inst)))),
        }
    }

    /// Takes the roots in source order, and the deepest operand of each node first: while that is
    /// computed, the others do not occupy registers yet (after Sethi and Ullman).
    fn find_ranks(&mut self) {
        let count = self.nodes.len() as u32;
        let mut depths = vec![0; self.nodes.len()];
        let mut inputs = Vec::with_capacity(self.edges.len());
        for node in 0..count {
            for edge in self.successors(node) {
                depths[edge.to as usize] = depths[edge.to as usize].max(depths[node as usize] + 1);
                inputs.push((edge.to, depths[node as usize], Reverse(node)));
            }
        }
        inputs.sort_unstable();
        let roots = (0..count).rev().filter(|&node| self.successors(node).next().is_none());
        let mut stack: Vec<_> = roots.map(|node| (node, false)).collect();
        let mut next_rank = 0..;
        while let Some((node, is_expanded)) = stack.pop() {
            if is_expanded {
                self.nodes[node as usize].rank = next_rank.next().unwrap_or(NONE);
            } else if self.nodes[node as usize].rank == NONE {
                stack.push((node, true));
                let own = inputs[inputs.partition_point(|input| input.0 < node)..].iter();
                stack.extend(
                    own.take_while(|input| input.0 == node).map(|input| (input.2.0, false)),
                );
            }
        }
    }

    fn find_delays(&mut self, context: &Context, insts: &[Inst]) {
        for (index, inst) in (0..insts.len() as u32).zip(insts).rev() {
            let node = self.nodes[index as usize];
            let mut results =
                context.operands[inst.operand_range()].iter().filter(|operand| operand.is_def());
            let is_used_later = results.any(|result| {
                let is_final = self.tracks[result.reg().index()].writer == index;
                is_final
                    && self.escapes(context, result.reg())
                    && (context.phase == Phase::Before || !node.has_user)
            });
            let own = match is_used_later {
                true => node.timing.latency,
                false if node.has_user => 0,
                false => node.timing.execution_time,
            };
            let paths = self
                .successors(index)
                .map(|edge| edge.latency + self.nodes[edge.to as usize].delay);
            self.nodes[index as usize].delay = paths.fold(own, u32::max);
        }
    }
}

fn may_overlap(context: &Context, a: &Access, b: &Access) -> bool {
    if (a.anchor, a.base) == (b.anchor, b.base) {
        return a.bytes.zip(b.bytes).is_none_or(|(a, b)| a.0 < b.1 && b.0 < a.1);
    }
    let is_private = |anchor| matches!(anchor, Anchor::Slot(slot) if context.slots[slot].is_spill);
    let is_constant = |anchor| matches!(anchor, Anchor::Literal(_) | Anchor::Table(_));
    let are_other_slots =
        matches!((a.anchor, b.anchor), (Anchor::Slot(a), Anchor::Slot(b)) if a != b);
    !are_other_slots
        && !a.scope.excludes(b.scope)
        && ![a.anchor, b.anchor].into_iter().any(|anchor| is_private(anchor) || is_constant(anchor))
}
