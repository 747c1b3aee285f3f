//! Response files: arguments in a file, quoted as GNU's tools quote them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

/// Response files may name others; this many in all means that one names itself.
const MAX_RESPONSE_FILES: usize = 2000;

/// Replaces each `@FILE` with the words in the file, which is added to `files_read`.
pub fn expand(mut pending: Vec<OsString>, files_read: &mut Vec<PathBuf>) -> Result<Vec<OsString>> {
    let mut words = Vec::new();
    pending.reverse();
    while let Some(word) = pending.pop() {
        let Some(path) = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes) else {
            words.push(word);
            continue;
        };
        let shown = path.display();
        files_read.push(path.into());
        ensure!(files_read.len() <= MAX_RESPONSE_FILES, "response file '{shown}' includes itself");
        let text = std::fs::read(path).with_context(|| format!("cannot read '{shown}'"))?;
        let inner = split(&text).with_context(|| format!("in '{shown}'"))?;
        pending.extend(inner.into_iter().rev());
    }
    Ok(words)
}

/// gcc's rules, which are not a shell's: there are no comments, and a backslash always escapes.
pub fn split(text: &[u8]) -> Result<Vec<OsString>> {
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied();
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.extend(bytes.next()),
            b'\'' | b'"' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    if let Some(quote) = quote {
        bail!("a {} is never closed", char::from(quote));
    }
    Ok(words.into_iter().chain(word).map(OsString::from_vec).collect())
}

/// The text that gives these words.
pub fn join<'a>(words: impl Iterator<Item = &'a OsStr>) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}
