//! The interpreter gives each construct the meaning that `docs/ir.md` does.

use keel_ir::ByteOrder;
use keel_ir::interpret::{End, Options, Outcome, run};

const PRELUDE: &str = r#"keel 1
function @printf
function @malloc
function @free
function @effect
aggregate 0 size 4 align 4 (0: i32)
data @word size 4 align 4 {
    0: "\x01\x02\x03\x04"
}
data @format size 32 align 1 read_only {
    0: "%d|%5u|%-3c|%04x|%.2s|%.1f%%\n"
}
function @second(%count: i32, ...) -> i32 {
    $list = slot size 24 align 8
    va_start $list
    %first = va_arg $list aggregate 0
    %second = va_arg $list aggregate 0
    %value = load i32 %second
    return %value
}
function @clobber(%copy: aggregate 0) {
    store i32 %copy, 9
    return
}
function @throw() {
    resume @word
}
function @pass_on() {
    call @throw()
    trap
}
"#;

fn run_main(body: &str, adjust: impl FnOnce(&mut Options)) -> Outcome {
    let lines = body.replace("; ", "\n");
    let text =
        format!("{PRELUDE}function @main() -> i32 {{\n$local = slot size 8 align 4\n{lines}\n}}");
    let mut options = Options::default();
    options.step_limit = 1000;
    adjust(&mut options);
    run(&keel_ir::text::parse(text.as_bytes()).unwrap(), &options)
}

#[test]
fn programs_give_their_results() {
    let cases = [
        ("%x = load i32 @word; return %x", 0x0403_0201),
        ("%p = shl i32 1, 32; %x = select i32 true, 5, %p; return %x", 5),
        (
            "jump a(1, 2, true); a(%x: i32, %y: i32, %c: bool):; branch %c, a(%y, %x, false), b; b:; return %y",
            1,
        ),
        ("switch i32 5, a(1), [4..6] a(2), [7] a(3); a(%x: i32):; return %x", 2),
        ("&0 = a; &1 = b; indirect_jump &1, a, b; a:; return 1; b:; return 2", 2),
        ("%x = call @second(0: i32, ..., 6: i32, 7: i32) -> i32; return %x", 7),
        (
            "store i32 $local, 3; call @clobber($local: aggregate 0); %x = load i32 $local; return %x",
            3,
        ),
        (
            "%old = atomic_update i32 @word, -1 nand sequential; %x = load i32 @word; return %x",
            0xfbfc_fdfe,
        ),
        (
            "call @pass_on(); check_unwind a, b; a:; return 0; b:; %e = landing_pad; %x = load i32 %e; return %x",
            0x0403_0201,
        ),
    ];
    for (body, result) in cases {
        assert_eq!(run_main(body, |_| ()).end, End::Returned(vec![result]), "{body}");
    }
}

#[test]
fn undefined_behaviour_is_named() {
    let cases = [
        (
            "%x = add i32 2147483647, 1 nsw; %c = eq i32 %x, 0; branch %c, a, a; a:; return 0",
            "the operand is poison",
        ),
        (
            "%p = shl i32 1, 32; store i32 $local, %p; %x = load i32 $local; return %x",
            "the result is poison",
        ),
        ("%x = sdiv i32 -2147483648, -1; return 0", "a division by zero, or one that overflows"),
        (
            "%x = load i32 $local + 8; return 0",
            "an access to 4 bytes at offset 8 of an object of 8",
        ),
        ("%x = load i64 $local; return 0", "the address is not aligned to 8"),
        ("store i8 @format, 0; return 0", "a write to read-only data"),
        ("lifetime_start $local; lifetime_end $local; store i8 $local, 0; return 0", "not alive"),
        (
            "%p = call @malloc(4: i64) -> ptr; call @free(%p: ptr); store i8 %p, 0; return 0",
            "not alive",
        ),
        (
            "%s = stack_save; %p = alloca 4 align 4; stack_restore %s; store i8 %p, 0; return 0",
            "not alive",
        ),
        ("%p = ptr_add $local, 1; memcopy %p, $local, 2; return 0", "the ranges overlap"),
        ("call @second(); return 0", "the arguments are not what the callee takes"),
        ("unreachable", "promised to be unreachable"),
    ];
    for (body, cause) in cases {
        let end = run_main(body, |_| ()).end;
        assert!(matches!(&end, End::Undefined(what) if what.contains(cause)), "{body}: {end}");
    }
}

#[test]
fn memory_has_the_chosen_byte_order() {
    let outcome =
        run_main("%x = load i32 @word; return %x", |options| options.byte_order = ByteOrder::Big);
    assert_eq!(outcome.end, End::Returned(vec![0x0102_0304]));
}

#[test]
fn an_endless_loop_ends_at_the_step_limit() {
    assert_eq!(run_main("jump a; a:; jump a", |_| ()).end, End::StepLimit);
}

#[test]
fn printf_prints_what_the_c_library_does() {
    let call = "call @printf(@format: ptr, ..., -7: i32, 42: i32, 65: i32, 255: i32, @format: ptr, 2.25: f64)";
    assert_eq!(
        run_main(&format!("{call}; return 0"), |_| ()).output,
        b"-7|   42|A  |00ff|%d|2.2%\n"
    );
}

#[test]
fn unknown_calls_and_volatile_accesses_are_traced() {
    let body = "store i8 @word + 1, -2 volatile; call @effect(3: i32, $local: ptr); return 0";
    assert_eq!(run_main(body, |_| ()).end, End::Unsupported("calling @effect".to_owned()));
    let trace = run_main(body, |options| options.trace_unknown_calls = true).trace;
    assert_eq!(trace, ["store i8 @word+1: -2", "call @effect(3, stack)"]);
}
