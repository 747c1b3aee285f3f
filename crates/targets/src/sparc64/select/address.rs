//! Addresses of every kind, and the loads and stores that use them.

use keel_codegen::frame::{FRAME_LIMIT, STACK_ALIGN};
use keel_codegen::lower::{Select, prefetch_hint};
use keel_codegen::mir::{Anchor, Operand, Reg, Slot, Traits};
use keel_ir::{Op, Ordering, TlsModel, Type, Value};

use super::Selector;
use crate::sparc64::instruction::{Instruction, Mem, Part, Source, fits_immediate};
use crate::sparc64::instruction_info::moves;
use crate::sparc64::registers::{FP, I7, OUTS, SP, THREAD_POINTER};
use crate::sparc64::stack::BIAS;
use crate::sparc64::table::V9;

/// How many earlier nodes are searched for another use of a symbol.
const SHARING_WINDOW: usize = 32;

pub fn store_op(ty: Type) -> V9 {
    match ty {
        Type::I8 => V9::Stb,
        Type::I16 => V9::Sth,
        Type::I32 => V9::Stw,
        _ => moves(ty.is_float(), ty.bytes() as u8).1,
    }
}

pub fn load_op(ty: Type, with_sign: bool) -> V9 {
    match (ty, with_sign) {
        (Type::I8, false) => V9::Ldub,
        (Type::I8, true) => V9::Ldsb,
        (Type::I16, false) => V9::Lduh,
        (Type::I16, true) => V9::Ldsh,
        (Type::I32, false) => V9::Lduw,
        (Type::I32, true) => V9::Ldsw,
        _ => moves(ty.is_float(), ty.bytes() as u8).0,
    }
}

