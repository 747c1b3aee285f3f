//! Conditional inclusion: `#if` and its kin, their expressions, and the detection of include guards.

use super::Preprocessor;
use crate::diagnostics::{Result, Warning};
use crate::literal::{self, Number};
use crate::names::Symbol;
use crate::options::Standard;
use crate::source::Pos;
use crate::token::{Kind, Token};

pub struct Conditional {
    pub pos: Pos,
    seen_else: bool,
    /// The macro, if this opens its file, tests that the macro is undefined, and has no other group.
    guard: Option<Symbol>,
}

/// In `#if`, every value is an `intmax_t` or a `uintmax_t`.
#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl Value {
    fn truth(holds: bool) -> Value {
        Value { bits: u64::from(holds), unsigned: false }
    }

    fn exact(self) -> i128 {
        if self.unsigned { i128::from(self.bits) } else { i128::from(self.bits as i64) }
    }
}

impl<'a> Preprocessor<'a> {
    pub(super) fn open_conditional(&mut self, directive: &[u8], pos: Pos) {
        let guard =
            if pos == self.current.first_token { self.tested_guard(directive) } else { None };
        self.conditionals.push(Conditional { pos, seen_else: false, guard });
        if !self.condition_holds(directive) {
            self.skip_groups(true);
        }
    }

    /// Looks ahead for the `X` of `#ifndef X`, `#if !defined X` or `#if !defined(X)`.
    fn tested_guard(&self, directive: &[u8]) -> Option<Symbol> {
        let mut lexer = self.lexer;
        let tokens = [(); 6].map(|()| lexer.next(self.session));
        let is_defined = self.session.bytes(tokens[1].symbol) == b"defined";
        use Kind::{Bang, End, Identifier, LeftParen, RightParen};
        match (directive, tokens.map(|token| token.kind)) {
            (b"ifndef", [Identifier, ..]) => Some(tokens[0].symbol),
            (b"if", [Bang, Identifier, Identifier, End, ..]) if is_defined => {
                Some(tokens[2].symbol)
            }
            (b"if", [Bang, Identifier, LeftParen, Identifier, RightParen, End]) if is_defined => {
                Some(tokens[3].symbol)
            }
            _ => None,
        }
    }

    /// Meets `#else` or `#elif` at the end of a group that was taken.
    pub(super) fn leave_taken_group(&mut self, directive: &[u8], pos: Pos) -> Result<()> {
        self.begin_next_group(directive, pos)?;
        self.skip_groups(false);
        Ok(())
    }

    fn begin_next_group(&mut self, directive: &[u8], pos: Pos) -> Result<()> {
        let name = String::from_utf8_lossy(directive);
        match self.conditionals.get_mut(self.current.outer_conditionals..).and_then(<[_]>::last_mut)
        {
            None => Err(self.session.error(pos, format_args!("#{name} without #if"))),
            Some(conditional) if conditional.seen_else => {
                Err(self.session.error(pos, format_args!("#{name} after #else")))
            }
            Some(conditional) => {
                conditional.seen_else = directive == b"else";
                conditional.guard = None;
                if conditional.seen_else {
                    self.lint_label();
                }
                Ok(())
            }
        }
    }

    pub(super) fn close_conditional(&mut self, pos: Pos) -> Result<()> {
        if self.conditionals.len() <= self.current.outer_conditionals {
            return Err(self.session.error(pos, "#endif without #if"));
        }
        self.lint_label();
        if let Some(guard) = self.conditionals.pop().and_then(|conditional| conditional.guard) {
            let mut rest = self.lexer;
            rest.skip_line();
            rest.in_directive = false;
            rest.skip_blanks();
            if rest.is_at_end() {
                self.files.set_guard(self.current.file, guard);
            }
        }
        Ok(())
    }

    /// Skips to the `#endif`, or, if `may_resume`, to the first group whose condition holds.
    fn skip_groups(&mut self, may_resume: bool) {
        let mut depth = 0u32;
        loop {
            self.end_directive();
            if !self.lexer.skip_to_directive() {
                return;
            }
            let pos = self.lexer.pos();
            match self.lexer.word() {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"endif" if self.close_conditional(pos).is_ok() => return,
                directive
                    if depth == 0
                        && self.begins_group(directive)
                        && self.begin_next_group(directive, pos).is_ok()
                        && may_resume
                        && self.condition_holds(directive) =>
                {
                    return;
                }
                _ => {}
            }
        }
    }

