//! Declaration specifiers: storage classes, qualifiers and the words that name a type.

use super::Parser;
use crate::attributes::{Attributes, Marks};
use crate::check::{Entity, Storage};
use crate::diagnostics::{Result, Warning};
use crate::options::Standard;
use crate::source::Pos;
use crate::token::{Kind, Token};
use crate::types::{Qualifiers, Type};

#[derive(Clone, Copy)]
pub struct Specifiers {
    pub pos: Pos,
    pub ty: Type,
    /// Before `mode` and `vector_size` have changed it.
    pub named_type: Type,
    pub storage: Storage,
    pub thread_local: bool,
    pub inline: bool,
    /// The type is the initializer's; `ty` holds only the qualifiers.
    pub inferred: bool,
    /// Whether the type was named by a tag or defined in place, so that it may stand without a declarator.
    pub has_tag: bool,
    pub attributes: Attributes,
    /// The name of a deprecated typedef, which a declaration that is deprecated too may use.
    pub deprecated: Option<Token>,
}

/// The type words seen so far, in any order.
#[derive(Default)]
struct TypeWords {
    base: Option<Type>,
    /// Whether `base` came from a name, a tag or `typeof`, and so takes no modifier.
    is_named: bool,
    shorts: u8,
    longs: u8,
    signed: Option<bool>,
    complex: bool,
    /// From `_BitInt`, beside which `base` is `int`.
    width: Option<u32>,
    qualifiers: Qualifiers,
    /// From a `[[gnu::aligned]]` after the type, which belongs to it.
    align: Option<u32>,
}

impl TypeWords {
    fn has_type(&self) -> bool {
        self.base.is_some() || self.shorts + self.longs > 0 || self.signed.is_some() || self.complex
    }

    /// Without `_Complex`; `None` if the words do not go together.
    fn resolve(&self) -> Option<Type> {
        let is_modified = self.shorts + self.longs > 0 || self.signed.is_some();
        let base = self.base.unwrap_or(if self.complex && !is_modified {
            Type::DOUBLE
        } else {
            Type::INT
        });
        if !is_modified {
            return Some(base);
        }
        let signed = match (self.shorts, self.longs) {
            _ if self.is_named => return None,
            (0, 1) if base == Type::DOUBLE && self.signed.is_none() => Type::LONG_DOUBLE,
            (0, 0) if base == Type::CHAR => Type::SIGNED_CHAR,
            (0, 0) if base == Type::INT || base == Type::INT128 => base,
            _ if base != Type::INT => return None,
            (1, 0) => Type::SHORT,
            (0, 1) => Type::LONG,
            (0, 2) => Type::LONG_LONG,
            _ => return None,
        };
        Some(if self.signed == Some(false) { signed.to_unsigned() } else { signed })
    }
}

pub fn qualifier(kind: Kind) -> Option<Qualifiers> {
    match kind {
        Kind::Const => Some(Qualifiers::CONST),
        Kind::Volatile => Some(Qualifiers::VOLATILE),
        Kind::Restrict => Some(Qualifiers::RESTRICT),
        Kind::Atomic => Some(Qualifiers::ATOMIC),
        Kind::SegmentFs => Some(Qualifiers::SEGMENT_FS),
        Kind::SegmentGs => Some(Qualifiers::SEGMENT_GS),
        _ => None,
    }
}

fn basic_type(kind: Kind) -> Option<Type> {
    Some(match kind {
        Kind::Void => Type::VOID,
        Kind::Bool => Type::BOOL,
        Kind::Char => Type::CHAR,
        Kind::Int => Type::INT,
        Kind::Int128 => Type::INT128,
        Kind::Float => Type::FLOAT,
        Kind::Double => Type::DOUBLE,
        Kind::Float32 => Type::FLOAT32,
        Kind::Float64 => Type::FLOAT64,
        Kind::Float128 => Type::FLOAT128,
        Kind::Float32x => Type::FLOAT32X,
        Kind::Float64x => Type::FLOAT64X,
        Kind::Float16 => Type::FLOAT16,
        Kind::Decimal32 => Type::DECIMAL32,
        Kind::Decimal64 => Type::DECIMAL64,
        Kind::Decimal128 => Type::DECIMAL128,
        _ => return None,
    })
}

