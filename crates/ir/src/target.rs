//! The description of a target: all that the optimizer and the front ends may know about it.

use std::fmt;

use crate::{Aggregate, CostModel, Cursor, Module, Op, Signature, Type, Value};
use crate::{Feature, FeatureGroup, Features, Vectors};

/// The distance between probes of the stack: half of the smallest page. The other half is for the
/// frames that are too small to be probed.
pub const PROBE_STEP: u32 = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

/// The shape of C's `va_list`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VaList {
    Pointer,
    /// A struct with these members.
    Struct(&'static [(&'static str, Type)]),
    /// An array of one struct with these members.
    ArrayOfStruct(&'static [(&'static str, Type)]),
}

/// Every target is LP64, and aligns scalars naturally.
#[derive(Clone, Debug)]
pub struct Target {
    /// Such as `x86_64-linux-gnu`.
    pub triple: &'static str,
    pub byte_order: ByteOrder,
    pub char_is_signed: bool,
    pub wchar_is_signed: bool,
    /// `F80` or `F128`; either takes 16 bytes.
    pub long_double: Type,
    /// What `va_start` fills in.
    pub va_list: VaList,
    /// Whether a bit-field without a name raises its struct's alignment, as a named one does.
    pub unnamed_bit_fields_align: bool,
    /// A vector is aligned to its size, up to this many bytes.
    pub largest_vector_align: u32,
    /// Whether a frame address points to the caller's frame address, followed by the return address.
    pub chains_frames: bool,
    /// From the address that [`Op::ReturnAddress`] gives to the instruction that runs next.
    pub return_address_offset: u8,
    /// Whether loads and stores work at any address.
    pub unaligned_access: bool,
    /// How many integer registers the allocator may use.
    pub int_registers: u32,
    /// How many floating-point registers the allocator may use.
    pub float_registers: u32,
    /// The instruction sets that a function may be allowed to use.
    pub features: &'static [Feature],
    /// Those that every processor has.
    pub baseline_features: Features,
    pub costs: CostModel,
    #[doc(hidden)]
    pub c: CDetails,
    #[doc(hidden)]
    pub lowering: LoweringDetails,
}

impl Target {
    /// The first part of the triple.
    pub fn architecture_name(&self) -> &'static str {
        self.triple.split('-').next().unwrap_or(self.triple)
    }

    /// Whether the optimizer turns each value of this type into two `I64`s.
    pub fn splits(&self, ty: Type) -> bool {
        ty == Type::I128 || (ty == Type::F128 && !self.lowering.binary128_routines.is_empty())
    }
}

/// What only the C compiler asks of a target: the spellings and habits that it shares with gcc.
#[derive(Clone, Debug)]
pub struct CDetails {
    /// The byte that marks an atomic flag as set, which code from other compilers may look at.
    pub test_and_set_value: u8,
    /// Whether `ms_abi` names a second calling convention.
    pub has_microsoft_convention: bool,
    /// The registers that calls keep, but for the frame pointer, by their names in inline assembly.
    pub kept_registers: &'static [&'static str],
    /// The size of what libgcc's comparisons return.
    pub comparison_result_bytes: u64,
    /// How far DWARF's canonical frame address lies above the frame's, if that is always the same.
    pub canonical_frame_offset: Option<u8>,
    /// The macros that name the processor, with their values.
    pub predefined_macros: &'static [(&'static str, &'static str)],
    /// The constraints of inline assembly that ask for memory, beside those of all targets.
    pub memory_constraints: &'static [&'static str],
    /// The names of the registers that the convention gives a standing job, such as the stack
    /// pointer. Inline assembly finds them as they are.
    pub standing_registers: &'static [&'static str],
    /// Whether plain accesses keep their side of any sequential atomic update.
    pub updates_are_fences: bool,
    pub architectures: &'static [FeatureGroup],
    /// Other names that gcc takes for features.
    pub feature_aliases: &'static [FeatureGroup],
    pub host_features: fn() -> Features,
    pub nonlocal: crate::nonlocal::Support,
    /// Whether libgcc computes with decimal floating-point numbers.
    pub has_decimal_floats: bool,
    /// The alignment of a `_BitInt` of more than 64 bits; `None` if the ABI has no such types.
    pub wide_integer_align: Option<u32>,
    /// `None` if there is no `_Float16`.
    pub half_floats: Option<HalfFloats>,
    /// Assembly that puts the thread pointer in `%0`.
    pub read_thread_pointer: &'static str,
    /// Assembly that takes the signature off the return address in `%0`, and the register that it clobbers.
    pub unsign_address: Option<(&'static str, &'static str)>,
    /// Assembly past which nothing runs speculatively. It is empty if there is none.
    pub speculation_barrier: &'static str,
}

