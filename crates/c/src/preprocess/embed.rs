//! `#embed`: a file's bytes as a list of integer constants.

use super::Preprocessor;
use crate::attributes::plain_name;
use crate::diagnostics::Result;
use crate::limits;
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::{Flags, Kind, Token};

/// Each byte becomes a number and a comma.
const MOST_BYTES: u64 = limits::MACRO_EXPANSION_TOKENS as u64 / 2;

impl Preprocessor<'_> {
    /// Reads the directive and returns the tokens that it stands for.
    pub(super) fn embed(&mut self, pos: Pos) -> Result<Vec<Token>> {
        let session = self.session;
        let header = self.header_name()?;
        let mut limit = u64::MAX;
        let (mut tokens, mut suffix, mut if_empty) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            let parameter = self.next();
            if parameter.kind == Kind::End {
                break;
            }
            self.expect(Kind::LeftParen, "after the parameter of #embed")?;
            match plain_name(session.bytes(parameter.symbol)) {
                b"limit" => {
                    limit = u64::try_from(self.evaluate(Kind::RightParen)?).map_err(|_| {
                        session.error(parameter.pos, "the limit of #embed is negative")
                    })?;
                }
                b"prefix" => tokens = self.balanced_tokens()?,
                b"suffix" => suffix = self.balanced_tokens()?,
                b"if_empty" => if_empty = self.balanced_tokens()?,
                _ => return Err(session.error(parameter.pos, "unknown parameter of #embed")),
            }
        }
        let bytes = self.read_resource(&header, limit.min(MOST_BYTES + 1))?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(session.error(
                header.pos,
                format_args!("#embed exceeds the limit of {MOST_BYTES} bytes"),
            ));
        }
        if bytes.is_empty() {
            tokens = if_empty;
        } else {
            let numbers: Vec<Token> =
                (0..=u8::MAX).map(|byte| self.number_token(byte.into(), pos)).collect();
            let comma = Token::new(Kind::Comma, pos, Symbol::EMPTY);
            tokens
                .extend(bytes.iter().flat_map(|&byte| [comma, numbers[usize::from(byte)]]).skip(1));
            tokens.append(&mut suffix);
        }
        if let Some(first) = tokens.first_mut() {
            first.flags |= Flags::LINE_START;
        }
        Ok(tokens)
    }

    /// The tokens up to the `)` that closes a `(` already read.
    fn balanced_tokens(&mut self) -> Result<Vec<Token>> {
        let (mut tokens, mut depth) = (Vec::new(), 0u32);
        loop {
            let token = self.next();
            match token.kind {
                Kind::End => {
                    return Err(self
                        .session
                        .error(token.pos, "expected ')' to end the parameter of #embed"));
                }
                Kind::RightParen if depth == 0 => return Ok(tokens),
                Kind::RightParen => depth -= 1,
                Kind::LeftParen => depth += 1,
                _ => {}
            }
            tokens.push(token);
        }
    }
}
