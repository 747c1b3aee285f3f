//! The objects and archives of a link that hold IR, and the linker's words with others in their place.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::io::Cursor;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
use keel_ir::binary::Frame;
use object::Object as _;
use object::read::archive::ArchiveFile;

use super::packed::{self, Elf, Label};
use super::{Link, stubs};
use crate::cc::NAME;
use crate::cc::linker_files::Operand;
use crate::temporary::Folder;
use crate::{input, output};

/// The bytes of an object, or those of each member of an archive.
pub struct Contents {
    is_archive: bool,
    objects: Vec<(OsString, Vec<u8>)>,
}

pub fn read_files(operands: &[Operand]) -> Result<Vec<Contents>> {
    let read = |Operand { path, .. }: &Operand| {
        let bytes = input::read(path)?;
        let Ok(archive) = ArchiveFile::parse(&bytes[..]) else {
            let name = path.file_name().unwrap_or_default().to_owned();
            return Ok(Contents { is_archive: false, objects: vec![(name, bytes)] });
        };
        let mut objects = Vec::new();
        for member in archive.members() {
            let member = member.with_context(|| format!("'{}' is damaged", path.display()))?;
            let name = PathBuf::from(OsStr::from_bytes(member.name()));
            let own = match member.is_thin() {
                true => input::read(&path.with_file_name(&name))?,
                false => member
                    .data(&bytes[..])
                    .with_context(|| format!("'{}' is damaged", path.display()))?
                    .into(),
            };
            objects.push((name.file_name().unwrap_or_default().to_owned(), own));
        }
        Ok(Contents { is_archive: true, objects })
    };
    operands.iter().map(read).collect()
}

pub struct Inputs<'a> {
    files: Vec<File<'a>>,
}

struct File<'a> {
    operand: &'a Operand,
    is_archive: bool,
    objects: Vec<Object<'a>>,
}

pub struct Object<'a> {
    name: &'a OsStr,
    bytes: &'a [u8],
    /// Several after `ld -r`, and none if its code is used.
    pub units: Vec<Unit<'a>>,
}

/// A translation unit's IR.
pub struct Unit<'a> {
    /// The name of its object, without a folder.
    pub object_name: &'a OsStr,
    /// Its object, for messages.
    pub origin: String,
    pub label: Label,
    pub module: Frame<'a>,
    /// Units and their mentions are numbered throughout the link, from one. The mentions follow their unit.
    pub number: usize,
}

impl<'a> Inputs<'a> {
    /// `may_warn` of the objects whose code has to serve.
    pub fn of(link: &'a Link<'_>, contents: &'a [Contents], may_warn: bool) -> Result<Inputs<'a>> {
        let (mut files, mut next_number) = (Vec::new(), 1);
        for (operand, Contents { is_archive, objects }) in link.operands.iter().zip(contents) {
            let mut file = File { operand, is_archive: *is_archive, objects: Vec::new() };
            for (name, bytes) in objects {
                let member =
                    if *is_archive { format!("({})", name.display()) } else { String::new() };
                let origin = format!("{}{member}", operand.path.display());
                let mut units = Vec::new();
                for (label, module) in unpack(link, bytes, &origin, may_warn)? {
                    let number = next_number;
                    next_number += 1 + label.mentions.len();
                    units.push(Unit {
                        object_name: name,
                        origin: origin.clone(),
                        label,
                        module,
                        number,
                    });
                }
                file.objects.push(Object { name, bytes, units });
            }
            files.extend(Some(file).filter(|it| it.objects.iter().any(|it| !it.units.is_empty())));
        }
        Ok(Inputs { files })
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit<'a>> {
        self.files.iter().flat_map(|file| &file.objects).flat_map(|object| &object.units)
    }

    /// The words before the first input with IR, and those from there on. Each object with IR is
    /// replaced by what `stand_in` gives for it, or by nothing.
    pub fn words_with(
        &self,
        words: &[OsString],
        folder: &Folder,
        stand_in: impl Fn(&Object<'_>) -> Result<Option<Vec<u8>>>,
    ) -> Result<(Vec<OsString>, Vec<OsString>)> {
        let first = self.files.first().map_or(words.len(), |file| file.operand.place.start);
        let (mut after, mut next) = (Vec::new(), first);
        for file in &self.files {
            after.extend_from_slice(&words[next..file.operand.place.start]);
            next = file.operand.place.end;
            // Options such as `--exclude-libs` know an archive by its name.
            let name = file.operand.path.file_name().unwrap_or_default();
            if let Some(bytes) = file.bytes_with(&stand_in)? {
                after.push(folder.write(name, &bytes)?.into());
            }
        }
        after.extend_from_slice(&words[next..]);
        Ok((words[..first].to_vec(), after))
    }
}

impl File<'_> {
    fn bytes_with(
        &self,
        stand_in: impl Fn(&Object<'_>) -> Result<Option<Vec<u8>>>,
    ) -> Result<Option<Vec<u8>>> {
        if !self.is_archive {
            return stand_in(&self.objects[0]);
        }
        let mut members = Vec::new();
        for object in &self.objects {
            let bytes = if object.units.is_empty() {
                Some(Cow::from(object.bytes))
            } else {
                stand_in(object)?.map(Cow::from)
            };
            let name = object.name.to_string_lossy().into_owned();
            members.extend(
                bytes.map(|bytes| NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name)),
            );
        }
        let mut archive = Cursor::new(Vec::new());
        ar_archive_writer::write_archive_to_stream(
            &mut archive,
            &members,
            ArchiveKind::Gnu,
            false,
            None,
        )
        .with_context(|| format!("cannot copy '{}'", self.operand.path.display()))?;
        Ok((!members.is_empty()).then(|| archive.into_inner()))
    }
}

fn unpack<'a>(
    link: &Link<'_>,
    bytes: &'a [u8],
    origin: &str,
    may_warn: bool,
) -> Result<Vec<(Label, Frame<'a>)>> {
    // The linker says what is wrong with any other.
    let is_ours = |object: &Elf<'_>| object.architecture() == stubs::architecture(link.toolchain);
    let Some(object) = Elf::parse(bytes).ok().filter(is_ours) else { return Ok(Vec::new()) };
    let is_forbidden = link.invocation.lto.is_wanted == Some(false);
    if is_forbidden && stubs::lacks_code(&object) {
        bail!("'{origin}' has no code for '-fno-lto' to link; compile it with -ffat-lto-objects");
    }
    match (!is_forbidden).then(|| packed::unpack(&object)) {
        Some(Ok(units)) => return Ok(units),
        Some(Err(error)) if stubs::lacks_code(&object) => {
            bail!("'{origin}' has no code, and {error}")
        }
        Some(Err(error)) if may_warn && link.invocation.front_end.warnings => {
            output::tell(format!("{NAME}: warning: '{origin}' is linked by its code, as {error}\n"))
        }
        _ => {}
    }
    Ok(Vec::new())
}
