//! `_Generic`, and the built-ins that look like calls but take types or choose an operand.

use super::Parser;
use crate::ast::{Constancy, ExprId};
use crate::attributes;
use crate::builtins::Builtin;
use crate::diagnostics::Result;
use crate::source::Pos;
use crate::token::{Kind, Token};
use crate::types::Type;

impl Parser<'_, '_> {
    /// The name has been read.
    pub(super) fn builtin(&mut self, builtin: Builtin, name: Token) -> Result<ExprId> {
        let pos = name.pos;
        let lengths = self.check.lengths_mark();
        let result = match builtin {
            Builtin::VaArg | Builtin::ConvertVector => {
                let (value, ty) = self.parenthesized(|parser| {
                    Ok((parser.then_comma(Self::assignment)?, parser.type_name()?))
                })?;
                if builtin == Builtin::VaArg {
                    self.check.va_arg(value, ty, pos)?
                } else {
                    self.check.convert_vector(value, ty, pos)?
                }
            }
            Builtin::Instruction(op) => {
                let (result, operands) = self.parenthesized(|parser| {
                    let (result, mut operands) = (parser.type_name()?, Vec::new());
                    while parser.eat(Kind::Comma) {
                        operands.push(parser.assignment()?);
                    }
                    Ok((result, operands))
                })?;
                self.check.instruction(op, result, &operands, pos)?
            }
            Builtin::HasAttribute => {
                let answer = self.parenthesized(Self::has_attribute)?;
                self.check.drop_lengths(lengths);
                self.check.integer(Type::BOOL, answer.into(), pos)
            }
            Builtin::Offsetof => self.parenthesized(|parser| parser.offset_of(pos))?,
            Builtin::TypesCompatible => {
                let (a, b) = self.parenthesized(|parser| {
                    parser.comparing(|it| Ok((it.then_comma(Self::type_name)?, it.type_name()?)))
                })?;
                self.check.drop_lengths(lengths);
                let answer =
                    self.check.types().pointees_are_compatible(a.unqualified(), b.unqualified());
                self.check.integer(Type::INT, answer.into(), pos)
            }
            Builtin::ChooseExpr => self.parenthesized(|parser| {
                let choice =
                    parser.then_comma(|parser| parser.constant_expression("the first argument"))?;
                let first = parser
                    .conditionally(choice == 0, |parser| parser.then_comma(Self::assignment))?;
                let second = parser.conditionally(choice != 0, Self::assignment)?;
                Ok(if choice != 0 { first } else { second })
            })?,
            _ => {
                self.expect(Kind::LeftParen)?;
                let first = self.call_arguments()?;
                let call = self.check.builtin_call(builtin, name, &self.arguments[first..])?;
                self.arguments.truncate(first);
                let is_inquiry = builtin == Builtin::ConstantP;
                self.check.rate_call(
                    call,
                    if is_inquiry { Constancy::Inquiry } else { Constancy::Strict },
                );
                call
            }
        };
        Ok(self.check.after_lengths(lengths, result))
    }

    fn has_attribute(&mut self) -> Result<bool> {
        let own = if self.starts_specifiers(self.token) {
            self.type_name().map(|ty| self.check.attributes_of_type(ty))?
        } else {
            self.conditionally(true, Self::assignment)
                .map(|it| self.check.attributes_of_operand(it))?
        };
        self.expect(Kind::Comma)?;
        let (session, name) = (self.session, self.token);
        let mut asked = None;
        if self.peek().kind == Kind::LeftParen {
            self.attribute(asked.insert(Default::default()), true)?;
        } else {
            self.attribute_name()?;
        }
        let problem = |problem| {
            session.error(
                name.pos,
                format_args!("the attribute '{}' {problem}", session.text(name.symbol)),
            )
        };
        let attribute = attributes::find(session.bytes(name.symbol), session.target)
            .ok_or_else(|| problem("is unknown"))?;
        own.include(attribute, asked.as_ref())
            .ok_or_else(|| problem("is not supported in '__builtin_has_attribute' in this form"))
    }

    fn comparing<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.compares_types, true);
        let result = rule(self);
        self.compares_types = outer;
        result
    }

    fn then_comma<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = rule(self)?;
        self.expect(Kind::Comma).map(|_| result)
    }

    fn offset_of(&mut self, pos: Pos) -> Result<ExprId> {
        let ty = self.then_comma(Self::type_name)?;
        let whole = self.check.null_object(ty, pos);
        let mut part = self.member(whole)?;
        loop {
            if self.eat(Kind::Dot) {
                part = self.member(part)?;
            } else if self.eat(Kind::Arrow) {
                part = self.check.deref(part, pos).and_then(|record| self.member(record))?;
            } else if self.eat(Kind::LeftBracket) {
                part = self.subscript(part, pos)?;
            } else {
                return self.check.offset_of(part, pos);
            }
        }
    }

    pub(super) fn generic_selection(&mut self) -> Result<ExprId> {
        let pos = self.advance().pos;
        self.conditionally(true, |parser| parser.parenthesized(|it| it.generic_associations(pos)))
    }

    fn generic_associations(&mut self, pos: Pos) -> Result<ExprId> {
        let session = self.session;
        let controlling = self.comparing(Self::assignment).map(|expr| self.check.decay(expr))?;
        let ty = self.check.exact_type(controlling).unqualified();
        let (mut chosen, mut default, mut listed) = (None, None, Vec::new());
        while self.eat(Kind::Comma) {
            let at = self.token.pos;
            let candidate = if self.eat(Kind::Default) { None } else { Some(self.type_name()?) };
            if let Some(candidate) = candidate {
                self.check.check_association(candidate, &listed, at)?;
                listed.push(candidate);
            }
            self.expect(Kind::Colon)?;
            let value = self.assignment()?;
            let slot = match candidate {
                None => &mut default,
                Some(candidate) if candidate.precision != ty.precision => continue,
                Some(candidate) if self.check.types().are_compatible(candidate, ty) => &mut chosen,
                Some(_) => continue,
            };
            if slot.replace(value).is_some() {
                return Err(session.error(at, "'_Generic' has two associations that match"));
            }
        }
        let unmatched = || {
            session.error(
                pos,
                format_args!("'_Generic' has no association for '{}'", self.check.spell(ty)),
            )
        };
        chosen.or(default).ok_or_else(unmatched)
    }
}
