//! What the front ends, the optimizer and the object writer know of x86-64.

use keel_codegen::mir::RegClass;
use keel_compiled::{Architecture, ObjectFormat, UnwindStep};
use keel_ir::{ByteOrder, CDetails, CostModel, LoweringDetails, Target, Type, VaList};

use super::abi::SystemV;
use super::features;
use super::registers::{DWARF_RETURN_ADDRESS, REGISTERS, RSP, dwarf_number};

pub const TRIPLE: &str = "x86_64-linux-gnu";

pub const MEMORY_CONSTRAINTS: &[&str] = &["Bm"];

pub const OBJECT_FORMAT: ObjectFormat = ObjectFormat {
    architecture: Architecture::X86_64,
    prologue: "",
    thread_offset_syntax: Some(["", "@dtpoff"]),
    code_padding: 0xcc,
    instruction_alignment: 1,
    save_slot_alignment: -8,
    return_address_register: DWARF_RETURN_ADDRESS,
    entry_unwind: &[
        UnwindStep::FrameAddress { register: dwarf_number(RSP), offset: 8 },
        UnwindStep::Saved { register: DWARF_RETURN_ADDRESS, offset: -8 },
    ],
};

pub fn target() -> Target {
    Target {
        triple: TRIPLE,
        byte_order: ByteOrder::Little,
        char_is_signed: true,
        wchar_is_signed: true,
        unnamed_bit_fields_align: false,
        largest_vector_align: u32::MAX,
        long_double: Type::F80,
        va_list: VaList::ArrayOfStruct(&[
            ("gp_offset", Type::I32),
            ("fp_offset", Type::I32),
            ("overflow_arg_area", Type::Ptr),
            ("reg_save_area", Type::Ptr),
        ]),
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
            has_microsoft_convention: true,
            comparison_result_bytes: 8,
            kept_registers: &["rbx", "r12", "r13", "r14", "r15"],
            canonical_frame_offset: Some(16),
            predefined_macros: &[
                ("__x86_64__", "1"),
                ("__x86_64", "1"),
                ("__amd64__", "1"),
                ("__amd64", "1"),
                ("__code_model_small__", "1"),
                ("__SEG_FS", "1"),
                ("__SEG_GS", "1"),
                ("__GCC_ASM_FLAG_OUTPUTS__", "1"),
                ("__GCC_CONSTRUCTIVE_SIZE", "64"),
                ("__GCC_DESTRUCTIVE_SIZE", "64"),
            ],
            memory_constraints: MEMORY_CONSTRAINTS,
            standing_registers: &["rsp", "esp", "sp", "spl"],
            updates_are_fences: true,
            architectures: features::ARCHITECTURES,
            feature_aliases: features::ALIASES,
            host_features: features::of_host,
            has_decimal_floats: true,
            wide_integer_align: Some(8),
            half_floats: Some(keel_ir::HalfFloats::Routines),
            read_thread_pointer: "movq %%fs:0, %0",
            unsign_address: None,
            speculation_barrier: "lfence",
        },
        lowering: LoweringDetails {
            stack_guard_symbol: None,
            call_counter: keel_ir::CallCounter { name: "mcount", link: keel_ir::Op::FrameAddress },
            shadow_offset: Some(0x7fff_8000),
            float_features: features::SSE2,
            widest_move: Type::F128,
            missing_operations: &[],
            binary128_routines: &[],
            index_scales: &[1, 2, 4, 8],
            vectors: Some(&super::recipes::Costs),
            abi: &SystemV,
        },
    }
}
