//! The symbolic checker: proves that an allocation keeps the function's meaning.
//!
//! It runs the function over names instead of values. A state says which virtual registers each
//! place is known to hold. Where paths meet, only what holds on all of them remains. At the fixed
//! point, every operand must be read from a place that holds it. The checker uses none of the
//! allocator's analyses, so a fault in them cannot hide itself.

use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Allocation, Edit, Place};
use crate::Error;
use crate::instruction_info::InstructionInfo;
use crate::mir::{Block, Function, Inst, Opcode, Reg, RegClass, Role, Traits};

/// The facts "this place holds this register's value", sorted.
#[derive(Clone, Default)]
struct State(Vec<(Place, Reg)>);

impl State {
    fn holds(&self, place: Place, name: Reg) -> bool {
        self.0.binary_search(&(place, name)).is_ok()
    }

    fn add(&mut self, place: Place, name: Reg) {
        if let Err(position) = self.0.binary_search(&(place, name)) {
            self.0.insert(position, (place, name));
        }
    }

    fn overwrite(&mut self, place: Place) {
        self.0.retain(|fact| match (fact.0, place) {
            (Place::Slot(held, _), Place::Slot(slot, _)) => held != slot,
            (held, _) => held != place,
        });
    }

    fn forget(&mut self, name: Reg) {
        self.0.retain(|fact| fact.1 != name);
    }

    /// Keeps what `other` agrees with, and returns whether that lost anything.
    fn meet(&mut self, other: &Self) -> bool {
        let before = self.0.len();
        self.0.retain(|&(place, name)| other.holds(place, name));
        self.0.len() != before
    }
}

struct Checker<'a> {
    function: &'a Function,
    isa: &'a dyn InstructionInfo,
    allocation: &'a Allocation,
    /// By register: how many instructions define it.
    definitions: Vec<u32>,
}

