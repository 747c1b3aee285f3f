//! Which variants gcc 12 makes for each processor, and the code that they start with.
//!
//! That code hands its helper a block of memory, with these parts. Then it returns the start of
//! the result in both kinds of register.

use keel_ir::Target;

use super::Original;
use crate::types::{Type, Types};

pub const INTEGER_REGISTERS: u64 = 0;
pub const VECTOR_REGISTERS: u64 = 64;
pub const VECTOR_REGISTER_COUNT: u64 = 8;
pub const VECTOR_REGISTER_BYTES: u64 = 64;
pub const RESULT: u64 = VECTOR_REGISTERS + VECTOR_REGISTER_COUNT * VECTOR_REGISTER_BYTES;
/// The address of the arguments on the stack.
pub const STACK_ARGUMENTS: u64 = RESULT + VECTOR_REGISTER_BYTES;
const BLOCK_BYTES: u64 = STACK_ARGUMENTS + 16;

/// gcc makes no variant whose characteristic type takes more registers.
const MOST_REGISTERS: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Processor {
    X86_64,
    Aarch64,
}

pub struct InstructionSet {
    pub letter: char,
    /// The sizes of its vectors of integers, and of floating-point numbers.
    integer_bytes: u64,
    float_bytes: u64,
    /// Whether a mask has a bit for each lane, and not a number.
    pub has_bit_masks: bool,
}

const SSE: InstructionSet =
    InstructionSet { letter: 'b', integer_bytes: 16, float_bytes: 16, has_bit_masks: false };
const AVX: InstructionSet = InstructionSet { letter: 'c', float_bytes: 32, ..SSE };
const AVX2: InstructionSet = InstructionSet { letter: 'd', integer_bytes: 32, ..AVX };
const AVX512: InstructionSet =
    InstructionSet { letter: 'e', integer_bytes: 64, float_bytes: 64, has_bit_masks: true };
const NEON: InstructionSet = InstructionSet { letter: 'n', ..SSE };

impl InstructionSet {
    /// How many values of a type one vector holds.
    pub fn lanes_of(&self, types: &Types, ty: Type) -> u64 {
        (if types.is_float(ty) { self.float_bytes } else { self.integer_bytes }) / types.size(ty)
    }
}

impl Processor {
    pub fn of(target: &Target) -> Option<Processor> {
        match target.architecture_name() {
            "x86_64" => Some(Processor::X86_64),
            "aarch64" => Some(Processor::Aarch64),
            _ => None,
        }
    }

    pub fn integer_registers(self) -> u64 {
        if self == Processor::X86_64 { 6 } else { 8 }
    }

    /// The instruction sets of a function's variants, each with its number of lanes.
    pub(super) fn shapes(
        self,
        types: &Types,
        original: &Original<'_>,
    ) -> Vec<(&'static InstructionSet, u64)> {
        let (ty, asked) = (original.characteristic, original.request.lanes);
        if self == Processor::X86_64 {
            let fits = asked.is_none_or(|lanes| lanes / SSE.lanes_of(types, ty) <= MOST_REGISTERS);
            let sets = [&SSE, &AVX, &AVX2, &AVX512].into_iter().filter(|_| fits);
            return sets.map(|set| (set, asked.unwrap_or(set.lanes_of(types, ty)))).collect();
        }
        let is_even = original.lane_types().all(|other| types.size(other) == types.size(ty));
        let whole = NEON.lanes_of(types, ty);
        let lanes = [whole / 2, whole]
            .into_iter()
            .filter(|&it| is_even && asked.is_none_or(|asked| asked == it));
        lanes.map(|lanes| (&NEON, lanes)).collect()
    }

    pub fn entry(self, name: &str, helper: &str, set: &InstructionSet) -> String {
        let body = match self {
            Processor::X86_64 => x86_64_entry(helper, set),
            Processor::Aarch64 => aarch64_entry(helper),
        };
        format!("\"{name}\":\n.cfi_startproc{body}.cfi_endproc\n")
    }
}

fn x86_64_entry(helper: &str, set: &InstructionSet) -> String {
    let (copy, register, clean) = match set.float_bytes {
        16 => ("movups", "xmm", ""),
        32 => ("vmovups", "ymm", "vzeroupper"),
        _ => ("vmovups", "zmm", "vzeroupper"),
    };
    format!(
        r#"
    endbr64
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub ${BLOCK_BYTES}, %rsp
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    {copy} %{register}\n, {VECTOR_REGISTERS} + {VECTOR_REGISTER_BYTES} * \n(%rsp)
    .endr
    {clean}
    lea 16(%rbp), %rax
    mov %rax, {STACK_ARGUMENTS}(%rsp)
    mov %rsp, %rdi
    call "{helper}"
    mov {RESULT}(%rsp), %rax
    {copy} {RESULT}(%rsp), %{register}0
    leave
    .cfi_def_cfa %rsp, 8
    ret
"#
    )
}

/// A variant keeps all of `q8` to `q23`. `hint 34` is `bti c`.
fn aarch64_entry(helper: &str) -> String {
    const KEPT_BYTES: u64 = 16 * 16;
    let kept = "8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23";
    format!(
        r#"
    hint 34
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    sub sp, sp, {BLOCK_BYTES} + {KEPT_BYTES}
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    str x\n, [sp, 8 * \n]
    str q\n, [sp, {VECTOR_REGISTERS} + {VECTOR_REGISTER_BYTES} * \n]
    .endr
    .irp n, {kept}
    str q\n, [sp, {BLOCK_BYTES} + 16 * (\n - 8)]
    .endr
    add x0, x29, 16
    str x0, [sp, {STACK_ARGUMENTS}]
    mov x0, sp
    bl "{helper}"
    .irp n, {kept}
    ldr q\n, [sp, {BLOCK_BYTES} + 16 * (\n - 8)]
    .endr
    ldr q0, [sp, {RESULT}]
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
"#
    )
}
