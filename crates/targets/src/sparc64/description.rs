//! What the front ends, the optimizer and the object writer know of SPARC V9.

use keel_codegen::mir::RegClass;
use keel_ir::compiled::{ObjectFormat, UnwindStep};
use keel_ir::{ByteOrder, Cost, CostModel, CostOverrides, Node, Op, Routine, Target, Type, VaList};

use super::abi::Convention;
use super::registers::{CALLER_REGISTERS, O7, SP};
use super::stack::BIAS;

pub const TRIPLE: &str = "sparc64-linux-gnu";

pub const MEMORY_CONSTRAINTS: &[&str] = &["T", "W", "w"];

/// Numbers from the SPARC Compliance Definition and the TLS supplement.
pub mod elf {
    pub const EM_SPARCV9: u16 = 43;
    pub const R_SPARC_NONE: u32 = 0;
    pub const R_SPARC_UA32: u32 = 23;
    pub const R_SPARC_UA64: u32 = 54;
    pub const R_SPARC_TLS_DTPOFF64: u32 = 77;
    pub const R_SPARC_DISP32: u32 = 6;
    pub const R_SPARC_PC10: u32 = 16;
    pub const R_SPARC_PC22: u32 = 17;
    pub const R_SPARC_WPLT30: u32 = 18;
    pub const R_SPARC_64: u32 = 32;
    pub const R_SPARC_TLS_GD_HI22: u32 = 56;
    pub const R_SPARC_TLS_GD_LO10: u32 = 57;
    pub const R_SPARC_TLS_GD_ADD: u32 = 58;
    pub const R_SPARC_TLS_GD_CALL: u32 = 59;
    pub const R_SPARC_TLS_IE_HI22: u32 = 67;
    pub const R_SPARC_TLS_IE_LO10: u32 = 68;
    pub const R_SPARC_TLS_IE_LDX: u32 = 70;
    pub const R_SPARC_TLS_IE_ADD: u32 = 71;
    pub const R_SPARC_TLS_LE_HIX22: u32 = 72;
    pub const R_SPARC_TLS_LE_LOX10: u32 = 73;
    pub const R_SPARC_GOTDATA_OP_HIX22: u32 = 82;
    pub const R_SPARC_GOTDATA_OP_LOX10: u32 = 83;
    pub const R_SPARC_GOTDATA_OP: u32 = 84;
}

pub const OBJECT_FORMAT: ObjectFormat = ObjectFormat {
    machine: elf::EM_SPARCV9,
    // The assembler wants to be told that code changes the application's two registers.
    prologue: "\t.register\t%g2, #scratch\n\t.register\t%g3, #scratch\n",
    pointer_relocation: elf::R_SPARC_64,
    relative_relocation: elf::R_SPARC_DISP32,
    unaligned_relocations: [elf::R_SPARC_UA32, elf::R_SPARC_UA64],
    thread_offset: Some((elf::R_SPARC_TLS_DTPOFF64, ["%r_tls_dtpoff64(", ")"])),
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
        test_and_set_value: 0xff,
        predefined_macros: &[
            ("__sparc__", "1"),
            ("__sparc", "1"),
            ("sparc", "1"),
            ("__sparc_v9__", "1"),
            ("__arch64__", "1"),
            ("_LONGLONG", "1"),
        ],
        chains_frames: false,
        // The register holds the address of the call, which its delay slot follows.
        return_address_offset: 8,
        memory_constraints: MEMORY_CONSTRAINTS,
        standing_registers: &["g0", "g7", "sp", "o6", "fp", "i6", "i7"],
        stack_guard_symbol: None,
        updates_are_fences: true,
        unaligned_access: false,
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
        int_registers: CALLER_REGISTERS.allocatable(RegClass::Integer).len() as u32,
        float_registers: CALLER_REGISTERS.allocatable(RegClass::Float).len() as u32,
        index_scales: &[1],
        features: &[],
        baseline_features: keel_ir::Features::NONE,
        architectures: &[],
        feature_aliases: &[],
        host_features: || keel_ir::Features::NONE,
        vectors: None,
        costs: CostModel::default().overridden(Costs),
        abi: &Convention,
    }
}
