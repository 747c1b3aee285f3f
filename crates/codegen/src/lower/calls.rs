//! What the calls of all targets have in common.

use keel_ir::{Flags, Kind, Op, Param, Signature, Symbol, Type, Value};

use super::Lowering;
use crate::Error;
use crate::mir::{Anchor, PhysReg, Traits};

/// Where one lowered parameter travels.
#[derive(Clone, Copy)]
pub enum ArgumentPlace {
    Register(PhysReg),
    /// This far into the stack arguments.
    Stack(u32),
}

impl<'a> Lowering<'a> {
    pub fn own_signature(&self) -> &'a Signature {
        self.module.signature(self.ir.signature)
    }

    pub fn signature_of(&self, call: Value) -> &'a Signature {
        self.module.signature(self.ir[call].signature())
    }

    /// Whether a call may name the symbol, and so go through the procedure linkage table if it must.
    pub fn may_call_by_name(&self, symbol: Symbol) -> bool {
        let allows_plt =
            self.options.switches.plt && !self.module.symbols[symbol].attributes.no_plt;
        allows_plt || self.module.binds_locally(symbol)
    }

    /// Makes room in the frame for a call's stack arguments, unless they replace the function's own.
    pub fn reserve_arguments(&mut self, area: Anchor, bytes: u32) {
        if area == Anchor::Outgoing {
            self.mir.outgoing_size = self.mir.outgoing_size.max(bytes);
        }
    }

    /// The traits of a load of a stack argument, which can be repeated unless a tail call overwrites it.
    pub fn incoming_traits(&self) -> Traits {
        let may_overwrite = self.buffers.facts.call_flags.contains(Flags::MUST_TAIL);
        if may_overwrite { Traits::empty() } else { Traits::REMATERIALIZABLE }
    }

    /// The call that the return being selected follows, if it can become a jump. The target must
    /// then make the jump, with any stack arguments in the place of the function's own.
    /// `stack_bytes` says how much of the stack a signature's arguments take; `None` rules them out.
    pub fn take_tail_call(
        &mut self,
        stack_bytes: impl Fn(&Signature) -> Option<u32>,
    ) -> Option<Value> {
        let is_real = |value: &&Value| {
            self.ir[**value].op != Op::Project && self.ir[**value].op.kind() != Kind::Marker
        };
        let call = *self.nodes_before().iter().rfind(is_real)?;
        let node = &self.ir[call];
        if node.op != Op::Call || !node.flags().intersects(Flags::TAIL | Flags::MUST_TAIL) {
            return None;
        }
        let (own, callee) = (self.own_signature(), self.signature_of(call));
        // A result on the x87 stack must be popped.
        let discards_safely =
            own.results.is_empty() && callee.results.iter().all(|result| result.ty != Type::F80);
        let is_required = node.flags().contains(Flags::MUST_TAIL);
        let room = stack_bytes(own).filter(|_| is_required).unwrap_or(0);
        let copies_struct = callee.params.iter().any(|param| matches!(param, Param::Stack { .. }));
        if self.mir.returns_twice
            || copies_struct
            || stack_bytes(callee).is_none_or(|bytes| bytes > room)
            || own.results != callee.results && !discards_safely
        {
            return None;
        }
        self.tail_call = Some(call);
        self.mir.code.location = self.ir.location(call);
        Some(call)
    }

    /// Whether a call still needs instructions, not having become a jump.
    pub fn is_ordinary_call(&self, call: Value) -> Result<bool, Error> {
        if self.tail_call != Some(call) && self.ir[call].flags().contains(Flags::MUST_TAIL) {
            return Err(self.unsupported("this call cannot be a tail call: its results differ from the caller's, or its arguments need more of the stack"));
        }
        Ok(self.tail_call != Some(call))
    }
}
