//! The checks of operators and conversions.

use keel_ir::{Fault, Flags, Op, Type as IrType, Value};

use super::super::function::FunctionLowering;
use super::Rule;
use crate::Sanitizers;
use crate::ast::{Expr, ExprId, ExprKind};
use crate::sanitizers::Written;
use crate::source::Pos;
use crate::types::Type;

const DIVISION: &str = "divrem_overflow";
const SHIFT: &str = "shift_out_of_bounds";

impl FunctionLowering<'_, '_, '_> {
    /// Checks an operator, whose left or only operand is given. Gives its result if that now takes
    /// other code, or if its other operand had to be evaluated.
    pub fn sanitize_operator(&mut self, operator: ExprId, left: Value) -> Option<Value> {
        let Expr { kind, ty, pos, .. } = self.unit.exprs[operator];
        if self.frame.is_intrinsic || ty.soft_format().is_some() {
            return None;
        }
        match (kind, self.unit.written.get(&operator)) {
            (ExprKind::Convert(_), Some(Written::Length)) => self.check_length(left, ty, pos),
            (ExprKind::Convert(operand), _) => {
                self.check_conversion(left, self.unit.exprs[operand].ty, ty, pos)
            }
            (ExprKind::Unary(op, ..), Some(Written::ZeroCount)) => {
                self.check_zero_count(op, left, pos)
            }
            (ExprKind::Unary(op, flags, _), _) if self.may_overflow(flags) => {
                self.check_signed(op, &[left], ty, pos);
                return Some(self.ins().unary(op, left));
            }
            (ExprKind::Binary(op, ..), Some(&Written::Shift { count })) => {
                return Some(self.checked_shift(op, left, count, operator));
            }
            _ => {}
        }
        None
    }

    /// Checks a binary operator, and gives the flags that it then may have.
    pub fn sanitize_binary(
        &mut self,
        operator: ExprId,
        op: Op,
        flags: Flags,
        [left, right]: [Value; 2],
    ) -> Flags {
        let Expr { ty, pos, .. } = self.unit.exprs[operator];
        match op {
            _ if self.frame.is_intrinsic => {}
            Op::Add | Op::Sub | Op::Mul if self.may_overflow(flags) => {
                self.check_signed(op, &[left, right], ty, pos);
                return flags.without(Flags::NO_SIGNED_WRAP);
            }
            Op::Sub if matches!(self.unit.written.get(&operator), Some(Written::Difference)) => {
                self.check_pair(Sanitizers::POINTER_SUBTRACT, "__sanitizer_ptr_sub", [left, right])
            }
            Op::PtrAdd if self.accessed_step != Some(operator) => self.check_step(left, right, pos),
            Op::FDiv => self.check_float_division([left, right], ty, pos),
            op if op.is_division() => self.check_division([left, right], ty, pos),
            _ => {}
        }
        flags
    }

    #[inline]
    pub fn sanitize_constant(&mut self, constant: ExprId) {
        if self.sanitizes(Sanitizers::RULES)
            && let Some(&Written::Folded(operation)) = self.unit.written.get(&constant)
        {
            self.check_folded(operation);
        }
    }

    fn check_folded(&mut self, operation: ExprId) {
        match self.unit.exprs[operation].kind {
            // Its result is known, and to compute it would trap.
            ExprKind::Binary(op, flags, left, right) if op.is_division() => {
                let operands = [left, right].map(|it| self.scalar(it));
                self.sanitize_binary(operation, op, flags, operands);
            }
            _ => self.discard(operation),
        }
    }

    fn may_overflow(&self, flags: Flags) -> bool {
        flags.contains(Flags::NO_SIGNED_WRAP) && self.sanitizes(Sanitizers::SIGNED_OVERFLOW)
    }

    fn check_signed(&mut self, op: Op, operands: &[Value], ty: Type, pos: Pos) {
        let handler = match op {
            Op::Add => "add_overflow",
            Op::Sub => "sub_overflow",
            Op::Mul => "mul_overflow",
            _ => "negate_overflow",
        };
        let (group, ir_type) = (Sanitizers::SIGNED_OVERFLOW, self.types.ir_type(ty));
        if matches!(ir_type, IrType::I32 | IrType::I64) {
            let rule = Rule { group, handler, fault: Fault::Overflow(op) };
            return self.check(rule, operands, |it| _ = it.place(pos).ty(ty));
        }
        let zero = self.ins().int(ir_type, 0);
        let overflows = match *operands {
            [left, right] => self.ins().overflows(op, true, left, right),
            _ => self.ins().overflows(Op::Sub, true, zero, operands[0]),
        };
        self.check_operands(Rule::stated(group, handler), operands, overflows, ty, pos);
    }

    /// For a handler that is told of operands of one type.
    pub(super) fn check_operands(
        &mut self,
        rule: Rule,
        operands: &[Value],
        fails: Value,
        ty: Type,
        pos: Pos,
    ) {
        if self.sanitizes(rule.group) && self.builder.as_signed(fails) != Some(0) {
            let mut subjects: keel_ir::ValueList =
                operands.iter().map(|&it| self.reported(it, ty)).collect();
            subjects.push(fails);
            self.check(rule, &subjects, |it| _ = it.place(pos).ty(ty));
        }
    }

    fn check_division(&mut self, operands @ [dividend, divisor]: [Value; 2], ty: Type, pos: Pos) {
        if self.sanitizes(Sanitizers::INTEGER_DIVISION) {
            let is_zero = self.ins().binary_int(Op::Eq, divisor, 0);
            self.check_operands(
                Rule::stated(Sanitizers::INTEGER_DIVISION, DIVISION),
                &operands,
                is_zero,
                ty,
                pos,
            );
        }
        let may_be_minus_one = self.builder.as_signed(divisor).is_none_or(|it| it == -1);
        if self.sanitizes(Sanitizers::SIGNED_OVERFLOW)
            && self.types.is_signed(ty)
            && may_be_minus_one
        {
            let mut ins = self.ins();
            let least = ins.constant(ins.ty(dividend), 1 << (ins.ty(dividend).bits() - 1));
            let (is_least, is_minus_one) =
                (ins.binary(Op::Eq, dividend, least), ins.binary_int(Op::Eq, divisor, -1));
            let overflows = ins.binary(Op::And, is_least, is_minus_one);
            self.check_operands(
                Rule::stated(Sanitizers::SIGNED_OVERFLOW, DIVISION),
                &operands,
                overflows,
                ty,
                pos,
            );
        }
    }

    fn check_float_division(&mut self, operands: [Value; 2], ty: Type, pos: Pos) {
        if self.sanitizes(Sanitizers::FLOAT_DIVISION) {
            let is_zero = self.ins().binary_int(Op::FEq, operands[1], 0);
            self.check_operands(
                Rule::stated(Sanitizers::FLOAT_DIVISION, DIVISION),
                &operands,
                is_zero,
                ty,
                pos,
            );
        }
    }

    /// After a report, the count is taken modulo the width.
    fn checked_shift(&mut self, op: Op, left: Value, count: ExprId, shift: ExprId) -> Value {
        let (Expr { ty, pos, .. }, count_type) =
            (self.unit.exprs[shift], self.unit.exprs[count].ty.unqualified());
        let (count, bits) = (self.scalar(count), i64::from(self.types.precision(ty)));
        let is_in_range = self.ins().binary_int(Op::ULt, count, bits);
        let mut faults = smallvec::SmallVec::<[(Sanitizers, Value); 2]>::new();
        faults.push((Sanitizers::SHIFT_EXPONENT, self.ins().unary(Op::Not, is_in_range)));
        let has_rule_for_base = op == Op::Shl
            && self.types.is_signed(ty)
            && !self.options.wrapv
            && self.outer.session.options.standard >= crate::Standard::C99;
        if has_rule_for_base && self.sanitizes(Sanitizers::SHIFT_BASE) {
            // The bits that reach the sign, or pass it.
            let mut ins = self.ins();
            let top = ins.int(ins.ty(count), bits - 1);
            let kept = ins.binary(Op::Sub, top, count);
            let lost = ins.shift(Op::LShr, left, kept);
            let mut loses_bits = ins.binary_int(Op::Ne, lost, 0);
            if self.builder.as_signed(is_in_range).is_none_or(|it| it == 0) {
                loses_bits = self.ins().binary(Op::And, loses_bits, is_in_range);
            }
            faults.push((Sanitizers::SHIFT_BASE, loses_bits));
        }
        for (group, fails) in faults {
            if self.sanitizes(group) && self.builder.as_signed(fails) != Some(0) {
                let subjects = [self.reported(left, ty), self.reported(count, count_type), fails];
                self.check(Rule::stated(group, SHIFT), &subjects, |it| {
                    _ = it.place(pos).ty(ty).ty(count_type)
                });
            }
        }
        self.ins().shift(op, left, count)
    }

    fn check_conversion(&mut self, value: Value, from: Type, to: Type, pos: Pos) {
        let float = self.builder.ty(value);
        let cuts_fraction = float.is_float()
            && from.soft_format().is_none()
            && self.types.is_integer(to)
            && !self.types.underlying(to).is(Type::BOOL);
        if !cuts_fraction || !self.sanitizes(Sanitizers::FLOAT_CAST) {
            return;
        }
        let is_signed = self.types.is_signed(to);
        let end = 2f64.powi((self.types.precision(to) - u32::from(is_signed)) as i32);
        let mut ins = self.ins();
        let [least, end, minus_one] =
            [if is_signed { -end } else { 0.0 }, end, -1.0].map(|it| ins.float(float, it));
        // The difference is exact wherever it is near to -1.
        let above_least = ins.binary(Op::FSub, value, least);
        let [is_above, is_below] =
            [(minus_one, above_least), (value, end)].map(|(a, b)| ins.binary(Op::FLtQuiet, a, b));
        let fits = ins.binary(Op::And, is_above, is_below);
        let fails = ins.unary(Op::Not, fits);
        let subjects = [self.reported(value, from), fails];
        let rule = Rule::stated(Sanitizers::FLOAT_CAST, "float_cast_overflow");
        self.check(rule, &subjects, |it| _ = it.place(pos).ty(from.unqualified()).ty(to));
    }

    fn check_length(&mut self, length: Value, ty: Type, pos: Pos) {
        let op = if self.types.is_signed(ty) { Op::SLe } else { Op::Eq };
        let fails = self.ins().binary_int(op, length, 0);
        self.check_operands(
            Rule::stated(Sanitizers::ARRAY_LENGTH, "vla_bound_not_positive"),
            &[length],
            fails,
            ty,
            pos,
        );
    }

    fn check_zero_count(&mut self, op: Op, operand: Value, pos: Pos) {
        let (is_zero, kind) = (self.ins().binary_int(Op::Eq, operand, 0), op == Op::LeadingZeros);
        let rule = Rule::stated(Sanitizers::BUILTIN, "invalid_builtin");
        self.check(rule, &[is_zero], |it| _ = it.place(pos).int(1, kind.into()));
    }

    pub(super) fn check_step(&mut self, pointer: Value, step: Value, pos: Pos) {
        let rule = Rule {
            group: Sanitizers::POINTER_OVERFLOW,
            handler: "pointer_overflow",
            fault: Fault::Wraps,
        };
        if self.builder.as_signed(step) != Some(0) {
            self.check(rule, &[pointer, step], |it| _ = it.place(pos));
        }
    }

    pub fn sanitize_comparison(&mut self, op: Op, operands: [Value; 2]) {
        if matches!(op, Op::ULt | Op::ULe) && self.builder.ty(operands[0]) == IrType::Ptr {
            self.check_pair(Sanitizers::POINTER_COMPARE, "__sanitizer_ptr_cmp", operands);
        }
    }

    /// The address sanitizer's runtime knows whether two pointers are into one object.
    fn check_pair(&mut self, group: Sanitizers, routine: &str, pointers: [Value; 2]) {
        if self.sanitizes(group) {
            let words = pointers.map(|it| self.ins().convert(Op::Bitcast, IrType::I64, it));
            self.call_by_name(routine, &words, None, Flags::NONE);
        }
    }
}
