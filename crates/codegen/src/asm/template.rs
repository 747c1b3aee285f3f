//! A statement's text: reading its template, and writing it out with its operands.

use std::iter::Peekable;
use std::slice::Iter;

use keel_ir::{Features, InlineAsm};

use super::operand::Demands;
use super::{Binding, Constant, Dialect, Exits, Register, Site, Statement};
use crate::Error;
use crate::emit::{Assembler, Emit, LocalName, Output};
use crate::mir::Operand;

/// A `.p2align` to more than a page is left to the system's assembler.
const LARGEST_ALIGN_LOG2: u8 = 12;

#[derive(Clone, Copy, Debug)]
pub enum Piece {
    Byte(u8),
    /// A modifier or zero, and the operand's number.
    Operand(u8, usize),
    /// `%=`: a number that no other copy of any statement has.
    Unique,
    /// `%l1`: the label by which the text leaves through the exit with this number.
    Exit(usize),
}

/// What a target's templates may hold.
pub struct Syntax {
    /// The text for a `%` and a character that no operand's number follows.
    pub punctuation: fn(u8, Features) -> Option<&'static str>,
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

impl Dialect {
    /// Also notes which registers the modifiers leave to each operand.
    pub(super) fn read_template(
        &self,
        asm: &InlineAsm,
        demands: &mut Demands,
        features: Features,
    ) -> Result<Vec<Piece>, String> {
        if asm.basic {
            return Ok(asm.template.iter().copied().map(Piece::Byte).collect());
        }
        let mut pieces = Vec::new();
        let mut bytes = asm.template.iter().peekable();
        let mut in_choice = false;
        while let Some(&byte) = bytes.next() {
            let punctuation = bytes.peek().and_then(|&&it| (self.syntax.punctuation)(it, features));
            match (byte, punctuation) {
                (b'%', Some(text)) => {
                    bytes.next();
                    pieces.extend(text.bytes().map(Piece::Byte));
                }
                (b'%', None) => pieces.push(self.read_escape(&mut bytes, demands)?),
                (b'{', _) if self.syntax.has_dialects => in_choice = true,
                (b'|' | b'}', _) if std::mem::take(&mut in_choice) => {
                    if byte == b'|' {
                        skip_other_dialects(&mut bytes);
                    }
                }
                _ => pieces.push(Piece::Byte(byte)),
            }
        }
        Ok(pieces)
    }

    fn read_escape(
        &self,
        bytes: &mut Peekable<Iter<u8>>,
        demands: &mut Demands,
    ) -> Result<Piece, String> {
        if let Some(&byte) = bytes.next_if(|byte| b"%{|}=".contains(byte)) {
            return Ok(if byte == b'=' { Piece::Unique } else { Piece::Byte(byte) });
        }
        let modifier = bytes.next_if(|byte| !byte.is_ascii_digit()).copied();
        let digits: String = std::iter::from_fn(|| bytes.next_if(|byte| byte.is_ascii_digit()))
            .map(|&digit| char::from(digit))
            .collect();
        let is_letter = modifier.is_none_or(|modifier| modifier.is_ascii_alphabetic());
        let Some(number) = digits.parse().ok().filter(|_| is_letter) else {
            let next = modifier.map_or_else(String::new, |byte| byte.escape_ascii().to_string());
            return Err(format!("'%{next}' in an asm template is not supported"));
        };
        if let Some(exits) = demands.exits.filter(|_| modifier == Some(b'l')) {
            return match (1..=exits.count).contains(&number) {
                true => Ok(Piece::Exit(number)),
                false => Err("'%l' in an asm template names no label".to_owned()),
            };
        }
        let count = demands.operands.len();
        let operand = demands.operands.get_mut(number).ok_or_else(|| {
            format!("the asm template names operand {number}, but has only {count}")
        })?;
        for (_, registers) in self.modifier_registers.iter().filter(|it| Some(it.0) == modifier) {
            operand.printable = operand.printable & *registers;
        }
        Ok(Piece::Operand(modifier.unwrap_or(0), number))
    }
}

fn skip_other_dialects(bytes: &mut Peekable<Iter<u8>>) {
    while let Some(&byte) = bytes.next().filter(|&&byte| byte != b'}') {
        if byte == b'%' {
            bytes.next();
        }
    }
}

impl Syntax {
    /// Adds the bytes of a text that holds only alignment and simple instructions.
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
    /// At least as many as the instructions that it is written as, macros and directives aside.
    pub fn line_count(&self) -> usize {
        /// Each exit sets a register and jumps.
        const PER_EXIT: usize = 2;
        let ends_line = |piece: &&Piece| matches!(piece, Piece::Byte(b'\n' | b';'));
        let exits = self.exits.map_or(0, |exits| PER_EXIT * (exits.count + 1));
        let handovers = self.entering.len() + self.leaving.len();
        1 + self.template.iter().filter(ends_line).count() + exits + handovers
    }

