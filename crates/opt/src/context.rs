//! What a pass may know beyond its function, and how passes are run, checked and reported on.

use std::fmt::{Display, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use keel_ir::analysis::Cfg;
use keel_ir::pass_clock::{InternalError, PassClock};
use keel_ir::text::Recorder;
use keel_ir::{
    Cost, CostModel, EntityRef, Features, Function, FunctionAttributes, Module, Profile, Remark,
    RemarkKind, SignatureId, Symbol, Target, Value, VectorQuery,
};
use rustc_hash::FxHashMap;

use crate::analysis::cache::{Analyses, Holds};
use crate::edit::weights;
use crate::instrument::guard_stack;
use crate::lower::{LoweredSignatures, Runtime};
use crate::module::summary::Summaries;
use crate::module::symbols::Created;
use crate::{Error, Level, Options, Report, Sanitizer, dump, sanitize};

/// One pass. Its module defines it, as `PASS`.
pub struct Pass {
    pub name: &'static str,
    /// Says whether it changed anything.
    pub run: fn(&mut Function, &mut Context<'_>) -> bool,
    pub growth: Growth,
}

/// The most that one run of a pass may add to a function's size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    /// `percent` of the size; but a function of up to `small` may double, and any may gain `slack`.
    Bounded { percent: u32, small: u32, slack: u32 },
    /// Whatever code generation needs. Such a pass cannot be switched off.
    Required,
}

impl Growth {
    pub const NONE: Growth = Growth::Bounded { percent: 0, small: 0, slack: 0 };

    /// For a pass that copies no blocks, but may turn a node into several.
    pub const fn factor(factor: u32) -> Growth {
        Growth::Bounded { percent: 100 * (factor - 1), small: 0, slack: 0 }
    }

    pub fn budget(self, size: u32) -> u32 {
        match self {
            Growth::Bounded { percent, small, slack } => {
                let share =
                    u32::try_from(u64::from(size) * u64::from(percent) / 100).unwrap_or(u32::MAX);
                share.max(size.min(small)).max(slack)
            }
            Growth::Required => u32::MAX,
        }
    }
}

/// What all functions of one run share.
pub struct Shared<'a> {
    pub target: &'a Target,
    pub options: &'a Options,
    /// For the functions that never ran, if there are any.
    pub idle_options: Option<Options>,
    pub signatures: LoweredSignatures,
    /// For each signature with more results than registers, the one that takes its place.
    pub spilled_results: FxHashMap<SignatureId, SignatureId>,
    pub runtime: Runtime,
    /// Declared if the stack protector is on.
    pub stack_guard: Option<guard_stack::Library>,
    pub sanitizers: sanitize::Library,
    pub summaries: Summaries,
    /// By symbol: whether it is a variable that only this module's visible accesses can reach.
    pub confined: Vec<bool>,
    pub created: Created,
    /// For each function, if traces are wanted. Only the thread that has the function takes its lock.
    pub recorders: FxHashMap<Symbol, Mutex<Recorder>>,
    /// How many optional rewrites were asked for; counted only under a bisecting limit.
    pub rewrites: AtomicU64,
}

impl Shared<'_> {
    pub fn options_of(&self, function: &FunctionAttributes) -> &Options {
        let idle = self.idle_options.as_ref().filter(|_| function.never_ran());
        idle.unwrap_or(self.options).of(function)
    }

    pub fn is_confined(&self, symbol: Symbol) -> bool {
        self.confined.get(symbol.index()) == Some(&true)
    }
}

