//! The constraints, register names and operand modifiers of inline assembly.

use keel_codegen::asm::{
    Binding, Constant, Dialect, EmitAsm, Meaning, Named, Register, Syntax, Tuple,
};
use keel_codegen::emit::Output;
use keel_codegen::mir::{Address, PhysReg, RegSet};
use keel_ir::Type;

use super::description::MEMORY_CONSTRAINTS;
use super::emit::Emitter;
use super::encode::NOP;
use super::immediates::{arithmetic, float, logical, steps};
use super::instruction::{Condition, Instruction};
use super::registers::*;
use super::table::A;

const GENERAL: RegSet = RegSet((1 << SP.0) - 1);
/// With the real `v31`.
const VECTORS: RegSet = first_vectors(32);

const fn first_vectors(count: u32) -> RegSet {
    RegSet(((1 << count) - 1) << v(0).0)
}

pub const DIALECT: Dialect = Dialect {
    syntax: SYNTAX,
    letters: LETTERS,
    memory_letters: MEMORY_CONSTRAINTS,
    named,
    flag_condition,
    modifier_registers: &[],
    tuple,
    file: &REGISTERS,
    floats: VECTORS,
    standing: RegSet::of(&[SP]),
    last_resort: RegSet::of(&[SCRATCH, SECOND_SCRATCH, LINK, VECTOR_SCRATCH]),
    unfixable: RegSet::of(&[SCRATCH, SECOND_SCRATCH, LINK, VECTOR_SCRATCH]),
    frame_pointer: Some(FRAME_POINTER),
    narrow: HALF_SAVED,
    stack_depth: 0,
    has_wide_displacements: false,
};

const LETTERS: &[(&str, Meaning)] = {
    use Meaning::*;
    &[
        ("r", Registers(GENERAL)),
        ("p", Registers(GENERAL)),
        ("k", Registers(RegSet::of(&[SP]))),
        ("w", Registers(VECTORS)),
        ("x", Registers(first_vectors(16))),
        ("y", Registers(first_vectors(8))),
        ("Upa", Unsupported("SVE")),
        ("Upl", Unsupported("SVE")),
        ("I", Integer(|number| arithmetic(number).is_some())),
        ("J", Integer(|number| arithmetic(number.wrapping_neg()).is_some())),
        ("K", Integer(|number| logical(number, 4).is_some())),
        ("L", Integer(|number| logical(number, 8).is_some())),
        ("M", Integer(|number| steps(number, 4).len() == 1)),
        ("N", Integer(|number| steps(number, 8).len() == 1)),
        ("Usn", Integer(|number| (-31..=0).contains(&number))),
        ("Z", Integer(|number| number == 0)),
        ("Z", Bits(|bits, _| bits == 0)),
        ("Y", Bits(|bits, ty| bits == 0 && ty.is_float())),
        ("Dz", Bits(|bits, ty| bits == 0 && ty.is_vector())),
        ("Ufc", Bits(is_float_immediate)),
        ("S", Address),
        ("Ush", Address),
    ]
};

const SYNTAX: Syntax = Syntax {
    punctuation: |_, _| None,
    has_dialects: false,
    comment: "//",
    set_register: |register, number| format!("mov {register}, {number}"),
    jump: "b",
    simple: &[
        ("nop", &NOP.to_le_bytes()),
        ("yield", &0xd503_203f_u32.to_le_bytes()),
        ("isb", &0xd503_3fdf_u32.to_le_bytes()),
    ],
};

fn is_float_immediate(bits: u128, ty: Type) -> bool {
    matches!(ty, Type::F32 | Type::F64) && float(bits as u64, ty.bytes() as u8).is_some()
}

fn named(text: &str) -> Option<Named> {
    let digits = text.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let register = match (&text[..text.len() - digits.len()], digits.parse()) {
        ("sp" | "wsp", Err(_)) if digits.is_empty() => SP,
        ("fp", Err(_)) if digits.is_empty() => FRAME_POINTER,
        ("lr", Err(_)) if digits.is_empty() => LINK,
        ("ip", Ok(number @ 0..2)) => x(SCRATCH.0 + number),
        ("x" | "w" | "r", Ok(number @ 0..31)) => x(number),
        ("v" | "q" | "d" | "s" | "h" | "b" | "z", Ok(number @ 0..32)) => v(number),
        ("", Ok(number @ 0..64)) => PhysReg(number),
        ("p", Ok(0..16)) => return Some(Named::Unused),
        _ => return (text == "ffr").then_some(Named::Unused),
    };
    Some(Named::Register(register.into()))
}

fn flag_condition(name: &str) -> Option<u8> {
    /// The last two codes always hold.
    const TESTS: usize = 14;
    let name = name.replace("hs", "cs").replace("lo", "cc");
    Condition::NAMES.iter().take(TESTS).position(|known| *known == name).map(|code| code as u8)
}

