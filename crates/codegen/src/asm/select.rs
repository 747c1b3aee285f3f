//! Turns a planned statement into one instruction and the code around it.
//!
//! ```text
//! inputs are computed into virtual registers, slots and the register stack
//! copies into the registers that were chosen beforehand
//! the statement
//! copies out of those registers, and then the flags are read
//! outputs are popped, converted and loaded
//! ```

use keel_ir::{AsmRole, Op, Type, Value};

use super::check::Claim;
use super::choice::{Choice, Setting, Shape, WORD};
use super::operand::{Demands, root_and_offset};
use super::plan::{self, Plan};
use super::seat::{Seat, base_of};
use super::transfer::{self, Pieces, Route};
use super::{Binding, Dialect, Handover, Site, Statement};
use crate::Error;
use crate::lower::Select;
use crate::mir::{
    Address, Anchor, Inst, Opcode, Operand, Reg, RegClass, RegSet, Role, Slot, Traits,
};

/// The instructions that a target adds around inline assembly.
pub trait SelectAsm<'a>: Select<'a> + Sized {
    const DIALECT: &'static Dialect;
    /// The instruction that stands for a statement. Its immediate is the statement's number.
    const OPCODE: Opcode;

    /// The bytes of the widest floating-point register that this function has.
    fn float_width(&self) -> u32;

    /// Moves four or eight bytes from a register of the other class into one of `class`.
    fn cross_to(&mut self, class: RegClass, to: Reg, from: Reg, size: u8);

    /// Copies eight bytes to or from a fixed register of a class, by an ordered instruction.
    fn move_fixed(&mut self, class: RegClass, to: Reg, from: Reg);

    fn load_reg(&mut self, to: Reg, ty: Type, from: Address);

    fn store_reg(&mut self, from: Reg, ty: Type, to: Address);

    /// Puts the address of a place in the frame in a register.
    fn load_address(&mut self, to: Reg, place: Address);

    /// Gives a result of the statement the value that is in memory.
    fn load_value(&mut self, result: Value, from: Address) {
        let (to, ty) = (self.result(result), self.lowering().ir.ty(result));
        self.load_reg(to, ty, from);
    }

    fn store_value(&mut self, value: Value, to: Address) {
        let (from, ty) = (self.reg(value), self.lowering().ir.ty(value));
        self.store_reg(from, ty, to);
    }

    /// Sets a register to 0 or 1 from a condition that the dialect has named.
    fn read_flag(&mut self, _to: Reg, _condition: u8) {
        unreachable!("the target has no flag outputs")
    }

    /// Pushes a value on the register stack, which holds `depth` others.
    fn push_on_stack(&mut self, _value: Value, _depth: usize) {
        unreachable!("the target has no register stack")
    }

    /// Takes the top off that stack, as a result or to be dropped.
    fn pop_from_stack(&mut self, _result: Option<Value>) {
        unreachable!("the target has no register stack")
    }

    fn inline_asm(&mut self, value: Value) -> Result<(), Error> {
        select(self, value).map_err(|why| self.lowering().unsupported(why))
    }

    /// After selection: keeps a frame pointer if the options ask for one and no statement takes
    /// its register. A function that cannot do without one must have no such statement.
    fn settle_frame_pointer(&mut self) -> Result<(), Error> {
        let Some(register) = Self::DIALECT.frame_pointer else { return Ok(()) };
        let lowering = self.lowering();
        let mir = &mut *lowering.mir;
        match mir.statements.iter().rfind(|statement| statement.takes(register)) {
            Some(statement) if mir.reserved.contains(register) => {
                let why = Self::DIALECT.needed_frame_pointer(register);
                return Err(Error::unsupported(why, statement.location));
            }
            None if lowering.options.switches.frame_pointer => mir.reserved.insert(register),
            _ => {}
        }
        super::fixed::check_frame_pointer(self, register)
    }
}

