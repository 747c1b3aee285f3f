//! Functions inside functions: what is set aside while one is read, and what it captures.

use std::collections::BTreeMap;
use std::mem::{replace, take};

use cranelift_entity::EntityRef;

use super::Checker;
use super::function::FunctionState;
use crate::ast::{ExprId, Global, GlobalId, LabelId, Linkage, LocalId, StmtId};
use crate::attributes::Marks;
use crate::diagnostics::Result;
use crate::environment::{Environment, fits_cell};
use crate::function_options::FunctionOptions;
use crate::mentions::{Mention, Part, mentions};
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::Type;

/// The place where a function's definition has interrupted the text around it.
pub struct Interrupted {
    pub function: Option<FunctionState>,
    statements: Vec<StmtId>,
    lengths: Vec<ExprId>,
    finished_locals: usize,
    finished_labels: usize,
    options: FunctionOptions,
    declared: Vec<LocalId>,
}

impl Checker<'_> {
    /// Makes way for the definition of a function, whose locals start at `first_local`.
    pub fn interrupt(&mut self, first_local: LocalId) {
        self.interrupted.push(Interrupted {
            function: self.function.take(),
            statements: take(&mut self.statements),
            lengths: take(&mut self.lengths),
            finished_locals: replace(&mut self.finished_locals, first_local.index()),
            finished_labels: replace(&mut self.finished_labels, self.builder.unit.labels.len()),
            options: self.builder.options,
            declared: take(&mut self.usage.declared),
        });
    }

    pub fn resume(&mut self) {
        let Some(outer) = self.interrupted.pop() else { return };
        self.in_function = outer.function.is_some();
        (self.function, self.options) = (outer.function, outer.options);
        (self.statements, self.lengths) = (outer.statements, outer.lengths);
        (self.finished_locals, self.finished_labels) =
            (outer.finished_locals, outer.finished_labels);
        self.usage.declared = outer.declared;
    }

    /// The function that a label is in: one that has been interrupted, or else the current one.
    pub(super) fn owner_of(&mut self, label: LabelId, pos: Pos) -> Result<&mut FunctionState> {
        let function = self.unit.labels[label].function;
        let outer = self
            .interrupted
            .iter_mut()
            .filter_map(|it| it.function.as_mut())
            .find(|it| it.global == function);
        outer
            .or(self.function.as_mut())
            .ok_or_else(|| self.session.error(pos, "this is allowed only inside a function"))
    }

    /// A function that the compiler makes, with the options of the one that is being read.
    pub(super) fn inner_function(&mut self, name: Symbol, ty: Type, pos: Pos) -> GlobalId {
        let mut global = Global::new(name, pos, ty, Linkage::None);
        global.attributes.marks = Marks::NO_INSTRUMENTATION | Marks::MAYBE_UNUSED;
        if let Some(state) = &self.function {
            let outer = &self.unit.globals[state.global].attributes;
            global.attributes.marks |= outer.marks & (Marks::STACK_GUARD | Marks::NO_STACK_GUARD);
            global.attributes.unsanitized = outer.unsanitized;
            (global.attributes.options, global.attributes.features) =
                (outer.options, outer.features);
        }
        self.unit.globals.push(global)
    }

    /// The locals that these parts mention, and that were declared before `first_own`.
    pub(super) fn outer_locals(
        &self,
        parts: impl IntoIterator<Item = Part>,
        first_own: LocalId,
    ) -> BTreeMap<LocalId, Mention> {
        let mut found = mentions(&self.unit, parts);
        found.split_off(&first_own);
        found
    }

    /// `may_change` tells whether anything may assign to the local once the environment is filled.
    pub(super) fn share_local(&mut self, into: &mut Environment, id: LocalId, may_change: bool) {
        let needs_address = may_change || !fits_cell(&self.unit.locals[id], self.types());
        self.unit.locals[id].address_taken |= needs_address;
        into.share(id);
    }
}
