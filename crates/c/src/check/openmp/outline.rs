//! Turns the block of a construct into a function, and starts parallel regions.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;

use super::code::Expansion;
use super::directive::{Construct, Directive};
use super::private::Privates;
use super::region::Region;
use crate::ast::{
    Definition, ExprId, Function, GlobalId, LabelId, LocalId, Parameter, Primitive, StmtId,
};
use crate::diagnostics::Result;
use crate::environment::{Environment, Nest};
use crate::mentions::{Mention, Part};
use crate::names::Symbol;
use crate::token::Kind;
use crate::types::{Length, Type};

/// A function that is being made of a region.
pub struct Outlined {
    function: GlobalId,
    /// Its region's.
    guard: LocalId,
    /// Its parameter, the address of its environment.
    pub(super) pointer: LocalId,
    /// Of the function around it, whose arguments it does not have.
    was_variadic: bool,
    pub(super) privates: Privates,
}

impl Expansion<'_, '_> {
    pub(super) fn open_outlined(
        &mut self,
        construct: Construct,
        directive: &Directive,
    ) -> Result<Outlined> {
        let place = self.place;
        let state = self.state(place)?;
        let (outer, was_variadic) = (state.global, std::mem::take(&mut state.variadic));
        let name = [self.session.bytes(self.unit.globals[outer].name), b"._omp_fn"].concat();
        let name = self.session.intern_copy(&name);
        let ty = self.unit.types.function(Type::VOID, &[Type::VOID_POINTER], false, true);
        let function = self.inner_function(name, ty, place);
        let items = directive.clauses.items.iter();
        let listed = items.filter_map(|item| self.declared(item.variable.object)).collect();
        let region = self.open_region(construct, directive)?;
        (region.default, region.listed) = (directive.clauses.default, listed);
        let guard = region.guard;
        let pointer = self.new_local(Symbol::EMPTY, place, Type::VOID_POINTER);
        Ok(Outlined { function, guard, pointer, was_variadic, privates: Privates::default() })
    }

    /// Ends the region, and gives it with its body and the outer locals that it mentions.
    pub(super) fn close_outlined(
        &mut self,
        outlined: &Outlined,
    ) -> Result<(Region, StmtId, BTreeMap<LocalId, Mention>)> {
        let place = self.place;
        self.combine_reductions(&outlined.privates, true)?;
        self.state(place)?.variadic = outlined.was_variadic;
        let (region, body) = self.close_region()?;
        let body = self.block(|it| {
            it.place_statement(body);
            it.place_exit(&region)
        })?;
        let nested = self.state(place)?.nest.functions.iter().filter(|&&it| it > outlined.function);
        let parts: Vec<_> =
            nested.map(|&it| Part::Captures(it)).chain([Part::Stmt(body)]).collect();
        let outer = self.outer_locals(parts, region.guard);
        Ok((region, body, outer))
    }

    /// Defines the function, and fills its environment at `cells`. Gives its address.
    pub(super) fn define_outlined(
        &mut self,
        outlined: &Outlined,
        body: &[StmtId],
        environment: Environment,
        cells: ExprId,
    ) -> Result<ExprId> {
        let (place, function) = (self.place, outlined.function);
        let definition = Function {
            parameters: vec![Parameter { local: outlined.pointer, passed_as: Type::VOID_POINTER }],
            variadic: false,
            body: self.unit.stmt_lists.add(body),
            locals: outlined.pointer.index()..self.unit.locals.len(),
            labels: self.finished_labels..self.unit.labels.len(),
            address_labels: self.move_address_labels(outlined)?,
            end: place,
            forwards_arguments: false,
            environment: Some(Box::new(environment)),
            nest: self.move_nest(outlined)?,
        };
        self.unit.globals[function].definition = Definition::Function(Box::new(definition));
        let fill = self.intrinsic_call(Primitive::Capture(function), &[cells], Type::VOID);
        self.run(fill);
        let function = self.global(function, place);
        Ok(self.untyped_address(function))
    }

