//! The options that an object records of how it was made: as in gcc, those that bear on its code,
//! and none that names a file.

use crate::cc::invocation::Invocation;

const KEPT: [&str; 6] = ["-O", "-f", "-m", "-g", "-std=", "--param="];

const LEFT_OUT: [&str; 9] = [
    "-fdebug-prefix-map",
    "-ffile-prefix-map",
    "-fmacro-prefix-map",
    "-fdiagnostics-",
    "-fopt-info",
    "-fkeel-threads",
    "-fuse-ld",
    "-frecord-gcc-switches",
    "-grecord-gcc-switches",
];

pub fn configure(invocation: &mut Invocation) {
    let text = || {
        let words = invocation.switches.iter().map(String::as_str);
        let starts = |word: &str, prefixes: &[&str]| prefixes.iter().any(|it| word.starts_with(it));
        words
            .filter(|word| starts(word, &KEPT) && !starts(word, &LEFT_OUT))
            .collect::<Vec<_>>()
            .join(" ")
    };
    invocation.back_end.recorded_options = invocation.records_switches.then(text);
    invocation.back_end.described_options = invocation.describes_switches.then(text);
}
