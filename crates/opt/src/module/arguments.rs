//! Gives a local function the constant that all its calls pass for a parameter.
//!
//! ```text
//! call f(x, 8);  call f(y, 8);  f(a, n): udiv a, n     =>     f(a, n): udiv a, 8
//! ```
//!
//! The parameter stays, unused, and callers later stop setting it.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function, Module, Node, Op, Param, Symbol, Value};

use super::references::References;
use super::{ModuleContext, ModulePass};
use crate::Error;

pub const PASS: ModulePass = ModulePass { name: "propagate-arguments", run, is_required: false };

fn run(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    let call_counts = References::compute(cx.module, cx.pool).call_counts(cx.module);
    propagate(cx.module, &call_counts);
    Ok(())
}

/// What the calls so far pass for one parameter.
#[derive(Clone, Copy, PartialEq)]
enum Passed {
    Nothing,
    Only(Node),
    Various,
}

/// `call_counts` is zero for each function that anything but this module's direct calls may use.
fn propagate(module: &mut Module, call_counts: &[u32]) {
    let mut passed: Vec<Vec<Passed>> = vec![Vec::new(); module.symbols.len()];
    for caller in module.defined_functions() {
        for call in caller.all_values().filter(|&value| caller[value].op == Op::Call) {
            let callee =
                caller.direct_callee(call).filter(|callee| call_counts[callee.index()] > 0);
            if let Some(callee) = callee.and_then(|callee| module.function(callee)) {
                note_call(module, caller, call, callee, &mut passed[callee.symbol.index()]);
            }
        }
    }
    for (index, passed) in passed.iter().enumerate() {
        if passed.iter().any(|passed| matches!(passed, Passed::Only(_)))
            && let Some(function) = &mut module.functions[Symbol::new(index)]
        {
            substitute(function, passed);
        }
    }
}

fn note_call(
    module: &Module,
    caller: &Function,
    call: Value,
    callee: &Function,
    passed: &mut Vec<Passed>,
) {
    let params = &module.signature(callee.signature).params;
    passed.resize(params.len(), Passed::Nothing);
    if caller[call].signature() != callee.signature {
        return passed.fill(Passed::Various);
    }
    for (index, (known, &arg)) in passed.iter_mut().zip(&caller.operands(call)[1..]).enumerate() {
        let is_passed_on =
            caller.symbol == callee.symbol && arg == callee[Block::ENTRY].params[index];
        let is_constant = matches!(caller[arg].op, Op::Constant | Op::SymbolAddress)
            && matches!(params[index], Param::Scalar(_));
        let this = Passed::Only(caller[arg]);
        if !is_passed_on {
            *known = if is_constant && (*known == Passed::Nothing || *known == this) {
                this
            } else {
                Passed::Various
            };
        }
    }
}

fn substitute(function: &mut Function, passed: &[Passed]) {
    for (old, passed) in std::mem::take(&mut function[Block::ENTRY].params).into_iter().zip(passed)
    {
        if let Passed::Only(constant) = *passed {
            function.add_param(Block::ENTRY, constant.ty);
            let constant = function.leaf(constant);
            function.replace(old, constant);
        } else {
            function[Block::ENTRY].params.push(old);
        }
    }
    function.apply_replacements(Cfg::of(function).order());
}
