//! Tokens. A token is twelve bytes and is passed by value.

use crate::names::Symbol;
use crate::source::Pos;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub flags: Flags,
    pub pos: Pos,
    /// The spelling. Empty for a punctuator, unless it is a digraph.
    pub symbol: Symbol,
}

impl Token {
    pub fn new(kind: Kind, pos: Pos, symbol: Symbol) -> Token {
        Token { kind, flags: Flags::empty(), pos, symbol }
    }

    pub fn has(self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        const SPACE_BEFORE = 1;
        const LINE_START = 2;
        /// Named a macro inside that macro's own expansion, and so is never expanded.
        const NO_EXPAND = 4;
        /// In a macro's body: `##` follows.
        const PASTE_NEXT = 8;
        /// In a macro's body: `#` precedes.
        const STRINGIFY = 16;
        /// In assembly: `##` put it against the token before, though the two make no token.
        const JOINED = 32;
    }
}

macro_rules! kinds {
    (others { $($(#[$doc:meta])* $other:ident,)* } spelled { $($name:ident = $spelling:literal,)* }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum Kind { $($(#[$doc])* $other,)* $($name,)* }

        impl Kind {
            /// The usual spelling of a punctuator or keyword; empty for other kinds.
            pub fn spelling(self) -> &'static str {
                match self { $(Kind::$name => $spelling,)* _ => "" }
            }
        }
    };
}

kinds! {
    others {
        #[default]
        Identifier,
        Number,
        Character,
        String,
        /// A byte that starts no token, or a quote without its partner and the rest of its line.
        Stray,
        /// The end of the input, of a directive's line, or of a macro argument being expanded.
        End,
        /// A whole `#pragma` line or `_Pragma` operand; the symbol is its text.
        Pragma,
        /// In a macro's body; the symbol's index is the parameter's.
        Parameter,
        /// In a macro's body; the symbol's index counts the tokens inside `__VA_OPT__( )`.
        VaOpt,
        /// Among pending tokens; the symbol's index is that of the macro whose expansion ends here.
        MacroEnd,
    }
    spelled {
        LeftParen = "(", RightParen = ")", LeftBracket = "[", RightBracket = "]", LeftBrace = "{", RightBrace = "}",
        Dot = ".", Arrow = "->", Ellipsis = "...", Comma = ",", Semicolon = ";", Colon = ":", Question = "?",
        Hash = "#", HashHash = "##", PlusPlus = "++", MinusMinus = "--", Tilde = "~", Bang = "!",
        Plus = "+", Minus = "-", Star = "*", Slash = "/", Percent = "%", ShiftLeft = "<<", ShiftRight = ">>",
        Amp = "&", Pipe = "|", Caret = "^", AmpAmp = "&&", PipePipe = "||",
        Less = "<", Greater = ">", LessEqual = "<=", GreaterEqual = ">=", EqualEqual = "==", BangEqual = "!=",
        Assign = "=", PlusAssign = "+=", MinusAssign = "-=", StarAssign = "*=", SlashAssign = "/=",
        PercentAssign = "%=", ShiftLeftAssign = "<<=", ShiftRightAssign = ">>=", AmpAssign = "&=",
        PipeAssign = "|=", CaretAssign = "^=",

        // Keywords are identifiers until they reach the parser. They come last, and those that
        // start declaration specifiers come first among them.
        Typedef = "typedef", Extern = "extern", Static = "static", Auto = "auto", Register = "register",
        ThreadLocal = "_Thread_local", Constexpr = "constexpr", Inline = "inline", Noreturn = "_Noreturn",
        Const = "const", Volatile = "volatile", Restrict = "restrict", Atomic = "_Atomic", SegmentFs = "__seg_fs", SegmentGs = "__seg_gs", Alignas = "_Alignas",
        Void = "void", Bool = "_Bool", Char = "char", Short = "short", Int = "int", Long = "long",
        Signed = "signed", Unsigned = "unsigned", Int128 = "__int128", Float = "float", Double = "double",
        Float32 = "_Float32", Float64 = "_Float64", Float128 = "_Float128", Float32x = "_Float32x",
        Float64x = "_Float64x", Float16 = "_Float16", Decimal32 = "_Decimal32", Decimal64 = "_Decimal64",
        Decimal128 = "_Decimal128", BitInt = "_BitInt", UnsupportedType = "_Imaginary", Complex = "_Complex",
        Struct = "struct", Union = "union", Enum = "enum", Typeof = "typeof", TypeofUnqual = "typeof_unqual",
        AutoType = "__auto_type", Attribute = "__attribute__", Extension = "__extension__", Asm = "asm",
        StaticAssert = "_Static_assert", LocalLabel = "__label__",
        If = "if", Else = "else", Switch = "switch", Case = "case", Default = "default", While = "while",
        Do = "do", For = "for", Goto = "goto", Break = "break", Continue = "continue", Return = "return",
        Sizeof = "sizeof", Alignof = "_Alignof", Generic = "_Generic", Real = "__real__", Imag = "__imag__",
        True = "true", False = "false", Nullptr = "nullptr", FunctionName = "__func__",
    }
}

impl Kind {
    pub fn is_keyword(self) -> bool {
        self as u8 >= Kind::Typedef as u8
    }

    #[inline]
    pub fn is_specifier(self) -> bool {
        (Kind::Typedef as u8..=Kind::Attribute as u8).contains(&(self as u8))
    }

    pub fn is_comparison(self) -> bool {
        use Kind::*;
        matches!(self, Less | Greater | LessEqual | GreaterEqual | EqualEqual | BangEqual)
    }

    /// How tightly a binary operator binds, from 1 for `||`; 0 for any other token.
    pub fn precedence(self) -> u8 {
        match self {
            Kind::PipePipe => 1,
            Kind::AmpAmp => 2,
            Kind::Pipe => 3,
            Kind::Caret => 4,
            Kind::Amp => 5,
            Kind::EqualEqual | Kind::BangEqual => 6,
            Kind::Less | Kind::Greater | Kind::LessEqual | Kind::GreaterEqual => 7,
            Kind::ShiftLeft | Kind::ShiftRight => 8,
            Kind::Plus | Kind::Minus => 9,
            Kind::Star | Kind::Slash | Kind::Percent => 10,
            _ => 0,
        }
    }
}
