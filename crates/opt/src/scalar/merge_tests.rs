//! Makes one range test of two branches in a row that compare one value with constants.
//!
//! ```text
//! branch (slt c, 48), no, b1                 branch (ult (add c, -48), 10), yes, no
//! b1: branch (slt 57, c), no, yes      =>
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Cursor, Edge, Function, Node, Op, Type, Value};

use crate::analysis::values::{Comparison, Range};
use crate::context::{Context, Growth, Pass};
use crate::edit::weights;

pub const PASS: Pass = Pass { name: "merge-tests", run, growth: Growth::factor(3) };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        if let Some(merged) = (0..2).find_map(|index| find(function, &cfg, block, index))
            && cx.allows("merge two tests")
        {
            apply(function, block, merged);
            changed = true;
        }
    }
    changed
}

struct Merged {
    second: Block,
    subject: Value,
    /// The values that lead to `shared`, by either test.
    range: Range,
    /// And all others.
    rest: Range,
    shared: Edge,
    other: Edge,
}

/// The value that a block's branch tests, and the range of it that takes edge `index`.
fn test_of(function: &Function, block: Block, index: usize) -> Option<(Value, Range)> {
    let branch = Some(function.terminator(block)).filter(|node| node.op == Op::Branch)?;
    let test = Comparison::of(function, branch.arg(0), index == 0)?.root_range(function);
    test.filter(|&(subject, _)| function.ty(subject).is_int())
}

/// Edge `index` of the first test is the one that the second test shares.
fn find(function: &Function, cfg: &Cfg, block: Block, index: usize) -> Option<Merged> {
    let (subject, first_range) = test_of(function, block, index)?;
    let (shared, second) = (&function[block].edges[index], function[block].edges[1 - index].target);
    let data = &function[second];
    let only_tests = data.params.is_empty()
        && data.nodes.len() <= 2
        && data.nodes.iter().all(|&value| function[value].is_speculable());
    if !only_tests || cfg.predecessors(second).len() != 1 {
        return None;
    }
    let again = data
        .edges
        .iter()
        .position(|edge| edge.target == shared.target && edge.args == shared.args)?;
    let (_, second_range) =
        test_of(function, second, again).filter(|&(other, _)| other == subject)?;
    let range = first_range.exact_union(second_range)?;
    let [to_shared, to_other] = merged_weights(function, [(block, index), (second, again)]);
    Some(Merged {
        second,
        subject,
        range,
        rest: range.complement()?,
        shared: data.edges[again].clone().weighted(to_shared),
        other: data.edges[1 - again].clone().weighted(to_other),
    })
}

/// Of the shared edge and the other, from each test with its edge to the shared place.
fn merged_weights(function: &Function, tests: [(Block, usize); 2]) -> [u32; 2] {
    let known = tests.map(|(block, index)| {
        weights::chances(function, block).map(|it| [it[index], it[1 - index]])
    });
    if known.iter().all(Option::is_none) {
        return [0; 2];
    }
    let [[at_once, goes_on], [later, never]] = known.map(|it| it.unwrap_or([0.5; 2]));
    [at_once + goes_on * later, goes_on * never].map(weights::of_chance)
}

fn apply(
    function: &mut Function,
    block: Block,
    Merged { second, subject, range, rest, shared, other }: Merged,
) {
    for value in std::mem::take(&mut function[second].nodes) {
        function.set_block_of(value, block);
        function.detach(value);
        function[block].nodes.push(value);
    }
    let (range, edges) =
        if range.span <= rest.span { (range, [shared, other]) } else { (rest, [other, shared]) };
    let location = function.location(function[block].terminator);
    let mut cursor = Cursor::new(function, block, location);
    let distance = cursor.binary_int(Op::Add, subject, range.start.wrapping_neg() as i64);
    let inside = cursor.binary_int(Op::ULt, distance, (range.span + 1) as i64);
    function.terminate(block, Node::new(Op::Branch, Type::Void, &[inside]), edges, location);
}
