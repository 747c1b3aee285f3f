//! Types whose size is known only at run time: variable-length arrays, and GNU's structs and unions
//! that contain them. Lengths, offsets and sizes are computed where the type is written, into
//! nameless locals.
//!
//! ```text
//! struct { char a[n]; int b; }    =>    length = n; origin_b = round_up(length, 4); size = origin_b + 4
//! ```

use keel_ir::{Flags, Op};

use super::Checker;
use crate::ast::{ExprId, ExprKind, LocalId, Primitive, StmtKind};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Field, FieldId, Length, Record, Type};

impl Checker<'_> {
    /// A new local that gets this size when the lengths read so far are evaluated.
    pub(super) fn hold_size(&mut self, size: ExprId) -> LocalId {
        let pos = self.pos(size);
        let holder = self.new_local(Symbol::EMPTY, pos, Type::SIZE);
        let (target, size) = (self.local(holder, pos), self.convert(size, Type::SIZE));
        let assignment = self.store(target, size, pos);
        self.lengths.push(assignment);
        holder
    }

    /// The length `[*]`.
    pub fn unspecified_length(&mut self, pos: Pos) -> Length {
        Length::Variable(self.new_local(Symbol::EMPTY, pos, Type::SIZE))
    }

    /// Marks the start of a type whose array lengths will have to be evaluated.
    pub fn lengths_mark(&self) -> usize {
        self.lengths.len()
    }

    /// Evaluates the lengths read since `mark` before `expr`.
    pub fn after_lengths(&mut self, mark: usize, mut expr: ExprId) -> ExprId {
        let (ty, pos) = (self.ty(expr), self.pos(expr));
        if self.lengths.len() > mark && matches!(self.kind(expr), ExprKind::CompoundLiteral(..)) {
            let address = self.address(expr, ty, pos);
            let address = self.after_lengths(mark, address);
            return self.add(ExprKind::Deref(address), ty, pos);
        }
        while self.lengths.len() > mark
            && let Some(length) = self.lengths.pop()
        {
            expr = self.sequence(length, expr);
        }
        expr
    }

    /// Evaluates the lengths read since `mark` as statements.
    pub fn emit_lengths(&mut self, mark: usize) {
        for length in self.lengths.split_off(mark) {
            self.emit(StmtKind::Expr(length), self.pos(length));
        }
    }

    pub fn drop_lengths(&mut self, mark: usize) {
        self.lengths.truncate(mark);
    }

    /// Finishes the layout of a record, if a member's size is variable.
    pub(super) fn lay_out_variable_members(&mut self, ty: Type, pos: Pos) -> Result<()> {
        let types = self.types();
        let Some(record) = types.as_record(ty).map(|id| types.records[id]) else { return Ok(()) };
        let is_variable = |id: FieldId| types.has_variable_size(types.fields[id].ty);
        let Some(first) = record.fields().position(is_variable) else { return Ok(()) };
        let end = if record.is_union {
            self.largest_member(ty, record, pos)?
        } else {
            self.place_members(&record.fields().skip(first).collect::<Vec<_>>(), pos)?
        };
        let size = self.round_up(end, self.types().align(ty));
        let size = self.hold_size(size);
        self.unit.types.set_variable_size(ty, size);
        Ok(())
    }

    fn largest_member(&mut self, union: Type, record: Record, pos: Pos) -> Result<ExprId> {
        let mut largest = self.builder.integer(Type::SIZE, self.types().size(union).into(), pos);
        for id in record.fields() {
            let ty = self.types().fields[id].ty;
            if self.types().has_variable_size(ty) {
                let size = self.size_of_type(ty, pos)?;
                let is_larger = self.compare(Op::ULt, false, largest, size, pos);
                let larger = self.select(is_larger, size, largest, pos);
                let holder = self.hold_size(larger);
                largest = self.local(holder, pos);
            }
        }
        Ok(largest)
    }

    /// Gives each of a struct's last fields an origin, and tells where they end. Neighbouring
    /// bit-fields share one, and so keep their distances.
    fn place_members(&mut self, ids: &[FieldId], pos: Pos) -> Result<ExprId> {
        let fields = &self.types().fields;
        let runs: Vec<&[FieldId]> =
            ids.chunk_by(|&a, &b| fields[a].bits.is_some() && fields[b].bits.is_some()).collect();
        let mut end = self.builder.integer(Type::SIZE, fields[ids[0]].offset.into(), pos);
        for run in runs {
            let (first, last) =
                (self.types().fields[run[0]], self.types().fields[run[run.len() - 1]]);
            let start = self.round_up(end, origin_align(&first));
            let origin = self.hold_size(start);
            for &id in run {
                let field = &mut self.unit.types.fields[id];
                (field.origin, field.offset) = (Some(origin), field.offset - first.offset);
            }
            let bit_field_bytes =
                last.bits.map(|bits| last.offset - first.offset + u64::from(bits.unit_bytes));
            let size = if self.types().has_variable_size(first.ty) {
                self.size_of_type(first.ty, pos)?
            } else {
                let bytes = bit_field_bytes.unwrap_or(self.types().size(first.ty));
                self.integer(Type::SIZE, bytes.into(), pos)
            };
            let start = self.local(origin, pos);
            end = self.binary(Op::Add, Flags::NONE, start, size, pos);
        }
        Ok(end)
    }

    fn round_up(&mut self, size: ExprId, align: u32) -> ExprId {
        let padded = self.binary_integer(Op::Add, size, i128::from(align) - 1);
        self.binary_integer(Op::And, padded, -i128::from(align))
    }

    /// The record, moved to where the field's constant offset is counted from.
    pub(super) fn at_origin(&mut self, record: ExprId, field: FieldId, pos: Pos) -> ExprId {
        let field = self.types().fields[field];
        let Some(origin) = field.origin else { return record };
        let origin = self.local(origin, pos);
        let moved = self.ty(record).aligned(origin_align(&field));
        let offset = self.convert(origin, Type::LONG);
        self.add(ExprKind::Element(record, offset), moved, pos)
    }

    /// C23's `= {}` for a local of variable size, which has just been declared.
    pub fn clear_variable_object(&mut self, local: LocalId, pos: Pos) -> Result<()> {
        let object = self.local(local, pos);
        let arguments = [
            self.address(object, Type::VOID, pos),
            self.integer(Type::UNSIGNED_CHAR, 0, pos),
            self.size_of_type(self.ty(object), pos)?,
        ];
        let fill =
            self.primitive(Primitive::Memory(Op::MemSet), &arguments, Type::VOID_POINTER, pos);
        self.emit(StmtKind::Expr(fill), pos);
        Ok(())
    }

    /// Memory that is taken from the stack now must outlive the arrays in scope, as far out as
    /// the guard `until`; so, as in gcc, the ends of their scopes free nothing.
    pub(super) fn keep_stack(&mut self, until: Option<LocalId>) {
        let mut guard = self.function.as_ref().and_then(|state| state.guard);
        while let Some(id) = guard.filter(|_| guard != until) {
            let local = &mut self.unit.locals[id];
            (local.keeps_stack, guard) = (true, local.outer_guard);
        }
    }

    /// `alloca`, whose memory lasts until the function returns.
    pub(super) fn alloca(&mut self, size: ExprId, align: u32, pos: Pos) -> ExprId {
        self.keep_stack(None);
        self.primitive(Primitive::Alloca(align), &[size], Type::VOID_POINTER, pos)
    }
}

fn origin_align(field: &Field) -> u32 {
    if field.bits.is_some() { 1 } else { field.align }
}