fn storage_class(kind: Kind) -> Option<Storage> {
    match kind {
        Kind::Typedef => Some(Storage::Typedef),
        Kind::Extern => Some(Storage::Extern),
        Kind::Static => Some(Storage::Static),
        Kind::Register => Some(Storage::Register),
        _ => None,
    }
}

impl Parser<'_, '_> {
    #[inline]
    fn typedef_named(&self, token: Token) -> Option<Type> {
        if let Some(Entity::Typedef(ty)) = self.check.lookup(token.symbol) {
            Some(ty)
        } else {
            None
        }
    }

    pub(super) fn give_typedef_notice(&self, name: Token) {
        let typedef = self.typedef_named(name).and_then(|ty| self.check.types().typedef(ty));
        if let Some((notice, pos)) = typedef.and_then(|it| Some((it.notice?, it.pos))) {
            self.check.give_notice(name.symbol, name.pos, notice, pos);
        }
    }

    /// The current token is a storage class or `inline`.
    fn lint_late_storage(&self, words: &TypeWords) {
        if words.has_type() || !words.qualifiers.is_empty() {
            let message =
                format_args!("'{}' should begin the declaration", self.token.kind.spelling());
            self.session.warn(Warning::OldStyleDeclaration, self.token.pos, message);
        }
    }

    /// Adds the qualifier that is the current token. One of the two may come from a macro.
    pub(super) fn add_qualifier(&self, all: &mut Qualifiers, qualifier: Qualifiers) {
        if all.contains(qualifier) && !self.site().is_in_macro && !self.previous.pos.is_expanded() {
            let message = format_args!("'{}' is given twice", self.token.kind.spelling());
            self.session.warn(Warning::DuplicateDeclSpecifier, self.token.pos, message);
        }
        *all |= qualifier;
    }

    /// Whether the token starts declaration specifiers.
    #[inline]
    pub(super) fn starts_specifiers(&self, token: Token) -> bool {
        match token.kind {
            Kind::Identifier => self.typedef_named(token).is_some(),
            kind => kind.is_specifier(),
        }
    }

    /// `attributes` were read before it was clear that a declaration starts.
    pub(super) fn specifiers(&mut self, attributes: Attributes) -> Result<Specifiers> {
        let pos = self.token.pos;
        let mut specifiers = Specifiers {
            named_type: Type::INT,
            pos,
            ty: Type::INT,
            storage: Storage::None,
            thread_local: false,
            inline: false,
            inferred: false,
            has_tag: false,
            deprecated: None,
            attributes,
        };
        let mut words = TypeWords::default();
        let mut has_auto = false;
        loop {
            has_auto |= self.eat(Kind::Auto);
            if !self.specifier(&mut specifiers, &mut words)? {
                break;
            }
        }
        specifiers.inferred |=
            has_auto && !words.has_type() && self.session.options.standard >= Standard::C23;
        if has_auto
            && !specifiers.inferred
            && std::mem::replace(&mut specifiers.storage, Storage::Auto) != Storage::None
        {
            return Err(self.session.error(pos, "the declaration has more than one storage class"));
        }
        if !words.has_type() && !specifiers.inferred {
            self.default_to_int()?;
        }
        let is_complex_allowed = |&ty: &Type| {
            !words.complex
                || (self.check.types().is_real(ty) && ty != Type::BOOL && !ty.is_decimal())
        };
        let ty = words
            .resolve()
            .filter(is_complex_allowed)
            .ok_or_else(|| self.session.error(pos, "invalid combination of type specifiers"))?;
        let is_noted = words.signed == Some(true) && self.session.options.unsigned_bit_fields;
        let ty = if is_noted { self.check.unit.types.written_with_signed(ty) } else { ty };
        let ty = match words.width {
            Some(width) => self.bit_precise_type(width, ty, words.complex, pos)?,
            None if words.complex => self.check.unit.types.complex(ty),
            None => ty,
        };
        if specifiers.attributes.has(Marks::CONSTEXPR) {
            if matches!(specifiers.storage, Storage::Extern | Storage::Typedef)
                || specifiers.thread_local
            {
                return Err(self
                    .session
                    .error(pos, "'constexpr' does not go with this storage class"));
            }
            // Its value never changes, so one object serves every run of its block.
            specifiers.storage = Storage::Static;
        }
        let ty = self.check.qualified(ty, words.qualifiers, pos)?;
        specifiers.named_type = ty;
        specifiers.ty = self.check.with_machine_attributes(ty, &specifiers.attributes, pos)?;
        if let Some(align @ 1..) = words.align {
            specifiers.ty = specifiers.ty.aligned(align);
        }
        // Also in `(int __attribute__((may_alias)) *)p`, where it is the pointee that is meant.
        specifiers.ty.may_alias |= specifiers.attributes.has(Marks::MAY_ALIAS);
        (specifiers.attributes.mode, specifiers.attributes.vector_bytes) = Default::default();
        Ok(specifiers)
    }

