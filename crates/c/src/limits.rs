//! The limits past which input is refused. `docs/c.md` states them.

/// Size of one source file.
pub const FILE_BYTES: u64 = 1 << 30;

/// Depth of `#include`, as in gcc.
pub const INCLUDE_DEPTH: usize = 200;

/// Files entered for one unit. Thirty headers that each include the next twice would pass it.
pub const INCLUSIONS: usize = 1 << 20;

/// Depth of macro calls inside the arguments of macro calls.
pub const MACRO_ARGUMENT_DEPTH: u32 = 2_000;

/// Tokens that one macro use in the source may produce or copy, intermediate results included.
pub const MACRO_EXPANSION_TOKENS: usize = 1 << 24;

/// Bytes in the tokens that `#` and `##` make during one macro use in the source.
pub const MACRO_EXPANSION_BYTES: usize = 1 << 28;

/// Depth of expressions, statements, declarators, types and initializers.
pub const NESTING: u32 = 10_000;

/// The front end's stack. It holds [`NESTING`] levels of its deepest recursion, also in an
/// unoptimized build; pages that are never touched cost nothing.
pub const STACK_BYTES: usize = 512 << 20;

/// Size of any type, chosen so that a bit offset fits in 64 bits with room to add.
pub const OBJECT_BYTES: u64 = 1 << 60;

/// Alignment of any object, as in gcc for ELF.
pub const ALIGNMENT: u64 = 1 << 28;

/// Elements that the range designators of one initializer may stand for.
pub const RANGE_DESIGNATOR_ELEMENTS: u64 = 1 << 24;

/// Errors reported before the front end gives up, unless `-fmax-errors` says otherwise.
pub const ERRORS: usize = 20;

/// The part of a limit on depth that a stack of this size holds.
pub fn within_stack(depth: u32, stack_bytes: usize) -> u32 {
    (depth as usize * stack_bytes.min(STACK_BYTES) / STACK_BYTES) as u32
}
