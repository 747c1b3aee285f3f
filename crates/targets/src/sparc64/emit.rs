//! Writes out a finished function: its prologue, its branches and their delay slots.

use keel_codegen::Error;
use keel_codegen::emit::{Assembler, Branches, CodeLabel, Emit, Geography, LocalName, Output};
use keel_codegen::frame::Presence;
use keel_codegen::mir::{Block, Function, Inst, Operand, PhysReg, Slot};
use keel_compiled::UnwindStep;
use keel_ir::{EntityRef, PROBE_STEP, Type};

use super::encode::{self, Hints, encode};
use super::instruction::{
    Codes, Condition, Instruction, Source, constant, fits_immediate, form, test,
};
use super::print::{self, Printer};
use super::registers::{
    FP, I7, O7, PROBE_END, SCRATCH, SP, ZERO, float_number, in_caller, is_float,
};
use super::sequences;
use super::stack::{BIAS, Stack};
use super::table::{Format, V9};

const WORD: u32 = 4;
/// In the number of a branch, this bit of the displacement says that it skips its target's first word.
const SKIPS_FIRST: u32 = 1;
/// No sequence is longer, and no branch with its slot and a long jump.
const LONGEST_SEQUENCE: i64 = 12;
/// What inline assembly is taken to need, in words: for each line, which may be a `setx`, and for
/// each statement, which may hold data.
const ASM_LINE_WORDS: i64 = 6;
const ASM_WORDS: i64 = 64;
/// The words that the widest jump reaches.
const LARGEST_FUNCTION: i64 = 1 << 21;

pub struct Emitter<'a> {
    pub(super) output: Output<'a>,
    pub(super) assembler: &'a mut Assembler,
    pub(super) stack: Stack<'a>,
    /// The instruction for the next delay slot.
    filler: Option<Instruction>,
    /// By block: its first and last word, if every instruction were as long as it can be.
    extents: Vec<(i64, i64)>,
    /// The place in the layout of the block being written.
    position: Option<usize>,
}

impl<'a> Emitter<'a> {
    pub fn new(output: Output<'a>, assembler: &'a mut Assembler) -> Result<Self, Error> {
        let mut extents = vec![(0, 0); output.function.blocks.len()];
        // The probes of the frame come first.
        let mut end = 2 * LONGEST_SEQUENCE;
        for placed in output.order {
            let start = end;
            let insts = output.function.insts(placed.block).iter();
            end +=
                LONGEST_SEQUENCE + insts.map(|inst| most_words(output.function, inst)).sum::<i64>();
            extents[placed.block.index()] = (start, end);
        }
        let stack = Stack::new(output.function, output.frame);
        output.check_frame_size()?;
        if output.frame.is_probed && output.function.fixed.contains(PROBE_END) {
            return Err(
                output.refuse("probing the stack needs the register 'g4', which is set aside")
            );
        }
        if end >= LARGEST_FUNCTION {
            return Err(output.refuse("a function for SPARC may have at most 8 MiB of code"));
        }
        Ok(Emitter { output, assembler, stack, filler: None, extents, position: None })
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
        if self.output.checks_forms() {
            self.assembler.report_fault(&instruction, instruction.fault());
        }
        encode(self.assembler, &instruction);
        if self.assembler.wants_text() {
            let text = self.printer().instruction(&instruction);
            self.assembler.print(text);
        }
    }

    fn put_filler(&mut self) {
        let filler = self.filler.take().unwrap_or(Instruction::bare(V9::Nop));
        self.put(filler);
    }

    fn label_text(&self, target: CodeLabel, skips_first: bool) -> String {
        format!(
            "{}{}",
            LocalName::code(self.output.symbol, target),
            if skips_first { "+4" } else { "" }
        )
    }

    pub(super) fn put_branch(
        &mut self,
        branch: Instruction,
        hints: Hints,
        target: CodeLabel,
        skips_first: bool,
    ) {
        self.assembler
            .branch(encode::hinted_branch(&branch, hints) | u32::from(skips_first), target);
        if self.assembler.wants_text() {
            self.assembler.print(print::branch(
                &branch,
                hints,
                &self.label_text(target, skips_first),
            ));
        }
    }

