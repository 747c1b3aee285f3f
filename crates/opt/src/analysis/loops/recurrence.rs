//! Integers and pointers that change by the same amount in each iteration, however they are spelled.
//!
//! ```text
//! loop(i = 2): a + (i + j) * 4        =>     a + 4 * j + 8, and 4 more in each iteration
//! loop(p = e): p - 4; next is p - 4   =>     e - 4, and 4 less in each iteration
//! ```

use keel_ir::analysis::Loop;
use keel_ir::{Cursor, Function, Node, Op, Type, Value, fold};
use smallvec::SmallVec;

use super::{Counter, LoopFacts, is_fixed};

/// A value that takes more nodes is not taken apart.
const MOST_NODES: u32 = 32;

/// A constant, times a value that the loop does not change if there is one. A narrow value counts with its sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Factor {
    constant: i64,
    value: Option<Value>,
}

impl Factor {
    const ONE: Factor = Factor { constant: 1, value: None };

    fn times(self, constant: i64) -> Factor {
        Factor { constant: self.constant.wrapping_mul(constant), ..self }
    }

    fn plus(self, other: Factor) -> Option<Factor> {
        if other.constant == 0 {
            return Some(self);
        }
        let sum = Factor { constant: self.constant.wrapping_add(other.constant), ..other };
        (self.constant == 0 || self.value == other.value).then_some(sum)
    }

    /// What it is if its value is one.
    pub fn coefficient(self) -> i64 {
        self.constant
    }

    pub fn value(self) -> Option<Value> {
        self.value
    }

    pub fn as_constant(self) -> Option<i64> {
        self.value.is_none().then_some(self.constant)
    }

    /// Computes it as an `I64`.
    pub fn compute(self, cursor: &mut Cursor<'_>) -> Value {
        let Some(value) = self.value else { return cursor.int(Type::I64, self.constant) };
        let wide = cursor.convert(Op::SignExtend, Type::I64, value);
        cursor.binary_int(Op::Mul, wide, self.constant)
    }
}

/// An extension that keeps the stride only as long as its operand does not wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extension {
    pub value: Value,
    /// Of the operand.
    pub stride: Factor,
    /// Whether a wrap would give poison, which rules it out if every iteration relies on the value.
    pub is_exact: bool,
}

/// `terms + constant + stride * iteration`, in the wrapping arithmetic of the value's type.
#[derive(Clone, Debug, Default)]
pub struct Recurrence {
    /// What values are in the first iteration, each with a factor; sorted.
    pub(super) terms: SmallVec<[(Value, Factor); 3]>,
    pub(super) constant: i64,
    pub stride: Factor,
    /// The recurrence is right only if none of these wraps.
    pub extensions: SmallVec<[Extension; 1]>,
    /// The counters that the value is computed from, each with its factor.
    pub counters: SmallVec<[(Counter, Factor); 1]>,
    /// The loop's nodes that compute it.
    pub nodes: SmallVec<[Value; 6]>,
}

impl Recurrence {
    /// How far this is past `other`, if that is the same constant in all iterations.
    pub fn distance_from(&self, other: &Recurrence) -> Option<i64> {
        let is_parallel = self.stride == other.stride && self.terms == other.terms;
        is_parallel.then(|| self.constant.wrapping_sub(other.constant))
    }

    fn add_constant(&mut self, number: i64, factor: Factor) {
        let product = number.wrapping_mul(factor.constant);
        match factor.value {
            None => self.constant = self.constant.wrapping_add(product),
            Some(_) if product == 0 => {}
            Some(value) => self.terms.push((value, Factor::ONE.times(product))),
        }
    }
}

pub(super) fn read(
    function: &Function,
    facts: &LoopFacts,
    id: Loop,
    held: Option<Value>,
    value: Value,
) -> Option<Recurrence> {
    Reader { function, facts, id, held, nodes_left: MOST_NODES }.read(value)
}

struct Reader<'a> {
    function: &'a Function,
    facts: &'a LoopFacts,
    id: Loop,
    /// Is taken to be fixed.
    held: Option<Value>,
    nodes_left: u32,
}

