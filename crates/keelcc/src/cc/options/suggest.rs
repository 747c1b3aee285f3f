//! The error for an unknown option, with the nearest one that is known.

use anyhow::{Error, anyhow};

use super::{all_groups, find};

/// One edit in this many letters is taken for a slip.
const LETTERS_PER_SLIP: usize = 4;

/// No option comes near this length, and comparing takes quadratic time.
const LONGEST_COMPARED: usize = 100;

pub fn unknown(word: &str) -> Error {
    let hint = nearest(word).map_or(String::new(), |known| format!("; did you mean '{known}'?"));
    anyhow!("unrecognized command-line option '{word}'{hint}")
}

fn nearest(word: &str) -> Option<String> {
    let candidates = spellings().into_iter().flat_map(|known| forms(&known, word));
    let candidates = candidates.filter(|_| word.len() <= LONGEST_COMPARED);
    let near = candidates.map(|known| (strsim::osa_distance(word, &known), known));
    let is_slip = |&(edits, _): &(usize, String)| edits <= word.len().div_ceil(LETTERS_PER_SLIP);
    let is_accepted = |(_, known): &(usize, String)| !find(known.as_ref()).is_empty();
    near.filter(is_slip).filter(is_accepted).min().map(|(_, known)| known)
}

/// Every option, without its argument.
fn spellings() -> Vec<String> {
    let mut all: Vec<_> = keel_c::warning_names().map(|name| format!("-W{name}")).collect();
    let written = all_groups().flat_map(|(_, rows)| *rows).flat_map(|row| row.spellings());
    all.extend(written.flat_map(|spelling| spelling.split(['<', ' ']).next()).map(str::to_owned));
    all
}

/// The ways to write a known option, with the value that the user gave.
fn forms(known: &str, word: &str) -> [String; 3] {
    let value = word.rsplit_once('=').filter(|_| known.ends_with('=')).map_or("", |(_, it)| it);
    let (family, name) = known.split_at(2);
    let of_errors = if family == "-W" { "error=" } else { "" };
    ["", "no-", of_errors].map(|prefix| format!("{family}{prefix}{name}{value}"))
}
