//! The cost model: estimated cycles and size for every node, after Graal's.
//!
//! One generic table covers every operation; a target overrides only what differs. Every
//! decision that trades size for speed asks here, and no pass keeps a count of its own.

use std::fmt;
use std::hash::BuildHasher;
use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::analysis::{Cfg, Frequencies};
use crate::{Block, Function, Node, Op, Type};

/// Sums saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub cycles: u32,
    /// In instructions.
    pub size: u32,
}

impl Cost {
    pub const FREE: Cost = Cost::new(0, 0);

    pub const fn new(cycles: u32, size: u32) -> Cost {
        Cost { cycles, size }
    }

    #[must_use]
    pub fn times(self, count: u32) -> Cost {
        Cost::new(self.cycles.saturating_mul(count), self.size.saturating_mul(count))
    }
}

impl Add for Cost {
    type Output = Cost;

    #[inline]
    fn add(self, other: Cost) -> Cost {
        Cost::new(self.cycles.saturating_add(other.cycles), self.size.saturating_add(other.size))
    }
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, other: Cost) {
        *self = *self + other;
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::FREE, Add::add)
    }
}

/// What differs from the generic table. `None` leaves the answer to it.
pub trait CostOverrides: Send + Sync + fmt::Debug {
    /// The node's operands may be placeholders: passes also ask about nodes that they might make.
    fn node(&self, node: &Node) -> Option<Cost>;

    /// The cycles lost when a branch is mispredicted.
    fn mispredict_cycles(&self) -> Option<u32> {
        None
    }
}

/// A pipeline refill on a current out-of-order core.
const GENERIC_MISPREDICT_CYCLES: u32 = 14;

#[derive(Clone, Debug, Default)]
pub struct CostModel {
    /// The last one with an answer wins.
    overrides: Vec<Arc<dyn CostOverrides>>,
}

impl CostModel {
    #[must_use]
    pub fn overridden(mut self, overrides: impl CostOverrides + 'static) -> CostModel {
        self.overrides.push(Arc::new(overrides));
        self
    }

    /// A table of arbitrary costs, for testing that no program's meaning depends on them.
    pub fn randomized(seed: u64) -> CostModel {
        CostModel::default().overridden(RandomCosts { seed })
    }

    #[inline]
    pub fn node(&self, node: &Node) -> Cost {
        let overridden = self.overrides.iter().rev().find_map(|overrides| overrides.node(node));
        overridden.unwrap_or_else(|| generic_cost(node))
    }

    /// The cost of a node that does not exist yet.
    pub fn operation(&self, op: Op, ty: Type) -> Cost {
        self.node(&Node::new(op, ty, &[]))
    }

    pub fn mispredict_cycles(&self) -> u32 {
        let overridden =
            self.overrides.iter().rev().find_map(|overrides| overrides.mispredict_cycles());
        overridden.unwrap_or(GENERIC_MISPREDICT_CYCLES)
    }
}

/// Sums over the bodies of functions, which embedders never see.
#[doc(hidden)]
impl CostModel {
    /// One run through a block, its terminator included.
    pub fn block(&self, function: &Function, block: Block) -> Cost {
        function.nodes_and_terminator(block).map(|value| self.node(&function[value])).sum()
    }

    pub fn function_size(&self, function: &Function, cfg: &Cfg) -> u32 {
        cfg.order().iter().map(|&block| self.block(function, block)).sum::<Cost>().size
    }

    /// The cycles of one call: each block's, times its frequency.
    pub fn function_time(&self, function: &Function, cfg: &Cfg, frequencies: &Frequencies) -> f32 {
        let time =
            |&block: &Block| self.block(function, block).cycles as f32 * frequencies.block(block);
        cfg.order().iter().map(time).sum()
    }
}

/// A call into the runtime library, for what no common processor does by itself.
const LIBRARY_CALL: Cost = Cost::new(40, 4);

