//! `f80`, on the x87 stack.
//!
//! The stack is empty between statements. An expression is evaluated on it as a tree; a value with
//! several uses, or one that a later block needs, has a *home* in the frame.

use std::collections::BTreeMap;

use keel_codegen::lower::Select;
use keel_codegen::mir::{Anchor, Slot, SlotData};
use keel_ir::{Block, Node, Op, Type, Value, fold};

use super::{Selector, exact_size};
use crate::x86_64::instruction::{Arg, Condition, Instruction, Mem};
use crate::x86_64::instruction_info::move_op;
use crate::x86_64::table::X;

/// A tree this deep cannot overflow the eight registers, even as the second of two.
const DEPTH_LIMIT: u32 = 5;

/// The bits of the control word that make conversions round toward zero.
const TRUNCATE: i64 = 0x0c00;

/// What a slot is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Home(Value),
    /// Edges leave a parameter's next value here, since its present one may still be needed.
    Arriving(Value),
    /// For moves to and from the other registers.
    Scratch,
}

pub type Homes = BTreeMap<Purpose, Slot>;

impl Selector<'_> {
    /// Whether a node other than a comparison works on the x87 stack.
    pub(super) fn is_x87(&self, node: &Node) -> bool {
        match node.op {
            Op::Store => self.ir.ty(node.arg(1)) == Type::F80,
            Op::FloatConvert | Op::FloatToSInt if self.ir.ty(node.arg(0)) == Type::F80 => true,
            _ => node.ty == Type::F80,
        }
    }

    fn x87_slot(&mut self, purpose: Purpose) -> Mem {
        let slots = &mut self.lowering.mir.slots;
        let slot =
            self.buffers.homes.entry(purpose).or_insert_with(|| slots.push(SlotData::new(16, 16)));
        Mem::at(Anchor::Slot(*slot))
    }

    pub(super) fn x87_memory(&mut self, op: X, mem: Mem) {
        self.emit(Instruction::unary(op, 8, mem));
    }

    /// Pops the top of the stack into the home of `value`.
    pub(super) fn pop_x87(&mut self, value: Value) {
        let home = self.x87_slot(Purpose::Home(value));
        self.x87_memory(X::X87Store, home);
    }

    pub(super) fn x87(&mut self, value: Value) {
        let node = self.ir[value];
        if node.ty == Type::F80 {
            self.evaluate(value, 0);
            return self.pop_x87(value);
        }
        if node.op == Op::Store {
            let mem = self.accessed(value);
            self.push_x87(node.arg(1));
            return self.x87_memory(X::X87Store, mem);
        }
        self.push_x87(node.arg(0));
        self.pop_converted(value);
    }

    /// Pops the top of the stack into the register of a value of another type.
    pub(super) fn pop_converted(&mut self, value: Value) {
        let (ty, scratch) = (self.ir.ty(value), self.x87_slot(Purpose::Scratch));
        match ty {
            Type::F32 => self.x87_memory(X::X87StoreSingle, scratch),
            Type::F64 => self.x87_memory(X::X87StoreDouble, scratch),
            Type::I32 => self.store_truncated(X::X87StoreInt, scratch),
            _ => self.store_truncated(X::X87StoreLong, scratch),
        }
        let (result, size) = (self.result(value), exact_size(ty));
        self.emit(Instruction::new(move_op(ty.is_float(), size), size, result, scratch));
    }

    fn store_truncated(&mut self, op: X, scratch: Mem) {
        let (saved, changed) = (scratch.plus(8), scratch.plus(12));
        self.x87_memory(X::X87StoreControl, saved);
        let control = self.compute(X::MovZeroWord, 4, saved);
        let truncating = self.modify(X::Or, 4, control, Arg::Imm(TRUNCATE));
        self.emit(Instruction::new(X::Mov, 2, changed, truncating));
        self.x87_memory(X::X87LoadControl, changed);
        self.x87_memory(op, scratch);
        self.x87_memory(X::X87LoadControl, saved);
    }

    pub(super) fn push_x87(&mut self, value: Value) {
        self.push_at(value, 0);
    }

    /// `depth` counts toward the limit of a tree.
    pub(super) fn push_at(&mut self, value: Value, depth: u32) {
        let node = &self.ir[value];
        let is_inner = depth < DEPTH_LIMIT
            && node.is_free()
            && node.op != Op::Select
            && self.lowering.is_private(value);
        if node.is_leaf() || is_inner || self.lowering.is_foldable_load(value) {
            return self.evaluate(value, depth + 1);
        }
        self.lowering.demand(value);
        let home = self.x87_slot(Purpose::Home(value));
        self.x87_memory(X::X87Load, home);
    }

    /// Computes a node onto the stack.
    fn evaluate(&mut self, value: Value, depth: u32) {
        let node = self.ir[value];
        let op = match node.op {
            Op::Constant if node.bits() != 0 => {
                // Ten bytes take several times as long to load as eight.
                let (op, literal) = match fold::exact_double(node.ty, node.bits())
                    .filter(|it| it.is_normal())
                {
                    Some(number) => (X::X87LoadDouble, self.literal(number.to_bits().into(), 8)),
                    None => (X::X87Load, self.literal(node.bits(), 16)),
                };
                return self.x87_memory(op, literal);
            }
            Op::Load => {
                let mem = self.accessed(value);
                return self.x87_memory(X::X87Load, mem);
            }
            Op::FloatConvert | Op::SIntToFloat => return self.push_converted(node.arg(0)),
            Op::Select => return self.push_selected(&node),
            Op::FAdd => X::X87Add,
            Op::FSub => X::X87Sub,
            Op::FMul => X::X87Mul,
            Op::FDiv => X::X87Div,
            Op::FNeg => X::X87Neg,
            Op::FAbs => X::X87Abs,
            Op::FSqrt => X::X87Sqrt,
            Op::Constant | Op::Undefined => X::X87Zero,
            op => unreachable!("'{}' on f80 was not lowered", op.name()),
        };
        node.args().iter().for_each(|&operand| self.push_at(operand, depth));
        self.emit(Instruction::bare(op));
    }

    pub(super) fn push_converted(&mut self, value: Value) {
        let ty = self.ir.ty(value);
        let size = exact_size(ty);
        let mem = match self.reg_or_memory(value, size) {
            Arg::Mem(mem) => mem,
            register => {
                let scratch = self.x87_slot(Purpose::Scratch);
                self.emit(Instruction::new(move_op(ty.is_float(), size), size, scratch, register));
                scratch
            }
        };
        let op = match ty {
            Type::F32 => X::X87LoadSingle,
            Type::F64 => X::X87LoadDouble,
            Type::I32 => X::X87LoadInt,
            _ => X::X87LoadLong,
        };
        self.x87_memory(op, mem);
    }

    fn push_selected(&mut self, select: &Node) {
        let truth = self.reg(select.arg(0));
        self.push_x87(select.arg(2));
        self.push_x87(select.arg(1));
        self.emit(Instruction::new(X::Test, 1, truth, truth));
        self.emit(Instruction::bare(X::X87MoveIfZero).when(Condition::EQUAL));
        self.emit(Instruction::bare(X::X87DropLower));
    }

    pub(super) fn compare_x87(&mut self, left: Value, right: Value, is_quiet: bool) {
        self.push_x87(right);
        self.push_x87(left);
        self.emit(Instruction::bare(if is_quiet { X::X87CompareQuiet } else { X::X87Compare }));
        self.emit(Instruction::bare(X::X87Drop));
    }

    pub(super) fn pass_x87_argument(&mut self, param: Value, argument: Value) {
        self.push_x87(argument);
        let arriving = self.x87_slot(Purpose::Arriving(param));
        self.x87_memory(X::X87Store, arriving);
    }

    pub(super) fn receive_x87_params(&mut self, block: Block) {
        for &param in &self.ir[block].params {
            if self.ir.ty(param) == Type::F80 && self.lowering.is_demanded(param) {
                let arriving = self.x87_slot(Purpose::Arriving(param));
                self.x87_memory(X::X87Load, arriving);
                self.pop_x87(param);
            }
        }
    }
}
