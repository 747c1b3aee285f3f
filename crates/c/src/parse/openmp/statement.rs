//! The blocks and loops that follow directives.

use keel_ir::Ordering;

use super::name::Name;
use crate::ast::ExprId;
use crate::attributes::Attributes;
use crate::check::{Construct, Directive, Level};
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::token::Kind;

impl Parser<'_, '_> {
    /// Reads what a directive applies to, for those of its constructs that are still to be opened.
    pub(super) fn construct(
        &mut self,
        directive: &Directive,
        constructs: &[Construct],
    ) -> Result<()> {
        use Construct::*;
        let [construct, inner @ ..] = constructs else { return self.structured_block() };
        let pos = directive.pos;
        let mut expansion = self.check.expansion(pos);
        match *construct {
            Parallel => {
                let outlined = expansion.open_parallel(directive)?;
                self.construct(directive, inner)?;
                self.check.expansion(pos).close_parallel(outlined, directive)?;
            }
            Task => {
                let outlined = expansion.open_task(directive, &directive.clauses.items, &[])?;
                self.structured_block()?;
                self.check.expansion(pos).close_task(outlined, directive)?;
            }
            Single => {
                expansion.open_single(directive)?;
                self.structured_block()?;
                self.check.expansion(pos).close_single(directive)?;
            }
            Ordered if directive.stands_alone() => expansion.ordered_dependences(directive)?,
            Master | Critical | Taskgroup | Ordered => {
                expansion.open_region(*construct, directive)?;
                self.construct(directive, inner)?;
                self.check.expansion(pos).close_plain_region(directive)?;
            }
            For | Simd | Taskloop => self.loop_nest(*construct, directive)?,
            Sections => self.sections(directive)?,
            Section => {
                return Err(self
                    .session
                    .error(pos, "'omp section' must lie directly in 'omp sections'"));
            }
            Atomic => self.atomic_statement(directive)?,
            Barrier => expansion.barrier()?,
            Taskwait => expansion.taskwait(directive),
            Taskyield => expansion.taskyield(),
            Flush => expansion.flush(directive.clauses.ordering.unwrap_or(Ordering::Sequential)),
            Cancel | CancellationPoint => expansion.cancel(directive)?,
        }
        Ok(())
    }

    fn structured_block(&mut self) -> Result<()> {
        let (pos, block) = (self.token.pos, self.check.open_block(true));
        self.conditionally(false, |parser| parser.block_item(false))?;
        self.check.emit_block(block, pos);
        Ok(())
    }

    fn at_section(&self) -> bool {
        self.at(Kind::Pragma)
            && self.name_of(self.token) == Some(Name::Constructs(&[Construct::Section]))
    }

    fn sections(&mut self, directive: &Directive) -> Result<()> {
        let open = self.expect(Kind::LeftBrace)?;
        let privates = self.check.expansion(directive.pos).open_sections(directive)?;
        let mut sections = Vec::new();
        while !self.at(Kind::RightBrace) && !self.at(Kind::End) {
            let pos = self.token.pos;
            if self.at_section() {
                self.within_pragma(|_, _| Ok(()))?;
            }
            self.check.expansion(pos).open_region(Construct::Section, directive)?;
            while !self.at_section() && !self.at(Kind::RightBrace) && !self.at(Kind::End) {
                self.conditionally(false, |it| it.recovering(|parser| parser.block_item(true)))?;
            }
            sections.push(self.check.expansion(pos).close_region()?.1);
        }
        self.close(open, Kind::RightBrace)?;
        self.check.expansion(directive.pos).close_sections(&privates, &sections, directive)
    }

    /// Only braces and empty statements may stand between the loops of a nest.
    fn loop_nest(&mut self, construct: Construct, directive: &Directive) -> Result<()> {
        let (mut levels, mut braces, depth) = (Vec::new(), 0, self.depth);
        self.unroll = 0;
        while levels.len() < directive.depth() {
            while !levels.is_empty()
                && (self.at(Kind::LeftBrace) || (braces > 0 && self.at(Kind::Semicolon)))
            {
                braces += usize::from(self.advance().kind == Kind::LeftBrace);
            }
            if !self.at(Kind::For) {
                let wanted = if levels.is_empty() {
                    "a 'for' loop"
                } else {
                    "the next 'for' loop of the nest"
                };
                return Err(self.unexpected(wanted));
            }
            self.descend()?;
            levels.push(self.loop_header(&levels)?);
        }
        let nest = self.check.expansion(directive.pos).open_nest(construct, directive, levels)?;
        self.structured_block()?;
        self.depth = depth;
        for _ in 0..braces {
            while self.eat(Kind::Semicolon) {}
            if !self.eat(Kind::RightBrace) {
                return self.refuse("the loops of the nest must hold nothing but each other");
            }
        }
        self.check.expansion(directive.pos).close_nest(nest, directive)
    }

    /// The bound will take the variable's type, so the comparison gets no warning about signs.
    fn loop_test(&mut self) -> Result<ExprId> {
        let mut test = self.right_operand(Kind::Less)?;
        if self.token.kind.is_comparison() {
            let operator = self.advance();
            let right = self.right_operand(operator.kind)?;
            test = self.check.binary_operator(operator.kind, test, right, operator.pos)?;
        }
        if !self.at(Kind::Semicolon) {
            return self
                .refuse("the loop's test must be one comparison of its variable with a bound");
        }
        Ok(test)
    }

    fn loop_header(&mut self, outer: &[Level]) -> Result<Level> {
        let pos = self.advance().pos;
        self.expect(Kind::LeftParen)?;
        while self.eat(Kind::Extension) {}
        let start = if self.at_declaration() {
            self.declaration(Attributes::default())?;
            self.check.expansion(pos).declared_start(outer)?
        } else if self.at(Kind::Identifier) && self.peek().kind == Kind::Assign {
            let variable = self.variable(false)?;
            self.advance();
            let value = self.assignment()?;
            self.expect(Kind::Semicolon)?;
            self.check.expansion(pos).assigned_start(variable, value, outer)?
        } else {
            return self.refuse("the loop must give its variable a first value");
        };
        let test = self.loop_test()?;
        self.expect(Kind::Semicolon)?;
        let change = self.expression()?;
        self.expect(Kind::RightParen)?;
        self.check.expansion(pos).level(start, test, change, outer)
    }
}
