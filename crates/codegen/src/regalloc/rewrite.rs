//! Applies an allocation: physical registers in, edits and memory operands added, needless copies out.

use smallvec::SmallVec;

use super::{Allocation, Edit, Place};
use crate::instruction_info::{InstructionInfo, OperandMask};
use crate::mir::{
    Address, Anchor, Code, Function, Inst, Opcode, Operand, PhysReg, Reg, RegClass, RegData, Traits,
};

struct Rewriter<'a> {
    function: &'a Function,
    isa: &'a dyn InstructionInfo,
    code: &'a mut Code,
    operands: Vec<Operand>,
}

/// `spare` is a buffer, which changes places with the function's code.
pub fn rewrite(
    function: &mut Function,
    isa: &dyn InstructionInfo,
    allocation: &Allocation,
    spare: &mut Code,
) {
    spare.clear();
    let mut groups =
        allocation.edits.chunk_by(|a, b| (a.before, a.stage) == (b.before, b.stage)).peekable();
    let mut operands = Vec::new();
    for block in function.blocks.keys() {
        let start = spare.insts.len() as u32;
        let mut rewriter = Rewriter { function, isa, code: spare, operands };
        for index in function.blocks[block].insts.clone() {
            let inst = function.code.insts[index as usize];
            rewriter.code.location = inst.location;
            while let Some(group) = groups.next_if(|group| group[0].before == index) {
                rewriter.parallel_moves(group);
            }
            rewriter.instruction(inst, &allocation.places[inst.operand_range()]);
        }
        operands = rewriter.operands;
        function.blocks[block].insts = start..spare.insts.len() as u32;
    }
    std::mem::swap(&mut function.code, spare);
}

impl Rewriter<'_> {
    fn instruction(&mut self, mut inst: Inst, places: &[Place]) {
        let original = self.function.code.operands(&inst);
        if inst.opcode == Opcode::COPY {
            // A copy moves no more than both its ends hold.
            let sizes = original.iter().filter(|operand| operand.reg().is_virtual());
            let size = sizes.map(|operand| self.function.reg_data(operand.reg()).size).min();
            return self.transfer(places[0], places[1], size.unwrap_or(inst.size));
        }
        let tag = inst.tag;
        let mut in_memory: Option<(OperandMask, Address)> = None;
        self.operands.clear();
        for (position, (&operand, &place)) in original.iter().zip(places).enumerate() {
            let address = match place {
                Place::Reg(register) => {
                    self.operands.push(operand.with_reg(register));
                    continue;
                }
                Place::Slot(slot, _) => Address::at(Anchor::Slot(slot), 0),
                Place::Recomputed(definition) if operand.is_use() => self.inst(definition).address,
                Place::Recomputed(_) | Place::Coalesced => return,
            };
            self.operands.push(operand);
            in_memory.get_or_insert((0, address)).0 |= 1 << position;
        }
        if let Some((mask, address)) = in_memory {
            self.isa.fold(&mut inst, &mut self.operands, mask, address);
        }
        if inst.is(Traits::TIED) {
            self.tie(&mut inst, original[0].reg());
        }
        self.code.push(inst.tagged(tag), &self.operands);
    }

    fn inst(&self, index: u32) -> Inst {
        self.function.code.insts[index as usize]
    }

    /// Gets the first input into the register of the result, which was `name` before allocation.
    fn tie(&mut self, inst: &mut Inst, name: Reg) {
        let result = self.operands[0].reg();
        if self.operands[1].reg() == result {
            return;
        }
        if inst.is(Traits::COMMUTES) && self.operands[2].reg() == result {
            self.operands.swap(1, 2);
            return self.isa.commute(inst);
        }
        if self.isa.untie(inst, &mut self.operands) {
            return;
        }
        // An instruction on one lane of a vector keeps the others.
        let size = match name.is_virtual().then(|| self.function.reg_data(name)) {
            Some(RegData { class: RegClass::Float, size }) => size.max(inst.size),
            _ => inst.size,
        };
        self.code.push_copy(result, self.operands[1].reg(), size);
        self.operands[1] = self.operands[1].with_reg(result);
    }

    fn transfer(&mut self, to: Place, from: Place, size: u8) {
        let address = |slot| Address::at(Anchor::Slot(slot), 0);
        match (to, from) {
            _ if to == from => {}
            (Place::Reg(to), Place::Reg(from)) => self.code.push_copy(to, from, size),
            (Place::Reg(to), Place::Slot(slot, size)) => {
                self.isa.load(self.code, to, address(slot), size)
            }
            (Place::Slot(slot, size), Place::Reg(from)) => {
                self.isa.store(self.code, address(slot), from, size);
            }
            (Place::Reg(to), Place::Recomputed(definition)) => {
                self.code.push(self.inst(definition).tagged(0), &[Operand::write(to)]);
            }
            _ => unreachable!("an instruction has at most one operand in memory"),
        }
        if matches!((to, from), (Place::Slot(..), Place::Reg(_)) | (Place::Reg(_), Place::Slot(..)))
            && let Some(inst) = self.code.insts.last_mut()
        {
            inst.traits |= Traits::SPILL;
        }
    }

    /// Makes moves that are meant to happen at once: those out of registers first, each before the
    /// one that overwrites its source, and then those from memory.
    fn parallel_moves(&mut self, edits: &[Edit]) {
        let mut pending = SmallVec::<[(PhysReg, PhysReg, u8); 8]>::new();
        for edit in edits {
            match (edit.to, edit.from) {
                (Place::Reg(to), Place::Reg(from)) => pending.push((to, from, edit.size)),
                (Place::Slot(..), _) => self.transfer(edit.to, edit.from, edit.size),
                _ => {}
            }
        }
        while !pending.is_empty() {
            let is_source = |register| pending.iter().any(|&(_, from, _)| from == register);
            if let Some(ready) = pending.iter().position(|&(to, ..)| !is_source(to)) {
                let (to, from, size) = pending.remove(ready);
                self.code.push_copy(to, from, size);
            } else {
                let widest = pending.iter().map(|&(.., size)| size).max().unwrap_or_default();
                let (to, from, _) = pending.remove(0);
                self.isa.swap(self.code, to, from, widest);
                pending.iter_mut().filter(|other| other.1 == to).for_each(|other| other.1 = from);
                pending.retain(|other| other.0 != other.1);
            }
        }
        for edit in edits.iter().filter(|edit| !matches!(edit.from, Place::Reg(_))) {
            self.transfer(edit.to, edit.from, edit.size);
        }
    }
}
