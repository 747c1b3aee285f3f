//! The output of `-E`: the tokens on their own lines, with gcc's line markers, such that reading it
//! back gives the same tokens at the same places.

use std::ops::Range;

use super::lexer::is_identifier_part;
use super::macros::{Form, Macro, MacroId};
use super::{Preprocessor, ordinary_spelling, quote};
use crate::names::Symbol;
use crate::options::MacroDump;
use crate::pragmas::IDENT;
use crate::session::Session;
use crate::source::{Location, Pos};
use crate::token::{Flags, Kind, Token};

/// A longer gap is bridged by a line marker, as in gcc.
const MOST_BLANK_LINES: u32 = 8;

/// Something other than a token that shows in the output.
pub enum Event {
    Enter {
        from: Pos,
        start: Pos,
    },
    Return(Pos),
    /// The text around this position starts, or is taken up after the predefined macros.
    Start(Pos),
    Line(Pos),
    Define(Pos, MacroId),
    Undefine(Pos, Symbol),
    /// A whole line, such as `#include <a.h>`.
    Directive(Pos, Symbol),
    Comment(Pos, Symbol),
}

pub fn print(preprocessor: &mut Preprocessor<'_>) -> Vec<u8> {
    let session = preprocessor.session;
    let mut printer =
        Printer { session, out: Vec::new(), file: Symbol::EMPTY, line: 0, previous: None };
    if session.options.macro_dump == MacroDump::Only {
        while next_printed(preprocessor).kind != Kind::End {}
        for id in preprocessor.macros.defined() {
            if !matches!(preprocessor.macros[id].form, Form::Dynamic(_)) {
                printer.definition(preprocessor, id);
            }
        }
        return printer.out;
    }
    loop {
        let token = next_printed(preprocessor);
        for event in preprocessor.events.as_mut().map(std::mem::take).unwrap_or_default() {
            printer.event(preprocessor, event);
        }
        if token.kind == Kind::End {
            printer.end_line();
            return printer.out;
        }
        printer.token(token, preprocessor.line_begun_at.take().unwrap_or(token.pos));
    }
}

fn next_printed(preprocessor: &mut Preprocessor<'_>) -> Token {
    let options = preprocessor.session.options;
    if options.traditional {
        return preprocessor.next_traditional_line();
    }
    preprocessor.record_comments();
    if options.defers_macros() { preprocessor.next_unexpanded() } else { preprocessor.next() }
}

/// Whether two tokens with nothing between them would be read back as other tokens.
pub fn would_merge(session: &Session<'_>, first: Token, second: Token) -> bool {
    let spelling = session.spelling(first);
    let (last, next) = (spelling[spelling.len() - 1], session.spelling(second)[0]);
    let options = session.options;
    let were_adjacent = first.pos.0 + spelling.len() as u32 == second.pos.0;
    if options.assembly && (were_adjacent || second.has(Flags::JOINED) || next == b'\\') {
        return false;
    }
    if (options.assembly || !options.dollars_in_identifiers) && (last == b'$' || next == b'$') {
        return false;
    }
    let starts_word = is_identifier_part(next) || second.kind == Kind::Identifier;
    match first.kind {
        Kind::Identifier => starts_word || matches!(next, b'"' | b'\'' | b'\\'),
        Kind::Number => {
            starts_word
                || matches!(
                    (last, next),
                    (_, b'.' | b'\'') | (b'e' | b'E' | b'p' | b'P', b'+' | b'-')
                )
        }
        Kind::String | Kind::Character => false,
        _ => match (last, next) {
            (b'+' | b'-' | b'&' | b'|' | b'<' | b'>' | b'#' | b'/' | b'.', _) if last == next => {
                true
            }
            (
                b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!',
                b'=',
            ) => true,
            (b'-' | b':' | b'%', b'>')
            | (b'<' | b'%', b':')
            | (b'<' | b':', b'%')
            | (b'/', b'*') => true,
            (b'.', b'0'..=b'9') => true,
            _ => false,
        },
    }
}

struct Printer<'a> {
    session: &'a Session<'a>,
    out: Vec<u8>,
    /// Where a reader of the output would believe itself to be.
    file: Symbol,
    line: u32,
    /// The last token on the line being written.
    previous: Option<Token>,
}

