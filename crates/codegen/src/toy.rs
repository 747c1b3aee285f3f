//! A small machine for tests, with a builder of random programs and an interpreter.
//!
//! The interpreter runs a function with virtual or physical registers alike, so it can tell whether
//! a pass has kept the function's meaning.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use rustc_hash::FxBuildHasher;

use crate::instruction_info::{InstructionInfo, OperandMask, RegisterFile};
use crate::mir::*;
use crate::schedule::{MachineModel, Timing};

/// Gives each result a hash of its inputs, its flags, its memory operand and its immediate.
pub const MIX: Opcode = Opcode(Opcode::FIRST_OF_TARGET);
pub const LOAD: Opcode = Opcode(MIX.0 + 1);
pub const STORE: Opcode = Opcode(MIX.0 + 2);
const SWAP: Opcode = Opcode(MIX.0 + 3);

const fn r(number: u8) -> PhysReg {
    PhysReg(number)
}

static REGISTERS: RegisterFile = RegisterFile {
    order: [&[r(0), r(1), r(2), r(3), r(4), r(5)], &[r(6), r(7), r(8), r(9)]],
    callee_saved: RegSet::of(&[r(4), r(5)]),
    call_clobbered: RegSet(0b11_1100_1111),
    exception: [r(0), r(1)],
    names: &["r0", "r1", "r2", "r3", "r4", "r5", "f0", "f1", "f2", "f3"],
};

/// One instruction at a time. Its `condition`, if not zero, is its latency.
pub struct Toy;

impl MachineModel for Toy {
    fn timing(&self, inst: &Inst) -> Timing {
        Timing { latency: inst.condition.max(1).into(), ..Timing::default() }
    }
}

impl InstructionInfo for Toy {
    fn registers(&self) -> &'static RegisterFile {
        &REGISTERS
    }

    fn mnemonic(&self, inst: &Inst) -> String {
        ["mix", "load", "store", "swap"][usize::from(inst.opcode.0 - MIX.0)].to_owned()
    }

    fn address_base(&self, _: &Inst, _: &[Operand]) -> Option<Reg> {
        None
    }

    fn load(&self, code: &mut Code, to: PhysReg, from: Address, _: u8) {
        code.push(access(LOAD, from), &[Operand::write(to)]);
    }

    fn store(&self, code: &mut Code, to: Address, from: PhysReg, _: u8) {
        code.push(access(STORE, to), &[Operand::read(from)]);
    }

    fn swap(&self, code: &mut Code, a: PhysReg, b: PhysReg, _: u8) {
        let operands = [Operand::write(a), Operand::write(b), Operand::read(a), Operand::read(b)];
        code.push(Inst::new(SWAP, Traits::empty(), 8), &operands);
    }

    /// Only the last input of an instruction that is not tied.
    fn can_fold(&self, inst: &Inst, operands: &[Operand], mask: OperandMask, _: u8) -> bool {
        let last = operands.len() - 1;
        inst.opcode == MIX && !inst.is(Traits::TIED) && mask == 1 << last && operands[last].is_use()
    }

    fn fold(&self, inst: &mut Inst, operands: &mut Vec<Operand>, _: OperandMask, address: Address) {
        operands.pop();
        inst.address = address;
        inst.traits |= Traits::LOADS;
    }
}

pub fn access(opcode: Opcode, address: Address) -> Inst {
    let mut inst =
        Inst::new(opcode, if opcode == LOAD { Traits::LOADS } else { Traits::STORES }, 8);
    inst.address = address;
    inst
}

/// Builds a function block by block.
#[derive(Default)]
pub struct Builder {
    pub function: Function,
    block_start: u32,
}

impl Builder {
    pub fn reg(&mut self) -> Reg {
        self.function.new_reg(RegClass::Integer, 8)
    }

    /// Its immediate tells it from every other instruction.
    pub fn mix(&mut self, traits: Traits, operands: &[Operand]) -> &mut Inst {
        let mut inst = Inst::new(MIX, traits, 8);
        inst.immediate = self.function.code.insts.len() as i64 + 1;
        self.function.code.push(inst, operands);
        self.function.code.insts.last_mut().unwrap()
    }

