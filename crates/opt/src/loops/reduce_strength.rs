//! Makes the addresses that step through an inner loop cheap. What the loop does not change is summed
//! up before it. The counter then indexes that sum, if the target can scale it so; else the address
//! becomes a counter of its own.
//!
//! ```text
//! loop(k): load b + (k * n + j) * 8     =>     loop(k, p = b + j * 8): load p;  jump loop(k + 1, p + n * 8)
//! ```

use keel_ir::analysis::{Cfg, Frequencies, Loop};
use keel_ir::{Cursor, Function, Op, RemarkKind, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::linear::{Line, Linear};
use crate::context::{Context, Growth, Pass};
use crate::edit::{add_preheaders, expand_nodes};

pub const PASS: Pass = Pass { name: "reduce-strength", run, growth: Growth::factor(16) };

/// Each line takes a register throughout the loop, and they may take one in this many.
const REGISTER_SHARE: u32 = 3;
/// A pointer is stepped on every iteration, so an access must run on this part of them.
const LEAST_FREQUENCY: f32 = 0.5;

/// What stands for a line.
#[derive(Clone, Copy)]
enum Form {
    Indexed { base: Value, counter: Value, scale: i64 },
    Stepped(Value),
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = add_preheaders(function);
    if cfg.loops().count() == 0 {
        return false;
    }
    let frequencies = cfg.frequencies(function);
    let mut forms: FxHashMap<Value, (Form, i64)> = FxHashMap::default();
    for id in cfg.loops().all().filter(|&id| cfg.loops().is_innermost(id)) {
        let mut lines: Vec<(Line, Form)> = Vec::new();
        for (address, linear) in addresses(function, &cfg, &frequencies, id) {
            let mut form = lines.iter().find(|known| known.0 == linear.line).map(|known| known.1);
            let has_room = lines.len() < (cx.target.int_registers / REGISTER_SHARE) as usize;
            if form.is_none()
                && has_room
                && pays(function, cx, address, &linear)
                && cx.allows("reduce an address")
            {
                form = Some(set_up(function, cx, &cfg, id, &linear.line));
                lines.extend(form.map(|form| (linear.line, form)));
            }
            forms.extend(form.map(|form| (address, (form, linear.constant))));
        }
    }
    !forms.is_empty()
        && expand_nodes(
            function,
            |_, node| node.op == Op::PtrAdd,
            |cursor, address| {
                let &(form, constant) = forms.get(&address)?;
                let line = match form {
                    Form::Stepped(pointer) => pointer,
                    Form::Indexed { base, counter, scale } => {
                        let offset = cursor.binary_int(Op::Mul, counter, scale);
                        cursor.binary(Op::PtrAdd, base, offset)
                    }
                };
                Some(cursor.offset(line, constant))
            },
        )
}

/// The linear addresses of the frequent accesses, unless a call leaves few registers to hold them.
fn addresses(
    function: &Function,
    cfg: &Cfg,
    frequencies: &Frequencies,
    id: Loop,
) -> Vec<(Value, Linear)> {
    let least = LEAST_FREQUENCY * frequencies.block(cfg.loops().header(id));
    let frequent =
        cfg.loops().blocks(id).iter().filter(|&&block| frequencies.block(block) >= least);
    let nodes = frequent.flat_map(|&block| &function[block].nodes).map(|&value| &function[value]);
    if cfg.latches(id).count() > 1 || nodes.clone().any(|node| node.op == Op::Call) {
        return Vec::new();
    }
    let accesses = nodes.filter(|node| matches!(node.op, Op::Load | Op::Store));
    accesses
        .filter_map(|access| Some((access.arg(0), Linear::of(function, cfg, id, access.arg(0))?)))
        .collect()
}

fn index_scale(cx: &Context<'_>, line: &Line) -> Option<i64> {
    let is_allowed =
        |&scale: &i64| cx.target.index_scales.iter().any(|&allowed| i64::from(allowed) == scale);
    Some(line.stride.constant).filter(|_| line.stride.value.is_none()).filter(is_allowed)
}

fn pays(function: &Function, cx: &mut Context<'_>, address: Value, linear: &Linear) -> bool {
    let cycles = |op| cx.costs.operation(op, Type::I64).cycles;
    let own = linear.nodes.iter().filter(|&&value| value != linear.line.counter.next);
    let before: u32 = own.map(|&value| cx.costs.node(&function[value]).cycles).sum();
    // An access does one addition for nothing, whichever way its address is computed.
    let after = cycles(Op::PtrAdd)
        + match index_scale(cx, &linear.line) {
            Some(1) => 0,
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

fn set_up(function: &mut Function, cx: &Context<'_>, cfg: &Cfg, id: Loop, line: &Line) -> Form {
    let (entry, latch) = cfg.entries(id).zip(cfg.latches(id)).next().expect("a loop has both");
    let (start, location) = (
        entry.edge_in(function).args[line.counter.index],
        function.location(line.counter.next).detached(),
    );
    let mut cursor = Cursor::new(function, entry.block, location);
    if let Some(scale) = index_scale(cx, line) {
        return Form::Indexed {
            base: line.at(&mut cursor, None),
            counter: line.counter.param,
            scale,
        };
    }
    let (first, step) =
        (line.at(&mut cursor, Some(start)), cursor.int(Type::I64, line.counter.step));
    let distance = line.stride.apply(&mut cursor, step);
    let pointer = function.add_param(cfg.loops().header(id), Type::Ptr);
    let next = Cursor::new(function, latch.block, location).binary(Op::PtrAdd, pointer, distance);
    entry.edge_in_mut(function).args.push(first);
    latch.edge_in_mut(function).args.push(next);
    Form::Stepped(pointer)
}
