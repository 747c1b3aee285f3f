//! `sections` and `single`: blocks that one thread of a team runs.

use super::code::Expansion;
use super::directive::{Construct, Directive};
use super::private::Privates;
use crate::ast::{ExprId, StmtId, StmtKind};
use crate::diagnostics::Result;
use crate::token::Kind;
use crate::types::Type;

impl Expansion<'_, '_> {
    pub fn open_sections(&mut self, directive: &Directive) -> Result<Privates> {
        let privates = self.privatize_in_team(&directive.clauses.items)?;
        self.open_region(Construct::Sections, directive)?;
        Ok(privates)
    }

    /// The library hands out the numbers of the sections, from 1, and then zero.
    pub fn close_sections(
        &mut self,
        privates: &Privates,
        sections: &[StmtId],
        directive: &Directive,
    ) -> Result<()> {
        let (region, _) = self.close_region()?;
        let count = self.literal(Type::UNSIGNED, sections.len() as i128);
        let first = self.ask("GOMP_sections_start", Type::UNSIGNED, &[count]);
        let (number, next) =
            (self.variable(first), self.ask("GOMP_sections_next", Type::UNSIGNED, &[]));
        let step = self.assignment(number, next);
        self.repeat(number, Some(step), |it| {
            for (own_number, &section) in (1..).zip(sections) {
                let is_due = it.op_literal(number, Kind::EqualEqual, own_number);
                it.when(is_due, |it| {
                    it.place_statement(section);
                    if own_number == sections.len() as i128 {
                        it.copy_out(privates)
                    } else {
                        Ok(())
                    }
                })?;
            }
            Ok(())
        })?;
        self.combine_reductions(privates, true)?;
        self.place_exit(&region)?;
        if directive.waits() {
            return self.wait_for_team("GOMP_sections_end");
        }
        self.tell("GOMP_sections_end_nowait", &[]);
        Ok(())
    }

    pub fn open_single(&mut self, directive: &Directive) -> Result<()> {
        self.open_region(Construct::Single, directive)?;
        self.privatize(&directive.clauses.items).map(drop)
    }

    pub fn close_single(&mut self, directive: &Directive) -> Result<()> {
        let ((_, body), place) = (self.close_region()?, self.place);
        let objects: Vec<_> = directive.clauses.copyprivate.iter().map(|it| it.object).collect();
        if objects.is_empty() {
            let is_chosen = self.ask("GOMP_single_start", Type::BOOL, &[]);
            self.emit(StmtKind::If(is_chosen, body, None), place);
        } else {
            self.broadcast(body, &objects)?;
        }
        if directive.waits() { self.barrier() } else { Ok(()) }
    }

    /// The thread that runs the block tells the others where its objects are.
    fn broadcast(&mut self, body: StmtId, objects: &[ExprId]) -> Result<()> {
        let addresses = self.ask("GOMP_single_copy_start", Type::VOID_POINTER, &[]);
        let (addresses, place) = (self.hold(addresses), self.place);
        let receive = self.block(|it| {
            objects.iter().enumerate().try_for_each(|(index, &object)| {
                let address = it.nth(addresses, index, Type::VOID_POINTER);
                let source = it.object_at(address, it.ty(object));
                it.copy_object(object, source)
            })
        })?;
        let send = self.block(|it| {
            it.place_statement(body);
            let own: Vec<_> = objects.iter().map(|&object| it.untyped_address(object)).collect();
            let own = it.array_of(Type::VOID_POINTER, &own);
            it.tell("GOMP_single_copy_end", &[own]);
            Ok(())
        })?;
        self.emit(StmtKind::If(addresses, receive, Some(send)), place);
        Ok(())
    }
}
