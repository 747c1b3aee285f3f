//! The freestanding headers, which are part of the binary; and which of gcc's are used beside them.

use std::hash::BuildHasher;
use std::path::Path;

use keel_ir::Target;
use rustc_hash::FxBuildHasher;

/// The headers and folders of the libraries that come with gcc. They are plain C. Its other headers
/// need its built-in functions, so a probe must not find them.
#[rustfmt::skip]
const OF_LIBRARIES: &[&str] = &[
    "omp.h", "openacc.h", "acc_prof.h", "quadmath.h", "quadmath_weak.h", "backtrace.h", "backtrace-supported.h",
    "gcov.h", "libgccjit.h", "ISO_Fortran_binding.h", "stdint-gcc.h", "sanitizer",
];

const FOLDER_PREFIX: &str = "keel-include-";

macro_rules! headers {
    ($($name:literal)*) => {
        &[$(($name, include_bytes!(concat!("../../include/", $name)))),*]
    };
}

const HEADERS: &[(&str, &[u8])] = headers! {
    "float.h" "iso646.h" "limits.h" "stdalign.h" "stdarg.h" "stdatomic.h" "stdbool.h" "stddef.h" "stdint.h"
    "stdnoreturn.h" "stdckdint.h" "mm_malloc.h" "varargs.h" "unwind.h"
};

/// The headers of one architecture, each with the names that it has.
const OF_ARCHITECTURES: &[(&str, &[&str], &[u8])] = &[
    ("x86_64", &["cet.h"], include_bytes!("../../include/cet.h")),
    ("x86_64", &["cpuid.h"], include_bytes!("../../include/cpuid.h")),
    (
        "x86_64",
        &[
            "mmintrin.h",
            "xmmintrin.h",
            "emmintrin.h",
            "pmmintrin.h",
            "tmmintrin.h",
            "smmintrin.h",
            "nmmintrin.h",
            "wmmintrin.h",
            "ammintrin.h",
            "popcntintrin.h",
            "immintrin.h",
            "x86intrin.h",
            "x86gprintrin.h",
        ],
        include_bytes!("../../include/immintrin.h"),
    ),
    ("aarch64", &["arm_neon.h"], include_bytes!("../../include/arm_neon.h")),
    ("aarch64", &["arm_acle.h"], include_bytes!("../../include/arm_acle.h")),
];

/// The names and the texts of the headers that the compiler has for a target.
pub fn embedded_headers(target: &Target) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let own = OF_ARCHITECTURES.iter().filter(|header| header.0 == target.architecture_name());
    let named = own.flat_map(|&(_, names, text)| names.iter().map(move |&name| (name, text)));
    HEADERS.iter().copied().chain(named)
}

/// The name for a folder with copies of the [`embedded_headers`]. It changes with their contents.
pub fn embedded_folder_name(target: &Target) -> String {
    let headers: Vec<_> = embedded_headers(target).collect();
    format!("{FOLDER_PREFIX}{:016x}", FxBuildHasher.hash_one(headers))
}

pub fn find(name: &Path, target: &Target) -> Option<&'static [u8]> {
    embedded_headers(target).find(|(header, _)| name.as_os_str() == *header).map(|(_, text)| text)
}

pub fn is_of_library(name: &Path) -> bool {
    name.iter().next().is_some_and(|first| OF_LIBRARIES.iter().any(|&known| first == known))
}

/// What messages and debug information call an embedded header.
pub fn shown_name(name: &Path) -> String {
    format!("<keel/{}>", name.display())
}

/// The same, if this is the path of a copy. So an object does not depend on where the copies lie,
/// or on whether its source went through `-E`.
pub fn shown_name_of_copy(path: &Path) -> Option<String> {
    let folder = path.parent()?.file_name()?.to_str()?;
    Some(shown_name(path.file_name().filter(|_| folder.starts_with(FOLDER_PREFIX))?.as_ref()))
}
