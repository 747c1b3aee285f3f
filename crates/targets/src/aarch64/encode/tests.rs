//! Holds the encoder and the printer against GNU `as`, for every row of the table in every form.

use keel_codegen::mir::Reg;
use keel_ir::{Module, Symbol, SymbolKind};

use super::*;
use crate::aarch64::emit::Emitter;
use crate::aarch64::instruction::{Condition, Mem};
use crate::aarch64::print::{self, Printer};
use crate::aarch64::registers::{SP, ZERO, v, x};
use crate::aarch64::table::{A, Kind};
use crate::system_assembler::compare;

const AS: &[&str] = &["aarch64-linux-gnu-as"];

/// Each register differs from the others, and with `special` it is number 31 where that can be.
fn registers(op: A, size: u8, special: bool) -> Instruction {
    let register = |(&(kind, _), number): (&(Kind, u8), u8)| -> Reg {
        match kind {
            Kind::Scalar | Kind::Float(_) | Kind::Vector => v(number),
            Kind::SizedOrSp if special && size == 8 => SP,
            Kind::Sized if special && op.row().tail != Tail::Bracketed => ZERO,
            _ => x(number),
        }
        .into()
    };
    Instruction {
        size,
        regs: op.row().fields.iter().zip([21, 10, 5, 30]).map(register).collect(),
        ..Instruction::bare(op)
    }
}

/// Every rotated, repeating run of ones.
fn patterns(size: u8) -> impl Iterator<Item = i64> {
    let periods =
        [2, 4, 8, 16, 32, 64].into_iter().filter(move |&period| period <= 8 * u32::from(size));
    let runs = periods.flat_map(|period| (1..period).map(move |ones| (period, ones)));
    runs.flat_map(|(period, ones)| {
        let bits =
            (0..64).step_by(period as usize).fold(0, |bits, at| bits | ((1_u64 << ones) - 1) << at);
        (0..period).map(move |rotation| bits.rotate_right(rotation) as i64)
    })
}

fn addresses(op: A, size: u8, symbol: Symbol) -> Vec<Mem> {
    let unit = i32::from(size);
    let offsets =
        [0, 1, -1, unit, -unit, 63 * unit, -64 * unit, 255, -256, 4095 * unit].into_iter();
    let mut all: Vec<_> = offsets
        .filter(|&offset| fits(op.row().tail, offset))
        .flat_map(|offset| [SP, x(3)].map(|base| Mem::based(base, offset)))
        .collect();
    for form in [extend::STEP_BEFORE, extend::STEP_AFTER] {
        all.extend([unit, -3 * unit].map(|step| Mem { form, ..Mem::based(x(3), step) }));
    }
    if matches!(op.row().tail, Tail::Memory(_)) {
        all.push(Mem::on(Reach::Direct.to(symbol), x(3)).plus(32));
        for form in [extend::NONE, extend::of(4, false), extend::of(4, true)] {
            all.extend([1, size].map(|scale| Mem::indexed(x(3).into(), x(28).into(), form, scale)));
        }
    }
    all
}

fn variants(plain: Instruction, symbol: Symbol, thread_local: Symbol) -> Vec<Instruction> {
    let (op, size, top) = (plain.op, plain.size, 8 * plain.size - 1);
    let with = |immediates: &[i64], forms: &[u8]| -> Vec<_> {
        let all = immediates
            .iter()
            .flat_map(|&immediate| forms.iter().map(move |&form| (immediate, form)));
        all.enumerate()
            .map(|(number, (immediate, form))| {
                plain.clone().by(immediate).formed(form).when(Condition(number as u8 % 14))
            })
            .collect()
    };
    let reaching = |reaches: &[Reach]| -> Vec<_> {
        let target =
            |reach| if matches!(reach, Reach::Direct | Reach::Got) { symbol } else { thread_local };
        reaches.iter().map(|&reach| plain.clone().at(reach.to(target(reach)))).collect()
    };
    match op.row().tail {
        Tail::Nothing | Tail::Literally(_) | Tail::Bracketed => vec![plain],
        Tail::Shift => with(&[0, 1, top.into()], &[0, 1, 2]),
        Tail::Extend => {
            with(&[0, 4], if size == 8 { &[0, 1, 2, 3, 4, 5, 6] } else { &[0, 1, 2, 4, 5] })
        }
        Tail::Arithmetic => with(&[0, 1, 0xfff, 0x1000, 0xfff000], &[0]),
        // `as` makes a `mov` of one step a `movz` or `movn`, and so does Keel.
        Tail::Logical => {
            let is_chosen =
                |&bits: &i64| op != A::MovPattern || immediates::steps(bits, size)[0].0 == op;
            with(&patterns(size).filter(is_chosen).collect::<Vec<_>>(), &[0])
        }
        Tail::Half => with(&[0, 0xffff], &[0, size / 2 - 1]),
        Tail::Bitfield => with(&[0, 1, 8, top.into()], &[0, 7, 15, top - 1, top]),
        Tail::Extract => with(&[0, top.into()], &[0]),
        Tail::Condition => with(&[0; 14], &[0]),
        Tail::CompareIf => with(&[0; 7], &[0, 15]),
        Tail::CompareImmediateIf => with(&[0, 31], &[2, 13]),
        Tail::FloatImmediate => {
            let numbers = (16..32).flat_map(|fraction| {
                (-7..=0).map(move |exponent| f64::from(fraction) * 2_f64.powi(exponent))
            });
            let bits = |number: f64| {
                if size == 8 { number.to_bits() as i64 } else { (number as f32).to_bits().into() }
            };
            with(
                &numbers.flat_map(|number| [bits(number), bits(-number)]).collect::<Vec<_>>(),
                &[0],
            )
        }
        Tail::Memory(bytes) | Tail::Pair(bytes) => {
            let access = |mem| match plain.regs[..] {
                [first, second] => Instruction::access(op, [first, second], mem),
                _ => Instruction::access(op, [plain.regs[0]], mem),
            };
            addresses(op, bytes, symbol).into_iter().map(access).collect()
        }
        Tail::Page => {
            reaching(&[Reach::Direct, Reach::Got, Reach::GotThreadOffset, Reach::Descriptor])
        }
        Tail::AddressBits => reaching(&[
            Reach::Direct,
            Reach::ThreadOffsetHigh,
            Reach::ThreadOffsetLow,
            Reach::Descriptor,
        ]),
        Tail::Callee(_) => reaching(&[Reach::Direct]),
        Tail::Pseudo => Vec::new(),
    }
}

