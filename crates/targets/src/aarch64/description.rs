//! What the front ends, the optimizer and the object writer know of AArch64.

use keel_codegen::mir::RegClass;
use keel_compiled::{Architecture, ObjectFormat, UnwindStep};
use keel_ir::{ByteOrder, CDetails, CostModel, LoweringDetails, Target, Type, VaList};

use super::abi::Aapcs64;
use super::features;
use super::neon::Costs;
use super::registers::{LINK, REGISTERS, SP, dwarf_number};

pub const TRIPLE: &str = "aarch64-linux-gnu";

pub const MEMORY_CONSTRAINTS: &[&str] = &["Q", "Ump", "Ust", "Utq", "Utv"];

pub const OBJECT_FORMAT: ObjectFormat = ObjectFormat {
    architecture: Architecture::Aarch64,
    // The assembler refuses the instructions of extensions that it has not been told of.
    prologue: "\t.arch\tarmv8.6-a+crypto+sha3+sm4+fp16+sve2+memtag+rng\n",
    thread_offset_syntax: None,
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
        chains_frames: true,
        return_address_offset: 0,
        unaligned_access: true,
        int_registers: REGISTERS.allocatable(RegClass::Integer).len() as u32,
        float_registers: REGISTERS.allocatable(RegClass::Float).len() as u32,
        features: features::FEATURES,
        baseline_features: features::BASELINE,
        costs: CostModel::default(),
        c: CDetails {
            nonlocal: super::nonlocal::SUPPORT,
            test_and_set_value: 1,
            has_microsoft_convention: false,
            comparison_result_bytes: 4,
            kept_registers: &[
                "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "d8", "d9",
                "d10", "d11", "d12", "d13", "d14", "d15",
            ],
            canonical_frame_offset: None,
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
                // Programs take `__ARM_FP16_FORMAT_IEEE` to promise NEON's vectors of halves too.
                ("__ARM_FP16_ARGS", "1"),
                ("__ARM_PCS_AAPCS64", "1"),
                ("__ARM_SIZEOF_MINIMAL_ENUM", "4"),
                ("__ARM_SIZEOF_WCHAR_T", "4"),
                ("__FLT_EVAL_METHOD_C99__", "0"),
                ("__GCC_CONSTRUCTIVE_SIZE", "64"),
                ("__GCC_DESTRUCTIVE_SIZE", "256"),
            ],
            memory_constraints: MEMORY_CONSTRAINTS,
            standing_registers: &["sp", "wsp"],
            updates_are_fences: false,
            architectures: features::ARCHITECTURES,
            feature_aliases: features::ALIASES,
            host_features: features::of_host,
            has_decimal_floats: false,
            wide_integer_align: Some(16),
            half_floats: Some(keel_ir::HalfFloats::Instructions {
                to_single: "fcvt.sh.s",
                from_single: "fcvt.hs.s",
                from_double: "fcvt.hd.s",
            }),
            read_thread_pointer: "mrs %0, tpidr_el0",
            unsign_address: Some(("mov x30, %0\n\thint #7\n\tmov %0, x30", "x30")),
            speculation_barrier: "isb\n\tdsb sy",
        },
        lowering: LoweringDetails {
            stack_guard_symbol: Some("__stack_chk_guard"),
            call_counter: keel_ir::CallCounter {
                name: "_mcount",
                link: keel_ir::Op::ReturnAddress,
            },
            shadow_offset: Some(1 << 36),
            float_features: features::SIMD,
            widest_move: Type::F128,
            missing_operations: &[],
            binary128_routines: &[],
            index_scales: &[1, 2, 4, 8],
            vectors: Some(&Costs),
            abi: &Aapcs64,
        },
    }
}
