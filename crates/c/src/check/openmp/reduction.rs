//! Reductions. Each thread's copy starts at the operation's identity, and at the end is combined
//! with the original: atomically if that is one number, and else under libgomp's lock.

use cranelift_entity::EntityRef;
use keel_ir::{Flags, Op, Ordering};

use super::code::{COUNT, Expansion};
use super::directive::{Reducer, Section, Variable};
use super::private::Privates;
use crate::ast::{ExprId, ExprKind, GlobalId, Initializer};
use crate::check::scope::Entity;
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::token::Kind;
use crate::types::{Length, Type};

pub(super) struct Reduction {
    reducer: Reducer,
    /// The objects themselves, or else the first elements of each.
    original: ExprId,
    copy: ExprId,
    /// How many elements there are, if it is an array.
    count: Option<ExprId>,
}

impl Expansion<'_, '_> {
    /// What a reduction's operator or name means for an object of this type.
    pub fn reducer(&mut self, operator: Kind, name: Symbol, ty: Type) -> Result<Reducer> {
        let ty = self.types().innermost_element(ty);
        let reducer = self.predefined_reducer(operator, name, ty);
        reducer.or_else(|| self.declared_reducer(name, ty)).ok_or_else(|| {
            let (name, ty) = (self.session.text(name), self.quote(ty.unqualified()));
            self.error(self.place, format_args!("there is no reduction '{name}' for {ty}"))
        })
    }

    pub(super) fn predefined_reducer(
        &self,
        operator: Kind,
        name: Symbol,
        ty: Type,
    ) -> Option<Reducer> {
        let types = self.types();
        let (reducer, applies) = match (operator, self.session.bytes(name)) {
            (Kind::Identifier, b"min") => (Reducer::Least, types.is_real(ty)),
            (Kind::Identifier, b"max") => (Reducer::Greatest, types.is_real(ty)),
            (Kind::Identifier, _) => return None,
            (Kind::Amp | Kind::Pipe | Kind::Caret, _) => {
                (Reducer::Operator(operator), types.is_integer(ty))
            }
            // The parts of a difference are added.
            (Kind::Minus, _) => (Reducer::Operator(Kind::Plus), types.is_arithmetic(ty)),
            _ => (Reducer::Operator(operator), types.is_arithmetic(ty)),
        };
        applies.then_some(reducer)
    }

    pub(super) fn begin_reduction(
        &mut self,
        variable: Variable,
        reducer: Reducer,
        section: Option<Section>,
    ) -> Result<Reduction> {
        let reduction = match section {
            None if !self.types().is_array(self.ty(variable.object)) => {
                let copy = self.declare_like(variable.name, variable.object)?;
                Reduction { reducer, original: variable.object, copy, count: None }
            }
            None => {
                let (whole, copy) = (
                    self.whole_section(variable.object),
                    self.declare_like(variable.name, variable.object)?,
                );
                self.array_reduction(reducer, whole, copy)?
            }
            Some(section) => {
                let copy = self.privatize_section(variable, section)?;
                self.array_reduction(reducer, section, copy)?
            }
        };
        self.for_each_element(&reduction, |it, original, copy| {
            it.start_reduction(reducer, original, copy)
        })?;
        Ok(reduction)
    }

    fn array_reduction(
        &mut self,
        reducer: Reducer,
        section: Section,
        copy: ExprId,
    ) -> Result<Reduction> {
        let ty = self.ty(section.first);
        let element = self.types().innermost_element(ty);
        let (part_bytes, element_bytes) = (self.bytes_of(ty)?, self.types().size(element).max(1));
        let per_part = self.op_literal(part_bytes, Kind::Slash, element_bytes.into());
        let count = self.op(section.count, Kind::Star, per_part);
        let [original, copy] = [section.first, copy].map(|object| {
            let address = self.address_as(object, element);
            let address = self.hold(address);
            self.object_at(address, element)
        });
        Ok(Reduction { reducer, original, copy, count: Some(self.hold(count)) })
    }

    /// Gives a copy of just the section, and lets the variable's name reach it by the same subscripts.
    fn privatize_section(&mut self, variable: Variable, section: Section) -> Result<ExprId> {
        let length = match self.unit.constant(section.count) {
            Some(count) => Length::Fixed(count as u64),
            None => self.variable_length(section.count),
        };
        let (place, part) = (self.place, self.ty(section.first));
        let copy_type = self.unit.types.array(part, length);
        let copy = self.declare_object(Symbol::EMPTY, copy_type, 0)?;
        let (base, start) = (self.decay(variable.object), self.untyped_address(section.first));
        let [base, start] = [base, start].map(|address| self.convert(address, COUNT));
        let (back, own_start) = (self.op(base, Kind::Minus, start), self.untyped_address(copy));
        let own_base = self.offset_by(own_start, back);
        let ty = self.ty(variable.object);
        if self.types().is_pointer(ty) {
            let pointer = self.declare_like(variable.name, variable.object)?;
            self.set(pointer, own_base);
        } else {
            let own_base = self.hold(own_base);
            let array = self.object_at(own_base, ty);
            self.scopes.bind(variable.name, place, Entity::Alias(array));
        }
        Ok(copy)
    }

