//! Turns every `I128` value into a pair of `I64`s, and every `F128` too if no register holds one.
//!
//! ```text
//! s = add.i128 a, b     =>     s0 = add a0, b0;  s1 = add (add a1, b1), (zext (ult s0, a0))
//! ```
//!
//! Requires signatures without those types.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Access, AsmRole, Block, ByteOrder, Cursor, Function, Node, Op, Target, Type, Value, ValueList,
};
use rustc_hash::FxHashMap;

use super::pair::Pair;
use super::signatures::halves;
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};

pub const PASS: Pass = Pass { name: "expand-wide", run, growth: Growth::Required };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let target = cx.target;
    if !function.all_values().any(|value| target.splits(function.ty(value))) {
        return false;
    }
    let cfg = Cfg::of(function);
    let mut nodes = cfg.order().iter().flat_map(|&block| &function[block].nodes);
    if let Some((value, what)) =
        nodes.find_map(|&value| Some((value, obstacle(function, target, value)?)))
    {
        cx.unsupported(function, value, what);
        return false;
    }
    let mut expander = Expander { cx, pairs: FxHashMap::default() };
    for &block in cfg.order() {
        expander.split_params(function, block);
    }
    let is_wide = |function: &Function, node: &Node| {
        target.splits(node.ty) || node.args().iter().any(|&arg| target.splits(function.ty(arg)))
    };
    expand_nodes(function, is_wide, |cursor, value| expander.expand(cursor, value));
    for &block in cfg.order() {
        expander.split_edge_args(function, block);
    }
    true
}

fn obstacle(function: &Function, target: &Target, value: Value) -> Option<&'static str> {
    let node = &function[value];
    if node.op == Op::InlineAsm {
        let mut operands = function.asms[node.asm()].operands.iter();
        let is_wide =
            operands.any(|operand| operand.role != AsmRole::Memory && target.splits(operand.ty));
        return is_wide.then_some("a 128-bit operand of inline assembly in registers");
    }
    let is_atomic = node.op.has_access() && node.access().ordering != keel_ir::Ordering::NotAtomic;
    let mut types = node.args().iter().map(|&arg| function.ty(arg)).chain([node.ty]);
    (is_atomic && target.splits(Type::F128) && types.any(|ty| ty == Type::F128))
        .then_some("an atomic access to an f128")
}

struct Expander<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    pairs: FxHashMap<Value, Pair>,
}

impl Expander<'_, '_> {
    fn split_params(&mut self, function: &mut Function, block: Block) {
        for param in std::mem::take(&mut function[block].params) {
            if self.cx.target.splits(function.ty(param)) {
                let pair = Pair {
                    low: function.add_param(block, Type::I64),
                    high: function.add_param(block, Type::I64),
                };
                self.pairs.insert(param, pair);
            } else {
                function[block].params.push(param);
            }
        }
    }

    fn split_edge_args(&mut self, function: &mut Function, block: Block) {
        for index in 0..function[block].edges.len() {
            let mut args = ValueList::new();
            for arg in std::mem::take(&mut function[block].edges[index].args) {
                if self.cx.target.splits(function.ty(arg)) {
                    let Pair { low, high } = self.pair(function, arg);
                    args.extend([low, high]);
                } else {
                    args.push(arg);
                }
            }
            function[block].edges[index].args = args;
        }
    }

    fn pair(&self, function: &mut Function, value: Value) -> Pair {
        if let Some(bits) = function.as_constant(value) {
            return Pair {
                low: function.constant(Type::I64, bits),
                high: function.constant(Type::I64, bits >> 64),
            };
        }
        let undefined =
            || Pair { low: function.undefined(Type::I64), high: function.undefined(Type::I64) };
        self.pairs.get(&value).copied().unwrap_or_else(undefined)
    }

    fn expand(&mut self, cursor: &mut Cursor<'_>, value: Value) -> Option<Value> {
        let node = cursor.function[value];
        if node.op.has_access() && node.access().ordering != keel_ir::Ordering::NotAtomic {
            let old = self.atomic(cursor, &node);
            self.pairs.extend(old.map(|old| (value, old)));
            return Some(DROPPED);
        }
        if !self.cx.target.splits(node.ty) {
            return Some(self.narrow_result(cursor, &node));
        }
        let pair = self.wide_result(cursor, &node)?;
        self.pairs.insert(value, pair);
        Some(DROPPED)
    }