fn generic_cost(node: &Node) -> Cost {
    let cost = match node.op {
        // These become immediates, addressing modes or nothing at all.
        Op::Constant | Op::Undefined | Op::SymbolAddress | Op::SlotAddress | Op::LabelAddress => {
            Cost::FREE
        }
        Op::WideConstant => Cost::FREE,
        Op::Param | Op::Forward | Op::Project | Op::LifetimeStart | Op::LifetimeEnd => Cost::FREE,
        Op::Truncate
        | Op::Reference
        | Op::Freeze
        | Op::IsConstant
        | Op::ObjectSize
        | Op::Extent
        | Op::Jump
        | Op::CheckUnwind
        | Op::Unreachable => Cost::FREE,
        Op::Bitcast if node.ty.is_in_float_register() => Cost::new(2, 1),
        Op::Bitcast => Cost::FREE,

        Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor | Op::Neg | Op::Not | Op::PtrAdd => {
            Cost::new(1, 1)
        }
        Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft | Op::ByteSwap => Cost::new(1, 1),
        Op::Eq | Op::Ne | Op::SLt | Op::SLe | Op::ULt | Op::ULe => Cost::new(1, 1),
        Op::ZeroExtend | Op::SignExtend => Cost::new(1, 1),
        Op::Select if node.ty.is_in_float_register() => Cost::new(4, 4),
        Op::Select => Cost::new(1, 1),
        Op::Mul => Cost::new(3, 1),
        Op::SMulHigh | Op::UMulHigh => Cost::new(4, 2),
        Op::LeadingZeros | Op::TrailingZeros | Op::PopCount => Cost::new(3, 2),
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => match node.ty {
            Type::I128 => LIBRARY_CALL,
            Type::I64 => Cost::new(32, 2),
            _ => Cost::new(20, 2),
        },

        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FSqrt if node.ty == Type::F128 => {
            LIBRARY_CALL
        }
        Op::FAdd | Op::FSub | Op::FMul => Cost::new(4, 1),
        Op::FDiv | Op::FSqrt if node.ty == Type::F32 => Cost::new(12, 1),
        Op::FDiv | Op::FSqrt => Cost::new(18, 1),
        Op::FNeg | Op::FAbs => Cost::new(1, 1),
        Op::FFloor | Op::FCeil | Op::FTruncate | Op::FRound | Op::FRint => Cost::new(8, 2),
        Op::FMin | Op::FMax => Cost::new(4, 2),
        Op::FEq | Op::FNe | Op::FLt | Op::FLe | Op::FUnordered => Cost::new(3, 1),
        Op::FLtQuiet | Op::FLeQuiet => Cost::new(3, 1),
        Op::FloatConvert | Op::SIntToFloat | Op::FloatToSInt => Cost::new(4, 1),
        Op::UIntToFloat | Op::FloatToUInt => Cost::new(6, 3),

        Op::Lanewise | Op::LanewiseUnary => {
            let lanes = node.lanes();
            generic_cost(&Node::new(lanes.op, lanes.ty, &[]))
        }
        Op::Blend | Op::Shuffle | Op::Widen | Op::Narrow | Op::Concat | Op::Half => Cost::new(1, 1),
        Op::Splat | Op::ExtractLane | Op::InsertLane | Op::Instruction => Cost::new(3, 1),
        Op::EffectInstruction => Cost::new(4, 1),

        Op::Load => Cost::new(3, 1),
        Op::Store | Op::Prefetch => Cost::new(1, 1),
        Op::MemCopy | Op::MemMove | Op::MemSet => Cost::new(12, 4),
        Op::AtomicUpdate | Op::CompareExchange | Op::Fence => Cost::new(20, 2),
        Op::ThreadLocalAddress => Cost::new(3, 2),
        Op::Alloca => Cost::new(4, 4),
        Op::StackSave
        | Op::StackRestore
        | Op::FrameAddress
        | Op::ReturnAddress
        | Op::StackGuard
        | Op::Erase
        | Op::LandingPad => Cost::new(1, 1),
        Op::VaStart | Op::VaArg => Cost::new(8, 8),

        // The transfer and the registers saved around it, then a move for each argument.
        Op::Call => {
            Cost::new(4, 1) + Cost::new(1, 1).times(listed_operands(node).saturating_sub(1))
        }
        Op::Check if node.data == crate::Fault::NoRoom.data() => Cost::FREE,
        Op::Check => Cost::new(2, 4),
        Op::InlineAsm => Cost::new(4, 2) + Cost::new(1, 1).times(listed_operands(node)),
        Op::Return => Cost::new(2, 1),
        Op::Resume => Cost::new(2, 2),
        Op::Branch => Cost::new(2, 1),
        Op::Switch => {
            let cases = node.case_count().max(1);
            Cost::new(3 * (cases.ilog2() + 1).min(3), cases.saturating_add(2))
        }
        // Each entry of the table takes about the room of an instruction.
        Op::JumpTable => Cost::new(6, node.case_count().saturating_add(4)),
        Op::IndirectJump => Cost::new(4, 1),
        Op::Trap => Cost::new(1, 1),
    };
    if node.ty == Type::I128 && !node.op.is_division() { cost.times(3) } else { cost }
}

fn listed_operands(node: &Node) -> u32 {
    node.operand_count() as u32
}

#[derive(Debug)]
struct RandomCosts {
    seed: u64,
}

impl RandomCosts {
    fn draw(&self, key: impl std::hash::Hash, limit: u64) -> u32 {
        ((FxBuildHasher.hash_one((key, self.seed, self.seed)) >> 7) % limit) as u32
    }
}

impl CostOverrides for RandomCosts {
    fn node(&self, node: &Node) -> Option<Cost> {
        // Passes split edges and fold branches without asking, so a jump must stay the least of costs.
        if matches!(node.op, Op::Jump | Op::Unreachable) {
            return None;
        }
        Some(Cost::new(
            self.draw((node.op, node.ty, 0), 24),
            1 + self.draw((node.op, node.ty, 1), 4),
        ))
    }

    fn mispredict_cycles(&self) -> Option<u32> {
        Some(self.draw(2, 200))
    }
}
