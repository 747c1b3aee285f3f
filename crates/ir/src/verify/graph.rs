//! The rules of a function's structure: blocks, edges, and definitions that dominate their uses.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Check, node, require};
use crate::analysis::{Cfg, Dominators};
use crate::{Block, Flags, Function, Kind, Module, Op, SlotRole, Type, Value};

/// Every entry takes space in the object file, gaps included.
const MAX_JUMP_TABLE: u64 = 1 << 24;

/// A message, and the node that it is about.
type Failure = (Option<Value>, String);

struct Checker<'a> {
    module: &'a Module,
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// For each listed value, its place in its block, parameters first.
    positions: SecondaryMap<Value, Option<u32>>,
}

pub(super) fn check(module: &Module, function: &Function) -> Result<(), Failure> {
    let whole = |message| (None, message);
    check_targets_exist(function).map_err(whole)?;
    check_header(module, function).map_err(whole)?;
    let cfg = &Cfg::of(function);
    let mut positions = SecondaryMap::new();
    positions.resize(function.value_count());
    for &block in cfg.order() {
        number_block(function, block, &mut positions).map_err(whole)?;
    }
    let checker = Checker { module, function, cfg, dominators: cfg.dominators(), positions };
    checker.check_indirect_jumps().map_err(whole)?;
    checker.cfg.order().iter().try_for_each(|&block| checker.check_block(block))
}

fn check_targets_exist(function: &Function) -> Check {
    let labelled = function.labels.values().filter_map(|block| block.expand());
    for target in function.all_blocks().flat_map(|block| function.successors(block)).chain(labelled)
    {
        require!(target.index() < function.block_count(), "{target} does not exist");
    }
    Ok(())
}

fn check_header(module: &Module, function: &Function) -> Check {
    node::check_signature(module, function.signature)?;
    for (slot, data) in &function.slots {
        let holds_pointer =
            data.size == Type::Ptr.bytes().into() && data.align == Type::Ptr.align();
        require!(
            data.role != SlotRole::Root || holds_pointer,
            "the root {slot} is not one pointer"
        );
        require!(data.align.is_power_of_two(), "the alignment of {slot} is no power of two");
    }
    let expected = module.signature(function.signature).params.iter().map(|param| param.ty());
    let params = &function[Block::ENTRY].params;
    let exist = params.iter().all(|param| param.index() < function.value_count());
    require!(
        exist && params.iter().map(|&param| function.ty(param)).eq(expected),
        "the entry block's parameters are not the signature's"
    );
    Ok(())
}

/// Checks that each value is listed once, in the right list of the block that it names.
fn number_block(
    function: &Function,
    block: Block,
    positions: &mut SecondaryMap<Value, Option<u32>>,
) -> Check {
    let data = &function[block];
    require!(data.terminator != Value::NONE, "{block} has no terminator");
    let listed = data.params.iter().copied().chain(function.nodes_and_terminator(block));
    for (position, value) in listed.enumerate() {
        require!(
            value.index() < function.value_count(),
            "{block} lists a value that does not exist"
        );
        let op = function[value].op;
        let belongs = match op.kind() {
            _ if position < data.params.len() => op == Op::Param,
            Kind::Leaf | Kind::Param => false,
            kind => op != Op::Forward && (kind == Kind::Terminator) == (value == data.terminator),
        };
        require!(belongs, "%{value} ({}) is out of place in {block}", op.name());
        require!(positions[value].replace(position as u32).is_none(), "%{value} is listed twice");
        let owner = function.block_of(value);
        require!(owner == block, "%{value} is listed in {block}, but says that it is in {owner}");
    }
    Ok(())
}

