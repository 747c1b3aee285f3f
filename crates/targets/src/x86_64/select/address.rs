//! Addressing modes: `anchor + displacement + base + index * scale`, for accesses and for `lea`.

use keel_codegen::frame::{FRAME_LIMIT, STACK_ALIGN};
use keel_codegen::lower::Select;
use keel_codegen::mir::{Anchor, Reg, Traits};
use keel_ir::{Op, Slot, Symbol, Type, Value};

use super::Selector;
use crate::x86_64::instruction::{Arg, Instruction, Mem, Reach};
use crate::x86_64::table::X;

/// The small code model promises this much room between symbols and the limits of their reach.
const SYMBOL_OFFSET_LIMIT: u64 = 1 << 24;

/// A sum that accesses in other blocks share is computed once if it has more uses than this, so
/// that one register stays live and not two.
const SHARED_SUM_LIMIT: u32 = 2;

const DEPTH_LIMIT: u32 = 3;

/// An address whose parts have no registers yet.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    displacement: i64,
    base: Option<Value>,
    index: Option<(Value, u8)>,
    /// How many nodes it stands for.
    pub operations: u32,
}

impl Sum {
    fn displaced(self, by: i64) -> Option<Self> {
        let displacement = self.displacement.checked_add(by)?;
        i32::try_from(displacement).is_ok().then_some(Self { displacement, ..self })
    }

    fn with_register(self, value: Value) -> Option<Self> {
        match (self.base, self.index) {
            (None, _) => Some(Self { base: Some(value), ..self }),
            (Some(_), None) => Some(Self { index: Some((value, 1)), ..self }),
            _ => None,
        }
    }

    fn counted(self) -> Self {
        Self { operations: self.operations + 1, ..self }
    }
}

