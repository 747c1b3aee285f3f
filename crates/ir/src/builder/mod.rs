//! How front ends and passes create nodes. Passes use a [`Cursor`]; front ends use a
//! [`FunctionBuilder`], which checks what it is given.

mod control;
mod cursor;
mod defined;
mod finish;
mod ins;
mod parts;
mod resolver;
mod variables;
mod vector;

pub use cursor::Cursor;
pub use ins::Ins;
pub use parts::{ConversionStep, conversion_steps};
pub use variables::Variables;

use cranelift_entity::EntityRef;

use crate::debug::{Home, Instance, Observer, Part};
use crate::shape::Family;
use crate::verify::{self, Check, require};
use crate::{Block, Function, Location, Module, Position};
use crate::{SignatureId, Slot, SlotRole, SourceVariable, Symbol, Type, Value, Variable};

/// Builds one function, block by block and in any order, and puts its variables into SSA form.
///
/// After a terminator the builder is in a fresh block that nothing reaches, so a front end may go
/// on emitting dead code.
///
/// No method fails or panics. The first misuse is kept, and [`finish`](Self::finish) reports it.
#[derive(Debug)]
pub struct FunctionBuilder {
    function: Function,
    variables: Variables,
    /// If the module has debug information.
    observer: Option<Observer>,
    /// `None` after a terminator, until code needs a place.
    block: Option<Block>,
    location: Location,
    /// The one block that does all indirect jumps, and the variable that holds their target.
    dispatch: Option<(Block, Variable)>,
    misuse: Option<(Block, String)>,
}

impl FunctionBuilder {
    /// Starts in the entry block, which has the signature's parameters.
    pub fn new(module: &Module, symbol: Symbol, signature: SignatureId) -> FunctionBuilder {
        let mut function = Function::new(symbol, signature);
        let misuse = verify::check_signature(module, signature).err();
        if misuse.is_none() {
            for param in &module.signature(signature).params {
                function.add_param(Block::ENTRY, param.ty());
            }
        }
        FunctionBuilder {
            function,
            variables: Variables::default(),
            observer: module.debug.is_some().then(Observer::default),
            block: Some(Block::ENTRY),
            location: Location::default(),
            dispatch: None,
            misuse: misuse.map(|message| (Block::ENTRY, message)),
        }
    }

    /// The function that is being built.
    pub fn symbol(&self) -> Symbol {
        self.function.symbol
    }

    /// Its signature.
    pub fn signature(&self) -> SignatureId {
        self.function.signature
    }

