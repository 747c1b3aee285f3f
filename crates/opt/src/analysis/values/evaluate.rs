//! Answers one question, by following operands back until it meets what is already known.

use keel_ir::analysis::{Cfg, Predecessor};
use keel_ir::{Block, EntityRef, Function, Node, Op, Type, Value};
use smallvec::SmallVec;

use super::comparison::{Comparison, Relation, without_addend};
use super::facts::{self, Claim, Facts};
use super::{Possible, condition_on, transfer};

/// How many values one question may work out, and how many of them may wait for each other.
const FUEL: u32 = 256;
const DEEPEST: u32 = 48;
/// How many steps of arithmetic are worked out again, when a later branch has tested their input.
const DEEPEST_REPEAT: u32 = 3;

/// The answers so far, in the order in which they were found.
#[derive(Default)]
pub struct Memo {
    answers: Vec<(Value, Possible)>,
    /// By value: where its answer is, unless that place is gone or has another's.
    places: Vec<u32>,
}

impl Memo {
    #[inline]
    fn get(&self, value: Value) -> Option<Possible> {
        let (owner, answer) = self.answers.get(*self.places.get(value.index())? as usize)?;
        (*owner == value).then_some(*answer)
    }

    pub fn insert(&mut self, function: &Function, value: Value, answer: Possible) {
        if self.places.len() <= value.index() {
            self.places.resize(function.value_count(), 0);
        }
        self.places[value.index()] = self.answers.len() as u32;
        self.answers.push((value, answer));
    }

    pub fn len(&self) -> usize {
        self.answers.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.answers.truncate(length);
    }
}

/// Where a question is asked: in a block, and perhaps under one more condition.
pub struct Point {
    block: Block,
    /// The block's place in the preorder of the dominator tree.
    place: u32,
    claims: SmallVec<[(Value, Claim); 4]>,
}

