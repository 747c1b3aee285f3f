//! Building a function's values. Its terminators and calls are in `control.rs`.

use std::ptr::null_mut;

use keel_backend::ir::{Access, AggregateId, FunctionBuilder, Module, Op, Position, SignatureId};
use keel_backend::ir::{Symbol, Type, Value, Variable};

use crate::boundary::{Result, catch, exclusive, give, guard, handle, owned, shared};
use crate::enums::{self, op, ty};
use crate::{KEEL_INVALID, KeelModule, KeelPosition, KeelSignature, KeelStruct, KeelSymbol};

/// Builds one function. No call on it needs checking: `keel_finish` reports the first that failed.
pub struct KeelBuilder {
    builder: FunctionBuilder,
    module: *mut KeelModule,
    failure: Option<String>,
}

/// A value of one function.
pub type KeelValue = u32;

/// A mutable variable of one function.
pub type KeelVariable = u32;

pub(crate) fn value(number: KeelValue) -> Result<Value> {
    handle(Value::from_u32, number)
}

/// Does one step of building, unless an earlier one has failed. Gives the step's handle.
pub(crate) unsafe fn step(
    builder: *mut KeelBuilder,
    work: impl FnOnce(&mut FunctionBuilder, &Module) -> Result<u32>,
) -> u32 {
    let Some(this) = unsafe { builder.as_mut() }.filter(|this| this.failure.is_none()) else {
        return KEEL_INVALID;
    };
    catch(|| work(&mut this.builder, &unsafe { shared(this.module) }?.0)).unwrap_or_else(|error| {
        this.failure = Some(format!("block {}: {error}", this.builder.current_block()));
        KEEL_INVALID
    })
}

pub(crate) unsafe fn act(
    builder: *mut KeelBuilder,
    work: impl FnOnce(&mut FunctionBuilder, &Module) -> Result<()>,
) {
    unsafe { step(builder, |builder, module| work(builder, module).map(|()| 0)) };
}

/// An alignment of zero is that of the type.
fn access(ty: Type, offset: i32, align: u32) -> Access {
    if align == 0 { Access::of(ty) } else { Access::aligned(align) }.at(offset)
}

/// Starts a function, in its entry block. Several of a module's may be under way at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_builder_new(
    module: *mut KeelModule,
    function: KeelSymbol,
    signature: KeelSignature,
) -> *mut KeelBuilder {
    guard(null_mut(), || {
        let (symbol, signature) =
            (handle(Symbol::from_u32, function)?, handle(SignatureId::from_u32, signature)?);
        let builder = FunctionBuilder::new(&unsafe { shared(module) }?.0, symbol, signature);
        Ok(give(KeelBuilder { builder, module, failure: None }))
    })
}

/// Checks the function and defines it. It frees the builder, even if it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_finish(builder: *mut KeelBuilder) -> bool {
    guard(false, || {
        let KeelBuilder { builder, module, failure } = *unsafe { owned(builder) }?;
        let module = &mut unsafe { exclusive(module) }?.0;
        if let Some(failure) = failure {
            let name = module.symbols.get(builder.symbol()).map_or("", |data| data.name());
            return Err(format!("invalid IR in '{name}', {failure}").into());
        }
        Ok(builder.finish(module).map(|()| true)?)
    })
}

/// Frees a builder without defining its function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_builder_free(builder: *mut KeelBuilder) {
    unsafe { crate::boundary::release(builder) }
}

/// The place in the source of what is built from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_set_position(builder: *mut KeelBuilder, position: KeelPosition) {
    unsafe {
        act(builder, |b, _| {
            b.set_position(handle(Position::from_u32, position)?);
            Ok(())
        })
    }
}

/// One of the function's parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_param(builder: *mut KeelBuilder, index: usize) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            Ok(b.params().get(index).ok_or("there is no such parameter")?.as_u32())
        })
    }
}

/// A mutable variable of a KeelType.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_variable(builder: *mut KeelBuilder, value_type: u32) -> KeelVariable {
    unsafe { step(builder, |b, _| Ok(b.create_variable(ty(value_type)?).as_u32())) }
}

/// Its current value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_read(builder: *mut KeelBuilder, variable: KeelVariable) -> KeelValue {
    unsafe { step(builder, |b, _| Ok(b.read(handle(Variable::from_u32, variable)?).as_u32())) }
}

/// Assigns to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_write(
    builder: *mut KeelBuilder,
    variable: KeelVariable,
    new: KeelValue,
) {
    unsafe {
        act(builder, |b, _| {
            b.write(handle(Variable::from_u32, variable)?, value(new)?);
            Ok(())
        })
    }
}

/// An integer, pointer or truth, sign-extended or cut to its KeelType.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_int(
    builder: *mut KeelBuilder,
    value_type: u32,
    number: i64,
) -> KeelValue {
    unsafe { step(builder, |b, _| Ok(b.ins().int(ty(value_type)?, number).as_u32())) }
}

/// The nearest constant of a floating-point KeelType.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_float(
    builder: *mut KeelBuilder,
    value_type: u32,
    number: f64,
) -> KeelValue {
    unsafe { step(builder, |b, _| Ok(b.ins().float(ty(value_type)?, number).as_u32())) }
}

