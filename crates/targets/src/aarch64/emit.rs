//! Writes out a finished function: its prologue and epilogues, and its branches.

use keel_codegen::Error;
use keel_codegen::emit::{
    Arrival, Assembler, Branches, Clearable, CodeLabel, Emit, Geography, Output,
};
use keel_codegen::frame::Presence;
use keel_codegen::mir::{Block, Inst, Opcode, Operand, PhysReg, RegSet, Slot};
use keel_compiled::{CompiledFunction, UnwindStep};
use keel_ir::PROBE_STEP;

use super::encode::{Local, NOP, encode};
use super::instruction::{Condition, Instruction, Mem, extend, pair_op};
use super::neon::{self, Neon};
use super::print::{self, Printer};
use super::registers::{
    ARGUMENTS, FRAME_POINTER, GENERAL, REGISTERS, SCRATCH, SECOND_SCRATCH, SP, VECTOR_SCRATCH,
    ZERO, dwarf_number,
};
use super::stack::{Save, Stack};
use super::table::A;

/// How far a jump reaches.
const SIZE_LIMIT: usize = 1 << 27;

pub struct Emitter<'a> {
    pub output: Output<'a>,
    pub assembler: &'a mut Assembler,
    pub stack: Stack<'a>,
}

pub fn run(output: Output<'_>, assembler: &mut Assembler) -> Result<CompiledFunction, Error> {
    output.check_frame_size()?;
    let compiled = output.write(&mut Emitter { stack: Stack::new(&output), output, assembler });
    match compiled.code.bytes.len() {
        SIZE_LIMIT.. => Err(output.refuse("a function may hold at most 128 MiB of code")),
        Local::ADDRESS_REACH.. if !output.function.labels.is_empty() => Err(output
            .refuse("a function that takes the address of a label may hold at most 1 MiB of code")),
        _ => Ok(compiled),
    }
}

