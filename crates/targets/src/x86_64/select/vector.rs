//! Vector operations: picks a recipe for each, and emits its steps.

use keel_codegen::Error;
use keel_codegen::lower::{Select, exact_size, not_lowered};
use keel_codegen::mir::{Anchor, LiteralData, Reg, Traits};
use keel_ir::{Idiom, Node, Op, Type, Value, VectorBits};
use smallvec::SmallVec;

use super::Selector;
use crate::x86_64::features::AVX2;
use crate::x86_64::instruction::{Arg, Instruction, Mem};
use crate::x86_64::instruction_info::move_op;
use crate::x86_64::recipes::{Count, Input, Pattern, Recipe};
use crate::x86_64::registers::XMM;
use crate::x86_64::table::{Access, Encoding, Extra, Memory, Row, X};

impl Selector<'_> {
    pub(super) fn vector(&mut self, value: Value) -> Result<(), Error> {
        let node = self.ir[value];
        if node.op == Op::ExtractLane && !node.ty.is_float() {
            self.extract_integer(value);
            return Ok(());
        }
        let first = self.ir.ty(node.arg(0));
        let widest = if first.bits() > node.ty.bits() { first } else { node.ty };
        let mut recipe = Recipe::new(self.features, widest);
        let outcome = self.plan(&mut recipe, &node).ok_or_else(|| not_lowered(node.op))?;
        let result = self.result(value);
        self.emit_recipe(&recipe, outcome, result, self.lowering.ordering(value));
        Ok(())
    }

    /// Of a scalar.
    pub(super) fn round(&mut self, value: Value) -> Result<(), Error> {
        let node = self.ir[value];
        let op = if node.ty == Type::F32 { X::Roundss } else { X::Roundsd };
        let mut recipe = Recipe::new(self.features, Type::V128);
        // It is named twice, and so must not be a load that an instruction may perform.
        let operand = recipe.push(X::MovAligned, 16, &[Input::Value(node.arg(0))], 0);
        let outcome =
            recipe.round(op, node.op, &[operand; 2]).ok_or_else(|| not_lowered(node.op))?;
        let result = self.result(value);
        self.emit_recipe(&recipe, outcome, result, self.lowering.ordering(value));
        Ok(())
    }

    pub(super) fn input(&self, value: Value) -> Input {
        match self.ir.vector_constant(value).filter(|bits| bits.ty().is_vector()) {
            Some(bits) if bits.ty() == Type::V64 => {
                Input::Constant(VectorBits::from_lanes(Type::V128, Type::I64, |_| {
                    bits.lane(Type::I64, 0)
                }))
            }
            Some(bits) => Input::Constant(bits),
            None => Input::Value(value),
        }
    }

    fn plan(&self, recipe: &mut Recipe, node: &Node) -> Option<Input> {
        let (lanes, input) = (node.lanes(), |index| self.input(node.arg(index)));
        match node.op {
            Op::Lanewise if matches!(lanes.op, Op::Shl | Op::LShr | Op::AShr) => {
                let count = self.count(recipe, node.arg(1), lanes.ty);
                recipe.shift(lanes, input(0), count)
            }
            Op::Lanewise => self
                .plan_and_not(recipe, node)
                .or_else(|| recipe.attempt(|recipe| self.plan_idiom(recipe, node)))
                .or_else(|| recipe.binary(lanes, input(0), input(1))),
            Op::LanewiseUnary => recipe.unary(lanes, input(0)),
            Op::Blend => recipe
                .attempt(|recipe| self.plan_choice(recipe, node))
                .or_else(|| recipe.attempt(|recipe| self.plan_idiom(recipe, node)))
                .or_else(|| recipe.blend(lanes.ty, input(0), input(1), input(2))),
            Op::Shuffle => {
                let indices = self.ir.shuffle_indices(node)?;
                self.plan_pack(recipe, node, &indices).or_else(|| {
                    recipe.shuffle(&Pattern::of_lanes(lanes.ty, &indices), input(0), input(1))
                })
            }
            Op::Widen => {
                let half = &self.ir[node.arg(0)];
                let is_high_half = half.op == Op::Half && half.lanes().index == 1;
                let direct =
                    is_high_half.then(|| recipe.widen_half(lanes, self.input(half.arg(0)), true));
                direct.flatten().or_else(|| recipe.widen(lanes, input(0)))
            }
            Op::Narrow => recipe.narrow(lanes, input(0)),
            _ => self.plan_lanes(recipe, node),
        }
    }

    fn count(&self, recipe: &mut Recipe, counts: Value, lane: Type) -> Count {
        if let Some(known) = self.ir.uniform_constant(counts, lane) {
            return Count::Known(known.min(u8::MAX.into()) as u8);
        }
        let Some(scalar) = self.ir.splatted(counts, lane) else {
            return Count::EachLane(self.input(counts));
        };
        let mut count = self.in_first_lane(recipe, scalar);
        if lane.bits() < 32 {
            let low_byte = VectorBits::from_bits(Type::V128, u8::MAX.into());
            count = recipe.push(X::Pand, 16, &[count, Input::Constant(low_byte)], 0);
        }
        Count::Uniform(count)
    }

    fn plan_and_not(&self, recipe: &mut Recipe, node: &Node) -> Option<Input> {
        let is_inverted = |index: &usize| self.ir[node.arg(*index)].lane_op() == Some(Op::Not);
        let inverted = (0..2).find(is_inverted).filter(|_| node.lanes().op == Op::And)?;
        recipe.and_not(
            self.input(self.ir[node.arg(inverted)].arg(0)),
            self.input(node.arg(1 - inverted)),
        )
    }

    fn plan_idiom(&self, recipe: &mut Recipe, node: &Node) -> Option<Input> {
        let (op, a, b) = match self.ir.as_idiom(node)? {
            (Idiom::Average(a, b), Type::I8) => (X::Pavgb, a, b),
            (Idiom::Average(a, b), Type::I16) => (X::Pavgw, a, b),
            (Idiom::SumOfProducts(a, b), Type::I32) => (X::Pmaddwd, a, b),
            (Idiom::Saturating(kind, a, b), lane @ (Type::I8 | Type::I16)) => {
                let by_lane = match (kind.subtracts, kind.is_signed) {
                    (false, false) => [X::Paddusb, X::Paddusw],
                    (false, true) => [X::Paddsb, X::Paddsw],
                    (true, false) => [X::Psubusb, X::Psubusw],
                    (true, true) => [X::Psubsb, X::Psubsw],
                };
                (by_lane[usize::from(lane == Type::I16)], a, b)
            }
            (Idiom::SumOfHalves(words), Type::I64) => {
                let bytes = self.summed_halves(self.summed_halves(words, Type::I32)?, Type::I16)?;
                let operands = match self.ir.as_idiom(&self.ir[bytes]) {
                    Some((Idiom::Distance(a, b), Type::I8)) => [self.input(a), self.input(b)],
                    _ => [self.input(bytes), recipe.zero()],
                };
                return recipe.op(X::Psadbw, &operands);
            }
            _ => return None,
        };
        recipe.op(op, &[self.input(a), self.input(b)])
    }

    /// A shuffle that takes the lower halves of lanes which are clamped to fit those.
    fn plan_pack(&self, recipe: &mut Recipe, shuffle: &Node, indices: &[u8]) -> Option<Input> {
        const PACKS: [(X, Type, [i64; 2]); 3] = [
            (X::Packssdw, Type::I32, [i16::MIN as i64, i16::MAX as i64]),
            (X::Packsswb, Type::I16, [i8::MIN as i64, i8::MAX as i64]),
            (X::Packuswb, Type::I16, [0, u8::MAX as i64]),
        ];
        let takes_lower_halves = (0..).step_by(2).zip(indices).all(|(even, &index)| index == even);
        let wide = shuffle
            .lanes()
            .ty
            .doubled()
            .filter(|_| takes_lower_halves && shuffle.ty == Type::V128)?;
        PACKS.into_iter().filter(|pack| pack.1 == wide).find_map(|(op, _, range)| {
            let [a, b] = [0, 1].map(|side| self.ir.without_clamp(shuffle.arg(side), wide, range));
            recipe.op(op, &[self.input(a?), self.input(b?)])
        })
    }

    fn summed_halves(&self, sum: Value, lane: Type) -> Option<Value> {
        match self.ir.as_idiom(&self.ir[sum])? {
            (Idiom::SumOfHalves(vector), found) if found == lane => Some(vector),
            _ => None,
        }
    }

    /// A blend that is a minimum, a maximum or a magnitude.
    fn plan_choice(&self, recipe: &mut Recipe, blend: &Node) -> Option<Input> {
        if let Some((lane, vector)) = self.ir.as_magnitude(blend) {
            return recipe.magnitude(lane, self.input(vector));
        }
        let it = self.ir.as_extreme(blend)?;
        recipe.extreme(it.order, it.lane, it.is_max, self.input(it.a), self.input(it.b))
    }

    /// `outcome` is the input that holds the recipe's result.
    fn emit_recipe(&mut self, recipe: &Recipe, outcome: Input, result: Reg, traits: Traits) {
        let mut results = SmallVec::<[Reg; 8]>::new();
        for (number, step) in recipe.steps.iter().enumerate() {
            let to = match outcome == Input::Step(number) {
                true => result,
                false => self.float_temporary(step.size.max(16)),
            };
            let mut instruction = self.with_inputs(step.op, step.size, to, &step.inputs, &results);
            instruction.immediate = step.immediate.into();
            self.emit(instruction.with(traits));
            results.push(to);
        }
        match outcome {
            Input::Value(value) => self.copy_into(result, value),
            Input::Constant(bits) => self.vector_constant(result, bits),
            Input::Step(_) => {}
        }
    }

    /// An instruction that takes these inputs, in Intel's order.
    pub(super) fn with_inputs(
        &mut self,
        op: X,
        size: u8,
        to: Reg,
        inputs: &[Input],
        steps: &[Reg],
    ) -> Instruction {
        let row = op.row();
        let mut inputs = SmallVec::<[Input; 3]>::from_slice(inputs);
        if row.traits.contains(Traits::COMMUTES)
            && self.is_in_memory(inputs[0], row, size)
            && !self.is_in_memory(inputs[1], row, size)
        {
            inputs.swap(0, 1);
        }
        let destination = match row.access {
            Access::Write => Arg::Reg(to),
            Access::Modify => Arg::Tied(to, self.input_reg(inputs.remove(0), steps)),
            Access::Read => Arg::Reg(self.input_reg(inputs.remove(0), steps)),
        };
        let mut extra = match row.extra {
            Extra::Middle => Some(self.input_reg(inputs.remove(0), steps)),
            Extra::Last | Extra::Selector => Some(self.input_reg(inputs.remove(1), steps)),
            _ => None,
        };
        let source = match inputs.first() {
            None => Arg::None,
            Some(&input) if self.is_in_memory(input, row, size) => self.input_memory(input).into(),
            Some(&input) => self.input_reg(input, steps).into(),
        };
        if let Some(selector) =
            extra.filter(|_| row.extra == Extra::Selector && !row.is_vex(self.has_avx))
        {
            self.lowering.mir.code.push_copy(XMM[0], selector, 16);
            extra = Some(XMM[0].into());
        }
        Instruction { extra, ..Instruction::new(op, size, destination, source) }
    }

    fn input_reg(&mut self, input: Input, steps: &[Reg]) -> Reg {
        match input {
            Input::Value(value) => self.reg(value),
            Input::Step(number) => steps[number],
            Input::Constant(bits) if bits.is_zero() => {
                let zero = self.float_temporary(exact_size(bits.ty()));
                self.vector_constant(zero, bits);
                zero
            }
            Input::Constant(bits) => self.literal_reg(LiteralData::of_vector(bits)),
        }
    }

    /// The load that gives the first `bytes` bytes of a value, if the node being selected may perform it.
    fn load_of(&self, value: Value, bytes: u8) -> Option<Value> {
        let node = &self.ir[value];
        let is_first_lane =
            node.op == Op::InsertLane && node.lanes().index == 0 && self.lowering.is_private(value);
        let load = if is_first_lane { node.arg(1) } else { value };
        (self.lowering.is_foldable_load(load) && exact_size(self.ir.ty(load)) >= bytes)
            .then_some(load)
    }

    fn is_in_memory(&self, input: Input, row: &Row, size: u8) -> bool {
        let bytes = row.source.bytes(size);
        let is_aligned = |load: Value| {
            bytes < 16 || row.is_vex(self.has_avx) || self.ir[load].access().align >= 16
        };
        match input {
            _ if row.memory == Memory::Never || matches!(row.encoding, Encoding::FromReg(_)) => {
                false
            }
            Input::Value(value) => self.load_of(value, bytes).is_some_and(is_aligned),
            Input::Constant(bits) => !bits.is_zero() && !self.lowering.hoists_literals(),
            Input::Step(_) => false,
        }
    }

    fn input_memory(&mut self, input: Input) -> Mem {
        match input {
            Input::Constant(bits) => {
                Mem::at(Anchor::Literal(self.lowering.literal_of(LiteralData::of_vector(bits))))
            }
            Input::Value(value) => {
                self.accessed(self.load_of(value, 0).expect("an input in memory"))
            }
            Input::Step(_) => unreachable!("a step's result is in a register"),
        }
    }

    pub(super) fn vector_constant(&mut self, to: Reg, bits: VectorBits) {
        self.load_constant(to, LiteralData::of_vector(bits));
    }

    pub(super) fn load_constant(&mut self, to: Reg, data: LiteralData) {
        let is_all_ones =
            data.bits[..usize::from(data.size / 16).max(1)].iter().all(|&half| half == u128::MAX);
        let instruction = if data.bits == [0, 0] {
            Instruction::unary(X::FZero, 16, to)
        } else if is_all_ones && (data.size == 16 || self.features.contains(AVX2)) {
            Instruction::unary(X::AllOnes, data.size, to)
        } else {
            let literal = Mem::at(Anchor::Literal(self.lowering.literal_of(data)));
            Instruction::new(move_op(true, data.size), data.size, to, literal)
        };
        self.emit(instruction.with(Traits::REMATERIALIZABLE));
    }
}
