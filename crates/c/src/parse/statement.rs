//! Statements. Runs of labels and chains of `else if` are loops.

use smallvec::SmallVec;

use super::Parser;
use crate::ast::{ExprId, StmtId, StmtKind};
use crate::attributes::{Attributes, Marks};
use crate::check::Guarded;
use crate::diagnostics::{Extent, Result, Warning};
use crate::source::Pos;
use crate::token::{Kind, Token};

impl Parser<'_, '_> {
    /// Reads up to a block's `}`, and tells whether the last item was an expression.
    pub(super) fn block_items(&mut self) -> Result<bool> {
        let (mut ends_with_expression, open) = (false, self.previous);
        self.follows_statement = false;
        while !self.at(Kind::RightBrace) {
            if self.at(Kind::End) {
                return Err(self.unclosed(open, Kind::RightBrace));
            }
            // gcc looks through empty statements for a statement expression's value.
            if !self.eat(Kind::Semicolon) {
                ends_with_expression = self.recovering(|parser| parser.block_item(true))?;
            } else {
                self.follows_statement = true;
            }
        }
        Ok(ends_with_expression)
    }

    /// Reads a statement, or in a block also a declaration, with its labels. Tells whether it was an expression.
    pub(super) fn block_item(&mut self, in_block: bool) -> Result<bool> {
        let mut attributes = Attributes::default();
        loop {
            self.attributes(&mut attributes)?;
            if self.label(&mut attributes)? {
                if self.at(Kind::RightBrace) {
                    return Ok(false);
                }
            } else if !self.eat(Kind::Extension) {
                break;
            }
        }
        self.check.usage.is_announcing |= attributes.has(Marks::FALLS_THROUGH);
        let kind = self.token.kind;
        match kind {
            Kind::Pragma => self.directive(in_block)?,
            Kind::StaticAssert if in_block => self.static_assert()?,
            Kind::LocalLabel if in_block => self.local_labels()?,
            _ if in_block && self.at_declaration() => {
                if self.follows_statement {
                    self.session.warn(
                        Warning::DeclarationAfterStatement,
                        self.token.pos,
                        "this declaration follows a statement",
                    );
                }
                self.declaration(attributes)?;
                self.follows_statement = false;
            }
            _ => return self.statement().inspect(|_| self.follows_statement = true),
        }
        Ok(false)
    }

    /// An unknown name before another name is taken for a type, which gives the better message.
    pub(super) fn at_declaration(&mut self) -> bool {
        self.starts_specifiers(self.token)
            || (self.at(Kind::Identifier)
                && self.check.lookup(self.token.symbol).is_none()
                && self.peek().kind == Kind::Identifier)
    }

    /// Reads a label with the attributes after it, if one comes next.
    fn label(&mut self, attributes: &mut Attributes) -> Result<bool> {
        let Token { kind, pos, symbol, .. } = self.token;
        match kind {
            Kind::Identifier if self.peek().kind == Kind::Colon => {
                self.advance();
                self.advance();
                self.attributes(attributes)?;
                let is_excused = attributes.has(Marks::MAYBE_UNUSED);
                return self.check.define_label(symbol, pos, is_excused).map(|()| true);
            }
            Kind::Default => {
                self.advance();
                self.check.case(None, pos)?;
            }
            Kind::Case => {
                self.advance();
                let low = self.conditional()?;
                let high = if self.eat(Kind::Ellipsis) { self.conditional()? } else { low };
                (low != high).then(|| self.session.extension(pos, "ranges of cases"));
                self.check.case(Some((low, high)), pos)?;
            }
            _ => return Ok(false),
        }
        self.expect(Kind::Colon)?;
        self.attributes(attributes).map(|()| true)
    }

    fn local_labels(&mut self) -> Result<()> {
        loop {
            self.advance();
            let name = self.identifier()?;
            self.check.declare_local_label(name.symbol, name.pos)?;
            if !self.at(Kind::Comma) {
                return self.expect(Kind::Semicolon).map(drop);
            }
        }
    }

