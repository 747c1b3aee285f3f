//! The checker: gives meaning to what the parser reads, as it reads it.
//!
//! The parser calls one method for each construct, with the checked parts, and gets a node of the
//! unit back. There is no untyped tree. The checker keeps the scopes, which the parser asks to
//! tell a type's name from any other. Once it has found operands fit, it leaves the making of nodes
//! to the [`TreeBuilder`].

mod alike;
mod asm;
mod atomic;
mod automatic;
mod builtin;
mod call;
mod clones;
mod constancy;
mod constexpr;
mod constraints;
mod convert;
mod counted;
mod declare;
mod derive;
mod finish;
mod float_builtin;
mod float_pragma;
mod function;
mod generic_bits;
mod global_register;
mod has_attribute;
mod initializer;
mod inner;
mod integer_builtin;
mod intrinsic;
mod library;
mod lint;
mod literal;
mod machine_builtin;
mod named_builtin;
mod nested;
mod nonlocal;
mod notice;
mod openmp;
mod operator;
mod overriding;
mod plan9;
mod primary;
mod recovery;
mod sanitized;
mod scope;
mod size;
mod statement;
mod suggest;
mod tag;
mod variable_size;
mod variadic;
mod vector;

pub use asm::WrittenOperand;
pub use atomic::is_atomic_integer;
pub use declare::{Declaration, Storage};
pub use derive::Inward;
pub use finish::SymbolPragma;
pub use float_pragma::FloatPragma;
pub use function::Parameters;
pub use initializer::InitBuilder;
pub use lint::{Guarded, Site};
pub use notice::Noticed;
pub use openmp::{
    AtomicChange, AtomicKind, Captured, Clauses, Construct, DefaultSharing, Dependence, Directive,
    Item, Level, ReductionRole, Schedule, ScheduleKind, Section, Sharing, Variable,
    VariantParameter, VariantRequest, Varying,
};
pub use scope::Entity;
pub use tag::{Enumerators, TagKind};

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::{Deref, DerefMut};

use keel_ir::Visibility;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{ExprId, GlobalId, LocalId, StmtId};
use crate::attributes::{Attributes, Notice};
use crate::builder::TreeBuilder;
use crate::diagnostics::{Place, Reported, Result};
use crate::names::SymbolMap;
use crate::option_pragmas::OptionPragmas;
use crate::session::Session;
use crate::source::Pos;
use crate::types::Type;
use function::FunctionState;
use inner::Interrupted;
use lint::Usage;
use scope::Scopes;

pub struct Checker<'a> {
    session: &'a Session<'a>,
    builder: TreeBuilder<'a>,
    scopes: Scopes,
    /// The functions and objects with linkage, whether in scope or not.
    linked: SymbolMap<Option<GlobalId>>,
    /// The function whose body is being read.
    function: Option<FunctionState>,
    /// What the definitions of inner functions have set aside, outermost first.
    interrupted: Vec<Interrupted>,
    /// Those of the outermost function, at any depth.
    nested_functions: Vec<GlobalId>,
    /// How many locals and labels there were when the last function ended.
    finished_locals: usize,
    finished_labels: usize,
    /// The statements of the open blocks, outermost first.
    statements: Vec<StmtId>,
    /// Assignments to the lengths of variable-length arrays, which have been read but not yet placed.
    lengths: Vec<ExprId>,
    /// The `constexpr` objects that constants were read from.
    named_objects: FxHashMap<ExprId, ExprId>,
    /// The last expression statement as it was written, which may be a statement expression's value.
    latest_expression: Option<ExprId>,
    /// Names that a declaration with an error may have been meant to declare.
    doubtful: SymbolMap<bool>,
    /// How often a similar name has been looked for.
    searches: u32,
    pub usage: Usage,
    /// Each with the place of its declaration.
    notices: FxHashMap<Noticed, (Notice, Pos)>,
    /// The attributes of those that have any.
    written_attributes: FxHashMap<Noticed, Attributes>,
    /// The names in old-style lists that have been declared.
    typed_parameters: FxHashSet<LocalId>,
    /// The messages that are due if a function's body turns out to be only for inlining.
    inline_violations: RefCell<Vec<(GlobalId, Pos, String)>>,
    /// In C23, the different definitions that each tag has had.
    defined_tags: FxHashMap<crate::names::Symbol, Vec<Type>>,
    /// Whether the next initializer is of a `constexpr` object.
    expects_constexpr: bool,
    va_list: Type,
    /// The objects that a directive has made thread-local, which their declarations need not say.
    threadprivate: FxHashSet<GlobalId>,
    pub variant_requests: Vec<VariantRequest>,
    /// The stack of `#pragma GCC visibility`.
    pub visibilities: Vec<Visibility>,
    pub option_pragmas: OptionPragmas,
    /// Those that are on at file scope.
    float_pragmas: Vec<FloatPragma>,
    /// `#pragma weak` and `#pragma redefine_extname`, which may precede the declaration.
    pub symbol_pragmas: Vec<SymbolPragma>,
}

