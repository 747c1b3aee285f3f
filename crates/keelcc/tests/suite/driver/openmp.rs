//! OpenMP beyond one file and one run: gcc's objects, preprocessed text, and libgomp's environment.

use anyhow::{Result, ensure};
use xtask::targets::X86_64;

use super::{contains, trials};
use crate::support::{Scratch, targets};

trials! {
    on targets();
    openmp_objects_share_teams_and_locks_with_gccs,
    openmp_directives_survive_preprocessing,
    openmp_cancellation_skips_the_rest,
    openmp_vector_variants_serve_gccs_loops,
}

/// Both compilers make one of these, each under its own name.
const PART: &str = r"
extern volatile long plain; extern long double wide; extern int own;
extern struct bits { unsigned low : 3, count : 20; } bits;
#pragma omp threadprivate(own)
void NAME(void) {
#pragma omp critical(tally)
    for (int i = 0; i < 50; i++) plain = plain + 1;
#pragma omp atomic
    wide += 1;
#pragma omp atomic
    bits.count++;
    own++;
}";

const WHOLE: &str = r#"
#include <omp.h>
#include <stdio.h>
volatile long plain; long double wide; int own;
struct bits { unsigned low : 3, count : 20; } bits;
#pragma omp threadprivate(own)
void ours(void), gccs(void);
int main(void) {
#pragma omp parallel num_threads(4)
    for (int i = 0; i < 2000; i++) (omp_get_thread_num() % 2 ? ours : gccs)();
    printf("%ld %d %d %d\n", plain, (int)wide, bits.count, own);
}"#;

fn openmp_objects_share_teams_and_locks_with_gccs(scratch: &Scratch) -> Result<()> {
    scratch.write("part.c", PART)?;
    scratch.write("whole.c", WHOLE)?;
    scratch.tool("gcc", "-fopenmp -DNAME=gccs -c part.c -o gccs.o")?;
    scratch.keelcc("-fopenmp -fvisibility=hidden -DNAME=ours -c part.c -o ours.o")?;
    contains(&scratch.tool("nm", "ours.o")?, " C .gomp_critical_user_tally")?;
    scratch.keelcc("-fopenmp -O2 whole.c ours.o gccs.o")?;
    contains(&scratch.execute()?, "400000 8000 8000 2000")
}

/// With `DEFINE`, the functions. Otherwise a loop that gcc vectorizes, and calls by name of the
/// variants that it would not choose.
const VARIANTS: &str = r#"
#ifdef DEFINE
#define FUNCTION(declaration, value) declaration { return value; }
#else
#define FUNCTION(declaration, value) declaration;
#endif
#pragma omp declare simd
FUNCTION(float plain(float x, int n), x * n)
#pragma omp declare simd uniform(table, scale, by) linear(i : by) aligned(table : 16) notinbranch
FUNCTION(int lookup(const int *table, float scale, int i, int by), table[i] * scale)
#pragma omp declare simd linear(p : -2) notinbranch
FUNCTION(double before(const double *p), p[1])
#pragma omp declare simd simdlen(4) notinbranch
FUNCTION(double wide(double a, double b, double c, double d, double e, char f), a + b + c + d * e + f)
#pragma omp declare simd inbranch uniform(dividend)
FUNCTION(long guarded(long n, long dividend), dividend / n)
#ifndef DEFINE
#define VECTOR(type, lanes) type __attribute__((vector_size(lanes * sizeof(type))))
#define CHECK(...) if (!(__VA_ARGS__)) return __LINE__
#ifdef __aarch64__
#define VARIANT(rest) _ZGVn##rest
#else
#define VARIANT(rest) _ZGVb##rest
#endif
typedef VECTOR(double, 2) pair;
int table[64] __attribute__((aligned(16)));
float floats[64];
int main(void) {
    double doubles[] = {0, 1, 2, 3};
    for (int i = 0; i < 64; i++) table[i] = i;
#pragma omp simd
    for (int i = 0; i < 64; i++) floats[i] = plain(table[i], table[i] + 1);
    for (int i = 0; i < 64; i++) CHECK(floats[i] == i * (i + 1));
#if defined __x86_64__ || defined __aarch64__
    VECTOR(int, 4) VARIANT(N4ua16uls3u_lookup)(const int *, float, int, int);
    pair VARIANT(N2ln16_before)(const double *);
    VECTOR(long, 2) VARIANT(M2vu_guarded)(VECTOR(long, 2), long, VECTOR(long, 2));
    CHECK(VARIANT(N4ua16uls3u_lookup)(table, 2, 5, 10)[3] == 70);
    CHECK(VARIANT(N2ln16_before)(doubles + 2)[1] == 1);
    CHECK(VARIANT(M2vu_guarded)((VECTOR(long, 2)){0, 3}, 6, (VECTOR(long, 2)){0, -1})[1] == 2);
#endif
#ifdef __x86_64__
    struct { pair low, high; } _ZGVbN4vvvvvv_wide(pair, pair, pair, pair, pair, pair, pair, pair, pair, pair, VECTOR(char, 4));
    pair one = {1, 2}, two = {10, 20};
    CHECK(_ZGVbN4vvvvvv_wide(one, two, one, two, one, two, one, two, one, two, (VECTOR(char, 4)){1, 2, 3, 4}).high[1] == 464);
#endif
#ifdef __AVX512F__
    VECTOR(long, 8) _ZGVeM8vu_guarded(VECTOR(long, 8), long, unsigned);
    CHECK(_ZGVeM8vu_guarded((VECTOR(long, 8)){0, 0, 0, 0, 0, 0, 3}, 6, 1 << 6)[6] == 2);
#endif
}
#endif"#;

