//! How front ends and passes create nodes.
//!
//! ```
//! use keel_ir::{FunctionBuilder, Module, Op, Signature, SymbolKind, Type};
//!
//! let mut module = Module::new("example");
//! let symbol = module.declare("twice", SymbolKind::Function);
//! let signature = module.add_signature(Signature::new([Type::I32], [Type::I32]));
//! let mut builder = FunctionBuilder::new(&module, symbol, signature);
//! let x = builder.params()[0];
//! let sum = builder.ins().binary(Op::Add, x, x);
//! builder.ret(&[sum]);
//! module.define_function(builder.finish());
//! ```

mod cursor;
mod variables;

pub use cursor::Cursor;
use rustc_hash::FxHashMap;
pub use variables::Variables;

use crate::analysis::{Cfg, Dominators};
use crate::debug::{Home, Instance, Observer, Part};
use crate::{Block, Case, Edge, Function, Label, Location, Module, Node, Op, Position};
use crate::{SignatureId, Slot, SourceVariable, Symbol, Type, Value, Variable};

/// Builds one function, block by block and in any order, and puts its variables into SSA form.
///
/// After a terminator the builder is in a fresh block that nothing reaches, so a front end may go
/// on emitting dead code. A block that is reached and never terminated ends in `unreachable`.
#[derive(Debug)]
pub struct FunctionBuilder {
    function: Function,
    variables: Variables,
    /// If the module has debug information.
    observer: Option<Observer>,
    /// `None` after a terminator, until code needs a place.
    block: Option<Block>,
    location: Location,
    /// The one block that does all indirect jumps, and the variable that holds their target.
    dispatch: Option<(Block, Variable)>,
}

impl FunctionBuilder {
    /// Starts in the entry block, which has the signature's parameters.
    pub fn new(module: &Module, symbol: Symbol, signature: SignatureId) -> FunctionBuilder {
        let mut function = Function::new(symbol, signature);
        for param in &module.signature(signature).params {
            function.add_param(Block::ENTRY, param.ty());
        }
        let (variables, location) = (Variables::default(), Location::default());
        let observer = module.debug.is_some().then(Observer::default);
        FunctionBuilder {
            function,
            variables,
            observer,
            block: Some(Block::ENTRY),
            location,
            dispatch: None,
        }
    }

    /// The function so far, for asking a value's type or whether it is a constant.
    pub fn function(&self) -> &Function {
        &self.function
    }

    pub fn params(&self) -> &[Value] {
        &self.function[Block::ENTRY].params
    }

