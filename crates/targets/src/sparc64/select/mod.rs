//! Instruction selection for SPARC V9.
//!
//! An integer narrower than its register leaves the other bits unspecified, except where
//! they are known. A `Bool` is 0 or 1 in the whole register. Every symbol is reached through
//! the global offset table, whose address a function computes once if it needs it.

mod address;
mod asm;
mod atomic;
mod call;
mod condition;
mod float;
mod integer;

use keel_codegen::Error;
use keel_codegen::asm::SelectAsm;
use keel_codegen::lower::{self, Extent, Lowering, NarrowIntegers, Select, Widening};
use keel_codegen::mir::{Anchor, Inst, Operand, Reg, RegClass, RegData, Slot, Traits};
use keel_ir::{Block, Function, Op, Type, Value};

use super::instruction::{Instruction, Source, fits_immediate};
use super::registers::{FP, SCRATCH, ZERO};
use super::table::V9;

struct Selector<'a> {
    lowering: Lowering<'a>,
    ir: &'a Function,
    makes_calls: bool,
    reads_variadic_arguments: bool,
    /// The address of the global offset table, once something needs it.
    got: Option<Reg>,
    /// The memory through which values pass between integer and floating-point registers.
    crossing: Option<Slot>,
    /// The symbols whose addresses the current block computes once, at its start.
    shared_addresses: Vec<(Value, Reg)>,
}

/// Says whether the function makes a call that comes back.
pub fn run(lowering: Lowering<'_>) -> Result<bool, Error> {
    let ir = lowering.ir;
    // This also keeps the frame from being shrink-wrapped, which a window cannot be.
    lowering.mir.reserved.insert(SCRATCH);
    let mut selector = Selector {
        lowering,
        ir,
        makes_calls: false,
        reads_variadic_arguments: false,
        got: None,
        crossing: None,
        shared_addresses: Vec::new(),
    };
    lower::run(&mut selector)?;
    Ok(selector.makes_calls)
}

