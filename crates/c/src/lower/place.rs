//! Places: where an lvalue is, and how to read and write it there.

use keel_ir::{Access, Op, RestrictScope, Type as IrType, Value, Variable};

use super::alias::{Path, Start};
use super::expression::Operand;
use super::function::{FunctionLowering, Storage};
use super::sanitize::Use;
use crate::ast::{Expr, ExprId, ExprKind, LocalId};
use crate::attributes::Marks;
use crate::types::{BitField, FieldId, LARGEST_BASIC_ALIGN, Qualifiers, Type, TypeKind};

#[derive(Clone, Copy)]
pub enum Place {
    Variable(Variable),
    Memory(Memory),
    /// The fixed register that this symbol stands for.
    Register(keel_ir::Symbol),
    /// A value that nothing assigns to.
    Value(Value),
}

#[derive(Clone, Copy)]
pub struct Memory {
    base: Value,
    /// Kept apart from the base, to become an access's own offset.
    offset: i32,
    /// Of the base plus the offset.
    pub align: u32,
    path: Path,
    scope: RestrictScope,
    pub bits: Option<BitField>,
    /// The pointer that led to the object around it.
    pub followed: Option<Value>,
}

impl Memory {
    pub fn is_at(&self, address: Value) -> bool {
        self.distance_from(address) == Some(0)
    }

    /// If it is a constant.
    pub fn distance_from(&self, address: Value) -> Option<i64> {
        (self.base == address).then_some(self.offset.into())
    }

    /// Memory that accesses of any type may touch.
    pub fn untyped(base: Value, align: u32) -> Memory {
        Memory {
            base,
            offset: 0,
            align,
            path: Path::new(Start::Untyped),
            scope: RestrictScope::default(),
            bits: None,
            followed: None,
        }
    }
}

/// Leaves room to add the offset of a part of the access.
const LARGEST_OFFSET: u64 = 1 << 30;

/// The alignment that is left of `align` after a step of `bytes`, or of a multiple of it.
fn align_after(align: u32, bytes: u64) -> u32 {
    1 << (u64::from(align) | bytes).trailing_zeros()
}

