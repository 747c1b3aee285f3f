//! An x86-64 instruction taken apart, and its packed form in the machine IR.
//!
//! The operands of the packed form are, in order: the destination (a result and an input, if it
//! is modified), the source, the base, the index, the extra register, and any registers that the instruction implies.

use keel_codegen::mir::{Address, Anchor, Code, Inst, Operand, PhysReg, Reg, Role, Traits};
use keel_ir::Symbol;
use smallvec::SmallVec;

use super::table::{Access, Encoding, Extra, Memory, X};

/// The low four bits are the processor's code. The lowest inverts the condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const ABOVE_OR_EQUAL: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const BELOW_OR_EQUAL: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const SIGN: Self = Self(8);
    pub const NO_SIGN: Self = Self(9);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER_OR_EQUAL: Self = Self(13);
    pub const LESS_OR_EQUAL: Self = Self(14);
    pub const GREATER: Self = Self(15);
    /// Equal and no parity. This and its inverse take two instructions to test.
    pub const ORDERED_EQUAL: Self = Self(16);
    pub const UNORDERED_OR_UNEQUAL: Self = Self(17);

    pub fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn is_compound(self) -> bool {
        self.0 >= Self::ORDERED_EQUAL.0
    }

    pub fn name(self) -> &'static str {
        let names = [
            "o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g",
            "e&np", "ne|p",
        ];
        names[usize::from(self.0)]
    }
}

/// The operand that a fused multiplication and addition adds; it multiplies the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addend {
    Extra,
    Source,
    Destination,
}

impl Addend {
    /// As the mnemonics have them.
    pub const DIGITS: [&str; 3] = ["132", "213", "231"];
}

/// The ways to reach a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// By its distance from the instruction.
    Relative,
    /// A call, which the linker may send through the procedure linkage table.
    Plt,
    /// Its entry in the global offset table.
    Got,
    /// Its distance from the thread pointer.
    ThreadOffset,
    /// The entry in the global offset table that holds that distance.
    GotThreadOffset,
    /// The entries that describe it to `__tls_get_addr`.
    GeneralDynamic,
    /// Its thread-local descriptor.
    Descriptor,
}

impl Reach {
    pub fn from_number(number: u8) -> Self {
        use Reach::*;
        [Relative, Plt, Got, ThreadOffset, GotThreadOffset, GeneralDynamic, Descriptor]
            [usize::from(number)]
    }
}

/// Addresses that belong to no symbol of the module.
pub mod runtime {
    use super::{Anchor, Reach};

    /// The word at the start of the thread's control block, which points to that block.
    pub const THREAD_POINTER: Anchor = Anchor::Runtime(0, 0);
    pub const TLS_GET_ADDR: Anchor = Anchor::Runtime(1, Reach::Plt as u8);

    /// Where glibc keeps the secret of the stack protector, in the thread's control block.
    pub fn stack_guard() -> super::Mem {
        super::Mem::at(THREAD_POINTER).plus(0x28)
    }

    /// By the first number of an [`Anchor::Runtime`].
    pub const NAMES: [&str; 2] = ["%fs:", "__tls_get_addr"];
}

/// A memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem {
    pub anchor: Anchor,
    pub displacement: i32,
    pub base: Option<Reg>,
    pub index: Option<(Reg, u8)>,
}

impl Mem {
    pub fn at(anchor: Anchor) -> Self {
        Self { anchor, displacement: 0, base: None, index: None }
    }

    pub fn based(base: impl Into<Reg>) -> Self {
        Self { base: Some(base.into()), ..Self::at(Anchor::None) }
    }

    pub fn symbol(symbol: Symbol, reach: Reach) -> Self {
        Self::at(Anchor::Symbol(symbol, reach as u8))
    }

    pub fn plus(self, offset: i32) -> Self {
        Self { displacement: self.displacement.wrapping_add(offset), ..self }
    }

    pub fn indexed(self, index: Reg, scale: u8) -> Self {
        Self { index: Some((index, scale)), ..self }
    }

    pub fn has_registers(self) -> bool {
        self.base.is_some() || self.index.is_some()
    }
}

/// A destination or a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    None,
    Reg(Reg),
    /// A modified register before allocation: the result, and the input.
    Tied(Reg, Reg),
    Mem(Mem),
    Imm(i64),
}

