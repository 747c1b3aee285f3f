//! Holds the encoder and the printer against GNU `as`, for every row of the table in every form.

use keel_codegen::mir::PhysReg;
use keel_ir::{Module, Symbol, SymbolKind};

use super::*;
use crate::system_assembler::compare;
use crate::x86_64::emit::Emitter;
use crate::x86_64::instruction::Condition;
use crate::x86_64::print::Printer;
use crate::x86_64::registers::{R12, R13, RBP, RCX, RSI, RSP, XMM};
use crate::x86_64::table::{Access, Vex};

/// Each of these is special in some field of an instruction.
const GENERAL: [PhysReg; 7] = [RAX, RCX, RSP, RBP, RSI, R12, R13];

fn registers(width: Width) -> Vec<Arg> {
    match width.is_general() {
        true => GENERAL.map(Arg::from).to_vec(),
        false => [XMM[0], XMM[5], XMM[12]].map(Arg::from).to_vec(),
    }
}

/// Gives an instruction the operands that its row wants beyond two, different ones by `number`.
fn completed(mut instruction: Instruction, number: usize) -> Instruction {
    let row = instruction.op.row();
    let choices = registers(row.destination);
    let other = |step: usize| choices[number / step % choices.len()].reg().unwrap();
    if let (Access::Modify, Arg::Reg(result)) = (row.access, instruction.destination)
        && row.is_untied(instruction.has_avx)
    {
        instruction.destination = Arg::Tied(result, other(1));
    }
    instruction.extra = match row.extra {
        Extra::None => None,
        Extra::Selector if !instruction.is_vex() => Some(XMM[0].into()),
        // A gather's three registers must differ.
        _ if instruction.is_gather() => Some([XMM[1], XMM[15]][number % 2].into()),
        _ => Some(other(2)),
    };
    let conditions = if let Encoding::Fused(_) = row.encoding { 3 } else { 16 };
    instruction.immediate = match row.encoding {
        Encoding::PlusDepth(..) => [2, 7],
        _ if row.has_immediate => [3, 29],
        _ => [-7, 1000],
    }[number % 2];
    instruction.when(Condition((number % conditions) as u8))
}

fn addresses(symbol: Symbol) -> Vec<Arg> {
    let mut all =
        vec![Mem::symbol(symbol, Reach::Relative), Mem::symbol(symbol, Reach::Relative).plus(-24)];
    for base in GENERAL {
        all.extend([0, 127, -128, 128].map(|offset| Mem::based(base).plus(offset)));
        all.push(Mem::based(base).indexed(R12.into(), 1));
    }
    for (index, scale) in [(RAX, 2), (RBP, 4), (R13, 8)] {
        all.push(Mem::based(RSP).plus(8).indexed(index.into(), scale));
        all.push(Mem::at(Anchor::None).plus(-4).indexed(index.into(), scale));
    }
    all.into_iter().map(Arg::Mem).collect()
}

fn immediates(size: u8) -> Vec<Arg> {
    let limit = 1 << (8 * size.min(4) - 1);
    let all = [0, 1, 7, 127, -128, 128, -129, limit - 1, -limit].into_iter();
    all.filter(|value| (-limit..limit).contains(value)).map(Arg::Imm).collect()
}

/// Destinations and sources of every kind, among which [`Instruction::fault`] finds a row's own.
fn forms(op: X, size: u8, symbol: Symbol) -> Vec<(Arg, Arg)> {
    let row = op.row();
    let memory = match row.encoding {
        Encoding::Direct(_) => vec![Mem::symbol(symbol, Reach::Plt).into()],
        Encoding::Gather(_) => {
            let indexed = |base| {
                [(4, 1), (9, 8)].map(|(index, scale)| {
                    Arg::Mem(Mem::based(base).indexed(XMM[index].into(), scale))
                })
            };
            GENERAL.map(indexed).as_flattened().to_vec()
        }
        _ => addresses(symbol),
    };
    let any =
        |width| [registers(width), memory.clone(), immediates(size), vec![Arg::None]].concat();
    let (destinations, sources) = (any(row.destination), any(row.source));
    let pairs = destinations.iter().flat_map(|&left| sources.iter().map(move |&it| (left, it)));
    // Exchanging a register with itself is never asked for, and `as` makes it a `nop`.
    pairs.filter(|(left, right)| op != X::Xchg || left != right).collect()
}