    /// Before C23, a strictly conforming program may have `#elifdef` in a group that is skipped.
    pub(super) fn begins_group(&self, directive: &[u8]) -> bool {
        let options = self.session.options;
        match directive {
            b"elif" | b"else" => true,
            b"elifdef" | b"elifndef" => options.gnu || options.standard >= Standard::C23,
            _ => false,
        }
    }

    /// A condition with an error is false.
    fn condition_holds(&mut self, directive: &[u8]) -> bool {
        match directive {
            b"else" => true,
            b"ifdef" | b"elifdef" => {
                self.macro_name("ifdef").is_ok_and(|name| self.test_macro(name.symbol))
            }
            b"ifndef" | b"elifndef" => {
                self.macro_name("ifndef").is_ok_and(|name| !self.test_macro(name.symbol))
            }
            _ => self.evaluate(Kind::End).is_ok_and(|value| value != 0),
        }
    }

    /// Evaluates the constant expression that comes next, and consumes the `end` that must follow it.
    pub(super) fn evaluate(&mut self, end: Kind) -> Result<i128> {
        let token = self.next_significant();
        let mut evaluator = Evaluator { preprocessor: self, token };
        let value = evaluator.comma(true).and_then(|value| match evaluator.token.kind {
            kind if kind == end => Ok(value.exact()),
            _ => Err(evaluator.unexpected("an operator")),
        });
        // The token at fault may be the end of a macro's argument, which its reader waits for.
        let last = evaluator.token;
        value.inspect_err(|_| self.unread(last))
    }
}

/// Each method takes `live`, which is false in an operand that is not evaluated.
struct Evaluator<'p, 'a> {
    preprocessor: &'p mut Preprocessor<'a>,
    token: Token,
}

impl Evaluator<'_, '_> {
    fn advance(&mut self) -> Token {
        std::mem::replace(&mut self.token, self.preprocessor.next_significant())
    }

    fn unexpected(&self, wanted: &str) -> crate::diagnostics::Reported {
        let session = self.preprocessor.session;
        let found = match self.token.kind {
            Kind::End => "the end of the line".into(),
            _ => format!("\"{}\"", session.token_text(self.token)),
        };
        session.error(
            self.token.pos,
            format_args!("expected {wanted} in the preprocessor expression, found {found}"),
        )
    }

    fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.token.kind != kind {
            return Err(self.unexpected(&format!("'{}'", kind.spelling())));
        }
        self.advance();
        Ok(())
    }

    fn nested(&mut self, live: bool, parse: fn(&mut Self, bool) -> Result<Value>) -> Result<Value> {
        if self.preprocessor.operand_depth >= self.preprocessor.session.max_nesting {
            return Err(self.preprocessor.session.too_deep(self.token.pos));
        }
        self.preprocessor.operand_depth += 1;
        let value = parse(self, live);
        self.preprocessor.operand_depth -= 1;
        value
    }

    fn comma(&mut self, live: bool) -> Result<Value> {
        let mut value = self.conditional(live)?;
        while self.token.kind == Kind::Comma {
            self.advance();
            value = self.conditional(live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, live: bool) -> Result<Value> {
        let condition = self.binary(1, live)?;
        if self.token.kind != Kind::Question {
            return Ok(condition);
        }
        self.advance();
        let holds = condition.bits != 0;
        let then = self.nested(live && holds, Self::comma)?;
        self.expect(Kind::Colon)?;
        let otherwise = self.nested(live && !holds, Self::conditional)?;
        Ok(Value {
            bits: if holds { then.bits } else { otherwise.bits },
            unsigned: then.unsigned || otherwise.unsigned,
        })
    }

    fn binary(&mut self, minimum: u8, live: bool) -> Result<Value> {
        let mut left = self.unary(live)?;
        while self.token.kind.precedence() >= minimum {
            let operator = self.advance();
            let is_decided = match operator.kind {
                Kind::AmpAmp => left.bits == 0,
                Kind::PipePipe => left.bits != 0,
                _ => false,
            };
            let right = self.binary(operator.kind.precedence() + 1, live && !is_decided)?;
            if live && right.bits == 0 && matches!(operator.kind, Kind::Slash | Kind::Percent) {
                return Err(self
                    .preprocessor
                    .session
                    .error(operator.pos, "division by zero in #if"));
            }
            left = apply(operator.kind, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<Value> {
        if !matches!(self.token.kind, Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Bang) {
            return self.primary(live);
        }
        let operator = self.advance().kind;
        let operand = self.nested(live, Self::unary)?;
        Ok(match operator {
            Kind::Minus => Value { bits: operand.bits.wrapping_neg(), ..operand },
            Kind::Tilde => Value { bits: !operand.bits, ..operand },
            Kind::Bang => Value::truth(operand.bits == 0),
            _ => operand,
        })
    }

    fn primary(&mut self, live: bool) -> Result<Value> {
        let session = self.preprocessor.session;
        let token = self.token;
        let value = match token.kind {
            Kind::LeftParen => {
                self.advance();
                let value = self.nested(live, Self::comma)?;
                self.expect(Kind::RightParen)?;
                return Ok(value);
            }
            Kind::Number => match literal::number(session, token)? {
                Number::BitPrecise { value, unsigned } => {
                    let bits = u64::try_from(value).map_err(|_| {
                        session.error(token.pos, "the integer constant is too large for '#if'")
                    })?;
                    Value { bits, unsigned: unsigned || bits > i64::MAX as u64 }
                }
                Number::Integer(integer) if !integer.imaginary => Value {
                    bits: integer.value,
                    unsigned: integer.unsigned || integer.value > i64::MAX as u64,
                },
                _ => {
                    return Err(
                        session.error(token.pos, "floating constant in preprocessor expression")
                    );
                }
            },
            Kind::Character => {
                let (value, encoding) = literal::character(session, token)?;
                Value { bits: value as u64, unsigned: !encoding.is_signed(session) }
            }
            Kind::Hash => Value::truth(self.preprocessor.is_asserted()?),
            Kind::Identifier => match session.bytes(token.symbol) {
                b"defined" => Value::truth(self.defined()?),
                b"true" if session.options.standard >= Standard::C23 => Value::truth(true),
                b"false" if session.options.standard >= Standard::C23 => Value::truth(false),
                _ => {
                    if live && session.wants(Warning::Undef) {
                        let message = format_args!(
                            "'{}' is not defined, and counts as 0",
                            session.text(token.symbol)
                        );
                        session.warn(Warning::Undef, token.pos, message);
                    }
                    Value::truth(false)
                }
            },
            _ => return Err(self.unexpected("a value")),
        };
        self.advance();
        Ok(value)
    }

    fn defined(&mut self) -> Result<bool> {
        if self.token.pos.is_expanded() {
            let message = "'defined' comes from a macro, which other compilers read differently";
            self.preprocessor.session.warn(Warning::ExpansionToDefined, self.token.pos, message);
        }
        self.token = self.preprocessor.next_unexpanded();
        let parenthesized = self.token.kind == Kind::LeftParen;
        if parenthesized {
            self.token = self.preprocessor.next_unexpanded();
        }
        if self.token.kind != Kind::Identifier {
            return Err(self.unexpected("a macro name"));
        }
        let is_defined = self.preprocessor.test_macro(self.token.symbol);
        if parenthesized {
            self.token = self.preprocessor.next_unexpanded();
            if self.token.kind != Kind::RightParen {
                return Err(self.unexpected("')'"));
            }
        }
        Ok(is_defined)
    }
}

fn apply(operator: Kind, left: Value, right: Value) -> Value {
    if matches!(operator, Kind::ShiftLeft | Kind::ShiftRight) {
        // A negative count shifts the other way, as in gcc.
        let count = right.exact().unsigned_abs().min(64) as u32;
        let leftwards = (operator == Kind::ShiftLeft) == (right.exact() >= 0);
        let shifted = if leftwards { left.exact() << count } else { left.exact() >> count };
        return Value { bits: shifted as u64, ..left };
    }
    let unsigned = left.unsigned || right.unsigned;
    let [a, b] = [left, right].map(|value| Value { unsigned, ..value }.exact());
    let result = match operator {
        Kind::Plus => a + b,
        Kind::Minus => a - b,
        Kind::Star => a.wrapping_mul(b),
        Kind::Slash => a.checked_div(b).unwrap_or(0),
        Kind::Percent => a.checked_rem(b).unwrap_or(0),
        Kind::Amp => a & b,
        Kind::Pipe => a | b,
        Kind::Caret => a ^ b,
        Kind::AmpAmp => return Value::truth(a != 0 && b != 0),
        Kind::PipePipe => return Value::truth(a != 0 || b != 0),
        Kind::Less => return Value::truth(a < b),
        Kind::Greater => return Value::truth(a > b),
        Kind::LessEqual => return Value::truth(a <= b),
        Kind::GreaterEqual => return Value::truth(a >= b),
        Kind::EqualEqual => return Value::truth(a == b),
        _ => return Value::truth(a != b),
    };
    Value { bits: result as u64, unsigned }
}
