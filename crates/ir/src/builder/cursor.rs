//! Creates nodes at the end of a block. Constants fold as they are created, and constant steps
//! from a pointer move into the offset of the access that uses it.

use crate::graph::ValueList;
use crate::{Access, AtomicOp, Block, Flags, Function, InlineAsm, Label, Location, Module};
use crate::{Node, Op, Ordering, SignatureId, Slot, Symbol, SymbolKind, Type, Value, fold};

#[derive(Debug)]
pub struct Cursor<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    pub location: Location,
}

impl<'f> Cursor<'f> {
    #[inline]
    pub fn new(function: &'f mut Function, block: Block, location: Location) -> Cursor<'f> {
        Cursor { function, block, location }
    }

    /// Appends any node as it is. For operations that have no method of their own.
    #[inline]
    pub fn append(&mut self, node: Node) -> Value {
        self.function.append(self.block, node, self.location)
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// The constant of any type with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.function.constant(ty, bits)
    }

    /// An integer, pointer or `Bool` constant, sign-extended or cut to its type.
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.function.int(ty, number)
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.function.undefined(ty)
    }

    /// The address of a symbol; of this thread's copy, if it is thread-local.
    pub fn symbol_address(&mut self, module: &Module, symbol: Symbol) -> Value {
        if module.symbols[symbol].kind == SymbolKind::ThreadLocal {
            return self.append(
                Node::new(Op::ThreadLocalAddress, Type::Ptr, &[]).with_data(symbol.as_u32()),
            );
        }
        self.function.symbol_address(symbol)
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.function.slot_address(slot)
    }

    pub fn label_address(&mut self, label: Label) -> Value {
        self.function.leaf(Node::new(Op::LabelAddress, Type::Ptr, &[]).with_data(label.as_u32()))
    }

    /// An operation whose result has its operand's type.
    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.unary_with(op, Flags::NONE, operand)
    }

    pub fn unary_with(&mut self, op: Op, flags: Flags, operand: Value) -> Value {
        self.fold_or_append(Node::new(op, self.ty(operand), &[operand]).with_flags(flags))
    }

    /// A conversion to `ty`; the operand itself if it has that type already.
    pub fn convert(&mut self, op: Op, ty: Type, operand: Value) -> Value {
        if self.ty(operand) == ty {
            return operand;
        }
        self.fold_or_append(Node::new(op, ty, &[operand]))
    }

    /// Extends or truncates an integer or `Bool` to the integer type `ty`.
    pub fn resize(&mut self, ty: Type, operand: Value, signed: bool) -> Value {
        self.convert(Op::resizing(self.ty(operand), ty, signed), ty, operand)
    }

    /// Arithmetic, `PtrAdd` or a comparison.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.binary_with(op, Flags::NONE, left, right)
    }

    pub fn binary_with(&mut self, op: Op, flags: Flags, left: Value, right: Value) -> Value {
        if matches!(op, Op::Eq | Op::Ne)
            && self.function[left].op == Op::ZeroExtend
            && let truth = self.function[left].arg(0)
            && self.ty(truth) == Type::Bool
            && self.function.as_constant(right) == Some(0)
        {
            return if op == Op::Ne { truth } else { self.unary(Op::Not, truth) };
        }
        let ty = if op.is_comparison() { Type::Bool } else { self.ty(left) };
        self.fold_or_append(Node::new(op, ty, &[left, right]).with_flags(flags))
    }

    /// A binary operation whose right operand is a constant of the left one's type.
    pub fn binary_int(&mut self, op: Op, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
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

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.function.as_constant(condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.append(Node::new(
                Op::Select,
                self.ty(if_true),
                &[condition, if_true, if_false],
            )),
        }
    }

    pub(super) fn fold_or_append(&mut self, node: Node) -> Value {
        match self.function.fold(&node) {
            Some(bits) => self.constant(node.ty, bits),
            None => self.append(node),
        }
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        let (address, access) = self.function.absorb_offset(address, access);
        self.append(Node::new(Op::Load, ty, &[address]).with_access(access))
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) {
        let (address, access) = self.function.absorb_offset(address, access);
        self.append(Node::new(Op::Store, Type::Void, &[address, value]).with_access(access));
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
        self.append(Node::new(op, Type::Void, &[destination, source, size]).with_access(access));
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
        let node = Node::new(Op::AtomicUpdate, self.ty(operand), &[address, operand]);
        self.append_atomic(node.with_data(op as u32), ordering)
    }

    /// Gives the value that was in memory; the exchange happened if that is `expected`.
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        ordering: Ordering,
    ) -> Value {
        self.append_atomic(
            Node::new(Op::CompareExchange, self.ty(new), &[address, expected, new]),
            ordering,
        )
    }

    /// A relaxed fence orders only the compiler.
    pub fn fence(&mut self, ordering: Ordering) {
        self.append_atomic(Node::new(Op::Fence, Type::Void, &[]), ordering);
    }

    fn append_atomic(&mut self, node: Node, ordering: Ordering) -> Value {
        self.append(node.with_access(Access { ordering, ..Access::of(node.ty) }))
    }

    pub fn alloca(&mut self, size: Value, align: u32) -> Value {
        self.append(Node::new(Op::Alloca, Type::Ptr, &[size]).with_data(align))
    }

    pub fn lifetime_start(&mut self, slot: Slot) {
        self.append(Node::new(Op::LifetimeStart, Type::Void, &[]).with_data(slot.as_u32()));
    }

    pub fn lifetime_end(&mut self, slot: Slot) {
        self.append(Node::new(Op::LifetimeEnd, Type::Void, &[]).with_data(slot.as_u32()));
    }

    /// Calls the function at `callee`, and gives its results. A direct call also gets its symbol's
    /// [`call_flags`](crate::FunctionAttributes::call_flags).
    pub fn call(
        &mut self,
        module: &Module,
        signature: SignatureId,
        callee: Value,
        args: &[Value],
        mut flags: Flags,
    ) -> ValueList {
        if self.function[callee].op == Op::SymbolAddress {
            flags |= module.symbols[self.function[callee].symbol()].attributes.call_flags;
        }
        self.call_with_exact_flags(module, signature, callee, args, flags)
    }

    pub fn call_with_exact_flags(
        &mut self,
        module: &Module,
        signature: SignatureId,
        callee: Value,
        args: &[Value],
        flags: Flags,
    ) -> ValueList {
        let types = module.signature(signature);
        let node = self.function.list_node(
            Op::Call,
            types.call_type(),
            [callee].into_iter().chain(args.iter().copied()),
        );
        let call = self.append(node.with_data(signature.as_u32()).with_flags(flags));
        self.results(call, types.results.iter().map(|result| result.ty))
    }

    pub fn inline_asm(&mut self, asm: InlineAsm, operands: &[Value]) -> ValueList {
        let types: Vec<Type> = asm.result_types().collect();
        let ty = if types.len() > 1 {
            Type::Tuple
        } else {
            types.first().copied().unwrap_or(Type::Void)
        };
        let id = self.function.asms.push(asm);
        let node = self.function.list_node(Op::InlineAsm, ty, operands.iter().copied());
        let value = self.append(node.with_data(id.as_u32()));
        self.results(value, types.into_iter())
    }

    pub(super) fn results(&mut self, value: Value, types: impl Iterator<Item = Type>) -> ValueList {
        if self.ty(value) != Type::Tuple {
            return types.map(|_| value).collect();
        }
        let project = |(index, ty)| Node::new(Op::Project, ty, &[value]).with_data(index);
        (0..).zip(types).map(|result| self.append(project(result))).collect()
    }
}

