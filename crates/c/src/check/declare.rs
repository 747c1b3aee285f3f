//! Declarations of typedefs, objects and functions: linkage, redeclaration and definition.

use super::constraints::Role;
use super::scope::{Entity, Namespace};
use super::{Checker, Noticed};
use crate::ast::{
    Declared, Definition, ExprId, ExprKind, Global, GlobalId, Initializer, Linkage, Local, LocalId,
    StmtKind,
};
use crate::attributes::{Attributes, Marks};
use crate::diagnostics::{Reported, Result, Warning};
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Qualifiers, Type, Typedef};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    None,
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

/// One declarator with its specifiers.
#[derive(Clone, Copy)]
pub struct Declaration {
    /// Empty if the declarator is abstract.
    pub name: Symbol,
    pub pos: Pos,
    pub ty: Type,
    pub storage: Storage,
    pub thread_local: bool,
    pub inline: bool,
    pub attributes: Attributes,
    /// From `asm("name")`.
    pub asm_name: Symbol,
}

impl Checker<'_> {
    pub fn is_file_scope(&self) -> bool {
        self.scopes.is_file_scope()
    }

    /// Brings a name into scope. [`Self::define`] follows, after any initializer.
    pub fn declare(&mut self, declaration: &Declaration) -> Result<Declared> {
        let &Declaration { name, pos, ty, storage, .. } = declaration;
        self.check_specifiers(declaration, Role::Ordinary)?;
        let is_function = self.types().is_function(ty);
        if is_function && let Some(builtin) = self.redeclared_builtin(declaration) {
            return Ok(Declared::Global(builtin));
        }
        let at_file_scope = self.is_file_scope();
        let has_linkage = storage != Storage::Typedef
            && (at_file_scope || is_function || storage == Storage::Extern);
        if self.types().is_variably_modified(ty) && (at_file_scope || has_linkage) {
            return Err(self.declaration_error(
                declaration,
                "has a variably modified type, which only a local name may have",
            ));
        }
        if declaration.attributes.byte_order.is_some() {
            return Err(self
                .error(pos, "'scalar_storage_order' is supported only where a struct is defined"));
        }
        if declaration.attributes.expected_align > 0 && storage != Storage::Typedef {
            let problem = "is no type or member, and so cannot have 'warn_if_not_aligned'";
            return Err(self.declaration_error(declaration, problem));
        }
        match storage {
            Storage::Typedef if declaration.thread_local => Err(self.not_an_object(declaration)),
            Storage::Typedef => self.declare_typedef(declaration).map(|()| Declared::Typedef),
            Storage::Register if at_file_scope => {
                self.declare_global_register(declaration).map(Declared::Global)
            }
            Storage::Auto if is_function && !at_file_scope => {
                self.declare_nested(declaration).map(Declared::Global)
            }
            Storage::Auto | Storage::Register if has_linkage => {
                Err(self.declaration_error(declaration, "has an invalid storage class"))
            }
            Storage::Static if is_function && !at_file_scope => {
                Err(self.declaration_error(declaration, "has an invalid storage class"))
            }
            _ if has_linkage => self.declare_linked(declaration).map(Declared::Global),
            Storage::Static => {
                self.lint_shadowing(name, ty, pos);
                let mut global = Global::new(name, pos, ty, Linkage::None);
                (global.thread_local, global.attributes) =
                    (declaration.thread_local, declaration.attributes);
                if !declaration.asm_name.is_empty() {
                    global.link_name = declaration.asm_name;
                }
                let global = self.unit.globals.push(global);
                self.bind_new(name, pos, Entity::Global(global))?;
                self.emit(StmtKind::DeclareStatic(global), pos);
                Ok(Declared::Global(global))
            }
            _ if declaration.thread_local => Err(self.declaration_error(
                declaration,
                "is thread-local, and so must be static or extern",
            )),
            _ => self.declare_local(declaration).map(Declared::Local),
        }
    }

    pub(super) fn declaration_error(&self, declaration: &Declaration, problem: &str) -> Reported {
        self.error(
            declaration.pos,
            format_args!("'{}' {problem}", self.session.text(declaration.name)),
        )
    }

    fn not_an_object(&self, declaration: &Declaration) -> Reported {
        self.declaration_error(declaration, "is not an object, and so cannot be thread-local")
    }

    fn conflict(&self, name: Symbol, pos: Pos, earlier: Pos, problem: &str) -> Reported {
        let reported = self.error(pos, format_args!("{problem} '{}'", self.session.text(name)));
        self.session.note(earlier, "the earlier declaration is here");
        reported
    }

    /// Binds a name that may not be declared twice in one scope.
    pub(super) fn bind_new(&mut self, name: Symbol, pos: Pos, entity: Entity) -> Result<()> {
        if let Some(earlier) = self.scopes.find_here(Namespace::Ordinary, name) {
            return Err(self.conflict(name, pos, earlier.pos, "redeclaration of"));
        }
        self.scopes.bind(name, pos, entity);
        Ok(())
    }

    fn declare_typedef(&mut self, declaration: &Declaration) -> Result<()> {
        let &Declaration { name, pos, ref attributes, .. } = declaration;
        let ty = self.with_type_attributes(declaration.ty, attributes);
        self.note_typedef(name, pos, attributes.marks);
        let expected_align = match attributes.expected_align {
            0 => self.types().typedef(ty).map_or(0, |it| it.expected_align),
            own => own,
        };
        let typedef = Typedef { name, pos, ty, notice: attributes.notice, expected_align };
        let ty = self.unit.types.name(typedef);
        if self.types().is_variably_modified(ty) {
            // A jump past the typedef would leave its lengths unset.
            let pointer = self.unit.types.pointer(ty);
            let guard = self.new_local(name, pos, pointer);
            self.open_local(guard, true);
        }
        match self
            .scopes
            .find_here(Namespace::Ordinary, name)
            .map(|binding| (binding.entity, binding.pos))
        {
            Some((Entity::Typedef(earlier), _))
                if self.types().are_compatible(earlier, ty)
                    && !self.types().is_variably_modified(ty) =>
            {
                let is_stricter = self.types().align(earlier) > self.types().align(ty);
                let ty = if earlier.is_realigned() && (is_stricter || !ty.is_realigned()) {
                    earlier
                } else {
                    ty
                };
                self.scopes.bind(name, pos, Entity::Typedef(ty));
                Ok(())
            }
            Some((Entity::Typedef(_), earlier)) => {
                Err(self.conflict(name, pos, earlier, "conflicting types for"))
            }
            _ => self.bind_new(name, pos, Entity::Typedef(ty)),
        }
    }

    pub(super) fn new_local(&mut self, name: Symbol, pos: Pos, ty: Type) -> LocalId {
        self.unit.locals.push(Local {
            name,
            pos,
            ty,
            align: 0,
            address_taken: false,
            assigned: false,
            replaced: false,
            is_register: false,
            is_never_filled: false,
            bypassed: false,
            keeps_stack: false,
            register_name: Symbol::EMPTY,
            cleanup: None,
            outer_guard: None,
        })
    }

    fn declare_local(&mut self, declaration: &Declaration) -> Result<LocalId> {
        let &Declaration { name, pos, ty, ref attributes, .. } = declaration;
        if !attributes.section.is_empty() || attributes.has(Marks::WEAK) {
            let problem = "is automatic, and so cannot be weak or have a section";
            return Err(self.declaration_error(declaration, problem));
        }
        let id = self.new_local(name, pos, ty);
        self.lint_shadowing(name, ty, pos);
        self.note_declaration(id, attributes.marks, None);
        self.post_notice(Noticed::Local(id), attributes, pos);
        self.bind_new(name, pos, Entity::Local(id))?;
        let local = &mut self.unit.locals[id];
        local.align = attributes.align;
        local.is_never_filled = attributes.has(Marks::NEVER_FILLED);
        local.is_register = declaration.storage == Storage::Register;
        local.register_name = declaration.asm_name;
        Ok(id)
    }

    pub(super) fn declare_linked(&mut self, declaration: &Declaration) -> Result<GlobalId> {
        let &Declaration { name, pos, ty, storage, .. } = declaration;
        if declaration.thread_local && self.types().is_function(ty) {
            return Err(self.not_an_object(declaration));
        }
        let id = match self.linked.get(name) {
            Some(id) => self.redeclare(id, declaration).map(|()| id)?,
            None => {
                let linkage =
                    if storage == Storage::Static { Linkage::Internal } else { Linkage::External };
                let id = self.unit.globals.push(Global {
                    thread_local: declaration.thread_local,
                    ..Global::new(name, pos, ty, linkage)
                });
                self.linked.replace(name, Some(id));
                id
            }
        };
        if !matches!(self.scopes.find_here(Namespace::Ordinary, name), Some(bound) if matches!(bound.entity, Entity::Global(same) if same == id))
        {
            self.bind_new(name, pos, Entity::Global(id))?;
        }
        self.merge_attributes(id, declaration);
        self.apply_option_pragmas(id, declaration);
        let global = &mut self.builder.unit.globals[id];
        global.attributes.visibility =
            global.attributes.visibility.or(self.visibilities.last().copied());
        if self.scopes.is_file_scope() {
            global.inline |= declaration.inline;
            global.external_in_c99 |= !declaration.inline || storage == Storage::Extern;
            global.external_in_gnu89 |= declaration.inline && storage != Storage::Extern;
        }
        if !declaration.asm_name.is_empty() {
            self.rename(id, declaration.asm_name, pos);
        }
        Ok(id)
    }

    /// A pragma counts as an attribute of this declaration, and one that is written includes it.
    pub(super) fn apply_option_pragmas(&mut self, id: GlobalId, declaration: &Declaration) {
        let global = &mut self.builder.unit.globals[id];
        let by_pragma = self.option_pragmas.options;
        let is_open = matches!(global.definition, Definition::None);
        if is_open && !by_pragma.is_empty() && declaration.attributes.options.is_empty() {
            global.attributes.options = by_pragma;
        }
        let by_pragma = self.option_pragmas.features;
        if by_pragma != self.session.default_features() && declaration.attributes.features.is_none()
        {
            global.attributes.features = Some(by_pragma);
        }
    }

    pub(super) fn merge_attributes(&mut self, id: GlobalId, declaration: &Declaration) {
        let (session, later) = (self.session, &declaration.attributes);
        let attributes = &mut self.unit.globals[id].attributes;
        let (versions, deallocators) = (attributes.versions, attributes.contract.deallocators);
        attributes.merge(later);
        if !versions.is_empty() && !later.versions.is_empty() {
            let both = [session.bytes(versions), session.bytes(later.versions)].concat();
            attributes.versions = session.intern_copy(&both);
        }
        if !deallocators.is_empty() && !later.contract.deallocators.is_empty() {
            let both =
                [deallocators, later.contract.deallocators].map(|it| session.bytes(it)).concat();
            attributes.contract.deallocators = session.intern_copy(&both);
        }
        if !later.section.is_empty() && later.section != attributes.section {
            let message = format_args!(
                "the section '{}' is ignored, because an earlier declaration names '{}'",
                session.text(later.section),
                session.text(attributes.section)
            );
            session.warn(Warning::Attributes, declaration.pos, message);
        }
    }

    pub(super) fn redeclare(&mut self, id: GlobalId, declaration: &Declaration) -> Result<()> {
        let &Declaration { name, pos, ty, storage, .. } = declaration;
        let (earlier, types) = (&self.unit.globals[id], self.types());
        let is_function = types.is_function(ty);
        let compatible = types.are_compatible(earlier.ty, ty);
        if !compatible && !self.overrides_implicit_declaration(id, ty, pos) {
            let reported = self.error(
                pos,
                format_args!(
                    "conflicting types for '{}': {}",
                    self.session.text(name),
                    self.quote(ty)
                ),
            );
            self.session.note(
                earlier.pos,
                format_args!(
                    "the earlier {}declaration has type {}",
                    if earlier.attributes.has(Marks::IMPLICIT) { "implicit " } else { "" },
                    self.quote(earlier.ty)
                ),
            );
            return Err(reported);
        }
        let replaces_inline = earlier.is_replaceable(self.session.gnu89_inline());
        let problem = match (earlier.linkage, storage) {
            (Linkage::External, Storage::Static) if !replaces_inline => {
                "static declaration follows non-static declaration of"
            }
            (Linkage::Internal, Storage::None) if !is_function => {
                "non-static declaration follows static declaration of"
            }
            _ if earlier.thread_local != declaration.thread_local
                && !self.threadprivate.contains(&id) =>
            {
                "thread-local and ordinary declarations of"
            }
            _ => {
                let merged = if compatible {
                    self.builder.unit.types.composite(ty, self.unit.globals[id].ty)
                } else {
                    ty
                };
                let global = &mut self.unit.globals[id];
                global.ty = merged;
                global.attributes.marks -= Marks::IMPLICIT;
                if storage == Storage::Static && replaces_inline {
                    (global.linkage, global.definition) = (Linkage::Internal, Definition::None);
                }
                return Ok(());
            }
        };
        Err(self.conflict(name, pos, earlier.pos, problem))
    }

    /// gcc lets a `void` function follow its implicit declaration, and any function follow that of a
    /// library function, whose type the program never gave.
    fn overrides_implicit_declaration(&self, id: GlobalId, ty: Type, pos: Pos) -> bool {
        let (earlier, types) = (&self.unit.globals[id], self.types());
        let (Some(old), Some(new)) = (types.as_function(earlier.ty), types.as_function(ty)) else {
            return false;
        };
        let overrides = earlier.attributes.has(Marks::IMPLICIT)
            && (new.result.is(Type::VOID) || old.prototyped);
        if overrides {
            self.session.warn(
                Warning::Unnamed,
                pos,
                "the type conflicts with an earlier implicit declaration",
            );
        }
        overrides
    }

    pub fn declared_type(&self, declared: Declared) -> Type {
        match declared {
            Declared::Typedef => Type::VOID,
            Declared::Local(local) => self.unit.locals[local].ty,
            Declared::Global(global) => self.unit.globals[global].ty,
        }
    }

    /// Finishes a declaration. The initializer comes with the type that it completed.
    pub fn define(
        &mut self,
        declared: Declared,
        declaration: &Declaration,
        initializer: Option<(Type, Initializer)>,
    ) -> Result<()> {
        let ty = initializer.as_ref().map_or(self.declared_type(declared), |&(ty, _)| ty);
        let initializer = initializer.map(|(_, initializer)| initializer);
        if declaration.attributes.has(Marks::CONSTEXPR) && initializer.is_none() {
            return Err(self.declaration_error(declaration, "is constexpr, but has no initializer"));
        }
        let value = initializer
            .as_ref()
            .and_then(|it| it.items.first()?.value)
            .filter(|_| self.types().is_scalar(ty));
        match declared {
            Declared::Typedef => return Ok(()),
            Declared::Local(local) => self.define_local(local, declaration, ty, initializer)?,
            Declared::Global(global) => self.define_global(global, declaration, ty, initializer)?,
        }
        if let Some(value) = value.filter(|_| {
            ty.qualifiers == Qualifiers::CONST && !declaration.attributes.has(Marks::WEAK)
        }) {
            self.known_values.insert(declared, value);
        }
        Ok(())
    }

    pub(super) fn require_size(&self, name: Symbol, pos: Pos, ty: Type) -> Result<()> {
        if self.types().is_complete(ty) {
            return Ok(());
        }
        Err(self.error(
            pos,
            format_args!(
                "'{}' has the incomplete type '{}'",
                self.session.text(name),
                self.spell(ty)
            ),
        ))
    }

    fn define_local(
        &mut self,
        local: LocalId,
        declaration: &Declaration,
        ty: Type,
        initializer: Option<Initializer>,
    ) -> Result<()> {
        let pos = declaration.pos;
        self.require_size(declaration.name, pos, ty)?;
        self.unit.locals[local].ty = ty;
        self.note_definition(local, initializer.is_some());
        if let Some(function) = declaration.attributes.cleanup {
            let (callee, object) = (self.global(function, pos), self.local(local, pos));
            let argument = self.address(object, ty, pos);
            self.unit.locals[local].cleanup = Some(self.call(callee, &[argument], pos)?);
        }
        let kind = if self.types().has_variable_size(ty) {
            self.usage.handles_memory = true;
            StmtKind::DeclareArray(local, self.size_of_type(ty, pos)?)
        } else {
            StmtKind::Declare(
                local,
                initializer.map(|it| self.automatic_initializer(ty, it, pos)).transpose()?,
            )
        };
        self.emit(kind, pos);
        self.open_local(
            local,
            declaration.attributes.cleanup.is_some() || self.types().is_variably_modified(ty),
        );
        Ok(())
    }

    fn define_global(
        &mut self,
        id: GlobalId,
        declaration: &Declaration,
        ty: Type,
        initializer: Option<Initializer>,
    ) -> Result<()> {
        let global = &self.unit.globals[id];
        if self.types().has_variable_size(ty) {
            return Err(
                self.declaration_error(declaration, "is static, but its size is not constant")
            );
        }
        if global.attributes.has(Marks::IN_REGISTER) {
            let problem = "is a global register variable, and so cannot have an initializer";
            return initializer
                .map_or(Ok(()), |_| Err(self.declaration_error(declaration, problem)));
        }
        let definition = match (initializer, &global.definition) {
            (Some(_), _) if global.linkage != Linkage::None && !self.is_file_scope() => {
                return Err(
                    self.declaration_error(declaration, "has both 'extern' and an initializer")
                );
            }
            (Some(_), Definition::Data(_)) => {
                return Err(self.conflict(
                    global.name,
                    declaration.pos,
                    global.pos,
                    "redefinition of",
                ));
            }
            (Some(initializer), _) => Definition::Data(Box::new(self.image(ty, &initializer)?)),
            (None, Definition::None)
                if declaration.storage != Storage::Extern
                    && !self.types().is_function(ty)
                    && !global.attributes.has(Marks::WEAK_REFERENCE) =>
            {
                if global.linkage == Linkage::None {
                    self.require_size(declaration.name, declaration.pos, ty)?;
                }
                Definition::Tentative
            }
            (None, _) => return Ok(()),
        };
        let global = &mut self.unit.globals[id];
        (global.definition, global.ty, global.pos) = (definition, ty, declaration.pos);
        Ok(())
    }

    /// A nameless object with static storage.
    pub fn anonymous_global(
        &mut self,
        ty: Type,
        initializer: &Initializer,
        pos: Pos,
    ) -> Result<ExprId> {
        let definition = Definition::Data(Box::new(self.image(ty, initializer)?));
        let global = self
            .unit
            .globals
            .push(Global { definition, ..Global::new(Symbol::EMPTY, pos, ty, Linkage::None) });
        Ok(self.add(ExprKind::Global(global), ty, pos))
    }
}
