//! After allocation, drops the copies, reloads and constants that put a value where it already is,
//! and turns the reload of a value that some register still holds into a copy.
//!
//! ```text
//! rbx = rdi            rbx = rdi
//! store slot, rsi      store slot, rsi
//! rdi = rbx
//! rdx = load slot      rdx = rsi
//! ```
//!
//! What is known flows into blocks that have one predecessor, and no further.

use cranelift_entity::EntityRef;

use crate::instruction_info::RegisterFile;
use crate::mir::{
    Anchor, Block, Code, Function, Inst, Opcode, Operand, PhysReg, RegSet, Slot, Traits,
};

/// How many spill slots are remembered.
const SLOTS: usize = 4;

/// The low `size` bytes of the value that was first seen at the instruction with this index.
#[derive(Clone, Copy, Default, PartialEq)]
struct Contents {
    origin: u32,
    size: u8,
}

#[derive(Clone)]
struct Knowledge {
    known: RegSet,
    registers: [Contents; PhysReg::LIMIT],
    /// By the slot's number, modulo the length.
    slots: [Option<(Slot, Contents)>; SLOTS],
}

pub fn remove_repeated_moves(function: &mut Function, registers: &RegisterFile) {
    let blank = Knowledge {
        known: RegSet::EMPTY,
        registers: [Contents::default(); PhysReg::LIMIT],
        slots: [None; SLOTS],
    };
    let is_continuation =
        |function: &Function, block: Block| function.blocks[block].predecessors.len() == 1;
    let mut pending = Vec::new();
    let mut dropped = vec![false; function.code.insts.len()];
    for root in function.blocks.keys() {
        if !is_continuation(function, root) {
            pending.push((root, blank.clone()));
        }
        while let Some((block, mut knowledge)) = pending.pop() {
            for index in function.blocks[block].range() {
                dropped[index] = knowledge.step(&mut function.code, index, registers);
            }
            let successors = function.blocks[block].successors.iter().map(|edge| edge.to);
            pending.extend(
                successors
                    .filter(|&to| is_continuation(function, to))
                    .map(|to| (to, knowledge.clone())),
            );
        }
    }
    let mut kept = 0;
    for block in function.blocks.values_mut() {
        let start = kept as u32;
        for index in block.range().filter(|&index| !dropped[index]) {
            function.code.insts[kept] = function.code.insts[index];
            kept += 1;
        }
        block.insts = start..kept as u32;
    }
    function.code.insts.truncate(kept);
}

impl Knowledge {
    fn get(&self, register: PhysReg) -> Option<Contents> {
        self.known.contains(register).then(|| self.registers[register.index()])
    }

    fn set(&mut self, register: PhysReg, contents: Contents) {
        self.known.insert(register);
        self.registers[register.index()] = contents;
    }

    fn holds(&self, register: PhysReg, wanted: Contents) -> bool {
        self.get(register)
            .is_some_and(|held| held.origin == wanted.origin && held.size >= wanted.size)
    }

    /// What moving `size` bytes out of a register moves. Names the value if it has no name yet.
    fn read(&mut self, register: PhysReg, size: u8, index: usize) -> Contents {
        if self.get(register).is_none_or(|held| held.size < size) {
            self.set(register, Contents { origin: index as u32, size: u8::MAX });
        }
        Contents { size, ..self.registers[register.index()] }
    }

    /// Follows one instruction, and says whether it is needless.
    fn step(&mut self, code: &mut Code, index: usize, registers: &RegisterFile) -> bool {
        let inst = code.insts[index];
        let operand = |position: usize| code.operands(&inst)[position].physical();
        let slot = match inst.address.anchor {
            Anchor::Slot(slot) => Some((slot, slot.index() % SLOTS)),
            _ => None,
        };
        let (to, contents) = match slot {
            _ if inst.opcode == Opcode::COPY => {
                (operand(0), self.read(operand(1), inst.size, index))
            }
            _ if inst.is(Traits::REMATERIALIZABLE) => {
                let repeated = self.get(operand(0)).filter(|held| {
                    held.size == u8::MAX && is_same(&code.insts[held.origin as usize], &inst)
                });
                (operand(0), repeated.unwrap_or(Contents { origin: index as u32, size: u8::MAX }))
            }
            Some((slot, entry)) if inst.is(Traits::STORES) => {
                self.slots[entry] =
                    inst.is(Traits::SPILL).then(|| (slot, self.read(operand(0), inst.size, index)));
                self.known = self.known & !code.written_by(&inst);
                return false;
            }
            Some((slot, entry)) if inst.is(Traits::SPILL) => {
                let stored =
                    self.slots[entry].filter(|stored| stored.0 == slot).map(|stored| stored.1);
                let (to, contents) = (
                    operand(0),
                    stored.unwrap_or(Contents { origin: index as u32, size: inst.size }),
                );
                self.slots[entry] = Some((slot, contents));
                let class = registers
                    .order
                    .into_iter()
                    .find(|class| class.contains(&to))
                    .unwrap_or_default();
                if let Some(&from) =
                    class.iter().find(|&&from| stored.is_some() && self.holds(from, contents))
                {
                    let mut copy = Inst::new(Opcode::COPY, Traits::empty(), inst.size);
                    copy.location = inst.location;
                    code.insts[index] =
                        code.attach(copy, &[Operand::write(to), Operand::read(from)]);
                }
                (to, contents)
            }
            _ => {
                let clobbered =
                    if inst.is(Traits::CALL) { registers.call_clobbered } else { RegSet::EMPTY };
                self.known = self.known & !(clobbered | code.written_by(&inst));
                return false;
            }
        };
        let is_needless = self.holds(to, contents);
        if !is_needless {
            self.set(to, contents);
        }
        is_needless
    }
}

/// Whether two instructions without inputs give the same result.
fn is_same(a: &Inst, b: &Inst) -> bool {
    (a.opcode, a.traits, a.size, a.form, a.condition, a.immediate, a.address)
        == (b.opcode, b.traits, b.size, b.form, b.condition, b.immediate, b.address)
}
