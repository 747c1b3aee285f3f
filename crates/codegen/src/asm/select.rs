//! Turns the constraints of inline assembly into the operands of one instruction.

use keel_ir::{AsmOperand, AsmRole, InlineAsm, Op, Type, Value};

use super::{Binding, Exits, Piece, Statement, Syntax};
use crate::Error;
use crate::lower::Select;
use crate::mir::{Anchor, Inst, Opcode, Operand, PhysReg, Reg, RegClass, RegSet, Role, Traits};

/// As in gcc.
const OPERAND_LIMIT: usize = 30;

/// A target's constraints and register names.
pub trait SelectAsm<'a>: Select<'a> + Sized {
    const SYNTAX: &'static Syntax;
    /// The instruction that stands for a statement. Its immediate is the statement's number.
    const OPCODE: Opcode;
    /// By [`RegClass`]: the letters that ask for any of its registers.
    const CLASS_LETTERS: [&'static str; 2];

    /// The register of this name, and its class.
    fn register_named(name: &str) -> Option<(PhysReg, RegClass)>;

    /// Whether this names something in which Keel keeps nothing.
    fn ignores_clobber(name: &str) -> bool;

    /// Whether a letter of the target's own admits this number.
    fn admits(letter: char, number: i64) -> bool;

    /// The general register that a constraint's letters demand, if they demand one. Given a choice,
    /// it is none of those `taken`.
    fn register_by_letters(_constraint: &str, _taken: RegSet) -> Option<PhysReg> {
        None
    }

    /// The target's code for the condition of a flag output, such as the `nz` of `@ccnz`.
    fn flag_condition(_name: &str) -> Option<u8> {
        None
    }

    /// Sets a register to 0 or 1 from such a condition.
    fn read_flag(&mut self, _to: Reg, _condition: u8) {}

    /// On a target with a register stack: the letters for its top, for the register below, and for any.
    const STACK_LETTERS: &'static [char] = &[];

    /// The place on that stack that a clobber names.
    fn stack_place(_name: &str) -> Option<usize> {
        None
    }

    fn push_on_stack(&mut self, _value: Value) {}

    /// Takes the top off that stack, as a result or to be dropped.
    fn pop_from_stack(&mut self, _result: Option<Value>) {}

    /// The anchor, displacement and base by which a template names memory.
    fn asm_memory(&mut self, address: Value) -> (Anchor, i32, Option<Reg>) {
        (Anchor::None, 0, Some(self.reg(address)))
    }

    fn inline_asm(&mut self, value: Value) -> Result<(), Error> {
        let ir = self.lowering().ir;
        let asm = &ir.asms[ir[value].asm()];
        let mut binder = Binder::default();
        let template = binder
            .bind_all(self, asm, ir.operands(value))
            .map_err(|why| self.lowering().unsupported(why))?;
        binder.stacked.iter().rev().flatten().for_each(|&input| self.push_on_stack(input));
        binder.copies.iter().for_each(|&(to, input)| self.copy_into(to, input));
        let mir = &mut self.lowering().mir;
        let mut inst = Inst::new(Self::OPCODE, Traits::BARRIER | Traits::WRITES_FLAGS, 8);
        inst.immediate = mir.statements.len() as i64;
        mir.statements.push(Statement {
            template,
            bindings: std::mem::take(&mut binder.bindings),
            exits: binder.exits,
        });
        mir.code.push(inst, &binder.operands);
        let mut results = self.lowering().results();
        // Fixed registers are released first.
        results.sort_by_key(
            |&(number, _)| !matches!(binder.results[number], Output::In(reg) if !reg.is_virtual()),
        );
        let mut stacked = vec![None; binder.stack_depth_after::<Self>(asm)];
        for (number, value) in results {
            match binder.results[number] {
                Output::Stacked(place) => stacked[place] = Some(value),
                Output::In(reg) => {
                    let result = self.result(value);
                    self.copy(result, reg);
                }
                Output::Flag(condition) => {
                    let result = self.result(value);
                    self.read_flag(result, condition);
                }
            }
        }
        stacked.into_iter().for_each(|result| self.pop_from_stack(result));
        Ok(())
    }
}

/// Where a constraint puts an operand.
#[derive(Clone, Copy)]
enum Demand {
    Class(RegClass),
    Fixed(PhysReg),
    /// The register of the output with this number.
    Tied(usize),
    Constant(Binding),
    Flag(u8),
}

#[derive(Clone, Copy)]
enum Output {
    In(Reg),
    Flag(u8),
    Stacked(usize),
}

#[derive(Default)]
struct Binder {
    operands: Vec<Operand>,
    bindings: Vec<Binding>,
    /// What must be put in a register beforehand.
    copies: Vec<(Reg, Value)>,
    results: Vec<Output>,
    exits: Option<Exits>,
    /// The inputs on the register stack, from its top down.
    stacked: Vec<Option<Value>>,
    /// The registers that constraints and clobbers name.
    taken: RegSet,
}

/// The register that a constraint names in braces, or demands by its letters.
fn fixed_register<'a, S: SelectAsm<'a>>(
    constraint: &str,
    taken: RegSet,
) -> Option<(PhysReg, RegClass)> {
    match constraint.split_once('{') {
        Some((_, name)) => S::register_named(name.trim_start_matches('%').trim_end_matches('}')),
        None if constraint.starts_with('@') => None,
        None => Some((S::register_by_letters(constraint, taken)?, RegClass::Integer)),
    }
}

impl Binder {
    fn add(&mut self, operand: Operand) -> usize {
        self.operands.push(operand);
        self.operands.len() - 1
    }

