//! The freestanding headers, which are part of the binary.

use std::path::Path;

macro_rules! headers {
    ($($name:literal)*) => {
        &[$(($name, include_bytes!(concat!("../../include/", $name)))),*]
    };
}

const HEADERS: &[(&str, &[u8])] = headers! {
    "cet.h" "cpuid.h" "float.h" "iso646.h" "limits.h" "stdalign.h" "stdarg.h" "stdatomic.h" "stdbool.h" "stddef.h" "stdint.h"
    "stdnoreturn.h" "stdckdint.h" "mm_malloc.h" "varargs.h" "unwind.h"
};

/// For each architecture, one header that opens its table of intrinsics, and the names that it has.
const INTRINSICS: [(&str, &str, &[u8]); 3] = [
    (
        "x86_64",
        "mmintrin.h xmmintrin.h emmintrin.h pmmintrin.h tmmintrin.h smmintrin.h nmmintrin.h wmmintrin.h \
         ammintrin.h popcntintrin.h immintrin.h x86intrin.h x86gprintrin.h",
        include_bytes!("../../include/immintrin.h"),
    ),
    ("aarch64", "arm_neon.h", include_bytes!("../../include/arm_neon.h")),
    ("aarch64", "arm_acle.h", include_bytes!("../../include/arm_acle.h")),
];

pub fn find(name: &Path, architecture: &str) -> Option<&'static [u8]> {
    let general =
        HEADERS.iter().find(|(header, _)| name.as_os_str() == *header).map(|&(_, text)| text);
    let mut own = INTRINSICS.iter().filter(|header| header.0 == architecture);
    general.or_else(|| {
        Some(own.find(|(_, names, _)| names.split(' ').any(|it| name.as_os_str() == it))?.2)
    })
}
