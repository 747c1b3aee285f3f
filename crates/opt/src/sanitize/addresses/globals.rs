//! Gives global data red zones, and tells the runtime of them when the module is loaded.
//!
//! ```text
//! data @x size 4      =>      data @x size 64 align 32
//!                             a constructor: call __asan_register_globals([x, 4, 64, "x", …], 1)
//! ```

use keel_ir::{
    ByteOrder, Data, DataWriter, Definition, Linkage, Module, Symbol, SymbolData, SymbolKind,
};
use rustc_hash::FxHashMap;

use super::shadow::RED_ZONE;
use crate::module::initializer::{self, Argument, Call};
use crate::module::{ModuleContext, ModulePass};
use crate::sanitize::PRIORITY;
use crate::{AddressChecks, Error};

pub const REGISTER: ModulePass = ModulePass { name: "register-globals", run, is_required: true };

fn run(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    let Some(library) = &mut cx.shared.sanitizers.addresses else { return Ok(()) };
    let (module, checks) = (&mut *cx.module, &cx.shared.options.address_checks);
    let protected =
        module.symbols.iter().filter(|(_, data)| checks.globals && may_grow(data, checks));
    let protected: Vec<Symbol> = protected.map(|(symbol, _)| symbol).collect();
    for description in library.descriptions.values_mut() {
        if let Some(contents) = description.contents.take() {
            module.define_data(description.symbol, contents);
        }
    }
    let mut calls: Vec<Call<'_>> = Vec::new();
    if !checks.is_for_kernel {
        calls.extend(
            ["__asan_init", "__asan_version_mismatch_check_v8"].map(|name| (name, &[][..])),
        );
    }
    let table =
        (!protected.is_empty()).then(|| describe(module, cx.shared.target.byte_order, &protected));
    if let Some(table) = &table {
        calls.push(("__asan_register_globals", table));
        let destructor =
            initializer::define(module, PRIORITY, &[("__asan_unregister_globals", table)]);
        module.destructors.push(destructor);
    }
    if !calls.is_empty() {
        let constructor = initializer::define(module, PRIORITY, &calls);
        module.constructors.push(constructor);
    }
    Ok(())
}

/// The linker puts common data together by its size, and programs walk over their own sections.
fn may_grow(symbol: &SymbolData, checks: &AddressChecks) -> bool {
    let is_chosen = |section: &String| {
        checks.sections.iter().any(|it| wildmatch::WildMatch::new(it).matches(section))
    };
    matches!(&symbol.definition, Definition::Data(data) if data.size > 0 && u64::from(data.align) <= 2 * RED_ZONE)
        && symbol.kind == SymbolKind::Data
        && symbol.linkage != Linkage::Common
        && symbol.section.as_ref().is_none_or(is_chosen)
        && !symbol.attributes.exemptions.addresses
}

fn describe(module: &mut Module, order: ByteOrder, protected: &[Symbol]) -> [Argument; 2] {
    let mut describer = Describer { module, order, texts: FxHashMap::default() };
    let mut table = DataWriter::new(order);
    protected.iter().for_each(|&symbol| describer.add(&mut table, symbol));
    [Argument::Address(module.define_anonymous(table.finish())), Argument::Count(protected.len())]
}

struct Describer<'m> {
    module: &'m mut Module,
    order: ByteOrder,
    texts: FxHashMap<String, Symbol>,
}

impl Describer<'_> {
    fn add(&mut self, table: &mut DataWriter, symbol: Symbol) {
        let Definition::Data(data) = &mut self.module.symbols[symbol].definition else { return };
        let (size, padded) = (data.size, data.size.next_multiple_of(RED_ZONE) + RED_ZONE);
        (data.size, data.align) = (padded, data.align.max(RED_ZONE as u32));
        let has_dynamic_initializer = 0;
        table.address(self.own_copy(symbol)).int(8, size).int(8, padded);
        table
            .address(self.text(self.shown_name(symbol)))
            .address(self.text(self.module.name.clone()));
        table
            .int(8, has_dynamic_initializer)
            .address(self.place(symbol))
            .address(self.indicator(symbol));
    }

    fn text(&mut self, text: String) -> Symbol {
        *self
            .texts
            .entry(text)
            .or_insert_with_key(|text| self.module.define_anonymous(Data::text(text)))
    }

    /// Without the number that keeps a function's static apart from others.
    fn shown_name(&self, symbol: Symbol) -> String {
        let data = &self.module.symbols[symbol];
        match (data.linkage, data.name().split_once('.')) {
            (Linkage::Private, _) => "<literal>",
            (Linkage::Internal, Some((name, _))) => name,
            _ => data.name(),
        }
        .to_owned()
    }

    /// The definition that takes the place of this one may have no red zone.
    fn own_copy(&mut self, symbol: Symbol) -> Symbol {
        if self.module.symbols[symbol].linkage.is_local() {
            return symbol;
        }
        let alias = self.module.declare_anonymous();
        self.module.symbols[alias].definition = Definition::Alias(symbol);
        alias
    }

    fn place(&mut self, symbol: Symbol) -> Option<Symbol> {
        let place = self.module.sources.line_column(self.module.symbols[symbol].position.expand()?);
        let file = self.text(self.module.sources.file_name(place.file).to_owned());
        let mut data = DataWriter::new(self.order);
        data.address(file).int(4, place.line.into()).int(4, place.column.into());
        Some(self.module.define_anonymous(data.finish()))
    }

    /// A byte that all definitions of one name share, by which the runtime finds that there are two.
    fn indicator(&mut self, symbol: Symbol) -> Option<Symbol> {
        let data =
            Some(&self.module.symbols[symbol]).filter(|it| it.linkage == Linkage::External)?;
        let (name, visibility) = (format!("__odr_asan.{}", data.name()), data.visibility);
        let indicator = self.module.declare(&name, SymbolKind::Data);
        self.module.symbols[indicator].visibility = visibility;
        self.module.define_data(indicator, Data::zeroed(1, 1));
        Some(indicator)
    }
}
