//! Symbols: which globals get one, with what linkage and attributes, and their data.

use cranelift_entity::EntityRef;
use keel_ir::{self as ir, Data, DataRelocation, DataTarget, Flags, Inlining, Symbol, SymbolKind};

use super::ModuleLowering;
use crate::ast::{Address, Base, Definition, Global, GlobalId, Image, LabelId, Linkage, StringId};
use crate::attributes::{Marks, Notes};
use crate::builtins;
use crate::types::{LARGEST_BASIC_ALIGN, Qualifiers, Type};

/// Flags of calls, by the attributes that promise them.
fn call_flags(marks: Marks) -> Flags {
    let pure = Flags::NO_WRITE | Flags::WILL_RETURN;
    let meanings = [
        (Marks::PURE, pure),
        (Marks::CONST, pure | Flags::NO_READ),
        (Marks::NO_RETURN, Flags::NO_RETURN),
        (Marks::COLD, Flags::COLD),
        (Marks::RETURNS_TWICE, Flags::RETURNS_TWICE),
        (Marks::MALLOC, Flags::FRESH_RESULT),
    ];
    let flags = meanings
        .into_iter()
        .filter(|&(mark, _)| marks.contains(mark))
        .fold(Flags::NONE, |all, (_, flags)| all | flags);
    if marks.intersects(Marks::NO_RETURN | Marks::RETURNS_TWICE) {
        flags.without(pure | Flags::NO_READ)
    } else if marks.contains(Marks::PURE) {
        // gcc drops a `const` that follows `pure`.
        flags.without(Flags::NO_READ)
    } else {
        flags
    }
}

impl ModuleLowering<'_, '_> {
    fn is_inline_only(&self, global: &Global) -> bool {
        global.is_inline_only(self.session.gnu89_inline())
    }

    fn kind_of(&self, global: &Global) -> SymbolKind {
        match global.thread_local {
            true => SymbolKind::ThreadLocal,
            false if self.unit.types.is_function(global.ty) => SymbolKind::Function,
            false => SymbolKind::Data,
        }
    }

    fn symbol_error(&self, global: &Global, problem: &str) {
        let name = self.session.text(global.link_name);
        self.session.error(global.pos, format_args!("the symbol '{name}' {problem}"));
    }

    /// Whether the object file can define the global's symbol.
    pub(super) fn has_definition(&self, global: &Global) -> bool {
        global.is_alias() || global.is_defined_here(self.session.gnu89_inline())
    }

    pub(super) fn define_all(&mut self) {
        let unit = self.unit;
        let mut defined: Vec<_> =
            unit.globals.iter().filter(|(_, global)| self.has_definition(global)).collect();
        defined.sort_by_cached_key(|(_, global)| self.session.sources.borrow().root(global.pos));
        let is_named = |it: &Global| it.linkage != Linkage::None || it.link_name != it.name;
        for &(id, global) in defined.iter().filter(|(_, global)| is_named(global)) {
            let is_alias_too = !global.attributes.alias.is_empty()
                && matches!(global.definition, Definition::Function(_) | Definition::Data(_))
                && !self.is_inline_only(global);
            // The assembler lets gcc say the same alias twice.
            let repeats = |earlier: GlobalId| {
                global.is_alias()
                    && unit.globals[earlier].attributes.alias == global.attributes.alias
            };
            let earlier = self.definitions.replace(global.link_name, Some(id));
            if earlier.is_some_and(|it| !repeats(it)) || is_alias_too {
                self.symbol_error(global, "is defined twice");
            }
        }
        defined.retain(|(_, global)| {
            global.linkage == Linkage::External
                || global.attributes.has(Marks::USED | Marks::CONSTRUCTOR | Marks::DESTRUCTOR)
                || global.linkage == Linkage::Internal
                    && (self.is_kept(global) || self.is_always_listed(global))
        });
        self.declare_in_order(&defined);
        for (id, global @ Global { attributes, .. }) in defined {
            let function = self.symbol(id);
            let is_function = self.kind_of(global) == SymbolKind::Function;
            if is_function && attributes.has(Marks::CONSTRUCTOR) {
                self.module
                    .constructors
                    .push(ir::Initializer { function, priority: attributes.constructor_priority });
            }
            if is_function && attributes.has(Marks::DESTRUCTOR) {
                self.module
                    .destructors
                    .push(ir::Initializer { function, priority: attributes.destructor_priority });
            }
            while let Some((id, symbol)) = self.pending.pop_front() {
                self.define(id, symbol);
            }
        }
    }

