//! The list scheduler, after libFirm's. `docs/scheduling.md` explains it with an example.
//!
//! It works on *regions*: the stretches of a block that end in a call, a barrier or the terminator.
//! That last instruction stays last, and a comparison that feeds it stays beside it.
//!
//! ```text
//! a = load p       a = load p
//! b = a + 1        c = x * y      the multiplication hides the load's latency
//! c = x * y        b = a + 1
//! ```

mod chart;
mod graph;
mod model;
mod selectors;
mod state;
#[cfg(test)]
mod tests;

use std::ops::Range;

use cranelift_entity::PrimaryMap;

pub(crate) use chart::hottest_blocks;
pub use model::{MachineModel, Timing};
pub use selectors::Selector;
pub use state::State;

use crate::instruction_info::InstructionInfo;
use crate::mir::{
    BlockData, ENTRY_WEIGHT, Function, Inst, Opcode, Operand, PhysReg, Reg, RegData, ShownInst,
    Slot, SlotData, Traits,
};
use crate::{Options, SelectorKind};

/// A processor that reorders instructions sees through a shorter region by itself, and such a
/// region cannot run out of registers either.
const SHORTEST_FOR_OUT_OF_ORDER: usize = 24;

/// Before or after register allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Before,
    After,
}

/// What holds for every region of a function.
struct Context<'a> {
    isa: &'a dyn InstructionInfo,
    model: &'a dyn MachineModel,
    phase: Phase,
    operands: &'a [Operand],
    slots: &'a PrimaryMap<Slot, SlotData>,
    virtual_regs: &'a [RegData],
    /// By register: how often the whole function reads it.
    reads: &'a [u32],
}

impl Context<'_> {
    fn operands_of(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.operand_range()]
    }

    fn class_of(&self, reg: Reg) -> usize {
        self.virtual_regs[reg.index() - PhysReg::LIMIT].class as usize
    }

    /// Before allocation a copy is a projection: it only names a result, and is expected to vanish.
    fn timing(&self, inst: &Inst) -> Timing {
        let is_projection = inst.opcode == Opcode::COPY && self.phase == Phase::Before;
        if is_projection || matches!(inst.opcode, Opcode::DEFINE | Opcode::KEEP_ALIVE) {
            return Timing { unit: 0, execution_time: 0, latency: 0 };
        }
        self.model.timing(inst)
    }

    fn ends_region(&self, inst: &Inst) -> bool {
        let receives_arguments =
            || self.operands_of(inst).iter().any(|operand| !operand.reg().is_virtual());
        inst.is(Traits::CALL | Traits::BARRIER)
            || inst.opcode == Opcode::DEFINE && receives_arguments()
    }
}

/// The scheduler's buffers, reused from function to function.
#[derive(Default)]
pub(crate) struct Scheduler {
    state: State,
    reads: Vec<u32>,
    /// The nodes in the order in which they were issued.
    order: Vec<u32>,
    reordered: Vec<Inst>,
}

/// The selectors of one run. Making them allocates nothing.
struct Selectors {
    preferred: Box<dyn Selector>,
    /// Whether the user chose it, so that its answer stands.
    is_forced: bool,
    source: Box<dyn Selector>,
    pressure: Box<dyn Selector>,
}

impl Scheduler {
    /// `dump` is the function's name, and the text to add its schedule to.
    pub fn run(
        &mut self,
        function: &mut Function,
        target: &(impl InstructionInfo + MachineModel),
        phase: Phase,
        options: &Options,
        mut dump: Option<(&str, &mut String)>,
    ) {
        let is_selective =
            target.is_out_of_order() && options.switches.selector.is_none() && dump.is_none();
        let shortest = if is_selective { SHORTEST_FOR_OUT_OF_ORDER } else { 1 };
        let is_wanted = |block: &BlockData| {
            block.insts.len() >= shortest
                && !(is_selective && phase == Phase::After && block.weight <= ENTRY_WEIGHT)
        };
        if !function.blocks.values().any(is_wanted) {
            return;
        }
        let reads = self.count_reads(function, phase);
        let mut selectors = Selectors {
            preferred: selectors::create(
                options.switches.selector.as_ref().unwrap_or(&SelectorKind::Latency),
            ),
            is_forced: options.switches.selector.is_some(),
            source: selectors::create(&SelectorKind::Source),
            pressure: selectors::create(&SelectorKind::Pressure),
        };
        let Function { code, blocks, slots, virtual_regs, .. } = function;
        let context = Context {
            isa: target,
            model: target,
            phase,
            operands: &code.operands,
            slots,
            virtual_regs,
            reads: &reads,
        };
        for (block, data) in blocks.iter().filter(|(_, data)| is_wanted(data)) {
            let regions =
                code.insts[data.range()].split_inclusive_mut(|inst| context.ends_region(inst));
            for region in regions.filter(|region| region.len() >= shortest) {
                self.schedule(&context, region, data, &mut selectors);
                if let Some((name, text)) = &mut dump {
                    self.describe(&context, region, &format!("{name}, {block}"), text);
                }
                self.reordered.clear();
                self.reordered.extend(self.order.iter().map(|&node| region[node as usize]));
                region.copy_from_slice(&self.reordered);
            }
        }
        self.reads = reads;
    }

