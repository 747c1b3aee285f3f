//! The loop constructs. Whoever is given the iterations from `next` to `end` runs them a row of the
//! innermost collapsed loop at a time:
//!
//! ```text
//! while (next < end) {
//!     i = …next / columns…;  j = …next % columns…;
//!     for (stop = min(end, end of the row); next < stop; next++, j += step) BODY
//! }
//! if (end == total) the originals get their last values
//! ```

use super::canonical::Level;
use super::code::{COUNT, Expansion};
use super::directive::{Construct, Directive, Item, Sharing};
use super::outline::Outlined;
use super::private::Privates;
use crate::ast::{ExprId, StmtId};
use crate::diagnostics::Result;
use crate::mentions::{Mention, Part, mentions};
use crate::token::Kind;
use crate::types::Type;

/// A loop construct whose body is being read.
pub struct Nest {
    /// `for`, `taskloop`, or a `simd` that is combined with neither.
    construct: Construct,
    pub(super) levels: Vec<Level>,
    pub(super) collapsed: usize,
    /// How many iterations the collapsed loops have together.
    pub(super) total: ExprId,
    /// The numbers of the next iteration to run, and of the first not to.
    pub(super) range: [ExprId; 2],
    pub(super) chunk: Option<ExprId>,
    privates: Privates,
    /// The levels whose variables' originals get the values that the loops end with.
    finished: Vec<Level>,
    task: Option<Outlined>,
    /// The body's first.
    first_expr: ExprId,
}

impl Expansion<'_, '_> {
    pub fn open_nest(
        &mut self,
        construct: Construct,
        directive: &Directive,
        levels: Vec<Level>,
    ) -> Result<Nest> {
        let collapsed = directive.collapsed();
        let mut total = levels[0].count;
        for level in &levels[1..collapsed] {
            total = self.op(total, Kind::Star, level.count);
        }
        let (total, range) = (self.hold(total), [(); 2].map(|()| self.temporary(COUNT)));
        let chunk = directive.clauses.schedule.chunk.map(|chunk| self.hold_as(COUNT, chunk));
        let (items, finished) = self.split_items(directive, &levels)?;
        let (privates, task) = match construct {
            Construct::For => (self.privatize_in_team(&items)?, None),
            Construct::Simd => (self.privatize(&items)?, None),
            _ => {
                let variables: Vec<_> = levels.iter().map(|level| level.variable).collect();
                let mut task = self.open_task(directive, &items, &variables)?;
                let originals = finished.iter().filter_map(|level| self.declared(level.original?));
                let originals: Vec<_> = originals.collect();
                self.regions_mut()
                    .last_mut()
                    .into_iter()
                    .for_each(|it| it.listed.extend(&originals));
                (std::mem::take(&mut task.privates), Some(task))
            }
        };
        let place = self.place;
        self.open_loop(place)?;
        self.open_region(construct, directive)?.doacross =
            directive.clauses.doacross.map(|_| (levels.clone(), collapsed));
        let first_expr = self.unit.exprs.next_key();
        Ok(Nest {
            construct,
            levels,
            collapsed,
            total,
            range,
            chunk,
            privates,
            finished,
            task,
            first_expr,
        })
    }

    /// Gives the items that are no loop's variable, and the levels whose variables keep their last values.
    fn split_items(
        &mut self,
        directive: &Directive,
        levels: &[Level],
    ) -> Result<(Vec<Item>, Vec<Level>)> {
        let (mut items, mut finished) = (directive.clauses.items.clone(), Vec::new());
        for &level in levels {
            let item = items.iter().position(|item| item.variable.name == level.name);
            let keeps_value = match item.map(|index| items.remove(index).sharing) {
                _ if level.original.is_none() => false,
                None => directive.has(Construct::Simd),
                Some(Sharing::Shared) if directive.has(Construct::Parallel) => false,
                Some(Sharing::Private { first: None, is_last }) => is_last,
                Some(Sharing::Linear { .. }) => true,
                Some(_) => {
                    return self.misuse(
                        level.name,
                        "is a loop's variable, and so can only be private, lastprivate or linear",
                    );
                }
            };
            finished.extend(keeps_value.then_some(level));
        }
        for item in &mut items {
            if let Sharing::Linear { first, step } = &mut item.sharing {
                let place = self.place;
                if let Some(element) = self.types().pointee(self.ty(*first)) {
                    *step = self.scale(*step, element, place)?;
                }
                *step = self.hold(*step);
            }
        }
        Ok((items, finished))
    }