impl Selector<'_> {
    /// The memory that a load or store touches.
    pub(super) fn accessed(&mut self, access: Value) -> Mem {
        let node = &self.ir[access];
        self.address(node.arg(0), node.offset())
    }

    pub(super) fn address(&mut self, pointer: Value, offset: i32) -> Mem {
        let start = Sum { displacement: offset.into(), ..Sum::default() };
        let sum = self.add_term(start, pointer, 0).expect("an empty sum takes any term");
        self.memory_operand(sum)
    }

    /// An addition as one address, with as much of its operands as is theirs alone.
    pub(super) fn as_sum(&self, addition: Value) -> Option<Sum> {
        self.add_operands(Sum::default(), addition, 1)
    }

    /// Whether the sum has a part that `lea` supplies without a register.
    pub(super) fn is_anchored(&self, sum: Sum) -> bool {
        sum.base.is_some_and(|base| self.is_anchor(base, sum))
    }

    fn is_anchor(&self, value: Value, sum: Sum) -> bool {
        let node = &self.ir[value];
        let distance = sum.displacement.unsigned_abs();
        match node.op {
            Op::SlotAddress => {
                self.ir.slots[node.slot()].align <= STACK_ALIGN && distance <= FRAME_LIMIT
            }
            Op::SymbolAddress => {
                sum.index.is_none()
                    && distance < SYMBOL_OFFSET_LIMIT
                    && self.lowering.module.is_within_reach(node.symbol())
            }
            _ => false,
        }
    }

    pub(super) fn memory_operand(&mut self, mut sum: Sum) -> Mem {
        if let Some((base, amount)) = sum.base.and_then(|base| self.lowering.stepped(base)) {
            sum = Sum { base: Some(base), ..sum }.displaced(-amount).unwrap_or(sum);
        }
        if let Some((index, scale)) = sum.index
            && let Some((index, amount)) = self.lowering.stepped(index)
        {
            sum = Sum { index: Some((index, scale)), ..sum }
                .displaced(-amount * i64::from(scale))
                .unwrap_or(sum);
        }
        let mut mem = match sum.base.map(|base| (base, &self.ir[base])) {
            None => Mem::at(Anchor::None),
            Some((base, _)) if !self.is_anchor(base, sum) => Mem::based(self.reg(base)),
            Some((_, node)) if node.op == Op::SlotAddress => {
                Mem::at(Anchor::Slot(self.lowering.slot(node.slot())))
            }
            Some((_, node)) => Mem::symbol(node.symbol(), Reach::Relative),
        };
        mem.index = sum.index.map(|(index, scale)| (self.reg(index), scale));
        mem.plus(sum.displacement as i32)
    }

    fn add_operands(&self, sum: Sum, addition: Value, depth: u32) -> Option<Sum> {
        let [left, right] = [0, 1].map(|position| self.ir[addition].arg(position));
        let attempt = |left_depth| {
            self.add_term(self.add_term(sum.counted(), left, left_depth)?, right, depth)
        };
        attempt(depth).or_else(|| attempt(DEPTH_LIMIT))
    }

    fn add_term(&self, sum: Sum, value: Value, depth: u32) -> Option<Sum> {
        let node = &self.ir[value];
        let folded = match node.op {
            Op::Constant => self.ir.as_signed(value).and_then(|number| sum.displaced(number)),
            _ if depth >= DEPTH_LIMIT || node.is_leaf() || self.lowering.is_outside_loop(value) => {
                None
            }
            Op::Add | Op::PtrAdd if self.is_worth_folding(value, depth) => {
                self.add_operands(sum, value, depth + 1)
            }
            Op::Shl if sum.index.is_none() => match self.ir.as_signed(node.arg(1)) {
                Some(count @ 1..=3) => {
                    Some(self.add_scaled(sum.counted(), node.arg(0), 1 << count))
                }
                _ => None,
            },
            _ => None,
        };
        folded.or_else(|| sum.with_register(value))
    }

    fn add_scaled(&self, sum: Sum, index: Value, scale: u8) -> Sum {
        let node = &self.ir[index];
        if node.op == Op::Add
            && self.lowering.usage(index).count == 1
            && !self.lowering.is_outside_loop(index)
            && let Some(step) = self.immediate(node.arg(1))
            && let Some(sum) = sum.displaced(step * i64::from(scale))
        {
            return Sum { index: Some((node.arg(0), scale)), ..sum.counted() };
        }
        Sum { index: Some((index, scale)), ..sum }
    }

    fn is_worth_folding(&self, addition: Value, depth: u32) -> bool {
        let usage = self.lowering.usage(addition);
        let only_accessed = depth == 0 && usage.count == usage.as_address;
        let is_offset_leaf = || {
            let node = &self.ir[addition];
            node.ty == Type::Ptr && node.args().iter().all(|&arg| self.ir[arg].is_leaf())
        };
        usage.count == 1
            || only_accessed && (usage.count <= SHARED_SUM_LIMIT || !usage.in_other_blocks)
            || is_offset_leaf()
    }

    pub(super) fn symbol_address(&self, to: Reg, symbol: Symbol) -> Instruction {
        if self.lowering.module.is_within_reach(symbol) {
            Instruction::new(X::Lea, 8, to, Mem::symbol(symbol, Reach::Relative))
        } else {
            Instruction::new(X::Mov, 8, to, Mem::symbol(symbol, Reach::Got))
        }
    }

    /// A slot that needs more alignment than the stack has is found within a larger one.
    pub(super) fn slot_address(&mut self, to: Reg, slot: Slot) {
        let start = Mem::at(Anchor::Slot(self.lowering.slot(slot)));
        let align = self.ir.slots[slot].align;
        if align <= STACK_ALIGN {
            return self
                .emit(Instruction::new(X::Lea, 8, to, start).with(Traits::REMATERIALIZABLE));
        }
        self.align_up(to, start, align);
    }

    /// The first multiple of `align` from `start`, which is aligned as the stack is.
    pub(super) fn align_up(&mut self, to: Reg, start: Mem, align: u32) {
        let beyond = self.compute(X::Lea, 8, start.plus((align - STACK_ALIGN) as i32));
        let aligned = self.modify(X::And, 8, beyond, Arg::Imm(-i64::from(align)));
        self.copy(to, aligned);
    }
}
