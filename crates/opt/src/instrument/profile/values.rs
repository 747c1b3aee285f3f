//! The operands whose commonest values a profile records, and what is done with those.
//!
//! ```text
//! q = udiv x, d     =>     q = if d == 10 { udiv x, 10 } else { udiv x, d }
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Flags, Function, LikelyCallee, Op, Value};

use super::file::Commonest;
use crate::edit::{Cloner, Guess};

/// A wrong guess of a number costs a branch that is hard to predict, and a right one saves little more.
const LEAST_SHARE_OF_NUMBER: f64 = 0.75;
const LEAST_SHARE_OF_CALLEE: f64 = 0.5;
/// A longer copy or fill stays a call, even if its size is known.
const LARGEST_SIZE: u64 = 64;

/// The callee of a call, the divisor of a division, or the size of a copy or fill.
pub fn operand(function: &Function, value: Value) -> Option<usize> {
    let node = &function[value];
    let index = match node.op {
        Op::Call if !node.flags().intersects(Flags::MUST_TAIL | Flags::RETURNS_TWICE) => 0,
        Op::MemCopy | Op::MemMove | Op::MemSet => 2,
        op if op.is_division() && node.ty.is_int() && node.ty.bits() <= 64 => 1,
        _ => return None,
    };
    (!function[function.operands(value)[index]].is_leaf()).then_some(index)
}

/// A call with an exception edge must stay at the end of its block.
pub fn watched_nodes(function: &Function, cfg: &Cfg) -> Vec<Value> {
    let blocks = cfg.order().iter().filter(|&&it| function.terminator(it).op != Op::CheckUnwind);
    let nodes = blocks.flat_map(|&block| &function[block].nodes).copied();
    nodes.filter(|&value| operand(function, value).is_some()).collect()
}

pub fn hash(function: &Function, watched: &[Value]) -> u32 {
    let names: Vec<&str> = watched.iter().map(|&value| function[value].op.name()).collect();
    crc32fast::hash(names.join(" ").as_bytes())
}

/// A watched node that is hot.
pub struct Observed {
    pub node: Value,
    pub runs: u64,
    pub commonest: Commonest,
}

/// A likely callee may be in another module, so it is only noted.
pub fn specialize(function: &mut Function, observed: &[Observed]) {
    let mut cloner = Cloner::default();
    for &Observed { node, runs, commonest: Commonest { value, hits } } in observed {
        let (share, misses) = (hits as f64 / runs as f64, runs.saturating_sub(hits));
        let Some(operand) = operand(function, node) else { continue };
        if function[node].op == Op::Call {
            let likely = LikelyCallee { call: node, id: value as u32, hits, misses };
            function.likely_callees.extend((share > LEAST_SHARE_OF_CALLEE).then_some(likely));
            continue;
        }
        let ty = function.ty(function.operands(node)[operand]);
        let is_useful = match function[node].op.is_division() {
            true => u128::from(value) & ty.mask() != 0,
            false => value <= LARGEST_SIZE,
        };
        if is_useful && share >= LEAST_SHARE_OF_NUMBER {
            let expected = function.constant(ty, value.into());
            Guess { node, operand, expected, hits, misses }.test(function, &mut cloner);
        }
    }
    cloner.repair(function);
}
