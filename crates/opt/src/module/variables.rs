//! Finds the local variables of a module whose addresses go nowhere but into its loads and stores.
//! No pointer can lead to one, and if nothing writes it, it is a constant.

use keel_ir::analysis::Cfg;
use keel_ir::{Definition, EntityRef, Function, Module, Op, Symbol, SymbolKind, Value};
use rayon::ThreadPool;

use super::{ModuleContext, ModulePass};
use crate::Error;
use crate::analysis::memory::escape::Pointers;

pub const PASS: ModulePass = ModulePass { name: "confine-variables", run, is_required: false };

/// More zeros than this are better left out of the file than made read-only.
const LARGEST_BLANK_CONSTANT: u64 = 64;

fn run(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    cx.shared.confined = confine(cx.module, cx.pool);
    Ok(())
}

/// Says by symbol which variables are confined, and marks those that are constant.
fn confine(module: &mut Module, pool: Option<&ThreadPool>) -> Vec<bool> {
    let mut confined = candidates(module);
    if !confined.contains(&true) {
        return confined;
    }
    let functions: Vec<&Function> = module.defined_functions().collect();
    let uses = super::flat_map(pool, &functions, |function| uses_in(module, function, &confined));
    let mut written = vec![false; confined.len()];
    for Use { symbol, escapes, writes } in uses {
        confined[symbol.index()] &= !escapes;
        written[symbol.index()] |= writes;
    }
    for (symbol, entry) in &mut module.symbols {
        if let Definition::Data(data) = &mut entry.definition
            && confined[symbol.index()]
            && !written[symbol.index()]
        {
            data.read_only = data.size <= LARGEST_BLANK_CONSTANT || !data.chunks.is_empty();
        }
    }
    confined
}

fn candidates(module: &Module) -> Vec<bool> {
    let mut candidates: Vec<bool> = module
        .symbols
        .values()
        .map(|entry| {
            let is_variable =
                matches!(&entry.definition, Definition::Data(data) if !data.read_only);
            is_variable
                && entry.kind == SymbolKind::Data
                && entry.linkage.is_local()
                && !entry.used
                && entry.section.is_none()
        })
        .collect();
    for entry in module.symbols.values() {
        match &entry.definition {
            Definition::Data(data) => {
                data.relocations.iter().for_each(|it| candidates[it.symbol().index()] = false)
            }
            Definition::Alias(symbol) => candidates[symbol.index()] = false,
            _ => {}
        }
    }
    candidates
}

struct Use {
    symbol: Symbol,
    escapes: bool,
    writes: bool,
}

fn uses_in(module: &Module, function: &Function, candidates: &[bool]) -> Vec<Use> {
    let candidate = |value: Value| {
        let node = &function[value];
        (node.op == Op::SymbolAddress && candidates[node.symbol().index()]).then(|| node.symbol())
    };
    if function.all_values().all(|value| candidate(value).is_none()) {
        return Vec::new();
    }
    let pointers = Pointers::of_objects(module, function, &Cfg::of(function));
    let others = pointers.addresses.iter().enumerate().skip(function.slots.len());
    others
        .filter_map(|(root, &address)| {
            let uses = pointers.uses(root);
            Some(Use {
                symbol: candidate(address)?,
                escapes: !uses.is_private(),
                writes: uses.is_written,
            })
        })
        .collect()
}
