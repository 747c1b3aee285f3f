//! Replaces a call of the C library with a cheaper one that does the same, or with a few nodes.
//!
//! ```text
//! printf("done\n")    =>    puts("done")          floor(fconvert x)    =>    fconvert floorf(x)
//! strcpy(d, "ab")     =>    memcopy d, "ab", 3    pow(x, 2.0)          =>    fmul x, x
//! ```

mod mathematics;
mod printing;
mod strings;

use keel_ir::analysis::Cfg;
use keel_ir::{
    Cursor, EntityRef, Extension, Flags, Function, Module, Node, Op, RemarkKind, Scalar, Signature,
    Target, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::analysis::{library, uses};
use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;
use crate::module::symbols::{self, Constant, Import, Wanted};
use crate::module::{ModuleContext, ModulePass};

pub const PASS: Pass = Pass { name: "cheapen-calls", run, growth: Growth::factor(16) };

pub const DECLARE: ModulePass =
    ModulePass { name: "declare-cheaper-calls", run: declare, is_required: true };

/// C's `int`, which some conventions pass extended.
const INT: Scalar = Scalar { ty: Type::I32, extension: Extension::Sign };

/// What does the work of a call.
enum Replacement {
    Nothing,
    Call { callee: Import, arguments: Vec<Argument> },
}

struct Call<'a> {
    value: Value,
    name: &'a str,
    node: Node,
    arguments: &'a [Value],
    /// Whether it matters only if the result is zero.
    is_zero_tested: bool,
}

enum Argument {
    Value(Value),
    Character(u8),
    Text(Constant),
}

fn declare(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    symbols::create(cx, wanted_by);
    Ok(())
}

fn wanted_by(module: &Module, function: &Function, _: &Target) -> Vec<Wanted> {
    let mut wanted = Vec::from_iter(mathematics::imports(module, function).map(Wanted::Import));
    for (_, replacement) in plan(module, function) {
        let Replacement::Call { callee, arguments } = replacement else { continue };
        wanted.push(Wanted::Import(callee));
        for argument in arguments {
            if let Argument::Text(text) = argument {
                wanted.push(Wanted::Constant(text));
            }
        }
    }
    wanted
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let is_known = |value: Value| {
        function[value].op == Op::Call && library::callee(cx.module, function, value).is_some()
    };
    if cx.module.routine_names.is_empty() || !function.all_values().any(is_known) {
        return false;
    }
    let replacements: FxHashMap<Value, Replacement> =
        plan(cx.module, function).into_iter().collect();
    let zero_tested = uses::only_tested_for_zero(function, &Cfg::of(function));
    let changed = expand_nodes(
        function,
        |_, node| node.op == Op::Call,
        |cursor, call| {
            let in_line = in_line(cursor, cx, call, &zero_tested);
            in_line.or_else(|| replace(cursor, cx, call, replacements.get(&call)?))
        },
    );
    changed | mathematics::pair_sines(function, cx) | strings::compare_short_texts(function, cx)
}

/// Emits nodes that do a call's work, and gives its result.
fn in_line(
    cursor: &mut Cursor<'_>,
    cx: &mut Context<'_>,
    call: Value,
    zero_tested: &[bool],
) -> Option<Value> {
    let name = library::callee(cx.module, cursor.function, call)?;
    let (node, start) = (cursor.function[call], cursor.function[cursor.block].nodes.len());
    if node.flags().contains(Flags::MUST_TAIL) || may_unwind(cursor.function, call) {
        return None;
    }
    let arguments = cursor.function.operands(call)[1..].to_vec();
    let call = Call {
        name,
        node,
        arguments: &arguments,
        is_zero_tested: zero_tested[call.index()],
        value: call,
    };
    let result =
        mathematics::in_line(cursor, cx, &call).or_else(|| strings::in_line(cursor, cx, &call))?;
    if !cx.allows("do a call's work in line") {
        cursor.function[cursor.block].nodes.truncate(start);
        return None;
    }
    cx.remark(RemarkKind::Optimized, cursor.function, call.value, || {
        format!("did the work of '{name}' in line")
    });
    Some(result)
}

fn plan(module: &Module, function: &Function) -> Vec<(Value, Replacement)> {
    let mut replacements = Vec::new();
    let mut use_counts = None;
    for call in function.all_values().filter(|&value| function[value].op == Op::Call) {
        let Some(name) = library::callee(module, function, call) else { continue };
        if function[call].flags().contains(Flags::MUST_TAIL) {
            continue;
        }
        let mut is_unused = || {
            let counts =
                use_counts.get_or_insert_with(|| uses::use_counts(function, &Cfg::of(function)));
            counts[call.index()] == 0
        };
        let replacement = match name {
            "ceil" | "floor" | "round" | "roundeven" | "trunc" => {
                narrow_rounding(module, function, call, name)
            }
            _ => printing::without_formatting(module, function, call, name).filter(|_| is_unused()),
        };
        replacements.extend(replacement.map(|replacement| (call, replacement)));
    }
    replacements
}

/// Rounding a `float` to a whole number gives the same in every format.
fn narrow_rounding(
    module: &Module,
    function: &Function,
    call: Value,
    name: &str,
) -> Option<Replacement> {
    let &[_, wide] = function.operands(call) else { return None };
    let narrow = Some(&function[wide]).filter(|it| it.op == Op::FloatConvert)?.arg(0);
    let types = [narrow, wide, call].map(|value| function.ty(value));
    // Nothing may stand between a call and the check for its exception.
    if types != [Type::F32, Type::F64, Type::F64] || may_unwind(function, call) {
        return None;
    }
    let name = library::symbol_name(module, function, &format!("{name}f"))?.to_owned();
    let callee = Import { name, signature: Signature::new([Type::F32], [Type::F32]) };
    Some(Replacement::Call { callee, arguments: vec![Argument::Value(narrow)] })
}

/// Whether an exception edge may belong to the call.
fn may_unwind(function: &Function, call: Value) -> bool {
    function.terminator(function.block_of(call)).op == Op::CheckUnwind
}

fn replace(
    cursor: &mut Cursor<'_>,
    cx: &mut Context<'_>,
    call: Value,
    replacement: &Replacement,
) -> Option<Value> {
    let old = cursor.function[call];
    let Replacement::Call { callee, arguments } = replacement else {
        return cx.allows("drop a call that prints nothing").then(|| cursor.undefined(old.ty));
    };
    let created = &cx.shared.created;
    let (symbol, signature) = created.import(callee)?;
    let value_of = |argument: &Argument| match argument {
        Argument::Value(value) => Some(cursor.function.resolve(*value)),
        Argument::Character(byte) => Some(cursor.int(INT.ty, (*byte).into())),
        Argument::Text(text) => created.constant(text).map(|it| cursor.function.symbol_address(it)),
    };
    let arguments: Vec<Value> = arguments.iter().map(value_of).collect::<Option<_>>()?;
    if !cx.allows("make a cheaper call") {
        return None;
    }
    let address = cursor.function.symbol_address(symbol);
    let result = cursor.call(cx.module, signature, address, &arguments, old.flags())[0];
    // What `puts` gives is not what `printf` would have, which a debugger might still show.
    Some(match old.ty {
        Type::F64 => cursor.append(Node::new(Op::FloatConvert, old.ty, &[result])),
        _ => cursor.undefined(old.ty),
    })
}
