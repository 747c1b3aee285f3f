//! Inlining by benefit. `docs/inlining.md` explains it.
//!
//! ```text
//! call init($p);  r = call sum($p)     =>     store $p, 1;  store $p+4, 2;  r = add (load $p), (load $p+4)
//! ```
//!
//! Callees are finished first. A caller takes its calls in order of benefit per size, within a
//! budget. The calls that inlined bodies bring along join the queue once those bodies are
//! simplified in their new place, which is also what turns an indirect call into a direct one.

mod benefit;
mod copy;
pub mod exits;
mod legality;
pub mod recursive;
mod unwind;

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Function, Inlining, Linkage, Op, RemarkKind, Symbol, Value};
use rustc_hash::FxHashSet;

use crate::context::{Context, Growth, Pass};
use crate::module::summary::{self, Summary};
use crate::scalar::{scalarize, simplify};
use crate::{Level, pipeline};
use benefit::{Caller, Estimate};

/// The budget binds the calls that are inlined by benefit. A callee's sole call moves code, and
/// adds none to the module, so the pass as a whole has a wider limit.
pub const PASS: Pass = Pass {
    name: "inline",
    run,
    growth: Growth::Bounded { percent: 100, small: 0, slack: 4 * LARGEST_CALLER + HOT_BUDGET },
};
pub const ALWAYS: Pass =
    Pass { name: "always-inline", run: inline_forced_calls, growth: Growth::Required };

/// What inlining by benefit may add to a caller.
const BUDGET: Growth = Growth::Bounded { percent: 60, small: 0, slack: 300 };
/// The most that one call may add, unless the options say otherwise.
pub const DEFAULT_LIMIT: u32 = 60;
/// A callee that is marked `inline` may add this many times more, and needs that much less benefit.
const HINT_FACTOR: u32 = 3;
/// The cycles that a call must save on each run of its caller, for each instruction that it adds.
pub const LEAST_BENEFIT_PER_SIZE: f32 = 0.4;
/// With a profile: the most that one hot call may add, and that all may add beyond the budget.
const HOT_LIMIT: u32 = 400;
const HOT_BUDGET: u32 = 3000;
/// The cycles that a hot call must save for each instruction that it adds, if it is only just hot.
const LEAST_HOT_BENEFIT_PER_SIZE: f32 = 0.5;
/// An inline-only body that adds no more needs no benefit. gcc inlines those everywhere, so programs
/// get by without the real definition.
const SMALL_INLINE_ONLY: u32 = 12;
/// Past this size, a sole call counts only as a hint: registers get scarce, and passes slow.
const LARGEST_CALLER: u32 = 3000;
/// A frame up to this size may always be inlined; a larger one, only into a frame a tenth its size
/// or more. A recursive caller would pay for it at every level.
const SMALL_FRAME: u64 = 512;
const FRAME_GROWTH: u64 = 10;
/// Each link of a chain of calls copies all those below it again.
const DEEPEST_NESTING: u32 = 24;
/// How many times calls that came with inlined bodies are considered.
const MOST_ROUNDS: usize = 4;

/// A call with everything that is known about it.
struct Site<'a> {
    call: Value,
    /// The call's place among the function's calls, in reverse postorder.
    order: usize,
    callee: Symbol,
    body: &'a Function,
    summary: &'a Summary,
}

fn direct_calls(function: &Function, cfg: &Cfg) -> Vec<(Value, Symbol)> {
    let calls = cfg
        .order()
        .iter()
        .flat_map(|&block| &function[block].nodes)
        .filter(|&&value| function[value].op == Op::Call);
    calls.filter_map(|&call| Some((call, function.direct_callee(call)?))).collect()
}

/// Later calls first, so that splitting a block moves only what follows the call.
fn inline_calls(function: &mut Function, cx: &Context<'_>, calls: &[(Value, &Function)]) {
    let has_promises = calls.iter().any(|(_, body)| body.restrict_groups > 0);
    let repeated =
        if has_promises { blocks_that_may_repeat(function) } else { FxHashSet::default() };
    for &(call, body) in calls.iter().rev() {
        // A `restrict` promise holds for one call, and the iterations of a loop would share it.
        let keeps_promises = !repeated.contains(&function.block_of(call));
        copy::inline_call(function, cx.module, call, body, keeps_promises);
    }
    let cfg = Cfg::of(function);
    function.apply_replacements(cfg.order());
}

