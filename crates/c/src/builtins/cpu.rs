//! x86-64's built-in functions that ask about the processor, as C text. They read what a
//! constructor of libgcc has found out.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CpuQuery {
    Init,
    Is,
    Supports,
}

/// In the order of their bits: 32 in the last word of `__cpu_model`, the rest in `__cpu_features2`.
const FEATURES: &str = "cmov mmx popcnt sse sse2 sse3 ssse3 sse4.1 sse4.2 avx avx2 sse4a fma4 xop fma avx512f bmi \
    bmi2 aes pclmul avx512vl avx512bw avx512dq avx512cd avx512er avx512pf avx512vbmi avx512ifma \
    avx5124vnniw avx5124fmaps avx512vpopcntdq avx512vbmi2 gfni vpclmulqdq avx512vnni \
    avx512bitalg avx512bf16 avx512vp2intersect 3dnow 3dnowp adx abm cldemote clflushopt clwb \
    clzero cmpxchg16b cmpxchg8b enqcmd f16c fsgsbase fxsave hle ibt lahf_lm lm lwp lzcnt movbe \
    movdir64b movdiri mwaitx osxsave pconfig pku prefetchwt1 prfchw ptwrite rdpid rdrnd rdseed \
    rtm serialize sgx sha shstk tbm tsxldtrk vaes waitpkg wbnoinvd xsave xsavec xsaveopt xsaves \
    amx-tile amx-int8 amx-bf16 uintr hreset kl aeskle widekl avxvnni avx512fp16 x86-64 x86-64-v2 \
    x86-64-v3 x86-64-v4";

/// The vendors, types and subtypes that the first three words of `__cpu_model` number from 1.
/// A `/` joins names of one number, and `-` holds a place. gcc 12 looks for some subtypes, such as
/// `shanghai`, among the types, and for `btver1` among the subtypes; so does this.
const MODELS: [&str; 3] = [
    "intel amd",
    "bonnell/atom core2 corei7 amdfam10h amdfam15h/shanghai silvermont/istanbul knl/bdver1 bdver2 \
     btver2 amdfam17h knm goldmont goldmont-plus tremont amdfam19h",
    "nehalem westmere sandybridge barcelona - - btver1 - bdver3 bdver4 znver1 ivybridge haswell \
     broadwell skylake skylake-avx512 cannonlake icelake-client icelake-server znver2 cascadelake \
     tigerlake cooperlake sapphirerapids alderlake znver3 rocketlake",
];

fn position(list: &str, name: &str) -> Option<usize> {
    list.split(' ').position(|names| names != "-" && names.split('/').any(|it| it == name))
}

impl CpuQuery {
    pub fn named(name: &[u8], target: &keel_ir::Target) -> Option<CpuQuery> {
        let query = match name {
            b"__builtin_cpu_init" => CpuQuery::Init,
            b"__builtin_cpu_is" => CpuQuery::Is,
            b"__builtin_cpu_supports" => CpuQuery::Supports,
            _ => return None,
        };
        (target.architecture_name() == "x86_64").then_some(query)
    }

    /// `None` if the argument names nothing.
    pub fn expression(self, argument: &str) -> Option<String> {
        let statements = match self {
            CpuQuery::Init => {
                "extern int __cpu_indicator_init(void); (void)__cpu_indicator_init();".to_owned()
            }
            CpuQuery::Is => {
                let (word, index) = (0..)
                    .zip(MODELS)
                    .find_map(|(word, list)| Some((word, position(list, argument)?)))?;
                format!("extern unsigned __cpu_model[]; __cpu_model[{word}] == {};", index + 1)
            }
            CpuQuery::Supports => {
                let bit = position(FEATURES, argument)?;
                let (array, word) =
                    if bit < 32 { ("__cpu_model", 3) } else { ("__cpu_features2", bit / 32 - 1) };
                format!("extern unsigned {array}[]; (int)({array}[{word}] >> {} & 1);", bit % 32)
            }
        };
        Some(format!("__extension__ ({{ {statements} }})"))
    }
}
