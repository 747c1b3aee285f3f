//! Which thread runs which iterations of `omp for`. A thread works out a static share itself, just
//! as gcc's code does, and asks libgomp for any other.

use super::code::{COUNT, Expansion};
use super::directive::{Directive, ScheduleKind};
use super::loops::Nest;
use crate::ast::{ExprId, StmtId};
use crate::diagnostics::Result;
use crate::token::Kind;
use crate::types::Type;

fn needs_library(directive: &Directive) -> bool {
    directive.clauses.schedule.kind != ScheduleKind::Static || directive.clauses.ordered
}

impl Expansion<'_, '_> {
    /// `work` runs the nest's range, which must not be empty.
    pub(super) fn share_iterations(
        &mut self,
        nest: &Nest,
        directive: &Directive,
        work: StmtId,
    ) -> Result<()> {
        if needs_library(directive) {
            return self.ask_for_shares(nest, directive, work);
        }
        let [thread, threads] = ["omp_get_thread_num", "omp_get_num_threads"].map(|routine| {
            let number = self.ask(routine, Type::INT, &[]);
            self.hold_as(COUNT, number)
        });
        match nest.chunk {
            Some(chunk) => self.take_turns(nest, chunk, [thread, threads], work),
            None => self.take_one_share(nest, [thread, threads], work),
        }
    }

    /// The first threads get one iteration more than the others.
    fn take_one_share(
        &mut self,
        nest: &Nest,
        [thread, threads]: [ExprId; 2],
        work: StmtId,
    ) -> Result<()> {
        let [next, end] = nest.range;
        let [share, extra] = [Kind::Slash, Kind::Percent].map(|operator| {
            let value = self.op(nest.total, operator, threads);
            self.hold(value)
        });
        let (plain, extra_before) =
            (self.op(share, Kind::Star, thread), self.lesser(thread, extra));
        let first = self.op(plain, Kind::Plus, extra_before);
        self.set(next, first);
        let (plain_end, has_extra) =
            (self.op(next, Kind::Plus, share), self.op(thread, Kind::Less, extra));
        let last = self.op(plain_end, Kind::Plus, has_extra);
        self.set(end, last);
        let runs = self.op(next, Kind::Less, end);
        self.when(runs, |it| {
            it.place_statement(work);
            Ok(())
        })
    }

    fn take_turns(
        &mut self,
        nest: &Nest,
        chunk: ExprId,
        [thread, threads]: [ExprId; 2],
        work: StmtId,
    ) -> Result<()> {
        let [next, end] = nest.range;
        // A chunk beyond the whole loop would only make the products overflow.
        let chunk = self.lesser(chunk, nest.total);
        let chunk = self.hold(chunk);
        let first = self.op(thread, Kind::Star, chunk);
        let (start, round) = (self.variable(first), self.op(threads, Kind::Star, chunk));
        let next_start = self.op(start, Kind::Plus, round);
        let (goes_on, step) =
            (self.op(start, Kind::Less, nest.total), self.assignment(start, next_start));
        self.repeat(goes_on, Some(step), |it| {
            it.set(next, start);
            let full = it.op(start, Kind::Plus, chunk);
            let last = it.lesser(full, nest.total);
            it.set(end, last);
            it.place_statement(work);
            Ok(())
        })
    }

    fn ask_for_shares(&mut self, nest: &Nest, directive: &Directive, work: StmtId) -> Result<()> {
        let clauses = &directive.clauses;
        let (schedule, default_chunk) = match clauses.schedule.kind {
            ScheduleKind::Static => ("static", Some(0)),
            ScheduleKind::Dynamic => ("dynamic", Some(1)),
            ScheduleKind::Guided => ("guided", Some(1)),
            ScheduleKind::Runtime => ("runtime", None),
        };
        let (start_kind, next_kind) = match clauses.doacross {
            Some(_) => ("doacross_", ""),
            None if clauses.ordered => ("ordered_", "ordered_"),
            None => ("", ""),
        };
        let mut arguments = if clauses.doacross.is_some() {
            let inner = nest.levels[nest.collapsed..].iter().map(|level| level.count);
            let counts: Vec<_> = [nest.total].into_iter().chain(inner).collect();
            vec![self.literal(Type::UNSIGNED, counts.len() as i128), self.array_of(COUNT, &counts)]
        } else {
            vec![
                self.literal(Type::BOOL, 1),
                self.literal(COUNT, 0),
                nest.total,
                self.literal(COUNT, 1),
            ]
        };
        arguments
            .extend(default_chunk.map(|it| nest.chunk.unwrap_or_else(|| self.literal(COUNT, it))));
        // The range itself stays out of memory.
        let answers = [(); 2].map(|()| self.temporary(COUNT));
        let addresses = answers.map(|answer| self.untyped_address(answer));
        arguments.extend(addresses);
        let has_first = self.ask(
            &format!("GOMP_loop_ull_{start_kind}{schedule}_start"),
            Type::BOOL,
            &arguments,
        );
        let has_more =
            self.ask(&format!("GOMP_loop_ull_{next_kind}{schedule}_next"), Type::BOOL, &addresses);
        let share = self.block(|it| {
            nest.range.into_iter().zip(answers).for_each(|(end, answer)| it.set(end, answer));
            it.place_statement(work);
            Ok(())
        })?;
        self.when(has_first, |it| {
            it.repeat_after(share, has_more);
            Ok(())
        })
    }

    pub(super) fn end_shared_loop(&mut self, directive: &Directive) -> Result<()> {
        match (needs_library(directive), directive.waits()) {
            (true, true) => self.wait_for_team("GOMP_loop_end")?,
            (true, false) => self.tell("GOMP_loop_end_nowait", &[]),
            (false, true) => self.barrier()?,
            (false, false) => {}
        }
        Ok(())
    }
}
