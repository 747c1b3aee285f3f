//! Calls of string and memory functions on short constants.

use keel_ir::analysis::Cfg;
use keel_ir::{Access, Cursor, Edge, Function, Node, Op, RemarkKind, Type, Value};

use super::Call;
use crate::analysis::constant_data::ConstantData;
use crate::analysis::{calls, library};
use crate::context::Context;
use crate::edit::DROPPED;

/// Two loads on each side compare so many bytes.
const LONGEST_COMPARED_BLOCK: u64 = 16;
/// Each byte of a text takes a branch.
const MOST_COMPARED_CHARACTERS: usize = 4;

pub(super) fn in_line(cursor: &mut Cursor<'_>, cx: &Context<'_>, call: &Call<'_>) -> Option<Value> {
    use Type::{I32, I64, Ptr, Void};
    let types: Vec<Type> = call.arguments.iter().map(|&it| cursor.ty(it)).collect();
    let text = |cursor: &Cursor<'_>, address: Value| {
        ConstantData::at(cx.module, cursor.function, address)?.text()
    };
    let count =
        |cursor: &Cursor<'_>, count: Value| u64::try_from(cursor.function.as_constant(count)?).ok();
    let bytes = Access::aligned(1);
    Some(match (call.name, call.node.ty, &types[..], call.arguments) {
        ("strcpy" | "stpcpy", Ptr, [Ptr, Ptr], &[to, from]) => {
            let length = text(cursor, from)?.len();
            cursor.copy_bytes(to, from, length as u64 + 1, 1);
            if call.name == "stpcpy" { cursor.offset(to, length as i64) } else { to }
        }
        ("strncpy", Ptr, [Ptr, Ptr, I64], &[to, from, size]) => {
            let (length, size) = (text(cursor, from)?.len() as u64, count(cursor, size)?);
            cursor.copy_bytes(to, from, length.min(size), 1);
            let (end, zero) = (cursor.offset(to, length.min(size) as i64), cursor.int(Type::I8, 0));
            let padding = cursor.constant(I64, size.saturating_sub(length).into());
            cursor.block_operation(Op::MemSet, end, zero, padding, bytes);
            to
        }
        ("sprintf", I32, [Ptr, Ptr], &[to, format]) => {
            let length = text(cursor, format).filter(|it| !it.contains(&b'%'))?.len();
            cursor.copy_bytes(to, format, length as u64 + 1, 1);
            cursor.int(I32, length as i64)
        }
        ("mempcpy", Ptr, [Ptr, Ptr, I64], &[to, from, size]) => {
            cursor.copy_bytes(to, from, count(cursor, size)?, 1);
            cursor.binary(Op::PtrAdd, to, size)
        }
        ("bzero", Void, [Ptr, I64], &[to, size]) if count(cursor, size).is_some() => {
            let zero = cursor.int(Type::I8, 0);
            cursor.block_operation(Op::MemSet, to, zero, size, bytes);
            DROPPED
        }
        ("bcopy", Void, [Ptr, Ptr, I64], &[from, to, size]) if count(cursor, size).is_some() => {
            cursor.block_operation(Op::MemMove, to, from, size, bytes);
            DROPPED
        }
        ("strlen", I64, [Ptr], &[text]) if call.is_zero_tested => character(cursor, text, 0, I64),
        ("memcmp" | "bcmp", I32, [Ptr, Ptr, I64], &[a, b, size]) => {
            let size = count(cursor, size)?;
            compare_blocks(cursor, cx, [a, b], size, call.is_zero_tested || call.name == "bcmp")?
        }
        _ => return None,
    })
}

fn character(cursor: &mut Cursor<'_>, text: Value, index: usize, ty: Type) -> Value {
    let byte = cursor.load(Type::I8, text, Access::aligned(1).at(index as i32));
    cursor.convert(Op::ZeroExtend, ty, byte)
}

