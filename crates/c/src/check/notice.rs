//! Uses of what is `deprecated` or `unavailable`.

use super::Checker;
use crate::ast::{ExprId, LocalId};
use crate::attributes::{Attributes, Notice};
use crate::diagnostics::Warning;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{RecordId, TypeId};

/// What may have a notice, and has no room of its own for one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Noticed {
    Local(LocalId),
    Enumerator(ExprId),
    Member(RecordId, Symbol),
    Tag(TypeId),
    Record(RecordId),
}

impl Checker<'_> {
    #[inline]
    pub fn post_notice(&mut self, noticed: Noticed, attributes: &Attributes, pos: Pos) {
        if let Some(notice) = attributes.notice {
            self.notices.insert(noticed, (notice, pos));
        }
        self.keep_attributes(noticed, attributes);
    }

    /// For `__builtin_has_attribute`.
    #[inline]
    pub(super) fn keep_attributes(&mut self, noticed: Noticed, attributes: &Attributes) {
        if attributes.are_written {
            self.written_attributes.insert(noticed, *attributes);
        }
    }

    #[inline]
    pub fn check_notice(&self, noticed: Noticed, name: Symbol, pos: Pos) {
        if !self.notices.is_empty()
            && let Some(&(notice, declared_at)) = self.notices.get(&noticed)
        {
            self.give_notice(name, pos, notice, declared_at);
        }
    }

    #[cold]
    pub fn give_notice(&self, name: Symbol, pos: Pos, notice: Notice, declared_at: Pos) {
        let (name, reason) = (self.session.text(name), self.session.text(notice.reason));
        let colon = if reason.is_empty() { "" } else { ": " };
        let user = self.function.as_ref().map(|state| &self.unit.globals[state.global]);
        if notice.is_unavailable {
            self.error(pos, format_args!("'{name}' is unavailable{colon}{reason}"));
        } else if user.is_none_or(|user| user.attributes.notice.is_none()) {
            let message = format_args!("'{name}' is deprecated{colon}{reason}");
            self.session.warn(Warning::DeprecatedDeclarations, pos, message);
        } else {
            return;
        }
        self.session.note(declared_at, "it is declared here");
    }
}
