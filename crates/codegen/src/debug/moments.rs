//! Chooses where statements begin in the final order of the instructions, and works out where each
//! variable is from there on.
//!
//! A statement begins at its first instruction that is *in step*: every store and call of an
//! earlier statement has run, and none of a later one. Memory then looks as the source says.

use keel_ir::debug::{Atom, Binding, Formula, Instance, Part, Step};
use keel_ir::{BindingId, EntityRef, InlineSite, Location, Module, State, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::calls::{Resolved, Selected, is_tail_call};
use super::facts::{self, Context, Facts, Index};
use super::{Entry, Fact, Moment, Notes, Operand};
use crate::emit::Placed;
use crate::mir::{Block, Function, Inst, Opcode, Traits};
use crate::{Isa, Options};

/// Gives each instruction its moment.
pub fn find_moments<I: Isa>(
    function: &mut Function,
    (module, source): (&Module, &keel_ir::Function),
    order: &[Placed],
    isa: &I,
    options: &Options,
) {
    let Some(mut notes) = function.debug.take() else { return };
    if !options.optimize {
        return_at_the_end(function, module, source, order);
    }
    let live = I::HAS_DELAY_SLOTS.then(|| function.live_registers());
    let call_clobbered = isa.registers().call_clobbered;
    let cx = Context { function, notes: &notes, call_clobbered, live: live.as_deref() };
    let (pieces, piece_of) = number_pieces(source);
    let mut walk = Walk::new(cx, (module, source), piece_of, options.optimize);
    // Only SPARC has them, and there gdb misreads the frames of callers.
    walk.trusts_frames = !I::HAS_DELAY_SLOTS;
    let mut starts = facts::at_block_starts(cx, order);
    let arrivals = arrival_locations(function, order);
    let mut stamps = Vec::new();
    for &Placed { block, .. } in order {
        let facts = starts[block.index()].take().unwrap_or_default();
        walk.block(block, facts, arrivals[block.index()].flatten(), &mut stamps);
    }
    let Walk { moments, entries, formulas, calls, .. } = walk;
    let indices = order.iter().flat_map(|placed| function.blocks[placed.block].range());
    for (index, moment) in indices.zip(stamps) {
        function.code.insts[index].location.state = moment.into();
    }
    (notes.moments, notes.entries, notes.formulas) = (moments, entries, formulas);
    (notes.pieces, notes.resolved_calls) = (pieces, calls);
    function.debug = Some(notes);
}

/// The parts of variables that have bindings, in order, and by binding the place of its own.
fn number_pieces(source: &keel_ir::Function) -> (Vec<(Instance, Part)>, Vec<u32>) {
    let piece = |binding: &Binding| (binding.instance, binding.part);
    let mut numbers: FxHashMap<_, u32> =
        source.bindings.all.values().map(|it| (piece(it), 0)).collect();
    let mut pieces: Vec<_> = numbers.keys().copied().collect();
    pieces.sort_unstable();
    numbers.extend(pieces.iter().copied().zip(0..));
    (pieces, source.bindings.all.values().map(|it| numbers[&piece(it)]).collect())
}

/// As with gcc, a debugger stops once more at the closing brace.
fn return_at_the_end(
    function: &mut Function,
    module: &Module,
    source: &keel_ir::Function,
    order: &[Placed],
) {
    let described = module.debug.as_ref().and_then(|info| info.functions[source.symbol].as_ref());
    for placed in order {
        if let (Some(described), [.., before, last]) =
            (described, &mut function.code.insts[function.blocks[placed.block].range()])
            && last.is(Traits::RETURNS)
            && last.location.inlined_at.is_none()
            && before.location.position == last.location.position
        {
            last.location.position = described.end.into();
        }
    }
}

/// By block: the one place in the source that all ways into it come from, if there is only one.
fn arrival_locations(function: &Function, order: &[Placed]) -> Vec<Option<Option<Location>>> {
    let mut arrivals = vec![None; function.blocks.len()];
    for placed in order {
        let from = Some(function.terminator(placed.block).location.detached());
        for edge in &function.blocks[placed.block].successors {
            let known = arrivals[edge.to.index()].get_or_insert(from);
            *known = known.filter(|_| *known == from);
        }
    }
    arrivals
}

type Line = (Option<InlineSite>, keel_ir::FileId, u32);

/// The facts that a formula rests on.
type Grounds = SmallVec<[Fact; 2]>;

/// What a formula may rest on, beside constants.
#[derive(Clone, Copy)]
struct Means {
    frame: bool,
    /// Not in inlined code: there gdb 13 works out the caller's answer in the wrong frame.
    entry_values: bool,
}

#[derive(Clone)]
struct Found {
    formula: u32,
    grounds: Grounds,
    /// It asks the caller, which may not know; so it is worth looking again.
    is_last_resort: bool,
}

struct Walk<'a> {
    cx: Context<'a>,
    module: &'a Module,
    source: &'a keel_ir::Function,
    is_optimized: bool,
    /// Whether an argument may be described by what its caller's frame and registers hold.
    trusts_frames: bool,
    /// The lines that have begun in this block.
    begun: FxHashSet<Line>,
    /// The place of the last instruction that was asked about, whose line has therefore begun.
    last_seen: Option<Location>,
    statement: u32,
    facts: Index,
    /// By binding: the formula that it last had.
    known: Vec<Option<Found>>,
    piece_of: Vec<u32>,
    /// The places of the last state's bindings, by piece. The next state's are much the same.
    order: Vec<usize>,
    /// By name: how many moments there were after the last one that rests on it.
    needed_until: Vec<u32>,
    moments: Vec<Moment>,
    entries: Vec<Entry>,
    formulas: Vec<Formula<Operand>>,
    numbers: FxHashMap<Formula<Operand>, u32>,
    calls: Vec<Resolved>,
}

