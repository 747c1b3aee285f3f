//! Takes a small block of the heap from the frame instead, if nothing but `free` gets its address.
//!
//! ```text
//! p = call malloc(16);  store p, x;  ...;  call free(p)     =>     store $slot, x;  ...
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Access, Cursor, Flags, Function, Op, RemarkKind, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::library;
use crate::analysis::memory::escape::Pointers;
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};

pub const PASS: Pass = Pass { name: "localize-allocations", run, growth: Growth::factor(2) };

/// What one function's frame may gain.
const MOST_BYTES: u64 = 256;
/// Each takes a look at the whole function.
const MOST_ALLOCATIONS: usize = 16;
/// Of what `malloc` gives.
const ALIGN: u32 = 16;

struct Allocation {
    size: u64,
    is_zeroed: bool,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let is_call = |function: &Function, value: Value, name: &str| {
        function[value].op == Op::Call && library::callee(cx.module, function, value) == Some(name)
    };
    let is_fresh = |value: Value| {
        function[value].op == Op::Call && function[value].flags().contains(Flags::FRESH_RESULT)
    };
    if !cx.module.routine_names.contains_key("free") || !function.all_values().any(is_fresh) {
        return false;
    }
    let cfg = Cfg::of(function);
    let pointers = Pointers::of_objects(cx.module, function, &cfg);
    let (mut allocations, mut frees, mut room) =
        (FxHashMap::default(), FxHashSet::default(), MOST_BYTES);
    let fresh = pointers
        .addresses
        .iter()
        .enumerate()
        .skip(function.slots.len())
        .filter(|(_, it)| is_fresh(**it));
    for (root, &call) in fresh.take(MOST_ALLOCATIONS) {
        let uses = pointers.uses(root);
        let is_plain =
            |call: Value| function.terminator(function.block_of(call)).op != Op::CheckUnwind;
        let is_free = |&(call, _): &(Value, usize)| {
            is_call(function, call, "free") && is_plain(call) && function.ty(call) == Type::Void
        };
        // A pointer that outlives the next run of its call is merged with another, and so captured.
        let is_local = !uses.captured
            && !uses.calls.is_empty()
            && uses.calls.iter().all(is_free)
            && is_plain(call);
        if !is_local || pointers.resumes_abnormally {
            continue;
        }
        let Some(allocation) =
            Allocation::of(function, cx, &cfg, call).filter(|it| it.size <= room)
        else {
            continue;
        };
        if cx.allows("localize an allocation") {
            cx.remark(RemarkKind::Optimized, function, call, || {
                format!("took {} bytes from the frame instead of the heap", allocation.size)
            });
            room -= allocation.size;
            allocations.insert(call, allocation);
            frees.extend(uses.calls.iter().map(|&(free, _)| free));
        }
    }
    let replace = |cursor: &mut Cursor<'_>, call: Value| match allocations.get(&call) {
        Some(allocation) => Some(allocation.make_slot(cursor)),
        None => frees.contains(&call).then_some(DROPPED),
    };
    !allocations.is_empty() && expand_nodes(function, |_, node| node.op == Op::Call, replace)
}

impl Allocation {
    fn of(function: &Function, cx: &Context<'_>, cfg: &Cfg, call: Value) -> Option<Allocation> {
        let is_zeroed =
            match (library::callee(cx.module, function, call)?, function.operands(call).len()) {
                ("malloc", 2) => false,
                ("calloc", 3) => true,
                _ => return None,
            };
        if is_never_accessed(function, cfg, call) {
            return Some(Allocation { size: 1, is_zeroed: false });
        }
        let factors = function.operands(call)[1..]
            .iter()
            .map(|&it| u64::try_from(function.as_constant(it)?).ok());
        let size =
            factors.into_iter().try_fold(1u64, |product, factor| product.checked_mul(factor?))?;
        Some(Allocation { size: size.max(1), is_zeroed })
    }

    fn make_slot(&self, cursor: &mut Cursor<'_>) -> Value {
        let slot = cursor.function.add_slot(self.size, ALIGN);
        let address = cursor.slot_address(slot);
        if self.is_zeroed {
            let (zero, size) =
                (cursor.int(Type::I8, 0), cursor.constant(Type::I64, self.size.into()));
            cursor.block_operation(Op::MemSet, address, zero, size, Access::aligned(ALIGN));
        }
        address
    }
}

/// Whether the pointer is only freed and compared.
fn is_never_accessed(function: &Function, cfg: &Cfg, pointer: Value) -> bool {
    cfg.order().iter().all(|&block| {
        let is_harmless = |value: Value| {
            matches!(function[value].op, Op::Call | Op::Eq | Op::Ne)
                || !function.operands(value).contains(&pointer)
        };
        function.nodes_and_terminator(block).all(is_harmless)
            && function[block].edges.iter().all(|edge| !edge.args.contains(&pointer))
    })
}
