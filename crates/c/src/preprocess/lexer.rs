//! Cuts a text into preprocessing tokens, and skips text without doing so.
//!
//! A text has no line splices and ends with a newline and zero padding (see [`crate::source`]), so
//! every scan stops by itself and may look a few bytes ahead.

use super::identifier::{decode_universal_names, extended_character, utf8_character};
use super::raw_string;
use crate::names::Symbol;
use crate::options::{Options, Standard};
use crate::session::Session;
use crate::source::{PADDING, Pos};
use crate::token::{Flags, Kind, Token};

const IDENTIFIER_PART: u8 = 1;
/// Bytes at which skipping a line must look closer.
const ENDS_PLAIN_TEXT: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut index = 0;
    while index < classes.len() {
        classes[index] = match index as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => IDENTIFIER_PART,
            b'\n' | b'/' | b'"' | b'\'' => ENDS_PLAIN_TEXT,
            _ => 0,
        };
        index += 1;
    }
    classes
};

/// Of the ASCII characters; see [`extended_character`] for the others.
#[inline]
pub fn is_identifier_part(byte: u8) -> bool {
    CLASSES[byte as usize] == IDENTIFIER_PART
}

/// The length of the token that starts `text`, which runs to the end of a source text.
pub fn token_length(text: &[u8], options: &Options) -> usize {
    if text.len() <= PADDING {
        return 0;
    }
    let mut lexer = Lexer::new(text, Pos(0), options);
    lexer.scan();
    lexer.at
}

/// The tokens of a text that is in no file, all at `pos`. Macros are not expanded.
pub fn tokenize(session: &Session<'_>, text: &[u8], pos: Pos) -> Vec<Token> {
    let text = [text, b"\n", &[0; PADDING]].concat();
    let mut lexer = Lexer::new(&text, Pos::default(), session.options);
    let tokens = std::iter::repeat_with(|| Token { pos, ..lexer.next_copied(session) });
    tokens.take_while(|token| token.kind != Kind::End).collect()
}

