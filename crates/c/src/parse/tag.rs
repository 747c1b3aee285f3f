//! Struct, union and enum specifiers.

use super::Parser;
use super::declarator::Naming;
use super::specifiers::Specifiers;
use crate::attributes::{Attributes, Marks};
use crate::check::{Declaration, Enumerators, Noticed, Storage, TagKind};
use crate::diagnostics::{Result, Warning};
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Member, RecordLayout, Type};

impl Parser<'_, '_> {
    /// `is_alone` if no other specifier came before, so that `struct s;` declares a new type.
    pub(super) fn tag_specifier(&mut self, is_alone: bool) -> Result<Type> {
        let keyword = self.advance();
        let kind = match keyword.kind {
            Kind::Struct => TagKind::Struct,
            Kind::Union => TagKind::Union,
            _ => TagKind::Enum,
        };
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let (name, pos) = if self.at(Kind::Identifier) {
            (self.token.symbol, self.advance().pos)
        } else {
            (Symbol::EMPTY, keyword.pos)
        };
        let fixed = if kind == TagKind::Enum { self.enum_base()? } else { None };
        let defines = self.at(Kind::LeftBrace);
        if name.is_empty() && !defines {
            return Err(self.unexpected("a tag or '{'"));
        }
        let ty =
            self.check.tag(kind, name, pos, defines || (is_alone && self.at(Kind::Semicolon)))?;
        let again = defines.then(|| self.check.repeated_tag(ty, name, pos)).flatten();
        let (repeats, ty) = (again.map(|_| ty), again.unwrap_or(ty));
        if let Some(underlying) = fixed {
            self.check.fix_enum(ty, underlying, pos)?;
        } else if defines {
            self.check.require_undefined(ty, pos)?;
        }
        match (defines, kind) {
            (false, _) if is_alone && self.at(Kind::Semicolon) => {}
            (false, _) => self.check.check_notice(Noticed::Tag(ty.id()), name, pos),
            (true, TagKind::Enum) => {
                let list = self.check.begin_enum(ty, fixed, repeats.is_some());
                self.enum_body(list, &mut attributes, pos)?
            }
            (true, _) => self.record_body(ty, &mut attributes, pos)?,
        }
        if defines {
            self.check.unite_tag(ty, name, repeats, pos)?;
        }
        // gcc spares many uses of a deprecated tag, and a false warning would break a build.
        if defines && attributes.notice.is_some_and(|notice| notice.is_unavailable) {
            self.check.post_notice(Noticed::Tag(ty.id()), &attributes, pos);
        }
        Ok(ty)
    }

    /// C23's `: type`. A colon before anything else belongs to a bit-field or to `_Generic`.
    fn enum_base(&mut self) -> Result<Option<Type>> {
        if !self.at(Kind::Colon) {
            return Ok(None);
        }
        let next = self.peek();
        if !self.starts_specifiers(next) {
            return Ok(None);
        }
        self.advance();
        self.specifiers(Attributes::default()).map(|specifiers| Some(specifiers.ty))
    }

    fn enum_body(
        &mut self,
        mut list: Enumerators,
        attributes: &mut Attributes,
        pos: Pos,
    ) -> Result<()> {
        self.expect(Kind::LeftBrace)?;
        loop {
            let name = self.identifier()?;
            let mut own = Attributes::default();
            self.attributes(&mut own)?;
            let value = if self.eat(Kind::Assign) { Some(self.conditional()?) } else { None };
            let constant = self.check.enumerator(&mut list, name.symbol, name.pos, value)?;
            self.check.post_notice(Noticed::Enumerator(constant), &own, name.pos);
            if !self.eat(Kind::Comma) || self.at(Kind::RightBrace) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        self.gnu_attributes(attributes)?;
        self.check.finish_enum(list, attributes, pos)
    }

    fn record_body(&mut self, ty: Type, attributes: &mut Attributes, pos: Pos) -> Result<()> {
        self.expect(Kind::LeftBrace)?;
        let mut members = Vec::new();
        while !self.at(Kind::RightBrace) {
            while self.eat(Kind::Extension) {}
            if self.at(Kind::StaticAssert) {
                self.static_assert()?;
            } else if !self.eat(Kind::Semicolon) {
                self.member_declaration(ty, &mut members)?;
            }
        }
        let pragmas = RecordLayout {
            largest_align: self.packing.largest_align,
            byte_order: self.storage_order,
            ..RecordLayout::default()
        };
        self.advance();
        self.gnu_attributes(attributes)?;
        self.check.define_record(ty, &mut members, attributes, pragmas, pos)
    }

    fn member_declaration(&mut self, owner: Type, members: &mut Vec<Member>) -> Result<()> {
        if !self.starts_specifiers(self.token) && !self.at(Kind::Identifier) && !self.at_attribute()
        {
            return Err(self.unexpected("a member or '}'"));
        }
        let specifiers = self.specifiers(Attributes::default())?;
        if specifiers.storage != Storage::None || specifiers.inferred || specifiers.thread_local {
            return Err(self.session.error(specifiers.pos, "a member cannot have a storage class"));
        }
        let is_alone = self.at(Kind::Semicolon) || self.at(Kind::RightBrace);
        if is_alone && !self.is_anonymous_record(&specifiers) {
            self.session.warn(
                Warning::Constraint,
                specifiers.pos,
                "the declaration does not declare anything",
            );
            self.eat(Kind::Semicolon);
            return Ok(());
        }
        loop {
            let naming =
                if matches!(self.token.kind, Kind::Colon | Kind::Semicolon | Kind::RightBrace) {
                    Naming::Forbidden
                } else {
                    Naming::Required
                };
            let mut declaration = self.declarator(&specifiers, naming, true)?.declaration;
            let width = if self.eat(Kind::Colon) { Some(self.conditional()?) } else { None };
            if self.at_attribute() {
                self.attributes(&mut declaration.attributes)?;
                let Declaration { ty, ref attributes, pos, .. } = declaration;
                declaration.ty = self.check.with_machine_attributes(ty, attributes, pos)?;
            }
            if width.is_none() && self.packs_in_vain(&specifiers, &declaration) {
                declaration.attributes.marks -= Marks::PACKED;
            }
            if let Some(record) = self.check.types().as_record(owner) {
                let member = Noticed::Member(record, declaration.name);
                self.check.post_notice(member, &declaration.attributes, declaration.pos);
            }
            members.push(self.check.member_declaration(&declaration, width)?);
            if !self.eat(Kind::Comma) {
                break;
            }
            if self.at(Kind::Semicolon) || self.at(Kind::RightBrace) {
                return Err(self.unexpected("a member's name"));
            }
        }
        // gcc forgives a missing semicolon after the last member.
        if self.at(Kind::RightBrace) { Ok(()) } else { self.expect(Kind::Semicolon).map(drop) }
    }

    /// gcc drops `packed` from a member that needs no alignment, even if `mode` or `vector_size`
    /// then gives it a type that does.
    fn packs_in_vain(&self, specifiers: &Specifiers, member: &Declaration) -> bool {
        let types = self.check.types();
        member.attributes.packing_order.packs_only_old_type()
            && types.align(specifiers.named_type) == 1
            && !types.is_pointer(types.innermost_element(member.ty))
    }

    fn is_anonymous_record(&self, specifiers: &Specifiers) -> bool {
        let (types, options) = (self.check.types(), self.session.options);
        types.as_record(specifiers.ty).is_some_and(|record| {
            options.microsoft_extensions
                || options.plan9_extensions
                || specifiers.has_tag && types.records[record].tag.is_empty()
        })
    }
}
