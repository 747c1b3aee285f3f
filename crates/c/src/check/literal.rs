//! Numbers, characters and strings: their types, and their values in the target's formats.

use dashu_int::ops::BitTest;
use keel_ir::ByteOrder;

use super::Checker;
use crate::ast::{ExprId, ExprKind, StringLiteral};
use crate::diagnostics::Result;
use crate::literal::{self, Encoding, Integer, Number};
use crate::options::Standard;
use crate::soft_float::{self, Decimal, SoftFormat};
use crate::source::Pos;
use crate::token::Token;
use crate::types::{Length, Type};

impl Checker<'_> {
    pub fn number(&mut self, token: Token) -> Result<ExprId> {
        let pos = token.pos;
        let (value, ty, imaginary) = match literal::number(self.session, token)? {
            Number::Integer(integer) => {
                let ty = self.integer_literal_type(&integer);
                (self.constant(ty, integer.value.into(), pos), ty, integer.imaginary)
            }
            Number::BitPrecise { value, unsigned } => {
                let width = value.bit_len().max(1) + usize::from(!unsigned);
                let ty = self.bit_precise_type(width as u64, !unsigned, pos)?;
                return Ok(self.exact_constant(ty, value.into(), pos));
            }
            Number::Float { digits, ty, imaginary } => {
                (self.float_literal(&digits, ty, pos)?, ty, imaginary)
            }
        };
        if !imaginary {
            return Ok(self.with_excess(value, ty));
        }
        let part = self.ty(value);
        let [wide, ty] = [part, ty].map(|part| self.unit.types.complex(part));
        let zero = self.constant(part, 0, pos);
        let value = self.compose(wide, &[zero, value], pos);
        Ok(self.with_excess(value, ty))
    }

    /// The nearest number of the type in which `ty` is evaluated.
    fn float_literal(&mut self, digits: &str, ty: Type, pos: Pos) -> Result<ExprId> {
        self.require_type(ty, pos)?;
        let ty = self.evaluation_type(ty);
        let bits = match ty.soft_format() {
            Some(SoftFormat::Decimal(format)) => {
                Decimal::parse(digits).map(|it| format.encode(&it).bits)
            }
            _ => soft_float::parse_binary(digits, self.types().ir_type(ty)),
        };
        let bits = bits.ok_or_else(|| self.error(pos, "invalid floating constant"))?;
        Ok(self.constant(ty, bits, pos))
    }

    /// Refuses a basic type that the target lacks.
    #[inline]
    pub fn require_type(&self, ty: Type, pos: Pos) -> Result<()> {
        if self.session.has_type(ty) {
            return Ok(());
        }
        let (ty, target) = (self.spell(ty), self.session.target.triple);
        Err(self.error(pos, format_args!("the type '{ty}' is not supported on {target}")))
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
            _ => encoding.unit_type(self.session),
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
        let has_char8 = session.options.standard >= Standard::C23 && !session.options.is_draft;
        let element = if width == 1 && !(encoding == Encoding::Utf8 && has_char8) {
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
