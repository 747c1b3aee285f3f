//! Keeps values of the type `F80` on the x87 stack throughout an inner loop that makes no call.
//! Selection has given each a home in the frame, which takes ten cycles to store and load again.
//!
//! ```text
//!                                          fldt sum
//! 1: fldt sum; fldt (%rdi); faddp    =>    1: fldt (%rdi); faddp %st, %st(1)
//!    fstpt sum; ...; jne 1b                   ...; jne 1b
//!                                          fstpt sum
//! ```

mod seats;

use keel_codegen::mir::{Anchor, Block, Function, Inst, Opcode, Slot, Traits};

use self::seats::{Homes, Seats};
use super::instruction::{Instruction, Mem, Operands};
use super::table::X;

const STACK_REGISTERS: i64 = 8;
const MOST_BLOCKS: usize = 24;

/// Blocks that are entered only at the first, in their order.
struct Region {
    blocks: Vec<Block>,
    /// The blocks that jump into it, and those that only it leads to.
    entries: Vec<Block>,
    exits: Vec<Block>,
}

pub fn run(function: &mut Function, homes: &[Slot]) {
    if homes.is_empty() || function.returns_twice {
        return;
    }
    let homes = Homes::new(function, homes.to_vec());
    function.find_predecessors();
    for header in function.blocks.keys() {
        let Some(region) = Region::of_inner_loop(function, header) else { continue };
        let mut depths = region.blocks.iter().map(|&block| greatest_depth(function.insts(block)));
        let Some(depth) = depths.try_fold(0, |most, depth| Some(most.max(depth?))) else {
            continue;
        };
        let seats = Seats::assign(function, &region, &homes, (STACK_REGISTERS - depth) as usize);
        if !seats.all.is_empty() {
            region.blocks.iter().for_each(|&block| rewrite(function, block, &seats));
            region.entries.iter().for_each(|&block| push_seats(function, block, &seats));
            region.exits.iter().for_each(|&block| pop_seats(function, block, &seats));
        }
    }
}

impl Region {
    fn of_inner_loop(function: &Function, header: Block) -> Option<Region> {
        let (mut pending, entries): (Vec<Block>, Vec<Block>) =
            function.blocks[header].predecessors.iter().partition(|&&source| source >= header);
        let mut blocks = vec![header];
        pending.first()?;
        while let Some(block) = pending.pop() {
            if blocks.contains(&block) {
                continue;
            }
            let sources = &function.blocks[block].predecessors;
            let is_plain = sources.iter().all(|source| (header..block).contains(source));
            if !is_plain || blocks.len() == MOST_BLOCKS {
                return None;
            }
            blocks.push(block);
            pending.extend(sources);
        }
        blocks.sort_unstable();
        let edges = blocks.iter().flat_map(|&block| &function.blocks[block].successors);
        let exits: Vec<Block> =
            edges.map(|edge| edge.to).filter(|to| !blocks.contains(to)).collect();
        let has_room = entries.iter().all(|&it| function.terminator(it).opcode == Opcode::JUMP)
            && exits.iter().all(|&it| function.blocks[it].predecessors.len() == 1);
        has_room.then_some(Region { blocks, entries, exits })
    }
}

/// How many registers an instruction adds to the stack.
fn growth(inst: &Inst) -> i64 {
    use X::*;
    match X::of(inst.opcode) {
        Some(X87Load | X87LoadSingle | X87LoadDouble | X87LoadInt | X87LoadLong) => 1,
        Some(X87Zero | X87Copy) => 1,
        Some(X87Store | X87StoreSingle | X87StoreDouble | X87StoreInt | X87StoreLong) => -1,
        Some(X87Add | X87Sub | X87Mul | X87Div | X87Compare | X87CompareQuiet) => -1,
        Some(X87Drop | X87DropLower | X87Replace | X87AddInto | X87MulInto) => -1,
        _ => 0,
    }
}

/// `None` if the block needs the stack empty, or has values on it that another loop keeps there.
fn greatest_depth(insts: &[Inst]) -> Option<i64> {
    let (mut depth, mut most) = (0, 0);
    for inst in insts {
        depth += growth(inst);
        most = most.max(depth);
        if depth < 0
            || inst.is(Traits::CALL | Traits::LEAVES)
            || inst.opcode == X::InlineAsm.opcode()
        {
            return None;
        }
    }
    (depth == 0).then_some(most)
}

/// The slot that an instruction loads or stores an `F80` in.
fn accessed_slot(inst: &Inst) -> Option<Slot> {
    let is_access = matches!(X::of(inst.opcode), Some(X::X87Load | X::X87Store));
    match inst.address.anchor {
        Anchor::Slot(slot) if is_access => Some(slot),
        _ => None,
    }
}

