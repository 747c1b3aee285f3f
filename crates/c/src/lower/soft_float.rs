//! Operations on halves and on decimal numbers, of which the IR holds only the bits.
//!
//! ```text
//! a + b    =>    __bid_adddd3(a, b)            (float)h    =>    __extendhfsf2(h)
//! ```

use keel_ir::{Flags, HalfFloats, Instruction, Op, Type as IrType, Value};

use super::function::FunctionLowering;
use crate::builder::mode_letter;
use crate::soft_float::{DecimalFormat, SoftFormat};
use crate::types::Type;

impl FunctionLowering<'_, '_, '_> {
    /// A half travels in the low bits of a floating-point register.
    pub fn half_to_register(&mut self, half: Value) -> Value {
        let word = self.ins().resize(IrType::I32, half, false);
        self.ins().convert(Op::Bitcast, IrType::F32, word)
    }

    pub fn half_from_register(&mut self, register: Value) -> Value {
        let word = self.ins().convert(Op::Bitcast, IrType::I32, register);
        self.ins().resize(IrType::I16, word, false)
    }

    /// `FNeg` or `FAbs`.
    pub fn change_sign_of_half(&mut self, op: Op, half: Value) -> Value {
        match op {
            Op::FNeg => self.ins().binary_int(Op::Xor, half, i16::MIN.into()),
            _ => self.ins().binary_int(Op::And, half, i16::MAX.into()),
        }
    }

    pub fn decimal_arithmetic(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Value {
        let Some(SoftFormat::Decimal(format)) = ty.soft_format() else {
            unreachable!("halves compute as floats")
        };
        let operation = match op {
            Op::FAdd => "add",
            Op::FSub => "sub",
            Op::FMul => "mul",
            _ => "div",
        };
        let ty = self.builder.ty(a);
        self.call_routine(&format!("__bid_{operation}{}3", format.mode()), ty, &[a, b])
    }

    pub fn compare_soft(&mut self, op: Op, format: SoftFormat, a: Value, b: Value) -> Value {
        let SoftFormat::Decimal(format) = format else {
            let [a, b] = [a, b].map(|half| self.widen_half(half));
            let flags = self.float_flags(op, a);
            return self.ins().binary_with(op, flags, a, b);
        };
        let (name, against_zero) = match op.signaling() {
            Op::FEq => ("eq", Op::Eq),
            Op::FNe => ("ne", Op::Ne),
            Op::FLt => ("lt", Op::SLt),
            Op::FLe => ("le", Op::SLe),
            _ => ("unord", Op::Ne),
        };
        let answer =
            self.call_routine(&format!("__bid_{name}{}2", format.mode()), IrType::I32, &[a, b]);
        self.ins().binary_int(against_zero, answer, 0)
    }

    /// A conversion between real types, of which at least one has such a format.
    pub fn convert_soft(&mut self, value: Value, from: Type, to: Type) -> Value {
        use SoftFormat::{Decimal, Half};
        match (from.soft_format(), to.soft_format()) {
            (source, target) if source == target => value,
            (Some(Half), _) => {
                let single = self.widen_half(value);
                self.convert(single, Type::FLOAT, to)
            }
            (source, Some(Half)) => {
                // Every integer that does not overflow a half is exact as a `float`.
                let binary = match source {
                    Some(_) => Type::FLOAT128,
                    None if self.types.is_integer(from) => Type::FLOAT,
                    None => from,
                };
                let value = self.convert(value, from, binary);
                self.narrow_to_half(value)
            }
            (Some(Decimal(source)), Some(Decimal(target))) => {
                let change = if source.bits < target.bits { "extend" } else { "trunc" };
                let name = format!("__bid_{change}{}{}2", source.mode(), target.mode());
                self.call_routine(&name, self.types.ir_type(to), &[value])
            }
            (Some(Decimal(source)), _) => self.convert_decimal(value, source, to),
            (_, Some(Decimal(target))) => self.convert_to_decimal(value, from, target, to),
            (None, None) => unreachable!("these are the same"),
        }
    }

    fn convert_decimal(&mut self, value: Value, source: DecimalFormat, to: Type) -> Value {
        let (target, mode) = (self.types.ir_type(to), source.mode());
        if target.is_float() {
            let change = if source.bits < target.bits() { "extend" } else { "trunc" };
            let name = format!("__bid_{change}{mode}{}f", mode_letter(target));
            return self.call_routine(&name, target, &[value]);
        }
        let (word, sign, size) = self.routine_integer(to);
        let whole = self.call_routine(&format!("__bid_fix{sign}{mode}{size}"), word, &[value]);
        self.builder.ins().resize(target, whole, self.types.is_signed(to))
    }

    fn convert_to_decimal(
        &mut self,
        value: Value,
        from: Type,
        format: DecimalFormat,
        to: Type,
    ) -> Value {
        let (source, target, mode) =
            (self.types.ir_type(from), self.types.ir_type(to), format.mode());
        if source.is_float() {
            let change = if source.bits() <= format.bits { "extend" } else { "trunc" };
            let name = format!("__bid_{change}{}f{mode}", mode_letter(source));
            return self.call_routine(&name, target, &[value]);
        }
        let ((word, sign, size), is_signed) =
            (self.routine_integer(from), self.types.is_signed(from));
        let whole = self.ins().resize(word, value, is_signed);
        self.call_routine(&format!("__bid_float{sign}{size}{mode}"), target, &[whole])
    }

    /// The integer that libgcc converts in place of this one, and its sign and size in a routine's name.
    fn routine_integer(&self, ty: Type) -> (IrType, &'static str, &'static str) {
        let sign = if self.types.is_signed(ty) { "" } else { "uns" };
        match self.types.ir_type(ty) {
            IrType::I8 | IrType::I16 => (IrType::I32, "", "si"),
            IrType::I32 => (IrType::I32, sign, "si"),
            _ => (IrType::I64, sign, "di"),
        }
    }

    fn widen_half(&mut self, half: Value) -> Value {
        let passed = self.half_to_register(half);
        match self.outer.session.target.c.half_floats {
            Some(HalfFloats::Instructions { to_single, .. }) => self.convert_by(to_single, passed),
            _ => self.call_routine("__extendhfsf2", IrType::F32, &[passed]),
        }
    }

    fn narrow_to_half(&mut self, value: Value) -> Value {
        let passed = match (self.outer.session.target.c.half_floats, self.builder.ty(value)) {
            (Some(HalfFloats::Instructions { from_single, .. }), IrType::F32) => {
                self.convert_by(from_single, value)
            }
            (Some(HalfFloats::Instructions { from_double, .. }), IrType::F64) => {
                self.convert_by(from_double, value)
            }
            (_, format) => {
                let name = format!("__trunc{}fhf2", mode_letter(format));
                self.call_routine(&name, IrType::F32, &[value])
            }
        };
        self.half_from_register(passed)
    }

    fn convert_by(&mut self, name: &str, value: Value) -> Value {
        let instruction = Instruction { name: name.into(), results: vec![IrType::F32] };
        let (flags, module) = (self.options.floats.instruction_flags(), &mut self.outer.module);
        self.builder.ins().instruction(module, Op::Instruction, flags, instruction, &[value])[0]
    }

    /// Calls a routine of libgcc that only computes.
    fn call_routine(&mut self, name: &str, result: IrType, arguments: &[Value]) -> Value {
        let flags = match self.options.floats.rounds_late {
            true => Flags::WILL_RETURN,
            false => Flags::WILL_RETURN | Flags::NO_READ | Flags::NO_WRITE,
        };
        self.call_by_name(name, arguments, Some(result), flags).expect("it has a result")
    }
}
