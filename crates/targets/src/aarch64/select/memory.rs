//! Addresses, loads, stores, atomics, thread-local data and the dynamic part of the stack.

use keel_codegen::frame::{FRAME_LIMIT, STACK_ALIGN};
use keel_codegen::lower::{Select, exact_size, prefetch_hint};
use keel_codegen::mir::{Address, Anchor, Operand, Reg, Role, Traits};
use keel_ir::{Definition, Op, Ordering, TlsModel, Type, Value};

use super::Selector;
use super::operand::Flexible;
use crate::aarch64::expand::by_size;
use crate::aarch64::instruction::{Instruction, Mem, Reach, access_op, extend, shift};
use crate::aarch64::registers::{FRAME_POINTER, LINK, SECOND_SCRATCH, SP, ZERO, x};
use crate::aarch64::table::A;

/// An offset from a symbol that is sure to stay within reach of `adrp`.
const SYMBOL_OFFSET_LIMIT: u32 = 1 << 20;

impl Selector<'_> {
    /// A place in the frame, or a symbol that needs no offset table, plus an offset.
    pub(super) fn fixed_address(&mut self, pointer: Value, offset: i32) -> Option<Address> {
        let node = &self.ir[pointer];
        let anchor = match node.op {
            Op::SlotAddress
                if self.ir.slots[node.slot()].align <= STACK_ALIGN
                    && u64::from(offset.unsigned_abs()) <= FRAME_LIMIT =>
            {
                Anchor::Slot(self.lowering.slot(node.slot()))
            }
            Op::SymbolAddress
                if self.lowering.module.is_within_reach(node.symbol())
                    && offset.unsigned_abs() < SYMBOL_OFFSET_LIMIT =>
            {
                Reach::Direct.to(node.symbol()).anchor
            }
            _ => return None,
        };
        Some(Address::at(anchor, offset))
    }

    /// The memory that a load or store of `size` bytes touches.
    fn accessed(&mut self, access: Value, size: u8) -> Mem {
        let node = self.ir[access];
        let (pointer, offset) = (node.arg(0), node.offset());
        match self.fixed_address(pointer, offset) {
            Some(address) if address.anchor.is_in_frame() => return Mem::at(address),
            Some(address)
                if self.is_aligned_in_symbol(pointer, offset, size)
                    && !self.lowering.hoists(pointer) =>
            {
                let page = self.compute(
                    Instruction::bare(A::PageOf).at(address).with(Traits::REMATERIALIZABLE),
                );
                return Mem::on(address, page);
            }
            _ => {}
        }
        let stepped = self
            .lowering
            .stepped(pointer)
            .and_then(|(stepped, step)| Some((stepped, offset.checked_sub(step as i32)?)));
        match stepped.filter(|(_, offset)| *offset >= -256) {
            Some((stepped, offset)) => Mem::based(self.reg(stepped), offset),
            None if offset == 0 && self.is_worth_indexing(pointer) => self.indexed(pointer, size),
            None => Mem::based(self.reg(pointer), offset),
        }
    }

    /// The linker can only fill in a multiple of the access's size, whatever the access promises.
    fn is_aligned_in_symbol(&self, pointer: Value, offset: i32, size: u8) -> bool {
        let definition = &self.lowering.module.symbols[self.ir[pointer].symbol()].definition;
        matches!(definition, Definition::Data(data) if data.align >= size.into())
            && offset % i32::from(size) == 0
    }

    fn is_worth_indexing(&self, pointer: Value) -> bool {
        let (node, usage) = (&self.ir[pointer], self.lowering.usage(pointer));
        node.op == Op::PtrAdd
            && !self.ir[node.arg(1)].is_leaf()
            && usage.count == usage.as_address
            && usage.count <= 2
            && self.is_absorbable(pointer)
    }

    fn indexed(&mut self, sum: Value, size: u8) -> Mem {
        let (base, step) = (self.ir[sum].arg(0), self.ir[sum].arg(1));
        let scales = |amount: i64| amount == 0 || amount == size.ilog2().into();
        let (index, form, amount) = match (self.as_flexible(step), self.as_shifted(step)) {
            (Flexible::Extended(word, form, amount), _)
                if scales(amount) && self.ir.ty(word) == Type::I32 =>
            {
                (word, form, amount)
            }
            (_, Flexible::Shifted(index, shift::LEFT, amount))
                if scales(amount) && (amount > 0 || index == step) =>
            {
                (index, extend::NONE, amount)
            }
            _ => return Mem::based(self.reg(sum), 0),
        };
        Mem::indexed(self.reg(base), self.reg(index), form, 1 << amount)
    }

    /// The address of an access that takes only a base.
    pub(super) fn whole_address(&mut self, access: Value) -> Reg {
        let (base, offset) = (self.reg(self.ir[access].arg(0)), self.ir[access].offset());
        if offset == 0 {
            base
        } else {
            self.compute(
                Instruction::new(A::Offset, 8, [base]).at(Address::at(Anchor::None, offset)),
            )
        }
    }

    pub(super) fn load(&mut self, value: Value) {
        let node = self.ir[value];
        let (result, size) = (self.result(value), exact_size(node.ty));
        let signed_size = self.lowering.signed_load(value);
        self.lowering.mir.widen(result, signed_size.unwrap_or(0));
        let is_acquiring =
            !matches!(node.access().ordering, Ordering::NotAtomic | Ordering::Relaxed);
        let op = match (signed_size, size) {
            (Some(4), 1) => A::LoadSignedByteToWord,
            (Some(4), _) => A::LoadSignedHalfToWord,
            (Some(_), _) => {
                by_size(size, [A::LoadSignedByte, A::LoadSignedHalf, A::LoadSignedWord])
            }
            (None, _) => access_op(false, node.ty.is_in_float_register(), size),
        };
        if is_acquiring && signed_size.is_none() && !node.ty.is_in_float_register() {
            let address = self.whole_address(value);
            return self.emit(Instruction::new(
                by_size(size, [A::AcquireByte, A::AcquireHalf, A::Acquire]),
                size.max(4),
                [result, address],
            ));
        }
        // Other loads acquire by fences, of which the first keeps them after an earlier `stlr`.
        let mem = self.accessed(value, size);
        self.fence_if(is_acquiring);
        self.emit(Instruction::access(op, [result], mem).with(self.lowering.ordering(value)));
        self.fence_if(is_acquiring);
    }

    pub(super) fn store(&mut self, store: Value) {
        let node = self.ir[store];
        let ty = self.ir.ty(node.arg(1));
        let size = exact_size(ty);
        let is_releasing =
            !matches!(node.access().ordering, Ordering::NotAtomic | Ordering::Relaxed);
        if is_releasing && !ty.is_in_float_register() {
            let regs = [self.reg_or_zero(node.arg(1)), self.whole_address(store)];
            return self.emit(Instruction::new(
                by_size(size, [A::ReleaseByte, A::ReleaseHalf, A::Release]),
                size.max(4),
                regs,
            ));
        }
        if !is_releasing && self.store_lane(store) {
            return;
        }
        let mem = self.accessed(store, size);
        let instruction = self.store_to(mem, node.arg(1));
        self.fence_if(is_releasing);
        self.emit(instruction.with(self.lowering.ordering(store)));
        self.fence_if(is_releasing);
    }

    pub(super) fn store_to(&mut self, mem: Mem, value: Value) -> Instruction {
        let value = self.lowering.stored_bits(value);
        let ty = self.ir.ty(value);
        let extracted = &self.ir[value];
        if extracted.op == Op::ExtractLane && extracted.lanes().index == 0 && ty.bytes() >= 4 {
            return Instruction::access(
                access_op(true, true, exact_size(ty)),
                [self.reg(extracted.arg(0))],
                mem,
            );
        }
        match self.ir.as_signed(value) {
            Some(0) if ty.bytes() <= 8 => {
                Instruction::access(access_op(true, false, exact_size(ty)), [ZERO], mem)
            }
            _ => Instruction::access(
                access_op(true, ty.is_in_float_register(), exact_size(ty)),
                [self.reg(value)],
                mem,
            ),
        }
    }

    fn fence_if(&mut self, is_needed: bool) {
        if is_needed {
            self.emit(Instruction::bare(A::Fence));
        }
    }

    pub(super) fn fence(&mut self, value: Value) {
        match self.ir[value].access().ordering {
            Ordering::Relaxed => self.compiler_fence(),
            _ => self.fence_if(true),
        }
    }

    pub(super) fn atomic(&mut self, value: Value) {
        let node = self.ir[value];
        let op = if node.op == Op::AtomicUpdate { A::AtomicUpdate } else { A::CompareExchange };
        let mut operands = vec![Operand::new(self.result(value), Role::EarlyDef)];
        operands.extend(node.args().iter().map(|&operand| Operand::read(self.reg(operand))));
        // The loop's status goes there, and so does the target of a tail call, which must be set later.
        operands.push(Operand::write(SECOND_SCRATCH));
        self.emit_with(
            Instruction {
                size: exact_size(node.ty),
                form: node.data as u8,
                ..Instruction::bare(op)
            },
            &operands,
        );
    }

    pub(super) fn prefetch(&mut self, value: Value) {
        let node = self.ir[value];
        let (_, is_write) = prefetch_hint(&node);
        let op = if is_write { A::PrefetchForStore } else { A::PrefetchForLoad };
        let address = self.reg(node.arg(0));
        self.emit(Instruction::new(op, 8, [address]));
    }

    pub(super) fn thread_local_address(&mut self, value: Value) {
        let symbol = self.ir[value].symbol();
        let offset = match self.lowering.tls_model(symbol) {
            TlsModel::LocalExec => {
                let thread = self.compute(Instruction::bare(A::ThreadPointer));
                let high = self.compute(
                    Instruction::new(A::AddAddressBits, 8, [thread])
                        .at(Reach::ThreadOffsetHigh.to(symbol)),
                );
                return self.define(
                    value,
                    Instruction::new(A::AddAddressBits, 8, [high])
                        .at(Reach::ThreadOffsetLow.to(symbol)),
                );
            }
            TlsModel::InitialExec => {
                self.compute(Instruction::bare(A::AddressOf).at(Reach::GotThreadOffset.to(symbol)))
            }
            _ if self.lowering.options.switches.tls_descriptors == Some(false) => {
                let call =
                    Instruction::bare(A::CallDescriptor).at(Reach::GeneralDynamic.to(symbol));
                self.emit_with(call, &[Operand::write(x(0))]);
                let result = self.result(value);
                return self.copy(result, x(0));
            }
            _ => {
                self.emit_with(
                    Instruction::bare(A::CallDescriptor).at(Reach::Descriptor.to(symbol)),
                    &[Operand::write(x(0))],
                );
                let offset = self.temporary(8);
                self.copy(offset, x(0));
                offset
            }
        };
        let thread = self.compute(Instruction::bare(A::ThreadPointer));
        self.define(value, Instruction::new(A::Add, 8, [thread, offset]));
    }

    /// The first multiple of `align` from a place in the frame, which is aligned as the stack is.
    pub(super) fn aligned_address(&mut self, to: Reg, start: Address, align: u32) {
        if align <= STACK_ALIGN {
            let traits = if start.anchor == Anchor::Dynamic {
                Traits::empty()
            } else {
                Traits::REMATERIALIZABLE
            };
            return self.compute_into(to, Instruction::bare(A::Offset).at(start).with(traits));
        }
        let beyond = self.compute(
            Instruction::bare(A::Offset)
                .at(Address::at(start.anchor, (align - STACK_ALIGN) as i32)),
        );
        self.compute_into(to, Instruction::new(A::AndImmediate, 8, [beyond]).by(-i64::from(align)));
    }

    pub(super) fn dynamic_stack(&mut self, value: Value) {
        let node = self.ir[value];
        self.lowering.mir.dynamic_stack = true;
        self.lowering.mir.reserved.insert(FRAME_POINTER);
        let regs = match node.op {
            Op::StackSave => [self.result(value), SP.into()],
            Op::StackRestore => [SP.into(), self.reg(node.arg(0))],
            _ => return self.alloca(value),
        };
        self.emit(Instruction::new(A::AddImmediate, 8, regs).with(Traits::BARRIER));
    }

    fn alloca(&mut self, value: Value) {
        let node = self.ir[value];
        let (align, size) = (node.data.max(STACK_ALIGN), self.reg(node.arg(0)));
        let padded = self.compute(
            Instruction::new(A::Offset, 8, [size]).at(Address::at(Anchor::None, align as i32 - 1)),
        );
        let rounded = self
            .compute(Instruction::new(A::AndImmediate, 8, [padded]).by(-i64::from(STACK_ALIGN)));
        self.emit(
            Instruction::new(A::SubExtended, 8, [SP.into(), SP.into(), rounded])
                .formed(extend::NONE)
                .with(Traits::BARRIER),
        );
        let result = self.result(value);
        self.aligned_address(result, Address::at(Anchor::Dynamic, 0), align);
    }

    /// The frame address or the return address.
    pub(super) fn frame_link(&mut self, value: Value) {
        self.lowering.mir.reserved.insert(FRAME_POINTER);
        let result = self.result(value);
        if self.ir[value].op == Op::FrameAddress {
            return self.emit(Instruction::new(A::Mov, 8, [result, FRAME_POINTER.into()]));
        }
        let load = |to: Reg| Instruction::access(A::LoadLong, [to], Mem::based(FRAME_POINTER, 8));
        if self.lowering.options.switches.sign_returns == keel_codegen::ReturnSigning::Never {
            return self.emit(load(result));
        }
        self.emit(load(LINK.into()).with(Traits::BARRIER));
        self.emit_with(
            Instruction::bare(A::StripLink),
            &[Operand::read(LINK), Operand::write(LINK)],
        );
        self.emit(Instruction::new(A::Mov, 8, [result, LINK.into()]).with(Traits::BARRIER));
    }
}
