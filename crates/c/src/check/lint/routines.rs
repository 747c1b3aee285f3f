//! What the functions of the C library do with memory. Arguments are counted from zero.

use crate::ast::{GlobalId, Linkage};
use crate::check::Checker;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    Allocate,
    AllocateOnStack,
    Reallocate,
    Free,
    /// `memset`.
    Fill,
    /// `memcpy`.
    Copy,
    /// `memmove`.
    Move,
    /// `memcmp`.
    Compare,
    /// `strcpy` and `strcat`.
    CopyText,
    /// `strncpy`.
    CopyPaddedText,
    /// `strncat`.
    AppendBoundedText,
    CompareText,
    /// `strncmp`.
    CompareBoundedText,
    MeasureText,
    /// `sprintf`, and if it `is_bounded`, `snprintf`.
    Print {
        is_bounded: bool,
    },
    /// `gettext` and its kin, with the argument that is translated.
    Translate(usize),
    PrintTime,
    IntegerAbsolute,
    FloatAbsolute,
}

impl Routine {
    fn named(name: &[u8]) -> Option<Routine> {
        let plain = name.strip_prefix(b"__").and_then(|it| it.strip_suffix(b"_chk"));
        Some(match plain.filter(|it| !it.ends_with(b"printf")).unwrap_or(name) {
            b"malloc" | b"calloc" | b"aligned_alloc" | b"strdup" | b"strndup" => Routine::Allocate,
            b"alloca" => Routine::AllocateOnStack,
            b"realloc" | b"reallocarray" => Routine::Reallocate,
            b"free" => Routine::Free,
            b"memset" => Routine::Fill,
            b"memcpy" | b"mempcpy" => Routine::Copy,
            b"memmove" => Routine::Move,
            b"strftime" => Routine::PrintTime,
            b"memcmp" => Routine::Compare,
            b"strcpy" | b"stpcpy" | b"strcat" => Routine::CopyText,
            b"strncpy" | b"stpncpy" => Routine::CopyPaddedText,
            b"strncat" => Routine::AppendBoundedText,
            b"strcmp" => Routine::CompareText,
            b"strncmp" | b"strncasecmp" => Routine::CompareBoundedText,
            b"strlen" | b"strnlen" => Routine::MeasureText,
            b"sprintf" => Routine::Print { is_bounded: false },
            b"snprintf" => Routine::Print { is_bounded: true },
            b"gettext" => Routine::Translate(0),
            b"dgettext" | b"dcgettext" => Routine::Translate(1),
            b"abs" | b"labs" | b"llabs" | b"imaxabs" => Routine::IntegerAbsolute,
            b"fabs" | b"fabsf" | b"fabsl" => Routine::FloatAbsolute,
            _ => return None,
        })
    }

    /// Whether it allocates, frees or writes memory, or reads a given number of bytes.
    pub fn handles_memory(self) -> bool {
        use Routine::*;
        !matches!(
            self,
            CompareText
                | CompareBoundedText
                | MeasureText
                | Translate(_)
                | PrintTime
                | IntegerAbsolute
                | FloatAbsolute
        )
    }

    /// Whether its third argument counts the bytes behind the first.
    pub fn takes_count(self) -> bool {
        use Routine::*;
        matches!(
            self,
            Fill | Copy | Move | Compare | CopyPaddedText | AppendBoundedText | CompareBoundedText
        )
    }
}

impl Checker<'_> {
    pub(super) fn routine(&self, id: GlobalId) -> Option<Routine> {
        let (global, options) = (&self.unit.globals[id], self.session.options);
        let is_known = global.linkage == Linkage::External
            && (options.builtins && options.hosted || global.is_builtin);
        is_known.then(|| Routine::named(self.session.bytes(global.name)))?
    }
}
