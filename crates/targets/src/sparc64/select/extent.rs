//! What is known of the bits of a register above its value's width, so that extensions can be
//! left out. Loads extend either way for nothing, and the calling convention extends arguments.

use keel_ir::{Block, EntityRef, Extension, Function, Module, Node, Op, Scalar, Type, Value};

/// The whole register fits in this many bits, as an unsigned and as a signed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Extent {
    unsigned: u8,
    signed: u8,
}

impl Extent {
    const UNKNOWN: Extent = Extent { unsigned: 64, signed: 64 };
    /// What a parameter is assumed to be until an argument shows otherwise.
    const NOTHING: Extent = Extent { unsigned: 0, signed: 0 };

    fn zero_extended(bits: u32) -> Extent {
        Extent { unsigned: bits as u8, signed: (bits + 1).min(64) as u8 }
    }

    fn extended(bits: u32, is_signed: bool) -> Extent {
        if is_signed {
            Extent { unsigned: 64, signed: bits as u8 }
        } else {
            Extent::zero_extended(bits)
        }
    }

    fn of_number(number: i64) -> Extent {
        Extent {
            unsigned: 64 - number.leading_zeros() as u8,
            signed: 65 - (number ^ number >> 63).leading_zeros() as u8,
        }
    }

    fn of_scalar(scalar: Scalar) -> Extent {
        match scalar.extension {
            Extension::Sign | Extension::Zero => {
                Extent::extended(scalar.ty.bits(), scalar.extension == Extension::Sign)
            }
            _ => Extent::UNKNOWN,
        }
    }

    fn widest(self, other: Extent) -> Extent {
        Extent {
            unsigned: self.unsigned.max(other.unsigned),
            signed: self.signed.max(other.signed),
        }
    }
}

/// What a register holds for an integer constant.
pub fn register_value(node: &Node) -> i64 {
    if node.ty == Type::Bool { node.bits() as i64 } else { node.ty.signed(node.bits()) as i64 }
}

#[derive(Clone, Copy)]
struct Facts {
    extent: Extent,
    /// The value in whose register this one is.
    source: Value,
    /// How many more users want it extended with its sign than with zeros.
    sign_votes: i32,
}

#[derive(Default)]
pub struct Extents {
    values: Vec<Facts>,
}

impl Extents {
    /// Parameters that have not settled after this many sweeps are given up on.
    const MOST_SWEEPS: usize = 4;

    pub fn compute(&mut self, module: &Module, function: &Function) {
        self.values.clear();
        self.values.extend(function.all_values().map(|source| Facts {
            extent: Extent::NOTHING,
            source,
            sign_votes: 0,
        }));
        function.all_values().for_each(|value| self.vote(function, &function[value]));
        for (&param, kind) in
            function[Block::ENTRY].params.iter().zip(&module.signature(function.signature).params)
        {
            let scalar =
                if let keel_ir::Param::Scalar(scalar) = *kind { scalar } else { Type::Ptr.into() };
            self.values[param.index()].extent = Extent::of_scalar(scalar);
        }
        for leaf in function.all_values().filter(|&value| function[value].is_leaf()) {
            let node = &function[leaf];
            let is_number = node.op == Op::Constant && !node.ty.is_float();
            self.values[leaf.index()].extent =
                if is_number { Extent::of_number(register_value(node)) } else { Extent::UNKNOWN };
        }
        if (0..Self::MOST_SWEEPS).all(|_| self.sweep(module, function)) {
            let params = function.all_blocks().skip(1).flat_map(|block| &function[block].params);
            params.for_each(|param| self.values[param.index()].extent = Extent::UNKNOWN);
            self.sweep(module, function);
        }
    }

    fn vote(&mut self, function: &Function, node: &Node) {
        let vote = match node.op {
            Op::SignExtend | Op::SDiv | Op::SRem => 1,
            Op::ZeroExtend | Op::UDiv | Op::URem => -1,
            Op::SLt | Op::SLe | Op::AShr if function.ty(node.arg(0)).bits() < 32 => 1,
            Op::ULt | Op::ULe | Op::LShr if function.ty(node.arg(0)).bits() < 32 => -1,
            _ => return,
        };
        node.args().iter().for_each(|arg| self.values[arg.index()].sign_votes += vote);
    }

