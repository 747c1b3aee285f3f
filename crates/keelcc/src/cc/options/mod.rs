//! gcc's command line. One table says of every option that it is implemented, harmless to ignore
//! or refused; the parser and `--help` both read it. An option that is not in it is an error.

mod actions;
pub mod per_function;
mod suggest;
mod table;

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::io::IsTerminal;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, anyhow, ensure};

use super::invocation::Invocation;
use super::{floats, hardening, response_file};
use table::GROUPS;

/// The column at which `--help` describes an option.
const HELP_COLUMN: usize = 34;

struct Row {
    /// The spellings, separated by ", ", as `--help` shows them. `<…>` stands for an argument:
    /// `-a<X>` takes it in the same word, and `-a <X>` in the same word or the next.
    spellings: &'static str,
    help: &'static str,
    action: Action,
    /// The architectures that have it; empty if all do.
    only_for: &'static [&'static str],
    /// Whether an `optimize` attribute can give it, though not all of its group.
    is_for_functions: bool,
}

enum Action {
    Flag(fn(&mut Invocation)),
    /// An `-f` or `-m` option, given `false` for its `no-` form.
    Switch(fn(&mut Invocation, bool)),
    Value(fn(&mut Invocation, &OsStr) -> Result<()>),
    /// Switches one of x86-64's instruction sets, whose name is the argument.
    InstructionSet,
    /// Changes nothing that a correct program can observe, in either form.
    Ignore,
    /// The same for each of these names, which stand for the argument. One that takes a value ends in `=`.
    IgnoreNamed(&'static str),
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
    let words = response_file::expand(words)?;
    apply(&mut invocation, words.clone())?;
    invocation.words = words;
    floats::configure(&mut invocation);
    hardening::configure(&mut invocation);
    // gdb finds the end of an x86-64 prologue only if it sets up a frame pointer.
    let is_unoptimized = invocation.back_end.optimizer.level == keel_backend::Level::None;
    invocation.back_end.generator.frame_pointer =
        invocation.frame_pointer.unwrap_or(is_unoptimized);
    let optimizer = &mut invocation.back_end.optimizer;
    optimizer.vectorize_eagerly |= invocation.vectorize == Some(true);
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
        let found = find(word).ok_or_else(|| suggest::unknown(&word.to_string_lossy()))?;
        if !found.row.only_for.is_empty()
            && !matches!(found.row.action, Action::Refuse if !found.negated)
        {
            invocation.target_options.push((shown.to_string(), found.row.only_for));
        }
        match found.row.action {
            Action::Flag(set) => set(invocation),
            Action::Switch(set) => set(invocation, !found.negated),
            Action::Value(set) => {
                let argument = found.argument.or_else(|| words.next().map(OsString::as_os_str));
                let argument = argument.ok_or_else(|| anyhow!("'{shown}' needs an argument"))?;
                set(invocation, argument).with_context(|| format!("in option '{shown}'"))?;
            }
            Action::InstructionSet => {
                invocation.instruction_sets.push(word.to_string_lossy()[2..].to_owned())
            }
            Action::Ignore | Action::IgnoreNamed(_) => {}
            Action::Refuse => ensure!(found.negated, "'{shown}' is not supported yet"),
        }
    }
    Ok(())
}

fn find(word: &OsStr) -> Option<Match<'_>> {
    let mut word = word.as_bytes();
    if word.starts_with(b"--print-") || word.starts_with(b"--dump") {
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
    let has_no_form =
        matches!(family, "-f" | "-m") && !matches!(row.action, Action::Flag(_) | Action::Value(_));
    let positive = word.strip_prefix(b"no-").filter(|_| has_no_form);

    let (name, takes_argument) =
        rest.split_once('<').map_or((rest, false), |(name, _)| (name, true));
    let remainder = positive.unwrap_or(word).strip_prefix(name.trim_end().as_bytes())?;
    let fits = match row.action {
        Action::IgnoreNamed(names) => is_among(remainder, names.split_ascii_whitespace()),
        Action::InstructionSet => is_instruction_set(remainder),
        _ if (family, name) == ("-W", "") && takes_argument => is_warning_switch(remainder),
        _ => takes_argument || remainder.is_empty(),
    };
    if !fits {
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

fn is_instruction_set(name: &[u8]) -> bool {
    let machine = keel_backend::Machine::named("x86_64-linux-gnu");
    machine.is_ok_and(|machine| {
        let target = machine.target();
        let aliases = target.feature_aliases.iter().flat_map(|group| group.names.split(' '));
        is_among(name, target.features.iter().map(|feature| feature.name).chain(aliases))
    })
}

fn is_among<'a>(word: &[u8], mut names: impl Iterator<Item = &'a str>) -> bool {
    names.any(|name| {
        word == name.as_bytes() || name.ends_with('=') && word.starts_with(name.as_bytes())
    })
}

/// As in gcc, any warning can be switched off: it may be a newer compiler's.
fn is_warning_switch(switch: &[u8]) -> bool {
    let name = switch.strip_prefix(b"error=").unwrap_or(switch);
    let with_value = [name, b"="].concat();
    switch.starts_with(b"no-")
        || is_among(name, keel_c::warning_names())
        || name != switch && is_among(&with_value, keel_c::warning_names())
}

pub fn help() -> String {
    let mut text = String::from("Usage: keelcc [options] file...\n");
    for (title, rows) in GROUPS {
        let _ = writeln!(text, "\n{title}:");
        for Row { spellings, help, only_for, .. } in *rows {
            let targets = if only_for.is_empty() {
                String::new()
            } else {
                format!(" ({})", only_for.join(", "))
            };
            let mut left = format!("  {spellings}");
            if left.len() >= HELP_COLUMN {
                let _ = writeln!(text, "{}", std::mem::take(&mut left));
            }
            let _ = writeln!(text, "{left:HELP_COLUMN$}{help}{targets}");
        }
    }
    text + "\nAn -f or -m option without an argument also has a form that begins with -fno- or -mno-."
}