    /// The global's symbol. The first request queues its definition.
    #[inline]
    pub(super) fn symbol(&mut self, id: GlobalId) -> Symbol {
        self.symbols[id].unwrap_or_else(|| {
            let symbol = self.declare(id);
            self.symbols[id] = Some(symbol);
            let global = &self.unit.globals[id];
            if (self.module.symbols[symbol].kind == SymbolKind::ThreadLocal) != global.thread_local
            {
                self.symbol_error(global, "is thread-local in one declaration, and not in another");
            }
            symbol
        })
    }

    fn declare(&mut self, id: GlobalId) -> Symbol {
        let (session, global) = (self.session, &self.unit.globals[id]);
        let is_weak_reference =
            global.attributes.has(Marks::WEAK_REFERENCE) && !global.attributes.alias.is_empty();
        let link_name = if is_weak_reference { global.attributes.alias } else { global.link_name };
        let kind = self.kind_of(global);
        let name = session.text(link_name);
        if global.is_builtin && name.starts_with("__builtin_") {
            session.error(
                global.pos,
                format_args!("the built-in function '{name}' can only be called directly"),
            );
        }
        let mut earlier_flags = None;
        let symbol = match (global.linkage, self.definitions.get(link_name)) {
            (Linkage::None, _) if link_name.is_empty() && global.thread_local => {
                self.module.declare(&format!("__compound_literal.{}", id.index()), kind)
            }
            (Linkage::None, _) if link_name.is_empty() => self.module.declare_anonymous(),
            (Linkage::None, _) if link_name != global.name => self.module.declare(&name, kind),
            (Linkage::None, _) => self.module.declare(&format!("{name}.{}", id.index()), kind),
            (_, Some(definer)) if definer != id => return self.symbol(definer),
            _ => match self.module.lookup(&name) {
                // Another declaration came first. This one can only make a weak reference strong,
                // and take promises back.
                Some(symbol)
                    if matches!(global.definition, Definition::None)
                        || self.module.symbols[symbol].kind != kind =>
                {
                    let linkage = &mut self.module.symbols[symbol].linkage;
                    if *linkage == ir::Linkage::Weak
                        && !global.attributes.has(Marks::WEAK | Marks::WEAK_REFERENCE)
                    {
                        *linkage = ir::Linkage::External;
                    }
                    self.keep_common_flags(symbol, self.declared_flags(global));
                    return symbol;
                }
                earlier => {
                    earlier_flags = earlier.map(|it| self.module.symbols[it].attributes.call_flags);
                    self.module.declare(&name, kind)
                }
            },
        };
        self.describe(symbol, global);
        if let Some(flags) = earlier_flags.filter(|_| !self.has_definition(global)) {
            self.keep_common_flags(symbol, flags);
        }
        if self.has_definition(global) || self.offers_body(global) {
            self.pending.push_back((id, symbol));
        }
        symbol
    }

    /// What a declaration promises holds only for the calls that name it: glibc's `error` has a
    /// second name, which is `noreturn`. The symbol speaks for all its calls.
    fn keep_common_flags(&mut self, symbol: Symbol, others: Flags) {
        let flags = &mut self.module.symbols[symbol].attributes.call_flags;
        *flags = flags.merged(others);
    }

    pub(super) fn declared_flags(&self, global: &Global) -> Flags {
        call_flags(self.marks_of(global))
    }

    /// Its own, and those of the library's function of that name.
    pub(super) fn marks_of(&self, global: &Global) -> Marks {
        let mut marks = global.attributes.marks;
        if self.session.options.coverage && matches!(global.definition, Definition::Function(_)) {
            // It writes its counters.
            marks -= Marks::PURE | Marks::CONST;
        }
        if global.linkage == Linkage::External
            && self.unit.types.is_function(global.ty)
            && !self.has_definition(global)
        {
            marks |= global.library_marks;
            let names = [global.name, global.link_name];
            if names.into_iter().any(|name| builtins::returns_twice(self.session.bytes(name))) {
                marks |= Marks::RETURNS_TWICE;
            }
        }
        marks
    }

