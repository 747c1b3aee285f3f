//! Bytes that the program does not set: `-ftrivial-auto-var-init=` and `__builtin_clear_padding`.

use std::ops::Range;

use cranelift_entity::EntityRef;
use keel_ir::{Access, Edge, Op, Type as IrType, Value};

use super::function::FunctionLowering;
use super::place::{Memory, Place};
use crate::ast::LocalId;
use crate::options::LocalFill;
use crate::source::Pos;
use crate::types::{Padding, Type};

/// gcc's. As a pointer it is never valid, and as a size it is huge.
const PATTERN: u8 = 0xfe;

impl FunctionLowering<'_, '_, '_> {
    fn fill_of(&self, id: LocalId) -> Option<LocalFill> {
        let local = &self.unit.locals[id];
        let is_exempt = || local.is_never_filled || !local.register_name.is_empty();
        self.options.local_fill.filter(|_| !is_exempt())
    }

    /// At the start of a body, for the locals whose declarations a jump may pass.
    pub fn fill_bypassed_locals(&mut self) {
        if self.options.local_fill.is_some() {
            let body = self.frame.body;
            // One that an inner function uses counts as bypassed, but has its value.
            let is_parameter = |id| body.parameters.iter().any(|parameter| parameter.local == id);
            let locals = body.locals.clone().map(LocalId::new);
            for id in locals.filter(|&id| self.unit.locals[id].bypassed && !is_parameter(id)) {
                let local = &self.unit.locals[id];
                if !local.name.is_empty() && !self.types.is_variably_modified(local.ty) {
                    self.fill_local(id, None);
                }
            }
        }
    }

    /// At its declaration. `size` is that of a local of variable size.
    #[inline]
    pub fn fill_local(&mut self, id: LocalId, size: Option<Value>) {
        let Some(fill) = self.fill_of(id) else { return };
        let (ty, pos) = (self.unit.locals[id].ty, self.unit.locals[id].pos);
        let byte = if fill == LocalFill::Zero || ty.is(Type::BOOL) { 0 } else { PATTERN };
        match self.local(id) {
            Place::Variable(variable) => {
                let ir_type = self.types.ir_type(ty);
                let value =
                    self.ins().constant(ir_type, u128::from_ne_bytes([byte; 16]) & ir_type.mask());
                self.builder.write(variable, value);
            }
            Place::Memory(memory) => {
                let size = size.unwrap_or_else(|| self.size_constant(ty));
                let (address, value) =
                    (self.address(memory), self.ins().constant(IrType::I8, byte.into()));
                self.ins().block_operation(
                    Op::MemSet,
                    address,
                    value,
                    size,
                    Access::aligned(memory.align),
                );
                let element = self.types.innermost_element(ty);
                if byte != 0 && !self.types.has_variable_size(element) {
                    self.clear_padding(memory, ty, size, pos);
                }
            }
            Place::Value(_) | Place::Register(_) => {}
        }
    }

    /// After its initializer, which may have copied or skipped the padding.
    #[inline]
    pub fn fill_padding_of_local(&mut self, id: LocalId) {
        if self.fill_of(id).is_some()
            && let Place::Memory(memory) = self.local(id)
        {
            let local = &self.unit.locals[id];
            let size = self.size_constant(local.ty);
            self.clear_padding(memory, local.ty, size, local.pos);
        }
    }

    fn size_constant(&mut self, ty: Type) -> Value {
        self.builder.ins().constant(IrType::I64, self.types.size(ty).into())
    }

    /// The object has `size` bytes, which are a variable only if it is an array.
    pub fn clear_padding(&mut self, memory: Memory, ty: Type, size: Value, pos: Pos) {
        let element = self.types.innermost_element(ty);
        match self.types.padding(element) {
            Some(padding) if padding.is_empty() => {}
            Some(padding) if self.types.is_array(ty) => {
                self.clear_each(memory, element, &padding, size, pos)
            }
            Some(padding) => self.clear_once(memory, &padding, pos),
            None => {
                _ = self
                    .outer
                    .session
                    .error(pos, "the type has too many parts for its padding to be cleared")
            }
        }
    }

    fn clear_once(&mut self, memory: Memory, padding: &Padding, pos: Pos) {
        padding.gaps.iter().for_each(|gap| self.clear_bits(memory, gap.clone()));
        for array in &padding.arrays {
            let part = self.untyped_part(memory, array.offset, None);
            let size = self.ins().constant(IrType::I64, array.bytes.into());
            self.clear_padding(part, array.ty, size, pos);
        }
    }

    fn clear_each(
        &mut self,
        array: Memory,
        element: Type,
        padding: &Padding,
        size: Value,
        pos: Pos,
    ) {
        let [header, body, after] = [(); 3].map(|()| self.builder.create_block());
        let (offset, zero) =
            (self.builder.add_block_param(header, IrType::I64), self.ins().int(IrType::I64, 0));
        self.builder.jump(Edge::with_args(header, &[zero]));
        self.builder.switch_to_block(header);
        let is_within = self.ins().binary(Op::ULt, offset, size);
        self.builder.branch(is_within, body, after);
        self.builder.switch_to_block(body);
        let memory = self.element(array, offset, element);
        self.clear_once(memory, padding, pos);
        let step = self.size_constant(element);
        let next = self.ins().binary(Op::Add, offset, step);
        self.builder.jump(Edge::with_args(header, &[next]));
        self.builder.switch_to_block(after);
    }

    fn clear_bits(&mut self, memory: Memory, mut bits: Range<u64>) {
        while !bits.is_empty() {
            let (byte, lowest, count) = (bits.start / 8, bits.start % 8, bits.end - bits.start);
            if lowest == 0 && count >= 8 {
                let part = self.untyped_part(memory, byte, None);
                self.zero(part, count / 8);
                bits.start += count / 8 * 8;
                continue;
            }
            let count = count.min(8 - lowest);
            let old = self.load_part(memory, byte, IrType::I8);
            let new = self.ins().binary_int(Op::And, old, !(((1 << count) - 1) << lowest));
            self.store_part(memory, byte, new);
            bits.start += count;
        }
    }
}
