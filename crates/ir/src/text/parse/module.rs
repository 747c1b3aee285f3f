//! Reads the lines outside functions.

use cranelift_entity::SecondaryMap;

use super::tokens::{Token, Tokens};
use super::{Result, fault, function};
use crate::text::{VERSION, names};
use crate::{
    Aggregate, AliasClass, Chunk, Data, DataRelocation, DataTarget, Definition, Field, FileId,
    FixedRegister, Initializer, Label, Member, Module, Position, Symbol, SymbolKind, verify,
};

pub(super) struct ModuleParser<'t> {
    pub(super) tokens: Tokens<'t>,
    pub(super) module: Module,
}

pub(super) fn parse(tokens: Tokens<'_>) -> Result<Module> {
    let mut parser = ModuleParser { tokens, module: Module::default() };
    let offsets = parser.declare_symbols()?;
    parser.version()?;
    while !parser.tokens.is_finished() {
        parser.item()?;
        parser.tokens.end_line()?;
    }
    verify::symbols(&parser.module).or_else(|error| fault(offsets[error.symbol], error.message))?;
    Ok(parser.module)
}

impl ModuleParser<'_> {
    /// A first pass, so that a symbol may be used above its line. Gives the offset of each line.
    fn declare_symbols(&mut self) -> Result<SecondaryMap<Symbol, usize>> {
        let mut offsets = SecondaryMap::new();
        while !self.tokens.is_finished() {
            if let Some(kind) = self.tokens.keyword(names::SYMBOL_KINDS)
                && matches!(self.tokens.peek(), Token::Symbol(_))
            {
                let offset = self.tokens.offset();
                let name = self.tokens.symbol_name()?;
                if self.module.lookup(&name).is_some() {
                    return fault(offset, format!("@{name} is declared twice"));
                }
                offsets[self.module.declare(&name, kind)] = offset;
            }
            while self.tokens.peek() != Token::LineEnd {
                self.tokens.advance();
            }
            self.tokens.advance();
        }
        self.tokens.rewind();
        Ok(offsets)
    }

    fn version(&mut self) -> Result<()> {
        if !self.tokens.eat("keel") {
            return self.tokens.expected(&format!("the version line 'keel {VERSION}'"));
        }
        let offset = self.tokens.offset();
        let version: u32 = self.tokens.number()?;
        if !(1..=VERSION).contains(&version) {
            return fault(offset, format!("version {version} is unknown; the newest is {VERSION}"));
        }
        self.tokens.end_line()
    }

    fn item(&mut self) -> Result<()> {
        let tokens = &mut self.tokens;
        if let Some(kind) = tokens.keyword(names::SYMBOL_KINDS) {
            self.definition(kind)?;
        } else if tokens.eat("module") {
            self.module.name = tokens.string()?;
            self.module.relocation_model =
                tokens.keyword(names::RELOCATION_MODELS).unwrap_or_default();
            self.module.ignore_interposition = tokens.eat("ignore_interposition");
            self.module.symbols_at_null = tokens.eat("symbols_at_null");
            self.module.executable_stack = tokens.eat("executable_stack");
        } else if tokens.eat("file") {
            tokens.next_index(self.module.sources.files().len())?;
            self.module.sources.add_file(tokens.string()?);
        } else if tokens.eat("class") {
            let number = self.module.classes().len() + 1;
            if u16::try_from(number).is_err() {
                return fault(tokens.offset(), format!("there are at most {} classes", u16::MAX));
            }
            tokens.next_index(number)?;
            tokens.expect("in")?;
            let parent = self.alias_class()?;
            let member = self.member()?;
            self.module.add_class(parent, member);
        } else if tokens.eat("aggregate") {
            self.aggregate()?;
        } else if tokens.eat("asm") {
            self.module.top_level_asm.extend(tokens.bytes()?);
        } else if tokens.eat("routine") {
            self.module.routine_names.insert(tokens.string()?, tokens.string()?);
        } else if tokens.eat("register") {
            let name = tokens.string()?;
            let has_variable = matches!(tokens.peek(), Token::Symbol(_));
            let variable = has_variable.then(|| self.symbol()).transpose()?;
            self.module.fixed_registers.push(FixedRegister { name, variable });
        } else if tokens.eat("near") {
            self.module.largest_near_object = Some(tokens.number()?);
        } else if tokens.eat("personality") {
            self.module.personality = Some(self.symbol()?);
        } else if tokens.eat("constructor") {
            let entry = self.initializer()?;
            self.module.constructors.push(entry);
        } else if tokens.eat("destructor") {
            let entry = self.initializer()?;
            self.module.destructors.push(entry);
        } else {
            return tokens.expected("a declaration, such as 'function' or 'data'");
        }
        Ok(())
    }

    pub(super) fn symbol(&mut self) -> Result<Symbol> {
        let offset = self.tokens.offset();
        let name = self.tokens.symbol_name()?;
        self.module
            .lookup(&name)
            .map_or_else(|| fault(offset, format!("@{name} is not declared")), Ok)
    }

    pub(super) fn alias_class(&mut self) -> Result<AliasClass> {
        Ok(AliasClass(self.tokens.index("class", self.module.classes().len() + 1)? as u16))
    }

    /// `member RECORD:INDEX [declared]`, if that comes next.
    fn member(&mut self) -> Result<Option<Member>> {
        if !self.tokens.eat("member") {
            return Ok(None);
        }
        let (record, index) = (self.tokens.number()?, self.tokens.field(":")?);
        Ok(Some(Member { record, index, is_declared: self.tokens.eat("declared") }))
    }

    /// `at FILE:LINE:COLUMN`, if that comes next.
    pub(super) fn position(&mut self) -> Result<Option<Position>> {
        if !self.tokens.eat("at") {
            return Ok(None);
        }
        let file = FileId::from_u32(self.tokens.index("file", self.module.sources.files().len())?);
        let (line, column) = (self.tokens.field(":")?, self.tokens.field(":")?);
        Ok(Some(self.module.sources.add_position(file, line, column)))
    }

    /// `&N`.
    pub(super) fn label(&mut self) -> Result<Label> {
        self.tokens.expect("&")?;
        Ok(Label::from_u32(self.tokens.index("label", u32::MAX as usize)?))
    }

    fn aggregate(&mut self) -> Result<()> {
        let (tokens, count) = (&mut self.tokens, self.module.aggregates.len());
        let offset = tokens.offset();
        tokens.next_index(count)?;
        let (size, align) = tokens.layout()?;
        let mut aggregate = Aggregate::new(size, align, Vec::new());
        if tokens.eat("member_align") {
            aggregate.member_align = tokens.number()?;
        }
        aggregate.complex = tokens.eat("complex");
        aggregate.scalar = tokens.eat("scalar");
        aggregate.irregular = tokens.eat("irregular");
        tokens.expect("(")?;
        while tokens.has_entry(aggregate.fields.len(), ")")? {
            let place = tokens.offset();
            let start: u32 = tokens.number()?;
            tokens.expect(":")?;
            let ty = tokens.ty()?;
            if ty.bits() < 8 || start.saturating_add(ty.bytes()) > size {
                return fault(place, format!("{size} bytes hold no {ty} at offset {start}"));
            }
            let (opaque, vector) = (tokens.eat("opaque"), tokens.eat("vector"));
            let half = ty == crate::Type::I16 && tokens.eat("half");
            aggregate.fields.push(Field { offset: start, ty, opaque, vector, half });
        }
        match self.module.add_aggregate(aggregate).as_u32() as usize {
            same if same < count => {
                fault(offset, format!("aggregate {same} has this layout already"))
            }
            _ => Ok(()),
        }
    }

    fn initializer(&mut self) -> Result<Initializer> {
        let function = self.symbol()?;
        let priority = self.tokens.eat("priority").then(|| self.tokens.number()).transpose()?;
        Ok(Initializer { function, priority })
    }

    fn definition(&mut self, kind: SymbolKind) -> Result<()> {
        let symbol = self.symbol()?;
        if kind == SymbolKind::Function && self.tokens.peek() == Token::Word("(") {
            let function = function::parse(self, symbol)?;
            self.module.define_function(function);
            return Ok(());
        }
        self.symbol_attributes(symbol)?;
        self.module.symbols[symbol].definition = if self.tokens.eat("alias") {
            Definition::Alias(self.symbol()?)
        } else if self.tokens.eat("resolver") {
            Definition::Resolver(self.symbol()?)
        } else if self.tokens.peek() == Token::Word("size") {
            Definition::Data(self.data()?)
        } else {
            Definition::None
        };
        Ok(())
    }

    pub(super) fn symbol_attributes(&mut self, symbol: Symbol) -> Result<()> {
        loop {
            let (tokens, data) = (&mut self.tokens, &mut self.module.symbols[symbol]);
            if let Some(linkage) = tokens.keyword(names::LINKAGES) {
                data.linkage = linkage;
            } else if let Some(visibility) = tokens.keyword(names::VISIBILITIES) {
                data.visibility = visibility;
            } else if let Some(model) = tokens.keyword(names::TLS_MODELS) {
                data.tls_model = model;
            } else if let Some(inlining) = tokens.keyword(names::INLINING) {
                data.attributes.inlining = inlining;
            } else if let Some(guarding) = tokens.keyword(names::GUARDING) {
                data.attributes.guard_stack = guarding;
            } else if let Some(flag) = tokens.flag() {
                data.attributes.call_flags |= flag;
            } else if tokens.eat("used") {
                data.used = true;
            } else if tokens.eat("retained") {
                data.retained = true;
            } else if tokens.eat("no_copies") {
                data.attributes.no_copies = true;
            } else if tokens.eat("profiled") {
                data.attributes.profiled = true;
            } else if tokens.eat("uncounted") {
                data.attributes.uncounted = true;
            } else if tokens.eat("calls") {
                data.attributes.profile = Some(profile(tokens)?);
            } else if tokens.eat("no_plt") {
                data.attributes.no_plt = true;
            } else if tokens.eat("opaque") {
                data.attributes.opaque = true;
            } else if tokens.eat("asm_before") {
                data.asm_before = Some(tokens.number()?);
            } else if tokens.eat("features") {
                data.attributes.target_features = tokens.number()?;
            } else if tokens.eat("align") {
                data.attributes.align = tokens.alignment()?;
            } else if tokens.eat("call_error") {
                data.call_error = Some(tokens.string()?);
            } else if tokens.eat("shares_stack") {
                data.attributes.shares_stack = true;
            } else if tokens.eat("realigns_stack") {
                data.attributes.realigns_stack = true;
            } else if tokens.eat("zeroing") {
                let offset = tokens.offset();
                let Some(zeroing) = crate::Zeroing::named(&tokens.bytes()?) else {
                    return fault(offset, "this names no registers to be cleared".to_owned());
                };
                data.attributes.zeroing = Some(zeroing);
            } else if tokens.eat("naked") {
                data.attributes.naked = true;
            } else if tokens.eat("no_address_checks") {
                data.attributes.exemptions.addresses = true;
            } else if tokens.eat("no_thread_checks") {
                data.attributes.exemptions.threads = true;
            } else if tokens.eat("no_tracing") {
                data.attributes.exemptions.tracing = true;
            } else if tokens.eat("options") {
                data.attributes.options = Some(tokens.string()?);
            } else if tokens.eat("section") {
                data.section = Some(tokens.string()?);
            } else {
                self.module.symbols[symbol].position = self.position()?.into();
                return Ok(());
            }
        }
    }

    fn data(&mut self) -> Result<Data> {
        let (size, align) = self.tokens.layout()?;
        let mut data = Data::zeroed(size, align);
        data.read_only = self.tokens.eat("read_only");
        if !self.tokens.eat("{") {
            return Ok(data);
        }
        self.tokens.end_line()?;
        while !self.tokens.eat("}") {
            let offset = self.tokens.number()?;
            self.tokens.expect(":")?;
            if matches!(self.tokens.peek(), Token::String(_)) {
                data.chunks.push(Chunk { offset, bytes: self.tokens.bytes()? });
            } else {
                let target = self.data_target()?;
                data.relocations.push(DataRelocation {
                    offset,
                    target,
                    addend: self.tokens.displacement()?,
                });
            }
            self.tokens.end_line()?;
        }
        Ok(data)
    }

    fn data_target(&mut self) -> Result<DataTarget> {
        let function = self.symbol()?;
        if self.tokens.peek() != Token::Word("&") {
            return Ok(DataTarget::Symbol(function));
        }
        let label = self.label()?;
        if !self.tokens.eat("from") {
            return Ok(DataTarget::Label { function, label });
        }
        let base = self.label()?;
        Ok(DataTarget::LabelDifference {
            function,
            label,
            base,
            bytes: self.tokens.field("bytes")?,
        })
    }
}

/// What follows `calls`.
fn profile(tokens: &mut Tokens<'_>) -> Result<crate::Profile> {
    let calls = tokens.number()?;
    let mut profile = crate::Profile::new(calls, tokens.field("hot_count")?);
    if tokens.eat("peak") {
        profile.peak = tokens.number()?;
    }
    if tokens.eat("id") {
        profile.id = tokens.number()?;
    }
    Ok(profile)
}
