//! Counts how often each edge is taken, for `gcov`. It runs before all else, so inlining and the
//! level of optimization change no count.
//!
//! Only the edges outside a spanning tree get a counter, since the others follow from those: what
//! flows into a block flows out of it. The tree has the edges that are likely to be hottest.
//!
//! ```text
//! b0: branch c, b1, b2          b0: branch c, b1, b3
//! b1: jump b2             =>    b1: counters[0] += 1; jump b2
//! b2: return                    b3: counters[1] += 1; jump b2
//! ```

mod graph;
mod notes;
mod runtime;
mod shape;
mod tree;

use keel_ir::analysis::Cfg;
use keel_ir::{
    Access, AtomicOp, Block, Cursor, Function, Module, Op, Ordering, Outline, Symbol, Target, Type,
};
use rustc_hash::FxHashSet;

use self::graph::{Graph, Site};
use crate::edit::insert_at;
use crate::module::references::References;

const COUNTER: Type = Type::I64;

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
    key: Key,
}

/// Counts belong to a function only if all of these agree.
#[derive(Clone, Copy)]
struct Key {
    name: u32,
    place: u32,
    graph: u32,
}

impl Key {
    fn words(self) -> [u32; 3] {
        [self.name, self.place, self.graph]
    }
}

/// Adds counters to the functions that have an outline. Gives the contents of the `.gcno` file.
pub fn count_edges(module: &mut Module, target: &Target, options: &Options<'_>) -> Vec<u8> {
    drop_unlisted(module);
    let functions = take_outlines(module, options);
    let notes = notes::write(module, &functions, options);
    if let Some(data_file) = options.data_file {
        runtime::wrap_process_calls(module);
        if !functions.is_empty() {
            let counters = module.declare_anonymous();
            add_counters(module, &functions, counters, options.is_atomic);
            let unit = runtime::Unit { functions: &functions, counters, data_file, notes: &notes };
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
    let (mut counted, mut names) = (Vec::new(), FxHashSet::default());
    for function in module.functions.values_mut().flatten() {
        let Some(outline) = function.outline.take() else { continue };
        let start = module.sources.line_column(outline.start);
        let file = module.sources.file_name(start.file);
        if !(options.is_counted)(file) {
            continue;
        }
        let cfg = Cfg::of(function);
        let mut graph = shape::graph_of(function, &cfg, &outline, &module.sources);
        tree::choose(&mut graph, &cfg.frequencies(function));
        let mut name = crc32fast::hash(module.symbols[function.symbol].name().as_bytes());
        while !names.insert(name) {
            name = name.wrapping_add(1);
        }
        let place = crc32fast::hash(&start.line.to_le_bytes());
        let key = Key { name, place, graph: graph.hash() };
        counted.push(Counted { symbol: function.symbol, outline: *outline, graph, key });
    }
    counted
}

fn add_counters(module: &mut Module, functions: &[Counted], counters: Symbol, is_atomic: bool) {
    let mut offset = 0;
    for counted in functions {
        let function = module.functions[counted.symbol].as_mut().expect("it had an outline");
        let base = function.symbol_address(counters);
        for arc in counted.graph.counted_arcs() {
            for &site in &arc.sites {
                at_site(function, site, |cursor| {
                    let counter = cursor.offset(base, offset);
                    increment(cursor, counter, is_atomic);
                });
            }
            offset += i64::from(COUNTER.bytes());
        }
    }
}

fn at_site(function: &mut Function, site: Site, add: impl FnOnce(&mut Cursor<'_>)) {
    let (block, is_first) = match site {
        Site::Start => (Block::ENTRY, true),
        Site::End(block) => (block, false),
        Site::Edge(block, _) if function.terminator(block).op == Op::Jump => (block, false),
        // No block can be put on such an edge, but nothing else leads to its target.
        Site::Edge(block, index) if function.terminator(block).op == Op::IndirectJump => {
            (function[block].edges[index].target, true)
        }
        Site::Edge(block, index) => (function.split_edge(block, index), false),
    };
    let (position, location) = match is_first {
        true => (0, Default::default()),
        false => (function[block].nodes.len(), function.location(function[block].terminator)),
    };
    insert_at(function, (block, position), location, add);
}

fn increment(cursor: &mut Cursor<'_>, counter: keel_ir::Value, is_atomic: bool) {
    let one = cursor.int(COUNTER, 1);
    if is_atomic {
        cursor.atomic_update(AtomicOp::Add, counter, one, Ordering::Relaxed);
    } else {
        let old = cursor.load(COUNTER, counter, Access::of(COUNTER));
        let new = cursor.binary(Op::Add, old, one);
        cursor.store(counter, new, Access::of(COUNTER));
    }
}
