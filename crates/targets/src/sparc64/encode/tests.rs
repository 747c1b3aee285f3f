//! Holds the encoder and the printer against GNU `as`, for every row of the table in every form.

use keel_codegen::emit::LocalName;
use keel_ir::{Module, Symbol, SymbolKind};

use super::*;
use crate::sparc64::emit::Emitter;
use crate::sparc64::instruction::{Condition, GLOBAL_OFFSET_TABLE, constant};
use crate::sparc64::print::{self, Printer};
use crate::sparc64::registers::{FLOAT_SCRATCH, FLOATS, I7, LOCALS, O7, OUTS, SCRATCH, SP, ZERO};

use crate::system_assembler::compare;

const INTEGERS: [PhysReg; 5] = [ZERO, SCRATCH, SP, LOCALS[5], I7];
const PAIRS: [PhysReg; 3] = [FLOATS[0], FLOATS[6], FLOATS[15]];

fn conditions(codes: &[Codes]) -> Vec<Condition> {
    let tests = |codes: Codes| {
        (0..16).filter(move |&test| codes != Codes::Register || (test < 8 && test % 4 != 0))
    };
    codes
        .iter()
        .flat_map(|&codes| tests(codes).map(move |test| Condition { test, codes }))
        .collect()
}

fn sources(registers: &[PhysReg], numbers: &[i64]) -> Vec<Source> {
    registers
        .iter()
        .map(|&register| register.into())
        .chain(numbers.iter().map(|&number| number.into()))
        .collect()
}

fn combine(op: V9, rd: &[PhysReg], rs1: &[PhysReg], rs2: &[Source]) -> Vec<Instruction> {
    let field = |registers: &[PhysReg]| -> Vec<Option<Reg>> {
        if registers.is_empty() {
            vec![None]
        } else {
            registers.iter().map(|&register| Some(register.into())).collect()
        }
    };
    let mut all = Vec::new();
    for (rd, rs1) in
        field(rd).into_iter().flat_map(|rd| field(rs1).into_iter().map(move |rs1| (rd, rs1)))
    {
        all.extend(rs2.iter().map(|&rs2| Instruction { rd, rs1, rs2, ..Instruction::bare(op) }));
    }
    all
}

fn forms(op: V9, symbol: Symbol) -> Vec<Instruction> {
    let (any, floats) = (sources(&INTEGERS[1..], &[1, -1, 4095, -4096]), sources(&PAIRS, &[]));
    let conditional = |all: Vec<Instruction>| {
        let conditions = conditions(&[Codes::Icc, Codes::Xcc, Codes::Fcc0]);
        all.iter().flat_map(|one| conditions.iter().map(|&condition| one.when(condition))).collect()
    };
    match op.row().format {
        Format::Load(..) | Format::Store(..)
            if matches!(op, V9::Ldf | V9::Lddf | V9::Stf | V9::Stdf) =>
        {
            combine(op, &PAIRS, &INTEGERS, &any)
        }
        Format::Arithmetic(_) | Format::Load(..) | Format::Store(..) => {
            combine(op, &INTEGERS, &INTEGERS, &any)
        }
        Format::Shift(_, is_wide) => combine(
            op,
            &INTEGERS,
            &INTEGERS,
            &sources(&INTEGERS, &[0, if is_wide { 63 } else { 31 }]),
        ),
        Format::Sethi => combine(op, &INTEGERS, &[], &sources(&[], &[0x400, 0xffff_fc00])),
        Format::CompareAndSwap(_) => combine(op, &INTEGERS, &INTEGERS, &sources(&INTEGERS, &[])),
        Format::Prefetch => (0..4)
            .zip(combine(op, &[], &INTEGERS, &any))
            .map(|(variant, one)| Instruction { variant, ..one })
            .collect(),
        Format::FloatUnary(_) if op == V9::FMovD => combine(
            op,
            &[FLOATS[3], FLOAT_SCRATCH],
            &[],
            &sources(&[FLOATS[9], FLOAT_SCRATCH], &[]),
        ),
        Format::FloatUnary(_) => combine(op, &PAIRS, &[], &floats),
        Format::FloatBinary(_) => combine(op, &PAIRS, &PAIRS, &floats),
        Format::FloatCompare(_) => combine(op, &[], &PAIRS, &floats),
        Format::MoveIf => {
            conditional(combine(op, &[LOCALS[1]], &[], &sources(&[I7], &[1023, -1024])))
        }
        Format::FloatMoveIf(_) => conditional(combine(op, &[FLOATS[7]], &[], &floats)),
        Format::Call => vec![Instruction::bare(op).taking(Part::CALL, Anchor::Symbol(symbol, 0))],
        Format::Jump(_) => {
            combine(op, if op == V9::CallIndirect { &[O7] } else { &[] }, &INTEGERS, &any)
        }
        Format::ReadPc => combine(op, &INTEGERS, &[], &[0.into()]),
        Format::Word(_) => vec![Instruction::bare(op)],
        Format::Branch | Format::BranchOnRegister | Format::Sequence => Vec::new(),
    }
}

