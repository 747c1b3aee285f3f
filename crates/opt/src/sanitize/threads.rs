//! The thread sanitizer: tells its runtime of each access that another thread could see, and has
//! it do the atomic ones.
//!
//! ```text
//!                                 call __tsan_func_entry(return_address)
//! x = load i32 p                  call __tsan_read4(p);  x = load i32 p
//! store q, x release       =>     call __tsan_atomic32_store(q, x, 3)
//! return                          call __tsan_func_exit();  return
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{AtomicOp, Cursor, Function, Module, Node, Op, Ordering, Type, Value, ValueList};

use super::routine::{Routine, SIZES, as_integer, size_class};
use super::{PRIORITY, is_exempt, is_register, on_entry, on_exit};
use crate::Error;
use crate::analysis::memory::address::{self, accessed_type};
use crate::analysis::memory::escape::Pointers;
use crate::analysis::memory::object::Object;
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};
use crate::module::{ModuleContext, ModulePass, initializer};

pub const PASS: Pass = Pass { name: "sanitize-threads", run, growth: Growth::Required };
pub const START: ModulePass =
    ModulePass { name: "start-thread-sanitizer", run: start, is_required: true };

/// In the order of [`AtomicOp::ALL`].
const UPDATES: [&str; AtomicOp::ALL.len()] =
    ["exchange", "fetch_add", "fetch_sub", "fetch_and", "fetch_or", "fetch_xor", "fetch_nand"];

pub struct Library {
    entry: Routine,
    exit: Routine,
    /// For reads, and for writes.
    accesses: [Accesses; 2],
    /// By the logarithm of the size.
    atomics: Vec<Atomics>,
    fence: Routine,
}

struct Accesses {
    sized: Vec<Routine>,
    volatile: Vec<Routine>,
    range: Routine,
}

struct Atomics {
    load: Routine,
    store: Routine,
    compare_exchange: Routine,
    updates: Vec<Routine>,
}

impl Library {
    pub fn declare(module: &mut Module, tells_volatile: bool) -> Result<Library, Error> {
        // The widest atomics become calls in any case, and the runtime's take the same arguments.
        let same_names = ["load", "store"].iter().chain(&UPDATES).map(|&verb| (verb, verb));
        for (usual, own) in same_names.chain([("compare_exchange", "compare_exchange_strong")]) {
            module
                .routine_names
                .insert(format!("__atomic_{usual}_16"), format!("__tsan_atomic128_{own}"));
        }
        let integers = [Type::I8, Type::I16, Type::I32, Type::I64];
        Ok(Library {
            entry: Routine::declare(module, "__tsan_func_entry", &[Type::Ptr], None)?,
            exit: Routine::declare(module, "__tsan_func_exit", &[], None)?,
            accesses: [
                Accesses::declare(module, "read", tells_volatile)?,
                Accesses::declare(module, "write", tells_volatile)?,
            ],
            atomics: integers
                .into_iter()
                .map(|ty| Atomics::declare(module, ty))
                .collect::<Result<_, _>>()?,
            fence: Routine::declare(module, "__tsan_atomic_thread_fence", &[Type::I32], None)?,
        })
    }
}

impl Accesses {
    fn declare(module: &mut Module, verb: &str, tells_volatile: bool) -> Result<Accesses, Error> {
        let range = format!("__tsan_{verb}_range");
        let mut family = |kind: &str| {
            Routine::family(module, &format!("__tsan_{kind}{verb}#"), SIZES, &[Type::Ptr], None)
        };
        Ok(Accesses {
            sized: family("")?,
            volatile: family(if tells_volatile { "volatile_" } else { "" })?,
            range: Routine::declare(module, &range, &[Type::Ptr, Type::I64], None)?,
        })
    }
}

impl Atomics {
    fn declare(module: &mut Module, ty: Type) -> Result<Atomics, Error> {
        use Type::{I32, Ptr};
        let mut declare = |verb: &str, params: &[Type], result| {
            Routine::declare(module, &format!("__tsan_atomic{}_{verb}", ty.bits()), params, result)
        };
        Ok(Atomics {
            load: declare("load", &[Ptr, I32], Some(ty))?,
            store: declare("store", &[Ptr, ty, I32], None)?,
            compare_exchange: declare("compare_exchange_val", &[Ptr, ty, ty, I32, I32], Some(ty))?,
            updates: UPDATES
                .iter()
                .map(|verb| declare(verb, &[Ptr, ty, I32], Some(ty)))
                .collect::<Result<_, _>>()?,
        })
    }
}

