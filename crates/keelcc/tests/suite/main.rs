//! The tests of the whole compiler. `docs/testing.md` describes them and the directives of test files.

mod abi;
mod aliasing;
mod bit_precise;
mod c_files;
mod coverage;
mod debugger;
mod directives;
mod driver;
mod encodings;
mod error_files;
mod everyday;
mod exceptions;
mod float_formats;
mod float_traps;
mod folding;
mod initializers;
mod inline_asm;
mod intrinsics;
mod ir_files;
mod layouts;
mod lua;
mod mistakes;
mod openmp;
mod profiles;
mod random;
mod ranges;
mod retyping;
mod sanitizers;
mod support;
mod whole_programs;

use std::process::ExitCode;

fn main() -> ExitCode {
    // A panic is reported with its test; reducing a program would print the same one many times.
    std::panic::set_hook(Box::new(|_| ()));
    let groups = [
        lua::tests,
        intrinsics::tests,
        directives::tests,
        c_files::tests,
        error_files::tests,
        mistakes::tests,
        ir_files::tests,
        driver::tests,
        debugger::tests,
        coverage::tests,
        profiles::tests,
        abi::tests,
        inline_asm::tests,
        encodings::tests,
        layouts::tests,
        initializers::tests,
        retyping::tests,
        everyday::tests,
        aliasing::tests,
        bit_precise::tests,
        float_traps::tests,
        float_formats::tests,
        folding::tests,
        ranges::tests,
        openmp::tests,
        exceptions::tests,
        sanitizers::tests,
        whole_programs::tests,
        random::tests,
    ];
    let tests = groups.into_iter().flat_map(|group| group()).collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit_code()
}
