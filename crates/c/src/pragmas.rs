//! Every pragma that gcc 12 or the standard has for C. Any other is ignored, as the standard says.

use crate::catalog::{Meaning, Support, name_table};

/// `#ident` travels to the parser as a pragma that starts with this.
pub const IDENT: &[u8] = b"#ident ";

/// The first words that are only a part of a pragma's name.
const NAMESPACES: [&[u8]; 3] = [b"GCC", b"STDC", b"keel"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pragma {
    Contraction,
    DecimalConstants,
    Dependency,
    Diagnostic,
    EnvironmentAccess,
    Error,
    Intrinsics,
    Message,
    Once,
    OpenMp,
    Optimize,
    Pack,
    Poison,
    PopMacro,
    PopOptions,
    PushMacro,
    PushOptions,
    Rename,
    ResetOptions,
    StorageOrder,
    StructLayout,
    SystemHeader,
    Target,
    Unroll,
    Visibility,
    Warning,
    Weak,
    Harmless,
    Refused,
}

impl Meaning for Pragma {
    fn support(&self) -> Support {
        match self {
            Pragma::Harmless | Pragma::StructLayout => Support::Harmless,
            Pragma::Refused | Pragma::DecimalConstants => Support::Refused,
            _ => Support::Implemented,
        }
    }
}

name_table! {
    pub fn named(name), entries -> Pragma;

    "message" => Pragma::Message, "Prints a note";
    "omp" => Pragma::OpenMp, "OpenMP's directives, with -fopenmp or -fopenmp-simd";
    "once" => Pragma::Once, "The file is not read again";
    "pack" => Pragma::Pack, "The greatest alignment of members";
    "push_macro" => Pragma::PushMacro, "They save and restore a macro's definition";
    "pop_macro" => Pragma::PopMacro;
    "redefine_extname" => Pragma::Rename, "Another symbol for a name";
    "scalar_storage_order" => Pragma::StorageOrder, "The byte order of members";
    "weak" => Pragma::Weak, "A weak symbol or alias";
    "GCC dependency" => Pragma::Dependency, "Warns if that file is newer than this one";
    "GCC diagnostic" => Pragma::Diagnostic, "Switches warnings";
    "GCC error" => Pragma::Error, "They give that message";
    "GCC warning" => Pragma::Warning;
    "GCC optimize" => Pragma::Optimize, "As the attributes, for the functions that follow";
    "GCC target" => Pragma::Target;
    "GCC push_options" => Pragma::PushOptions, "They save, restore and undo those two";
    "GCC pop_options" => Pragma::PopOptions;
    "GCC reset_options" => Pragma::ResetOptions;
    "GCC poison" => Pragma::Poison, "Any later use of these names is an error";
    "GCC system_header" => Pragma::SystemHeader, "The rest of the file gets no warnings";
    "GCC unroll" => Pragma::Unroll, "So many copies of the next loop's body; anything but a number is ignored with a warning";
    "GCC visibility" => Pragma::Visibility, "As the attribute, for the declarations that follow";
    "STDC FENV_ACCESS" => Pragma::EnvironmentAccess, "With ON, as -frounding-math for whole functions";
    "STDC FP_CONTRACT" => Pragma::Contraction, "With OFF, as -ffp-contract=off for whole functions";
    "keel intrinsics" => Pragma::Intrinsics, "In Keel's own headers: the intrinsics may be named from here on";

    "GCC ivdep" | "STDC CX_LIMITED_RANGE" => Pragma::Harmless, "They only permit speed";
    "acc" => Pragma::Harmless, "It needs -fopenacc, which is refused";

    "STDC FLOAT_CONST_DECIMAL64" => Pragma::DecimalConstants, "With ON: constants without a suffix would be decimal";
    "ms_struct" => Pragma::StructLayout, "gcc obeys it only on Darwin, so layouts stay as they are; with on, it gets a warning";
    "GCC aarch64" | "GCC pch_preprocess" => Pragma::Refused, "They read what only gcc has";
}

/// The pragma that some words start with, and the words after its name.
pub fn find<'w>(words: &'w [&'w [u8]]) -> Option<(Pragma, &'w [&'w [u8]])> {
    let length = if NAMESPACES.contains(words.first()?) { 2 } else { 1 };
    let (name, arguments) = words.split_at_checked(length)?;
    Some((named(str::from_utf8(&name.join(&b' ')).ok()?)?, arguments))
}
