//! Instruction selection for AArch64: greedy matching of trees, from each node that is needed.
//!
//! An integer narrower than its register leaves the other bits unspecified, and is computed at 32
//! bits. A `Bool` is 0 or 1 in the whole register.

mod asm;
mod call;
mod condition;
mod float;
mod integer;
mod lanes;
mod memory;
mod named;
mod operand;
mod vector;

use keel_codegen::Error;
use keel_codegen::asm::SelectAsm;
use keel_codegen::lower::{
    self, Extent, Lowering, NarrowIntegers, Select, Widening, exact_size, op_size,
};
use keel_codegen::mir::{
    Address, Anchor, Inst, LiteralData, Operand, Reg, RegClass, RegData, Slot, Traits,
};
use keel_ir::{Function, Op, Type, Value, VectorBits};

use super::features::{BASELINE, SIMD};
use super::instruction::{Instruction, Mem, Reach, extend};
use super::neon;
use super::registers::ZERO;
use super::table::A;

struct Selector<'a> {
    lowering: Lowering<'a>,
    ir: &'a Function,
    /// Where a variadic function keeps its argument registers, once something needs them.
    save_area: Option<Slot>,
}

pub fn run(lowering: Lowering<'_>) -> Result<(), Error> {
    let ir = lowering.ir;
    if ir.all_values().any(|value| ir.ty(value) == Type::F80) {
        return Err(lowering.unsupported("AArch64 has no 80-bit floating-point type"));
    }
    lowering.mir.has_only_general_registers =
        !lowering.features().completed(BASELINE).contains(SIMD);
    let mut selector = Selector { lowering, ir, save_area: None };
    lower::run(&mut selector)?;
    selector.settle_frame_pointer()
}

/// Sets all 64 bits of a register.
fn constant(to: Reg, bits: u64) -> Instruction {
    Instruction::new(A::Constant, if bits >> 32 == 0 { 4 } else { 8 }, [to]).by(bits as i64)
}

