//! An optimizing compiler back end for language authors: an SSA builder, an inliner and optimizer,
//! and code for x86-64, AArch64 and SPARC V9, in object files or in memory.
//!
//! ```
//! use keel_backend::ir::{FunctionBuilder, Module, Op, Signature, SymbolKind, Type};
//! use keel_backend::{Jit, Options};
//!
//! fn main() -> Result<(), keel_backend::Error> {
//!     let mut module = Module::new("example");
//!     let symbol = module.declare("sum_of_squares", SymbolKind::Function);
//!     let signature = module.add_signature(Signature::new([Type::I64; 2], [Type::I64]));
//!
//!     let mut builder = FunctionBuilder::new(&module, symbol, signature);
//!     let (x, y) = (builder.params()[0], builder.params()[1]);
//!     let xx = builder.ins().binary(Op::Mul, x, x);
//!     let yy = builder.ins().binary(Op::Mul, y, y);
//!     let sum = builder.ins().binary(Op::Add, xx, yy);
//!     builder.ret(&[sum]);
//!     builder.finish(&mut module)?;
//!
//!     let mut jit = Jit::new(Options::default())?;
//!     jit.add(&mut module)?;
//!     let address = jit.address("sum_of_squares")?;
//!     // SAFETY: the type matches the signature, and the JIT outlives the call.
//!     let function: extern "C" fn(i64, i64) -> i64 = unsafe { std::mem::transmute(address) };
//!     assert_eq!(function(3, 4), 25);
//!     Ok(())
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | build functions | [`ir::FunctionBuilder`], and [`ir::Ins`] for their nodes |
//! | run them | [`Jit`] |
//! | write an object file or assembly | [`compile`] |
//! | store modules, and optimize across them | [`ir::binary`], [`ir::link`] |
//! | pass structs and variadic arguments as C does | [`ir::Signature`] |
//! | throw and catch | [`ir::FunctionBuilder::on_unwind`], [`ir::Module::personality`] |
//! | collect garbage | [`ir::Ins::mark_reference`], [`Jit::visit_roots`] |
//! | show your source in a debugger | [`ir::debug`] |
//! | learn why code came out as it did | [`OptimizerOptions::remarks`], [`Report`], [`trace`] |
//! | change what it decides | [`Machine::overriding_costs`], [`SelectorKind`] |
//!
//! The features `x86_64`, `aarch64`, `sparc64` and `jit` are all on by default. What these pages show
//! keeps working in later versions; what they hide is for Keel's own crates.
#![warn(missing_docs)]

mod call_errors;
mod compile;
mod error;
mod generate;
#[cfg(feature = "jit")]
mod jit;
mod machine;
mod options;
mod tables;
mod workers;

pub use compile::{Compiled, compile, optimize, run_passes};
pub use error::{Error, ErrorKind};
#[cfg(feature = "jit")]
pub use jit::{Added, Jit, Unit};
pub use keel_codegen::{
    Candidate, CustomSelector, ReturnSigning, SelectorKind, Switches as GeneratorOptions,
};
pub use keel_compiled::FrameSize;
pub use keel_ir::trace;
pub use keel_opt::{
    AddressChecks, FloatFreedoms, Level, Options as OptimizerOptions, Report, Sanitizer,
    ThreadChecks, pass_names,
};
#[doc(hidden)]
pub use keel_opt::{coverage, profile, trim};
pub use machine::Machine;
pub use options::{Dwarf, Format, Options};
pub use workers::useful_threads;

/// Modules, and the builder of their functions.
pub mod ir {
    pub use keel_ir::verify::VerifyError;
    pub use keel_ir::{
        Access, Aggregate, AggregateId, AliasClass, AsmOperand, AsmRole, AtomicOp, Block,
        ByteOrder, Chunk, Convention, Cost, CostModel, CostOverrides, Data, DataRelocation,
        DataTarget, DeclaredType, Definition, Edge, Exemptions, Extension, Fact, Fault, Field,
        FileId, FixedRegister, Flags, FunctionAttributes, FunctionBuilder, Initializer, InlineAsm,
        Inlining, Ins, Instruction, Label, Lanes, LineColumn, Linkage, Member, Module, Name, Node,
        Op, Ordering, Param, Position, Profile, RelocationModel, Remark, RemarkKind, RestrictScope,
        Scalar, Signature, SignatureId, Slot, Sources, Symbol, SymbolData, SymbolKind, Target,
        TlsModel, Type, VaList, Value, ValueList, Variable, VectorBits, Visibility, ZeroedKind,
        Zeroing,
    };

    /// Your source as a debugger is to see it. Set [`Module::debug`] before building any function,
    /// and tie variables to it with [`FunctionBuilder::describe_variable`].
    pub mod debug {
        pub use keel_ir::debug::{
            Count, DebugInfo, Encoding, FunctionDescription, FunctionType, MacroStep, Member,
            Qualifier, ScopeDescription, Storage, TypeDescription, VariableDescription,
        };
        pub use keel_ir::{Scope, SourceType, SourceVariable};
    }

    /// The binary form of a module, which has its debug information too.
    pub mod binary {
        pub use keel_ir::binary::{ReadError, VERSION, read, write};
    }

    /// Makes one module of several, so that the optimizer sees across them.
    pub mod link {
        pub use keel_ir::link::{Declaration, LinkError, Mismatch, link, mismatches};
    }

    /// The text form of a module.
    pub mod text {
        pub use keel_ir::text::{ParseError, parse, print_module};
    }
}