fn select<'a, S: SelectAsm<'a>>(selector: &mut S, value: Value) -> Result<(), String> {
    let (dialect, float_width) = (S::DIALECT, selector.float_width());
    let (module, ir) = (selector.lowering().module, selector.lowering().ir);
    let fixed = selector.lowering().mir.fixed;
    let (setting, asm) =
        (Setting { dialect, module, ir, float_width, fixed }, &ir.asms[ir[value].asm()]);
    let mut demands = Demands::gather(asm, ir.operands(value), dialect)?;
    let template = dialect.read_template(asm, &mut demands, selector.lowering().features())?;
    let plan = plan::make(setting, &demands)?;
    let statement = Statement {
        template,
        exits: demands.exits,
        clobbered: demands.clobbered,
        location: selector.lowering().mir.code.location,
        ..Statement::default()
    };
    let mut builder = Builder {
        selector,
        setting,
        plan: &plan,
        statement,
        operands: Vec::new(),
        positions: vec![0; plan.requests.len()],
        copies: Vec::new(),
        outputs: vec![Output::None; plan.operands.len()],
    };
    for number in 0..plan.operands.len() {
        let binding = builder.bind(number);
        builder.statement.bindings.push(binding);
    }
    builder.finish();
    Ok(())
}

/// Where the statement leaves an output.
#[derive(Clone)]
enum Output {
    None,
    Registers(Shape, Pieces),
    Slot(Slot),
}

struct Builder<'s, 'a, S> {
    selector: &'s mut S,
    setting: Setting<'a>,
    plan: &'s Plan<'a>,
    statement: Statement,
    operands: Vec<Operand>,
    /// By request: the position of its first register among those operands.
    positions: Vec<usize>,
    /// Into the registers that were chosen beforehand, each with its source.
    copies: Vec<(Reg, Reg)>,
    /// By operand.
    outputs: Vec<Output>,
}

impl<'a, S: SelectAsm<'a>> Builder<'_, 'a, S> {
    fn bind(&mut self, number: usize) -> Binding<Site> {
        let ty = self.plan.operands[number].ty();
        match self.plan.choices[number] {
            Choice::Constant(constant) => Binding::Constant(constant),
            Choice::Flag(_) => Binding::Flag,
            Choice::Stacked(_) => Binding::Stacked(self.plan.stack.place_of(number)),
            Choice::Memory { .. } => self.bind_memory(number),
            Choice::Registers { shape, .. } => {
                let is_recast =
                    Route::of(&self.plan.operands[number], shape) == Route::ThroughMemory;
                let ty = if is_recast { transfer::piece_type(shape) } else { ty };
                Binding::Register(self.bind_registers(number, shape), ty)
            }
            Choice::Tied(output) => match self.statement.bindings[output] {
                Binding::Register(site, _) => Binding::Register(site, ty),
                binding => binding,
            },
        }
    }

    fn bind_registers(&mut self, number: usize, shape: Shape) -> Site {
        let plan = self.plan;
        let (carriers, is_standing) = match &plan.seats[number] {
            &Seat::Shared(request) => return Site::Operand(self.positions[request]),
            &Seat::Own(request) => {
                let inputs = self.input_pieces(number, shape, request);
                let pieces = self.seat(request, &inputs, plan.operands[number].is_written());
                self.outputs[number] = Output::Registers(shape, pieces);
                return Site::Operand(self.positions[request]);
            }
            Seat::Unmanaged { registers, is_standing } => (registers, *is_standing),
            Seat::None => unreachable!("an operand in registers has a seat"),
        };
        let is_written = plan.operands[number].is_written();
        let source = plan.sources[number].filter(|_| !is_standing);
        let inputs =
            source.map(|it| transfer::input_pieces(self.selector, &plan.operands[it], shape));
        let mut pieces = Pieces::new();
        for (index, &(register, request)) in carriers.iter().enumerate() {
            let input = inputs.as_ref().map_or(&[][..], |inputs| &inputs[index..=index]);
            let handover = Handover { carrier: self.operands.len(), register, size: shape.size };
            if is_written || !input.is_empty() {
                pieces.extend(self.seat(request, input, is_written));
            }
            self.statement.entering.extend(inputs.is_some().then_some(handover));
            self.statement.leaving.extend(is_written.then_some(handover));
        }
        self.outputs[number] = Output::Registers(shape, pieces);
        Site::Unmanaged(carriers[0].0)
    }

