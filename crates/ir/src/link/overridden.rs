//! Takes back the external definitions that others override.
//!
//! ```text
//! weak function f;  alias g = f     =>     external f;  internal function f.overridden.0;  alias g = f.overridden.0
//! ```

use rustc_hash::FxHashMap;

use crate::{DataTarget, Definition, Linkage, Module, Symbol, Visibility};

/// Makes references of these symbols. Aliases and labels stay with the body that they were made for.
pub fn withdraw(module: &mut Module, symbols: &[Symbol]) {
    let mut moved = FxHashMap::default();
    for &symbol in symbols {
        if module.symbols[symbol].definition != Definition::None {
            moved.insert(symbol, move_to_local(module, symbol));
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

fn move_to_local(module: &mut Module, symbol: Symbol) -> Symbol {
    let data = &mut module.symbols[symbol];
    let (definition, kept) = (std::mem::take(&mut data.definition), data.clone());
    (data.linkage, data.attributes) = (Linkage::External, Default::default());
    (data.section, data.used, data.retained) = (None, false, false);

    let mut names = (0..).map(|number| format!("{}.overridden.{number}", kept.name()));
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
