//! Turns each check that is left into a branch to a call of its handler.
//!
//! ```text
//! check overflow add (@h, @d, a, b)           s = add a, b
//! s = add a, b                         =>     if that overflows, rarely: call @h(@d, a, b)
//! ```
//!
//! Until here a check is one node, so that no pass has to look at all those blocks.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Block, CHECK_HEAD, Cursor, Fault, Flags, Function, Module, Node, Op, Signature, SignatureId,
    Type, Value, ValueList,
};
use rustc_hash::FxHashMap;

use super::routine::as_word;
use crate::analysis::values::Bounds;
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, Detour, expand_nodes};
use crate::lower::missing;

pub const PASS: Pass = Pass { name: "expand-checks", run, growth: Growth::Required };

pub struct Library {
    /// By the number of values that the handler is told.
    signatures: [SignatureId; 3],
}

impl Library {
    pub fn declare(module: &mut Module) -> Library {
        let params = [Type::Ptr, Type::I64, Type::I64];
        let signature = |count| Signature::new(params[..=count].iter().copied(), None::<Type>);
        Library { signatures: std::array::from_fn(|count| module.add_signature(signature(count))) }
    }
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let Some(library) = &cx.shared.sanitizers.checks else { return false };
    let cfg = Cfg::of(function);
    let mut expander =
        Expander { module: cx.module, library, cfg: &cfg, results: FxHashMap::default() };
    let is_wanted =
        |_: &Function, node: &Node| matches!(node.op, Op::Check | Op::Add | Op::Sub | Op::Mul);
    let changed =
        expand_nodes(function, is_wanted, |cursor, value| match cursor.function[value].op {
            Op::Check => {
                expander.expand(cursor, value);
                Some(DROPPED)
            }
            _ => expander.checked_result(cursor.function, value),
        });
    if changed {
        missing::expand_all(function, cx.target);
    }
    changed
}

struct Expander<'e> {
    module: &'e Module,
    library: &'e Library,
    cfg: &'e Cfg,
    /// The arithmetic that checks have done, with the blocks that those were in.
    results: FxHashMap<Arithmetic, (Value, Block)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Arithmetic(Op, Value, Value);

impl Arithmetic {
    fn new(op: Op, a: Value, b: Value) -> Arithmetic {
        if op.is_commutative() { Arithmetic(op, a.min(b), a.max(b)) } else { Arithmetic(op, a, b) }
    }
}

impl Expander<'_> {
    fn checked_result(&self, function: &Function, value: Value) -> Option<Value> {
        let node = &function[value];
        let &(result, block) =
            self.results.get(&Arithmetic::new(node.op, node.arg(0), node.arg(1)))?;
        self.cfg.dominators().dominates(block, function.block_of(value)).then_some(result)
    }

    fn expand(&mut self, cursor: &mut Cursor<'_>, check: Value) {
        let operands = ValueList::from_slice(cursor.function.operands(check));
        let (node, block) = (cursor.function[check], cursor.function.block_of(check));
        let mut reported = ValueList::from_slice(cursor.function.subjects(check));
        let (first, last) = (reported[0], reported[reported.len() - 1]);
        let condition = match node.fault() {
            Fault::Overflow(op) => self.overflows(cursor, op, [first, last], block),
            Fault::BadPointer { align, may_be_null } => is_bad(cursor, first, align, may_be_null),
            Fault::Wraps => {
                reported[1] = cursor.binary(Op::PtrAdd, first, last);
                may_wrap(cursor, first, last, reported[1])
            }
            Fault::NoRoom => return,
            _ => {
                reported.pop();
                last
            }
        };
        if cursor.function.as_constant(condition) == Some(0) {
            return;
        }
        let detour = Detour::when(cursor, condition);
        if node.fault() == Fault::Wraps && cursor.function.as_constant(last).is_none() {
            let went_down = cursor.binary(Op::ULt, reported[1], first);
            let is_negative = cursor.binary_int(Op::SLt, last, 0);
            let wraps = cursor.binary(Op::Xor, went_down, is_negative);
            detour.only_if(cursor, wraps, &[]);
        }
        self.report(cursor, detour, [operands[0], operands[1]], &reported, node.flags());
    }

    fn report(
        &self,
        cursor: &mut Cursor<'_>,
        detour: Detour,
        [handler, details]: [Value; CHECK_HEAD],
        reported: &[Value],
        flags: Flags,
    ) {
        if cursor.function.as_constant(handler) == Some(0) {
            return detour.end_in(cursor, Op::Trap);
        }
        let mut args = ValueList::from_slice(&[details]);
        args.extend(reported.iter().map(|&value| as_word(cursor, value)));
        let signature = self.library.signatures[reported.len()];
        cursor.call_with_exact_flags(self.module, signature, handler, &args, flags | Flags::COLD);
        if flags.contains(Flags::NO_RETURN) {
            detour.end_in(cursor, Op::Unreachable);
        } else {
            detour.rejoin(cursor);
        }
    }

    fn overflows(
        &mut self,
        cursor: &mut Cursor<'_>,
        op: Op,
        [a, b]: [Value; 2],
        block: Block,
    ) -> Value {
        let ty = cursor.ty(a);
        let Bounds { low, high } = Bounds::signed(ty);
        let (other, addend) = match (op, cursor.function.as_signed(a), cursor.function.as_signed(b))
        {
            (Op::Neg, ..) => return cursor.binary_int(Op::Eq, a, low as i64),
            (Op::Add, _, Some(number)) => (a, Some(i128::from(number))),
            (Op::Add, Some(number), _) => (b, Some(i128::from(number))),
            (Op::Sub, _, Some(number)) => (a, Some(-i128::from(number))),
            _ => (a, None),
        };
        // A comparison leaves the sum free to be a part of an address; a wide bound would need a register.
        match addend.filter(|_| ty == Type::I32) {
            Some(addend @ 0..) => {
                let most = cursor.int(ty, (high - addend) as i64);
                cursor.binary(Op::SLt, most, other)
            }
            Some(addend) => cursor.binary_int(Op::SLt, other, (low - addend) as i64),
            None => {
                let (result, overflows) = cursor.with_overflow(op, true, a, b);
                self.results.insert(Arithmetic::new(op, a, b), (result, block));
                overflows
            }
        }
    }
}

fn is_bad(cursor: &mut Cursor<'_>, pointer: Value, align: u32, may_be_null: bool) -> Value {
    if align == 1 && !may_be_null {
        return cursor.binary_int(Op::Eq, pointer, 0);
    }
    let bits = as_word(cursor, pointer);
    if may_be_null {
        let low_bits = cursor.binary_int(Op::And, bits, i64::from(align) - 1);
        return cursor.binary_int(Op::Ne, low_bits, 0);
    }
    // Null has no lowest bit, so one comparison finds both faults.
    let negated = cursor.unary(Op::Neg, bits);
    let lowest_bit = cursor.binary(Op::And, bits, negated);
    cursor.binary_int(Op::ULt, lowest_bit, align.into())
}

/// Exact for a constant step. Any other has not wrapped if both pointers are in the lower half.
fn may_wrap(cursor: &mut Cursor<'_>, before: Value, step: Value, after: Value) -> Value {
    match cursor.function.as_signed(step) {
        Some(0..) => cursor.binary(Op::ULt, after, before),
        Some(_) => cursor.binary(Op::ULt, before, after),
        None => {
            let [before, after] = [before, after].map(|pointer| as_word(cursor, pointer));
            let both = cursor.binary(Op::Or, before, after);
            cursor.binary_int(Op::SLt, both, 0)
        }
    }
}
