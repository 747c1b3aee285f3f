//! Instructions in GNU (AT&T) syntax.

use std::fmt;

use keel_codegen::emit::{Assembler, CodeLabel, LocalName};
use keel_codegen::mir::{Anchor, PhysReg, Reg};
use keel_compiled::AssemblyName;
use keel_ir::{Module, Symbol};

use super::encode::Local;
use super::instruction::{Addend, Arg, Condition, Instruction, Mem, Reach, runtime};
use super::registers::name;
use super::table::{Encoding, Extra, Sizing, X};

/// An instruction's name, with its condition and size.
pub struct Mnemonic {
    pub op: X,
    pub size: u8,
    pub condition: Condition,
    pub has_avx: bool,
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { op, size, condition, has_avx } = *self;
        let row = op.row();
        let is_vex = row.is_vex(has_avx);
        if is_vex && !(row.destination.is_general() && row.source.is_general()) {
            f.write_str("v")?;
        }
        if let Encoding::Fused(_) = row.encoding {
            let digits = Addend::DIGITS[usize::from(condition.0)];
            return f.write_str(&row.mnemonic.replace(Addend::DIGITS[1], digits));
        }
        let condition = if row.conditional { condition.name() } else { "" };
        let suffix = match (row.sizing, size) {
            (Sizing::Narrowing, 16) if is_vex => "x",
            (Sizing::Narrowing, 32) => "y",
            (Sizing::Unsized | Sizing::Narrowing, _) => "",
            (Sizing::Integer, 1) => "b",
            (Sizing::Integer, 2) => "w",
            (Sizing::Integer, 4) => "l",
            (Sizing::Integer | Sizing::Transfer, 8) => "q",
            (Sizing::ScalarFloat | Sizing::PackedFloat, 4) => "s",
            _ => "d",
        };
        write!(f, "{}{condition}{suffix}", row.mnemonic)
    }
}

/// An instruction that names a place in the function's own code.
pub fn local(local: Local, function: Symbol, target: CodeLabel) -> String {
    let label = LocalName::code(function, target);
    match local {
        Local::Jump => format!("jmp\t{label}"),
        Local::Branch(code) => format!("j{}\t{label}", Condition(code).name()),
        Local::Address(to) => format!("leaq\t{label}(%rip), %{}", name(to, 8)),
    }
}

/// Knows the names that a function's instructions refer to.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub module: &'a Module,
    pub function: Symbol,
    pub assembler: &'a Assembler,
}

fn register(reg: Reg, size: u8) -> String {
    format!("%{}", name(PhysReg(reg.index() as u8), size))
}

impl Printer<'_> {
    pub fn instruction(&self, instruction: &Instruction) -> String {
        let Instruction { op, size, condition, destination, source, immediate, has_avx, .. } =
            *instruction;
        let row = op.row();
        let width = row.destination.register_bytes(size);
        let named = |reg: Option<Reg>| reg.map_or_else(String::new, |reg| register(reg, width));
        let immediate = match row.encoding {
            Encoding::ToRegImmediate(_) => format!("${immediate}"),
            Encoding::PlusDepth(..) => format!("%st({immediate})"),
            _ if row.has_immediate => format!("${}", immediate as u8),
            _ => String::new(),
        };
        let source = match source {
            Arg::None if matches!(row.encoding, Encoding::Shift(_)) => "%cl".to_owned(),
            Arg::Mem(mem) if instruction.is_gather() => self.memory(mem, row.source.bytes(size)),
            _ => self.arg(source, row.source.register_bytes(size)),
        };
        let (last, middle) = match row.extra {
            Extra::Middle | Extra::Result => (None, instruction.extra),
            _ => (instruction.extra, instruction.first_input()),
        };
        let star = if matches!(row.encoding, Encoding::Unary(0xff, 2 | 4)) { "*" } else { "" };
        let destination = format!("{star}{}", self.arg(destination, width));
        let mut operands = vec![immediate, named(last), source, named(middle), destination];
        operands.retain(|operand| !operand.is_empty());
        if row.reversed {
            operands.reverse();
        }
        let tab = if operands.is_empty() { "" } else { "\t" };
        format!("{}{tab}{}", Mnemonic { op, size, condition, has_avx }, operands.join(", "))
    }

    pub fn arg(&self, arg: Arg, size: u8) -> String {
        match arg {
            Arg::None => String::new(),
            Arg::Reg(reg) | Arg::Tied(reg, _) => register(reg, size),
            Arg::Imm(value) => format!("${value}"),
            Arg::Mem(mem) => self.memory(mem, 8),
        }
    }

    fn memory(&self, mem: Mem, index_size: u8) -> String {
        let base = mem.base.map_or_else(String::new, |base| register(base, 8));
        let registers = match mem.index {
            Some((index, scale)) => format!("({base},{},{scale})", register(index, index_size)),
            None if mem.base.is_some() => format!("({base})"),
            None => String::new(),
        };
        let mut offset = i64::from(mem.displacement);
        let (name, reach) = match mem.anchor {
            Anchor::None if offset == 0 && mem.base.is_some() => return registers,
            Anchor::None => return format!("{offset}{registers}"),
            runtime::THREAD_POINTER => return format!("%fs:{offset}{registers}"),
            Anchor::Symbol(symbol, reach) => {
                (AssemblyName(self.module.symbols[symbol].name()).to_string(), reach)
            }
            Anchor::Runtime(name, reach) => (runtime::NAMES[usize::from(name)].to_owned(), reach),
            anchor => {
                offset += i64::from(self.assembler.constant_offset(anchor));
                (LocalName::constants(self.function).to_string(), Reach::Relative as u8)
            }
        };
        let (modifier, registers) = match Reach::from_number(reach) {
            Reach::Relative => ("", "(%rip)"),
            Reach::Plt => ("@PLT", ""),
            Reach::Got => ("@GOTPCREL", "(%rip)"),
            Reach::ThreadOffset => ("@tpoff", registers.as_str()),
            Reach::GotThreadOffset => ("@gottpoff", "(%rip)"),
            Reach::Descriptor => ("@tlsdesc", "(%rip)"),
            Reach::GeneralDynamic => ("@tlsgd", "(%rip)"),
        };
        let offset = if offset == 0 { String::new() } else { format!("{offset:+}") };
        format!("{name}{modifier}{offset}{registers}")
    }
}