/// A pair of general registers starts at an even one, as `casp` needs.
fn tuple(first: PhysReg, count: usize) -> Option<Tuple> {
    let (end, is_general) = (first.index() + count, first <= SP);
    let is_valid = count == 1
        || if is_general { first.0.is_multiple_of(2) && end <= SP.index() } else { end <= 64 };
    is_valid.then(|| (first.0..end as u8).map(PhysReg).collect())
}

fn show_general(register: PhysReg, modifier: u8) -> Option<String> {
    Some(match modifier {
        0 | b'x' => name(register, 8),
        b'w' if register == SP => "wsp".to_owned(),
        b'w' => name(register, 4),
        b'H' | b'R' if register < LINK => name(x(register.0 + 1), 8),
        b'a' => format!("[{}]", name(register, 8)),
        _ => return None,
    })
}

fn show_vector(register: PhysReg, ty: Type, modifier: u8) -> Option<String> {
    let (letter, step) = match modifier {
        0 | b'w' | b'x' => ('v', 0),
        b'b' | b'h' | b's' | b'd' | b'q' => (char::from(modifier), 0),
        b'S'..=b'V' => ('v', modifier - b'S'),
        b'R' => (if ty == Type::V64 { 'd' } else { 'q' }, 1),
        b'Z' => ('z', 0),
        _ => return None,
    };
    Some(format!("{letter}{}", register.0 % 32 + step))
}

impl Emitter<'_> {
    /// The text around an operand is written for gcc, which without PIC needs the table only for null.
    fn is_shown_in_table(&self, symbol: keel_ir::Symbol) -> bool {
        let module = self.output.module;
        let is_direct = module.relocation_model == keel_ir::RelocationModel::Static
            && module.symbols[symbol].linkage != keel_ir::Linkage::Weak;
        !is_direct && !module.binds_locally(symbol)
    }

    fn show_constant(&self, constant: Constant, modifier: u8) -> Option<String> {
        use Constant::*;
        let is_in_table = matches!(constant, Symbol(it, _) if self.is_shown_in_table(it));
        Some(match (constant, modifier) {
            (Number(0, _) | Bits(0, _), b'x' | b'H') => name(ZERO, 8),
            (Number(0, _) | Bits(0, _), b'w') => name(ZERO, 4),
            (Bits(0, _), 0) => "0".to_owned(),
            (Bits(bits, Type::F32), 0) => format!("{:e}", f32::from_bits(bits as u32)),
            (Bits(bits, Type::F64), 0) => format!("{:e}", f64::from_bits(bits as u64)),
            (Number(number, _), b'X') => format!("{:#x}", number as u16),
            (Number(number, _), b'P') => number.count_ones().to_string(),
            (Number(number, _), b'p') if number.count_ones() == 1 => {
                number.trailing_zeros().to_string()
            }
            (Number(8 | 0xff, _), b'e') => "b".to_owned(),
            (Number(16 | 0xffff, _), b'e') => "h".to_owned(),
            (Number(32 | 0xffff_ffff, _), b'e') => "w".to_owned(),
            (Symbol(..) | Label(_), b'A' | b'L') => {
                let operator = match (modifier, is_in_table) {
                    (_, false) => "",
                    (b'A', true) => ":got:",
                    (_, true) => ":got_lo12:",
                };
                format!("{operator}{}", self.expression(constant)?)
            }
            (_, 0 | b'w' | b'x' | b'a') => self.expression(constant)?,
            _ => return None,
        })
    }
}

impl<'a> EmitAsm<'a> for Emitter<'a> {
    const DIALECT: &'static Dialect = &DIALECT;

    fn output(&self) -> Output<'a> {
        self.output
    }

    fn put_handover(&mut self, to: Register, from: Register, size: u8) {
        let (to, from) = (to.whole, from.whole);
        if VECTORS.contains(to) {
            self.put(Instruction::new(A::VectorOr, 16, [to, from, from]));
        } else if from == SP {
            self.put_offset(to, from, 0);
        } else {
            self.put_copy(to, from, size);
        }
    }

    fn show(&self, binding: Binding, modifier: u8) -> Option<String> {
        match binding {
            Binding::Register(register, ty) if VECTORS.contains(register.whole) => {
                show_vector(register.whole, ty, modifier)
            }
            Binding::Register(register, _) => show_general(register.whole, modifier),
            Binding::Memory { anchor, displacement, base, .. } if b"\0wxyz".contains(&modifier) => {
                let in_frame = self.stack.resolve(Address::at(anchor, displacement));
                Some(match in_frame.or(base.map(|base| (base.whole, displacement)))? {
                    (base, 0) => format!("[{}]", name(base, 8)),
                    (base, offset) => format!("[{}, {offset}]", name(base, 8)),
                })
            }
            Binding::Constant(constant) => self.show_constant(constant, modifier),
            _ => None,
        }
    }
}
