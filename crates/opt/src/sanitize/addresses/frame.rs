//! Moves the slots that need red zones into one frame, and keeps its shadow right.
//!
//! If the runtime is to find uses after a return, it lends a frame that outlives the call.

use std::ops::Range;

use keel_ir::analysis::Cfg;
use keel_ir::{
    Access, Cursor, Data, Flags, Function, Module, Node, Op, Slot, SlotRole, Symbol, SymbolKind,
    Type, Value,
};

use super::layout::Layout;
use super::shadow::{self, GRANULE, OUT_OF_SCOPE, Place, Shadow};
use crate::Error;
use crate::context::Context;
use crate::edit::{DROPPED, Detour, expand_nodes};
use crate::sanitize::routine::{Routine, declare_symbol};
use crate::sanitize::{on_entry, on_exit};

/// The first word of a frame that is in use, and of one that has been given back.
const LIVE_FRAME: i64 = 0x41b5_8ab3;
const RETIRED_FRAME: i64 = 0x45e0_360e;
/// The runtime lends frames of this size, and of ten more, each twice the last. They are aligned to this.
const SMALLEST_LOAN: u64 = 64;
const LOAN_CLASSES: Range<u32> = 0..11;
/// A longer run of one state is written by the runtime.
const LONGEST_INLINE_RUN: usize = 64;

pub struct Library {
    lends_frames: Symbol,
    borrow: Vec<Routine>,
    give_back: Vec<Routine>,
    clear: Routine,
    end_scope: Routine,
}

impl Library {
    pub fn declare(module: &mut Module) -> Result<Library, Error> {
        use Type::{I64, Ptr};
        let option = "__asan_option_detect_stack_use_after_return";
        Ok(Library {
            lends_frames: declare_symbol(module, option, SymbolKind::Data)?,
            borrow: Routine::family(
                module,
                "__asan_stack_malloc_#",
                LOAN_CLASSES,
                &[I64],
                Some(Ptr),
            )?,
            give_back: Routine::family(
                module,
                "__asan_stack_free_#",
                LOAN_CLASSES,
                &[Ptr, I64],
                None,
            )?,
            clear: Routine::declare(module, "__asan_set_shadow_00", &[Ptr, I64], None)?,
            end_scope: Routine::declare(module, "__asan_set_shadow_f8", &[Ptr, I64], None)?,
        })
    }
}

struct Frame<'f> {
    module: &'f Module,
    library: &'f Library,
    shadow: Shadow,
    layout: &'f Layout,
    /// Its place on the stack.
    own: Slot,
    /// Unless it cannot be borrowed.
    loan_class: Option<usize>,
}

pub fn build(function: &mut Function, cx: &Context<'_>, library: &super::Library, layout: &Layout) {
    let Some(description) = library.descriptions.get(&function.symbol) else { return };
    description.contents.get_or_init(|| Data::text(&layout.description(cx.module, function)));
    let own = function.add_slot(layout.size, layout.align);
    function.slots[own].role = SlotRole::Characters;
    let (module, loan_class) = (cx.module, loan_class(function, cx, layout));
    let frame =
        Frame { module, library: &library.frames, shadow: library.shadow, layout, own, loan_class };
    let mut marks = layout.shadow(function);
    let base = on_entry(function, cx, |cursor| frame.enter(cursor, description.symbol, &marks));
    frame.follow_scopes(
        function,
        base,
        cx.shared.options.address_checks.use_after_scope,
        &mut marks,
    );
    on_exit(function, |cursor| frame.leave(cursor, base, &marks));
    frame.move_slots(function, base);
}

/// After `longjmp`, the register with a borrowed frame's address could be lost; and no code can run in one.
fn loan_class(function: &Function, cx: &Context<'_>, layout: &Layout) -> Option<usize> {
    let returns_twice = |value: Value| {
        function[value].op == Op::Call && function[value].flags().contains(Flags::RETURNS_TWICE)
    };
    let may_borrow = cx.shared.options.address_checks.use_after_return
        && u64::from(layout.align) <= SMALLEST_LOAN
        && !cx.module.executable_stack
        && !function.all_values().any(returns_twice);
    let class = LOAN_CLASSES.into_iter().position(|class| layout.size <= SMALLEST_LOAN << class);
    class.filter(|_| may_borrow)
}

