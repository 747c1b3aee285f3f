//! Expressions. Binary operators are read by precedence climbing, so a chain of them is a loop.

use smallvec::SmallVec;

use super::Parser;
use super::declarator::LiteralStorage;
use crate::ast::{Constancy, ExprId, Form};
use crate::builtins;
use crate::diagnostics::Result;
use crate::source::Pos;
use crate::token::{Kind, Token};
use crate::types::Type;

/// The operator that a compound assignment applies.
pub(super) fn applied_operator(kind: Kind) -> Option<Kind> {
    Some(match kind {
        Kind::PlusAssign => Kind::Plus,
        Kind::MinusAssign => Kind::Minus,
        Kind::StarAssign => Kind::Star,
        Kind::SlashAssign => Kind::Slash,
        Kind::PercentAssign => Kind::Percent,
        Kind::ShiftLeftAssign => Kind::ShiftLeft,
        Kind::ShiftRightAssign => Kind::ShiftRight,
        Kind::AmpAssign => Kind::Amp,
        Kind::PipeAssign => Kind::Pipe,
        Kind::CaretAssign => Kind::Caret,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        let mut left = self.assignment()?;
        while self.eat(Kind::Comma) {
            self.check.lint_discarded(left);
            let right = self.assignment()?;
            let both = self.check.comma(left, right);
            self.check.rate_comma(both, left, right);
            left = self.phrase(both, self.check.extent(left).first, Form::Other);
        }
        Ok(left)
    }

    /// `what` names the expression in a message.
    pub(super) fn constant_expression(&mut self, what: &str) -> Result<i128> {
        let expr = self.conditional()?;
        self.check.integer_constant(expr, what)
    }

    pub(super) fn assignment(&mut self) -> Result<ExprId> {
        let target = self.conditional()?;
        self.assignment_to(target)
    }

    /// Gives `target` itself unless an assignment's operator comes next.
    #[inline]
    pub(super) fn assignment_to(&mut self, target: ExprId) -> Result<ExprId> {
        let operator = applied_operator(self.token.kind);
        if operator.is_none() && !self.at(Kind::Assign) {
            return Ok(target);
        }
        let site = self.site();
        let Token { kind, pos, .. } = self.advance();
        let value = self.nested(Self::assignment)?;
        let result = match operator {
            Some(operator) => {
                self.check.lint_operands(operator, target, value, site);
                self.check.update(operator, target, value, false, pos)?
            }
            None => self.check.assign(target, value, pos)?,
        };
        Ok(self.phrase(result, self.check.extent(target).first, Form::Operator(kind)))
    }

    #[inline]
    pub(super) fn conditional(&mut self) -> Result<ExprId> {
        let operand = self.unary()?;
        let test =
            if self.token.kind.precedence() > 0 { self.binary(operand, 1)? } else { operand };
        if self.at(Kind::Question) {
            self.nested(|parser| parser.conditional_arms(test))
        } else {
            Ok(test)
        }
    }

    pub(super) fn conditional_arms(&mut self, test: ExprId) -> Result<ExprId> {
        self.check.lint_condition(test, self.site());
        let pos = self.advance().pos;
        let truth = self.check.known_truth(test);
        let then = if self.at(Kind::Colon) {
            self.session.extension(pos, "leaving out the middle operand of '?:'");
            None
        } else {
            Some(self.conditionally(truth == Some(false), Self::expression)?)
        };
        let colon = self.expect(Kind::Colon)?.pos;
        if self.session.options.coverage {
            self.check.unit.colons.insert(pos, colon);
        }
        let otherwise = self.conditionally(truth == Some(true), Self::conditional)?;
        if let Some(then) = then {
            self.check.lint_repeated_arm([then, otherwise].map(|it| self.check.extent(it)), pos);
        }
        let result = self.check.conditional(test, then, otherwise, pos)?;
        self.check.rate_conditional(result, [test, then.unwrap_or(test), otherwise]);
        Ok(self.phrase(result, self.check.extent(test).first, Form::Other))
    }

    /// Applies to `left` the operators that bind at least as tightly as `minimum`.
    fn binary(&mut self, mut left: ExprId, minimum: u8) -> Result<ExprId> {
        while self.token.kind.precedence() >= minimum {
            let site = self.site();
            let Token { kind, pos, .. } = self.advance();
            let right = if matches!(kind, Kind::AmpAmp | Kind::PipePipe) {
                let is_decided = self.check.known_truth(left) == Some(kind == Kind::PipePipe);
                self.conditionally(is_decided, |parser| parser.right_operand(kind))?
            } else {
                self.right_operand(kind)?
            };
            self.check.lint_precedence(kind, [left, right], pos);
            self.check.lint_operands(kind, left, right, site);
            let result = self.check.binary_operator(kind, left, right, pos)?;
            self.check.rate_binary(result, kind, left, right);
            left = self.phrase(result, self.check.extent(left).first, Form::Operator(kind));
        }
        Ok(left)
    }

    pub(super) fn right_operand(&mut self, operator: Kind) -> Result<ExprId> {
        let first = self.unary()?;
        if self.token.kind.precedence() <= operator.precedence() {
            return Ok(first);
        }
        self.nested(|parser| parser.binary(first, operator.precedence() + 1))
    }

    /// A cast expression.
    #[inline]
    pub(super) fn unary(&mut self) -> Result<ExprId> {
        let first = self.token.pos;
        let form = if self.at(Kind::Bang) { Form::Negation } else { Form::Other };
        self.operand().map(|operand| self.phrase(operand, first, form))
    }

    fn operand(&mut self) -> Result<ExprId> {
        let Token { kind, pos, .. } = self.token;
        let operand = match kind {
            Kind::Identifier => self.name()?,
            Kind::Number => {
                let token = self.advance();
                self.check.number(token)?
            }
            Kind::LeftParen => return self.nested(Self::after_left_paren),
            Kind::Plus
            | Kind::Minus
            | Kind::Tilde
            | Kind::Bang
            | Kind::Star
            | Kind::Amp
            | Kind::PlusPlus
            | Kind::MinusMinus
            | Kind::Real
            | Kind::Imag
            | Kind::Extension => {
                let site = self.site();
                self.advance();
                let operand = self.nested(Self::unary)?;
                match kind {
                    Kind::Bang => self.check.lint_condition(operand, site),
                    Kind::Tilde => self.check.lint_boolean_operand(kind, operand, pos),
                    _ => {}
                }
                return self.prefix(kind, operand, pos);
            }
            Kind::Sizeof | Kind::Alignof => return self.nested(Self::size_or_alignment),
            Kind::AmpAmp => {
                self.advance();
                let name = self.identifier()?;
                return self.check.label_address(name.symbol, name.pos);
            }
            _ => self.rare_primary()?,
        };
        self.postfix(operand, pos)
    }

    fn prefix(&mut self, operator: Kind, operand: ExprId, pos: Pos) -> Result<ExprId> {
        match operator {
            Kind::Star => self.check.deref(operand, pos),
            Kind::Amp => {
                self.check.address_of(operand, pos).inspect(|&it| self.check.rate_as_variable(it))
            }
            Kind::PlusPlus | Kind::MinusMinus => self.step(operator, operand, false, pos),
            Kind::Real | Kind::Imag => {
                self.check.complex_part(operand, u32::from(operator == Kind::Imag), pos)
            }
            Kind::Extension => Ok(operand),
            _ => {
                let result = self.check.unary_operator(operator, operand, pos)?;
                self.check.rate_unary(result, operator, operand);
                Ok(result)
            }
        }
    }

    fn step(&mut self, operator: Kind, target: ExprId, postfix: bool, pos: Pos) -> Result<ExprId> {
        self.check.lint_boolean_operand(operator, target, pos);
        let one = self.check.integer(Type::INT, 1, pos);
        self.check.update(
            if operator == Kind::PlusPlus { Kind::Plus } else { Kind::Minus },
            target,
            one,
            postfix,
            pos,
        )
    }

    /// A cast, a compound literal, a statement expression or an expression in parentheses.
    fn after_left_paren(&mut self) -> Result<ExprId> {
        let open @ Token { pos, .. } = self.advance();
        if self.starts_specifiers(self.token) {
            return self.cast(pos);
        }
        let inner = if self.at(Kind::LeftBrace) {
            self.statement_expression(pos).inspect(|&it| self.check.rate_as_variable(it))?
        } else {
            self.expression()?
        };
        self.close(open, Kind::RightParen)?;
        self.postfix(inner, pos)
    }

    /// `(void) __builtin_clz;` is how autoconf asks whether a name is declared.
    fn names_builtin_alone(&mut self) -> bool {
        let name = self.token.symbol;
        self.at(Kind::Identifier)
            && self.session.bytes(name).starts_with(b"__")
            && self.check.lookup(name).is_none()
            && self.peek().kind == Kind::Semicolon
            && crate::builtins::exists(self.session.bytes(name), self.session)
    }

    fn cast(&mut self, pos: Pos) -> Result<ExprId> {
        let lengths = self.check.lengths_mark();
        let (ty, storage) = self.type_name_with_storage()?;
        self.expect(Kind::RightParen)?;
        match (storage, self.at(Kind::LeftBrace)) {
            (_, true) => self.compound_literal(ty, storage, lengths, pos),
            (LiteralStorage::None, false) => {
                let operand = if ty.is(Type::VOID) && self.names_builtin_alone() {
                    self.advance();
                    self.check.integer(Type::INT, 0, pos)
                } else {
                    self.unary()?
                };
                let result = self.check.cast(ty, operand, pos)?;
                self.check.rate_cast(result, operand);
                Ok(self.check.after_lengths(lengths, result))
            }
            _ => Err(self.session.error(pos, "a type name cannot have a storage class")),
        }
    }

    /// `lengths` is the mark from before the type.
    fn compound_literal(
        &mut self,
        ty: Type,
        storage: LiteralStorage,
        lengths: usize,
        pos: Pos,
    ) -> Result<ExprId> {
        let is_automatic = matches!(storage, LiteralStorage::None | LiteralStorage::Register);
        let ty = if storage == LiteralStorage::Constexpr {
            self.check.constexpr_type(ty, pos)?
        } else {
            ty
        };
        let outer = self.check.demands_constant;
        self.check.demands_constant |= !is_automatic;
        let initialized = self.initializer(ty, pos);
        self.check.demands_constant = outer;
        let (ty, initializer) = initialized?;
        let mut literal = match is_automatic {
            true => self.check.compound_literal(ty, initializer, pos)?,
            false => self.check.anonymous_global(ty, &initializer, pos)?,
        };
        match (storage, self.check.kind(literal)) {
            (LiteralStorage::Constexpr, _) => literal = self.check.constexpr_literal(literal),
            (LiteralStorage::ThreadLocal, crate::ast::ExprKind::Global(id)) => {
                self.check.unit.globals[id].thread_local = true
            }
            _ => {}
        }
        let literal = self.check.after_lengths(lengths, literal);
        self.postfix(literal, pos)
    }

    fn size_or_alignment(&mut self) -> Result<ExprId> {
        let Token { kind, pos, symbol, .. } = self.advance();
        let lengths = self.check.lengths_mark();
        let next = if self.at(Kind::LeftParen) { Some(self.peek()) } else { None };
        let ty = if next.is_some_and(|next| self.starts_specifiers(next)) {
            Some(self.parenthesized(Self::type_name_with_storage)?)
        } else {
            None
        };
        let operand = match ty {
            Some((ty, storage)) if self.at(Kind::LeftBrace) => {
                self.compound_literal(ty, storage, lengths, pos)?
            }
            Some((ty, LiteralStorage::None)) => self.check.null_object(ty, pos),
            Some(_) => {
                return Err(self.session.error(pos, "a type name cannot have a storage class"));
            }
            None => self.conditionally(true, Self::unary)?,
        };
        let result = if kind == Kind::Sizeof {
            self.check.size_of(operand, pos)?
        } else if ty.is_some() && !self.session.bytes(symbol).starts_with(b"__") {
            let align = self.check.least_align_of_type(self.check.ty(operand), pos)?;
            self.check.integer(Type::SIZE, align.into(), pos)
        } else {
            self.check.align_of(operand, pos)?
        };
        if self.check.unit.constant(result).is_some() {
            self.check.drop_lengths(lengths);
        }
        Ok(self.check.after_lengths(lengths, result))
    }

    fn name(&mut self) -> Result<ExprId> {
        let name = self.advance();
        let may_be_special = self.at(Kind::LeftParen) || self.intrinsics.origin.is_some();
        let is_unknown = may_be_special && self.check.lookup(name.symbol).is_none();
        if is_unknown && let Some(intrinsic) = self.intrinsic(name)? {
            return Ok(intrinsic);
        }
        if is_unknown && self.at(Kind::LeftParen) {
            return match builtins::find(self.session.bytes(name.symbol)) {
                Some(builtin) => self.nested(|parser| parser.builtin(builtin, name)),
                None => self.check.undeclared_callee(name.symbol, name.pos),
            };
        }
        self.check.identifier(name.symbol, name.pos)
    }

    fn rare_primary(&mut self) -> Result<ExprId> {
        let token = self.token;
        let expr = match token.kind {
            Kind::String => {
                let mut tokens: SmallVec<[Token; 4]> = SmallVec::new();
                while self.at(Kind::String) {
                    tokens.push(self.advance());
                }
                return self.check.string(&tokens).inspect(|&it| self.check.lint_string(it));
            }
            Kind::Generic => return self.generic_selection(),
            Kind::Character => self.check.character(token)?,
            Kind::True | Kind::False => {
                self.check.integer(Type::BOOL, (token.kind == Kind::True).into(), token.pos)
            }
            Kind::Nullptr => self.check.integer(Type::NULL_POINTER, 0, token.pos),
            Kind::FunctionName => self.check.function_name_array(token.symbol, token.pos)?,
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        Ok(expr)
    }

    /// Each operator counts as a level, because walks over the result recurse through them.
    #[inline]
    fn postfix(&mut self, mut operand: ExprId, first: Pos) -> Result<ExprId> {
        let depth = self.depth;
        while matches!(
            self.token.kind,
            Kind::LeftParen
                | Kind::LeftBracket
                | Kind::Dot
                | Kind::Arrow
                | Kind::PlusPlus
                | Kind::MinusMinus
        ) {
            self.descend()?;
            self.phrase(operand, first, Form::Other);
            operand = self.postfix_operator(operand)?;
        }
        self.depth = depth;
        Ok(operand)
    }

    fn postfix_operator(&mut self, operand: ExprId) -> Result<ExprId> {
        let Token { kind, pos, .. } = self.advance();
        match kind {
            Kind::LeftParen => {
                let first = self.call_arguments()?;
                let call =
                    self.check.call(operand, &self.arguments[first..], self.check.pos(operand));
                self.arguments.truncate(first);
                call.inspect(|&it| self.check.rate_call(it, Constancy::Strict))
            }
            Kind::LeftBracket => self.subscript(operand, pos),
            Kind::Dot => self.member(operand),
            Kind::Arrow => self.check.arrow(operand, pos).and_then(|record| self.member(record)),
            _ => self.step(kind, operand, true, pos),
        }
    }

    /// The `[` has been read.
    pub(super) fn subscript(&mut self, base: ExprId, pos: Pos) -> Result<ExprId> {
        let index = self.expression()?;
        self.expect(Kind::RightBracket)?;
        self.check.subscript(base, index, pos)
    }

    pub(super) fn member(&mut self, record: ExprId) -> Result<ExprId> {
        let name = self.identifier()?;
        self.check.member(record, name)
    }

    /// After a `(`, pushes the arguments up to the `)`, and returns where they start.
    pub(super) fn call_arguments(&mut self) -> Result<usize> {
        let (first, open) = (self.arguments.len(), self.previous);
        while !self.at(Kind::RightParen) || self.previous.kind == Kind::Comma {
            let argument = self.assignment()?;
            self.arguments.push(argument);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.close(open, Kind::RightParen).map(|()| first)
    }
}