fn instructions(symbol: Symbol, thread_local: Symbol) -> Vec<Instruction> {
    let got = Mem::symbol(symbol, Reach::Got);
    let mut all = vec![
        Instruction::new(X::Mov, 8, R12, Arg::Imm(1 << 40)),
        Instruction::new(X::Mov, 8, RCX, got),
        Instruction::unary(X::CallIndirect, 8, got),
        Instruction::unary(X::Call, 8, Mem::at(runtime::TLS_GET_ADDR)),
        Instruction::new(X::Mov, 8, R13, Mem::at(runtime::THREAD_POINTER)),
        Instruction::new(X::Add, 8, RSI, Mem::symbol(thread_local, Reach::GotThreadOffset)),
        Instruction::new(X::Lea, 8, RSI, Mem::symbol(thread_local, Reach::GeneralDynamic)),
        Instruction::new(
            X::Lea,
            8,
            RAX,
            Mem { base: Some(R12.into()), ..Mem::symbol(thread_local, Reach::ThreadOffset) },
        ),
    ];
    for &op in X::ALL {
        let before = all.len();
        for size in [1, 2, 4, 8, 16, 32].into_iter().filter(|size| op.row().sizes & size != 0) {
            for (number, (destination, source)) in forms(op, size, symbol).into_iter().enumerate() {
                let instruction = Instruction::new(op, size, destination, source);
                let plain = (op.row().vex == Vex::Optional).then_some(instruction);
                let both = plain.into_iter().chain([Instruction { has_avx: true, ..instruction }]);
                all.extend(both.map(|it| completed(it, number)).filter(|it| it.fault().is_none()));
            }
        }
        assert!(
            all.len() > before || op.row().encoding == Encoding::Pseudo,
            "{op:?} is not tested"
        );
    }
    all
}

#[test]
fn operands_that_a_row_does_not_have_are_faults() {
    let avx = |instruction| Instruction { has_avx: true, ..instruction };
    let tied = |result: PhysReg, input: PhysReg| Arg::Tied(result.into(), input.into());
    assert!(avx(Instruction::new(X::FAdd, 8, tied(XMM[1], XMM[2]), XMM[3])).fault().is_none());
    for wrong in [
        avx(Instruction::new(X::MovAligned, 16, tied(XMM[1], XMM[1]), XMM[3])),
        Instruction::new(X::FAdd, 8, tied(XMM[1], XMM[2]), XMM[3]),
        Instruction::new(X::MovAligned, 32, XMM[1], XMM[3]),
        Instruction::new(X::Mov, 8, RAX, XMM[3]),
        Instruction::new(X::Imul, 8, Mem::based(RAX), RCX),
        Instruction::new(X::Lea, 8, RAX, RCX),
        Instruction::new(X::Lea, 8, RAX, Mem::based(RAX).indexed(RSP.into(), 1)),
        Instruction::new(X::Add, 8, RAX, Arg::Imm(1 << 31)),
        Instruction::new(X::Add, 8, RAX, RCX).and(RSI),
    ] {
        assert!(wrong.fault().is_some(), "{wrong:?}");
    }
}

#[test]
#[cfg_attr(
    not(all(target_arch = "x86_64", target_os = "linux")),
    ignore = "needs GNU as for x86-64"
)]
fn every_instruction_matches_the_system_assembler() {
    let mut module = Module::new("test");
    let symbol = module.declare("elsewhere", SymbolKind::Function);
    let thread_local = module.declare("per_thread", SymbolKind::ThreadLocal);
    let mut assembler = Assembler::default();
    assembler.start(symbol, 0, true);
    let mut lines = Vec::new();
    for instruction in instructions(symbol, thread_local) {
        let text = Printer { module: &module, function: symbol, assembler: &assembler }
            .instruction(&instruction);
        assembler.print(&text);
        lines.push((assembler.bytes.len(), text));
        encode(&mut assembler, &instruction);
    }
    compare(
        keel_compiled::Architecture::X86_64,
        &["as", "--64"],
        &assembler.finish::<Emitter>(),
        &lines,
    );
}

#[test]
#[cfg_attr(
    not(all(target_arch = "x86_64", target_os = "linux")),
    ignore = "needs GNU as for x86-64"
)]
fn branches_are_as_short_as_the_system_assemblers() {
    let symbol = Module::new("test").declare("f", SymbolKind::Function);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut assembler = Assembler::default();
    assembler.start(symbol, 0, true);
    let labels: Vec<_> = (0..2000).map(|_| assembler.new_label()).collect();
    for (number, &label) in labels.iter().enumerate() {
        assembler.bind(label);
        for _ in 0..rng.usize(..12) {
            assembler.bytes.push(0x90);
            assembler.print("nop");
        }
        let target = labels[rng.usize(number.saturating_sub(20)..labels.len().min(number + 20))];
        let local = Local::from_number(rng.u32(..40));
        assembler.branch(local.number(), target);
        assembler.print(crate::x86_64::print::local(local, symbol, target));
    }
    compare(
        keel_compiled::Architecture::X86_64,
        &["as", "--64"],
        &assembler.finish::<Emitter>(),
        &[],
    );
}
