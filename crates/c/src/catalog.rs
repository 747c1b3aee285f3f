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
}

/// A row of a table of names.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Entry {
    pub names: &'static [&'static str],
    /// The architectures that have them; empty if all do.
    pub only_for: &'static [&'static str],
    pub support: Support,
    /// What they do, or why they may be ignored.
    pub note: &'static str,
}

/// Defines a function that gives a name's meaning on a target, and one that lists the rows. A
/// row is `"name" | "other" on "architecture" => meaning, "note";`, in which `on …` is optional.
/// The meanings' type has a method `support`.
macro_rules! name_table {
    (
        $(#[$doc:meta])*
        $visibility:vis fn $find:ident, $list:ident -> $meaning:ty;
        $($($name:literal)|+ $(on $($architecture:literal)+)? => $value:expr, $note:literal;)*
    ) => {
        $(#[$doc])*
        #[allow(unused_variables, reason = "a table may be the same for every target")]
        $visibility fn $find(name: &str, target: &keel_ir::Target) -> Option<$meaning> {
            match name {
                $($($name)|+ $(if [$($architecture),+].contains(&target.architecture_name()))? => {
                    Some($value)
                })*
                _ => None,
            }
        }

        $visibility fn $list() -> Vec<$crate::catalog::Entry> {
            vec![$($crate::catalog::Entry {
                names: &[$($name),+],
                only_for: &[$($($architecture),+)?],
                support: <$meaning>::support($value),
                note: $note,
            },)*]
        }
    };
}
pub(crate) use name_table;
