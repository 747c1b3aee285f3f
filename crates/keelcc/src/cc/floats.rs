//! `-ffast-math` and its parts. As in gcc, they apply in their order, after `-Ofast`.

use keel_c::{FloatRules, Standard};

use super::invocation::{Input, Invocation, Language};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOption {
    Fast,
    Unsafe,
    Errno,
    Trapping,
    Rounding,
    SignalingNans,
    SignedZeros,
    Associative,
    Reciprocal,
    Finite,
    LimitedRange,
    StandardPrecision,
}

#[derive(Debug, Default)]
pub struct FloatOptions {
    /// Whether the last level is `-Ofast`.
    pub is_level_fast: bool,
    /// From `-ffp-contract=`; by default, it depends on the dialect.
    pub contracts: Option<bool>,
    /// From `-ffp-int-builtin-inexact`; by default, it depends on the edition.
    pub rounds_inexactly: Option<bool>,
    switches: Vec<(FloatOption, bool)>,
}

impl FloatOptions {
    /// An option cancels its own earlier uses, with all that they implied.
    pub fn switch(&mut self, option: FloatOption, on: bool) {
        self.switches.retain(|&(earlier, _)| earlier != option);
        self.switches.push((option, on));
    }
}

fn apply(rules: &mut FloatRules, option: FloatOption, on: bool) {
    match option {
        FloatOption::Fast => {
            apply(rules, FloatOption::Unsafe, on);
            (rules.finite, rules.sets_errno) = (on, !on);
            if on {
                (rules.rounds_late, rules.signaling_nans) = (false, false);
                (rules.limited_complex_range, rules.standard_precision) = (true, false);
            }
        }
        FloatOption::Unsafe => {
            (rules.is_unsafe, rules.associative, rules.reciprocal) = (on, on, on);
            (rules.traps, rules.signed_zeros) = (!on, !on);
        }
        FloatOption::Errno => rules.sets_errno = on,
        FloatOption::Trapping => rules.traps = on,
        FloatOption::Rounding => rules.rounds_late = on,
        FloatOption::SignalingNans => rules.signaling_nans = on,
        FloatOption::SignedZeros => rules.signed_zeros = on,
        FloatOption::Associative => rules.associative = on,
        FloatOption::Reciprocal => rules.reciprocal = on,
        FloatOption::Finite => rules.finite = on,
        FloatOption::LimitedRange => rules.limited_complex_range = on,
        FloatOption::StandardPrecision => rules.standard_precision = on,
    }
}

/// Completes the options, once all have been read.
pub fn configure(invocation: &mut Invocation) {
    let FloatOptions { is_level_fast, contracts, rounds_inexactly, switches } = &invocation.floats;
    let mut rules = FloatRules::default();
    rules.contracts = contracts.unwrap_or(invocation.front_end.gnu);
    let by_level = *is_level_fast && !switches.contains(&(FloatOption::Fast, false));
    for &(option, on) in by_level.then_some(&(FloatOption::Fast, true)).into_iter().chain(switches)
    {
        apply(&mut rules, option, on);
    }
    invocation.front_end.functions.floats = rules;
    invocation.link.flushes_subnormals = rules.is_unsafe;
    let freedoms = &mut invocation.back_end.optimizer.float_freedoms;
    freedoms.is_finite = rules.finite;
    freedoms.ignores_sign_of_zero = !rules.signed_zeros;
    freedoms.uses_reciprocals = rules.reciprocal;
    freedoms.ignores_exceptions = !rules.traps && !rules.signaling_nans;
    freedoms.rounds_inexactly =
        rounds_inexactly.unwrap_or(invocation.front_end.standard < Standard::C23);
    freedoms.heeds_rounding_mode = rules.rounds_late;
    freedoms.approximates_functions = rules.is_unsafe;

    // The front end says of each operation what it allows. Other IR need not.
    let is_c = |input: &Input| matches!(input, Input::Source(it) if it.language != Language::Ir);
    if !invocation.inputs.iter().any(is_c) {
        invocation.back_end.generator.contract_floats = rules.contracts;
        invocation.back_end.optimizer.reassociate_floats = rules.reassociates();
    }
}
