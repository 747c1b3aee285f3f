//! GNU `asm`, in functions and outside them.

use super::Parser;
use crate::check::WrittenOperand;
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::token::Kind;

impl Parser<'_, '_> {
    pub(super) fn top_level_asm(&mut self) -> Result<()> {
        let pos = self.advance().pos;
        let text = self.parenthesized(Self::string_bytes)?;
        let unit = &mut self.check.unit;
        unit.asm_starts.push((pos, unit.top_level_asm.len()));
        self.check.unit.top_level_asm.extend(text.into_iter().chain([b'\n']));
        self.expect(Kind::Semicolon).map(drop)
    }

    pub(super) fn asm_statement(&mut self) -> Result<()> {
        let pos = self.advance().pos;
        let mut is_goto = false;
        while self.eat(Kind::Volatile) || self.eat(Kind::Inline) || self.at(Kind::Goto) {
            is_goto |= self.eat(Kind::Goto);
        }
        self.expect(Kind::LeftParen)?;
        let template = self.string_bytes()?;
        let is_extended = self.at(Kind::Colon);
        let mut operands = self.asm_section(|parser| parser.asm_operand(true))?;
        operands.append(&mut self.asm_section(|parser| parser.asm_operand(false))?);
        let clobbers = self.asm_section(|parser| {
            Ok(String::from_utf8_lossy(&parser.string_bytes()?).into_owned())
        })?;
        let mut labels = Vec::new();
        if is_goto {
            labels = self.asm_section(|parser| Ok(parser.identifier()?.symbol))?;
            if labels.is_empty() {
                return Err(self
                    .session
                    .error(self.token.pos, "'asm goto' needs a list of labels"));
            }
        }
        self.expect(Kind::RightParen)?;
        self.check.asm_statement(template, is_extended.then_some(&operands), clobbers, &labels, pos)
    }

    /// A colon and a list, if they come next.
    fn asm_section<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut has_more =
            self.eat(Kind::Colon) && !self.at(Kind::Colon) && !self.at(Kind::RightParen);
        while has_more {
            items.push(item(self)?);
            has_more = self.eat(Kind::Comma);
        }
        Ok(items)
    }

    fn asm_operand(&mut self, is_output: bool) -> Result<WrittenOperand> {
        let mut name = Symbol::EMPTY;
        if self.eat(Kind::LeftBracket) {
            name = self.identifier()?.symbol;
            self.expect(Kind::RightBracket)?;
        }
        Ok(WrittenOperand {
            name,
            constraint: self.string_bytes()?,
            expr: self.parenthesized(Self::expression)?,
            is_output,
        })
    }
}
