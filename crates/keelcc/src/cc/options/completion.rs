//! What `--completion=` prints for a shell: the options that Keel acts on, and that begin as a word does.

use std::collections::BTreeMap;

use keel_ir::Target;

use super::row::{Action, Row};
use super::{long_forms, table};

const NEGATION: &str = "Switch it off";
const WARNING: &str = "A warning";

/// One a line, and with `has_help` a tab and its description after each.
pub fn list(start: &str, has_help: bool, target: &Target) -> String {
    let rows =
        table::GROUPS.iter().flat_map(|(_, rows)| *rows).filter(|row| row.exists_on(target.triple));
    let mut options = BTreeMap::new();
    for (name, help) in
        rows.flat_map(|row| words_of(row, target)).chain(warnings()).chain(long_words())
    {
        if name.starts_with(start) {
            options.entry(name).or_insert(help);
        }
    }
    let line =
        |(name, help)| if has_help { format!("{name}\t{help}\n") } else { format!("{name}\n") };
    options.into_iter().map(line).collect()
}

fn without_argument(spelling: &str) -> &str {
    spelling.split(['<', ' ']).next().unwrap_or(spelling)
}

fn words_of(row: &Row, target: &Target) -> Vec<(String, &'static str)> {
    let names: Vec<String> = match row.action {
        Action::InstructionSet => {
            target.features.iter().map(|set| format!("-m{}", set.name)).collect()
        }
        _ => row.spellings().map(|spelling| without_argument(spelling).to_owned()).collect(),
    };
    let has_negation = matches!(row.action, Action::Switch(_) | Action::InstructionSet);
    let negation = |name: &String| (format!("{}no-{}", &name[..2], &name[2..]), NEGATION);
    let negations: Vec<_> = names.iter().filter(|_| has_negation).map(negation).collect();
    names.into_iter().map(|name| (name, row.help)).chain(negations).collect()
}

fn warnings() -> impl Iterator<Item = (String, &'static str)> {
    keel_c::warning_names()
        .flat_map(|name| [(format!("-W{name}"), WARNING), (format!("-Wno-{name}"), NEGATION)])
}

fn long_words() -> impl Iterator<Item = (String, &'static str)> {
    long_forms::names()
        .filter(|name| !name.contains('<'))
        .map(|name| (name.to_owned(), "A long form"))
}