    /// Whether an inline-only function's body goes to the optimizer under the function's own name.
    fn offers_body(&self, global: &Global) -> bool {
        matches!(&global.definition, Definition::Function(body) if !body.forwards_arguments)
            && self.session.options.functions.optimize
            && !self.session.options.coverage
            && !global.attributes.has(Marks::ALWAYS_INLINE | Marks::NO_INLINE)
    }

    /// Whether it has an `always_inline` body that is not its real one, as glibc's fortified functions do.
    pub(super) fn has_wrapper(&self, global: &Global) -> bool {
        global.attributes.has(Marks::ALWAYS_INLINE)
            && self.is_inline_only(global)
            && !matches!(global.definition, Definition::None)
    }

    /// The symbol for a direct call. A wrapper gets a name of its own, because it often calls the
    /// real function.
    pub(super) fn callee(&mut self, id: GlobalId) -> Symbol {
        let global = &self.unit.globals[id];
        if !self.has_wrapper(global) {
            return self.symbol(id);
        }
        let name = format!("{}.inline", self.session.text(global.name));
        self.module.lookup(&name).unwrap_or_else(|| {
            let symbol = self.module.declare(&name, SymbolKind::Function);
            self.describe(symbol, global);
            self.module.symbols[symbol].linkage = ir::Linkage::Internal;
            self.module.symbols[symbol].visibility = ir::Visibility::Default;
            self.pending.push_back((id, symbol));
            symbol
        })
    }

    fn describe(&mut self, symbol: Symbol, global: &Global) {
        let (session, attributes) = (self.session, &global.attributes);
        let has_definition = self.has_definition(global);
        let marks = self.marks_of(global);
        let is_common = matches!(global.definition, Definition::Tentative)
            && (marks.contains(Marks::COMMON)
                || (session.options.common && !marks.contains(Marks::NO_COMMON)))
            && attributes.section.is_empty()
            && attributes.alias.is_empty()
            && !marks.contains(Marks::RETAINED)
            && !global.thread_local;
        let is_external = global.linkage == Linkage::External;
        let is_kept = marks.intersects(Marks::USED | Marks::OPAQUE)
            || self.is_kept(global)
            || is_external && attributes.notes.contains(Notes::EXTERNALLY_VISIBLE);
        // A built-in, or a second name for a symbol, may have any type.
        let has_own_type = is_external && !global.is_builtin && global.name == global.link_name;
        let declared_type = (session.options.links_modules && has_own_type)
            .then(|| self.declared_type(global.ty).into());
        let position = self.position(global.pos);
        let exemptions = self.exemptions(global);
        let data = &mut self.module.symbols[symbol];
        data.linkage = match global.linkage {
            _ if marks.contains(Marks::WEAK_REFERENCE) => ir::Linkage::Weak,
            Linkage::None if global.name.is_empty() && !global.thread_local => ir::Linkage::Private,
            Linkage::None | Linkage::Internal if has_definition => ir::Linkage::Internal,
            _ if marks.contains(Marks::WEAK) => ir::Linkage::Weak,
            _ if is_common => ir::Linkage::Common,
            _ => ir::Linkage::External,
        };
        if is_external {
            data.visibility = attributes.visibility.unwrap_or_default();
        }
        if data.kind == SymbolKind::Function {
            data.attributes.call_flags = call_flags(marks);
            // Programs wrap `alloca` in such functions.
            data.attributes.shares_stack = marks.contains(Marks::ALWAYS_INLINE);
            let has_options =
                !attributes.options.is_empty() && !matches!(global.definition, Definition::None);
            data.attributes.options =
                has_options.then(|| session.text(attributes.options).into_owned());
            data.attributes.align = attributes.align;
            data.attributes.no_copies = marks.contains(Marks::NO_COPIES);
            data.attributes.profiled = session.options.profile_calls
                && has_definition
                && !marks.contains(Marks::NO_INSTRUMENTATION);
            data.attributes.uncounted = marks.contains(Marks::NO_COVERAGE);
            data.attributes.no_plt = marks.contains(Marks::NO_PLT);
            data.attributes.zeroing = attributes.zeroing;
            data.attributes.exemptions = exemptions;
            data.attributes.naked = marks.contains(Marks::NAKED);
            data.attributes.realigns_stack = marks.contains(Marks::REALIGNS_STACK);
            data.attributes.opaque = marks.contains(Marks::OPAQUE);
            let features = attributes.features.unwrap_or(session.options.features);
            data.attributes.target_features = features.without(session.target.baseline_features).0;
            data.attributes.guard_stack = marks
                .intersects(Marks::STACK_GUARD | Marks::NO_STACK_GUARD)
                .then_some(!marks.contains(Marks::NO_STACK_GUARD));
            data.attributes.inlining = match (
                marks.contains(Marks::NO_INLINE),
                marks.contains(Marks::ALWAYS_INLINE),
                global.inline,
            ) {
                (true, ..) => Inlining::Never,
                (_, true, _) => Inlining::Always,
                (.., true) => Inlining::Hinted,
                _ => Inlining::ByBenefit,
            };
        }
        let text = |symbol| session.text(symbol).into_owned();
        // Programs end the assembler's line in a section's name, but the IR has no line breaks there.
        data.section = (!attributes.section.is_empty())
            .then(|| text(attributes.section).replace(['\n', '\t'], " "));
        data.call_error = attributes.call_error.map(text);
        data.tls_model = attributes.tls_model;
        data.used = is_kept && has_definition;
        data.retained = marks.contains(Marks::RETAINED) && has_definition;
        data.position = position.into();
        data.declared_type = declared_type;
    }

