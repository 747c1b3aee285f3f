//! `threadprivate` and `declare reduction`.
//!
//! A declared reduction is one or two functions, which are bound to names that no program can spell.
//!
//! ```text
//! declare reduction(join : T : omp_out += omp_in)    =>    void join(T *out, T *in) { *out += *in; }
//! ```

use super::code::Expansion;
use super::directive::Reducer;
use crate::ast::{Definition, ExprId, ExprKind, Initializer, Linkage};
use crate::check::Parameters;
use crate::check::scope::{Entity, Namespace};
use crate::diagnostics::Result;
use crate::mentions::{Part, mentions};
use crate::names::Symbol;
use crate::token::Kind;
use crate::types::Type;

#[derive(Clone, Copy)]
pub enum ReductionRole {
    Combiner,
    Initializer,
}

impl ReductionRole {
    /// Of the function's target and source.
    fn variable_names(self) -> [&'static str; 2] {
        match self {
            ReductionRole::Combiner => ["omp_out", "omp_in"],
            ReductionRole::Initializer => ["omp_priv", "omp_orig"],
        }
    }
}

impl Expansion<'_, '_> {
    pub fn threadprivate(&mut self, name: Symbol) -> Result<()> {
        let id = match self.lookup(name) {
            Some(Entity::Global(id)) if !self.types().is_function(self.unit.globals[id].ty) => id,
            Some(Entity::Local(_)) => {
                return self.misuse(name, "is automatic, and so cannot be threadprivate");
            }
            _ => return self.misuse(name, "is not a variable"),
        };
        let global = &self.unit.globals[id];
        if !global.thread_local && self.is_used(id) {
            return self.misuse(name, "is made threadprivate after its first use");
        }
        if global.linkage == Linkage::None
            && self.scopes.find_here(Namespace::Ordinary, name).is_none()
        {
            return self.misuse(name, "must be made threadprivate in the block that declares it");
        }
        self.unit.globals[id].thread_local = true;
        self.threadprivate.insert(id);
        Ok(())
    }

    fn reduction_key(&self, name: Symbol, ty: Type, role: ReductionRole) -> Symbol {
        let [role, _] = role.variable_names();
        let key = format!("{role} {} {}", self.session.text(name), ty.id().as_u32());
        self.session.intern_copy(key.as_bytes())
    }

    pub(super) fn declared_reducer(&self, name: Symbol, ty: Type) -> Option<Reducer> {
        let find = |role| match self.lookup(self.reduction_key(name, ty, role)) {
            Some(Entity::Global(function)) => Some(function),
            _ => None,
        };
        let combiner = find(ReductionRole::Combiner)?;
        // An earlier one belongs to a declaration that this one hides.
        let initializer = find(ReductionRole::Initializer).filter(|&it| it > combiner);
        Some(Reducer::Declared { combiner, initializer })
    }

    /// Whether a copy's first value depends on its original.
    pub(super) fn reads_original(&self, reducer: Reducer) -> bool {
        let Reducer::Declared { initializer: Some(function), .. } = reducer else { return false };
        let Definition::Function(body) = &self.unit.globals[function].definition else {
            return false;
        };
        let statements = self.unit.stmt_lists[body.body].iter().map(|&it| Part::Stmt(it));
        mentions(&self.unit, statements).contains_key(&body.parameters[1].local)
    }

    pub fn check_reduction_type(&self, operator: Kind, name: Symbol, ty: Type) -> Result<()> {
        let (types, spelled) = (self.types(), self.quote(ty));
        let key = self.reduction_key(name, ty, ReductionRole::Combiner);
        if types.is_array(ty)
            || types.is_function(ty)
            || ty.is(Type::VOID)
            || !ty.qualifiers.is_empty()
        {
            self.fail(format_args!("a reduction cannot be declared for {spelled}"))
        } else if self.predefined_reducer(operator, name, ty).is_some()
            || self.scopes.find_here(Namespace::Ordinary, key).is_some()
        {
            self.misuse(name, &format!("is already a reduction for {spelled}"))
        } else {
            Ok(())
        }
    }

    /// Starts one of a reduction's functions, and gives its target.
    pub fn open_reduction_function(
        &mut self,
        name: Symbol,
        ty: Type,
        role: ReductionRole,
    ) -> Result<ExprId> {
        let (place, key) = (self.place, self.reduction_key(name, ty, role));
        let function_type =
            self.unit.types.function(Type::VOID, &[Type::VOID_POINTER; 2], false, true);
        let label = self.session.intern(b"_omp_reduction");
        let function = self.inner_function(label, function_type, place);
        self.scopes.bind(key, place, Entity::Global(function));
        let first_local = self.unit.locals.next_key();
        self.interrupt(first_local);
        self.open_scope();
        let mut parameters = Parameters::default();
        parameters.prototyped = true;
        let [target, _] = role.variable_names().map(|name| {
            let pointer = self.temporary(Type::VOID_POINTER);
            parameters.locals.extend(self.as_local(pointer));
            let (name, object) =
                (self.session.intern(name.as_bytes()), self.object_at(pointer, ty));
            self.scopes.bind(name, place, Entity::Alias(object));
            object
        });
        self.begin_function(function, &parameters)?;
        Ok(target)
    }

    /// `omp_priv = …`
    pub fn initialize_copy(&mut self, target: ExprId, initializer: Initializer) -> Result<()> {
        let (ty, place) = (self.ty(target), self.place);
        let value = self.compound_literal(ty, initializer, place)?;
        self.set(target, value);
        Ok(())
    }

    pub fn close_reduction_function(&mut self, target: ExprId) -> Result<()> {
        let place = self.place;
        let ExprKind::Deref(pointer) = self.kind(target) else {
            unreachable!("it is a parameter's object")
        };
        let first_own = self.as_local(pointer).expect("a parameter is a local");
        let outer = self.outer_locals(self.statements.iter().map(|&it| Part::Stmt(it)), first_own);
        if let Some(&local) = outer.keys().next() {
            return self
                .misuse(self.unit.locals[local].name, "cannot be used in a declared reduction");
        }
        self.finish_function(place)?;
        self.resume();
        Ok(())
    }
}
