//! The properties of a target that GCC's tests ask for by name. One that is not here is lacking.
//!
//! The x86-64 processor is taken to end at AVX2, so that `known.txt` does not depend on the machine.

use xtask::targets::{AARCH64, Target, X86_64};

use super::dejagnu::matches;

/// Those that begin with `vect_` tell what gcc vectorizes, which does not bear on results.
const EVERYWHERE: &str = "\
    alloca c99_runtime cas_int double64 double64plus exceptions fenv fenv_exceptions float32* float64* \
    float128 float128_runtime floatn_nx_runtime fpic fstack_protector global_constructor hard_float \
    indirect_jumps inf inff init_priority int32 int32plus int128 issignaling label_values large_double \
    large_long_double lp64 mempcpy mmap named_sections native noinit non_bionic nonlocal_goto \
    pcc_bitfield_type_matters persistent pie pie_enabled pthread pthread_h ptr32plus ptr_eq_long \
    return_address scheduling signal size20plus size32plus static stdint_types store_merge \
    sync_char_short sync_int_long* sync_long_long* sysconf tls tls_native tls_runtime trampolines \
    trapping ucn ucontext_h untyped_assembly unwrapped vect_[!ns]* vect_shift* vect_strided* wchar \
    weak_undefined whole_vector_shift c swapcontext setrlimit hw";

const ON_X86_64: &str = "\
    le non_strict_align __float128 base_quadfloat_support dfp float16* cet split_stack sync_int_128* \
    supports_stack_clash_protection sse sse2 sse3 ssse3 sse4 avx avx2 sse_runtime sse2_runtime \
    sse4_runtime avx_runtime avx2_runtime adx aes bmi bmi2 f16c fma lzcnt pclmul sha vaes vpclmul";

const ON_AARCH64: &str = "\
    le non_strict_align aarch64_little_endian aarch64_small aarch64_tlsle32 scalar_all_fma \
    section_anchors supports_stack_clash_protection arm_v8_2a_dotprod_neon_hw float16*";

const ON_SPARC64: &str = "be ultrasparc_hw vect_no_align";

/// Tests with these options ask the processor, and do nothing on the one that is assumed.
pub const NEWER_INSTRUCTION_SETS: &str = "\
    -mavx512* -mavxvnni -mamx-* -mgfni -mxop -mfma4 -m3dnow* -mtbm -mrtm -muintr -mmovdir* -m*+sve*";

pub fn holds(name: &str, target: Target) -> bool {
    let own = match target {
        X86_64 => ON_X86_64,
        AARCH64 => ON_AARCH64,
        _ => ON_SPARC64,
    };
    is_among(name, EVERYWHERE) || is_among(name, own)
}

/// What `dg-add-options` adds for a feature. Most need nothing on our targets.
pub fn options_for(feature: &str) -> Option<&'static str> {
    match feature {
        "bind_pic_locally" => Some("-fPIE"),
        "arm_v8_2a_dotprod_neon" => Some("-march=armv8.2-a+dotprod"),
        _ => None,
    }
}

/// `patterns` are separated by blanks.
pub fn is_among(word: &str, patterns: &str) -> bool {
    patterns.split_whitespace().any(|pattern| matches(pattern, word))
}
