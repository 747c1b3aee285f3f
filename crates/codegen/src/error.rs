//! Why a function could not be compiled.

use keel_ir::Location;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The function asks for something that this target cannot do.
    #[error("{what}")]
    Unsupported { what: String, location: Location },
    /// A fault in the compiler itself.
    #[error("internal error in pass '{pass}': {message}")]
    Internal { pass: &'static str, message: String },
}

impl Error {
    pub fn unsupported(what: impl Into<String>, location: Location) -> Self {
        Self::Unsupported { what: what.into(), location }
    }

    pub fn internal(pass: &'static str, message: impl Into<String>) -> Self {
        Self::Internal { pass, message: message.into() }
    }

    /// The place in the source that is to blame, if there is one.
    pub fn location(&self) -> Location {
        match self {
            Self::Unsupported { location, .. } => *location,
            Self::Internal { .. } => Location::default(),
        }
    }

    pub fn is_internal(&self) -> bool {
        matches!(self, Self::Internal { .. })
    }
}
