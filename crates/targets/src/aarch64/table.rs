//! The instruction table: for each instruction its bits, register fields, name and speed. NEON and
//! the extensions have a table of their own, in `neon/`.

use keel_codegen::mir::Traits;
use keel_compiled::fixup::Aarch64;

/// The kind and width of a register operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A general register of the instruction's size. Number 31 is the zero register.
    Sized,
    /// The same, but number 31 is the stack pointer.
    SizedOrSp,
    General(u8),
    /// A floating-point register of the instruction's size.
    Scalar,
    Float(u8),
    /// All sixteen bytes.
    Vector,
}

/// A register operand, and the lowest bit of its number.
pub type Field = (Kind, u8);

/// What follows the registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    Nothing,
    /// Text that the bits already imply.
    Literally(&'static str),
    /// The last register is shifted: `form` says how, and the immediate how far.
    Shift,
    /// The last register is extended as `form` says, and shifted left by the immediate.
    Extend,
    Arithmetic,
    Logical,
    /// Sixteen bits, for the quarter of the register that `form` names.
    Half,
    /// The immediate is the rotation, and `form` the highest bit taken.
    Bitfield,
    /// The immediate is the lowest bit taken from a pair of registers.
    Extract,
    Condition,
    /// Compares if the condition holds, and otherwise sets the flags to `form`.
    CompareIf,
    /// The same, with the immediate.
    CompareImmediateIf,
    /// The immediate holds the bits of a floating-point number.
    FloatImmediate,
    /// An address for an access of this many bytes.
    Memory(u8),
    /// An address for two adjacent accesses of this many bytes.
    Pair(u8),
    /// The last register is an address.
    Bracketed,
    /// The 4 KiB page of the address.
    Page,
    /// Twelve bits of the address.
    AddressBits,
    /// The address is a function, reached with this fixup.
    Callee(Aarch64),
    /// Stands for other instructions, which the emitter supplies.
    Pseudo,
}

/// Instructions that a machine model times alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speed {
    Simple,
    Shift,
    Multiply,
    Divide,
    Load,
    Store,
    FloatMove,
    Float,
    FloatDivide,
    Vector,
    VectorSlow,
    /// Between a general register and a lane.
    Transfer,
    StructureLoad,
    Control,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub mnemonic: &'static str,
    pub bits: u32,
    /// The bits that an instruction of eight bytes has in addition.
    pub wide_bits: u32,
    pub fields: &'static [Field],
    /// How many of the first registers it writes.
    pub results: usize,
    pub tail: Tail,
    pub traits: Traits,
    pub speed: Speed,
}

use self::Kind::*;
use self::Tail::*;

const SF: u32 = 1 << 31;
/// With `SF`, in instructions that name bit positions.
const N_BIT: u32 = 1 << 22;
const DOUBLE: u32 = 1 << 22;

const D: Field = (Sized, 0);
const N: Field = (Sized, 5);
const M: Field = (Sized, 16);
const D_SP: Field = (SizedOrSp, 0);
const N_SP: Field = (SizedOrSp, 5);
const WD: Field = (General(4), 0);
const XD: Field = (General(8), 0);
const XN: Field = (General(8), 5);
const XM: Field = (General(8), 16);
const FD: Field = (Scalar, 0);
const FN: Field = (Scalar, 5);
const FM: Field = (Scalar, 16);
const SD: Field = (Float(4), 0);
const DD: Field = (Float(8), 0);
const QD: Field = (Float(16), 0);
const SN: Field = (Float(4), 5);
const DN: Field = (Float(8), 5);
const STATUS: Field = (General(4), 16);
const WIDENING: &[Field] = &[XD, (General(4), 5), (General(4), 16), (General(8), 10)];

const fn fixed(mnemonic: &'static str, bits: u32, fields: &'static [Field], tail: Tail) -> Row {
    let results = if fields.is_empty() { 0 } else { 1 };
    Row {
        mnemonic,
        bits,
        wide_bits: 0,
        fields,
        results,
        tail,
        traits: Traits::empty(),
        speed: Speed::Simple,
    }
}

