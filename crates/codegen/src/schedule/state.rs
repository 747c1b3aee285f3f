//! A schedule in the making: the clock, the processor's units, and the registers in use.

use super::graph::Graph;
use super::{Context, Phase};
use crate::mir::{Inst, Reg, RegClass};

#[derive(Clone, Copy, Default)]
struct Progress {
    waiting_for: u32,
    earliest: u32,
    issued: Option<u32>,
    /// How many more values are live after it than before it, as things stand.
    growth: i32,
}

/// What a [`Selector`](super::Selector) may ask. Instructions are numbered in source order.
#[derive(Default)]
pub struct State {
    pub(super) graph: Graph,
    progress: Vec<Progress>,
    cycle: u32,
    issue_width: u32,
    issued_in_cycle: u32,
    /// By kind of unit: when each one is free.
    units: Vec<Vec<u32>>,
    /// By register: how many reads of it are yet to issue.
    unread: Vec<u32>,
    live: [i32; 2],
    limits: [i32; 2],
    /// The most by which the live values have outnumbered the registers.
    pub(super) excess: i32,
    /// The instructions that the last issue made ready, or made free a register.
    pub(super) news: Vec<u32>,
}

impl State {
    /// The longest path of latencies from the instruction to the end.
    pub fn delay(&self, node: u32) -> u32 {
        self.graph.nodes[node as usize].delay
    }

    /// When the last of its operands arrives. Final once it is ready.
    pub fn earliest(&self, node: u32) -> u32 {
        self.progress[node as usize].earliest
    }

    /// The cycle in which it was issued, if it was.
    pub fn issued(&self, node: u32) -> Option<u32> {
        self.progress[node as usize].issued
    }

    /// How many more registers are in use after it than before.
    pub fn growth(&self, node: u32) -> i32 {
        self.progress[node as usize].growth
    }

    /// Its place in an order that computes each value just before it is needed.
    pub fn demand_rank(&self, node: u32) -> u32 {
        self.graph.nodes[node as usize].rank
    }

    /// The kind of unit that it needs, if it takes any time.
    pub fn unit(&self, node: u32) -> Option<usize> {
        let timing = self.graph.nodes[node as usize].timing;
        (timing.execution_time > 0).then_some(timing.unit.into())
    }

    pub fn unit_kinds(&self) -> usize {
        self.units.len()
    }

    /// The first cycle with room for an instruction that needs this kind of unit.
    pub fn next_cycle_for(&self, unit: Option<usize>) -> u32 {
        let Some(unit) = unit else { return self.cycle };
        let free = self.units[unit].iter().copied().min().unwrap_or(0);
        free.max(self.cycle + u32::from(self.issued_in_cycle == self.issue_width))
    }

    /// Whether some class is down to its last register, which finishing what was begun may need.
    pub fn is_at_register_limit(&self) -> bool {
        (0..2).any(|class| self.live[class] + 1 >= self.limits[class])
    }

    pub(super) fn live(&self) -> [u32; 2] {
        self.live.map(|count| count.max(0) as u32)
    }

    pub(super) fn is_ready(&self, node: u32) -> bool {
        self.progress[node as usize].waiting_for == 0 && self.issued(node).is_none()
    }

    /// Goes back to the start of the region that the graph describes.
    pub(super) fn restart(&mut self, context: &Context, insts: &[Inst]) {
        self.progress.clear();
        let waiting = self.graph.nodes.iter().map(|node| node.predecessors);
        self.progress
            .extend(waiting.map(|waiting_for| Progress { waiting_for, ..Progress::default() }));
        (self.cycle, self.issued_in_cycle, self.issue_width) = (0, 0, context.model.issue_width());
        self.units.resize(context.model.units().len(), Vec::new());
        for (units, &count) in self.units.iter_mut().zip(context.model.units()) {
            units.clear();
            units.resize(count.into(), 0);
        }
        (self.live, self.excess) = ([0; 2], 0);
        self.limits =
            RegClass::ALL.map(|class| context.isa.registers().allocatable(class).len() as i32);
        self.news.clear();
        if context.phase == Phase::Before {
            self.count_values(context, insts);
        }
        self.news.clear();
        self.news.extend(
            (0..insts.len() as u32).filter(|&node| self.progress[node as usize].waiting_for == 0),
        );
    }

    /// Values that merely pass through are left out: they are the cheapest to spill.
    fn count_values(&mut self, context: &Context, insts: &[Inst]) {
        self.unread.resize(self.unread.len().max(context.reads.len()), 0);
        let operands = || {
            let operands = (0..)
                .zip(insts)
                .flat_map(|(node, inst)| context.operands_of(inst).iter().map(move |o| (node, o)));
            operands.filter(|(_, operand)| operand.reg().is_virtual())
        };
        operands().for_each(|(_, operand)| self.unread[operand.reg().index()] = 0);
        for (node, operand) in operands() {
            let reg = operand.reg();
            if operand.is_def() {
                self.progress[node].growth += 1;
            } else if self.unread[reg.index()] == 0 {
                self.unread[reg.index()] = self.graph.reads(reg);
                self.live[context.class_of(reg)] += i32::from(!self.graph.is_written(reg));
                self.credit_last_reader(context, reg);
            }
        }
    }

    fn credit_last_reader(&mut self, context: &Context, reg: Reg) {
        if self.unread[reg.index()] == 1
            && !self.graph.escapes(context, reg)
            && let Some(last) =
                self.graph.readers(reg).find(|&reader| self.issued(reader).is_none())
        {
            self.progress[last as usize].growth -= 1;
            self.news.push(last);
        }
    }

    /// Issues a ready instruction as soon as it can, moving the clock over any stall.
    pub(super) fn issue(&mut self, context: &Context, inst: &Inst, node: u32) {
        let unit = self.unit(node);
        let cycle = self.next_cycle_for(unit).max(self.earliest(node));
        // What takes no time holds nothing up: only its users wait for it.
        if let Some(unit) = unit {
            self.issued_in_cycle = if cycle == self.cycle { self.issued_in_cycle + 1 } else { 1 };
            self.cycle = cycle;
            if let Some(free) = self.units[unit].iter_mut().min() {
                *free = cycle + self.graph.nodes[node as usize].timing.execution_time;
            }
        }
        self.progress[node as usize].issued = Some(cycle);
        for edge in self.graph.successors(node) {
            let progress = &mut self.progress[edge.to as usize];
            progress.earliest = progress.earliest.max(cycle + edge.latency);
            progress.waiting_for -= 1;
            if progress.waiting_for == 0 {
                self.news.push(edge.to);
            }
        }
        if context.phase == Phase::Before {
            self.update_pressure(context, inst);
        }
    }

    fn update_pressure(&mut self, context: &Context, inst: &Inst) {
        for operand in context.operands_of(inst).iter().filter(|operand| operand.reg().is_virtual())
        {
            let (reg, class) = (operand.reg(), context.class_of(operand.reg()));
            if operand.is_def() {
                self.live[class] += i32::from(context.reads[reg.index()] > 0);
                continue;
            }
            self.unread[reg.index()] -= 1;
            self.live[class] -=
                i32::from(self.unread[reg.index()] == 0 && !self.graph.escapes(context, reg));
            self.credit_last_reader(context, reg);
        }
        self.excess =
            (0..2).map(|class| self.live[class] - self.limits[class]).fold(self.excess, i32::max);
    }
}
