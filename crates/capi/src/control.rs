//! Building a function's blocks, terminators and calls.

use keel_backend::ir::{Block, Edge, Flags, SignatureId, ValueList};

use crate::boundary::{Result, exclusive, handle, slice};
use crate::builder::{act, step, value};
use crate::{KEEL_INVALID, KeelBuilder, KeelSignature, KeelValue, enums};

/// A basic block of one function.
pub type KeelBlock = u32;

/// The numbers from `low` to `high` lead to a block.
#[repr(C)]
pub struct KeelCase {
    pub low: u64,
    pub high: u64,
    pub target: KeelBlock,
}

fn block(number: KeelBlock) -> Result<Block> {
    handle(Block::from_u32, number)
}

unsafe fn values(start: *const KeelValue, count: usize) -> Result<ValueList> {
    unsafe { slice(start, count) }?.iter().copied().map(value).collect()
}

/// A new block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_block(builder: *mut KeelBuilder) -> KeelBlock {
    unsafe { step(builder, |b, _| Ok(b.create_block().as_u32())) }
}

/// Adds a parameter of a KeelType to a block. Most front ends use variables instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_block_param(
    builder: *mut KeelBuilder,
    target: KeelBlock,
    value_type: u32,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| Ok(b.add_block_param(block(target)?, enums::ty(value_type)?).as_u32()))
    }
}

/// Goes on building at the end of a block that has no terminator yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_switch_to(builder: *mut KeelBuilder, target: KeelBlock) {
    unsafe {
        act(builder, |b, _| {
            b.switch_to_block(block(target)?);
            Ok(())
        })
    }
}

/// Ends the block, with one argument for each parameter of the target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jump(
    builder: *mut KeelBuilder,
    target: KeelBlock,
    args: *const KeelValue,
    count: usize,
) {
    unsafe {
        act(builder, |b, _| {
            b.jump(Edge::with_args(block(target)?, &values(args, count)?));
            Ok(())
        })
    }
}

/// Ends the block by a truth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_branch(
    builder: *mut KeelBuilder,
    condition: KeelValue,
    if_true: KeelBlock,
    if_false: KeelBlock,
) {
    unsafe {
        act(builder, |b, _| {
            b.branch(value(condition)?, block(if_true)?, block(if_false)?);
            Ok(())
        })
    }
}

/// Ends the block by an integer. The cases are disjoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_switch(
    builder: *mut KeelBuilder,
    operand: KeelValue,
    cases: *const KeelCase,
    count: usize,
    otherwise: KeelBlock,
) {
    unsafe {
        act(builder, |b, _| {
            let case = |it: &KeelCase| Ok((it.low, it.high, block(it.target)?));
            let cases: Vec<_> = slice(cases, count)?.iter().map(case).collect::<Result<_>>()?;
            b.switch(value(operand)?, &cases, block(otherwise)?);
            Ok(())
        })
    }
}

/// Ends the block with one value for each result of the signature.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_return(
    builder: *mut KeelBuilder,
    results: *const KeelValue,
    count: usize,
) {
    unsafe {
        act(builder, |b, _| {
            b.ret(&values(results, count)?);
            Ok(())
        })
    }
}

/// Calls the function at an address, and gives its first result, if it has any. Unless `results` is
/// null, it gets all of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_call(
    builder: *mut KeelBuilder,
    signature: KeelSignature,
    callee: KeelValue,
    args: *const KeelValue,
    count: usize,
    results: *mut KeelValue,
) -> KeelValue {
    unsafe {
        step(builder, |b, module| {
            let signature = handle(SignatureId::from_u32, signature)?;
            let given =
                b.ins().call(module, signature, value(callee)?, &values(args, count)?, Flags::NONE);
            for (index, result) in given.iter().enumerate().filter(|_| !results.is_null()) {
                *exclusive(results.add(index))? = result.as_u32();
            }
            Ok(given.first().map_or(KEEL_INVALID, |first| first.as_u32()))
        })
    }
}

/// Ends the block by jumping to a function with the same results, and no more stack arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_tail_call(
    builder: *mut KeelBuilder,
    signature: KeelSignature,
    callee: KeelValue,
    args: *const KeelValue,
    count: usize,
) {
    unsafe {
        act(builder, |b, module| {
            let signature = handle(SignatureId::from_u32, signature)?;
            b.tail_call(module, signature, value(callee)?, &values(args, count)?);
            Ok(())
        })
    }
}

/// If the call that was just built unwinds, goes to a block whose one parameter gets the exception.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_on_unwind(builder: *mut KeelBuilder, handler: KeelBlock) {
    unsafe {
        act(builder, |b, _| {
            b.on_unwind(block(handler)?);
            Ok(())
        })
    }
}

/// Ends the block by handing an exception back to the unwinder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_resume(builder: *mut KeelBuilder, exception: KeelValue) {
    unsafe {
        act(builder, |b, _| {
            b.resume(value(exception)?);
            Ok(())
        })
    }
}

/// Ends the block with a signal. `keel_jit_trap_code` finds a code other than zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_trap(builder: *mut KeelBuilder, code: u32) {
    unsafe {
        act(builder, |b, _| {
            b.trap(code);
            Ok(())
        })
    }
}

/// The same if a truth holds; building goes on where it does not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_trap_if(builder: *mut KeelBuilder, condition: KeelValue, code: u32) {
    unsafe {
        act(builder, |b, _| {
            b.trap_if(value(condition)?, code);
            Ok(())
        })
    }
}

/// Ends a block that is never reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_unreachable(builder: *mut KeelBuilder) {
    unsafe {
        act(builder, |b, _| {
            b.unreachable();
            Ok(())
        })
    }
}
