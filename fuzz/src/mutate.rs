//! Changes to a text that respect its words, brackets and lines. Changes to single bytes, which
//! libFuzzer makes, rarely get an input past the first syntax error.

use std::ops::Range;

use fastrand::Rng;

/// A changed text, or `None` when it is libFuzzer's turn. `dictionary` has an entry on each line,
/// in which `\n` stands for a line end.
pub fn mutate(text: &[u8], dictionary: &str, seed: u32) -> Option<Vec<u8>> {
    let random = &mut Rng::with_seed(seed.into());
    let entry = random.choice(dictionary.lines().collect::<Vec<_>>())?.replace("\\n", "\n");
    let entry = format!(" {entry} ");
    let mut pick = |piece: fn(&[u8], usize) -> Option<Range<usize>>| {
        piece(text, random.choice(0..text.len())?)
    };
    let before = |piece: Range<usize>| piece.start..piece.start;
    let (old, new): (_, &[u8]) = match seed % 12 {
        0 | 1 => (pick(word)?, entry.as_bytes()),
        2 => (before(pick(word)?), entry.as_bytes()),
        3 | 4 => (pick(word)?, &text[pick(word)?]),
        5 => (pick(word)?, &text[pick(brackets)?]),
        6 => (pick(brackets)?, &text[pick(brackets)?]),
        7 => (before(pick(line)?), &text[pick(line)?]),
        8 => (pick(line)?, b""),
        _ => return None,
    };
    Some([&text[..old.start], new, &text[old.end..]].concat())
}

/// The name or number at or after `at`.
fn word(text: &[u8], at: usize) -> Option<Range<usize>> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_%@$".contains(byte);
    let inside = at + text[at..].iter().position(is_part)?;
    Some(run_around(text, inside, is_part))
}

/// The line around `at`, with its end.
fn line(text: &[u8], at: usize) -> Option<Range<usize>> {
    let line = run_around(text, at, |&byte| byte != b'\n');
    Some(line.start..text.len().min(line.end + 1))
}

fn run_around(text: &[u8], at: usize, belongs: impl Fn(&u8) -> bool) -> Range<usize> {
    let before = text[..at].iter().rev().take_while(|byte| belongs(byte)).count();
    at - before..at + text[at..].iter().take_while(|byte| belongs(byte)).count()
}

/// The first pair of brackets from `at` on, with its contents.
fn brackets(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = at + text[at..].iter().position(|byte| b"([{".contains(byte))?;
    let mut depth = 0;
    let length = text[start..].iter().position(|byte| {
        depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        depth == 0
    })?;
    Some(start..start + length + 1)
}
