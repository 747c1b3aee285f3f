//! Values that some iterations replace, like the index of a minimum. Each lane notes the iteration
//! that last replaced its value, and afterwards the right lane is picked by that.

use keel_ir::{Lanes, Op, Type, Value, ValueList};

use super::Outcome;
use super::lanes::Emitter;
use super::reductions::Reduction;
use crate::analysis::loops::{Carried, CarriedKind, Combination, Order};

/// The lanes of the numbers of iterations. The checks see to it that they fit.
const NUMBER: Type = Type::I32;
/// In a lane whose value is still the one from before the loop.
const NO_ITERATION: i64 = -1;

/// For the values that one condition replaces: the vectors of the iterations, after a round.
pub struct Updates {
    condition: Value,
    when: bool,
    iterations: ValueList,
}

impl Emitter<'_, '_> {
    /// Adds the numbers of the iterations to the body, once for each condition.
    pub fn note_updates(&mut self) -> Outcome<Vec<Updates>> {
        let mut all: Vec<Updates> = Vec::new();
        for carried in &self.candidate.carried {
            let CarriedKind::Latest { condition, when, .. } = carried.kind else { continue };
            if all.iter().any(|it| (it.condition, it.when) == (condition, when)) {
                continue;
            }
            let before: ValueList =
                self.uniform(NUMBER, NO_ITERATION)?.into_iter().map(|it| self.carry(it)).collect();
            let start = self.first_iteration;
            let (now, mask) = (self.progression(start, 1, NUMBER)?, self.lanes(condition, NUMBER)?);
            let [if_true, if_false] = if when { [&now, &before] } else { [&before, &now] };
            let iterations = self.each(Op::Blend, Lanes::of(NUMBER), &[&mask, if_true, if_false]);
            self.hand_on(&before, &iterations);
            all.push(Updates { condition, when, iterations });
        }
        Ok(all)
    }

    /// After the loop, the value that the scalar loop would have. `parts` are by carried value.
    pub fn pick_latest(
        &mut self,
        index: usize,
        parts: &[ValueList],
        updates: &[Updates],
    ) -> Outcome<Value> {
        let carried: &Carried = &self.candidate.carried[index];
        let CarriedKind::Latest { condition, when, leader } = carried.kind else {
            unreachable!("only such have updates")
        };
        let own = updates.iter().find(|it| (it.condition, it.when) == (condition, when));
        let iterations = &own.expect("each condition has its updates").iterations;
        let takes_last = leader.is_none_or(|(_, takes_equals)| takes_equals);
        let mut rivals = iterations.clone();
        if let Some((leader, _)) = leader {
            let is_beaten = self.beaten_lanes(leader, &parts[leader])?;
            let worst =
                self.uniform(NUMBER, if takes_last { i32::MIN } else { i32::MAX }.into())?;
            rivals = self.each(Op::Blend, Lanes::of(NUMBER), &[&is_beaten, &worst, iterations]);
        }
        let order = Order { less: Op::SLt, is_max: takes_last };
        let chosen = self.reduce_to_all(Combination::Extreme(order), NUMBER, &rivals);
        let is_chosen = self.binary(Op::Eq, NUMBER, iterations, &chosen);
        let ty = self.cursor.ty(carried.param);
        let mask = self.resize(is_chosen, NUMBER, ty.same_size_int(), true)?;
        let kept = self.binary(Op::And, Type::I64, &mask, &parts[index]);
        let union =
            Reduction { combination: Combination::Operation(Op::Or), lane: ty.same_size_int() };
        let bits = union.gather(&mut self.cursor, &kept);
        Ok(self.cursor.convert(Op::Bitcast, ty, bits))
    }

    /// A mask of the lanes whose extreme is not that of all.
    fn beaten_lanes(&mut self, leader: usize, parts: &ValueList) -> Outcome<ValueList> {
        let Carried { param, next, .. } = self.candidate.carried[leader];
        let order =
            Order::of(self.function(), &self.function()[next]).expect("a leader is an extreme");
        let lane = self.cursor.ty(param);
        let best = self.reduce_to_all(Combination::Extreme(order), lane, parts);
        let [lesser, greater] = if order.is_max { [parts, &best] } else { [&best, parts] };
        let mask = self.binary(order.less, lane, lesser, greater);
        self.resize(mask, lane.same_size_int(), NUMBER, true)
    }

    /// As many vectors, with the combination of all lanes in each.
    fn reduce_to_all(
        &mut self,
        combination: Combination,
        lane: Type,
        parts: &[Value],
    ) -> ValueList {
        let scalar = Reduction { combination, lane }.gather(&mut self.cursor, parts);
        ValueList::from_elem(self.cursor.splat(self.cursor.ty(parts[0]), scalar), parts.len())
    }
}
