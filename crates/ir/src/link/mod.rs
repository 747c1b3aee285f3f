//! Makes one module of several, so that the optimizer sees across them.
//!
//! ```text
//! a: external f;  internal n;  call f          external function f;  internal n;  internal n.1
//! b: function f;  internal n;  load n     =>   call f;  load n.1
//! ```
//!
//! Symbols are resolved by a linker's rules. Bodies are moved, and their handles renumbered in place.

mod classes;
mod debug;
mod declarations;
mod names;
mod overridden;
mod renumber;
mod symbols;

pub use declarations::{Declaration, Mismatch, mismatches};
pub use names::{assembly_texts, is_runtime_name, words};
pub use overridden::withdraw;
pub(crate) use renumber::{Shift, SourceShifts};

use self::classes::SharedClasses;
use self::renumber::Renumbering;
use crate::{EntityRef, Initializer, Module, Symbol};

/// Why modules cannot be linked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    #[error("'{symbol}' is defined in both '{first}' and '{second}'")]
    DefinedTwice { symbol: String, first: String, second: String },
    #[error("'{symbol}' is thread-local in only one of '{first}' and '{second}'")]
    ThreadLocalInOne { symbol: String, first: String, second: String },
    #[error("assembly in '{module}' names its local '{symbol}', and that name is taken")]
    NameTaken { symbol: String, module: String },
    #[error("'{first}' and '{second}' differ in {what}")]
    Differ { what: &'static str, first: String, second: String },
}

/// What two modules must agree in to be linked, and do not.
pub fn difference(a: &Module, b: &Module) -> Option<&'static str> {
    fn personality(module: &Module) -> Option<&str> {
        module.personality.map(|symbol| module.symbols[symbol].name())
    }
    fn renamed_routines(module: &Module) -> impl Iterator<Item = (&String, &String)> {
        module.routine_names.iter().filter(|(standard, name)| standard != name)
    }
    fn registers(module: &Module) -> impl Iterator<Item = (&str, Option<&str>)> {
        let name = |symbol: Symbol| module.symbols[symbol].name();
        module.fixed_registers.iter().map(move |it| (it.name.as_str(), it.variable.map(name)))
    }
    let agreements = [
        (a.relocation_model == b.relocation_model, "their relocation models"),
        (a.ignore_interposition == b.ignore_interposition, "whether they heed interposition"),
        (a.symbols_at_null == b.symbols_at_null, "whether symbols may be at null"),
        (a.largest_near_object == b.largest_near_object, "their code models"),
        (personality(a) == personality(b), "their personalities"),
        (renamed_routines(a).eq(renamed_routines(b)), "their names for the C library's functions"),
        (registers(a).eq(registers(b)), "their fixed registers"),
    ];
    agreements.into_iter().find(|(agree, _)| !agree).map(|(_, what)| what)
}

/// Links modules, whose order decides among weak definitions and among constructors. What was
/// external stays so: [`Module::internalize`] what nothing else refers to.
pub fn link(name: &str, mut modules: Vec<Module>) -> Result<Module, LinkError> {
    let mut linked = Module::new(name);
    let Some(first) = modules.first() else { return Ok(linked) };
    if let Some((what, other)) = modules.iter().find_map(|it| Some((difference(first, it)?, it))) {
        let (first, second) = (first.name.clone(), other.name.clone());
        return Err(LinkError::Differ { what, first, second });
    }
    if modules.len() > 1 {
        overridden::confine_inline_bodies(&mut modules);
    }
    let resolved = symbols::resolve(&mut modules, &mut linked)?;
    take_settings(&mut linked, &modules[0], &resolved[0].symbols);
    let mut classes = SharedClasses::default();
    for (mut module, resolved) in modules.into_iter().zip(resolved) {
        let renumbering =
            Renumbering::new(&mut module, &mut linked, &mut classes, resolved.symbols);
        debug::append(&mut module, &mut linked, &renumbering, &resolved.is_taken);
        append(module, &mut linked, &renumbering, &resolved.is_taken);
    }
    Ok(linked)
}

/// Those that all modules agree in.
fn take_settings(linked: &mut Module, first: &Module, symbols: &[Symbol]) {
    linked.relocation_model = first.relocation_model;
    linked.ignore_interposition = first.ignore_interposition;
    linked.symbols_at_null = first.symbols_at_null;
    linked.largest_near_object = first.largest_near_object;
    linked.personality = first.personality.map(|symbol| symbols[symbol.index()]);
    linked.fixed_registers.clone_from(&first.fixed_registers);
    for variable in linked.fixed_registers.iter_mut().filter_map(|it| it.variable.as_mut()) {
        *variable = symbols[variable.index()];
    }
}

/// `is_taken` says by symbol whether the linked module has this module's account of it.
fn append(mut module: Module, linked: &mut Module, renumbering: &Renumbering, is_taken: &[bool]) {
    for (old, mut data) in module.symbols.into_iter().filter(|(old, _)| is_taken[old.index()]) {
        let new = renumbering.symbol(old);
        renumbering.symbol_data(&mut data);
        data.asm_before = data.asm_before.map(|bytes| linked.top_level_asm.len() + bytes);
        if data.name() != linked.symbols[new].name() {
            data = data.renamed(linked.symbols[new].name());
        }
        linked.symbols[new] = data;
        if let Some(mut function) = module.functions[old].take() {
            renumbering.function(&mut function);
            linked.functions[new] = Some(function);
        }
    }
    let moved = |it: &Initializer| Initializer { function: renumbering.symbol(it.function), ..*it };
    linked.constructors.extend(module.constructors.iter().map(moved));
    linked.destructors.extend(module.destructors.iter().map(moved));
    if !module.top_level_asm.is_empty() {
        linked.top_level_asm.extend(module.top_level_asm.into_iter().chain(*b"\n"));
    }
    linked.routine_names.append(&mut module.routine_names);
    linked.executable_stack |= module.executable_stack;
    linked.has_checks |= module.has_checks;
}
