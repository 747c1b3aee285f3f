//! `__attribute__((…))` and `[[…]]`.

use keel_ir::{ByteOrder, TlsModel, Visibility};

use super::Parser;
use crate::Sanitizers;
use crate::ast::ExprId;
use crate::attributes::{
    self, ArgumentSet, Attribute, Attributes, Format, Marks, Notice, PackingOrder, plain_name,
};
use crate::check::Entity;
use crate::diagnostics::{Result, Warning};
use crate::limits;
use crate::names::Symbol;
use crate::token::{Kind, Token};
use crate::types::LARGEST_BASIC_ALIGN;

pub fn visibility(name: &[u8]) -> Option<Visibility> {
    match name {
        b"default" => Some(Visibility::Default),
        b"protected" => Some(Visibility::Protected),
        b"hidden" | b"internal" => Some(Visibility::Hidden),
        _ => None,
    }
}

pub fn byte_order(name: &[u8]) -> Option<ByteOrder> {
    match name {
        b"big" => Some(ByteOrder::Big),
        b"little" => Some(ByteOrder::Little),
        _ => None,
    }
}

fn tls_model(name: &[u8]) -> Option<TlsModel> {
    match name {
        b"global-dynamic" => Some(TlsModel::GlobalDynamic),
        b"local-dynamic" => Some(TlsModel::LocalDynamic),
        b"initial-exec" => Some(TlsModel::InitialExec),
        b"local-exec" => Some(TlsModel::LocalExec),
        _ => None,
    }
}

