//! Parameter lists and function definitions, with and without a prototype.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::constraints::Role;
use super::declare::{Declaration, Storage};
use super::openmp::Region;
use super::scope::{Binding, Entity, Namespace};
use super::statement::{Goto, OpenSwitch};
use super::{Checker, Noticed};
use crate::ast::{
    Definition, ExprId, Function, Global, GlobalId, InitItem, Initializer, LabelId, Linkage,
    LocalId, Parameter, Primitive, StmtKind,
};
use crate::attributes::Marks;
use crate::diagnostics::Result;
use crate::environment::Nest;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Qualifiers, Type, TypeKind};

/// A parameter list, with what a definition needs of it to open the function's scope.
#[derive(Default)]
pub struct Parameters {
    /// In an old-style list, each is an `int` until it is declared.
    pub locals: SmallVec<[LocalId; 6]>,
    pub prototyped: bool,
    pub variadic: bool,
    /// Where a parameter has `[*]`.
    pub unspecified_length: Option<Pos>,
    /// The tags and enumerators declared in the list.
    others: Vec<Binding>,
    lengths: Vec<ExprId>,
}

/// What is known while a function's body is read.
pub struct FunctionState {
    pub global: GlobalId,
    pub result: Type,
    pub variadic: bool,
    pub forwards_arguments: bool,
    pub parameters: Vec<Parameter>,
    /// The arrays that `__func__` and its other spellings name, of those that have been used.
    names: Vec<(Symbol, GlobalId)>,
    pub labels: FxHashMap<Symbol, LabelId>,
    pub address_labels: Vec<LabelId>,
    /// Every use of a label, to be checked at the end.
    pub gotos: Vec<Goto>,
    /// The innermost guard in scope; see [`crate::ast::Local::outer_guard`].
    pub guard: Option<LocalId>,
    /// The locals in scope that no label has been found to bypass, in order.
    pub open_locals: Vec<LocalId>,
    pub open_loops: u32,
    pub open_switches: Vec<OpenSwitch>,
    /// The OpenMP constructs that are open, outermost first.
    pub regions: Vec<Region>,
    pub nest: Nest,
}

