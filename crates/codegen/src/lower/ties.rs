//! Moves an instruction that overwrites its input down past that input's other uses, which saves
//! the copy that would keep the input alive.
//!
//! ```text
//! j = add i, 1         x = load a[i]
//! x = load a[i]        j = add i, 1
//! ```

use crate::mir::{Code, Function, Inst, Operand, Traits};

/// How many instructions one may move past.
const WINDOW: usize = 24;

/// `last_reads` is a buffer.
pub fn sink_tied_instructions(function: &mut Function, last_reads: &mut Vec<u32>) {
    last_reads.clear();
    last_reads.resize(function.reg_count(), 0);
    let code = &mut function.code;
    for block in function.blocks.values() {
        for index in block.range().rev() {
            let inst = code.insts[index];
            if inst.is(Traits::TIED)
                && !inst.is(Traits::LOADS | Traits::READS_FLAGS | Traits::ORDERED | Traits::BARRIER)
            {
                let last = last_reads[code.operands(&inst)[1].reg().index()] as usize;
                if (index + 1..block.range().end.min(index + WINDOW)).contains(&last) {
                    sink(code, index, block.range().end);
                }
            }
            for operand in code.operands(&inst).iter().filter(|operand| operand.is_use()) {
                let last = &mut last_reads[operand.reg().index()];
                if !block.insts.contains(last) {
                    *last = index as u32;
                }
            }
        }
    }
}

fn sink(code: &mut Code, index: usize, block_end: usize) {
    let own = code.operands(&code.insts[index]);
    let (result, input) = (own[0].reg(), own[1].reg());
    let window = &code.insts[index + 1..block_end.min(index + WINDOW)];
    let reads_input = |inst: &Inst| {
        code.operands(inst).iter().any(|operand| operand.is_use() && operand.reg() == input)
    };
    let Some(last) = window.iter().rposition(reads_input) else { return };
    let is_obstacle = |inst: &Inst| {
        let clashes = |other: &Operand| {
            other.reg() == result || other.is_def() && own.iter().any(|o| o.reg() == other.reg())
        };
        inst.is(Traits::CALL | Traits::BARRIER) || code.operands(inst).iter().any(clashes)
    };
    // Selection puts the readers of the flags right behind their writer.
    let are_flags_read = |following: &[Inst]| {
        let user = following
            .iter()
            .take(WINDOW)
            .find(|it| it.is(Traits::READS_FLAGS | Traits::WRITES_FLAGS));
        user.is_some_and(|it| it.is(Traits::READS_FLAGS))
    };
    let after = &code.insts[index + last + 2..block_end];
    let is_free = !after.is_empty() && !are_flags_read(after) && !are_flags_read(window);
    if is_free
        && own.iter().all(|operand| operand.reg().is_virtual())
        && !window[..=last].iter().any(is_obstacle)
    {
        code.insts[index..=index + last + 1].rotate_left(1);
    }
}
