//! The parts of a function's trace that are read off its finished code.

use keel_ir::Location;
use keel_ir::trace::{Count, Line};

use crate::mir::{Anchor, ENTRY_WEIGHT, Function, Inst, Traits};

/// Splits a function's assembly into lines. `marks` say from which line on each location holds.
pub fn listing(text: &[u8], marks: &[(usize, Location)], source: &keel_ir::Function) -> Vec<Line> {
    let text = String::from_utf8_lossy(text);
    let is_shown = |&(_, line): &(usize, &str)| {
        ![".cfi", ".set", ".LR"].iter().any(|it| line.trim_start().starts_with(it))
    };
    let line = |(number, text): (usize, &str)| {
        let mark = marks[..marks.partition_point(|mark| mark.0 <= number)].last();
        let location = mark.filter(|_| text.starts_with('\t')).map(|mark| mark.1);
        source.trace_line(text.to_owned(), location.unwrap_or_default())
    };
    text.lines().enumerate().filter(is_shown).map(line).collect()
}

pub fn is_spill(function: &Function, inst: &Inst) -> bool {
    matches!(inst.address.anchor, Anchor::Slot(slot) if function.slots[slot].is_spill)
}

/// The stores, and the loads.
pub fn count_spills(function: &Function) -> [Count; 2] {
    let mut counts = [Count::default(); 2];
    for (block, data) in &function.blocks {
        for inst in function.insts(block).iter().filter(|inst| is_spill(function, inst)) {
            let count = &mut counts[usize::from(!inst.is(Traits::STORES))];
            count.instructions += 1;
            count.runs += data.weight as f32 / ENTRY_WEIGHT as f32;
        }
    }
    counts
}
