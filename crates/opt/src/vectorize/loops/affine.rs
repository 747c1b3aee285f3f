//! Integers and pointers that change by a constant from one iteration to the next.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Block, Cursor, Flags, Function, Op, Type, Value, fold};
use smallvec::SmallVec;

use crate::analysis::bits::possible_ones;
use crate::analysis::induction::Counter;

/// A value that takes more nodes is not taken apart.
const MOST_NODES: u32 = 32;

/// A loop with one entry and one latch.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub cfg: &'a Cfg,
    pub id: Loop,
    pub preheader: Block,
    pub latch: Block,
}

impl<'a> Scope<'a> {
    /// In an order that has definitions before uses.
    pub fn blocks(&self) -> &'a [Block] {
        self.cfg.loops().blocks(self.id)
    }

    pub fn header(&self) -> Block {
        self.cfg.loops().header(self.id)
    }

    pub fn is_fixed(&self, function: &Function, value: Value) -> bool {
        let block = function.block_of(value);
        !self.blocks().contains(&block)
    }

    /// Whether vector code may use a value that the scalar loop reaches only through another. One
    /// of an earlier inner loop is missing on the way around that loop, once it has vector code too.
    pub fn may_use(&self, function: &Function, value: Value) -> bool {
        let loops = self.cfg.loops();
        loops
            .loop_of(function.block_of(value))
            .is_none_or(|id| id == self.id || !loops.is_innermost(id))
    }

    pub fn always_runs(&self, block: Block) -> bool {
        self.cfg.dominators().dominates(block, self.latch)
    }

    pub fn counter(&self, function: &Function, param: Value) -> Option<Counter> {
        Counter::at(function, self.cfg, self.id, function.param_index(self.header(), param)?)
    }

    /// What a parameter of the header is in the first iteration.
    pub fn start(&self, function: &Function, param: Value) -> Option<Value> {
        Some(function[self.preheader].edges[0].args[function.param_index(self.header(), param)?])
    }

    /// Computes what an affine value is in the first iteration.
    pub fn first(&self, cursor: &mut Cursor<'_>, value: Value) -> Value {
        if self.is_fixed(cursor.function, value) {
            return value;
        }
        if let Some(start) = self.start(cursor.function, value) {
            return start;
        }
        let node = cursor.function[value];
        let left = self.first(cursor, node.arg(0));
        if node.op == Op::Neg {
            return cursor.unary(Op::Neg, left);
        }
        let Some(&right) = node.args().get(1) else {
            return cursor.convert(node.op, node.ty, left);
        };
        let right = self.first(cursor, right);
        cursor.binary_with(node.op, Flags::NONE, left, right)
    }

    /// Computes what an affine value is after `iterations`, which is an `I64`.
    pub fn after(
        &self,
        cursor: &mut Cursor<'_>,
        value: Value,
        stride: i64,
        iterations: Value,
    ) -> Value {
        let (first, ty) = (self.first(cursor, value), cursor.ty(value));
        let distance = cursor.binary_int(Op::Mul, iterations, stride);
        if ty == Type::Ptr {
            return cursor.binary(Op::PtrAdd, first, distance);
        }
        let distance = cursor.convert(Op::Truncate, ty, distance);
        cursor.binary(Op::Add, first, distance)
    }
}

/// An extension that is affine only as long as its operand does not wrap around.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Extension {
    pub value: Value,
    pub stride: i64,
}

/// `terms + constant + stride * iteration`, in the wrapping arithmetic of the value's type.
#[derive(Clone, Default)]
pub struct Affine {
    /// What values are in the first iteration, each with a factor; sorted.
    pub terms: SmallVec<[(Value, i64); 3]>,
    pub constant: i64,
    pub stride: i64,
    pub extensions: SmallVec<[Extension; 1]>,
}

impl Affine {
    pub fn of(function: &Function, scope: &Scope<'_>, value: Value) -> Option<Affine> {
        Reader { function, scope, nodes_left: MOST_NODES }.read(value)
    }
}

struct Reader<'a> {
    function: &'a Function,
    scope: &'a Scope<'a>,
    nodes_left: u32,
}

impl Reader<'_> {
    fn read(&mut self, value: Value) -> Option<Affine> {
        let ty = Some(self.function.ty(value))
            .filter(|&ty| ty == Type::Ptr || ty.is_int() && ty.is_lane())?;
        let mut sum = Affine::default();
        self.add(&mut sum, value, 1)?;
        sum.terms.sort_unstable();
        sum.stride = ty.signed(sum.stride as u128 & ty.mask()) as i64;
        Some(sum)
    }

    fn add(&mut self, sum: &mut Affine, value: Value, factor: i64) -> Option<()> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let (function, node) = (self.function, &self.function[value]);
        if let Some(number) = function.as_signed(value) {
            sum.constant = sum.constant.wrapping_add(number.wrapping_mul(factor));
            return Some(());
        }
        let right = node.args().get(1).and_then(|&right| function.as_signed(right));
        let adds_constant = matches!(node.op, Op::Add | Op::PtrAdd) && right.is_some();
        if !adds_constant && self.scope.is_fixed(function, value) {
            sum.terms.push((value, factor));
            return Some(());
        }
        let (left_factor, right_factor) = match (node.op, right) {
            (Op::Param, _) => {
                let step = self.scope.counter(function, value)?.step;
                sum.stride = sum.stride.wrapping_add(step.wrapping_mul(factor));
                return self.add(sum, self.scope.start(function, value)?, factor);
            }
            (Op::ZeroExtend | Op::SignExtend | Op::Truncate, _) => {
                return self.add_resized(sum, value, factor);
            }
            (Op::Add | Op::PtrAdd, _) => (1, 1),
            (Op::Or, Some(bits)) if possible_ones(function, node.arg(0)) & bits as u64 == 0 => {
                (1, 1)
            }
            (Op::Sub, _) => (1, -1),
            (Op::Neg, _) => (-1, 0),
            (Op::Mul, Some(constant)) => (constant, 0),
            (Op::Shl, Some(count)) if (0..node.ty.bits().into()).contains(&count) => {
                (1 << count, 0)
            }
            _ => return None,
        };
        self.add(sum, node.arg(0), factor.wrapping_mul(left_factor))?;
        if right_factor == 0 {
            Some(())
        } else {
            self.add(sum, node.arg(1), factor.wrapping_mul(right_factor))
        }
    }

    fn add_resized(&mut self, sum: &mut Affine, value: Value, factor: i64) -> Option<()> {
        let node = &self.function[value];
        let (inner, from) = (self.read(node.arg(0))?, self.function.ty(node.arg(0)));
        if inner.terms.is_empty() {
            let first = fold::unary(node.op, from, node.ty, inner.constant as u128 & from.mask())?;
            sum.constant = sum.constant.wrapping_add((first as i64).wrapping_mul(factor));
        } else {
            sum.terms.push((value, factor));
        }
        sum.stride = sum.stride.wrapping_add(inner.stride.wrapping_mul(factor));
        sum.extensions.extend(inner.extensions);
        if node.op != Op::Truncate {
            sum.extensions.push(Extension { value, stride: inner.stride });
        }
        Some(())
    }
}
