//! The constraints, register names and operand modifiers of inline assembly.

use keel_codegen::asm::{
    Binding, Constant, Dialect, EmitAsm, Meaning, Named, Register, Syntax, Tuple,
};
use keel_codegen::emit::Output;
use keel_codegen::mir::{Anchor, PhysReg, RegSet};
use keel_ir::{Features, Type};

use super::description::MEMORY_CONSTRAINTS;
use super::emit::Emitter;
use super::instruction::{Instruction, fits_immediate};
use super::instruction_info::copy;
use super::registers::*;
use super::table::V9;

const INTEGERS: RegSet = RegSet(u32::MAX as u64);
const LOWER_FLOATS: RegSet = RegSet::of(&FLOATS);
const ALL_FLOATS: RegSet = RegSet(!INTEGERS.0);

/// In gcc's numbering, which counts each half of a pair.
const FIRST_FLOAT: u8 = 32;

/// The out, local and in registers.
const WINDOW: RegSet = RegSet(0xffff_ff00);

pub const DIALECT: Dialect = Dialect {
    syntax: SYNTAX,
    letters: LETTERS,
    memory_letters: MEMORY_CONSTRAINTS,
    named,
    flag_condition: |_| None,
    modifier_registers: &[],
    tuple,
    file: &CALLER_REGISTERS,
    floats: ALL_FLOATS,
    standing: RegSet::of(&[ZERO, THREAD_POINTER, SP, FP, I7]),
    last_resort: RegSet(RegSet::of(&[SCRATCH, O7]).0 | ALL_FLOATS.0 & !LOWER_FLOATS.0),
    unfixable: RegSet(RegSet::of(&[SCRATCH, O7, FLOAT_SCRATCH]).0 | WINDOW.0),
    frame_pointer: Some(FP),
    narrow: RegSet::EMPTY,
    stack_depth: 0,
    has_wide_displacements: false,
};

const LETTERS: &[(&str, Meaning)] = {
    use Meaning::*;
    &[
        ("r", Registers(INTEGERS)),
        ("p", Registers(INTEGERS)),
        ("f", Registers(LOWER_FLOATS)),
        ("d", Registers(LOWER_FLOATS)),
        ("e", Registers(ALL_FLOATS)),
        ("b", Registers(ALL_FLOATS)),
        ("c", Unsupported("condition register")),
        ("g", Integer(fits_immediate)),
        ("I", Integer(fits_immediate)),
        ("J", Integer(|number| number == 0)),
        ("K", Integer(|number| number & 0x3ff == 0)),
        ("L", Integer(|number| (-1024..1024).contains(&number))),
        ("M", Integer(|number| (-512..512).contains(&number))),
        ("N", Integer(|number| number & !0xffff_fc00 == 0)),
        ("O", Integer(|number| number == 4096)),
        ("P", Integer(|number| number == -1)),
        ("A", Integer(|number| (-16..16).contains(&number))),
        ("q", Integer(|number| (0..4).contains(&number))),
        ("t", Integer(|number| (0..32).contains(&number))),
        ("G", Bits(|bits, _| bits == 0)),
        ("C", Bits(|bits, ty| bits.count_ones() == ty.bits())),
        ("Q", Bits(|bits, ty| ty == Type::F32 && bits & 0x3ff == 0)),
        ("R", Bits(|bits, ty| ty == Type::F32 && fits_immediate((bits as i32).into()))),
        ("S", Bits(|_, ty| ty == Type::F32)),
    ]
};

const SYNTAX: Syntax = Syntax {
    punctuation,
    has_dialects: false,
    comment: "!",
    set_register: |register, number| format!("mov {number}, {register}"),
    jump: "ba,a,pt %xcc,",
    simple: &[("nop", &[1, 0, 0, 0])],
};

/// The delay slot of a statement's own branch is never filled for it, and so never annulled.
fn punctuation(character: u8, _: Features) -> Option<&'static str> {
    match character {
        b'#' | b'(' => Some("\n\t nop"),
        b'*' => Some(""),
        b')' => Some("8"),
        _ => None,
    }
}

fn numbered(number: u8) -> Option<Register> {
    let Some(float) = number.checked_sub(FIRST_FLOAT) else { return Some(PhysReg(number).into()) };
    let whole = PhysReg(FLOATS[0].0 + float / 2);
    (float < 64).then_some(Register { whole, is_odd_half: float % 2 == 1 })
}

