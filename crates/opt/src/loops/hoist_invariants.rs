//! The upward half of code motion: moves what a loop does not change to before the loop, as long
//! as registers last to hold the results.
//!
//! ```text
//! loop: n = load p;  m = mul n, 3;  ...     =>     n = load p;  m = mul n, 3;  loop: ...
//! ```

use std::rc::Rc;

use keel_ir::analysis::{Cfg, Frequencies, Loop};
use keel_ir::{Block, EntityRef, Flags, Function, Op, RemarkKind, Type, Value};

use crate::analysis::memory::address;
use crate::analysis::memory::alias::Oracle;
use crate::analysis::memory::stretch::Stretch;
use crate::analysis::{calls, uses};
use crate::context::{Context, Growth, Pass};
use crate::edit::canonicalize_loops;

pub const PASS: Pass = Pass { name: "hoist-invariants", run, growth: Growth::NONE };

/// A node moves only out of a block that runs this many times as often as the preheader.
const LEAST_GAIN: f32 = 2.0;
/// Registers that are left for the loop's own temporaries.
const SCRATCH_REGISTERS: i32 = 3;
/// About one integer register in this many survives a call.
const PRESERVED_SHARE: i32 = 3;
/// In a loop with more writes than this, loads stay.
const MOST_WRITES: usize = 64;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = canonicalize_loops(function, cx);
    if cfg.loops().count() == 0 {
        return false;
    }
    let oracle = cx.oracle(function, &cfg);
    let (frequencies, counted) =
        (cx.frequencies(function, &cfg), vec![None; function.value_count()]);
    let mut hoister =
        Hoister { function, cx, cfg: &cfg, frequencies, oracle, counted, changed: false };
    cfg.loops().all().for_each(|id| hoister.hoist_from(id));
    hoister.changed
}

struct Hoister<'a, 'cx> {
    function: &'a mut Function,
    cx: &'a mut Context<'cx>,
    cfg: &'a Cfg,
    frequencies: Rc<Frequencies>,
    oracle: Rc<Oracle<'cx>>,
    /// The last loop for whose pressure each value was counted.
    counted: Vec<Option<Loop>>,
    changed: bool,
}

/// What is known of the loop at hand.
struct Site {
    id: Loop,
    preheader: Block,
    /// Integer and floating-point registers to spare.
    spare: [i32; 2],
    /// `None` if there are too many to check.
    writes: Option<Stretch>,
    /// Whether the point reached so far is sure to be reached once the loop is entered.
    is_certain: bool,
}

impl Hoister<'_, '_> {
    fn hoist_from(&mut self, id: Loop) {
        let Some(preheader) = self.cfg.preheader(id) else { return };
        let blocks = self.cfg.loops().blocks(id);
        let writes = Stretch::of_blocks(self.function, &self.oracle, blocks, MOST_WRITES, |link| {
            !link.effect.only_reads()
        });
        let mut site =
            Site { id, preheader, spare: self.spare_registers(id), writes, is_certain: true };
        let last_certain = self.last_certain_block(id);
        for &block in blocks {
            let is_own = self.cfg.loops().loop_of(block) == Some(id);
            site.is_certain &= is_own;
            if is_own
                && self.frequencies.block(block) >= LEAST_GAIN * self.frequencies.block(preheader)
            {
                let always_runs = self.cfg.dominators().dominates(block, last_certain);
                let mut nodes = std::mem::take(&mut self.function[block].nodes);
                nodes.retain(|&value| !self.try_hoist(&mut site, value, always_runs));
                self.function[block].nodes = nodes;
            } else {
                site.is_certain &=
                    self.function[block].nodes.iter().all(|&value| self.comes_back(value));
            }
        }
    }

    /// The lowest block that every iteration runs before it leaves the loop or starts again.
    fn last_certain_block(&self, id: Loop) -> Block {
        let header = self.cfg.loops().header(id);
        let ends_iteration = |block: &Block| {
            self.function
                .successors(*block)
                .any(|next| next == header || !self.cfg.loops().contains(id, next))
        };
        let ends = self.cfg.loops().blocks(id).iter().copied().filter(ends_iteration);
        ends.reduce(|a, b| self.cfg.dominators().common(a, b)).unwrap_or(header)
    }

