//! A module's tree of alias classes. A class stands for a type, or it narrows its parent to what lies
//! in one member of a struct. So `a->p[i].x` may be: `int`, in the member `x`, in the member `p`.

use serde::{Deserialize, Serialize};

use super::Module;
use crate::AliasClass;

/// A member of a struct. The front end chooses the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    /// Stands for the struct's type.
    pub record: u32,
    pub index: u32,
    /// Whether the struct is part of a slot or symbol by its declaration, so that no store can
    /// put another of its type across it.
    pub is_declared: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Class {
    pub parent: AliasClass,
    pub member: Option<Member>,
    pub key: Option<u64>,
    /// The closest class without a member: this one, or an ancestor.
    ty: AliasClass,
}

impl Module {
    /// A new class below `parent`, or `parent` itself once the numbers run out, which is safe.
    pub fn add_alias_class(&mut self, parent: AliasClass) -> AliasClass {
        self.add_class(parent, None)
    }

    /// The same, for those accesses of `parent` that lie in a member. It has `parent`'s type.
    pub fn add_member_class(&mut self, parent: AliasClass, member: Member) -> AliasClass {
        self.add_class(parent, Some(member))
    }

    /// Says which classes of other modules are the same as this one, when they are [linked](crate::link):
    /// those with its parent and key. For the class of a member, the key stands for the struct's type.
    /// A class without a key is taken for its parent there.
    pub fn set_alias_key(&mut self, class: AliasClass, key: u64) {
        if let Some(entry) = self.classes.get_mut(usize::from(class.0).wrapping_sub(1)) {
            entry.key.get_or_insert(key);
        }
    }

    pub(crate) fn add_class(&mut self, parent: AliasClass, member: Option<Member>) -> AliasClass {
        let Ok(class) = u16::try_from(self.classes.len() + 1).map(AliasClass) else {
            return parent;
        };
        let ty = if member.is_some() { self.type_class(parent) } else { class };
        self.classes.push(Class { parent, member, key: None, ty });
        class
    }

    /// Each class but [`AliasClass::ANY`], from class 1 up.
    pub(crate) fn classes(&self) -> &[Class] {
        &self.classes
    }

    #[inline]
    fn class(&self, class: AliasClass) -> Option<&Class> {
        self.classes.get(usize::from(class.0).wrapping_sub(1))
    }

    /// The class without what it says of members.
    #[inline]
    pub fn type_class(&self, class: AliasClass) -> AliasClass {
        self.class(class).map_or(class, |class| class.ty)
    }

    /// The closest class that is an ancestor of both, or one of them.
    #[inline]
    pub fn common_alias_class(&self, mut a: AliasClass, mut b: AliasClass) -> AliasClass {
        while a != b {
            let deeper = if a > b { &mut a } else { &mut b };
            *deeper = self.classes[usize::from(deeper.0) - 1].parent;
        }
        a
    }

    /// Whether a load of one class may read what a store of the other wrote.
    #[inline]
    pub fn classes_may_alias(&self, a: AliasClass, b: AliasClass) -> bool {
        let (a_type, b_type) = (self.type_class(a), self.type_class(b));
        self.common_alias_class(a_type, b_type) == a_type.min(b_type)
            && !self.are_in_other_members(a, b, false)
    }

    /// Whether the two lie in different members of structs of one type; if `must_be_declared`, of declared ones.
    #[inline]
    pub fn are_in_other_members(
        &self,
        a: AliasClass,
        b: AliasClass,
        must_be_declared: bool,
    ) -> bool {
        let members = |class| self.members(class).filter(|it| it.is_declared || !must_be_declared);
        a != b
            && members(a).any(|own| {
                members(b).any(|other| own.record == other.record && own.index != other.index)
            })
    }

    fn members(&self, mut class: AliasClass) -> impl Iterator<Item = Member> {
        std::iter::from_fn(move || {
            let entry = self.class(class)?;
            class = entry.parent;
            entry.member
        })
    }
}
