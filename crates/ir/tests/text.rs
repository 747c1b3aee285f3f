//! The text form prints what it parsed, and says where a text is wrong.

use keel_ir::text::{parse, print_module};

const EVERYTHING: &str = include_str!("everything.kir");

#[test]
fn every_construct_survives_a_round_trip() {
    assert_eq!(print_module(&parse(EVERYTHING.as_bytes()).unwrap()), EVERYTHING);
}

#[test]
fn a_byte_order_mark_carriage_returns_and_latin_1_comments_change_nothing() {
    let mut text = format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n")).into_bytes();
    text.extend(b"// caf\xe9");
    assert_eq!(print_module(&parse(&text).unwrap()), EVERYTHING);
    let old_mac = format!("// note\n{EVERYTHING}").replace('\n', "\r");
    assert_eq!(print_module(&parse(old_mac.as_bytes()).unwrap()), EVERYTHING);
}

#[test]
fn no_cut_in_a_text_makes_the_parser_panic() {
    let bytes = EVERYTHING.as_bytes();
    let refused = |text: &[u8]| usize::from(parse(text).is_err());
    let without = |at: usize| [&bytes[..at], &bytes[at + 1..]].concat();
    let errors: usize =
        (0..bytes.len()).map(|at| refused(&bytes[..at]) + refused(&without(at))).sum();
    assert!(errors > bytes.len());
}

#[test]
fn faults_in_a_function_are_located() {
    let cases = [
        ("%y = frob i32 %x", "3:6: error: expected an operation, found 'frob'"),
        ("%y = add i32 %x, %z\nreturn %y", "3:18: error: %z is not defined"),
        ("%x = neg i32 1", "3:1: error: %x is defined twice"),
        ("%y = add i8 300, 1\nreturn 0", "3:13: error: this is no constant of type i8"),
        ("%y = add i64 %x, 1\nreturn 0", "3:14: error: expected an operand of type i64, found i32"),
        (
            "%y = neg i32 %x",
            "4:1: error: expected a terminator, such as 'jump' or 'return', found '}'",
        ),
        ("jump nowhere", "3:6: error: block 'nowhere' is not defined"),
        ("call @g()", "3:6: error: @g is not declared"),
        ("%y = fadd i32 %x, %x\nreturn 0", "3:1: error: fadd does not apply to i32"),
        ("%y = zext i32 %x to i8\nreturn 0", "3:1: error: zext cannot turn i32 into i8"),
        (
            "%y = neg i32 %y\nreturn 0",
            "3:1: error: operand 1 is not defined on every path to this use",
        ),
        (
            "branch true, a, b\na:\n%y = neg i32 %x\njump b\nb:\nreturn %y",
            "8:1: error: operand 1 is not defined on every path to this use",
        ),
        ("jump a\na(%y: i32):\nreturn %y", "3:1: error: edge 1 has 0 arguments for 1 parameters"),
        ("top:\njump top", "4:1: error: edge 1 leads to the entry block"),
        ("branch true, a\na:\ntrap", "3:1: error: branch cannot have 1 edges"),
        (
            "switch i32 %x, a, [1..5, 3] a\na:\ntrap",
            "3:1: error: the cases overlap or are not sorted",
        ),
        (
            "jump_table i64 0, a\na:\ntrap",
            "3:1: error: a jump table has from 1 to 16777216 entries",
        ),
        ("store i32 @f + 2147483647, 0\ntrap", "3:1: error: the offset is too large"),
        ("call @f() tail\ntrap", "3:1: error: only a return may follow a tail call"),
    ];
    for (body, expected) in cases {
        let text = format!("keel 1\nfunction @f(%x: i32) -> i32 {{\n{body}\n}}\n");
        assert_eq!(parse(text.as_bytes()).unwrap_err().to_string(), expected, "in {body:?}");
    }
}

#[test]
fn faults_in_a_module_are_located() {
    let cases = [
        ("data @a", "1:1: error: expected the version line 'keel 1', found 'data'"),
        ("keel 2", "1:6: error: version 2 is unknown; the newest is 1"),
        ("keel 1\ndata @a\ndata @a", "3:6: error: @a is declared twice"),
        (
            "keel 1\ndata @a alias @b\ndata @b alias @a",
            "2:6: error: the symbol stands for itself, or starts a chain of over 256 aliases",
        ),
        ("keel 1\ndata @a size 4 align 3", "2:22: error: an alignment is a power of two"),
        (
            "keel 1\ndata @a size 4 align 4 {\n0: @a\n}",
            "2:6: error: the contents at offset 0 pass the end",
        ),
        ("keel 1\r\ndata @a\rdata @a", "3:6: error: @a is declared twice"),
        ("keel 1\nasm \"nop", "2:5: error: this string is never closed"),
    ];
    for (text, expected) in cases {
        assert_eq!(parse(text.as_bytes()).unwrap_err().to_string(), expected, "in {text:?}");
    }
}
