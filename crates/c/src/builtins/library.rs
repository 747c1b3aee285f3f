//! What is known of the C library's functions: their types, what they promise, and which are
//! compiled in line.

use keel_ir::Op;

use super::in_float_family;
use crate::attributes::{ArgumentSet, Marks};
use crate::catalog::{Meaning, name_table};
use crate::float_rules::FloatRules;
use crate::types::Type;

/// A function of the C library.
#[derive(Clone, Copy)]
pub struct LibraryFunction {
    /// The result, then the parameters: `v`oid, `i`nt, `l`ong, `L`ong long, si`z`e_t, `p`ointer to
    /// void, `s`tring, `P` and `S` for their `const` forms, `I` for `int *`, `a` for `va_list`, `D`
    /// for `long double`, `.` for `...`; `F` is [`Self::float`], `G` a pointer to it, `C` its complex type.
    pub signature: &'static str,
    pub float: Type,
    pub marks: Marks,
    pub expansion: Option<Expansion>,
    /// The arguments that must not be null, though the library's headers do not say so.
    pub non_null: ArgumentSet,
}

/// A library function that is compiled in line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expansion {
    Memory(Op),
    /// The `_chk` form, whose last argument is the destination's size.
    CheckedMemory(Op),

    Alloca,
    Absolute,
    SquareRoot,
    /// Rounding, which an integer does not need.
    Whole,
    CopySign,
    /// Of a value of any floating type.
    SignBit,
    ComplexPart(u32),
    Conjugate,
}

pub fn library(name: &[u8]) -> Option<LibraryFunction> {
    let name = str::from_utf8(name).ok()?;
    let describe = |row: Row, float| LibraryFunction { float, ..row };
    let found = general_library(name).map(|row| describe(row, Type::DOUBLE));
    found.or_else(|| {
        in_float_family(name, |name, float| math_library(name).map(|row| describe(row, float)))
    })
}

type Row = LibraryFunction;

impl Meaning for Row {}

fn plain(signature: &'static str) -> Row {
    let (marks, non_null) = (Marks::empty(), ArgumentSet::default());
    Row { signature, float: Type::DOUBLE, marks, expansion: None, non_null }
}

fn marked(signature: &'static str, marks: Marks) -> Row {
    Row { marks, ..plain(signature) }
}

fn expanded(signature: &'static str, expansion: Expansion) -> Row {
    Row { expansion: Some(expansion), ..plain(signature) }
}

fn constant(signature: &'static str, expansion: Option<Expansion>) -> Row {
    Row { expansion, ..marked(signature, Marks::CONST) }
}

/// The arguments of these numbers must not be null.
fn needing(signature: &'static str, numbers: &[u8]) -> Row {
    let each = numbers.iter().copied().map(ArgumentSet::of_number);
    Row { non_null: each.fold(ArgumentSet::default(), ArgumentSet::with), ..plain(signature) }
}

