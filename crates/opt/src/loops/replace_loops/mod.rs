//! Replaces a loop by code that does its whole work at once: fills and copies for its stores, and
//! formulas for the values that it leaves behind.
//!
//! ```text
//! loop(i = 0, s = 0): store a[i], 0;  next s is s + i     =>     memset a, 0, 4 * n;  s = n * (n - 1) / 2
//! ```

mod transfers;

use keel_ir::analysis::Cfg;
use keel_ir::{
    Block, Cursor, Edge, Flags, Function, Location, Module, Node, Op, RemarkKind, Signature, Type,
    Value,
};

use self::transfers::Transfer;
use crate::Error;
use crate::analysis::library;
use crate::analysis::loops::{CanonicalLoop, ExitTest, LoopFacts, Polynomial, Scan, ScanKind};
use crate::analysis::uses::LoopResults;
use crate::context::{Context, Growth, Pass};
use crate::edit::canonicalize_loops;
use crate::module::symbols::{self, Import, Wanted};
use crate::module::{ModuleContext, ModulePass};

pub const PASS: Pass = Pass { name: "replace-loops", run, growth: Growth::factor(64) };

pub const DECLARE: ModulePass =
    ModulePass { name: "declare-strlen", run: declare, is_required: true };

/// A larger loop does more than fill, copy and count.
const MOST_NODES: usize = 64;

fn declare(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    symbols::create(cx, |module, _, _| Vec::from_iter(strlen(module).map(Wanted::Import)));
    Ok(())
}

fn strlen(module: &Module) -> Option<Import> {
    let name = module
        .routine_names
        .get("strlen")
        .filter(|_| library::is_defined_elsewhere(module, "strlen"))?;
    Some(Import { name: name.clone(), signature: Signature::new([Type::Ptr], [Type::I64]) })
}

enum Count {
    Test(Box<ExitTest>),
    Scan(Scan),
}

/// What a value is when the loop ends.
enum Formula {
    Polynomial(Polynomial),
    Zero,
    /// A load from this address, of bytes that no earlier iteration has stored.
    Load(Polynomial),
    /// A start, plus the number of ones in an integer.
    Ones([Value; 2]),
    /// What it was at first, shifted once for each repetition.
    Shifted(Op),
}

struct Plan<'a> {
    scope: CanonicalLoop<'a>,
    /// The block that leaves the loop, and the index of its edge.
    exit: (Block, usize),
    count: Count,
    transfers: Vec<Transfer>,
    results: Vec<(Value, Formula)>,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = canonicalize_loops(function, cx);
    let plans = make_plans(function, cx, &cfg);
    let mut replacements = Vec::new();
    let mut changed = false;
    for plan in &plans {
        if cx.allows("replace a loop") {
            let cycles = plan.scope.cost(function, cx.costs).cycles;
            cx.remark(RemarkKind::Optimized, function, function[plan.exit.0].terminator, || {
                format!("replaced a loop of {cycles} cycles an iteration by {}", plan.describe())
            });
            replacements.extend(plan.carry_out(function, cx));
            changed = true;
        }
    }
    if changed {
        // One loop's result may be where the next one starts, so nothing is replaced sooner.
        replacements.into_iter().for_each(|(old, new)| function.replace(old, new));
        function.apply_replacements(Cfg::of(function).order());
    }
    changed
}

fn make_plans<'a>(function: &Function, cx: &Context<'_>, cfg: &'a Cfg) -> Vec<Plan<'a>> {
    let loops = CanonicalLoop::innermost(function, cfg).into_iter();
    let mut plans: Vec<Plan<'_>> =
        loops.filter_map(|scope| Plan::for_effects(function, cx, scope)).collect();
    if !plans.is_empty() {
        let (results, facts) = (LoopResults::compute(function, cfg), cx.loop_facts(function, cfg));
        plans.retain_mut(|plan| {
            plan.add_results(function, &facts, results.of(plan.scope.id)).is_some()
        });
    }
    plans
}

