//! A row of the table of options.

use std::ffi::OsStr;

use anyhow::Result;

use crate::cc::invocation::Invocation;

type Text = &'static str;

pub struct Row {
    /// The spellings, separated by ", ", as `--help` shows them. `<…>` stands for an argument:
    /// `-a<X>` takes it in the same word, and `-a <X>` in the same word or the next.
    pub spellings: Text,
    pub help: Text,
    pub action: Action,
    /// The architectures that have it; empty if all do.
    pub only_for: &'static [Text],
    /// Whether an `optimize` attribute can give it, though not all of its group.
    pub is_for_functions: bool,
}

pub enum Action {
    Flag(fn(&mut Invocation)),
    /// An `-f` or `-m` option, given `false` for its `no-` form.
    Switch(fn(&mut Invocation, bool)),
    Value(fn(&mut Invocation, &OsStr) -> Result<()>),
    /// Switches one of x86-64's instruction sets, whose name is the argument.
    InstructionSet,
    /// Changes nothing that a correct program can observe, in either form.
    Ignore,
    /// Asks for what Keel always does. Its `no-` form is refused.
    Usual,
    /// The same with one of these arguments; any other is refused.
    Only(&'static [Text]),
    /// Would change meaning, ABI or hardening, and is not implemented. Its `no-` form is what we do.
    Refuse,
}

impl Row {
    const fn new(spellings: Text, help: Text, action: Action) -> Row {
        Row { spellings, help, action, only_for: &[], is_for_functions: false }
    }

    pub const fn on(self, only_for: &'static [Text]) -> Row {
        Row { only_for, ..self }
    }

    pub const fn for_functions(self) -> Row {
        Row { is_for_functions: true, ..self }
    }

    pub fn exists_on(&self, triple: &str) -> bool {
        self.only_for.is_empty()
            || self.only_for.iter().any(|architecture| triple.starts_with(architecture))
    }

    pub fn spellings(&self) -> impl Iterator<Item = Text> + use<> {
        // For texts this short, `split` takes longer to prepare than this takes to search.
        let mut rest = Some(self.spellings);
        std::iter::from_fn(move || {
            let text = rest?;
            let end = text.as_bytes().windows(2).position(|pair| pair == b", ");
            rest = end.map(|end| &text[end + 2..]);
            Some(&text[..end.unwrap_or(text.len())])
        })
    }
}

pub const fn flag(spellings: Text, help: Text, action: fn(&mut Invocation)) -> Row {
    Row::new(spellings, help, Action::Flag(action))
}

pub const fn switch(spellings: Text, help: Text, action: fn(&mut Invocation, bool)) -> Row {
    Row::new(spellings, help, Action::Switch(action))
}

pub const fn value(
    spellings: Text,
    help: Text,
    action: fn(&mut Invocation, &OsStr) -> Result<()>,
) -> Row {
    Row::new(spellings, help, Action::Value(action))
}

pub const fn instruction_sets(spellings: Text, help: Text) -> Row {
    Row::new(spellings, help, Action::InstructionSet)
}

pub const fn ignore(spellings: Text, help: Text) -> Row {
    Row::new(spellings, help, Action::Ignore)
}

pub const fn usual(spellings: Text, help: Text) -> Row {
    Row::new(spellings, help, Action::Usual)
}

pub const fn only(spellings: Text, help: Text, arguments: &'static [Text]) -> Row {
    Row::new(spellings, help, Action::Only(arguments))
}

pub const fn refuse(spellings: Text, help: Text) -> Row {
    Row::new(spellings, help, Action::Refuse)
}
