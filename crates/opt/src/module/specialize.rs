//! Gives the calls that pass the same constants a copy of their callee, if that saves enough in it.
//!
//! ```text
//! call sort(a, @by_name);  call sort(b, @by_age)     =>     call sort.constprop.0(a, @by_name);  call sort.constprop.1(b, @by_age)
//! ```
//!
//! This serves the callees that are too large to inline, or recursive.

use std::collections::BTreeMap;

use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::{
    Block, Flags, Function, Inlining, Linkage, Module, Node, Op, Param, Profile, Remark,
    RemarkKind, Symbol, SymbolKind, Value, Visibility,
};

use super::inline::{DEFAULT_LIMIT, LEAST_BENEFIT_PER_SIZE};
use super::{ModuleContext, ModulePass, arguments, references, summary};
use crate::analysis::folding::{Folding, Known, Savings};
use crate::{Error, Level};

pub const PASS: ModulePass = ModulePass { name: "specialize", run, is_required: false };

/// By the number of its values. A larger callee is not even costed.
const MOST_VALUES: usize = 1200;
/// The different constants that are tried for one callee.
const MOST_TRIALS: usize = 8;
/// The constants must save one part in this many of the callee's cycles.
const LEAST_SHARE: f32 = 8.0;
/// A call of a recursive function is taken to run its body this often.
const RECURSIONS: f32 = 4.0;
/// A callback that becomes a direct call is mostly inlined, which saves more than the call.
const CALLBACK_FACTOR: f32 = 3.0;
/// The copies may add one part in this many to the module's values, or else the slack.
const GROWTH_SHARE: usize = 16;
const SLACK: usize = 1000;

/// Constant arguments, each with its index.
type Constants = Vec<(usize, Node)>;

#[derive(Clone, Copy)]
struct Call {
    caller: Symbol,
    value: Value,
    /// How often it ran, if that was measured.
    count: Option<u64>,
}

/// The calls of one callee with the same constants.
struct Group {
    constants: Constants,
    calls: Vec<Call>,
}

impl Group {
    fn count(&self) -> Option<u64> {
        self.calls.iter().try_fold(0, |sum: u64, call| Some(sum.saturating_add(call.count?)))
    }
}

fn run(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    let values: usize = cx.module.defined_functions().map(Function::value_count).sum();
    let mut has_copied = false;
    let mut budget = (values / GROWTH_SHARE).max(SLACK);
    for (callee, calls) in calls_with_constants(cx) {
        let body = cx.module.function(callee).expect("only such are listed");
        let Some(estimator) = Estimator::of(cx, body) else { continue };
        let groups = estimator.group(&calls);
        let verdicts: Vec<Verdict> =
            groups.iter().map(|group| estimator.judge(&group.constants)).collect();
        let values = body.value_count();
        let profile = cx.module.symbols[callee].attributes.profile;
        let pays = |(group, verdict): &(&Group, Verdict)| verdict.pays(profile.zip(group.count()));
        for (group, verdict) in groups.iter().zip(verdicts).filter(pays) {
            let is_affordable = values <= budget;
            if cx.shared.options.remarks {
                cx.remarks.push(verdict.remark(cx.module, callee, group, is_affordable));
            }
            if is_affordable {
                (budget, has_copied) = (budget - values, true);
                specialize(cx.module, callee, group);
            }
        }
    }
    if has_copied { (references::DROP_UNUSED.run)(cx) } else { Ok(()) }
}

fn is_constant(node: &Node) -> bool {
    matches!(node.op, Op::Constant | Op::SymbolAddress)
}

