//! Numbers, characters and strings: their types, and their values in the target's formats.

use keel_ir::{ByteOrder, Type as IrType};
use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round};

use super::Checker;
use crate::ast::{ExprId, ExprKind, StringLiteral};
use crate::diagnostics::Result;
use crate::literal::{self, Encoding, Integer, Number};
use crate::options::Standard;
use crate::source::Pos;
use crate::token::Token;
use crate::types::{Length, Type};

impl Checker<'_> {
    pub fn number(&mut self, token: Token) -> Result<ExprId> {
        let (ty, bits, imaginary) = match literal::number(self.session, token)? {
            Number::Integer(integer) => {
                (self.integer_literal_type(&integer), integer.value.into(), integer.imaginary)
            }
            Number::Float { digits, ty, imaginary } => {
                let bits = parse_float(&digits, self.types().ir_type(ty));
                (
                    ty,
                    bits.ok_or_else(|| self.error(token.pos, "invalid floating constant"))?,
                    imaginary,
                )
            }
        };
        let value = self.constant(ty, bits, token.pos);
        if !imaginary {
            return Ok(value);
        }
        let (zero, complex) = (self.constant(ty, 0, token.pos), self.unit.types.complex(ty));
        Ok(self.compose(complex, &[zero, value], token.pos))
    }

    fn integer_literal_type(&self, integer: &Integer) -> Type {
        for &signed in &[Type::INT, Type::LONG, Type::LONG_LONG][integer.longs..] {
            let largest = self.types().ir_type(signed).mask() as u64;
            if !integer.unsigned && integer.value <= largest / 2 {
                return signed;
            }
            if (integer.unsigned || !integer.decimal) && integer.value <= largest {
                return signed.to_unsigned();
            }
        }
        match integer.longs {
            _ if self.session.options.standard >= Standard::C99 => Type::INT128,
            2 => Type::UNSIGNED_LONG_LONG,
            _ => Type::UNSIGNED_LONG,
        }
    }

    pub fn character(&mut self, token: Token) -> Result<ExprId> {
        let (value, encoding) = literal::character(self.session, token)?;
        let ty = match encoding {
            Encoding::Plain => Type::INT,
            _ => Type::integer(encoding.unit_bytes() as u64, encoding.is_signed(self.session)),
        };
        Ok(self.integer(ty, value.into(), token.pos))
    }

    /// Joins adjacent string tokens.
    pub fn string(&mut self, tokens: &[Token]) -> Result<ExprId> {
        let session = self.session;
        let mut encoding = Encoding::Plain;
        for &token in tokens {
            match Encoding::of(session, token) {
                Encoding::Plain => {}
                other if encoding == Encoding::Plain || encoding == other => encoding = other,
                _ => {
                    return Err(
                        self.error(token.pos, "adjacent string literals have different prefixes")
                    );
                }
            }
        }
        let width = encoding.unit_bytes();
        let mut bytes = Vec::with_capacity(session.bytes(tokens[0].symbol).len() * width);
        for &token in tokens {
            literal::decode(session, token, encoding, |unit| {
                match (width, session.target.byte_order) {
                    (1, _) => bytes.push(unit as u8),
                    (_, ByteOrder::Little) => bytes.extend_from_slice(&unit.to_le_bytes()[..width]),
                    (_, ByteOrder::Big) => {
                        bytes.extend_from_slice(&unit.to_be_bytes()[size_of::<u32>() - width..])
                    }
                }
            })?;
        }
        let element = if width == 1 {
            Type::CHAR
        } else {
            Type::integer(width as u64, encoding.is_signed(session))
        };
        Ok(self.string_of(bytes, element, tokens[0].pos))
    }

    /// Adds the terminator.
    pub(super) fn string_of(&mut self, mut bytes: Vec<u8>, element: Type, pos: Pos) -> ExprId {
        let width = self.types().size(element);
        bytes.resize(bytes.len() + width as usize, 0);
        let ty = self.unit.types.array(element, Length::Fixed(bytes.len() as u64 / width));
        let string = self.unit.strings.push(StringLiteral { bytes, align: width as u32 });
        self.add(ExprKind::String(string), ty, pos)
    }
}

/// The nearest value of the format, as bits.
fn parse_float(digits: &str, format: IrType) -> Option<u128> {
    fn parse<F: Float>(digits: &str) -> Option<u128> {
        Some(F::from_str_r(digits, Round::NearestTiesToEven).ok()?.value.to_bits())
    }
    match format {
        IrType::F32 => parse::<Single>(digits),
        IrType::F64 => parse::<Double>(digits),
        IrType::F80 => parse::<X87DoubleExtended>(digits),
        _ => parse::<Quad>(digits),
    }
}