name_table! {
    pub(super) fn general_library(name), general_entries -> Row;

    "memcpy" => expanded("ppPz", Expansion::Memory(Op::MemCopy)), "The C library's, which may be compiled in line";
    "memmove" => expanded("ppPz", Expansion::Memory(Op::MemMove));
    "memset" => expanded("ppiz", Expansion::Memory(Op::MemSet));
    "__memcpy_chk" => expanded("ppPzz", Expansion::CheckedMemory(Op::MemCopy));
    "__memmove_chk" => expanded("ppPzz", Expansion::CheckedMemory(Op::MemMove));
    "__memset_chk" => expanded("ppizz", Expansion::CheckedMemory(Op::MemSet));
    "alloca" => expanded("pz", Expansion::Alloca);
    "abs" => expanded("ii", Expansion::Absolute);
    "labs" | "imaxabs" => expanded("ll", Expansion::Absolute);
    "llabs" => expanded("LL", Expansion::Absolute);
    "strlen" => marked("zS", Marks::PURE);
    "memcmp" | "bcmp" => marked("iPPz", Marks::PURE);
    "strcmp" => marked("iSS", Marks::PURE);
    "strncmp" => marked("iSSz", Marks::PURE);
    "memchr" => marked("pPiz", Marks::PURE), "The C library's";
    "strnlen" => marked("zSz", Marks::PURE);
    "strcasecmp" => marked("iSS", Marks::PURE);
    "strncasecmp" => marked("iSSz", Marks::PURE);
    "strchr" | "strrchr" | "index" | "rindex" => marked("sSi", Marks::PURE);
    "strstr" | "strpbrk" => marked("sSS", Marks::PURE);
    "strspn" | "strcspn" => marked("zSS", Marks::PURE);
    "malloc" => marked("pz", Marks::MALLOC);
    "calloc" | "aligned_alloc" => marked("pzz", Marks::MALLOC);
    "strdup" => marked("sS", Marks::MALLOC);
    "strndup" => marked("sSz", Marks::MALLOC);
    "abort" => marked("v", Marks::NO_RETURN | Marks::COLD);
    "exit" | "_exit" | "_Exit" => marked("vi", Marks::NO_RETURN);
    "realloc" => plain("ppz");
    "free" => plain("vp");
    "mempcpy" => plain("ppPz");
    "bcopy" => plain("vPpz");
    "bzero" => plain("vpz");
    "strcpy" | "stpcpy" | "strcat" => plain("ssS");
    "strncpy" | "stpncpy" | "strncat" | "__strcpy_chk" | "__stpcpy_chk" | "__strcat_chk" => plain("ssSz");
    "__strncpy_chk" | "__stpncpy_chk" | "__strncat_chk" => plain("ssSzz");
    "__mempcpy_chk" => plain("ppPzz");
    "__clear_cache" => plain("vpp");
    "isalnum" | "isalpha" | "isascii" | "isblank" | "iscntrl" | "isdigit" | "isgraph" | "islower" | "isprint"
        | "ispunct" | "isspace" | "isupper" | "isxdigit" | "tolower" | "toupper" | "toascii" | "putchar" | "putchar_unlocked"
        | "feclearexcept" | "feraiseexcept" | "fetestexcept" | "fesetround" | "iswalnum" | "iswalpha" | "iswblank" | "iswcntrl"
        | "iswdigit" | "iswgraph" | "iswlower" | "iswprint" | "iswpunct" | "iswspace" | "iswupper" | "iswxdigit" => plain("ii");
    "fegetround" | "fork" => plain("i");
    "posix_memalign" => plain("ipzz");
    "strftime" => plain("zszSP");
    "puts" => needing("iS", &[1]);
    "fputc" | "putc" | "fputc_unlocked" | "putc_unlocked" => needing("iip", &[2]);
    "fputs" | "fputs_unlocked" => needing("iSp", &[1, 2]);
    "fwrite" | "fwrite_unlocked" => needing("zPzzp", &[1, 4]);
    "printf" | "scanf" => needing("iS.", &[1]);
    "fprintf" => needing("ipS.", &[1, 2]);
    "fscanf" => needing("ipS.", &[2]);
    "sprintf" => needing("isS.", &[1, 2]);
    "sscanf" => needing("iSS.", &[2]);
    "snprintf" => needing("iszS.", &[3]);
    "vprintf" | "vscanf" => needing("iSa", &[1]);
    "vfprintf" => needing("ipSa", &[1, 2]);
    "vfscanf" => needing("ipSa", &[2]);
    "vsscanf" => needing("iSSa", &[2]);
    "vsprintf" => needing("isSa", &[1, 2]);
    "vsnprintf" => needing("iszSa", &[3]);
    "__printf_chk" => needing("iiS.", &[2]);
    "__fprintf_chk" => needing("ipiS.", &[1, 3]);
    "__sprintf_chk" => needing("isizS.", &[1, 4]);
    "__snprintf_chk" => needing("iszizS.", &[5]);
    "__vprintf_chk" => needing("iiSa", &[2]);
    "__vfprintf_chk" => needing("ipiSa", &[1, 3]);
    "__vsprintf_chk" => needing("isizSa", &[1, 4]);
    "__vsnprintf_chk" => needing("iszizSa", &[5]);
    "execl" | "execle" | "execlp" => plain("iSS.");
    "gettext" => plain("sS");
    "dgettext" => plain("sSS");
    "dcgettext" => plain("sSSi");
    "fegetenv" | "feholdexcept" => plain("ip");
    "fesetenv" | "feupdateenv" => plain("iP");
    "fegetexceptflag" => plain("ipi");
    "fesetexceptflag" => plain("iPi");
    "fprintf_unlocked" => needing("ipS.", &[1, 2]);
    "strfmon" => plain("lszS.");
    "towlower" | "towupper" => plain("ii");
}

