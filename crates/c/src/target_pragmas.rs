//! The instruction sets that `#pragma GCC target` has switched on. The preprocessor follows them for
//! their macros, and the parser, which lags behind it, for the functions.

use keel_ir::Features;

use crate::session::Session;

pub struct TargetPragmas {
    pub features: Features,
    saved: Vec<Features>,
}

impl TargetPragmas {
    pub fn new(session: &Session<'_>) -> TargetPragmas {
        TargetPragmas { features: session.default_features(), saved: Vec::new() }
    }

    /// Takes the words of any pragma. An error is a message.
    pub fn apply(&mut self, session: &Session<'_>, words: &[&[u8]]) -> Result<(), String> {
        match words {
            [b"GCC", b"target", arguments @ ..] => {
                for string in arguments.iter().filter(|word| word.starts_with(b"\"")) {
                    let request = String::from_utf8_lossy(string);
                    self.features = session
                        .target
                        .changed_features(self.features, request.trim_matches('"'))?;
                }
            }
            [b"GCC", b"push_options"] => self.saved.push(self.features),
            [b"GCC", b"pop_options"] => self.features = self.saved.pop().unwrap_or(self.features),
            [b"GCC", b"reset_options"] => self.features = session.default_features(),
            _ => {}
        }
        Ok(())
    }
}
