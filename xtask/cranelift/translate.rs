//! From Keel's IR to Cranelift's, for the operations that the kernels use.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use cranelift::codegen::ir::{BlockArg, Function, StackSlot};
use cranelift::frontend::Switch;
use cranelift::jit::JITModule;
use cranelift::module::{FuncId, Module as _};
use cranelift::prelude::*;
use keel_ir::{self as keel, Op};

/// The functions, and the one named `run`.
pub fn module(
    source: &keel::Module,
    jit: &mut JITModule,
) -> Result<(Vec<(FuncId, Function)>, FuncId)> {
    let mut ids = HashMap::new();
    for function in source.defined_functions() {
        let signature = signature(source, function.signature, jit);
        ids.insert(function.symbol, jit.declare_anonymous_function(&signature)?);
    }
    let mut functions = Vec::new();
    for function in source.defined_functions() {
        let (mut result, mut context) = (Function::new(), FunctionBuilderContext::new());
        result.signature = signature(source, function.signature, jit);
        let builder = FunctionBuilder::new(&mut result, &mut context);
        let (values, blocks, slots) = Default::default();
        Translator { source, function, jit, ids: &ids, builder, values, blocks, slots }.run()?;
        functions.push((ids[&function.symbol], result));
    }
    Ok((functions, ids[&source.lookup("run").context("there is no 'run'")?]))
}

fn signature(source: &keel::Module, id: keel::SignatureId, jit: &JITModule) -> Signature {
    let (from, mut to) = (source.signature(id), jit.make_signature());
    to.params.extend(from.params.iter().map(|param| AbiParam::new(ty(param.ty()))));
    to.returns.extend(from.results.iter().map(|result| AbiParam::new(ty(result.ty))));
    to
}

fn ty(ty: keel::Type) -> Type {
    match ty {
        keel::Type::F32 => types::F32,
        keel::Type::F64 => types::F64,
        _ => Type::int_with_byte_size(ty.bytes() as u16).expect("the kernels have no other floats"),
    }
}

struct Translator<'a> {
    source: &'a keel::Module,
    function: &'a keel::Function,
    jit: &'a mut JITModule,
    ids: &'a HashMap<keel::Symbol, FuncId>,
    builder: FunctionBuilder<'a>,
    values: HashMap<keel::Value, Value>,
    blocks: HashMap<keel::Block, Block>,
    slots: HashMap<keel::Slot, StackSlot>,
}

