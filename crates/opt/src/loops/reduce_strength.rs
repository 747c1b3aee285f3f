//! Makes the addresses that step through an inner loop cheap. What the loop does not change is summed
//! up before it. The counter then indexes that sum, if the target can scale it so; else the address
//! becomes a counter of its own.
//!
//! ```text
//! loop(k): load b + (k * n + j) * 8     =>     loop(k, p = b + j * 8): load p;  jump loop(k + 1, p + n * 8)
//! ```

use keel_ir::analysis::Frequencies;
use keel_ir::{Cursor, Function, Op, RemarkKind, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::loops::{CanonicalLoop, Counter, Lines, LoopFacts, Recurrence};
use crate::context::{Context, Growth, Pass};
use crate::edit::{canonicalize_loops, expand_nodes};

pub const PASS: Pass = Pass { name: "reduce-strength", run, growth: Growth::factor(16) };

/// Each line takes a register throughout the loop, and they must leave this many.
const OTHER_REGISTERS: u32 = 4;
/// A pointer is stepped on every iteration, so an access must run on this part of them.
const LEAST_FREQUENCY: f32 = 0.5;

/// What stands for a line.
#[derive(Clone, Copy)]
enum Form {
    Indexed { base: Value, counter: Value, scale: i64 },
    Stepped(Value),
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = canonicalize_loops(function, cx);
    if cfg.loops().count() == 0 {
        return false;
    }
    let (frequencies, facts) = (cx.frequencies(function, &cfg), cx.loop_facts(function, &cfg));
    let with_addresses = |scope| (addresses(function, &facts, &frequencies, &scope), scope);
    let loops: Vec<_> =
        CanonicalLoop::innermost(function, &cfg).into_iter().map(with_addresses).collect();
    let mut forms = FxHashMap::default();
    for (addresses, scope) in loops {
        choose_forms(function, cx, &scope, addresses, &mut forms);
    }
    let replace = |cursor: &mut Cursor<'_>, address: Value| {
        let &(form, distance) = forms.get(&address)?;
        let line = match form {
            Form::Stepped(pointer) => pointer,
            Form::Indexed { base, counter, scale } => {
                let offset = cursor.binary_int(Op::Mul, counter, scale);
                cursor.binary(Op::PtrAdd, base, offset)
            }
        };
        Some(cursor.offset(line, distance))
    };
    !forms.is_empty() && expand_nodes(function, |_, node| node.op == Op::PtrAdd, replace)
}

/// The stepping addresses of the frequent accesses, unless a call leaves few registers to hold them.
fn addresses(
    function: &Function,
    facts: &LoopFacts,
    frequencies: &Frequencies,
    scope: &CanonicalLoop<'_>,
) -> Vec<(Value, Recurrence)> {
    let least = LEAST_FREQUENCY * frequencies.block(scope.header());
    let frequent = scope.blocks().iter().filter(|&&block| frequencies.block(block) >= least);
    let nodes = frequent.flat_map(|&block| &function[block].nodes).map(|&value| &function[value]);
    if nodes.clone().any(|node| node.op == Op::Call) {
        return Vec::new();
    }
    let stepping = |address: Value| {
        let recurrence = facts.recurrence(function, scope.id, address)?;
        let is_computed = recurrence.counters.iter().any(|(counter, _)| counter.next != address);
        let steps = is_computed && recurrence.extensions.is_empty();
        steps.then_some((address, recurrence))
    };
    let accesses = nodes.filter(|node| matches!(node.op, Op::Load | Op::Store));
    let computed = accesses.map(|access| access.arg(0)).filter(|&it| function[it].op == Op::PtrAdd);
    computed.filter_map(stepping).collect()
}

/// Notes for each address that is to be replaced the form of its line, and its distance from that.
fn choose_forms(
    function: &mut Function,
    cx: &mut Context<'_>,
    scope: &CanonicalLoop<'_>,
    addresses: Vec<(Value, Recurrence)>,
    chosen: &mut FxHashMap<Value, (Form, i64)>,
) {
    let (mut lines, mut forms) = (Lines::default(), Vec::new());
    for (address, recurrence) in addresses {
        let mut place = lines.find(&recurrence);
        let has_room =
            forms.len() < cx.target.int_registers.saturating_sub(OTHER_REGISTERS) as usize;
        if place.is_none()
            && has_room
            && pays(function, cx, address, &recurrence)
            && cx.allows("reduce an address")
        {
            forms.push(set_up(function, cx, scope, address, &recurrence));
            place = Some(lines.add(address, recurrence));
        }
        chosen.extend(place.map(|(line, distance)| (address, (forms[line], distance))));
    }
}

/// The integer counter that an address follows, if the target can scale it as it needs.
fn scaled_counter(
    function: &Function,
    cx: &Context<'_>,
    recurrence: &Recurrence,
) -> Option<(Counter, i64)> {
    let [(counter, factor)] = recurrence.counters[..] else { return None };
    let scale = factor.as_constant().filter(|_| function.ty(counter.param) == Type::I64)?;
    let is_allowed =
        cx.target.lowering.index_scales.iter().any(|&allowed| i64::from(allowed) == scale);
    is_allowed.then_some((counter, scale))
}

fn pays(
    function: &Function,
    cx: &mut Context<'_>,
    address: Value,
    recurrence: &Recurrence,
) -> bool {
    let cycles = |op| cx.costs.operation(op, Type::I64).cycles;
    let is_step = |value: Value| recurrence.counters.iter().any(|(it, _)| it.next == value);
    let own = recurrence.nodes.iter().filter(|&&value| !is_step(value));
    let before: u32 = own.map(|&value| cx.costs.node(&function[value]).cycles).sum();
    // An access does one addition for nothing, whichever way its address is computed.
    let after = cycles(Op::PtrAdd)
        + match scaled_counter(function, cx, recurrence) {
            Some((_, 1)) => 0,
            Some(_) => cycles(Op::Shl),
            None => cycles(Op::PtrAdd),
        };
    if after < before {
        cx.remark(RemarkKind::Optimized, function, address, || {
            format!("an address in a loop takes {after} cycles instead of {before}")
        });
    }
    after < before
}

fn set_up(
    function: &mut Function,
    cx: &Context<'_>,
    scope: &CanonicalLoop<'_>,
    address: Value,
    recurrence: &Recurrence,
) -> Form {
    let location = function.location(recurrence.counters[0].0.next).detached();
    let scaled = scaled_counter(function, cx, recurrence);
    let cursor = &mut Cursor::new(function, scope.preheader, location);
    if let Some((counter, scale)) = scaled {
        let zero = cursor.int(Type::I64, 0);
        let base = scope.with_counters(cursor, address, Some(zero));
        return Form::Indexed { base, counter: counter.param, scale };
    }
    let (first, stride) = (scope.first(cursor, address), recurrence.stride.compute(cursor));
    Form::Stepped(scope.carry(function, first, |function, pointer| {
        Cursor::new(function, scope.latch, location).binary(Op::PtrAdd, pointer, stride)
    }))
}
