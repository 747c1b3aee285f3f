//! Instruction selection for x86-64: greedy matching of trees, from each node that is needed.
//!
//! An integer narrower than its register leaves the other bits unspecified, and is computed at 32
//! bits. A `Bool` is 0 or 1 in the low byte. Truncation is therefore free, and so is extension where
//! the upper bits are known.

mod address;
mod asm;
mod call;
mod carries;
mod condition;
mod extensions;
mod float;
mod frame;
mod integer;
mod lanes;
mod memory;
mod named;
mod vector;
mod x87;

use keel_codegen::Error;
use keel_codegen::asm::SelectAsm;
use keel_codegen::lower::{
    self, Extent, Lowering, NarrowIntegers, Select, Widening, exact_size, op_size,
};
use keel_codegen::mir::{Anchor, Inst, LiteralData, Operand, Reg, RegClass, RegData, Slot, Traits};
use keel_ir::{Block, Features, Function, Op, Type, Value};

use super::features::{AVX, BASELINE, SSE2, X87};
use super::instruction::{Arg, Instruction, Mem, runtime};
use super::table::X;

/// What a selection reuses from the one before.
#[derive(Default)]
pub struct Buffers {
    homes: x87::Homes,
    /// Whether the last function has a `V256`.
    pub has_wide_vectors: bool,
}

impl Buffers {
    /// The slots in which the last function keeps values of the type `F80`.
    pub fn x87_homes(&self) -> Vec<Slot> {
        let homes = self.homes.iter().filter(|(purpose, _)| **purpose != x87::Purpose::Scratch);
        homes.map(|(_, &slot)| slot).collect()
    }
}

struct Selector<'a> {
    lowering: Lowering<'a>,
    ir: &'a Function,
    buffers: &'a mut Buffers,
    /// Beyond the baseline.
    features: Features,
    has_avx: bool,
    /// Where a variadic function keeps its argument registers, once something needs them.
    save_area: Option<Slot>,
    /// Under Microsoft's convention, it keeps them in their slots.
    reads_home_slots: bool,
    /// Divisions and products that are yet to be selected, each with a later one whose result it gives too.
    delegated: Vec<(Value, Value)>,
}

pub fn run<'a>(lowering: Lowering<'a>, buffers: &'a mut Buffers) -> Result<(), Error> {
    let ir = lowering.ir;
    buffers.homes.clear();
    let features = super::features::usable(lowering.features());
    let complete = features.completed(BASELINE);
    lowering.mir.has_only_general_registers = !complete.contains(SSE2);
    if !complete.contains(X87)
        && let Some(value) = ir.all_values().find(|&value| ir.ty(value) == Type::F80)
    {
        return Err(Error::unsupported(
            "this needs the x87, which is switched off",
            ir.location(value),
        ));
    }
    let has_avx = features.contains(AVX);
    buffers.has_wide_vectors = has_avx && ir.all_values().any(|value| ir.ty(value) == Type::V256);
    let mut selector = Selector {
        lowering,
        ir,
        buffers,
        features,
        has_avx,
        save_area: None,
        reads_home_slots: false,
        delegated: Vec::new(),
    };
    selector.lowering.mir.is_naked = selector.attributes().naked;
    lower::run(&mut selector)?;
    selector.settle_frame()
}

