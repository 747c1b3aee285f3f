//! Types as a message shows them: in C's own syntax.

use cranelift_entity::EntityRef;

use super::{BASIC_TYPES, FunctionType, Length, Qualifiers, Type, TypeKind, Types};
use crate::names::Symbol;
use crate::session::Session;

/// Parameter lists further inside than this are abbreviated, which also bounds the text's size.
const DEEPEST_PARAMETERS: u32 = 2;

const ANONYMOUS: &str = "<anonymous>";

impl Types {
    /// With the typedef names that it was written with.
    pub fn spell(&self, session: &Session<'_>, ty: Type) -> String {
        self.spell_at(session, ty, 0, true)
    }

    /// In quotes, and followed by what its typedef names stand for where that tells more.
    pub fn quote(&self, session: &Session<'_>, ty: Type) -> String {
        let [written, meant] = [true, false].map(|names| self.spell_at(session, ty, 0, names));
        if written == meant || meant.contains(ANONYMOUS) {
            format!("'{written}'")
        } else {
            format!("'{written}' (aka '{meant}')")
        }
    }

    fn spell_at(&self, session: &Session<'_>, mut ty: Type, depth: u32, names: bool) -> String {
        let tagged = |keyword: &str, tag: Symbol| {
            format!(
                "{keyword} {}",
                if tag.is_empty() { ANONYMOUS.into() } else { session.text(tag) }
            )
        };
        let mut declarator = String::new();
        let base = loop {
            if let Some(typedef) = self.typedef(ty).filter(|_| names) {
                ty.qualifiers -= typedef.ty.qualifiers;
                break session.text(typedef.name).into();
            }
            let (inner, suffix) = match self.kind(ty) {
                _ if ty.is(Type::NULL_POINTER) => break "nullptr_t".into(),
                TypeKind::Pointer(pointee) => {
                    declarator = format!("*{}{declarator}", qualifier_words(ty.qualifiers))
                        .trim_end()
                        .into();
                    ty = pointee;
                    continue;
                }
                TypeKind::Array(element, Length::Fixed(count)) => (element, format!("[{count}]")),
                TypeKind::Array(element, Length::Unknown) => (element, "[]".into()),
                TypeKind::Array(element, Length::Variable(_)) => (element, "[*]".into()),
                TypeKind::Function(function) => {
                    (function.result, self.spell_parameters(session, function, depth, names))
                }
                TypeKind::Void | TypeKind::Integer | TypeKind::Float => {
                    break BASIC_TYPES[ty.id.index()].1.into();
                }
                TypeKind::BitPrecise { width, signed } => {
                    break format!("{}_BitInt({width})", if signed { "" } else { "unsigned " });
                }
                TypeKind::Enum(id) => break tagged("enum", self.enums[id].tag),
                TypeKind::Record(id) => {
                    break tagged(
                        if self.records[id].is_union { "union" } else { "struct" },
                        self.records[id].tag,
                    );
                }
                TypeKind::Complex(part) => break format!("_Complex {}", self.spell(session, part)),
                TypeKind::Vector(element, count) => {
                    break format!("__vector({count}) {}", self.spell(session, element));
                }
            };
            if declarator.starts_with('*') {
                declarator = format!("({declarator})");
            }
            declarator += &suffix;
            ty = inner;
        };
        let space = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{}{base}{space}{declarator}", qualifier_words(ty.qualifiers))
    }

    fn spell_parameters(
        &self,
        session: &Session<'_>,
        function: FunctionType,
        depth: u32,
        names: bool,
    ) -> String {
        if depth >= DEEPEST_PARAMETERS {
            return "(…)".into();
        }
        let mut list: Vec<_> = self
            .parameters(function)
            .iter()
            .map(|&ty| self.spell_at(session, ty, depth + 1, names))
            .collect();
        if function.variadic {
            list.push("...".into());
        } else if function.prototyped && list.is_empty() {
            list.push("void".into());
        }
        let is_microsoft = function.convention == keel_ir::Convention::Microsoft;
        format!(
            "({}){}",
            list.join(", "),
            if is_microsoft { " __attribute__((ms_abi))" } else { "" }
        )
    }
}

fn qualifier_words(qualifiers: Qualifiers) -> String {
    let words = [
        (Qualifiers::CONST, "const "),
        (Qualifiers::VOLATILE, "volatile "),
        (Qualifiers::RESTRICT, "restrict "),
        (Qualifiers::ATOMIC, "_Atomic "),
        (Qualifiers::SEGMENT_FS, "__seg_fs "),
        (Qualifiers::SEGMENT_GS, "__seg_gs "),
    ];
    words
        .iter()
        .filter(|(qualifier, _)| qualifiers.contains(*qualifier))
        .map(|&(_, word)| word)
        .collect()
}
