//! What selection leaves for debug information.

use keel_ir::{Block, EntityRef};

use super::Lowering;
use crate::debug::Notes;

impl Lowering<'_> {
    pub(super) fn take_notes(&mut self) {
        let Lowering { ir, mir, buffers, .. } = self;
        let mut notes = Box::<Notes>::default();
        let is_observed = ir.observed_values();
        // A leaf's register is only where it was last hoisted to.
        let name = |value: keel_ir::Value| {
            let is_wanted = is_observed[value.index()] && !ir[value].is_leaf();
            buffers.values[value.index()].reg.filter(|_| is_wanted)
        };
        notes.names = ir.all_values().map(name).collect();
        notes.slots = ir.slots.keys().map(|slot| buffers.slots.placed(slot)).collect();
        for block in
            ir.all_blocks().filter(|&it| it != Block::ENTRY && !buffers.blocks.is_copied_return(it))
        {
            let names = ir[block].params.iter().filter_map(|&param| name(param));
            notes.params.extend(names.map(|name| (buffers.blocks.image(block), name)));
        }
        notes.number_states(&mut mir.code.insts);
        mir.debug = Some(notes);
    }
}
