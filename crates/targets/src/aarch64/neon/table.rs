//! The table of NEON instructions, with those of the optional extensions.
//!
//! Where lanes change size, an instruction's arrangement is that of the narrow ones.

use keel_ir::Features;

use super::row::Shape::*;
use super::row::arrangements::*;
use super::row::*;
use crate::aarch64::features::{AES, CRC, DOTPROD, SHA2, SHA3};
use crate::aarch64::table::{A, Speed};

const WORD_FROM_LANE: &[Field] = &[(General(4), 0), (Element, 5)];
const LONG_FROM_LANE: &[Field] = &[(General(8), 0), (Element, 5)];
const SHA1_ROUND: &[Field] = &[(Float(16), 0), (Float(4), 5), (Same, 16)];
const SHA2_ROUND: &[Field] = &[(Float(16), 0), (Float(16), 5), (Same, 16)];
const CRC_OF_WORD: &[Field] = &[(General(4), 0), (General(4), 5), (General(4), 16)];
const CRC_OF_LONG: &[Field] = &[(General(4), 0), (General(4), 5), (General(8), 16)];

const fn to_general(name: &'static str, bits: u32, fields: &'static [Field], set: u16) -> Row {
    row(name, bits, fields, set).coded(Coding::SourceLane).timed(Speed::Transfer)
}

const fn hash(
    name: &'static str,
    bits: u32,
    fields: &'static [Field],
    set: u16,
    needs: Features,
) -> Row {
    special(name, bits, fields, set).accumulating().timed(Speed::VectorSlow).needing(needs)
}

const fn checksum(name: &'static str, bits: u32, fields: &'static [Field]) -> Row {
    special(name, bits, fields, S4).timed(Speed::Multiply).needing(CRC)
}

