//! The vector form of each value of a loop's body, made when it is first needed.
//!
//! A value is as many vectors as its lanes fill, and a condition is a mask.

use std::cmp::Ordering;

use keel_ir::{
    Block, Cursor, Flags, Function, Lanes, Location, Node, Op, Type, Value, ValueList, VectorBits,
    conversion_steps,
};
use rustc_hash::FxHashMap;

use super::candidate::Candidate;
use super::{Outcome, Refusal};
use crate::analysis::loops::Carried;
use crate::lower::division;

#[derive(Clone, Copy)]
pub struct Shape {
    /// How many iterations one round takes.
    pub lanes: u32,
    pub widest: Type,
}

impl Shape {
    /// The type and the number of the vectors that hold one lane for each iteration.
    pub fn parts(self, lane: Type) -> Outcome<(Type, usize)> {
        let bytes = self.lanes * lane.bytes();
        let ty = Type::vector_of_bytes(bytes.min(self.widest.bytes()).into());
        let ty = ty.ok_or(Refusal::Because("its narrowest values do not fill a vector"))?;
        Ok((ty, (bytes / ty.bytes()) as usize))
    }
}

/// Builds the body of one vector loop.
pub struct Emitter<'a, 'f> {
    /// At the end of the body.
    pub cursor: Cursor<'f>,
    pub candidate: &'a Candidate<'a>,
    pub shape: Shape,
    /// Runs once before the loop.
    setup: Block,
    /// The number of the first iteration that the loop takes.
    pub first_iteration: Value,
    /// The arguments for the body's parameters: on entry, and for the next round.
    pub carried: Vec<[Value; 2]>,
    /// The vectors so far, by value and type of lane. Loads and reductions are entered before they are used.
    pub made: FxHashMap<(Value, Type), ValueList>,
    /// For a parameter that is a value of the iteration before, the last part of that in the round before.
    pub last_parts: FxHashMap<Value, Value>,
    /// Of the scalar node whose vectors are being made.
    flags: Flags,
    /// That node, if it could trap in the lanes whose iterations do not run it.
    pub guarded: Option<Value>,
}

impl<'a, 'f> Emitter<'a, 'f> {
    pub fn new(
        cursor: Cursor<'f>,
        candidate: &'a Candidate<'a>,
        shape: Shape,
        setup: Block,
        first_iteration: Value,
    ) -> Self {
        Emitter {
            cursor,
            candidate,
            shape,
            setup,
            first_iteration,
            carried: Vec::new(),
            made: FxHashMap::default(),
            last_parts: FxHashMap::default(),
            flags: Flags::NONE,
            guarded: None,
        }
    }

    pub fn function(&self) -> &Function {
        self.cursor.function
    }