impl Arg {
    /// The register, or the result of a tied pair.
    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) | Self::Tied(reg, _) => Some(reg),
            _ => None,
        }
    }

    fn kind(self) -> u8 {
        match self {
            Self::None => NONE,
            Self::Reg(_) | Self::Tied(..) => REGISTER,
            Self::Mem(_) => MEMORY,
            Self::Imm(_) => IMMEDIATE,
        }
    }
}

impl From<Reg> for Arg {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl From<PhysReg> for Arg {
    fn from(register: PhysReg) -> Self {
        Self::Reg(register.into())
    }
}

impl From<Mem> for Arg {
    fn from(mem: Mem) -> Self {
        Self::Mem(mem)
    }
}

/// The kinds of argument. [`Inst::form`] holds the destination's, and the source's two bits higher.
const NONE: u8 = 0;
const REGISTER: u8 = 1;
const MEMORY: u8 = 2;
const IMMEDIATE: u8 = 3;
/// More bits of the form: the destination is a result and an input in any two registers.
const UNTIED: u8 = 1 << 4;
const HAS_EXTRA: u8 = 1 << 5;

pub type Operands = SmallVec<[Operand; 8]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: X,
    pub size: u8,
    pub condition: Condition,
    pub destination: Arg,
    pub source: Arg,
    /// If its row has a use for one.
    pub extra: Option<Reg>,
    /// An immediate that follows the source.
    pub immediate: i64,
    /// Its function has AVX, so it takes a VEX prefix if it can.
    pub has_avx: bool,
    /// What holds of this instruction beyond what its row says.
    pub traits: Traits,
}

impl Instruction {
    pub fn new(op: X, size: u8, destination: impl Into<Arg>, source: impl Into<Arg>) -> Self {
        let (destination, source) = (destination.into(), source.into());
        let (condition, traits) = (Condition::default(), Traits::empty());
        Self {
            op,
            size,
            condition,
            destination,
            source,
            extra: None,
            immediate: 0,
            has_avx: false,
            traits,
        }
    }

    pub fn unary(op: X, size: u8, destination: impl Into<Arg>) -> Self {
        Self::new(op, size, destination, Arg::None)
    }

    pub fn bare(op: X) -> Self {
        Self::unary(op, 8, Arg::None)
    }

