//! Follows the selected instructions to learn what each register's upper bits really hold, and adds
//! the extensions that a forecast had wrongly ruled out.
//!
//! ```text
//! p = copy x      becomes      p = movzbl x      if p was taken to be extended, and x is not
//! ```

use keel_ir::{Block, Op, Type};

use super::{Extent, UpperBits, Widening};
use crate::lower::{Lowering, Select};
use crate::mir::{Function, Inst, Opcode, Operand, Reg, RegClass, RegSet, Traits};

#[derive(Clone, Copy)]
pub struct Register {
    extent: Extent,
    origin: Origin,
    /// What its users take it to have.
    promise: Option<Widening>,
}

/// Where the knowledge of a register's extent comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Instruction,
    Declared,
    /// It is set on several edges, so its forecast is known if it has a promise, and else nothing.
    Param,
}

/// A result that is not extended as it was promised to be.
struct Shortfall {
    position: usize,
    operand: usize,
    promise: Widening,
}

/// Makes every forecast that was relied on come true. The code is complete and in order.
pub(in crate::lower) fn settle<'a, S: Select<'a>>(selector: &mut S) {
    let lowering = selector.lowering();
    if !lowering.buffers.upper_bits.needs_settling.get() {
        return;
    }
    note_promises(lowering);
    let shortfalls = find_shortfalls::<S>(lowering.mir, &mut lowering.buffers.upper_bits.registers);
    if !shortfalls.is_empty() {
        add_extensions(selector, shortfalls);
    }
}

fn note_promises(lowering: &mut Lowering<'_>) {
    let Lowering { ir, mir, buffers, .. } = lowering;
    let UpperBits { integers, values, declared, registers, .. } = &mut buffers.upper_bits;
    registers.clear();
    let unknown = Register { extent: Extent::UNKNOWN, origin: Origin::Instruction, promise: None };
    registers.resize(mir.reg_count(), unknown);
    for &(reg, extent) in declared.iter() {
        registers[reg.index()] = Register { extent, origin: Origin::Declared, promise: None };
    }
    for (value, (forecast, state)) in ir.all_values().zip(values.iter().zip(&buffers.values)) {
        let node = &ir[value];
        let Some(reg) = state.reg.filter(|_| !node.is_leaf()) else { continue };
        let register = &mut registers[reg.index()];
        let is_param = node.op == Op::Param && ir.block_of(value) != Block::ENTRY;
        if is_param || forecast.is_relied_on.get() {
            register.promise = promise_of(forecast.extent, node.ty, integers.has_word_operations);
        }
        if is_param {
            register.origin = Origin::Param;
            register.extent = register.promise.map_or(Extent::UNKNOWN, |_| forecast.extent);
        } else if node.ty == Type::Bool && node.op != Op::Param && integers.has_whole_truths {
            (register.origin, register.extent) = (Origin::Declared, Extent::zeros_above(1));
        }
        if let Some(Widening { is_signed: true, size, .. }) = register.promise {
            mir.widen(reg, size);
        }
    }
}

/// The extension that makes a forecast true, if it says anything of use about the upper bits.
fn promise_of(forecast: Extent, from: Type, has_word_operations: bool) -> Option<Widening> {
    if forecast == Extent::UNKNOWN || from.bits() >= 64 {
        return None;
    }
    let sign_to = |size| Widening { from, is_signed: true, size };
    let within_word = (has_word_operations && from.bits() < 32).then(|| sign_to(4));
    let strongest_first = [Some(Widening::zeros(from)), Some(sign_to(8)), within_word];
    strongest_first.into_iter().flatten().find(|&widening| forecast.has(widening))
}

fn find_shortfalls<'a, S: Select<'a>>(
    mir: &Function,
    registers: &mut [Register],
) -> Vec<Shortfall> {
    let mut shortfalls = Vec::new();
    for (position, inst) in mir.code.insts.iter().enumerate() {
        let operands = mir.code.operands(inst);
        for (operand, result) in operands.iter().enumerate().filter(|(_, it)| it.is_def()) {
            let reg = result.reg();
            let data = reg.is_virtual().then(|| mir.reg_data(reg));
            let Register { extent, origin, promise } = registers[reg.index()];
            if data.is_some_and(|it| it.class == RegClass::Float) {
                continue;
            }
            let mut left = match origin {
                Origin::Declared => extent,
                _ => left_by::<S>(inst, operands, operand, registers, mir.fixed),
            };
            if data.is_some_and(|it| it.size < 8) && left.unsigned > 32 {
                // A copy or a spill may drop the upper half.
                left.signed = 64;
            }
            if let Some(promise) = promise.filter(|&it| !keeps(left, it)) {
                shortfalls.push(Shortfall { position, operand, promise });
                left = promise.extent();
            }
            if origin != Origin::Param {
                registers[reg.index()].extent = left;
            }
        }
    }
    shortfalls
}

/// A promise of the sign within 32 bits is also one of zeros above them.
fn keeps(extent: Extent, promise: Widening) -> bool {
    extent.has(promise) && (promise.size == 8 || extent.unsigned <= 32)
}

/// What an instruction leaves in the result that is its operand number `result`.
fn left_by<'a, S: Select<'a>>(
    inst: &Inst,
    operands: &[Operand],
    result: usize,
    registers: &[Register],
    fixed: RegSet,
) -> Extent {
    // A fixed register also changes in calls and in other blocks.
    let is_fixed = |reg: Reg| reg.physical().is_some_and(|it| fixed.contains(it));
    let extent_of =
        |reg: Reg| if is_fixed(reg) { Extent::UNKNOWN } else { registers[reg.index()].extent };
    if inst.opcode == Opcode::COPY {
        extent_of(operands[1].reg())
    } else if inst.opcode.is_shared() || inst.is(Traits::CALL | Traits::INLINE_ASM) {
        Extent::UNKNOWN
    } else {
        S::extent_left_by(inst, operands, result, extent_of)
    }
}

fn add_extensions<'a>(selector: &mut impl Select<'a>, shortfalls: Vec<Shortfall>) {
    let mir = &mut selector.lowering().mir;
    let (old, blocks) = (std::mem::take(&mut mir.code.insts), mir.blocks.keys());
    let mut shortfalls = shortfalls.into_iter().peekable();
    for block in blocks {
        let mir = &mut selector.lowering().mir;
        let start = mir.code.insts.len() as u32;
        for position in mir.blocks[block].range() {
            let inst = old[position];
            selector.lowering().mir.code.insts.push(inst);
            while let Some(shortfall) = shortfalls.next_if(|it| it.position == position) {
                extend_result(selector, &inst, &shortfall);
            }
        }
        let mir = &mut selector.lowering().mir;
        mir.blocks[block].insts = start..mir.code.insts.len() as u32;
    }
}

/// Extends a result of the instruction that was just added. The extension replaces a plain copy.
fn extend_result<'a>(selector: &mut impl Select<'a>, inst: &Inst, shortfall: &Shortfall) {
    let mir = &mut selector.lowering().mir;
    let index = inst.operand_range().start + shortfall.operand;
    let result = mir.code.operands[index];
    let copied = (inst.opcode == Opcode::COPY).then(|| mir.code.operands(inst)[1].reg());
    let narrow = match copied.filter(|reg| reg.is_virtual()) {
        Some(reg) => {
            mir.code.insts.pop();
            reg
        }
        None => {
            let reg = mir.new_reg(RegClass::Integer, mir.reg_data(result.reg()).size);
            mir.code.operands[index] = result.with_reg(reg);
            reg
        }
    };
    mir.code.location = inst.location;
    selector.extend_register(result.reg(), narrow, shortfall.promise);
}
