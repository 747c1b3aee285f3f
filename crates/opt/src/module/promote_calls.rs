//! Tests whether an indirect call goes where a profile saw it go, and then calls directly, so that the
//! callee can be inlined. It runs on the linked module, where the callee may be another file's.
//!
//! ```text
//! call p(x)     =>     if p == @f { call @f(x) } else { call p(x) }
//! ```

use keel_ir::{Function, Inlining, LikelyCallee, Module, Op, Remark, RemarkKind, Symbol};
use rustc_hash::FxHashMap;

use super::{ModuleContext, ModulePass};
use crate::edit::{Cloner, Guess};
use crate::{Error, Level};

pub const PASS: ModulePass = ModulePass { name: "promote-calls", run, is_required: false };

fn run(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    let callers = cx.module.defined_functions().filter(|it| !it.likely_callees.is_empty());
    let callers: Vec<Symbol> = callers.map(|it| it.symbol).collect();
    let targets = if callers.is_empty() { FxHashMap::default() } else { targets(cx.module) };
    for caller in callers {
        let function = cx.module.function(caller).expect("it was listed");
        let is_for_speed =
            cx.shared.options_of(&cx.module.symbols[caller].attributes).level == Level::Speed;
        let resolved = |likely: &LikelyCallee| {
            let callee = cx.module.function(*targets.get(&likely.id)?)?;
            (is_for_speed && fits(function, likely, callee)).then_some((*likely, callee.symbol))
        };
        let chosen: Vec<_> = function.likely_callees.iter().filter_map(resolved).collect();
        if cx.shared.options.remarks {
            cx.remarks.extend(
                chosen.iter().map(|(likely, callee)| remark(cx.module, function, likely, *callee)),
            );
        }
        promote(cx.module.functions[caller].as_mut().expect("it was listed"), &chosen);
    }
    Ok(())
}

/// By their ids. A direct call that stays a call saves less than the test costs.
fn targets(module: &Module) -> FxHashMap<u32, Symbol> {
    let target = |function: &Function| {
        let attributes = &module.symbols[function.symbol].attributes;
        let may_inline =
            attributes.inlining != Inlining::Never && !module.is_interposable(function.symbol);
        Some((attributes.profile.filter(|_| may_inline)?.id, function.symbol))
    };
    module.defined_functions().filter_map(target).collect()
}

fn fits(caller: &Function, likely: &LikelyCallee, callee: &Function) -> bool {
    let call = &caller[likely.call];
    call.op == Op::Call
        && caller.direct_callee(likely.call).is_none()
        && call.signature() == callee.signature
}

fn promote(function: &mut Function, chosen: &[(LikelyCallee, Symbol)]) {
    let mut cloner = Cloner::default();
    for &(LikelyCallee { call, hits, misses, .. }, callee) in chosen {
        let expected = function.symbol_address(callee);
        Guess { node: call, operand: 0, expected, hits, misses }.test(function, &mut cloner);
    }
    cloner.repair(function);
    function.likely_callees.clear();
}

fn remark(module: &Module, caller: &Function, likely: &LikelyCallee, callee: Symbol) -> Remark {
    let (name, hits) = (module.symbols[callee].name(), likely.hits);
    let calls = hits.saturating_add(likely.misses);
    let message = format!("made a direct call of '{name}', where {hits} of {calls} calls went");
    let position = caller.location(likely.call).position.expand();
    Remark::new(RemarkKind::Optimized, PASS.name, caller.symbol, position, message)
}
