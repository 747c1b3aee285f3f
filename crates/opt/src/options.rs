//! What a caller can ask of the optimizer, and what it gets back.

use keel_ir::pass_clock::{InternalError, PassClock};
use keel_ir::trace::Trace;
use keel_ir::{FunctionAttributes, Remark};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Only what code generation needs (`-O0`).
    None,
    /// Clean-ups that keep the shape of the source (`-Og`).
    Debug,
    /// Everything that copies little code (`-O1`).
    Basic,
    /// Everything (`-O2`).
    #[default]
    Speed,
    /// Everything that does not make the code larger (`-Os`).
    Size,
}

impl Level {
    /// What never ran is not worth code that is larger or takes longer to make.
    pub fn for_function(self, function: &FunctionAttributes) -> Level {
        if self == Level::Speed && function.never_ran() { Level::Size } else { self }
    }
}

/// What may change about floating-point results, beside what the flags of each node allow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatFreedoms {
    /// No operand or result is a NaN or infinite.
    pub is_finite: bool,
    pub ignores_sign_of_zero: bool,
    /// A division may multiply by a rounded reciprocal.
    pub uses_reciprocals: bool,
    /// A call of the C library may become code that raises other exceptions.
    pub ignores_exceptions: bool,
    /// `floor`, `ceil` and `trunc` may raise *inexact*, as they may before C23.
    pub rounds_inexactly: bool,
    /// It may become code that rounds otherwise, as `pow(x, 3)` does as two products.
    pub approximates_functions: bool,
    /// The one restriction: such code must round as the mode of that moment says.
    pub heeds_rounding_mode: bool,
}

/// Checks at run time, by gcc's libraries: link with `-fsanitize=address` or `-fsanitize=thread`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sanitizer {
    /// Of each access, against the bounds and lifetimes of objects.
    Address,
    /// Of each access, for data races.
    Thread,
}

/// The details of [`Sanitizer::Address`]. The defaults check everything.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AddressChecks {
    pub reads: bool,
    pub writes: bool,
    /// Whether slots get red zones.
    pub stack: bool,
    pub allocas: bool,
    pub globals: bool,
    /// Patterns, with `*` and `?`, for the named sections whose globals get red zones too.
    pub sections: Vec<String>,
    pub use_after_scope: bool,
    pub use_after_return: bool,
    /// The program can go on after a report.
    pub recovers: bool,
    /// A function with so many accesses calls the runtime for each, which is smaller and slower.
    pub call_threshold: usize,
    /// In place of the target's.
    pub shadow_offset: Option<u64>,
    /// The runtime is a kernel's, which starts itself.
    pub is_for_kernel: bool,
}

impl Default for AddressChecks {
    fn default() -> AddressChecks {
        AddressChecks {
            reads: true,
            writes: true,
            stack: true,
            allocas: true,
            globals: true,
            sections: Vec::new(),
            use_after_scope: true,
            use_after_return: true,
            recovers: false,
            call_threshold: 7000,
            shadow_offset: None,
            is_for_kernel: false,
        }
    }
}