    /// An annulled jump has no delay slot to fill.
    fn put_jump(&mut self, target: CodeLabel, skips_first: bool) {
        self.assembler.branch(encode::JUMP | u32::from(skips_first), target);
        if self.assembler.wants_text() {
            self.assembler.print(format_args!("ba,a\t{}", self.label_text(target, skips_first)));
        }
    }

    fn current_block(&self) -> Block {
        self.output.order[self.position.unwrap_or(0)].block
    }

    /// The assembler does not lengthen branches, so text and bytes both go by this bound.
    fn surely_reaches(&self, branch: &Instruction, target: Block) -> bool {
        let distance =
            self.extents[self.current_block().index()].1 - self.extents[target.index()].0;
        distance.abs() + LONGEST_SEQUENCE
            < 1 << (encode::displacement_bits(encode::word(branch)) - 1)
    }

    /// Branches around a jump. The filler keeps its meaning: it runs on the same paths as before.
    fn put_far_branch(
        &mut self,
        branch: Instruction,
        annuls: bool,
        target: CodeLabel,
        skips_first: bool,
    ) {
        let past = self.assembler.new_label();
        self.put_branch(branch.when(branch.condition().inverse()), Hints::default(), past, false);
        if annuls {
            self.put(Instruction::bare(V9::Nop));
        }
        self.put_filler();
        self.put_jump(target, skips_first);
        self.assembler.bind(past);
    }

    /// Reads below the stack pointer, down to the end of the frame that is about to be made.
    fn probe_frame(&mut self) {
        let (step, end) = (i64::from(PROBE_STEP), i64::from(BIAS) - self.stack.size);
        if self.stack.size > step {
            constant(PROBE_END, end).into_iter().for_each(|it| self.put(it));
            // The loop arrives exactly at the end, and first reads less than a step away.
            let first = end + (self.stack.size - 1) / step * step;
            constant(SCRATCH, first).into_iter().for_each(|it| self.put(it));
            let again = self.assembler.new_label();
            self.assembler.bind(again);
            self.put(Instruction::new(V9::Ldub, ZERO, SP, Source::from(SCRATCH)));
            self.put(Instruction::new(V9::SubCc, ZERO, SCRATCH, Source::from(PROBE_END)));
            let unequal = Condition { test: test::NOT_EQUAL, codes: Codes::Xcc };
            self.put_branch(
                Instruction::bare(V9::Branch).when(unequal),
                Hints::default(),
                again,
                false,
            );
            self.put(Instruction::new(V9::Sub, SCRATCH, SCRATCH, step));
        } else {
            self.put(Instruction::new(V9::Ldub, ZERO, SP, end));
        }
    }

    fn put_transfer(&mut self, transfer: Instruction) {
        let frees_slots = !self.stack.has_window && self.stack.size > 0 && transfer.op == V9::Ret;
        if frees_slots {
            self.filler = Some(Instruction::new(V9::Sub, SP, SP, -self.stack.size));
        } else if transfer.op == V9::TailCall && !self.stack.has_window {
            self.put(Instruction::copy(SCRATCH, O7));
            self.filler = Some(Instruction::copy(O7, SCRATCH));
        }
        self.put(if transfer.op == V9::CallIndirect {
            Instruction { rd: Some(O7.into()), ..transfer }
        } else {
            transfer
        });
        self.put_filler();
    }
}

fn most_words(function: &Function, inst: &Inst) -> i64 {
    match V9::of(inst.opcode) {
        Some(V9::InlineAsm) => {
            let lines = function.statements[inst.immediate as usize].line_count();
            ASM_WORDS + ASM_LINE_WORDS * lines as i64
        }
        Some(op) if op.row().format == Format::Sequence => LONGEST_SEQUENCE,
        Some(op) if op.has_delay_slot() => 2,
        _ => 1,
    }
}

impl Geography for Emitter<'_> {
    const SPLITS_DOUBLES: bool = true;

    fn slot_offset(&self, slot: Slot) -> i64 {
        self.stack.slot_offset(slot)
    }

    /// gdb and gcc disagree on the numbers of the upper floating-point registers.
    fn dwarf_register(&self, register: PhysReg, ty: Type) -> Option<u16> {
        const FIRST_FLOAT: u16 = 32;
        if is_float(register) {
            let number = float_number(register) as u16;
            return (matches!(ty, Type::F32 | Type::F64) && number < FIRST_FLOAT)
                .then_some(FIRST_FLOAT + number);
        }
        Some(if self.stack.has_window { register } else { in_caller(register) }.0.into())
    }
}

