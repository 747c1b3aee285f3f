//! Initializers that leave out braces or members, or set a part twice.

use rustc_hash::FxHashMap;

use crate::ast::Initializer;
use crate::attributes::Notes;
use crate::check::overriding::bits_of;
use crate::check::{Checker, Noticed};
use crate::diagnostics::{Extent, Warning};
use crate::source::Pos;
use crate::types::{FieldId, Type};

/// How an initializer has been written so far. `{0}` is the way to clear anything.
#[derive(Default)]
pub struct Style {
    pub has_designator: bool,
    /// The first value that begins an array or a struct without a brace.
    pub missing_brace: Option<Extent>,
    has_nonzero: bool,
    ends_with_nonzero: bool,
}

impl Style {
    pub fn note_value(&mut self, is_zero: bool) {
        self.has_nonzero |= !is_zero;
        self.ends_with_nonzero = !is_zero;
    }
}

impl Checker<'_> {
    pub(in crate::check) fn lint_initializer(&self, style: &Style, initializer: &Initializer) {
        if let Some(value) = style.missing_brace.filter(|_| style.has_nonzero) {
            self.warn(
                Warning::MissingBraces,
                value,
                "this begins an inner array or struct; put braces around that",
            );
        }
        if !initializer.overlaps || !style.has_designator {
            return;
        }
        let mut given = FxHashMap::default();
        for item in initializer.items.iter().filter(|it| it.size > 0) {
            let Some(value) = item.value else { continue };
            if let Some(earlier) =
                given.insert(bits_of(item).start, value).filter(|&it| it != value)
            {
                let warning = if self.may_have_effect(earlier) {
                    Warning::OverrideInitSideEffects
                } else {
                    Warning::OverrideInit
                };
                self.warn(
                    warning,
                    self.extent(value),
                    "this replaces an earlier initializer of the same part",
                );
                return self.session.note(self.extent(earlier), "the earlier one is here");
            }
        }
    }

    /// A struct's list has ended after `given` members, and before `field`.
    pub(in crate::check) fn lint_missing_field(
        &self,
        style: &Style,
        given: u64,
        field: FieldId,
        pos: Pos,
    ) {
        let field = &self.types().fields[field];
        let clears = given == 0 || given == 1 && !style.ends_with_nonzero;
        if !clears
            && self.types().size(field.ty) > 0
            && self.wants(Warning::MissingFieldInitializers)
        {
            let message =
                format_args!("the member '{}' gets no initializer", self.session.text(field.name));
            self.warn(Warning::MissingFieldInitializers, pos, message);
            self.session.note(field.pos, "it is declared here");
        }
    }

    pub(in crate::check) fn lint_positional(&self, ty: Type, pos: Pos) {
        let written = self
            .types()
            .as_record(ty)
            .and_then(|id| self.written_attributes.get(&Noticed::Record(id)));
        if written.is_some_and(|it| it.notes.contains(Notes::DESIGNATED)) {
            self.warn(
                Warning::DesignatedInit,
                pos,
                format_args!(
                    "{} asks for designators, as in '.member = value'",
                    self.quote(ty.unqualified())
                ),
            );
        }
    }
}
