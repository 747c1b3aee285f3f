//! What inlining one call would save, in cycles of the cost model, and what it would add in size.

use std::cell::OnceCell;

use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::{Block, EntityRef, Function, Inlining, Op, Remark, RemarkKind, Symbol, Type};

use super::{HOT_LIMIT, Site, legality};
use crate::Level;
use crate::analysis::folding::{Folding, Known, Savings};
use crate::analysis::memory::escape::{ACCESS_WEIGHT, Escape, Pointers};
use crate::context::Context;
use crate::module::summary::Weight;

/// Estimated frequencies fall off quickly down a chain of tests, and are often wrong there: a
/// call that is not known to be cold is taken to run at least this often.
const LEAST_FREQUENCY: f32 = 0.5;
/// A larger callee is not searched for what its constant arguments would fold.
const LARGEST_SIMULATED: u32 = 600;
/// A cold call keeps a callee above this size out of line even if it is the only one: the callee's
/// registers and frame would burden the caller's hot path.
const LARGEST_COLD_SOLE_CALLEE: u32 = 20;

/// A function of up to this size is likely to be inlined wherever it is called.
const LARGEST_FAST_PATH: u32 = 20;

/// With a profile: a call that a hot function makes less often than this is its slow path.
const RARE_FREQUENCY: f32 = 0.05;

pub struct Estimate {
    pub is_cold: bool,
    pub is_sole_call: bool,
    /// What the caller would gain in size, after folding.
    pub added_size: u32,
    frequency: f32,
    call_cycles: f32,
    constant_cycles: f32,
    local_cycles: f32,
    /// The summed weights of the parameters that get a local's address.
    local_weight: u32,
    /// Why a local's address earned nothing.
    escape: Option<Escape>,
}

impl Estimate {
    /// What the module would gain in size: nothing, if the callee's own body then goes.
    pub fn growth(&self) -> u32 {
        if self.is_sole_call { 0 } else { self.added_size }
    }

    fn benefit(&self) -> f32 {
        (self.call_cycles + self.constant_cycles + self.local_cycles) * self.frequency
    }

    /// Benefit per size.
    pub fn priority(&self) -> f32 {
        self.benefit() / self.added_size.max(1) as f32
    }

    /// For a hot call: the same over the whole training, where that of a call which is only just hot is its own.
    pub fn hot_priority(&self, cx: &Context<'_>) -> Option<f32> {
        let profile = cx.profile.filter(|_| cx.is_hot(self.frequency))?;
        Some(profile.count(self.priority()) / profile.hot_count as f32)
    }

    pub fn remark(
        &self,
        cx: &Context<'_>,
        function: &Function,
        site: &Site<'_>,
        refusal: Option<&'static str>,
        budget: u32,
    ) -> Remark {
        let Estimate {
            frequency, call_cycles, constant_cycles, local_cycles, local_weight, ..
        } = *self;
        let (callee, caller, size) =
            (cx.name(site.callee), cx.name(function.symbol), site.summary.size);
        let (kind, verdict) = match refusal {
            None => (RemarkKind::Optimized, format!("inlined '{callee}' into '{caller}'")),
            Some(why) => {
                (RemarkKind::Missed, format!("did not inline '{callee}' into '{caller}', as {why}"))
            }
        };
        let sole = if self.is_sole_call { " (sole call)" } else { "" };
        let escape = self
            .escape
            .map(|escape| format!("; no credit for a local, as {escape}"))
            .unwrap_or_default();
        let message = format!(
            "{verdict}: size {size}, growth {}{sole}; benefit {:.1} = (call {call_cycles:.0} + constants {constant_cycles:.1} + locals {local_cycles:.1} \
             [weight {local_weight}]) x frequency {frequency:.2}; budget left {budget}{escape}{}",
            self.growth(),
            self.benefit(),
            cx.measured_runs(frequency),
        );
        let remark = cx
            .new_remark(kind, function, site.call, message)
            .text("callee", callee)
            .number("size", size)
            .number("growth", self.growth());
        let remark = remark
            .number("benefit", self.benefit())
            .number("call_cycles", call_cycles)
            .number("constant_cycles", constant_cycles);
        let remark = remark
            .number("local_cycles", local_cycles)
            .number("local_weight", local_weight)
            .number("frequency", frequency);
        refusal
            .into_iter()
            .fold(remark.number("budget_left", budget), |remark, why| remark.text("reason", why))
    }
}

pub struct Caller<'f> {
    function: &'f Function,
    size: u32,
    frequencies: Frequencies,
    locals: Pointers,
    /// What each slot's uses are worth if all its calls are inlined, once it is asked for.
    local_weights: Vec<OnceCell<Weight>>,
}

