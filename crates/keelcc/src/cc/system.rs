//! What each target's GNU/Linux system needs of the assembler and the linker.

#[derive(Debug)]
pub struct System {
    /// The name of the target's folders and cross tools, and what `-dumpmachine` prints.
    pub triple: &'static str,
    /// What Debian's packages call it.
    pub debian: &'static str,
    pub dynamic_linker: &'static str,
    /// The argument of `ld -m`.
    pub emulation: &'static str,
    /// That of `ld --oformat`.
    pub format: &'static str,
    /// For every link but a relocatable one.
    pub linker_options: &'static [&'static str],
    pub assembler_options: &'static [&'static str],
    /// For each processor of `-mcpu=`, one more that allows its instructions.
    pub processor_options: &'static [(&'static str, &'static str)],
    /// Also for the assembler, in position-independent code.
    pub pic_assembler_options: &'static [&'static str],
    /// Whether it has `-fcf-protection`.
    pub checks_control_flow: bool,
}

pub const SYSTEMS: &[System] = &[
    System {
        triple: "x86_64-linux-gnu",
        debian: "amd64",
        dynamic_linker: "/lib64/ld-linux-x86-64.so.2",
        emulation: "elf_x86_64",
        format: "elf64-x86-64",
        linker_options: &[],
        assembler_options: &[],
        processor_options: &[],
        pic_assembler_options: &[],
        checks_control_flow: true,
    },
    System {
        triple: "aarch64-linux-gnu",
        debian: "arm64",
        dynamic_linker: "/lib/ld-linux-aarch64.so.1",
        emulation: "aarch64linux",
        format: "elf64-littleaarch64",
        linker_options: &["-X", "--fix-cortex-a53-843419"],
        // For assembly files, which rely on gcc to pass `-march` on. Ours say what they use.
        assembler_options: &["-march=all"],
        processor_options: &[],
        pic_assembler_options: &[],
        checks_control_flow: false,
    },
    System {
        triple: "sparc64-linux-gnu",
        debian: "sparc64",
        dynamic_linker: "/lib64/ld-linux.so.2",
        emulation: "elf64_sparc",
        format: "elf64-sparc",
        linker_options: &["-relax"],
        assembler_options: &["-64", "-Av9"],
        processor_options: &[
            ("ultrasparc", "-Av9a"),
            ("ultrasparc3", "-Av9b"),
            ("niagara", "-Av9b"),
            ("niagara2", "-Av9b"),
            ("niagara3", "-Av9d"),
            ("niagara4", "-xarch=sparc4"),
            ("niagara7", "-xarch=sparc5"),
            ("m8", "-xarch=sparc6"),
        ],
        pic_assembler_options: &["-K", "PIC"],
        checks_control_flow: false,
    },
];

impl System {
    pub fn architecture(&self) -> &'static str {
        self.triple.split('-').next().unwrap_or(self.triple)
    }

    pub fn is_cross(&self) -> bool {
        self.architecture() != std::env::consts::ARCH
    }

    /// The Debian package of `binutils` or `gcc` for this system.
    pub fn package(&self, tool: &str) -> String {
        if self.is_cross() {
            format!("{tool}-{}", self.triple.replace('_', "-"))
        } else {
            tool.to_owned()
        }
    }

    pub fn libc_package(&self) -> String {
        if self.is_cross() {
            format!("libc6-dev-{}-cross", self.debian)
        } else {
            "libc6-dev".to_owned()
        }
    }
}