/// The checker is a builder with scopes and rules added, and nearly every line of it makes or reads a node.
impl<'a> Deref for Checker<'a> {
    type Target = TreeBuilder<'a>;

    #[inline]
    fn deref(&self) -> &TreeBuilder<'a> {
        &self.builder
    }
}

impl DerefMut for Checker<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl<'a> Checker<'a> {
    pub fn new(session: &'a Session<'a>) -> Result<Self> {
        let mut checker = Checker {
            session,
            builder: TreeBuilder::new(session),
            scopes: Scopes::default(),
            linked: SymbolMap::default(),
            function: None,
            interrupted: Vec::new(),
            nested_functions: Vec::new(),
            finished_locals: 0,
            finished_labels: 0,
            statements: Vec::new(),
            lengths: Vec::new(),
            named_objects: FxHashMap::default(),
            latest_expression: None,
            doubtful: SymbolMap::default(),
            searches: 0,
            usage: Usage::default(),
            notices: FxHashMap::default(),
            written_attributes: FxHashMap::default(),
            typed_parameters: FxHashSet::default(),
            inline_violations: RefCell::default(),
            defined_tags: FxHashMap::default(),
            expects_constexpr: false,
            va_list: Type::VOID_POINTER,
            threadprivate: FxHashSet::default(),
            variant_requests: Vec::new(),
            visibilities: Vec::new(),
            option_pragmas: OptionPragmas::new(session),
            float_pragmas: Vec::new(),
            symbol_pragmas: Vec::new(),
        };
        checker.va_list = checker.target_va_list()?;
        let mut typedefs = vec![
            ("__builtin_va_list", checker.va_list),
            ("__int128_t", Type::INT128),
            ("__uint128_t", Type::UNSIGNED_INT128),
        ];
        if session.target.c.has_microsoft_convention {
            typedefs.extend([
                ("__builtin_sysv_va_list", checker.va_list),
                ("__builtin_ms_va_list", checker.microsoft_va_list()),
            ]);
            typedefs.extend([("__float80", Type::LONG_DOUBLE), ("__float128", Type::FLOAT128)]);
        }
        if matches!(session.target.c.half_floats, Some(keel_ir::HalfFloats::Instructions { .. })) {
            typedefs.push(("__fp16", Type::FP16));
        }
        for (name, ty) in typedefs {
            checker.scopes.bind(
                session.intern(name.as_bytes()),
                Pos::default(),
                Entity::Typedef(ty),
            );
        }
        Ok(checker)
    }

    pub fn spell(&self, ty: Type) -> String {
        self.types().spell(self.session, ty)
    }

    fn quote(&self, ty: Type) -> String {
        self.types().quote(self.session, ty)
    }

    #[cold]
    fn error(&self, place: impl Into<Place>, message: impl Display) -> Reported {
        self.session.error(place, message)
    }
}
