//! The machine IR as text, for people: `v70 = addl v68, slot(slot2), +8`.

use std::fmt;

use super::{Anchor, Block, ENTRY_WEIGHT, Function, Inst, Opcode, Operand};
use crate::instruction_info::InstructionInfo;

/// One instruction, ready to be printed.
pub struct ShownInst<'a> {
    pub operands: &'a [Operand],
    pub inst: &'a Inst,
    pub isa: &'a dyn InstructionInfo,
}

impl ShownInst<'_> {
    fn names(&self, keep: fn(&&Operand) -> bool) -> Vec<String> {
        let name = |operand: &Operand| match operand.reg().physical() {
            Some(register) => self.isa.registers().names[register.index()].to_owned(),
            None => format!("{:?}", operand.reg()),
        };
        self.operands.iter().filter(keep).map(name).collect()
    }
}

impl fmt::Display for ShownInst<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inst = self.inst;
        let results = self.names(|operand| operand.is_def());
        let mut inputs = self.names(|operand| operand.is_use());
        let mnemonic = match inst.opcode {
            Opcode::COPY => "copy".to_owned(),
            Opcode::DEFINE => "define".to_owned(),
            Opcode::KEEP_ALIVE => "keep_alive".to_owned(),
            Opcode::CHECK_UNWIND => "check_unwind".to_owned(),
            Opcode::EXCEPTION => "exception".to_owned(),
            Opcode::JUMP => "jump".to_owned(),
            Opcode::UNREACHABLE => "unreachable".to_owned(),
            _ => self.isa.mnemonic(inst),
        };
        if inst.address.anchor != Anchor::None {
            inputs.push(format!("{:?}", inst.address.anchor).to_lowercase());
        }
        if inst.address.displacement != 0 {
            inputs.push(format!("{:+}", inst.address.displacement));
        }
        if inst.immediate != 0 {
            inputs.push(format!("${}", inst.immediate));
        }
        let equals = if results.is_empty() { "" } else { " = " };
        f.pad(format!("{}{equals}{mnemonic} {}", results.join(", "), inputs.join(", ")).trim_end())
    }
}

impl Function {
    pub(crate) fn dump(
        &self,
        text: &mut String,
        isa: &dyn InstructionInfo,
        title: &str,
        blocks: impl Iterator<Item = Block>,
    ) {
        *text += &format!("; {title}\n");
        for block in blocks {
            let data = &self.blocks[block];
            let successors: String =
                data.successors.iter().map(|edge| format!(" -> {}", edge.to)).collect();
            let frequency = data.weight as f64 / ENTRY_WEIGHT as f64;
            *text += &format!("{block}: ; frequency {frequency:.3}{successors}\n");
            for inst in self.insts(block) {
                *text += &format!(
                    "    {}\n",
                    ShownInst { inst, operands: self.code.operands(inst), isa }
                );
            }
        }
    }
}
