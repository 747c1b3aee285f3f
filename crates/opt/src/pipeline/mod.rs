//! The passes, in the order in which they run. This is the only list of them.
//!
//! Before a pass, the function is tidied if it lacks what the pass *needs*. A pass that changes it ends
//! all that the pass does not *preserve*. A `then` row runs only if the last `run` row changed something.

mod run;
mod step;

pub use run::{run_stage, run_within};
pub use step::{Stage, Step, Work};

use self::Stage::{Finish, Prepare, Simplify};
use self::step::{ALL, O1_O2, O1_UP, O2, O2_OS, OG_O1, OG_UP, on_module, run, then, tidy};
use crate::Error;
use crate::analysis::cache::Holds;
use crate::instrument::*;
use crate::loops::*;
use crate::lower::*;
use crate::module::{arguments, inline, promote_calls, references, specialize, variables};
use crate::sanitize::{addresses, drop_checks, expand_checks, threads, tracing};
use crate::scalar::{
    remove_dead_code as dead_code, remove_partial_redundancies as partial_redundancies, *,
};
use crate::vectorize::{self, defer_totals};

const NOTHING: Holds = Holds::empty();
const SIMPLIFIED: Holds = Holds::SIMPLIFIED;
const SWEPT: Holds = Holds::SWEPT;
const CLEAN_CFG: Holds = Holds::CLEAN_CFG;
const TIDY: Holds = SIMPLIFIED.union(CLEAN_CFG);
const NO_WASTE: Holds = SIMPLIFIED.union(SWEPT);
const SPOTLESS: Holds = TIDY.union(SWEPT);
const LOOPS: Holds = Holds::LOOPS;
const MEMORY: Holds = Holds::MEMORY;
const PROFILE: Holds = Holds::PROFILE;
const VALUES: Holds = Holds::VALUES;