fn start(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    if cx.shared.sanitizers.threads.is_some() {
        let constructor = initializer::define(cx.module, PRIORITY, &[("__tsan_init", &[])]);
        cx.module.constructors.push(constructor);
    }
    Ok(())
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let Some(library) = &cx.shared.sanitizers.threads else { return false };
    if is_exempt(function, cx, |_| false) {
        return false;
    }
    // Even an exempt function's atomics order the accesses of the others.
    let checks_accesses = !is_exempt(function, cx, |it| it.threads);
    let (module, pointers) = (cx.module, Pointers::of_slots(function, &Cfg::of(function)));
    let is_shared = |function: &Function, address: Value| {
        let object = Object::of(module, function, address::root(function, address));
        !pointers.slot_of(address).is_some_and(|slot| is_private(&pointers, slot))
            && !matches!(object, Object::Constant(_))
            && !is_register(module, function, address)
    };
    expand_nodes(
        function,
        |_, node| node.op.has_access(),
        |cursor, access| {
            let node = cursor.function[access];
            if node.access().ordering != Ordering::NotAtomic {
                return Some(atomic(cursor, module, library, &node));
            }
            if checks_accesses && is_shared(cursor.function, node.arg(0)) {
                announce(cursor, module, library, &node);
            }
            None
        },
    );
    let tells_of_calls = checks_accesses && !cx.shared.options.thread_checks.omits_calls;
    if tells_of_calls && function.may_have(|op| op == Op::Call) {
        on_exit(function, |cursor| _ = library.exit.call(cursor, module, &[]));
        on_entry(function, cx, |cursor| {
            let caller = cursor.append(Node::new(Op::ReturnAddress, Type::Ptr, &[]));
            library.entry.call(cursor, module, &[caller]);
        });
    }
    true
}

fn is_private(pointers: &Pointers, slot: keel_ir::Slot) -> bool {
    pointers.uses(slot.as_u32() as usize).is_private()
}

fn announce(cursor: &mut Cursor<'_>, module: &Module, library: &Library, access: &Node) {
    let routines = &library.accesses[usize::from(access.op == Op::Store)];
    let size = accessed_type(cursor.function, access).bytes();
    let address = cursor.offset(access.arg(0), access.offset().into());
    match size_class(size, access.access().align) {
        Some(index) if access.access().volatile => {
            routines.volatile[index].call(cursor, module, &[address])
        }
        Some(index) => routines.sized[index].call(cursor, module, &[address]),
        None => {
            let size = cursor.int(Type::I64, size.into());
            routines.range.call(cursor, module, &[address, size])
        }
    };
}

/// C's number for an ordering.
fn number_of(ordering: Ordering) -> i64 {
    match ordering {
        Ordering::NotAtomic | Ordering::Relaxed => 0,
        Ordering::Acquire => 2,
        Ordering::Release => 3,
        Ordering::AcquireRelease => 4,
        Ordering::Sequential => 5,
    }
}

/// The strongest that a compare-and-exchange may have when it fails.
fn without_release(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Release => Ordering::Relaxed,
        Ordering::AcquireRelease => Ordering::Acquire,
        other => other,
    }
}

fn atomic(cursor: &mut Cursor<'_>, module: &Module, library: &Library, node: &Node) -> Value {
    let access = node.access();
    let ordering = cursor.int(Type::I32, number_of(access.ordering));
    let Some((&base, values)) = node.args().split_first() else {
        library.fence.call(cursor, module, &[ordering]);
        return DROPPED;
    };
    let mut args = ValueList::from_slice(&[cursor.offset(base, access.offset.into())]);
    args.extend(values.iter().map(|&value| as_integer(cursor, value)));
    args.push(ordering);
    let ty = values.first().map_or(node.ty, |&value| cursor.ty(value));
    let routines = &library.atomics[ty.bytes().ilog2() as usize];
    let routine = match node.op {
        Op::Load => routines.load,
        Op::Store => routines.store,
        Op::AtomicUpdate => routines.updates[node.atomic_op() as usize],
        _ => {
            args.push(cursor.int(Type::I32, number_of(without_release(access.ordering))));
            routines.compare_exchange
        }
    };
    let result = routine.call(cursor, module, &args);
    result.first().map_or(DROPPED, |&bits| cursor.convert(Op::Bitcast, node.ty, bits))
}
