//! What a debugger is told of calls: where each returns to, whom it calls, and with what.
//!
//! From these it works out what a parameter was at its function's entry, and which frames tail calls
//! have taken away. It asks while the callee runs, so an argument must follow from what the call leaves alone.

use keel_compiled::debug::{CallSite, Origin, Placement, Row, Whereabouts};
use keel_ir::debug::{Formula, Instance, Part, Storage};
use keel_ir::{EntityRef, Module, Param, Symbol, SymbolKind, Type, Value};
use smallvec::SmallVec;

use super::{Geography, Notes};
use crate::mir::{Anchor, Inst, PhysReg, Traits};

/// The integers and pointers that travel in registers, each with the caller's name for its register.
pub(crate) type InRegisters = SmallVec<[(Value, PhysReg); 4]>;

/// A call as selection has made it.
#[derive(Clone, Debug)]
pub(crate) struct Selected {
    pub call: Value,
    pub arguments: InRegisters,
}

/// A call at its moment. The numbers are those of formulas.
#[derive(Clone, Debug, Default)]
pub(super) struct Resolved {
    pub callee: Option<Symbol>,
    pub address: Option<u32>,
    pub arguments: SmallVec<[(PhysReg, u32); 4]>,
}

/// A call that has been written, and the number of the row that begins after it.
pub struct Written {
    pub inst: Inst,
    pub row_after: usize,
}

pub fn is_tail_call(inst: &Inst) -> bool {
    inst.is(Traits::LEAVES) && !inst.is(Traits::RETURNS)
}

impl Notes {
    /// Every tail call is listed, or a debugger could draw wrong conclusions; any other only if its callee is known.
    pub(super) fn call_site(
        &self,
        module: &Module,
        Written { inst, row_after }: &Written,
        rows: &[Row],
        geography: &impl Geography,
    ) -> Option<CallSite> {
        let call = inst.location.state.expand().and_then(|it| self.moments[it.index()].call);
        let call = call.map(|call| self.resolved_calls[call as usize].clone()).unwrap_or_default();
        let named = match inst.address.anchor {
            Anchor::Symbol(symbol, _) if module.symbols[symbol].kind == SymbolKind::Function => {
                Some(symbol)
            }
            _ => None,
        };
        let (callee, is_tail_call) = (call.callee.or(named), is_tail_call(inst));
        let numbered = |&(register, formula): &(PhysReg, u32)| {
            Some((geography.dwarf_register(register, Type::I64)?, formula))
        };
        (is_tail_call || callee.is_some() || call.address.is_some()).then(|| CallSite {
            after: rows[*row_after],
            is_tail_call,
            callee,
            address: call.address,
            arguments: call.arguments.iter().filter_map(numbered).collect(),
        })
    }

    /// Where the parameters are as the function is entered. That is how a debugger
    /// learns which register to ask a caller about.
    pub(super) fn parameters_at_entry(
        &self,
        (module, source): (&Module, &keel_ir::Function),
        geography: &impl Geography,
        formulas: &mut Vec<Formula<Origin>>,
    ) -> Vec<Placement> {
        let variables = source_parameters(module, source).unwrap_or_default();
        let place = |&(value, register): &(Value, PhysReg)| {
            let variable = *variables.get(source.param_index(keel_ir::Block::ENTRY, value)?)?;
            let instance = Instance { site: None.into(), variable };
            if source.bindings.homes.iter().any(|home| home.instance == instance) {
                return None;
            }
            let number = geography.dwarf_register(register, Type::I64)?;
            let whereabouts = Whereabouts::from_buf([(Part::Whole, formulas.len() as u32)]);
            formulas.push(Formula::of(Origin::Register(number), source.ty(value)));
            Some(Placement { instance, rows: Some(0..0), whereabouts })
        };
        self.parameters.iter().filter_map(place).collect()
    }
}

/// The source's parameters, if each is still one parameter of the IR.
fn source_parameters(
    module: &Module,
    source: &keel_ir::Function,
) -> Option<Vec<keel_ir::SourceVariable>> {
    let info = module.debug.as_deref()?;
    let scope = &info.scopes[info.functions[source.symbol].as_ref()?.scope];
    let mut variables = scope.variables.clone();
    variables.retain(|&it| info.variables[it].storage == Storage::Parameter);
    let is_word =
        |&it: &_| info.size_of(info.variables[it].ty).is_some_and(|size| (1..=8).contains(&size));
    let params = &module.signature(source.signature).params;
    let are_scalars = params.iter().all(|param| matches!(param, Param::Scalar(_)));
    (are_scalars && params.len() == variables.len() && variables.iter().all(is_word))
        .then_some(variables)
}