/// Every block of a cycle lies between the two ends of some back edge.
fn blocks_that_may_repeat(function: &Function) -> FxHashSet<Block> {
    let cfg = Cfg::of(function);
    let mut first = usize::MAX;
    let is_spanned = |block: &Block| {
        first = function.successors(*block).map(|next| cfg.rank(next)).fold(first, usize::min);
        first <= cfg.rank(*block)
    };
    cfg.order().iter().rev().copied().filter(is_spanned).collect()
}

fn inline_forced_calls(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let module = cx.module;
    let is_forced = |callee: Symbol| module.symbols[callee].attributes.inlining == Inlining::Always;
    if !function
        .all_values()
        .any(|value| function[value].op == Op::SymbolAddress && is_forced(function[value].symbol()))
    {
        return false;
    }
    let mut changed = false;
    for _ in 0..MOST_ROUNDS {
        let mut chosen = Vec::new();
        for (call, callee) in direct_calls(function, &Cfg::of(function))
            .into_iter()
            .filter(|&(_, callee)| is_forced(callee))
        {
            let Some(body) = module.function(callee) else { continue };
            let obstacle = cx
                .shared
                .summaries
                .get(callee)
                .map_or_else(|| summary::obstacle(body), |summary| summary.obstacle);
            if obstacle.or_else(|| legality::obstacle_at(module, function, call, body)).is_none() {
                if cx.options.remarks {
                    let (callee, caller) = (cx.name(callee), cx.name(function.symbol));
                    let message =
                        format!("inlined '{callee}' into '{caller}': it is always inlined");
                    let remark = cx.new_remark(RemarkKind::Optimized, function, call, message);
                    cx.add_remark(remark.text("callee", callee));
                }
                chosen.push((call, body));
            }
        }
        if chosen.is_empty() {
            break;
        }
        inline_calls(function, cx, &chosen);
        changed = true;
    }
    changed
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let mut queue = None;
    let mut changed = false;
    for round in 1..=MOST_ROUNDS {
        let cfg = Cfg::of(function);
        let mut refusals = Vec::new();
        let sites = find_sites(function, cx, &cfg, &mut refusals);
        let mut chosen = Vec::new();
        if !sites.is_empty() {
            let queue = queue.get_or_insert_with(|| Queue::new(function, cx, &cfg));
            chosen = queue.choose(function, cx, &sites, &mut refusals);
        }
        let brings_calls = chosen.iter().any(|site| site.summary.has_calls);
        let is_last = !brings_calls || round == MOST_ROUNDS;
        if is_last {
            refusals.into_iter().for_each(|remark| cx.add_remark(remark));
        }
        if !chosen.is_empty() {
            inline_calls(
                function,
                cx,
                &chosen.iter().map(|site| (site.call, site.body)).collect::<Vec<_>>(),
            );
            changed = true;
        }
        if is_last {
            break;
        }
        for pass in [&scalarize::PASS, &simplify::PASS] {
            pipeline::run_within(pass, function, cx);
        }
    }
    changed
}

fn find_sites<'a>(
    function: &Function,
    cx: &Context<'a>,
    cfg: &Cfg,
    refusals: &mut Vec<keel_ir::Remark>,
) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    for (order, (call, callee)) in direct_calls(function, cfg).into_iter().enumerate() {
        if !matches!(cx.module.symbols[callee].definition, keel_ir::Definition::Function) {
            continue;
        }
        match legality::finished_callee(cx, function, call, callee) {
            Ok((body, summary)) => sites.push(Site { call, order, callee, body, summary }),
            Err(why) if cx.options.remarks => {
                let message = format!(
                    "did not inline '{}' into '{}': {why}",
                    cx.name(callee),
                    cx.name(function.symbol)
                );
                refusals.push(
                    cx.new_remark(RemarkKind::Missed, function, call, message)
                        .text("callee", cx.name(callee))
                        .text("reason", why),
                );
            }
            Err(_) => {}
        }
    }
    sites
}

/// What one caller can still afford.
struct Queue {
    budget: u32,
    hot_budget: u32,
    size: u32,
    frame_limit: u64,
}

