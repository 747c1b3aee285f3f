//! Turns each `switch` into a search tree whose leaves are range tests, bit tests and jump tables.
//!
//! ```text
//! switch x: 1 2 3 4 5 -> a..e, 900 -> f     =>     if x < 900 { table } else if x == 900 { f }
//! ```
//!
//! The cost model decides where a table or a bit test beats a run of comparisons.

use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::{
    Block, Case, CaseTable, Cost, Cursor, Edge, EntityRef, Function, Location, Node, Op,
    RemarkKind, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::analysis::values::Range;
use crate::context::{Context, Growth, Pass};
use crate::edit::weights;

pub const PASS: Pass = Pass { name: "lower-switches", run, growth: Growth::Required };

/// For speed, a table may be this many times the size of the comparisons that it replaces.
const TABLE_GROWTH: u64 = 4;
/// Each target of a bit test costs a test and a branch; with more, a table is better.
const MOST_BIT_TEST_TARGETS: usize = 3;
/// This many leaves are tested one after the other; more are halved first.
const LONGEST_CHAIN: usize = 3;
/// A case that was measured to have this chance is tested before all else.
const DOMINANT_CHANCE: f32 = 0.6;
/// Where a search is halved by measured chances, its leaves count for this much by their number.
const SHARE_BY_NUMBER: f32 = 0.125;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if function.case_tables.is_empty() {
        return false;
    }
    let cfg = Cfg::of(function);
    let frequencies = cx.frequencies(function, &cfg);
    let values = cx.values(function, &cfg);
    let with_range = |&block: &Block| {
        let switch = Some(function.terminator(block)).filter(|node| node.op == Op::Switch)?;
        Some((block, values.at(function, switch.arg(0), block).range))
    };
    let switches: Vec<(Block, Range)> = cfg.order().iter().filter_map(with_range).collect();
    for &(block, range) in &switches {
        lower(function, cx, &frequencies, block, range);
    }
    !switches.is_empty()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Range,
    Bits,
    Table,
}

/// Neighbouring cases that one test handles.
#[derive(Clone, Copy)]
struct Leaf<'a> {
    method: Method,
    cases: &'a [Case],
}

impl Leaf<'_> {
    fn bounds(self) -> (u64, u64) {
        (self.cases[0].low, self.cases[self.cases.len() - 1].high)
    }
}

/// `range` has the values that the operand may have.
fn lower(
    function: &mut Function,
    cx: &mut Context<'_>,
    frequencies: &Frequencies,
    block: Block,
    range: Range,
) {
    let switch = function[block].terminator;
    let location = function.location(switch);
    let edges = function[block].edges.to_vec();
    let canonical = first_equal_edges(&edges);
    let mut cases = merged_cases(function.cases(block), &canonical);
    let operand = function[switch].arg(0);
    let shift = move_negative_cases_first(&mut cases, range.mask);
    let operand = match shift {
        0 => operand,
        _ => Cursor::new(function, block, location).binary_int(Op::Sub, operand, shift as i64),
    };
    let (_, highest) = range.shifted(shift.wrapping_neg()).extremes();
    cases.retain(|case| case.low <= highest);

    let mut shares = vec![0u32; edges.len()];
    cases.iter().for_each(|case| shares[case.edge as usize] += 1);
    let mut chances = vec![0.0; edges.len()];
    let measured = weights::chances(function, block).filter(|_| function.is_measured);
    for (index, first) in canonical.into_iter().map(|first| first as usize).enumerate() {
        let chance =
            measured.as_ref().map_or(frequencies.probability(block, index), |it| it[index]);
        chances[first] += chance / shares[first].max(1) as f32;
    }
    let fallback = &function[edges[0].target];
    let has_default =
        !fallback.nodes.is_empty() || function[fallback.terminator].op != Op::Unreachable;

    let leaves = choose_leaves(cx, &cases);
    cx.remark(RemarkKind::Optimized, function, switch, || {
        let count = |method| leaves.iter().filter(|leaf| leaf.method == method).count();
        let (tables, bits, ranges) = (count(Method::Table), count(Method::Bits), count(Method::Range));
        format!("lowered a switch of {} cases to {tables} jump tables, {bits} bit tests and {ranges} comparisons", cases.len())
    });
    let is_measured = measured.is_some() && !cx.optimizes_for_size();
    let is_dominant = |case: &&Case| chances[case.edge as usize] >= DOMINANT_CHANCE;
    let is_searched =
        leaves.len() > LONGEST_CHAIN || leaves.iter().any(|it| it.method == Method::Table);
    let dominant = cases.iter().find(is_dominant).filter(|_| is_measured && is_searched);
    if let Some(case) = dominant {
        cx.remark(RemarkKind::Optimized, function, switch, || {
            format!(
                "tested first for the case of {:.0}% of the runs",
                100.0 * chances[case.edge as usize]
            )
        });
    }
    let mut tree = Tree { function, location, operand, edges, chances, has_default, is_measured };
    let block = dominant.map_or(block, |case| tree.peel(block, case, &leaves));
    tree.search(block, &leaves, (0, highest), tree.chances[0]);
}

