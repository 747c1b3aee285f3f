//! Names, and the operators that designate objects: `&`, `*`, `[]`, `.` and `->`.

use super::scope::{Entity, Namespace};
use super::{Checker, Noticed};
use crate::ast::{Declared, ExprId, ExprKind, GlobalId, LocalId};
use crate::attributes::Marks;
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::Token;
use crate::types::{FieldId, Qualifiers, RecordId, Type, TypeKind};

impl Checker<'_> {
    #[inline]
    pub fn lookup(&self, name: Symbol) -> Option<Entity> {
        self.scopes.find(Namespace::Ordinary, name).map(|binding| binding.entity)
    }

    pub fn identifier(&mut self, name: Symbol, pos: Pos) -> Result<ExprId> {
        match self.lookup(name) {
            Some(Entity::Local(local)) => {
                self.check_notice(Noticed::Local(local), name, pos);
                self.check_sharing(Declared::Local(local), name, pos);
                self.note_mention(local);
                Ok(self.local(local, pos))
            }
            Some(Entity::Global(global)) => {
                if let Some(notice) = self.unit.globals[global].attributes.notice {
                    self.give_notice(name, pos, notice, self.unit.globals[global].pos);
                }
                self.check_use_of_static(global, pos);
                self.check_sharing(Declared::Global(global), name, pos);
                let object = self.global(global, pos);
                Ok(self.named_constant(object))
            }
            Some(Entity::Constant(value)) => {
                self.check_notice(Noticed::Enumerator(value), name, pos);
                let mention = self.builder.add(self.kind(value), self.ty(value), pos);
                self.usage.origins.mentions.push((mention, value));
                Ok(mention)
            }
            Some(Entity::Alias(object)) => {
                Ok(self.builder.add(self.kind(object), self.ty(object), pos))
            }
            Some(_) => Err(self.error(
                pos,
                format_args!(
                    "expected an expression, found the type '{}'",
                    self.session.text(name)
                ),
            )),
            None => match self.builtin_function(name, pos) {
                Some(function) => Ok(self.global(function, pos)),
                None => Err(self.unknown_name(name, pos, false)),
            },
        }
    }

    pub(super) fn local(&mut self, local: LocalId, pos: Pos) -> ExprId {
        self.builder.add(ExprKind::Local(local), self.unit.locals[local].ty, pos)
    }

    pub fn global(&mut self, global: GlobalId, pos: Pos) -> ExprId {
        self.note_global(global);
        self.builder.add(ExprKind::Global(global), self.unit.globals[global].ty, pos)
    }

    pub fn address_of(&mut self, operand: ExprId, pos: Pos) -> Result<ExprId> {
        let operand = self.named_objects.get(&operand).copied().unwrap_or(operand);
        if !self.is_lvalue(operand) {
            return Err(self.error(
                self.extent(operand),
                "cannot take the address of a value that is not an lvalue",
            ));
        }
        match self.kind(operand) {
            ExprKind::Member(..) if self.bit_field_width(operand).is_some() => {
                Err(self.error(pos, "cannot take the address of a bit-field"))
            }
            _ if self.ty(operand).has(Qualifiers::REVERSED) => {
                Err(self
                    .error(pos, "cannot take the address of a scalar in reversed storage order"))
            }
            _ => {
                self.check_addressable(operand)?;
                self.lint_reversed_array(operand);
                Ok(self.builder.address(operand, self.ty(operand), pos))
            }
        }
    }

    pub fn deref(&mut self, pointer: ExprId, pos: Pos) -> Result<ExprId> {
        let pointer = self.value(pointer)?;
        let ty = self.ty(pointer);
        match (self.types().pointee(ty), self.kind(pointer)) {
            (Some(pointee), ExprKind::Address(object))
                if self.ty(object) == pointee && self.is_plain_name(object) =>
            {
                Ok(object)
            }
            (Some(pointee), _) => {
                self.lint_punning(pointer, pointee);
                Ok(self.add(ExprKind::Deref(pointer), pointee, pos))
            }
            (None, _) => Err(self.error(
                self.around(pos, pointer, pointer),
                format_args!("cannot dereference a value of type {}", self.quote(ty)),
            )),
        }
    }

    /// The left side of `->`.
    pub fn arrow(&mut self, pointer: ExprId, pos: Pos) -> Result<ExprId> {
        let ty = self.ty(pointer);
        if self.types().is_pointer(ty) || self.types().is_array(ty) {
            return self.deref(pointer, pos);
        }
        let hint = if self.types().as_record(ty).is_some() { "; did you mean '.'?" } else { "" };
        let message =
            format_args!("the left side of '->' is {}, not a pointer{hint}", self.quote(ty));
        Err(self.error(self.around(pos, pointer, pointer), message))
    }

    fn is_plain_name(&self, expr: ExprId) -> bool {
        matches!(self.kind(expr), ExprKind::Local(_) | ExprKind::Global(_))
    }

    pub fn subscript(&mut self, mut base: ExprId, mut index: ExprId, pos: Pos) -> Result<ExprId> {
        if self.types().is_integer(self.ty(base)) {
            (base, index) = (index, base);
        } else {
            self.lint_subscript(index);
        }
        let (ty, types) = (self.ty(base), self.types());
        let element = match types.kind(ty) {
            TypeKind::Array(element, _) | TypeKind::Pointer(element) => element,
            TypeKind::Vector(element, _) => self.unit.types.qualify(element, ty.qualifiers),
            _ => {
                return Err(self.error(
                    self.around(pos, base, base),
                    format_args!(
                        "the subscripted value is not an array or a pointer, but {}",
                        self.quote(ty)
                    ),
                ));
            }
        };
        if !self.types().is_integer(self.ty(index)) {
            return Err(self.error(self.extent(index), "the array subscript is not an integer"));
        }
        let kind = if self.types().is_pointer(ty) {
            ExprKind::Deref(self.pointer_step(base, index, false, pos)?)
        } else {
            ExprKind::Element(base, self.scale(index, element, pos)?)
        };
        let element = self.add(kind, element, pos);
        self.keep_subscript(element, index, pos)?;
        Ok(element)
    }

    pub fn member(&mut self, mut record: ExprId, name: Token) -> Result<ExprId> {
        loop {
            let field = self.find_member(self.ty(record), name)?;
            record = self.field(record, field, name.pos);
            if self.is_named(field, name.symbol) {
                let member = Noticed::Member(self.types().fields[field].record, name.symbol);
                self.check_notice(member, name.symbol, name.pos);
                return Ok(self.named_constant(record));
            }
        }
    }

    /// The field that is the member `name`, or the anonymous one that contains it.
    pub(super) fn find_member(&self, ty: Type, name: Token) -> Result<FieldId> {
        let types = self.types();
        let find = |record: RecordId| {
            types
                .find_member(record, name.symbol)
                .or_else(|| self.member_by_typedef(record, name.symbol))
        };
        types.as_record(ty).and_then(find).ok_or_else(|| {
            let (spelled, member) = (self.quote(ty.unqualified()), self.session.text(name.symbol));
            let message = match types.kind(ty) {
                TypeKind::Record(id) if types.is_complete(ty) => {
                    format!(
                        "{spelled} has no member named '{member}'{}",
                        self.suggest_member(id, name.symbol)
                    )
                }
                TypeKind::Record(_) => format!("invalid use of incomplete type {spelled}"),
                TypeKind::Pointer(pointee) if types.as_record(pointee).is_some() => {
                    format!("{spelled} is a pointer; did you mean '->{member}'?")
                }
                _ => format!(
                    "request for member '{member}' in {spelled}, which is not a struct or union"
                ),
            };
            self.error(name.pos, message)
        })
    }

    pub(super) fn field(&mut self, record: ExprId, field: FieldId, pos: Pos) -> ExprId {
        let inherited = self.ty(record).qualifiers
            & (Qualifiers::CONST | Qualifiers::VOLATILE | Qualifiers::SEGMENTS);
        let ty = self.builder.unit.types.qualify(self.unit.types.fields[field].ty, inherited);
        let record = self.at_origin(record, field, pos);
        self.add(ExprKind::Member(record, field), ty, pos)
    }

    /// A `constexpr` scalar, or a scalar member of such an object, as a constant. It remains
    /// known which object that was, for `&`.
    pub(super) fn named_constant(&mut self, object: ExprId) -> ExprId {
        let mut root = object;
        while let ExprKind::Member(whole, _) = self.kind(root) {
            root = whole;
        }
        let ExprKind::Global(global) = self.kind(root) else { return object };
        // Nothing can fold an operation on a wide integer later, as `refold` does those on others.
        let is_needed_now = self.demands_constant && self.types().is_wide(self.ty(object));
        if !self.unit.globals[global].attributes.has(Marks::CONSTEXPR) && !is_needed_now {
            return object;
        }
        if self.types().is_wide(self.ty(object))
            && let Some(constant) = self.read_wide_constant(object)
        {
            self.named_objects.insert(constant, object);
            self.unit.exprs[constant].constancy = crate::ast::Constancy::Strict;
            return constant;
        }
        let value = self.refold(object);
        let Some(bits) = self.unit.constant(value) else { return object };
        let ty = if self.bit_field_width(object).is_some() {
            self.promoted_type(object)
        } else {
            self.ty(object)
        };
        let bits = self.integer_value(value).map_or(bits, |value| value as u128);
        let constant = self.builder.constant(ty, bits, self.pos(object));
        self.named_objects.insert(constant, object);
        constant
    }
}
