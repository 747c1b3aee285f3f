//! Adding, redefining and freeing modules, and what they can see.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

use keel_backend::{ErrorKind, Jit, Level};

use crate::{add, call, in_child, jit, module};

fn constant(name: &str, number: i64) -> String {
    format!("function @{name}() -> i64 {{\n return {number}\n}}")
}

fn caller(name: &str, callee: &str) -> String {
    format!(
        "function @{name}(%x: i64) -> i64 {{\n %y = call @{callee}(%x: i64) -> i64\n %z = add i64 %y, 1\n return %z\n}}"
    )
}

fn refusal(jit: &mut Jit, lines: &str) -> (ErrorKind, String) {
    let error = jit.add(&mut module(lines)).unwrap_err();
    (error.kind(), error.to_string())
}

#[test]
fn a_redefinition_reaches_other_modules_and_old_addresses() {
    let mut jit = jit(Level::Speed);
    let first = add(&mut jit, &constant("f", 10));
    add(&mut jit, &format!("function @f\n{}", caller("g", "f")));
    let address = jit.address("f").unwrap();
    assert_eq!(call(&jit, "g", 0), 11);

    add(&mut jit, &constant("f", 20));
    jit.free(first).unwrap();
    assert_eq!((call(&jit, "f", 0), call(&jit, "g", 0)), (20, 21));
    assert_eq!(jit.address("f").unwrap(), address);
    assert_eq!(jit.free(first).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn calls_within_a_module_follow_a_weak_function() {
    let mut jit = jit(Level::Speed);
    add(
        &mut jit,
        &format!("function @f(%x: i64) -> i64 weak {{\n return %x\n}}\n{}", caller("g", "f")),
    );
    assert_eq!(call(&jit, "g", 5), 6);
    add(&mut jit, &constant("f", 100));
    assert_eq!(call(&jit, "g", 5), 101);
}

#[test]
fn a_function_has_one_address_everywhere() {
    let mut jit = jit(Level::Speed);
    let taker = |name: &str| format!("function @{name}() -> ptr {{\n return @f\n}}");
    add(&mut jit, &format!("{}\n{}", constant("f", 1), taker("inside")));
    add(&mut jit, &format!("function @f\n{}", taker("outside")));
    let address = jit.address("f").unwrap() as i64;
    assert_eq!([call(&jit, "inside", 0), call(&jit, "outside", 0)], [address; 2]);
}

#[test]
fn a_thread_may_call_while_another_redefines() {
    let mut jit = jit(Level::None);
    add(&mut jit, &constant("f", 0));
    // SAFETY: that is its type.
    let f: extern "C" fn() -> i64 = unsafe { std::mem::transmute(jit.address("f").unwrap()) };
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut last = 0;
            while !is_done.load(Ordering::Acquire) {
                assert!(std::mem::replace(&mut last, f()) <= last);
            }
            assert_eq!(f(), 200);
        });
        (1..=200).for_each(|number| _ = add(&mut jit, &constant("f", number)));
        is_done.store(true, Ordering::Release);
    });
}

#[test]
fn host_symbols_are_reached_from_any_distance() {
    extern "C" fn triple(x: i64) -> i64 {
        3 * x
    }
    static SEVEN: i64 = 7;
    let mut jit = jit(Level::Speed);
    jit.define_symbol("triple", triple as *const c_void);
    jit.define_symbol("seven", (&raw const SEVEN).cast());
    // SAFETY: it is the system's.
    unsafe { jit.load_library("libm.so.6") }.unwrap();
    add(
        &mut jit,
        "function @triple\nfunction @labs\nfunction @llround\nfunction @absent weak\ndata @seven
        function @f(%x: i64) -> i64 {
            %a = call @labs(%x: i64) -> i64
            %b = call @triple(%a: i64) -> i64
            %c = call @llround(99.7: f64) -> i64
            %d = load i64 @seven
            %null = bitcast ptr @absent to i64
            %ab = add i64 %b, %c
            %cd = add i64 %d, %null
            %sum = add i64 %ab, %cd
            return %sum
        }",
    );
    assert_eq!(call(&jit, "f", -5), 15 + 100 + 7);
    let distance = (jit.address("f").unwrap() as usize).abs_diff(triple as *const c_void as usize);
    assert!(cfg!(target_arch = "aarch64") || distance > 1 << 32, "the call is not a far one");
    // SAFETY: there is nothing to run.
    assert_eq!(unsafe { jit.load_library("libnothing.so") }.unwrap_err().kind(), ErrorKind::System);
}

const COUNTER: &str = "function @count(%step: i64) -> i64 {
    %old = load i64 ADDRESS
    %new = add i64 %old, %step
    store i64 ADDRESS, %new
    return %new
}";