    pub fn when(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    pub fn with(self, traits: Traits) -> Self {
        Self { traits: self.traits | traits, ..self }
    }

    pub fn and(self, extra: impl Into<Reg>) -> Self {
        Self { extra: Some(extra.into()), ..self }
    }

    pub fn is_vex(&self) -> bool {
        self.op.row().is_vex(self.has_avx)
    }

    /// Under VEX: the input that SSE would take from the destination.
    pub fn first_input(&self) -> Option<Reg> {
        let row = self.op.row();
        match (self.destination, self.source) {
            _ if !row.is_untied(self.has_avx) => None,
            (Arg::Tied(_, input), _) => Some(input),
            // The lanes that it keeps do not matter, and the source is waited for in any case.
            (_, Arg::Reg(source)) if row.merges && !row.source.is_general() => Some(source),
            (destination, _) => {
                destination.reg().filter(|_| row.merges || row.access == Access::Modify)
            }
        }
    }

    /// Whether the index of its address is a vector.
    pub fn is_gather(&self) -> bool {
        matches!(self.op.row().encoding, Encoding::Gather(_))
    }

    pub fn memory(&self) -> Option<Mem> {
        match (self.destination, self.source) {
            (Arg::Mem(mem), _) | (_, Arg::Mem(mem)) => Some(mem),
            _ => None,
        }
    }

    pub fn add_to(&self, code: &mut Code, implied: &[Operand]) {
        let mut operands = Operands::new();
        let inst = self.pack(&mut operands);
        operands.extend(implied.iter().copied());
        code.push(inst, &operands);
    }

    /// Gives the packed form, and adds its operands to `operands`.
    pub fn pack(&self, operands: &mut Operands) -> Inst {
        let row = self.op.row();
        let mut inst = Inst::new(self.op.opcode(), self.all_traits(), self.size);
        inst.form = self.destination.kind() | self.source.kind() << 2;
        inst.condition = self.condition.0;
        inst.immediate =
            if let Arg::Imm(immediate) = self.source { immediate } else { self.immediate };
        let before = operands.len();
        match (self.destination, row.access) {
            (Arg::Tied(result, input), _) => {
                operands.extend([Operand::write(result), Operand::read(input)])
            }
            (Arg::Reg(reg), Access::Modify) => {
                operands.extend([Operand::write(reg), Operand::read(reg)])
            }
            (Arg::Reg(reg), Access::Write) => operands.push(Operand::write(reg)),
            (Arg::Reg(reg), Access::Read) => operands.push(Operand::read(reg)),
            _ => {}
        }
        if operands.len() == before + 2 && !inst.is(Traits::TIED) {
            inst.form |= UNTIED;
        }
        let is_late = inst.is(Traits::TIED) && !inst.is(Traits::COMMUTES);
        let input = |reg| Operand::new(reg, if is_late { Role::LateUse } else { Role::Use });
        operands.extend(self.source.reg().map(input));
        if let Some(mem) = self.memory() {
            let scale = mem.index.map_or(0, |index| index.1);
            inst.address = Address {
                has_base: mem.base.is_some(),
                scale,
                ..Address::at(mem.anchor, mem.displacement)
            };
            operands.extend(mem.base.map(input));
            operands.extend(mem.index.map(|index| input(index.0)));
        }
        if let Some(extra) = self.extra {
            inst.form |= HAS_EXTRA;
            operands.push(if row.extra == Extra::Result {
                Operand::write(extra)
            } else {
                input(extra)
            });
        }
        inst
    }

    fn all_traits(&self) -> Traits {
        let row = self.op.row();
        let mut traits = row.traits | self.traits;
        let is_tied = row.access == Access::Modify
            && self.destination.reg().is_some()
            && !row.is_untied(self.has_avx);
        traits.set(Traits::TIED, is_tied);
        if !is_tied || self.source.reg().is_none() {
            traits.remove(Traits::COMMUTES);
        }
        match (self.destination, self.source) {
            _ if row.memory == Memory::AddressOnly => traits,
            (Arg::Mem(_), _) if row.access == Access::Write => traits | Traits::STORES,
            (Arg::Mem(_), _) if row.access == Access::Modify => {
                traits | Traits::LOADS | Traits::STORES
            }
            (Arg::Mem(_), _) | (_, Arg::Mem(_)) => traits | Traits::LOADS,
            _ => traits,
        }
    }

    /// Takes apart one of this target's instructions. Also gives the registers that it implies.
    pub fn unpack<'a>(inst: &Inst, operands: &'a [Operand]) -> (Self, &'a [Operand]) {
        let op = X::of(inst.opcode).expect("an instruction of x86-64");
        let mut used = 0;
        let mut next = || {
            used += 1;
            operands[used - 1].reg()
        };
        let is_untied = inst.form & UNTIED != 0;
        let mut args = [Arg::None; 2];
        for (position, arg) in args.iter_mut().enumerate() {
            match inst.form >> (2 * position) & 3 {
                REGISTER if position == 0 && (is_untied || inst.is(Traits::TIED)) => {
                    *arg = Arg::Tied(next(), next())
                }
                REGISTER => *arg = Arg::Reg(next()),
                IMMEDIATE => *arg = Arg::Imm(inst.immediate),
                _ => {}
            }
        }
        if let Some(position) = (0..2).find(|position| inst.form >> (2 * position) & 3 == MEMORY) {
            let Address { anchor, displacement, has_base, scale } = inst.address;
            let base = has_base.then(&mut next);
            let index = (scale != 0).then(|| (next(), scale));
            args[position] = Arg::Mem(Mem { anchor, displacement, base, index });
        }
        let instruction = Self {
            op,
            size: inst.size,
            condition: Condition(inst.condition),
            destination: args[0],
            source: args[1],
            extra: (inst.form & HAS_EXTRA != 0).then(next),
            immediate: inst.immediate,
            has_avx: is_untied,
            traits: inst.traits & (Traits::ORDERED | Traits::BARRIER),
        };
        (instruction, &operands[used..])
    }
}
