//! Calls, tail calls, returns and incoming arguments, for every target.
//!
//! Values are copied to and from their fixed registers right beside the instruction that needs
//! them. The allocator removes the copies that it can.

mod target;

use keel_ir::{Block, Flags, Kind, Op, Param, Scalar, Signature, Symbol, Value};
use smallvec::SmallVec;

pub use self::target::{ArgumentPlaces, Implied, Place, ResultPlaces, SelectCalls, Side};
use super::{Lowering, notes};
use crate::Error;
use crate::mir::{Address, Inst, Opcode, Operand, RegSet, Traits};

/// What a lowered parameter is in a register: anything but a scalar is an address.
pub fn scalar_of(param: Param) -> Scalar {
    match param {
        Param::Scalar(scalar) => scalar,
        other => other.ty().into(),
    }
}

impl<'a> Lowering<'a> {
    pub fn own_signature(&self) -> &'a Signature {
        self.module.signature(self.ir.signature)
    }

    pub fn signature_of(&self, call: Value) -> &'a Signature {
        self.module.signature(self.ir[call].signature())
    }

    /// Whether arguments are being passed to a function that another module may define.
    pub fn is_calling_outside(&self) -> bool {
        let is_here = |&call: &Value| self.ir.block_of(call) == self.ir.block_of(self.root);
        let own = Some(self.root).filter(|&root| self.ir[root].op == Op::Call);
        own.or(self.tail_call.filter(is_here)).is_some_and(|call| {
            self.ir.direct_callee(call).is_none_or(|it| !self.module.symbols[it].is_defined_here())
        })
    }

    /// The symbol that a call may name, and so reach through the procedure linkage table if it must.
    pub fn named_callee(&self, call: Value) -> Option<Symbol> {
        let symbol = self.ir.direct_callee(call)?;
        let allows_plt =
            self.options.switches.plt && !self.module.symbols[symbol].attributes.no_plt;
        (allows_plt || self.module.binds_locally(symbol)).then_some(symbol)
    }
}

/// An argument or a result on its way to a register.
struct Passed {
    place: Place,
    scalar: Scalar,
    value: Value,
}

/// What a function with this signature keeps beyond the callee-saved registers.
pub(super) fn also_kept<'a, S: SelectCalls<'a>>(
    selector: &mut S,
    signature: &Signature,
) -> Result<RegSet, Error> {
    S::also_kept_by(signature.convention)
        .ok_or_else(|| selector.lowering().unsupported("the target has no such calling convention"))
}

pub(super) fn call<'a>(selector: &mut impl SelectCalls<'a>, call: Value) -> Result<(), Error> {
    let lowering = selector.lowering();
    if lowering.tail_call == Some(call) {
        return Ok(());
    }
    if lowering.ir[call].flags().contains(Flags::MUST_TAIL) {
        return Err(lowering.unsupported("this call cannot be a tail call: its results differ from the caller's, or its arguments need more of the stack"));
    }
    let signature = lowering.signature_of(call);
    let kept = also_kept(selector, signature)?;
    let mir = &mut selector.lowering().mir;
    mir.lost_in_calls |= mir.also_kept & !kept;
    let places = selector.result_places(signature, Side::Caller)?;
    let callee = selector.callee(call);
    let mut implied = pass_arguments(selector, call, Side::Caller)?;
    implied.extend(places.iter().filter_map(|place| place.register()).map(Operand::write));
    if selector.lowering().ir[call].flags().contains(Flags::RETURNS_TWICE) {
        let lost = selector.lost_in_second_return() & !selector.lowering().mir.fixed;
        implied.extend(lost.iter().map(Operand::write));
    }
    selector.emit_call(call, callee, implied);
    notes::note_call(selector, call);

    let results = selector.lowering().results();
    for (number, place) in places.into_iter().enumerate() {
        let result = results.iter().find(|&&(own, _)| own == number).map(|&(_, value)| value);
        match (place, result.filter(|&value| selector.lowering().is_demanded(value))) {
            (Place::RegisterStack, wanted) => selector.pop_result(wanted),
            (_, Some(value)) => take_register(selector, value, signature.results[number], place),
            (_, None) => {}
        }
    }
    Ok(())
}

/// Returns these values, or jumps to the function whose results they are.
pub(super) fn leave<'a>(
    selector: &mut impl SelectCalls<'a>,
    results: &[Value],
) -> Result<(), Error> {
    if selector.lowering().mir.is_naked {
        selector.trap();
        return Ok(());
    }
    if let Some(call) = find_tail_call(selector) {
        let lowering = selector.lowering();
        lowering.tail_call = Some(call);
        lowering.mir.code.location = lowering.ir.location(call);
        let implied = pass_arguments(selector, call, Side::Callee)?;
        selector.emit_tail_call(call, implied);
        notes::note_call(selector, call);
        return Ok(());
    }
    let signature = selector.lowering().own_signature();
    let places = selector.result_places(signature, Side::Callee)?;
    let mut passed: SmallVec<[Passed; 4]> =
        (places.into_iter().zip(&signature.results).zip(results))
            .map(|((place, &scalar), &value)| Passed { place, scalar, value })
            .collect();
    for result in passed.iter().rev().filter(|it| it.place == Place::RegisterStack) {
        selector.push_result(result.value);
    }
    let implied = fill_registers(selector, &mut passed);
    selector.emit_return(implied);
    Ok(())
}

