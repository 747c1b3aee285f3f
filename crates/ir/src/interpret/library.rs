//! The functions that a program may call without defining them: a little of the C library, and
//! the routines of libgcc that lowering calls.

use super::memory::Owner;
use super::nodes::BYTES_PER_STEP;
use super::state::State;
use super::{Bits, End, Step, defined, printf, undefined, unsupported};
use crate::{ByteOrder, Op, Signature, Type, fold};

/// What `malloc` promises.
const HEAP_ALIGN: u32 = 16;

/// The letters by which libgcc's names give a type.
const MODES: &[(&str, Type)] = &[
    ("si", Type::I32),
    ("di", Type::I64),
    ("ti", Type::I128),
    ("sf", Type::F32),
    ("df", Type::F64),
    ("xf", Type::F80),
    ("tf", Type::F128),
];

/// libgcc's names for operations, which the modes of the operands and result follow.
const ROUTINES: &[(&str, Op)] = &[
    ("__div", Op::SDiv),
    ("__udiv", Op::UDiv),
    ("__mod", Op::SRem),
    ("__umod", Op::URem),
    ("__add", Op::FAdd),
    ("__sub", Op::FSub),
    ("__mul", Op::FMul),
    ("__extend", Op::FloatConvert),
    ("__trunc", Op::FloatConvert),
    ("__fix", Op::FloatToSInt),
    ("__fixuns", Op::FloatToUInt),
    ("__float", Op::SIntToFloat),
    ("__floatun", Op::UIntToFloat),
    ("__eq", Op::FEq),
    ("__ne", Op::FNe),
    ("__lt", Op::FLt),
    ("__le", Op::FLe),
    ("__unord", Op::FUnordered),
];

impl State<'_> {
    pub(super) fn call_library(
        &mut self,
        name: &str,
        signature: &Signature,
        arguments: &[Bits],
    ) -> Step<Vec<Bits>> {
        if let Some((op, from, to)) = routine(name) {
            return self.call_routine(op, from, to, signature, arguments);
        }
        let words = arguments.iter().map(|&bits| Ok(defined(bits, "an argument")? as u64));
        if let Some(result) = self.call_libc(name, &words.collect::<Step<Vec<_>>>()?)? {
            return Ok(vec![Some(result.into())]);
        }
        if !self.options.trace_unknown_calls {
            return unsupported(format!("calling @{name}"));
        }
        let shown = signature
            .params
            .iter()
            .zip(arguments)
            .map(|(param, &bits)| self.describe(param.ty(), bits));
        let shown = shown.collect::<Step<Vec<_>>>()?.join(", ");
        self.trace.push(format!("call @{name}({shown})"));
        Ok(vec![Some(0); signature.results.len()])
    }

    /// The function's result, or `None` if there is no such function.
    fn call_libc(&mut self, name: &str, arguments: &[u64]) -> Step<Option<u64>> {
        let string = |address| self.memory.string(address, usize::MAX);
        Ok(Some(match (name, arguments) {
            ("abort", []) => return Err(End::Aborted),
            ("exit", &[status]) => return Err(End::Exited(status as i32)),
            ("putchar", &[byte]) => self.print(&[byte as u8]).map(|_| byte)?,
            ("puts", &[text]) => self.print(&[string(text)?, b"\n".to_vec()].concat())?,
            ("printf", &[format, ref rest @ ..]) => {
                self.print(&printf::format(&self.memory, &string(format)?, rest)?)?
            }
            ("strlen", &[text]) => string(text)?.len() as u64,
            ("strcmp", &[a, b]) => string(a)?.cmp(&string(b)?) as i64 as u64,
            ("memcmp", &[a, b, size]) => {
                self.memory.bytes(a, size)?.cmp(self.memory.bytes(b, size)?) as i64 as u64
            }
            ("memcpy" | "memmove", &[destination, source, size]) => {
                self.spend(size / BYTES_PER_STEP)?;
                self.memory.copy(destination, source, size).map(|()| destination)?
            }
            ("memset", &[destination, byte, size]) => self.fill(destination, byte as u8, size)?,
            ("malloc", &[size]) => self.memory.allocate(Owner::Heap, size, HEAP_ALIGN)?,
            ("calloc", &[count, size]) => {
                let address =
                    self.memory.allocate(Owner::Heap, count.saturating_mul(size), HEAP_ALIGN)?;
                self.fill(address, 0, count * size)?
            }
            ("free", &[address]) => self.free(address).map(|()| 0)?,
            _ => return Ok(None),
        }))
    }

    fn print(&mut self, text: &[u8]) -> Step<u64> {
        self.spend(text.len() as u64)?;
        self.output.extend(text);
        Ok(text.len() as u64)
    }

    fn fill(&mut self, address: u64, byte: u8, size: u64) -> Step<u64> {
        self.spend(size / BYTES_PER_STEP)?;
        self.memory.bytes_mut(address, size)?.fill(Some(byte));
        Ok(address)
    }

    fn free(&mut self, address: u64) -> Step {
        match self.memory.locate(address) {
            Some((Owner::Heap, 0)) => self.memory.free(address),
            _ if address == 0 => {}
            _ => return undefined("what is freed is not live memory from malloc"),
        }
        Ok(())
    }

    /// After lowering, an `I128` travels as two halves in memory order.
    fn call_routine(
        &self,
        op: Op,
        from: Type,
        to: Type,
        signature: &Signature,
        arguments: &[Bits],
    ) -> Step<Vec<Bits>> {
        let shifts = if self.options.byte_order == ByteOrder::Little { [0, 64] } else { [64, 0] };
        let is_split =
            from == Type::I128 && signature.params.iter().all(|param| param.ty() == Type::I64);
        let join = |halves: &[Bits]| {
            halves.iter().zip(shifts).map(|(half, shift)| Some((*half)? << shift)).sum()
        };
        let operands: Vec<Bits> =
            if is_split { arguments.chunks(2).map(join).collect() } else { arguments.to_vec() };
        let result = match operands[..] {
            [Some(a)] => fold::unary(op, from, to, a),
            [Some(a), Some(b)] => fold::binary(op, from, a, b),
            _ => None,
        };
        Ok(match op {
            Op::FEq | Op::FLe => vec![result.map(|holds| holds ^ 1)],
            Op::FLt => vec![result.map(u128::wrapping_neg)],
            _ if signature.results.len() == 2 => {
                shifts.map(|shift| result.map(|bits| bits >> shift)).to_vec()
            }
            _ => vec![result],
        })
    }
}

/// The operation, operand type and result type of a name such as `__udivti3` or `__fixunsdfti`.
fn routine(name: &str) -> Option<(Op, Type, Type)> {
    let mode = |letters: &str| MODES.iter().find(|(name, _)| *name == letters).map(|&(_, ty)| ty);
    ROUTINES.iter().find_map(|&(prefix, op)| {
        let (first, second) =
            name.strip_prefix(prefix)?.trim_end_matches(['2', '3']).split_at_checked(2)?;
        let from = mode(first)?;
        let to =
            if op.is_conversion() { mode(second)? } else { second.is_empty().then_some(from)? };
        Some((if op == Op::SDiv && from.is_float() { Op::FDiv } else { op }, from, to))
    })
}
