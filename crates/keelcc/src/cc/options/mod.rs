//! gcc's command line. One table says of every option that it is implemented, harmless to ignore
//! or refused; the parser and `--help` both read it. An option that is not in it is an error.

mod actions;
mod table;

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::io::IsTerminal;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::invocation::Invocation;
use table::GROUPS;

/// Response files may name others; this many in all means that one names itself.
const MAX_RESPONSE_FILES: usize = 2000;

/// The column at which `--help` describes an option.
const HELP_COLUMN: usize = 34;

struct Row {
    /// The spellings, separated by ", ", as `--help` shows them. `<…>` stands for an argument:
    /// `-a<X>` takes it in the same word, and `-a <X>` in the same word or the next.
    spellings: &'static str,
    help: &'static str,
    action: Action,
}

enum Action {
    Flag(fn(&mut Invocation)),
    /// An `-f` or `-m` option, given `false` for its `no-` form.
    Switch(fn(&mut Invocation, bool)),
    Value(fn(&mut Invocation, &OsStr) -> Result<()>),
    /// Changes nothing that a correct program can observe, in either form.
    Ignore,
    /// Would change meaning, ABI or hardening, and is not implemented. Its `no-` form is what we do.
    Refuse,
}

/// A row's reading of a word.
struct Match<'a> {
    row: &'static Row,
    /// The length of the spelling without its argument; the longest wins.
    length: usize,
    negated: bool,
    /// `None` if the next word is the argument.
    argument: Option<&'a OsStr>,
}

pub fn parse(words: Vec<OsString>) -> Result<Invocation> {
    let mut invocation = Invocation::default();
    invocation.back_end.optimizer.level = keel_backend::Level::None;
    invocation.front_end.color = wants_color();
    apply(&mut invocation, expand_response_files(words)?)?;
    Ok(invocation)
}

fn wants_color() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|v| v.is_empty())
}

fn apply(invocation: &mut Invocation, words: Vec<OsString>) -> Result<()> {
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word.len() < 2 || !word.as_bytes().starts_with(b"-") {
            actions::input_file(invocation, word)?;
            continue;
        }
        let shown = word.display();
        let found =
            find(word).ok_or_else(|| anyhow!("unrecognized command-line option '{shown}'"))?;
        match found.row.action {
            Action::Flag(set) => set(invocation),
            Action::Switch(set) => set(invocation, !found.negated),
            Action::Value(set) => {
                let argument = found.argument.or_else(|| words.next().map(OsString::as_os_str));
                let argument = argument.ok_or_else(|| anyhow!("'{shown}' needs an argument"))?;
                set(invocation, argument).with_context(|| format!("in option '{shown}'"))?;
            }
            Action::Ignore => {}
            Action::Refuse => ensure!(found.negated, "'{shown}' is not supported yet"),
        }
    }
    Ok(())
}

fn find(word: &OsStr) -> Option<Match<'_>> {
    let mut word = word.as_bytes();
    if word.starts_with(b"--print-") {
        word = &word[1..];
    }
    let rows = GROUPS.iter().flat_map(|(_, rows)| *rows);
    let readings =
        rows.flat_map(|row| row.spellings.split(", ").filter_map(move |s| read(row, s, word)));
    readings.max_by_key(|found| found.length)
}

fn read<'a>(row: &'static Row, spelling: &str, word: &'a [u8]) -> Option<Match<'a>> {
    // A spelling's first two bytes rule out nearly every row.
    let (family, rest) = spelling.split_at(2);
    let word = word.strip_prefix(family.as_bytes())?;
    let has_no_form = matches!(family, "-f" | "-m")
        && matches!(row.action, Action::Switch(_) | Action::Ignore | Action::Refuse);
    let positive = word.strip_prefix(b"no-").filter(|_| has_no_form);

    let (name, takes_argument) =
        rest.split_once('<').map_or((rest, false), |(name, _)| (name, true));
    let remainder = positive.unwrap_or(word).strip_prefix(name.trim_end().as_bytes())?;
    if !takes_argument && !remainder.is_empty() {
        return None;
    }
    let in_next_word = name.ends_with(' ') && remainder.is_empty();
    Some(Match {
        row,
        length: name.trim_end().len(),
        negated: positive.is_some(),
        argument: (!in_next_word).then_some(OsStr::from_bytes(remainder)),
    })
}

/// Replaces each `@FILE` with the words in the file.
fn expand_response_files(mut pending: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut words = Vec::new();
    let mut files_read = 0;
    pending.reverse();
    while let Some(word) = pending.pop() {
        let Some(path) = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes) else {
            words.push(word);
            continue;
        };
        let shown = path.display();
        files_read += 1;
        ensure!(files_read <= MAX_RESPONSE_FILES, "response file '{shown}' includes itself");
        let text = std::fs::read(path).with_context(|| format!("cannot read '{shown}'"))?;
        let inner = split_response_file(&text).with_context(|| format!("in '{shown}'"))?;
        pending.extend(inner.into_iter().rev());
    }
    Ok(words)
}

/// gcc's rules, which are not a shell's: there are no comments, and a backslash always escapes.
fn split_response_file(text: &[u8]) -> Result<Vec<OsString>> {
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

pub fn help() -> String {
    let mut text = String::from("Usage: keelcc [options] file...\n");
    for (title, rows) in GROUPS {
        let _ = writeln!(text, "\n{title}:");
        for Row { spellings, help, .. } in *rows {
            let mut left = format!("  {spellings}");
            if left.len() >= HELP_COLUMN {
                let _ = writeln!(text, "{}", std::mem::take(&mut left));
            }
            let _ = writeln!(text, "{left:HELP_COLUMN$}{help}");
        }
    }
    text + "\nAn -f or -m option without an argument also has a form that begins with -fno- or -mno-."
}