#[test]
fn data_is_shared_and_stays_while_it_is_used() {
    let mut jit = jit(Level::Speed);
    let data = "data @total size 8 align 65536 {\n 0: \"\\x05\"\n}";
    let owner = add(&mut jit, data);
    let user = add(&mut jit, &format!("data @total\n{}", COUNTER.replace("ADDRESS", "@total")));
    assert_eq!((call(&jit, "count", 2), call(&jit, "count", 3)), (7, 10));
    assert_eq!(jit.address("total").unwrap() as usize % 65536, 0);
    assert_eq!(refusal(&mut jit, data).0, ErrorKind::DuplicateSymbol);
    assert_eq!(jit.free(owner).unwrap_err().kind(), ErrorKind::InUse);
    jit.free(user).and_then(|()| jit.free(owner)).unwrap();
    assert_eq!(jit.address("total").unwrap_err().kind(), ErrorKind::UndefinedSymbol);
}

#[test]
fn each_thread_has_its_own_variables() {
    let mut jit = jit(Level::Speed);
    add(&mut jit, "thread_local @total size 8 align 8 {\n 0: \"\\x05\"\n}");
    let counter =
        COUNTER.replace("ADDRESS", "%p").replacen("%old", "%p = tls_address @total\n%old", 1);
    add(&mut jit, &format!("thread_local @total\n{counter}"));
    assert_eq!(call(&jit, "count", 1), 6);
    std::thread::scope(|scope| _ = scope.spawn(|| assert_eq!(call(&jit, "count", 10), 15)));
    assert_eq!(call(&jit, "count", 1), 7);
}

#[test]
fn a_refused_module_changes_nothing() {
    let mut jit = jit(Level::Speed);
    add(&mut jit, &constant("f", 1));
    let broken = format!(
        "{}\n{}\nfunction @missing\n{}",
        constant("f", 2),
        constant("new", 3),
        caller("g", "missing")
    );
    assert_eq!(
        refusal(&mut jit, &broken),
        (ErrorKind::UndefinedSymbol, "'missing' is not defined".into())
    );
    assert_eq!(refusal(&mut jit, "asm \"nop\"").0, ErrorKind::Unsupported);
    let variable = "data @v\nregister \"r15\" @v";
    assert!(refusal(&mut jit, variable).1.contains("a global register variable"));
    assert_eq!(call(&jit, "f", 0), 1);
    assert!(jit.address("new").is_err());
}

#[test]
fn a_call_of_freed_code_aborts() {
    let mut jit = jit(Level::Speed);
    let callee = add(&mut jit, &constant("f", 1));
    add(&mut jit, &format!("function @f\n{}", caller("g", "f")));
    jit.free(callee).unwrap();
    assert_eq!(libc::WTERMSIG(in_child(|| _ = call(&jit, "g", 0))), libc::SIGABRT);
    add(&mut jit, &constant("f", 7));
    assert_eq!(call(&jit, "g", 0), 8);
}

#[test]
fn no_page_is_both_writable_and_executable() {
    let mut jit = jit(Level::Speed);
    add(
        &mut jit,
        "data @variable size 8 align 8\ndata @constant size 8 align 8 read_only\nfunction @code() -> ptr {\n %p = return_address\n return %p\n}",
    );
    add(&mut jit, &format!("function @code\n{}", caller("inside", "code")));
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let access = |address: usize| {
        let holds = |line: &&str| {
            let mut bounds =
                line.split(['-', ' ']).map(|it| usize::from_str_radix(it, 16).unwrap());
            bounds.next() <= Some(address) && Some(address) < bounds.next()
        };
        maps.lines().find(holds).and_then(|line| line.split(' ').nth(1)).unwrap()
    };
    let named =
        ["variable", "constant", "code"].map(|name| access(jit.address(name).unwrap() as usize));
    // qemu lists a read-only page as part of the code before it.
    let is_merged = cfg!(target_arch = "aarch64") && named[1] == "r-xp";
    assert_eq!(named, ["rw-p", if is_merged { "r-xp" } else { "r--p" }, "r-xp"]);
    assert_eq!(access(call(&jit, "inside", 0) as usize), "r-xp");
}

#[test]
fn perf_is_told_the_names() {
    let mut jit = jit(Level::Speed);
    jit.write_perf_map().unwrap();
    add(&mut jit, &constant("profiled", 1));
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    let [address, _, "profiled"] = map.split_whitespace().collect::<Vec<_>>()[..] else {
        panic!("{map}")
    };
    // SAFETY: the line says where the function's code is.
    let code: extern "C" fn() -> i64 =
        unsafe { std::mem::transmute(usize::from_str_radix(address, 16).unwrap()) };
    assert_eq!(code(), 1);
}