#[test]
fn operands_that_a_row_does_not_have_are_faults() {
    for wrong in [
        Instruction::new(A::Mov, 8, [x(0), SP]),
        Instruction::new(A::AddImmediate, 8, [x(0), ZERO]),
        Instruction::new(A::Add, 8, [x(0), x(1), v(2)]),
        Instruction::new(A::Add, 8, [x(0), x(1)]),
        Instruction::new(A::Add, 4, [x(0), x(1), x(2)]).by(32),
        Instruction::access(A::LoadLong, [x(0)], Mem::based(ZERO, 0)),
    ] {
        assert!(wrong.fault().is_some(), "{wrong:?}");
    }
}

#[test]
#[ignore = "needs binutils-aarch64-linux-gnu, which `cargo xtask test` installs"]
fn every_instruction_matches_the_system_assembler() {
    let mut module = Module::new("test");
    let symbol = module.declare("elsewhere", SymbolKind::Function);
    let thread_local = module.declare("per_thread", SymbolKind::ThreadLocal);
    let entries = [
        Reach::Got.to(symbol),
        Reach::GotThreadOffset.to(thread_local),
        Reach::Descriptor.to(thread_local),
    ];
    let mut all = entries
        .map(|entry| Instruction::access(A::LoadLong, [x(1)], Mem::on(entry, x(0))))
        .to_vec();
    all.push(Instruction::new(A::CallIndirect, 8, [x(1)]).at(entries[2]));
    for &op in A::ALL {
        for (size, special) in [(4, false), (4, true), (8, false), (8, true)] {
            all.extend(variants(registers(op, size, special), symbol, thread_local));
        }
        assert!(
            all.last().is_some_and(|last| last.op == op) || op.row().tail == Tail::Pseudo,
            "{op:?} is not tested"
        );
    }
    let mut assembler = Assembler::default();
    assembler.start(symbol, 0, true);
    let mut lines = Vec::new();
    for instruction in all {
        assert_eq!(instruction.fault(), None, "{instruction:?}");
        let text = Printer { module: &module, function: symbol, assembler: &assembler }
            .instruction(&instruction);
        assembler.print(&text);
        lines.push((assembler.bytes.len(), text));
        encode(&mut assembler, &instruction);
    }
    compare(keel_compiled::Architecture::Aarch64, AS, &assembler.finish::<Emitter>(), &lines);
}

#[test]
#[ignore = "needs binutils-aarch64-linux-gnu, which `cargo xtask test` installs"]
fn branches_that_do_not_reach_go_over_a_jump() {
    let symbol = Module::new("test").declare("f", SymbolKind::Function);
    let mut assembler = Assembler::default();
    assembler.start(symbol, 0, true);
    let labels = [(); 3].map(|()| assembler.new_label());
    let not_equal = Condition::NOT_EQUAL;
    let locals = [
        Local::JUMP,
        Local::on_flags(Condition::LESS),
        Local::on_register(x(9), 8, not_equal),
        Local::on_bit(x(30), 37, not_equal),
    ];
    for (label, words) in labels.into_iter().zip([1 << 13, 1 << 18, 1]) {
        assembler.bind(label);
        for (local, target) in labels
            .iter()
            .flat_map(|&target| locals.map(|local| (local, target)))
            .chain([(Local::address(x(4)), label)])
        {
            assembler.branch(local.0, target);
            print::local(&mut assembler, local, symbol, target);
        }
        assembler.bytes.resize(assembler.bytes.len() + 4 * words, 0);
        assembler.print(format_args!(".zero {}", 4 * words));
    }
    compare(keel_compiled::Architecture::Aarch64, AS, &assembler.finish::<Emitter>(), &[]);
}

#[test]
fn the_steps_of_a_constant_build_it() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let value = (0..4).fold(0, |bits, _| {
            bits << 16 | [0, 0xffff, 0x00ff, rng.i64(0..0x10000)][rng.usize(..4)]
        });
        let built = immediates::steps(value, 8).iter().fold(
            0,
            |bits, &(op, immediate, position)| match op {
                A::MovNot => !(immediate << (16 * position)),
                A::MovKeep => bits & !(0xffff << (16 * position)) | immediate << (16 * position),
                _ => immediate << (16 * position),
            },
        );
        assert_eq!(built, value);
    }
}