impl<'a> Select<'a> for Selector<'a> {
    const INTEGERS: NarrowIntegers = NarrowIntegers {
        has_word_operations: true,
        has_whole_truths: false,
        arrive_extended: false,
    };

    fn lowering(&mut self) -> &mut Lowering<'a> {
        &mut self.lowering
    }

    fn register_for(ty: Type) -> Option<RegData> {
        match ty {
            Type::F80 => None,
            _ if ty.is_in_float_register() => {
                Some(RegData { class: RegClass::Float, size: exact_size(ty) })
            }
            _ => Some(RegData { class: RegClass::Integer, size: op_size(ty) }),
        }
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
        self.emit(match widening.is_signed {
            true => {
                Instruction::new(memory::sign_extension(widening.from), widening.size, to, from)
            }
            false => Instruction::new(memory::zero_extension(widening.from), 4, to, from),
        });
    }

    fn materialize(&mut self, to: Reg, leaf: Value) {
        let node = &self.ir[leaf];
        if let Some(bits) = self.ir.vector_constant(leaf).filter(|_| node.ty.is_in_float_register())
        {
            return self.vector_constant(to, bits);
        }
        let instruction = match node.op {
            Op::Constant => integer::constant(to, Self::INTEGERS.number(node) as u64),
            Op::SymbolAddress => self.symbol_address(to, node.symbol()),
            Op::SlotAddress => return self.slot_address(to, node.slot()),
            _ => Instruction::new(X::Lea, 8, to, Mem::at(Anchor::Label(node.label()))),
        };
        self.emit(instruction.with(Traits::REMATERIALIZABLE));
    }

    fn load_literal(&mut self, to: Reg, data: LiteralData) {
        self.load_constant(to, data);
    }

    fn begin_block(&mut self, block: Block) {
        if block != Block::ENTRY {
            self.receive_x87_params(block);
        }
    }

    fn pass_in_memory(&mut self, param: Value, argument: Value) {
        self.pass_x87_argument(param, argument);
    }

    fn node(&mut self, value: Value) -> Result<(), Error> {
        let node = self.ir[value];
        match node.op {
            Op::InlineAsm => return self.inline_asm(value),
            Op::Instruction | Op::EffectInstruction => return self.named(value),
            _ if self.features != Features::NONE && self.with_extensions(value) => {}
            op if op.has_lanes() => return self.vector(value),
            _ if self.is_x87(&node) => self.x87(value),
            Op::Add | Op::Sub if self.step_with_carries(value) => {}
            Op::Or if node.ty == Type::Bool && self.leave_carry_to_step(value) => {}
            Op::Add | Op::PtrAdd => self.add(value),
            Op::Sub => self.subtract(value),
            Op::And => self.and(value),
            Op::Or => self.binary(X::Or, value),
            Op::Xor => self.binary(X::Xor, value),
            Op::Mul => self.multiply(value),
            Op::SMulHigh | Op::UMulHigh => self.multiply_high(value),
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem => self.divide(value),
            Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft => self.shift(value),
            Op::Neg | Op::Not | Op::ByteSwap => self.unary(value),
            Op::LeadingZeros | Op::TrailingZeros | Op::PopCount => self.count_bits(value),
            Op::ZeroExtend | Op::SignExtend => {
                let result = self.result(value);
                self.extend_into(result, node.arg(0), node.op == Op::SignExtend, op_size(node.ty));
            }
            op if op.is_comparison() => self.truth_value(value),
            Op::Select => self.select(value),
            Op::FAdd => self.binary(X::FAdd, value),
            Op::FSub => self.binary(X::FSub, value),
            Op::FMul => self.binary(X::FMul, value),
            Op::FDiv => self.binary(X::FDiv, value),
            Op::FNeg | Op::FAbs => self.change_sign(value),
            Op::FSqrt | Op::FloatConvert | Op::SIntToFloat | Op::FloatToSInt => {
                self.float_unary(value)
            }
            op if op.is_rounding() => return self.round(value),
            Op::Bitcast => self.bitcast(value),
            Op::Load => self.load(value),
            Op::Store => self.store(value),
            Op::AtomicUpdate => self.atomic_update(value),
            Op::CompareExchange => self.compare_exchange(value),
            Op::Fence => self.fence(value),
            Op::Prefetch => self.prefetch(value),
            Op::ThreadLocalAddress => self.thread_local_address(value),
            Op::Alloca | Op::StackSave | Op::StackRestore => self.dynamic_stack(value),
            Op::FrameAddress | Op::ReturnAddress => self.frame_link(value),
            Op::StackGuard => {
                let load = Instruction::new(X::Mov, 8, self.result(value), runtime::stack_guard());
                self.emit(load.with(Traits::ORDERED));
            }
            Op::Erase => self.erase(value),
            Op::VaStart => self.va_start(node.arg(0)),
            op => return Err(lower::not_lowered(op)),
        }
        Ok(())
    }

    fn branch(&mut self, truth: Value) {
        let condition = self.condition(truth);
        self.emit(Instruction::bare(X::Branch).when(condition));
    }

    fn jump_table(&mut self, index: Value) {
        let index = self.reg(index);
        let (table, anchor) = (self.temporary(8), Anchor::Table(self.lowering.jump_table()));
        self.emit(
            Instruction::new(X::Lea, 8, table, Mem::at(anchor)).with(Traits::REMATERIALIZABLE),
        );
        let distance = self.compute(X::MovSignLong, 8, Mem::based(table).indexed(index, 4));
        let target = self.modify(X::Add, 8, distance, table);
        self.emit(Instruction::unary(X::JumpInTable, 8, target));
    }

    fn indirect_jump(&mut self, address: Value) {
        let target = self.reg_or_memory(address, 8);
        self.emit(Instruction::unary(X::JumpIndirect, 8, target));
    }

    fn trap(&mut self) {
        self.emit(Instruction::bare(X::Ud2));
    }
}

