//! After an error, skips to the end of the statement or declaration, so that one run finds several.

use super::Parser;
use crate::diagnostics::{Reported, Result};
use crate::token::{Flags, Kind};

impl Parser<'_, '_> {
    /// Applies the rule for a statement or a declaration. Fails only if the parse cannot go on.
    #[inline]
    pub(super) fn recovering<T: Default>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (checkpoint, depth, braces) = (self.check.checkpoint(), self.depth, self.open_braces);
        let is_for = self.at(Kind::For) || self.at(Kind::Pragma);
        let (derivations, arguments, start) =
            (self.derivations.len(), self.arguments.len(), self.token);
        rule(self).or_else(|Reported| {
            self.check.restore(checkpoint);
            self.depth = depth;
            self.derivations.truncate(derivations);
            self.arguments.truncate(arguments);
            let has_moved = (self.token.pos, self.token.kind) != (start.pos, start.kind);
            let has_ended =
                has_moved && self.previous.kind == Kind::Semicolon && self.open_braces == braces;
            if is_for || !has_ended {
                self.skip_construct(braces, is_for);
            }
            if self.at(Kind::End) || self.session.is_stopped() {
                Err(Reported)
            } else {
                Ok(T::default())
            }
        })
    }

    /// Skips past the `;` or `}` that ends a construct which began inside `braces` braces. A `for`
    /// has semicolons of its own, so there only one at the end of a line counts.
    #[cold]
    fn skip_construct(&mut self, braces: u32, is_for: bool) {
        let mut token = self.previous;
        while !self.session.is_stopped() {
            if token.kind == Kind::Identifier {
                self.check.doubt(token.symbol);
            }
            if self.at(Kind::End)
                || (self.at(Kind::Pragma) && self.open_braces == braces)
                || (self.at(Kind::RightBrace) && self.open_braces == braces && braces > 0)
            {
                return;
            }
            if self.at(Kind::RightBrace) && self.open_braces == 0 {
                self.open_braces = 1;
            }
            token = self.advance();
            let starts_line = self.token.has(Flags::LINE_START);
            let ends = match token.kind {
                Kind::Semicolon => starts_line || !is_for,
                Kind::RightBrace => starts_line,
                _ => false,
            };
            if ends && self.open_braces == braces && !self.at(Kind::Else) {
                return;
            }
        }
    }
}
