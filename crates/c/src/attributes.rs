//! GNU and C23 attributes: which exist, and what a declaration's attributes add up to.

use keel_ir::{ByteOrder, TlsModel, Visibility};

use crate::ast::GlobalId;
use crate::names::Symbol;

bitflags::bitflags! {
    /// The attributes that take no argument.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        const ALWAYS_INLINE = 1;
        const COLD = 1 << 1;
        const COMMON = 1 << 2;
        const CONST = 1 << 3;
        const CONSTRUCTOR = 1 << 4;
        const DESTRUCTOR = 1 << 5;
        const GNU_INLINE = 1 << 6;
        const MALLOC = 1 << 7;
        const MAY_ALIAS = 1 << 8;
        const NO_COMMON = 1 << 9;
        const NO_INLINE = 1 << 10;
        const NO_RETURN = 1 << 11;
        const PACKED = 1 << 12;
        const PURE = 1 << 13;
        const RETURNS_TWICE = 1 << 14;
        const TRANSPARENT_UNION = 1 << 15;
        const USED = 1 << 16;
        const WEAK = 1 << 17;
        const WEAK_REFERENCE = 1 << 18;
        /// [`Attributes::alias`] names a resolver.
        const INDIRECT_FUNCTION = 1 << 19;
        /// The function has been called, but never declared.
        const IMPLICIT = 1 << 20;
        const NO_THROW = 1 << 21;
        const NO_INSTRUMENTATION = 1 << 22;
        /// From `optimize`, like the next.
        const WRAPV = 1 << 23;
        const NO_STRICT_ALIASING = 1 << 24;
        const CONSTEXPR = 1 << 25;
        const STACK_GUARD = 1 << 26;
        const NO_STACK_GUARD = 1 << 27;
        const MAYBE_UNUSED = 1 << 28;
        const RESULT_MATTERS = 1 << 29;
        const FALLS_THROUGH = 1 << 30;
        const NO_RETURN_KEYWORD = 1 << 31;
    }
}

impl Marks {
    /// What the options of an `optimize` attribute or pragma change of a function's meaning.
    pub fn of_options(options: &[u8]) -> Marks {
        let names = |option: &str| memchr::memmem::find(options, option.as_bytes()).is_some();
        let mut marks = Marks::empty();
        marks.set(
            Marks::WRAPV,
            (names("wrapv") && !names("no-wrapv")) || names("no-strict-overflow"),
        );
        marks.set(Marks::NO_STRICT_ALIASING, names("no-strict-aliasing"));
        marks.set(Marks::NO_STACK_GUARD, names("no-stack-protector"));
        marks
    }
}

/// From the `format` attribute. Arguments are counted from 1.
#[derive(Clone, Copy)]
pub struct Format {
    pub scans: bool,
    pub string: u8,
    /// Zero if the arguments come in a `va_list`.
    pub first: u8,
}

/// Zero and the empty symbol stand for an attribute that is absent.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub marks: Marks,
    /// From `aligned` and `_Alignas`.
    pub align: u32,
    /// From `_Alignas` alone.
    pub alignas: u32,
    pub vector_bytes: u32,
    pub mode: Symbol,
    pub section: Symbol,
    pub alias: Symbol,
    /// The names from `symver`, with a space after each.
    pub versions: Symbol,
    /// The message of `error`.
    pub call_error: Symbol,
    /// The reason, which may be empty.
    pub deprecated: Option<Symbol>,
    pub format: Option<Format>,
    pub byte_order: Option<ByteOrder>,
    pub cleanup: Option<GlobalId>,
    pub constructor_priority: Option<u16>,
    pub destructor_priority: Option<u16>,
    pub visibility: Option<Visibility>,
    pub tls_model: Option<TlsModel>,
    /// All that a function may use, if `target` has a say.
    pub features: Option<keel_ir::Features>,
}

impl Attributes {
    pub fn has(&self, marks: Marks) -> bool {
        self.marks.intersects(marks)
    }

    /// Adds a later declaration's attributes.
    pub fn merge(&mut self, later: &Attributes) {
        let either =
            |earlier: Symbol, later: Symbol| if later.is_empty() { earlier } else { later };
        self.marks |= later.marks;
        self.align = self.align.max(later.align);
        self.vector_bytes = self.vector_bytes.max(later.vector_bytes);
        self.mode = either(self.mode, later.mode);
        self.cleanup = later.cleanup.or(self.cleanup);
        self.section = either(self.section, later.section);
        self.alias = either(self.alias, later.alias);
        self.constructor_priority = later.constructor_priority.or(self.constructor_priority);
        self.destructor_priority = later.destructor_priority.or(self.destructor_priority);
        self.visibility = self.visibility.or(later.visibility);
        self.tls_model = later.tls_model.or(self.tls_model);
        self.features = later.features.or(self.features);
        self.call_error = either(self.call_error, later.call_error);
        self.deprecated = later.deprecated.or(self.deprecated);
        self.format = later.format.or(self.format);
        self.versions = either(self.versions, later.versions);
    }

    /// What `copy` takes over: nothing that bears on linkage, visibility or inlining.
    pub fn copied(&self) -> Attributes {
        let left_out = Marks::ALWAYS_INLINE
            | Marks::GNU_INLINE
            | Marks::NO_INLINE
            | Marks::INDIRECT_FUNCTION
            | Marks::WEAK
            | Marks::WEAK_REFERENCE
            | Marks::CONSTRUCTOR
            | Marks::DESTRUCTOR
            | Marks::IMPLICIT
            | Marks::NO_RETURN_KEYWORD
            | Marks::CONSTEXPR;
        let &Attributes { marks, align, section, tls_model, .. } = self;
        Attributes { marks: marks - left_out, align, section, tls_model, ..Attributes::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    Mark(Marks),
    Alias,
    Aligned,
    Cleanup,
    Constructor,
    Copy,
    Deprecated,
    Destructor,
    Error,
    Format,
    IndirectFunction,
    Mode,
    Optimize,
    Section,
    StorageOrder,
    SymbolVersion,
    Target,
    TlsModel,
    VectorSize,
    Visibility,
    WeakReference,
    /// A hint or a request for diagnostics: the program means the same without it.
    Hint,
    /// Changes meaning, ABI or hardening, and is not implemented.
    Refused,
}

/// `name`, or the `name` of `__name__`.
pub fn plain_name(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"__")).unwrap_or(name)
}

