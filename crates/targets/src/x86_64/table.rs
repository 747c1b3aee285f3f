//! The instruction table: for each instruction its operands, encoding, printed form and speed.
//!
//! An instruction has a destination and a source, in Intel's sense. Either may be absent, and one
//! row covers every mix of register, memory and immediate that its [`Encoding`] allows.

use keel_codegen::mir::Traits;

/// What an instruction does with its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Modify,
}

/// The kind of register that an operand names, and how many bytes it has as memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// A general register of the instruction's size.
    Sized,
    General(u8),
    /// An SSE register holding a scalar of the instruction's size.
    Scalar,
    Xmm(u8),
}

impl Width {
    pub fn bytes(self, size: u8) -> u8 {
        match self {
            Self::Sized | Self::Scalar => size,
            Self::General(bytes) | Self::Xmm(bytes) => bytes,
        }
    }
}

/// How the instruction's size shows in its bytes and its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizing {
    Unsized,
    /// By the operand-size prefix, `REX.W` or the opcode below; `b`, `w`, `l` or `q`.
    Integer,
    /// By the prefix `F3` or `F2`; `s` or `d`.
    ScalarFloat,
    /// By no prefix or `66`; `s` or `d`.
    PackedFloat,
    /// By `REX.W`; `d` or `q`.
    Transfer,
}

/// An opcode above `0xff` starts with the escape byte. A `u8` beside one is a digit for the
/// register field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// One of the eight classic operations, in all forms.
    Arithmetic(u8),
    Move,
    Test,
    /// By an immediate, or by `cl` if there is no source.
    Shift(u8),
    /// The only operand is a register or memory.
    Unary(u16, u8),
    /// The destination is a register.
    ToReg(u16),
    /// The same, followed by an immediate. The opcode two above takes a short one.
    ToRegImmediate(u16),
    /// The source is a register.
    FromReg(u16),
    /// The opcodes that load and store.
    Either(u16, u16),
    /// The register is added to the opcode.
    PlusReg(u16),
    /// The destination is an address, given by its distance.
    Direct(u8),
    Bytes(&'static [u8]),
    /// Stands for several instructions, which the emitter supplies.
    Pseudo,
}

/// Which kinds an instruction's register-or-memory operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Allowed,
    Never,
    Always,
    /// Always an address, which is not accessed.
    AddressOnly,
}

/// Instructions that the machine model times alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speed {
    Move,
    Simple,
    Multiply,
    Divide,
    FloatSimple,
    FloatAdd,
    FloatMultiply,
    FloatDivide,
    Convert,
    Control,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Without condition and size.
    pub mnemonic: &'static str,
    pub encoding: Encoding,
    /// A prefix byte that is always there, or zero.
    pub prefix: u8,
    pub sizing: Sizing,
    /// The sizes that it comes in, as a set of bits.
    pub sizes: u8,
    pub access: Access,
    pub destination: Width,
    pub source: Width,
    pub memory: Memory,
    /// A condition is added to its opcode and its name.
    pub conditional: bool,
    /// GNU syntax names the destination first.
    pub reversed: bool,
    /// It keeps part of its destination, and so waits for the register's last writer.
    pub merges: bool,
    pub traits: Traits,
    pub speed: Speed,
}

use self::Encoding::*;
use self::Width::*;

const FLAGS: Traits = Traits::WRITES_FLAGS;
const COMMUTES: Traits = Traits::COMMUTES;
const LOCK: u8 = 0xf0;

const fn plain(mnemonic: &'static str, encoding: Encoding) -> Row {
    Row {
        mnemonic,
        encoding,
        prefix: 0,
        sizing: Sizing::Unsized,
        sizes: 8,
        access: Access::Write,
        destination: General(8),
        source: General(8),
        memory: Memory::Allowed,
        conditional: false,
        reversed: false,
        merges: false,
        traits: Traits::empty(),
        speed: Speed::Simple,
    }
}

