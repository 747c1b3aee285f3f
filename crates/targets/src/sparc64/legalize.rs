//! Once registers and frame are final: decides whether the function needs a window, and makes each
//! instruction that can be one word.
//!
//! ```text
//! ldx [slot + 9000], %i0     =>     sethi %hi(11223), %g1;  or %g1, 983, %g1;  ldx [%sp + %g1], %o0
//! ```

use keel_codegen::emit::Placed;
use keel_codegen::frame::Frame;
use keel_codegen::mir::{Anchor, Code, Function, Inst, Opcode, Operand, Traits};

use super::encode::physical;
use super::instruction::{Instruction, Operands, Source, constant, fits_immediate};
use super::instruction_info::copy;
use super::registers::{FP, I7, SCRATCH, in_caller, is_shared_with_caller};
use super::stack::Stack;
use super::table::V9;

/// With more slots than this, a leaf could not lower `%sp` in one instruction.
const LARGEST_LEAF_SLOTS: u64 = 1024;

pub fn run(function: &mut Function, frame: &Frame, order: &[Placed]) {
    if needs_window(function, frame, order) {
        function.reserved.insert(FP);
    }
    let stack = Stack::new(function, frame);
    let mut code = Code::default();
    for placed in order {
        let start = code.insts.len() as u32;
        for inst in function.insts(placed.block) {
            let rename = |operand: &Operand| {
                if stack.has_window {
                    *operand
                } else {
                    operand.with_reg(in_caller(operand.physical()))
                }
            };
            let operands: Operands = function.code.operands(inst).iter().map(rename).collect();
            code.location = inst.location;
            legalize(&mut code, &stack, inst, &operands);
        }
        function.blocks[placed.block].insts = start..code.insts.len() as u32;
    }
    // The blocks that layout dropped have no code any more.
    let mut is_placed = vec![false; function.blocks.len()];
    order.iter().for_each(|placed| is_placed[placed.block.as_u32() as usize] = true);
    function
        .blocks
        .values_mut()
        .zip(is_placed)
        .filter(|(_, is_placed)| !is_placed)
        .for_each(|(data, _)| data.insts = 0..0);
    function.code = code;
}

fn needs_window(function: &Function, frame: &Frame, order: &[Placed]) -> bool {
    let is_own =
        |operand: &Operand| operand.physical() != I7 && !is_shared_with_caller(operand.physical());
    let needs = |inst: &Inst| {
        // A tail call's delay slot cannot both free the slots and keep the return address.
        let is_tail_call = inst.is(Traits::LEAVES) && !inst.is(Traits::RETURNS);
        (is_tail_call && frame.slots_size > 0) || function.code.operands(inst).iter().any(is_own)
    };
    frame.makes_calls
        || frame.slots_size > LARGEST_LEAF_SLOTS
        || order.iter().flat_map(|placed| function.insts(placed.block)).any(needs)
}

fn legalize(code: &mut Code, stack: &Stack<'_>, inst: &Inst, operands: &[Operand]) {
    if inst.opcode == Opcode::COPY {
        return copy(operands[0].physical(), operands[1].physical(), inst.size).add_to(code, &[]);
    }
    if inst.opcode.is_shared() {
        return code.push(*inst, operands);
    }
    let (mut instruction, implied) = Instruction::unpack(inst, operands);
    let add_constant = |code: &mut Code, to, number| {
        constant(to, number).iter().for_each(|step| step.add_to(code, &[]))
    };
    match (instruction.op, instruction.rd, instruction.rs2) {
        (V9::Set, Some(to), Source::Imm(number)) => {
            return add_constant(code, physical(to), number);
        }
        (_, _, Source::Imm(offset)) if instruction.anchor.is_in_frame() => {
            let (base, offset) = stack.resolve(instruction.anchor, offset);
            (instruction.anchor, instruction.rs1, instruction.rs2) =
                (Anchor::None, Some(base.into()), offset.into());
            if !fits_immediate(offset) {
                add_constant(code, SCRATCH, offset);
                instruction.rs2 = SCRATCH.into();
            }
        }
        _ => {}
    }
    instruction.add_to(code, implied);
}