fn compare_blocks(
    cursor: &mut Cursor<'_>,
    cx: &Context<'_>,
    blocks: [Value; 2],
    size: u64,
    is_zero_tested: bool,
) -> Option<Value> {
    if size == 1 {
        let [a, b] = blocks.map(|it| character(cursor, it, 0, Type::I32));
        return Some(cursor.binary(Op::Sub, a, b));
    }
    if !is_zero_tested
        || !cx.target.unaligned_access
        || !(1..=LONGEST_COMPARED_BLOCK).contains(&size)
    {
        return None;
    }
    // The first and the last word may overlap.
    let word = Type::int_of_bytes((1 << size.ilog2()).min(Type::I64.bytes().into()))?;
    let mut differences = |offset: u64| {
        let [a, b] = blocks.map(|it| cursor.load(word, it, Access::aligned(1).at(offset as i32)));
        cursor.binary(Op::Xor, a, b)
    };
    let last = size - u64::from(word.bytes());
    let (head, tail) = (differences(0), (last != 0).then(|| differences(last)));
    let all = tail.map_or(head, |tail| cursor.binary(Op::Or, head, tail));
    let differs = cursor.binary_int(Op::Ne, all, 0);
    Some(cursor.convert(Op::ZeroExtend, Type::I32, differs))
}

/// A call of `strcmp` or `strncmp` that looks at few characters, since one text is a constant.
struct ShortComparison {
    call: Value,
    /// Of the constant, up to its zero or the limit.
    characters: Vec<u8>,
    /// Which argument is not the constant.
    side: usize,
}

impl ShortComparison {
    fn of(function: &Function, cx: &Context<'_>, call: Value) -> Option<ShortComparison> {
        let (name, arguments) =
            (library::callee(cx.module, function, call)?, &function.operands(call)[1..]);
        let limit = match (name, arguments) {
            ("strcmp", [_, _]) => usize::MAX,
            ("strncmp", &[_, _, limit]) => function.as_constant(limit)?.try_into().ok()?,
            _ => return None,
        };
        let with_text = |side: usize| {
            Some((side, ConstantData::at(cx.module, function, arguments[1 - side])?.text()?))
        };
        let (side, text) = (0..2).find_map(with_text)?;
        let characters: Vec<u8> = text.into_iter().chain([0]).take(limit).collect();
        let most = if cx.optimizes_for_size() { 1 } else { MOST_COMPARED_CHARACTERS };
        let is_suitable = (1..=most).contains(&characters.len())
            && (function.ty(call), function.ty(arguments[side])) == (Type::I32, Type::Ptr)
            && calls::is_plain_query(function, call);
        is_suitable.then_some(ShortComparison { call, characters, side })
    }

    /// A character is loaded only if those before it were equal, and so not zero.
    fn expand(&self, function: &mut Function) {
        let (mut block, location) = (function.block_of(self.call), function.location(self.call));
        let text = function.operands(self.call)[1 + self.side];
        let position = function[block].nodes.iter().rposition(|&it| it == self.call);
        let after =
            function.split_block(block, position.expect("a call is listed in its block") + 1);
        function[block].nodes.pop();
        for (index, &expected) in self.characters.iter().enumerate() {
            let cursor = &mut Cursor::new(function, block, location);
            let (own, expected) =
                (character(cursor, text, index, Type::I32), cursor.int(Type::I32, expected.into()));
            let [a, b] = if self.side == 0 { [own, expected] } else { [expected, own] };
            let done = Edge::with_args(after, &[cursor.binary(Op::Sub, a, b)]);
            if index + 1 == self.characters.len() {
                function.terminate(block, Node::new(Op::Jump, Type::Void, &[]), [done], location);
            } else {
                let (differs, next) = (cursor.binary(Op::Ne, own, expected), function.add_block());
                function.terminate(
                    block,
                    Node::new(Op::Branch, Type::Void, &[differs]),
                    [done, Edge::to(next)],
                    location,
                );
                block = next;
            }
        }
        let result = function.add_param(after, Type::I32);
        function.replace(self.call, result);
    }
}

pub(super) fn compare_short_texts(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let calls = cfg
        .order()
        .iter()
        .flat_map(|&block| &function[block].nodes)
        .filter(|&&it| function[it].op == Op::Call);
    let mut comparisons: Vec<ShortComparison> =
        calls.filter_map(|&it| ShortComparison::of(function, cx, it)).collect();
    if comparisons.is_empty() {
        return false;
    }
    let frequencies = cfg.frequencies(function);
    comparisons.retain(|it| {
        !frequencies.is_cold(function.block_of(it.call)) && cx.allows("compare texts in line")
    });
    // Later calls first, so that splitting a block moves only what follows the call.
    for comparison in comparisons.iter().rev() {
        cx.remark(RemarkKind::Optimized, function, comparison.call, || {
            format!("compared {} characters in line", comparison.characters.len())
        });
        comparison.expand(function);
    }
    function.apply_replacements(Cfg::of(function).order());
    !comparisons.is_empty()
}
