//! The constraints, register names and operand modifiers of inline assembly.

use keel_codegen::asm::{
    Binding, Constant, Dialect, EmitAsm, Meaning, Named, Register, Syntax, Tuple,
};
use keel_codegen::emit::{Emit, Output};
use keel_codegen::mir::{PhysReg, RegSet};
use keel_ir::{Features, Type};

use super::description::MEMORY_CONSTRAINTS;
use super::emit::Emitter;
use super::features::{AVX, AVX2};
use super::instruction::{Condition, Mem};
use super::registers::*;

pub const GENERAL: RegSet = RegSet(0xffff);
const LEGACY: RegSet = RegSet(0xff);
const WITH_HIGH_BYTE: RegSet = RegSet::of(&[RAX, RCX, RDX, RBX]);
const SSE: RegSet = RegSet::of(&XMM);
const CALL_CLOBBERED: RegSet = RegSet::of(&[RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11]);

/// In gcc's numbering, which says what register a pair goes on in.
const NUMBERED: [PhysReg; 8] = [RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP];

pub const X87_DEPTH: usize = 8;

pub const DIALECT: Dialect = Dialect {
    syntax: SYNTAX,
    letters: LETTERS,
    memory_letters: MEMORY_CONSTRAINTS,
    named,
    flag_condition,
    modifier_registers: &[(b'h', WITH_HIGH_BYTE)],
    tuple,
    file: &REGISTERS,
    floats: RegSet(SSE.0 | MMX.0),
    standing: RegSet::of(&[RSP]),
    last_resort: MMX,
    unfixable: MMX,
    frame_pointer: Some(RBP),
    narrow: RegSet::EMPTY,
    stack_depth: X87_DEPTH,
    has_wide_displacements: true,
};

const LETTERS: &[(&str, Meaning)] = {
    use Meaning::*;
    const SIGNED_32: Meaning = Integer(|number| i32::try_from(number).is_ok());
    const UNSIGNED_32: Meaning = Integer(|number| u32::try_from(number).is_ok());
    &[
        ("r", Registers(GENERAL)),
        ("q", Registers(GENERAL)),
        ("l", Registers(GENERAL)),
        ("p", Registers(GENERAL)),
        ("p", LocalAddress),
        ("p", SIGNED_32),
        ("Ts", Registers(GENERAL)),
        ("R", Registers(LEGACY)),
        ("Q", Registers(WITH_HIGH_BYTE)),
        ("U", Registers(CALL_CLOBBERED)),
        ("a", Registers(RegSet::of(&[RAX]))),
        ("b", Registers(RegSet::of(&[RBX]))),
        ("c", Registers(RegSet::of(&[RCX]))),
        ("d", Registers(RegSet::of(&[RDX]))),
        ("S", Registers(RegSet::of(&[RSI]))),
        ("D", Registers(RegSet::of(&[RDI]))),
        ("A", Registers(RegSet::of(&[RAX, RDX]))),
        ("x", Registers(SSE)),
        ("v", Registers(SSE)),
        ("Yv", Registers(SSE)),
        ("Yz", Registers(RegSet::of(&[XMM[0]]))),
        ("t", Stacked(Some(0))),
        ("u", Stacked(Some(1))),
        ("f", Stacked(None)),
        ("y", Registers(MMX)),
        ("k", Unsupported("mask register")),
        ("Yk", Unsupported("mask register")),
        ("g", SIGNED_32),
        ("e", SIGNED_32),
        ("e", LocalAddress),
        ("We", SIGNED_32),
        ("Wd", SIGNED_32),
        ("Z", UNSIGNED_32),
        ("Wz", UNSIGNED_32),
        ("Wb", Integer(|number| (0..8).contains(&number))),
        ("Ww", Integer(|number| (0..16).contains(&number))),
        ("I", Integer(|number| (0..32).contains(&number))),
        ("J", Integer(|number| (0..64).contains(&number))),
        ("K", Integer(|number| i8::try_from(number).is_ok())),
        ("L", Integer(|number| [0xff, 0xffff, 0xffff_ffff].contains(&number))),
        ("M", Integer(|number| (0..4).contains(&number))),
        ("N", Integer(|number| u8::try_from(number).is_ok())),
        ("O", Integer(|number| (0..128).contains(&number))),
        ("C", Integer(|number| number == 0)),
        ("C", Bits(|bits, _| bits == 0)),
        ("G", Bits(is_zero_or_one)),
    ]
};

