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

pub fn switches(invocation: &Invocation) -> impl Iterator<Item = &str> {
    let starts = |word: &str, prefixes: &[&str]| prefixes.iter().any(|it| word.starts_with(it));
    let words = invocation.switches.iter().map(String::as_str);
    words.filter(move |word| starts(word, &KEPT) && !starts(word, &LEFT_OUT))
}

pub fn configure(invocation: &mut Invocation) {
    let text =
        |is_wanted: bool| is_wanted.then(|| switches(invocation).collect::<Vec<_>>().join(" "));
    let (recorded, described) =
        (text(invocation.records_switches), text(invocation.describes_switches));
    invocation.back_end.recorded_options = recorded;
    invocation.back_end.described_options = described;
}
