//! Profiles: one build counts what a program does, and the next is optimized for that.
//!
//! Both look at a module as its front end made it, before any inlining, and so see the same graphs.
//! Counts only ever become weights and guesses that are tested at run time: no file can make code wrong.

mod annotate;
mod file;
mod generate;
mod graph;
mod values;

pub use annotate::{Complaint, Fault, Use, apply};
pub use generate::{Generate, instrument};
use keel_ir::analysis::Cfg;
use keel_ir::{Definition, Function, Inlining, Module, Symbol, Value};

use super::counters::graph::Graph;
use super::counters::{Key, Names, tree};

/// Stands in the data file where gcc has the time of compiling. The last byte is the version of what
/// Keel's counters mean.
const STAMP: u32 = u32::from_be_bytes(*b"Kep1");

/// What both builds work out about a function.
struct Plan {
    symbol: Symbol,
    graph: Graph,
    /// The nodes with an operand whose commonest values are worth knowing.
    watched: Vec<Value>,
    key: Key,
}

fn plans(module: &Module) -> Vec<Plan> {
    let mut names = Names::default();
    let plan = |function: &Function| {
        let cfg = Cfg::of(function);
        let mut graph = graph::of(function, &cfg);
        tree::choose(&mut graph, &cfg.frequencies(function));
        let watched = values::watched_nodes(function, &cfg);
        let key = Key {
            name: names.number(module.symbols[function.symbol].name()),
            context: values::hash(function, &watched),
            graph: graph.hash(),
        };
        Plan { symbol: function.symbol, graph, watched, key }
    };
    module.defined_functions().filter(|it| is_counted(module, it)).map(plan).collect()
}

/// Straight code that is always inlined runs as often as the blocks that it lands in.
fn is_counted(module: &Module, function: &Function) -> bool {
    let attributes = &module.symbols[function.symbol].attributes;
    let has_choice = || function.all_blocks().any(|block| function[block].edges.len() > 1);
    !attributes.uncounted
        && !attributes.naked
        && (attributes.inlining != Inlining::Always || has_choice())
}

/// Names a function throughout a program.
fn id_of(module: &Module, symbol: Symbol) -> u32 {
    let data = &module.symbols[symbol];
    let unit = if data.linkage.is_local() { module.name.as_str() } else { "" };
    crc32fast::hash([unit, data.name()].join(":").as_bytes())
}

/// They may run before the program is relocated, when no library can be called.
fn resolvers(module: &Module) -> Vec<Symbol> {
    let resolver = |data: &keel_ir::SymbolData| match data.definition {
        Definition::Resolver(function) => Some(function),
        _ => None,
    };
    module.symbols.values().filter_map(resolver).collect()
}

fn is_in_counted_file(module: &Module, symbol: Symbol, is_counted: &dyn Fn(&str) -> bool) -> bool {
    let file = |position| module.sources.file_name(module.sources.line_column(position).file);
    module.symbols[symbol].position.expand().is_none_or(|position| is_counted(file(position)))
}
