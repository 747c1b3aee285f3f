//! How names are used: not at all, before they have a value, against advice, or to hide others.
//!
//! A read is *plainly uninitialized* if no assignment comes before it in the text, and none could
//! come round by a loop or a `goto`; or if there is no assignment at all. Dead code does not count.

use std::cell::LazyCell;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::ast::{Definition, ExprId, ExprKind, Function, GlobalId, LabelId, Linkage, LocalId};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::check::scope::{Entity, Namespace};
use crate::diagnostics::Warning;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::Qualifiers;

#[derive(Default)]
pub struct Usage {
    locals: SecondaryMap<LocalId, LocalUsage>,
    /// The locals that the current function declares.
    pub declared: Vec<LocalId>,
    pub globals: EntitySet<GlobalId>,
    pub labels: EntitySet<LabelId>,
    /// The cases that a `fallthrough` attribute precedes, and whether one waits for its case.
    pub announced: EntitySet<LabelId>,
    pub is_announcing: bool,
    /// Subscripts past an array's end. One just past it is forgiven if its address is taken.
    pub overruns: Vec<(ExprId, i128, u64)>,
    /// How many of the enclosing constructs are never evaluated.
    pub dormant: u32,
    pub course: Course,
    /// Whether the compiler's own text is being read, whose names may hide any.
    pub is_generated: bool,
    /// Whether the innermost loop has come this far without a branch.
    pub is_straight: bool,
}

/// The ways by which control could come back to a place.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Course {
    pub open_loops: u32,
    pub labels_and_gotos: u32,
}

#[derive(Clone, Copy, Default)]
struct LocalUsage {
    mentions: u32,
    /// How many of those are the target of an assignment that stands alone.
    stores: u32,
    is_excused: bool,
    was_array: bool,
    /// From a declaration without an initializer until the first assignment.
    unset_since: Option<Course>,
    /// The first mentions in that time, and whether nothing could run before them. The first may
    /// turn out to be an assignment's target.
    early: [Option<(ExprId, bool)>; 2],
}

