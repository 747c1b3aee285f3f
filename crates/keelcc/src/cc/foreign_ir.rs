//! Refuses the objects that `gcc -flto` makes with no code in them. The linker would take them for
//! empty, and a shared library would silently lack their functions.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, ensure};
use object::read::archive::{ArchiveFile, ArchiveMember};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectKind, ObjectSymbol, ReadCache, ReadRef};

/// gcc defines it in such an object.
const MARK: &[u8] = b"__gnu_lto_slim";

/// What cannot be read is left to the linker.
pub fn check(path: &Path) -> Result<()> {
    let Ok(file) = File::open(path) else { return Ok(()) };
    let data = ReadCache::new(file);
    let member_has_mark = |member: ArchiveMember<'_>| {
        if member.is_thin() {
            let own_file = File::open(path.with_file_name(OsStr::from_bytes(member.name())));
            return own_file.is_ok_and(|file| has_mark(&ReadCache::new(file)));
        }
        let (start, size) = member.file_range();
        has_mark(data.range(start, size))
    };
    let has_no_code = match ArchiveFile::parse(&data) {
        Ok(archive) => archive.members().flatten().any(member_has_mark),
        Err(_) => has_mark(&data),
    };
    ensure!(
        !has_no_code,
        "'{}' holds gcc's intermediate code, which only gcc can link; compile it with keelcc, or with gcc's -ffat-lto-objects",
        path.display()
    );
    Ok(())
}

fn has_mark<'a>(data: impl ReadRef<'a>) -> bool {
    let Ok(object) = ElfFile64::<Endianness, _>::parse(data) else { return false };
    let is_mark = |symbol: object::read::elf::ElfSymbol64<'a, '_, Endianness, _>| {
        symbol.is_common() && symbol.name_bytes() == Ok(MARK)
    };
    object.kind() == ObjectKind::Relocatable && object.symbols().any(is_mark)
}
