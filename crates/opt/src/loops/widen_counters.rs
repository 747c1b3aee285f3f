//! Counts in 64 bits where a loop would otherwise extend its 32-bit counter on every iteration.
//!
//! ```text
//! loop(i: i32): load (a + sext i);  jump loop(add.nsw i, 1)     =>     loop(w: i64): load (a + w);  jump loop(add.nsw w, 1)
//! ```
//!
//! That is right because neither the narrow counter nor the index can overflow: their flags say so, or
//! their ranges do. The counter's other uses get a truncation.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Cursor, Flags, Function, Node, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::loops::{Counter, Recurrence, is_fixed};
use crate::context::{Context, Growth, Pass};
use crate::edit::{apply_replacements, canonicalize_loops, expand_nodes};

pub const PASS: Pass = Pass { name: "widen-counters", run, growth: Growth::factor(8) };

/// An index is computed anew for each extension of it, so it may not be long.
const MOST_NODES: usize = 4;

/// The operand of an extension, which can be computed in 64 bits instead.
struct Index {
    id: Loop,
    recurrence: Recurrence,
}

struct WideCounter {
    id: Loop,
    narrow: Counter,
    param: Value,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = canonicalize_loops(function, cx);
    let mut indices: FxHashMap<Value, Index> = FxHashMap::default();
    for &block in cfg.order() {
        let Some(id) = cfg.loops().loop_of(block) else { continue };
        for &value in
            function[block].nodes.iter().filter(|&&it| is_extension(function, &function[it]))
        {
            if let Some(recurrence) = exact_operand(function, cx, &cfg, id, value)
                && cx.allows("widen a counter")
            {
                indices.insert(value, Index { id, recurrence });
            }
        }
    }
    if indices.is_empty() {
        return false;
    }
    let mut counters = FxHashMap::default();
    expand_nodes(function, is_extension, |cursor, value| {
        let narrow = cursor.function[value].arg(0);
        Some(widen(cursor, indices.get(&value)?, narrow, &mut counters))
    });
    // Arguments must be added in the order of the new parameters.
    let mut counters: Vec<WideCounter> = counters.into_values().collect();
    counters.sort_unstable_by_key(|counter| counter.param);
    for counter in &counters {
        replace_counter(function, &cfg, counter);
    }
    apply_replacements(function, &cfg);
    true
}

fn is_extension(function: &Function, node: &Node) -> bool {
    matches!(node.op, Op::SignExtend | Op::ZeroExtend)
        && node.ty == Type::I64
        && function.ty(node.arg(0)) == Type::I32
}

/// The recurrence of an extension's operand, if extending each of its parts with the sign gives the same.
fn exact_operand(
    function: &Function,
    cx: &Context<'_>,
    cfg: &Cfg,
    id: Loop,
    extension: Value,
) -> Option<Recurrence> {
    let facts = cx.loop_facts(function, cfg);
    let recurrence = facts.recurrence(function, id, function[extension].arg(0))?;
    let can_widen = !recurrence.counters.is_empty()
        && recurrence.nodes.len() <= MOST_NODES
        && facts.extends_exactly(function, extension, &recurrence);
    can_widen.then_some(recurrence)
}

/// Computes a part of an index in 64 bits.
fn widen(
    cursor: &mut Cursor<'_>,
    index: &Index,
    part: Value,
    counters: &mut FxHashMap<Value, WideCounter>,
) -> Value {
    if let Some(&(narrow, _)) = index.recurrence.counters.iter().find(|(it, _)| it.param == part) {
        let add = || {
            let param = cursor.function.add_param(cursor.function.block_of(part), Type::I64);
            WideCounter { id: index.id, narrow, param }
        };
        return counters.entry(part).or_insert_with(add).param;
    }
    if !index.recurrence.nodes.contains(&part) {
        return cursor.convert(Op::SignExtend, Type::I64, part);
    }
    let node = cursor.function[part];
    let [left, right] = [0, 1].map(|operand| widen(cursor, index, node.arg(operand), counters));
    let op = if node.op == Op::Or { Op::Add } else { node.op };
    cursor.binary_with(op, Flags::NO_SIGNED_WRAP, left, right)
}

/// Gives the wide counter its arguments, and makes the narrow one its truncation.
fn replace_counter(function: &mut Function, cfg: &Cfg, counter: &WideCounter) {
    let &WideCounter { id, narrow: counter, param: wide } = counter;
    let tests = tests_that_may_wrap(function, cfg, id, counter);
    let step = function.int(Type::I64, counter.step);
    let (block, location) = (function.block_of(counter.next), function.location(counter.next));
    let elsewhere = location.detached();
    let next = function.create(
        block,
        Node::new(Op::Add, Type::I64, &[wide, step]).with_flags(Flags::NO_SIGNED_WRAP),
        location,
    );
    let position = function[block]
        .nodes
        .iter()
        .position(|&value| value == counter.next)
        .expect("a step is listed in its block");
    function[block].nodes.insert(position, next);
    function[counter.next] = Node::new(Op::Truncate, Type::I32, &[next]);
    cfg.latches(id).for_each(|latch| latch.edge_in_mut(function).args.push(next));
    for entry in cfg.entries(id) {
        let start = entry.edge_in(function).args[counter.index];
        let start =
            Cursor::new(function, entry.block, elsewhere).convert(Op::SignExtend, Type::I64, start);
        entry.edge_in_mut(function).args.push(start);
    }
    let header = cfg.loops().header(id);
    let narrow = function.create(header, Node::new(Op::Truncate, Type::I32, &[wide]), elsewhere);
    function[header].nodes.insert(0, narrow);
    function.replace(counter.param, narrow);
    let Some(preheader) = cfg.preheader(id) else { return };
    for test in tests {
        function.map_operands(test, |function, operand| match operand {
            _ if operand == counter.param => wide,
            _ if operand == counter.next => next,
            _ => Cursor::new(function, preheader, elsewhere).convert(
                Op::SignExtend,
                Type::I64,
                operand,
            ),
        });
    }
}

/// The comparisons with a fixed limit that give a count only because the counter cannot overflow,
/// which its truncation does not show.
fn tests_that_may_wrap(function: &Function, cfg: &Cfg, id: Loop, counter: Counter) -> Vec<Value> {
    let is_counter = |value: Value| value == counter.param || value == counter.next;
    let is_such = |&test: &Value| {
        let node = &function[test];
        let may_leap = node.op == Op::SLe
            || matches!(node.op, Op::SLt | Op::Ne) && counter.step.unsigned_abs() > 1;
        may_leap
            && node.args().iter().any(|&it| is_counter(it))
            && node.args().iter().any(|&it| is_fixed(function, cfg, id, it))
    };
    let blocks = [cfg.loops().header(id)].into_iter().chain(cfg.latches(id).map(|it| it.block));
    let branches = blocks.map(|block| function.terminator(block)).filter(|it| it.op == Op::Branch);
    let mut tests: Vec<Value> = branches.map(|branch| branch.arg(0)).filter(is_such).collect();
    tests.sort_unstable();
    tests.dedup();
    tests
}
