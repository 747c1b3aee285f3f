//! The state of a run, how it begins and ends, and the flow of control within a function.

use std::cell::RefCell;

use cranelift_entity::{EntityRef, SecondaryMap};
use indexmap::IndexSet;

use super::memory::{Memory, Owner};
use super::{Bits, End, Options, Outcome, Step, arbitrary, defined, undefined, unsupported};
use crate::{
    Block, Data, DataTarget, Definition, Function, Initializer, Kind, Label, Linkage, Module, Op,
    Symbol, SymbolKind, Type, Value, VectorBits,
};

pub(super) struct Frame<'m> {
    pub(super) function: &'m Function,
    pub(super) block: Block,
    /// The index of the block's next node.
    pub(super) position: usize,
    pub(super) values: Vec<Bits>,
    /// The results of the last call, for its projections.
    pub(super) results: Vec<Bits>,
    /// The addresses of the frame's objects: its slots, then copied arguments and allocations.
    pub(super) objects: Vec<u64>,
    /// The address of a list of the addresses of the variadic arguments.
    pub(super) variadic: u64,
}

pub(super) struct State<'m> {
    pub(super) module: &'m Module,
    pub(super) options: &'m Options,
    pub(super) memory: Memory,
    /// Innermost last.
    pub(super) frames: Vec<Frame<'m>>,
    pub(super) addresses: SecondaryMap<Symbol, u64>,
    /// What the outermost function returned.
    pub(super) results: Vec<Bits>,
    /// The exception on its way to a landing pad.
    pub(super) exception: Bits,
    pub(super) output: Vec<u8>,
    pub(super) trace: Vec<String>,
    pub(super) steps: u64,
    pub(super) wide_vectors: RefCell<IndexSet<VectorBits>>,
}

pub(super) fn run(module: &Module, options: &Options) -> Outcome {
    let mut state = State {
        module,
        options,
        memory: Memory::new(options.byte_order),
        frames: Vec::new(),
        addresses: SecondaryMap::new(),
        results: Vec::new(),
        exception: None,
        output: Vec::new(),
        trace: Vec::new(),
        steps: 0,
        wide_vectors: RefCell::default(),
    };
    let mut end = state.run_entry().unwrap_or_else(|end| end);
    if end.exit_status().is_some() {
        let mut destructors = by_priority(&module.destructors).into_iter().rev();
        end = destructors
            .try_for_each(|function| state.run_function(function, &[]))
            .err()
            .unwrap_or(end);
    }
    Outcome { end, output: state.output, trace: state.trace }
}

fn by_priority(list: &[Initializer]) -> Vec<Symbol> {
    let mut list = list.to_vec();
    list.sort_by_key(|entry| entry.priority.map_or(u32::MAX, u32::from));
    list.into_iter().map(|entry| entry.function).collect()
}

impl<'m> State<'m> {
    fn run_entry(&mut self) -> Step<End> {
        self.place_symbols()?;
        for function in by_priority(&self.module.constructors) {
            self.run_function(function, &[])?;
        }
        let name = &self.options.entry;
        let Some(entry) = self.module.lookup(name) else {
            return unsupported(format!("a module without a function @{name}"));
        };
        self.run_function(entry, &self.options.arguments)?;
        self.results
            .iter()
            .map(|&bits| defined(bits, "the result"))
            .collect::<Step<_>>()
            .map(End::Returned)
    }

    fn place_symbols(&mut self) -> Step {
        let symbols = &self.module.symbols;
        for (symbol, data) in symbols {
            self.addresses[symbol] = match &data.definition {
                Definition::Data(data) => {
                    self.memory.allocate(Owner::Symbol(symbol), data.size, data.align)?
                }
                Definition::None if data.linkage == Linkage::Weak => 0,
                _ => self.memory.allocate(Owner::Symbol(symbol), 0, 1)?,
            };
        }
        for symbol in symbols.keys() {
            let mut owner = symbol;
            while let Definition::Alias(next) = symbols[owner].definition {
                owner = next;
            }
            self.addresses[symbol] = self.addresses[owner];
        }
        symbols.iter().try_for_each(|(symbol, data)| match &data.definition {
            Definition::Data(data) => self.initialize(self.addresses[symbol], data),
            _ => Ok(()),
        })
    }

    fn initialize(&mut self, address: u64, data: &Data) -> Step {
        let bytes = self.memory.bytes_mut(address, data.size)?;
        bytes.fill(Some(0));
        for chunk in &data.chunks {
            for (place, &byte) in bytes[chunk.offset as usize..].iter_mut().zip(&chunk.bytes) {
                *place = Some(byte);
            }
        }
        for relocation in &data.relocations {
            let value = match relocation.target {
                DataTarget::Symbol(symbol) => self.addresses[symbol],
                DataTarget::Label { function, label } => self.label_address(function, label),
                DataTarget::LabelDifference { function, label, base, .. } => self
                    .label_address(function, label)
                    .wrapping_sub(self.label_address(function, base)),
            };
            let ty = Type::int_of_bytes(relocation.bytes())
                .expect("the verifier checks a relocation's size");
            self.memory.store(
                address + relocation.offset,
                ty,
                Some(value.wrapping_add_signed(relocation.addend).into()),
            )?;
        }
        if data.read_only {
            self.memory.make_read_only(address);
        }
        Ok(())
    }

    fn label_address(&self, function: Symbol, label: Label) -> u64 {
        self.addresses[function] + 1 + label.index() as u64
    }

