//! A statement's operands and clobbers, gathered from the IR.

use keel_ir::{AsmRole, Function, InlineAsm, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::constraint::Constraint;
use super::{Constant, Dialect, Exits, Named};
use crate::frame::FRAME_LIMIT;
use crate::mir::RegSet;

/// As in gcc.
const OPERAND_LIMIT: usize = 30;
const ALTERNATIVE_LIMIT: usize = 35;

const PART_LIMIT: usize = 4;

/// One value of an operand.
#[derive(Clone, Copy)]
pub struct Part {
    pub ty: Type,
    /// For memory, its address.
    pub input: Option<Value>,
    /// Its number among the node's results.
    pub result: Option<usize>,
}

#[derive(Clone)]
pub struct Operand<'a> {
    pub role: AsmRole,
    pub written: &'a str,
    pub constraint: Constraint,
    /// In memory order, and all of one type.
    pub parts: SmallVec<[Part; 2]>,
    /// The registers that the template's modifiers can be applied to.
    pub printable: RegSet,
    /// It tells how an `asm goto` was left, so it is written only after the text.
    pub is_exit: bool,
}

impl Operand<'_> {
    pub fn ty(&self) -> Type {
        self.parts[0].ty
    }

    pub fn size(&self) -> u32 {
        self.ty().bytes() * self.parts.len() as u32
    }

    pub fn input(&self) -> Option<Value> {
        self.parts[0].input
    }

    pub fn is_written(&self) -> bool {
        self.parts[0].result.is_some()
    }

    /// Whether both bring the same value, and not an address for one of them.
    pub fn has_value_of(&self, other: &Operand) -> bool {
        let [own, others] = [self, other].map(|it| it.parts.iter().map(|part| part.input));
        self.role != AsmRole::Memory && other.role != AsmRole::Memory && own.eq(others)
    }

    pub fn constant(&self, ir: &Function) -> Option<Constant> {
        let value = self.input().filter(|_| self.role == AsmRole::Input)?;
        if self.parts.len() > 1 {
            return None;
        }
        let (root, offset) = root_and_offset(ir, value);
        match ir[root].op {
            Op::SymbolAddress => Some(Constant::Symbol(ir[root].symbol(), offset)),
            Op::LabelAddress if offset == 0 => Some(Constant::Label(ir[root].label())),
            _ if self.ty().is_in_float_register() => {
                ir.as_constant(value).map(|bits| Constant::Bits(bits, self.ty()))
            }
            _ => ir.as_signed(value).map(|number| Constant::Number(number, self.ty())),
        }
    }
}

/// An address without the constants that are added to it, and their sum.
pub fn root_and_offset(ir: &Function, mut address: Value) -> (Value, i32) {
    let mut offset = 0;
    loop {
        let node = &ir[address];
        let is_word = |ty| matches!(ty, Type::Ptr | Type::I64);
        let step = match node.op {
            Op::PtrAdd | Op::Add if is_word(node.ty) => ir.as_signed(node.arg(1)),
            Op::Sub if is_word(node.ty) => ir.as_signed(node.arg(1)).map(i64::wrapping_neg),
            Op::Bitcast if is_word(node.ty) && is_word(ir.ty(node.arg(0))) => Some(0),
            _ => None,
        };
        let sum = step.and_then(|step| step.checked_add(offset.into()));
        match sum.filter(|sum| sum.unsigned_abs() < FRAME_LIMIT) {
            Some(sum) => (address, offset) = (node.arg(0), sum as i32),
            None => return (address, offset),
        }
    }
}

/// All that a statement asks for.
#[derive(Clone, Default)]
pub struct Demands<'a> {
    pub operands: Vec<Operand<'a>>,
    pub exits: Option<Exits>,
    pub has_text: bool,
    pub clobbered: RegSet,
    /// The places on the register stack that it clobbers.
    pub clobbered_places: Vec<usize>,
}

impl<'a> Demands<'a> {
    pub fn gather(asm: &'a InlineAsm, inputs: &[Value], dialect: &Dialect) -> Result<Self, String> {
        let mut demands = Self { has_text: !asm.template.is_empty(), ..Self::default() };
        let (mut inputs, mut results) = (inputs.iter().copied(), 0..);
        for operand in &asm.operands {
            let is_result = matches!(operand.role, AsmRole::Output | AsmRole::InOut);
            let part = Part {
                ty: operand.ty,
                input: (operand.role != AsmRole::Output).then(|| inputs.next()).flatten(),
                result: is_result.then(|| results.next()).flatten(),
            };
            match operand.constraint.strip_prefix(InlineAsm::PART) {
                Some(owner) => demands
                    .add_part(owner, operand.role, part)
                    .ok_or_else(|| format!("'{}' continues no operand", operand.constraint))?,
                None => demands.add_operand(operand, part, dialect)?,
            }
        }
        if demands.operands.len() > OPERAND_LIMIT {
            return Err(format!("an asm may have at most {OPERAND_LIMIT} operands"));
        }
        for name in
            asm.clobbers.iter().filter(|name| !["", "cc", "memory"].contains(&name.as_str()))
        {
            match dialect.look_up(name)? {
                Named::Register(register) => demands.clobbered.insert(register.whole),
                Named::Stacked(place) => demands.clobbered_places.push(place),
                Named::Unused => {}
            }
        }
        let standing = demands.clobbered & dialect.standing;
        if let Some(register) = dialect.frame_pointer.filter(|&it| standing.contains(it)) {
            return Err(dialect.needed_frame_pointer(register));
        }
        // The text must put the others back as it found them, whatever it declares.
        demands.clobbered = demands.clobbered & !dialect.standing;
        Ok(demands)
    }

    fn add_operand(
        &mut self,
        operand: &'a keel_ir::AsmOperand,
        part: Part,
        dialect: &Dialect,
    ) -> Result<(), String> {
        let (role, written) = (operand.role, operand.constraint.as_str());
        let exits = written.strip_prefix(InlineAsm::EXITS);
        if let Some(count) = exits {
            let is_valid = |&count: &usize| {
                count <= OPERAND_LIMIT && role == AsmRole::Output && operand.ty == Type::I32
            };
            let count = count.parse().ok().filter(is_valid);
            let count = count.ok_or_else(|| format!("'{written}' is no valid list of exits"))?;
            self.exits = Some(Exits { count, operand: self.operands.len() });
        }
        self.operands.push(Operand {
            role,
            written,
            constraint: Constraint::parse(exits.map_or(written, |_| "r"), dialect)?,
            parts: smallvec![part],
            printable: !RegSet::EMPTY,
            is_exit: exits.is_some(),
        });
        Ok(())
    }

    fn add_part(&mut self, owner: &str, role: AsmRole, part: Part) -> Option<()> {
        let owner = self.operands.get_mut(owner.parse::<usize>().ok()?)?;
        let fits = (owner.role, owner.ty()) == (role, part.ty)
            && role != AsmRole::Memory
            && (part.ty == Type::I64 || part.ty.is_vector())
            && owner.parts.len() < PART_LIMIT;
        fits.then(|| owner.parts.push(part))
    }

    pub fn alternative_count(&self) -> Result<usize, String> {
        let counts = || self.operands.iter().map(|it| it.constraint.alternatives.len());
        let most = counts().max().unwrap_or(1);
        if most > ALTERNATIVE_LIMIT {
            return Err(format!("an asm may have at most {ALTERNATIVE_LIMIT} alternatives"));
        }
        match counts().all(|count| count == 1 || count == most) {
            true => Ok(most),
            false => Err("an asm's constraints differ in their number of alternatives".to_owned()),
        }
    }
}
