//! Appends a module's debug information to the linked module's, in which it stays a unit of its own.

use cranelift_entity::EntityRef;

use super::renumber::Renumbering;
use crate::debug::{
    Count, DebugInfo, FunctionType, MacroStep, SourceUnit, Storage, TypeDescription,
};
use crate::{FileId, Module};

/// The module's sources must have been appended last.
pub fn append(
    module: &mut Module,
    linked: &mut Module,
    renumbering: &Renumbering,
    is_taken: &[bool],
) {
    let Some(mut info) = module.debug.take() else { return };
    let mut files = FileId::new(0)..FileId::new(linked.sources.files().len());
    renumbering.sources.files.apply(&mut files.start);
    let all = linked.debug.get_or_insert_default();
    move_tables(&mut info, all, renumbering, is_taken);

    let mut units = std::mem::take(&mut info.units);
    for unit in &mut units {
        renumbering.sources.files.apply_each([&mut unit.files.start, &mut unit.files.end]);
    }
    if units.is_empty() {
        units.push(SourceUnit { name: module.name.clone(), files, own: *info });
    }
    units.iter_mut().for_each(|unit| renumber_lists(&mut unit.own, renumbering));
    all.units.append(&mut units);
}

fn move_tables(
    info: &mut DebugInfo,
    all: &mut DebugInfo,
    renumbering: &Renumbering,
    is_taken: &[bool],
) {
    let (shifts, positions) = (renumbering.debug, renumbering.sources.positions);
    for (_, mut ty) in std::mem::take(&mut info.types) {
        renumber_type(&mut ty, renumbering);
        all.types.push(ty);
    }
    for (_, mut variable) in std::mem::take(&mut info.variables) {
        shifts.types.apply(&mut variable.ty);
        positions.apply(&mut variable.position);
        if let Storage::Static(Some(symbol)) = &mut variable.storage {
            *symbol = renumbering.symbol(*symbol);
        }
        all.variables.push(variable);
    }
    for (_, mut scope) in std::mem::take(&mut info.scopes) {
        shifts.scopes.apply_each(&mut scope.parent);
        shifts.variables.apply_each(&mut scope.variables);
        all.scopes.push(scope);
    }
    for (symbol, function) in std::mem::take(&mut info.functions).iter_mut() {
        let Some(mut function) = function.take().filter(|_| is_taken[symbol.index()]) else {
            continue;
        };
        renumber_function_type(&mut function.ty, renumbering);
        shifts.scopes.apply(&mut function.scope);
        positions.apply_each([&mut function.start, &mut function.end]);
        all.functions[renumbering.symbol(symbol)] = Some(function);
    }
}

fn renumber_lists(own: &mut DebugInfo, renumbering: &Renumbering) {
    renumbering.debug.variables.apply_each(&mut own.globals);
    renumbering.debug.types.apply_each(&mut own.kept_types);
    for step in &mut own.macros {
        if let MacroStep::Enter { file, .. } = step {
            renumbering.sources.files.apply(file);
        }
    }
}

fn renumber_type(description: &mut TypeDescription, renumbering: &Renumbering) {
    use TypeDescription::*;
    let types = renumbering.debug.types;
    match description {
        Basic { .. } => {}
        Pointer(inner) | Qualified(_, inner) => types.apply_each(inner),
        Named { position, ty, .. } => {
            renumbering.sources.positions.apply(position);
            types.apply_each(ty);
        }
        Array { element, count } => {
            types.apply(element);
            if let Count::Variable(length) = count {
                renumbering.debug.variables.apply(length);
            }
        }
        Vector { element: inner, .. } | Enumeration { underlying: inner, .. } => types.apply(inner),
        Record { members, .. } => types.apply_each(members.iter_mut().map(|it| &mut it.ty)),
        Function(function) => renumber_function_type(function, renumbering),
    }
}

fn renumber_function_type(ty: &mut FunctionType, renumbering: &Renumbering) {
    let parameters = ty.parameters.iter_mut().flatten();
    renumbering.debug.types.apply_each(parameters.chain(&mut ty.result));
}