pub fn check(
    function: &Function,
    isa: &dyn InstructionInfo,
    allocation: &Allocation,
) -> Result<(), Error> {
    let mut definitions = vec![0; function.reg_count()];
    for inst in &function.code.insts {
        let defs = function.code.operands(inst).iter().filter(|operand| operand.is_def());
        defs.for_each(|operand| definitions[operand.reg().index()] += 1);
    }
    let checker = Checker { function, isa, allocation, definitions };
    let mut entries = SecondaryMap::<Block, Option<State>>::new();
    entries[Block::ENTRY] = Some(State::default());
    // States only shrink, so an operand that is missing on an early visit is missing for good.
    let mut pending = BTreeSet::from([Block::ENTRY]);
    let mut cursor = Block::ENTRY;
    while let Some(&block) = pending.range(cursor..).next().or(pending.first()) {
        pending.remove(&block);
        cursor = Block::new(block.index() + 1);
        let mut state = entries[block].clone().unwrap_or_default();
        for index in function.blocks[block].insts.clone() {
            checker.step(&mut state, index).map_err(|fault| {
                Error::internal(
                    "register allocation",
                    format!("{block}, instruction {index}: {fault}"),
                )
            })?;
        }
        for edge in &function.blocks[block].successors {
            let is_new = entries[edge.to].is_none();
            if entries[edge.to].get_or_insert_with(|| state.clone()).meet(&state) || is_new {
                pending.insert(edge.to);
            }
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn step(&self, state: &mut State, index: u32) -> Result<(), String> {
        let edits = &self.allocation.edits;
        let edits = &edits[edits.partition_point(|edit| edit.before < index)..];
        let edits = &edits[..edits.partition_point(|edit| edit.before == index)];
        for group in edits.chunk_by(|a, b| a.stage == b.stage) {
            self.move_at_once(state, group)?;
        }
        let inst = &self.function.code.insts[index as usize];
        let places = &self.allocation.places[inst.operand_range()];
        let operands = self.function.code.operands(inst);
        if places.iter().any(|&place| place != Place::Coalesced) {
            self.check_operands(state, inst, places)?;
        }
        if inst.opcode == Opcode::COPY {
            self.copy(state, (operands[0].reg(), places[0]), (operands[1].reg(), places[1]));
            return Ok(());
        }
        if inst.is(Traits::CALL) {
            let clobbered = self.isa.registers().call_clobbered;
            state.0.retain(|fact| !matches!(fact.0, Place::Reg(r) if clobbered.contains(r)));
        }
        for (operand, &place) in operands.iter().zip(places).filter(|(o, _)| o.is_def()) {
            state.forget(operand.reg());
            state.overwrite(place);
            state.add(place, operand.reg());
        }
        Ok(())
    }

    /// The registers whose values survive a move of `size` bytes out of `place`.
    fn names_in(&self, state: &State, place: Place, size: u8) -> Vec<Reg> {
        let mut names: Vec<_> =
            state.0.iter().filter(|fact| fact.0 == place).map(|fact| fact.1).collect();
        if let Place::Recomputed(definition) = place {
            names.extend(self.recomputed_by(definition));
        }
        names.retain(|&name| !name.is_virtual() || self.function.reg_data(name).size <= size);
        names
    }

    /// The register that always has the value that this instruction computes.
    fn recomputed_by(&self, definition: u32) -> Option<Reg> {
        let inst = &self.function.code.insts[definition as usize];
        let result = self.function.code.operands(inst).first()?.reg();
        (inst.is(Traits::REMATERIALIZABLE) && self.definitions[result.index()] == 1)
            .then_some(result)
    }

    fn move_at_once(&self, state: &mut State, edits: &[Edit]) -> Result<(), String> {
        let moved: Vec<_> =
            edits.iter().map(|edit| self.names_in(state, edit.from, edit.size)).collect();
        for (position, (edit, names)) in edits.iter().zip(moved).enumerate() {
            if edits[..position].iter().any(|earlier| earlier.to == edit.to) {
                return Err(format!("two moves write {:?}", edit.to));
            }
            state.overwrite(edit.to);
            names.into_iter().for_each(|name| state.add(edit.to, name));
        }
        Ok(())
    }

    fn copy(
        &self,
        state: &mut State,
        (to, to_place): (Reg, Place),
        (from, from_place): (Reg, Place),
    ) {
        if to_place != from_place {
            state.forget(to);
            state.overwrite(to_place);
            return state.add(to_place, to);
        }
        // Nothing moves, so the result is wherever its source is.
        let places: Vec<_> =
            state.0.iter().filter(|fact| fact.1 == from).map(|fact| fact.0).collect();
        state.forget(to);
        places.into_iter().for_each(|place| state.add(place, to));
    }

    fn check_operands(&self, state: &State, inst: &Inst, places: &[Place]) -> Result<(), String> {
        let operands = || self.function.code.operands(inst).iter().zip(places);
        let registers = self.isa.registers();
        let allocatable = |class| registers.allocatable(class) & !self.function.withheld();
        for (operand, &place) in operands() {
            let name = operand.reg();
            let fits = match (name.physical(), place) {
                (Some(fixed), _)
                    if !RegClass::ALL.iter().any(|&c| allocatable(c).contains(fixed)) =>
                {
                    continue;
                }
                (Some(fixed), _) => place == Place::Reg(fixed),
                (None, Place::Reg(r)) => {
                    allocatable(self.function.reg_data(name).class).contains(r)
                }
                (None, Place::Slot(_, size)) => size >= self.function.reg_data(name).size,
                (None, Place::Recomputed(definition)) => {
                    self.recomputed_by(definition) == Some(name)
                }
                (None, Place::Coalesced) => false,
            };
            if !fits {
                return Err(format!("{name:?} cannot be in {place:?}"));
            }
            if operand.is_use()
                && !state.holds(place, name)
                && !matches!(place, Place::Recomputed(_))
            {
                return Err(format!("{place:?} does not hold {name:?}"));
            }
        }
        if inst.is(Traits::INLINE_ASM) {
            let register_at = |position: usize| match places[position] {
                Place::Reg(register) => Some(register),
                _ => None,
            };
            let managed = allocatable(RegClass::Integer) | allocatable(RegClass::Float);
            self.function.statements[inst.immediate as usize].check(register_at, managed)?;
        }
        for (def, place) in operands().filter(|(operand, _)| operand.is_def()) {
            let mut others =
                operands().filter(|(other, at)| *at == place && other.reg() != def.reg());
            let clashes = |role| role != Role::Use || def.role() == Role::EarlyDef;
            if let Some((other, _)) = others.find(|(other, _)| clashes(other.role())) {
                return Err(format!("{def:?} and {other:?} share {place:?}"));
            }
        }
        Ok(())
    }
}
