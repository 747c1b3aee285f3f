//! The machine instructions that stand for several real ones, which must stay together.

use keel_codegen::asm::EmitAsm;
use keel_codegen::emit::LocalName;
use keel_codegen::mir::{Anchor, Operand, PhysReg, Reg};
use keel_ir::AtomicOp;

use super::emit::Emitter;
use super::encode::{Hints, physical, word};
use super::instruction::{Codes, Condition, GLOBAL_OFFSET_TABLE, Instruction, Part, Source, test};
use super::print;
use super::registers::{SCRATCH, ZERO};
use super::table::V9;

pub const LABEL_ADDRESS_WORDS: u32 = 5;

/// To the assembler a label's address is a kind of branch, whose number is its first word.
pub fn is_label_address(kind: u32) -> bool {
    kind >> 30 != 0
}

fn label_address(to: PhysReg, distance: i64) -> [Instruction; LABEL_ADDRESS_WORDS as usize] {
    [
        Instruction { rd: Some(to.into()), ..Instruction::bare(V9::ReadPc) },
        Instruction::unary(V9::Sethi, SCRATCH, distance & 0xffff_fc00),
        Instruction::new(V9::Or, SCRATCH, SCRATCH, distance & 0x3ff),
        Instruction::new(V9::Sra, SCRATCH, SCRATCH, 0),
        Instruction::new(V9::Add, to, to, SCRATCH),
    ]
}

pub fn write_label_address(bytes: &mut Vec<u8>, kind: u32, distance: i64) {
    let to = PhysReg((kind >> 25 & 31) as u8);
    label_address(to, distance).iter().for_each(|step| bytes.extend(word(step).to_be_bytes()));
}

impl Emitter<'_> {
    pub(super) fn put_sequence(&mut self, instruction: Instruction, implied: &[Operand]) {
        let regs: Vec<Reg> = implied.iter().map(|operand| operand.reg()).collect();
        match (instruction.op, instruction.rd.map(physical), instruction.anchor) {
            (V9::GotBase, Some(to), _) => self.put_got_base(to),
            (V9::LabelAddress, Some(to), Anchor::Label(label)) => self.put_label_address(to, label),
            (V9::AtomicLoop, ..) => self.put_atomic_loop(&instruction, &regs),
            (V9::InlineAsm, ..) => {
                let Source::Imm(number) = instruction.rs2 else {
                    unreachable!("a statement has a number")
                };
                self.put_statement(number as usize, implied)
            }
            (V9::MaskedCas, ..) => self.put_masked_cas(&regs),
            (op, ..) => unreachable!("{op:?} is expanded before emission"),
        }
    }

    /// The table lies after the code, so the distance is positive. Each addend undoes its own place.
    fn put_got_base(&mut self, to: PhysReg) {
        self.put(Instruction { rd: Some(to.into()), ..Instruction::bare(V9::ReadPc) });
        self.put(
            Instruction::unary(V9::Sethi, SCRATCH, 4).taking(Part::PC_HIGH, GLOBAL_OFFSET_TABLE),
        );
        self.put(
            Instruction::new(V9::Add, SCRATCH, SCRATCH, 8)
                .taking(Part::PC_LOW, GLOBAL_OFFSET_TABLE),
        );
        self.put(Instruction::new(V9::Add, to, to, SCRATCH));
    }

    fn put_label_address(&mut self, to: PhysReg, label: keel_ir::Label) {
        let (target, [first, .., extend, add]) = (self.output.label(label), label_address(to, 0));
        self.assembler.branch(word(&first), target);
        if self.assembler.wants_text() {
            let (name, scratch) = (
                LocalName::code(self.output.symbol, target),
                print::register(Some(SCRATCH.into())),
            );
            let [first, extend, add] =
                [first, extend, add].map(|step| self.printer().instruction(&step));
            let high = format!("sethi\t%lm({name}-(.-4)), {scratch}");
            let low = format!("or\t{scratch}, %lo({name}-(.-8)), {scratch}");
            [first, high, low, extend, add].into_iter().for_each(|line| self.assembler.print(line));
        }
    }

    /// Goes back to `again` unless the last comparison found equality, with `seen` as the old value.
    fn put_retry(
        &mut self,
        again: keel_codegen::emit::CodeLabel,
        codes: Codes,
        old: Reg,
        seen: Reg,
    ) {
        let branch = Instruction::bare(V9::Branch).when(Condition { test: test::NOT_EQUAL, codes });
        self.put_branch(branch, Hints::default(), again, false);
        self.put(Instruction::copy(old, seen));
    }

    /// Registers: the old value, a temporary, the address, the operand, and for part of a word its mask.
    fn put_atomic_loop(&mut self, instruction: &Instruction, regs: &[Reg]) {
        let &[old, new, address, operand, ref mask @ ..] = regs else {
            unreachable!("an atomic loop has four registers")
        };
        let is_wide = instruction.rs2 == 8.into();
        let (load, swap, codes) =
            if is_wide { (V9::Ldx, V9::Casx, Codes::Xcc) } else { (V9::Lduw, V9::Cas, Codes::Icc) };
        let update = AtomicOp::ALL[usize::from(instruction.variant)];
        let again = self.assembler.new_label();
        self.put(Instruction::new(load, old, address, 0));
        self.assembler.bind(again);
        self.put(match update {
            AtomicOp::Exchange => Instruction::copy(new, operand),
            AtomicOp::Add => Instruction::new(V9::Add, new, old, operand),
            AtomicOp::Sub => Instruction::new(V9::Sub, new, old, operand),
            AtomicOp::Or => Instruction::new(V9::Or, new, old, operand),
            AtomicOp::Xor => Instruction::new(V9::Xor, new, old, operand),
            _ => Instruction::new(V9::And, new, old, operand),
        });
        if update == AtomicOp::Nand {
            self.put(Instruction::new(V9::XorNot, new, new, ZERO));
        }
        if let &[mask] = mask {
            for (op, other) in [(V9::Xor, old), (V9::And, mask), (V9::Xor, old)] {
                self.put(Instruction::new(op, new, new, other));
            }
        }
        self.put(Instruction::new(swap, new, address, old));
        self.put(Instruction::new(V9::SubCc, ZERO, old, new));
        self.put_retry(again, codes, old, new);
    }

    /// Registers: the old word, a temporary, the address, and the expected value, the new one and
    /// their mask, all in place. It tries again only if the rest of the word has changed.
    fn put_masked_cas(&mut self, regs: &[Reg]) {
        let &[old, seen, address, expected, new, mask] = regs else {
            unreachable!("a masked swap has six registers")
        };
        let again = self.assembler.new_label();
        self.put(Instruction::new(V9::Lduw, old, address, 0));
        self.assembler.bind(again);
        self.put(Instruction::new(V9::AndNot, SCRATCH, old, mask));
        self.put(Instruction::new(V9::Or, seen, SCRATCH, new));
        self.put(Instruction::new(V9::Or, SCRATCH, SCRATCH, expected));
        self.put(Instruction::new(V9::Cas, seen, address, SCRATCH));
        self.put(Instruction::new(V9::Xor, SCRATCH, SCRATCH, seen));
        self.put(Instruction::new(V9::AndNotCc, ZERO, SCRATCH, mask));
        self.put_retry(again, Codes::Icc, old, seen);
    }
}
