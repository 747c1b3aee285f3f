//! Variables of the file that live in a register. The optimizer sees volatile memory.

use keel_ir::{Access, FixedRegister, Symbol, Type as IrType, Value};

use super::ModuleLowering;
use super::function::FunctionLowering;
use super::place::Place;
use crate::ast::{Global, GlobalId};
use crate::attributes::Marks;
use crate::types::Type;

fn access(ty: IrType) -> Access {
    let mut access = Access::of(ty);
    access.volatile = true;
    access
}

impl ModuleLowering<'_, '_> {
    /// Such a register, as the stack pointer, is never given out anyway.
    fn is_standing(&self, global: &Global) -> bool {
        self.session.target.c.is_standing_register(&self.session.text(global.link_name))
    }

    /// Also those of the variables that nothing uses.
    pub(super) fn fix_registers(&mut self) {
        for (id, global) in &self.unit.globals {
            if global.attributes.has(Marks::IN_REGISTER) && !self.is_standing(global) {
                let name = self.session.text(global.link_name).into_owned();
                let variable = Some(self.symbol(id));
                self.module.fixed_registers.push(FixedRegister { name, variable });
            }
        }
    }
}

impl FunctionLowering<'_, '_, '_> {
    pub fn global_register(&mut self, id: GlobalId) -> Place {
        let global = &self.unit.globals[id];
        match self.outer.is_standing(global) {
            true => Place::Value(self.read_named_register(global.link_name, global.ty)),
            false => Place::Register(self.outer.symbol(id)),
        }
    }

    pub fn load_register(&mut self, symbol: Symbol, ty: Type) -> Value {
        let address = self.builder.ins().symbol_address(&self.outer.module, symbol);
        let ty = self.types.ir_type(ty);
        self.ins().load(ty, address, access(ty))
    }

    pub fn store_register(&mut self, symbol: Symbol, value: Value) {
        let mut ins = self.builder.ins();
        let address = ins.symbol_address(&self.outer.module, symbol);
        ins.store(address, value, access(ins.ty(value)));
    }
}
