//! Moves the copies into callee-saved registers at the start of a function down to the paths that
//! need them, so that the other paths need no frame.
//!
//! ```text
//! rbx = rdi                  if rdi == 0: return
//! if rbx == 0: return        rbx = rdi
//! call; use rbx              call; use rbx
//! ```

use cranelift_entity::EntityRef;

use crate::mir::{Block, Code, Function, Inst, Opcode, PhysReg, RegSet, Traits};

/// How many blocks copies are moved out of.
const BLOCK_LIMIT: usize = 12;

/// `needs_frame` judges an instruction, leaving aside its registers.
pub fn sink_copies(function: &mut Function, saved: RegSet, needs_frame: impl Fn(&Inst) -> bool) {
    let mut live_in = None;
    let mut pending = vec![Block::ENTRY];
    for _ in 0..BLOCK_LIMIT {
        let Some(block) = pending.pop() else { return };
        let successors: Vec<_> =
            function.blocks[block].successors.iter().map(|edge| edge.to).collect();
        let is_fork = |&to: &Block| function.blocks[to].predecessors.len() == 1;
        if successors.len() > 2
            || !successors.iter().all(is_fork)
            || function.insts(block).iter().any(&needs_frame)
        {
            continue;
        }
        let Some((kept, sunk)) = separate(function, block, saved) else { continue };
        if !sunk.is_empty() {
            let live_in = live_in.get_or_insert_with(|| function.live_registers());
            function.replace_insts(block, kept);
            for &to in &successors {
                let is_needed = |copy: &Inst| {
                    live_in[to.index()].contains(function.code.operands(copy)[0].physical())
                };
                let needed: Vec<Inst> = sunk.iter().copied().filter(is_needed).collect();
                let mut insts: Vec<Inst> =
                    needed.iter().map(|copy| function.code.duplicate(copy)).collect();
                insts.extend_from_slice(function.insts(to));
                function.replace_insts(to, insts);
            }
        }
        pending.extend(successors);
    }
}

/// A block's instructions without those that write callee-saved registers, and those, which can
/// all run after the block instead. Gives nothing if any must stay.
fn separate(
    function: &mut Function,
    block: Block,
    saved: RegSet,
) -> Option<(Vec<Inst>, Vec<Inst>)> {
    let (mut kept, mut sunk) = (Vec::new(), Vec::<Inst>::new());
    for index in function.blocks[block].range() {
        let original = function.code.insts[index];
        let code = &mut function.code;
        let inst = code.duplicate(&original);
        for position in inst.operand_range() {
            let operand = code.operands[position];
            if operand.is_use() && saved.contains(operand.physical()) {
                let copy = sunk.iter().rfind(|copy| result_of(code, copy) == operand.physical())?;
                let source = code.operands(copy).get(1)?.reg();
                code.operands[position] = operand.with_reg(source);
            }
        }
        let written = code.written_by(&inst);
        let is_input = |copy: &Inst| {
            code.operands(copy)[1..].iter().any(|input| written.contains(input.physical()))
        };
        if (written & saved).is_empty() && !sunk.iter().any(is_input) {
            kept.push(inst);
        } else if !(written & saved).is_empty()
            && (inst.opcode == Opcode::COPY || inst.is(Traits::REMATERIALIZABLE))
        {
            sunk.push(inst);
        } else {
            return None;
        }
    }
    Some((kept, sunk))
}

fn result_of(code: &Code, inst: &Inst) -> PhysReg {
    code.operands(inst)[0].physical()
}
