//! Scalar replacement: turns the stack slots that do not escape into SSA values.
//!
//! ```text
//! store $p, x;  store $p+4, y;  w = load.i64 $p     =>     w = or (zext x), (shl (zext y), 32)
//! ```
//!
//! A slot is cut into pieces wherever some access starts or ends, and each piece becomes a
//! variable. A wider access joins or splits pieces in the target's byte order. What is ever
//! accessed as a vector stays one variable, and the pieces within it are its lanes.

mod pieces;
mod views;

use keel_ir::analysis::Cfg;
use keel_ir::debug::{Observer, Part};
use keel_ir::{
    Access, ByteOrder, Cursor, EntityRef, Function, Node, Op, RemarkKind, Type, Value, ValueList,
    Variables,
};

use crate::analysis::memory::escape::Pointers;
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};
use crate::lower::memory::repeat_byte;
use crate::sanitize::addresses;
use pieces::{Layout, Piece, Span};
use views::{integer_like, reinterpret};

pub const PASS: Pass = Pass { name: "scalarize", run, growth: Growth::factor(64) };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let cfg = Cfg::of(function);
    let mut pointers = Pointers::of_slots(function, &cfg);
    let has_faults = addresses::keep_faults(function, &cfg, &pointers, cx);
    if has_faults {
        pointers = Pointers::of_slots(function, &cfg);
    }
    let mut variables = Variables::default();
    let layout = Layout::plan(function, &cfg, &pointers, &mut variables, cx);
    if layout.is_empty() {
        return has_faults;
    }
    let mut rewriter = Rewriter {
        pointers: &pointers,
        layout: &layout,
        variables,
        observer: watch_pieces(function, &layout),
        byte_order: cx.target.byte_order,
    };
    let touches_split_slot = |_: &Function, node: &Node| match node.op {
        Op::LifetimeStart | Op::LifetimeEnd => layout.is_split(node.slot()),
        _ => node
            .args()
            .iter()
            .any(|&arg| pointers.slot_of(arg).is_some_and(|slot| layout.is_split(slot))),
    };
    expand_nodes(function, touches_split_slot, |cursor, value| {
        Some(rewriter.rewrite(cursor, value))
    });
    let params = rewriter.variables.resolve(function, &cfg);
    if function.bindings.homes.extract_if(.., |home| layout.is_split(home.slot)).count() > 0 {
        rewriter.observer.bind(function, &cfg, &params, false);
    }
    function.apply_replacements(cfg.order());
    true
}

/// A debugger is to find the pieces of the source's variables.
fn watch_pieces(function: &mut Function, layout: &Layout) -> Observer {
    function.settle_homes();
    let mut observer = Observer::default();
    for home in function.bindings.homes.iter().filter(|home| layout.is_split(home.slot)) {
        for piece in layout.variables(home.slot) {
            let part = match home.holds_address {
                true => Part::Address,
                false => Part::Piece { offset: piece.start as u32, bytes: piece.ty.bytes() as u8 },
            };
            observer.watch(piece.variable, home.instance, part);
        }
    }
    observer
}

/// Says for each slot that is left why it is. It runs once, after inlining.
pub const EXPLAIN: Pass =
    Pass { name: "explain-slots", run: explain_slots_left, growth: Growth::Required };

fn explain_slots_left(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !cx.options.remarks {
        return false;
    }
    let pointers = Pointers::of_slots(function, &Cfg::of(function));
    for (slot, data) in &function.slots {
        if let Some((escape, user)) = pointers.uses(slot.index()).obstacle() {
            let message = format!("a local of {} bytes stays in memory: {escape}", data.size);
            let mut remark = cx.new_remark(RemarkKind::Missed, function, user, message);
            remark.pass = PASS.name;
            cx.add_remark(remark);
        }
    }
    false
}

struct Rewriter<'a> {
    pointers: &'a Pointers,
    layout: &'a Layout,
    variables: Variables,
    observer: Observer,
    byte_order: ByteOrder,
}

impl<'a> Rewriter<'a> {
    fn rewrite(&mut self, cursor: &mut Cursor<'_>, value: Value) -> Value {
        let node = cursor.function[value];
        match node.op {
            Op::Load => self.load(cursor, node.arg(0), node.ty, node.access()),
            Op::Store => {
                self.store(cursor, node.arg(0), node.arg(1), node.access());
                DROPPED
            }
            Op::MemCopy | Op::MemMove | Op::MemSet => {
                self.split_block_operation(cursor, &node);
                DROPPED
            }
            Op::Eq | Op::Ne => cursor.constant(Type::Bool, (node.op == Op::Ne).into()),
            Op::LifetimeStart => {
                // Else a local of a loop's body would seem to carry its value around the loop.
                for piece in self.layout.variables(node.slot()) {
                    let nothing = cursor.function.undefined(piece.ty);
                    self.write(cursor, piece, nothing);
                }
                DROPPED
            }
            Op::LifetimeEnd => {
                for piece in self.layout.variables(node.slot()) {
                    self.observer.note(cursor, piece.variable, Value::NONE);
                }
                DROPPED
            }
            _ => DROPPED,
        }
    }