    pub fn close_nest(&mut self, nest: Nest, directive: &Directive) -> Result<()> {
        let (place, [next, end]) = (self.place, nest.range);
        let (region, body) = self.close_region()?;
        self.close_loop(place)?;
        if region.is_simd {
            self.allow_regrouping(&nest.privates, nest.first_expr);
        }
        let work = self.block(|it| it.run_range(&nest, body))?;
        match nest.construct {
            Construct::For => self.share_iterations(&nest, directive, work)?,
            Construct::Taskloop => self.place_statement(work),
            _ => {
                let zero = self.literal(COUNT, 0);
                self.set(next, zero);
                self.set(end, nest.total);
                let runs = self.op(next, Kind::Less, end);
                self.when(runs, |it| {
                    it.place_statement(work);
                    Ok(())
                })?;
                // A loop that never runs has still set its variable.
                self.finish_variables(&nest.finished);
            }
        }
        self.combine_reductions(&nest.privates, nest.construct != Construct::Simd)?;
        self.place_exit(&region)?;
        match &nest.task {
            Some(task) => self.close_taskloop(task, directive, nest.range, nest.total),
            None if nest.construct == Construct::For => self.end_shared_loop(directive),
            None => Ok(()),
        }
    }

    /// The range is not empty.
    fn run_range(&mut self, nest: &Nest, body: StmtId) -> Result<()> {
        let [next, end] = nest.range;
        let (outer, innermost) =
            (&nest.levels[..nest.collapsed - 1], &nest.levels[nest.collapsed - 1]);
        if outer.is_empty() {
            self.move_to(innermost, next);
            self.run_row(nest, end, body)?;
        } else {
            let goes_on = self.op(next, Kind::Less, end);
            self.repeat(goes_on, None, |it| {
                let rest = it.variable(next);
                for level in nest.levels[1..nest.collapsed].iter().rev() {
                    let index = it.op(rest, Kind::Percent, level.count);
                    it.move_to(level, index);
                    let quotient = it.op(rest, Kind::Slash, level.count);
                    it.set(rest, quotient);
                }
                it.move_to(&outer[0], rest);
                let left_in_row = it.op(innermost.count, Kind::Minus, innermost.index);
                let row_end = it.op(next, Kind::Plus, left_in_row);
                let stop = it.lesser(row_end, end);
                let stop = it.hold(stop);
                it.run_row(nest, stop, body)
            })?;
        }
        if nest.privates.last.is_empty() && nest.finished.is_empty() {
            return Ok(());
        }
        let was_last = self.op(end, Kind::EqualEqual, nest.total);
        self.when(was_last, |it| {
            if nest.construct != Construct::Simd {
                it.finish_variables(&nest.finished);
            }
            it.copy_out(&nest.privates)
        })
    }

    fn run_row(&mut self, nest: &Nest, stop: ExprId, body: StmtId) -> Result<()> {
        let ([next, _], level) = (nest.range, &nest.levels[nest.collapsed - 1]);
        let mentioned = mentions(&self.unit, [Part::Stmt(body)]);
        let mention = self.as_local(level.variable).and_then(|local| mentioned.get(&local));
        let is_steered = mention == Some(&Mention::Assigned);
        let goes_on = if is_steered {
            self.is_within_row(level, [next, stop])
        } else {
            self.op(next, Kind::Less, stop)
        };
        let (stepped, counted) = (self.next_iteration(level), self.increment(next));
        let step = self.sequence(stepped, counted);
        self.repeat(goes_on, Some(step), |it| {
            for linear in &nest.privates.linear {
                let value = it.advanced(linear.start, next, linear.step);
                it.set(linear.copy, value);
            }
            it.run_whole(&nest.levels[nest.collapsed..], body)
        })?;
        if is_steered {
            self.set(next, stop);
        }
        Ok(())
    }

    /// The test for a body that assigns to the variable, as in `i = n` to stop early. OpenMP forbids
    /// that, but with gcc it works.
    fn is_within_row(&mut self, level: &Level, [next, stop]: [ExprId; 2]) -> ExprId {
        let length = self.op(stop, Kind::Minus, next);
        let further = self.op_literal(length, Kind::Minus, 1);
        let last = self.value_after(level, further);
        let last = self.hold(last);
        self.op(
            level.variable,
            if level.goes_up { Kind::LessEqual } else { Kind::GreaterEqual },
            last,
        )
    }

    /// The loops that `ordered(N)` takes in beyond the collapsed ones.
    fn run_whole(&mut self, levels: &[Level], body: StmtId) -> Result<()> {
        let [level, inner @ ..] = levels else {
            self.place_statement(body);
            return Ok(());
        };
        let zero = self.literal(Type::INT, 0);
        self.move_to(level, zero);
        let (goes_on, step) =
            (self.op(level.index, Kind::Less, level.count), self.next_iteration(level));
        self.repeat(goes_on, Some(step), |it| it.run_whole(inner, body))
    }

    fn finish_variables(&mut self, levels: &[Level]) {
        for level in levels {
            self.move_to(level, level.count);
            level.original.into_iter().for_each(|original| self.set(original, level.variable));
        }
    }
}
