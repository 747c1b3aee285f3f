//! The parameters from which all recurrences come.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Flags, Function, Op, Value};

/// A parameter of a loop's header, integer or pointer, that every iteration steps by one constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub param: Value,
    /// The parameter's place in the header.
    pub index: usize,
    pub next: Value,
    pub step: i64,
}

impl Counter {
    pub fn of(function: &Function, cfg: &Cfg, id: Loop, param: Value) -> Option<Counter> {
        let index = function.param_index(cfg.loops().header(id), param)?;
        let mut args = cfg.latches(id).map(|latch| latch.edge_in(function).args[index]);
        let next = args.next().filter(|&first| args.all(|other| other == first))?;
        let node = &function[next];
        if !matches!(node.op, Op::Add | Op::PtrAdd) || node.arg(0) != param {
            return None;
        }
        let step = function.as_signed(node.arg(1)).filter(|&step| step != 0)?;
        Some(Counter { param, index, next, step })
    }

    /// Whether stepping all the way around is undefined: it gives poison, or leaves the object.
    pub(super) fn cannot_wrap(&self, function: &Function) -> bool {
        let node = &function[self.next];
        node.op == Op::PtrAdd
            || node.flags().intersects(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP)
    }
}
