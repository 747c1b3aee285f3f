//! `#pragma pack`, which limits the alignment of members. As in gcc, its arguments are not expanded.

use crate::literal::{self, Number};
use crate::names::Symbol;
use crate::session::Session;
use crate::token::{Kind, Token};

pub struct Packing {
    pub largest_align: Option<u32>,
    /// Each with the name that it was pushed under, or the empty one.
    saved: Vec<(Symbol, Option<u32>)>,
}

impl Packing {
    pub fn new(session: &Session<'_>) -> Packing {
        Packing { largest_align: session.options.member_align, saved: Vec::new() }
    }

    /// Takes the tokens after `pack`. `None` if they make no sense; then nothing has changed, but
    /// that a `pop` with an unknown name takes the last entry.
    pub fn apply(&mut self, session: &Session<'_>, tokens: &[Token]) -> Option<()> {
        let rest = tokens.split_first().filter(|(open, _)| open.kind == Kind::LeftParen)?.1;
        let inside = &rest[..rest.iter().position(|token| token.kind == Kind::RightParen)?];
        if inside.is_empty() {
            self.largest_align = session.options.member_align;
            return Some(());
        }
        let (mut action, mut name, mut align) = (None, None, None);
        for (index, argument) in inside.split(|token| token.kind == Kind::Comma).enumerate() {
            let &[token] = argument else { return None };
            match token.kind {
                Kind::Identifier if index == 0 => action = Some(session.bytes(token.symbol)),
                Kind::Identifier if name.is_none() => name = Some(token.symbol),
                Kind::Number if align.is_none() => align = Some(alignment(session, token)?),
                _ => return None,
            }
        }
        match (action, name, align) {
            (None, None, _) => {}
            (Some(b"push"), ..) => self.saved.push((name.unwrap_or_default(), self.largest_align)),
            (Some(b"pop"), _, None) => return self.pop(name),
            _ => return None,
        }
        if let Some(align) = align {
            self.largest_align = (align > 0).then_some(align);
        }
        Some(())
    }

    fn pop(&mut self, name: Option<Symbol>) -> Option<()> {
        let found =
            self.saved.iter().rposition(|&(saved, _)| name.is_none_or(|name| saved == name));
        self.saved.truncate(found.map_or(self.saved.len(), |index| index + 1));
        self.largest_align = self.saved.pop()?.1;
        found.map(drop)
    }
}

/// Zero lifts the limit.
fn alignment(session: &Session<'_>, token: Token) -> Option<u32> {
    let Number::Integer(integer) = literal::number(session, token).ok()? else { return None };
    matches!(integer.value, 0 | 1 | 2 | 4 | 8 | 16).then_some(integer.value as u32)
}
