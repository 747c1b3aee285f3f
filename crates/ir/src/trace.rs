//! What became of each function, step by step, as data for tools. None of it exists unless asked for.

use crate::{Function, Location, Position, Symbol};

/// One function on its way through the compiler.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trace {
    pub function: Symbol,
    /// Every line of IR that any step shows.
    pub lines: Vec<Line>,
    /// The function as it came, and after each pass that changed it.
    pub steps: Vec<Step>,
    /// The last step's estimated size, in instructions.
    pub size: u32,
    /// `None` if the function was dropped, or no code was generated.
    pub code: Option<Code>,
}

/// A line of IR or of assembly.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Line {
    pub text: String,
    /// Its place in the source, and then those of the inlined calls that brought it here, from the inside out.
    pub places: Vec<Position>,
    /// If it is the heading of a block of IR: that block's number.
    pub block: Option<u32>,
    /// Of a terminator: the numbers of its successors.
    pub successors: Vec<u32>,
    /// If it is in the last step: its estimated cycles, times how often it runs in one call.
    pub cycles: f32,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The name of a pass, or [`Step::INPUT`] or [`Step::RENUMBERING`].
    pub pass: &'static str,
    /// Indices into [`Trace::lines`]. A line that has not changed keeps its index.
    pub lines: Vec<u32>,
}

impl Step {
    pub const INPUT: &str = "input";
    /// Gives values and blocks new numbers, and changes nothing else.
    pub const RENUMBERING: &str = "renumber";
}

/// What code generation made of a function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Code {
    pub assembly: Vec<Line>,
    /// For the hottest blocks: before register allocation, and after it.
    pub schedules: Vec<Schedule>,
    /// The instructions that write spill slots, and those that read them.
    pub spills: [Count; 2],
}

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Count {
    pub instructions: u32,
    /// How many of them run in one call, by estimate.
    pub runs: f32,
}

/// A stretch of a block that ends in a call, a barrier or the terminator.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Schedule {
    /// The number of a block of machine instructions.
    pub block: u32,
    pub frequency: f32,
    pub is_allocated: bool,
    /// How many registers there are for integers, and for floats.
    pub registers: [u32; 2],
    /// In the order that they had before scheduling.
    pub instructions: Vec<Scheduled>,
    /// That order, and the one that they were given.
    pub orders: [Vec<Issue>; 2],
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scheduled {
    pub line: Line,
    /// The cycles until its result can be used.
    pub latency: u32,
    /// Whether it is on the longest chain of latencies.
    pub is_critical: bool,
    /// Whether it reads or writes a spill slot.
    pub is_spill: bool,
}

/// When one instruction starts, on the target's machine model.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Issue {
    /// An index into [`Schedule::instructions`].
    pub instruction: u32,
    pub cycle: u32,
    /// Before allocation: how many of the region's integers and floats are live after it.
    pub live: [u32; 2],
}

impl Function {
    /// A line of a trace that shows something at this place in the function.
    pub fn trace_line(&self, text: String, location: Location) -> Line {
        let places = location.position.expand().into_iter().chain(self.inlined_calls(location));
        Line { text, places: places.collect(), ..Line::default() }
    }

    /// The places of the calls that were inlined to bring a node here, from the inside out.
    pub fn inlined_calls(&self, location: Location) -> impl Iterator<Item = Position> {
        let call =
            |location: &Location| location.inlined_at.map(|site| self.inline_sites[site].call);
        std::iter::successors(call(&location), call).filter_map(|call| call.position.expand())
    }
}
