//! Cancellation, and the barriers that it may cut short.
//!
//! ```text
//! #pragma omp cancel parallel    =>    if (GOMP_cancel(1, true)) goto exit;
//! #pragma omp barrier            =>    if (GOMP_barrier_cancel()) goto exit;
//! ```

use super::code::Expansion;
use super::directive::{Construct, Directive};
use super::region::Region;
use crate::ast::{ExprId, LabelId, Stmt, StmtKind};
use crate::diagnostics::Result;
use crate::types::Type;

impl Expansion<'_, '_> {
    /// `cancel` or `cancellation point`.
    pub fn cancel(&mut self, directive: &Directive) -> Result<()> {
        use Construct::*;
        let name = directive.constructs[0].name();
        let (number, holders): (_, &[_]) = match directive.clauses.cancelled {
            Some(Parallel) => (1, &[Parallel]),
            Some(For) => (2, &[For]),
            Some(Sections) => (4, &[Sections]),
            Some(_) => (8, &[Task, Taskloop]),
            None => {
                let choices = "'parallel', 'for', 'sections' or 'taskgroup'";
                return self.fail(format_args!("'omp {name}' needs {choices}"));
            }
        };
        let innermost = self.regions().iter().rposition(|region| region.construct != Section);
        let Some(index) = innermost.filter(|&it| holders.contains(&self.regions()[it].construct))
        else {
            let holder = holders[0].name();
            return self
                .fail(format_args!("this 'omp {name}' must lie directly in 'omp {holder}'"));
        };
        let which = self.literal(Type::INT, number);
        let is_cancelled = if directive.has(Cancel) {
            let is_asked = self.truth_or(directive.condition(Cancel), true);
            self.ask("GOMP_cancel", Type::BOOL, &[which, is_asked])
        } else {
            self.ask("GOMP_cancellation_point", Type::BOOL, &[which])
        };
        let exit = match self.regions()[index].exit {
            Some(exit) => exit,
            None => self.exit_label()?,
        };
        self.regions_mut()[index].exit = Some(exit);
        let jump = self.jump_if(is_cancelled, exit);
        let place = self.place;
        self.emit(jump, place);
        Ok(())
    }

    fn exit_label(&mut self) -> Result<LabelId> {
        let (name, place) = (self.session.intern(b"omp cancel"), self.place);
        let label = self.new_label(name, place)?;
        self.usage.labels.insert(label);
        Ok(label)
    }

    fn jump_if(&mut self, condition: ExprId, label: LabelId) -> StmtKind {
        let jump = Stmt { kind: StmtKind::Goto(label), pos: self.place };
        StmtKind::If(condition, self.unit.stmts.push(jump), None)
    }

    pub fn barrier(&mut self) -> Result<()> {
        self.wait_for_team("GOMP_barrier")
    }

    /// Calls a routine that ends in a barrier. A `cancel` further on may yet call for its other form.
    pub(super) fn wait_for_team(&mut self, routine: &str) -> Result<()> {
        let plain = self.block(|it| {
            it.tell(routine, &[]);
            Ok(())
        })?;
        self.place_statement(plain);
        let team = self.regions().iter().rposition(|it| it.construct == Construct::Parallel);
        if let Some(team) = team {
            let is_cancelled = self.ask(&format!("{routine}_cancel"), Type::BOOL, &[]);
            self.regions_mut()[team].barriers.push((plain, is_cancelled));
        }
        Ok(())
    }

    /// Marks the place where the threads of a region go on that has been cancelled.
    pub(super) fn place_exit(&mut self, region: &Region) -> Result<()> {
        let Some(exit) = region.exit else { return Ok(()) };
        for &(barrier, is_cancelled) in &region.barriers {
            self.unit.stmts[barrier].kind = self.jump_if(is_cancelled, exit);
        }
        let (bypassed, place) = (self.unit.locals.next_key(), self.place);
        self.place_label(exit, Some(bypassed), place)
    }
}