    /// A new value that takes this long to compute from `inputs`.
    pub fn value(&mut self, latency: u8, inputs: &[Reg]) -> Reg {
        let result = self.reg();
        let operands: Vec<_> = [Operand::write(result)]
            .into_iter()
            .chain(inputs.iter().map(|&r| Operand::read(r)))
            .collect();
        self.mix(Traits::empty(), &operands).condition = latency;
        result
    }

    /// An instruction that needs `reg` in a register, and that the interpreter reports.
    pub fn observe(&mut self, reg: Reg) {
        self.mix(Traits::ORDERED, &[Operand::read(reg), Operand::read(reg)]);
    }

    pub fn call(&mut self) {
        self.mix(Traits::CALL | Traits::ORDERED, &[]);
    }

    /// Ends the block, which runs this often: it returns, jumps or branches to these blocks.
    pub fn end(&mut self, frequency: f32, successors: &[usize]) {
        match successors.len() {
            0 => _ = self.mix(Traits::LEAVES, &[]),
            1 => self.function.code.push(Inst::shared(Opcode::JUMP), &[]),
            _ => _ = self.mix(Traits::BRANCH, &[]),
        }
        self.close(frequency, successors);
    }

    fn close(&mut self, frequency: f32, successors: &[usize]) {
        let (weight, end) = (weight_of(frequency), self.function.code.insts.len() as u32);
        let successors = successors.iter().map(|&to| Edge { to: Block::new(to), weight }).collect();
        let insts = std::mem::replace(&mut self.block_start, end)..end;
        self.function.blocks.push(BlockData { insts, successors, weight, ..BlockData::default() });
    }
}

/// A function with any flow of control, more variables than registers, and every kind of operand.
pub fn random_function(seed: u64) -> Function {
    let mut rng = Rng::with_seed(seed);
    let mut builder = Builder::default();
    let memory = builder.function.slots.push(SlotData::new(32, 8));
    let mut banks = RegClass::ALL.map(|class| {
        let variables: Vec<_> =
            (0..rng.usize(2..12)).map(|_| builder.function.new_reg(class, 8)).collect();
        variables
            .iter()
            .for_each(|&reg| _ = builder.mix(Traits::REMATERIALIZABLE, &[Operand::write(reg)]));
        (class, variables.len(), variables)
    });
    builder.end(1.0, &[1]);
    // Each block is followed by two that carry its edges.
    let count = rng.usize(1..10);
    for number in 0..count {
        banks.iter_mut().for_each(|(_, variables, regs)| regs.truncate(*variables));
        for _ in 0..rng.usize(0..14) {
            let (class, variables, regs) = &mut banks[usize::from(rng.u8(..4) == 0)];
            let result = match rng.bool() {
                true => regs[rng.usize(..variables.div_ceil(2))],
                false => builder.function.new_reg(*class, 8),
            };
            if random_step(&mut builder, &mut rng, memory, result, regs) {
                regs.push(result);
            }
        }
        let first_edge = 2 + 3 * number;
        let tested = banks[0].2[rng.usize(..banks[0].2.len())];
        builder.mix(Traits::BRANCH | Traits::ORDERED, &[Operand::read(tested)]);
        let mut frequency = || 10_f32.powi(rng.i32(-2..3));
        builder.close(frequency(), &[first_edge, first_edge + 1]);
        let frequencies = [frequency(), frequency()];
        builder.end(frequencies[0], &[1 + 3 * (number + 1)]);
        builder.end(frequencies[1], &[1 + 3 * rng.usize(..=count)]);
    }
    for (_, variables, regs) in banks {
        regs[..variables].iter().filter(|_| rng.bool()).for_each(|&reg| builder.observe(reg));
    }
    builder.end(1.0, &[]);
    builder.function
}

