//! Answers the `object_size` nodes that inlining and simplification left open, and drops the
//! `extent` nodes that served them.
//!
//! ```text
//! object_size (slot of 16) + 4               =>   12
//! object_size (extent p, n) + i, dynamic     =>   select (ult n, i), 0, (sub n, i)
//! ```
//!
//! For a dynamic answer, each pointer on the way gets its distances from the two ends of its object
//! as values, which are merged wherever the pointers are.

use keel_ir::analysis::Cfg;
use keel_ir::{Cursor, Function, Module, Node, Op, SizeQuery, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::memory::object_size::{self, MOST_POINTERS, Source, merged_pointers};
use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;

pub const PASS: Pass = Pass { name: "resolve-sizes", run, growth: Growth::Required };

/// A distance that no object has, and that can be stepped either way.
const FAR: i64 = i64::MAX / 2;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !function.all_values().any(|value| matches!(function[value].op, Op::ObjectSize | Op::Extent))
    {
        return false;
    }
    let cfg = Cfg::of(function);
    let mut tracker = Tracker {
        module: cx.module,
        cfg: &cfg,
        tracked: FxHashSet::default(),
        margins: FxHashMap::default(),
    };
    let mut bounds = FxHashMap::default();
    for &value in cfg.order().iter().flat_map(|&block| &function[block].nodes) {
        if let node @ Node { op: Op::ObjectSize, .. } = function[value] {
            let query = SizeQuery::from_data(node.data);
            if !query.dynamic || !tracker.track(function, (node.arg(0), query.in_member)) {
                let bound = object_size::bound(cx.module, function, &cfg, node.arg(0), query);
                bounds.insert(value, bound.unwrap_or(query.unknown()));
            }
        }
    }
    let merges = tracker.add_params(function);
    let is_wanted = |_: &Function, node: &Node| node.ty == Type::Ptr || node.op == Op::ObjectSize;
    expand_nodes(function, is_wanted, |cursor, value| {
        let node = cursor.function[value];
        if node.op != Op::ObjectSize {
            tracker.follow(cursor, value);
            return None;
        }
        Some(match bounds.get(&value) {
            Some(&bound) => cursor.constant(Type::I64, bound.into()),
            None => {
                tracker.bytes_left(cursor, (node.arg(0), SizeQuery::from_data(node.data).in_member))
            }
        })
    });
    tracker.add_arguments(function, &merges);
    expand_nodes(
        function,
        |_, node| node.op == Op::Extent,
        |cursor, value| Some(cursor.function[value].arg(0)),
    );
    true
}

/// A pointer, and whether members bound it.
type Key = (Value, bool);

/// The signed distances of a pointer from the start of its object, and to the end.
#[derive(Clone, Copy)]
struct Margins {
    before: Value,
    after: Value,
}

impl Margins {
    fn stepped(self, cursor: &mut Cursor<'_>, bytes: Value) -> Margins {
        Margins {
            before: cursor.binary(Op::Add, self.before, bytes),
            after: cursor.binary(Op::Sub, self.after, bytes),
        }
    }
}

struct Tracker<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    tracked: FxHashSet<Key>,
    margins: FxHashMap<Key, Margins>,
}

