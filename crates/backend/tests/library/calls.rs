//! Tail calls, several results, and unwinding through compiled frames.

use std::ffi::c_void;
use std::sync::atomic::{AtomicI64, Ordering};

use keel_backend::{ErrorKind, Level};

use crate::{LEVELS, add, call, jit, module};

/// Two functions that call each other and rotate nine arguments, so that some are on the stack.
fn mutual_recursion() -> String {
    let params: String = (0..9).map(|index| format!(", %a{index}: i64")).collect();
    let rotated: String = (1..9).map(|index| format!(", %a{index}: i64")).collect();
    let function = |name: &str, other: &str| {
        format!(
            "function @{name}(%n: i64{params}) -> i64 {{
                %is_done = eq i64 %n, 0
                branch %is_done, done, again
            done:
                return %a8
            again:
                %m = sub i64 %n, 1
                %last = add i64 %a0, %n
                %r = call @{other}(%m: i64{rotated}, %last: i64) -> i64 must_tail
                return %r
            }}\n"
        )
    };
    let initial: String = (0..9).map(|index| format!(", {index}: i64")).collect();
    let start = format!(
        "function @start(%n: i64) -> i64 {{\n %r = call @ping(%n: i64{initial}) -> i64\n return %r\n}}"
    );
    function("ping", "pong") + &function("pong", "ping") + &start
}

#[test]
fn a_hundred_million_tail_calls_take_no_stack() {
    const CALLS: i64 = 100_000_000;
    let expected = (CALLS - 1) % 9 + (1..=CALLS).step_by(9).sum::<i64>();
    for level in [Level::None, Level::Speed] {
        let mut jit = jit(level);
        add(&mut jit, &mutual_recursion());
        assert_eq!(call(&jit, "start", CALLS), expected, "{level:?}");
    }
}

#[test]
fn a_tail_call_that_needs_more_stack_is_refused() {
    let args = ["1: i64"; 12].join(", ");
    let lines = format!("function @g\nfunction @f() {{\n call @g({args}) must_tail\n return\n}}");
    let error = jit(Level::Speed).add(&mut module(&lines)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("cannot be a tail call"), "{error}");
}

#[test]
fn a_panic_unwinds_through_a_cleanup() {
    static CLEANED: AtomicI64 = AtomicI64::new(0);
    extern "C-unwind" fn fail(_: i64) {
        std::panic::resume_unwind(Box::new(()))
    }
    for (count, level) in (1..).zip(LEVELS) {
        let mut jit = jit(level);
        jit.define_symbol("fail", fail as *const c_void);
        jit.define_symbol("cleaned", CLEANED.as_ptr().cast());
        add(
            &mut jit,
            "function @fail\ndata @cleaned
            function @f(%x: i64) -> i64 {
                call @fail(%x: i64)
                check_unwind done, pad
            done:
                return 0
            pad:
                %exception = landing_pad
                store i64 @cleaned, %x
                resume %exception
            }",
        );
        let attempt = std::panic::AssertUnwindSafe(|| call(&jit, "f", count));
        assert!(std::panic::catch_unwind(attempt).is_err());
        assert_eq!(CLEANED.load(Ordering::Relaxed), count);
    }
}
