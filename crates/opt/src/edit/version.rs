//! Gives a loop a second version, and chooses between the two before either starts.
//!
//! ```text
//! preheader: jump loop(0)     =>     preheader: branch c, copy(0), loop(0)
//! ```

use keel_ir::{Block, Edge, Function, Node, Op, Type, Value};

use super::Cloner;
use crate::analysis::loops::CanonicalLoop;

/// The copy runs if `condition` is true, which must not be poison. Gives its blocks, in the order of
/// the loop's. The caller makes each version what it is for, and then has the cloner repair the function.
pub fn version_loop(
    function: &mut Function,
    cloner: &mut Cloner,
    scope: &CanonicalLoop<'_>,
    condition: Value,
) -> Vec<Block> {
    let copies = copy_loop(function, cloner, scope);
    let original = function[scope.preheader].edges[0].clone();
    let edges = [Edge { target: copies[0], ..original.clone() }, original];
    let location = scope.location(function);
    function.terminate(
        scope.preheader,
        Node::new(Op::Branch, Type::Void, &[condition]),
        edges,
        location,
    );
    copies
}

/// Gives the blocks of a copy that nothing leads to yet.
pub fn copy_loop(
    function: &mut Function,
    cloner: &mut Cloner,
    scope: &CanonicalLoop<'_>,
) -> Vec<Block> {
    let copies = cloner.copy_region(function, scope.blocks());
    for &copy in &copies {
        let back_edges =
            function[copy].edges.iter_mut().filter(|edge| edge.target == scope.header());
        back_edges.for_each(|edge| edge.target = copies[0]);
    }
    copies
}
