//! Joins the modules' trees of alias classes, by the keys that their front end gave them.

use rustc_hash::FxHashMap;

use crate::{AliasClass, Member, Module};

#[derive(Default)]
pub struct SharedClasses {
    /// By parent and key.
    classes: FxHashMap<(AliasClass, u64, Option<Member>), AliasClass>,
    /// The number of each struct's type, by its key.
    records: FxHashMap<u64, u32>,
}

impl SharedClasses {
    /// Gives what each class of `module` is in `linked`.
    pub fn add(&mut self, module: &Module, linked: &mut Module) -> Vec<AliasClass> {
        let (mut images, mut is_shared) = (vec![AliasClass::ANY], vec![true]);
        for class in module.classes() {
            let parent = usize::from(class.parent.0);
            // A key says nothing below a class that has none.
            let key = class.key.filter(|_| is_shared[parent]);
            is_shared.push(key.is_some());
            images.push(key.map_or(images[parent], |key| {
                self.find(linked, images[parent], key, class.member)
            }));
        }
        images
    }

    fn find(
        &mut self,
        linked: &mut Module,
        parent: AliasClass,
        key: u64,
        member: Option<Member>,
    ) -> AliasClass {
        let next = self.records.len() as u32;
        let member =
            member.map(|it| Member { record: *self.records.entry(key).or_insert(next), ..it });
        *self.classes.entry((parent, key, member)).or_insert_with(|| {
            let class = linked.add_class(parent, member);
            linked.set_alias_key(class, key);
            class
        })
    }
}