    fn count_reads(&mut self, function: &Function, phase: Phase) -> Vec<u32> {
        let mut reads = std::mem::take(&mut self.reads);
        reads.clear();
        reads.resize(if phase == Phase::Before { function.reg_count() } else { PhysReg::LIMIT }, 0);
        if phase == Phase::Before {
            let uses = function.code.operands.iter().filter(|operand| operand.is_use());
            uses.for_each(|operand| reads[operand.reg().index()] += 1);
        }
        reads
    }

    /// Leaves the region's new order in `self.order`.
    fn schedule(
        &mut self,
        context: &Context,
        region: &[Inst],
        block: &BlockData,
        selectors: &mut Selectors,
    ) {
        self.state.graph.build(context, region);
        let is_out_of_order = context.model.is_out_of_order();
        if selectors.is_forced || !is_out_of_order && context.phase == Phase::After {
            self.list(context, region, &mut *selectors.preferred);
        } else if context.phase == Phase::After {
            let is_hot = region.len() >= SHORTEST_FOR_OUT_OF_ORDER && block.weight > ENTRY_WEIGHT;
            self.list(
                context,
                region,
                if is_hot { &mut *selectors.preferred } else { &mut *selectors.source },
            );
        } else {
            // A spill costs more than a stall, so the first order that fits in the registers wins.
            let Selectors { preferred, source, pressure, .. } = selectors;
            let mut candidates = [preferred, source, pressure];
            let mut best = (i32::MAX, 0);
            for (index, candidate) in
                candidates.iter_mut().enumerate().skip(usize::from(is_out_of_order))
            {
                self.list(context, region, &mut ***candidate);
                if self.state.excess == 0 {
                    return;
                }
                best = best.min((self.state.excess, index));
            }
            self.list(context, region, &mut **candidates[best.1]);
        }
    }

    /// List scheduling proper.
    fn list(&mut self, context: &Context, region: &[Inst], selector: &mut dyn Selector) {
        let pinned = pinned_tail(region);
        self.state.restart(context, region);
        self.order.clear();
        selector.clear();
        loop {
            while let Some(node) = self.state.news.pop() {
                if node < pinned.start && self.state.is_ready(node) {
                    selector.offer(node, &self.state);
                }
            }
            let Some(node) = selector.pick(&self.state) else { break };
            self.issue(context, region, node);
        }
        pinned.for_each(|node| self.issue(context, region, node));
        assert_eq!(self.order.len(), region.len(), "the selector left instructions out");
    }

    fn issue(&mut self, context: &Context, region: &[Inst], node: u32) {
        assert!(self.state.is_ready(node), "the selector picked an instruction that is not ready");
        self.state.issue(context, &region[node as usize], node);
        self.order.push(node);
    }

    fn describe(&self, context: &Context, region: &[Inst], title: &str, text: &mut String) {
        let phase = if context.phase == Phase::Before { "before" } else { "after" };
        *text += &format!("; {title}, {phase} allocation\n; issue earliest delay\n");
        for &node in &self.order {
            let inst = &region[node as usize];
            let shown = ShownInst { inst, operands: context.operands_of(inst), isa: context.isa };
            let (issue, earliest) =
                (self.state.issued(node).unwrap_or_default(), self.state.earliest(node));
            *text += &format!("{issue:7} {earliest:8} {:5}  {shown}\n", self.state.delay(node));
        }
    }
}

/// The instructions that end a region in any order. Processors fuse a comparison with its branch.
fn pinned_tail(region: &[Inst]) -> Range<u32> {
    let is_fused = matches!(region, [.., compare, last] if compare.is(Traits::WRITES_FLAGS) && last.is(Traits::READS_FLAGS));
    let length = region.len() as u32;
    length - 1 - u32::from(is_fused)..length
}
