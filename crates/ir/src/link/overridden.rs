//! Takes back the external definitions that others override, and the bodies that are only for inlining.
//!
//! ```text
//! weak function f;  alias g = f     =>     external f;  internal function f.overridden.0;  alias g = f.overridden.0
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{DataTarget, Definition, Linkage, Module, Op, Symbol, Visibility};

/// Makes references of these symbols. Aliases and labels stay with the body that they were made for.
pub fn withdraw(module: &mut Module, symbols: &[Symbol]) {
    let mut moved = FxHashMap::default();
    for &symbol in symbols {
        if module.symbols[symbol].definition != Definition::None {
            moved.insert(symbol, move_to_local(module, symbol, "overridden"));
        }
    }
    let follow = |symbol: &mut Symbol| *symbol = *moved.get(symbol).unwrap_or(symbol);
    for data in module.symbols.values_mut().take_while(|_| !moved.is_empty()) {
        match &mut data.definition {
            Definition::Alias(target) | Definition::Resolver(target) => follow(target),
            Definition::Data(contents) => {
                for relocation in &mut contents.relocations {
                    if let DataTarget::Label { function, .. }
                    | DataTarget::LabelDifference { function, .. } = &mut relocation.target
                    {
                        follow(function);
                    }
                }
            }
            Definition::None | Definition::Function => {}
        }
    }
}

/// An inline-only body stands for the real function only in the calls of its own module. Unless a
/// module has the real one, it becomes a local function that those call.
pub(super) fn confine_inline_bodies(modules: &mut [Module]) {
    let symbols = modules.iter().flat_map(|module| module.symbols.values());
    let real = symbols.filter(|it| it.is_defined_here() && !it.linkage.is_local());
    let real: FxHashSet<String> = real.map(|it| it.name().to_owned()).collect();
    for module in modules {
        let mut moved = FxHashMap::default();
        for symbol in module.symbols.keys() {
            let data = &module.symbols[symbol];
            if data.linkage == Linkage::InlineOnly
                && module.function(symbol).is_some()
                && !real.contains(data.name())
            {
                moved.insert(symbol, move_to_local(module, symbol, "inline"));
            }
        }
        for function in module.functions.values_mut().flatten().take_while(|_| !moved.is_empty()) {
            for call in function.all_values() {
                let callee = (function[call].op == Op::Call).then(|| function.direct_callee(call));
                if let Some(&local) = callee.flatten().and_then(|callee| moved.get(&callee)) {
                    function.operands_mut(call)[0] = function.symbol_address(local);
                }
            }
        }
    }
}

fn move_to_local(module: &mut Module, symbol: Symbol, suffix: &str) -> Symbol {
    let data = &mut module.symbols[symbol];
    let (definition, kept) = (std::mem::take(&mut data.definition), data.clone());
    (data.linkage, data.attributes) = (Linkage::External, Default::default());
    (data.section, data.used, data.retained) = (None, false, false);

    let mut names = (0..).map(|number| format!("{}.{suffix}.{number}", kept.name()));
    let name = names.find(|name| module.lookup(name).is_none()).expect("some number is free");
    let local = module.declare(&name, kept.kind);
    let mut data = kept.renamed(&name);
    // A linker keeps such bytes too, and a table in that section counts on them.
    data.used |= data.section.is_some() && data.linkage != Linkage::InlineOnly;
    (data.linkage, data.visibility) = (Linkage::Internal, Visibility::Default);
    data.definition = definition;
    module.symbols[local] = data;
    if let Some(mut function) = module.functions[symbol].take() {
        function.symbol = local;
        module.functions[local] = Some(function);
    }
    if let Some(debug) = &mut module.debug {
        debug.functions[local] = debug.functions[symbol].take();
    }
    local
}