impl Printer<'_> {
    fn event(&mut self, preprocessor: &Preprocessor<'_>, event: Event) {
        // A file is announced at its first line, though its first token may be further on.
        let first_line = |pos| Location { line: 1, ..self.session.locate(pos) };
        match event {
            Event::Enter { from, start } => {
                self.move_to(self.session.locate(from));
                self.marker(first_line(start), " 1");
            }
            Event::Return(pos) => self.marker(self.session.locate(pos), " 2"),
            Event::Start(pos) => {
                let (is_first, options) = (self.file.is_empty(), self.session.options);
                self.marker(first_line(pos), "");
                if is_first && options.debug && options.marks_directory && !options.assembly {
                    let folder = [options.directory.as_os_str().as_encoded_bytes(), b"//"].concat();
                    self.marker(
                        Location { file: self.session.intern_copy(&folder), ..first_line(pos) },
                        "",
                    );
                    self.marker(first_line(pos), "");
                }
            }
            Event::Line(pos) => self.marker(self.session.locate(pos), ""),
            Event::Define(pos, id)
                if self.session.options.macro_dump == MacroDump::NamesWithText =>
            {
                self.directive(pos, b"#define ", preprocessor.macros[id].name)
            }
            Event::Define(pos, id) => {
                self.move_to(self.session.locate(pos));
                self.definition(preprocessor, id);
            }
            Event::Undefine(pos, name) => self.directive(pos, b"#undef ", name),
            Event::Directive(pos, line) => self.directive(pos, b"", line),
            Event::Comment(pos, text) => self.comment(pos, text),
        }
    }

    /// If it begins a line, that is the one of `shown_at`.
    fn token(&mut self, token: Token, shown_at: Pos) {
        if token.kind == Kind::Pragma {
            let is_ident = self.session.bytes(token.symbol).starts_with(IDENT);
            return self.directive(
                token.pos,
                if is_ident { b"" } else { b"#pragma " },
                token.symbol,
            );
        }
        let spelling = self.session.spelling(token);
        match self.previous {
            Some(previous) if !token.has(Flags::LINE_START) => {
                if token.has(Flags::SPACE_BEFORE)
                    || would_merge(self.session, previous, token)
                        && !self.are_written_together(previous, token)
                {
                    self.out.push(b' ');
                }
            }
            _ => {
                let location = self.session.locate(shown_at);
                self.move_to(location);
                if token.has(Flags::LINE_START) {
                    self.out.resize(self.out.len() + location.column as usize - 1, b' ');
                }
            }
        }
        match token.kind {
            // A line break in a raw string would shift the lines after it.
            Kind::String if spelling.contains(&b'\n') => {
                self.out.extend_from_slice(&ordinary_spelling(spelling))
            }
            _ => self.out.extend_from_slice(spelling),
        }
        self.previous = Some(token);
    }

    /// What the source has side by side is read again as it was then. It may be text that is not C.
    fn are_written_together(&self, first: Token, second: Token) -> bool {
        let [left, right] = [first, second].map(|it| self.session.spelling(it));
        let sources = self.session.sources.borrow();
        sources.text_between(first.pos, second.pos) == Some(left)
            && sources.rest(sources.root(second.pos)).starts_with(right)
    }

    fn comment(&mut self, pos: Pos, text: Symbol) {
        let mut token = Token::new(Kind::String, pos, text);
        let line = |pos| self.session.locate(pos).line;
        let is_alone = self.previous.is_none_or(|previous| line(previous.pos) != line(pos));
        token.flags = if is_alone { Flags::LINE_START } else { Flags::SPACE_BEFORE };
        self.token(token, pos);
        let breaks = memchr::memchr_iter(b'\n', self.session.bytes(text)).count();
        self.line = self.line.wrapping_add(breaks as u32);
    }

    fn end_line(&mut self) {
        if self.previous.take().is_some() {
            self.newline();
        }
    }

    fn newline(&mut self) {
        self.out.push(b'\n');
        self.line = self.line.wrapping_add(1);
    }

    /// Starts a fresh line that a reader takes for `location`'s.
    fn move_to(&mut self, location: Location) {
        self.end_line();
        if location.file != self.file || location.line.wrapping_sub(self.line) >= MOST_BLANK_LINES {
            self.marker(location, "");
        }
        while self.session.options.line_markers && self.line != location.line {
            self.newline();
        }
    }

    fn marker(&mut self, location: Location, flag: &str) {
        self.end_line();
        if self.session.options.line_markers {
            self.out.extend(format!("# {} ", location.line).bytes());
            quote(self.session.bytes(location.file), &mut self.out);
            self.out
                .extend(format!("{flag}{}\n", if location.system { " 3 4" } else { "" }).bytes());
        }
        (self.file, self.line) = (location.file, location.line);
    }

    fn directive(&mut self, pos: Pos, start: &[u8], rest: Symbol) {
        self.move_to(self.session.locate(pos));
        self.out.extend_from_slice(start);
        self.out.extend_from_slice(self.session.bytes(rest));
        self.newline();
    }

    fn definition(&mut self, preprocessor: &Preprocessor<'_>, id: MacroId) {
        self.out.extend_from_slice(b"#define ");
        self.out.extend(preprocessor.spell_definition(id));
        self.newline();
    }
}

impl Preprocessor<'_> {
    /// What follows `#define`.
    pub(super) fn spell_definition(&self, id: MacroId) -> Vec<u8> {
        let mut out = Vec::new();
        let Macro { name, form, parameters, body, .. } = &self.macros[id];
        let parameters = &self.macros.parameters[parameters.clone()];
        out.extend_from_slice(self.session.bytes(*name));
        if *form != Form::Object {
            let names: Vec<&[u8]> =
                parameters.iter().map(|&name| self.session.bytes(name)).collect();
            let list = names.join(&b',');
            out.push(b'(');
            out.extend_from_slice(list.strip_suffix(b"__VA_ARGS__").unwrap_or(&list));
            out.extend_from_slice(if *form == Form::Variadic { b"...)" } else { b")" });
        }
        out.push(b' ');
        self.spell_body(body.clone(), parameters, &mut out);
        out
    }

    fn spell_body(&self, mut range: Range<usize>, parameters: &[Symbol], out: &mut Vec<u8>) {
        while let Some(index) = range.next() {
            let token = self.macros.tokens[index];
            if token.has(Flags::SPACE_BEFORE) {
                out.push(b' ');
            }
            if token.has(Flags::STRINGIFY) {
                out.push(b'#');
            }
            match token.kind {
                Kind::Parameter => {
                    out.extend_from_slice(self.session.bytes(parameters[token.symbol.index()]))
                }
                Kind::VaOpt => {
                    let inside = range.start..range.start + token.symbol.index();
                    range.start = inside.end;
                    out.extend_from_slice(b"__VA_OPT__(");
                    self.spell_body(inside, parameters, out);
                    out.push(b')');
                }
                _ => out.extend_from_slice(self.session.spelling(token)),
            }
            if token.has(Flags::PASTE_NEXT) {
                out.extend_from_slice(b" ##");
            }
        }
    }
}
