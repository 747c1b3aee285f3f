//! Red zones around what a function allocates on the stack as it runs.
//!
//! ```text
//! p = alloca n              p = (alloca n + 96) + 32;  call __asan_alloca_poison(p, n)
//! stack_restore s     =>    top = alloca 0;  stack_restore s;  call __asan_allocas_unpoison(top, alloca 0)
//! ```
//!
//! An empty allocation gives the end of the allocations so far, which the stack pointer may be below.

use keel_ir::{Cursor, Function, Module, Node, Op, Type, Value};

use super::shadow::RED_ZONE;
use crate::Error;
use crate::context::Context;
use crate::edit::{DROPPED, expand_nodes};
use crate::sanitize::routine::Routine;
use crate::sanitize::{on_entry, on_exit};

pub struct Library {
    poison: Routine,
    unpoison: Routine,
}

impl Library {
    pub fn declare(module: &mut Module) -> Result<Library, Error> {
        Ok(Library {
            poison: Routine::declare(
                module,
                "__asan_alloca_poison",
                &[Type::Ptr, Type::I64],
                None,
            )?,
            unpoison: Routine::declare(
                module,
                "__asan_allocas_unpoison",
                &[Type::Ptr, Type::Ptr],
                None,
            )?,
        })
    }
}

pub fn protect(function: &mut Function, cx: &Context<'_>, library: &Library) {
    if !function.may_have(|op| op == Op::Alloca) {
        return;
    }
    let is_wanted = |_: &Function, node: &Node| matches!(node.op, Op::Alloca | Op::StackRestore);
    expand_nodes(function, is_wanted, |cursor, value| {
        let node = cursor.function[value];
        if node.op == Op::Alloca {
            return Some(with_red_zones(cursor, cx.module, library, &node));
        }
        let top = end_of_allocations(cursor);
        cursor.append(node);
        let bottom = end_of_allocations(cursor);
        library.unpoison.call(cursor, cx.module, &[top, bottom]);
        Some(DROPPED)
    });
    let bottom = on_entry(function, cx, end_of_allocations);
    on_exit(function, |cursor| {
        let top = end_of_allocations(cursor);
        library.unpoison.call(cursor, cx.module, &[top, bottom]);
    });
}

fn end_of_allocations(cursor: &mut Cursor<'_>) -> Value {
    let nothing = cursor.int(Type::I64, 0);
    cursor.alloca(nothing, 1)
}

/// The runtime marks one red zone before the memory, and one after the next multiple of that size.
fn with_red_zones(
    cursor: &mut Cursor<'_>,
    module: &Module,
    library: &Library,
    alloca: &Node,
) -> Value {
    let (size, align) = (alloca.arg(0), alloca.data.max(RED_ZONE as u32));
    let total = cursor.binary_int(Op::Add, size, i64::from(align) + 2 * RED_ZONE as i64);
    let whole = cursor.alloca(total, align);
    let memory = cursor.offset(whole, align.into());
    library.poison.call(cursor, module, &[memory, size]);
    memory
}
