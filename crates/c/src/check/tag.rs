//! Structs, unions and enums: their tags, members and enumerators.

use super::Checker;
use super::constraints::Role;
use super::declare::Declaration;
use super::scope::{Entity, Namespace};
use crate::ast::ExprId;
use crate::attributes::{Attributes, Marks};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::options::Standard;
use crate::source::Pos;
use crate::types::{Member, Qualifiers, RecordLayout, Type, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

/// An enum whose list is being read.
pub struct Enumerators {
    ty: Type,
    /// The underlying type, if the enum names one.
    fixed: Option<Type>,
    /// `None` after the greatest value that there is.
    next: Option<i128>,
    least: i128,
    greatest: i128,
    /// The enumerators that `int` cannot hold, which get the enum's type once it is complete.
    wide: Vec<ExprId>,
    /// In C23, the others, which then get it too.
    narrow: Vec<ExprId>,
    /// Whether the enum has been defined in this scope before.
    is_repeated: bool,
}

/// Whether an integer of so many bits has this value.
pub(super) fn has_room(width: u32, is_signed: bool, value: i128) -> bool {
    let beyond = value >> (width - u32::from(is_signed)).min(i128::BITS - 1);
    beyond == 0 || is_signed && beyond == -1
}

impl Checker<'_> {
    /// The type that a tag names. With `declares`, as in a definition, an outer scope's does not count.
    pub fn tag(&mut self, kind: TagKind, name: Symbol, pos: Pos, declares: bool) -> Result<Type> {
        let found = if declares {
            self.scopes.find_here(Namespace::Tag, name)
        } else {
            self.scopes.find(Namespace::Tag, name)
        };
        if let Some(binding) = found
            && let Entity::Tag(ty) = binding.entity
        {
            let is_union =
                self.types().as_record(ty).map(|record| self.types().records[record].is_union);
            if is_union == (kind != TagKind::Enum).then_some(kind == TagKind::Union) {
                return Ok(ty);
            }
            let reported =
                self.error(pos, format_args!("the tag already names '{}'", self.spell(ty)));
            self.session.note(binding.pos, "the earlier declaration is here");
            return Err(reported);
        }
        let types = &mut self.builder.unit.types;
        let ty = if kind == TagKind::Enum {
            (!declares)
                .then(|| self.session.extension(pos, "naming an enum before its definition"));
            types.declare_enum(name)
        } else {
            types.declare_record(name, kind == TagKind::Union)
        };
        if !name.is_empty() {
            self.scopes.bind(name, pos, Entity::Tag(ty));
        }
        Ok(ty)
    }

    /// C23 lets a tag be defined again in its scope. Gives the type for the new definition, if `ty` has one.
    pub fn repeated_tag(&mut self, ty: Type, name: Symbol, pos: Pos) -> Option<Type> {
        if self.session.options.standard < Standard::C23
            || !self
                .defined_tags
                .get(&name)?
                .iter()
                .any(|&it| self.types().are_compatible_unqualified(it, ty))
        {
            return None;
        }
        let types = &mut self.builder.unit.types;
        let again = match types.as_record(ty) {
            Some(id) => types.declare_record(name, types.records[id].is_union),
            None => types.declare_enum(name),
        };
        self.scopes.bind(name, pos, Entity::Tag(again));
        Some(again)
    }

    /// Follows a definition, which in C23 is an earlier one's type if it has the same contents.
    pub fn unite_tag(
        &mut self,
        ty: Type,
        name: Symbol,
        repeats: Option<Type>,
        pos: Pos,
    ) -> Result<()> {
        if self.session.options.standard < Standard::C23 || name.is_empty() {
            return Ok(());
        }
        let (earlier, types) =
            (self.defined_tags.entry(name).or_default(), &mut self.builder.unit.types);
        match repeats {
            Some(first) if !types.unite(ty, first) => {
                return Err(self.error(
                    pos,
                    format_args!("redefinition of '{}' with other contents", self.spell(ty)),
                ));
            }
            None if !earlier.iter().rev().any(|&it| types.unite(ty, it)) => earlier.push(ty),
            _ => {}
        }
        Ok(())
    }

    pub fn member_declaration(
        &mut self,
        declaration: &Declaration,
        width: Option<ExprId>,
    ) -> Result<Member> {
        let &Declaration { name, pos, ty, ref attributes, .. } = declaration;
        self.check_specifiers(
            declaration,
            if width.is_some() { Role::BitField } else { Role::Member },
        )?;
        let types = self.types();
        if types.is_variably_modified(ty) && self.is_file_scope() {
            return Err(self.declaration_error(
                declaration,
                "has a variably modified type, which only a local struct's member may have",
            ));
        }
        if !types.is_complete(ty) && !types.is_array(ty) {
            return Err(self.declaration_error(
                declaration,
                &format!(
                    "cannot be a member of the {} type {}",
                    if types.is_function(ty) { "function" } else { "incomplete" },
                    self.quote(ty)
                ),
            ));
        }
        if width.is_some()
            && attributes.expected_align.max(self.attributes_of_type(ty).expected_align) > 0
        {
            let problem = "is a bit-field, and so cannot have 'warn_if_not_aligned'";
            return Err(self.declaration_error(declaration, problem));
        }
        let width = width.map(|width| self.bit_field_size(declaration, width)).transpose()?;
        let ty = if width.is_some() { self.bit_field_type(ty) } else { ty };
        let plain = Member { width, ..Member::new(name, pos, ty) };
        if name.is_empty() && width.is_none() {
            // Attributes before a nameless struct or union have no declaration to apply to.
            return Ok(Member { align: attributes.alignas, ..plain });
        }
        self.check_counted_member(declaration)?;
        let &Attributes { align, counted_by, flexible_arrays, .. } = attributes;
        Ok(Member {
            packed: attributes.has(Marks::PACKED),
            align,
            counted_by,
            flexible_arrays,
            ..plain
        })
    }

    fn bit_field_type(&self, declared: Type) -> Type {
        let types = self.types();
        let is_plain = types.kind(declared) == TypeKind::Integer
            && types.is_signed(declared)
            && !types.says_signed(declared);
        if !(is_plain && self.session.options.unsigned_bit_fields) {
            return declared;
        }
        let mut unsigned = declared.to_unsigned();
        unsigned.qualifiers = declared.qualifiers;
        unsigned
    }

    fn bit_field_size(&mut self, declaration: &Declaration, width: ExprId) -> Result<u8> {
        let (ty, pos) = (declaration.ty, self.pos(width));
        let width = self.integer_constant(width, "the bit-field's width")?;
        if !self.types().is_integer(ty) {
            return Err(self.error(
                declaration.pos,
                format_args!("a bit-field cannot have type '{}'", self.spell(ty)),
            ));
        }
        if self.types().is_wide(ty) {
            return Err(self.error(
                declaration.pos,
                "a bit-field of a '_BitInt' of more than 64 bits is not supported",
            ));
        }
        let least = i128::from(!declaration.name.is_empty());
        let most = if ty.is(Type::BOOL) { 1 } else { self.types().precision(ty.bare()).into() };
        if !(least..=most).contains(&width) {
            return Err(self.error(
                pos,
                format_args!(
                    "the bit-field's width is {width}, but must be from {least} to {most}"
                ),
            ));
        }
        Ok(width as u8)
    }

    /// `pragmas` is what they say about every record.
    pub fn define_record(
        &mut self,
        ty: Type,
        members: &mut [Member],
        attributes: &Attributes,
        pragmas: RecordLayout,
        pos: Pos,
    ) -> Result<()> {
        self.require_undefined(ty, pos)?;
        self.check_members(ty, members, pos)?;
        let options = self.session.options;
        let layout = RecordLayout {
            packed: attributes.has(Marks::PACKED) || options.pack_structs,
            is_microsoft: attributes.microsoft_layout.unwrap_or(options.microsoft_layout),
            align: attributes.type_align.unwrap_or(0),
            byte_order: attributes.byte_order.or(pragmas.byte_order),
            ..pragmas
        };
        let is_reversed = layout.byte_order.is_some_and(|it| it != self.session.target.byte_order);
        if is_reversed {
            members.iter_mut().try_for_each(|member| self.reverse_storage(member))?;
        }
        self.builder.unit.types.complete_record(self.session, ty, members, layout)?;
        self.lay_out_variable_members(ty, pos)?;
        if self.types().depth(ty) > self.session.max_nesting {
            return Err(self.session.too_deep(pos));
        }
        if let Some(id) = self.types().as_record(ty) {
            let record = &mut self.unit.types.records[id];
            record.transparent = record.is_union && attributes.has(Marks::TRANSPARENT_UNION);
            record.may_alias = attributes.has(Marks::MAY_ALIAS);
            record.is_reversed = is_reversed;
            self.keep_attributes(super::Noticed::Record(id), attributes);
            self.lint_layout(ty, members, attributes, pos);
            self.check_counters(id, id)?;
        }
        Ok(())
    }

    /// As in gcc, only numbers and arrays of them change their order: no pointers, vectors or records.
    fn reverse_storage(&mut self, member: &mut Member) -> Result<()> {
        let types = self.types();
        let element = types.innermost_element(member.ty);
        if types.is_complex(element)
            || types.is_wide(element)
            || types.ir_type(element) == keel_ir::Type::F80
            || element.has(Qualifiers::ATOMIC)
        {
            let ty = self.spell(element);
            return Err(self.error(
                member.pos,
                format_args!("a reversed storage order is not supported for '{ty}'"),
            ));
        }
        if types.is_real(element) && types.size(element) > 1 && member.width.is_none() {
            member.ty = self.unit.types.qualify(member.ty, Qualifiers::REVERSED);
        }
        Ok(())
    }

    /// Gives an enum the underlying type that its declaration names.
    pub fn fix_enum(&mut self, ty: Type, underlying: Type, pos: Pos) -> Result<()> {
        if self.types().kind(underlying) != TypeKind::Integer {
            return Err(self.error(
                pos,
                format_args!("'{}' cannot be an enum's underlying type", self.spell(underlying)),
            ));
        }
        if self.types().is_complete(ty) && !self.types().underlying(ty).is(underlying) {
            return Err(self
                .error(pos, format_args!("'{}' has had another underlying type", self.spell(ty))));
        }
        self.unit.types.complete_enum(ty, underlying.bare());
        Ok(())
    }

    pub fn begin_enum(&self, ty: Type, fixed: Option<Type>, is_repeated: bool) -> Enumerators {
        Enumerators {
            ty,
            fixed,
            is_repeated,
            narrow: Vec::new(),
            next: Some(0),
            least: 0,
            greatest: 0,
            wide: Vec::new(),
        }
    }

    pub fn enumerator(
        &mut self,
        list: &mut Enumerators,
        name: Symbol,
        pos: Pos,
        written: Option<ExprId>,
    ) -> Result<ExprId> {
        let value = match written {
            Some(written) => self.integer_constant(written, "the enumerator's value")?,
            None => list.next.ok_or_else(|| self.error(pos, "the enumerator's value overflows"))?,
        };
        let candidates = list
            .fixed
            .map_or([Type::INT, Type::UNSIGNED, Type::LONG, Type::UNSIGNED_LONG], |_| [list.ty; 4]);
        let Some(mut ty) = candidates.into_iter().find(|&ty| self.holds(ty, value)) else {
            return Err(self
                .error(pos, format_args!("the enumerator's value {value} does not fit its type")));
        };
        let is_wide = list.fixed.is_none() && ty != Type::INT;
        if is_wide
            && written.is_none()
            && self.holds(Type::INT, value - 1)
            && self.session.options.standard < Standard::C23
        {
            return Err(self.error(pos, "the enumerator's value overflows 'int'"));
        }
        (is_wide && self.session.options.standard < Standard::C23)
            .then(|| self.session.extension(pos, "an enumerator beyond the range of 'int'"));
        if let Some(written) = written.filter(|_| is_wide) {
            ty = self.promoted_type(written);
        }
        let constant = self.integer(ty, value, pos);
        self.usage.origins.enumerators.push((constant, list.ty));
        list.wide.extend(is_wide.then_some(constant));
        list.narrow.extend(
            (!is_wide && self.session.options.standard >= Standard::C23).then_some(constant),
        );
        (list.next, list.least, list.greatest) =
            (value.checked_add(1), list.least.min(value), list.greatest.max(value));
        if let TypeKind::Enum(id) = self.types().kind(list.ty) {
            self.unit.types.enums[id].values.push((name, value));
        }
        if list.is_repeated {
            self.scopes.bind(name, pos, Entity::Constant(constant));
            return Ok(constant);
        }
        self.bind_new(name, pos, Entity::Constant(constant)).map(|()| constant)
    }

    /// Whether the integer type has this value.
    pub(super) fn holds(&self, ty: Type, value: i128) -> bool {
        let types = self.types();
        let width =
            if types.underlying(ty).is(Type::BOOL) { 1 } else { types.precision(ty.bare()) };
        has_room(width, types.is_signed(ty), value)
    }

    pub fn finish_enum(
        &mut self,
        list: Enumerators,
        attributes: &Attributes,
        pos: Pos,
    ) -> Result<()> {
        if let TypeKind::Enum(id) = self.types().kind(list.ty) {
            self.unit.types.enums[id].may_alias = attributes.has(Marks::MAY_ALIAS);
        }
        if list.fixed.is_some() {
            return Ok(());
        }
        let is_short = attributes.packs_enum || self.session.options.short_enums;
        let sizes: &[u64] = if is_short { &[1, 2, 4, 8] } else { &[4, 8] };
        let mut candidates = sizes.iter().map(|&bytes| Type::integer(bytes, list.least < 0));
        let mut underlying = candidates
            .find(|&ty| self.holds(ty, list.least) && self.holds(ty, list.greatest))
            .unwrap_or(Type::LONG);
        if !attributes.mode.is_empty() {
            underlying = self.with_mode(underlying, attributes.mode, pos)?;
        }
        self.unit.types.complete_enum(list.ty, underlying);
        let narrow = if list.wide.is_empty() { &[] } else { &list.narrow[..] };
        for &constant in list.wide.iter().chain(narrow) {
            let converted = self.convert(constant, list.ty);
            self.unit.exprs[constant] = self.unit.exprs[converted];
        }
        Ok(())
    }
}