const SYNTAX: Syntax = Syntax {
    punctuation,
    has_dialects: true,
    comment: "#",
    set_register: |register, number| format!("movl ${number}, {register}"),
    jump: "jmp",
    simple: &[
        ("nop", &[0x90]),
        ("emms", &[0x0f, 0x77]),
        ("rep", &[0xf3]),
        ("pause", &[0xf3, 0x90]),
        ("int3", &[0xcc]),
        ("ud2", &[0x0f, 0x0b]),
        ("syscall", &[0x0f, 0x05]),
        ("cpuid", &[0x0f, 0xa2]),
        ("rdtsc", &[0x0f, 0x31]),
        ("xgetbv", &[0x0f, 0x01, 0xd0]),
        ("lfence", &[0x0f, 0xae, 0xe8]),
        ("mfence", &[0x0f, 0xae, 0xf0]),
        ("sfence", &[0x0f, 0xae, 0xf8]),
    ],
};

fn is_zero_or_one(bits: u128, ty: Type) -> bool {
    const EXTENDED_ONE: u128 = 0x3fff_8000_0000_0000_0000;
    match ty {
        Type::F32 => bits == 0 || bits == 1f32.to_bits().into(),
        Type::F64 => bits == 0 || bits == 1f64.to_bits().into(),
        Type::F80 => bits == 0 || bits == EXTENDED_ONE,
        _ => false,
    }
}

fn punctuation(character: u8, features: Features) -> Option<&'static str> {
    match character {
        b'*' => Some("*"),
        b'v' => Some(if features.contains(AVX) { "v" } else { "" }),
        b'~' => Some(if features.contains(AVX2) { "i" } else { "f" }),
        // Prefixes and separators that 64-bit code does without.
        b';' | b'+' | b'^' | b'!' => Some(""),
        _ => None,
    }
}

fn named(text: &str) -> Option<Named> {
    let numbered = |prefix: &str| text.strip_prefix(prefix)?.parse::<usize>().ok();
    let high_byte = WITH_HIGH_BYTE.iter().find(|&register| high_byte_name(register) == text);
    let by_number = numbered("").and_then(|number| NUMBERED.get(number).copied());
    let wide = ["xmm", "ymm", "zmm"].into_iter().find_map(numbered);
    let register = (0..16)
        .map(PhysReg)
        .find(|&register| [1, 2, 4, 8].into_iter().any(|size| name(register, size) == text));
    let vector = wide.and_then(|number| XMM.get(number).copied());
    let vector = vector.or(numbered("mm").and_then(|number| MMX.iter().nth(number)));
    if let Some(register) = register.or(high_byte).or(by_number).or(vector) {
        return Some(Named::Register(register.into()));
    }
    if let Some(place) = text.strip_prefix("st") {
        let place =
            if place.is_empty() { "0" } else { place.strip_prefix('(')?.strip_suffix(')')? };
        return place.parse().ok().filter(|&place| place < X87_DEPTH).map(Named::Stacked);
    }
    let is_unused = wide.is_some_and(|number| number < 32)
        || numbered("k").is_some_and(|number| number < 8)
        || ["flags", "fpsr", "fpcr", "dirflag", "argp", "frame"].contains(&text);
    is_unused.then_some(Named::Unused)
}

fn high_byte_name(register: PhysReg) -> String {
    name(register, 1).replace('l', "h")
}

pub fn flag_condition(name: &str) -> Option<u8> {
    let direct = |name: &str| {
        let name = match name {
            "c" => "b",
            "z" => "e",
            other => other,
        };
        (0..16).map(Condition).find(|condition| condition.name() == name)
    };
    Some(direct(name).or_else(|| Some(direct(name.strip_prefix('n')?)?.inverse()))?.0)
}

fn tuple(first: PhysReg, count: usize) -> Option<Tuple> {
    let second = match NUMBERED.iter().position(|&register| register == first) {
        _ if count == 1 => return Some([first].into_iter().collect()),
        Some(number) => *NUMBERED.get(number + 1).filter(|&&next| next != RSP)?,
        None => Some(PhysReg(first.0 + 1)).filter(|&next| !is_xmm(next))?,
    };
    (count == 2).then(|| [first, second].into_iter().collect())
}

/// The end of a mnemonic for an operand of this type: as `%z` gives it, or for the x87 as `%Z` does.
fn suffix(ty: Type, is_x87: bool) -> Option<&'static str> {
    Some(match (ty, is_x87) {
        (Type::I8, false) => "b",
        (Type::I16, false) => "w",
        (Type::I16, true) | (Type::F32, _) => "s",
        (Type::I32 | Type::F64, _) => "l",
        (Type::I64 | Type::Ptr, _) => "q",
        (Type::F80, _) => "t",
        _ => return None,
    })
}