    fn bind_all<'a, S: SelectAsm<'a>>(
        &mut self,
        selector: &mut S,
        asm: &InlineAsm,
        inputs: &[Value],
    ) -> Result<Vec<Piece>, String> {
        if asm.operands.len() > OPERAND_LIMIT {
            return Err(format!("an asm may have at most {OPERAND_LIMIT} operands"));
        }
        let mut clobbered = RegSet::EMPTY;
        for name in asm.clobbers.iter().map(|name| name.trim_start_matches('%')) {
            if !["cc", "memory"].contains(&name) && !S::ignores_clobber(name) {
                clobbered.insert(
                    S::register_named(name)
                        .ok_or_else(|| format!("unknown register name '{name}' in an asm"))?
                        .0,
                );
            }
        }
        let demanded = asm
            .operands
            .iter()
            .filter_map(|operand| fixed_register::<S>(&operand.constraint, !RegSet::EMPTY));
        self.taken = clobbered | demanded.map(|fixed| fixed.0).collect();
        let mut inputs = inputs.iter().copied();
        for operand in &asm.operands {
            let input = if operand.role == AsmRole::Output { None } else { inputs.next() };
            let refusal = || {
                format!(
                    "the asm constraint '{}' cannot be met for this operand",
                    operand.constraint
                )
            };
            let binding = self.bind(selector, operand, input).ok_or_else(refusal)?;
            self.bindings.push(binding);
        }
        if self.stacked.contains(&None) {
            return Err("an asm's inputs leave a gap on the register stack".to_owned());
        }
        self.operands
            .extend(clobbered.iter().map(|register| Operand::new(register, Role::EarlyDef)));
        match asm.basic {
            true => Ok(asm.template.iter().copied().map(Piece::Byte).collect()),
            false => S::SYNTAX.parse(
                &asm.template,
                asm.operands.len(),
                self.exits.map_or(0, |exits| exits.count),
            ),
        }
    }

    fn bind<'a, S: SelectAsm<'a>>(
        &mut self,
        selector: &mut S,
        operand: &AsmOperand,
        input: Option<Value>,
    ) -> Option<Binding> {
        let size = operand.ty.bytes() as u8;
        if operand.role == AsmRole::Memory {
            let (anchor, displacement, base) = selector.asm_memory(input?);
            let base = base.map(|base| self.add(Operand::new(base, Role::LateUse)));
            return Some(Binding::Memory { anchor, displacement, base, size });
        }
        if let Some(place) = self.stack_place::<S>(operand) {
            return self.bind_to_stack(operand, input, place);
        }
        let is_input = operand.role == AsmRole::Input;
        let reg =
            match self.demand::<S>(selector.lowering().ir, operand, input.filter(|_| is_input))? {
                Demand::Constant(binding) => return Some(binding),
                Demand::Flag(condition) => {
                    self.results.push(Output::Flag(condition));
                    return Some(Binding::Flag);
                }
                Demand::Class(_) if is_input => {
                    return Some(Binding::Register {
                        position: self.add(Operand::read(selector.reg(input?))),
                        size,
                    });
                }
                Demand::Class(class) => selector.lowering().mir.new_reg(class, size.max(4)),
                Demand::Fixed(register) => register.into(),
                Demand::Tied(output) => match *self.bindings.get(output)? {
                    Binding::Register { position, .. } => self.operands[position].reg(),
                    _ => return None,
                },
            };
        let mut position = self.operands.len();
        if !is_input {
            self.add(Operand::new(
                reg,
                if operand.constraint.contains('&') { Role::EarlyDef } else { Role::Def },
            ));
            self.results.push(Output::In(reg));
        }
        if let Some(input) = input {
            if reg.is_virtual() {
                selector.lowering().mir.widen(reg, size);
            }
            position = self.add(Operand::read(reg));
            self.copies.push((reg, input));
        }
        Some(Binding::Register { position, size })
    }

