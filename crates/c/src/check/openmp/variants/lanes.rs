//! A variant's helper: it finds the arguments where the calling convention has put them, and calls
//! the original for each lane.

use super::processors::{
    INTEGER_REGISTERS, Processor, RESULT, STACK_ARGUMENTS, VECTOR_REGISTER_BYTES,
    VECTOR_REGISTER_COUNT, VECTOR_REGISTERS,
};
use super::{Original, Variant, Varying};
use crate::ast::{ExprId, Linkage};
use crate::attributes::Marks;
use crate::check::Parameters;
use crate::check::openmp::code::{COUNT, Expansion};
use crate::diagnostics::Result;
use crate::token::Kind;
use crate::types::Type;

/// Of an integer register, and of a place on the stack. A smaller vector travels as an integer.
const WORD_BYTES: u64 = 8;

/// The block that the variant's first instructions have filled, and how much of it has been read.
struct Arguments {
    processor: Processor,
    variant: Variant,
    block: ExprId,
    integers: u64,
    vectors: u64,
    stack_bytes: u64,
}

impl Expansion<'_, '_> {
    pub(super) fn define_lanes(
        &mut self,
        name: &str,
        processor: Processor,
        original: &Original<'_>,
        variant: Variant,
    ) -> Result<()> {
        let (name, place) = (self.session.intern_copy(name.as_bytes()), self.place);
        let ty = self.unit.types.function(Type::VOID, &[Type::VOID_POINTER], false, true);
        let helper = self.inner_function(name, ty, place);
        self.unit.globals[helper].linkage = Linkage::Internal;
        self.unit.globals[helper].attributes.marks |= Marks::USED;
        self.open_scope();
        let (block, mut parameters) = (self.temporary(Type::VOID_POINTER), Parameters::default());
        parameters.locals.extend(self.as_local(block));
        parameters.prototyped = true;
        self.begin_function(helper, &parameters)?;
        let mut arguments =
            Arguments { processor, variant, block, integers: 0, vectors: 0, stack_bytes: 0 };
        self.call_for_each_lane(original, &mut arguments)?;
        self.finish_function(place)
    }

    fn call_for_each_lane(
        &mut self,
        original: &Original<'_>,
        arguments: &mut Arguments,
    ) -> Result<()> {
        let (place, zero) = (self.place, self.literal(COUNT, 0));
        let lane = self.variable(zero);
        let result = (!original.result.is(Type::VOID))
            .then(|| self.result_lane(arguments, original.result, lane));
        let values = self.lane_arguments(original, arguments, lane)?;
        let is_active = match arguments.variant.is_masked {
            true => self.mask_lane(arguments, original.characteristic, lane),
            false => self.literal(Type::INT, 1),
        };
        let function = self.global(original.id, place);
        let call = self.plain_call(function, &values, original.result, place);
        let work = result.map_or(call, |result| self.assignment(result, call));
        let (goes_on, step) = (
            self.op_literal(lane, Kind::Less, arguments.variant.lanes.into()),
            self.increment(lane),
        );
        self.repeat(goes_on, Some(step), |it| {
            it.when(is_active, |it| {
                it.run(work);
                Ok(())
            })
        })
    }

    fn lane_arguments(
        &mut self,
        original: &Original<'_>,
        arguments: &mut Arguments,
        lane: ExprId,
    ) -> Result<Vec<ExprId>> {
        let mut values = Vec::new();
        for &(ty, parameter) in &original.parameters {
            values.push(match parameter.varying {
                Varying::Freely => self.vector_lane(arguments, ty, ty, lane),
                _ => self.scalar_argument(arguments, ty),
            });
        }
        for (index, &(ty, parameter)) in original.parameters.iter().enumerate() {
            let place = self.place;
            let step = match (parameter.varying, self.types().pointee(ty)) {
                (Varying::ByStep(step), _) => {
                    self.literal(Type::LONG, self.constant_step(ty, step).into())
                }
                (Varying::ByParameter(other), Some(element)) => {
                    self.scale(values[other], element, place)?
                }
                (Varying::ByParameter(other), None) => values[other],
                (Varying::Freely | Varying::Not, _) => continue,
            };
            values[index] = self.advanced(values[index], lane, step);
        }
        Ok(values)
    }

    fn untyped_object(&mut self, start: ExprId, offset: ExprId, mut ty: Type) -> ExprId {
        let address = self.offset_by(start, offset);
        ty.may_alias = true;
        self.object_at(address, ty)
    }

    fn block_part(&mut self, start: ExprId, offset: u64, ty: Type) -> ExprId {
        let offset = self.literal(COUNT, offset.into());
        self.untyped_object(start, offset, ty)
    }