/// For each edge, the first that has the same target and arguments.
fn first_equal_edges(edges: &[Edge]) -> Vec<u32> {
    let mut first = FxHashMap::default();
    (0..)
        .zip(edges)
        .map(|(index, edge)| *first.entry((edge.target, &edge.args)).or_insert(index))
        .collect()
}

/// Without those that go to the default, and with adjacent ones of one target joined.
fn merged_cases(cases: &[Case], canonical: &[u32]) -> Vec<Case> {
    let mut merged: Vec<Case> = Vec::with_capacity(cases.len());
    let renumbered = cases.iter().map(|case| Case { edge: canonical[case.edge as usize], ..*case });
    for case in renumbered.filter(|case| case.edge != 0) {
        match merged.last_mut() {
            Some(last) if last.edge == case.edge && last.high + 1 == case.low => {
                last.high = case.high
            }
            _ => merged.push(case),
        }
    }
    merged
}

/// Shifts the operand so that cases such as -2 to 3 are neighbours as unsigned numbers too.
/// Gives what is to be taken from the operand for that.
fn move_negative_cases_first(cases: &mut [Case], mask: u64) -> u64 {
    let first_negative = cases.partition_point(|case| case.low <= mask / 2);
    if first_negative == 0 || first_negative == cases.len() || cases.len() <= LONGEST_CHAIN {
        return 0;
    }
    let lowest = cases[first_negative].low;
    if mask - lowest > lowest - cases[first_negative - 1].high {
        return 0;
    }
    cases.rotate_left(first_negative);
    for case in cases {
        (case.low, case.high) =
            (case.low.wrapping_sub(lowest) & mask, case.high.wrapping_sub(lowest) & mask);
    }
    lowest
}

fn choose_leaves<'a>(cx: &Context<'_>, mut cases: &'a [Case]) -> Vec<Leaf<'a>> {
    let mut leaves = Vec::new();
    while !cases.is_empty() {
        let table = if cx.options.jump_tables { table_length(cx, cases) } else { 0 };
        let bits = bit_test_length(cx, cases);
        let (method, length) = match (table, bits) {
            (0, 0) => (Method::Range, 1),
            _ if bits >= table => (Method::Bits, bits),
            _ => (Method::Table, table),
        };
        leaves.push(Leaf { method, cases: &cases[..length] });
        cases = &cases[length..];
    }
    leaves
}

fn test_cost(cx: &Context<'_>) -> Cost {
    cx.costs.operation(Op::ULt, Type::I32) + cx.costs.operation(Op::Branch, Type::Void)
}

/// What comparisons alone would cost for this many cases: a path down the tree, and all of its size.
fn tree_cost(cx: &Context<'_>, cases: usize) -> Cost {
    let depth = cases.next_power_of_two().ilog2() + 1;
    Cost::new(test_cost(cx).times(depth).cycles, test_cost(cx).times(cases as u32).size)
}

fn beats_tree(cx: &Context<'_>, cost: Cost, cases: usize) -> bool {
    let tree = tree_cost(cx, cases);
    if cx.optimizes_for_size() { cost.size < tree.size } else { cost.cycles < tree.cycles }
}

/// How many of the first cases a jump table should take; none if it would not pay.
fn table_length(cx: &Context<'_>, cases: &[Case]) -> usize {
    /// A table may start out sparse, as long as it is dense enough this many cases later.
    const LOOKAHEAD: usize = 8;
    let table_cost = |length: usize| {
        let entries =
            (cases[length - 1].high - cases[0].low).min(u64::from(u32::MAX) - 1) as usize + 1;
        cx.costs.node(&Node::with_cases(Op::JumpTable, Value::NONE, CaseTable::new(0), entries))
            + test_cost(cx)
    };
    let is_dense = |length: usize| {
        let allowed = TABLE_GROWTH * u64::from(tree_cost(cx, length).size);
        // A model may cost a table without regard to its entries, but it still has to be written.
        u64::from(table_cost(length).size) <= allowed
            && cases[length - 1].high - cases[0].low <= allowed
    };
    let mut best = 1;
    for length in 2..=cases.len() {
        if is_dense(length) {
            best = length;
        } else if length > best + LOOKAHEAD {
            break;
        }
    }
    if best > 1 && beats_tree(cx, table_cost(best), best) { best } else { 0 }
}