impl<'a> Select<'a> for Selector<'a> {
    const INTEGERS: NarrowIntegers = NarrowIntegers {
        has_word_operations: false,
        has_whole_truths: true,
        arrive_extended: true,
    };

    fn lowering(&mut self) -> &mut Lowering<'a> {
        &mut self.lowering
    }

    fn register_for(ty: Type) -> Option<RegData> {
        Some(match ty {
            _ if ty.is_float() => RegData { class: RegClass::Float, size: ty.bytes() as u8 },
            _ => RegData { class: RegClass::Integer, size: 8 },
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
        let unused = 32 - i64::from(widening.from.bits());
        let instruction = match (widening.from, widening.is_signed) {
            (Type::Bool, true) => Instruction::new(V9::Sub, to, ZERO, from),
            (Type::Bool, false) => Instruction::new(V9::And, to, from, 1),
            (Type::I8, false) => Instruction::new(V9::And, to, from, 0xff),
            (_, is_signed) => {
                let at_top = if unused == 0 { from } else { self.compute(V9::Sll, from, unused) };
                Instruction::new(if is_signed { V9::Sra } else { V9::Srl }, to, at_top, unused)
            }
        };
        self.emit(instruction);
    }

    fn materialize(&mut self, to: Reg, leaf: Value) {
        let node = &self.ir[leaf];
        match node.op {
            Op::Constant if node.ty.is_float() => self.float_constant(to, node.ty, node.bits()),
            Op::Constant => self.set(to, Self::INTEGERS.number(node)),
            Op::SymbolAddress => self.linked_address(to, Anchor::Symbol(node.symbol(), 0)),
            Op::SlotAddress => self.slot_address(to, node.slot()),
            _ => {
                let address = Instruction {
                    anchor: Anchor::Label(node.label()),
                    ..Instruction::unary(V9::LabelAddress, to, 0)
                };
                self.emit(address.with(Traits::REMATERIALIZABLE));
            }
        }
    }

    fn begin_block(&mut self, block: Block) {
        if let Some(got) = self.got.filter(|_| block == Block::ENTRY) {
            self.emit(Instruction::unary(V9::GotBase, got, 0));
        }
        for (symbol, reg) in std::mem::take(&mut self.shared_addresses) {
            self.materialize(reg, symbol);
        }
    }

    fn node(&mut self, value: Value) -> Result<(), Error> {
        let node = self.ir[value];
        if node.ty == Type::F80 || node.args().iter().any(|&arg| self.ir.ty(arg) == Type::F80) {
            return Err(self.lowering.unsupported("SPARC has no 80-bit floating point"));
        }
        match node.op {
            Op::InlineAsm => {
                // A template may name any register of the window.
                self.lowering.mir.reserved.insert(FP);
                return self.inline_asm(value);
            }
            Op::Add | Op::PtrAdd => self.add(value),
            Op::Sub => self.binary(V9::Sub, value),
            Op::Mul => self.multiply(value),
            Op::And | Op::Or | Op::Xor => self.bitwise(value),
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem => self.divide(value),
            Op::Shl | Op::LShr | Op::AShr => self.shift(value),
            Op::Neg | Op::Not => self.unary(value),
            Op::ZeroExtend | Op::SignExtend => {
                let result = self.result(value);
                self.extend_into(result, node.arg(0), node.op == Op::SignExtend);
            }
            op if op.is_comparison() => self.truth_value(value),
            Op::Select => self.select(value),
            Op::FAdd
            | Op::FSub
            | Op::FMul
            | Op::FDiv
            | Op::FNeg
            | Op::FAbs
            | Op::FSqrt
            | Op::FloatConvert => self.float_arithmetic(value),
            Op::SIntToFloat | Op::FloatToSInt | Op::Bitcast => self.change_class(value),
            Op::Load => self.load(value),
            Op::Store => self.store(value),
            Op::AtomicUpdate | Op::CompareExchange => self.atomic(value),
            Op::Fence => self.fence(node.access().ordering),
            Op::Prefetch => self.prefetch(value),
            Op::ThreadLocalAddress => self.thread_local_address(value),
            Op::Alloca
            | Op::StackSave
            | Op::StackRestore
            | Op::FrameAddress
            | Op::ReturnAddress => self.stack_operation(value),
            Op::StackGuard => self.stack_guard(value),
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
        let (index, table) = (self.operand(index), self.temporary(8));
        let anchor = Anchor::Table(self.lowering.jump_table());
        self.linked_address(table, anchor);
        let offset = self.compute(V9::Sllx, index, 2);
        let distance = self.compute(V9::Ldsw, table, offset);
        self.emit(Instruction::reading(V9::JumpIndirect, table, distance));
    }

    fn indirect_jump(&mut self, address: Value) {
        let target = self.operand(address);
        self.emit(Instruction::reading(V9::JumpIndirect, target, 0));
    }

    fn trap(&mut self) {
        self.emit(Instruction::bare(V9::Trap));
    }
}

impl Selector<'_> {
    fn erase(&mut self, value: Value) {
        let [secret, other] = [0, 1].map(|index| self.ir[value].arg(index));
        let (result, erased) = (self.result(value), self.reg(secret));
        let instruction = match secret == other {
            true => Instruction::new(V9::And, result, erased, 0),
            false => Instruction::new(V9::Xor, result, erased, self.reg(other)),
        };
        self.emit(instruction.with(Traits::TIED | Traits::ORDERED));
    }

    fn emit(&mut self, instruction: Instruction) {
        self.emit_with(instruction, &[]);
    }

    fn emit_with(&mut self, instruction: Instruction, implied: &[Operand]) {
        instruction.add_to(&mut self.lowering.mir.code, implied);
    }

    /// A new register with the result of one instruction.
    fn compute(&mut self, op: V9, rs1: impl Into<Reg>, rs2: impl Into<Source>) -> Reg {
        let result = self.temporary(8);
        self.emit(Instruction::new(op, result, rs1, rs2));
        result
    }

    fn set(&mut self, to: Reg, number: i64) {
        self.emit(Instruction::unary(V9::Set, to, number).with(Traits::REMATERIALIZABLE));
    }

    /// A number as a second source, in a register if it does not fit the instruction.
    fn number(&mut self, number: i64) -> Source {
        if fits_immediate(number) {
            return number.into();
        }
        let reg = self.temporary(8);
        self.set(reg, number);
        reg.into()
    }

    /// An integer constant that fits an instruction.
    fn immediate(&self, value: Value) -> Option<i64> {
        let node =
            Some(&self.ir[value]).filter(|node| node.op == Op::Constant && !node.ty.is_float())?;
        Some(Self::INTEGERS.number(node)).filter(|&number| fits_immediate(number))
    }

    /// A register that holds a value. Zero needs none of its own.
    fn operand(&mut self, value: Value) -> Reg {
        if self.immediate(value) == Some(0) {
            return ZERO.into();
        }
        self.shared_address(value).unwrap_or_else(|| self.reg(value))
    }

    fn source(&mut self, value: Value) -> Source {
        self.immediate(value).map_or_else(|| self.operand(value).into(), Source::Imm)
    }
}
