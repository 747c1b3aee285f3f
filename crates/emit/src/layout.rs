//! Decides which section holds each definition, and at what offset.

use keel_compiled::{Architecture, CompiledFunction, Fragment};
use keel_ir::{
    Data, Definition, Flags, Initializer, Linkage, Module, RelocationModel, Symbol, SymbolData,
    SymbolKind,
};
use rustc_hash::FxHashMap;

use crate::section_kind::{self, Kind};
use crate::{Error, Unit};

/// Code reaches no further with a 32-bit displacement, and such sections are built in memory.
const MAX_FILLED_BYTES: u64 = 1 << 31;
/// No target has more address space.
const MAX_ZERO_BYTES: u64 = 1 << 57;

pub(crate) const POINTER_BYTES: u64 = 8;

/// libgcc's routine for frames that only have cleanups.
const DEFAULT_PERSONALITY: &str = "__gcc_personality_v0";

pub(crate) fn personality(module: &Module) -> &str {
    module.personality.map_or(DEFAULT_PERSONALITY, |symbol| module.symbols[symbol].name())
}

#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    Code(Symbol, &'a CompiledFunction),
    Constants(Symbol, &'a CompiledFunction),
    Data(Symbol, &'a Data),
    /// A constructor's or destructor's address.
    Pointer(Symbol),
    /// The address of the [`personality`], through which unwind tables reach it without a text relocation.
    Personality,
}

impl Content<'_> {
    /// The symbol whose definition it is a part of.
    pub(crate) fn owner(self) -> Option<Symbol> {
        match self {
            Content::Code(symbol, _) | Content::Constants(symbol, _) | Content::Data(symbol, _) => {
                Some(symbol)
            }
            Content::Pointer(_) | Content::Personality => None,
        }
    }

    fn name(self, module: &Module) -> &str {
        let symbol =
            if let Content::Pointer(function) = self { Some(function) } else { self.owner() };
        symbol.map_or(personality(module), |symbol| module.symbols[symbol].name())
    }
}

pub(crate) struct Item<'a> {
    pub(crate) content: Content<'a>,
    pub(crate) offset: u64,
    pub(crate) size: u64,
    pub(crate) align: u64,
}

pub(crate) struct Section<'a> {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) items: Vec<Item<'a>>,
    pub(crate) size: u64,
    pub(crate) align: u64,
}

/// The sections of a unit, in the order in which its symbols first need them.
pub(crate) fn sections<'a>(unit: &Unit<'a>) -> Result<Vec<Section<'a>>, Error> {
    let mut layout = Layout { unit, sections: Vec::new(), numbers: FxHashMap::default() };
    for (symbol, data) in &unit.module.symbols {
        if let Some(function) = &unit.functions[symbol] {
            layout.add_function(symbol, function)?;
        } else if let Definition::Data(contents) = &data.definition
            && data.is_defined_here()
            && !is_common(data)
        {
            layout.add_data(symbol, contents)?;
        }
    }
    layout.add_initializers(".init_array", Kind::CONSTRUCTORS, &unit.module.constructors)?;
    layout.add_initializers(".fini_array", Kind::DESTRUCTORS, &unit.module.destructors)?;
    if unit.functions.values().flatten().any(|function| function.call_sites.is_some()) {
        layout.add(
            ".data.rel.ro".to_owned(),
            Kind::WRITABLE,
            Content::Personality,
            (POINTER_BYTES, POINTER_BYTES),
        )?;
    }
    Ok(layout.sections)
}

/// The linker gathers the sections of each of these names.
fn text_section(attributes: &keel_ir::FunctionAttributes) -> &'static str {
    if attributes.profile.is_some_and(|profile| profile.has_hot_code()) {
        ".text.hot"
    } else if attributes.call_flags.contains(Flags::COLD) || attributes.never_ran() {
        ".text.unlikely"
    } else {
        ".text"
    }
}

/// Whether the linker, and no section, gives this symbol its space.
pub(crate) fn is_common(symbol: &SymbolData) -> bool {
    symbol.linkage == Linkage::Common && symbol.kind == SymbolKind::Data && symbol.section.is_none()
}

struct Layout<'u, 'a> {
    unit: &'u Unit<'a>,
    sections: Vec<Section<'a>>,
    numbers: FxHashMap<String, usize>,
}