impl Checker<'_> {
    fn check_block(&self, block: Block) -> Result<(), Failure> {
        let data = &self.function[block];
        for &param in &data.params {
            if self.function.ty(param).bits() == 0 {
                return Err((Some(param), "a parameter must have a value's type".to_owned()));
            }
        }
        for (index, value) in self.function.nodes_and_terminator(block).enumerate() {
            self.check_node(block, index, value).map_err(|message| (Some(value), message))?;
        }
        self.check_edges(block).map_err(|message| (Some(data.terminator), message))
    }

    fn check_node(&self, block: Block, index: usize, value: Value) -> Check {
        for (number, &operand) in self.function.operands(value).iter().enumerate() {
            self.check_use(operand, value)
                .map_err(|fault| format!("operand {} {fault}", number + 1))?;
            let is_address = number == 0 && matches!(self.function[value].op, Op::Load | Op::Store);
            require!(
                is_address || self.function.root_slot_at(operand).is_none(),
                "operand {} is a root slot, which may only be loaded and stored",
                number + 1
            );
        }
        node::check(self.module, self.function, value)?;
        self.check_neighbours(block, index, value)
    }

    fn check_use(&self, used: Value, user: Value) -> Check {
        let function = self.function;
        require!(used.index() < function.value_count(), "does not exist");
        let node = &function[used];
        if node.is_leaf() {
            return node::check_leaf(self.module, function, node);
        }
        require!(
            self.positions[used].is_some(),
            "(%{used}, {}) is in no reachable block",
            node.op.name()
        );
        let (home, block) = (function.block_of(used), function.block_of(user));
        let dominates = if home == block {
            self.positions[used] < self.positions[user]
        } else {
            self.dominators.dominates(home, block)
        };
        require!(dominates, "is not defined on every path to this use");
        Ok(())
    }

    /// The rules about what stands next to what.
    fn check_neighbours(&self, block: Block, index: usize, value: Value) -> Check {
        let function = self.function;
        let (node, nodes) = (&function[value], &function[block].nodes);
        let previous =
            || nodes[..index].iter().rfind(|&&earlier| function[earlier].op != Op::Project);
        match node.op {
            Op::Project => {
                let before = nodes[..index].last().map(|&before| {
                    if function[before].op == Op::Project {
                        function[before].arg(0)
                    } else {
                        before
                    }
                });
                require!(before == Some(node.arg(0)), "a projection must directly follow its node");
            }
            Op::CheckUnwind => {
                let follows_call = previous().is_some_and(|&call| function[call].op == Op::Call);
                require!(follows_call, "check_unwind must directly follow a call");
            }
            Op::Call if node.flags().intersects(Flags::TAIL | Flags::MUST_TAIL) => {
                let mut rest = nodes[index + 1..].iter().map(|&later| function[later].op);
                let is_last = rest.all(|op| op == Op::Project || op.kind() == Kind::Marker);
                let returns = function.terminator(block).op == Op::Return;
                require!(is_last && returns, "only a return may follow a tail call");
            }
            _ => {}
        }
        Ok(())
    }

    fn check_edges(&self, block: Block) -> Check {
        let function = self.function;
        let (data, op) = (&function[block], function.terminator(block).op);
        let count = data.edges.len();
        let count_is_right = match op {
            Op::Jump => count == 1,
            Op::Branch | Op::CheckUnwind => count == 2,
            Op::Switch | Op::JumpTable | Op::IndirectJump => count >= 1,
            _ => count == 0,
        };
        require!(count_is_right, "{} cannot have {count} edges", op.name());
        for (number, edge) in (1..).zip(&data.edges) {
            let params = &function[edge.target].params;
            require!(edge.target != Block::ENTRY, "edge {number} leads to the entry block");
            let (given, wanted) = (edge.args.len(), params.len());
            require!(
                given == wanted,
                "edge {number} has {given} arguments for {wanted} parameters"
            );
            for (&arg, &param) in edge.args.iter().zip(params) {
                self.check_use(arg, data.terminator)
                    .map_err(|fault| format!("an argument of edge {number} {fault}"))?;
                let (given, wanted) = (function.ty(arg), function.ty(param));
                require!(
                    given == wanted,
                    "edge {number} passes {given} for a parameter of type {wanted}"
                );
            }
        }
        if matches!(op, Op::Switch | Op::JumpTable) { self.check_cases(block) } else { Ok(()) }
    }

    fn check_cases(&self, block: Block) -> Check {
        let function = self.function;
        let node = function.terminator(block);
        let ty = function.ty(node.arg(0));
        require!(
            ty == Type::I64 || node.op == Op::Switch && ty.bits() < 64,
            "{} cannot take {ty}",
            node.op.name()
        );
        require!(function.case_tables.is_valid(node.case_table()), "the case table does not exist");
        let cases = function.cases(block);
        require!(
            node.case_count() as usize == cases.len(),
            "the node's count of cases is not its table's"
        );
        require!(cases.is_sorted_by(|a, b| a.high < b.low), "the cases overlap or are not sorted");
        let has_table = cases.last().is_some_and(|last| last.high < MAX_JUMP_TABLE);
        require!(
            node.op == Op::Switch || has_table,
            "a jump table has from 1 to {MAX_JUMP_TABLE} entries"
        );
        for case in cases {
            let (low, high) = (case.low, case.high);
            require!(
                low <= high && u128::from(high) <= ty.mask(),
                "{low}..{high} is no range of {ty}"
            );
            require!((case.edge as usize) < function[block].edges.len(), "case {low} has no edge");
        }
        Ok(())
    }

    fn check_indirect_jumps(&self) -> Check {
        let function = self.function;
        let mut jumps = self
            .cfg
            .order()
            .iter()
            .filter(|&&block| function.terminator(block).op == Op::IndirectJump);
        let Some(&dispatch) = jumps.next() else { return Ok(()) };
        require!(jumps.next().is_none(), "there is more than one indirect jump");
        let mut labelled = SecondaryMap::new();
        for block in function.labels.values().filter_map(|block| block.expand()) {
            labelled[block] = true;
        }
        for target in function.successors(dispatch) {
            require!(labelled[target], "an indirect jump leads to {target}, which has no label");
            require!(
                function[target].params.is_empty()
                    && self.cfg.predecessors(target).iter().all(|from| from.block == dispatch),
                "an indirect jump leads to {target}, which has parameters or another predecessor"
            );
        }
        Ok(())
    }
}
