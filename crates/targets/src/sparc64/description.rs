//! What the front ends, the optimizer and the object writer know of SPARC V9.

use keel_codegen::mir::RegClass;
use keel_compiled::{Architecture, ObjectFormat, UnwindStep};
use keel_ir::{
    ByteOrder, CDetails, Cost, CostModel, CostOverrides, LoweringDetails, Node, Op, Routine,
    Target, Type, VaList,
};

use super::abi::Convention;
use super::registers::{CALLER_REGISTERS, O7, SP};
use super::stack::BIAS;

pub const TRIPLE: &str = "sparc64-linux-gnu";

pub const MEMORY_CONSTRAINTS: &[&str] = &["T", "W", "w"];

pub const OBJECT_FORMAT: ObjectFormat = ObjectFormat {
    architecture: Architecture::Sparc64,
    // The assembler wants to be told that code changes the application's two registers.
    prologue: "\t.register\t%g2, #scratch\n\t.register\t%g3, #scratch\n",
    thread_offset_syntax: Some(["%r_tls_dtpoff64(", ")"]),
    code_padding: 0,
    instruction_alignment: 4,
    save_slot_alignment: -8,
    return_address_register: O7.0 as u16,
    entry_unwind: &[UnwindStep::FrameAddress { register: SP.0 as u16, offset: BIAS }],
};

/// The C library's binary128 routines, which the ABI names.
const BINARY128_ROUTINES: &[Routine] = {
    use Type::{Bool, F32, F64, F128, I64};
    const fn routine(op: Op, from: Type, to: Type, name: &'static str) -> Routine {
        Routine { op, from, to, name }
    }
    &[
        routine(Op::FAdd, F128, F128, "_Qp_add"),
        routine(Op::FSub, F128, F128, "_Qp_sub"),
        routine(Op::FMul, F128, F128, "_Qp_mul"),
        routine(Op::FDiv, F128, F128, "_Qp_div"),
        routine(Op::FSqrt, F128, F128, "_Qp_sqrt"),
        routine(Op::FEq, F128, Bool, "_Qp_feq"),
        routine(Op::FNe, F128, Bool, "_Qp_fne"),
        routine(Op::FLt, F128, Bool, "_Qp_flt"),
        routine(Op::FLe, F128, Bool, "_Qp_fle"),
        routine(Op::FLtQuiet, F128, Bool, "_Qp_cmp"),
        routine(Op::FLeQuiet, F128, Bool, "_Qp_cmp"),
        routine(Op::FloatConvert, F32, F128, "_Qp_stoq"),
        routine(Op::FloatConvert, F64, F128, "_Qp_dtoq"),
        routine(Op::FloatConvert, F128, F32, "_Qp_qtos"),
        routine(Op::FloatConvert, F128, F64, "_Qp_qtod"),
        routine(Op::SIntToFloat, I64, F128, "_Qp_xtoq"),
        routine(Op::UIntToFloat, I64, F128, "_Qp_uxtoq"),
        routine(Op::FloatToSInt, F128, I64, "_Qp_qtox"),
        routine(Op::FloatToUInt, F128, I64, "_Qp_qtoux"),
    ]
};

#[derive(Debug)]
struct Costs;

impl CostOverrides for Costs {
    fn node(&self, node: &Node) -> Option<Cost> {
        Some(match node.op {
            // Both restore the caller's register window.
            Op::Return => Cost::new(6, 4),
            Op::Resume => Cost::new(3, 3),
            // The rest have no instruction.
            Op::SMulHigh | Op::UMulHigh if node.ty == Type::I64 => Cost::new(40, 16),
            Op::LeadingZeros | Op::TrailingZeros | Op::PopCount => Cost::new(20, 20),
            Op::ByteSwap => Cost::new(8, 3 * node.ty.bytes()),
            Op::RotateLeft => Cost::new(2, 3),
            _ => return None,
        })
    }
}

pub fn target() -> Target {
    Target {
        triple: TRIPLE,
        byte_order: ByteOrder::Big,
        char_is_signed: true,
        wchar_is_signed: true,
        unnamed_bit_fields_align: false,
        largest_vector_align: u32::MAX,
        long_double: Type::F128,
        va_list: VaList::Pointer,
        chains_frames: false,
        // The register holds the address of the call, which its delay slot follows.
        return_address_offset: 8,
        unaligned_access: false,
        int_registers: CALLER_REGISTERS.allocatable(RegClass::Integer).len() as u32,
        float_registers: CALLER_REGISTERS.allocatable(RegClass::Float).len() as u32,
        features: &[],
        baseline_features: keel_ir::Features::NONE,
        costs: CostModel::default().overridden(Costs),
        c: CDetails {
            nonlocal: super::nonlocal::SUPPORT,
            has_decimal_floats: false,
            wide_integer_align: None,
            half_floats: None,
            read_thread_pointer: "mov %%g7, %0",
            unsign_address: None,
            speculation_barrier: "",
            test_and_set_value: 0xff,
            has_microsoft_convention: false,
            comparison_result_bytes: 8,
            kept_registers: &[],
            canonical_frame_offset: Some(0),
            predefined_macros: &[
                ("__sparc__", "1"),
                ("__sparc", "1"),
                ("sparc", "1"),
                ("__sparc_v9__", "1"),
                ("__arch64__", "1"),
                ("_LONGLONG", "1"),
            ],
            memory_constraints: MEMORY_CONSTRAINTS,
            standing_registers: &["g0", "g7", "sp", "o6", "fp", "i6", "i7"],
            updates_are_fences: true,
            architectures: &[],
            feature_aliases: &[],
            host_features: || keel_ir::Features::NONE,
        },
        lowering: LoweringDetails {
            stack_guard_symbol: None,
            call_counter: keel_ir::CallCounter {
                name: "_mcount",
                link: keel_ir::Op::ReturnAddress,
            },
            shadow_offset: None,
            float_features: keel_ir::Features::NONE,
            widest_move: Type::I64,
            missing_operations: &[
                Op::SMulHigh,
                Op::UMulHigh,
                Op::RotateLeft,
                Op::LeadingZeros,
                Op::TrailingZeros,
                Op::ByteSwap,
            ],
            binary128_routines: BINARY128_ROUTINES,
            index_scales: &[1],
            vectors: None,
            abi: &Convention,
        },
    }
}
