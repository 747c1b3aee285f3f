//! Keel precompiles nothing. Its `.gch` file only includes the header that it was made of, for
//! the builds that put that file on the search path and not the header.

use std::path::Path;

/// The first line of such a file, with the version of its format.
pub(super) const HEADING: &[u8] = b"/* Keel's stand-in for a precompiled header, format 1. */\n";

/// The contents of the file for the header at this absolute path.
pub fn precompiled_header(header: &Path) -> Vec<u8> {
    let name = header.as_os_str().as_encoded_bytes();
    if name.iter().any(|byte| b"\"\n\r".contains(byte)) {
        return [HEADING, b"#error the header's path has a quote or a line break\n"].concat();
    }
    [HEADING, b"#include \"", name, b"\"\n"].concat()
}
