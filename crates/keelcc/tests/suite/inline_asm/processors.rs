//! What each processor's statements are made of: its letters, its registers and its macros.
//!
//! In the macros, `PTR` points to the buffer, and `INT` and `VEC` are free registers. `take` copies an
//! operand to an offset in the buffer as one word, or two if it has 16 bytes. `give` does the reverse
//! if the operand is in memory just when `memory` is 1. `classify` sets `kind` by an operand's text.

use fastrand::Rng;
use xtask::targets::Target;

use crate::support::pick;

/// A constraint letter for registers, and the register if it allows only one.
pub type Letter = (&'static str, Option<&'static str>);

pub struct Processor {
    /// Those that clobbers and variables may name.
    pub integers: &'static str,
    pub floats: &'static str,
    pub integer_letters: &'static [Letter],
    pub float_letters: &'static [Letter],
    pub memory_letters: &'static [&'static str],
    /// Each with a number that it admits.
    pub constant_letters: &'static [(&'static str, i64)],
    /// Constraints for two registers, each with the names of the two; `#` is the operand's number.
    pub pairs: &'static [(&'static str, [&'static str; 2])],
    /// The conditions of flag outputs.
    pub conditions: &'static [&'static str],
    pub has_vectors: bool,
    pub has_x87: bool,
    /// What goes before a register's name in a template.
    pub prefix: &'static str,
    /// The characters that tell memory, a floating-point register and a general one, in that order.
    marks: [&'static str; 3],
    macros: &'static str,
}

/// The registers that the macros use, which every statement clobbers.
pub struct Temporaries {
    pub pointer: &'static str,
    pub integer: &'static str,
    pub float: &'static str,
}

impl Temporaries {
    pub fn choose(rng: &mut Rng, processor: &Processor) -> Self {
        // The first few are left to the letters that name one register, and the last to the frame.
        let middle = |names: &'static str| names.split(' ').skip(7).take(7).collect::<Vec<_>>();
        let mut integers = middle(processor.integers);
        rng.shuffle(&mut integers);
        let float = pick(rng, &middle(processor.floats));
        Self { pointer: integers[0], integer: integers[1], float }
    }
}

impl Processor {
    pub fn of(target: Target) -> &'static Self {
        match target.name {
            "x86_64" => &X86_64,
            "aarch64" => &AARCH64,
            _ => &SPARC64,
        }
    }

    pub fn macros(&self, temporaries: &Temporaries) -> String {
        let mut text =
            ".set MEMORY, 0; .set FLOAT, 1; .set GENERAL, 2; .set CONSTANT, 3\n".to_owned();
        text += ".macro classify op:vararg; .set kind, CONSTANT; .irpc c, \"\\op\"\n";
        for (kind, marks) in self.marks.iter().enumerate() {
            for mark in marks.chars() {
                text += &format!(
                    ".ifc \"\\c\", \"{mark}\"; .if kind > {kind}; .set kind, {kind}; .endif; .endif\n"
                );
            }
        }
        text += ".endr; .endm\n";
        let Temporaries { pointer, integer, float } = *temporaries;
        let own = self.macros.replace("PTR", pointer).replace("INT", integer).replace("VEC", float);
        text + &own
            .replace("WORD", &integer.replace('x', "w"))
            .replace("QUAD", &float.replace('v', "q"))
    }
}

