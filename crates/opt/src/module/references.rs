//! Which symbols each definition of a module mentions: the call graph, and what is needed at all.

use crate::lower::Runtime;
use keel_ir::analysis::{Cfg, Groups};
use keel_ir::{Definition, EntityRef, Function, Linkage, Module, Op, Symbol, Target};
use rayon::ThreadPool;

use super::{ModuleContext, ModulePass, flat_map};
use crate::Error;

pub const DROP_UNUSED: ModulePass =
    ModulePass { name: "drop-unused", run: drop_unused, is_required: true };
pub const DROP_INLINE_ONLY: ModulePass =
    ModulePass { name: "drop-inline-only", run: drop_inline_only_bodies, is_required: true };

#[derive(Clone, Copy)]
struct Reference {
    to: Symbol,
    is_call: bool,
}

pub struct References {
    by_source: Groups<Symbol, Reference>,
}

impl References {
    pub fn compute(module: &Module, pool: Option<&ThreadPool>) -> References {
        let sources: Vec<Symbol> = module.symbols.keys().collect();
        let pairs = flat_map(pool, &sources, |&source| {
            let mut pairs = Vec::new();
            let mut add =
                |to: Symbol, is_call: bool| pairs.push((source, Reference { to, is_call }));
            match &module.symbols[source].definition {
                Definition::Data(data) => {
                    data.relocations.iter().for_each(|relocation| add(relocation.symbol(), false))
                }
                Definition::Alias(to) | Definition::Resolver(to) => add(*to, false),
                _ => module
                    .function(source)
                    .into_iter()
                    .for_each(|function| mentions(function, &mut add)),
            }
            pairs
        });
        References { by_source: Groups::collect(module.symbols.len(), pairs.iter().copied()) }
    }

    /// Drops each local or inline-only definition that nothing visible from outside leads to.
    /// Says by symbol which are needed.
    pub fn drop_unused(&self, module: &mut Module) -> Vec<bool> {
        let mut needed = vec![false; module.symbols.len()];
        let mut worklist: Vec<Symbol> = roots(module).collect();
        while let Some(symbol) = worklist.pop() {
            if !std::mem::replace(&mut needed[symbol.index()], true) {
                worklist.extend(self.by_source.get(symbol).iter().map(|reference| reference.to));
            }
        }
        for symbol in module.symbols.keys().filter(|symbol| !needed[symbol.index()]) {
            undefine(module, symbol);
        }
        needed
    }

    /// For each symbol: if it is local and only calls mention it, how many; else zero.
    pub fn call_counts(&self, module: &Module, target: &Target) -> Vec<u32> {
        let mut counts: Vec<_> =
            module.symbols.values().map(|data| data.linkage.is_local().then_some(0)).collect();
        // Lowering may yet add calls of a local `memcpy`.
        let routines = Runtime::symbols_in(module, target);
        roots(module).chain(routines).for_each(|root| counts[root.index()] = None);
        for reference in module.symbols.keys().flat_map(|source| self.by_source.get(source)) {
            let count = &mut counts[reference.to.index()];
            *count = count.filter(|_| reference.is_call).map(|count| count + 1);
        }
        counts.into_iter().map(Option::unwrap_or_default).collect()
    }

    /// For each symbol: whether any definition mentions it.
    pub fn mentioned(&self, module: &Module) -> Vec<bool> {
        let mut is_mentioned = vec![false; module.symbols.len()];
        for reference in module.symbols.keys().flat_map(|source| self.by_source.get(source)) {
            is_mentioned[reference.to.index()] = true;
        }
        is_mentioned
    }

    /// The defined functions, in groups that mention only earlier groups, except where a
    /// depth-first search closes a cycle. A function whose address is passed counts as a callee:
    /// inlining may make it one.
    pub fn waves(&self, module: &Module) -> Vec<Vec<Symbol>> {
        let mut waves: Vec<Vec<Symbol>> = Vec::new();
        let mut heights: Vec<Option<usize>> = vec![None; module.symbols.len()];
        let mut seen = vec![false; module.symbols.len()];
        let mut stack = Vec::new();
        // Starting from the outside makes the search cut a cycle at its rarely taken way back.
        let starts = roots(module).chain(module.symbols.keys());
        for start in starts.filter(|&start| module.function(start).is_some()) {
            if !std::mem::replace(&mut seen[start.index()], true) {
                stack.push((start, self.by_source.get(start).iter()));
            }
            while let Some((symbol, references)) = stack.last_mut() {
                if let Some(next) = references
                    .find(|next| !seen[next.to.index()] && module.function(next.to).is_some())
                {
                    seen[next.to.index()] = true;
                    stack.push((next.to, self.by_source.get(next.to).iter()));
                    continue;
                }
                let below = self
                    .by_source
                    .get(*symbol)
                    .iter()
                    .filter_map(|reference| heights[reference.to.index()]);
                let height = below.max().map_or(0, |highest| highest + 1);
                heights[symbol.index()] = Some(height);
                waves.resize(waves.len().max(height + 1), Vec::new());
                waves[height].push(*symbol);
                stack.pop();
            }
        }
        waves
    }
}

/// Drops what nothing needs, and gives the symbols that the rest expects another module to define.
pub fn trim(module: &mut Module) -> Vec<Symbol> {
    let needed = References::compute(module, None).drop_unused(module);
    let is_import = |&symbol: &Symbol| {
        let data = &module.symbols[symbol];
        needed[symbol.index()] && !data.is_defined_here() && !data.linkage.is_local()
    };
    module.symbols.keys().filter(is_import).collect()
}

fn drop_unused(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    References::compute(cx.module, cx.pool).drop_unused(cx.module);
    Ok(())
}

/// The calls that are left go to the definition in another module.
fn drop_inline_only_bodies(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    for symbol in cx.module.symbols.keys() {
        if cx.module.symbols[symbol].linkage == Linkage::InlineOnly {
            undefine(cx.module, symbol);
            cx.module.symbols[symbol].linkage = Linkage::External;
        }
    }
    Ok(())
}

fn undefine(module: &mut Module, symbol: Symbol) {
    module.symbols[symbol].definition = Definition::None;
    if module.function(symbol).is_some() {
        module.functions[symbol] = None;
    }
}

fn roots(module: &Module) -> impl Iterator<Item = Symbol> + '_ {
    let visible = module
        .symbols
        .iter()
        .filter(|(_, data)| data.is_defined_here() && (data.used || !data.linkage.is_local()));
    let initializers = module.constructors.iter().chain(&module.destructors);
    let called_for_it =
        initializers.map(|initializer| initializer.function).chain(module.personality);
    visible.map(|(symbol, _)| symbol).chain(called_for_it)
}

fn mentions(function: &Function, add: &mut impl FnMut(Symbol, bool)) {
    let names_symbol = |op| matches!(op, Op::SymbolAddress | Op::ThreadLocalAddress);
    if !function.may_have(names_symbol) {
        return;
    }
    let mut visit = |value: keel_ir::Value, is_call| {
        if names_symbol(function[value].op) {
            add(function[value].symbol(), is_call);
        }
    };
    for &block in Cfg::of(function).order() {
        function.nodes_and_terminator(block).for_each(|value| {
            visit(value, false);
            for (index, &operand) in function.operands(value).iter().enumerate() {
                visit(operand, index == 0 && function[value].op == Op::Call);
            }
        });
        function[block].edges.iter().flat_map(|edge| &edge.args).for_each(|&arg| visit(arg, false));
    }
}
