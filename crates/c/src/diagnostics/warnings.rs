//! The warnings, under gcc's names and in its groups, and the switches that decide their fate.

use super::Severity;

/// When a warning is given, unless a switch names it.
#[derive(Clone, Copy)]
enum Usually {
    On,
    Off,
    /// It is in this group.
    With(Warning),
    /// It is in the first group, and the other turns it on too.
    WithEither(Warning, Warning),
    /// It is in the first group, but needs the other as well.
    WithBoth(Warning, Warning),
}

/// What a warning reports.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Matter {
    Doubt,
    /// A violation of the standard, which `-pedantic-errors` makes an error.
    Violation,
}

macro_rules! warnings {
    ($($(#[$doc:meta])* $variant:ident $name:literal $usually:expr $(, $matter:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Warning { $($(#[$doc])* $variant,)* }

        const TABLE: &[(&str, Usually, Matter)] = {
            use {Matter::*, Usually::*, Warning::*};
            &[$(($name, $usually, [$($matter,)? Doubt][0]),)*]
        };
    };
}

warnings! {
    /// gcc gives these no name; only `-w` silences them.
    Unnamed "" On;
    Constraint "" On, Violation;

    All "all" Off;
    Extra "extra" Off;
    Format2 "format=2" Off;
    Implicit "implicit" On, Violation;
    Unused "unused" With(All);
    SystemHeaders "system-headers" Off;

    Address "address" With(All);
    ArrayBounds "array-bounds" With(All);
    WatchedCall "attribute-warning" On;
    Attributes "attributes" On;
    Conversion "conversion" Off;
    Cpp "cpp" On;
    DeprecatedDeclarations "deprecated-declarations" On;
    DiscardedQualifiers "discarded-qualifiers" On, Violation;
    DivByZero "div-by-zero" On;
    EmptyBody "empty-body" With(Extra);
    FloatConversion "float-conversion" With(Conversion);
    Format "format" With(All);
    FormatExtraArgs "format-extra-args" With(Format);
    FormatSecurity "format-security" With(Format2);
    ImplicitFallthrough "implicit-fallthrough" With(Extra);
    ImplicitFunctionDeclaration "implicit-function-declaration" With(Implicit);
    ImplicitInt "implicit-int" With(Implicit);
    IncompatiblePointerTypes "incompatible-pointer-types" On, Violation;
    IntConversion "int-conversion" On, Violation;
    IntToPointerCast "int-to-pointer-cast" On;
    Multichar "multichar" On;
    Nonnull "nonnull" WithEither(All, Format);
    Overflow "overflow" On;
    Parentheses "parentheses" With(All);
    Pedantic "pedantic" Off;
    PointerArith "pointer-arith" With(Pedantic);
    PointerSign "pointer-sign" WithEither(All, Pedantic), Violation;
    PointerToIntCast "pointer-to-int-cast" On;
    Pragmas "pragmas" On;
    ReturnLocalAddr "return-local-addr" On;
    /// A `return` that does not fit its function. The next is for a missing one.
    ReturnMismatch "return-type" On, Violation;
    ReturnType "return-type" With(All);
    Shadow "shadow" Off;
    ShiftCountNegative "shift-count-negative" On;
    ShiftCountOverflow "shift-count-overflow" On;
    SignCompare "sign-compare" With(Extra);
    SignConversion "sign-conversion" With(Conversion);
    SizeofArrayArgument "sizeof-array-argument" On;
    Switch "switch" With(All);
    SwitchEnum "switch-enum" Off;
    Trampolines "trampolines" Off;
    Uninitialized "uninitialized" With(All);
    /// Only for OpenMP's.
    UnknownPragmas "unknown-pragmas" With(All);
    UnusedButSetVariable "unused-but-set-variable" With(Unused);
    UnusedFunction "unused-function" With(Unused);
    UnusedLabel "unused-label" With(Unused);
    UnusedParameter "unused-parameter" WithBoth(Unused, Extra);
    UnusedResult "unused-result" On;
    UnusedValue "unused-value" With(Unused);
    UnusedVariable "unused-variable" With(Unused);
}

impl Warning {
    pub(super) fn name(self) -> &'static str {
        TABLE[self as usize].0
    }

    fn usually(self) -> Usually {
        TABLE[self as usize].1
    }

    fn is_violation(self) -> bool {
        TABLE[self as usize].2 == Matter::Violation
    }

    /// Whether it is the user's doing even where the text comes from a system header's macro, as `NULL` does.
    pub(super) fn concerns_use(self) -> bool {
        self.is_violation() || matches!(self, Warning::Format | Warning::Overflow)
    }

    /// It, and the groups that it is in, from the inside out.
    fn with_groups(self) -> impl Iterator<Item = Warning> {
        let group = |it: &Warning| match it.usually() {
            Usually::On | Usually::Off => None,
            Usually::With(group) | Usually::WithEither(group, _) | Usually::WithBoth(group, _) => {
                Some(group)
            }
        };
        std::iter::successors(Some(self), group)
    }
}

/// What has been said of each warning and group. The nearest word counts, whatever the order.
#[derive(Clone, Copy)]
pub struct Switches {
    enabled: [Option<bool>; TABLE.len()],
    is_error: [Option<bool>; TABLE.len()],
    all_are_errors: bool,
}

impl Switches {
    pub fn new(all_are_errors: bool) -> Switches {
        Switches { enabled: [None; _], is_error: [None; _], all_are_errors }
    }

    /// Obeys what follows a `-W`. Names that Keel has no warning for change nothing.
    pub fn apply(&mut self, switch: &str) {
        let (is_on, switch) =
            switch.strip_prefix("no-").map_or((true, switch), |rest| (false, rest));
        let (about_errors, switch) =
            switch.strip_prefix("error=").map_or((false, switch), |rest| (true, rest));
        let (name, level) = switch.split_once('=').unwrap_or((switch, ""));
        for (index, row) in TABLE.iter().enumerate() {
            if row.0.is_empty() || (row.0 != name && row.0 != switch) {
                continue;
            }
            if about_errors {
                self.is_error[index] = Some(is_on);
            }
            if is_on || !about_errors {
                self.enabled[index] = Some(is_on && level != "0");
            }
        }
    }

    pub(super) fn is_on(&self, warning: Warning) -> bool {
        self.enabled[warning as usize].unwrap_or_else(|| match warning.usually() {
            Usually::On => true,
            Usually::Off => false,
            Usually::With(group) => self.is_on(group),
            Usually::WithEither(group, other) => self.is_on(group) || self.is_on(other),
            Usually::WithBoth(group, other) => self.is_on(group) && self.is_on(other),
        })
    }

    pub(super) fn severity(&self, warning: Warning) -> Option<Severity> {
        let pedantic =
            warning.with_groups().any(Warning::is_violation).then_some(Warning::Pedantic);
        let said = warning.with_groups().chain(pedantic).find_map(|it| self.is_error[it as usize]);
        let is_error = said.unwrap_or(self.all_are_errors);
        self.is_on(warning).then_some(if is_error { Severity::Error } else { Severity::Warning })
    }
}

/// What may follow `-W` for gcc 12. A name that takes a value ends in `=`.
pub fn warning_names() -> impl Iterator<Item = &'static str> {
    include_str!("gcc_warnings.txt").split_ascii_whitespace()
}
