//! Every attribute that gcc 12 has for C, and those of C23.

use keel_ir::Target;

use super::{Marks, Notes};
use crate::Sanitizers;
use crate::catalog::{Meaning, Support, name_table};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    Mark(Marks),
    Alias,
    Aligned,
    Cleanup,
    Constructor,
    Copy,
    CountedBy,
    FlexibleArrays,
    MicrosoftLayout(bool),
    TargetClones,
    Deprecated,
    Destructor,
    Error,
    ExpectedAlign,
    Format,
    FormatArgument,
    NonNull,
    Sentinel,
    IndirectFunction,
    Malloc,
    Mode,
    /// Stands for `section` with this name.
    NamedSection(&'static str),
    Optimize,
    AllocationSize,
    Access,
    Section,
    StorageOrder,
    SymbolVersion,
    Target,
    TlsModel,
    Unavailable,
    VectorSize,
    Visibility,
    Warning,
    WeakReference,
    Zeroing,
    /// With the groups that its name says, or else with arguments.
    Unsanitized(Option<Sanitizers>),
    Harmless,
    /// Harmless, but recorded.
    Noted(Notes),
    Refused,
    /// Refused, but for the one argument that asks for what every function has.
    RefusedUnless(&'static str),
    /// It promises callers more than usual, so only a definition is refused.
    RefusedIfDefined,
    /// It means something only under `-fcf-protection`.
    RefusedIfBranchesAreChecked,
}

impl Meaning for Attribute {
    fn support(&self) -> Support {
        match self {
            Noted(Notes::EXTERNALLY_VISIBLE) => Support::Implemented,
            Harmless | Noted(_) => Support::Harmless,
            Refused | RefusedUnless(_) | RefusedIfDefined | RefusedIfBranchesAreChecked => {
                Support::Refused
            }
            _ => Support::Implemented,
        }
    }
}

use Attribute::{
    Harmless, Mark, Noted, Refused, RefusedIfBranchesAreChecked, RefusedIfDefined, RefusedUnless,
};

name_table! {
    pub fn find_plain(name, target), entries -> Attribute;

    "alias" => Attribute::Alias, "Another name for a definition in this file";
    "aligned" => Attribute::Aligned, "The alignment of a type, an object or a function";
    "always_inline" => Mark(Marks::ALWAYS_INLINE), "Inlined at every level";
    "cleanup" => Attribute::Cleanup, "A function to call when the local goes out of scope";
    "cold" => Mark(Marks::COLD), "Seldom called, and placed in .text.unlikely";
    "common" => Mark(Marks::COMMON), "As under -fcommon";
    "const" => Mark(Marks::CONST), "The function neither reads nor writes memory";
    "constructor" => Attribute::Constructor, "Runs before main";
    "copy" => Attribute::Copy, "The attributes of another function or variable";
    "counted_by" => Attribute::CountedBy, "The member that holds an array's length, for `__builtin_dynamic_object_size`";
    "deprecated" => Attribute::Deprecated, "A use gets a warning";
    "destructor" => Attribute::Destructor, "Runs after main";
    "error" => Attribute::Error, "A call that is left after optimization is an error";
    "fallthrough" => Mark(Marks::FALLS_THROUGH), "Silences -Wimplicit-fallthrough";
    "format" => Attribute::Format, "-Wformat checks the calls, for printf and scanf";
    "format_arg" => Attribute::FormatArgument, "The result stands for that format, as that of gettext does";
    "no_sanitize" => Attribute::Unsanitized(None), "Leaves the named groups of checks out of a function";
    "no_sanitize_address" | "no_address_safety_analysis" => Attribute::Unsanitized(Some(Sanitizers::ANY_ADDRESS));
    "no_sanitize_coverage" => Attribute::Unsanitized(Some(Sanitizers::COVERAGE));
    "no_sanitize_thread" => Attribute::Unsanitized(Some(Sanitizers::THREAD));
    "no_sanitize_undefined" => Attribute::Unsanitized(Some(Sanitizers::RULES));
    "nonnull" => Attribute::NonNull, "The arguments that must not be null; the optimizer does not rely on it";
    "sentinel" => Attribute::Sentinel, "-Wformat looks for a null pointer at the end of the arguments";
    "gnu_inline" => Mark(Marks::GNU_INLINE), "As under -fgnu89-inline";
    "ifunc" => Attribute::IndirectFunction, "A resolver chooses the function at load time";
    "malloc" => Attribute::Malloc, "The result is a new object; with arguments it only names what releases that, for warnings";
    "may_alias" => Mark(Marks::MAY_ALIAS), "The type may be used to reach any object";
    "mode" => Attribute::Mode, "The integer or floating type of that size";
    "no_instrument_function" => Mark(Marks::NO_INSTRUMENTATION), "Exempt from -finstrument-functions and -pg";
    "no_profile_instrument_function" => Mark(Marks::NO_COVERAGE), "Exempt from --coverage and from profiles";
    "no_reorder" => Mark(Marks::IN_ORDER), "As under -fno-toplevel-reorder";
    "no_stack_protector" => Mark(Marks::NO_STACK_GUARD), "Exempt from the stack protector";
    "nocommon" => Mark(Marks::NO_COMMON), "As under -fno-common";
    "noinit" => Attribute::NamedSection(".noinit"), "Placed in .noinit";
    "noinline" => Mark(Marks::NO_INLINE), "Never inlined";
    "noipa" => Mark(Marks::NO_INLINE | Marks::OPAQUE), "Callers learn nothing from the body, nor it from them";
    "noclone" => Mark(Marks::NO_COPIES), "No copy of it is made for constant arguments";
    "noplt" => Mark(Marks::NO_PLT), "As under -fno-plt";
    "noreturn" | "_Noreturn" | "volatile" => Mark(Marks::NO_RETURN), "The function never returns";
    "nothrow" => Mark(Marks::NO_THROW), "No exception comes out of the function";
    "alloc_size" => Attribute::AllocationSize, "The size of what a call gives, for `__builtin_object_size`";
    "access" => Attribute::Access, "The size of what a parameter points to, for the same and for warnings";
    "optimize" => Attribute::Optimize, "Options for one function";
    "packed" => Mark(Marks::PACKED), "No padding, or the smallest enum";
    "persistent" => Attribute::NamedSection(".persistent"), "Placed in .persistent";
    "pure" => Mark(Marks::PURE), "The function writes no memory";
    "retain" => Mark(Marks::RETAINED), "The linker's --gc-sections keeps it";
    "returns_twice" => Mark(Marks::RETURNS_TWICE), "The function is like setjmp";
    "scalar_storage_order" => Attribute::StorageOrder, "The byte order of a struct's members";
    "section" => Attribute::Section, "The section of the definition";
    "stack_protect" => Mark(Marks::STACK_GUARD), "Guarded whenever the stack protector is on";
    "strict_flex_array" => Attribute::FlexibleArrays, "As under -fstrict-flex-arrays=, for one member";
    "symver" => Attribute::SymbolVersion, "A versioned name for the definition";
    "target" => Attribute::Target, "Instruction sets for one function";
    "tls_model" => Attribute::TlsModel, "As under -ftls-model=";
    "transparent_union" => Mark(Marks::TRANSPARENT_UNION), "An argument may be any member";
    "unavailable" => Attribute::Unavailable, "A use is an error";
    "uninitialized" => Mark(Marks::NEVER_FILLED), "Exempt from -ftrivial-auto-var-init=";
    "unused" | "maybe_unused" => Mark(Marks::MAYBE_UNUSED), "Silences -Wunused";
    "used" => Mark(Marks::USED), "Emitted even if nothing refers to it";
    "vector_size" => Attribute::VectorSize, "A vector of that many bytes";
    "visibility" => Attribute::Visibility, "As under -fvisibility=; internal is hidden, which it means on these targets";
    "warn_if_not_aligned" => Attribute::ExpectedAlign, "A member that is less aligned than this gets a warning";
    "warn_unused_result" | "nodiscard" => Mark(Marks::RESULT_MATTERS), "Dropping the result gets a warning";
    "warning" => Attribute::Warning, "A call that is left after optimization gets a warning";
    "weak" => Mark(Marks::WEAK), "Another definition may replace it, or there may be none";
    "weakref" => Attribute::WeakReference, "A weak reference to another symbol";

    "zero_call_used_regs" => Attribute::Zeroing, "As under -fzero-call-used-regs=, and so on SPARC an error unless it is \"skip\"";
    "force_align_arg_pointer" on "x86_64" => Mark(Marks::REALIGNS_STACK), "As under -mstackrealign";
    "ms_abi" on "x86_64" => Mark(Marks::MS_ABI), "The function type has the calling convention of Windows";
    "sysv_abi" on "x86_64" => Mark(Marks::SYSV_ABI), "It has the usual one";
    "naked" on "x86_64" => Mark(Marks::NAKED | Marks::NO_INLINE | Marks::OPAQUE | Marks::NO_STACK_GUARD | Marks::NO_INSTRUMENTATION),
        "No prologue and no epilogue; a body that needs a frame is an error";

    "gcc_struct" on "x86_64" => Attribute::MicrosoftLayout(false), "The usual layout, also under -mms-bitfields";
    "ms_struct" on "x86_64" => Attribute::MicrosoftLayout(true), "As under -mms-bitfields";
    "target_clones" on "x86_64" => Attribute::TargetClones, "A copy for each instruction set; a resolver chooses at load time";

    "alloc_align" => Noted(Notes::ALLOCATION_ALIGN), "Promises that the optimizer does not rely on";
    "assume_aligned" => Noted(Notes::ASSUMED_ALIGN);
    "leaf" => Noted(Notes::LEAF);
    "returns_nonnull" => Noted(Notes::RETURNS_NON_NULL);
    "reproducible" | "unsequenced" => Harmless;
    "flatten" => Noted(Notes::FLATTEN), "Hints about speed";
    "hot" => Noted(Notes::HOT);
    "no_icf" => Harmless, "Keel does not merge functions";
    "designated_init" => Noted(Notes::DESIGNATED), "They bear only on warnings";
    "nonstring" => Noted(Notes::NON_STRING);
    "tainted_args" => Harmless, "It bears only on warnings that Keel lacks";
    "artificial" => Noted(Notes::ARTIFICIAL), "It only hides an inlined function from a debugger";
    "externally_visible" => Noted(Notes::EXTERNALLY_VISIBLE), "Under -flto, the symbol stays external";
    "no_split_stack" | "no_stack_limit"
        => Harmless, "Exemptions from options that are refused";
    "transaction_callable" | "transaction_may_cancel_outer" | "transaction_pure" | "transaction_safe"
        | "transaction_safe_dynamic" | "transaction_unsafe" | "transaction_wrap"
        => Harmless, "They need -fgnu-tm, which is refused";
    "NSObject" | "objc_nullability" | "objc_root_class" | "signed_bool_precision" | "warn_unused"
        => Harmless, "They are for other languages";
    "cf_check" | "fentry_name" | "fentry_section" on "x86_64" => Harmless, "They need options that are refused";
    "callee_pop_aggregate_return" | "cdecl" | "fastcall" | "regparm" | "sseregparm" | "stdcall" | "thiscall" on "x86_64"
        => Harmless, "They are for 32-bit code";
    "nodirect_extern_access" on "x86_64" => Harmless, "What Keel always does";

    "vector_mask" => Refused, "Meaning";
    "target_clones" on "aarch64" "sparc64" => Refused, "gcc 12 has no resolver for these targets either";
    "patchable_function_entry" => RefusedUnless("0"), "Room for patches, unless it is 0";
    "nocf_check" => RefusedIfBranchesAreChecked, "Under -fcf-protection; without it, it means nothing";
    "simd" => RefusedIfDefined, "On a definition, which would need vector variants";
    "interrupt" | "ms_hook_prologue" | "no_caller_saved_registers" on "x86_64" => Refused, "Other conventions";
    "function_return" | "indirect_branch" on "x86_64" => RefusedUnless("\"keep\""), "Hardening, unless it is \"keep\"";
    "indirect_return" on "x86_64" => RefusedIfBranchesAreChecked, "Under -fcf-protection; without it, it means nothing";
    "aarch64_vector_pcs" on "aarch64" => RefusedIfDefined, "On a definition, which would have to keep more registers";
    "arm_sve_vector_bits" on "aarch64" => Refused, "SVE";
}

/// `name`, or the `name` of `__name__`.
pub fn plain_name(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"__")).unwrap_or(name)
}

pub fn find(name: &[u8], target: &Target) -> Option<Attribute> {
    find_plain(str::from_utf8(plain_name(name)).ok()?, target)
}

/// The answer of `__has_attribute`.
pub fn is_supported(name: &[u8], target: &Target) -> bool {
    find(name, target).is_some_and(|attribute| attribute.support() != Support::Refused)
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
