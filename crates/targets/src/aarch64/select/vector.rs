//! Arithmetic, comparisons and conversions on vectors.

use keel_codegen::Error;
use keel_codegen::lower::{Select, not_lowered};
use keel_codegen::mir::{Reg, RegClass};
use keel_ir::{Idiom, Lanes, Node, Op, Type, Value};

use super::Selector;
use crate::aarch64::neon::{Lane, Neon, Operation, V, Width};

/// The instruction in the arrangement of a node's operands, or on its bytes if it has no other.
fn arranged(op: V, node: &Node) -> Neon {
    let neon = Neon::new(op, Lane::of(node.lanes().ty), Width::of(node.ty));
    let is_reversal = matches!(op, V::Rev16 | V::Rev32 | V::Rev64);
    if neon.exists() && !is_reversal { neon } else { Neon::new(op, Lane::B, Width::of(node.ty)) }
}

impl Selector<'_> {
    /// Adds an instruction that has only its inputs so far.
    pub(super) fn emit_neon(&mut self, result: Reg, mut neon: Neon) {
        neon.regs.insert(0, result);
        neon.add_to(&mut self.lowering.mir.code);
    }

    pub(super) fn compute_neon(&mut self, neon: Neon) -> Reg {
        let result = self.lowering.mir.new_reg(RegClass::Float, 16);
        self.emit_neon(result, neon);
        result
    }

    pub(super) fn define_neon(&mut self, value: Value, neon: Neon) {
        let result = self.result(value);
        self.emit_neon(result, neon.with(self.lowering.ordering(value)));
    }

    pub(super) fn applied(&mut self, neon: Neon, operands: &[Value]) -> Neon {
        neon.on(operands.iter().map(|&operand| self.reg(operand)))
    }

    pub(super) fn vector(&mut self, value: Value) -> Result<(), Error> {
        let node = self.ir[value];
        let last = match (node.op, node.lanes().op) {
            (Op::Blend, _) => self.idiom(&node).unwrap_or_else(|| self.blend(&node)),
            (Op::Widen, _) => self.widen(&node),
            (Op::Narrow, _) => self.narrow(&node, None),
            (_, Op::Shl | Op::LShr | Op::AShr) => self.shift_lanes(&node),
            (_, Op::SMulHigh | Op::UMulHigh) => self.high_products(&node),
            (_, Op::PopCount) => self.count_ones(&node),
            _ => self
                .fused(&node)
                .or_else(|| self.operation(value))
                .ok_or_else(|| not_lowered(node.op))?,
        };
        self.define_neon(value, last);
        Ok(())
    }

    fn is_zero_vector(&self, value: Value) -> bool {
        self.ir.vector_constant(value).is_some_and(|bits| bits.is_zero())
    }

    fn operation(&mut self, value: Value) -> Option<Neon> {
        let node = self.ir[value];
        let (operation, operands) = (Operation::of(node.lanes())?, node.args());
        let zero = operands.iter().position(|&operand| self.is_zero_vector(operand));
        let neon = match operation.against_zero.zip(zero) {
            Some((forms, side)) => {
                self.applied(arranged(forms[side], &node), &[operands[1 - side]])
            }
            None if operation.swaps_operands => {
                self.applied(arranged(operation.op, &node), &[operands[1], operands[0]])
            }
            None if matches!(operation.op, V::Mul | V::Fmul) => {
                self.lanewise_product(arranged(operation.op, &node), &node)
            }
            None => self.applied(arranged(operation.op, &node), operands),
        };
        if !operation.is_inverted {
            return Some(neon);
        }
        let plain = self.compute_neon(neon.with(self.lowering.ordering(value)));
        Some(arranged(V::Mvn, &node).on([plain]))
    }

    /// Adds a multiplication's factors to an instruction, by element if one is the same in all lanes.
    fn lanewise_product(&mut self, neon: Neon, product: &Node) -> Neon {
        let is_swapped = self.as_element(product.arg(0), neon.lane).is_some();
        let neon = self.applied(neon, &[product.arg(is_swapped.into())]);
        self.with_last_factor(neon, product.arg((!is_swapped).into()))
    }

    pub(super) fn with_last_factor(&mut self, neon: Neon, factor: Value) -> Neon {
        match self.as_element(factor, neon.lane).filter(|_| neon.has_element_form()) {
            Some((vector, index)) => self.applied(neon.indexed(index), &[vector]),
            None => self.applied(neon, &[factor]),
        }
    }

    /// The node behind an operand that nothing else uses, if it applies `op` to such lanes.
    fn absorbed(&self, operand: Value, op: Op, lane: Type) -> Option<Node> {
        let node = self.ir[operand];
        let matches = node.lane_op().is_some() && node.lanes() == Lanes::each(op, lane);
        (matches && self.lowering.is_private(operand) && self.lowering.ordering(operand).is_empty())
            .then_some(node)
    }

    /// One instruction for a node and one of its operands.
    fn fused(&mut self, node: &Node) -> Option<Neon> {
        let &[a, b] = node.args() else { return None };
        let commutes = !matches!(node.lanes().op, Op::Sub);
        self.idiom(node)
            .or_else(|| self.contraction(node))
            .or_else(|| self.on_extensions(None, node))
            .or_else(|| self.fused_with_second(node, a, b))
            .or_else(|| commutes.then(|| self.fused_with_second(node, b, a))?)
    }

    /// There is none for a product less an addend.
    fn contraction(&mut self, node: &Node) -> Option<Neon> {
        let side = self.lowering.contracted_side(node)?;
        let op = match (node.lanes().op, side) {
            (Op::FAdd, _) => V::Fmla,
            (_, 1) => V::Fmls,
            _ => return None,
        };
        let neon = Some(arranged(op, node)).filter(Neon::exists)?;
        let neon = self.applied(neon, &[node.arg(1 - side)]);
        Some(self.lanewise_product(neon, &self.ir[node.arg(side)]))
    }

    fn idiom(&mut self, node: &Node) -> Option<Neon> {
        Some(match self.ir.as_idiom(node)? {
            (Idiom::SumOfHalves(halves), lane) => {
                let neon = Neon::new(V::Uaddlp, Lane::of(lane.halved()?), Width::of(node.ty));
                self.applied(neon, &[halves])
            }
            (Idiom::Saturating(kind, a, b), lane @ (Type::I8 | Type::I16)) => {
                let by_sign =
                    if kind.subtracts { [V::Uqsub, V::Sqsub] } else { [V::Uqadd, V::Sqadd] };
                let op = by_sign[usize::from(kind.is_signed)];
                self.applied(Neon::new(op, Lane::of(lane), Width::of(node.ty)), &[a, b])
            }
            (_, Type::I64) | (Idiom::Saturating(..) | Idiom::SumOfProducts(..), _) => return None,
            (Idiom::Average(a, b), _) => self.applied(arranged(V::Urhadd, node), &[a, b]),
            (Idiom::Distance(a, b), _) => self.applied(arranged(V::Uabd, node), &[a, b]),
        })
    }

    fn fused_with_second(&mut self, node: &Node, a: Value, b: Value) -> Option<Neon> {
        let Lanes { op, ty, .. } = node.lanes();
        match op {
            Op::And | Op::Or => {
                let inverted = self.absorbed(b, Op::Not, ty)?.arg(0);
                Some(self.applied(
                    arranged(if op == Op::And { V::Bic } else { V::Orn }, node),
                    &[a, inverted],
                ))
            }
            Op::Ne if self.is_zero_vector(b) => {
                let both =
                    self.absorbed(a, Op::And, ty).map_or([a, a], |and| [and.arg(0), and.arg(1)]);
                Some(self.applied(arranged(V::Cmtst, node), &both))
            }
            Op::Add | Op::Sub => self.accumulation(node, a, b),
            _ => None,
        }
    }

    fn accumulation(&mut self, node: &Node, sum: Value, term: Value) -> Option<Neon> {
        let (lane, subtracts) = (node.lanes().ty, node.lanes().op == Op::Sub);
        if let Some(product) = self.absorbed(term, Op::Mul, lane) {
            return self.on_extensions(Some((sum, subtracts)), &product).or_else(|| {
                let neon =
                    self.applied(arranged(if subtracts { V::Mls } else { V::Mla }, node), &[sum]);
                Some(self.lanewise_product(neon, &product))
            });
        }
        if let Some((is_signed, narrow)) = self.as_widened(term, lane) {
            let op = [[V::Uaddw, V::Saddw], [V::Usubw, V::Ssubw]][usize::from(subtracts)]
                [usize::from(is_signed)];
            let (width, [narrow]) = self.narrow_inputs([narrow]);
            return Some(
                self.applied(Neon::new(op, Lane::of(lane.halved()?), width), &[sum, narrow]),
            );
        }
        let shifts = [(Op::LShr, V::Usra), (Op::AShr, V::Ssra)].into_iter().filter(|_| !subtracts);
        let (shift, op) = shifts
            .into_iter()
            .find_map(|(shift, op)| Some((self.absorbed(term, shift, lane)?, op)))?;
        let count = self.known_count(&shift)?;
        Some(self.applied(arranged(op, node).by(count), &[sum, shift.arg(0)]))
    }

    /// Whether the sign is copied, and the narrow vector, if a value extends its lanes to `lane`.
    fn as_widened(&self, value: Value, lane: Type) -> Option<(bool, Value)> {
        let node = Some(&self.ir[value]).filter(|node| node.op == Op::Widen)?;
        let Lanes { op, ty, .. } = node.lanes();
        let fits = matches!(op, Op::ZeroExtend | Op::SignExtend) && ty.doubled() == Some(lane);
        (fits && !self.lowering.is_outside_loop(value)).then(|| (op == Op::SignExtend, node.arg(0)))
    }

    /// A sum, difference or product of two extensions. A product may be added to or taken from a sum.
    fn on_extensions(&mut self, accumulator: Option<(Value, bool)>, node: &Node) -> Option<Neon> {
        let Lanes { op, ty, .. } = node.lanes();
        let ((is_signed, a), (is_also_signed, b)) =
            self.as_widened(node.arg(0), ty).zip(self.as_widened(node.arg(1), ty))?;
        let by_sign = match (op, accumulator) {
            _ if is_signed != is_also_signed => return None,
            (Op::Add, _) => [V::Uaddl, V::Saddl],
            (Op::Sub, _) => [V::Usubl, V::Ssubl],
            (Op::Mul, None) => [V::Umull, V::Smull],
            (Op::Mul, Some((_, false))) => [V::Umlal, V::Smlal],
            (Op::Mul, Some((_, true))) => [V::Umlsl, V::Smlsl],
            _ => return None,
        };
        let (width, narrow) = self.narrow_inputs([a, b]);
        let neon = Neon::new(by_sign[usize::from(is_signed)], Lane::of(ty.halved()?), width);
        let neon = neon.on(accumulator.map(|(sum, _)| self.reg(sum)));
        Some(self.applied(neon, &narrow))
    }

    pub(super) fn whole_of_high_half(&self, value: Value) -> Option<Value> {
        let node = &self.ir[value];
        (node.op == Op::Half && node.lanes().index == 1).then(|| node.arg(0))
    }

    /// An instruction that widens lanes can take them from the high halves of all its inputs.
    fn narrow_inputs<const N: usize>(&self, inputs: [Value; N]) -> (Width, [Value; N]) {
        let wholes = inputs.map(|input| self.whole_of_high_half(input));
        match wholes.iter().all(Option::is_some) {
            true => {
                (Width::Full, std::array::from_fn(|index| wholes[index].unwrap_or(inputs[index])))
            }
            false => (Width::Half, inputs),
        }
    }

    fn known_count(&self, shift: &Node) -> Option<i64> {
        let lane = shift.lanes().ty;
        let count = self.ir.uniform_constant(shift.arg(1), lane)?;
        (1..lane.bits().into()).contains(&count).then_some(count as i64)
    }

    fn shift_lanes(&mut self, node: &Node) -> Neon {
        let (by_immediate, by_register) = match node.lanes().op {
            Op::Shl => (V::Shl, V::Ushl),
            Op::LShr => (V::Ushr, V::Ushl),
            _ => (V::Sshr, V::Sshl),
        };
        if let Some(count) = self.known_count(node) {
            return self.applied(arranged(by_immediate, node).by(count), &[node.arg(0)]);
        }
        let mut counts = self.reg(node.arg(1));
        if node.lanes().op != Op::Shl {
            counts = self.compute_neon(arranged(V::Neg, node).on([counts]));
        }
        arranged(by_register, node).on([self.reg(node.arg(0)), counts])
    }

    fn high_products(&mut self, node: &Node) -> Neon {
        let lane = Lane::of(node.lanes().ty);
        let op = if node.lanes().op == Op::SMulHigh { V::Smull } else { V::Umull };
        let mut products = |width| {
            let neon = self.applied(Neon::new(op, lane, width), node.args());
            self.compute_neon(neon)
        };
        let low = products(Width::Half);
        match node.ty {
            Type::V64 => Neon::new(V::Shrn, lane, Width::Half).by(lane.bits().into()).on([low]),
            _ => arranged(V::Uzp2, node).on([low, products(Width::Full)]),
        }
    }

    fn count_ones(&mut self, node: &Node) -> Neon {
        let (lane, width) = (Lane::of(node.lanes().ty), Width::of(node.ty));
        let bytes = self.applied(Neon::new(V::Cnt, Lane::B, width), node.args());
        let narrower = Lane::ALL.into_iter().filter(|&narrow| narrow < lane);
        narrower.fold(bytes, |counts, narrow| {
            Neon::new(V::Uaddlp, narrow, width).on([self.compute_neon(counts)])
        })
    }

    fn blend(&mut self, node: &Node) -> Neon {
        let width = Width::of(node.ty);
        if let Some((lane, vector)) = self.ir.as_magnitude(node) {
            return self.applied(Neon::new(V::Abs, Lane::of(lane), width), &[vector]);
        }
        let Some(it) =
            self.ir.as_extreme(node).filter(|it| it.lane.is_int() && it.lane != Type::I64)
        else {
            return self.applied(Neon::new(V::Bsl, Lane::B, width), node.args());
        };
        let op = [[V::Umin, V::Umax], [V::Smin, V::Smax]][usize::from(it.order == Op::SLt)]
            [usize::from(it.is_max)];
        self.applied(Neon::new(op, Lane::of(it.lane), width), &[it.a, it.b])
    }

    fn widen(&mut self, node: &Node) -> Neon {
        let op = match node.lanes().op {
            Op::ZeroExtend => V::Ushll,
            Op::FloatConvert => V::Fcvtl,
            _ => V::Sshll,
        };
        let (width, narrow) = self.narrow_inputs([node.arg(0)]);
        let widened = self.applied(Neon::new(op, Lane::of(node.lanes().ty), width), &narrow);
        match node.lanes().op {
            Op::SIntToFloat => {
                Neon::new(V::Scvtf, Lane::D, Width::Full).on([self.compute_neon(widened)])
            }
            _ => widened,
        }
    }

    /// With `low`, the narrow lanes go above those.
    pub(super) fn narrow(&mut self, node: &Node, low: Option<Value>) -> Neon {
        let Lanes { op, ty, .. } = node.lanes();
        let lane = Lane::of(ty.halved().unwrap_or(ty));
        let width = if low.is_some() { Width::Full } else { Width::Half };
        let low = low.map(|low| self.reg(low));
        let narrowing = |op| Neon::new(op, lane, width).on(low);
        let shift = [Op::LShr, Op::AShr]
            .into_iter()
            .find_map(|shift| self.absorbed(node.arg(0), shift, ty));
        let count = shift
            .and_then(|shift| self.known_count(&shift))
            .filter(|&count| count <= lane.bits().into());
        match (op, shift.zip(count)) {
            (Op::Truncate, Some((shift, count))) => {
                self.applied(narrowing(V::Shrn).by(count), &[shift.arg(0)])
            }
            (Op::Truncate, None) => self.applied(narrowing(V::Xtn), node.args()),
            (Op::FloatConvert, _) => self.applied(narrowing(V::Fcvtn), node.args()),
            _ => {
                let integers =
                    self.applied(Neon::new(V::Fcvtzs, Lane::D, Width::Full), node.args());
                narrowing(V::Xtn).on([self.compute_neon(integers)])
            }
        }
    }
}