    fn for_each_element(
        &mut self,
        reduction: &Reduction,
        write: impl FnOnce(&mut Self, ExprId, ExprId) -> Result<()>,
    ) -> Result<()> {
        let Some(count) = reduction.count else {
            return write(self, reduction.original, reduction.copy);
        };
        let (ty, zero) = (self.ty(reduction.copy), self.literal(COUNT, 0));
        let index = self.variable(zero);
        let offset = self.op_literal(index, Kind::Star, self.types().size(ty).into());
        let [original, copy] = [reduction.original, reduction.copy].map(|first| {
            let start = self.address_as(first, ty);
            let address = self.offset_by(start, offset);
            self.object_at(address, ty)
        });
        let (goes_on, step) = (self.op(index, Kind::Less, count), self.increment(index));
        self.repeat(goes_on, Some(step), |it| write(it, original, copy))
    }

    fn start_reduction(&mut self, reducer: Reducer, original: ExprId, copy: ExprId) -> Result<()> {
        let (ty, place) = (self.ty(copy).bare(), self.place);
        let identity = match reducer {
            Reducer::Operator(Kind::Star | Kind::AmpAmp) => self.literal(Type::INT, 1),
            Reducer::Operator(Kind::Amp) => self.literal(Type::INT, -1),
            Reducer::Operator(_) => self.literal(Type::INT, 0),
            Reducer::Least => self.extreme(ty, true),
            Reducer::Greatest => self.extreme(ty, false),
            Reducer::Declared { initializer: Some(function), .. } => {
                return self.call_on_objects(function, copy, original);
            }
            Reducer::Declared { initializer: None, .. } => {
                self.compound_literal(ty, Initializer::default(), place)?
            }
        };
        self.set(copy, identity);
        Ok(())
    }

    fn extreme(&mut self, ty: Type, is_greatest: bool) -> ExprId {
        let types = self.types();
        if types.is_float(ty) {
            let infinity = if is_greatest { f64::INFINITY } else { f64::NEG_INFINITY };
            return self.literal(Type::DOUBLE, infinity.to_bits().into());
        }
        if !types.is_signed(ty) {
            return self.literal(Type::INT, -i128::from(is_greatest));
        }
        // No literal is wide enough for every `_BitInt`.
        let sign_bit = types.precision(ty) - 1;
        let (minus_one, sign_bit) =
            (self.literal(Type::INT, -1), self.literal(Type::INT, sign_bit.into()));
        let all_ones = self.convert(minus_one, ty);
        let least = self.op(all_ones, Kind::ShiftLeft, sign_bit);
        if is_greatest { self.op(all_ones, Kind::Caret, least) } else { least }
    }

    fn call_on_objects(
        &mut self,
        function: GlobalId,
        target: ExprId,
        source: ExprId,
    ) -> Result<()> {
        let place = self.place;
        let arguments = [self.untyped_address(target), self.untyped_address(source)];
        let callee = self.global(function, place);
        let call = self.plain_call(callee, &arguments, Type::VOID, place);
        self.run(call);
        Ok(())
    }

    /// In a `simd` loop, whose expressions start at `first`, lets the sums and products that a
    /// reduction's copy is given take their terms in any order.
    pub(super) fn allow_regrouping(&mut self, privates: &Privates, first: ExprId) {
        let copies: Vec<_> =
            privates.reductions.iter().filter_map(|it| self.as_local(it.copy)).collect();
        for id in (first.index()..self.unit.exprs.len()).map(ExprId::new) {
            let (ExprKind::Assign(target, value) | ExprKind::Update { target, result: value, .. }) =
                self.kind(id)
            else {
                continue;
            };
            let mut step =
                self.as_local(target).filter(|local| copies.contains(local)).map(|_| value);
            while let Some(expr) = step.take() {
                if let ExprKind::Binary(Op::FAdd | Op::FSub | Op::FMul, flags, left, _) =
                    &mut self.unit.exprs[expr].kind
                {
                    *flags |= Flags::REASSOCIATE;
                    step = Some(*left);
                }
            }
        }
    }

    /// `is_contended` tells whether other threads combine their copies with the same originals.
    pub(super) fn combine_reductions(
        &mut self,
        privates: &Privates,
        is_contended: bool,
    ) -> Result<()> {
        let reductions = &privates.reductions[..];
        if let [Reduction { reducer, original, copy, count: None }] = *reductions
            && is_contended
            && !matches!(reducer, Reducer::Declared { .. })
        {
            let combine = |it: &mut Self, old| it.combined(reducer, old, copy);
            return self.update_atomically(original, Ordering::Relaxed, combine).map(drop);
        }
        let combine_all = |it: &mut Self| {
            reductions.iter().try_for_each(|reduction| {
                it.for_each_element(reduction, |it, original, copy| {
                    it.combine(reduction.reducer, original, copy)
                })
            })
        };
        if is_contended && !reductions.is_empty() {
            self.locked(combine_all)
        } else {
            combine_all(self)
        }
    }

    fn combine(&mut self, reducer: Reducer, original: ExprId, copy: ExprId) -> Result<()> {
        if let Reducer::Declared { combiner, .. } = reducer {
            return self.call_on_objects(combiner, original, copy);
        }
        let result = self.combined(reducer, original, copy)?;
        self.set(original, result);
        Ok(())
    }

    fn combined(&mut self, reducer: Reducer, old: ExprId, part: ExprId) -> Result<ExprId> {
        let place = self.place;
        let prefers_part = match reducer {
            Reducer::Operator(operator) => return self.binary_operator(operator, old, part, place),
            Reducer::Least => self.op(part, Kind::Less, old),
            _ => self.op(part, Kind::Greater, old),
        };
        Ok(self.choose(prefers_part, part, old))
    }
}
