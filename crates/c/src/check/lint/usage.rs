//! What the checker notes of the uses of names, for the warnings that come later; and names that hide others.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::Origins;
use crate::ast::{ExprId, ExprKind, GlobalId, LabelId, LocalId, StmtId};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::check::scope::{Entity, Namespace};
use crate::diagnostics::Warning;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Length, Type};

#[derive(Default)]
pub struct Usage {
    pub(super) locals: SecondaryMap<LocalId, LocalUsage>,
    /// The locals that the current function declares.
    pub declared: Vec<LocalId>,
    /// Those in scope that have an initializer, under `-Wjump-misses-init`.
    pub initialized: Vec<LocalId>,
    /// The same: the jumps to each label that is yet to come, with the first local after each.
    jumps: FxHashMap<LabelId, Vec<(Pos, LocalId)>>,
    /// The same: the innermost such local at each label.
    initialized_at: FxHashMap<LabelId, LocalId>,
    /// The typedefs of the current function that have not been used.
    pub typedefs: Vec<(Symbol, Pos)>,
    /// The places of those with `unused`, whose variables need no use.
    pub(super) excusing_typedefs: FxHashSet<Pos>,
    /// The parameters that were written as arrays.
    pub(super) array_parameters: FxHashMap<LocalId, Length>,
    /// The parameters in the first declaration of each function that has such.
    pub(super) first_parameters: FxHashMap<Symbol, Vec<LocalId>>,
    /// The functions that took their type from a typedef or `typeof`, which hides how the parameters were written.
    pub(super) declared_by_type_name: FxHashSet<Symbol>,
    pub globals: EntitySet<GlobalId>,
    /// Each inline function that is mentioned, with the inline function that mentions it, if one does.
    pub(super) inline_mentions: Vec<(Option<GlobalId>, GlobalId)>,
    /// Calls whose result matters, each with its callee and the inline function that it is in.
    pub(super) dropped_results: Vec<(ExprId, GlobalId, GlobalId)>,
    /// Each with the inline function that it is in.
    pub(super) misorderings: Vec<(super::orderings::Misordering, GlobalId)>,
    /// The functions whose data are to be followed, in the order of their definitions.
    pub(super) followed: Vec<GlobalId>,
    pub labels: EntitySet<LabelId>,
    /// Those that a later statement jumps back to.
    pub(super) revisited: EntitySet<LabelId>,
    /// The cases that a `fallthrough` attribute precedes, and whether one waits for its case.
    pub announced: EntitySet<LabelId>,
    pub is_announcing: bool,
    /// The target of each change of a local, in the order of the text; and those that are plain assignments.
    pub writes: Vec<LocalId>,
    pub replacements: Vec<LocalId>,
    /// How many labels there have been by which a jump could enter a loop.
    pub entries: u32,
    pub(super) loops: FxHashMap<StmtId, Range<Mark>>,
    /// How many stores the current full expression has.
    pub recent_stores: u32,
    /// Whether the current function calls one that allocates, frees, copies or fills memory, or has an array of variable size.
    pub handles_memory: bool,
    pub origins: Origins,
    /// How many of the enclosing constructs are never evaluated.
    pub dormant: u32,
}

/// How far the counts of a [`Usage`] had come at a place.
#[derive(Clone, Copy)]
pub struct Mark {
    pub(super) writes: usize,
    pub(super) replacements: usize,
    pub(super) entries: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct LocalUsage {
    pub(super) mentions: u32,
    /// How many of those are the target of an assignment that stands alone.
    pub(super) stores: u32,
    pub(super) is_excused: bool,
}

impl Usage {
    pub fn mark(&self) -> Mark {
        Mark {
            writes: self.writes.len(),
            replacements: self.replacements.len(),
            entries: self.entries,
        }
    }
}

impl Checker<'_> {
    /// `length` is that of a parameter which was written as an array.
    pub(in crate::check) fn note_declaration(
        &mut self,
        id: LocalId,
        marks: Marks,
        length: Option<Length>,
    ) {
        if marks.contains(Marks::MAYBE_UNUSED) {
            self.usage.locals[id].is_excused = true;
        }
        self.usage.array_parameters.extend(length.map(|it| (id, it)));
    }

    pub(in crate::check) fn note_definition(&mut self, id: LocalId, has_initializer: bool) {
        self.usage.declared.push(id);
        if has_initializer && self.wants(Warning::JumpMissesInit) {
            self.usage.initialized.push(id);
        }
    }

    #[inline]
    pub(in crate::check) fn note_mention(&mut self, id: LocalId) {
        self.usage.locals[id].mentions += 1;
    }

    #[inline]
    pub(in crate::check) fn note_global(&mut self, id: GlobalId) {
        self.usage.globals.insert(id);
        if self.unit.globals[id].inline {
            self.usage.inline_mentions.push((self.current_inline_function(), id));
        }
    }

    pub(super) fn current_inline_function(&self) -> Option<GlobalId> {
        self.function.as_ref().map(|it| it.global).filter(|&it| self.unit.globals[it].inline)
    }

    /// Follows the statement that is a loop, which began at `start`.
    pub fn note_loop(&mut self, start: Mark) {
        let span = start..self.usage.mark();
        self.usage.loops.extend(self.statements.last().map(|&it| (it, span)));
    }

