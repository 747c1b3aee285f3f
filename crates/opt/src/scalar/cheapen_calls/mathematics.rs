//! Calls of mathematical functions that an instruction or two can do, and `sin` beside `cos`.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Access, Cursor, Flags, Function, Module, Op, RemarkKind, Signature, Type, Value, fold,
};
use rustc_hash::FxHashMap;

use super::Call;
use crate::analysis::{calls, library};
use crate::context::Context;
use crate::edit::expand_nodes;
use crate::lower::rounding;
use crate::module::symbols::Import;

/// A higher power takes more products than a call.
const HIGHEST_POWER: f64 = 64.0;

pub(super) fn in_line(cursor: &mut Cursor<'_>, cx: &Context<'_>, call: &Call<'_>) -> Option<Value> {
    let ty = call.node.ty;
    let name = match ty {
        Type::F32 => call.name.strip_suffix('f')?,
        Type::F64 => call.name,
        _ => return None,
    };
    if call.arguments.iter().any(|&it| cursor.ty(it) != ty) {
        return None;
    }
    match (name, call.arguments) {
        ("pow", &[base, exponent]) => power(cursor, cx, call, base, exponent),
        ("floor", &[x]) => round(cursor, cx, Op::FFloor, x),
        ("ceil", &[x]) => round(cursor, cx, Op::FCeil, x),
        ("trunc", &[x]) => round(cursor, cx, Op::FTruncate, x),
        ("round", &[x]) => round(cursor, cx, Op::FRound, x),
        // It heeds the rounding mode, which a folded constant would not.
        ("rint", &[x]) if !call.node.has_effect() && cursor.function.as_constant(x).is_none() => {
            round(cursor, cx, Op::FRint, x)
        }
        ("fmin", &[a, b]) => extreme(cursor, cx, Op::FMin, [a, b]),
        ("fmax", &[a, b]) => extreme(cursor, cx, Op::FMax, [a, b]),
        _ => None,
    }
}

fn trap_flag(cx: &Context<'_>) -> Flags {
    if cx.options.float_freedoms.ignores_exceptions { Flags::NONE } else { Flags::MAY_TRAP }
}

fn round(cursor: &mut Cursor<'_>, cx: &Context<'_>, op: Op, x: Value) -> Option<Value> {
    // Programs that forget -lm rely on gcc's expanding these.
    let freedoms = cx.options.float_freedoms;
    let may_be_inexact = op == Op::FRint || op != Op::FRound && freedoms.rounds_inexactly;
    let may_expand =
        (may_be_inexact || freedoms.ignores_exceptions) && cx.target.lowering.vectors.is_some();
    let is_native = rounding::is_native(cx, op, cursor.ty(x));
    let pays = is_native || may_expand && !cx.optimizes_for_size();
    let flags = if is_native && op != Op::FRint { Flags::NONE } else { trap_flag(cx) };
    pays.then(|| cursor.unary_with(op, flags, x))
}

fn extreme(cursor: &mut Cursor<'_>, cx: &Context<'_>, op: Op, [a, b]: [Value; 2]) -> Option<Value> {
    let is_native = rounding::is_native(cx, op, cursor.ty(a));
    if cx.options.float_freedoms.is_finite && !is_native {
        let is_less = cursor.binary_with(Op::FLt, Flags::REASSOCIATE, a, b);
        return Some(if op == Op::FMin {
            cursor.select(is_less, a, b)
        } else {
            cursor.select(is_less, b, a)
        });
    }
    let pays = is_native || cx.target.lowering.vectors.is_some() && !cx.optimizes_for_size();
    pays.then(|| cursor.binary(op, a, b))
}

