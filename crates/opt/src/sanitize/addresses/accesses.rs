//! Which accesses need a look at their shadow, and that look.
//!
//! An access needs none if it lies within an object that is sure to be there, or if every path to it
//! has checked its bytes since anything could last have been freed.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Block, Cursor, EntityRef, Flags, Function, Module, Node, Op, Ordering, Param, Slot, Type, Value,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::lifetimes::Lifetimes;
use super::shadow::{GRANULE, Shadow};
use crate::Error;
use crate::analysis::memory::address::{self, Position};
use crate::context::Context;
use crate::edit::{Detour, expand_nodes};
use crate::sanitize::is_register;
use crate::sanitize::routine::{Routine, SIZES, as_word, size_class};

/// How many checked ranges are remembered at one place.
const MOST_REMEMBERED: usize = 16;

pub struct Library {
    /// For reads, and for writes.
    directions: [Routines; 2],
    recovers: bool,
}

struct Routines {
    /// For each of [`SIZES`], like the next.
    reports: Vec<Routine>,
    checks: Vec<Routine>,
    check_range: Routine,
}

impl Library {
    pub fn declare(module: &mut Module, recovers: bool) -> Result<Library, Error> {
        let suffix = if recovers { "_noabort" } else { "" };
        let mut declare = |verb: &str| {
            let [report, check, range] =
                [format!("report_{verb}#"), format!("{verb}#"), format!("{verb}N")]
                    .map(|name| format!("__asan_{name}{suffix}"));
            Ok(Routines {
                reports: Routine::family(module, &report, SIZES, &[Type::Ptr], None)?,
                checks: Routine::family(module, &check, SIZES, &[Type::Ptr], None)?,
                check_range: Routine::declare(module, &range, &[Type::Ptr, Type::I64], None)?,
            })
        };
        Ok(Library { directions: [declare("load")?, declare("store")?], recovers })
    }
}

/// The bytes that a node touches.
#[derive(Clone, Copy)]
struct Bytes {
    base: Value,
    offset: i64,
    size: u32,
}

impl Bytes {
    fn of(function: &Function, node: &Node) -> Option<Bytes> {
        let (ty, offset) = match node.op {
            Op::Load | Op::Store => (address::accessed_type(function, node), node.offset()),
            Op::AtomicUpdate | Op::CompareExchange => (node.ty, 0),
            _ => return None,
        };
        Some(Bytes { base: node.arg(0), offset: offset.into(), size: ty.bytes() })
    }

    fn covers(&self, inner: &Bytes) -> bool {
        let end = |bytes: &Bytes| bytes.offset + i64::from(bytes.size);
        self.base == inner.base && self.offset <= inner.offset && end(inner) <= end(self)
    }
}

/// What has been checked on every path to some place.
type Checked = SmallVec<[Bytes; 4]>;

#[derive(Default)]
pub struct Plan {
    pub checked: FxHashSet<Value>,
    pub total: usize,
    /// The slots that those may miss, though they name them.
    pub suspect_slots: FxHashSet<Slot>,
}

impl Plan {
    pub fn of(function: &Function, cfg: &Cfg, cx: &Context<'_>, lifetimes: &Lifetimes) -> Plan {
        let mut planner = Planner { function, cfg, cx, lifetimes, plan: Plan::default() };
        let frees = planner.loops_that_free();
        let mut on_exit: Vec<Option<Checked>> = vec![None; function.block_count()];
        for &block in cfg.order() {
            let is_calm_loop = cfg.loops().headed_by(block).is_some_and(|it| !frees[it.index()]);
            let mut earlier = cfg.predecessors(block).iter().filter_map(|edge| {
                match &on_exit[edge.block.index()] {
                    Some(checked) => Some(&checked[..]),
                    None if is_calm_loop && cfg.dominators().dominates(block, edge.block) => None,
                    None => Some(&[][..]),
                }
            });
            let mut checked = Checked::from_slice(earlier.next().unwrap_or_default());
            for other in earlier {
                checked.retain(|bytes| other.iter().any(|it| it.covers(bytes)));
            }
            function[block]
                .nodes
                .iter()
                .for_each(|&value| planner.visit(value, block, &mut checked));
            on_exit[block.index()] = Some(checked);
        }
        planner.plan
    }
}