impl Emitter<'_> {
    /// Between an MMX register and the low half of an SSE one.
    fn put_mmx_copy(&mut self, to: PhysReg, from: PhysReg) {
        let (prefix, mnemonic) =
            if MMX.contains(to) { (0xf2, "movdq2q") } else { (0xf3, "movq2dq") };
        let [field, other] = [to, from].map(|register| register.0 % 16);
        let extensions = (field >> 3) << 2 | other >> 3;
        let assembler = self.assembler();
        assembler.bytes.push(prefix);
        assembler.bytes.extend((extensions != 0).then_some(0x40 | extensions));
        assembler.bytes.extend([0x0f, 0xd6, 0xc0 | (field & 7) << 3 | other & 7]);
        assembler.print(format_args!("{mnemonic}\t%{}, %{}", name(from, 8), name(to, 8)));
    }

    fn show_register(&self, register: PhysReg, ty: Type, modifier: u8) -> Option<String> {
        if MMX.contains(register) && ty.bytes() > 8 {
            return None;
        }
        let own = name(register, ty.bytes().next_power_of_two() as u8);
        let chosen = match (modifier, is_xmm(register)) {
            (b'V', false) => return Some(name(register, 8).to_owned()),
            (b'V', true) => return Some(own.to_owned()),
            (b'a' | b'E', false) => return Some(format!("(%{})", name(register, 8))),
            (b'h', false) if WITH_HIGH_BYTE.contains(register) => &high_byte_name(register),
            (b'd', true) if self.has_avx => &format!("{own}, %{own}"),
            (b'b', _) => name(register, 1),
            (b'w', _) => name(register, 2),
            (b'k', _) => name(register, 4),
            (b'q', _) | (b'x', true) => name(register, 8),
            (b't', true) => name(register, 32),
            (b'g', true) => &name(register, 32).replace('y', "z"),
            (0 | b'd' | b'P' | b'p' | b'X' | b'y', _) => own,
            _ => return None,
        };
        Some(format!("%{chosen}"))
    }

    fn show_memory(&self, mem: Mem, modifier: u8) -> Option<String> {
        let text = |mem: Mem| self.printer().arg(self.stack.resolve_for_asm(mem).into(), 8);
        match modifier {
            b'H' => Some(text(mem.plus(8))),
            b'P' | b'p' => Some(text(mem).trim_end_matches("(%rip)").to_owned()),
            _ => is_plain(modifier).then(|| text(mem)),
        }
    }

    fn show_constant(&self, constant: Constant, modifier: u8) -> Option<String> {
        let bare = match constant {
            Constant::Bits(bits, ty) if ty.bytes() <= 8 || bits == 0 => format!("{bits:#x}"),
            _ => self.expression(constant)?,
        };
        let is_called_through_table = matches!(constant, Constant::Symbol(symbol, 0)
            if !self.output.module.binds_locally(symbol)
                && self.output.module.symbols[symbol].kind == keel_ir::SymbolKind::Function);
        match (modifier, constant) {
            (b'a' | b'E', Constant::Symbol(..) | Constant::Label(_)) => Some(bare + "(%rip)"),
            (b'P', _) if is_called_through_table => Some(bare + "@PLT"),
            (b'P' | b'p' | b'a' | b'E', _) => Some(bare),
            (b's', _) => Some(format!("${bare}, ")),
            _ => is_plain(modifier).then(|| format!("${bare}")),
        }
    }
}

/// Whether a modifier leaves memory and constants as they are.
fn is_plain(modifier: u8) -> bool {
    b"\0bhwkqxtgydVX".contains(&modifier)
}

impl<'a> EmitAsm<'a> for Emitter<'a> {
    const DIALECT: &'static Dialect = &DIALECT;

    fn output(&self) -> Output<'a> {
        self.output
    }

    fn put_handover(&mut self, to: Register, from: Register, size: u8) {
        match MMX.contains(to.whole) || MMX.contains(from.whole) {
            true => self.put_mmx_copy(to.whole, from.whole),
            false => self.put_copy(to.whole, from.whole, size),
        }
    }

    fn show(&self, binding: Binding, modifier: u8) -> Option<String> {
        match (binding, modifier) {
            (_, b'A') => Some(format!("*{}", self.show(binding, 0)?)),
            (_, b'B' | b'W' | b'L' | b'S' | b'T') => {
                Some(char::from(modifier).to_ascii_lowercase().to_string())
            }
            (_, b'Q') => Some("l".to_owned()),
            (Binding::Stacked(_), b'z' | b'Z') => Some(String::new()),
            (Binding::Register(_, ty) | Binding::Memory { ty, .. }, b'z' | b'Z') => {
                suffix(ty, modifier == b'Z').map(str::to_owned)
            }
            (Binding::Register(register, ty), _) => {
                self.show_register(register.whole, ty, modifier)
            }
            (Binding::Memory { anchor, displacement, base, .. }, _) => {
                let base = base.map(|base| base.whole.into());
                self.show_memory(Mem { anchor, displacement, base, index: None }, modifier)
            }
            (Binding::Constant(constant), _) => self.show_constant(constant, modifier),
            (Binding::Stacked(0), 0) => Some("%st".to_owned()),
            (Binding::Stacked(place), _) => is_plain(modifier).then(|| format!("%st({place})")),
            (Binding::Flag, _) => None,
        }
    }
}