fn notice(attribute: Attribute, reason: Symbol) -> Notice {
    Notice { reason, is_unavailable: attribute == Attribute::Unavailable }
}

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn at_attribute(&mut self) -> bool {
        self.at(Kind::Attribute)
            || (self.at(Kind::LeftBracket) && self.peek().kind == Kind::LeftBracket)
    }

    /// Reads any number of attribute specifiers.
    #[inline]
    pub(super) fn attributes(&mut self, into: &mut Attributes) -> Result<()> {
        while self.at_attribute() {
            self.attribute_specifier(into)?;
        }
        Ok(())
    }

    /// The same without C23's, which after a closing brace have no say in the type's layout.
    pub(super) fn gnu_attributes(&mut self, into: &mut Attributes) -> Result<()> {
        while self.at(Kind::Attribute) {
            self.attribute_specifier(into)?;
        }
        Ok(())
    }

    /// The same where gcc applies them before those that have been read: among the specifiers, and
    /// after a declarator.
    #[inline]
    pub(super) fn attributes_applied_first(&mut self, into: &mut Attributes) -> Result<()> {
        let (prevailing, later) = (into.type_align, std::mem::take(&mut into.packing_order));
        self.attributes(into)?;
        into.packing_order = into.packing_order.then(later);
        into.type_align = prevailing.or(into.type_align);
        Ok(())
    }

    pub(super) fn attribute_specifier(&mut self, into: &mut Attributes) -> Result<()> {
        let is_gnu = self.eat(Kind::Attribute);
        let (open, close) = if is_gnu {
            (Kind::LeftParen, Kind::RightParen)
        } else {
            (Kind::LeftBracket, Kind::RightBracket)
        };
        self.expect(open)?;
        self.expect(open)?;
        loop {
            if !self.at(Kind::Comma) && !self.at(close) {
                self.nested(|parser| parser.attribute(into, is_gnu))?;
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(close)?;
        self.expect(close).map(drop)
    }

    /// Keywords, such as `const`, are names here too.
    pub(super) fn attribute_name(&mut self) -> Result<Token> {
        let is_word = self
            .session
            .bytes(self.token.symbol)
            .first()
            .is_some_and(|&first| first == b'_' || first.is_ascii_alphabetic());
        if is_word { Ok(self.advance()) } else { Err(self.unexpected("an attribute's name")) }
    }

    pub(super) fn attribute(&mut self, into: &mut Attributes, mut is_gnu: bool) -> Result<()> {
        into.are_written = true;
        let session = self.session;
        let mut name = self.attribute_name()?;
        let is_standard = !is_gnu
            && !self.at(Kind::Colon)
            && attributes::standard_version(session.bytes(name.symbol)) > 0;
        if !is_gnu && self.eat(Kind::Colon) {
            self.expect(Kind::Colon)?;
            is_gnu = plain_name(session.bytes(name.symbol)) == b"gnu";
            name = self.attribute_name()?;
        }
        let attribute = attributes::find(session.bytes(name.symbol), session.target)
            .filter(|_| is_gnu || is_standard);
        match attribute {
            Some(Attribute::Harmless) => {}
            Some(Attribute::Noted(notes)) => into.notes |= notes,
            Some(Attribute::MicrosoftLayout(is_microsoft)) => {
                _ = into.microsoft_layout.get_or_insert(is_microsoft)
            }
            Some(Attribute::RefusedIfBranchesAreChecked) if !session.options.checks_branches => {}
            Some(Attribute::RefusedUnless(usual)) if self.has_first_argument(usual) => {}
            Some(Attribute::RefusedIfDefined) => into.bars_definition = name.symbol,
            Some(Attribute::Malloc) if self.has_arguments() => self.note_deallocator(into),
            Some(Attribute::NonNull) if !self.has_arguments() => {
                into.contract.non_null = ArgumentSet::ALL
            }
            Some(Attribute::Sentinel) if !self.has_arguments() => into.contract.sentinel = Some(0),
            Some(Attribute::Malloc) => into.marks |= Marks::MALLOC,
            Some(Attribute::NamedSection(section)) if into.section.is_empty() => {
                into.section = session.intern(section.as_bytes())
            }
            Some(Attribute::NamedSection(_)) => {}
            Some(Attribute::Unsanitized(Some(groups))) => into.unsanitized |= groups,
            Some(Attribute::Optimize) => return self.optimize_arguments(into),
            Some(Attribute::Mark(Marks::PACKED)) => {
                into.packs_enum |= into.align == 0;
                into.packing_order = into.packing_order.then(PackingOrder::PACKS);
                into.marks |= Marks::PACKED;
            }
            Some(Attribute::Mark(marks)) => into.marks |= marks,
            Some(
                Attribute::Refused
                | Attribute::RefusedUnless(_)
                | Attribute::RefusedIfBranchesAreChecked,
            ) => {
                return Err(session.error(
                    name.pos,
                    format_args!("the attribute '{}' is not supported", session.text(name.symbol)),
                ));
            }
            Some(attribute) => return self.attribute_with_argument(attribute, into),
            None => {
                session.warn(
                    Warning::Attributes,
                    name.pos,
                    format_args!("unknown attribute '{}' is ignored", session.text(name.symbol)),
                );
            }
        }
        self.skip_attribute_arguments()
    }

    fn has_arguments(&mut self) -> bool {
        self.at(Kind::LeftParen) && self.peek().kind != Kind::RightParen
    }

    /// The `(` of `malloc(name, …)` comes next.
    fn note_deallocator(&mut self, into: &mut Attributes) {
        let (session, name) = (self.session, self.peek().symbol);
        let name = session.bytes(name);
        let name = name.strip_prefix(b"__builtin_").unwrap_or(name);
        let names = [session.bytes(into.contract.deallocators), name, b" "].concat();
        into.contract.deallocators = session.intern_copy(&names);
    }

    fn has_first_argument(&mut self, spelling: &str) -> bool {
        self.at(Kind::LeftParen) && self.session.spelling(self.peek()) == spelling.as_bytes()
    }

    /// Strings of options, and levels as numbers.
    fn optimize_arguments(&mut self, into: &mut Attributes) -> Result<()> {
        self.expect(Kind::LeftParen)?;
        while !self.at(Kind::RightParen) {
            let pos = self.token.pos;
            let argument = match self.at(Kind::String) {
                true => self.string_bytes()?,
                false => self.constant_expression("the level")?.to_string().into_bytes(),
            };
            let earlier = if into.options.is_empty() {
                self.check.option_pragmas.options
            } else {
                into.options
            };
            into.options = self.session.add_function_options(earlier, &argument, pos)?;
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightParen).map(drop)
    }

    /// Strings with names and commas.
    fn sanitizer_names(&mut self) -> Result<Sanitizers> {
        let mut groups = Sanitizers::empty();
        loop {
            let (pos, is_enclosed) = (self.token.pos, self.at(Kind::LeftParen));
            let names = if is_enclosed {
                self.parenthesized(Self::string_bytes)?
            } else {
                self.string_bytes()?
            };
            for name in names.split(|&byte| byte == b',') {
                groups |= match Sanitizers::named(name) {
                    Some(Sanitizers::UNDEFINED) => Sanitizers::RULES,
                    Some(Sanitizers::ADDRESS | Sanitizers::KERNEL_ADDRESS) => {
                        Sanitizers::ANY_ADDRESS
                    }
                    Some(group) => group,
                    None => {
                        let message =
                            format_args!("there is no sanitizer '{}'", name.escape_ascii());
                        self.session.warn(Warning::Attributes, pos, message);
                        continue;
                    }
                };
            }
            if !self.eat(Kind::Comma) {
                return Ok(groups);
            }
        }
    }

    fn skip_attribute_arguments(&mut self) -> Result<()> {
        let mut depth = u32::from(self.eat(Kind::LeftParen));
        while depth > 0 {
            match self.token.kind {
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                Kind::End => return Err(self.unexpected("')'")),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    fn attribute_with_argument(
        &mut self,
        attribute: Attribute,
        into: &mut Attributes,
    ) -> Result<()> {
        let is_optional = matches!(
            attribute,
            Attribute::Aligned
                | Attribute::Constructor
                | Attribute::Deprecated
                | Attribute::Destructor
                | Attribute::ExpectedAlign
                | Attribute::Unavailable
                | Attribute::WeakReference
        );
        into.marks |= match attribute {
            Attribute::Constructor => Marks::CONSTRUCTOR,
            Attribute::Destructor => Marks::DESTRUCTOR,
            Attribute::IndirectFunction => Marks::INDIRECT_FUNCTION,
            Attribute::WeakReference => Marks::WEAK_REFERENCE,
            _ => Marks::empty(),
        };
        if is_optional && !self.has_arguments() {
            match attribute {
                Attribute::Aligned => into.add_align(LARGEST_BASIC_ALIGN),
                Attribute::ExpectedAlign => into.expected_align = LARGEST_BASIC_ALIGN,
                Attribute::Deprecated | Attribute::Unavailable => {
                    into.add_notice(notice(attribute, Symbol::EMPTY))
                }
                _ => {}
            }
            return self.skip_attribute_arguments();
        }
        self.parenthesized(|parser| parser.attribute_argument(attribute, into))
    }

    fn attribute_argument(&mut self, attribute: Attribute, into: &mut Attributes) -> Result<()> {
        let (session, pos) = (self.session, self.token.pos);
        let invalid = || session.error(pos, "invalid argument of the attribute");
        if matches!(attribute, Attribute::Mode | Attribute::VectorSize) {
            into.type_align = Some(0);
            into.packing_order = into.packing_order.then(PackingOrder::RETYPES);
        }
        match attribute {
            Attribute::Aligned => {
                let written = self.assignment()?;
                into.add_align(self.alignment(written)?);
            }
            Attribute::ExpectedAlign => {
                let written = self.assignment()?;
                into.expected_align = self.alignment(written)?;
            }
            Attribute::VectorSize => {
                into.vector_bytes =
                    u32::try_from(self.constant_expression("the size")?).map_err(|_| invalid())?
            }
            Attribute::Constructor | Attribute::Destructor => {
                let priority = Some(
                    u16::try_from(self.constant_expression("the priority")?)
                        .map_err(|_| invalid())?,
                );
                *if attribute == Attribute::Constructor {
                    &mut into.constructor_priority
                } else {
                    &mut into.destructor_priority
                } = priority;
            }
            Attribute::Target => loop {
                let request = String::from_utf8_lossy(&self.string_bytes()?).into_owned();
                let before = into.features.unwrap_or(self.check.option_pragmas.features);
                let changed = session.target.changed_features(before, &request);
                into.features = Some(changed.map_err(|message| session.error(pos, message))?);
                if !self.eat(Kind::Comma) {
                    break;
                }
            },
            Attribute::AllocationSize => {
                let first = self.argument_number()?;
                let second = if self.eat(Kind::Comma) { self.argument_number()? } else { Some(0) };
                into.allocation_size = first.zip(second).map(Into::into);
            }
            Attribute::Access => {
                let mode = plain_name(session.bytes(self.attribute_name()?.symbol));
                self.expect(Kind::Comma)?;
                let pointer = self.argument_number()?;
                let (contract, named) =
                    (&mut into.contract, ArgumentSet::of_number(pointer.unwrap_or(0)));
                if matches!(mode, b"write_only" | b"none") {
                    contract.unread = contract.unread.with(named);
                }
                if matches!(mode, b"read_only" | b"none") {
                    contract.unwritten = contract.unwritten.with(named);
                }
                let count = if self.eat(Kind::Comma) { self.argument_number()? } else { None };
                if let Some((pointer, count)) = pointer.zip(count) {
                    let pairs = [session.bytes(into.sized_parameters), &[pointer, count]].concat();
                    into.sized_parameters = session.intern_copy(&pairs);
                }
            }
            Attribute::NonNull => loop {
                let named = ArgumentSet::of_number(self.argument_number()?.unwrap_or(0));
                into.contract.non_null = into.contract.non_null.with(named);
                if !self.eat(Kind::Comma) {
                    break;
                }
            },
            Attribute::Sentinel => into.contract.sentinel = self.small_number()?,
            Attribute::FormatArgument => into.contract.translates = self.argument_number()?,
            Attribute::TargetClones => loop {
                let more = self.string_bytes()?;
                into.clones =
                    session.intern_copy(&[session.bytes(into.clones), &more, b","].concat());
                if !self.eat(Kind::Comma) {
                    break;
                }
            },
            Attribute::Unsanitized(_) => into.unsanitized |= self.sanitizer_names()?,
            Attribute::CountedBy => into.counted_by = self.identifier()?.symbol,
            Attribute::FlexibleArrays => {
                let level =
                    u8::try_from(self.constant_expression("the level")?).ok().filter(|&it| it <= 3);
                into.flexible_arrays = Some(level.ok_or_else(invalid)?);
            }
            Attribute::Mode => into.mode = self.identifier()?.symbol,
            Attribute::Cleanup => match self
                .identifier()
                .map(|name| self.check.lookup(name.symbol))?
            {
                Some(Entity::Global(function)) => into.cleanup = Some(function),
                _ => return Err(session.error(pos, "the argument of 'cleanup' is not a function")),
            },
            Attribute::Copy => {
                let original = self.assignment()?;
                into.merge(&self.check.attributes_of(original)?.copied());
            }
            Attribute::StorageOrder => {
                let name = self.string_bytes()?;
                let order = name.strip_suffix(b"-endian").and_then(byte_order);
                into.byte_order = Some(order.ok_or_else(invalid)?);
            }
            Attribute::SymbolVersion => loop {
                let version = self.string_bytes()?;
                let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$@".contains(byte);
                if !version.contains(&b'@') || !version.iter().all(is_allowed) {
                    return Err(invalid());
                }
                into.versions =
                    session.intern_copy(&[session.bytes(into.versions), &version, b" "].concat());
                if !self.eat(Kind::Comma) {
                    break;
                }
            },
            Attribute::Deprecated | Attribute::Unavailable => {
                into.add_notice(notice(attribute, self.string_symbol()?))
            }
            Attribute::Format => into.format = self.format_arguments()?,
            Attribute::Error => into.call_error = Some(self.string_symbol()?),
            Attribute::Warning => into.call_warning = Some(self.string_symbol()?),
            Attribute::Section => into.section = self.string_symbol()?,
            Attribute::Visibility => {
                into.visibility = Some(visibility(&self.string_bytes()?).ok_or_else(invalid)?)
            }
            Attribute::Zeroing => {
                into.zeroing =
                    Some(keel_ir::Zeroing::named(&self.string_bytes()?).ok_or_else(invalid)?)
            }
            Attribute::TlsModel => {
                into.tls_model = Some(tls_model(&self.string_bytes()?).ok_or_else(invalid)?)
            }
            _ => into.alias = self.string_symbol()?,
        }
        Ok(())
    }

    /// Counted from 1. `None` if no argument can have it.
    fn argument_number(&mut self) -> Result<Option<u8>> {
        Ok(self.small_number()?.filter(|&number| number != 0))
    }

    /// As in gcc, any other argument only makes the attribute void.
    fn small_number(&mut self) -> Result<Option<u8>> {
        let (pos, written) = (self.token.pos, self.assignment()?);
        let folded = self.check.refold(written);
        let number = self.check.integer_value(folded);
        if number.is_none() {
            self.session.warn(
                Warning::Attributes,
                pos,
                "the attribute is ignored, as its argument is no integer constant",
            );
        }
        Ok(number.and_then(|number| u8::try_from(number).ok()))
    }

    /// `None` for a kind of format that is not checked.
    fn format_arguments(&mut self) -> Result<Option<Format>> {
        let kind = plain_name(self.session.bytes(self.attribute_name()?.symbol));
        let mut number = || {
            self.expect(Kind::Comma)?;
            self.constant_expression("the argument's number").map(|it| u8::try_from(it).ok())
        };
        let numbers = number()?.zip(number()?);
        let scans = match kind.strip_prefix(b"gnu_").unwrap_or(kind) {
            b"printf" => false,
            b"scanf" => true,
            _ => return Ok(None),
        };
        Ok(numbers.map(|(string, first)| Format { scans, string, first }))
    }

    /// The value of an alignment; zero asks for nothing.
    pub(super) fn alignment(&mut self, written: ExprId) -> Result<u32> {
        let align = self.check.integer_constant(written, "the alignment")?;
        if !(0..=limits::ALIGNMENT.into()).contains(&align) || align.count_ones() > 1 {
            let message = format_args!(
                "the alignment {align} is not a power of two up to {}",
                limits::ALIGNMENT
            );
            return Err(self.session.error(self.check.pos(written), message));
        }
        Ok(align as u32)
    }
}
