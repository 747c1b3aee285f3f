//! GNU and C23 attributes: which exist, and what a declaration's attributes add up to.

mod arguments;
mod table;

pub use arguments::{ArgumentSet, Contract};
pub use table::{Attribute, entries, find, is_supported, plain_name, standard_version};

use keel_ir::{ByteOrder, TlsModel, Visibility};

use crate::ast::GlobalId;
use crate::names::Symbol;

bitflags::bitflags! {
    /// The attributes that take no argument.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u64 {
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
        const CONSTEXPR = 1 << 25;
        const STACK_GUARD = 1 << 26;
        const NO_STACK_GUARD = 1 << 27;
        const MAYBE_UNUSED = 1 << 28;
        const RESULT_MATTERS = 1 << 29;
        const FALLS_THROUGH = 1 << 30;
        const NO_RETURN_KEYWORD = 1 << 31;
        const RETAINED = 1 << 32;
        const IN_ORDER = 1 << 33;
        const NO_PLT = 1 << 34;
        /// From `noipa`.
        const OPAQUE = 1 << 35;
        const NO_COPIES = 1 << 36;
        /// From `uninitialized`.
        const NEVER_FILLED = 1 << 48;
        const NO_COVERAGE = 1 << 52;
        const MS_ABI = 1 << 56;
        const SYSV_ABI = 1 << 57;
        const CONVENTIONS = Self::MS_ABI.bits() | Self::SYSV_ABI.bits();
        const REALIGNS_STACK = 1 << 58;
        const NAKED = 1 << 59;
        /// A variable of the file that lives in a register. Its link name is that register's, with a `%`.
        const IN_REGISTER = 1 << 60;
    }
}

bitflags::bitflags! {
    /// The attributes that leave the meaning of a valid program alone.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Notes: u16 {
        const ALLOCATION_ALIGN = 1;
        const ARTIFICIAL = 1 << 1;
        const ASSUMED_ALIGN = 1 << 2;
        const EXTERNALLY_VISIBLE = 1 << 3;
        const FLATTEN = 1 << 4;
        const HOT = 1 << 5;
        const LEAF = 1 << 6;
        const DESIGNATED = 1 << 7;
        const NON_STRING = 1 << 8;
        const RETURNS_NON_NULL = 1 << 9;
    }
}

/// From the `format` attribute. Arguments are counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub scans: bool,
    pub string: u8,
    /// Zero if the arguments come in a `va_list`.
    pub first: u8,
}

/// From `deprecated` or `unavailable`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Notice {
    /// May be empty.
    pub reason: Symbol,
    pub is_unavailable: bool,
}

/// Where `packed` stands to `mode` and `vector_size`, in the order in which gcc applies them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct PackingOrder {
    packs: bool,
    retypes: bool,
    packs_new_type: bool,
}

impl PackingOrder {
    pub const PACKS: Self = Self { packs: true, retypes: false, packs_new_type: false };
    pub const RETYPES: Self = Self { packs: false, retypes: true, packs_new_type: false };

    pub fn then(self, later: Self) -> Self {
        Self {
            packs: self.packs || later.packs,
            retypes: self.retypes || later.retypes,
            packs_new_type: self.packs_new_type
                || later.packs_new_type
                || self.retypes && later.packs,
        }
    }

    pub fn packs_only_old_type(self) -> bool {
        self.packs && self.retypes && !self.packs_new_type
    }
}

