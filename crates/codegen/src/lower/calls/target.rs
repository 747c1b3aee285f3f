//! What a target says of its calls: where each value travels, and which instructions move it.

use keel_ir::{Convention, Param, Scalar, Signature, Value};
use smallvec::SmallVec;

use crate::Error;
use crate::asm::SelectAsm;
use crate::mir::{Address, Anchor, Operand, PhysReg, RegSet, Traits};

/// Where one lowered parameter or result travels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Register(PhysReg),
    /// The second half of a register that is a pair, as SPARC's floating-point ones are.
    OddHalf(PhysReg),
    /// This far into the stack arguments.
    Stack(u32),
    /// For a result: on a stack of registers, as the x87 has, with the first one on top.
    RegisterStack,
}

impl Place {
    pub fn register(self) -> Option<PhysReg> {
        match self {
            Place::Register(register) | Place::OddHalf(register) => Some(register),
            Place::Stack(_) | Place::RegisterStack => None,
        }
    }
}

/// Where the arguments of one signature travel.
#[derive(Default)]
pub struct ArgumentPlaces {
    /// Each with the index of its parameter.
    pub places: SmallVec<[(usize, Place); 8]>,
    pub stack_bytes: u32,
}

/// The place of each result, in order.
pub type ResultPlaces = SmallVec<[Place; 4]>;

/// The registers that a call or return reads and writes without naming them.
pub type Implied = SmallVec<[Operand; 8]>;

/// The side of a call from which its places are seen. A tail call passes its arguments as a
/// `Callee`, since it puts them where the function's own were.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Caller,
    Callee,
}

/// A target's part of calls and returns.
pub trait SelectCalls<'a>: SelectAsm<'a> {
    /// What is worked out for a call before its arguments are in their places.
    type Callee;

    /// What a function keeps beyond the callee-saved registers, if the target has this convention.
    fn also_kept_by(convention: Convention) -> Option<RegSet> {
        (convention == Convention::Standard).then_some(RegSet::EMPTY)
    }

    /// The registers that other calls keep, but that a jump back to a call which returns twice does not.
    fn lost_in_second_return(&self) -> RegSet;

    /// The one place of each parameter, in order.
    fn param_places(&self, signature: &Signature, side: Side) -> Result<ArgumentPlaces, Error>;

    /// Where a call puts its arguments, if some go elsewhere or to two places.
    fn argument_places(&self, signature: &Signature, side: Side) -> Result<ArgumentPlaces, Error> {
        self.param_places(signature, side)
    }

    fn result_places(&self, signature: &Signature, side: Side) -> Result<ResultPlaces, Error>;

    /// How much of the stack a tail call's arguments take. `None` rules such a call out.
    fn tail_call_bytes(&self, signature: &Signature) -> Option<u32> {
        self.param_places(signature, Side::Callee).ok().map(|it| it.stack_bytes)
    }

    /// Puts an argument or a result in its register, extended if the convention wants that.
    fn put_in_register(&mut self, register: PhysReg, _scalar: Scalar, value: Value) {
        self.copy_into(register.into(), value);
    }

    fn store_argument(&mut self, to: Address, param: Param, value: Value);

    /// Defines a parameter that is among the stack arguments, by an instruction with these traits.
    fn load_param(&mut self, value: Value, param: Param, from: Address, traits: Traits);

    /// The argument registers that `va_arg` may want, and where it looks for each.
    fn unnamed_registers(&self) -> Vec<(PhysReg, Address)>;

    fn save_unnamed(&mut self, register: PhysReg, to: Address);

    fn callee(&mut self, call: Value) -> Self::Callee;

    fn emit_call(&mut self, call: Value, callee: Self::Callee, implied: Implied);

    fn emit_tail_call(&mut self, call: Value, implied: Implied);

    fn emit_return(&mut self, implied: Implied);

    /// Moves a value within its register, to its [`Place::OddHalf`] or from there.
    fn change_half(&mut self, _register: PhysReg, _to_odd: bool) {
        unreachable!("the target has no pairs of registers")
    }

    /// Puts a result on the [`Place::RegisterStack`].
    fn push_result(&mut self, _value: Value) {
        unreachable!("the target has no stack of registers")
    }

    /// Takes one from there, into `value` if it is wanted.
    fn pop_result(&mut self, _value: Option<Value>) {
        unreachable!("the target has no stack of registers")
    }
}

impl Side {
    /// Where the stack arguments start.
    pub(super) fn area(self) -> Anchor {
        match self {
            Side::Caller => Anchor::Outgoing,
            Side::Callee => Anchor::Incoming,
        }
    }
}
