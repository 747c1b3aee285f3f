//! The relocations of position-independent code on the processors that a JIT runs on.

use object::elf::{self, RelocationType};

/// What a relocation wants the address of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The symbol, as all images know it.
    Pointer,
    /// The symbol in this image.
    Near,
    /// The symbol, or a jump to it.
    Callee,
    /// A cell that holds the symbol's address.
    Cell,
}

/// How an address goes into its field.
#[derive(Clone, Copy)]
pub enum Field {
    Absolute64,
    Relative32,
    /// AArch64's `b` and `bl`.
    Branch26,
    /// Its `adrp`.
    Page21,
    /// The offset in a page, in units of two to this power.
    Low12(u32),
}

/// `None` for a type that Keel's code for a JIT never has.
pub fn describe(kind: RelocationType) -> Option<(Wanted, Field)> {
    use {Field::*, Wanted::*};
    if cfg!(target_arch = "x86_64") {
        return Some(match kind {
            elf::R_X86_64_64 => (Pointer, Absolute64),
            elf::R_X86_64_PC32 => (Near, Relative32),
            elf::R_X86_64_PLT32 => (Callee, Relative32),
            elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
                (Cell, Relative32)
            }
            _ => return None,
        });
    }
    Some(match kind {
        elf::R_AARCH64_ABS64 => (Pointer, Absolute64),
        elf::R_AARCH64_PREL32 => (Near, Relative32),
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => (Callee, Branch26),
        elf::R_AARCH64_ADR_PREL_PG_HI21 => (Near, Page21),
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => (Near, Low12(0)),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => (Near, Low12(1)),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => (Near, Low12(2)),
        elf::R_AARCH64_LDST64_ABS_LO12_NC => (Near, Low12(3)),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => (Near, Low12(4)),
        elf::R_AARCH64_ADR_GOT_PAGE => (Cell, Page21),
        elf::R_AARCH64_LD64_GOT_LO12_NC => (Cell, Low12(3)),
        _ => return None,
    })
}

impl Field {
    /// Fills in the field that `bytes` begin with, and whose address is `place`. Fails, and changes
    /// nothing, if the target is out of reach.
    pub fn fill(self, bytes: &mut [u8], place: usize, target: usize) -> Option<()> {
        let distance = target.wrapping_sub(place) as i64;
        let signed = |number: i64, bits: u32| {
            (-1 << (bits - 1)..1 << (bits - 1))
                .contains(&number)
                .then_some(number as u32 & u32::MAX >> (32 - bits))
        };
        let bits = match self {
            Field::Absolute64 => {
                *bytes.first_chunk_mut()? = (target as u64).to_le_bytes();
                return Some(());
            }
            Field::Relative32 => signed(distance, 32)?,
            Field::Branch26 => signed(distance >> 2, 26)?,
            Field::Page21 => {
                let pages = signed((target >> 12).wrapping_sub(place >> 12) as i64, 21)?;
                (pages & 3) << 29 | (pages >> 2) << 5
            }
            Field::Low12(scale) => (target as u32 & 0xfff) >> scale << 10,
        };
        let word = bytes.first_chunk_mut()?;
        *word = (u32::from_le_bytes(*word) | bits).to_le_bytes();
        Some(())
    }
}

pub const JUMP_BYTES: usize = 8;

/// A jump to the address that lies this many bytes after the jump's start.
pub fn jump_through(distance: usize) -> [u8; JUMP_BYTES] {
    let distance = distance as u64;
    let code = if cfg!(target_arch = "x86_64") {
        // jmp *DISTANCE-6(%rip); ud2
        0x25ff | (distance - 6) << 16 | 0x0b0f << 48
    } else {
        // ldr x16, .+DISTANCE; br x16
        0x5800_0010 | (distance / 4) << 5 | 0xd61f_0200 << 32
    };
    code.to_le_bytes()
}
