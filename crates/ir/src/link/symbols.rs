//! Decides which definition each external name gets, and what each local symbol is called.

use rustc_hash::{FxHashMap, FxHashSet};

use super::LinkError;
use super::names::{assembly_texts, is_runtime_name, words};
use super::overridden::withdraw;
use crate::{
    Definition, EntityRef, Inlining, Linkage, Module, Symbol, SymbolData, SymbolKind, Visibility,
};

/// What has become of one module's symbols.
pub struct Resolved {
    pub symbols: Vec<Symbol>,
    /// Whether the linked module is to have this module's account of it.
    pub is_taken: Vec<bool>,
}

/// A symbol of one of the modules.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    module: usize,
    symbol: Symbol,
}

/// The strongest prevails.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Reference,
    InlineBody,
    Weak,
    Common { size: u64 },
    Strong,
}

impl Strength {
    fn of(data: &SymbolData) -> Strength {
        match (&data.definition, data.linkage) {
            (Definition::None, _) => Strength::Reference,
            (_, Linkage::InlineOnly) => Strength::InlineBody,
            (_, Linkage::Weak) => Strength::Weak,
            (Definition::Data(contents), Linkage::Common) => {
                Strength::Common { size: contents.size }
            }
            _ => Strength::Strong,
        }
    }
}

/// Declares the symbols of `linked`. Definitions keep their order, which a section's table may count on.
pub fn resolve(modules: &mut [Module], linked: &mut Module) -> Result<Vec<Resolved>, LinkError> {
    let winners = choose_winners(modules)?;
    for index in 0..modules.len() {
        settle_losers(modules, index, &winners);
    }
    let namer = Namer { reserved: reserved_names(modules), winners: &winners };
    let declare = |(index, module)| namer.declare_own(module, index, linked);
    let mut resolved: Vec<_> = modules.iter().enumerate().map(declare).collect::<Result<_, _>>()?;
    for (module, own) in modules.iter().zip(&mut resolved) {
        for (symbol, data) in module.symbols.iter().filter(|(it, _)| !own.is_taken[it.index()]) {
            own.symbols[symbol.index()] =
                linked.lookup(data.name()).expect("its winner is declared");
        }
    }
    Ok(resolved)
}

struct Namer<'a> {
    winners: &'a FxHashMap<String, Place>,
    reserved: FxHashSet<&'a str>,
}

impl Namer<'_> {
    /// Declares a module's local symbols, and those that prevail. The others get no number yet.
    fn declare_own(
        &self,
        module: &Module,
        index: usize,
        linked: &mut Module,
    ) -> Result<Resolved, LinkError> {
        let in_assembly: FxHashSet<&str> = assembly_texts(module).flat_map(words).collect();
        let mut own = Resolved { symbols: module.symbols.keys().collect(), is_taken: Vec::new() };
        for (symbol, data) in &module.symbols {
            let (name, is_local) = (data.name(), data.linkage.is_local());
            let is_taken = is_local || self.winners[name] == Place { module: index, symbol };
            own.is_taken.push(is_taken);
            if is_local && !in_assembly.contains(name) {
                own.symbols[symbol.index()] =
                    linked.declare(&self.free_name(name, index, linked), data.kind);
            } else if is_local && self.is_in_use(name, linked) {
                return Err(LinkError::NameTaken {
                    symbol: name.into(),
                    module: module.name.clone(),
                });
            } else if is_taken {
                own.symbols[symbol.index()] = linked.declare(name, data.kind);
            }
        }
        Ok(own)
    }

    fn is_in_use(&self, name: &str, linked: &Module) -> bool {
        self.winners.contains_key(name) || linked.lookup(name).is_some()
    }

    /// The name itself, or else with the module's number.
    fn free_name(&self, name: &str, index: usize, linked: &Module) -> String {
        let own = (!is_runtime_name(name)).then(|| name.to_owned());
        let mut names = own.into_iter().chain((index..).map(|number| format!("{name}.{number}")));
        let is_free =
            |name: &String| !self.is_in_use(name, linked) && !self.reserved.contains(name.as_str());
        names.find(is_free).expect("some number is free")
    }
}

