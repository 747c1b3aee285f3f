//! Types as other translation units see them: by their shapes in memory and in calls.
//!
//! Programs rely on more than C's compatible types, so as in gcc no name counts, nor a sign, nor
//! what a pointer points to.

use std::fmt::Write;

use keel_ir::DeclaredType;
use rustc_hash::FxHashMap;

use super::ModuleLowering;
use crate::types::{Length, RecordId, Type, TypeKind, Types};

impl ModuleLowering<'_, '_> {
    pub(super) fn declared_type(&self, ty: Type) -> DeclaredType {
        let types = &self.unit.types;
        DeclaredType { shape: shape_of_symbol(types, ty), spelling: types.spell(self.session, ty) }
    }
}

/// Each is the same for any two structs that may be one type, and never that of one within it.
#[derive(Default)]
pub(super) struct RecordKeys(FxHashMap<RecordId, u64>);

impl RecordKeys {
    pub(super) fn of(&mut self, types: &Types, record: RecordId) -> u64 {
        let mut pending = Vec::from_iter(Some(record).filter(|it| !self.0.contains_key(it)));
        while let Some(&next) = pending.last() {
            let missing = inner_records(types, next).filter(|it| !self.0.contains_key(it));
            let count = pending.len();
            pending.extend(missing);
            if pending.len() == count {
                let inner: Vec<u64> = inner_records(types, next).map(|it| self.0[&it]).collect();
                let text = || format!("{}{inner:x?}", layout(types, next));
                self.0
                    .entry(next)
                    .or_insert_with(|| xxhash_rust::xxh64::xxh64(text().as_bytes(), 0));
                pending.pop();
            }
        }
        self.0[&record]
    }
}

fn inner_records(types: &Types, record: RecordId) -> impl Iterator<Item = RecordId> {
    let members =
        types.records[record].fields().map(|id| types.innermost_element(types.fields[id].ty));
    members.filter_map(|ty| {
        if let TypeKind::Record(inner) = types.kind(ty) { Some(inner) } else { None }
    })
}

/// What a declaration leaves open is left off the end.
fn shape_of_symbol(types: &Types, ty: Type) -> String {
    match types.kind(ty) {
        TypeKind::Void => String::new(),
        TypeKind::Function(function) => {
            let mut shape = format!("function {}", outline(types, function.result));
            if function.prototyped {
                shape.extend(types.parameters(function).iter().map(|&it| outline(types, it)));
                shape.push_str(if function.variadic { "..." } else { ")" });
            }
            shape
        }
        TypeKind::Array(_, length) => {
            let element = outline(types, types.innermost_element(ty));
            match length {
                Length::Fixed(1..) => format!("array {element}{};", types.size(ty)),
                _ => format!("array {element}"),
            }
        }
        TypeKind::Record(record) if types.is_complete(ty) => {
            format!("record {}", layout(types, record))
        }
        _ => outline(types, ty),
    }
}

/// The length of a member array shows only in the offsets, so that `[]`, `[0]` and `[1]` agree at the end.
fn layout(types: &Types, record: RecordId) -> String {
    let mut text = String::new();
    for field in types.records[record].fields().map(|id| &types.fields[id]) {
        let shape = outline(types, types.innermost_element(field.ty));
        let width = field.bits.map_or(0, |bits| bits.width);
        write!(text, "{}:{width}:{shape}", field.offset).expect("a string takes any write");
    }
    text + "}"
}

/// It does not look into a struct.
fn outline(types: &Types, ty: Type) -> String {
    match types.kind(ty) {
        TypeKind::Void => "void;".into(),
        TypeKind::Record(_) => "record ".into(),
        TypeKind::Complex(_) | TypeKind::Vector(..) => format!("parts {};", types.size(ty)),
        _ if types.is_pointer(ty) => "pointer;".into(),
        _ if types.is_float(ty) => format!("float {};", types.size(ty)),
        _ => format!("integer {};", types.size(ty)),
    }
}