    /// Gives the value that was in memory, unless the node is a store.
    fn atomic(&self, cursor: &mut Cursor<'_>, node: &Node) -> Option<Pair> {
        let (&address, operands) = node.args().split_first()?;
        let mut args =
            ValueList::from_slice(&[cursor.offset(address, node.access().offset.into())]);
        // The routine takes the expected value by address, and leaves there what it finds.
        let expected = (node.op == Op::CompareExchange).then(|| {
            let (copy, pair) = (temporary(cursor), self.pair(cursor.function, operands[0]));
            self.store(cursor, copy, pair, Access::of(Type::I128));
            copy
        });
        args.extend(expected);
        if let Some(&new) = operands.last() {
            args.extend(self.in_memory_order(self.pair(cursor.function, new)));
        }
        let results = self.cx.shared.runtime.call_atomic(cursor, self.cx.module, node, args);
        if let Some(copy) = expected {
            return Some(self.load(cursor, copy, Access::of(Type::I128)));
        }
        let [low, high] = self.in_memory_order(Pair { low: *results.first()?, high: results[1] });
        Some(Pair { low, high })
    }

    fn wide_result(&self, cursor: &mut Cursor<'_>, node: &Node) -> Option<Pair> {
        let mut operand =
            |index: usize| node.args().get(index).map(|&arg| self.pair(cursor.function, arg));
        let (first, second, third) = (operand(0)?, operand(1), operand(2));
        Some(match node.op {
            Op::Add => first.add(cursor, second?),
            Op::Sub => first.subtract(cursor, second?),
            Op::Mul => first.multiply(cursor, second?),
            Op::UMulHigh | Op::SMulHigh => {
                first.high_product(cursor, second?, node.op == Op::SMulHigh)
            }
            Op::And | Op::Or | Op::Xor => first.bitwise(cursor, node.op, second?),
            Op::Shl | Op::LShr | Op::AShr => first.shift(cursor, node.op, second?.low),
            Op::RotateLeft => first.rotate_left(cursor, second?.low),
            Op::Neg => Pair::zero(cursor).subtract(cursor, first),
            Op::Not | Op::Freeze => Pair {
                low: cursor.unary(node.op, first.low),
                high: cursor.unary(node.op, first.high),
            },
            Op::ByteSwap => Pair {
                low: cursor.unary(node.op, first.high),
                high: cursor.unary(node.op, first.low),
            },
            Op::LeadingZeros | Op::TrailingZeros | Op::PopCount => {
                first.count_bits(cursor, node.op)
            }
            Op::ZeroExtend | Op::SignExtend => {
                Pair::extend(cursor, node.arg(0), node.op == Op::SignExtend)
            }
            Op::Select => Pair::select(cursor, node.arg(0), second?, third?),
            Op::Load => self.load(cursor, node.arg(0), node.access()),
            Op::Bitcast if self.cx.target.splits(Type::F128) => first,
            Op::FNeg => Pair { high: cursor.binary_int(Op::Xor, first.high, i64::MIN), ..first },
            Op::FAbs => Pair { high: cursor.binary_int(Op::And, first.high, i64::MAX), ..first },
            _ if self.goes_by_address(cursor, node) && node.ty == Type::F128 => {
                let result = temporary(cursor);
                self.call_by_address(cursor, node, Some(result));
                self.load(cursor, result, Access::of(node.ty))
            }
            Op::Bitcast => {
                let address = temporary(cursor);
                cursor.store(address, node.arg(0), Access::of(Type::F128));
                self.load(cursor, address, Access::of(Type::I128))
            }
            Op::SDiv
            | Op::UDiv
            | Op::SRem
            | Op::URem
            | Op::FloatToSInt
            | Op::FloatToUInt
            | Op::SIntToFloat
            | Op::UIntToFloat => {
                let mut results = self.call_runtime(cursor, node);
                results
                    .iter_mut()
                    .for_each(|half| *half = cursor.convert(Op::Bitcast, Type::I64, *half));
                let [low, high] = self.in_memory_order(Pair { low: results[0], high: results[1] });
                Pair { low, high }
            }
            _ => return None,
        })
    }

