//! Cleanups under `-fexceptions`. A call in the scope of a `cleanup` attribute gets an exception
//! edge, which leads through the cleanups in scope, innermost first, and then on to the caller.
//!
//! ```text
//! call f; check_unwind next, pad2      pad2: e = landing_pad; jump run2
//!                                      run2: cleanup b; jump run1
//!                                      run1: cleanup a; resume e
//! ```

use keel_ir::{Block, Op, Type as IrType, Variable};

use super::function::FunctionLowering;
use crate::ast::ExprId;

/// One local's cleanup. Blocks are made when something first needs them.
#[derive(Clone, Copy)]
struct Cleanup {
    call: ExprId,
    /// The cleanup that was innermost when this one's scope began.
    outer: Option<CleanupId>,
    /// Receives the exception of a call directly in this scope.
    pad: Option<Block>,
    /// Runs the cleanup for an exception that has been received.
    run: Option<Block>,
}

#[derive(Clone, Copy)]
pub struct CleanupId(usize);

#[derive(Default)]
pub struct Cleanups {
    /// Outer ones come before those inside them.
    list: Vec<Cleanup>,
    innermost: Option<CleanupId>,
    exception: Option<Variable>,
}

impl Cleanups {
    pub fn open(&mut self, call: ExprId) -> CleanupId {
        self.list.push(Cleanup { call, outer: self.innermost, pad: None, run: None });
        *self.innermost.insert(CleanupId(self.list.len() - 1))
    }

    pub fn close(&mut self, id: CleanupId) {
        self.innermost = self.list[id.0].outer;
    }

    pub fn includes(&self, call: ExprId) -> bool {
        self.list.iter().any(|cleanup| cleanup.call == call)
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }
}

impl FunctionLowering<'_, '_, '_> {
    /// If the cleanup itself unwinds, only those outside it are left to run.
    pub fn run_cleanup(&mut self, id: CleanupId) {
        let Cleanup { call, outer, .. } = self.cleanups.list[id.0];
        let innermost = std::mem::replace(&mut self.cleanups.innermost, outer);
        self.discard(call);
        self.cleanups.innermost = innermost;
    }

    /// Follows a call that may unwind.
    pub fn check_unwind(&mut self) {
        if let Some(CleanupId(index)) = self.cleanups.innermost.filter(|_| self.options.exceptions)
        {
            let pad =
                *self.cleanups.list[index].pad.get_or_insert_with(|| self.builder.create_block());
            let next = self.builder.create_block();
            self.builder.check_unwind(next, pad);
            self.builder.switch_to_block(next);
        }
    }

    /// At the end of a body: fills in the blocks of its cleanups, which start at `first`, and forgets them.
    pub fn finish_cleanups(&mut self, first: usize) {
        for index in (first..self.cleanups.list.len()).rev() {
            let id = CleanupId(index);
            self.cleanups.close(id);
            if let Some(pad) = self.cleanups.list[index].pad {
                self.builder.switch_to_block(pad);
                let (exception, variable) =
                    (self.ins().operation(Op::LandingPad, IrType::Ptr, &[], 0), self.exception());
                self.builder.write(variable, exception);
                self.unwind_through(Some(id));
            }
            if let Cleanup { run: Some(run), outer, .. } = self.cleanups.list[index] {
                self.builder.switch_to_block(run);
                self.run_cleanup(id);
                self.unwind_through(outer);
            }
        }
        self.cleanups.list.truncate(first);
    }

    fn exception(&mut self) -> Variable {
        *self.cleanups.exception.get_or_insert_with(|| self.builder.create_variable(IrType::Ptr))
    }

    /// Ends the block: the exception goes on to this cleanup, or out of the function.
    fn unwind_through(&mut self, cleanup: Option<CleanupId>) {
        if let Some(CleanupId(index)) = cleanup {
            let run =
                *self.cleanups.list[index].run.get_or_insert_with(|| self.builder.create_block());
            self.builder.jump(run);
        } else {
            let variable = self.exception();
            let exception = self.builder.read(variable);
            self.builder.resume(exception);
        }
    }
}