impl Reader<'_> {
    fn read(&mut self, value: Value) -> Option<Recurrence> {
        let ty = self.function.ty(value).as_lane().filter(|lane| lane.is_int())?;
        let mut sum = Recurrence::default();
        self.add(&mut sum, value, Factor::ONE)?;
        sum.terms.sort_unstable();
        sum.stride.constant = ty.signed(sum.stride.constant as u128 & ty.mask()) as i64;
        Some(sum)
    }

    fn is_fixed(&self, value: Value) -> bool {
        is_fixed(self.function, &self.facts.cfg, self.id, value) || self.held == Some(value)
    }

    /// Adds `value * factor` to a sum.
    fn add(&mut self, sum: &mut Recurrence, value: Value, factor: Factor) -> Option<()> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let node = &self.function[value];
        if let Some(number) = self.function.as_signed(value) {
            sum.add_constant(number, factor);
        } else if self.is_fixed(value) {
            self.add_fixed(sum, value, factor)?;
        } else if node.op == Op::Param {
            self.add_counter(sum, value, factor)?;
        } else if matches!(node.op, Op::ZeroExtend | Op::SignExtend | Op::Truncate) {
            self.add_resized(sum, value, factor)?;
        } else {
            self.add_operands(sum, value, factor)?;
            sum.nodes.push(value);
        }
        Some(())
    }

    fn constant_operand(&self, node: &Node) -> Option<i64> {
        self.function.as_signed(*node.args().get(1)?)
    }

    fn add_fixed(&mut self, sum: &mut Recurrence, value: Value, factor: Factor) -> Option<()> {
        let node = &self.function[value];
        match (node.op, self.constant_operand(node)) {
            (Op::Add | Op::PtrAdd, Some(addend)) => {
                sum.add_constant(addend, factor);
                self.add(sum, node.arg(0), factor)
            }
            _ => {
                sum.terms.push((value, factor));
                Some(())
            }
        }
    }

    fn add_counter(&mut self, sum: &mut Recurrence, param: Value, factor: Factor) -> Option<()> {
        let cfg = &self.facts.cfg;
        let counter = Counter::of(self.function, cfg, self.id, param)?;
        sum.stride = sum.stride.plus(factor.times(counter.step))?;
        sum.counters.push((counter, factor));
        let mut starts =
            cfg.entries(self.id).map(|it| it.edge_in(self.function).args[counter.index]);
        match starts.next().filter(|&first| starts.all(|other| other == first)) {
            Some(start) => self.add(sum, start, factor),
            None => {
                sum.terms.push((param, factor));
                Some(())
            }
        }
    }

    fn add_operands(&mut self, sum: &mut Recurrence, value: Value, factor: Factor) -> Option<()> {
        let node = &self.function[value];
        let is_disjoint = |bits: i64| {
            let block = self.function.block_of(value);
            self.facts.values.at(self.function, node.arg(0), block).ones() & bits as u64 == 0
        };
        let right_factor = match (node.op, self.constant_operand(node)) {
            (Op::Add | Op::PtrAdd, _) => factor,
            (Op::Or, Some(bits)) if is_disjoint(bits) => factor,
            (Op::Sub, _) => factor.times(-1),
            (Op::Neg, _) => return self.add(sum, node.arg(0), factor.times(-1)),
            (Op::Mul, Some(constant)) => return self.add(sum, node.arg(0), factor.times(constant)),
            (Op::Shl, Some(count)) if (0..node.ty.bits().into()).contains(&count) => {
                return self.add(sum, node.arg(0), factor.times(1 << count));
            }
            (Op::Mul, None) => return self.add_product(sum, value, factor),
            _ => return None,
        };
        self.add(sum, node.arg(0), factor)?;
        self.add(sum, node.arg(1), right_factor)
    }

    fn add_product(&mut self, sum: &mut Recurrence, product: Value, factor: Factor) -> Option<()> {
        let node = &self.function[product];
        let is_outside =
            |&index: &usize| is_fixed(self.function, &self.facts.cfg, self.id, node.arg(index));
        if let Some(fixed) = (0..2).find(is_outside).filter(|_| factor.value.is_none()) {
            return self.add(
                sum,
                node.arg(1 - fixed),
                Factor { value: Some(node.arg(fixed)), ..factor },
            );
        }
        // It may have stayed in the loop only for want of a register.
        for &operand in node.args() {
            let own = self.read(operand).filter(|it| it.counters.is_empty())?;
            sum.nodes.extend(own.nodes);
        }
        sum.terms.push((product, factor));
        Some(())
    }

    fn add_resized(&mut self, sum: &mut Recurrence, value: Value, factor: Factor) -> Option<()> {
        let node = &self.function[value];
        let (inner, from) = (self.read(node.arg(0))?, self.function.ty(node.arg(0)));
        let is_exact =
            node.op != Op::Truncate && self.facts.extends_exactly(self.function, value, &inner);
        let stride = match inner.stride.as_constant() {
            Some(stride) => factor.times(stride),
            None if is_exact => inner.stride.times(factor.as_constant()?),
            None => return None,
        };
        if inner.terms.is_empty() {
            let first = fold::unary(node.op, from, node.ty, inner.constant as u128 & from.mask())?;
            sum.add_constant(first as i64, factor);
        } else {
            sum.terms.push((value, factor));
        }
        sum.stride = sum.stride.plus(stride)?;
        let changes = !inner.counters.is_empty();
        sum.counters.extend(inner.counters);
        sum.nodes.extend(inner.nodes.into_iter().chain([value]));
        sum.extensions.extend(inner.extensions);
        if node.op != Op::Truncate && changes {
            sum.extensions.push(Extension { value, stride: inner.stride, is_exact });
        }
        Some(())
    }
}
