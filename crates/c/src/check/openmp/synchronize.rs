//! The constructs that put calls around a block, and those that are one call.

use keel_ir::{Ordering, Visibility};

use super::code::Expansion;
use super::directive::{Construct, Directive};
use crate::ast::{Definition, ExprId, Global, Linkage, Primitive, StmtId, StmtKind};
use crate::attributes::Marks;
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::token::Kind;
use crate::types::Type;

impl Expansion<'_, '_> {
    /// Calls `{routine}_start` before the body, and `{routine}_end` after it.
    fn bracket(&mut self, routine: &str, arguments: &[ExprId], body: StmtId) {
        self.tell(&format!("{routine}_start"), arguments);
        self.place_statement(body);
        self.tell(&format!("{routine}_end"), arguments);
    }

    /// Holds the one lock of all atomic updates that the processor cannot make.
    pub(super) fn locked(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let body = self.block(write)?;
        self.bracket("GOMP_atomic", &[], body);
        Ok(())
    }

    /// Ends the region of `master`, `critical`, `taskgroup` or `ordered`.
    pub fn close_plain_region(&mut self, directive: &Directive) -> Result<()> {
        let ((region, body), clauses) = (self.close_region()?, &directive.clauses);
        match region.construct {
            Construct::Master => {
                let (thread, place) = (self.ask("omp_get_thread_num", Type::INT, &[]), self.place);
                let is_master = self.op_literal(thread, Kind::EqualEqual, 0);
                self.emit(StmtKind::If(is_master, body, None), place);
            }
            Construct::Critical if clauses.name.is_empty() => {
                self.bracket("GOMP_critical", &[], body)
            }
            Construct::Critical => {
                let lock = self.named_lock(clauses.name);
                self.bracket("GOMP_critical_name", &[lock], body);
            }
            Construct::Taskgroup => self.bracket("GOMP_taskgroup", &[], body),
            // One thread runs the iterations of a `simd` loop in their order.
            _ if clauses.simd && !clauses.threads => self.place_statement(body),
            _ => {
                self.check_ordered_loop()?;
                self.bracket("GOMP_ordered", &[], body);
            }
        }
        Ok(())
    }

    fn check_ordered_loop(&self) -> Result<()> {
        let binds = |construct| matches!(construct, Construct::For | Construct::Parallel);
        match self.regions().iter().rfind(|region| binds(region.construct)) {
            Some(it)
                if it.construct != Construct::For || !it.is_ordered || it.doacross.is_some() =>
            {
                self.fail("'omp ordered' must lie in a loop with a plain 'ordered' clause")
            }
            _ => Ok(()),
        }
    }

    /// The address of a common symbol, which has the name that gcc gives it.
    fn named_lock(&mut self, name: Symbol) -> ExprId {
        let name = [b".gomp_critical_user_", self.session.bytes(name)].concat();
        let (name, place) = (self.session.intern_copy(&name), self.place);
        let lock = self.linked.get(name).unwrap_or_else(|| {
            let mut lock = Global::new(name, place, Type::VOID_POINTER, Linkage::External);
            (lock.definition, lock.is_builtin) = (Definition::Tentative, true);
            (lock.attributes.marks, lock.attributes.visibility) =
                (Marks::COMMON, Some(Visibility::Default));
            self.unit.globals.push(lock)
        });
        self.linked.replace(name, Some(lock));
        let lock = self.global(lock, place);
        self.untyped_address(lock)
    }

    pub fn flush(&mut self, ordering: Ordering) {
        let fence = self.intrinsic_call(Primitive::Fence(ordering), &[], Type::VOID);
        self.run(fence);
    }

    pub fn taskyield(&mut self) {
        self.tell("GOMP_taskyield", &[]);
    }
}
