//! The clauses that hold lists of variables and array sections.

use crate::ast::ExprId;
use crate::check::{Clauses, Construct, Dependence, Item, Section, Sharing, Variable};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::parse::Parser;
use crate::token::Kind;
use crate::types::Type;

impl Parser<'_, '_> {
    pub(super) fn variable(&mut self, is_use: bool) -> Result<Variable> {
        let name = self.identifier()?;
        self.check.expansion(name.pos).clause_variable(name.symbol, is_use)
    }

    pub(super) fn variables(&mut self, is_use: bool) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        self.separated(|parser| parser.variable(is_use).map(|it| variables.push(it)))?;
        Ok(variables)
    }

    pub(super) fn sharing_clause(&mut self, word: &str, clauses: &mut Clauses) -> Result<()> {
        let pos = self.token.pos;
        match word {
            "reduction" => return self.reduction_clause(clauses),
            "lastprivate" if self.word() == b"conditional" && self.at_modifier() => {
                return self.too_new("the modifier 'conditional'");
            }
            _ => {}
        }
        let variables = match word {
            "linear" => self.maybe_by_value(|parser| parser.variables(true))?,
            _ => self.variables(word != "private")?,
        };
        let has_step = word == "linear" && self.eat(Kind::Colon);
        let step = if has_step {
            self.integer_argument(word)?
        } else {
            self.check.integer(Type::INT, 1, pos)
        };
        for variable in variables {
            let sharing = match word {
                "shared" => Sharing::Shared,
                "linear" => Sharing::Linear { first: variable.object, step },
                _ => Sharing::Private {
                    first: (word == "firstprivate").then_some(variable.object),
                    is_last: word == "lastprivate",
                },
            };
            self.check.expansion(pos).add_item(clauses, Item { variable, sharing })?;
        }
        Ok(())
    }

    /// The list of `linear` may stand in `val( )`, which is all that C can mean anyway.
    pub(super) fn maybe_by_value<T>(
        &mut self,
        list: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.word() != b"val" || self.peek().kind != Kind::LeftParen {
            return list(self);
        }
        self.advance();
        self.parenthesized(list)
    }

    /// An operator or a name, with its spelling.
    pub(super) fn reduction_name(&mut self) -> Result<(Kind, Symbol)> {
        use Kind::*;
        if !matches!(
            self.token.kind,
            Identifier | Plus | Minus | Star | Amp | Pipe | Caret | AmpAmp | PipePipe
        ) {
            return Err(self.unexpected("an operator or the name of a reduction"));
        }
        let token = self.advance();
        self.expect(Colon)?;
        Ok((token.kind, self.session.intern(self.session.spelling(token))))
    }

    fn reduction_clause(&mut self, clauses: &mut Clauses) -> Result<()> {
        if !self.word().is_empty() && self.peek().kind == Kind::Comma {
            if !self.eat(Kind::Default) {
                return self.too_new(format_args!(
                    "the modifier '{}'",
                    self.session.token_text(self.token)
                ));
            }
            self.advance();
        }
        let (pos, (operator, name)) = (self.token.pos, self.reduction_name()?);
        self.separated(|parser| {
            let variable = parser.variable(true)?;
            let mut section = None;
            while parser.at(Kind::LeftBracket) {
                let ty = section.map(|it: Section| parser.check.ty(it.first));
                if ty.is_some_and(|ty| !parser.check.types().is_array(ty)) {
                    return parser.refuse("the array section is not contiguous");
                }
                let outer = section
                    .unwrap_or_else(|| parser.check.expansion(pos).whole_section(variable.object));
                section = Some(parser.section_bounds(outer)?);
            }
            let ty = parser.check.ty(section.map_or(variable.object, |it| it.first));
            let mut expansion = parser.check.expansion(pos);
            let sharing = Sharing::Reduction(expansion.reducer(operator, name, ty)?, section);
            expansion.add_item(clauses, Item { variable, sharing })
        })
    }

    /// `[lower : length]` or `[index]`.
    fn section_bounds(&mut self, outer: Section) -> Result<Section> {
        let pos = self.advance().pos;
        let bound = |parser: &mut Self, end: Kind| {
            (!parser.at(end)).then(|| parser.integer_argument("an array section")).transpose()
        };
        let lower = bound(self, Kind::Colon)?;
        let length = match self.eat(Kind::Colon) {
            true => bound(self, Kind::RightBracket)?,
            false => Some(self.check.integer(Type::INT, 1, pos)),
        };
        self.expect(Kind::RightBracket)?;
        self.check.expansion(pos).narrow_section(outer, lower, length)
    }

    pub(super) fn dependences(
        &mut self,
        construct: Construct,
        into: &mut Vec<Dependence>,
    ) -> Result<()> {
        if construct == Construct::Ordered {
            let is_sink = self.one_of(&[("source", false), ("sink", true)])?;
            into.push(if is_sink { self.sink()? } else { Dependence::Source });
            return Ok(());
        }
        if matches!(self.word(), b"iterator" | b"depobj") {
            return self
                .too_new(format_args!("'{}' in 'depend'", self.session.token_text(self.token)));
        }
        // Tasks that run in order also exclude each other.
        let writes =
            self.one_of(&[("in", false), ("out", true), ("inout", true), ("mutexinoutset", true)])?;
        self.expect(Kind::Colon)?;
        self.separated(|parser| {
            let object = parser.dependence_object()?;
            into.push(if writes { Dependence::Writes(object) } else { Dependence::Reads(object) });
            Ok(())
        })
    }

    /// An lvalue, or the first element of an array section.
    fn dependence_object(&mut self) -> Result<ExprId> {
        let pos = self.token.pos;
        let is_name = self.at(Kind::Identifier) && self.peek().kind != Kind::LeftParen;
        let mut object = if is_name { self.variable(true)?.object } else { self.assignment()? };
        loop {
            object = if self.at(Kind::LeftBracket) {
                let whole = self.check.expansion(pos).whole_section(object);
                self.section_bounds(whole)?.first
            } else if self.eat(Kind::Dot) {
                self.member(object)?
            } else if self.eat(Kind::Arrow) {
                self.check.arrow(object, pos).and_then(|record| self.member(record))?
            } else {
                return self.check.address_of(object, pos).map(|_| object);
            };
        }
    }

    fn sink(&mut self) -> Result<Dependence> {
        self.expect(Kind::Colon)?;
        let mut offsets = Vec::new();
        self.separated(|parser| {
            let variable = parser.variable(false)?;
            let has_offset = parser.at(Kind::Plus) || parser.at(Kind::Minus);
            offsets.push((variable, if has_offset { parser.sink_offset()? } else { 0 }));
            Ok(())
        })?;
        Ok(Dependence::Sink(offsets))
    }

    fn sink_offset(&mut self) -> Result<i128> {
        let is_negative = self.advance().kind == Kind::Minus;
        let distance = self.unary().and_then(|it| self.check.integer_constant(it, "the offset"))?;
        Ok(if is_negative { distance.wrapping_neg() } else { distance })
    }
}