    fn comes_back(&self, value: Value) -> bool {
        !self.function[value].may_not_return()
    }

    /// The registers that the loop's parameters, and the outer values that it uses, leave free.
    fn spare_registers(&mut self, id: Loop) -> [i32; 2] {
        let (function, header) = (&*self.function, self.cfg.loops().header(id));
        let mut spare = [self.cx.target.int_registers, self.cx.target.float_registers]
            .map(|count| count as i32 - SCRATCH_REGISTERS);
        let is_hot = |block: &&Block| {
            self.frequencies.block(**block) * LEAST_GAIN * LEAST_GAIN
                >= self.frequencies.block(header)
        };
        let hot_blocks = self.cfg.loops().blocks(id).iter().filter(is_hot);
        if hot_blocks
            .clone()
            .flat_map(|&block| &function[block].nodes)
            .any(|&value| function[value].op == Op::Call)
        {
            spare = [self.cx.target.int_registers as i32 / PRESERVED_SHARE + 1, 0];
        }
        function[header].params.iter().for_each(|&param| spare[class(function.ty(param))] -= 1);
        for &block in hot_blocks {
            uses::for_each_use(function, block, |used| {
                let is_outer = !function[used].is_leaf()
                    && !self.cfg.loops().contains(id, function.block_of(used));
                if is_outer && self.counted[used.index()].replace(id) != Some(id) {
                    spare[class(function.ty(used))] -= 1;
                }
            });
        }
        spare
    }

    fn try_hoist(&mut self, site: &mut Site, value: Value, always_runs: bool) -> bool {
        site.is_certain &= self.comes_back(value);
        let node = self.function[value];
        let is_outside =
            |arg: &Value| !self.cfg.loops().contains(site.id, self.function.block_of(*arg));
        if !self.function.operands(value).iter().all(is_outside)
            || !self.may_move(site, value, always_runs && site.is_certain)
        {
            return false;
        }
        // An operand that was hoisted for this node's sake gives its register back.
        let freed = node.args().iter().any(|&arg| {
            self.function.block_of(arg) == site.preheader
                && self.counted[arg.index()] != Some(site.id)
        });
        let cost = self.cx.costs.node(&node);
        let beats_reload = cost.cycles >= self.cx.costs.operation(Op::Load, Type::I64).cycles;
        let is_free = freed || cost.cycles == 0;
        if !is_free && !beats_reload && site.spare[class(node.ty)] <= 0 {
            self.cx.remark(RemarkKind::Missed, self.function, value, || {
                format!("left an invariant '{}' of {} cycles in its loop: no register is free to hold it", node.op.name(), cost.cycles)
            });
            return false;
        }
        if !self.cx.allows("hoist a node") {
            return false;
        }
        self.cx.remark(RemarkKind::Optimized, self.function, value, || {
            format!("moved a '{}' of {} cycles out of its loop", node.op.name(), cost.cycles)
        });
        site.spare[class(node.ty)] -= i32::from(!is_free);
        self.function.set_block_of(value, site.preheader);
        self.function.detach(value);
        self.changed = true;
        self.function[site.preheader].nodes.push(value);
        true
    }

    fn may_move(&self, site: &Site, value: Value, is_sure_to_run: bool) -> bool {
        let node = &self.function[value];
        match node.op {
            // A comparison is free beside its branch, and dear as a value.
            op if op.is_comparison() => false,
            op if op.is_division() => is_sure_to_run,
            Op::Call => {
                let is_unchanged = node.flags().contains(Flags::NO_READ)
                    || site.writes.as_ref().is_some_and(|writes| {
                        !writes.may_change_call(&self.oracle, self.function, value)
                    });
                is_sure_to_run && is_unchanged && calls::is_plain_query(self.function, value)
            }
            Op::Load if node.is_plain_access() => {
                let place = self.oracle.accessed_place(self.function, value);
                let is_unchanged = |writes: &Stretch| !writes.may_change(&self.oracle, &place);
                (is_sure_to_run || address::is_safe_to_access(self.cx, self.function, value))
                    && site.writes.as_ref().is_some_and(is_unchanged)
            }
            _ => node.is_speculable() || node.is_free() && is_sure_to_run,
        }
    }
}

fn class(ty: Type) -> usize {
    usize::from(ty.is_in_float_register())
}