pub struct Evaluator<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    facts: &'a Facts,
    pub memo: &'a mut Memo,
    pub fuel: u32,
    depth: u32,
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn new(function: &'a Function, cfg: &'a Cfg, facts: &'a Facts, memo: &'a mut Memo) -> Self {
        Evaluator { function, cfg, facts, memo, fuel: FUEL, depth: 0 }
    }

    #[inline]
    pub fn top_of(&self, block: Block) -> Point {
        Point { block, place: self.cfg.dominators().subtree(block).start, claims: SmallVec::new() }
    }

    pub fn along(&self, edge: Predecessor) -> Point {
        let mut point = self.top_of(edge.block);
        self.suppose_edge(&mut point, edge);
        point
    }

    pub fn suppose_edge(&self, point: &mut Point, edge: Predecessor) {
        if let Some((condition, truth)) = condition_on(self.function, edge) {
            self.suppose(point, condition, truth);
        }
    }

    fn suppose(&self, point: &mut Point, condition: Value, truth: bool) {
        facts::take_apart(self.function, condition, truth, &mut |subject, claim| {
            point.claims.push((subject, claim))
        });
    }

    /// The nearest first.
    #[inline]
    pub fn claims<'p>(
        &self,
        value: Value,
        point: &'p Point,
    ) -> impl Iterator<Item = Claim> + use<'a, 'p> {
        let own = point.claims.iter().filter(move |(subject, _)| *subject == value);
        own.map(|&(_, claim)| claim).chain(self.facts.about(value, point.place))
    }

    #[inline]
    fn may_have_claims(&self, value: Value, point: &Point) -> bool {
        self.facts.mention(value) || point.claims.iter().any(|(subject, _)| *subject == value)
    }

    /// What a value may be where it is defined.
    #[inline]
    pub fn defined(&mut self, value: Value) -> Possible {
        let value = self.function.resolve(value);
        let node = &self.function[value];
        let any = Possible::any_of(node.ty);
        match node.op {
            Op::Constant if is_followed(node.ty) || node.ty == Type::Ptr => {
                Possible::only(node.bits() as u64, any.range.mask)
            }
            _ if is_worked_out(node) => {
                self.memo.get(value).unwrap_or_else(|| self.work_out(value).unwrap_or(any))
            }
            _ => any,
        }
    }

    fn work_out(&mut self, value: Value) -> Option<Possible> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| self.depth < DEEPEST)?;
        self.depth += 1;
        let (node, block) = (&self.function[value], self.function.block_of(value));
        let answer = match node.op {
            Op::Param => self.of_param(value),
            Op::Select => {
                let [a, b] = [(1, true), (2, false)].map(|(index, truth)| {
                    let mut point = self.top_of(block);
                    self.suppose(&mut point, node.arg(0), truth);
                    self.at(node.arg(index), &point)
                });
                a.union(&b)
            }
            _ => self.result_of(node, &self.top_of(block), DEEPEST_REPEAT),
        };
        self.depth -= 1;
        self.memo.insert(self.function, value, answer);
        Some(answer)
    }

    fn result_of(&mut self, node: &Node, point: &Point, repeats: u32) -> Possible {
        let any = Possible::any_of(node.ty);
        if !is_followed(self.function.ty(node.arg(0))) {
            return any;
        }
        let a = self.narrowed(node.arg(0), point, repeats);
        match node.args().get(1) {
            Some(&b) => {
                transfer::binary(node.op, node.flags(), &a, &self.narrowed(b, point, repeats))
            }
            None => transfer::unary(node.op, node.flags(), &a, any.range.mask),
        }
    }

    pub fn at(&mut self, value: Value, point: &Point) -> Possible {
        self.narrowed(value, point, DEEPEST_REPEAT)
    }

    #[inline]
    fn narrowed(&mut self, value: Value, point: &Point, repeats: u32) -> Possible {
        let value = self.function.resolve(value);
        let possible = self.defined(value);
        let is_here = self.function.block_of(value) == point.block && point.claims.is_empty();
        if is_here || self.function[value].is_leaf() {
            return possible;
        }
        self.narrowed_since(value, possible, point, repeats)
    }

    /// By the branches between a value's definition and a point.
    fn narrowed_since(
        &mut self,
        value: Value,
        mut possible: Possible,
        point: &Point,
        repeats: u32,
    ) -> Possible {
        if self.has_tested_input(value, point, repeats) {
            let again = self.result_of(&self.function[value], point, repeats - 1);
            possible = possible.intersection(&again);
        }
        if !self.may_have_claims(value, point) || self.function.ty(value).bits() > u64::BITS {
            return possible;
        }
        for claim in self.claims(value, point) {
            possible = match claim {
                Claim::Within(range) => possible.within(range),
                Claim::Masked { mask, number } => possible.masked(mask, number),
                Claim::LowWithin(low) if possible.ones() <= low.mask => {
                    possible.within(low.zero_extended(possible.range.mask))
                }
                Claim::Compared(holds) if repeats > 0 => {
                    let is_left = holds.left == value;
                    let other =
                        self.narrowed(if is_left { holds.right } else { holds.left }, point, 0);
                    facts::narrowed(&possible, holds, is_left, &other)
                }
                _ => possible,
            };
        }
        possible
    }

    /// Whether a value comes, by so many steps with one variable operand, from one that has claims.
    #[inline]
    fn has_tested_input(&self, mut value: Value, point: &Point, steps: u32) -> bool {
        for _ in 0..steps {
            let node = &self.function[value];
            let has_one_input = transfer::knows(node.op)
                && is_followed(node.ty)
                && node.args().get(1).is_none_or(|&right| self.function[right].is_leaf());
            if !has_one_input {
                break;
            }
            value = self.function.resolve(node.arg(0));
            if self.may_have_claims(value, point) {
                return true;
            }
        }
        false
    }

    pub fn decide(&mut self, node: &Node, point: &Point) -> Option<bool> {
        let (left, right) = (node.arg(0), node.arg(1));
        let subject = if self.function[left].is_leaf() { right } else { left };
        let root = without_addend(self.function, subject).0;
        if self.may_have_claims(subject, point) || self.may_have_claims(root, point) {
            if let Some(answer) = self.decide_by_claims(node, subject, point) {
                return Some(answer);
            }
        } else if !is_worked_out(&self.function[subject]) {
            return None;
        }
        if !node.op.is_int_comparison() {
            return None;
        }
        // Against any value, only comparisons with the ends of a type are decided, and the rules have those.
        let left = Some(self.at(left, point)).filter(|it| !it.is_any())?;
        left.compare(node.op, &self.at(right, point))
    }

    /// One range cannot have a hole, or say which of two values is the less.
    fn decide_by_claims(&self, node: &Node, subject: Value, point: &Point) -> Option<bool> {
        let comparison = Comparison::made_by(self.function, node);
        if let Some((root, asked)) = comparison.and_then(|it| it.root_range(self.function)) {
            return self.claims(root, point).find_map(|claim| match claim {
                Claim::Within(known) => known.decides(asked),
                _ => None,
            });
        }
        let known = self.claims(subject, point).filter_map(Claim::relation);
        Relation::of(node.op, [node.arg(0), node.arg(1)], true).decided_by(known)
    }
}

#[inline]
fn is_worked_out(node: &Node) -> bool {
    is_followed(node.ty) && (transfer::knows(node.op) || matches!(node.op, Op::Param | Op::Select))
}

/// Whether the computation of such values is looked into. Pointers have only what branches establish.
#[inline]
fn is_followed(ty: Type) -> bool {
    matches!(ty, Type::Bool | Type::I8 | Type::I16 | Type::I32 | Type::I64)
}
