//! The `.eh_frame` section, which lets exceptions, debuggers and profilers walk through our frames.

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec,
    FrameDescriptionEntry, FrameTable, RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{Encoding, Format, Register, RunTimeEndian};
use keel_ir::compiled::UnwindStep;
use keel_ir::{ByteOrder, EntityRef, Symbol};

use crate::layout::POINTER_BYTES;
use crate::{Error, Unit};

pub(crate) struct UnwindTables {
    pub(crate) bytes: EndianVec<RunTimeEndian>,
    /// The offset of each field that is to hold the distance to a function's code.
    pub(crate) references: Vec<(u64, Symbol)>,
}

impl RelocateWriter for UnwindTables {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        if let RelocationTarget::Symbol(index) = relocation.target {
            self.references.push((relocation.offset as u64, Symbol::new(index)));
        }
    }
}

pub(crate) fn tables(unit: &Unit<'_>) -> Result<UnwindTables, Error> {
    let format = unit.format;
    let encoding =
        Encoding { format: Format::Dwarf32, version: 1, address_size: POINTER_BYTES as u8 };
    let return_address = Register(format.return_address_register);
    let mut common = CommonInformationEntry::new(
        encoding,
        format.instruction_alignment,
        format.save_slot_alignment,
        return_address,
    );
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    for &step in format.entry_unwind {
        common.add_instruction(instruction(step));
    }

    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for (symbol, function) in unit.functions.iter() {
        let Some(function) = function else { continue };
        let start = Address::Symbol { symbol: symbol.index(), addend: 0 };
        let mut entry = FrameDescriptionEntry::new(start, function.code.bytes.len() as u32);
        for &(offset, step) in &function.unwind {
            entry.add_instruction(offset, instruction(step));
        }
        table.add_fde(common, entry);
    }

    let endian = match unit.byte_order {
        ByteOrder::Little => RunTimeEndian::Little,
        ByteOrder::Big => RunTimeEndian::Big,
    };
    let mut section =
        EhFrame(UnwindTables { bytes: EndianVec::new(endian), references: Vec::new() });
    table.write_eh_frame(&mut section)?;
    Ok(section.0)
}

fn instruction(step: UnwindStep) -> CallFrameInstruction {
    match step {
        UnwindStep::FrameAddress { register, offset } => {
            CallFrameInstruction::Cfa(Register(register), offset)
        }
        UnwindStep::FrameOffset(offset) => CallFrameInstruction::CfaOffset(offset),
        UnwindStep::FrameRegister(register) => {
            CallFrameInstruction::CfaRegister(Register(register))
        }
        UnwindStep::Saved { register, offset } => {
            CallFrameInstruction::Offset(Register(register), offset)
        }
        UnwindStep::Restored(register) => CallFrameInstruction::Restore(Register(register)),
        UnwindStep::InRegister { register, holder } => {
            CallFrameInstruction::Register(Register(register), Register(holder))
        }
        // gimli knows this opcode only by the name that it has on AArch64.
        UnwindStep::WindowSave => CallFrameInstruction::NegateRaState,
        UnwindStep::RememberState => CallFrameInstruction::RememberState,
        UnwindStep::RestoreState => CallFrameInstruction::RestoreState,
    }
}