const fn integer(mnemonic: &'static str, bits: u32, fields: &'static [Field], tail: Tail) -> Row {
    fixed(mnemonic, bits, fields, tail).wide(SF)
}

const fn shifted(mnemonic: &'static str, bits: u32) -> Row {
    integer(mnemonic, bits, &[D, N, M], Shift)
}

const fn three(mnemonic: &'static str, bits: u32, speed: Speed) -> Row {
    integer(mnemonic, bits, &[D, N, M], Nothing).timed(speed)
}

const fn comparing(mnemonic: &'static str, bits: u32, fields: &'static [Field], tail: Tail) -> Row {
    integer(mnemonic, bits, fields, tail).without_result().with(Traits::WRITES_FLAGS)
}

const fn choosing(mnemonic: &'static str, bits: u32) -> Row {
    integer(mnemonic, bits, &[D, N, M], Condition).with(Traits::READS_FLAGS)
}

const fn float(mnemonic: &'static str, bits: u32, fields: &'static [Field]) -> Row {
    fixed(mnemonic, bits, fields, Nothing).wide(DOUBLE).timed(Speed::Float)
}

const fn float_compare(
    mnemonic: &'static str,
    bits: u32,
    fields: &'static [Field],
    tail: Tail,
) -> Row {
    comparing(mnemonic, bits, fields, tail).wide(DOUBLE).timed(Speed::FloatMove)
}

const fn convert(mnemonic: &'static str, bits: u32, fields: &'static [Field]) -> Row {
    integer(mnemonic, bits, fields, Nothing).timed(Speed::Float)
}

const fn load(mnemonic: &'static str, bits: u32, fields: &'static [Field], tail: Tail) -> Row {
    let results = if matches!(tail, Pair(_)) { 2 } else { 1 };
    Row { results, ..fixed(mnemonic, bits, fields, tail).with(Traits::LOADS).timed(Speed::Load) }
}

const fn store(mnemonic: &'static str, bits: u32, fields: &'static [Field], tail: Tail) -> Row {
    fixed(mnemonic, bits, fields, tail).without_result().with(Traits::STORES).timed(Speed::Store)
}

const fn acquire(mnemonic: &'static str, bits: u32, fields: &'static [Field]) -> Row {
    load(mnemonic, bits, fields, Bracketed).with(Traits::ORDERED)
}

const fn release(mnemonic: &'static str, bits: u32, fields: &'static [Field]) -> Row {
    store(mnemonic, bits, fields, Bracketed).with(Traits::ORDERED)
}

const fn control(
    mnemonic: &'static str,
    bits: u32,
    fields: &'static [Field],
    tail: Tail,
    traits: Traits,
) -> Row {
    fixed(mnemonic, bits, fields, tail).without_result().with(traits).timed(Speed::Control)
}

const fn pseudo(mnemonic: &'static str, results: usize) -> Row {
    Row { results, ..fixed(mnemonic, 0, &[], Pseudo) }
}

impl Row {
    const fn wide(self, wide_bits: u32) -> Self {
        Self { wide_bits, ..self }
    }

    const fn without_result(self) -> Self {
        Self { results: 0, ..self }
    }

    const fn with(self, traits: Traits) -> Self {
        Self { traits: self.traits.union(traits), ..self }
    }

    const fn timed(self, speed: Speed) -> Self {
        Self { speed, ..self }
    }
}

/// A processor that lacks it does nothing.
const fn hint(number: u32, text: &'static str) -> Row {
    fixed("hint", 0xd503_201f | number << 5, &[], Literally(text)).with(Traits::BARRIER)
}

const CALL: Traits = Traits::CALL.union(Traits::ORDERED).union(Traits::WRITES_FLAGS);
const ATOMIC: Traits = Traits::ORDERED.union(Traits::LOADS).union(Traits::STORES);

