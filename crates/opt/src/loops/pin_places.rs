//! Gives a loop a version that keeps its fixed places in registers, such as its bound, an array's address
//! or a sum, for when a check shows that its other accesses do not reach them. That version can be vectorized.
//!
//! ```text
//! loop(i): store (load b->data)[i], 0;  branch (ult i + 1, (load b->size)), loop
//!     =>     d = load b->data;  n = load b->size;  branch (b is outside d[0..n]), fast, loop
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Cursor, Function, Op, RemarkKind, Type, Value};

use crate::analysis::cache::Holds;
use crate::analysis::loops::{CanonicalLoop, ExitTest};
use crate::analysis::memory::address::accessed_type;
use crate::analysis::memory::alias::Oracle;
use crate::context::{Context, Growth, Pass};
use crate::edit::{Cloner, canonicalize_loops, version_loop};

pub const PASS: Pass = Pass {
    name: "pin-places",
    run,
    growth: Growth::Bounded {
        percent: 25,
        small: 0,
        slack: 4 * LARGEST_LOOP + MOST_CHECKS * SIZE_OF_CHECK,
    },
};

const LARGEST_LOOP: u32 = 24;
/// Of one access against another.
const MOST_CHECKS: u32 = 4;
const SIZE_OF_CHECK: u32 = 24;
/// The odds that the checks pass.
const CHECK_ODDS: u32 = 15;
/// A loop that cannot run so often does not make up for the checks.
const FEWEST_ITERATIONS: u64 = 16;

/// A store to a fixed place that can wait until the loop ends, with the load before it if there is one.
#[derive(Clone, Copy)]
struct Total {
    store: Value,
    load: Option<Value>,
}

/// A fixed access, and another that might reach its place.
#[derive(Clone, Copy)]
struct Conflict {
    pinned: Value,
    other: Value,
    /// Of the other.
    stride: i64,
}

struct Plan<'a> {
    scope: CanonicalLoop<'a>,
    /// The loads from places that do not change, and what is computed from them alone, in their order.
    fixed: Vec<Value>,
    totals: Vec<Total>,
    test: ExitTest,
    conflicts: Vec<Conflict>,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if cx.target.lowering.vectors.is_none() {
        return false;
    }
    let cfg = canonicalize_loops(function, cx);
    let (mut plans, mut budget) = (Vec::new(), None);
    for plan in make_plans(function, cx, &cfg) {
        let scope = plan.scope;
        let checks = plan.conflicts.len() as u32;
        let size = 2 * scope.cost(function, cx.costs).size + (checks + 1) * SIZE_OF_CHECK;
        let budget = budget
            .get_or_insert_with(|| PASS.growth.budget(cx.costs.function_size(function, &cfg)));
        let (kind, verb) = if size <= *budget {
            (RemarkKind::Optimized, "made")
        } else {
            (RemarkKind::Missed, "did not make")
        };
        cx.remark(kind, function, function[scope.latch].terminator, || {
            format!("{verb} a version of a loop that keeps its fixed places in registers: with {checks} checks it has size {size}, of {budget} allowed")
        });
        if size <= *budget && cx.allows("pin a loop's places") {
            *budget -= size;
            plans.push(plan);
        }
    }
    if plans.is_empty() {
        return false;
    }
    let mut cloner = Cloner::default();
    let carried: Vec<(Value, Value)> =
        plans.iter().flat_map(|plan| plan.carry_out(function, &mut cloner)).collect();
    cloner.repair(function);
    carried.into_iter().for_each(|(load, param)| function.replace(load, param));
    function.apply_replacements(Cfg::of(function).order());
    true
}

fn is_suitable(function: &Function, cx: &Context<'_>, scope: &CanonicalLoop<'_>) -> bool {
    let is_access = |value: Value| {
        matches!(function[value].op, Op::Load | Op::Store) && function[value].is_plain_access()
    };
    let is_at_fixed_place =
        |value: Value| is_access(value) && scope.is_fixed(function, function[value].arg(0));
    scope.blocks().len() == 1
        && scope.nodes(function).any(is_at_fixed_place)
        && scope.nodes(function).all(|it| is_access(it) || function[it].is_free())
        && scope.only_choice(function).is_some()
        && scope.cost(function, cx.costs).size <= LARGEST_LOOP
        && scope.can_be_copied(function)
        && !cx.frequencies(function, scope.cfg).is_cold(scope.header())
}

