//! Writes out a finished function: its prologue and epilogues, its branches, and the instructions
//! that stand for several.

use keel_codegen::Error;
use keel_codegen::asm::EmitAsm;
use keel_codegen::emit::{Arrival, Assembler, Branches, CodeLabel, Emit, Geography, Output};
use keel_codegen::frame::{Presence, STACK_ALIGN};
use keel_codegen::mir::{Anchor, Inst, Opcode, Operand, PhysReg, RegSet, Slot};
use keel_compiled::fixup::X86_64;
use keel_compiled::{AssemblyName, Fixup, RelocationTarget, UnwindStep};
use keel_ir::{AtomicOp, Features, PROBE_STEP, Type};

use super::encode::{Local, encode, pad};
use super::features::{AVX, BASELINE};
use super::instruction::{Arg, Condition, Instruction, Mem, runtime};
use super::print::{self, Printer};
use super::registers::{R11, RAX, RBP, RDI, RDX, RSP, dwarf_number, is_xmm};
use super::stack::Stack;
use super::table::X;
use super::upper_halves;

/// The prefix of a jump whose target need not be marked, because it comes from a read-only table.
const NO_TRACK: u8 = 0x3e;

pub struct Emitter<'a> {
    pub(super) output: Output<'a>,
    assembler: &'a mut Assembler,
    pub(super) stack: Stack<'a>,
    pub(super) features: Features,
    pub(super) has_avx: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(output: Output<'a>, assembler: &'a mut Assembler) -> Result<Self, Error> {
        let features = Features(output.module.symbols[output.symbol].attributes.target_features);
        Ok(Self {
            stack: Stack::new(&output)?,
            output,
            assembler,
            features,
            has_avx: features.contains(AVX),
        })
    }

    pub(super) fn printer(&self) -> Printer<'_> {
        Printer {
            module: self.output.module,
            function: self.output.symbol,
            assembler: self.assembler,
        }
    }

    /// Adds one real instruction.
    pub(super) fn put(&mut self, instruction: Instruction) {
        let instruction = Instruction { has_avx: self.has_avx, ..instruction };
        if self.output.checks_forms() {
            // Older processors run `tzcnt` as `bsf`, which selection allows for.
            let needs = instruction.op.row().needs_at(instruction.size);
            let is_allowed = super::features::usable(self.features).with(BASELINE).contains(needs)
                || instruction.op == X::Tzcnt;
            let missing = (!is_allowed).then_some("an instruction set that is off");
            self.assembler.report_fault(&instruction, instruction.fault().or(missing));
        }
        encode(self.assembler, &instruction);
        if self.assembler.wants_text() {
            let text = self.printer().instruction(&instruction);
            self.assembler.print(text);
        }
    }

    fn put_local(&mut self, local: Local, target: CodeLabel) {
        self.assembler.branch(local.number(), target);
        if self.assembler.wants_text() {
            self.assembler.print(print::local(local, self.output.symbol, target));
        }
    }

    fn put_branch(&mut self, condition: Condition, target: CodeLabel) {
        match condition {
            Condition::ORDERED_EQUAL => {
                let unordered = self.assembler.new_label();
                self.put_branch(Condition::PARITY, unordered);
                self.put_branch(Condition::EQUAL, target);
                self.assembler.bind(unordered);
            }
            Condition::UNORDERED_OR_UNEQUAL => {
                self.put_branch(Condition::NOT_EQUAL, target);
                self.put_branch(Condition::PARITY, target);
            }
            _ => self.put_local(Local::Branch(condition.0), target),
        }
    }

    pub(super) fn put_copy(&mut self, to: PhysReg, from: PhysReg, size: u8) {
        let (op, size) =
            if is_xmm(to) { (X::MovAligned, size.max(16)) } else { (X::Mov, size.max(4)) };
        self.put(Instruction::new(op, size, to, from));
    }

    fn put_prefixes(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.assembler.bytes.push(*byte);
            self.assembler.print(format_args!(".byte\t{byte:#x}"));
        }
    }

    /// Clears a destination that the processor would wait for though the result does not depend on it.
    fn break_dependence(&mut self, instruction: &Instruction, operands: &[Operand]) {
        let Instruction { op, destination, source, .. } = *instruction;
        if op.row().merges {
            let merges_source =
                self.has_avx && source.reg().is_some() && !op.row().source.is_general();
            if destination != source && !merges_source {
                self.put(Instruction::new(X::Xorps, 16, destination, destination));
            }
        } else if op == X::Popcnt && operands[1..].iter().all(|it| it.reg() != operands[0].reg()) {
            self.put(Instruction::new(X::Xor, 4, destination, destination));
        }
    }

    fn put_atomic_loop(&mut self, instruction: Instruction) {
        let Instruction { size, destination: memory, source: operand, .. } = instruction;
        let update = AtomicOp::ALL[usize::from(instruction.condition.0)];
        let op = match update {
            AtomicOp::Or => X::Or,
            AtomicOp::Xor => X::Xor,
            _ => X::And,
        };
        let again = self.assembler.new_label();
        self.put(Instruction::new(X::Mov, size, RAX, memory));
        self.assembler.bind(again);
        self.put_copy(RDX, RAX, size);
        self.put(Instruction::new(op, size, RDX, operand));
        if update == AtomicOp::Nand {
            self.put(Instruction::unary(X::Not, size, RDX));
        }
        self.put(Instruction::new(X::LockCmpxchg, size, memory, RDX));
        self.put_branch(Condition::NOT_EQUAL, again);
    }

    /// Linkers recognize these two instructions by their exact bytes.
    fn put_descriptor_call(&mut self, descriptor: Arg) {
        const CALL_THROUGH_RAX: [u8; 2] = [0xff, 0x10];
        let Arg::Mem(Mem { anchor: Anchor::Symbol(symbol, _), .. }) = descriptor else {
            unreachable!("a descriptor is a symbol's")
        };
        self.put(Instruction::new(X::Lea, 8, RAX, descriptor));
        self.assembler.relocate(
            Fixup::X86_64(X86_64::DescriptorCall),
            RelocationTarget::Symbol(symbol),
            0,
        );
        self.assembler.bytes.extend(CALL_THROUGH_RAX);
        let name = AssemblyName(self.output.module.symbols[symbol].name());
        self.assembler.print(format_args!("call\t*{name}@tlscall(%rax)"));
    }

    fn lower_stack_in_steps(&mut self) {
        let (step, depth) = (PROBE_STEP as i32, self.stack.depth());
        let rest = self.stack.adjustment % step;
        let lower = |bytes: i32| Instruction::new(X::Sub, 8, RSP, Arg::Imm(bytes.into()));
        let probe = Instruction::new(X::Test, 8, Mem::based(RSP), RSP);
        if self.stack.adjustment >= step {
            let end = Mem::based(RSP).plus(rest - self.stack.adjustment);
            self.put(Instruction::new(X::Lea, 8, R11, end));
            if !self.stack.has_frame_pointer {
                self.note_frame_address(R11, depth - rest);
            }
            let again = self.assembler.new_label();
            self.assembler.bind(again);
            self.put(lower(step));
            self.put(probe);
            self.put(Instruction::new(X::Cmp, 8, RSP, R11));
            self.put_branch(Condition::NOT_EQUAL, again);
        }
        self.put(lower(rest));
        if !self.stack.has_frame_pointer {
            self.note_frame_address(RSP, depth);
        }
        self.put(probe);
    }

    /// Tells the unwinder that the stack pointer is now `depth` below the frame address.
    fn moved_stack_pointer(&mut self, depth: i32) {
        if !self.stack.has_frame_pointer {
            self.assembler.unwind(UnwindStep::FrameOffset(depth));
        }
    }

    fn note_saved(&mut self, position: usize) {
        let register = dwarf_number(self.stack.pushed[position]);
        self.assembler.unwind(UnwindStep::Saved { register, offset: -depth_after_push(position) });
    }

    fn note_vectors(&mut self, are_saved: bool) {
        for &(register, offset) in &self.stack.saved_vectors {
            let register = dwarf_number(register);
            self.assembler.unwind(match are_saved {
                true => UnwindStep::Saved { register, offset },
                false => UnwindStep::Restored(register),
            });
        }
    }

    /// Saves or restores. The stack may not be aligned.
    fn transfer_vectors(&mut self, is_store: bool) {
        for (register, offset) in self.stack.saved_vectors.clone() {
            let place = self.stack.resolve(Mem::at(Anchor::Incoming).plus(offset));
            self.put(match is_store {
                true => Instruction::new(X::MovUnaligned, 16, place, register),
                false => Instruction::new(X::MovUnaligned, 16, register, place),
            });
        }
        self.note_vectors(is_store);
    }

    fn note_frame_address(&mut self, base: PhysReg, offset: i32) {
        self.assembler.unwind(UnwindStep::FrameAddress { register: dwarf_number(base), offset });
    }
}