    /// Tells whether the statement was an expression.
    fn statement(&mut self) -> Result<bool> {
        let Token { kind, pos, .. } = self.token;
        match kind {
            Kind::LeftBrace | Kind::If | Kind::Switch | Kind::While | Kind::Do | Kind::For => {
                let unroll = std::mem::take(&mut self.unroll);
                self.advance();
                let declares = kind == Kind::For && {
                    let first = self.peek();
                    self.starts_specifiers(first)
                };
                let block = self.check.open_block(kind == Kind::LeftBrace || declares);
                self.nested(|parser| parser.structured_statement(kind, unroll, pos))?;
                self.check.emit_block(block, pos);
                return Ok(false);
            }
            Kind::Goto | Kind::Break | Kind::Continue | Kind::Return => self.jump()?,
            Kind::Asm => self.asm_statement()?,
            Kind::Semicolon => {}
            Kind::Else => return Err(self.session.error(pos, "'else' without an 'if'")),
            _ => {
                let expr = self.expression()?;
                if self.check.types().as_record(self.check.ty(expr)).is_some() {
                    self.check.value(expr)?;
                }
                self.check.lint_sequence(expr);
                if !self.in_statement_expression {
                    self.check.lint_discarded(expr);
                }
                self.check.expression_statement(expr, pos);
                return self.expect(Kind::Semicolon).map(|_| true);
            }
        }
        self.expect(Kind::Semicolon).map(|_| false)
    }

    /// The first token has been read, and a block opened.
    fn structured_statement(&mut self, kind: Kind, unroll: u16, pos: Pos) -> Result<()> {
        match kind {
            Kind::LeftBrace => {
                self.block_items().and_then(|_| self.expect(Kind::RightBrace)).map(drop)
            }
            Kind::If => self.if_statement(pos),
            Kind::Switch => {
                let value = self.parenthesized(Self::expression)?;
                let switch = self.check.open_switch(value, pos)?;
                let body = self.body()?;
                self.check.close_switch(switch, body, pos)
            }
            Kind::While => self.repeating(|parser| {
                let condition = Some(parser.parenthesized(Self::condition)?);
                let body = parser.guarded(pos, |parser| parser.loop_body(condition, pos))?;
                parser.check.emit(
                    StmtKind::Loop { condition, step: None, body, tests_first: true, unroll },
                    pos,
                );
                Ok(())
            }),
            Kind::Do => self.repeating(|parser| {
                parser.lint_empty_body(parser.token, "do");
                let body = parser.loop_body(None, pos)?;
                parser.expect(Kind::While)?;
                let condition = Some(parser.parenthesized(Self::condition)?);
                parser.check.emit(
                    StmtKind::Loop { condition, step: None, body, tests_first: false, unroll },
                    pos,
                );
                parser.expect(Kind::Semicolon).map(drop)
            }),
            _ => self.for_statement(unroll, pos),
        }
    }

    /// Reads the part of a loop that may run again, and that ends with the loop's being emitted.
    fn repeating(&mut self, rule: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.check.usage.mark();
        rule(self).map(|()| self.check.note_loop(start))
    }

    pub(super) fn condition(&mut self) -> Result<ExprId> {
        let expr = self.expression()?;
        self.check.lint_condition(expr, self.site());
        self.check.lint_sequence(expr);
        self.check.condition(expr)
    }

    /// Reads the body of the `if`, `else`, `while` or `for` at `keyword`.
    fn guarded(
        &mut self,
        keyword: Pos,
        rule: impl FnOnce(&mut Self) -> Result<StmtId>,
    ) -> Result<StmtId> {
        let first = self.token;
        let body = rule(self)?;
        if first.kind != Kind::LeftBrace {
            self.check.lint_guarded(Guarded {
                keyword,
                first,
                last: self.previous,
                next: self.token,
            });
        }
        Ok(body)
    }

    /// The statement that another controls.
    fn body(&mut self) -> Result<StmtId> {
        let (pos, block) = (self.token.pos, self.check.open_block(self.at(Kind::LeftBrace)));
        if self.eat(Kind::LeftBrace) {
            self.structured_statement(Kind::LeftBrace, 0, pos)?;
        } else {
            self.block_item(false)?;
        }
        Ok(self.check.close_block(block, pos))
    }

    /// `condition` is tested before it.
    fn loop_body(&mut self, condition: Option<ExprId>, pos: Pos) -> Result<StmtId> {
        self.check.open_loop(pos)?;
        let is_dormant = condition.is_some_and(|it| self.check.known_truth(it) == Some(false));
        let body = if is_dormant { self.conditionally(true, Self::body)? } else { self.body()? };
        self.check.close_loop(pos).map(|()| body)
    }

