//! Why a module could not be compiled.

use keel_ir::verify::VerifyError;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    place: Option<String>,
    is_internal: bool,
}

impl Error {
    pub(crate) fn refusal(message: String, place: Option<String>) -> Error {
        Error { message, place, is_internal: false }
    }

    pub(crate) fn internal(message: String) -> Error {
        Error { message, place: None, is_internal: true }
    }

    /// The `file:line:column` that is to blame, if the IR says.
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }

    /// Whether the fault is Keel's own, and not the module's or the options'.
    pub fn is_internal(&self) -> bool {
        self.is_internal
    }
}

impl From<keel_opt::Error> for Error {
    fn from(error: keel_opt::Error) -> Error {
        match &error {
            keel_opt::Error::Internal { .. } => Error::internal(error.to_string()),
            keel_opt::Error::Unsupported { place, .. } => {
                Error::refusal(error.to_string(), place.clone())
            }
            _ => Error::refusal(error.to_string(), None),
        }
    }
}

impl From<keel_emit::Error> for Error {
    fn from(error: keel_emit::Error) -> Error {
        Error::refusal(error.to_string(), None)
    }
}

impl From<VerifyError> for Error {
    fn from(error: VerifyError) -> Error {
        Error::refusal(error.to_string(), None)
    }
}