    fn binding(&self, number: usize, operands: &[Operand]) -> Binding {
        let register = |site| match site {
            Site::Operand(position) => operands[position].physical().into(),
            Site::Unmanaged(register) => register,
        };
        match self.bindings[number] {
            Binding::Register(site, ty) => Binding::Register(register(site), ty),
            Binding::Memory { anchor, displacement, base, ty } => {
                Binding::Memory { anchor, displacement, base: base.map(register), ty }
            }
            Binding::Constant(constant) => Binding::Constant(constant),
            Binding::Stacked(place) => Binding::Stacked(place),
            Binding::Flag => Binding::Flag,
        }
    }

    /// `show` prints the operand with a number, under a modifier.
    fn expand(
        &self,
        syntax: &Syntax,
        unique: u64,
        show: impl Fn(usize, u8) -> Option<String>,
    ) -> Result<Vec<u8>, String> {
        let show = |number: usize, modifier: u8| {
            show(number, modifier).ok_or_else(|| match modifier {
                0 => format!("operand {number} of an asm cannot be printed"),
                _ => {
                    format!("'%{}' does not apply to operand {number} of an asm", modifier as char)
                }
            })
        };
        let label = |exit: usize| format!(".LX{unique}_{exit}");
        let mut text = Vec::new();
        for piece in &self.template {
            match *piece {
                Piece::Byte(byte) => text.push(byte),
                Piece::Unique => text.extend(unique.to_string().bytes()),
                Piece::Exit(exit) => text.extend(label(exit).bytes()),
                Piece::Operand(modifier, number) => text.extend(show(number, modifier)?.bytes()),
            }
        }
        // Every way out notes its number and goes on to the end, which has the label of number 0.
        if let Some(Exits { count, operand }) = self.exits {
            let register = show(operand, 0)?;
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
        Ok(text)
    }
}

/// How a target writes out inline assembly.
pub trait EmitAsm<'a>: Emit {
    const DIALECT: &'static Dialect;

    fn output(&self) -> Output<'a>;

    /// Copies `size` bytes between two registers of one class, and keeps the flags.
    fn put_handover(&mut self, to: Register, from: Register, size: u8);

    /// An operand as the template names it, if the modifier applies to it. That is zero for none.
    fn show(&self, binding: Binding, modifier: u8) -> Option<String>;

    /// An integer or an address as an expression of the assembler.
    fn expression(&self, constant: Constant) -> Option<String> {
        let output = self.output();
        Some(match constant {
            Constant::Number(number, _) => number.to_string(),
            Constant::Bits(..) => return None,
            Constant::Label(label) => {
                LocalName::code(output.symbol, output.label(label)).to_string()
            }
            Constant::Symbol(symbol, offset) => {
                let name = keel_compiled::AssemblyName(output.module.symbols[symbol].name());
                if offset == 0 { name.to_string() } else { format!("{name}{offset:+}") }
            }
        })
    }

    /// The modifiers of all targets come first: a constant bare or negated, and an address.
    fn show_any(&self, binding: Binding, modifier: u8) -> Option<String> {
        match (binding, modifier) {
            (Binding::Constant(constant), b'c')
            | (Binding::Constant(constant @ Constant::Label(_)), b'l') => self.expression(constant),
            (Binding::Constant(Constant::Number(number, _)), b'n') => {
                Some(number.wrapping_neg().to_string())
            }
            (Binding::Constant(constant), b'n') => {
                Some(format!("-({})", self.expression(constant)?))
            }
            _ => self.show(binding, modifier),
        }
    }

    fn put_statement(&mut self, number: usize, operands: &[Operand]) {
        let (output, syntax) = (self.output(), &Self::DIALECT.syntax);
        let statement = &output.function.statements[number];
        let unique = self.assembler().unique_number(output.symbol);
        let show = |number, modifier| self.show_any(statement.binding(number, operands), modifier);
        let text = match statement.expand(syntax, unique, show) {
            Ok(text) => text,
            Err(why) => {
                return self.assembler().refuse(Error::unsupported(why, statement.location));
            }
        };
        let carrier = |position: usize| operands[position].physical().into();
        for handover in &statement.entering {
            self.put_handover(handover.register, carrier(handover.carrier), handover.size);
        }
        let assembler = self.assembler();
        assembler.print_bytes(&text);
        assembler.needs_assembler |= syntax.encode(&text, assembler).is_none();
        for handover in &statement.leaving {
            self.put_handover(carrier(handover.carrier), handover.register, handover.size);
        }
    }
}
