//! The form in which a target lists its optional instruction sets.

/// Declares a constant for each feature, and `FEATURES`. A row is the constant, its name, what it
/// implies, and its macros. Text IR stores features by their place, so new rows go at the end.
macro_rules! features {
    ($($constant:ident $name:literal [$($implied:ident)*] [$($macro:literal)*];)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit {
            $($constant,)*
        }

        // Selection asks only about the features that it has a use for.
        $(#[allow(dead_code)]
        pub const $constant: keel_ir::Features = keel_ir::Features(1 << Bit::$constant as u32);)*

        pub const FEATURES: &[keel_ir::Feature] = &[$(keel_ir::Feature {
            name: $name,
            implies: keel_ir::Features::NONE$(.with($implied))*,
            macros: &[$($macro),*],
        },)*];
    };
}

/// The union of some features.
macro_rules! all_of {
    ($($feature:ident)*) => {
        keel_ir::Features::NONE$(.with($feature))*
    };
}

/// A row is some names, and the features that each stands for.
macro_rules! groups {
    ($($names:literal [$($feature:ident)*];)*) => {
        &[$(keel_ir::FeatureGroup { names: $names, features: all_of!($($feature)*) }),*]
    };
}

pub(crate) use {all_of, features, groups};