impl Branches for Emitter<'_> {
    fn branch_length(kind: u32, _: i64) -> u32 {
        if sequences::is_label_address(kind) { sequences::LABEL_ADDRESS_WORDS * WORD } else { WORD }
    }

    fn write_branch(bytes: &mut Vec<u8>, kind: u32, distance: i64, _: u32) {
        if sequences::is_label_address(kind) {
            return sequences::write_label_address(bytes, kind, distance);
        }
        let skipped = i64::from((kind & SKIPS_FIRST) * WORD);
        bytes.extend(
            encode::with_displacement(kind & !SKIPS_FIRST, distance + skipped).to_be_bytes(),
        );
    }

    fn write_padding(bytes: &mut Vec<u8>, length: u32) {
        (0..length / WORD)
            .for_each(|_| bytes.extend(encode::word(&Instruction::bare(V9::Nop)).to_be_bytes()));
    }
}

impl Emit for Emitter<'_> {
    const BIG_ENDIAN: bool = true;
    const ALIGN_LOG2: u8 = 2;

    fn assembler(&mut self) -> &mut Assembler {
        self.assembler
    }

    fn frame_bytes(&self) -> u64 {
        self.stack.size as u64
    }

    fn prologue(&mut self) {
        let change = -self.stack.size;
        // A call writes nothing to the stack, so even small frames add up untouched.
        if self.output.options.probe_stack && self.output.frame.slots_size > 0
            || self.output.frame.is_probed
        {
            self.probe_frame();
        }
        if !self.stack.has_window {
            if change != 0 {
                self.put(Instruction::new(V9::Add, SP, SP, change));
                self.assembler.unwind(UnwindStep::FrameOffset(BIAS - change as i32));
            }
            return;
        }
        if !fits_immediate(change) {
            constant(SCRATCH, change).into_iter().for_each(|step| self.put(step));
        }
        self.put(Instruction::new(
            V9::Save,
            SP,
            SP,
            if fits_immediate(change) { change.into() } else { Source::from(SCRATCH) },
        ));
        self.assembler.unwind(UnwindStep::WindowSave);
        self.assembler
            .unwind(UnwindStep::InRegister { register: O7.0.into(), holder: I7.0.into() });
        self.assembler.unwind(UnwindStep::FrameRegister(FP.0.into()));
    }

    /// The frame goes in the delay slot of the instruction that leaves.
    fn epilogue(&mut self) {}

    /// The frame exists from the prologue on, so only the place in the layout changes.
    fn describe_frame(&mut self, _: Presence, _: bool) {
        self.position = Some(self.position.map_or(0, |position| position + 1));
    }

    fn instruction(&mut self, inst: &Inst, operands: &[Operand]) {
        let (instruction, implied) = Instruction::unpack(inst, operands);
        match instruction.op {
            _ if inst.form & form::IN_SLOT != 0 => self.filler = Some(instruction),
            op if op.has_delay_slot() => self.put_transfer(instruction),
            op if op.row().format == Format::Sequence => self.put_sequence(instruction, implied),
            _ => self.put(instruction),
        }
    }

    fn branch(&mut self, inst: &Inst, operands: &[Operand], when: bool, target: CodeLabel) {
        let (branch, _) = Instruction::unpack(inst, operands);
        let branch =
            branch.when(if when { branch.condition() } else { branch.condition().inverse() });
        let edges = &self.output.function.blocks[self.current_block()].successors;
        let (taken, other) = (edges[usize::from(!when)], edges[usize::from(when)]);
        let (annuls, skips_first) =
            (inst.form & form::ANNULS != 0, inst.form & form::SKIPS_FIRST != 0);
        if !self.surely_reaches(&branch, taken.to) {
            return self.put_far_branch(branch, annuls, target, skips_first);
        }
        self.put_branch(
            branch,
            Hints { annuls, is_likely: taken.weight >= other.weight },
            target,
            skips_first,
        );
        self.put_filler();
    }

    fn jump(&mut self, target: CodeLabel) {
        self.put_jump(target, false);
    }
}