    pub(in crate::check) fn note_jump(&mut self, label: LabelId, pos: Pos) {
        self.usage.labels.insert(label);
        if self.unit.labels[label].defined {
            self.usage.revisited.insert(label);
            let is_closed = |it: &&LocalId| self.usage.initialized.binary_search(it).is_err();
            if let Some(&skipped) = self.usage.initialized_at.get(&label).filter(is_closed) {
                self.lint_skipped_initializer(skipped, pos);
            }
        } else if self.wants(Warning::JumpMissesInit) {
            let next_local = self.unit.locals.next_key();
            self.usage.jumps.entry(label).or_default().push((pos, next_local));
        }
    }

    pub(in crate::check) fn note_label(&mut self, label: LabelId) {
        let Some(&innermost) = self.usage.initialized.last() else { return };
        self.usage.initialized_at.insert(label, innermost);
        for (pos, next_local) in self.usage.jumps.remove(&label).unwrap_or_default() {
            (innermost >= next_local).then(|| self.lint_skipped_initializer(innermost, pos));
        }
    }

    pub(super) fn note_statement(&mut self, expr: ExprId) {
        if let ExprKind::Assign(target, _) = self.kind(expr)
            && let ExprKind::Local(id) = self.kind(self.whole_of(target))
        {
            self.usage.locals[id].stores += 1;
        }
    }

    /// As in gcc, an inline function that nothing uses may drop it.
    pub(super) fn note_dropped_result(&mut self, call: ExprId, callee: GlobalId) {
        match self.current_inline_function() {
            _ if self.usage.dormant > 0 => {}
            Some(function) => self.usage.dropped_results.push((call, callee, function)),
            None => self.report_dropped_result(call, callee),
        }
    }

    pub(super) fn report_dropped_result(&self, call: ExprId, callee: GlobalId) {
        let message = format_args!(
            "the result of '{}' must not be ignored",
            self.session.text(self.unit.globals[callee].name)
        );
        self.session.warn_in_hindsight(Warning::UnusedResult, self.extent(call), message);
    }

    /// The name of a typedef has been read as a type.
    #[inline]
    pub fn note_typedef_use(&mut self, name: Symbol) {
        if let Some(index) = self.usage.typedefs.iter().rposition(|&(it, _)| it == name) {
            self.usage.typedefs.remove(index);
        }
    }

    pub(in crate::check) fn note_typedef(&mut self, name: Symbol, pos: Pos, marks: Marks) {
        /// Each use of any typedef searches the list.
        const MOST_WATCHED: usize = 64;
        if marks.contains(Marks::MAYBE_UNUSED) {
            self.usage.excusing_typedefs.insert(pos);
        }
        let is_watched =
            self.function.is_some() && !marks.intersects(Marks::MAYBE_UNUSED | Marks::USED);
        if is_watched
            && self.wants(Warning::UnusedLocalTypedefs)
            && self.usage.typedefs.len() < MOST_WATCHED
        {
            self.usage.typedefs.push((name, pos));
        }
    }

    pub(super) fn was_array(&self, expr: ExprId) -> bool {
        matches!(self.kind(expr), ExprKind::Local(id) if self.usage.array_parameters.contains_key(&id))
    }

    pub(in crate::check) fn lint_size_of(&self, operand: ExprId) {
        if let ExprKind::Local(id) = self.kind(operand)
            && self.was_array(operand)
        {
            let (name, ty) =
                (self.session.text(self.unit.locals[id].name), self.quote(self.ty(operand)));
            let message =
                format_args!("'sizeof' on the array parameter '{name}' gives the size of {ty}");
            self.warn(Warning::SizeofArrayArgument, self.extent(operand), message);
        }
    }

    /// Precedes the name's binding.
    pub(in crate::check) fn lint_shadowing(&self, name: Symbol, ty: Type, pos: Pos) {
        let is_wanted = !name.is_empty() && self.wants(Warning::ShadowCompatibleLocal);
        let Some(earlier) = self.scopes.find(Namespace::Ordinary, name).filter(|_| is_wanted)
        else {
            return;
        };
        let is_callable = self.types().pointee(ty).is_some_and(|it| self.types().is_function(it));
        let (warning, what) = match earlier.entity {
            _ if self.session.is_in_system_header(earlier.pos) => return,
            _ if self.scopes.find_here(Namespace::Ordinary, name).is_some() => return,
            Entity::Global(id)
                if self.types().is_function(self.unit.globals[id].ty) && !is_callable =>
            {
                return;
            }
            Entity::Local(_) if self.wants(Warning::Shadow) => {
                (Warning::Shadow, "a local variable")
            }
            Entity::Local(id) if self.types().are_compatible(self.unit.locals[id].ty, ty) => {
                (Warning::ShadowCompatibleLocal, "a local variable")
            }
            Entity::Local(_) => (Warning::ShadowLocal, "a local variable"),
            _ => (Warning::Shadow, "an outer declaration"),
        };
        self.warn(
            warning,
            pos,
            format_args!("the declaration of '{}' shadows {what}", self.session.text(name)),
        );
        self.session.note(earlier.pos, "the earlier declaration is here");
    }
}
