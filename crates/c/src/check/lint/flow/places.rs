//! Objects that are read, written or pointed to, and the mistakes in that: an object that is unset or
//! gone, and a place outside it.

use keel_ir::Op;

use super::Flow;
use super::state::{Fact, FactId, Object, Pointer, Value};
use crate::ast::{Definition, ExprId, ExprKind, GlobalId, LocalId};
use crate::attributes::Marks;
use crate::diagnostics::Warning;
use crate::types::{FieldId, Length, Qualifiers, Type, TypeKind};

impl Flow<'_, '_> {
    #[inline]
    pub(super) fn read(&mut self, local: LocalId, mention: ExprId) -> Value {
        let id = self.fact_id(local);
        let is_pointer = || self.check.types().is_pointer(self.check.ty(mention));
        match self.facts[id] {
            Fact { value: Value::Unknown, .. } if is_pointer() => {
                let pointer = Value::Pointer(Pointer::to(Object::Opaque(mention), None));
                self.assign(local, pointer);
                pointer
            }
            Fact { value: Value::Unset, .. } => {
                self.check
                    .types()
                    .is_scalar(self.check.ty(mention))
                    .then(|| self.read_unset(local, mention));
                Value::Unknown
            }
            Fact { value: Value::Restored, .. } => {
                self.long_jumps.reads.push((local, mention));
                Value::Unknown
            }
            Fact { value: Value::Untracked, .. } | Fact { doubt: Some(_), .. } => Value::Unknown,
            Fact { value, .. } => value,
        }
    }

    /// `part` is the local, or a part of it.
    #[cold]
    pub(super) fn read_unset(&mut self, id: LocalId, part: ExprId) {
        let (doubt, local) = (self.facts[self.fact_id(id)].doubt, &self.check.unit.locals[id]);
        if doubt.is_some_and(|it| it.region != self.state.region)
            || std::mem::replace(&mut self.known.homes[id].is_reported_unset, true)
        {
            return;
        }
        let (session, first) = (self.check.session, self.known.homes[id].first_step);
        let trail =
            doubt.filter(|it| !it.is_of_first_round).map_or(self.state.trail, |it| it.trail);
        // As in gcc, a read that may not run belongs to the weaker warning.
        let is_sure = doubt.is_none() && trail.is_none_or(|it| it.as_u32() < first);
        let warning = if is_sure { Warning::Uninitialized } else { Warning::MaybeUninitialized };
        let verb = if doubt.is_some_and(|it| !it.is_of_first_round) { "may be" } else { "is" };
        let message =
            format_args!("variable '{}' {verb} used uninitialized", session.text(local.name));
        if self.report(warning, self.check.extent(part), message) {
            session.note(local.pos, "it is declared here");
            self.show_path(trail, first);
        }
        self.assign(id, Value::Unknown);
    }

    /// A pointer that has been evaluated is dereferenced, or leaves the function.
    #[inline]
    pub(super) fn use_pointer(&mut self, mut expr: ExprId) {
        while self.check.types().is_pointer(self.check.ty(expr)) {
            expr = match self.check.kind(expr) {
                ExprKind::Convert(pointer) | ExprKind::Binary(Op::PtrAdd, _, pointer, _) => pointer,
                ExprKind::Address(part) => match self.check.kind(self.check.whole_of(part)) {
                    ExprKind::Deref(pointer) => pointer,
                    _ => return,
                },
                _ => break,
            };
        }
        if let ExprKind::Local(local) = self.check.kind(expr) {
            let fact = self.facts[self.fact_id(local)];
            if self.is_faulty(fact.value)
                && fact.doubt.is_none_or(|it| it.region == self.state.region)
            {
                self.report_stale(local, expr, fact);
            }
        }
    }

