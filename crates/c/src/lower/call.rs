//! Calls. Aggregates go by address, and the back end does the calling convention.

use keel_ir::{Flags, Op, Signature, SignatureId, SymbolKind, Type as IrType, Value};
use smallvec::SmallVec;

use super::expression::Operand;
use super::function::{Frame, FunctionLowering};
use super::place::{Memory, Place};
use crate::ast::{Definition, Expr, ExprId, ExprKind, Function, GlobalId, List, Primitive};
use crate::attributes::Marks;
use crate::source::Pos;
use crate::types::Type;

pub type Arguments = SmallVec<[(Operand, Type); 6]>;

/// What a call is, apart from its callee and its arguments.
#[derive(Clone, Copy)]
pub struct CallSite {
    /// A function, or a pointer to one.
    pub callee_type: Type,
    pub result: Type,
    /// Where an aggregate result goes.
    pub destination: Option<Memory>,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Direct(GlobalId),
    Indirect(Value),
}

/// Bodies that forward their arguments may call each other this deep; deeper is taken for recursion.
const DEEPEST_FORWARDING: u32 = 8;

impl<'u> FunctionLowering<'_, 'u, '_> {
    /// Calls a routine that the source does not declare.
    pub fn call_by_name(
        &mut self,
        name: &str,
        arguments: &[Value],
        result: Option<IrType>,
        flags: Flags,
    ) -> Option<Value> {
        let (module, mut ins) = (&mut self.outer.module, self.builder.ins());
        let signature =
            module.add_signature(Signature::new(arguments.iter().map(|&it| ins.ty(it)), result));
        let routine = module.declare(name, SymbolKind::Function);
        let callee = ins.symbol_address(module, routine);
        ins.call(module, signature, callee, arguments, flags).first().copied()
    }

    /// An aggregate result goes to `destination`, or else to a temporary.
    pub fn call(
        &mut self,
        call: ExprId,
        callee: ExprId,
        arguments: List<ExprId>,
        destination: Option<Memory>,
    ) -> Operand {
        let Expr { ty: result, pos, .. } = self.unit.exprs[call];
        let Expr { kind, ty, .. } = self.unit.exprs[callee];
        let direct = match kind {
            ExprKind::Global(global) if self.types.is_function(ty) => Some(global),
            _ => None,
        };
        let body = direct.and_then(|global| self.body_of(global));
        if let Some((global, body)) = direct.zip(body)
            && let Some(row) = &self.unit.globals[global].intrinsic
        {
            let value = self.expand_intrinsic(row, body, arguments, pos);
            return destination
                .map_or(value, |memory| self.store(Place::Memory(memory), result, value));
        }
        let in_memory = !self.types.is_scalar(result) && !result.is(Type::VOID);
        let destination = in_memory.then(|| destination.unwrap_or_else(|| self.temporary(result)));
        if direct.is_some() && body.is_none() {
            let passed = self.unit.expr_lists[arguments].iter().map(|&it| self.unit.exprs[it].ty);
            self.outer.refuse_widest_vectors(self.builder.symbol(), passed.chain([result]), pos);
        }
        let written = callee;
        let callee = direct.map_or_else(|| Callee::Indirect(self.scalar(callee)), Callee::Direct);
        let arguments = self.arguments(arguments);
        if self.sanitizes(crate::Sanitizers::NULL_ARGUMENT) {
            self.sanitize_arguments(written, &arguments, pos);
        }
        let site = CallSite { callee_type: ty, result, destination, pos };
        self.outline_call_start(call);
        let value = match callee {
            Callee::Indirect(address) if self.unit.measures_objects => {
                self.call_through_wrappers(site, address, arguments)
            }
            _ => self.call_with(site, callee, arguments),
        };
        self.outline_call_end(direct);
        value
    }