    /// A value's type; `Void` for what is no value of this function.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        if self.exists(value) { self.function.ty(value) } else { Type::Void }
    }

    /// The number that a value is, if it is a constant of up to 64 bits.
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.function.as_signed(Some(value).filter(|&value| self.exists(value))?)
    }

    /// The bits of a vector, if it is a constant.
    pub fn as_vector(&self, value: Value) -> Option<crate::VectorBits> {
        self.exists(value).then(|| self.function.vector_constant(value)).flatten()
    }

    /// One value for each parameter of the signature.
    pub fn params(&self) -> &[Value] {
        &self.function[Block::ENTRY].params
    }

    /// Creates nodes at the end of the current block.
    #[inline]
    pub fn ins(&mut self) -> Ins<'_> {
        Ins { builder: self }
    }

    /// The place in the source of the nodes that are created from now on.
    pub fn set_position(&mut self, position: Position) {
        self.location = position.into();
    }

    /// For coverage: which lines the blocks stand for.
    #[doc(hidden)]
    pub fn set_outline(&mut self, outline: crate::Outline) {
        self.function.outline = Some(Box::new(outline));
    }

    /// A new block, as yet empty and unreached.
    pub fn create_block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Each edge to the block must then give an argument for it.
    pub fn add_block_param(&mut self, block: Block, ty: Type) -> Value {
        if !self.accepts(self.check_target(block).and(check_value_type(ty))) {
            return self.placeholder();
        }
        self.function.add_param(block, ty)
    }

    /// Goes on at the end of a block that has no terminator yet.
    pub fn switch_to_block(&mut self, block: Block) {
        if self.accepts(self.check_is_open(block)) {
            self.block = Some(block);
        }
    }

    /// The block that nodes are added to.
    #[inline]
    pub fn current_block(&mut self) -> Block {
        *self.block.get_or_insert_with(|| self.function.add_block())
    }

    /// Whether the last thing built was a terminator.
    pub fn is_terminated(&self) -> bool {
        self.block.is_none()
    }

    /// Promises that the loop with this header ends, unless it has an effect.
    pub fn mark_must_progress(&mut self, header: Block) {
        if self.accepts(self.check_target(header)) {
            self.function[header].must_progress = true;
        }
    }

    /// Asks for so many copies of the body of the loop with this header. One forbids copies.
    pub fn ask_to_unroll(&mut self, header: Block, copies: u16) {
        if self.accepts(self.check_target(header)) {
            self.function[header].unroll = copies;
        }
    }

    /// Memory in the frame, for what needs an address. What does not escape ends up in registers.
    pub fn create_slot(&mut self, size: u64, align: u32) -> Slot {
        self.function.add_slot(size, align)
    }

    /// The same, for an [`Array`](SlotRole::Array) or for [`Characters`](SlotRole::Characters), which the
    /// stack protector puts where an overflow reaches nothing else before the guard.
    pub fn create_slot_for(&mut self, role: SlotRole, size: u64, align: u32) -> Slot {
        let slot = self.create_slot(size, align);
        self.function.slots[slot].role = role;
        slot
    }

    /// Tells the address sanitizer what to call a slot.
    pub fn name_slot(&mut self, slot: Slot, name: crate::Name) {
        if self.accepts(self.check_slot(slot)) {
            self.function.slots[slot].name = name.into();
        }
    }

    fn check_slot(&self, slot: Slot) -> Check {
        require!(self.function.slots.is_valid(slot), "{slot} does not exist");
        Ok(())
    }

    /// A group for [`RestrictScope`](crate::RestrictScope)s; 0, which promises nothing, once they run out.
    pub fn create_restrict_group(&mut self) -> u8 {
        let Some(group) = self.function.restrict_groups.checked_add(1) else { return 0 };
        self.function.restrict_groups = group;
        group
    }

    /// A mutable variable. Block parameters are added wherever its values meet.
    pub fn create_variable(&mut self, ty: Type) -> Variable {
        let is_valid = self.accepts(check_value_type(ty));
        self.variables.declare(if is_valid { ty } else { Type::I64 })
    }

    /// A variable's current value; undefined if nothing has written it.
    pub fn read(&mut self, variable: Variable) -> Value {
        if !self.accepts(self.type_of_variable(variable).map(drop)) {
            return self.placeholder();
        }
        let block = self.current_block();
        self.variables.read(&mut self.function, variable, block)
    }

    /// Assigns to a variable.
    pub fn write(&mut self, variable: Variable, value: Value) {
        if !self.accepts(self.check_write(variable, value)) {
            return;
        }
        let block = self.current_block();
        self.variables.write(variable, block, value);
        if let Some(observer) = &mut self.observer {
            observer.note(&Cursor::new(&mut self.function, block, self.location), variable, value);
        }
    }

    /// For a debugger: what is written to `variable` from now on is the value of `source`, or its address.
    pub fn describe_variable(
        &mut self,
        variable: Variable,
        source: SourceVariable,
        holds_address: bool,
    ) {
        let part = if holds_address { Part::Address } else { Part::Whole };
        if self.accepts(self.type_of_variable(variable).map(drop))
            && let Some(observer) = &mut self.observer
        {
            observer.watch(variable, Instance { site: None.into(), variable: source }, part);
        }
    }

    /// The same for a slot.
    pub fn describe_slot(&mut self, slot: Slot, source: SourceVariable, holds_address: bool) {
        let instance = Instance { site: None.into(), variable: source };
        if self.accepts(self.check_slot(slot)) {
            self.function.bindings.homes.push(Home { instance, slot, holds_address, offset: 0 });
        }
    }

    /// A debugger need not show a variable after this. Saying so only saves time and memory.
    pub fn end_scope_of(&mut self, variable: Variable) {
        if let (Some(observer), Some(block)) = (&mut self.observer, self.block) {
            observer.note(
                &Cursor::new(&mut self.function, block, self.location),
                variable,
                Value::NONE,
            );
        }
    }

    #[inline]
    fn cursor(&mut self) -> Cursor<'_> {
        let block = self.current_block();
        Cursor::new(&mut self.function, block, self.location)
    }

    /// Says whether a check has passed, and keeps the first failure.
    #[inline]
    fn accepts(&mut self, check: Check) -> bool {
        let Err(message) = check else { return true };
        let block = self.current_block();
        self.misuse.get_or_insert((block, message));
        false
    }

    /// Stands for the result of a misuse.
    fn placeholder(&mut self) -> Value {
        self.function.undefined(Type::I64)
    }

    #[inline]
    fn exists(&self, value: Value) -> bool {
        value.index() < self.function.value_count()
    }

    #[inline]
    fn check_operands(&self, user: &str, operands: &[Value]) -> Check {
        match operands.iter().position(|&operand| !self.exists(operand)) {
            Some(index) => {
                Err(format!("operand {} of {user} is no value of this function", index + 1))
            }
            None => Ok(()),
        }
    }

    fn check_target(&self, block: Block) -> Check {
        require!(block.index() < self.function.block_count(), "{block} does not exist");
        require!(block != Block::ENTRY, "the entry block takes no edges or further parameters");
        Ok(())
    }

    fn check_is_open(&self, block: Block) -> Check {
        require!(block.index() < self.function.block_count(), "{block} does not exist");
        require!(self.function[block].terminator == Value::NONE, "{block} has ended already");
        Ok(())
    }

    fn type_of_variable(&self, variable: Variable) -> Result<Type, String> {
        self.variables.ty(variable).ok_or_else(|| format!("{variable} does not exist"))
    }

    fn check_write(&self, variable: Variable, value: Value) -> Check {
        self.check_operands("an assignment", &[value])?;
        let (wanted, given) = (self.type_of_variable(variable)?, self.ty(value));
        require!(given == wanted, "the value for {variable} has type {given}, not {wanted}");
        Ok(())
    }
}

fn check_value_type(ty: Type) -> Check {
    require!(Family::AnyValue.contains(ty), "no value has type {ty}");
    Ok(())
}
