//! The walk that drives instruction selection, and what it knows of the IR function.
//!
//! Blocks and nodes are visited last to first, so every use comes before its definition. A node is
//! selected only if it has an effect or something has asked for its register. A target therefore
//! folds an operand into an instruction by reading the operand's own operands and never asking.

mod blocks;
mod calls;
mod extension;
mod notes;
mod slots;
mod ties;
mod uses;

use keel_ir::analysis::{Cfg, Dominators, Frequencies, Loops};
use keel_ir::{EntityRef, Flags, Kind, Module, Op, RelocationModel, Symbol, TlsModel, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::blocks::Blocks;
pub use self::calls::ArgumentPlace;
pub use self::extension::{NarrowValues, UpperBits};
use self::uses::Facts;
pub use self::uses::Usage;
use crate::mir::{
    self, Inst, Literal, LiteralData, Opcode, Operand, Reg, RegClass, RegData, Slot, Table, Traits,
};
use crate::{Error, Options, exceptions};

/// A constant is set up outside a loop if it would run this many times as often inside.
const HOISTING_GAIN: f32 = 2.0;

/// The size at which values of an integer type are computed.
pub fn op_size(ty: Type) -> u8 {
    if ty.bits() > 32 { 8 } else { 4 }
}

pub fn exact_size(ty: Type) -> u8 {
    ty.bytes() as u8
}

/// The error for an operation that the optimizer should have expanded.
pub fn not_lowered(op: Op) -> Error {
    Error::internal("select", format!("'{}' was not lowered", op.name()))
}

/// A target's instruction selector. Each method adds instructions, in order, to the lowering's code.
pub trait Select<'a> {
    fn lowering(&mut self) -> &mut Lowering<'a>;

    /// The register for a type, or `None` if the target keeps such values elsewhere.
    fn register_for(ty: Type) -> Option<RegData>;

    /// The value in whose register this one already is: itself, unless it is a free conversion.
    fn source_of(&self, value: Value) -> Value;

    /// Puts a leaf other than `Undefined` into a register.
    fn materialize(&mut self, to: Reg, leaf: Value);

    /// Starts a block. In the entry block, this receives the arguments.
    fn begin_block(&mut self, block: keel_ir::Block) -> Result<(), Error>;

    /// Puts a block argument in its parameter's register, or in one on the way there.
    fn pass(&mut self, to: Reg, _param: Value, argument: Value) {
        self.copy_into(to, argument);
    }

    /// Passes a block argument of a type that has no register.
    fn pass_in_memory(&mut self, _param: Value, _argument: Value) {
        unreachable!("every type has a register")
    }

    fn node(&mut self, value: Value) -> Result<(), Error>;

    /// Returns these values from the function.
    fn leave(&mut self, results: &[Value]) -> Result<(), Error>;

    /// Any terminator but a jump, a return or an exception edge.
    fn terminator(&mut self, value: Value) -> Result<(), Error>;

    /// A register that holds `value` at the current instruction.
    fn reg(&mut self, value: Value) -> Reg {
        let source = self.source_of(value);
        let data =
            Self::register_for(self.lowering().ir.ty(value)).expect("a type with a register");
        let lowering = self.lowering();
        let is_leaf = lowering.ir[source].is_leaf();
        let reg = if !is_leaf {
            lowering.demand(source);
            self.result(source)
        } else if let Some(reg) = lowering.hoist(source, data) {
            reg
        } else {
            let reg = lowering.mir.new_reg(data.class, data.size);
            self.copy_into(reg, source);
            reg
        };
        self.lowering().mir.widen(reg, data.size);
        reg
    }

    /// The same, for an instruction that overwrites it. Copying a hoisted integer would gain nothing.
    fn reg_to_overwrite(&mut self, value: Value) -> Reg {
        let node = self.lowering().ir[value];
        let Some(data) =
            Self::register_for(node.ty).filter(|_| node.op == Op::Constant && !node.ty.is_float())
        else {
            return self.reg(value);
        };
        let reg = self.lowering().mir.new_reg(data.class, data.size);
        self.materialize(reg, value);
        reg
    }

    /// The register that a node or parameter defines.
    fn result(&mut self, value: Value) -> Reg {
        let lowering = self.lowering();
        *lowering.buffers.values[value.index()].reg.get_or_insert_with(|| {
            let data = Self::register_for(lowering.ir.ty(value)).expect("a type with a register");
            lowering.mir.new_reg(data.class, data.size)
        })
    }

    /// A new integer register, of which at least `size` bytes matter.
    fn temporary(&mut self, size: u8) -> Reg {
        self.lowering().mir.new_reg(RegClass::Integer, size.max(4))
    }

    fn copy(&mut self, to: impl Into<Reg>, from: impl Into<Reg>) {
        self.lowering().mir.code.push_copy(to, from, 8);
    }

    /// Puts `value` into a given register.
    fn copy_into(&mut self, to: Reg, value: Value) {
        let source = self.source_of(value);
        let node = self.lowering().ir[source];
        if node.op == Op::Undefined {
            let define = Inst::new(Opcode::DEFINE, Traits::REMATERIALIZABLE, 0);
            self.lowering().mir.code.push(define, &[Operand::write(to)]);
        } else if node.is_leaf() {
            self.materialize(to, source);
        } else {
            let from = self.reg(value);
            self.lowering().mir.code.push_copy(to, from, 0);
        }
    }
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
    blocks: Blocks,
    /// By IR block: the leaves to set up before it ends.
    hoisted: Vec<SmallVec<[(Reg, Value); 2]>>,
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
    dominators: Dominators,
    loops: Loops,
    frequencies: Frequencies,
    /// The node being selected.
    root: Value,
    /// The call that the last return to be selected has turned into a jump.
    tail_call: Option<Value>,
    /// Where the constants that it needs are set up, if not beside it.
    hoisting_target: Option<keel_ir::Block>,
}

