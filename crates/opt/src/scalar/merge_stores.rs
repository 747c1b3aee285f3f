//! Makes one store of several in a row that fill adjacent bytes with constants, or with the bytes of one integer.
//!
//! ```text
//! store.i8 p, (trunc (lshr x, 8));  store.i8 p+1, (trunc x)     =>     store.i16 p, (bswap (trunc x))
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Access, Cursor, Function, Op, RemarkKind, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::bytes::{self, Byte, Run};
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};

pub const PASS: Pass = Pass { name: "merge-stores", run, growth: Growth::factor(8) };

/// A longer row of stores is taken in parts.
const LONGEST_ROW: usize = 32;

#[derive(Clone, Copy)]
struct Store {
    node: Value,
    start: i64,
    end: i64,
    /// Its place in its row.
    order: usize,
}

/// What a merged store writes.
#[derive(Clone, Copy)]
enum Contents {
    Constant(u128),
    /// The bytes of an integer from this one up, perhaps reversed.
    Part {
        whole: Value,
        first_byte: i64,
        is_reversed: bool,
    },
}

/// What becomes of the last store of each group, and `None` for the others.
type Plans = FxHashMap<Value, Option<(Type, Access, Contents)>>;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let (mut plans, mut row) = (Plans::default(), Vec::<Store>::new());
    for &block in Cfg::of(function).order() {
        for value in
            function.nodes_and_terminator(block).filter(|&value| !function[value].is_free())
        {
            let node = &function[value];
            let store = (node.op == Op::Store && node.is_plain_access()).then(|| {
                let start = node.offset().into();
                Store {
                    node: value,
                    start,
                    end: start + i64::from(function.ty(node.arg(1)).bytes()),
                    order: row.len(),
                }
            });
            let is_apart = |store: Store, other: &Store| {
                function[other.node].arg(0) == node.arg(0)
                    && (store.end <= other.start || other.end <= store.start)
            };
            if row.len() == LONGEST_ROW
                || !store.is_some_and(|store| row.iter().all(|other| is_apart(store, other)))
            {
                plan_row(function, cx, &mut row, &mut plans);
                row.clear();
            }
            row.extend(store.map(|store| Store { order: row.len(), ..store }));
        }
    }
    !plans.is_empty()
        && expand_nodes(
            function,
            |_, node| node.op == Op::Store,
            |cursor, value| {
                if let Some((ty, access, contents)) = *plans.get(&value)? {
                    let merged = contents.compute(cursor, ty);
                    cursor.store(cursor.function[value].arg(0), merged, access);
                }
                Some(DROPPED)
            },
        )
}

fn plan_row(function: &Function, cx: &mut Context<'_>, row: &mut [Store], plans: &mut Plans) {
    row.sort_unstable_by_key(|store| store.start);
    let mut rest = &*row;
    while let [first, _, ..] = rest {
        let access = Access::aligned(function[first.node].access().align).at(first.start as i32);
        let merge = |ty: Type| {
            let length =
                rest.iter().position(|store| store.end == first.start + i64::from(ty.bytes()))? + 1;
            let group = Some(&rest[..length]).filter(|group| {
                length > 1 && group.windows(2).all(|pair| pair[0].end == pair[1].start)
            })?;
            let is_allowed = cx.target.unaligned_access || access.align >= ty.bytes();
            let contents = Contents::of(function, cx, group, ty).filter(|_| is_allowed)?;
            let apart: u32 =
                group.iter().map(|store| cx.costs.node(&function[store.node]).cycles).sum();
            (contents.cycles(cx, ty) <= apart).then_some((group, ty, contents))
        };
        let found = [cx.widest_move(), Type::I64, Type::I32, Type::I16].into_iter().find_map(merge);
        let Some((group, ty, contents)) = found.filter(|_| cx.allows("merge stores")) else {
            rest = &rest[1..];
            continue;
        };
        let last = group.iter().max_by_key(|store| store.order).unwrap_or(first).node;
        cx.remark(RemarkKind::Optimized, function, last, || {
            format!("merged {} stores into one of {} bytes", group.len(), ty.bytes())
        });
        plans.extend(
            group
                .iter()
                .map(|store| (store.node, (store.node == last).then_some((ty, access, contents)))),
        );
        rest = &rest[group.len()..];
    }
}

impl Contents {
    fn of(function: &Function, cx: &Context<'_>, group: &[Store], ty: Type) -> Option<Contents> {
        let native = Run::native(cx.target);
        let mut values: Vec<Value> =
            group.iter().map(|store| function[store.node].arg(1)).collect();
        if native == Run::Descending {
            values.reverse();
        }
        let join = |high: u128, &value: &Value| {
            Some(high << function.ty(value).bits() | function.as_constant(value)?)
        };
        if let Some(bits) = values.iter().rev().try_fold(0, join) {
            // Only zero is cheap to make in the widest registers, and a long constant takes a step of its own.
            let is_cheap = bits == 0
                || ty.is_int() && (group.len() > 2 || i32::try_from(ty.signed(bits)).is_ok());
            return is_cheap.then_some(Contents::Constant(bits));
        }
        let (mut whole, mut indices) = (None, Vec::new());
        for &value in values.iter().filter(|_| ty.is_int()) {
            for &byte in &bytes::of(function, value)?[..function.ty(value).bytes() as usize] {
                let Byte::Of(source, index) = byte else { return None };
                indices.push(
                    Some(i64::from(index)).filter(|_| *whole.get_or_insert(source) == source)?,
                );
            }
        }
        let (whole, (run, first_byte)) = (whole?, Run::of(&indices)?);
        let is_reversed = run == Run::Descending;
        (!is_reversed || !cx.target.lowering.missing_operations.contains(&Op::ByteSwap))
            .then_some(Contents::Part { whole, first_byte, is_reversed })
    }

    /// Of the merged store, with its byte swap.
    fn cycles(self, cx: &Context<'_>, ty: Type) -> u32 {
        let cycles = |op| cx.costs.operation(op, ty).cycles;
        match self {
            Contents::Part { is_reversed: true, .. } => cycles(Op::Store) + cycles(Op::ByteSwap),
            _ => cycles(Op::Store),
        }
    }

    fn compute(self, cursor: &mut Cursor<'_>, ty: Type) -> Value {
        match self {
            Contents::Constant(bits) => cursor.constant(ty, bits),
            Contents::Part { whole, first_byte, is_reversed } => {
                let shifted = cursor.binary_int(Op::LShr, whole, 8 * first_byte);
                let part = cursor.convert(Op::Truncate, ty, shifted);
                if is_reversed { cursor.unary(Op::ByteSwap, part) } else { part }
            }
        }
    }
}
