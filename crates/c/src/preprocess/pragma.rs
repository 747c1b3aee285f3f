//! `#pragma` and `_Pragma`. Those about preprocessing and diagnostics are obeyed here; the others
//! travel on as one token each, to the parser or into the output of `-E`.

use super::Preprocessor;
use super::lexer::tokenize;
use super::print::Event;
use crate::diagnostics::{Result, Warning};
use crate::literal;
use crate::source::Pos;
use crate::token::{Flags, Kind, Token};

impl Preprocessor<'_> {
    pub(super) fn pragma_directive(&mut self, pos: Pos) -> Result<Option<Token>> {
        let mut ahead = self.lexer;
        let expand = matches!(ahead.word(), b"message" | b"redefine_extname");
        let mut tokens = Vec::new();
        if expand {
            tokens.push(self.next_unexpanded());
        }
        tokens.append(&mut self.rest_of_line(expand));
        self.pragma(&tokens, pos)
    }

    pub(super) fn pragma_operator(&mut self, pos: Pos) -> Result<Option<Token>> {
        let session = self.session;
        self.expect(Kind::LeftParen, "after _Pragma")?;
        let operand = self.next();
        if operand.kind != Kind::String {
            self.unread(operand);
            return Err(session.error(operand.pos, "_Pragma takes a string literal"));
        }
        self.expect(Kind::RightParen, "after the operand of _Pragma")?;
        let tokens = tokenize(session, &destringize(session.bytes(operand.symbol)), pos);
        self.pragma(&tokens, pos)
    }

    fn pragma(&mut self, tokens: &[Token], pos: Pos) -> Result<Option<Token>> {
        let session = self.session;
        let words: Vec<&[u8]> = tokens.iter().map(|&token| session.spelling(token)).collect();
        // Another compiler's pragma may hold what is no string to us, such as a Windows path.
        let has_text = matches!(
            words[..],
            [b"push_macro" | b"pop_macro" | b"message", ..]
                | [b"GCC", b"warning" | b"error" | b"diagnostic", ..]
        );
        let mut text = Vec::new();
        for &token in tokens.iter().filter(|token| has_text && token.kind == Kind::String) {
            text.append(&mut literal::narrow_string(session, token)?);
        }
        let message = String::from_utf8_lossy(&text);
        match words[..] {
            [b"once", ..] => self.files.set_once_only(self.current.file),
            [b"push_macro", ..] => self.macros.save(session.intern_copy(&text)),
            [b"pop_macro", ..] => self.macros.restore(session.intern_copy(&text)),
            [b"GCC", b"system_header", ..] => self.become_system_header(),
            [b"GCC", b"warning", ..] => session.warn(Warning::Unnamed, pos, message),
            [b"GCC", b"error", ..] => return Err(session.error(pos, message)),
            [b"GCC", b"poison" | b"dependency", ..] => {}
            _ => {
                match words[..] {
                    [b"message", ..] if self.events.is_none() => {
                        session.inform(pos, format_args!("'#pragma message: {message}'"));
                    }
                    [b"GCC", b"diagnostic", action, ..] => {
                        session.diagnostics.borrow_mut().pragma(pos, action, &message)
                    }
                    _ => {}
                }
                self.follow_option_pragma(&words, pos);
                let mut line = Vec::new();
                self.spell(tokens, &mut line);
                return Ok(Some(Token {
                    flags: Flags::LINE_START,
                    ..Token::new(Kind::Pragma, pos, session.intern_copy(&line))
                }));
            }
        }
        Ok(None)
    }

    fn follow_option_pragma(&mut self, words: &[&[u8]], pos: Pos) {
        let (session, before) = (self.session, self.option_pragmas.features);
        let options_before = self.option_pragmas.options;
        // The parser reports a bad one.
        _ = self.option_pragmas.apply(session, words);
        let after = self.option_pragmas.features;
        for name in session.target.feature_macros(before.without(after)) {
            self.macros.undefine(session.intern_copy(name.as_bytes()));
        }
        for name in session.target.feature_macros(after.without(before)) {
            let one = Token::new(Kind::Number, pos, session.intern_copy(b"1"));
            self.macros.add_object(session.intern_copy(name.as_bytes()), one);
        }
        let [before, after] = [options_before, self.option_pragmas.options]
            .map(|it| session.function_options(it).macros());
        for (_, (name, value)) in before.zip(after).filter(|(before, after)| before != after) {
            let name = session.intern_copy(name.as_bytes());
            self.macros.undefine(name);
            if let Some(digit) = value {
                let number = Token::new(Kind::Number, pos, session.intern_copy(&[b'0' + digit]));
                self.macros.add_object(name, number);
            }
        }
    }

    fn become_system_header(&mut self) {
        self.lexer.line_comments = true;
        if !self.suspended.is_empty() {
            let here = self.lexer.pos();
            let location = self.session.locate(here);
            self.session.sources.borrow_mut().rename(here, location.file, location.line, true);
            self.record(Event::Line(here));
        }
    }
}

/// The inside of a string literal, with `\"` and `\\` undone.
fn destringize(literal: &[u8]) -> Vec<u8> {
    let open = memchr::memchr(b'"', literal).unwrap_or(0);
    let mut rest = &literal[open + 1..literal.len() - 1];
    let mut text = Vec::new();
    while let [b'\\', byte @ (b'"' | b'\\'), after @ ..] | [byte, after @ ..] = rest {
        text.push(*byte);
        rest = after;
    }
    text
}