    /// The next argument, which has so many bytes, as an object of the type `ty`.
    fn next_argument(
        &mut self,
        arguments: &mut Arguments,
        bytes: u64,
        wants_vector_register: bool,
        ty: Type,
    ) -> ExprId {
        let Arguments { processor, block, integers, vectors, stack_bytes, .. } = arguments;
        if wants_vector_register && *vectors < VECTOR_REGISTER_COUNT {
            *vectors += 1;
            return self.block_part(
                *block,
                VECTOR_REGISTERS + (*vectors - 1) * VECTOR_REGISTER_BYTES,
                ty,
            );
        }
        if !wants_vector_register && *integers < processor.integer_registers() {
            *integers += 1;
            return self.block_part(*block, INTEGER_REGISTERS + (*integers - 1) * WORD_BYTES, ty);
        }
        let (stack, bytes) =
            (self.block_part(*block, STACK_ARGUMENTS, Type::VOID_POINTER), bytes.max(WORD_BYTES));
        *stack_bytes = stack_bytes.next_multiple_of(bytes) + bytes;
        self.block_part(stack, *stack_bytes - bytes, ty)
    }

    fn scalar_argument(&mut self, arguments: &mut Arguments, ty: Type) -> ExprId {
        let (bytes, is_float) = (self.types().size(ty), self.types().is_float(ty));
        self.next_argument(arguments, bytes, is_float, ty)
    }

    /// How many lanes of this type each of a variant's vectors has.
    fn lanes_per_vector(&self, variant: Variant, ty: Type) -> u64 {
        variant.lanes.min(variant.set.lanes_of(self.types(), ty))
    }

    /// Of several arguments that hold `per_part` lanes each: the address of the one with this lane,
    /// and the lane's index in it.
    fn find_lane(&mut self, parts: &[ExprId], per_part: u64, lane: ExprId) -> [ExprId; 2] {
        let addresses: Vec<_> = parts.iter().map(|&part| self.untyped_address(part)).collect();
        let table = self.array_of(Type::VOID_POINTER, &addresses);
        let [part, index] =
            [Kind::Slash, Kind::Percent].map(|it| self.op_literal(lane, it, per_part.into()));
        let offset = self.op_literal(part, Kind::Star, WORD_BYTES.into());
        [self.untyped_object(table, offset, Type::VOID_POINTER), index]
    }

    /// A lane of the next vectors, which hold `element`s, as an object of the type `ty`.
    fn vector_lane(
        &mut self,
        arguments: &mut Arguments,
        element: Type,
        ty: Type,
        lane: ExprId,
    ) -> ExprId {
        let (per_vector, size) =
            (self.lanes_per_vector(arguments.variant, element), self.types().size(element));
        let (count, bytes) = (arguments.variant.lanes / per_vector, per_vector * size);
        let vectors: Vec<_> = (0..count)
            .map(|_| self.next_argument(arguments, bytes, bytes >= WORD_BYTES, ty))
            .collect();
        let [vector, index] = self.find_lane(&vectors, per_vector, lane);
        let offset = self.op_literal(index, Kind::Star, size.into());
        self.untyped_object(vector, offset, ty)
    }

    /// Not zero if the lane is to be computed.
    fn mask_lane(
        &mut self,
        arguments: &mut Arguments,
        characteristic: Type,
        lane: ExprId,
    ) -> ExprId {
        if !arguments.variant.set.has_bit_masks {
            let bits = Type::integer(self.types().size(characteristic), false);
            return self.vector_lane(arguments, characteristic, bits, lane);
        }
        let per_mask = self.lanes_per_vector(arguments.variant, characteristic);
        let masks: Vec<_> = (0..arguments.variant.lanes / per_mask)
            .map(|_| self.scalar_argument(arguments, COUNT))
            .collect();
        let [mask, index] = self.find_lane(&masks, per_mask, lane);
        let mask = self.object_at(mask, self.ty(masks[0]));
        let shifted = self.op(mask, Kind::ShiftRight, index);
        self.op_literal(shifted, Kind::Amp, 1)
    }

    /// A result of several vectors goes to an address that comes before the arguments, and is returned.
    fn result_lane(&mut self, arguments: &mut Arguments, ty: Type, lane: ExprId) -> ExprId {
        let returned = self.block_part(arguments.block, RESULT, Type::VOID_POINTER);
        let start = if self.lanes_per_vector(arguments.variant, ty) == arguments.variant.lanes {
            self.untyped_address(returned)
        } else {
            let address = self.scalar_argument(arguments, Type::VOID_POINTER);
            self.set(returned, address);
            address
        };
        let offset = self.op_literal(lane, Kind::Star, self.types().size(ty).into());
        self.untyped_object(start, offset, ty)
    }
}
