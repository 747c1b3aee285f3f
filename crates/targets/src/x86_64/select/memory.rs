//! Loads, stores, atomics, thread-local addresses and the dynamic part of the stack.

use keel_codegen::frame::STACK_ALIGN;
use keel_codegen::lower::{Select, prefetch_hint};
use keel_codegen::mir::{Anchor, Operand, Reg, Role, Traits};
use keel_ir::{AtomicOp, Op, Ordering, Symbol, TlsModel, Type, Value};

use super::{Selector, exact_size};
use crate::x86_64::instruction::{Arg, Condition, Instruction, Mem, Reach, runtime};
use crate::x86_64::registers::{RAX, RBP, RDX, RSP};
use crate::x86_64::table::X;

/// A narrow integer is extended with zeros, which also frees the load from the register's past.
pub fn load(to: Reg, ty: Type, from: Mem) -> Instruction {
    match ty {
        Type::I8 | Type::I16 => Instruction::new(zero_extension(ty), 4, to, from),
        _ => Instruction::new(unaligned_move(ty), exact_size(ty), to, from),
    }
}

/// At a size of four bytes, which clears the other four too.
pub fn zero_extension(from: Type) -> X {
    match from {
        Type::Bool | Type::I8 => X::MovZeroByte,
        Type::I16 => X::MovZeroWord,
        _ => X::Mov,
    }
}

pub fn sign_extension(from: Type) -> X {
    match from {
        Type::I8 => X::MovSignByte,
        Type::I16 => X::MovSignWord,
        _ => X::MovSignLong,
    }
}

pub fn unaligned_move(ty: Type) -> X {
    match ty {
        Type::F32 | Type::F64 | Type::V64 => X::MovScalar,
        Type::F128 | Type::V128 | Type::V256 => X::MovUnaligned,
        _ => X::Mov,
    }
}

