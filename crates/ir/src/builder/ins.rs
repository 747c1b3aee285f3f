//! The builder's nodes. Each method checks its operands and then has a [`Cursor`] do the work, or
//! is made of others that do.

use smallvec::SmallVec;

use super::{Cursor, FunctionBuilder, check_value_type};
use crate::verify::{self, Check, require};
use crate::{Access, AggregateId, Arity, AtomicOp, Flags, InlineAsm, Kind, Label, Module, Node};
use crate::{CHECK_HEAD, Fault, Op, Ordering, SignatureId, Slot, Symbol, Type, Value, ValueList};

/// Adds nodes to a builder's current block. Constants fold at once.
///
/// [`Op`] lists the operations. Some give *poison* for some operands, which is undefined behaviour
/// once it decides anything; [`checked`](Self::checked) and its neighbours never do.
#[derive(Debug)]
pub struct Ins<'b> {
    pub(super) builder: &'b mut FunctionBuilder,
}

impl FunctionBuilder {
    #[inline]
    pub(super) fn check_node(&self, op: Op, ty: Type, operands: &[Value]) -> Check {
        let (name, count) = (op.name(), operands.len());
        require!(
            u8::try_from(count).map(Arity::Fixed) == Ok(op.arity()),
            "{name} does not take {count} operands"
        );
        self.check_operands(name, operands)?;
        verify::check_shape(&self.function, &Node::new(op, ty, operands))
    }

    /// For a node that needs nothing but its operands.
    #[inline]
    fn check_arithmetic(&self, op: Op, ty: Type, operands: &[Value]) -> Check {
        let is_arithmetic =
            op.kind() == Kind::Free && op != Op::Forward && !op.has_lanes() || op.is_division();
        require!(is_arithmetic, "{} is not arithmetic", op.name());
        self.check_node(op, ty, operands)
    }

    #[inline]
    fn check_access(&self, op: Op, ty: Type, operands: &[Value], access: Access) -> Check {
        require!(op.has_access(), "{} does not access memory", op.name());
        require!(access.align.is_power_of_two(), "the alignment is no power of two");
        self.check_node(op, ty, operands)
    }
}

