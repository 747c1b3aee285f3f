//! The warnings that follow data. One walk over a function's checked tree keeps a [`State`] of what
//! each local holds, so the level of optimization makes no difference.
//!
//! A mistake is reported if it happens on every path to a place, or if one branch leads to it
//! without any further decision. In `if (a) x = 1; if (b) use(x);` the two conditions may belong
//! together, and nothing is said.

mod buffers;
mod calls;
mod conditions;
mod expressions;
mod long_jumps;
mod loops;
mod places;
mod stack;
mod state;
mod statements;

use std::fmt::Display;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{Definition, ExprId, Function, GlobalId, LabelId, Linkage, LocalId};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::diagnostics::{Place, Warning};
use crate::source::Pos;
use long_jumps::LongJumps;
use loops::Counter;
use stack::Amount;
use state::{Decision, Fact, FactId, Object, Region, State, Step, StepId, Value};
use statements::{OpenSwitch, Pending};

/// A function whose tree is deeper is not followed to its end.
const DEEPEST: u32 = 400;

/// How many locals may be copied and merged in all: at the start, and for each statement.
const FIRST_BUDGET: usize = 1 << 16;
const BUDGET_PER_STATEMENT: usize = 1 << 9;

/// A message shows this many of the last decisions on the path to a mistake.
const STEPS_SHOWN: usize = 4;

/// Those that are on by default all concern the allocation of memory, or calls that get a pointer.
const OF_MEMORY: &[Warning] = &[
    Warning::AllocaLargerThan,
    Warning::AllocSizeLargerThan,
    Warning::FreeNonheapObject,
    Warning::StringopOverflow,
    Warning::StringopOverread,
    Warning::VlaLargerThan,
];

const OTHERS: &[Warning] = {
    use Warning::*;
    &[
        AggressiveLoopOptimizations,
        AllocZero,
        ArrayBounds,
        Clobbered,
        DanglingPointer,
        FormatOverflow,
        FormatTruncation,
        InfiniteRecursion,
        MaybeUninitialized,
        MismatchedDealloc,
        Nonnull,
        NonnullCompare,
        NullDereference,
        Restrict,
        StringCompare,
        StringopTruncation,
        SuggestAttributeNoreturn,
        Uninitialized,
        UseAfterFree,
        ZeroLengthBounds,
    ]
};

/// What is known of the unit, from one function to the next.
#[derive(Default)]
struct Knowledge {
    /// Whether each function that has been followed can return.
    returns: SecondaryMap<GlobalId, Option<bool>>,
    /// Whether each is sure to.
    always_returns: SecondaryMap<GlobalId, bool>,
    /// The names that `malloc` attributes give.
    deallocators: FxHashSet<Vec<u8>>,
    largest_allocation: Option<u64>,
    /// Where each local in scope is among a state's slots.
    homes: SecondaryMap<LocalId, Home>,
}

#[derive(Clone, Copy, Default)]
struct Home {
    index: u32,
    /// How many decisions there had been at its declaration.
    first_step: u32,
    is_reported_unset: bool,
}

/// The ways out of the function that have been found.
#[derive(Default)]
struct Exits {
    returns: bool,
    /// Whether a path ends without returning.
    ends: bool,
    after_recursion: bool,
    without_recursion: bool,
}

struct Flow<'c, 'a> {
    check: &'c Checker<'a>,
    known: &'c mut Knowledge,
    id: GlobalId,
    function: &'c Function,
    state: State,
    facts: PrimaryMap<FactId, Fact>,
    steps: PrimaryMap<StepId, Step>,
    latest_region: Region,
    /// The jumps so far, but for those to the ends of loops and switches that have been closed.
    jumps: u32,
    breaks: Pending,
    continues: Pending,
    gotos: FxHashMap<LabelId, Option<State>>,
    /// The labels that an `asm goto` names.
    unpredictable: FxHashSet<LabelId>,
    switch: Option<OpenSwitch<'c>>,
    counter: Option<Counter>,
    /// The values that `Bound` stands for.
    bound: Vec<(ExprId, Value)>,
    /// What has been put in the nameless locals that hold the lengths of arrays.
    lengths: FxHashMap<LocalId, Amount>,
    /// The latest expression whose value is not used.
    discarded: Option<ExprId>,
    exits: Exits,
    long_jumps: LongJumps,
    recursion: Option<Pos>,
    has_called: bool,
    /// How many values so far could be worked out by inlining, or from constant data.
    hidden_constants: u32,
    /// Of the latest `if` or `?:`.
    choice: Pos,
    /// Whether the length of a text has been asked for, and so may have been tested.
    measures_text: bool,
    depth: u32,
    budget: usize,
    has_given_up: bool,
}

impl Checker<'_> {
    /// Follows the body of the function `id`.
    pub(super) fn wants_flow(&mut self, id: GlobalId) -> bool {
        let handles_memory = std::mem::take(&mut self.usage.handles_memory);
        (self.session.wants_any(OTHERS) || handles_memory && self.session.wants_any(OF_MEMORY))
            && !self.session.diagnostics.borrow().in_own_text
            && !self.session.is_in_system_header(self.unit.globals[id].pos)
    }

    pub(super) fn follow_data(&self, functions: impl Iterator<Item = GlobalId>) {
        let mut known = None;
        for id in functions {
            // Inner functions share locals with those around them.
            if let Definition::Function(function) = &self.unit.globals[id].definition
                && function.environment.is_none()
                && function.nest.functions.is_empty()
                && !function.nest.sets_jump
            {
                Flow::new(self, known.get_or_insert_with(|| self.first_knowledge()), id, function)
                    .run();
            }
        }
    }

    fn first_knowledge(&self) -> Knowledge {
        let lists = self
            .unit
            .globals
            .values()
            .map(|it| it.attributes.contract.deallocators)
            .filter(|it| !it.is_empty());
        let names = lists.flat_map(|it| self.session.bytes(it).split(|&byte| byte == b' '));
        Knowledge {
            deallocators: names.map(<[u8]>::to_vec).collect(),
            largest_allocation: self.session.limit_of(Warning::AllocSizeLargerThan),
            ..Knowledge::default()
        }
    }
}

