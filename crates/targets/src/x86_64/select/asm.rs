//! The constraints of inline assembly.

use keel_codegen::asm::{SelectAsm, Syntax};
use keel_codegen::lower::Select;
use keel_codegen::mir::{Anchor, Opcode, PhysReg, Reg, RegClass, RegSet};
use keel_ir::{Type, Value};

use super::Selector;
use crate::x86_64::inline_asm::SYNTAX;
use crate::x86_64::instruction::{Condition, Instruction, Mem};
use crate::x86_64::registers::{RAX, RBX, RCX, RDI, RDX, RSI, is_xmm, named};
use crate::x86_64::table::X;

impl<'a> SelectAsm<'a> for Selector<'a> {
    const SYNTAX: &'static Syntax = &SYNTAX;
    const OPCODE: Opcode = X::InlineAsm.opcode();
    const CLASS_LETTERS: [&'static str; 2] = ["rqlp", "xv"];

    fn register_named(name: &str) -> Option<(PhysReg, RegClass)> {
        let register = named(name)?;
        Some((register, if is_xmm(register) { RegClass::Float } else { RegClass::Integer }))
    }

    fn ignores_clobber(name: &str) -> bool {
        ["flags", "fpsr", "dirflag", "rsp"].contains(&name)
            || name.starts_with("st")
            || name.starts_with("mm")
    }

    fn admits(letter: char, number: i64) -> bool {
        match letter {
            'g' | 'e' => i32::try_from(number).is_ok(),
            'Z' => u32::try_from(number).is_ok(),
            'I' => (0..32).contains(&number),
            'J' => (0..64).contains(&number),
            'K' => i8::try_from(number).is_ok(),
            'L' => [0xff, 0xffff, 0xffff_ffff].contains(&number),
            'M' => (0..4).contains(&number),
            'N' => u8::try_from(number).is_ok(),
            _ => false,
        }
    }

    fn register_by_letters(constraint: &str, taken: RegSet) -> Option<PhysReg> {
        let letters = [('a', RAX), ('d', RDX), ('c', RCX), ('b', RBX), ('S', RSI), ('D', RDI)];
        let named = letters.into_iter().find(|&(letter, _)| constraint.contains(letter));
        // These classes are too small to be worth the allocator's knowing them.
        let legacy = letters[..4].iter().copied().find(|&(_, register)| !taken.contains(register));
        Some(named.or(legacy.filter(|_| constraint.contains(['Q', 'R'])))?.1)
    }

    fn flag_condition(name: &str) -> Option<u8> {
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

    fn read_flag(&mut self, to: Reg, condition: u8) {
        let truth = self.temporary(1);
        self.set(truth, Condition(condition));
        self.emit(Instruction::new(X::MovZeroByte, 4, to, truth));
    }

    const STACK_LETTERS: &'static [char] = &['t', 'u', 'f'];

    fn stack_place(name: &str) -> Option<usize> {
        match name.strip_prefix("st")? {
            "" => Some(0),
            place => place.trim_matches(['(', ')']).parse().ok(),
        }
    }

    fn push_on_stack(&mut self, value: Value) {
        match self.ir.ty(value) {
            Type::F80 => self.push_x87(value),
            _ => self.push_converted(value),
        }
    }

    fn pop_from_stack(&mut self, result: Option<Value>) {
        match result {
            None => self.emit(Instruction::bare(X::X87Drop)),
            Some(value) if self.ir.ty(value) == Type::F80 => self.pop_x87(value),
            Some(value) => self.pop_converted(value),
        }
    }

    fn asm_memory(&mut self, address: Value) -> (Anchor, i32, Option<Reg>) {
        let mem = if self.ir[address].is_leaf() {
            self.address(address, 0)
        } else {
            Mem::based(self.reg(address))
        };
        (mem.anchor, mem.displacement, mem.base)
    }
}
