//! Finds work for the instruction after each branch, call and return, which runs before the
//! transfer takes effect.
//!
//! ```text
//! mov %l0, %o0;  call f;  nop     =>     call f;  mov %l0, %o0
//! ```
//!
//! The best filler is an independent instruction from before the transfer. Failing that, a branch
//! takes the first instruction of a successor: from its target with the annul bit, so that it runs
//! on that path only, or from either side if it is pure and its result is dead on the other.
//! Here the filler is put just before its transfer and marked; the emitter exchanges the two.

use keel_codegen::emit::{Placed, branch_sense};
use keel_codegen::mir::{Block, Code, Function, Inst, Opcode, PhysReg, RegSet, Traits};
use keel_ir::EntityRef;

use super::encode::physical;
use super::instruction::{Instruction, Part, Source, form};
use super::registers::{FP, INS, ZERO, in_caller, is_shared_with_caller};
use super::table::{Format, Speed, V9};

/// How many instructions before a transfer are candidates.
const LOOKBACK: usize = 6;

/// Requires legalized code. Without `optimize`, only the `restore`s that returns need are placed.
pub fn fill(function: &mut Function, order: &[Placed], optimize: bool) {
    for placed in order {
        let old = function.insts(placed.block).to_vec();
        let mut insts = Vec::with_capacity(old.len() + 1);
        for inst in old {
            match V9::of(inst.opcode).filter(|op| op.has_delay_slot()) {
                Some(_) if inst.is(Traits::LEAVES) => leave(function, &mut insts, inst, optimize),
                Some(_) if optimize => {
                    move_into_slot(&function.code, &mut insts, &inst, |_| true);
                    insts.push(inst);
                }
                _ => insts.push(inst),
            }
        }
        function.replace_insts(placed.block, insts);
    }
    if optimize {
        fill_from_successors(function, order);
    }
}

/// Whether an instruction is one word that may stand in a delay slot.
fn fits_slot(code: &Code, inst: &Inst) -> bool {
    let Some(op) = V9::of(inst.opcode)
        .filter(|op| !op.has_delay_slot() && op.row().format != Format::Sequence)
    else {
        return false;
    };
    // The linker rewrites the instructions of a thread-local access, and may make two of one.
    let is_thread_local = Instruction::unpack(inst, code.operands(inst))
        .0
        .part()
        .is_some_and(|part| part.0 >= Part::LOCAL_EXEC_HIGH.0);
    op != V9::Membar
        && !inst.is(Traits::BARRIER)
        && inst.form & form::IN_SLOT == 0
        && !is_thread_local
}

fn written(code: &Code, inst: &Inst) -> RegSet {
    code.written_by(inst) & !RegSet::from(ZERO)
}

/// What the instructions between a candidate and the slot do.
struct Passed {
    read: RegSet,
    written: RegSet,
    traits: Traits,
}

impl Passed {
    fn allows(&self, code: &Code, inst: &Inst) -> bool {
        let memory = Traits::LOADS | Traits::STORES | Traits::ORDERED;
        let conflicts =
            |own: Traits, others: Traits| inst.is(own) && self.traits.intersects(others);
        (written(code, inst) & (self.read | self.written)).is_empty()
            && (code.read_by(inst) & self.written).is_empty()
            && !conflicts(Traits::WRITES_FLAGS, Traits::READS_FLAGS | Traits::WRITES_FLAGS)
            && !conflicts(Traits::READS_FLAGS, Traits::WRITES_FLAGS)
            && !conflicts(Traits::STORES | Traits::ORDERED, memory)
            && !conflicts(Traits::LOADS, Traits::STORES | Traits::ORDERED)
    }
}

/// Moves the latest suitable instruction of `insts` to the end, and marks it. A transfer reads its
/// own fields before the slot runs; arguments and results are read after.
fn move_into_slot(
    code: &Code,
    insts: &mut Vec<Inst>,
    transfer: &Inst,
    is_suitable: impl Fn(&Inst) -> bool,
) -> bool {
    let (own, _) = Instruction::unpack(transfer, code.operands(transfer));
    if own.part() == Some(Part::DYNAMIC_CALL) {
        return false;
    }
    let index = if let Source::Reg(reg) = own.rs2 { Some(reg) } else { None };
    let read = own.rs1.into_iter().chain(index).map(physical).collect();
    let mut passed =
        Passed { read, written: RegSet::EMPTY, traits: transfer.traits & Traits::READS_FLAGS };
    for position in (0..insts.len()).rev().take(LOOKBACK) {
        let inst = insts[position];
        if !fits_slot(code, &inst) {
            break;
        }
        if passed.allows(code, &inst) && is_suitable(&inst) {
            insts.remove(position);
            insts.push(in_slot(inst));
            return true;
        }
        passed = Passed {
            read: passed.read | code.read_by(&inst),
            written: passed.written | written(code, &inst),
            traits: passed.traits | inst.traits,
        };
    }
    false
}

fn in_slot(mut inst: Inst) -> Inst {
    inst.form |= form::IN_SLOT;
    inst
}

/// Packs an instruction without adding it to a block.
fn packed(code: &mut Code, instruction: Instruction, at: &Inst) -> Inst {
    code.location = at.location;
    instruction.add_to(code, &[]);
    code.insts.pop().expect("the instruction just added")
}

