//! Adds what writes a profile: the counters of arcs, and calls that tell libgcov the watched values.
//!
//! An address means nothing to the next build. So an indirect call leaves its target and its counters
//! in a *note*, and a function that finds itself there records its own id.

use keel_ir::{
    Access, Block, Cursor, Data, EntityRef, Flags, Function, Linkage, Module, Op, Symbol,
    SymbolKind, Target, Type, Value, Visibility,
};

use super::{Plan, STAMP, id_of, plans, resolvers, values};
use crate::Error;
use crate::edit::{Detour, expand_nodes, insert_at};
use crate::instrument::counters::Counters;
use crate::instrument::counters::runtime::{self, Record, VALUE_SITE_BYTES};
use crate::module::references::References;
use crate::sanitize::routine::{Routine, as_word, declare_symbol};

pub struct Generate<'a> {
    /// Where the program adds up its counts.
    pub data_file: &'a [u8],
    /// Whether threads may count at the same time.
    pub is_atomic: bool,
    pub watches_values: bool,
    /// The version of gcc whose library writes the file.
    pub gcc_version: [u8; 2],
    /// Whether the functions of a source file are counted.
    pub is_counted: &'a dyn Fn(&str) -> bool,
}

/// One for each program or shared library. Threads that overwrite each other's only lose samples.
const NOTE: &str = "__keel_indirect_call";
const NOTED_TARGET: i32 = 0;
const NOTED_COUNTERS: i32 = 8;
const NOTE_BYTES: u64 = 16;

pub fn instrument(
    module: &mut Module,
    target: &Target,
    options: &Generate<'_>,
) -> Result<(), Error> {
    let mut plans = plans(module);
    plans.retain(|plan| super::is_in_counted_file(module, plan.symbol, options.is_counted));
    runtime::wrap_process_calls(module);
    if plans.is_empty() {
        return Ok(());
    }
    let mut watcher =
        options.watches_values.then(|| Watcher::declare(module, target, options)).transpose()?;
    let mut counters = Counters::declare(module, options.is_atomic);
    let mut records = Vec::new();
    for plan in &plans {
        let mut function = module.functions[plan.symbol].take().expect("it has a plan");
        counters.add(&mut function, &plan.graph);
        let value_sites = watcher.as_mut().map_or(0, |it| it.watch(module, &mut function, plan));
        module.functions[plan.symbol] = Some(function);
        records.push(Record {
            key: plan.key,
            arcs: plan.graph.counted_arcs().count(),
            value_sites,
        });
    }
    let unit = runtime::Unit {
        functions: &records,
        counters: counters.symbol,
        value_counters: watcher.map(|it| it.counters),
        data_file: options.data_file,
        version: runtime::version(options.gcc_version),
        stamp: STAMP,
        checksum: checksum(&records),
    };
    unit.register(module, target.byte_order);
    Ok(())
}

fn checksum(records: &[Record]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(STAMP);
    for record in records {
        record.key.words().iter().for_each(|word| hasher.update(&word.to_le_bytes()));
        hasher.update(&(record.value_sites as u32).to_le_bytes());
    }
    hasher.finalize()
}

struct Watcher {
    counters: Symbol,
    used_bytes: i64,
    note: Symbol,
    /// Takes the counters of a site, and a value.
    record: Routine,
    /// By symbol: how many calls there are, if nothing else can reach it.
    direct_calls: Vec<u32>,
    resolvers: Vec<Symbol>,
}

impl Watcher {
    fn declare(
        module: &mut Module,
        target: &Target,
        options: &Generate<'_>,
    ) -> Result<Watcher, Error> {
        let direct_calls = References::compute(module, None).call_counts(module, target);
        let suffix = if options.is_atomic { "_atomic" } else { "" };
        let name = format!("__gcov_topn_values_profiler{suffix}");
        let record = Routine::declare(module, &name, &[Type::Ptr, Type::I64], None)?;
        let note = declare_symbol(module, NOTE, SymbolKind::Data)?;
        module.define_data(note, Data::zeroed(NOTE_BYTES, Type::Ptr.align()));
        let data = &mut module.symbols[note];
        (data.linkage, data.visibility) = (Linkage::Weak, Visibility::Hidden);
        let (counters, resolvers) = (module.declare_anonymous(), resolvers(module));
        Ok(Watcher { counters, used_bytes: 0, note, record, direct_calls, resolvers })
    }

    /// Gives the number of sites.
    fn watch(&mut self, module: &Module, function: &mut Function, plan: &Plan) -> usize {
        if self.resolvers.contains(&plan.symbol) {
            return 0;
        }
        let mut offsets = rustc_hash::FxHashMap::default();
        for &node in &plan.watched {
            offsets.insert(node, self.used_bytes);
            self.used_bytes += VALUE_SITE_BYTES;
        }
        if !offsets.is_empty() {
            let observe = |cursor: &mut Cursor<'_>, node| {
                self.observe(module, cursor, node, *offsets.get(&node)?);
                None
            };
            expand_nodes(function, |_, node| !node.is_leaf(), observe);
        }
        let has_own_address = module.symbols[plan.symbol].is_defined_here();
        if has_own_address && self.direct_calls[plan.symbol.index()] == 0 {
            let answer = |cursor: &mut Cursor<'_>| self.answer_note(module, cursor);
            insert_at(function, (Block::ENTRY, 0), Default::default(), answer);
        }
        offsets.len()
    }

    fn observe(&self, module: &Module, cursor: &mut Cursor<'_>, node: Value, offset: i64) {
        let Some(index) = values::operand(cursor.function, node) else { return };
        let (operand, base) =
            (cursor.function.operands(node)[index], cursor.function.symbol_address(self.counters));
        let counters = cursor.offset(base, offset);
        if cursor.function[node].op == Op::Call {
            let note = cursor.function.symbol_address(self.note);
            cursor.store(note, counters, Access::of(Type::Ptr).at(NOTED_COUNTERS));
            cursor.store(note, operand, Access::of(Type::Ptr).at(NOTED_TARGET));
        } else {
            let word = as_word(cursor, operand);
            self.record.call_with(cursor, module, &[counters, word], Flags::WILL_RETURN);
        }
    }

    fn answer_note(&self, module: &Module, cursor: &mut Cursor<'_>) {
        let symbol = cursor.function.symbol;
        let [note, own] = [self.note, symbol].map(|it| cursor.function.symbol_address(it));
        let (null, field) = (cursor.int(Type::Ptr, 0), |offset| Access::of(Type::Ptr).at(offset));
        let target = cursor.load(Type::Ptr, note, field(NOTED_TARGET));
        let is_meant = cursor.binary(Op::Eq, target, own);
        let detour = Detour::when(cursor, is_meant);
        cursor.store(note, null, field(NOTED_TARGET));
        // Another thread may see the first target before the first counters.
        let counters = cursor.load(Type::Ptr, note, field(NOTED_COUNTERS));
        let has_counters = cursor.binary(Op::Ne, counters, null);
        detour.only_if(cursor, has_counters, &[]);
        let id = cursor.int(Type::I64, id_of(module, symbol).into());
        self.record.call_with(cursor, module, &[counters, id], Flags::WILL_RETURN);
        detour.rejoin(cursor);
    }
}