fn relocated(data: Symbol, thread_local: Symbol) -> Vec<Instruction> {
    let (data, thread_local, reg) =
        (Anchor::Symbol(data, 0), Anchor::Symbol(thread_local, 0), OUTS[0]);
    let high = |part, anchor| Instruction::unary(V9::Sethi, reg, 0).taking(part, anchor);
    let low = |op, part, anchor| Instruction::new(op, reg, reg, 0).taking(part, anchor);
    let noted = |op, part, anchor| Instruction::new(op, reg, LOCALS[7], reg).taking(part, anchor);
    vec![
        high(Part::GOT_HIGH, data),
        low(V9::Xor, Part::GOT_LOW, data),
        noted(V9::LoadEntry, Part::GOT_LOAD, data),
        Instruction { rs2: 4.into(), ..high(Part::PC_HIGH, GLOBAL_OFFSET_TABLE) },
        Instruction { rs2: 8.into(), ..low(V9::Add, Part::PC_LOW, GLOBAL_OFFSET_TABLE) },
        high(Part::LOCAL_EXEC_HIGH, thread_local),
        low(V9::Xor, Part::LOCAL_EXEC_LOW, thread_local),
        high(Part::INITIAL_EXEC_HIGH, thread_local),
        low(V9::Add, Part::INITIAL_EXEC_LOW, thread_local),
        noted(V9::LoadEntry, Part::INITIAL_EXEC_LOAD, thread_local),
        noted(V9::Add, Part::INITIAL_EXEC_ADD, thread_local),
        high(Part::DYNAMIC_HIGH, thread_local),
        low(V9::Add, Part::DYNAMIC_LOW, thread_local),
        noted(V9::Add, Part::DYNAMIC_ADD, thread_local),
        Instruction::bare(V9::Call).taking(Part::DYNAMIC_CALL, thread_local),
    ]
}

/// Every kind of branch, backward and forward, near and far.
fn add_branches(
    assembler: &mut Assembler,
    function: Symbol,
    ends: [keel_codegen::emit::CodeLabel; 2],
) {
    for (number, condition) in
        conditions(&[Codes::Icc, Codes::Xcc, Codes::Fcc0, Codes::Register]).into_iter().enumerate()
    {
        let branch = if condition.codes == Codes::Register {
            Instruction::reading(V9::BranchOnRegister, I7, 0)
        } else {
            Instruction::bare(V9::Branch)
        };
        for target in ends {
            let hints = Hints { annuls: number % 2 == 0, is_likely: number % 3 == 0 };
            assembler.branch(hinted_branch(&branch.when(condition), hints), target);
            assembler.print(print::branch(
                &branch.when(condition),
                hints,
                &LocalName::code(function, target).to_string(),
            ));
        }
    }
    assembler.branch(JUMP, ends[0]);
    assembler.print(format_args!("ba,a\t{}", LocalName::code(function, ends[0])));
}

#[test]
fn operands_that_a_format_does_not_have_are_faults() {
    for wrong in [
        Instruction::new(V9::Add, I7, I7, FLOATS[1]),
        Instruction::new(V9::Add, I7, I7, 4096),
        Instruction::new(V9::Sll, I7, I7, 32),
        Instruction::new(V9::MoveIf, I7, I7, 1024),
        Instruction::new(V9::Lddf, I7, I7, 0),
        Instruction::unary(V9::FMovD, FLOATS[1], 0),
    ] {
        assert!(wrong.fault().is_some(), "{wrong:?}");
    }
}

#[test]
#[ignore = "needs binutils-sparc64-linux-gnu, which `cargo xtask test` installs"]
fn every_instruction_matches_the_system_assembler() {
    let mut module = Module::new("test");
    let symbol = module.declare("elsewhere", SymbolKind::Function);
    let thread_local = module.declare("per_thread", SymbolKind::ThreadLocal);
    let mut assembler = Assembler::default();
    assembler.start(symbol, 0, true);
    let ends = [assembler.new_label(), assembler.new_label()];
    assembler.bind(ends[0]);
    let mut lines = Vec::new();
    for &op in V9::ALL {
        let is_elsewhere =
            matches!(op.row().format, Format::Branch | Format::BranchOnRegister | Format::Sequence);
        assert!(is_elsewhere || !forms(op, symbol).is_empty(), "{op:?} is not tested");
    }
    for instruction in
        V9::ALL.iter().flat_map(|&op| forms(op, symbol)).chain(relocated(symbol, thread_local))
    {
        assert_eq!(instruction.fault(), None, "{instruction:?}");
        let text = Printer { module: &module, function: symbol, assembler: &assembler }
            .instruction(&instruction);
        assembler.print(&text);
        lines.push((assembler.bytes.len(), text));
        encode(&mut assembler, &instruction);
    }
    add_branches(&mut assembler, symbol, ends);
    assembler.bind(ends[1]);
    let compiled = assembler.finish::<Emitter>();
    compare(
        keel_compiled::Architecture::Sparc64,
        &["sparc64-linux-gnu-as", "-64", "-Av9", "-K", "PIC", "--no-warn"],
        &compiled,
        &lines,
    );
}

#[test]
fn the_steps_of_a_constant_compute_it() {
    let patterns = [0x1234_5678_9abc_def0, -1, 1, 0x7ff, 0xfff, 0x1001, 0xffff_ffff, 0x8000_0400];
    for number in (0..64).flat_map(|shift| {
        patterns.into_iter().flat_map(move |bits: i64| {
            [bits << shift, (bits as u64 >> shift) as i64, !(bits << shift)]
        })
    }) {
        let mut registers = [0i64; 32];
        for step in constant(OUTS[0], number) {
            let left = step.rs1.map_or(0, |reg| registers[reg.index()]);
            let right = match step.rs2 {
                Source::Reg(reg) => registers[reg.index()],
                Source::Imm(_) if step.op == V9::Sethi => i64::from(word(&step) << 10),
                Source::Imm(_) => i64::from((word(&step) << 19) as i32 >> 19),
            };
            registers[step.rd.unwrap().index()] = match step.op {
                V9::Sethi | V9::Or => left | right,
                V9::Xor => left ^ right,
                V9::Sllx => left << (right & 63),
                _ => (left as u64 >> (right & 63)) as i64,
            };
        }
        assert_eq!(registers[OUTS[0].index()], number, "{number:#x}");
    }
}
