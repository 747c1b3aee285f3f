//! The oracle of the encoders' tests.

use std::process::Command;

use keel_compiled::{Architecture, CompiledFunction};
use object::{Object, ObjectSection, RelocationFlags};

/// Checks that `as` makes the same bytes and relocations of the text. `lines` names each offset.
pub fn compare(
    architecture: Architecture,
    command: &[&str],
    compiled: &CompiledFunction,
    lines: &[(usize, String)],
) {
    let directory = tempfile::tempdir().unwrap();
    let (source, output) = (directory.path().join("test.s"), directory.path().join("test.o"));
    std::fs::write(&source, &compiled.assembly.as_ref().unwrap().code).unwrap();
    let status =
        Command::new(command[0]).args(&command[1..]).arg(&source).arg("-o").arg(&output).status();
    assert!(status.expect("GNU as, from binutils").success());
    let bytes = std::fs::read(output).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let (ours, theirs) = (&compiled.code.bytes, text.data().unwrap());
    if let Some(offset) = ours.iter().zip(theirs).position(|(a, b)| a != b) {
        panic!("byte {offset} differs, in {:?}", lines.iter().rfind(|line| line.0 <= offset));
    }
    assert_eq!(ours.len(), theirs.len());
    let ours = compiled.code.relocations.iter().filter_map(|r| {
        let r_type = keel_emit::relocation_type(architecture, r.kind)?;
        Some((r.offset.into(), RelocationFlags::Elf { r_type }, r.addend))
    });
    let mut theirs: Vec<_> =
        text.relocations().map(|(offset, r)| (offset, r.flags(), r.addend())).collect();
    theirs.sort_by_key(|relocation| relocation.0);
    assert!(ours.eq(theirs), "the relocations differ");
}