fn make_plans<'a>(function: &mut Function, cx: &mut Context<'_>, cfg: &'a Cfg) -> Vec<Plan<'a>> {
    let loops = CanonicalLoop::innermost(function, cfg).into_iter();
    let drafts: Vec<Draft<'_>> = loops.filter_map(|scope| Draft::of(function, cx, scope)).collect();
    if drafts.is_empty() {
        return Vec::new();
    }
    // The analyses are shown the loops as they would be.
    let show = |function: &mut Function,
                cx: &mut Context<'_>,
                home: fn(&CanonicalLoop<'_>) -> Block| {
        for draft in &drafts {
            draft.fixed.iter().for_each(|&value| function.set_block_of(value, home(&draft.scope)));
        }
        cx.analyses.keep_only(!(Holds::VALUES | Holds::LOOPS));
    };
    show(function, cx, |scope| scope.preheader);
    let plans = drafts.iter().filter_map(|draft| draft.complete(function, cx)).collect();
    show(function, cx, |scope| scope.header());
    plans
}

/// What a plan has before the loop is known to have a count.
struct Draft<'a> {
    scope: CanonicalLoop<'a>,
    fixed: Vec<Value>,
    totals: Vec<Total>,
    pairs: Vec<[Value; 2]>,
}

impl<'a> Draft<'a> {
    fn of(function: &Function, cx: &Context<'_>, scope: CanonicalLoop<'a>) -> Option<Draft<'a>> {
        let totals = is_suitable(function, cx, &scope).then(|| totals(function, &scope))??;
        let fixed = fixed_values(function, &scope, &totals);
        let pairs =
            pairs_that_may_meet(function, &cx.oracle(function, scope.cfg), &scope, &fixed, &totals);
        (1..=MOST_CHECKS as usize).contains(&pairs.len()).then_some(Draft {
            scope,
            fixed,
            totals,
            pairs,
        })
    }

    /// `None` unless the loop has a count, and each access steps along a row.
    fn complete(&self, function: &Function, cx: &Context<'_>) -> Option<Plan<'a>> {
        let scope = self.scope;
        let (values, facts) = (cx.values(function, scope.cfg), cx.loop_facts(function, scope.cfg));
        let test = facts.exact_test(function, scope.id, scope.latch)?.clone();
        let stride = |access: Value| {
            let address = facts.exact_recurrence(function, scope.id, function[access].arg(0))?;
            address.stride.as_constant().filter(|it| it.unsigned_abs() <= Type::V256.bytes().into())
        };
        let mut accesses = scope.nodes(function).filter(|&it| function[it].op.has_access());
        if test.most_runs(function, &values) < FEWEST_ITERATIONS
            || !accesses.all(|it| stride(it).is_some())
        {
            return None;
        }
        let conflict = |&[pinned, other]: &[Value; 2]| {
            Some(Conflict { pinned, other, stride: stride(other)? })
        };
        let conflicts = self.pairs.iter().map(conflict).collect::<Option<_>>()?;
        Some(Plan {
            scope,
            fixed: self.fixed.clone(),
            totals: self.totals.clone(),
            test,
            conflicts,
        })
    }
}

