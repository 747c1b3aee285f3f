//! The constraints of inline assembly.

use keel_codegen::asm::{SelectAsm, Syntax};
use keel_codegen::mir::{Opcode, PhysReg, Reg, RegClass};

use super::Selector;
use crate::aarch64::immediates;
use crate::aarch64::instruction::Condition;
use crate::aarch64::print::ASM_SYNTAX;
use crate::aarch64::registers::{is_vector, named};
use crate::aarch64::table::A;

impl<'a> SelectAsm<'a> for Selector<'a> {
    const SYNTAX: &'static Syntax = &ASM_SYNTAX;
    const OPCODE: Opcode = A::InlineAsm.opcode();
    const CLASS_LETTERS: [&'static str; 2] = ["rp", "w"];

    fn register_named(name: &str) -> Option<(PhysReg, RegClass)> {
        named(name).map(|register| {
            (register, if is_vector(register) { RegClass::Float } else { RegClass::Integer })
        })
    }

    fn ignores_clobber(name: &str) -> bool {
        ["sp", "v31", "q31", "d31", "s31"].contains(&name)
    }

    fn admits(letter: char, number: i64) -> bool {
        match letter {
            'I' => immediates::arithmetic(number).is_some(),
            'J' => immediates::arithmetic(number.wrapping_neg()).is_some(),
            'K' => immediates::logical(number, 4).is_some(),
            'L' => immediates::logical(number, 8).is_some(),
            'M' => immediates::steps(number, 4).len() == 1,
            'N' => immediates::steps(number, 8).len() == 1,
            'Z' => number == 0,
            _ => false,
        }
    }

    fn flag_condition(name: &str) -> Option<u8> {
        let name = name.replace("hs", "cs").replace("lo", "cc");
        Condition::NAMES.iter().position(|known| *known == name).map(|code| code as u8)
    }

    fn read_flag(&mut self, to: Reg, condition: u8) {
        self.set(to, Condition(condition));
    }
}
