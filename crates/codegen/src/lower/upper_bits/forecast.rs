//! Foresees each value's extent before any instruction is selected, and so which conversions are free.
//!
//! What it says of the bits within a value's type follows from the meaning of the IR. What it says
//! of those above is only a wish, which `settle.rs` grants.

use std::cell::Cell;

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function, Module, Node, Op, Type, Value};

use super::{Extent, Forecast, NarrowIntegers, UpperBits, Widening};
use crate::lower::scalar_of;

/// A loop that shifts its values along a row takes a sweep for each. Past this, nothing is assumed.
const MOST_SWEEPS: usize = 16;

/// What a block parameter is taken to be until an argument shows otherwise.
const NOTHING: Extent = Extent { unsigned: 0, signed: 0, signed_word: 0 };

/// A part of the function that may still change a forecast.
#[derive(Clone, Copy)]
pub enum Step {
    Node(Value),
    Pass { param: Value, argument: Value, way: Way },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Forward,
    /// The argument is extended with zeros on the way, which saves doing that in each iteration.
    ExtendedIntoLoop,
    Back,
}

impl UpperBits {
    pub(in crate::lower) fn forecast(
        &mut self,
        module: &Module,
        function: &Function,
        cfg: &Cfg,
        integers: NarrowIntegers,
    ) {
        self.integers = integers;
        self.needs_settling.set(false);
        self.declared.clear();
        self.start(module, function);
        self.list_steps(function, cfg);
        if (0..MOST_SWEEPS).all(|_| self.sweep(module, function)) {
            for param in cfg.order()[1..].iter().flat_map(|&block| &function[block].params) {
                self.values[param.index()].extent = Extent::UNKNOWN;
            }
            self.sweep(module, function);
        }
    }

    /// Sets what is known without looking at operands, and counts the votes.
    fn start(&mut self, module: &Module, function: &Function) {
        let integers = self.integers;
        self.values.clear();
        self.values.extend(function.all_values().map(|source| {
            let node = &function[source];
            let extent = match node.op {
                Op::Constant if !node.ty.is_in_float_register() => {
                    Extent::of_number(integers.number(node))
                }
                Op::Param if integers.follows(node.ty) => NOTHING,
                _ => Extent::UNKNOWN,
            };
            let is_relied_on = Cell::new(false);
            Forecast {
                extent,
                source,
                sign_votes: 0,
                sign_size: 0,
                is_wanted_with_zeros: false,
                is_relied_on,
            }
        }));
        let params = &module.signature(function.signature).params;
        for (value, &param) in function[Block::ENTRY].params.iter().zip(params) {
            self.values[value.index()].extent = integers.on_arrival(scalar_of(param));
        }
        for value in function.all_values() {
            self.vote(function, &function[value]);
        }
    }

    /// Notes how a node wants its operands extended.
    #[inline]
    fn vote(&mut self, function: &Function, node: &Node) {
        let is_below_word = || function.ty(node.arg(0)).bits() < 32;
        let vote = match node.op {
            Op::SignExtend => 1,
            Op::ZeroExtend => -1,
            _ if self.integers.has_word_operations => return,
            Op::SDiv | Op::SRem => 1,
            Op::UDiv | Op::URem => -1,
            Op::SLt | Op::SLe | Op::AShr if is_below_word() => 1,
            Op::ULt | Op::ULe | Op::LShr if is_below_word() => -1,
            _ => return,
        };
        for operand in node.args() {
            let forecast = &mut self.values[operand.index()];
            forecast.sign_votes = forecast.sign_votes.saturating_add(vote);
            forecast.is_wanted_with_zeros |= node.op == Op::ZeroExtend;
            if node.op == Op::SignExtend {
                forecast.sign_size = forecast.sign_size.max(self.integers.size_of(node.ty));
            }
        }
    }

    fn list_steps(&mut self, function: &Function, cfg: &Cfg) {
        self.steps.clear();
        for &block in cfg.order() {
            for &value in &function[block].nodes {
                let Node { op, ty, .. } = function[value];
                if self.integers.follows(ty)
                    || op.is_conversion()
                    || matches!(op, Op::Half | Op::ExtractLane)
                {
                    self.steps.push(Step::Node(value));
                }
            }
            for edge in &function[block].edges {
                let is_loop = || {
                    let header = cfg.loops().loop_of(edge.target).map(|id| cfg.loops().header(id));
                    header == Some(edge.target)
                };
                for (&param, &argument) in function[edge.target].params.iter().zip(&edge.args) {
                    if !self.integers.follows(function.ty(param)) {
                        continue;
                    }
                    let way = if cfg.is_back_edge(block, edge.target) {
                        Way::Back
                    } else if self.values[param.index()].is_wanted_with_zeros && is_loop() {
                        Way::ExtendedIntoLoop
                    } else {
                        Way::Forward
                    };
                    self.steps.push(Step::Pass { param, argument, way });
                }
            }
        }
    }

