//! Lowers a checked [`Unit`] to IR, through the public builder.
//!
//! It starts from the definitions that the object file must have and follows their references, so
//! a static or inline function that nothing uses costs nothing here. The checker has refused what
//! is invalid; the few errors left are about what the IR cannot express, and lowering goes on past them.

mod alias;
mod amend;
mod asm;
mod atomic;
mod bit_field;
mod branch;
mod call;
mod counted;
mod debug;
mod debug_types;
mod environment;
mod expression;
mod fill;
mod function;
mod global_register;
mod initialize;
mod intrinsic;
mod kept;
mod library;
mod nested;
mod nonlocal;
mod object_size;
mod outline;
mod passing;
mod place;
mod primitive;
mod restrict;
mod sanitize;
mod segment;
mod shapes;
mod signature;
mod soft_float;
mod statement;
mod symbols;
mod trapping;
mod unwind;
mod vector;
mod wide_sync;
mod wrapped_call;

use std::cell::OnceCell;
use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use keel_ir::{AggregateId, FileId, LineColumn, Module, Position, Scope, SignatureId, Symbol};
use rustc_hash::FxHashMap;

use crate::ast::{GlobalId, Unit};
use crate::names::{self, SymbolMap};
use crate::session::Session;
use crate::source::{Location, Pos};
use crate::types::TypeId;
use alias::AliasClasses;
pub use amend::{Amend, ProfileFault, ProfileWarning};
use debug::Described;

pub fn lower<'a>(session: &'a Session<'a>, unit: &Unit, amend: Amend<'_>) -> Module {
    let mut lowering = ModuleLowering {
        may_have_loops: false,
        has_jump_routines: false,
        session,
        unit,
        module: Module::new(session.text(session.main_name())),
        symbols: SecondaryMap::new(),
        definitions: SymbolMap::default(),
        pending: VecDeque::new(),
        strings: FxHashMap::default(),
        signatures: SecondaryMap::new(),
        aggregates: SecondaryMap::new(),
        widest_vector: None,
        section_users: FxHashMap::default(),
        classes: AliasClasses::default(),
        files: SymbolMap::default(),
        described: Described::default(),
        descriptions: Default::default(),
        addressed_wrappers: OnceCell::new(),
    };
    lowering.module.top_level_asm.clone_from(&unit.top_level_asm);
    lowering.module.symbols_at_null = !session.options.functions.null_is_vacant;
    if session.options.debug {
        lowering.begin_debug_info();
    }
    lowering.fix_registers();
    lowering.define_all();
    lowering.list_library_functions();
    if session.options.links_modules {
        lowering.set_alias_keys();
    }
    if session.options.debug {
        lowering.finish_debug_info();
    }
    if !session.has_errors() {
        lowering.amend(amend);
    }
    lowering.module
}

struct ModuleLowering<'u, 'a> {
    session: &'a Session<'a>,
    unit: &'u Unit,
    module: Module,
    symbols: SecondaryMap<GlobalId, Option<Symbol>>,
    /// Of the function being lowered. Its calls' signatures and layouts depend on it.
    widest_vector: Option<keel_ir::Type>,
    /// For each link name, the global that defines it; several may declare it.
    definitions: SymbolMap<Option<GlobalId>>,
    /// Symbols that have been referred to, and whose definitions are still to be lowered.
    pending: VecDeque<(GlobalId, Symbol)>,
    /// By contents and alignment, so that equal literals are one object.
    strings: FxHashMap<(&'u [u8], u32), Symbol>,
    /// For function types with a prototype and no `...`.
    signatures: SecondaryMap<TypeId, Option<SignatureId>>,
    aggregates: SecondaryMap<TypeId, Option<AggregateId>>,
    /// The first object in each named section that is, or is not, a constant.
    section_users: FxHashMap<(names::Symbol, bool), names::Symbol>,
    classes: AliasClasses,
    files: SymbolMap<Option<FileId>>,
    described: Described,
    descriptions: sanitize::Descriptions,
    /// The functions with a wrapper whose addresses the unit takes.
    addressed_wrappers: OnceCell<Vec<GlobalId>>,
    may_have_loops: bool,
    has_jump_routines: bool,
}

impl ModuleLowering<'_, '_> {
    fn position(&mut self, pos: Pos) -> Position {
        self.position_in(pos, None)
    }

    fn position_in(&mut self, pos: Pos, scope: Option<Scope>) -> Position {
        let Location { file, line, column, .. } = self.session.locate(pos);
        let file = self.file(file);
        self.module.sources.add_position_in(LineColumn { file, line, column }, scope)
    }

    fn file(&mut self, name: names::Symbol) -> FileId {
        self.files.get(name).unwrap_or_else(|| {
            let file = self.module.sources.add_file(self.session.text(name));
            self.files.replace(name, Some(file));
            file
        })
    }
}
