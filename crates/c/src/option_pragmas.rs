//! The instruction sets and options that `#pragma GCC target` and `#pragma GCC optimize` have
//! switched on. The preprocessor follows them for their macros, and the parser, which lags behind
//! it, for the functions.

use keel_ir::Features;

use crate::names::Symbol;
use crate::pragmas::{self, Pragma};
use crate::session::Session;

pub struct OptionPragmas {
    pub features: Features,
    /// As a command line spells them.
    pub options: Symbol,
    saved: Vec<(Features, Symbol)>,
}

impl OptionPragmas {
    pub fn new(session: &Session<'_>) -> OptionPragmas {
        OptionPragmas {
            features: session.default_features(),
            options: Symbol::EMPTY,
            saved: Vec::new(),
        }
    }

    /// Takes the words of any pragma. An error is a message.
    pub fn apply(&mut self, session: &Session<'_>, words: &[&[u8]]) -> Result<(), String> {
        match pragmas::find(words) {
            Some((Pragma::Target, arguments)) => {
                for string in arguments.iter().filter(|word| word.starts_with(b"\"")) {
                    let request = String::from_utf8_lossy(string);
                    self.features = session
                        .target
                        .changed_features(self.features, request.trim_matches('"'))?;
                }
            }
            Some((Pragma::PushOptions, _)) => self.saved.push((self.features, self.options)),
            Some((Pragma::PopOptions, _)) => {
                (self.features, self.options) =
                    self.saved.pop().unwrap_or((self.features, self.options))
            }
            Some((Pragma::ResetOptions, _)) => {
                (self.features, self.options) = (session.default_features(), Symbol::EMPTY)
            }
            _ => {
                for argument in optimize_arguments(words) {
                    self.options = session.spell_function_options(self.options, argument);
                }
            }
        }
        Ok(())
    }
}

/// The strings, without their quotes, and the numbers of a `#pragma GCC optimize`.
pub fn optimize_arguments<'w>(words: &'w [&'w [u8]]) -> impl Iterator<Item = &'w [u8]> {
    let arguments = pragmas::find(words)
        .filter(|(pragma, _)| *pragma == Pragma::Optimize)
        .map_or(&[][..], |(_, rest)| rest);
    arguments.iter().map(|&word| match word {
        [b'"', text @ .., b'"'] => text,
        number => number,
    })
}