impl Selector<'_> {
    fn emit(&mut self, instruction: Instruction) {
        self.emit_with(instruction, &[]);
    }

    fn emit_with(&mut self, instruction: Instruction, implied: &[Operand]) {
        Instruction { has_avx: self.has_avx, ..instruction }
            .add_to(&mut self.lowering.mir.code, implied);
    }

    fn float_temporary(&mut self, size: u8) -> Reg {
        self.lowering.mir.new_reg(RegClass::Float, size)
    }

    /// A new register with the result of an instruction that only writes it.
    fn compute(&mut self, op: X, size: u8, source: impl Into<Arg>) -> Reg {
        let result = self.temporary(size);
        self.emit(Instruction::new(op, size, result, source));
        result
    }

    /// A new register with the result of an instruction that modifies `input`.
    fn modify(&mut self, op: X, size: u8, input: Reg, source: impl Into<Arg>) -> Reg {
        let result = self.temporary(size);
        self.emit(Instruction::new(op, size, Arg::Tied(result, input), source));
        result
    }

    fn erase(&mut self, value: Value) {
        let [secret, other] = [0, 1].map(|index| self.ir[value].arg(index));
        let destination = Arg::Tied(self.result(value), self.reg(secret));
        let instruction = match secret == other {
            true => Instruction::new(X::And, 4, destination, Arg::Imm(0)),
            false => Instruction::new(X::Xor, 8, destination, self.reg(other)),
        };
        self.emit(instruction.with(Traits::ORDERED));
    }

    /// An integer constant that fits an instruction's immediate field.
    fn immediate(&self, value: Value) -> Option<i64> {
        match self.ir.ty(value) {
            Type::Bool => self.ir.as_constant(value).map(|bit| bit as i64),
            ty if ty.is_in_float_register() => None,
            _ => self.ir.as_signed(value).filter(|&number| i32::try_from(number).is_ok()),
        }
    }

    fn is_memory_operand(&self, value: Value, size: u8) -> bool {
        self.lowering.is_foldable_load(value) && exact_size(self.ir.ty(value)) == size
    }

    /// The operand for an instruction that reads `size` bytes of `value` and takes no immediate.
    fn reg_or_memory(&mut self, value: Value, size: u8) -> Arg {
        if self.is_memory_operand(value, size) {
            return self.accessed(value).into();
        }
        match self.literal_operand(value) {
            Some(literal) => literal.into(),
            None => self.reg(value).into(),
        }
    }

    fn operand(&mut self, value: Value, size: u8) -> Arg {
        self.immediate(value).map_or_else(|| self.reg_or_memory(value, size), Arg::Imm)
    }
}
