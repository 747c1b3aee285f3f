//! Fills the [environments](crate::environment) of inner functions, and reads a function's own.

use keel_ir::{Type as IrType, Value, debug};

use super::function::{FunctionLowering, Storage};
use super::place::{Memory, Place};
use crate::ast::{Definition, GlobalId};
use crate::environment::{Capture, Environment};
use crate::types::Type;

impl<'u> FunctionLowering<'_, 'u, '_> {
    pub fn environment_of(&self, function: GlobalId) -> Option<&'u Environment> {
        match &self.unit.globals[function].definition {
            Definition::Function(body) => body.environment.as_deref(),
            _ => None,
        }
    }

    pub fn fill_environment(&mut self, function: GlobalId, address: Value) {
        let Some(environment) = self.environment_of(function) else { return };
        for &capture in &environment.captures {
            self.fill_cell(Memory::untyped(address, environment.align), capture);
        }
    }

    pub fn fill_cell(&mut self, cells: Memory, capture: Capture) {
        let (local, place) = (&self.unit.locals[capture.local], self.local(capture.local));
        if capture.holds_value(local, self.types) {
            let (value, cell) = (self.load(place, local.ty), self.part(cells, capture.offset));
            self.store(Place::Memory(cell), local.ty.unqualified(), value);
            return;
        }
        let memory = match place {
            Place::Memory(memory) => memory,
            // A variable in a named register has no address.
            _ => {
                let value = self.load(place, local.ty);
                self.copy_of(value, local.ty)
            }
        };
        let address = self.address(memory);
        self.store_part(cells, capture.offset, address);
    }

    /// At the start of a function, gives the locals that it captures their storage.
    pub fn receive_environment(&mut self) {
        let Some(environment) = &self.frame.body.environment else { return };
        let pointer = self.local(environment.pointer);
        let address = self.load(pointer, Type::VOID_POINTER).scalar();
        let cells = Memory::untyped(address, environment.align);
        for capture in &environment.captures {
            let (id, local) = (capture.local, &self.unit.locals[capture.local]);
            self.describe_local(id, debug::Storage::Local);
            if capture.holds_value(local, self.types) {
                let cell = self.part(cells, capture.offset);
                let value = self.load(Place::Memory(cell), local.ty.unqualified());
                let place = self.local(id);
                self.store(place, local.ty.unqualified(), value);
            } else {
                let holder = self.builder.create_variable(IrType::Ptr);
                *self.frame.storage(id) = Some(Storage::Indirect(holder));
                let address = self.load_part(cells, capture.offset, IrType::Ptr);
                self.set_address(id, holder, address);
            }
        }
    }
}
