//! Exception edges, for every target.
//!
//! Until registers are allocated, a call that may unwind is an ordinary call in a block with two
//! successors, as if it returned and a branch then chose the handler. Copies, spills and reloads may
//! therefore follow it. The unwinder skips them, so afterwards each such call gets a landing pad
//! that saves the exception and repeats them:
//!
//! ```text
//! call f                     call f; jump rest       pad:  store exception, rax
//! rbx = load spill           rest: rbx = load spill        rbx = load spill
//! check_unwind ok, handler         jump ok                 jump handler
//! ```
//!
//! The unwinder restores the callee-saved registers, so the pad starts in the state in which the
//! call would have returned, but for its results.

use crate::instruction_info::{InstructionInfo, RegisterFile};
use crate::mir::{
    Address, Anchor, Block, BlockData, Edge, Function, Inst, Opcode, Operand, Reg, SlotData, Traits,
};

const POINTER_SIZE: u8 = 8;

/// The piece of the frame through which landing pads hand the exception to their handlers.
fn exception_slot(function: &mut Function) -> Address {
    let data = SlotData::new(POINTER_SIZE.into(), POINTER_SIZE.into());
    Address::at(
        Anchor::Slot(*function.exception_slot.get_or_insert_with(|| function.slots.push(data))),
        0,
    )
}

/// Selects a `CheckUnwind`.
pub(crate) fn select_check(function: &mut Function) {
    exception_slot(function);
    function.code.push(Inst::shared(Opcode::CHECK_UNWIND), &[]);
}

/// Selects a `LandingPad`.
pub(crate) fn select_exception(function: &mut Function, result: Reg) {
    let mut inst = Inst::new(Opcode::EXCEPTION, Traits::LOADS | Traits::ORDERED, POINTER_SIZE);
    inst.address = exception_slot(function);
    function.code.push(inst, &[Operand::write(result)]);
}

/// The index of the call whose unwinding the block's terminator tests, if it tests any.
fn unwinding_call(function: &Function, block: Block) -> Option<usize> {
    let mut insts = function.blocks[block].range();
    let is_tested = function.terminator(block).opcode == Opcode::CHECK_UNWIND;
    is_tested.then(|| insts.rfind(|&index| function.code.insts[index].is(Traits::CALL)))?
}

/// Before allocation: keeps values out of the registers in which an exception arrives, where a
/// call would otherwise preserve them.
pub(crate) fn reserve_registers(function: &mut Function, registers: &RegisterFile) {
    if function.exception_slot.is_none() {
        return;
    }
    for block in function.blocks.keys() {
        let Some(call) = unwinding_call(function, block) else { continue };
        let (code, preserved) = (
            &mut function.code,
            registers.exception.into_iter().filter(|&it| !registers.call_clobbered.contains(it)),
        );
        let inst = code.insts[call];
        let operands: Vec<Operand> =
            code.operands(&inst).iter().copied().chain(preserved.map(Operand::write)).collect();
        code.insts[call] = code.attach(inst, &operands);
    }
}

/// After allocation and frame planning: replaces both shared instructions.
pub(crate) fn add_landing_pads(function: &mut Function, isa: &dyn InstructionInfo) {
    if function.exception_slot.is_none() {
        return;
    }
    for block in function.blocks.keys() {
        load_exceptions(function, isa, block);
        if let Some(call) = unwinding_call(function, block) {
            split_at_call(function, isa, block, call);
        }
    }
}

fn load_exceptions(function: &mut Function, isa: &dyn InstructionInfo, block: Block) {
    let (old, start) = (function.blocks[block].range(), function.code.insts.len() as u32);
    if !function.insts(block).iter().any(|inst| inst.opcode == Opcode::EXCEPTION) {
        return;
    }
    let code = &mut function.code;
    for index in old {
        match code.insts[index] {
            inst if inst.opcode == Opcode::EXCEPTION => {
                let result = code.operands(&inst)[0].physical();
                isa.load(code, result, inst.address, POINTER_SIZE);
            }
            inst => code.insts.push(inst),
        }
    }
    function.blocks[block].insts = start..code.insts.len() as u32;
}

fn split_at_call(function: &mut Function, isa: &dyn InstructionInfo, block: Block, call: usize) {
    // Two edges to one place are one successor.
    let successors = &function.blocks[block].successors;
    let (normal, handler) = (successors[0], successors[successors.len() - 1]);
    let insts = function.blocks[block].range();
    let (head, tail) = (
        function.code.insts[insts.start..=call].to_vec(),
        function.code.insts[call + 1..insts.end - 1].to_vec(),
    );
    let jump = Inst::shared(Opcode::JUMP);

    let rest = add_block(function, normal, function.blocks[block].cold);
    function.replace_insts(rest, tail.iter().copied().chain([jump]));

    let pad = add_block(function, handler, true);
    let (slot, code) = (exception_slot(function), &mut function.code);
    let start = code.insts.len() as u32;
    code.location = code.insts[call].location;
    isa.store(code, slot, isa.registers().exception[0], POINTER_SIZE);
    // What could not have moved past the call only takes its result, such as one on the x87 stack.
    for inst in tail
        .iter()
        .filter(|inst| inst.opcode.is_shared() || !inst.is(Traits::ORDERED | Traits::BARRIER))
    {
        let copy = code.duplicate(inst);
        code.insts.push(copy);
    }
    code.insts.push(jump);
    function.blocks[pad].insts = start..code.insts.len() as u32;

    function.replace_insts(block, head.into_iter().chain([jump]));
    let data = &mut function.blocks[block];
    data.successors = [Edge { to: rest, ..normal }, Edge { to: pad, ..handler }].into();
    data.landing_pad = Some(pad);
}

/// A block, as yet empty, that leads on along an edge.
fn add_block(function: &mut Function, edge: Edge, cold: bool) -> Block {
    function.blocks.push(BlockData {
        successors: [edge].into_iter().collect(),
        weight: edge.weight,
        cold,
        ..BlockData::default()
    })
}
