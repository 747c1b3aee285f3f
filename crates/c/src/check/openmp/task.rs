//! Tasks. libgomp copies a task's environment, so that holds the values of its `firstprivate` variables.

use super::code::{COUNT, Expansion};
use super::directive::{Clauses, Construct, DefaultSharing, Dependence, Directive, Item, Sharing};
use super::outline::Outlined;
use super::region::Region;
use crate::ast::{Declared, ExprId, LocalId, StmtId};
use crate::diagnostics::Result;
use crate::environment::Environment;
use crate::mentions::Mention;
use crate::names::Symbol;
use crate::token::Kind;
use crate::types::Type;

/// The flags that libgomp takes.
const UNTIED: i128 = 1;
const FINAL: i128 = 1 << 1;
const MERGEABLE: i128 = 1 << 2;
const HAS_DEPENDENCES: i128 = 1 << 3;
const HAS_PRIORITY: i128 = 1 << 4;
const COUNTS_UP: i128 = 1 << 8;
const HAS_GRAINSIZE: i128 = 1 << 9;
const MAY_DEFER: i128 = 1 << 10;
const NO_GROUP: i128 = 1 << 11;

/// The first arguments of the routines that make tasks: the function, its environment, no function
/// to copy that, and its size and alignment.
type Closure = [ExprId; 5];

impl Expansion<'_, '_> {
    /// `own` are the locals that the task has copies of whatever its clauses say.
    pub fn open_task(
        &mut self,
        directive: &Directive,
        items: &[Item],
        own: &[ExprId],
    ) -> Result<Outlined> {
        let mut copied: Vec<_> = own.iter().filter_map(|&object| self.as_local(object)).collect();
        let mut private = Vec::new();
        for mut item in items.iter().copied() {
            let local = self.as_local(item.variable.object);
            match &mut item.sharing {
                Sharing::Private { first: Some(_), is_last: false } if local.is_some() => {
                    copied.extend(local);
                    continue;
                }
                // The value must be taken now, and not when the task runs.
                Sharing::Private { first: Some(first), .. } | Sharing::Linear { first, .. } => {
                    let snapshot = self.declare_like(Symbol::EMPTY, *first)?;
                    self.copy_object(snapshot, *first)?;
                    *first = snapshot;
                }
                _ => {}
            }
            private.push(item);
        }
        let mut outlined = self.open_outlined(Construct::Task, directive)?;
        if let Some(region) = self.regions_mut().last_mut() {
            region.listed.extend(copied.iter().map(|&local| Declared::Local(local)));
            region.copied = copied;
        }
        outlined.privates = self.privatize(&private)?;
        Ok(outlined)
    }

    fn task_copies(&self, task: &Region, local: LocalId) -> bool {
        let is_shared = task.listed.contains(&Declared::Local(local))
            || task.default == Some(DefaultSharing::Shared)
            || self.is_shared_by_team(local);
        task.copied.contains(&local) || self.unit.locals[local].name.is_empty() || !is_shared
    }

    /// `leading` are the locals that come first in the environment.
    fn task_closure(&mut self, outlined: &Outlined, leading: &[ExprId]) -> Result<Closure> {
        let (region, body, mut outer) = self.close_outlined(outlined)?;
        let mut environment = Environment::new(outlined.pointer);
        for &object in leading {
            self.copy_into(&mut environment, object);
            outer.retain(|&local, _| self.as_local(object) != Some(local));
        }
        let mut variable_objects = Vec::new();
        for (local, mention) in outer {
            let place = self.place;
            let object = self.local(local, place);
            if !self.task_copies(&region, local) {
                // Unless it waits for a team, the local's function goes on beside the task.
                let may_change = mention == Mention::Assigned || !self.is_shared_by_team(local);
                self.share_local(&mut environment, local, may_change);
            } else if self.types().has_variable_size(self.ty(object)) {
                let offset = self.temporary(COUNT);
                self.copy_into(&mut environment, offset);
                environment.align = environment.align.max(self.types().align(self.ty(object)));
                variable_objects.push((object, offset));
            } else {
                self.copy_into(&mut environment, object);
            }
        }
        let bytes = self.place_variable_objects(&environment, &variable_objects)?;
        let (cells, align) =
            (self.environment_memory(bytes, environment.align)?, environment.align);
        let mut statements = self.pass_variable_objects(outlined, cells, &variable_objects)?;
        statements.push(body);
        Ok([
            self.define_outlined(outlined, &statements, environment, cells)?,
            cells,
            self.literal(Type::VOID_POINTER, 0),
            self.convert(bytes, Type::LONG),
            self.literal(Type::LONG, align.into()),
        ])
    }

    fn copy_into(&mut self, environment: &mut Environment, object: ExprId) {
        let (types, ty) = (self.types(), self.ty(object));
        if let Some(local) = self.as_local(object) {
            environment.copy(local, types.size(ty), types.align(ty));
        }
    }