/// The address of a function or object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_address(builder: *mut KeelBuilder, symbol: KeelSymbol) -> KeelValue {
    unsafe {
        step(builder, |b, module| {
            Ok(b.ins().symbol_address(module, handle(Symbol::from_u32, symbol)?).as_u32())
        })
    }
}

/// The address of new memory in the frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_slot(builder: *mut KeelBuilder, size: u64, align: u32) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            let slot = b.create_slot(size, align);
            Ok(b.ins().slot_address(slot).as_u32())
        })
    }
}

/// A KeelOp on one operand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_unary(
    builder: *mut KeelBuilder,
    operation: u32,
    operand: KeelValue,
) -> KeelValue {
    unsafe { step(builder, |b, _| Ok(b.ins().unary(op(operation)?, value(operand)?).as_u32())) }
}

/// A KeelOp on two.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_binary(
    builder: *mut KeelBuilder,
    operation: u32,
    left: KeelValue,
    right: KeelValue,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            Ok(b.ins().binary(op(operation)?, value(left)?, value(right)?).as_u32())
        })
    }
}

/// A KeelOp that converts to a KeelType.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_convert(
    builder: *mut KeelBuilder,
    operation: u32,
    value_type: u32,
    operand: KeelValue,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            Ok(b.ins().convert(op(operation)?, ty(value_type)?, value(operand)?).as_u32())
        })
    }
}

/// One of two values, by a truth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_select(
    builder: *mut KeelBuilder,
    condition: KeelValue,
    if_true: KeelValue,
    if_false: KeelValue,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            Ok(b.ins().select(value(condition)?, value(if_true)?, value(if_false)?).as_u32())
        })
    }
}

/// Whether an addition, subtraction or multiplication overflows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_overflows(
    builder: *mut KeelBuilder,
    operation: u32,
    is_signed: bool,
    left: KeelValue,
    right: KeelValue,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            Ok(b.ins().overflows(op(operation)?, is_signed, value(left)?, value(right)?).as_u32())
        })
    }
}

/// A quotient or remainder that traps with `code` for a zero divisor, and wraps around for -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_divide(
    builder: *mut KeelBuilder,
    operation: u32,
    dividend: KeelValue,
    divisor: KeelValue,
    code: u32,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            Ok(b.ins().divide(op(operation)?, value(dividend)?, value(divisor)?, code).as_u32())
        })
    }
}

/// A shift whose count is taken modulo the width.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_shift(
    builder: *mut KeelBuilder,
    operation: u32,
    operand: KeelValue,
    count: KeelValue,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            Ok(b.ins().shift(op(operation)?, value(operand)?, value(count)?).as_u32())
        })
    }
}

/// From a float to the nearest integer of a KeelType toward zero, or to zero from a NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_saturate(
    builder: *mut KeelBuilder,
    value_type: u32,
    operand: KeelValue,
    is_signed: bool,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            Ok(b.ins().saturate(ty(value_type)?, value(operand)?, is_signed).as_u32())
        })
    }
}

/// Reads memory. An alignment of zero is that of the KeelType.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_load(
    builder: *mut KeelBuilder,
    value_type: u32,
    address: KeelValue,
    offset: i32,
    align: u32,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            let ty = enums::ty(value_type)?;
            Ok(b.ins().load(ty, value(address)?, access(ty, offset, align)).as_u32())
        })
    }
}

/// Writes memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_store(
    builder: *mut KeelBuilder,
    new: KeelValue,
    address: KeelValue,
    offset: i32,
    align: u32,
) {
    unsafe {
        act(builder, |b, _| {
            let access = access(b.ty(value(new)?), offset, align);
            b.ins().store(value(address)?, value(new)?, access);
            Ok(())
        })
    }
}

/// Copies an `I64` number of bytes, which may overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_copy(
    builder: *mut KeelBuilder,
    to: KeelValue,
    from: KeelValue,
    size: KeelValue,
) {
    unsafe {
        act(builder, |b, _| {
            b.ins().block_operation(
                Op::MemMove,
                value(to)?,
                value(from)?,
                value(size)?,
                Access::aligned(1),
            );
            Ok(())
        })
    }
}

/// Has the stack maps list a pointer while it is live, so that a collector can move its object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_mark_reference(builder: *mut KeelBuilder, pointer: KeelValue) {
    unsafe {
        act(builder, |b, _| {
            b.ins().mark_reference(value(pointer)?);
            Ok(())
        })
    }
}

/// Sets the `va_list` at an address to the first variadic argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_va_start(builder: *mut KeelBuilder, list: KeelValue) {
    unsafe {
        act(builder, |b, _| {
            b.ins().va_start(value(list)?);
            Ok(())
        })
    }
}

/// The address of the next one. `keel_scalar` gives the layout of one that is no struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_va_arg(
    builder: *mut KeelBuilder,
    list: KeelValue,
    layout: KeelStruct,
) -> KeelValue {
    unsafe {
        step(builder, |b, _| {
            Ok(b.ins().va_arg(value(list)?, handle(AggregateId::from_u32, layout)?).as_u32())
        })
    }
}
