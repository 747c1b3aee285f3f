//! Calls, returns and unwinding. Frames are a list, so a deep program needs no deep host stack.

use cranelift_entity::EntityRef;

use super::memory::Owner;
use super::state::{Frame, State};
use super::{Bits, End, Step, defined, undefined, unsupported};
use crate::{Block, Flags, Function, Op, Param, Signature, SymbolKind, Type, Value};

const MAX_CALL_DEPTH: usize = 100_000;

impl<'m> State<'m> {
    pub(super) fn call(&mut self, caller: &Function, call: Value) -> Step {
        let (node, operands) = (&caller[call], caller.operands(call));
        let address = defined(self.value(operands[0]), "the callee")? as u64;
        let symbol = match self.memory.locate(address) {
            Some((Owner::Symbol(symbol), 0))
                if self.module.symbols[symbol].kind == SymbolKind::Function =>
            {
                symbol
            }
            _ => return undefined("the callee is no function"),
        };
        let (signature, arguments) =
            (self.module.signature(node.signature()), self.values(&operands[1..]));
        let Some(callee) = self.module.function(symbol) else {
            let results =
                self.call_library(self.module.symbols[symbol].name(), signature, &arguments)?;
            return self.receive(results);
        };
        self.enter(callee, signature, &arguments)?;
        if node.flags().intersects(Flags::TAIL | Flags::MUST_TAIL) {
            self.free_objects(self.frames.len() - 2, 0);
        }
        Ok(())
    }

    /// Begins a call that passes `arguments` as `signature` describes them.
    pub(super) fn enter(
        &mut self,
        function: &'m Function,
        signature: &Signature,
        arguments: &[Bits],
    ) -> Step {
        if self.frames.len() == MAX_CALL_DEPTH {
            return unsupported(format!("calls nested more than {MAX_CALL_DEPTH} deep"));
        }
        let own = self.module.signature(function.signature);
        let fixed = own.params.len();
        let agree = |(a, b): (&Param, &Param)| {
            a == b || matches!((a, b), (Param::Scalar(a), Param::Scalar(b)) if a.ty == b.ty)
        };
        if arguments.len() < fixed || !own.params.iter().zip(&signature.params).all(agree) {
            return undefined("the arguments are not what the callee takes");
        }
        let values = vec![None; function.value_count()];
        self.frames.push(Frame {
            function,
            block: Block::ENTRY,
            position: 0,
            values,
            results: Vec::new(),
            objects: Vec::new(),
            variadic: 0,
        });
        self.allocate_slots(function)?;
        for ((value, &param), &bits) in
            function[Block::ENTRY].params.iter().zip(&own.params).zip(arguments)
        {
            self.frame_mut().values[value.index()] =
                self.copy_by_value(param, bits)?.map_or(bits, |copy| Some(copy.into()));
        }
        if own.fixed_params.is_some() {
            if own.convention != crate::Convention::Standard {
                return super::unsupported("variable arguments under another convention");
            }
            self.frame_mut().variadic =
                self.store_variadic(&signature.params[fixed..], &arguments[fixed..])?;
        }
        Ok(())
    }

    fn allocate_slots(&mut self, function: &Function) -> Step {
        for slot in function.slots.values() {
            self.allocate(slot.size, slot.align)?;
        }
        if !function.slots.is_empty() {
            let nodes = function
                .all_blocks()
                .flat_map(|block| &function[block].nodes)
                .map(|&value| &function[value]);
            for marker in nodes.filter(|node| node.op == Op::LifetimeStart) {
                self.memory.set_in_use(self.frame().objects[marker.slot().index()], false);
            }
        }
        Ok(())
    }

    /// A new object that lives as long as the current frame.
    pub(super) fn allocate(&mut self, size: u64, align: u32) -> Step<u64> {
        let address = self.memory.allocate(Owner::Stack, size, align)?;
        self.frame_mut().objects.push(address);
        Ok(address)
    }

    /// The callee's own copy of an argument, if it is passed in memory.
    fn copy_by_value(&mut self, param: Param, source: Bits) -> Step<Option<u64>> {
        let (size, align) = match param {
            Param::Aggregate(id) => {
                (self.module.aggregates[id].size, self.module.aggregates[id].align)
            }
            Param::Stack { size, align } => (size, align),
            _ => return Ok(None),
        };
        let copy = self.allocate(size.into(), align)?;
        self.memory.copy(copy, defined(source, "an argument's address")? as u64, size.into())?;
        Ok(Some(copy))
    }

    fn store_variadic(&mut self, params: &[Param], arguments: &[Bits]) -> Step<u64> {
        let step = u64::from(Type::Ptr.bytes());
        let list = self.allocate(step * params.len() as u64, Type::Ptr.align())?;
        for (index, (&param, &bits)) in (0..).zip(params.iter().zip(arguments)) {
            let address = match self.copy_by_value(param, bits)? {
                Some(copy) => copy,
                None => {
                    let address = self.allocate(param.ty().align().into(), param.ty().align())?;
                    self.store(address, param.ty(), bits)?;
                    address
                }
            };
            self.memory.store(list + index * step, Type::Ptr, Some(address.into()))?;
        }
        Ok(list)
    }

    /// Frees a frame's objects, but for the first `kept`.
    pub(super) fn free_objects(&mut self, depth: usize, kept: usize) {
        for address in self.frames[depth].objects.drain(kept..) {
            self.memory.free(address);
        }
    }

    fn pop_frame(&mut self) {
        self.free_objects(self.frames.len() - 1, 0);
        self.frames.pop();
    }

    pub(super) fn leave(&mut self, results: Vec<Bits>) -> Step {
        self.pop_frame();
        if self.frames.is_empty() {
            self.results = results;
            return Ok(());
        }
        self.receive(results)
    }

    /// Completes the call that the current frame has just made.
    fn receive(&mut self, mut results: Vec<Bits>) -> Step {
        let module = self.module;
        let frame = self.frame_mut();
        let call = frame.function[frame.block].nodes[frame.position - 1];
        let node = &frame.function[call];
        if node.flags().contains(Flags::NO_RETURN) {
            return undefined("a call returned that was promised not to");
        }
        let wanted = &module.signature(node.signature()).results;
        results.resize(wanted.len(), None);
        for (bits, result) in results.iter_mut().zip(wanted) {
            *bits = bits.map(|bits| bits & result.ty.mask());
        }
        frame.values[call.index()] = results.first().copied().flatten();
        frame.results = results;
        Ok(())
    }

    /// Leaves frames until one has an exception edge for the call that it is in.
    pub(super) fn unwind(&mut self, exception: Bits) -> Step {
        self.exception = exception;
        loop {
            self.pop_frame();
            let Frame { function, block, position, .. } =
                *self.frames.last().ok_or(End::Unwound)?;
            let is_last = function[block].nodes[position..]
                .iter()
                .all(|&value| function[value].op == Op::Project);
            if is_last && function.terminator(block).op == Op::CheckUnwind {
                self.take_edge(1);
                return Ok(());
            }
        }
    }
}