impl<'a> Walk<'a> {
    fn new(
        cx: Context<'a>,
        (module, source): (&'a Module, &'a keel_ir::Function),
        piece_of: Vec<u32>,
        is_optimized: bool,
    ) -> Self {
        Walk {
            cx,
            module,
            source,
            is_optimized,
            begun: FxHashSet::default(),
            last_seen: None,
            statement: 0,
            facts: Index::new(cx.function),
            known: vec![None; source.bindings.all.len()],
            piece_of,
            order: Vec::new(),
            needed_until: vec![0; cx.function.reg_count()],
            moments: Vec::new(),
            entries: Vec::new(),
            formulas: Vec::new(),
            numbers: FxHashMap::default(),
            trusts_frames: true,
            calls: Vec::new(),
        }
    }

    /// Adds the moment of each instruction to `stamps`.
    fn block(
        &mut self,
        block: Block,
        mut facts: Facts,
        arrival: Option<Location>,
        stamps: &mut Vec<State>,
    ) {
        let insts = self.cx.function.insts(block);
        let mut state = insts.iter().filter_map(|inst| inst.location.state.expand()).min();
        let mut is_stale = true;
        self.begun.clear();
        self.last_seen = None;
        for (inst, is_in_step) in insts.iter().zip(in_step(insts)) {
            facts.enter(self.cx, inst);
            let begins =
                is_in_step && self.begins_line(inst) && arrival != Some(inst.location.detached());
            let is_call = inst.is(Traits::CALL) || is_tail_call(inst);
            is_stale |= is_call;
            if begins || inst.is(Traits::CALL) {
                (state, is_stale) = (inst.location.state.expand(), true);
            }
            self.statement += u32::from(begins);
            let is_needed =
                |fact: Fact| self.needed_until[fact.name.index()] == self.moments.len() as u32;
            is_stale |= facts.lost.drain(..).any(is_needed);
            if std::mem::take(&mut is_stale) {
                self.facts.refresh(&facts);
                let call = self.cx.notes.tag(inst).and_then(|tag| tag.call);
                let call =
                    call.map(|call| self.resolve_call(&self.cx.notes.calls[call as usize], inst));
                self.add_moment(state, call);
            }
            // The parameters have arrived.
            is_stale = block == Block::ENTRY && inst.opcode == Opcode::DEFINE;
            stamps.push(State::new(self.moments.len() - 1));
            facts.leave(self.cx, inst);
        }
    }

    /// Without optimization, coming back to a line is a step too.
    fn begins_line(&mut self, inst: &Inst) -> bool {
        let Some(position) = inst.location.position.expand() else { return false };
        if self.last_seen.replace(inst.location.detached()) == Some(inst.location.detached()) {
            return false;
        }
        let place = self.module.sources.line_column(position);
        let line = (inst.location.inlined_at.expand(), place.file, place.line);
        if !self.is_optimized {
            self.begun.retain(|&begun| begun == line);
        }
        self.begun.insert(line)
    }

    fn add_moment(&mut self, state: Option<State>, call: Option<u32>) {
        let (start, bindings) = (self.entries.len(), &self.source.bindings);
        let count = self.moments.len() as u32 + 1;
        let ids = state.map_or(&[][..], |state| bindings.of(self.cx.notes.states[state.index()]));
        self.sort_by_piece(ids);
        for place in 0..ids.len() {
            let id = ids[self.order[place]];
            let still_holds = |found: &Found| {
                !found.is_last_resort && found.grounds.iter().all(|it| self.facts.holds(it))
            };
            if !self.known[id.index()].as_ref().is_some_and(still_holds) {
                let Binding { instance, formula, .. } = &bindings.all[id];
                let means = Means { frame: true, entry_values: instance.site.is_none() };
                self.known[id.index()] = self.resolve(formula, means);
            }
            if let Some(Found { formula, ref grounds, .. }) = self.known[id.index()] {
                grounds.iter().for_each(|fact| self.needed_until[fact.name.index()] = count);
                self.entries.push(Entry { piece: self.piece_of[id.index()], formula });
            }
        }
        let mut entries = start..self.entries.len();
        if let Some(last) = self.moments.last()
            && self.entries[last.entries.clone()] == self.entries[start..]
        {
            entries = last.entries.clone();
            self.entries.truncate(start);
        }
        self.moments.push(Moment { statement: self.statement, entries, call });
    }

