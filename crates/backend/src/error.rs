//! Why a module could not be compiled or loaded.

use keel_ir::verify::VerifyError;

/// Why a module could not be compiled or loaded. It displays as one line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    place: Option<String>,
}

/// The kinds of [`Error`] that a program may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The module breaks a rule of the IR.
    InvalidIr,
    /// The module is valid, but asks for what this target or a JIT cannot do.
    Unsupported,
    /// There is no such target, pass or unit.
    InvalidArgument,
    /// Nothing in the JIT or the process has this name.
    UndefinedSymbol,
    /// The JIT has data of this name already, or a function where data is defined.
    DuplicateSymbol,
    /// Another unit of the JIT uses this one's data.
    InUse,
    /// The operating system has refused memory, a thread, a file or a library.
    System,
    /// A fault in Keel itself.
    Internal,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Error {
        Error { kind, message: message.to_string(), place: None }
    }

    pub(crate) fn in_writing(error: keel_emit::Error, module: &keel_ir::Module) -> Error {
        let culprit = module.symbols.values().find(|symbol| error.blames(symbol));
        let position = culprit.and_then(|symbol| symbol.position.expand());
        Error::new(ErrorKind::Unsupported, error).at(position.map(|it| module.sources.describe(it)))
    }

    pub(crate) fn at(self, place: Option<String>) -> Error {
        Error { place, ..self }
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The `file:line:column` that is to blame, if the IR says.
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }
}

impl From<keel_opt::Error> for Error {
    fn from(error: keel_opt::Error) -> Error {
        match &error {
            keel_opt::Error::Internal { .. } => Error::new(ErrorKind::Internal, error),
            keel_opt::Error::UnknownPass(_) => Error::new(ErrorKind::InvalidArgument, error),
            keel_opt::Error::Unsupported { place, .. } => {
                Error::new(ErrorKind::Unsupported, &error).at(place.clone())
            }
            _ => Error::new(ErrorKind::Unsupported, error),
        }
    }
}

impl From<VerifyError> for Error {
    fn from(error: VerifyError) -> Error {
        Error::new(ErrorKind::InvalidIr, error)
    }
}