impl Emitter<'_> {
    pub fn printer(&self) -> Printer<'_> {
        Printer {
            module: self.output.module,
            function: self.output.symbol,
            assembler: self.assembler,
        }
    }

    /// Adds one real instruction.
    pub fn put(&mut self, instruction: Instruction) {
        if self.output.checks_forms() {
            self.assembler.report_fault(&instruction, instruction.fault());
        }
        encode(self.assembler, &instruction);
        if self.assembler.wants_text() {
            let text = self.printer().instruction(&instruction);
            self.assembler.print(text);
        }
    }

    fn put_neon(&mut self, mut neon: Neon) {
        if let Some(spread) = neon.take_distant_element() {
            self.put_neon(spread);
        }
        if self.output.checks_forms() {
            self.assembler.report_fault(&neon, neon.fault());
        }
        self.assembler.bytes.extend(neon.encode().to_le_bytes());
        if self.assembler.wants_text() {
            self.assembler.print(neon);
        }
    }

    pub fn put_local(&mut self, local: Local, target: CodeLabel) {
        self.assembler.branch(local.0, target);
        if self.assembler.wants_text() {
            print::local(self.assembler, local, self.output.symbol, target);
        }
    }

    /// Saves or restores. The lowest registers move the stack pointer as well.
    fn put_save(&mut self, save: Save, is_store: bool) {
        let mem = match (save.offset, is_store) {
            (0, true) => {
                Mem { form: extend::STEP_BEFORE, ..Mem::based(SP, -self.stack.saves_depth) }
            }
            (0, false) => {
                Mem { form: extend::STEP_AFTER, ..Mem::based(SP, self.stack.saves_depth) }
            }
            (offset, _) => Mem::based(SP, offset),
        };
        let single = Instruction::transfer(is_store, save.first, 8, mem);
        self.put(match save.second.zip(pair_op(single.op)) {
            Some((second, op)) => Instruction::access(op, [save.first, second], mem),
            None => single,
        });
    }

    /// Tells the unwinder whether the registers are in the frame.
    fn note_saves(&mut self, are_saved: bool) {
        for save in self.stack.saves.clone() {
            for (register, offset) in [save.first].into_iter().chain(save.second).zip([0, 8]) {
                let (register, offset) =
                    (dwarf_number(register), save.offset + offset - self.stack.saves_depth);
                self.assembler.unwind(if are_saved {
                    UnwindStep::Saved { register, offset }
                } else {
                    UnwindStep::Restored(register)
                });
            }
        }
    }

    fn note_frame_address(&mut self, base: PhysReg, offset: i32) {
        self.assembler.unwind(UnwindStep::FrameAddress { register: dwarf_number(base), offset });
    }

    fn lower_stack_in_steps(&mut self) {
        let (step, bytes) = (PROBE_STEP as i32, self.stack.depth - self.stack.saves_depth);
        let rest = bytes % step;
        let probe = || Instruction::transfer(false, SCRATCH, 8, Mem::based(SP, 0));
        if bytes >= step {
            self.put_offset(SECOND_SCRATCH, SP, (rest - bytes).into());
            if !self.stack.has_frame_pointer {
                self.note_frame_address(SECOND_SCRATCH, self.stack.depth - rest);
            }
            let again = self.assembler.new_label();
            self.assembler.bind(again);
            self.put_offset(SP, SP, (-step).into());
            self.put(probe());
            self.put(
                Instruction::new(A::CmpExtended, 8, [SP, SECOND_SCRATCH]).formed(extend::NONE),
            );
            self.put_local(Local::on_flags(Condition::NOT_EQUAL), again);
        }
        self.put_offset(SP, SP, (-rest).into());
        if !self.stack.has_frame_pointer {
            self.note_frame_address(SP, self.stack.depth);
        }
        self.put(probe());
    }

    /// Signs the return address or checks it, if the function does that.
    fn put_signing(&mut self, op: A) {
        if self.stack.signs {
            self.put(Instruction::bare(op));
            self.assembler.unwind(UnwindStep::ToggleSigned);
        }
    }

    fn has_frame(&self) -> bool {
        self.stack.depth != 0 || self.stack.signs
    }

    fn note_whole_frame(&mut self) {
        match self.stack.has_frame_pointer {
            true => self.note_frame_address(FRAME_POINTER, self.stack.saves_depth),
            false => self.assembler.unwind(UnwindStep::FrameOffset(self.stack.depth)),
        }
    }
}

impl Geography for Emitter<'_> {
    fn slot_offset(&self, slot: Slot) -> i64 {
        self.stack.slot_offset(slot).into()
    }

    fn dwarf_register(&self, register: PhysReg, _: keel_ir::Type) -> Option<u16> {
        Some(dwarf_number(register))
    }
}

impl Branches for Emitter<'_> {
    fn branch_length(kind: u32, distance: i64) -> u32 {
        Local(kind).length(distance)
    }

    fn write_branch(bytes: &mut Vec<u8>, kind: u32, distance: i64, length: u32) {
        Local(kind).write(bytes, distance, length);
    }

    fn write_padding(bytes: &mut Vec<u8>, length: u32) {
        bytes.extend((0..length / 4).flat_map(|_| NOP.to_le_bytes()));
    }
}

