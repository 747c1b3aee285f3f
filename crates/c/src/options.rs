//! What a command line can ask of the front end.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::function_options::{FunctionOptions, OptionReader};

/// The text to translate.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file that the front end reads.
    File(PathBuf),
    /// Bytes from elsewhere, such as standard input, and the name that messages give them.
    Bytes { name: PathBuf, bytes: Vec<u8> },
}

/// An edition of the C standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Standard {
    C89,
    /// C89 with its amendment of 1994.
    C94,
    C99,
    C11,
    C17,
    C23,
}

/// A `-D` or `-U` option, without the two leading characters.
#[derive(Clone, Debug)]
pub enum MacroOption {
    /// `NAME`, `NAME=VALUE` or `NAME(ARGS)=VALUE`.
    Define(Vec<u8>),
    Undefine(Vec<u8>),
}

/// How far generated code may be from its link-time address; sets `__PIC__` and `__PIE__`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PositionIndependence {
    None,
    Executable,
    Library,
}

/// The argument of `-fvisibility=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Protected,
    Hidden,
    Internal,
}

/// What `-ftrivial-auto-var-init=` puts in locals that have no initializer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalFill {
    Zero,
    Pattern,
}

/// What `-E` prints of macro definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MacroDump {
    None,
    /// `-dM`: the macros defined at the end, and no text.
    Only,
    /// `-dD`: each `#define` and `#undef` where it stands in the text.
    WithText,
    /// `-dN`: the same, with only the macros' names.
    NamesWithText,
}

/// Folders that take time to find or to make, and so are asked for only when they are needed.
pub trait HeaderFolders: std::fmt::Debug + Send + Sync {
    /// Where gcc keeps the headers of its libraries, such as `omp.h`.
    fn of_libraries(&self) -> Option<PathBuf>;

    /// A folder named [`crate::embedded_folder_name`] that holds the [`crate::embedded_headers`],
    /// for the line markers of `-E`: tools open the files that those name.
    fn of_embedded(&self) -> Option<PathBuf>;
}