#[derive(Clone, Copy)]
pub struct Lexer<'t> {
    text: &'t [u8],
    at: usize,
    start: Pos,
    /// The flags that the next token has earned so far.
    flags: Flags,
    /// Whether a newline ends the input.
    pub in_directive: bool,
    /// C23's, which also brings `u8` characters.
    digit_separators: bool,
    unicode_prefixes: bool,
    raw_strings: bool,
    digraphs: bool,
    universal_names: bool,
    /// Whether a sign after a `p` belongs to a number.
    hexadecimal_floats: bool,
    /// Without them, `//` still begins a comment where two slashes could not be valid C89.
    pub line_comments: bool,
    is_skipping: bool,
    /// In assembly `$` marks an immediate, and is no part of the macro's name after it.
    dollars_stand_alone: bool,
    /// `//` begins no comment, and only a `#` in the first column a directive.
    traditional: bool,
    /// Where a comment began that the text ended in.
    pub unterminated_comment: Option<Pos>,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t [u8], start: Pos, options: &Options) -> Self {
        Lexer {
            text,
            at: 0,
            start,
            flags: Flags::LINE_START,
            in_directive: false,
            digit_separators: options.standard >= Standard::C23,
            unicode_prefixes: options.has_unicode_literals(),
            raw_strings: options.gnu
                && options.standard >= Standard::C99
                && !options.assembly
                && !options.traditional,
            digraphs: (options.gnu || options.standard > Standard::C89) && !options.traditional,
            universal_names: options.standard >= Standard::C99,
            hexadecimal_floats: options.gnu || options.standard >= Standard::C99,
            line_comments: options.gnu || options.standard >= Standard::C99 || options.assembly,
            is_skipping: false,
            dollars_stand_alone: options.assembly || !options.dollars_in_identifiers,
            traditional: options.traditional,
            unterminated_comment: None,
        }
    }

    pub fn pos(&self) -> Pos {
        Pos(self.start.0 + self.at as u32)
    }

    /// Where the text goes on after a directive that has been ended.
    pub fn pos_after_newline(&self) -> Pos {
        Pos(self.pos().0 + u32::from(self.text[self.at] == b'\n'))
    }

    /// Gives the next token a space before it.
    pub fn add_space(&mut self) {
        self.flags |= Flags::SPACE_BEFORE;
    }

    /// The position of the final newline.
    fn last_pos(&self) -> Pos {
        Pos(self.start.0 + (self.end() - 1) as u32)
    }

    fn end(&self) -> usize {
        self.text.len() - PADDING
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.end()
    }

    /// The next token of a text that does not outlive the session.
    pub fn next_copied(&mut self, session: &Session<'_>) -> Token {
        self.next_with(session, false, |spelling, _| session.intern_copy(spelling))
    }

    #[inline(never)]
    pub fn next(&mut self, session: &Session<'t>) -> Token {
        self.next_with(session, true, |spelling, pos| session.intern_token(spelling, pos))
    }

    #[inline(always)]
    fn next_with(
        &mut self,
        session: &Session<'_>,
        in_source: bool,
        intern: impl Fn(&'t [u8], Pos) -> Symbol,
    ) -> Token {
        let first = self.skip_blanks();
        let (start, pos) = (self.at, self.pos());
        if first == b'\n' || (first == 0 && self.is_at_end()) {
            return Token::new(Kind::End, pos.min(self.last_pos()), Symbol::EMPTY);
        }
        let flags = std::mem::replace(&mut self.flags, Flags::empty());
        let (kind, spelled) = self.scan();
        let symbol = match spelled {
            Spelled::ByKind => Symbol::EMPTY,
            Spelled::AsWritten => intern(&self.text[start..self.at], pos),
            Spelled::Raw => self.raw_string_symbol(session, start, in_source),
            Spelled::WithUniversalNames => {
                session.intern_copy(&decode_universal_names(&self.text[start..self.at]))
            }
        };
        Token { kind, flags, pos, symbol }
    }

    #[cold]
    fn raw_string_symbol(&self, session: &Session<'_>, start: usize, in_source: bool) -> Symbol {
        let (raw, pos) = (&self.text[start..self.at], Pos(self.start.0 + start as u32));
        let splices =
            if in_source { session.sources.borrow().splices(pos, raw.len()) } else { Vec::new() };
        session.intern_copy(&raw_string::with_splices(raw, &splices))
    }

    /// Moves past white space and comments, and returns the byte reached.
    #[inline(always)]
    pub fn skip_blanks(&mut self) -> u8 {
        // Most tokens follow no blank, or a single space.
        let mut byte = self.text[self.at];
        if byte == b' ' {
            self.at += 1;
            self.flags |= Flags::SPACE_BEFORE;
            byte = self.text[self.at];
        }
        if byte > b' ' && byte != b'/' { byte } else { self.skip_more_blanks() }
    }

    fn skip_more_blanks(&mut self) -> u8 {
        loop {
            let byte = self.text[self.at];
            match byte {
                b' ' => {
                    self.at += self.text[self.at..].iter().take_while(|&&byte| byte == b' ').count()
                }
                b'\t' | 0x0b | 0x0c => self.at += 1,
                b'\n' if !self.in_directive => {
                    self.at += 1;
                    self.flags |= Flags::LINE_START;
                }
                b'/' if self.starts_comment(self.at) => self.skip_comment(),
                0 if !self.is_at_end() => self.at += 1,
                _ => return byte,
            }
            self.flags |= Flags::SPACE_BEFORE;
        }
    }

    /// Whether the slash at this place does.
    #[inline]
    fn starts_comment(&self, slash: usize) -> bool {
        match self.text[slash + 1] {
            b'*' => true,
            b'/' if !self.traditional => {
                self.line_comments
                    || !(self.in_directive || self.is_skipping || self.text[slash + 2] == b'*')
            }
            _ => false,
        }
    }

    /// Takes the comment that comes before the next token, if there is one.
    pub fn comment(&mut self) -> Option<(Pos, &'t [u8])> {
        let rest = &self.text[self.at..self.end()];
        let blanks = rest.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        if self.in_directive && rest[..blanks].contains(&b'\n')
            || rest.get(blanks) != Some(&b'/')
            || !self.starts_comment(self.at + blanks)
        {
            return None;
        }
        self.flags |= Flags::SPACE_BEFORE;
        if rest[..blanks].contains(&b'\n') {
            self.flags |= Flags::LINE_START;
        }
        self.at += blanks;
        let (start, pos) = (self.at, self.pos());
        self.skip_comment();
        Some((pos, &self.text[start..self.at]))
    }

    #[inline(never)]
    fn skip_comment(&mut self) {
        if self.text[self.at + 1] == b'/' {
            self.at = self.line_end();
            return;
        }
        let mut from = self.at + 3;
        while let Some(found) = memchr::memchr(b'/', &self.text[from..]) {
            from += found + 1;
            if self.text[from - 2] == b'*' {
                self.at = from;
                return;
            }
        }
        self.unterminated_comment = Some(self.pos());
        self.at = self.end() - 1;
    }

    fn line_end(&self) -> usize {
        memchr::memchr(b'\n', &self.text[self.at..]).map_or(self.at, |found| self.at + found)
    }

    /// Moves to the newline that ends the logical line, and returns what was passed.
    pub fn skip_line(&mut self) -> &'t [u8] {
        let start = self.at;
        while !self.is_at_end() {
            while CLASSES[self.text[self.at] as usize] != ENDS_PLAIN_TEXT {
                self.at += 1;
            }
            match self.text[self.at] {
                b'\n' => break,
                b'/' if self.starts_comment(self.at) => self.skip_comment(),
                b'/' => self.at += 1,
                b'\'' if self.digit_separators && self.follows_number() => drop(self.scan_number()),
                b'"' if self.starts_raw_string(self.word_before()) => drop(self.scan_raw_string()),
                _ => drop(self.scan_quoted()),
            }
        }
        &self.text[start..self.at]
    }

    /// From the start of the text or the end of a line, moves to a line's first byte, and gives it.
    pub fn begin_line(&mut self) -> Option<u8> {
        if !self.flags.contains(Flags::LINE_START) && !self.is_at_end() {
            self.at += 1;
        }
        self.flags = Flags::empty();
        (!self.is_at_end()).then(|| self.text[self.at])
    }

    /// The letters and digits that end here.
    fn word_before(&self) -> &'t [u8] {
        let before = &self.text[..self.at];
        &before[before.iter().rposition(|&byte| !is_identifier_part(byte)).map_or(0, |at| at + 1)..]
    }

    fn follows_number(&self) -> bool {
        self.word_before().first().is_some_and(u8::is_ascii_digit)
            && is_identifier_part(self.text[self.at + 1])
    }

    /// From the end of a line, moves past the `#` of the next directive. Returns false at the text's end.
    pub fn skip_to_directive(&mut self) -> bool {
        (self.in_directive, self.is_skipping) = (false, true);
        loop {
            match self.skip_blanks() {
                b'#' if !self.traditional || self.text[..self.at].ends_with(b"\n") => self.at += 1,
                b'%' if self.digraphs && self.text[self.at + 1] == b':' => self.at += 2,
                0 => return false,
                _ => {
                    self.skip_line();
                    continue;
                }
            }
            (self.in_directive, self.is_skipping) = (true, false);
            self.flags = Flags::empty();
            return true;
        }
    }

    /// Takes the letters and digits that come next, without interning them.
    pub fn word(&mut self) -> &'t [u8] {
        self.skip_blanks();
        let start = self.at;
        self.skip_identifier_parts();
        self.flags = Flags::empty();
        &self.text[start..self.at]
    }

    /// Takes `<…>` or `"…"`, delimiters included, if that comes next. Backslashes mean nothing in it.
    pub fn header_name(&mut self) -> Option<&'t [u8]> {
        let close = match self.skip_blanks() {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let rest = &self.text[self.at..];
        let end = memchr::memchr2(close, b'\n', &rest[1..]).filter(|&at| rest[at + 1] == close)?;
        let name = &rest[..end + 2];
        self.at += name.len();
        Some(name)
    }

    #[inline(always)]
    fn scan(&mut self) -> (Kind, Spelled) {
        match self.text[self.at] {
            b'0'..=b'9' => self.scan_number(),
            byte if is_identifier_part(byte) => self.scan_identifier(),
            b'.' if self.text[self.at + 1].is_ascii_digit() => self.scan_number(),
            b'"' | b'\'' => (self.scan_quoted(), Spelled::AsWritten),
            b'\\' | 0x80.. => self.scan_beyond_ascii(),
            _ => {
                let (kind, length, spelled) =
                    punctuator(&self.text[self.at..self.at + 4], self.digraphs);
                self.at += length;
                (kind, spelled)
            }
        }
    }

    /// The length of the part of an identifier that comes next, if it is beyond ASCII.
    fn extended_character(&self) -> Option<usize> {
        let rest = &self.text[self.at..];
        extended_character(rest).filter(|_| self.universal_names || rest[0] != b'\\')
    }

    #[cold]
    fn scan_beyond_ascii(&mut self) -> (Kind, Spelled) {
        let rest = &self.text[self.at..];
        if self.extended_character().is_some() {
            return self.scan_extended_identifier();
        }
        self.at += utf8_character(rest).map_or(1, char::len_utf8);
        (Kind::Stray, Spelled::AsWritten)
    }

    #[inline]
    fn skip_identifier_parts(&mut self) {
        self.at +=
            self.text[self.at..].iter().take_while(|&&byte| is_identifier_part(byte)).count();
    }

    #[inline(always)]
    fn scan_identifier(&mut self) -> (Kind, Spelled) {
        let start = self.at;
        self.skip_identifier_parts();
        if self.dollars_stand_alone
            && let Some(dollar) = memchr::memchr(b'$', &self.text[start..self.at])
        {
            self.at = start + dollar.max(1);
            return (Kind::Identifier, Spelled::AsWritten);
        }
        match self.text[self.at] {
            b'"' | b'\'' => self.scan_after_prefix(start),
            b'\\' | 0x80.. => self.scan_extended_identifier(),
            _ => (Kind::Identifier, Spelled::AsWritten),
        }
    }

    /// At a quote after the word from `start`, which may be a literal's prefix.
    #[cold]
    fn scan_after_prefix(&mut self, start: usize) -> (Kind, Spelled) {
        let is_prefix = match self.text[start..=self.at] {
            [b'L', b'"' | b'\''] => true,
            [b'u' | b'U', b'"' | b'\''] | [b'u', b'8', b'"'] => self.unicode_prefixes,
            [b'u', b'8', b'\''] => self.digit_separators,
            _ => false,
        };
        if is_prefix {
            return (self.scan_quoted(), Spelled::AsWritten);
        }
        if self.text[self.at] == b'"' && self.starts_raw_string(&self.text[start..self.at]) {
            return self.scan_raw_string();
        }
        (Kind::Identifier, Spelled::AsWritten)
    }

    #[cold]
    fn scan_extended_identifier(&mut self) -> (Kind, Spelled) {
        let mut spelled = Spelled::AsWritten;
        while let Some(length) = self.extended_character() {
            if self.text[self.at] == b'\\' {
                spelled = Spelled::WithUniversalNames;
            }
            self.at += length;
            self.skip_identifier_parts();
        }
        (Kind::Identifier, spelled)
    }

    /// Whether the quote here opens a raw string, after this word.
    fn starts_raw_string(&self, word: &[u8]) -> bool {
        self.raw_strings
            && raw_string::is_prefix(word)
            && raw_string::tag(&self.text[self.at..]).is_some()
    }

    /// One that never ends takes the rest of the directive or the text.
    fn scan_raw_string(&mut self) -> (Kind, Spelled) {
        let rest = &self.text[self.at..self.end() - 1];
        let (length, is_closed) = raw_string::extent(rest, self.in_directive);
        self.at += length;
        if is_closed { (Kind::String, Spelled::Raw) } else { (Kind::Stray, Spelled::AsWritten) }
    }

    fn scan_number(&mut self) -> (Kind, Spelled) {
        loop {
            self.at += 1;
            match self.text[self.at] {
                byte if is_identifier_part(byte) || byte == b'.' => {}
                b'+' | b'-' if self.follows_exponent_mark() => {}
                b'\'' if self.digit_separators && is_identifier_part(self.text[self.at + 1]) => {}
                _ => return (Kind::Number, Spelled::AsWritten),
            }
        }
    }

    /// After a digit separator, an `e` is a digit.
    fn follows_exponent_mark(&self) -> bool {
        match self.text[..self.at] {
            [.., b'\'', _] => false,
            [.., b'e' | b'E'] => true,
            [.., b'p' | b'P'] => self.hexadecimal_floats,
            _ => false,
        }
    }

    #[inline(never)]
    fn scan_quoted(&mut self) -> Kind {
        let quote = self.text[self.at];
        loop {
            self.at += 1;
            match self.text[self.at] {
                b'\n' => return Kind::Stray,
                b'\\' if self.text[self.at + 1] != b'\n' => self.at += 1,
                byte if byte == quote => break,
                _ => {}
            }
        }
        self.at += 1;
        if quote == b'"' { Kind::String } else { Kind::Character }
    }
}

