//! The values of number, character and string tokens.

use crate::charset;
use crate::diagnostics::{Result, Warning};
use crate::options::Standard;
use crate::preprocess::universal_name;
use crate::session::Session;
use crate::token::Token;
use crate::types::Type;

pub enum Number {
    Integer(Integer),
    /// With the suffix `wb`.
    BitPrecise {
        value: dashu_int::UBig,
        unsigned: bool,
    },
    /// The digits and exponent, without the suffix.
    Float {
        digits: String,
        ty: Type,
        imaginary: bool,
    },
}

pub struct Integer {
    pub value: u64,
    pub decimal: bool,
    pub unsigned: bool,
    /// How many `l`s the suffix has.
    pub longs: usize,
    pub imaginary: bool,
}

pub fn number(session: &Session<'_>, token: Token) -> Result<Number> {
    let text = session.bytes(token.symbol);
    let (radix, start) = match text {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', ..] => (8, 0),
        _ => (10, 0),
    };
    let end = digits_end(text, start, radix);
    match text.get(end) {
        Some(b'.' | b'e' | b'E' | b'p' | b'P') if radix != 2 => {
            return float(session, token, text, end, radix == 16);
        }
        _ if end == start => {
            return Err(session.error(token.pos, "the integer constant has no digits"));
        }
        _ => {}
    }
    if let Some(unsigned) = bit_precise_suffix(&text[end..]) {
        let digits = String::from_utf8_lossy(&text[start..end]).replace('\'', "");
        let value = dashu_int::UBig::from_str_radix(&digits, radix);
        let value =
            value.map_err(|_| session.error(token.pos, "invalid digit in the integer constant"))?;
        return Ok(Number::BitPrecise { value, unsigned });
    }
    let (mut value, mut overflowed) = (0u64, false);
    for &byte in text[start..end].iter().filter(|&&byte| byte != b'\'') {
        let Some(digit) = char::from(byte).to_digit(radix) else {
            let base = if radix == 8 { "octal" } else { "binary" };
            return Err(session.error(
                token.pos,
                format_args!("invalid digit \"{}\" in {base} constant", char::from(byte)),
            ));
        };
        let exact = u128::from(value) * u128::from(radix) + u128::from(digit);
        value = exact as u64;
        overflowed |= exact != u128::from(value);
    }
    if overflowed {
        session.warn(Warning::Constraint, token.pos, "integer constant is too large for its type");
    }
    let mut integer =
        Integer { value, decimal: radix == 10, unsigned: false, longs: 0, imaginary: false };
    let mut suffix = &text[end..];
    loop {
        suffix = match suffix {
            [] => return Ok(Number::Integer(integer)),
            [b'u' | b'U', rest @ ..] if !integer.unsigned => {
                integer.unsigned = true;
                rest
            }
            [b'l', b'l', rest @ ..] | [b'L', b'L', rest @ ..] | [b'l' | b'L', rest @ ..]
                if integer.longs == 0 =>
            {
                integer.longs = suffix.len() - rest.len();
                rest
            }
            [b'i' | b'I' | b'j' | b'J', rest @ ..] if !integer.imaginary => {
                integer.imaginary = true;
                rest
            }
            _ => {
                let suffix = String::from_utf8_lossy(&text[end..]);
                return Err(session.error(
                    token.pos,
                    format_args!("invalid suffix \"{suffix}\" on integer constant"),
                ));
            }
        };
    }
}

/// Whether it also says `u`, if it says `wb`.
fn bit_precise_suffix(suffix: &[u8]) -> Option<bool> {
    match suffix {
        b"wb" | b"WB" => Some(false),
        [b'u' | b'U', rest @ ..] | [rest @ .., b'u' | b'U'] => {
            matches!(rest, b"wb" | b"WB").then_some(true)
        }
        _ => None,
    }
}

/// Octal and binary constants take decimal digits here, so that a wrong one can be named.
fn digits_end(text: &[u8], start: usize, radix: u32) -> usize {
    let is_digit = |byte: &&u8| char::from(**byte).is_digit(radix.max(10)) || **byte == b'\'';
    start + text[start..].iter().take_while(is_digit).count()
}