    fn run_function(&mut self, symbol: Symbol, arguments: &[u128]) -> Step {
        let Some(function) = self.module.function(symbol) else {
            return unsupported(format!(
                "starting at @{}, which has no body",
                self.module.symbols[symbol].name()
            ));
        };
        let signature = self.module.signature(function.signature);
        let given = arguments.iter().copied().chain(std::iter::repeat(0));
        let arguments: Vec<_> = signature
            .params
            .iter()
            .zip(given)
            .map(|(param, bits)| Some(bits & param.ty().mask()))
            .collect();
        self.frames.clear();
        self.enter(function, signature, &arguments)?;
        while let Some(frame) = self.frames.last_mut() {
            let (function, block) = (frame.function, &frame.function[frame.block]);
            let value = block.nodes.get(frame.position).copied().unwrap_or(block.terminator);
            frame.position += 1;
            self.step(function, value).map_err(|end| self.with_place(end, function, value))?;
        }
        Ok(())
    }

    fn with_place(&self, end: End, function: &Function, value: Value) -> End {
        let End::Undefined(what) = end else { return end };
        let (name, op) = (self.module.symbols[function.symbol].name(), function[value].op.name());
        let position = function.location(value).position.expand();
        let at = position.map_or(String::new(), |position| {
            format!(" at {}", self.module.sources.describe(position))
        });
        End::Undefined(format!("{what} ({op} in @{name}{at})"))
    }

    /// Counts work toward the limit on steps.
    pub(super) fn spend(&mut self, steps: u64) -> Step {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > self.options.step_limit { Err(End::StepLimit) } else { Ok(()) }
    }

    fn step(&mut self, function: &'m Function, value: Value) -> Step {
        self.spend(1)?;
        match function[value].op {
            Op::Call => self.call(function, value),
            op if op.kind() == Kind::Terminator => self.terminate(function, value),
            _ => {
                self.frame_mut().values[value.index()] = self.evaluate(function, value)?;
                Ok(())
            }
        }
    }

    pub(super) fn frame(&self) -> &Frame<'m> {
        self.frames.last().expect("a node runs in a frame")
    }

    pub(super) fn frame_mut(&mut self) -> &mut Frame<'m> {
        self.frames.last_mut().expect("a node runs in a frame")
    }

    pub(super) fn value(&self, value: Value) -> Bits {
        let frame = self.frame();
        let node = &frame.function[value];
        match node.op {
            _ if node.ty == Type::V256 && node.is_leaf() => {
                Some(self.wide_leaf(frame.function, value))
            }
            Op::Constant => Some(node.bits()),
            Op::Undefined => Some(arbitrary(node.ty)),
            Op::SymbolAddress => Some(self.addresses[node.symbol()].into()),
            Op::SlotAddress => Some(frame.objects[node.slot().index()].into()),
            Op::LabelAddress => {
                Some(self.label_address(frame.function.symbol, node.label()).into())
            }
            _ => frame.values[value.index()],
        }
    }

    pub(super) fn values(&self, values: &[Value]) -> Vec<Bits> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn terminate(&mut self, function: &Function, value: Value) -> Step {
        let (node, block) = (&function[value], function.block_of(value));
        let operand = || defined(self.value(node.arg(0)), "the operand");
        let edge = match node.op {
            Op::Jump | Op::CheckUnwind => 0,
            Op::Branch | Op::Switch => function.edge_taken(block, operand()?),
            Op::JumpTable => {
                let index = operand()?;
                if function.cases(block).last().is_none_or(|last| index > last.high.into()) {
                    return undefined("the index is past the last case");
                }
                function.edge_taken(block, index)
            }
            Op::IndirectJump => {
                let number = (operand()? as u64)
                    .wrapping_sub(self.label_address(function.symbol, Label::new(0)));
                let target =
                    function.labels.values().nth(number as usize).and_then(|block| block.expand());
                let edge =
                    function.successors(block).position(|successor| Some(successor) == target);
                edge.map_or_else(|| undefined("the address is none of the jump's labels"), Ok)?
            }
            Op::Return => return self.leave(self.values(function.operands(value))),
            Op::Resume => return self.unwind(self.value(node.arg(0))),
            Op::Trap => return Err(End::Trapped),
            _ => return undefined("this place was promised to be unreachable"),
        };
        self.take_edge(edge);
        Ok(())
    }

    pub(super) fn take_edge(&mut self, index: usize) {
        let function = self.frame().function;
        let edge = &function[self.frame().block].edges[index];
        let arguments = self.values(&edge.args);
        let frame = self.frame_mut();
        for (param, bits) in function[edge.target].params.iter().zip(arguments) {
            frame.values[param.index()] = bits;
        }
        (frame.block, frame.position) = (edge.target, 0);
    }

    /// A value as the trace shows it. Addresses differ from run to run, so they go by their objects.
    pub(super) fn describe(&self, ty: Type, bits: Bits) -> Step<String> {
        let bits = defined(bits, "a value that leaves the program")?;
        Ok(match self.memory.locate(bits as u64).filter(|_| ty == Type::Ptr) {
            Some((Owner::Symbol(symbol), offset)) => {
                format!("@{}{offset:+}", self.module.symbols[symbol].name())
            }
            Some((Owner::Stack, _)) => "stack".to_owned(),
            Some((Owner::Heap, offset)) => format!("heap{offset:+}"),
            None if ty.is_vector() => format!("{:02x?}", self.unpack(ty, Some(bits)).bytes()),
            None if ty.is_float() => format!("{bits:#x}"),
            None => ty.signed(bits).to_string(),
        })
    }

    /// Refuses to touch data that another module defines.
    pub(super) fn check_is_ours(&self, address: u64) -> Step {
        if let Some((Owner::Symbol(symbol), _)) = self.memory.locate(address)
            && let data = &self.module.symbols[symbol]
            && data.kind != SymbolKind::Function
            && data.definition == Definition::None
        {
            return unsupported(format!("@{}, which another module defines", data.name()));
        }
        Ok(())
    }
}
