//! Counts in 64 bits where a loop would otherwise extend its 32-bit counter on every iteration.
//!
//! ```text
//! loop(i: i32): load (a + sext i);  jump loop(add.nsw i, 1)     =>     loop(w: i64): load (a + w);  jump loop(add.nsw w, 1)
//! ```
//!
//! That is right because the narrow counter cannot overflow: its flag says so, or its constant
//! bounds do. Its other uses get a truncation.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Cursor, Flags, Function, Node, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::bounds::Bounds;
use crate::analysis::induction::{Counter, counter_range};
use crate::context::{Context, Growth, Pass};
use crate::edit::{add_preheaders, apply_replacements, expand_nodes};

pub const PASS: Pass = Pass { name: "widen-counters", run, growth: Growth::factor(3) };

/// How many sums and products deep an index is followed to its counter.
const DEEPEST_INDEX: u32 = 3;
/// Up to this, a narrow number is the same with a sign and without.
const GREATEST: i64 = i32::MAX as i64;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = add_preheaders(function);
    let mut counters: FxHashMap<Value, (Loop, Counter)> = FxHashMap::default();
    let mut ranges = FxHashMap::default();
    for id in cfg.loops().all() {
        let all = (0..function[cfg.loops().header(id)].params.len())
            .filter_map(|index| Counter::at(function, &cfg, id, index));
        for counter in all.filter(|counter| function.ty(counter.param) == Type::I32) {
            let range = counter_range(function, &cfg, id, counter)
                .filter(|range| range.1 + counter.step <= GREATEST);
            ranges.extend(range.map(|(low, high)| (counter.param, Bounds::between(low, high))));
            if range.is_some() || cannot_overflow(&function[counter.next]) {
                counters.insert(counter.param, (id, counter));
            }
        }
    }
    if counters.is_empty() {
        return false;
    }
    let mut widener =
        Widener { cfg: &cfg, counters, ranges, wide: FxHashMap::default(), widened: Vec::new() };
    let is_extension = |function: &Function, node: &Node| {
        matches!(node.op, Op::SignExtend | Op::ZeroExtend)
            && node.ty == Type::I64
            && function.ty(node.arg(0)) == Type::I32
    };
    expand_nodes(function, is_extension, |cursor, value| {
        let narrow = cursor.function[value].arg(0);
        let keeps_sign = cursor.function[value].op == Op::SignExtend
            || widener.range(cursor.function, narrow, DEEPEST_INDEX).is_some();
        (keeps_sign
            && widener.follows_counter(cursor, narrow, DEEPEST_INDEX)
            && cx.allows("widen a counter"))
        .then(|| widener.widen(cursor, narrow, DEEPEST_INDEX))
    });
    for &param in &widener.widened {
        let (id, counter) = widener.counters[&param];
        replace_counter(function, &cfg, id, counter, widener.wide[&param]);
    }
    apply_replacements(function, &cfg);
    !widener.widened.is_empty()
}

fn cannot_overflow(node: &Node) -> bool {
    matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Shl)
        && node.flags().contains(Flags::NO_SIGNED_WRAP)
}

struct Widener<'a> {
    cfg: &'a Cfg,
    counters: FxHashMap<Value, (Loop, Counter)>,
    /// Of the counters with constant bounds.
    ranges: FxHashMap<Value, Bounds>,
    /// The new parameter for each counter in `widened`.
    wide: FxHashMap<Value, Value>,
    widened: Vec<Value>,
}

impl Widener<'_> {
    /// The bounds of a value that is computed from such a counter and constants, and is never negative.
    fn range(&self, function: &Function, value: Value, depth: u32) -> Option<Bounds> {
        if let Some(&range) = self.ranges.get(&value) {
            return Some(range);
        }
        let node = &function[value];
        let is_step = matches!(node.op, Op::Add | Op::Mul | Op::Shl);
        let number = function.as_signed(*node.args().get(1).filter(|_| is_step)?)?;
        let operand = self.range(function, node.arg(0), depth.checked_sub(1)?)?;
        Bounds::of_result(node.op, operand, Bounds::between(number, number))
            .filter(|result| result.is_within(Bounds::between(0, GREATEST)))
    }

    /// Whether a value is computed, without overflow, from the counter of the loop that the cursor
    /// is in, and otherwise only from what that loop does not change.
    fn follows_counter(&self, cursor: &Cursor<'_>, value: Value, depth: u32) -> bool {
        let Some(id) = self.cfg.loops().loop_of(cursor.block) else { return false };
        if let Some(&(owner, _)) = self.counters.get(&value) {
            return owner == id;
        }
        let node = &cursor.function[value];
        let is_fixed = |index: usize| {
            !self.cfg.loops().contains(id, cursor.function.block_of(node.arg(index)))
        };
        let follows = |index: usize| self.follows_counter(cursor, node.arg(index), depth - 1);
        depth > 0
            && (cannot_overflow(node) || self.range(cursor.function, value, depth).is_some())
            && ((is_fixed(1) && follows(0)) || (is_fixed(0) && node.op != Op::Shl && follows(1)))
    }

    fn widen(&mut self, cursor: &mut Cursor<'_>, value: Value, depth: u32) -> Value {
        if !self.follows_counter(cursor, value, depth) {
            return cursor.convert(Op::SignExtend, Type::I64, value);
        }
        if self.counters.contains_key(&value) {
            return *self.wide.entry(value).or_insert_with(|| {
                self.widened.push(value);
                cursor.function.add_param(cursor.function.block_of(value), Type::I64)
            });
        }
        let node = cursor.function[value];
        let (left, right) = (
            self.widen(cursor, node.arg(0), depth - 1),
            self.widen(cursor, node.arg(1), depth - 1),
        );
        cursor.binary_with(node.op, Flags::NO_SIGNED_WRAP, left, right)
    }
}

/// Gives the wide counter its arguments, and makes the narrow one its truncation.
fn replace_counter(function: &mut Function, cfg: &Cfg, id: Loop, counter: Counter, wide: Value) {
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
}
