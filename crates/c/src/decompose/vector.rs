//! GNU's generic vectors. An operation stays whole if the target has vector registers; otherwise,
//! and for constants, it becomes one scalar operation for each lane.

use keel_ir::{Flags, Op, conversion_steps};

use crate::ast::{ExprId, ExprKind, VectorOp};
use crate::builder::{Shared, TreeBuilder};
use crate::scalar::{binary_operation, conversion, swaps_operands};
use crate::source::Pos;
use crate::token::Kind;
use crate::types::Type;

/// How far to look into an operand to see that it is written as a constant.
const LITERAL_SEARCH_DEPTH: u32 = 16;

impl TreeBuilder<'_> {
    /// The type and the number of the lanes of a vector or complex type.
    pub(super) fn shape(&self, ty: Type) -> (Type, u32) {
        self.types().lanes(ty).expect("the type has lanes")
    }

    /// Whether registers can hold a vector of this type, whole or in parts.
    pub fn has_vector_registers(&self, ty: Type) -> bool {
        self.session.target.lowering.vectors.is_some() && self.types().register_lanes(ty).is_some()
    }

    /// Whether an operation on vectors of type `ty` is left to lowering. One on constants is taken
    /// apart, so that it can initialize a static object.
    pub(super) fn stays_whole(&self, ty: Type, operands: &[ExprId]) -> bool {
        self.has_vector_registers(ty)
            && self.in_function
            && !self.has_soft_lanes(ty)
            && !operands.iter().any(|&operand| self.has_soft_lanes(self.ty(operand)))
            && !operands.iter().all(|&operand| self.is_literal(operand, LITERAL_SEARCH_DEPTH))
    }

    fn has_soft_lanes(&self, ty: Type) -> bool {
        self.types().lanes(ty).is_some_and(|(lane, _)| lane.soft_format().is_some())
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

    pub fn vector_node(&mut self, op: VectorOp, operands: &[ExprId], ty: Type, pos: Pos) -> ExprId {
        let operands = self.unit.expr_lists.add(operands);
        self.add(ExprKind::Vector(op, operands), ty.unqualified(), pos)
    }

    /// What a binary operator does with lanes of this type, if instructions can do it.
    fn lane_operation(&self, operator: Kind, element: Type) -> Option<VectorOp> {
        let op = binary_operation(self.types(), operator, element)?;
        let divides_integers = matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem);
        (!divides_integers).then_some(VectorOp::Lanewise { op, swapped: swaps_operands(operator) })
    }

    /// Builds a value of a complex or vector type, lane by lane.
    pub fn lanewise(
        &mut self,
        ty: Type,
        shared: &Shared,
        pos: Pos,
        mut compute: impl FnMut(&mut Self, u32) -> ExprId,
    ) -> ExprId {
        let (element, count) = self.shape(ty);
        let mut lanes = Vec::with_capacity(count as usize);
        for index in 0..count {
            let lane = compute(self, index);
            lanes.push(self.convert(lane, element));
        }
        let result = self.compose(ty, &lanes, pos);
        self.with_shared(shared, result)
    }

    /// `+`, `-` or `~` on a vector or a complex number; `~` conjugates the latter.
    pub fn lanewise_unary(&mut self, operator: Kind, operand: ExprId, pos: Pos) -> ExprId {
        let ty = self.ty(operand);
        let is_float = self.types().lanes(ty).is_some_and(|(lane, _)| self.types().is_float(lane));
        let whole = match operator {
            Kind::Minus => Some(if is_float { Op::FNeg } else { Op::Neg }),
            Kind::Tilde if !is_float => Some(Op::Not),
            _ => None,
        };
        if let Some(op) = whole.filter(|_| self.stays_whole(ty, &[operand])) {
            return self.vector_node(
                VectorOp::Lanewise { op, swapped: false },
                &[operand],
                ty,
                pos,
            );
        }
        let conjugates = operator == Kind::Tilde && self.types().is_complex(ty);
        let mut shared = Shared::new();
        let operand = self.share(operand, &mut shared);
        self.lanewise(ty, &shared, pos, |builder, index| {
            let lane = builder.lane(operand, index);
            let operator =
                if conjugates { [Kind::Plus, Kind::Minus][index as usize] } else { operator };
            builder.real_unary(operator, lane, pos)
        })
    }

    /// A binary operator on two vectors, or on a vector and a scalar.
    pub fn lanewise_binary(
        &mut self,
        operator: Kind,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> ExprId {
        let vector = if self.types().is_vector(self.ty(left)) { left } else { right };
        let (element, count) = self.shape(self.ty(vector));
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
            return self.vector_node(op, &operands, ty, pos);
        }
        let mut shared = Shared::new();
        let operands = [left, right].map(|operand| self.share(operand, &mut shared));
        self.lanewise(ty, &shared, pos, |builder, index| {
            let [left, right] = operands.map(|operand| {
                let lane = if builder.types().is_vector(builder.ty(operand)) {
                    builder.lane(operand, index)
                } else {
                    operand
                };
                builder.convert(lane, element)
            });
            let lane = builder.arithmetic(operator, left, right, pos);
            if operator.is_comparison() {
                builder.unary(Op::Neg, Flags::NONE, lane, pos)
            } else {
                lane
            }
        })
    }

    /// Converts each lane, for a vector type with as many.
    pub fn convert_lanes(&mut self, vector: ExprId, to: Type, pos: Pos) -> ExprId {
        let (from, _) = self.shape(self.ty(vector));
        let types = self.types();
        let has_steps = |(op, lane)| conversion_steps(op, types.ir_type(from), lane).is_some();
        if self.stays_whole(self.ty(vector), &[vector])
            && self.has_vector_registers(to)
            && !self.has_soft_lanes(to)
            && !self.options.floats.rounds_late
            && types
                .lanes(to)
                .is_some_and(|(to, _)| conversion(types, from, to).into_iter().all(has_steps))
        {
            return self.vector_node(VectorOp::Convert, &[vector], to, pos);
        }
        let mut shared = Shared::new();
        let vector = self.share(vector, &mut shared);
        self.lanewise(to, &shared, pos, |builder, index| builder.lane(vector, index))
    }
}