impl<'a> Select<'a> for Selector<'a> {
    const INTEGERS: NarrowIntegers = NarrowIntegers {
        has_word_operations: true,
        has_whole_truths: true,
        arrive_extended: false,
    };

    fn lowering(&mut self) -> &mut Lowering<'a> {
        &mut self.lowering
    }

    fn register_for(ty: Type) -> Option<RegData> {
        Some(match ty.is_in_float_register() {
            true => RegData { class: RegClass::Float, size: exact_size(ty) },
            false => RegData { class: RegClass::Integer, size: op_size(ty) },
        })
    }

    fn extent_left_by(
        inst: &Inst,
        operands: &[Operand],
        result: usize,
        extent_of: impl Fn(Reg) -> Extent,
    ) -> Extent {
        super::upper_bits::left_by(inst, operands, result, extent_of)
    }

    fn extend_register(&mut self, to: Reg, from: Reg, widening: Widening) {
        let Widening { from: ty, is_signed, size } = widening;
        let (op, size) = if is_signed { (A::SignedField, size) } else { (A::UnsignedField, 4) };
        self.emit(match (ty, is_signed) {
            (Type::I32, false) => Instruction::new(A::Mov, 4, [to, from]),
            _ => Instruction::new(op, size, [to, from]).formed(ty.bits() as u8 - 1),
        });
    }

    fn materialize(&mut self, to: Reg, leaf: Value) {
        let node = &self.ir[leaf];
        let address_of = |address| Instruction::new(A::AddressOf, 8, [to]).at(address);
        let instruction = match node.op {
            Op::Constant if node.ty.is_vector() => {
                return self.load_literal(
                    to,
                    LiteralData::of_vector(VectorBits::from_bits(node.ty, node.bits())),
                );
            }
            Op::Constant if node.ty.is_float() => {
                self.float_constant(to, exact_size(node.ty), node.bits())
            }
            Op::Constant => constant(to, Self::INTEGERS.number(node) as u64),
            // In data, the address of an indirect function is that which the table has.
            Op::SymbolAddress
                if self.lowering.module.binds_locally(node.symbol())
                    && !self.lowering.module.is_resolved_at_load(node.symbol()) =>
            {
                address_of(Reach::Direct.to(node.symbol()))
            }
            Op::SymbolAddress => address_of(Reach::Got.to(node.symbol())),
            Op::SlotAddress => {
                let start = Address::at(Anchor::Slot(self.lowering.slot(node.slot())), 0);
                return self.aligned_address(to, start, self.ir.slots[node.slot()].align);
            }
            _ => address_of(Address::at(Anchor::Label(node.label()), 0)),
        };
        self.emit(instruction.with(Traits::REMATERIALIZABLE));
    }

    fn load_literal(&mut self, to: Reg, data: LiteralData) {
        let bits = data.bits[0];
        let is_repeated = data.size == 8 || bits.rotate_left(64) == bits;
        match neon::constant(bits as u64).filter(|_| is_repeated) {
            Some(neon) => self.emit_neon(to, neon.with(Traits::REMATERIALIZABLE)),
            None => {
                let load = self.float_literal(to, data.size, bits);
                self.emit(load.with(Traits::REMATERIALIZABLE));
            }
        }
    }

    fn node(&mut self, value: Value) -> Result<(), Error> {
        let node = self.ir[value];
        match node.op {
            Op::InlineAsm => return self.inline_asm(value),
            Op::Instruction | Op::EffectInstruction => return self.named(value),
            Op::Lanewise | Op::LanewiseUnary | Op::Blend | Op::Widen | Op::Narrow => {
                return self.vector(value);
            }
            op if op.has_lanes() => return self.move_lanes(value),
            Op::Add | Op::PtrAdd | Op::Sub => self.add_or_subtract(value),
            Op::And | Op::Or | Op::Xor => self.logical(value),
            Op::Mul => self.multiply(value),
            Op::SMulHigh | Op::UMulHigh => self.multiply_high(value),
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem => self.divide(value),
            Op::Shl | Op::LShr | Op::AShr => self.shift(value),
            Op::RotateLeft => self.rotate(value),
            Op::Neg | Op::Not | Op::ByteSwap | Op::LeadingZeros | Op::TrailingZeros => {
                self.unary(value)
            }
            Op::ZeroExtend | Op::SignExtend => {
                let result = self.result(value);
                self.extend_into(result, node.arg(0), node.op == Op::SignExtend, op_size(node.ty));
            }
            op if op.is_comparison() => self.truth_value(value),
            Op::Select => self.select(value),
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNeg | Op::FAbs | Op::FSqrt => {
                self.float(value)
            }
            Op::FloatConvert | Op::SIntToFloat | Op::FloatToSInt | Op::Bitcast => self.float(value),
            op if op.is_rounding() || matches!(op, Op::FMin | Op::FMax) => self.float(value),
            Op::Load => self.load(value),
            Op::Store => self.store(value),
            Op::AtomicUpdate | Op::CompareExchange => self.atomic(value),
            Op::Fence => self.fence(value),
            Op::Prefetch => self.prefetch(value),
            Op::ThreadLocalAddress => self.thread_local_address(value),
            Op::Alloca | Op::StackSave | Op::StackRestore => self.dynamic_stack(value),
            Op::FrameAddress | Op::ReturnAddress => self.frame_link(value),
            Op::Erase => self.erase(value),
            Op::VaStart => self.va_start(node.arg(0)),
            op => return Err(lower::not_lowered(op)),
        }
        Ok(())
    }

    fn branch(&mut self, truth: Value) {
        self.branch_on(truth);
    }

    fn jump_table(&mut self, index: Value) {
        let address = Address::at(Anchor::Table(self.lowering.jump_table()), 0);
        let table = self
            .compute(Instruction::bare(A::AddressOf).at(address).with(Traits::REMATERIALIZABLE));
        let (index, distance) = (self.reg(index), self.temporary(8));
        self.emit(Instruction::access(
            A::LoadSignedWord,
            [distance],
            Mem::indexed(table, index, extend::NONE, 4),
        ));
        let target = self.compute(Instruction::new(A::Add, 8, [table, distance]));
        self.emit(Instruction::new(A::JumpIndirect, 8, [target]));
    }

    fn indirect_jump(&mut self, address: Value) {
        let target = self.reg(address);
        self.emit(Instruction::new(A::JumpIndirect, 8, [target]));
    }

    fn trap(&mut self) {
        self.emit(Instruction::bare(A::Trap));
    }
}

impl Selector<'_> {
    fn erase(&mut self, value: Value) {
        let [secret, other] = [0, 1].map(|index| self.ir[value].arg(index));
        let (op, operand) =
            if secret == other { (A::And, ZERO.into()) } else { (A::Xor, self.reg(other)) };
        let commutes = if secret == other { Traits::empty() } else { Traits::COMMUTES };
        let instruction = Instruction::new(op, 8, [self.result(value), self.reg(secret), operand]);
        self.emit(instruction.with(Traits::TIED | Traits::ORDERED | commutes));
    }

    fn emit(&mut self, instruction: Instruction) {
        self.emit_with(instruction, &[]);
    }

    fn emit_with(&mut self, instruction: Instruction, implied: &[Operand]) {
        instruction.add_to(&mut self.lowering.mir.code, implied);
    }

    /// Gives an instruction that has only its inputs a new register for its result.
    fn compute(&mut self, instruction: Instruction) -> Reg {
        let result = self.temporary(instruction.size);
        self.compute_into(result, instruction);
        result
    }

    fn compute_into(&mut self, result: Reg, mut instruction: Instruction) {
        instruction.regs.insert(0, result);
        self.emit(instruction);
    }

    /// The same, with the register of the node that it computes.
    fn define(&mut self, value: Value, instruction: Instruction) {
        let result = self.result(value);
        self.compute_into(result, instruction.with(self.lowering.ordering(value)));
    }

    /// For a field in which number 31 is the zero register.
    fn reg_or_zero(&mut self, value: Value) -> Reg {
        let is_zero =
            self.ir.as_constant(value) == Some(0) && !self.ir.ty(value).is_in_float_register();
        if is_zero { ZERO.into() } else { self.reg(value) }
    }
}
