//! A target's last changes move and merge instructions after their moments have been found. This
//! compares each block before and after, and lets a moment forget what may no longer be so.

use keel_ir::debug::Step;
use keel_ir::{EntityRef, State};

use super::{Entry, Moment, Notes, Operand, Spot};
use crate::emit::Placed;
use crate::mir::{Block, Code, Function, Inst, RegSet, Traits};

#[derive(Clone, Copy, Default)]
struct Effect {
    registers: RegSet,
    /// How many values it stores: two stores may become one.
    memory: i32,
}

impl Effect {
    fn of(code: &Code, inst: &Inst) -> Effect {
        let reads = code.operands(inst).iter().filter(|operand| operand.is_use()).count() as i32;
        let values = reads - inst.address.register_count() as i32;
        let memory = if inst.is(Traits::STORES) { values.max(1) } else { 0 };
        Effect { registers: code.written_by(inst), memory }
    }
}

/// The instructions before the changes. Meanwhile, each one's state is its index here.
pub struct Original(Vec<(Block, Option<State>, Effect)>);

/// How many more writes have happened than had originally, at some instruction.
struct Surplus {
    registers: [i32; 1 << u8::BITS],
    memory: i32,
    /// The registers for which that is not zero.
    uneven: RegSet,
}

impl Surplus {
    fn add(&mut self, effect: Effect, sign: i32) {
        self.memory += sign * effect.memory;
        for register in effect.registers.iter() {
            let count = &mut self.registers[usize::from(register.0)];
            *count += sign;
            let only = RegSet::from(register);
            self.uneven = if *count == 0 { self.uneven & !only } else { self.uneven | only };
        }
    }
}

impl Original {
    pub fn record(function: &mut Function, order: &[Placed]) -> Original {
        let mut insts = Vec::new();
        for &Placed { block, .. } in order {
            for index in function.blocks[block].range() {
                let effect = Effect::of(&function.code, &function.code.insts[index]);
                let state = &mut function.code.insts[index].location.state;
                insts.push((block, state.expand(), effect));
                *state = State::new(insts.len() - 1).into();
            }
        }
        Original(insts)
    }

    /// With `has_delay_slots`, the instruction before a transfer may in truth run after it.
    pub fn restore(self, function: &mut Function, order: &[Placed], has_delay_slots: bool) {
        let Some(mut notes) = function.debug.take() else { return };
        let mut start = 0;
        for &Placed { block, .. } in order {
            let mut surplus = Surplus { registers: [0; _], memory: 0, uneven: RegSet::EMPTY };
            let (mut reached, mut previous) = (start, Effect::default());
            let range = function.blocks[block].range();
            for index in range.clone() {
                let inst = function.code.insts[index];
                let own = inst.location.state.map(State::index).filter(|&it| self.0[it].0 == block);
                let moment = own.and_then(|own| {
                    let passed = &self.0[own.min(reached)..own.max(reached)];
                    passed
                        .iter()
                        .for_each(|it| surplus.add(it.2, if own > reached { -1 } else { 1 }));
                    reached = own;
                    let is_transfer = inst.is(Traits::CALL) || index + 1 == range.end;
                    let late =
                        if has_delay_slots && is_transfer { previous } else { Effect::default() };
                    surplus.add(late, -1);
                    // While memory is out of step, nothing is known and no statement begins.
                    let disturbed = (surplus.memory == 0).then_some(surplus.uneven);
                    surplus.add(late, 1);
                    let moment = self.0[own].1?;
                    disturbed
                        .map(|it| notes.without(moment, it))
                        .or_else(|| has_delay_slots.then(|| notes.only_call(moment))?)
                });
                function.code.insts[index].location.state = moment.into();
                previous = Effect::of(&function.code, &inst);
                surplus.add(previous, 1);
            }
            start += self.0[start..].iter().take_while(|it| it.0 == block).count();
        }
        function.debug = Some(notes);
    }
}

impl Notes {
    /// A moment with no statement and no variables, if this one has a call. Only a store in a delay
    /// slot puts a call out of step, and there its arguments rest on no memory or register.
    fn only_call(&mut self, state: State) -> Option<State> {
        let call = Some(self.moments[state.index()].call?);
        self.moments.push(Moment { statement: 0, entries: 0..0, call });
        Some(State::new(self.moments.len() - 1))
    }

    /// The moment, less what rests on these registers.
    fn without(&mut self, state: State, disturbed: RegSet) -> State {
        let Moment { statement, entries, call } = self.moments[state.index()].clone();
        let is_stale = |step: &Step<Operand>| matches!(*step, Step::Push(Operand::Held(Spot::Register(it)), _) if disturbed.contains(it));
        let is_sound = |formula: u32| !self.formulas[formula as usize].steps().iter().any(is_stale);
        let holds = |entry: &&Entry| is_sound(entry.formula);
        if let Some(call) = call.map(|call| &mut self.resolved_calls[call as usize]) {
            call.address = call.address.filter(|&formula| is_sound(formula));
            call.arguments.retain(|&mut (_, formula)| is_sound(formula));
        }
        let all = &self.entries[entries];
        if disturbed.is_empty() || all.iter().all(|it| holds(&it)) {
            return state;
        }
        let (kept, start): (Vec<Entry>, _) =
            (all.iter().filter(holds).copied().collect(), self.entries.len());
        self.entries.extend(kept);
        self.moments.push(Moment { statement, entries: start..self.entries.len(), call });
        State::new(self.moments.len() - 1)
    }
}
