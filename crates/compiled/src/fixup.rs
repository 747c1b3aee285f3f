//! The fields of code and data that wait for an address, and what each takes from it.

use keel_ir::Symbol;

/// A field that is filled in once addresses are known. The field itself holds zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Relocation {
    pub offset: u32,
    pub kind: Fixup,
    pub target: RelocationTarget,
    /// Distances count from the field: a displacement that ends an x86 instruction has -4 here.
    pub addend: i64,
}

/// The address that a relocation's addend is added to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RelocationTarget {
    Symbol(Symbol),
    /// A routine that the code generator calls of its own accord, such as `memcpy` or `__divti3`.
    /// If the module has a symbol of that name, it is meant.
    Runtime(&'static str),
    /// The start of this function's code, even if its symbol is interposed.
    Code,
    /// The start of this function's constants.
    Constants,
}

/// What a field takes from an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixup {
    /// All of it, in an aligned field.
    Pointer,
    /// All of it, in a field of debug information, which may lie anywhere.
    Unaligned64,
    Unaligned32,
    /// Its distance from the field, in 32 bits.
    Relative32,
    /// Its offset in the thread-local data of its module, in 64 bits.
    ThreadDataOffset,
    /// Nothing, but the object must name the symbol.
    NameOnly,
    X86_64(X86_64),
    Aarch64(Aarch64),
    Sparc64(Sparc64),
}

/// The 32-bit fields of x86-64's instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum X86_64 {
    /// The distance to a function, or to the stub that leads to it.
    Callee,
    /// The distance to the entry of the global offset table that holds the address.
    GotEntry,
    /// The same, in an instruction that has a REX prefix.
    GotEntryAfterRex,
    /// A variable's offset from the thread pointer.
    LocalExec,
    /// The distance to an entry that holds that offset.
    InitialExec,
    /// The distance to the argument of `__tls_get_addr`.
    GeneralDynamic,
    /// The distance to a thread-local variable's descriptor.
    Descriptor,
    /// No field: it marks the call through that descriptor.
    DescriptorCall,
}

/// The fields of AArch64's instructions. Those that follow a page complete its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aarch64 {
    /// The distance of a `bl`.
    Call,
    /// The distance of a `b`.
    Jump,
    /// The distance to the address's page.
    Page,
    /// The offset in that page, in an `add`.
    PageOffset,
    /// The same in a load or store of one byte.
    Access1,
    Access2,
    Access4,
    Access8,
    Access16,
    /// The sixteen bits of the address that a `movz` or `movk` puts in this quarter, from the lowest.
    Quarter(u8),
    /// The page of the entry of the global offset table that holds the address.
    GotPage,
    GotLoad,
    /// Bits 12 to 23 of a variable's offset from the thread pointer.
    LocalExecHigh,
    LocalExecLow,
    /// The page of an entry that holds that offset.
    InitialExecPage,
    InitialExecLoad,
    /// The page of a thread-local variable's descriptor.
    DescriptorPage,
    DescriptorLoad,
    DescriptorAdd,
    DescriptorCall,
    /// The page of the argument of `__tls_get_addr`.
    GeneralDynamicPage,
    GeneralDynamicAdd,
}

/// The fields of SPARC's instructions. Those that follow a high part belong to its sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sparc64 {
    /// The distance to a function, or to the stub that leads to it.
    Call,
    /// The offset of the entry of the global offset table that holds the address.
    GotHigh,
    GotLow,
    GotLoad,
    /// The distance from the instruction.
    RelativeHigh,
    RelativeLow,
    /// A variable's offset from the thread pointer.
    LocalExecHigh,
    LocalExecLow,
    /// The offset of an entry that holds that offset.
    InitialExecHigh,
    InitialExecLow,
    InitialExecLoad,
    InitialExecAdd,
    /// The offset of the argument of `__tls_get_addr`.
    GeneralDynamicHigh,
    GeneralDynamicLow,
    GeneralDynamicAdd,
    GeneralDynamicCall,
}