const fn integer(mnemonic: &'static str, encoding: Encoding) -> Row {
    plain(mnemonic, encoding).sized(Sizing::Integer, 1 | 2 | 4 | 8).widths(Sized, Sized)
}

/// An integer instruction that Keel uses only at 32 and 64 bits.
const fn wide(mnemonic: &'static str, encoding: Encoding) -> Row {
    integer(mnemonic, encoding).sized(Sizing::Integer, 4 | 8)
}

const fn arithmetic(mnemonic: &'static str, encoding: Encoding) -> Row {
    integer(mnemonic, encoding).modifies().with(FLAGS)
}

const fn locked(mnemonic: &'static str, encoding: Encoding) -> Row {
    let traits = Traits::ORDERED.union(Traits::STORES);
    arithmetic(mnemonic, encoding).prefixed(LOCK).memory(Memory::Always).with(traits)
}

/// Works on `rdx:rax`.
const fn double_width(mnemonic: &'static str, digit: u8, speed: Speed) -> Row {
    wide(mnemonic, Unary(0xf7, digit)).reads().with(FLAGS).timed(speed)
}

const fn scalar(mnemonic: &'static str, encoding: Encoding, speed: Speed) -> Row {
    plain(mnemonic, encoding).sized(Sizing::ScalarFloat, 4 | 8).widths(Scalar, Scalar).timed(speed)
}

const fn float_compare(mnemonic: &'static str, opcode: u16) -> Row {
    let row = scalar(mnemonic, ToReg(opcode), Speed::FloatAdd);
    row.sized(Sizing::PackedFloat, 4 | 8).reads().with(FLAGS)
}

const fn vector(mnemonic: &'static str, encoding: Encoding) -> Row {
    let row = plain(mnemonic, encoding).sized(Sizing::Unsized, 16);
    row.widths(Xmm(16), Xmm(16)).timed(Speed::FloatSimple)
}

const fn convert(row: Row, prefix: u8, destination: Width, source: Width) -> Row {
    let merges = matches!(destination, Xmm(_));
    Row { merges, ..row.prefixed(prefix).widths(destination, source).timed(Speed::Convert) }
}

const fn transfer(encoding: Encoding, destination: Width, source: Width) -> Row {
    let row = plain("mov", encoding).sized(Sizing::Transfer, 4 | 8).memory(Memory::Never);
    row.prefixed(0x66).widths(destination, source).timed(Speed::Convert)
}

const fn control(mnemonic: &'static str, encoding: Encoding, traits: Traits) -> Row {
    plain(mnemonic, encoding).reads().with(traits).timed(Speed::Control)
}

/// The x87 stack is not modelled: its instructions just keep their order.
const fn x87(mnemonic: &'static str, bytes: &'static [u8]) -> Row {
    plain(mnemonic, Bytes(bytes)).with(Traits::ORDERED).timed(Speed::FloatAdd)
}

const fn x87_store(mnemonic: &'static str, opcode: u16, digit: u8) -> Row {
    Row { encoding: Unary(opcode, digit), ..x87(mnemonic, &[]).memory(Memory::Always) }
}

const fn x87_load(mnemonic: &'static str, opcode: u16, digit: u8) -> Row {
    x87_store(mnemonic, opcode, digit).reads()
}

const fn prefetch(mnemonic: &'static str, digit: u8) -> Row {
    plain(mnemonic, Unary(0x0f18, digit)).reads().memory(Memory::Always).with(Traits::ORDERED)
}

impl Row {
    const fn sized(self, sizing: Sizing, sizes: u8) -> Self {
        Self { sizing, sizes, ..self }
    }

    const fn widths(self, destination: Width, source: Width) -> Self {
        Self { destination, source, ..self }
    }

    const fn from(self, source: Width) -> Self {
        Self { source, ..self }
    }

    const fn prefixed(self, prefix: u8) -> Self {
        Self { prefix, ..self }
    }

    const fn reads(self) -> Self {
        Self { access: Access::Read, ..self }
    }

