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

/// The answers of `__has_embed`, which `predefined.h` names.
const NOT_FOUND: u32 = 0;
const FOUND: u32 = 1;
const EMPTY: u32 = 2;

#[derive(Default)]
struct Parameters {
    limit: Option<u64>,
    prefix: Vec<Token>,
    suffix: Vec<Token>,
    if_empty: Vec<Token>,
    /// Where one stands that we do not know.
    unknown: Option<Pos>,
}

impl Preprocessor<'_> {
    /// Reads the directive and returns the tokens that it stands for.
    pub(super) fn embed(&mut self, pos: Pos) -> Result<Vec<Token>> {
        let session = self.session;
        let header = self.header_name()?;
        let Parameters { limit, prefix: mut tokens, mut suffix, if_empty, unknown } =
            self.embed_parameters(Kind::End)?;
        if let Some(pos) = unknown {
            return Err(session.error(pos, "unknown parameter of #embed"));
        }
        let wanted = limit.unwrap_or(u64::MAX).min(MOST_BYTES + 1);
        let bytes = self.read_resource(&header, wanted)?.ok_or_else(|| self.not_found(&header))?;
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

    /// Reads the operand of `__has_embed`, and answers.
    pub(super) fn has_embed(&mut self) -> Result<u32> {
        self.expect(Kind::LeftParen, "after \"__has_embed\"")?;
        let header = self.header_name()?;
        let parameters = self.embed_parameters(Kind::RightParen)?;
        Ok(match self.read_resource(&header, parameters.limit.unwrap_or(1).min(1))? {
            Some(bytes) if parameters.unknown.is_none() => {
                if bytes.is_empty() {
                    EMPTY
                } else {
                    FOUND
                }
            }
            _ => NOT_FOUND,
        })
    }

    /// Reads the parameters, and the `end` after them.
    fn embed_parameters(&mut self, end: Kind) -> Result<Parameters> {
        let session = self.session;
        let mut parameters = Parameters::default();
        let mut is_vendors = false;
        loop {
            let name = self.next();
            match name.kind {
                kind if kind == end => return Ok(parameters),
                Kind::Identifier => {}
                Kind::Colon if parameters.unknown.is_some() => {
                    is_vendors = true;
                    continue;
                }
                Kind::LeftParen if parameters.unknown.is_some() => {
                    self.balanced_tokens()?;
                    continue;
                }
                _ => {
                    self.unread(name);
                    return Err(session.error(name.pos, "expected a parameter of #embed"));
                }
            }
            let word = plain_name(session.bytes(name.symbol));
            let is_standard = matches!(word, b"limit" | b"prefix" | b"suffix" | b"if_empty");
            if std::mem::take(&mut is_vendors) || !is_standard {
                parameters.unknown.get_or_insert(name.pos);
                continue;
            }
            self.expect(Kind::LeftParen, "after the parameter of #embed")?;
            match word {
                b"prefix" => parameters.prefix = self.balanced_tokens()?,
                b"suffix" => parameters.suffix = self.balanced_tokens()?,
                b"if_empty" => parameters.if_empty = self.balanced_tokens()?,
                _ => {
                    let limit = u64::try_from(self.evaluate(Kind::RightParen)?);
                    let negative = |_| session.error(name.pos, "the limit of #embed is negative");
                    parameters.limit = Some(limit.map_err(negative)?);
                }
            }
        }
    }

    /// The tokens up to the `)` that closes a `(` already read.
    fn balanced_tokens(&mut self) -> Result<Vec<Token>> {
        let (mut tokens, mut depth) = (Vec::new(), 0u32);
        loop {
            let token = self.next();
            match token.kind {
                Kind::End => {
                    self.unread(token);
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
