//! `-ftrapv`. As with gcc, whose routines call it, an overflow ends in `abort`.
//!
//! ```text
//! a + b    =>    if (overflows(a + b)) abort();  a + b
//! ```

use keel_ir::{Edge, Flags, Op, Value};

use super::function::FunctionLowering;

impl FunctionLowering<'_, '_, '_> {
    /// Precedes an operation with these flags. `Neg` has no `right`.
    #[inline]
    pub fn check_overflow(&mut self, op: Op, flags: Flags, left: Value, right: Option<Value>) {
        if self.options.trapv && flags.contains(Flags::NO_SIGNED_WRAP) && !self.frame.is_intrinsic {
            self.abort_on_overflow(op, left, right);
        }
    }

    fn abort_on_overflow(&mut self, op: Op, left: Value, right: Option<Value>) {
        let mut ins = self.ins();
        let overflows = match right {
            Some(right) => ins.overflows(op, true, left, right),
            None => {
                let zero = ins.int(ins.ty(left), 0);
                ins.overflows(Op::Sub, true, zero, left)
            }
        };
        let [failure, next] = [(); 2].map(|()| self.builder.create_block());
        let edges = [(failure, Edge::UNLIKELY), (next, Edge::LIKELY)];
        let [yes, no] = edges.map(|(block, weight)| Edge::to(block).weighted(weight));
        self.builder.branch(overflows, yes, no);
        self.builder.switch_to_block(failure);
        self.call_by_name("abort", &[], None, Flags::NO_RETURN | Flags::COLD);
        self.builder.unreachable();
        self.builder.switch_to_block(next);
    }
}
