//! Spill code and memory operands, for the register allocator.

use keel_codegen::instruction_info::{InstructionInfo, OperandMask, RegisterFile};
use keel_codegen::mir::{Address, Anchor, Code, Inst, Operand, PhysReg, Reg, Traits};

use super::X64;
use super::instruction::{Arg, Condition, Instruction, Mem, Operands};
use super::registers::{REGISTERS, is_xmm};
use super::table::{Access, Encoding, Memory, X};

/// The instruction that moves `size` bytes between a register and memory that is aligned for them.
pub fn move_op(is_float: bool, size: u8) -> X {
    match (is_float, size) {
        (false, _) => X::Mov,
        (true, 16) => X::MovAligned,
        // Not every frame can be realigned.
        (true, 32) => X::MovUnaligned,
        (true, _) => X::MovScalar,
    }
}

pub fn memory_at(address: Address) -> Mem {
    Mem::at(address.anchor).plus(address.displacement)
}

fn replace(inst: &mut Inst, operands: &mut Vec<Operand>, new: &Instruction) {
    let mut packed = Operands::new();
    packed.extend(Instruction::unpack(inst, operands).1.iter().copied());
    let implied = packed.len();
    *inst = new.pack(&mut packed);
    packed.rotate_left(implied);
    operands.clear();
    operands.extend(packed);
}

/// The instruction with the operands in `mask` in memory, and how many bytes it accesses there.
fn folded(
    inst: &Inst,
    operands: &[Operand],
    mask: OperandMask,
    mem: Mem,
) -> Option<(Instruction, u8)> {
    let row = X::of(inst.opcode)?.row();
    let (mut new, _) = Instruction::unpack(inst, operands);
    if row.memory != Memory::Allowed
        || new.memory().is_some()
        || inst.is(Traits::LEAVES | Traits::ORDERED) && !inst.is(Traits::CALL)
    {
        return None;
    }
    let mut mask = mask;
    if let (Arg::Tied(result, first), Arg::Reg(second)) = (new.destination, new.source)
        && row.traits.contains(Traits::COMMUTES)
        && (mask == 0b010 || mask == 0b101 && inst.is(Traits::TIED))
    {
        (new.destination, new.source) = (Arg::Tied(result, second), Arg::Reg(first));
        new.condition = if row.conditional { new.condition.inverse() } else { new.condition };
        mask ^= 0b110;
    }
    let (destination, source) =
        if matches!(new.destination, Arg::Tied(..)) { (0b011, 0b100) } else { (0b01, 0b10) };
    if new.op == X::Test && mask == destination | source {
        return Some((Instruction::new(X::Cmp, new.size, mem, Arg::Imm(0)), new.size));
    }
    let to_reg = row.encoding.has_register_destination();
    let is_long_immediate = matches!(new.source, Arg::Imm(value) if i32::try_from(value).is_err());
    if mask == destination && new.destination.reg().is_some() && !to_reg && !is_long_immediate {
        new.destination = mem.into();
        Some((new, row.destination.bytes(new.size)))
    } else if mask == source
        && new.source.reg().is_some()
        && !matches!(row.encoding, Encoding::FromReg(_))
    {
        if new.op == X::Test {
            return Some((Instruction::new(X::Test, new.size, mem, new.destination), new.size));
        }
        new.source = mem.into();
        Some((new, row.source.bytes(new.size)))
    } else {
        None
    }
}

impl InstructionInfo for X64 {
    fn registers(&self) -> &'static RegisterFile {
        &REGISTERS
    }

    fn mnemonic(&self, inst: &Inst) -> String {
        let op = X::of(inst.opcode).expect("an instruction of x86-64");
        let (size, condition) = (inst.size, Condition(inst.condition));
        super::print::Mnemonic { op, size, condition, has_avx: size == 32 }.to_string()
    }

    fn address_base(&self, inst: &Inst, operands: &[Operand]) -> Option<Reg> {
        inst.address.has_base.then(|| Instruction::unpack(inst, operands).0.memory()?.base)?
    }

    fn load(&self, code: &mut Code, to: PhysReg, from: Address, size: u8) {
        Instruction::new(move_op(is_xmm(to), size), size, to, memory_at(from)).add_to(code, &[]);
    }

    fn store(&self, code: &mut Code, to: Address, from: PhysReg, size: u8) {
        Instruction::new(move_op(is_xmm(from), size), size, memory_at(to), from).add_to(code, &[]);
    }

    fn swap(&self, code: &mut Code, a: PhysReg, b: PhysReg, size: u8) {
        if is_xmm(a) {
            for (to, from) in [(a, b), (b, a), (a, b)] {
                Instruction::new(X::Xorps, size.max(16), to, from).add_to(code, &[]);
            }
        } else {
            Instruction::new(X::Xchg, 8, a, b).add_to(code, &[Operand::write(b)]);
        }
    }

    fn can_fold(&self, inst: &Inst, operands: &[Operand], mask: OperandMask, size: u8) -> bool {
        folded(inst, operands, mask, Mem::at(Anchor::None)).is_some_and(|(new, bytes)| {
            // A narrower store would leave stale bytes where a register would have zeros.
            let stores =
                matches!(new.destination, Arg::Mem(_)) && new.op.row().access != Access::Read;
            if stores { bytes == size } else { bytes <= size }
        })
    }

    fn fold(
        &self,
        inst: &mut Inst,
        operands: &mut Vec<Operand>,
        mask: OperandMask,
        address: Address,
    ) {
        let (new, _) = folded(inst, operands, mask, memory_at(address)).expect("a promised fold");
        replace(inst, operands, &new);
    }

    fn untie(&self, inst: &mut Inst, operands: &mut Vec<Operand>) -> bool {
        let (old, _) = Instruction::unpack(inst, operands);
        let Arg::Tied(result, input) = old.destination else { return false };
        let sum = match (old.op, old.source) {
            _ if inst.is(Traits::ORDERED) => return false,
            (X::Add, Arg::Imm(addend)) => Mem::based(input).plus(addend as i32),
            (X::Add, Arg::Reg(addend)) => Mem::based(input).indexed(addend, 1),
            (X::Shl, Arg::Imm(1)) => Mem::based(input).indexed(input, 1),
            (X::Shl, Arg::Imm(count @ 2..=3)) => Mem::at(Anchor::None).indexed(input, 1 << count),
            _ => return false,
        };
        replace(inst, operands, &Instruction::new(X::Lea, old.size, result, sum));
        true
    }

    fn commute(&self, inst: &mut Inst) {
        if inst.is(Traits::READS_FLAGS) {
            inst.condition = Condition(inst.condition).inverse().0;
        }
    }
}
