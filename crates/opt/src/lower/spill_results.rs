//! Returns results through memory when the target has too few registers for them. No C function
//! has several results, so the convention is Keel's own: a first argument points to them. A single
//! result that has no register is returned as a struct that holds it would be.
//!
//! ```text
//! a, b, c = call f(x)     =>     call f($results, x);  a = load $results;  b = load $results + 8;  ...
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Access, Block, Cursor, Flags, Function, Module, Node, Op, Scalar, Signature};
use keel_ir::{Aggregate, Convention, Param, SignatureId, Target, Type, Value, ValueList};
use rustc_hash::FxHashMap;

use super::signatures::halves;
use super::split_aggregates::{forward_projections, move_result_handling_to_normal_edge};
use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;

pub const PASS: Pass = Pass { name: "spill-results", run, growth: Growth::Required };

/// For each signature with too many results, the one that takes its place.
pub fn declare(module: &mut Module, target: &Target) -> FxHashMap<SignatureId, SignatureId> {
    let in_registers = |&result: &Scalar| match target.splits(result.ty) {
        true => halves(result.ty).map(|half| Scalar::from(half.ty)).to_vec(),
        false => vec![result],
    };
    let is_too_many = |signature: &Signature| {
        let results = signature.results.iter().flat_map(in_registers);
        let returning = || Signature::new([] as [Type; 0], results).following(signature.convention);
        (signature.results.len() > 1 || signature.convention != Convention::Standard)
            && !target.lowering.abi.has_result_registers(&returning())
    };
    let ids = module.signatures().filter(|(_, it)| is_too_many(it)).map(|(id, _)| id);
    let ids: Vec<SignatureId> = ids.collect();
    let replace = |id| {
        let mut signature = module.signature(id).clone();
        let area = match signature.results[..] {
            [only] => Param::AggregateResult(module.add_aggregate(Aggregate::of_scalar(only.ty))),
            _ => Type::Ptr.into(),
        };
        signature.params.insert(0, area);
        signature.fixed_params = signature.fixed_params.map(|count| count + 1);
        signature.results.clear();
        (id, module.add_signature(signature))
    };
    ids.into_iter().map(replace).collect()
}

/// Each result has a cell of its own, as large as the largest type.
const CELL_BYTES: u32 = 16;

fn cell(index: usize) -> Access {
    Access::aligned(CELL_BYTES).at((index as u32 * CELL_BYTES) as i32)
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let replacements = &cx.shared.spilled_results;
    if replacements.is_empty() {
        return false;
    }
    let own = replacements.get(&function.signature).map(|&signature| {
        function.signature = signature;
        let address = function.add_param(Block::ENTRY, Type::Ptr);
        function[Block::ENTRY].params.rotate_right(1);
        address
    });
    own.into_iter().for_each(|address| store_returned(function, address));
    let wanted = |_: &Function, node: &Node| {
        node.op == Op::Call && replacements.contains_key(&node.signature())
    };
    let mut unwinding_calls = Vec::new();
    expand_nodes(function, wanted, |cursor, call| {
        if cursor.function.terminator(cursor.block).op == Op::CheckUnwind {
            unwinding_calls.push(cursor.block);
        }
        let signature = replacements[&cursor.function[call].signature()];
        Some(call_with_area(cursor, cx.module, call, signature, own))
    });
    forward_projections(function);
    unwinding_calls.dedup();
    unwinding_calls.into_iter().for_each(|it| move_result_handling_to_normal_edge(function, it));
    true
}

/// A tail call leaves its results where they belong by itself.
fn store_returned(function: &mut Function, address: Value) {
    for &block in Cfg::of(function).order() {
        let end = function[block].terminator;
        if function[end].op != Op::Return {
            continue;
        }
        let is_tail_call = |&value: &Value| {
            function[value].op == Op::Call && function[value].flags().contains(Flags::MUST_TAIL)
        };
        if !function[block].nodes.iter().any(is_tail_call) {
            let results = ValueList::from_slice(function.operands(end));
            let mut cursor = Cursor::new(function, block, function.location(end));
            (0..).zip(results).for_each(|(index, it)| cursor.store(address, it, cell(index)));
        }
        function[end] = function.list_node(Op::Return, Type::Void, []);
    }
}

/// Gives the only result, or the stand-in that [`forward_projections`] takes the results from.
fn call_with_area(
    cursor: &mut Cursor<'_>,
    module: &Module,
    call: Value,
    signature: SignatureId,
    own_area: Option<Value>,
) -> Value {
    let node = cursor.function[call];
    let results = &module.signature(node.signature()).results;
    let passed_on = own_area.filter(|_| node.flags().contains(Flags::MUST_TAIL));
    let area = passed_on.unwrap_or_else(|| {
        let bytes = results.len() as u64 * u64::from(CELL_BYTES);
        let slot = cursor.function.add_slot(bytes, CELL_BYTES);
        cursor.slot_address(slot)
    });
    let mut args = ValueList::from_slice(cursor.function.operands(call));
    let callee = std::mem::replace(&mut args[0], area);
    let flags = node.flags().without(Flags::NO_READ | Flags::NO_WRITE | Flags::TAIL);
    cursor.call_with_exact_flags(module, signature, callee, &args, flags);
    let take = |(index, result): (usize, &Scalar)| match passed_on {
        Some(_) => cursor.undefined(result.ty),
        None => cursor.load(result.ty, area, cell(index)),
    };
    let values: ValueList = results.iter().enumerate().map(take).collect();
    if let [only] = values[..] {
        return only;
    }
    let bundle = cursor.function.list_node(Op::Return, Type::Tuple, values);
    cursor.function.create(cursor.block, bundle, cursor.location)
}