impl<'a> Layout<'_, 'a> {
    fn add_function(
        &mut self,
        symbol: Symbol,
        function: &'a CompiledFunction,
    ) -> Result<(), Error> {
        let data = &self.unit.module.symbols[symbol];
        let own_section = self.unit.function_sections || data.retained;
        let base = if self.unit.separates_cold { text_section(&data.attributes) } else { ".text" };
        let (name, kind) = match &data.section {
            Some(request) => named(request, Kind::CODE)?,
            None => (section_name(base, own_section, data), Kind::CODE),
        };
        if kind.is_zero() {
            return Err(Error::NotZero(data.name().to_owned(), name));
        }
        let extent = |fragment: &Fragment| (fragment.bytes.len() as u64, 1 << fragment.align_log2);
        let (size, align) = extent(&function.code);
        let align = u64::max(align, data.attributes.align.into());
        self.add(name, retaining(kind, data), Content::Code(symbol, function), (size, align))?;

        let has_text = function.assembly.as_ref().is_some_and(|text| !text.constants.is_empty());
        if has_text || !function.constants.bytes.is_empty() {
            let name = section_name(".rodata", own_section, data);
            self.add(
                name,
                Kind::READ_ONLY,
                Content::Constants(symbol, function),
                extent(&function.constants),
            )?;
        }
        Ok(())
    }

    fn add_data(&mut self, symbol: Symbol, contents: &'a Data) -> Result<(), Error> {
        let data = &self.unit.module.symbols[symbol];
        let is_zero = contents.is_zero();
        let (name, kind) = match &data.section {
            Some(request) => named(request, self.standard_section(data, contents, false).1)?,
            None if is_string(data, contents) && !data.retained => {
                (section_name(".rodata.str1.1", self.unit.data_sections, data), Kind::STRINGS)
            }
            None => {
                let (mut base, mut kind) = self.standard_section(data, contents, is_zero);
                if self.unit.format.architecture == Architecture::X86_64
                    && self.unit.module.is_far(symbol)
                {
                    (base, kind) = large_section(kind);
                }
                (section_name(base, self.unit.data_sections || data.retained, data), kind)
            }
        };
        if kind.has(section_kind::Flags::THREAD) != (data.kind == SymbolKind::ThreadLocal) {
            return Err(Error::SectionConflict(data.name().to_owned(), name));
        }
        if kind.is_zero() && !is_zero {
            return Err(Error::NotZero(data.name().to_owned(), name));
        }
        self.add(
            name,
            retaining(kind, data),
            Content::Data(symbol, contents),
            (contents.size, contents.align.into()),
        )
    }

    fn standard_section(
        &self,
        data: &SymbolData,
        contents: &Data,
        is_zero: bool,
    ) -> (&'static str, Kind) {
        let loader_writes = !contents.relocations.is_empty()
            && self.unit.module.relocation_model != RelocationModel::Static;
        match data.kind {
            SymbolKind::ThreadLocal if is_zero => (".tbss", Kind::THREAD_ZERO),
            SymbolKind::ThreadLocal => (".tdata", Kind::THREAD_DATA),
            _ if contents.read_only && loader_writes => (".data.rel.ro", Kind::WRITABLE),
            _ if contents.read_only => (".rodata", Kind::READ_ONLY),
            _ if is_zero => (".bss", Kind::ZERO),
            _ => (".data", Kind::WRITABLE),
        }
    }

    fn add_initializers(
        &mut self,
        base: &str,
        kind: Kind,
        list: &[Initializer],
    ) -> Result<(), Error> {
        list.iter().try_for_each(|entry| {
            let name =
                entry.priority.map_or(base.to_owned(), |priority| format!("{base}.{priority:05}"));
            self.add(name, kind, Content::Pointer(entry.function), (POINTER_BYTES, POINTER_BYTES))
        })
    }

    fn add(
        &mut self,
        name: String,
        kind: Kind,
        content: Content<'a>,
        (size, align): (u64, u64),
    ) -> Result<(), Error> {
        let number = *self.numbers.entry(name).or_insert_with_key(|name| {
            self.sections.push(Section {
                name: name.clone(),
                kind,
                items: Vec::new(),
                size: 0,
                align: 1,
            });
            self.sections.len() - 1
        });
        let section = &mut self.sections[number];
        let offset = section.size.next_multiple_of(align);
        section.size = offset.saturating_add(size);
        section.align = section.align.max(align);
        section.items.push(Item { content, offset, size, align });

        let culprit = || content.name(self.unit.module).to_owned();
        let conflict = || Error::SectionConflict(culprit(), section.name.clone());
        section.kind = section.kind.joined(kind).ok_or_else(conflict)?;
        let limit = if section.kind.is_zero() { MAX_ZERO_BYTES } else { MAX_FILLED_BYTES };
        if section.size > limit {
            return Err(Error::SectionTooLarge(culprit(), section.name.clone(), limit));
        }
        Ok(())
    }
}

fn large_section(kind: Kind) -> (&'static str, Kind) {
    let name = match kind {
        Kind::ZERO => ".lbss",
        Kind::READ_ONLY => ".lrodata",
        _ => ".ldata",
    };
    (name, kind.with(section_kind::Flags::LARGE))
}

fn named(request: &str, needed: Kind) -> Result<(String, Kind), Error> {
    section_kind::named(request, needed).map(|(name, kind)| (name.to_owned(), kind))
}

fn retaining(kind: Kind, symbol: &SymbolData) -> Kind {
    if symbol.retained { kind.with(section_kind::Flags::RETAIN) } else { kind }
}

fn section_name(base: &str, own_section: bool, symbol: &SymbolData) -> String {
    if own_section { format!("{base}.{}", symbol.name()) } else { base.to_owned() }
}

/// Whether the data is a nameless constant whose only zero is its last byte.
fn is_string(symbol: &SymbolData, data: &Data) -> bool {
    let [chunk] = &data.chunks[..] else { return false };
    let length = chunk.bytes.iter().take_while(|&&byte| byte != 0).count() as u64;
    let is_literal =
        symbol.linkage == Linkage::Private && symbol.kind == SymbolKind::Data && data.read_only;
    is_literal
        && data.align == 1
        && data.relocations.is_empty()
        && chunk.offset == 0
        && length + 1 == data.size
}
