//! Generates each function's code, on several threads if there are any.
//!
//! The threads take functions from one queue, largest first, so that none is left with a long job
//! at the end. Results are put back in the order of their symbols.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use cranelift_entity::SecondaryMap;
use keel_codegen::{Generator, Options};
use keel_compiled::CompiledFunction;
use keel_ir::pass_clock::{InternalError, PassClock};
use keel_ir::trace::Code;
use keel_ir::{Function, Module, Symbol};

use crate::workers::Workers;
use crate::{Error, ErrorKind, Format, Machine};

/// For each section, GNU `as` goes through all the relocations of the functions that it gets as bytes.
const MOST_SECTIONS_AS_BYTES: usize = 2048;

#[derive(Default)]
pub(crate) struct Generated {
    pub(crate) functions: SecondaryMap<Symbol, Option<CompiledFunction>>,
    pub(crate) dumps: String,
    pub(crate) traces: SecondaryMap<Symbol, Option<Box<Code>>>,
}

impl Generated {
    pub(crate) fn needs_assembler(&self) -> bool {
        self.functions.values().flatten().any(|function| function.needs_assembler)
    }
}

/// Whether the system's assembler may have to encode a function.
fn has_assembly(function: &Function) -> bool {
    function.asms.values().any(|asm| !asm.template.is_empty())
}

pub(crate) fn functions(
    workers: &mut Workers<'_>,
    module: &Module,
    machine: &Machine,
    options: &crate::Options,
    clock: &mut PassClock,
) -> Result<Generated, Error> {
    let mut queue: Vec<_> = module.defined_functions().collect();
    queue.sort_by_key(|function| Reverse(function.value_count()));
    let has_too_many_sections = options.function_sections
        && queue.len() > MOST_SECTIONS_AS_BYTES
        && (!module.top_level_asm.is_empty() || queue.iter().any(|it| has_assembly(it)));
    let is_all_text = options.format == Format::Assembly || has_too_many_sections;
    let next = AtomicUsize::new(0);
    let work = |generator: &mut Box<dyn Generator + Send>| {
        let mut clock = clock.fresh();
        let mut results = Vec::new();
        while let Some(function) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
            let format = if is_all_text || has_assembly(function) {
                Format::Assembly
            } else {
                Format::Object
            };
            let own =
                options.generating(module, &module.symbols[function.symbol].attributes, format);
            let result = one_function(generator.as_mut(), module, function, &own, &mut clock);
            let notes = (generator.take_dump(), generator.take_trace().map(Box::new));
            if result.is_err() {
                // It stopped halfway, and its buffers may hold anything.
                *generator = machine.generator();
            }
            results.push((function.symbol, result, notes));
        }
        (results, clock)
    };
    let per_thread = match &workers.pool {
        Some(pool) => pool.broadcast(|_| work(&mut machine.generator())),
        None => vec![work(workers.generator.get_or_insert_with(|| machine.generator()))],
    };

    let mut results = Vec::with_capacity(queue.len());
    for (some_results, thread_clock) in per_thread {
        results.extend(some_results);
        clock.merge(&thread_clock);
    }
    results.sort_by_key(|&(symbol, ..)| symbol);
    let mut generated = Generated::default();
    for (symbol, result, (dump, trace)) in results {
        generated.functions[symbol] = Some(result?);
        generated.dumps.push_str(&dump);
        generated.traces[symbol] = trace;
    }
    Ok(generated)
}

fn one_function(
    generator: &mut dyn Generator,
    module: &Module,
    function: &Function,
    options: &Options,
    clock: &mut PassClock,
) -> Result<CompiledFunction, Error> {
    let symbol = &module.symbols[function.symbol];
    let result =
        catch_unwind(AssertUnwindSafe(|| generator.compile(module, function, options, clock)));
    let result = result.map_err(|panic| {
        Error::new(ErrorKind::Internal, InternalError::from_panic(panic, "generate", symbol.name()))
    })?;
    result.map_err(|error| {
        let message = format!("in function '{}': {error}", symbol.name());
        if error.is_internal() {
            return Error::new(ErrorKind::Internal, message);
        }
        let position = error.location().position.expand().or(symbol.position.expand());
        Error::new(ErrorKind::Unsupported, message)
            .at(position.map(|it| module.sources.describe(it)))
    })
}
