//! What selection leaves for debug information.

use keel_ir::{Block, EntityRef};

use super::Lowering;
use crate::debug::Notes;

impl Lowering<'_> {
    pub(super) fn take_notes(&mut self) {
        let Lowering { ir, mir, buffers, .. } = self;
        let mut notes = Box::<Notes>::default();
        // A leaf's register is only where it was last hoisted to.
        let name = |value: keel_ir::Value| {
            buffers.values[value.index()].reg.filter(|_| !ir[value].is_leaf())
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
