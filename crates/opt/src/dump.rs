//! Prints a function with what the cost model says of it.

use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::text::{Annotate, print_function};
use keel_ir::{Block, Cost, Function, Type, Value};

use crate::analysis::memory::escape::Pointers;
use crate::context::Context;
use crate::module::summary::Weight;

pub fn with_costs(function: &Function, cx: &Context<'_>) -> String {
    let cfg = Cfg::of(function);
    print_function(
        cx.module,
        function,
        &Costs { function, cx, frequencies: cfg.frequencies(function), cfg },
    )
}

struct Costs<'a, 'cx> {
    function: &'a Function,
    cx: &'a Context<'cx>,
    cfg: Cfg,
    frequencies: Frequencies,
}

impl Costs<'_, '_> {
    /// What each pointer parameter would be worth to a caller that passes the address of a local.
    fn parameter_weights(&self) -> String {
        let pointers = Pointers::of_params(self.function, &self.cfg);
        let params = self.function[Block::ENTRY].params.iter().enumerate();
        let describe = |(index, _)| match self.cx.shared.summaries.weigh(
            self.cx.module,
            self.function,
            usize::MAX,
            pointers.uses(index),
        ) {
            Weight::Saves(weight) => format!("; parameter {index} weighs {weight}"),
            Weight::Escapes(why) => format!("; parameter {index} escapes: {why}"),
        };
        params.filter(|(_, param)| self.function.ty(**param) == Type::Ptr).map(describe).collect()
    }
}

fn describe(cost: Cost) -> String {
    format!("cycles {}, size {}", cost.cycles, cost.size)
}

impl Annotate for Costs<'_, '_> {
    fn function(&self) -> Option<String> {
        let time = self.cx.costs.function_time(self.function, &self.cfg, &self.frequencies);
        let size = self.cx.costs.function_size(self.function, &self.cfg);
        Some(format!("cycles {time:.1}, size {size}{}", self.parameter_weights()))
    }

    fn block(&self, block: Block) -> Option<String> {
        let cold = if self.frequencies.is_cold(block) { ", cold" } else { "" };
        Some(format!(
            "{}, frequency {:.3}{cold}",
            describe(self.cx.costs.block(self.function, block)),
            self.frequencies.block(block)
        ))
    }

    fn node(&self, value: Value) -> Option<String> {
        Some(describe(self.cx.costs.node(&self.function[value])))
    }
}
