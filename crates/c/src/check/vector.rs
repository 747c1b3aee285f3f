//! Checks the operands of GNU's generic vectors: of operators, conversions and shuffles.

use super::Checker;
use crate::ast::ExprId;
use crate::diagnostics::Result;
use crate::scalar::binary_operation;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    pub(super) fn vector_shape(&self, vector: ExprId) -> Result<(Type, u32)> {
        match self.types().kind(self.ty(vector)) {
            TypeKind::Vector(element, count) => Ok((element, count)),
            _ => Err(self.error(self.extent(vector), "the argument is not a vector")),
        }
    }

    /// `None` if the operands do not fit each other, or the operator. A scalar stands for a vector full of it.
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
                lanes == count && types.ir_type(theirs) == types.ir_type(element)
            }
            _ => {
                types.is_integer(self.ty(other))
                    || (types.is_float(self.ty(other)) && types.is_float(element))
            }
        };
        if !fits || binary_operation(types, operator, element).is_none() {
            return Ok(None);
        }
        Ok(Some(self.lanewise_binary(operator, left, right, pos)))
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
        Ok(self.convert_lanes(vector, to, pos))
    }

    /// `__builtin_shuffle`: each lane of `mask` picks from the lanes of both vectors, modulo their number.
    pub(super) fn shuffle(
        &mut self,
        first: ExprId,
        second: Option<ExprId>,
        mask: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        let ((_, count), (selector, selectors)) =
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
        Ok(self.pick_lanes(first, second, mask, pos))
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
        let mut places = Vec::with_capacity(indices.len());
        for &written in indices {
            places.push(match self.integer_constant(written, "the lane's index")? {
                -1 => places.len() as u32 % low,
                index if (0..(low + high).into()).contains(&index) => index as u32,
                _ => return Err(self.error(self.pos(written), "the lane's index is out of range")),
            });
        }
        Ok(self.pick_fixed_lanes(first, second, &places, pos))
    }
}