impl<'a> Plan<'a> {
    fn for_effects(
        function: &Function,
        cx: &Context<'_>,
        scope: CanonicalLoop<'a>,
    ) -> Option<Plan<'a>> {
        let exit = scope.only_choice(function)?;
        let effects: Vec<Value> =
            scope.nodes(function).filter(|&it| function[it].has_effect()).collect();
        let is_simple = |value: Value| {
            let node = &function[value];
            node.is_free()
                || node.op.is_division()
                || node.op.has_access() && node.is_plain_access()
        };
        if scope.nodes(function).count() > MOST_NODES || !scope.nodes(function).all(is_simple) {
            return None;
        }
        let facts = cx.loop_facts(function, scope.cfg);
        let count = match facts.exact_test(function, scope.id, exit.0) {
            Some(test) => Count::Test(Box::new(test.clone())),
            None => {
                Count::Scan(Scan::of(function, &facts, &scope, exit).filter(|it| pays(cx, it))?)
            }
        };
        let is_access = |value: Value| function[value].op.has_access();
        let memory_forbids = match count {
            // A store could change the text.
            Count::Scan(Scan { kind: ScanKind::Text, .. }) => !effects.is_empty(),
            // No address may depend on a count that is poison.
            Count::Scan(Scan { kind: ScanKind::Zeros { .. }, .. }) => {
                scope.nodes(function).any(is_access)
            }
            _ => false,
        };
        if memory_forbids {
            return None;
        }
        let transfers = transfers::find(function, cx, &scope, exit.0, &effects)?;
        Some(Plan { scope, exit, count, transfers, results: Vec::new() })
    }

    fn add_results(
        &mut self,
        function: &Function,
        facts: &LoopFacts,
        results: &[Value],
    ) -> Option<()> {
        for &value in results {
            let of_scan = || match self.count {
                Count::Scan(scan) if scan.ends_at_zero(value) => Some(Formula::Zero),
                Count::Scan(scan) => {
                    let ones =
                        scan.as_sum_of_digits(function, &self.scope, value).map(Formula::Ones);
                    ones.or_else(|| {
                        scan.as_shifted(function, &self.scope, value).map(Formula::Shifted)
                    })
                }
                Count::Test(_) => None,
            };
            let polynomial = Polynomial::of(function, facts, &self.scope, value);
            let of_load = || {
                let is_copied =
                    |it: Value| function[it].op == Op::Store && function[it].arg(1) == value;
                let is_unchanged = self.transfers.is_empty()
                    || self.exit.0 == self.scope.latch && self.scope.nodes(function).any(is_copied);
                let address = (function[value].op == Op::Load && is_unchanged)
                    .then(|| function[value].arg(0))?;
                Polynomial::of(function, facts, &self.scope, address).map(Formula::Load)
            };
            let formula = polynomial.map(Formula::Polynomial).or_else(of_scan).or_else(of_load)?;
            self.results.push((value, formula));
        }
        Some(())
    }

    fn describe(&self) -> String {
        let count = match self.count {
            Count::Scan(Scan { kind: ScanKind::Text, .. }) => Some("strlen"),
            Count::Scan(_) => Some("a count of bits"),
            Count::Test(_) => None,
        };
        let formulas = (count.is_none() && !self.results.is_empty()).then_some("formulas");
        let parts: Vec<&str> = count
            .into_iter()
            .chain(self.transfers.iter().map(Transfer::name))
            .chain(formulas)
            .collect();
        if parts.is_empty() { "nothing".to_owned() } else { parts.join(" and ") }
    }

    /// Leads the preheader to the exit, and gives what stands for each result.
    fn carry_out(&self, function: &mut Function, cx: &Context<'_>) -> Vec<(Value, Value)> {
        let (scope, (block, exit)) = (&self.scope, self.exit);
        let location = function.location(function[block].terminator).detached();
        let cursor = &mut Cursor::new(function, scope.preheader, location);
        let repeats = match &self.count {
            Count::Test(test) => test.compute_repeats(cursor, scope),
            Count::Scan(scan) if scan.kind == ScanKind::Text => {
                measure_text(cursor, cx, scope, scan.tested)
            }
            Count::Scan(scan) => scan.compute_repeats(cursor, scope),
        };
        let compute = |(value, formula): &(Value, Formula)| {
            let ty = cursor.ty(*value);
            let last = match *formula {
                Formula::Polynomial(polynomial) => polynomial.at(cursor, scope, repeats),
                Formula::Zero => cursor.int(ty, 0),
                Formula::Load(address) => {
                    let (address, access) =
                        (address.at(cursor, scope, repeats), cursor.function[*value].access());
                    cursor.load(ty, address, access)
                }
                Formula::Shifted(op) => {
                    let (first, count) =
                        (scope.first(cursor, *value), cursor.resize(ty, repeats, false));
                    cursor.binary(op, first, count)
                }
                Formula::Ones([start, digits]) => {
                    let ones = cursor.unary(Op::PopCount, digits);
                    let ones = cursor.resize(ty, ones, false);
                    cursor.binary(Op::Add, start, ones)
                }
            };
            (*value, last)
        };
        let replacements = self.results.iter().map(compute).collect();
        self.transfers.iter().for_each(|transfer| transfer.emit(cursor, scope, repeats));
        let is_endless = match self.count {
            Count::Scan(scan) => scan.compute_is_endless(cursor, scope),
            Count::Test(_) => None,
        };
        function[scope.preheader].edges[0] = function[block].edges[exit].clone().weighted(0);
        if let Some(condition) = is_endless.filter(|_| !function[scope.header()].must_progress) {
            spin_if(function, scope.preheader, condition, location);
        }
        replacements
    }
}

/// Makes a block's jump the alternative to a loop that never ends.
fn spin_if(function: &mut Function, block: Block, condition: Value, location: Location) {
    let spin = function.add_block();
    function.terminate(spin, Node::new(Op::Jump, Type::Void, &[]), [Edge::to(spin)], location);
    let onward = function[block].edges[0].clone();
    let edges = [Edge::to(spin).weighted(Edge::UNLIKELY), onward.weighted(Edge::LIKELY)];
    function.terminate(block, Node::new(Op::Branch, Type::Void, &[condition]), edges, location);
}

fn pays(cx: &Context<'_>, scan: &Scan) -> bool {
    match scan.kind {
        ScanKind::Text => {
            strlen(cx.module).is_some_and(|it| cx.shared.created.import(&it).is_some())
        }
        _ => !cx.optimizes_for_size() || cx.target.counts_ones(cx.features),
    }
}

fn measure_text(
    cursor: &mut Cursor<'_>,
    cx: &Context<'_>,
    scope: &CanonicalLoop<'_>,
    load: Value,
) -> Value {
    let import = strlen(cx.module).and_then(|it| cx.shared.created.import(&it));
    let (symbol, signature) = import.expect("the plan has checked");
    let load = cursor.function[load];
    let base = scope.first(cursor, load.arg(0));
    let (text, callee) =
        (cursor.offset(base, load.offset().into()), cursor.function.symbol_address(symbol));
    cursor.call(cx.module, signature, callee, &[text], Flags::NO_WRITE | Flags::WILL_RETURN)[0]
}