    fn define(&mut self, id: GlobalId, symbol: Symbol) {
        let global = &self.unit.globals[id];
        match &global.definition {
            Definition::None | Definition::Tentative if !global.attributes.alias.is_empty() => {
                self.define_alias(global, symbol)
            }
            // An alias is the real definition, beside a body that is only for inlining.
            Definition::Function(_) if global.is_alias() && self.symbols[id] == Some(symbol) => {
                self.define_alias(global, symbol)
            }
            Definition::None => {}
            Definition::Tentative => self.define_data(global, symbol, &Image::default()),
            Definition::Data(image) => self.define_data(global, symbol, image),
            Definition::Function(body) => {
                let options = self.session.function_options(global.attributes.options);
                self.module.symbols_at_null |= !options.null_is_vacant;
                if let Some(position) = self.module.symbols[symbol].position.expand() {
                    self.session.watch_frame(position, global.pos);
                }
                let (builder, calls_own_symbol) = self.lower_function(id, symbol, body);
                if self.is_inline_only(global) && !self.module.symbols[symbol].linkage.is_local() {
                    // Such a body calls the real function by another name; inlined, it would seem to recurse.
                    if calls_own_symbol || self.module.symbols[symbol].linkage == ir::Linkage::Weak
                    {
                        return;
                    }
                    self.module.symbols[symbol].linkage = ir::Linkage::InlineOnly;
                }
                let finished = builder.finish_unverified(&mut self.module);
                // After an error, values stand in that need not fit.
                if let Some(error) = finished.err().filter(|_| !self.session.has_errors()) {
                    panic!("{error}");
                }
            }
        }
    }

    fn define_alias(&mut self, global: &Global, symbol: Symbol) {
        // Following the chain to its end also finds a cycle.
        let step = |global: &Global| self.definitions.get(global.attributes.alias);
        let is_end = |&id: &GlobalId| {
            let attributes = &self.unit.globals[id].attributes;
            attributes.alias.is_empty() || attributes.has(Marks::INDIRECT_FUNCTION)
        };
        let mut chain = std::iter::successors(step(global), |&id| step(&self.unit.globals[id]))
            .take(self.unit.globals.len());
        let Some(target) = chain.find(is_end) else {
            let name = self.session.text(global.attributes.alias);
            self.session.error(
                global.pos,
                format_args!("the alias's target '{name}' is not defined in this file"),
            );
            return;
        };
        let is_indirect = global.attributes.has(Marks::INDIRECT_FUNCTION);
        let kind = self.kind_of(global);
        if kind != self.kind_of(&self.unit.globals[target]) {
            return self.symbol_error(global, "stands for a symbol of another kind");
        }
        if is_indirect && kind != SymbolKind::Function {
            return self.symbol_error(global, "has a resolver, but is not a function");
        }
        let target = self.symbol(target);
        self.module.symbols[symbol].definition = if is_indirect {
            ir::Definition::Resolver(target)
        } else {
            ir::Definition::Alias(target)
        };
    }

