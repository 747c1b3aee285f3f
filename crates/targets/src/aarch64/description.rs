//! What the front ends, the optimizer and the object writer know of AArch64.

use keel_codegen::mir::RegClass;
use keel_ir::compiled::{ObjectFormat, UnwindStep};
use keel_ir::{ByteOrder, CostModel, Target, Type, VaList};

use super::abi::Aapcs64;
use super::features;
use super::neon::Costs;
use super::registers::{LINK, REGISTERS, SP, dwarf_number};

pub const TRIPLE: &str = "aarch64-linux-gnu";

pub const MEMORY_CONSTRAINTS: &[&str] = &["Q", "Ump", "Ust", "Utq", "Utv"];

/// Numbers from "ELF for the Arm 64-bit Architecture", without their `R_AARCH64_`.
pub mod elf {
    pub const EM_AARCH64: u16 = 183;
    pub const ABS64: u32 = 257;
    pub const ABS32: u32 = 258;
    pub const PREL32: u32 = 261;
    pub const ADR_PREL_PG_HI21: u32 = 275;
    pub const ADD_ABS_LO12_NC: u32 = 277;
    /// By the logarithm of the access's size.
    pub const LDST_ABS_LO12_NC: [u32; 5] = [278, 284, 285, 286, 299];
    pub const JUMP26: u32 = 282;
    pub const CALL26: u32 = 283;
    pub const ADR_GOT_PAGE: u32 = 311;
    pub const LD64_GOT_LO12_NC: u32 = 312;
    pub const TLSIE_ADR_GOTTPREL_PAGE21: u32 = 541;
    pub const TLSIE_LD64_GOTTPREL_LO12_NC: u32 = 542;
    pub const TLSLE_ADD_TPREL_HI12: u32 = 549;
    pub const TLSLE_ADD_TPREL_LO12_NC: u32 = 551;
    pub const TLSDESC_ADR_PAGE21: u32 = 562;
    pub const TLSDESC_LD64_LO12: u32 = 563;
    pub const TLSDESC_ADD_LO12: u32 = 564;
    pub const TLSDESC_CALL: u32 = 569;
}

pub const OBJECT_FORMAT: ObjectFormat = ObjectFormat {
    machine: elf::EM_AARCH64,
    // The assembler refuses the instructions of extensions that it has not been told of.
    prologue: "\t.arch\tarmv8.6-a+crypto+sha3+sm4+fp16+sve2+memtag+rng\n",
    pointer_relocation: elf::ABS64,
    relative_relocation: elf::PREL32,
    unaligned_relocations: [elf::ABS32, elf::ABS64],
    thread_offset: None,
    code_padding: 0,
    instruction_alignment: 4,
    save_slot_alignment: -8,
    return_address_register: dwarf_number(LINK),
    entry_unwind: &[UnwindStep::FrameAddress { register: dwarf_number(SP), offset: 0 }],
};

pub fn target() -> Target {
    Target {
        triple: TRIPLE,
        byte_order: ByteOrder::Little,
        char_is_signed: false,
        wchar_is_signed: false,
        long_double: Type::F128,
        va_list: VaList::Struct(&[
            ("__stack", Type::Ptr),
            ("__gr_top", Type::Ptr),
            ("__vr_top", Type::Ptr),
            ("__gr_offs", Type::I32),
            ("__vr_offs", Type::I32),
        ]),
        unnamed_bit_fields_align: true,
        largest_vector_align: 16,
        test_and_set_value: 1,
        predefined_macros: &[
            ("__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16", "1"),
            ("__aarch64__", "1"),
            ("__AARCH64EL__", "1"),
            ("__AARCH64_CMODEL_SMALL__", "1"),
            ("__GCC_ASM_FLAG_OUTPUTS__", "1"),
            ("__ARM_64BIT_STATE", "1"),
            ("__ARM_ALIGN_MAX_PWR", "28"),
            ("__ARM_ALIGN_MAX_STACK_PWR", "16"),
            ("__ARM_ARCH", "8"),
            ("__ARM_ARCH_8A", "1"),
            ("__ARM_ARCH_ISA_A64", "1"),
            ("__ARM_ARCH_PROFILE", "65"),
            ("__ARM_FEATURE_CLZ", "1"),
            ("__ARM_FEATURE_FMA", "1"),
            ("__ARM_FEATURE_IDIV", "1"),
            ("__ARM_FEATURE_NUMERIC_MAXMIN", "1"),
            ("__ARM_FEATURE_UNALIGNED", "1"),
            ("__ARM_FP", "14"),
            ("__ARM_PCS_AAPCS64", "1"),
            ("__ARM_SIZEOF_MINIMAL_ENUM", "4"),
            ("__ARM_SIZEOF_WCHAR_T", "4"),
            ("__FLT_EVAL_METHOD_C99__", "0"),
            ("__GCC_CONSTRUCTIVE_SIZE", "64"),
            ("__GCC_DESTRUCTIVE_SIZE", "256"),
        ],
        chains_frames: true,
        return_address_offset: 0,
        memory_constraints: MEMORY_CONSTRAINTS,
        standing_registers: &["sp", "wsp"],
        stack_guard_symbol: Some("__stack_chk_guard"),
        updates_are_fences: false,
        unaligned_access: true,
        widest_move: Type::F128,
        missing_operations: &[],
        binary128_routines: &[],
        int_registers: REGISTERS.allocatable(RegClass::Integer).len() as u32,
        float_registers: REGISTERS.allocatable(RegClass::Float).len() as u32,
        index_scales: &[1, 2, 4, 8],
        features: features::FEATURES,
        baseline_features: features::BASELINE,
        architectures: features::ARCHITECTURES,
        feature_aliases: features::ALIASES,
        host_features: features::of_host,
        vectors: Some(&Costs),
        costs: CostModel::default(),
        abi: &Aapcs64,
    }
}