    fn sort_by_piece(&mut self, ids: &[BindingId]) {
        if ids.len() < self.order.len() {
            self.order.retain(|&place| place < ids.len());
        }
        self.order.extend(self.order.len()..ids.len());
        let piece = |place: usize| self.piece_of[ids[place].index()];
        // By insertion, which takes one look at each that is already in order.
        for end in 1..ids.len() {
            let key = piece(self.order[end]);
            if key < piece(self.order[end - 1]) {
                let at = self.order[..end].partition_point(|&place| piece(place) <= key);
                self.order[at..=end].rotate_right(1);
            }
        }
    }

    /// Gives its number. After a tail call, the caller's frame and registers are gone.
    fn resolve_call(&mut self, Selected { call, arguments }: &Selected, inst: &Inst) -> u32 {
        let (source, frame) = (self.source, self.trusts_frames && !is_tail_call(inst));
        let means = Means { frame, entry_values: inst.location.inlined_at.is_none() };
        let mut formula_of = |value: Value| {
            Some(self.resolve(&Formula::of(Atom::Value(value), source.ty(value)), means)?.formula)
        };
        let callee = source.direct_callee(*call);
        let address = callee.is_none().then(|| formula_of(source.operands(*call)[0])).flatten();
        let arguments = arguments
            .iter()
            .filter_map(|&(value, register)| Some((register, formula_of(value)?)))
            .collect();
        self.calls.push(Resolved { callee, address, arguments });
        self.calls.len() as u32 - 1
    }

    fn resolve(&mut self, formula: &Formula<Atom>, means: Means) -> Option<Found> {
        let (source, notes, facts): (_, &Notes, _) = (self.source, self.cx.notes, &self.facts);
        let (mut grounds, mut is_last_resort) = (Grounds::new(), false);
        let constant = |atom| match atom {
            Atom::Constant(bits) => Some(Operand::Constant(bits)),
            Atom::Symbol(symbol) => Some(Operand::Symbol(symbol)),
            Atom::Slot(slot) => {
                notes.slots[slot.index()].filter(|_| means.frame).map(Operand::Slot)
            }
            Atom::Value(_) => None,
        };
        let mut find = |value: Value| {
            if source[value].is_leaf() {
                return constant(Atom::of_leaf(&source[value])?);
            }
            let name = notes.names[value.index()].filter(|_| means.frame);
            if let Some(fact) = name.and_then(|name| facts.find(name, source.ty(value).bytes())) {
                grounds.push(fact);
                return Some(Operand::Held(fact.spot));
            }
            let &(_, register) = notes
                .parameters
                .iter()
                .find(|&&(param, _)| param == value && means.entry_values)?;
            is_last_resort = true;
            Some(Operand::Entry(register))
        };
        let formula = formula.map(|atom, ty, new| match atom {
            Atom::Value(value) => new.push_value(source, value, &mut find),
            other => new.push(Step::Push(constant(other)?, ty)),
        });
        let formula = formula.filter(|formula| !formula.steps().is_empty())?;
        let number = *self.numbers.entry(formula).or_insert_with_key(|formula| {
            self.formulas.push(formula.clone());
            self.formulas.len() as u32 - 1
        });
        Some(Found { formula: number, grounds, is_last_resort })
    }
}

/// For each instruction of a block, whether a statement could begin there.
fn in_step(insts: &[Inst]) -> Vec<bool> {
    let effect = |inst: &Inst| {
        let has_effect = inst.is(Traits::STORES | Traits::CALL) && !inst.is(Traits::SPILL);
        inst.location.state.expand().filter(|_| has_effect)
    };
    let mut verdicts = vec![false; insts.len()];
    let mut earliest_to_come = None;
    for (inst, verdict) in insts.iter().zip(&mut verdicts).rev() {
        let is_code =
            !matches!(inst.opcode, Opcode::DEFINE | Opcode::KEEP_ALIVE | Opcode::UNREACHABLE);
        let own = inst.location.state.expand();
        *verdict = is_code && own.is_some() && earliest_to_come.is_none_or(|it| Some(it) >= own);
        earliest_to_come = earliest_to_come.into_iter().chain(effect(inst)).min();
    }
    let mut latest_done = None;
    for (inst, verdict) in insts.iter().zip(&mut verdicts) {
        *verdict &= latest_done <= inst.location.state.expand();
        latest_done = latest_done.max(effect(inst));
    }
    verdicts
}