/// One function's view of a run.
pub struct Context<'a> {
    /// Lacks the bodies that are being worked on.
    pub module: &'a Module,
    pub target: &'a Target,
    pub costs: &'a CostModel,
    pub options: &'a Options,
    pub shared: &'a Shared<'a>,
    /// The instruction sets that the function may use.
    pub features: Features,
    pub profile: Option<Profile>,
    pub analyses: Analyses<'a>,
    symbol: Symbol,
    pass: &'static str,
    report: Report,
    error: Option<Error>,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module, shared: &'a Shared<'a>, symbol: Symbol) -> Context<'a> {
        let (target, options) =
            (shared.target, shared.options_of(&module.symbols[symbol].attributes));
        let report = Report { clock: PassClock::new(options.time_passes), ..Report::default() };
        Context {
            module,
            target,
            costs: &target.costs,
            options,
            shared,
            features: target.features_of(&module.symbols[symbol].attributes),
            profile: module.symbols[symbol].attributes.profile,
            analyses: Analyses::default(),
            symbol,
            pass: "start",
            report,
            error: None,
        }
    }

    pub fn finish(self) -> Result<Report, Error> {
        self.error.map_or(Ok(self.report), Err)
    }

    pub fn optimizes_for_size(&self) -> bool {
        self.options.level == Level::Size
    }

    /// Whether a profile shows that code of this frequency is worth making larger.
    pub fn is_hot(&self, frequency: f32) -> bool {
        self.options.level == Level::Speed && self.profile.is_some_and(|it| it.is_hot(frequency))
    }

    /// For the end of a remark about code of this frequency.
    pub fn measured_runs(&self, frequency: f32) -> String {
        let heat = if self.is_hot(frequency) { ", which is hot" } else { "" };
        let describe = |it: Profile| format!("; it ran {:.0} times{heat}", it.count(frequency));
        self.profile.map(describe).unwrap_or_default()
    }

    /// `None` if the target has no instructions for it.
    pub fn vector_cost(&self, query: &VectorQuery<'_>) -> Option<Cost> {
        self.target.lowering.vectors?.cost(query, self.features)
    }

    /// Whether code that has no vectors may be given some.
    pub fn may_vectorize(&self) -> bool {
        self.target.lowering.vectors.is_some() && self.target.has_float_registers(self.features)
    }

    /// The type of the moves that small copies and fills are made of.
    pub fn widest_move(&self) -> keel_ir::Type {
        match self.target.has_float_registers(self.features) {
            true => self.target.lowering.widest_move,
            false => keel_ir::Type::I64,
        }
    }

    pub fn name(&self, symbol: Symbol) -> &'a str {
        self.module.symbols[symbol].name()
    }

    pub fn is_enabled(&self, pass: &Pass) -> bool {
        let hides_faults =
            || self.shared.options.sanitizer.is_some() && sanitize::is_misled_by(pass);
        pass.growth == Growth::Required || !self.options.disables(pass.name) && !hides_faults()
    }

    /// The module's sanitizer. It also counts for a function that is exempt, but may be inlined.
    pub fn sanitizer(&self) -> Option<Sanitizer> {
        self.shared.options.sanitizer
    }

    /// Runs a pass unless it is switched off, and says whether it changed the function.
    pub fn run(&mut self, pass: &Pass, preserved: Holds, function: &mut Function) -> bool {
        self.pass = pass.name;
        if self.error.is_some() || !self.is_enabled(pass) {
            return false;
        }
        if pass.growth != Growth::Required && !self.allows("the pass as a whole") {
            return false;
        }
        let size_before = self.options.verify.then(|| self.size(function));
        let mut clock = std::mem::take(&mut self.report.clock);
        let changed = clock.run(pass.name, self.name(self.symbol), || (pass.run)(function, self));
        self.report.clock = clock;
        if changed {
            self.analyses.keep_only(preserved);
            self.record(pass.name, function);
        }
        if self.is_dumping() {
            let text = dump::with_costs(function, self);
            self.dump(format_args!("after {}\n{text}", pass.name));
        }
        if let Some(size_before) = size_before {
            self.check(pass, function, size_before);
        }
        changed
    }

    /// Adds a step to the function's trace, if it has one.
    pub fn record(&self, step: &'static str, function: &Function) {
        if let Some(Ok(mut recorder)) = self.shared.recorders.get(&self.symbol).map(Mutex::lock) {
            recorder.record(step, self.module, function);
        }
    }

    pub fn size(&self, function: &Function) -> u32 {
        self.costs.function_size(function, &Cfg::of(function))
    }

    fn check(&mut self, pass: &Pass, function: &Function, size_before: u32) {
        if let Err(error) = keel_ir::verify::function(self.module, function) {
            return self.internal_error(error.to_string());
        }
        let incomplete = || weights::find_incomplete(function, Cfg::of(function).order());
        if let Some(block) = function.is_measured.then(incomplete).flatten() {
            return self.internal_error(format!("only some edges of {block} have weights"));
        }
        let (size, budget) = (self.size(function), pass.growth.budget(size_before));
        if size.saturating_sub(size_before) > budget {
            self.internal_error(format!(
                "the size grew from {size_before} to {size}; the pass may add {budget}"
            ));
        }
    }

    /// Whether one more optional rewrite may be made. Passes ask before each, so that a search
    /// over the bisecting limit ends at the one that breaks a program.
    #[inline]
    pub fn allows(&mut self, rewrite: impl Display) -> bool {
        self.options.bisect_limit.is_none_or(|limit| self.count_rewrite(limit, &rewrite))
    }

    #[cold]
    fn count_rewrite(&mut self, limit: u64, rewrite: &dyn Display) -> bool {
        let number = self.shared.rewrites.fetch_add(1, Ordering::Relaxed) + 1;
        if number == limit {
            let (pass, function) = (self.pass, self.name(self.symbol));
            self.dump(format_args!(
                "bisect: rewrite {number} is the last: pass '{pass}' in '{function}': {rewrite}"
            ));
        }
        number <= limit
    }

    /// Leaves a remark about a node. `describe` gives the message, and runs only if remarks are on.
    #[inline]
    pub fn remark(
        &mut self,
        kind: RemarkKind,
        function: &Function,
        at: Value,
        describe: impl FnOnce() -> String,
    ) {
        if self.options.remarks {
            self.add_remark(self.new_remark(kind, function, at, describe()));
        }
    }

    pub fn new_remark(
        &self,
        kind: RemarkKind,
        function: &Function,
        at: Value,
        message: String,
    ) -> Remark {
        let position = function
            .location(at)
            .position
            .expand()
            .or(self.module.symbols[self.symbol].position.expand());
        let mut remark = Remark::new(kind, self.pass, self.symbol, position, message);
        remark.inlined_at.extend(function.inlined_calls(function.location(at)));
        remark
    }

    pub fn add_remark(&mut self, remark: Remark) {
        self.report.remarks.push(remark);
    }

    /// Whether the running pass's dump was asked for.
    pub fn is_dumping(&self) -> bool {
        self.options.dump_after.iter().any(|name| name == self.pass || name == "all")
    }

    /// Adds a comment line to the dumps.
    pub fn dump(&mut self, line: impl Display) {
        writeln!(self.report.dumps, "; {line}").expect("a string takes any write");
    }

    pub fn unsupported(&mut self, function: &Function, at: Value, what: impl Into<String>) {
        let place =
            function.location(at).position.map(|position| self.module.sources.describe(position));
        let function = self.name(self.symbol).to_owned();
        self.error.get_or_insert(Error::Unsupported { function, place, what: what.into() });
    }

    fn internal_error(&mut self, message: String) {
        let function = self.name(self.symbol).to_owned();
        self.error.get_or_insert(Error::Internal(InternalError {
            function,
            pass: self.pass,
            message,
        }));
    }
}