impl<'c, 'a> Flow<'c, 'a> {
    fn new(
        check: &'c Checker<'a>,
        known: &'c mut Knowledge,
        id: GlobalId,
        function: &'c Function,
    ) -> Self {
        Flow {
            check,
            known,
            id,
            function,
            state: State::at_entry(),
            facts: state::first_facts(),
            steps: PrimaryMap::new(),
            latest_region: Region::default(),
            jumps: 0,
            breaks: Pending::default(),
            continues: Pending::default(),
            gotos: FxHashMap::default(),
            unpredictable: FxHashSet::default(),
            switch: None,
            counter: None,
            bound: Vec::new(),
            lengths: FxHashMap::default(),
            discarded: None,
            exits: Exits::default(),
            long_jumps: LongJumps::default(),
            recursion: None,
            measures_text: false,
            has_called: false,
            hidden_constants: 0,
            choice: Pos::default(),
            depth: 0,
            budget: FIRST_BUDGET,
            has_given_up: false,
        }
    }

    fn run(mut self) {
        self.function.parameters.iter().for_each(|it| self.declare(it.local, FactId::UNKNOWN));
        self.statements(self.function.body);
        self.leave(self.function.end);
        if self.has_given_up {
            return;
        }
        self.report_clobbered();
        let (session, global) = (self.check.session, &self.check.unit.globals[self.id]);
        let (name, is_naked) = (session.text(global.name), global.attributes.has(Marks::NAKED));
        self.known.returns[self.id] = Some(self.exits.returns || is_naked);
        self.known.always_returns[self.id] = !self.exits.ends;
        if let Some(call) =
            self.recursion.filter(|_| self.exits.after_recursion && !self.exits.without_recursion)
        {
            session.warn_in_hindsight(
                Warning::InfiniteRecursion,
                global.pos,
                format_args!("'{name}' calls itself on every path"),
            );
            session.note(call, "it does so here");
        }
        let is_public = global.linkage == Linkage::External && !global.inline;
        if !self.exits.returns
            && is_public
            && !global.attributes.has(Marks::NO_RETURN)
            && !is_naked
            && name != "main"
        {
            let message =
                format_args!("'{name}' never returns, and could have the attribute 'noreturn'");
            session.warn_in_hindsight(Warning::SuggestAttributeNoreturn, global.pos, message);
        }
    }

    /// Nothing more is said of the function.
    fn give_up(&mut self) {
        (self.has_given_up, self.state.is_reached) = (true, false);
    }

    fn spend(&mut self, work: usize) {
        match self.budget.checked_sub(work) {
            Some(rest) => self.budget = rest,
            None => self.give_up(),
        }
    }

    /// Walks one level deeper, unless that is too deep.
    #[inline]
    fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= DEEPEST.min(self.check.session.max_nesting) {
            self.give_up();
        }
        if self.has_given_up {
            return None;
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        Some(result)
    }

    /// Tells whether notes may follow.
    #[cold]
    fn report(&self, warning: Warning, place: impl Into<Place>, message: impl Display) -> bool {
        let is_due = self.state.is_reached && !self.state.history.may_be_dead && !self.has_given_up;
        is_due.then(|| self.check.session.warn_in_hindsight(warning, place, message));
        is_due
    }

    /// A mistake about an object, with its origin and the way here.
    #[cold]
    fn report_about(&self, warning: Warning, expr: ExprId, object: Object, message: impl Display) {
        if self.report(warning, self.check.extent(expr), message) {
            self.show_origin(object);
            self.show_path(self.state.trail, 0);
        }
    }

    fn show_origin(&self, object: Object) {
        let (session, unit) = (self.check.session, &self.check.unit);
        match object {
            Object::Local(id) => session.note(unit.locals[id].pos, "the object is declared here"),
            Object::Global(id) => session.note(unit.globals[id].pos, "the object is declared here"),
            Object::Heap(call) | Object::Stack(call) => {
                session.note(self.check.extent(call), "the object is allocated here")
            }
            Object::String(_) | Object::Opaque(_) => {}
        }
    }

    /// Notes the decisions that lead to `last`, from the one numbered `first` on.
    fn show_path(&self, last: Option<StepId>, first: u32) {
        let path = std::iter::successors(last, |&it| self.steps[it].before);
        let path: Vec<_> = path.take_while(|it| it.as_u32() >= first).take(STEPS_SHOWN).collect();
        for step in path.into_iter().rev().map(|it| self.steps[it]) {
            let session = self.check.session;
            match step.decision {
                Decision::Condition(condition, truth) => {
                    session.note(self.check.extent(condition), format_args!("when this is {truth}"))
                }
                Decision::Case(pos) => session.note(pos, "when this case is taken"),
            }
        }
    }
}
