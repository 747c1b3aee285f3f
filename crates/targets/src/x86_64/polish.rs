//! The last improvements, which depend on where the flags are live.
//!
//! ```text
//! movl $0, %eax        xorl %eax, %eax
//! subl $1, %ecx        subl $1, %ecx
//! testl %ecx, %ecx     jne .L1
//! jne .L1
//! ```

use keel_codegen::mir::{Code, Function, Inst, Opcode, Operand, Reg, Traits};

use super::instruction::{Arg, Condition, Instruction, Operands};
use super::table::X;

/// How far back to look for an instruction that has set the flags already.
const WINDOW: usize = 8;

/// What later instructions read of the flags.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Needed {
    Nothing,
    ZeroOrSign,
    Carry,
    Any,
}

pub fn run(function: &mut Function, for_size: bool) {
    let code = &mut function.code;
    for block in function.blocks.values() {
        block.range().skip(1).for_each(|index| access_before_step(code, index));
        let mut needed = Needed::Nothing;
        for index in block.range().rev() {
            match X::of(code.insts[index].opcode) {
                Some(X::Mov) if needed == Needed::Nothing => shorten_zero(code, index),
                Some(X::Add) if for_size && needed <= Needed::ZeroOrSign => {
                    shorten_step(code, index)
                }
                Some(X::Test | X::Cmp)
                    if is_redundant(code, block.range().start, index, needed) =>
                {
                    code.insts[index] = Inst::shared(Opcode::KEEP_ALIVE);
                }
                Some(X::Shr)
                    if needed == Needed::Carry
                        && is_carry_kept(code, block.range().start, index) =>
                {
                    code.insts[index] = Inst::shared(Opcode::KEEP_ALIVE);
                }
                _ => {}
            }
            needed = needed_before(&code.insts[index], needed);
        }
        block.range().skip(2).for_each(|index| clear_before_test(code, index));
    }
}

/// Puts an access before the addition to its base that it follows, so that it need not wait.
fn access_before_step(code: &mut Code, index: usize) {
    let [step, access] = [index - 1, index].map(|index| code.insts[index]);
    let uses_flags_or_ends =
        Traits::READS_FLAGS | Traits::WRITES_FLAGS | Traits::INDIRECT | Traits::LEAVES;
    if step.opcode != X::Add.opcode()
        || step.size != 8
        || !access.address.has_base
        || access.is(uses_flags_or_ends)
    {
        return;
    }
    let (addition, _) = Instruction::unpack(&step, code.operands(&step));
    let (Some(pointer), Arg::Imm(amount)) = (addition.destination.reg(), addition.source) else {
        return;
    };
    let operands = code.operands(&access);
    if Instruction::unpack(&access, operands)
        .0
        .memory()
        .is_some_and(|mem| mem.base == Some(pointer))
        && operands.iter().filter(|operand| operand.reg() == pointer).count() == 1
        && let Some(displacement) = access.address.displacement.checked_add(amount as i32)
    {
        code.insts[index].address.displacement = displacement;
        code.insts.swap(index - 1, index);
    }
}

/// Clears a register before a comparison, in place of extending its `set`. That saves a cycle, and
/// the wait for whatever the rest of the register held.
fn clear_before_test(code: &mut Code, index: usize) {
    let [test, set, extension] = [2, 1, 0].map(|back| code.insts[index - back]);
    let has_shape = set.opcode == X::Set.opcode()
        && extension.opcode == X::MovZeroByte.opcode()
        && test.is(Traits::WRITES_FLAGS)
        && !test.is(Traits::READS_FLAGS | Traits::LEAVES)
        && matches!(X::of(test.opcode), Some(X::Cmp | X::Test | X::Add | X::Sub));
    let (true, &[truth]) = (has_shape, code.operands(&set)) else { return };
    let is_truth = |operand: &Operand| operand.reg() == truth.reg();
    let is_in_place = !extension.is(Traits::LOADS)
        && !set.is(Traits::STORES)
        && code.operands(&extension).iter().all(is_truth);
    if is_in_place && !code.operands(&test).iter().any(is_truth) {
        let zero = zeroing(code, truth.reg(), &test);
        code.insts[index - 2..=index].copy_from_slice(&[zero, test, set]);
    }
}

/// An `xor` that clears a register, at the location of another instruction.
fn zeroing(code: &mut Code, reg: Reg, place: &Inst) -> Inst {
    let mut operands = Operands::new();
    let mut zero = Instruction::new(X::Xor, 4, reg, reg).pack(&mut operands);
    zero.location = place.location;
    code.attach(zero, &operands)
}

