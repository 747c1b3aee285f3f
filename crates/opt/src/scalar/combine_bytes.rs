//! Recognizes an integer that is put together byte by byte: from memory, or from another's bytes reversed.
//!
//! ```text
//! or (shl (zext (load.i8 p)), 8), (zext (load.i8 p+1))     =>     zext (bswap (load.i16 p))
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Access, Block, Function, Node, Op, RemarkKind, Type, Value};
use smallvec::SmallVec;

use crate::analysis::bytes::{self, Byte, Run};
use crate::analysis::memory::lets_loads_pass;
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "combine-bytes", run, growth: Growth::factor(4) };

/// How far before the integer its loads may be.
const WINDOW: usize = 64;

/// Where the bytes come from.
enum Source {
    Register(Value),
    /// A load that is to go at this position in the block.
    Memory(Node, usize),
}

struct Combination {
    source: Source,
    ty: Type,
    is_reversed: bool,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !function.all_values().any(|value| moves_bytes(function, value)) {
        return false;
    }
    let (cfg, mut changed) = (Cfg::of(function), false);
    for &block in cfg.order() {
        // Last first, so that the whole is found before its parts, which are then left dead.
        let mut position = function[block].nodes.len();
        while let Some(previous) = position.checked_sub(1) {
            position = previous;
            let value = function[block].nodes[position];
            if matches!(function[value].op, Op::Or | Op::Add | Op::Xor)
                && let Some(combination) = recognize(function, cx, block, position)
                && let (together, apart) = combination.cycles(cx)
                && together <= apart
                && cx.allows("combine bytes")
            {
                cx.remark(RemarkKind::Optimized, function, value, || {
                    let count = combination.ty.bytes();
                    format!("took {count} bytes at once, in {together} cycles instead of {apart}")
                });
                position += combination.apply(function, block, position);
                changed = true;
            }
        }
    }
    if changed {
        function.apply_replacements(cfg.order());
    }
    changed
}

fn moves_bytes(function: &Function, value: Value) -> bool {
    let node = &function[value];
    node.op == Op::Shl && function.as_constant(node.arg(1)).is_some_and(|count| count % 8 == 0)
}

fn recognize(
    function: &Function,
    cx: &Context<'_>,
    block: Block,
    position: usize,
) -> Option<Combination> {
    let all = bytes::of(function, function[block].nodes[position])?;
    let count = all.iter().rposition(|&byte| byte != Byte::Zero)? + 1;
    let ty = Type::int_of_bytes(count as u64).filter(|_| count > 1)?;
    let bytes = all[..count].iter().map(|&byte| {
        if let Byte::Of(value, index) = byte { Some((value, i64::from(index))) } else { None }
    });
    let bytes: SmallVec<[(Value, i64); 8]> = bytes.collect::<Option<_>>()?;
    let combination = if bytes.iter().all(|byte| byte.0 == bytes[0].0) {
        let is_reversed = Run::of(&bytes.iter().map(|byte| byte.1).collect::<SmallVec<[_; 8]>>())?
            == (Run::Descending, 0);
        is_reversed.then_some(Combination {
            source: Source::Register(bytes[0].0),
            ty,
            is_reversed,
        })?
    } else {
        from_memory(function, cx, &function[block].nodes[..position], &bytes, ty)?
    };
    (!combination.is_reversed || !cx.target.lowering.missing_operations.contains(&Op::ByteSwap))
        .then_some(combination)
}

/// `before` are the nodes of the block that come before the integer.
fn from_memory(
    function: &Function,
    cx: &Context<'_>,
    before: &[Value],
    bytes: &[(Value, i64)],
    ty: Type,
) -> Option<Combination> {
    let (native, model) = (Run::native(cx.target), &function[bytes[0].0]);
    let (mut addresses, mut positions) =
        (SmallVec::<[i64; 8]>::new(), SmallVec::<[usize; 8]>::new());
    for &(value, index) in bytes {
        let load = Some(&function[value]).filter(|load| {
            load.op == Op::Load && load.is_plain_access() && load.arg(0) == model.arg(0)
        })?;
        let within =
            if native == Run::Ascending { index } else { i64::from(load.ty.bytes()) - 1 - index };
        addresses.push(i64::from(load.offset()) + within);
        let distance = before.iter().rev().take(WINDOW).position(|&other| other == value)?;
        positions.push(before.len() - 1 - distance);
    }
    let ((run, offset), first, last) =
        (Run::of(&addresses)?, *positions.iter().min()?, *positions.iter().max()?);
    let is_undisturbed = before[first..last].iter().all(|&value| lets_loads_pass(&function[value]));
    let align = bytes
        .iter()
        .map(|byte| function[byte.0].access())
        .find(|access| i64::from(access.offset) == offset)
        .map_or(1, |access| access.align);
    let load =
        Node::new(Op::Load, ty, model.args()).with_access(Access::aligned(align).at(offset as i32));
    (is_undisturbed && (cx.target.unaligned_access || align >= ty.bytes())).then_some(Combination {
        source: Source::Memory(load, last),
        ty,
        is_reversed: run != native,
    })
}

impl Combination {
    /// Of the bytes taken together, and of each one shifted and joined to the others.
    fn cycles(&self, cx: &Context<'_>) -> (u32, u32) {
        let cycles = |op| cx.costs.operation(op, self.ty).cycles;
        let swap = if self.is_reversed { cycles(Op::ByteSwap) } else { 0 };
        (swap, (self.ty.bytes() - 1) * (cycles(Op::Shl) + cycles(Op::Or)))
    }

    /// Replaces the node at `position`, and says how many new nodes stand before those that come next.
    fn apply(self, function: &mut Function, block: Block, position: usize) -> usize {
        let old = function[block].nodes[position];
        let (whole, location) = (function.ty(old), function.location(old));
        let insert = |function: &mut Function, at: usize, node: Node| {
            let value = function.create(block, node, location);
            function[block].nodes.insert(at, value);
            value
        };
        let (mut value, shift) = match self.source {
            Source::Register(value) => (value, 0),
            Source::Memory(load, at) => (insert(function, at, load), 1),
        };
        let steps = [
            (function.ty(value) != self.ty).then_some((Op::Truncate, self.ty)),
            self.is_reversed.then_some((Op::ByteSwap, self.ty)),
            (whole != self.ty).then_some((Op::ZeroExtend, whole)),
        ];
        for (at, (op, ty)) in (position + shift..).zip(steps.into_iter().flatten()) {
            value = insert(function, at, Node::new(op, ty, &[value]));
        }
        function.replace(old, value);
        shift
    }
}