    fn body_of(&self, function: GlobalId) -> Option<&'u Function> {
        match &self.unit.globals[function].definition {
            Definition::Function(body) => Some(body),
            _ => None,
        }
    }

    /// A call whose operands have been evaluated.
    pub fn call_with(
        &mut self,
        site: CallSite,
        callee: Callee,
        mut arguments: Arguments,
    ) -> Operand {
        let CallSite { callee_type: ty, result, destination, pos } = site;
        let direct = if let Callee::Direct(global) = callee { Some(global) } else { None };
        let body = direct.and_then(|global| self.body_of(global));
        if let Some(body) = body.filter(|body| body.forwards_arguments) {
            return self.expand(body, &arguments, site);
        }
        let (address, flags) = match callee {
            Callee::Direct(global) => self.direct_callee(global),
            Callee::Indirect(address) => (address, Flags::NONE),
        };
        let saved_stack = self.pass_variable_sizes_by_address(&mut arguments);
        let mut signature = self.call_signature(
            self.types.pointee(ty).unwrap_or(ty),
            result,
            &arguments,
            body,
            pos,
        );
        let mut values: SmallVec<[Value; 8]> = SmallVec::new();
        values.extend(destination.map(|memory| self.address(memory)));
        for &(operand, ty) in &arguments {
            values.push(match operand {
                Operand::Object(memory) => self.address(memory),
                _ => self.passed(operand.scalar(), ty),
            });
        }
        if let Some(chain) = direct.and_then(|global| self.unit.globals[global].chain) {
            let (chained, index) = self.outer.with_chain(signature);
            signature = chained;
            values.insert(index, self.read_chain(chain));
        }
        self.locate(pos);
        let is_watched = direct.is_some_and(|callee| self.watch_call(callee, pos));
        let results =
            self.builder.ins().call(&self.outer.module, signature, address, &values, flags);
        if is_watched {
            let position = self.outer.position_in(pos, self.frame.scope);
            self.builder.set_position(position);
        }
        let never_throws =
            |global: GlobalId| self.unit.globals[global].attributes.has(Marks::NO_THROW);
        if !flags.contains(Flags::WILL_RETURN) && !direct.is_some_and(never_throws) {
            self.check_unwind();
        }
        if flags.contains(Flags::NO_RETURN) {
            self.builder.unreachable();
        } else if let Some(stack) = saved_stack {
            self.ins().operation(Op::StackRestore, IrType::Void, &[stack], 0);
        }
        results
            .first()
            .map(|&value| {
                let value = self.received(value, result);
                self.sized_result(direct, ty, &values, value)
            })
            .map(Operand::Scalar)
            .or(destination.map(Operand::Object))
            .unwrap_or(Operand::Void)
    }

    /// If the callee has a `warning`, gives the next node a position by which to find it again.
    fn watch_call(&mut self, callee: GlobalId, pos: Pos) -> bool {
        let callee = &self.unit.globals[callee];
        let Some(reason) = callee.attributes.call_warning else { return false };
        let position = self.outer.position_in(pos, self.frame.scope);
        let position = self.outer.module.sources.set_apart(position);
        self.builder.set_position(position);
        self.outer.session.watch_call(position, pos, callee.name, reason);
        true
    }

    fn direct_callee(&mut self, global: GlobalId) -> (Value, Flags) {
        let (symbol, module) = (self.outer.callee(global), &self.outer.module);
        self.calls_own_symbol |= symbol == self.builder.symbol() && global != self.global;
        let declared = self.outer.declared_flags(&self.unit.globals[global]);
        let mut flags = declared | module.symbols[symbol].attributes.call_flags;
        if self.outer.is_const_library_function(global, self.options.floats) {
            flags |= Flags::NO_READ | Flags::NO_WRITE | Flags::WILL_RETURN;
        }
        (self.builder.ins().symbol_address(module, symbol), flags)
    }

    fn arguments(&mut self, list: List<ExprId>) -> Arguments {
        let mut arguments = Arguments::new();
        for &argument in &self.unit.expr_lists[list] {
            let Expr { kind, ty, .. } = self.unit.exprs[argument];
            if let (ExprKind::Primitive(Primitive::VaArgPack, _), Some((_, pack))) =
                (kind, &self.frame.caller)
            {
                arguments.extend_from_slice(pack);
                continue;
            }
            let value = match self.evaluate(argument) {
                // The callee's copy is made with the type's alignment, which a packed member lacks.
                value @ Operand::Object(memory) if memory.align < self.types.align(ty.bare()) => {
                    self.detach(value, ty)
                }
                value @ Operand::Scalar(_) if self.types.is_vector(ty) => {
                    Operand::Object(self.copy_of(value, ty))
                }
                value => value,
            };
            arguments.push((value, ty));
        }
        arguments
    }

    /// On every target, gcc passes the address of a copy. Gives the stack pointer from before the copies.
    fn pass_variable_sizes_by_address(&mut self, arguments: &mut Arguments) -> Option<Value> {
        let mut saved_stack = None;
        for (value, ty) in arguments {
            if self.types.has_variable_size(*ty) {
                saved_stack.get_or_insert_with(|| {
                    self.ins().operation(Op::StackSave, IrType::Ptr, &[], 0)
                });
                let copy = self.copy_of(*value, *ty);
                (*value, *ty) = (Operand::Scalar(self.address(copy)), Type::VOID_POINTER);
            }
        }
        saved_stack
    }

    fn call_signature(
        &mut self,
        ty: Type,
        result: Type,
        arguments: &Arguments,
        body: Option<&Function>,
        pos: Pos,
    ) -> SignatureId {
        if let Some(signature) = self.outer.signatures[ty.id()] {
            return signature;
        }
        let function =
            self.types.as_function(ty).expect("the checker allows only functions to be called");
        let fixed = match (function.prototyped, function.variadic) {
            (true, true) => Some(self.types.parameters(function).len()),
            (true, false) => None,
            // Without a prototype the callee may be variadic, unless its definition is here and is not.
            (false, _) => body.is_none_or(|body| body.variadic).then_some(arguments.len()),
        };
        let types: SmallVec<[Type; 8]> = arguments.iter().map(|&(_, ty)| ty).collect();
        let signature = self.outer.signature(result, &types, fixed, function.convention, pos);
        if function.prototyped && !function.variadic {
            self.outer.signatures[ty.id()] = Some(signature);
        }
        signature
    }

    /// Lowers a body in place of its call, for it to forward the arguments.
    fn expand(
        &mut self,
        body: &'u Function,
        arguments: &Arguments,
        CallSite { result, destination, pos, .. }: CallSite,
    ) -> Operand {
        if self.in_place_depth >= DEEPEST_FORWARDING
            || !body.address_labels.is_empty()
            || arguments.len() < body.parameters.len()
        {
            self.outer.session.fatal(
                Some(pos),
                "this function forwards its arguments, but cannot be inlined here",
            );
        }
        if self.outer.session.is_stopped() {
            return self.undefined(result);
        }
        let (named, pack) = arguments.split_at(body.parameters.len());
        let after = self.builder.create_block();
        let place = match self.types.ir_type(result) {
            IrType::Void => destination.map(Place::Memory),
            ir_type => Some(Place::Variable(self.builder.create_variable(ir_type))),
        };
        let mut frame = Frame::new(body);
        (frame.result, frame.caller) = (place, Some((after, pack.to_vec())));
        let caller = std::mem::replace(&mut self.frame, frame);
        for (&parameter, &(argument, _)) in body.parameters.iter().zip(named) {
            self.bind_parameter(parameter, argument);
        }
        self.in_place_depth += 1;
        self.lower_body();
        self.in_place_depth -= 1;
        self.frame = caller;
        self.builder.switch_to_block(after);
        place.map_or(Operand::Void, |place| self.load(place, result))
    }
}
