//! What the calls of all targets have in common.

use keel_ir::{Flags, Kind, Op, Signature, Type, Value};

use super::Lowering;
use crate::Error;
use crate::mir::PhysReg;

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

    /// The call that the return being selected follows, if it can become a jump and the target
    /// says that its signature `allows` that. The target must then make the jump.
    pub fn take_tail_call(&mut self, allows: impl Fn(&Signature) -> bool) -> Option<Value> {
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
        if self.mir.returns_twice
            || !allows(callee)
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
            return Err(self.unsupported("this call cannot be made a tail call on this target"));
        }
        Ok(self.tail_call != Some(call))
    }
}
