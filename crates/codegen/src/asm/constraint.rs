//! Reads a constraint into what each of its alternatives allows.
//!
//! ```text
//! "&rI,m"     =>     early, a general register or a small number; or else memory
//! ```

use keel_ir::InlineAsm;

use super::{Dialect, Meaning, Named};
use crate::mir::{RegClass, RegSet};

/// What `?` and `!` add to the cost of an alternative.
const DISPARAGED: u32 = 1;
const SEVERELY_DISPARAGED: u32 = 100;

#[derive(Clone, Default)]
pub struct Alternative {
    /// By [`RegClass`].
    pub registers: [RegSet; 2],
    /// All else that it allows.
    pub meanings: Vec<Meaning>,
    /// The output whose place it may share.
    pub tie: Option<usize>,
    /// It is written before the last input is read.
    pub is_early: bool,
    pub penalty: u32,
}

#[derive(Clone, Default)]
pub struct Constraint {
    /// At least one. If there is only one, it holds for every alternative of the statement.
    pub alternatives: Vec<Alternative>,
    /// This input and the next may change places.
    pub commutes: bool,
    /// The register of the variable that the operand is.
    pub variable: Option<Named>,
    /// For a flag output: the target's code for its condition.
    pub flag: Option<u8>,
}

impl Constraint {
    pub fn parse(text: &str, dialect: &Dialect) -> Result<Self, String> {
        let mut constraint = Self { commutes: text.contains('%'), ..Self::default() };
        let (letters, name) = text.split_once('{').unzip();
        let letters = letters.unwrap_or(text);
        if let Some(condition) = letters.trim_start_matches('&').strip_prefix("@cc") {
            let unknown = || format!("unknown flag output '{letters}' in an asm");
            constraint.flag = Some((dialect.flag_condition)(condition).ok_or_else(unknown)?);
            constraint.alternatives.push(Alternative::default());
            return Ok(constraint);
        }
        if let Some(name) = name {
            constraint.commutes = letters.contains('%');
            constraint.variable = Some(dialect.look_up(name.trim_end_matches('}'))?);
        }
        for letters in letters.split(',') {
            let mut alternative = Alternative::parse(letters, dialect);
            if letters.trim_matches(['&', '%']).is_empty() {
                alternative.allow_unspecified(constraint.variable, dialect);
            }
            constraint.alternatives.push(alternative);
        }
        Ok(constraint)
    }

    pub fn alternative(&self, number: usize) -> &Alternative {
        self.alternatives.get(number).unwrap_or(&self.alternatives[0])
    }
}

impl Alternative {
    /// As in gcc, a letter that means nothing on this target allows nothing.
    fn parse(mut rest: &str, dialect: &Dialect) -> Self {
        let mut alternative = Self::default();
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            match first {
                '#' => break,
                '&' => alternative.is_early = true,
                '?' | '^' => alternative.penalty += DISPARAGED,
                '!' | '$' => alternative.penalty += SEVERELY_DISPARAGED,
                '0'..='9' => {
                    length = rest.bytes().take_while(u8::is_ascii_digit).count();
                    alternative.tie = Some(rest[..length].parse().unwrap_or(usize::MAX));
                }
                _ => {
                    let spellings = dialect.letters.iter().map(|letter| &letter.0);
                    let matching = spellings.chain(dialect.memory_letters).copied();
                    length = matching
                        .filter(|&spelling| rest.starts_with(spelling))
                        .fold(length, |longest, spelling| longest.max(spelling.len()));
                    alternative.add_letter(&rest[..length], dialect);
                }
            }
            rest = &rest[length..];
        }
        alternative
    }

    fn add_letter(&mut self, letter: &str, dialect: &Dialect) {
        use Meaning::*;
        let any_bits = Bits(|_, _| true);
        let common: &[Meaning] = match letter {
            "i" => &[Integer(|_| true), AnyConstant],
            "n" => &[Integer(|_| true)],
            "s" => &[Address],
            "E" | "F" => &[any_bits],
            "g" => &[Registers(!dialect.floats), Memory, AnyConstant],
            "X" => &[Registers(!RegSet::EMPTY), Memory, Integer(|_| true), Address],
            _ if InlineAsm::MEMORY_CONSTRAINTS.contains(&letter) => &[Memory],
            _ if dialect.memory_letters.contains(&letter) => &[BareMemory],
            _ => &[],
        };
        let own = dialect.letters.iter().filter(|known| known.0 == letter).map(|known| &known.1);
        common.iter().chain(own).for_each(|&meaning| self.allow(meaning, dialect));
    }

    fn allow(&mut self, meaning: Meaning, dialect: &Dialect) {
        let Meaning::Registers(registers) = meaning else { return self.meanings.push(meaning) };
        for class in RegClass::ALL {
            self.registers[class as usize] |= registers & dialect.members(class);
        }
    }

    /// Without a letter, a variable's register is all that is allowed; and without that, anything is.
    fn allow_unspecified(&mut self, variable: Option<Named>, dialect: &Dialect) {
        match variable {
            None => self.add_letter("X", dialect),
            Some(Named::Register(register)) => {
                let class = match dialect.floats.contains(register.whole) {
                    true => RegClass::Float,
                    false => RegClass::Integer,
                };
                self.registers[class as usize] = dialect.members(class);
            }
            Some(Named::Stacked(place)) => self.meanings.push(Meaning::Stacked(Some(place))),
            Some(Named::Unused) => {}
        }
    }
}