/// A return or a tail call. With a window, its slot restores that, and can do one addition too.
fn leave(function: &mut Function, insts: &mut Vec<Inst>, mut transfer: Inst, optimize: bool) {
    let (has_window, has_frame) =
        (function.reserved.contains(FP), !function.slots.is_empty() || function.dynamic_stack);
    let code = &mut function.code;
    if !has_window {
        // A leaf with slots frees them in the delay slot, and a direct tail call repairs `%o7` there.
        if optimize && !has_frame && transfer.opcode != V9::TailCall.opcode() {
            move_into_slot(code, insts, &transfer, |_| true);
        }
        return insts.push(transfer);
    }
    let as_restore = |code: &Code, inst: &Inst| {
        let (step, _) = Instruction::unpack(inst, code.operands(inst));
        let is_sum = (step.op == V9::Add || (step.op == V9::Or && step.rs1 == Some(ZERO.into())))
            && step.part().is_none();
        let result = step.rd.map(physical).filter(|result| is_sum && INS.contains(result))?;
        Some(Instruction { op: V9::Restore, rd: Some(in_caller(result).into()), ..step })
    };
    // After `return` the frame is gone, and a signal may overwrite what a pointer into it reaches.
    let runs_in_caller = |inst: &Inst| {
        code.operands(inst).iter().all(|operand| is_shared_with_caller(operand.physical()))
            && !(has_frame && inst.is(Traits::LOADS | Traits::STORES))
    };
    let filler = if optimize
        && move_into_slot(code, insts, &transfer, |inst| as_restore(code, inst).is_some())
    {
        let sum = insts.pop().expect("the filler");
        packed(code, as_restore(code, &sum).expect("a sum"), &sum)
    } else if optimize
        && transfer.is(Traits::RETURNS)
        && move_into_slot(code, insts, &transfer, runs_in_caller)
    {
        let filler = insts.pop().expect("the filler");
        code.operands[filler.operand_range()]
            .iter_mut()
            .for_each(|operand| *operand = operand.with_reg(in_caller(operand.physical())));
        transfer.opcode = V9::Return.opcode();
        // Liveness must still see what the filler reads in this window.
        let reads: Vec<_> =
            INS.iter().map(|&register| keel_codegen::mir::Operand::read(register)).collect();
        insts.push(code.attach(Inst::shared(Opcode::KEEP_ALIVE), &reads));
        filler
    } else {
        packed(code, Instruction::new(V9::Restore, ZERO, ZERO, ZERO), &transfer)
    };
    insts.extend([in_slot(filler), transfer]);
}

fn fill_from_successors(function: &mut Function, order: &[Placed]) {
    let live = function.live_registers();
    let mut entries = vec![0u32; function.blocks.len()];
    let by_edges = order
        .iter()
        .flat_map(|placed| &function.blocks[placed.block].successors)
        .map(|edge| edge.to);
    by_edges
        .chain(function.labels.values().flatten().copied())
        .for_each(|block| entries[block.index()] += 1);
    for (position, placed) in order.iter().enumerate() {
        let insts = function.insts(placed.block);
        let is_filled = insts
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|inst| inst.form & form::IN_SLOT != 0 && !inst.opcode.is_shared());
        if function.terminator(placed.block).is(Traits::BRANCH) && !is_filled {
            let next = order.get(position + 1).map(|placed| placed.block);
            fill_branch(function, placed.block, next, &live, &entries);
        }
    }
}

fn fill_branch(
    function: &mut Function,
    block: Block,
    next: Option<Block>,
    live: &[RegSet],
    entries: &[u32],
) {
    let (taken, when) = branch_sense(function, block, next);
    let edges = &function.blocks[block].successors;
    let (onward, is_likely) = (
        edges[usize::from(when)].to,
        edges[usize::from(!when)].weight >= edges[usize::from(when)].weight,
    );
    let first = |block: Block| {
        function.insts(block).first().copied().filter(|inst| fits_slot(&function.code, inst))
    };
    let is_harmless = |inst: &Inst, other: Block| {
        let is_pure = V9::of(inst.opcode).is_some_and(|op| op.row().speed == Speed::Simple);
        is_pure
            && (written(&function.code, inst)
                & (live[other.index()] | always_live() | function.fixed))
                .is_empty()
    };
    let from_onward = first(onward)
        .filter(|inst| entries[onward.index()] == 1 && onward != block && is_harmless(inst, taken));
    let (filler, source, flags) = match (first(taken), from_onward) {
        (from_taken, Some(inst)) if !is_likely || from_taken.is_none() => (inst, onward, 0),
        (Some(inst), _) => (inst, taken, if is_harmless(&inst, onward) { 0 } else { form::ANNULS }),
        (None, _) => return,
    };
    let mut insts = function.insts(block).to_vec();
    let mut branch = insts.pop().expect("a terminator");
    branch.form |= flags;
    if entries[source.index()] == 1 && source != block {
        function.blocks[source].insts.start += 1;
    } else {
        branch.form |= form::SKIPS_FIRST;
    }
    insts.extend([in_slot(function.code.duplicate(&filler)), branch]);
    function.replace_insts(block, insts);
}

fn always_live() -> RegSet {
    use super::registers::{I7, O7, SP, THREAD_POINTER};
    const REGISTERS: [PhysReg; 5] = [SP, FP, O7, I7, THREAD_POINTER];
    RegSet::of(&REGISTERS)
}
