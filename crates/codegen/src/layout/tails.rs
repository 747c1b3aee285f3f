//! Lets blocks that end in the same instructions, and go on to the same place, share those. It costs
//! a jump at most, so for speed only rare blocks do.
//!
//! ```text
//! a: edi = 1; call fail; jump out          a: edi = 1; jump c
//! b: edi = 2; call fail; jump out          b: edi = 2; jump c          c: call fail; jump out
//! ```

use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use rustc_hash::FxBuildHasher;

use crate::frame::{Frame, Presence};
use crate::mir::{
    Block, BlockData, Code, ENTRY_WEIGHT, Edge, Function, Inst, Opcode, Traits, Weight,
};

/// A block that runs less often than this may take one more jump.
const RARE: Weight = ENTRY_WEIGHT / 64;

/// Says whether any blocks were merged.
pub fn merge(
    function: &mut Function,
    frame: &mut Frame,
    reachable: &[bool],
    for_size: bool,
) -> bool {
    let may_share = |(block, data): &(Block, &BlockData)| {
        let goes_one_way = data.successors.is_empty()
            || function.terminator(*block).opcode == Opcode::JUMP && data.landing_pad.is_none();
        let is_listed = || function.insts(*block).iter().any(|inst| function.site(inst).is_some());
        reachable[block.index()]
            && goes_one_way
            && (for_size || data.cold || data.weight < RARE)
            && !is_listed()
    };
    let mut blocks: Vec<Block> =
        function.blocks.iter().filter(may_share).map(|(block, _)| block).collect();
    let count = function.blocks.len();
    while blocks.len() > 1 {
        let key = |&block: &Block| {
            let data = &function.blocks[block];
            let last = shared_part(function, block)
                .last()
                .map(|inst| FxBuildHasher.hash_one(identity(&function.code, inst)));
            (
                data.successors.first().map(|edge| edge.to),
                frame.presence[block] == Presence::Absent,
                data.cold && !for_size,
                last,
                block,
            )
        };
        let mut keys: Vec<_> = blocks.drain(..).map(|block| key(&block)).collect();
        keys.sort_unstable();
        for group in keys
            .chunk_by(|a, b| (a.0, a.1, a.2, a.3) == (b.0, b.1, b.2, b.3))
            .filter(|group| group.len() > 1)
        {
            let members: Vec<Block> = group.iter().map(|key| key.4).collect();
            let length = common_length(function, &members);
            // Blocks that led nowhere need a jump now. For speed, one instruction is not worth the detour.
            if length > usize::from(group[0].0.is_none() || !for_size) {
                share(function, frame, &members, length);
                blocks.extend(members);
            }
        }
    }
    function.blocks.len() > count
}

/// A block's instructions, without a final jump.
fn shared_part(function: &Function, block: Block) -> &[Inst] {
    let insts = function.insts(block);
    &insts[..insts.len() - usize::from(function.terminator(block).opcode == Opcode::JUMP)]
}

fn identity<'a>(code: &'a Code, inst: &Inst) -> impl std::hash::Hash + Eq + use<'a> {
    (
        inst.opcode.0,
        inst.traits.bits(),
        inst.size,
        inst.form,
        inst.condition,
        inst.immediate,
        inst.address,
        code.operands(inst),
    )
}

/// How many instructions all these blocks end in. The flags are not live where those begin.
fn common_length(function: &Function, members: &[Block]) -> usize {
    let (code, model) = (&function.code, shared_part(function, members[0]));
    let matching = |&other: &Block| {
        let pairs = model.iter().rev().zip(shared_part(function, other).iter().rev());
        pairs.take_while(|(a, b)| identity(code, a) == identity(code, b)).count()
    };
    let (mut length, mut needs_flags) = (0, false);
    for (count, inst) in
        (1..=members[1..].iter().map(matching).min().unwrap_or(0)).zip(model.iter().rev())
    {
        needs_flags = inst.is(Traits::READS_FLAGS) || needs_flags && !inst.is(Traits::WRITES_FLAGS);
        length = if needs_flags { length } else { count };
    }
    length
}

fn share(function: &mut Function, frame: &mut Frame, members: &[Block], length: usize) {
    let first = members[0];
    // What a debugger would be told holds for only one of the members.
    let anonymous = |&(mut inst): &Inst| {
        inst.location = inst.location.detached();
        inst.tagged(0)
    };
    let insts = &function.insts(first)[shared_part(function, first).len() - length..];
    let insts: Vec<Inst> = insts.iter().map(anonymous).collect();
    let weight = members.iter().map(|&block| function.blocks[block].weight).sum();
    let successors =
        function.blocks[first].successors.iter().map(|&edge| Edge { weight, ..edge }).collect();
    let cold = members.iter().all(|&block| function.blocks[block].cold);
    let tail = function.blocks.push(BlockData { successors, weight, cold, ..BlockData::default() });
    function.replace_insts(tail, insts);
    frame.presence[tail] = if frame.presence[first] == Presence::Absent {
        Presence::Absent
    } else {
        Presence::Present
    };
    for &block in members {
        let kept = (shared_part(function, block).len() - length) as u32;
        let data = &mut function.blocks[block];
        data.insts.end = data.insts.start + kept + 1;
        data.successors = [Edge { to: tail, weight: data.weight }].into_iter().collect();
        function.code.insts[data.range().end - 1] = Inst::shared(Opcode::JUMP);
    }
}