/// Settings for one translation unit. The defaults are gcc 12's on Debian, with no include directory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// `-D` and `-U`, in command-line order.
    pub macros: Vec<MacroOption>,
    /// `-iquote`.
    pub quote_dirs: Vec<PathBuf>,
    /// Whether `#include "…"` first looks beside the file that says it (`-I-` clears it).
    pub search_beside_source: bool,
    /// `-I`.
    pub include_dirs: Vec<PathBuf>,
    /// `-isystem`; searched before the embedded headers.
    pub system_dirs: Vec<PathBuf>,
    /// Whether to search the embedded freestanding headers (`-nostdinc` clears it).
    pub embedded_headers: bool,
    /// The C library's directories, then `-idirafter`; searched after the embedded headers.
    pub standard_dirs: Vec<PathBuf>,
    pub header_folders: Option<Arc<dyn HeaderFolders>>,
    /// `-H`: the messages begin with each header that was read.
    pub list_headers: bool,
    /// Whether a file may be read. One that may not is taken not to exist.
    pub may_read: fn(&Path) -> bool,
    /// `-imacros`.
    pub macro_files: Vec<PathBuf>,
    /// `-include`.
    pub include_files: Vec<PathBuf>,
    /// The input is preprocessed already (`.i`): nothing is predefined or included first.
    pub preprocessed: bool,
    /// The input is assembly (`.S`): unknown directives and stray quotes pass through.
    pub assembly: bool,
    /// `-fdirectives-only`: `-E` expands no macro in the text, and preprocessed input still needs that.
    pub directives_only: bool,
    /// `-traditional-cpp`: `-E` works on text, as it did before ISO C.
    pub traditional: bool,
    /// Cleared by `-fno-dollars-in-identifiers`.
    pub dollars_in_identifiers: bool,
    /// Cleared by `-fno-asm`: whether GNU C has `asm`, `typeof` and `inline` without underscores.
    pub gnu_keywords: bool,
    /// `-finput-charset`, as `iconv` names it; UTF-8 if `None`.
    pub input_charset: Option<String>,
    /// `-fexec-charset`: the same for literals without a prefix.
    pub execution_charset: Option<String>,
    /// `-fwide-exec-charset`: for those with `L`. If `None`, it is the UTF that is as wide as `wchar_t`.
    pub wide_charset: Option<String>,
    /// Cleared by `-undef`, which leaves the macros that the standard predefines.
    pub system_macros: bool,
    /// `-trigraphs`; ISO C before C23 implies it.
    pub trigraphs: bool,
    /// Whether `#ident` is obeyed.
    pub idents: bool,
    /// Whether `-E -g` prints [`Self::directory`].
    pub marks_directory: bool,
    /// Whether `-E` prints line markers (`-P` clears it).
    pub line_markers: bool,
    pub macro_dump: MacroDump,
    /// `-C`.
    pub keep_comments: bool,
    /// `-CC`: also those in the bodies of macros.
    pub keep_macro_comments: bool,
    /// `-dI`: `-E` prints the `#include` lines.
    pub keep_includes: bool,
    /// `-MG`: a header that is missing counts as read, and as empty.
    pub assume_generated: bool,
    /// Seconds since 1970, in UTC, for `__DATE__` and `__TIME__`; the clock's if `None`.
    pub timestamp: Option<i64>,
    /// `-fmacro-prefix-map=OLD=NEW`, for `__FILE__`; the last match wins.
    pub file_prefix_map: Vec<(PathBuf, PathBuf)>,

    pub standard: Standard,
    /// `-std=c2x`: `__STDC_VERSION__` and `u8` strings are as in gcc 12's draft of C23.
    pub is_draft: bool,
    /// `-std=gnu…` as opposed to `-std=c…`.
    pub gnu: bool,
    /// The version of GCC that `__GNUC__` and its kin claim; with 0 they are not defined.
    pub gnuc_version: [u32; 3],
    /// Cleared by `-ffreestanding`.
    pub hosted: bool,
    /// The instruction sets that functions may use beyond the baseline, with all that they imply.
    pub features: keel_ir::Features,
    pub position_independence: PositionIndependence,
    /// The value of `__PIC__` and `__PIE__`.
    pub position_level: u8,
    /// Cleared by `-fno-inline`, which defines `__NO_INLINE__`.
    pub inlines: bool,
    /// `-fopenmp`: `#pragma omp` has its meaning, for which the program must be linked with libgomp.
    pub openmp: bool,
    /// `-fopenmp-simd`: the directives about `simd` alone have.
    pub openmp_simd: bool,
    /// `-fno-toplevel-reorder`: definitions keep their order, and unused ones stay. If `None`, they
    /// do unless optimizing.
    pub keep_order: Option<bool>,
    /// `-fkeep-static-functions`.
    pub keep_static_functions: bool,
    /// `-fkeep-inline-functions`.
    pub keep_inline_functions: bool,
    /// Cleared by `-fno-zero-initialized-in-bss`.
    pub zeros_in_bss: bool,
    /// Of the functions for which no attribute or pragma chooses others.
    pub functions: FunctionOptions,
    /// Reads the options of `optimize` attributes and pragmas, which are errors without it.
    pub option_reader: Option<Arc<dyn OptionReader>>,
    /// `-f[un]signed-char`; the target's choice if `None`.
    pub char_is_signed: Option<bool>,
    /// `-fshort-enums`.
    pub short_enums: bool,
    /// `-fshort-wchar`.
    pub short_wchar: bool,
    /// `-fpack-struct`.
    pub pack_structs: bool,
    /// `-fpack-struct=`: the greatest alignment of members, until a pragma says otherwise.
    pub member_align: Option<u32>,
    /// `-mms-bitfields`.
    pub microsoft_layout: bool,
    /// `-fms-extensions`: a member without a name may have any struct or union type.
    pub microsoft_extensions: bool,
    /// `-fplan9-extensions`.
    pub plan9_extensions: bool,
    /// `-fstrict-flex-arrays=`, from 0 to 3.
    pub flexible_arrays: u8,
    /// Cleared by `-fexcess-precision=16`, under which each operation on `_Float16` is rounded.
    pub excess_precision: bool,
    /// `-funsigned-bitfields`: a bit-field is unsigned unless its type says `signed`.
    pub unsigned_bit_fields: bool,
    /// `-fsingle-precision-constant`: a floating constant without a suffix is a `float`.
    pub single_precision_constants: bool,
    /// `-fgnu89-inline`; C89 implies it.
    pub gnu89_inline: bool,
    /// `-finstrument-functions`.
    pub instrument_functions: bool,
    /// `-pg`.
    pub profile_calls: bool,
    /// Each function gets an outline, and keeps every branch and call that it has at `-O0`.
    pub coverage: bool,
    /// The module will be linked with others, so it says what its alias classes and the types of its symbols are.
    pub links_modules: bool,
    /// `-fcf-protection`, for indirect jumps.
    pub checks_branches: bool,
    /// `-fsanitize=` and its kin. The back end must be told of `address` and `thread` too.
    pub sanitizing: crate::Sanitizing,
    /// `-fcommon`.
    pub common: bool,
    pub visibility: Visibility,
    /// Whether C library functions have their standard meaning (`-fno-builtin` clears it).
    pub builtins: bool,
    /// The names in `-fno-builtin-NAME`.
    pub disabled_builtins: Vec<String>,

    /// `-g`: the module gets debug information.
    pub debug: bool,
    /// Cleared by `-g1`, which leaves lines and functions.
    pub describe_variables: bool,
    /// `-g3`.
    pub describe_macros: bool,
    /// `-fno-eliminate-unused-debug-types`.
    pub describe_unused_types: bool,
    /// `-fdebug-prefix-map=OLD=NEW`; the last match wins.
    pub debug_prefix_map: Vec<(PathBuf, PathBuf)>,
    /// The folder that a debugger takes file names to be relative to. Preprocessed text that names
    /// its own, as `-E -g` writes it, has the last word.
    pub directory: PathBuf,

    /// Cleared by `-w`.
    pub warnings: bool,
    /// `-Werror`.
    pub warnings_are_errors: bool,
    /// `-W[no-]NAME` and `-W[no-]error=NAME`, in command-line order, each without its `-W`.
    pub warning_switches: Vec<String>,
    /// Whether messages carry terminal colours.
    pub color: bool,
    /// `-fdiagnostics-format=json`.
    pub json_messages: bool,
    /// The translation ends with this many errors, unless it is zero.
    pub max_errors: usize,

    /// The stack on which it translates. With less than the default, input may nest less deeply.
    pub stack_bytes: usize,
}