    fn write(&mut self, cursor: &Cursor<'_>, piece: &Piece, value: Value) {
        self.variables.write(piece.variable, cursor.block, value);
        self.observer.note(cursor, piece.variable, value);
    }

    /// The value of one piece, or of an aligned part of a vector, as `ty`.
    fn read_part(
        &mut self,
        cursor: &mut Cursor<'_>,
        holder: &Piece,
        start: i64,
        ty: Type,
    ) -> Value {
        let whole = self.variables.read(cursor.function, holder.variable, cursor.block);
        views::read(cursor, whole, (start - holder.start) as u32, ty)
    }

    fn write_part(&mut self, cursor: &mut Cursor<'_>, holder: &Piece, start: i64, value: Value) {
        let whole = if cursor.ty(value).bytes() == holder.ty.bytes() {
            reinterpret(cursor, value, holder.ty)
        } else {
            let old = self.variables.read(cursor.function, holder.variable, cursor.block);
            views::write(cursor, old, (start - holder.start) as u32, value)
        };
        self.write(cursor, holder, whole);
    }

    /// The bytes at an address and their pieces, if the address is in a slot that is split.
    fn pieces(&self, address: Value, offset: i32, size: u64) -> Option<(Span, &'a [Piece])> {
        let span = Span::of(self.pointers, address, offset, size)
            .filter(|span| self.layout.is_split(span.slot))?;
        Some((span, self.layout.pieces(span)))
    }

    /// How far up a piece lies in the integer that a whole span makes.
    fn shift(&self, span: Span, piece: &Piece) -> i64 {
        8 * match self.byte_order {
            ByteOrder::Little => piece.start - span.start,
            ByteOrder::Big => span.end - piece.end(),
        }
    }

    fn load(&mut self, cursor: &mut Cursor<'_>, address: Value, ty: Type, access: Access) -> Value {
        let Some((span, pieces)) = self.pieces(address, access.offset, ty.bytes().into()) else {
            return cursor.load(ty, address, access);
        };
        if let Some(holder) = self.layout.holder(span) {
            return self.read_part(cursor, holder, span.start, ty);
        }
        let mut whole = None;
        for piece in pieces {
            let holder = self.layout.holder_of(span.slot, piece);
            let bits = self.read_part(cursor, holder, piece.start, integer_like(piece.ty));
            let wide = cursor.resize(integer_like(ty), bits, false);
            let part = shifted(cursor, Op::Shl, wide, self.shift(span, piece));
            whole = Some(whole.map_or(part, |whole| cursor.binary(Op::Or, whole, part)));
        }
        reinterpret(cursor, whole.expect("every access has its pieces"), ty)
    }

    fn store(&mut self, cursor: &mut Cursor<'_>, address: Value, value: Value, access: Access) {
        let ty = cursor.ty(value);
        let Some((span, pieces)) = self.pieces(address, access.offset, ty.bytes().into()) else {
            return cursor.store(address, value, access);
        };
        if let Some(holder) = self.layout.holder(span) {
            return self.write_part(cursor, holder, span.start, value);
        }
        for piece in pieces {
            let bits = reinterpret(cursor, value, integer_like(ty));
            let moved = shifted(cursor, Op::LShr, bits, self.shift(span, piece));
            let part = cursor.resize(integer_like(piece.ty), moved, false);
            self.write_part(cursor, self.layout.holder_of(span.slot, piece), piece.start, part);
        }
    }

    /// Reads everything before it writes, as the two ends may overlap.
    fn split_block_operation(&mut self, cursor: &mut Cursor<'_>, node: &Node) {
        let size =
            cursor.function.as_constant(node.arg(2)).expect("only constant sizes are split") as u64;
        let ends = self.pieces(node.arg(0), 0, size).or_else(|| self.pieces(node.arg(1), 0, size));
        let (span, _) = ends.expect("one end is split");
        let pieces = self.layout.largest_pieces(span);
        let access = |piece: &Piece| node.access().part((piece.start - span.start) as u32);
        let read = |&piece: &&Piece| match node.op {
            Op::MemSet => repeat_byte(cursor, node.arg(1), piece.ty),
            _ => self.load(cursor, node.arg(1), piece.ty, access(piece)),
        };
        let values: ValueList = pieces.iter().map(read).collect();
        for (piece, value) in pieces.iter().zip(values) {
            self.store(cursor, node.arg(0), value, access(piece));
        }
    }
}

fn shifted(cursor: &mut Cursor<'_>, op: Op, value: Value, count: i64) -> Value {
    if count == 0 { value } else { cursor.binary_int(op, value, count) }
}