/// The details of [`Sanitizer::Thread`], in which a kernel's runtime differs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadChecks {
    /// Volatile accesses have routines of their own.
    pub tells_volatile: bool,
    /// The runtime is not told when a function begins and ends.
    pub omits_calls: bool,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    pub level: Level,
    /// Passes to skip, by name. Without `inline`, calls that must be inlined still are.
    pub disabled_passes: Vec<String>,
    /// The most that inlining one call by benefit may add to its caller's size.
    pub inline_limit: Option<u32>,
    /// Whether the inliner credits a call for the locals that it would free from memory.
    pub local_address_credit: bool,
    /// Whether dead-code removal may remove branches, at the levels that allow it.
    pub control_dependence: bool,
    pub tail_calls: bool,
    /// Whether a switch may use a table, of targets or of results.
    pub jump_tables: bool,
    /// Vectorize wherever that saves anything, and not only where it saves much.
    pub vectorize_eagerly: bool,
    /// Repeat the body of a small loop whose own steps are much of its cost.
    pub unroll_loops: bool,
    /// The same at [`Level::Speed`], for the loops that a profile shows to be hot.
    pub unroll_hot_loops: bool,
    /// A loop may store what it has just loaded where the program stores nothing. Another thread could notice.
    pub allow_store_races: bool,
    pub float_freedoms: FloatFreedoms,
    /// A vectorized loop may add or multiply floating-point numbers in another order, even if its nodes do not allow it.
    pub reassociate_floats: bool,
    /// The stack protector: a function checks a guard before it returns if it allocates on the stack,
    /// or has a buffer of at least this many bytes. With zero, every function does.
    pub guarded_buffer_size: Option<u64>,
    /// Touch each page of a large frame or allocation in turn, so that none can leap over the
    /// unmapped pages below the stack.
    pub probe_stack: bool,
    /// The module's holds for every function, like the next four.
    pub sanitizer: Option<Sanitizer>,
    pub address_checks: AddressChecks,
    pub thread_checks: ThreadChecks,
    /// For a fuzzer: each block calls `__sanitizer_cov_trace_pc`.
    pub trace_blocks: bool,
    /// The same with each comparison's operands, and `__sanitizer_cov_trace_cmp4` and its kin.
    pub trace_comparisons: bool,
    /// Fill in [`Report::remarks`].
    pub remarks: bool,
    /// Fill in [`Report::traces`]; and with `remarks`, say why each branch is alive. It changes no code.
    pub trace: bool,
    /// Verify the IR, and the growth of the code, after every pass.
    pub verify: bool,
    /// Make only this many optional rewrites, on one thread, and name the last in the dumps.
    pub bisect_limit: Option<u64>,
    pub time_passes: bool,
    /// Print each function, with its costs, after the passes of these names, or after `all`.
    pub dump_after: Vec<String>,
    /// A function whose [`options`](FunctionAttributes::options) name one of these is optimized with
    /// it. The module's `remarks` and `trace` hold for every function.
    pub named: Vec<(String, Options)>,
}

impl Options {
    pub(crate) fn of(&self, function: &FunctionAttributes) -> &Options {
        let named = self.named.iter().find(|(name, _)| Some(name) == function.options.as_ref());
        named.map_or(self, |(_, options)| options)
    }

    /// These and the named ones, as they are for a function like this.
    pub(crate) fn adapted_to(&self, function: &FunctionAttributes) -> Options {
        let mut options = self.clone();
        options.level = options.level.for_function(function);
        options.named.iter_mut().for_each(|(_, it)| it.level = it.level.for_function(function));
        options
    }

    pub(crate) fn disables(&self, pass: &str) -> bool {
        self.disabled_passes.iter().any(|name| name == pass)
    }

    /// These, and all that single functions may have.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Options> {
        std::iter::once(self).chain(self.named.iter().map(|(_, options)| options))
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            level: Level::default(),
            disabled_passes: Vec::new(),
            inline_limit: None,
            local_address_credit: true,
            control_dependence: true,
            tail_calls: true,
            jump_tables: true,
            vectorize_eagerly: false,
            unroll_loops: false,
            unroll_hot_loops: true,
            allow_store_races: false,
            float_freedoms: FloatFreedoms::default(),
            reassociate_floats: false,
            guarded_buffer_size: None,
            probe_stack: false,
            sanitizer: None,
            address_checks: AddressChecks::default(),
            thread_checks: ThreadChecks::default(),
            trace_blocks: false,
            trace_comparisons: false,
            remarks: false,
            trace: false,
            verify: false,
            bisect_limit: None,
            time_passes: false,
            dump_after: Vec::new(),
            named: Vec::new(),
        }
    }
}

/// The same at any thread count, apart from the times.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub remarks: Vec<Remark>,
    /// In the order of the symbols.
    pub traces: Vec<Trace>,
    /// Summed over all functions and threads.
    #[doc(hidden)]
    pub clock: PassClock,
    pub dumps: String,
}

impl Report {
    pub(crate) fn absorb(&mut self, other: Report) {
        self.remarks.extend(other.remarks);
        self.dumps.push_str(&other.dumps);
        self.clock.merge(&other.clock);
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("there is no pass named '{0}'")]
    UnknownPass(String),
    #[error("'{0}' cannot be thread-local: generated code calls the routine of that name")]
    ReservedName(String),
    #[error("{0} has no runtime for the address and thread sanitizers")]
    NoSanitizer(&'static str),
    /// `place` is `file:line:column`, if the IR says.
    #[error("in function '{function}': {what} is not supported")]
    Unsupported { function: String, place: Option<String>, what: String },
    #[error(transparent)]
    Internal(InternalError),
}
