//! How a nest's loads and stores move with each of its loops: whether the loops may change places,
//! and what that gains.

use keel_ir::{Cursor, Function, Op, Value};

use super::nest::Nest;
use crate::analysis::loops::{Factor, LoopFacts, Recurrence};
use crate::analysis::memory::address::accessed_type;
use crate::analysis::memory::alias::Oracle;

/// Each is compared with every other.
const MOST_ACCESSES: usize = 24;
/// Steps from this size on reach another cache line each time.
const CACHE_LINE: u64 = 64;

pub struct Access {
    node: Value,
    size: u64,
    /// Along the outer loop.
    outer: Recurrence,
    inner_stride: Factor,
}

impl Access {
    fn is_row(&self, stride: Factor) -> bool {
        stride.as_constant().is_some_and(|it| it == 0 || it.unsigned_abs() == self.size)
    }

    /// The bytes of cache that one step brings in.
    fn traffic(stride: Factor) -> u64 {
        stride.as_constant().map_or(CACHE_LINE, |it| it.unsigned_abs().min(CACHE_LINE))
    }
}

pub struct Accesses {
    all: Vec<Access>,
    /// The indices of the stores that rely on a whole run of the outer loop staying within one inner step.
    strided_stores: Vec<usize>,
}

impl Accesses {
    /// `None` if the loops may not change places.
    pub fn of(function: &Function, facts: &LoopFacts, nest: &Nest<'_>) -> Option<Accesses> {
        let (outer, inner) = (&nest.outer, &nest.inner);
        let mut all = Vec::new();
        for node in inner.scope.nodes(function).chain(nest.accumulators.iter().map(|it| it.store)) {
            let data = &function[node];
            if data.is_free() || data.op.is_division() {
                continue;
            }
            if !matches!(data.op, Op::Load | Op::Store)
                || !data.is_plain_access()
                || all.len() == MOST_ACCESSES
            {
                return None;
            }
            let along_outer = facts.recurrence_holding(
                function,
                outer.scope.id,
                inner.counter.param,
                data.arg(0),
            )?;
            let along_inner = facts.exact_recurrence(function, inner.scope.id, data.arg(0))?;
            if !along_outer.extensions.iter().all(|it| it.is_exact) {
                return None;
            }
            let size = accessed_type(function, data).bytes().into();
            all.push(Access { node, size, outer: along_outer, inner_stride: along_inner.stride });
        }
        Some(Accesses { all, strided_stores: Vec::new() })
    }

    /// Two iterations change their order if one is earlier in the outer loop and later in the inner.
    /// Such two must not meet in a store.
    pub fn allow_interchange(
        &mut self,
        function: &Function,
        oracle: &Oracle<'_>,
        nest: &Nest<'_>,
    ) -> bool {
        for (index, store) in
            self.all.iter().enumerate().filter(|(_, it)| function[it.node].op == Op::Store)
        {
            let is_accumulated = nest.accumulators.iter().any(|it| it.store == store.node);
            let written = oracle.accessed_place(function, store.node).anywhere();
            let is_same_place = |other: &Access| {
                let [a, b] =
                    [store.node, other.node].map(|it| (function[it].arg(0), function[it].offset()));
                // An accumulator's place would show its partial results.
                a == b && other.size == store.size && (!is_accumulated || other.node == store.node)
            };
            let is_harmless = |other: &Access| {
                is_same_place(other)
                    || !oracle.may_overlap(&written, &oracle.accessed_place(function, other.node))
            };
            let moves_on =
                store.outer.stride.as_constant().is_some_and(|it| it.unsigned_abs() >= store.size);
            if !moves_on || !self.all.iter().all(is_harmless) {
                return false;
            }
            if store.inner_stride.as_constant() != Some(0) {
                self.strided_stores.push(index);
            }
        }
        true
    }

    /// The bytes of cache that an iteration brings in: as the loops are, and in the other order.
    pub fn traffic(&self) -> [u64; 2] {
        let sum = |stride: fn(&Access) -> Factor| {
            self.all.iter().map(|it| Access::traffic(stride(it))).sum()
        };
        [sum(|it| it.inner_stride), sum(|it| it.outer.stride)]
    }

    /// Whether the outer loop goes along rows, as the vectorizer wants them.
    pub fn are_outer_rows(&self) -> bool {
        self.all.iter().all(|it| it.is_row(it.outer.stride))
    }

    /// Computes whether no store meets itself in another step of the inner loop, if the outer one runs so often.
    pub fn check(&self, cursor: &mut Cursor<'_>, outer_count: Value) -> Value {
        // With more iterations, a distance might wrap. With none, the other loop's count may be endless.
        let last = cursor.binary_int(Op::Sub, outer_count, 1);
        let mut holds = cursor.binary_int(Op::ULt, last, u32::MAX.into());
        for store in self.strided_stores.iter().map(|&index| &self.all[index]) {
            let [outer, inner] = [store.outer.stride, store.inner_stride].map(|stride| {
                let stride = stride.compute(cursor);
                let (is_negative, negated) =
                    (cursor.binary_int(Op::SLt, stride, 0), cursor.unary(Op::Neg, stride));
                cursor.select(is_negative, negated, stride)
            });
            let is_small = cursor.binary_int(Op::ULe, outer, i32::MAX.into());
            let row = cursor.binary(Op::Mul, outer_count, outer);
            let fits = cursor.binary(Op::ULe, row, inner);
            holds =
                [is_small, fits].into_iter().fold(holds, |all, it| cursor.binary(Op::And, all, it));
        }
        holds
    }

    /// Whether the strides can be computed before the nest.
    pub fn have_fixed_strides(&self, function: &Function, nest: &Nest<'_>) -> bool {
        let is_fixed = |value: Value| nest.outer.scope.is_fixed(function, value);
        self.strided_stores
            .iter()
            .all(|&index| self.all[index].inner_stride.value().is_none_or(is_fixed))
    }
}