    /// Objects of variable size follow the cells. Sets the offset of each, and gives the whole size.
    fn place_variable_objects(
        &mut self,
        environment: &Environment,
        objects: &[(ExprId, ExprId)],
    ) -> Result<ExprId> {
        let (mut end, align) = (self.literal(COUNT, environment.size.into()), environment.align);
        for &(object, offset) in objects {
            let padded = self.op_literal(end, Kind::Plus, i128::from(align) - 1);
            let start = self.op_literal(padded, Kind::Amp, -i128::from(align));
            self.set(offset, start);
            let bytes = self.bytes_of(self.ty(object))?;
            end = self.op(offset, Kind::Plus, bytes);
        }
        Ok(self.hold(end))
    }

    /// Copies them into the environment, and gives the task's statements that declare its own.
    fn pass_variable_objects(
        &mut self,
        outlined: &Outlined,
        cells: ExprId,
        objects: &[(ExprId, ExprId)],
    ) -> Result<Vec<StmtId>> {
        let mut statements = Vec::new();
        for &(object, offset) in objects {
            let place = self.place;
            let received = self.local(outlined.pointer, place);
            let [sent, received] = [cells, received].map(|start| {
                let address = self.offset_by(start, offset);
                self.object_at(address, self.ty(object))
            });
            self.copy_object(sent, object)?;
            let first = self.statements.len();
            self.emit_declaration(object)?;
            self.copy_object(object, received)?;
            statements.extend(self.statements.drain(first..));
        }
        Ok(statements)
    }

    pub fn close_task(&mut self, outlined: Outlined, directive: &Directive) -> Result<()> {
        let clauses = &directive.clauses;
        let closure = self.task_closure(&outlined, &[])?;
        let has_dependences = !clauses.dependences.is_empty();
        let rest = [
            self.truth_or(directive.condition(Construct::Task), true),
            self.task_flags(clauses, if has_dependences { HAS_DEPENDENCES } else { 0 }),
            self.dependence_list(&clauses.dependences),
            self.value_or_zero(clauses.priority, Type::INT),
            self.literal(Type::VOID_POINTER, 0),
        ];
        self.tell("GOMP_task", &[closure, rest].concat());
        Ok(())
    }

    /// Each task finds the ends of its iterations in `range`.
    pub(super) fn close_taskloop(
        &mut self,
        outlined: &Outlined,
        directive: &Directive,
        range: [ExprId; 2],
        total: ExprId,
    ) -> Result<()> {
        let clauses = &directive.clauses;
        let closure = self.task_closure(outlined, &range)?;
        let known = COUNTS_UP
            | if clauses.grainsize.is_some() { HAS_GRAINSIZE } else { 0 }
            | if clauses.nogroup { NO_GROUP } else { 0 };
        let flags = self.task_flags(clauses, known);
        let may_defer = self.truth_or(directive.condition(Construct::Taskloop), true);
        let rest = [
            self.with_flag(flags, may_defer, MAY_DEFER),
            self.value_or_zero(clauses.grainsize.or(clauses.num_tasks), Type::UNSIGNED_LONG),
            self.value_or_zero(clauses.priority, Type::INT),
            self.literal(COUNT, 0),
            total,
            self.literal(COUNT, 1),
        ];
        self.tell("GOMP_taskloop_ull", &[&closure[..], &rest].concat());
        Ok(())
    }

    fn task_flags(&mut self, clauses: &Clauses, others: i128) -> ExprId {
        let by_clause = [
            (clauses.untied, UNTIED),
            (clauses.mergeable, MERGEABLE),
            (clauses.priority.is_some(), HAS_PRIORITY),
        ];
        let known: i128 =
            by_clause.iter().filter(|(is_given, _)| *is_given).map(|(_, flag)| flag).sum();
        let known = self.literal(Type::UNSIGNED, known | others);
        let is_final = self.truth_or(clauses.is_final, false);
        self.with_flag(known, is_final, FINAL)
    }

    fn with_flag(&mut self, flags: ExprId, condition: ExprId, flag: i128) -> ExprId {
        let [flag, none] = [flag, 0].map(|it| self.literal(Type::UNSIGNED, it));
        let added = self.choose(condition, flag, none);
        self.op(flags, Kind::Pipe, added)
    }

    /// How many addresses there are, how many of them are written, and then those and the others.
    fn dependence_list(&mut self, dependences: &[Dependence]) -> ExprId {
        if dependences.is_empty() {
            return self.literal(Type::VOID_POINTER, 0);
        }
        let (mut written, mut read) = (Vec::new(), Vec::new());
        for dependence in dependences {
            match *dependence {
                Dependence::Writes(object) => written.push(self.untyped_address(object)),
                Dependence::Reads(object) => read.push(self.untyped_address(object)),
                Dependence::Source | Dependence::Sink(_) => {}
            }
        }
        let counts = [dependences.len(), written.len()]
            .map(|it| self.literal(Type::VOID_POINTER, it as i128));
        self.array_of(Type::VOID_POINTER, &[&counts[..], &written, &read].concat())
    }

    pub fn taskwait(&mut self, directive: &Directive) {
        if directive.clauses.dependences.is_empty() {
            return self.tell("GOMP_taskwait", &[]);
        }
        let list = self.dependence_list(&directive.clauses.dependences);
        self.tell("GOMP_taskwait_depend", &[list]);
    }
}
