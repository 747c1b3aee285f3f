//! A JIT's memory stays flat. This is a process of its own, so that no other test allocates meanwhile.
#![allow(unsafe_code, reason = "it calls compiled code")]

use keel_backend::ir::{FunctionBuilder, Module, Op, Signature, SymbolKind, Type};
use keel_backend::{Jit, Options};

const ROUNDS: i64 = 100_000;
const WARM_UP: i64 = 1000;

/// Under three bytes a round, where the smallest leak would be sixteen.
const MOST_GROWTH_KILOBYTES: i64 = 256;

/// The process's address space, and how much of it is in memory.
fn kilobytes() -> [i64; 2] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    ["VmSize:", "VmRSS:"].map(|key| {
        let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
        line.trim().trim_end_matches(" kB").parse().unwrap()
    })
}

fn define_call_and_free(jit: &mut Jit, round: i64) {
    let (mut module, name) = (Module::new("round"), format!("f{round}"));
    let symbol = module.declare(&name, SymbolKind::Function);
    let signature = module.add_signature(Signature::new([Type::I64], [Type::I64]));
    let mut builder = FunctionBuilder::new(&module, symbol, signature);
    let x = builder.params()[0];
    let sum = builder.ins().binary_int(Op::Add, x, round);
    builder.ret(&[sum]);
    builder.finish(&mut module).unwrap();

    let unit = jit.add(&mut module).unwrap().unit;
    // SAFETY: that is its type, and it is freed only afterwards.
    let function: extern "C" fn(i64) -> i64 =
        unsafe { std::mem::transmute(jit.address(&name).unwrap()) };
    assert_eq!(function(7), round + 7);
    jit.free(unit).unwrap();
}

#[test]
fn a_hundred_thousand_rounds_hold_memory_flat() {
    let mut jit = Jit::new(Options::default()).unwrap();
    (0..WARM_UP).for_each(|round| define_call_and_free(&mut jit, round));
    let before = kilobytes();
    (0..ROUNDS).for_each(|round| define_call_and_free(&mut jit, WARM_UP + round));
    let growth = [0, 1].map(|index| kilobytes()[index] - before[index]);
    println!("the address space and the resident set grew by {growth:?} kB");
    assert!(growth.iter().all(|&it| it <= MOST_GROWTH_KILOBYTES));
}
