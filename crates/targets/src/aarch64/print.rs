//! Instructions in GNU syntax.

use keel_codegen::emit::{Assembler, CodeLabel, LocalName};
use keel_codegen::mir::{Address, Anchor};
use keel_compiled::AssemblyName;
use keel_ir::{Module, Symbol};

use super::encode::{Local, is_scaled};
use super::immediates::cut;
use super::instruction::{Instruction, Reach, TLS_GET_ADDR, extend};
use super::registers::name;
use super::table::{A, Kind, Tail};

const EXTENSIONS: [&str; 8] = ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"];

/// Prints the instruction just added, which names a place in the function's own code.
pub fn local(assembler: &mut Assembler, local: Local, function: Symbol, target: CodeLabel) {
    let label = LocalName::code(function, target);
    assembler.print_either(
        format_args!("{}{label}", local.text()),
        format_args!("{}.+8\n\tb\t{label}", local.inverse().text()),
    );
}

/// Knows the names that a function's instructions refer to.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub module: &'a Module,
    pub function: Symbol,
    pub assembler: &'a Assembler,
}

fn registers(instruction: &Instruction) -> Vec<String> {
    let fields = instruction.op.row().fields;
    let is_narrowed =
        instruction.op.row().tail == Tail::Extend && instruction.form & 3 != extend::NONE;
    let show = |(position, &(kind, _)): (usize, _)| {
        let register = instruction.register(position);
        match kind {
            _ if is_narrowed && position + 1 == fields.len() => name(register, 4),
            Kind::Sized | Kind::SizedOrSp | Kind::Scalar => name(register, instruction.size),
            Kind::General(size) | Kind::Float(size) => name(register, size),
            Kind::Vector => format!("v{}.16b", register.0 % 32),
        }
    };
    fields.iter().enumerate().map(show).collect()
}

/// The usual name and operands for a move of a bit field.
fn bitfield(instruction: &Instruction) -> (&'static str, String) {
    let (width, rotation, highest) =
        (8 * i64::from(instruction.size), instruction.immediate, i64::from(instruction.form));
    let by_sign =
        |unsigned, signed| if instruction.op == A::SignedField { signed } else { unsigned };
    if highest == width - 1 {
        (by_sign("lsr", "asr"), format!("#{rotation}"))
    } else if highest >= rotation {
        (by_sign("ubfx", "sbfx"), format!("#{rotation}, #{}", highest - rotation + 1))
    } else if highest + 1 == rotation && instruction.op == A::UnsignedField {
        ("lsl", format!("#{}", width - rotation))
    } else {
        (by_sign("ubfiz", "sbfiz"), format!("#{}, #{}", width - rotation, highest + 1))
    }
}