impl<'a> Lowering<'a> {
    pub(crate) fn new(
        module: &'a Module,
        ir: &'a keel_ir::Function,
        options: &'a Options,
        mir: &'a mut mir::Function,
        buffers: &'a mut Buffers,
    ) -> Self {
        let cfg = Cfg::compute(ir);
        let dominators = Dominators::compute(&cfg);
        let loops = Loops::compute(&cfg, &dominators);
        let frequencies = Frequencies::compute(ir, &cfg, &loops);
        mir.clear();
        buffers.values.clear();
        buffers.values.resize(ir.value_count(), ValueState::default());
        buffers.hoisted.clear();
        buffers.hoisted.resize(ir.block_count(), SmallVec::new());
        buffers.literals.clear();
        buffers.facts.gather(ir, &cfg, &frequencies);
        mir.returns_twice = buffers.facts.returns_twice;
        buffers.blocks.create(ir, &cfg, &frequencies, options.optimize, mir);
        buffers.slots.group(ir, &cfg, options.optimize && !mir.returns_twice);
        let root = Value::NONE;
        Self {
            module,
            ir,
            options,
            mir,
            buffers,
            dominators,
            loops,
            frequencies,
            root,
            tail_call: None,
            hoisting_target: None,
        }
    }

    /// Has a node selected, though nothing has asked for its register.
    pub fn demand(&mut self, value: Value) {
        self.buffers.values[value.index()].demanded = true;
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
        there != here && self.loops.loop_of(here).is_some_and(|id| !self.loops.contains(id, there))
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
            self.dominators.dominates(there, here)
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
        let data = LiteralData { bits, size };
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

    fn choose_hoisting_target(&self, block: keel_ir::Block) -> Option<keel_ir::Block> {
        let frequency = |block| self.frequencies.block(block);
        let outside = self
            .loops
            .enclosing(block)
            .filter_map(|id| self.dominators.parent(self.loops.header(id)));
        let coldest = outside.min_by(|&a, &b| frequency(a).total_cmp(&frequency(b)))?;
        self.options.optimize.then_some(coldest)
    }
}

/// Selects instructions for the whole function.
pub fn run<'a, S: Select<'a>>(selector: &mut S) -> Result<(), Error> {
    let lowering = selector.lowering();
    let ir = lowering.ir;
    // The code is built backwards. Until it is turned round, block bounds count from its end.
    for block in lowering.mir.blocks.keys().rev() {
        let lowering = selector.lowering();
        let end = lowering.mir.code.insts.len() as u32;
        let (source, edge) = lowering.buffers.blocks.origin(block);
        // That of the block selected before need not dominate an edge.
        lowering.hoisting_target = None;
        match edge {
            Some(edge) => in_order(selector, ir[source].terminator, |s| {
                take_edge(s, &ir[source].edges[edge])
            })?,
            None => select_block(selector, source)?,
        }
        let mir = &mut selector.lowering().mir;
        mir.blocks[block].insts = end..mir.code.insts.len() as u32;
    }
    let lowering = selector.lowering();
    let mir = &mut *lowering.mir;
    mir.code.insts.reverse();
    let total = mir.code.insts.len() as u32;
    for block in mir.blocks.values_mut() {
        block.insts = total - block.insts.end..total - block.insts.start;
    }
    if lowering.module.debug.is_some() {
        lowering.take_notes();
    }
    if lowering.options.optimize {
        ties::sink_tied_instructions(lowering.mir, &mut lowering.buffers.last_reads);
    }
    Ok(())
}

/// Runs `emit` for one node, and turns its instructions round to fit the backward code.
fn in_order<'a, S: Select<'a>>(
    selector: &mut S,
    root: Value,
    emit: impl FnOnce(&mut S) -> Result<(), Error>,
) -> Result<(), Error> {
    let lowering = selector.lowering();
    lowering.root = root;
    lowering.mir.code.location = lowering.ir.location(root);
    let start = lowering.mir.code.insts.len();
    emit(selector)?;
    let lowering = selector.lowering();
    let insts = &mut lowering.mir.code.insts[start..];
    insts.reverse();
    pass_on_scope(&lowering.ir[root], insts);
    Ok(())
}

/// Gives a load's or store's `restrict` scope to the one instruction that performs it.
fn pass_on_scope(node: &keel_ir::Node, insts: &mut [crate::mir::Inst]) {
    let kind = match node.op {
        Op::Load => Traits::LOADS,
        Op::Store => Traits::STORES,
        _ => return,
    };
    let mut accesses = insts.iter_mut().filter(|inst| inst.is(kind));
    if let (Some(only), None) = (accesses.next(), accesses.next()) {
        only.scope = node.access().scope;
    }
}

fn select_block<'a, S: Select<'a>>(selector: &mut S, block: keel_ir::Block) -> Result<(), Error> {
    let lowering = selector.lowering();
    let ir = lowering.ir;
    let data = &ir[block];
    lowering.hoisting_target = lowering.choose_hoisting_target(block);
    let hoisted = std::mem::take(&mut lowering.buffers.hoisted[block.index()]);
    in_order(selector, data.terminator, |selector| {
        hoisted.iter().for_each(|&(reg, leaf)| selector.materialize(reg, leaf));
        match ir[data.terminator].op {
            Op::Jump => take_edge(selector, &data.edges[0]),
            Op::Return => selector.leave(ir.operands(data.terminator)),
            Op::CheckUnwind => {
                // Even a call that has no effect must be there to be tested.
                let call = data.nodes.iter().rfind(|&&value| ir[value].op == Op::Call);
                call.into_iter().for_each(|&call| selector.lowering().demand(call));
                exceptions::select_check(selector.lowering().mir);
                Ok(())
            }
            _ => selector.terminator(data.terminator),
        }
    })?;
    for &value in data.nodes.iter().rev() {
        let node = &ir[value];
        let demanded = selector.lowering().is_demanded(value);
        if node.op == Op::Project {
            if demanded {
                selector.lowering().demand(node.arg(0));
            }
        } else if (demanded || node.has_effect()) && node.op.kind() != Kind::Marker {
            in_order(selector, value, |selector| select_node(selector, value))?;
        }
    }
    let first = data.nodes.first().copied().unwrap_or(data.terminator);
    in_order(selector, first, |selector| {
        if block == keel_ir::Block::ENTRY {
            let Lowering { module, mir, .. } = selector.lowering();
            mir.code.location =
                module.symbols[ir.symbol].position.map(Into::into).unwrap_or_default();
        }
        selector.begin_block(block)
    })
}

fn select_node<'a, S: Select<'a>>(selector: &mut S, value: Value) -> Result<(), Error> {
    if selector.lowering().ir[value].op != Op::LandingPad {
        return selector.node(value);
    }
    let result = selector.result(value);
    exceptions::select_exception(selector.lowering().mir, result);
    Ok(())
}

/// Sets the target's parameters, as if all at once, and jumps.
fn take_edge<'a, S: Select<'a>>(selector: &mut S, edge: &keel_ir::Edge) -> Result<(), Error> {
    let ir = selector.lowering().ir;
    let target = &ir[edge.target];
    if selector.lowering().buffers.blocks.is_copied_return(edge.target) {
        let passed = |result: &Value| {
            target
                .params
                .iter()
                .position(|param| param == result)
                .map_or(*result, |at| edge.args[at])
        };
        return selector.leave(
            &ir.operands(target.terminator).iter().map(passed).collect::<SmallVec<[_; 2]>>(),
        );
    }
    let mut saved = SmallVec::<[(Reg, Reg); 4]>::new();
    let mut direct = SmallVec::<[(Reg, Value, Value); 8]>::new();
    for (&param, &argument) in ir[edge.target].params.iter().zip(&edge.args) {
        let source = selector.source_of(argument);
        if selector.lowering().usage(param).count == 0 {
            continue;
        }
        let Some(data) = S::register_for(ir.ty(param)) else {
            selector.pass_in_memory(param, argument);
            continue;
        };
        if source == param {
            continue;
        }
        let to = selector.result(param);
        if ir[source].op == Op::Param && ir.block_of(source) == edge.target {
            let temporary = selector.lowering().mir.new_reg(data.class, data.size);
            selector.pass(temporary, param, argument);
            saved.push((to, temporary));
        } else {
            direct.push((to, param, argument));
        }
    }
    // Constants come last, so that their registers are free for as long as possible.
    direct.sort_by_key(|&(.., argument)| ir[argument].is_leaf());
    saved.into_iter().for_each(|(to, from)| selector.lowering().mir.code.push_copy(to, from, 0));
    direct.into_iter().for_each(|(to, param, argument)| selector.pass(to, param, argument));
    selector.lowering().mir.code.push(Inst::shared(Opcode::JUMP), &[]);
    Ok(())
}