    /// What goes into an operand's own registers. A constant that is not kept as it is gets set
    /// up afresh, as copying it from outside a loop would gain nothing.
    fn input_pieces(&mut self, number: usize, shape: Shape, request: usize) -> Pieces {
        let Some(source) = self.plan.sources[number] else { return Pieces::new() };
        let operand = &self.plan.operands[source];
        let is_copied = self.plan.operands[number].is_written()
            || self.plan.assignment.pinned[request].is_some();
        if is_copied && Route::of(operand, shape) == Route::Direct {
            let inputs = operand.parts.iter().filter_map(|part| part.input);
            return inputs.map(|input| self.selector.reg_to_overwrite(input)).collect();
        }
        transfer::input_pieces(self.selector, operand, shape)
    }

    /// Adds a request's registers to the instruction, with these inputs in them, and gives them.
    fn seat(&mut self, number: usize, inputs: &[Reg], is_written: bool) -> Pieces {
        let request = self.plan.requests[number];
        let shape = Shape { class: request.class, count: request.count, size: request.size };
        let pieces = match &self.plan.assignment.pinned[number] {
            Some(tuple) => tuple.iter().map(|&register| register.into()).collect(),
            None if is_written => transfer::new_pieces(self.selector, shape),
            None => Pieces::from_slice(inputs),
        };
        self.positions[number] = self.operands.len();
        for (index, &piece) in pieces.iter().enumerate() {
            let input = inputs.get(index).copied();
            self.statement.claims.push(Claim::new(self.operands.len(), &request, input));
            if is_written {
                let is_early = request.is_held_before;
                let role = if is_early { Role::EarlyDef } else { Role::Def };
                self.operands.push(Operand::new(piece, role));
            }
            self.operands.extend(input.map(|_| Operand::read(piece)));
            self.copies.extend(input.filter(|&from| from != piece).map(|from| (piece, from)));
        }
        pieces
    }

    fn bind_memory(&mut self, number: usize) -> Binding<Site> {
        let operand = &self.plan.operands[number];
        let slot = (operand.role != AsmRole::Memory).then(|| self.fill_slot(number));
        let place = slot.map(|slot| Address::at(Anchor::Slot(slot), 0));
        let base = base_of(self.setting, operand);
        let (ty, displacement) = (operand.ty(), base.map_or(0, |base| base.1));
        let request = match self.plan.seats[number] {
            Seat::Shared(request) => request,
            Seat::Own(request) => {
                let reg = match base {
                    Some((base, _)) => self.selector.reg(base),
                    None => self.selector.temporary(WORD as u8),
                };
                place.into_iter().for_each(|place| self.selector.load_address(reg, place));
                self.seat_address(request, reg);
                request
            }
            _ => {
                let Address { anchor, displacement, .. } =
                    place.unwrap_or_else(|| self.anchored(number));
                return Binding::Memory { anchor, displacement, base: None, ty };
            }
        };
        let base = Some(Site::Operand(self.positions[request]));
        Binding::Memory { anchor: Anchor::None, displacement, base, ty }
    }

    /// A result may take the register of an address, as in gcc, but only when there is no other.
    fn seat_address(&mut self, request: usize, reg: Reg) {
        self.seat(request, &[reg], false);
        if self.plan.assignment.pinned[request].is_none() {
            self.operands[self.positions[request]] = Operand::new(reg, Role::LateUse);
        }
    }

    /// A slot for a value that goes in memory, with its input in it.
    fn fill_slot(&mut self, number: usize) -> Slot {
        let operands = &self.plan.operands;
        let source = self.plan.sources[number].map(|source| &operands[source]);
        let size = operands[number].size().max(source.map_or(0, |source| source.size()));
        let slot = transfer::new_slot(self.selector, size);
        source.into_iter().for_each(|source| transfer::store_input(self.selector, source, slot));
        self.outputs[number] = Output::Slot(slot);
        slot
    }

