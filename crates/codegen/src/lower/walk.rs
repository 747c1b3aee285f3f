//! The walk that drives instruction selection.
//!
//! Blocks and nodes are visited last to first, so every use comes before its definition. A node is
//! selected only if it has an effect or something has asked for its register. A target therefore
//! folds an operand into an instruction by reading the operand's own operands and never asking.

use keel_ir::{EntityRef, Kind, Op, Value};
use smallvec::SmallVec;

use super::{Lowering, SelectCalls, calls, not_lowered, ties, upper_bits};
use crate::asm::fixed;
use crate::mir::{Inst, Opcode, Reg, Traits};
use crate::{Error, exceptions};

/// Selects instructions for the whole function.
pub fn run<'a, S: SelectCalls<'a>>(selector: &mut S) -> Result<(), Error> {
    fixed::set_aside(selector)?;
    let signature = selector.lowering().own_signature();
    selector.lowering().mir.also_kept = calls::also_kept(selector, signature)?;
    let lowering = selector.lowering();
    let ir = lowering.ir;
    lowering.buffers.upper_bits.forecast(lowering.module, ir, &lowering.cfg, S::INTEGERS);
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
    upper_bits::settle(selector);
    let lowering = selector.lowering();
    if lowering.module.debug.is_some() {
        lowering.take_notes();
    }
    if lowering.options.optimize {
        ties::sink_tied_instructions(lowering.mir, &mut lowering.buffers.last_reads);
    }
    Ok(())
}

/// Runs `emit` for one node, and turns its instructions round to fit the backward code.
fn in_order<'a, S: SelectCalls<'a>>(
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
    let is_checked = !lowering.mir.fixed.is_empty() && lowering.ir[root].op != Op::InlineAsm;
    if lowering.mir.has_only_general_registers {
        fixed::check_classes(selector, start)?;
    }
    if is_checked && fixed::accessed_by(selector, root).is_none() {
        fixed::check_unwritten(selector, start)?;
    }
    Ok(())
}

/// Gives a load's or store's `restrict` scope to the one instruction that performs it.
fn pass_on_scope(node: &keel_ir::Node, insts: &mut [Inst]) {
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

fn select_block<'a, S: SelectCalls<'a>>(
    selector: &mut S,
    block: keel_ir::Block,
) -> Result<(), Error> {
    let lowering = selector.lowering();
    let ir = lowering.ir;
    let data = &ir[block];
    lowering.hoisting_target = lowering.choose_hoisting_target(block);
    let hoisted = std::mem::take(&mut lowering.buffers.hoisted[block.index()]);
    let literals: Vec<_> =
        lowering.buffers.hoisted_literals.extract_if(.., |literal| literal.0 == block).collect();
    in_order(selector, data.terminator, |selector| {
        hoisted.iter().for_each(|&(reg, leaf)| selector.materialize(reg, leaf));
        literals.iter().for_each(|&(_, data, reg)| selector.load_literal(reg, data));
        select_terminator(selector, block)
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
            calls::receive_arguments(selector)?;
        }
        selector.begin_block(block);
        Ok(())
    })
}

fn select_terminator<'a, S: SelectCalls<'a>>(
    selector: &mut S,
    block: keel_ir::Block,
) -> Result<(), Error> {
    let ir = selector.lowering().ir;
    let (data, node) = (&ir[block], ir.terminator(block));
    match node.op {
        Op::Jump => take_edge(selector, &data.edges[0])?,
        Op::Return => calls::leave(selector, ir.operands(data.terminator))?,
        Op::Branch => selector.branch(node.arg(0)),
        Op::JumpTable => selector.jump_table(node.arg(0)),
        Op::IndirectJump => selector.indirect_jump(node.arg(0)),
        Op::CheckUnwind => {
            // Even a call that has no effect must be there to be tested.
            let call = data.nodes.iter().rfind(|&&value| ir[value].op == Op::Call);
            call.into_iter().for_each(|&call| selector.lowering().demand(call));
            exceptions::select_check(selector.lowering().mir);
        }
        Op::Trap => {
            selector.lowering().mark_trap(node.data);
            selector.trap();
        }
        Op::Unreachable => {
            selector.lowering().mir.code.push(Inst::shared(Opcode::UNREACHABLE), &[])
        }
        op => return Err(not_lowered(op)),
    }
    Ok(())
}

fn select_node<'a, S: SelectCalls<'a>>(selector: &mut S, value: Value) -> Result<(), Error> {
    if !selector.lowering().mir.fixed.is_empty()
        && let Some(register) = fixed::accessed_by(selector, value)
    {
        return fixed::select_access(selector, value, register);
    }
    let start = selector.lowering().mir.code.insts.len();
    match selector.lowering().ir[value].op {
        Op::Call => calls::call(selector, value)?,
        Op::LandingPad => {
            let result = selector.result(value);
            exceptions::select_exception(selector.lowering().mir, result);
        }
        _ => selector.node(value)?,
    }
    selector.lowering().mark_call(start);
    Ok(())
}

/// Sets the target's parameters, as if all at once, and jumps.
fn take_edge<'a, S: SelectCalls<'a>>(selector: &mut S, edge: &keel_ir::Edge) -> Result<(), Error> {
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
        return calls::leave(
            selector,
            &ir.operands(target.terminator).iter().map(passed).collect::<SmallVec<[_; 2]>>(),
        );
    }
    let mut saved = SmallVec::<[(Reg, Reg); 4]>::new();
    let mut direct = SmallVec::<[(Reg, Value); 8]>::new();
    for (&param, &argument) in ir[edge.target].params.iter().zip(&edge.args) {
        let source = selector.lowering().source_of(argument);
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
            selector.copy_into(temporary, argument);
            saved.push((to, temporary));
        } else {
            direct.push((to, argument));
        }
    }
    // Constants come last, so that their registers are free for as long as possible.
    direct.sort_by_key(|&(_, argument)| ir[argument].is_leaf());
    saved.into_iter().for_each(|(to, from)| selector.lowering().mir.code.push_copy(to, from, 0));
    direct.into_iter().for_each(|(to, argument)| selector.copy_into(to, argument));
    selector.lowering().mir.code.push(Inst::shared(Opcode::JUMP), &[]);
    Ok(())
}
