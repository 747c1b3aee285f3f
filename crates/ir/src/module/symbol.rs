//! What a module knows about a named function or object.

use cranelift_entity::packed_option::PackedOption;
use serde::{Deserialize, Serialize};

use super::{Data, Profile};
use crate::{Flags, Position, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SymbolKind {
    Function,
    Data,
    ThreadLocal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Linkage {
    /// Local, and left out of the object's symbol table.
    Private,
    /// Local, like C's `static`.
    Internal,
    External,
    /// A definition that another may replace, or a reference that may stay null.
    Weak,
    /// Zeroed data that the linker merges with others of its name.
    Common,
    /// An external function whose body here serves only for inlining, and is never emitted.
    InlineOnly,
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Visibility {
    #[default]
    Default,
    Protected,
    Hidden,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TlsModel {
    GlobalDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Inlining {
    #[default]
    ByBenefit,
    /// By benefit, and the author expects it to pay, as with C's `inline`.
    Hinted,
    Always,
    Never,
}

/// Which of the registers that a call may overwrite a function clears as it returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Zeroing {
    #[default]
    Nothing,
    /// Of this kind, those that it uses.
    Used(ZeroedKind),
    All(ZeroedKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ZeroedKind {
    Any,
    General,
    /// Those that can carry arguments.
    Argument,
    GeneralArgument,
}

impl Zeroing {
    /// With the names that gcc gives them.
    pub const NAMED: &[(&str, Zeroing)] = &[
        ("skip", Zeroing::Nothing),
        ("used", Zeroing::Used(ZeroedKind::Any)),
        ("used-gpr", Zeroing::Used(ZeroedKind::General)),
        ("used-arg", Zeroing::Used(ZeroedKind::Argument)),
        ("used-gpr-arg", Zeroing::Used(ZeroedKind::GeneralArgument)),
        ("all", Zeroing::All(ZeroedKind::Any)),
        ("all-gpr", Zeroing::All(ZeroedKind::General)),
        ("all-arg", Zeroing::All(ZeroedKind::Argument)),
        ("all-gpr-arg", Zeroing::All(ZeroedKind::GeneralArgument)),
    ];

    pub fn named(name: &[u8]) -> Option<Zeroing> {
        Zeroing::NAMED.iter().find(|known| known.0.as_bytes() == name).map(|known| known.1)
    }
}

/// What the sanitizers leave out of a function. Unless it is always inlined, it is inlined only into
/// functions with the same exemptions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exemptions {
    /// On data, this means that it gets no red zone.
    pub addresses: bool,
    pub threads: bool,
    /// The calls that tell a fuzzer what ran.
    pub tracing: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FunctionAttributes {
    pub inlining: Inlining,
    /// The flags that every call of this function has, such as `NO_RETURN` and `COLD`.
    pub call_flags: Flags,
    /// The [`Features`](crate::Features) beyond the target's baseline, with all that they imply.
    /// A callee is inlined only into a caller that has all of its features.
    pub target_features: u64,
    /// The least alignment of the code, in bytes; zero leaves it to the target.
    pub align: u32,
    /// Whether the frame has a guard, if the stack protector is on; by default its buffers decide.
    pub guard_stack: Option<bool>,
    /// Calls from other modules' code go through the offset table, and not the linkage table.
    pub no_plt: bool,
    /// Its callers assume nothing of its body, as if it could be replaced.
    pub opaque: bool,
    /// No copy of it is made for constant arguments.
    pub no_copies: bool,
    /// It begins by telling the C library who called it, for `gprof`.
    pub profiled: bool,
    /// It gets no counters for a profile.
    pub uncounted: bool,
    pub profile: Option<Profile>,
    /// Where it is inlined, what it allocates on the stack lasts until its caller returns.
    pub shares_stack: bool,
    /// On x86-64: its callers may align the stack to only eight bytes.
    pub realigns_stack: bool,
    /// On x86-64: it has no prologue and no epilogue, and is left only by its inline assembly.
    pub naked: bool,
    pub exemptions: Exemptions,
    /// What it clears as it returns, in place of what the options say.
    pub zeroing: Option<Zeroing>,
    /// The name of the options that it is compiled with in place of the module's. Unless it is
    /// always inlined, it is inlined only into functions with the same.
    pub options: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Definition {
    /// Defined in another module.
    #[default]
    None,
    /// The body is in [`Module::functions`](crate::Module::functions).
    Function,
    Data(Data),
    /// Another name for a symbol of this module.
    Alias(Symbol),
    /// An indirect function: at load time, this function of the module gives its address.
    Resolver(Symbol),
}

/// A symbol's type in the source, by which [linking](crate::link) finds declarations that disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeclaredType {
    /// Two types agree if the shape of one begins with that of the other.
    pub shape: String,
    /// For a message.
    pub spelling: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SymbolData {
    name: String,
    pub kind: SymbolKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub definition: Definition,
    pub attributes: FunctionAttributes,
    pub section: Option<String>,
    /// If a call of this function is left after optimization, compilation fails with this message.
    pub call_error: Option<String>,
    /// For a thread-local symbol; without it, the fastest model that is safe.
    pub tls_model: Option<TlsModel>,
    /// Emit it, with its own signature, even if nothing here refers to it.
    pub used: bool,
    /// The linker keeps it too, when it drops the sections that nothing refers to.
    pub retained: bool,
    /// How many bytes of [`Module::top_level_asm`](crate::Module::top_level_asm) come before its
    /// definition, if not all.
    pub asm_before: Option<usize>,
    pub position: PackedOption<Position>,
    /// The text form leaves this out.
    pub declared_type: Option<Box<DeclaredType>>,
    pub(super) is_internalized: bool,
}

impl SymbolData {
    pub(super) fn new(name: &str, kind: SymbolKind) -> SymbolData {
        SymbolData {
            name: name.to_owned(),
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            definition: Definition::None,
            attributes: FunctionAttributes::default(),
            section: None,
            call_error: None,
            tls_model: None,
            used: false,
            retained: false,
            asm_before: None,
            position: None.into(),
            declared_type: None,
            is_internalized: false,
        }
    }

    /// The name in the object file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same under another name.
    pub(crate) fn renamed(self, name: &str) -> SymbolData {
        SymbolData { name: name.to_owned(), ..self }
    }

    /// Whether the source lets other files refer to it, even if none does.
    pub fn is_external_in_source(&self) -> bool {
        !self.linkage.is_local() || self.is_internalized
    }

    /// Whether this module's object file will define the symbol.
    pub fn is_defined_here(&self) -> bool {
        !matches!(self.definition, Definition::None) && self.linkage != Linkage::InlineOnly
    }
}

impl FunctionAttributes {
    /// Whether a profile shows that the function was not called.
    pub fn never_ran(&self) -> bool {
        self.profile.is_some_and(|profile| profile.calls == 0)
    }
}
