//! GNU's generic vectors, taken apart into one scalar operation for each lane.

use keel_ir::{Flags, Op};

use super::Checker;
use super::node::Shared;
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::Result;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    fn vector_shape(&self, vector: ExprId) -> Result<(Type, u32)> {
        match self.types().kind(self.ty(vector)) {
            TypeKind::Vector(element, count) => Ok((element, count)),
            _ => Err(self.error(self.extent(vector), "the argument is not a vector")),
        }
    }

    /// Builds a value of a complex or vector type, lane by lane.
    fn lanewise(
        &mut self,
        ty: Type,
        shared: &Shared,
        pos: Pos,
        mut compute: impl FnMut(&mut Self, u32) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let (element, count) = self.types().lanes(ty).unwrap_or((ty, 0));
        let mut lanes = Vec::with_capacity(count as usize);
        for index in 0..count {
            let lane = compute(self, index)?;
            lanes.push(self.convert(lane, element));
        }
        let result = self.compose(ty, &lanes, pos);
        Ok(self.with_shared(shared, result))
    }

    /// `+`, `-` or `~` on a vector or a complex number; `~` conjugates the latter.
    pub(super) fn lanewise_unary(
        &mut self,
        operator: Kind,
        operand: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        let ty = self.ty(operand);
        let conjugates = operator == Kind::Tilde && self.types().is_complex(ty);
        let mut shared = Shared::new();
        let operand = self.share(operand, &mut shared);
        self.lanewise(ty, &shared, pos, |checker, index| {
            let lane = checker.lane(operand, index);
            let operator =
                if conjugates { [Kind::Plus, Kind::Minus][index as usize] } else { operator };
            checker.unary_operator(operator, lane, pos)
        })
    }

    /// `None` if the operands do not fit each other. A scalar stands for a vector full of it.
    pub(super) fn vector_operator(
        &mut self,
        operator: Kind,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Result<Option<ExprId>> {
        let types = self.types();
        let (vector, other) =
            if types.is_vector(self.ty(left)) { (left, right) } else { (right, left) };
        let (element, count) = self.vector_shape(vector)?;
        let fits = match types.kind(self.ty(other)) {
            TypeKind::Vector(theirs, lanes) => {
                lanes == count && types.machine(theirs) == types.machine(element)
            }
            _ => {
                types.is_integer(self.ty(other))
                    || (types.is_float(self.ty(other)) && types.is_float(element))
            }
        };
        if !fits {
            return Ok(None);
        }
        let mut ty = self.ty(vector);
        if operator.is_comparison() {
            ty = self.unit.types.vector(Type::integer(self.types().size(element), true), count);
        }
        let mut shared = Shared::new();
        let operands = [left, right].map(|operand| self.share(operand, &mut shared));
        let result = self.lanewise(ty, &shared, pos, |checker, index| {
            let [left, right] = operands.map(|operand| {
                let lane = if checker.types().is_vector(checker.ty(operand)) {
                    checker.lane(operand, index)
                } else {
                    operand
                };
                checker.convert(lane, element)
            });
            let lane = checker.binary_operator(operator, left, right, pos)?;
            Ok(if operator.is_comparison() {
                checker.unary(Op::Neg, Flags::NONE, lane, pos)
            } else {
                lane
            })
        });
        result.map(Some)
    }

    /// `__builtin_convertvector`.
    pub fn convert_vector(&mut self, vector: ExprId, to: Type, pos: Pos) -> Result<ExprId> {
        let (_, count) = self.vector_shape(vector)?;
        if !matches!(self.types().kind(to), TypeKind::Vector(_, lanes) if lanes == count) {
            return Err(self.error(
                pos,
                format_args!("'{}' is not a vector of {count} elements", self.spell(to)),
            ));
        }
        let mut shared = Shared::new();
        let vector = self.share(vector, &mut shared);
        self.lanewise(to, &shared, pos, |checker, index| Ok(checker.lane(vector, index)))
    }

    /// `__builtin_shuffle`: each lane of `mask` picks from the lanes of both vectors, modulo their number.
    pub(super) fn shuffle(
        &mut self,
        first: ExprId,
        second: Option<ExprId>,
        mask: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        let ((element, count), (selector, selectors)) =
            (self.vector_shape(first)?, self.vector_shape(mask)?);
        let ty = self.ty(first);
        if selectors != count
            || !self.types().is_integer(selector)
            || second.is_some_and(|it| !self.ty(it).is(ty))
        {
            return Err(
                self.error(pos, "the arguments of '__builtin_shuffle' do not fit each other")
            );
        }
        let mut shared = Shared::new();
        let first = self.share(first, &mut shared);
        let second = second.map_or(first, |second| self.share(second, &mut shared));
        let mask = self.share(mask, &mut shared);
        self.lanewise(ty, &shared, pos, |checker, index| {
            let choice = checker.lane(mask, index);
            let choice = checker.convert(choice, Type::LONG);
            let within = checker.binary_integer(Op::And, choice, (count - 1).into());
            let offset = checker.scale(within, element, pos)?;
            let [low, high] = [first, second]
                .map(|source| checker.add(ExprKind::Element(source, offset), element, pos));
            let is_high = checker.binary_integer(Op::And, choice, count.into());
            Ok(checker.select(is_high, high, low, pos))
        })
    }

    /// `__builtin_shufflevector`: constant indices into both vectors; -1 for a lane that does not matter.
    pub(super) fn shuffle_constant(
        &mut self,
        first: ExprId,
        second: ExprId,
        indices: &[ExprId],
        pos: Pos,
    ) -> Result<ExprId> {
        let ((element, low), (other, high)) =
            (self.vector_shape(first)?, self.vector_shape(second)?);
        if element != other || !indices.len().is_power_of_two() {
            return Err(
                self.error(pos, "the arguments of '__builtin_shufflevector' do not fit each other")
            );
        }
        let ty = self.unit.types.vector(element, indices.len() as u32);
        let mut shared = Shared::new();
        let [first, second] = [first, second].map(|vector| self.share(vector, &mut shared));
        self.lanewise(ty, &shared, pos, |checker, lane| {
            let written = indices[lane as usize];
            match checker.integer_constant(written, "the lane's index")? {
                -1 => Ok(checker.lane(first, 0)),
                index if (0..low.into()).contains(&index) => Ok(checker.lane(first, index as u32)),
                index if (0..(low + high).into()).contains(&index) => {
                    Ok(checker.lane(second, index as u32 - low))
                }
                _ => Err(checker.error(checker.pos(written), "the lane's index is out of range")),
            }
        })
    }
}
