//! Jumps between frames, by the target's routines. Saving the place is a call that returns twice.
//! Unlike after `setjmp`, every local must then have its latest value; so a function that such a
//! jump may come to keeps its locals in memory that any call could read.
//!
//! ```text
//! __label__ out; … out:    =>    if (save(out's buffer)) goto out; … out:
//! ```

use keel_ir::{Access, Flags, Op, SymbolKind, Type as IrType, Value, Visibility, nonlocal};

use super::function::FunctionLowering;
use super::place::Place;
use crate::mentions::mentions;

impl FunctionLowering<'_, '_, '_> {
    /// Calls a routine that takes addresses. The first call of one of the target's own defines them all.
    pub fn call_support(
        &mut self,
        name: &str,
        arguments: &[Value],
        result: Option<IrType>,
        flags: Flags,
    ) -> Option<Value> {
        let (module, session) = (&mut self.outer.module, self.outer.session);
        let is_own = name.starts_with(nonlocal::OWN_PREFIX);
        if is_own && !std::mem::replace(&mut self.outer.has_jump_routines, true) {
            let has_floats = session.target.has_float_registers(session.default_features());
            let routines =
                (session.target.c.nonlocal.routines)(&module.fixed_registers, has_floats);
            module.top_level_asm.extend(routines.bytes());
        }
        // A local symbol must not be reached through the global offset table, as -fno-plt would do.
        if is_own {
            let routine = module.declare(name, SymbolKind::Function);
            module.symbols[routine].visibility = Visibility::Hidden;
        }
        self.call_by_name(name, arguments, result, flags)
    }

    pub fn set_jump(&mut self, buffer: Value) -> Value {
        let registers = self.builder.create_slot(nonlocal::SAVED_BYTES, IrType::Ptr.align());
        let registers = self.ins().slot_address(registers);
        let result = self.call_support(
            nonlocal::SAVE,
            &[buffer, registers],
            Some(IrType::I32),
            Flags::RETURNS_TWICE,
        );
        result.expect("the routine has a result")
    }

    pub fn long_jump(&mut self, buffer: Value) {
        self.call_support(nonlocal::JUMP, &[buffer], None, Flags::NO_RETURN);
        self.builder.unreachable();
    }

    /// At the start of a body that jumps may come to.
    pub fn expose_locals(&mut self) {
        for local in mentions(self.unit, self.frame.body.parts(self.unit)).into_keys() {
            if self.unit.locals[local].register_name.is_empty()
                && let Place::Memory(memory) = self.local(local)
            {
                let address = self.address(memory);
                self.expose(address);
            }
        }
    }

    /// After a volatile store of an address, the optimizer cannot tell who else has it.
    pub fn expose(&mut self, address: Value) {
        let mut access = Access::of(IrType::Ptr);
        access.volatile = true;
        let sink = self.builder.create_slot(IrType::Ptr.bytes().into(), IrType::Ptr.align());
        let sink = self.ins().slot_address(sink);
        self.ins().store(sink, address, access);
    }

    /// Saves the place of each label that nested functions jump to. The stack pointer is a part of
    /// that, so this follows each change of it.
    pub fn save_landings(&mut self) {
        for &label in &self.frame.body.nest.landings {
            let buffer = self.unit.labels[label].buffer.map(|buffer| self.local(buffer));
            let Some(Place::Memory(buffer)) = buffer else { unreachable!("a buffer is an array") };
            let buffer = self.address(buffer);
            let result = self.set_jump(buffer);
            let has_jumped = self.ins().binary_int(Op::Ne, result, 0);
            let (landing, next) = (self.label_block(label), self.builder.create_block());
            self.builder.branch(has_jumped, landing, next);
            self.builder.switch_to_block(next);
        }
    }
}