fn openmp_vector_variants_serve_gccs_loops(scratch: &Scratch) -> Result<()> {
    scratch.write("simd.c", VARIANTS)?;
    scratch.tool("gcc", "-fopenmp-simd -O2 -w -DDEFINE -c simd.c -o gccs.o")?;
    scratch.keelcc("-fopenmp-simd -O2 -DDEFINE -c simd.c -o ours.o")?;
    let [ours, gccs] =
        ["ours.o", "gccs.o"].map(|it| scratch.tool("nm", &format!("-gj --defined-only {it}")));
    let (ours, gccs) = (ours?, gccs?);
    ensure!(ours == gccs, "we define\n{ours}but gcc\n{gccs}");
    let processor = std::fs::read_to_string("/proc/cpuinfo")?;
    let wider = ["avx", "avx2", "avx512f"]
        .into_iter()
        .filter(|set| scratch.target == X86_64 && processor.contains(set));
    for options in wider.map(|set| format!("-m{set}")).chain([String::new()]) {
        scratch.tool("gcc", &format!("-fopenmp-simd -O2 -w {options} simd.c ours.o"))?;
        scratch.execute()?;
    }
    Ok(())
}

const WITH_MACROS: &str = r#"
#define BACK -1
#define SUM(name) reduction(+ : name)
#define TEAM _Pragma("omp parallel num_threads(2-BACK) SUM(count)")
int printf(const char *, ...);
int main(void) {
    int count = 0;
    TEAM count++;
#pragma omp parallel num_threads(1-BACK) SUM(count)
    count += 10;
    printf("%d\n", count);
}"#;

fn openmp_directives_survive_preprocessing(scratch: &Scratch) -> Result<()> {
    scratch.write("team.c", WITH_MACROS)?;
    scratch.keelcc("-fopenmp -E team.c -o team.i")?;
    scratch.keelcc("-fopenmp team.i")?;
    contains(&scratch.execute()?, "23")?;
    scratch.tool("gcc", "-fopenmp team.i")?;
    contains(&scratch.execute()?, "23")?;
    scratch.keelcc("-fopenmp -fno-openmp team.c")?;
    contains(&scratch.execute()?, "11")
}

const CANCELLING: &str = r#"
#include <omp.h>
#include <stdio.h>
int after_barrier, iterations, tasks, cleanups;
static void count(int *counter) {
#pragma omp atomic
    ++*counter;
}
static void clean(int *unused) { count(&cleanups); }
int main(void) {
#pragma omp parallel num_threads(3)
    {
        int __attribute__((cleanup(clean))) guarded;
        if (omp_get_thread_num() != 0) {
#pragma omp barrier
        } else {
#pragma omp cancel parallel
#pragma omp barrier
        }
        count(&after_barrier);
    }
#pragma omp parallel num_threads(1)
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 10; i++) {
            count(&iterations);
#pragma omp cancel for if (i == 3)
        }
#pragma omp taskgroup
        for (int i = 0; i < 10; i++) {
#pragma omp task if (0)
            {
                count(&tasks);
#pragma omp cancel taskgroup
            }
        }
    }
    printf("%d %d %d %d\n", after_barrier, iterations, tasks, cleanups);
}"#;

fn openmp_cancellation_skips_the_rest(scratch: &Scratch) -> Result<()> {
    scratch.write("cancel.c", CANCELLING)?;
    scratch.keelcc("-fopenmp -O2 cancel.c")?;
    let emulator = scratch.target.emulator().join(" ".as_ref());
    for (setting, expected) in [("false", "3 10 10 3\n"), ("true", "0 4 1 3\n")] {
        let printed = scratch
            .run("env", &format!("OMP_CANCELLATION={setting} {} ./a.out", emulator.display()))?;
        ensure!(printed == expected, "with cancellation {setting}, the program prints {printed}");
    }
    Ok(())
}
