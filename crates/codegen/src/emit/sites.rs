//! Collects a function's entries for the tables of traps and of roots, and its calls for a debugger.

use keel_compiled::CompiledFunction;
use keel_ir::{EntityRef, Label};

use super::{Assembler, CodeLabel, Emit};
use crate::debug::{Written, is_tail_call};
use crate::mir::{Inst, Slot, Traits};

#[derive(Default)]
pub(super) struct Sites {
    labels: Vec<CodeLabel>,
    /// Each with its place in `labels`.
    traps: Vec<(usize, i64)>,
    roots: Vec<(usize, i64)>,
    pub calls: Vec<Written>,
}

impl Sites {
    /// Just before the trap is written.
    pub fn add_trap(&mut self, assembler: &mut Assembler, code: u32) {
        let here = self.bind(assembler);
        self.traps.push((here, code.into()));
    }

    /// Just after the call is written.
    pub fn add_roots(&mut self, emitter: &mut impl Emit, slots: &[Slot]) {
        let here = self.bind(emitter.assembler());
        self.roots.extend(slots.iter().map(|&slot| (here, emitter.slot_offset(slot))));
    }

    /// Just after an instruction is written.
    pub fn add_if_call(&mut self, assembler: &mut Assembler, inst: &Inst) {
        if inst.is(Traits::CALL) || is_tail_call(inst) {
            self.calls.push(Written { inst: *inst, row_after: assembler.row_count() });
            assembler.begin_row(Default::default());
        }
    }

    fn bind(&mut self, assembler: &mut Assembler) -> usize {
        let label = assembler.new_label();
        assembler.bind(label);
        self.labels.push(label);
        self.labels.len() - 1
    }

    /// Fills in the tables, and gives all of the function's labels: the IR's, and then these.
    pub fn number_after(
        self,
        mut labels: Vec<CodeLabel>,
        compiled: &mut CompiledFunction,
    ) -> Vec<CodeLabel> {
        let numbered = |(index, value): (usize, i64)| (Label::new(labels.len() + index), value);
        compiled.traps = self.traps.into_iter().map(numbered).collect();
        compiled.roots = self.roots.into_iter().map(numbered).collect();
        labels.extend(self.labels);
        labels
    }
}
