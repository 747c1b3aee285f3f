//! For `-g`: describes functions, scopes and variables as they are lowered.
//!
//! Nothing here makes a node, a slot or a symbol, so the code is the same with and without it.

use keel_ir::debug::{self, DebugInfo, FunctionDescription, ScopeDescription, VariableDescription};
use keel_ir::{Scope, SourceType, SourceVariable, Symbol};
use rustc_hash::FxHashMap;

use super::ModuleLowering;
use super::function::{FunctionLowering, Storage};
use crate::ast::{Definition, Function, GlobalId, Linkage, List, LocalId, StmtId, StmtKind};
use crate::types::{Qualifiers, Type, TypeId, Written};

#[derive(Default)]
pub struct Described {
    pub types: FxHashMap<(TypeId, Qualifiers, Written), SourceType>,
    pub unfinished_records: Vec<(SourceType, Type)>,
    /// The outermost scope of the function being lowered, and those of its locals that are described.
    function: Option<Scope>,
    locals: FxHashMap<LocalId, SourceVariable>,
    /// Whether these get a symbol is known only at the end.
    statics: Vec<(SourceVariable, GlobalId)>,
}

impl ModuleLowering<'_, '_> {
    pub(super) fn begin_debug_info(&mut self) {
        let mut info = DebugInfo::default();
        info.directory = self.session.working_directory();
        info.prefix_map.clone_from(&self.session.options.debug_prefix_map);
        self.module.debug = Some(Box::new(info));
    }

    pub(super) fn debug_info(&mut self) -> &mut DebugInfo {
        self.module.debug.as_deref_mut().expect("nothing is described without -g")
    }

    pub(super) fn finish_debug_info(&mut self) {
        for (id, global) in &self.unit.globals {
            let is_object =
                matches!(global.definition, Definition::Tentative | Definition::Data(_));
            if is_object
                && global.linkage != Linkage::None
                && self.session.options.describe_variables
            {
                let variable = self.describe_static(id);
                self.debug_info().globals.push(variable);
            }
        }
        for (variable, global) in std::mem::take(&mut self.described.statics) {
            self.debug_info().variables[variable].storage =
                debug::Storage::Static(self.symbols[global]);
        }
        if self.session.options.describe_unused_types && self.session.options.describe_variables {
            let types = &self.unit.types;
            for ty in types.declared().filter(|&ty| !types.is_variably_modified(ty)) {
                let described = self.source_type(ty);
                self.debug_info().kept_types.push(described);
            }
        }
        self.finish_records();
    }

    /// Gives the function's outermost scope.
    pub(super) fn describe_function(
        &mut self,
        id: GlobalId,
        symbol: Symbol,
        body: &Function,
    ) -> Option<Scope> {
        let scope = self.module.debug.as_mut()?.scopes.push(ScopeDescription::default());
        self.described.function = Some(scope);
        self.described.locals.clear();
        let global = &self.unit.globals[id];
        let description = FunctionDescription {
            name: self.session.text(global.name).into(),
            ty: self.function_type(self.unit.types.as_function(global.ty)?),
            scope,
            start: self.position(global.pos),
            end: self.position(body.end),
        };
        self.debug_info().functions[symbol] = Some(description);
        self.session.options.describe_variables.then_some(scope)
    }

    fn describe_static(&mut self, id: GlobalId) -> SourceVariable {
        let global = &self.unit.globals[id];
        let description = VariableDescription {
            name: self.session.text(global.name).into(),
            ty: self.source_type(global.ty),
            position: self.position(global.pos),
            storage: debug::Storage::Static(None),
        };
        let variable = self.debug_info().variables.push(description);
        self.described.statics.push((variable, id));
        variable
    }

    fn describe_local(
        &mut self,
        id: LocalId,
        scope: Scope,
        storage: debug::Storage,
    ) -> SourceVariable {
        let local = &self.unit.locals[id];
        let description = VariableDescription {
            name: self.session.text(local.name).into(),
            ty: self.source_type(local.ty),
            position: self.position(local.pos),
            storage,
        };
        let variable = self.debug_info().variables.push(description);
        self.debug_info().scopes[scope].variables.push(variable);
        self.described.locals.insert(id, variable);
        variable
    }

    /// The nameless variable for a local that holds an array's length.
    pub(super) fn length_variable(&mut self, holder: LocalId) -> Option<SourceVariable> {
        let scope = self.described.function?;
        let known = self.described.locals.get(&holder).copied();
        Some(known.unwrap_or_else(|| self.describe_local(holder, scope, debug::Storage::Local)))
    }
}

impl FunctionLowering<'_, '_, '_> {
    /// Opens a scope if the statements declare something. Gives the one to go back to.
    pub fn enter_source_scope(&mut self, statements: List<StmtId>) -> Option<Scope> {
        let (unit, parent) = (self.unit, self.frame.scope?);
        if unit.stmt_lists[statements].iter().any(|&it| unit.stmts[it].kind.is_declaration()) {
            let scope = ScopeDescription { parent: Some(parent), variables: Vec::new() };
            self.frame.scope = Some(self.outer.debug_info().scopes.push(scope));
        }
        Some(parent)
    }

    pub fn leave_source_scope(&mut self, statements: List<StmtId>, outer: Option<Scope>) {
        if std::mem::replace(&mut self.frame.scope, outer) == outer {
            return;
        }
        for &statement in &self.unit.stmt_lists[statements] {
            if let StmtKind::Declare(local, _) = self.unit.stmts[statement].kind
                && let Some(Storage::Variable(variable)) = *self.frame.storage(local)
            {
                self.builder.end_scope_of(variable);
            }
        }
    }

    /// Precedes the local's first use, unless the start of its function has needed its address.
    pub fn describe_local(&mut self, local: LocalId, storage: debug::Storage) {
        if let Some(scope) = self.frame.scope.filter(|_| !self.unit.locals[local].name.is_empty()) {
            let variable = self.outer.describe_local(local, scope, storage);
            match *self.frame.storage(local) {
                Some(Storage::Slot(slot)) => self.builder.describe_slot(slot, variable, false),
                Some(Storage::Variable(it)) => self.builder.describe_variable(it, variable, false),
                _ => {}
            }
        }
    }

    pub fn describe_static(&mut self, global: GlobalId) {
        if let Some(scope) = self.frame.scope {
            let variable = self.outer.describe_static(global);
            self.outer.debug_info().scopes[scope].variables.push(variable);
        }
    }

    /// What a debugger knows a local as, if it is to know it.
    pub fn source_variable(&mut self, id: LocalId) -> Option<SourceVariable> {
        let local = self.frame.scope.map(|_| &self.unit.locals[id])?;
        if local.name.is_empty() && local.ty == Type::SIZE {
            return self.outer.length_variable(id);
        }
        self.outer.described.locals.get(&id).copied()
    }
}