fn calls_with_constants(cx: &ModuleContext<'_>) -> BTreeMap<Symbol, Vec<Call>> {
    let (module, mut calls) = (&*cx.module, BTreeMap::<Symbol, Vec<Call>>::new());
    let is_for_speed = |it: &Function| {
        cx.shared.options_of(&module.symbols[it.symbol].attributes).level == Level::Speed
    };
    for caller in module.defined_functions().filter(|it| is_for_speed(it)) {
        let mut frequencies = None;
        for value in caller.all_values().filter(|&it| caller[it].op == Op::Call) {
            let Some(body) = caller.direct_callee(value).and_then(|it| module.function(it)) else {
                continue;
            };
            let is_wanted = body.symbol != caller.symbol
                && body.value_count() <= MOST_VALUES
                && caller[value].signature() == body.signature
                && !caller[value].flags().intersects(Flags::COLD | Flags::NO_RETURN)
                && caller.operands(value)[1..].iter().any(|&it| is_constant(&caller[it]))
                && is_for_speed(body);
            let mut count = |profile: Profile| {
                let frequencies =
                    frequencies.get_or_insert_with(|| Cfg::of(caller).frequencies(caller));
                profile.count(frequencies.block(caller.block_of(value))).round() as u64
            };
            let profile = module.symbols[caller.symbol].attributes.profile.filter(|_| is_wanted);
            let count = profile.map(&mut count);
            if is_wanted && count != Some(0) {
                calls.entry(body.symbol).or_default().push(Call {
                    caller: caller.symbol,
                    value,
                    count,
                });
            }
        }
    }
    calls
}

fn recursive_calls(body: &Function) -> impl Iterator<Item = Value> {
    body.all_values()
        .filter(|&it| body[it].op == Op::Call && body.direct_callee(it) == Some(body.symbol))
}

struct Estimator<'a> {
    cx: &'a ModuleContext<'a>,
    body: &'a Function,
    cfg: Cfg,
    frequencies: Frequencies,
    cycles: f32,
    size: u32,
    is_recursive: bool,
}

#[derive(Clone, Copy)]
struct Verdict {
    savings: Savings,
    cycles: f32,
    benefit: f32,
    /// Of the copy.
    size: u32,
}

impl<'a> Estimator<'a> {
    fn of(cx: &'a ModuleContext<'a>, body: &'a Function) -> Option<Estimator<'a>> {
        let (data, costs) = (&cx.module.symbols[body.symbol], &cx.shared.target.costs);
        let may_copy = data.attributes.inlining != Inlining::Always
            && !data.attributes.no_copies
            && data.linkage != Linkage::InlineOnly
            && data.section.is_none()
            && !cx.module.is_interposable(body.symbol)
            && body.asms.is_empty()
            && body.labels.is_empty()
            && summary::obstacle(body).is_none();
        let cfg = may_copy.then(|| Cfg::of(body))?;
        let is_recursive = recursive_calls(body).next().is_some();
        if !is_recursive && cfg.loops().count() == 0 {
            return None;
        }
        let size = costs.function_size(body, &cfg);
        if size <= DEFAULT_LIMIT && !is_recursive && data.attributes.inlining != Inlining::Never {
            return None;
        }
        let frequencies = cfg.frequencies(body);
        let cycles = cfg
            .order()
            .iter()
            .map(|&it| costs.block(body, it).cycles as f32 * frequencies.block(it))
            .sum();
        Some(Estimator { cx, body, cfg, frequencies, cycles, size, is_recursive })
    }

    /// Whether a parameter stays the same at every depth of recursion.
    fn is_passed_on(&self, index: usize) -> bool {
        let param = self.body[Block::ENTRY].params[index];
        !self.is_recursive
            || recursive_calls(self.body)
                .all(|call| self.body.operands(call).get(1 + index) == Some(&param))
    }

    /// By those of the calls' constants that make a difference.
    fn group(&self, calls: &[Call]) -> Vec<Group> {
        let (mut tried, mut groups) = (Vec::<((usize, Node), bool)>::new(), Vec::<Group>::new());
        let params = &self.cx.module.signature(self.body.signature).params;
        for &call in calls {
            let caller = self.cx.module.function(call.caller).expect("it has a call");
            let arguments =
                caller.operands(call.value)[1..].iter().map(|&it| caller[it]).enumerate();
            let mut matters = |constant: &(usize, Node)| {
                if tried.len() < MOST_TRIALS && tried.iter().all(|(it, _)| it != constant) {
                    let saved = self.judge(&[*constant]).savings.cycles;
                    tried.push((*constant, saved * LEAST_SHARE * 2.0 >= self.cycles));
                }
                tried.contains(&(*constant, true))
            };
            let is_usable = |(index, node): &(usize, Node)| {
                is_constant(node)
                    && matches!(params[*index], Param::Scalar(_))
                    && self.is_passed_on(*index)
            };
            let constants: Constants =
                arguments.filter(is_usable).filter(|it| matters(it)).collect();
            match groups.iter().position(|group| group.constants == constants) {
                Some(index) => groups[index].calls.push(call),
                None if constants.is_empty() || groups.len() == MOST_TRIALS => {}
                None => groups.push(Group { constants, calls: vec![call] }),
            }
        }
        groups
    }

    fn judge(&self, constants: &[(usize, Node)]) -> Verdict {
        let mut folding = Folding::new(self.body, &self.cx.shared.target.costs);
        for (index, node) in constants {
            if let Some(known) = Known::of_leaf(self.cx.module, node) {
                folding.assume(self.body[Block::ENTRY].params[*index], known);
            }
        }
        let mut savings = folding
            .savings(self.cfg.order().iter().copied(), |block| self.frequencies.block(block));
        let is_callback = |(_, node): &(usize, Node)| {
            Known::of_leaf(self.cx.module, node) == Some(Known::Address { is_function: true })
        };
        if constants.iter().any(is_callback) {
            savings.cycles = (savings.cycles * CALLBACK_FACTOR).min(self.cycles);
        }
        let benefit = savings.cycles * if self.is_recursive { RECURSIONS } else { 1.0 };
        Verdict {
            savings,
            cycles: self.cycles,
            benefit,
            size: self.size.saturating_sub(savings.size),
        }
    }
}

impl Verdict {
    /// `measured` has the callee's profile, and how often the calls ran.
    fn pays(&self, measured: Option<(Profile, u64)>) -> bool {
        let heat = measured.map_or(1.0, |(profile, count)| count as f32 / profile.hot_count as f32);
        self.savings.cycles * LEAST_SHARE >= self.cycles
            && self.benefit * heat >= LEAST_BENEFIT_PER_SIZE * self.size as f32
    }