    pub fn before_loop(&mut self) -> Cursor<'_> {
        Cursor::new(self.cursor.function, self.setup, self.cursor.location)
    }

    /// Adds a parameter to the body. What it is in the next round is set later.
    pub fn carry(&mut self, initial: Value) -> Value {
        self.carried.push([initial; 2]);
        self.cursor.function.add_param(self.cursor.block, self.cursor.ty(initial))
    }

    /// Says what parameters of the body are in the next round.
    pub fn hand_on(&mut self, params: &[Value], nexts: &[Value]) {
        for (&param, &next) in params.iter().zip(nexts) {
            let index =
                self.function().param_index(self.cursor.block, param).expect("it is carried");
            self.carried[index][1] = next;
        }
    }

    /// A value in lanes of this type: its low bits if they are narrower, and a mask for a `Bool`.
    pub fn lanes(&mut self, value: Value, lane: Type) -> Outcome<ValueList> {
        let is_condition = self.cursor.ty(value) == Type::Bool;
        let lane = if is_condition { lane.same_size_int() } else { lane };
        if let Some(parts) = self.made.get(&(value, lane)) {
            return Ok(parts.clone());
        }
        let parts = if self.candidate.scope.is_fixed(self.function(), value) {
            self.repeat_fixed(value, lane)?
        } else if self.candidate.scope.is_fixed_comparison(self.function(), value) {
            let test = self.function()[value];
            let early = self.before_loop().append(test);
            self.repeat_fixed(early, lane)?
        } else if is_condition || lane.is_float() {
            self.compute(value, lane)?
        } else {
            let width = self.candidate.widths.of(self.cursor.function, value);
            match width.working_lane(lane) {
                working if working == lane => self.compute(value, lane)?,
                working => {
                    if let Some(packed) = self.pack_clamped(value, working, lane)? {
                        self.made.insert((value, lane), packed.clone());
                        return Ok(packed);
                    }
                    let parts = self.lanes(value, working)?;
                    self.resize(parts, working, lane, width.bounds.low < 0)?
                }
            }
        };
        self.made.insert((value, lane), parts.clone());
        Ok(parts)
    }

    fn repeat_fixed(&mut self, value: Value, lane: Type) -> Outcome<ValueList> {
        let (ty, count) = self.shape.parts(lane)?;
        let mut cursor = self.before_loop();
        let scalar = as_lane(&mut cursor, value, lane);
        Ok(ValueList::from_elem(cursor.splat(ty, scalar), count))
    }

    pub fn uniform(&mut self, lane: Type, number: i64) -> Outcome<ValueList> {
        let scalar = self.cursor.int(lane, number);
        self.lanes(scalar, lane)
    }

    fn compute(&mut self, value: Value, lane: Type) -> Outcome<ValueList> {
        let outer = (self.cursor.location, self.flags, self.guarded);
        self.guarded = self.candidate.guarded.contains(&value).then_some(value);
        self.locate(value);
        self.flags = self.function()[value].flags();
        let parts = self.compute_here(value, lane);
        (self.cursor.location, self.flags, self.guarded) = outer;
        parts
    }

    pub fn locate(&mut self, value: Value) {
        let location: Location = self.function().location(value).detached();
        if location.position.is_some() {
            self.cursor.location = location;
        }
    }

    fn compute_here(&mut self, value: Value, lane: Type) -> Outcome<ValueList> {
        let node = self.function()[value];
        let lacking = Refusal::Operation(node.op, node.ty);
        if let Some(shortcut) = self.candidate.widths.shortcut(value) {
            return self.shortcut(shortcut, lane);
        }
        match node.op {
            Op::Param if self.function().block_of(value) == self.candidate.scope.header() => {
                match self.candidate.carried.iter().find(|it| it.param == value) {
                    Some(carried) => self.previous(carried, lane),
                    None => self.count(value, lane),
                }
            }
            Op::Param => self.join(value, lane),
            Op::Load => {
                Err(Refusal::Because("a store needs what the iteration before loads after it"))
            }
            Op::Select => {
                if let Some(step) = self.conditional_step(value, &node, lane)? {
                    return Ok(step);
                }
                let [mask, a, b] = [0, 1, 2].map(|index| self.lanes(node.arg(index), lane));
                Ok(self.each(Op::Blend, Lanes::of(lane), &[&mask?, &a?, &b?]))
            }
            op if op.is_comparison() => self.compare(&node, lane),
            op if op.is_division() => self.divide(&node, lane),
            Op::LShr | Op::AShr => {
                let is_whole = Some(lane) == node.ty.as_lane();
                let is_negative =
                    self.candidate.widths.of(self.cursor.function, node.arg(0)).bounds.low < 0;
                self.apply(
                    if is_whole || is_negative { node.op } else { Op::LShr },
                    lane,
                    node.args(),
                )
            }
            Op::RotateLeft => self.rotate(&node),
            Op::PtrAdd => self.apply(Op::Add, lane, node.args()),
            Op::Mul => self.multiply(&node, lane),
            Op::ZeroExtend | Op::SignExtend | Op::Truncate => self.extend(&node, lane),
            Op::Bitcast => {
                self.lanes(node.arg(0), self.cursor.ty(node.arg(0)).as_lane().ok_or(lacking)?)
            }
            Op::FloatConvert
            | Op::SIntToFloat
            | Op::UIntToFloat
            | Op::FloatToSInt
            | Op::FloatToUInt => {
                let from = self.cursor.ty(node.arg(0)).as_lane().ok_or(lacking)?;
                let parts = self.operand(node.arg(0), from, false)?;
                self.convert(node.op, parts, from, lane)
            }
            op if matches!(node.args().len(), 1 | 2) && !op.has_lanes() => {
                self.apply(op, lane, node.args())
            }
            _ => Err(lacking),
        }
    }

    /// One node for each part of the operands.
    pub fn each(&mut self, op: Op, lanes: Lanes, operands: &[&ValueList]) -> ValueList {
        let part = |index: usize| {
            let operands: ValueList = operands.iter().map(|parts| parts[index]).collect();
            self.cursor.vector_with(op, self.flags, lanes, &operands)
        };
        (0..operands[0].len()).map(part).collect()
    }

    pub fn binary(&mut self, op: Op, lane: Type, a: &ValueList, b: &ValueList) -> ValueList {
        self.each(Op::Lanewise, Lanes::each(op, lane), &[a, b])
    }

    fn with_number(
        &mut self,
        op: Op,
        lane: Type,
        parts: &ValueList,
        number: i64,
    ) -> Outcome<ValueList> {
        let number = self.uniform(lane, number)?;
        Ok(self.binary(op, lane, parts, &number))
    }

    fn apply(&mut self, op: Op, lane: Type, operands: &[Value]) -> Outcome<ValueList> {
        let (outer, lanes) = (
            if operands.len() == 1 { Op::LanewiseUnary } else { Op::Lanewise },
            Lanes::each(op, lane),
        );
        lanes.result(outer).ok_or(Refusal::Operation(op, lane))?;
        let operand = |(index, &operand)| self.operand(operand, lane, op == Op::FDiv && index == 1);
        let operands = operands.iter().enumerate().map(operand).collect::<Outcome<Vec<_>>>()?;
        Ok(self.each(outer, lanes, &operands.iter().collect::<Vec<_>>()))
    }

    fn convert(
        &mut self,
        op: Op,
        mut parts: ValueList,
        from: Type,
        to: Type,
    ) -> Outcome<ValueList> {
        self.shape.parts(to)?;
        for step in conversion_steps(op, from, to).ok_or(Refusal::Operation(op, from))? {
            parts = self.cursor.convert_parts(&parts, step, self.flags, self.shape.widest);
        }
        Ok(parts)
    }

    pub fn resize(
        &mut self,
        parts: ValueList,
        from: Type,
        to: Type,
        is_signed: bool,
    ) -> Outcome<ValueList> {
        let op = match from.bits().cmp(&to.bits()) {
            Ordering::Equal => return Ok(parts),
            Ordering::Greater => Op::Truncate,
            Ordering::Less if is_signed => Op::SignExtend,
            Ordering::Less => Op::ZeroExtend,
        };
        self.convert(op, parts, from, to)
    }

    fn extend(&mut self, node: &Node, lane: Type) -> Outcome<ValueList> {
        let from = self.cursor.ty(node.arg(0));
        if from == Type::Bool {
            let mask = self.lanes(node.arg(0), lane)?;
            return if node.op == Op::SignExtend {
                Ok(mask)
            } else {
                self.with_number(Op::And, lane, &mask, 1)
            };
        }
        let from = from.as_lane().ok_or(Refusal::Operation(node.op, from))?;
        let kept = if lane.bits() < from.bits() { lane } else { from };
        let parts = self.lanes(node.arg(0), kept)?;
        self.resize(parts, kept, lane, node.op == Op::SignExtend)
    }

    fn compare(&mut self, node: &Node, lane: Type) -> Outcome<ValueList> {
        let ty = self.cursor.ty(node.arg(0));
        let own = if ty == Type::Bool {
            lane
        } else {
            ty.as_lane().ok_or(Refusal::Operation(node.op, ty))?
        };
        let (mut op, mut working) = (node.op, own);
        if ty != Type::Bool && own.is_int() {
            let bounds;
            (working, bounds) = self.candidate.widths.of_pair(self.cursor.function, node.args());
            op = match (op, bounds.fits_signed(working)) {
                (Op::SLt, false) => Op::ULt,
                (Op::SLe, false) => Op::ULe,
                // Targets compare signed lanes best.
                (Op::ULt, true) if bounds.low >= 0 => Op::SLt,
                (Op::ULe, true) if bounds.low >= 0 => Op::SLe,
                _ => op,
            };
        }
        let mask = self.apply(op, working, node.args())?;
        self.resize(mask, working.same_size_int(), lane, true)
    }

    /// Factors of half the size need just the two halves of their product, side by side.
    fn multiply(&mut self, node: &Node, lane: Type) -> Outcome<ValueList> {
        let (half, bounds) = match lane {
            Type::I32 if !self.candidate.multiplies_words => {
                self.candidate.widths.of_pair(self.cursor.function, node.args())
            }
            _ => return self.apply(Op::Mul, lane, node.args()),
        };
        let (ty, count) = self.shape.parts(lane)?;
        if half.bits() > Type::I16.bits() || count < 2 {
            return self.apply(Op::Mul, lane, node.args());
        }
        let upper = if bounds.fits_signed(Type::I16) { Op::SMulHigh } else { Op::UMulHigh };
        let (low, high) = (
            self.apply(Op::Mul, Type::I16, node.args())?,
            self.apply(upper, Type::I16, node.args())?,
        );
        Ok(super::transfers::interleave(&mut self.cursor, ty, Type::I16, &[low, high]))
    }

    fn rotate(&mut self, node: &Node) -> Outcome<ValueList> {
        let count =
            self.function().as_signed(node.arg(1)).ok_or(Refusal::Operation(node.op, node.ty))?;
        let (parts, bits) = (self.lanes(node.arg(0), node.ty)?, i64::from(node.ty.bits()));
        let high = self.with_number(Op::Shl, node.ty, &parts, count & (bits - 1))?;
        let low = self.with_number(Op::LShr, node.ty, &parts, count.wrapping_neg() & (bits - 1))?;
        Ok(self.binary(Op::Or, node.ty, &high, &low))
    }

    fn divide(&mut self, node: &Node, lane: Type) -> Outcome<ValueList> {
        let divisor =
            self.function().as_signed(node.arg(1)).ok_or(Refusal::Operation(node.op, lane))?;
        let may_be_negative =
            self.candidate.widths.of(self.cursor.function, node.arg(0)).bounds.low < 0;
        let is_signed = may_be_negative && matches!(node.op, Op::SDiv | Op::SRem);
        let dividend = self.lanes(node.arg(0), lane)?;
        let divide = |&part: &Value| {
            division::of_lanes(&mut self.cursor, part, lane, is_signed, divisor as u64)
        };
        let quotient = dividend.iter().map(divide).collect();
        if matches!(node.op, Op::SDiv | Op::UDiv) {
            return Ok(quotient);
        }
        let multiple = self.with_number(Op::Mul, lane, &quotient, divisor)?;
        Ok(self.binary(Op::Sub, lane, &dividend, &multiple))
    }

    /// The values of a counter in the iterations of a round.
    fn count(&mut self, param: Value, lane: Type) -> Outcome<ValueList> {
        let (scope, first_iteration) = (self.candidate.scope, self.first_iteration);
        let step =
            scope.counter(self.function(), param).ok_or(Refusal::Operation(Op::Param, lane))?.step;
        let start = scope.after(&mut self.before_loop(), param, step, first_iteration);
        self.progression(start, step, lane)
    }

    /// The same for numbers that are `start` in the first iteration that the loop takes.
    pub fn progression(&mut self, start: Value, step: i64, lane: Type) -> Outcome<ValueList> {
        let (ty, count) = self.shape.parts(lane)?;
        let mut cursor = self.before_loop();
        let start = as_lane(&mut cursor, start, lane);
        let start = cursor.splat(ty, start);
        let steps =
            VectorBits::from_lanes(ty, lane, |index| step.wrapping_mul(index as i64) as u64);
        let steps = cursor.function.constant_vector(steps);
        let initial = cursor.lanewise(Op::Add, lane, start, steps);

        let first = self.carry(initial);
        let distance = step.wrapping_mul(Lanes::of(lane).count(ty) as i64);
        let advanced = |parts: i64| {
            let distance =
                self.cursor.function.uniform_vector(ty, lane, distance.wrapping_mul(parts) as u64);
            self.cursor.lanewise(Op::Add, lane, first, distance)
        };
        let mut parts: ValueList =
            std::iter::once(first).chain((1..=count as i64).map(advanced)).collect();
        *self.carried.last_mut().expect("it was just added") = [initial, parts.remove(count)];
        Ok(parts)
    }

    /// The lanes of a value of the iteration before: the last one of the round before, and then this round's.
    fn previous(&mut self, carried: &Carried, lane: Type) -> Outcome<ValueList> {
        let now = self.lanes(carried.next, lane)?;
        let last = Lanes::of(lane).count(self.cursor.ty(now[0])) - 1;
        let before = std::iter::once(self.last_parts[&carried.param]).chain(now.iter().copied());
        let shift = |(before, &now)| self.cursor.shuffle(lane, [before, now], |index| index + last);
        Ok(before.zip(&now).map(shift).collect())
    }
}

/// A scalar as [`Emitter::lanes`] has it in each lane.
fn as_lane(cursor: &mut Cursor<'_>, value: Value, lane: Type) -> Value {
    let value = if cursor.ty(value) == Type::Ptr {
        cursor.convert(Op::Bitcast, Type::I64, value)
    } else {
        value
    };
    if lane.is_float() { value } else { cursor.resize(lane, value, true) }
}
