//! GNU's generic vectors. An operation stays whole if the target has vector registers; otherwise,
//! and for constants, it becomes one scalar operation for each lane.

use keel_ir::{Flags, Op, conversion_steps};

use super::Checker;
use super::node::Shared;
use crate::ast::{ExprId, ExprKind, VectorOp};
use crate::diagnostics::Result;
use crate::scalar::conversion;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Type, TypeKind};

/// How far to look into an operand to see that it is written as a constant.
const LITERAL_SEARCH_DEPTH: u32 = 16;
/// A shuffle of longer vectors could have indices that do not fit a byte.
const MOST_SHUFFLED_BYTES: u64 = 128;

impl Checker<'_> {
    /// Whether registers can hold a vector of this type, whole or in parts.
    pub(super) fn has_vector_registers(&self, ty: Type) -> bool {
        self.session.target.vectors.is_some() && self.types().register_lanes(ty).is_some()
    }

    /// Whether an operation on vectors of type `ty` is left to lowering. One on constants is taken
    /// apart, so that it can initialize a static object.
    fn stays_whole(&self, ty: Type, operands: &[ExprId]) -> bool {
        self.has_vector_registers(ty)
            && self.function.is_some()
            && !operands.iter().all(|&operand| self.is_literal(operand, LITERAL_SEARCH_DEPTH))
    }

    fn is_literal(&self, expr: ExprId, depth: u32) -> bool {
        let is_literal = |&part: &ExprId| depth > 0 && self.is_literal(part, depth - 1);
        match self.kind(expr) {
            ExprKind::Constant(_) => true,
            ExprKind::Compose(parts) => self.unit.expr_lists[parts].iter().all(is_literal),
            ExprKind::CompoundLiteral(_, id) => {
                self.unit.initializers[id].items.iter().flat_map(|item| &item.value).all(is_literal)
            }
            ExprKind::Convert(operand) | ExprKind::Reinterpret(operand) => is_literal(&operand),
            ExprKind::Let(value, body) => {
                is_literal(&value)
                    && (matches!(self.kind(body), ExprKind::Compose(_)) || is_literal(&body))
            }
            _ => false,
        }
    }

    pub(super) fn vector_node(
        &mut self,
        op: VectorOp,
        operands: &[ExprId],
        ty: Type,
        pos: Pos,
    ) -> ExprId {
        let operands = self.unit.expr_lists.add(operands);
        self.add(ExprKind::Vector(op, operands), ty.unqualified(), pos)
    }

    /// What a binary operator does with lanes of this type, if instructions can do it.
    fn lane_operation(&self, operator: Kind, element: Type) -> Option<VectorOp> {
        let types = self.types();
        let pick = |signed, unsigned, float| match types.is_float(element) {
            true => float,
            false if types.is_signed(element) => signed,
            false => unsigned,
        };
        let any = |int, float| pick(Some(int), Some(int), float);
        let op = match operator {
            Kind::Plus => any(Op::Add, Some(Op::FAdd)),
            Kind::Minus => any(Op::Sub, Some(Op::FSub)),
            Kind::Star => any(Op::Mul, Some(Op::FMul)),
            Kind::Slash => pick(None, None, Some(Op::FDiv)),
            Kind::Amp => any(Op::And, None),
            Kind::Pipe => any(Op::Or, None),
            Kind::Caret => any(Op::Xor, None),
            Kind::ShiftLeft => any(Op::Shl, None),
            Kind::ShiftRight => pick(Some(Op::AShr), Some(Op::LShr), None),
            Kind::EqualEqual => any(Op::Eq, Some(Op::FEq)),
            Kind::BangEqual => any(Op::Ne, Some(Op::FNe)),
            Kind::Less | Kind::Greater => pick(Some(Op::SLt), Some(Op::ULt), Some(Op::FLt)),
            Kind::LessEqual | Kind::GreaterEqual => {
                pick(Some(Op::SLe), Some(Op::ULe), Some(Op::FLe))
            }
            _ => None,
        }?;
        Some(VectorOp::Lanewise {
            op,
            swapped: matches!(operator, Kind::Greater | Kind::GreaterEqual),
        })
    }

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
        let is_float = self.types().lanes(ty).is_some_and(|(lane, _)| self.types().is_float(lane));
        let whole = match operator {
            Kind::Minus => Some(if is_float { Op::FNeg } else { Op::Neg }),
            Kind::Tilde if !is_float => Some(Op::Not),
            _ => None,
        };
        if let Some(op) = whole.filter(|_| self.stays_whole(ty, &[operand])) {
            return Ok(self.vector_node(
                VectorOp::Lanewise { op, swapped: false },
                &[operand],
                ty,
                pos,
            ));
        }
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
        if self.stays_whole(ty, &[left, right])
            && let Some(op) = self.lane_operation(operator, element)
        {
            let operands =
                [left, right].map(|operand| match self.types().is_vector(self.ty(operand)) {
                    true => operand,
                    false => self.convert(operand, element),
                });
            return Ok(Some(self.vector_node(op, &operands, ty, pos)));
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
        let (from, count) = self.vector_shape(vector)?;
        if !matches!(self.types().kind(to), TypeKind::Vector(_, lanes) if lanes == count) {
            return Err(self.error(
                pos,
                format_args!("'{}' is not a vector of {count} elements", self.spell(to)),
            ));
        }
        let types = self.types();
        let has_steps = |(op, lane)| conversion_steps(op, types.machine(from), lane).is_some();
        if self.stays_whole(self.ty(vector), &[vector])
            && self.has_vector_registers(to)
            && !self.session.options.rounding_math
            && types
                .lanes(to)
                .is_some_and(|(to, _)| conversion(types, from, to).into_iter().all(has_steps))
        {
            return Ok(self.vector_node(VectorOp::Convert, &[vector], to, pos));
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
        let operands: Vec<_> = [Some(first), second, Some(mask)].into_iter().flatten().collect();
        if self.can_shuffle_whole(ty, &operands)
            && self.types().size(self.ty(mask)) == self.types().size(ty)
        {
            return Ok(self.vector_node(VectorOp::Shuffle, &operands, ty, pos));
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

    fn can_shuffle_whole(&self, result: Type, operands: &[ExprId]) -> bool {
        let source = self.ty(operands[0]);
        self.stays_whole(source, operands)
            && self.has_vector_registers(result)
            && self.types().size(source) <= MOST_SHUFFLED_BYTES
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
        let mut places = Vec::with_capacity(indices.len());
        for &written in indices {
            places.push(match self.integer_constant(written, "the lane's index")? {
                -1 => places.len() as u32 % low,
                index if (0..(low + high).into()).contains(&index) => index as u32,
                _ => return Err(self.error(self.pos(written), "the lane's index is out of range")),
            });
        }
        if low == high && self.can_shuffle_whole(ty, &[first, second]) {
            let index_type = Type::integer(self.types().size(element), false);
            let places: Vec<_> =
                places.iter().map(|&it| self.integer(index_type, it.into(), pos)).collect();
            let mask_type = self.unit.types.vector(index_type, places.len() as u32);
            let mask = self.compose(mask_type, &places, pos);
            return Ok(self.vector_node(VectorOp::Shuffle, &[first, second, mask], ty, pos));
        }
        let mut shared = Shared::new();
        let [first, second] = [first, second].map(|vector| self.share(vector, &mut shared));
        self.lanewise(ty, &shared, pos, |checker, lane| {
            let place = places[lane as usize];
            Ok(if place < low {
                checker.lane(first, place)
            } else {
                checker.lane(second, place - low)
            })
        })
    }
}
