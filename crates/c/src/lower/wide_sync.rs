//! The `__sync` built-ins on 16 bytes. gcc needs no libatomic for them on AArch64, or on x86-64 with
//! `-mcx16`, so there they are made of a compare-and-swap in assembly.

use keel_ir::{
    AsmOperand, AsmRole, AtomicOp, Edge, InlineAsm, Op, Ordering, Type as IrType, Value, ValueList,
};

use super::expression::Operand;
use super::function::FunctionLowering;
use crate::types::Type;

/// The operands are `outputs`, which start with the halves of the old value, and then `inputs`: the
/// address, and the halves of the expected value and of the desired one.
#[derive(Clone, Copy)]
struct Swap {
    template: &'static str,
    outputs: &'static [&'static str],
    inputs: [&'static str; 5],
}

const X86_64: Swap = Swap {
    template: "lock cmpxchg16b (%2)",
    outputs: &["a", "d"],
    inputs: ["r", "0", "1", "b", "c"],
};

/// Only a store that succeeds proves that both halves were read at once, so an unexpected value is
/// stored back.
const AARCH64: Swap = Swap {
    template: ".Lswap%=: ldxp %0, %1, [%5]
\tcmp %0, %6
\tccmp %1, %7, 0, eq
\tcsel %2, %8, %0, eq
\tcsel %3, %9, %1, eq
\tstlxp %w4, %2, %3, [%5]
\tcbnz %w4, .Lswap%=",
    outputs: &["&r"; 5],
    inputs: ["r"; 5],
};

impl FunctionLowering<'_, '_, '_> {
    fn wide_swap(&self) -> Option<Swap> {
        let target = self.outer.session.target;
        let features =
            target.features_of(&self.outer.module.symbols[self.builder.symbol()].attributes);
        match target.architecture_name() {
            "aarch64" => Some(AARCH64),
            _ => features.contains(target.feature("cx16")?).then_some(X86_64),
        }
    }

    /// Gives the old value, like the next.
    pub fn wide_sync_swap(&mut self, address: Value, expected: Value, desired: Value) -> Value {
        let Some(swap) = self.wide_swap() else {
            return self.ins().compare_exchange(address, expected, desired, Ordering::Sequential);
        };
        let wide = Type::integer(16, false);
        let mut inputs = ValueList::from_slice(&[address]);
        for whole in [expected, desired] {
            inputs.extend(self.take_apart(Operand::Scalar(whole), wide));
        }
        let operand = |role, letters: &str, ty| AsmOperand { role, constraint: letters.into(), ty };
        let mut operands: Vec<_> =
            swap.outputs.iter().map(|it| operand(AsmRole::Output, it, IrType::I64)).collect();
        for (letters, &input) in swap.inputs.into_iter().zip(&inputs) {
            operands.push(operand(AsmRole::Input, letters, self.ins().ty(input)));
        }
        let clobbers = vec!["memory".into(), "cc".into()];
        let asm = InlineAsm { template: swap.template.into(), basic: false, operands, clobbers };
        let results = self.ins().inline_asm(asm, &inputs);
        self.put_together(ValueList::from_slice(&results[..2]), wide).scalar()
    }

    pub fn wide_sync_update(&mut self, op: AtomicOp, address: Value, operand: Value) -> Value {
        if self.wide_swap().is_none() {
            return self.ins().atomic_update(op, address, operand, Ordering::Sequential);
        }
        // Nothing else reads 16 bytes at once, so the first attempt guesses.
        let guess = self.ins().int(IrType::I128, 0);
        let (attempt, done) = (self.builder.create_block(), self.builder.create_block());
        let expected = self.builder.add_block_param(attempt, IrType::I128);
        self.builder.jump(Edge::with_args(attempt, &[guess]));
        self.builder.switch_to_block(attempt);
        let desired = self.updated(op, expected, operand);
        let seen = self.wide_sync_swap(address, expected, desired);
        let unchanged = self.ins().binary(Op::Eq, seen, expected);
        self.builder.branch(unchanged, Edge::to(done), Edge::with_args(attempt, &[seen]));
        self.builder.switch_to_block(done);
        seen
    }

    fn updated(&mut self, op: AtomicOp, old: Value, operand: Value) -> Value {
        let mut ins = self.ins();
        match op {
            AtomicOp::Exchange => operand,
            AtomicOp::Add => ins.binary(Op::Add, old, operand),
            AtomicOp::Sub => ins.binary(Op::Sub, old, operand),
            AtomicOp::And => ins.binary(Op::And, old, operand),
            AtomicOp::Or => ins.binary(Op::Or, old, operand),
            AtomicOp::Xor => ins.binary(Op::Xor, old, operand),
            AtomicOp::Nand => {
                let both = ins.binary(Op::And, old, operand);
                ins.unary(Op::Not, both)
            }
            _ => unreachable!("no __sync built-in does {op:?}"),
        }
    }
}