impl Tracker<'_> {
    /// Marks all that a pointer's margins are made of, if every path has a size.
    fn track(&mut self, function: &Function, start: Key) -> bool {
        let (mut pending, mut found) = (vec![start], FxHashSet::default());
        let mut extents = Vec::new();
        while let Some(key @ (pointer, in_member)) = pending.pop() {
            if self.tracked.contains(&key) || !found.insert(key) {
                continue;
            }
            match Source::of(self.module, function, pointer) {
                _ if found.len() > MOST_POINTERS as usize => return false,
                Source::Object(_) | Source::Allocation(_) => {}
                Source::Extent { pointer, kind, .. } if in_member || !kind.is_member() => {
                    extents.push(pointer)
                }
                Source::Step { pointer, leaves_member, .. } => {
                    pending.push((pointer, in_member && !leaves_member.holds(true)))
                }
                Source::Extent { pointer, .. } | Source::EndOfCopy { pointer, .. } => {
                    pending.push((pointer, in_member))
                }
                Source::OpenEnded(pointer) => pending.push((pointer, false)),
                Source::Merge => pending.extend(
                    merged_pointers(function, self.cfg, pointer).iter().map(|&it| (it, in_member)),
                ),
                Source::Unknown => return false,
            }
        }
        self.tracked.extend(found);
        for pointer in extents {
            self.track(function, (pointer, false));
        }
        true
    }

    /// Gives each block two parameters for each of its own that is tracked.
    fn add_params(&mut self, function: &mut Function) -> Vec<Key> {
        let mut merges: Vec<Key> =
            self.tracked.iter().copied().filter(|key| function[key.0].op == Op::Param).collect();
        merges.sort_unstable();
        for &key in &merges {
            let [before, after] =
                [(); 2].map(|()| function.add_param(function.block_of(key.0), Type::I64));
            self.margins.insert(key, Margins { before, after });
        }
        merges
    }

    fn add_arguments(&self, function: &mut Function, merges: &[Key]) {
        for &(param, in_member) in merges {
            let block = function.block_of(param);
            let index =
                function.param_index(block, param).expect("a parameter is listed in its block");
            for edge in self.cfg.predecessors(block) {
                let pointer = edge.edge_in(function).args[index];
                let Margins { before, after } = self.margins_of(function, (pointer, in_member));
                edge.edge_in_mut(function).args.extend([before, after]);
            }
        }
    }

    fn margins_of(&self, function: &mut Function, key: Key) -> Margins {
        self.margins.get(&key).copied().unwrap_or_else(|| {
            let (before, after) = match Source::of(self.module, function, key.0) {
                Source::Object(size) => (0, size as i64),
                _ => (FAR, FAR),
            };
            Margins {
                before: function.int(Type::I64, before),
                after: function.int(Type::I64, after),
            }
        })
    }

    /// Computes the margins of a node's result, if they are needed.
    fn follow(&mut self, cursor: &mut Cursor<'_>, pointer: Value) {
        for key in [(pointer, false), (pointer, true)] {
            if self.tracked.contains(&key) {
                let margins = self.compute(cursor, key);
                self.margins.insert(key, margins);
            }
        }
    }

    fn compute(&self, cursor: &mut Cursor<'_>, key @ (pointer, in_member): Key) -> Margins {
        let zero = cursor.int(Type::I64, 0);
        match Source::of(self.module, cursor.function, pointer) {
            Source::Allocation(size) => Margins { before: zero, after: size },
            Source::Extent { pointer, kind, .. } if kind.is_member() && !in_member => {
                self.margins_of(cursor.function, (pointer, false))
            }
            Source::Extent { pointer, size, kind } => {
                // Programs pass all ones for "no limit", and margins are signed.
                let far = cursor.int(Type::I64, FAR);
                let is_endless = cursor.binary(Op::ULt, far, size);
                let size = cursor.select(is_endless, far, size);
                if !kind.is_member() && !self.tracked.contains(&(pointer, false)) {
                    return Margins { before: zero, after: size };
                }
                let around = self.margins_of(cursor.function, (pointer, false));
                let is_shorter = cursor.binary(Op::SLt, size, around.after);
                let after = cursor.select(is_shorter, size, around.after);
                if !kind.is_member() {
                    return Margins { after, ..around };
                }
                let is_outside = cursor.binary(Op::SLt, around.before, zero);
                Margins { before: cursor.select(is_outside, around.before, zero), after }
            }
            Source::OpenEnded(pointer) => self.margins_of(cursor.function, (pointer, false)),
            Source::Step { pointer, bytes, leaves_member } => self
                .margins_of(cursor.function, (pointer, in_member && !leaves_member.holds(true)))
                .stepped(cursor, bytes),
            Source::EndOfCopy { pointer, length } => {
                let bytes = cursor.int(Type::I64, length);
                self.margins_of(cursor.function, (pointer, in_member)).stepped(cursor, bytes)
            }
            Source::Merge => {
                let select = cursor.function[pointer];
                let [a, b] = [1, 2]
                    .map(|index| self.margins_of(cursor.function, (select.arg(index), in_member)));
                Margins {
                    before: cursor.select(select.arg(0), a.before, b.before),
                    after: cursor.select(select.arg(0), a.after, b.after),
                }
            }
            Source::Object(_) | Source::Unknown => self.margins_of(cursor.function, key),
        }
    }

    /// Nothing is left for a pointer outside its object.
    fn bytes_left(&self, cursor: &mut Cursor<'_>, key: Key) -> Value {
        let Margins { before, after } = self.margins_of(cursor.function, key);
        let signs = cursor.binary(Op::Or, before, after);
        let (is_outside, zero) = (cursor.binary_int(Op::SLt, signs, 0), cursor.int(Type::I64, 0));
        cursor.select(is_outside, zero, after)
    }
}
