//! The form of the tables of names: attributes, pragmas and built-ins. A row gives both what the
//! compiler does with a name and what the manual says of it, so the two cannot part.

/// What Keel does with a name that gcc knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Implemented,
    /// Accepted, and without effect: the program means the same.
    Harmless,
    /// An error.
    Refused,
    /// A warning that is accepted, but never given.
    Unchecked,
}

/// A row of a table of names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    pub names: Vec<&'static str>,
    /// The architectures that have them; empty if all do.
    pub only_for: &'static [&'static str],
    pub support: Support,
    /// What they do, or why they may be ignored.
    pub note: &'static str,
}

/// What a name stands for.
pub(crate) trait Meaning {
    fn support(&self) -> Support {
        Support::Implemented
    }
}

/// Defines a function that gives a name's meaning, and one that lists the rows. A row is
/// `"name" | "other" => meaning, "note";`, and one without a note is listed with the row before it.
/// If the first function takes a target, `on "architecture"` may follow the names.
macro_rules! name_table {
    (
        $visibility:vis fn $find:ident(name, target), $list:ident -> $meaning:ty;
        $($($name:literal)|+ $(on $($architecture:literal)+)? => $value:expr $(, $note:literal)?;)*
    ) => {
        $visibility fn $find(name: &str, target: &keel_ir::Target) -> Option<$meaning> {
            match name {
                $($($name)|+ $(if [$($architecture),+].contains(&target.architecture_name()))? => {
                    Some($value)
                })*
                _ => None,
            }
        }

        name_table!(@list $visibility $list; $([$($name),+] [$($($architecture),+)?] $value, [$($note)?];)*);
    };
    (
        $visibility:vis fn $find:ident(name), $list:ident -> $meaning:ty;
        $($($name:literal)|+ => $value:expr $(, $note:literal)?;)*
    ) => {
        $visibility fn $find(name: &str) -> Option<$meaning> {
            match name {
                $($($name)|+ => Some($value),)*
                _ => None,
            }
        }

        name_table!(@list $visibility $list; $([$($name),+] [] $value, [$($note)?];)*);
    };
    (@list $visibility:vis $list:ident; $($names:tt $architectures:tt $value:expr, [$($note:literal)?];)*) => {
        $visibility fn $list() -> Vec<$crate::catalog::Entry> {
            let mut entries = Vec::new();
            $($crate::catalog::add_row(&mut entries, &$names, &$architectures, &$value, concat!($($note)?));)*
            entries
        }
    };
}
pub(crate) use name_table;

pub(crate) fn add_row(
    entries: &mut Vec<Entry>,
    names: &[&'static str],
    only_for: &'static [&'static str],
    meaning: &dyn Meaning,
    note: &'static str,
) {
    match entries.last_mut() {
        Some(before) if note.is_empty() => before.names.extend(names),
        _ => {
            entries.push(Entry { names: names.into(), only_for, support: meaning.support(), note })
        }
    }
}
