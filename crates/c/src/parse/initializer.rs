//! Initializers and designators.

use super::Parser;
use crate::ast::Initializer;
use crate::check::InitBuilder;
use crate::diagnostics::{Result, Warning};
use crate::options::Standard;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::Type;

impl Parser<'_, '_> {
    /// Gives the object's type too, which the initializer may have completed.
    pub(super) fn initializer(&mut self, ty: Type, pos: Pos) -> Result<(Type, Initializer)> {
        let mut builder = self.check.begin_initializer(ty, pos)?;
        if self.check.types().is_scalar(ty)
            && self.at(Kind::LeftBrace)
            && self.peek().kind == Kind::LeftBrace
        {
            self.session.warn(
                Warning::Constraint,
                self.token.pos,
                "a scalar's initializer has more than one pair of braces",
            );
        }
        self.initializer_value(&mut builder)?;
        self.check.finish_initializer(builder, pos)
    }

    fn initializer_value(&mut self, builder: &mut InitBuilder) -> Result<()> {
        if self.at(Kind::LeftBrace) {
            return self.nested(|parser| parser.initializer_list(builder));
        }
        let value = self.assignment()?;
        self.check.lint_sequence(value);
        self.check.initialize(builder, value)
    }

    fn initializer_list(&mut self, builder: &mut InitBuilder) -> Result<()> {
        let open = self.advance();
        self.check.open_brace(builder, open.pos)?;
        if self.at(Kind::RightBrace) && self.session.options.standard < Standard::C23 {
            self.session.extension(open.pos, "an empty initializer");
        }
        while !self.at(Kind::RightBrace) {
            let start = self.token;
            self.designation(builder)?;
            if self.token.pos == start.pos {
                self.check.expect_positional(builder, start.pos);
            }
            self.initializer_value(builder)?;
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.close(open, Kind::RightBrace)?;
        self.check.close_brace(builder, self.previous.pos)
    }

    /// Reads designators and their `=`, if any come next. GNU C also has `name:` and `[index]` without `=`.
    fn designation(&mut self, builder: &mut InitBuilder) -> Result<()> {
        if self.at(Kind::Identifier) && self.peek().kind == Kind::Colon {
            let name = self.advance();
            self.advance();
            return self.check.designate_field(builder, name, true);
        }
        let mut is_first = true;
        loop {
            if self.eat(Kind::Dot) {
                let name = self.identifier()?;
                self.check.designate_field(builder, name, is_first)?;
            } else if self.eat(Kind::LeftBracket) {
                let first = self.conditional()?;
                let last = if self.eat(Kind::Ellipsis) { self.conditional()? } else { first };
                self.expect(Kind::RightBracket)?;
                self.check.designate_elements(builder, first, last, is_first)?;
            } else if is_first
                || (self.previous.kind == Kind::RightBracket && !self.at(Kind::Assign))
            {
                return Ok(());
            } else {
                return self.expect(Kind::Assign).map(drop);
            }
            is_first = false;
        }
    }
}