impl Queue {
    fn new(function: &Function, cx: &Context<'_>, cfg: &Cfg) -> Queue {
        let size = cx.costs.function_size(function, cfg);
        let frame_limit =
            summary::frame_size(function).saturating_mul(FRAME_GROWTH).max(SMALL_FRAME);
        Queue { budget: BUDGET.budget(size), hot_budget: HOT_BUDGET, size, frame_limit }
    }

    /// The calls to inline, in the order in which they run.
    fn choose<'s, 'a>(
        &mut self,
        function: &Function,
        cx: &mut Context<'_>,
        sites: &'s [Site<'a>],
        refusals: &mut Vec<keel_ir::Remark>,
    ) -> Vec<&'s Site<'a>> {
        let caller = Caller::new(function, self.size);
        let mut queue: Vec<(Estimate, &Site<'_>)> =
            sites.iter().map(|site| (caller.estimate(cx, site), site)).collect();
        queue.sort_by(|a, b| b.0.priority().total_cmp(&a.0.priority()));
        let mut chosen = Vec::new();
        for (mut estimate, site) in queue {
            estimate.is_sole_call &=
                self.size.saturating_add(estimate.added_size) <= LARGEST_CALLER;
            let refusal = self.refusal(cx, site, &estimate);
            if refusal.is_none() {
                if !cx.allows(format_args!("inline '{}'", cx.name(site.callee))) {
                    continue;
                }
                match self.pays_by_heat(cx, site, &estimate) && estimate.growth() > 0 {
                    true => self.hot_budget -= site.summary.size,
                    false => self.budget = self.budget.saturating_sub(estimate.growth()),
                }
                self.size = self.size.saturating_add(site.summary.size);
                chosen.push(site);
            }
            if cx.options.remarks {
                let remark = estimate.remark(cx, function, site, refusal, self.budget);
                if refusal.is_some() { refusals.push(remark) } else { cx.add_remark(remark) }
            }
        }
        chosen.sort_by_key(|site| site.order);
        chosen
    }

    /// Whether a call saved so much over the whole training that the usual limits do not bind it.
    fn pays_by_heat(&self, cx: &Context<'_>, site: &Site<'_>, estimate: &Estimate) -> bool {
        estimate.hot_priority(cx).is_some_and(|it| it >= LEAST_HOT_BENEFIT_PER_SIZE)
            && estimate.growth() <= cx.options.inline_limit.unwrap_or(HOT_LIMIT)
            && site.summary.size <= self.hot_budget
    }

    fn refusal(
        &self,
        cx: &Context<'_>,
        site: &Site<'_>,
        estimate: &Estimate,
    ) -> Option<&'static str> {
        let is_hinted = cx.module.symbols[site.callee].attributes.inlining == Inlining::Hinted;
        let factor = if is_hinted || cx.shared.summaries.has_sole_call(site.callee) {
            HINT_FACTOR
        } else {
            1
        };
        let limit = cx.options.inline_limit.unwrap_or(DEFAULT_LIMIT * factor);
        let growth = estimate.growth();
        let may_lack_definition = cx.module.symbols[site.callee].linkage == Linkage::InlineOnly
            && growth <= SMALL_INLINE_ONLY;
        // Such a caller is made small although its program asks for speed.
        let never_ran = cx.profile.is_some_and(|it| it.calls == 0);
        if site.summary.frame > self.frame_limit {
            Some("its frame is too large")
        } else if site.summary.nesting >= DEEPEST_NESTING {
            Some("too many calls are inlined within each other in it")
        } else if growth == 0 || site.summary.awaits_constants && growth <= limit {
            None
        } else if cx.optimizes_for_size() && !(may_lack_definition && never_ran)
            || cx.options.level == Level::Debug
        {
            Some("it would add code")
        } else if estimate.is_cold && !may_lack_definition {
            Some("the call is cold")
        } else if self.pays_by_heat(cx, site, estimate) {
            None
        } else if growth > limit {
            Some("it is too large")
        } else if estimate.priority() * (factor as f32) < LEAST_BENEFIT_PER_SIZE
            && !may_lack_definition
        {
            Some("the benefit is too small")
        } else if growth > self.budget {
            Some("the budget is spent")
        } else {
            None
        }
    }
}