// Those that may set `errno`, or that depend on the rounding mode, are not `const` here.
name_table! {
    pub(super) fn math_library(name), math_entries -> Row;

    "fabs" => constant("FF", Some(Expansion::Absolute)), "The C library's, also with a suffix such as f, l or f128";
    "copysign" => constant("FFF", Some(Expansion::CopySign));
    "signbit" => constant("iF", Some(Expansion::SignBit));
    "finite" | "isinf" | "isnan" => constant("iF", None);
    "creal" => constant("FC", Some(Expansion::ComplexPart(0)));
    "cimag" => constant("FC", Some(Expansion::ComplexPart(1)));
    "conj" => constant("CC", Some(Expansion::Conjugate));
    "sqrt" => expanded("FF", Expansion::SquareRoot);
    "ceil" | "floor" | "round" | "roundeven" | "trunc" => constant("FF", Some(Expansion::Whole));
    "fmax" | "fmin" => constant("FFF", None);
    "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "cos" | "cosh" | "erf" | "erfc" | "exp" | "exp10"
        | "exp2" | "expm1" | "lgamma" | "log" | "log10" | "log1p" | "log2" | "logb" | "nearbyint" | "rint" | "sin" | "sinh"
        | "tan" | "tanh" | "tgamma" | "gamma" | "j0" | "j1" | "y0" | "y1" | "significand" => plain("FF");
    "atan2" | "fdim" | "fmod" | "hypot" | "nextafter" | "pow" | "remainder" | "drem" | "scalb" => plain("FFF");
    "jn" | "yn" => plain("FiF");
    "fma" => plain("FFFF");
    "ldexp" | "scalbn" => plain("FFi");
    "scalbln" => plain("FFl");
    "nexttoward" => plain("FFD");
    "frexp" => plain("FFI");
    "remquo" => plain("FFFI");
    "modf" => plain("FFG");
    "sincos" => plain("vFGG");
    "ilogb" => plain("iF");
    "lrint" | "lround" => plain("lF");
    "llrint" | "llround" => plain("LF");
    "cabs" | "carg" => plain("FC");
    "cacos" | "cacosh" | "casin" | "casinh" | "catan" | "catanh" | "ccos" | "ccosh" | "cexp" | "clog" | "clog10"
        | "cproj" | "csin" | "csinh" | "csqrt" | "ctan" | "ctanh" => plain("CC");
    "cpow" => plain("CCC");
}

/// Whether the rules make a mathematical function `const` that its row does not. As in gcc, some are
/// taken never to set `errno`.
pub fn is_const_under(name: &[u8], rules: FloatRules) -> bool {
    let judge = |name: &str, _| match name {
        "asinh" | "atan" | "cbrt" | "cos" | "erf" | "nearbyint" | "rint" | "sin" | "tan"
        | "tanh" => Some(true),
        // These write `signgam`, or through a pointer.
        "lgamma" | "gamma" | "frexp" | "remquo" | "modf" | "sincos" => Some(false),
        _ => math_library(name).map(|_| !rules.sets_errno),
    };
    let name = str::from_utf8(name).unwrap_or_default();
    !rules.rounds_late && in_float_family(name, judge) == Some(true)
}

/// gcc knows these by name, whatever their declarations say.
pub fn returns_twice(name: &[u8]) -> bool {
    let bare = name.strip_prefix(b"__").or(name.strip_prefix(b"_")).unwrap_or(name);
    matches!(bare, b"setjmp" | b"sigsetjmp")
        || matches!(name, b"savectx" | b"vfork" | b"getcontext")
}

/// The arguments whose product is the size of what a function allocates, as `alloc_size` numbers them.
pub fn allocation_size(name: &[u8]) -> Option<[u8; 2]> {
    match name {
        b"malloc" => Some([1, 0]),
        b"calloc" => Some([1, 2]),
        b"realloc" | b"aligned_alloc" => Some([2, 0]),
        _ => None,
    }
}

/// Whether a function, or its checking form, gives its first argument.
pub fn returns_destination(name: &[u8]) -> bool {
    let plain =
        name.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"_chk")).unwrap_or(name);
    matches!(
        plain,
        b"memcpy" | b"memmove" | b"memset" | b"strcpy" | b"strncpy" | b"strcat" | b"strncat"
    )
}
