//! The parser: recursive descent with one token of look-ahead, and a second on demand. It builds
//! nothing itself; each rule hands its parts to the [`Checker`]. An error abandons the statement or
//! declaration that it is in.

mod asm;
mod attribute;
mod builtin;
mod declaration;
mod declarator;
mod expression;
mod initializer;
mod intrinsic;
mod keywords;
mod openmp;
mod packing;
mod pragma;
mod recovery;
mod specifiers;
mod statement;
mod tag;

use crate::ast::{ExprId, Form, Phrase, Unit};
use crate::check::{Checker, Site};
use crate::diagnostics::{Extent, Reported, Result};
use crate::names::{Symbol, SymbolMap};
use crate::preprocess::Preprocessor;
use crate::session::Session;
use crate::source::Pos;
use crate::token::{Kind, Token};
use declarator::Derivation;
use packing::Packing;

pub fn parse<'a>(session: &'a Session<'a>, preprocessor: &mut Preprocessor<'a>) -> Result<Unit> {
    let start = Token::new(Kind::Semicolon, Pos::default(), Symbol::EMPTY);
    let mut parser = Parser {
        session,
        preprocessor,
        check: Checker::new(session)?,
        keywords: keywords::table(session),
        token: start,
        previous: start,
        peeked: None,
        inserted: None,
        intrinsics: intrinsic::Intrinsics::default(),
        depth: 0,
        open_braces: 0,
        in_statement_expression: false,
        compares_types: false,
        follows_statement: false,
        end_of_else: None,
        derivations: Vec::new(),
        arguments: Vec::new(),
        packing: Packing::new(session),
        storage_order: None,
        simd_directives: Vec::new(),
        unroll: 0,
    };
    parser.advance();
    while !parser.at(Kind::End) {
        let in_extension = parser.at(Kind::Extension) || parser.previous.kind == Kind::Extension;
        session.diagnostics.borrow_mut().in_extension = in_extension;
        parser.recovering(Parser::external_declaration)?;
    }
    if session.is_invalid() {
        return Err(Reported);
    }
    parser.define_clones()?;
    session.diagnostics.borrow_mut().in_own_text = true;
    parser.define_intrinsics()?;
    parser.define_wide_routines()?;
    session.diagnostics.borrow_mut().in_own_text = false;
    parser.check.finish()
}

struct Parser<'p, 'a> {
    session: &'a Session<'a>,
    preprocessor: &'p mut Preprocessor<'a>,
    check: Checker<'a>,
    /// `Identifier` for any name that is not a keyword.
    keywords: SymbolMap<Kind>,
    token: Token,
    previous: Token,
    peeked: Option<Token>,
    /// Tokens that are read in place of the preprocessor's, last first.
    inserted: Option<Vec<Token>>,
    intrinsics: intrinsic::Intrinsics,
    depth: u32,
    /// How many of the `{` that have been read are still open.
    open_braces: u32,
    /// Whether an expression statement could be the value of something.
    in_statement_expression: bool,
    /// Whether the block's last item was a statement.
    follows_statement: bool,
    /// The last token of the latest `if` that had an `else`.
    end_of_else: Option<Pos>,
    /// Whether a type is being read only to be compared, so that it may be variable anywhere.
    compares_types: bool,
    /// The steps of the declarators being read; a stack.
    derivations: Vec<Derivation>,
    /// The arguments of the calls being read; a stack.
    arguments: Vec<ExprId>,
    packing: Packing,
    /// Those that stand before the next declaration.
    simd_directives: Vec<openmp::SimdDirective>,
    /// What `#pragma GCC unroll` has asked of the next statement, or zero.
    unroll: u16,
    /// From `#pragma scalar_storage_order`.
    storage_order: Option<keel_ir::ByteOrder>,
}

impl Parser<'_, '_> {
    #[inline]
    fn fetch(&mut self) -> Token {
        loop {
            let mut token = match &mut self.inserted {
                None => self.preprocessor.next(),
                Some(tokens) => tokens.pop().unwrap_or(Token { kind: Kind::End, ..self.token }),
            };
            match token.kind {
                Kind::Identifier => token.kind = self.keywords.get(token.symbol),
                Kind::Pragma if !self.is_directive(token) => {
                    self.pragma(token);
                    continue;
                }
                _ => {}
            }
            if token.kind == Kind::Extension {
                self.session.diagnostics.borrow_mut().in_extension = true;
            }
            return token;
        }
    }

    /// Moves on, and returns the token that was current.
    fn advance(&mut self) -> Token {
        self.previous = self.token;
        self.open_braces = self
            .open_braces
            .wrapping_add(u32::from(self.at(Kind::LeftBrace)))
            .wrapping_sub(u32::from(self.at(Kind::RightBrace)));
        self.token = match self.peeked.take() {
            Some(token) => token,
            None => self.fetch(),
        };
        self.previous
    }