impl Printer<'_> {
    pub fn instruction(&self, instruction: &Instruction) -> String {
        let Instruction { op, size, immediate, form, address, .. } = *instruction;
        let (mut mnemonic, mut operands) = (op.row().mnemonic.to_owned(), registers(instruction));
        let condition = instruction.condition.name();
        let tail = match op.row().tail {
            Tail::Nothing if address.anchor != Anchor::None => {
                mnemonic = format!(".tlsdesccall {}\n\t{mnemonic}", self.place(address));
                String::new()
            }
            Tail::Nothing | Tail::Pseudo => String::new(),
            Tail::Literally(text) => text.to_owned(),
            Tail::Shift if (immediate, form) == (0, 0) => String::new(),
            Tail::Shift => format!("{} #{immediate}", ["lsl", "lsr", "asr"][usize::from(form)]),
            Tail::Extend => format!("{} #{immediate}", EXTENSIONS[usize::from(form)]),
            Tail::Arithmetic | Tail::Extract => format!("#{immediate}"),
            Tail::Logical => format!("#{:#x}", cut(immediate, size)),
            Tail::Half if form == 0 => format!("#{immediate}"),
            Tail::Half => format!("#{immediate}, lsl #{}", 16 * form),
            Tail::Bitfield => {
                let (alias, positions) = bitfield(instruction);
                alias.clone_into(&mut mnemonic);
                positions
            }
            Tail::Condition => condition.to_owned(),
            Tail::CompareIf => format!("#{form}, {condition}"),
            Tail::CompareImmediateIf => format!("#{immediate}, #{form}, {condition}"),
            Tail::FloatImmediate if size == 8 => format!("#{:e}", f64::from_bits(immediate as u64)),
            Tail::FloatImmediate => format!("#{:e}", f32::from_bits(immediate as u32)),
            Tail::Memory(_) | Tail::Pair(_) => self.memory(instruction, &mut mnemonic),
            Tail::Bracketed => format!("[{}]", operands.pop().unwrap_or_default()),
            Tail::Page => {
                self.reference(address, ["", ":got:", "", "", ":gottprel:", ":tlsdesc:", ":tlsgd:"])
            }
            Tail::AddressBits if Reach::of(address.anchor) == Reach::ThreadOffsetHigh => {
                self.low_bits(address) + ", lsl #12"
            }
            Tail::AddressBits => self.low_bits(address),
            Tail::Callee(_) => self.place(address),
        };
        operands.extend(Some(tail).filter(|tail| !tail.is_empty()));
        format!("{mnemonic}\t{}", operands.join(", ")).trim_end().to_owned()
    }

    fn memory(&self, instruction: &Instruction, mnemonic: &mut String) -> String {
        let (row, address) = (instruction.op.row(), instruction.address);
        let (base, displacement) =
            (name(instruction.register(row.fields.len()), 8), address.displacement);
        match instruction.form {
            extend::STEP_BEFORE => format!("[{base}, #{displacement}]!"),
            extend::STEP_AFTER => format!("[{base}], #{displacement}"),
            form if address.scale != 0 => {
                let index = name(
                    instruction.register(row.fields.len() + 1),
                    if form == extend::NONE { 8 } else { 4 },
                );
                let extension =
                    if form == extend::NONE { "lsl" } else { EXTENSIONS[usize::from(form)] };
                match address.scale.ilog2() {
                    0 if form == extend::NONE => format!("[{base}, {index}]"),
                    0 => format!("[{base}, {index}, {extension}]"),
                    shift => format!("[{base}, {index}, {extension} #{shift}]"),
                }
            }
            _ if address.anchor != Anchor::None => format!("[{base}, {}]", self.low_bits(address)),
            _ if displacement == 0 => format!("[{base}]"),
            _ => {
                if matches!(row.tail, Tail::Memory(size) if !is_scaled(displacement, size)) {
                    mnemonic.insert(2, 'u');
                }
                format!("[{base}, #{displacement}]")
            }
        }
    }

    fn low_bits(&self, address: Address) -> String {
        let operators = [
            ":lo12:",
            ":got_lo12:",
            ":tprel_hi12:",
            ":tprel_lo12_nc:",
            ":gottprel_lo12:",
            ":tlsdesc_lo12:",
            ":tlsgd_lo12:",
        ];
        format!("#{}", self.reference(address, operators))
    }

    /// `operators` has one for each [`Reach`].
    fn reference(&self, address: Address, operators: [&str; 7]) -> String {
        format!("{}{}", operators[Reach::of(address.anchor) as usize], self.place(address))
    }

    fn place(&self, address: Address) -> String {
        let (name, offset) = match address.anchor {
            Anchor::Symbol(symbol, _) => {
                (AssemblyName(self.module.symbols[symbol].name()).to_string(), 0)
            }
            Anchor::Runtime(..) => (TLS_GET_ADDR.to_owned(), 0),
            anchor => (
                LocalName::constants(self.function).to_string(),
                self.assembler.constant_offset(anchor),
            ),
        };
        match i64::from(address.displacement) + i64::from(offset) {
            0 => name,
            offset => format!("{name}{offset:+}"),
        }
    }
}
