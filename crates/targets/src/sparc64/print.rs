//! Instructions in GNU syntax.

use keel_codegen::emit::{Assembler, LocalName};
use keel_codegen::mir::{Anchor, Reg};
use keel_compiled::AssemblyName;
use keel_ir::{Module, Symbol};

use super::encode::{Hints, physical};
use super::instruction::{Codes, Condition, Instruction, Part, RUNTIME, Source, TLS_GET_ADDR};
use super::registers::{ZERO, float_number, name};
use super::table::{Format, V9};

const INTEGER_TESTS: [&str; 16] =
    ["n", "e", "le", "l", "leu", "lu", "neg", "vs", "a", "ne", "g", "ge", "gu", "geu", "pos", "vc"];
const FLOAT_TESTS: [&str; 16] =
    ["n", "ne", "lg", "ul", "l", "ug", "g", "u", "a", "e", "ue", "ge", "uge", "le", "ule", "o"];
const REGISTER_TESTS: [&str; 8] = ["", "z", "lez", "lz", "", "nz", "gz", "gez"];

/// The name of a test, and of the codes that it reads.
fn spelled(condition: Condition) -> (&'static str, &'static str) {
    let test = usize::from(condition.test);
    match condition.codes {
        Codes::Icc => (INTEGER_TESTS[test], "%icc"),
        Codes::Xcc => (INTEGER_TESTS[test], "%xcc"),
        Codes::Fcc0 => (FLOAT_TESTS[test], "%fcc0"),
        Codes::Register => (REGISTER_TESTS[test], ""),
    }
}

pub fn register(reg: Option<Reg>) -> String {
    format!("%{}", name(reg.map_or(ZERO, physical)))
}

fn odd_half(reg: Option<Reg>) -> String {
    format!("%f{}", reg.map_or(0, |reg| float_number(physical(reg))) + 1)
}

pub fn branch(instruction: &Instruction, hints: Hints, target: &str) -> String {
    let condition = instruction.condition();
    let (test, codes) = spelled(condition);
    let prefix = if condition.codes == Codes::Fcc0 { "f" } else { "" };
    let tested = if condition.codes == Codes::Register {
        register(instruction.rs1)
    } else {
        codes.to_owned()
    };
    let (annul, prediction) =
        (if hints.annuls { ",a" } else { "" }, if hints.is_likely { "pt" } else { "pn" });
    format!(
        "{prefix}{}{test}{annul},{prediction}\t{tested}, {target}",
        instruction.op.row().mnemonic
    )
}

/// Knows the names that a function's instructions refer to.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub module: &'a Module,
    pub function: Symbol,
    pub assembler: &'a Assembler,
}

impl Printer<'_> {
    /// Any one instruction but a branch.
    pub fn instruction(&self, instruction: &Instruction) -> String {
        let Instruction { op, rd, rs1, rs2, .. } = *instruction;
        let (mnemonic, d, a) = (op.row().mnemonic, register(rd), register(rs1));
        let relocated = instruction.part().map(|part| self.relocated(instruction, part));
        // With a register as its source, an instruction names the symbol only as a note to the linker.
        let (b, note) = match (rs2, relocated) {
            (Source::Reg(reg), relocated) => (
                register(Some(reg)),
                relocated.map_or_else(String::new, |text| format!(", {text}")),
            ),
            (Source::Imm(number), relocated) => {
                (relocated.unwrap_or_else(|| number.to_string()), String::new())
            }
        };
        let address = format!("{a}+{b}").replace("+-", "-");
        match op.row().format {
            Format::Arithmetic(_) if op == V9::Or && a == "%g0" => format!("mov\t{b}, {d}"),
            Format::Arithmetic(_) if op == V9::SubCc && d == "%g0" => format!("cmp\t{a}, {b}"),
            Format::Arithmetic(_) | Format::Shift(..) | Format::FloatBinary(_) => {
                format!("{mnemonic}\t{a}, {b}, {d}{note}")
            }
            Format::Sethi if instruction.part().is_none() => format!("sethi\t%hi({b}), {d}"),
            Format::FloatUnary(_) if op == V9::FMovToOdd => {
                format!("{mnemonic}\t{b}, {}", odd_half(rd))
            }
            Format::FloatUnary(_) if op == V9::FMovFromOdd => {
                let Source::Reg(pair) = rs2 else {
                    unreachable!("a move has a register as its source")
                };
                format!("{mnemonic}\t{}, {d}", odd_half(Some(pair)))
            }
            Format::Sethi | Format::FloatUnary(_) => format!("{mnemonic}\t{b}, {d}"),
            Format::Load(..) => format!("{mnemonic}\t[{address}], {d}{note}"),
            Format::Store(..) => format!("{mnemonic}\t{d}, [{address}]"),
            Format::CompareAndSwap(_) => format!("{mnemonic}\t[{a}], {b}, {d}"),
            Format::Prefetch => format!("prefetch\t[{address}], {}", instruction.variant),
            Format::FloatCompare(_) => format!("{mnemonic}\t%fcc0, {a}, {b}"),
            Format::MoveIf | Format::FloatMoveIf(_) => {
                let (test, codes) = spelled(instruction.condition());
                format!("{mnemonic}{test}\t{codes}, {b}, {d}")
            }
            Format::Call if instruction.part() == Some(Part::DYNAMIC_CALL) => {
                format!("call\t{TLS_GET_ADDR}, {b}")
            }
            Format::Call => format!("call\t{b}"),
            Format::Jump(_) if op == V9::Return => format!("return\t{address}"),
            Format::Jump(_) => format!("jmpl\t{address}, {d}"),
            Format::ReadPc => format!("rd\t%pc, {d}"),
            Format::Word(_) | Format::Branch | Format::BranchOnRegister | Format::Sequence => {
                mnemonic.to_owned()
            }
        }
    }

    fn relocated(&self, instruction: &Instruction, part: Part) -> String {
        let addend = if let Source::Imm(number) = instruction.rs2 { number } else { 0 };
        let (name, addend) = match instruction.anchor {
            Anchor::Symbol(symbol, _) => {
                (AssemblyName(self.module.symbols[symbol].name()).to_string(), addend)
            }
            Anchor::Runtime(routine, _) => (RUNTIME[usize::from(routine)].to_owned(), addend),
            constant => (
                LocalName::constants(self.function).to_string(),
                self.assembler.constant_offset(constant).into(),
            ),
        };
        let address = if addend == 0 { name } else { format!("{name}{addend:+}") };
        if part == Part::CALL {
            address
        } else {
            format!("%{}({address})", Part::ALL[usize::from(part.0)].0)
        }
    }
}