impl Emit for Emitter<'_> {
    const BIG_ENDIAN: bool = false;
    const ALIGN_LOG2: u8 = 3;
    const CHECKS_TABLE_JUMPS: bool = true;

    fn assembler(&mut self) -> &mut Assembler {
        self.assembler
    }

    fn branch_target(&mut self, arrival: Arrival) {
        let signs_at_once =
            self.stack.signs && self.output.frame.presence[Block::ENTRY] == Presence::Created;
        match arrival {
            Arrival::Call if signs_at_once => {}
            Arrival::Call => self.put(Instruction::bare(A::CallTarget)),
            Arrival::Jump => self.put(Instruction::bare(A::JumpTarget)),
        }
    }

    fn zero_registers(&mut self, results: RegSet) {
        let mut scratch = RegSet::of(&[SCRATCH, SECOND_SCRATCH]);
        if !self.output.function.has_only_general_registers {
            scratch.insert(VECTOR_SCRATCH);
        }
        let all = REGISTERS.call_clobbered | scratch;
        let clearable = Clearable { all, general: GENERAL, arguments: ARGUMENTS, scratch };
        for register in (self.output.zeroed_registers(&clearable) & !results).iter() {
            match neon::constant(0).filter(|_| !GENERAL.contains(register)) {
                Some(mut zero) => {
                    zero.regs.insert(0, register.into());
                    self.put_neon(zero)
                }
                None => self.put(Instruction::new(A::Mov, 8, [register, ZERO])),
            }
        }
    }

    fn frame_bytes(&self) -> u64 {
        self.stack.depth as u64
    }

    fn prologue(&mut self) {
        self.put_signing(A::SignLink);
        for save in self.stack.saves.clone() {
            self.put_save(save, true);
            if save.offset == 0 {
                self.assembler.unwind(UnwindStep::FrameOffset(self.stack.saves_depth));
            }
        }
        self.note_saves(true);
        if self.stack.has_frame_pointer {
            self.put_offset(FRAME_POINTER, SP, 0);
            self.note_whole_frame();
        }
        if self.output.frame.is_probed {
            self.lower_stack_in_steps();
        } else if self.stack.depth != self.stack.saves_depth {
            self.put_offset(SP, SP, (self.stack.saves_depth - self.stack.depth).into());
            self.note_whole_frame();
        }
    }

    fn epilogue(&mut self) {
        if !self.has_frame() {
            return;
        }
        self.assembler.unwind(UnwindStep::RememberState);
        let has_rest = self.stack.depth != self.stack.saves_depth;
        if self.output.function.dynamic_stack {
            self.put_offset(SP, FRAME_POINTER, 0);
        } else if has_rest {
            self.put_offset(SP, SP, (self.stack.depth - self.stack.saves_depth).into());
        }
        if has_rest || self.stack.has_frame_pointer {
            self.note_frame_address(SP, self.stack.saves_depth);
        }
        for save in self.stack.saves.clone().into_iter().rev() {
            self.put_save(save, false);
        }
        self.note_saves(false);
        self.assembler.unwind(UnwindStep::FrameOffset(0));
        self.put_signing(A::AuthenticateLink);
    }

    fn describe_frame(&mut self, before: Presence, present: bool) {
        if !self.has_frame() {
            return;
        }
        if before == Presence::Created {
            self.assembler.unwind(UnwindStep::RestoreState);
        }
        if present != (before != Presence::Absent) {
            self.note_saves(present);
            if self.stack.signs {
                self.assembler.unwind(UnwindStep::ToggleSigned);
            }
            if present { self.note_whole_frame() } else { self.note_frame_address(SP, 0) }
        }
    }

    fn instruction(&mut self, inst: &Inst, operands: &[Operand]) {
        match inst.opcode {
            Opcode::COPY => {
                self.put_copy(operands[0].physical(), operands[1].physical(), inst.size)
            }
            _ => match Neon::unpack(inst, operands) {
                Some(neon) => self.put_neon(neon),
                None => self.expand(Instruction::unpack(inst, operands), operands),
            },
        }
    }

    fn branch(&mut self, inst: &Inst, operands: &[Operand], when: bool, target: CodeLabel) {
        let condition =
            if when { Condition(inst.condition) } else { Condition(inst.condition).inverse() };
        let local = match A::of(inst.opcode) {
            Some(A::BranchOnRegister) => {
                Local::on_register(operands[0].physical(), inst.size, condition)
            }
            Some(A::BranchOnBit) => {
                Local::on_bit(operands[0].physical(), inst.immediate as u32, condition)
            }
            _ => Local::on_flags(condition),
        };
        self.put_local(local, target);
    }

    fn jump(&mut self, target: CodeLabel) {
        self.put_local(Local::JUMP, target);
    }
}
