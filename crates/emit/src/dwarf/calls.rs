//! The entries of calls, by which a debugger finds entry values and the frames of tail calls.

use gimli::write::{AttributeValue, Expression, UnitEntryId};
use gimli::{DwAt, DwTag, Register};
use keel_compiled::debug::{CallSite, DebugCode};
use keel_ir::Symbol;

use super::Writer;

/// DWARF 5 has taken these over from GNU, under other numbers.
struct Vocabulary {
    all_tail_calls: DwAt,
    site: DwTag,
    return_address: DwAt,
    is_tail_call: DwAt,
    callee: DwAt,
    callee_address: DwAt,
    argument: DwTag,
    value: DwAt,
}

const STANDARD: Vocabulary = Vocabulary {
    all_tail_calls: gimli::DW_AT_call_all_tail_calls,
    site: gimli::DW_TAG_call_site,
    return_address: gimli::DW_AT_call_return_pc,
    is_tail_call: gimli::DW_AT_call_tail_call,
    callee: gimli::DW_AT_call_origin,
    callee_address: gimli::DW_AT_call_target,
    argument: gimli::DW_TAG_call_site_parameter,
    value: gimli::DW_AT_call_value,
};

const GNU: Vocabulary = Vocabulary {
    all_tail_calls: gimli::DW_AT_GNU_all_tail_call_sites,
    site: gimli::DW_TAG_GNU_call_site,
    return_address: gimli::DW_AT_low_pc,
    is_tail_call: gimli::DW_AT_GNU_tail_call,
    callee: gimli::DW_AT_abstract_origin,
    callee_address: gimli::DW_AT_GNU_call_site_target,
    argument: gimli::DW_TAG_GNU_call_site_parameter,
    value: gimli::DW_AT_GNU_call_site_value,
};

impl Writer<'_, '_> {
    fn vocabulary(&self) -> &'static Vocabulary {
        if self.dwarf.unit.version() >= 5 { &STANDARD } else { &GNU }
    }

    pub(super) fn add_calls(&mut self, entry: UnitEntryId, function: Symbol, code: &DebugCode) {
        self.subprograms[function] = Some(entry);
        if let Some(calls) = &code.calls {
            self.set_flag(entry, self.vocabulary().all_tail_calls, true);
            calls.iter().for_each(|call| self.add_call(entry, function, call, code));
        }
    }

    fn add_call(
        &mut self,
        parent: UnitEntryId,
        function: Symbol,
        call: &CallSite,
        code: &DebugCode,
    ) {
        let words = self.vocabulary();
        let entry = self.add(parent, words.site, "");
        let after = self.row_address(function, &call.after);
        self.set(entry, words.return_address, AttributeValue::Address(after));
        self.set_flag(entry, words.is_tail_call, call.is_tail_call);
        self.direct_calls.extend(call.callee.map(|callee| (entry, callee)));
        if let Some(address) = call.address.and_then(|it| self.value(&code.formulas[it as usize])) {
            self.set(entry, words.callee_address, AttributeValue::Exprloc(address));
        }
        for &(number, formula) in &call.arguments {
            let Some(value) = self.value(&code.formulas[formula as usize]) else { continue };
            let (argument, mut register) = (self.add(entry, words.argument, ""), Expression::new());
            register.op_reg(Register(number));
            self.set(argument, gimli::DW_AT_location, AttributeValue::Exprloc(register));
            self.set(argument, words.value, AttributeValue::Exprloc(value));
        }
    }

    /// Once all definitions have their entries. A debugger finds any other callee by its symbol.
    pub(super) fn name_callees(&mut self) {
        for (call, callee) in std::mem::take(&mut self.direct_calls) {
            let entry = self.subprograms[callee].unwrap_or_else(|| {
                let name = self.unit.module.symbols[callee].name();
                let entry = self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, name);
                self.set_flag(entry, gimli::DW_AT_external, true);
                self.set_flag(entry, gimli::DW_AT_declaration, true);
                *self.subprograms[callee].insert(entry)
            });
            self.set(call, self.vocabulary().callee, AttributeValue::UnitRef(entry));
        }
    }
}