    fn narrow_result(&self, cursor: &mut Cursor<'_>, node: &Node) -> Value {
        let last = self.pair(cursor.function, node.arg(node.args().len() - 1));
        match node.op {
            Op::Truncate => cursor.convert(Op::Truncate, node.ty, last.low),
            Op::Store => {
                self.store(cursor, node.arg(0), last, node.access());
                DROPPED
            }
            Op::Bitcast => {
                let address = temporary(cursor);
                self.store(cursor, address, last, Access::of(Type::I128));
                cursor.load(node.ty, address, Access::of(node.ty))
            }
            op if op.is_int_comparison() => {
                self.pair(cursor.function, node.arg(0)).compare(cursor, op, last)
            }
            Op::FUnordered => {
                let is_nan = |&arg: &Value| {
                    self.narrow_result(cursor, &Node::new(Op::FNe, Type::Bool, &[arg, arg]))
                };
                let either: ValueList = node.args().iter().map(is_nan).collect();
                cursor.binary(Op::Or, either[0], either[1])
            }
            _ if self.goes_by_address(cursor, node) => {
                let result = self.call_by_address(cursor, node, None)[0];
                match node.ty {
                    // Their routine gives 0 for equal, 1 for less, and more for the rest.
                    _ if node.op == Op::FLtQuiet => cursor.binary_int(Op::Eq, result, 1),
                    _ if node.op == Op::FLeQuiet => cursor.binary_int(Op::ULe, result, 1),
                    Type::Bool => cursor.binary_int(Op::Ne, result, 0),
                    ty => cursor.convert(Op::Truncate, ty, result),
                }
            }
            _ => self.call_runtime(cursor, node)[0],
        }
    }

    /// Conversions from and to `I128` are libgcc's on every target.
    fn goes_by_address(&self, cursor: &Cursor<'_>, node: &Node) -> bool {
        node.ty != Type::I128 && cursor.ty(node.arg(0)) != Type::I128
    }

    /// Calls the target's own routine for a binary128 operation. Integers go as `I64`.
    fn call_by_address(
        &self,
        cursor: &mut Cursor<'_>,
        node: &Node,
        result: Option<Value>,
    ) -> ValueList {
        let mut args: ValueList = result.into_iter().collect();
        for &arg in node.args() {
            args.push(match cursor.ty(arg) {
                Type::F128 => {
                    let (copy, pair) = (temporary(cursor), self.pair(cursor.function, arg));
                    self.store(cursor, copy, pair, Access::of(Type::F128));
                    copy
                }
                ty if ty.is_int() => cursor.resize(Type::I64, arg, node.op == Op::SIntToFloat),
                _ => arg,
            });
        }
        let widened = |ty: Type| if ty.is_int() { Type::I64 } else { ty };
        let key = (node.op, widened(cursor.ty(node.arg(0))), widened(node.ty));
        self.cx.shared.runtime.call(cursor, self.cx.module, key, &args)
    }

    /// Its own inverse.
    fn in_memory_order(&self, Pair { low, high }: Pair) -> [Value; 2] {
        if self.cx.target.byte_order == ByteOrder::Little { [low, high] } else { [high, low] }
    }

    fn load(&self, cursor: &mut Cursor<'_>, address: Value, access: Access) -> Pair {
        let [low, high] = [0, 8].map(|offset| cursor.load(Type::I64, address, access.part(offset)));
        let [low, high] = self.in_memory_order(Pair { low, high });
        Pair { low, high }
    }

    fn store(&self, cursor: &mut Cursor<'_>, address: Value, pair: Pair, access: Access) {
        for (offset, half) in [0, 8].into_iter().zip(self.in_memory_order(pair)) {
            cursor.store(address, half, access.part(offset));
        }
    }

    fn call_runtime(&self, cursor: &mut Cursor<'_>, node: &Node) -> ValueList {
        let mut args = ValueList::new();
        for &arg in node.args() {
            match cursor.ty(arg) {
                ty if self.cx.target.splits(ty) => {
                    let bits = self.in_memory_order(self.pair(cursor.function, arg));
                    args.extend(
                        bits.map(|half| cursor.convert(Op::Bitcast, halves(ty)[0].ty, half)),
                    );
                }
                _ => args.push(arg),
            }
        }
        let key = (node.op, cursor.ty(node.arg(0)), node.ty);
        self.cx.shared.runtime.call(cursor, self.cx.module, key, &args)
    }
}

fn temporary(cursor: &mut Cursor<'_>) -> Value {
    let slot = cursor.function.add_slot(Type::I128.bytes().into(), Type::I128.align());
    cursor.slot_address(slot)
}
