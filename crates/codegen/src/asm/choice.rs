//! The places that one alternative offers an operand, the best first.

use keel_ir::{AsmRole, Function, Module, Op, Type};

use super::constraint::Alternative;
use super::operand::{Operand, root_and_offset};
use super::transfer::Route;
use super::{Constant, Dialect, Meaning, Named, Register};
use crate::frame::STACK_ALIGN;
use crate::mir::{RegClass, RegSet};

/// The bytes of a general register.
pub const WORD: u32 = 8;

/// What it costs to bring a value to a place. Only the order matters.
mod cost {
    pub const NOTHING: u32 = 0;
    pub const OWN_CLASS: u32 = 2;
    pub const OTHER_CLASS: u32 = 4;
    pub const THROUGH_MEMORY: u32 = 6;
    pub const TUPLE_OR_RECAST: u32 = 7;
    /// The assembler or the linker may refuse the text.
    pub const DOUBTFUL: u32 = 8;
}

/// How a value lies in registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub class: RegClass,
    pub count: usize,
    /// The bytes in each.
    pub size: u8,
}

#[derive(Clone, Copy)]
pub enum Choice {
    Constant(Constant),
    Registers {
        shape: Shape,
        allowed: RegSet,
        /// The register of its variable, which is the first.
        named: Option<Register>,
    },
    /// The memory that the operand is, or else a slot for its value.
    Memory {
        /// The text gets its address in a register, and not as a place in the frame or a symbol.
        has_base: bool,
    },
    /// This place on the register stack, or any.
    Stacked(Option<usize>),
    /// Wherever the output with this number is.
    Tied(usize),
    Flag(u8),
}

/// What choices depend on, beside the statement.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub dialect: &'a Dialect,
    pub module: &'a Module,
    pub ir: &'a Function,
    /// The bytes of the widest floating-point register that this function has.
    pub float_width: u32,
    /// The module's fixed registers, which hold an operand only if its variable names them.
    pub fixed: RegSet,
}

pub fn class_of(ty: Type) -> RegClass {
    if ty.is_in_float_register() { RegClass::Float } else { RegClass::Integer }
}

