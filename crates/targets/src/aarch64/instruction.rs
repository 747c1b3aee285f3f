//! An AArch64 instruction taken apart, and its packed form in the machine IR.
//!
//! The operands of the packed form are, in order: the registers of its row, the base and index of
//! its address, and any registers that it implies.

use keel_codegen::mir::{Address, Anchor, Code, Inst, Operand, PhysReg, Reg, Traits};
use keel_ir::Symbol;
use smallvec::SmallVec;

use super::registers::is_vector;
use super::table::{A, Tail};

/// The processor's code. The lowest bit inverts it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const EQUAL: Self = Self(0);
    pub const NOT_EQUAL: Self = Self(1);
    pub const HIGHER_OR_SAME: Self = Self(2);
    pub const LOWER: Self = Self(3);
    pub const MINUS: Self = Self(4);
    pub const OVERFLOW: Self = Self(6);
    pub const HIGHER: Self = Self(8);
    pub const LOWER_OR_SAME: Self = Self(9);
    pub const GREATER_OR_EQUAL: Self = Self(10);
    pub const LESS: Self = Self(11);
    pub const GREATER: Self = Self(12);
    pub const LESS_OR_EQUAL: Self = Self(13);

    pub const NAMES: [&str; 14] =
        ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

    pub fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[usize::from(self.0)]
    }

    /// Flags (N, Z, C and V, from the highest bit down) under which it holds.
    pub fn satisfying_flags(self) -> u8 {
        [4, 0, 2, 0, 8, 0, 1, 0, 2, 0, 0, 8, 0, 4][usize::from(self.0)]
    }
}

/// The values of `form` for a shifted register.
pub mod shift {
    pub const LEFT: u8 = 0;
    pub const RIGHT: u8 = 1;
    pub const RIGHT_SIGNED: u8 = 2;
}

/// The values of `form` for an extended register, and for the way that an address is formed.
pub mod extend {
    /// The whole register.
    pub const NONE: u8 = 3;
    /// The address is the base plus the displacement, and the base is set to it.
    pub const STEP_BEFORE: u8 = 8;
    /// The address is the base, to which the displacement is then added.
    pub const STEP_AFTER: u8 = 9;

    pub fn of(bytes: u32, is_signed: bool) -> u8 {
        bytes.ilog2() as u8 | u8::from(is_signed) << 2
    }
}

/// The ways to reach a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Direct,
    /// Its entry in the global offset table.
    Got,
    /// The upper and the lower twelve bits of its distance from the thread pointer.
    ThreadOffsetHigh,
    ThreadOffsetLow,
    /// The entry in the global offset table that holds that distance.
    GotThreadOffset,
    /// Its thread-local descriptor.
    Descriptor,
    /// The entries that describe it to `__tls_get_addr`.
    GeneralDynamic,
}

/// The only routine that the emitter calls of its own accord, as an [`Anchor::Runtime`].
pub const TLS_GET_ADDR: &str = "__tls_get_addr";

impl Reach {
    pub fn of(anchor: Anchor) -> Self {
        use Reach::*;
        let Anchor::Symbol(_, number) = anchor else { return Direct };
        [
            Direct,
            Got,
            ThreadOffsetHigh,
            ThreadOffsetLow,
            GotThreadOffset,
            Descriptor,
            GeneralDynamic,
        ][usize::from(number)]
    }

    pub fn to(self, symbol: Symbol) -> Address {
        Address::at(Anchor::Symbol(symbol, self as u8), 0)
    }
}

/// A memory operand. With a symbol or a constant as its anchor, the base is that one's page.
#[derive(Clone, Copy, Debug)]
pub struct Mem {
    pub address: Address,
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    /// One of [`extend`]'s values.
    pub form: u8,
}

impl Mem {
    pub fn at(address: Address) -> Self {
        Self { address, base: None, index: None, form: extend::NONE }
    }

    pub fn on(address: Address, base: impl Into<Reg>) -> Self {
        Self { base: Some(base.into()), ..Self::at(Address { has_base: true, ..address }) }
    }

    pub fn based(base: impl Into<Reg>, displacement: i32) -> Self {
        Self::on(Address::at(Anchor::None, displacement), base)
    }

    pub fn indexed(base: Reg, index: Reg, form: u8, scale: u8) -> Self {
        Self { index: Some(index), form, ..Self::on(Address { scale, ..Address::default() }, base) }
    }

    pub fn plus(mut self, offset: i32) -> Self {
        self.address.displacement += offset;
        self
    }
}

