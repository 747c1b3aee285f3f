//! Builds one program with each compiler, and measures the compilers. They take turns at each file,
//! so that a change in the machine's speed meets all alike.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use object::{Object, ObjectSection, SectionKind};
use xtask::programs::Program;

use super::compilers::Compiler;
use super::training::Training;
use super::{Options, median, progress};
use crate::usage;

pub struct Build {
    pub compiler: String,
    pub executable: PathBuf,
    /// Of compiling; linking is counted only under `-flto`.
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
    /// The size of the objects' executable sections, or under `-flto` of the program's.
    pub code_bytes: f64,
}

/// Leaves out a compiler that fails, unless it is keelcc or the first.
pub fn build_all(
    program: &Program,
    sources: &Path,
    compilers: &[Compiler],
    options: &Options,
) -> Result<Vec<Build>> {
    let files = program.files(sources)?;
    let jobs = compilers.iter().map(|compiler| Job::new(program, compiler, options, files.len()));
    let mut jobs = jobs.collect::<Result<Vec<_>>>()?;
    for job in jobs.iter_mut().filter(|job| job.recorded.is_none() && job.compiler.uses_profile()) {
        job.failure = job.train(program, sources, &files, options).err();
    }
    let bar =
        progress(&format!("Compiling {}", program.name), files.len() * options.builds as usize);
    for (index, file) in (0..options.builds).flat_map(|_| files.iter().enumerate()) {
        for job in jobs.iter_mut().filter(|job| job.recorded.is_none() && job.failure.is_none()) {
            job.failure = job.compile(program, sources, index, file).err();
        }
        bar.inc(1);
    }
    let mut builds = Vec::new();
    for job in jobs {
        let compiler = job.compiler;
        match job.link(program, &files) {
            Ok(build) => builds.push(build),
            Err(error) if compiler.is_keelcc || builds.is_empty() => return Err(error),
            Err(_) => eprintln!("{} cannot build {}", compiler.name, program.name),
        }
    }
    Ok(builds)
}

/// Where a finished build's fingerprint, CPU seconds and peak bytes are kept, for `--reuse`.
const RECORD: &str = "build.json";

/// One compiler's build, while it is under way.
struct Job<'a> {
    compiler: &'a Compiler,
    dir: PathBuf,
    fingerprint: u64,
    recorded: Option<(f64, f64)>,
    /// By file: the CPU seconds of each time that it was compiled.
    seconds: Vec<Vec<f64>>,
    peak_bytes: f64,
    failure: Option<anyhow::Error>,
}

impl<'a> Job<'a> {
    fn new(
        program: &Program,
        compiler: &'a Compiler,
        options: &Options,
        files: usize,
    ) -> Result<Self> {
        let folder = compiler.name.replace([' ', '/'], "_");
        let root = if compiler.is_keelcc { xtask::target_dir() } else { xtask::cache_dir() };
        let dir = root.join("bench").join(options.target.name).join(folder).join(program.name);
        fs::create_dir_all(&dir)?;
        let fingerprint = fingerprint(program, compiler)?;
        let recorded =
            read_record(&dir, fingerprint).filter(|_| options.reuse && !compiler.is_keelcc);
        if recorded.is_none() && dir.join(RECORD).exists() {
            fs::remove_file(dir.join(RECORD))?;
        }
        let seconds = vec![Vec::new(); files];
        Ok(Job { compiler, dir, fingerprint, recorded, seconds, peak_bytes: 0.0, failure: None })
    }

    /// The name has the folder's in it, as two folders may hold files of one name.
    fn object_of(&self, file: &Path) -> PathBuf {
        let folder = file.parent().and_then(Path::file_name).unwrap_or_default();
        let stem = file.file_stem().unwrap_or_default();
        self.dir.join(format!("{}-{}.o", folder.display(), stem.display()))
    }