/// `end` is where the digits before the point end.
fn float(
    session: &Session<'_>,
    token: Token,
    text: &[u8],
    mut end: usize,
    hexadecimal: bool,
) -> Result<Number> {
    if text[end] == b'.' {
        end = digits_end(text, end + 1, if hexadecimal { 16 } else { 10 });
    }
    if text.get(end).map(u8::to_ascii_lowercase) == Some(if hexadecimal { b'p' } else { b'e' }) {
        let digits = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        end = digits_end(text, digits, 10);
        if end == digits {
            return Err(session.error(token.pos, "the exponent has no digits"));
        }
    } else if hexadecimal {
        return Err(session.error(token.pos, "a hexadecimal floating constant needs an exponent"));
    }
    let (suffix, imaginary) = match &text[end..] {
        [b'i' | b'I' | b'j' | b'J', rest @ ..] | [rest @ .., b'i' | b'I' | b'j' | b'J'] => {
            (rest, true)
        }
        suffix => (suffix, false),
    };
    let may_be_decimal = !hexadecimal && !imaginary;
    if may_be_decimal && suffix.is_empty() && session.wants(Warning::UnsuffixedFloatConstants) {
        session.warn(
            Warning::UnsuffixedFloatConstants,
            token.pos,
            "the floating constant has no suffix",
        );
    }
    let ty = match suffix {
        b"" if session.options.single_precision_constants => Type::FLOAT,
        b"" | b"d" | b"D" => Type::DOUBLE,
        b"f" | b"F" => Type::FLOAT,
        b"l" | b"L" | b"w" | b"W" => Type::LONG_DOUBLE,
        b"df" | b"DF" | b"d32" | b"D32" if may_be_decimal => Type::DECIMAL32,
        b"dd" | b"DD" | b"d64" | b"D64" if may_be_decimal => Type::DECIMAL64,
        b"dl" | b"DL" | b"d128" | b"D128" if may_be_decimal => Type::DECIMAL128,
        b"f16" | b"F16" => Type::FLOAT16,
        b"f32" | b"F32" => Type::FLOAT32,
        b"f64" | b"F64" => Type::FLOAT64,
        b"f128" | b"F128" | b"q" | b"Q" => Type::FLOAT128,
        b"f32x" | b"F32x" => Type::FLOAT32X,
        b"f64x" | b"F64x" => Type::FLOAT64X,
        _ => {
            let suffix = String::from_utf8_lossy(&text[end..]);
            return Err(session.error(
                token.pos,
                format_args!("unsupported suffix \"{suffix}\" on floating constant"),
            ));
        }
    };
    let digits =
        text[..end].iter().filter(|&&byte| byte != b'\'').map(|&byte| char::from(byte)).collect();
    Ok(Number::Float { digits, ty, imaginary })
}

/// What a literal's prefix asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Utf8,
    Utf16,
    Utf32,
    Wide,
    /// Under `-fshort-wchar`.
    ShortWide,
}

impl Encoding {
    pub fn of(session: &Session<'_>, token: Token) -> Encoding {
        match session.bytes(token.symbol) {
            [b'u', b'8', ..] => Encoding::Utf8,
            [b'u', ..] => Encoding::Utf16,
            [b'U', ..] => Encoding::Utf32,
            [b'L', ..] => Encoding::wide(session),
            _ => Encoding::Plain,
        }
    }

    /// That of `wchar_t`.
    pub fn wide(session: &Session<'_>) -> Encoding {
        if session.options.short_wchar { Encoding::ShortWide } else { Encoding::Wide }
    }

    pub fn unit_bytes(self) -> usize {
        match self {
            Encoding::Plain | Encoding::Utf8 => 1,
            Encoding::Utf16 | Encoding::ShortWide => 2,
            Encoding::Utf32 | Encoding::Wide => 4,
        }
    }

    pub fn unit_type(self, session: &Session<'_>) -> crate::types::Type {
        crate::types::Type::integer(self.unit_bytes() as u64, self.is_signed(session))
    }

    /// Whether a character constant with this prefix has a signed type.
    pub fn is_signed(self, session: &Session<'_>) -> bool {
        self == Encoding::Plain || (self == Encoding::Wide && session.target.wchar_is_signed)
    }
}

pub fn character(session: &Session<'_>, token: Token) -> Result<(i64, Encoding)> {
    let encoding = Encoding::of(session, token);
    let (mut count, mut packed, mut last) = (0, 0u32, 0);
    decode(session, token, encoding, |unit| {
        (count, packed, last) = (count + 1, packed << 8 | unit, unit)
    })?;
    let value = match (encoding, count) {
        (_, 0) => return Err(session.error(token.pos, "empty character constant")),
        (Encoding::Plain, 1) if session.char_is_signed() => i64::from(last as i8),
        (Encoding::Plain, 2..) => i64::from(packed as i32),
        _ if encoding.is_signed(session) => i64::from(last as i32),
        _ => i64::from(last),
    };
    if count > 1 {
        session.warn(Warning::Multichar, token.pos, "multi-character character constant");
    }
    Ok((value, encoding))
}

