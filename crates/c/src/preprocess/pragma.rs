//! `#pragma` and `_Pragma`. Those about preprocessing and diagnostics are obeyed here; the others
//! travel on as one token each, to the parser or into the output of `-E`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::files::Header;
use super::lexer::tokenize;
use super::print::{Event, would_merge};
use super::{Preprocessor, ordinary_spelling};
use crate::diagnostics::{Result, Warning};
use crate::literal;
use crate::names::Symbol;
use crate::pragmas::{self, Pragma};
use crate::source::Pos;
use crate::token::{Flags, Kind, Token};

/// Those whose strings are read here.
const WITH_TEXT: [Pragma; 6] = [
    Pragma::PushMacro,
    Pragma::PopMacro,
    Pragma::Message,
    Pragma::Warning,
    Pragma::Error,
    Pragma::Diagnostic,
];

impl Preprocessor<'_> {
    pub(super) fn pragma_directive(&mut self, pos: Pos) -> Result<Option<Token>> {
        let mut ahead = self.lexer;
        let first = ahead.word();
        ahead.skip_blanks();
        let words = [first, ahead.word()];
        let pragma = pragmas::find(&words).map(|(pragma, _)| pragma);
        if pragma == Some(Pragma::Poison) {
            // A name may be poisoned again, and reading it in this way is no use of it.
            let tokens = std::iter::repeat_with(|| self.lexer.next_copied(self.session));
            let tokens: Vec<_> = tokens.take_while(|token| token.kind != Kind::End).collect();
            return self.pragma(&tokens, pos);
        }
        let expand = matches!(pragma, Some(Pragma::Message | Pragma::Rename));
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
        let tokens =
            tokenize(session, &destringize(&ordinary_spelling(session.bytes(operand.symbol))), pos);
        self.pragma(&tokens, pos)
    }

    fn pragma(&mut self, tokens: &[Token], pos: Pos) -> Result<Option<Token>> {
        let session = self.session;
        let words: Vec<&[u8]> = tokens.iter().map(|&token| session.spelling(token)).collect();
        // Another compiler's pragma may hold what is no string to us, such as a Windows path.
        let found = pragmas::find(&words);
        let pragma = found.map(|(pragma, _)| pragma);
        if pragma == Some(Pragma::OpenMp) && (session.options.openmp || session.options.openmp_simd)
        {
            return Ok(Some(self.openmp_directive(tokens, pos)));
        }
        let has_text = pragma.is_some_and(|it| WITH_TEXT.contains(&it));
        let mut text = Vec::new();
        for &token in tokens.iter().filter(|token| has_text && token.kind == Kind::String) {
            text.append(&mut literal::narrow_string(session, token)?);
        }
        let message = String::from_utf8_lossy(&text);
        if session.options.defers_macros()
            && matches!(pragma, Some(Pragma::PushMacro | Pragma::PopMacro))
        {
            let mut line = b"#pragma ".to_vec();
            self.spell(tokens, &mut line);
            self.record(Event::Directive(pos, session.intern_copy(&line)));
        }
        match pragma {
            Some(Pragma::Once) => self.files.set_once_only(self.current.file),
            Some(Pragma::PushMacro) => self.macros.save(session.intern_copy(&text)),
            Some(Pragma::PopMacro) => {
                let name = session.intern_copy(&text);
                self.macros.restore(name);
                self.remember_restored(pos, name);
            }
            Some(Pragma::SystemHeader) => self.become_system_header(),
            Some(Pragma::Warning) => session.warn(Warning::Unnamed, pos, message),
            Some(Pragma::Error) => return Err(session.error(pos, message)),
            Some(Pragma::Poison) => self.poison(&tokens[2..])?,
            Some(Pragma::Dependency) => self.check_dependency(&tokens[2..], pos)?,
            _ => {
                match found {
                    Some((Pragma::Message, _)) if self.events.is_none() => {
                        session.inform(pos, format_args!("'#pragma message: {message}'"));
                    }
                    Some((Pragma::Diagnostic, [action, ..])) => {
                        session.diagnostic_pragma(pos, action, &message)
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

    /// Macros are expanded after the `omp`. Tokens that have not touched in the source are set apart.
    fn openmp_directive(&mut self, tokens: &[Token], pos: Pos) -> Token {
        self.pending.push(Token::new(Kind::End, pos, Symbol::EMPTY));
        self.pending.extend(tokens[1..].iter().rev());
        let (mut line, mut previous) = (b"omp".to_vec(), tokens[0]);
        for token in self.rest_of_line(true) {
            if token.has(Flags::SPACE_BEFORE) || would_merge(self.session, previous, token) {
                line.push(b' ');
            }
            line.extend_from_slice(self.session.spelling(token));
            previous = token;
        }
        Token {
            flags: Flags::LINE_START,
            ..Token::new(Kind::Pragma, pos, self.session.intern_copy(&line))
        }
    }

    fn follow_option_pragma(&mut self, words: &[&[u8]], pos: Pos) {
        let (session, before) = (self.session, self.option_pragmas.features);
        let options_before = self.option_pragmas.options;
        // The parser reports a bad one.
        _ = self.option_pragmas.apply(session, words);
        let after = self.option_pragmas.features;
        for name in before.without(after).macros(session.target) {
            self.macros.undefine(session.intern_copy(name.as_bytes()));
        }
        for name in after.without(before).macros(session.target) {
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

    fn poison(&mut self, names: &[Token]) -> Result<()> {
        let session = self.session;
        for name in names {
            if name.kind != Kind::Identifier {
                return Err(session.error(name.pos, "'#pragma GCC poison' takes identifiers"));
            }
            if self.macros.is_defined(name.symbol) {
                let message =
                    format_args!("'{}' is a macro, and is now poisoned", session.text(name.symbol));
                session.warn(Warning::Unnamed, name.pos, message);
                self.macros.undefine(name.symbol);
            }
            session.names.borrow_mut().poison(name.symbol);
        }
        Ok(())
    }

    /// A header's name comes first, and then any text for the warning.
    fn check_dependency(&mut self, tokens: &[Token], pos: Pos) -> Result<()> {
        let mut line = Vec::new();
        self.spell(tokens, &mut line);
        let angled = line.starts_with(b"<");
        let rest = line.strip_prefix(if angled { b"<" } else { b"\"" }).unwrap_or_default();
        let end = memchr::memchr(if angled { b'>' } else { b'"' }, rest);
        let end =
            end.ok_or_else(|| self.session.error(pos, "expected \"FILENAME\" or <FILENAME>"))?;
        let header = Header { name: OsStr::from_bytes(&rest[..end]).into(), angled, pos };
        if self.is_newer_than_current_file(&header)? {
            let (name, text) = (header.name.display(), String::from_utf8_lossy(&rest[end + 1..]));
            self.session.warn(
                Warning::Unnamed,
                pos,
                format_args!("this file is older than {name}{text}"),
            );
        }
        Ok(())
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
