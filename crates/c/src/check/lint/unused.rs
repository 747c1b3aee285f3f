//! What a function or the unit turns out not to use, at its end.

use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{Definition, Function, Global, GlobalId, LabelId, Linkage, LocalId};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::Qualifiers;

impl Checker<'_> {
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
        for &(misordering, function) in &self.usage.misorderings {
            is_needed(function).then(|| self.report_misordering(misordering));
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
