//! Calls of built-ins that are not library functions.

use std::ops::RangeInclusive;

use keel_ir::{Flags, Op, SizeQuery, Type as IrType};

use super::Checker;
use super::call::Arguments;
use super::convert::Purpose;
use crate::ast::{ExprId, ExprKind, Primitive};
use crate::builtins::Builtin;
use crate::diagnostics::{Result, Warning};
use crate::limits;
use crate::source::Pos;
use crate::token::Token;
use crate::types::{LARGEST_BASIC_ALIGN, Qualifiers, Type, TypeKind};

/// A call of a built-in, with its arguments as they were written.
#[derive(Clone, Copy)]
pub struct BuiltinCall<'c> {
    pub name: Token,
    pub arguments: &'c [ExprId],
}

impl Checker<'_> {
    pub(super) fn count_arguments(
        &self,
        call: BuiltinCall<'_>,
        allowed: RangeInclusive<usize>,
    ) -> Result<()> {
        if allowed.contains(&call.arguments.len()) {
            return Ok(());
        }
        let amount = if call.arguments.len() < *allowed.start() { "few" } else { "many" };
        Err(self.error(
            call.name.pos,
            format_args!("too {amount} arguments to '{}'", self.session.text(call.name.symbol)),
        ))
    }

    /// Exactly `N` arguments, as values.
    pub(super) fn arguments<const N: usize>(
        &mut self,
        call: BuiltinCall<'_>,
    ) -> Result<[ExprId; N]> {
        self.count_arguments(call, N..=N)?;
        let mut values: [ExprId; N] = std::array::from_fn(|index| call.arguments[index]);
        for value in &mut values {
            *value = self.value(*value)?;
        }
        Ok(values)
    }

    pub(super) fn argument_as(
        &mut self,
        call: BuiltinCall<'_>,
        index: usize,
        ty: Type,
    ) -> Result<ExprId> {
        self.assignable(call.arguments[index], ty, Purpose::Argument(index))
    }

    pub(super) fn pointer_argument(&mut self, call: BuiltinCall<'_>) -> Result<ExprId> {
        let anything =
            self.unit.types.qualify(Type::VOID, Qualifiers::CONST | Qualifiers::VOLATILE);
        let pointer = self.unit.types.pointer(anything);
        self.argument_as(call, 0, pointer)
    }

    /// A constant argument, or `default` if the call stops before it.
    pub(super) fn constant_argument(
        &mut self,
        call: BuiltinCall<'_>,
        index: usize,
        allowed: RangeInclusive<i128>,
        default: i128,
    ) -> Result<i128> {
        let Some(&argument) = call.arguments.get(index) else { return Ok(default) };
        let value = self.integer_constant(argument, "the argument")?;
        if !allowed.contains(&value) {
            let (least, most) = allowed.into_inner();
            let supported =
                if least == most { least.to_string() } else { format!("{least} to {most}") };
            return Err(self.error(
                self.extent(argument),
                format_args!("the argument is {value}, but only {supported} is supported"),
            ));
        }
        Ok(value)
    }

    /// As with gcc, an outer level is right only if the functions up to there keep frame pointers.
    fn frame_builtin(&mut self, builtin: Builtin, call: BuiltinCall<'_>) -> Result<ExprId> {
        const OUTERMOST_LEVEL: i128 = 255;
        self.count_arguments(call, 1..=1)?;
        let outermost = if self.session.target.chains_frames { OUTERMOST_LEVEL } else { 0 };
        let (level, pos) = (self.constant_argument(call, 0, 0..=outermost, 0)?, call.name.pos);
        if level > 0 {
            self.session.warn(
                Warning::FrameAddress,
                pos,
                "the frames of callers may not be there to be read",
            );
        }
        if level == 0 && builtin == Builtin::ReturnAddress {
            return Ok(self.primitive(Primitive::ReturnAddress, &[], Type::VOID_POINTER, pos));
        }
        let mut link = Type::VOID_POINTER;
        link.may_alias = true;
        let mut frame = self.primitive(Primitive::FrameAddress, &[], Type::VOID_POINTER, pos);
        for _ in 0..level {
            frame = self.add(ExprKind::Deref(frame), link, pos);
        }
        if builtin == Builtin::ReturnAddress {
            let offset = self.builder.integer(Type::LONG, self.types().size(link).into(), pos);
            let address = self.binary(Op::PtrAdd, Flags::NONE, frame, offset, pos);
            let saved = self.add(ExprKind::Deref(address), link, pos);
            let saved = self.cast(Type::VOID_POINTER, saved, pos)?;
            return self.without_signature(saved, pos);
        }
        self.cast(Type::VOID_POINTER, frame, pos)
    }

    fn canonical_frame_address(&mut self, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.count_arguments(call, 0..=0)?;
        let pos = call.name.pos;
        let Some(offset) = self.session.target.c.canonical_frame_offset else {
            return Err(self.error(pos, "'__builtin_dwarf_cfa' is not supported on this target"));
        };
        let frame = self.primitive(Primitive::FrameAddress, &[], Type::VOID_POINTER, pos);
        let offset = self.builder.integer(Type::LONG, offset.into(), pos);
        Ok(self.binary(Op::PtrAdd, Flags::NONE, frame, offset, pos))
    }

    /// Evaluates arguments whose values are not needed before `result`.
    pub(super) fn after_effects(&mut self, unused: &[ExprId], result: ExprId) -> ExprId {
        let effects: Arguments =
            unused.iter().copied().filter(|&argument| self.may_have_effect(argument)).collect();
        effects.into_iter().rev().fold(result, |result, effect| self.comma(effect, result))
    }

    pub fn builtin_call(
        &mut self,
        builtin: Builtin,
        name: Token,
        arguments: &[ExprId],
    ) -> Result<ExprId> {
        let (call, pos) = (BuiltinCall { name, arguments }, name.pos);
        match builtin {
            Builtin::VaList(step, convention) => self.va_list_builtin(step, convention, call),
            Builtin::VaArgPack | Builtin::VaArgPackLength => self.argument_pack(builtin, call),
            Builtin::Expect | Builtin::ExpectWithProbability => self.expectation(builtin, call),
            Builtin::ConstantP => self.constant_test(call),
            Builtin::ObjectSize { dynamic } => self.object_size(dynamic, call),
            Builtin::ClassifyType => self.arguments(call).map(|[value]| {
                self.builder.integer(Type::INT, self.type_class(self.ty(value)), pos)
            }),
            Builtin::Trap => {
                self.arguments(call).map(|[]| self.primitive(Primitive::Trap, &[], Type::VOID, pos))
            }
            Builtin::Unreachable => self
                .arguments(call)
                .map(|[]| self.primitive(Primitive::Unreachable, &[], Type::VOID, pos)),
            Builtin::SetJump => self.set_jump(call),
            Builtin::LongJump => self.long_jump(call),
            Builtin::AllocaWithAlign => {
                self.count_arguments(call, 2..=2)?;
                let bits =
                    self.constant_argument(call, 1, 8..=(limits::ALIGNMENT * 8).into(), 0)? as u64;
                let align = LARGEST_BASIC_ALIGN.max((bits / 8).next_power_of_two() as u32);
                let size = self.argument_as(call, 0, Type::SIZE)?;
                Ok(self.alloca(size, align, pos))
            }
            Builtin::Prefetch => {
                self.count_arguments(call, 1..=3)?;
                let (write, locality) = (
                    self.constant_argument(call, 1, 0..=1, 0)?,
                    self.constant_argument(call, 2, 0..=3, 3)?,
                );
                let address = self.pointer_argument(call)?;
                Ok(self.primitive(
                    Primitive::Prefetch((write << 2 | locality) as u8),
                    &[address],
                    Type::VOID,
                    pos,
                ))
            }
            Builtin::AssociationBarrier => {
                self.arguments(call).map(|[value]| self.association_barrier(value, pos))
            }
            Builtin::ReturnPoint { reverse } => self.return_point(reverse, call),
            Builtin::Assumption => {
                self.count_arguments(call, 1..=3)?;
                let pointer = self.pointer_argument(call)?;
                let pointer = self.retype(pointer, Type::VOID_POINTER);
                Ok(self.after_effects(&arguments[1..], pointer))
            }
            Builtin::FrameAddress | Builtin::ReturnAddress => self.frame_builtin(builtin, call),
            Builtin::Pause => self.arguments(call).and_then(|[]| self.barrier("pause", pos)),
            Builtin::SaveRegisters => self.save_registers(call),
            Builtin::CanonicalFrameAddress => self.canonical_frame_address(call),
            Builtin::SpeculationBarrier => self.speculation_barrier(call),
            Builtin::ClearPadding => {
                self.arguments(call).and_then(|[pointer]| self.clear_padding(pointer, pos))
            }
            Builtin::ThreadPointer => self.arguments(call).and_then(|[]| self.thread_pointer(pos)),
            Builtin::Line => self.arguments(call).map(|[]| {
                self.builder.integer(Type::INT, self.session.locate(pos).line.into(), pos)
            }),
            Builtin::File | Builtin::Function => {
                self.count_arguments(call, 0..=0)?;
                let file = self.session.mapped_file_name(self.session.locate(pos).file);
                let string = if builtin == Builtin::File {
                    self.constant_string(&file, pos)
                } else {
                    self.function_name(pos)
                };
                Ok(self.decay(string))
            }
            Builtin::Complex => self
                .arguments(call)
                .and_then(|[real, imaginary]| self.make_complex(real, imaginary, pos)),
            Builtin::TypeGeneric => self.type_generic_call(call),
            Builtin::Shuffle => {
                self.count_arguments(call, 2..=3)?;
                self.shuffle(
                    arguments[0],
                    (arguments.len() == 3).then_some(arguments[1]),
                    arguments[arguments.len() - 1],
                    pos,
                )
            }
            Builtin::Blend => {
                self.count_arguments(call, 3..=3)?;
                self.blend(arguments, pos)
            }
            Builtin::ShuffleVector => {
                self.count_arguments(call, 3..=usize::MAX)?;
                self.shuffle_constant(arguments[0], arguments[1], &arguments[2..], pos)
            }
            Builtin::GenericBits(count) => self.generic_bit_count(count, call),
            Builtin::StandardBits { query, of_complement } => {
                self.standard_bit_query(query, of_complement, call)
            }
            Builtin::Rotate { is_left } => self.rotate(is_left, call),
            Builtin::Bits(count, ty) => self.bit_count(count, ty, call),
            Builtin::ByteSwap(ty) => {
                self.count_arguments(call, 1..=1)?;
                let value = self.argument_as(call, 0, ty)?;
                Ok(self.unary(Op::ByteSwap, Flags::NONE, value, pos))
            }
            Builtin::Overflow(op, ty) => self.checked_arithmetic(op, ty, call),
            Builtin::OverflowTest(op) => self.overflow_test(op, call),
            Builtin::Float(builtin) => self.float_builtin(builtin, call),
            Builtin::Atomic(builtin) => self.atomic_builtin(builtin, call),
            Builtin::VaArg
            | Builtin::Offsetof
            | Builtin::TypesCompatible
            | Builtin::ChooseExpr
            | Builtin::HasAttribute
            | Builtin::Instruction(_)
            | Builtin::ConvertVector => {
                unreachable!("the parser has a rule for this built-in")
            }
        }
    }

    fn clear_padding(&mut self, pointer: ExprId, pos: Pos) -> Result<ExprId> {
        let types = self.types();
        let Some(object) = types.pointee(self.ty(pointer)).filter(|&it| types.is_complete(it))
        else {
            return Err(self.error(
                self.extent(pointer),
                "the argument does not point to an object of a complete type",
            ));
        };
        let element = types.innermost_element(object);
        if element.has(Qualifiers::CONST) {
            return Err(
                self.error(self.extent(pointer), "the argument points to a read-only object")
            );
        }
        if types.has_variable_size(element) || element.has(Qualifiers::SEGMENTS) {
            return Err(self.error(
                pos,
                "clearing padding is not supported in a struct of variable size, or in a segment",
            ));
        }
        let size = self.size_of_type(object, pos)?;
        Ok(self.primitive(Primitive::ClearPadding, &[pointer, size], Type::VOID, pos))
    }

    /// A scalar that is likely to be true, or false.
    pub(super) fn expect(&mut self, value: ExprId, truth: bool) -> ExprId {
        match self.unit.constant(value) {
            Some(_) => value,
            None => self.builder.primitive(
                Primitive::Expect(truth),
                &[value],
                self.ty(value).unqualified(),
                self.pos(value),
            ),
        }
    }

    fn expectation(&mut self, builtin: Builtin, call: BuiltinCall<'_>) -> Result<ExprId> {
        let count = if builtin == Builtin::Expect { 2 } else { 3 };
        self.count_arguments(call, count..=count)?;
        let (value, expected) =
            (self.argument_as(call, 0, Type::LONG)?, self.argument_as(call, 1, Type::LONG)?);
        let mut truth = self.known_truth(expected);
        if builtin == Builtin::ExpectWithProbability {
            // The IR's hint means "nearly always", so a milder one is dropped.
            const NEARLY_ALWAYS: f64 = 0.9;
            let probability = self.argument_as(call, 2, Type::DOUBLE)?;
            let probability =
                self.unit.constant(probability).map(|bits| f64::from_bits(bits as u64));
            let is_sure = |probability: &f64| probability.max(1.0 - probability) >= NEARLY_ALWAYS;
            truth = truth
                .zip(probability.filter(is_sure))
                .map(|(truth, probability)| truth == (probability >= NEARLY_ALWAYS));
        }
        let result = match truth {
            Some(truth) => self.expect(value, truth),
            None => self.retype(value, Type::LONG),
        };
        Ok(self.after_effects(&[expected], result))
    }

    fn return_point(&mut self, reverse: bool, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.count_arguments(call, 1..=1)?;
        let (pointer, pos) = (self.pointer_argument(call)?, call.name.pos);
        let pointer = self.retype(pointer, Type::VOID_POINTER);
        let distance = i128::from(self.session.target.return_address_offset);
        let step = self.integer(Type::LONG, if reverse { -distance } else { distance }, pos);
        Ok(self.binary(Op::PtrAdd, Flags::NONE, pointer, step, pos))
    }

    fn constant_test(&mut self, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.count_arguments(call, 1..=1)?;
        let (written, pos) = (call.arguments[0], call.name.pos);
        let value = self.decay(written);
        let is_constant = self.unit.constant(value).is_some()
            || self.literal_text(value).is_some()
            || self.exact_integer(value).is_some()
            || self.evident_value(value).is_some() && !self.may_have_effect(value);
        let may_become_constant = self.options.optimize
            && self.function.is_some()
            && self.types().is_real(self.ty(value))
            && self.types().is_scalar(self.ty(value));
        Ok(if !is_constant && may_become_constant && !self.may_have_effect_when_optimized(value) {
            self.primitive(Primitive::IsConstant, &[value], Type::INT, pos)
        } else {
            self.integer(Type::INT, is_constant.into(), pos)
        })
    }

    fn object_size(&mut self, dynamic: bool, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.count_arguments(call, 2..=2)?;
        let (pointer, pos) = (self.pointer_argument(call)?, call.name.pos);
        let kind = self.constant_argument(call, 1, 0..=3, 0)?;
        let query = SizeQuery { in_member: kind & 1 != 0, least: kind & 2 != 0, dynamic };
        if self.function.is_none() || self.may_have_effect(pointer) {
            return Ok(self.integer(Type::SIZE, query.unknown().into(), pos));
        }
        self.unit.measures_objects = true;
        Ok(self.primitive(Primitive::ObjectSize(query), &[pointer], Type::SIZE, pos))
    }

    /// The numbers of gcc's `typeclass.h`.
    fn type_class(&self, ty: Type) -> i128 {
        match self.types().kind(ty) {
            TypeKind::Integer | TypeKind::Enum(_) => 1,
            TypeKind::BitPrecise { .. } => 18,
            TypeKind::Pointer(_) => 5,
            TypeKind::Float => 8,
            TypeKind::Complex(_) => 9,
            TypeKind::Record(record) => 12 + i128::from(self.types().records[record].is_union),
            _ => -1,
        }
    }

    /// `__builtin_tgmath(functions..., arguments...)`: calls the function whose types fit the arguments.
    fn type_generic_call(&mut self, call: BuiltinCall<'_>) -> Result<ExprId> {
        let (types, pos) = (self.types(), call.name.pos);
        let split = call
            .arguments
            .iter()
            .take_while(|&&it| {
                matches!(self.kind(it), ExprKind::Global(_)) && types.is_function(self.ty(it))
            })
            .count();
        let (functions, arguments) = call.arguments.split_at(split);
        let parameter = |function: ExprId, index: usize| {
            types
                .as_function(self.ty(function))
                .and_then(|it| types.parameters(it).get(index).copied())
        };
        let is_generic = |&index: &usize| {
            functions
                .iter()
                .any(|&function| parameter(function, index) != parameter(functions[0], index))
        };
        let generic: Vec<usize> = (0..arguments.len()).filter(is_generic).collect();
        // Beside functions that all round to one `_FloatN` type, an integer counts as a `_Float64`.
        let result = |&function: &ExprId| types.as_function(self.ty(function)).map(|it| it.result);
        let all_give = |ty: Type| functions.iter().all(|it| result(it).is_some_and(|it| it.is(ty)));
        let interchange =
            [Type::FLOAT32, Type::FLOAT32X, Type::FLOAT64, Type::FLOAT64X, Type::FLOAT128];
        let is_decimal = generic.iter().any(|&index| self.ty(arguments[index]).is_decimal())
            || functions.iter().all(|it| result(it).is_some_and(Type::is_decimal));
        let for_integer = match interchange.into_iter().any(all_give) {
            _ if is_decimal => Type::DECIMAL64,
            true => Type::FLOAT64,
            false => Type::DOUBLE,
        };
        let real_type = |ty: Type| {
            Some(types.lanes(ty).map_or(ty, |(part, _)| part))
                .filter(|&ty| types.is_float(ty))
                .unwrap_or(for_integer)
        };
        let real = generic
            .iter()
            .map(|&index| real_type(self.ty(arguments[index])))
            .reduce(|a, b| types.common_real(a, b));
        let is_complex = generic.iter().any(|&index| types.is_complex(self.ty(arguments[index])));
        // The same type is best, then the first that holds all its values; a complex one only where needed.
        let rank = |function: ExprId| {
            let (ty, real) = (parameter(function, *generic.first()?)?, real?);
            let format: IrType = types.ir_type(real_type(ty));
            let fits = format >= types.ir_type(real)
                && real_type(ty).is_decimal() == real.is_decimal()
                && (types.is_complex(ty) || !is_complex);
            fits.then_some((!real_type(ty).is(real), types.is_complex(ty)))
        };
        match functions.iter().filter_map(|&function| Some((rank(function)?, function))).min() {
            Some((_, function)) => self.call(function, arguments, pos),
            None => {
                Err(self.error(pos, "no function of the type-generic macro fits these arguments"))
            }
        }
    }
}