fn choose_winners(modules: &[Module]) -> Result<FxHashMap<String, Place>, LinkError> {
    let mut winners = FxHashMap::<String, Place>::default();
    for (index, module) in modules.iter().enumerate() {
        for (symbol, data) in module.symbols.iter().filter(|(_, it)| !it.linkage.is_local()) {
            let place = Place { module: index, symbol };
            let Some(winner) = winners.get_mut(data.name()) else {
                winners.insert(data.name().to_owned(), place);
                continue;
            };
            let earlier = &modules[winner.module].symbols[winner.symbol];
            let names =
                || [data.name(), &modules[winner.module].name, &module.name].map(String::from);
            if (data.kind == SymbolKind::ThreadLocal) != (earlier.kind == SymbolKind::ThreadLocal) {
                let [symbol, first, second] = names();
                return Err(LinkError::ThreadLocalInOne { symbol, first, second });
            }
            if Strength::of(data).min(Strength::of(earlier)) == Strength::Strong {
                let [symbol, first, second] = names();
                return Err(LinkError::DefinedTwice { symbol, first, second });
            }
            if Strength::of(data) > Strength::of(earlier) {
                *winner = place;
            }
        }
    }
    Ok(winners)
}

/// Each symbol of a module that does not prevail gives up its definition, and has its say in the winner.
fn settle_losers(modules: &mut [Module], index: usize, winners: &FxHashMap<String, Place>) {
    let mut losers = Vec::new();
    for symbol in modules[index].symbols.keys() {
        let data = &modules[index].symbols[symbol];
        let winner = winners.get(data.name()).filter(|_| !data.linkage.is_local());
        let Some(&winner) = winner.filter(|winner| winner.module != index) else { continue };
        let [own, other] = modules.get_disjoint_mut([index, winner.module]).expect("they differ");
        merge(&mut other.symbols[winner.symbol], &own.symbols[symbol]);
        losers.push(symbol);
    }
    withdraw(&mut modules[index], &losers);
}

fn merge(winner: &mut SymbolData, other: &SymbolData) {
    winner.visibility = match (winner.visibility, other.visibility) {
        (Visibility::Default, narrower) | (_, narrower @ Visibility::Hidden) => narrower,
        (own, _) => own,
    };
    winner.attributes.opaque |= other.attributes.opaque;
    winner.attributes.no_plt |= other.attributes.no_plt;
    if winner.attributes.never_ran() && other.attributes.profile.is_some_and(|it| it.calls > 0) {
        // The training ran an inlined copy in its place.
        winner.attributes.profile = None;
    }
    if other.attributes.inlining == Inlining::Never
        && winner.attributes.inlining != Inlining::Always
    {
        winner.attributes.inlining = Inlining::Never;
    }
    if let (Definition::Data(own), Definition::Data(others)) =
        (&mut winner.definition, &other.definition)
        && other.linkage == Linkage::Common
    {
        own.align = own.align.max(others.align);
    }
    // What one declaration says holds only for the uses in its own module.
    winner.call_error = winner.call_error.take().filter(|_| other.call_error.is_some());
    if winner.is_defined_here() {
        return;
    }
    winner.attributes.call_flags = winner.attributes.call_flags.merged(other.attributes.call_flags);
    winner.tls_model = winner.tls_model.filter(|&model| Some(model) == other.tls_model);
    if winner.linkage == Linkage::Weak && other.linkage != Linkage::Weak {
        winner.linkage = Linkage::External;
    }
}

/// A local symbol of such a name would capture what assembly or a new call means for another.
fn reserved_names(modules: &[Module]) -> FxHashSet<&str> {
    let routines = modules.iter().flat_map(|it| it.routine_names.values()).map(String::as_str);
    routines.chain(modules.iter().flat_map(assembly_texts).flat_map(words)).collect()
}