#[rustfmt::skip]
static X86_64: Processor = Processor {
    integers: "rax rbx rcx rdx rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rbp",
    floats: "xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13 xmm14 xmm15",
    integer_letters: &[
        ("r", None), ("r", None), ("r", None), ("r", None), ("q", None), ("Q", None), ("R", None),
        ("U", None), ("ad", None), ("SDb", None), ("a", Some("rax")), ("b", Some("rbx")),
        ("c", Some("rcx")), ("d", Some("rdx")), ("S", Some("rsi")), ("D", Some("rdi")),
    ],
    float_letters: &[("x", None), ("x", None), ("x", None), ("v", None), ("Yz", Some("xmm0"))],
    memory_letters: &["m", "o"],
    constant_letters: &[
        ("i", -5), ("n", 99), ("I", 31), ("J", 63), ("K", -128), ("L", 0xffff), ("M", 3), ("N", 255),
        ("e", -0x8000_0000), ("Z", 0xffff_ffff), ("g", 7),
    ],
    pairs: &[("A", ["%%rax", "%%rdx"])],
    conditions: &["z", "nz", "c", "a", "nbe", "s", "l", "ge", "o", "np"],
    has_vectors: true,
    has_x87: true,
    prefix: "%%",
    marks: ["(:", "m", "%"],
    macros: r"
.macro point op:vararg; movq \op, %PTR; .endm
.macro trash op:vararg; classify \op
  .if kind == FLOAT; pcmpeqd \op, \op; .elseif kind == GENERAL; mov $-1, \op; .endif
.endm
.macro take size, at, op:vararg; classify \op
  .if kind == FLOAT; movups \op, %VEC; .elseif \size == 16; movups \op, %VEC; .endif
  .if \size == 16; movups %VEC, \at(%PTR)
  .elseif kind == FLOAT; movq %VEC, \at(%PTR)
  .elseif kind == GENERAL; mov \op, \at(%PTR)
  .elseif kind == CONSTANT || \size == 8; movq \op, %INT; movq %INT, \at(%PTR)
  .elseif \size == 4; movslq \op, %INT; movq %INT, \at(%PTR)
  .elseif \size == 2; movswq \op, %INT; movq %INT, \at(%PTR)
  .else; movsbq \op, %INT; movq %INT, \at(%PTR); .endif
.endm
.macro give memory, size, at, op:vararg; classify \op
  .if \memory && kind == MEMORY
    movq \at(%PTR), %INT; movups \at(%PTR), %VEC
    .if \size == 16; movups %VEC, \op; .elseif \size == 8; movq %INT, \op
    .elseif \size == 4; movd %VEC, \op; .elseif \size == 2; mov %INTw, \op
    .else; mov %INTb, \op; .endif
  .elseif \memory
  .elseif kind == FLOAT; movups \at(%PTR), \op
  .elseif kind == GENERAL; mov \at(%PTR), \op; .endif
.endm
.macro compare at; movq \at(%PTR), %INT; cmpq \at+8(%PTR), %INT; .endm
.macro leave_if_below label; jb \label; .endm
",
};

#[rustfmt::skip]
static AARCH64: Processor = Processor {
    integers: "x0 x1 x2 x3 x4 x5 x6 x7 x8 x16 x17 x18 x19 x30 x9 x10 x11 x12 x13 x14 x15 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29",
    floats: "v0 v1 v2 v3 v4 v5 v6 v7 v8 v9 v16 v17 v30 v31 v10 v11 v12 v13 v14 v15 v18 v19 v20 v21 v22 v23 v24 v25 v26 v27 v28 v29",
    integer_letters: &[("r", None)],
    float_letters: &[("w", None), ("w", None), ("x", None), ("y", None)],
    memory_letters: &["m", "Q", "o"],
    constant_letters: &[
        ("i", -5), ("n", 1 << 40), ("I", 4095), ("J", -4096), ("K", 0xff00), ("L", 0xff << 40),
        ("M", 0x12_0000), ("N", 0x1234 << 32), ("Z", 0), ("g", 7),
    ],
    pairs: &[("r", ["%#", "%H#"])],
    conditions: &["eq", "ne", "cs", "lo", "hi", "mi", "ge", "lt", "vs"],
    has_vectors: true,
    has_x87: false,
    prefix: "",
    marks: ["[", "v", "x"],
    macros: r"
.macro point op:vararg; mov PTR, \op; .endm
.macro trash op:vararg; classify \op
  .if kind == FLOAT; movi \op\().16b, 255; .elseif kind == GENERAL; mov \op, -1; .endif
.endm
.macro take size, at, op:vararg; classify \op
  .if \size == 16
    .if kind == FLOAT; mov VEC.16b, \op\().16b; .else; ldr QUAD, \op; .endif
    str QUAD, [PTR, \at]
  .else
    .if kind == FLOAT; umov INT, \op\().d[0]
    .elseif kind == GENERAL; mov INT, \op
    .elseif kind == CONSTANT
      .irp shift, 0, 16, 32, 48; movk INT, (\op >> \shift) & 0xffff, lsl \shift; .endr
    .elseif \size == 8; ldr INT, \op; .elseif \size == 4; ldr WORD, \op
    .elseif \size == 2; ldrh WORD, \op; .else; ldrb WORD, \op; .endif
    str INT, [PTR, \at]
  .endif
.endm
.macro give memory, size, at, op:vararg; classify \op
  ldr INT, [PTR, \at]; ldr QUAD, [PTR, \at]
  .if \memory && kind == MEMORY
    .if \size == 16; str QUAD, \op; .elseif \size == 8; str INT, \op
    .elseif \size == 4; str WORD, \op; .elseif \size == 2; strh WORD, \op
    .else; strb WORD, \op; .endif
  .elseif \memory
  .elseif kind == FLOAT; mov \op\().16b, VEC.16b
  .elseif kind == GENERAL; mov \op, INT; .endif
.endm
.macro compare at; ldr INT, [PTR, \at]; ldr PTR, [PTR, \at + 8]; cmp INT, PTR; .endm
.macro leave_if_below label; b.lo \label; .endm
",
};

