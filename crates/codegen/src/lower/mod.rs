//! Instruction selection: what a target may ask of the IR function. `walk.rs` drives it.

mod blocks;
mod calls;
mod notes;
mod patterns;
mod select;
mod sites;
mod slots;
mod ties;
mod upper_bits;
mod uses;
mod walk;

use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::{EntityRef, Flags, Module, Op, RelocationModel, Symbol, TlsModel, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::blocks::Blocks;
pub use self::calls::{ArgumentPlaces, Implied, Place, ResultPlaces, SelectCalls, Side, scalar_of};
pub use self::patterns::OverflowTest;
pub use self::select::Select;
use self::upper_bits::UpperBits;
pub use self::upper_bits::{Extent, NarrowIntegers, Widening};
use self::uses::Facts;
pub use self::uses::Usage;
pub use self::walk::run;
use crate::mir::{self, Literal, LiteralData, Reg, RegClass, RegData, Slot, Table, Traits};
use crate::{Error, Options};

/// A constant is set up outside a loop if it would run this many times as often inside.
const HOISTING_GAIN: f32 = 2.0;

/// How many hoisted literals are searched for an equal one: more than any target has registers.
const SHARED_LITERALS: usize = 64;

/// The size at which values of an integer type are computed.
pub fn op_size(ty: Type) -> u8 {
    if ty.bits() > 32 { 8 } else { 4 }
}

pub fn exact_size(ty: Type) -> u8 {
    ty.bytes() as u8
}

/// A `Prefetch`'s locality, from 0 to 3, and whether it is for a write.
pub fn prefetch_hint(node: &keel_ir::Node) -> (usize, bool) {
    const WRITE: u32 = 4;
    ((node.data % WRITE) as usize, node.data & WRITE != 0)
}

/// The error for an operation that the optimizer should have expanded.
pub fn not_lowered(op: Op) -> Error {
    Error::internal("select", format!("'{}' was not lowered", op.name()))
}

#[derive(Clone, Copy, Default)]
struct ValueState {
    /// Of a leaf: the register that it was last hoisted into.
    reg: Option<Reg>,
    hoisted_to: Option<keel_ir::Block>,
    demanded: bool,
}

/// What a lowering reuses from the one before.
#[derive(Default)]
pub struct Buffers {
    values: Vec<ValueState>,
    facts: Facts,
    upper_bits: UpperBits,
    blocks: Blocks,
    /// By IR block: the leaves to set up before it ends.
    hoisted: Vec<SmallVec<[(Reg, Value); 2]>>,
    /// The literals to load before a block ends, in the order in which they were asked for.
    hoisted_literals: Vec<(keel_ir::Block, LiteralData, Reg)>,
    slots: slots::Slots,
    literals: FxHashMap<LiteralData, Literal>,
    last_reads: Vec<u32>,
}

/// One function on its way from IR to machine IR.
pub struct Lowering<'a> {
    pub module: &'a Module,
    pub ir: &'a keel_ir::Function,
    pub options: &'a Options,
    pub mir: &'a mut mir::Function,
    buffers: &'a mut Buffers,
    cfg: Cfg,
    frequencies: Frequencies,
    /// The node being selected.
    root: Value,
    /// The call that the last return to be selected has turned into a jump.
    tail_call: Option<Value>,
    /// Where the constants that it needs are set up, if not beside it.
    hoisting_target: Option<keel_ir::Block>,
    /// By call: the root slots that are live during it, if there are any.
    live_roots: FxHashMap<Value, Vec<keel_ir::Slot>>,
    /// For a debugger.
    noted_calls: Vec<crate::debug::Selected>,
    noted_parameters: crate::debug::InRegisters,
}

impl<'a> Lowering<'a> {
    /// What this function may use beyond the target's baseline.
    #[inline]
    pub fn features(&self) -> keel_ir::Features {
        keel_ir::Features(self.module.symbols[self.ir.symbol].attributes.target_features)
    }

    pub(crate) fn new(
        module: &'a Module,
        ir: &'a keel_ir::Function,
        options: &'a Options,
        mir: &'a mut mir::Function,
        buffers: &'a mut Buffers,
    ) -> Self {
        let cfg = Cfg::of(ir);
        let mut frequencies = cfg.frequencies(ir);
        if ir.is_measured {
            frequencies.fit_under(mir::HIGHEST_FREQUENCY);
        }
        mir.clear();
        buffers.values.clear();
        buffers.values.resize(ir.value_count(), ValueState::default());
        buffers.hoisted.clear();
        buffers.hoisted.resize(ir.block_count(), SmallVec::new());
        buffers.hoisted_literals.clear();
        buffers.literals.clear();
        buffers.facts.gather(ir, &cfg, &frequencies);
        mir.returns_twice = buffers.facts.call_flags.contains(Flags::RETURNS_TWICE);
        buffers.blocks.create(ir, &cfg, &frequencies, options.optimize, mir);
        buffers.slots.group(ir, &cfg, !mir.returns_twice);
        let root = Value::NONE;
        Self {
            module,
            ir,
            options,
            mir,
            buffers,
            frequencies,
            root,
            tail_call: None,
            noted_calls: Vec::new(),
            noted_parameters: Default::default(),
            hoisting_target: None,
            live_roots: sites::live_roots(ir, &cfg),
            cfg,
        }
    }