    const fn modifies(self) -> Self {
        Self { access: Access::Modify, ..self }
    }

    const fn memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    const fn conditional(self) -> Self {
        Self { conditional: true, ..self.with(Traits::READS_FLAGS) }
    }

    const fn reversed(self) -> Self {
        Self { reversed: true, ..self }
    }

    const fn with(self, traits: Traits) -> Self {
        Self { traits: self.traits.union(traits), ..self }
    }

    const fn timed(self, speed: Speed) -> Self {
        Self { speed, ..self }
    }
}

const CALL: Traits = Traits::CALL.union(Traits::ORDERED).union(FLAGS);
const CONDITIONAL_MOVE: Traits = Traits::READS_FLAGS.union(COMMUTES);

keel_codegen::instruction_table! {
    /// An instruction of x86-64.
    X: Row;

    Mov = integer("mov", Move).timed(Speed::Move);
    MovZeroByte = wide("movzb", ToReg(0x0fb6)).from(General(1)).timed(Speed::Move);
    MovZeroWord = wide("movzw", ToReg(0x0fb7)).from(General(2)).timed(Speed::Move);
    MovSignByte = wide("movsb", ToReg(0x0fbe)).from(General(1)).timed(Speed::Move);
    MovSignWord = wide("movsw", ToReg(0x0fbf)).from(General(2)).timed(Speed::Move);
    MovSignLong = wide("movsl", ToReg(0x63)).sized(Sizing::Integer, 8).from(General(4)).timed(Speed::Move);
    Lea = wide("lea", ToReg(0x8d)).memory(Memory::AddressOnly);
    Push = plain("pushq", PlusReg(0x50)).reads().memory(Memory::Never);
    Pop = plain("popq", PlusReg(0x58)).memory(Memory::Never);

    Add = arithmetic("add", Arithmetic(0)).with(COMMUTES);
    Or = arithmetic("or", Arithmetic(1)).with(COMMUTES);
    Adc = arithmetic("adc", Arithmetic(2)).with(Traits::READS_FLAGS);
    Sbb = arithmetic("sbb", Arithmetic(3)).with(Traits::READS_FLAGS);
    And = arithmetic("and", Arithmetic(4)).with(COMMUTES);
    Sub = arithmetic("sub", Arithmetic(5));
    Xor = arithmetic("xor", Arithmetic(6)).with(COMMUTES);
    Cmp = arithmetic("cmp", Arithmetic(7)).reads();
    Test = arithmetic("test", Encoding::Test).reads();
    BitTest = wide("bt", FromReg(0x0fa3)).reads().with(FLAGS).memory(Memory::Never);
    Not = integer("not", Unary(0xf7, 2)).modifies();
    Neg = arithmetic("neg", Unary(0xf7, 3));
    /// These two leave the carry alone.
    Inc = arithmetic("inc", Unary(0xff, 0));
    Dec = arithmetic("dec", Unary(0xff, 1));
    Rol = arithmetic("rol", Shift(0));
    Ror = arithmetic("ror", Shift(1));
    Shl = arithmetic("shl", Shift(4));
    Shr = arithmetic("shr", Shift(5));
    Sar = arithmetic("sar", Shift(7));
    Imul = wide("imul", ToReg(0x0faf)).modifies().with(FLAGS).with(COMMUTES).timed(Speed::Multiply);
    ImulImmediate = wide("imul", ToRegImmediate(0x69)).with(FLAGS).timed(Speed::Multiply);
    MulWide = double_width("mul", 4, Speed::Multiply);
    ImulWide = double_width("imul", 5, Speed::Multiply);
    Div = double_width("div", 6, Speed::Divide);
    Idiv = double_width("idiv", 7, Speed::Divide);
    Cltd = plain("cltd", Bytes(&[0x99]));
    Cqto = plain("cqto", Bytes(&[0x48, 0x99]));
    Bsr = wide("bsr", ToReg(0x0fbd)).with(FLAGS).timed(Speed::Multiply);
    /// Older processors run it as `bsf`, which differs only for zero.
    Tzcnt = wide("tzcnt", ToReg(0x0fbc)).prefixed(0xf3).with(FLAGS).timed(Speed::Multiply);
    Bswap = wide("bswap", PlusReg(0x0fc8)).modifies().memory(Memory::Never);
    Set = plain("set", Unary(0x0f90, 0)).sized(Sizing::Unsized, 1).widths(General(1), General(1)).conditional();
    Cmov = wide("cmov", ToReg(0x0f40)).modifies().conditional().with(COMMUTES);

    Xchg = integer("xchg", ToReg(0x87)).modifies().reversed().with(Traits::ORDERED).with(Traits::STORES);
    LockXadd = locked("lock xadd", ToReg(0x0fc1)).reversed();
    LockCmpxchg = locked("lock cmpxchg", FromReg(0x0fb1));
    LockAdd = locked("lock add", Arithmetic(0));
    LockOr = locked("lock or", Arithmetic(1));
    LockAnd = locked("lock and", Arithmetic(4));
    LockSub = locked("lock sub", Arithmetic(5));
    LockXor = locked("lock xor", Arithmetic(6));
    /// Applies the `AtomicOp` in its condition until a `cmpxchg` succeeds. Uses `rax` and `rdx`.
    AtomicLoop = locked("atomic_loop", Pseudo);
    RepMovsb = plain("rep movsb", Bytes(&[0xf3, 0xa4])).with(Traits::ORDERED);
    PrefetchNta = prefetch("prefetchnta", 0);
    PrefetchT0 = prefetch("prefetcht0", 1);
    PrefetchT1 = prefetch("prefetcht1", 2);
    PrefetchT2 = prefetch("prefetcht2", 3);

    /// Its immediate is the number of its statement.
    InlineAsm = plain("asm", Pseudo).memory(Memory::Never).with(Traits::BARRIER).with(FLAGS);

    Branch = control("j", Pseudo, Traits::BRANCH).conditional();
    JumpIndirect = control("jmp", Unary(0xff, 4), Traits::INDIRECT);
    JumpInTable = control("jmp", Unary(0xff, 4), Traits::INDIRECT);
    Call = control("call", Direct(0xe8), CALL).memory(Memory::AddressOnly);
    CallIndirect = control("call", Unary(0xff, 2), CALL);
    /// The general-dynamic sequence, whose exact bytes linkers recognize.
    CallTlsGetAddr = control("tls_get_addr", Pseudo, CALL).memory(Memory::AddressOnly);
    TailCall = control("jmp", Direct(0xe9), Traits::LEAVES).memory(Memory::AddressOnly);
    TailCallIndirect = control("jmp", Unary(0xff, 4), Traits::LEAVES);
    Ret = control("ret", Bytes(&[0xc3]), Traits::LEAVES).with(Traits::RETURNS);
    Ud2 = control("ud2", Bytes(&[0x0f, 0x0b]), Traits::empty());
    EndBranch = control("endbr64", Bytes(&[0xf3, 0x0f, 0x1e, 0xfa]), Traits::empty());

    MovScalar = scalar("movs", Either(0x0f10, 0x0f11), Speed::Move).memory(Memory::Always);
    MovAligned = vector("movaps", Either(0x0f28, 0x0f29)).timed(Speed::Move);
    MovUnaligned = vector("movups", Either(0x0f10, 0x0f11)).timed(Speed::Move);
    MovToXmm = transfer(ToReg(0x0f6e), Scalar, Sized);
    MovFromXmm = transfer(FromReg(0x0f7e), Sized, Scalar);
    FAdd = scalar("adds", ToReg(0x0f58), Speed::FloatAdd).modifies().with(COMMUTES);
    FMul = scalar("muls", ToReg(0x0f59), Speed::FloatMultiply).modifies().with(COMMUTES);
    FSub = scalar("subs", ToReg(0x0f5c), Speed::FloatAdd).modifies();
    FMin = scalar("mins", ToReg(0x0f5d), Speed::FloatSimple).modifies();
    FDiv = scalar("divs", ToReg(0x0f5e), Speed::FloatDivide).modifies();
    FMax = scalar("maxs", ToReg(0x0f5f), Speed::FloatSimple).modifies();
    FSqrt = Row { merges: true, ..scalar("sqrts", ToReg(0x0f51), Speed::FloatDivide) };
    FCompareQuiet = float_compare("ucomis", 0x0f2e);
    FCompare = float_compare("comis", 0x0f2f);
    AndBits = vector("andps", ToReg(0x0f54)).modifies().with(COMMUTES);
    XorBits = vector("xorps", ToReg(0x0f57)).modifies().with(COMMUTES);
    /// `xorps` of a register with itself.
    FZero = vector("zero", Pseudo).memory(Memory::Never);
    /// A branch over a move.
    FSelect = vector("select", Pseudo).modifies().memory(Memory::Never).with(CONDITIONAL_MOVE);
    SingleToDouble = convert(plain("cvtss2sd", ToReg(0x0f5a)), 0xf3, Xmm(8), Xmm(4));
    DoubleToSingle = convert(plain("cvtsd2ss", ToReg(0x0f5a)), 0xf2, Xmm(4), Xmm(8));
    IntToSingle = convert(wide("cvtsi2ss", ToReg(0x0f2a)), 0xf3, Xmm(4), Sized);
    IntToDouble = convert(wide("cvtsi2sd", ToReg(0x0f2a)), 0xf2, Xmm(8), Sized);
    SingleToInt = convert(wide("cvttss2si", ToReg(0x0f2c)), 0xf3, Sized, Xmm(4));
    DoubleToInt = convert(wide("cvttsd2si", ToReg(0x0f2c)), 0xf2, Sized, Xmm(8));

    X87LoadSingle = x87_load("flds", 0xd9, 0);
    X87LoadDouble = x87_load("fldl", 0xdd, 0);
    X87Load = x87_load("fldt", 0xdb, 5);
    X87LoadInt = x87_load("fildl", 0xdb, 0);
    X87LoadLong = x87_load("fildll", 0xdf, 5);
    X87LoadControl = x87_load("fldcw", 0xd9, 5);
    X87StoreSingle = x87_store("fstps", 0xd9, 3);
    X87StoreDouble = x87_store("fstpl", 0xdd, 3);
    X87Store = x87_store("fstpt", 0xdb, 7);
    X87StoreInt = x87_store("fistpl", 0xdb, 3);
    X87StoreLong = x87_store("fistpll", 0xdf, 7);
    X87StoreControl = x87_store("fnstcw", 0xd9, 7);
    X87Zero = x87("fldz", &[0xd9, 0xee]);
    X87Add = x87("faddp", &[0xde, 0xc1]);
    X87Mul = x87("fmulp", &[0xde, 0xc9]);
    /// The lower minus the top. GNU syntax calls that order reversed.
    X87Sub = x87("fsubrp", &[0xde, 0xe9]);
    X87Div = x87("fdivrp", &[0xde, 0xf9]);
    X87Neg = x87("fchs", &[0xd9, 0xe0]);
    X87Abs = x87("fabs", &[0xd9, 0xe1]);
    X87Sqrt = x87("fsqrt", &[0xd9, 0xfa]);
    X87CompareQuiet = x87("fucomip %st(1), %st", &[0xdf, 0xe9]).with(FLAGS);
    X87Compare = x87("fcomip %st(1), %st", &[0xdf, 0xf1]).with(FLAGS);
    X87MoveIfZero = x87("fcmove %st(1), %st", &[0xda, 0xc9]).with(Traits::READS_FLAGS);
    X87Drop = x87("fstp %st(0)", &[0xdd, 0xd8]);
    X87DropLower = x87("fstp %st(1)", &[0xdd, 0xd9]);
}
