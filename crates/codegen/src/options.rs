//! The switches of code generation.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// How one function is to be compiled: what follows from the other options, and the switches.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Without it, blocks and instructions keep their order and allocation is quick.
    pub optimize: bool,
    /// No padding for alignment, and no copies of blocks.
    pub optimize_size: bool,
    /// Run the allocation checker.
    pub verify: bool,
    /// Also give each function as text.
    pub assembly: bool,
    /// Give each function's [`Code`](keel_ir::trace::Code); this takes `assembly`.
    pub trace: bool,
    /// Touch each page of a large frame in turn.
    pub probe_stack: bool,
    /// A sanitizer names a place by its return address, so no two may share their code.
    pub keeps_places_apart: bool,
    pub switches: Switches,
}

/// The switches of code generation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Switches {
    /// The processor to schedule for. A name that the target does not know means a generic one.
    pub cpu: Option<String>,
    pub frame_pointer: bool,
    /// A function that calls nothing may use memory below the stack pointer.
    pub red_zone: bool,
    /// On x86-64: callers may align the stack to only eight bytes.
    pub realign_stack: bool,
    /// Call other modules through the procedure linkage table, not through the offset table.
    pub plt: bool,
    /// On x86-64: mark each place that an indirect jump or call may reach, and say in the object
    /// that the processor may refuse all others.
    pub mark_branch_targets: bool,
    /// On x86-64: say in the object that the processor may check returns against a shadow stack.
    pub shadow_stack: bool,
    /// On AArch64: the same as `mark_branch_targets`, for branch target identification.
    pub identify_branch_targets: bool,
    /// On AArch64: which functions sign their return address, and check it before they return.
    pub sign_returns: ReturnSigning,
    /// On x86-64 and AArch64: what functions clear as they return.
    pub zeroing: keel_ir::Zeroing,
    /// Whether a shared library finds thread-local data through descriptors, or by calling
    /// `__tls_get_addr`. By default only AArch64 does the first, and SPARC never does.
    pub tls_descriptors: Option<bool>,
    /// Any product and sum may become one instruction that rounds once, where FMA is on; and not
    /// only those whose nodes allow it.
    pub contract_floats: bool,
    /// Schedule before register allocation, when optimizing.
    pub schedule_before: bool,
    /// Schedule after register allocation, when optimizing.
    pub schedule_after: bool,
    /// Schedule with this selector, in place of those that the target prefers.
    pub selector: Option<SelectorKind>,
    /// Dump the machine IR after selection and as it is emitted.
    pub dump_machine: bool,
    /// Dump each instruction's delay, earliest time and issue cycle.
    pub dump_schedule: bool,
}

impl Default for Switches {
    fn default() -> Self {
        Self {
            cpu: None,
            frame_pointer: false,
            red_zone: true,
            realign_stack: false,
            plt: true,
            mark_branch_targets: false,
            shadow_stack: false,
            identify_branch_targets: false,
            sign_returns: ReturnSigning::Never,
            zeroing: keel_ir::Zeroing::Nothing,
            tls_descriptors: None,
            contract_floats: false,
            schedule_before: true,
            schedule_after: true,
            selector: None,
            dump_machine: false,
            dump_schedule: false,
        }
    }
}

impl Switches {
    /// Whether the places that an indirect jump or call may reach are marked, on any target.
    pub fn marks_branch_targets(&self) -> bool {
        self.mark_branch_targets || self.identify_branch_targets
    }
}

/// Which functions protect their return address by pointer authentication.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReturnSigning {
    /// None do.
    #[default]
    Never,
    /// Those that put it on the stack.
    WhenSaved,
    /// Also those that call nothing.
    Always,
}

/// The scheduler's ways to pick among the instructions that are ready.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SelectorKind {
    /// The order of the source.
    Source,
    /// Whatever needs the fewest registers.
    Pressure,
    /// The longest path first, among what can issue now. Before allocation, only while registers last.
    Latency,
    /// Any legal order, from this seed. For tests.
    Random(u64),
    /// The embedder's own.
    Custom(Arc<dyn CustomSelector>),
}

impl PartialEq for SelectorKind {
    fn eq(&self, other: &SelectorKind) -> bool {
        match (self, other) {
            (Self::Random(own), Self::Random(other)) => own == other,
            (Self::Custom(own), Self::Custom(other)) => Arc::ptr_eq(own, other),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// Picks the next instruction of a schedule. Whatever it picks, the code is right.
pub trait CustomSelector: Send + Sync + fmt::Debug {
    /// An index into `ready`, which is never empty.
    fn pick(&self, ready: &[Candidate]) -> usize;
}

/// An instruction whose predecessors have all been scheduled.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// Its place in the order of the source.
    pub position: u32,
    /// The cycles on the longest path from it to the end of its region.
    pub delay: u32,
    /// The first cycle in which its operands have arrived, and its unit is free.
    pub cycle: u32,
    /// How many more registers are in use after it than before.
    pub growth: i32,
}

impl FromStr for SelectorKind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match (name, name.strip_prefix("random:").map(str::parse)) {
            ("source", _) => Ok(Self::Source),
            ("pressure", _) => Ok(Self::Pressure),
            ("latency", _) => Ok(Self::Latency),
            (_, Some(Ok(seed))) => Ok(Self::Random(seed)),
            _ => Err(format!(
                "unknown selector '{name}': use source, pressure, latency or random:SEED"
            )),
        }
    }
}