struct Planner<'p, 'a> {
    function: &'p Function,
    cfg: &'p Cfg,
    cx: &'p Context<'a>,
    lifetimes: &'p Lifetimes,
    plan: Plan,
}

/// Whether memory may cease to be there, also because another thread has been waited for.
fn may_free(node: &Node) -> bool {
    match node.op {
        Op::Call => !node.flags().contains(Flags::NO_WRITE),
        Op::InlineAsm | Op::LifetimeEnd | Op::StackRestore | Op::LandingPad => true,
        op => op.has_access() && node.access().ordering != Ordering::NotAtomic,
    }
}

impl Planner<'_, '_> {
    fn loops_that_free(&self) -> Vec<bool> {
        let (function, loops) = (self.function, self.cfg.loops());
        let mut frees = vec![false; loops.count()];
        for &block in self.cfg.order().iter().filter(|&&block| loops.loop_of(block).is_some()) {
            if function[block].nodes.iter().any(|&value| may_free(&function[value])) {
                loops.enclosing(block).for_each(|it| frees[it.index()] = true);
            }
        }
        frees
    }

    fn visit(&mut self, value: Value, block: Block, checked: &mut Checked) {
        let (node, options) = (&self.function[value], &self.cx.shared.options.address_checks);
        let is_wanted = if node.op == Op::Load { options.reads } else { options.writes };
        if let Some(bytes) = Bytes::of(self.function, node).filter(|_| is_wanted) {
            self.plan.total += 1;
            if !checked.iter().any(|it| it.covers(&bytes)) && !self.is_there(value, bytes, block) {
                self.plan.checked.insert(value);
                let root = &self.function[address::root(self.function, bytes.base)];
                self.plan.suspect_slots.extend((root.op == Op::SlotAddress).then(|| root.slot()));
                checked.drain(..checked.len().saturating_sub(MOST_REMEMBERED - 1));
                checked.push(bytes);
            }
        }
        if may_free(node) {
            checked.clear();
        }
    }

    fn is_there(&self, access: Value, bytes: Bytes, block: Block) -> bool {
        let position = Position::of(self.cx, self.function, self.cfg, bytes.base, block);
        position.is_some_and(|it| it.has_room(bytes.offset, bytes.size.into()))
            && !self.lifetimes.may_be_late(access)
            || is_register(self.cx.module, self.function, bytes.base)
    }
}

pub fn check(function: &mut Function, cx: &Context<'_>, library: &super::Library, plan: &Plan) {
    let by_calls = plan.checked.len() >= cx.shared.options.address_checks.call_threshold;
    expand_nodes(
        function,
        |_, node| node.op.has_access(),
        |cursor, access| {
            let node = cursor.function[access];
            let bytes =
                Bytes::of(cursor.function, &node).filter(|_| plan.checked.contains(&access))?;
            let check = Check {
                module: cx.module,
                shadow: library.shadow,
                routines: &library.accesses.directions[usize::from(node.op != Op::Load)],
                address: cursor.offset(bytes.base, bytes.offset),
                size: bytes.size,
            };
            match size_class(bytes.size, node.access().align) {
                Some(index) if by_calls => {
                    _ = check.routines.checks[index].call(cursor, cx.module, &[check.address])
                }
                Some(index) => {
                    check.aligned(cursor, check.routines.reports[index], library.accesses.recovers)
                }
                None if by_calls => check.call_for_range(cursor),
                None => check.unaligned(cursor),
            }
            None
        },
    );
}

