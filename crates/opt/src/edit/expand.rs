//! Replaces single nodes by other code, which may branch aside and come back.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Cursor, Edge, Function, Node, Op, Type, Value};

/// What an expansion gives for a node whose value, if it has one, is no longer needed.
pub const DROPPED: Value = Value::NONE;

/// Offers each node that is `wanted` to `expand`, in an order that has definitions before uses.
/// `expand` emits code in the node's place and gives the value that replaces it, or `None` to keep
/// it after that code. Says whether any node was replaced.
pub fn expand_nodes(
    function: &mut Function,
    wanted: impl Fn(&Function, &Node) -> bool,
    mut expand: impl FnMut(&mut Cursor<'_>, Value) -> Option<Value>,
) -> bool {
    if !function.all_values().any(|value| wanted(function, &function[value])) {
        return false;
    }
    let (cfg, block_count) = (Cfg::of(function), function.block_count());
    let mut changed = false;
    for &first in cfg.order() {
        if !function[first].nodes.iter().any(|&value| wanted(function, &function[value])) {
            continue;
        }
        let mut block = first;
        for value in std::mem::take(&mut function[first].nodes) {
            let mut replacement = None;
            if wanted(function, &function[value]) {
                function.resolve_operands(value);
                let mut cursor = Cursor::new(function, block, function.location(value));
                replacement = expand(&mut cursor, value);
                block = cursor.block;
            }
            changed |= replacement.is_some();
            match replacement {
                None => {
                    function[block].nodes.push(value);
                    function.set_block_of(value, block);
                }
                Some(DROPPED) => {}
                Some(new) => function.replace(value, new),
            }
        }
    }
    if changed {
        let added: Vec<Block> = function.blocks_since(block_count).collect();
        function.apply_replacements(cfg.order());
        function.apply_replacements(&added);
    }
    changed
}

/// A rarely taken way aside, from the end of a cursor's block. The cursor goes along it, and then on
/// in a new block that has the old one's terminator.
#[must_use]
pub struct Detour {
    pub rest: Block,
}

impl Detour {
    pub fn when(cursor: &mut Cursor<'_>, condition: Value) -> Detour {
        Detour::in_place_of(cursor, condition, &[])
    }

    /// One that finds other values than the `usual` ones.
    pub fn in_place_of(cursor: &mut Cursor<'_>, condition: Value, usual: &[Value]) -> Detour {
        let end = cursor.function[cursor.block].nodes.len();
        let detour = Detour { rest: cursor.function.split_block(cursor.block, end) };
        detour.only_if(cursor, condition, usual);
        detour
    }

    /// Goes back, with these arguments, unless the condition holds.
    pub fn only_if(&self, cursor: &mut Cursor<'_>, condition: Value, args: &[Value]) {
        let aside = cursor.function.add_block();
        let edges = [
            Edge::to(aside).weighted(Edge::UNLIKELY),
            Edge::with_args(self.rest, args).weighted(Edge::LIKELY),
        ];
        let branch = Node::new(Op::Branch, Type::Void, &[condition]);
        cursor.function.terminate(cursor.block, branch, edges, cursor.location);
        cursor.block = aside;
    }

    pub fn rejoin(self, cursor: &mut Cursor<'_>) {
        self.go_back(cursor, &[]);
    }

    /// Gives the value that was `found` if the way aside was taken, and otherwise the usual one.
    pub fn rejoin_with(self, cursor: &mut Cursor<'_>, found: Value) -> Value {
        self.go_back(cursor, &[found]);
        cursor.function.add_param(cursor.block, cursor.function.ty(found))
    }

    fn go_back(self, cursor: &mut Cursor<'_>, args: &[Value]) {
        let (jump, edge) = (Node::new(Op::Jump, Type::Void, &[]), Edge::with_args(self.rest, args));
        cursor.function.terminate(cursor.block, jump, [edge], cursor.location);
        cursor.block = self.rest;
    }

    /// Ends the way aside with `Trap` or `Unreachable`.
    pub fn end_in(self, cursor: &mut Cursor<'_>, op: Op) {
        cursor.function.terminate(
            cursor.block,
            Node::new(op, Type::Void, &[]),
            [],
            cursor.location,
        );
        cursor.block = self.rest;
    }
}

/// Puts code, which may branch, before the node at `position` in a block, or before its terminator.
pub fn insert_at<T>(
    function: &mut Function,
    (block, position): (Block, usize),
    location: keel_ir::Location,
    emit: impl FnOnce(&mut Cursor<'_>) -> T,
) -> T {
    let later = function[block].nodes.split_off(position);
    let mut cursor = Cursor::new(function, block, location);
    let result = emit(&mut cursor);
    let last = cursor.block;
    later.iter().for_each(|&value| function.set_block_of(value, last));
    function[last].nodes.extend(later);
    result
}