/// From the frame address down to the register that is pushed at this position.
fn depth_after_push(position: usize) -> i32 {
    16 + 8 * position as i32
}

impl Geography for Emitter<'_> {
    fn slot_offset(&self, slot: Slot) -> i64 {
        self.stack.slot_offset(slot).into()
    }

    fn frame_base(&self) -> Option<(u16, i32)> {
        self.stack.aligned_base.map(|base| (dwarf_number(base), self.stack.depth()))
    }

    fn dwarf_register(&self, register: PhysReg, _: Type) -> Option<u16> {
        Some(dwarf_number(register))
    }
}

impl Branches for Emitter<'_> {
    fn branch_length(kind: u32, distance: i64) -> u32 {
        Local::from_number(kind).length(distance)
    }

    fn write_branch(bytes: &mut Vec<u8>, kind: u32, distance: i64, length: u32) {
        Local::from_number(kind).write(bytes, distance, length);
    }

    fn write_padding(bytes: &mut Vec<u8>, length: u32) {
        pad(bytes, length as usize);
    }
}

impl Emit for Emitter<'_> {
    const BIG_ENDIAN: bool = false;
    const ALIGN_LOG2: u8 = 4;
    const FETCH_LINE_LOG2: Option<u8> = Some(6);

    fn assembler(&mut self) -> &mut Assembler {
        self.assembler
    }

    fn frame_bytes(&self) -> u64 {
        let gap = self.stack.aligned_base.map_or(0, |_| STACK_ALIGN / 2);
        self.stack.depth() as u64 + u64::from(gap)
    }

    fn prologue(&mut self) {
        for position in 0..self.stack.pushed.len() {
            self.put(Instruction::unary(X::Push, 8, self.stack.pushed[position]));
            let is_frame_pointer = position == 0 && self.stack.has_frame_pointer;
            if is_frame_pointer {
                self.note_frame_address(RSP, 16);
            }
            self.moved_stack_pointer(depth_after_push(position));
            self.note_saved(position);
            if is_frame_pointer {
                self.put_copy(RBP, RSP, 8);
                self.note_frame_address(RBP, 16);
            }
        }
        if self.output.frame.is_probed {
            self.lower_stack_in_steps();
        } else if self.stack.adjustment != 0 {
            self.put(Instruction::new(X::Sub, 8, RSP, Arg::Imm(self.stack.adjustment.into())));
            self.moved_stack_pointer(self.stack.depth());
        }
        if let Some(base) = self.stack.aligned_base {
            self.put(Instruction::new(X::And, 8, RSP, Arg::Imm(-i64::from(STACK_ALIGN))));
            if base != RSP {
                self.put_copy(base, RSP, 8);
            }
        }
        self.transfer_vectors(true);
    }

    fn zero_registers(&mut self, results: RegSet) {
        self.put_zeroing(results);
    }

    fn branch_target(&mut self, _: Arrival) {
        self.put(Instruction::bare(X::EndBranch));
    }

    fn find_frame_again(&mut self) {
        if let Some(base) = self.stack.aligned_base.filter(|&base| base != RSP) {
            self.put(Instruction::new(
                X::Lea,
                8,
                base,
                Mem::based(RBP).plus(16 - self.stack.depth()),
            ));
            self.put(Instruction::new(X::And, 8, base, Arg::Imm(-i64::from(STACK_ALIGN))));
        }
    }

    fn epilogue(&mut self) {
        let pushed_depth = self.stack.depth() - self.stack.adjustment;
        self.transfer_vectors(false);
        if self.stack.is_dynamic || self.stack.aligned_base.is_some() {
            self.put(Instruction::new(X::Lea, 8, RSP, Mem::based(RBP).plus(16 - pushed_depth)));
        } else if self.stack.adjustment != 0 {
            self.put(Instruction::new(X::Add, 8, RSP, Arg::Imm(self.stack.adjustment.into())));
            self.moved_stack_pointer(pushed_depth);
        }
        for position in (0..self.stack.pushed.len()).rev() {
            self.put(Instruction::unary(X::Pop, 8, self.stack.pushed[position]));
            self.moved_stack_pointer(depth_after_push(position) - 8);
        }
        if self.stack.has_frame_pointer {
            self.note_frame_address(RSP, 8);
        }
    }

    fn describe_frame(&mut self, before: Presence, present: bool) {
        // An epilogue resets the frame address. The saved registers stay in the red zone.
        if present != (before == Presence::Present) && self.stack.depth() != 8 {
            self.note_vectors(present);
            match present {
                true if self.stack.has_frame_pointer => self.note_frame_address(RBP, 16),
                true => self.moved_stack_pointer(self.stack.depth()),
                false => self.note_frame_address(RSP, 8),
            }
        }
        if present != (before != Presence::Absent) {
            for position in 0..self.stack.pushed.len() {
                match present {
                    true => self.note_saved(position),
                    false => self
                        .assembler
                        .unwind(UnwindStep::Restored(dwarf_number(self.stack.pushed[position]))),
                }
            }
        }
    }

    fn instruction(&mut self, inst: &Inst, operands: &[Operand]) {
        if inst.opcode == Opcode::COPY {
            return self.put_copy(operands[0].physical(), operands[1].physical(), inst.size);
        }
        let (mut instruction, _) = Instruction::unpack(inst, operands);
        for arg in [&mut instruction.destination, &mut instruction.source] {
            if let Arg::Mem(mem) = arg {
                *mem = self.stack.resolve(*mem);
            }
        }
        if upper_halves::is_cleared_before(inst) {
            self.put(Instruction::bare(X::ZeroUpper));
        }
        let Instruction { op, size, destination, .. } = instruction;
        match (op, inst.address.anchor) {
            (X::Lea, Anchor::Label(label)) => {
                self.put_local(Local::Address(operands[0].physical()), self.output.label(label));
            }
            (X::FZero, _) => self.put(Instruction::new(X::Xorps, 16, destination, destination)),
            (X::AllOnes, _) => {
                self.put(Instruction::new(X::Pcmpeqd, size, destination, destination))
            }
            (X::FSelect, _) => {
                let keep = self.assembler.new_label();
                self.put_branch(instruction.condition.inverse(), keep);
                self.put_copy(operands[0].physical(), operands[2].physical(), size);
                self.assembler.bind(keep);
            }
            (X::InlineAsm, _) => self.put_statement(inst.immediate as usize, operands),
            (X::JumpInTable, _) if self.output.options.switches.mark_branch_targets => {
                self.put_prefixes(&[NO_TRACK]);
                self.put(instruction);
            }
            (X::AtomicLoop, _) => self.put_atomic_loop(instruction),
            (X::CallDescriptor, _) => self.put_descriptor_call(destination),
            (X::CallTlsGetAddr, _) => {
                self.put_prefixes(&[0x66]);
                self.put(Instruction::new(X::Lea, 8, RDI, destination));
                self.put_prefixes(&[0x66, 0x66, 0x48]);
                self.put(Instruction::unary(X::Call, 8, Mem::at(runtime::TLS_GET_ADDR)));
            }
            _ => {
                if !self.output.options.optimize_size {
                    self.break_dependence(&instruction, operands);
                }
                self.put(instruction);
            }
        }
    }

    fn branch(&mut self, inst: &Inst, _: &[Operand], when: bool, target: CodeLabel) {
        let condition = Condition(inst.condition);
        self.put_branch(if when { condition } else { condition.inverse() }, target);
    }

    fn jump(&mut self, target: CodeLabel) {
        self.put_local(Local::Jump, target);
    }
}
