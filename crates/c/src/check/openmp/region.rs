//! The constructs that are open: which may lie in which, what may leave one, and which variables
//! a team's threads share.

use cranelift_entity::EntityRef;

use super::canonical::Level;
use super::code::Expansion;
use super::directive::{Construct, DefaultSharing, Directive};
use crate::ast::{Declared, ExprId, GlobalId, LabelId, LocalId, StmtId};
use crate::check::Checker;
use crate::check::statement::OpenBlock;
use crate::diagnostics::{Reported, Result};
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Qualifiers, Type};

/// The structured block of a construct.
pub struct Region {
    pub(super) construct: Construct,
    /// A `void` local with the construct's name, which no jump may pass. Its own locals come after it.
    pub guard: LocalId,
    first_global: GlobalId,
    block: OpenBlock,
    /// How many loops and switches were open at its start.
    open_loops: u32,
    open_switches: usize,
    pub(super) default: Option<DefaultSharing>,
    /// The variables that its clauses name; and of those, the ones that a task takes copies of.
    pub(super) listed: Vec<Declared>,
    pub(super) copied: Vec<LocalId>,
    /// Where a thread goes on after a cancellation, once there may be one.
    pub(super) exit: Option<LabelId>,
    /// Of a parallel region: each barrier, and the call that takes its place if the region can be cancelled.
    pub(super) barriers: Vec<(StmtId, ExprId)>,
    pub(super) is_simd: bool,
    pub(super) is_ordered: bool,
    /// Of a loop with `ordered(N)`: its N levels, and how many of them are collapsed.
    pub(super) doacross: Option<(Vec<Level>, usize)>,
    /// Of a critical section.
    name: Symbol,
}

impl Region {
    fn declares(&self, variable: Declared) -> bool {
        match variable {
            Declared::Local(local) => local > self.guard,
            Declared::Global(global) => global >= self.first_global,
            Declared::Typedef => false,
        }
    }
}

impl Checker<'_> {
    /// Outermost first.
    pub(in crate::check) fn regions(&self) -> &[Region] {
        self.function.as_ref().map_or(&[], |state| &state.regions)
    }

    pub(super) fn regions_mut(&mut self) -> &mut [Region] {
        self.function.as_mut().map_or(&mut [], |state| &mut state.regions)
    }

    /// `guard` is a region's. `direction` is "into" or "out of".
    pub(in crate::check) fn region_crossed(
        &self,
        guard: LocalId,
        direction: &str,
        pos: Pos,
    ) -> Reported {
        let guard = &self.unit.locals[guard];
        let name = self.session.text(guard.name);
        let reported = self.error(pos, format_args!("jump {direction} the block of '{name}'"));
        self.session.note(guard.pos, "the directive is here");
        reported
    }

    pub(in crate::check) fn check_return_from_region(&self, pos: Pos) -> Result<()> {
        self.regions().last().map_or(Ok(()), |it| Err(self.region_crossed(it.guard, "out of", pos)))
    }

    pub(in crate::check) fn check_break_from_region(&self, is_break: bool, pos: Pos) -> Result<()> {
        let (Some(state), Some(region)) = (&self.function, self.regions().last()) else {
            return Ok(());
        };
        let stays = state.open_loops > region.open_loops
            || (is_break && state.open_switches.len() > region.open_switches)
            || (!is_break && region.construct.is_loop());
        if stays { Ok(()) } else { Err(self.region_crossed(region.guard, "out of", pos)) }
    }

    #[inline]
    pub(in crate::check) fn check_sharing(&mut self, variable: Declared, name: Symbol, pos: Pos) {
        if self.session.options.openmp {
            self.check_listed(variable, name, pos);
        }
    }

    /// Reports the mention of a variable that a `default(none)` wants listed, and lists it.
    #[inline(never)]
    fn check_listed(&mut self, variable: Declared, name: Symbol, pos: Pos) {
        let (types, ty) = (self.types(), self.declared_type(variable));
        let is_exempt = self.usage.dormant > 0
            || types.is_function(ty)
            || types.innermost_element(ty).has(Qualifiers::CONST)
            || matches!(variable, Declared::Global(id) if self.unit.globals[id].thread_local);
        if is_exempt {
            return;
        }
        let mut enclosing =
            self.regions_mut().iter_mut().rev().take_while(|region| !region.declares(variable));
        let strict = enclosing.find(|region| {
            region.default == Some(DefaultSharing::None) && !region.listed.contains(&variable)
        });
        let Some(region) = strict else { return };
        region.listed.push(variable);
        let guard = region.guard;
        let name = self.session.text(name);
        self.error(
            pos,
            format_args!("'{name}' is in no clause of a directive with 'default(none)'"),
        );
        self.session.note(self.unit.locals[guard].pos, "the directive is here");
    }

    /// Whether all threads of the current team mean one object by this local.
    pub(super) fn is_shared_by_team(&self, local: LocalId) -> bool {
        for region in self.regions().iter().rev() {
            if local > region.guard || region.copied.contains(&local) {
                return false;
            }
            if region.construct == Construct::Parallel {
                return true;
            }
        }
        local.index() < self.finished_locals
    }
}

