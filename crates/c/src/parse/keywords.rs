//! Which names are keywords, in which dialects.

use crate::names::SymbolMap;
use crate::options::Standard;
use crate::session::Session;
use crate::token::Kind::{self, *};

/// Keywords everywhere, under their usual spellings.
const ALWAYS: &[Kind] = &[
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
    ThreadLocal,
    Noreturn,
    Const,
    Volatile,
    Atomic,
    Alignas,
    Void,
    Bool,
    Char,
    Short,
    Int,
    Long,
    Signed,
    Unsigned,
    Int128,
    Float,
    Double,
    Float32,
    Float64,
    Float128,
    Float32x,
    Float64x,
    Float16,
    Decimal32,
    Decimal64,
    Decimal128,
    BitInt,
    UnsupportedType,
    Complex,
    Struct,
    Union,
    Enum,
    AutoType,
    Attribute,
    Extension,
    StaticAssert,
    LocalLabel,
    If,
    Else,
    Switch,
    Case,
    Default,
    While,
    Do,
    For,
    Goto,
    Break,
    Continue,
    Return,
    Sizeof,
    Alignof,
    Generic,
    Real,
    Imag,
    FunctionName,
];

const ALTERNATE_SPELLINGS: &[(Kind, &[&str])] = &[
    (Alignof, &["__alignof", "__alignof__"]),
    (Asm, &["__asm", "__asm__"]),
    (Attribute, &["__attribute"]),
    (Complex, &["__complex", "__complex__"]),
    (Const, &["__const", "__const__"]),
    (FunctionName, &["__FUNCTION__", "__PRETTY_FUNCTION__"]),
    (Imag, &["__imag"]),
    (Inline, &["__inline", "__inline__"]),
    (Int128, &["__int128__"]),
    (Real, &["__real"]),
    (Restrict, &["__restrict", "__restrict__"]),
    (Signed, &["__signed", "__signed__"]),
    (ThreadLocal, &["__thread"]),
    (Typeof, &["__typeof", "__typeof__"]),
    (TypeofUnqual, &["__typeof_unqual", "__typeof_unqual__"]),
    (Volatile, &["__volatile", "__volatile__"]),
];

const C23_SPELLINGS: &[(Kind, &str)] = &[
    (Alignas, "alignas"),
    (Alignof, "alignof"),
    (Bool, "bool"),
    (StaticAssert, "static_assert"),
    (ThreadLocal, "thread_local"),
];

pub fn table(session: &Session<'_>) -> SymbolMap<Kind> {
    let (gnu, standard) =
        (session.options.gnu && session.options.gnu_keywords, session.options.standard);
    let is_c23 = standard >= Standard::C23;
    let by_dialect: [(bool, &[Kind]); 7] = [
        (gnu && session.target.architecture_name() == "x86_64", &[SegmentFs, SegmentGs]),
        (true, ALWAYS),
        (gnu, &[Asm]),
        (gnu || standard >= Standard::C99, &[Inline]),
        (standard >= Standard::C99, &[Restrict]),
        (gnu || is_c23, &[Typeof]),
        (is_c23, &[Constexpr, TypeofUnqual, True, False, Nullptr]),
    ];
    let usual = by_dialect.into_iter().filter(|&(applies, _)| applies).flat_map(|(_, kinds)| kinds);
    let alternates = ALTERNATE_SPELLINGS
        .iter()
        .flat_map(|&(kind, spellings)| spellings.iter().map(move |&it| (kind, it)));
    let newer = C23_SPELLINGS.iter().copied().filter(|_| is_c23);
    let mut table = SymbolMap::default();
    for (kind, spelling) in
        usual.map(|&kind| (kind, kind.spelling())).chain(alternates).chain(newer)
    {
        table.replace(session.intern(spelling.as_bytes()), kind);
    }
    table
}
