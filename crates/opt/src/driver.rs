//! Takes a module through the pipeline: which functions, in what order, on which threads.
//!
//! Functions are worked on in waves. A wave's bodies leave the module while its threads read the
//! rest, so a function sees the same finished callees at any thread count.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;

use keel_ir::pass_clock::InternalError;
use keel_ir::text::Recorder;
use keel_ir::trace::Step;
use keel_ir::{Data, EntityRef, Function, Module, Symbol, Target};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::context::{Context, Pass, Shared};
use crate::instrument::guard_stack;
use crate::lower::{LoweredSignatures, Runtime, spill_results};
use crate::module::references::{self, References};
use crate::module::summary::{Summaries, Summary};
use crate::module::{arguments, variables};
use crate::scalar::tabulate_switches;
use crate::{Error, Level, Options, Report, pipeline};

/// Optimizes a module, on a pool of threads or else on this one, and leaves it ready for code generation:
/// definitions that nothing needs are gone, and so is every operation that the `lower` passes expand.
pub fn optimize(
    module: &mut Module,
    target: &Target,
    options: &Options,
    pool: Option<&ThreadPool>,
) -> Result<Report, Error> {
    let mut driver = Driver::new(module, target, options, pool)?;
    let crosses_functions = !matches!(options.level, Level::None | Level::Debug);
    driver.drop_unused();
    driver.for_all(|function, cx| {
        cx.record(Step::INPUT, function);
        pipeline::prepare(function, cx);
    })?;
    if crosses_functions {
        let call_counts =
            References::compute(driver.module, driver.pool).call_counts(driver.module);
        arguments::propagate(driver.module, &call_counts);
        driver.shared.confined = variables::confine(driver.module, driver.pool);
    }
    driver.bottom_up(Summarize::Mentioned, pipeline::simplify_and_inline)?;
    references::drop_inline_only_bodies(driver.module);
    driver.drop_unused();
    if crosses_functions {
        driver.shared.confined = variables::confine(driver.module, driver.pool);
        driver.declare_tables();
    }
    driver.shared.runtime = Runtime::declare(driver.module, target)?;
    driver.for_all(pipeline::finish)?;
    if options.level != Level::None {
        driver.drop_unused();
    }
    Ok(driver.finish())
}

/// Runs just these passes on each function, callees first.
pub fn run_passes(
    module: &mut Module,
    target: &Target,
    options: &Options,
    names: &[&str],
) -> Result<Report, Error> {
    let passes: Vec<&Pass> =
        names.iter().map(|name| pipeline::find_pass(name)).collect::<Result<_, _>>()?;
    let mut driver = Driver::new(module, target, options, None)?;
    if names.iter().any(|name| name.starts_with("expand-")) {
        driver.shared.runtime = Runtime::declare(driver.module, target)?;
    }
    if names.contains(&tabulate_switches::PASS.name) {
        driver.declare_tables();
    }
    driver.bottom_up(Summarize::All, |function, cx| {
        for pass in &passes {
            cx.run(pass, function);
        }
        pipeline::compact(function, cx);
    })?;
    Ok(driver.finish())
}

/// Which functions get a summary. Only callers read one, but its flags show in the printed module.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Summarize {
    Mentioned,
    All,
}

struct Driver<'a> {
    module: &'a mut Module,
    shared: Shared<'a>,
    report: Report,
    pool: Option<&'a ThreadPool>,
}

