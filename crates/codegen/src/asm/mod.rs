//! Inline assembly: its template, and what its operands become. A target adds its constraint
//! letters ([`SelectAsm`]) and prints the operands.

mod select;

use std::iter::Peekable;
use std::slice::Iter;

use keel_ir::Symbol;

pub use self::select::SelectAsm;
use crate::emit::Assembler;
use crate::mir::Anchor;

/// A `.p2align` to more than a page is left to the system's assembler.
const LARGEST_ALIGN_LOG2: u8 = 12;

/// What an operand of a statement has become. Registers are positions among the operands of the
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
    Symbol(Symbol),
    /// This far below the top of a register stack.
    Stacked(usize),
    /// A condition of the flags, which the template cannot name.
    Flag,
}

#[derive(Clone, Copy, Debug)]
enum Piece {
    Byte(u8),
    /// A modifier or zero, and the operand's number.
    Operand(u8, usize),
    /// `%=`: a number that no other copy of any statement has.
    Unique,
    /// `%l1`: the label by which the text leaves through the exit with this number.
    Exit(usize),
}

#[derive(Clone, Debug)]
pub struct Statement {
    template: Vec<Piece>,
    bindings: Vec<Binding>,
    exits: Option<Exits>,
}

/// The ways out of an `asm goto`, beside running to its end.
#[derive(Clone, Copy, Debug)]
struct Exits {
    count: usize,
    /// The output that gets the number of the one that is taken.
    operand: usize,
}

/// What a target's templates may hold.
pub struct Syntax {
    /// The letters that may stand between `%` and an operand's number.
    pub modifiers: &'static [u8],
    /// Whether `{a|b}` chooses between dialects, of which GNU's is the first.
    pub has_dialects: bool,
    /// What starts a comment.
    pub comment: &'static str,
    /// The instructions without operands that need no assembler, and their bytes.
    pub simple: &'static [(&'static str, &'static [u8])],
    /// The instruction that puts a small number in a register, and keeps the flags.
    pub set_register: fn(&str, usize) -> String,
    /// What goes before a label to jump there.
    pub jump: &'static str,
}

impl Syntax {
    /// Reads a template that has this many operands and exits.
    fn parse(&self, text: &[u8], operands: usize, exits: usize) -> Result<Vec<Piece>, String> {
        let mut pieces = Vec::new();
        let mut bytes = text.iter().peekable();
        let mut in_choice = false;
        while let Some(&byte) = bytes.next() {
            match byte {
                b'%' => pieces.push(self.parse_escape(&mut bytes, operands, exits)?),
                b'{' if self.has_dialects => in_choice = true,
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

    fn parse_escape(
        &self,
        bytes: &mut Peekable<Iter<u8>>,
        operands: usize,
        exits: usize,
    ) -> Result<Piece, String> {
        if let Some(&byte) = bytes.next_if(|byte| b"%{|}=".contains(byte)) {
            return Ok(if byte == b'=' { Piece::Unique } else { Piece::Byte(byte) });
        }
        let is_modifier = |byte: &&u8| **byte == b'l' || self.modifiers.contains(byte);
        let modifier = bytes.next_if(is_modifier).copied().unwrap_or(0);
        let digits: String = std::iter::from_fn(|| bytes.next_if(|byte| byte.is_ascii_digit()))
            .map(|&digit| char::from(digit))
            .collect();
        match digits.parse() {
            Ok(number) if modifier == b'l' && (1..=exits).contains(&number) => {
                Ok(Piece::Exit(number))
            }
            Ok(_) if modifier == b'l' => Err("'%l' in an asm template names no label".to_owned()),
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

    /// Adds a statement's text, and its bytes if it holds only alignment and simple instructions.
    pub fn assemble(&self, text: &[u8], assembler: &mut Assembler) {
        assembler.print_bytes(text);
        assembler.needs_assembler |= self.encode(text, assembler).is_none();
    }

    fn encode(&self, text: &[u8], assembler: &mut Assembler) -> Option<()> {
        let lines =
            str::from_utf8(text).ok()?.lines().filter_map(|line| line.split(self.comment).next());
        let mut words = lines.flat_map(|line| line.split(';')).flat_map(str::split_whitespace);
        while let Some(word) = words.next() {
            if word == ".p2align" {
                assembler.align(
                    words.next()?.parse().ok().filter(|&log2| log2 <= LARGEST_ALIGN_LOG2)?,
                    u32::MAX,
                );
            } else {
                assembler
                    .bytes
                    .extend_from_slice(self.simple.iter().find(|known| known.0 == word)?.1);
            }
        }
        Some(())
    }
}

impl Statement {
    /// The statement's text. `show` prints an operand with a modifier, which is zero for none.
    pub fn expand(
        &self,
        syntax: &Syntax,
        unique: u64,
        show: impl Fn(Binding, u8) -> String,
    ) -> Vec<u8> {
        let label = |exit: usize| format!(".LX{unique}_{exit}");
        let mut text = Vec::new();
        for piece in &self.template {
            match *piece {
                Piece::Byte(byte) => text.push(byte),
                Piece::Unique => text.extend(unique.to_string().bytes()),
                Piece::Exit(exit) => text.extend(label(exit).bytes()),
                Piece::Operand(modifier, number) => {
                    text.extend(show(self.bindings[number], modifier).bytes())
                }
            }
        }
        // Every way out notes its number and goes on to the end, which has the label of number 0.
        if let Some(Exits { count, operand }) = self.exits {
            let register = show(self.bindings[operand], 0);
            for exit in 0..=count {
                let (next, set) =
                    ((exit + 1) % (count + 1), (syntax.set_register)(&register, exit));
                text.extend(format!("\n\t{set}\n").bytes());
                if next != 0 {
                    text.extend(format!("\t{} {}\n", syntax.jump, label(0)).bytes());
                }
                text.extend(format!("{}:", label(next)).bytes());
            }
        }
        text
    }
}