impl Ins<'_> {
    #[inline]
    pub(super) fn make(
        &mut self,
        check: Check,
        make: impl FnOnce(&mut Cursor<'_>) -> Value,
    ) -> Value {
        if self.builder.accepts(check) {
            make(&mut self.builder.cursor())
        } else {
            self.builder.placeholder()
        }
    }

    #[inline]
    fn act(&mut self, check: Check, act: impl FnOnce(&mut Cursor<'_>)) {
        if self.builder.accepts(check) {
            act(&mut self.builder.cursor());
        }
    }

    /// A value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.builder.ty(value)
    }

    /// The constant of any type with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.make(check_value_type(ty), |cursor| cursor.constant(ty, bits))
    }

    /// An integer, pointer or `Bool` constant, sign-extended or cut to its type.
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.constant(ty, i128::from(number).cast_unsigned())
    }

    /// The constant of a floating-point type that is nearest to `number`.
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        let double = self.constant(Type::F64, number.to_bits().into());
        self.convert(Op::FloatConvert, ty, double)
    }

    /// Arbitrary bits.
    pub fn undefined(&mut self, ty: Type) -> Value {
        self.make(check_value_type(ty), |cursor| cursor.undefined(ty))
    }

    /// The address of a symbol; of this thread's copy, if it is thread-local.
    pub fn symbol_address(&mut self, module: &Module, symbol: Symbol) -> Value {
        self.make(check_symbol(module, symbol), |cursor| cursor.symbol_address(module, symbol))
    }

    /// The address of a slot of the frame.
    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.make(self.builder.check_slot(slot), |cursor| cursor.slot_address(slot))
    }

    /// What [`FunctionBuilder::indirect_jump`] takes.
    pub fn label_address(&mut self, label: Label) -> Value {
        self.builder.cursor().label_address(label)
    }

    /// An operation whose result has its operand's type.
    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.unary_with(op, Flags::NONE, operand)
    }

    /// The same, with promises.
    pub fn unary_with(&mut self, op: Op, flags: Flags, operand: Value) -> Value {
        let check = self.builder.check_arithmetic(op, self.ty(operand), &[operand]);
        self.make(check, |cursor| cursor.unary_with(op, flags, operand))
    }

    /// A conversion to `ty`; the operand itself if it has that type already.
    pub fn convert(&mut self, op: Op, ty: Type, operand: Value) -> Value {
        self.convert_with(op, Flags::NONE, ty, operand)
    }

    /// The same; [`Flags::VOLATILE`] pins one that depends on the rounding mode.
    pub fn convert_with(&mut self, op: Op, flags: Flags, ty: Type, operand: Value) -> Value {
        if self.ty(operand) == ty && ty != Type::Void {
            return operand;
        }
        let check = self.builder.check_arithmetic(op, ty, &[operand]);
        let node = || Node::new(op, ty, &[operand]).with_flags(flags);
        self.make(check, |cursor| cursor.fold_or_append(node()))
    }

    /// Extends or truncates an integer or `Bool` to the integer type `ty`.
    pub fn resize(&mut self, ty: Type, operand: Value, signed: bool) -> Value {
        self.convert(Op::resizing(self.ty(operand), ty, signed), ty, operand)
    }

    /// Arithmetic on two operands of one type, `PtrAdd`, or a comparison, which gives a `Bool`.
    #[inline]
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.binary_with(op, Flags::NONE, left, right)
    }

    /// The same, with promises such as [`Flags::NO_SIGNED_WRAP`].
    pub fn binary_with(&mut self, op: Op, flags: Flags, left: Value, right: Value) -> Value {
        let ty = if op.is_comparison() { Type::Bool } else { self.ty(left) };
        let check = self.builder.check_arithmetic(op, ty, &[left, right]);
        self.make(check, |cursor| cursor.binary_with(op, flags, left, right))
    }

    /// A binary operation whose right operand is a constant of the left one's type.
    pub fn binary_int(&mut self, op: Op, left: Value, right: i64) -> Value {
        let right = if self.builder.exists(left) { self.int(self.ty(left), right) } else { left };
        self.binary(op, left, right)
    }

    /// The pointer `offset` bytes further on.
    pub fn offset(&mut self, pointer: Value, offset: i64) -> Value {
        if offset == 0 {
            return pointer;
        }
        let offset = self.int(Type::I64, offset);
        self.binary(Op::PtrAdd, pointer, offset)
    }

    /// One of two values, by a `Bool`.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let operands = [condition, if_true, if_false];
        let check = self.builder.check_node(Op::Select, self.ty(if_true), &operands);
        self.make(check, |cursor| cursor.select(condition, if_true, if_false))
    }

    /// Reads memory.
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        let check = self.builder.check_access(Op::Load, ty, &[address], access);
        self.make(check, |cursor| cursor.load(ty, address, access))
    }

    /// Writes memory.
    pub fn store(&mut self, address: Value, value: Value, access: Access) {
        let check = self.builder.check_access(Op::Store, Type::Void, &[address, value], access);
        self.act(check, |cursor| cursor.store(address, value, access));
    }

    /// `MemCopy` or `MemMove` from the address `source`, or `MemSet` with the byte `source`.
    pub fn block_operation(
        &mut self,
        op: Op,
        destination: Value,
        source: Value,
        size: Value,
        access: Access,
    ) {
        let check = self.builder.check_access(op, Type::Void, &[destination, source, size], access);
        self.act(check, |cursor| cursor.block_operation(op, destination, source, size, access));
    }

    /// A `MemCopy` of a constant size between addresses aligned to `align`.
    pub fn copy_bytes(&mut self, destination: Value, source: Value, size: u64, align: u32) {
        let size = self.constant(Type::I64, size.into());
        self.block_operation(Op::MemCopy, destination, source, size, Access::aligned(align));
    }

    /// Gives the value that was in memory.
    pub fn atomic_update(
        &mut self,
        op: AtomicOp,
        address: Value,
        operand: Value,
        ordering: Ordering,
    ) -> Value {
        let check =
            self.builder.check_node(Op::AtomicUpdate, self.ty(operand), &[address, operand]);
        self.make(check, |cursor| cursor.atomic_update(op, address, operand, ordering))
    }

    /// Gives the value that was in memory; the exchange happened if that is `expected`.
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        ordering: Ordering,
    ) -> Value {
        let operands = [address, expected, new];
        let check = self.builder.check_node(Op::CompareExchange, self.ty(new), &operands);
        self.make(check, |cursor| cursor.compare_exchange(address, expected, new, ordering))
    }

    /// A relaxed fence orders only the compiler.
    pub fn fence(&mut self, ordering: Ordering) {
        self.builder.cursor().fence(ordering);
    }

    /// Stack memory of a size that is known only at run time, until the function returns.
    pub fn alloca(&mut self, size: Value, align: u32) -> Value {
        self.operation(Op::Alloca, Type::Ptr, &[size], align)
    }

    /// A slot with such markers is in use only between them, and may share its memory at other times.
    pub fn lifetime_start(&mut self, slot: Slot) {
        self.builder.cursor().lifetime_start(slot);
    }

    /// See [`lifetime_start`](Self::lifetime_start).
    pub fn lifetime_end(&mut self, slot: Slot) {
        self.builder.cursor().lifetime_end(slot);
    }

    /// Makes a pointer a *reference*: while it is live, the stack map of each call lists it, and a
    /// collector may replace it there. A variable, block parameter or `select` that may hold a
    /// reference is one too. A pointer that `PtrAdd` derives from it is computed anew after a call,
    /// and may not be merged with another.
    pub fn mark_reference(&mut self, pointer: Value) {
        self.operation(Op::Reference, Type::Void, &[pointer], 0);
    }

    /// Sets the C `va_list` at this address to the function's first variadic argument.
    pub fn va_start(&mut self, list: Value) {
        self.operation(Op::VaStart, Type::Void, &[list], 0);
    }

    /// The address of the next variadic argument, which stays valid until this node runs again.
    pub fn va_arg(&mut self, list: Value, layout: AggregateId) -> Value {
        self.operation(Op::VaArg, Type::Ptr, &[list], layout.as_u32())
    }

    /// One of the rarer operations, which have no method of their own. [`Op`] says what its `data` is.
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[Value], data: u32) -> Value {
        let check = || {
            let is_special = op.has_access() || op == Op::Forward || op == Op::Project;
            require!(
                !is_special && op.kind() != Kind::Terminator,
                "{} has a method of its own",
                op.name()
            );
            self.builder.check_node(op, ty, operands)
        };
        self.make(check(), |cursor| cursor.append(Node::new(op, ty, operands).with_data(data)))
    }

    /// Calls the function at `callee`, and gives one value for each result of the signature. A direct
    /// call also gets its symbol's [`call_flags`](crate::FunctionAttributes::call_flags).
    pub fn call(
        &mut self,
        module: &Module,
        signature: SignatureId,
        callee: Value,
        args: &[Value],
        flags: Flags,
    ) -> ValueList {
        if !self.builder.accepts(verify::check_signature(module, signature)) {
            return ValueList::new();
        }
        if !self.builder.accepts(self.check_call(module, signature, callee, args)) {
            let results = &module.signature(signature).results;
            return results.iter().map(|result| self.undefined(result.ty)).collect();
        }
        self.builder.cursor().call(module, signature, callee, args, flags)
    }

    fn check_call(&self, module: &Module, id: SignatureId, callee: Value, args: &[Value]) -> Check {
        require!(self.ty(callee) == Type::Ptr, "the callee is no pointer of this function");
        let node = &self.builder.function[callee];
        if node.op == Op::SymbolAddress {
            check_symbol(module, node.symbol())?;
        }
        let params = &module.signature(id).params;
        let (given, wanted) = (args.len(), params.len());
        require!(given == wanted, "the call has {given} arguments, and its signature {wanted}");
        for (number, (&arg, param)) in (1..).zip(args.iter().zip(params)) {
            require!(self.builder.exists(arg), "argument {number} is no value of this function");
            let (given, wanted) = (self.ty(arg), param.ty());
            require!(
                given == wanted,
                "argument {number} of the call has type {given}, not {wanted}"
            );
        }
        Ok(())
    }

    /// An [`Op::Check`]. The optimizer drops it if it cannot fail, or if an earlier one looks for the same.
    pub fn check(
        &mut self,
        module: &mut Module,
        fault: Fault,
        [handler, details]: [Value; CHECK_HEAD],
        subjects: &[Value],
        flags: Flags,
    ) {
        let operands: SmallVec<[Value; 5]> =
            [handler, details].into_iter().chain(subjects.iter().copied()).collect();
        let check = self
            .builder
            .check_operands("check", &operands)
            .and_then(|()| verify::check_subjects(&self.builder.function, fault.data(), &operands));
        module.has_checks = true;
        self.act(check, |cursor| {
            let node = cursor.function.list_node(Op::Check, Type::Void, operands);
            cursor.append(node.with_data(fault.data()).with_flags(flags & Flags::NO_RETURN));
        });
    }

    /// GNU inline assembly. Most texts need the system's assembler, and so cannot go to a JIT.
    pub fn inline_asm(&mut self, asm: InlineAsm, operands: &[Value]) -> ValueList {
        let is_valid = self.builder.accepts(self.builder.check_operands("asm", operands));
        self.builder.cursor().inline_asm(asm, if is_valid { operands } else { &[] })
    }
}

fn check_symbol(module: &Module, symbol: Symbol) -> Check {
    require!(module.symbols.is_valid(symbol), "{symbol} is not of this module");
    Ok(())
}
