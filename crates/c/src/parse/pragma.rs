//! The pragmas that affect declarations and loops. Unknown ones are ignored, as in gcc.

use super::Parser;
use super::attribute::{byte_order, visibility};
use crate::check::{FloatPragma, SymbolPragma};
use crate::diagnostics::Warning;
use crate::literal::narrow_string;
use crate::literal::{self, Number};
use crate::names::Symbol;
use crate::option_pragmas::optimize_arguments;
use crate::pragmas::{self, IDENT, Pragma};
use crate::preprocess::tokenize;
use crate::session::Session;
use crate::source::Pos;
use crate::token::{Kind, Token};

impl Parser<'_, '_> {
    /// The assembler has other escapes than C, but reads any byte in octal.
    fn ident(&mut self, literal: &[u8], pos: Pos) {
        let session = self.session;
        let token = tokenize(session, literal, pos).first().copied();
        let text = token.and_then(|token| narrow_string(session, token).ok());
        if let Some(text) = text.filter(|_| session.options.idents) {
            let escaped: String = text.iter().map(|byte| format!("\\{byte:03o}")).collect();
            self.check.unit.top_level_asm.extend(format!(".ident \"{escaped}\"\n").bytes());
        }
    }

    #[cold]
    pub(super) fn pragma(&mut self, pragma: Token) {
        let (session, pos) = (self.session, pragma.pos);
        let text = session.bytes(pragma.symbol);
        if let Some(string) = text.strip_prefix(IDENT) {
            return self.ident(string, pos);
        }
        let tokens = tokenize(session, text, pos);
        let symbols: Vec<Symbol> =
            tokens.iter().map(|token| token.symbol).filter(|symbol| !symbol.is_empty()).collect();
        // Punctuation has no symbol, and so has dropped out.
        let words: Vec<&[u8]> = symbols.iter().map(|&symbol| session.bytes(symbol)).collect();
        if let Err(message) = self.check.option_pragmas.apply(session, &words) {
            session.error(pos, message);
        }
        for argument in optimize_arguments(&words) {
            _ = session.add_function_options(Symbol::EMPTY, argument, pos);
        }
        let found = pragmas::find(&words);
        let has_openmp = session.options.openmp || session.options.openmp_simd;
        if !words.is_empty() && found.is_none_or(|(it, _)| it == Pragma::OpenMp && !has_openmp) {
            let message = format_args!("'#pragma {}' is ignored", session.text(pragma.symbol));
            session.warn(Warning::UnknownPragmas, pos, message);
        }
        let Some((found, arguments)) = found else { return };
        let names = &symbols[words.len() - arguments.len()..];
        let understood = match (found, arguments) {
            (Pragma::Pack, _) if session.options.pack_structs => {
                session.warn(
                    Warning::Pragmas,
                    pos,
                    "'#pragma pack' is ignored under -fpack-struct",
                );
                true
            }
            (Pragma::Pack, _) => self.packing.apply(session, &tokens[1..]).is_some(),
            (Pragma::Weak, [_] | [_, _]) => {
                let alias = names.get(1).copied().unwrap_or_default();
                self.check.symbol_pragmas.push(SymbolPragma::Weak { name: names[0], alias, pos });
                true
            }
            (Pragma::Rename, [_, _]) => {
                self.check.symbol_pragmas.push(SymbolPragma::Rename {
                    name: names[0],
                    link_name: names[1],
                    pos,
                });
                true
            }
            (Pragma::Visibility, [b"push", name]) => {
                visibility(name).map(|it| self.check.visibilities.push(it)).is_some()
            }
            (Pragma::Visibility, [b"pop"]) => self.check.visibilities.pop().is_some(),
            (Pragma::Intrinsics, _) => {
                self.intrinsics.origin.get_or_insert(pos);
                true
            }
            (Pragma::StorageOrder, [name, ..]) => {
                self.storage_order = byte_order(name);
                self.storage_order.is_some() || *name == b"default"
            }
            (Pragma::Unroll, _) => {
                let count = unroll_count(session, &tokens[words.len() - arguments.len()..]);
                self.unroll = count.map_or(0, |count| count.max(1));
                if count.is_none() {
                    let message =
                        "'#pragma GCC unroll' is ignored: it takes one number of up to 65535";
                    session.warn(Warning::Pragmas, pos, format_args!("{message}"));
                }
                true
            }
            (Pragma::Contraction, [state]) => {
                self.check.switch_float_pragma(FloatPragma::NoContraction, *state == b"OFF");
                true
            }
            (Pragma::EnvironmentAccess, [state]) => {
                self.check.switch_float_pragma(FloatPragma::EnvironmentAccess, *state == b"ON");
                true
            }
            (Pragma::Weak | Pragma::Rename | Pragma::Visibility | Pragma::StorageOrder, _) => false,
            (Pragma::StructLayout, [b"on"]) => {
                session.warn(
                    Warning::Pragmas,
                    pos,
                    "'#pragma ms_struct' is ignored, as by gcc; use the attribute",
                );
                true
            }
            (Pragma::DecimalConstants, [b"ON"]) | (Pragma::Refused, _) => {
                session.error(
                    pos,
                    format_args!("'#pragma {}' is not supported", session.text(pragma.symbol)),
                );
                true
            }
            _ => true,
        };
        if !understood {
            session.warn(
                Warning::Pragmas,
                pos,
                format_args!("malformed '#pragma {}' is ignored", session.text(pragma.symbol)),
            );
        }
    }
}

fn unroll_count(session: &Session<'_>, tokens: &[Token]) -> Option<u16> {
    let token = match *tokens {
        [open, token, close] if (open.kind, close.kind) == (Kind::LeftParen, Kind::RightParen) => {
            token
        }
        [token] => token,
        _ => return None,
    };
    match (token.kind == Kind::Number).then(|| literal::number(session, token))? {
        Ok(Number::Integer(integer)) => integer.value.try_into().ok(),
        _ => None,
    }
}
