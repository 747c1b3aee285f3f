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

pub fn find(name: &Path) -> Option<&'static [u8]> {
    HEADERS.iter().find(|(header, _)| name.as_os_str() == *header).map(|&(_, text)| text)
}
