//! The constraints and register names of inline assembly.

use keel_codegen::asm::{SelectAsm, Syntax};
use keel_codegen::mir::{Opcode, PhysReg, RegClass};

use super::Selector;
use crate::sparc64::instruction::fits_immediate;
use crate::sparc64::print::ASM_SYNTAX;
use crate::sparc64::registers::{FLOATS, I7, name};
use crate::sparc64::table::V9;

impl<'a> SelectAsm<'a> for Selector<'a> {
    const SYNTAX: &'static Syntax = ASM_SYNTAX;
    const OPCODE: Opcode = V9::InlineAsm.opcode();
    const CLASS_LETTERS: [&'static str; 2] = ["rp", "fe"];

    /// Either half of a pair stands for the pair.
    fn register_named(text: &str) -> Option<(PhysReg, RegClass)> {
        match float_number(text) {
            Some(number) => Some((*FLOATS.get(number / 2)?, RegClass::Float)),
            None => Some((
                (0..=I7.0).map(PhysReg).find(|&register| name(register) == text)?,
                RegClass::Integer,
            )),
        }
    }

    fn ignores_clobber(text: &str) -> bool {
        let is_upper_float = float_number(text).is_some_and(|number| (32..64).contains(&number));
        is_upper_float || ["icc", "xcc", "fcc0", "fcc1", "fcc2", "fcc3", "sp"].contains(&text)
    }

    fn admits(letter: char, number: i64) -> bool {
        match letter {
            'I' | 'g' => fits_immediate(number),
            'J' => number == 0,
            'L' => (-1024..1024).contains(&number),
            'M' => (-512..512).contains(&number),
            _ => false,
        }
    }
}

fn float_number(text: &str) -> Option<usize> {
    text.strip_prefix('f')?.parse().ok()
}