    #[cold]
    fn report_stale(&mut self, local: LocalId, mention: ExprId, Fact { value, doubt }: Fact) {
        let (check, session) = (self.check, self.check.session);
        let name = |id: LocalId| session.text(check.unit.locals[id].name);
        let (warning, event, origin, role) = match value {
            Value::Released(call) => (
                Warning::UseAfterFree,
                "it is freed".into(),
                check.extent(call),
                "it is freed here",
            ),
            Value::Pointer(Pointer { object: Object::Local(target), .. }) => {
                let origin = check.unit.locals[target].pos.into();
                (
                    Warning::DanglingPointer,
                    format!("the scope of '{}' has ended", name(target)),
                    origin,
                    "it points to this",
                )
            }
            _ => return,
        };
        let verb = if doubt.is_some() { "may be" } else { "is" };
        let is_wanted =
            doubt.is_none() && self.state.trail.is_none() || session.level_of(warning) != Some(1);
        if is_wanted
            && self.report(
                warning,
                check.extent(mention),
                format_args!("'{}' {verb} used after {event}", name(local)),
            )
        {
            self.show_path(
                doubt.map_or(self.state.trail, |it| it.trail),
                self.known.homes[local].first_step,
            );
            session.note(origin, role);
        }
        self.assign(local, Value::Unknown);
    }

    /// Gives another value to every local whose value is sure to be of some kind.
    pub(super) fn replace_all(&mut self, is_meant: impl Fn(Value) -> bool, value: Value) {
        self.spend(self.state.slots.len());
        for index in 0..self.state.slots.len() {
            let fact = &self.facts[self.state.slots[index].fact];
            if fact.doubt.is_none() && is_meant(fact.value) {
                self.state.slots[index].fact = self.certain(value);
            }
        }
    }

    pub(super) fn local_around(&self, part: ExprId) -> Option<LocalId> {
        if let ExprKind::Local(local) = self.check.kind(self.check.whole_of(part)) {
            Some(local)
        } else {
            None
        }
    }

    pub(super) fn load(&mut self, part: ExprId) {
        let place = self.locate(part, true);
        self.access(part, place);
        let is_constant = match place.object {
            Object::Global(id) => self
                .check
                .types()
                .innermost_element(self.check.unit.globals[id].ty)
                .has(Qualifiers::CONST),
            object => matches!(object, Object::String(_)),
        };
        self.hidden_constants += u32::from(is_constant && place.offset.is_some());
        let is_scalar = self.check.types().is_scalar(self.check.ty(part));
        if let Some(local) =
            self.local_around(part).filter(|&it| is_scalar && self.fact_id(it) == FactId::UNSET)
        {
            self.read_unset(local, part);
        }
    }

    /// Tells whether the target outlives the function. Unless `is_access`, it is only an operand in memory.
    pub(super) fn store(&mut self, target: ExprId, value: Value, is_access: bool) -> bool {
        if let ExprKind::Local(local) = self.check.kind(target) {
            self.note_change(local, target);
            self.assign(local, value);
            return false;
        }
        let place = self.locate(target, is_access);
        is_access.then(|| self.access(target, place));
        self.local_around(target).into_iter().for_each(|local| self.assign(local, Value::Unknown));
        self.note_store();
        let is_parameter = |local| {
            self.function.parameters.iter().any(|it| it.local == local)
                && !self.check.unit.locals[local].assigned
        };
        match place.object {
            _ if value.pointer().is_none() => false,
            Object::Opaque(origin) => {
                matches!(self.check.kind(origin), ExprKind::Local(local) if is_parameter(local))
            }
            object => matches!(object, Object::Global(_)),
        }
    }

    /// Any store may be the one that was missing.
    pub(super) fn note_store(&mut self) {
        (self.state.history.escape, self.state.history.unterminated) = (None, None);
    }

    pub(super) fn address(&mut self, object: ExprId) -> Value {
        let place = self.locate(object, false);
        self.local_around(object).into_iter().for_each(|local| self.assign(local, Value::Unknown));
        Value::Pointer(place)
    }

    fn size_of(&self, ty: Type) -> Option<i64> {
        let types = self.check.types();
        (types.is_complete(ty) && !types.is_variably_modified(ty))
            .then(|| types.size(ty).try_into().ok())?
    }

    /// A small object that is only declared may stand for a place that the linker defines.
    fn pointer_to_global(&self, id: GlobalId) -> Pointer {
        let (global, types) = (&self.check.unit.globals[id], self.check.types());
        let size = match &global.definition {
            Definition::Data(image) => image.size.try_into().ok(),
            Definition::Tentative => self.size_of(global.ty),
            _ => self.size_of(global.ty).filter(|_| {
                matches!(types.kind(global.ty), TypeKind::Array(_, Length::Fixed(2..)))
            }),
        };
        let is_non_null = !global.attributes.has(Marks::WEAK | Marks::WEAK_REFERENCE);
        Pointer { is_non_null, ..Pointer::to(Object::Global(id), size) }
    }