/// How binary16 numbers are converted. They lie in the low bits of an `F32`.
#[derive(Clone, Copy, Debug)]
pub enum HalfFloats {
    /// By libgcc.
    Routines,
    /// By the instructions of these names. Such a target also has Arm's `__fp16`.
    Instructions { to_single: &'static str, from_single: &'static str, from_double: &'static str },
}

impl CDetails {
    pub fn is_standing_register(&self, name: &str) -> bool {
        self.standing_registers.contains(&name.trim_start_matches('%'))
    }
}

/// What only the passes ask of a target, to leave code that it can select.
#[derive(Clone, Debug)]
pub struct LoweringDetails {
    /// The variable that holds what [`Op::StackGuard`] gives, if no register leads to that.
    pub stack_guard_symbol: Option<&'static str>,
    pub call_counter: CallCounter,
    /// Where the address sanitizer keeps the state of address zero. `None` if gcc has no runtime for
    /// it, nor for the thread sanitizer.
    pub shadow_offset: Option<u64>,
    /// The baseline's features without any of which a function keeps to the general registers.
    pub float_features: Features,
    /// The widest type that one instruction loads or stores, unless it does: small copies and fills use it.
    pub widest_move: Type,
    /// Which of `SMulHigh`, `UMulHigh`, `RotateLeft`, `LeadingZeros`, `TrailingZeros` and
    /// `ByteSwap` the optimizer must expand, for want of an instruction.
    pub missing_operations: &'static [Op],
    /// Empty if binary128 values live in registers and libgcc computes with them. Otherwise they
    /// are pairs of integers, and these routines take them by address, a result's first.
    pub binary128_routines: &'static [Routine],
    /// The factors by which an access can scale an index that it adds to a base, at no cost.
    pub index_scales: &'static [u8],
    /// `None` if there are no vector registers.
    pub vectors: Option<&'static dyn Vectors>,
    pub abi: &'static dyn Abi,
}

/// The library routine for an operation with these types of first operand and result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Routine {
    pub op: Op,
    pub from: Type,
    pub to: Type,
    pub name: &'static str,
}

/// Some bytes of an aggregate, carried in one register. A piece may reach past the aggregate's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub offset: u32,
    pub ty: Type,
}

/// How one parameter travels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    /// As it is: any scalar but an `I128`, and a parameter that is already lowered.
    Direct,
    /// As these scalars, which become parameters in its place, or results for an aggregate result.
    Pieces(Vec<Piece>),
    /// As a copy among the stack arguments.
    Stack,
    /// As the address of a copy that the caller makes; for a result, as [`Param::ResultAddress`](crate::Param).
    Reference,
}

/// The parts of a C calling convention that are settled before optimization.
pub trait Abi: Sync + fmt::Debug {
    /// How each parameter travels, in order. A result that the target [splits](Target::splits) is always two `I64`s or `F64`s, in memory order.
    fn classify(&self, module: &Module, signature: &Signature) -> Vec<Passing>;

    /// Whether there are registers for all the results of a signature that holds no split type.
    fn has_result_registers(&self, signature: &Signature) -> bool;

    /// Whether a function that takes a result address also returns it.
    fn returns_result_address(&self) -> bool;

    /// Emits straight-line code that steps the `va_list` at `list` over one `argument`, and gives
    /// that argument's address.
    fn expand_va_arg(&self, cursor: &mut Cursor<'_>, list: Value, argument: &Aggregate) -> Value;
}

/// The C library's routine that counts calls for `gprof`.
#[derive(Clone, Copy, Debug)]
pub struct CallCounter {
    pub name: &'static str,
    /// How it finds the caller's caller: `ReturnAddress` or `FrameAddress`, which is its argument.
    pub link: Op,
}