    /// The token after the current one.
    fn peek(&mut self) -> Token {
        let token = self.peeked.unwrap_or_else(|| self.fetch());
        *self.peeked.insert(token)
    }

    #[inline]
    fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Result<Token> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.missing(kind)) }
    }

    fn identifier(&mut self) -> Result<Token> {
        if self.at(Kind::Identifier) {
            Ok(self.advance())
        } else {
            Err(self.unexpected("an identifier"))
        }
    }

    #[cold]
    fn missing(&self, kind: Kind) -> Reported {
        let wanted = format!("'{}'", kind.spelling());
        let line = |token: Token| self.session.locate(token.pos).line;
        // A closer that is missing at the end of a line is best shown there.
        if matches!(kind, Kind::Semicolon | Kind::RightParen)
            && !self.at(Kind::Stray)
            && line(self.previous) != line(self.token)
        {
            let previous = self.session.token_text(self.previous);
            return self
                .session
                .error(self.previous.pos, format_args!("expected {wanted} after '{previous}'"));
        }
        self.unexpected(&wanted)
    }

    #[cold]
    fn unexpected(&self, wanted: &str) -> Reported {
        let (session, token) = (self.session, self.token);
        let spelling = session.spelling(token);
        let message = match (token.kind, spelling.iter().find(|byte| b"\"'".contains(byte))) {
            (Kind::End, _) if self.inserted.is_some() => {
                format!("expected {wanted} at the end of the directive")
            }
            (Kind::Pragma, _) => {
                format!("expected {wanted} before '#pragma {}'", session.token_text(token))
            }
            (Kind::End, _) => format!("expected {wanted} at the end of the input"),
            (Kind::Stray, Some(&quote)) => {
                format!("missing terminating {} character", char::from(quote))
            }
            (Kind::Stray, _) if !spelling.is_ascii() => match str::from_utf8(spelling)
                .ok()
                .and_then(|text| text.chars().next())
            {
                Some(character) => format!("stray U+{:04X} in the program", u32::from(character)),
                None => {
                    format!("stray byte {:#04X} in the program; names must be UTF-8", spelling[0])
                }
            },
            (Kind::Stray | Kind::Hash | Kind::HashHash, _) => {
                format!("stray '{}' in the program", spelling.escape_ascii())
            }
            (Kind::String, _) => format!("expected {wanted} before a string"),
            (kind, _) if kind.is_keyword() => {
                format!("expected {wanted} before the keyword '{}'", session.token_text(token))
            }
            _ => format!("expected {wanted} before '{}'", session.token_text(token)),
        };
        session.error_unless_echo(token.pos, message)
    }

    /// Goes one level deeper. After an error, recovery restores the depth.
    #[inline]
    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > self.session.max_nesting {
            Err(self.session.too_deep(self.token.pos))
        } else {
            Ok(())
        }
    }

    #[inline]
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Reads what is evaluated only sometimes, or if `is_dormant`, never.
    #[inline]
    fn conditionally<T>(&mut self, is_dormant: bool, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.check.usage.dormant += u32::from(is_dormant);
        let result = rule(self);
        self.check.usage.dormant -= u32::from(is_dormant);
        result
    }

    /// Of the current token.
    #[inline]
    fn site(&self) -> Site {
        let pos = self.token.pos;
        Site { pos, is_in_macro: pos.is_expanded() || self.preprocessor.is_expanding() }
    }

    /// Notes how an expression that has just ended was written.
    #[inline]
    fn phrase(&mut self, expr: ExprId, first: Pos, form: Form) -> ExprId {
        self.check.unit.exprs[expr].phrase =
            Phrase { extent: Extent { first, last: self.previous.pos }, form };
        expr
    }

    fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let open = self.expect(Kind::LeftParen)?;
        let result = self.nested(rule)?;
        self.close(open, Kind::RightParen).map(|()| result)
    }

    #[inline]
    fn close(&mut self, open: Token, closer: Kind) -> Result<()> {
        if self.eat(closer) { Ok(()) } else { Err(self.unclosed(open, closer)) }
    }

    #[cold]
    fn unclosed(&self, open: Token, closer: Kind) -> Reported {
        let reported = self.missing(closer);
        self.session.note(open.pos, format_args!("to match this '{}'", open.kind.spelling()));
        reported
    }

    /// Adjacent string literals, as bytes without a terminator.
    fn string_bytes(&mut self) -> Result<Vec<u8>> {
        if !self.at(Kind::String) {
            return Err(self.unexpected("a string"));
        }
        let mut bytes = Vec::new();
        while self.at(Kind::String) {
            bytes.append(&mut crate::literal::narrow_string(self.session, self.advance())?);
        }
        Ok(bytes)
    }

    fn string_symbol(&mut self) -> Result<Symbol> {
        self.string_bytes().map(|bytes| self.session.intern_copy(&bytes))
    }
}
