//! The names that code may refer to behind the IR's back.

use crate::Module;

/// Whether generated code may come to call a routine of this name, though no module mentions it.
pub fn is_runtime_name(name: &str) -> bool {
    const OTHERS: [&str; 7] =
        ["memcpy", "memmove", "memset", "sqrtf128", "mcount", "_mcount", "_Unwind_Resume"];
    name.starts_with("__") || name.starts_with("_Qp_") || OTHERS.contains(&name)
}

/// All the assembly of a module.
pub fn assembly_texts(module: &Module) -> impl Iterator<Item = &[u8]> {
    let statements = module.defined_functions().flat_map(|function| function.asms.values());
    statements.map(|asm| &asm.template[..]).chain([&module.top_level_asm[..]])
}

/// Whatever could be a symbol's name in assembly, or in a linker's script or options.
pub fn words(text: &[u8]) -> impl Iterator<Item = &str> {
    let is_in_name =
        |byte: u8| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte) || !byte.is_ascii();
    let words = text.split(move |&byte| !is_in_name(byte)).flat_map(str::from_utf8);
    // On x86-64, `$name` is an address.
    let both = words.flat_map(|word| [Some(word), word.strip_prefix('$')]).flatten();
    both.filter(|word| !word.is_empty())
}