    /// Says whether a back edge has widened a parameter. Blocks are numbered in reverse postorder.
    fn sweep(&mut self, module: &Module, function: &Function) -> bool {
        let mut changed = false;
        for block in function.all_blocks() {
            for &value in &function[block].nodes {
                let same = self
                    .same_register(function, &function[value])
                    .map(|operand| self.values[operand.index()]);
                let (extent, source) = same.map_or_else(
                    || (self.evaluate(module, function, value), value),
                    |same| (same.extent, same.source),
                );
                self.values[value.index()] = Facts { extent, source, ..self.values[value.index()] };
            }
            for edge in &function[block].edges {
                for (param, arg) in function[edge.target].params.iter().zip(&edge.args) {
                    let widened =
                        self.values[param.index()].extent.widest(self.values[arg.index()].extent);
                    changed |= std::mem::replace(&mut self.values[param.index()].extent, widened)
                        != widened
                        && edge.target <= block;
                }
            }
        }
        changed
    }

    fn same_register(&self, function: &Function, node: &Node) -> Option<Value> {
        let operand = *node.args().first()?;
        let is_free = match node.op {
            Op::Truncate => true,
            Op::Bitcast => !node.ty.is_float() && !function.ty(operand).is_float(),
            Op::ZeroExtend | Op::SignExtend => {
                self.is_extended(function, operand, node.op == Op::SignExtend)
            }
            _ => false,
        };
        is_free.then_some(operand)
    }

    fn evaluate(&self, module: &Module, function: &Function, value: Value) -> Extent {
        let node = &function[value];
        let (bits, operand) =
            (node.ty.bits(), |index: usize| self.values[node.arg(index).index()].extent);
        let count = || {
            function.as_constant(node.arg(1)).filter(|&count| count < bits.into()).unwrap_or(0)
                as u32
        };
        let result_of = |call: Value, index: usize| match function[call].op {
            Op::Call => module
                .signature(function[call].signature())
                .results
                .get(index)
                .map_or(Extent::UNKNOWN, |&result| Extent::of_scalar(result)),
            _ => Extent::UNKNOWN,
        };
        match node.op {
            _ if node.ty == Type::Bool => Extent::zero_extended(1),
            _ if node.ty.is_float() => Extent::UNKNOWN,
            Op::Load => Extent::extended(bits, self.loads_with_sign(function, value)),
            Op::ZeroExtend | Op::SignExtend => {
                Extent::extended(function.ty(node.arg(0)).bits(), node.op == Op::SignExtend)
            }
            Op::And if operand(0).unsigned.min(operand(1).unsigned) < 64 => {
                Extent::zero_extended(operand(0).unsigned.min(operand(1).unsigned).into())
            }
            Op::And | Op::Or | Op::Xor => operand(0).widest(operand(1)),
            Op::Select => operand(1).widest(operand(2)),
            Op::LShr | Op::AShr => Extent::extended(bits - count(), node.op == Op::AShr),
            Op::SDiv | Op::SRem | Op::FloatToSInt => Extent::extended(bits, true),
            Op::UDiv | Op::URem => Extent::zero_extended(bits),
            Op::Call => result_of(value, 0),
            Op::Project => result_of(node.arg(0), node.data as usize),
            _ => Extent::UNKNOWN,
        }
    }

    /// Without a vote, a word is taken for an `int` and anything narrower for unsigned.
    pub fn loads_with_sign(&self, function: &Function, load: Value) -> bool {
        self.values[load.index()].sign_votes + i32::from(function.ty(load) == Type::I32) > 0
    }

    /// Whether a value's register holds it extended to 64 bits, with its sign or with zeros.
    pub fn is_extended(&self, function: &Function, value: Value, is_signed: bool) -> bool {
        let (Extent { unsigned, signed }, ty) =
            (self.values[value.index()].extent, function.ty(value));
        if ty == Type::Bool {
            !is_signed
        } else {
            u32::from(if is_signed { signed } else { unsigned }) <= ty.bits()
        }
    }

    pub fn source_of(&self, value: Value) -> Value {
        self.values[value.index()].source
    }
}
