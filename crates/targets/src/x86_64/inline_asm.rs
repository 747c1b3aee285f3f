//! The text of inline assembly.

use keel_codegen::asm::{Binding, Syntax};
use keel_codegen::mir::Operand;

use super::instruction::{Arg, Mem, Reach};
use super::print::Printer;
use super::registers::{RBX, name};
use super::stack::Stack;

pub const SYNTAX: Syntax = Syntax {
    modifiers: b"bhwkqcnPpazVxt",
    has_dialects: true,
    comment: "#",
    set_register: |register, number| format!("movl ${number}, {register}"),
    jump: "jmp",
    simple: &[
        ("nop", &[0x90]),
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

/// An operand as a template names it.
pub fn show(
    binding: Binding,
    modifier: u8,
    printer: Printer,
    stack: &Stack,
    operands: &[Operand],
) -> String {
    let is_bare = b"cnPpa".contains(&modifier);
    match (binding, modifier) {
        (Binding::Register { size, .. } | Binding::Memory { size, .. }, b'z') => {
            ["b", "w", "l", "q"][size.clamp(1, 8).ilog2() as usize].to_owned()
        }
        (Binding::Register { position, size }, _) => {
            let register = operands[position].physical();
            match modifier {
                b'h' if register <= RBX => format!("%{}h", &name(register, 1)[..1]),
                b'a' => format!("(%{})", name(register, 8)),
                b'V' => name(register, 8).to_owned(),
                _ => {
                    let chosen = b"bwkqxt".iter().position(|&letter| letter == modifier);
                    format!("%{}", name(register, chosen.map_or(size, |log2| 1 << log2)))
                }
            }
        }
        (Binding::Memory { anchor, displacement, base, .. }, _) => {
            let base = base.map(|position| operands[position].reg());
            printer.arg(stack.resolve(Mem { anchor, displacement, base, index: None }).into(), 8)
        }
        (Binding::Number(number), b'n') => number.wrapping_neg().to_string(),
        (Binding::Number(number), _) if is_bare => number.to_string(),
        (Binding::Number(number), _) => printer.arg(Arg::Imm(number), 8),
        (Binding::Symbol(symbol), b'a') => {
            printer.arg(Mem::symbol(symbol, Reach::Relative).into(), 8)
        }
        (Binding::Symbol(symbol), _) => {
            let mem = Mem::symbol(symbol, Reach::Relative);
            let dollar = if is_bare { "" } else { "$" };
            format!("{dollar}{}", printer.arg(mem.into(), 8).trim_end_matches("(%rip)"))
        }
        (Binding::Stacked(place), _) => format!("%st({place})"),
        (Binding::Flag, _) => String::new(),
    }
}