impl Options {
    pub(crate) fn expands_macros(&self) -> bool {
        !self.preprocessed || self.directives_only
    }

    /// Whether `-E` leaves the macros in the text, with their definitions, to a later run.
    pub(crate) fn defers_macros(&self) -> bool {
        self.directives_only && !self.preprocessed
    }

    /// Whether `u`, `U` and `u8` are prefixes of literals.
    pub(crate) fn has_unicode_literals(&self) -> bool {
        self.standard >= if self.gnu { Standard::C99 } else { Standard::C11 }
    }
}

impl Default for Options {
    fn default() -> Self {
        Options {
            macros: Vec::new(),
            quote_dirs: Vec::new(),
            search_beside_source: true,
            include_dirs: Vec::new(),
            system_dirs: Vec::new(),
            embedded_headers: true,
            standard_dirs: Vec::new(),
            header_folders: None,
            list_headers: false,
            may_read: |_| true,
            macro_files: Vec::new(),
            include_files: Vec::new(),
            preprocessed: false,
            assembly: false,
            directives_only: false,
            traditional: false,
            dollars_in_identifiers: true,
            input_charset: None,
            execution_charset: None,
            wide_charset: None,
            gnu_keywords: true,
            system_macros: true,
            trigraphs: false,
            idents: true,
            marks_directory: true,
            line_markers: true,
            macro_dump: MacroDump::None,
            keep_comments: false,
            keep_macro_comments: false,
            keep_includes: false,
            assume_generated: false,
            timestamp: None,
            file_prefix_map: Vec::new(),
            standard: Standard::C17,
            is_draft: false,
            gnu: true,
            gnuc_version: [12, 2, 0],
            hosted: true,
            features: keel_ir::Features::NONE,
            position_independence: PositionIndependence::Executable,
            position_level: 2,
            inlines: true,
            openmp: false,
            openmp_simd: false,
            keep_order: None,
            keep_static_functions: false,
            keep_inline_functions: false,
            zeros_in_bss: true,
            functions: FunctionOptions::default(),
            option_reader: None,
            char_is_signed: None,
            short_enums: false,
            short_wchar: false,
            pack_structs: false,
            member_align: None,
            microsoft_layout: false,
            microsoft_extensions: false,
            plan9_extensions: false,
            flexible_arrays: 0,
            excess_precision: true,
            unsigned_bit_fields: false,
            single_precision_constants: false,
            gnu89_inline: false,
            instrument_functions: false,
            profile_calls: false,
            coverage: false,
            links_modules: false,
            checks_branches: false,
            sanitizing: Default::default(),
            common: false,
            visibility: Visibility::Default,
            builtins: true,
            disabled_builtins: Vec::new(),
            debug: false,
            describe_variables: true,
            describe_macros: false,
            describe_unused_types: false,
            debug_prefix_map: Vec::new(),
            directory: ".".into(),
            warnings: true,
            warnings_are_errors: false,
            warning_switches: Vec::new(),
            color: false,
            json_messages: false,
            max_errors: crate::limits::ERRORS,
            stack_bytes: crate::limits::STACK_BYTES,
        }
    }
}
