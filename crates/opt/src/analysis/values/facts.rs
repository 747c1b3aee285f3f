//! What branches establish: the claims that a condition makes about values, and an index of them by
//! value, from which those that hold in a block are found quickly.

use std::ops::Range as Span;

use keel_ir::{EntityRef, Function, Op, Value};

use super::comparison::{Comparison, Relation, without_addend};
use super::{Possible, Range};

/// Older facts about one value are not consulted: a chain of `else if` would make that quadratic.
const MOST_CONSULTED: usize = 6;
/// How many facts of other branches may be passed on the way to those that hold.
const MOST_SKIPPED: usize = 64;
/// How many levels of `and`, `or` and `not` are taken apart.
const DEEPEST_CONDITION: u32 = 3;

/// What is known of one value.
#[derive(Clone, Copy)]
pub enum Claim {
    Within(Range),
    /// These of its bits are as in a number.
    Masked {
        mask: u64,
        number: u64,
    },
    /// Its low bits, as a narrower integer, are in this range.
    LowWithin(Range),
    /// It is an operand of this comparison, whose other one is no constant.
    Compared(Comparison),
    /// The same for floating-point numbers.
    Related(Relation),
}

impl Claim {
    pub fn relation(self) -> Option<Relation> {
        match self {
            Claim::Within(_) | Claim::Masked { .. } | Claim::LowWithin(_) => None,
            Claim::Compared(it) => Some(Relation::of(it.op, [it.left, it.right], true)),
            Claim::Related(relation) => Some(relation),
        }
    }
}

/// Tells `note` each claim that follows if a condition has the value `truth`.
pub fn take_apart(
    function: &Function,
    condition: Value,
    truth: bool,
    note: &mut impl FnMut(Value, Claim),
) {
    take_apart_within(function, condition, truth, DEEPEST_CONDITION, note);
}

fn take_apart_within(
    function: &Function,
    condition: Value,
    truth: bool,
    depth: u32,
    note: &mut impl FnMut(Value, Claim),
) {
    let condition = function.resolve(condition);
    note(condition, Claim::Within(Range::only(truth.into(), 1)));
    let node = &function[condition];
    let parts_are = match (node.op, truth) {
        (Op::And, true) | (Op::Not, false) => true,
        (Op::Or, false) | (Op::Not, true) => false,
        (op, _) if op.is_float_comparison() => {
            let operands = [0, 1].map(|index| function.resolve(node.arg(index)));
            let relation = Relation::of(op, operands, truth);
            return operands.into_iter().for_each(|it| note(it, Claim::Related(relation)));
        }
        _ => {
            let holds = Comparison::of(function, condition, truth);
            return holds.into_iter().for_each(|holds| note_comparison(function, holds, note));
        }
    };
    for &part in node.args().iter().filter(|_| depth > 0) {
        take_apart_within(function, part, parts_are, depth - 1, note);
    }
}

fn note_comparison(function: &Function, holds: Comparison, note: &mut impl FnMut(Value, Claim)) {
    let Some((subject, range)) = holds.range(function) else {
        note(holds.left, Claim::Compared(holds));
        return note(holds.right, Claim::Compared(holds));
    };
    note(subject, Claim::Within(range));
    let (root, addend) = without_addend(function, subject);
    if root != subject {
        note(root, Claim::Within(range.shifted(addend.wrapping_neg() as u64)));
    } else if let Some((operand, claim)) = claim_on_bits(function, subject, range) {
        note(operand, claim);
    }
}

/// What it says of a value that some of its bits, taken by a mask, a shift or a truncation, are in a range.
#[inline]
fn claim_on_bits(function: &Function, part: Value, range: Range) -> Option<(Value, Claim)> {
    let node = &function[part];
    let constant = || function.as_signed(node.arg(1)).map(|number| number as u64 & range.mask);
    let (mask, number) = match node.op {
        Op::And => {
            let mask = constant()?;
            let is_one_bit_set = mask.is_power_of_two() && !range.has(0);
            (mask, if is_one_bit_set { mask } else { range.as_constant()? })
        }
        Op::Truncate if function.ty(node.arg(0)).bits() <= u64::BITS => {
            let Some(number) = range.as_constant() else {
                return Some((function.resolve(node.arg(0)), Claim::LowWithin(range)));
            };
            (range.mask, number)
        }
        Op::LShr => {
            let count = constant().filter(|&count| count < range.width().into())?;
            (range.mask << count, range.as_constant()? << count)
        }
        _ => return None,
    };
    Some((function.resolve(node.arg(0)), Claim::Masked { mask, number }))
}

/// The index of a fact plus one, or zero for none.
type Link = u32;

struct Fact {
    /// The blocks where it holds, as places in the preorder of the dominator tree.
    scope: Span<u32>,
    claim: Claim,
    /// The fact about the same value that was added before.
    earlier: Link,
    /// The nearest such fact that holds wherever this one does.
    outer: Link,
}

pub struct Facts {
    all: Vec<Fact>,
    /// By value.
    latest: Vec<Link>,
}

impl Facts {
    pub fn new(function: &Function, blocks: usize) -> Facts {
        Facts { all: Vec::with_capacity(2 * blocks), latest: vec![0; function.value_count()] }
    }

    /// Scopes must come in the order in which they start.
    pub fn add(&mut self, subject: Value, claim: Claim, scope: Span<u32>) {
        if self.latest.len() <= subject.index() {
            self.latest.resize(subject.index() + 1, 0);
        }
        let (earlier, outer) = (self.latest[subject.index()], self.innermost(subject, scope.start));
        self.all.push(Fact { scope, claim, earlier, outer });
        self.latest[subject.index()] = self.all.len() as Link;
    }

    /// Whether any fact, anywhere, is about a value.
    #[inline]
    pub fn mention(&self, value: Value) -> bool {
        self.latest.get(value.index()).is_some_and(|&link| link != 0)
    }

    /// The claims that hold in the block at this place of the preorder, the nearest first.
    #[inline]
    pub fn about(&self, subject: Value, place: u32) -> impl Iterator<Item = Claim> + '_ {
        let innermost = self.get(self.innermost(subject, place));
        let chain = std::iter::successors(innermost, |fact| self.get(fact.outer));
        chain.take(MOST_CONSULTED).map(|fact| fact.claim)
    }

    #[inline]
    fn get(&self, link: Link) -> Option<&Fact> {
        self.all.get((link as usize).wrapping_sub(1))
    }

    #[inline]
    fn innermost(&self, subject: Value, place: u32) -> Link {
        let mut link = self.latest.get(subject.index()).copied().unwrap_or(0);
        for _ in 0..MOST_SKIPPED {
            match self.get(link) {
                Some(fact) if place < fact.scope.start => link = fact.earlier,
                Some(fact) if place >= fact.scope.end => link = fact.outer,
                _ => return link,
            }
        }
        0
    }
}

/// What a comparison that holds leaves of one operand, given the other.
pub fn narrowed(own: &Possible, holds: Comparison, is_left: bool, other: &Possible) -> Possible {
    let allowed = match is_left {
        true => other.range.left_operands(holds.op),
        false => other.range.right_operands(holds.op),
    };
    allowed.map_or(*own, |allowed| own.within(allowed))
}
