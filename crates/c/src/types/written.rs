//! Types as the user wrote them: the typedef names that messages and debuggers show.
//!
//! Derived types are shared whatever names went into them, so a handle carries its names beside its
//! identity. A handle may be changed into another type's without clearing them: names count only
//! while they fit.

use super::{Type, TypeId, TypeKind, Types};
use crate::attributes::Notice;
use crate::names::Symbol;
use crate::source::Pos;

/// A type that is more derivations and names deep than this gets no further name, which bounds
/// the walks over them.
const DEEPEST: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Written(u32);

impl Written {
    pub const PLAIN: Written = Written(u32::MAX);
}

#[derive(Clone, Copy)]
pub struct Typedef {
    pub name: Symbol,
    pub pos: Pos,
    pub ty: Type,
    pub notice: Option<Notice>,
    /// From `warn_if_not_aligned`, here or on a typedef that this one names. Zero without.
    pub expected_align: u32,
}

pub(super) struct Spelling {
    of: TypeId,
    typedef: Option<Typedef>,
    /// Of a pointer's target or an array's element.
    inner: Written,
    depth: u32,
    /// Whether the word `signed` went into it. Only `-funsigned-bitfields` has that noted.
    says_signed: bool,
}

impl Types {
    #[inline]
    fn spelling(&self, ty: Type) -> Option<&Spelling> {
        self.spellings.get(ty.written.0 as usize).filter(|spelling| spelling.of == ty.id)
    }

    /// The type that the typedef's name stands for.
    pub fn name(&mut self, typedef: Typedef) -> Type {
        let ty = typedef.ty;
        let (inner, depth) =
            self.spelling(ty).map_or((Written::PLAIN, 0), |it| (it.inner, it.depth));
        if depth + self.depth(ty) >= DEEPEST {
            return ty;
        }
        self.spellings.push(Spelling {
            of: ty.id,
            typedef: Some(typedef),
            inner,
            depth: depth + 1,
            says_signed: self.says_signed(ty),
        });
        Type { written: Written(self.spellings.len() as u32 - 1), ..ty }
    }

    pub fn written_with_signed(&mut self, ty: Type) -> Type {
        let inner = Written::PLAIN;
        self.spellings.push(Spelling {
            of: ty.id,
            typedef: None,
            inner,
            depth: 0,
            says_signed: true,
        });
        Type { written: Written(self.spellings.len() as u32 - 1), ..ty }
    }

    pub fn says_signed(&self, ty: Type) -> bool {
        self.spelling(ty).is_some_and(|spelling| spelling.says_signed)
    }

    /// Every struct, union, enum and typedef.
    pub fn declared(&self) -> impl Iterator<Item = Type> {
        let tagged = self
            .data
            .iter()
            .filter(|(_, data)| matches!(data.kind, TypeKind::Record(_) | TypeKind::Enum(_)));
        let named = (0..).zip(&self.spellings).filter_map(|(index, spelling)| {
            Some(Type { written: Written(index), ..spelling.typedef?.ty })
        });
        tagged.map(|(id, _)| Type::plain(id)).chain(named)
    }

    /// The typedef that names the type, but for further qualifiers.
    pub fn typedef(&self, ty: Type) -> Option<Typedef> {
        let named = |ty: Type| self.spelling(ty)?.typedef;
        std::iter::successors(named(ty), |typedef| named(typedef.ty))
            .find(|typedef| ty.qualifiers.contains(typedef.ty.qualifiers))
    }

    /// Lets a pointer or an array remember how the type that it derives from was written.
    pub(super) fn derived_as_written(&mut self, derived: Type, from: Type) -> Type {
        let Some(depth) = self.spelling(from).map(|it| it.depth) else { return derived };
        let written =
            *self.derived_spellings.entry((derived.id, from.written)).or_insert_with(|| {
                self.spellings.push(Spelling {
                    of: derived.id,
                    typedef: None,
                    inner: from.written,
                    depth,
                    says_signed: false,
                });
                Written(self.spellings.len() as u32 - 1)
            });
        Type { written, ..derived }
    }

    #[inline]
    pub(super) fn inner_as_written(&self, derived: Type, inner: Type) -> Type {
        Type { written: self.spelling(derived).map_or(Written::PLAIN, |it| it.inner), ..inner }
    }
}
