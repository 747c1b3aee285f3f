//! What a loop hands from one iteration to the next, beside its counters, and how far the order of
//! the iterations matters to it.

use keel_ir::{Block, Flags, Function, Node, Op, Type, Value, ValueList};
use rustc_hash::FxHashSet;

use super::CanonicalLoop;

/// The least or the greatest by a strict comparison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Order {
    pub less: Op,
    pub is_max: bool,
}

/// An operation that takes its terms in any order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combination {
    Operation(Op),
    Extreme(Order),
    /// Some iterations replace the integer by this fixed one.
    Mark(Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CarriedKind {
    Reduction(Combination),
    /// What the last iteration gave in which a condition had the value `when`.
    Latest {
        condition: Value,
        when: bool,
        /// If the condition is that of a new extreme: the index of that, and whether an equal one is new.
        leader: Option<(usize, bool)>,
    },
    /// A value of the iteration before, which does not depend on what was carried into that.
    Previous,
}

pub struct Carried {
    pub param: Value,
    pub next: Value,
    pub kind: CarriedKind,
    /// Whether another order could give another floating-point result, which its nodes do not allow.
    pub needs_order: bool,
    /// The values that depend on the parameter.
    pub dependents: FxHashSet<Value>,
}

impl Carried {
    /// The parameters of the header that are not counters; `None` if one is of no known kind.
    pub fn all_in(function: &Function, scope: &CanonicalLoop<'_>) -> Option<Vec<Carried>> {
        let is_counter = |param: Value| {
            function.ty(param) != Type::I128 && scope.counter(function, param).is_some()
        };
        let params: Vec<Value> =
            function[scope.header()].params.iter().copied().filter(|&it| !is_counter(it)).collect();
        let nexts: Vec<Value> =
            params.iter().map(|&it| scope.next(function, it)).collect::<Option<_>>()?;
        let dependents: Vec<FxHashSet<Value>> =
            params.iter().map(|&it| dependents_of(function, scope, it)).collect();
        let all =
            Group { function, scope, params: &params, nexts: &nexts, dependents: &dependents };
        let kinds: Vec<(CarriedKind, bool)> =
            (0..params.len()).map(|it| all.classify(it)).collect::<Option<_>>()?;
        let parts = params.iter().zip(&nexts).zip(kinds).zip(dependents.iter().cloned());
        let carried = |(((&param, &next), (kind, needs_order)), dependents)| Carried {
            param,
            next,
            kind,
            needs_order,
            dependents,
        };
        Some(parts.map(carried).collect())
    }
}

fn dependents_of(function: &Function, scope: &CanonicalLoop<'_>, param: Value) -> FxHashSet<Value> {
    let mut dependents: FxHashSet<Value> = [param].into_iter().collect();
    for &block in scope.blocks() {
        for &join in function[block].params.iter().filter(|_| block != scope.header()) {
            if arguments(function, scope, join).iter().any(|arg| dependents.contains(arg)) {
                dependents.insert(join);
            }
        }
        for value in function.nodes_and_terminator(block) {
            if function.operands(value).iter().any(|operand| dependents.contains(operand)) {
                dependents.insert(value);
            }
        }
    }
    dependents
}

fn arguments(function: &Function, scope: &CanonicalLoop<'_>, join: Value) -> ValueList {
    let block = function.block_of(join);
    let index = function.param_index(block, join).expect("a parameter is listed in its block");
    scope.cfg.predecessors(block).iter().map(|edge| edge.edge_in(function).args[index]).collect()
}

/// A selection between a parameter and something new.
#[derive(Clone, Copy)]
struct Update {
    condition: Value,
    /// The value of the condition that picks the new one.
    when: bool,
    new: Value,
}

/// The slices are by parameter.
struct Group<'a> {
    function: &'a Function,
    scope: &'a CanonicalLoop<'a>,
    params: &'a [Value],
    nexts: &'a [Value],
    dependents: &'a [FxHashSet<Value>],
}

