//! Terms and scripts of SMT-LIB, as text.

use std::fmt::Write;

pub const FALSE: &str = "false";

pub fn all(terms: &[&str]) -> String {
    format!("(and true {})", terms.join(" "))
}

pub fn any(terms: &[&str]) -> String {
    format!("(or false {})", terms.join(" "))
}

pub fn not(term: &str) -> String {
    format!("(not {term})")
}

/// A bit-vector.
#[derive(Clone, Debug)]
pub struct Bits {
    pub term: String,
    pub width: u32,
}

impl std::fmt::Display for Bits {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.term)
    }
}

impl Bits {
    /// A number, cut or sign-extended to the width.
    pub fn constant(number: i128, width: u32) -> Bits {
        if width > i128::BITS {
            return Bits::constant(number, i128::BITS).signed(width);
        }
        let bits = number as u128 & u128::MAX >> (u128::BITS - width);
        Bits { term: format!("(_ bv{bits} {width})"), width }
    }

    /// One bit.
    pub fn truth(condition: &str) -> Bits {
        Bits { term: format!("(ite {condition} #b1 #b0)"), width: 1 }
    }

    /// `self` if the condition holds.
    pub fn when(&self, condition: &str, otherwise: &Bits) -> Bits {
        Bits { term: format!("(ite {condition} {self} {otherwise})"), width: self.width }
    }

    pub fn unary(&self, operator: &str) -> Bits {
        Bits { term: format!("({operator} {self})"), width: self.width }
    }

    pub fn binary(&self, operator: &str, right: &Bits) -> Bits {
        Bits { term: self.relation(operator, right), width: self.width }
    }

    pub fn relation(&self, operator: &str, right: &Bits) -> String {
        format!("({operator} {self} {right})")
    }

    /// A constant of this width.
    pub fn like(&self, number: i128) -> Bits {
        Bits::constant(number, self.width)
    }

    pub fn is(&self, number: i128) -> String {
        self.relation("=", &self.like(number))
    }

    pub fn has_bit(&self, index: u32) -> String {
        self.field(index, 1).is(1)
    }

    pub fn field(&self, lowest: u32, width: u32) -> Bits {
        Bits { term: format!("((_ extract {} {lowest}) {self})", lowest + width - 1), width }
    }

    pub fn above(&self, low: &Bits) -> Bits {
        Bits { term: self.relation("concat", low), width: self.width + low.width }
    }

    /// Cut, or sign-extended.
    pub fn signed(&self, width: u32) -> Bits {
        self.resized("sign_extend", width)
    }

    /// Cut, or zero-extended.
    pub fn unsigned(&self, width: u32) -> Bits {
        self.resized("zero_extend", width)
    }

    fn resized(&self, extension: &str, width: u32) -> Bits {
        match width.checked_sub(self.width) {
            Some(0) => self.clone(),
            Some(more) => Bits { term: format!("((_ {extension} {more}) {self})"), width },
            None => self.field(0, width),
        }
    }

    /// Whether, read as signed, it survives being cut to the width.
    pub fn fits(&self, width: u32) -> String {
        self.relation("=", &self.signed(width).signed(self.width))
    }

    /// The index of the highest bit that is set, or zero.
    pub fn highest_bit(&self) -> Bits {
        let pick =
            |lower: Bits, index: u32| self.like(index.into()).when(&self.has_bit(index), &lower);
        (1..self.width).fold(self.like(0), pick)
    }
}

/// Two ways to write the same shift to the left.
#[derive(Clone, Copy, Debug, Default)]
pub enum Shifts {
    #[default]
    Plain,
    /// Lets the solver reorder it with other factors, but suits only a constant count.
    AsProducts,
}

/// Declarations, and what is assumed of them.
#[derive(Clone, Default)]
pub struct Script {
    pub text: String,
    names: Vec<String>,
    shifts: Shifts,
}

impl Script {
    pub fn new(shifts: Shifts) -> Script {
        Script { shifts, ..Script::default() }
    }

    pub fn shift_left(&self, bits: &Bits, count: &Bits) -> Bits {
        match self.shifts {
            Shifts::Plain => bits.binary("bvshl", count),
            Shifts::AsProducts => bits.binary("bvmul", &bits.like(1).binary("bvshl", count)),
        }
    }

    /// Any bits; the same for the same name.
    pub fn bits(&mut self, name: &str, width: u32) -> Bits {
        Bits { term: self.declare(name, &format!("(_ BitVec {width})")), width }
    }

    /// True or false; the same for the same name.
    pub fn truth(&mut self, name: &str) -> String {
        self.declare(name, "Bool")
    }

    pub fn fresh_bits(&mut self, width: u32) -> Bits {
        self.bits(&format!("unknown {}", self.names.len()), width)
    }

    fn declare(&mut self, name: &str, sort: &str) -> String {
        let name = format!("|{name}|");
        if !self.names.contains(&name) {
            writeln!(self.text, "(declare-const {name} {sort})").unwrap();
            self.names.push(name.clone());
        }
        name
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn assume(&mut self, condition: &str) {
        writeln!(self.text, "(assert {condition})").unwrap();
    }

    pub fn assuming(&self, condition: &str) -> Script {
        let mut script = self.clone();
        script.assume(condition);
        script
    }
}
