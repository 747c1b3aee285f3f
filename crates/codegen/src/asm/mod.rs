//! Inline assembly. A statement becomes one instruction, in these steps:
//!
//! 1. `operand` gathers the operands, and `constraint` reads what each of them allows.
//! 2. `choice` lists the places that an operand can have, and `plan` chooses among them.
//! 3. `seat` asks for registers, `registers` finds those that cannot be left to the allocator,
//!    and `stack` the places on a register stack.
//! 4. `select` adds the instruction, and `transfer` brings values to their places and back.
//! 5. `check` holds the allocated instruction against the constraints.
//! 6. `template` writes the text.
//!
//! Beside that, `fixed` has the registers that a whole module names.
//!
//! All that a target adds is a [`Dialect`], a few instructions ([`SelectAsm`]) and the spelling of
//! operands ([`EmitAsm`]).

mod check;
mod choice;
mod constraint;
mod dialect;
pub(crate) mod fixed;
mod operand;
mod plan;
mod registers;
mod seat;
mod select;
mod stack;
mod template;
mod transfer;

use keel_ir::{Label, Location, Symbol, Type};

use self::check::Claim;
pub use self::dialect::{Dialect, Meaning, Named, Register, Tuple};
pub use self::select::SelectAsm;
use self::template::Piece;
pub use self::template::{EmitAsm, Syntax};
use crate::mir::{Anchor, PhysReg, RegSet};

/// What an operand of a statement has become. `R` stands for a register.
#[derive(Clone, Copy, Debug)]
pub enum Binding<R = Register> {
    /// The first of the operand's registers, and the type of what is in it.
    Register(R, Type),
    Memory {
        anchor: Anchor,
        displacement: i32,
        base: Option<R>,
        ty: Type,
    },
    Constant(Constant),
    /// This far below the top of a register stack.
    Stacked(usize),
    /// A condition of the flags, which the template cannot name.
    Flag,
}

/// An input that is known before the program runs.
#[derive(Clone, Copy, Debug)]
pub enum Constant {
    Number(i64, Type),
    /// The bits of a floating-point number or of a vector.
    Bits(u128, Type),
    /// A symbol's address, plus a number.
    Symbol(Symbol, i32),
    Label(Label),
}

/// A register of a statement, before allocation.
#[derive(Clone, Copy, Debug)]
enum Site {
    /// That of the instruction's operand at this position.
    Operand(usize),
    /// One that the allocator does not manage.
    Unmanaged(Register),
}

/// A value's last step into an unmanaged register, or its first out of one. It is part of the
/// statement, so no spill code or long constant can come between and take that register as scratch.
#[derive(Clone, Copy, Debug)]
struct Handover {
    /// The position of the operand that carries the value.
    carrier: usize,
    register: Register,
    size: u8,
}

/// The ways out of an `asm goto`, beside running to its end.
#[derive(Clone, Copy, Debug)]
struct Exits {
    count: usize,
    /// The output that gets the number of the one that is taken.
    operand: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Statement {
    template: Vec<Piece>,
    bindings: Vec<Binding<Site>>,
    exits: Option<Exits>,
    entering: Vec<Handover>,
    leaving: Vec<Handover>,
    claims: Vec<Claim>,
    clobbered: RegSet,
    /// Those, and the registers that were chosen for its operands before allocation.
    taken: RegSet,
    location: Location,
}

impl Statement {
    /// Whether it clobbers a register, or needs just that one for an operand.
    pub fn takes(&self, register: PhysReg) -> bool {
        self.taken.contains(register)
    }
}