impl Group<'_> {
    fn classify(&self, index: usize) -> Option<(CarriedKind, bool)> {
        if !self.dependents[index].contains(&self.nexts[index]) {
            let is_fresh = self.dependents.iter().all(|it| !it.contains(&self.nexts[index]));
            let is_fresh = is_fresh && !self.may_be_steered(self.nexts[index]);
            return is_fresh.then_some((CarriedKind::Previous, false));
        }
        if let Some(latest) = self.as_latest(index) {
            return Some((latest, false));
        }
        let (combination, may_reorder) = self.as_reduction(index)?;
        Some((CarriedKind::Reduction(combination), !may_reorder))
    }

    /// Whether a value comes from a join, while what is carried decides some branch.
    fn may_be_steered(&self, value: Value) -> bool {
        let Group { function, scope, .. } = *self;
        let is_decided = |&block: &Block| {
            let branch = function[block].terminator;
            function[branch].op != Op::Jump && self.dependents.iter().any(|it| it.contains(&branch))
        };
        let inner = scope.blocks().iter().filter(|&&block| block != scope.header());
        let mut joins = inner.flat_map(|&block| &function[block].params);
        scope.blocks().iter().any(is_decided)
            && joins.any(|&join| dependents_of(function, scope, join).contains(&value))
    }

    fn update(&self, index: usize) -> Option<Update> {
        let node = Some(&self.function[self.nexts[index]]).filter(|it| it.op == Op::Select)?;
        let when = node.arg(2) == self.params[index];
        let (new, old) = if when { (node.arg(1), node.arg(2)) } else { (node.arg(2), node.arg(1)) };
        (old == self.params[index]).then_some(Update { condition: node.arg(0), when, new })
    }

    /// Whether a value is computed from anything that accumulates.
    fn is_partial(&self, value: Value) -> bool {
        let accumulates = |index: usize| self.dependents[index].contains(&self.nexts[index]);
        (0..self.params.len()).any(|it| accumulates(it) && self.dependents[it].contains(&value))
    }

    fn as_latest(&self, index: usize) -> Option<CarriedKind> {
        let Update { condition, when, new } = self.update(index)?;
        let is_mark = self.scope.is_fixed(self.function, new) && self.function.ty(new).is_int();
        if self.is_partial(new) {
            return None;
        }
        if !self.is_partial(condition) {
            let is_alone = self.dependents[index].len() == 2;
            return (is_alone && !is_mark).then_some(CarriedKind::Latest {
                condition,
                when,
                leader: None,
            });
        }
        let leader = (0..self.params.len()).find(|&it| {
            self.as_leader(it).is_some_and(|it| it.condition == condition && it.when == when)
        })?;
        let followers = self.followers(leader);
        let is_alone = leader == index || self.dependents[index].len() == 2;
        // Among equal integers it makes no difference which is taken.
        let is_plain = followers.len() == 1 && self.allows_any_order(&self.function[condition]);
        let takes_equals =
            matches!(self.function[condition].op, Op::SLe | Op::ULe | Op::FLe) == when;
        (is_alone && !is_plain).then_some(CarriedKind::Latest {
            condition,
            when,
            leader: Some((leader, takes_equals)),
        })
    }

    /// The update of an extreme whose comparison serves only the updates that go with it.
    fn as_leader(&self, index: usize) -> Option<Update> {
        let update = self.update(index).filter(|it| !self.is_partial(it.new))?;
        let order = Order::of(self.function, &self.function[self.nexts[index]])?;
        // The parameter, the comparison, and the selections.
        let is_alone = self.dependents[index].len() == 2 + self.followers(index).len();
        // A NaN fails the comparison, and must not be taken.
        (is_alone && (update.when || order.less != Op::FLt)).then_some(update)
    }

    /// The parameters that are updated when this one is, itself among them.
    fn followers(&self, index: usize) -> Vec<usize> {
        let key = |it: usize| self.update(it).map(|update| (update.condition, update.when));
        (0..self.params.len()).filter(|&it| key(it) == key(index)).collect()
    }

    fn allows_any_order(&self, node: &Node) -> bool {
        let is_float_step = node.op.is_float_comparison()
            || node.ty.is_float()
                && !matches!(node.op, Op::Select | Op::Param | Op::FMin | Op::FMax);
        !is_float_step || node.flags().contains(Flags::REASSOCIATE)
    }

    /// Everything that depends on the parameter must be a step of one combination.
    fn as_reduction(&self, index: usize) -> Option<(Combination, bool)> {
        let (members, param) = (&self.dependents[index], self.params[index]);
        if self.nexts.iter().filter(|next| members.contains(next)).count() != 1 {
            return None;
        }
        let (mut combination, mut may_reorder) = (None, true);
        for &member in members.iter().filter(|&&it| it != param) {
            may_reorder &= self.allows_any_order(&self.function[member]);
            if let Some(own) = self.step(member, members)?
                && *combination.get_or_insert(own) != own
            {
                return None;
            }
        }
        Some((combination?, may_reorder))
    }

    /// `None` if a member is no step of a reduction, and `Some(None)` if it may be one of any.
    fn step(&self, member: Value, members: &FxHashSet<Value>) -> Option<Option<Combination>> {
        let node = &self.function[member];
        let is_member =
            |index: usize| node.args().get(index).is_some_and(|arg| members.contains(arg));
        let combination = match (node.op, is_member(0), is_member(1), is_member(2)) {
            (_, true, true, _) if node.op != Op::Select => return None,
            (op, ..) if op.is_comparison() => return Some(None),
            _ if node.ty == Type::Bool => return None,
            (Op::Param, ..) => {
                let args = arguments(self.function, self.scope, member);
                return args.iter().all(|arg| members.contains(arg)).then_some(None);
            }
            (Op::Select, false, true, true) => return Some(None),
            (Op::Select, false, keeps_first, _) => {
                let mark = node.arg(if keeps_first { 2 } else { 1 });
                let is_mark = self.scope.is_fixed(self.function, mark) && node.ty.is_int();
                return is_mark.then_some(Some(Combination::Mark(mark)));
            }
            (Op::Select, true, ..) => Combination::Extreme(Order::of(self.function, node)?),
            (
                Op::Add
                | Op::Mul
                | Op::And
                | Op::Or
                | Op::Xor
                | Op::FAdd
                | Op::FMul
                | Op::FMin
                | Op::FMax,
                ..,
            ) => Combination::Operation(node.op),
            (Op::Sub, true, ..) => Combination::Operation(Op::Add),
            (Op::FSub, true, ..) => Combination::Operation(Op::FAdd),
            _ => return None,
        };
        Some(Some(combination))
    }
}

impl Order {
    /// Of a selection of the lesser or the greater of two values.
    pub fn of(function: &Function, select: &Node) -> Option<Order> {
        let test = &function[select.arg(0)];
        let less = match test.op {
            Op::SLt | Op::SLe => Op::SLt,
            Op::ULt | Op::ULe => Op::ULt,
            Op::FLt | Op::FLe => Op::FLt,
            _ => return None,
        };
        let is_max = test.args() == [select.arg(2), select.arg(1)];
        (is_max || test.args() == &select.args()[1..]).then_some(Order { less, is_max })
    }
}
