//! ELF's number for each fixup.

use keel_compiled::fixup::{Aarch64, Sparc64, X86_64};
use keel_compiled::{Architecture, Fixup};
use object::elf::{self, RelocationType};

/// The type of the relocation for a fixup; `None` if the object needs none.
pub fn relocation_type(architecture: Architecture, fixup: Fixup) -> Option<RelocationType> {
    let among = |x86_64, aarch64, sparc64| match architecture {
        Architecture::X86_64 => x86_64,
        Architecture::Aarch64 => aarch64,
        Architecture::Sparc64 => sparc64,
    };
    Some(match fixup {
        Fixup::Pointer => among(elf::R_X86_64_64, elf::R_AARCH64_ABS64, elf::R_SPARC_64),
        Fixup::Unaligned64 => among(elf::R_X86_64_64, elf::R_AARCH64_ABS64, elf::R_SPARC_UA64),
        Fixup::Unaligned32 => among(elf::R_X86_64_32, elf::R_AARCH64_ABS32, elf::R_SPARC_UA32),
        Fixup::Relative32 => among(elf::R_X86_64_PC32, elf::R_AARCH64_PREL32, elf::R_SPARC_DISP32),
        Fixup::ThreadDataOffset => {
            among(elf::R_X86_64_DTPOFF64, elf::R_AARCH64_TLS_DTPREL, elf::R_SPARC_TLS_DTPOFF64)
        }
        Fixup::NameOnly => return None,
        Fixup::X86_64(fixup) => of_x86_64(fixup),
        Fixup::Aarch64(fixup) => of_aarch64(fixup),
        Fixup::Sparc64(fixup) => of_sparc64(fixup),
    })
}

fn of_x86_64(fixup: X86_64) -> RelocationType {
    match fixup {
        X86_64::Callee => elf::R_X86_64_PLT32,
        X86_64::GotEntry => elf::R_X86_64_GOTPCRELX,
        X86_64::GotEntryAfterRex => elf::R_X86_64_REX_GOTPCRELX,
        X86_64::LocalExec => elf::R_X86_64_TPOFF32,
        X86_64::InitialExec => elf::R_X86_64_GOTTPOFF,
        X86_64::GeneralDynamic => elf::R_X86_64_TLSGD,
    }
}

fn of_aarch64(fixup: Aarch64) -> RelocationType {
    match fixup {
        Aarch64::Call => elf::R_AARCH64_CALL26,
        Aarch64::Jump => elf::R_AARCH64_JUMP26,
        Aarch64::Page => elf::R_AARCH64_ADR_PREL_PG_HI21,
        Aarch64::PageOffset => elf::R_AARCH64_ADD_ABS_LO12_NC,
        Aarch64::Access1 => elf::R_AARCH64_LDST8_ABS_LO12_NC,
        Aarch64::Access2 => elf::R_AARCH64_LDST16_ABS_LO12_NC,
        Aarch64::Access4 => elf::R_AARCH64_LDST32_ABS_LO12_NC,
        Aarch64::Access8 => elf::R_AARCH64_LDST64_ABS_LO12_NC,
        Aarch64::Access16 => elf::R_AARCH64_LDST128_ABS_LO12_NC,
        Aarch64::GotPage => elf::R_AARCH64_ADR_GOT_PAGE,
        Aarch64::GotLoad => elf::R_AARCH64_LD64_GOT_LO12_NC,
        Aarch64::LocalExecHigh => elf::R_AARCH64_TLSLE_ADD_TPREL_HI12,
        Aarch64::LocalExecLow => elf::R_AARCH64_TLSLE_ADD_TPREL_LO12_NC,
        Aarch64::InitialExecPage => elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21,
        Aarch64::InitialExecLoad => elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC,
        Aarch64::DescriptorPage => elf::R_AARCH64_TLSDESC_ADR_PAGE21,
        Aarch64::DescriptorLoad => elf::R_AARCH64_TLSDESC_LD64_LO12,
        Aarch64::DescriptorAdd => elf::R_AARCH64_TLSDESC_ADD_LO12,
        Aarch64::DescriptorCall => elf::R_AARCH64_TLSDESC_CALL,
    }
}

fn of_sparc64(fixup: Sparc64) -> RelocationType {
    match fixup {
        Sparc64::Call => elf::R_SPARC_WPLT30,
        Sparc64::GotHigh => elf::R_SPARC_GOTDATA_OP_HIX22,
        Sparc64::GotLow => elf::R_SPARC_GOTDATA_OP_LOX10,
        Sparc64::GotLoad => elf::R_SPARC_GOTDATA_OP,
        Sparc64::RelativeHigh => elf::R_SPARC_PC22,
        Sparc64::RelativeLow => elf::R_SPARC_PC10,
        Sparc64::LocalExecHigh => elf::R_SPARC_TLS_LE_HIX22,
        Sparc64::LocalExecLow => elf::R_SPARC_TLS_LE_LOX10,
        Sparc64::InitialExecHigh => elf::R_SPARC_TLS_IE_HI22,
        Sparc64::InitialExecLow => elf::R_SPARC_TLS_IE_LO10,
        Sparc64::InitialExecLoad => elf::R_SPARC_TLS_IE_LDX,
        Sparc64::InitialExecAdd => elf::R_SPARC_TLS_IE_ADD,
        Sparc64::GeneralDynamicHigh => elf::R_SPARC_TLS_GD_HI22,
        Sparc64::GeneralDynamicLow => elf::R_SPARC_TLS_GD_LO10,
        Sparc64::GeneralDynamicAdd => elf::R_SPARC_TLS_GD_ADD,
        Sparc64::GeneralDynamicCall => elf::R_SPARC_TLS_GD_CALL,
    }
}
