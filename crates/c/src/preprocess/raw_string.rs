//! GNU C's raw strings, `R"tag(...)tag"`. Only `#` sees one as it was written; all else takes it for
//! the ordinary literal of the same meaning.

use std::borrow::Cow;
use std::ops::Range;

use super::quote;

/// As in C++, where these literals come from.
const LONGEST_TAG: usize = 16;

pub fn is_prefix(word: &[u8]) -> bool {
    matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
}

/// The tag of the raw string that `text` starts with, from its quote on, if it is well formed.
pub fn tag(text: &[u8]) -> Option<&[u8]> {
    let is_tag_byte = |byte: &&u8| byte.is_ascii_graphic() && !b"()\\".contains(byte);
    let length = text[1..].iter().take(LONGEST_TAG).take_while(is_tag_byte).count();
    (text.get(1 + length) == Some(&b'(')).then(|| &text[1..=length])
}

/// The length of that string, and whether it is closed before the end of `text` or of `one_line`.
pub fn extent(text: &[u8], one_line: bool) -> (usize, bool) {
    let close = [b")", tag(text).expect("the lexer found a tag"), b"\""].concat();
    for at in memchr::memchr2_iter(b')', b'\n', text) {
        if text[at..].starts_with(&close) {
            return (at + close.len(), true);
        } else if one_line && text[at] == b'\n' {
            return (at, false);
        }
    }
    (text.len(), false)
}

/// Line splices count as text in a raw string, and are put back at the offsets `splices`.
pub fn with_splices(raw: &[u8], splices: &[usize]) -> Vec<u8> {
    let (inside, mut from) = (contents(raw), 0);
    let mut whole = Vec::new();
    for &splice in splices.iter().filter(|&&splice| inside.start <= splice && splice <= inside.end)
    {
        whole.extend_from_slice(&raw[from..splice]);
        whole.extend_from_slice(b"\\\n");
        from = splice;
    }
    whole.extend_from_slice(&raw[from..]);
    whole
}

fn contents(raw: &[u8]) -> Range<usize> {
    let open = memchr::memchr(b'"', raw).expect("a raw string has a quote");
    let delimiter = tag(&raw[open..]).expect("the lexer found a tag").len() + 2;
    open + delimiter..raw.len() - delimiter
}

/// The spelling of a string or a character constant, such that it is not raw.
#[inline]
pub fn ordinary_spelling(literal: &[u8]) -> Cow<'_, [u8]> {
    let prefix = &literal[..literal.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()];
    let Some(encoding) = prefix.strip_suffix(b"R") else { return literal.into() };
    let mut spelling = encoding.to_vec();
    quote(&literal[contents(literal)], &mut spelling);
    spelling.into()
}
