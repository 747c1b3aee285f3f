//! The checks of C's own rules, for `-fsanitize=undefined`. Each is one node with a handler of gcc's
//! runtime, and with the data that the handler makes its report of.
//!
//! ```text
//! a / b    =>    check stated (@__ubsan_handle_divrem_overflow, @details, a, b, b == 0);  a / b
//! ```

mod arithmetic;
mod calls;
mod details;
mod memory;

pub use details::Descriptions;
pub use memory::Use;

use keel_ir::{Exemptions, Fault, Flags, Slot, SlotRole, SymbolKind, Type as IrType, Value};

use super::ModuleLowering;
use super::expression::Operand;
use super::function::FunctionLowering;
use crate::Sanitizers;
use crate::ast::{Global, LocalId};
use crate::types::Type;
use details::Details;

/// A check, but for its subjects and its details.
#[derive(Clone, Copy)]
struct Rule {
    group: Sanitizers,
    /// What follows `__ubsan_handle_`.
    handler: &'static str,
    fault: Fault,
}

impl Rule {
    /// One whose last subject is its condition.
    const fn stated(group: Sanitizers, handler: &'static str) -> Rule {
        Rule { group, handler, fault: Fault::Stated }
    }
}

impl ModuleLowering<'_, '_> {
    pub(super) fn exemptions(&self, function: &Global) -> Exemptions {
        let left_out = function.attributes.unsanitized & self.session.options.sanitizing.checked;
        let mut exemptions = Exemptions::default();
        exemptions.addresses = left_out.intersects(Sanitizers::ANY_ADDRESS);
        exemptions.threads = left_out.contains(Sanitizers::THREAD);
        exemptions.tracing = left_out.contains(Sanitizers::COVERAGE);
        exemptions
    }
}

impl FunctionLowering<'_, '_, '_> {
    /// Whether any of these is on here.
    #[inline]
    pub fn sanitizes(&self, groups: Sanitizers) -> bool {
        self.sanitizers.intersects(groups) && !self.frame.is_intrinsic
    }

    /// Whether a struct that is passed by value needs a slot, which has a name, a size and red zones.
    pub fn needs_own_copy(&self, parameter: LocalId) -> bool {
        let local = &self.unit.locals[parameter];
        self.sanitizes(Sanitizers::ANY_ADDRESS | Sanitizers::OBJECT_SIZE)
            && (local.address_taken || self.slot_role(local.ty) != SlotRole::Plain)
            && self.has_fixed_size(local.ty)
    }

    /// For the address sanitizer's reports.
    pub fn name_slot(&mut self, slot: Slot, local: LocalId) {
        let (session, local) = (self.outer.session, &self.unit.locals[local]);
        if session.options.sanitizing.checked.intersects(Sanitizers::ANY_ADDRESS)
            && !local.name.is_empty()
        {
            let line = session.locate(local.pos).line;
            let name = self.outer.module.sources.add_name(session.text(local.name), line);
            self.builder.name_slot(slot, name);
        }
    }

    fn check(
        &mut self,
        rule: Rule,
        subjects: &[Value],
        describe: impl FnOnce(&mut Details<'_, '_, '_>),
    ) {
        let last = subjects[subjects.len() - 1];
        if !self.sanitizes(rule.group)
            || rule.fault == Fault::Stated && self.builder.as_signed(last) == Some(0)
        {
            return;
        }
        let sanitizing = self.outer.session.options.sanitizing;
        let traps = sanitizing.trapped.intersects(rule.group);
        let has_no_way_on = Sanitizers::FINAL.contains(rule.group);
        let recovers = sanitizing.recovered.intersects(rule.group) && !traps && !has_no_way_on;
        let head = if traps {
            [self.ins().int(IrType::Ptr, 0); 2]
        } else {
            let suffix = if recovers || has_no_way_on { "" } else { "_abort" };
            let name = ["__ubsan_handle_", rule.handler, suffix].concat();
            let handler = self.outer.module.declare(&name, SymbolKind::Function);
            let details = self.outer.details(describe);
            [handler, details].map(|it| self.builder.ins().symbol_address(&self.outer.module, it))
        };
        let flags = if recovers { Flags::NONE } else { Flags::NO_RETURN };
        self.builder.ins().check(&mut self.outer.module, rule.fault, head, subjects, flags);
    }

    /// A number as a handler takes it: in a word if it fits, and else by its address.
    fn reported(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.ty(value).bits() <= IrType::I64.bits() {
            return value;
        }
        let copy = self.copy_of(Operand::Scalar(value), ty);
        self.address(copy)
    }
}