pub type Operands = SmallVec<[Operand; 8]>;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: A,
    pub size: u8,
    /// The registers of its row, and then those of its address.
    pub regs: SmallVec<[Reg; 4]>,
    pub immediate: i64,
    pub form: u8,
    pub condition: Condition,
    pub address: Address,
    /// What holds of this instruction beyond what its row says.
    pub traits: Traits,
}

/// The instruction that loads or stores `size` bytes of a register.
pub fn access_op(is_store: bool, is_float: bool, size: u8) -> A {
    let ops = match (is_store, is_float) {
        (false, false) => [A::LoadByte, A::LoadHalf, A::LoadWord, A::LoadLong].as_slice(),
        (true, false) => &[A::StoreByte, A::StoreHalf, A::StoreWord, A::StoreLong],
        (false, true) => &[A::LoadSingle, A::LoadDouble, A::LoadQuad],
        (true, true) => &[A::StoreSingle, A::StoreDouble, A::StoreQuad],
    };
    ops[size.ilog2() as usize - if is_float { 2 } else { 0 }]
}

/// The instruction that does two of these at adjacent addresses.
pub fn pair_op(single: A) -> Option<A> {
    Some(match single {
        A::LoadWord => A::LoadWords,
        A::LoadLong => A::LoadLongs,
        A::LoadSingle => A::LoadSingles,
        A::LoadDouble => A::LoadDoubles,
        A::LoadQuad => A::LoadQuads,
        A::StoreWord => A::StoreWords,
        A::StoreLong => A::StoreLongs,
        A::StoreSingle => A::StoreSingles,
        A::StoreDouble => A::StoreDoubles,
        A::StoreQuad => A::StoreQuads,
        _ => return None,
    })
}

impl Instruction {
    pub fn new<R: Into<Reg>, const N: usize>(op: A, size: u8, regs: [R; N]) -> Self {
        Self { size, regs: regs.into_iter().map(Into::into).collect(), ..Self::bare(op) }
    }

    pub fn bare(op: A) -> Self {
        let (condition, address, traits) =
            (Condition::default(), Address::default(), Traits::empty());
        Self {
            op,
            size: 8,
            regs: SmallVec::new(),
            immediate: 0,
            form: 0,
            condition,
            address,
            traits,
        }
    }

    /// A load or store of one register or two.
    pub fn access<R: Into<Reg>, const N: usize>(op: A, regs: [R; N], mem: Mem) -> Self {
        let (Tail::Memory(size) | Tail::Pair(size)) = op.row().tail else {
            unreachable!("{op:?} is no access")
        };
        let mut instruction = Self::new(op, size, regs).at(mem.address).formed(mem.form);
        instruction.regs.extend(mem.base.into_iter().chain(mem.index));
        instruction
    }

    pub fn transfer(is_store: bool, register: PhysReg, size: u8, mem: Mem) -> Self {
        Self::access(access_op(is_store, is_vector(register), size), [register], mem)
    }

    pub fn by(self, immediate: i64) -> Self {
        Self { immediate, ..self }
    }

    pub fn formed(self, form: u8) -> Self {
        Self { form, ..self }
    }

    pub fn when(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    pub fn at(self, address: Address) -> Self {
        Self { address, ..self }
    }

    pub fn with(self, traits: Traits) -> Self {
        Self { traits: self.traits | traits, ..self }
    }

    /// One of the registers of an allocated instruction.
    pub fn register(&self, position: usize) -> PhysReg {
        PhysReg(self.regs[position].index() as u8)
    }

    pub fn add_to(&self, code: &mut Code, implied: &[Operand]) {
        let (inst, mut operands) = self.pack();
        operands.extend(implied.iter().copied());
        code.push(inst, &operands);
    }

    pub fn pack(&self) -> (Inst, Operands) {
        let row = self.op.row();
        let mut inst = Inst::new(self.op.opcode(), row.traits | self.traits, self.size);
        (inst.form, inst.condition, inst.immediate, inst.address) =
            (self.form, self.condition.0, self.immediate, self.address);
        let operand = |(position, &reg): (usize, &Reg)| {
            if position < row.results { Operand::write(reg) } else { Operand::read(reg) }
        };
        (inst, self.regs.iter().enumerate().map(operand).collect())
    }

    /// Takes apart one of this target's instructions. Implied registers follow the others.
    pub fn unpack(inst: &Inst, operands: &[Operand]) -> Self {
        Self {
            op: A::of(inst.opcode).expect("an instruction of AArch64"),
            size: inst.size,
            regs: operands.iter().map(|operand| operand.reg()).collect(),
            immediate: inst.immediate,
            form: inst.form,
            condition: Condition(inst.condition),
            address: inst.address,
            traits: Traits::empty(),
        }
    }
}
