//! The note in which an object says which checks of control flow its code passes. The linker
//! turns a check on only if every object allows it.

use keel_compiled::Architecture;

use crate::Unit;

pub(crate) const SECTION: &str = ".note.gnu.property";

/// The note's contents, if there is anything to say.
pub(crate) fn words(unit: &Unit<'_>) -> Option<[u32; 8]> {
    const NT_GNU_PROPERTY_TYPE_0: u32 = 5;
    const X86_FEATURE_1_AND: u32 = 0xc000_0002;
    const AARCH64_FEATURE_1_AND: u32 = 0xc000_0000;
    let kind = match unit.format.architecture {
        Architecture::X86_64 => X86_FEATURE_1_AND,
        Architecture::Aarch64 => AARCH64_FEATURE_1_AND,
        Architecture::Sparc64 => return None,
    };
    let features = u32::from(unit.marks_branch_targets) | u32::from(unit.protects_returns) << 1;
    let (name_bytes, description_bytes, name) = (4, 16, u32::from_le_bytes(*b"GNU\0"));
    let header = [name_bytes, description_bytes, NT_GNU_PROPERTY_TYPE_0, name];
    let property = [kind, size_of_val(&features) as u32, features, 0];
    (features != 0).then(|| std::array::from_fn(|index| [header, property][index / 4][index % 4]))
}