/// The bytes of a string token, whatever its prefix, without a terminator.
pub fn narrow_string(session: &Session<'_>, token: Token) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decode(session, token, Encoding::Utf8, |unit| bytes.push(unit as u8))?;
    Ok(bytes)
}

/// Calls `emit` with each code unit between the token's quotes.
pub fn decode(
    session: &Session<'_>,
    token: Token,
    encoding: Encoding,
    mut emit: impl FnMut(u32),
) -> Result<()> {
    let spelling = &*crate::preprocess::ordinary_spelling(session.bytes(token.symbol));
    let open = memchr::memchr2(b'"', b'\'', spelling).unwrap_or(0);
    let mut rest = &spelling[open + 1..spelling.len() - 1];
    loop {
        let (plain, escaped) = rest.split_at(memchr::memchr(b'\\', rest).unwrap_or(rest.len()));
        encode(session, token, plain, encoding, &mut emit)?;
        if escaped.is_empty() {
            return Ok(());
        }
        let length = if let Some((character, length)) = universal_name(escaped) {
            if character < '\u{a0}'
                && !"$@`".contains(character)
                && session.options.standard < Standard::C23
            {
                return Err(session.error(
                    token.pos,
                    "a universal character name cannot stand for a basic character",
                ));
            }
            encode(
                session,
                token,
                character.encode_utf8(&mut [0; 4]).as_bytes(),
                encoding,
                &mut emit,
            )?;
            length
        } else {
            let (value, length) = escape(session, token, escaped)?;
            let mask = u32::MAX >> (32 - 8 * encoding.unit_bytes());
            if value > mask.into() {
                session.warn(Warning::Constraint, token.pos, "escape sequence out of range");
            }
            emit(value as u32 & mask);
            length
        };
        rest = &escaped[length..];
    }
}

/// Calls `emit` with the code units of a part of the token, which is in UTF-8 and has no escapes.
fn encode(
    session: &Session<'_>,
    token: Token,
    text: &[u8],
    encoding: Encoding,
    emit: &mut impl FnMut(u32),
) -> Result<()> {
    if encoding == Encoding::Plain {
        charset::for_execution(session, text, token.pos)?
            .iter()
            .for_each(|&byte| emit(byte.into()));
        return Ok(());
    }
    if let (Encoding::Wide | Encoding::ShortWide, Some(name)) =
        (encoding, &session.options.wide_charset)
    {
        charset::for_wide_execution(session, text, name, token.pos)?.into_iter().for_each(emit);
        return Ok(());
    }
    let wide = || {
        str::from_utf8(text)
            .map_err(|_| session.error(token.pos, "the wide literal is not valid UTF-8"))
    };
    match encoding.unit_bytes() {
        1 => text.iter().for_each(|&byte| emit(byte.into())),
        2 => wide()?.encode_utf16().for_each(|unit| emit(unit.into())),
        _ => wide()?.chars().for_each(|character| emit(character.into())),
    }
    Ok(())
}

/// The value and length of the escape sequence that starts `text`.
fn escape(session: &Session<'_>, token: Token, text: &[u8]) -> Result<(u64, usize)> {
    let digits = |start: usize, most: usize, radix: u32| {
        let digits =
            text[start..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0u64, start), |(value, end), digit| {
            (value.wrapping_mul(radix.into()) | u64::from(digit), end + 1)
        })
    };
    let value = match text[1] {
        b'0'..=b'7' => return Ok(digits(1, 3, 8)),
        b'x' if text.get(2).is_some_and(u8::is_ascii_hexdigit) => {
            return Ok(digits(2, usize::MAX, 16));
        }
        b'x' => return Err(session.error(token.pos, "\\x is not followed by a hexadecimal digit")),
        b'u' | b'U' => return Err(session.error(token.pos, "invalid universal character name")),
        b'a' => 0x07,
        b'b' => 0x08,
        b'e' | b'E' => 0x1b,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 0x0b,
        byte @ (b'\\' | b'\'' | b'"' | b'?' | b'(' | b'[' | b'{' | b'%') => byte,
        byte => {
            session.warn(
                Warning::Unnamed,
                token.pos,
                format_args!("unknown escape sequence '\\{}'", byte.escape_ascii()),
            );
            byte
        }
    };
    Ok((value.into(), 2))
}
