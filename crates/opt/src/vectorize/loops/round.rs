//! One round of a vector loop: what it takes from the round before, and what it leaves to the next.

use keel_ir::{Block, Lanes, Op, Value, ValueList};

use super::candidate::Candidate;
use super::idioms::WideningSum;
use super::lanes::Emitter;
use super::latest::Updates;
use super::reductions::{Reduction, has_ones};
use super::{Outcome, require, transfers};
use crate::analysis::loops::{Carried, CarriedKind};

/// The vectors of all that is carried, at one point.
pub struct State {
    /// By carried value. One that needs its order stays a scalar.
    parts: Vec<ValueList>,
    updates: Vec<Updates>,
}

pub struct Round {
    pub before: State,
    pub after: State,
}

impl Emitter<'_, '_> {
    /// `so_far` are the scalars that are carried into the first round.
    pub fn fill_body(&mut self, iteration: Value, so_far: &[Value]) -> Outcome<Round> {
        let Candidate { scope, memory, carried, early_exits, .. } = self.candidate;
        let widenings: Vec<_> = carried.iter().map(|it| self.as_widening_sum(it)).collect();
        let mut before = Vec::new();
        for ((carried, &start), &widening) in carried.iter().zip(so_far).zip(&widenings) {
            before.push(self.take_in(carried, start, widening)?);
        }
        let mut lines = Vec::new();
        for (index, line) in memory.lines.all.iter().enumerate() {
            let start = scope.first(&mut self.before_loop(), line.address);
            let distance = self.cursor.binary_int(Op::Mul, iteration, memory.stride(index));
            lines.push(self.cursor.binary(Op::PtrAdd, start, distance));
        }
        transfers::emit(self, &lines)?;
        let mut after = Vec::new();
        for ((carried, widening), params) in carried.iter().zip(widenings).zip(&before) {
            let parts = match widening {
                _ if carried.needs_order => {
                    ValueList::from_elem(self.steps_in_order(carried, params[0])?, 1)
                }
                Some(sum) => self.add_widening(sum, carried)?,
                None => self.lanes(carried.next, self.cursor.ty(carried.param))?,
            };
            let parts = ValueList::from_slice(&parts[parts.len() - params.len()..]);
            self.hand_on(params, &parts);
            after.push(parts);
        }
        let updates = self.note_updates()?;
        require(
            updates.is_empty() || early_exits.is_empty(),
            "it keeps a value of some iteration, and may leave early",
        )?;
        Ok(Round {
            before: State { parts: before, updates: Vec::new() },
            after: State { parts: after, updates },
        })
    }

    /// Gives the body's parameters for one value.
    fn take_in(
        &mut self,
        carried: &Carried,
        start: Value,
        widening: Option<WideningSum>,
    ) -> Outcome<ValueList> {
        if carried.needs_order {
            return Ok(ValueList::from_elem(self.carry(start), 1));
        }
        let lane = self.cursor.ty(carried.param);
        let (ty, count) = self.shape.parts(widening.map_or(lane, WideningSum::narrow_lane))?;
        let cursor = &mut self.before_loop();
        let (initial, count) = match carried.kind {
            CarriedKind::Reduction(combination) => {
                (Reduction { combination, lane }.initial(cursor, start, ty), count)
            }
            CarriedKind::Latest { .. } => (cursor.splat(ty, start), count),
            CarriedKind::Previous => (cursor.splat(ty, start), 1),
        };
        let params: ValueList = (0..count).map(|_| self.carry(initial)).collect();
        if carried.kind == CarriedKind::Previous {
            self.last_parts.insert(carried.param, params[0]);
        } else {
            self.made.insert((carried.param, lane), params.clone());
        }
        Ok(params)
    }

    /// Computes whether any iteration of the round leaves early, if one can.
    pub fn leaves_early(&mut self) -> Outcome<Option<Value>> {
        let Candidate { scope, early_exits, narrowest, .. } = self.candidate;
        let mut masks = ValueList::new();
        for &(block, index) in early_exits {
            masks.extend(self.mask_of_edge(
                scope.header(),
                block,
                index,
                narrowest.same_size_int(),
            )?);
        }
        Ok((!masks.is_empty()).then(|| has_ones(&mut self.cursor, &masks)))
    }

    /// Computes in a block after the loop the scalars that a state stands for.
    pub fn gather(&mut self, block: Block, state: &State, starts: &[Value]) -> Outcome<ValueList> {
        self.cursor.block = block;
        let candidate = self.candidate;
        let scalar = |(index, carried): (usize, &Carried)| {
            let (lane, parts) = (self.cursor.ty(carried.param), &state.parts[index]);
            Ok(match carried.kind {
                _ if carried.needs_order => parts[0],
                CarriedKind::Reduction(combination) => {
                    Reduction { combination, lane }.result(&mut self.cursor, starts[index], parts)
                }
                CarriedKind::Latest { .. } => {
                    self.pick_latest(index, &state.parts, &state.updates)?
                }
                CarriedKind::Previous => {
                    let last = Lanes::of(lane).count(self.cursor.ty(parts[0])) - 1;
                    self.cursor.extract_lane(lane, parts[0], last)
                }
            })
        };
        candidate.carried.iter().enumerate().map(scalar).collect()
    }
}