    /// The place on the register stack that a constraint asks for, itself or by its tie.
    fn stack_place<'a, S: SelectAsm<'a>>(&self, operand: &AsmOperand) -> Option<usize> {
        let constraint = operand.constraint.trim_start_matches(['&', '%']);
        if let Some(&Binding::Stacked(place)) =
            constraint.parse().ok().and_then(|tied: usize| self.bindings.get(tied))
        {
            return Some(place);
        }
        let place = S::STACK_LETTERS.iter().position(|&letter| constraint.chars().eq([letter]))?;
        Some(if place + 1 == S::STACK_LETTERS.len() { self.stacked.len() } else { place })
    }

    fn bind_to_stack(
        &mut self,
        operand: &AsmOperand,
        input: Option<Value>,
        place: usize,
    ) -> Option<Binding> {
        if operand.role != AsmRole::Input {
            self.results.push(Output::Stacked(place));
        }
        if input.is_some() {
            self.stacked.resize(self.stacked.len().max(place + 1), None);
            if std::mem::replace(&mut self.stacked[place], input).is_some() {
                return None;
            }
        }
        matches!(operand.ty, Type::F32 | Type::F64 | Type::F80).then_some(Binding::Stacked(place))
    }

    /// The statement pops the inputs whose places it clobbers or gives results in, and pushes its results.
    fn stack_depth_after<'a, S: SelectAsm<'a>>(&self, asm: &InlineAsm) -> usize {
        let results = self.results.iter().filter_map(|output| match *output {
            Output::Stacked(place) => Some(place),
            _ => None,
        });
        let tied =
            asm.operands.iter().zip(&self.bindings).filter_map(
                |(operand, binding)| match *binding {
                    Binding::Stacked(place)
                        if operand.role == AsmRole::InOut
                            || operand.constraint.ends_with(|last: char| last.is_ascii_digit()) =>
                    {
                        Some(place)
                    }
                    _ => None,
                },
            );
        let clobbered =
            asm.clobbers.iter().filter_map(|name| S::stack_place(name.trim_start_matches('%')));
        let popped: Vec<usize> = tied.chain(clobbered).collect();
        let kept = (0..self.stacked.len()).filter(|place| !popped.contains(place)).count();
        kept + results.max().map_or(0, |lowest| lowest + 1)
    }

    /// Of a constraint with alternatives, the first counts.
    fn demand<'a, S: SelectAsm<'a>>(
        &mut self,
        ir: &keel_ir::Function,
        operand: &AsmOperand,
        input: Option<Value>,
    ) -> Option<Demand> {
        let constraint = operand.constraint.split(',').next()?;
        if let Some(name) = constraint.strip_prefix("@cc") {
            return S::flag_condition(name).map(Demand::Flag);
        }
        if let Some(count) = constraint.strip_prefix(InlineAsm::EXITS) {
            let count = count.parse().ok().filter(|&count| count <= OPERAND_LIMIT)?;
            self.exits = Some(Exits { count, operand: self.bindings.len() });
            return (operand.role == AsmRole::Output && operand.ty == Type::I32)
                .then_some(Demand::Class(RegClass::Integer));
        }
        let class = S::register_for(operand.ty)?.class;
        let letters = if constraint.contains('{') { "" } else { constraint };
        let has = |any: &str| letters.contains(|letter| any.contains(letter));
        if let Some(input) = input {
            let is_admitted = |&number: &i64| {
                has("inX") || letters.chars().any(|letter| S::admits(letter, number))
            };
            if let Some(number) = ir.as_signed(input).filter(is_admitted) {
                return Some(Demand::Constant(Binding::Number(number)));
            }
            if ir[input].op == Op::SymbolAddress
                && has("isSX")
                && !has("rg")
                && S::register_by_letters(letters, self.taken).is_none()
            {
                return Some(Demand::Constant(Binding::Symbol(ir[input].symbol())));
            }
            if let Ok(output) =
                letters.trim_matches(|letter: char| !letter.is_ascii_digit()).parse()
            {
                return Some(Demand::Tied(output));
            }
        }
        if has("gX") || has(S::CLASS_LETTERS[class as usize]) {
            return Some(Demand::Class(class));
        }
        let (register, _) =
            fixed_register::<S>(constraint, self.taken).filter(|fixed| fixed.1 == class)?;
        self.taken.insert(register);
        Some(Demand::Fixed(register))
    }
}