    /// The alignment that an object is given. The x86-64 ABI promises 16 for arrays of that size.
    pub(super) fn object_align(&self, ty: Type, declared: u32) -> u32 {
        let types = &self.unit.types;
        let is_large_array =
            declared == 0 && types.is_array(ty) && types.size(ty) >= LARGEST_BASIC_ALIGN.into();
        types.align(ty).max(if is_large_array { LARGEST_BASIC_ALIGN } else { declared })
    }

    /// In a named section, an alignment that no ABI asks for would put holes in a table that the linker gathers.
    fn static_align(&self, global: &Global) -> u32 {
        let (ty, attributes) = (global.ty, &global.attributes);
        if attributes.section.is_empty() || self.session.target.architecture_name() == "x86_64" {
            self.object_align(ty, attributes.align)
        } else {
            self.unit.types.align(ty).max(attributes.align)
        }
    }

    fn define_data(&mut self, global: &Global, symbol: Symbol, image: &Image) {
        let types = &self.unit.types;
        let mut data =
            Data::zeroed(types.size(global.ty).max(image.size), self.static_align(global));
        let element = types.innermost_element(global.ty);
        data.read_only = element.has(Qualifiers::CONST)
            && !element.has(Qualifiers::VOLATILE)
            && self.module.symbols[symbol].linkage != ir::Linkage::Common;
        data.chunks.clone_from(&image.chunks);
        data.relocations = image
            .addresses
            .iter()
            .map(|&(offset, address)| self.relocation(offset, address))
            .collect();
        if !global.attributes.section.is_empty() {
            self.check_section_use(global, data.read_only && !global.thread_local);
        }
        let is_initialized = matches!(global.definition, Definition::Data(_));
        if is_initialized && !data.read_only && !self.session.options.zeros_in_bss && data.is_zero()
        {
            let section = if global.thread_local { ".tdata" } else { ".data" };
            self.module.symbols[symbol].section.get_or_insert_with(|| section.to_owned());
        }
        self.module.define_data(symbol, data);
    }

    /// A variable would make the constants of its section writable, unless its name says that it is.
    fn check_section_use(&mut self, global: &Global, is_constant: bool) {
        let (session, section) = (self.session, global.attributes.section);
        self.section_users.entry((section, is_constant)).or_insert(global.name);
        if let Some(&other) = self.section_users.get(&(section, !is_constant))
            && !session.bytes(section).starts_with(b".data")
        {
            let (other, section) = (session.text(other), session.text(section));
            self.symbol_error(
                global,
                &format!(
                    "cannot share the section '{section}' with '{other}': only one is constant"
                ),
            );
        }
    }

    fn relocation(&mut self, offset: u64, address: Address) -> DataRelocation {
        let target = match address.base {
            Base::Global(global) => DataTarget::Symbol(self.symbol(global)),
            Base::String(string) => DataTarget::Symbol(self.string(string)),
            Base::Label(label) => DataTarget::Label {
                function: self.function_of_kept_label(label),
                label: self.label(label),
            },
            Base::LabelDifference { label, origin, bytes } => {
                let function = self.function_of_kept_label(label);
                DataTarget::LabelDifference {
                    function,
                    label: self.label(label),
                    base: self.label(origin),
                    bytes,
                }
            }
        };
        DataRelocation { offset, target, addend: address.addend }
    }

    /// As in gcc it is not inlined, since the label of a copy would have another address.
    fn function_of_kept_label(&mut self, label: LabelId) -> Symbol {
        let function = self.callee(self.unit.labels[label].function);
        let inlining = &mut self.module.symbols[function].attributes.inlining;
        if *inlining != Inlining::Always {
            *inlining = Inlining::Never;
        }
        function
    }

    /// A function creates its IR labels in the order of their numbers.
    pub(super) fn label(&self, label: LabelId) -> ir::Label {
        ir::Label::from_u32(self.unit.labels[label].number.unwrap_or(0))
    }

    pub(super) fn string(&mut self, id: StringId) -> Symbol {
        let string = &self.unit.strings[id];
        *self.strings.entry((&string.bytes, string.align)).or_insert_with(|| {
            self.module.define_anonymous(Data::constant(string.bytes.clone(), string.align))
        })
    }
}