/// Zero and the empty symbol stand for an attribute that is absent.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Attributes {
    pub marks: Marks,
    pub notes: Notes,
    /// Whether the source has any.
    pub are_written: bool,
    /// From `ms_struct`, or else `gcc_struct`.
    pub microsoft_layout: Option<bool>,
    /// From `strict_flex_array`.
    pub flexible_arrays: Option<u8>,
    pub counted_by: Symbol,
    /// From `target_clones`, with a comma after each.
    pub clones: Symbol,
    /// From `aligned` and `_Alignas`.
    pub align: u32,
    /// For a type, the `aligned` that is applied last counts, and not the strictest. Zero if `mode` or
    /// `vector_size` comes after it, and makes a new type.
    pub type_align: Option<u32>,
    /// As in gcc, an enum ignores a `packed` that comes after `aligned`.
    pub packs_enum: bool,
    pub packing_order: PackingOrder,
    /// From `_Alignas` alone.
    pub alignas: u32,
    /// From `warn_if_not_aligned`.
    pub expected_align: u32,
    pub vector_bytes: u32,
    pub mode: Symbol,
    pub section: Symbol,
    pub alias: Symbol,
    /// The names from `symver`, with a space after each. The checker gathers those of several declarations.
    pub versions: Symbol,
    /// The messages of `error` and `warning`.
    pub call_error: Option<Symbol>,
    pub call_warning: Option<Symbol>,
    pub notice: Option<Notice>,
    /// The name of an attribute that a definition may not have.
    pub bars_definition: Symbol,
    pub format: Option<Format>,
    pub byte_order: Option<ByteOrder>,
    pub cleanup: Option<GlobalId>,
    pub constructor_priority: Option<u16>,
    pub destructor_priority: Option<u16>,
    pub visibility: Option<Visibility>,
    pub tls_model: Option<TlsModel>,
    pub zeroing: Option<keel_ir::Zeroing>,
    /// From `no_sanitize` and its kin.
    pub unsanitized: crate::Sanitizers,
    /// All that a function may use, if `target` has a say.
    pub features: Option<keel_ir::Features>,
    /// From `optimize`, as a command line spells them.
    pub options: Symbol,
    /// From `alloc_size`: the numbers of the arguments whose product it is; the second may be zero.
    /// A declarator moves it into its type.
    pub allocation_size: Option<[u8; 2]>,
    /// From `access`: two bytes for each, with the numbers of a pointer and of its count.
    pub sized_parameters: Symbol,
    pub contract: Contract,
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
        self.notes |= later.notes;
        self.are_written |= later.are_written;
        self.flexible_arrays = later.flexible_arrays.or(self.flexible_arrays);
        self.counted_by = either(self.counted_by, later.counted_by);
        self.clones = either(self.clones, later.clones);
        self.align = self.align.max(later.align);
        self.type_align = later.type_align.or(self.type_align);
        self.expected_align = self.expected_align.max(later.expected_align);
        self.vector_bytes = self.vector_bytes.max(later.vector_bytes);
        self.mode = either(self.mode, later.mode);
        self.cleanup = later.cleanup.or(self.cleanup);
        self.section = either(later.section, self.section);
        self.alias = either(self.alias, later.alias);
        self.constructor_priority = later.constructor_priority.or(self.constructor_priority);
        self.destructor_priority = later.destructor_priority.or(self.destructor_priority);
        self.visibility = self.visibility.or(later.visibility);
        self.tls_model = later.tls_model.or(self.tls_model);
        self.zeroing = later.zeroing.or(self.zeroing);
        self.unsanitized |= later.unsanitized;
        self.features = later.features.or(self.features);
        self.options = either(self.options, later.options);
        self.allocation_size = later.allocation_size.or(self.allocation_size);
        self.sized_parameters = either(self.sized_parameters, later.sized_parameters);
        self.contract.merge(&later.contract);
        self.call_error = later.call_error.or(self.call_error);
        self.call_warning = later.call_warning.or(self.call_warning);
        later.notice.into_iter().for_each(|notice| self.add_notice(notice));
        self.bars_definition = either(self.bars_definition, later.bars_definition);
        self.byte_order = later.byte_order.or(self.byte_order);
        self.format = later.format.or(self.format);
        self.versions = either(self.versions, later.versions);
    }

    /// Zero asks for nothing.
    pub fn add_align(&mut self, align: u32) {
        if align > 0 {
            (self.align, self.type_align) = (self.align.max(align), Some(align));
        }
    }

    pub fn add_notice(&mut self, notice: Notice) {
        let is_stricter = |earlier: &Notice| earlier.is_unavailable && !notice.is_unavailable;
        self.notice = self.notice.filter(is_stricter).or(Some(notice));
    }

    /// Moves out those that gcc keeps in a function's type, and not in its declaration.
    pub fn take_those_of_function_types(&mut self) -> Attributes {
        let marks = self.marks & (Marks::RESULT_MATTERS | Marks::REALIGNS_STACK);
        self.marks -= marks;
        Attributes {
            marks,
            format: self.format.take(),
            allocation_size: self.allocation_size.take(),
            sized_parameters: std::mem::take(&mut self.sized_parameters),
            contract: std::mem::take(&mut self.contract),
            ..Attributes::default()
        }
    }

    /// What `copy` takes over: nothing that bears on linkage, visibility or inlining.
    pub fn copied(&self) -> Attributes {
        let left_out = Marks::ALWAYS_INLINE
            | Marks::GNU_INLINE
            | Marks::NO_INLINE
            | Marks::INDIRECT_FUNCTION
            | Marks::WEAK
            | Marks::WEAK_REFERENCE
            | Marks::IMPLICIT
            | Marks::NO_RETURN_KEYWORD
            | Marks::IN_REGISTER
            | Marks::CONSTEXPR;
        Attributes {
            marks: self.marks - left_out,
            alias: Symbol::EMPTY,
            versions: Symbol::EMPTY,
            clones: Symbol::EMPTY,
            visibility: None,
            notice: None,
            mode: Symbol::EMPTY,
            vector_bytes: 0,
            alignas: 0,
            ..*self
        }
    }
}