    fn remark(&self, module: &Module, callee: Symbol, group: &Group, is_made: bool) -> Remark {
        let Call { caller, value, .. } = group.calls[0];
        let position = module.function(caller).and_then(|it| it.location(value).position.expand());
        let (kind, verb) = match is_made {
            true => (RemarkKind::Optimized, "made"),
            false => (RemarkKind::Missed, "the budget is spent for"),
        };
        let message = format!(
            "{verb} a copy of '{}' for the constants of {} calls: it has size {}, and they save {:.1} of {:.1} cycles",
            module.symbols[callee].name(),
            group.calls.len(),
            self.size,
            self.savings.cycles,
            self.cycles
        );
        Remark::new(kind, PASS.name, caller, position, message)
    }
}

fn specialize(module: &mut Module, callee: Symbol, group: &Group) {
    let mut names =
        (0..).map(|number| format!("{}.constprop.{number}", module.symbols[callee].name()));
    let name = names.find(|name| module.lookup(name).is_none()).expect("some number is free");
    let copy = module.declare(&name, SymbolKind::Function);
    let original = module.symbols[callee].clone();
    let data = &mut module.symbols[copy];
    (data.linkage, data.visibility) = (Linkage::Internal, Visibility::default());
    (data.attributes, data.position) = (original.attributes, original.position);
    // A recursive callee's count includes its own calls, of which the copy gets an unknown part.
    if let Some((profile, count)) = data.attributes.profile.as_mut().zip(group.count())
        && module.functions[callee].as_ref().is_some_and(|it| recursive_calls(it).next().is_none())
    {
        profile.calls = count;
    }
    if let Some(debug) = &mut module.debug {
        debug.functions[copy] = debug.functions[callee].clone();
    }
    let mut body = module.function(callee).expect("it was judged").clone();
    for call in recursive_calls(&body)
        .filter(|&it| body[it].signature() == body.signature)
        .collect::<Vec<_>>()
    {
        redirect(&mut body, call, copy);
    }
    for &(index, node) in &group.constants {
        let constant = body.leaf(node);
        arguments::pin(&mut body, index, constant);
    }
    body.apply_replacements(Cfg::of(&body).order());
    body.symbol = copy;
    module.define_function(body);
    for call in &group.calls {
        redirect(module.functions[call.caller].as_mut().expect("it has a call"), call.value, copy);
    }
}

fn redirect(caller: &mut Function, call: Value, callee: Symbol) {
    caller.operands_mut(call)[0] = caller.symbol_address(callee);
}
