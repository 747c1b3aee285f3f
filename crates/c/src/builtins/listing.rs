//! All of gcc 12's built-ins, for the manual: the tables, one name for each member of a family that
//! is recognized by its pattern, and those that are refused.

use super::library;
use crate::catalog::{Entry, Support};

/// The names, the architectures that have them, and the note.
type Row = (&'static str, &'static [&'static str], &'static str);

#[rustfmt::skip]
const FAMILIES: &[Row] = &[
    ("clrsb clz ctz ffs parity popcount", &[], "Also with the suffix l, ll or imax; and with g, for any integer type"),
    ("add_overflow sub_overflow mul_overflow add_overflow_p sub_overflow_p mul_overflow_p", &[], "Checked arithmetic"),
    ("sadd_overflow ssub_overflow smul_overflow uadd_overflow usub_overflow umul_overflow", &[], "The same, also with l or ll before the underscore"),
    ("iceil ifloor irint iround lceil lfloor llceil llfloor", &[], "They round to an integer; also with a suffix such as f or l"),
    ("fpclassify huge_val inf isfinite isgreater isgreaterequal isinf_sign isless islessequal islessgreater \
      isnormal isunordered nan nans powi", &[], "Also with a suffix such as f, l or f128"),
    ("__atomic_load __atomic_load_n __atomic_store __atomic_store_n __atomic_exchange __atomic_exchange_n \
      __atomic_compare_exchange __atomic_compare_exchange_n __atomic_test_and_set __atomic_clear __atomic_thread_fence \
      __atomic_signal_fence __atomic_always_lock_free __atomic_is_lock_free __sync_bool_compare_and_swap \
      __sync_val_compare_and_swap __sync_lock_test_and_set __sync_lock_release __sync_synchronize", &[], "Also with a size, such as _4"),
    ("__atomic_fetch_add __atomic_add_fetch __sync_fetch_and_add __sync_add_and_fetch", &[], "The same, and with sub, and, or, xor or nand"),
    ("fabsd64 finited64 infd64 isinfd64 isnand64 nand64 nansd64 signbitd64", &["x86_64"], "Also with d32 or d128"),
    ("cpu_init cpu_is cpu_supports ia32_rdtsc ia32_rdtscp ia32_crc32qi ia32_crc32hi ia32_crc32si ia32_crc32di \
      ia32_lfence ia32_mfence ia32_sfence ia32_clflush ia32_ldmxcsr ia32_stmxcsr", &["x86_64"], "The processor's other built-ins are refused"),
];

#[rustfmt::skip]
const REFUSED: &[Row] = &[
    ("apply apply_args return call_with_static_chain next_arg saveregs stack_save stack_restore", &[], "Calls and frames"),
    ("dwarf_sp_column eh_return eh_return_data_regno extend_pointer init_dwarf_reg_size_table", &[], "For an unwinder"),
    ("alloca_with_align_and_max set_thread_pointer", &[], "Others of the compiler's"),
    ("cexpi execv execve execvp gamma_r lgamma_r pow10 printf_unlocked puts_unlocked", &[], "Rare ones of the library's"),
];

/// The names are without `__builtin_`, which those of `__atomic` and `__sync` never have.
pub fn entries() -> Vec<Entry> {
    let listed = |rows: &'static [Row], support| {
        rows.iter().map(move |&(names, only_for, note)| Entry {
            names: names.split_whitespace().collect(),
            only_for,
            support,
            note,
        })
    };
    let mut entries = super::general_entries();
    entries
        .iter_mut()
        .filter(|entry| ["ia32_pause", "ms_va_start", "sysv_va_start"].contains(&entry.names[0]))
        .for_each(|entry| entry.only_for = &["x86_64"]);
    entries.extend(listed(FAMILIES, Support::Implemented));
    entries.extend(library::general_entries().into_iter().chain(library::math_entries()));
    entries.extend(listed(REFUSED, Support::Refused));
    entries
}