#[rustfmt::skip]
pub const STEPS: &[Step] = &[
    //   pass                                   levels  gives       preserves
    tidy(&simplify::PASS,                       OG_UP,  SIMPLIFIED, NOTHING),
    tidy(&dead_code::SWEEP,                     OG_UP,  SWEPT,      SIMPLIFIED.union(VALUES).union(PROFILE)),
    tidy(&clean_cfg::PASS,                      OG_UP,  CLEAN_CFG,  NO_WASTE),
    //   pass                         stage     levels  needs       preserves
    on_module(&promote_calls::PASS,             O2),
    on_module(&references::DROP_UNUSED,         ALL),
    run(&root_references::PASS,       Prepare,  ALL,    NOTHING,    NOTHING),
    run(&spill_results::PASS,         Prepare,  ALL,    NOTHING,    NOTHING),
    run(&split_aggregates::PASS,      Prepare,  ALL,    NOTHING,    NOTHING),
    on_module(&arguments::PASS,                 O1_UP),
    on_module(&specialize::PASS,                O2),
    on_module(&variables::PASS,                 O1_UP),
    run(&inline::ALWAYS,              Simplify, ALL,    NOTHING,    NOTHING),
    run(&drop_checks::PASS,           Simplify, OG_UP,  NOTHING,    NOTHING),
    run(&scalarize::PASS,             Simplify, OG_UP,  NOTHING,    NOTHING),
    run(&inline::PASS,                Simplify, OG_UP,  TIDY,       NOTHING),
    then(&drop_checks::PASS,          Simplify, OG_UP,  NOTHING,    NOTHING),
    then(&scalarize::PASS,            Simplify, OG_UP,  NOTHING,    NOTHING),
    run(&inline::exits::PASS,         Simplify, O2,     NOTHING,    NOTHING),
    run(&loop_recursion::PASS,        Simplify, O1_UP,  TIDY,       NOTHING),
    run(&combine_bytes::PASS,         Simplify, O1_UP,  NOTHING,    NOTHING),
    run(&propagate_constants::PASS,   Simplify, O1_UP,  NOTHING,    NOTHING),
    run(&forward_loads::PASS,         Simplify, O1_UP,  NOTHING,    NOTHING),
    run(&thread_jumps::PASS,          Simplify, O1_UP,  TIDY,       NOTHING),
    run(&localize_allocations::PASS,  Simplify, O1_UP,  TIDY,       NOTHING),
    run(&scalarize::PASS,             Simplify, O1_UP,  TIDY,       NOTHING),
    run(&remove_dead_stores::PASS,    Simplify, O1_UP,  TIDY,       SIMPLIFIED.union(VALUES).union(LOOPS)),
    run(&dead_code::PASS,             Simplify, O2_OS,  SIMPLIFIED, NO_WASTE),
    run(&dead_code::UNREAD_STORES,    Simplify, OG_O1,  SIMPLIFIED, NO_WASTE),
    on_module(&references::DROP_INLINE_ONLY,    ALL),
    on_module(&references::DROP_UNUSED,         ALL),
    on_module(&variables::PASS,                 O1_UP),
    run(&drop_checks::LAST,           Finish,   ALL,    NOTHING,    NOTHING),
    run(&resolve_sizes::PASS,         Finish,   ALL,    NOTHING,    NOTHING),
    run(&resolve_queries::PASS,       Finish,   ALL,    TIDY,       NOTHING),
    run(&tracing::PASS,               Finish,   ALL,    NOTHING,    NOTHING).after(&tracing::DECLARE),
    run(&cheapen_calls::PASS,         Finish,   OG_UP,  TIDY,       NOTHING).after(&cheapen_calls::DECLARE),
    then(&scalarize::PASS,            Finish,   O1_UP,  TIDY,       NOTHING),
    run(&inline::recursive::PASS,     Finish,   O2,     TIDY,       NOTHING),
    run(&tabulate_switches::PASS,     Finish,   O1_UP,  TIDY,       NOTHING).after(&tabulate_switches::DECLARE),
    run(&merge_tests::PASS,           Finish,   O1_UP,  NOTHING,    NOTHING),
    run(&interchange_loops::PASS,     Finish,   O2,     NOTHING,    NOTHING),
    run(&rotate_loops::PASS,          Finish,   O1_O2,  NOTHING,    NOTHING),
    then(&merge_counters::PASS,       Finish,   O1_O2,  TIDY,       NOTHING),
    run(&unroll_loops::AS_ASKED,      Finish,   O1_UP,  TIDY,       NOTHING),
    then(&unroll_loops::AS_ASKED,     Finish,   O1_UP,  TIDY,       NOTHING),
    then(&unroll_loops::AS_ASKED,     Finish,   O1_UP,  TIDY,       NOTHING),
    then(&scalarize::PASS,            Finish,   O1_UP,  TIDY,       NOTHING),
    run(&unroll_loops::PASS,          Finish,   O2_OS,  TIDY,       NOTHING),
    then(&unroll_loops::PASS,         Finish,   O2_OS,  TIDY,       NOTHING),
    then(&scalarize::PASS,            Finish,   O2_OS,  TIDY,       NOTHING),
    then(&combine_bytes::PASS,        Finish,   O2_OS,  NOTHING,    NOTHING),
    run(&widen_counters::PASS,        Finish,   O1_UP,  TIDY,       NOTHING),
    run(&hoist_invariants::PASS,      Finish,   O1_UP,  SIMPLIFIED, MEMORY.union(PROFILE)),
    run(&promote_memory::PASS,        Finish,   O1_UP,  NOTHING,    NOTHING),
    run(&forward_loads::PASS,         Finish,   O1_UP,  NOTHING,    NOTHING),
    run(&unswitch_loops::PASS,        Finish,   O2,     NOTHING,    NOTHING),
    then(&hoist_invariants::PASS,     Finish,   O2,     TIDY,       MEMORY.union(PROFILE)),
    then(&unswitch_loops::PASS,       Finish,   O2,     NOTHING,    NOTHING),
    run(&thread_jumps::PASS,          Finish,   O1_UP,  TIDY,       NOTHING),
    run(&duplicate_tails::PASS,       Finish,   O2,     TIDY,       NOTHING),
    run(&dead_code::UNREAD_STORES,    Finish,   O1_UP,  TIDY,       NO_WASTE),
    run(&convert_ifs::PASS,           Finish,   O1_UP,  CLEAN_CFG,  NOTHING),
    run(&pin_places::PASS,            Finish,   O2,     TIDY,       NOTHING),
    run(&replace_loops::PASS,         Finish,   O2_OS,  TIDY,       NOTHING).after(&replace_loops::DECLARE),
    then(&replace_loops::PASS,        Finish,   O2_OS,  TIDY,       NOTHING),
    run(&vectorize::blocks::PASS,     Finish,   O2,     TIDY,       NOTHING),
    run(&vectorize::loops::PASS,      Finish,   O2,     TIDY,       NOTHING),
    then(&defer_totals::PASS,         Finish,   O2,     TIDY,       NOTHING),
    run(&partial_redundancies::PASS,  Finish,   O2,     SIMPLIFIED, NOTHING),
    run(&shorten_chains::PASS,        Finish,   O2_OS,  NOTHING,    SPOTLESS.union(PROFILE)),
    run(&carry_stores::PASS,          Finish,   O1_O2,  SIMPLIFIED, PROFILE),
    run(&reduce_strength::PASS,       Finish,   O1_O2,  NOTHING,    PROFILE),
    run(&repeat_bodies::PASS,         Finish,   O1_UP,  NOTHING,    NOTHING),
    run(&scalarize::EXPLAIN,          Finish,   OG_UP,  SIMPLIFIED, NOTHING),
    run(&merge_stores::PASS,          Finish,   O1_UP,  NOTHING,    PROFILE),
    run(&expand_vectors::PASS,        Finish,   ALL,    NOTHING,    NOTHING).after(&DECLARE_RUNTIME),
    run(&expand_wide::PASS,           Finish,   ALL,    NOTHING,    NOTHING).after(&DECLARE_RUNTIME),
    run(&expand_operations::PASS,     Finish,   ALL,    NOTHING,    NOTHING).after(&DECLARE_RUNTIME),
    run(&lower_switches::PASS,        Finish,   ALL,    NOTHING,    NOTHING),
    run(&split_products::PASS,        Finish,   O2,     SIMPLIFIED, SPOTLESS.union(PROFILE)),
    then(&shorten_chains::PASS,       Finish,   O2,     NOTHING,    SPOTLESS.union(PROFILE)),
    // From here on nothing is simplified, or a rule could take a frozen value for poison again.
    run(&drop_freezes::PASS,          Finish,   ALL,    NO_WASTE,   SPOTLESS.union(PROFILE)),
    run(&place_nodes::PASS,           Finish,   OG_UP,  NOTHING,    NO_WASTE),
    run(&mark_tail_calls::PASS,       Finish,   O2_OS,  CLEAN_CFG,  SPOTLESS),
    run(&prune_roots::PASS,           Finish,   ALL,    CLEAN_CFG,  NOTHING),
    run(&announce_calls::PASS,        Finish,   ALL,    NOTHING,    NOTHING).after(&announce_calls::DECLARE),
    run(&addresses::PASS,             Finish,   ALL,    NOTHING,    NOTHING).after(&addresses::DECLARE),
    run(&threads::PASS,               Finish,   ALL,    NOTHING,    NOTHING),
    run(&expand_checks::PASS,         Finish,   ALL,    NOTHING,    NOTHING),
    // Hardening is last, and nothing is tidied after it, so that no pass can weaken it.
    run(&probe_allocations::PASS,     Finish,   ALL,    NOTHING,    NOTHING),
    run(&guard_stack::PASS,           Finish,   ALL,    NOTHING,    NOTHING),
    on_module(&references::DROP_UNUSED,         OG_UP),
    on_module(&addresses::REGISTER,             ALL),
    on_module(&threads::START,                  ALL),
];

/// The tidying passes, and then the others in the order in which they first run.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    let is_first = |&(index, step): &(usize, &Step)| {
        STEPS[..index].iter().all(|earlier| earlier.name() != step.name())
    };
    STEPS.iter().enumerate().filter(is_first).map(|(_, step)| step.name())
}

pub fn find_step(name: &str) -> Result<&'static Step, Error> {
    STEPS.iter().find(|step| step.name() == name).ok_or_else(|| Error::UnknownPass(name.to_owned()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_has_a_row_for_each_pass() {
        let manual = include_str!("../../../../docs/optimizer.md");
        let first_cells = || manual.lines().filter_map(|line| line.split('|').nth(1));
        for name in super::pass_names() {
            assert!(first_cells().any(|cell| cell.contains(&format!("`{name}`"))), "{name}");
        }
    }
}
