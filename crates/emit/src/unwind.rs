//! The `.eh_frame` section, which lets exceptions, debuggers and profilers walk through our frames.

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec,
    FrameDescriptionEntry, FrameTable, RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{DwEhPe, Encoding, Format, Register, RunTimeEndian};
use keel_compiled::UnwindStep;
use keel_ir::Symbol;

use crate::layout::POINTER_BYTES;
use crate::{Error, Unit};

pub(crate) const RELATIVE: DwEhPe = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
pub(crate) const PERSONALITY_ENCODING: DwEhPe = DwEhPe(RELATIVE.0 | gimli::DW_EH_PE_indirect.0);

/// What a field of the tables holds the distance to.
#[derive(Clone, Copy)]
pub(crate) enum Referent {
    Code(Symbol),
    Constants(Symbol),
    Personality,
}

pub(crate) struct UnwindTables {
    pub(crate) bytes: EndianVec<RunTimeEndian>,
    /// The offset, referent and addend of each field that is to hold a distance.
    pub(crate) references: Vec<(u64, Referent, i64)>,
    /// By the numbers that gimli knows them by.
    referents: Vec<Referent>,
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
            self.references.push((
                relocation.offset as u64,
                self.referents[index],
                relocation.addend,
            ));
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
    common.fde_address_encoding = RELATIVE;
    for &step in format.entry_unwind {
        common.add_instruction(instruction(step));
    }

    let mut referents = Vec::new();
    let mut address = |referent, addend: u32| {
        referents.push(referent);
        Address::Symbol { symbol: referents.len() - 1, addend: addend.into() }
    };
    let mut with_cleanups = common.clone();
    with_cleanups.personality = Some((PERSONALITY_ENCODING, address(Referent::Personality, 0)));
    with_cleanups.lsda_encoding = Some(RELATIVE);

    // An entry that no function uses is not written.
    let mut table = FrameTable::default();
    let (common, with_cleanups) = (table.add_cie(common), table.add_cie(with_cleanups));
    for (symbol, function) in unit.functions.iter() {
        let Some(function) = function else { continue };
        let start = address(Referent::Code(symbol), 0);
        let mut entry = FrameDescriptionEntry::new(start, function.code.bytes.len() as u32);
        for &(offset, step) in &function.unwind {
            entry.add_instruction(offset, instruction(step));
        }
        entry.lsda = function.call_sites.map(|offset| address(Referent::Constants(symbol), offset));
        table.add_fde(if entry.lsda.is_some() { with_cleanups } else { common }, entry);
    }

    let endian = crate::dwarf::endianness(unit);
    let mut section =
        EhFrame(UnwindTables { bytes: EndianVec::new(endian), references: Vec::new(), referents });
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
        UnwindStep::ToggleSigned => CallFrameInstruction::NegateRaState,
        UnwindStep::RememberState => CallFrameInstruction::RememberState,
        UnwindStep::RestoreState => CallFrameInstruction::RestoreState,
    }
}
