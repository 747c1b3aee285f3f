//! Gives a node a second version, for when one operand has the value that it is expected to have.
//!
//! ```text
//! r = call p(x)     =>     r = if p == @f { call @f(x) } else { call p(x) }
//! ```

use keel_ir::{Cursor, Edge, Function, Node, Op, Type, Value};

use super::{Cloner, weights};

pub struct Guess {
    pub node: Value,
    pub operand: usize,
    pub expected: Value,
    pub hits: u64,
    pub misses: u64,
}

impl Guess {
    /// The cloner must then repair the function.
    pub fn test(&self, function: &mut Function, cloner: &mut Cloner) {
        let (head, location) = (function.block_of(self.node), function.location(self.node));
        let position = function[head].nodes.iter().rposition(|&it| it == self.node);
        let general = function.split_block(head, position.expect("its block lists it"));
        let results = function[general].nodes[1..].iter();
        let results = results.take_while(|&&it| function[it].op == Op::Project).count();
        let rest = function.split_block(general, 1 + results);
        function.terminate(
            general,
            Node::new(Op::Jump, Type::Void, &[]),
            [Edge::to(rest)],
            location,
        );

        let special = cloner.copy_region(function, &[general])[0];
        let copy = function[special].nodes[0];
        let actual =
            std::mem::replace(&mut function.operands_mut(copy)[self.operand], self.expected);
        let is_right = Cursor::new(function, head, location).binary(Op::Eq, actual, self.expected);
        let mut edges = [Edge::to(special), Edge::to(general)];
        weights::set_counts(&mut edges, &[self.hits, self.misses]);
        function.terminate(head, Node::new(Op::Branch, Type::Void, &[is_right]), edges, location);
    }
}
