//! What becomes of each of gcc's names for a warning: it is given, it has nothing to report, or it
//! is not checked.

use super::switches::Switch;
use super::warnings::{Row, SYNONYMS, TABLE, Usually, Warning};
use crate::catalog::{Entry, Support};

/// The names that have nothing to report, each group with the reason.
const VOID: &[(&str, &str)] = &[
    (
        "chkp hsa import mudflap unreachable-code unsafe-loop-optimizations",
        "gcc 12 ignores them too",
    ),
    ("abi packed-bitfield-compat psabi sync-nand", "They tell of changes between versions of gcc"),
    (
        "disabled-optimization openmp-simd strict-overflow vector-operation-performance",
        "They tell what gcc's optimizer did, and not what is wrong; see -fopt-info",
    ),
    ("format-diag", "It is for the formats of gcc's own messages"),
    ("openacc-parallelism", "It needs -fopenacc, which is refused"),
    ("fatal-errors", "It is an option, and no warning"),
    (include_str!("other_languages.txt"), "They are for other languages"),
];

/// These find only what the level below does.
const MISSING_LEVELS: &[&str] = &[
    "array-bounds=2",
    "format-overflow=2",
    "format-truncation=2",
    "stringop-overflow=3",
    "stringop-overflow=4",
    "use-after-free=3",
];

/// What may follow `-W` for gcc 12. A name that takes a value ends in `=`.
pub fn warning_names() -> impl Iterator<Item = &'static str> {
    include_str!("gcc_warnings.txt").split_ascii_whitespace()
}

impl Switch<'_> {
    /// Whether it names a warning of gcc's that could have something to report, and that Keel lacks.
    pub(super) fn is_unchecked(&self) -> bool {
        let mut void = VOID.iter().flat_map(|(names, _)| names.split_ascii_whitespace());
        (self.rows().next().is_none() || MISSING_LEVELS.contains(&self.subject))
            && !void.any(|it| it == self.name())
            && warning_names()
                .any(|it| it == self.subject || it.trim_end_matches('=') == self.name())
    }
}

/// The warnings that these switches make errors, but that Keel does not look for.
pub fn unchecked_errors(switches: &[String]) -> Vec<&str> {
    let mut names = Vec::new();
    for switch in switches.iter().map(|it| Switch::read(it)) {
        if !switch.is_on {
            names.retain(|&it| it != switch.subject);
        } else if switch.is_about_errors
            && switch.is_unchecked()
            && !names.contains(&switch.subject)
        {
            names.push(switch.subject);
        }
    }
    names
}

/// What usually brings a warning.
fn occasion(row: &Row) -> &'static str {
    match (row.warning, row.usually) {
        (Warning::All, _) => "With -Wall",
        (Warning::Extra, _) | (_, Usually::WithBoth(..)) => "With -Wextra",
        (Warning::Pedantic, _) => "With -pedantic",
        (_, Usually::On) => "On unless switched off",
        (_, Usually::Off) => "By name",
        (_, Usually::With(group) | Usually::WithEither(group, _)) => {
            occasion(&TABLE[group as usize])
        }
    }
}

pub fn entries() -> Vec<Entry> {
    let entry = |names, support, note| Entry { names, only_for: &[], support, note };
    let mut entries: Vec<Entry> = Vec::new();
    for row in TABLE.iter().filter(|it| !it.name.is_empty()) {
        match entries.iter_mut().find(|it| it.note == occasion(row)) {
            Some(group) => group.names.push(row.name),
            None => entries.push(entry(vec![row.name], Support::Implemented, occasion(row))),
        }
    }
    let synonyms = SYNONYMS.iter().map(|&(name, _)| name).collect();
    entries.push(entry(synonyms, Support::Implemented, "Other names for those"));
    for (names, reason) in VOID {
        entries.push(entry(names.split_ascii_whitespace().collect(), Support::Harmless, reason));
    }
    let unchecked = warning_names().filter(|it| Switch::read(it).is_unchecked());
    let mut names: Vec<_> = unchecked.map(|it| it.trim_end_matches('=')).collect();
    names.dedup();
    entries.push(entry(
        names,
        Support::Unchecked,
        "-Werror= with one of these gets a note that says so",
    ));
    entries
}
