//! The register allocator: priority-based, with splitting by minimum cut and bounded eviction.
//!
//! 1. [`liveness`] finds where each virtual register is live.
//! 2. [`webs`] coalesces the registers that copies and tied operands connect.
//! 3. [`assign`] takes the webs in order of benefit per time in a register. A web gets one register
//!    if one is free or can be made free. Otherwise [`split`] chooses where it is in which register.
//! 4. [`edits`] joins the parts of split webs with moves and reloads, and places their stores.
//! 5. [`check`] proves, on request, that every instruction still reads the values that it should.
//! 6. [`rewrite`] applies the result, and [`tidy`] drops the moves that turn out to be repeats.
//!
//! Positions are *points*. Instruction `i` reads at point `2i` and writes at `2i + 1`. Added code
//! runs between instructions, so a value can enter a register only at an even point or where it is
//! defined. It can leave one anywhere.

mod assign;
mod check;
mod edits;
mod graph;
mod liveness;
mod min_cut;
mod names;
mod occupancy;
mod rewrite;
mod split;
#[cfg(test)]
mod tests;
mod tidy;
mod webs;

use crate::Error;
use crate::instruction_info::InstructionInfo;
use crate::mir::{BlockData, Code, ENTRY_WEIGHT, Function, PhysReg, Slot, Weight};

/// A position in the function.
type Point = u32;

/// The points from `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span {
    start: Point,
    end: Point,
}

impl Span {
    fn new(start: Point, end: Point) -> Self {
        Self { start, end }
    }

    fn is_empty(self) -> bool {
        self.start >= self.end
    }
}

/// What added code costs each time that it runs.
mod cost {
    use crate::mir::Weight;

    pub const LOAD: Weight = 8;
    pub const STORE: Weight = 8;
    /// A memory operand has the latency of a load, but takes no instruction or register.
    pub const FOLDED_LOAD: Weight = 6;
    pub const MOVE: Weight = 3;
    pub const REMATERIALIZE: Weight = 4;
}

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Reg(PhysReg),
    /// A spill slot, and the size of the value in it.
    Slot(Slot, u8),
    /// Nowhere: repeating the instruction with this index produces it.
    Recomputed(u32),
    /// The operand of a copy that coalescing has made needless.
    Coalesced,
}

/// When an edit runs, among those before one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Stores,
    Moves,
    /// Before a jump: the moves that its destination expects.
    Edge,
}

/// A move that the allocator adds. Those of one instruction and stage happen at once.
#[derive(Clone, Copy, Debug)]
struct Edit {
    before: u32,
    stage: Stage,
    to: Place,
    from: Place,
    size: u8,
}

/// The allocator's answer, which the checker judges and the rewriter applies.
#[derive(Default)]
struct Allocation {
    /// Parallel to [`Code::operands`].
    places: Vec<Place>,
    /// In the order in which they run.
    edits: Vec<Edit>,
}

/// How hard the allocator tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// A web that gets no register is in memory between its uses.
    Quick,
    Full,
    /// The same, for the fewest bytes.
    Small,
}

impl Effort {
    /// Estimated frequencies fall off faster than real ones, and spill code takes room however
    /// rarely it runs. So even a rare block has a price.
    fn price(self, block: &BlockData) -> Weight {
        match self {
            Effort::Small => ENTRY_WEIGHT + block.weight.min(8 * ENTRY_WEIGHT) / 16,
            _ if block.cold => block.weight + ENTRY_WEIGHT / 256,
            _ => block.weight + ENTRY_WEIGHT / 16,
        }
    }
}

/// The allocator's buffers, reused from function to function.
#[derive(Default)]
pub struct Allocator {
    liveness: liveness::Liveness,
    webs: webs::Webs,
    assignment: assign::Assignment,
    editor: edits::Editor,
    allocation: Allocation,
    spare_code: Code,
}

impl Allocator {
    /// Replaces every virtual register of `function`, adding spill slots and spill code.
    pub fn run(
        &mut self,
        function: &mut Function,
        isa: &dyn InstructionInfo,
        effort: Effort,
        verify: bool,
    ) -> Result<(), Error> {
        self.allocate(function, isa, effort)?;
        if verify {
            check::check(function, isa, &self.allocation)?;
        }
        names::tag_definitions(function, &self.allocation, |function, reg, block| {
            let web = self.webs.web_of(reg);
            let start = liveness::span_of(&function.blocks[block]).start;
            self.assignment.register_at(web, start).map_or(self.editor.memory_of(web), Place::Reg)
        });
        rewrite::rewrite(function, isa, &self.allocation, &mut self.spare_code);
        if effort != Effort::Quick {
            tidy::remove_repeated_moves(function, isa.registers());
        }
        Ok(())
    }

    fn allocate(
        &mut self,
        function: &mut Function,
        isa: &dyn InstructionInfo,
        effort: Effort,
    ) -> Result<(), Error> {
        function.find_predecessors();
        function.blocks.values_mut().for_each(|block| block.price = effort.price(block));
        self.liveness.compute(function)?;
        self.webs.build(function, &mut self.liveness);
        let problem = Problem { function, isa, liveness: &self.liveness, webs: &self.webs };
        self.assignment.run(&problem, effort)?;
        let slots = self.editor.run(&problem, &self.assignment, effort, &mut self.allocation);
        for &slot in slots {
            function.slots.push(slot);
        }
        Ok(())
    }
}

/// What the phases after coalescing read and never change.
struct Problem<'a> {
    function: &'a Function,
    isa: &'a dyn InstructionInfo,
    liveness: &'a liveness::Liveness,
    webs: &'a webs::Webs,
}

impl Problem<'_> {
    fn weight_at(&self, inst: u32) -> Weight {
        self.function.blocks[self.liveness.block_of(inst)].price
    }

    /// How many graph nodes a phase may visit before it falls back on something cheaper.
    fn budget(&self, effort: Effort) -> usize {
        /// Real interpreters need about a tenth of this.
        const PER_INSTRUCTION: usize = 400;
        match effort {
            Effort::Quick => 0,
            Effort::Full | Effort::Small => PER_INSTRUCTION * self.function.code.insts.len(),
        }
    }
}