impl Checker<'_> {
    pub fn open_scope(&mut self) {
        self.scopes.open();
    }

    /// The type that a parameter declared as `ty` has. `qualifiers` are those in an array's brackets.
    fn adjust_parameter(
        &mut self,
        declaration: &Declaration,
        qualifiers: Qualifiers,
    ) -> Result<Type> {
        let &Declaration { ty, pos, storage, .. } = declaration;
        if !matches!(storage, Storage::None | Storage::Register) {
            return Err(self.error(pos, "a parameter can have no storage class but 'register'"));
        }
        self.check_specifiers(declaration, Role::Parameter)?;
        match self.types().kind(ty) {
            TypeKind::Array(element, _) => self.pointer_type(element, qualifiers, pos),
            TypeKind::Function(_) => self.pointer_type(ty, Qualifiers::empty(), pos),
            TypeKind::Void => {
                Err(self.error(pos, "'void' must be the only parameter, and have no name"))
            }
            _ => Ok(ty),
        }
    }

    /// `forward` are the names that GNU C lets a list declare ahead, before a `;`.
    pub fn parameter(
        &mut self,
        declaration: &Declaration,
        qualifiers: Qualifiers,
        forward: &[LocalId],
    ) -> Result<LocalId> {
        let ty = self.adjust_parameter(declaration, qualifiers)?;
        let is_same = |id: &&LocalId| {
            let local = &self.unit.locals[**id];
            local.name == declaration.name && self.types().are_compatible(local.ty, ty)
        };
        if let Some(&local) = forward.iter().find(is_same) {
            return Ok(local);
        }
        let local = self.new_local(declaration.name, declaration.pos, ty);
        self.post_notice(Noticed::Local(local), &declaration.attributes, declaration.pos);
        let length = match self.types().kind(declaration.ty) {
            TypeKind::Array(_, length) => Some(length),
            _ => None,
        };
        self.note_declaration(local, declaration.attributes.marks, length);
        if !declaration.name.is_empty() {
            self.bind_new(declaration.name, declaration.pos, Entity::Local(local))?;
        }
        Ok(local)
    }

    /// A name in an old-style list.
    pub fn parameter_name(&mut self, name: Symbol, pos: Pos) -> Result<LocalId> {
        let local = self.new_local(name, pos, Type::INT);
        self.bind_new(name, pos, Entity::Local(local))?;
        Ok(local)
    }

    /// Closes a parameter list's scope.
    pub fn close_parameters(&mut self, parameters: &mut Parameters, lengths_mark: usize) {
        self.check_parameter_scope();
        parameters.others.extend(
            self.scopes
                .current()
                .iter()
                .filter(|binding| !matches!(binding.entity, Entity::Local(_))),
        );
        parameters.lengths.extend(self.lengths.drain(lengths_mark..));
        self.scopes.close();
    }

    /// Opens the scope of a definition's parameters, which is also that of its body.
    pub fn reopen_parameters(&mut self, parameters: &Parameters) {
        self.scopes.open();
        for binding in &parameters.others {
            self.scopes.bind(binding.name, binding.pos, binding.entity);
        }
        for &id in &parameters.locals {
            let local = &self.unit.locals[id];
            self.lint_shadowing(local.name, local.ty, local.pos);
            self.scopes.bind(local.name, local.pos, Entity::Local(id));
        }
        self.lengths.extend(&parameters.lengths);
    }

    /// A declaration between an old-style list and the body.
    pub fn old_style_parameter(
        &mut self,
        declaration: &Declaration,
        qualifiers: Qualifiers,
    ) -> Result<()> {
        let ty = self.adjust_parameter(declaration, qualifiers)?;
        match self
            .scopes
            .find_here(Namespace::Ordinary, declaration.name)
            .map(|binding| binding.entity)
        {
            Some(Entity::Local(local)) => {
                if !self.typed_parameters.insert(local) {
                    return Err(self.declaration_error(declaration, "is declared twice"));
                }
                self.unit.locals[local].ty = ty;
                self.note_declaration(local, declaration.attributes.marks, None);
            }
            _ => {
                return Err(
                    self.declaration_error(declaration, "is not in the function's parameter list")
                );
            }
        }
        Ok(())
    }

    pub fn check_definable(&self, parameters: &Parameters) -> Result<()> {
        match parameters.unspecified_length {
            Some(pos) => {
                Err(self.error(pos, "'[*]' is allowed only in a prototype, not in a definition"))
            }
            None => Ok(()),
        }
    }

    /// Declares a function that is about to be defined.
    pub fn declare_function(
        &mut self,
        declaration: &Declaration,
        parameters: &Parameters,
    ) -> Result<GlobalId> {
        if !matches!(declaration.storage, Storage::None | Storage::Extern | Storage::Static) {
            return Err(self.declaration_error(declaration, "has an invalid storage class"));
        }
        self.check_specifiers(declaration, Role::Ordinary)?;
        self.check_definable(parameters)?;
        let mut declaration = *declaration;
        let earlier = self.linked.get(declaration.name).map(|id| &self.unit.globals[id]);
        let types = self.types();
        // An old-style definition takes its parameters' types from an earlier prototype.
        if let Some(earlier) = earlier.filter(|_| !parameters.prototyped)
            && let (Some(old), Some(new)) =
                (types.as_function(earlier.ty), types.as_function(declaration.ty))
            && types.parameters(old).len() == parameters.locals.len()
            && types.are_compatible(old.result, new.result)
        {
            declaration.ty = earlier.ty;
        }
        let is_replaceable =
            earlier.is_some_and(|it| it.is_replaceable(self.session.gnu89_inline()));
        let earlier =
            earlier.filter(|it| matches!(it.definition, Definition::Function(_))).map(|it| it.pos);
        let id = self.declare_linked(&declaration)?;
        let global = &mut self.builder.unit.globals[id];
        global.external_in_gnu89 |= !declaration.inline;
        global.pos = declaration.pos;
        if !global.attributes.bars_definition.is_empty() {
            let name = self.session.text(global.attributes.bars_definition);
            let message = format_args!("the attribute '{name}' is not supported on a definition");
            self.session.error(declaration.pos, message);
        }
        if let Some(earlier) = earlier.filter(|_| !is_replaceable) {
            let reported = self.declaration_error(&declaration, "is defined twice");
            self.session.note(earlier, "the earlier definition is here");
            return Err(reported);
        }
        Ok(id)
    }

    /// Starts the body. The parameters' scope is open, and every parameter has its type.
    pub fn begin_function(&mut self, global: GlobalId, parameters: &Parameters) -> Result<()> {
        let (types, pos) = (self.types(), self.unit.globals[global].pos);
        let Some(signature) = types.as_function(self.unit.globals[global].ty) else {
            return Ok(());
        };
        if !signature.result.is(Type::VOID) && !types.is_complete(signature.result) {
            return Err(self.error(
                pos,
                format_args!(
                    "the function returns the incomplete type '{}'",
                    self.spell(signature.result)
                ),
            ));
        }
        let prototype = types.parameters(signature);
        if signature.prototyped
            && prototype.len() != parameters.locals.len()
            && !parameters.locals.is_empty()
        {
            return Err(self.error(pos, "the number of parameters does not match the prototype"));
        }
        let mut list = Vec::with_capacity(parameters.locals.len());
        for (index, &id) in parameters.locals.iter().enumerate() {
            let local = &self.unit.locals[id];
            if !types.is_complete(local.ty) {
                return Err(self.error(
                    local.pos,
                    format_args!(
                        "the parameter has the incomplete type '{}'",
                        self.spell(local.ty)
                    ),
                ));
            }
            if types.has_variable_size(local.ty) {
                return Err(self.error(local.pos, "a parameter of variable size is not supported"));
            }
            let promoted = types.promote_argument(local.ty);
            let passed_as = if parameters.prototyped {
                local.ty
            } else {
                prototype.get(index).copied().unwrap_or(promoted)
            };
            if !types.are_compatible_unqualified(passed_as, local.ty)
                && types.ir_type(passed_as) != types.ir_type(promoted)
                || types.is_scalar(passed_as) != types.is_scalar(local.ty)
            {
                return Err(
                    self.error(local.pos, "the parameter's type does not match the prototype")
                );
            }
            list.push(Parameter { local: id, passed_as });
        }
        self.in_function = true;
        self.function = Some(FunctionState {
            global,
            result: signature.result,
            variadic: signature.variadic,
            forwards_arguments: false,
            parameters: list,
            names: Vec::new(),
            labels: FxHashMap::default(),
            address_labels: Vec::new(),
            gotos: Vec::new(),
            guard: None,
            open_locals: Vec::new(),
            open_loops: 0,
            open_switches: Vec::new(),
            regions: Vec::new(),
            nest: Nest::default(),
        });
        self.statements.clear();
        self.options = self.session.function_options(self.unit.globals[global].attributes.options);
        self.apply_float_pragmas();
        self.emit_lengths(0);
        self.instrument(global, pos);
        Ok(())
    }

    /// For `-finstrument-functions`: calls one hook now, and another as a nameless local's cleanup.
    fn instrument(&mut self, id: GlobalId, pos: Pos) {
        let global = &self.unit.globals[id];
        let has_no_address = global.attributes.has(Marks::ALWAYS_INLINE)
            && global.is_inline_only(self.session.gnu89_inline());
        let is_exempt = has_no_address || global.attributes.has(Marks::NO_INSTRUMENTATION);
        if !self.session.options.instrument_functions || is_exempt {
            return;
        }
        let arguments = [
            self.code_address(id, pos),
            self.primitive(Primitive::ReturnAddress, &[], Type::VOID_POINTER, pos),
        ];
        let [enter, exit] = ["__cyg_profile_func_enter", "__cyg_profile_func_exit"]
            .map(|hook| self.support_call(hook, Type::VOID, &arguments, pos));
        let guard = self.new_local(Symbol::EMPTY, pos, Type::CHAR);
        self.unit.locals[guard].cleanup = Some(exit);
        self.emit(StmtKind::Expr(enter), pos);
        self.emit(StmtKind::Declare(guard, None), pos);
        self.open_local(guard, true);
    }

    pub fn finish_function(&mut self, end: Pos) -> Result<()> {
        let Some(state) = self.function.take() else { return Ok(()) };
        self.in_function = false;
        self.options = self.session.function_options(Symbol::EMPTY);
        self.check_gotos(&state.gotos)?;
        if state.result.is(Type::INT)
            && self.session.bytes(self.unit.globals[state.global].name) == b"main"
        {
            let zero = self.integer(Type::INT, 0, end);
            self.emit(StmtKind::Return(Some(zero)), end);
        }
        let body = self.builder.unit.stmt_lists.add(&self.statements);
        let FunctionState { parameters, variadic, forwards_arguments, address_labels, .. } = state;
        let locals = std::mem::replace(&mut self.finished_locals, self.builder.unit.locals.len())
            ..self.builder.unit.locals.len();
        let labels = std::mem::replace(&mut self.finished_labels, self.builder.unit.labels.len())
            ..self.unit.labels.len();
        let function = Function {
            parameters,
            variadic,
            body,
            locals,
            labels,
            address_labels,
            end,
            forwards_arguments,
            environment: None,
            nest: state.nest,
        };
        self.lint_function(state.global, &function);
        self.unit.globals[state.global].definition = Definition::Function(Box::new(function));
        self.scopes.close();
        if self.interrupted.is_empty() && !self.nested_functions.is_empty() {
            self.settle_nested_functions();
        }
        Ok(())
    }

    pub(super) fn state(&mut self, pos: Pos) -> Result<&mut FunctionState> {
        self.function
            .as_mut()
            .ok_or_else(|| self.session.error(pos, "this is allowed only inside a function"))
    }

    /// `__func__`, which is empty outside a function.
    /// The name of the function being defined, as a literal.
    pub(super) fn function_name(&mut self, pos: Pos) -> ExprId {
        let name = self.function.as_ref().map(|state| self.unit.globals[state.global].name);
        self.constant_string(self.session.bytes(name.unwrap_or_default()), pos)
    }

    pub(super) fn constant_string(&mut self, text: &[u8], pos: Pos) -> ExprId {
        let element = self.unit.types.qualify(Type::CHAR, Qualifiers::CONST);
        // After an error, any text serves.
        let text = crate::charset::for_execution(self.session, text, pos).unwrap_or_default();
        self.string_of(text.into_owned(), element, pos)
    }

    /// `__func__` and its kin name an array each, which is no other object.
    pub fn function_name_array(&mut self, spelling: Symbol, pos: Pos) -> Result<ExprId> {
        let state = self.function.as_ref();
        let known = state.and_then(|state| state.names.iter().find(|(it, _)| *it == spelling));
        if let Some(&(_, array)) = known {
            return Ok(self.global(array, pos));
        }
        let string = match state {
            None if self.session.bytes(spelling) == b"__PRETTY_FUNCTION__" => {
                self.constant_string(b"top level", pos)
            }
            _ => self.function_name(pos),
        };
        let (ty, size) = (self.ty(string), self.types().size(self.ty(string)));
        let items = vec![InitItem { offset: 0, size, bits: None, value: Some(string) }];
        let image = self.image(ty, &Initializer { items, ..Initializer::default() })?;
        let array = self.unit.globals.push(Global {
            definition: Definition::Data(Box::new(image)),
            ..Global::new(spelling, pos, ty, Linkage::None)
        });
        if let Some(state) = &mut self.function {
            state.names.push((spelling, array));
        }
        Ok(self.global(array, pos))
    }
}