/// An instruction of a block, with the number of its seat in place of a slot.
#[derive(Clone, Copy)]
struct Step {
    inst: Inst,
    seated: Option<(X, usize)>,
}

impl Step {
    fn growth(&self) -> i64 {
        growth(&self.inst)
    }
}

fn rewrite(function: &mut Function, block: Block, seats: &Seats) {
    let mut steps: Vec<Step> = Vec::new();
    for &inst in function.insts(block) {
        match accessed_slot(&inst).and_then(|slot| seats.of(slot)) {
            Some(seat) if inst.opcode == X::X87Store.opcode() => store(&mut steps, inst, seat),
            seat => steps.push(Step { inst, seated: seat.map(|seat| (X::X87Copy, seat)) }),
        }
    }
    let mut depth = 0;
    let mut finish = |step: Step| {
        let before = depth;
        depth += step.growth();
        let Some((op, seat)) = step.seated else { return step.inst };
        let immediate = before + seat as i64;
        make(function, Instruction { immediate, ..Instruction::bare(op) }, &step.inst)
    };
    let insts: Vec<Inst> = steps.into_iter().map(&mut finish).collect();
    function.replace_insts(block, insts);
}

/// Adds the step that pops into a seat, unless the seat has that value or can take part in the arithmetic.
fn store(steps: &mut Vec<Step>, inst: Inst, seat: usize) {
    let is_own = |step: &Step| step.seated == Some((X::X87Copy, seat));
    let mut on_stack = (0..steps.len()).rev().filter(|&index| is_x87(&steps[index].inst));
    let last = on_stack.next();
    if let Some(last) = last.filter(|&last| is_own(&steps[last])) {
        steps.remove(last);
        return;
    }
    let op = match last.and_then(|last| X::of(steps[last].inst.opcode)) {
        Some(X::X87Add) => Some(X::X87AddInto),
        Some(X::X87Mul) => Some(X::X87MulInto),
        _ => None,
    };
    // The last steps of the right operand, and of the left.
    let mut pushed = 0;
    let ends_left = |&index: &usize| {
        let before = pushed;
        pushed += steps[index].growth();
        before >= 1
    };
    let ends = [on_stack.clone().next(), on_stack.clone().find(ends_left)];
    let operand = ends.into_iter().flatten().find(|&index| is_own(&steps[index]));
    match (last, op, operand) {
        (Some(last), Some(op), Some(operand)) => {
            steps[last].seated = Some((op, seat));
            steps.remove(operand);
        }
        _ => steps.push(Step { inst, seated: Some((X::X87Replace, seat)) }),
    }
}

fn is_x87(inst: &Inst) -> bool {
    let is_in_place =
        matches!(X::of(inst.opcode), Some(X::X87Neg | X::X87Abs | X::X87Sqrt | X::X87MoveIfZero));
    is_in_place || growth(inst) != 0
}

fn make(function: &mut Function, instruction: Instruction, beside: &Inst) -> Inst {
    let mut operands = Operands::new();
    let mut inst = instruction.pack(&mut operands);
    inst.location = beside.location;
    function.code.attach(inst, &operands)
}

fn access(op: X, slot: Slot) -> Instruction {
    Instruction::unary(op, 8, Mem::at(Anchor::Slot(slot)))
}

/// The first seat ends up on top.
fn push_seats(function: &mut Function, block: Block, seats: &Seats) {
    let mut insts = function.insts(block).to_vec();
    let jump = insts.pop().expect("a block has a terminator");
    for seat in seats.all.iter().rev() {
        let push = seat.arriving.map_or(Instruction::bare(X::X87Zero), |it| access(X::X87Load, it));
        insts.push(make(function, push, &jump));
    }
    function.replace_insts(block, insts.into_iter().chain([jump]));
}

fn pop_seats(function: &mut Function, block: Block, seats: &Seats) {
    let rest = function.insts(block).to_vec();
    let mut pops = Vec::new();
    for seat in &seats.all {
        // One register may stand for several slots, which then are equal.
        for (index, &slot) in seat.leaving.iter().enumerate() {
            if index + 1 < seat.leaving.len() {
                pops.push(Instruction::bare(X::X87Copy));
            }
            pops.push(access(X::X87Store, slot));
        }
        if seat.leaving.is_empty() {
            pops.push(Instruction::bare(X::X87Drop));
        }
    }
    let pops: Vec<Inst> = pops.into_iter().map(|pop| make(function, pop, &rest[0])).collect();
    function.replace_insts(block, pops.into_iter().chain(rest));
}
