//! A node: an operation, its type and its operands, in 20 bytes.
//!
//! Operand slots that an operation does not use hold its other data (a constant's bits, an
//! access's offset, a range of the operand pool); only this file knows where.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Access, AliasClass, Arity, AtomicOp, Fault, Flags, Kind, Op, Ordering, RestrictScope};
use crate::{AggregateId, AsmId, CaseTable, Label, SignatureId, Slot, Symbol, Type, Value};

/// In a memory operation, the flag bits above `VOLATILE` hold the alignment and the ordering.
const ALIGN_SHIFT: u32 = 1;
const ALIGN_MASK: u16 = 0xf;
const ORDERING_SHIFT: u32 = 5;

/// One operation of a function, as a cost table sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    flags: Flags,
    slots: [Value; 3],
    /// A number or handle whose meaning the operation gives.
    pub data: u32,
}

#[doc(hidden)]
impl Node {
    /// A node of an operation with a fixed number of operands.
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Node {
        let slot = |index: usize| operands.get(index).copied().unwrap_or(Value::NONE);
        Node { op, ty, flags: Flags::NONE, slots: [slot(0), slot(1), slot(2)], data: 0 }
    }

    /// The constant with the low bits of `bits`.
    #[inline]
    pub fn constant(ty: Type, bits: u128) -> Node {
        let bits = bits & ty.mask();
        let word = |index: u32| Value::from_payload((bits >> (32 * index)) as u32);
        let slots = [word(0), word(1), word(2)];
        Node { op: Op::Constant, ty, flags: Flags::NONE, slots, data: (bits >> 96) as u32 }
    }

    /// A `Switch` or `JumpTable`. The node knows how many cases it has, so that it can be costed alone.
    pub fn with_cases(op: Op, operand: Value, table: CaseTable, case_count: usize) -> Node {
        let count = Value::from_payload(case_count as u32);
        Node::new(op, Type::Void, &[operand, count]).with_data(table.as_u32())
    }

    pub(super) fn with_list(op: Op, ty: Type, range: Range<usize>) -> Node {
        let (start, length) = (range.start as u32, range.len() as u32);
        Node::new(op, ty, &[Value::from_payload(start), Value::from_payload(length)])
    }

    #[inline]
    #[must_use]
    pub fn with_data(self, data: u32) -> Node {
        Node { data, ..self }
    }

    /// Not for memory operations, whose flags come from their [`Access`].
    #[inline]
    #[must_use]
    pub fn with_flags(self, flags: Flags) -> Node {
        debug_assert!(!self.op.has_access());
        Node { flags, ..self }
    }

    #[must_use]
    pub fn with_access(mut self, access: Access) -> Node {
        let align = access.align.trailing_zeros().min(ALIGN_MASK.into()) as u16;
        let ordering = access.ordering as u16;
        self.flags =
            Flags(u16::from(access.volatile) | align << ALIGN_SHIFT | ordering << ORDERING_SHIFT);
        if matches!(self.op, Op::Load | Op::Store) {
            let [low, high] = access.class.0.to_le_bytes();
            self.slots[2] = Value::from_payload(access.offset as u32);
            self.data = u32::from_le_bytes([low, high, access.scope.group, access.scope.member]);
        }
        self
    }

    #[inline]
    pub fn flags(&self) -> Flags {
        if self.op.has_access() { self.flags & Flags::VOLATILE } else { self.flags }
    }

    /// Of an operation that [has one](Op::has_access).
    #[inline]
    pub fn access(&self) -> Access {
        let mut access = Access::aligned(1 << (self.flags.0 >> ALIGN_SHIFT & ALIGN_MASK));
        access.volatile = self.flags.contains(Flags::VOLATILE);
        access.ordering = Ordering::ALL[usize::from(self.flags.0 >> ORDERING_SHIFT)];
        if matches!(self.op, Op::Load | Op::Store) {
            let [low, high, group, member] = self.data.to_le_bytes();
            access.offset = self.offset();
            access.class = AliasClass(u16::from_le_bytes([low, high]));
            access.scope = RestrictScope { group, member };
        }
        access
    }

    /// Of a load or store.
    #[inline]
    pub fn offset(&self) -> i32 {
        self.slots[2].payload() as i32
    }