    /// Evaluates what an lvalue's address depends on.
    fn locate(&mut self, expr: ExprId, is_access: bool) -> Pointer {
        let (check, opaque) = (self.check, Pointer::to(Object::Opaque(expr), None));
        match check.kind(expr) {
            ExprKind::Local(id) if self.index_of(id).is_some() => {
                Pointer::to(Object::Local(id), self.size_of(check.ty(expr)))
            }
            ExprKind::Local(_) => opaque,
            ExprKind::Global(id) => self.pointer_to_global(id),
            ExprKind::String(id) => Pointer::to(Object::String(id), self.size_of(check.ty(expr))),
            ExprKind::Deref(pointer) => {
                let value = self.value(pointer);
                is_access.then(|| self.use_pointer(pointer));
                if is_access && value == Value::ZERO && !check.is_constant(pointer) {
                    self.report_about(
                        Warning::NullDereference,
                        pointer,
                        opaque.object,
                        "this pointer is null, and is dereferenced",
                    );
                }
                value.pointer().unwrap_or(opaque)
            }
            ExprKind::Member(whole, id) => {
                let (field, whole) = (&check.types().fields[id], self.locate(whole, is_access));
                let is_array = check.types().is_array(field.ty) && !self.is_open(id);
                let member_room =
                    is_array.then(|| self.size_of(field.ty).filter(|&it| it > 0)).flatten();
                Pointer { member_room, ..whole.moved(field.offset.try_into().ok()) }
            }
            ExprKind::Element(array, offset) => {
                let (whole, bytes) = (self.locate(array, is_access), self.value(offset));
                let is_outside = self.subscript(expr, array, offset, bytes, is_access);
                whole.moved(bytes.single().filter(|_| !is_outside))
            }
            _ => {
                self.value(expr);
                opaque
            }
        }
    }

    /// A struct's last array may be longer than it is declared.
    fn is_open(&self, id: FieldId) -> bool {
        let types = self.check.types();
        let record = &types.records[types.fields[id].record];
        record.is_union || record.index_of(id) + 1 == record.field_count
    }

    /// Tells whether the element is outside its array. The address just past the end may be taken.
    fn subscript(
        &mut self,
        element: ExprId,
        array: ExprId,
        offset: ExprId,
        bytes: Value,
        is_access: bool,
    ) -> bool {
        let (check, types) = (self.check, self.check.types());
        let TypeKind::Array(inner, Length::Fixed(length)) = types.kind(check.ty(array)) else {
            return false;
        };
        let is_open = match check.kind(array) {
            ExprKind::Member(_, id) => self.is_open(id),
            ExprKind::Global(_) => length <= 1,
            kind => matches!(kind, ExprKind::Deref(_)),
        };
        let stride = i128::from(types.size(inner));
        if is_open || stride == 0 {
            return false;
        }
        if is_access && self.counter.is_some() && length > 0 {
            self.note_subscript(element, offset, length);
        }
        let end = (i128::from(length) + i128::from(!is_access)) * stride;
        let Some(bytes) = bytes.number().filter(|it| it.most < 0 && is_access || it.least >= end)
        else {
            return false;
        };
        let index = if bytes.most < 0 { bytes.most } else { bytes.least } / stride;
        let more = if bytes.single().is_some() { "" } else { " or further" };
        let object = self.local_around(array).map_or(Object::Opaque(array), Object::Local);
        let message =
            format_args!("the index {index}{more} is outside the array, whose length is {length}");
        match length {
            0 if !is_access => {}
            0 => self.report_about(Warning::ZeroLengthBounds, element, object, message),
            _ => self.report_about(Warning::ArrayBounds, element, object, message),
        }
        true
    }

    fn access(&self, part: ExprId, place: Pointer) {
        let (Some(size), Some(offset)) = (place.size, place.offset) else { return };
        let bytes = self
            .size_of(self.check.ty(part))
            .filter(|_| self.check.bit_field_width(part).is_none());
        if let Some(bytes) = bytes.filter(|&it| offset < 0 || offset.saturating_add(it) > size) {
            let message = format_args!(
                "these {bytes} bytes at offset {offset} are outside the object, which has {size}"
            );
            self.report_about(Warning::ArrayBounds, part, place.object, message);
        }
    }
}
