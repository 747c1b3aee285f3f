//! Prints a module: its tables, then its symbols in order.

use std::fmt::{self, Display, Write};

use super::VERSION;
use super::literal::{Offset, Quoted, SymbolName};
use super::names::{self, Keywords};
use super::print_function::FunctionPrinter;
use crate::{
    Aggregate, Data, DataRelocation, DataTarget, Definition, Flags, Module, Position, Symbol,
};

/// The whole module, in a form that [`parse`](super::parse) reads. Values and blocks are numbered
/// in the order in which they appear, so the text does not depend on a function's garbage.
pub fn print_module(module: &Module) -> String {
    Writer::collect(module, Writer::module)
}

/// Text under construction, and the pieces of syntax that modules and functions share.
pub(super) struct Writer<'m> {
    pub(super) module: &'m Module,
    text: String,
}

impl Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.write_str(text)
    }
}

impl<'m> Writer<'m> {
    pub(super) fn collect(
        module: &'m Module,
        write: impl FnOnce(&mut Self) -> fmt::Result,
    ) -> String {
        let mut writer = Writer { module, text: String::new() };
        write(&mut writer).expect("writing to a string cannot fail");
        writer.text
    }

    pub(super) fn name(&self, symbol: Symbol) -> SymbolName<'m> {
        SymbolName(self.module.symbols.get(symbol).map_or("", |data| data.name()))
    }

    pub(super) fn keyword<T: PartialEq>(&mut self, keywords: Keywords<T>, value: T) -> fmt::Result {
        names::keyword(keywords, value).map_or(Ok(()), |name| write!(self, " {name}"))
    }

    pub(super) fn word_if(&mut self, condition: bool, word: impl Display) -> fmt::Result {
        if condition { write!(self, " {word}") } else { Ok(()) }
    }

    pub(super) fn flags(&mut self, flags: Flags) -> fmt::Result {
        Flags::NAMED.iter().try_for_each(|&(flag, name)| self.word_if(flags.contains(flag), name))
    }

    pub(super) fn position(&mut self, position: Option<Position>) -> fmt::Result {
        let Some(position) = position else { return Ok(()) };
        let place = self.module.sources.line_column(position);
        write!(self, " at {}:{}:{}", place.file.as_u32(), place.line, place.column)
    }

    pub(super) fn take(&mut self) -> String {
        let text = self.text.clone();
        self.text.clear();
        text
    }

    /// The width of the line being written.
    pub(super) fn column(&self) -> usize {
        self.text.bytes().rev().take_while(|&byte| byte != b'\n').count()
    }

    fn module(&mut self) -> fmt::Result {
        let module = self.module;
        writeln!(self, "keel {VERSION}")?;
        self.tables()?;
        let mut after_body = true;
        for (symbol, data) in &module.symbols {
            let has_body = matches!(data.definition, Definition::Function | Definition::Data(_));
            if std::mem::replace(&mut after_body, has_body) || has_body {
                writeln!(self)?;
            }
            self.symbol(symbol)?;
        }
        for (routine, name) in &module.routine_names {
            writeln!(self, "routine {} {}", Quoted(routine.as_bytes()), Quoted(name.as_bytes()))?;
        }
        module.largest_near_object.map_or(Ok(()), |bytes| writeln!(self, "near {bytes}"))?;
        for register in &module.fixed_registers {
            write!(self, "register {}", Quoted(register.name.as_bytes()))?;
            register.variable.map_or(Ok(()), |symbol| write!(self, " {}", self.name(symbol)))?;
            writeln!(self)?;
        }
        if let Some(personality) = module.personality {
            writeln!(self, "personality {}", self.name(personality))?;
        }
        for (word, list) in
            [("constructor", &module.constructors), ("destructor", &module.destructors)]
        {
            for entry in list {
                write!(self, "{word} {}", self.name(entry.function))?;
                entry.priority.map_or(Ok(()), |priority| write!(self, " priority {priority}"))?;
                writeln!(self)?;
            }
        }
        Ok(())
    }

    fn tables(&mut self) -> fmt::Result {
        let module = self.module;
        let is_default = module.relocation_model == Default::default()
            && !module.ignore_interposition
            && !module.symbols_at_null
            && !module.executable_stack;
        if !module.name.is_empty() || !is_default {
            write!(self, "module {}", Quoted(module.name.as_bytes()))?;
            self.keyword(names::RELOCATION_MODELS, module.relocation_model)?;
            self.word_if(module.ignore_interposition, "ignore_interposition")?;
            self.word_if(module.symbols_at_null, "symbols_at_null")?;
            self.word_if(module.executable_stack, "executable_stack")?;
            writeln!(self)?;
        }
        for (file, name) in module.sources.files() {
            writeln!(self, "file {} {}", file.as_u32(), Quoted(name.as_bytes()))?;
        }
        for (number, class) in (1..).zip(module.classes()) {
            write!(self, "class {number} in {}", class.parent.0)?;
            if let Some(member) = class.member {
                let declared = if member.is_declared { " declared" } else { "" };
                write!(self, " member {}:{}{declared}", member.record, member.index)?;
            }
            writeln!(self)?;
        }
        for (id, aggregate) in &module.aggregates {
            write!(self, "aggregate {}", id.as_u32())?;
            self.aggregate(aggregate)?;
        }
        if !module.top_level_asm.is_empty() {
            writeln!(self, "asm {}", Quoted(&module.top_level_asm))?;
        }
        Ok(())
    }

    fn aggregate(&mut self, aggregate: &Aggregate) -> fmt::Result {
        write!(self, " size {} align {}", aggregate.size, aggregate.align)?;
        if aggregate.member_align != aggregate.align {
            write!(self, " member_align {}", aggregate.member_align)?;
        }
        self.word_if(aggregate.complex, "complex")?;
        self.word_if(aggregate.scalar, "scalar")?;
        self.word_if(aggregate.irregular, "irregular")?;
        write!(self, " (")?;
        for (index, field) in aggregate.fields.iter().enumerate() {
            write!(self, "{}{}: {}", comma(index), field.offset, field.ty)?;
            self.word_if(field.opaque, "opaque")?;
            self.word_if(field.vector, "vector")?;
            self.word_if(field.half, "half")?;
        }
        writeln!(self, ")")
    }

    fn symbol(&mut self, symbol: Symbol) -> fmt::Result {
        let module = self.module;
        if let Some(function) = module.function(symbol) {
            return FunctionPrinter::renumbering(self, function).function();
        }
        let data = &module.symbols[symbol];
        let kind = names::keyword(names::SYMBOL_KINDS, data.kind).unwrap_or_default();
        write!(self, "{kind} {}", self.name(symbol))?;
        self.symbol_attributes(symbol)?;
        match &data.definition {
            Definition::None | Definition::Function => writeln!(self),
            Definition::Alias(target) => writeln!(self, " alias {}", self.name(*target)),
            Definition::Resolver(target) => writeln!(self, " resolver {}", self.name(*target)),
            Definition::Data(contents) => self.data(contents),
        }
    }

    pub(super) fn symbol_attributes(&mut self, symbol: Symbol) -> fmt::Result {
        let data = &self.module.symbols[symbol];
        let attributes = &data.attributes;
        self.keyword(names::LINKAGES, data.linkage)?;
        self.keyword(names::VISIBILITIES, data.visibility)?;
        self.keyword(names::TLS_MODELS, data.tls_model)?;
        self.keyword(names::INLINING, attributes.inlining)?;
        self.keyword(names::GUARDING, attributes.guard_stack)?;
        self.word_if(attributes.shares_stack, "shares_stack")?;
        self.word_if(attributes.realigns_stack, "realigns_stack")?;
        self.word_if(attributes.naked, "naked")?;
        self.word_if(attributes.exemptions.addresses, "no_address_checks")?;
        self.word_if(attributes.exemptions.threads, "no_thread_checks")?;
        self.word_if(attributes.exemptions.tracing, "no_tracing")?;
        if let Some((name, _)) =
            crate::Zeroing::NAMED.iter().find(|it| Some(it.1) == attributes.zeroing)
        {
            write!(self, " zeroing {}", Quoted(name.as_bytes()))?;
        }
        self.flags(attributes.call_flags)?;
        self.word_if(data.used, "used")?;
        self.word_if(data.retained, "retained")?;
        self.word_if(attributes.no_copies, "no_copies")?;
        self.word_if(attributes.profiled, "profiled")?;
        self.word_if(attributes.uncounted, "uncounted")?;
        if let Some(crate::Profile { calls, peak, hot_count, id }) = attributes.profile {
            write!(self, " calls {calls} hot_count {hot_count}")?;
            self.word_if(peak != calls, format_args!("peak {peak}"))?;
            self.word_if(id != 0, format_args!("id {id:#x}"))?;
        }
        self.word_if(attributes.no_plt, "no_plt")?;
        self.word_if(attributes.opaque, "opaque")?;
        data.asm_before.map_or(Ok(()), |bytes| write!(self, " asm_before {bytes}"))?;
        let features = attributes.target_features;
        self.word_if(features != 0, format_args!("features {features:#x}"))?;
        self.word_if(attributes.align != 0, format_args!("align {}", attributes.align))?;
        if let Some(message) = &data.call_error {
            write!(self, " call_error {}", Quoted(message.as_bytes()))?;
        }
        if let Some(options) = &attributes.options {
            write!(self, " options {}", Quoted(options.as_bytes()))?;
        }
        if let Some(section) = &data.section {
            write!(self, " section {}", Quoted(section.as_bytes()))?;
        }
        self.position(data.position.expand())
    }

    fn data(&mut self, data: &Data) -> fmt::Result {
        write!(self, " size {} align {}", data.size, data.align)?;
        self.word_if(data.read_only, "read_only")?;
        if data.chunks.is_empty() && data.relocations.is_empty() {
            return writeln!(self);
        }
        writeln!(self, " {{")?;
        for chunk in &data.chunks {
            writeln!(self, "    {}: {}", chunk.offset, Quoted(&chunk.bytes))?;
        }
        data.relocations.iter().try_for_each(|relocation| self.relocation(relocation))?;
        writeln!(self, "}}")
    }

    fn relocation(&mut self, relocation: &DataRelocation) -> fmt::Result {
        write!(self, "    {}: {}", relocation.offset, self.name(relocation.symbol()))?;
        match relocation.target {
            DataTarget::Symbol(_) => {}
            DataTarget::Label { label, .. } => write!(self, " &{}", label.as_u32())?,
            DataTarget::LabelDifference { label, base, bytes, .. } => {
                write!(self, " &{} from &{} bytes {bytes}", label.as_u32(), base.as_u32())?;
            }
        }
        writeln!(self, "{}", Offset(relocation.addend))
    }
}

/// What goes before a list's entry number `index`.
pub(super) fn comma(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}
