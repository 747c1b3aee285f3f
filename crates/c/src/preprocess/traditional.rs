//! `-traditional-cpp`, with which projects preprocess what is not C: manual pages, resources,
//! Fortran, Haskell. Macros are replaced in text, a line at a time, and white space stays as it is.
//!
//! ```text
//! #define JOIN(a, b) a/**/b      JOIN(x,y)   becomes   xy
//! #define SHOW(a) "a"            SHOW(x)     becomes   "x"
//! ```

use super::Preprocessor;
use super::dynamic::Dynamic;
use super::lexer::Lexer;
use super::macros::{Form, MacroId};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::{Flags, Kind, Token};

/// A macro with parameters may be used within its own text, as in `F(F(x))`, but not without end.
const DEEPEST_RECURSION: usize = 20;

/// The computed macros that mean something in text: those without operands.
const IN_TEXT: [Dynamic; 9] = {
    use Dynamic::*;
    [Line, File, FileName, BaseFile, IncludeLevel, Counter, Date, Time, Timestamp]
};

/// Cuts text into the pieces that matter here.
#[derive(Clone, Copy, Default)]
struct Scanner {
    /// The quote that is open. The line's end closes it.
    quote: Option<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Word,
    Comment,
    Other,
}

impl Scanner {
    /// The kind and the length of the piece that begins `text`.
    fn piece(&mut self, text: &[u8]) -> (Piece, usize) {
        match *text {
            [b'/', b'*', ref rest @ ..] if self.quote.is_none() => {
                let end = memchr::memmem::find(rest, b"*/");
                (Piece::Comment, end.map_or(text.len(), |inside| inside + "/**/".len()))
            }
            [b'\\', b'\\' | b'"' | b'\'', ..] => (Piece::Other, 2),
            [byte @ (b'"' | b'\''), ..] if self.quote.is_none_or(|open| open == byte) => {
                self.quote = self.quote.xor(Some(byte));
                (Piece::Other, 1)
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
                (Piece::Word, text.iter().take_while(is_part).count())
            }
            _ => (Piece::Other, 1),
        }
    }
}

/// Text that is being read: a line of the source, or what a macro gave.
struct Context {
    text: Vec<u8>,
    at: usize,
    from: Option<MacroId>,
}

/// The line that is being expanded.
struct Line {
    pos: Pos,
    /// The innermost is the last.
    contexts: Vec<Context>,
    scanner: Scanner,
}

impl Line {
    fn next(&mut self) -> Option<(Piece, Vec<u8>)> {
        while self.contexts.pop_if(|context| context.at == context.text.len()).is_some() {}
        let Context { text, at, .. } = self.contexts.last_mut()?;
        let (piece, length) = self.scanner.piece(&text[*at..]);
        *at += length;
        Some((piece, text[*at - length..*at].to_vec()))
    }

    fn next_visible(&self) -> Option<u8> {
        let rest = self.contexts.iter().rev().flat_map(|context| &context.text[context.at..]);
        rest.copied().find(|byte| !byte.is_ascii_whitespace())
    }
}

impl<'a> Preprocessor<'a> {
    /// Obeys directives until a line of text comes, and gives that, expanded, as one token.
    pub(super) fn next_traditional_line(&mut self) -> Token {
        loop {
            let first = self.lexer.begin_line();
            let (start, pos) = (self.lexer, self.lexer.pos());
            match first {
                None if self.leave_file() => continue,
                None => return Token::new(Kind::End, pos, Symbol::EMPTY),
                Some(b'#') => {
                    let hash = self.lexer.next(self.session);
                    match self.directive(hash) {
                        Some(token) if token.kind == Kind::Hash => self.lexer = start,
                        Some(token) => return token,
                        None => continue,
                    }
                }
                Some(_) => {}
            }
            let text = self.expand_line(pos).unwrap_or_default();
            let line = Token::new(Kind::Stray, pos, self.session.intern_copy(&text));
            return Token { flags: Flags::LINE_START, ..line };
        }
    }

    pub(super) fn keep_traditional_body(&mut self, id: MacroId, mut after_name: Lexer<'a>) {
        let mut text = after_name.skip_line();
        if self.macros[id].form != Form::Object {
            text = &text[memchr::memchr(b')', text).map_or(0, |close| close + 1)..];
        }
        self.macros.texts.insert(id, self.session.intern(text));
    }

    fn source_line(&mut self) -> Context {
        Context { text: self.lexer.skip_line().to_vec(), at: 0, from: None }
    }

    fn expand_line(&mut self, pos: Pos) -> Result<Vec<u8>> {
        let session = self.session;
        let mut line =
            Line { pos, contexts: vec![self.source_line()], scanner: Scanner::default() };
        let mut expanded = Vec::new();
        (self.expansion_tokens, self.expansion_bytes) = (0, 0);
        while let Some((piece, text)) = line.next() {
            let is_name = piece == Piece::Word && line.scanner.quote.is_none();
            let id = is_name.then(|| self.macros.find(session.intern_copy(&text))).flatten();
            match id {
                Some(id) if self.replace(id, &mut line)? => {}
                _ if piece == Piece::Comment && !session.options.keep_comments => {}
                _ => expanded.extend(text),
            }
        }
        Ok(expanded)
    }