keel_codegen::instruction_table! {
    /// An instruction of AArch64.
    A: Row;

    Mov = integer("mov", 0x2a00_03e0, &[D, M], Nothing);
    MovZero = integer("movz", 0x5280_0000, &[D], Half);
    MovNot = integer("movn", 0x1280_0000, &[D], Half);
    MovKeep = integer("movk", 0x7280_0000, &[D], Half);
    MovPattern = integer("mov", 0x3200_03e0, &[D_SP], Logical);
    /// Any integer, in up to four moves.
    Constant = pseudo("constant", 1);

    Add = shifted("add", 0x0b00_0000);
    Sub = shifted("sub", 0x4b00_0000);
    AddExtended = integer("add", 0x0b20_0000, &[D_SP, N_SP, M], Extend);
    SubExtended = integer("sub", 0x4b20_0000, &[D_SP, N_SP, M], Extend);
    AddImmediate = integer("add", 0x1100_0000, &[D_SP, N_SP], Arithmetic);
    SubImmediate = integer("sub", 0x5100_0000, &[D_SP, N_SP], Arithmetic);
    /// Adds any integer, or forms the address of a slot.
    Offset = pseudo("offset", 1);
    And = shifted("and", 0x0a00_0000);
    AndNot = shifted("bic", 0x0a20_0000);
    Or = shifted("orr", 0x2a00_0000);
    OrNot = shifted("orn", 0x2a20_0000);
    Xor = shifted("eor", 0x4a00_0000);
    XorNot = shifted("eon", 0x4a20_0000);
    AndImmediate = integer("and", 0x1200_0000, &[D_SP, N], Logical);
    OrImmediate = integer("orr", 0x3200_0000, &[D_SP, N], Logical);
    XorImmediate = integer("eor", 0x5200_0000, &[D_SP, N], Logical);
    SignedField = integer("sbfm", 0x1300_0000, &[D, N], Bitfield).wide(SF | N_BIT).timed(Speed::Shift);
    UnsignedField = integer("ubfm", 0x5300_0000, &[D, N], Bitfield).wide(SF | N_BIT).timed(Speed::Shift);
    Extr = integer("extr", 0x1380_0000, &[D, N, M], Extract).wide(SF | N_BIT).timed(Speed::Shift);
    Lsl = three("lsl", 0x1ac0_2000, Speed::Shift);
    Lsr = three("lsr", 0x1ac0_2400, Speed::Shift);
    Asr = three("asr", 0x1ac0_2800, Speed::Shift);
    Ror = three("ror", 0x1ac0_2c00, Speed::Shift);
    ReverseBits = integer("rbit", 0x5ac0_0000, &[D, N], Nothing);
    ReverseInHalves = integer("rev16", 0x5ac0_0400, &[D, N], Nothing);
    ReverseBytes = integer("rev", 0x5ac0_0800, &[D, N], Nothing).wide(SF | 1 << 10);
    LeadingZeros = integer("clz", 0x5ac0_1000, &[D, N], Nothing);

    Mul = three("mul", 0x1b00_7c00, Speed::Multiply);
    MulAdd = integer("madd", 0x1b00_0000, &[D, N, M, (Sized, 10)], Nothing).timed(Speed::Multiply);
    MulSub = integer("msub", 0x1b00_8000, &[D, N, M, (Sized, 10)], Nothing).timed(Speed::Multiply);
    SignedMulAddLong = fixed("smaddl", 0x9b20_0000, WIDENING, Nothing).timed(Speed::Multiply);
    UnsignedMulAddLong = fixed("umaddl", 0x9ba0_0000, WIDENING, Nothing).timed(Speed::Multiply);
    SignedMulHigh = fixed("smulh", 0x9b40_7c00, &[XD, XN, XM], Nothing).timed(Speed::Multiply);
    UnsignedMulHigh = fixed("umulh", 0x9bc0_7c00, &[XD, XN, XM], Nothing).timed(Speed::Multiply);
    UnsignedDiv = three("udiv", 0x1ac0_0800, Speed::Divide);
    SignedDiv = three("sdiv", 0x1ac0_0c00, Speed::Divide);

    Cmp = comparing("cmp", 0x6b00_001f, &[N, M], Shift);
    AddSettingFlags = three("adds", 0x2b00_0000, Speed::Simple).with(Traits::WRITES_FLAGS);
    SubSettingFlags = three("subs", 0x6b00_0000, Speed::Simple).with(Traits::WRITES_FLAGS);
    CmpExtended = comparing("cmp", 0x6b20_001f, &[N_SP, M], Extend);
    CmpImmediate = comparing("cmp", 0x7100_001f, &[N_SP], Arithmetic);
    CmnImmediate = comparing("cmn", 0x3100_001f, &[N_SP], Arithmetic);
    Test = comparing("tst", 0x6a00_001f, &[N, M], Shift);
    TestImmediate = comparing("tst", 0x7200_001f, &[N], Logical);
    CmpIf = comparing("ccmp", 0x7a40_0000, &[N, M], CompareIf).with(Traits::READS_FLAGS);
    CmpImmediateIf = comparing("ccmp", 0x7a40_0800, &[N], CompareImmediateIf).with(Traits::READS_FLAGS);
    Select = choosing("csel", 0x1a80_0000);
    SelectOrIncrement = choosing("csinc", 0x1a80_0400);
    SelectOrInvert = choosing("csinv", 0x5a80_0000);
    SelectOrNegate = choosing("csneg", 0x5a80_0400);

    LoadByte = load("ldrb", 0x3840_0000, &[WD], Memory(1));
    LoadHalf = load("ldrh", 0x7840_0000, &[WD], Memory(2));
    LoadWord = load("ldr", 0xb840_0000, &[WD], Memory(4));
    LoadLong = load("ldr", 0xf840_0000, &[XD], Memory(8));
    LoadSignedByteToWord = load("ldrsb", 0x38c0_0000, &[WD], Memory(1));
    LoadSignedHalfToWord = load("ldrsh", 0x78c0_0000, &[WD], Memory(2));
    LoadSignedByte = load("ldrsb", 0x3880_0000, &[XD], Memory(1));
    LoadSignedHalf = load("ldrsh", 0x7880_0000, &[XD], Memory(2));
    LoadSignedWord = load("ldrsw", 0xb880_0000, &[XD], Memory(4));
    LoadSingle = load("ldr", 0xbc40_0000, &[SD], Memory(4));
    LoadDouble = load("ldr", 0xfc40_0000, &[DD], Memory(8));
    LoadQuad = load("ldr", 0x3cc0_0000, &[QD], Memory(16));
    StoreByte = store("strb", 0x3800_0000, &[WD], Memory(1));
    StoreHalf = store("strh", 0x7800_0000, &[WD], Memory(2));
    StoreWord = store("str", 0xb800_0000, &[WD], Memory(4));
    StoreLong = store("str", 0xf800_0000, &[XD], Memory(8));
    StoreSingle = store("str", 0xbc00_0000, &[SD], Memory(4));
    StoreDouble = store("str", 0xfc00_0000, &[DD], Memory(8));
    StoreQuad = store("str", 0x3c80_0000, &[QD], Memory(16));
    LoadWords = load("ldp", 0x2840_0000, &[WD, (General(4), 10)], Pair(4));
    LoadLongs = load("ldp", 0xa840_0000, &[XD, (General(8), 10)], Pair(8));
    LoadSingles = load("ldp", 0x2c40_0000, &[SD, (Float(4), 10)], Pair(4));
    LoadDoubles = load("ldp", 0x6c40_0000, &[DD, (Float(8), 10)], Pair(8));
    LoadQuads = load("ldp", 0xac40_0000, &[QD, (Float(16), 10)], Pair(16));
    StoreWords = store("stp", 0x2800_0000, &[WD, (General(4), 10)], Pair(4));
    StoreLongs = store("stp", 0xa800_0000, &[XD, (General(8), 10)], Pair(8));
    StoreSingles = store("stp", 0x2c00_0000, &[SD, (Float(4), 10)], Pair(4));
    StoreDoubles = store("stp", 0x6c00_0000, &[DD, (Float(8), 10)], Pair(8));
    StoreQuads = store("stp", 0xac00_0000, &[QD, (Float(16), 10)], Pair(16));
    PrefetchForLoad = release("prfm\tpldl1keep,", 0xf980_0000, &[XN]);
    PrefetchForStore = release("prfm\tpstl1keep,", 0xf980_0010, &[XN]);

    AcquireByte = acquire("ldarb", 0x08df_fc00, &[WD, XN]);
    AcquireHalf = acquire("ldarh", 0x48df_fc00, &[WD, XN]);
    Acquire = acquire("ldar", 0x88df_fc00, &[D, XN]).wide(1 << 30);
    ReleaseByte = release("stlrb", 0x089f_fc00, &[WD, XN]);
    ReleaseHalf = release("stlrh", 0x489f_fc00, &[WD, XN]);
    Release = release("stlr", 0x889f_fc00, &[D, XN]).wide(1 << 30);
    ReserveByte = acquire("ldaxrb", 0x085f_fc00, &[WD, XN]);
    ReserveHalf = acquire("ldaxrh", 0x485f_fc00, &[WD, XN]);
    Reserve = acquire("ldaxr", 0x885f_fc00, &[D, XN]).wide(1 << 30);
    CommitByte = release("stlxrb", 0x0800_fc00, &[STATUS, WD, XN]);
    CommitHalf = release("stlxrh", 0x4800_fc00, &[STATUS, WD, XN]);
    Commit = release("stlxr", 0x8800_fc00, &[STATUS, D, XN]).wide(1 << 30);
    /// The old value, the address and the operand. `form` is the `AtomicOp`.
    AtomicUpdate = pseudo("atomic_update", 1).with(ATOMIC);
    /// The old value, the address, the expected value and the new one.
    CompareExchange = pseudo("compare_exchange", 1).with(ATOMIC).with(Traits::WRITES_FLAGS);
    Fence = fixed("dmb", 0xd503_3bbf, &[], Literally("ish")).with(Traits::ORDERED);

    PageOf = fixed("adrp", 0x9000_0000, &[XD], Page);
    AddAddressBits = fixed("add", 0x9100_0000, &[XD, XN], AddressBits);
    /// A whole address, by its page and either an addition or a load from the offset table.
    AddressOf = pseudo("address", 1);
    ThreadPointer = fixed("mrs", 0xd53b_d040, &[XD], Literally("tpidr_el0"));
    /// The sequence that asks a descriptor for a thread-local offset, which linkers recognize.
    CallDescriptor = pseudo("tls_descriptor", 0).with(CALL);

    FMov = float("fmov", 0x1e20_4000, &[FD, FN]).timed(Speed::FloatMove);
    FMovImmediate = fixed("fmov", 0x1e20_1000, &[FD], FloatImmediate).wide(DOUBLE).timed(Speed::FloatMove);
    FZero = fixed("movi", 0x2f00_e400, &[DD], Literally("#0")).timed(Speed::FloatMove);
    /// Loads a literal.
    FConstant = pseudo("float_constant", 1).timed(Speed::Load);
    MovToFloat = convert("fmov", 0x1e27_0000, &[FD, N]).wide(SF | DOUBLE);
    MovFromFloat = convert("fmov", 0x1e26_0000, &[D, FN]).wide(SF | DOUBLE);
    VectorOr = fixed("orr", 0x4ea0_1c00, &[(Vector, 0), (Vector, 5), (Vector, 16)], Nothing).timed(Speed::FloatMove);
    VectorXor = fixed("eor", 0x6e20_1c00, &[(Vector, 0), (Vector, 5), (Vector, 16)], Nothing).timed(Speed::FloatMove);
    FAbs = float("fabs", 0x1e20_c000, &[FD, FN]);
    FNeg = float("fneg", 0x1e21_4000, &[FD, FN]);
    FSqrt = float("fsqrt", 0x1e21_c000, &[FD, FN]).timed(Speed::FloatDivide);
    FFloor = float("frintm", 0x1e25_4000, &[FD, FN]);
    FCeil = float("frintp", 0x1e24_c000, &[FD, FN]);
    FTruncate = float("frintz", 0x1e25_c000, &[FD, FN]);
    FRound = float("frinta", 0x1e26_4000, &[FD, FN]);
    FRint = float("frintx", 0x1e27_4000, &[FD, FN]);
    FMin = float("fminnm", 0x1e20_7800, &[FD, FN, FM]);
    FMax = float("fmaxnm", 0x1e20_6800, &[FD, FN, FM]);
    FMulAdd = float("fmadd", 0x1f00_0000, &[FD, FN, FM, (Scalar, 10)]);
    /// Takes the product from its last operand, and the next takes that from the product.
    FMulSub = float("fmsub", 0x1f00_8000, &[FD, FN, FM, (Scalar, 10)]);
    FMulLess = float("fnmsub", 0x1f20_8000, &[FD, FN, FM, (Scalar, 10)]);
    FMul = float("fmul", 0x1e20_0800, &[FD, FN, FM]);
    FDiv = float("fdiv", 0x1e20_1800, &[FD, FN, FM]).timed(Speed::FloatDivide);
    FAdd = float("fadd", 0x1e20_2800, &[FD, FN, FM]);
    FSub = float("fsub", 0x1e20_3800, &[FD, FN, FM]);
    FCompareQuiet = float_compare("fcmp", 0x1e20_2000, &[FN, FM], Nothing);
    FCompare = float_compare("fcmpe", 0x1e20_2010, &[FN, FM], Nothing);
    FCompareZeroQuiet = float_compare("fcmp", 0x1e20_2008, &[FN], Literally("#0.0"));
    FCompareZero = float_compare("fcmpe", 0x1e20_2018, &[FN], Literally("#0.0"));
    FSelect = fixed("fcsel", 0x1e20_0c00, &[FD, FN, FM], Condition).wide(DOUBLE).with(Traits::READS_FLAGS).timed(Speed::Float);
    /// For sixteen bytes: a branch over a move.
    VectorSelect = pseudo("select", 1).with(Traits::READS_FLAGS);
    SingleToDouble = float("fcvt", 0x1e22_c000, &[DD, SN]).wide(0);
    DoubleToSingle = float("fcvt", 0x1e62_4000, &[SD, DN]).wide(0);
    IntToSingle = convert("scvtf", 0x1e22_0000, &[SD, N]);
    IntToDouble = convert("scvtf", 0x1e62_0000, &[DD, N]);
    SingleToInt = convert("fcvtzs", 0x1e38_0000, &[D, SN]);
    DoubleToInt = convert("fcvtzs", 0x1e78_0000, &[D, DN]);

    /// Its immediate is the number of its statement.
    InlineAsm = pseudo("asm", 0);

    Branch = control("b.cond", 0x5400_0000, &[], Pseudo, Traits::BRANCH).with(Traits::READS_FLAGS);
    /// These two go if the register, or the bit of it that the immediate names, is zero. With the
    /// condition "not equal" they go if it is not.
    BranchOnRegister = control("cbz", 0x3400_0000, &[], Pseudo, Traits::BRANCH);
    BranchOnBit = control("tbz", 0x3600_0000, &[], Pseudo, Traits::BRANCH);
    JumpIndirect = control("br", 0xd61f_0000, &[XN], Nothing, Traits::INDIRECT);
    Call = control("bl", 0x9400_0000, &[], Callee(Aarch64::Call), CALL);
    CallIndirect = control("blr", 0xd63f_0000, &[XN], Nothing, CALL);
    TailCall = control("b", 0x1400_0000, &[], Callee(Aarch64::Jump), Traits::LEAVES);
    TailCallIndirect = control("br", 0xd61f_0000, &[XN], Nothing, Traits::LEAVES);
    Ret = control("ret", 0xd65f_03c0, &[], Nothing, Traits::LEAVES).with(Traits::RETURNS);
    Nop = hint(0, "#0");
    /// `xpaclri`, which takes the signature off `x30`.
    StripLink = hint(7, "#7");
    /// `paciasp` and `autiasp`. The first is also a target for calls.
    SignLink = hint(25, "#25");
    AuthenticateLink = hint(29, "#29");
    /// `bti c` and `bti j`.
    CallTarget = hint(34, "#34");
    JumpTarget = hint(36, "#36");
    Trap = control("brk", 0xd420_7d00, &[], Literally("#1000"), Traits::empty());
}
