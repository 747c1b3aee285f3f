//! The machine IR: a function as the target's instructions over virtual registers.
//!
//! Invariants, from instruction selection until allocation:
//! - Block 0 is the entry and has no predecessor. Blocks lie in [`Function::code`] in their order,
//!   and each ends in its only terminator, which defines nothing.
//! - An edge to a block with several predecessors comes from a plain [`Opcode::JUMP`], so that code
//!   for an edge can go at one of its ends.
//! - A virtual register has one definition, except that one standing for a block parameter is set
//!   in each predecessor. Every path to a use passes a definition.
//! - Allocatable physical registers and the flags are live only within a block.

mod dump;
mod inst;
mod register;

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use keel_ir::SlotRole;
use smallvec::SmallVec;

use crate::instruction_info::RegisterFile;

pub use dump::ShownInst;
pub use inst::{Address, Anchor, Code, Inst, Opcode, Traits};
pub use register::{Operand, PhysReg, Reg, RegClass, RegSet, Role};

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A piece of the stack frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// A constant in read-only memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Literal(u32);
entity_impl!(Literal, "literal");

/// A jump table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Table(u32);
entity_impl!(Table, "table");

impl Block {
    pub const ENTRY: Self = Self(0);
}

/// How often something runs, in units of 1 / [`ENTRY_WEIGHT`] of a call. Never zero.
pub type Weight = i64;

/// The weight of what runs once in each call of the function.
pub const ENTRY_WEIGHT: Weight = 1 << 14;

/// It leaves room to add the costs of a whole function.
const HIGHEST_WEIGHT: Weight = 1 << 38;
/// Higher frequencies all have one weight.
pub const HIGHEST_FREQUENCY: f32 = (HIGHEST_WEIGHT / ENTRY_WEIGHT) as f32;

pub fn weight_of(frequency: f32) -> Weight {
    ((frequency * ENTRY_WEIGHT as f32) as Weight).clamp(1, HIGHEST_WEIGHT)
}

/// A way from one block to another. No block has two edges to the same block.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub to: Block,
    pub weight: Weight,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Its instructions in [`Function::code`].
    pub insts: Range<u32>,
    pub successors: SmallVec<[Edge; 2]>,
    /// During allocation: what an added instruction counts as here, for its time and its bytes.
    pub price: Weight,
    /// Valid after [`Function::find_predecessors`].
    pub predecessors: SmallVec<[Block; 4]>,
    pub weight: Weight,
    /// Reached only by edges that are marked unlikely or lead to an error.
    pub cold: bool,
    /// After allocation: where the block's last call unwinds to. It is also the second successor.
    pub landing_pad: Option<Block>,
}

impl BlockData {
    pub fn range(&self) -> Range<usize> {
        self.insts.start as usize..self.insts.end as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RegData {
    pub class: RegClass,
    /// How many of its bytes matter.
    pub size: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
    /// The allocator made it, so no pointer leads to it.
    pub is_spill: bool,
    pub role: SlotRole,
}

impl SlotData {
    pub fn new(size: u64, align: u32) -> Self {
        Self { size, align, is_spill: false, role: SlotRole::Plain }
    }
}

/// The low `size` bytes of a number, aligned to that size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LiteralData {
    /// The low half first.
    pub bits: [u128; 2],
    pub size: u8,
}

impl LiteralData {
    pub fn new(bits: u128, size: u8) -> Self {
        Self { bits: [bits, 0], size }
    }

    pub fn of_vector(vector: keel_ir::VectorBits) -> Self {
        let word = |index| u128::from(vector.lane(keel_ir::Type::I64, index));
        Self {
            bits: [0, 2].map(|low| word(low) | word(low + 1) << 64),
            size: vector.ty().bytes() as u8,
        }
    }
}

/// What the run-time tables say of the next trap or call after its marker, in the same block.
#[derive(Clone, Debug)]
pub(crate) enum Site {
    Trap(u32),
    /// The root slots that are live during it.
    Call(Vec<Slot>),
}

/// A function in machine instructions.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub code: Code,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub(crate) virtual_regs: Vec<RegData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub literals: PrimaryMap<Literal, LiteralData>,
    pub tables: PrimaryMap<Table, Vec<Block>>,
    /// Where a jump to each of the IR's labels arrives, if any can.
    pub labels: PrimaryMap<keel_ir::Label, Option<Block>>,
    /// Its inline assembly.
    pub statements: Vec<crate::asm::Statement>,
    /// Registers that this function keeps from the allocator, such as its frame pointer.
    pub reserved: RegSet,
    /// Those that the whole module keeps from it, or that it lacks. The prologue does not save them.
    pub fixed: RegSet,
    /// It may use no floating-point or vector register.
    pub has_only_general_registers: bool,
    /// The registers that its convention has it keep, beyond the target's callee-saved ones.
    pub also_kept: RegSet,
    /// Those of them that its calls may overwrite.
    pub lost_in_calls: RegSet,
    /// It aligns the stack itself, and so has a frame pointer.
    pub realigns_stack: bool,
    /// If it does: the reserved register that leads to its slots, unless the stack pointer does.
    pub base_pointer: Option<PhysReg>,
    /// It has no prologue and no epilogue.
    pub is_naked: bool,
    /// The most bytes of stack arguments that any of its calls passes.
    pub outgoing_size: u32,
    /// It moves the stack pointer by amounts that are known only at run time.
    pub dynamic_stack: bool,
    /// It calls something like `setjmp`, so a dead value may be needed again.
    pub returns_twice: bool,
    /// If it has exception edges: where its landing pads save the exception.
    pub(crate) exception_slot: Option<Slot>,
    /// A marker is a [`Opcode::KEEP_ALIVE`] whose immediate counts these from one.
    sites: Vec<Site>,
    /// If the module has debug information.
    pub(crate) debug: Option<Box<crate::debug::Notes>>,
}

