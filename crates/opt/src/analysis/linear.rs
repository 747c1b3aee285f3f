//! An address in a loop as a linear function of one of the loop's counters:
//! `pointer + fixed terms + constant + stride * counter`, in wrapping 64-bit arithmetic.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Cursor, Function, Op, Type, Value};
use smallvec::SmallVec;

use super::induction::Counter;

/// An address that takes more nodes is not taken apart.
const MOST_NODES: usize = 12;

/// A constant, times a value that the loop does not change if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Factor {
    pub constant: i64,
    pub value: Option<Value>,
}

impl Factor {
    fn times(self, constant: i64) -> Factor {
        Factor { constant: self.constant.wrapping_mul(constant), ..self }
    }

    pub fn apply(self, cursor: &mut Cursor<'_>, operand: Value) -> Value {
        let product = self.value.map_or(operand, |value| cursor.binary(Op::Mul, value, operand));
        cursor.binary_int(Op::Mul, product, self.constant)
    }
}

/// The part of an address that it shares with those at a constant distance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pointer: Value,
    terms: SmallVec<[(Value, Factor); 3]>,
    pub counter: Counter,
    pub stride: Factor,
}

impl Line {
    /// The address where the counter has this value, or without the counter's term.
    pub fn at(&self, cursor: &mut Cursor<'_>, counter: Option<Value>) -> Value {
        let terms = self.terms.iter().copied().chain(counter.map(|counter| (counter, self.stride)));
        terms.fold(self.pointer, |pointer, (value, factor)| {
            let term = factor.apply(cursor, value);
            cursor.binary(Op::PtrAdd, pointer, term)
        })
    }
}

pub struct Linear {
    pub line: Line,
    pub constant: i64,
    /// The loop's nodes that compute the address.
    pub nodes: SmallVec<[Value; 6]>,
}

impl Linear {
    pub fn of(function: &Function, cfg: &Cfg, id: Loop, address: Value) -> Option<Linear> {
        let mut sum = Sum {
            function,
            cfg,
            id,
            terms: SmallVec::new(),
            constant: 0,
            counter: None,
            nodes: SmallVec::new(),
        };
        let mut pointer = address;
        while !sum.is_fixed(pointer) {
            let node = sum.enter(pointer).filter(|node| node.op == Op::PtrAdd)?;
            sum.add(node.arg(1), Factor { constant: 1, value: None })?;
            pointer = node.arg(0);
        }
        let (counter, stride) = sum.counter?;
        let line = Line { pointer, terms: sum.terms, counter, stride };
        Some(Linear { line, constant: sum.constant, nodes: sum.nodes })
    }
}

struct Sum<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    id: Loop,
    terms: SmallVec<[(Value, Factor); 3]>,
    constant: i64,
    counter: Option<(Counter, Factor)>,
    nodes: SmallVec<[Value; 6]>,
}

impl<'a> Sum<'a> {
    fn is_fixed(&self, value: Value) -> bool {
        !self.cfg.loops().contains(self.id, self.function.block_of(value))
    }

    fn enter(&mut self, value: Value) -> Option<&'a keel_ir::Node> {
        self.nodes.push(value);
        (self.nodes.len() <= MOST_NODES).then_some(&self.function[value])
    }

    fn add(&mut self, value: Value, factor: Factor) -> Option<()> {
        debug_assert_eq!(self.function.ty(value), Type::I64);
        if let (Some(number), None) = (self.function.as_signed(value), factor.value) {
            self.constant = self.constant.wrapping_add(number.wrapping_mul(factor.constant));
        } else if self.is_fixed(value) {
            self.terms.push((value, factor));
        } else if self.function[value].op == Op::Param {
            let index = self.function.param_index(self.cfg.loops().header(self.id), value)?;
            let counter = Counter::at(self.function, self.cfg, self.id, index)?;
            return self.counter.replace((counter, factor)).is_none().then_some(());
        } else {
            return self.add_operands(value, factor);
        }
        Some(())
    }

    fn add_operands(&mut self, value: Value, factor: Factor) -> Option<()> {
        let node = self.enter(value)?;
        let &[left, right] = node.args() else { return None };
        match (node.op, self.function.as_signed(right)) {
            (Op::Add, _) => self.add(left, factor).and_then(|()| self.add(right, factor)),
            (Op::Sub, _) => self.add(left, factor).and_then(|()| self.add(right, factor.times(-1))),
            (Op::Shl, Some(count @ 0..63)) => self.add(left, factor.times(1 << count)),
            (Op::Mul, Some(constant)) => self.add(left, factor.times(constant)),
            (Op::Mul, None) if factor.value.is_none() => {
                let (fixed, other) = [(left, right), (right, left)]
                    .into_iter()
                    .find(|pair| self.is_fixed(pair.0))?;
                self.add(other, Factor { value: Some(fixed), ..factor })
            }
            _ => None,
        }
    }
}
