//! The module's fixed registers, and the variables that live in them.
//!
//! ```text
//! store volatile @"%r15", x     =>     mov x, %r15
//! ```

use keel_ir::{FixedRegister, Op, Value};

use super::choice::{WORD, class_of};
use super::{Dialect, Named, SelectAsm};
use crate::Error;
use crate::mir::{Operand, PhysReg, RegClass, RegSet, Role};

fn resolve(fixed: &FixedRegister, dialect: &Dialect) -> Result<Option<PhysReg>, String> {
    let name = &fixed.name;
    let named = (dialect.named)(name.trim_start_matches(['%', '#']));
    let is_empty = fixed.variable.is_none();
    let can_fix = |register| !(dialect.standing | dialect.unfixable).contains(register);
    match named.ok_or_else(|| format!("unknown register name '{name}'"))? {
        Named::Register(it) if can_fix(it.whole) && (is_empty || !it.is_odd_half) => {
            Ok(Some(it.whole))
        }
        Named::Register(it) if is_empty && dialect.standing.contains(it.whole) => Ok(None),
        Named::Unused if is_empty => Ok(None),
        _ => Err(format!("the register '{name}' cannot be set aside")),
    }
}

/// Comes before selection.
pub fn set_aside<'a, S: SelectAsm<'a>>(selector: &mut S) -> Result<(), Error> {
    let lowering = selector.lowering();
    if lowering.mir.has_only_general_registers {
        lowering.mir.fixed = S::DIALECT.file.allocatable(RegClass::Float);
    }
    for fixed in &lowering.module.fixed_registers {
        let register = resolve(fixed, S::DIALECT).map_err(|why| lowering.unsupported(why))?;
        lowering.mir.fixed |= register.into_iter().collect();
    }
    Ok(())
}

/// The register that a node reads or writes, if it is an access to a variable in one.
pub fn accessed_by<'a, S: SelectAsm<'a>>(selector: &mut S, access: Value) -> Option<PhysReg> {
    let (module, ir) = (selector.lowering().module, selector.lowering().ir);
    let node = Some(&ir[access]).filter(|node| matches!(node.op, Op::Load | Op::Store))?;
    let address = Some(&ir[node.arg(0)]).filter(|address| address.op == Op::SymbolAddress)?;
    let fixed = module.fixed_registers.iter().find(|it| it.variable == Some(address.symbol()))?;
    resolve(fixed, S::DIALECT).ok()?
}

pub fn select_access<'a, S: SelectAsm<'a>>(
    selector: &mut S,
    access: Value,
    register: PhysReg,
) -> Result<(), Error> {
    let ir = selector.lowering().ir;
    let node = &ir[access];
    let ty = if node.op == Op::Load { node.ty } else { ir.ty(node.arg(1)) };
    let class = class_of(ty);
    if node.offset() != 0 || ty.bytes() > WORD || !S::DIALECT.members(class).contains(register) {
        let name = S::DIALECT.file.names[register.index()];
        let why = format!("a variable of the type {ty} in the register '{name}' is not supported");
        return Err(selector.lowering().unsupported(why));
    }
    let (to, from) = match node.op {
        Op::Load => (selector.result(access), register.into()),
        _ => (register.into(), selector.reg(node.arg(1))),
    };
    selector.move_fixed(class, to, from);
    Ok(())
}

/// Refuses the instructions from `start` on if they need a class of registers that the function lacks.
pub fn check_classes<'a, S: SelectAsm<'a>>(selector: &mut S, start: usize) -> Result<(), Error> {
    let lowering = selector.lowering();
    let (mir, floats) = (&*lowering.mir, S::DIALECT.file.allocatable(RegClass::Float));
    let is_float = |operand: &Operand| match operand.reg().physical() {
        // Inline assembly may say that it clobbers one.
        Some(register) => floats.contains(register) && operand.role() != Role::EarlyDef,
        None => mir.reg_data(operand.reg()).class == RegClass::Float,
    };
    if mir.code.insts[start..].iter().flat_map(|inst| mir.code.operands(inst)).any(is_float) {
        return Err(lowering
            .unsupported("this needs floating-point or vector registers, which are switched off"));
    }
    Ok(())
}

/// The same for a fixed register, as a division or a call may need.
pub fn check_unwritten<'a, S: SelectAsm<'a>>(selector: &mut S, start: usize) -> Result<(), Error> {
    let lowering = selector.lowering();
    let code = &lowering.mir.code;
    let operands = code.insts[start..].iter().flat_map(|inst| code.operands(inst));
    let written = operands.filter(|it| it.is_def()).filter_map(|it| it.reg().physical());
    let Some(register) = (written.collect::<RegSet>() & lowering.mir.fixed).iter().next() else {
        return Ok(());
    };
    let name = S::DIALECT.file.names[register.index()];
    Err(lowering.unsupported(format!("this needs the register '{name}', which is set aside")))
}

/// As in gcc, only a variable keeps a function from having its frame pointer.
pub fn check_frame_pointer<'a, S: SelectAsm<'a>>(
    selector: &mut S,
    pointer: PhysReg,
) -> Result<(), Error> {
    let lowering = selector.lowering();
    let mut variables = lowering.module.fixed_registers.iter().filter(|it| it.variable.is_some());
    if lowering.mir.reserved.contains(pointer)
        && variables.any(|it| resolve(it, S::DIALECT) == Ok(Some(pointer)))
    {
        return Err(
            lowering.unsupported("it needs a frame pointer, but a variable has that register")
        );
    }
    Ok(())
}
