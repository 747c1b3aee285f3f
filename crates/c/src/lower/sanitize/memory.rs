//! The checks of subscripts, of the pointers that are followed, and of what is read.

use keel_ir::{Fault, Op, Type as IrType, Value};

use super::super::function::FunctionLowering;
use super::super::place::Memory;
use super::Rule;
use crate::Sanitizers;
use crate::ast::{Expr, ExprId, ExprKind};
use crate::sanitizers::Written;
use crate::source::Pos;
use crate::types::{Length, Qualifiers, Type, TypeKind};

const MISMATCH: &str = "type_mismatch_v1";

/// What is done with an lvalue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Load,
    Store,
    /// One of its members is named.
    Member,
    /// Its address is taken, which may be that of an array's end.
    Address,
    /// The address of one of its elements is taken.
    Subscript,
}

impl Use {
    /// Of the array that an element with this use is in.
    pub fn of_array(self) -> Use {
        if self == Use::Address { Use::Subscript } else { self }
    }

    /// The runtime's number for it, unless it needs no object.
    fn number(self) -> Option<u64> {
        match self {
            Use::Load => Some(0),
            Use::Store => Some(1),
            Use::Member => Some(3),
            Use::Address | Use::Subscript => None,
        }
    }
}

impl FunctionLowering<'_, '_, '_> {
    /// The value of the pointer that `object` follows.
    pub fn sanitized_pointer(&mut self, object: ExprId, pointer: ExprId, usage: Use) -> Value {
        let Expr { ty, pos, .. } = self.unit.exprs[object];
        let is_classic_offsetof = usage == Use::Member && self.unit.constant(pointer) == Some(0);
        let is_object =
            self.types.is_complete(ty) && !ty.has(Qualifiers::SEGMENTS) && !is_classic_offsetof;
        let Some(number) = usage.number().filter(|_| is_object) else {
            return self.scalar(pointer);
        };
        // An access at a pointer that has wrapped faults by itself.
        let outer = self.accessed_step.replace(pointer);
        let address = self.scalar(pointer);
        self.accessed_step = outer;

        let checks_alignment =
            self.sanitizes(Sanitizers::ALIGNMENT) && !self.points_into_member(pointer);
        let align = if checks_alignment { self.types.align(ty) } else { 1 };
        let ty = self.types.innermost_element(ty);
        let sanitizing = self.outer.session.options.sanitizing;
        let both = Sanitizers::NULL | Sanitizers::ALIGNMENT;
        let ends_alike = [sanitizing.recovered, sanitizing.trapped]
            .iter()
            .all(|it| it.contains(both) || !it.intersects(both));
        let checks_null = self.sanitizes(Sanitizers::NULL);
        let mut check = |group, align: u32, may_be_null| {
            let rule =
                Rule { group, handler: MISMATCH, fault: Fault::BadPointer { align, may_be_null } };
            self.check(rule, &[address], |it| {
                _ = it.place(pos).ty(ty).int(1, align.ilog2().into()).int(1, number)
            });
        };
        check(Sanitizers::NULL, if ends_alike { align } else { 1 }, false);
        if align > 1 && !(ends_alike && checks_null) {
            check(Sanitizers::ALIGNMENT, align, true);
        }
        address
    }

    /// As with gcc, `(&a->b)->c` is as right as `a->b.c`, though `b` be packed.
    fn points_into_member(&self, mut pointer: ExprId) -> bool {
        while let ExprKind::Binary(Op::PtrAdd, _, start, _) = self.unit.exprs[pointer].kind {
            pointer = start;
        }
        let ExprKind::Address(mut object) = self.unit.exprs[pointer].kind else { return false };
        while let ExprKind::Element(array, _) = self.unit.exprs[object].kind {
            object = array;
        }
        matches!(self.unit.exprs[object].kind, ExprKind::Member(..))
    }

    /// The byte offset of an element in its array, whose checks this makes.
    pub fn element_offset(&mut self, element: ExprId, offset: ExprId, usage: Use) -> Value {
        if !self.sanitizes(Sanitizers::BOUNDS) {
            return self.scalar(offset);
        }
        let Expr { kind, pos, .. } = self.unit.exprs[element];
        let (Some(&Written::Subscript { index, stride }), ExprKind::Element(array, _)) =
            (self.unit.written.get(&element), kind)
        else {
            return self.scalar(offset);
        };
        let [array_type, index_type] = [array, index].map(|it| self.unit.exprs[it].ty);
        let index = self.scalar(index);
        let wide = self.convert(index, index_type, Type::LONG);
        if let Some(length) = self.checked_length(array) {
            let fails = self.ins().binary(
                if usage == Use::Address { Op::ULt } else { Op::ULe },
                length,
                wide,
            );
            let subjects = [self.reported(index, index_type), fails];
            let rule = Rule::stated(Sanitizers::BOUNDS, "out_of_bounds");
            self.check(rule, &subjects, |it| _ = it.place(pos).ty(array_type).ty(index_type));
        }
        let stride = self.scalar(stride);
        self.ins().binary(Op::Mul, wide, stride)
    }

    /// `None` if the program may use more elements than the type has.
    fn checked_length(&mut self, array: ExprId) -> Option<Value> {
        let may_run_on = !self.sanitizes(Sanitizers::STRICT_BOUNDS) && self.may_run_on(array);
        match self.types.kind(self.unit.exprs[array].ty) {
            TypeKind::Array(_, Length::Fixed(count @ 1..)) if !may_run_on => {
                Some(self.ins().constant(IrType::I64, count.into()))
            }
            TypeKind::Array(_, Length::Variable(holder)) if !may_run_on => {
                let holder = self.local(holder);
                Some(self.load(holder, Type::SIZE).scalar())
            }
            TypeKind::Vector(_, count) => Some(self.ins().constant(IrType::I64, count.into())),
            _ => None,
        }
    }

    /// Precedes a load or a store of an lvalue.
    pub fn sanitize_access(&mut self, lvalue: ExprId, memory: Memory, usage: Use) {
        let Expr { ty, pos, .. } = self.unit.exprs[lvalue];
        if self.sanitizes(Sanitizers::ANY_ADDRESS | Sanitizers::THREAD)
            && self.outer.session.options.debug
        {
            self.locate(pos);
        }
        let is_measured = self.sanitizes(Sanitizers::OBJECT_SIZE)
            && self.options.optimize
            && self.has_fixed_size(ty)
            && memory.bits.is_none()
            && !ty.has(Qualifiers::SEGMENTS)
            && self.may_leave_known_object(lvalue);
        if let Some(number) = usage.number().filter(|_| is_measured) {
            let size = self.builder.ins().constant(IrType::I64, self.types.size(ty).into());
            let subjects = [self.address(memory), size];
            let rule =
                Rule { group: Sanitizers::OBJECT_SIZE, handler: MISMATCH, fault: Fault::NoRoom };
            self.check(rule, &subjects, |it| _ = it.place(pos).ty(ty).int(1, 0).int(1, number));
        }
    }

    /// False if it is sure to lie in its object, or if its pointer comes from memory, so that the
    /// optimizer is not likely to find the object.
    fn may_leave_known_object(&self, mut expr: ExprId) -> bool {
        let mut may_leave = false;
        loop {
            expr = match self.unit.exprs[expr].kind {
                ExprKind::Member(whole, _) => whole,
                ExprKind::Element(whole, _) => {
                    may_leave = true;
                    whole
                }
                ExprKind::Deref(pointer) => return !self.comes_from_memory(pointer),
                _ => return may_leave,
            }
        }
    }

    fn comes_from_memory(&self, mut pointer: ExprId) -> bool {
        loop {
            pointer = match self.unit.exprs[pointer].kind {
                ExprKind::Convert(inner)
                | ExprKind::Binary(Op::PtrAdd, _, inner, _)
                | ExprKind::Update { target: inner, .. } => inner,
                ExprKind::Member(whole, _) => whole,
                ExprKind::Global(_) | ExprKind::Element(..) | ExprKind::Deref(_) => return true,
                _ => return false,
            }
        }
    }

    /// The address of a part of an object, which may be one that a pointer led to.
    pub fn sanitized_address(&mut self, memory: Memory, pos: Pos) -> Value {
        let address = self.address(memory);
        if let Some(start) =
            memory.followed.filter(|_| self.sanitizes(Sanitizers::POINTER_OVERFLOW))
        {
            let step = match memory.distance_from(start) {
                Some(bytes) => self.ins().int(IrType::I64, bytes),
                None => {
                    let [end, begin] =
                        [address, start].map(|it| self.ins().convert(Op::Bitcast, IrType::I64, it));
                    self.ins().binary(Op::Sub, end, begin)
                }
            };
            self.check_step(start, step, pos);
        }
        address
    }

    /// Follows the load of an lvalue from memory.
    pub fn sanitize_loaded(&mut self, lvalue: ExprId, value: Value) {
        let Expr { ty, pos, .. } = self.unit.exprs[lvalue];
        if ty.is(Type::BOOL) && self.sanitizes(Sanitizers::BOOL) {
            let one = self.ins().int(IrType::I8, 1);
            let fails = self.ins().binary(Op::ULt, one, value);
            self.check_operands(
                Rule::stated(Sanitizers::BOOL, "load_invalid_value"),
                &[value],
                fails,
                ty,
                pos,
            );
        }
    }
}
