//! Trees of several nodes that more than one target has an instruction, or a flag, for.

use keel_ir::{Flags, Node, Op, Type, Value};

use super::Lowering;

/// A test of whether a sum, difference or product of 32 or 64 bits overflows as a signed number.
#[derive(Clone, Copy)]
pub struct OverflowTest {
    /// The node that gives the result.
    pub arithmetic: Value,
    /// The nodes between that and the test, which nothing else uses.
    inner: [Value; 3],
}

impl Lowering<'_> {
    /// The operand of a sum or difference which is a product that may be fused into it.
    pub fn contracted_side(&self, sum: &Node) -> Option<usize> {
        let lane_of =
            |node: &Node| if node.lane_op().is_some() { node.lanes().ty } else { node.ty };
        let allows = |node: &Node| {
            (self.options.switches.contract_floats || node.flags().contains(Flags::CONTRACT))
                && !node.flags().contains(Flags::VOLATILE)
        };
        let is_product = |&side: &usize| {
            let product = &self.ir[sum.arg(side)];
            product.lane_op().unwrap_or(product.op) == Op::FMul
                && lane_of(product) == lane_of(sum)
                && self.is_private(sum.arg(side))
                && allows(product)
        };
        let may_contract = matches!(sum.lane_op().unwrap_or(sum.op), Op::FAdd | Op::FSub)
            && matches!(lane_of(sum), Type::F32 | Type::F64)
            && allows(sum)
            && self.options.optimize;
        may_contract.then(|| (0..2).find(is_product))?
    }

    /// Finds the shapes that `Cursor::with_overflow` builds.
    pub fn as_overflow_test(&self, test: &Node) -> Option<OverflowTest> {
        let found = match *test.args() {
            [signs, zero] if test.op == Op::SLt && self.ir.as_constant(zero) == Some(0) => {
                self.as_overflowing_sum(signs)
            }
            [a, b] if matches!(test.op, Op::Ne | Op::Eq) => {
                self.as_overflowing_product(a, b).or_else(|| self.as_overflowing_product(b, a))
            }
            _ => None,
        }?;
        let is_word = matches!(self.ir.ty(found.arithmetic), Type::I32 | Type::I64);
        (is_word && found.inner.iter().all(|&it| self.usage(it).count == 1)).then_some(found)
    }

    fn as_overflowing_sum(&self, signs: Value) -> Option<OverflowTest> {
        let [first, second] = self.operands_of(signs, Op::And)?;
        let differences = [self.operands_of(first, Op::Xor)?, self.operands_of(second, Op::Xor)?];
        let has =
            |[x, y]: [Value; 2]| differences.contains(&[x, y]) || differences.contains(&[y, x]);
        let is_tested = |&result: &Value| match (self.ir[result].op, self.ir[result].args()) {
            (Op::Add, &[a, b]) => a != b && has([result, a]) && has([result, b]),
            (Op::Sub, &[a, b]) => has([result, a]) && has([a, b]),
            _ => false,
        };
        let arithmetic = differences.into_iter().flatten().find(is_tested)?;
        Some(OverflowTest { arithmetic, inner: [signs, first, second] })
    }

    fn as_overflowing_product(&self, high: Value, signs: Value) -> Option<OverflowTest> {
        let [a, b] = self.operands_of(high, Op::SMulHigh)?;
        let [arithmetic, count] = self.operands_of(signs, Op::AShr)?;
        let factors = self.operands_of(arithmetic, Op::Mul)?;
        let is_sign = self.ir.as_constant(count) == Some((self.ir.ty(a).bits() - 1).into());
        (is_sign && (factors == [a, b] || factors == [b, a]))
            .then_some(OverflowTest { arithmetic, inner: [high, signs, signs] })
    }

    fn operands_of(&self, value: Value, op: Op) -> Option<[Value; 2]> {
        let node = &self.ir[value];
        (node.op == op).then(|| [node.arg(0), node.arg(1)])
    }

    /// Whether the branch being selected is to compute the result of its test's arithmetic too. It is
    /// if only the test stands between them. The arithmetic is then not selected by itself.
    pub fn take_over(&mut self, comparison: Value, test: OverflowTest) -> bool {
        let block = &self.ir[self.ir.block_of(self.root)];
        let is_of_test = |value: &&Value| **value == comparison || test.inner.contains(value);
        let is_adjacent = self.root == block.terminator
            && self.ir[self.root].op == Op::Branch
            && self.ir[self.root].arg(0) == comparison
            && self.is_private(comparison)
            && block.nodes.iter().rev().find(|it| !is_of_test(it)) == Some(&test.arithmetic);
        if is_adjacent {
            self.withdraw(test.arithmetic);
        }
        is_adjacent
    }
}