/// Starts the entry block, by defining the parameters that are wanted.
pub(super) fn receive_arguments<'a>(selector: &mut impl SelectCalls<'a>) -> Result<(), Error> {
    notes::note_parameters(selector);
    let lowering = selector.lowering();
    let (signature, values) = (lowering.own_signature(), &lowering.ir[Block::ENTRY].params);
    let mut places = selector.param_places(signature, Side::Callee)?.places;
    places.retain(|&mut (index, _)| selector.lowering().is_demanded(values[index]));

    let unnamed = selector.unnamed_registers();
    let named = places.iter().filter_map(|(_, place)| place.register());
    let defined: Implied =
        named.chain(unnamed.iter().map(|&(register, _)| register)).map(Operand::write).collect();
    selector.lowering().mir.code.push(Inst::shared(Opcode::DEFINE), &defined);
    for (register, address) in unnamed {
        selector.save_unnamed(register, address);
    }
    for &(index, place) in &places {
        take_register(selector, values[index], scalar_of(signature.params[index]), place);
    }

    // A stack argument stays where it is, so it can be loaded again rather than spilled, unless a
    // tail call overwrites it.
    let may_overwrite = selector.lowering().buffers.facts.call_flags.contains(Flags::MUST_TAIL);
    let traits = if may_overwrite { Traits::empty() } else { Traits::REMATERIALIZABLE };
    for (index, place) in places {
        if let Place::Stack(offset) = place {
            let address = Address::at(Side::Callee.area(), offset as i32);
            selector.load_param(values[index], signature.params[index], address, traits);
        }
    }
    Ok(())
}

/// The call that the return being selected follows, if it can become a jump.
fn find_tail_call<'a>(selector: &mut impl SelectCalls<'a>) -> Option<Value> {
    let lowering = selector.lowering();
    let ir = lowering.ir;
    let is_real =
        |&&value: &&Value| ir[value].op != Op::Project && ir[value].op.kind() != Kind::Marker;
    let call = *lowering.nodes_before().iter().rfind(is_real)?;
    let node = &ir[call];
    let is_allowed = node.op == Op::Call && node.flags().intersects(Flags::TAIL | Flags::MUST_TAIL);
    if !is_allowed || lowering.mir.returns_twice {
        return None;
    }
    let (own, callee) = (lowering.own_signature(), lowering.signature_of(call));
    if own.convention != callee.convention {
        return None;
    }
    let copies_struct = callee.params.iter().any(|param| matches!(param, Param::Stack { .. }));
    let is_required = node.flags().contains(Flags::MUST_TAIL);
    let room = if is_required { selector.tail_call_bytes(own).unwrap_or(0) } else { 0 };
    let fits = selector.tail_call_bytes(callee).is_some_and(|bytes| bytes <= room);
    // A result on a stack of registers must be popped.
    let discards_safely = || {
        let places = selector.result_places(callee, Side::Caller);
        own.results.is_empty() && places.is_ok_and(|it| !it.contains(&Place::RegisterStack))
    };
    (!copies_struct && fits && (own.results == callee.results || discards_safely())).then_some(call)
}

/// Puts a call's arguments in place, and gives the registers that the call reads.
fn pass_arguments<'a>(
    selector: &mut impl SelectCalls<'a>,
    call: Value,
    side: Side,
) -> Result<Implied, Error> {
    let lowering = selector.lowering();
    let (signature, arguments) = (lowering.signature_of(call), &lowering.ir.operands(call)[1..]);
    let ArgumentPlaces { places, stack_bytes } = selector.argument_places(signature, side)?;
    let mut passed = SmallVec::<[Passed; 8]>::new();
    for (index, place) in places {
        let (param, value) = (signature.params[index], arguments[index]);
        match place {
            Place::Stack(offset) => {
                selector.store_argument(Address::at(side.area(), offset as i32), param, value)
            }
            _ => passed.push(Passed { place, scalar: scalar_of(param), value }),
        }
    }
    if side == Side::Caller {
        let mir = &mut selector.lowering().mir;
        mir.outgoing_size = mir.outgoing_size.max(stack_bytes);
    }
    Ok(fill_registers(selector, &mut passed))
}

/// Constants come last, so that their registers are free for as long as possible.
fn fill_registers<'a>(selector: &mut impl SelectCalls<'a>, passed: &mut [Passed]) -> Implied {
    let ir = selector.lowering().ir;
    passed.sort_by_key(|it| ir[it.value].is_leaf());
    let mut implied = Implied::new();
    for &mut Passed { place, scalar, value } in passed {
        let Some(register) = place.register() else { continue };
        selector.put_in_register(register, scalar, value);
        if let Place::OddHalf(_) = place {
            selector.change_half(register, true);
        }
        implied.push(Operand::read(register));
    }
    implied
}

/// Defines a parameter or a call's result, if its place is a register.
fn take_register<'a>(
    selector: &mut impl SelectCalls<'a>,
    value: Value,
    scalar: Scalar,
    place: Place,
) {
    let Some(register) = place.register() else { return };
    if let Place::OddHalf(_) = place {
        selector.change_half(register, false);
    }
    let result = selector.result(value);
    selector.copy(result, register);
    selector.lowering().declare_arrival(result, scalar);
}
