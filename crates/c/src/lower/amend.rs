//! Lets the caller put a profile into a finished module, while warnings can still be given at the source.

use keel_ir::{Module, Symbol};
use rustc_hash::FxHashMap;

use super::ModuleLowering;
use crate::diagnostics::Warning;
use crate::source::Pos;

pub type Amend<'a> = &'a dyn Fn(&mut Module) -> Vec<ProfileWarning>;

#[derive(Clone, Copy, Debug)]
pub enum ProfileFault {
    /// `-Wmissing-profile`
    Missing,
    /// `-Wcoverage-mismatch`
    Mismatch,
}

#[derive(Debug)]
pub struct ProfileWarning {
    pub fault: ProfileFault,
    /// `None` if it concerns the whole unit.
    pub function: Option<Symbol>,
    pub message: String,
}

impl ModuleLowering<'_, '_> {
    pub(super) fn amend(&mut self, amend: Amend<'_>) {
        let mut places = None;
        for ProfileWarning { fault, function, message } in amend(&mut self.module) {
            let warning = match fault {
                ProfileFault::Missing => Warning::MissingProfile,
                ProfileFault::Mismatch => Warning::CoverageMismatch,
            };
            let places = places.get_or_insert_with(|| self.places_of_symbols());
            match function.and_then(|symbol| places.get(&symbol)) {
                Some(&pos) => self.session.warn_in_hindsight(warning, pos, message),
                None => self.session.warn_of_option(warning, message),
            }
        }
    }

    fn places_of_symbols(&self) -> FxHashMap<Symbol, Pos> {
        let declared = self.symbols.iter();
        declared.filter_map(|(id, &symbol)| Some((symbol?, self.unit.globals[id].pos))).collect()
    }
}