pub fn find(name: &[u8]) -> Option<Attribute> {
    Some(match plain_name(name) {
        b"alias" => Attribute::Alias,
        b"aligned" => Attribute::Aligned,
        b"always_inline" => Attribute::Mark(Marks::ALWAYS_INLINE),
        b"cleanup" => Attribute::Cleanup,
        b"cold" => Attribute::Mark(Marks::COLD),
        b"common" => Attribute::Mark(Marks::COMMON),
        b"const" => Attribute::Mark(Marks::CONST),
        b"constructor" => Attribute::Constructor,
        b"copy" => Attribute::Copy,
        b"deprecated" => Attribute::Deprecated,
        b"destructor" => Attribute::Destructor,
        b"error" => Attribute::Error,
        b"fallthrough" => Attribute::Mark(Marks::FALLS_THROUGH),
        b"format" => Attribute::Format,
        b"gnu_inline" => Attribute::Mark(Marks::GNU_INLINE),
        b"ifunc" => Attribute::IndirectFunction,
        b"malloc" => Attribute::Mark(Marks::MALLOC),
        b"may_alias" => Attribute::Mark(Marks::MAY_ALIAS),
        b"mode" => Attribute::Mode,
        b"no_instrument_function" => Attribute::Mark(Marks::NO_INSTRUMENTATION),
        b"no_stack_protector" => Attribute::Mark(Marks::NO_STACK_GUARD),
        b"nocommon" => Attribute::Mark(Marks::NO_COMMON),
        b"noinline" => Attribute::Mark(Marks::NO_INLINE),
        b"noipa" => Attribute::Mark(Marks::NO_INLINE | Marks::USED),
        b"noreturn" | b"_Noreturn" => Attribute::Mark(Marks::NO_RETURN),
        b"optimize" => Attribute::Optimize,
        b"nothrow" => Attribute::Mark(Marks::NO_THROW),
        b"packed" => Attribute::Mark(Marks::PACKED),
        b"pure" => Attribute::Mark(Marks::PURE),
        b"returns_twice" => Attribute::Mark(Marks::RETURNS_TWICE),
        b"scalar_storage_order" => Attribute::StorageOrder,
        b"section" => Attribute::Section,
        b"stack_protect" => Attribute::Mark(Marks::STACK_GUARD),
        b"symver" => Attribute::SymbolVersion,
        b"target" => Attribute::Target,
        b"tls_model" => Attribute::TlsModel,
        b"transparent_union" => Attribute::Mark(Marks::TRANSPARENT_UNION),
        b"unused" | b"maybe_unused" => Attribute::Mark(Marks::MAYBE_UNUSED),
        b"used" | b"retain" => Attribute::Mark(Marks::USED),
        b"vector_size" => Attribute::VectorSize,
        b"visibility" => Attribute::Visibility,
        b"warn_unused_result" | b"nodiscard" => Attribute::Mark(Marks::RESULT_MATTERS),
        b"weak" => Attribute::Mark(Marks::WEAK),
        b"weakref" => Attribute::WeakReference,
        b"access"
        | b"alloc_align"
        | b"alloc_size"
        | b"artificial"
        | b"assume_aligned"
        | b"designated_init"
        | b"externally_visible"
        | b"flatten"
        | b"format_arg"
        | b"gcc_struct"
        | b"hot"
        | b"leaf"
        | b"no_address_safety_analysis"
        | b"no_icf"
        | b"no_profile_instrument_function"
        | b"no_reorder"
        | b"no_sanitize"
        | b"no_sanitize_address"
        | b"no_sanitize_coverage"
        | b"no_sanitize_thread"
        | b"no_sanitize_undefined"
        | b"no_split_stack"
        | b"no_stack_limit"
        | b"noclone"
        | b"nonnull"
        | b"nonstring"
        | b"noplt"
        | b"reproducible"
        | b"returns_nonnull"
        | b"sentinel"
        | b"simd"
        | b"sysv_abi"
        | b"unavailable"
        | b"uninitialized"
        | b"unsequenced"
        | b"warn_if_not_aligned"
        | b"warning" => Attribute::Hint,
        b"force_align_arg_pointer"
        | b"interrupt"
        | b"ms_abi"
        | b"ms_struct"
        | b"naked"
        | b"no_caller_saved_registers"
        | b"patchable_function_entry"
        | b"target_clones"
        | b"zero_call_used_regs" => Attribute::Refused,
        _ => return None,
    })
}

/// The answer of `__has_attribute`.
pub fn is_supported(name: &[u8]) -> bool {
    find(name).is_some_and(|attribute| attribute != Attribute::Refused)
}

/// The answer of `__has_c_attribute`: when the attribute entered the standard, or zero.
pub fn standard_version(name: &[u8]) -> u32 {
    match plain_name(name) {
        b"deprecated" | b"fallthrough" | b"maybe_unused" => 201904,
        b"nodiscard" => 202003,
        b"reproducible" | b"unsequenced" => 202207,
        b"noreturn" | b"_Noreturn" => 202202,
        _ => 0,
    }
}
