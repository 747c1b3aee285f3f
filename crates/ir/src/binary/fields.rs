//! How the fields are written for which `serde` has no fitting way.

use std::ffi::OsString;
use std::path::PathBuf;

use cranelift_entity::{EntityRef, SecondaryMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Only the keys that have a value.
pub mod sparse {
    use super::*;

    pub fn serialize<K: EntityRef + Serialize, V: Clone + Serialize, S: Serializer>(
        map: &SecondaryMap<K, Option<V>>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let pairs = map.iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
        pairs.collect::<Vec<_>>().serialize(serializer)
    }

    pub fn deserialize<'de, K, V, D>(reader: D) -> Result<SecondaryMap<K, Option<V>>, D::Error>
    where
        K: EntityRef + Deserialize<'de>,
        V: Clone + Deserialize<'de>,
        D: Deserializer<'de>,
    {
        let mut map = SecondaryMap::new();
        for (key, value) in Vec::<(K, V)>::deserialize(reader)? {
            map[key] = Some(value);
        }
        Ok(map)
    }
}

/// A path need not be UTF-8.
pub mod path {
    use super::*;

    pub fn serialize<S: Serializer>(path: &std::path::Path, writer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(writer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(reader: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(reader).map(PathBuf::from)
    }
}

pub mod path_pairs {
    use super::*;

    type Pair = (PathBuf, PathBuf);

    pub fn serialize<S: Serializer>(pairs: &[Pair], writer: S) -> Result<S::Ok, S::Error> {
        writer.collect_seq(pairs.iter().map(|(old, new)| (old.as_os_str(), new.as_os_str())))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(reader: D) -> Result<Vec<Pair>, D::Error> {
        let pairs = Vec::<(OsString, OsString)>::deserialize(reader)?;
        Ok(pairs.into_iter().map(|(old, new)| (old.into(), new.into())).collect())
    }
}