impl Expansion<'_, '_> {
    pub fn open_region(
        &mut self,
        construct: Construct,
        directive: &Directive,
    ) -> Result<&mut Region> {
        let (place, block) = (self.place, self.open_block(true));
        let name = self.session.intern_copy(format!("omp {}", construct.name()).as_bytes());
        let guard = self.new_local(name, place, Type::VOID);
        self.open_local(guard, true);
        let first_global = self.unit.globals.next_key();
        let state = self.state(place)?;
        state.regions.push(Region {
            construct,
            guard,
            first_global,
            block,
            open_loops: state.open_loops,
            open_switches: state.open_switches.len(),
            default: None,
            listed: Vec::new(),
            copied: Vec::new(),
            exit: None,
            barriers: Vec::new(),
            is_simd: construct.is_loop() && directive.has(Construct::Simd),
            is_ordered: directive.clauses.ordered,
            doacross: None,
            name: directive.clauses.name,
        });
        Ok(state.regions.last_mut().expect("it has just been pushed"))
    }

    /// Gives the innermost region and its statements, which have not been emitted.
    pub fn close_region(&mut self) -> Result<(Region, StmtId)> {
        let place = self.place;
        let region = self.state(place)?.regions.pop().expect("the parser has opened it");
        let body = self.close_block(region.block, place);
        Ok((region, body))
    }

    /// Refuses a directive that would deadlock or mean nothing where it stands.
    pub fn check_nesting(&self, directive: &Directive) -> Result<()> {
        use Construct::*;
        let (construct, clauses) = (directive.constructs[0], &directive.clauses);
        let suits_simd =
            matches!(construct, Simd | Atomic) || (construct == Ordered && clauses.simd);
        if self.regions().last().is_some_and(|region| region.is_simd) && !suits_simd {
            return self.misplaced(construct, Simd);
        }
        let has_same_lock =
            |region: &Region| region.construct == Critical && region.name == clauses.name;
        if construct == Critical && self.regions().iter().any(has_same_lock) {
            return self.fail("'omp critical' cannot lie in another of the same name");
        }
        let excludes = |outer: Construct| match construct {
            For | Sections | Single | Barrier => {
                outer.shares_work()
                    || outer.is_task()
                    || matches!(outer, Critical | Ordered | Master)
            }
            Master => outer.shares_work() || outer.is_task(),
            Ordered => !clauses.simd && (outer.is_task() || matches!(outer, Critical | Ordered)),
            _ => false,
        };
        let mut in_team = self.regions().iter().rev().take_while(|it| it.construct != Parallel);
        match in_team.find(|region| excludes(region.construct)) {
            Some(region) => self.misplaced(construct, region.construct),
            None => Ok(()),
        }
    }

    fn misplaced(&self, inner: Construct, outer: Construct) -> Result<()> {
        self.fail(format_args!("'omp {}' cannot lie in 'omp {}'", inner.name(), outer.name()))
    }
}