impl Setting<'_> {
    /// Each with its cost. `widest` is the largest of the operand and the input that is tied to it.
    pub fn choices(
        &self,
        operand: &Operand,
        widest: &Operand,
        alternative: &Alternative,
    ) -> Vec<(u32, Choice)> {
        if let Some(condition) = operand.constraint.flag {
            let is_truth = operand.role == AsmRole::Output
                && (operand.ty().is_int() || operand.ty() == Type::Ptr)
                && operand.size() <= WORD;
            return is_truth
                .then_some((cost::NOTHING, Choice::Flag(condition)))
                .into_iter()
                .collect();
        }
        let mut choices = Vec::new();
        if let Some(constant) = operand.constant(self.ir) {
            let costs = alternative.meanings.iter().filter_map(|&it| self.cost_of(constant, it));
            choices.extend(costs.min().map(|cost| (cost, Choice::Constant(constant))));
        }
        if let Some(output) = alternative.tie.filter(|_| !operand.is_written()) {
            choices.push((cost::OWN_CLASS, Choice::Tied(output)));
        }
        if operand.role != AsmRole::Memory {
            self.add_registers(&mut choices, operand, widest, alternative);
            add_stack_places(&mut choices, operand, alternative);
        }
        self.add_memory(&mut choices, operand, alternative);
        // A variable stays in its register whenever the constraint lets it.
        let is_named = |choice: &(u32, Choice)| match choice.1 {
            Choice::Registers { named, .. } => named.is_some(),
            _ => false,
        };
        if choices.iter().any(is_named) {
            choices.retain(|choice| is_named(choice) || matches!(choice.1, Choice::Tied(_)));
        }
        choices.sort_by_key(|choice| choice.0);
        choices
    }

    fn cost_of(&self, constant: Constant, meaning: Meaning) -> Option<u32> {
        let is_allowed = match (meaning, constant) {
            (Meaning::AnyConstant, _) => return Some(cost::DOUBTFUL),
            (Meaning::Integer(admits), Constant::Number(number, _)) => admits(number),
            (Meaning::Bits(admits), Constant::Bits(bits, ty)) => admits(bits, ty),
            (Meaning::Address, Constant::Symbol(..) | Constant::Label(_)) => true,
            (Meaning::LocalAddress, Constant::Symbol(symbol, _)) => {
                self.module.binds_locally(symbol)
            }
            _ => false,
        };
        is_allowed.then_some(cost::NOTHING)
    }

    fn add_registers(
        &self,
        choices: &mut Vec<(u32, Choice)>,
        operand: &Operand,
        widest: &Operand,
        alternative: &Alternative,
    ) {
        for class in RegClass::ALL {
            let mut allowed = alternative.registers[class as usize];
            let Some(shape) = self.shape(widest, class).filter(|_| !allowed.is_empty()) else {
                continue;
            };
            let named = match operand.constraint.variable {
                Some(Named::Register(register)) if allowed.contains(register.whole) => {
                    Some(register)
                }
                _ => None,
            };
            if named.is_none() && !(allowed & operand.printable).is_empty() {
                allowed = allowed & operand.printable;
            }
            let cost = match Route::of(operand, shape) {
                Route::Direct if shape.count == 1 => cost::OWN_CLASS,
                Route::Crossing => cost::OTHER_CLASS,
                _ => cost::TUPLE_OR_RECAST,
            };
            choices.push((cost, Choice::Registers { shape, allowed, named }));
        }
    }

    /// General registers come in pairs at most. Each vector of a tuple has a register of its own.
    fn shape(&self, operand: &Operand, class: RegClass) -> Option<Shape> {
        let (total, part) = (operand.size().next_power_of_two().max(4), operand.ty().bytes());
        let (size, count) = match class {
            RegClass::Integer => (total.min(WORD), total.div_ceil(WORD)),
            RegClass::Float if operand.ty().is_vector() => (part, operand.parts.len() as u32),
            RegClass::Float => (total.min(self.float_width), total.div_ceil(self.float_width)),
        };
        let mut firsts = self.dialect.file.order[class as usize].iter();
        let fits = (count <= 2 || class == RegClass::Float && operand.ty().is_vector())
            && firsts.any(|&first| (self.dialect.tuple)(first, count as usize).is_some());
        fits.then_some(Shape { class, count: count as usize, size: size as u8 })
    }

    fn add_memory(
        &self,
        choices: &mut Vec<(u32, Choice)>,
        operand: &Operand,
        alternative: &Alternative,
    ) {
        let meanings = || alternative.meanings.iter();
        let may_displace = meanings().any(|meaning| matches!(meaning, Meaning::Memory));
        if !may_displace && !meanings().any(|meaning| matches!(meaning, Meaning::BareMemory)) {
            return;
        }
        let address = operand.input().filter(|_| operand.role == AsmRole::Memory);
        // A slot for more would not be aligned for it.
        if address.is_none() && operand.size() > STACK_ALIGN {
            return;
        }
        let cost = if address.is_some() { cost::NOTHING } else { cost::THROUGH_MEMORY };
        let is_anchored = address.is_none_or(|address| {
            let root = &self.ir[root_and_offset(self.ir, address).0];
            match root.op {
                Op::SlotAddress => self.ir.slots[root.slot()].align <= STACK_ALIGN,
                Op::SymbolAddress => {
                    self.dialect.has_wide_displacements
                        && self.module.is_within_reach(root.symbol())
                }
                _ => false,
            }
        });
        if may_displace && is_anchored {
            let cost = if self.dialect.has_wide_displacements { cost } else { cost::DOUBTFUL };
            choices.push((cost, Choice::Memory { has_base: false }));
        }
        choices.push((cost, Choice::Memory { has_base: true }));
    }
}

fn add_stack_places(
    choices: &mut Vec<(u32, Choice)>,
    operand: &Operand,
    alternative: &Alternative,
) {
    let cost = match operand.ty() {
        Type::F80 => cost::NOTHING,
        Type::F32 | Type::F64 => cost::OTHER_CLASS,
        _ => return,
    };
    let named = match operand.constraint.variable {
        Some(Named::Stacked(place)) => Some(place),
        _ => None,
    };
    for meaning in &alternative.meanings {
        if let Meaning::Stacked(place) = *meaning {
            choices.push((cost, Choice::Stacked(place.or(named))));
        }
    }
}
