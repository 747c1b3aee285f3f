//! Puts a file's counts into a module: as the weights of edges, and as each function's [`Profile`].

use keel_ir::{Block, Edge, EntityRef, Function, Linkage, Module, Profile, Symbol};

use super::file::{self, Counts, FunctionCounts, Unreadable};
use super::values::{self, Observed};
use super::{Plan, graph, id_of, is_in_counted_file, plans};
use crate::edit::weights;
use crate::instrument::counters::graph::Site;

/// Code is hot if it ran at least once for so many runs of the program's busiest counter.
const HOT_SHARE: u32 = 10_000;

pub struct Use<'a> {
    /// For messages.
    pub file_name: &'a str,
    /// `None` if there is no such file.
    pub contents: Option<&'a [u8]>,
    /// What the training did not run may still be run much.
    pub is_partial: bool,
    pub uses_values: bool,
    /// Whether the functions of a source file were counted.
    pub is_counted: &'a dyn Fn(&str) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Missing,
    Mismatch,
}

/// Why a function, or else the whole module, is left without a profile.
pub struct Complaint {
    pub fault: Fault,
    pub function: Option<Symbol>,
    pub message: String,
}

pub fn apply(module: &mut Module, options: &Use<'_>) -> Vec<Complaint> {
    let mut plans = plans(module);
    plans.retain(|plan| is_in_counted_file(module, plan.symbol, options.is_counted));
    if plans.is_empty() {
        return Vec::new();
    }
    match read(options) {
        Ok(counts) => {
            plans.iter().filter_map(|plan| apply_to(module, plan, &counts, options).err()).collect()
        }
        Err(complaint) => vec![complaint],
    }
}

fn read(options: &Use<'_>) -> Result<Counts, Complaint> {
    let complaint = |fault, what: &dyn std::fmt::Display| {
        let message = format!("the profile '{}' {what}", options.file_name);
        Complaint { fault, function: None, message }
    };
    let bytes = options.contents.ok_or_else(|| complaint(Fault::Missing, &"does not exist"))?;
    file::read(bytes).map_err(|why| match why {
        Unreadable::Foreign => complaint(Fault::Missing, &why),
        _ => complaint(Fault::Mismatch, &why),
    })
}

fn apply_to(
    module: &mut Module,
    plan: &Plan,
    counts: &Counts,
    options: &Use<'_>,
) -> Result<(), Complaint> {
    let own = counts_for(module, plan, counts, options.file_name)?;
    let has_run = own.arcs.iter().any(|&count| count > 0);
    // The calls of a body that is only for inlining may all have gone to the real one.
    if !has_run
        && (options.is_partial || module.symbols[plan.symbol].linkage == Linkage::InlineOnly)
    {
        return Ok(());
    }
    let hot_count = u64::from(counts.sum_of_highest / HOT_SHARE).max(u64::from(counts.runs) + 1);
    let mut profile = Profile::new(0, hot_count);
    profile.id = id_of(module, plan.symbol);
    if has_run {
        let function = module.functions[plan.symbol].as_mut().expect("it has a plan");
        let flow = Flow::of(function, plan, own);
        // A child process starts in the middle of a function.
        profile.calls = flow.calls.max(1);
        profile.peak = flow.blocks.iter().copied().fold(profile.calls, u64::max);
        flow.weigh(function, options.is_partial);
        if options.uses_values {
            values::specialize(function, &flow.hot_sites(function, plan, own, hot_count));
        }
    }
    module.symbols[plan.symbol].attributes.profile = Some(profile);
    Ok(())
}

fn counts_for<'c>(
    module: &Module,
    plan: &Plan,
    counts: &'c Counts,
    file: &str,
) -> Result<&'c FunctionCounts, Complaint> {
    let name = module.symbols[plan.symbol].name();
    let (fault, message) = match counts.functions.get(&plan.key.name) {
        Some(own) if own.key == plan.key && own.arc_count == plan.graph.counted_arcs().count() => {
            return Ok(own);
        }
        Some(_) => {
            (Fault::Mismatch, format!("'{name}' has changed since the profile '{file}' was made"))
        }
        None => (Fault::Missing, format!("the profile '{file}' has no counts for '{name}'")),
    };
    Err(Complaint { fault, function: Some(plan.symbol), message })
}

/// How often the parts of a function ran.
struct Flow {
    calls: u64,
    blocks: Vec<u64>,
    /// By block.
    edges: Vec<Vec<u64>>,
}

impl Flow {
    fn of(function: &Function, plan: &Plan, own: &FunctionCounts) -> Flow {
        let (blocks, edges) =
            (vec![0; function.block_count()], vec![Vec::new(); function.block_count()]);
        let mut flow = Flow { calls: 0, blocks, edges };
        for (arc, count) in plan.graph.arcs.iter().zip(graph::solve(&plan.graph, &own.arcs)) {
            // A negative count is the trace of counts that were lost, and not of an edge that is never taken.
            let count = u64::try_from(count).unwrap_or(1);
            let target = match arc.sites.first() {
                Some(Site::Start) => {
                    flow.calls = count;
                    Block::ENTRY
                }
                Some(&Site::Edge(block, index)) => {
                    flow.edges[block.index()].push(count);
                    function[block].edges[index].target
                }
                Some(Site::End(_)) | None => continue,
            };
            flow.blocks[target.index()] = flow.blocks[target.index()].saturating_add(count);
        }
        flow
    }

    /// A block that was never left keeps what its author expects of it.
    fn weigh(&self, function: &mut Function, is_partial: bool) {
        for (block, counts) in function.all_blocks().zip(&self.edges) {
            if counts.len() > 1 && counts.iter().any(|&count| count > 0) {
                weights::set_counts(&mut function[block].edges, counts);
                let least = Edge::UNLIKELY + u32::from(is_partial);
                function[block].edges.iter_mut().for_each(|it| it.weight = it.weight.max(least));
            }
        }
    }

    fn hot_sites(
        &self,
        function: &Function,
        plan: &Plan,
        own: &FunctionCounts,
        hot_count: u64,
    ) -> Vec<Observed> {
        let observed = plan.watched.iter().zip(&own.values).map(|(&node, &commonest)| Observed {
            node,
            runs: self.blocks[function.block_of(node).index()],
            commonest,
        });
        observed.filter(|it| it.runs >= hot_count).collect()
    }
}
