//! What is known of one function between passes. An analysis is computed when a pass first asks for it,
//! and is kept until the function is changed by a pass that does not preserve it.

use std::cell::RefCell;
use std::rc::Rc;

use keel_ir::Function;
use keel_ir::analysis::{Cfg, Frequencies};

use super::dirty::Fingerprints;
use super::loops::LoopFacts;
use super::memory::alias::Oracle;
use super::values::Values;
use crate::context::Context;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Holds: u8 {
        // The analysis of this kind is still right.
        const VALUES = 1;
        const LOOPS = 1 << 1;
        const MEMORY = 1 << 2;
        const PROFILE = 1 << 3;
        // This tidying pass would find too little to be worth its time.
        const SIMPLIFIED = 1 << 4;
        const SWEPT = 1 << 5;
        const CLEAN_CFG = 1 << 6;
    }
}

#[derive(Default)]
pub struct Analyses<'a> {
    tidiness: Holds,
    /// Of the function as it was when it was last tidied.
    pub tidied: Fingerprints,
    values: Slot<Values>,
    loops: Slot<LoopFacts>,
    oracle: Slot<Oracle<'a>>,
    frequencies: Slot<Frequencies>,
}

impl Analyses<'_> {
    pub fn holds(&self, tidiness: Holds) -> bool {
        self.tidiness.contains(tidiness)
    }

    pub fn establish(&mut self, tidiness: Holds) {
        self.tidiness |= tidiness;
    }

    pub fn keep_only(&mut self, preserved: Holds) {
        self.tidiness &= preserved;
        self.values.keep_if(preserved.contains(Holds::VALUES));
        self.loops.keep_if(preserved.contains(Holds::LOOPS));
        self.oracle.keep_if(preserved.contains(Holds::MEMORY));
        self.frequencies.keep_if(preserved.contains(Holds::PROFILE));
    }
}

/// A pass asks for these before it changes what they describe. `cfg` is the function's.
impl<'a> Context<'a> {
    pub fn values(&self, function: &Function, cfg: &Cfg) -> Rc<Values> {
        self.analyses.values.get(function, cfg, || Values::new(cfg))
    }

    pub fn loop_facts(&self, function: &Function, cfg: &Cfg) -> Rc<LoopFacts> {
        self.analyses.loops.get(function, cfg, || LoopFacts::new(cfg, self.values(function, cfg)))
    }

    pub fn oracle(&self, function: &Function, cfg: &Cfg) -> Rc<Oracle<'a>> {
        self.analyses.oracle.get(function, cfg, || Oracle::new(self, function, cfg))
    }

    pub fn frequencies(&self, function: &Function, cfg: &Cfg) -> Rc<Frequencies> {
        self.analyses.frequencies.get(function, cfg, || cfg.frequencies(function))
    }
}

struct Slot<T>(RefCell<Option<Entry<T>>>);

/// Side tables fit only the blocks and the values that there were, whatever a pass preserves.
struct Entry<T> {
    analysis: Rc<T>,
    cfg: Cfg,
    value_count: usize,
}

impl<T> Default for Slot<T> {
    fn default() -> Slot<T> {
        Slot(RefCell::new(None))
    }
}

impl<T> Slot<T> {
    fn get(&self, function: &Function, cfg: &Cfg, compute: impl FnOnce() -> T) -> Rc<T> {
        let value_count = function.value_count();
        if let Some(entry) = &*self.0.borrow()
            && std::ptr::eq(entry.cfg.order(), cfg.order())
            && entry.value_count == value_count
        {
            return entry.analysis.clone();
        }
        let analysis = Rc::new(compute());
        self.0.replace(Some(Entry { analysis: analysis.clone(), cfg: cfg.clone(), value_count }));
        analysis
    }

    fn keep_if(&mut self, is_preserved: bool) {
        if !is_preserved {
            *self.0.get_mut() = None;
        }
    }
}
