//! The builder's arithmetic without undefined cases, against Rust's, and the table of traps.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};

use keel_backend::ir::{FunctionBuilder, Ins, Module, Op, Signature, SymbolKind, Type, Value};
use keel_backend::{Jit, Level};

use crate::{LEVELS, in_child, jit};

const EDGES: [i32; 11] = [i32::MIN, i32::MIN + 1, -65536, -33, -1, 0, 1, 31, 32, 65536, i32::MAX];

type Binary<T, R> = extern "C" fn(T, T) -> R;

fn define<T, R>(
    jit: &mut Jit,
    (param, result): (Type, Type),
    body: impl FnOnce(&mut Ins<'_>, Value, Value) -> Value,
) -> Binary<T, R> {
    let mut module = Module::new("arithmetic");
    let symbol = module.declare("f", SymbolKind::Function);
    let signature = module.add_signature(Signature::new([param; 2], [result]));
    let mut builder = FunctionBuilder::new(&module, symbol, signature);
    let [a, b] = [0, 1].map(|index| builder.params()[index]);
    let value = body(&mut builder.ins(), a, b);
    builder.ret(&[value]);
    builder.finish(&mut module).unwrap();
    jit.add(&mut module).unwrap();
    // SAFETY: the callers' types agree with their signatures.
    unsafe { std::mem::transmute(jit.address("f").unwrap()) }
}

/// `model` gives `None` where the function is not to be called.
fn compare(
    body: impl Fn(&mut Ins<'_>, Value, Value) -> Value,
    model: impl Fn(i32, i32) -> Option<i32>,
) {
    for level in [Level::None, Level::Speed] {
        let mut jit = jit(level);
        let function: Binary<i32, i32> = define(&mut jit, (Type::I32, Type::I32), &body);
        for (a, b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
            model(a, b)
                .into_iter()
                .for_each(|expected| assert_eq!(function(a, b), expected, "{a}, {b}"));
        }
    }
}

#[test]
fn division_and_shifts_are_defined() {
    compare(|ins, a, b| ins.divide(Op::SDiv, a, b, 1), |a, b| (b != 0).then(|| a.wrapping_div(b)));
    compare(|ins, a, b| ins.divide(Op::SRem, a, b, 1), |a, b| (b != 0).then(|| a.wrapping_rem(b)));
    compare(
        |ins, a, b| ins.divide(Op::UDiv, a, b, 1),
        |a, b| (a as u32).checked_div(b as u32).map(|q| q as i32),
    );
    compare(|ins, a, b| ins.shift(Op::Shl, a, b), |a, b| Some(a.wrapping_shl(b as u32)));
    compare(|ins, a, b| ins.shift(Op::AShr, a, b), |a, b| Some(a.wrapping_shr(b as u32)));
}

#[test]
fn overflow_is_found() {
    let flag = |op, signed| {
        move |ins: &mut Ins<'_>, a, b| {
            let overflows = ins.overflows(op, signed, a, b);
            ins.resize(Type::I32, overflows, false)
        }
    };
    compare(flag(Op::Add, true), |a, b| Some(a.checked_add(b).is_none().into()));
    compare(flag(Op::Sub, true), |a, b| Some(a.checked_sub(b).is_none().into()));
    compare(flag(Op::Mul, true), |a, b| Some(a.checked_mul(b).is_none().into()));
    compare(flag(Op::Mul, false), |a, b| Some((a as u32).checked_mul(b as u32).is_none().into()));
    compare(|ins, a, b| ins.checked(Op::Add, true, a, b, 1), i32::checked_add);
}

#[test]
fn conversions_saturate() {
    let numbers = [
        f64::NAN,
        f64::NEG_INFINITY,
        -2147483648.5,
        -1.5,
        -0.5,
        0.9,
        2147483647.5,
        4294967295.5,
        1e19,
        1e30,
    ];
    let mut jit = jit(Level::Speed);
    for number in numbers {
        let mut check = |ty, signed, expected: i64| {
            let saturate = |ins: &mut Ins<'_>, a, _| {
                let narrow = ins.saturate(ty, a, signed);
                ins.resize(Type::I64, narrow, signed)
            };
            let function: Binary<f64, i64> = define(&mut jit, (Type::F64, Type::I64), saturate);
            assert_eq!(function(number, 0.0), expected, "{number} to {ty}, {signed}");
        };
        check(Type::I8, true, (number as i8).into());
        check(Type::I32, true, (number as i32).into());
        check(Type::I32, false, (number as u32).into());
        check(Type::I64, true, number as i64);
        check(Type::I64, false, number as u64 as i64);
    }
}

#[test]
fn a_signal_handler_finds_the_code_of_a_trap() {
    static JIT: AtomicPtr<Jit> = AtomicPtr::new(std::ptr::null_mut());
    extern "C" fn exit_with_code(_: i32, signal: &libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the JIT outlives the child's run.
        unsafe {
            let code = (*JIT.load(Ordering::Relaxed)).trap_code(signal.si_addr());
            libc::_exit(code.map_or(99, |code| code as i32))
        }
    }
    for level in LEVELS {
        let mut jit = jit(level);
        let function: Binary<i32, i32> = define(&mut jit, (Type::I32, Type::I32), |ins, a, b| {
            let quotient = ins.divide(Op::SDiv, a, b, 11);
            ins.checked(Op::Add, true, quotient, a, 22)
        });
        JIT.store(&raw mut jit, Ordering::Relaxed);
        let exit_code = |a, b| {
            libc::WEXITSTATUS(in_child(|| {
                // SAFETY: zero is an empty action, and the handler has the type that the flag says.
                unsafe {
                    let mut action: libc::sigaction = std::mem::zeroed();
                    (action.sa_sigaction, action.sa_flags) =
                        (exit_with_code as *const () as usize, libc::SA_SIGINFO);
                    for signal in [libc::SIGILL, libc::SIGTRAP] {
                        libc::sigaction(signal, &action, std::ptr::null_mut());
                    }
                }
                function(a, b);
            }))
        };
        assert_eq!(
            [exit_code(1, 1), exit_code(1, 0), exit_code(i32::MAX, 1)],
            [0, 11, 22],
            "{level:?}"
        );
    }
}
