//! Takes a module through the pipeline: which functions, in what order, on which threads.
//!
//! Functions are worked on in waves. A wave's bodies leave the module while its threads read the
//! rest, so a function sees the same finished callees at any thread count.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;

use keel_ir::pass_clock::InternalError;
use keel_ir::text::Recorder;
use keel_ir::{EntityRef, Function, Module, Symbol, Target};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::context::{Context, Shared};
use crate::instrument::guard_stack;
use crate::lower::{LoweredSignatures, Runtime, spill_results};
use crate::module::references::References;
use crate::module::summary::{Summaries, Summary};
use crate::module::{ModuleContext, ModulePass};
use crate::pipeline::{self, Stage, Step, Work};
use crate::{Error, Options, Report, sanitize};

/// Optimizes a module, on a pool of threads or else on this one, and leaves it ready for code generation:
/// definitions that nothing needs are gone, and so is every operation that the `lower` passes expand.
pub fn optimize(
    module: &mut Module,
    target: &Target,
    options: &Options,
    pool: Option<&ThreadPool>,
) -> Result<Report, Error> {
    Driver::new(module, target, options, pool)?.run(pipeline::STEPS, Summarize::Mentioned)
}

/// Runs just these passes on each function, callees first.
pub fn run_passes(
    module: &mut Module,
    target: &Target,
    options: &Options,
    names: &[&str],
) -> Result<Report, Error> {
    let steps: Vec<Step> = names
        .iter()
        .map(|name| Ok(pipeline::find_step(name)?.alone()))
        .collect::<Result<_, _>>()?;
    Driver::new(module, target, options, None)?.run(&steps, Summarize::All)
}

/// Which functions get a summary. Only callers read one, but its flags show in the printed module.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Summarize {
    Mentioned,
    All,
}

