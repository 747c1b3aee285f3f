//! How names are used: not at all, only to be set, or to hide others; and what the checker notes for
//! the warnings that come later.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::Origins;
use crate::ast::{
    Definition, ExprId, ExprKind, Function, Global, GlobalId, LabelId, Linkage, LocalId, StmtId,
};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::check::scope::{Entity, Namespace};
use crate::diagnostics::Warning;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Length, Qualifiers, Type};

#[derive(Default)]
pub struct Usage {
    locals: SecondaryMap<LocalId, LocalUsage>,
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
    excusing_typedefs: FxHashSet<Pos>,
    /// The parameters that were written as arrays.
    pub(super) array_parameters: FxHashMap<LocalId, Length>,
    /// The parameters in the first declaration of each function that has such.
    pub(super) first_parameters: FxHashMap<Symbol, Vec<LocalId>>,
    pub globals: EntitySet<GlobalId>,
    /// Each inline function that is mentioned, with the inline function that mentions it, if one does.
    inline_mentions: Vec<(Option<GlobalId>, GlobalId)>,
    /// Calls whose result matters, each with its callee and the inline function that it is in.
    dropped_results: Vec<(ExprId, GlobalId, GlobalId)>,
    /// The functions whose data are to be followed, in the order of their definitions.
    followed: Vec<GlobalId>,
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
    /// Whether the current function calls one that allocates, frees, copies or fills memory.
    pub(super) handles_memory: bool,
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
struct LocalUsage {
    mentions: u32,
    /// How many of those are the target of an assignment that stands alone.
    stores: u32,
    is_excused: bool,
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

    fn report_dropped_result(&self, call: ExprId, callee: GlobalId) {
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

    pub(in crate::check) fn lint_function(&mut self, id: GlobalId, function: &Function) {
        let declared = std::mem::take(&mut self.usage.declared);
        let first_local = LocalId::new(function.locals.start);
        while self.usage.initialized.pop_if(|it| *it >= first_local).is_some() {}
        let typedefs = if self.interrupted.is_empty() {
            std::mem::take(&mut self.usage.typedefs)
        } else {
            Vec::new()
        };
        if self.session.is_invalid() {
            return;
        }
        for parameter in &function.parameters {
            self.lint_unused(
                parameter.local,
                [Warning::UnusedParameter, Warning::UnusedButSetParameter],
                "parameter",
            );
        }
        for local in declared {
            self.lint_unused(
                local,
                [Warning::UnusedVariable, Warning::UnusedButSetVariable],
                "variable",
            );
        }
        for (name, pos) in typedefs {
            self.lint_later(Warning::UnusedLocalTypedefs, pos, "unused typedef", name, "");
        }
        for (id, label) in
            function.labels.clone().map(LabelId::new).map(|id| (id, &self.unit.labels[id]))
        {
            if label.defined && !label.name.is_empty() && !self.usage.labels.contains(id) {
                self.lint_later(Warning::UnusedLabel, label.pos, "unused label", label.name, "");
            }
        }
        self.lint_reach(id, function);
        if self.wants_flow(id) {
            self.usage.followed.push(id);
        }
    }

    fn lint_later(&self, warning: Warning, pos: Pos, before: &str, name: Symbol, after: &str) {
        self.session.warn_in_hindsight(
            warning,
            pos,
            format_args!("{before} '{}'{after}", self.session.text(name)),
        );
    }

    fn lint_unused(&self, id: LocalId, [unused, only_set]: [Warning; 2], noun: &str) {
        let (local, usage) = (&self.unit.locals[id], &self.usage.locals[id]);
        if usage.mentions > usage.stores
            || usage.is_excused
            || local.name.is_empty()
            || local.cleanup.is_some()
        {
            return;
        }
        let is_of_typedef = self
            .types()
            .typedef(local.ty)
            .is_some_and(|it| self.usage.excusing_typedefs.contains(&it.pos));
        if is_of_typedef || self.attributes_of_type(local.ty).has(Marks::MAYBE_UNUSED) {
            return;
        }
        if usage.mentions == 0 {
            self.lint_later(unused, local.pos, &format!("unused {noun}"), local.name, "");
        } else if !local.address_taken && !local.ty.has(Qualifiers::VOLATILE) {
            self.lint_later(only_set, local.pos, noun, local.name, " is set but not used");
        }
    }

    pub(in crate::check) fn is_used(&self, global: GlobalId) -> bool {
        self.usage.globals.contains(global)
    }

    pub(in crate::check) fn lint_unit(&self) {
        let needed = self.needed_inline_functions();
        let is_needed = |id: GlobalId| !self.is_dispensable(id) || needed.contains(id);
        for &(call, callee, function) in &self.usage.dropped_results {
            is_needed(function).then(|| self.report_dropped_result(call, callee));
        }
        self.follow_data(self.usage.followed.iter().copied().filter(|&it| is_needed(it)));
        self.lint_unused_globals();
        self.lint_aliases();
    }

    /// Whether a function gets no code unless it is used.
    fn is_dispensable(&self, id: GlobalId) -> bool {
        let global = &self.unit.globals[id];
        global.inline
            && (global.linkage != Linkage::External
                || global.is_inline_only(self.session.gnu89_inline()))
    }

    fn needed_inline_functions(&self) -> EntitySet<GlobalId> {
        let mut mentioned = FxHashMap::<_, Vec<_>>::default();
        for &(user, used) in &self.usage.inline_mentions {
            mentioned.entry(user.filter(|&it| self.is_dispensable(it))).or_default().push(used);
        }
        let (mut needed, mut waiting) = (EntitySet::new(), vec![None]);
        while let Some(user) = waiting.pop() {
            let used = mentioned.remove(&user).unwrap_or_default();
            waiting.extend(used.into_iter().filter(|&it| needed.insert(it)).map(Some));
        }
        needed
    }

    fn lint_unused_globals(&self) {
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
            let (warning, before, after) = match (&global.definition, self.is_used(id)) {
                (Definition::Function(_), false) if !global.inline => {
                    (Warning::UnusedFunction, "unused function", "")
                }
                (Definition::Tentative | Definition::Data(_), false) => {
                    match self.warning_for_unused(global) {
                        Some(warning) => (warning, "unused variable", ""),
                        None => continue,
                    }
                }
                (Definition::None, true) if global.link_name == global.name => {
                    (Warning::Constraint, "the static function", " is used but never defined")
                }
                (Definition::None, false)
                    if global.linkage == Linkage::Internal
                        && !global.inline
                        && global.intrinsic.is_none() =>
                {
                    (
                        Warning::UnusedFunction,
                        "the static function",
                        " is declared but never defined",
                    )
                }
                _ => continue,
            };
            self.lint_later(warning, global.pos, before, global.name, after);
        }
    }

    /// A constant in a header is for whoever needs it.
    fn warning_for_unused(&self, global: &Global) -> Option<Warning> {
        let (ty, warning) =
            (self.types().innermost_element(global.ty), Warning::UnusedConstVariable);
        let includes_headers =
            self.session.wants_by_name(warning) && self.session.level_of(warning) != Some(1);
        match ty.has(Qualifiers::CONST) {
            _ if ty.has(Qualifiers::VOLATILE) || global.attributes.has(Marks::CONSTEXPR) => None,
            true => (includes_headers || self.session.sources.borrow().is_in_main_file(global.pos))
                .then_some(warning),
            false => Some(Warning::UnusedVariable),
        }
    }
}
