//! The stack protector: puts a secret between a frame's buffers and its return address, and ends
//! the program if that has changed by the time the function returns.
//!
//! ```text
//! $0 = slot                    $0 = slot buffer;  $1 = slot guard
//! call read($0)                store $1, stack_guard
//! return              =>       call read($0)
//!                              if load $1 != stack_guard: call __stack_chk_fail
//!                              return
//! ```
//!
//! A *buffer* is an array that is still in memory after optimization, or any slot that is still
//! indexed or pointed to. The pass runs last, so that nothing keeps the secret in a register, or
//! spills it to where a buffer could reach; each register that it passes through is erased.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Access, Block, Cursor, Edge, EntityRef, Flags, Function, Location, Module, Node, Op,
    RemarkKind, Signature, SignatureId, Slot, SlotRole, Symbol, SymbolKind, Target, Type, Value,
};

use crate::analysis::memory::escape::Pointers;
use crate::context::{Context, Growth, Pass};
use crate::edit::insert_at;

pub const PASS: Pass = Pass { name: "guard-stack", run, growth: Growth::Required };

/// The C library's part.
#[derive(Clone, Copy)]
pub struct Library {
    failure: (Symbol, SignatureId),
    secret: Option<Symbol>,
}

impl Library {
    pub fn declare(module: &mut Module, target: &Target) -> Library {
        let signature = module.add_signature(Signature::default());
        Library {
            failure: (module.declare("__stack_chk_fail", SymbolKind::Function), signature),
            secret: target
                .lowering
                .stack_guard_symbol
                .map(|name| module.declare(name, SymbolKind::Data)),
        }
    }

    fn read_secret(self, cursor: &mut Cursor<'_>) -> Value {
        match self.secret {
            Some(symbol) => {
                let address = cursor.function.symbol_address(symbol);
                cursor.load(Type::I64, address, volatile_word())
            }
            None => cursor.append(Node::new(Op::StackGuard, Type::I64, &[])),
        }
    }
}

fn volatile_word() -> Access {
    let mut access = Access::of(Type::I64);
    access.volatile = true;
    access
}

fn erase(cursor: &mut Cursor<'_>, secret: Value, other: Value) -> Value {
    cursor.append(Node::new(Op::Erase, Type::I64, &[secret, other]))
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let is_guarded = cx
        .options
        .guarded_buffer_size
        .zip(cx.shared.stack_guard)
        .is_some_and(|(least, library)| guard(function, cx, least, library));
    if !is_guarded {
        // Slots of different roles cannot share memory.
        for slot in function.slots.values_mut().filter(|slot| is_array(slot.role)) {
            slot.role = SlotRole::Plain;
        }
    }
    is_guarded
}

/// Whether the function gets a guard because all do.
pub fn is_unconditional(function: &Function, cx: &Context<'_>) -> bool {
    cx.options.guarded_buffer_size == Some(0)
        && cx.module.symbols[function.symbol].attributes.guard_stack != Some(false)
}

fn is_array(role: SlotRole) -> bool {
    matches!(role, SlotRole::Array | SlotRole::Record | SlotRole::Characters)
}

/// Says whether the function needs a guard. `least` is the size of the smallest buffer that does.
fn guard(function: &mut Function, cx: &mut Context<'_>, least: u64, library: Library) -> bool {
    let cfg = Cfg::of(function);
    let is_exit = |&block: &Block| function.terminator(block).op == Op::Return;
    let exits: Vec<Block> = cfg.order().iter().copied().filter(is_exit).collect();
    let mut buffers = buffers(function, &cfg);
    buffers.retain(|&slot| function.slots[slot].role != SlotRole::Root);
    let mut nodes = cfg.order().iter().flat_map(|&block| &function[block].nodes);
    let has_large_buffer = buffers.iter().any(|&slot| function.slots[slot].size >= least);
    let is_at_risk =
        least == 0 || has_large_buffer || nodes.any(|&value| function[value].op == Op::Alloca);
    let wish = cx.module.symbols[function.symbol].attributes.guard_stack;
    if !wish.unwrap_or(is_at_risk) || exits.is_empty() {
        return false;
    }
    cx.remark(RemarkKind::Note, function, function[exits[0]].terminator, || {
        format!("the frame has a guard, above {} buffers", buffers.len())
    });
    for slot in buffers {
        let slot = &mut function.slots[slot];
        // One that is too small to count as a risk keeps out of the way of those that do.
        let is_minor = has_large_buffer && slot.size < least;
        let highest = if is_minor { SlotRole::Array } else { SlotRole::Characters };
        slot.role = slot.role.clamp(SlotRole::Buffer, highest);
    }
    let guard = function.add_slot(Type::I64.bytes().into(), Type::I64.align());
    function.slots[guard].role = SlotRole::Guard;
    let guard = function.slot_address(guard);
    let failure = failure_block(function, cx.module, library);
    for exit in exits {
        check_before_leaving(function, exit, (guard, failure), library);
    }
    set_on_entry(function, guard, library);
    true
}

/// The arrays, and the slots whose addresses serve for more than loading and storing at a fixed offset.
fn buffers(function: &Function, cfg: &Cfg) -> Vec<Slot> {
    let pointers = Pointers::of_slots(function, cfg);
    let is_buffer = |slot: &Slot| {
        let uses = pointers.uses(slot.index());
        !uses.has_only_fixed_accesses() || uses.is_written && is_array(function.slots[*slot].role)
    };
    function.slots.keys().filter(is_buffer).collect()
}

fn set_on_entry(function: &mut Function, guard: Value, library: Library) {
    insert_at(function, (Block::ENTRY, 0), Location::default(), |cursor| {
        let secret = library.read_secret(cursor);
        cursor.store(guard, secret, volatile_word());
        erase(cursor, secret, secret);
    });
}

fn failure_block(function: &mut Function, module: &Module, library: Library) -> Block {
    let (block, (symbol, signature)) = (function.add_block(), library.failure);
    let callee = function.symbol_address(symbol);
    let mut cursor = Cursor::new(function, block, Location::default());
    cursor.call_with_exact_flags(module, signature, callee, &[], Flags::NO_RETURN | Flags::COLD);
    function.terminate(block, Node::new(Op::Unreachable, Type::Void, &[]), [], Location::default());
    block
}

/// A tail call leaves the frame too, so the check goes before it.
fn check_before_leaving(
    function: &mut Function,
    exit: Block,
    (guard, failure): (Value, Block),
    library: Library,
) {
    let is_tail_call = |&value: &Value| {
        function[value].op == Op::Call
            && function[value].flags().intersects(Flags::TAIL | Flags::MUST_TAIL)
    };
    let nodes = &function[exit].nodes;
    let position = nodes.iter().rposition(is_tail_call).unwrap_or(nodes.len());
    let location = function.location(function[exit].terminator);
    let rest = function.split_block(exit, position);
    let mut cursor = Cursor::new(function, exit, location);
    let found = cursor.load(Type::I64, guard, volatile_word());
    let secret = library.read_secret(&mut cursor);
    let difference = erase(&mut cursor, found, secret);
    erase(&mut cursor, secret, secret);
    let is_intact = cursor.binary_int(Op::Eq, difference, 0);
    let edges = [Edge::to(rest).weighted(Edge::LIKELY), Edge::to(failure).weighted(Edge::UNLIKELY)];
    function.terminate(exit, Node::new(Op::Branch, Type::Void, &[is_intact]), edges, location);
}