impl<'f> Caller<'f> {
    pub fn new(function: &'f Function, size: u32) -> Caller<'f> {
        let cfg = Cfg::of(function);
        Caller {
            function,
            size,
            frequencies: cfg.frequencies(function),
            locals: Pointers::of_slots(function, &cfg),
            local_weights: vec![OnceCell::new(); function.slots.len()],
        }
    }

    pub fn estimate(&self, cx: &Context<'_>, site: &Site<'_>) -> Estimate {
        let (function, summaries) = (self.function, &cx.shared.summaries);
        let block = function.block_of(site.call);
        let is_cold = self.frequencies.is_cold(block)
            || function[site.call]
                .flags()
                .intersects(keel_ir::Flags::COLD | keel_ir::Flags::NO_RETURN);
        let overhead =
            cx.costs.node(&function[site.call]) + cx.costs.operation(Op::Return, Type::Void);
        let Savings { cycles: constant_cycles, size: folded_size } =
            self.constant_savings(cx, site);
        let (local_weight, escape) =
            if cx.options.local_address_credit { self.local_weight(cx, site) } else { (0, None) };
        // The generic weight of an access is the generic cost of a load, so this scales by the target's.
        let access = cx.costs.operation(Op::Load, Type::I64);
        let freed_size = access.times(local_weight / (ACCESS_WEIGHT + 1)).size;
        // A call that came with a body which is still there is not the only one.
        let mut outer_callees = legality::inlined_callees(function, function.location(site.call));
        let is_only_call = summaries.has_sole_call(site.callee)
            && outer_callees.all(|outer| summaries.has_sole_call(outer))
            && !is_multiplied(cx, function.symbol)
            && !self.would_hide_fast_path(cx, site);
        Estimate {
            is_cold,
            is_sole_call: is_only_call
                && (!is_cold
                    || site.summary.size <= LARGEST_COLD_SOLE_CALLEE
                    || cx.optimizes_for_size()),
            added_size: site
                .summary
                .size
                .saturating_sub(overhead.size)
                .saturating_sub(folded_size)
                .saturating_sub(freed_size),
            frequency: self.frequencies.block(block).max(if is_cold || function.is_measured {
                0.0
            } else {
                LEAST_FREQUENCY
            }),
            call_cycles: overhead.cycles as f32,
            constant_cycles,
            local_cycles: local_weight as f32 * access.cycles as f32 / ACCESS_WEIGHT as f32,
            local_weight,
            escape,
        }
    }

    /// Whether a small or hot function, which its own callers could inline, keeps its slow path in this callee.
    fn would_hide_fast_path(&self, cx: &Context<'_>, site: &Site<'_>) -> bool {
        let (symbol, block) = (self.function.symbol, self.function.block_of(site.call));
        let frequency = self.frequencies.block(block);
        let is_small = self.size <= LARGEST_FAST_PATH
            && frequency < 1.0
            && cx.shared.summaries.has_several_calls(symbol);
        let is_hot = self.size <= HOT_LIMIT && frequency < RARE_FREQUENCY && cx.is_hot(1.0);
        cx.options.level == Level::Speed
            && site.summary.size > LARGEST_FAST_PATH
            && (is_small || is_hot)
    }

    /// The cycles of each call, and the size, that fold away in the callee under these arguments.
    fn constant_savings(&self, cx: &Context<'_>, site: &Site<'_>) -> Savings {
        let (body, args) = (site.body, &self.function.operands(site.call)[1..]);
        let params = body[Block::ENTRY].params.iter().zip(args);
        let mut known = params
            .filter_map(|(&param, &arg)| Some((param, Known::of(cx.module, self.function, arg)?)))
            .peekable();
        if known.peek().is_none() || site.summary.size > LARGEST_SIMULATED {
            return Savings::default();
        }
        let mut folding = Folding::new(body, cx.costs);
        known.for_each(|(param, known)| folding.assume(param, known));
        // A finished body's blocks are numbered in reverse postorder.
        folding.savings(body.all_blocks(), |block| site.summary.frequencies(body).block(block))
    }

    /// The weights of the parameters that get the address of a local which could then become values.
    fn local_weight(&self, cx: &Context<'_>, site: &Site<'_>) -> (u32, Option<Escape>) {
        let (module, summaries) = (cx.module, &cx.shared.summaries);
        let (mut total, mut escape) = (0u32, None);
        for (index, &arg) in self.function.operands(site.call)[1..].iter().enumerate() {
            let Some(slot) = self.locals.slot_of(arg) else { continue };
            let weigh = || {
                summaries.weigh(module, self.function, usize::MAX, self.locals.uses(slot.index()))
            };
            let everywhere = *self.local_weights[slot.index()].get_or_init(weigh);
            match (summaries.weights(module, site.callee).get(index), everywhere) {
                (Some(&Weight::Escapes(why)), _) | (_, Weight::Escapes(why)) => {
                    escape = escape.or(Some(why))
                }
                (Some(&Weight::Saves(weight)), _) => total = total.saturating_add(weight),
                (None, _) => {}
            }
        }
        (total, escape)
    }
}

/// Whether several callers will each get a copy of this function, with all that is inlined into it.
fn is_multiplied(cx: &Context<'_>, function: Symbol) -> bool {
    cx.module.symbols[function].attributes.inlining == Inlining::Always
        && !cx.shared.summaries.has_sole_call(function)
}