impl Selector<'_> {
    pub(super) fn load(&mut self, value: Value) {
        let (result, mem) = (self.result(value), self.accessed(value));
        let ty = self.ir.ty(value);
        let instruction = match self.lowering.signed_load(value) {
            Some(size) => {
                self.lowering.mir.widen(result, size);
                Instruction::new(sign_extension(ty), size, result, mem)
            }
            None => load(result, ty, mem),
        };
        self.emit(instruction.with(self.lowering.ordering(value)));
    }

    pub(super) fn store(&mut self, store: Value) {
        let node = self.ir[store];
        let (mem, value) = (self.accessed(store), node.arg(1));
        let instruction =
            match self.update_in_place(store, mem).or_else(|| self.store_part(mem, value)) {
                Some(update) => update,
                None => self.store_to(mem, value),
            };
        self.emit(instruction.with(self.lowering.ordering(store)));
        if node.access().ordering == Ordering::Sequential {
            self.full_fence();
        }
    }

    pub(super) fn store_to(&mut self, mem: Mem, value: Value) -> Instruction {
        let value = self.lowering.stored_bits(value);
        let ty = self.ir.ty(value);
        let size = exact_size(ty);
        match self.ir.as_signed(value).filter(|&bits| i32::try_from(bits).is_ok()) {
            Some(bits) => Instruction::new(X::Mov, size, mem, Arg::Imm(bits)),
            None => Instruction::new(unaligned_move(ty), size, mem, self.reg(value)),
        }
    }

    /// `*p = *p op x` as one instruction.
    fn update_in_place(&mut self, store: Value, mem: Mem) -> Option<Instruction> {
        let store = self.ir[store];
        let node = self.ir[store.arg(1)];
        let op = match node.op {
            Op::Add | Op::PtrAdd => X::Add,
            Op::Sub => X::Sub,
            Op::And => X::And,
            Op::Or => X::Or,
            Op::Xor => X::Xor,
            Op::Neg => X::Neg,
            Op::Not => X::Not,
            _ => return None,
        };
        let is_old_value = |operand: Value| {
            let load = &self.ir[operand];
            self.lowering.is_foldable_load(operand)
                && load.arg(0) == store.arg(0)
                && load.offset() == store.offset()
        };
        let other = match *node.args() {
            _ if !self.lowering.is_private(store.arg(1)) || !store.is_plain_access() => {
                return None;
            }
            [only] if is_old_value(only) => None,
            [left, right] if is_old_value(left) => Some(right),
            [left, right] if is_old_value(right) && op != X::Sub => Some(left),
            _ => return None,
        };
        let source = other.map_or(Arg::None, |other| self.reg_or_immediate(other));
        Some(Instruction::new(op, exact_size(node.ty), mem, source))
    }

    fn reg_or_immediate(&mut self, value: Value) -> Arg {
        self.immediate(value).map_or_else(|| self.reg(value).into(), Arg::Imm)
    }

    pub(super) fn atomic_update(&mut self, value: Value) {
        let node = self.ir[value];
        let (size, update) = (exact_size(node.ty), node.atomic_op());
        let mem = self.address(node.arg(0), 0);
        let without_result = match update {
            AtomicOp::Add => Some(X::LockAdd),
            AtomicOp::Sub => Some(X::LockSub),
            AtomicOp::And => Some(X::LockAnd),
            AtomicOp::Or => Some(X::LockOr),
            AtomicOp::Xor => Some(X::LockXor),
            _ => None,
        };
        if let Some(op) = without_result.filter(|_| !self.lowering.is_demanded(value)) {
            let source = self.reg_or_immediate(node.arg(1));
            return self.emit(Instruction::new(op, size, mem, source));
        }
        let (result, mut operand) = (self.result(value), self.reg(node.arg(1)));
        if update == AtomicOp::Sub {
            operand = self.modify(X::Neg, size.max(4), operand, Arg::None);
        }
        match update {
            AtomicOp::Exchange => {
                self.emit(Instruction::new(X::Xchg, size, Arg::Tied(result, operand), mem))
            }
            AtomicOp::Add | AtomicOp::Sub => {
                self.emit(Instruction::new(X::LockXadd, size, Arg::Tied(result, operand), mem))
            }
            _ => {
                let scratch = [RAX, RDX].map(|register| Operand::new(register, Role::EarlyDef));
                let repeat = Instruction::new(X::AtomicLoop, size, mem, operand);
                self.emit_with(repeat.when(Condition(node.data as u8)), &scratch);
                self.copy(result, RAX);
            }
        }
    }

    pub(super) fn compare_exchange(&mut self, value: Value) {
        let node = self.ir[value];
        let (mem, new) = (self.address(node.arg(0), 0), self.reg(node.arg(2)));
        self.copy_into(RAX.into(), node.arg(1));
        let exchange = Instruction::new(X::LockCmpxchg, exact_size(node.ty), mem, new);
        self.emit_with(exchange, &[Operand::read(RAX), Operand::write(RAX)]);
        let result = self.result(value);
        self.copy(result, RAX);
    }

    /// The processor reorders only a load with an earlier store, so weaker fences bind only Keel.
    pub(super) fn fence(&mut self, value: Value) {
        match self.ir[value].access().ordering {
            Ordering::Sequential => self.full_fence(),
            _ => self.compiler_fence(),
        }
    }

    /// Any locked instruction is a fence, and a faster one than `mfence`.
    fn full_fence(&mut self) {
        self.emit(Instruction::new(X::LockOr, 8, Mem::based(RSP), Arg::Imm(0)));
    }

    pub(super) fn prefetch(&mut self, value: Value) {
        let node = self.ir[value];
        let (locality, _) = prefetch_hint(&node);
        let op = [X::PrefetchNta, X::PrefetchT2, X::PrefetchT1, X::PrefetchT0][locality];
        let mem = self.address(node.arg(0), 0);
        self.emit(Instruction::unary(op, 8, mem));
    }

    pub(super) fn thread_local_address(&mut self, value: Value) {
        let (symbol, result) = (self.ir[value].symbol(), self.result(value));
        let model = self.lowering.tls_model(symbol);
        if !matches!(model, TlsModel::LocalExec | TlsModel::InitialExec) {
            return self.dynamic_thread_local(result, symbol);
        }
        let thread = self.compute(X::Mov, 8, Mem::at(runtime::THREAD_POINTER));
        self.emit(match model {
            TlsModel::LocalExec => Instruction::new(
                X::Lea,
                8,
                result,
                Mem { base: Some(thread), ..Mem::symbol(symbol, Reach::ThreadOffset) },
            ),
            _ => Instruction::new(
                X::Add,
                8,
                Arg::Tied(result, thread),
                Mem::symbol(symbol, Reach::GotThreadOffset),
            ),
        });
    }

    fn dynamic_thread_local(&mut self, result: Reg, symbol: Symbol) {
        let has_descriptor = self.lowering.options.switches.tls_descriptors == Some(true);
        let (op, reach) = match has_descriptor {
            true => (X::CallDescriptor, Reach::Descriptor),
            false => (X::CallTlsGetAddr, Reach::GeneralDynamic),
        };
        self.emit_with(
            Instruction::unary(op, 8, Mem::symbol(symbol, reach)),
            &[Operand::write(RAX)],
        );
        self.lowering.mir.lost_in_calls = self.lowering.mir.also_kept;
        if !has_descriptor {
            return self.copy(result, RAX);
        }
        let offset = self.temporary(8);
        self.copy(offset, RAX);
        self.emit(Instruction::new(
            X::Add,
            8,
            Arg::Tied(result, offset),
            Mem::at(runtime::THREAD_POINTER),
        ));
    }

    pub(super) fn make_stack_dynamic(&mut self) {
        self.lowering.mir.dynamic_stack = true;
        self.lowering.mir.reserved.insert(RBP);
    }

    pub(super) fn dynamic_stack(&mut self, value: Value) {
        let node = self.ir[value];
        self.make_stack_dynamic();
        let instruction = match node.op {
            Op::StackSave => Instruction::new(X::Mov, 8, self.result(value), RSP),
            Op::StackRestore => Instruction::new(X::Mov, 8, RSP, self.reg(node.arg(0))),
            _ => return self.alloca(value),
        };
        self.emit(instruction.with(Traits::BARRIER));
    }

    fn alloca(&mut self, value: Value) {
        let node = self.ir[value];
        let align = node.data.max(STACK_ALIGN);
        let size = self.reg(node.arg(0));
        let padded = self.modify(X::Add, 8, size, Arg::Imm(i64::from(align) - 1));
        let rounded = self.modify(X::And, 8, padded, Arg::Imm(-i64::from(STACK_ALIGN)));
        self.emit(Instruction::new(X::Sub, 8, RSP, rounded).with(Traits::BARRIER));
        let (result, start) = (self.result(value), Mem::at(Anchor::Dynamic));
        match align {
            STACK_ALIGN => self.emit(Instruction::new(X::Lea, 8, result, start)),
            _ => self.align_up(result, start, align),
        }
    }

    /// The frame address or the return address.
    pub(super) fn frame_link(&mut self, value: Value) {
        let result = self.result(value);
        if self.ir[value].op == Op::ReturnAddress {
            return self.emit(load(result, Type::Ptr, Mem::at(Anchor::Incoming).plus(-8)));
        }
        self.lowering.mir.reserved.insert(RBP);
        self.emit(Instruction::new(X::Mov, 8, result, RBP));
    }
}