    /// The build for the training counts as further files.
    fn train(
        &mut self,
        program: &Program,
        sources: &Path,
        files: &[PathBuf],
        options: &Options,
    ) -> Result<()> {
        eprintln!("Training {} for {}", program.name, self.compiler.name);
        let files = files.iter().map(|file| (file.clone(), self.object_of(file))).collect();
        let training =
            Training { program, sources, compiler: self.compiler, target: options.target, files };
        for usage in training.run(&self.dir.join("training"))? {
            self.seconds.push(vec![usage.cpu_seconds]);
            self.peak_bytes = self.peak_bytes.max(usage.peak_bytes);
        }
        Ok(())
    }

    fn compile(
        &mut self,
        program: &Program,
        sources: &Path,
        index: usize,
        file: &Path,
    ) -> Result<()> {
        let mut command = self.compiler.command();
        program.add_flags(&mut command, sources);
        let usage =
            usage::measure(command.arg("-c").arg(file).arg("-o").arg(self.object_of(file)))?;
        self.seconds[index].push(usage.cpu_seconds);
        self.peak_bytes = self.peak_bytes.max(usage.peak_bytes);
        Ok(())
    }

    fn link(mut self, program: &Program, files: &[PathBuf]) -> Result<Build> {
        self.failure.take().map_or(Ok(()), Err)?;
        let objects: Vec<_> = files.iter().map(|file| self.object_of(file)).collect();
        let executable = self.dir.join(program.name);
        let (cpu_seconds, peak_bytes) = match self.recorded {
            Some(recorded) => recorded,
            None => self.run_linker(program, &objects, &executable)?,
        };
        let with_code =
            if self.compiler.compiles_at_link() { vec![executable.clone()] } else { objects };
        let code_bytes = with_code.iter().map(|file| code_size(file)).sum::<Result<u64>>()? as f64;
        let compiler = self.compiler.name.clone();
        Ok(Build { compiler, executable, cpu_seconds, peak_bytes, code_bytes })
    }

    /// Gives the CPU seconds and peak bytes of the whole build, and records them.
    fn run_linker(
        &self,
        program: &Program,
        objects: &[PathBuf],
        executable: &Path,
    ) -> Result<(f64, f64)> {
        let mut link = self.compiler.command();
        let usage =
            usage::measure(link.args(objects).args(program.libraries).arg("-o").arg(executable))?;
        let mut cpu_seconds = self.seconds.iter().map(|times| median(times.iter().copied())).sum();
        let mut peak_bytes = self.peak_bytes;
        if self.compiler.compiles_at_link() {
            cpu_seconds += usage.cpu_seconds;
            peak_bytes = peak_bytes.max(usage.peak_bytes);
        }
        let record = (self.fingerprint, cpu_seconds, peak_bytes);
        fs::write(self.dir.join(RECORD), serde_json::to_vec(&record)?)?;
        Ok((cpu_seconds, peak_bytes))
    }
}

/// Changes when the compiler's options, the program's row in the table its driver or its training does.
fn fingerprint(program: &Program, compiler: &Compiler) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    (program, compiler).hash(&mut hasher);
    for dir in [program.bench_dir(), xtask::workspace().join("bench/support")] {
        let dir = glob::Pattern::escape(&dir.to_string_lossy());
        let files = |pattern: &str| glob::glob(&format!("{dir}/{pattern}"));
        for file in files("**/*.[ch]")?.chain(files("training.*")?) {
            fs::read(file?)?.hash(&mut hasher);
        }
    }
    Ok(hasher.finish())
}

/// The CPU seconds and peak bytes of the build in `dir`, if it is finished and up to date.
fn read_record(dir: &Path, fingerprint: u64) -> Option<(f64, f64)> {
    let (built_from, cpu_seconds, peak_bytes): (u64, f64, f64) =
        serde_json::from_slice(&fs::read(dir.join(RECORD)).ok()?).ok()?;
    (built_from == fingerprint).then_some((cpu_seconds, peak_bytes))
}

fn code_size(object: &Path) -> Result<u64> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(bytes.as_slice())?;
    Ok(file.sections().filter(|s| s.kind() == SectionKind::Text).map(|s| s.size()).sum())
}