impl FunctionLowering<'_, '_, '_> {
    /// An object of this type at this address.
    fn object(&self, address: Value, ty: Type, start: Start) -> Memory {
        let is_typed = self.options.strict_aliasing && self.options.optimize && !self.may_alias(ty);
        let path = Path::new(if is_typed { start } else { Start::Untyped });
        Memory { path, ..Memory::untyped(address, self.types.align(ty)) }
    }

    fn unless_may_alias(&self, path: Path, ty: Type) -> Path {
        if self.may_alias(ty) { Path::new(Start::Untyped) } else { path }
    }

    fn may_alias(&self, ty: Type) -> bool {
        ty.may_alias
            || self.types.is_vector(ty)
            || match self.types.kind(ty) {
                TypeKind::Record(id) => self.types.records[id].may_alias,
                TypeKind::Enum(id) => self.types.enums[id].may_alias,
                _ => false,
            }
    }

    pub fn temporary(&mut self, ty: Type) -> Memory {
        let align = self.types.align(ty).max(self.types.align(ty.bare()));
        if self.types.has_variable_size(ty) {
            let size = self.size_of(ty);
            return Memory::untyped(self.ins().alloca(size, align.max(LARGEST_BASIC_ALIGN)), align);
        }
        let slot = self.builder.create_slot_for(self.slot_role(ty), self.types.size(ty), align);
        Memory::untyped(self.ins().slot_address(slot), align)
    }

    pub fn local(&mut self, local: LocalId) -> Place {
        let (address, start) = match self.storage(local) {
            Storage::Variable(variable) => return Place::Variable(variable),
            Storage::Slot(slot) => (self.ins().slot_address(slot), Start::Declared),
            Storage::Indirect(address) => (self.builder.read(address), Start::Pointer),
            Storage::Fixed(Operand::Object(memory)) => return Place::Memory(memory),
            Storage::Register => return Place::Value(self.read_register(local)),
            Storage::Fixed(argument) => return Place::Value(argument.scalar()),
        };
        Place::Memory(self.object(address, self.unit.locals[local].ty, start))
    }

    pub fn place(&mut self, expr: ExprId) -> Place {
        self.place_for(expr, Use::Address)
    }

    pub fn place_for(&mut self, expr: ExprId, usage: Use) -> Place {
        match self.unit.exprs[expr].kind {
            ExprKind::Local(local) => self.local(local),
            ExprKind::Global(global)
                if self.unit.globals[global].attributes.has(Marks::IN_REGISTER) =>
            {
                self.global_register(global)
            }
            _ => {
                let memory = self.memory_for(expr, usage);
                if !self.sanitizers.is_empty() {
                    self.sanitize_access(expr, memory, usage);
                }
                Place::Memory(memory)
            }
        }
    }

    /// The memory of an lvalue, or the memory that holds an aggregate rvalue.
    pub fn memory(&mut self, expr: ExprId) -> Memory {
        self.memory_for(expr, Use::Address)
    }

    pub fn memory_for(&mut self, expr: ExprId, usage: Use) -> Memory {
        let Expr { kind, ty, .. } = self.unit.exprs[expr];
        let symbol = match kind {
            ExprKind::Global(global) => match self.unit.globals[global].chain {
                Some(chain) => return Memory::untyped(self.read_chain(chain), 1),
                None => self.outer.symbol(global),
            },
            ExprKind::String(string) => self.outer.string(string),
            ExprKind::Deref(pointer) => return self.deref(expr, pointer, usage),
            ExprKind::Member(record, field) => return self.member(record, field, ty),
            ExprKind::Element(whole, offset) => {
                let whole = self.memory_for(whole, usage.of_array());
                let offset = self.element_offset(expr, offset, usage);
                return self.element(whole, offset, ty);
            }
            ExprKind::Local(local) | ExprKind::CompoundLiteral(local, _) => {
                if let ExprKind::CompoundLiteral(_, initializer) = kind {
                    self.initialize(local, initializer);
                }
                return match self.local(local) {
                    Place::Memory(memory) => {
                        Memory { base: self.variable_address(expr, memory.base), ..memory }
                    }
                    Place::Value(value) => self.copy_of(Operand::Scalar(value), ty),
                    Place::Variable(_) | Place::Register(_) => {
                        unreachable!("the checker keeps this local in memory")
                    }
                };
            }
            _ => {
                let value = self.evaluate(expr);
                return self.spill(value, ty);
            }
        };
        let address = self.builder.ins().symbol_address(&self.outer.module, symbol);
        let address = self.variable_address(expr, address);
        self.object(address, ty, Start::Declared)
    }

    /// A value in memory: where it already is, or in a temporary.
    pub fn spill(&mut self, value: Operand, ty: Type) -> Memory {
        if let Operand::Object(memory) = value { memory } else { self.copy_of(value, ty) }
    }

    pub fn copy_of(&mut self, value: Operand, ty: Type) -> Memory {
        let memory = self.temporary(ty);
        self.store(Place::Memory(memory), ty.unqualified(), value);
        memory
    }

    fn deref(&mut self, object: ExprId, pointer: ExprId, usage: Use) -> Memory {
        let ty = self.unit.exprs[object].ty;
        // `*array` is `array[0]`, and keeps what is known of the array.
        if let ExprKind::Address(array) = self.unit.exprs[pointer].kind
            && self.types.is_array(self.unit.exprs[array].ty)
        {
            let (array, zero) =
                (self.memory_for(array, usage.of_array()), self.ins().int(IrType::I64, 0));
            return self.element(array, zero, ty);
        }
        let address = match self.sanitizers.is_empty() {
            true => self.scalar(pointer),
            false => self.sanitized_pointer(object, pointer, usage),
        };
        Memory {
            scope: self.restrict_scope(pointer),
            followed: Some(address),
            ..self.object(address, ty, Start::Pointer)
        }
    }

    fn member(&mut self, record: ExprId, id: FieldId, ty: Type) -> Memory {
        let (whole, field) = (self.memory_for(record, Use::Member), &self.types.fields[id]);
        Memory {
            path: self.unless_may_alias(whole.path.member(self.types, id), ty),
            bits: field.bits,
            ..self.part(whole, field.offset)
        }
    }

    pub fn element(&mut self, whole: Memory, offset: Value, ty: Type) -> Memory {
        let path = self.unless_may_alias(whole.path.element(self.types), ty);
        if let Some(offset) = self.builder.as_signed(offset) {
            return Memory { path, ..self.part(whole, offset as u64) };
        }
        let element = self.types.innermost_element(ty);
        let stride = if self.types.has_variable_size(element) {
            self.types.align(element).into()
        } else {
            self.types.size(element)
        };
        Memory {
            base: self.ins().binary(Op::PtrAdd, whole.base, offset),
            align: align_after(whole.align, stride),
            path,
            ..whole
        }
    }

    /// The memory `bytes` further on; the number may be a negative one, wrapped.
    pub fn part(&mut self, whole: Memory, bytes: u64) -> Memory {
        let (offset, align) =
            (i64::from(whole.offset).wrapping_add_unsigned(bytes), align_after(whole.align, bytes));
        if offset.unsigned_abs() <= LARGEST_OFFSET {
            return Memory { offset: offset as i32, align, ..whole };
        }
        Memory { base: self.ins().offset(whole.base, offset), offset: 0, align, ..whole }
    }

    pub fn untyped_part(&mut self, whole: Memory, bytes: u64, bits: Option<BitField>) -> Memory {
        Memory { path: Path::new(Start::Untyped), bits, ..self.part(whole, bytes) }
    }

    pub fn address(&mut self, memory: Memory) -> Value {
        self.ins().offset(memory.base, memory.offset.into())
    }

    /// The address operand and the description of an access of this type.
    fn access(&mut self, memory: Memory, ty: Type) -> (Value, Access) {
        let mut access = Access::aligned(memory.align).at(memory.offset);
        access.volatile = ty.has(Qualifiers::VOLATILE);
        access.class = self.outer.alias_class(ty, memory.path);
        access.scope = memory.scope;
        (memory.base, access)
    }

    /// `ty` is the lvalue's, with its qualifiers. An aggregate stays where it is.
    #[inline]
    pub fn load(&mut self, place: Place, ty: Type) -> Operand {
        match place {
            Place::Variable(variable) => Operand::Scalar(self.builder.read(variable)),
            Place::Memory(memory) => self.load_from_memory(memory, ty),
            Place::Register(symbol) => Operand::Scalar(self.load_register(symbol, ty)),
            Place::Value(value) => Operand::Scalar(value),
        }
    }

    fn load_from_memory(&mut self, memory: Memory, ty: Type) -> Operand {
        if ty.has(Qualifiers::SEGMENTS) {
            return self.load_from_segment(memory, ty);
        }
        let ir_type = self.types.ir_type(ty);
        if ty.has(Qualifiers::ATOMIC) {
            return self.load_atomic(memory, ty);
        }
        if ir_type == IrType::Void {
            if let Some(vector) = self.in_vector_register(ty) {
                let (address, access) = self.access(memory, ty);
                return Operand::Scalar(self.ins().load(vector, address, access));
            }
            if ty.is(Type::VOID) {
                return Operand::Void;
            }
            if !ty.has(Qualifiers::VOLATILE) {
                return Operand::Object(memory);
            }
            let copy = self.temporary(ty);
            self.copy_object(copy, memory, ty);
            return Operand::Object(copy);
        }
        let (address, access) = self.access(memory, ty);
        if let Some(bits) = memory.bits {
            return Operand::Scalar(self.load_bit_field(address, access, bits, ty));
        }
        let mut value = self.ins().load(ir_type, address, access);
        if ty.has(Qualifiers::REVERSED) {
            value = self.reverse_bytes(value);
        }
        Operand::Scalar(self.with_padding_set(value, ty))
    }

    /// Gives the value that the place then has.
    pub fn store(&mut self, place: Place, ty: Type, value: Operand) -> Operand {
        match (place, value) {
            (Place::Variable(variable), Operand::Scalar(value)) => {
                self.builder.write(variable, value)
            }
            (Place::Register(symbol), Operand::Scalar(value)) => self.store_register(symbol, value),
            (Place::Memory(memory), _) if ty.has(Qualifiers::SEGMENTS) => {
                return self.store_in_segment(memory, ty, value);
            }
            (Place::Memory(memory), _) if ty.has(Qualifiers::ATOMIC) => {
                self.store_atomic(memory, ty, value)
            }
            (Place::Memory(memory), Operand::Scalar(value)) => {
                let (address, access) = self.access(memory, ty);
                match memory.bits {
                    Some(bits) => {
                        return Operand::Scalar(
                            self.store_bit_field(address, access, bits, ty, value),
                        );
                    }
                    None if ty.has(Qualifiers::REVERSED) => {
                        let stored = self.reverse_bytes(value);
                        self.ins().store(address, stored, access)
                    }
                    None => self.ins().store(address, value, access),
                }
            }
            (Place::Memory(memory), Operand::Object(source)) => {
                self.copy_object(memory, source, ty);
                return Operand::Object(memory);
            }
            _ => {}
        }
        value
    }

    pub fn load_part(&mut self, whole: Memory, offset: u64, ty: IrType) -> Value {
        let part = self.untyped_part(whole, offset, None);
        let (address, access) = self.access(part, Type::CHAR);
        self.ins().load(ty, address, access)
    }

    pub fn store_part(&mut self, whole: Memory, offset: u64, value: Value) {
        let part = self.untyped_part(whole, offset, None);
        let (address, access) = self.access(part, Type::CHAR);
        self.ins().store(address, value, access);
    }

    pub fn reverse_bytes(&mut self, value: Value) -> Value {
        let mut ins = self.ins();
        let ty = ins.ty(value);
        match IrType::int_of_bytes(ty.bytes().into()) {
            Some(IrType::I8) | None => value,
            Some(_) if ty.is_int() => ins.unary(Op::ByteSwap, value),
            Some(integer) => {
                let bits = ins.convert(Op::Bitcast, integer, value);
                let reversed = ins.unary(Op::ByteSwap, bits);
                ins.convert(Op::Bitcast, ty, reversed)
            }
        }
    }

    /// The size of a type that is not an array.
    fn size_of(&mut self, ty: Type) -> Value {
        match self.types.size_holder(ty) {
            Some(holder) => {
                let holder = self.local(holder);
                self.load(holder, Type::SIZE).scalar()
            }
            None => self.builder.ins().constant(IrType::I64, self.types.size(ty).into()),
        }
    }

    fn copy_object(&mut self, to: Memory, from: Memory, ty: Type) {
        let size = self.size_of(ty);
        self.copy(to, from, size, ty.has(Qualifiers::VOLATILE));
    }

    pub fn copy(&mut self, to: Memory, from: Memory, size: Value, volatile: bool) {
        if self.builder.as_signed(size) != Some(0) {
            let mut access = Access::aligned(to.align.min(from.align));
            access.volatile = volatile;
            let (to, from) = (self.address(to), self.address(from));
            self.ins().block_operation(Op::MemCopy, to, from, size, access);
        }
    }

    pub fn zero(&mut self, memory: Memory, bytes: u64) {
        if bytes > 0 {
            let address = self.address(memory);
            let mut ins = self.ins();
            let (zero, size) = (ins.int(IrType::I8, 0), ins.constant(IrType::I64, bytes.into()));
            ins.block_operation(Op::MemSet, address, zero, size, Access::aligned(memory.align));
        }
    }
}
