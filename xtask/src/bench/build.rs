//! Builds one program with one compiler, a file at a time, and measures the compiler.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use object::{Object, ObjectSection, SectionKind};
use xtask::programs::Program;

use super::compilers::Compiler;
use super::{Options, median, progress};
use crate::usage;

pub struct Build {
    pub compiler: String,
    pub executable: PathBuf,
    /// Of compiling; linking is not counted.
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
    /// The size of the objects' executable sections.
    pub code_bytes: f64,
}

pub fn build(
    program: &Program,
    sources: &Path,
    compiler: &Compiler,
    options: &Options,
) -> Result<Build> {
    let folder = compiler.name.replace([' ', '/'], "_");
    let dir =
        xtask::target_dir().join("bench").join(options.target.name).join(folder).join(program.name);
    fs::create_dir_all(&dir)?;
    let files = program.files(sources)?;
    let object_of = |file: &PathBuf| dir.join(file.file_name().unwrap_or_default());
    let objects: Vec<_> = files.iter().map(|file| object_of(file).with_extension("o")).collect();

    let record = dir.join("usage.json");
    let (cpu_seconds, peak_bytes) = if options.reuse && !compiler.is_keelcc && record.exists() {
        serde_json::from_slice(&fs::read(&record)?)?
    } else {
        let title = format!("Compiling {} with {}", program.name, compiler.name);
        let bar = progress(&title, files.len() * options.builds as usize);
        let mut totals = vec![0.0; options.builds as usize];
        let mut peak_bytes = 0.0;
        for total in &mut totals {
            for (file, object) in files.iter().zip(&objects) {
                let mut command = compiler.command();
                program.add_flags(&mut command, sources);
                let usage = usage::measure(command.arg("-c").arg(file).arg("-o").arg(object))?;
                *total += usage.cpu_seconds;
                peak_bytes = usage.peak_bytes.max(peak_bytes);
                bar.inc(1);
            }
        }
        let usage = (median(totals.into_iter()), peak_bytes);
        fs::write(&record, serde_json::to_vec(&usage)?)?;
        usage
    };

    let executable = dir.join(program.name);
    let mut link = compiler.command();
    xtask::run(link.args(&objects).args(program.libraries).arg("-o").arg(&executable))?;
    let code_bytes = objects.iter().map(|object| code_size(object)).sum::<Result<u64>>()? as f64;
    Ok(Build { compiler: compiler.name.clone(), executable, cpu_seconds, peak_bytes, code_bytes })
}

fn code_size(object: &Path) -> Result<u64> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(bytes.as_slice())?;
    Ok(file.sections().filter(|s| s.kind() == SectionKind::Text).map(|s| s.size()).sum())
}