struct Driver<'a> {
    whole: ModuleContext<'a>,
    report: Report,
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
            pipeline::find_step(name)?;
        }
        let spilled_results = spill_results::declare(module, target);
        let signatures = LoweredSignatures::compute(module, target);
        let (runtime, summaries) = (Runtime::default(), Summaries::default());
        let has_guards = options.all().any(|options| options.guarded_buffer_size.is_some());
        let stack_guard = has_guards.then(|| guard_stack::Library::declare(module, target));
        let sanitizers = sanitize::Library::declare(module, target, options)?;
        let traced = module.defined_functions().filter(|_| options.trace);
        let recorders = traced.map(|it| (it.symbol, Recorder::new(it.symbol).into())).collect();
        for function in module.functions.values_mut().flatten() {
            function.is_measured = module.symbols[function.symbol].attributes.profile.is_some();
        }
        let idle = module.symbols.values().find(|it| it.attributes.never_ran());
        let shared = Shared {
            target,
            options,
            idle_options: idle.map(|it| options.adapted_to(&it.attributes)),
            signatures,
            spilled_results,
            runtime,
            stack_guard,
            sanitizers,
            summaries,
            confined: Vec::new(),
            created: Default::default(),
            recorders,
            rewrites: AtomicU64::new(0),
        };
        let pool = pool.filter(|_| options.bisect_limit.is_none());
        Ok(Driver {
            whole: ModuleContext { module, shared, pool, remarks: Vec::new() },
            report: Report::default(),
        })
    }

    fn run(mut self, steps: &[Step], summarize: Summarize) -> Result<Report, Error> {
        for steps in steps.chunk_by(|a, b| a.stage == b.stage) {
            let stage = steps[0].stage;
            self.declare_for(steps)?;
            let work = |function: &mut Function, cx: &mut Context<'_>| {
                pipeline::run_stage(steps, function, cx)
            };
            match stage {
                Stage::Tidy => {}
                Stage::Module => steps.iter().try_for_each(|step| self.run_on_module(step))?,
                Stage::Prepare | Stage::Finish => self.for_all(work)?,
                Stage::Simplify | Stage::Chosen => self.bottom_up(summarize, work)?,
            }
        }
        Ok(self.finish())
    }

    fn run_on_module(&mut self, step: &Step) -> Result<(), Error> {
        let options = self.whole.shared.options;
        match step.work {
            Work::Module(pass)
                if step.levels.contains(&options.level)
                    && (pass.is_required || !options.disables(pass.name)) =>
            {
                (pass.run)(&mut self.whole)?;
                self.report.remarks.append(&mut self.whole.remarks);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Declares, once each, what those of these steps need that any function may run.
    fn declare_for(&mut self, steps: &[Step]) -> Result<(), Error> {
        let options = self.whole.shared.options;
        let may_run = |step: &&Step| options.all().any(|it| step.levels.contains(&it.level));
        let mut passes: Vec<&ModulePass> =
            steps.iter().filter(may_run).filter_map(|it| it.declare).collect();
        passes.dedup_by_key(|pass| pass.name);
        passes.iter().try_for_each(|pass| (pass.run)(&mut self.whole))
    }

    fn finish(mut self) -> Report {
        let rewrites = self.whole.shared.rewrites.into_inner();
        if self.whole.shared.options.bisect_limit.is_some_and(|limit| rewrites < limit) {
            self.report.dumps.push_str(&format!("; bisect: all {rewrites} rewrites were made\n"));
        }
        for (symbol, recorder) in self.whole.shared.recorders {
            let costs = &self.whole.shared.target.costs;
            let trace = recorder
                .into_inner()
                .map(|it| it.finish(self.whole.module.function(symbol), costs));
            self.report.traces.extend(trace.ok().filter(|trace| !trace.steps.is_empty()));
        }
        self.report.traces.sort_by_key(|trace| trace.function);
        self.report
    }

    fn for_all(
        &mut self,
        work: impl Fn(&mut Function, &mut Context<'_>) + Sync,
    ) -> Result<(), Error> {
        let symbols: Vec<Symbol> =
            self.whole.module.defined_functions().map(|function| function.symbol).collect();
        self.run_wave(&symbols, work).map(drop)
    }

    /// Callees before their callers, each with a summary for those callers.
    fn bottom_up(
        &mut self,
        summarize: Summarize,
        work: impl Fn(&mut Function, &mut Context<'_>) + Sync,
    ) -> Result<(), Error> {
        let references = References::compute(self.whole.module, self.whole.pool);
        self.whole.shared.summaries =
            Summaries::new(&references.call_counts(self.whole.module, self.whole.shared.target));
        let is_mentioned = references.mentioned(self.whole.module);
        for wave in references.waves(self.whole.module) {
            let summaries = self.run_wave(&wave, |function, cx| {
                work(function, cx);
                let is_wanted =
                    summarize == Summarize::All || is_mentioned[function.symbol.index()];
                is_wanted.then(|| Summary::compute(function, cx))
            })?;
            for (symbol, summary) in wave.into_iter().zip(summaries) {
                let Some(summary) = summary else { continue };
                self.whole.module.symbols[symbol].attributes.call_flags |= summary.call_flags;
                self.whole.shared.summaries.insert(symbol, summary);
            }
        }
        Ok(())
    }

    fn run_wave<T: Send>(
        &mut self,
        symbols: &[Symbol],
        work: impl Fn(&mut Function, &mut Context<'_>) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut bodies: Vec<Box<Function>> = symbols
            .iter()
            .filter_map(|&symbol| self.whole.module.functions[symbol].take())
            .collect();
        let (module, shared) = (&*self.whole.module, &self.whole.shared);
        let run_one = |function: &mut Box<Function>| {
            let mut cx = Context::new(module, shared, function.symbol);
            let result = catch_unwind(AssertUnwindSafe(|| work(function, &mut cx)));
            let name = cx.name(function.symbol);
            let result = result.map_err(|panic| {
                Error::Internal(InternalError::from_panic(panic, "summarize", name))
            })?;
            cx.finish().map(|report| (report, result))
        };
        let outcomes: Vec<_> = match self.whole.pool {
            Some(pool) => {
                pool.install(|| bodies.par_iter_mut().with_max_len(1).map(run_one).collect())
            }
            None => bodies.iter_mut().map(run_one).collect(),
        };
        for body in bodies {
            let symbol = body.symbol;
            self.whole.module.functions[symbol] = Some(body);
        }
        let mut results = Vec::with_capacity(outcomes.len());
        for outcome in outcomes {
            let (report, result) = outcome?;
            self.report.absorb(report);
            results.push(result);
        }
        Ok(results)
    }
}