impl<'a> Driver<'a> {
    fn new(
        module: &'a mut Module,
        target: &'a Target,
        options: &'a Options,
        pool: Option<&'a ThreadPool>,
    ) -> Result<Driver<'a>, Error> {
        for name in options
            .disabled_passes
            .iter()
            .chain(options.dump_after.iter().filter(|name| *name != "all"))
        {
            pipeline::find_pass(name)?;
        }
        let spilled_results = spill_results::declare(module, target);
        let signatures = LoweredSignatures::compute(module, target);
        let (runtime, summaries) = (Runtime::default(), Summaries::default());
        let has_guards = options.all().any(|options| options.guarded_buffer_size.is_some());
        let stack_guard = has_guards.then(|| guard_stack::Library::declare(module, target));
        let traced = module.defined_functions().filter(|_| options.trace);
        let recorders = traced.map(|it| (it.symbol, Recorder::new(it.symbol).into())).collect();
        let shared = Shared {
            target,
            options,
            signatures,
            spilled_results,
            runtime,
            stack_guard,
            summaries,
            confined: Vec::new(),
            table_symbols: Default::default(),
            recorders,
            rewrites: AtomicU64::new(0),
        };
        let pool = pool.filter(|_| options.bisect_limit.is_none());
        Ok(Driver { module, shared, report: Report::default(), pool })
    }

    fn finish(mut self) -> Report {
        let rewrites = self.shared.rewrites.into_inner();
        if self.shared.options.bisect_limit.is_some_and(|limit| rewrites < limit) {
            self.report.dumps.push_str(&format!("; bisect: all {rewrites} rewrites were made\n"));
        }
        for (symbol, recorder) in self.shared.recorders {
            let costs = &self.shared.target.costs;
            let trace =
                recorder.into_inner().map(|it| it.finish(self.module.function(symbol), costs));
            self.report.traces.extend(trace.ok().filter(|trace| !trace.steps.is_empty()));
        }
        self.report.traces.sort_by_key(|trace| trace.function);
        self.report
    }

    fn drop_unused(&mut self) {
        References::compute(self.module, self.pool).drop_unused(self.module);
    }

    /// No symbol can be added while the threads run.
    fn declare_tables(&mut self) {
        let has_switch =
            self.module.defined_functions().filter(|function| !function.case_tables.is_empty());
        for function in has_switch.map(|function| function.symbol).collect::<Vec<_>>() {
            let symbol = self.module.declare_anonymous();
            self.module.define_data(symbol, Data::constant(Vec::new(), 1));
            self.shared.table_symbols.insert(function, symbol);
        }
    }

    fn for_all(
        &mut self,
        work: impl Fn(&mut Function, &mut Context<'_>) + Sync,
    ) -> Result<(), Error> {
        let symbols: Vec<Symbol> =
            self.module.defined_functions().map(|function| function.symbol).collect();
        self.run_wave(&symbols, work).map(drop)
    }

    /// Callees before their callers, each with a summary for those callers.
    fn bottom_up(
        &mut self,
        summarize: Summarize,
        work: impl Fn(&mut Function, &mut Context<'_>) + Sync,
    ) -> Result<(), Error> {
        let references = References::compute(self.module, self.pool);
        self.shared.summaries = Summaries::new(&references.call_counts(self.module));
        let is_mentioned = references.mentioned(self.module);
        for wave in references.waves(self.module) {
            let summaries = self.run_wave(&wave, |function, cx| {
                work(function, cx);
                let is_wanted =
                    summarize == Summarize::All || is_mentioned[function.symbol.index()];
                is_wanted.then(|| Summary::compute(function, cx))
            })?;
            for (symbol, summary) in wave.into_iter().zip(summaries) {
                let Some(summary) = summary else { continue };
                self.module.symbols[symbol].attributes.call_flags |= summary.call_flags;
                self.shared.summaries.insert(symbol, summary);
            }
        }
        Ok(())
    }

    fn run_wave<T: Send>(
        &mut self,
        symbols: &[Symbol],
        work: impl Fn(&mut Function, &mut Context<'_>) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut bodies: Vec<Box<Function>> =
            symbols.iter().filter_map(|&symbol| self.module.functions[symbol].take()).collect();
        let (module, shared) = (&*self.module, &self.shared);
        let run_one = |function: &mut Box<Function>| {
            let mut cx = Context::new(module, shared, function.symbol);
            let result = catch_unwind(AssertUnwindSafe(|| work(function, &mut cx)));
            let name = cx.name(function.symbol);
            let result = result.map_err(|panic| {
                Error::Internal(InternalError::from_panic(panic, "summarize", name))
            })?;
            let tables = std::mem::take(&mut cx.tables);
            cx.finish().map(|report| (report, tables, result))
        };
        let outcomes: Vec<_> = match self.pool {
            Some(pool) => {
                pool.install(|| bodies.par_iter_mut().with_max_len(1).map(run_one).collect())
            }
            None => bodies.iter_mut().map(run_one).collect(),
        };
        for body in bodies {
            let symbol = body.symbol;
            self.module.functions[symbol] = Some(body);
        }
        let mut results = Vec::with_capacity(outcomes.len());
        for (outcome, function) in outcomes.into_iter().zip(symbols) {
            let (report, tables, result) = outcome?;
            self.report.absorb(report);
            if !tables.is_empty() {
                let data = Data::constant(tables, tabulate_switches::TABLE_ALIGN);
                self.module.define_data(self.shared.table_symbols[function], data);
            }
            results.push(result);
        }
        Ok(results)
    }
}
