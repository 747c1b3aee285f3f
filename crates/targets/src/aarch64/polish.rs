//! The last improvements, each of which makes one instruction of two.
//!
//! ```text
//! ldr x1, [x0]           ldp x1, x2, [x0]
//! ldr x2, [x0, #8]
//! strb w3, [x4]          strb w3, [x4], #1
//! add x4, x4, #1
//! ```

use keel_codegen::mir::{Anchor, Code, Function, Inst, Opcode, Operand, RegSet, Traits};

use super::encode::{fits, is_unscaled};
use super::instruction::{Instruction, extend, pair_op};
use super::registers::SP;
use super::table::{A, Tail};

/// How far apart the two instructions may be.
const WINDOW: usize = 6;

pub fn run(function: &mut Function) {
    let code = &mut function.code;
    for block in function.blocks.values() {
        for improve in [join_pair, join_step] {
            for first in block.range() {
                let mut later = first + 1..block.range().end.min(first + WINDOW);
                later.any(|second| {
                    improve(code, first, second)
                        || code.insts[second].is(Traits::CALL | Traits::BARRIER)
                });
            }
        }
    }
}

fn unpack(code: &Code, index: usize) -> Instruction {
    Instruction::unpack(&code.insts[index], code.operands(&code.insts[index]))
}

/// Puts `joined` at `kept`, and drops the instruction at `dropped`.
fn replace(
    code: &mut Code,
    kept: usize,
    dropped: usize,
    joined: &Instruction,
    implied: &[Operand],
) -> bool {
    let (mut inst, mut operands) = joined.pack();
    operands.extend(implied.iter().copied());
    inst.location = code.insts[kept].location;
    code.insts[kept] = code.attach(inst, &operands);
    code.insts[dropped] = Inst::shared(Opcode::KEEP_ALIVE);
    true
}

/// Whether the instruction at `moved` can pass all those between `first` and `second`.
fn can_pass(code: &Code, moved: usize, first: usize, second: usize) -> bool {
    let moved = &code.insts[moved];
    let (reads, writes) = (code.read_by(moved), code.written_by(moved));
    let conflicting = match (moved.is(Traits::STORES), moved.is(Traits::LOADS)) {
        (true, _) => Traits::LOADS | Traits::STORES | Traits::ORDERED,
        (_, true) => Traits::STORES | Traits::ORDERED,
        _ => Traits::empty(),
    };
    code.insts[first + 1..second].iter().all(|other| {
        let shared: RegSet =
            code.written_by(other) & (reads | writes) | code.read_by(other) & writes;
        shared.is_empty() && !other.is(conflicting)
    })
}

/// Whether it is a plain load or store at a constant distance from a register or a slot.
fn is_simple_access(inst: &Inst) -> bool {
    matches!(A::of(inst.opcode).map(|op| op.row().tail), Some(Tail::Memory(_) | Tail::Pair(_)))
        && inst.form == extend::NONE
        && inst.address.scale == 0
        && (inst.address.anchor == Anchor::None || inst.address.anchor.is_in_frame())
        && !inst.is(Traits::ORDERED)
}

fn join_pair(code: &mut Code, first: usize, second: usize) -> bool {
    let [a, b] = [first, second].map(|index| &code.insts[index]);
    let distance = i64::from(b.address.displacement) - i64::from(a.address.displacement);
    if a.opcode != b.opcode
        || distance.abs() != a.size.into()
        || a.address.anchor != b.address.anchor
        || !is_simple_access(a)
        || !is_simple_access(b)
    {
        return false;
    }
    let (a, b) = (unpack(code, first), unpack(code, second));
    let Some(op) = pair_op(a.op).filter(|_| a.regs[1..] == b.regs[1..]) else { return false };
    let (low, high) = if distance > 0 { (&a, &b) } else { (&b, &a) };
    let feeds_second = op.row().results > 0 && b.regs.contains(&a.regs[0]);
    if feeds_second || !fits(op.row().tail, low.address.displacement) {
        return false;
    }
    let mut pair = Instruction { op, ..low.clone() };
    pair.regs.insert(1, high.regs[0]);
    can_pass(code, second, first, second) && replace(code, first, second, &pair, &[])
        || can_pass(code, first, first, second) && replace(code, second, first, &pair, &[])
}

/// Joins an access and the addition that moves its base, in either order.
fn join_step(code: &mut Code, first: usize, second: usize) -> bool {
    let is_step = |index: usize| {
        matches!(A::of(code.insts[index].opcode), Some(A::AddImmediate | A::SubImmediate))
            && code.insts[index].size == 8
    };
    let (step_at, access_at) = if is_step(first) { (first, second) } else { (second, first) };
    if !is_step(step_at)
        || !is_simple_access(&code.insts[access_at])
        || !code.insts[access_at].address.has_base
    {
        return false;
    }
    let (step, mut access) = (unpack(code, step_at), unpack(code, access_at));
    let (tail, base) = (access.op.row().tail, step.regs[0]);
    let amount = if step.op == A::AddImmediate { step.immediate } else { -step.immediate } as i32;
    let is_only_base =
        access.regs.iter().position(|&reg| reg == base) == Some(access.op.row().fields.len());
    let amount_fits =
        if matches!(tail, Tail::Pair(_)) { fits(tail, amount) } else { is_unscaled(amount) };
    if step.regs[1] != base
        || base == SP.into()
        || !is_only_base
        || !amount_fits
        || !can_pass(code, step_at, first, second)
    {
        return false;
    }
    access.form = match access.address.displacement + if step_at == first { amount } else { 0 } {
        0 => extend::STEP_AFTER,
        from_old_base if from_old_base == amount => extend::STEP_BEFORE,
        _ => return false,
    };
    access.address.displacement = amount;
    replace(code, access_at, step_at, &access, &[Operand::write(base)])
}
