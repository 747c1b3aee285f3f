//! Values that a loop accumulates. Each lane gets a share of the terms, and the lanes are combined
//! afterwards, so the operation must not care about their order.

use keel_ir::{Cursor, Flags, Function, Lanes, Node, Op, Type, Value, ValueList};
use rustc_hash::FxHashSet;

use super::{Outcome, Refusal, require};
use crate::analysis::loops::CanonicalLoop;

const CARRIED: &str = "an iteration needs a value that the one before has computed";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Operation(Op),
    /// The least or the greatest by a strict comparison.
    Extreme {
        order: Op,
        is_max: bool,
    },
}

pub struct Reduction {
    pub param: Value,
    pub next: Value,
    pub lane: Type,
    kind: Kind,
}

/// Every parameter of the header must be a counter or a reduction.
pub fn find(
    function: &Function,
    scope: &CanonicalLoop<'_>,
    may_reorder_floats: bool,
) -> Outcome<Vec<Reduction>> {
    let latch = scope.cfg.latches(scope.id).next().expect("a loop has a latch").edge_in(function);
    let mut reductions: Vec<Reduction> = Vec::new();
    for (&param, &next) in function[scope.header()].params.iter().zip(&latch.args) {
        let lane = function.ty(param);
        if lane != Type::I128 && scope.counter(function, param).is_some() {
            continue;
        }
        let mut chain = Chain {
            function,
            members: [param].into_iter().collect(),
            kind: None,
            may_reorder: true,
        };
        let is_closed =
            lane.is_lane() && chain.follow(scope).is_some() && chain.members.contains(&next);
        let is_private = latch.args.iter().filter(|arg| chain.members.contains(arg)).count() == 1;
        let kind =
            chain.kind.filter(|_| is_closed && is_private).ok_or(Refusal::Because(CARRIED))?;
        require(
            may_reorder_floats || chain.may_reorder,
            "it would combine floating-point numbers in another order, which needs -ffast-math",
        )?;
        reductions.push(Reduction { param, next, lane, kind });
    }
    Ok(reductions)
}

/// The values that depend on one parameter.
struct Chain<'a> {
    function: &'a Function,
    members: FxHashSet<Value>,
    kind: Option<Kind>,
    /// Whether all its floating-point steps allow another order.
    may_reorder: bool,
}

impl Chain<'_> {
    /// `None` if one of them is anything but a step of the reduction.
    fn follow(&mut self, scope: &CanonicalLoop<'_>) -> Option<()> {
        let function = self.function;
        for &block in scope.blocks() {
            for (index, &param) in
                function[block].params.iter().enumerate().filter(|_| block != scope.header())
            {
                let edges = scope.cfg.predecessors(block).iter();
                let args: ValueList =
                    edges.map(|edge| edge.edge_in(function).args[index]).collect();
                if args.iter().any(|arg| self.members.contains(arg)) {
                    let is_sum =
                        |arg: &Value| self.members.contains(arg) && function.ty(*arg) != Type::Bool;
                    args.iter().all(is_sum).then_some(())?;
                    self.members.insert(param);
                }
            }
            for value in function.nodes_and_terminator(block) {
                if function.operands(value).iter().any(|operand| self.members.contains(operand)) {
                    self.add(&function[value])?;
                    self.members.insert(value);
                }
            }
        }
        Some(())
    }

    fn add(&mut self, node: &Node) -> Option<()> {
        let is_float_step =
            node.op.is_float_comparison() || node.ty.is_float() && node.op != Op::Select;
        self.may_reorder &= !is_float_step || node.flags().contains(Flags::REASSOCIATE);
        let is_member =
            |index: usize| node.args().get(index).is_some_and(|arg| self.members.contains(arg));
        let kind = match (node.op, is_member(0), is_member(1), is_member(2)) {
            (_, true, true, _) if node.op != Op::Select => return None,
            (op, ..) if op.is_comparison() => return Some(()),
            (Op::Select, false, true, true) if node.ty != Type::Bool => return Some(()),
            (Op::Select, true, ..) => self.extreme(node)?,
            _ if node.ty == Type::Bool => return None,
            (Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::FAdd | Op::FMul, ..) => {
                Kind::Operation(node.op)
            }
            (Op::Sub, true, ..) => Kind::Operation(Op::Add),
            (Op::FSub, true, ..) => Kind::Operation(Op::FAdd),
            _ => return None,
        };
        (*self.kind.get_or_insert(kind) == kind).then_some(())
    }

    fn extreme(&self, select: &Node) -> Option<Kind> {
        let test = &self.function[select.arg(0)];
        let order = match test.op {
            Op::SLt | Op::SLe => Op::SLt,
            Op::ULt | Op::ULe => Op::ULt,
            Op::FLt | Op::FLe => Op::FLt,
            _ => return None,
        };
        let is_max = test.args() == [select.arg(2), select.arg(1)];
        (is_max || test.args() == &select.args()[1..]).then_some(Kind::Extreme { order, is_max })
    }
}

impl Reduction {
    /// `count` vectors whose lanes combine to `start`.
    pub fn spread(
        &self,
        cursor: &mut Cursor<'_>,
        start: Value,
        ty: Type,
        count: usize,
    ) -> ValueList {
        let is_single = self.lane == Type::F32;
        let identity = match self.kind {
            Kind::Extreme { .. } | Kind::Operation(Op::And | Op::Or) => {
                return ValueList::from_elem(cursor.splat(ty, start), count);
            }
            Kind::Operation(Op::Mul) => 1,
            Kind::Operation(Op::FAdd) => 1 << (self.lane.bits() - 1),
            Kind::Operation(Op::FMul) if is_single => 1f32.to_bits().into(),
            Kind::Operation(Op::FMul) => 1f64.to_bits(),
            Kind::Operation(_) => 0,
        };
        let mut parts =
            ValueList::from_elem(cursor.function.uniform_vector(ty, self.lane, identity), count);
        parts[0] = cursor.insert_lane(parts[0], 0, start);
        parts
    }

    /// The scalar that all lanes of the parts combine to.
    pub fn gather(&self, cursor: &mut Cursor<'_>, parts: &[Value]) -> Value {
        let mut vector =
            parts[1..].iter().fold(parts[0], |all, &part| self.combine(cursor, all, part));
        if cursor.ty(vector) == Type::V256 {
            let [low, high] = [0, 1].map(|index| cursor.half(vector, index));
            vector = self.combine(cursor, low, high);
        }
        let zero = cursor.function.filled_constant(cursor.ty(vector), 0);
        for step in (0..Lanes::of(self.lane).count(cursor.ty(vector)).ilog2()).rev() {
            let moved = cursor.shuffle(self.lane, [vector, zero], |lane| lane + (1 << step));
            vector = self.combine(cursor, vector, moved);
        }
        cursor.extract_lane(self.lane, vector, 0)
    }

    fn combine(&self, cursor: &mut Cursor<'_>, a: Value, b: Value) -> Value {
        match self.kind {
            Kind::Operation(op) => cursor.lanewise(op, self.lane, a, b),
            Kind::Extreme { order, is_max } => {
                let (low, high) = if is_max { (b, a) } else { (a, b) };
                let mask = cursor.lanewise(order, self.lane, low, high);
                cursor.vector(Op::Blend, Lanes::of(self.lane), &[mask, a, b])
            }
        }
    }
}
