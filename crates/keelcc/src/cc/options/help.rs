//! What `--help` prints, from the tables of options and of the front end's names.

use std::fmt::Write;

use keel_c::{Entry, Support};

use super::{Group, long_forms, others, table};

/// The column at which a row is described, and the one before which its names end.
const NOTE_COLUMN: usize = 34;
const WIDTH: usize = 120;

fn add_row<'a>(
    text: &mut String,
    names: impl Iterator<Item = &'a str>,
    note: &str,
    only_for: &[&str],
) {
    let mut line = String::new();
    for name in names {
        if line.len() + name.len() + ", ,".len() > WIDTH {
            let _ = writeln!(text, "{},", std::mem::take(&mut line));
        }
        line += if line.is_empty() { "  " } else { ", " };
        line += name;
    }
    if line.len() >= NOTE_COLUMN {
        let _ = writeln!(text, "{}", std::mem::take(&mut line));
    }
    let targets =
        if only_for.is_empty() { String::new() } else { format!(" ({})", only_for.join(", ")) };
    let _ = writeln!(text, "{line:NOTE_COLUMN$}{note}{targets}");
}

fn groups(groups: &[Group]) -> String {
    let mut text = String::new();
    for (title, rows) in groups {
        let _ = writeln!(text, "\n{title}:");
        for row in *rows {
            add_row(&mut text, row.spellings(), row.help, row.only_for);
        }
    }
    text
}

pub fn options() -> String {
    let mut text =
        format!("Usage: keelcc [options] file...\n{}\nLong forms:\n", groups(table::GROUPS));
    add_row(&mut text, long_forms::names(), "The short options that gcc has for them", &[]);
    text + "\nAn -f or -m option without an argument also has a form that begins with -fno- or -mno-."
}

/// The options of gcc's that are accepted without effect, or refused.
pub fn other_options() -> String {
    groups(others::GROUPS).trim().to_owned()
}

pub fn names(entries: &[Entry]) -> String {
    let titles = [
        (Support::Implemented, "Implemented"),
        (Support::Harmless, "Accepted, without effect"),
        (Support::Refused, "Refused"),
        (Support::Unchecked, "Not checked"),
    ];
    let mut text = String::new();
    for (support, title) in titles {
        let mut rows = entries.iter().filter(|entry| entry.support == support).peekable();
        if rows.peek().is_some() {
            let _ = writeln!(text, "\n{title}:");
        }
        for entry in rows {
            add_row(&mut text, entry.names.iter().copied(), entry.note, entry.only_for);
        }
    }
    text.trim().to_owned()
}
