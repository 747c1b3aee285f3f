//! The meaning of each node that is neither a call nor a terminator.

use cranelift_entity::EntityRef;

use super::state::State;
use super::{Bits, Step, defined, undefined, unsupported};
use crate::{AtomicOp, Function, Node, Op, Type, Value, fold};

/// Copying or setting this many bytes counts as one step.
pub(super) const BYTES_PER_STEP: u64 = 16;

impl State<'_> {
    /// Runs a node, and gives its result, if it has one.
    pub(super) fn evaluate(&mut self, function: &Function, value: Value) -> Step<Bits> {
        let node = &function[value];
        let operand = |index| self.value(node.arg(index));
        Ok(match node.op {
            Op::Project => self.frame().results[node.data as usize],
            Op::ThreadLocalAddress => Some(self.addresses[node.symbol()].into()),
            Op::LandingPad => self.exception,
            Op::Select => {
                operand(0).and_then(|condition| operand(if condition != 0 { 1 } else { 2 }))
            }
            Op::Freeze => operand(0).or(Some(0)),
            Op::IsConstant => Some((function[node.arg(0)].op == Op::Constant).into()),
            Op::ObjectSize => Some(crate::SizeQuery::from_data(node.data).unknown().into()),
            Op::Extent => operand(0),
            Op::Erase => operand(0).zip(operand(1)).map(|(a, b)| a ^ b),
            Op::Fence | Op::Prefetch | Op::Reference => None,
            Op::Load | Op::Store | Op::AtomicUpdate | Op::CompareExchange => {
                self.access(function, node)?
            }
            Op::MemCopy | Op::MemMove | Op::MemSet => self.block_operation(node).map(|()| None)?,
            Op::Alloca | Op::StackSave | Op::StackRestore | Op::LifetimeStart | Op::LifetimeEnd => {
                self.stack_operation(node)?
            }
            Op::VaStart | Op::VaArg => self.variadic_operation(node)?,
            Op::InlineAsm
                if function.asms[node.asm()].template.is_empty() && node.ty == Type::Void =>
            {
                None
            }
            Op::InlineAsm | Op::Check | Op::FrameAddress | Op::ReturnAddress | Op::StackGuard => {
                return unsupported(node.op.name());
            }
            Op::Instruction | Op::EffectInstruction => {
                return unsupported(format!(
                    "the instruction {}",
                    self.module.instruction_name(node)
                ));
            }
            op if op.has_lanes() => self.vector_operation(function, node),
            Op::FSqrt if node.ty.bits() > 64 => {
                return unsupported(format!("fsqrt on {}", node.ty));
            }
            _ => self.arithmetic(function.ty(node.arg(0)), node)?,
        })
    }

    fn arithmetic(&self, ty: Type, node: &Node) -> Step<Bits> {
        let is_unary = node.args().len() == 1;
        let a = self.value(node.arg(0));
        let b = if is_unary { Some(0) } else { self.value(node.arg(1)) };
        if node.op.is_division()
            && fold::binary(node.op, ty, a.unwrap_or(0), defined(b, "the divisor")?).is_none()
        {
            return undefined("a division by zero, or one that overflows");
        }
        let kept =
            a.zip(b).filter(|&(a, b)| !fold::breaks_promise(node.op, node.flags(), ty, a, b));
        Ok(kept.and_then(|(a, b)| {
            if is_unary {
                fold::unary(node.op, ty, node.ty, a)
            } else {
                fold::binary(node.op, ty, a, b)
            }
        }))
    }

    fn address(&self, value: Value, offset: i32, align: u32) -> Step<u64> {
        let address =
            (defined(self.value(value), "the address")? as u64).wrapping_add_signed(offset.into());
        self.check_is_ours(address)?;
        if address.is_multiple_of(align.into()) {
            Ok(address)
        } else {
            undefined(format!("the address is not aligned to {align}"))
        }
    }

    fn access(&mut self, function: &Function, node: &Node) -> Step<Bits> {
        let access = node.access();
        let address = self.address(node.arg(0), access.offset, access.align)?;
        let ty = if node.op == Op::Store { function.ty(node.arg(1)) } else { node.ty };
        let old = self.load(address, ty)?;
        let new = match node.op {
            Op::Load => old,
            Op::Store => self.value(node.arg(1)),
            Op::AtomicUpdate => updated(node.atomic_op(), ty, old, self.value(node.arg(1))),
            _ if defined(old, "the value in memory")?
                == defined(self.value(node.arg(1)), "the expected value")? =>
            {
                self.value(node.arg(2))
            }
            _ => old,
        };
        if node.op != Op::Load {
            self.store(address, ty, new)?;
        }
        if access.volatile {
            let (place, bits) =
                (self.describe(Type::Ptr, Some(address.into()))?, self.describe(ty, new)?);
            self.trace.push(format!("{} {ty} {place}: {bits}", node.op.name()));
        }
        Ok(old)
    }

    fn block_operation(&mut self, node: &Node) -> Step {
        let (access, size) = (node.access(), defined(self.value(node.arg(2)), "the size")? as u64);
        self.spend(size / BYTES_PER_STEP)?;
        let destination = self.address(node.arg(0), 0, access.align)?;
        if access.volatile {
            self.trace.push(format!(
                "{} {}: {size}",
                node.op.name(),
                self.describe(Type::Ptr, Some(destination.into()))?
            ));
        }
        if node.op == Op::MemSet {
            let byte = self.value(node.arg(1)).map(|bits| bits as u8);
            self.memory.bytes_mut(destination, size)?.fill(byte);
            return Ok(());
        }
        let source = self.address(node.arg(1), 0, access.align)?;
        if node.op == Op::MemCopy && source != destination && source.abs_diff(destination) < size {
            return undefined("the ranges overlap");
        }
        self.memory.copy(destination, source, size)
    }

    /// A saved stack pointer is the number of objects that its frame had.
    fn stack_operation(&mut self, node: &Node) -> Step<Bits> {
        let count = self.frame().objects.len();
        match node.op {
            Op::StackSave => return Ok(Some(count as u128)),
            Op::Alloca => {
                let size = defined(self.value(node.arg(0)), "the size")? as u64;
                return Ok(Some(self.allocate(size, node.data)?.into()));
            }
            Op::StackRestore => {
                let saved = defined(self.value(node.arg(0)), "the stack pointer")? as usize;
                if !(self.frame().function.slots.len()..=count).contains(&saved) {
                    return undefined("the operand is no saved stack pointer");
                }
                self.free_objects(self.frames.len() - 1, saved);
            }
            op => {
                // A tail call has freed the slots that markers after it speak of.
                if let Some(&slot) = self.frame().objects.get(node.slot().index()) {
                    self.memory.set_in_use(slot, op == Op::LifetimeStart);
                }
            }
        }
        Ok(None)
    }

    /// A `va_list` begins with a pointer into the list of the arguments' addresses.
    fn variadic_operation(&mut self, node: &Node) -> Step<Bits> {
        let list = self.address(node.arg(0), 0, 1)?;
        if node.op == Op::VaStart {
            self.memory.store(list, Type::Ptr, Some(self.frame().variadic.into()))?;
            return Ok(None);
        }
        let cursor = defined(self.memory.load(list, Type::Ptr)?, "the va_list")?;
        self.memory.store(list, Type::Ptr, Some(cursor + u128::from(Type::Ptr.bytes())))?;
        self.memory.load(cursor as u64, Type::Ptr)
    }
}

fn updated(op: AtomicOp, ty: Type, old: Bits, operand: Bits) -> Bits {
    let apply = |op| fold::binary(op, ty, old?, operand?);
    match op {
        AtomicOp::Exchange => operand,
        AtomicOp::Add => apply(Op::Add),
        AtomicOp::Sub => apply(Op::Sub),
        AtomicOp::And => apply(Op::And),
        AtomicOp::Or => apply(Op::Or),
        AtomicOp::Xor => apply(Op::Xor),
        AtomicOp::Nand => apply(Op::And).map(|bits| !bits & ty.mask()),
    }
}
