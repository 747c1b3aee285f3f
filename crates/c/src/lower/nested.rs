//! Nested functions: their environments in the frame of the function around them, the trampolines
//! at the start of those, and the static chain that calls pass.

use keel_ir::{Flags, Param, SignatureId, Type as IrType, Value};

use super::ModuleLowering;
use super::expression::Operand;
use super::function::FunctionLowering;
use super::place::Memory;
use crate::ast::{GlobalId, LocalId};
use crate::environment::{Chain, TRAMPOLINE_BYTES};
use crate::types::Type;

impl ModuleLowering<'_, '_> {
    /// Adds the chain after the named parameters, and tells its index.
    pub(super) fn with_chain(&mut self, signature: SignatureId) -> (SignatureId, usize) {
        let mut signature = self.module.signature(signature).clone();
        let index = signature.fixed_params.map_or(signature.params.len(), |count| count as usize);
        signature.params.insert(index, Param::StaticChain);
        signature.fixed_params = signature.fixed_params.map(|count| count + 1);
        (self.module.add_signature(signature), index)
    }
}

impl FunctionLowering<'_, '_, '_> {
    /// The address of a nested function's environment, which is also that of its trampoline.
    pub fn read_chain(&mut self, chain: Chain) -> Value {
        let place = self.local(chain.local);
        self.load(place, Type::VOID_POINTER).scalar()
    }

    pub fn write_chain(&mut self, chain: Chain, address: Value) {
        let place = self.local(chain.local);
        self.store(place, Type::VOID_POINTER, Operand::Scalar(address));
    }

    /// At the start of a body. A function may be called before its definition is passed, and may
    /// capture the chain of a later one.
    pub fn create_environments(&mut self) {
        let mut created = Vec::new();
        for &function in &self.frame.body.nest.functions {
            let (Some(chain), Some(environment)) =
                (self.unit.globals[function].chain, self.environment_of(function))
            else {
                continue;
            };
            let slot = self.builder.create_slot(environment.size, environment.align);
            let address = self.ins().slot_address(slot);
            self.write_chain(chain, address);
            created.push((function, chain, Memory::untyped(address, environment.align)));
        }
        for (function, chain, cells) in created {
            let address = self.address(cells);
            self.fill_environment(function, address);
            if chain.has_trampoline {
                self.write_trampoline(function, cells);
            }
        }
    }

    /// An object of variable size has just got its address.
    pub fn update_environments(&mut self, local: LocalId) {
        for &function in &self.frame.body.nest.functions {
            let (Some(chain), Some(environment)) =
                (self.unit.globals[function].chain, self.environment_of(function))
            else {
                continue;
            };
            if let Some(&capture) = environment.captures.iter().find(|it| it.local == local) {
                let cells = Memory::untyped(self.read_chain(chain), environment.align);
                self.fill_cell(cells, capture);
            }
        }
    }

    fn write_trampoline(&mut self, function: GlobalId, memory: Memory) {
        let support = &self.outer.session.target.c.nonlocal;
        let mut offset = 0;
        for word in support.trampoline {
            let word = self.ins().constant(IrType::I32, word.into());
            self.store_part(memory, offset, word);
            offset += u64::from(IrType::I32.bytes());
        }
        let symbol = self.outer.symbol(function);
        let code = self.builder.ins().symbol_address(&self.outer.module, symbol);
        self.store_part(memory, offset, code);
        let start = self.address(memory);
        let end = self.ins().offset(start, TRAMPOLINE_BYTES as i64);
        self.call_support(support.clear_cache, &[start, end], None, Flags::NONE);
        self.outer.module.executable_stack = true;
    }
}
