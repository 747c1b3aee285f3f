//! Decides which slots to split, and where to cut them.
//!
//! Every access covers whole pieces, and the two ends of a copy between split slots are cut alike.

use keel_ir::analysis::Cfg;
use keel_ir::{EntityRef, Function, Op, RemarkKind, Slot, Type, Value, Variable, Variables};

use crate::analysis::memory::address;
use crate::analysis::memory::escape::Pointers;
use crate::context::Context;

/// More variables than this would only be spilled again.
const MOST_PIECES: usize = 64;
/// Cuts travel one copy further each round. Slots that have not settled by then stay in memory.
const MOST_ROUNDS: usize = 16;
/// Bytes that only copies touch are moved in registers of this size.
const WORD: i64 = 8;

/// Some bytes of a slot.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub slot: Slot,
    pub start: i64,
    pub end: i64,
}

impl Span {
    pub fn of(pointers: &Pointers, address: Value, offset: i32, size: u64) -> Option<Span> {
        let start = i64::from(pointers.origin(address)?.offset?) + i64::from(offset);
        Some(Span {
            slot: pointers.slot_of(address)?,
            start,
            end: start.saturating_add_unsigned(size),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub start: i64,
    pub ty: Type,
    pub variable: Variable,
}

impl Piece {
    pub fn end(&self) -> i64 {
        self.start + i64::from(self.ty.bytes())
    }
}

pub struct Layout {
    /// `None` for a slot that stays in memory.
    slots: Vec<Option<Parts>>,
}

struct Parts {
    /// One for each stretch between cuts. Those within a vector share its variable.
    pieces: Vec<Piece>,
    /// The vectors, and the pieces outside them.
    variables: Vec<Piece>,
}

impl Parts {
    fn new(pieces: &[(i64, Type)], vectors: &[(i64, Type)], variables: &mut Variables) -> Parts {
        let mut parts = Parts { pieces: Vec::new(), variables: Vec::new() };
        for &(start, ty) in pieces {
            if parts.variables.last().is_none_or(|last| last.end() <= start) {
                let ty =
                    vectors.iter().find(|vector| vector.0 == start).map_or(ty, |vector| vector.1);
                parts.variables.push(Piece { start, ty, variable: variables.declare(ty) });
            }
            parts.pieces.extend(parts.variables.last().map(|&holder| Piece {
                start,
                ty,
                ..holder
            }));
        }
        parts
    }
}

impl Layout {
    pub fn plan(
        function: &Function,
        cfg: &Cfg,
        pointers: &Pointers,
        variables: &mut Variables,
        cx: &mut Context<'_>,
    ) -> Layout {
        let is_candidate = |slot: Slot| pointers.uses(slot.index()).obstacle().is_none();
        let mut planner = Planner {
            slots: function
                .slots
                .keys()
                .map(|slot| is_candidate(slot).then(Plan::default))
                .collect(),
            copies: Vec::new(),
        };
        for &value in cfg.order().iter().flat_map(|&block| &function[block].nodes) {
            planner.note(function, pointers, value);
        }
        planner.settle(function, cx);
        let mut finish = |plan: Plan| {
            let types = plan.piece_types(function)?;
            let vectors = plan.vectors(&types).filter(|_| cx.allows("split a slot"))?;
            let parts = Parts::new(&types, &vectors, variables);
            if let Some(&first) = plan.users.first() {
                cx.remark(RemarkKind::Optimized, function, first, || {
                    format!(
                        "a local of {} bytes became {} values",
                        types.iter().map(|(_, ty)| ty.bytes()).sum::<u32>(),
                        parts.variables.len()
                    )
                });
            }
            Some(parts)
        };
        Layout {
            slots: planner
                .slots
                .into_iter()
                .map(|plan| plan.filter(|plan| plan.is_used).and_then(&mut finish))
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.iter().all(Option::is_none)
    }

    pub fn is_split(&self, slot: Slot) -> bool {
        self.slots[slot.index()].is_some()
    }

    pub fn variables(&self, slot: Slot) -> &[Piece] {
        self.slots[slot.index()].as_ref().map_or(&[], |parts| &parts.variables)
    }

    fn variable_at(&self, slot: Slot, offset: i64) -> &Piece {
        let variables = self.variables(slot);
        &variables[variables.partition_point(|variable| variable.end() <= offset)]
    }

    pub fn holder_of(&self, slot: Slot, piece: &Piece) -> &Piece {
        self.variable_at(slot, piece.start)
    }

    /// The variable that is all of a span, or has it as an aligned part.
    pub fn holder(&self, span: Span) -> Option<&Piece> {
        let variable = self.variable_at(span.slot, span.start);
        let is_aligned = (span.start - variable.start) % (span.end - span.start) == 0;
        (is_aligned && span.end <= variable.end()).then_some(variable)
    }

    /// The pieces of a span, with whole vectors in place of their lanes.
    pub fn largest_pieces(&self, span: Span) -> Vec<&Piece> {
        let largest = |piece| {
            let holder = self.holder_of(span.slot, piece);
            if span.start <= holder.start && holder.end() <= span.end { holder } else { piece }
        };
        let mut pieces: Vec<_> = self.pieces(span).iter().map(largest).collect();
        pieces.dedup_by_key(|piece| piece.start);
        pieces
    }

    pub fn pieces(&self, span: Span) -> &[Piece] {
        let pieces = self.slots[span.slot.index()].as_ref().map_or(&[][..], |parts| &parts.pieces);
        &pieces[pieces.partition_point(|piece| piece.start < span.start)
            ..pieces.partition_point(|piece| piece.start < span.end)]
    }
}

#[derive(Default)]
struct Plan {
    /// Sorted, each once.
    cuts: Vec<i64>,
    /// The start and end of each access, with its type if it is a load or store.
    accesses: Vec<(i64, i64, Option<Type>)>,
    users: Vec<Value>,
    is_used: bool,
}

impl Plan {
    fn cut(&mut self, offset: i64) -> bool {
        let missing =
            self.cuts.binary_search(&offset).err().filter(|_| self.cuts.len() <= 2 * MOST_PIECES);
        missing.inspect(|&index| self.cuts.insert(index, offset)).is_some()
    }

    /// The stretches between cuts that some access covers.
    fn stretches(&self) -> impl Iterator<Item = (i64, i64)> + '_ {
        let is_covered = |&(start, end): &(i64, i64)| {
            self.accesses.iter().any(|access| access.0 <= start && end <= access.1)
        };
        self.cuts.windows(2).map(|pair| (pair[0], pair[1])).filter(is_covered)
    }

    /// The type in which a stretch is loaded or stored whole; an integer type if there are several.
    fn accessed_type(&self, (start, end): (i64, i64)) -> Option<Type> {
        let exact = self
            .accesses
            .iter()
            .filter(|access| (access.0, access.1) == (start, end))
            .filter_map(|access| access.2);
        exact.reduce(
            |a, b| if a == b { a } else { Type::int_of_bytes(a.bytes().into()).unwrap_or(a) },
        )
    }

    /// Has a buffer that is only copied whole, and fills the target's widest register, move in that.
    fn use_widest_move(&mut self, function: &Function, cx: &Context<'_>) {
        let ty = cx.widest_move();
        let is_copied = self.users.iter().all(|&user| function[user].op != Op::MemSet);
        if is_copied
            && cx.target.unaligned_access
            && self.accesses == [(0, ty.bytes().into(), None)]
            && self.cuts.len() == 2
        {
            self.accesses[0].2 = Some(ty);
        }
    }

    /// Cuts what no register can hold into aligned parts that one can.
    fn cut_odd_stretches(&mut self) -> bool {
        let odd: Vec<_> =
            self.stretches().filter(|&stretch| self.accessed_type(stretch).is_none()).collect();
        let mut changed = false;
        for (mut start, end) in
            odd.into_iter().filter(|(start, end)| !matches!(end - start, 1 | 2 | 4 | 8))
        {
            while start < end {
                start += 1 << (start | WORD).trailing_zeros().min((end - start).ilog2());
                changed |= self.cut(start);
            }
        }
        changed
    }

    /// The largest stretches that are accessed as vectors. `None` if one overlaps another, or has a
    /// piece that cannot be a lane.
    fn vectors(&self, pieces: &[(i64, Type)]) -> Option<Vec<(i64, Type)>> {
        let typed = self.accesses.iter().filter_map(|&(start, _, ty)| Some((start, ty?)));
        let mut accessed: Vec<_> = typed.filter(|(_, ty)| ty.is_vector()).collect();
        accessed.sort_by_key(|&(_, ty)| std::cmp::Reverse(ty.bytes()));
        let mut vectors: Vec<(i64, Type)> = Vec::new();
        for &(start, ty) in accessed.iter().chain(pieces) {
            let size = i64::from(ty.bytes());
            let overlaps = |&&(at, vector): &&(i64, Type)| {
                at < start + size && start < at + i64::from(vector.bytes())
            };
            match vectors.iter().find(overlaps) {
                Some(&(at, _)) if ty == Type::F80 || (start - at) % size != 0 => return None,
                None if ty.is_vector() => vectors.push((start, ty)),
                _ => {}
            }
        }
        Some(vectors)
    }

    fn piece_types(&self, function: &Function) -> Option<Vec<(i64, Type)>> {
        let piece = |(start, end): (i64, i64)| {
            Some((
                start,
                self.accessed_type((start, end)).or(Type::int_of_bytes((end - start) as u64))?,
            ))
        };
        let pieces: Vec<(i64, Type)> = self.stretches().map(piece).collect::<Option<_>>()?;
        // An x87 value has no integer form, and a fill with an unknown byte has no x87 form.
        let is_whole = |&(start, end, ty): &(i64, i64, Option<Type>)| {
            let holds_x87 =
                pieces.iter().any(|piece| piece.1 == Type::F80 && (start..end).contains(&piece.0));
            ty.is_none_or(|ty| holds_x87 == (ty == Type::F80))
        };
        let is_variable_fill = |&user: &Value| {
            function[user].op == Op::MemSet && function.as_constant(function[user].arg(1)).is_none()
        };
        let fills_x87 = pieces.iter().any(|piece| piece.1 == Type::F80)
            && self.users.iter().any(is_variable_fill);
        let is_small = self.cuts.len() <= 2 * MOST_PIECES && pieces.len() <= MOST_PIECES;
        (is_small && self.accesses.iter().all(is_whole) && !fills_x87).then_some(pieces)
    }
}

struct Planner {
    slots: Vec<Option<Plan>>,
    /// The two ends of each copy between slots.
    copies: Vec<[Span; 2]>,
}

impl Planner {
    fn note(&mut self, function: &Function, pointers: &Pointers, value: Value) {
        let node = &function[value];
        let (ty, offset, size) = match node.op {
            Op::Load | Op::Store => {
                let ty = address::accessed_type(function, node);
                (Some(ty), node.offset(), ty.bytes().into())
            }
            Op::MemCopy | Op::MemMove | Op::MemSet => {
                (None, 0, function.as_constant(node.arg(2)).unwrap_or(0) as u64)
            }
            Op::LifetimeStart | Op::LifetimeEnd => {
                return self.slots[node.slot().index()]
                    .iter_mut()
                    .for_each(|plan| plan.is_used = true);
            }
            _ => return,
        };
        let ends = if matches!(node.op, Op::MemCopy | Op::MemMove) { 2 } else { 1 };
        let spans = [0, 1].map(|index| {
            (index < ends).then(|| Span::of(pointers, node.arg(index), offset, size)).flatten()
        });
        for span in spans.into_iter().flatten() {
            let Some(plan) = &mut self.slots[span.slot.index()] else { continue };
            plan.cut(span.start);
            plan.cut(span.end);
            if plan.cuts.len() <= 2 * MOST_PIECES
                && !plan.accesses.contains(&(span.start, span.end, ty))
            {
                plan.accesses.push((span.start, span.end, ty));
            }
            plan.users.push(value);
            plan.is_used = true;
        }
        if let [Some(destination), Some(source)] = spans {
            self.copies.push([destination, source]);
        }
    }

    fn settle(&mut self, function: &Function, cx: &Context<'_>) {
        let mut has_partner = vec![false; self.slots.len()];
        self.copies.iter().flatten().for_each(|end| has_partner[end.slot.index()] = true);
        for (plan, _) in
            self.slots.iter_mut().zip(has_partner).filter(|&(_, has_partner)| !has_partner)
        {
            plan.iter_mut().for_each(|plan| plan.use_widest_move(function, cx));
        }
        for _ in 0..MOST_ROUNDS {
            if !self.share_across_copies()
                && !self
                    .slots
                    .iter_mut()
                    .flatten()
                    .fold(false, |changed, plan| plan.cut_odd_stretches() | changed)
            {
                return;
            }
        }
        self.slots.iter_mut().for_each(|plan| *plan = None);
    }

    /// Gives each end of a copy the other's cuts, and its types for what is not accessed there.
    fn share_across_copies(&mut self) -> bool {
        let mut changed = false;
        let both_ways =
            self.copies.iter().chain(self.copies.iter().rev()).flat_map(|&[a, b]| [(a, b), (b, a)]);
        for (from, to) in both_ways {
            let Some(source) = &self.slots[from.slot.index()] else { continue };
            let delta = to.start - from.start;
            let cuts: Vec<i64> = source
                .cuts
                .iter()
                .filter(|cut| (from.start..from.end).contains(cut))
                .map(|cut| cut + delta)
                .collect();
            let inside = source.accesses.iter().filter(|access| {
                access.2.is_some() && from.start <= access.0 && access.1 <= from.end
            });
            let typed: Vec<_> =
                inside.map(|access| (access.0 + delta, access.1 + delta, access.2)).collect();
            let Some(target) = &mut self.slots[to.slot.index()] else { continue };
            changed |= cuts.into_iter().fold(false, |changed, cut| target.cut(cut) | changed);
            for access in typed {
                let is_new_vector =
                    access.2.is_some_and(Type::is_vector) && !target.accesses.contains(&access);
                if is_new_vector || target.accessed_type((access.0, access.1)).is_none() {
                    target.accesses.push(access);
                    changed = true;
                }
            }
        }
        changed
    }
}
