//! Counts how often each edge is taken, for `gcov`. It runs before all else, so inlining and the
//! level of optimization change no count.

mod notes;
mod shape;

use keel_ir::analysis::Cfg;
use keel_ir::{Function, Module, Outline, Position, Symbol, Target};

use super::counters::graph::Graph;
use super::counters::runtime::{self, Record};
use super::counters::{Counters, Key, Names, tree};
use crate::module::references::References;

pub struct Options<'a> {
    /// Where the program adds up its counts. Without it, no counter is added.
    pub data_file: Option<&'a [u8]>,
    /// The folder that relative names of sources start from.
    pub directory: &'a [u8],
    /// Whether threads may count at the same time.
    pub is_atomic: bool,
    /// The version of gcc whose library and `gcov` read all this.
    pub gcc_version: [u8; 2],
    /// Whether the functions of a source file are counted.
    pub is_counted: &'a dyn Fn(&str) -> bool,
    /// A source file's name in the notes.
    pub shown_name: &'a dyn Fn(&str) -> Vec<u8>,
}

/// A function as the notes and the program's data both describe it.
struct Counted {
    symbol: Symbol,
    outline: Outline,
    graph: Graph,
    /// For each node, the places whose lines it is on.
    lines: Vec<Vec<Position>>,
    key: Key,
}

/// Adds counters to the functions that have an outline. Gives the contents of the `.gcno` file.
pub fn count_edges(module: &mut Module, target: &Target, options: &Options<'_>) -> Vec<u8> {
    drop_unlisted(module);
    let functions = take_outlines(module, options);
    let notes = notes::write(module, &functions, options);
    if let Some(data_file) = options.data_file {
        runtime::wrap_process_calls(module);
        if !functions.is_empty() {
            let mut counters = Counters::declare(module, options.is_atomic);
            let unit = runtime::Unit {
                functions: &add_counters(module, &functions, &mut counters),
                counters: counters.symbol,
                value_counters: None,
                data_file,
                version: runtime::version(options.gcc_version),
                stamp: notes.stamp,
                checksum: notes.stamp,
            };
            unit.register(module, target.byte_order);
        }
    }
    notes.bytes
}

/// A function that stays only for the report is left for the optimizer to drop, with what it refers to.
fn drop_unlisted(module: &mut Module) {
    let is_spared = |function: &&Function| {
        function.outline.as_ref().is_some_and(|it| it.is_always_listed)
            && !module.symbols[function.symbol].used
    };
    let spared: Vec<Symbol> =
        module.defined_functions().filter(is_spared).map(|it| it.symbol).collect();
    spared.iter().for_each(|&symbol| module.symbols[symbol].used = true);
    References::compute(module, None).drop_unused(module);
    spared.iter().for_each(|&symbol| module.symbols[symbol].used = false);
}

fn take_outlines(module: &mut Module, options: &Options<'_>) -> Vec<Counted> {
    let (mut counted, mut names) = (Vec::new(), Names::default());
    for function in module.functions.values_mut().flatten() {
        let Some(outline) = function.outline.take() else { continue };
        let start = module.sources.line_column(outline.start);
        let file = module.sources.file_name(start.file);
        if !(options.is_counted)(file) {
            continue;
        }
        let cfg = Cfg::of(function);
        let (mut graph, lines) = shape::graph_of(function, &cfg, &outline, &module.sources);
        tree::choose(&mut graph, &cfg.frequencies(function));
        let name = names.number(module.symbols[function.symbol].name());
        let context = crc32fast::hash(&start.line.to_le_bytes());
        let key = Key { name, context, graph: graph.hash() };
        counted.push(Counted { symbol: function.symbol, outline: *outline, graph, lines, key });
    }
    counted
}

fn add_counters(
    module: &mut Module,
    functions: &[Counted],
    counters: &mut Counters,
) -> Vec<Record> {
    let add = |counted: &Counted| {
        let function = module.functions[counted.symbol].as_mut().expect("it had an outline");
        counters.add(function, &counted.graph);
        Record { key: counted.key, arcs: counted.graph.counted_arcs().count(), value_sites: 0 }
    };
    functions.iter().map(add).collect()
}