/// Adds a few instructions, and says whether they define `result`.
fn random_step(
    builder: &mut Builder,
    rng: &mut Rng,
    memory: Slot,
    result: Reg,
    regs: &[Reg],
) -> bool {
    let [a, b] = [(); 2].map(|()| regs[rng.usize(..regs.len())]);
    let (write, read) = (Operand::write(result), Operand::read);
    let address = Address::at(Anchor::Slot(memory), 8 * rng.i32(0..4));
    let fixed = REGISTERS.order[builder.function.reg_data(result).class as usize][0];
    match rng.u8(..11) {
        0 => builder.function.code.push_copy(result, a, 8),
        1 => _ = builder.mix(Traits::REMATERIALIZABLE, &[write]),
        2 if result != b => {
            _ = builder.mix(Traits::TIED, &[write, read(a), Operand::new(b, Role::LateUse)])
        }
        3 => {
            _ = builder.mix(
                Traits::TIED | Traits::COMMUTES | Traits::WRITES_FLAGS,
                &[write, read(a), read(b)],
            )
        }
        4 if result != a => {
            _ = builder.mix(Traits::empty(), &[Operand::new(result, Role::EarlyDef), read(a)])
        }
        5 => {
            builder.function.code.push_copy(fixed, a, 8);
            builder.mix(
                Traits::CALL | Traits::ORDERED,
                &[Operand::write(fixed), Operand::read(fixed), read(b)],
            );
            builder.function.code.push_copy(result, fixed, 8);
        }
        6 => builder.function.code.push(access(LOAD, address), &[write]),
        7 => {
            builder.function.code.push(access(STORE, address), &[read(a)]);
            return false;
        }
        8 => {
            builder.mix(Traits::WRITES_FLAGS, &[read(a)]);
            builder.mix(Traits::READS_FLAGS, &[write, read(b)]);
        }
        9 => {
            builder.observe(a);
            return false;
        }
        _ => builder.mix(Traits::empty(), &[write, read(a), read(b)]).condition = rng.u8(..6),
    }
    true
}

/// What the ordered instructions compute, up to the return or a limit on blocks.
pub fn interpret(function: &Function) -> Vec<u64> {
    let mut regs = vec![0; function.reg_count()];
    let mut memory = BTreeMap::new();
    let (mut flags, mut trace, mut block) = (0, Vec::new(), Block::ENTRY);
    for step in 0..200 {
        let mut last = 0;
        for inst in function.insts(block) {
            let operands = function.code.operands(inst);
            let mut inputs: Vec<u64> =
                operands.iter().filter(|o| o.is_use()).map(|o| regs[o.reg().index()]).collect();
            let cell = match inst.address.anchor {
                Anchor::Slot(slot) => {
                    Some(memory.entry((slot, inst.address.displacement)).or_insert(0))
                }
                _ => None,
            };
            match cell {
                Some(cell) if inst.opcode == STORE => *cell = inputs[0],
                cell => inputs.extend(cell.copied()),
            }
            if inst.is(Traits::COMMUTES) {
                inputs.sort_unstable();
            }
            last = FxBuildHasher.hash_one((
                inst.immediate,
                &inputs,
                inst.is(Traits::READS_FLAGS).then_some(flags),
            ));
            if inst.is(Traits::WRITES_FLAGS) {
                flags = last;
            }
            if inst.is(Traits::ORDERED) {
                trace.push(last);
            }
            if inst.is(Traits::CALL) {
                REGISTERS.call_clobbered.iter().for_each(|register| regs[register.index()] = !last);
            }
            if inst.is(Traits::TIED) && !operands[0].reg().is_virtual() {
                assert_eq!(operands[0].reg(), operands[1].reg());
            }
            for result in operands.iter().filter(|operand| operand.is_def()) {
                regs[result.reg().index()] =
                    if inst.opcode == MIX { last } else { inputs.pop().unwrap() };
            }
        }
        let successors = &function.blocks[block].successors;
        let choice = FxBuildHasher.hash_one((last, step)) as usize % successors.len().max(1);
        let Some(edge) = successors.get(choice) else { break };
        block = edge.to;
    }
    trace
}

/// How many instructions of each block have this opcode.
pub fn count(function: &Function, opcode: Opcode) -> Vec<usize> {
    let in_block =
        |block| function.insts(block).iter().filter(|inst| inst.opcode == opcode).count();
    function.blocks.keys().map(in_block).collect()
}