    /// Creates nodes at the end of the current block.
    #[inline]
    pub fn ins(&mut self) -> Cursor<'_> {
        let block = self.current_block();
        Cursor::new(&mut self.function, block, self.location)
    }

    /// The place in the source of the nodes that are created from now on.
    pub fn set_position(&mut self, position: Position) {
        self.location = position.into();
    }

    pub fn create_block(&mut self) -> Block {
        self.function.add_block()
    }

    pub fn add_block_param(&mut self, block: Block, ty: Type) -> Value {
        self.function.add_param(block, ty)
    }

    /// Goes on at the end of a block that has no terminator yet.
    pub fn switch_to_block(&mut self, block: Block) {
        self.block = Some(block);
    }

    #[inline]
    pub fn current_block(&mut self) -> Block {
        *self.block.get_or_insert_with(|| self.function.add_block())
    }

    /// Whether the last thing built was a terminator.
    pub fn is_terminated(&self) -> bool {
        self.block.is_none()
    }

    /// Promises that the loop with this header ends, unless it has an effect.
    pub fn mark_must_progress(&mut self, header: Block) {
        self.function[header].must_progress = true;
    }

    pub fn create_slot(&mut self, size: u64, align: u32) -> Slot {
        self.function.add_slot(size, align)
    }

    /// A group for [`RestrictScope`](crate::RestrictScope)s; 0, which promises nothing, once they run out.
    pub fn create_restrict_group(&mut self) -> u8 {
        let Some(group) = self.function.restrict_groups.checked_add(1) else { return 0 };
        self.function.restrict_groups = group;
        group
    }

    pub fn create_variable(&mut self, ty: Type) -> Variable {
        self.variables.declare(ty)
    }

    /// A variable's current value; undefined if nothing has written it.
    pub fn read(&mut self, variable: Variable) -> Value {
        let block = self.current_block();
        self.variables.read(&mut self.function, variable, block)
    }

    pub fn write(&mut self, variable: Variable, value: Value) {
        let block = self.current_block();
        self.variables.write(variable, block, value);
        if let Some(observer) = &mut self.observer {
            observer.note(&Cursor::new(&mut self.function, block, self.location), variable, value);
        }
    }

    /// For a debugger: what is written to `variable` from now on is the value of `source`, or its address.
    pub fn describe_variable(
        &mut self,
        variable: Variable,
        source: SourceVariable,
        holds_address: bool,
    ) {
        let part = if holds_address { Part::Address } else { Part::Whole };
        if let Some(observer) = &mut self.observer {
            observer.watch(variable, Instance { site: None.into(), variable: source }, part);
        }
    }

    /// The same for a slot.
    pub fn describe_slot(&mut self, slot: Slot, source: SourceVariable, holds_address: bool) {
        let instance = Instance { site: None.into(), variable: source };
        self.function.bindings.homes.push(Home { instance, slot, holds_address });
    }

    /// A debugger need not show a variable after this. Saying so only saves time and memory.
    pub fn end_scope_of(&mut self, variable: Variable) {
        if let (Some(observer), Some(block)) = (&mut self.observer, self.block) {
            observer.note(
                &Cursor::new(&mut self.function, block, self.location),
                variable,
                Value::NONE,
            );
        }
    }

    /// Makes `target`, a block without parameters, a destination of this function's indirect jumps.
    pub fn create_label(&mut self, target: Block) -> Label {
        let landing = self.function.add_block();
        self.function.set_jump(landing, Edge::to(target));
        self.function.labels.push(landing.into())
    }

    pub fn jump(&mut self, edge: impl Into<Edge>) {
        if self.block.is_some() {
            self.terminate(Node::new(Op::Jump, Type::Void, &[]), [edge.into().weighted(0)]);
        }
    }

    /// A branch on a constant becomes a jump. Weigh the edges to say which is likely.
    pub fn branch(
        &mut self,
        condition: Value,
        if_true: impl Into<Edge>,
        if_false: impl Into<Edge>,
    ) {
        let node = self.function[condition];
        match node.op {
            Op::Constant if node.bits() != 0 => self.jump(if_true),
            Op::Constant => self.jump(if_false),
            Op::Not => self.branch(node.arg(0), if_false.into(), if_true.into()),
            _ => self.terminate(
                Node::new(Op::Branch, Type::Void, &[condition]),
                [if_true.into(), if_false.into()],
            ),
        }
    }

    /// Goes to the block of the case `(low, high, block)` that holds `operand`, or else to
    /// `default`. The ranges are disjoint, in any order. Bounds are cut to the operand's width, and
    /// a range may wrap around from all ones to zero, as one from -1 to 1 does.
    pub fn switch(&mut self, operand: Value, cases: &[(u64, u64, Block)], default: Block) {
        let mask = self.function.ty(operand).mask() as u64;
        let mut edges = vec![Edge::to(default)];
        let mut edge_numbers = FxHashMap::from_iter([(default, 0)]);
        let mut table = Vec::with_capacity(cases.len());
        for &(low, high, target) in cases {
            let edge = *edge_numbers.entry(target).or_insert_with(|| {
                edges.push(Edge::to(target));
                edges.len() as u32 - 1
            });
            let (low, high) = (low & mask, high & mask);
            if low <= high {
                table.push(Case { low, high, edge });
            } else {
                table.extend([Case { low, high: mask, edge }, Case { low: 0, high, edge }]);
            }
        }
        table.sort_unstable_by_key(|case| case.low);
        let (block, node) =
            (self.current_block(), self.function.case_node(Op::Switch, operand, table));
        self.terminate(node, edges);
        if let Some(constant) = self.function.as_constant(operand) {
            self.function.keep_only_edge(block, self.function.edge_taken(block, constant));
        }
    }

    /// Jumps to the label at this address.
    pub fn indirect_jump(&mut self, address: Value) {
        let create = || (self.function.add_block(), self.variables.declare(Type::Ptr));
        let (dispatch, target) = *self.dispatch.get_or_insert_with(create);
        self.write(target, address);
        self.jump(dispatch);
    }

    pub fn ret(&mut self, results: &[Value]) {
        let node = self.function.list_node(Op::Return, Type::Void, results.iter().copied());
        self.terminate(node, []);
    }

    /// Ends the block after a call: goes to `handler` if the call unwinds, else to `normal`.
    pub fn check_unwind(&mut self, normal: impl Into<Edge>, handler: impl Into<Edge>) {
        self.terminate(
            Node::new(Op::CheckUnwind, Type::Void, &[]),
            [normal.into(), handler.into()],
        );
    }

    pub fn resume(&mut self, exception: Value) {
        self.terminate(Node::new(Op::Resume, Type::Void, &[exception]), []);
    }

    pub fn trap(&mut self) {
        self.terminate(Node::new(Op::Trap, Type::Void, &[]), []);
    }

    pub fn unreachable(&mut self) {
        self.terminate(Node::new(Op::Unreachable, Type::Void, &[]), []);
    }

    fn terminate(&mut self, node: Node, edges: impl IntoIterator<Item = Edge>) {
        let block = self.current_block();
        self.function.terminate(block, node, edges, self.location);
        self.block = None;
    }

    /// Builds SSA form, and drops the blocks that nothing reaches.
    pub fn finish(mut self) -> Function {
        self.finish_dispatch_block();
        let mut function = self.function;
        for block in function.all_blocks() {
            if function[block].terminator == Value::NONE {
                function.terminate(
                    block,
                    Node::new(Op::Unreachable, Type::Void, &[]),
                    [],
                    self.location,
                );
            }
        }
        let cfg = Cfg::compute(&function);
        let dominators = Dominators::compute(&cfg);
        let params = self.variables.resolve(&mut function, &cfg, &dominators);
        if let Some(observer) = self.observer {
            observer.bind(&mut function, (&cfg, &dominators), &params, true);
        }
        function.apply_replacements(cfg.order());
        function.compact(cfg.order());
        function
    }

    fn finish_dispatch_block(&mut self) {
        let Some((dispatch, target)) = self.dispatch else { return };
        let edges: Vec<Edge> =
            self.function.labels.values().filter_map(|block| block.map(Edge::to)).collect();
        if !edges.is_empty() {
            self.switch_to_block(dispatch);
            let address = self.read(target);
            self.terminate(Node::new(Op::IndirectJump, Type::Void, &[address]), edges);
        }
    }
}