    /// Whether a memory operation is neither volatile nor atomic.
    #[inline]
    pub fn is_plain_access(&self) -> bool {
        !self.flags.contains(Flags::VOLATILE) && self.flags.0 >> ORDERING_SHIFT == 0
    }

    /// The operands of an operation with a fixed number of them, and nothing for the others:
    /// [`Function::operands`](crate::Function::operands) serves both.
    #[inline]
    pub fn args(&self) -> &[Value] {
        &self.slots[..self.fixed_arity()]
    }

    #[inline]
    pub fn args_mut(&mut self) -> &mut [Value] {
        let count = self.fixed_arity();
        &mut self.slots[..count]
    }

    /// One operand of an operation with a fixed number of them.
    #[inline]
    pub fn arg(&self, index: usize) -> Value {
        debug_assert!(index < self.fixed_arity(), "{} has no operand {index}", self.op.name());
        self.slots[index]
    }

    #[inline]
    fn fixed_arity(&self) -> usize {
        match self.op.arity() {
            Arity::Fixed(count) => count.into(),
            Arity::List => 0,
        }
    }

    #[inline]
    pub(super) fn list_range(&self) -> Range<usize> {
        let start = self.slots[0].payload() as usize;
        start..start + self.slots[1].payload() as usize
    }

    pub(super) fn with_list_start(mut self, start: usize) -> Node {
        self.slots[0] = Value::from_payload(start as u32);
        self
    }

    pub fn operand_count(&self) -> usize {
        match self.op.arity() {
            Arity::Fixed(count) => count.into(),
            Arity::List => self.list_range().len(),
        }
    }

    /// Of a constant: its bits, zero-extended.
    #[inline]
    pub fn bits(&self) -> u128 {
        let word = |index: usize| u128::from(self.slots[index].payload()) << (32 * index);
        word(0) | word(1) | word(2) | u128::from(self.data) << 96
    }

    /// Of a `Switch` or `JumpTable`.
    pub fn case_count(&self) -> u32 {
        self.slots[1].payload()
    }

    /// Whether the node is pure, and may be merged, moved down and removed.
    #[inline]
    pub fn is_free(&self) -> bool {
        self.op.kind() == Kind::Free && !self.flags.contains(Flags::VOLATILE)
    }

    /// Whether it may also run where the program would not have run it.
    #[inline]
    pub fn is_speculable(&self) -> bool {
        self.op.kind() == Kind::Free && !self.flags.intersects(Flags::VOLATILE | Flags::MAY_TRAP)
    }

    #[inline]
    pub fn is_leaf(&self) -> bool {
        self.op.kind() == Kind::Leaf
    }

    /// Whether the node must run even if nothing uses its result.
    #[inline]
    pub fn has_effect(&self) -> bool {
        match self.op {
            Op::Load => !self.is_plain_access(),
            Op::Call => !self.flags.contains(Flags::NO_WRITE | Flags::WILL_RETURN),
            op => op.kind() == Kind::Effect || self.flags.contains(Flags::VOLATILE),
        }
    }

    #[inline]
    pub fn symbol(&self) -> Symbol {
        Symbol::from_u32(self.data)
    }

    #[inline]
    pub fn slot(&self) -> Slot {
        Slot::from_u32(self.data)
    }

    pub fn label(&self) -> Label {
        Label::from_u32(self.data)
    }

    pub fn signature(&self) -> SignatureId {
        SignatureId::from_u32(self.data)
    }

    pub fn aggregate(&self) -> AggregateId {
        AggregateId::from_u32(self.data)
    }

    pub fn case_table(&self) -> CaseTable {
        CaseTable::from_u32(self.data)
    }

    pub fn asm(&self) -> AsmId {
        AsmId::from_u32(self.data)
    }

    pub fn atomic_op(&self) -> AtomicOp {
        AtomicOp::ALL[self.data as usize]
    }

    /// Of a check.
    pub fn fault(&self) -> Fault {
        Fault::from_data(self.data).expect("the verifier knows the fault")
    }

    /// Whether the program may end in the node, or leave it for good.
    #[inline]
    pub fn may_not_return(&self) -> bool {
        matches!(self.op, Op::Call | Op::InlineAsm | Op::Check)
            && !self.flags.contains(Flags::WILL_RETURN)
    }
}
