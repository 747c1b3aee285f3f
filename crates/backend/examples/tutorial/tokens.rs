//! Skiff's words, numbers and signs. `#` begins a comment.

use crate::Result;

pub struct Tokens<'a> {
    /// With their lines, last to first.
    rest: Vec<(&'a str, u32)>,
    /// Of the token that was taken last.
    pub line: u32,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Tokens<'a> {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut rest = Vec::new();
        for (line, text) in (1..).zip(source.trim_start_matches('\u{feff}').lines()) {
            let mut text = text.split('#').next().unwrap_or_default().trim();
            while let Some(first) = text.chars().next() {
                let length = match text.get(..2) {
                    Some("==" | "!=" | "->") => 2,
                    _ if is_word(first) => text.find(|c| !is_word(c)).unwrap_or(text.len()),
                    _ => first.len_utf8(),
                };
                rest.push((&text[..length], line));
                text = text[length..].trim_start();
            }
        }
        rest.reverse();
        Tokens { rest, line: 1 }
    }

    /// Empty at the end.
    pub fn peek(&self, ahead: usize) -> &'a str {
        self.rest.iter().rev().nth(ahead).map_or("", |&(token, _)| token)
    }

    pub fn take(&mut self) -> Result<&'a str> {
        let Some((token, line)) = self.rest.pop() else {
            return self.fail("the text ends too early");
        };
        self.line = line;
        Ok(token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek(0) == token && self.take().is_ok()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.fail(&format!("expected '{token}'")) }
    }

    /// Whether a list with commas goes on, or has come to `end`.
    pub fn has_item(&mut self, end: &str) -> bool {
        self.eat(",");
        !self.eat(end)
    }

    pub fn fail<T>(&self, message: &str) -> Result<T> {
        Err(format!("line {}: {message}", self.line).into())
    }
}
