//! Splits text into tokens, and reads the small pieces of syntax.

use super::{Result, fault};
use crate::text::literal::{is_name_byte, parse_unsigned, unescape};
use crate::text::names::Keywords;
use crate::{Flags, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'t> {
    /// A keyword, a block's name or punctuation.
    Word(&'t str),
    Number(&'t str),
    /// `%name`.
    Value(&'t str),
    /// `$name`.
    Slot(&'t str),
    /// `@name` or `@"name"`, still escaped.
    Symbol(&'t [u8]),
    /// What is between the quotes, still escaped.
    String(&'t [u8]),
    /// One or more line breaks. The last token is one, too.
    LineEnd,
}

const PUNCTUATION: &[&str] =
    &["...", "..", "->", "(", ")", "{", "}", "[", "]", ",", ":", "=", "+", "-", "&"];

pub(super) struct Tokens<'t> {
    /// Each with its byte offset.
    tokens: Vec<(usize, Token<'t>)>,
    next: usize,
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn ascii(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).expect("names and numbers are ASCII")
}

fn name(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|&&byte| is_name_byte(byte)).count()]
}

fn number(text: &[u8]) -> &[u8] {
    let continues = |index: usize| match text[index] {
        b'.' => text.get(index + 1) != Some(&b'.'),
        b'+' | b'-' => matches!(text[index - 1], b'e' | b'E') && !text.starts_with(b"0x"),
        byte => byte.is_ascii_alphanumeric(),
    };
    &text[..(1..text.len()).find(|&index| !continues(index)).unwrap_or(text.len())]
}

/// What precedes the closing quote.
fn string(text: &[u8]) -> Option<&[u8]> {
    let mut length = 0;
    loop {
        match text.get(length)? {
            b'"' => return Some(&text[..length]),
            &byte if is_line_end(byte) => return None,
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
}

/// The token at the start of `text`, and its length.
fn token(text: &[u8]) -> std::result::Result<(Token<'_>, usize), String> {
    let unclosed = || "this string is never closed".to_owned();
    Ok(match text {
        &[byte, ..] if is_line_end(byte) => (Token::LineEnd, 1),
        [b'"', rest @ ..] => {
            string(rest).map(|s| (Token::String(s), s.len() + 2)).ok_or_else(unclosed)?
        }
        [b'@', b'"', rest @ ..] => {
            string(rest).map(|s| (Token::Symbol(s), s.len() + 3)).ok_or_else(unclosed)?
        }
        [b'@', rest @ ..] if !name(rest).is_empty() => {
            (Token::Symbol(name(rest)), name(rest).len() + 1)
        }
        [b'%', rest @ ..] if !name(rest).is_empty() => {
            (Token::Value(ascii(name(rest))), name(rest).len() + 1)
        }
        [b'$', rest @ ..] if !name(rest).is_empty() => {
            (Token::Slot(ascii(name(rest))), name(rest).len() + 1)
        }
        [b'0'..=b'9', ..] => (Token::Number(ascii(number(text))), number(text).len()),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            (Token::Word(ascii(name(text))), name(text).len())
        }
        _ => match PUNCTUATION.iter().find(|mark| text.starts_with(mark.as_bytes())) {
            Some(mark) => (Token::Word(mark), mark.len()),
            None => return Err(format!("unexpected character '{}'", text[0].escape_ascii())),
        },
    })
}

impl<'t> Tokens<'t> {
    pub(super) fn new(text: &'t [u8]) -> Result<Self> {
        let mut tokens = Vec::new();
        let mut offset = 0;
        while let rest @ [first, ..] = &text[offset..] {
            if matches!(first, b' ' | b'\t' | 0x0c) {
                offset += 1;
            } else if rest.starts_with(b"//") {
                offset += rest.iter().take_while(|&&byte| !is_line_end(byte)).count();
            } else {
                let (token, length) = token(rest).or_else(|message| fault(offset, message))?;
                let line_is_empty = matches!(tokens.last(), None | Some((_, Token::LineEnd)));
                if token != Token::LineEnd || !line_is_empty {
                    tokens.push((offset, token));
                }
                offset += length;
            }
        }
        if !matches!(tokens.last(), Some((_, Token::LineEnd))) {
            tokens.push((offset, Token::LineEnd));
        }
        Ok(Tokens { tokens, next: 0 })
    }

    pub(super) fn is_finished(&self) -> bool {
        self.next >= self.tokens.len()
    }

    pub(super) fn rewind(&mut self) {
        self.next = 0;
    }

    pub(super) fn peek(&self) -> Token<'t> {
        self.tokens.get(self.next).map_or(Token::LineEnd, |&(_, token)| token)
    }

    /// The rest of this line.
    pub(super) fn line(&self) -> impl Iterator<Item = Token<'t>> {
        let rest = self.tokens.iter().skip(self.next).map(|&(_, token)| token);
        rest.take_while(|&token| token != Token::LineEnd)
    }

    /// The byte offset of the next token.
    pub(super) fn offset(&self) -> usize {
        self.tokens[self.next.min(self.tokens.len() - 1)].0
    }

    pub(super) fn advance(&mut self) {
        self.next += 1;
    }

    pub(super) fn expected<T>(&self, what: &str) -> Result<T> {
        let found = match self.peek() {
            _ if self.is_finished() => "the end of the text".to_owned(),
            Token::LineEnd => "the end of the line".to_owned(),
            Token::Word(text) | Token::Number(text) => format!("'{text}'"),
            Token::Value(name) => format!("'%{name}'"),
            Token::Slot(name) => format!("'${name}'"),
            Token::Symbol(name) => format!("'@{}'", String::from_utf8_lossy(name)),
            Token::String(_) => "a string".to_owned(),
        };
        fault(self.offset(), format!("expected {what}, found {found}"))
    }

    /// Takes the next token if `read` makes something of it.
    pub(super) fn take<T>(&mut self, read: impl FnOnce(Token<'t>) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| self.advance())
    }

    pub(super) fn require<T>(
        &mut self,
        what: &str,
        read: impl FnOnce(Token<'t>) -> Option<T>,
    ) -> Result<T> {
        self.take(read).map_or_else(|| self.expected(what), Ok)
    }

    pub(super) fn eat(&mut self, word: &str) -> bool {
        self.take(|token| (token == Token::Word(word)).then_some(())).is_some()
    }

    pub(super) fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { self.expected(&format!("'{word}'")) }
    }

    pub(super) fn end_line(&mut self) -> Result<()> {
        self.require("the end of the line", |token| (token == Token::LineEnd).then_some(()))
    }

    pub(super) fn keyword<T: Copy>(&mut self, keywords: Keywords<T>) -> Option<T> {
        self.take(|token| keywords.iter().find(|(_, name)| token == Token::Word(name)))
            .map(|&(value, _)| value)
    }

    pub(super) fn flag(&mut self) -> Option<Flags> {
        self.keyword(Flags::NAMED)
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        self.require("a type", |token| {
            Type::ALL
                .iter()
                .chain(Type::VECTORS)
                .copied()
                .find(|ty| token == Token::Word(ty.name()))
        })
    }

    pub(super) fn number<T: TryFrom<u128>>(&mut self) -> Result<T> {
        let what = format!("a number that fits in {}", std::any::type_name::<T>());
        self.require(&what, |token| match token {
            Token::Number(digits) => parse_unsigned(digits)?.try_into().ok(),
            _ => None,
        })
    }

    /// A keyword and its number.
    pub(super) fn field<T: TryFrom<u128>>(&mut self, keyword: &str) -> Result<T> {
        self.expect(keyword)?;
        self.number()
    }

    /// The number of a table's entry, which must be `count` when it is defined.
    pub(super) fn next_index(&mut self, count: usize) -> Result<()> {
        let digits = count.to_string();
        let what = format!("{count}, the next free number");
        self.require(&what, |token| (token == Token::Number(&digits)).then_some(()))
    }

    /// The number of one of a table's `count` entries.
    pub(super) fn index(&mut self, table: &str, count: usize) -> Result<u32> {
        let offset = self.offset();
        let index: u32 = self.number()?;
        if (index as usize) < count {
            Ok(index)
        } else {
            fault(offset, format!("{table} {index} is not defined"))
        }
    }

    pub(super) fn alignment(&mut self) -> Result<u32> {
        let offset = self.offset();
        let align: u32 = self.number()?;
        if align.is_power_of_two() {
            Ok(align)
        } else {
            fault(offset, "an alignment is a power of two")
        }
    }

    /// `size N align N`.
    pub(super) fn layout<T: TryFrom<u128>>(&mut self) -> Result<(T, u32)> {
        let size = self.field("size")?;
        self.expect("align")?;
        Ok((size, self.alignment()?))
    }

    /// `+ N`, `- N` or nothing.
    pub(super) fn displacement<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let offset = self.offset();
        let negative = self.eat("-");
        let magnitude =
            if negative || self.eat("+") { i128::from(self.number::<u64>()?) } else { 0 };
        T::try_from(if negative { -magnitude } else { magnitude })
            .or_else(|_| fault(offset, "this offset is too large"))
    }

    pub(super) fn bytes(&mut self) -> Result<Vec<u8>> {
        self.require("a string with valid escapes", |token| match token {
            Token::String(text) => unescape(text),
            _ => None,
        })
    }

    pub(super) fn string(&mut self) -> Result<String> {
        let offset = self.offset();
        String::from_utf8(self.bytes()?).or_else(|_| fault(offset, "this string is not UTF-8"))
    }

    pub(super) fn symbol_name(&mut self) -> Result<String> {
        self.require("a symbol", |token| match token {
            Token::Symbol(text) => String::from_utf8(unescape(text)?).ok(),
            _ => None,
        })
    }

    /// Whether a list that ends in `close` has another entry, after `count` of them.
    pub(super) fn has_entry(&mut self, count: usize, close: &str) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if count == 0 || self.eat(",") {
            Ok(true)
        } else {
            self.expected(&format!("',' or '{close}'"))
        }
    }
}
