//! The text of inline assembly: its template, and the statements that need no assembler.

use std::iter::Peekable;
use std::slice::Iter;

use keel_codegen::mir::{Anchor, Operand};

use super::instruction::{Arg, Mem};
use super::print::Printer;
use super::registers::{RBX, name};
use super::stack::Stack;

/// The letters that may stand between `%` and an operand's number.
const MODIFIERS: &[u8] = b"bhwkqcnPpazVx";

/// What an operand of the statement has become. Registers are positions among the operands of the
/// machine instruction.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    Register {
        position: usize,
        size: u8,
    },
    Memory {
        anchor: Anchor,
        displacement: i32,
        base: Option<usize>,
        size: u8,
    },
    Number(i64),
    /// A constant address.
    Address(Mem),
    /// A condition of the flags, which the template cannot name.
    Flag,
}

#[derive(Debug)]
pub enum Piece {
    Byte(u8),
    /// A modifier or zero, and the operand's number.
    Operand(u8, usize),
    /// `%=`: a number that no other copy of any statement has.
    Unique,
}

#[derive(Debug)]
pub struct Statement {
    pub template: Vec<Piece>,
    pub bindings: Vec<Binding>,
}

/// Reads a template that has this many operands. Of `{a|b}`, the first is in GNU syntax.
pub fn parse_template(text: &[u8], operands: usize) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    let mut bytes = text.iter().peekable();
    let mut in_choice = false;
    while let Some(&byte) = bytes.next() {
        match byte {
            b'%' => pieces.push(parse_escape(&mut bytes, operands)?),
            b'{' => in_choice = true,
            b'|' | b'}' if std::mem::take(&mut in_choice) => {
                if byte == b'|' {
                    bytes.find(|&&byte| byte == b'}');
                }
            }
            _ => pieces.push(Piece::Byte(byte)),
        }
    }
    Ok(pieces)
}

fn parse_escape(bytes: &mut Peekable<Iter<u8>>, operands: usize) -> Result<Piece, String> {
    if let Some(&byte) = bytes.next_if(|byte| b"%{|}=".contains(byte)) {
        return Ok(if byte == b'=' { Piece::Unique } else { Piece::Byte(byte) });
    }
    let modifier = bytes.next_if(|byte| MODIFIERS.contains(byte)).copied().unwrap_or(0);
    let digits: String = std::iter::from_fn(|| bytes.next_if(|byte| byte.is_ascii_digit()))
        .map(|&digit| char::from(digit))
        .collect();
    match digits.parse() {
        Ok(number) if number < operands => Ok(Piece::Operand(modifier, number)),
        Ok(number) => {
            Err(format!("the asm template names operand {number}, but has only {operands}"))
        }
        Err(_) => {
            let next =
                bytes.peek().map_or_else(String::new, |byte| byte.escape_ascii().to_string());
            Err(format!("'%{next}' in an asm template is not supported"))
        }
    }
}

impl Statement {
    /// The statement's text, with the registers that its instruction was given.
    pub fn expand(
        &self,
        printer: Printer,
        stack: &Stack,
        operands: &[Operand],
        unique: u64,
    ) -> Vec<u8> {
        let mut text = Vec::new();
        for piece in &self.template {
            match *piece {
                Piece::Byte(byte) => text.push(byte),
                Piece::Unique => text.extend(unique.to_string().bytes()),
                Piece::Operand(modifier, number) => {
                    text.extend(
                        show(self.bindings[number], modifier, printer, stack, operands).bytes(),
                    );
                }
            }
        }
        text
    }
}

fn show(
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
                    let chosen = b"bwkq".iter().position(|&letter| letter == modifier);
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
        (Binding::Address(mem), b'a') => printer.arg(mem.into(), 8),
        (Binding::Address(mem), _) => {
            let dollar = if is_bare { "" } else { "$" };
            format!("{dollar}{}", printer.arg(mem.into(), 8).trim_end_matches("(%rip)"))
        }
        (Binding::Flag, _) => String::new(),
    }
}

/// A statement that Keel can encode itself.
pub enum Simple {
    Bytes(&'static [u8]),
    /// To a multiple of two to this power.
    Align(u8),
}

/// The statements of `text`, if they are all alignment or common instructions without operands.
pub fn as_simple(text: &[u8]) -> Option<Vec<Simple>> {
    const LARGEST_ALIGN_LOG2: u8 = 12;
    let lines =
        str::from_utf8(text).ok()?.lines().map(|line| line.split('#').next().unwrap_or_default());
    let mut words = lines.flat_map(|line| line.split(';')).flat_map(str::split_whitespace);
    let mut simple = Vec::new();
    while let Some(word) = words.next() {
        simple.push(Simple::Bytes(match word {
            "nop" => &[0x90],
            "rep" => &[0xf3],
            "pause" => &[0xf3, 0x90],
            "int3" => &[0xcc],
            "ud2" => &[0x0f, 0x0b],
            "syscall" => &[0x0f, 0x05],
            "cpuid" => &[0x0f, 0xa2],
            "rdtsc" => &[0x0f, 0x31],
            "xgetbv" => &[0x0f, 0x01, 0xd0],
            "lfence" => &[0x0f, 0xae, 0xe8],
            "mfence" => &[0x0f, 0xae, 0xf0],
            "sfence" => &[0x0f, 0xae, 0xf8],
            ".p2align" => {
                simple.push(Simple::Align(
                    words.next()?.parse().ok().filter(|&log2| log2 <= LARGEST_ALIGN_LOG2)?,
                ));
                continue;
            }
            _ => return None,
        }));
    }
    Some(simple)
}
