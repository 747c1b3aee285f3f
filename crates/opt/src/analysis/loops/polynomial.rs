//! Integers that are polynomials in the number of the iteration: recurrences, their products and their sums.
//!
//! ```text
//! loop(i = 0, s = 0): next s is s + i     =>     s is n * (n - 1) / 2 in iteration n
//! ```
//!
//! Newton's formula gives such a value from its first few, in wrapping arithmetic too.

use keel_ir::{Cursor, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::{CanonicalLoop, LoopFacts};

const HIGHEST_DEGREE: usize = 3;
/// A value that takes more nodes is not taken apart. That also ends a cycle of parameters.
const MOST_NODES: u32 = 32;
/// Three times this is one, in 64 bits.
const ONE_THIRD: i64 = 0xaaaa_aaaa_aaaa_aaab_u64 as i64;

#[derive(Clone, Copy)]
pub struct Polynomial {
    value: Value,
    degree: usize,
    /// If it is a recurrence with a constant one.
    stride: Option<i64>,
}

impl Polynomial {
    /// For a value that every iteration computes.
    pub fn of(
        function: &Function,
        facts: &LoopFacts,
        scope: &CanonicalLoop<'_>,
        value: Value,
    ) -> Option<Polynomial> {
        let recurrence = facts.exact_recurrence(function, scope.id, value);
        let stride = recurrence.and_then(|it| it.stride.as_constant());
        let degree = Reader { function, facts, scope, nodes_left: MOST_NODES }.degree(value)?;
        let is_computable =
            stride.is_some() || function.ty(value).is_int() && degree <= HIGHEST_DEGREE;
        is_computable.then_some(Polynomial { value, degree, stride })
    }

    /// Computes it for the iteration with this number, which is an `I64`.
    pub fn at(self, cursor: &mut Cursor<'_>, scope: &CanonicalLoop<'_>, iteration: Value) -> Value {
        if let Some(stride) = self.stride {
            return scope.after(cursor, self.value, stride, iteration);
        }
        let mut samples = Samples { cursor, scope, known: FxHashMap::default() };
        let mut differences: Vec<Value> =
            (0..=self.degree).map(|it| samples.of(self.value, it)).collect();
        let mut sum = differences[0];
        for order in 1..=self.degree {
            differences =
                differences.windows(2).map(|it| cursor.binary(Op::Sub, it[1], it[0])).collect();
            let factor = binomial(cursor, iteration, order);
            let factor = cursor.convert(Op::Truncate, cursor.ty(sum), factor);
            let term = cursor.binary(Op::Mul, differences[0], factor);
            sum = cursor.binary(Op::Add, sum, term);
        }
        sum
    }
}

/// `n` choose `k`, with no division of a product that has wrapped.
fn binomial(cursor: &mut Cursor<'_>, n: Value, k: usize) -> Value {
    if k == 1 {
        return n;
    }
    let (half_of_even, less) =
        (cursor.binary_int(Op::LShr, n, 1), cursor.binary_int(Op::Sub, n, 1));
    let odd = cursor.binary_int(Op::Or, less, 1);
    let pairs = cursor.binary(Op::Mul, half_of_even, odd);
    if k == 2 {
        return pairs;
    }
    let rest = cursor.binary_int(Op::Sub, n, 2);
    let thrice = cursor.binary(Op::Mul, pairs, rest);
    cursor.binary_int(Op::Mul, thrice, ONE_THIRD)
}

struct Reader<'a> {
    function: &'a Function,
    facts: &'a LoopFacts,
    scope: &'a CanonicalLoop<'a>,
    nodes_left: u32,
}

impl Reader<'_> {
    fn degree(&mut self, value: Value) -> Option<usize> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        if let Some(recurrence) = self.facts.exact_recurrence(self.function, self.scope.id, value) {
            return Some(usize::from(!recurrence.counters.is_empty()));
        }
        let node =
            Some(&self.function[value]).filter(|it| it.ty.is_int() && it.ty != Type::I128)?;
        match node.op {
            Op::Param => {
                Some(self.degree_of_step(self.scope.next(self.function, value)?, value)? + 1)
            }
            Op::Add | Op::Sub => Some(self.degree(node.arg(0))?.max(self.degree(node.arg(1))?)),
            Op::Mul => Some(self.degree(node.arg(0))? + self.degree(node.arg(1))?),
            Op::Neg | Op::Not | Op::Truncate => self.degree(node.arg(0)),
            Op::Shl if self.function[node.arg(1)].is_leaf() => self.degree(node.arg(0)),
            _ => None,
        }
    }

    /// Of what a sum adds to `param`.
    fn degree_of_step(&mut self, sum: Value, param: Value) -> Option<usize> {
        if sum == param {
            return Some(0);
        }
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let node = &self.function[sum];
        let side = match node.op {
            Op::Add => usize::from(!self.adds_to(node.arg(0), param)),
            Op::Sub => 0,
            _ => return None,
        };
        Some(self.degree_of_step(node.arg(side), param)?.max(self.degree(node.arg(1 - side))?))
    }

    fn adds_to(&self, sum: Value, param: Value) -> bool {
        let is_sum = |&value: &Value| matches!(self.function[value].op, Op::Add | Op::Sub);
        let mut pending = vec![sum];
        for _ in 0..MOST_NODES {
            match pending.pop() {
                Some(value) if value == param => return true,
                Some(value) if is_sum(&value) => pending.extend(self.function[value].args()),
                _ => {}
            }
        }
        false
    }
}

/// Computes what values are in the first few iterations.
struct Samples<'c, 'f> {
    cursor: &'c mut Cursor<'f>,
    scope: &'c CanonicalLoop<'c>,
    known: FxHashMap<(Value, usize), Value>,
}

impl Samples<'_, '_> {
    fn of(&mut self, value: Value, iteration: usize) -> Value {
        if self.scope.is_fixed(self.cursor.function, value) {
            return value;
        }
        if let Some(&known) = self.known.get(&(value, iteration)) {
            return known;
        }
        let node = self.cursor.function[value];
        let sample = match (self.scope.next(self.cursor.function, value), node.args()) {
            (Some(_), _) if iteration == 0 => self.scope.first(self.cursor, value),
            (Some(next), _) => self.of(next, iteration - 1),
            (None, operands) => {
                let operands: Vec<Value> =
                    operands.iter().map(|&it| self.of(it, iteration)).collect();
                super::form::recompute(self.cursor, &node, &operands)
            }
        };
        self.known.insert((value, iteration), sample);
        sample
    }
}