    /// The address of a memory operand that is in a slot or a symbol.
    fn anchored(&mut self, number: usize) -> Address {
        let address = self.plan.operands[number].input().expect("memory has an address");
        let (root, offset) = root_and_offset(self.setting.ir, address);
        let root = &self.setting.ir[root];
        let anchor = match root.op {
            Op::SlotAddress => Anchor::Slot(self.selector.lowering().slot(root.slot())),
            _ => Anchor::Symbol(root.symbol(), 0),
        };
        Address::at(anchor, offset)
    }

    fn finish(mut self) {
        let plan = self.plan;
        for (depth, &number) in plan.stack.inputs.iter().rev().enumerate() {
            let input = plan.sources[number].and_then(|source| plan.operands[source].input());
            input.into_iter().for_each(|input| self.selector.push_on_stack(input, depth));
        }
        self.fence_if_crowded();
        for (to, from) in std::mem::take(&mut self.copies) {
            self.selector.copy(to, from);
        }
        self.add_instruction();
        let mut outputs = std::mem::take(&mut self.outputs);
        for (output, operand) in outputs.iter_mut().zip(&plan.operands) {
            match output {
                Output::Registers(shape, pieces) if operand.is_written() => {
                    self.release(*shape, pieces)
                }
                _ => {}
            }
        }
        self.fence_if_crowded();
        self.read_flags();
        for &number in &plan.stack.outputs {
            let result = transfer::results_of(self.selector, &plan.operands[number]).pop();
            self.selector.pop_from_stack(result.map(|result| result.1));
        }
        (0..plan.stack.kept).for_each(|_| self.selector.pop_from_stack(None));
        for (output, operand) in outputs.iter().zip(&plan.operands).filter(|it| it.1.is_written()) {
            match output {
                Output::None => {}
                Output::Slot(slot) => transfer::load_output(self.selector, operand, *slot),
                Output::Registers(shape, pieces) => {
                    transfer::take_pieces(self.selector, operand, *shape, pieces)
                }
            }
        }
    }

    /// Keeps the scheduler from moving work to where no register is left for it.
    fn fence_if_crowded(&mut self) {
        if self.plan.assignment.is_crowded {
            let fence = Inst::new(Opcode::KEEP_ALIVE, Traits::BARRIER, 0);
            self.selector.lowering().mir.code.push(fence, &[]);
        }
    }

    fn add_instruction(&mut self) {
        let overwritten = self.statement.clobbered | self.plan.borrowed;
        self.operands.extend(overwritten.iter().map(|it| Operand::new(it, Role::EarlyDef)));
        let named = self.operands.iter().filter_map(|operand| operand.reg().physical());
        self.statement.taken = named.collect::<RegSet>();
        let widest = self.plan.requests.iter().map(|request| request.size).fold(8, u8::max);
        let traits = Traits::BARRIER | Traits::WRITES_FLAGS | Traits::INLINE_ASM;
        let mir = &mut self.selector.lowering().mir;
        let mut inst = Inst::new(S::OPCODE, traits, widest);
        inst.immediate = mir.statements.len() as i64;
        mir.statements.push(std::mem::take(&mut self.statement));
        mir.code.push(inst, &self.operands);
    }

    /// Moves outputs from the registers that were chosen beforehand into virtual ones.
    fn release(&mut self, shape: Shape, pieces: &mut Pieces) {
        for piece in pieces.iter_mut().filter(|piece| !piece.is_virtual()) {
            let reg = self.selector.lowering().mir.new_reg(shape.class, shape.size);
            self.selector.copy(reg, std::mem::replace(piece, reg));
        }
    }

    fn read_flags(&mut self) {
        for (operand, choice) in self.plan.operands.iter().zip(&self.plan.choices) {
            let &Choice::Flag(condition) = choice else { continue };
            for (_, value) in transfer::results_of(self.selector, operand) {
                let result = self.selector.result(value);
                self.selector.read_flag(result, condition);
            }
        }
    }
}
