//! Finds out whether an object or an archive holds a compiler's IR, without reading all of it.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, ensure};
use object::elf::{ET_REL, FileHeader64, SHT_SYMTAB};
use object::read::archive::{ArchiveFile, ArchiveMember};
use object::read::elf::{FileHeader, Sym};
use object::{Endianness, ReadCache, ReadRef};

/// It begins as gcc's do, which linkers discard, and distributions strip from the archives that they ship.
pub const KEEL_S_SECTION: &str = ".gnu.lto_keel";
const GCC_S_SECTIONS: &[u8] = b".gnu.lto_";

/// gcc defines it in an object with no code.
const GCC_S_MARK: &[u8] = b"__gnu_lto_slim";

/// What matters most comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Held {
    Code,
    KeelIr,
    OnlyGccIr,
}

/// Refuses what `gcc -flto` makes with no code in it: the linker would take that for empty, and a
/// shared library would silently lack its functions. What cannot be read is left to the linker.
pub fn has_keel_ir(path: &Path) -> Result<bool> {
    let Ok(file) = File::open(path) else { return Ok(false) };
    let data = ReadCache::new(file);
    let in_member = |member: ArchiveMember<'_>| {
        if member.is_thin() {
            let own_file = File::open(path.with_file_name(OsStr::from_bytes(member.name())));
            return held_in(&ReadCache::new(own_file.ok()?));
        }
        let (start, size) = member.file_range();
        held_in(data.range(start, size))
    };
    let held = match ArchiveFile::parse(&data) {
        Ok(archive) => archive.members().map_while(Result::ok).filter_map(in_member).max(),
        Err(_) => held_in(&data),
    };
    ensure!(
        held != Some(Held::OnlyGccIr),
        "'{}' holds gcc's intermediate code, which only gcc can link; compile it with keelcc, or with gcc's -ffat-lto-objects",
        path.display()
    );
    Ok(held == Some(Held::KeelIr))
}

fn held_in<'a>(data: impl ReadRef<'a>) -> Option<Held> {
    let header = FileHeader64::<Endianness>::parse(data).ok()?;
    let order = header.endian().ok().filter(|&order| header.e_type(order) == ET_REL)?;
    let sections = header.sections(order, data).ok()?;
    let mut names = sections.iter().flat_map(|section| sections.section_name(order, section));
    let name = names.find(|name| name.starts_with(GCC_S_SECTIONS))?;
    if name == KEEL_S_SECTION.as_bytes() {
        return Some(Held::KeelIr);
    }
    let symbols = sections.symbols(order, data, SHT_SYMTAB).ok()?;
    let mut common = symbols.iter().filter(|symbol| symbol.is_common(order));
    let is_marked = common.any(|symbol| symbols.symbol_name(order, symbol) == Ok(GCC_S_MARK));
    Some(if is_marked { Held::OnlyGccIr } else { Held::Code })
}
