//! The source program as a debugger is to see it: types, scopes, variables and functions.

use std::ops::Range;
use std::path::PathBuf;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use serde::{Deserialize, Serialize};

use crate::{FileId, Position, Scope, SourceType, SourceVariable, Symbol};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DebugInfo {
    /// What the names of source files are relative to.
    #[serde(with = "crate::binary::path")]
    pub directory: PathBuf,
    /// The last pair whose first path starts a name replaces that start with its second.
    #[serde(with = "crate::binary::path_pairs")]
    pub prefix_map: Vec<(PathBuf, PathBuf)>,
    pub types: PrimaryMap<SourceType, TypeDescription>,
    pub variables: PrimaryMap<SourceVariable, VariableDescription>,
    pub scopes: PrimaryMap<Scope, ScopeDescription>,
    #[serde(with = "crate::binary::sparse")]
    pub functions: SecondaryMap<Symbol, Option<FunctionDescription>>,
    /// The variables outside any function.
    pub globals: Vec<SourceVariable>,
    /// Types that are written even if nothing refers to them.
    pub kept_types: Vec<SourceType>,
    pub macros: Vec<MacroStep>,
    /// The modules that this one was [linked](crate::link) from, in the order of their files.
    #[doc(hidden)]
    pub units: Vec<SourceUnit>,
}

/// What a debugger is to see as one translation unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceUnit {
    pub name: String,
    pub files: Range<FileId>,
    /// All but the tables of types, variables, scopes and functions, which the units share.
    pub own: DebugInfo,
}

/// What a preprocessor has done. Each line is one of the innermost file that has been entered, or zero outside any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum MacroStep {
    Enter {
        line: u32,
        file: FileId,
    },
    Leave,
    /// The text is like `MAX(a,b) body`.
    Define {
        line: u32,
        text: Vec<u8>,
    },
    Undefine {
        line: u32,
        name: Vec<u8>,
    },
}

/// `None` in place of a type means `void`. A name may be empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TypeDescription {
    Basic {
        name: String,
        bytes: u64,
        encoding: Encoding,
    },
    Pointer(Option<SourceType>),
    Qualified(Qualifier, Option<SourceType>),
    Named {
        name: String,
        position: Position,
        ty: Option<SourceType>,
    },
    Array {
        element: SourceType,
        count: Count,
    },
    Vector {
        element: SourceType,
        count: u64,
    },
    /// Without a size, it is only declared.
    Record {
        name: String,
        is_union: bool,
        bytes: Option<u64>,
        members: Vec<Member>,
    },
    Enumeration {
        name: String,
        underlying: SourceType,
        values: Vec<(String, i128)>,
    },
    Function(FunctionType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Encoding {
    Boolean,
    Signed,
    Unsigned,
    SignedCharacter,
    UnsignedCharacter,
    Float,
    DecimalFloat,
    Complex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
    Atomic,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Count {
    Unknown,
    Fixed(u64),
    /// A variable without a name holds it.
    Variable(SourceVariable),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub ty: SourceType,
    pub offset: u64,
    /// Of a bit-field: its first bit, counted from `offset` in the order of allocation, and its width.
    pub bits: Option<(u8, u8)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FunctionType {
    pub result: Option<SourceType>,
    /// `None` if they are not declared.
    pub parameters: Option<Vec<SourceType>>,
    pub variadic: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VariableDescription {
    pub name: String,
    pub ty: SourceType,
    pub position: Position,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Storage {
    Parameter,
    Local,
    /// In this symbol, unless nothing needs it.
    Static(Option<Symbol>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ScopeDescription {
    /// `None` for a function's own scope.
    pub parent: Option<Scope>,
    pub variables: Vec<SourceVariable>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionDescription {
    pub name: String,
    pub ty: FunctionType,
    pub scope: Scope,
    /// Where it is named, and where its text ends.
    pub start: Position,
    pub end: Position,
}

impl DebugInfo {
    /// How many bytes a value of a type takes, if that is fixed.
    pub fn size_of(&self, mut ty: SourceType) -> Option<u64> {
        let mut factor = 1u64;
        loop {
            ty = match self.types[ty] {
                TypeDescription::Basic { bytes, .. } => return bytes.checked_mul(factor),
                TypeDescription::Record { bytes, .. } => return bytes?.checked_mul(factor),
                TypeDescription::Pointer(_) => return factor.checked_mul(size_of::<u64>() as u64),
                TypeDescription::Qualified(_, ty) | TypeDescription::Named { ty, .. } => ty?,
                TypeDescription::Enumeration { underlying, .. } => underlying,
                TypeDescription::Array { element, count: Count::Fixed(count) }
                | TypeDescription::Vector { element, count } => {
                    factor = factor.checked_mul(count)?;
                    element
                }
                TypeDescription::Array { .. } | TypeDescription::Function(_) => return None,
            };
        }
    }
}
