//! The standard's pragmas for floating point. Each asks for more care, which does no harm
//! elsewhere; so one in a block holds for its whole function.

use super::Checker;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FloatPragma {
    NoContraction,
    EnvironmentAccess,
}

impl Checker<'_> {
    pub fn switch_float_pragma(&mut self, pragma: FloatPragma, is_on: bool) {
        if self.function.is_none() {
            self.float_pragmas.retain(|&other| other != pragma);
            self.float_pragmas.extend(is_on.then_some(pragma));
        } else if is_on {
            self.apply_float_pragma(pragma);
        }
    }

    /// For the function that has just begun.
    pub(super) fn apply_float_pragmas(&mut self) {
        self.float_pragmas.clone().into_iter().for_each(|pragma| self.apply_float_pragma(pragma));
    }

    /// Options of its own hinder inlining, so a function gets them only if they change something.
    fn apply_float_pragma(&mut self, pragma: FloatPragma) {
        let (session, Some(state)) = (self.session, &self.function) else { return };
        let attributes = &mut self.builder.unit.globals[state.global].attributes;
        // Even a function without FMA may be inlined into one that has it.
        let can_fuse = ["fma", "simd"].iter().any(|name| session.target.feature(name).is_some());
        let option: &[u8] = match pragma {
            _ if session.options.option_reader.is_none() => return,
            FloatPragma::NoContraction if can_fuse && self.builder.options.floats.contracts => {
                b"fp-contract=off"
            }
            FloatPragma::EnvironmentAccess if !self.builder.options.floats.rounds_late => {
                b"rounding-math"
            }
            _ => return,
        };
        attributes.options = session.spell_function_options(attributes.options, option);
        self.options = session.function_options(attributes.options);
    }
}