fn needed_before(inst: &Inst, after: Needed) -> Needed {
    let left = if inst.is(Traits::WRITES_FLAGS) { Needed::Nothing } else { after };
    let is_carry = matches!(X::of(inst.opcode), Some(X::Adc | X::Adcx | X::Sbb))
        || [Condition::BELOW, Condition::ABOVE_OR_EQUAL].contains(&Condition(inst.condition));
    let simple = [Condition::EQUAL, Condition::NOT_EQUAL, Condition::SIGN, Condition::NO_SIGN];
    match inst.is(Traits::READS_FLAGS) {
        true if is_carry && matches!(left, Needed::Nothing | Needed::Carry) => Needed::Carry,
        true if simple.contains(&Condition(inst.condition)) && left <= Needed::ZeroOrSign => {
            Needed::ZeroOrSign
        }
        true => Needed::Any,
        false => left,
    }
}

fn shorten_zero(code: &mut Code, index: usize) {
    let inst = code.insts[index];
    if inst.immediate == 0
        && !inst.is(Traits::LOADS | Traits::STORES)
        && let [result] = *code.operands(&inst)
    {
        code.insts[index] = zeroing(code, result.reg(), &inst);
    }
}

fn shorten_step(code: &mut Code, index: usize) {
    let inst = code.insts[index];
    let (addition, _) = Instruction::unpack(&inst, code.operands(&inst));
    let op = match addition.source {
        Arg::Imm(1) => X::Inc,
        Arg::Imm(-1) => X::Dec,
        _ => return,
    };
    let mut operands = Operands::new();
    let mut step = Instruction { op, source: Arg::None, ..addition }.pack(&mut operands);
    step.location = inst.location;
    code.insts[index] = code.attach(step, &operands);
}

/// Whether the flags that the comparison at `index` would give are there already.
fn is_redundant(code: &Code, block_start: usize, index: usize, needed: Needed) -> bool {
    let inst = &code.insts[index];
    if inst.is(Traits::LOADS) {
        return false;
    }
    let inputs = code.operands(inst);
    let before = &code.insts[block_start..index];
    for (position, earlier) in before.iter().enumerate().rev().take(WINDOW) {
        if earlier.is(Traits::WRITES_FLAGS) {
            let [(earlier, _), (comparison, _)] =
                [earlier, inst].map(|i| Instruction::unpack(i, code.operands(i)));
            let copy = || {
                let copy = before[..position].last().filter(|it| it.opcode == Opcode::COPY)?;
                let &[to, from] = code.operands(copy) else { return None };
                (copy.size >= inst.size).then_some([to.reg(), from.reg()])
            };
            return earlier == comparison
                || tests_result_of(&comparison, &earlier, needed)
                || needed == Needed::Carry && tests_carry_of(&comparison, &earlier, copy());
        }
        let mut results = code.operands(earlier).iter().filter(|operand| operand.is_def());
        if results.any(|result| inputs.iter().any(|input| input.reg() == result.reg())) {
            return false;
        }
    }
    false
}

/// Whether the shift at `index` takes the carry back from where a `set` has put it, though it is still
/// there. A shift whose carry is read serves for nothing else.
fn is_carry_kept(code: &Code, block_start: usize, index: usize) -> bool {
    let inst = &code.insts[index];
    let (test, _) = Instruction::unpack(inst, code.operands(inst));
    let (Some(reg), Arg::Imm(1)) = (test.destination.reg(), test.source) else { return false };
    let defines = |it: &Inst| {
        code.operands(it).iter().any(|operand| operand.is_def() && operand.reg() == reg)
    };
    let mut earlier = code.insts[block_start..index].iter().rev().take(WINDOW);
    let last = earlier.find(|it| defines(it) || it.is(Traits::WRITES_FLAGS | Traits::CALL));
    last.is_some_and(|it| {
        it.opcode == X::Set.opcode() && Condition(it.condition) == Condition::BELOW
    })
}

fn tests_result_of(test: &Instruction, earlier: &Instruction, needed: Needed) -> bool {
    let sets_enough = match earlier.op {
        X::And | X::Or | X::Xor => true,
        X::Add | X::Sub | X::Neg => needed <= Needed::ZeroOrSign,
        X::Shl | X::Shr | X::Sar => {
            needed <= Needed::ZeroOrSign && matches!(earlier.source, Arg::Imm(1..))
        }
        _ => false,
    };
    sets_enough
        && test.op == X::Test
        && test.destination == test.source
        && test.size == earlier.size
        && test.destination.reg() == earlier.destination.reg()
}

/// A sum is below one of its terms just when the addition carries. `copy` is the destination and the
/// source of a move just before that.
fn tests_carry_of(test: &Instruction, earlier: &Instruction, copy: Option<[Reg; 2]>) -> bool {
    let is_first_term =
        |[to, from]: [Reg; 2]| test.source == from.into() && earlier.destination.reg() == Some(to);
    (test.op, earlier.op, test.size) == (X::Cmp, X::Add, earlier.size)
        && earlier
            .destination
            .reg()
            .is_some_and(|sum| test.destination == sum.into() && test.source != sum.into())
        && test.source.reg().is_some()
        && (test.source == earlier.source || copy.is_some_and(is_first_term))
}