impl Function {
    /// Empties the function and keeps its buffers.
    pub fn clear(&mut self) {
        self.code.clear();
        self.blocks.clear();
        self.virtual_regs.clear();
        self.slots.clear();
        self.literals.clear();
        self.tables.clear();
        self.labels.clear();
        self.statements.clear();
        self.reserved = RegSet::EMPTY;
        self.fixed = RegSet::EMPTY;
        self.has_only_general_registers = false;
        self.also_kept = RegSet::EMPTY;
        self.lost_in_calls = RegSet::EMPTY;
        self.realigns_stack = false;
        self.base_pointer = None;
        self.is_naked = false;
        self.outgoing_size = 0;
        self.dynamic_stack = false;
        self.returns_twice = false;
        self.exception_slot = None;
        self.sites.clear();
        self.debug = None;
    }

    /// Inserts a marker before an instruction. No call is scheduled across it.
    pub(crate) fn mark_site(&mut self, position: usize, site: Site) {
        self.sites.push(site);
        let mut marker = Inst::shared(Opcode::KEEP_ALIVE);
        marker.immediate = self.sites.len() as i64;
        self.code.push(marker, &[]);
        self.code.insts[position..].rotate_right(1);
    }

    /// What an instruction marks, if it is a marker.
    pub(crate) fn site(&self, inst: &Inst) -> Option<&Site> {
        let index = (inst.immediate as usize).wrapping_sub(1);
        self.sites.get(index).filter(|_| inst.opcode == Opcode::KEEP_ALIVE)
    }

    pub fn new_reg(&mut self, class: RegClass, size: u8) -> Reg {
        self.virtual_regs.push(RegData { class, size });
        Reg::from_index(self.reg_count() - 1)
    }

    /// The registers that the allocator may not give out.
    pub fn withheld(&self) -> RegSet {
        self.reserved | self.fixed
    }

    /// The registers that the prologue saves only if the function uses them.
    pub fn callee_saved(&self, registers: &RegisterFile) -> RegSet {
        registers.callee_saved | self.also_kept & !self.lost_in_calls
    }

    /// The length of a table indexed by register.
    pub fn reg_count(&self) -> usize {
        PhysReg::LIMIT + self.virtual_regs.len()
    }

    pub fn reg_data(&self, reg: Reg) -> RegData {
        self.virtual_regs[reg.index() - PhysReg::LIMIT]
    }

    /// Declares that at least `size` bytes of a virtual register matter.
    pub fn widen(&mut self, reg: Reg, size: u8) {
        let data = &mut self.virtual_regs[reg.index() - PhysReg::LIMIT];
        data.size = data.size.max(size);
    }

    pub fn insts(&self, block: Block) -> &[Inst] {
        &self.code.insts[self.blocks[block].range()]
    }

    pub fn terminator(&self, block: Block) -> &Inst {
        &self.code.insts[self.blocks[block].range().end - 1]
    }

    /// Gives a block other instructions. Blocks no longer lie in order, so this is for after allocation.
    pub fn replace_insts(&mut self, block: Block, insts: impl IntoIterator<Item = Inst>) {
        let start = self.code.insts.len() as u32;
        self.code.insts.extend(insts);
        self.blocks[block].insts = start..self.code.insts.len() as u32;
    }

    /// After allocation, by block: the registers that are live at its start.
    pub fn live_registers(&self) -> Vec<RegSet> {
        let effect = |block| {
            self.insts(block).iter().rev().fold(
                (RegSet::EMPTY, RegSet::EMPTY),
                |(read, written), inst| {
                    let results = self.code.written_by(inst);
                    (read & !results | self.code.read_by(inst), written | results)
                },
            )
        };
        let (mut live, written): (Vec<_>, Vec<_>) = self.blocks.keys().map(effect).unzip();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (block, data) in self.blocks.iter().rev() {
                let after = data
                    .successors
                    .iter()
                    .fold(RegSet::EMPTY, |set, edge| set | live[edge.to.index()]);
                let gained = after & !written[block.index()] & !live[block.index()];
                live[block.index()] |= gained;
                changed |= !gained.is_empty();
            }
        }
        live
    }

    pub fn find_predecessors(&mut self) {
        self.blocks.values_mut().for_each(|data| data.predecessors.clear());
        for block in self.blocks.keys() {
            for i in 0..self.blocks[block].successors.len() {
                let to = self.blocks[block].successors[i].to;
                self.blocks[to].predecessors.push(block);
            }
        }
    }
}