/// Where a token's spelling is to be found.
enum Spelled {
    ByKind,
    AsWritten,
    WithUniversalNames,
    Raw,
}

#[inline(always)]
fn punctuator(text: &[u8], digraphs: bool) -> (Kind, usize, Spelled) {
    let (kind, length) = match text {
        [b'(', ..] => (Kind::LeftParen, 1),
        [b')', ..] => (Kind::RightParen, 1),
        [b'[', ..] => (Kind::LeftBracket, 1),
        [b']', ..] => (Kind::RightBracket, 1),
        [b'{', ..] => (Kind::LeftBrace, 1),
        [b'}', ..] => (Kind::RightBrace, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b';', ..] => (Kind::Semicolon, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b'~', ..] => (Kind::Tilde, 1),
        [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
        [b'.', ..] => (Kind::Dot, 1),
        [b':', b'>', ..] if digraphs => return (Kind::RightBracket, 2, Spelled::AsWritten),
        [b':', ..] => (Kind::Colon, 1),
        [b'#', b'#', ..] => (Kind::HashHash, 2),
        [b'#', ..] => (Kind::Hash, 1),
        [b'+', b'+', ..] => (Kind::PlusPlus, 2),
        [b'+', b'=', ..] => (Kind::PlusAssign, 2),
        [b'+', ..] => (Kind::Plus, 1),
        [b'-', b'>', ..] => (Kind::Arrow, 2),
        [b'-', b'-', ..] => (Kind::MinusMinus, 2),
        [b'-', b'=', ..] => (Kind::MinusAssign, 2),
        [b'-', ..] => (Kind::Minus, 1),
        [b'*', b'=', ..] => (Kind::StarAssign, 2),
        [b'*', ..] => (Kind::Star, 1),
        [b'/', b'=', ..] => (Kind::SlashAssign, 2),
        [b'/', ..] => (Kind::Slash, 1),
        [b'%', b':', b'%', b':'] if digraphs => return (Kind::HashHash, 4, Spelled::AsWritten),
        [b'%', b':', ..] if digraphs => return (Kind::Hash, 2, Spelled::AsWritten),
        [b'%', b'>', ..] if digraphs => return (Kind::RightBrace, 2, Spelled::AsWritten),
        [b'%', b'=', ..] => (Kind::PercentAssign, 2),
        [b'%', ..] => (Kind::Percent, 1),
        [b'&', b'&', ..] => (Kind::AmpAmp, 2),
        [b'&', b'=', ..] => (Kind::AmpAssign, 2),
        [b'&', ..] => (Kind::Amp, 1),
        [b'|', b'|', ..] => (Kind::PipePipe, 2),
        [b'|', b'=', ..] => (Kind::PipeAssign, 2),
        [b'|', ..] => (Kind::Pipe, 1),
        [b'^', b'=', ..] => (Kind::CaretAssign, 2),
        [b'^', ..] => (Kind::Caret, 1),
        [b'=', b'=', ..] => (Kind::EqualEqual, 2),
        [b'=', ..] => (Kind::Assign, 1),
        [b'!', b'=', ..] => (Kind::BangEqual, 2),
        [b'!', ..] => (Kind::Bang, 1),
        [b'<', b':', ..] if digraphs => return (Kind::LeftBracket, 2, Spelled::AsWritten),
        [b'<', b'%', ..] if digraphs => return (Kind::LeftBrace, 2, Spelled::AsWritten),
        [b'<', b'<', b'=', ..] => (Kind::ShiftLeftAssign, 3),
        [b'<', b'<', ..] => (Kind::ShiftLeft, 2),
        [b'<', b'=', ..] => (Kind::LessEqual, 2),
        [b'<', ..] => (Kind::Less, 1),
        [b'>', b'>', b'=', ..] => (Kind::ShiftRightAssign, 3),
        [b'>', b'>', ..] => (Kind::ShiftRight, 2),
        [b'>', b'=', ..] => (Kind::GreaterEqual, 2),
        [b'>', ..] => (Kind::Greater, 1),
        _ => return (Kind::Stray, 1, Spelled::AsWritten),
    };
    (kind, length, Spelled::ByKind)
}
