//! A pointer to a fortified function holds the address of the real one, which checks nothing. Where
//! the optimizer can tell what the pointer is, a call through it goes to the wrapper.
//!
//! ```text
//! f(b, s)    =>    is_constant(f == strcpy) && f == strcpy ? strcpy(b, s) : f(b, s)
//! ```

use keel_ir::{Edge, Op, Type as IrType, Value};

use super::ModuleLowering;
use super::call::{Arguments, CallSite, Callee};
use super::expression::Operand;
use super::function::FunctionLowering;
use crate::ast::{ExprKind, GlobalId};
use crate::types::Type;

impl ModuleLowering<'_, '_> {
    /// The functions with a wrapper that a pointer to this type of function may be seen to hold.
    fn wrappers_of_type(&self, function: Type) -> Vec<GlobalId> {
        let unit = self.unit;
        let addressed = self.addressed_wrappers.get_or_init(|| {
            let globals = unit.exprs.values().filter_map(|expr| {
                let ExprKind::Address(object) = expr.kind else { return None };
                let ExprKind::Global(id) = unit.exprs[object].kind else { return None };
                let global = &unit.globals[id];
                (self.has_wrapper(global) && global.intrinsic.is_none()).then_some(id)
            });
            let mut globals: Vec<_> = globals.collect();
            globals.sort_unstable();
            globals.dedup();
            globals
        });
        let fits = |&id: &GlobalId| unit.types.are_compatible(unit.globals[id].ty, function);
        addressed.iter().copied().filter(fits).collect()
    }
}

impl FunctionLowering<'_, '_, '_> {
    pub fn call_through_wrappers(
        &mut self,
        site: CallSite,
        address: Value,
        arguments: Arguments,
    ) -> Operand {
        let function = self.types.pointee(site.callee_type).unwrap_or(site.callee_type);
        let mut wrappers = self.outer.wrappers_of_type(function);
        wrappers.retain(|&wrapper| self.accepts(wrapper, &arguments));
        // A wrapper that is lowered in place would be offered its own calls again.
        if wrappers.is_empty() || self.in_place_depth > 0 || !self.options.optimize {
            return self.call_with(site, Callee::Indirect(address), arguments);
        }
        let join = self.builder.create_block();
        let result = match site.destination {
            Some(memory) => Operand::Object(memory),
            None if site.result.is(Type::VOID) => Operand::Void,
            None => {
                Operand::Scalar(self.builder.add_block_param(join, self.types.ir_type(site.result)))
            }
        };
        let call = |this: &mut Self, callee: Callee| {
            let mut edge = Edge::to(join);
            if let Operand::Scalar(value) = this.call_with(site, callee, arguments.clone()) {
                edge.args.extend(matches!(result, Operand::Scalar(_)).then_some(value));
            }
            this.builder.jump(edge);
        };
        for wrapper in wrappers {
            let [wrapped, other] = [(); 2].map(|()| self.builder.create_block());
            let is_wrapped = self.is_known_to_be(address, wrapper);
            self.builder.branch(is_wrapped, wrapped, other);
            self.builder.switch_to_block(wrapped);
            call(self, Callee::Direct(wrapper));
            self.builder.switch_to_block(other);
        }
        call(self, Callee::Indirect(address));
        self.builder.switch_to_block(join);
        result
    }

    /// A call without a prototype may pass anything.
    fn accepts(&self, wrapper: GlobalId, arguments: &Arguments) -> bool {
        let types = self.types;
        types.as_function(self.unit.globals[wrapper].ty).is_some_and(|function| {
            let parameters = types.parameters(function);
            let mut pairs = parameters.iter().zip(arguments);
            (arguments.len() == parameters.len() || function.variadic)
                && pairs.all(|(&wanted, &(_, given))| types.ir_type(wanted) == types.ir_type(given))
        })
    }

    fn is_known_to_be(&mut self, address: Value, function: GlobalId) -> Value {
        let symbol = self.outer.symbol(function);
        let mut ins = self.builder.ins();
        let real = ins.symbol_address(&self.outer.module, symbol);
        let is_same = ins.binary(Op::Eq, address, real);
        let is_known = ins.operation(Op::IsConstant, IrType::Bool, &[is_same], 0);
        ins.binary(Op::And, is_known, is_same)
    }
}