    /// Says whether a back edge has widened a parameter. Extents only widen, so a step that has come
    /// to know nothing is dropped.
    fn sweep(&mut self, module: &Module, function: &Function) -> bool {
        let mut changed = false;
        let mut steps = std::mem::take(&mut self.steps);
        steps.retain(|&step| match step {
            Step::Node(value) => {
                self.update(module, function, value);
                let forecast = &self.values[value.index()];
                forecast.extent != Extent::UNKNOWN || forecast.source != value
            }
            Step::Pass { param, argument, way } => {
                let mut passed = self.values[argument.index()].extent;
                if way == Way::ExtendedIntoLoop {
                    let zeros = Widening::zeros(function.ty(param));
                    passed = if passed.has(zeros) { passed } else { zeros.extent() };
                }
                let extent = &mut self.values[param.index()].extent;
                let widened = extent.widest(passed);
                changed |= way == Way::Back && widened != *extent;
                *extent = widened;
                widened != Extent::UNKNOWN
            }
        });
        self.steps = steps;
        changed
    }

    fn update(&mut self, module: &Module, function: &Function, value: Value) {
        let node = &function[value];
        let (extent, source) = if self.is_free_conversion(function, node) {
            let operand = &self.values[node.arg(0).index()];
            (operand.extent, operand.source)
        } else {
            (self.extent_of(module, function, value), value)
        };
        let forecast = &mut self.values[value.index()];
        (forecast.extent, forecast.source) = (extent, source);
    }

    fn is_free_conversion(&self, function: &Function, node: &Node) -> bool {
        match node.op {
            Op::Truncate => true,
            Op::Bitcast => {
                node.ty.is_in_float_register() == function.ty(node.arg(0)).is_in_float_register()
            }
            Op::Half | Op::ExtractLane => node.ty.is_in_float_register() && node.lanes().index == 0,
            Op::ZeroExtend | Op::SignExtend => {
                self.rely_on(node.arg(0), self.widening(function, node))
            }
            _ => false,
        }
    }

    fn widening(&self, function: &Function, extension: &Node) -> Widening {
        Widening {
            from: function.ty(extension.arg(0)),
            is_signed: extension.op == Op::SignExtend,
            size: self.integers.size_of(extension.ty),
        }
    }

    fn extent_of(&self, module: &Module, function: &Function, value: Value) -> Extent {
        let node = &function[value];
        if node.ty.is_in_float_register() {
            return Extent::UNKNOWN;
        }
        let bits = node.ty.bits() as u8;
        let operand = |index: usize| self.values[node.arg(index).index()].extent;
        let shifted = || {
            let count = function.as_constant(node.arg(1)).filter(|&count| count < bits.into());
            bits - count.unwrap_or(0) as u8
        };
        match node.op {
            _ if node.ty == Type::Bool && self.integers.has_whole_truths => Extent::zeros_above(1),
            Op::Load => match self.signed_load(value, node.ty) {
                Some(size) => Extent::sign_above(bits, size),
                None => Widening::zeros(node.ty).extent(),
            },
            Op::ZeroExtend | Op::SignExtend => self.widening(function, node).extent(),
            Op::Call => self.result_of(module, node, 0),
            Op::Project => self.result_of(module, &function[node.arg(0)], node.data as usize),
            Op::LShr => Extent::zeros_above(shifted()),
            Op::RotateLeft | Op::ByteSwap if bits < 32 => {
                operand(0).widest(Extent::zeros_above(bits))
            }
            Op::And
                if self.integers.has_word_operations
                    && function[node.arg(1)].op == Op::Constant =>
            {
                Extent::zeros_above(operand(1).unsigned)
            }
            op if self.integers.has_word_operations => {
                let is_computed = op.is_division() || !node.has_effect() && op != Op::InlineAsm;
                if bits == 32 && is_computed { Extent::zeros_above(32) } else { Extent::UNKNOWN }
            }
            Op::And => operand(0).and(operand(1)),
            Op::Or | Op::Xor => operand(0).widest(operand(1)),
            Op::Select => operand(1).widest(operand(2)),
            Op::AShr => Extent::sign_above(shifted(), 8),
            Op::SDiv | Op::SRem | Op::FloatToSInt => Extent::sign_above(bits, 8),
            Op::UDiv | Op::URem => Extent::zeros_above(bits),
            _ => Extent::UNKNOWN,
        }
    }

    fn result_of(&self, module: &Module, node: &Node, number: usize) -> Extent {
        if node.op != Op::Call || !self.integers.arrive_extended {
            return Extent::UNKNOWN;
        }
        self.integers.on_arrival(module.signature(node.signature()).results[number])
    }
}
