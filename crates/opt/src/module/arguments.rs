//! Gives a local function the constant that all its calls pass for a parameter, through any depth of calls.
//!
//! ```text
//! call f(4);  f(n): call g(x, 2 * n);  g(a, m): udiv a, m     =>     g(a, m): udiv a, 8
//! ```
//!
//! Each parameter is taken to be constant until a call shows otherwise, so recursion does not hide one.
//! The parameter stays, unused, and callers later stop setting it.

use std::collections::BTreeSet;

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function, Module, Op, Param, Symbol, Value, fold};

use super::references::References;
use super::{ModuleContext, ModulePass};
use crate::Error;

pub const PASS: ModulePass = ModulePass { name: "propagate-arguments", run, is_required: false };

/// How many operations may stand between a caller's parameter and an argument.
const DEEPEST_ARITHMETIC: u32 = 4;

/// What the calls so far pass for one parameter.
#[derive(Clone, Copy, PartialEq)]
enum Passed {
    Nothing,
    Bits(u128),
    Address(Symbol),
    Various,
}

impl Passed {
    fn merged(self, other: Passed) -> Passed {
        match (self, other) {
            (Passed::Nothing, only) | (only, Passed::Nothing) => only,
            _ if self == other => self,
            _ => Passed::Various,
        }
    }
}

#[derive(Clone, Copy)]
struct Argument {
    /// In the caller.
    value: Value,
    callee: Symbol,
    index: usize,
}

/// By symbol and parameter. Empty for a function that anything but this module's direct calls may use.
struct Parameters(Vec<Vec<Passed>>);

fn run(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    let call_counts =
        References::compute(cx.module, cx.pool).call_counts(cx.module, cx.shared.target);
    let mut parameters = Parameters::unpassed(cx.module, &call_counts);
    parameters.settle(cx.module);
    let is_constant = |passed: &Passed| matches!(passed, Passed::Bits(_) | Passed::Address(_));
    for (index, passed) in parameters.0.iter().enumerate() {
        if passed.iter().any(is_constant)
            && let Some(function) = &mut cx.module.functions[Symbol::new(index)]
        {
            substitute(function, passed);
        }
    }
    Ok(())
}

impl Parameters {
    fn unpassed(module: &Module, call_counts: &[u32]) -> Parameters {
        let mut all = vec![Vec::new(); module.symbols.len()];
        for function in module.defined_functions().filter(|it| call_counts[it.symbol.index()] > 0) {
            let start = |param: &Param| match param {
                Param::Scalar(_) => Passed::Nothing,
                _ => Passed::Various,
            };
            let params = &module.signature(function.signature).params;
            all[function.symbol.index()] = params.iter().map(start).collect();
        }
        Parameters(all)
    }

    /// A parameter changes at most twice, and each time its function's arguments are looked at again.
    fn settle(&mut self, module: &Module) {
        let mut arguments = vec![Vec::new(); module.symbols.len()];
        for caller in module.defined_functions() {
            arguments[caller.symbol.index()] = self.arguments_in(module, caller);
        }
        let mut stale: BTreeSet<Symbol> = module.defined_functions().map(|it| it.symbol).collect();
        while let Some(caller) = stale.pop_first().and_then(|symbol| module.function(symbol)) {
            arguments[caller.symbol.index()].retain(|&Argument { value, callee, index }| {
                let passed = self.evaluate(caller, value, DEEPEST_ARITHMETIC);
                let known = &mut self.0[callee.index()][index];
                let merged = known.merged(passed);
                if std::mem::replace(known, merged) != merged {
                    stale.insert(callee);
                }
                merged != Passed::Various
            });
        }
    }

    /// A call through another signature gives no arguments, and ends all hope for its callee.
    fn arguments_in(&mut self, module: &Module, caller: &Function) -> Vec<Argument> {
        let mut arguments = Vec::new();
        for call in caller.all_values().filter(|&value| caller[value].op == Op::Call) {
            let callee = caller.direct_callee(call).filter(|it| !self.0[it.index()].is_empty());
            let Some(callee) = callee.and_then(|callee| module.function(callee)) else { continue };
            if caller[call].signature() != callee.signature {
                self.0[callee.symbol.index()].fill(Passed::Various);
                continue;
            }
            let argument = |(index, &value)| Argument { value, callee: callee.symbol, index };
            arguments.extend(caller.operands(call)[1..].iter().enumerate().map(argument));
        }
        arguments
    }

    fn evaluate(&self, caller: &Function, value: Value, depth: u32) -> Passed {
        let value = caller.resolve(value);
        let node = &caller[value];
        match node.op {
            Op::Constant => Passed::Bits(node.bits()),
            Op::SymbolAddress => Passed::Address(node.symbol()),
            Op::Param => {
                let index = caller.param_index(Block::ENTRY, value);
                let known = index.and_then(|index| self.0[caller.symbol.index()].get(index));
                known.copied().unwrap_or(Passed::Various)
            }
            _ if depth > 0 && (node.is_free() || node.op.is_division()) => {
                self.compute(caller, value, depth - 1)
            }
            _ => Passed::Various,
        }
    }

    /// Arithmetic on integers.
    fn compute(&self, caller: &Function, value: Value, depth: u32) -> Passed {
        let node = &caller[value];
        let (&[first] | &[first, _]) = node.args() else { return Passed::Various };
        let ty = caller.ty(first);
        if ty.is_in_float_register() || node.ty.is_in_float_register() {
            return Passed::Various;
        }
        let left = self.evaluate(caller, first, depth);
        let right = node.args().get(1).map(|&second| self.evaluate(caller, second, depth));
        let folded = match (left, right) {
            (Passed::Nothing, _) | (_, Some(Passed::Nothing)) => return Passed::Nothing,
            (Passed::Bits(a), None) => fold::unary(node.op, ty, node.ty, a),
            (Passed::Bits(a), Some(Passed::Bits(b))) => fold::binary(node.op, ty, a, b),
            _ => None,
        };
        folded.map_or(Passed::Various, Passed::Bits)
    }
}

fn substitute(function: &mut Function, passed: &[Passed]) {
    for (index, passed) in passed.iter().enumerate() {
        let ty = function.ty(function[Block::ENTRY].params[index]);
        let constant = match *passed {
            Passed::Bits(bits) => function.constant(ty, bits),
            Passed::Address(symbol) => function.symbol_address(symbol),
            Passed::Nothing | Passed::Various => continue,
        };
        pin(function, index, constant);
    }
    function.apply_replacements(Cfg::of(function).order());
}

/// Replaces a parameter by a constant, and leaves an unused one in its place.
pub fn pin(function: &mut Function, index: usize, constant: Value) {
    function.add_param(Block::ENTRY, function.ty(constant));
    let old = function[Block::ENTRY].params.swap_remove(index);
    function.replace(old, constant);
}
