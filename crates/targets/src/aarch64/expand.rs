//! The instructions that stand for several, and those whose offset turns out not to fit.

use keel_codegen::asm::EmitAsm;
use keel_codegen::mir::{Address, Anchor, Operand, PhysReg};
use keel_compiled::fixup::Aarch64;
use keel_compiled::{AssemblyName, Fixup, RelocationTarget};
use keel_ir::{AtomicOp, Symbol};

use super::emit::Emitter;
use super::encode::{Local, NOP, fits};
use super::immediates;
use super::instruction::{Condition, Instruction, Mem, Reach, extend};
use super::registers::{SCRATCH, SECOND_SCRATCH, ZERO, is_vector, x};
use super::table::{A, Tail};

/// Which of a byte's, a halfword's and a larger access's instruction serves this size.
pub fn by_size(size: u8, ops: [A; 3]) -> A {
    ops[size.ilog2().min(2) as usize]
}

impl Emitter<'_> {
    pub fn expand(&mut self, instruction: Instruction, operands: &[Operand]) {
        let Instruction { op, size, immediate, address, .. } = instruction;
        let register = |position| instruction.register(position);
        match op {
            A::Constant => self.put_constant(register(0), immediate, size),
            A::Offset => {
                let (base, offset) = self
                    .stack
                    .resolve(address)
                    .unwrap_or_else(|| (register(1), address.displacement));
                self.put_offset(register(0), base, offset.into());
            }
            A::AddressOf => self.put_address(register(0), address),
            A::FConstant => {
                self.put(Instruction::new(A::PageOf, 8, [SCRATCH]).at(address));
                self.put(Instruction::transfer(
                    false,
                    register(0),
                    size,
                    Mem::on(address, SCRATCH),
                ));
            }
            A::VectorSelect => {
                let keep = self.assembler.new_label();
                self.put_local(Local::on_flags(instruction.condition.inverse()), keep);
                self.put_copy(register(0), register(2), size);
                self.assembler.bind(keep);
            }
            A::AtomicUpdate | A::CompareExchange => self.put_atomic_loop(&instruction),
            A::CallDescriptor if Reach::of(address.anchor) == Reach::GeneralDynamic => {
                self.put(Instruction::new(A::PageOf, 8, [x(0)]).at(address));
                self.put(Instruction::new(A::AddAddressBits, 8, [x(0), x(0)]).at(address));
                self.put(Instruction::bare(A::Call).at(Address::at(Anchor::Runtime(0, 0), 0)));
                // Room for what the linker puts in place of the call.
                self.put(Instruction::bare(A::Nop));
            }
            A::CallDescriptor => {
                self.put(Instruction::new(A::PageOf, 8, [x(0)]).at(address));
                self.put(Instruction::access(A::LoadLong, [x(1)], Mem::on(address, x(0))));
                self.put(Instruction::new(A::AddAddressBits, 8, [x(0), x(0)]).at(address));
                self.put(Instruction::new(A::CallIndirect, 8, [x(1)]).at(address));
            }
            A::InlineAsm => self.put_inline_asm(immediate as usize, operands),
            _ if matches!(op.row().tail, Tail::Memory(_) | Tail::Pair(_)) => {
                self.put_access(instruction)
            }
            _ => self.put(instruction),
        }
    }

    pub fn put_copy(&mut self, to: PhysReg, from: PhysReg, size: u8) {
        self.put(match size {
            _ if !is_vector(to) => Instruction::new(A::Mov, size.clamp(4, 8), [to, from]),
            16 => Instruction::new(A::VectorOr, size, [to, from, from]),
            _ => Instruction::new(A::FMov, size, [to, from]),
        });
    }

    fn put_constant(&mut self, to: PhysReg, value: i64, size: u8) {
        for (op, immediate, position) in immediates::steps(value, size) {
            self.put(Instruction::new(op, size, [to]).by(immediate).formed(position));
        }
    }

    /// Either register may be the stack pointer.
    pub fn put_offset(&mut self, to: PhysReg, mut from: PhysReg, offset: i64) {
        if offset.abs() >= 1 << 24 {
            self.put_constant(SCRATCH, offset, 8);
            return self.put(
                Instruction::new(A::AddExtended, 8, [to, from, SCRATCH]).formed(extend::NONE),
            );
        }
        let op = if offset < 0 { A::SubImmediate } else { A::AddImmediate };
        let (high, low) = (offset.abs() & !0xfff, offset.abs() & 0xfff);
        if high != 0 {
            self.put(Instruction::new(op, 8, [to, from]).by(high));
            from = to;
        }
        if low != 0 || from != to {
            self.put(Instruction::new(op, 8, [to, from]).by(low));
        }
    }

    fn put_address(&mut self, to: PhysReg, address: Address) {
        if let Anchor::Label(label) = address.anchor {
            return self.put_local(Local::address(to), self.output.label(label));
        }
        if let Anchor::Symbol(symbol, _) = address.anchor
            && self.output.module.is_far(symbol)
            && Reach::of(address.anchor) == Reach::Direct
        {
            return self.put_absolute_address(to, symbol);
        }
        self.put(Instruction::new(A::PageOf, 8, [to]).at(address));
        self.put(match Reach::of(address.anchor) {
            Reach::Direct => Instruction::new(A::AddAddressBits, 8, [to, to]).at(address),
            _ => Instruction::access(A::LoadLong, [to], Mem::on(address, to)),
        });
    }

    fn put_absolute_address(&mut self, to: PhysReg, symbol: Symbol) {
        const MOVZ: u32 = 0xd280_0000;
        const MOVK: u32 = 0xf280_0000;
        let name = AssemblyName(self.output.module.symbols[symbol].name());
        for quarter in (0..4).rev() {
            let (mnemonic, bits, unchecked) =
                if quarter == 3 { ("movz", MOVZ, "") } else { ("movk", MOVK, "_nc") };
            self.assembler.relocate(
                Fixup::Aarch64(Aarch64::Quarter(quarter)),
                RelocationTarget::Symbol(symbol),
                0,
            );
            self.assembler
                .bytes
                .extend((bits | u32::from(quarter) << 21 | u32::from(to.0)).to_le_bytes());
            self.assembler
                .print(format_args!("{mnemonic}\tx{}, #:abs_g{quarter}{unchecked}:{name}", to.0));
        }
    }

    fn put_access(&mut self, mut instruction: Instruction) {
        let row = instruction.op.row();
        let (mut base, mut offset) = match self.stack.resolve(instruction.address) {
            Some(place) => place,
            None if instruction.address.anchor != Anchor::None
                || instruction.address.scale != 0 =>
            {
                return self.put(instruction);
            }
            None => (instruction.register(row.fields.len()), instruction.address.displacement),
        };
        if !fits(row.tail, offset) {
            let rest = if fits(row.tail, offset & 0xfff) { offset & 0xfff } else { 0 };
            self.put_offset(SCRATCH, base, (offset - rest).into());
            (base, offset) = (SCRATCH, rest);
        }
        instruction.regs.truncate(row.fields.len());
        instruction.regs.push(base.into());
        self.put(instruction.at(Mem::based(base, offset).address));
    }

    /// Repeats until no other processor has touched the memory between the load and the store.
    fn put_atomic_loop(&mut self, instruction: &Instruction) {
        let [old, address, operand] = [0, 1, 2].map(|position| instruction.register(position));
        let (size, width) = (instruction.size, instruction.size.max(4));
        let (again, done) = (self.assembler.new_label(), self.assembler.new_label());
        self.assembler.bind(again);
        self.put(Instruction::new(
            by_size(size, [A::ReserveByte, A::ReserveHalf, A::Reserve]),
            width,
            [old, address],
        ));
        let new = if instruction.op == A::CompareExchange {
            self.put(
                Instruction::new(A::CmpExtended, width, [old, operand])
                    .formed(extend::of(size.into(), false)),
            );
            self.put_local(Local::on_flags(Condition::NOT_EQUAL), done);
            instruction.register(3)
        } else {
            self.put_update(AtomicOp::ALL[usize::from(instruction.form)], width, old, operand)
        };
        self.put(Instruction::new(
            by_size(size, [A::CommitByte, A::CommitHalf, A::Commit]),
            width,
            [SECOND_SCRATCH, new, address],
        ));
        self.put_local(Local::on_register(SECOND_SCRATCH, 4, Condition::NOT_EQUAL), again);
        self.assembler.bind(done);
    }

    /// Computes the value that an atomic update stores, and gives its register.
    fn put_update(
        &mut self,
        update: AtomicOp,
        size: u8,
        old: PhysReg,
        operand: PhysReg,
    ) -> PhysReg {
        let op = match update {
            AtomicOp::Exchange => return operand,
            AtomicOp::Add => A::Add,
            AtomicOp::Sub => A::Sub,
            AtomicOp::Or => A::Or,
            AtomicOp::Xor => A::Xor,
            _ => A::And,
        };
        self.put(Instruction::new(op, size, [SCRATCH, old, operand]));
        if update == AtomicOp::Nand {
            self.put(Instruction::new(A::OrNot, size, [SCRATCH, ZERO, SCRATCH]));
        }
        SCRATCH
    }

    fn put_inline_asm(&mut self, number: usize, operands: &[Operand]) {
        self.put_statement(number, operands);
        // The assembler will not lengthen a branch, so those across this text allow for a word a line.
        if self.assembler.needs_assembler {
            let lines = 0..self.output.function.statements[number].line_count();
            self.assembler.bytes.extend(lines.flat_map(|_| NOP.to_le_bytes()));
        }
    }
}
