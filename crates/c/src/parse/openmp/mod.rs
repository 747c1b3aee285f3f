//! `#pragma omp`. Such a pragma reaches the parser as one token, whose text is read as tokens of its own.

mod atomic;
mod clause;
mod declarative;
mod list;
mod name;
mod statement;
mod variants;

pub use variants::SimdDirective;

use super::Parser;
use crate::check::{Clauses, Construct, Directive};
use crate::diagnostics::{Result, Warning};
use crate::token::{Kind, Token};
use name::Name;

impl<'a> Parser<'_, 'a> {
    /// Whether a pragma is OpenMP's, and the options give it a meaning.
    pub(super) fn is_directive(&self, pragma: Token) -> bool {
        let options = self.session.options;
        if !options.openmp && !options.openmp_simd {
            return false;
        }
        let name = self.name_of(pragma);
        if name == Some(Name::Unknown) && options.openmp {
            let text = self.session.token_text(pragma);
            let message = format_args!("'#pragma {text}' is ignored: gcc 12 has no such directive");
            self.session.warn(Warning::UnknownPragmas, pragma.pos, message);
            return false;
        }
        name.is_some_and(|name| options.openmp || name.is_about_simd())
    }

    /// The current token is a directive. `in_block` tells whether a declaration could stand here.
    /// The text after a faulty one is read as if that were not there.
    pub(super) fn directive(&mut self, in_block: bool) -> Result<()> {
        let (pos, checkpoint) = (self.token.pos, self.check.checkpoint());
        let Some(Name::Constructs(constructs)) = self.name_of(self.token) else {
            if self.within_pragma(|parser, name| parser.declarative(name)).is_err() {
                self.check.restore(checkpoint);
            }
            return Ok(());
        };
        if self.check.is_file_scope() {
            self.advance();
            self.session.error(pos, "this directive must be in a function");
            return Ok(());
        }
        let block = self.check.open_block(true);
        let read = self.within_pragma(|parser, _| {
            let clauses = parser.clauses(constructs)?;
            let directive = parser.as_enabled(Directive { constructs, clauses, pos });
            if directive.stands_alone() && !in_block {
                return Err(parser
                    .session
                    .error(pos, "this directive must stand directly in a block"));
            }
            parser.check.expansion(pos).check_nesting(&directive)?;
            parser.check.expansion(pos).check_originals(&directive).map(|()| directive)
        });
        if let Ok(directive) = read {
            self.nested(|parser| parser.construct(&directive, directive.constructs))?;
        }
        self.check.emit_block(block, pos);
        Ok(())
    }

    /// With `-fopenmp-simd` alone, a combined directive is just its `simd`.
    fn as_enabled(&self, directive: Directive) -> Directive {
        let Clauses { items, collapse, .. } = &directive.clauses;
        if self.session.options.openmp {
            return directive;
        }
        let items = items.iter().copied().filter(|item| item.suits_simd()).collect();
        let clauses = Clauses { items, collapse: *collapse, ..Clauses::default() };
        Directive { constructs: &[Construct::Simd], clauses, ..directive }
    }

    /// Applies a rule to what follows the name of the directive that is the current token, and passes that.
    fn within_pragma<T>(&mut self, rule: impl FnOnce(&mut Self, Name) -> Result<T>) -> Result<T> {
        let (name, rest) = self.split_pragma(self.token).expect("it is a directive");
        let depth = self.depth;
        let result = self.reading_tokens(rest, |parser| {
            let result = rule(parser, name)?;
            if parser.at(Kind::End) {
                Ok(result)
            } else {
                Err(parser.unexpected("the end of the directive"))
            }
        });
        self.depth = depth;
        self.advance();
        result
    }

    /// The current token if it is a name, be that a keyword of C or not; else nothing.
    fn word(&self) -> &'a [u8] {
        let is_word = self.at(Kind::Identifier) || self.token.kind.is_keyword();
        if is_word { self.session.spelling(self.token) } else { b"" }
    }

    /// Reads one of these words, and gives what it means.
    fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|(word, _)| word.as_bytes() == self.word());
        let Some(&(_, meaning)) = found else {
            let words: Vec<_> = choices.iter().map(|(word, _)| format!("'{word}'")).collect();
            return Err(self.unexpected(&words.join(" or ")));
        };
        self.advance();
        Ok(meaning)
    }

    /// Reads items with commas between them.
    fn separated(&mut self, mut rule: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            rule(self)?;
            if !self.eat(Kind::Comma) {
                return Ok(());
            }
        }
    }
}