impl Selector<'_> {
    fn got(&mut self) -> Reg {
        let mir = &mut self.lowering.mir;
        *self.got.get_or_insert_with(|| mir.new_reg(keel_codegen::mir::RegClass::Integer, 8))
    }

    /// An offset that the linker gives in two parts, of which `op` joins the second to the first.
    fn linked_offset(&mut self, anchor: Anchor, high: Part, op: V9, low: Part) -> Reg {
        let (upper, whole) = (self.temporary(8), self.temporary(8));
        self.emit(Instruction::unary(V9::Sethi, upper, 0).taking(high, anchor));
        self.emit(Instruction::new(op, whole, upper, 0).taking(low, anchor));
        whole
    }

    /// For a symbol of this program, the linker turns the load into an addition.
    pub(super) fn linked_address(&mut self, to: Reg, anchor: Anchor) {
        let (got, offset) =
            (self.got(), self.linked_offset(anchor, Part::GOT_HIGH, V9::Xor, Part::GOT_LOW));
        self.emit(Instruction::new(V9::LoadEntry, to, got, offset).taking(Part::GOT_LOAD, anchor));
    }

    /// A symbol's address takes three instructions, so a block that needs it again computes it once.
    pub(super) fn shared_address(&mut self, value: Value) -> Option<Reg> {
        if self.ir[value].op != Op::SymbolAddress
            || !self.lowering.options.optimize
            || self.lowering.hoists(value)
        {
            return None;
        }
        if let Some(&(_, reg)) = self.shared_addresses.iter().find(|shared| shared.0 == value) {
            return Some(reg);
        }
        let earlier = self.lowering.nodes_before();
        let is_access = |node: &Value| {
            matches!(self.ir[*node].op, Op::Load | Op::Store) && self.ir[*node].arg(0) == value
        };
        if earlier.len() > SHARING_WINDOW || !earlier.iter().any(is_access) {
            return None;
        }
        let reg = self.temporary(8);
        self.got();
        self.shared_addresses.push((value, reg));
        Some(reg)
    }

    /// A slot that needs more alignment than the stack has is found within a larger one.
    pub(super) fn slot_address(&mut self, to: Reg, slot: keel_ir::Slot) {
        let (place, align): (Slot, u32) = (self.lowering.slot(slot), self.ir.slots[slot].align);
        self.aligned_address(to, Anchor::Slot(place), align);
    }

    fn aligned_address(&mut self, to: Reg, start: Anchor, align: u32) {
        if align <= STACK_ALIGN {
            let traits =
                if start == Anchor::Dynamic { Traits::BARRIER } else { Traits::REMATERIALIZABLE };
            return self.emit(Instruction::memory(V9::Add, to, Mem::at(start, 0)).with(traits));
        }
        let beyond = self.temporary(8);
        self.emit(
            Instruction::memory(V9::Add, beyond, Mem::at(start, (align - STACK_ALIGN) as i32))
                .with(Traits::BARRIER),
        );
        let mask = self.number(-i64::from(align));
        self.emit(Instruction::new(V9::And, to, beyond, mask));
    }

    /// `base + offset`, if the base is a slot at a fixed place in the frame.
    pub(super) fn in_frame(&mut self, base: Value, offset: i64) -> Option<Mem> {
        let node = Some(&self.ir[base]).filter(|node| {
            node.op == Op::SlotAddress && self.ir.slots[node.slot()].align <= STACK_ALIGN
        })?;
        (offset.unsigned_abs() < FRAME_LIMIT)
            .then(|| Mem::at(Anchor::Slot(self.lowering.slot(node.slot())), offset as i32))
    }

    pub(super) fn address(&mut self, base: Value, offset: i64) -> Mem {
        if let Some(mem) = self.in_frame(base, offset) {
            return mem;
        }
        let (node, usage) = (self.ir[base], self.lowering.usage(base));
        if node.op == Op::PtrAdd && !self.lowering.is_outside_loop(base) {
            match self.ir.as_signed(node.arg(1)).map(|step| step.wrapping_add(offset)) {
                Some(total) if fits_immediate(total) && self.ir[node.arg(0)].op != Op::PtrAdd => {
                    return self.address(node.arg(0), total);
                }
                None if offset == 0
                    && usage.count == usage.as_address
                    && !usage.in_other_blocks =>
                {
                    return Mem::based(self.operand(node.arg(0)), self.operand(node.arg(1)));
                }
                _ => {}
            }
        }
        Mem::based(self.operand(base), self.number(offset))
    }

    pub(super) fn load(&mut self, value: Value) {
        let node = self.ir[value];
        let (result, mem) = (self.result(value), self.address(node.arg(0), node.offset().into()));
        let op = load_op(node.ty, self.lowering.signed_load(value).is_some());
        self.emit(Instruction::memory(op, result, mem).with(self.lowering.ordering(value)));
    }

    pub(super) fn store(&mut self, store: Value) {
        let node = self.ir[store];
        let mem = self.address(node.arg(0), node.offset().into());
        let instruction = self.store_to(mem, node.arg(1));
        self.emit(instruction.with(self.lowering.ordering(store)));
        if node.access().ordering == Ordering::Sequential {
            self.fence(Ordering::Sequential);
        }
    }

    /// A floating-point constant is stored from an integer register.
    pub(super) fn store_to(&mut self, mem: Mem, value: Value) -> Instruction {
        let value = self.lowering.stored_bits(value);
        let ty = self.ir.ty(value);
        match (
            self.ir.as_signed(value).filter(|_| ty.is_float()),
            Type::int_of_bytes(ty.bytes().into()),
        ) {
            (Some(bits), Some(int)) => {
                let reg = self.temporary(8);
                self.set(reg, bits);
                Instruction::memory(store_op(int), reg, mem)
            }
            _ => Instruction::memory(store_op(ty), self.operand(value), mem),
        }
    }

    pub(super) fn prefetch(&mut self, value: Value) {
        let node = self.ir[value];
        let (locality, is_write) = prefetch_hint(&node);
        let address = self.operand(node.arg(0));
        self.emit(Instruction {
            variant: 2 * u8::from(is_write) + u8::from(locality == 0),
            ..Instruction::reading(V9::Prefetch, address, 0)
        });
    }

    pub(super) fn thread_local_address(&mut self, value: Value) {
        let (symbol, result) = (self.ir[value].symbol(), self.result(value));
        let anchor = Anchor::Symbol(symbol, 0);
        match self.lowering.tls_model(symbol) {
            TlsModel::LocalExec => {
                let offset = self.linked_offset(
                    anchor,
                    Part::LOCAL_EXEC_HIGH,
                    V9::Xor,
                    Part::LOCAL_EXEC_LOW,
                );
                self.emit(Instruction::new(V9::Add, result, THREAD_POINTER, offset));
            }
            TlsModel::InitialExec => {
                let (got, entry) = (
                    self.got(),
                    self.linked_offset(
                        anchor,
                        Part::INITIAL_EXEC_HIGH,
                        V9::Add,
                        Part::INITIAL_EXEC_LOW,
                    ),
                );
                let offset = self.temporary(8);
                self.emit(
                    Instruction::new(V9::LoadEntry, offset, got, entry)
                        .taking(Part::INITIAL_EXEC_LOAD, anchor),
                );
                self.emit(
                    Instruction::new(V9::Add, result, THREAD_POINTER, offset)
                        .taking(Part::INITIAL_EXEC_ADD, anchor),
                );
            }
            _ => {
                let (got, entry) = (
                    self.got(),
                    self.linked_offset(anchor, Part::DYNAMIC_HIGH, V9::Add, Part::DYNAMIC_LOW),
                );
                self.emit(
                    Instruction::new(V9::Add, OUTS[0], got, entry)
                        .taking(Part::DYNAMIC_ADD, anchor)
                        .with(Traits::BARRIER),
                );
                self.emit_with(
                    Instruction::bare(V9::Call).taking(Part::DYNAMIC_CALL, anchor),
                    &[Operand::read(OUTS[0]), Operand::write(OUTS[0])],
                );
                self.copy(result, OUTS[0]);
                self.makes_calls = true;
            }
        }
    }

    pub(super) fn stack_guard(&mut self, value: Value) {
        /// Where glibc keeps it, in the thread's control block.
        const OFFSET: i64 = 0x28;
        let load = Instruction::new(V9::Ldx, self.result(value), THREAD_POINTER, OFFSET);
        self.emit(load.with(Traits::ORDERED));
    }

    pub(super) fn stack_operation(&mut self, value: Value) {
        let node = self.ir[value];
        self.lowering.mir.reserved.insert(FP);
        self.lowering.mir.dynamic_stack |=
            matches!(node.op, Op::Alloca | Op::StackSave | Op::StackRestore);
        let instruction = match node.op {
            Op::FrameAddress => Instruction::new(V9::Add, self.result(value), FP, i64::from(BIAS)),
            Op::ReturnAddress => Instruction::copy(self.result(value), I7),
            Op::StackSave => Instruction::copy(self.result(value), SP),
            Op::StackRestore => Instruction::copy(SP, self.operand(node.arg(0))),
            _ => return self.alloca(value),
        };
        self.emit(instruction.with(Traits::BARRIER));
    }

    fn alloca(&mut self, value: Value) {
        let node = self.ir[value];
        let align = node.data.max(STACK_ALIGN);
        let (size, padding): (Reg, Source) =
            (self.operand(node.arg(0)), self.number(i64::from(align) - 1));
        let padded = self.compute(V9::Add, size, padding);
        let rounded = self.compute(V9::And, padded, -i64::from(STACK_ALIGN));
        self.emit(Instruction::new(V9::Sub, SP, SP, rounded).with(Traits::BARRIER));
        let result = self.result(value);
        self.aligned_address(result, Anchor::Dynamic, align);
    }
}