#[rustfmt::skip]
static SPARC64: Processor = Processor {
    integers: "o0 o1 o2 o3 o4 o5 i0 g1 g2 g4 o7 l0 l7 i5 g3 g5 l1 l2 l3 l4 l5 l6 i1 i2 i3 i4",
    floats: "f0 f2 f4 f6 f8 f10 f12 f14 f16 f18 f20 f22 f24 f26 f28 f30 f32 f34 f62",
    integer_letters: &[("r", None)],
    float_letters: &[("f", None), ("e", None)],
    memory_letters: &["m", "o"],
    constant_letters: &[
        ("i", -5), ("n", 99), ("I", -4096), ("J", 0), ("K", 0x40000), ("L", 1023), ("M", -512),
        ("O", 4096), ("g", 7),
    ],
    pairs: &[("r", ["%H#", "%L#"]), ("e", ["%#", "%S#"]), ("f", ["%#", "%S#"])],
    conditions: &[],
    has_vectors: false,
    has_x87: false,
    prefix: "%%",
    marks: ["[", "f", "%"],
    macros: r"
.macro point op:vararg; mov \op, %PTR; .endm
.macro trash op:vararg; classify \op
  .if kind == GENERAL; mov -1, \op; .endif
.endm
.macro take size, at, op:vararg; classify \op
  .if kind == FLOAT && \size == 4; st \op, [%PTR + \at + 4]
  .elseif kind == FLOAT; std \op, [%PTR + \at]
  .else
    .if kind == GENERAL; mov \op, %INT; .elseif kind == CONSTANT; setsw \op, %INT
    .elseif \size == 8; ldx \op, %INT; .elseif \size == 4; lduw \op, %INT
    .elseif \size == 2; lduh \op, %INT; .else; ldub \op, %INT; .endif
    stx %INT, [%PTR + \at]
  .endif
.endm
.macro give memory, size, at, op:vararg; classify \op
  ldx [%PTR + \at], %INT
  .if \memory && kind == MEMORY
    .if \size == 8; stx %INT, \op; .elseif \size == 4; stw %INT, \op
    .elseif \size == 2; sth %INT, \op; .else; stb %INT, \op; .endif
  .elseif \memory
  .elseif kind == FLOAT && \size == 4; ld [%PTR + \at + 4], \op
  .elseif kind == FLOAT; ldd [%PTR + \at], \op
  .elseif kind == GENERAL; mov %INT, \op; .endif
.endm
.macro compare at; ldx [%PTR + \at], %INT; ldx [%PTR + \at + 8], %PTR; cmp %INT, %PTR; .endm
.macro leave_if_below label; blu %xcc, \label; nop; .endm
",
};
