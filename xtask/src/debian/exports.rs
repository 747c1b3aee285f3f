//! Holds the libraries of a build against those that Debian ships.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use object::{Object, ObjectSymbol};

/// What a shared library defines, by its path in the package.
type Libraries = BTreeMap<PathBuf, BTreeSet<String>>;

/// The packages in a folder by name, but for those of debug symbols, which the mirror keeps apart.
pub fn packages_in(dir: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let named = |entry: fs::DirEntry| {
        let file = entry.file_name().into_string().ok()?;
        let (name, _version) = file.strip_suffix(".deb")?.split_once('_')?;
        (!name.ends_with("-dbgsym") && !name.ends_with("-dbg"))
            .then(|| (name.to_owned(), entry.path()))
    };
    Ok(fs::read_dir(dir)?.flatten().filter_map(named).collect())
}

/// How the libraries of the packages in `built` differ from those in `shipped`.
pub fn differences(built: &Path, shipped: &Path) -> Result<BTreeSet<String>> {
    let (built, mut found) = (packages_in(built)?, BTreeSet::new());
    for (name, package) in packages_in(shipped)? {
        let Some(twin) = built.get(&name) else { continue };
        let twins = libraries(twin)?;
        for (path, expected) in libraries(&package)? {
            let library = path.display();
            let Some(symbols) = twins.get(&path) else {
                found.insert(format!("{library} is missing"));
                continue;
            };
            found
                .extend(expected.difference(symbols).map(|name| format!("{library} lacks {name}")));
            found.extend(
                symbols.difference(&expected).map(|name| format!("{library} gains {name}")),
            );
        }
    }
    Ok(found)
}

fn libraries(package: &Path) -> Result<Libraries> {
    let tree = tempfile::tempdir()?;
    xtask::output_of(Command::new("dpkg-deb").arg("--extract").arg(package).arg(tree.path()))?;
    let mut libraries = Libraries::new();
    let paths = glob::glob(&format!("{}/**/*.so*", tree.path().display()))?.flatten();
    for path in paths.filter(|path| path.is_file() && !path.is_symlink()) {
        let bytes = fs::read(&path)?;
        // Some are scripts for the linker.
        let Ok(library) = object::File::parse(&*bytes) else { continue };
        let defined =
            library.dynamic_symbols().filter(|symbol| !symbol.is_undefined() && symbol.is_global());
        let names = defined.filter_map(|symbol| symbol.name().ok().map(String::from));
        libraries.insert(path.strip_prefix(tree.path())?.to_owned(), names.collect());
    }
    Ok(libraries)
}
