//! Reserves the registers that lead to the frame, once selection has shown what the function needs.

use keel_codegen::Error;
use keel_codegen::asm::SelectAsm;
use keel_ir::FunctionAttributes;

use super::Selector;
use crate::x86_64::registers::{R12, R13, R14, R15, RBP, RBX};

impl<'a> Selector<'a> {
    pub(super) fn attributes(&self) -> &'a FunctionAttributes {
        &self.lowering.module.symbols[self.ir.symbol].attributes
    }

    pub(super) fn settle_frame(&mut self) -> Result<(), Error> {
        if self.lowering.mir.is_naked {
            return Ok(());
        }
        if self.attributes().realigns_stack || self.lowering.options.switches.realign_stack {
            self.prepare_realignment()?;
        }
        self.settle_frame_pointer()
    }

    /// The frame pointer then leads to the arguments, and the stack pointer to the slots. If that
    /// moves, a third register does.
    fn prepare_realignment(&mut self) -> Result<(), Error> {
        let mir = &mut *self.lowering.mir;
        mir.realigns_stack = true;
        mir.reserved.insert(RBP);
        if !mir.dynamic_stack {
            return Ok(());
        }
        let base = [RBX, R15, R14, R13, R12].into_iter().find(|&register| {
            !mir.withheld().contains(register)
                && !mir.statements.iter().any(|it| it.takes(register))
        });
        let Some(base) = base else {
            return Err(self.lowering.unsupported("no register is left to realign the stack with"));
        };
        mir.reserved.insert(base);
        mir.base_pointer = Some(base);
        Ok(())
    }
}
