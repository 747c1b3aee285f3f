//! The variables in data-sharing clauses, and the private copies that take over their names.

use super::code::{COUNT, Expansion};
use super::directive::{Clauses, Construct, Directive, Item, Section, Sharing, Variable};
use super::reduction::Reduction;
use crate::ast::{Declared, ExprId, ExprKind, StmtKind};
use crate::attributes::Marks;
use crate::check::scope::Entity;
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::token::Kind;
use crate::types::{Length, Qualifiers, Type, TypeKind};

#[derive(Default)]
pub struct Privates {
    /// Each original that gets the last value of its copy, with that copy.
    pub(super) last: Vec<(ExprId, ExprId)>,
    pub(super) linear: Vec<Linear>,
    pub(super) reductions: Vec<Reduction>,
    /// Whether an original is read at the start and written at the end.
    is_racing: bool,
}

pub(super) struct Linear {
    pub copy: ExprId,
    pub start: ExprId,
    pub step: ExprId,
}

impl Expansion<'_, '_> {
    /// The variable that a clause names. `is_use` unless the clause is `private`, which reads nothing of it.
    pub fn clause_variable(&mut self, name: Symbol, is_use: bool) -> Result<Variable> {
        let place = self.place;
        self.usage.dormant += u32::from(!is_use);
        if let Some(Entity::Local(local)) = self.lookup(name) {
            self.note_declaration(local, Marks::MAYBE_UNUSED, None);
        }
        let object = self.identifier(name, place);
        self.usage.dormant -= u32::from(!is_use);
        let object = object?;
        if !self.is_lvalue(object) || self.types().is_function(self.ty(object)) {
            return self.misuse(name, "is not a variable");
        }
        Ok(Variable { name, object })
    }

    pub(super) fn declared(&self, object: ExprId) -> Option<Declared> {
        match self.kind(object) {
            ExprKind::Local(local) => Some(Declared::Local(local)),
            ExprKind::Global(global) => Some(Declared::Global(global)),
            _ => None,
        }
    }

    pub(super) fn is_threadprivate(&self, object: ExprId) -> bool {
        matches!(self.kind(object), ExprKind::Global(id) if self.unit.globals[id].thread_local)
    }

    pub fn add_item(&mut self, clauses: &mut Clauses, item: Item) -> Result<()> {
        let Item { variable: Variable { name, object }, sharing } = item;
        let (types, ty) = (self.types(), self.ty(object));
        let is_written = match sharing {
            Sharing::Shared | Sharing::Private { first: Some(_), .. } => false,
            Sharing::Reduction(_, Some(_)) => types.is_array(ty),
            _ => true,
        };
        let needs_size = !matches!(sharing, Sharing::Shared | Sharing::Reduction(_, Some(_)));
        if self.is_threadprivate(object) {
            return self.misuse(name, "is threadprivate, and so can be in no data-sharing clause");
        } else if is_written && types.innermost_element(ty).has(Qualifiers::CONST) {
            return self.misuse(name, "is constant, and so can only be shared or firstprivate");
        } else if needs_size && !types.is_complete(ty) {
            return self.misuse(name, "has an incomplete type");
        } else if matches!(sharing, Sharing::Linear { .. }) && types.precise_width(ty).is_some() {
            return self.misuse(name, "is a _BitInt, which is not supported in 'linear'");
        } else if matches!(sharing, Sharing::Linear { .. })
            && !(types.is_integer(ty) || types.is_pointer(ty))
        {
            return self.misuse(name, "is linear, but neither an integer nor a pointer");
        }
        let Some(earlier) = clauses.items.iter_mut().find(|it| it.variable.name == name) else {
            clauses.items.push(item);
            return Ok(());
        };
        use Sharing::Private;
        earlier.sharing = match (earlier.sharing, sharing) {
            (
                Private { first: Some(first), is_last: false },
                Private { first: None, is_last: true },
            )
            | (
                Private { first: None, is_last: true },
                Private { first: Some(first), is_last: false },
            ) => Private { first: Some(first), is_last: true },
            _ => return self.misuse(name, "is in more than one data-sharing clause"),
        };
        Ok(())
    }

    /// Refuses the variables that the threads of a team cannot pass values through.
    pub fn check_originals(&self, directive: &Directive) -> Result<()> {
        let is_private =
            |object| self.as_local(object).is_some_and(|it| !self.is_shared_by_team(it));
        for &Variable { name, object } in &directive.clauses.copyin {
            if !self.is_threadprivate(object) {
                return self.misuse(name, "is in 'copyin', but not threadprivate");
            }
        }
        let is_in_team = self.regions().iter().any(|it| it.construct == Construct::Parallel);
        for &Variable { name, object } in &directive.clauses.copyprivate {
            if is_in_team && !is_private(object) && !self.is_threadprivate(object) {
                return self
                    .misuse(name, "is in 'copyprivate', but neither private nor threadprivate");
            }
        }
        let items =
            directive.clauses.items.iter().filter(|_| directive.constructs[0].shares_work());
        for &Item { variable: Variable { name, object }, sharing } in items {
            let is_gathered = matches!(sharing, Sharing::Reduction(..))
                && !self.types().is_pointer(self.ty(object));
            if is_gathered && is_private(object) {
                return self.misuse(name, "is in a reduction, but already private to each thread");
            }
        }
        Ok(())
    }

