//! Loops. One walk of the body stands for every round, so what the loop changes is forgotten first.

use std::ops::Range;

use keel_ir::Op;

use super::Flow;
use super::state::{Doubt, Fact, FactId, Region, State, Value};
use crate::ast::{ExprId, ExprKind, LocalId, StmtId, StmtKind};
use crate::check::lint::usage::Mark;
use crate::diagnostics::Warning;

/// A local that the innermost loop counts up, one by one, to a known value.
pub struct Counter {
    local: LocalId,
    last: i128,
    /// What lies in it runs in every round.
    region: Region,
    condition: ExprId,
    /// An element that the last round's subscript is beyond, with the array's length.
    overrun: Option<(ExprId, u64)>,
}

impl Flow<'_, '_> {
    pub(super) fn repeat(&mut self, id: StmtId) {
        let StmtKind::Loop { condition, step, body, tests_first, .. } =
            self.check.unit.stmts[id].kind
        else {
            return;
        };
        let Some(span) = self.check.usage.loops.get(&id) else { return self.give_up() };
        let (outer_region, jumps) = (self.state.region, self.jumps);
        let has_entries = span.start.entries != span.end.entries;
        let goes_round = !condition.is_some_and(|it| match tests_first {
            true => !has_entries && self.foreseen_truth(it) == Some(false),
            false => self.check.known_truth(it) == Some(false),
        });
        let region = if goes_round { self.new_region() } else { outer_region };
        let counter = condition
            .zip(step)
            .and_then(|(condition, step)| self.counter_of(condition, step, span, region));
        let outer = (
            std::mem::take(&mut self.breaks),
            std::mem::take(&mut self.continues),
            std::mem::replace(&mut self.counter, counter),
        );
        let unset = match goes_round {
            true if has_entries => {
                self.forget_all();
                Vec::new()
            }
            true => self.forget_changed(span, region),
            false => Vec::new(),
        };

        self.state.region = region;
        let mut exit = condition.filter(|_| tests_first).map(|it| self.test(it));
        self.state.region = region;
        self.statement(body);
        if let Some(state) = self.continues.state.take() {
            let region = self.new_region();
            self.join(&state, region);
        }
        step.into_iter().for_each(|step| self.discard(step));
        exit = exit.or_else(|| condition.map(|it| self.test(it)));

        let mut breaks = std::mem::replace(&mut self.breaks, outer.0);
        self.jumps -= breaks.count + std::mem::replace(&mut self.continues, outer.1).count;
        let is_left_at_its_end = self.jumps == jumps;
        if let Some(counter) = std::mem::replace(&mut self.counter, outer.2)
            .filter(|_| is_left_at_its_end && breaks.count == 0)
        {
            self.report_overrun(&counter);
        }
        let region = if is_left_at_its_end { outer_region } else { self.new_region() };
        exit.iter_mut().chain(&mut breaks.state).for_each(|state| self.settle(state, &unset));
        self.state.is_reached = false;
        exit.iter().chain(&breaks.state).for_each(|state| self.join(state, region));
        if goes_round {
            self.state.region = region;
        }
    }

    /// Gives the slots of the locals that are unset in the first round, each with the fact that says so.
    fn forget_changed(&mut self, span: &Range<Mark>, region: Region) -> Vec<(usize, FactId)> {
        let usage = &self.check.usage;
        let writes = &usage.writes[span.start.writes..span.end.writes];
        self.spend(writes.len() + self.state.slots.len());
        let mut unset = Vec::new();
        for index in 0..self.state.slots.len() {
            let slot = self.state.slots[index];
            if slot.fact == FactId::UNSET && !self.is_plain(slot.local) {
                self.assign(slot.local, Value::Unknown);
            }
        }
        for &local in &usage.replacements[span.start.replacements..span.end.replacements] {
            if let Some(index) =
                self.index_of(local).filter(|&it| self.state.slots[it].fact == FactId::UNSET)
            {
                let doubt =
                    Some(Doubt { region, trail: self.state.trail, is_of_first_round: true });
                self.state.slots[index].fact = self.facts.push(Fact { value: Value::Unset, doubt });
                unset.push((index, self.state.slots[index].fact));
            }
        }
        for &local in writes {
            let Fact { value, doubt } = self.facts[self.fact_id(local)];
            if value != Value::Unset || doubt.is_some_and(|it| it.region != region) {
                self.assign(local, Value::Unknown);
            }
        }
        (self.state.history.escape, self.state.history.unterminated) = (None, None);
        unset
    }

    /// In a state that leaves the loop, a local is still unset if no round that goes on to the next can have set it.
    fn settle(&self, exit: &mut State, unset: &[(usize, FactId)]) {
        for &(index, fact) in unset {
            let stays = !self.state.is_reached || self.state.slots[index].fact == fact;
            if let Some(slot) = exit.slots.get_mut(index).filter(|it| it.fact == fact) {
                slot.fact = if stays { FactId::UNSET } else { FactId::UNKNOWN };
            }
        }
    }

    fn counter_of(
        &self,
        condition: ExprId,
        step: ExprId,
        span: &Range<Mark>,
        region: Region,
    ) -> Option<Counter> {
        let check = self.check;
        let (
            ExprKind::Compare { op, swapped: false, left, right },
            ExprKind::Update { target, result, .. },
        ) = (check.kind(condition), check.kind(step))
        else {
            return None;
        };
        let (local, bound) = (self.subject(left)?, self.foreseen(right)?.single()?);
        let last = match op {
            Op::SLe | Op::ULe => bound,
            Op::SLt | Op::ULt => bound - 1,
            _ => return None,
        };
        let writes = &check.usage.writes[span.start.writes..span.end.writes];
        let counts_up = matches!(check.kind(result), ExprKind::Binary(Op::Add, _, _, one) if check.unit.constant(one) == Some(1));
        let is_bound_fixed = self.subject(right).is_none_or(|it| !writes.contains(&it));
        let is_counter = self.subject(target) == Some(local)
            && counts_up
            && writes.iter().filter(|&&it| it == local).count() == 1;
        (is_counter && is_bound_fixed && self.foreseen(left)?.most <= last).then_some(Counter {
            local,
            last,
            region,
            condition,
            overrun: None,
        })
    }

    /// `element` is accessed, at this byte offset in an array of this length.
    pub(super) fn note_subscript(&mut self, element: ExprId, offset: ExprId, length: u64) {
        let index = match self.check.kind(offset) {
            ExprKind::Binary(Op::Mul, _, index, _)
                if self.check.types().size(self.check.ty(element)) > 1 =>
            {
                index
            }
            _ => offset,
        };
        let (subject, region) = (self.subject(index), self.state.region);
        if self.state.history.may_have_ended || self.state.history.may_be_dead {
            return;
        }
        if let Some(counter) = self.counter.as_mut().filter(|it| {
            Some(it.local) == subject && it.region == region && it.last >= length.into()
        }) {
            counter.overrun.get_or_insert((element, length));
        }
    }

    fn report_overrun(&self, counter: &Counter) {
        let Some((element, length)) = counter.overrun else { return };
        let (session, last) = (self.check.session, counter.last);
        let message =
            format_args!("the index {last} is outside the array, whose length is {length}");
        session.warn_in_hindsight(
            Warning::AggressiveLoopOptimizations,
            self.check.extent(element),
            message,
        );
        session.note(self.check.extent(counter.condition), "in the last round that this allows");
    }
}