    /// The functions that are nested in the region become the new function's, with the labels that they jump to.
    fn move_nest(&mut self, outlined: &Outlined) -> Result<Nest> {
        let place = self.place;
        let mut outer = std::mem::take(&mut self.state(place)?.nest);
        let is_inside =
            |label: &mut LabelId| self.unit.labels[*label].guard >= Some(outlined.guard);
        let inner = Nest {
            functions: outer
                .functions
                .extract_if(.., |function| *function > outlined.function)
                .collect(),
            landings: outer.landings.extract_if(.., is_inside).collect(),
            sets_jump: outer.sets_jump,
        };
        self.state(place)?.nest = outer;
        Ok(inner)
    }

    /// The labels in the region whose addresses are taken become the new function's.
    fn move_address_labels(&mut self, outlined: &Outlined) -> Result<Vec<LabelId>> {
        let place = self.place;
        let labels = std::mem::take(&mut self.state(place)?.address_labels);
        let (inside, outside): (Vec<_>, Vec<_>) =
            labels.into_iter().partition(|&it| self.unit.labels[it].guard >= Some(outlined.guard));
        for (number, &label) in (0..).zip(&inside).chain((0..).zip(&outside)) {
            self.unit.labels[label].number = Some(number);
        }
        inside.iter().for_each(|&label| self.unit.labels[label].function = outlined.function);
        self.state(place)?.address_labels = outside;
        Ok(inside)
    }

    /// The address of new memory for an environment of so many bytes, until the end of the block.
    pub(super) fn environment_memory(&mut self, bytes: ExprId, align: u32) -> Result<ExprId> {
        let length = match self.unit.constant(bytes) {
            Some(bytes) => Length::Fixed((bytes as u64).max(1)),
            None => self.variable_length(bytes),
        };
        let ty = self.unit.types.array(Type::UNSIGNED_CHAR, length);
        let memory = self.declare_object(Symbol::EMPTY, ty, align)?;
        Ok(self.untyped_address(memory))
    }

    pub fn open_parallel(&mut self, directive: &Directive) -> Result<Outlined> {
        let copyin = &directive.clauses.copyin;
        let mut originals = Vec::new();
        for variable in copyin {
            let address = self.untyped_address(variable.object);
            originals.push(self.hold(address));
        }
        let mut outlined = self.open_outlined(Construct::Parallel, directive)?;
        for (variable, original) in copyin.iter().zip(originals) {
            let own = self.untyped_address(variable.object);
            let place = self.place;
            let is_other = self.binary_operator(Kind::BangEqual, own, original, place)?;
            let original = self.object_at(original, self.ty(variable.object));
            self.when(is_other, |it| it.copy_object(variable.object, original))?;
        }
        if !copyin.is_empty() {
            self.barrier()?;
        }
        // In a combined directive, the variables are private to the inner construct.
        if directive
            .constructs
            .iter()
            .all(|it| matches!(it, Construct::Parallel | Construct::Master))
        {
            outlined.privates = self.privatize_in_team(&directive.clauses.items)?;
        }
        Ok(outlined)
    }

    pub fn close_parallel(&mut self, outlined: Outlined, directive: &Directive) -> Result<()> {
        let (_, body, outer) = self.close_outlined(&outlined)?;
        let mut environment = Environment::new(outlined.pointer);
        for (local, mention) in outer {
            self.share_local(&mut environment, local, mention == Mention::Assigned);
        }
        let bytes = self.literal(Type::SIZE, environment.size.into());
        let cells = self.environment_memory(bytes, environment.align)?;
        let function = self.define_outlined(&outlined, &[body], environment, cells)?;
        // Zero leaves the number to the library.
        let mut threads = self.value_or_zero(directive.clauses.num_threads, Type::UNSIGNED);
        if let Some(condition) = directive.condition(Construct::Parallel) {
            let one = self.literal(Type::UNSIGNED, 1);
            threads = self.choose(condition, threads, one);
        }
        let flags = self.literal(Type::UNSIGNED, directive.clauses.proc_bind.into());
        self.tell("GOMP_parallel", &[function, cells, threads, flags]);
        Ok(())
    }
}
