//! ELF's number for each fixup.

use keel_compiled::fixup::{Aarch64, Sparc64, X86_64};
use keel_compiled::{Architecture, Fixup};
use object::elf::{self, RelocationType};

struct Named {
    number: RelocationType,
    name: &'static str,
}

macro_rules! named {
    ($name:ident) => {
        Named { number: elf::$name, name: stringify!($name) }
    };
}

/// The type of the relocation for a fixup; `None` if the object needs none.
pub fn relocation_type(architecture: Architecture, fixup: Fixup) -> Option<RelocationType> {
    find(architecture, fixup).map(|found| found.number)
}

/// The same as the assembler names it.
pub(crate) fn relocation_name(architecture: Architecture, fixup: Fixup) -> Option<&'static str> {
    find(architecture, fixup).map(|found| found.name)
}

fn find(architecture: Architecture, fixup: Fixup) -> Option<Named> {
    let among = |x86_64, aarch64, sparc64| match architecture {
        Architecture::X86_64 => x86_64,
        Architecture::Aarch64 => aarch64,
        Architecture::Sparc64 => sparc64,
    };
    Some(match fixup {
        Fixup::Pointer => among(named!(R_X86_64_64), named!(R_AARCH64_ABS64), named!(R_SPARC_64)),
        Fixup::Unaligned64 => {
            among(named!(R_X86_64_64), named!(R_AARCH64_ABS64), named!(R_SPARC_UA64))
        }
        Fixup::Unaligned32 => {
            among(named!(R_X86_64_32), named!(R_AARCH64_ABS32), named!(R_SPARC_UA32))
        }
        Fixup::Relative32 => {
            among(named!(R_X86_64_PC32), named!(R_AARCH64_PREL32), named!(R_SPARC_DISP32))
        }
        Fixup::ThreadDataOffset => among(
            named!(R_X86_64_DTPOFF64),
            named!(R_AARCH64_TLS_DTPREL),
            named!(R_SPARC_TLS_DTPOFF64),
        ),
        Fixup::NameOnly => return None,
        Fixup::X86_64(fixup) => of_x86_64(fixup),
        Fixup::Aarch64(fixup) => of_aarch64(fixup),
        Fixup::Sparc64(fixup) => of_sparc64(fixup),
    })
}

fn of_x86_64(fixup: X86_64) -> Named {
    match fixup {
        X86_64::Callee => named!(R_X86_64_PLT32),
        X86_64::GotEntry => named!(R_X86_64_GOTPCRELX),
        X86_64::GotEntryAfterRex => named!(R_X86_64_REX_GOTPCRELX),
        X86_64::LocalExec => named!(R_X86_64_TPOFF32),
        X86_64::InitialExec => named!(R_X86_64_GOTTPOFF),
        X86_64::Descriptor => named!(R_X86_64_GOTPC32_TLSDESC),
        X86_64::DescriptorCall => named!(R_X86_64_TLSDESC_CALL),
        X86_64::GeneralDynamic => named!(R_X86_64_TLSGD),
    }
}

fn of_aarch64(fixup: Aarch64) -> Named {
    match fixup {
        Aarch64::Call => named!(R_AARCH64_CALL26),
        Aarch64::Jump => named!(R_AARCH64_JUMP26),
        Aarch64::Page => named!(R_AARCH64_ADR_PREL_PG_HI21),
        Aarch64::PageOffset => named!(R_AARCH64_ADD_ABS_LO12_NC),
        Aarch64::Access1 => named!(R_AARCH64_LDST8_ABS_LO12_NC),
        Aarch64::Access2 => named!(R_AARCH64_LDST16_ABS_LO12_NC),
        Aarch64::Access4 => named!(R_AARCH64_LDST32_ABS_LO12_NC),
        Aarch64::Access8 => named!(R_AARCH64_LDST64_ABS_LO12_NC),
        Aarch64::Access16 => named!(R_AARCH64_LDST128_ABS_LO12_NC),
        Aarch64::Quarter(0) => named!(R_AARCH64_MOVW_UABS_G0_NC),
        Aarch64::Quarter(1) => named!(R_AARCH64_MOVW_UABS_G1_NC),
        Aarch64::Quarter(2) => named!(R_AARCH64_MOVW_UABS_G2_NC),
        Aarch64::Quarter(_) => named!(R_AARCH64_MOVW_UABS_G3),
        Aarch64::GotPage => named!(R_AARCH64_ADR_GOT_PAGE),
        Aarch64::GotLoad => named!(R_AARCH64_LD64_GOT_LO12_NC),
        Aarch64::LocalExecHigh => named!(R_AARCH64_TLSLE_ADD_TPREL_HI12),
        Aarch64::LocalExecLow => named!(R_AARCH64_TLSLE_ADD_TPREL_LO12_NC),
        Aarch64::InitialExecPage => named!(R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21),
        Aarch64::InitialExecLoad => named!(R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC),
        Aarch64::GeneralDynamicPage => named!(R_AARCH64_TLSGD_ADR_PAGE21),
        Aarch64::GeneralDynamicAdd => named!(R_AARCH64_TLSGD_ADD_LO12_NC),
        Aarch64::DescriptorPage => named!(R_AARCH64_TLSDESC_ADR_PAGE21),
        Aarch64::DescriptorLoad => named!(R_AARCH64_TLSDESC_LD64_LO12),
        Aarch64::DescriptorAdd => named!(R_AARCH64_TLSDESC_ADD_LO12),
        Aarch64::DescriptorCall => named!(R_AARCH64_TLSDESC_CALL),
    }
}

fn of_sparc64(fixup: Sparc64) -> Named {
    match fixup {
        Sparc64::Call => named!(R_SPARC_WPLT30),
        Sparc64::GotHigh => named!(R_SPARC_GOTDATA_OP_HIX22),
        Sparc64::GotLow => named!(R_SPARC_GOTDATA_OP_LOX10),
        Sparc64::GotLoad => named!(R_SPARC_GOTDATA_OP),
        Sparc64::RelativeHigh => named!(R_SPARC_PC22),
        Sparc64::RelativeLow => named!(R_SPARC_PC10),
        Sparc64::LocalExecHigh => named!(R_SPARC_TLS_LE_HIX22),
        Sparc64::LocalExecLow => named!(R_SPARC_TLS_LE_LOX10),
        Sparc64::InitialExecHigh => named!(R_SPARC_TLS_IE_HI22),
        Sparc64::InitialExecLow => named!(R_SPARC_TLS_IE_LO10),
        Sparc64::InitialExecLoad => named!(R_SPARC_TLS_IE_LDX),
        Sparc64::InitialExecAdd => named!(R_SPARC_TLS_IE_ADD),
        Sparc64::GeneralDynamicHigh => named!(R_SPARC_TLS_GD_HI22),
        Sparc64::GeneralDynamicLow => named!(R_SPARC_TLS_GD_LO10),
        Sparc64::GeneralDynamicAdd => named!(R_SPARC_TLS_GD_ADD),
        Sparc64::GeneralDynamicCall => named!(R_SPARC_TLS_GD_CALL),
    }
}
