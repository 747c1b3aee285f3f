//! Reads the text form, a line at a time, and verifies the result. Nothing is simplified: the
//! module holds exactly what was written.

mod function;
mod module;
mod node;
mod tokens;

use crate::Module;
use tokens::is_line_end;

/// What is wrong with a text, and where. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: error: {message}")]
#[non_exhaustive]
pub struct ParseError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

/// A fault at a byte offset of the text.
struct Fault {
    offset: usize,
    message: String,
}

type Result<T> = std::result::Result<T, Fault>;

fn fault<T>(offset: usize, message: impl Into<String>) -> Result<T> {
    Err(Fault { offset, message: message.into() })
}

/// The module that `text` describes, verified.
pub fn parse(text: &[u8]) -> std::result::Result<Module, ParseError> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    tokens::Tokens::new(text).and_then(module::parse).map_err(|Fault { offset, message }| {
        let before = &text[..offset];
        let breaks = before.iter().filter(|&&byte| is_line_end(byte)).count();
        let line = breaks - before.windows(2).filter(|pair| pair == b"\r\n").count() + 1;
        let column = before.iter().rev().take_while(|&&byte| !is_line_end(byte)).count() + 1;
        ParseError { line, column, message }
    })
}