/// As in gcc, one operation that rounds as `pow` does may leave `errno` alone.
fn power(
    cursor: &mut Cursor<'_>,
    cx: &Context<'_>,
    call: &Call<'_>,
    base: Value,
    exponent: Value,
) -> Option<Value> {
    let (ty, freedoms) = (call.node.ty, cx.options.float_freedoms);
    let exponent = fold::exact_double(ty, cursor.function.as_constant(exponent)?)?;
    let may_approximate = freedoms.approximates_functions && !call.node.has_effect();
    // The call may be one that heeds the rounding mode.
    let flags =
        trap_flag(cx) | if freedoms.heeds_rounding_mode { Flags::VOLATILE } else { Flags::NONE };
    if exponent == 0.5 && may_approximate && freedoms.is_finite && freedoms.ignores_sign_of_zero {
        return Some(cursor.unary_with(Op::FSqrt, flags, base));
    }
    let is_exact = [-1.0, 0.0, 1.0, 2.0].contains(&exponent);
    if exponent.fract() != 0.0 || !(is_exact || may_approximate && exponent.abs() <= HIGHEST_POWER)
    {
        return None;
    }
    let one = cursor.constant(ty, fold::float_bits(ty, 1.0));
    let (count, mut product) = (exponent.abs() as u32, base);
    for bit in (0..count.checked_ilog2().unwrap_or(0)).rev() {
        product = cursor.binary_with(Op::FMul, flags, product, product);
        if count >> bit & 1 == 1 {
            product = cursor.binary_with(Op::FMul, flags, product, base);
        }
    }
    Some(match count {
        0 => one,
        _ if exponent < 0.0 => cursor.binary_with(Op::FDiv, flags, one, product),
        _ => product,
    })
}

fn sincos(module: &Module, function: &Function, ty: Type) -> Option<Import> {
    let name =
        library::symbol_name(module, function, if ty == Type::F32 { "sincosf" } else { "sincos" })?;
    Some(Import {
        name: name.to_owned(),
        signature: Signature::new([ty, Type::Ptr, Type::Ptr], [] as [Type; 0]),
    })
}

pub(super) fn imports(module: &Module, function: &Function) -> impl Iterator<Item = Import> {
    [Type::F32, Type::F64].map(|ty| sincos(module, function, ty)).into_iter().flatten()
}

/// Makes one call for the sine and the cosine of one angle, where the first of two was.
pub(super) fn pair_sines(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    // By angle: the sine and the cosine.
    let mut calls: FxHashMap<Value, [Option<Value>; 2]> = FxHashMap::default();
    // By the first call of a pair.
    let mut pairs: FxHashMap<Value, [Value; 2]> = FxHashMap::default();
    for &call in cfg
        .order()
        .iter()
        .flat_map(|&block| &function[block].nodes)
        .filter(|&&it| function[it].op == Op::Call)
    {
        let side = match (library::callee(cx.module, function, call), function.ty(call)) {
            (Some("sin"), Type::F64) | (Some("sinf"), Type::F32) => 0,
            (Some("cos"), Type::F64) | (Some("cosf"), Type::F32) => 1,
            _ => continue,
        };
        let &[_, angle] = function.operands(call) else { continue };
        if !calls::is_plain_query(function, call) || function.ty(angle) != function.ty(call) {
            continue;
        }
        let both = calls.entry(angle).or_default();
        both[side] = Some(call);
        if let [Some(sine), Some(cosine)] = *both
            && let first = [cosine, sine][side]
            && cfg.dominators().dominates(function.block_of(first), function.block_of(call))
        {
            pairs.insert(first, [sine, cosine]);
            *both = [None; 2];
        }
    }
    let mut results = FxHashMap::default();
    let replace = |cursor: &mut Cursor<'_>, call: Value| {
        if let Some(&pair) = pairs.get(&call) {
            results.extend(pair.into_iter().zip(call_sincos(cursor, cx, call)?));
        }
        results.get(&call).copied()
    };
    !pairs.is_empty() && expand_nodes(function, |_, node| node.op == Op::Call, replace)
}

fn call_sincos(cursor: &mut Cursor<'_>, cx: &mut Context<'_>, first: Value) -> Option<[Value; 2]> {
    let (ty, angle) = (cursor.ty(first), cursor.function.operands(first)[1]);
    let (symbol, signature) = cx.shared.created.import(&sincos(cx.module, cursor.function, ty)?)?;
    if !cx.allows("call sincos") {
        return None;
    }
    cx.remark(RemarkKind::Optimized, cursor.function, first, || {
        "made one call for a sine and a cosine".to_owned()
    });
    let places = [(); 2].map(|()| {
        let slot = cursor.function.add_slot(ty.bytes().into(), ty.align());
        cursor.slot_address(slot)
    });
    let callee = cursor.function.symbol_address(symbol);
    cursor.call(cx.module, signature, callee, &[angle, places[0], places[1]], Flags::WILL_RETURN);
    Some(places.map(|place| cursor.load(ty, place, Access::of(ty))))
}
