//! What a call of a finished function may write, if it returns: some variables by name, and some
//! alias classes through pointers.

use keel_ir::analysis::Cfg;
use keel_ir::{AliasClass, Function, Module, Op, Symbol};
use smallvec::SmallVec;

use super::alias::{Effect, Exposure, Oracle, Place};
use super::object::Object;
use crate::context::Context;

/// A function that writes more kinds of memory is taken to write anything.
const MOST_ENTRIES: usize = 12;

#[derive(Default)]
pub struct Footprint {
    /// Without a symbol, the write goes through a pointer.
    writes: SmallVec<[(Option<Symbol>, AliasClass); 2]>,
}

impl Footprint {
    pub fn compute(
        cx: &Context<'_>,
        function: &Function,
        cfg: &Cfg,
        oracle: &Oracle<'_>,
    ) -> Option<Footprint> {
        // Then a pointer here could lead to a variable that callers take to be out of any pointer's reach.
        let loses_track =
            oracle.pointers.addresses.iter().enumerate().skip(function.slots.len()).any(
                |(root, &address)| {
                    function[address].op == Op::SymbolAddress
                        && cx.shared.is_confined(function[address].symbol())
                        && !oracle.pointers.uses(root).is_private()
                },
            );
        if loses_track || oracle.pointers.resumes_abnormally {
            return None;
        }
        let mut footprint = Footprint::default();
        let may_return =
            cfg.order().iter().filter(|&&block| function.terminator(block).op != Op::Unreachable);
        for &value in may_return.flat_map(|&block| &function[block].nodes) {
            match oracle.effect(function, value) {
                None | Some(Effect::Reads(_) | Effect::ReadsAll(_) | Effect::Discards(_)) => {}
                Some(Effect::Writes(place) | Effect::Copies(place)) => {
                    // With their members, the classes would soon be too many.
                    let class = cx.module.type_class(place.class);
                    match place.object {
                        Object::Slot(_) => {}
                        Object::Global(symbol) => footprint.add((Some(symbol), class))?,
                        _ => footprint.add((None, class))?,
                    }
                }
                Some(Effect::ChangesAll(_, Some(callee))) if callee == function.symbol => {}
                Some(Effect::ChangesAll(_, callee)) => {
                    let inner = cx.shared.summaries.get(callee?)?.footprint.as_ref()?;
                    inner.writes.iter().try_for_each(|&write| footprint.add(write))?;
                }
                Some(Effect::Barrier) => return None,
            }
        }
        Some(footprint)
    }

    fn add(&mut self, write: (Option<Symbol>, AliasClass)) -> Option<()> {
        if !self.writes.contains(&write) {
            self.writes.push(write);
        }
        (self.writes.len() <= MOST_ENTRIES).then_some(())
    }

    /// The place is one that the call can reach.
    pub fn may_change(&self, module: &Module, place: &Place) -> bool {
        self.writes.iter().any(|&(symbol, class)| match (symbol, place.object, place.exposure) {
            (Some(written), Object::Global(symbol), _) => written == symbol,
            (Some(_), Object::Slot(_) | Object::Fresh(_), _) | (None, _, Exposure::Calls) => false,
            // As within one function, a type-punned access to a local means what it appears to.
            (None, Object::Slot(_), _) => true,
            _ => module.classes_may_alias(class, place.class),
        })
    }
}
