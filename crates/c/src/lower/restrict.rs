//! Which `restrict` pointer an access is based on.
//!
//! A pointer variable that is only ever stepped stays within its object, and is *tracked*. Each
//! `restrict` one is a member of a group, with the pointers that it initializes; the other
//! parameters together are one more member. A local's promise covers only its block, so its
//! declaration starts a new group, which ends with that block.

use cranelift_entity::EntityRef;
use keel_ir::{Op, RestrictScope};
use smallvec::SmallVec;

use super::function::FunctionLowering;
use super::statement::Exit;
use crate::ast::{ExprId, ExprKind, InitId, InitItem, LabelId, LocalId};
use crate::types::Qualifiers;

/// Each access searches them.
const MOST_TRACKED: usize = 64;
/// The member of the pointers that are based on no `restrict` one.
const UNRESTRICTED: u8 = 0;

#[derive(Clone, Copy)]
struct Tracked {
    local: LocalId,
    member: u8,
    /// The first of the pointers that initialize each other down to this one.
    origin: LocalId,
}

/// What holds at one point of a body.
#[derive(Clone, Default)]
struct Promises {
    /// Zero while there are none.
    group: u8,
    pointers: SmallVec<[Tracked; 4]>,
}

#[derive(Default)]
pub struct Restricted {
    now: Promises,
    /// What held before each declaration whose block is still open.
    earlier: Vec<Promises>,
    last_member: u8,
    /// How many loops enclose what is being lowered.
    pub open_loops: u32,
}

impl Restricted {
    /// Ends the promise of the latest declaration.
    pub fn close(&mut self) {
        self.now = self.earlier.pop().expect("the declaration has saved it");
    }

    fn track(&mut self, pointer: Tracked) {
        if self.now.pointers.len() < MOST_TRACKED {
            self.now.pointers.push(pointer);
        }
    }

    fn track_as_new_member(&mut self, local: LocalId) {
        if let Some(member) = self.last_member.checked_add(1) {
            self.last_member = member;
            self.track(Tracked { local, member, origin: local });
        }
    }
}

impl FunctionLowering<'_, '_, '_> {
    pub fn track_parameters(&mut self) {
        let body = self.frame.body;
        for local in body.parameters.iter().map(|parameter| parameter.local) {
            if !self.can_track(local) {
                continue;
            }
            if self.is_restrict(local) {
                self.frame.restricted.track_as_new_member(local);
            } else {
                self.frame.restricted.track(Tracked { local, member: UNRESTRICTED, origin: local });
            }
        }
        self.start_group();
    }

    /// For a local that has just been initialized.
    pub fn track_local(&mut self, local: LocalId, initializer: InitId) {
        if !self.options.optimize || !self.can_track(local) {
            return;
        }
        let &[InitItem { value: Some(value), .. }] = &self.unit.initializers[initializer].items[..]
        else {
            return;
        };
        let source = self.tracked_base(value);
        let is_new_promise = self.is_restrict(local)
            && source.is_none_or(|source| source.member == UNRESTRICTED)
            && self.block_runs_once();
        let restricted = &mut self.frame.restricted;
        if !is_new_promise {
            return source
                .into_iter()
                .for_each(|source| restricted.track(Tracked { local, ..source }));
        }
        restricted.earlier.push(restricted.now.clone());
        // C forbids mixing it with the pointer that it is made from, but gcc lets programs do so.
        restricted.now.pointers.retain(|it| source.is_none_or(|source| source.origin != it.origin));
        restricted.track_as_new_member(local);
        self.start_group();
        self.frame.exits.push(Exit::EndRestrict);
    }

    /// Of an access through this pointer.
    #[inline]
    pub fn restrict_scope(&self, pointer: ExprId) -> RestrictScope {
        let group = self.frame.restricted.now.group;
        let base = if group == 0 { None } else { self.tracked_base(pointer) };
        base.map(|base| RestrictScope { group, member: base.member }).unwrap_or_default()
    }

    fn can_track(&self, local: LocalId) -> bool {
        let local = &self.unit.locals[local];
        self.types.is_pointer(local.ty) && !local.replaced && !local.address_taken
    }

    fn is_restrict(&self, local: LocalId) -> bool {
        self.unit.locals[local].ty.has(Qualifiers::RESTRICT)
    }

    fn start_group(&mut self) {
        let now = &mut self.frame.restricted.now;
        let has_two_members = now.pointers.windows(2).any(|pair| pair[0].member != pair[1].member);
        now.group = if has_two_members { self.builder.create_restrict_group() } else { 0 };
    }

    /// A group holds for a whole call, and a promise only for one run of its block.
    fn block_runs_once(&self) -> bool {
        let is_named = |label| !self.unit.labels[LabelId::new(label)].name.is_empty();
        let is_outermost = self.depth == 0;
        self.in_place_depth == 0
            && self.frame.restricted.open_loops == 0
            && (is_outermost || !self.frame.body.labels.clone().any(is_named))
    }

    /// The pointer from which this one is made by steps and casts.
    fn tracked_base(&self, mut pointer: ExprId) -> Option<Tracked> {
        let exprs = &self.unit.exprs;
        loop {
            pointer = match exprs[pointer].kind {
                ExprKind::Binary(Op::PtrAdd, _, base, _)
                | ExprKind::Update { target: base, .. } => base,
                ExprKind::Convert(base) if self.types.is_pointer(exprs[base].ty) => base,
                ExprKind::Address(mut object) => {
                    while let ExprKind::Member(whole, _) | ExprKind::Element(whole, _) =
                        exprs[object].kind
                    {
                        object = whole;
                    }
                    let ExprKind::Deref(base) = exprs[object].kind else { return None };
                    base
                }
                ExprKind::Local(local) => {
                    let pointers = &self.frame.restricted.now.pointers;
                    return pointers.iter().find(|it| it.local == local).copied();
                }
                _ => return None,
            };
        }
    }
}
