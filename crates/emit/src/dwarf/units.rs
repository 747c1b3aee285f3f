//! A module that was linked from several has a unit of DWARF for each. Each is written as if it
//! were alone, with its own copy of whatever is inlined into it, and they are joined as a linker would.

use std::hash::Hash;
use std::ops::{Index, IndexMut, Range};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use cranelift_entity::EntityRef;
use keel_ir::debug::{DebugInfo, SourceUnit};
use keel_ir::{FileId, Symbol};
use rustc_hash::FxHashMap;

use super::{Referent, Section};
use crate::Unit;

/// What one unit of DWARF describes.
pub(super) struct Part<'a> {
    pub(super) name: &'a str,
    /// For all but its tables of types, variables, scopes and functions.
    pub(super) own: &'a DebugInfo,
    pub(super) functions: Vec<Symbol>,
    files: Range<FileId>,
}

impl Part<'_> {
    /// After the prefix map. DWARF's strings are not empty, and end at a zero.
    pub(super) fn path(&self, path: &Path) -> Vec<u8> {
        let mapped = |(old, new): &(PathBuf, PathBuf)| {
            let rest = path.as_os_str().as_bytes().strip_prefix(old.as_os_str().as_bytes())?;
            Some([new.as_os_str().as_bytes(), rest].concat())
        };
        let mapped = self.own.prefix_map.iter().rev().find_map(mapped);
        let mut bytes = mapped.unwrap_or_else(|| path.as_os_str().to_owned().into_vec());
        bytes.retain(|&byte| byte != 0);
        if bytes.is_empty() { b".".into() } else { bytes }
    }

    pub(super) fn directory(&self) -> Vec<u8> {
        self.path(&self.own.directory)
    }
}

pub(super) struct Parts<'a> {
    /// In the order of their files.
    pub(super) all: Vec<Part<'a>>,
}

impl<'a> Parts<'a> {
    pub(super) fn of(unit: &Unit<'a>, info: &'a DebugInfo) -> Parts<'a> {
        let module = unit.module;
        let functions = module.defined_functions().map(|function| function.symbol);
        if info.units.is_empty() {
            let files = FileId::new(0)..FileId::new(module.sources.files().len());
            let only =
                Part { name: &module.name, own: info, functions: functions.collect(), files };
            return Parts { all: vec![only] };
        }
        let part = |SourceUnit { name, files, own }: &'a SourceUnit| Part {
            name,
            own,
            functions: Vec::new(),
            files: files.clone(),
        };
        let mut parts = Parts { all: info.units.iter().map(part).collect() };
        for symbol in functions {
            let start = info.functions[symbol].as_ref().map(|description| description.start);
            let position = start.or(module.symbols[symbol].position.expand());
            if let Some(index) =
                position.and_then(|it| parts.owner(module.sources.line_column(it).file))
            {
                parts.all[index].functions.push(symbol);
            }
        }
        parts
    }

    /// `None` for a file of a module that had no debug information.
    fn owner(&self, file: FileId) -> Option<usize> {
        let index = self.all.partition_point(|part| part.files.end <= file);
        self.all.get(index)?.files.contains(&file).then_some(index)
    }

    /// What `user` is to call a file, whose name may be relative to another folder than its own.
    pub(super) fn path(&self, file: FileId, name: &Path, user: &Part<'_>) -> Vec<u8> {
        let owner = self.owner(file).map_or(user, |index| &self.all[index]);
        let path = owner.path(name);
        if path.starts_with(b"/") || owner.own.directory == user.own.directory {
            return path;
        }
        [owner.directory(), path].join(&b'/')
    }
}

/// Puts each section behind that of its name, and moves the offsets into it.
pub(super) fn append(all: &mut Vec<Section>, mut sections: Vec<Section>) {
    let start_of =
        |name: &str| all.iter().find(|it| it.name == name).map_or(0, |it| it.bytes.len());
    for section in sections.iter_mut().take_while(|_| !all.is_empty()) {
        let own_start = start_of(section.name);
        for field in &mut section.fields {
            field.offset += own_start;
            if let Referent::Section(name) = field.referent {
                field.addend += start_of(name) as i64;
            }
        }
    }
    for section in sections {
        match all.iter_mut().find(|it| it.name == section.name) {
            Some(earlier) => {
                earlier.bytes.extend(section.bytes);
                earlier.fields.extend(section.fields);
            }
            None => all.push(section),
        }
    }
}

/// A table by handle, which costs a unit nothing for the handles of all the others.
pub(super) struct Sparse<K, V>(FxHashMap<K, Option<V>>);

impl<K, V> Default for Sparse<K, V> {
    fn default() -> Self {
        Sparse(FxHashMap::default())
    }
}

impl<K: Hash + Eq, V> Index<K> for Sparse<K, V> {
    type Output = Option<V>;

    fn index(&self, key: K) -> &Option<V> {
        self.0.get(&key).unwrap_or(&None)
    }
}

impl<K: Hash + Eq, V> IndexMut<K> for Sparse<K, V> {
    fn index_mut(&mut self, key: K) -> &mut Option<V> {
        self.0.entry(key).or_default()
    }
}