impl Function {
    /// The value of a unary or binary node whose constant operands decide it.
    #[inline]
    pub fn fold(&self, node: &Node) -> Option<u128> {
        if node.flags().contains(Flags::VOLATILE) || node.op.has_lanes() {
            return None;
        }
        if node.flags().contains(Flags::MAY_TRAP) && self.may_raise_exception(node) {
            return None;
        }
        match *node.args() {
            [a] => fold::unary(node.op, self.ty(a), node.ty, self.as_constant(a)?),
            [a, b] if node.op.is_float_comparison() && self[a].is_leaf() != self[b].is_leaf() => {
                fold::lopsided_comparison(
                    node.op,
                    self.ty(a),
                    self.as_constant(a),
                    self.as_constant(b),
                )
            }
            [a, b] => fold::binary(node.op, self.ty(a), self.as_constant(a)?, self.as_constant(b)?),
            _ => None,
        }
    }

    /// False only if constant operands show that a floating-point operation need raise nothing.
    fn may_raise_exception(&self, node: &Node) -> bool {
        let (Some(&first), Some(&last)) = (node.args().first(), node.args().last()) else {
            return false;
        };
        let ty = self.ty(first);
        match (self.as_constant(first), self.as_constant(last)) {
            (Some(a), Some(b)) => fold::raises_exception(node.op, ty, node.ty, a, b),
            (Some(known), None) | (None, Some(known)) if node.op.signals() => {
                !fold::is_nan(ty, known)
                    || fold::raises_exception(node.op, ty, node.ty, known, known)
            }
            _ => true,
        }
    }

    /// Moves constant steps from an access's address into its offset.
    #[inline]
    pub fn absorb_offset(&self, address: Value, access: Access) -> (Value, Access) {
        /// Leaves room to split a wide access into parts without overflowing the offset.
        const LARGEST_OFFSET: u64 = 1 << 30;
        let (base, step) = self.split_offset(address);
        match step
            .checked_add(access.offset.into())
            .filter(|it| it.unsigned_abs() <= LARGEST_OFFSET)
        {
            Some(offset) => (base, Access { offset: offset as i32, ..access }),
            None => (address, access),
        }
    }

    /// An address as a base plus a constant.
    #[inline]
    pub fn split_offset(&self, mut address: Value) -> (Value, i64) {
        /// Longer chains of steps are not followed.
        const MOST_STEPS: usize = 12;
        let mut offset = 0i64;
        for _ in 0..MOST_STEPS {
            let Some(step) = self.constant_step(address) else { break };
            (address, offset) = (self[address].arg(0), offset.wrapping_add(step));
        }
        (address, offset)
    }

    /// How far a pointer is from the first operand of the node that gives it, if that is a constant.
    #[inline]
    pub fn constant_step(&self, pointer: Value) -> Option<i64> {
        match self[pointer].op {
            Op::PtrAdd => self.as_signed(self[pointer].arg(1)),
            Op::Extent => Some(0),
            _ => None,
        }
    }
}
