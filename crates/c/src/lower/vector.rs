//! Vector operations. A vector that fits one of the function's registers is an SSA value while it
//! is an rvalue; a longer one stays in memory, and is worked on in parts of the widest register.

use keel_ir::{Lanes, Op, Type as IrType, Value, ValueList, conversion_steps};

use super::expression::Operand;
use super::function::FunctionLowering;
use super::place::Place;
use crate::ast::{ExprId, ExprKind, InitId, List, VectorOp};
use crate::scalar::conversion;
use crate::types::Type;

impl FunctionLowering<'_, '_, '_> {
    /// The type of a vector that fits a register.
    #[inline]
    pub fn in_vector_register(&self, ty: Type) -> Option<IrType> {
        self.types.whole_vector(ty).filter(|whole| Some(*whole) <= self.outer.widest_vector)
    }

    fn part_type(&self, ty: Type) -> IrType {
        let part = self.in_vector_register(ty).or(self.outer.widest_vector);
        part.expect("the checker takes vectors apart if there are no registers for them")
    }

    fn lane_type(&self, ty: Type) -> IrType {
        self.types.register_lanes(ty).unwrap_or(self.types.ir_type(ty))
    }

    fn parts_of(&mut self, operand: Operand, ty: Type) -> ValueList {
        let Operand::Object(memory) = operand else {
            return ValueList::from_slice(&[operand.scalar()]);
        };
        let part = self.part_type(ty);
        let offsets = (0..self.types.size(ty)).step_by(part.bytes() as usize);
        offsets.map(|offset| self.load_part(memory, offset, part)).collect()
    }

    fn parts(&mut self, expr: ExprId) -> ValueList {
        let operand = self.evaluate(expr);
        self.parts_of(operand, self.unit.exprs[expr].ty)
    }

    /// An operand that fits a register, in one.
    pub fn in_register(&mut self, operand: Operand, ty: Type) -> Value {
        self.parts_of(operand, ty)[0]
    }

    fn joined(&mut self, parts: &[Value], ty: Type) -> Operand {
        if let [whole] = *parts {
            return Operand::Scalar(whole);
        }
        let memory = self.temporary(ty);
        let offsets = (0..).step_by(self.part_type(ty).bytes() as usize);
        offsets.zip(parts).for_each(|(offset, &part)| self.store_part(memory, offset, part));
        self.last_joined = Some((self.address(memory), ValueList::from_slice(parts)));
        Operand::Object(memory)
    }

    fn of_lanes(&mut self, scalars: &[Value], ty: Type) -> Operand {
        let part = self.part_type(ty);
        let count = Lanes::of(self.lane_type(ty)).count(part);
        let parts: ValueList =
            scalars.chunks(count).map(|it| self.ins().vector_of(part, it)).collect();
        self.joined(&parts, ty)
    }

    fn has_registers_for(&self, ty: Type) -> bool {
        self.outer.widest_vector.is_some() && self.types.register_lanes(ty).is_some()
    }

    pub fn compose_vector(&mut self, lanes: List<ExprId>, ty: Type) -> Option<Operand> {
        self.has_registers_for(ty).then(|| {
            let scalars: Vec<_> =
                self.unit.expr_lists[lanes].iter().map(|&it| self.scalar(it)).collect();
            self.of_lanes(&scalars, ty)
        })
    }

    /// The value of a compound literal that lists lanes, without its object.
    pub fn vector_literal(&mut self, id: InitId, ty: Type) -> Option<Operand> {
        let (initializer, lane) = (&self.unit.initializers[id], self.lane_type(ty));
        let is_lane = |value: ExprId| self.types.ir_type(self.unit.exprs[value].ty) == lane;
        if !self.has_registers_for(ty)
            || !initializer.shared.is_empty()
            || !initializer.items.iter().all(|item| item.value.is_some_and(is_lane))
        {
            return None;
        }
        let size = u64::from(lane.bytes());
        let mut scalars = vec![self.ins().constant(lane, 0); (self.types.size(ty) / size) as usize];
        for item in &initializer.items {
            scalars[(item.offset / size) as usize] = self.scalar(item.value?);
        }
        Some(self.of_lanes(&scalars, ty))
    }

    /// A lane of a vector that is a value and has no place in memory.
    pub fn lane_of_value(&mut self, whole: ExprId, offset: ExprId, ty: Type) -> Option<Operand> {
        let vector_type = self.unit.exprs[whole].ty;
        self.in_vector_register(vector_type).filter(|_| !self.is_in_memory(whole))?;
        let (vector, offset) = (self.evaluate(whole), self.scalar(offset));
        let lane = self.types.ir_type(ty);
        let known = self.builder.as_signed(offset).and_then(|it| u64::try_from(it).ok());
        Some(match known.filter(|&offset| offset < self.types.size(vector_type)) {
            Some(offset) => {
                let vector = self.in_register(vector, vector_type);
                let lanes = Lanes::at(lane, (offset / u64::from(lane.bytes())) as u8);
                Operand::Scalar(self.ins().vector(Op::ExtractLane, lanes, &[vector]))
            }
            None => {
                let memory = self.spill(vector, vector_type);
                let element = self.element(memory, offset, ty);
                self.load(Place::Memory(element), ty)
            }
        })
    }

    fn is_in_memory(&mut self, expr: ExprId) -> bool {
        match self.unit.exprs[expr].kind {
            ExprKind::Local(local) => !matches!(self.local(local), Place::Value(_)),
            ExprKind::Global(_)
            | ExprKind::Deref(_)
            | ExprKind::Member(..)
            | ExprKind::Element(..) => true,
            _ => false,
        }
    }

    pub fn vector_operation(&mut self, expr: ExprId, op: VectorOp, list: List<ExprId>) -> Operand {
        let (ty, operands) = (self.unit.exprs[expr].ty, &self.unit.expr_lists[list]);
        let parts = match op {
            VectorOp::Lanewise { op, swapped } => self.lanewise(op, swapped, operands, ty),
            VectorOp::Convert => self.convert_lanes(operands[0], ty),
            VectorOp::Blend => {
                let [mask, a, b] = [0, 1, 2].map(|index| self.parts(operands[index]));
                let lanes = Lanes::of(self.lane_type(self.unit.exprs[operands[0]].ty));
                let blend =
                    |index| self.ins().vector(Op::Blend, lanes, &[mask[index], a[index], b[index]]);
                (0..mask.len()).map(blend).collect()
            }
            VectorOp::Shuffle => return self.shuffle(operands, ty),
            VectorOp::Instruction(op) => return self.instruction(expr, op, operands),
        };
        self.joined(&parts, ty)
    }

    fn lanewise(&mut self, op: Op, swapped: bool, operands: &[ExprId], ty: Type) -> ValueList {
        let part = self.part_type(ty);
        let count = (self.types.size(ty) / u64::from(part.bytes())) as usize;
        let spread = |&operand: &ExprId| {
            if self.types.is_vector(self.unit.exprs[operand].ty) {
                return self.parts(operand);
            }
            let scalar = self.scalar(operand);
            ValueList::from_elem(self.ins().splat(part, scalar), count)
        };
        let mut values: Vec<ValueList> = operands.iter().map(spread).collect();
        if swapped {
            values.reverse();
        }
        let outer = if operands.len() == 1 { Op::LanewiseUnary } else { Op::Lanewise };
        let lanes = Lanes::each(op, self.lane_type(self.unit.exprs[operands[0]].ty));
        let flags = self.options.floats.flags(op, lanes.ty, lanes.ty);
        let apply = |index: usize| {
            let operands: ValueList = values.iter().map(|parts| parts[index]).collect();
            self.ins().vector_with(outer, flags, lanes, &operands)
        };
        (0..count).map(apply).collect()
    }

    fn convert_lanes(&mut self, vector: ExprId, ty: Type) -> ValueList {
        let element = |ty| self.types.lanes(ty).map_or(ty, |(element, _)| element);
        let (from, to) = (element(self.unit.exprs[vector].ty), element(ty));
        let mut parts = self.parts(vector);
        let widest = self.outer.widest_vector.unwrap_or(IrType::V128);
        for (op, lane) in conversion(self.types, from, to) {
            for step in conversion_steps(op, self.types.ir_type(from), lane).into_iter().flatten() {
                let flags = self.options.floats.flags(op, self.types.ir_type(from), lane);
                parts = self.ins().convert_parts(&parts, step, flags, widest);
            }
        }
        parts
    }

    fn shuffle(&mut self, operands: &[ExprId], ty: Type) -> Operand {
        let (&mask, sources) = operands.split_last().expect("a shuffle has a mask");
        let (lane, part) = (self.lane_type(ty), self.part_type(ty));
        let index_type = self.lane_type(self.unit.exprs[mask].ty);
        let sources: ValueList = sources.iter().flat_map(|&source| self.parts(source)).collect();
        let masks = self.mask_parts(mask);
        let total = sources.len() * Lanes::of(lane).count(self.builder.ty(sources[0]));
        let mut parts = ValueList::new();
        for &mask in &masks {
            parts.push(match self.builder.as_vector(mask) {
                Some(bits) => {
                    let indices: Vec<_> =
                        bits.lanes(index_type).map(|it| it as usize % total).collect();
                    self.ins().pick_lanes(part, lane, &sources, &indices)
                }
                None => self.shuffle_by_variable(&sources, mask, lane),
            });
        }
        self.joined(&parts, ty)
    }

    /// Keeps a long constant out of memory, where its lanes would no longer be seen.
    fn mask_parts(&mut self, mask: ExprId) -> ValueList {
        let operand = self.evaluate(mask);
        match (operand, self.last_joined.take()) {
            (Operand::Object(memory), Some((base, parts))) if memory.is_at(base) => parts,
            _ => self.parts_of(operand, self.unit.exprs[mask].ty),
        }
    }

    /// Shuffles each pair of parts, and keeps the lanes whose indices lie in that pair.
    fn shuffle_by_variable(&mut self, sources: &[Value], mask: Value, lane: IrType) -> Value {
        let (part, lanes) = (self.builder.ty(mask), Lanes::of(lane));
        let index_type = lane.same_size_int();
        let mut ins = self.ins();
        let pair_size = 2 * lanes.count(part) as i64;
        let mut result = None;
        for (number, pair) in (0..).zip(sources.chunks(2)) {
            let picked = ins.vector(Op::Shuffle, lanes, &[pair[0], pair[pair.len() - 1], mask]);
            result = Some(result.map_or(picked, |others| {
                let [pair_bits, wanted] = [sources.len() as i64 / 2 - 1, number].map(|it| {
                    let scalar = ins.int(index_type, it * pair_size);
                    ins.splat(part, scalar)
                });
                let chosen =
                    ins.vector(Op::Lanewise, Lanes::each(Op::And, lane), &[mask, pair_bits]);
                let is_here =
                    ins.vector(Op::Lanewise, Lanes::each(Op::Eq, index_type), &[chosen, wanted]);
                ins.vector(Op::Blend, lanes, &[is_here, picked, others])
            }));
        }
        result.unwrap_or(mask)
    }
}
