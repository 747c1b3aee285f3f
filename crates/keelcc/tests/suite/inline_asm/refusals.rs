//! Statements that cannot be compiled. The back end stops at the first, so each has a file of its own.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::support::{KEELCC, Scratch, test};

/// A target, a statement, and a part of the message.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str)] = &[
    ("x86_64", r#"asm("" :: "i"(n));"#, "constraint 'i' cannot be met for operand 0"),
    ("x86_64", r#"asm("" :: "r"(n), "I"(32));"#, "constraint 'I' cannot be met for operand 1"),
    ("x86_64", r#"struct { long a[3]; } s; asm("" : "=r"(s));"#, "constraint 'r' cannot be met"),
    ("x86_64", r#"asm("" :: "a"(n), "a"(n + 1));"#, "needs more registers"),
    ("x86_64", r#"asm("" : "=&a"(n) : "a"(n));"#, "needs more registers"),
    ("x86_64", r#"asm("" : "=ad"(n) :: "rax", "rdx");"#, "needs more registers"),
    ("x86_64", r#"asm("" : "=r"(n) : "1"(n));"#, "constraint '1' cannot be met"),
    ("x86_64", r#"asm("" : "=r,m"(n) : "r,m,i"(n));"#, "differ in their number of alternatives"),
    ("x86_64", r#"asm("" :: "k"(n));"#, "mask register operands of inline assembly are not supported"),
    ("x86_64", r#"asm("" : "=@ccx"(n));"#, "unknown flag output '@ccx'"),
    ("x86_64", r#"asm("" ::: "stack");"#, "unknown register name 'stack'"),
    ("x86_64", r#"asm("%c0" :: "r"(n));"#, "'%c' does not apply to operand 0"),
    ("x86_64", r#"asm("%h0" :: "S"(n));"#, "'%h' does not apply to operand 0"),
    ("x86_64", r#"asm("%1" :: "r"(n));"#, "names operand 1, but has only 1"),
    ("x86_64", r#"asm("" :: "u"(d));"#, "inputs must fill the top of the register stack"),
    ("x86_64", r#"asm("" : "=t"(d) : "t"(d));"#, "must be tied to it"),
    ("x86_64", r#"asm("" : "=t"(d) : "0"(n));"#, "only a floating-point number can be tied"),
    ("x86_64", r#"asm("" :: "t"(d), "u"(d) : "st(1)");"#, "pops an input from below"),
    ("x86_64", r#"register long r asm("rbx") = n; asm("" :: "r"(r) : "rbx");"#, "clobbers the register"),
    ("x86_64", r#"char a[n]; asm("" :: "r"(a) : "rbp");"#, "cannot have 'rbp'"),
    ("x86_64", r#"register long sp asm("rsp"); sp = n;"#, "giving a value to the register 'rsp'"),
    ("aarch64", r#"char a[n]; asm("" :: "r"(a) : "x29");"#, "cannot have 'x29'"),
    ("aarch64", r#"asm("%d0" :: "r"(n));"#, "'%d' does not apply to operand 0"),
    ("aarch64", r#"register __int128 r asm("x1") = n; asm("" :: "r"(r));"#, "does not fit its register"),
    ("sparc64", r#"register double r asm("f1") = d; asm("" :: "f"(r));"#, "does not fit its register"),
    ("sparc64", r#"asm("" ::: "fp");"#, "cannot have 'fp'"),
    ("sparc64", r#"asm("" :: "c"(n));"#, "condition register operands"),
];

pub fn tests() -> Vec<Trial> {
    let all = |scratch: &Scratch| CASES.iter().try_for_each(|case| check(case, scratch));
    vec![test("inline_asm::refusals", all)]
}

fn check(&(target, statement, message): &(&str, &str, &str), scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", format!("void f(long n, double d) {{\n{statement}\n}}\n"))?;
    for level in ["-O0", "-O2"] {
        let options = format!("--target={target}-linux-gnu {level} -S a.c");
        let messages = scratch.attempt(KEELCC, &options)?.with_status(1)?.stderr;
        let is_there = messages.lines().any(|it| it.starts_with("a.c:2:") && it.contains(message));
        ensure!(is_there, "no '{message}' at line 2 for {statement}:\n{messages}");
    }
    Ok(())
}
