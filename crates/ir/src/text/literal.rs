//! Constants, strings and symbol names, in both directions.

use std::fmt;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

use crate::{Type, VectorBits};

/// The text of a constant. A float that no decimal names exactly is its bits, in hexadecimal.
pub(super) fn print_constant(ty: Type, bits: u128) -> String {
    let decimal = match ty {
        Type::Bool => return (bits != 0).to_string(),
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits as u64)),
        Type::F80 => X87DoubleExtended::from_bits(bits).to_string(),
        Type::F128 => Quad::from_bits(bits).to_string(),
        _ => return ty.signed(bits).to_string(),
    };
    let digits = decimal.trim_start_matches('-');
    let is_number = digits.starts_with(|c: char| c.is_ascii_digit());
    if is_number && parse_constant(ty, digits.len() < decimal.len(), digits) == Some(bits) {
        decimal
    } else {
        format!("{bits:#x}")
    }
}

/// The bits of a number as a constant of type `ty`. An integer must fit, signed or unsigned.
pub(super) fn parse_constant(ty: Type, negative: bool, digits: &str) -> Option<u128> {
    if ty.is_float() && !digits.starts_with("0x") {
        let magnitude = match ty {
            Type::F32 => digits.parse::<f32>().ok()?.to_bits().into(),
            Type::F64 => digits.parse::<f64>().ok()?.to_bits().into(),
            Type::F80 => digits.parse::<X87DoubleExtended>().ok()?.to_bits(),
            _ => digits.parse::<Quad>().ok()?.to_bits(),
        };
        return Some(magnitude | u128::from(negative) << (ty.bits() - 1));
    }
    let magnitude = parse_unsigned(digits)?;
    if negative {
        let fits = (ty.is_int() || ty == Type::Ptr) && magnitude <= ty.mask() / 2 + 1;
        fits.then(|| magnitude.wrapping_neg() & ty.mask())
    } else {
        (ty.bits() > 0 && magnitude <= ty.mask()).then_some(magnitude)
    }
}

/// One hexadecimal number, with lane 0 at its low end.
pub(super) fn print_vector(bits: &VectorBits) -> String {
    if bits.is_zero() {
        return "0".to_owned();
    }
    bits.bytes().iter().rev().fold("0x".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

pub(super) fn parse_vector(ty: Type, digits: &str) -> Option<VectorBits> {
    let digits = if digits == "0" { digits } else { digits.strip_prefix("0x")? };
    let byte = |pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    let bytes = digits.as_bytes().rchunks(2).map(byte).collect::<Option<Vec<u8>>>()?;
    (1..=ty.bytes() as usize).contains(&bytes.len()).then(|| VectorBits::from_bytes(ty, &bytes))
}

pub(super) fn parse_unsigned(digits: &str) -> Option<u128> {
    match digits.strip_prefix("0x") {
        Some(hexadecimal) => u128::from_str_radix(hexadecimal, 16).ok(),
        None => digits.parse().ok(),
    }
}

/// Bytes in double quotes.
pub(super) struct Quoted<'a>(pub(super) &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}

/// The bytes that the text between two quotes stands for.
pub(super) fn unescape(text: &[u8]) -> Option<Vec<u8>> {
    let mut rest = text.iter().copied();
    let mut bytes = Vec::with_capacity(text.len());
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        bytes.push(match rest.next()? {
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'0' => 0,
            b'x' => {
                let mut digit = || char::from(rest.next()?).to_digit(16);
                (digit()? * 16 + digit()?) as u8
            }
            literal @ (b'\\' | b'\'' | b'"') => literal,
            _ => return None,
        });
    }
    Some(bytes)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
}

/// `@name`, in quotes if it needs them.
pub(super) struct SymbolName<'a>(pub(super) &'a str);

impl fmt::Display for SymbolName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.is_empty() && self.0.bytes().all(is_name_byte) {
            write!(f, "@{}", self.0)
        } else {
            write!(f, "@{}", Quoted(self.0.as_bytes()))
        }
    }
}

/// ` + 8` or ` - 8`, and nothing for zero.
pub(super) struct Offset(pub(super) i64);

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => Ok(()),
            1.. => write!(f, " + {}", self.0),
            _ => write!(f, " - {}", self.0.unsigned_abs()),
        }
    }
}