impl Checker<'_> {
    pub(in crate::check) fn note_declaration(
        &mut self,
        id: LocalId,
        marks: Marks,
        was_array: bool,
    ) {
        if marks.contains(Marks::MAYBE_UNUSED) || was_array {
            let usage = &mut self.usage.locals[id];
            (usage.is_excused, usage.was_array) = (marks.contains(Marks::MAYBE_UNUSED), was_array);
        }
    }

    pub(in crate::check) fn note_definition(&mut self, id: LocalId, has_initializer: bool) {
        self.usage.declared.push(id);
        self.usage.locals[id].unset_since = (!has_initializer).then_some(self.usage.course);
    }

    #[inline]
    pub(in crate::check) fn note_mention(&mut self, id: LocalId, mention: ExprId) {
        let Usage { locals, course, dormant, is_straight, .. } = &mut self.usage;
        let usage = &mut locals[id];
        usage.mentions += 1;
        if let Some(since) = usage.unset_since.filter(|_| *dormant == 0)
            && let Some(free) = usage.early.iter_mut().find(|it| it.is_none())
        {
            let first_round = Course { open_loops: since.open_loops + 1, ..since };
            *free = Some((mention, *course == since || *course == first_round && *is_straight));
        }
    }

    /// Says that an expression which may name a local does not read it.
    pub(in crate::check) fn note_not_read(&mut self, expr: ExprId) {
        if let ExprKind::Local(id) = self.kind(expr) {
            let early = &mut self.usage.locals[id].early;
            if let Some(index) = early.iter().position(|it| it.is_some_and(|it| it.0 == expr)) {
                *early = [early[1 - index], None];
            }
        }
    }

    pub(in crate::check) fn note_assignment(&mut self, id: LocalId) {
        self.usage.locals[id].unset_since = None;
    }

    pub(super) fn note_statement(&mut self, expr: ExprId) {
        self.note_not_read(expr);
        if let ExprKind::Assign(target, value) = self.kind(expr)
            && let ExprKind::Local(id) = self.kind(target)
        {
            self.usage.locals[id].stores += 1;
            // `x = x` is an old way to silence warnings.
            if matches!(self.kind(value), ExprKind::Local(same) if same == id) {
                self.note_not_read(value);
            }
        }
    }

    pub(in crate::check) fn lint_size_of(&self, operand: ExprId) {
        if let ExprKind::Local(id) = self.kind(operand)
            && self.usage.locals[id].was_array
        {
            let (name, ty) =
                (self.session.text(self.unit.locals[id].name), self.quote(self.ty(operand)));
            let message =
                format_args!("'sizeof' on the array parameter '{name}' gives the size of {ty}");
            self.session.warn(Warning::SizeofArrayArgument, self.extent(operand), message);
        }
    }

    /// Precedes the name's binding.
    pub(in crate::check) fn lint_shadowing(&self, name: Symbol, pos: Pos) {
        let earlier = self
            .scopes
            .find(Namespace::Ordinary, name)
            .filter(|_| !name.is_empty() && !self.usage.is_generated);
        let Some(earlier) = earlier.filter(|_| self.session.wants(Warning::Shadow)) else { return };
        let what = match earlier.entity {
            _ if self.session.is_in_system_header(earlier.pos) => return,
            _ if self.scopes.find_here(Namespace::Ordinary, name).is_some() => return,
            Entity::Global(id) if self.types().is_function(self.unit.globals[id].ty) => return,
            Entity::Local(_) => "a local variable",
            _ => "an outer declaration",
        };
        let message =
            format_args!("the declaration of '{}' shadows {what}", self.session.text(name));
        self.session.warn(Warning::Shadow, pos, message);
        self.session.note(earlier.pos, "the earlier declaration is here");
    }

    pub(in crate::check) fn lint_function(&mut self, id: GlobalId, function: &Function) {
        let (declared, overruns) =
            (std::mem::take(&mut self.usage.declared), std::mem::take(&mut self.usage.overruns));
        if self.session.is_invalid() {
            return;
        }
        for parameter in &function.parameters {
            self.lint_unused(parameter.local, Warning::UnusedParameter, "parameter");
        }
        let dead = LazyCell::new(|| self.dead_expressions(function));
        for local in declared {
            self.lint_unused(local, Warning::UnusedVariable, "variable");
            self.lint_uninitialized(local, |read| dead.contains(&read));
        }
        for (id, label) in
            function.labels.clone().map(LabelId::new).map(|id| (id, &self.unit.labels[id]))
        {
            if label.defined && !label.name.is_empty() && !self.usage.labels.contains(id) {
                self.lint_later(Warning::UnusedLabel, label.pos, "unused label", label.name, "");
            }
        }
        overruns.into_iter().for_each(|overrun| self.lint_overrun(overrun));
        self.lint_flow(id, function);
    }

    fn lint_later(&self, warning: Warning, pos: Pos, before: &str, name: Symbol, after: &str) {
        self.session.warn_in_hindsight(
            warning,
            pos,
            format_args!("{before} '{}'{after}", self.session.text(name)),
        );
    }

    fn lint_unused(&self, id: LocalId, warning: Warning, noun: &str) {
        let (local, usage) = (&self.unit.locals[id], &self.usage.locals[id]);
        if usage.mentions > usage.stores
            || usage.is_excused
            || local.name.is_empty()
            || local.cleanup.is_some()
        {
            return;
        }
        if usage.mentions == 0 {
            self.lint_later(warning, local.pos, &format!("unused {noun}"), local.name, "");
        } else if warning == Warning::UnusedVariable && !local.ty.has(Qualifiers::VOLATILE) {
            self.lint_later(
                Warning::UnusedButSetVariable,
                local.pos,
                noun,
                local.name,
                " is set but not used",
            );
        }
    }

    fn lint_uninitialized(&self, id: LocalId, is_dead: impl FnOnce(ExprId) -> bool) {
        let local = &self.unit.locals[id];
        let is_plain = !local.address_taken
            && local.register_name.is_empty()
            && !local.ty.has(Qualifiers::VOLATILE);
        if let Some((read, comes_first)) = self.usage.locals[id].early[0]
            && (comes_first || !local.assigned)
            && is_plain
            && self.types().is_scalar(local.ty)
            && self.session.wants(Warning::Uninitialized)
            && !is_dead(read)
        {
            self.lint_later(
                Warning::Uninitialized,
                self.pos(read),
                "variable",
                local.name,
                " is used uninitialized",
            );
            self.session.note(local.pos, "it is declared here");
        }
    }

    pub(in crate::check) fn is_used(&self, global: GlobalId) -> bool {
        self.usage.globals.contains(global)
    }

    pub(in crate::check) fn lint_unit(&self) {
        let globals = &self.unit.globals;
        let aliased: FxHashSet<_> =
            globals.values().map(|it| it.attributes.alias).filter(|it| !it.is_empty()).collect();
        let excuses = Marks::USED
            | Marks::MAYBE_UNUSED
            | Marks::CONSTRUCTOR
            | Marks::DESTRUCTOR
            | Marks::WEAK_REFERENCE;
        for (id, global) in globals.iter().filter(|(_, it)| it.linkage != Linkage::External) {
            if global.name.is_empty()
                || !global.attributes.alias.is_empty()
                || global.attributes.has(excuses)
                || aliased.contains(&global.link_name)
            {
                continue;
            }
            let is_plain = !self
                .types()
                .innermost_element(global.ty)
                .has(Qualifiers::CONST | Qualifiers::VOLATILE);
            let (warning, before, after) =
                match (&global.definition, self.usage.globals.contains(id)) {
                    (Definition::Function(_), false) if !global.inline => {
                        (Warning::UnusedFunction, "unused function", "")
                    }
                    (Definition::Tentative | Definition::Data(_), false) if is_plain => {
                        (Warning::UnusedVariable, "unused variable", "")
                    }
                    (Definition::None, true) if global.link_name == global.name => {
                        (Warning::Constraint, "the static function", " is used but never defined")
                    }
                    _ => continue,
                };
            self.lint_later(warning, global.pos, before, global.name, after);
        }
    }
}