/// How many of the first cases a bit test should take; none if it would not pay.
fn bit_test_length(cx: &Context<'_>, cases: &[Case]) -> usize {
    let mut targets = Vec::new();
    let fits = |case: &&Case| {
        let is_new = !targets.contains(&case.edge);
        let fits =
            case.high - cases[0].low < 64 && !(is_new && targets.len() == MOST_BIT_TEST_TARGETS);
        targets.extend((fits && is_new).then_some(case.edge));
        fits
    };
    let length = cases.iter().take_while(fits).count();
    let cost =
        cx.costs.operation(Op::Shl, Type::I64) + test_cost(cx).times(1 + targets.len() as u32);
    let tests_saved = length > targets.len() + 1;
    if tests_saved && (beats_tree(cx, cost, length) || length > 2 * targets.len()) {
        length
    } else {
        0
    }
}

struct Tree<'f> {
    function: &'f mut Function,
    location: Location,
    operand: Value,
    edges: Vec<Edge>,
    /// For each edge, the probability of one of its cases.
    chances: Vec<f32>,
    /// Whether the operand can miss every case.
    has_default: bool,
    is_measured: bool,
}

impl Tree<'_> {
    fn cursor(&mut self, block: Block) -> Cursor<'_> {
        Cursor::new(self.function, block, self.location)
    }

    fn chance(&self, leaves: &[Leaf<'_>]) -> f32 {
        leaves.iter().flat_map(|leaf| leaf.cases).map(|case| self.chances[case.edge as usize]).sum()
    }

    fn branch(&mut self, block: Block, condition: Value, arms: [(Edge, f32); 2]) {
        let edges = arms.map(|(edge, chance)| edge.weighted(weights::of_chance(chance)));
        self.function.terminate(
            block,
            Node::new(Op::Branch, Type::Void, &[condition]),
            edges,
            self.location,
        );
    }

    /// Ends `block` with the test for one case, and gives the block for all other values.
    fn peel(&mut self, block: Block, case: &Case, leaves: &[Leaf<'_>]) -> Block {
        let is_inside = self.is_within(block, (case.low, case.high));
        let chance = std::mem::take(&mut self.chances[case.edge as usize]);
        let rest = self.function.add_block();
        let arms = [
            (self.edges[case.edge as usize].clone(), chance),
            (Edge::to(rest), self.chance(leaves) + self.chances[0]),
        ];
        self.branch(block, is_inside, arms);
        rest
    }

    fn is_within(&mut self, block: Block, (low, high): (u64, u64)) -> Value {
        let operand = self.operand;
        if low == high {
            return self.cursor(block).binary_int(Op::Eq, operand, low as i64);
        }
        let distance = self.distance(block, low);
        self.cursor(block).binary_int(Op::ULe, distance, (high - low) as i64)
    }

    /// How many leaves make the first half.
    fn half(&self, leaves: &[Leaf<'_>]) -> usize {
        let total = self.chance(leaves);
        if !self.is_measured || total == 0.0 {
            return leaves.len() / 2;
        }
        let mut left = (1.0 + SHARE_BY_NUMBER) / 2.0;
        let is_beyond = |leaf: &Leaf<'_>| {
            let share = self.chance(&[*leaf]) / total + SHARE_BY_NUMBER / leaves.len() as f32;
            left -= share;
            left + share / 2.0 < 0.0
        };
        leaves.iter().position(is_beyond).unwrap_or(leaves.len()).clamp(1, leaves.len() - 1)
    }

    /// Ends `block` with the search among `leaves`, for an operand known to be within `bounds`.
    fn search(
        &mut self,
        block: Block,
        leaves: &[Leaf<'_>],
        bounds: (u64, u64),
        default_chance: f32,
    ) {
        if leaves.len() <= LONGEST_CHAIN {
            return self.chain(block, leaves, bounds, default_chance);
        }
        let (below, above) = leaves.split_at(self.half(leaves));
        let (pivot, operand, default_chance) =
            (above[0].bounds().0, self.operand, default_chance / 2.0);
        let is_below = self.cursor(block).binary_int(Op::ULt, operand, pivot as i64);
        let arms =
            [(below, (bounds.0, pivot - 1)), (above, (pivot, bounds.1))].map(|(half, bounds)| {
                let arm = self.function.add_block();
                self.search(arm, half, bounds, default_chance);
                (Edge::to(arm), self.chance(half) + default_chance)
            });
        self.branch(block, is_below, arms);
    }

    /// Tests the leaves one by one, the likeliest first.
    fn chain(
        &mut self,
        mut block: Block,
        leaves: &[Leaf<'_>],
        bounds: (u64, u64),
        default_chance: f32,
    ) {
        let mut leaves = leaves.to_vec();
        leaves.sort_by(|a, b| self.chance(&[*b]).total_cmp(&self.chance(&[*a])));
        for (index, &leaf) in leaves.iter().enumerate() {
            let (low, high) = self.widened_bounds(leaf, bounds, leaves.len() == 1);
            let rest = &leaves[index + 1..];
            if (low <= bounds.0 && bounds.1 <= high) || (rest.is_empty() && !self.has_default) {
                return self.dispatch(block, leaf, (low, high), default_chance);
            }
            let is_inside = self.is_within(block, (low, high));
            let (inside, outside) = (self.function.add_block(), self.function.add_block());
            self.dispatch(inside, leaf, (low, high), default_chance / 2.0);
            let arms = [
                (Edge::to(inside), self.chance(&[leaf])),
                (Edge::to(outside), self.chance(rest) + default_chance),
            ];
            self.branch(block, is_inside, arms);
            block = outside;
        }
        self.function.set_jump(block, self.edges[0].clone());
    }

    /// A few more entries save a table its subtraction or its range test.
    fn widened_bounds(&self, leaf: Leaf<'_>, known: (u64, u64), is_alone: bool) -> (u64, u64) {
        const SPARE_ENTRIES: u64 = 4;
        let (low, high) = leaf.bounds();
        match leaf.method {
            Method::Table if is_alone && known.1 - known.0 <= (high - low) + (high - low) / 2 => {
                known
            }
            Method::Table if is_alone && low <= SPARE_ENTRIES => (0, high),
            Method::Bits if is_alone && high < 64 => (0, high),
            _ => (low, high),
        }
    }

    fn distance(&mut self, block: Block, low: u64) -> Value {
        let operand = self.operand;
        if low == 0 { operand } else { self.cursor(block).binary_int(Op::Sub, operand, low as i64) }
    }

    /// Ends `block` with the choice among a leaf's cases, for an operand within `low..=high`.
    fn dispatch(
        &mut self,
        block: Block,
        leaf: Leaf<'_>,
        (low, high): (u64, u64),
        default_chance: f32,
    ) {
        if leaf.method == Method::Range {
            return self.function.set_jump(block, self.edges[leaf.cases[0].edge as usize].clone());
        }
        let distance = self.distance(block, low);
        let index = self.cursor(block).resize(Type::I64, distance, false);
        // The leaf's own edges, numbered afresh with the default first.
        let mut targets = vec![(self.edges[0].clone(), default_chance)];
        let mut numbers = FxHashMap::default();
        let mut cases = Vec::with_capacity(leaf.cases.len() + 1);
        for case in leaf.cases {
            let edge = *numbers.entry(case.edge).or_insert_with(|| {
                targets.push((self.edges[case.edge as usize].clone(), 0.0));
                targets.len() as u32 - 1
            });
            targets[edge as usize].1 += self.chances[case.edge as usize];
            cases.push(Case { low: case.low - low, high: case.high.min(high) - low, edge });
        }
        if leaf.method == Method::Bits {
            return self.test_bits(block, index, &cases, targets);
        }
        if leaf.bounds().1 < high {
            cases.push(Case { low: high - low, high: high - low, edge: 0 });
        }
        let node = self.function.case_node(Op::JumpTable, index, cases);
        let edges =
            targets.into_iter().map(|(edge, chance)| edge.weighted(weights::of_chance(chance)));
        self.function.terminate(block, node, edges, self.location);
    }

    fn test_bits(
        &mut self,
        mut block: Block,
        index: Value,
        cases: &[Case],
        targets: Vec<(Edge, f32)>,
    ) {
        let one = self.function.int(Type::I64, 1);
        let bit = self.cursor(block).binary(Op::Shl, one, index);
        let mut chance_left: f32 = targets.iter().map(|(_, chance)| chance).sum();
        for (number, (edge, chance)) in (0..).zip(targets).skip(1) {
            let members = cases
                .iter()
                .filter(|case| case.edge == number)
                .flat_map(|case| case.low..=case.high);
            let masked = self.cursor(block).binary_int(
                Op::And,
                bit,
                members.fold(0, |mask, member| mask | 1 << member),
            );
            let is_member = self.cursor(block).binary_int(Op::Ne, masked, 0);
            let next = self.function.add_block();
            chance_left -= chance;
            self.branch(block, is_member, [(edge, chance), (Edge::to(next), chance_left)]);
            block = next;
        }
        self.function.set_jump(block, self.edges[0].clone());
    }
}