    fn if_statement(&mut self, mut pos: Pos) -> Result<()> {
        let mut arms: SmallVec<[_; 4]> = SmallVec::new();
        let (mut is_decided, mut keyword) = (false, pos);
        let otherwise = loop {
            let condition = self.parenthesized(Self::condition)?;
            self.check.lint_repeated_condition(condition, &arms);
            let (truth, first) = (self.check.known_truth(condition), self.token);
            let then = self.arm(keyword, is_decided || truth == Some(false))?;
            arms.push((pos, condition, then));
            is_decided |= truth == Some(true);
            let then_text = Extent { first: first.pos, last: self.previous.pos };
            if !self.at(Kind::Else) {
                self.lint_empty_body(first, "if");
                if self.end_of_else.take() == Some(self.previous.pos)
                    && first.kind != Kind::LeftBrace
                {
                    self.session.warn(
                        Warning::DanglingElse,
                        pos,
                        "the 'else' belongs to the inner 'if', and not to this one; add braces",
                    );
                }
                break None;
            }
            keyword = self.advance().pos;
            if !self.at(Kind::If) {
                let first = self.token;
                self.lint_empty_body(first, "else");
                let otherwise = self.arm(keyword, is_decided)?;
                self.check.lint_repeated_arm(
                    [then_text, Extent { first: first.pos, last: self.previous.pos }],
                    pos,
                );
                break Some(otherwise);
            }
            pos = self.advance().pos;
        };
        self.end_of_else = (otherwise.is_some() || arms.len() > 1).then_some(self.previous.pos);
        self.check.if_chain(&arms, otherwise);
        Ok(())
    }

    fn arm(&mut self, keyword: Pos, is_dormant: bool) -> Result<StmtId> {
        self.guarded(keyword, |parser| parser.conditionally(is_dormant, Self::body))
    }

    fn lint_empty_body(&self, first: Token, keyword: &str) {
        if first.kind == Kind::Semicolon {
            let message = format_args!("this ';' is the whole body of the '{keyword}'");
            self.session.warn(Warning::EmptyBody, first.pos, message);
        }
    }

    fn for_statement(&mut self, unroll: u16, pos: Pos) -> Result<()> {
        self.expect(Kind::LeftParen)?;
        while self.eat(Kind::Extension) {}
        if self.at(Kind::StaticAssert) {
            self.static_assert()?;
        } else if self.at_declaration() || self.at_attribute() {
            self.declaration(Attributes::default())?;
            self.check.check_loop_declaration()?;
        } else if let Some(start) = self.clause(Self::expression, Kind::Semicolon)? {
            self.check.lint_step(start);
            self.check.expression_statement(start, pos);
        }
        self.repeating(|parser| parser.for_loop(unroll, pos))
    }

    /// What follows the first `;`.
    fn for_loop(&mut self, unroll: u16, pos: Pos) -> Result<()> {
        let condition = self.clause(Self::condition, Kind::Semicolon)?;
        let step =
            self.clause(Self::expression, Kind::RightParen)?.map(|step| self.check.decay(step));
        step.into_iter().for_each(|step| self.check.lint_step(step));
        let body = self.guarded(pos, |parser| parser.loop_body(condition, pos))?;
        self.check.emit(StmtKind::Loop { condition, step, body, tests_first: true, unroll }, pos);
        Ok(())
    }

    /// An optional expression, and the token that ends it.
    fn clause(
        &mut self,
        rule: fn(&mut Self) -> Result<ExprId>,
        end: Kind,
    ) -> Result<Option<ExprId>> {
        let expr = if self.at(end) { None } else { Some(rule(self)?) };
        self.expect(end).map(|_| expr)
    }

    fn jump(&mut self) -> Result<()> {
        let Token { kind, pos, .. } = self.advance();
        match kind {
            Kind::Return => {
                let value = if self.at(Kind::Semicolon) { None } else { Some(self.expression()?) };
                value.into_iter().for_each(|value| self.check.lint_sequence(value));
                self.check.return_statement(value, pos)
            }
            Kind::Goto if self.eat(Kind::Star) => {
                self.expression().and_then(|address| self.check.goto_address(address, pos))
            }
            Kind::Goto => self.identifier().and_then(|name| self.check.goto(name.symbol, name.pos)),
            _ => self.check.break_or_continue(kind == Kind::Break, pos),
        }
    }

    /// The `(` has been read.
    pub(super) fn statement_expression(&mut self, pos: Pos) -> Result<ExprId> {
        let block = self.check.open_statement_expression(pos)?;
        self.advance();
        self.session.extension(pos, "statements within expressions");
        let outer = std::mem::replace(&mut self.in_statement_expression, true);
        let has_value = self.block_items();
        self.in_statement_expression = outer;
        let has_value = has_value?;
        let expr = self.check.close_statement_expression(block, has_value, pos);
        self.advance();
        Ok(expr)
    }
}