impl Translator<'_> {
    fn run(mut self) -> Result<()> {
        let function = self.function;
        for (slot, data) in &function.slots {
            let data = StackSlotData::new(
                StackSlotKind::ExplicitSlot,
                data.size as u32,
                data.align.ilog2() as u8,
            );
            self.slots.insert(slot, self.builder.create_sized_stack_slot(data));
        }
        for block in function.all_blocks() {
            let new = self.builder.create_block();
            self.blocks.insert(block, new);
            for &param in &function[block].params {
                self.values
                    .insert(param, self.builder.append_block_param(new, ty(function.ty(param))));
            }
        }
        for block in function.all_blocks() {
            self.builder.switch_to_block(self.blocks[&block]);
            for &value in &function[block].nodes {
                let result = self.node(value)?;
                self.values.extend(result.map(|result| (value, result)));
            }
            self.terminator(block)?;
        }
        self.builder.seal_all_blocks();
        self.builder.finalize(self.jit.target_config());
        Ok(())
    }

    fn value(&mut self, value: keel::Value) -> Value {
        let node = self.function[value];
        match node.op {
            Op::Constant if node.ty == keel::Type::F64 => {
                self.builder.ins().f64const(f64::from_bits(node.bits() as u64))
            }
            Op::Constant => self.builder.ins().iconst(ty(node.ty), node.bits() as i64),
            Op::Undefined => self.builder.ins().iconst(ty(node.ty), 0),
            Op::SlotAddress => {
                self.builder.ins().stack_addr(types::I64, self.slots[&node.slot()], 0)
            }
            Op::SymbolAddress => {
                let callee =
                    self.jit.declare_func_in_func(self.ids[&node.symbol()], self.builder.func);
                self.builder.ins().func_addr(types::I64, callee)
            }
            _ => self.values[&value],
        }
    }

    fn values(&mut self, values: &[keel::Value]) -> Vec<Value> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn node(&mut self, value: keel::Value) -> Result<Option<Value>> {
        let node = self.function[value];
        if node.op == Op::Call {
            return Ok(self.call(value));
        }
        let args = self.values(node.args());
        let (ins, flags) = (self.builder.ins(), MemFlagsData::trusted());
        Ok(Some(match (node.op, &args[..]) {
            (Op::LifetimeStart | Op::LifetimeEnd, _) => return Ok(None),
            (Op::Store, &[address, stored]) => {
                ins.store(flags, stored, address, node.offset());
                return Ok(None);
            }
            (Op::Load, &[address]) => ins.load(ty(node.ty), flags, address, node.offset()),
            (Op::Not, &[a]) if node.ty == keel::Type::Bool => ins.icmp_imm_u(IntCC::Equal, a, 0),
            (Op::Not, &[a]) => ins.bnot(a),
            (Op::Neg, &[a]) => ins.ineg(a),
            (Op::Bitcast, &[a]) => a,
            (Op::ZeroExtend, &[a]) if node.ty == keel::Type::I8 => a,
            (Op::ZeroExtend, &[a]) => ins.uextend(ty(node.ty), a),
            (Op::SignExtend, &[a]) => ins.sextend(ty(node.ty), a),
            (Op::Truncate, &[a]) => ins.ireduce(ty(node.ty), a),
            (Op::SIntToFloat, &[a]) => ins.fcvt_from_sint(ty(node.ty), a),
            (Op::FloatToSInt, &[a]) => ins.fcvt_to_sint(ty(node.ty), a),
            (Op::Select, &[condition, a, b]) => ins.select(condition, a, b),
            (op, &[a, b]) => self.binary(op, a, b)?,
            (op, _) => bail!("no translation of {}", op.name()),
        }))
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Result<Value> {
        let ins = self.builder.ins();
        Ok(match op {
            Op::Add | Op::PtrAdd => ins.iadd(a, b),
            Op::Sub => ins.isub(a, b),
            Op::Mul => ins.imul(a, b),
            Op::SDiv => ins.sdiv(a, b),
            Op::SRem => ins.srem(a, b),
            Op::And => ins.band(a, b),
            Op::Or => ins.bor(a, b),
            Op::Xor => ins.bxor(a, b),
            Op::Shl => ins.ishl(a, b),
            Op::LShr => ins.ushr(a, b),
            Op::AShr => ins.sshr(a, b),
            Op::Eq => ins.icmp(IntCC::Equal, a, b),
            Op::Ne => ins.icmp(IntCC::NotEqual, a, b),
            Op::SLt => ins.icmp(IntCC::SignedLessThan, a, b),
            Op::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Op::ULt => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Op::FAdd => ins.fadd(a, b),
            Op::FMul => ins.fmul(a, b),
            _ => bail!("no translation of {}", op.name()),
        })
    }

    fn call(&mut self, call: keel::Value) -> Option<Value> {
        let operands = self.function.operands(call);
        let args = self.values(&operands[1..]);
        let inst = if let Some(symbol) = self.function.direct_callee(call) {
            let callee = self.jit.declare_func_in_func(self.ids[&symbol], self.builder.func);
            self.builder.ins().call(callee, &args)
        } else {
            let signature = signature(self.source, self.function[call].signature(), self.jit);
            let (signature, callee) =
                (self.builder.import_signature(signature), self.value(operands[0]));
            self.builder.ins().call_indirect(signature, callee, &args)
        };
        self.builder.inst_results(inst).first().copied()
    }

    fn terminator(&mut self, block: keel::Block) -> Result<()> {
        let function = self.function;
        let operands = self.values(function.operands(function[block].terminator));
        let mut edge = |edge: &keel::Edge| {
            let args: Vec<BlockArg> = self.values(&edge.args).into_iter().map(Into::into).collect();
            (self.blocks[&edge.target], args)
        };
        let edges: Vec<_> = function[block].edges.iter().map(&mut edge).collect();
        match (function.terminator(block).op, &edges[..]) {
            (Op::Return, _) => _ = self.builder.ins().return_(&operands),
            (Op::Jump, [(target, args)]) => _ = self.builder.ins().jump(*target, args),
            (Op::Branch, [yes, no]) => {
                _ = self.builder.ins().brif(operands[0], yes.0, &yes.1, no.0, &no.1)
            }
            (Op::Switch, _) if edges.iter().all(|edge| edge.1.is_empty()) => {
                let mut switch = Switch::new();
                for case in function.cases(block) {
                    (case.low..=case.high)
                        .for_each(|it| switch.set_entry(it.into(), edges[case.edge as usize].0));
                }
                switch.emit(&mut self.builder, operands[0], edges[0].0);
            }
            (op, _) => bail!("no translation of this {}", op.name()),
        }
        Ok(())
    }
}