/// A call reads the structs that it copies to the stack; and the widest atomic accesses are calls of
/// a library that checks nothing.
pub fn check_calls(function: &mut Function, cx: &Context<'_>, library: &Library) {
    let options = &cx.shared.options.address_checks;
    expand_nodes(
        function,
        |_, node| node.op == Op::Call,
        |cursor, call| {
            let check = |cursor: &mut Cursor<'_>, argument: usize, size: u32, writes: bool| {
                let is_wanted = if writes { options.writes } else { options.reads };
                if is_wanted {
                    let args = [
                        cursor.function.operands(call)[argument + 1],
                        cursor.int(Type::I64, size.into()),
                    ];
                    library.directions[usize::from(writes)]
                        .check_range
                        .call(cursor, cx.module, &args);
                }
            };
            let params = &cx.module.signature(cursor.function[call].signature()).params;
            for (index, param) in params.iter().enumerate() {
                if let Param::Stack { size, .. } = *param {
                    check(cursor, index, size, false);
                }
            }
            let callee = cursor.function.direct_callee(call).map(|it| cx.name(it));
            let atomic =
                callee.and_then(|name| name.strip_prefix("__atomic_")?.strip_suffix("_16"));
            if let Some(verb) =
                atomic.filter(|_| params.first().is_some_and(|it| it.ty() == Type::Ptr))
            {
                check(cursor, 0, Type::I128.bytes(), verb != "load");
            }
            None
        },
    );
}

struct Check<'c> {
    module: &'c Module,
    shadow: Shadow,
    routines: &'c Routines,
    address: Value,
    size: u32,
}

impl Check<'_> {
    /// For bytes within one granule, or for whole ones.
    fn aligned(&self, cursor: &mut Cursor<'_>, report: Routine, recovers: bool) {
        let granules = u64::from(self.size).div_ceil(GRANULE);
        let ty = Type::int_of_bytes(granules).expect("a size of the runtime's has few granules");
        let state = self.shadow.of(cursor, self.address, granules).load(cursor, ty);
        let is_marked = cursor.binary_int(Op::Ne, state, 0);
        let detour = Detour::when(cursor, is_marked);
        if u64::from(self.size) < GRANULE {
            // Read again, so that the usual path need not keep it.
            let state = self.shadow.of(cursor, self.address, granules).load(cursor, ty);
            let word = as_word(cursor, self.address);
            let low = cursor.resize(Type::I8, word, false);
            let first = cursor.binary_int(Op::And, low, GRANULE as i64 - 1);
            let last = cursor.binary_int(Op::Add, first, i64::from(self.size) - 1);
            let is_beyond = cursor.binary(Op::SLe, state, last);
            detour.only_if(cursor, is_beyond, &[]);
        }
        if recovers {
            report.call_with(cursor, self.module, &[self.address], Flags::COLD);
            detour.rejoin(cursor);
        } else {
            report.call_with(cursor, self.module, &[self.address], Flags::COLD | Flags::NO_RETURN);
            detour.end_in(cursor, Op::Unreachable);
        }
    }

    /// No red zone is so short that it could lie between the first byte and the last. The runtime
    /// looks closer if either is in a granule that is not whole.
    fn unaligned(&self, cursor: &mut Cursor<'_>) {
        let end = cursor.offset(self.address, i64::from(self.size) - 1);
        let [first, last] =
            [self.address, end].map(|it| self.shadow.of(cursor, it, 1).load(cursor, Type::I8));
        let either = cursor.binary(Op::Or, first, last);
        let is_marked = cursor.binary_int(Op::Ne, either, 0);
        let detour = Detour::when(cursor, is_marked);
        self.call_for_range(cursor);
        detour.rejoin(cursor);
    }

    fn call_for_range(&self, cursor: &mut Cursor<'_>) {
        let size = cursor.int(Type::I64, self.size.into());
        self.routines.check_range.call(cursor, self.module, &[self.address, size]);
    }
}