    /// After a macro's name, makes its text the next to be read. False if this is no use of it.
    fn replace(&mut self, id: MacroId, line: &mut Line) -> Result<bool> {
        let (session, name, form) = (self.session, self.macros[id].name, self.macros[id].form);
        let text = match form {
            Form::Dynamic(dynamic) if !IN_TEXT.contains(&dynamic) => return Ok(false),
            Form::Dynamic(_) => session
                .spelling(self.expand(Token::new(Kind::Identifier, self.lexer.pos(), name)))
                .to_vec(),
            Form::Object => self.substituted(id, &[]),
            Form::Function | Form::Variadic if !self.reaches_parenthesis(line) => return Ok(false),
            Form::Function | Form::Variadic => {
                let arguments = self.traditional_arguments(id, line)?;
                self.substituted(id, &arguments)
            }
        };
        let depth = line.contexts.iter().filter(|context| context.from == Some(id)).count();
        if depth > if form == Form::Object { 0 } else { DEEPEST_RECURSION } {
            let message = format_args!("macro \"{}\" expands to itself", session.text(name));
            return Err(session.error(line.pos, message));
        }
        self.spend(1, text.len(), line.pos)?;
        line.contexts.push(Context { text, at: 0, from: Some(id) });
        Ok(true)
    }

    /// Whether `(` comes next. If that is on a later line, it becomes part of this one.
    fn reaches_parenthesis(&mut self, line: &mut Line) -> bool {
        if let Some(next) = line.next_visible() {
            return next == b'(';
        }
        let mut ahead = self.lexer;
        while ahead.begin_line().is_some() {
            let text = ahead.skip_line().trim_ascii_start();
            if text.starts_with(b"(") {
                self.lexer = ahead;
                line.contexts.push(Context { text: text.to_vec(), at: 0, from: None });
            }
            if !text.is_empty() {
                return text.starts_with(b"(");
            }
        }
        false
    }

    fn traditional_arguments(&mut self, id: MacroId, line: &mut Line) -> Result<Vec<Vec<u8>>> {
        let (session, name) = (self.session, self.session.text(self.macros[id].name));
        let wanted = self.macros[id].parameters.len();
        while line.next().is_some_and(|(_, text)| text != b"(") {}
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0u32);
        loop {
            let Some((piece, text)) = line.next() else {
                if self.lexer.begin_line().is_none() {
                    let message =
                        format_args!("unterminated argument list invoking macro \"{name}\"");
                    return Err(session.error(line.pos, message));
                }
                argument.push(b' ');
                line.contexts.push(self.source_line());
                continue;
            };
            let is_rest = self.macros[id].form == Form::Variadic && arguments.len() + 1 == wanted;
            match text[..] {
                _ if line.scanner.quote.is_some() => {}
                _ if piece == Piece::Comment => continue,
                [b')'] if depth == 0 => break,
                [b','] if depth == 0 && !is_rest => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                [b'('] => depth += 1,
                [b')'] => depth -= 1,
                _ => {}
            }
            argument.extend(text);
        }
        if wanted > 0 || !arguments.is_empty() || !argument.trim_ascii().is_empty() {
            arguments.push(argument);
        }
        if arguments.len() != wanted {
            let message = format!(
                "macro \"{name}\" takes {wanted} arguments, but was given {}",
                arguments.len()
            );
            return Err(session.error(line.pos, message));
        }
        Ok(arguments)
    }

    /// The macro's text without its comments, and with the arguments in place, also within quotes.
    fn substituted(&self, id: MacroId, arguments: &[Vec<u8>]) -> Vec<u8> {
        let (definition, mut result) = (&self.macros[id], Vec::new());
        let Some(&text) = self.macros.texts.get(&id) else {
            self.spell(&self.macros.tokens[definition.body.clone()], &mut result);
            return result;
        };
        let parameters = &self.macros.parameters[definition.parameters.clone()];
        let (mut rest, mut scanner) = (self.session.bytes(text), Scanner::default());
        // Blanks at the ends of the body are no part of it, but those of an argument are.
        let mut blanks: Vec<u8> = Vec::new();
        while !rest.is_empty() {
            let (piece, length) = scanner.piece(rest);
            let text = rest.split_off(..length).unwrap_or_default();
            if text[0].is_ascii_whitespace() {
                blanks.extend(text.iter().filter(|_| !result.is_empty()));
            } else if piece != Piece::Comment {
                let index = parameters.iter().position(|&name| self.session.bytes(name) == text);
                result.append(&mut blanks);
                result.extend(index.map_or(text, |index| &arguments[index]));
            }
        }
        result
    }
}