keel_codegen::instruction_table! {
    /// An instruction of NEON or of an extension.
    V: Row, after A;

    // Integers, lane by lane.
    Add = binary("add", 0x0e20_8400, VECTORS);
    Sub = binary("sub", 0x2e20_8400, VECTORS);
    Shadd = binary("shadd", 0x0e20_0400, BHS);
    Uhadd = binary("uhadd", 0x2e20_0400, BHS);
    Srhadd = binary("srhadd", 0x0e20_1400, BHS);
    Urhadd = binary("urhadd", 0x2e20_1400, BHS);
    Shsub = binary("shsub", 0x0e20_2400, BHS);
    Uhsub = binary("uhsub", 0x2e20_2400, BHS);
    Sqadd = binary("sqadd", 0x0e20_0c00, ALL);
    Uqadd = binary("uqadd", 0x2e20_0c00, ALL);
    Sqsub = binary("sqsub", 0x0e20_2c00, ALL);
    Uqsub = binary("uqsub", 0x2e20_2c00, ALL);
    Sshl = binary("sshl", 0x0e20_4400, VECTORS);
    Ushl = binary("ushl", 0x2e20_4400, VECTORS);
    Sqshl = binary("sqshl", 0x0e20_4c00, ALL);
    Uqshl = binary("uqshl", 0x2e20_4c00, ALL);
    Srshl = binary("srshl", 0x0e20_5400, VECTORS);
    Urshl = binary("urshl", 0x2e20_5400, VECTORS);
    Sqrshl = binary("sqrshl", 0x0e20_5c00, ALL);
    Uqrshl = binary("uqrshl", 0x2e20_5c00, ALL);
    Smax = binary("smax", 0x0e20_6400, BHS);
    Umax = binary("umax", 0x2e20_6400, BHS);
    Smin = binary("smin", 0x0e20_6c00, BHS);
    Umin = binary("umin", 0x2e20_6c00, BHS);
    Sabd = binary("sabd", 0x0e20_7400, BHS);
    Uabd = binary("uabd", 0x2e20_7400, BHS);
    Saba = binary("saba", 0x0e20_7c00, BHS).accumulating();
    Uaba = binary("uaba", 0x2e20_7c00, BHS).accumulating();
    Suqadd = unary("suqadd", 0x0e20_3800, ALL).accumulating();
    Usqadd = unary("usqadd", 0x2e20_3800, ALL).accumulating();
    Abs = unary("abs", 0x0e20_b800, VECTORS);
    Neg = unary("neg", 0x2e20_b800, VECTORS);
    Sqabs = unary("sqabs", 0x0e20_7800, ALL);
    Sqneg = unary("sqneg", 0x2e20_7800, ALL);
    Cls = unary("cls", 0x0e20_4800, BHS);
    Clz = unary("clz", 0x2e20_4800, BHS);
    Cnt = unary("cnt", 0x0e20_5800, B);
    Rbit = unary("rbit", 0x2e60_5800, B);
    Urecpe = unary("urecpe", 0x0ea1_c800, S);
    Ursqrte = unary("ursqrte", 0x2ea1_c800, S);
    Mul = binary("mul", 0x0e20_9c00, BHS).multiplying(0x0f00_8000);
    Mla = binary("mla", 0x0e20_9400, BHS).multiplying(0x2f00_0000).accumulating();
    Mls = binary("mls", 0x2e20_9400, BHS).multiplying(0x2f00_4000).accumulating();
    Sqdmulh = binary("sqdmulh", 0x0e20_b400, DOUBLING).multiplying(0x0f00_c000);
    Sqrdmulh = binary("sqrdmulh", 0x2e20_b400, DOUBLING).multiplying(0x0f00_d000);
    Pmul = binary("pmul", 0x2e20_9c00, B);

    // Bits and comparisons.
    And = logical("and", 0x0e20_1c00);
    Bic = logical("bic", 0x0e60_1c00);
    Orr = logical("orr", 0x0ea0_1c00);
    Orn = logical("orn", 0x0ee0_1c00);
    Eor = logical("eor", 0x2e20_1c00);
    Bsl = logical("bsl", 0x2e60_1c00).accumulating();
    Bit = logical("bit", 0x2ea0_1c00).accumulating();
    Bif = logical("bif", 0x2ee0_1c00).accumulating();
    Mvn = unary("mvn", 0x2e20_5800, B);
    Cmgt = binary("cmgt", 0x0e20_3400, VECTORS);
    Cmhi = binary("cmhi", 0x2e20_3400, VECTORS);
    Cmge = binary("cmge", 0x0e20_3c00, VECTORS);
    Cmhs = binary("cmhs", 0x2e20_3c00, VECTORS);
    Cmtst = binary("cmtst", 0x0e20_8c00, VECTORS);
    Cmeq = binary("cmeq", 0x2e20_8c00, VECTORS);
    CmgtZero = unary("cmgt.zero", 0x0e20_8800, VECTORS).followed_by("#0");
    CmgeZero = unary("cmge.zero", 0x2e20_8800, VECTORS).followed_by("#0");
    CmeqZero = unary("cmeq.zero", 0x0e20_9800, VECTORS).followed_by("#0");
    CmleZero = unary("cmle.zero", 0x2e20_9800, VECTORS).followed_by("#0");
    CmltZero = unary("cmlt.zero", 0x0e20_a800, VECTORS).followed_by("#0");

    // Shifts by an immediate.
    Sshr = right("sshr", 0x0f00_0400);
    Ushr = right("ushr", 0x2f00_0400);
    Srshr = right("srshr", 0x0f00_2400);
    Urshr = right("urshr", 0x2f00_2400);
    Ssra = right("ssra", 0x0f00_1400).accumulating();
    Usra = right("usra", 0x2f00_1400).accumulating();
    Srsra = right("srsra", 0x0f00_3400).accumulating();
    Ursra = right("ursra", 0x2f00_3400).accumulating();
    Sri = right("sri", 0x2f00_4400).accumulating();
    Shl = left("shl", 0x0f00_5400, VECTORS);
    Sli = left("sli", 0x2f00_5400, VECTORS).accumulating();
    SqshlN = left("sqshl.n", 0x0f00_7400, ALL);
    UqshlN = left("uqshl.n", 0x2f00_7400, ALL);
    Sqshlu = left("sqshlu", 0x2f00_6400, ALL);

    // To wider lanes.
    Sshll = row("sshll", 0x0f00_a400, LONG, BHS).coded(Coding::Left);
    Ushll = row("ushll", 0x2f00_a400, LONG, BHS).coded(Coding::Left);
    Shll = row("shll", 0x2e21_3800, LONG, BHS).coded(Coding::WholeLane);
    Saddl = long("saddl", 0x0e20_0000, BHS);
    Uaddl = long("uaddl", 0x2e20_0000, BHS);
    Ssubl = long("ssubl", 0x0e20_2000, BHS);
    Usubl = long("usubl", 0x2e20_2000, BHS);
    Saddw = wide("saddw", 0x0e20_1000);
    Uaddw = wide("uaddw", 0x2e20_1000);
    Ssubw = wide("ssubw", 0x0e20_3000);
    Usubw = wide("usubw", 0x2e20_3000);
    Sabdl = long("sabdl", 0x0e20_7000, BHS);
    Uabdl = long("uabdl", 0x2e20_7000, BHS);
    Sabal = long("sabal", 0x0e20_5000, BHS).accumulating();
    Uabal = long("uabal", 0x2e20_5000, BHS).accumulating();
    Smull = long("smull", 0x0e20_c000, BHS).multiplying(0x0f00_a000);
    Umull = long("umull", 0x2e20_c000, BHS).multiplying(0x2f00_a000);
    Smlal = long("smlal", 0x0e20_8000, BHS).multiplying(0x0f00_2000).accumulating();
    Umlal = long("umlal", 0x2e20_8000, BHS).multiplying(0x2f00_2000).accumulating();
    Smlsl = long("smlsl", 0x0e20_a000, BHS).multiplying(0x0f00_6000).accumulating();
    Umlsl = long("umlsl", 0x2e20_a000, BHS).multiplying(0x2f00_6000).accumulating();
    Sqdmull = long("sqdmull", 0x0e20_d000, DOUBLING).multiplying(0x0f00_b000);
    Sqdmlal = long("sqdmlal", 0x0e20_9000, DOUBLING).multiplying(0x0f00_3000).accumulating();
    Sqdmlsl = long("sqdmlsl", 0x0e20_b000, DOUBLING).multiplying(0x0f00_7000).accumulating();
    Pmull = long("pmull", 0x0e20_e000, B);

    // To narrower lanes.
    Xtn = row("xtn", 0x0e21_2800, NARROWING, BHS);
    Sqxtn = row("sqxtn", 0x0e21_4800, NARROWING, NARROW);
    Uqxtn = row("uqxtn", 0x2e21_4800, NARROWING, NARROW);
    Sqxtun = row("sqxtun", 0x2e21_2800, NARROWING, NARROW);
    Shrn = right_narrow("shrn", 0x0f00_8400, BHS);
    Rshrn = right_narrow("rshrn", 0x0f00_8c00, BHS);
    Sqshrn = right_narrow("sqshrn", 0x0f00_9400, NARROW);
    Uqshrn = right_narrow("uqshrn", 0x2f00_9400, NARROW);
    Sqrshrn = right_narrow("sqrshrn", 0x0f00_9c00, NARROW);
    Uqrshrn = right_narrow("uqrshrn", 0x2f00_9c00, NARROW);
    Sqshrun = right_narrow("sqshrun", 0x2f00_8400, NARROW);
    Sqrshrun = right_narrow("sqrshrun", 0x2f00_8c00, NARROW);
    Addhn = high_half("addhn", 0x0e20_4000);
    Raddhn = high_half("raddhn", 0x2e20_4000);
    Subhn = high_half("subhn", 0x0e20_6000);
    Rsubhn = high_half("rsubhn", 0x2e20_6000);

    // Between the lanes of one register.
    Addp = binary("addp", 0x0e20_bc00, BHSD);
    Smaxp = binary("smaxp", 0x0e20_a400, BHS);
    Umaxp = binary("umaxp", 0x2e20_a400, BHS);
    Sminp = binary("sminp", 0x0e20_ac00, BHS);
    Uminp = binary("uminp", 0x2e20_ac00, BHS);
    Saddlp = paired("saddlp", 0x0e20_2800);
    Uaddlp = paired("uaddlp", 0x2e20_2800);
    Sadalp = paired("sadalp", 0x0e20_6800).accumulating();
    Uadalp = paired("uadalp", 0x2e20_6800).accumulating();
    AddpPair = across("addp.pair", 0x5e31_b800, D2);
    Addv = across("addv", 0x0e31_b800, B | H | S4);
    Smaxv = across("smaxv", 0x0e30_a800, B | H | S4);
    Umaxv = across("umaxv", 0x2e30_a800, B | H | S4);
    Sminv = across("sminv", 0x0e31_a800, B | H | S4);
    Uminv = across("uminv", 0x2e31_a800, B | H | S4);
    Saddlv = row("saddlv", 0x0e30_3800, &[(LoneWide, 0), (Same, 5)], B | H | S4).timed(Speed::VectorSlow);
    Uaddlv = row("uaddlv", 0x2e30_3800, &[(LoneWide, 0), (Same, 5)], B | H | S4).timed(Speed::VectorSlow);
    Faddp = float_binary("faddp", 0x2e20_d400).only(FLOAT_VECTORS);
    Fmaxnmp = float_binary("fmaxnmp", 0x2e20_c400).only(FLOAT_VECTORS);
    Fminnmp = float_binary("fminnmp", 0x2ea0_c400).only(FLOAT_VECTORS);
    Fmaxp = float_binary("fmaxp", 0x2e20_f400).only(FLOAT_VECTORS);
    Fminp = float_binary("fminp", 0x2ea0_f400).only(FLOAT_VECTORS);
    FaddpPair = across("faddp.pair", 0x7e30_d800, S2 | D2).floating();
    FmaxnmpPair = across("fmaxnmp.pair", 0x7e30_c800, S2 | D2).floating();
    FminnmpPair = across("fminnmp.pair", 0x7eb0_c800, S2 | D2).floating();
    FmaxpPair = across("fmaxp.pair", 0x7e30_f800, S2 | D2).floating();
    FminpPair = across("fminp.pair", 0x7eb0_f800, S2 | D2).floating();
    Fmaxnmv = across("fmaxnmv", 0x2e30_c800, S4).coded(Coding::FloatSize);
    Fminnmv = across("fminnmv", 0x2eb0_c800, S4).coded(Coding::FloatSize);
    Fmaxv = across("fmaxv", 0x2e30_f800, S4).coded(Coding::FloatSize);
    Fminv = across("fminv", 0x2eb0_f800, S4).coded(Coding::FloatSize);

    // Floating point.
    Fadd = float_binary("fadd", 0x0e20_d400).scalar(0x1e20_2800);
    Fsub = float_binary("fsub", 0x0ea0_d400).scalar(0x1e20_3800);
    Fmax = float_binary("fmax", 0x0e20_f400).scalar(0x1e20_4800);
    Fmin = float_binary("fmin", 0x0ea0_f400).scalar(0x1e20_5800);
    Fmaxnm = float_binary("fmaxnm", 0x0e20_c400).scalar(0x1e20_6800);
    Fminnm = float_binary("fminnm", 0x0ea0_c400).scalar(0x1e20_7800);
    Fmul = float_binary("fmul", 0x2e20_dc00).scalar(0x1e20_0800).multiplying(0x0f80_9000);
    Fmulx = float_binary("fmulx", 0x0e20_dc00).multiplying(0x2f80_9000);
    Fmla = float_binary("fmla", 0x0e20_cc00).only(FLOAT_VECTORS).multiplying(0x0f80_1000).accumulating();
    Fmls = float_binary("fmls", 0x0ea0_cc00).only(FLOAT_VECTORS).multiplying(0x0f80_5000).accumulating();
    Fmadd = special("fmadd", 0x1f00_0000, FOUR, FLOAT_SCALARS).floating();
    Fmsub = special("fmsub", 0x1f00_8000, FOUR, FLOAT_SCALARS).floating();
    Fdiv = float_binary("fdiv", 0x2e20_fc00).scalar(0x1e20_1800).timed(Speed::FloatDivide);
    Fsqrt = float_unary("fsqrt", 0x2ea1_f800).scalar(0x1e21_c000).timed(Speed::FloatDivide);
    Fabd = float_binary("fabd", 0x2ea0_d400);
    Frecps = float_binary("frecps", 0x0e20_fc00);
    Frsqrts = float_binary("frsqrts", 0x0ea0_fc00);
    Fcmeq = float_binary("fcmeq", 0x0e20_e400);
    Fcmge = float_binary("fcmge", 0x2e20_e400);
    Fcmgt = float_binary("fcmgt", 0x2ea0_e400);
    Facge = float_binary("facge", 0x2e20_ec00);
    Facgt = float_binary("facgt", 0x2ea0_ec00);
    FcmgtZero = float_unary("fcmgt.zero", 0x0ea0_c800).followed_by("#0.0");
    FcmgeZero = float_unary("fcmge.zero", 0x2ea0_c800).followed_by("#0.0");
    FcmeqZero = float_unary("fcmeq.zero", 0x0ea0_d800).followed_by("#0.0");
    FcmleZero = float_unary("fcmle.zero", 0x2ea0_d800).followed_by("#0.0");
    FcmltZero = float_unary("fcmlt.zero", 0x0ea0_e800).followed_by("#0.0");
    Fabs = float_unary("fabs", 0x0ea0_f800).scalar(0x1e20_c000);
    Fneg = float_unary("fneg", 0x2ea0_f800).scalar(0x1e21_4000);
    Frintn = float_unary("frintn", 0x0e21_8800).scalar(0x1e24_4000);
    Frintp = float_unary("frintp", 0x0ea1_8800).scalar(0x1e24_c000);
    Frintm = float_unary("frintm", 0x0e21_9800).scalar(0x1e25_4000);
    Frintz = float_unary("frintz", 0x0ea1_9800).scalar(0x1e25_c000);
    Frinta = float_unary("frinta", 0x2e21_8800).scalar(0x1e26_4000);
    Frintx = float_unary("frintx", 0x2e21_9800).scalar(0x1e27_4000);
    Frinti = float_unary("frinti", 0x2ea1_9800).scalar(0x1e27_c000);
    Frecpe = float_unary("frecpe", 0x0ea1_d800);
    Frsqrte = float_unary("frsqrte", 0x2ea1_d800);
    Frecpx = float_unary("frecpx", 0x5ea1_f800).only(FLOAT_SCALARS);
    Fcvtns = float_unary("fcvtns", 0x0e21_a800);
    Fcvtnu = float_unary("fcvtnu", 0x2e21_a800);
    Fcvtps = float_unary("fcvtps", 0x0ea1_a800);
    Fcvtpu = float_unary("fcvtpu", 0x2ea1_a800);
    Fcvtms = float_unary("fcvtms", 0x0e21_b800);
    Fcvtmu = float_unary("fcvtmu", 0x2e21_b800);
    Fcvtzs = float_unary("fcvtzs", 0x0ea1_b800);
    Fcvtzu = float_unary("fcvtzu", 0x2ea1_b800);
    Fcvtas = float_unary("fcvtas", 0x0e21_c800);
    Fcvtau = float_unary("fcvtau", 0x2e21_c800);
    Scvtf = float_unary("scvtf", 0x0e21_d800);
    Ucvtf = float_unary("ucvtf", 0x2e21_d800);
    ScvtfN = fixed_point("scvtf.n", 0x0f00_e400);
    UcvtfN = fixed_point("ucvtf.n", 0x2f00_e400);
    FcvtzsN = fixed_point("fcvtzs.n", 0x0f00_fc00);
    FcvtzuN = fixed_point("fcvtzu.n", 0x2f00_fc00);
    FcvtFromHalf = special("fcvt.sh", 0x1ee2_4000, &[(Float(4), 0), (Float(2), 5)], S4).timed(Speed::Float);
    FcvtToHalf = special("fcvt.hs", 0x1e23_c000, &[(Float(2), 0), (Float(4), 5)], S4).timed(Speed::Float);
    FcvtDoubleToHalf = special("fcvt.hd", 0x1e63_c000, &[(Float(2), 0), (Float(8), 5)], S4).timed(Speed::Float);
    Fcvtl = row("fcvtl", 0x0e61_7800, LONG, S).floating();
    Fcvtn = row("fcvtn", 0x0e61_6800, NARROWING, S).floating();
    Fcvtxn = row("fcvtxn", 0x2e61_6800, NARROWING, S | SCALAR_S).floating();

    // Moves of lanes.
    Uzp1 = binary("uzp1", 0x0e00_1800, BHSD);
    Uzp2 = binary("uzp2", 0x0e00_5800, BHSD);
    Trn1 = binary("trn1", 0x0e00_2800, BHSD);
    Trn2 = binary("trn2", 0x0e00_6800, BHSD);
    Zip1 = binary("zip1", 0x0e00_3800, BHSD);
    Zip2 = binary("zip2", 0x0e00_7800, BHSD);
    Rev64 = unary("rev64", 0x0e20_0800, BHS);
    Rev32 = unary("rev32", 0x2e20_0800, B | H);
    Rev16 = unary("rev16", 0x0e20_1800, B);
    Ext = binary("ext", 0x2e00_0000, B).coded(Coding::ByteIndex);
    Tbl = row("tbl", 0x0e00_0000, &[(Same, 0), (Table(1), 5), (Same, 16)], B);
    TblX2 = row("tbl.x2", 0x0e00_2000, &[(Same, 0), (Table(2), 5), (Same, 16)], B);
    TblX3 = row("tbl.x3", 0x0e00_4000, &[(Same, 0), (Table(3), 5), (Same, 16)], B);
    TblX4 = row("tbl.x4", 0x0e00_6000, &[(Same, 0), (Table(4), 5), (Same, 16)], B);
    Tbx = row("tbx", 0x0e00_1000, &[(Same, 0), (Table(1), 5), (Same, 16)], B).accumulating();
    TbxX2 = row("tbx.x2", 0x0e00_3000, &[(Same, 0), (Table(2), 5), (Same, 16)], B).accumulating();
    TbxX3 = row("tbx.x3", 0x0e00_5000, &[(Same, 0), (Table(3), 5), (Same, 16)], B).accumulating();
    TbxX4 = row("tbx.x4", 0x0e00_7000, &[(Same, 0), (Table(4), 5), (Same, 16)], B).accumulating();
    Dup = row("dup", 0x0e00_0400, &[(Same, 0), (Element, 5)], ALL).coded(Coding::SourceLane);
    DupGeneral = row("dup.general", 0x0e00_0c00, &[(Same, 0), (GeneralLane, 5)], BHSD).coded(Coding::SourceLane).timed(Speed::Transfer);
    Ins = row("ins", 0x6e00_0400, &[(TargetElement, 0), (Element, 5)], ANY_LANE).coded(Coding::TwoLanes).accumulating();
    InsGeneral = row("ins.general", 0x4e00_1c00, &[(TargetElement, 0), (GeneralLane, 5)], ANY_LANE).coded(Coding::TargetLane).accumulating().timed(Speed::Transfer);
    Umov = to_general("umov", 0x0e00_3c00, WORD_FROM_LANE, ANY_LANE & !D2);
    UmovLong = to_general("umov.long", 0x4e00_3c00, LONG_FROM_LANE, D2);
    Smov = to_general("smov", 0x4e00_2c00, LONG_FROM_LANE, ANY_LANE & !D2);

    // Constants.
    Movi = constant("movi", 0x0f00_0400, BHS, Coding::Shifted);
    Mvni = constant("mvni", 0x2f00_0400, H | S, Coding::Shifted);
    MoviOnes = constant("movi.ones", 0x0f00_c400, S, Coding::ShiftedOverOnes);
    MvniOnes = constant("mvni.ones", 0x2f00_c400, S, Coding::ShiftedOverOnes);
    MoviMask = constant("movi.mask", 0x2f00_e400, D2, Coding::ByteMask);
    Fmov = constant("fmov", 0x0f00_f400, FLOAT_VECTORS, Coding::FloatBits);

    // Memory.
    Ld2 = load("ld2", 0x0c40_8000, &[(List(2), 0), (Base, 5)], BHSD);
    Ld3 = load("ld3", 0x0c40_4000, &[(List(3), 0), (Base, 5)], BHSD);
    Ld4 = load("ld4", 0x0c40_0000, &[(List(4), 0), (Base, 5)], BHSD);
    St2 = store("st2", 0x0c00_8000, &[(List(2), 0), (Base, 5)], BHSD);
    St3 = store("st3", 0x0c00_4000, &[(List(3), 0), (Base, 5)], BHSD);
    St4 = store("st4", 0x0c00_0000, &[(List(4), 0), (Base, 5)], BHSD);
    Ld1r = load("ld1r", 0x0d40_c000, &[(List(1), 0), (Base, 5)], BHSD | D1);
    Ld2r = load("ld2r", 0x0d60_c000, &[(List(2), 0), (Base, 5)], BHSD | D1);
    Ld3r = load("ld3r", 0x0d40_e000, &[(List(3), 0), (Base, 5)], BHSD | D1);
    Ld4r = load("ld4r", 0x0d60_e000, &[(List(4), 0), (Base, 5)], BHSD | D1);
    Ld1Lane = load_lane("ld1.lane", 0x0d40_0000, &[(Elements(1), 0), (Base, 5)]);
    Ld2Lane = load_lane("ld2.lane", 0x0d60_0000, &[(Elements(2), 0), (Base, 5)]);
    Ld3Lane = load_lane("ld3.lane", 0x0d40_2000, &[(Elements(3), 0), (Base, 5)]);
    Ld4Lane = load_lane("ld4.lane", 0x0d60_2000, &[(Elements(4), 0), (Base, 5)]);
    St1Lane = store_lane("st1.lane", 0x0d00_0000, &[(Elements(1), 0), (Base, 5)]);
    St2Lane = store_lane("st2.lane", 0x0d20_0000, &[(Elements(2), 0), (Base, 5)]);
    St3Lane = store_lane("st3.lane", 0x0d00_2000, &[(Elements(3), 0), (Base, 5)]);
    St4Lane = store_lane("st4.lane", 0x0d20_2000, &[(Elements(4), 0), (Base, 5)]);

    // Extensions.
    Sdot = row("sdot", 0x0e80_9400, &[(Same, 0), (Bytes, 5), (Bytes, 16)], S).multiplying(0x0f80_e000).accumulating().needing(DOTPROD);
    Udot = row("udot", 0x2e80_9400, &[(Same, 0), (Bytes, 5), (Bytes, 16)], S).multiplying(0x2f80_e000).accumulating().needing(DOTPROD);
    PmullLong = long("pmull.long", 0x0e20_e000, D1 | D2).needing(AES);
    Aese = special("aese", 0x4e28_4800, TWO, B16).accumulating().needing(AES);
    Aesd = special("aesd", 0x4e28_5800, TWO, B16).accumulating().needing(AES);
    Aesmc = special("aesmc", 0x4e28_6800, TWO, B16).needing(AES);
    Aesimc = special("aesimc", 0x4e28_7800, TWO, B16).needing(AES);
    Sha1c = hash("sha1c", 0x5e00_0000, SHA1_ROUND, S4, SHA2);
    Sha1p = hash("sha1p", 0x5e00_1000, SHA1_ROUND, S4, SHA2);
    Sha1m = hash("sha1m", 0x5e00_2000, SHA1_ROUND, S4, SHA2);
    Sha1su0 = hash("sha1su0", 0x5e00_3000, THREE, S4, SHA2);
    Sha1su1 = hash("sha1su1", 0x5e28_1800, TWO, S4, SHA2);
    Sha256h = hash("sha256h", 0x5e00_4000, SHA2_ROUND, S4, SHA2);
    Sha256h2 = hash("sha256h2", 0x5e00_5000, SHA2_ROUND, S4, SHA2);
    Sha256su0 = hash("sha256su0", 0x5e28_2800, TWO, S4, SHA2);
    Sha256su1 = hash("sha256su1", 0x5e00_6000, THREE, S4, SHA2);
    Sha1h = special("sha1h", 0x5e28_0800, TWO, SCALAR_S).needing(SHA2);
    Sha512h = hash("sha512h", 0xce60_8000, SHA2_ROUND, D2, SHA3);
    Sha512h2 = hash("sha512h2", 0xce60_8400, SHA2_ROUND, D2, SHA3);
    Sha512su0 = hash("sha512su0", 0xcec0_8000, TWO, D2, SHA3);
    Sha512su1 = hash("sha512su1", 0xce60_8800, THREE, D2, SHA3);
    Eor3 = special("eor3", 0xce00_0000, FOUR, B16).needing(SHA3);
    Bcax = special("bcax", 0xce20_0000, FOUR, B16).needing(SHA3);
    Rax1 = special("rax1", 0xce60_8c00, THREE, D2).needing(SHA3);
    Xar = special("xar", 0xce80_0000, THREE, D2).coded(Coding::Rotation).needing(SHA3);
    Crc32b = checksum("crc32b", 0x1ac0_4000, CRC_OF_WORD);
    Crc32h = checksum("crc32h", 0x1ac0_4400, CRC_OF_WORD);
    Crc32w = checksum("crc32w", 0x1ac0_4800, CRC_OF_WORD);
    Crc32x = checksum("crc32x", 0x9ac0_4c00, CRC_OF_LONG);
    Crc32cb = checksum("crc32cb", 0x1ac0_5000, CRC_OF_WORD);
    Crc32ch = checksum("crc32ch", 0x1ac0_5400, CRC_OF_WORD);
    Crc32cw = checksum("crc32cw", 0x1ac0_5800, CRC_OF_WORD);
    Crc32cx = checksum("crc32cx", 0x9ac0_5c00, CRC_OF_LONG);
}
