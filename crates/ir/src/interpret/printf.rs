//! The part of `printf` that test programs need: `d i u o x X c s f %`, with the flags `-` and `0`,
//! a width, a precision and a length. Anything else is reported, never guessed at.

use super::memory::Memory;
use super::{Step, undefined, unsupported};
use crate::Type;

/// Widths and precisions have no more digits.
const MAX_DIGITS: usize = 3;

struct Conversion {
    left: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    ty: Type,
    letter: u8,
}

pub(super) fn format(memory: &Memory, mut rest: &[u8], arguments: &[u64]) -> Step<Vec<u8>> {
    let mut arguments = arguments.iter();
    let mut text = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' || eat(&mut rest, b"%") {
            text.push(byte);
            continue;
        }
        let conversion = Conversion::read(&mut rest);
        let Some(&argument) = arguments.next() else {
            return undefined("printf lacks an argument");
        };
        text.extend(conversion.pad(conversion.convert(memory, argument)?));
    }
    Ok(text)
}

fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn number(rest: &mut &[u8]) -> usize {
    let length = rest.iter().take(MAX_DIGITS).take_while(|byte| byte.is_ascii_digit()).count();
    rest.split_off(..length)
        .unwrap_or_default()
        .iter()
        .fold(0, |sum, digit| sum * 10 + usize::from(digit - b'0'))
}

impl Conversion {
    fn read(rest: &mut &[u8]) -> Conversion {
        let lengths: [(&[u8], _); 5] = [
            (b"hh", Type::I8),
            (b"h", Type::I16),
            (b"ll", Type::I64),
            (b"l", Type::I64),
            (b"z", Type::I64),
        ];
        Conversion {
            left: eat(rest, b"-"),
            zeros: eat(rest, b"0"),
            width: number(rest),
            precision: eat(rest, b".").then(|| number(rest)),
            ty: lengths
                .into_iter()
                .find(|(letters, _)| eat(rest, letters))
                .map_or(Type::I32, |(_, ty)| ty),
            letter: rest.split_off_first().copied().unwrap_or(b'?'),
        }
    }

    fn convert(&self, memory: &Memory, argument: u64) -> Step<Vec<u8>> {
        let (bits, float) = (u128::from(argument) & self.ty.mask(), f64::from_bits(argument));
        Ok(match (self.letter, self.precision) {
            (b'c', _) => vec![argument as u8],
            (b's', limit) => memory.string(argument, limit.unwrap_or(usize::MAX))?,
            (b'd' | b'i', None) => self.ty.signed(bits).to_string().into(),
            (b'u', None) => bits.to_string().into(),
            (b'o', None) => format!("{bits:o}").into(),
            (b'x', None) => format!("{bits:x}").into(),
            (b'X', None) => format!("{bits:X}").into(),
            (b'f', digits) if float.is_finite() => {
                format!("{float:.*}", digits.unwrap_or(6)).into()
            }
            _ => {
                return unsupported(format!(
                    "this use of printf's '{}'",
                    self.letter.escape_ascii()
                ));
            }
        })
    }

    fn pad(&self, mut text: Vec<u8>) -> Vec<u8> {
        let (at, byte) = match (self.left, self.zeros) {
            (true, _) => (text.len(), b' '),
            (false, true) => (usize::from(text.starts_with(b"-")), b'0'),
            (false, false) => (0, b' '),
        };
        let padding = vec![byte; self.width.saturating_sub(text.len())];
        text.splice(at..at, padding);
        text
    }
}
