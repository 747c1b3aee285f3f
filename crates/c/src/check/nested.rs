//! GNU's nested functions. Each has an [environment](crate::environment) in the frame of the function
//! around it, and a nameless local there, its *chain*, holds its address. Whoever calls a nested
//! function or takes its address mentions the chain, and so captures it as any other local.

use rustc_hash::FxHashMap;

use super::Checker;
use super::constraints::Role;
use super::declare::{Declaration, Storage};
use super::scope::{Entity, Namespace};
use crate::ast::{
    Address, Base, Definition, ExprId, Function, Global, GlobalId, Image, Linkage, LocalId,
};
use crate::attributes::Marks;
use crate::diagnostics::{Result, Warning};
use crate::environment::{Chain, Environment};
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::Type;

impl Checker<'_> {
    /// A declaration with `auto`, or the start of a definition.
    pub(super) fn declare_nested(&mut self, declaration: &Declaration) -> Result<GlobalId> {
        let &Declaration { name, pos, ty, storage, ref attributes, .. } = declaration;
        if !matches!(storage, Storage::None | Storage::Auto) || declaration.thread_local {
            return Err(self.declaration_error(
                declaration,
                "is nested, and so can have no storage class but 'auto'",
            ));
        }
        if attributes.has(Marks::CONSTRUCTOR | Marks::DESTRUCTOR | Marks::WEAK | Marks::NAKED) {
            return Err(self.declaration_error(
                declaration,
                "has an attribute that does not suit a nested function",
            ));
        }
        self.check_specifiers(declaration, Role::Ordinary)?;
        self.session.extension(pos, "nested functions");
        let earlier =
            self.scopes.find_here(Namespace::Ordinary, name).map(|binding| binding.entity);
        let id = match earlier {
            Some(Entity::Global(id)) if self.unit.globals[id].chain.is_some() => {
                self.redeclare(id, declaration).map(|()| id)?
            }
            _ => {
                let local = self.new_local(Symbol::EMPTY, pos, Type::VOID_POINTER);
                let chain = Some(Chain { local, has_trampoline: false });
                let id = self
                    .unit
                    .globals
                    .push(Global { chain, ..Global::new(name, pos, ty, Linkage::None) });
                self.bind_new(name, pos, Entity::Global(id))?;
                self.state(pos)?.nest.functions.push(id);
                self.nested_functions.push(id);
                id
            }
        };
        self.merge_attributes(id, declaration);
        self.apply_option_pragmas(id, declaration);
        self.unit.globals[id].inline |= declaration.inline;
        Ok(id)
    }

    /// Starts a definition, whose parameters are the locals from `first_local` on.
    pub fn begin_nested(
        &mut self,
        declaration: &Declaration,
        first_local: LocalId,
    ) -> Result<GlobalId> {
        let id = self.declare_nested(declaration)?;
        if !matches!(self.unit.globals[id].definition, Definition::None) {
            return Err(self.declaration_error(declaration, "is defined twice"));
        }
        self.unit.globals[id].pos = declaration.pos;
        self.interrupt(first_local);
        Ok(id)
    }

    /// The function's body has been finished.
    pub fn end_nested(&mut self, id: GlobalId, first_local: LocalId) -> Result<()> {
        self.resume();
        let global = &self.unit.globals[id];
        let (Definition::Function(body), Some(chain)) = (&global.definition, global.chain) else {
            return Ok(());
        };
        let convention = self.types().as_function(global.ty).map(|it| it.convention);
        if body.forwards_arguments || convention != Some(Default::default()) {
            let problem = "a nested function can neither forward its arguments nor have another calling convention";
            return Err(self.error(global.pos, problem));
        }
        let mut environment = Environment::after_trampoline(chain.local);
        let outer = self.outer_locals(body.parts(&self.unit), first_local);
        for local in outer.into_keys().filter(|&local| local != chain.local) {
            environment.share(local);
            // The warnings about the function around it come before its locals are settled.
            self.unit.locals[local].address_taken |= !self.unit.locals[local].name.is_empty();
        }
        self.body_mut(id).expect("it is defined").environment = Some(Box::new(environment));
        Ok(())
    }

    /// The address of a function's own code, and never that of a trampoline.
    pub(super) fn code_address(&mut self, id: GlobalId, pos: Pos) -> ExprId {
        let function = self.global(id, pos);
        if self.unit.globals[id].chain.is_none() {
            return self.address(function, Type::VOID, pos);
        }
        let addresses = vec![(0, Address { base: Base::Global(id), addend: 0 })];
        let definition = Definition::Data(Box::new(Image { addresses, ..Image::default() }));
        let holder = Global {
            definition,
            ..Global::new(Symbol::EMPTY, pos, Type::VOID_POINTER, Linkage::None)
        };
        let holder = self.unit.globals.push(holder);
        self.global(holder, pos)
    }

    fn body_mut(&mut self, function: GlobalId) -> Option<&mut Function> {
        match &mut self.unit.globals[function].definition {
            Definition::Function(body) => Some(body),
            _ => None,
        }
    }

    /// At the end of an outermost function. Of the functions in it, those that reach no outer
    /// variable, even through others, become plain ones.
    pub(super) fn settle_nested_functions(&mut self) {
        let functions = std::mem::take(&mut self.nested_functions);
        let chain_of = |&id: &GlobalId| Some((self.unit.globals[id].chain?.local, Vec::new()));
        // For each chain, the functions that capture it.
        let mut users: FxHashMap<LocalId, Vec<GlobalId>> =
            functions.iter().filter_map(chain_of).collect();
        let mut needy = Vec::new();
        for &id in &functions {
            let Some(body) = self.body_mut(id) else {
                self.report_undefined(id);
                continue;
            };
            let captures = body.environment.iter().flat_map(|it| &it.captures);
            for local in captures.map(|capture| capture.local).collect::<Vec<_>>() {
                if let Some(users) = users.get_mut(&local) {
                    users.push(id);
                    continue;
                }
                // The environment is filled when its function starts, and so before any lifetime does.
                let local = &mut self.unit.locals[local];
                (local.address_taken, local.bypassed) = (true, true);
                needy.push(id);
            }
        }
        while let Some(id) = needy.pop() {
            needy.extend(
                self.unit.globals[id]
                    .chain
                    .and_then(|it| users.remove(&it.local))
                    .into_iter()
                    .flatten(),
            );
        }
        for id in functions {
            let Global { chain: Some(chain), name, pos, .. } = self.unit.globals[id] else {
                continue;
            };
            if users.contains_key(&chain.local) {
                self.unit.globals[id].chain = None;
                self.body_mut(id).into_iter().for_each(|body| body.environment = None);
            } else if chain.has_trampoline {
                let name = self.session.text(name);
                let message = format_args!(
                    "the address of '{name}' is a trampoline, which needs an executable stack"
                );
                self.session.warn_in_hindsight(Warning::Trampolines, pos, message);
            }
        }
    }

    fn report_undefined(&self, id: GlobalId) {
        let Global { name, pos, .. } = self.unit.globals[id];
        if !self.session.is_invalid() {
            let name = self.session.text(name);
            self.error(
                pos,
                format_args!("the nested function '{name}' is declared, but never defined"),
            );
        }
    }
}
