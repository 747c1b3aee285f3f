//! Builds a function's [`Trace`]. A pass changes few nodes, so only those are printed again.

use std::hash::{BuildHasher, Hash};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxBuildHasher;

use super::print_function::FunctionPrinter;
use super::print_module::Writer;
use crate::analysis::Cfg;
use crate::trace::{Line, Step, Trace};
use crate::{Block, CostModel, Function, Module, Symbol, Value};

/// The hash of all that a line was printed from, and its index.
type Printed = Option<(u64, u32)>;

pub struct Recorder {
    trace: Trace,
    values: SecondaryMap<Value, Printed>,
    blocks: SecondaryMap<Block, Printed>,
}

impl Recorder {
    pub fn new(function: Symbol) -> Recorder {
        let trace = Trace { function, lines: Vec::new(), steps: Vec::new(), size: 0, code: None };
        Recorder { trace, values: SecondaryMap::new(), blocks: SecondaryMap::new() }
    }

    /// Adds a step, unless it looks like the last.
    pub fn record(&mut self, pass: &'static str, module: &Module, function: &Function) {
        let mut lines = Vec::new();
        Writer::collect(module, |out| {
            let printer = &mut FunctionPrinter::of_lines(out, function);
            for &block in Cfg::of(function).order() {
                lines.push(self.heading(printer, function, block));
                let values = function.nodes_and_terminator(block);
                lines.extend(values.map(|value| self.statement(printer, function, block, value)));
            }
            Ok(())
        });
        if self.trace.steps.last().is_none_or(|last| last.lines != lines) {
            self.trace.steps.push(Step { pass, lines });
        }
    }

    fn heading(
        &mut self,
        printer: &mut FunctionPrinter<'_, '_>,
        function: &Function,
        block: Block,
    ) -> u32 {
        let params = function[block].params.iter().map(|&param| (param, function.ty(param)));
        let key = (
            params.fold(0, |all, it| FxBuildHasher.hash_one((all, it))),
            function[block].must_progress,
            function[block].unroll,
        );
        reuse(&mut self.blocks[block], key, &mut self.trace.lines, || {
            let text = printer.line(|printer| printer.heading(block));
            Line { text, block: Some(block.as_u32()), ..Line::default() }
        })
    }

    fn statement(
        &mut self,
        printer: &mut FunctionPrinter<'_, '_>,
        function: &Function,
        block: Block,
        value: Value,
    ) -> u32 {
        let edges =
            if value == function[block].terminator { &function[block].edges[..] } else { &[] };
        // A leaf is printed in place, and renumbering may give its handle to another.
        let mix = |all: u64, &used: &Value| {
            FxBuildHasher.hash_one((all, used, Some(&function[used]).filter(|it| it.is_leaf())))
        };
        let uses = function.operands(value).iter().chain(edges.iter().flat_map(|edge| &edge.args));
        let targets =
            edges.iter().fold(0, |all, it| FxBuildHasher.hash_one((all, it.target, it.weight)));
        let location = function.location(value);
        let key = (function[value], uses.fold(targets, mix), location.detached());
        reuse(&mut self.values[value], key, &mut self.trace.lines, || {
            let mut line =
                function.trace_line(printer.line(|it| it.statement(block, value)), location);
            line.successors = edges.iter().map(|edge| edge.target.as_u32()).collect();
            line
        })
    }

    /// `last` is the function as it was last recorded, unless it has been dropped since.
    pub fn finish(mut self, last: Option<&Function>, costs: &CostModel) -> Trace {
        let Some(function) = last else { return self.trace };
        let cfg = Cfg::of(function);
        let frequencies = cfg.frequencies(function);
        self.trace.size = costs.function_size(function, &cfg);
        for &block in cfg.order() {
            for value in function.nodes_and_terminator(block) {
                let Some((_, line)) = self.values[value] else { continue };
                let cycles = costs.node(&function[value]).cycles as f32;
                self.trace.lines[line as usize].cycles = cycles * frequencies.block(block);
            }
        }
        self.trace
    }
}

fn reuse(
    printed: &mut Printed,
    key: impl Hash,
    lines: &mut Vec<Line>,
    print: impl FnOnce() -> Line,
) -> u32 {
    let hash = FxBuildHasher.hash_one(key);
    printed.take_if(|(known, _)| *known != hash);
    let add = || {
        lines.push(print());
        (hash, lines.len() as u32 - 1)
    };
    printed.get_or_insert_with(add).1
}