    /// Applies `[lower : length]`, or a plain subscript with the length 1, to the start of a section.
    pub fn narrow_section(
        &mut self,
        outer: Section,
        lower: Option<ExprId>,
        length: Option<ExprId>,
    ) -> Result<Section> {
        let (place, ty) = (self.place, self.ty(outer.first));
        let lower = self.value_or_zero(lower, Type::LONG);
        let lower = self.hold(lower);
        let first = self.subscript(outer.first, lower, place)?;
        let length = match (length, self.types().kind(ty)) {
            (Some(length), _) => length,
            (None, TypeKind::Array(_, Length::Fixed(count))) => {
                let count = self.literal(Type::LONG, count.into());
                self.op(count, Kind::Minus, lower)
            }
            (None, TypeKind::Array(_, Length::Variable(holder))) => {
                let count = self.local(holder, place);
                self.op(count, Kind::Minus, lower)
            }
            (None, _) => return self.fail("the array section needs a length"),
        };
        if self.integer_value(length).is_some_and(|length| length < 0) {
            return self.fail("the array section has a negative length");
        }
        let length = self.convert(length, COUNT);
        let count = self.op(outer.count, Kind::Star, length);
        Ok(Section { first, count: self.hold(count) })
    }

    pub fn whole_section(&mut self, object: ExprId) -> Section {
        Section { first: object, count: self.literal(COUNT, 1) }
    }

    pub(super) fn variable_length(&mut self, count: ExprId) -> Length {
        let mark = self.lengths_mark();
        let holder = self.hold_size(count);
        self.emit_lengths(mark);
        Length::Variable(holder)
    }

    /// A new local in the open block, without a value. `align` may be zero.
    pub(super) fn declare_object(&mut self, name: Symbol, ty: Type, align: u32) -> Result<ExprId> {
        let place = self.place;
        let local = self.new_local(name, place, ty);
        self.unit.locals[local].align = align;
        let object = self.local(local, place);
        self.emit_declaration(object)?;
        let is_guard = self.types().is_variably_modified(ty);
        self.open_local(local, is_guard);
        if !name.is_empty() {
            self.scopes.bind(name, place, Entity::Local(local));
        }
        Ok(object)
    }

    pub(super) fn emit_declaration(&mut self, object: ExprId) -> Result<()> {
        let (place, ty) = (self.place, self.ty(object));
        let local = self.as_local(object).expect("only locals are declared");
        let kind = if self.types().has_variable_size(ty) {
            StmtKind::DeclareArray(local, self.bytes_of(ty)?)
        } else {
            StmtKind::Declare(local, None)
        };
        self.emit(kind, place);
        Ok(())
    }

    /// A new local with the type and alignment of `original`.
    pub(super) fn declare_like(&mut self, name: Symbol, original: ExprId) -> Result<ExprId> {
        let align = match self.declared(original) {
            Some(Declared::Local(local)) => self.unit.locals[local].align,
            Some(Declared::Global(global)) => self.unit.globals[global].attributes.align,
            _ => 0,
        };
        let mut ty = self.ty(original);
        // The copy of a pointer promises nothing of the original.
        ty.qualifiers -= Qualifiers::RESTRICT;
        self.declare_object(name, ty, align)
    }

    pub(super) fn privatize(&mut self, items: &[Item]) -> Result<Privates> {
        let mut privates = Privates::default();
        for &Item { variable, sharing } in items {
            let Variable { name, object: original } = variable;
            match sharing {
                Sharing::Shared => {}
                Sharing::Private { first, is_last } => {
                    let copy = self.declare_like(name, original)?;
                    first.map_or(Ok(()), |first| self.copy_object(copy, first))?;
                    privates.last.extend(is_last.then_some((original, copy)));
                    privates.is_racing |= is_last && first.is_some();
                }
                Sharing::Linear { first, step } => {
                    let (start, copy) = (self.hold(first), self.declare_like(name, original)?);
                    privates.linear.push(Linear { copy, start, step });
                    privates.last.push((original, copy));
                    privates.is_racing = true;
                }
                Sharing::Reduction(reducer, section) => {
                    let reduction = self.begin_reduction(variable, reducer, section)?;
                    privates.is_racing |= self.reads_original(reducer);
                    privates.reductions.push(reduction);
                }
            }
        }
        Ok(privates)
    }

    /// The same in each thread of a team, none of which may write an original before all have read it.
    pub(super) fn privatize_in_team(&mut self, items: &[Item]) -> Result<Privates> {
        let privates = self.privatize(items)?;
        if privates.is_racing {
            self.barrier()?;
        }
        Ok(privates)
    }

    pub(super) fn copy_out(&mut self, privates: &Privates) -> Result<()> {
        privates.last.iter().try_for_each(|&(original, copy)| self.copy_object(original, copy))
    }
}
