//! What selection leaves for debug information.

use keel_ir::{Block, EntityRef, Signature, Value};

use super::Lowering;
use super::calls::{Place, SelectCalls, Side};
use crate::debug::{InRegisters, Notes, Selected};
use crate::mir::Traits;

/// `None` unless calls are described.
fn in_registers<'a>(
    selector: &mut impl SelectCalls<'a>,
    signature: &Signature,
    values: &[Value],
) -> Option<InRegisters> {
    let &mut Lowering { module, ir, options, .. } = selector.lowering();
    module.debug.as_ref().filter(|_| options.optimize)?;
    let places = selector.param_places(signature, Side::Caller).ok()?.places;
    let in_register = |(index, place): (usize, Place)| {
        let is_word = !ir.ty(values[index]).is_in_float_register();
        Some((values[index], place.register().filter(|_| is_word)?))
    };
    Some(places.into_iter().filter_map(in_register).collect())
}

pub(super) fn note_parameters<'a>(selector: &mut impl SelectCalls<'a>) {
    let (signature, ir) = (selector.lowering().own_signature(), selector.lowering().ir);
    let parameters = in_registers(selector, signature, &ir[Block::ENTRY].params);
    selector.lowering().noted_parameters = parameters.unwrap_or_default();
}

/// Just after a call or a tail call has been selected.
pub(super) fn note_call<'a>(selector: &mut impl SelectCalls<'a>, call: Value) {
    let (signature, ir) = (selector.lowering().signature_of(call), selector.lowering().ir);
    let Some(arguments) = in_registers(selector, signature, &ir.operands(call)[1..]) else {
        return;
    };
    let Lowering { mir, noted_calls, .. } = selector.lowering();
    if let Some(inst) = mir.code.insts.iter_mut().rfind(|it| it.is(Traits::CALL | Traits::LEAVES)) {
        noted_calls.push(Selected { call, arguments });
        *inst = inst.tagged(noted_calls.len() as u32);
    }
}

impl Lowering<'_> {
    pub(super) fn take_notes(&mut self) {
        let Lowering { ir, mir, buffers, noted_calls, noted_parameters, .. } = self;
        let mut notes = Box::<Notes>::default();
        notes.take_calls(std::mem::take(noted_calls));
        notes.parameters = std::mem::take(noted_parameters);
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