    /// `plain` is what the other words make of `int`.
    fn bit_precise_type(
        &mut self,
        width: u32,
        plain: Type,
        is_complex: bool,
        pos: Pos,
    ) -> Result<Type> {
        if is_complex || plain.to_unsigned() != Type::UNSIGNED {
            return Err(self.session.error(pos, "invalid combination of type specifiers"));
        }
        self.check.bit_precise_type(width.into(), plain == Type::INT, pos)
    }

    fn default_to_int(&mut self) -> Result<()> {
        let token = self.token;
        if token.kind == Kind::Identifier
            && matches!(self.peek().kind, Kind::Identifier | Kind::Star)
        {
            return Err(self.check.unknown_name(token.symbol, token.pos, true));
        }
        if self.session.options.standard >= Standard::C99
            && matches!(token.kind, Kind::Identifier | Kind::Star | Kind::LeftParen)
        {
            self.session.warn(Warning::ImplicitInt, token.pos, "the type defaults to 'int'");
        }
        Ok(())
    }

    /// Reads one specifier, if one comes next.
    fn specifier(&mut self, specifiers: &mut Specifiers, words: &mut TypeWords) -> Result<bool> {
        let (session, token) = (self.session, self.token);
        let mut base = None;
        match token.kind {
            Kind::Identifier if words.has_type() || specifiers.inferred => return Ok(false),
            Kind::Identifier => match self.typedef_named(token) {
                Some(ty) => {
                    match self.check.types().typedef(ty).and_then(|it| it.notice) {
                        Some(notice) if notice.is_unavailable => self.give_typedef_notice(token),
                        Some(_) => specifiers.deprecated = Some(token),
                        None => {}
                    }
                    self.check.note_typedef_use(token.symbol);
                    (base, words.is_named) = (Some(ty), true);
                }
                None => return Ok(false),
            },
            Kind::Short => words.shorts = (words.shorts + 1).min(2),
            Kind::Long => {
                words.longs = (words.longs + 1).min(3);
                if words.longs == 2 && session.wants(Warning::LongLong) {
                    session.warn(Warning::LongLong, token.pos, "C90 has no 'long long'");
                }
            }
            Kind::Signed | Kind::Unsigned if words.signed.is_some() => {
                return Err(session.error(token.pos, "the sign is given twice"));
            }
            Kind::Signed | Kind::Unsigned => words.signed = Some(token.kind == Kind::Signed),
            Kind::Complex => words.complex = true,
            Kind::ThreadLocal => specifiers.thread_local = true,
            Kind::Inline => {
                self.lint_late_storage(words);
                specifiers.inline = true
            }
            Kind::Constexpr => specifiers.attributes.marks |= Marks::CONSTEXPR,
            Kind::AutoType => specifiers.inferred = true,
            Kind::Noreturn => {
                specifiers.attributes.marks |= Marks::NO_RETURN | Marks::NO_RETURN_KEYWORD
            }
            Kind::Extension => {}
            Kind::UnsupportedType => {
                return Err(session.error(
                    token.pos,
                    format_args!("the type '{}' is not supported", session.text(token.symbol)),
                ));
            }
            kind if kind != Kind::Atomic || self.peek().kind != Kind::LeftParen => {
                if let Some(ty) = basic_type(kind) {
                    self.check.require_type(ty, token.pos)?;
                    base = Some(ty);
                } else if let Some(qualifier) = qualifier(kind) {
                    self.add_qualifier(&mut words.qualifiers, qualifier);
                } else if let Some(storage) = storage_class(kind) {
                    self.lint_late_storage(words);
                    if std::mem::replace(&mut specifiers.storage, storage) != Storage::None {
                        return Err(session
                            .error(token.pos, "the declaration has more than one storage class"));
                    }
                } else {
                    return self.long_specifier(specifiers, words);
                }
            }
            _ => return self.long_specifier(specifiers, words),
        }
        if let Some(ty) = base {
            self.set_base(words, ty, token.pos)?;
        }
        self.advance();
        Ok(true)
    }

