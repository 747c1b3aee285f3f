//! Jumps between frames, by the target's routines. Saving the place is a call that returns twice.
//! Unlike after `setjmp`, every local must then have its latest value; so a function that such a
//! jump may come to keeps its locals in memory that any call could read.
//!
//! ```text
//! __label__ out; … out:    =>    if (__builtin_setjmp(out's buffer)) goto out; … out:
//! __builtin_setjmp(b)      =>    (again = 0, save(b), result = again, again = 1, result)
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
            module.top_level_asm.extend(session.target.c.nonlocal.routines.bytes());
        }
        // A local symbol must not be reached through the global offset table, as -fno-plt would do.
        if is_own {
            let routine = module.declare(name, SymbolKind::Function);
            module.symbols[routine].visibility = Visibility::Hidden;
        }
        self.call_by_name(name, arguments, result, flags)
    }

    /// A jump sets no register, so a word of the frame tells the returns apart.
    pub fn set_jump(&mut self, buffer: Value) -> Value {
        self.set_return_mark(0);
        self.call_support(nonlocal::SAVE, &[buffer], None, Flags::RETURNS_TWICE);
        let mark = self.return_mark();
        let result = self.ins().load(IrType::I32, mark, volatile(IrType::I32));
        self.set_return_mark(1);
        result
    }

    fn return_mark(&mut self) -> Value {
        let size = IrType::I32.bytes().into();
        let create = || self.builder.create_slot(size, IrType::I32.align());
        let slot = *self.frame.return_mark.get_or_insert_with(create);
        self.ins().slot_address(slot)
    }

    fn set_return_mark(&mut self, number: u128) {
        let (mark, number) = (self.return_mark(), self.ins().constant(IrType::I32, number));
        self.ins().store(mark, number, volatile(IrType::I32));
    }

    pub fn long_jump(&mut self, buffer: Value) {
        self.call_support(nonlocal::JUMP, &[buffer], None, Flags::NO_RETURN);
        self.builder.unreachable();
    }

    /// At the start of a body that jumps may come to.
    pub fn prepare_for_jumps(&mut self) {
        self.set_return_mark(1);
        self.expose_locals();
        self.save_landings();
    }

    fn expose_locals(&mut self) {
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
        let sink = self.builder.create_slot(IrType::Ptr.bytes().into(), IrType::Ptr.align());
        let sink = self.ins().slot_address(sink);
        self.ins().store(sink, address, volatile(IrType::Ptr));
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

fn volatile(ty: IrType) -> Access {
    let mut access = Access::of(ty);
    access.volatile = true;
    access
}
