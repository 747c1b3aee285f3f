//! Keel's C front end: C17 with GNU's extensions, from bytes to a [`keel_ir::Module`].
//!
//! One pass preprocesses, parses and checks a translation unit into a typed tree (`ast`); a second
//! lowers the definitions that are needed. `docs/c.md` says what is accepted and what is refused.

mod ast;
mod attributes;
mod builder;
mod builtins;
mod catalog;
mod charset;
mod check;
mod decompose;
mod diagnostics;
mod editions;
mod environment;
mod evaluate;
mod float_rules;
mod function_options;
#[doc(hidden)]
pub mod intrinsics;
mod limits;
mod literal;
mod lower;
mod mentions;
mod names;
mod option_pragmas;
mod options;
mod parse;
mod pragmas;
mod preprocess;
mod sanitizers;
mod scalar;
mod session;
mod soft_float;
mod source;
mod token;
mod types;

use std::path::PathBuf;

use bumpalo::Bump;
use keel_ir::{Module, Target};

pub use attributes::entries as attribute_table;
pub use builtins::entries as builtin_table;
pub use catalog::{Entry, Support};
use diagnostics::Result;
pub use diagnostics::{
    FrameUse, WatchedCalls, WatchedFrames, entries as warning_table, is_type_mismatch_an_error,
    unchecked_errors, warning_names,
};
pub use float_rules::FloatRules;
pub use function_options::{FunctionOptions, OptionReader};
pub use lower::{Amend, ProfileFault, ProfileWarning};
pub use options::{
    HeaderFolders, Input, LocalFill, MacroDump, MacroOption, Options, PositionIndependence,
    Standard, Visibility,
};
pub use pragmas::entries as pragma_table;
use preprocess::Preprocessor;
pub use preprocess::precompiled_header;
pub use preprocess::{embedded_folder_name, embedded_headers};
pub use sanitizers::{Sanitizers, Sanitizing};
use session::Session;

/// What a translation gave, whether it succeeded or not.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// `None` after an error.
    pub result: Option<T>,
    /// Errors, warnings and notes, ready for standard error.
    pub messages: Vec<u8>,
    /// The main file first. The embedded headers are not files.
    pub files_read: Vec<FileRead>,
    /// Warnings that are due only for the calls that optimization leaves.
    pub watched_calls: WatchedCalls,
    /// Those that are due only for the frames that prove too large.
    pub watched_frames: WatchedFrames,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileRead {
    pub path: PathBuf,
    /// Whether it was found in a system directory.
    pub system: bool,
    /// Its device and inode, if they are known.
    pub identity: Option<(u64, u64)>,
}

/// What `-E` prints.
pub fn preprocess(input: Input, options: &Options, target: &Target) -> Outcome<Vec<u8>> {
    translate(input, options, target, true, |_, preprocessor| Ok(preprocess::print(preprocessor)))
}

/// Translates one unit into IR.
pub fn compile(input: Input, options: &Options, target: &Target) -> Outcome<Module> {
    compile_and_amend(input, options, target, &|_| Vec::new())
}

/// The same, and hands the module of a valid unit to `amend`.
pub fn compile_and_amend(
    input: Input,
    options: &Options,
    target: &Target,
    amend: Amend<'_>,
) -> Outcome<Module> {
    translate(input, options, target, false, |session, preprocessor| {
        let mut module = lower::lower(session, &parse::parse(session, preprocessor)?, amend);
        preprocessor.describe_macros(&mut module);
        Ok(module)
    })
}

/// Runs `stage` on a stack of its own, which holds input nested to the limit.
fn translate<T>(
    input: Input,
    options: &Options,
    target: &Target,
    printing: bool,
    stage: impl for<'a> FnOnce(&'a Session<'a>, &mut Preprocessor<'a>) -> Result<T>,
) -> Outcome<T> {
    let run = || {
        let arena = Bump::new();
        let session = Session::new(options, target, &arena);
        let mut preprocessor = Preprocessor::new(&session, input, printing).ok();
        let result =
            preprocessor.as_mut().and_then(|preprocessor| stage(&session, preprocessor).ok());
        let header_list = preprocessor.as_mut().map(Preprocessor::take_header_list);
        Outcome {
            result: result.filter(|_| !session.has_errors()),
            messages: [header_list.unwrap_or_default(), session.render_diagnostics()].concat(),
            watched_calls: session.watched_calls.take(),
            watched_frames: session.watched_frames.take(),
            files_read: preprocessor
                .map(|preprocessor| preprocessor.files_read())
                .unwrap_or_default(),
        }
    };
    stacker::grow(options.stack_bytes, run)
}
