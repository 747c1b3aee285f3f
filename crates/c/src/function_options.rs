//! The options that an `optimize` attribute or pragma can change for single functions.
//!
//! The front end does not know how options are spelled. Whoever read the command line reads these
//! too, as if they stood at its end; and gets them back, as a name, with each function's IR.

use std::fmt::Debug;

use crate::diagnostics::{Result, Warning};
use crate::float_rules::FloatRules;
use crate::names::Symbol;
use crate::options::LocalFill;
use crate::session::Session;
use crate::source::Pos;

/// The options that may differ between functions.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FunctionOptions {
    /// Any level above `-O0`: defines `__OPTIMIZE__` and keeps locals out of memory.
    pub optimize: bool,
    /// `-Os`: defines `__OPTIMIZE_SIZE__`.
    pub optimize_size: bool,
    /// `-fwrapv`.
    pub wrapv: bool,
    /// `-ftrapv`, which counts only without that.
    pub trapv: bool,
    pub local_fill: Option<LocalFill>,
    /// Whether accesses carry type-based alias classes.
    pub strict_aliasing: bool,
    /// `-ffinite-loops`.
    pub finite_loops: bool,
    /// `-fexceptions`: `cleanup` attributes also run when an exception passes through.
    pub exceptions: bool,
    /// Cleared by `-fno-delete-null-pointer-checks`: another file's object may lie at address zero.
    pub null_is_vacant: bool,
    pub floats: FloatRules,
}

impl Default for FunctionOptions {
    fn default() -> Self {
        FunctionOptions {
            optimize: false,
            optimize_size: false,
            wrapv: false,
            trapv: false,
            local_fill: None,
            strict_aliasing: true,
            finite_loops: false,
            exceptions: false,
            null_is_vacant: true,
            floats: FloatRules::default(),
        }
    }
}

impl FunctionOptions {
    /// The macros that tell of them, each with its value unless it is undefined.
    pub(crate) fn macros(self) -> impl Iterator<Item = (&'static str, Option<u8>)> {
        let levels = [("__OPTIMIZE__", self.optimize), ("__OPTIMIZE_SIZE__", self.optimize_size)];
        levels
            .map(|(name, holds)| (name, holds.then_some(1)))
            .into_iter()
            .chain(self.floats.macros())
    }
}

/// Knows the command line.
pub trait OptionReader: Debug + Send + Sync {
    /// Whether one function can have this option. gcc ignores any other, with a warning.
    fn is_for_functions(&self, option: &str) -> bool;

    /// The options of a function that has these more, separated by spaces. An error is a message.
    fn read(&self, more: &str) -> std::result::Result<FunctionOptions, String>;
}

impl Session<'_> {
    /// `earlier` and then the options in one argument of `optimize`, as a command line spells them.
    pub fn add_function_options(
        &self,
        earlier: Symbol,
        argument: &[u8],
        pos: Pos,
    ) -> Result<Symbol> {
        for option in spell(argument).iter().filter(|option| !self.is_for_functions(option)) {
            let message =
                format_args!("'{option}' is no option of single functions, and is ignored");
            self.warn(Warning::Attributes, pos, message);
        }
        let more = self.spell_function_options(earlier, argument);
        self.read_function_options(more).map(|_| more).map_err(|message| self.error(pos, message))
    }

    /// The same, without a message.
    pub fn spell_function_options(&self, earlier: Symbol, argument: &[u8]) -> Symbol {
        let earlier = self.text(earlier);
        let more = spell(argument).into_iter().filter(|option| self.is_for_functions(option));
        let words: Vec<String> =
            earlier.split_whitespace().map(str::to_owned).chain(more).collect();
        self.intern_copy(words.join(" ").as_bytes())
    }

    fn is_for_functions(&self, option: &str) -> bool {
        self.options.option_reader.as_ref().is_none_or(|reader| reader.is_for_functions(option))
    }

    /// Options that cannot be read have been reported where they were written.
    pub fn function_options(&self, more: Symbol) -> FunctionOptions {
        self.read_function_options(more).unwrap_or(self.options.functions)
    }

    fn read_function_options(&self, more: Symbol) -> std::result::Result<FunctionOptions, String> {
        if more.is_empty() {
            return Ok(self.options.functions);
        }
        let read = || match &self.options.option_reader {
            Some(reader) => reader.read(&self.text(more)),
            None => Err("options for single functions are not supported here".to_owned()),
        };
        self.read_options.borrow_mut().entry(more).or_insert_with(read).clone()
    }
}

fn spell(argument: &[u8]) -> Vec<String> {
    let argument = String::from_utf8_lossy(argument);
    let written = argument.split([',', ' ']).filter(|word| !word.is_empty());
    let in_full = |word: &str| match word.as_bytes() {
        [b'-', ..] => word.to_owned(),
        [b'O', ..] => format!("-{word}"),
        [b'0'..=b'9', ..] | b"s" => format!("-O{word}"),
        _ => format!("-f{word}"),
    };
    written.map(in_full).collect()
}