impl Frame<'_> {
    /// Gives the frame's address.
    fn enter(&self, cursor: &mut Cursor<'_>, description: Symbol, marks: &[u8]) -> Value {
        let own = cursor.slot_address(self.own);
        let base = self.loan_class.map_or(own, |class| self.borrow(cursor, own, class));
        let function = cursor.function.symbol;
        let words = [
            cursor.int(Type::I64, LIVE_FRAME),
            cursor.function.symbol_address(description),
            cursor.function.symbol_address(function),
        ];
        for (offset, word) in (0..).step_by(8).zip(words) {
            cursor.store(base, word, Access::of(Type::I64).at(offset));
        }
        let place = self.shadow_of(cursor, base);
        for (index, word) in marks.chunks(4).enumerate().filter(|(_, word)| word != &[0; 4]) {
            place.store(cursor, 4 * index, word);
        }
        self.tell_debugger(cursor, base);
        base
    }

    fn borrow(&self, cursor: &mut Cursor<'_>, own: Value, class: usize) -> Value {
        let option = cursor.function.symbol_address(self.library.lends_frames);
        let option = cursor.load(Type::I32, option, Access::of(Type::I32));
        let is_on = cursor.binary_int(Op::Ne, option, 0);
        let detour = Detour::in_place_of(cursor, is_on, &[own]);
        let size = cursor.int(Type::I64, self.layout.size as i64);
        let lent = self.library.borrow[class].call(cursor, self.module, &[size])[0];
        let has_none = cursor.binary_int(Op::Eq, lent, 0);
        let chosen = cursor.select(has_none, own, lent);
        detour.rejoin_with(cursor, chosen)
    }

    /// The frame's address gets a slot, with or without debug information.
    fn tell_debugger(&self, cursor: &mut Cursor<'_>, base: Value) {
        let holder = cursor.function.add_slot(Type::Ptr.bytes().into(), Type::Ptr.align());
        let address = cursor.slot_address(holder);
        cursor.store(address, base, Access::of(Type::Ptr));
        for home in cursor.function.bindings.homes.iter_mut().filter(|home| !home.holds_address) {
            if let Some(offset) = self.layout.offset(home.slot) {
                (home.slot, home.holds_address, home.offset) = (holder, true, offset);
            }
        }
    }

    fn shadow_of(&self, cursor: &mut Cursor<'_>, base: Value) -> Place {
        self.shadow.of(cursor, base, self.layout.size / GRANULE)
    }

    /// Notes in `marks` which other bytes of the shadow may then be set.
    fn follow_scopes(
        &self,
        function: &mut Function,
        base: Value,
        is_wanted: bool,
        marks: &mut [u8],
    ) {
        let is_marker =
            |_: &Function, node: &Node| matches!(node.op, Op::LifetimeStart | Op::LifetimeEnd);
        expand_nodes(function, is_marker, |cursor, marker| {
            let node = cursor.function[marker];
            let start = (u64::from(self.layout.offset(node.slot())?) / GRANULE) as usize;
            if is_wanted {
                let mut states: Vec<u8> =
                    shadow::of_object(cursor.function.slots[node.slot()].size).collect();
                if node.op == Op::LifetimeEnd {
                    states.fill(OUT_OF_SCOPE);
                    marks[start..][..states.len()].fill(OUT_OF_SCOPE);
                }
                let place = self.shadow_of(cursor, base);
                self.write(cursor, place, start, &states);
            }
            Some(DROPPED)
        });
    }

    /// `states` are all zero or all out of scope, but for the last.
    fn write(&self, cursor: &mut Cursor<'_>, place: Place, start: usize, states: &[u8]) {
        let mut done = 0;
        if states.len() > LONGEST_INLINE_RUN {
            done = states.len() - 1;
            let routine = if states[0] == 0 { self.library.clear } else { self.library.end_scope };
            let args = [place.address(cursor, start), cursor.int(Type::I64, done as i64)];
            routine.call(cursor, self.module, &args);
        }
        while done < states.len() {
            let width = 1 << (states.len() - done).min(8).ilog2();
            place.store(cursor, start + done, &states[done..][..width]);
            done += width;
        }
    }

    fn leave(&self, cursor: &mut Cursor<'_>, base: Value, marks: &[u8]) {
        let place = self.shadow_of(cursor, base);
        let mut start = 0;
        let words: Vec<bool> = marks.chunks(4).map(|word| word != [0; 4]).collect();
        for run in words.chunk_by(|a, b| a == b) {
            if run[0] {
                self.write(cursor, place, start, &vec![0; 4 * run.len()]);
            }
            start += 4 * run.len();
        }
        let Some(class) = self.loan_class else { return };
        let own = cursor.slot_address(self.own);
        let is_borrowed = cursor.binary(Op::Ne, base, own);
        let detour = Detour::when(cursor, is_borrowed);
        let [retired, size] =
            [RETIRED_FRAME, self.layout.size as i64].map(|it| cursor.int(Type::I64, it));
        cursor.store(base, retired, Access::of(Type::I64));
        self.library.give_back[class].call(cursor, self.module, &[base, size]);
        detour.rejoin(cursor);
    }

    /// Each use computes its address anew, so that only the frame's takes a register.
    fn move_slots(&self, function: &mut Function, base: Value) {
        let offset_of = |function: &Function, value: Value| {
            let node = Some(&function[value]).filter(|node| node.op == Op::SlotAddress)?;
            self.layout.offset(node.slot())
        };
        for &block in Cfg::of(function).order() {
            let address = |function: &mut Function, value: Value, user: Value| match offset_of(
                function, value,
            ) {
                Some(offset) => Cursor::new(function, block, function.location(user))
                    .offset(base, offset.into()),
                None => value,
            };
            let (nodes, terminator) =
                (std::mem::take(&mut function[block].nodes), function[block].terminator);
            let leave = |function: &mut Function| {
                function.map_operands(terminator, |function, it| address(function, it, terminator));
                function.map_edge_args(block, |function, it| address(function, it, terminator));
            };
            // Nothing may follow a call that is tested for unwinding, or that is a jump.
            let ends_block = |&it: &Value| {
                function[it].op == Op::Call
                    && (function[terminator].op == Op::CheckUnwind
                        || function[it].flags().contains(Flags::MUST_TAIL))
            };
            let last_call = nodes.iter().rposition(ends_block);
            for (index, &value) in nodes.iter().enumerate() {
                if last_call == Some(index) {
                    leave(function);
                }
                let node = function[value];
                if matches!(node.op, Op::Load | Op::Store)
                    && let Some(offset) = offset_of(function, node.arg(0))
                    && let Some(offset) =
                        node.offset().checked_add_unsigned(offset).filter(|&it| it < 1 << 30)
                {
                    function[value] = node.with_access(node.access().at(offset));
                    function[value].args_mut()[0] = base;
                }
                function.map_operands(value, |function, it| address(function, it, value));
                function[block].nodes.push(value);
            }
            leave(function);
        }
    }
}