fn number_of(register: Register) -> u8 {
    match is_float(register.whole) {
        true => FIRST_FLOAT + float_number(register.whole) as u8 + u8::from(register.is_odd_half),
        false => register.whole.0,
    }
}

fn name_of(number: u8) -> String {
    match number.checked_sub(FIRST_FLOAT) {
        Some(float) => format!("%f{float}"),
        None => format!("%{}", name(PhysReg(number))),
    }
}

fn named(text: &str) -> Option<Named> {
    let digits = text.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let number = match (&text[..text.len() - digits.len()], digits.parse::<u8>()) {
        ("sp", _) if digits.is_empty() => SP.0,
        ("fp", _) if digits.is_empty() => FP.0,
        ("g", Ok(number @ 0..8)) | ("r", Ok(number @ 0..32)) | ("", Ok(number)) => number,
        ("o", Ok(number @ 0..8)) => OUTS[0].0 + number,
        ("l", Ok(number @ 0..8)) => LOCALS[0].0 + number,
        ("i", Ok(number @ 0..8)) => INS[0].0 + number,
        ("f", Ok(number @ 0..64)) => FIRST_FLOAT + number,
        ("fcc", Ok(0..4)) => return Some(Named::Unused),
        _ => return ["icc", "xcc", "ccr", "gsr", "sfp"].contains(&text).then_some(Named::Unused),
    };
    numbered(number).map(Named::Register)
}

/// Two registers start at an even one, and so a quad at a multiple of four singles.
fn tuple(first: PhysReg, count: usize) -> Option<Tuple> {
    (count == 1 || count == 2 && first.0.is_multiple_of(2))
        .then(|| (first.0..first.0 + count as u8).map(PhysReg).collect())
}

impl Emitter<'_> {
    fn show_constant(&self, constant: Constant, modifier: u8) -> Option<String> {
        Some(match (constant, modifier) {
            (Constant::Number(0, _) | Constant::Bits(0, _), b'r') => name_of(ZERO.0),
            (Constant::Number(number, _), b'b') => (number as i8).to_string(),
            (Constant::Number(number, _), b's') => (number as i32).to_string(),
            (_, 0 | b'r' | b'a' | b'Y') => self.expression(constant)?,
            _ => return None,
        })
    }
}

impl<'a> EmitAsm<'a> for Emitter<'a> {
    const DIALECT: &'static Dialect = &DIALECT;

    fn output(&self) -> Output<'a> {
        self.output
    }

    /// No instruction moves a single to or from `%f32` and up.
    fn put_handover(&mut self, to: Register, from: Register, size: u8) {
        let is_upper = to.whole.max(from.whole) >= FLOAT_SCRATCH;
        self.put(match (to.is_odd_half, from.is_odd_half) {
            (true, _) if !is_upper => Instruction::unary(V9::FMovToOdd, to.whole, from.whole),
            (_, true) if !is_upper => Instruction::unary(V9::FMovFromOdd, to.whole, from.whole),
            _ => copy(to.whole, from.whole, if is_upper { 8 } else { size }),
        });
    }

    fn show(&self, binding: Binding, modifier: u8) -> Option<String> {
        match binding {
            Binding::Register(register, _) => {
                let step = match modifier {
                    0 | b'r' | b'a' | b'H' => 0,
                    b'L' | b'R' => 1,
                    b'S' => 2,
                    b'T' => 3,
                    _ => return None,
                };
                Some(name_of(number_of(register) + step))
            }
            Binding::Memory { anchor, displacement, base, .. } => {
                let address = match base {
                    Some(base) if anchor == Anchor::None => name_of(base.whole.0),
                    _ => {
                        let (base, offset) = self.stack.resolve(anchor, displacement.into());
                        format!("{}{offset:+}", name_of(base.0))
                    }
                };
                match modifier {
                    0 | b'r' => Some(format!("[{address}]")),
                    b'm' | b'f' => Some(address),
                    _ => None,
                }
            }
            Binding::Constant(constant) => self.show_constant(constant, modifier),
            Binding::Stacked(_) | Binding::Flag => None,
        }
    }
}
