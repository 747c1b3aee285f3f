//! A directive as the parser hands it over, with its expressions checked.

use keel_ir::Ordering;

use crate::ast::{ExprId, GlobalId};
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Construct {
    Parallel,
    For,
    Simd,
    Sections,
    Section,
    Single,
    Task,
    Taskloop,
    Taskgroup,
    Master,
    Critical,
    Ordered,
    Atomic,
    Barrier,
    Taskwait,
    Taskyield,
    Flush,
    Cancel,
    CancellationPoint,
}

impl Construct {
    pub fn name(self) -> &'static str {
        match self {
            Construct::Parallel => "parallel",
            Construct::For => "for",
            Construct::Simd => "simd",
            Construct::Sections => "sections",
            Construct::Section => "section",
            Construct::Single => "single",
            Construct::Task => "task",
            Construct::Taskloop => "taskloop",
            Construct::Taskgroup => "taskgroup",
            Construct::Master => "master",
            Construct::Critical => "critical",
            Construct::Ordered => "ordered",
            Construct::Atomic => "atomic",
            Construct::Barrier => "barrier",
            Construct::Taskwait => "taskwait",
            Construct::Taskyield => "taskyield",
            Construct::Flush => "flush",
            Construct::Cancel => "cancel",
            Construct::CancellationPoint => "cancellation point",
        }
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Construct::For | Construct::Simd | Construct::Taskloop)
    }

    pub fn shares_work(self) -> bool {
        matches!(
            self,
            Construct::For | Construct::Sections | Construct::Section | Construct::Single
        )
    }

    pub fn is_task(self) -> bool {
        matches!(self, Construct::Task | Construct::Taskloop)
    }
}

pub struct Directive {
    /// Several if it is a combined one, outermost first.
    pub constructs: &'static [Construct],
    pub clauses: Clauses,
    pub pos: Pos,
}

impl Directive {
    pub fn has(&self, construct: Construct) -> bool {
        self.constructs.contains(&construct)
    }

    /// The `if` clause that applies to one of its constructs.
    pub fn condition(&self, construct: Construct) -> Option<ExprId> {
        let mut conditions = self.clauses.conditions.iter();
        conditions.find(|(only, _)| only.is_none_or(|it| it == construct)).map(|&(_, value)| value)
    }

    /// Whether the threads wait at its end. The end of a parallel region makes them wait anyway.
    pub fn waits(&self) -> bool {
        !self.clauses.nowait && !self.has(Construct::Parallel)
    }

    /// Whether it is a statement of its own, with no block after it.
    pub fn stands_alone(&self) -> bool {
        use Construct::*;
        match self.constructs[0] {
            Barrier | Taskwait | Taskyield | Flush | Cancel | CancellationPoint => true,
            Ordered => !self.clauses.dependences.is_empty(),
            _ => false,
        }
    }

    /// How many loops share their iterations.
    pub fn collapsed(&self) -> usize {
        self.clauses.collapse.unwrap_or(1)
    }

    /// How many loops it is about.
    pub fn depth(&self) -> usize {
        self.clauses.doacross.unwrap_or(self.collapsed())
    }
}

#[derive(Default)]
pub struct Clauses {
    pub items: Vec<Item>,
    pub default: Option<DefaultSharing>,
    pub copyin: Vec<Variable>,
    pub copyprivate: Vec<Variable>,
    /// The `if` clauses, each with the construct that it names.
    pub conditions: Vec<(Option<Construct>, ExprId)>,
    pub num_threads: Option<ExprId>,
    /// As libgomp numbers the policies; zero if there is none.
    pub proc_bind: u8,
    pub schedule: Schedule,
    /// From `order`: like loops must give each thread the same iterations.
    pub is_reproducible: bool,
    pub collapse: Option<usize>,
    pub ordered: bool,
    /// The number in `ordered(N)`.
    pub doacross: Option<usize>,
    pub nowait: bool,
    pub untied: bool,
    pub mergeable: bool,
    pub nogroup: bool,
    pub is_final: Option<ExprId>,
    pub priority: Option<ExprId>,
    pub grainsize: Option<ExprId>,
    pub num_tasks: Option<ExprId>,
    pub dependences: Vec<Dependence>,
    /// Of `ordered`.
    pub threads: bool,
    pub simd: bool,
    pub atomic: Option<AtomicKind>,
    pub ordering: Option<Ordering>,
    /// Of `critical`; may be empty.
    pub name: Symbol,
    pub cancelled: Option<Construct>,
}

/// A name in a clause, and the object that it means there.
#[derive(Clone, Copy)]
pub struct Variable {
    pub name: Symbol,
    pub object: ExprId,
}

#[derive(Clone, Copy)]
pub struct Item {
    pub variable: Variable,
    pub sharing: Sharing,
}

impl Item {
    pub fn is_reduction(self) -> bool {
        matches!(self.sharing, Sharing::Reduction(..))
    }

    /// Whether `simd` has such a clause.
    pub fn suits_simd(self) -> bool {
        !matches!(
            self.sharing,
            Sharing::Shared | Sharing::Private { first: Some(_), is_last: false }
        )
    }
}

#[derive(Clone, Copy)]
pub enum Sharing {
    Shared,
    /// `first` is the object that a `firstprivate` copy starts from.
    Private {
        first: Option<ExprId>,
        is_last: bool,
    },
    Linear {
        first: ExprId,
        step: ExprId,
    },
    Reduction(Reducer, Option<Section>),
}

/// A part of an array.
#[derive(Clone, Copy)]
pub struct Section {
    /// The lvalue at its start.
    pub first: ExprId,
    /// How many objects of that type it has.
    pub count: ExprId,
}

#[derive(Clone, Copy)]
pub enum Reducer {
    Operator(Kind),
    Least,
    Greatest,
    /// Each function takes the addresses of its target and of its source.
    Declared {
        combiner: GlobalId,
        initializer: Option<GlobalId>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DefaultSharing {
    Shared,
    None,
}

#[derive(Clone, Copy, Default)]
pub struct Schedule {
    pub kind: ScheduleKind,
    pub chunk: Option<ExprId>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ScheduleKind {
    #[default]
    Static,
    Dynamic,
    Guided,
    Runtime,
}

pub enum Dependence {
    /// A task reads this object.
    Reads(ExprId),
    Writes(ExprId),
    Source,
    /// The variable of each loop, and how far from its value the awaited iteration is.
    Sink(Vec<(Variable, i128)>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtomicKind {
    Read,
    Write,
    Update,
    Capture,
}