    fn set_base(&self, words: &mut TypeWords, ty: Type, pos: Pos) -> Result<()> {
        match words.base.replace(ty) {
            Some(_) if self.previous.kind == Kind::RightBrace => Err(self
                .session
                .error(self.previous.pos, "expected ';' after the definition of the type")),
            Some(_) => Err(self
                .session
                .error(pos, "the declaration names two types; is a ';' missing before this?")),
            None => Ok(()),
        }
    }

    /// Reads a specifier of several tokens, if one comes next.
    fn long_specifier(
        &mut self,
        specifiers: &mut Specifiers,
        words: &mut TypeWords,
    ) -> Result<bool> {
        let Token { kind, pos, .. } = self.token;
        let ty = match kind {
            Kind::Struct | Kind::Union | Kind::Enum => {
                specifiers.has_tag = true;
                let is_alone = specifiers.storage == Storage::None && words.qualifiers.is_empty();
                self.nested(|parser| parser.tag_specifier(is_alone))?
            }
            Kind::Typeof | Kind::TypeofUnqual => {
                self.advance();
                let ty = self.parenthesized(Self::type_or_type_of_expression)?;
                if kind == Kind::Typeof { ty } else { self.check.unit.types.unqualify(ty) }
            }
            Kind::Atomic => {
                self.advance();
                words.qualifiers |= Qualifiers::ATOMIC;
                let ty = self.parenthesized(Self::type_name)?;
                if !ty.qualifiers.is_empty() {
                    return Err(self
                        .session
                        .error(pos, "'_Atomic' cannot be applied to a qualified type"));
                }
                ty
            }
            Kind::BitInt => {
                self.advance();
                let width = self.parenthesized(|parser| parser.constant_expression("the width"))?;
                words.width = Some(width.clamp(0, u32::MAX.into()) as u32);
                return self.set_base(words, Type::INT, pos).map(|()| true);
            }
            Kind::Alignas => {
                self.advance();
                let align = self.parenthesized(Self::alignas_operand)?;
                specifiers.attributes.align = specifiers.attributes.align.max(align);
                specifiers.attributes.alignas = specifiers.attributes.alignas.max(align);
                return Ok(true);
            }
            Kind::LeftBracket if words.has_type() && self.at_attribute() => {
                let mut own = Attributes::default();
                self.attribute_specifier(&mut own)?;
                words.align = own.type_align.or(words.align);
                specifiers.attributes.merge(&Attributes { align: 0, type_align: None, ..own });
                return Ok(true);
            }
            _ if self.at_attribute() => {
                return self.attributes_applied_first(&mut specifiers.attributes).map(|()| true);
            }
            _ => return Ok(false),
        };
        words.is_named = true;
        self.set_base(words, ty, pos).map(|()| true)
    }

    fn type_or_type_of_expression(&mut self) -> Result<Type> {
        if self.starts_specifiers(self.token) {
            self.type_name()
        } else {
            self.conditionally(true, Self::expression).map(|expr| self.check.type_of(expr))
        }
    }

    fn alignas_operand(&mut self) -> Result<u32> {
        let pos = self.token.pos;
        if self.starts_specifiers(self.token) {
            self.type_name().and_then(|ty| self.check.least_align_of_type(ty, pos))
        } else {
            self.assignment().and_then(|written| self.alignment(written))
        }
    }
}