    /// Has a node selected, though nothing has asked for its register.
    pub fn demand(&mut self, value: Value) {
        self.buffers.values[value.index()].demanded = true;
    }

    fn withdraw(&mut self, value: Value) {
        self.buffers.values[value.index()].demanded = false;
    }

    /// Whether a node that comes later has asked for this one.
    pub fn is_demanded(&self, value: Value) -> bool {
        self.buffers.values[value.index()].demanded
    }

    /// The nodes of its block that come before the one being selected.
    pub fn nodes_before(&self) -> &'a [Value] {
        &self.ir[self.ir.block_of(self.root)].nodes[..self.buffers.facts.position(self.root)]
    }

    pub fn usage(&self, value: Value) -> Usage {
        self.buffers.facts.usage(value)
    }

    /// Whether only the node being selected, or something folded into it, needs `value`.
    pub fn is_private(&self, value: Value) -> bool {
        self.usage(value).count == 1 && self.ir.block_of(value) == self.ir.block_of(self.root)
    }

    /// Whether `value` is a load that the node being selected may perform itself.
    pub fn is_foldable_load(&self, value: Value) -> bool {
        let node = &self.ir[value];
        node.op == Op::Load
            && node.is_plain_access()
            && self.usage(value).count == 1
            && self.buffers.facts.same_memory(value, self.root)
    }

    /// Whether computing `value` again here would take it back into a loop that it was moved out of.
    pub fn is_outside_loop(&self, value: Value) -> bool {
        let (there, here) = (self.ir.block_of(value), self.ir.block_of(self.root));
        there != here
            && self
                .cfg
                .loops()
                .loop_of(here)
                .is_some_and(|id| !self.cfg.loops().contains(id, there))
    }

    /// `value` plus a constant, and that constant, if the sum exists by now and goes on to a block
    /// parameter. Using it in place of `value` lets both have one register: `*p++` is `p += 1; p[-1]`.
    pub fn stepped(&self, value: Value) -> Option<(Value, i64)> {
        let step = self.buffers.facts.step(value)?;
        let (there, here) = (self.ir.block_of(step), self.ir.block_of(self.root));
        let position = |value| self.buffers.facts.position(value);
        let exists = if there == here {
            position(step) < position(self.root)
        } else {
            self.cfg.dominators().dominates(there, here)
        };
        let amount =
            self.ir.as_signed(self.ir[step].arg(1)).filter(|&amount| i32::try_from(amount).is_ok());
        amount.filter(|_| exists).map(|amount| (step, amount))
    }

    /// The projections of the node being selected, each with the number of its result. A node
    /// with one result is its own projection.
    pub fn results(&self) -> SmallVec<[(usize, Value); 2]> {
        match self.ir.ty(self.root) {
            Type::Void => SmallVec::new(),
            Type::Tuple => self.buffers.facts.projections(self.ir, self.root).collect(),
            _ => SmallVec::from_slice(&[(0, self.root)]),
        }
    }

    /// The piece of the frame that holds one of the IR's slots, and perhaps others at other times.
    pub fn slot(&mut self, slot: keel_ir::Slot) -> Slot {
        self.buffers.slots.place(slot, self.mir)
    }

    pub fn literal(&mut self, bits: u128, size: u8) -> Literal {
        self.literal_of(LiteralData::new(bits, size))
    }

    pub fn literal_of(&mut self, data: LiteralData) -> Literal {
        *self.buffers.literals.entry(data).or_insert_with(|| self.mir.literals.push(data))
    }

    /// The table of the `JumpTable` being selected.
    pub fn jump_table(&mut self) -> Table {
        let block = self.ir.block_of(self.root);
        let destination = |edge: u32| self.buffers.blocks.destination(block, edge as usize);
        let mut entries = Vec::new();
        for case in self.ir.cases(block) {
            entries.resize(case.low as usize, destination(0));
            entries.resize(case.high as usize + 1, destination(case.edge));
        }
        self.mir.tables.push(entries)
    }

    /// Whether a leaf that the current block wants in a register is set up outside the loop. An
    /// address counts all its uses, as in the handlers of an interpreter; most uses of a number are
    /// immediates.
    pub fn hoists(&self, leaf: Value) -> bool {
        let here = self.frequencies.block(self.ir.block_of(self.root));
        let frequency = match self.ir[leaf].op {
            Op::SymbolAddress if !self.frequencies.is_cold(self.ir.block_of(self.root)) => {
                self.buffers.facts.frequency(leaf)
            }
            Op::Undefined => 0.0,
            _ => here,
        };
        self.is_worth_hoisting(frequency)
    }

    /// Whether [`Select::literal_reg`] loads its literal outside the loop.
    pub fn hoists_literals(&self) -> bool {
        self.is_worth_hoisting(self.frequencies.block(self.ir.block_of(self.root)))
    }

    fn is_worth_hoisting(&self, frequency: f32) -> bool {
        self.hoisting_target
            .is_some_and(|target| frequency > HOISTING_GAIN * self.frequencies.block(target))
    }

    /// What keeps a volatile or atomic node in its place.
    pub fn ordering(&self, value: Value) -> Traits {
        let node = &self.ir[value];
        let is_ordered = if node.op.has_access() {
            !node.is_plain_access()
        } else {
            node.flags().contains(Flags::VOLATILE)
        };
        if is_ordered { Traits::ORDERED } else { Traits::empty() }
    }

    /// The fastest model that is safe for a thread-local symbol, or the one that it asks for.
    pub fn tls_model(&self, symbol: Symbol) -> TlsModel {
        match (self.module.symbols[symbol].tls_model, self.module.relocation_model) {
            (Some(model @ TlsModel::LocalExec), _) | (Some(model), RelocationModel::Pic) => model,
            (None, RelocationModel::Pic) => TlsModel::GlobalDynamic,
            _ if self.module.binds_locally(symbol) => TlsModel::LocalExec,
            _ => TlsModel::InitialExec,
        }
    }

    /// A count without the steps that change only bits which a shift of `size` bytes ignores.
    pub fn shift_count(&self, mut count: Value, size: u8) -> Value {
        let read = 8 * u128::from(size) - 1;
        loop {
            let node = &self.ir[count];
            let is_ignored = match node.op {
                Op::ZeroExtend | Op::SignExtend => self.ir.ty(node.arg(0)) != Type::Bool,
                Op::And => self.ir.as_constant(node.arg(1)).is_some_and(|mask| mask & read == read),
                _ => false,
            };
            if !is_ignored || self.usage(count).count > 1 || self.is_outside_loop(count) {
                return count;
            }
            count = node.arg(0);
        }
    }

    /// A stored value without the bit cast that only the store needs: memory takes the same bits
    /// from either kind of register.
    pub fn stored_bits(&self, value: Value) -> Value {
        let is_own_cast = self.ir[value].op == Op::Bitcast && self.usage(value).count == 1;
        if is_own_cast { self.ir[value].arg(0) } else { value }
    }

    /// A truth without the `not`s around it, and whether their number was odd.
    pub fn without_negations(&self, mut truth: Value) -> (Value, bool) {
        let mut inverted = false;
        while self.ir[truth].op == Op::Not {
            (truth, inverted) = (self.ir[truth].arg(0), !inverted);
        }
        (truth, inverted)
    }

    /// Whether a truth is a comparison to be made right where it is tested. One that was moved out
    /// of the loop is better kept in one register than in two.
    pub fn is_repeatable_comparison(&self, truth: Value) -> bool {
        let node = &self.ir[truth];
        node.op.is_comparison()
            && (!self.is_outside_loop(truth)
                || node.args().iter().any(|&arg| self.ir[arg].is_leaf()))
    }

    pub fn unsupported(&self, what: impl Into<String>) -> Error {
        Error::unsupported(what, self.mir.code.location)
    }

    /// The register of a leaf that is set up outside the loops around the current block.
    fn hoist(&mut self, leaf: Value, data: RegData) -> Option<Reg> {
        let target = self.hoisting_target.filter(|_| self.hoists(leaf))?;
        let state = &mut self.buffers.values[leaf.index()];
        if state.hoisted_to.replace(target) != Some(target) {
            let reg = self.mir.new_reg(data.class, data.size);
            state.reg = Some(reg);
            self.buffers.hoisted[target.index()].push((reg, leaf));
        }
        state.reg
    }

    /// The same for a literal.
    fn hoist_literal(&mut self, data: LiteralData) -> Option<Reg> {
        let target = self.hoisting_target.filter(|_| self.hoists_literals())?;
        let hoisted = &mut self.buffers.hoisted_literals;
        let mut recent = hoisted.iter().rev().take(SHARED_LITERALS);
        if let Some(&(.., reg)) = recent.find(|known| (known.0, known.1) == (target, data)) {
            return Some(reg);
        }
        let reg = self.mir.new_reg(RegClass::Float, data.size);
        hoisted.push((target, data, reg));
        Some(reg)
    }

    fn choose_hoisting_target(&self, block: keel_ir::Block) -> Option<keel_ir::Block> {
        let frequency = |block| self.frequencies.block(block);
        let outside = self
            .cfg
            .loops()
            .enclosing(block)
            .filter_map(|id| self.cfg.dominators().parent(self.cfg.loops().header(id)));
        let coldest = outside.min_by(|&a, &b| frequency(a).total_cmp(&frequency(b)))?;
        self.options.optimize.then_some(coldest)
    }
}
