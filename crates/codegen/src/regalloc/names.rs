//! For debug information: tags each instruction that defines a value with the place that it got.

use super::{Allocation, Place};
use crate::debug::{Fact, Notes, Spot};
use crate::mir::{Block, Function, Opcode, Reg};

/// `place_at` says where a register is at the start of a block.
pub fn tag_definitions(
    function: &mut Function,
    allocation: &Allocation,
    place_at: impl Fn(&Function, Reg, Block) -> Place,
) {
    let Some(mut notes) = function.debug.take() else { return };
    let mut is_param = vec![false; function.reg_count()];
    for (block, name) in std::mem::take(&mut notes.params) {
        is_param[name.index()] = true;
        // With one predecessor, the moves that bring it there may be in the block itself.
        if function.blocks[block].predecessors.len() > 1 {
            let fact = fact(function, name, place_at(function, name, block));
            notes.arrivals.extend(fact.map(|fact| (block, fact)));
        }
    }
    let is_named = rename_copies(function, &mut notes, &is_param);
    for block in function.blocks.keys() {
        for index in function.blocks[block].range() {
            for position in function.code.insts[index].operand_range() {
                let (operand, place) =
                    (function.code.operands[position], allocation.places[position]);
                let name = operand.reg();
                if operand.is_def() && is_named[name.index()] && !is_param[name.index()] {
                    let (index, place) = arrival(function, block, index).unwrap_or((index, place));
                    if let Some(fact) = fact(function, name, place) {
                        notes.tag_mut(&mut function.code.insts[index]).after.push(fact);
                    }
                }
            }
        }
    }
    function.debug = Some(notes);
}

fn fact(function: &Function, name: Reg, place: Place) -> Option<Fact> {
    let spot = match place {
        Place::Reg(register) => Spot::Register(register),
        Place::Slot(slot, size) => Spot::Slot(slot, size),
        Place::Recomputed(_) | Place::Coalesced => return None,
    };
    Some(Fact { name, spot, bytes: function.reg_data(name).size })
}

/// A copy may vanish, so its result goes by its source's name. Gives, by register, whether it is a name.
fn rename_copies(function: &Function, notes: &mut Notes, is_param: &[bool]) -> Vec<bool> {
    let mut sources: Vec<Reg> = (0..function.reg_count()).map(Reg::from_index).collect();
    for inst in function.code.insts.iter().filter(|inst| inst.opcode == Opcode::COPY) {
        let [to, from] = [0, 1].map(|index| function.code.operands(inst)[index].reg());
        if to.is_virtual() && from.is_virtual() && !is_param[to.index()] {
            sources[to.index()] = sources[from.index()];
        }
    }
    let mut is_named = vec![false; sources.len()];
    for name in notes.names.iter_mut().flatten() {
        *name = sources[name.index()];
        is_named[name.index()] = true;
    }
    is_named
}

/// For a copy out of a physical register: the instruction that wrote that one, such as a call.
fn arrival(function: &Function, block: Block, copy: usize) -> Option<(usize, Place)> {
    let (code, inst) = (&function.code, &function.code.insts[copy]);
    let source = code.operands(inst).get(1).filter(|_| inst.opcode == Opcode::COPY)?.reg();
    let register = source.physical()?;
    let writes = |&index: &usize| {
        code.operands(&code.insts[index]).iter().any(|it| it.is_def() && it.reg() == source)
    };
    Some(((function.blocks[block].range().start..copy).rfind(writes)?, Place::Reg(register)))
}
