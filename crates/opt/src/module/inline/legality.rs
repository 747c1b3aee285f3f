//! Which calls may be inlined at all.

use keel_ir::{Features, Flags, Function, Inlining, Location, Module, Param, Symbol, Value};

use crate::context::Context;
use crate::module::summary::Summary;

/// The callee of a call that may be inlined by benefit, or why it may not.
pub fn finished_callee<'a>(
    cx: &Context<'a>,
    function: &Function,
    call: Value,
    callee: Symbol,
) -> Result<(&'a Function, &'a Summary), &'static str> {
    if cx.module.symbols[callee].attributes.inlining == Inlining::Never {
        return Err("it is marked noinline");
    }
    if cx.module.is_interposable(callee) {
        return Err("another definition may replace it");
    }
    let options = |symbol: Symbol| cx.module.symbols[symbol].attributes.options.as_ref();
    if options(callee).is_some_and(|own| Some(own) != options(function.symbol)) {
        return Err("it is compiled with other options");
    }
    let exemptions = |symbol: Symbol| cx.module.symbols[symbol].attributes.exemptions;
    if exemptions(callee) != exemptions(function.symbol) {
        return Err("it is checked by other sanitizers");
    }
    let (body, summary) = cx
        .module
        .function(callee)
        .zip(cx.shared.summaries.get(callee))
        .ok_or("the call is recursive")?;
    summary
        .obstacle
        .or_else(|| obstacle_at(cx.module, function, call, body))
        .map_or(Ok((body, summary)), Err)
}

/// Why this call of a body that could be inlined elsewhere must stay.
pub fn obstacle_at(
    module: &Module,
    function: &Function,
    call: Value,
    body: &Function,
) -> Option<&'static str> {
    let features =
        |function: &Function| Features(module.symbols[function.symbol].attributes.target_features);
    if !signatures_agree(module, function, call, body) {
        Some("the call does not match its signature")
    } else if inlined_callees(function, function.location(call)).any(|outer| outer == body.symbol) {
        Some("the call is recursive")
    } else if !features(function).allow(features(body)) {
        Some("it needs target features that the caller lacks")
    } else if function[call].flags().intersects(Flags::MUST_TAIL | Flags::RETURNS_TWICE) {
        Some("the call must stay a call")
    } else {
        None
    }
}

/// The functions that were inlined to bring a node here, innermost first.
pub fn inlined_callees(
    function: &Function,
    location: Location,
) -> impl Iterator<Item = Symbol> + '_ {
    let sites = std::iter::successors(location.inlined_at.expand(), |&site| {
        function.inline_sites[site].call.inlined_at.expand()
    });
    sites.map(|site| function.inline_sites[site].callee)
}

/// Extensions do not matter once no register is passed, nor do arguments that a variadic body ignores.
fn signatures_agree(module: &Module, function: &Function, call: Value, body: &Function) -> bool {
    let (given, wanted) =
        (module.signature(function[call].signature()), module.signature(body.signature));
    let agree = |(a, b): (&Param, &Param)| {
        a == b || matches!((a, b), (Param::Scalar(a), Param::Scalar(b)) if a.ty == b.ty)
    };
    let counts_agree = given.params.len() == wanted.params.len()
        || (wanted.fixed_params.is_some() && given.params.len() > wanted.params.len());
    let is_lowered =
        |param: &Param| !matches!(param, Param::Aggregate(_) | Param::AggregateResult(_));
    counts_agree
        && given.params.iter().zip(&wanted.params).all(agree)
        && wanted.params.iter().all(is_lowered)
        && given
            .results
            .iter()
            .map(|result| result.ty)
            .eq(wanted.results.iter().map(|result| result.ty))
}