impl Plan<'_> {
    /// The copy is the loop as it was. Gives the loads that parameters are to replace.
    fn carry_out(&self, function: &mut Function, cloner: &mut Cloner) -> Vec<(Value, Value)> {
        let (scope, header, location) =
            (&self.scope, self.scope.header(), self.scope.location(function));
        let placeholder = function.int(Type::Bool, 1);
        let copies = version_loop(function, cloner, scope, placeholder);
        function[copies[0]].unroll = 1;
        self.fixed.iter().for_each(|&value| function.move_to_end(value, scope.preheader));
        let may_meet = self.check(&mut Cursor::new(function, scope.preheader, location));
        let choice = function[scope.preheader].terminator;
        function[choice].args_mut()[0] = may_meet;
        (function[scope.preheader].edges[0].weight, function[scope.preheader].edges[1].weight) =
            (1, CHECK_ODDS);

        let (before, after) =
            (function.split_edge(scope.preheader, 1), function.split_edge(header, self.test.exit));
        let mut carried = Vec::new();
        for &Total { store, load } in &self.totals {
            function.move_to_end(store, after);
            let Some(load) = load else { continue };
            let (start, stored) =
                (function.append(before, function[load], location), function[store].arg(1));
            function[before].edges[0].args.push(start);
            function[header].edges[1 - self.test.exit].args.push(stored);
            carried.push((load, function.add_param(header, function.ty(load))));
        }
        carried
    }

    fn check(&self, cursor: &mut Cursor<'_>) -> Value {
        let repeats = self.test.compute_repeats(cursor, &self.scope);
        // With more iterations, a distance might wrap.
        let most = cursor.int(Type::I64, u32::MAX.into());
        let mut may_meet = cursor.binary(Op::ULt, most, repeats);
        for &Conflict { pinned, other, stride } in &self.conflicts {
            let [place, first] = [pinned, other].map(|access| {
                let node = cursor.function[access];
                let address = self.scope.first(cursor, node.arg(0));
                let address = cursor.convert(Op::Bitcast, Type::I64, address);
                cursor.binary_int(Op::Add, address, node.offset().into())
            });
            let [pinned_size, other_size] = [pinned, other]
                .map(|it| i64::from(accessed_type(cursor.function, &cursor.function[it]).bytes()));
            // How far the place's far end is past the other's near end, in the direction of its steps.
            let (distance, own_size) = match stride > 0 {
                true => (cursor.binary(Op::Sub, place, first), pinned_size),
                false => (cursor.binary(Op::Sub, first, place), other_size),
            };
            let distance = cursor.binary_int(Op::Add, distance, own_size - 1);
            let span = cursor.binary_int(Op::Mul, repeats, stride.abs());
            let span = cursor.binary_int(Op::Add, span, pinned_size + other_size - 1);
            let meets = cursor.binary(Op::ULt, distance, span);
            may_meet = cursor.binary(Op::Or, may_meet, meets);
        }
        cursor.unary(Op::Freeze, may_meet)
    }
}

/// `None` if a store to a fixed place is not the last of at most two accesses there.
fn totals(function: &Function, scope: &CanonicalLoop<'_>) -> Option<Vec<Total>> {
    let place = |value: Value| (function[value].arg(0), function[value].offset());
    let accesses = scope.nodes(function).filter(|&it| function[it].op.has_access());
    let total = |store: Value| match accesses
        .clone()
        .filter(|&it| place(it) == place(store))
        .collect::<Vec<_>>()[..]
    {
        [_] => Some(Total { store, load: None }),
        [load, last]
            if last == store && function.ty(load) == function.ty(function[store].arg(1)) =>
        {
            Some(Total { store, load: Some(load) })
        }
        _ => None,
    };
    let is_fixed_store =
        |&it: &Value| function[it].op == Op::Store && scope.is_fixed(function, place(it).0);
    accesses.clone().filter(is_fixed_store).map(total).collect()
}

/// The other loads from fixed places, and what comes of those alone.
fn fixed_values(function: &Function, scope: &CanonicalLoop<'_>, totals: &[Total]) -> Vec<Value> {
    let mut fixed: Vec<Value> = Vec::new();
    for value in scope.nodes(function) {
        let node = &function[value];
        let is_outside = |arg: &Value| scope.is_fixed(function, *arg);
        let is_fixed = match node.op {
            // A pointer that a store has yet to change might lead nowhere.
            Op::Load => is_outside(&node.arg(0)) && totals.iter().all(|it| it.load != Some(value)),
            op if op.is_comparison() => false,
            _ => {
                node.is_speculable()
                    && function
                        .operands(value)
                        .iter()
                        .all(|it| is_outside(it) || fixed.contains(it))
            }
        };
        fixed.extend(is_fixed.then_some(value));
    }
    fixed
}

/// Each is a pinned access and another.
fn pairs_that_may_meet(
    function: &Function,
    oracle: &Oracle<'_>,
    scope: &CanonicalLoop<'_>,
    fixed: &[Value],
    totals: &[Total],
) -> Vec<[Value; 2]> {
    let accesses = scope.nodes(function).filter(|&it| function[it].op.has_access());
    let place = |value: Value| oracle.accessed_place(function, value);
    let mut pairs = Vec::new();
    for &load in fixed.iter().filter(|&&it| function[it].op == Op::Load) {
        let may_feed =
            |&it: &Value| function[it].op == Op::Store && oracle.may_feed(&place(it), &place(load));
        pairs.extend(accesses.clone().filter(may_feed).map(|store| [load, store]));
    }
    for total in totals {
        let is_other = |it: &Value| {
            *it != total.store && Some(*it) != total.load && !pairs.contains(&[*it, total.store])
        };
        let may_meet =
            |it: &Value| is_other(it) && oracle.may_overlap(&place(total.store), &place(*it));
        let others: Vec<Value> = accesses.clone().filter(may_meet).collect();
        pairs.extend(others.into_iter().map(|other| [total.store, other]));
    }
    pairs
}
