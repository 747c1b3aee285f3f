//! Clears registers before a return.

use keel_codegen::emit::Clearable;
use keel_codegen::mir::{Inst, RegSet};
use keel_ir::{Convention, Type, ZeroedKind, Zeroing};

use super::emit::Emitter;
use super::features::{BASELINE, X87};
use super::inline_asm::{GENERAL, X87_DEPTH};
use super::instruction::Instruction;
use super::registers::{R11, REGISTERS, is_xmm};
use super::table::X;
use super::{abi, microsoft};

impl Emitter<'_> {
    pub(super) fn put_zeroing(&mut self, results: RegSet) {
        let signature = self.output.module.signature(self.output.source.signature);
        let arguments = match signature.convention {
            Convention::Microsoft => microsoft::ARGUMENTS,
            _ => abi::ARGUMENTS,
        };
        let scratch = self.output.frame.is_probed.then_some(R11).into_iter().collect();
        let clearable =
            Clearable { all: REGISTERS.call_clobbered, general: GENERAL, arguments, scratch };
        for register in (self.output.zeroed_registers(&clearable) & !results).iter() {
            let (op, size) = if is_xmm(register) { (X::Xorps, 16) } else { (X::Xor, 4) };
            self.put(Instruction::new(op, size, register, register));
        }
        if self.clears_x87() {
            let free = X87_DEPTH - signature.results.iter().filter(|it| it.ty == Type::F80).count();
            for op in [X::X87Zero, X::X87Drop] {
                (0..free).for_each(|_| self.put(Instruction::bare(op)));
            }
        }
    }

    fn clears_x87(&self) -> bool {
        let is_x87 =
            |inst: &Inst| X::of(inst.opcode).is_some_and(|op| op.row().mnemonic.starts_with('f'));
        match self.output.zeroing() {
            Zeroing::All(ZeroedKind::Any) => self.features.completed(BASELINE).contains(X87),
            Zeroing::Used(ZeroedKind::Any) => self.output.function.code.insts.iter().any(is_x87),
            _ => false,
        }
    }
}
