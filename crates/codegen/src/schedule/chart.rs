//! For a trace: the timing of the hottest blocks, in the order that they had and in the one that they got.

use keel_ir::trace::{Issue, Schedule, Scheduled};

use super::{Context, MachineModel, Phase, Scheduler};
use crate::instruction_info::InstructionInfo;
use crate::mir::{Block, ENTRY_WEIGHT, Function, Inst, RegClass, ShownInst};
use crate::trace::is_spill;

/// A reader looks at few, and each takes about as long as scheduling it did.
const MOST_BLOCKS: usize = 8;

/// A shorter region shows nothing.
const SHORTEST_REGION: usize = 3;

/// The blocks in which most instructions run.
pub fn hottest_blocks(function: &Function) -> Vec<Block> {
    let mut blocks: Vec<Block> = function.blocks.keys().collect();
    blocks.retain(|&block| function.insts(block).len() >= SHORTEST_REGION);
    blocks.sort_by_key(|&it| -function.blocks[it].weight * function.insts(it).len() as i64);
    blocks.truncate(MOST_BLOCKS);
    blocks
}

impl Scheduler {
    /// `before` holds some blocks' instructions from before [`Scheduler::run`].
    pub fn chart(
        &mut self,
        (function, source): (&Function, &keel_ir::Function),
        target: &(impl InstructionInfo + MachineModel),
        phase: Phase,
        before: &[(Block, Vec<Inst>)],
    ) -> Vec<Schedule> {
        let reads = self.count_reads(function, phase);
        let Function { code, slots, virtual_regs, .. } = function;
        let operands = &code.operands;
        let context = Context {
            isa: target,
            model: target,
            phase,
            operands,
            slots,
            virtual_regs,
            reads: &reads,
        };
        let mut schedules = Vec::new();
        for (block, old) in before {
            let ends = |inst: &Inst| context.ends_region(inst);
            let regions =
                old.split_inclusive(ends).zip(function.insts(*block).split_inclusive(ends));
            for (old, new) in regions.filter(|(old, _)| old.len() >= SHORTEST_REGION) {
                self.state.graph.build(&context, old);
                let mut schedule = Schedule::default();
                schedule.block = block.as_u32();
                schedule.frequency = function.blocks[*block].weight as f32 / ENTRY_WEIGHT as f32;
                schedule.is_allocated = phase == Phase::After;
                schedule.registers =
                    RegClass::ALL.map(|it| target.registers().allocatable(it).len() as u32);
                schedule.instructions =
                    self.describe_instructions(&context, (function, source), old);
                schedule.orders = [old, new].map(|order| self.replay(&context, old, order));
                schedules.push(schedule);
            }
        }
        schedules
    }

    fn describe_instructions(
        &self,
        context: &Context,
        (function, source): (&Function, &keel_ir::Function),
        region: &[Inst],
    ) -> Vec<Scheduled> {
        let graph = &self.state.graph;
        let describe = |inst: &Inst| {
            let shown = ShownInst { inst, operands: context.operands_of(inst), isa: context.isa };
            let mut described = Scheduled::default();
            described.line = source.trace_line(shown.to_string(), inst.location);
            (described.latency, described.is_spill) =
                (context.timing(inst).latency, is_spill(function, inst));
            described
        };
        let mut instructions: Vec<_> = region.iter().map(describe).collect();
        let delay = |node: u32| graph.nodes[node as usize].delay;
        let first = (0..region.len() as u32).rev().max_by_key(|&node| delay(node));
        let next = |&node: &u32| {
            graph
                .successors(node)
                .find(|edge| edge.latency + delay(edge.to) == delay(node))
                .map(|edge| edge.to)
        };
        std::iter::successors(first, next)
            .for_each(|node| instructions[node as usize].is_critical = true);
        instructions
    }

    /// Issues a region's instructions in the order that `order` has them in.
    fn replay(&mut self, context: &Context, region: &[Inst], order: &[Inst]) -> Vec<Issue> {
        self.state.restart(context, region);
        let identity =
            |inst: &Inst| (inst.operand_range().start, inst.operand_range().end, inst.opcode.0);
        let mut waiting: Vec<_> =
            (0..).zip(region).map(|(node, inst)| (identity(inst), node)).collect();
        waiting.sort_unstable();
        let issue = |inst: &Inst| {
            let alike = &waiting[waiting.partition_point(|it| it.0 < identity(inst))..];
            let node =
                alike.iter().map(|it| it.1).find(|&node| self.state.issued(node).is_none())?;
            self.state.issue(context, inst, node);
            let mut issue = Issue::default();
            (issue.instruction, issue.cycle, issue.live) =
                (node, self.state.issued(node)?, self.state.live());
            Some(issue)
        };
        order.iter().filter_map(issue).collect()
    }
}
