//! Names, literals, and the operators that designate objects: `&`, `*`, `[]`, `.` and `->`; `sizeof`.

use keel_ir::{ByteOrder, Flags, Op, Type as Machine};
use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round};

use super::Checker;
use super::scope::{Entity, Namespace};
use crate::ast::{ExprId, ExprKind, GlobalId, LocalId, StringLiteral};
use crate::diagnostics::{Result, Warning};
use crate::literal::{self, Encoding, Integer, Number};
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::Token;
use crate::types::{FieldId, Length, Qualifiers, RecordId, Type, TypeKind};

impl Checker<'_> {
    #[inline]
    pub fn lookup(&self, name: Symbol) -> Option<Entity> {
        self.scopes.find(Namespace::Ordinary, name).map(|binding| binding.entity)
    }

    pub fn identifier(&mut self, name: Symbol, pos: Pos) -> Result<ExprId> {
        match self.lookup(name) {
            Some(Entity::Local(local)) => {
                let mention = self.local(local, pos);
                self.note_mention(local, mention);
                Ok(mention)
            }
            Some(Entity::Global(global)) => {
                if let Some(reason) = self.unit.globals[global].attributes.deprecated {
                    self.lint_deprecated(name, pos, reason, self.unit.globals[global].pos);
                }
                self.check_use_of_static(global, pos);
                let object = self.global(global, pos);
                Ok(self.named_constant(object))
            }
            Some(Entity::Constant(value)) => Ok(self.add(self.kind(value), self.ty(value), pos)),
            Some(_) => Err(self.error(
                pos,
                format_args!(
                    "expected an expression, found the type '{}'",
                    self.session.text(name)
                ),
            )),
            None => match self.library_builtin(name, pos) {
                Some(function) => Ok(self.global(function, pos)),
                None => Err(self.unknown_name(name, pos, false)),
            },
        }
    }

    pub(super) fn local(&mut self, local: LocalId, pos: Pos) -> ExprId {
        self.add(ExprKind::Local(local), self.unit.locals[local].ty, pos)
    }

    pub fn global(&mut self, global: GlobalId, pos: Pos) -> ExprId {
        self.usage.globals.insert(global);
        self.add(ExprKind::Global(global), self.unit.globals[global].ty, pos)
    }

    pub fn number(&mut self, token: Token) -> Result<ExprId> {
        let (ty, bits, imaginary) = match literal::number(self.session, token)? {
            Number::Integer(integer) => {
                (self.integer_literal_type(&integer), integer.value.into(), integer.imaginary)
            }
            Number::Float { digits, ty, imaginary } => {
                let bits = parse_float(&digits, self.types().machine(ty));
                (
                    ty,
                    bits.ok_or_else(|| self.error(token.pos, "invalid floating constant"))?,
                    imaginary,
                )
            }
        };
        let value = self.constant(ty, bits, token.pos);
        if !imaginary {
            return Ok(value);
        }
        let (zero, complex) = (self.constant(ty, 0, token.pos), self.unit.types.complex(ty));
        Ok(self.compose(complex, &[zero, value], token.pos))
    }

    fn integer_literal_type(&self, integer: &Integer) -> Type {
        for &signed in &[Type::INT, Type::LONG, Type::LONG_LONG][integer.longs..] {
            let largest = self.types().machine(signed).mask() as u64;
            if !integer.unsigned && integer.value <= largest / 2 {
                return signed;
            }
            if (integer.unsigned || !integer.decimal) && integer.value <= largest {
                return signed.to_unsigned();
            }
        }
        Type::INT128
    }

    pub fn character(&mut self, token: Token) -> Result<ExprId> {
        let (value, encoding) = literal::character(self.session, token)?;
        let ty = match encoding {
            Encoding::Plain => Type::INT,
            _ => Type::integer(encoding.unit_bytes() as u64, encoding.is_signed(self.session)),
        };
        Ok(self.integer(ty, value.into(), token.pos))
    }

    /// Joins adjacent string tokens.
    pub fn string(&mut self, tokens: &[Token]) -> Result<ExprId> {
        let session = self.session;
        let mut encoding = Encoding::Plain;
        for &token in tokens {
            match Encoding::of(session, token) {
                Encoding::Plain => {}
                other if encoding == Encoding::Plain || encoding == other => encoding = other,
                _ => {
                    return Err(
                        self.error(token.pos, "adjacent string literals have different prefixes")
                    );
                }
            }
        }
        let width = encoding.unit_bytes();
        let mut bytes = Vec::with_capacity(session.bytes(tokens[0].symbol).len() * width);
        for &token in tokens {
            literal::decode(session, token, encoding, |unit| {
                match (width, session.target.byte_order) {
                    (1, _) => bytes.push(unit as u8),
                    (_, ByteOrder::Little) => bytes.extend_from_slice(&unit.to_le_bytes()[..width]),
                    (_, ByteOrder::Big) => {
                        bytes.extend_from_slice(&unit.to_be_bytes()[size_of::<u32>() - width..])
                    }
                }
            })?;
        }
        let element = if width == 1 {
            Type::CHAR
        } else {
            Type::integer(width as u64, encoding.is_signed(session))
        };
        Ok(self.string_of(bytes, element, tokens[0].pos))
    }

    /// Adds the terminator.
    pub(super) fn string_of(&mut self, mut bytes: Vec<u8>, element: Type, pos: Pos) -> ExprId {
        let width = self.types().size(element);
        bytes.resize(bytes.len() + width as usize, 0);
        let ty = self.unit.types.array(element, Length::Fixed(bytes.len() as u64 / width));
        let string = self.unit.strings.push(StringLiteral { bytes, align: width as u32 });
        self.add(ExprKind::String(string), ty, pos)
    }

    pub fn address_of(&mut self, operand: ExprId, pos: Pos) -> Result<ExprId> {
        let operand = self.named_objects.get(&operand).copied().unwrap_or(operand);
        if !self.is_lvalue(operand) {
            return Err(self.error(
                self.extent(operand),
                "cannot take the address of a value that is not an lvalue",
            ));
        }
        self.note_address(operand);
        match self.kind(operand) {
            ExprKind::Member(..) if self.bit_field_width(operand).is_some() => {
                Err(self.error(pos, "cannot take the address of a bit-field"))
            }
            _ if self.ty(operand).has(Qualifiers::REVERSED) => {
                Err(self
                    .error(pos, "cannot take the address of a scalar in reversed storage order"))
            }
            _ => self
                .check_addressable(operand)
                .map(|()| self.address(operand, self.ty(operand), pos)),
        }
    }

    /// The offset of a part of [`Self::null_object`].
    pub fn offset_of(&mut self, part: ExprId, pos: Pos) -> Result<ExprId> {
        if self.bit_field_width(part).is_some() {
            return Err(self.error(pos, "cannot take the offset of a bit-field"));
        }
        let address = self.address(part, Type::VOID, pos);
        Ok(self.convert(address, Type::SIZE))
    }

    /// The address of an object, as a pointer to `pointee`.
    pub(super) fn address(&mut self, object: ExprId, pointee: Type, pos: Pos) -> ExprId {
        let ty = self.unit.types.pointer(pointee);
        if let Some(address) = self.absolute_address(object) {
            return self.constant(ty, address, pos);
        }
        let mut root = object;
        while let ExprKind::Member(whole, _) | ExprKind::Element(whole, _) = self.kind(root) {
            root = whole;
        }
        if let ExprKind::Local(local) = self.kind(root) {
            self.unit.locals[local].address_taken = true;
        }
        self.add(ExprKind::Address(object), ty, pos)
    }

    /// The address of an object inside one at a constant address, as in the classic `offsetof`.
    fn absolute_address(&self, mut object: ExprId) -> Option<u128> {
        let mut offset = 0u128;
        loop {
            let (whole, step) = match self.kind(object) {
                ExprKind::Deref(pointer) => return Some(self.unit.constant(pointer)? + offset),
                ExprKind::Member(whole, field) => (whole, self.types().fields[field].offset.into()),
                ExprKind::Element(whole, step) => (whole, self.unit.constant(step)?),
                _ => return None,
            };
            (object, offset) = (whole, offset + step);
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
            (Some(pointee), _) => Ok(self.add(ExprKind::Deref(pointer), pointee, pos)),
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
        self.note_subscript(element, base, index);
        Ok(element)
    }

    pub fn member(&mut self, mut record: ExprId, name: Token) -> Result<ExprId> {
        loop {
            let field = self.find_member(self.ty(record), name)?;
            record = self.field(record, field, name.pos);
            if !self.types().fields[field].name.is_empty() {
                return Ok(self.named_constant(record));
            }
        }
    }

    /// The field that is the member `name`, or the anonymous one that contains it.
    pub(super) fn find_member(&self, ty: Type, name: Token) -> Result<FieldId> {
        let types = self.types();
        let find = |record: RecordId| types.find_member(record, name.symbol);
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

    /// The object at address zero, from which `offsetof` measures, and which stands in for a type in `sizeof`.
    pub fn null_object(&mut self, ty: Type, pos: Pos) -> ExprId {
        let null = self.integer(Type::VOID_POINTER, 0, pos);
        self.add(ExprKind::Deref(null), ty, pos)
    }

    pub(super) fn size_of_type(&mut self, ty: Type, pos: Pos) -> Result<ExprId> {
        self.size_as(ty, Type::SIZE, "sizeof", pos)
    }

    /// The size of a type, as a value of the 64-bit type `result`. `what` names the use, for a message.
    pub(super) fn size_as(
        &mut self,
        ty: Type,
        result: Type,
        what: &str,
        pos: Pos,
    ) -> Result<ExprId> {
        let types = self.types();
        if !types.is_complete(ty) && !ty.is(Type::VOID) && !types.is_function(ty) {
            return Err(
                self.error(pos, format_args!("{what} on the incomplete type '{}'", self.spell(ty)))
            );
        }
        if !types.is_complete(ty) {
            let message = format_args!("{what} on '{}' is an extension of GNU C", self.spell(ty));
            self.session.warn(Warning::PointerArith, pos, message);
        }
        if let Some(holder) = types.size_holder(ty) {
            let size = self.local(holder, pos);
            return Ok(self.retype(size, result));
        }
        match types.kind(ty) {
            TypeKind::Array(element, length) if types.has_variable_size(ty) => {
                let count = match length {
                    Length::Variable(local) => self.local(local, pos),
                    Length::Fixed(count) => self.integer(result, count.into(), pos),
                    Length::Unknown => self.integer(result, 0, pos),
                };
                let size = self.size_as(element, result, what, pos)?;
                Ok(self.binary(Op::Mul, Flags::NONE, size, count, pos))
            }
            _ => Ok(self.integer(result, types.size(ty).into(), pos)),
        }
    }

    pub fn size_of(&mut self, operand: ExprId, pos: Pos) -> Result<ExprId> {
        if matches!(self.kind(operand), ExprKind::Member(..))
            && self.bit_field_width(operand).is_some()
        {
            return Err(self.error(pos, "sizeof applied to a bit-field"));
        }
        self.lint_size_of(operand);
        let size = self.size_of_type(self.ty(operand), pos)?;
        Ok(if self.types().has_variable_size(self.ty(operand)) {
            let address = self.address(operand, Type::VOID, pos);
            self.sequence(address, size)
        } else {
            size
        })
    }

    pub fn align_of_type(&self, ty: Type, pos: Pos) -> Result<u32> {
        let types = self.types();
        if matches!(types.kind(ty), TypeKind::Record(_) | TypeKind::Enum(_))
            && !types.is_complete(ty)
        {
            return Err(self
                .error(pos, format_args!("_Alignof on the incomplete type '{}'", self.spell(ty))));
        }
        Ok(types.align(ty))
    }

    pub fn align_of(&mut self, operand: ExprId, pos: Pos) -> Result<ExprId> {
        let declared = match self.kind(operand) {
            ExprKind::Member(_, field) => self.types().fields[field].align,
            ExprKind::Local(local) => self.unit.locals[local].align,
            ExprKind::Global(global) => self.unit.globals[global].attributes.align,
            _ => 0,
        };
        let align =
            if declared > 0 { declared } else { self.align_of_type(self.ty(operand), pos)? };
        Ok(self.integer(Type::SIZE, align.into(), pos))
    }
}

/// The nearest value of the format, as bits.
pub fn parse_float(digits: &str, format: Machine) -> Option<u128> {
    fn parse<F: Float>(digits: &str) -> Option<u128> {
        Some(F::from_str_r(digits, Round::NearestTiesToEven).ok()?.value.to_bits())
    }
    match format {
        Machine::F32 => parse::<Single>(digits),
        Machine::F64 => parse::<Double>(digits),
        Machine::F80 => parse::<X87DoubleExtended>(digits),
        _ => parse::<Quad>(digits),
    }
}
